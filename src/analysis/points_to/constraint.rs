//! The vocabulary in which instructions and library models tell the solver how values move.

use super::shape::{Ref, Shape};
use crate::analysis::{Key, Kinds};
use crate::ir::{BinaryOp, Coercing, FunctionId, UnaryOp, ValueId, VariableId};
use crate::models::Callbacks;
use crate::source::Symbol;

/// A place that holds values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Slot {
    Value(ValueId),
    /// Every instance of a cell.
    Cell(VariableId),
    /// What a function returns.
    Result(FunctionId),
    Field(Ref, Field),
    /// The new receiver that a call assigns.
    Rebound(ValueId),
    /// The elements of a call's last argument, when they are passed one by one.
    Spread(ValueId),
    /// The elements of the array that a call applies a function to.
    Applied(ValueId),
    /// A type variable of a library call.
    Generic(ValueId, u8),
    /// A step on the way, inside one instruction.
    Scratch(ValueId, u32),
    /// Whatever unknown code holds.
    World,
    /// What is given to the host.
    Escaping,
    /// What a variable holds before it is assigned.
    Unassigned,
    /// No value.
    Nothing,
}

impl Slot {
    /// The shape as this slot holds it.
    pub fn admit(self, shape: &Shape) -> Shape {
        if matches!(self, Slot::Field(..)) { shape.settled() } else { shape.bounded() }
    }
}

/// A part of a container.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Field {
    /// What was stored under this key. What is under [`Key::Unknown`] may be under any key.
    At(Key),
    /// What was stored under some index or symbol, where no read of an ordinary name finds it.
    Unnamed,
    /// Every element.
    All,
    /// A map's keys.
    Keys,
    /// The elements from which the element type is inferred, or what iterating over a collection yields.
    First,
    /// What the object inherits from.
    Prototype,
    /// Holds anything if the object has an accessor, and else nothing. It is inherited.
    Accessors,
}

/// Where a write under an unknown key goes.
pub(super) const ANYWHERE: Field = Field::At(Key::Unknown);

impl Field {
    /// Where a container of this kind gets an element whose index we do not know.
    pub fn element_of(kind: Kinds) -> Field {
        if Kinds::WITH_PROPERTIES.contains(kind) { Field::Unnamed } else { ANYWHERE }
    }

    /// What a read of it sees: under an unknown key, every element.
    pub fn seen(self) -> Field {
        if self == ANYWHERE { Field::All } else { self }
    }
}

/// A read of a container's contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Read {
    pub entry: Field,
    /// The kinds of container that it applies to.
    pub from: Kinds,
    pub missing: Missing,
}

/// What a read does about a key that the container lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Missing {
    Fails,
    /// A map gives nil.
    Nil,
    /// An object asks its prototype, and in the end gives undefined.
    Inherited,
}

impl Missing {
    /// What a container of this kind gives in the end.
    pub fn kinds(self, container: Kinds) -> Kinds {
        match self {
            Missing::Fails => Kinds::empty(),
            Missing::Nil => Kinds::NIL.when(container.intersects(Kinds::MAPS)),
            Missing::Inherited => Kinds::UNDEFINED,
        }
    }
}

/// How a call reaches a function: as its callee, or as the receiver of `call`, `apply` or `bind`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Form {
    Plain,
    Call,
    Apply,
    Bind,
    /// As what `bind` has made of it, with so many arguments fixed.
    Bound(u8),
}

impl Read {
    pub fn at(key: Key, from: Kinds) -> Read {
        Read { entry: Field::At(key), from, missing: Missing::Fails }
    }

    pub fn keys() -> Read {
        Read { entry: Field::Keys, from: Kinds::MAPS, missing: Missing::Fails }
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
    /// A number, or a bigint for a bigint.
    Numeric,
    /// The built-in prototype that the value inherits from.
    Prototype,
    /// The part that is iterated by other code than the built-in.
    OwnIterator,
    /// Anything, if the value may inherit from a built-in prototype that is patched.
    Patched,
    /// Anything, if the value may have a `then` that the program has not stored in it, other than that of its own promises.
    Thenable,
    /// Anything, if the value may be an object other than one of the program's collections, or those are patched.
    Irregular,
    /// The part that is the program's own promises.
    Promises,
    /// The global object, if the program may give null or undefined.
    GlobalObject,
    /// What the global holds, whatever the value is.
    Global(Symbol),
    /// A property that nobody has stored.
    Property {
        name: Symbol,
        called: bool,
    },
    /// A method, field or library member. A method that is not `called` at once is unknown code.
    Member {
        name: Symbol,
        called: bool,
    },
}

impl Transfer {
    /// Whether a patch can add to its result.
    pub fn is_patchable(self) -> bool {
        matches!(
            self,
            Transfer::OwnIterator
                | Transfer::Patched
                | Transfer::Thenable
                | Transfer::Irregular
                | Transfer::Global(_)
                | Transfer::Property { .. }
        )
    }
}

/// A function from two values' kinds to the kinds of a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operator {
    Binary(BinaryOp),
    /// The char or byte at an index of text.
    Index,
    Coercing(Coercing),
    /// What a computed key finds that nobody has stored.
    Computed,
}

/// A function among a library call's arguments, which the library calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Callback {
    pub call: ValueId,
    /// The scratch slot for its result; those for its arguments follow.
    pub slots: u32,
    /// How many arguments it gets, if the model says.
    pub arity: Option<u32>,
    /// How many `bind` has put before those.
    pub fixed: u8,
    pub when: Callbacks,
}

impl Callback {
    /// Its result at 0, then its arguments.
    pub fn slot(self, index: u32) -> Slot {
        Slot::Scratch(self.call, self.slots.wrapping_add(index))
    }
}

/// One statement about slots. Where it has two, values move from the first to the last, except in a write.
#[derive(Clone, Debug)]
pub(crate) enum Constraint {
    Gets(Slot, Shape),
    Flows(Slot, Slot),
    Transfers(Slot, Transfer, Slot),
    Reads(Slot, Read, Slot),
    /// The containers in the first slot get what the second holds.
    Writes(Slot, Field, Slot),
    Stores(Ref, Field, Slot),
    /// The collections in the first slot get what the second holds, or give it what they hold.
    Puts(Slot, Slot),
    Takes(Slot, Slot),
    /// The second slot gets what iterating over the collections in the first yields.
    Yields(Slot, Slot),
    /// Like a write under an unknown key, which is in the first slot.
    WritesUnder(Slot, Slot, Slot),
    /// The key of this read, which may be the one that leads to the prototype.
    ReadsUnder(Slot, ValueId),
    /// The properties of the objects in the slot are copied into another.
    Copies(Slot, Ref),
    /// The objects in the first slot get the properties of those in the second.
    Receives(Slot, Slot),
    /// The second slot gets what the program's promises in the first hold, and all else as it is.
    Awaits(Slot, Slot),
    /// A key that may have an accessor, the object's [`Field::Accessors`], what one is given, and what it returns.
    Intercepts(Slot, Slot, Slot, Slot),
    /// An instruction, and its left and right operands.
    Operates(ValueId, Operator, ValueId, ValueId),
    /// A callee operand, and its call.
    Calls(Slot, ValueId, Form),
    CallsBack(Slot, Callback),
    Escapes(Slot),
    /// Unknown code may read it, and not change it.
    Publishes(Slot),
    /// The container's elements may be moved or dropped.
    Rearranges(Slot),
    /// It is turned into a primitive, which may run a conversion of the program's.
    Converts(Slot),
    /// A store to it may be ignored.
    Locks(Slot),
    /// It gets another prototype.
    Reparents(Slot),
}
