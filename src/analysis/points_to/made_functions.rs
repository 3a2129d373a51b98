//! The functions that built-ins make: what `bind` gives when it fixes arguments, the `resolve` of `new Promise`, and what
//! `Function` makes of a literal.
//!
//! One is a library function with a referent for each site. It holds in [`Field::All`] the function or the promise that it
//! acts on. Invariant: any use of it but a plain call, or a library's call of a bound one, lets it escape with that.

use super::constraint::Constraint::{self, *};
use super::constraint::{Field, Slot, Transfer};
use super::context::Context;
use super::shape::{Ref, Shape};
use crate::analysis::Kinds;
use crate::ir::ValueId;
use crate::models::{FunctionModel, Receiver};

#[derive(Clone, Copy)]
pub(crate) enum Made {
    /// With so many arguments fixed.
    Bound(u8),
    /// Of this promise.
    Resolver(Ref),
    /// From code that may return the global object. It is unknown code, and holds nothing.
    Compiled,
}

impl<'m> Context<'_, 'm> {
    pub fn made(&self, referent: Ref) -> Option<Made> {
        self.referents.as_library(referent)?;
        self.libraries.borrow().made.get(&referent).copied()
    }

    pub fn make_function(&self, model: &'m FunctionModel, made: Made) -> Ref {
        let libraries = &mut *self.libraries.borrow_mut();
        let referent = self.referents.add_library(libraries.models.len());
        libraries.models.push(model);
        libraries.made.insert(referent, made);
        referent
    }

    /// What a call of `bind` gives for the functions in the slot.
    pub fn bind(
        &self,
        call: ValueId,
        model: &'m FunctionModel,
        function: Slot,
        fixed: u8,
    ) -> [Constraint; 2] {
        let bound = self.make_function(model, Made::Bound(fixed));
        [
            Transfers(function, Transfer::Only(Kinds::FUNCTION), Slot::Field(bound, Field::All)),
            Transfers(function, Transfer::Becomes(Kinds::FUNCTION, bound), Slot::Value(call)),
        ]
    }

    /// Gives the slots the functions that resolve and reject the promise.
    pub fn resolvers(&self, promise: Ref, [resolve, reject]: [Slot; 2]) -> [Constraint; 3] {
        let (ty, names) = self.program.semantics.objects.resolvers;
        let [resolves, rejects] =
            names.map(|name| self.models.method(Receiver::Named(ty), name).expect("it has a shipped model"));
        let resolver = self.make_function(resolves, Made::Resolver(promise));
        [
            Gets(Slot::Field(resolver, Field::All), Shape::referring(Kinds::OBJECT, promise)),
            Gets(resolve, Shape::referring(Kinds::FUNCTION, resolver)),
            Gets(reject, Shape::referring(Kinds::FUNCTION, self.library(rejects))),
        ]
    }
}
