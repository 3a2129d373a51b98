//! What the rules in `rules/core/flow.rs` need to know about the language's values.

use std::cell::RefCell;

use ascent::Lattice;
use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};

use super::constraint::{Callback, Constraint, Entry, Operator, Read, Slot, Transfer};
use super::referent::{Elements, Object, Ref, Referent, Referents};
use super::shape::Shape;
use crate::analysis::{Key, Kinds};
use crate::ir::{FunctionId, Program, ValueId};
use crate::models::{FunctionModel, Item, Models, Receiver, Type};
use crate::source::Symbol;

const BUILT_IN_RECEIVERS: [(Kinds, Receiver); 6] = [
    (Kinds::STRING, Receiver::String),
    (Kinds::BYTES, Receiver::Bytes),
    (Kinds::LIST, Receiver::List),
    (Kinds::MAP, Receiver::Map),
    (Kinds::ORDERED_MAP, Receiver::OrderedMap),
    (Kinds::CHANNEL, Receiver::Channel),
];

/// The library functions that the program refers to.
#[derive(Default)]
pub(crate) struct Libraries<'m> {
    pub models: Vec<&'m FunctionModel>,
    by_address: FxHashMap<*const FunctionModel, Ref>,
}

pub(crate) struct Context<'a, 'm> {
    pub program: &'a Program,
    pub models: &'m Models,
    pub referents: &'a Referents,
    pub libraries: RefCell<Libraries<'m>>,
    /// The key that each literal spells.
    pub keys: &'a IndexVec<crate::ir::ConstantId, Key>,
    /// The keys that a map literal starts with.
    pub written_keys: FxHashSet<(Ref, Key)>,
    /// The list that collects the extra arguments of each variadic function.
    pub rests: FxHashMap<FunctionId, Ref>,
}

/// The kinds into which a container may turn a value that it stores.
pub(crate) fn conversions(container: Kinds, stored: Kinds) -> Kinds {
    let when = |from: Kinds, to: Kinds| to.when(stored.intersects(from));
    let convertible = (Kinds::SCALAR | Kinds::BYTES).settled();
    // A host type may be a number or text under another name.
    if container == Kinds::LIST {
        return when(convertible | Kinds::HOST, convertible);
    }
    when(Kinds::NIL | Kinds::HOST, convertible)
        | when(Kinds::INTEGER, Kinds::INT | Kinds::BYTE | Kinds::FLOAT)
        | when(Kinds::TEXT, Kinds::TEXT)
}

impl<'m> Context<'_, 'm> {
    pub fn library(&self, model: &'m FunctionModel) -> Ref {
        let Libraries { models, by_address } = &mut *self.libraries.borrow_mut();
        *by_address.entry(model).or_insert_with(|| {
            models.push(model);
            self.referents.add_library(models.len() - 1)
        })
    }

    pub fn transfer(&self, transfer: Transfer, shape: &Shape) -> Shape {
        match transfer {
            Transfer::Settle => shape.settled(),
            Transfer::Only(kinds) => shape.only(kinds, |referent| self.referents.kinds(referent)),
            Transfer::Gives(from, to) => Shape::of(to.when(shape.kinds.intersects(from))),
            Transfer::Becomes(kind, object) if shape.kinds.contains(kind) => Shape::referring(kind, object),
            Transfer::Becomes(..) => Shape::default(),
            Transfer::Unary(op) => Shape::of(Kinds::of_unary(op, shape.kinds)),
            Transfer::Member { name, called } => self.member(shape, name, called),
        }
    }

    /// What `value.name` can be, apart from a container's entry.
    fn member(&self, shape: &Shape, name: Symbol, called: bool) -> Shape {
        let name = self.program.name(name);
        let method = |receiver: Receiver, name: &str| {
            let model = self.models.method(receiver, name)?;
            let known = Shape::referring(Kinds::FUNCTION, self.library(model));
            Some(if called { known } else { Shape::of(Kinds::FUNCTION) })
        };
        let mut result = Shape::of(Kinds::ANY.when(shape.unlisted().contains(Kinds::HOST)));
        let mut is_module = !shape.unlisted().contains(Kinds::MAP);
        for &referent in shape.refs() {
            let found = match self.referents.get(referent) {
                Referent::Module(module) => self.global(&format!("{module}.{name}")),
                Referent::Typed(ty) if matches!(*ty, Type::Named(_) | Type::Error) => {
                    let receiver = Receiver::of(&ty).expect("a host type can have methods");
                    // A host object's member may be written with a small first letter.
                    let mut letters = name.chars();
                    let capital: String =
                        letters.next().map(|c| c.to_ascii_uppercase()).into_iter().chain(letters).collect();
                    let field =
                        || Some(self.referents.of_type(self.models.field(receiver.name(), &capital)?));
                    let as_written =
                        || Some(self.referents.of_type(self.models.field(receiver.name(), name)?));
                    let named = method(receiver, name).or_else(as_written);
                    named.or_else(|| method(receiver, &capital)).or_else(field).unwrap_or_else(Shape::any)
                }
                _ => {
                    is_module &= self.referents.kinds(referent) != Kinds::MAP;
                    continue;
                }
            };
            result.join_mut(found);
        }
        let kinds = shape.kinds - Kinds::MAP.when(is_module);
        for (kind, receiver) in BUILT_IN_RECEIVERS.into_iter().filter(|(kind, _)| kinds.contains(*kind)) {
            result.join_mut(method(receiver, name).unwrap_or_else(|| {
                // These have methods that no model may list.
                Shape::of(Kinds::FUNCTION.when(called && kind != Kinds::MAP && kind != Kinds::ORDERED_MAP))
            }));
        }
        result
    }

    pub fn global(&self, name: &str) -> Shape {
        match self.models.global(name) {
            Some(Item::Function(model)) => Shape::referring(Kinds::FUNCTION, self.library(model)),
            Some(Item::Module) => self.referents.module(name),
            Some(Item::Value(ty)) => self.referents.of_type(ty),
            None => Shape::any(),
        }
    }

    pub fn operate(&self, operator: Operator, left: Kinds, right: Kinds) -> Shape {
        Shape::of(match operator {
            // A new list is an object of the program's.
            Operator::Binary(op) => Kinds::of_binary(op, left, right) - Kinds::LIST,
            Operator::Index => {
                let text = Kinds::CHAR.when(left.contains(Kinds::STRING))
                    | Kinds::BYTE.when(left.contains(Kinds::BYTES));
                text.when(right.intersects(Kinds::INTEGER | Kinds::HOST))
            }
        })
    }

    /// What a read gives from containers that are not the program's own, and nil for a missing key.
    pub fn read_unlisted(&self, shape: &Shape, read: Read) -> Shape {
        let nil =
            |kind: Kinds| Shape::of(Kinds::NIL.when(read.missing_is_nil && kind.intersects(Kinds::MAPS)));
        let mut result = Shape::of(Kinds::ANY.when(shape.unlisted().intersects(read.from)));
        for &referent in shape.refs().iter().filter(|&&r| self.referents.kinds(r).intersects(read.from)) {
            result.join_mut(match (self.referents.get(referent), read.entry) {
                (Referent::Object(_), Entry::At(key)) if self.written_keys.contains(&(referent, key)) => {
                    continue;
                }
                (Referent::Object(object), _) => nil(object.kind),
                // `member` looks it up.
                (Referent::Module(_), Entry::At(Key::Name(_))) if !read.missing_is_nil => continue,
                (Referent::Typed(ty), entry) => match (&*ty, entry) {
                    (Type::Map(part, _), Entry::Keys) | (Type::List(part) | Type::Channel(part), _) => {
                        self.referents.of_type(part)
                    }
                    (Type::Map(_, part), _) => self.referents.of_type(part).join(nil(Kinds::MAP)),
                    _ => Shape::any(),
                },
                _ => Shape::any(),
            });
        }
        result
    }

    /// The slots of one of the program's containers that a read sees.
    pub fn entries_read(&self, object: Ref, read: Read) -> impl Iterator<Item = Slot> + use<> {
        let entries = match read.entry {
            Entry::At(Key::Unknown) => [Some(Entry::All), None],
            Entry::At(_) => [Some(read.entry), Some(Entry::At(Key::Unknown))],
            entry => [Some(entry), None],
        };
        entries.into_iter().flatten().map(move |entry| Slot::Entry(object, entry))
    }

    pub fn elements(&self, object: Ref) -> Elements {
        self.referents.as_object(object).map_or(Elements::Any, |object| object.elements)
    }

    /// Whether a callee may be something other than the functions and models that are listed.
    pub fn is_unknown_function(&self, shape: &Shape) -> bool {
        self.referents.foreign(shape).intersects(Kinds::FUNCTION | Kinds::HOST)
            || shape.kinds.contains(Kinds::TYPE)
    }

    /// A call's arguments. A spread one is its elements.
    pub fn arguments(&self, call: ValueId) -> impl Iterator<Item = Slot> + '_ {
        let site = self.program.values[call].as_call().expect("only a call has arguments");
        let spread = site.form.spread.then(|| site.arguments.len() - 1);
        let slot = move |(index, &value)| {
            if Some(index) == spread { Slot::Spread(call) } else { Slot::Value(value) }
        };
        site.arguments.iter().enumerate().map(slot)
    }

    /// The slot for a call's result. A task's result is lost.
    pub fn result(&self, call: ValueId) -> Slot {
        match self.program.values[call].as_call() {
            Some(site) if site.form.task => Slot::Scratch(call, 0),
            _ => Slot::Value(call),
        }
    }

    /// Arguments go to parameters, and the result comes back.
    pub fn link(&self, call: ValueId, function: FunctionId) -> Vec<Constraint> {
        let spread = self.program.values[call].as_call().is_some_and(|site| site.form.spread);
        self.pass(function, self.arguments(call).collect(), spread, self.result(call))
    }

    /// The same, for a function that a library calls.
    pub fn link_callback(&self, callback: Callback, function: FunctionId) -> Vec<Constraint> {
        let slot = |index: u32| callback.slot(index);
        let mut arguments: Vec<Slot> = (1..=callback.arity.unwrap_or(0)).map(slot).collect();
        let fits = callback.arity == Some(self.program.functions[function].parameters.len() as u32);
        if !fits {
            arguments.push(Slot::World);
        }
        self.pass(function, arguments, !fits, slot(0))
    }

    pub fn link_host(&self, function: FunctionId) -> Vec<Constraint> {
        self.pass(function, vec![Slot::World], true, Slot::Result(function))
    }

    /// With `repeat`, the last argument stands for any number of them.
    fn pass(
        &self,
        function: FunctionId,
        arguments: Vec<Slot>,
        repeat: bool,
        result: Slot,
    ) -> Vec<Constraint> {
        let rest = self.rests.get(&function);
        let parameters = &self.program.functions[function].parameters;
        let fixed = &parameters[..parameters.len() - usize::from(rest.is_some())];
        let repeated = arguments.last().copied().filter(|_| repeat);
        let mut constraints = vec![Constraint::Flows(Slot::Result(function), result)];
        for (index, &parameter) in fixed.iter().enumerate() {
            let argument = arguments.get(index).copied().or(repeated);
            constraints.extend(argument.map(|argument| Constraint::Flows(argument, Slot::Value(parameter))));
        }
        if let Some(&rest) = rest {
            let extra = arguments.iter().copied().skip(fixed.len()).chain(repeated);
            constraints
                .extend(extra.map(|argument| Constraint::Stores(rest, Entry::At(Key::Unknown), argument)));
        }
        constraints
    }

    /// The containers made at `site`, and the shape of a reference to one.
    pub fn allocate(&self, site: ValueId, part: u32, kind: Kinds, elements: Elements) -> (Ref, Shape) {
        let object =
            self.referents.object(Object { site, part, kind, elements, results: 0, holds_typed: false });
        (object, Shape::referring(kind, object))
    }

    /// `left + right` where one is a list: a new list of their elements, or of the one that is no list.
    pub fn concatenate(&self, sum: ValueId) -> Vec<Constraint> {
        let (object, shape) = self.allocate(sum, 0, Kinds::LIST, Elements::Inferred(Kinds::all()));
        let parts = Slot::Scratch(sum, 0);
        let mut constraints = vec![
            Constraint::Gets(Slot::Value(sum), shape),
            Constraint::Stores(object, Entry::At(Key::Unknown), parts),
            Constraint::Flows(parts, Slot::Entry(object, Entry::First)),
        ];
        for operand in self.program.values[sum].operands.iter().map(|&operand| Slot::Value(operand)) {
            constraints.push(Constraint::Reads(operand, Read::at(Key::Unknown, Kinds::LIST), parts));
            constraints.push(Constraint::Transfers(operand, Transfer::Only(!Kinds::LIST), parts));
        }
        constraints
    }
}
