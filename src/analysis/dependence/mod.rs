//! The dependence graph of a program, which `rules/core/slicing.rs` walks.
//!
//! An edge leads from an instruction to something that it depends on. Where many readers share many
//! writers, the edges pass through *hubs*, which keeps the graph near linear in size. One step of data
//! dependence is a path whose inner vertices are all hubs.
//!
//! With hints the graph has the *known* flow alone: hinted calls and objects stand in for unknown code and alias classes.
//! Where there are hinted objects it is also *thin* (Sridharan, Fink and Bodík, 2007): it follows the values that are
//! copied and computed, and stops at the conditions, references and callees that only decide which those are.
//!
//! Invariant: without hints, if a value was computed from another in some execution, a path leads
//! from it to the other.
//! What passes through the outside world, such as a file that is written and read back, is not followed.

mod graph;
mod hosts;
mod hubs;
mod index;
mod instructions;
mod memory;
mod order;

pub(crate) use graph::{Dependences, Edge, Step, Vertex, block_vertex};
pub(crate) use instructions::edges;

pub(crate) use super::rules::slicing::slice;

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::analysis::rules::slicing::definition;
    use crate::ir::ValueId;
    use crate::testing::random_graph;

    #[test]
    fn slices_agree_with_their_definition() {
        use Step::*;
        for seed in 0..1000 {
            let (graph, mut random) = (random_graph::<Vertex>(seed, 24), fastrand::Rng::with_seed(seed));
            let [a, b] = [0, 1].map(ValueId::new);
            let steps =
                [Local, Local, Local, Global, Enter(a), Enter(b), Enter(a), Leave(a), Leave(b), First, Last];
            let edges = Vec::from_iter(
                graph.pairs().map(|(from, to)| (from, (steps[random.usize(..steps.len())], to))),
            );
            let edges = Dependences::group(graph.len(), edges.into_iter());
            let found = BTreeSet::from_iter(slice(&edges, &[0], Vertex::MAX, false));
            assert_eq!(found, BTreeSet::from_iter(definition(&edges, &[0])), "seed {seed}");
        }
    }
}
