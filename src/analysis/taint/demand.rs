//! Which parts of which values can matter to some sinks. It is found from the sinks backwards, and prunes the steps.
//!
//! It ignores order and calling contexts, and knows of a value only the first name in the paths that matter. What
//! matters under a name is the same for every object. Invariant: no step is pruned that leads to a sink, unless
//! [`Goals::is_near_sighted`] says so.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::access_path::{self as path, ANY, COMPUTED, REJECTED, THROWN};
use super::edge::{Edge, Mode};
use super::graph::{Graph, Held};
use crate::ir::ValueId;
use crate::models::marks::Labels;

/// Names share bits, which only makes more data matter.
const WORDS: usize = 8;

/// The bits for the value itself, for any name within one function, and for the two keys that hold errors.
const WHOLE: usize = 0;
const NEARBY: usize = 1;
const ERRORS: [usize; 2] = [2, 3];
const FIRST_NAME: usize = 4;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Keys([u64; WORDS]);

impl Keys {
    const NONE: Keys = Keys([0; WORDS]);
    const ALL: Keys = {
        let mut words = [!0; WORDS];
        words[0] = !0 << FIRST_NAME | 1 << WHOLE;
        Keys(words)
    };

    fn with(mut self, bit: usize) -> Keys {
        self.0[bit / 64] |= 1 << (bit % 64);
        self
    }

    fn has(&self, bit: usize) -> bool {
        self.0[bit / 64] >> (bit % 64) & 1 == 1
    }

    fn has_all(&self) -> bool {
        self.0[1..] == Keys::ALL.0[1..]
    }

    fn union(self, other: Keys) -> Keys {
        Keys(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    /// Whether anything but an error matters.
    fn is_about_result(self) -> bool {
        self.with(ERRORS[0]).with(ERRORS[1]) != Keys::NONE.with(ERRORS[0]).with(ERRORS[1])
    }

    /// What is left of it in another function.
    fn afar(mut self) -> Keys {
        self.0[0] &= !(1 << NEARBY);
        self
    }
}

/// `None` for a position or a computed key, which are passed over.
fn bit(key: &str) -> Option<usize> {
    match key {
        THROWN => Some(ERRORS[0]),
        REJECTED => Some(ERRORS[1]),
        path::TEXT => None,
        _ if path::is_name(key) => {
            Some(FIRST_NAME + FxBuildHasher.hash_one(key) as usize % (64 * WORDS - FIRST_NAME))
        }
        _ => None,
    }
}

/// What a rule looks for.
#[derive(Default)]
pub(crate) struct Goals<'a> {
    /// Each operand with the part of it that counts.
    sinks: Vec<(ValueId, &'a str)>,
    /// The rule's own steps, by where they lead.
    steps: FxHashMap<ValueId, Vec<ValueId>>,
    labels: Labels,
    /// Guesses are followed only a short way.
    is_near_sighted: bool,
}

impl<'a> Goals<'a> {
    /// Reads the lines that `flow_step` documents.
    pub fn parse(text: &'a str) -> Goals<'a> {
        let mut goals = Goals::default();
        let value = |digits: &str| digits.parse().ok().map(ValueId::from_raw);
        for line in text.lines() {
            match line.splitn(3, ' ').collect::<Vec<_>>()[..] {
                ["sink", sink, part] => goals.sinks.extend(value(sink).zip(Some(part))),
                ["step", from, to] if let Some(to) = value(to) => {
                    goals.steps.entry(to).or_default().extend(value(from))
                }
                ["labels", labels] => {
                    goals.labels = goals.labels | Labels(labels.parse::<i64>().unwrap_or(0) as u32)
                }
                ["near-sighted"] => goals.is_near_sighted = true,
                _ => {}
            }
        }
        goals
    }
}

pub(crate) struct Demand {
    pub(super) is_near_sighted: bool,
    /// For data that is in a value from the start, and for what was written into it.
    wanted: FxHashMap<(ValueId, bool), Keys>,
    /// By the bit of a name.
    under: Vec<Keys>,
}

impl Demand {
    pub(super) fn size(&self) -> usize {
        self.wanted.len()
    }

    pub(super) fn wants_some_of(&self, value: ValueId) -> bool {
        [false, true].iter().any(|&is_written| self.wanted.contains_key(&(value, is_written)))
    }

    pub fn wants(&self, data: Held<&str>) -> bool {
        if let Some(mut choices) = path::each_choice(data.path) {
            return choices.any(|path| self.wants(Held { path: &path, ..data }));
        }
        let keys = self.wanted.get(&(data.value, data.is_written()));
        keys.is_some_and(|&keys| self.within(keys, data.path, &mut |_| {}) != Keys::NONE)
    }

    /// What matters at a path of something. `looks` is told the names that were looked under.
    fn within(&self, mut keys: Keys, path: &str, looks: &mut impl FnMut(usize)) -> Keys {
        for key in path::keys(path) {
            keys = match bit(key) {
                _ if keys == Keys::NONE => break,
                Some(_) if key.contains('|') => keys.with(WHOLE),
                Some(bit) if bit >= FIRST_NAME && keys.has_all() => Keys::ALL,
                Some(bit) => {
                    let nearby = if keys.has(NEARBY) && bit >= FIRST_NAME {
                        Keys::NONE.with(NEARBY).with(WHOLE)
                    } else {
                        Keys::NONE
                    };
                    if keys.has(bit) {
                        looks(bit);
                        self.under[bit].union(nearby)
                    } else {
                        nearby
                    }
                }
                None if key == ANY => keys.with(WHOLE),
                None => keys,
            };
        }
        keys
    }
}

struct Search<'a> {
    graph: Graph<'a>,
    goals: &'a Goals<'a>,
    demand: Demand,
    pending: Vec<(ValueId, bool)>,
    is_pending: FxHashSet<(ValueId, bool)>,
    /// By the bit of a name, the values to look at again if more matters under it; and the bits where it does.
    waiting: Vec<FxHashSet<(ValueId, bool)>>,
    grown: FxHashSet<usize>,
}

impl Graph<'_> {
    pub fn demand(self, goals: &Goals<'_>) -> Demand {
        let demand = Demand {
            is_near_sighted: goals.is_near_sighted,
            wanted: FxHashMap::default(),
            under: vec![Keys::NONE; 64 * WORDS],
        };
        let (pending, is_pending, grown) = Default::default();
        let waiting = vec![FxHashSet::default(); 64 * WORDS];
        let mut search = Search { graph: self, goals, demand, pending, is_pending, waiting, grown };
        for &(sink, part) in goals.sinks.iter().filter(|it| self.function(it.0).is_some()) {
            let keys = search.around(Keys::NONE.with(WHOLE), part);
            search.add((sink, false), keys.with(WHOLE));
        }
        while !search.pending.is_empty() {
            for node in std::mem::take(&mut search.pending) {
                search.is_pending.remove(&node);
                search.visit(node);
            }
            for bit in if search.pending.is_empty() {
                std::mem::take(&mut search.grown)
            } else {
                FxHashSet::default()
            } {
                search
                    .pending
                    .extend(search.waiting[bit].iter().filter(|&&node| search.is_pending.insert(node)));
            }
        }
        search.demand
    }
}

impl Search<'_> {
    fn add(&mut self, node: (ValueId, bool), keys: Keys) {
        if keys != Keys::NONE {
            let known = self.demand.wanted.entry(node).or_default();
            if std::mem::replace(known, known.union(keys)) != *known && self.is_pending.insert(node) {
                self.pending.push(node);
            }
        }
    }

    /// What a guess that any field may count asks for.
    fn any_field(&self) -> Keys {
        if self.goals.is_near_sighted { Keys::NONE.with(NEARBY).with(WHOLE) } else { Keys::ALL }
    }

    /// What matters of something, if these keys matter at a path of it.
    fn around(&mut self, mut keys: Keys, path: &str) -> Keys {
        for key in path::keys(path).collect::<SmallVec<[_; 4]>>().into_iter().rev() {
            keys = match bit(key) {
                _ if keys == Keys::NONE => break,
                Some(bit) => {
                    let under = &mut self.demand.under[bit];
                    if std::mem::replace(under, under.union(keys.afar())) != *under {
                        self.grown.insert(bit);
                    }
                    Keys::NONE.with(bit)
                }
                None if key == ANY => keys.union(Keys::ALL),
                None if key == COMPUTED => keys.union(self.any_field()),
                None => keys,
            };
        }
        keys
    }

    fn within(&mut self, node: (ValueId, bool), keys: Keys, path: &str) -> Keys {
        self.demand.within(keys, path, &mut |bit| _ = self.waiting[bit].insert(node))
    }

    fn visit(&mut self, node @ (value, is_written): (ValueId, bool)) {
        let (graph, keys) = (self.graph, self.demand.wanted[&node]);
        let is_open = |edge: &Edge| (!edge.safety.lost & self.goals.labels) != Labels::NONE;
        for edge in graph.edges_to(value).filter(is_open) {
            let is_write = edge.to < edge.at
                && graph.function(edge.to) == graph.function(edge.at)
                && edge.mode.may_write();
            match edge.mode {
                Mode::Outward | Mode::WriteBack if is_written => self.carry(node, keys, edge, true),
                Mode::Outward | Mode::WriteBack => {}
                Mode::Publish if !is_written => self.carry(node, keys, edge, true),
                _ if is_write == is_written && edge.mode != Mode::Name => self.carry(node, keys, edge, false),
                _ if is_written && edge.mode.is_alias() => self.carry(node, keys, edge, true),
                _ => {}
            }
        }
        if is_written {
            // A write to an object is a write to wherever the object came from.
            for edge in graph.edges_from(value).filter(|it| it.mode.is_alias() || it.mode == Mode::Enter) {
                let take = if edge.take == COMPUTED || edge.take == ANY { "" } else { edge.take };
                let inside = self.within(node, keys, take);
                let around = self.around(inside, if edge.put == ANY { "" } else { edge.put });
                self.add((edge.to, true), if edge.mode == Mode::Enter { around.afar() } else { around });
            }
            return;
        }
        self.add((value, true), keys);
        for &from in self.goals.steps.get(&value).into_iter().flatten() {
            self.add((from, false), Keys::ALL);
        }
        if keys.has(ERRORS[0]) {
            graph.throwing(value).for_each(|call| self.add((call, false), Keys::NONE.with(ERRORS[0])));
        }
    }

    /// Takes what matters at the end of an edge to its start.
    fn carry(&mut self, node: (ValueId, bool), keys: Keys, edge: Edge<'_>, is_written: bool) {
        let mut moved = self.within(node, keys, edge.put);
        moved = match edge.mode {
            Mode::Derive | Mode::Convert if !moved.is_about_result() => return,
            Mode::Derive if !edge.safety.is_guess() => Keys::ALL,
            Mode::Derive | Mode::Convert => self.any_field(),
            _ => moved,
        };
        let around = self.around(moved, edge.take);
        let is_local = self.graph.function(edge.from) == self.graph.function(edge.to);
        self.add((edge.from, is_written), if is_local { around } else { around.afar() });
    }
}
