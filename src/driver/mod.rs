//! From a workspace's files to results: groups them into programs, and runs the stages and the rules on each.
//!
//! The command line and the Rust API both stand on this module. It prints nothing.
//! Invariant: its results are the same for any thread count and any order of paths.

mod checking;
mod checks;
mod comments;
pub(crate) mod database;
mod declared;
mod inspect;
mod inspection;
pub(crate) mod migration;
mod patterns;
mod plan;
mod reuse;
mod rules;
mod runaways;
mod settings;
mod split;
#[cfg(test)]
mod tests;
mod trail;
mod unit;
mod workers;

pub(crate) use checks::Checks;
pub(crate) use comments::{Verb, directives};
pub(crate) use inspect::{Inspector, file_statuses};
pub(crate) use inspection::Inspection;
pub(crate) use plan::leaders;
pub(crate) use rules::{
    Compiled, GOAL_PATH, MAX_PATHS, MAX_TIME, MAX_TUPLES, Rejected, RuleFile, compile, compile_pattern,
    holds_nodes, is_rule_file, paths_remark, relation,
};
pub(crate) use runaways::MAX_OVERRUNS;
pub(crate) use settings::Settings;
pub(crate) use split::Ties;
pub(crate) use trail::{SHORTENED, is_shortened};
pub(crate) use unit::{Unit, content_digest};
pub(crate) use workers::{MAX_NESTING, Workers, threads};
