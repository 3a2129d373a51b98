//! The promises of the program's `async` functions. Each is a collection that holds what its function returns.

use super::constraint::Constraint::{self, *};
use super::constraint::{Field, Missing, Read, Slot, Transfer};
use super::context::Context;
use super::referent::Referent;
use super::shape::{Ref, Shape};
use crate::analysis::Kinds;
use crate::ir::{FunctionId, Traits, ValueId};
use crate::models::{Receiver, Type};

impl Context<'_, '_> {
    fn end_of(&self, function: FunctionId) -> ValueId {
        self.program.blocks[self.program.functions[function].exit].terminator()
    }

    /// All that the calls of the function give.
    pub fn promise_of(&self, function: FunctionId) -> Shape {
        self.referents
            .collection(self.end_of(function), &Type::Instance(self.program.semantics.objects.promise.into()))
    }

    pub fn is_promise(&self, referent: Ref) -> bool {
        let promise = Some(Receiver::Named(self.program.semantics.objects.promise));
        self.referents.is_collection(referent)
            && matches!(self.referents.get(referent), Referent::Typed(ty) if Receiver::of(&ty) == promise)
    }

    pub fn without_promises(&self, shape: &Shape) -> Shape {
        shape.without(|it| self.is_promise(it), |it| self.referents.kinds(it))
    }

    /// Where the results of an `async` function go.
    pub fn fulfil(&self, function: FunctionId) -> Vec<Constraint> {
        let (result, traits) = (Slot::Result(function), self.program.functions[function].traits);
        if traits.intersects(Traits::GENERATOR | Traits::RUNS_ONCE) {
            return vec![Escapes(result)];
        }
        let held = Slot::Field(self.promise_of(function).refs()[0], Field::All);
        // `default_prototype` has the first two slots there.
        self.awaiting(result, Slot::Scratch(self.end_of(function), 2), held).into()
    }

    /// Any `then` but that of those promises counts as unknown code. `then` is a slot for it.
    pub fn awaiting(&self, given: Slot, then: Slot, to: Slot) -> [Constraint; 4] {
        let read = Read {
            entry: Field::At(self.keys.then),
            from: Kinds::WITH_PROPERTIES,
            missing: Missing::Inherited,
        };
        [
            Awaits(given, to),
            Reads(given, read, then),
            Transfers(given, Transfer::Thenable, then),
            Intercepts(Slot::World, then, given, to),
        ]
    }

    pub fn has_other_then(&self, shape: &Shape) -> bool {
        let (model, patches) = (&self.program.semantics.objects, self.patches.borrow());
        let may_have_one = |&referent: &Ref| match self.is_promise(referent) {
            true => patches.has_on_instance(Some(Receiver::Named(model.promise)), model.then),
            false => !self.is_container(referent, Kinds::all()),
        };
        shape.kinds.intersects(Kinds::WITH_PROPERTIES)
            && (patches.extend(shape.kinds) || shape.refs().iter().any(may_have_one))
    }
}
