//! Which copy of a wrapper data is in, so that it gets only to the callbacks of the call that it came by.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::graph::Graph;
use crate::analysis::hints::{CopiedCall, ORIGINAL};
use crate::ir::{FunctionId, ValueId};

/// The copy of data that has started in the function: it is in every one.
const ANY: u32 = 0;
/// Data that a call has brought gets into no call that may run more functions in its copy.
const MAX_CALLEES: usize = 4;

#[derive(Default)]
pub(super) struct Copies {
    /// By a call and a function that it runs: each copy that the call is in, with the function's. Sorted.
    running: FxHashMap<(ValueId, FunctionId), Vec<(u32, u32)>>,
    /// By a call and a copy that it is in, how many functions it runs.
    callees: FxHashMap<(ValueId, u32), usize>,
    /// Each function with each of its copies.
    made: FxHashSet<(FunctionId, u32)>,
}

impl Copies {
    pub fn new(mut calls: Vec<CopiedCall>) -> Copies {
        calls.sort_unstable();
        let mut copies = Copies::default();
        for same in calls.chunk_by(|a, b| (a.site, a.outer, a.function) == (b.site, b.outer, b.function)) {
            let CopiedCall { site, outer, function, .. } = same[0];
            *copies.callees.entry((site, outer)).or_default() += 1;
            copies
                .running
                .entry((site, function))
                .or_default()
                .extend(same.iter().map(|it| (outer, it.inner)));
            copies.made.extend(same.iter().map(|it| (function, it.inner)));
        }
        copies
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
        let copies = &self.index.copies;
        let Some(running) = self.function(value).and_then(|it| copies.running.get(&(site, it))) else {
            return [ORIGINAL].into_iter().collect();
        };
        if outer == ANY {
            return few(running.iter().map(|it| it.1));
        }
        let outer = if copies.callees.contains_key(&(site, outer)) { outer } else { ORIGINAL };
        let is_mixed = copies.callees.get(&(site, outer)).is_some_and(|&count| count > MAX_CALLEES);
        let here =
            running[running.partition_point(|it| it.0 < outer)..].iter().take_while(|it| it.0 == outer);
        if is_mixed { SmallVec::new() } else { few(here.map(|it| it.1)) }
    }

    /// The copies in which a call goes on, once the copy `inner` of the value's function has returned to it.
    pub fn left(self, inner: u32, site: ValueId, value: ValueId) -> SmallVec<[u32; 2]> {
        let (copies, Some(function)) = (&self.index.copies, self.function(value)) else {
            return SmallVec::new();
        };
        let is_copy = inner > ORIGINAL && copies.made.contains(&(function, inner));
        match copies.running.get(&(site, function)) {
            Some(running) => few(running.iter().filter(|it| !is_copy || it.1 == inner).map(|it| it.0)),
            None => (!is_copy).then_some(inner).into_iter().collect(),
        }
    }
}
