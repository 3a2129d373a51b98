//! Numbers a graph for the rules in `rules/core/dominance.rs`.

use super::Tree;
use crate::analysis::rules::dominance::{Ancestors, immediate_dominators};
use crate::graph::{Graph, Visit};
use crate::ir::{BlockId, Program};

impl Tree {
    /// The dominator tree of every function.
    pub fn dominators(program: &Program) -> Tree {
        let entries = program.functions.iter().map(|function| function.entry);
        Tree::dominators_of(&program.edges(), &entries.collect::<Vec<_>>())
    }

    /// Dominators in a graph whose paths start at any of `roots`.
    pub(super) fn dominators_of(graph: &Graph<BlockId>, roots: &[BlockId]) -> Tree {
        // Number 0 is a node of our own that leads to every root.
        let mut numbers = vec![0; graph.len()];
        let (mut tree, mut depths) = (vec![Ancestors::default()], vec![0]);
        let mut blocks = vec![None];
        graph.walk(roots.iter().copied(), |visit| {
            let Visit::Enter { node, parent } = visit else { return };
            let parent = parent.map_or(0, |parent| numbers[parent.index()]);
            let once = tree[parent as usize].skip;
            let twice = tree[once as usize].skip;
            let [low, middle, high] = [parent, once, twice].map(|v| depths[v as usize]);
            numbers[node.index()] = tree.len() as u32;
            tree.push(Ancestors { parent, skip: if low - middle == middle - high { twice } else { parent } });
            depths.push(low + 1);
            blocks.push(Some(node));
        });
        let number = |node: BlockId| numbers[node.index()];
        let edges: Vec<(u32, u32)> = (graph.pairs().map(|(from, to)| (number(from), number(to))))
            .filter(|&(from, _)| from != 0)
            .chain(roots.iter().map(|&root| (0, number(root))))
            .filter(|&(from, to)| from != to && from != tree[to as usize].parent)
            .collect();
        let mut dominators: Vec<u32> = tree.iter().map(|ancestors| ancestors.parent).collect();
        for (join, dominator) in immediate_dominators(&tree, &edges) {
            dominators[join as usize] = dominator;
        }
        Tree::from_parents(numbers.iter().map(|&v| blocks[dominators[v as usize] as usize]).collect())
    }
}
