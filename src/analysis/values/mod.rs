//! Value numbers, constraints on them, and what an optimiser could do with both.
//!
//! Three steps, each built on those before it and only when wanted: [`Values`], [`Constraints`] and
//! [`Opportunities`]. Every fact is a must fact, about the executions in which its instruction gives a result.
//! The *latest* value of an instruction is the last that it gave in the same activation. Two values are
//! *identical* if they have the same type and bits, or are one object; any two NaNs count as identical, and so
//! do two reads of one method from one receiver.
#![allow(unused_variables)]

use index_vec::define_index_type;

use super::Analysis;
use crate::ir::{BlockId, Constant, ValueId};

define_index_type! {
    /// A value number. Those of one program are dense, and only a constant's is shared between functions.
    pub(crate) struct Number = u32;
    DEBUG_FORMAT = "n{}";
    DISABLE_MAX_INDEX_CHECK = true;
}

/// How hard to look for equal values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Numbering {
    /// Classic local value numbering: one hash table for each block
    Local,
    /// One hash table, scoped by the dominator tree
    Dominator,
    /// Congruence closure with algebra, the heap, and optimistic loops
    #[default]
    Egraph,
}

/// What a value number stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NumberKind {
    Constant,
    /// Known only as itself: a parameter, a free value, a heap, a new object, the result of an impure call.
    Primitive,
    /// A function of other value numbers.
    Function,
}

/// The value numbers of a program.
pub(crate) struct Values {}

impl Values {
    pub fn new(analysis: &Analysis, numbering: Numbering) -> Values {
        todo!()
    }

    /// Every instruction with a result has a number. If `a` and `b` share one and `a` dominates `b`, then
    /// what `b` gives is identical to the latest value of `a`, provided that `a`'s latest run did not fail.
    pub fn number(&self, value: ValueId) -> Option<Number> {
        todo!()
    }

    /// How many numbers there are.
    pub fn count(&self) -> usize {
        todo!()
    }

    pub fn kind(&self, number: Number) -> NumberKind {
        todo!()
    }

    /// Whatever the instruction gives is identical to this.
    pub fn constant(&self, value: ValueId) -> Option<&Constant> {
        todo!()
    }
}

/// What holds of values, always and at each place. In the questions about a place, each value must be
/// *available* there: it is `at` itself, or it dominates `at` and cannot have failed on the way. The answer is
/// about latest values, whenever `at` starts; or, if `at` is one of the values, whenever it gives a result.
pub(crate) struct Constraints {}

impl Constraints {
    pub fn new(analysis: &Analysis, values: &Values) -> Constraints {
        todo!()
    }

    /// Whether the two are identical at `at`.
    pub fn equal_at(&self, at: ValueId, a: ValueId, b: ValueId) -> bool {
        todo!()
    }

    /// The value is an int between these bounds, inclusive. `None` unless it is certainly an int.
    pub fn range_at(&self, at: ValueId, value: ValueId) -> Option<(i64, i64)> {
        todo!()
    }

    /// The instruction never gives nil.
    pub fn is_never_nil(&self, value: ValueId) -> bool {
        todo!()
    }

    /// The instruction always gives a list, bytes or a string with this `len`.
    pub fn length(&self, value: ValueId) -> Option<i64> {
        todo!()
    }
}

/// An instruction that gives identical results throughout one run of a loop, from entering it to leaving it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Invariant {
    pub value: ValueId,
    pub header: BlockId,
    /// It cannot fail and has no effect, and its operands are made outside the loop or can be hoisted too.
    pub hoistable: bool,
}

/// What an optimiser could use. Each list is sorted.
#[derive(Clone, Debug, Default)]
pub(crate) struct Opportunities {
    /// `(value, earlier)`: a computation or load, and an available value of the same number.
    pub redundant: Vec<(ValueId, ValueId)>,
    /// `(value, original)`: likewise for a copy, a phi or a side effect.
    pub copies: Vec<(ValueId, ValueId)>,
    /// Once for each loop around the instruction in which it is invariant. Literals are left out.
    pub invariants: Vec<Invariant>,
    /// `(branch, outcome)`: the branch always takes its first successor (`true`), or always its second.
    pub decided: Vec<(ValueId, bool)>,
    /// Blocks that never run.
    pub unreachable: Vec<BlockId>,
    /// Gets and sets whose object is a list, bytes or a string, and whose key is an int from 0 to its
    /// length less 1.
    pub in_bounds: Vec<ValueId>,
}

impl Opportunities {
    pub fn new(analysis: &Analysis, values: &Values, constraints: &Constraints) -> Opportunities {
        todo!()
    }
}
