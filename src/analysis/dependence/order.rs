//! Which instructions of one activation may run before which, in constant time and with no table of pairs.
//!
//! A path between two strongly connected components respects every topological order of them. Two orders,
//! one that takes the first successor first and one that takes it last, tell the arms of a branch apart.

use crate::analysis::Tree;
use crate::graph::Graph;
use crate::ir::{BlockId, Program, ValueId};

pub(super) struct Order<'a> {
    program: &'a Program,
    dominators: &'a Tree,
    /// Each block's component, in either order.
    left: Vec<u32>,
    right: Vec<u32>,
    /// By component in the left order: whether it holds a cycle, and the last block that can reach it.
    cyclic: Vec<bool>,
    horizon: Vec<u32>,
    /// How many blocks up to this one are the target of an edge that does not lead to a later block.
    turns: Vec<u32>,
}

impl<'a> Order<'a> {
    pub fn new(program: &'a Program, dominators: &'a Tree) -> Order<'a> {
        let graph = program.edges();
        let mut edges: Vec<(u32, u32)> = graph.pairs().map(|(from, to)| (from.raw(), to.raw())).collect();
        let left = graph.components();
        let right = Graph::group(graph.len(), edges.iter().rev().copied()).components();
        let component = |block: u32| left[block as usize] as usize;
        let (mut cyclic, mut horizon) = (vec![false; graph.len()], vec![0; graph.len()]);
        let mut turns = vec![0; graph.len()];
        (0..graph.len() as u32).for_each(|block| horizon[component(block)] = block);
        edges.sort_unstable_by_key(|&(from, _)| component(from));
        for (from, to) in edges {
            cyclic[component(to)] |= component(from) == component(to);
            horizon[component(to)] = horizon[component(to)].max(horizon[component(from)]);
            turns[to as usize] |= u32::from(to <= from);
        }
        (1..turns.len()).for_each(|block| turns[block] += turns[block - 1]);
        Order { program, dominators, left, right, cyclic, horizon, turns }
    }

    fn block(&self, value: ValueId) -> usize {
        self.program.values[value].block.index()
    }

    /// Whether one activation may run the instruction more than once.
    pub fn repeats(&self, value: ValueId) -> bool {
        self.cyclic[self.left[self.block(value)] as usize]
    }

    /// Whether `a` may run before `b`. They are in one function.
    pub fn may_precede(&self, a: ValueId, b: ValueId) -> bool {
        let (from, to) = (self.block(a), self.block(b));
        if self.left[from] == self.left[to] {
            return a < b || self.repeats(a);
        }
        self.left[from] < self.left[to] && self.right[from] < self.right[to]
    }

    /// Whether `a` has run, without an error, whenever `b` runs.
    pub fn has_succeeded(&self, a: ValueId, b: ValueId) -> bool {
        let (home, at) = (self.program.values[a].block, self.program.values[b].block);
        match self.program.guarded(home) == Some(a) {
            true => self.dominators.dominates(self.program.blocks[home].successors[0], at),
            false => a < b && self.dominators.dominates(home, at),
        }
    }

    /// The instructions that may run before `value`, and after the last run of `since`, which dominates it,
    /// lie in this range. With no `since`, it starts where the function does.
    pub fn window(&self, since: Option<ValueId>, value: ValueId) -> std::ops::Range<ValueId> {
        let (program, block) = (self.program, self.block(value));
        let entry = program.functions[program.function_of(value)].entry;
        let start = since.unwrap_or(program.blocks[entry].values[0]);
        // A path from a later instruction must turn back, and to a block that `since` dominates.
        if self.turns[self.block(start)] == self.turns[block] {
            return start..value;
        }
        let last = BlockId::from_raw(self.horizon[self.left[block] as usize]);
        let is_overtaken = last.index() > block || self.repeats(value);
        start..if is_overtaken { program.blocks[last].terminator() } else { value }
    }
}
