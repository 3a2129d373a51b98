//! What the stored guards say of data at an instruction.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::access_path as path;
use super::graph::{Graph, Held};
use super::safety::Safety;
use super::search::ControlFlow;
use super::tables::Guard;
use crate::ir::ValueId;
use crate::models::marks::{Hazard, Labels};

/// An instruction's place in the preorder of the dominator tree. Those that it dominates follow it.
type Point = (u32, ValueId);

fn point(flow: &ControlFlow, at: ValueId) -> Option<Point> {
    Some((flow.block(at)?.dominated[0], at))
}

/// The guards, one inside the other, that are searched for those which came after the data.
const MAX_NESTED: usize = 64;

/// One guard, among those about the same part.
struct Test {
    start: ValueId,
    safety: Safety,
    /// The nearest that holds wherever it does, and what all such show together with it.
    outer: Option<u32>,
    all: Safety,
}

/// The live guards about one part of a value. There may be thousands, and as many uses.
struct Tests {
    path: String,
    /// Sorted.
    starts: Vec<ValueId>,
    tests: Vec<Test>,
    /// The innermost test from each point up to the next.
    stretches: Vec<(Point, Option<u32>)>,
}

impl Tests {
    fn new(flow: &ControlFlow, path: String, guards: Vec<Guard>) -> Tests {
        let extent =
            |it: &Guard| Some((point(flow, it.start)?, flow.block(it.start)?.dominated[1], it.safety));
        let extents = guards.iter().filter_map(extent).sorted_by_key(|it| it.0).collect_vec();
        let (mut stretches, mut tests, mut open) = (Vec::new(), Vec::<Test>::new(), Vec::<(u32, u32)>::new());
        let innermost = |open: &[(u32, u32)]| open.last().map(|it| it.1);
        for next in extents.iter().map(Some).chain([None]) {
            while let Some((end, _)) = open.pop_if(|(end, _)| next.is_none_or(|it| *end <= it.0.0)) {
                stretches.push(((end, ValueId::new(0)), innermost(&open)));
            }
            if let Some(&(start, end, safety)) = next {
                let outer = innermost(&open);
                let all = outer.map_or(safety, |it| tests[it as usize].all.and(safety));
                open.push((end, tests.len() as u32));
                tests.push(Test { start: start.1, safety, outer, all });
                stretches.push((start, innermost(&open)));
            }
        }
        Tests { path, starts: tests.iter().map(|it| it.start).sorted().collect(), tests, stretches }
    }

    /// Those that hold at a point, the innermost first.
    fn at(&self, point: Point) -> impl Iterator<Item = &Test> {
        let before = &self.stretches[..self.stretches.partition_point(|it| it.0 <= point)];
        let test = |at: Option<u32>| Some(&self.tests[at? as usize]);
        std::iter::successors(test(before.last().and_then(|it| it.1)), move |it| test(it.outer))
    }
}

pub(super) struct Guarded {
    /// By their roots, and sorted by their paths.
    guards: FxHashMap<ValueId, Vec<Tests>>,
    places: FxHashMap<ValueId, (ValueId, String)>,
}

impl Guarded {
    pub fn new(flow: &ControlFlow, guards: Vec<Guard>, places: Vec<(ValueId, ValueId, String)>) -> Guarded {
        let mut by_root = FxHashMap::<_, Vec<_>>::default();
        for ((root, path), guards) in guards.into_iter().into_group_map_by(|it| (it.root, it.path.clone())) {
            by_root.entry(root).or_default().push(Tests::new(flow, path, guards));
        }
        by_root.values_mut().for_each(|all| all.sort_by(|a, b| a.path.cmp(&b.path)));
        Guarded {
            guards: by_root,
            places: places.into_iter().map(|(value, root, path)| (value, (root, path))).collect(),
        }
    }

    fn place(&self, value: ValueId) -> (ValueId, &str) {
        self.places.get(&value).map_or((value, ""), |(root, name)| (*root, name))
    }

    /// Those about a part of a value, wherever they hold.
    fn about(&self, value: ValueId, part: &str) -> impl Iterator<Item = &Tests> {
        let (root, name) = self.place(value);
        let all = self.guards.get(&root).map(|guards| (guards, [name, part].concat()));
        all.into_iter()
            .flat_map(|(guards, place)| guards.iter().filter(move |it| path::covers(&it.path, &place)))
    }
}

impl<'a> Graph<'a> {
    /// The instruction, the making of the closure that it is in, and so on.
    pub(super) fn outwards(self, at: ValueId) -> impl Iterator<Item = ValueId> {
        let made = move |&at: &ValueId| {
            Some(self.index.closures.get(&self.function(at)?)?.1).filter(|&made| made < at)
        };
        std::iter::successors(Some(at), made)
    }

    /// Whether `start` dominates the instruction, or the making of the closure that it is in.
    pub fn is_past(self, start: ValueId, at: ValueId) -> bool {
        self.outwards(at).any(|at| self.index.flow.dominates(start, at))
    }

    /// The instruction that brought the data, if that may have been after a test of its place and is before `at`.
    fn arrival(self, data: Held<&str>, at: ValueId) -> Option<ValueId> {
        [data.since, self.tested(data)].into_iter().find(|&it| it != data.value && it < at)
    }

    /// [`Held::tested`], unless that is a call.
    fn tested(self, data: Held<&str>) -> ValueId {
        if self.flagged_call(data).is_some() { data.value } else { data.tested }
    }

    /// Whether some of these tests were over when the data came, and so were about other data.
    fn are_stale(self, tests: &Tests, arrival: ValueId) -> bool {
        let mut points = self.outwards(arrival).filter_map(|at| point(&self.index.flow, at));
        points.any(|it| tests.at(it).next().is_some())
    }

    /// What is known of the data when `at` uses it.
    pub fn safety_at(self, data: Held<&str>, at: ValueId) -> Safety {
        if self.skips(data, at) {
            return Safety::CONSTANT;
        }
        let (guarded, flow, tested) = (&self.index.guarded, &self.index.flow, self.tested(data));
        let points = || self.outwards(at).filter_map(|at| point(flow, at));
        let shown = |tests: &Tests, arrival: Option<ValueId>| {
            let each = points().map(|point| match arrival.filter(|&it| self.are_stale(tests, it)) {
                Some(arrival) => {
                    let later =
                        tests.at(point).take(MAX_NESTED).take_while(|it| !self.is_past(it.start, arrival));
                    later.map(|it| it.safety).fold(Safety::NONE, Safety::and)
                }
                None => tests.at(point).next().map_or(Safety::NONE, |it| it.all),
            });
            each.fold(Safety::NONE, Safety::and)
        };
        let own = guarded.about(data.value, data.path).map(|it| shown(it, self.arrival(data, at)));
        let earlier = (tested != data.value).then(|| guarded.about(tested, "")).into_iter().flatten();
        // The tests from before that value was made have counted already, on the step from it.
        own.chain(earlier.map(|it| shown(it, Some(tested)))).fold(Safety::NONE, Safety::and)
    }

    /// The fields of the data's value that are plain words or constants when `at` runs.
    pub(super) fn tested_fields(self, data: Held<&str>, at: ValueId) -> Vec<(&'a str, Safety)> {
        let (root, name) = self.index.guarded.place(data.value);
        let paths = self.index.guarded.guards.get(&root).into_iter().flatten().take(MAX_NESTED);
        let fields = paths.filter_map(|it| it.path.strip_prefix(name));
        let fields = fields.filter(|it| path::is_field(it));
        let plain = Labels::of([Hazard::Command, Hazard::Sql, Hazard::Path]);
        let shown = fields.map(|path| (path, self.safety_at(Held { path, ..data }, at)));
        shown.filter(|it| it.1.lost & plain == plain).collect()
    }

    /// The instruction that brought the data, if `at` moves it to a value of which something was tested before that.
    pub(super) fn past_test(self, data: Held<&str>, at: ValueId, to: ValueId) -> Option<ValueId> {
        let guarded = &self.index.guarded;
        self.arrival(data, at).filter(|&arrival| {
            let (root, name) = guarded.place(to);
            let mut all = guarded.guards.get(&root).into_iter().flatten();
            all.any(|it| {
                (path::covers(&it.path, name) || path::covers(name, &it.path)) && self.are_stale(it, arrival)
            })
        })
    }

    /// The value whose later tests will still be about the data once `at` has moved it on.
    pub(super) fn awaiting_test(self, data: Held<&str>, at: ValueId) -> Option<ValueId> {
        let is_later = |it: &Tests| {
            let next = it.starts.get(it.starts.partition_point(|&start| start <= at));
            next.is_some_and(|&start| self.function(start) == self.function(at))
        };
        [self.tested(data), data.value]
            .into_iter()
            .find(|&value| self.index.guarded.about(value, "").any(is_later))
    }
}
