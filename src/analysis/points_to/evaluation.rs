//! Code in a literal that `eval` runs or `Function` compiles. It is not parsed, but its words say what it can reach.

use super::constraint::Constraint::{Flows, Gets};
use super::context::Context;
use super::library::Instance;
use super::made_functions::Made;
use super::patches::GLOBAL;
use super::shape::Shape;
use crate::analysis::Kinds;
use crate::ir::{Constant, ValueId};
use crate::models::{FunctionModel, Intrinsic};

impl<'a> Context<'a, '_> {
    /// Those of the code that a call of this function is given.
    pub fn words_of_code(
        &self,
        call: ValueId,
        model: &FunctionModel,
    ) -> impl Iterator<Item = &'a str> + use<'a> {
        let (program, site) = (self.program, self.site(call));
        let takes_code =
            site.form.binds_this && (model.sees_scope || model.intrinsic == Some(Intrinsic::Compile));
        let text = |&given: &ValueId| match program.literal(program.origin(given))? {
            Constant::String(bytes) => str::from_utf8(bytes).ok(),
            _ => None,
        };
        let texts = if takes_code { site.arguments } else { &[] }.iter().filter_map(text);
        texts.flat_map(|it| it.split(|c: char| !c.is_alphanumeric())).filter(|it| !it.is_empty())
    }
}

impl Instance<'_, '_, '_> {
    /// Code that names the global object may give it, as in `Function("return this")()`.
    pub(super) fn evaluation(&mut self) {
        let (context, semantics) = (self.context, self.context.program.semantics);
        let is_global =
            |word: &str| word == semantics.objects.this || semantics.global_object.contains(&word);
        if context.words_of_code(self.call, self.model).any(is_global) {
            let given = match self.model.sees_scope {
                true => context.referents.module(GLOBAL),
                false => Shape::referring(Kinds::FUNCTION, context.make_function(self.model, Made::Compiled)),
            };
            // Only the solver knows how to call a function that is made, so the result must not be settled before.
            let slot = self.scratch();
            self.constraints.extend([Gets(slot, given), Flows(slot, context.result(self.call))]);
        }
    }
}
