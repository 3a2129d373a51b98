//! Runs that left work undone say so.
