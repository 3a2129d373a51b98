//! What the solver needs to know about the language's values.

use std::cell::RefCell;

use ascent::Lattice;
use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};

use super::constraint::{ANYWHERE, Constraint, Field, Missing, Operator, Read, Slot, Transfer};
use super::implicit_callees::ImplicitCallees;
use super::made_functions::Made;
use super::patches::{GLOBAL, Patches};
use super::referent::{Elements, Object, Referent, Referents};
use super::shape::{Ref, Shape};
use crate::analysis::key::Keys;
use crate::analysis::{Key, Kinds};
use crate::ir::{Access, Call, Coercing, FunctionId, Op, Program, Traits, ValueId, VariableId};
use crate::models::{FunctionModel, Models, Type};
use crate::source::Symbol;

/// The instructions, other than its plain parameters, through which a function gets what it is passed.
#[derive(Clone, Copy, Default)]
pub(crate) struct ImplicitParameters {
    pub this: Option<ValueId>,
    pub arguments: Option<ValueId>,
    pub rest: Option<ValueId>,
}

impl ImplicitParameters {
    pub fn of(program: &Program, function: FunctionId) -> ImplicitParameters {
        let function = &program.functions[function];
        let find = |op: Op| {
            program.blocks[function.entry].values.iter().copied().find(|&v| program.values[v].op == op)
        };
        let rest = function.parameters.last().copied().filter(|_| function.variadic);
        if !function.traits.contains(Traits::OBJECT) {
            return ImplicitParameters { rest, ..ImplicitParameters::default() };
        }
        ImplicitParameters { this: find(Op::This), arguments: find(Op::Arguments), rest }
    }
}

/// The library functions that the program refers to.
#[derive(Default)]
pub(crate) struct Libraries<'m> {
    pub models: Vec<&'m FunctionModel>,
    pub made: FxHashMap<Ref, Made>,
    by_address: FxHashMap<*const FunctionModel, Ref>,
}

pub(crate) struct Context<'a, 'm> {
    pub program: &'a Program,
    pub models: &'m Models,
    pub referents: &'a Referents,
    pub libraries: RefCell<Libraries<'m>>,
    /// The key that each literal spells.
    pub keys: &'a Keys,
    /// The keys that a map literal starts with.
    pub written_keys: FxHashSet<(Ref, Key)>,
    pub implicit_parameters: &'a IndexVec<FunctionId, ImplicitParameters>,
    pub implicit: &'a ImplicitCallees,
    /// The calls whose several results are only ever unpacked, so that they need no container.
    pub unpacked: Vec<bool>,
    /// The shapes that `shortcuts.rs` has settled.
    pub settled: IndexVec<ValueId, Option<Shape>>,
    /// The value of each cell that is assigned once.
    pub only_values: IndexVec<VariableId, Option<ValueId>>,
    /// The instructions that write or delete a property, and those that read one which a running function has.
    pub writes: Vec<(ValueId, Access)>,
    pub activation_reads: Vec<ValueId>,
    /// They grow while the solver runs.
    pub patches: RefCell<Patches>,
    /// What the globals hold under those patches.
    pub globals: RefCell<FxHashMap<Symbol, Shape>>,
    /// Likewise for the properties of each kind, by name and by whether they are called at once.
    pub inherited: RefCell<FxHashMap<(Kinds, Symbol, bool), Shape>>,
    pub unassigned: Kinds,
    /// The shapes of [`Slot::World`] and [`Slot::Unassigned`].
    constants: [Shape; 2],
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

impl<'a, 'm> Context<'a, 'm> {
    pub fn new(
        program: &'a Program,
        models: &'m Models,
        referents: &'a Referents,
        keys: &'a Keys,
        implicit_parameters: &'a IndexVec<FunctionId, ImplicitParameters>,
        implicit: &'a ImplicitCallees,
    ) -> Context<'a, 'm> {
        let unassigned = Kinds::of_constant(&program.semantics.unassigned);
        Context {
            program,
            models,
            referents,
            libraries: RefCell::default(),
            keys,
            written_keys: FxHashSet::default(),
            implicit_parameters,
            implicit,
            unpacked: vec![true; program.values.len()],
            settled: index_vec![None; program.values.len()],
            only_values: index_vec![None; program.variables.len()],
            writes: Vec::new(),
            activation_reads: Vec::new(),
            patches: RefCell::new(Patches::new(program)),
            globals: RefCell::default(),
            inherited: RefCell::default(),
            unassigned,
            constants: [Shape::any(), Shape::of(unassigned)],
        }
    }

    pub fn site(&self, call: ValueId) -> Call<'a> {
        self.program.values[call].as_call().expect("the instruction is a call")
    }

    /// What the slot holds, if that is known without the solver.
    pub fn settled(&self, slot: Slot) -> Option<&Shape> {
        match slot {
            Slot::Value(value) => self.settled[value].as_ref(),
            Slot::Cell(variable) => self.settled[self.only_values[variable]?].as_ref(),
            // The solver may find that chars pass through unknown code.
            Slot::World if !self.program.semantics.has_chars => Some(&self.constants[0]),
            Slot::Unassigned => Some(&self.constants[1]),
            _ => None,
        }
    }

    pub fn flow(&self, from: Slot, to: Slot) -> Constraint {
        self.settled(from).map_or(Constraint::Flows(from, to), |shape| Constraint::Gets(to, to.admit(shape)))
    }

    /// The program's own containers, of these kinds, that the value may be. A function may be one.
    pub fn containers<'s>(&'s self, shape: &'s Shape, kinds: Kinds) -> impl Iterator<Item = Ref> + 's {
        shape.refs().iter().copied().filter(move |&referent| self.is_container(referent, kinds))
    }

    pub fn is_container(&self, referent: Ref, kinds: Kinds) -> bool {
        match self.referents.as_function(referent) {
            Some(function) => {
                kinds.contains(Kinds::FUNCTION)
                    && self.program.functions[function].traits.contains(Traits::OBJECT)
            }
            None => self.referents.as_object(referent).is_some_and(|object| object.kind.intersects(kinds)),
        }
    }

    pub fn library(&self, model: &'m FunctionModel) -> Ref {
        let Libraries { models, by_address, .. } = &mut *self.libraries.borrow_mut();
        *by_address.entry(model).or_insert_with(|| {
            models.push(model);
            self.referents.add_library(models.len() - 1)
        })
    }

    pub fn model(&self, library: Ref) -> &'m FunctionModel {
        self.libraries.borrow().models[self.referents.as_library(library).expect("the referent is a model")]
    }

    pub fn transfer(&self, transfer: Transfer, shape: &Shape) -> Shape {
        match transfer {
            Transfer::Settle => shape.settled(),
            Transfer::Only(kinds) => shape.only(kinds, |referent| self.referents.kinds(referent)),
            Transfer::Gives(from, to) => Shape::of(to.when(shape.kinds.intersects(from))),
            Transfer::Becomes(kind, object) if shape.kinds.contains(kind) => Shape::referring(kind, object),
            Transfer::Becomes(..) => Shape::default(),
            Transfer::Unary(op) => Shape::of(Kinds::of_unary(op, shape.kinds)),
            Transfer::Member { name, called } => self.member(shape, self.program.name(name), called),
            Transfer::Property { name, called } => self.property(shape, name, called),
            Transfer::OwnIterator => {
                let patched = (Kinds::ARRAY | Kinds::STRING).when(self.patches.borrow().change_iteration());
                let others = shape.without(|it| self.is_regular(it), |it| self.referents.kinds(it));
                let functions = Kinds::FUNCTION.when(self.program.semantics.has_properties);
                self.transfer(Transfer::Only(Kinds::OBJECT | functions | patched), &others)
            }
            Transfer::Patched => Shape::of(Kinds::ANY.when(self.patches.borrow().extend(shape.kinds))),
            Transfer::Thenable => Shape::of(Kinds::ANY.when(self.has_other_then(shape))),
            Transfer::Irregular => Shape::of(Kinds::ANY.when(self.is_irregular(shape))),
            Transfer::Promises => {
                let promises = shape.refs().iter().filter(|&&it| self.is_promise(it));
                promises.map(|&it| Shape::referring(Kinds::OBJECT, it)).collect()
            }
            Transfer::GlobalObject
                if shape.kinds.intersects(Kinds::NULLISH) && !shape.kinds.contains(Kinds::ANY) =>
            {
                self.referents.module(GLOBAL)
            }
            Transfer::GlobalObject => Shape::default(),
            Transfer::Global(name) => self.named_global(name),
            Transfer::Prototype => self.built_in_prototype(shape),
            Transfer::Numeric => Shape::of(Kinds::of_coercing(Coercing::Sub, shape.kinds, shape.kinds)),
        }
    }

    pub fn operate(&self, operator: Operator, left: Kinds, right: Kinds) -> Shape {
        let is_named = operator == Operator::Computed && !left.is_empty() && right.may_be_name();
        let inherited = Shape::of(Kinds::ANY.when(is_named && self.patches.borrow().extend(left)));
        inherited.join(Shape::of(match operator {
            // A new list is an object of the program's.
            Operator::Binary(op) => Kinds::of_binary(op, left, right) - Kinds::LIST,
            Operator::Coercing(op) => Kinds::of_coercing(op, left, right),
            Operator::Computed => {
                let character = (Kinds::STRING | Kinds::UNDEFINED).when(left.contains(Kinds::STRING));
                let nothing = Kinds::UNDEFINED.when(left.intersects(Kinds::PRIMITIVE - Kinds::NULLISH));
                let has_length = left.intersects(Kinds::STRING | Kinds::ARRAY | Kinds::FUNCTION);
                let inherited = Kinds::FUNCTION
                    | Kinds::DOUBLE.when(has_length)
                    | Kinds::STRING.when(left.contains(Kinds::FUNCTION));
                character | nothing | inherited.when(!left.is_empty() && right.may_be_name())
            }
            Operator::Index => {
                let text = Kinds::CHAR.when(left.contains(Kinds::STRING))
                    | Kinds::BYTE.when(left.contains(Kinds::BYTES));
                text.when(right.intersects(Kinds::INTEGER | Kinds::HOST))
            }
        }))
    }

    /// What a read gives from one referent, apart from what the program has stored in it.
    pub fn read_referent(&self, referent: Ref, read: Read) -> Shape {
        let kind = self.referents.kinds(referent);
        if !kind.intersects(read.from) {
            return Shape::default();
        }
        let (nothing, missing) = (Shape::default(), Shape::of(read.missing.kinds(kind)));
        let is_named = matches!(read.entry, Field::At(Key::Name(_)));
        match (self.referents.get(referent), read.entry) {
            (Referent::Object(_), Field::At(key)) if self.written_keys.contains(&(referent, key)) => nothing,
            (Referent::Function(_), Field::At(key)) if key == self.keys.prototype => nothing,
            (Referent::Object(_), Field::At(key)) if key == self.keys.length && kind == Kinds::ARRAY => {
                nothing
            }
            (Referent::Object(made), Field::At(key))
                if self.program.values[made.site].op == Op::Arguments
                    && read.missing == Missing::Inherited =>
            {
                match key {
                    _ if key == self.keys.length => Shape::of(Kinds::DOUBLE),
                    Key::Index(_) => missing,
                    Key::Name(_) => missing.join(Shape::of(Kinds::FUNCTION)),
                    Key::Unknown => missing.join(Shape::of(Kinds::DOUBLE)),
                }
            }
            (Referent::Object(_) | Referent::Function(_), _) => missing,
            (Referent::Results(types), Field::At(Key::Index(index))) => {
                types.get(index as usize).map(|ty| self.referents.of_type(ty)).unwrap_or_default()
            }
            // `members.rs` looks these up.
            (Referent::Module(_), _) if is_named && read.missing != Missing::Nil => nothing,
            _ if is_named && read.missing == Missing::Inherited => nothing,
            (Referent::Typed(ty), entry) => match (&*ty, entry) {
                (Type::Map(part, _), Field::Keys) | (Type::List(part) | Type::Channel(part), _) => {
                    self.referents.of_type(part)
                }
                (Type::Map(_, part), _) => self.referents.of_type(part).join(missing),
                _ => Shape::any(),
            },
            _ => Shape::any(),
        }
    }

    /// Whether a read stops at the object, unless something is deleted from it.
    pub fn has_own(&self, object: Ref, read: Read) -> bool {
        let Field::At(key) = read.entry else { return read.entry != Field::Accessors };
        read.missing != Missing::Inherited
            || self.written_keys.contains(&(object, key))
            || (key == self.keys.prototype && self.referents.as_function(object).is_some())
    }

    /// What unknown code may have put in a container.
    pub fn read_escaped(&self, object: Ref, read: Read) -> Shape {
        match self.elements(object) {
            Elements::Declared(_) if read.entry != Field::Keys => {
                Shape::of(read.missing.kinds(self.referents.kinds(object)))
            }
            _ => Shape::any(),
        }
    }

    /// Whether what is stored there can be read back.
    pub fn keeps(&self, object: Ref, entry: Field) -> bool {
        entry == Field::Keys || !matches!(self.elements(object), Elements::Declared(_))
    }

    /// The entries that hold all that a referent does, apart from its prototype.
    pub fn parts(&self, referent: Ref) -> impl Iterator<Item = Field> + use<> {
        let keys = self.is_container(referent, Kinds::MAPS).then_some(Field::Keys);
        self.is_container(referent, Kinds::all()).then_some(Field::All).into_iter().chain(keys)
    }

    /// Whether the value may be a container that the program did not make.
    pub fn is_foreign(&self, shape: &Shape) -> bool {
        let foreign = self.referents.foreign(shape);
        foreign.intersects(Kinds::REFERENCE)
            || shape.refs().iter().any(|&r| self.referents.as_library(r).is_some())
    }

    pub fn may_refer(&self, slot: Slot) -> bool {
        self.settled(slot).is_none_or(|shape| !shape.refs().is_empty())
    }

    pub fn elements(&self, object: Ref) -> Elements {
        self.referents.as_object(object).map_or(Elements::Any, |object| object.elements)
    }

    /// Whether a callee may be something other than the functions and models that are listed.
    pub fn is_unknown_function(&self, shape: &Shape) -> bool {
        self.referents.foreign(shape).intersects(Kinds::FUNCTION | Kinds::HOST)
            || shape.kinds.contains(Kinds::TYPE)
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
            Constraint::Stores(object, ANYWHERE, parts),
            Constraint::Flows(parts, Slot::Field(object, Field::First)),
        ];
        for operand in self.program.values[sum].operands.iter().map(|&operand| Slot::Value(operand)) {
            constraints.push(Constraint::Reads(operand, Read::at(Key::Unknown, Kinds::LIST), parts));
            constraints.push(Constraint::Transfers(operand, Transfer::Only(!Kinds::LIST), parts));
        }
        constraints
    }
}
