//! The run-time rule language: Soufflé's dialect of Datalog, checked, planned and evaluated.
//!
//! A host describes its relations in a [`Schema`], calls [`compile`] once, and starts an
//! [`Evaluation`] of the [`Program`] for each [`FactSource`]. An evaluation computes a relation when
//! it is first asked for, and only what that relation needs.
//!
//! Nothing here knows of SSA or performs I/O.

mod pending;
mod schema;

pub(crate) use pending::*;
pub(crate) use schema::{Access, Builtin, Column, Datum, FactSource, NoFacts, Schema, Sink};
