//! What the instructions on objects with properties and prototypes say about values.

use super::accessors::{accessors_of, intercept_all};
use super::constraint::Constraint::{self, *};
use super::constraint::{ANYWHERE, Field, Form, Missing, Operator, Read, Slot, Transfer};
use super::context::Context;
use super::instructions::{Describer, Use};
use super::referent::Elements;
use super::shape::Shape;
use crate::analysis::{Key, Kinds, key_at, property_key};
use crate::ir::{Access, Coercing, Container, Contents, Definition, Op, ValueId};
use crate::models::{Intrinsic, Receiver, Type};

impl Context<'_, '_> {
    /// What a read gives if its computed key is the one that leads to the prototype.
    pub fn read_under_proto(&self, read: ValueId) -> [Constraint; 3] {
        let (object, own) = (Slot::Value(self.program.values[read].operands[0]), Slot::Value(read));
        let prototype =
            Read { entry: Field::Prototype, from: Kinds::WITH_PROPERTIES, missing: Missing::Fails };
        [
            Reads(object, prototype, own),
            Gets(own, Shape::of(Kinds::OBJECT)),
            Transfers(object, Transfer::Prototype, own),
        ]
    }
}

impl Describer<'_, '_, '_> {
    fn operand(&self, value: ValueId, index: usize) -> Slot {
        Slot::Value(self.context.program.values[value].operands[index])
    }

    fn last_operand(&self, value: ValueId) -> Slot {
        self.operand(value, self.context.program.values[value].operands.len() - 1)
    }

    /// What is stored under the name of a conversion runs without a call, as unknown code. `entry` is its key and value.
    fn note_conversion(&mut self, object: ValueId, key: Key, entry: &[ValueId]) {
        match *entry {
            [.., stored] if self.context.implicit.is_conversion(key) => {
                self.input.add(Escapes(Slot::Value(stored)))
            }
            [computed, stored] if key == Key::Unknown => {
                self.input.computed_stores.push([object, computed, stored])
            }
            _ => {}
        }
    }

    pub(super) fn coercing(&mut self, value: ValueId, op: Coercing) {
        let operands = &self.context.program.values[value].operands;
        self.input.extend(operands.iter().filter(|_| !op.is_total()).map(|&it| Converts(Slot::Value(it))));
        match (Kinds::always_of_coercing(op), operands.len()) {
            (Some(kinds), _) => self.gives(value, Shape::of(kinds)),
            (None, 1) => {
                self.input.add(Transfers(self.operand(value, 0), Transfer::Numeric, Slot::Value(value)))
            }
            (None, _) => self.operands(value, Operator::Coercing(op)),
        }
    }

    pub(super) fn literal_object(&mut self, value: ValueId, container: Container) {
        let program = self.context.program;
        let operands = &program.values[value].operands;
        let kind = match container {
            Container::Array => Kinds::ARRAY,
            Container::Object => Kinds::OBJECT,
            _ => {
                let pattern = Type::Instance(program.semantics.objects.pattern.into());
                return self.gives(value, self.context.referents.of_type(&pattern));
            }
        };
        let object = self.new_object(value, kind, Elements::Any);
        for (index, entry) in (0..).zip(operands.chunks(if kind == Kinds::ARRAY { 1 } else { 2 })) {
            let key = if kind == Kinds::ARRAY {
                Key::Index(index)
            } else {
                property_key(program, self.context.keys, entry[0])
            };
            // A long array is a table: nobody reads it by literal indexes.
            let is_table = matches!(key, Key::Index(32..));
            let stored = Slot::Value(entry[entry.len() - 1]);
            self.context.written_keys.extend((key != Key::Unknown && !is_table).then_some((object, key)));
            self.input.add(Stores(object, if is_table { Field::Unnamed } else { Field::At(key) }, stored));
            self.note_conversion(value, key, entry);
        }
    }

    /// The key of an access. Converting a computed one may run code.
    fn property(&mut self, value: ValueId, access: Access) -> Key {
        let key = key_at(self.context.program, self.context.keys, value);
        if access == Access::Computed {
            self.input.add(Converts(self.operand(value, 1)));
        }
        key
    }

    pub(super) fn get_property(&mut self, value: ValueId, access: Access) {
        let (object, own, key) = (self.operand(value, 0), Slot::Value(value), self.property(value, access));
        let entry = if key == self.context.keys.proto { Field::Prototype } else { Field::At(key) };
        let read = Read { entry, from: Kinds::WITH_PROPERTIES, missing: Missing::Inherited };
        self.input.add(Reads(object, read, own));
        match key {
            Key::Name(name) => {
                let called = self.uses[value.index()] == Use::Method;
                self.input.add(Transfers(object, Transfer::Property { name, called }, own));
            }
            _ if access == Access::Computed => self.operands(value, Operator::Computed),
            _ => self.gives_when(object, Kinds::PRIMITIVE, Kinds::STRING | Kinds::UNDEFINED, own),
        }
        self.prototype_read(value, key);
        // Arrows, methods and bound functions have none.
        if key == self.context.keys.prototype {
            self.gives_when(object, Kinds::FUNCTION, Kinds::UNDEFINED, own);
        }
        if self.context.implicit.may_intercept(key) {
            self.intercept(value, access, &[object], own);
        }
    }

    /// `x.__proto__` and `x.constructor.prototype` may be a built-in's, and so may `x[key]`.
    fn prototype_read(&mut self, value: ValueId, key: Key) {
        let (context, own) = (&*self.context, Slot::Value(value));
        let object = context.program.origin(context.program.values[value].operands[0]);
        if key == context.keys.proto {
            self.input.add(Transfers(Slot::Value(object), Transfer::Prototype, own));
        } else if key == context.keys.prototype
            && key_at(context.program, context.keys, object) == context.keys.constructor
        {
            self.input.add(Transfers(self.operand(object, 0), Transfer::Prototype, own));
        } else if key == Key::Unknown && !context.implicit.spelling_proto.is_empty() {
            if context.implicit.spelling_proto.contains(&context.program.function_of(value)) {
                self.input.extend(context.read_under_proto(value));
            }
            self.input.add(ReadsUnder(self.last_operand(value), value));
        }
    }

    /// The access runs an accessor only if the object, or one that it inherits from, has one or is open to unknown code.
    fn intercept(&mut self, value: ValueId, access: Access, given: &[Slot], result: Slot) {
        let (object, accessors, key) = (given[0], Slot::Scratch(value, 3), self.key_operand(value, access));
        self.input.extend(accessors_of(object, accessors));
        self.input.extend(given.iter().map(|&given| Intercepts(key, accessors, given, result)));
    }

    /// An accessor has a name, so a key that is a number is safe from it.
    fn key_operand(&self, value: ValueId, access: Access) -> Slot {
        if access == Access::Computed { self.operand(value, 1) } else { Slot::World }
    }

    pub(super) fn set_property(&mut self, value: ValueId, access: Access, definition: Option<Definition>) {
        let (object, stored, key) =
            (self.operand(value, 0), self.last_operand(value), self.property(value, access));
        let operands = &self.context.program.values[value].operands;
        self.note_conversion(operands[0], key, &operands[1..]);
        if let (Some(Definition::Getter), Slot::Value(getter)) = (definition, stored)
            && let Some(constraints) = self.context.plain_getter(object, key, getter)
        {
            return self.input.extend(constraints);
        }
        if matches!(definition, Some(Definition::Getter | Definition::Setter)) {
            self.input.extend([Escapes(stored), Writes(object, Field::Accessors, Slot::World)]);
            return self.input.add(Writes(object, Field::At(key), Slot::World));
        }
        let entry = if key == self.context.keys.proto { Field::Prototype } else { Field::At(key) };
        self.input.add(match key {
            Key::Unknown => WritesUnder(self.key_operand(value, access), object, stored),
            _ => Writes(object, entry, stored),
        });
        if entry == Field::Prototype {
            // To an object with no prototype, the key is like any other.
            self.input.extend([Reparents(object), Writes(object, Field::At(key), stored)]);
        }
        if definition.is_some() && key != Key::Unknown {
            self.note_method(value, key);
        }
        if definition.is_none() && self.context.implicit.may_intercept(key) {
            self.intercept(value, access, &[object, stored], Slot::Scratch(value, 1));
        }
        // An array with an iterator of its own may yield anything.
        if [self.context.keys.iterator, self.context.keys.async_iterator].contains(&key) {
            let array = Slot::Scratch(value, 2);
            self.input.add(Transfers(object, Transfer::Only(Kinds::ARRAY | Kinds::OBJECT), array));
            self.input.add(Escapes(array));
        }
        let is_length = key == self.context.keys.length;
        self.input.extend(is_length.then_some(Converts(stored)));
        // An array may be left with holes, or cut short.
        if !matches!(key, Key::Name(_)) || is_length {
            let array = Slot::Scratch(value, 0);
            self.input.add(Transfers(object, Transfer::Only(Kinds::ARRAY), array));
            self.input.add(Writes(array, Field::Unnamed, Slot::Unassigned));
            self.input.extend(is_length.then_some(Rearranges(array)));
        }
    }

    /// A class has its methods before anything can look for them, so they hide those of its parent.
    fn note_method(&mut self, definition: ValueId, key: Key) {
        let program = self.context.program;
        let holder = program.values[definition].operands[0];
        if matches!(program.values[holder].op, Op::Get(_))
            && key_at(program, self.context.keys, holder) == self.context.keys.prototype
            && let Op::Closure(class) = program.values[program.values[holder].operands[0]].op
        {
            let (_, (prototype, _)) = self.context.prototype_of(class);
            self.context.written_keys.insert((prototype, key));
        }
    }

    fn iterated(&mut self, value: ValueId, iterable: Slot, key: Key, to: Slot) {
        self.input.extend(self.context.iterated(iterable, key, Slot::Scratch(value, 0), to));
    }

    pub(super) fn object_instruction(&mut self, value: ValueId, op: Op) {
        let own = Slot::Value(value);
        match op {
            Op::Define(access, definition) => self.set_property(value, access, Some(definition)),
            Op::Delete(access) => {
                self.property(value, access);
                self.input.add(Rearranges(self.operand(value, 0)));
                self.gives(value, Shape::of(Kinds::BOOL));
            }
            Op::Inherit => {
                self.input.add(Writes(self.operand(value, 0), Field::Prototype, self.operand(value, 1)))
            }
            Op::Extend(contents) => {
                let (target, source, copied) =
                    (self.operand(value, 0), self.operand(value, 1), Slot::Scratch(value, 1));
                if contents == Contents::Elements {
                    self.iterated(value, source, Key::Unknown, copied);
                    self.input.add(Writes(target, Field::Unnamed, copied));
                } else {
                    let made = self.context.settled(target).and_then(|shape| shape.refs().first().copied());
                    match made {
                        Some(made) => self.input.add(Copies(source, made)),
                        None => self.read(source, Key::Unknown, Kinds::WITH_PROPERTIES, copied),
                    }
                    self.gives_when(source, Kinds::STRING, Kinds::STRING, copied);
                    self.input.add(Writes(target, ANYWHERE, copied));
                    if self.context.implicit.may_intercept(Key::Unknown) {
                        self.input.extend(intercept_all(source, Slot::Scratch(value, 3), copied));
                    }
                }
            }
            Op::Element(index) => {
                self.iterated(value, self.operand(value, 0), Key::Index(index), own);
                self.gives(value, Shape::of(Kinds::UNDEFINED));
            }
            Op::Keys => {
                let names = self.new_object(value, Kinds::ARRAY, Elements::Any);
                for entry in [Field::Unnamed, Field::All] {
                    self.input.add(Gets(Slot::Field(names, entry), Shape::of(Kinds::STRING)));
                }
            }
            Op::Publish => self.input.add(Publishes(self.operand(value, 0))),
            Op::Await => {
                self.input.extend(self.context.awaiting(self.operand(value, 0), Slot::Scratch(value, 0), own))
            }
            Op::Yield => {
                self.input.add(Escapes(self.operand(value, 0)));
                self.gives(value, Shape::any());
            }
            _ => {}
        }
    }

    /// `f.call(...)`, `f.apply(...)` and `f.bind(...)`, where `f` is one of the program's functions.
    pub(super) fn forward(&mut self, call: ValueId) {
        let (program, site) = (self.context.program, self.context.site(call));
        let Op::Get(Access::Property(name)) = program.values[site.callee].op else { return };
        let Some(function) = site.receiver.map(Slot::Value) else { return };
        let Some(model) = self.context.models.method(Receiver::Function, program.name(name)) else { return };
        let form = match model.intrinsic {
            Some(Intrinsic::Call) => Form::Call,
            Some(Intrinsic::Apply) => {
                for list in
                    self.context.arguments(call).skip(usize::from(!site.form.spread)).collect::<Vec<_>>()
                {
                    self.read(list, Key::Unknown, Kinds::WITH_PROPERTIES, Slot::Applied(call));
                }
                Form::Apply
            }
            Some(Intrinsic::Bind) => {
                let own = Slot::Value(call);
                if self.context.implicit.may_intercept_bind {
                    self.input.extend(intercept_all(
                        function,
                        Slot::Scratch(call, 3),
                        Slot::Scratch(call, 4),
                    ));
                }
                match u8::try_from(site.arguments.len().saturating_sub(1)).ok().filter(|_| !site.form.spread)
                {
                    Some(0) => self.input.add(Transfers(function, Transfer::Only(Kinds::FUNCTION), own)),
                    Some(fixed) => self.input.extend(self.context.bind(call, model, function, fixed)),
                    // Later arguments may come at any place.
                    None => {
                        self.escape_part(call, function, Kinds::FUNCTION);
                        self.gives_when(function, Kinds::FUNCTION, Kinds::FUNCTION, own);
                    }
                }
                Form::Bind
            }
            _ => return,
        };
        self.input.add(Calls(function, call, form));
    }
}
