//! Yak source text to a syntax tree.

pub(crate) mod ast;
