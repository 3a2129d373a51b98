//! Baselines and runs that left work undone.
