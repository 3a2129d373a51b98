//! Control dependence (Ferrante, Ottenstein and Warren, 1987), and the ways out of a function.
//!
//! Post-dominators are the dominators of the reversed graph, from the ways out. An endless loop has none,
//! so it is read as if it ran once: going round again is its way out. The code that can finish ignores
//! the edges into such a loop, so that what follows `if c { for {} }` post-dominates the test.

use ascent::{Dual, ascent_run};

use crate::analysis::Tree;
use crate::graph::Graph;
use crate::ir::BlockId;

/// A block, a branch, and the index of one of the branch's successors.
pub(crate) type Dependence = (BlockId, BlockId, u32);

/// A block depends on a branch if it runs whenever the branch takes one successor, and may not run otherwise.
#[cfg(test)]
pub(crate) fn definition(edge: &Graph<BlockId>, post_dominates: Vec<(BlockId, BlockId)>) -> Vec<Dependence> {
    ascent_run! {
        relation post_dominates(BlockId, BlockId) = post_dominates;
        relation depends(BlockId, BlockId, u32);
        depends(b, branch, index) <--
            for branch in edge.keys(), for (index, next) in (0u32..).zip(edge.of(branch)),
            post_dominates(b, next), (!post_dominates(b, branch) | if *b == branch);
    }
    .depends
}

/// The fast form climbs the post-dominator tree from each successor. `choices` holds the successors themselves.
pub(crate) fn control_dependence(choices: &[Dependence], post_dominators: &Tree) -> Vec<Dependence> {
    ascent_run! {
        relation depends(BlockId, BlockId, u32);
        depends(b, branch, index) <--
            for &(b, branch, index) in choices, if Some(b) != post_dominators.parent(branch);
        depends(next, branch, index) <--
            depends(b, branch, index),
            if let Some(next) = post_dominators.parent(*b),
            if Some(next) != post_dominators.parent(*branch);
    }
    .depends
}

/// The blocks from which a path leads to a block that has no successor.
pub(crate) fn finishing(successor: &Graph<BlockId>, predecessor: &Graph<BlockId>) -> Vec<(BlockId,)> {
    ascent_run! {
        relation finishes(BlockId);
        finishes(b) <-- for b in successor.keys(), if successor.of(b).is_empty();
        finishes(*a) <-- finishes(b), for a in predecessor.of(*b);
    }
    .finishes
}

/// The edges that start another round of an endless loop. `stuck` lists the blocks that cannot finish.
pub(crate) fn endless_rounds(successor: &Graph<BlockId>, stuck: &[BlockId]) -> Vec<(BlockId, BlockId)> {
    let components = successor.components();
    ascent_run! {
        relation component(BlockId, u32) = stuck.iter().map(|&b| (b, components[b.index()])).collect();
        relation can_be_left(u32);
        lattice head(u32, Dual<u32>);
        relation round(BlockId, BlockId);
        can_be_left(c) <-- component(a, c), for b in successor.of(*a), component(b, d), if c != d;
        head(c, Dual(b.raw())) <-- component(b, c), !can_be_left(c);
        round(a, *b) <-- component(a, c), head(c, h), for b in successor.of(*a), if b.raw() == h.0;
    }
    .round
}
