//! Which writes and allocations a read of an object may see.
//!
//! Writers are listed by alias class and key, in the order of their instructions. A read takes from each of
//! its lists the writers of its own function that may run before it, back to the nearest certain overwrite
//! or to the making of the object. Unless one of those shields it, it takes all the others too.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::graph::{Builder, Hub, Step};
use super::order::Order;
use crate::analysis::{Analysis, Behaviour, Callees, Graph, Key, Kinds};
use crate::ir::{Constant, Container, FunctionId, Op, Program, ValueId};
use crate::models::Effect;

/// The writers that a read weighs one by one. Past this it depends on all that come before the last.
const WRITERS_WEIGHED: usize = 24;

/// The nested classes that a deep read follows with regard to order. Past this it sees all their writers.
const CLASSES_FOLLOWED: usize = 12;

/// The alias class of what unknown code can reach.
const OUTSIDE: u32 = 0;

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
    /// By function: whether a run has at most one activation of it.
    runs_once: Vec<bool>,
    /// The list for a class and a key. `None` has the writers of every key.
    places: FxHashMap<(u32, Option<Key>), u32>,
    lists: Vec<Vec<Writer>>,
    /// The sets that certainly replace an entry of the object that a value holds.
    overwrites: FxHashMap<(ValueId, Key), Vec<ValueId>>,
    /// The instructions during which other functions may write.
    interruptions: Vec<ValueId>,
    /// The classes that each class may hold.
    contents: Graph,
}

/// Whether the call may run code whose effects nothing describes. A method that is called apart from its
/// receiver counts, since no operand says which object it works on.
pub(super) fn runs_unknown_code(callees: &Callees<'_>, has_receiver: bool) -> bool {
    callees.unknown
        || (callees.library.iter())
            .any(|model| model.effect == Effect::Unknown || (model.receiver.is_some() && !has_receiver))
}

/// The items whose instruction lies in a range.
fn within<T>(items: &[T], at: impl Fn(&T) -> ValueId, range: &Range<ValueId>) -> Range<usize> {
    items.partition_point(|item| at(item) < range.start)..items.partition_point(|item| at(item) < range.end)
}

impl<'a> Memory<'a> {
    pub fn new(analysis: &'a Analysis<'a>, order: &'a Order<'a>, runs_once: Vec<bool>) -> Memory<'a> {
        let program = &analysis.program;
        let mut memory = Memory {
            analysis,
            program,
            order,
            runs_once,
            places: FxHashMap::default(),
            lists: Vec::new(),
            overwrites: FxHashMap::default(),
            interruptions: Vec::new(),
            contents: contents(analysis),
        };
        program.values.indices().for_each(|value| memory.record(value));
        memory
    }

    fn is_mutable(&self, value: ValueId) -> bool {
        self.analysis.kinds(value).intersects(Kinds::MUTABLE)
    }

    fn classes(&self, object: ValueId) -> SmallVec<[u32; 4]> {
        if self.is_mutable(object) { self.analysis.alias_classes(object) } else { SmallVec::new() }
    }

    fn list(&mut self, class: u32, key: Option<Key>, writer: Writer) {
        let list = *self.places.entry((class, key)).or_insert(self.lists.len() as u32) as usize;
        self.lists.resize_with(self.lists.len().max(list + 1), Vec::new);
        self.lists[list].push(writer);
    }

    fn write(&mut self, at: ValueId, object: Option<ValueId>, key: Key) {
        for class in object.map_or(smallvec![OUTSIDE], |object| self.classes(object)) {
            self.list(class, Some(key), Writer { at, object, entries: (0, 0) });
            self.list(class, None, Writer { at, object, entries: (0, 0) });
        }
    }

    fn record(&mut self, at: ValueId) {
        let (analysis, instruction) = (self.analysis, &self.program.values[at]);
        let object = instruction.operands.first().copied();
        match instruction.op {
            Op::New(container) => self.allocate(at, container),
            Op::Set(_) => {
                let (object, key) = (instruction.operands[0], analysis.key(at));
                self.write(at, Some(object), key);
                if key != Key::Unknown && !analysis.kinds(object).contains(Kinds::HOST) {
                    self.overwrites.entry((self.program.origin(object), key)).or_default().push(at);
                }
            }
            Op::SetReceiver(_) => self.write(at, object, analysis.key(at)),
            Op::Send | Op::Receive => self.write(at, object, Key::Unknown),
            Op::Next => {
                let subject = iterated(self.program, at);
                if analysis.kinds(subject).contains(Kinds::CHANNEL) {
                    self.write(at, Some(subject), Key::Unknown);
                }
            }
            _ => {}
        }
        if let Some(call) = instruction.as_call() {
            let callees = analysis.callees(at);
            if runs_unknown_code(callees, call.receiver.is_some()) {
                self.write(at, None, Key::Unknown);
            }
            for model in &callees.library {
                let receiver = call.receiver.filter(|_| model.effect == Effect::ModifiesSelf);
                let argument = model.modifies.and_then(|index| call.arguments.get(index).copied());
                receiver
                    .into_iter()
                    .chain(argument)
                    .for_each(|object| self.write(at, Some(object), Key::Unknown));
                // The argument that it changes may be any of those spread.
                if call.form.spread && model.modifies.is_some() {
                    let inner = call.arguments.last().map(|&list| self.classes(list)).unwrap_or_default();
                    let inner: Vec<u32> =
                        inner.iter().flat_map(|&class| self.contents.of(class)).copied().collect();
                    for (class, key) in
                        inner.into_iter().flat_map(|class| [(class, None), (class, Some(Key::Unknown))])
                    {
                        self.list(class, key, Writer { at, object: None, entries: (0, 0) });
                    }
                }
            }
        }
        let interrupts = Behaviour::WRITES_HEAP | Behaviour::WAITS | Behaviour::UNKNOWN;
        if matches!(instruction.op, Op::Call(_) | Op::Send | Op::Receive | Op::Next)
            && analysis.behaviour(at).intersects(interrupts)
        {
            self.interruptions.push(at);
        }
    }

    fn allocate(&mut self, at: ValueId, container: Container) {
        let operands = &self.program.values[at].operands;
        let writer =
            |start: usize, end: usize| Writer { at, object: Some(at), entries: (start as u32, end as u32) };
        for class in self.classes(at) {
            self.list(class, None, writer(0, operands.len()));
            match container {
                Container::List(_) => (0..operands.len()).for_each(|index| {
                    self.list(class, Some(Key::Index(index as u32)), writer(index, index + 1))
                }),
                Container::Map(_) => (0..operands.len()).step_by(2).for_each(|index| {
                    self.list(
                        class,
                        Some(literal_key(self.program, operands[index])),
                        writer(index, index + 2),
                    );
                }),
                _ => self.list(class, Some(Key::Unknown), writer(0, 0)),
            }
        }
    }

    /// Makes `at` depend on one entry of an object, or on all of them.
    pub fn read(&self, graph: &mut Builder, at: ValueId, object: ValueId, key: Key) {
        self.read_classes(
            graph,
            Read { vertex: at.raw(), at, object: Some(object), key },
            &self.classes(object),
        );
    }

    /// Makes a vertex depend on all that these objects hold when `at` runs, at any depth. With `outside`,
    /// it depends on all that unknown code can reach too.
    pub fn inspect(&self, graph: &mut Builder, vertex: u32, at: ValueId, objects: &[ValueId], outside: bool) {
        let read = |object| Read { vertex, at, object, key: Key::Unknown };
        let mut inner: SmallVec<[u32; 8]> = outside.then_some(OUTSIDE).into_iter().collect();
        for &object in objects {
            let mut classes = self.classes(object);
            if self.analysis.kinds(object).intersects(Kinds::REFERENCE) {
                inner.extend(classes.iter().flat_map(|&class| self.contents.of(class)).copied());
                classes.retain(|class| *class != OUTSIDE);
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
        graph.all(
            vertex,
            Step::Global,
            self.classes(object).into_iter().map(|class| Hub::Memory(Writers::Nested(class))),
        );
    }

    fn read_classes(&self, graph: &mut Builder, read: Read, classes: &[u32]) {
        let keys: &[Option<Key>] =
            if read.key == Key::Unknown { &[None] } else { &[Some(read.key), Some(Key::Unknown)] };
        let places = classes.iter().flat_map(|&class| keys.iter().map(move |&key| (class, key)));
        let lists: SmallVec<[u32; 4]> = places.filter_map(|place| self.places.get(&place).copied()).collect();
        if lists.is_empty() {
            return;
        }
        let function = self.program.function_of(read.at);
        let shield = self.shield(read, function);
        let window = self.order.window(shield, read.at);
        let sees_others = shield.is_none() || self.is_interrupted(read, &window);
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
                graph.all(
                    read.vertex,
                    Step::Global,
                    own.start.checked_sub(1).map(|last| hub(Writers::UpTo, last)),
                );
                graph.all(
                    read.vertex,
                    Step::Global,
                    (own.end < writers.len()).then(|| hub(Writers::From, own.end)),
                );
            }
            let candidates = within(writers, |writer| writer.at, &window);
            if candidates.len() > WRITERS_WEIGHED {
                graph.data(read.vertex, Step::Local, hub(Writers::Recent, candidates.end - 1));
                continue;
            }
            for writer in &writers[candidates] {
                let aliases = |(a, b)| self.analysis.may_alias(a, b);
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
            .or(matches!(self.program.values[object].op, Op::New(_)).then_some(object))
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

fn literal_key(program: &Program, key: ValueId) -> Key {
    match program.literal(program.origin(key)) {
        Some(Constant::String(bytes)) => {
            let name = std::str::from_utf8(bytes).ok().and_then(|name| program.names.get(name));
            name.map_or(Key::Unknown, Key::Name)
        }
        _ => Key::Unknown,
    }
}

fn contents(analysis: &Analysis<'_>) -> Graph {
    let program = &analysis.program;
    let classes = |value: ValueId| match analysis.kinds(value).intersects(Kinds::MUTABLE) {
        true => analysis.alias_classes(value),
        false => SmallVec::new(),
    };
    let mut pairs = vec![(OUTSIDE, OUTSIDE)];
    let mut holds = |outer: ValueId, inner: ValueId| {
        for outer in classes(outer).into_iter().filter(|&class| class != OUTSIDE) {
            pairs.extend(classes(inner).into_iter().map(|inner| (outer, inner)));
        }
    };
    for (value, instruction) in program.values.iter_enumerated() {
        let operands = instruction.operands.as_slice();
        match instruction.op {
            Op::Set(_) | Op::Send => holds(operands[0], operands[operands.len() - 1]),
            Op::Get(_) | Op::Extract { .. } => holds(operands[0], value),
            Op::Phi(_) | Op::Copy => {}
            _ => operands.iter().for_each(|&operand| holds(value, operand)),
        }
    }
    pairs.sort_unstable();
    pairs.dedup();
    Graph::group(pairs[pairs.len() - 1].0 as usize + 1, pairs.into_iter())
}
