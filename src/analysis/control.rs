//! Post-dominators, control dependence and natural loops, for all the functions of a program.
//!
//! This file feeds `rules/core/control.rs` and `rules/core/loops.rs`, and indexes their answers. The ways
//! out of a function are its exit, each `throw` that has no handler, and the instructions of `stops.rs`.
//! A guard counts as a branch, and so does the last such instruction of a block.
//! Other uncaught errors, and loops that never end, are ignored.

#[path = "../../rules/core/control.rs"]
mod control_rules;
#[path = "../../rules/core/loops.rs"]
mod loop_rules;

use rustc_hash::FxHashSet;

use super::tree::{Tree, flow_graph};
use crate::graph::{Graph, Lists};
use crate::ir::{BlockId, Program, ValueId};

/// What decides whether a block runs.
pub(crate) struct ControlFlow {
    /// A root is a way out, or a block from which paths lead to different ways out.
    pub post_dominators: Tree,
    controls: Lists<(ValueId, usize)>,
}

impl ControlFlow {
    /// `stops` are the instructions at which a function may be left, sorted.
    pub fn new(program: &Program, stops: &[ValueId]) -> ControlFlow {
        let graph = flow_graph(program);
        let blocks = graph.len() as u32;
        // A block that may stop leads to two more nodes: its tail, which has its edges, and a way out.
        let mut deciders: Vec<ValueId> = program.blocks.iter().map(|block| block.terminator()).collect();
        let (mut tails, mut edges): (Vec<u32>, _) = ((0..blocks).collect(), Vec::new());
        for &stop in stops {
            let block = program.values[stop].block;
            if tails[block.index()] < blocks {
                let tail = deciders.len() as u32;
                tails[block.index()] = tail;
                deciders.extend([program.blocks[block].terminator(); 2]);
                edges.extend([(block.raw(), tail), (block.raw(), tail + 1)]);
            }
            deciders[block.index()] = stop;
        }
        edges.extend(graph.pairs().map(|(from, to)| (tails[from as usize], to)));
        let (tree, dependences) = post_dominance(&Graph::group(deciders.len(), edges.into_iter()));
        let parent = |block| tree.parent(block).filter(|parent| parent.raw() < blocks);
        let post_dominators = Tree::from_parents(program.blocks.indices().map(parent).collect());
        let mut controls: Vec<_> = (dependences.into_iter().filter(|&(block, ..)| block < blocks))
            .map(|(block, branch, index)| (block, (deciders[branch as usize], index as usize)))
            .collect();
        controls.sort_unstable();
        let controls = Lists::group(graph.len(), controls.into_iter());
        ControlFlow { post_dominators, controls }
    }

    /// The branches, guards and stops on which a block directly depends, each with the index of the successor that
    /// leads to it, sorted. Empty if the block runs whenever its function does.
    pub fn controls(&self, block: BlockId) -> &[(ValueId, usize)] {
        self.controls.of(block.raw())
    }
}

/// The post-dominator tree, and each (block, branching block, successor index) of control dependence.
fn post_dominance(graph: &Graph) -> (Tree, Vec<(u32, u32, u32)>) {
    let blocks = 0..graph.len() as u32;
    let mut reversed = graph.reversed();
    let mut finishes = vec![false; graph.len()];
    for (block,) in control_rules::finishing(graph, &reversed) {
        finishes[block as usize] = true;
    }
    let mut ways_out: Vec<u32> = blocks.clone().filter(|&block| graph.of(block).is_empty()).collect();
    let stuck: Vec<u32> = blocks.clone().filter(|&block| !finishes[block as usize]).collect();
    let mut rounds = FxHashSet::default();
    if !stuck.is_empty() {
        let edges = control_rules::endless_rounds(graph, &graph.components(), &stuck);
        ways_out.extend(edges.iter().map(|&(latch, _)| latch));
        rounds.extend(edges);
        let counts = |&(to, from): &(u32, u32)| {
            finishes[from as usize] == finishes[to as usize] && !rounds.contains(&(from, to))
        };
        reversed = Graph::group(graph.len(), reversed.pairs().filter(counts));
    }
    let tree = Tree::dominators_of(&reversed, &ways_out);
    let choices: Vec<(u32, u32, u32)> = (blocks.filter(|&block| graph.of(block).len() > 1))
        .flat_map(|branch| (0..).zip(graph.of(branch)).map(move |(index, &to)| (to, branch, index)))
        .filter(|&(to, branch, _)| !rounds.contains(&(branch, to)))
        .collect();
    let parent = |block| tree.parent(BlockId::from_raw(block)).map(BlockId::raw);
    let mut dependences = control_rules::control_dependence(&choices, parent);
    dependences.sort_unstable();
    (tree, dependences)
}

/// The natural loops, each named by its header. Back edges to one header make one loop.
pub(crate) struct Loops {
    /// A block's parent is the header of the innermost loop around it, other than its own.
    nesting: Tree,
    is_header: Vec<bool>,
}

impl Loops {
    pub fn new(program: &Program, dominators: &Tree) -> Loops {
        Loops::of(&flow_graph(program), dominators)
    }

    fn of(graph: &Graph, dominators: &Tree) -> Loops {
        let id = BlockId::from_raw;
        let is_back = |&(from, to): &(u32, u32)| dominators.dominates(id(to), id(from));
        let back_edges: Vec<_> =
            graph.pairs().filter(is_back).map(|(from, to)| (from, (dominators.depth(id(to)), to))).collect();
        let forward = graph.pairs().filter(|edge| !is_back(edge)).map(|(from, to)| (to, from));
        let mut parents = vec![None; graph.len()];
        for (block, (_, header)) in
            loop_rules::enclosing_loops(&back_edges, &Graph::group(graph.len(), forward))
        {
            parents[block as usize] = Some(id(header));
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

#[cfg(test)]
mod tests {
    use ascent::ascent_run;
    use pretty_assertions::assert_eq;

    use super::super::tree::tests::{ancestry, dominance_by_definition, random_graph};
    use super::*;

    /// The graph without the edges of the nodes that `keep` rejects.
    fn restricted(graph: &Graph, keep: impl Fn(u32) -> bool) -> Graph {
        Graph::group(
            graph.len(),
            graph.pairs().filter(|&(from, to)| keep(from) && keep(to)).collect::<Vec<_>>().into_iter(),
        )
    }

    fn sinks(graph: &Graph) -> Vec<u32> {
        (0..graph.len() as u32).filter(|&node| graph.of(node).is_empty()).collect()
    }

    fn reached(graph: &Graph, roots: Vec<u32>) -> FxHashSet<u32> {
        let mut nodes = FxHashSet::default();
        graph.walk(roots, |visit| {
            if let crate::graph::Visit::Leave(node) = visit {
                nodes.insert(node);
            }
        });
        nodes
    }

    #[test]
    fn post_dominance_and_control_dependence_agree_with_their_definitions() {
        let mut compared = 0;
        for seed in 0..400 {
            let graph = random_graph(seed, 16);
            let finishing = reached(&graph.reversed(), sinks(&graph));
            let (tree, mut dependences) = post_dominance(&graph);
            let mut expected = dominance_by_definition(&graph.reversed(), &sinks(&graph));
            let mut found = ancestry(&tree);
            found.retain(|(a, b)| finishing.contains(a) || finishing.contains(b));
            expected.retain(|(_, b)| finishing.contains(b));
            assert_eq!(found, expected, "seed {seed}");

            let mut by_definition = ascent_run! {
                relation post_dominates(u32, u32) = expected;
                relation depends(u32, u32, u32);
                depends(b, a, index) <--
                    for a in 0..graph.len() as u32, for (index, next) in (0u32..).zip(graph.of(a)),
                    post_dominates(b, next), (!post_dominates(b, a) | if *b == a);
            }
            .depends;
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
        let graph = Graph::group(5, [(0, 1), (0, 4), (1, 2), (1, 3), (2, 3), (3, 1)].into_iter());
        let (tree, dependences) = post_dominance(&graph);
        assert_eq!(dependences, [(1, 0, 0), (2, 1, 0), (3, 0, 0)]);
        let parents = [0, 1, 2, 3].map(|block| tree.parent(BlockId::new(block)).map(BlockId::raw));
        assert_eq!(parents, [Some(4), Some(3), Some(3), None]);
    }

    #[test]
    fn deep_nests_of_loops_need_neither_stack_nor_pairs() {
        // Headers 1..=DEPTH lead inwards, and each is left for the latch of the loop around it.
        const DEPTH: u32 = 5_000;
        let latch = |header: u32| 2 * DEPTH + 1 - header;
        let edges = (1..=DEPTH).flat_map(|h| [(h, h + 1), (h, latch(h - 1)), (latch(h), h)]);
        let graph = Graph::group(latch(0) as usize + 1, edges.chain([(0, 1)]));
        let loops = Loops::of(&graph, &Tree::dominators_of(&graph, &[0]));
        assert_eq!(loops.around(BlockId::from_raw(latch(DEPTH))).count(), DEPTH as usize);
        assert_eq!(post_dominance(&graph).1.len(), 3 * DEPTH as usize - 1);
    }

    #[test]
    fn loops_agree_with_their_definition() {
        for seed in 0..600 {
            let graph = random_graph(seed, 24);
            let live = reached(&graph, vec![0]);
            let graph = restricted(&graph, |node| live.contains(&node));
            let loops = Loops::of(&graph, &Tree::dominators_of(&graph, &[0]));
            let mut expected = ascent_run! {
                relation edge(u32, u32) = graph.pairs().collect();
                relation dominates(u32, u32) = dominance_by_definition(&graph, &[0]);
                relation in_loop(u32, u32);
                in_loop(h, h), in_loop(latch, h) <-- edge(latch, h), dominates(h, latch);
                in_loop(a, h) <-- in_loop(b, h), if b != h, edge(a, b);
            }
            .in_loop;
            expected.sort_unstable();
            let blocks = || (0..graph.len()).map(BlockId::new);
            let pairs = blocks().flat_map(|b| blocks().map(move |h| (b, h)));
            let found: Vec<_> =
                pairs.filter(|&(b, h)| loops.contains(h, b)).map(|(b, h)| (b.raw(), h.raw())).collect();
            assert_eq!(found, expected, "seed {seed}");
            assert_eq!(blocks().flat_map(|b| loops.around(b)).count(), expected.len(), "seed {seed}");
        }
    }
}
