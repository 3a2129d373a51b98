//! Holds the fast forms against their definitions.

use std::collections::BTreeSet;

use petgraph::algo::dominators::simple_fast;
use petgraph::graph::DiGraph;
use pretty_assertions::assert_eq;

use super::post_dominators::post_dominance;
use super::{Loops, Tree};
use crate::analysis::rules::{control, dominance, loops};
use crate::graph::{Graph, Visit};
use crate::ir::BlockId;
use crate::testing::random_graph;

type Pairs = BTreeSet<(BlockId, BlockId)>;

const ENTRY: BlockId = BlockId::from_raw_unchecked(0);

fn graph_of(count: u32, edges: impl Iterator<Item = (u32, u32)> + Clone) -> Graph<BlockId> {
    Graph::group(count as usize, edges.map(|(from, to)| (BlockId::from_raw(from), BlockId::from_raw(to))))
}

fn pairs(graph: &Graph<BlockId>, holds: impl Fn(BlockId, BlockId) -> bool) -> Pairs {
    graph.keys().flat_map(|a| graph.keys().map(move |b| (a, b))).filter(|&(a, b)| holds(a, b)).collect()
}

fn reached(graph: &Graph<BlockId>, roots: &[BlockId]) -> BTreeSet<BlockId> {
    let mut nodes = BTreeSet::new();
    graph.walk(roots.iter().copied(), |visit| {
        if let Visit::Leave(node) = visit {
            nodes.insert(node);
        }
    });
    nodes
}

#[test]
fn immediate_dominators_agree_with_petgraph() {
    for seed in 0..1500 {
        let graph = random_graph::<BlockId>(seed, if seed % 10 == 0 { 200 } else { 24 });
        let mut reference = DiGraph::<(), ()>::from_edges(graph.pairs().map(|(a, b)| (a.raw(), b.raw())));
        while reference.node_count() < graph.len() {
            reference.add_node(());
        }
        let expected = simple_fast(&reference, 0.into());
        let tree = Tree::dominators_of(&graph, &[ENTRY]);
        for node in reference.node_indices() {
            let found = tree.parent(node.index().into()).map(BlockId::index);
            assert_eq!(found, expected.immediate_dominator(node).map(|d| d.index()), "seed {seed}");
        }
    }
}

#[test]
fn dominance_agrees_with_its_definition() {
    for seed in 0..300 {
        let graph = random_graph(seed, 20);
        let roots = &[ENTRY, BlockId::new(graph.len() / 2)][..1 + seed as usize % 2];
        let tree = Tree::dominators_of(&graph, roots);
        let expected = Pairs::from_iter(dominance::definition(&graph, roots));
        assert_eq!(pairs(&graph, |a, b| tree.dominates(a, b)), expected, "seed {seed}");
    }
}

#[test]
fn post_dominance_and_control_dependence_agree_with_their_definitions() {
    let mut compared = 0;
    for seed in 0..400 {
        let graph = random_graph::<BlockId>(seed, 16);
        let sinks: Vec<BlockId> = graph.keys().filter(|&node| graph.of(node).is_empty()).collect();
        let finishing = reached(&graph.reversed(), &sinks);
        let (tree, mut dependences) = post_dominance(&graph);
        let mut expected = dominance::definition(&graph.reversed(), &sinks);
        expected.retain(|(_, b)| finishing.contains(b));
        let found =
            pairs(&graph, |a, b| tree.dominates(a, b) && (finishing.contains(&a) || finishing.contains(&b)));
        assert_eq!(found, Pairs::from_iter(expected.clone()), "seed {seed}");

        let mut by_definition = control::definition(&graph, expected);
        by_definition.sort_unstable();
        dependences.retain(|(block, ..)| finishing.contains(block));
        assert_eq!(dependences, by_definition, "seed {seed}");
        compared += dependences.len();
    }
    assert!(compared > 1000, "only {compared} dependences were compared");
}

#[test]
fn code_in_an_endless_loop_depends_on_the_branches_in_it() {
    // if 0 { for { if 1 { 2 }; 3 } }; 4
    let graph = graph_of(5, [(0, 1), (0, 4), (1, 2), (1, 3), (2, 3), (3, 1)].into_iter());
    let (tree, dependences) = post_dominance(&graph);
    let dependences = dependences.iter().map(|(block, branch, index)| (block.raw(), branch.raw(), *index));
    assert_eq!(Vec::from_iter(dependences), [(1, 0, 0), (2, 1, 0), (3, 0, 0)]);
    let parents = [0, 1, 2, 3].map(|block| tree.parent(BlockId::new(block)).map(BlockId::raw));
    assert_eq!(parents, [Some(4), Some(3), Some(3), None]);
}

#[test]
fn deep_nests_of_loops_need_neither_stack_nor_pairs() {
    // Headers 1..=DEPTH lead inwards, and each is left for the latch of the loop around it.
    const DEPTH: u32 = 5_000;
    let latch = |header: u32| 2 * DEPTH + 1 - header;
    let edges = (1..=DEPTH).flat_map(|h| [(h, h + 1), (h, latch(h - 1)), (latch(h), h)]);
    let graph = graph_of(latch(0) + 1, edges.chain([(0, 1)]));
    let loops = Loops::of(&graph, &Tree::dominators_of(&graph, &[ENTRY]));
    assert_eq!(loops.around(BlockId::from_raw(latch(DEPTH))).count(), DEPTH as usize);
    assert_eq!(post_dominance(&graph).1.len(), 3 * DEPTH as usize - 1);
}

#[test]
fn loops_agree_with_their_definition() {
    for seed in 0..600 {
        let graph = random_graph(seed, 24);
        let live = reached(&graph, &[ENTRY]);
        let graph = Graph::group(graph.len(), graph.pairs().filter(|(from, _)| live.contains(from)));
        let found = Loops::of(&graph, &Tree::dominators_of(&graph, &[ENTRY]));
        let expected = Pairs::from_iter(loops::definition(&graph, dominance::definition(&graph, &[ENTRY])));
        assert_eq!(pairs(&graph, |block, header| found.contains(header, block)), expected, "seed {seed}");
        assert_eq!(graph.keys().flat_map(|block| found.around(block)).count(), expected.len(), "seed {seed}");
    }
}
