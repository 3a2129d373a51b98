//! Which copy of a wrapper data is in, so that it gets only to the callbacks of the call that it came by.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::graph::Graph;
use crate::analysis::hints::{CopiedCall, ORIGINAL};
use crate::ir::{FunctionId, ValueId};

/// The copy of data that has started in the function: it is in every one.
const ANY: u32 = 0;
/// Data that a call has brought gets into no call that may run more functions in its copy.
const MAX_CALLEES: usize = 4;

pub(super) struct Copies {
    /// Sorted.
    calls: Vec<CopiedCall>,
    /// Each function with each of its copies.
    made: FxHashSet<(FunctionId, u32)>,
}

impl Copies {
    pub fn new(mut calls: Vec<CopiedCall>) -> Copies {
        calls.sort_unstable();
        Copies { made: calls.iter().map(|it| (it.function, it.inner)).collect(), calls }
    }

    fn at(&self, site: ValueId) -> &[CopiedCall] {
        let rest = &self.calls[self.calls.partition_point(|it| it.site < site)..];
        &rest[..rest.partition_point(|it| it.site == site)]
    }
}

/// Data is not followed through many copies one by one.
fn few(copies: impl Iterator<Item = u32>) -> SmallVec<[u32; 2]> {
    let copies: SmallVec<_> = copies.dedup().take(3).collect();
    if copies.len() > 2 { [ORIGINAL].into_iter().collect() } else { copies }
}

impl Graph<'_> {
    /// The copies of the value's function that a call in the copy `outer` runs.
    pub fn entered(self, outer: u32, site: ValueId, value: ValueId) -> SmallVec<[u32; 2]> {
        let (calls, function) = (self.index.copies.at(site), self.function(value));
        let mut running = calls.iter().filter(|it| Some(it.function) == function).peekable();
        if running.peek().is_none() {
            return [ORIGINAL].into_iter().collect();
        }
        let outer = if outer == ANY || calls.iter().any(|it| it.outer == outer) { outer } else { ORIGINAL };
        let is_here = |it: &&CopiedCall| outer == ANY || it.outer == outer;
        let is_mixed = outer != ANY
            && calls.iter().filter(is_here).map(|it| it.function).dedup().nth(MAX_CALLEES).is_some();
        if is_mixed { SmallVec::new() } else { few(running.filter(is_here).map(|it| it.inner)) }
    }

    /// The copies in which a call goes on, once the copy `inner` of the value's function has returned to it.
    pub fn left(self, inner: u32, site: ValueId, value: ValueId) -> SmallVec<[u32; 2]> {
        let (copies, Some(function)) = (&self.index.copies, self.function(value)) else {
            return SmallVec::new();
        };
        let is_copy = inner > ORIGINAL && copies.made.contains(&(function, inner));
        let mut running = copies.at(site).iter().filter(|it| it.function == function).peekable();
        if running.peek().is_none() {
            return (!is_copy).then_some(inner).into_iter().collect();
        }
        few(running.filter(|it| !is_copy || it.inner == inner).map(|it| it.outer))
    }
}
