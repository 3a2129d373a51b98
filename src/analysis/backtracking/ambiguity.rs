//! Words that an automaton reads in ever more ways as they are repeated.
//!
//! The criteria are EDA and IDA of Weber and Seidl, "On the degree of ambiguity of finite automata" (1991).
//! A matcher returns to a state at some position only if it has failed from there, so the paths that are
//! tried again and again avoid the letters that make success certain.

use std::hash::Hash;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::alphabet::{Letters, each};
use super::automaton::{Automaton, Edge};
use super::{Budget, Growth};

/// A pump that leads from `entry` to `failing` in many ways.
pub(super) struct Ambiguity {
    pub growth: Growth,
    pub span: Range<u32>,
    pub entry: usize,
    pub failing: usize,
    /// The choice of letters at each of its positions.
    pub pump: Vec<Letters>,
}

/// The letters that a step of a product reads, and the outermost loop at fault that it repeats.
type Step = (Letters, Option<u32>);

/// States with two different cycles that read the same word.
pub(super) fn exponential(automaton: &Automaton) -> impl Iterator<Item = Ambiguity> {
    (automaton.scan.end..automaton.states.len())
        .filter(|&fork| cycle_edges(automaton, fork, Letters::MAX).nth(1).is_some())
        .flat_map(move |fork| pumps(automaton, fork, move |within| square_product(automaton, fork, within)))
}

/// The shortest pump, and in case that one lets the match succeed, the shortest of each single letter.
fn pumps(
    automaton: &Automaton,
    failing: usize,
    search: impl Fn(Letters) -> Option<Ambiguity>,
) -> impl Iterator<Item = Ambiguity> {
    let first = search(Letters::MAX);
    let covered =
        first.as_ref().map_or(Letters::MAX, |it| it.pump.iter().fold(Letters::MAX, |all, it| all & it));
    let others = each(automaton.states[failing].letters & !covered);
    first.into_iter().chain(others.filter_map(move |letter| search(1 << letter)))
}

fn square_product(automaton: &Automaton, fork: usize, within: Letters) -> Option<Ambiguity> {
    let Automaton { states, budget, .. } = automaton;
    let has_joined = |it: &_| *it == (fork, fork, true);
    let steps = shortest((fork, fork, false), has_joined, budget, |&(a, b, forked), next| {
        for (index, (left, letters)) in cycle_edges(automaton, a, within).enumerate() {
            budget.spend(2 * states[b].edges.len())?;
            for (right, others) in cycle_edges(automaton, b, within).skip(if forked { 0 } else { index + 1 })
            {
                let step = (letters & others, left.repeats.max(right.repeats));
                next.extend((step.0 != 0).then_some(((left.to, right.to, true), step)));
            }
        }
        Some(())
    })?;
    ambiguity(automaton, Growth::Exponential, fork, fork, &steps)
}

/// Pairs of states where one word leads from each to itself, and from the first to the second.
pub(super) fn polynomial(automaton: &Automaton) -> impl Iterator<Item = Ambiguity> {
    let states = &automaton.states;
    // Every cycle can be turned to begin where a loop repeats.
    let repeats = |&it: &usize| cycle_edges(automaton, it, Letters::MAX).any(|it| it.0.repeats.is_some());
    (automaton.scan.end..states.len())
        .filter(repeats)
        .flat_map(|failing| (0..states[failing].component.end).map(move |entry| (entry, failing)))
        .take_while(|_| automaton.budget.spend(1).is_some())
        .filter(|&(entry, failing)| entry != failing && !states[entry].component.is_empty())
        .filter(|&(entry, failing)| states[entry].letters & states[failing].letters != 0)
        .flat_map(move |(entry, failing)| {
            pumps(automaton, failing, move |within| triple_product(automaton, entry, failing, within))
        })
}

fn triple_product(automaton: &Automaton, entry: usize, failing: usize, within: Letters) -> Option<Ambiguity> {
    let Automaton { states, budget, .. } = automaton;
    let has_moved = |it: &_| *it == (entry, failing, failing);
    let steps = shortest((entry, entry, failing), has_moved, budget, |&(a, b, c), next| {
        for (third, letters) in cycle_edges(automaton, c, within) {
            budget.spend(states[a].edges.len())?;
            for first in states[a].edges.iter().filter(|it| states[entry].component.contains(&it.to)) {
                let shared = states[first.to].letters & letters;
                if shared == 0 {
                    continue;
                }
                budget.spend(states[b].edges.len())?;
                for second in states[b].edges.iter().filter(|it| it.to < states[failing].component.end) {
                    let step = (shared & states[second.to].letters, third.repeats);
                    next.extend((step.0 != 0).then_some(((first.to, second.to, third.to), step)));
                }
            }
        }
        budget.spend(states[c].edges.len())
    })?;
    ambiguity(automaton, Growth::Polynomial, entry, failing, &steps)
}

/// The edges that may lie on a cycle from which the match can fail, and the letters that keep it so.
fn cycle_edges<'a>(
    automaton: &'a Automaton,
    from: usize,
    within: Letters,
) -> impl Iterator<Item = (&'a Edge, Letters)> {
    let state = &automaton.states[from];
    let edges = state.edges.iter().filter(|it| state.component.contains(&it.to));
    edges
        .map(move |it| (it, automaton.states[it.to].letters & state.undecided & within))
        .filter(|it| it.1 != 0)
}

fn ambiguity(
    automaton: &Automaton,
    growth: Growth,
    entry: usize,
    failing: usize,
    steps: &[Step],
) -> Option<Ambiguity> {
    let span = automaton.loops[steps.iter().filter_map(|it| it.1).max()? as usize].clone();
    Some(Ambiguity { growth, span, entry, failing, pump: steps.iter().map(|it| it.0).collect() })
}

/// The labels on the way to the nearest goal, by breadth-first search.
pub(super) fn shortest<N: Clone + Eq + Hash, L: Copy>(
    start: N,
    is_goal: impl Fn(&N) -> bool,
    budget: &Budget,
    mut successors: impl FnMut(&N, &mut Vec<(N, L)>) -> Option<()>,
) -> Option<Vec<L>> {
    let (mut queue, mut seen, mut next) = (vec![(start, None)], FxHashSet::default(), Vec::new());
    let mut index = 0;
    while !is_goal(&queue.get(index)?.0) {
        successors(&queue[index].0, &mut next)?;
        budget.spend(20 + 10 * next.len())?;
        let unseen = next.drain(..).filter(|it| seen.insert(it.0.clone()));
        queue.extend(unseen.map(|(node, label)| (node, Some((index, label)))));
        index += 1;
    }
    let mut labels: Vec<_> =
        std::iter::successors(queue[index].1, |it| queue[it.0].1).map(|it| it.1).collect();
    labels.reverse();
    Some(labels)
}
