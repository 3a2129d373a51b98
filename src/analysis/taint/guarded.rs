//! What the stored guards say of data at an instruction.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::access_path as path;
use super::graph::{Graph, Held};
use super::safety::Safety;
use super::tables::Guard;
use crate::ir::ValueId;

pub(super) struct Guarded {
    /// By their roots.
    guards: FxHashMap<ValueId, Vec<Guard>>,
    places: FxHashMap<ValueId, (ValueId, String)>,
}

impl Guarded {
    pub fn new(guards: Vec<Guard>, places: Vec<(ValueId, ValueId, String)>) -> Guarded {
        Guarded {
            guards: guards.into_iter().into_group_map_by(|guard| guard.root).into_iter().collect(),
            places: places.into_iter().map(|(value, root, path)| (value, (root, path))).collect(),
        }
    }

    /// Those about a part of a value, wherever they hold.
    fn about(&self, value: ValueId, part: &str) -> impl Iterator<Item = &Guard> {
        let (root, name) = self.places.get(&value).map_or((value, ""), |(root, name)| (*root, name));
        let all = self.guards.get(&root).map(|guards| (guards, [name, part].concat()));
        all.into_iter()
            .flat_map(|(guards, place)| guards.iter().filter(move |it| path::covers(&it.path, &place)))
    }
}

impl Graph<'_> {
    /// Whether `start` dominates the instruction, or the making of the closure that it is in.
    pub fn is_past(self, start: ValueId, at: ValueId) -> bool {
        let made =
            |&at: &ValueId| Some(self.index.closures.get(&self.function(at)?)?.1).filter(|&made| made < at);
        std::iter::successors(Some(at), made).any(|at| self.index.flow.dominates(start, at))
    }

    /// What is known of the data when `at` uses it.
    pub fn safety_at(self, data: Held<&str>, at: ValueId) -> Safety {
        let guarded = &self.index.guarded;
        let earlier =
            (data.tested != data.value).then(|| guarded.about(data.tested, "")).into_iter().flatten();
        let passed =
            guarded.about(data.value, data.path).chain(earlier).filter(|it| self.is_past(it.start, at));
        passed.fold(Safety::NONE, |all, it| all.and(it.safety))
    }

    /// The value whose later tests will still be about the data once `at` has moved it on.
    pub(super) fn awaiting_test(self, data: Held<&str>, at: ValueId) -> Option<ValueId> {
        let is_later = |it: &Guard| it.start > at && self.function(it.start) == self.function(at);
        [data.tested, data.value].into_iter().find(|&value| self.index.guarded.about(value, "").any(is_later))
    }
}
