//! Small sorted sets that only grow.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// A set of at most `LIMIT` members, or else "everything".
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Bounded<T, const LIMIT: usize>(Option<Arc<[T]>>);

impl<T, const LIMIT: usize> Default for Bounded<T, LIMIT> {
    fn default() -> Self {
        Bounded(Some(Arc::default()))
    }
}

impl<T: Copy + Ord, const LIMIT: usize> Bounded<T, LIMIT> {
    /// Sorted. `None` past the limit.
    pub fn members(&self) -> Option<&[T]> {
        self.0.as_deref()
    }

    pub fn contains(&self, member: T) -> bool {
        self.members().is_none_or(|members| members.binary_search(&member).is_ok())
    }

    pub fn is_empty(&self) -> bool {
        self.members().is_some_and(<[T]>::is_empty)
    }

    /// Whether `test` may hold for a member.
    pub fn any(&self, test: impl Fn(T) -> bool) -> bool {
        self.members().is_none_or(|members| members.iter().any(|&member| test(member)))
    }

    /// `dropped` is sorted.
    pub fn without(&self, dropped: &[T]) -> Self {
        let is_dropped = |member: T| dropped.binary_search(&member).is_ok();
        match self.members() {
            Some(members) if !dropped.is_empty() && self.any(is_dropped) => {
                members.iter().copied().filter(|&member| !is_dropped(member)).collect()
            }
            _ => self.clone(),
        }
    }

    /// Says whether anything was new.
    pub fn absorb(&mut self, other: Self) -> bool {
        let Some(ours) = self.members() else { return false };
        self.0 = match other.0.map(|theirs| grown(ours, &theirs)) {
            Some(None) => return false,
            union => union.flatten().filter(|members| members.len() <= LIMIT),
        };
        true
    }
}

/// Ascent hashes each version of a lattice value. Those of a growing set differ in size.
impl<T, const LIMIT: usize> Hash for Bounded<T, LIMIT> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.as_deref().map(<[T]>::len).hash(hasher);
    }
}

impl<T: Copy + Ord, const LIMIT: usize> FromIterator<T> for Bounded<T, LIMIT> {
    fn from_iter<I: IntoIterator<Item = T>>(members: I) -> Self {
        let mut members: Vec<T> = members.into_iter().collect();
        members.sort_unstable();
        members.dedup();
        Bounded((members.len() <= LIMIT).then(|| members.into()))
    }
}

/// The order of two sets, given whether each holds the other.
pub(crate) fn order(holds_other: bool, held_by_other: bool) -> Option<Ordering> {
    (holds_other || held_by_other).then(|| holds_other.cmp(&held_by_other))
}

/// The union of two sorted sets, if that is more than `ours`. Where it can, it shares `theirs`.
pub(crate) fn grown<T: Copy + Ord>(ours: &[T], theirs: &Arc<[T]>) -> Option<Arc<[T]>> {
    if std::ptr::eq(ours, &**theirs) {
        return None;
    }
    match count_missing(ours, theirs) {
        0 => None,
        added if ours.len() + added == theirs.len() => Some(theirs.clone()),
        added => Some(merge(ours, theirs, ours.len() + added)),
    }
}

/// How many members of `theirs` are not in `ours`. Both are sorted.
fn count_missing<T: Ord>(mut ours: &[T], theirs: &[T]) -> usize {
    let is_missing = |member: &&T| {
        while ours.first().is_some_and(|first| first < member) {
            ours = &ours[1..];
        }
        ours.first() != Some(member)
    };
    theirs.iter().filter(is_missing).count()
}

/// The union of two sorted sets, of which the length is known.
fn merge<'s, T: Copy + Ord>(mut a: &'s [T], mut b: &'s [T], length: usize) -> Arc<[T]> {
    let next = |_| {
        let least = *a.first().into_iter().chain(b.first()).min().expect("the union has this length");
        for side in [&mut a, &mut b].into_iter().filter(|side| side.first() == Some(&least)) {
            *side = &side[1..];
        }
        least
    };
    (0..length).map(next).collect()
}
