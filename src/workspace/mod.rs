//! The user's files: which are sources, whose code each is, and which file an import stands for.
//!
//! It reads and replaces files, and prints nothing.

mod cache;
mod discover;
mod files;
mod resolve;
mod revision;
mod roles;
mod staged;

pub(crate) use cache::{Cache, Key, default_cache};
pub(crate) use discover::{Found, Input, Origin, discover, read_source, walk};
pub(crate) use files::{
    ReadError, absolute, canonical_name, display_path, portable_path, read_file_or_stream, read_limited,
    read_stream, read_table, read_text, reason, regular_file,
};
pub(crate) use resolve::{Projects, Resolvers, package_of};
pub(crate) use revision::Repository;
pub(crate) use roles::{Assigned, Candidate, Roles, Settled, Signs, Tests, Whence};
pub(crate) use staged::{SCRATCH, Scratch, Staged, resolved};
