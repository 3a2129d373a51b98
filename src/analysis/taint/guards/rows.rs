//! The facts of a program's guards as rows.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Claim, Guards};
use crate::analysis::taint::tables::Guard;
use crate::ir::{Op, ValueId};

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
    /// The guards, and the places of the values that they may be about.
    pub fn rows(&self) -> (Vec<Guard>, Vec<(ValueId, ValueId, String)>) {
        let facts = self.starts.iter().sorted_unstable_by_key(|it| it.0).flat_map(|it| it.1);
        let safe = facts.filter_map(|&(start, it)| {
            if let Claim::Safe(safety) = it.claim { Some((start, it.place, safety)) } else { None }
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
