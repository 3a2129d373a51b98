//! Sets of referents, the rules that wait on them, and the worklist.

use std::collections::VecDeque;

use index_vec::{IndexVec, define_index_type};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Basis;
use crate::analysis::chains::Chains;
use crate::analysis::points_to::Form;
use crate::analysis::{Analysis, Key};
use crate::graph::Lists;
use crate::ir::{FunctionId, Program, ValueId, VariableId};
use crate::models::{FunctionModel, Item};

/// A place keeps so many of the program's own referents, and so many from outside. It drops any more.
const MAX_OWN: u8 = 32;
const MAX_NAMED: u8 = 4;

define_index_type! {
    /// A place that holds referents. The program's values come first, under their own numbers, and then its variables.
    pub(super) struct Node = u32;
    DISABLE_MAX_INDEX_CHECK = true;
}

define_index_type! {
    pub(super) struct Ref = u32;
    DISABLE_MAX_INDEX_CHECK = true;
}

define_index_type! {
    /// One copy of a function's code. Each function has one under its own number, and a wrapper has more.
    pub(super) struct FrameId = u32;
    DISABLE_MAX_INDEX_CHECK = true;
}

define_index_type! {
    pub(super) struct CallId = u32;
    DISABLE_MAX_INDEX_CHECK = true;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Referent<'a> {
    Function(FrameId),
    /// The first `prototype` of a function, and all that `new` makes of it.
    Prototype(Ref),
    Instance(Ref),
    /// Those that are made for this node.
    Object(Node),
    List(Node),
    /// A property that runs this function when it is read.
    Getter(Ref),
    /// What this call of `bind` gives.
    Bound(CallId),
    /// A function of a library's that hands its argument to the node, as a promise's `resolve` does.
    Resolver(Node),
    /// A global, or a module of the host's.
    Root(&'a str),
    Member(Ref, &'a str),
    Element(Ref, u32),
    /// What a call of it gives at this place, or in general.
    Result(Ref, Option<ValueId>),
    /// An object of a modelled type, which this call hands to its callback.
    Typed(&'a str, Option<ValueId>),
    /// What a mark gives this type. It has a name for marks alone.
    Marked(&'a str),
}

impl Referent<'_> {
    /// Whether it comes from outside.
    pub fn is_named(self) -> bool {
        use Referent::*;
        matches!(self, Root(_) | Member(..) | Element(..) | Result(..) | Typed(..) | Marked(_))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Known<'a> {
    pub referent: Referent<'a>,
    pub model: Option<Item<'a>>,
    /// The modelled type whose methods it has.
    pub ty: Option<&'a str>,
    /// Its path starts with [`Referent::Marked`].
    pub is_marked: bool,
}

/// A part of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Field {
    At(Key),
    /// What a collection holds under a key, and the listeners of an event.
    Entry(Key),
    Listeners(Key),
    All,
    /// What iterating gives. It is only read, as the next two are.
    Elements,
    /// What a computed key finds: any entry of a table, but of an instance only what was stored under such a key.
    Computed,
    /// What it and its prototypes have under computed keys.
    Unnamed,
    /// Where a property is sought that the object lacks.
    Prototype,
    /// The objects whose properties it has as well, as after `Object.assign`.
    Mixins,
}

pub(super) const ANYWHERE: Field = Field::At(Key::Unknown);

/// What follows for each referent of a node.
#[derive(Clone, Copy)]
pub(super) enum Use {
    Flow(Node),
    /// Likewise, but only if it is the program's own.
    Own(Node),
    /// An instruction reads its field.
    Read(Field, Node, ValueId),
    /// That instruction finds it, or runs it if it is a getter.
    Found(Node, ValueId),
    /// Its field is a part of the node. With `true`, only if it is the program's own.
    View(Field, Node, bool),
    Write(Field, Node),
    /// It has a method with this `this`.
    Receiver(Node),
    /// It is a function that the node gets as a getter, or of which it gets an instance.
    Getter(Node),
    Instance(Node),
    Callee(CallId),
}

#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub function: FunctionId,
    pub parent: Option<FrameId>,
    /// What is added to the id of an instruction to get its node.
    pub shift: u32,
    /// What it returns. What it throws is in the next node.
    pub result: Node,
    /// The call that it is the copy for.
    pub call: Option<CallId>,
    /// How many such calls lead to it.
    pub depth: u8,
}

#[derive(Clone)]
pub(super) struct Call {
    pub site: ValueId,
    pub frame: FrameId,
    pub this: Option<Node>,
    pub arguments: SmallVec<[Node; 4]>,
    /// A list of further arguments.
    pub spread: Option<Node>,
    pub result: Node,
    pub constructs: bool,
    /// How the instruction's operands become the arguments. A library's call of a callback has none.
    pub form: Option<Form>,
    /// Through how many bound or library functions it has come.
    pub hops: u8,
    pub basis: Basis,
}

pub(super) struct Edge {
    pub function: FunctionId,
    pub form: Option<Form>,
    pub basis: Basis,
}

pub(super) struct Solver<'a> {
    pub analysis: &'a Analysis<'a>,
    pub program: &'a Program,
    members: Chains<Ref>,
    /// How many own referents each node has, how many named ones and how many marked ones.
    counts: IndexVec<Node, [u8; 3]>,
    uses: Chains<Use>,
    queue: VecDeque<(Use, Ref)>,
    pub referents: IndexVec<Ref, Known<'a>>,
    numbers: FxHashMap<Referent<'a>, Ref>,

    /// Each with whether something reads it.
    pub fields: FxHashMap<(Ref, Field), (Node, bool)>,
    /// By referent: its properties and entries.
    pub keys: Chains<(Field, Node)>,
    /// Properties that are read, and may have to be sought further off.
    pub unfound: Vec<(Ref, Key, Node)>,
    /// Each object with a method that is called on it by name, until that is found.
    pub methods: Vec<(Node, Node)>,

    pub frames: IndexVec<FrameId, Frame>,
    /// The variables of copies.
    pub cells: FxHashMap<(VariableId, FrameId), Node>,
    /// The size of each wrapper and its sort, and for each sort the instructions that may still be copied.
    pub wrappers: IndexVec<FunctionId, Option<(u32, bool)>>,
    pub room: [usize; 2],

    pub calls: IndexVec<CallId, Call>,
    pub linked: FxHashSet<(CallId, Ref)>,
    /// Each call of a function of the program's, with the copy that it runs.
    pub links: Vec<(CallId, FrameId)>,
    /// The calls of library functions.
    pub modelled: Vec<(CallId, &'a FunctionModel)>,
    pub instantiated: FxHashSet<(CallId, &'a str)>,
    pub edges: FxHashMap<ValueId, SmallVec<[Edge; 2]>>,
    /// What each instruction calls from outside.
    pub called: FxHashMap<ValueId, SmallVec<[Ref; 2]>>,
    pub basis: Basis,
}

impl<'a> Solver<'a> {
    pub fn new(analysis: &'a Analysis<'a>) -> Solver<'a> {
        let (members, counts, uses, queue, referents, numbers, fields, keys, unfound) = Default::default();
        let (frames, cells, wrappers, calls, linked, modelled, instantiated, edges, called) =
            Default::default();
        Solver {
            analysis,
            program: &analysis.program,
            members,
            counts,
            uses,
            queue,
            referents,
            numbers,
            fields,
            keys,
            unfound,
            methods: Vec::new(),
            frames,
            cells,
            wrappers,
            room: [(analysis.program.values.len() / 4).max(1 << 17); 2],
            calls,
            linked,
            links: Vec::new(),
            modelled,
            instantiated,
            edges,
            called,
            basis: Basis::Flow,
        }
    }

    /// The first of so many new nodes.
    pub fn nodes(&mut self, count: usize) -> Node {
        let first = self.counts.next_idx();
        self.counts.resize(first.index() + count, [0; 3]);
        first
    }

    pub fn find(&self, referent: Referent<'a>) -> Option<Ref> {
        self.numbers.get(&referent).copied()
    }

    pub fn referent(&mut self, referent: Referent<'a>) -> Ref {
        self.find(referent).unwrap_or_else(|| {
            let number = self.referents.push(self.describe_referent(referent));
            self.numbers.insert(referent, number);
            number
        })
    }

    pub fn members(&self, node: Node) -> impl Iterator<Item = Ref> {
        self.members.of(node.raw())
    }

    /// What an instruction gives, outside any copy.
    pub fn held(&self, value: ValueId) -> impl Iterator<Item = Ref> {
        self.members.of(value.raw())
    }

    pub fn add(&mut self, node: Node, referent: Ref) {
        let is_named = self.referents[referent].referent.is_named();
        let sort = usize::from(is_named) + usize::from(self.referents[referent].is_marked);
        let count = self.counts[node][sort];
        if count == if is_named { MAX_NAMED } else { MAX_OWN } || self.members(node).any(|it| it == referent)
        {
            return;
        }
        self.counts[node][sort] += 1;
        self.members.push(node.raw(), referent);
        self.queue.extend(self.uses.of(node.raw()).map(|user| (user, referent)));
    }

    /// Gives the node a referent.
    pub fn give(&mut self, node: Node, referent: Referent<'a>) -> Ref {
        let referent = self.referent(referent);
        self.add(node, referent);
        referent
    }

    pub fn attach(&mut self, node: Node, user: Use) {
        self.uses.push(node.raw(), user);
        self.queue.extend(self.members.of(node.raw()).map(|referent| (user, referent)));
    }

    pub fn flow(&mut self, from: Node, to: Node) {
        self.attach(from, Use::Flow(to));
    }

    /// Finds all that follows. The edges that are new get this basis.
    pub fn solve(&mut self, basis: Basis) {
        self.basis = basis;
        loop {
            while let Some((user, referent)) = self.queue.pop_front() {
                self.apply(user, referent);
            }
            if !self.seek_further() {
                return;
            }
        }
    }

    /// Whether nothing is left to follow.
    pub fn is_settled(&self) -> bool {
        self.queue.is_empty()
    }

    pub fn frames_by_function(&self) -> Lists<FrameId> {
        let frames = self.frames.iter_enumerated().map(|(id, it)| (it.function.raw(), id));
        Lists::group(self.program.functions.len(), frames)
    }

    /// Frees what only solving needs.
    pub fn finish(&mut self) {
        (self.uses, self.queue, self.counts, self.cells, self.methods) = Default::default();
        (self.linked, self.instantiated) = Default::default();
    }

    fn apply(&mut self, user: Use, referent: Ref) {
        let known = self.referents[referent].referent;
        match (user, known) {
            (Use::Read(field, to, site), _) => {
                let view = self.view(referent, field);
                self.attach(view, Use::Found(to, site));
            }
            (Use::Found(to, site), Referent::Getter(getter)) => self.run_getter(getter, site, to),
            (Use::Own(_), _) if known.is_named() => {}
            (Use::Flow(to) | Use::Own(to) | Use::Found(to, _), _) => self.add(to, referent),
            (Use::View(_, _, true), _) if known.is_named() => {}
            (Use::View(field, to, _), _) => {
                let view = self.view(referent, field);
                self.flow(view, to);
            }
            (Use::Write(field, from), _) => self.store(referent, field, from),
            (Use::Receiver(this), Referent::Prototype(class)) => self.construct(class, this),
            (Use::Instance(to), Referent::Function(_)) => self.construct(referent, to),
            (Use::Receiver(this), _) => self.add(this, referent),
            (Use::Getter(to), Referent::Function(_)) => _ = self.give(to, Referent::Getter(referent)),
            (Use::Getter(_) | Use::Instance(_), _) => {}
            (Use::Callee(call), _) => self.call(call, referent),
        }
    }
}
