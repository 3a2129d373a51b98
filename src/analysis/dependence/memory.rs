//! Which writes and allocations a read of an object may see.
//!
//! Writers are listed by alias class and key, in the order of their instructions. A read takes from each of
//! its lists the writers of its own function that may run before it, back to the nearest certain overwrite
//! or to the making of the object. Unless one of those shields it, it takes all the others too.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::graph::{Builder, Hub, Step};
use super::hosts::{Hosts, UNTYPED};
use super::order::Order;
use crate::analysis::hints::{Hints, Objects};
use crate::analysis::points_to::Ref;
use crate::analysis::{Analysis, Behaviour, Callees, Key, Kinds, is_opaque, key_of, property_key};
use crate::graph::Graph;
use crate::ir::{Container, Contents, FunctionId, Op, Program, ValueId};
use crate::models::Intrinsic;

/// The writers that a read weighs one by one. Past this it depends on all that come before the last.
const WRITERS_WEIGHED: usize = 24;

/// A thin slice leaves its function for the writers of a read only if there are at most so many.
const KNOWN_WRITERS: usize = 8;

/// The nested classes that a deep read follows with regard to order. Past this it sees all their writers.
const CLASSES_FOLLOWED: usize = 12;

/// The alias class of objects that the program did not make, and of bytes. Unknown code writes to it.
const OUTSIDE: u32 = 0;

/// The class of the program's own objects that have escaped. A reference from outside may be to any of
/// them, but they do not alias one another.
const ESCAPED: u32 = u32::MAX;

/// The class of the program's own prototypes. An object that has been given one may read any of them.
const INHERITED: u32 = ESCAPED - 1;

/// The class that lists every call that may change a host object's hidden state.
const ALL_HOSTS: u32 = INHERITED - 1;

/// The class that lists those calls for one group of host types.
fn host_class(group: u32) -> u32 {
    ALL_HOSTS - 1 - group
}

/// The class of a hinted object. It is no alias class, and so holds none.
fn hinted_class(object: u32) -> u32 {
    object | 1 << 31
}

/// Some writers of one list, by their indexes in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Writers {
    /// This one, and those before it in its function.
    Recent(u32, u32),
    /// This one, and all before it.
    UpTo(u32, u32),
    /// This one, and all after it.
    From(u32, u32),
    /// All writers of this class, and of whatever it holds.
    Nested(u32),
}

#[derive(Clone, Copy, Debug)]
struct Writer {
    at: ValueId,
    /// `None` if it may be any object of the list's class.
    object: Option<ValueId>,
    /// For an allocation, the range of its operands that is meant.
    entries: (u32, u32),
}

/// One read, of an object or of any object in a class.
#[derive(Clone, Copy)]
struct Read {
    vertex: u32,
    at: ValueId,
    object: Option<ValueId>,
    key: Key,
}

pub(super) struct Memory<'a> {
    analysis: &'a Analysis<'a>,
    program: &'a Program,
    order: &'a Order<'a>,
    /// Whether what unknown code writes is left out.
    is_known_flow: bool,
    /// The classes of the known flow, if they are not the alias classes.
    hinted: Option<Objects<'a>>,
    /// By function: whether a run has at most one activation of it.
    runs_once: Vec<bool>,
    /// The list for a class and a key. `None` has the writers of every key.
    places: FxHashMap<(u32, Option<Key>), u32>,
    lists: Vec<Vec<Writer>>,
    /// The key that stands for each member of an outside object, by its name in small letters.
    spellings: FxHashMap<String, Key>,
    /// The sets that certainly replace an entry of the object that a value holds.
    overwrites: FxHashMap<(ValueId, Key), Vec<ValueId>>,
    /// The instructions during which other functions may write.
    interruptions: Vec<ValueId>,
    /// The classes that each class may hold.
    contents: Graph,
    hosts: Hosts,
}

/// Whether the call may run code whose effects nothing describes, or settle a promise that it does not name.
pub(super) fn runs_unknown_code(callees: &Callees<'_>) -> bool {
    callees.unknown
        || callees.library.iter().any(|it| is_opaque(it) || it.intrinsic == Some(Intrinsic::Resolve))
}

/// Whether the instruction is a write that may run a setter, which is as good as unknown code.
fn runs_setter(analysis: &Analysis<'_>, at: ValueId) -> bool {
    matches!(analysis.program.values[at].op, Op::Set(_) | Op::Define(..) | Op::Delete(_))
        && analysis.behaviour(at).contains(Behaviour::WAITS)
}

/// The items whose instruction lies in a range.
fn within<T>(items: &[T], at: impl Fn(&T) -> ValueId, range: &Range<ValueId>) -> Range<usize> {
    items.partition_point(|item| at(item) < range.start)..items.partition_point(|item| at(item) < range.end)
}

impl<'a> Memory<'a> {
    pub fn new(
        analysis: &'a Analysis<'a>,
        hints: Option<&'a Hints<'a>>,
        order: &'a Order<'a>,
        runs_once: Vec<bool>,
    ) -> Memory<'a> {
        let program = &analysis.program;
        let contents = contents(analysis);
        let mut memory = Memory {
            analysis,
            program,
            order,
            is_known_flow: hints.is_some(),
            hinted: hints.and_then(Hints::objects),
            runs_once,
            places: FxHashMap::default(),
            lists: Vec::new(),
            spellings: FxHashMap::default(),
            overwrites: FxHashMap::default(),
            interruptions: Vec::new(),
            hosts: Hosts::new(analysis, &holders(&contents)),
            contents,
        };
        program.values.indices().for_each(|value| memory.record(value));
        memory
    }

    pub fn is_thin(&self) -> bool {
        self.hinted.is_some()
    }

    /// Whether the program stores anything under this very key of the object.
    pub fn has_writers(&self, object: ValueId, key: Key) -> bool {
        let place = |class: u32| (class, Some(self.slot(class, key)).filter(|&key| key != Key::Unknown));
        self.classes(object).into_iter().any(|class| self.places.contains_key(&place(class)))
    }

    /// The classes whose writers a read of the object sees.
    fn classes(&self, object: ValueId) -> SmallVec<[u32; 4]> {
        if let Some(hinted) = &self.hinted {
            return hinted.with_lenders(object).into_iter().map(hinted_class).collect();
        }
        if !self.analysis.inspector().may_be_mutable(object) {
            return SmallVec::new();
        }
        let mut classes = self.analysis.alias_classes(object);
        classes
            .extend(self.analysis.points_to.foreign(object).intersects(Kinds::REFERENCE).then_some(ESCAPED));
        classes.extend(self.analysis.points_to.is_heir(object).then_some(INHERITED));
        classes
    }

    /// Classes that have no writers, and stand for what the object holds if it is a map, a set or a promise.
    fn collections(&self, object: ValueId) -> impl Iterator<Item = u32> {
        self.analysis.points_to.collections(object).filter(|_| !self.is_thin()).map(|it| it.0)
    }

    /// The classes under which a write to the object is listed.
    fn targets(&self, object: ValueId) -> SmallVec<[u32; 4]> {
        if let Some(hinted) = &self.hinted {
            return hinted.of(object).into_iter().map(hinted_class).collect();
        }
        let points_to = &self.analysis.points_to;
        let is_outside =
            !points_to.foreign(object).is_empty() || self.analysis.kinds(object).contains(Kinds::BYTES);
        let has_escaped = points_to.objects(object).any(|made| points_to.has_escaped(made));
        let shared = is_outside.then_some(OUTSIDE).or(has_escaped.then_some(ESCAPED));
        let inherited = points_to.is_prototype(object).then_some(INHERITED);
        points_to.objects(object).map(|made| made.0).chain(shared).chain(inherited).collect()
    }

    /// The key under which a class lists an entry. Two views of a list may index one element differently,
    /// and a host object's members may be spelt in either case.
    fn slot(&self, class: u32, key: Key) -> Key {
        let is_shared = [OUTSIDE, ESCAPED, INHERITED].contains(&class) || self.is_thin();
        match key {
            Key::Index(_) if is_shared || self.analysis.points_to.may_be_shifted(Ref(class)) => Key::Unknown,
            Key::Name(name) if class == OUTSIDE => {
                let spelling = self.spellings.get(&self.program.name(name).to_ascii_lowercase());
                spelling.copied().unwrap_or(key)
            }
            _ => key,
        }
    }

    fn list(&mut self, class: u32, key: Option<Key>, writer: Writer) {
        if let (OUTSIDE, Some(key @ Key::Name(name))) = (class, key) {
            self.spellings.entry(self.program.name(name).to_ascii_lowercase()).or_insert(key);
        }
        let place = (class, key.map(|key| self.slot(class, key)));
        let list = *self.places.entry(place).or_insert(self.lists.len() as u32) as usize;
        self.lists.resize_with(self.lists.len().max(list + 1), Vec::new);
        self.lists[list].push(writer);
    }

    /// The key, or any if it stands for others too: an array's length goes with its elements, and a prototype with all that is inherited.
    fn widened(&self, object: ValueId, key: Key) -> Key {
        let (analysis, keys) = (self.analysis, &self.analysis.keys);
        let is_length = key == keys.length && analysis.kinds(object).contains(Kinds::ARRAY);
        if (is_length || key == keys.proto) && !self.is_thin() { Key::Unknown } else { key }
    }

    fn write(&mut self, at: ValueId, object: Option<ValueId>, key: Key) {
        let key = object.map_or(key, |it| self.widened(it, key));
        for class in object.map_or(smallvec![OUTSIDE], |object| self.targets(object)) {
            self.list(class, Some(key), Writer { at, object, entries: (0, 0) });
            self.list(class, None, Writer { at, object, entries: (0, 0) });
        }
    }

    fn record(&mut self, at: ValueId) {
        let (analysis, instruction) = (self.analysis, &self.program.values[at]);
        analysis.inspector().written(at, |object, key| self.write(at, Some(object), key));
        match instruction.op {
            Op::New(container) => self.allocate(at, container),
            _ if runs_setter(analysis, at) && !self.is_known_flow => {
                self.write(at, None, Key::Unknown);
                self.interruptions.push(at);
            }
            Op::Set(access) => {
                let (object, key) = (instruction.operands[0], analysis.key(at));
                let may_be_ignored =
                    !self.is_thin() && access.is_property() && analysis.points_to.may_ignore_stores(object);
                if key != Key::Unknown && !analysis.kinds(object).contains(Kinds::HOST) && !may_be_ignored {
                    self.overwrites.entry((self.program.origin(object), key)).or_default().push(at);
                }
            }
            Op::Call(_) | Op::Send | Op::Receive | Op::Next => {
                let callees = analysis.callees(at);
                if runs_unknown_code(callees) && !self.is_known_flow {
                    self.write(at, None, Key::Unknown);
                }
                if callees.library.iter().any(|it| it.intrinsic == Some(Intrinsic::Inherits)) {
                    for key in [Some(Key::Unknown), None] {
                        self.list(INHERITED, key, Writer { at, object: None, entries: (0, 0) });
                    }
                }
                self.change_hosts(at, &self.hosts.changed(analysis, at));
                let interrupts = Behaviour::WRITES_HEAP | Behaviour::WAITS | Behaviour::UNKNOWN;
                self.interruptions.extend(analysis.behaviour(at).intersects(interrupts).then_some(at));
            }
            _ if !self.is_thin() && analysis.behaviour(at).contains(Behaviour::WAITS) => {
                self.interruptions.push(at)
            }
            _ => {}
        }
        // Going through an iterator uses it up.
        let iterator = match instruction.op {
            Op::Iterate | Op::Element(_) => instruction.operands[0],
            Op::Extend(Contents::Elements) => instruction.operands[1],
            _ => return,
        };
        if analysis.inspector().may_iterate_itself(iterator) {
            self.change_hosts(at, &self.hosts.groups([iterator]));
        }
    }

    fn change_hosts(&mut self, at: ValueId, groups: &[u32]) {
        let all = (!groups.is_empty()).then_some(ALL_HOSTS);
        for class in groups.iter().copied().map(host_class).chain(all) {
            self.list(class, None, Writer { at, object: None, entries: (0, 0) });
        }
    }

    fn allocate(&mut self, at: ValueId, container: Container) {
        let (analysis, operands) = (self.analysis, &self.program.values[at].operands);
        let writer =
            |start: usize, end: usize| Writer { at, object: Some(at), entries: (start as u32, end as u32) };
        // Bytes start as a constant, which whoever holds them depends on already.
        for class in self.targets(at).into_iter().filter(|&class| class != OUTSIDE) {
            self.list(class, None, writer(0, operands.len()));
            match container {
                Container::List(_) if self.slot(class, Key::Index(0)) != Key::Unknown => {
                    for index in 0..operands.len() {
                        self.list(class, Some(Key::Index(index as u32)), writer(index, index + 1));
                    }
                }
                Container::Map(_) => {
                    for index in (0..operands.len()).step_by(2) {
                        let key = key_of(self.program, &analysis.keys, operands[index]);
                        self.list(class, Some(key), writer(index, index + 2));
                    }
                }
                Container::Object if self.is_thin() => {
                    for index in (0..operands.len()).step_by(2) {
                        let key = property_key(self.program, &analysis.keys, operands[index]);
                        self.list(class, Some(key), writer(index, index + 2));
                    }
                }
                _ => self.list(class, Some(Key::Unknown), writer(0, operands.len())),
            }
        }
    }

    /// Makes `at` depend on one entry of an object, or on all of them.
    pub fn read(&self, graph: &mut Builder, at: ValueId, object: ValueId, key: Key) {
        let read = Read { vertex: at.raw(), at, object: Some(object), key: self.widened(object, key) };
        self.read_classes(graph, read, &self.classes(object));
        // An entry of the program's own container is only a reference.
        if !self.analysis.points_to.foreign(object).is_empty() {
            self.read_hosts(graph, at.raw(), at, &self.host_classes(&[object]));
        }
    }

    /// The classes whose writers may change the host objects that these values are or hold.
    fn host_classes(&self, objects: &[ValueId]) -> SmallVec<[u32; 4]> {
        match self.hosts.groups(objects.iter().copied()).as_slice() {
            _ if self.is_thin() => SmallVec::new(),
            [] => SmallVec::new(),
            [UNTYPED, ..] => smallvec![ALL_HOSTS],
            groups => groups.iter().copied().chain([UNTYPED]).map(host_class).collect(),
        }
    }

    fn read_hosts(&self, graph: &mut Builder, vertex: u32, at: ValueId, classes: &[u32]) {
        self.read_classes(graph, Read { vertex, at, object: None, key: Key::Unknown }, classes);
    }

    /// Makes a vertex depend on all that these objects hold when `at` runs, at any depth. With `outside`,
    /// it depends on all that unknown code can reach too.
    pub fn inspect(&self, graph: &mut Builder, vertex: u32, at: ValueId, objects: &[ValueId], outside: bool) {
        if objects.is_empty() && !outside {
            return;
        }
        let hosts = if outside { smallvec![ALL_HOSTS] } else { self.host_classes(objects) };
        self.read_hosts(graph, vertex, at, &hosts);
        let read = |object| Read { vertex, at, object, key: Key::Unknown };
        let mut inner = SmallVec::<[u32; 8]>::from_slice(if outside { &[OUTSIDE, ESCAPED] } else { &[] });
        for &object in objects {
            let mut classes = self.classes(object);
            if self.analysis.kinds(object).intersects(Kinds::REFERENCE) {
                // What is shared may hold anything else that is.
                let is_shared = classes.contains(&OUTSIDE);
                classes.retain(|class| *class != OUTSIDE && *class != ESCAPED);
                inner.extend([OUTSIDE, ESCAPED].into_iter().filter(|_| is_shared));
                inner.extend(self.collections(object));
                inner.extend(classes.iter().flat_map(|&class| self.contents.of(class)).copied());
            }
            self.read_classes(graph, read(Some(object)), &classes);
        }
        inner.sort_unstable();
        inner.dedup();
        let direct = inner.len();
        let mut next = 0;
        while let Some(&class) = inner.get(next) {
            if inner.len() + self.contents.of(class).len() > CLASSES_FOLLOWED {
                let nested = inner[..direct].iter().map(|&class| Hub::Memory(Writers::Nested(class)));
                return graph.all(vertex, Step::Global, nested);
            }
            for &held in self.contents.of(class) {
                inner.extend((!inner.contains(&held)).then_some(held));
            }
            next += 1;
        }
        self.read_classes(graph, read(None), &inner);
    }

    /// Makes a vertex depend on all that the object ever holds, at any depth.
    pub fn inspect_at_any_time(&self, graph: &mut Builder, vertex: u32, object: ValueId) {
        let classes = self
            .classes(object)
            .into_iter()
            .chain(self.host_classes(&[object]))
            .chain(self.collections(object));
        graph.all(vertex, Step::Global, classes.map(|class| Hub::Memory(Writers::Nested(class))));
    }

    fn read_classes(&self, graph: &mut Builder, read: Read, classes: &[u32]) {
        let places = classes.iter().flat_map(|&class| match self.slot(class, read.key) {
            // As in the hints, what is stored under a name hides what is stored under a computed key.
            key @ Key::Name(_) if self.is_thin() && self.places.contains_key(&(class, Some(key))) => {
                [Some((class, Some(key))), None]
            }
            Key::Unknown => [Some((class, None)), None],
            key => [Some((class, Some(key))), Some((class, Some(Key::Unknown)))],
        });
        let places = places.flatten();
        let lists: SmallVec<[u32; 4]> = places.filter_map(|place| self.places.get(&place).copied()).collect();
        if lists.is_empty() {
            return;
        }
        let function = self.program.function_of(read.at);
        let shield = self.shield(read, function);
        let window = self.order.window(shield, read.at);
        let is_crowded = self.is_thin()
            && lists.iter().map(|&it| self.lists[it as usize].len()).sum::<usize>() > KNOWN_WRITERS;
        let sees_others = !is_crowded && (shield.is_none() || self.is_interrupted(read, &window));
        for list in lists {
            let writers = &self.lists[list as usize];
            let hub =
                |writers: fn(u32, u32) -> Writers, index: usize| Hub::Memory(writers(list, index as u32));
            if sees_others && !self.runs_once[function.index()] {
                graph.data(read.vertex, Step::Global, hub(Writers::UpTo, writers.len() - 1));
                continue;
            }
            if sees_others {
                let own = within(writers, |writer| writer.at, &self.extent(function));
                let before = own.start.checked_sub(1).map(|last| hub(Writers::UpTo, last));
                let after = (own.end < writers.len()).then(|| hub(Writers::From, own.end));
                graph.all(read.vertex, Step::Global, before.into_iter().chain(after));
            }
            let candidates = within(writers, |writer| writer.at, &window);
            if candidates.len() > WRITERS_WEIGHED {
                graph.data(read.vertex, Step::Local, hub(Writers::Recent, candidates.end - 1));
                continue;
            }
            for writer in &writers[candidates] {
                let aliases =
                    |(a, b)| self.analysis.may_alias(a, b) || self.analysis.points_to.is_prototype(b);
                if self.order.may_precede(writer.at, read.at)
                    && read.object.zip(writer.object).is_none_or(aliases)
                {
                    self.link(graph, read.vertex, Step::Local, writer);
                }
            }
        }
    }

    fn extent(&self, function: FunctionId) -> Range<ValueId> {
        let (blocks, function) = (&self.program.blocks, &self.program.functions[function]);
        blocks[function.entry].values[0]..blocks[function.exit].terminator()
    }

    /// The nearest instruction that hides all earlier writes from the read.
    fn shield(&self, read: Read, function: FunctionId) -> Option<ValueId> {
        let object = self.program.origin(read.object?);
        let sets = self.overwrites.get(&(object, read.key)).map_or(&[][..], Vec::as_slice);
        let earlier = sets[..sets.partition_point(|&set| set < read.at)].iter().rev().take(WRITERS_WEIGHED);
        (earlier.copied().find(|&set| self.order.has_succeeded(set, read.at)))
            .or((matches!(self.program.values[object].op, Op::New(_))
                && !self.analysis.points_to.is_heir(object))
            .then_some(object))
            .filter(|_| !self.analysis.is_contended(function, read.object, read.key))
    }

    fn is_interrupted(&self, read: Read, window: &Range<ValueId>) -> bool {
        // The reader itself may run callbacks, or wait, before it looks.
        let window = window.start..window.end.max(read.at + 1);
        let between = &self.interruptions[within(&self.interruptions, |&at| at, &window)];
        let may_write = |&at: &ValueId| {
            (at == read.at || self.order.may_precede(at, read.at))
                && read.object.is_none_or(|object| self.analysis.may_write(at, object, read.key))
        };
        between.len() > WRITERS_WEIGHED || between.iter().any(may_write)
    }

    fn link(&self, graph: &mut Builder, from: u32, step: Step, writer: &Writer) {
        let (start, end) = writer.entries;
        graph.data(from, step, writer.at);
        let entries = &self.program.values[writer.at].operands[start as usize..end as usize];
        if entries.len() > 2 {
            graph.data(from, step, Hub::Operands(writer.at));
        } else {
            graph.all(from, step, entries.iter().copied());
        }
    }

    /// Gives a hub its edges.
    pub fn fill(&self, graph: &mut Builder, vertex: u32, hub: Writers) {
        let (list, index) = match hub {
            Writers::Recent(list, index) | Writers::UpTo(list, index) | Writers::From(list, index) => {
                (list, index)
            }
            Writers::Nested(class) => {
                let all = self.places.get(&(class, None)).map(|&list| Writers::From(list, 0));
                let inner = self.contents.of(class).iter().map(|&held| Writers::Nested(held));
                return graph.all(vertex, Step::Global, inner.chain(all).map(Hub::Memory));
            }
        };
        let writers = &self.lists[list as usize];
        let function = |index: u32| self.program.function_of(writers[index as usize].at);
        let step = if matches!(hub, Writers::Recent(..)) { Step::Local } else { Step::Global };
        self.link(graph, vertex, step, &writers[index as usize]);
        if step == Step::Global {
            graph.control(vertex, step, Hub::Aborted(function(index)));
        }
        let rest = match hub {
            Writers::Recent(..) if index > 0 && function(index - 1) == function(index) => {
                Writers::Recent(list, index - 1)
            }
            Writers::UpTo(..) if index > 0 => Writers::UpTo(list, index - 1),
            Writers::From(..) if (index as usize) + 1 < writers.len() => Writers::From(list, index + 1),
            _ => return,
        };
        graph.data(vertex, step, Hub::Memory(rest));
    }
}

/// What a `next` instruction ranges over.
pub(super) fn iterated(program: &Program, next: ValueId) -> ValueId {
    program.values[program.origin(program.values[next].operands[0])].operands[0]
}

/// The classes that may hold something from outside, at any depth.
fn holders(contents: &Graph) -> FxHashSet<u32> {
    let held = contents.pairs().filter(|&(_, inner)| (inner as usize) < contents.len());
    let outers = Graph::group(contents.len(), held.map(|(outer, inner)| (inner, outer)));
    let (mut found, mut pending) = (FxHashSet::default(), vec![OUTSIDE]);
    while let Some(class) = pending.pop() {
        pending.extend(outers.of(class).iter().filter(|&&outer| found.insert(outer)));
    }
    found
}

/// The classes that each of the program's own classes may hold.
fn contents(analysis: &Analysis<'_>) -> Graph {
    let mut pairs = Vec::new();
    for (outer, inner) in analysis.points_to.nesting() {
        pairs.extend(inner.map_or([OUTSIDE, ESCAPED], |inner| [inner.0; 2]).map(|inner| (outer.0, inner)));
    }
    pairs.sort_unstable();
    pairs.dedup();
    Graph::group(pairs.last().map_or(0, |&(last, _)| last as usize + 1), pairs.into_iter())
}
