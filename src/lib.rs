//! ssalog turns programs into SSA, derives facts about them, and answers Datalog queries.
//!
//! An [`Analyzer`] takes sources and models. It gives [`Facts`], whose relations are read as Rust tuples,
//! or runs [`Rules`] and gives their [`Finding`]s. `ssalog schema` documents the relations.
//!
//! ```
//! use ssalog::{Analyzer, Node};
//!
//! let facts = Analyzer::new().source("hello.yak", "x = 6\nprintln(x * 7)\n").analyze()?;
//!
//! let calls: Vec<(Node, String)> = facts.relation("call_to")?;
//! assert_eq!(calls[0].1, "println");
//! assert_eq!(facts.location(calls[0].0).unwrap().line, 2);
//!
//! let printed: Vec<(String,)> = facts.query("argument(_, 0, _v), constant(_v, text)")?;
//! assert_eq!(printed[0].0, "42");
//! # Ok::<(), ssalog::Error>(())
//! ```

#![warn(missing_docs, unnameable_types)]

mod graph;

mod source;

mod datalog;

mod ir;

mod models;

mod frontend;

mod analysis;

mod facts;

mod audit;

mod report;

mod workspace;

mod driver;

mod corpus;

mod api;

mod cli;

pub use api::{
    Analyzer, Error, Facts, Finding, FromRow, FromValue, Functors, IntoValue, Location, Node, Rules,
    Severity, Value,
};
/// The `ssalog` command, for its own binary alone.
#[doc(hidden)]
pub use cli::main;

#[cfg(test)]
mod fuzz;

#[cfg(test)]
mod testing;
