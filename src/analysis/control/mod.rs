//! Dominance, control dependence and natural loops, for all the functions of a program.
//!
//! Each file feeds its rules in `rules/core`, and indexes their answer.

mod dominators;
mod loops;
mod post_dominators;
mod stops;
#[cfg(test)]
mod tests;
mod tree;

pub(crate) use loops::Loops;
pub(crate) use post_dominators::ControlDependence;
pub(crate) use tree::Tree;
