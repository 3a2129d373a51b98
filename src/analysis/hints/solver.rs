//! Sets of referents, the rules that wait on them, and the worklist.

use std::collections::VecDeque;
use std::hash::BuildHasher;

use hashbrown::HashTable;
use index_vec::{IndexVec, define_index_type};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Basis;
use super::sets::{Sets, Sort};
use super::uses::{Use, Uses};
use crate::analysis::chains::{AHEAD, Chains, Cursor};
use crate::analysis::points_to::Form;
use crate::analysis::{Analysis, Key, Members};
use crate::graph::Lists;
use crate::ir::{FunctionId, Program, ValueId, VariableId};
use crate::models::{FunctionModel, Item};

define_index_type! {
    /// A place that holds referents. The program's values come first, under their own numbers, and then its variables.
    pub(super) struct Node = u32;
    DISABLE_MAX_INDEX_CHECK = true;
}

impl Node {
    /// That of an instruction, outside any copy.
    pub fn of(value: ValueId) -> Node {
        Node::from_raw(value.raw())
    }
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
    /// Something of a library's whose type argument says that it deals in what this node has, as `Repository<User>` does.
    Holder(Node),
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

pub(super) struct Known<'a> {
    pub referent: Referent<'a>,
    /// Few referents have one.
    pub modelled: Option<Box<Modelled<'a>>>,
}

/// What the models say of a referent.
#[derive(Clone, Copy, Default)]
pub(super) struct Modelled<'a> {
    pub item: Option<Item<'a>>,
    /// The modelled type whose methods it has.
    pub ty: Option<&'a str>,
}

impl<'a> Known<'a> {
    pub fn item(&self) -> Option<Item<'a>> {
        self.modelled.as_ref()?.item
    }

    pub fn ty(&self) -> Option<&'a str> {
        self.modelled.as_ref()?.ty
    }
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

/// Rules and referents that have yet to meet, each the newest first.
enum Meeting {
    /// A new referent, and the rules that its node had.
    Referent(Ref, Cursor),
    /// A new rule, its node, and how many referents that had.
    Rule(Cursor, Node, u8),
}

pub(super) struct Solver<'a> {
    pub analysis: &'a Analysis<'a>,
    pub program: &'a Program,
    pub stores: Members<'a>,
    members: Sets,
    uses: Uses,
    queue: VecDeque<Meeting>,
    /// Apart from the rest that is known of a referent, since it is read far more often.
    sorts: IndexVec<Ref, Sort>,
    pub referents: IndexVec<Ref, Known<'a>>,
    numbers: HashTable<Ref>,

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
    /// The calls that have been searched for a class, each with the node that gets its instances.
    pub searched: FxHashSet<(ValueId, Node)>,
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
        let (members, sorts, uses, queue, referents, numbers, fields, keys, unfound) = Default::default();
        let (frames, cells, wrappers, calls, linked, modelled, instantiated, edges, called) =
            Default::default();
        Solver {
            analysis,
            program: &analysis.program,
            stores: Members::new(analysis),
            members,
            sorts,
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
            searched: FxHashSet::default(),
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
        self.members.extend(count)
    }

    pub fn find(&self, referent: Referent<'a>) -> Option<Ref> {
        self.numbers
            .find(FxBuildHasher.hash_one(referent), |&it| self.referents[it].referent == referent)
            .copied()
    }

    pub fn referent(&mut self, referent: Referent<'a>) -> Ref {
        self.find(referent).unwrap_or_else(|| {
            self.sorts.push(match referent {
                Referent::Member(base, _) | Referent::Element(base, _) | Referent::Result(base, _)
                    if self.is_marked(base) =>
                {
                    Sort::Marked
                }
                Referent::Marked(_) => Sort::Marked,
                _ if referent.is_named() => Sort::Named,
                _ => Sort::Own,
            });
            let modelled = self.look_up(referent).map(Box::new);
            let number = self.referents.push(Known { referent, modelled });
            let hash = |&it: &Ref| FxBuildHasher.hash_one(self.referents[it].referent);
            *self.numbers.insert_unique(hash(&number), number, hash).get()
        })
    }

    /// Whether its path starts with [`Referent::Marked`].
    pub fn is_marked(&self, referent: Ref) -> bool {
        self.sorts[referent] == Sort::Marked
    }

    #[inline]
    pub fn is_named(&self, referent: Ref) -> bool {
        self.sorts[referent] != Sort::Own
    }

    /// The newest first.
    pub fn members(&self, node: Node) -> impl ExactSizeIterator<Item = Ref> {
        self.members.of(node).iter().rev().copied()
    }

    /// Whether it may have dropped some of the program's own.
    pub fn is_full(&self, node: Node) -> bool {
        self.members.is_full(node, Sort::Own)
    }

    /// What an instruction gives, outside any copy.
    pub fn held(&self, value: ValueId) -> impl Iterator<Item = Ref> {
        self.members(Node::of(value))
    }

    #[inline]
    pub fn add(&mut self, node: Node, referent: Ref) {
        if self.members.insert(node, referent, self.sorts[referent]) {
            let rules = self.uses.start(node);
            if !rules.is_at_end() {
                self.queue.push_back(Meeting::Referent(referent, rules));
            }
        }
    }

    /// Gives the node a referent.
    pub fn give(&mut self, node: Node, referent: Referent<'a>) -> Ref {
        let referent = self.referent(referent);
        self.add(node, referent);
        referent
    }

    pub fn attach(&mut self, node: Node, user: Use) {
        self.uses.push(node, user);
        let count = self.members.of(node).len();
        if count > 0 {
            self.queue.push_back(Meeting::Rule(self.uses.start(node), node, count as u8));
        }
    }

    pub fn flow(&mut self, from: Node, to: Node) {
        self.attach(from, Use::Flow(to));
    }

    /// Finds all that follows. The edges that are new get this basis.
    pub fn solve(&mut self, basis: Basis) {
        self.basis = basis;
        loop {
            while !self.queue.is_empty() {
                for _ in 0..self.warm() {
                    let meeting = self.queue.pop_front().expect("it was counted");
                    self.hold(meeting);
                }
            }
            if !self.seek_further() {
                return;
            }
        }
    }

    /// Reads what the next few meetings start with, so that their cache misses overlap. Says how many those are.
    fn warm(&self) -> usize {
        let mut firsts = [(Node::new(0), Cursor::default()); AHEAD];
        for (first, &(Meeting::Referent(_, rule) | Meeting::Rule(rule, ..))) in
            firsts.iter_mut().zip(&self.queue)
        {
            *first = self.uses.peek(rule);
        }
        let count = self.queue.len().min(AHEAD);
        for &(to, next) in &firsts[..count] {
            std::hint::black_box((self.members.count(to), self.uses.start(to), self.uses.peek(next)));
        }
        count
    }

    /// Whether nothing is left to follow.
    pub fn is_settled(&self) -> bool {
        self.queue.is_empty()
    }

    pub fn frames_by_function(&self) -> Lists<FrameId> {
        let frames = self.frames.iter_enumerated().map(|(id, it)| (it.function.raw(), id));
        Lists::group(self.program.functions.len(), frames)
    }

    /// Frees what only solving needs. Afterwards a field is found only if it holds something of the program's or is no mere name.
    pub fn finish(&mut self) {
        (self.uses, self.queue, self.cells, self.methods) = Default::default();
        (self.linked, self.searched, self.instantiated) = Default::default();
        // Most fields are empty, or hold only their own name.
        self.fields.retain(|&(object, field), &mut (node, _)| {
            let is_name = self.sorts[object] != Sort::Own && matches!(field, Field::At(_));
            self.members.of(node).iter().any(|&it| !is_name || self.sorts[it] == Sort::Own)
        });
        self.fields.shrink_to_fit();
    }

    fn hold(&mut self, meeting: Meeting) {
        // Nearly all meetings are of the first few sorts, which need no look at the referent.
        let meet = |solver: &mut Self, user, referent| match user {
            Use::Own(_) | Use::View(_, _, true) if solver.is_named(referent) => {}
            Use::Flow(to) => solver.add(to, referent),
            Use::Found(to, _) if solver.is_named(referent) => solver.add(to, referent),
            _ => solver.apply(user, referent),
        };
        match meeting {
            Meeting::Referent(referent, mut rules) => {
                while let Some(user) = self.uses.next(&mut rules) {
                    meet(self, user, referent);
                }
            }
            Meeting::Rule(mut rule, node, count) => {
                let user = self.uses.next(&mut rule).expect("the rule was attached");
                (0..count.into()).rev().for_each(|at: usize| meet(self, user, self.members.of(node)[at]));
            }
        }
    }

    fn apply(&mut self, user: Use, referent: Ref) {
        match (user, &self.referents[referent].referent) {
            (Use::Read(field, to, site), _) => {
                let view = self.view(referent, field);
                self.attach(view, Use::Found(to, site));
            }
            (Use::Found(to, site), &Referent::Getter(getter)) => self.run_getter(getter, site, to),
            (Use::Flow(to) | Use::Own(to) | Use::Found(to, _), _) => self.add(to, referent),
            (Use::View(field, to, _), _) => {
                let view = self.view(referent, field);
                self.flow(view, to);
            }
            (Use::Write(field, from), _) => self.store(referent, field, from),
            (Use::Receiver(this), &Referent::Prototype(class)) => self.construct(class, this),
            (Use::Instance(to), &Referent::Function(_)) => self.construct(referent, to),
            (Use::Instance(to), &Referent::Holder(instances)) => self.flow(instances, to),
            (Use::Instance(to), &Referent::Result(_, Some(site))) => self.instantiate_source(site, to),
            (Use::Receiver(this), _) => self.add(this, referent),
            (Use::Getter(to), &Referent::Function(_)) => _ = self.give(to, Referent::Getter(referent)),
            (Use::Getter(_) | Use::Instance(_), _) => {}
            (Use::Callee(call), _) => self.call(call, referent),
        }
    }
}
