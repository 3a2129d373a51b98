//! What the stored guards say of data at an instruction.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::access_path as path;
use super::graph::{Graph, Held};
use super::safety::Safety;
use super::search::ControlFlow;
use super::tables::Guard;
use crate::ir::ValueId;

/// An instruction's place in the preorder of the dominator tree. Those that it dominates follow it.
type Point = (u32, ValueId);

fn point(flow: &ControlFlow, at: ValueId) -> Option<Point> {
    Some((flow.block(at)?.dominated[0], at))
}

/// The live guards about one part of a value. There may be thousands, and as many uses.
struct Tests {
    path: String,
    /// Sorted.
    starts: Vec<ValueId>,
    /// What holds from each point up to the next.
    stretches: Vec<(Point, Safety)>,
}

impl Tests {
    fn new(flow: &ControlFlow, path: String, guards: Vec<Guard>) -> Tests {
        let extent =
            |it: &Guard| Some((point(flow, it.start)?, flow.block(it.start)?.dominated[1], it.safety));
        let extents = guards.iter().filter_map(extent).sorted_by_key(|it| it.0).collect_vec();
        let (mut stretches, mut open) = (Vec::new(), Vec::<(u32, Safety)>::new());
        let held = |open: &[(u32, Safety)]| open.last().map_or(Safety::NONE, |it| it.1);
        for next in extents.iter().map(Some).chain([None]) {
            while let Some((end, _)) = open.pop_if(|(end, _)| next.is_none_or(|it| *end <= it.0.0)) {
                stretches.push(((end, ValueId::new(0)), held(&open)));
            }
            if let Some(&(start, end, safety)) = next {
                open.push((end, held(&open).and(safety)));
                stretches.push((start, held(&open)));
            }
        }
        Tests { path, starts: extents.iter().map(|it| it.0.1).sorted().collect(), stretches }
    }

    fn at(&self, point: Point) -> Safety {
        let before = &self.stretches[..self.stretches.partition_point(|it| it.0 <= point)];
        before.last().map_or(Safety::NONE, |it| it.1)
    }
}

pub(super) struct Guarded {
    /// By their roots.
    guards: FxHashMap<ValueId, Vec<Tests>>,
    places: FxHashMap<ValueId, (ValueId, String)>,
}

impl Guarded {
    pub fn new(flow: &ControlFlow, guards: Vec<Guard>, places: Vec<(ValueId, ValueId, String)>) -> Guarded {
        let mut by_root = FxHashMap::<_, Vec<_>>::default();
        for ((root, path), guards) in guards.into_iter().into_group_map_by(|it| (it.root, it.path.clone())) {
            by_root.entry(root).or_default().push(Tests::new(flow, path, guards));
        }
        Guarded {
            guards: by_root,
            places: places.into_iter().map(|(value, root, path)| (value, (root, path))).collect(),
        }
    }

    /// Those about a part of a value, wherever they hold.
    fn about(&self, value: ValueId, part: &str) -> impl Iterator<Item = &Tests> {
        let (root, name) = self.places.get(&value).map_or((value, ""), |(root, name)| (*root, name));
        let all = self.guards.get(&root).map(|guards| (guards, [name, part].concat()));
        all.into_iter()
            .flat_map(|(guards, place)| guards.iter().filter(move |it| path::covers(&it.path, &place)))
    }
}

impl Graph<'_> {
    /// The instruction, the making of the closure that it is in, and so on.
    fn outwards(self, at: ValueId) -> impl Iterator<Item = ValueId> {
        let made = move |&at: &ValueId| {
            Some(self.index.closures.get(&self.function(at)?)?.1).filter(|&made| made < at)
        };
        std::iter::successors(Some(at), made)
    }

    /// Whether `start` dominates the instruction, or the making of the closure that it is in.
    pub fn is_past(self, start: ValueId, at: ValueId) -> bool {
        self.outwards(at).any(|at| self.index.flow.dominates(start, at))
    }

    /// What is known of the data when `at` uses it.
    pub fn safety_at(self, data: Held<&str>, at: ValueId) -> Safety {
        let guarded = &self.index.guarded;
        let earlier =
            (data.tested != data.value).then(|| guarded.about(data.tested, "")).into_iter().flatten();
        let points = || self.outwards(at).filter_map(|at| point(&self.index.flow, at));
        let about = guarded.about(data.value, data.path).chain(earlier);
        about.flat_map(|tests| points().map(|it| tests.at(it))).fold(Safety::NONE, Safety::and)
    }

    /// The value whose later tests will still be about the data once `at` has moved it on.
    pub(super) fn awaiting_test(self, data: Held<&str>, at: ValueId) -> Option<ValueId> {
        let is_later = |it: &Tests| {
            let next = it.starts.get(it.starts.partition_point(|&start| start <= at));
            next.is_some_and(|&start| self.function(start) == self.function(at))
        };
        [data.tested, data.value].into_iter().find(|&value| self.index.guarded.about(value, "").any(is_later))
    }
}
