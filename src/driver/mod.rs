//! From paths to analysed programs: finds and reads files, and runs the stages on each program in parallel.
//!
//! The command line and the Rust API both stand on this module. It reads files and prints nothing.
//! Invariant: its results are the same for any thread count and any order of paths.

mod discover;
mod files;
mod unit;
mod workers;

pub(crate) use discover::{Found, Input, Language, discover, walk};
pub(crate) use files::{display_path, read_text, reason};
pub(crate) use unit::{Settings, Status, Unit};
pub(crate) use workers::{MAX_NESTING, Workers};
