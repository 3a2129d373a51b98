//! Ways out of a function, and control dependence (Ferrante, Ottenstein and Warren, 1987).
//!
//! Post-dominators are the dominators of the reversed graph, from the ways out. An endless loop has none,
//! so it is read as if it ran once: going round again is its way out. The code that can finish ignores
//! the edges into such a loop, so that what follows `if c { for {} }` post-dominates the test.

use ascent::ascent_run;

use crate::graph::Graph;

/// The blocks from which a path leads to a block that has no successor.
pub(crate) fn finishing(successors: &Graph, predecessors: &Graph) -> Vec<(u32,)> {
    ascent_run! {
        relation finishes(u32);
        finishes(b) <-- for b in 0..successors.len() as u32, if successors.of(b).is_empty();
        finishes(*a) <-- finishes(b), for a in predecessors.of(*b);
    }
    .finishes
}

/// The edges that start another round of an endless loop. `components` numbers the strongly connected
/// components, and `stuck` lists the blocks that cannot finish.
pub(crate) fn endless_rounds(successors: &Graph, components: &[u32], stuck: &[u32]) -> Vec<(u32, u32)> {
    let component = |b: &u32| components[*b as usize];
    ascent_run! {
        relation can_be_left(u32);
        lattice head(u32, ascent::Dual<u32>);
        relation round(u32, u32);
        can_be_left(component(a)) <-- for a in stuck, for b in successors.of(*a), if component(a) != component(b);
        head(c, ascent::Dual(*b)) <-- for b in stuck, let c = component(b), !can_be_left(c);
        round(*a, h.0) <-- for a in stuck, head(component(a), h), if successors.of(*a).contains(&h.0);
    }
    .round
}

/// Each (block, branch, index) such that the block runs if the branch takes the successor at that index,
/// and may not if it takes another. `choices` has the same form, and holds the successors themselves.
pub(crate) fn control_dependence(
    choices: &[(u32, u32, u32)],
    post_dominator: impl Fn(u32) -> Option<u32>,
) -> Vec<(u32, u32, u32)> {
    ascent_run! {
        relation depends(u32, u32, u32);
        depends(b, branch, index) <--
            for &(b, branch, index) in choices, if Some(b) != post_dominator(branch);
        depends(next, branch, index) <--
            depends(b, branch, index),
            if let Some(next) = post_dominator(*b),
            if Some(next) != post_dominator(*branch);
    }
    .depends
}
