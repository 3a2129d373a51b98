//! Whether control can get from one instruction to others in its function.

use rustc_hash::FxHashMap;

use super::tables::Block;
use crate::graph::Lists;
use crate::ir::{FunctionId, ValueId};

/// The live blocks, and the edges between them.
pub(super) struct ControlFlow {
    /// Sorted.
    pub blocks: Vec<Block>,
    /// That of each, apart, since it is asked for far more often than the rest.
    functions: Vec<FunctionId>,
    /// For each value, its place in `blocks`. That of a dead one is past the end.
    homes: Vec<u32>,
    /// For a block's first instruction, the last ones of the blocks before it.
    predecessors: Lists<ValueId>,
}

impl ControlFlow {
    pub fn new(count: usize, mut blocks: Vec<Block>, successors: &[(ValueId, ValueId)]) -> ControlFlow {
        let mut homes = vec![u32::MAX; count];
        blocks.sort_unstable_by_key(|block| block.first);
        for (block, place) in blocks.iter().zip(0..) {
            homes.get_mut(block.first.index()..=block.last.index()).unwrap_or_default().fill(place);
        }
        let predecessors = Lists::group(count, successors.iter().map(|&(last, first)| (first.raw(), last)));
        ControlFlow { functions: blocks.iter().map(|it| it.function).collect(), blocks, homes, predecessors }
    }

    #[inline]
    pub fn block(&self, value: ValueId) -> Option<Block> {
        self.blocks.get(*self.homes.get(value.index())? as usize).copied()
    }

    #[inline]
    pub fn function(&self, value: ValueId) -> Option<FunctionId> {
        self.functions.get(*self.homes.get(value.index())? as usize).copied()
    }

    /// Whether every path to `at` passes `start`, or `at` is that.
    pub fn dominates(&self, start: ValueId, at: ValueId) -> bool {
        self.block(start).zip(self.block(at)).is_some_and(|(outer, inner)| match outer.first == inner.first {
            true => start <= at,
            false => (outer.dominated[0]..outer.dominated[1]).contains(&inner.dominated[0]),
        })
    }

    /// Those of the function that this instruction ends. Any other has none.
    pub fn blocks_of(&self, exit: ValueId) -> &[Block] {
        let before = self.blocks.get(..=self.homes[exit.index()] as usize).unwrap_or_default();
        &before[before.iter().rposition(|it| it.exit != exit).map_or(0, |at| at + 1)..]
    }

    /// The last instructions of the blocks before the one that starts with this.
    pub fn ways_to(&self, first: ValueId) -> &[ValueId] {
        self.predecessors.of(first.raw())
    }
}

/// Walks back from each instruction that it is asked about, and remembers what it has settled. So a long function
/// is walked once, and not once for each use of a value.
pub(super) struct Search {
    from: ValueId,
    /// Instructions that control must not pass, sorted.
    stops: Vec<ValueId>,
    /// By a block's last instruction: whether control gets to its end.
    known: FxHashMap<ValueId, bool>,
}

impl Search {
    /// Control starts just after `from`.
    pub fn new(from: ValueId, mut stops: Vec<ValueId>) -> Search {
        stops.sort_unstable();
        Search { from, stops, known: FxHashMap::default() }
    }

    pub fn leads_to(&mut self, flow: &ControlFlow, to: ValueId) -> bool {
        // The last instruction of each block that was met, with the place here of the block that it leads to.
        let mut met = vec![(to, 0)];
        let mut pending = vec![0];
        while let Some(place) = pending.pop() {
            let inside = met[place].0;
            let Some(Block { first, .. }) = flow.block(inside) else { continue };
            let end = if place == 0 { to } else { inside + 1 };
            let before = &self.stops[..self.stops.partition_point(|&stop| stop < end)];
            let stop = before.last().copied().filter(|&stop| stop >= first);
            let mut is_reached =
                (first..end).contains(&self.from) && stop.is_none_or(|stop| stop <= self.from);
            for &last in flow.ways_to(first).iter().filter(|_| stop.is_none()) {
                match self.known.get(&last) {
                    _ if is_reached => {}
                    Some(&known) => is_reached = known,
                    None => {
                        self.known.insert(last, false);
                        pending.push(met.len());
                        met.push((last, place));
                    }
                }
            }
            if is_reached {
                self.keep_way(&met, place);
                return true;
            }
        }
        false
    }

    /// Of the blocks that were met, only those on the way that was found are settled.
    fn keep_way(&mut self, met: &[(ValueId, usize)], mut place: usize) {
        met[1..].iter().for_each(|(last, _)| _ = self.known.remove(last));
        while place != 0 {
            self.known.insert(met[place].0, true);
            place = met[place].1;
        }
    }
}
