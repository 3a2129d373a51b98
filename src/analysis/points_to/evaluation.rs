//! Code in a literal that `eval` runs or `Function` compiles. It is not parsed, but its words say what it can reach.

use super::constraint::Constraint::{self, Flows, Gets};
use super::constraint::Slot;
use super::context::Context;
use super::made_functions::Made;
use super::patches::GLOBAL;
use super::shape::Shape;
use crate::analysis::Kinds;
use crate::ir::ValueId;
use crate::models::{FunctionModel, Intrinsic, Item};

/// No other step of a call has this slot.
const STEP: u32 = 5;

impl<'a> Context<'a, '_> {
    /// The words of the code that a call gives to this library function, or else to unknown code. That may be one of
    /// those functions under another name, so a text that starts as a function's body counts.
    pub fn words_of_code(
        &self,
        call: ValueId,
        model: Option<&FunctionModel>,
    ) -> impl Iterator<Item = &'a str> + use<'a> {
        let (program, site) = (self.program, self.site(call));
        let takes_code = model.is_none_or(|it| it.sees_scope || it.intrinsic == Some(Intrinsic::Compile));
        let start = if model.is_none() { program.semantics.objects.returning } else { "" };
        let text = move |&given: &ValueId| program.literal_text(given).filter(|it| it.starts_with(start));
        let texts =
            if takes_code && site.form.binds_this { site.arguments } else { &[] }.iter().filter_map(text);
        texts.flat_map(|it| it.split(|c: char| !c.is_alphanumeric())).filter(|it| !it.is_empty())
    }

    /// Code that mentions `this` or the global object may give that, or a function which returns it.
    pub fn evaluate(&self, call: ValueId, model: Option<&FunctionModel>) -> Option<[Constraint; 2]> {
        let semantics = self.program.semantics;
        let is_global = |it: &&str| *it == semantics.objects.this || semantics.global_object.contains(it);
        self.words_of_code(call, model).find(is_global)?;
        let Item::Function(compiler) = self.models.global(semantics.objects.compiler)? else { return None };
        let mut given = Shape::referring(Kinds::FUNCTION, self.make_function(compiler, Made::Compiled));
        if model.is_some_and(|it| it.sees_scope) {
            given.absorb(&self.referents.module(GLOBAL));
        }
        // Only the solver knows how to call a function that is made, so the result must not be settled before.
        let slot = Slot::Scratch(call, STEP);
        Some([Gets(slot, given), Flows(slot, self.result(call))])
    }
}
