//! Forests of blocks with constant-time ancestry: dominators, post-dominators and loop nesting.
//!
//! This file numbers a graph for the rules in `rules/core/dominance.rs`, and indexes their answer.

#[path = "../../rules/core/dominance.rs"]
mod rules;

use index_vec::IndexVec;

use crate::graph::{Graph, Visit};
use crate::ir::{BlockId, Program};
use rules::Ancestors;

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

/// The control-flow edges of all functions.
pub(super) fn flow_graph(program: &Program) -> Graph {
    let edges = (program.blocks.iter_enumerated())
        .flat_map(|(from, block)| block.successors.iter().map(move |to| (from.raw(), to.raw())));
    Graph::group(program.blocks.len(), edges)
}

impl Tree {
    /// The dominator tree of every function.
    pub fn dominators(program: &Program) -> Tree {
        let entries = program.functions.iter().map(|function| function.entry.raw());
        Tree::dominators_of(&flow_graph(program), &entries.collect::<Vec<_>>())
    }

    /// Dominators in a graph whose paths start at any of `roots`.
    pub(super) fn dominators_of(graph: &Graph, roots: &[u32]) -> Tree {
        // Number 0 is a node of our own that leads to every root.
        let mut numbers = vec![0; graph.len()];
        let (mut tree, mut depths) = (vec![Ancestors::default()], vec![0]);
        let mut blocks = vec![None];
        graph.walk(roots.iter().copied(), |visit| {
            let Visit::Enter { node, parent } = visit else { return };
            let parent = parent.map_or(0, |parent| numbers[parent as usize]);
            let once = tree[parent as usize].skip;
            let twice = tree[once as usize].skip;
            let [low, middle, high] = [parent, once, twice].map(|v| depths[v as usize]);
            numbers[node as usize] = tree.len() as u32;
            tree.push(Ancestors { parent, skip: if low - middle == middle - high { twice } else { parent } });
            depths.push(low + 1);
            blocks.push(Some(BlockId::from_raw(node)));
        });
        let number = |node: u32| numbers[node as usize];
        let edges: Vec<(u32, u32)> = (graph.pairs().map(|(from, to)| (number(from), number(to))))
            .filter(|&(from, _)| from != 0)
            .chain(roots.iter().map(|&root| (0, number(root))))
            .filter(|&(from, to)| from != to && from != tree[to as usize].parent)
            .collect();
        let mut dominators: Vec<u32> = tree.iter().map(|ancestors| ancestors.parent).collect();
        for (join, dominator) in rules::immediate_dominators(&tree, &edges) {
            dominators[join as usize] = dominator;
        }
        Tree::from_parents(numbers.iter().map(|&v| blocks[dominators[v as usize] as usize]).collect())
    }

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

    /// The block and all below it, in preorder.
    pub fn subtree(&self, block: BlockId) -> &[BlockId] {
        &self.preorder[self.places[block].start as usize..self.places[block].end as usize]
    }
}

#[cfg(test)]
pub(super) mod tests {
    use petgraph::algo::dominators::simple_fast;
    use petgraph::graph::DiGraph;
    use pretty_assertions::assert_eq;

    use super::*;

    /// A graph with a long spine more often than not, so that paths take several skips. Most are irreducible.
    pub fn random_graph(seed: u64, largest: u32) -> Graph {
        let mut random = fastrand::Rng::with_seed(seed);
        let count = random.u32(1..=largest);
        let mut edges: Vec<(u32, u32)> =
            (1..count).map(|to| (to - 1, to)).filter(|_| random.u32(..10) > seed as u32 % 3).collect();
        for _ in 0..random.u32(..=count * 3 / 2) {
            let edge = (random.u32(..count), random.u32(..count));
            if !edges.contains(&edge) {
                edges.push(edge);
            }
        }
        Graph::group(count as usize, edges.into_iter())
    }

    #[test]
    fn immediate_dominators_agree_with_petgraph() {
        for seed in 0..1500 {
            let graph = random_graph(seed, if seed % 10 == 0 { 200 } else { 24 });
            let mut reference = DiGraph::<(), ()>::from_edges(graph.pairs());
            while reference.node_count() < graph.len() {
                reference.add_node(());
            }
            let expected = simple_fast(&reference, 0.into());
            let tree = Tree::dominators_of(&graph, &[0]);
            for node in reference.node_indices() {
                let found = tree.parent(node.index().into()).map(BlockId::index);
                assert_eq!(found, expected.immediate_dominator(node).map(|d| d.index()), "seed {seed}");
            }
        }
    }

    /// The pairs (a, b) such that a path from a root leads to b, and none that avoids a.
    pub fn dominance_by_definition(graph: &Graph, roots: &[u32]) -> Vec<(u32, u32)> {
        let mut pairs = ascent::ascent_run! {
            relation edge(u32, u32) = graph.pairs().collect();
            relation reached(u32);
            relation avoids(u32, u32);
            relation dominates(u32, u32);
            reached(*root) <-- for root in roots;
            reached(b) <-- reached(a), edge(a, b);
            avoids(a, *root) <-- reached(a), for root in roots, if a != root;
            avoids(a, c) <-- avoids(a, b), edge(b, c), if a != c;
            dominates(a, b) <-- reached(a), reached(b), !avoids(a, b);
            dominates(a, a) <-- for a in 0..graph.len() as u32;
        }
        .dominates;
        pairs.sort_unstable();
        pairs
    }

    pub fn ancestry(tree: &Tree) -> Vec<(u32, u32)> {
        let count = tree.places.len() as u32;
        let pairs = (0..count).flat_map(|a| (0..count).map(move |b| (a, b)));
        pairs.filter(|&(a, b)| tree.dominates(BlockId::from_raw(a), BlockId::from_raw(b))).collect()
    }

    #[test]
    fn dominance_agrees_with_its_definition() {
        for seed in 0..300 {
            let graph = random_graph(seed, 20);
            let roots = [0, graph.len() as u32 / 2];
            let roots = &roots[..1 + seed as usize % 2];
            let found = ancestry(&Tree::dominators_of(&graph, roots));
            assert_eq!(found, dominance_by_definition(&graph, roots), "seed {seed}");
        }
    }
}
