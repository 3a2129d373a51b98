//! What iterating over an object yields.

use super::constraint::Constraint::{self, *};
use super::constraint::{Field, Read, Slot, Transfer};
use super::context::Context;
use super::referent::Elements;
use crate::analysis::{Key, Kinds};
use crate::ir::{Op, ValueId};

/// A function, or an object that is no array or collection, brings its own iterator, which counts as unknown code. `own` is a slot for it.
pub(super) fn by_iterator(iterable: Slot, own: Slot, to: Slot) -> [Constraint; 4] {
    [
        Yields(iterable, to),
        Transfers(iterable, Transfer::OwnIterator, own),
        Escapes(own),
        Transfers(own, Transfer::Gives(Kinds::ANY, Kinds::ANY), to),
    ]
}

impl Context<'_, '_> {
    /// Gives `to` the arrays of a key and a value that a call makes.
    pub fn pairs(&self, call: ValueId, part: u32, [key, value]: [Slot; 2], to: Slot) -> [Constraint; 3] {
        let (pair, shape) = self.allocate(call, part, Kinds::ARRAY, Elements::Any);
        let at = |index| Field::At(Key::Index(index));
        [Gets(to, shape), Stores(pair, at(0), key), Stores(pair, at(1), value)]
    }

    /// Gives `to` what any iterable yields at a position.
    pub fn iterated(&self, iterable: Slot, key: Key, own: Slot, to: Slot) -> Vec<Constraint> {
        if matches!(iterable, Slot::Value(it) if self.program.values[it].op == Op::Arguments) {
            return vec![Reads(iterable, Read::at(key, Kinds::OBJECT), to)];
        }
        let characters = Transfer::Gives(Kinds::STRING, Kinds::STRING);
        let plain = [Reads(iterable, Read::at(key, Kinds::ARRAY), to), Transfers(iterable, characters, to)];
        plain.into_iter().chain(by_iterator(iterable, own, to)).collect()
    }
}
