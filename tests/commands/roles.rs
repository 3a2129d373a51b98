//! Whose code a file is, and what `check` makes of that.
