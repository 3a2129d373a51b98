//! Gives up a rule that keeps meeting its budget, so that a thousand programs do not cost a thousand budgets.
//!
//! Programs count in the order of their paths, not in the order in which threads finish them. A thread skips a rule
//! only if enough *earlier* programs are known to have stopped it. So those programs always run, and once the run
//! is over [`Runaways::is_given_up`] has one answer for any number of threads.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The default of `--max-overruns`.
pub(crate) const MAX_OVERRUNS: usize = 3;

#[derive(Default)]
pub(crate) struct Runaways {
    /// On how many programs a rule may meet a budget. 0 is no limit.
    pub most: usize,
    /// The paths of those programs, by rule.
    overruns: Mutex<BTreeMap<String, BTreeSet<String>>>,
}

impl Runaways {
    pub(super) fn record(&self, rule: &str, path: &str) {
        self.overruns().entry(rule.to_owned()).or_default().insert(path.to_owned());
    }

    pub(super) fn is_given_up(&self, rule: &str, path: &str) -> bool {
        let overruns = self.overruns();
        let last = self.most.checked_sub(1).and_then(|index| overruns.get(rule)?.iter().nth(index));
        last.is_some_and(|last| last.as_str() < path)
    }

    pub fn forget(&self) {
        self.overruns().clear();
    }

    pub(super) fn is_empty(&self) -> bool {
        self.overruns().is_empty()
    }

    fn overruns(&self) -> MutexGuard<'_, BTreeMap<String, BTreeSet<String>>> {
        self.overruns.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
