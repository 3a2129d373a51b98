//! The run-time rule language: Soufflé's dialect of Datalog, checked, planned and evaluated.
//!
//! A host describes its relations in a [`Schema`], calls [`compile`] once, and starts an
//! [`Evaluation`] of the [`Program`] for each [`FactSource`]. An evaluation computes a relation when
//! it is first asked for, and only what that relation needs.
//!
//! Text goes through `syntax` and `check` to become the rules of a `program`. `eval` plans and runs
//! those over the tables of `store`. Nothing here knows of SSA or performs I/O.

mod check;
mod eval;
mod foreign;
mod functor;
mod limits;
pub(crate) mod matcher;
mod program;
mod relation;
mod rule;
mod schema;
mod store;
mod syntax;
#[cfg(test)]
mod tests;
mod types;
mod values;

pub(crate) use check::{Goal, Parts, Request, compile};
pub(crate) use eval::{Evaluation, Explanation, Fact, Profile, Settings, Step};
pub(crate) use foreign::Foreign;
pub(crate) use limits::Limits;
pub(crate) use program::{Channel, Excluded, Program, Transfer};
pub(crate) use relation::RelationId;
pub(crate) use schema::{Access, Builtin, Column, Datum, FactSource, NoFacts, Schema, Sink};
pub(crate) use syntax::is_goal;
pub(crate) use values::Value;
