//! The vocabulary in which instructions and library models tell the rules how values move.

use ascent::Lattice;

use super::referent::Ref;
use super::shape::Shape;
use crate::analysis::{Key, Kinds};
use crate::ir::{BinaryOp, FunctionId, UnaryOp, ValueId, VariableId};
use crate::source::Symbol;

/// A place that holds values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Slot {
    Value(ValueId),
    /// Every instance of a cell.
    Cell(VariableId),
    /// What a function returns.
    Result(FunctionId),
    Entry(Ref, Entry),
    /// The new receiver that a call assigns.
    Rebound(ValueId),
    /// The elements of a call's last argument, when they are passed one by one.
    Spread(ValueId),
    /// A type variable of a library call.
    Generic(ValueId, u8),
    /// A step on the way, inside one instruction.
    Scratch(ValueId, u32),
    /// Whatever unknown code holds.
    World,
    /// Functions that the host is given.
    Hooks,
}

impl Slot {
    /// The shape as this slot holds it.
    pub fn admit(self, shape: &Shape) -> Shape {
        if matches!(self, Slot::Entry(..)) { shape.settled() } else { shape.bounded() }
    }
}

/// A part of a container.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Entry {
    /// What was stored under this key. What is under [`Key::Unknown`] may be under any key.
    At(Key),
    /// Every element.
    All,
    /// A map's keys.
    Keys,
    /// The elements from which the element type is inferred.
    First,
    /// Nil, once a key that the container started with may be gone.
    Missing,
}

/// A read of a container's contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Read {
    /// [`Entry::At`] or [`Entry::Keys`].
    pub entry: Entry,
    /// The kinds of container that it applies to.
    pub from: Kinds,
    /// A map gives nil for a key that it lacks.
    pub missing_is_nil: bool,
}

impl Read {
    pub fn at(key: Key, from: Kinds) -> Read {
        Read { entry: Entry::At(key), from, missing_is_nil: false }
    }

    pub fn keys() -> Read {
        Read { entry: Entry::Keys, from: Kinds::MAPS, missing_is_nil: false }
    }
}

/// A function from one shape to another. `context.rs` applies it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Transfer {
    Settle,
    /// The part that has these kinds.
    Only(Kinds),
    /// The second kinds, if the value has any of the first.
    Gives(Kinds, Kinds),
    /// The object, if the value has the kind.
    Becomes(Kinds, Ref),
    Unary(UnaryOp),
    /// A method, field or library member. A method that is not `called` at once is unknown code.
    Member {
        name: Symbol,
        called: bool,
    },
}

/// A function from two values' kinds to the kinds of a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operator {
    Binary(BinaryOp),
    /// The char or byte at an index of text.
    Index,
}

/// The kinds of an operator's left and right operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd)]
pub(crate) struct Sides(pub Kinds, pub Kinds);

impl Lattice for Sides {
    fn meet_mut(&mut self, other: Sides) -> bool {
        self.0.meet_mut(other.0) | self.1.meet_mut(other.1)
    }

    fn join_mut(&mut self, other: Sides) -> bool {
        self.0.join_mut(other.0) | self.1.join_mut(other.1)
    }
}

/// A function among a library call's arguments, which the library calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Callback {
    pub call: ValueId,
    /// The scratch slot for its result; those for its arguments follow.
    pub slots: u32,
    /// How many arguments it gets, if the model says.
    pub arity: Option<u32>,
    pub later: bool,
}

impl Callback {
    /// Its result at 0, then its arguments.
    pub fn slot(self, index: u32) -> Slot {
        Slot::Scratch(self.call, self.slots.wrapping_add(index))
    }
}

/// Each is one tuple of the relation of the same name in `rules/core/flow.rs`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Constraint {
    Gets(Slot, Shape),
    Flows(Slot, Slot),
    Transfers(Slot, Transfer, Slot),
    Reads(Slot, Read, Slot),
    Writes(Slot, Entry, Slot),
    Stores(Ref, Entry, Slot),
    Escapes(Slot),
    Rearranges(Slot),
    CallsBack(Slot, Callback),
}
