//! From an ambiguity to an input on which the matcher's steps really grow.
//!
//! The subset construction finds suffixes after which the ambiguous state fails. Whether the matcher gets that
//! far, rather than succeed by a path that it prefers, is left to counting its steps.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::alphabet::{Kind, Letter, Letters, each};
use super::ambiguity::{Ambiguity, shortest};
use super::automaton::{Automaton, START};
use super::matcher::Matcher;
use super::{Blowup, Growth};

/// The steps of one match.
const MAX_STEPS: usize = 1_000_000;
/// The first prefix is tried with every suffix and the reverse, but of the others only this many are combined.
const MAX_COMBINED: usize = 4;
/// Fewer steps than this are no evidence of exponential growth.
const MIN_EXPONENTIAL_STEPS: usize = 10_000;
/// Exponential growth may stop when the input is long enough to match, so a large input must be slow too.
const LARGE_PUMPS: usize = 64;
const LARGE_STEPS: usize = 200_000;
/// Evidence of polynomial growth takes this many pumps, or else this many steps.
const MIN_POLYNOMIAL_PUMPS: usize = 48;
const MIN_POLYNOMIAL_STEPS: usize = 50_000;

/// Sorted states.
type Subset = SmallVec<[usize; 8]>;
/// A prefix, a pump and a suffix.
pub(super) type Witness = [Vec<Letter>; 3];

pub(super) struct Search<'a> {
    automaton: &'a Automaton<'a>,
    matcher: Matcher<'a>,
    tried: FxHashSet<(bool, Witness)>,
}

impl<'a> Search<'a> {
    pub fn new(automaton: &'a Automaton<'a>, matcher: Matcher<'a>) -> Self {
        Search { automaton, matcher, tried: FxHashSet::default() }
    }

    pub fn confirm(&mut self, ambiguity: &Ambiguity) -> Option<Blowup> {
        let Ambiguity { growth, ref span, entry, failing, .. } = *ambiguity;
        let mut prefixes = None;
        for pump in spellings(&ambiguity.pump) {
            let suffixes = self.suffixes(failing, &pump).unwrap_or_default();
            for (j, suffix) in suffixes.iter().enumerate() {
                if prefixes.is_none() {
                    prefixes = Some(self.prefixes(entry)?);
                }
                let count = match j {
                    0 => usize::MAX,
                    1..MAX_COMBINED => MAX_COMBINED,
                    _ => 1,
                };
                for prefix in prefixes.iter().flatten().take(count) {
                    let witness = [prefix, &pump, suffix].map(Vec::clone);
                    self.automaton.budget.spend(50)?;
                    if self.tried.insert((growth == Growth::Exponential, witness.clone()))
                        && self.grows(growth, &witness)
                    {
                        let [prefix, pump, suffix] = witness.map(|it| self.automaton.alphabet.text(&it));
                        return Some(Blowup {
                            growth,
                            start: span.start,
                            end: span.end,
                            prefix,
                            pump,
                            suffix,
                        });
                    }
                }
            }
        }
        None
    }

    /// Words that lead to the state. Some begin with a letter to skip, which defeats `^` in another alternative.
    fn prefixes(&self, entry: usize) -> Option<Vec<Vec<Letter>>> {
        let Automaton { states, scan, alphabet, budget, .. } = self.automaton;
        let path = shortest(
            START,
            |&it| it == entry || scan.contains(&entry),
            budget,
            |&state, next| {
                next.extend(states[state].edges.iter().map(|it| (it.to, states[it.to].letters)));
                Some(())
            },
        )?;
        let mut words: Vec<_> = if path.is_empty() { vec![Vec::new()] } else { spellings(&path).collect() };
        if !scan.is_empty() {
            let first = words[0].clone();
            words.extend(each(alphabet.all()).map(|letter| [&[letter], &first[..]].concat()));
        }
        budget.spend(words.len() * (20 + path.len()))?;
        Some(words)
    }

    /// Words after which no certain path from the state through any number of pumps accepts, the shortest first.
    fn suffixes(&self, failing: usize, pump: &[Letter]) -> Option<Vec<Vec<Letter>>> {
        let Automaton { states, alphabet, budget, .. } = self.automaton;
        let mut pumped: Subset = smallvec![failing];
        loop {
            let after = pump.iter().try_fold(pumped.clone(), |subset, &letter| self.step(&subset, letter))?;
            let all: Subset = pumped.iter().copied().merge(after).dedup().collect();
            if std::mem::replace(&mut pumped, all).len() == pumped.len() {
                break;
            }
        }
        let fails = |subset: &Subset| !subset.iter().any(|&it| states[it].accepts_before(Kind::Edge));
        let mut words = Vec::from_iter(fails(&pumped).then(Vec::new));
        for first in each(alphabet.all()) {
            let Some(after) = self.step(&pumped, first) else { continue };
            let rest = shortest(after, fails, budget, |subset, next| {
                next.extend(each(alphabet.all()).filter_map(|it| Some((self.step(subset, it)?, it))));
                Some(())
            });
            words.extend(rest.map(|rest| [vec![first], rest].concat()));
        }
        words.sort_by_key(Vec::len);
        Some(words)
    }

    /// The states that the letter certainly leads to, or `None` if the match succeeds before it.
    fn step(&self, from: &Subset, letter: Letter) -> Option<Subset> {
        let Automaton { states, alphabet, budget, .. } = self.automaton;
        let mut to = Subset::new();
        for state in from.iter().map(|&it| &states[it]) {
            budget.spend(8 + 2 * state.edges.len())?;
            if state.accepts_before(alphabet.kinds[letter as usize]) {
                return None;
            }
            let edges =
                state.edges.iter().filter(|it| it.is_certain && states[it.to].letters >> letter & 1 == 1);
            to.extend(edges.map(|it| it.to));
        }
        to.sort_unstable();
        to.dedup();
        Some(to)
    }

    fn grows(&mut self, growth: Growth, witness: &Witness) -> bool {
        match growth {
            Growth::Exponential => {
                self.doubles(witness) == Some(true)
                    && self.steps(witness, LARGE_PUMPS, LARGE_STEPS) == Some(LARGE_STEPS)
            }
            Growth::Polynomial => self.is_superlinear(witness) == Some(true),
        }
    }

    /// Whether each pump adds about twice the steps that the last did, at a rate that does not fall.
    fn doubles(&mut self, witness: &Witness) -> Option<bool> {
        let mut steps = Vec::new();
        loop {
            let last = self.steps(witness, steps.len(), MAX_STEPS)?;
            steps.push(last);
            let (earlier, later) = (acceleration(&steps[..steps.len() - 1]), acceleration(&steps));
            if last >= MIN_EXPONENTIAL_STEPS && earlier.min(later) >= 1.9 && later >= 0.9 * earlier {
                return Some(true);
            }
            if last >= MAX_STEPS {
                // A long pump can reach the limit before its rate is steady.
                return Some(earlier >= 16.0 || steps.iter().nth_back(1).is_some_and(|it| last >= 16 * it));
            }
            if steps.len() > 5 && earlier.max(later) < 1.3 {
                return Some(false);
            }
        }
    }

    /// Doubles the pumps, so that the acceleration tends to 2 if steps are linear and to 4 if they are quadratic.
    /// A bounded repetition looks quadratic up to its bound, so the pumps go well past any that they exercise.
    fn is_superlinear(&mut self, witness: &Witness) -> Option<bool> {
        let (mut steps, mut pumps, mut is_enough) = (Vec::new(), 3, true);
        loop {
            let earlier = acceleration(&steps);
            let last = self.steps(witness, pumps, MAX_STEPS)?;
            steps.push(last);
            let later = acceleration(&steps);
            if last >= MAX_STEPS {
                return Some(earlier.max(later) >= if is_enough { 3.0 } else { 12.0 });
            }
            is_enough = pumps >= 4 * self.matcher.exercised_bound as usize;
            let is_large = pumps >= MIN_POLYNOMIAL_PUMPS || last >= MIN_POLYNOMIAL_STEPS;
            if is_enough && is_large && earlier.min(later) >= 3.0 {
                return Some(true);
            }
            if steps.len() > 3 && later < 2.02 {
                return Some(false);
            }
            pumps *= 2;
        }
    }

    /// At most `limit`, or `None` if the budget has run out.
    fn steps(&mut self, [prefix, pump, suffix]: &Witness, pumps: usize, limit: usize) -> Option<usize> {
        let budget = self.automaton.budget;
        budget.spend(20 + (prefix.len() + pump.len() * pumps) / 8)?;
        let input = [prefix, &pump.repeat(pumps)[..], suffix].concat();
        let (_, steps) = self.matcher.run(&input, limit.min(budget.0.get()));
        budget.spend(steps).map(|()| steps)
    }
}

/// The last increase as a multiple of the one before, or 0 if there are not two increases.
fn acceleration(steps: &[usize]) -> f64 {
    match *steps {
        [.., a, b, c] if a < b && b < c => (c - b) as f64 / (b - a) as f64,
        _ => 0.0,
    }
}

/// For each letter, the word that has it wherever it may, and elsewhere the most readable.
fn spellings(choices: &[Letters]) -> impl Iterator<Item = Vec<Letter>> {
    let spell = |letter: Letter| {
        choices
            .iter()
            .map(|it| if it >> letter & 1 == 1 { letter } else { it.trailing_zeros() as Letter })
            .collect()
    };
    each(choices.iter().fold(0, |all, it| all | it)).map(spell).unique()
}
