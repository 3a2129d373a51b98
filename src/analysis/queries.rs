//! The questions that later stages ask about types, calls and effects.
#![allow(unused_variables)]

use smallvec::SmallVec;

use super::{Analysis, Kinds};
use crate::ir::{FunctionId, ValueId, VariableId};
use crate::models::FunctionModel;
use crate::source::Symbol;

/// Which entry of a container. `o.f` and `o["f"]` have one key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Key {
    Name(Symbol),
    /// Never negative.
    Index(u32),
    /// Any entry, or the container as a whole.
    Unknown,
}

/// What a call may run.
#[derive(Clone, Debug, Default)]
pub(crate) struct Callees<'m> {
    /// The functions that the callee operand may be.
    pub functions: SmallVec<[FunctionId; 2]>,
    /// Arguments that a library or unknown callee may run, zero or more times, now or later.
    pub callbacks: SmallVec<[FunctionId; 2]>,
    pub library: SmallVec<[&'m FunctionModel; 1]>,
    /// The callee may also be something else: a function that has escaped, or code that we cannot see.
    pub unknown: bool,
}

bitflags::bitflags! {
    /// What an instruction, or a call of a function, may do besides giving a value or failing.
    /// A call with none of these is a function of its callee and its arguments.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
    pub(crate) struct Behaviour: u16 {
        /// Looks inside its own operands or arguments, as `==` and `len` do with a list.
        const INSPECTS = 1;
        /// Reads the entries of objects. For a function, those that it has not just made.
        const READS_HEAP = 1 << 1;
        const WRITES_HEAP = 1 << 2;
        /// Reads a cell that is assigned more than once.
        const READS_VARIABLES = 1 << 3;
        const WRITES_VARIABLES = 1 << 4;
        /// Its result may be a new object or closure.
        const ALLOCATES = 1 << 5;
        /// Meets the outside world, so it may give another result each time.
        const IO = 1 << 6;
        /// Lets other tasks and escaped functions run.
        const WAITS = 1 << 7;
        /// Runs unknown code, which may change whatever has escaped.
        const UNKNOWN = 1 << 8;
    }
}

impl<'m> Analysis<'m> {
    /// Every kind that the value has in some execution. Empty if it is never produced.
    pub fn kinds(&self, value: ValueId) -> Kinds {
        todo!()
    }

    /// The value's type in the models' syntax: `int`, `[]string`, `nil | map[string]int`, `(bytes, error)`,
    /// `(int) -> int`, `any`. Element types describe what the container holds. `None` if it is never produced.
    pub fn type_name(&self, value: ValueId) -> Option<String> {
        todo!()
    }

    /// Whether a change to the contents of one may show in the other.
    pub fn may_alias(&self, a: ValueId, b: ValueId) -> bool {
        todo!()
    }

    /// The key of a get, set or extract, as far as its literals tell.
    pub fn key(&self, access: ValueId) -> Key {
        todo!()
    }

    /// Whether the container certainly holds the operand itself, not a conversion of it, after a set or a
    /// list or map literal has stored it.
    pub fn stores_unchanged(&self, container: ValueId, stored: ValueId) -> bool {
        todo!()
    }

    pub fn callees(&self, call: ValueId) -> &Callees<'m> {
        todo!()
    }

    /// The qualified names of a call's known callees, sorted: `println`, `poc.HTTP`, `list.Push`, a function's
    /// own name, or the path from a global that no model knows.
    pub fn callee_names(&self, call: ValueId) -> Vec<String> {
        todo!()
    }

    /// What any instruction may do, its callees included. A branch inspects a condition that may be a container.
    pub fn behaviour(&self, value: ValueId) -> Behaviour {
        todo!()
    }

    /// What a call of the function may do.
    pub fn function_behaviour(&self, function: FunctionId) -> Behaviour {
        todo!()
    }

    /// Whether the instruction may change this entry of this object.
    pub fn may_write(&self, writer: ValueId, object: ValueId, key: Key) -> bool {
        todo!()
    }

    /// Whether another task may change this entry at any moment while `function` runs. With no object, the
    /// question is about the whole heap.
    pub fn is_contended(&self, function: FunctionId, object: Option<ValueId>, key: Key) -> bool {
        todo!()
    }

    /// A call changes nothing that existed before it, does no I/O, and its result depends only on the closure
    /// and on what its arguments are and contain. It may fail or loop for ever.
    pub fn is_pure(&self, function: FunctionId) -> bool {
        todo!()
    }

    /// Code that we cannot see may hold the function and call it.
    pub fn escapes(&self, function: FunctionId) -> bool {
        todo!()
    }

    /// It escapes, is an entry point, or nothing calls it: its parameters may be anything from outside.
    pub fn has_unknown_arguments(&self, function: FunctionId) -> bool {
        todo!()
    }

    /// Whether callers of the variable's owner are cut off from it: no closure of one activation of the owner
    /// can be called from another, or after it returns.
    pub fn is_confined(&self, variable: VariableId) -> bool {
        todo!()
    }

    /// The outer variables that the function may read, itself or through calls, sorted. `None` past the budget.
    pub fn free_values(&self, function: FunctionId) -> Option<&[VariableId]> {
        todo!()
    }

    /// Likewise for those that it may write.
    pub fn written_variables(&self, function: FunctionId) -> Option<&[VariableId]> {
        todo!()
    }

    /// For a cell that is assigned once, before any nested function can read it: the value stored, which is in
    /// the owner. Every free value of the cell is what that instruction gave for the captured instance.
    pub fn only_value(&self, variable: VariableId) -> Option<ValueId> {
        todo!()
    }

    /// Whether every function that the call may run directly sees the caller's own instance of the variable,
    /// and nothing else runs: then the call's binding is the callee's free value.
    pub fn shares_instance(&self, call: ValueId, variable: VariableId) -> bool {
        todo!()
    }

    /// The values, in the callees, of which a side effect is certainly one: their last values of the variable.
    /// A callee that leaves the variable alone contributes the side effect's own `before` operand.
    pub fn outcomes(&self, side_effect: ValueId) -> Option<SmallVec<[ValueId; 2]>> {
        todo!()
    }

    /// Whether the object may have reached code that we cannot see, or have come from there.
    pub fn is_shared_with_unknown_code(&self, object: ValueId) -> bool {
        todo!()
    }

    /// Small numbers for the places where the object may have been made. Values that may alias have one in
    /// common; every object from outside, and all bytes, share the number 0, as do objects that have escaped.
    pub fn alias_classes(&self, object: ValueId) -> SmallVec<[u32; 4]> {
        todo!()
    }
}
