//! The analyses that are Ascent rules, one in each file.
//!
//! A file opens with its analysis's definition, in a few rules. Where that would be too slow on a real program, a
//! fast form follows, and a test holds it against the definition on random inputs.
//!
//! An input is an Ascent relation, or a [`Relation`](crate::graph::Relation) that is indexed by its first column
//! already. `for b in edge.of(a)` is then the atom `edge(a, b)`, and costs no hashing.

pub(super) mod control;
pub(super) mod dominance;
pub(super) mod effects;
pub(super) mod freshness;
pub(super) mod loops;
pub(super) mod outcomes;
pub(super) mod outer_variables;
pub(super) mod slicing;
pub(super) mod stops;
