//! Facts: the only door from the analyses to users' rules.
//!
//! Each *topic* is one file that declares some [`Relation`]s, documents them and extracts them. The
//! schema for the rule checker, the reference page and the exporter all come from those declarations.
//!
//! A command says what it [`Needs`], extracts [`ProgramFacts`] from each analysis, and gives one or all of
//! them to [`Facts::new`], which rules can read. A [`database`] stores them and brings them back.
//!
//! Invariant: an on-demand relation is answered from stored relations alone, so that a database gives the
//! same answers as a live run.

mod arguments;
mod calls;
mod classes;
mod code;
mod control;
pub(crate) mod database;
mod digest;
mod effects;
mod expressions;
mod extract;
mod findings;
mod library;
mod marks;
mod modules;
mod patterns;
mod positions;
mod program;
mod reference;
mod roles;
mod row;
mod run;
mod schema;
mod slices;
mod statements;
mod syntax;
mod taint;
#[cfg(test)]
mod tests;
mod value_tables;
mod values;
mod words;

pub(crate) use digest::digested;
pub(crate) use patterns::constant_kind;
pub(crate) use program::{Link, ProgramFacts};
pub(crate) use reference::describe;
pub(crate) use roles::{Role, Standing};
pub(crate) use row::Node;
pub(crate) use run::{Facts, Place};
pub(crate) use schema::{Needs, Relation, Topic, Type, index_of, relations, schema};
pub(crate) use slices::{Direction, Extent};

/// Every topic, in the order of the reference page.
pub(crate) static TOPICS: &[&Topic] = &[
    &positions::TOPIC,
    &code::TOPIC,
    &statements::TOPIC,
    &calls::TOPIC,
    &arguments::TOPIC,
    &library::TOPIC,
    &syntax::TOPIC,
    &modules::TOPIC,
    &classes::TOPIC,
    &expressions::TOPIC,
    &effects::TOPIC,
    &control::TOPIC,
    &slices::TOPIC,
    &values::TOPIC,
    &patterns::TOPIC,
    &taint::TOPIC,
    // The relations that rules define come last.
    &findings::TOPIC,
];
