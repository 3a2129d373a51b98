//! The stored data-flow graph, indexed, and the questions about order within one function.
//!
//! A block's instructions are consecutive, so an instruction is a program point.

use std::cell::{RefCell, RefMut};

use rustc_hash::{FxHashMap, FxHashSet};
use thread_local::ThreadLocal;

use super::access_path as path;
use super::edge::{Edge, Mode};
use super::search::{ControlFlow, Search};
use super::tables::{Edges, Tables, Test};
use crate::graph::Lists;
use crate::ir::{FunctionId, ValueId};

/// A chain of member reads, copies and implicit side effects that is longer than this is named from its middle.
const LONGEST_NAME: usize = 128;

/// Budget `paths-per-value`: a value's further paths end at their first name, and past twice as many, none.
/// Without it, objects that refer to one another have exponentially many.
const MAX_PATHS: usize = 12;

/// How many values lead to one whose fan-in is large.
const LARGE_FAN_IN: usize = 10_000;

/// Data in a part of a value, from an instruction on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Held<P> {
    pub value: ValueId,
    pub path: P,
    pub since: ValueId,
}

impl<P> Held<P> {
    /// Whether it was written into an object that existed before, and may have other names.
    pub fn is_written(&self) -> bool {
        self.since != self.value
    }
}

pub(crate) struct Index {
    /// Rows of the edges, by `from` and by `to`.
    forward: Lists<u32>,
    backward: Lists<u32>,
    /// For each value, the first edge that makes it another name for something.
    namings: Vec<Option<u32>>,
    flow: ControlFlow,
    /// By the root of a value's name, with the rest of the name: what an instruction replaces, and what a
    /// test is about. Each list is sorted by name.
    overwrites: FxHashMap<ValueId, Vec<(ValueId, String)>>,
    tests: FxHashMap<ValueId, Vec<(Test, String)>>,
    parents: FxHashMap<FunctionId, FunctionId>,
    scalars: FxHashSet<ValueId>,
    /// Checks run side by side, each on one thread.
    memory: ThreadLocal<RefCell<Memory>>,
}

/// What earlier questions have found.
#[derive(Default)]
struct Memory {
    /// The paths that steps have given each value so far.
    paths: FxHashMap<ValueId, Vec<String>>,
    /// How many of those are not the first two of their value, and the first value that was refused one for that reason.
    further_paths: usize,
    truncated: Option<ValueId>,
    /// How far data gets before it is overwritten, by its value, path and start. `None` if it never is.
    lives: FxHashMap<(ValueId, String, ValueId), Option<Search>>,
    /// How far a value gets without a test, by its name and the punctuation that is allowed. `None` with no test.
    untested: FxHashMap<(ValueId, String, String), Option<Search>>,
    /// For each value that a count of fan-in has met, whether that count was large.
    large_fan_in: FxHashMap<ValueId, bool>,
}

#[derive(Clone, Copy)]
pub(crate) struct Graph<'a> {
    pub index: &'a Index,
    /// Those from which the index was made.
    pub edges: Edges<'a>,
    /// `--max-access-paths`
    pub max_paths: usize,
}

impl Index {
    /// For a program of `count` instructions. `parents` has the function that each is nested in.
    pub fn new(
        count: usize,
        tables: Tables,
        edges: Edges<'_>,
        parents: FxHashMap<FunctionId, FunctionId>,
    ) -> Index {
        let Tables { blocks, successors, overwrites, tests, scalars } = tables;
        let mut namings = vec![None; count];
        for ((to, row), &[_, _, _, mode, ..]) in edges.column(2).zip(edges.rows) {
            if matches!(Mode::from_repr(mode as usize), Some(Mode::Same | Mode::Name)) {
                namings[to as usize].get_or_insert(row);
            }
        }
        let mut index = Index {
            forward: Lists::group(count, edges.column(0)),
            backward: Lists::group(count, edges.column(2)),
            namings,
            flow: ControlFlow::new(count, blocks, &successors),
            overwrites: FxHashMap::default(),
            tests: FxHashMap::default(),
            memory: ThreadLocal::new(),
            parents,
            scalars: scalars.into_iter().collect(),
        };
        let graph = Graph { index: &index, edges, max_paths: 0 };
        let overwrites = graph.by_root(overwrites.iter().map(|(at, object, path)| (*at, *object, &**path)));
        let tests = graph
            .by_root(tests.into_iter().map(|test| (test.value, test)).map(|(value, test)| (test, value, "")));
        (index.overwrites, index.tests) = (overwrites, tests);
        index
    }
}

impl<'a> Graph<'a> {
    fn by_root<T>(
        self,
        places: impl Iterator<Item = (T, ValueId, &'a str)>,
    ) -> FxHashMap<ValueId, Vec<(T, String)>> {
        let mut groups: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (item, value, key) in places {
            let (root, name) = self.name(value);
            groups.entry(root).or_default().push((item, name + key));
        }
        groups.values_mut().for_each(|group| group.sort_by(|a, b| a.1.cmp(&b.1)));
        groups
    }

    fn edges(self, rows: &'a [u32]) -> impl Iterator<Item = Edge<'a>> {
        rows.iter().filter_map(move |&row| self.edges.get(row))
    }

    pub(super) fn edges_from(self, value: ValueId) -> impl Iterator<Item = Edge<'a>> {
        self.edges(self.index.forward.of(value.raw()))
    }

    pub(super) fn edges_to(self, value: ValueId) -> impl Iterator<Item = Edge<'a>> {
        self.edges(self.index.backward.of(value.raw()))
    }

    fn memory(self) -> RefMut<'a, Memory> {
        self.index.memory.get_or_default().borrow_mut()
    }

    /// `None` for a dead instruction.
    pub fn function(self, value: ValueId) -> Option<FunctionId> {
        self.index.flow.block(value).map(|block| block.function)
    }

    /// The value's function, its parent, and so on.
    pub fn functions_around(self, value: ValueId) -> impl Iterator<Item = FunctionId> {
        let parent =
            move |inner: &FunctionId| self.index.parents.get(inner).copied().filter(|outer| outer < inner);
        std::iter::successors(self.function(value), parent)
    }

    /// The instruction that ends the value's function.
    pub fn exit(self, value: ValueId) -> Option<ValueId> {
        self.index.flow.block(value).map(|block| block.exit)
    }

    /// The values from which a step may lead to this one.
    pub fn before(self, value: ValueId) -> impl Iterator<Item = ValueId> {
        let is_reversed = |edge: &Edge| edge.mode.is_alias() || edge.mode == Mode::Enter;
        // What a call throws gets to its function's exit with no edge.
        let own =
            self.index.flow.blocks_up_to(value).iter().rev().take_while(move |block| block.exit == value);
        let throws = move |at: &ValueId| {
            self.edges_to(*at).any(|it| it.mode == Mode::Return || it.put == path::THROWN)
        };
        let throwing =
            own.flat_map(|block| block.first.index()..=block.last.index()).map(ValueId::new).filter(throws);
        let aliases = self.edges_from(value).filter(is_reversed).map(|edge| edge.to);
        self.edges_to(value).map(|edge| edge.from).chain(aliases).chain(throwing)
    }

    /// Searches share what they have met, so that all of them together pass each value once.
    pub fn has_large_fan_in(self, value: ValueId) -> bool {
        let met = &mut self.memory().large_fan_in;
        let (mut found, mut next) = (vec![value], 0);
        let mut has_large_fan_in = *met.entry(value).or_default();
        while let Some(&at) = found.get(next).filter(|_| !has_large_fan_in) {
            for earlier in self.before(at) {
                has_large_fan_in |= *met.entry(earlier).or_insert_with(|| (found.push(earlier), false).1);
            }
            (has_large_fan_in, next) = (has_large_fan_in || found.len() > LARGE_FAN_IN, next + 1);
        }
        if has_large_fan_in {
            met.extend(found.into_iter().map(|value| (value, true)));
        }
        has_large_fan_in
    }

    /// Data that covers this, and keeps the value within its budget.
    ///
    /// Where objects hold one another, every value gets all the paths that it may have, in every context. So
    /// past `--max-access-paths` a value gets its first path and no other, and the answer for others is `None`.
    pub fn widen(self, mut data: Held<String>) -> Option<Held<String>> {
        // Writes in other functions all count from the start, so one instruction can stand for them.
        let home = self.function(data.value);
        if self.function(data.since) != home {
            let ends = [self.index.flow.blocks.first(), self.index.flow.blocks.last()].into_iter().flatten();
            data.since =
                ends.into_iter().find(|it| Some(it.function) != home).map_or(data.since, |it| it.first);
        }
        if data.path.is_empty() {
            return Some(data);
        }
        let Memory { paths, further_paths, truncated, .. } = &mut *self.memory();
        let known = paths.entry(data.value).or_default();
        if *further_paths >= self.max_paths && !known.is_empty() && !known.contains(&data.path) {
            truncated.get_or_insert(data.value);
            return None;
        }
        if !known.contains(&data.path) && known.len() >= MAX_PATHS {
            data.path.truncate(path::head(&data.path).len());
        }
        if !known.contains(&data.path) {
            match known.len() < 2 * MAX_PATHS || path::is_failure(&data.path) {
                true => {
                    *further_paths += usize::from(known.len() >= 2);
                    known.push(data.path.clone());
                }
                false => data.path.clear(),
            }
        }
        Some(data)
    }

    /// Forgets all that makes an answer depend on earlier questions, and gives the first value at which data was stopped.
    pub fn renew_paths(self) -> Option<ValueId> {
        let memory = &mut *self.memory();
        (memory.paths, memory.large_fan_in, memory.further_paths) = Default::default();
        memory.truncated.take()
    }

    pub fn is_scalar(self, value: ValueId) -> bool {
        self.index.scalars.contains(&value)
    }

    /// The start of the value's name.
    fn root(self, value: ValueId) -> ValueId {
        self.namings(value).last().map_or(value, |edge| edge.from)
    }

    /// The value as a path from another. Two reads of `a.b` have one name, whatever happens between them.
    fn name(self, value: ValueId) -> (ValueId, String) {
        self.namings(value).fold((value, String::new()), |(_, mut name), edge| {
            name.insert_str(0, edge.take);
            (edge.from, name)
        })
    }

    /// The edges that lead from a value back to the root of its name.
    fn namings(self, value: ValueId) -> impl Iterator<Item = Edge<'a>> {
        let naming = move |value: ValueId| self.edges.get(self.index.namings[value.index()]?);
        std::iter::successors(naming(value), move |edge| naming(edge.from)).take(LONGEST_NAME)
    }

    /// Whether the data is still in its value when `at` runs. What another function wrote always is.
    pub fn holds_at(self, data: Held<&str>, at: ValueId) -> bool {
        let function = self.function(data.since);
        if at == data.value || function != self.function(at) || function != self.function(data.value) {
            return true;
        }
        if !data.is_written() && !self.may_be_overwritten(data) {
            return true;
        }
        let mut memory = self.memory();
        let life = memory.lives.entry((data.value, data.path.to_owned(), data.since)).or_insert_with(|| {
            let mut stops = self.overwrites(data);
            let may_end = !stops.is_empty() || data.is_written();
            // In a loop, the instruction then gives another object.
            stops.push(data.value);
            may_end.then(|| Search::new(data.since, stops, Vec::new()))
        });
        life.as_mut().is_none_or(|life| life.leads_to(&self.index.flow, at))
    }

    /// Whether the data itself, and not an error that holds it, is there when a live instruction runs.
    pub fn reaches(self, data: Held<&str>, at: ValueId) -> bool {
        !path::is_failure(data.path) && self.function(at).is_some() && self.holds_at(data, at)
    }

    fn may_be_overwritten(self, data: Held<&str>) -> bool {
        !data.path.is_empty() && self.index.overwrites.contains_key(&self.root(data.value))
    }

    /// Data in several fields travels as one, until a function overwrites one of them.
    pub fn told_apart(self, data: Held<&str>) -> Option<impl Iterator<Item = String>> {
        let is_overwritten = |path: String| !self.overwrites(Held { path: &path, ..data }).is_empty();
        path::each_choice(data.path)?.any(is_overwritten).then(|| path::each_choice(data.path))?
    }

    fn overwrites(self, data: Held<&str>) -> Vec<ValueId> {
        if !self.may_be_overwritten(data) {
            return Vec::new();
        }
        let (root, name) = self.name(data.value);
        let place = format!("{name}{}", data.path);
        // Replacing `a.b` does nothing to an object that was read from there.
        let replaces = |(at, written): &(ValueId, String)| {
            (path::covers(written, &place) && !path::covers(written, &name)).then_some(*at)
        };
        let all = &self.index.overwrites[&root];
        let under = |head: &str| {
            let rest = &all[all.partition_point(|(_, written)| written.as_str() < head)..];
            &rest[..rest.partition_point(|(_, written)| written.starts_with(head))]
        };
        let heads = [path::keys(&place).next().unwrap_or_default(), path::ANY];
        heads.into_iter().flat_map(under).filter_map(replaces).collect()
    }

    /// Whether a part of a member was replaced on every path to `at`, perhaps before the member was read:
    /// `a.b.c = 1` cleans that part for later reads of `a.b`, unless the function assigns `a.b` too.
    pub fn was_replaced(self, value: ValueId, part: &str, at: ValueId) -> bool {
        let (root, name) = self.name(value);
        if root == value {
            return false;
        }
        let whole = |path| self.overwrites(Held { value: root, path, since: root });
        let stops = self.overwrites(Held { value, path: part, since: value });
        !stops.is_empty()
            && whole(&name).is_empty()
            && !Search::new(root, stops, Vec::new()).leads_to(&self.index.flow, at)
    }

    /// Whether each path to `at` passes a test that leaves the value no other punctuation than `allowed`.
    pub fn is_checked(self, at: ValueId, value: ValueId, allowed: &str) -> bool {
        let root = self.root(value);
        let Some(tests) = self.index.tests.get(&root) else { return false };
        if at == value || self.function(at) != self.function(root) {
            return false;
        }
        let mut memory = self.memory();
        let key = (root, self.name(value).1, allowed.to_owned());
        let search = memory.untested.entry(key).or_insert_with_key(|(_, name, _)| {
            let clears = |(test, tested): &(Test, String)| {
                let is_strict = || test.punctuation.chars().all(|mark| allowed.contains(mark));
                (path::covers(tested, name) && is_strict()).then_some((test.branch, test.first))
            };
            let (asserted, closed): (Vec<_>, Vec<_>) =
                tests.iter().filter_map(clears).partition(|(branch, first)| branch == first);
            let stops: Vec<_> = asserted.into_iter().map(|(at, _)| at).collect();
            (!closed.is_empty() || !stops.is_empty()).then(|| Search::new(root, stops, closed))
        });
        let Some(search) = search else { return false };
        // A phi uses its input at the end of the edge by which it comes.
        let (to, from) = (self.index.backward.of(at.raw()), self.index.forward.of(value.raw()));
        let merges = self.edges(if to.len() < from.len() { to } else { from });
        let mut merges =
            merges.filter(|edge| (edge.mode, edge.from, edge.to) == (Mode::Merge, value, at)).peekable();
        let flow = &self.index.flow;
        match flow.block(at).filter(|_| merges.peek().is_some()).map(|block| block.first) {
            Some(first) => {
                merges.all(|edge| search.is_closed((edge.at, first)) || !search.leads_to(flow, edge.at))
            }
            None => !search.leads_to(flow, at),
        }
    }
}
