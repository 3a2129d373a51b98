//! Applies what value numbering found. The result prints the same and raises the same errors.
#![allow(unused_variables)]

use super::Analysis;
use super::values::{Opportunities, Values};
use crate::ir::{Program, ValueId};

/// How often each change was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Counts {
    pub subexpressions: usize,
    pub loads: usize,
    pub copies: usize,
    pub constants: usize,
    pub hoisted: usize,
    pub branches: usize,
    pub blocks: usize,
    pub indexes: usize,
}

/// A program in final SSA form, with new ids for blocks and instructions. Functions and variables keep theirs.
pub(crate) struct Optimized {
    pub program: Program,
    pub counts: Counts,
    /// For each instruction, the one of the old program that it comes from.
    pub origins: index_vec::IndexVec<ValueId, ValueId>,
    /// The gets and sets that need no bounds check, sorted.
    pub safe_indexes: Vec<ValueId>,
}

pub(crate) fn optimize(analysis: &Analysis, values: &Values, opportunities: &Opportunities) -> Optimized {
    todo!()
}
