//! What each value can be, and which functions each call can reach.
//!
//! An inclusion-based analysis (Andersen, 1994) that builds the call graph as it goes, with kinds in place of
//! types. It is optimistic: a slot holds nothing until something reaches it. It tells fields and allocation
//! sites apart, but not call sites or the order of stores. Whatever unknown code can reach has *escaped*.
//!
//! This file has what a node's users do with its shape, and `objects.rs` has the rules about one referent.

use rustc_hash::{FxHashMap, FxHashSet};

use super::constraint::{
    ANYWHERE, Callback, Constraint, Field, Form, Missing, Operator, Read, Slot, Transfer,
};
use super::context::{Context, conversions};
use super::conversions::Conversions;
use super::instructions::Input;
use super::library::only_tests;
use super::made_functions::Made;
use super::marks::{Marked, Marks};
use super::network::{Flags, Network, Node};
use super::patches::GLOBAL;
use super::shape::{Ref, Shape};
use crate::analysis::Kinds;
use crate::analysis::chains::Chains;
use crate::ir::{BinaryOp, FunctionId, ValueId};
use crate::models::Callbacks;

/// What depends on a node's shape, other than a plain flow.
#[derive(Clone, Copy)]
pub(super) enum Use {
    Transfer(Transfer, Node),
    /// It is a container from which something is read into a node, or to which a node is written.
    Read(Read, Node),
    Write(Field, Node),
    /// Likewise for a collection.
    Take(Node),
    Put(Node),
    Yield(Node),
    /// It is the key under which the second node is written to the first.
    Key(Node, Node),
    /// It is the key of this read.
    KeyOf(ValueId),
    /// Its properties are copied into the object.
    Copy(Ref),
    /// It gets the properties of the objects in the node.
    Receive(Node),
    /// It is awaited, for the node.
    Await(Node),
    /// It is the object's prototype.
    Inherit(Ref),
    /// It is a key that may have an accessor, if the first node says that the object has any.
    Intercept(Node, Node, Node),
    /// It says so. An accessor is given the first node and returns to the second.
    Intercepted(Node, Node),
    Operand {
        value: ValueId,
        operator: Operator,
        left: Node,
        right: Node,
    },
    Callee(ValueId, Form),
    Callback(Callback),
    /// A container of this kind may convert what is stored in `entry` to the allowed kinds of its `first` elements.
    Convert {
        first: Node,
        entry: Node,
        container: Kinds,
        allowed: Kinds,
    },
}

impl Use {
    fn is_patchable(self) -> bool {
        match self {
            Use::Transfer(transfer, _) => transfer.is_patchable(),
            _ => matches!(self, Use::Operand { operator: Operator::Computed, .. }),
        }
    }
}

/// The flags of a node that mark each of its referents.
const MARKING: [(Flags, Marks); 5] = [
    (Flags::ESCAPES, Marks::ESCAPED),
    (Flags::PUBLISHES, Marks::READABLE),
    (Flags::REARRANGES, Marks::REARRANGED),
    (Flags::LOCKS, Marks::LOCKED),
    (Flags::REPARENTS, Marks::REPARENTED),
];

/// Work that is put off, so that no chain in the program deepens the call stack.
pub(super) enum Task {
    Attach(Node, Use),
    Mark(Ref, Marks),
    Store(Ref, Field, Node),
}

/// The call graph.
#[derive(Default)]
pub(super) struct Calls {
    pub functions: Vec<(ValueId, Form, FunctionId)>,
    pub libraries: Vec<(ValueId, Ref)>,
    pub callbacks: Vec<(Callback, FunctionId)>,
    pub unknown_callees: FxHashSet<ValueId>,
    pub unknown_callbacks: FxHashSet<Callback>,
}

pub(super) struct Solver<'c, 'a, 'm> {
    pub context: &'c Context<'a, 'm>,
    pub network: Network,
    pub calls: Calls,
    pub marked: Marked,
    pub tasks: Vec<Task>,
    /// Sloppy functions have escaped, since the program asks for their callers.
    pub knows_callers: bool,
    pub conversions: Conversions,
    uses: Chains<Use>,
    /// The uses to which a patch can add.
    lookups: Vec<(Node, Use)>,
    concatenations: FxHashSet<ValueId>,
    named_writes: FxHashSet<(Node, Node)>,
    /// The node that gathers all that a read finds in an object.
    pub views: FxHashMap<(Ref, Read), Node>,
    /// By referent: its views, the keys that it was stored under, its copies, the `this` of its methods, and its heirs.
    pub reads: Chains<(Read, Node)>,
    pub keys: Chains<Field>,
    pub copies: Chains<Ref>,
    pub receivers: Chains<ValueId>,
    pub heirs: Chains<Ref>,
}

impl<'c, 'a, 'm> Solver<'c, 'a, 'm> {
    pub fn new(context: &'c Context<'a, 'm>, input: Input) -> Solver<'c, 'a, 'm> {
        let mut solver = Solver {
            context,
            network: Network::new(context),
            calls: Calls {
                libraries: input.direct,
                unknown_callees: input.direct_unknown.into_iter().collect(),
                ..Calls::default()
            },
            marked: Marked::default(),
            tasks: Vec::new(),
            knows_callers: false,
            conversions: Conversions {
                are_possible: context.implicit.has_conversions,
                converted: Vec::new(),
                computed_stores: input.computed_stores,
            },
            uses: Chains::default(),
            lookups: Vec::new(),
            concatenations: FxHashSet::default(),
            named_writes: FxHashSet::default(),
            views: FxHashMap::default(),
            reads: Chains::default(),
            keys: Chains::default(),
            copies: Chains::default(),
            receivers: Chains::default(),
            heirs: Chains::default(),
        };
        for constraint in input.earlier.into_iter().flatten().chain(input.constraints) {
            solver.state(constraint);
            solver.do_tasks();
        }
        solver
    }

    /// Finds all that follows if the host calls these functions too.
    pub fn run(&mut self, open: impl Iterator<Item = FunctionId>) {
        open.for_each(|function| self.mark(Ref(function.raw()), Marks::CALLED_BY_HOST));
        self.do_tasks();
        while let Some((node, news)) = self.network.advance() {
            for (flag, mark) in MARKING {
                if self.network.has(node, flag) {
                    self.mark_all(&news, mark);
                }
            }
            let mut cursor = self.uses.start(node.raw());
            while let Some(user) = self.uses.next(&mut cursor) {
                self.apply(user, &news);
            }
            self.do_tasks();
            self.network.warm(&self.uses);
        }
    }

    pub fn finish(self) -> (Network, Calls, Marked) {
        (self.network, self.calls, self.marked)
    }

    /// Looks up again what the new patches may have changed.
    pub fn apply_patches(&mut self) {
        for index in 0..self.lookups.len() {
            let (node, user) = self.lookups[index];
            self.catch_up(node, user);
        }
    }

    fn catch_up(&mut self, node: Node, user: Use) {
        let seen = self.network.seen(node);
        if !seen.kinds.is_empty() {
            self.apply(user, &seen);
        }
    }

    fn do_tasks(&mut self) {
        loop {
            while let Some(referent) = self.network.spilled.pop() {
                self.marked.add(referent, Marks::SPILLED);
                self.mark(referent, Marks::ESCAPED);
            }
            match self.tasks.pop() {
                Some(Task::Attach(node, user)) => {
                    if !self.network.has(node, Flags::FIXED) {
                        self.uses.push(node.raw(), user);
                    }
                    self.lookups.extend(user.is_patchable().then_some((node, user)));
                    self.catch_up(node, user);
                }
                Some(Task::Mark(referent, mark)) => self.note_mark(referent, mark),
                Some(Task::Store(object, entry, from)) => self.store(object, entry, from),
                None => return,
            }
        }
    }

    pub fn state_all(&mut self, constraints: Vec<Constraint>) {
        constraints.into_iter().for_each(|constraint| self.state(constraint));
    }

    pub fn state(&mut self, constraint: Constraint) {
        let mut node = |slot: Slot| self.network.node(slot);
        let task = match constraint {
            Constraint::Gets(slot, shape) => return self.give(slot, &shape),
            Constraint::Flows(from, to) => {
                let (from, to) = (node(from), node(to));
                return self.network.flow(from, to);
            }
            Constraint::Transfers(from, transfer, to) => {
                Task::Attach(node(from), Use::Transfer(transfer, node(to)))
            }
            Constraint::Reads(container, read, to) => {
                Task::Attach(node(container), Use::Read(read, node(to)))
            }
            Constraint::Writes(container, entry, from) => {
                Task::Attach(node(container), Use::Write(entry, node(from)))
            }
            Constraint::Puts(collection, from) => Task::Attach(node(collection), Use::Put(node(from))),
            Constraint::Takes(collection, to) => Task::Attach(node(collection), Use::Take(node(to))),
            Constraint::Yields(collection, to) => Task::Attach(node(collection), Use::Yield(node(to))),
            Constraint::Stores(object, entry, from) => Task::Store(object, entry, node(from)),
            Constraint::WritesUnder(key, container, from) => {
                let (key, container, from) = (node(key), node(container), node(from));
                self.tasks.push(Task::Attach(container, Use::Write(Field::Unnamed, from)));
                Task::Attach(key, Use::Key(container, from))
            }
            Constraint::ReadsUnder(key, read) => Task::Attach(node(key), Use::KeyOf(read)),
            Constraint::Copies(source, target) => Task::Attach(node(source), Use::Copy(target)),
            Constraint::Receives(targets, source) => Task::Attach(node(targets), Use::Receive(node(source))),
            Constraint::Awaits(given, to) => Task::Attach(node(given), Use::Await(node(to))),
            Constraint::Intercepts(key, accessors, given, result) => {
                Task::Attach(node(key), Use::Intercept(node(accessors), node(given), node(result)))
            }
            Constraint::Operates(value, operator, left, right) => {
                let (left, right) = (node(Slot::Value(left)), node(Slot::Value(right)));
                let user = Use::Operand { value, operator, left, right };
                self.tasks.push(Task::Attach(left, user));
                Task::Attach(right, user)
            }
            Constraint::Calls(callee, call, form) => Task::Attach(node(callee), Use::Callee(call, form)),
            Constraint::CallsBack(slot, callback) => Task::Attach(node(slot), Use::Callback(callback)),
            Constraint::Escapes(slot) => return self.flag_slot(slot, Flags::ESCAPES),
            Constraint::Converts(slot) => return self.convert(slot),
            Constraint::Publishes(slot) => return self.flag_slot(slot, Flags::PUBLISHES),
            Constraint::Rearranges(slot) => return self.flag_slot(slot, Flags::REARRANGES),
            Constraint::Locks(slot) => return self.flag_slot(slot, Flags::LOCKS),
            Constraint::Reparents(slot) => return self.flag_slot(slot, Flags::REPARENTS),
        };
        self.tasks.push(task);
    }

    pub fn give(&mut self, slot: Slot, shape: &Shape) {
        let node = self.network.node(slot);
        self.network.give(node, shape);
    }

    pub fn flag_slot(&mut self, slot: Slot, flag: Flags) {
        let node = self.network.node(slot);
        self.flag(node, flag);
    }

    fn flag(&mut self, node: Node, flag: Flags) {
        if self.network.set(node, flag) && !self.network.shape(node).refs().is_empty() {
            let shape = self.network.shape(node).clone();
            MARKING
                .into_iter()
                .filter(|it| flag.contains(it.0))
                .for_each(|(_, mark)| self.mark_all(&shape, mark));
        }
    }

    fn mark_all(&mut self, shape: &Shape, mark: Marks) {
        let is_for_any = mark.intersects(Marks::ESCAPED | Marks::READABLE);
        for &referent in shape.refs() {
            if is_for_any || self.context.is_container(referent, Kinds::all()) {
                self.mark(referent, mark);
            }
        }
    }

    /// `news` has all of a node's kinds, and the referents that this user has not met.
    fn apply(&mut self, user: Use, news: &Shape) {
        let context = self.context;
        match user {
            Use::Transfer(transfer, to) => self.network.give(to, &context.transfer(transfer, news)),
            Use::Read(read, to) => self.read(news, read, to),
            Use::Write(entry, from) => {
                let kinds = if entry == Field::Keys { Kinds::MAPS } else { Kinds::all() };
                context.containers(news, kinds).for_each(|object| self.store(object, entry, from));
                if !self.network.has(from, Flags::ESCAPES) && context.is_foreign(news) {
                    self.flag(from, Flags::ESCAPES);
                }
            }
            Use::Put(from) => {
                let (contents, is_open) = self.contents(news);
                contents.into_iter().for_each(|to| self.network.flow(from, to));
                is_open.then(|| self.flag(from, Flags::ESCAPES));
            }
            Use::Take(to) => {
                let (contents, is_open) = self.contents(news);
                contents.into_iter().for_each(|from| self.network.flow(from, to));
                is_open.then(|| self.network.give(to, &Shape::any()));
            }
            Use::Yield(to) => {
                for collection in context.referents.collections(news) {
                    let yielded = self.network.node(Slot::Field(collection, Field::First));
                    self.network.flow(yielded, to);
                }
            }
            Use::Key(container, from) => {
                if news.kinds.intersects(Kinds::STRING | Kinds::REFERENCE)
                    && self.named_writes.insert((container, from))
                {
                    self.tasks.push(Task::Attach(container, Use::Write(ANYWHERE, from)));
                    if !context.implicit.spelling_proto.is_empty() {
                        self.tasks.push(Task::Attach(container, Use::Write(Field::Prototype, from)));
                        self.flag(container, Flags::REPARENTS);
                    }
                }
            }
            Use::KeyOf(read) => {
                if news.refs().iter().any(|&it| context.referents.kinds(it) == Kinds::STRING) {
                    self.state_all(context.read_under_proto(read).into());
                    // Unlike one that a helper has asked for, this prototype is patched by a write under any key.
                    let of_objects =
                        context.referents.module(context.program.semantics.objects.prototypes[0]);
                    self.give(Slot::Value(read), &of_objects);
                }
            }
            Use::Copy(target) => {
                context.containers(news, Kinds::all()).for_each(|source| self.copy(source, target));
                if context.is_foreign(news) {
                    self.store_anything(target);
                }
            }
            Use::Receive(source) => {
                let copies = context
                    .containers(news, Kinds::all())
                    .map(|target| Task::Attach(source, Use::Copy(target)));
                self.tasks.extend(copies);
                if context.is_foreign(news) {
                    self.flag(source, Flags::ESCAPES);
                }
            }
            Use::Await(to) => {
                for &promise in news.refs().iter().filter(|&&it| context.is_promise(it)) {
                    let held = self.network.node(Slot::Field(promise, Field::All));
                    self.network.flow(held, to);
                }
                self.network.give(to, &context.without_promises(news));
            }
            Use::Inherit(heir) => self.inherit(heir, news),
            Use::Intercept(accessors, given, result) if news.kinds.may_be_name() => {
                self.tasks.push(Task::Attach(accessors, Use::Intercepted(given, result)));
            }
            // An accessor counts as unknown code.
            Use::Intercepted(given, result) if news.kinds.contains(Kinds::FUNCTION) => {
                self.flag(given, Flags::ESCAPES);
                self.network.give(result, &Shape::any());
            }
            Use::Intercept(..) | Use::Intercepted(..) => {}
            Use::Operand { value, operator, left, right } => {
                let (left, right) = (self.network.shape(left).kinds, self.network.shape(right).kinds);
                self.give(Slot::Value(value), &context.operate(operator, left, right));
                if operator == Operator::Binary(BinaryOp::Add)
                    && (left | right).contains(Kinds::LIST)
                    && self.concatenations.insert(value)
                {
                    self.state_all(context.concatenate(value));
                }
            }
            Use::Callee(call, form) => self.call(news, call, form),
            Use::Callback(site) => self.call_back(news, site),
            Use::Convert { first, entry, container, allowed } => {
                let converted = conversions(container, self.network.shape(entry).kinds);
                self.network.give(entry, &Shape::of(converted & self.network.shape(first).kinds & allowed));
            }
        }
    }

    /// What each of the program's own collections holds, and whether the value may be any other object.
    fn contents(&mut self, shape: &Shape) -> (Vec<Node>, bool) {
        let own = self.context.referents.collections(shape);
        let nodes = Vec::from_iter(own.map(|it| self.network.node(Slot::Field(it, Field::All))));
        let is_open = nodes.len() < shape.refs().len() || shape.unlisted().intersects(Kinds::WITH_PROPERTIES);
        (nodes, is_open)
    }

    fn read(&mut self, containers: &Shape, read: Read, to: Node) {
        if containers.unlisted().intersects(read.from) {
            self.network.give(to, &Shape::any());
        }
        for &referent in containers.refs() {
            if self.context.is_container(referent, read.from) {
                let view = self.view(referent, read);
                self.network.flow(view, to);
            } else {
                // Whatever goes through a collection's entries gets values that are not followed.
                let is_gone_through = read.from.contains(Kinds::OBJECT)
                    && read.missing != Missing::Inherited
                    && self.context.referents.is_collection(referent);
                if is_gone_through || self.context.made(referent).is_some() {
                    self.mark(referent, Marks::ESCAPED);
                }
                self.network.give(to, &self.context.read_referent(referent, read));
            }
        }
    }

    pub fn call(&mut self, callees: &Shape, call: ValueId, form: Form) {
        let context = self.context;
        for function in context.referents.functions(callees) {
            self.calls.functions.push((call, form, function));
            self.state_all(context.link(call, form, function));
        }
        if callees.refs().iter().any(|&it| matches!(context.made(it), Some(Made::Compiled))) {
            self.give(context.result(call), &context.referents.module(GLOBAL));
        }
        if form != Form::Plain {
            return;
        }
        let mut is_unknown = context.is_unknown_function(callees);
        for &model in callees.refs().iter().filter(|&&model| context.referents.as_library(model).is_some()) {
            match context.made(model) {
                Some(_) if context.site(call).form.construct => {
                    self.mark(model, Marks::ESCAPED);
                    is_unknown = true;
                }
                Some(Made::Compiled) => is_unknown = true,
                Some(Made::Bound(fixed)) => {
                    self.state(Constraint::Calls(Slot::Field(model, Field::All), call, Form::Bound(fixed)))
                }
                _ => {
                    self.calls.libraries.push((call, model));
                    self.state_all(context.instantiate(call, model));
                }
            }
        }
        if is_unknown && self.calls.unknown_callees.insert(call) {
            context.link_unknown(call).for_each(|constraint| self.state(constraint));
        }
    }

    /// A library function that is passed as a callback counts as unknown code, unless it only tests its arguments.
    fn call_back(&mut self, callbacks: &Shape, site: Callback) {
        let (context, referents) = (self.context, self.context.referents);
        for function in referents.functions(callbacks) {
            self.calls.callbacks.push((site, function));
            if site.when == Callbacks::Queued {
                self.marked.add(Ref(function.raw()), Marks::QUEUED);
            }
            self.state_all(context.link_callback(site, function));
        }
        let mut is_unknown = callbacks.unlisted().contains(Kinds::FUNCTION);
        for &library in callbacks.refs().iter().filter(|&&it| referents.as_library(it).is_some()) {
            match context.made(library) {
                Some(Made::Bound(fixed)) if site.fixed == 0 => self.state(Constraint::CallsBack(
                    Slot::Field(library, Field::All),
                    Callback { fixed, ..site },
                )),
                Some(Made::Compiled) => {
                    self.give(site.slot(0), &referents.module(GLOBAL));
                    is_unknown = true;
                }
                Some(_) => {
                    self.mark(library, Marks::ESCAPED);
                    is_unknown = true;
                }
                None if only_tests(context.model(library)) => {
                    self.give(site.slot(0), &Shape::of(Kinds::BOOL))
                }
                None => is_unknown = true,
            }
        }
        if is_unknown && self.calls.unknown_callbacks.insert(site) {
            (1..=site.arity.unwrap_or(0)).for_each(|index| self.flag_slot(site.slot(index), Flags::ESCAPES));
            self.give(site.slot(0), &Shape::any());
        }
    }
}
