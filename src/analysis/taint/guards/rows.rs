//! The facts of a program's guards as rows.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Claim, Guards};
use crate::analysis::taint::places::Place;
use crate::analysis::taint::safety::Safety;
use crate::analysis::taint::tables::Guard;
use crate::ir::{Coercing, Op, ValueId};
use crate::models::marks::{Labels, Punctuation};

/// The instructions after a test that are searched for a use of its subject.
const MAX_AHEAD: usize = 32;

/// A test has had an outcome in all that `start` dominates. If that is a phi, it is only about what that takes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Outcome {
    pub test: ValueId,
    pub outcome: bool,
    /// A parameter of the test's function and what is passed for it, unless `start` is in that function.
    pub passed: Option<(ValueId, ValueId)>,
    pub start: ValueId,
    pub is_input: bool,
}

impl Guards<'_> {
    /// A text is put where it keeps some labels, by which characters its tests refuse.
    pub fn distrust(&mut self, text: ValueId, kept: impl Fn(Punctuation) -> Labels) {
        let refused = self.refused.get_or_insert_with(|| {
            let mut refused = FxHashMap::<Place, Punctuation>::default();
            for (_, fact) in self.starts.values().flatten() {
                // That it is one constant on some path says nothing of its other tests.
                if let Claim::Safe(Safety { punctuation: Some(held), .. }) = fact.claim
                    && held.0 != 0
                {
                    refused.entry(fact.place).or_default().0 |= !held.0;
                }
            }
            refused
        });
        let made = &self.code.program.values[text];
        let place =
            self.places.of(if made.op == Op::Coercing(Coercing::ToString) { made.operands[0] } else { text });
        if let Some(&absent) = refused.get(&place) {
            let known = self.distrusted.entry(place).or_default();
            *known = *known | kept(absent);
        }
    }

    /// Whether the place is a parameter that is used just after it was found to be falsy, as in a message about that.
    /// Any other place may have been filled since.
    fn is_used_empty(&self, place: Place, start: ValueId) -> bool {
        let (program, dominators) = (self.code.program, &self.code.analysis.dominators);
        let later = program.values.raw[start.index()..].iter().take(MAX_AHEAD);
        let mut inside = later.take_while(|it| dominators.dominates(program.values[start].block, it.block));
        matches!(program.values[place.root].op, Op::Parameter(_))
            && self.places.path(place).is_empty()
            && inside.any(|it| it.operands.iter().any(|&operand| self.places.of(operand) == place))
    }

    /// The guards, and the places of the values that they may be about.
    pub fn rows(&self) -> (Vec<Guard>, Vec<(ValueId, ValueId, String)>) {
        let facts = self.starts.iter().sorted_unstable_by_key(|it| it.0).flat_map(|it| it.1);
        let safe = facts.filter_map(|&(start, it)| {
            let safety = match it.claim {
                Claim::Safe(safety) => safety,
                Claim::Empty if self.is_used_empty(it.place, start) => Safety::CONSTANT,
                _ => return None,
            };
            let kept =
                self.distrusted.get(&it.place).filter(|_| safety.punctuation.is_some_and(|it| it.0 != 0));
            Some((
                start,
                it.place,
                Safety { lost: safety.lost & !kept.copied().unwrap_or_default(), ..safety },
            ))
        });
        let guards = Vec::from_iter(safe.unique().map(|(start, place, safety)| Guard {
            start,
            root: place.root,
            path: self.places.path(place).to_owned(),
            safety,
        }));
        let roots: FxHashSet<ValueId> = guards.iter().map(|it| it.root).collect();
        let places = self.code.instructions().map(|value| (value, self.places.of(value)));
        let places = places.filter(|(value, place)| place.root != *value && roots.contains(&place.root));
        (
            guards,
            places.map(|(value, place)| (value, place.root, self.places.path(place).to_owned())).collect(),
        )
    }

    /// The outcomes, and each value with the first at its place, if that is another.
    pub fn outcomes(&self) -> (Vec<Outcome>, Vec<(ValueId, ValueId)>) {
        let (program, mut firsts) = (self.code.program, FxHashMap::default());
        let values = self
            .code
            .instructions()
            .filter(|&it| program.values[it].op.has_result() && program.literal(it).is_none());
        let mut equals =
            Vec::from_iter(values.map(|it| (it, *firsts.entry(self.places.of(it)).or_insert(it))));
        equals.retain(|(value, first)| value != first);
        let inputs = self.edges.iter().flat_map(|(&(_, to), facts)| {
            let phis = program.blocks[to]
                .values
                .iter()
                .take_while(|&&it| matches!(program.values[it].op, Op::Phi(_)));
            phis.cartesian_product(facts).map(|(&phi, &fact)| (phi, fact, true))
        });
        let facts = self.starts.values().flatten().map(|&(start, fact)| (start, fact, false)).chain(inputs);
        let outcomes = facts.filter_map(|(start, fact, is_input)| {
            let Claim::Passed { test, outcome, parameter } = fact.claim else { return None };
            let passed = parameter.map(|it| Some((it, *firsts.get(&fact.place)?)));
            Some(Outcome {
                test,
                outcome,
                passed: passed.map_or(Some(None), |it| it.map(Some))?,
                start,
                is_input,
            })
        });
        (outcomes.sorted_unstable().dedup().collect(), equals)
    }
}
