//! The dependence graph of a program, which `rules/core/slicing.rs` walks.
//!
//! An edge leads from an instruction to something that it depends on. Where many readers share many
//! writers, the edges pass through *hubs*, which keeps the graph near linear in size. One step of data
//! dependence is a path whose inner vertices are all hubs.
//!
//! Invariant: if a value was computed from another in some execution, a path leads from it to the other.
//! What passes through the outside world, such as a file that is written and read back, is not followed.

mod graph;
mod hosts;
mod instructions;
mod memory;
mod order;
#[path = "../../../rules/core/slicing.rs"]
mod rules;

pub(crate) use graph::{Edge, Step, block_vertex};
pub(crate) use instructions::edges;
pub(crate) use rules::slice;
