//! Natural loops and their nesting.
//!
//! A back edge leads to a block that dominates its source. The loop of such a header is the header, and
//! the blocks that reach one of its back edges without passing it.

use ascent::ascent_run;

use crate::graph::Graph;
use crate::ir::BlockId;

/// Each block with the header of each loop that it is in.
#[cfg(test)]
pub(crate) fn definition(
    edges: &Graph<BlockId>,
    dominates: Vec<(BlockId, BlockId)>,
) -> Vec<(BlockId, BlockId)> {
    ascent_run! {
        relation edge(BlockId, BlockId) = edges.pairs().collect();
        relation dominates(BlockId, BlockId) = dominates;
        relation in_loop(BlockId, BlockId);
        in_loop(h, h), in_loop(latch, h) <-- edge(latch, h), dominates(h, latch);
        in_loop(a, h) <-- in_loop(b, h), if b != h, edge(a, b);
    }
    .in_loop
}

/// A header's number, after its depth in the dominator tree: of two around one block, the inner is the greater.
pub(crate) type Header = (u32, u32);

/// The definition costs the blocks times the depth of nesting. But two loops are disjoint or nested, so the fast
/// form finds for each block only the innermost loop that holds it and that it does not head itself.
pub(crate) fn enclosing_loops(
    back_edges: &[(BlockId, Header)],
    forward_predecessor: &Graph<BlockId>,
) -> Vec<(BlockId, Header)> {
    ascent_run! {
        relation within(BlockId, Header);
        lattice innermost(BlockId, Header);

        within(*latch, *header) <-- for (latch, header) in back_edges, if latch.raw() != header.1;
        innermost(b, header) <-- within(b, header);

        // Only a header is entered from outside its loop.
        within(*a, header) <-- innermost(b, header), for a in forward_predecessor.of(*b), if a.raw() != header.1;

        // A loop that holds a block of an inner loop holds all of it.
        within(BlockId::from_raw(inner.1), outer) <-- within(b, outer), innermost(b, inner), if outer < inner;
    }
    .innermost
}
