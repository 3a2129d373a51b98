//! Forests of blocks with constant-time ancestry: dominators, post-dominators and loop nesting.

use index_vec::IndexVec;

use crate::graph::{Graph, Visit};
use crate::ir::BlockId;

/// A forest over all the blocks of a program. A block that no root reaches, such as the exit of a function
/// that never returns, stands alone: it dominates only itself, and nothing else dominates it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tree {
    places: IndexVec<BlockId, Place>,
    preorder: Vec<BlockId>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Place {
    parent: Option<BlockId>,
    depth: u32,
    /// The subtree's range in the preorder.
    start: u32,
    end: u32,
}

impl Tree {
    /// Indexes each block's parent. Blocks on a cycle, and those below them, dominate nothing.
    pub fn from_parents(parents: Vec<Option<BlockId>>) -> Tree {
        let edges = (0..).zip(&parents).filter_map(|(child, parent)| Some((parent.as_ref()?.raw(), child)));
        let below = Graph::group(parents.len(), edges);
        let mut places: IndexVec<BlockId, Place> =
            parents.iter().map(|&parent| Place { parent, ..Place::default() }).collect();
        let mut preorder = Vec::with_capacity(parents.len());
        let roots = (0..parents.len() as u32).filter(|&block| parents[block as usize].is_none());
        below.walk(roots, |visit| match visit {
            Visit::Enter { node, parent } => {
                places[node as usize].depth = parent.map_or(0, |parent| places[parent as usize].depth + 1);
                places[node as usize].start = preorder.len() as u32;
                preorder.push(BlockId::from_raw(node));
            }
            Visit::Leave(node) => places[node as usize].end = preorder.len() as u32,
        });
        Tree { places, preorder }
    }

    pub fn parent(&self, block: BlockId) -> Option<BlockId> {
        self.places[block].parent
    }

    /// 0 for a root.
    pub fn depth(&self, block: BlockId) -> u32 {
        self.places[block].depth
    }

    /// Whether `a` is `b` or one of its ancestors, in constant time.
    pub fn dominates(&self, a: BlockId, b: BlockId) -> bool {
        let (a, b) = (self.places[a], self.places[b]);
        a.start <= b.start && b.start < a.end && b.end != 0
    }

    /// The block, its parent, and so on up to a root.
    pub fn ancestors(&self, block: BlockId) -> impl Iterator<Item = BlockId> + '_ {
        std::iter::successors(Some(block), |&block| self.parent(block)).take(self.depth(block) as usize + 1)
    }

    /// The block's place in the preorder of the whole forest.
    pub fn preorder(&self, block: BlockId) -> u32 {
        self.places[block].start
    }

    /// The block and all below it, in preorder.
    pub fn subtree(&self, block: BlockId) -> &[BlockId] {
        &self.preorder[self.places[block].start as usize..self.places[block].end as usize]
    }
}
