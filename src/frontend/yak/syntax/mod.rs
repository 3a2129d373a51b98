//! Yak syntax.
