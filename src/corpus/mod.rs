//! Regression runs: what ssalog makes of each file of a corpus, recorded, and held against an earlier record.
//!
//! A [`manifest`] or a folder gives [`sources`], which may have to be fetched. The [`runner`] has worker
//! processes group their files into programs and analyse those, and keeps a journal to resume from. The
//! results are a [`baseline`], which [`compare`] holds against the stored one for a [`report`].
//!
//! Invariant: a baseline depends on the files' text, the rules, the settings and the engine, and not on where
//! the corpus lies, or on how the work was split or interrupted. Nothing here prints. Errors are whole messages.

pub(crate) mod baseline;
pub(crate) mod compare;
pub(crate) mod fetch;
pub(crate) mod format;
mod journal;
pub(crate) mod known;
mod lockfile;
pub(crate) mod manifest;
mod matching;
pub(crate) mod pool;
mod process;
mod programs;
pub(crate) mod provenance;
pub(crate) mod question;
pub(crate) mod report;
pub(crate) mod runner;
pub(crate) mod shard;
pub(crate) mod sources;
pub(crate) mod store;
mod wholeness;
pub(crate) mod worker;

/// The hash behind every digest of a baseline. Changing it needs a new version of the format.
fn hash(text: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(text.as_bytes())
}
