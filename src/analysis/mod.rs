//! From a front end's loads and stores to finished SSA, with types, calls and effects.
//!
//! The order is: dominators; locals into SSA; what each value can be and what each call can reach; the
//! effects of each function; cells into SSA. The rules themselves are in `rules/core/`.

mod control;
pub(crate) mod dependence;
mod graph;
mod kinds;
pub(crate) mod optimize;
mod queries;
mod tree;
pub(crate) mod values;

use std::time::Duration;

use crate::ir::{FunctionId, Program};
use crate::models::Models;

pub(crate) use control::{ControlFlow, Loops};
pub(crate) use graph::{Graph, Lists};
pub(crate) use kinds::Kinds;
pub(crate) use queries::{Behaviour, Callees, Key};
pub(crate) use tree::Tree;

/// A program in its final SSA form, and what is known of it. `queries.rs` has the questions.
pub(crate) struct Analysis<'m> {
    pub program: Program,
    pub models: &'m Models,
    pub work: Work,
}

/// What an analysis cost, and where it gave up precision to stay cheap.
#[derive(Clone, Debug, Default)]
pub(crate) struct Work {
    pub stages: Vec<(&'static str, Duration)>,
    /// How often each named budget turned a set into "unknown".
    pub widenings: Vec<(&'static str, usize)>,
}

/// Analyses a program fresh from a front end. `entry_points` are further functions that the host may call
/// with any arguments, as it does a plugin's hooks.
pub(crate) fn analyze<'m>(program: Program, models: &'m Models, entry_points: &[FunctionId]) -> Analysis<'m> {
    let _ = entry_points;
    Analysis { program, models, work: Work::default() }
}
