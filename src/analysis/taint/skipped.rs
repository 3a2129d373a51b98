//! The code that data cannot pass, because of the [constant arguments](super::flags) of the call that has brought it.
//!
//! Such data has that call as its [`Held::tested`]. Of several calls that skip the same code, the first stands for all, so
//! that the function is explored once for them.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::graph::{Graph, Held};
use super::search::ControlFlow;
use super::tables::{Block, Untaken};
use crate::ir::{FunctionId, ValueId};

/// What one call skips of one function.
struct Skipped {
    /// From a block's last instruction to another's first.
    edges: Vec<(ValueId, ValueId)>,
    /// The first instructions of the blocks that only those lead to, sorted.
    blocks: Vec<ValueId>,
    /// Past this instruction nothing is skipped.
    end: ValueId,
}

impl Skipped {
    fn new(flow: &ControlFlow, exit: ValueId, edges: Vec<(ValueId, ValueId)>) -> Skipped {
        let mut dead = flow.blocks_of(exit).get(1..).unwrap_or_default().to_vec();
        dead.retain(|it| it.last != exit);
        // Blocks are in order, so a second round is needed only for a jump into a loop.
        loop {
            let mut left = Vec::new();
            for (index, &block) in dead.iter().enumerate() {
                let is_taken = |&last: &ValueId| {
                    let is_among =
                        |blocks: &[Block]| blocks.binary_search_by_key(&last, |it| it.last).is_ok();
                    !edges.contains(&(last, block.first)) && !is_among(&left) && !is_among(&dead[index..])
                };
                if !flow.ways_to(block.first).iter().any(is_taken) {
                    left.push(block);
                }
            }
            if std::mem::replace(&mut dead, left).len() == dead.len() {
                break;
            }
        }
        let end = edges.iter().map(|it| it.0).chain(dead.last().map(|it| it.last)).max().unwrap_or(exit);
        Skipped { edges, blocks: dead.iter().map(|it| it.first).collect(), end }
    }
}

#[derive(Default)]
pub(super) struct Skips {
    /// By a call and its callee: the call that stands for it.
    firsts: FxHashMap<(ValueId, FunctionId), ValueId>,
    skipped: FxHashMap<(ValueId, FunctionId), Skipped>,
}

impl Skips {
    pub fn new(flow: &ControlFlow, untaken: Vec<Untaken>) -> Skips {
        let keyed = |it: Untaken| Some(((it.call, flow.block(it.last)?.exit), (it.last, it.first)));
        let (mut skips, mut cases) = (Skips::default(), FxHashMap::default());
        for ((call, exit), rows) in &untaken.into_iter().filter_map(keyed).sorted().chunk_by(|it| it.0) {
            let Some(function) = flow.function(exit) else { continue };
            let edges = rows.map(|it| it.1).collect_vec();
            let first = *cases.entry(edges).or_insert_with_key(|edges| {
                skips.skipped.insert((call, function), Skipped::new(flow, exit, edges.clone()));
                call
            });
            skips.firsts.insert((call, function), first);
        }
        skips
    }
}

impl<'a> Graph<'a> {
    /// The call whose arguments the data is known to have come with.
    pub(super) fn flagged_call(self, data: Held<&str>) -> Option<ValueId> {
        Some(data.tested).filter(|&it| it != data.value && self.function(it) != self.function(data.value))
    }

    /// What that call skips around an instruction, with the instruction or the making of the closure that it is in.
    fn skipped_around(self, data: Held<&str>, at: ValueId) -> Option<(&'a Skipped, ValueId)> {
        let call = self.flagged_call(data)?;
        self.outwards(at)
            .find_map(|at| Some((self.index.skips.skipped.get(&(call, self.function(at)?))?, at)))
    }

    pub(super) fn skips(self, data: Held<&str>, at: ValueId) -> bool {
        self.skipped_around(data, at).is_some_and(|(skipped, at)| {
            self.index.flow.block(at).is_some_and(|it| skipped.blocks.binary_search(&it.first).is_ok())
        })
    }

    /// The same for the way from the end of a block to a phi.
    pub(super) fn skips_way(self, data: Held<&str>, last: ValueId, phi: ValueId) -> bool {
        let both = self.skipped_around(data, last).and_then(|it| Some((it.0, self.index.flow.block(phi)?)));
        both.is_some_and(|(skipped, join)| skipped.edges.contains(&(last, join.first)))
    }

    /// The call that the data has come with after a step of this kind, while that may still matter.
    pub(super) fn flagged_after(
        self,
        data: Held<&str>,
        kind: &str,
        at: ValueId,
        to: ValueId,
    ) -> Option<ValueId> {
        match kind {
            "call" => self.index.skips.firsts.get(&(at, self.function(to)?)).copied(),
            // What is written into an object may still be there in a later call.
            "return" | "share" | "write" => None,
            _ => {
                self.skipped_around(data, to).filter(|(skipped, at)| *at <= skipped.end).map(|_| data.tested)
            }
        }
    }
}
