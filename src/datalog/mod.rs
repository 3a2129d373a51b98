//! The run-time rule language.
