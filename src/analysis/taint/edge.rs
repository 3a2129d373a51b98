//! The edges of the data-flow graph. Its nodes are instructions, also those that have no result.

use super::safety::Safety;
use crate::ir::ValueId;

/// How an edge treats the data. All but [`Mode::Derive`] and [`Mode::Convert`] keep its path below the part that they take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
pub(super) enum Mode {
    /// `to` is certainly the part of `from`, and so another name for it.
    Same,
    /// Likewise, but the data itself comes by another way: a call that returns its receiver.
    Name,
    /// The target may be the very object, so that a write to one shows in the other.
    Alias,
    /// Likewise, into a phi. `at` ends the block from which the value comes.
    Merge,
    /// The target gets the contents.
    Copy,
    /// The target is made from anything in the source.
    Derive,
    /// Likewise, but it is a guess that a named field has any part in it, as when an object becomes a text.
    Convert,
    /// Into a captured variable, or from it to a function that reads it at an unknown time.
    Capture,
    /// Likewise into a top-level variable, which outlives every call.
    Share,
    /// Likewise, but only what was written into the object.
    Publish,
    /// What a function writes into a captured object shows in the variable's owner, at an unknown time.
    Outward,
    /// From an argument, or a variable's value at a call, into the callee.
    Enter,
    /// From the end of a function to a call of it.
    Return,
    /// Likewise, for what the function writes into a captured object.
    WriteBack,
}

impl Mode {
    /// Whether it may put data into an object that exists already.
    pub fn may_write(self) -> bool {
        matches!(self, Mode::Alias | Mode::Copy | Mode::Derive | Mode::Convert)
    }

    /// Whether both ends may be one object, within one function.
    pub fn is_alias(self) -> bool {
        matches!(self, Mode::Same | Mode::Name | Mode::Alias | Mode::Merge)
    }
}

/// `at` moves what `from` holds under `take` to the path `put` of `to`. If both are ranges of elements, such as
/// `.#2` and `.#0`, each element keeps its place in the range.
#[derive(Clone, Copy, Debug)]
pub(super) struct Edge<'a> {
    pub from: ValueId,
    pub at: ValueId,
    pub to: ValueId,
    pub mode: Mode,
    pub take: &'a str,
    pub put: &'a str,
    /// What the step does to the data.
    pub safety: Safety,
}
