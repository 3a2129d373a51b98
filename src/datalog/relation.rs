//! The relations of a compiled program, which its rules refer to by number.

use super::schema::{Access, Column};
use super::types::TypeId;
use crate::source::Span;

/// The most columns that a relation may have. A set of columns is a `u128`.
pub(super) const MAX_ARITY: usize = 128;

/// A relation of a [`Program`](super::Program).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct RelationId(pub(super) u32);

impl RelationId {
    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug)]
pub(super) struct Relation {
    pub name: String,
    pub columns: Vec<Column>,
    pub types: Vec<TypeId>,
    pub access: Access,
    /// Where a file declares it.
    pub span: Option<Span>,
    pub inline: bool,
    pub eqrel: bool,
    /// It takes no more tuples than [`Settings::capacity`](super::Settings::capacity).
    pub bounded: bool,
    /// It is to be computed only for the arguments that its readers ask about.
    pub magic: bool,
    /// In each of these sets of columns, no two tuples agree. The first to come is kept.
    pub choices: Vec<Vec<usize>>,
    /// Its recursion ends once it has this many tuples.
    pub size_limit: Option<usize>,
    /// The relation that gathers those of its tuples which others subsume.
    pub subsumed: Option<RelationId>,
    /// It is such a relation.
    pub is_subsumed: bool,
    /// Indexes into [`Program::rules`](super::Program::rules).
    pub rules: Vec<usize>,
    /// Index into [`Program::strata`](super::Program::strata).
    pub stratum: usize,
}

impl Relation {
    /// Whether it holds all that its rules give, and nothing else.
    pub fn is_plain(&self) -> bool {
        !self.eqrel && self.choices.is_empty() && self.size_limit.is_none() && self.subsumed.is_none()
    }
}
