//! The stored data-flow graph, indexed, and the questions about order within one function.
//!
//! A block's instructions are consecutive, so an instruction is a program point.

use std::cell::RefCell;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use thread_local::ThreadLocal;

use super::access_path as path;
use super::copies::Copies;
use super::demand::{Demand, Goals};
use super::edge::{Edge, Mode};
use super::guarded::Guarded;
use super::search::{ControlFlow, Search};
use super::sight::Sight;
use super::skipped::Skips;
use super::tables::{Edges, Link, Tables};
use crate::graph::Lists;
use crate::ir::{FunctionId, ValueId};

/// A chain of member reads, copies and implicit side effects that is longer than this is named from its middle.
const LONGEST_NAME: usize = 128;
/// The writes to one object that are looked at where it goes into a call.
const MAX_REPLACED: usize = 32;

/// Data in a part of a value, from an instruction on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Held<P> {
    pub value: ValueId,
    pub path: P,
    pub since: ValueId,
    /// An earlier value that it is made from and that is tested later in the function, the write that brought it after
    /// a test of its place, the call whose arguments [skip](super::skipped) some of the function, or else `value`.
    pub tested: ValueId,
    pub sight: Sight,
}

impl<P> Held<P> {
    pub fn new(value: ValueId, path: P, since: ValueId) -> Held<P> {
        Held { value, path, since, tested: value, sight: Sight::Full }
    }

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
    pub(super) flow: ControlFlow,
    /// By the root of a value's name, with the rest of the name: what an instruction replaces. Each list is
    /// sorted by name.
    overwrites: FxHashMap<ValueId, Vec<(ValueId, String)>>,
    pub(super) guarded: Guarded,
    pub(super) copies: Copies,
    pub(super) skips: Skips,
    /// For each nested function, the one around it and where it is made.
    pub(super) closures: FxHashMap<FunctionId, (FunctionId, ValueId)>,
    scalars: FxHashSet<ValueId>,
    /// Checks run side by side, each on one thread.
    lives: ThreadLocal<RefCell<Lives>>,
    demands: ThreadLocal<RefCell<Demands>>,
}

/// How far data gets before it is overwritten, by its value, path and start. `None` if it never is. It saves work, and
/// changes no answer.
type Lives = FxHashMap<(ValueId, String, ValueId), Option<Search>>;

/// The latest few, by the text of their goals. They too only save work.
type Demands = Vec<(String, Arc<Demand>)>;
const MAX_DEMANDS: usize = 4;

#[derive(Clone, Copy)]
pub(crate) struct Graph<'a> {
    pub index: &'a Index,
    /// Those from which the index was made.
    pub edges: Edges<'a>,
}

impl Index {
    /// For a program of `count` instructions.
    pub fn new(count: usize, tables: Tables, edges: Edges<'_>) -> Index {
        let Tables {
            blocks,
            successors,
            overwrites,
            guards,
            places,
            closures,
            copied_calls,
            untaken,
            scalars,
        } = tables;
        let mut namings = vec![None; count];
        for (to, row) in
            edges.column(2).filter(|it| matches!(edges.mode(it.1), Some(Mode::Same | Mode::Name)))
        {
            namings[to as usize].get_or_insert(row);
        }
        let flow = ControlFlow::new(count, blocks, &successors);
        let mut index = Index {
            forward: Lists::group(count, edges.column(0)),
            backward: Lists::group(count, edges.column(2)),
            namings,
            overwrites: FxHashMap::default(),
            guarded: Guarded::new(&flow, guards, places),
            skips: Skips::new(&flow, untaken),
            flow,
            copies: Copies::new(copied_calls),
            closures: closures
                .into_iter()
                .map(|(function, parent, made)| (function, (parent, made)))
                .collect(),
            lives: ThreadLocal::new(),
            demands: ThreadLocal::new(),
            scalars: scalars.into_iter().collect(),
        };
        let (graph, mut by_root) = (Graph { index: &index, edges }, FxHashMap::<_, Vec<_>>::default());
        for (at, object, key) in overwrites {
            let (root, name) = graph.name(object);
            by_root.entry(root).or_default().push((at, name + &key));
        }
        by_root.values_mut().for_each(|group| group.sort_by(|a, b| a.1.cmp(&b.1)));
        index.overwrites = by_root;
        index
    }
}

impl<'a> Graph<'a> {
    fn links(self, rows: &'a [u32]) -> impl Iterator<Item = Link> {
        rows.iter().filter_map(move |&row| self.edges.link(row))
    }

    pub(super) fn links_from(self, value: ValueId) -> impl Iterator<Item = Link> {
        self.links(self.index.forward.of(value.raw()))
    }

    pub(super) fn links_to(self, value: ValueId) -> impl Iterator<Item = Link> {
        self.links(self.index.backward.of(value.raw()))
    }

    pub(super) fn edges_to(self, value: ValueId) -> impl Iterator<Item = Edge<'a>> {
        self.links_to(value).map(move |it| self.edges.edge(it))
    }

    /// How many instructions the program has.
    pub(super) fn size(self) -> usize {
        self.index.namings.len()
    }

    /// `None` for a dead instruction.
    #[inline]
    pub fn function(self, value: ValueId) -> Option<FunctionId> {
        self.index.flow.function(value)
    }

    /// The value's function, its parent, and so on.
    pub fn functions_around(self, value: ValueId) -> impl Iterator<Item = FunctionId> {
        let parent = move |inner: &FunctionId| {
            self.index.closures.get(inner).map(|it| it.0).filter(|outer| outer < inner)
        };
        std::iter::successors(self.function(value), parent)
    }

    /// The instruction that ends the value's function.
    pub fn exit(self, value: ValueId) -> Option<ValueId> {
        self.index.flow.block(value).map(|block| block.exit)
    }

    /// The instructions whose errors get to this one, which ends their function, with no edge.
    pub(super) fn throwing(self, exit: ValueId) -> impl Iterator<Item = ValueId> {
        let own = self.index.flow.blocks_of(exit).iter().rev();
        let throws = move |at: &ValueId| {
            self.links_to(*at).any(|it| it.mode == Mode::Return || self.edges.text(it.put) == path::THROWN)
        };
        own.flat_map(|block| block.first.index()..=block.last.index()).map(ValueId::new).filter(throws)
    }

    /// What can matter to the goals that this text lists.
    pub fn demand_of(self, goals: &str) -> Arc<Demand> {
        let mut known = self.index.demands.get_or_default().borrow_mut();
        if let Some((_, demand)) = known.iter().find(|it| it.0 == goals) {
            return demand.clone();
        }
        let demand = Arc::new(self.demand(Goals::parse(goals)));
        known.truncate(MAX_DEMANDS - 1);
        known.insert(0, (goals.to_owned(), demand.clone()));
        demand
    }

    /// Writes in other functions all count from the start, so one instruction stands for them.
    pub(super) fn canonical(self, value: ValueId, since: ValueId) -> ValueId {
        let (home, blocks) = (self.function(value), &self.index.flow.blocks);
        let ends =
            [blocks.first(), blocks.last()].into_iter().flatten().filter(|_| self.function(since) != home);
        ends.into_iter().find(|it| Some(it.function) != home).map_or(since, |it| it.first)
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
            name.insert_str(0, self.edges.text(edge.take));
            (edge.from, name)
        })
    }

    /// The edges that lead from a value back to the root of its name.
    fn namings(self, value: ValueId) -> impl Iterator<Item = Link> {
        let naming = move |value: ValueId| self.edges.link(self.index.namings[value.index()]?);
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
        let mut lives = self.index.lives.get_or_default().borrow_mut();
        let life = lives.entry((data.value, data.path.to_owned(), data.since)).or_insert_with(|| {
            let mut stops = self.overwrites(data);
            let may_end = !stops.is_empty() || data.is_written();
            // In a loop, the instruction then gives another object.
            stops.push(data.value);
            may_end.then(|| Search::new(data.since, stops))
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

    /// The fields of a value that every path to `at` has given something else.
    pub(super) fn replaced_fields(self, data: Held<&str>, at: ValueId) -> Vec<&'a str> {
        let Some(all) = self.index.overwrites.get(&self.root(data.value)) else { return Vec::new() };
        let name = self.name(data.value).1;
        let fields = all.iter().take(MAX_REPLACED).filter_map(|it| it.1.strip_prefix(&name)).dedup();
        let is_replaced = |&path: &&str| {
            path::is_field(path)
                && (!self.holds_at(Held { path, ..data }, at) || self.was_replaced(data.value, path, at))
        };
        fields.filter(is_replaced).collect()
    }

    /// Whether a part of a member was replaced on every path to `at`, perhaps before the member was read:
    /// `a.b.c = 1` cleans that part for later reads of `a.b`, unless the function assigns `a.b` too.
    pub fn was_replaced(self, value: ValueId, part: &str, at: ValueId) -> bool {
        let (root, name) = self.name(value);
        if root == value {
            return false;
        }
        let whole = |path| self.overwrites(Held::new(root, path, root));
        let stops = self.overwrites(Held::new(value, part, value));
        !stops.is_empty()
            && whole(&name).is_empty()
            && !Search::new(root, stops).leads_to(&self.index.flow, at)
    }
}
