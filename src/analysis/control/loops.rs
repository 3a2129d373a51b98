//! Feeds `rules/core/loops.rs`, and indexes the nesting of loops.

use super::Tree;
use crate::analysis::rules::loops::enclosing_loops;
use crate::graph::Graph;
use crate::ir::{BlockId, Program};

/// The natural loops, each named by its header. Back edges to one header make one loop.
pub(crate) struct Loops {
    /// A block's parent is the header of the innermost loop around it, other than its own.
    nesting: Tree,
    is_header: Vec<bool>,
}

impl Loops {
    pub fn new(program: &Program, dominators: &Tree) -> Loops {
        Loops::of(&program.edges(), dominators)
    }

    pub(super) fn of(graph: &Graph<BlockId>, dominators: &Tree) -> Loops {
        let is_back = |&(from, to): &(BlockId, BlockId)| dominators.dominates(to, from);
        let back_edges: Vec<_> = graph
            .pairs()
            .filter(is_back)
            .map(|(from, to)| (from, (dominators.depth(to), to.raw())))
            .collect();
        let forward = graph.pairs().filter(|edge| !is_back(edge)).map(|(from, to)| (to, from));
        let mut parents = vec![None; graph.len()];
        for (block, (_, header)) in enclosing_loops(&back_edges, &Graph::group(graph.len(), forward)) {
            parents[block.index()] = Some(BlockId::from_raw(header));
        }
        let mut is_header = vec![false; graph.len()];
        for (_, (_, header)) in back_edges {
            is_header[header as usize] = true;
        }
        Loops { nesting: Tree::from_parents(parents), is_header }
    }

    pub fn is_header(&self, block: BlockId) -> bool {
        self.is_header[block.index()]
    }

    /// The header of the innermost loop that holds the block. A header is in its own loop.
    pub fn innermost(&self, block: BlockId) -> Option<BlockId> {
        if self.is_header(block) { Some(block) } else { self.nesting.parent(block) }
    }

    /// The header of the loop directly around this header's loop.
    pub fn parent(&self, header: BlockId) -> Option<BlockId> {
        self.nesting.parent(header)
    }

    /// The headers of all the loops that hold the block, from the innermost out.
    pub fn around(&self, block: BlockId) -> impl Iterator<Item = BlockId> + '_ {
        std::iter::successors(self.innermost(block), |&header| self.parent(header))
    }

    /// Whether the header's loop, inner loops included, holds the block, in constant time.
    pub fn contains(&self, header: BlockId, block: BlockId) -> bool {
        self.is_header(header) && self.nesting.dominates(header, block)
    }
}
