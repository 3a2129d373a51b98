//! What each instruction says about values, as input to the solver.

use super::constraint::Constraint::{self, *};
use super::constraint::{ANYWHERE, Field, Form, Missing, Operator, Read, Slot, Transfer};
use super::context::{Context, ImplicitParameters};
use super::iteration::by_iterator;
use super::referent::{Elements, Object, Referents};
use super::shape::{Ref, Shape};
use crate::analysis::cells::Cells;
use crate::analysis::kinds::model_type;
use crate::analysis::{Key, Kinds, key_of};
use crate::ir::{Access, BinaryOp, Container, Op, Part, Traits, TypeId, ValueId};
use crate::models::{Receiver, Type};

/// What the solver starts from.
#[derive(Default)]
pub(super) struct Input {
    /// Those before the rest, in batches, so that the solver frees each as it takes it.
    pub earlier: Vec<Vec<Constraint>>,
    pub constraints: Vec<Constraint>,
    /// Calls whose callee is settled: a library function, or unknown code.
    pub direct: Vec<(ValueId, Ref)>,
    pub direct_unknown: Vec<ValueId>,
    /// As in [`super::conversions::Conversions`].
    pub computed_stores: Vec<[ValueId; 3]>,
}

impl Input {
    pub fn add(&mut self, constraint: Constraint) {
        self.constraints.push(constraint);
    }

    pub fn extend(&mut self, constraints: impl IntoIterator<Item = Constraint>) {
        self.constraints.extend(constraints);
    }
}

const BATCH: usize = 1 << 12;

const CONTAINERS: Kinds = Kinds::MUTABLE.difference(Kinds::BYTES);

pub(super) struct Describer<'c, 'a, 'm> {
    pub context: &'c mut Context<'a, 'm>,
    cells: &'c Cells,
    pub input: Input,
    /// The callee operands of calls with a receiver, and the operands of returns.
    pub uses: Vec<Use>,
    /// Some code may recover from an error, so that a function returns without a `return`.
    may_recover: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    Other,
    Method,
    Returned,
}

pub(super) fn describe(context: &mut Context, cells: &Cells) -> Input {
    let program = context.program;
    let mut uses = vec![Use::Other; program.values.len()];
    let of_activation =
        Vec::from_iter(program.semantics.objects.of_activation.iter().filter_map(|it| program.names.get(it)));
    let mut may_recover = program.variables.iter().any(|variable| variable.exposed);
    for (at, instruction) in program.instructions() {
        if !matches!(instruction.op, Op::Extract { .. } | Op::Receiver(_) | Op::SetReceiver(_)) {
            instruction.operands.iter().for_each(|operand| context.unpacked[operand.index()] = false);
        }
        match instruction.op {
            Op::Store(variable) if cells.only_store(program, variable) == Some(at) => {
                context.only_values[variable] = Some(instruction.operands[0]);
            }
            Op::Call(form) if form.receiver => uses[instruction.operands[0].index()] = Use::Method,
            Op::Return => uses[instruction.operands[0].index()] = Use::Returned,
            Op::Set(access) | Op::Define(access, _) | Op::Delete(access) if access.is_property() => {
                context.writes.push((at, access))
            }
            Op::Get(Access::Property(name)) if of_activation.contains(&name) => {
                context.activation_reads.push(at)
            }
            Op::Recover => may_recover = true,
            _ => {}
        }
    }
    let mut describer = Describer { context, cells, input: Input::default(), uses, may_recover };
    describer.input.extend([Gets(Slot::World, Shape::any()), Escapes(Slot::Escaping)]);
    for (id, variable) in program.variables.iter_enumerated() {
        describer.input.extend(variable.exposed.then_some(Flows(Slot::World, Slot::Cell(id))));
        describer.input.extend((variable.exposed || variable.visible).then_some(Escapes(Slot::Cell(id))));
    }
    for (value, _) in program.instructions() {
        let mark = describer.input.constraints.len();
        describer.instruction(value);
        describer.input.settle(describer.context, value, mark);
        if describer.input.constraints.len() >= BATCH {
            describer.input.earlier.push(describer.input.constraints.drain(..).collect());
        }
    }
    for (id, _) in program.functions.iter_enumerated().filter(|it| it.1.traits.contains(Traits::ASYNC)) {
        describer.input.extend(describer.context.fulfil(id));
    }
    describer.input
}

impl Describer<'_, '_, '_> {
    pub fn gives(&mut self, value: ValueId, shape: Shape) {
        self.input.add(Gets(Slot::Value(value), shape));
    }

    pub fn read(&mut self, object: Slot, key: Key, from: Kinds, to: Slot) {
        self.input.add(Reads(object, Read::at(key, from), to));
    }

    pub fn gives_when(&mut self, from: Slot, has: Kinds, gives: Kinds, to: Slot) {
        self.input.add(Transfers(from, Transfer::Gives(has, gives), to));
    }

    pub fn new_object(&mut self, site: ValueId, kind: Kinds, elements: Elements) -> Ref {
        let (object, shape) = self.context.allocate(site, 0, kind, elements);
        self.gives(site, shape);
        object
    }

    fn instruction(&mut self, value: ValueId) {
        let program = self.context.program;
        let instruction = &program.values[value];
        let (own, at) = (Slot::Value(value), |index: usize| Slot::Value(instruction.operands[index]));
        let operands = || instruction.operands.iter().map(|&operand| Slot::Value(operand));
        let result = || Slot::Result(program.function_of(value));
        match instruction.op {
            Op::Constant(_) if key_of(program, self.context.keys, value) == self.context.keys.proto => {
                self.gives(value, self.context.referents.proto_key())
            }
            Op::Constant(id) => self.gives(value, Shape::of(Kinds::of_constant(&program.constants[id]))),
            Op::Global(name) => match self.context.named_global(name) {
                shape if !program.semantics.has_properties || shape == Shape::any() => {
                    self.gives(value, shape)
                }
                _ => self.input.add(Transfers(Slot::Unassigned, Transfer::Global(name), own)),
            },
            Op::Closure(function) => {
                self.gives(value, Referents::closure(function));
                // A generator's body runs whenever someone asks it for more.
                let traits = program.functions[function].traits;
                if traits.contains(Traits::UNKNOWN_RESULT) {
                    self.input.add(Gets(Slot::Result(function), Shape::any()));
                }
                self.input.extend(traits.contains(Traits::GENERATOR).then_some(Escapes(own)));
            }
            Op::Phi(_) => self.input.extend(operands().map(|operand| Flows(operand, own))),
            Op::Copy => self.input.add(Transfers(at(0), Transfer::Settle, own)),
            Op::Declare(variable) => {
                self.gives(value, Shape::of(self.context.unassigned));
                if program.variables[variable].is_cell() && !self.cells.is_assigned_first(variable) {
                    self.input.add(Flows(own, Slot::Cell(variable)));
                }
            }
            Op::Load(variable) | Op::FreeValue(variable) | Op::SideEffect(variable) => {
                self.input.add(Flows(Slot::Cell(variable), own));
            }
            Op::Store(variable) => self.input.add(Flows(at(0), Slot::Cell(variable))),
            Op::Receiver(_) => {
                self.input.extend([Flows(at(1), own), Flows(Slot::Rebound(instruction.operands[0]), own)])
            }
            Op::Unary(op) => self.input.add(Transfers(at(0), Transfer::Unary(op), own)),
            Op::Binary(op) if op >= BinaryOp::Equal => self.gives(value, Shape::of(Kinds::BOOL)),
            Op::Binary(op) => self.operands(value, Operator::Binary(op)),
            Op::Cast(ty) => self.cast(value, &model_type(&program.types[ty])),
            Op::Template => self.gives(value, Shape::of(Kinds::STRING)),
            Op::New(container) => self.container(value, container),
            Op::Get(access) if access.is_property() => self.get_property(value, access),
            Op::Set(access) if access.is_property() => self.set_property(value, access, None),
            Op::Get(access) => self.get(value, access),
            Op::Set(access) => self.set(value, access, at(instruction.operands.len() - 1)),
            Op::SetReceiver(access) => {
                self.set(value, access, Slot::Rebound(instruction.operands[instruction.operands.len() - 1]));
            }
            Op::Slice { .. } => {
                let (copy, _) =
                    self.context.allocate(value, 0, Kinds::LIST, Elements::Inferred(Kinds::all()));
                let elements = Slot::Scratch(value, 0);
                self.read(at(0), Key::Unknown, Kinds::LIST, elements);
                self.input.add(Stores(copy, ANYWHERE, elements));
                self.input.add(Flows(elements, Slot::Field(copy, Field::First)));
                self.input.add(Transfers(at(0), Transfer::Becomes(Kinds::LIST, copy), own));
                self.input.add(Transfers(at(0), Transfer::Only(Kinds::TEXT), own));
                self.gives_when(at(0), Kinds::HOST, Kinds::ANY, own);
            }
            Op::Extract { index, .. } => {
                self.read(at(0), Key::Index(index), Kinds::LIST | Kinds::HOST, own);
                self.gives_when(at(0), Kinds::BYTES, Kinds::BYTE, own);
            }
            Op::Iterate | Op::Next => self.input.add(Flows(at(0), own)),
            Op::Part(part) => self.part(value, at(0), part),
            Op::Call(_) => self.call(value),
            Op::Send => {
                self.input.add(Writes(at(0), ANYWHERE, at(1)));
                self.gives(value, Shape::of(Kinds::NIL));
            }
            Op::Receive => {
                let pair = self.new_object(value, Kinds::LIST, Elements::Any);
                let [received, came] = [0, 1].map(|index| Slot::Scratch(value, index));
                self.read(at(0), Key::Unknown, Kinds::CHANNEL | Kinds::HOST, received);
                self.input
                    .extend([Gets(received, Shape::of(Kinds::NIL)), Gets(came, Shape::of(Kinds::BOOL))]);
                self.input.add(Stores(pair, Field::At(Key::Index(0)), received));
                self.input.add(Stores(pair, Field::At(Key::Index(1)), came));
            }
            // What is thrown may be caught anywhere, by unknown code too.
            Op::Throw | Op::Assert => self.input.extend(operands().map(Escapes)),
            Op::Coercing(op) => self.coercing(value, op),
            Op::Define(..)
            | Op::Delete(_)
            | Op::Inherit
            | Op::Extend(_)
            | Op::Element(_)
            | Op::Keys
            | Op::Publish
            | Op::Await
            | Op::Yield => self.object_instruction(value, instruction.op),
            Op::Parameter(_) | Op::Arguments => {
                let function = program.function_of(value);
                let ImplicitParameters { rest, arguments, .. } = self.context.implicit_parameters[function];
                if [rest, arguments].contains(&Some(value)) {
                    self.gives(value, self.context.collector(function, value).1);
                }
            }
            Op::Catch | Op::Recover => self.gives(value, Shape::any()),
            Op::Invalid => {
                self.input.extend(operands().map(Escapes));
                self.gives(value, Shape::any());
            }
            Op::Return => self.input.add(Flows(at(0), result())),
            Op::Resume => self.input.add(Gets(result(), Shape::of(Kinds::NIL.when(self.may_recover)))),
            Op::This
            | Op::Close
            | Op::CheckAssigned
            | Op::Unwind
            | Op::Jump
            | Op::Branch
            | Op::Guard
            | Op::Exit => {}
        }
    }

    pub fn operands(&mut self, value: ValueId, operator: Operator) {
        let operands = &self.context.program.values[value].operands;
        self.input.add(Operates(value, operator, operands[0], operands[1]));
    }

    /// A cast to a container type may give its operand or a converted copy. We follow neither.
    fn cast(&mut self, value: ValueId, ty: &Type) {
        let (own, operands) = (Slot::Value(value), &self.context.program.values[value].operands);
        let operand = operands.first().map(|&operand| Slot::Value(operand));
        if *ty == Type::Any {
            self.gives(value, Shape::of(Kinds::NIL.when(operand.is_none())));
            self.input.extend(operand.map(|operand| Flows(operand, own)));
            return self.input.extend(operand.map(|operand| Transfers(operand, Transfer::Settle, own)));
        }
        self.gives(value, self.context.referents.of_type(ty));
        if Kinds::of_type(ty).intersects(Kinds::REFERENCE) {
            self.input.extend(operand.map(Escapes));
        }
    }

    fn container(&mut self, value: ValueId, container: Container) {
        let program = self.context.program;
        let operands = &program.values[value].operands;
        let declared = |ty: TypeId| model_type(&program.types[ty]);
        let (ty, stride) = match container {
            Container::Array | Container::Object | Container::Pattern(_) => {
                return self.literal_object(value, container);
            }
            Container::Bytes(_) => return self.gives(value, Shape::of(Kinds::BYTES)),
            Container::Fuzz(_) => (Some(Type::List(Box::new(Type::String))), 0),
            Container::Sized(ty) => (Some(declared(ty)), 0),
            Container::List(ty) => (ty.map(declared), 1),
            Container::Map(ty) => (ty.map(declared), 2),
        };
        let stored =
            || operands.iter().copied().skip(stride.max(1) - 1).step_by(stride.max(1)).filter(|_| stride > 0);
        let (kind, key, element) = match &ty {
            None => (if stride == 1 { Kinds::LIST } else { Kinds::MAP }, None, None),
            Some(Type::List(element)) => (Kinds::LIST, None, Some(&**element)),
            Some(Type::Channel(element)) => (Kinds::CHANNEL, None, Some(&**element)),
            Some(Type::Map(key, element)) => (Kinds::MAP, Some(&**key), Some(&**element)),
            Some(Type::OrderedMap) => (Kinds::ORDERED_MAP, Some(&Type::String), Some(&Type::Any)),
            Some(other) => return self.gives(value, self.context.referents.of_type(other)),
        };
        let elements = match element.map(Kinds::of_type) {
            Some(kinds) if kinds.intersects(Kinds::REFERENCE) => Elements::Any,
            Some(kinds) => Elements::Declared(kinds),
            None => self.inferred(stored()),
        };
        let returned = ty.is_some() && stride == 1 && self.uses[value.index()] == Use::Returned;
        let results = if returned && element == Some(&Type::Any) { operands.len() as u32 } else { 0 };
        let holds_typed = elements == Elements::Any && element.is_some_and(|ty| *ty != Type::Any);
        let object = Object { site: value, part: 0, kind, elements, results, holds_typed };
        let object = self.context.referents.object(object);
        self.gives(value, Shape::referring(kind, object));
        let mut starts_with =
            |entry: Field, shape: Shape| self.input.add(Gets(Slot::Field(object, entry), shape));
        let zero = element.filter(|_| kind == Kinds::LIST && stride == 0 && !operands.is_empty());
        let nil = Shape::of(Kinds::NIL.when(zero.is_some()));
        let contents = match (elements, element) {
            (Elements::Declared(kinds), _) => Shape::of(kinds),
            (_, Some(Type::Any) | None) => nil,
            // A container of another type may be stored as a converted copy.
            (_, Some(ty)) => [self.context.referents.of_type(ty), nil].into_iter().collect(),
        };
        if !contents.kinds.is_empty() {
            starts_with(ANYWHERE, contents.clone());
            starts_with(Field::All, contents);
        }
        if kind.intersects(Kinds::MAPS) {
            let key = key.or((ty.is_none() && operands.is_empty()).then_some(&Type::String));
            key.filter(|key| **key != Type::Any).into_iter().for_each(|key| {
                starts_with(Field::Keys, Shape::of(Kinds::of_type(key)));
            });
        }
        for (index, element) in stored().enumerate() {
            let key = if stride == 2 {
                self.input.add(Stores(object, Field::Keys, Slot::Value(operands[2 * index])));
                key_of(program, self.context.keys, operands[2 * index])
            } else {
                Key::Index(index as u32)
            };
            if stride == 2 && key != Key::Unknown {
                self.context.written_keys.insert((object, key));
            }
            self.input.add(Stores(object, Field::At(key), Slot::Value(element)));
            if matches!(elements, Elements::Inferred(_)) {
                self.input.add(Flows(Slot::Value(element), Slot::Field(object, Field::First)));
            }
        }
    }

    /// The element types that a literal may take, given those of its elements that are plain to see.
    fn inferred(&self, stored: impl Iterator<Item = ValueId>) -> Elements {
        let program = self.context.program;
        let fitting = stored.map(|element| match program.values[element].op {
            Op::Constant(id) => match Kinds::of_constant(&program.constants[id]) {
                Kinds::NIL => Kinds::all(),
                Kinds::STRING => Kinds::TEXT,
                kinds if Kinds::INTEGER.contains(kinds) => Kinds::NUMBER,
                kinds => kinds,
            },
            Op::Closure(_) | Op::New(Container::List(None) | Container::Map(_)) => Kinds::empty(),
            _ => Kinds::all(),
        });
        match fitting.reduce(Kinds::intersection) {
            Some(kinds) if !kinds.is_empty() => Elements::Inferred(kinds),
            _ => Elements::Any,
        }
    }

    fn key(&self, value: ValueId, access: Access) -> Key {
        let program = self.context.program;
        match access {
            Access::Member(name) => Key::Name(name),
            _ => key_of(program, self.context.keys, program.values[value].operands[1]),
        }
    }

    fn get(&mut self, value: ValueId, access: Access) {
        let (object, own) = (Slot::Value(self.context.program.values[value].operands[0]), Slot::Value(value));
        let entry = Field::At(self.key(value, access));
        match access {
            Access::Property(_) | Access::Computed => unreachable!("a property is no member"),
            Access::Member(name) => {
                let called = self.uses[value.index()] == Use::Method;
                self.input.add(Transfers(object, Transfer::Member { name, called }, own));
                let read = |from: Kinds, missing: Missing| Reads(object, Read { entry, from, missing }, own);
                let is_method =
                    |receiver| self.context.models.method(receiver, self.context.program.name(name));
                self.input.add(read(Kinds::MAP, Missing::Fails));
                self.input.add(read(Kinds::ORDERED_MAP, Missing::Nil));
                // A method that is kept for later has the object.
                let holders = [
                    (Kinds::LIST, Receiver::List),
                    (Kinds::MAP, Receiver::Map),
                    (Kinds::ORDERED_MAP, Receiver::OrderedMap),
                ];
                let held: Kinds = holders
                    .into_iter()
                    .filter(|_| !called)
                    .filter_map(|(kind, receiver)| is_method(receiver).map(|_| kind))
                    .collect();
                // So has one that no model lists.
                let unlisted = Kinds::LIST.when(called && is_method(Receiver::List).is_none());
                self.escape_part(value, object, held | unlisted);
            }
            Access::DynamicMember => {
                self.input.add(Reads(object, Read { entry, from: CONTAINERS, missing: Missing::Nil }, own));
                self.gives(value, Shape::of(Kinds::FUNCTION));
                self.escape_part(value, object, CONTAINERS);
            }
            Access::Index => {
                self.input.add(Reads(object, Read { entry, from: CONTAINERS, missing: Missing::Nil }, own));
                if !matches!(entry, Field::At(Key::Name(_))) {
                    self.operands(value, Operator::Index);
                }
            }
        }
    }

    pub fn escape_part(&mut self, value: ValueId, object: Slot, kinds: Kinds) {
        if !kinds.is_empty() {
            self.input.add(Transfers(object, Transfer::Only(kinds), Slot::Scratch(value, 0)));
            self.input.add(Escapes(Slot::Scratch(value, 0)));
        }
    }

    fn set(&mut self, value: ValueId, access: Access, stored: Slot) {
        let operands = &self.context.program.values[value].operands;
        let object = Slot::Value(operands[0]);
        let key = match access {
            Access::Member(_) => {
                self.input.add(Gets(Slot::Scratch(value, 0), Shape::of(Kinds::STRING)));
                Slot::Scratch(value, 0)
            }
            _ => Slot::Value(operands[1]),
        };
        let entry = Field::At(self.key(value, access));
        self.input.extend([Writes(object, entry, stored), Writes(object, Field::Keys, key)]);
    }

    /// A step of a range loop has the shape of the loop's subject.
    fn part(&mut self, value: ValueId, subject: Slot, part: Part) {
        let own = Slot::Value(value);
        let (elements, keys, counts, characters, nils) = match part {
            Part::Ok => return self.gives(value, Shape::of(Kinds::BOOL)),
            Part::Key => {
                (Kinds::CHANNEL, true, Kinds::INTEGER | Kinds::TEXT | Kinds::LIST, false, Kinds::empty())
            }
            Part::Value => (Kinds::LIST | Kinds::MAPS, false, Kinds::empty(), true, Kinds::INTEGER),
            Part::Item => (Kinds::LIST | Kinds::CHANNEL, true, Kinds::INTEGER, true, Kinds::empty()),
            Part::Column { index, .. } => {
                let row = Slot::Scratch(value, 0);
                self.read(subject, Key::Unknown, Kinds::LIST, row);
                self.read(row, Key::Index(index), Kinds::LIST | Kinds::HOST, own);
                self.gives_when(row, Kinds::BYTES, Kinds::BYTE, own);
                if index == 0 {
                    self.input.add(Transfers(row, Transfer::Only(!Kinds::LIST), own));
                    (Kinds::empty(), true, Kinds::INTEGER, true, Kinds::empty())
                } else {
                    self.gives_when(row, !Kinds::LIST, Kinds::NIL, own);
                    let nils = Kinds::INTEGER | Kinds::TEXT | Kinds::MAPS.when(index > 1);
                    (Kinds::MAPS, false, Kinds::empty(), false, nils)
                }
            }
        };
        self.read(subject, Key::Unknown, elements | Kinds::HOST | Kinds::ARRAY, own);
        if part == Part::Item {
            self.input.extend(by_iterator(subject, Slot::Scratch(value, 0), own));
        }
        if keys {
            self.input.add(Reads(subject, Read::keys(), own));
        }
        let scalars = [
            (counts, Kinds::INT),
            (Kinds::STRING.when(characters), Kinds::STRING),
            (Kinds::BYTES.when(characters), Kinds::BYTE),
            (nils, Kinds::NIL),
        ];
        for (has, gives) in scalars.into_iter().filter(|(has, _)| !has.is_empty()) {
            self.gives_when(subject, has, gives, own);
        }
    }

    fn call(&mut self, value: ValueId) {
        let program = self.context.program;
        let call = self.context.site(value);
        if call.form.task {
            self.gives(value, Shape::of(Kinds::NIL));
        }
        if let Some(&last) = call.arguments.last().filter(|_| call.form.spread) {
            let (last, each) = (Slot::Value(last), Slot::Spread(value));
            self.read(last, Key::Unknown, Kinds::LIST | Kinds::ARRAY | Kinds::HOST, each);
            self.gives_when(last, Kinds::STRING, Kinds::CHAR | Kinds::INT, each);
            self.gives_when(last, Kinds::BYTES, Kinds::BYTE, each);
        }
        // A method that is named at run time may be one that rebinds.
        if program.values[call.callee].op == Op::Get(Access::DynamicMember) {
            let receiver = Slot::Value(program.values[call.callee].operands[0]);
            self.gives_when(receiver, Kinds::LIST, Kinds::LIST, Slot::Rebound(value));
        }
        self.forward(value);
        self.input.add(Calls(Slot::Value(call.callee), value, Form::Plain));
    }
}
