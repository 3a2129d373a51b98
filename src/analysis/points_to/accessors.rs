//! What getters and setters do with values. `implicit_callees.rs` says which keys may have any.

use super::constraint::Constraint::{self, *};
use super::constraint::{Field, Missing, Read, Slot, Transfer};
use super::context::Context;
use crate::analysis::{Key, Kinds};
use crate::ir::{Op, Traits, ValueId};

/// Gives `to` anything if the object may have an accessor that counts as unknown code.
pub(super) fn accessors_of(object: Slot, to: Slot) -> [Constraint; 2] {
    let read = Read { entry: Field::Accessors, from: Kinds::WITH_PROPERTIES, missing: Missing::Inherited };
    [Reads(object, read, to), Transfers(object, Transfer::Patched, to)]
}

/// Any such accessor of the object may be run, and return to `result`.
pub(super) fn intercept_all(object: Slot, scratch: Slot, result: Slot) -> impl Iterator<Item = Constraint> {
    accessors_of(object, scratch).into_iter().chain([Intercepts(Slot::World, scratch, object, result)])
}

impl Context<'_, '_> {
    /// Whether the language gives the key no meaning of its own.
    pub fn is_plain_key(&self, key: Key) -> bool {
        let special = [
            self.keys.proto,
            self.keys.prototype,
            self.keys.length,
            self.keys.iterator,
            self.keys.async_iterator,
        ];
        matches!(key, Key::Name(_)) && !special.contains(&key) && !self.implicit.is_conversion(key)
    }

    /// A getter that has no `this` gets nothing, so a read just gives its result. For effects it is unknown code, like any other.
    pub fn plain_getter(&self, object: Slot, key: Key, getter: ValueId) -> Option<[Constraint; 3]> {
        let Op::Closure(function) = self.program.values[getter].op else { return None };
        let is_plain = self.is_plain_key(key)
            && self.implicit_parameters[function].this.is_none()
            && !self.program.functions[function].traits.intersects(Traits::ASYNC | Traits::GENERATOR);
        is_plain.then_some([
            Escapes(Slot::Value(getter)),
            Writes(object, Field::At(key), Slot::Result(function)),
            Locks(object),
        ])
    }
}
