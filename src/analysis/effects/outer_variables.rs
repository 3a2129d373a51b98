//! Answers which functions access which outer variables, by `rules/core/outer_variables.rs`, and keeps the answers.

use std::sync::OnceLock;

use index_vec::{IndexVec, index_vec};

use crate::analysis::rules::outer_variables::{Input, accessed, accessors};
use crate::graph::Relation;
use crate::ir::{FunctionId, VariableId};

/// How many times larger than the call graph the whole relation may be, to be listed once and kept.
const LISTING_FACTOR: usize = 32;

/// The reads, or the writes, of one program.
pub(crate) struct OuterAccesses {
    input: Input,
    /// Sorted.
    accessors: IndexVec<VariableId, OnceLock<Vec<FunctionId>>>,
    /// The whole relation, if it is small.
    listing: OnceLock<Option<Relation<FunctionId, VariableId>>>,
}

fn distinct<T: Copy + Ord>(count: usize, mut pairs: Vec<(FunctionId, T)>) -> Relation<FunctionId, T> {
    pairs.sort_unstable();
    pairs.dedup();
    Relation::group(count, pairs.into_iter())
}

impl OuterAccesses {
    /// `barrier` has an entry for every variable.
    pub fn new(
        functions: usize,
        calls: Vec<(FunctionId, FunctionId)>,
        direct: Vec<(FunctionId, VariableId)>,
        barrier: IndexVec<VariableId, Option<FunctionId>>,
    ) -> OuterAccesses {
        let (callee, direct) = (distinct(functions, calls), distinct(functions, direct));
        let directly_by = Relation::group(barrier.len(), direct.pairs().map(|(f, x)| (x, f)));
        OuterAccesses {
            accessors: index_vec![OnceLock::new(); barrier.len()],
            input: Input { caller: callee.reversed(), callee, direct, directly_by, barrier },
            listing: OnceLock::new(),
        }
    }

    pub fn is_direct(&self, function: FunctionId, variable: VariableId) -> bool {
        self.input.direct.of(function).binary_search(&variable).is_ok()
    }

    pub fn holds(&self, function: FunctionId, variable: VariableId) -> bool {
        self.accessors(variable).binary_search(&function).is_ok()
    }

    /// Sorted.
    pub fn accessors(&self, variable: VariableId) -> &[FunctionId] {
        if self.input.directly_by.of(variable).is_empty() {
            return &[];
        }
        self.accessors[variable].get_or_init(|| {
            let mut functions: Vec<_> = accessors(&self.input, variable).iter().map(|&(f,)| f).collect();
            functions.sort_unstable();
            functions
        })
    }

    pub fn accessed(&self, function: FunctionId) -> Vec<VariableId> {
        let list = || {
            let Input { callee, barrier, .. } = &self.input;
            let budget = LISTING_FACTOR * (callee.len() + callee.pairs().count() + barrier.len());
            self.pairs().nth(budget).is_none().then(|| Relation::group(callee.len(), self.pairs()))
        };
        match self.listing.get_or_init(list) {
            Some(listing) => listing.of(function).to_vec(),
            None => accessed(&self.input, function).into_iter().map(|(x,)| x).collect(),
        }
    }

    pub fn pairs(&self) -> impl Iterator<Item = (FunctionId, VariableId)> + Clone {
        self.accessors.indices().flat_map(|x| self.accessors(x).iter().map(move |&f| (f, x)))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::analysis::rules::outer_variables::definition;
    use crate::testing::random_graph;

    #[test]
    fn both_fast_forms_agree_with_the_definition() {
        let mut compared = 0;
        for seed in 0..300 {
            let (calls, mut random) = (random_graph::<FunctionId>(seed, 12), fastrand::Rng::with_seed(seed));
            let mut function = || FunctionId::new(random.usize(..calls.len()));
            let direct = (0..8).map(|x| (function(), VariableId::new(x % 5))).collect();
            let barrier = (0..5).map(|x| Some(function()).filter(|_| x > 0)).collect();
            let accesses = OuterAccesses::new(calls.len(), calls.pairs().collect(), direct, barrier);
            let expected = BTreeSet::from_iter(definition(&accesses.input));
            assert_eq!(BTreeSet::from_iter(accesses.pairs()), expected, "seed {seed}");
            let by_function =
                calls.keys().flat_map(|f| accessed(&accesses.input, f).into_iter().map(move |(x,)| (f, x)));
            assert_eq!(BTreeSet::from_iter(by_function), expected, "seed {seed}");
            compared += expected.len();
        }
        assert!(compared > 3000, "only {compared} accesses were compared");
    }
}
