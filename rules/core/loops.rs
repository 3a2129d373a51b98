//! Natural loops and their nesting.
//!
//! A back edge leads to a block that dominates its source. The loop of such a header is the header, and
//! the blocks that reach one of its back edges without passing it. Two loops are disjoint or nested, so
//! it is enough to know the innermost loop around each block. Listing every block of every loop would
//! cost their number times the depth of nesting.

use ascent::ascent_run;

use crate::graph::Graph;

/// A header, after its depth in the dominator tree: of two around one block, the inner is the greater.
pub(crate) type Header = (u32, u32);

/// For each block in a loop, the innermost such loop that the block does not head itself.
pub(crate) fn enclosing_loops(
    back_edges: &[(u32, Header)],
    forward_predecessors: &Graph,
) -> Vec<(u32, Header)> {
    ascent_run! {
        relation within(u32, Header);
        lattice innermost(u32, Header);

        within(*latch, *header) <-- for (latch, header) in back_edges, if *latch != header.1;
        innermost(b, header) <-- within(b, header);

        // Only a header is entered from outside its loop.
        within(*a, header) <-- innermost(b, header), for a in forward_predecessors.of(*b), if *a != header.1;

        // A loop that holds a block of an inner loop holds all of it.
        within(inner.1, outer) <-- within(b, outer), innermost(b, inner), if outer < inner;
    }
    .innermost
}
