//! From paths to results: finds and reads files, and runs the stages and the rules on each program in parallel.
//!
//! The command line and the Rust API both stand on this module. It reads and replaces files, and prints nothing.
//! Invariant: its results are the same for any thread count and any order of paths.

mod apart;
mod checks;
mod comments;
pub(crate) mod database;
mod declared;
mod discover;
mod files;
mod inspect;
mod inspection;
mod modules;
mod resolve;
mod roles;
mod rules;
mod runaways;
mod staged;
#[cfg(test)]
mod tests;
mod trail;
mod unit;
mod workers;

pub(crate) use apart::Ties;
pub(crate) use checks::Checks;
pub(crate) use comments::{Verb, directives};
pub(crate) use discover::{Found, Language, discover, walk};
pub(crate) use files::{
    absolute, display_path, portable_path, read_file_or_stream, read_source, read_stream, read_text, reason,
};
pub(crate) use inspect::{Inspector, file_statuses};
pub(crate) use inspection::Inspection;
pub(crate) use modules::leaders;
pub(crate) use roles::{Roles, Settled, Tests};
pub(crate) use rules::{
    Compiled, GOAL_PATH, MAX_TIME, MAX_TUPLES, Rejected, RuleFile, compile, holds_nodes, is_rule_file,
    relation,
};
pub(crate) use runaways::MAX_OVERRUNS;
pub(crate) use staged::Staged;
pub(crate) use unit::{Settings, Unit, content_digest};
pub(crate) use workers::{MAX_NESTING, Workers};
