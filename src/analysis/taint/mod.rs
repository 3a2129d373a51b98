//! The graph over which `rules/lib/taint.dl` follows data.
//!
//! [`describe`] turns each live instruction into a few [`edge`]s, and lists those with the control-flow graph, the
//! overwrites and the tests that guard values. Nothing more is done until a rule asks a [`Graph`] where one piece of
//! data goes.
//!
//! This is a best effort, and gives neither must facts nor may facts. It is the sparse exploded graph of an IFDS
//! problem (Reps, Horwitz and Sagiv, 1995) over access paths. Aliases are found by walking back from a write, and
//! count from that write on, as in FlowDroid (Arzt et al., 2014).

mod access_path;
mod builder;
mod calls;
mod cells;
mod code;
mod edge;
mod graph;
mod guards;
mod instructions;
mod library;
mod search;
mod steps;
mod tables;

pub(crate) use builder::describe;
pub(crate) use graph::{Graph, Index};
pub(crate) use steps::Held;
pub(crate) use tables::{Block, Edges, Tables, Test};
