//! The heap as one value: each writer gives a new version of it, and a load is `heap[key][object]`.
//!
//! A load walks back through the versions, as in LLVM's MemorySSA, until it meets a store of its entry, the
//! literal that made its object, or a writer that may change it. It splits at joins and steps over loops.
//! Wherever it stops, the load at that version is a true name for it, so giving up early is always safe.

use egg::Id;
use index_vec::{IndexVec, define_index_type};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::choice::equal_means_identical;
use super::contents::Store;
use super::cycles::Cycles;
use super::graph::Given;
use super::numberer::Numberer;
use super::rule::Rule;
use super::shape::{self, FOREIGN, KeyOperand, Reads};
use super::term::{Node, Operator, Primitive};
use crate::analysis::{Analysis, Behaviour, Key, Kinds};
use crate::ir::{BlockId, Constant, Container, FunctionId, Op, ValueId};

/// Writers and joins that one load looks at.
const MAX_STEPS: usize = 512;
/// Entries of a map literal that are searched for a key.
const MAX_SEARCHED_ENTRIES: usize = 64;

define_index_type! {
    pub(super) struct Version = u32;
    DISABLE_MAX_INDEX_CHECK = true;
}

#[derive(Clone, Debug)]
enum Change {
    Unknown,
    Write {
        writer: ValueId,
        before: Version,
        completed: bool,
    },
    /// One input for each edge into the block that can be taken.
    Join {
        block: BlockId,
        inputs: SmallVec<[Option<Version>; 4]>,
    },
    Loop {
        header: BlockId,
        entry: Version,
    },
}

struct State {
    change: Change,
    /// The instruction at which the version begins.
    start: ValueId,
    leaf: Option<Id>,
}

pub(super) struct Heap {
    versions: IndexVec<Version, State>,
    /// The function's instructions that may change an object, in order.
    writers: Vec<ValueId>,
    /// The first of them that the walk through the function has not passed.
    next_writer: usize,
    pub current: Version,
    /// For a version and an area, an older version since which nothing has written there.
    quiet: FxHashMap<(Version, Area), Version>,
    /// The versions at which entries are known to exist, each with the object and the key.
    present: FxHashSet<(Version, Id, Id)>,
    /// The latest load, if it was of such an entry.
    pub present_load: Option<ValueId>,
}

/// An entry that is being loaded.
#[derive(Clone, Debug)]
pub(super) struct Place {
    pub reader: ValueId,
    operator: Operator,
    area: Area,
    object: Id,
    key: Id,
    /// What is known of the entry.
    given: Given,
}

/// What the alias analysis is asked about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Area {
    object: ValueId,
    key: Key,
    is_foreign: bool,
}

/// The worst that the writers of a loop may do to an area.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Threat {
    None,
    Stores,
    Anything,
}

enum Step {
    Back(Version),
    Found(Id, Rule),
    Stop,
}

impl Heap {
    pub fn new(analysis: &Analysis, function: FunctionId) -> Heap {
        let writers = analysis.program.values_of(function).filter(|&value| shape::is_writer(analysis, value));
        Heap {
            versions: IndexVec::new(),
            writers: writers.collect(),
            next_writer: 0,
            current: Version::new(0),
            quiet: FxHashMap::default(),
            present: FxHashSet::default(),
            present_load: None,
        }
    }

    fn push(&mut self, change: Change, start: ValueId) -> Version {
        self.versions.push(State { change, start, leaf: None })
    }

    /// The heap when the instruction just numbered fails.
    pub fn after_failure(&mut self, failed: ValueId) -> Version {
        match self.versions[self.current].change {
            Change::Write { writer, before, .. } if writer == failed => {
                self.push(Change::Write { writer, before, completed: false }, writer)
            }
            _ => self.current,
        }
    }

    /// The writers that have succeeded since the last join, the latest first.
    pub fn latest_writers(&self) -> impl Iterator<Item = ValueId> {
        let write = |version: Version| match self.versions[version].change {
            Change::Write { writer, before, completed: true } => Some((writer, before)),
            _ => None,
        };
        std::iter::successors(write(self.current), move |&(_, before)| write(before))
            .map(|(writer, _)| writer)
    }

    fn writers_from(&self, start: ValueId) -> usize {
        self.writers.partition_point(|&writer| writer < start)
    }
}

impl Numberer<'_> {
    /// Sets the heap at the start of a block from that on its forward edges. False if the block is not reached.
    pub fn enter_heap(&mut self, block: BlockId, inputs: &[Option<Version>]) -> bool {
        let start = self.start_of(block);
        let is_header = self.cycles.cycle_end(block).is_some();
        let mut live = inputs.iter().flatten();
        let is_entry = block == self.program.functions[self.function].entry;
        self.heap.current = match live.next() {
            _ if is_entry || (is_header && !Cycles::is_natural(self.analysis, block)) => {
                self.heap.push(Change::Unknown, start)
            }
            None => return false,
            Some(first) if live.all(|other| other == first) => *first,
            Some(_) => self.heap.push(Change::Join { block, inputs: inputs.into() }, start),
        };
        if is_header && self.loop_writers(block).next().is_some() {
            self.heap.current =
                self.heap.push(Change::Loop { header: block, entry: self.heap.current }, start);
        }
        self.heap.next_writer = self.heap.writers_from(start);
        true
    }

    /// Call this after each instruction of a block.
    pub fn pass_writer(&mut self, value: ValueId) {
        if self.heap.writers.get(self.heap.next_writer) == Some(&value) {
            self.heap.next_writer += 1;
            let change = Change::Write { writer: value, before: self.heap.current, completed: true };
            self.heap.current = self.heap.push(change, value);
        }
    }

    fn loop_writers(&self, header: BlockId) -> impl Iterator<Item = ValueId> {
        let last = self.program.blocks[self.cycles.cycle_end(header).unwrap_or(header)].terminator();
        let writers = self.heap.writers[self.heap.writers_from(self.start_of(header))..].iter().copied();
        let is_inside =
            move |&writer: &ValueId| self.cycles.loops.contains(header, self.program.values[writer].block);
        writers.take_while(move |&writer| writer <= last).filter(is_inside)
    }

    fn leaf(&mut self, version: Version) -> Id {
        let State { start, leaf, .. } = &mut self.heap.versions[version];
        let given = Given { birth: *start, ..Given::kinds(Kinds::empty()) };
        *leaf.get_or_insert_with(|| self.graph.add_primitive(Primitive::Heap(*start), given))
    }

    fn area(&self, object: ValueId, key: Key) -> Option<Area> {
        let is_foreign = self.kinds(object).intersects(FOREIGN);
        let object = self.program.origin(object);
        let is_contended = self.analysis.is_contended(self.function, Some(object), key);
        (!is_contended).then_some(Area { object, key, is_foreign })
    }

    fn may_write(&self, writer: ValueId, area: Area) -> bool {
        (area.is_foreign && !matches!(self.program.values[writer].op, Op::Set(_)))
            || self.analysis.may_write(writer, area.object, area.key)
    }

    fn threat(&self, header: BlockId, area: Area, steps: &mut usize) -> Threat {
        let mut threat = Threat::None;
        for writer in self.loop_writers(header) {
            *steps += 1;
            match self.program.values[writer].op {
                _ if *steps > MAX_STEPS => return Threat::Anything,
                _ if !self.may_write(writer, area) => {}
                Op::Set(_) => threat = Threat::Stores,
                Op::Call(_) if Store::of(self.analysis, writer).is_some() => threat = Threat::Stores,
                _ => return Threat::Anything,
            }
        }
        threat
    }

    /// The heap operand of an operator that looks inside objects: the oldest version that would do as well as the
    /// present one. `None` if another task may be changing what it looks at.
    pub fn heap_for(&mut self, reads: Reads) -> Option<Id> {
        let mut version = self.heap.current;
        if let Reads::Object(object) = reads {
            let area = self.area(object, Key::Unknown)?;
            let class = self.class(object);
            version = self.skip_quiet(version, area, self.graph.class(class).birth, &mut 0);
        } else if self.analysis.is_contended(self.function, None, Key::Unknown) {
            return None;
        }
        Some(self.leaf(version))
    }

    /// The latest version that may have changed the area, or the first that does not start after `floor`.
    /// The answer is remembered, so that the next walk for this area ends where this one began.
    fn skip_quiet(&mut self, from: Version, area: Area, floor: ValueId, steps: &mut usize) -> Version {
        let mut version = from;
        let end = loop {
            if let Some(&end) = self.heap.quiet.get(&(version, area)) {
                break end;
            }
            match self.before_if_quiet(version, area, floor, steps) {
                Some(earlier) => version = earlier,
                None => break version,
            }
        };
        if end != from {
            self.heap.quiet.insert((from, area), end);
        }
        end
    }

    /// The version before this one, or before the branch that it joins, if the area cannot have changed since.
    fn before_if_quiet(
        &self,
        version: Version,
        area: Area,
        floor: ValueId,
        steps: &mut usize,
    ) -> Option<Version> {
        let State { change, start, .. } = &self.heap.versions[version];
        if *start <= floor || *steps >= MAX_STEPS {
            return None;
        }
        *steps += 1;
        match *change {
            Change::Unknown => None,
            Change::Write { writer, before, .. } => (!self.may_write(writer, area)).then_some(before),
            Change::Loop { header, entry } => {
                (self.threat(header, area, steps) == Threat::None).then_some(entry)
            }
            Change::Join { block, ref inputs } => {
                let floor =
                    floor.max(self.program.blocks[self.analysis.dominators.parent(block)?].terminator());
                let mut origins = inputs.iter().flatten().map(|&input| {
                    let earlier = |&version: &Version| self.before_if_quiet(version, area, floor, steps);
                    std::iter::successors(Some(input), earlier).last()
                });
                let first = origins.next()?;
                first.filter(|_| origins.all(|other| other == first))
            }
        }
    }

    /// The class of an entry, or `None` if another task may be changing it.
    pub fn load(
        &mut self,
        reader: ValueId,
        operator: Operator,
        object: ValueId,
        key: KeyOperand,
    ) -> Option<Id> {
        let given = Given { range: self.given_range(reader), ..Given::kinds(self.analysis.kinds(reader)) };
        let place = self.place(reader, operator, object, (key, self.analysis.key(reader)), given)?;
        let class = self.read(&place, self.heap.current, &mut 0);
        let is_get = matches!(self.program.values[reader].op, Op::Get(_));
        self.heap.present_load = (is_get && self.is_present(&place, self.heap.current)).then_some(reader);
        Some(class)
    }

    pub fn place(
        &mut self,
        reader: ValueId,
        operator: Operator,
        object: ValueId,
        (key, name): (KeyOperand, Key),
        given: Given,
    ) -> Option<Place> {
        let area = self.area(object, name)?;
        Some(Place { reader, operator, area, object: self.class(object), key: self.key_class(key), given })
    }

    /// Whether a map was made with an entry, and only stores can have changed it since.
    pub fn keeps_an_entry(&mut self, map: ValueId) -> bool {
        let class = self.class(map);
        let Some((site, area)) = self.graph.allocation(class).zip(self.area(map, Key::Unknown)) else {
            return false;
        };
        // A loop around this place may have run the writers after it, too.
        let outer = self.cycles.loops.around(self.block).take_while(|&it| self.start_of(it) > site).last();
        let last = self.program.blocks[outer.and_then(|it| self.cycles.cycle_end(it)).unwrap_or(self.block)]
            .terminator();
        let end = if outer.is_some() { self.heap.writers_from(last) } else { self.heap.next_writer };
        let writers = &self.heap.writers[self.heap.writers_from(site).min(end)..end];
        let is_harmless =
            |&writer: &ValueId| !self.may_write(writer, area) || Store::of(self.analysis, writer).is_some();
        let made = &self.program.values[site];
        matches!(made.op, Op::New(Container::Map(_)))
            && !made.operands.is_empty()
            && writers.len() <= MAX_STEPS
            && writers.iter().all(is_harmless)
    }

    fn entry_at(&self, place: &Place, version: Version) -> (Version, Id, Id) {
        (version, self.graph.find(place.object), self.graph.find(place.key))
    }

    fn is_present(&self, place: &Place, version: Version) -> bool {
        self.heap.present.contains(&self.entry_at(place, version))
    }

    pub fn add_load(&mut self, place: &Place, version: Version) -> Id {
        let node = Node::new(place.operator.clone(), &[place.object, place.key, self.leaf(version)]);
        self.graph.add(node, place.given)
    }

    pub fn read(&mut self, place: &Place, from: Version, steps: &mut usize) -> Id {
        let mut version = from;
        let found = loop {
            match self.step_back(place, version, steps) {
                Step::Back(earlier) => version = earlier,
                Step::Found(class, rule) => break Some((class, rule)),
                Step::Stop => break None,
            }
        };
        let source = self.add_load(place, version);
        if let Some((class, rule)) = found {
            self.graph.union(class, source, rule);
        }
        let is_present = match (found, &self.heap.versions[version].change) {
            (Some((_, Rule::Stored)), _) => true,
            (Some(_), Change::Join { inputs, .. }) => {
                inputs.iter().flatten().all(|&input| self.is_present(place, input))
            }
            (Some(_), &Change::Loop { entry, .. }) => self.is_present(place, entry),
            _ => self.is_present(place, version),
        };
        if is_present {
            let entries = [version, from].map(|version| self.entry_at(place, version));
            self.heap.present.extend(entries);
        }
        if version == from {
            return source;
        }
        let written = self.add_load(place, from);
        self.graph.union(source, written, Rule::Unchanged);
        written
    }

    fn step_back(&mut self, place: &Place, version: Version, steps: &mut usize) -> Step {
        let State { start, leaf, .. } = self.heap.versions[version];
        let node = leaf.map(|leaf| Node::new(place.operator.clone(), &[place.object, place.key, leaf]));
        *steps += 1;
        if *steps > MAX_STEPS || node.is_some_and(|node| self.graph.egraph.lookup(node).is_some()) {
            return Step::Stop;
        }
        if start <= self.graph.class(place.object).birth {
            return self.initial_entry(place).map_or(Step::Stop, |class| Step::Found(class, Rule::Stored));
        }
        let quiet = self.skip_quiet(version, place.area, self.graph.class(place.object).birth, steps);
        match self.heap.versions[version].change.clone() {
            _ if quiet != version => Step::Back(quiet),
            Change::Unknown => Step::Stop,
            Change::Write { writer, before, completed } => self.step_over(place, writer, before, completed),
            Change::Join { block, inputs } => {
                let classes: SmallVec<[Option<Id>; 4]> =
                    inputs.iter().map(|input| input.map(|input| self.read(place, input, steps))).collect();
                Step::Found(self.join(block, &classes).0, Rule::Joined)
            }
            Change::Loop { header, entry } => match self.threat(header, place.area, steps) {
                Threat::None => Step::Back(entry),
                Threat::Stores => self.step_over_loop(place, header, version, entry, steps),
                Threat::Anything => Step::Stop,
            },
        }
    }

    fn step_over(&mut self, place: &Place, writer: ValueId, before: Version, completed: bool) -> Step {
        if !self.may_write(writer, place.area) {
            return Step::Back(before);
        }
        let Some(Store { container, key, stored, is_property }) = Store::of(self.analysis, writer) else {
            return Step::Stop;
        };
        let (object, key) = (self.class(container), self.key_class(key));
        let is_same_object = self.graph.same(object, place.object);
        if is_same_object && self.graph.same(key, place.key) {
            let class = self.held(container, stored).filter(|_| completed);
            return class.map_or(Step::Stop, |class| Step::Found(class, Rule::Stored));
        }
        let are_two = self.is_newer(object, place.object)
            || self.is_newer(place.object, object)
            || self.are_distinct(object, place.object, writer);
        let is_apart = match is_property {
            // A property may be inherited from the object stored to, be the length of an array, or have a setter.
            true => {
                are_two
                    && self.analysis.behaviour(writer) == Behaviour::WRITES_HEAP
                    && !self.analysis.may_inherit(place.area.object, container)
            }
            false => are_two || (!place.area.is_foreign && self.are_other_keys(place, key, is_same_object)),
        };
        if is_apart { Step::Back(before) } else { Step::Stop }
    }

    /// Whether `object` was made after all that `other` is a function of.
    fn is_newer(&self, object: Id, other: Id) -> bool {
        self.graph.allocation(object).is_some_and(|site| self.graph.class(other).birth < site)
    }

    /// Whether a store at `key` leaves the place alone. Two lists may be views of one array at different offsets,
    /// and a negative index counts from the end, which only a load can do.
    fn are_other_keys(&self, place: &Place, key: Id, is_same_object: bool) -> bool {
        let graph = &self.graph;
        if let (Some(Constant::String(a)), Some(Constant::String(b))) =
            (graph.constant(key), graph.constant(place.key))
        {
            return a != b;
        }
        let are_positions = is_same_object
            && self.kinds(place.area.object).is_only(Kinds::LIST | Kinds::BYTES)
            && (graph.kinds(key), graph.kinds(place.key)) == (Kinds::INT, Kinds::INT);
        are_positions
            && graph.distance(place.key, key).is_some_and(|distance| {
                distance != 0 && (graph.class(place.key).range.low >= 0 || (0..1 << 32).contains(&distance))
            })
    }

    /// What a container holds once `stored` is put in it, unless that may be a conversion.
    fn held(&mut self, container: ValueId, stored: ValueId) -> Option<Id> {
        let is_plain =
            self.kinds(container).is_only(Kinds::LIST | Kinds::MAPS | Kinds::ARRAY | Kinds::OBJECT)
                && self.kinds(stored).is_only(Kinds::ANY);
        (is_plain && self.analysis.stores_unchanged(container, stored)).then(|| self.class(stored))
    }

    /// The entry as the literal that made the object wrote it.
    fn initial_entry(&mut self, place: &Place) -> Option<Id> {
        let site = self.graph.allocation(place.object)?;
        let made = &self.program.values[site];
        let wanted = self.graph.constant(place.key)?.clone();
        match (made.op, &wanted) {
            (Op::New(Container::Array), _) if place.area.key == self.analysis.keys.length => {
                Some(self.graph.add_constant(Constant::number(made.operands.len() as f64)))
            }
            (Op::New(Container::List(_)), &Constant::Int(index)) if place.operator == Operator::Index => {
                let position = if index < 0 { index + made.operands.len() as i64 } else { index };
                self.held(site, *made.operands.get(usize::try_from(position).ok()?)?)
            }
            (Op::New(Container::Array), &Constant::Number(bits)) => {
                let index = f64::from_bits(bits);
                let is_position = index >= 0.0 && index.fract() == 0.0;
                self.held(site, *made.operands.get(index as usize).filter(|_| is_position)?)
            }
            (Op::New(Container::Map(_) | Container::Object), Constant::String(_)) => {
                for pair in made.operands.chunks(2).rev().take(MAX_SEARCHED_ENTRIES) {
                    let key = self.class(pair[0]);
                    if !equal_means_identical(self.graph.kinds(key), Kinds::STRING) {
                        return None;
                    }
                    if *self.graph.constant(key)? == wanted {
                        return self.held(site, pair[1]);
                    }
                }
                None
            }
            _ => None,
        }
    }

    /// A loop whose stores may hit the place may still leave it as it was.
    fn step_over_loop(
        &mut self,
        place: &Place,
        header: BlockId,
        at: Version,
        entry: Version,
        steps: &mut usize,
    ) -> Step {
        if self.graph.class(place.key).birth >= self.start_of(header) {
            return Step::Stop;
        }
        if self.may_guess_entry(header, place) {
            let before = self.read(place, entry, steps);
            self.guess_entry(header, place, before, at);
            return Step::Found(before, Rule::LoopKeeps);
        }
        if self.cycles.cycle_end(header).is_none_or(|last| last >= self.block) {
            return Step::Stop;
        }
        // The loop is behind us, so its back edges can be asked at once.
        let (before, each_round) = (self.read(place, entry, steps), self.add_load(place, at));
        let found = self.read_at_latches(header, place, steps);
        let is_kept =
            found.iter().all(|&class| self.graph.same(class, before) || self.graph.same(class, each_round));
        if is_kept { Step::Found(before, Rule::LoopKeeps) } else { Step::Stop }
    }

    pub fn read_at_latches(
        &mut self,
        header: BlockId,
        place: &Place,
        steps: &mut usize,
    ) -> SmallVec<[Id; 2]> {
        let latches = self.program.blocks[header].predecessors.iter().filter(|&&from| from >= header);
        latches.filter_map(|&latch| Some(self.read(place, self.edge(latch, header)?, steps))).collect()
    }
}
