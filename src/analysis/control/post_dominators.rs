//! Post-dominators and control dependence, by `rules/core/control.rs`.
//!
//! The ways out of a function are its exit, each `throw` that has no handler, and the instructions of `stops.rs`.
//! A guard counts as a branch, and so does the last such instruction of a block.
//! Other uncaught errors, and loops that never end, are ignored.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashSet;

use super::Tree;
use crate::analysis::rules::control::{Dependence, control_dependence, endless_rounds, finishing};
use crate::graph::{Graph, Relation};
use crate::ir::{BlockId, Program, ValueId};

/// What decides whether a block runs.
pub(crate) struct ControlDependence {
    /// A root is a way out, or a block from which paths lead to different ways out.
    pub post_dominators: Tree,
    controls: Relation<BlockId, (ValueId, usize)>,
}

impl ControlDependence {
    /// `stops` are the instructions at which a function may be left, sorted.
    pub fn new(program: &Program, stops: &[ValueId]) -> ControlDependence {
        let is_real = |block: BlockId| block < program.blocks.next_idx();
        // A block that may stop leads to two more nodes: its tail, which has its edges, and a way out.
        let mut deciders: IndexVec<BlockId, ValueId> =
            program.blocks.iter().map(|it| it.terminator()).collect();
        let mut tails: IndexVec<BlockId, BlockId> = program.blocks.indices().collect();
        let mut edges = Vec::new();
        for &stop in stops {
            let block = program.values[stop].block;
            if is_real(tails[block]) {
                let [tail, way_out] = [(); 2].map(|()| deciders.push(program.blocks[block].terminator()));
                tails[block] = tail;
                edges.extend([(block, tail), (block, way_out)]);
            }
            deciders[block] = stop;
        }
        edges.extend(program.edges().pairs().map(|(from, to)| (tails[from], to)));
        let (tree, dependences) = post_dominance(&Graph::group(deciders.len(), edges.into_iter()));
        let parent = |block| tree.parent(block).filter(|&parent| is_real(parent));
        let post_dominators = Tree::from_parents(program.blocks.indices().map(parent).collect());
        let mut controls: Vec<_> = (dependences.into_iter().filter(|&(block, ..)| is_real(block)))
            .map(|(block, branch, index)| (block, (deciders[branch], index as usize)))
            .collect();
        controls.sort_unstable();
        ControlDependence {
            post_dominators,
            controls: Relation::group(program.blocks.len(), controls.into_iter()),
        }
    }

    /// The branches, guards and stops on which a block directly depends, each with the index of the successor that
    /// leads to it, sorted. Empty if the block runs whenever its function does.
    pub fn controls(&self, block: BlockId) -> &[(ValueId, usize)] {
        self.controls.of(block)
    }
}

/// The post-dominator tree, and the control dependences, sorted.
pub(super) fn post_dominance(graph: &Graph<BlockId>) -> (Tree, Vec<Dependence>) {
    let mut reversed = graph.reversed();
    let mut finishes: IndexVec<BlockId, bool> = index_vec![false; graph.len()];
    for (block,) in finishing(graph, &reversed) {
        finishes[block] = true;
    }
    let mut ways_out: Vec<BlockId> = graph.keys().filter(|&block| graph.of(block).is_empty()).collect();
    let stuck: Vec<BlockId> = graph.keys().filter(|&block| !finishes[block]).collect();
    let mut rounds = FxHashSet::default();
    if !stuck.is_empty() {
        rounds.extend(endless_rounds(graph, &stuck));
        ways_out.extend(
            stuck.iter().filter(|&&from| graph.of(from).iter().any(|&to| rounds.contains(&(from, to)))),
        );
        let counts = |&(to, from): &(BlockId, BlockId)| {
            finishes[from] == finishes[to] && !rounds.contains(&(from, to))
        };
        reversed = Graph::group(graph.len(), reversed.pairs().filter(counts));
    }
    let tree = Tree::dominators_of(&reversed, &ways_out);
    let choices: Vec<Dependence> = (graph.keys().filter(|&block| graph.of(block).len() > 1))
        .flat_map(|branch| (0..).zip(graph.of(branch)).map(move |(index, &to)| (to, branch, index)))
        .filter(|&(to, branch, _)| !rounds.contains(&(branch, to)))
        .collect();
    let mut dependences = control_dependence(&choices, &tree);
    dependences.sort_unstable();
    (tree, dependences)
}
