//! Which parts of which values can matter to some sinks. It is found from the sinks backwards, and prunes the steps.
//!
//! It ignores order and calling contexts, and knows of a value only the first name in the paths that matter. What
//! matters under a name is the same for every object. Invariant: no step is pruned that leads to a sink, unless
//! [`Goals::is_near_sighted`] says so.

use std::collections::BinaryHeap;

use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::access_path as path;
use super::edge::Mode;
use super::graph::{Graph, Held};
use super::key_sets::{BITS, EMPTY, ERRORS, FIRST_NAME, Key, KeySets, Keys, NEARBY, SetId, WHOLE};
use super::safety::Safety;
use super::tables::Link;
use crate::ir::ValueId;
use crate::models::marks::Labels;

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
    /// They are, if otherwise something would matter of more nodes than this.
    most_nodes: Option<usize>,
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
                ["near-sighted", "above", count] => goals.most_nodes = count.parse().ok(),
                _ => {}
            }
        }
        goals
    }
}

/// A value, and whether the data was written into it, as opposed to being there from the start.
type Node = (ValueId, bool);

type Path = SmallVec<[Key; 2]>;

pub(crate) struct Demand {
    pub is_near_sighted: bool,
    /// Of how many nodes something matters.
    pub(super) size: usize,
    /// By node.
    wanted: Vec<[SetId; 2]>,
    sets: IndexVec<SetId, Keys>,
    /// By the bit of a name.
    under: Vec<Keys>,
}

impl Demand {
    pub(super) fn wants_some_of(&self, value: ValueId) -> bool {
        self.wanted[value.index()] != [EMPTY; 2]
    }

    pub fn wants(&self, data: Held<&str>) -> bool {
        let set = self.wanted[data.value.index()][usize::from(data.is_written())];
        if set == EMPTY || data.path.is_empty() {
            return set != EMPTY;
        }
        if let Some(mut choices) = path::each_choice(data.path) {
            return choices.any(|path| self.wants(Held { path: &path, ..data }));
        }
        within(self.sets[set], path::keys(data.path).map(Key::of), self.is_near_sighted, |bit| {
            self.under[bit]
        }) != Keys::NONE
    }
}

/// What matters at a path of something, given what does `under` each name.
fn within(
    mut keys: Keys,
    path: impl IntoIterator<Item = Key>,
    is_near_sighted: bool,
    mut under: impl FnMut(usize) -> Keys,
) -> Keys {
    for key in path {
        keys = match key {
            _ if keys == Keys::NONE => break,
            // Such a key may be any name that matters, which is a guess.
            Key::Named(_, true) | Key::Any | Key::Computed if !is_near_sighted && !keys.has_all() => {
                keys.names().fold(keys.with(WHOLE), |all, bit| all.union(under(bit)))
            }
            Key::Named(_, true) | Key::Any => keys.with(WHOLE),
            Key::Named(bit, _) if bit >= FIRST_NAME && keys.has_all() => Keys::ALL,
            Key::Named(bit, _) => {
                let is_nearby = keys.has(NEARBY) && bit >= FIRST_NAME;
                let nearby = if is_nearby { Keys::NONE.with(NEARBY).with(WHOLE) } else { Keys::NONE };
                if keys.has(bit) { under(bit).union(nearby) } else { nearby }
            }
            Key::Computed | Key::Other => keys,
        };
    }
    keys
}

#[derive(Clone, Copy, Default)]
struct State {
    /// By whether the data was written.
    is_pending: [bool; 2],
    /// The calls whose errors get to it have been sought.
    has_throwers: bool,
}

struct Search<'a> {
    graph: Graph<'a>,
    goals: &'a Goals<'a>,
    wanted: Vec<[SetId; 2]>,
    sets: KeySets,
    under: Vec<Keys>,
    /// The paths of edges, by their numbers.
    paths: FxHashMap<u32, Path>,
    /// Most edges lead forwards, so a sweep takes the last node first. Those that it has passed wait for the next.
    sweep: BinaryHeap<Node>,
    next_sweep: Vec<Node>,
    at: Node,
    /// By value.
    states: Vec<State>,
    /// By the bit of a name, the values to look at again if more matters under it; and the bits where it does.
    waiting: Vec<Vec<Node>>,
    grown: FxHashSet<usize>,
}

impl Graph<'_> {
    pub fn demand(self, goals: Goals<'_>) -> Demand {
        match self.search_back(&goals) {
            demand if goals.most_nodes.is_none_or(|most| demand.size <= most) => demand,
            _ => self.search_back(&Goals { is_near_sighted: true, ..goals }),
        }
    }

    fn search_back(self, goals: &Goals<'_>) -> Demand {
        let (paths, sweep, next_sweep, grown) = Default::default();
        let mut search = Search {
            graph: self,
            goals,
            wanted: vec![[EMPTY; 2]; self.size()],
            sets: KeySets::new(),
            under: vec![Keys::NONE; BITS],
            paths,
            sweep,
            next_sweep,
            at: (ValueId::new(0), false),
            states: vec![State::default(); self.size()],
            waiting: vec![Vec::new(); BITS],
            grown,
        };
        for &(sink, part) in goals.sinks.iter().filter(|it| self.function(it.0).is_some()) {
            let keys = search.around(Keys::NONE.with(WHOLE), &Path::from_iter(path::keys(part).map(Key::of)));
            search.add_keys((sink, false), keys.with(WHOLE));
        }
        while !search.next_sweep.is_empty() {
            search.sweep.extend(search.next_sweep.drain(..));
            while let Some(node) = search.sweep.pop() {
                search.at = node;
                search.visit(node);
            }
            search.at = (ValueId::new(0), false);
            if search.next_sweep.is_empty() {
                for bit in std::mem::take(&mut search.grown) {
                    std::mem::take(&mut search.waiting[bit]).into_iter().for_each(|node| search.wake(node));
                }
            }
        }
        let Search { wanted, sets, under, .. } = search;
        let size = wanted.as_flattened().iter().filter(|&&set| set != EMPTY).count();

        Demand { is_near_sighted: goals.is_near_sighted, size, wanted, sets: sets.sets, under }
    }
}

impl Search<'_> {
    fn add(&mut self, node: Node, more: SetId) {
        let known = &mut self.wanted[node.0.index()][usize::from(node.1)];
        let both = self.sets.union(*known, more);
        if std::mem::replace(known, both) != both {
            self.wake(node);
        }
    }

    fn add_keys(&mut self, node: Node, keys: Keys) {
        let known = self.sets.sets[self.wanted[node.0.index()][usize::from(node.1)]];
        if known.union(keys) != known {
            self.wanted[node.0.index()][usize::from(node.1)] = self.sets.number(known.union(keys));
            self.wake(node);
        }
    }

    fn wake(&mut self, node: Node) {
        if !std::mem::replace(&mut self.states[node.0.index()].is_pending[usize::from(node.1)], true) {
            if node < self.at { self.sweep.push(node) } else { self.next_sweep.push(node) }
        }
    }

    fn path(&mut self, number: u32) -> Path {
        let parse = || path::keys(self.graph.edges.text(number)).map(Key::of).collect();
        if number == 0 {
            Path::new()
        } else {
            Path::from_slice(self.paths.entry(number).or_insert_with(parse))
        }
    }

    /// What a guess that any field may count asks for.
    fn any_field(&self) -> Keys {
        if self.goals.is_near_sighted { Keys::NONE.with(NEARBY).with(WHOLE) } else { Keys::ALL }
    }

    /// What matters of something, if these keys matter at a path of it.
    fn around(&mut self, mut keys: Keys, path: &[Key]) -> Keys {
        for &key in path.iter().rev() {
            keys = match key {
                _ if keys == Keys::NONE => break,
                Key::Named(bit, _) => {
                    let under = &mut self.under[bit];
                    if std::mem::replace(under, under.union(keys.afar())) != *under {
                        self.grown.insert(bit);
                    }
                    Keys::NONE.with(bit)
                }
                Key::Any => keys.union(Keys::ALL),
                Key::Computed => keys.union(self.any_field()),
                Key::Other => keys,
            };
        }
        keys
    }

    fn within(&mut self, node: Node, set: SetId, path: &[Key]) -> Keys {
        within(self.sets.sets[set], path.iter().copied(), self.goals.is_near_sighted, |bit| {
            let waiting = &mut self.waiting[bit];
            waiting.extend((waiting.last() != Some(&node)).then_some(node));
            self.under[bit]
        })
    }

    fn visit(&mut self, node @ (value, is_written): Node) {
        let (graph, set) = (self.graph, self.wanted[value.index()][usize::from(is_written)]);
        self.states[value.index()].is_pending[usize::from(is_written)] = false;
        let labels = self.goals.labels;
        for link in graph.links_to(value).filter(|it| (!it.lost & labels) != Labels::NONE) {
            let is_write = link.to < link.at
                && link.mode.may_write()
                && graph.function(link.to) == graph.function(link.at);
            match link.mode {
                Mode::Outward | Mode::WriteBack if is_written => self.carry(node, set, link, true),
                Mode::Outward | Mode::WriteBack => {}
                Mode::Publish if !is_written => self.carry(node, set, link, true),
                _ if is_write == is_written && link.mode != Mode::Name => self.carry(node, set, link, false),
                _ if is_written && link.mode.is_alias() => self.carry(node, set, link, true),
                _ => {}
            }
        }
        if is_written {
            let aliases = graph.links_from(value).filter(|it| it.mode.is_alias() || it.mode == Mode::Enter);
            return aliases.for_each(|link| self.carry_write(node, set, link));
        }
        self.add((value, true), set);
        for &from in self.goals.steps.get(&value).into_iter().flatten().filter(|it| it.index() < graph.size())
        {
            self.add_keys((from, false), Keys::ALL);
        }
        if self.sets.sets[set].has(ERRORS[0])
            && !std::mem::replace(&mut self.states[value.index()].has_throwers, true)
        {
            graph.throwing(value).for_each(|call| self.add_keys((call, false), Keys::NONE.with(ERRORS[0])));
        }
    }

    /// Takes what matters at the end of an edge to its start.
    fn carry(&mut self, node: Node, set: SetId, link: Link, is_written: bool) {
        let derives = matches!(link.mode, Mode::Derive | Mode::Convert);
        if (link.take, link.put) == (0, 0) && !derives && !self.sets.sets[set].has(NEARBY) {
            return self.add((link.from, is_written), set);
        }
        let (take, put) = (self.path(link.take), self.path(link.put));
        let moved = match self.within(node, set, &put) {
            moved if !derives => moved,
            moved if !moved.is_about_result() => return,
            _ if link.mode == Mode::Derive && !Safety::without(link.lost).is_guess() => Keys::ALL,
            _ => self.any_field(),
        };
        let around = self.around(moved, &take);
        let is_afar = around.has(NEARBY) && self.graph.function(link.from) != self.graph.function(link.to);
        self.add_keys((link.from, is_written), if is_afar { around.afar() } else { around });
    }

    /// A write to an object is a write to wherever the object came from.
    fn carry_write(&mut self, node: Node, set: SetId, link: Link) {
        let is_afar = link.mode == Mode::Enter;
        if (link.take, link.put) == (0, 0) && !(is_afar && self.sets.sets[set].has(NEARBY)) {
            return self.add((link.to, true), set);
        }
        let [take, put] = [link.take, link.put].map(|number| match self.path(number) {
            path if self.goals.is_near_sighted && path[..] == [Key::Any] => Path::new(),
            path => path,
        });
        let inside = self.within(node, set, &take);
        let around = self.around(inside, &put);
        self.add_keys((link.to, true), if is_afar { around.afar() } else { around });
    }
}
