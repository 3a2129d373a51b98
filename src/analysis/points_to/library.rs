//! What a library call does with values, as its model tells.
//!
//! A type variable is a slot: the receiver, the arguments and the callbacks' results flow into it, and the
//! results are built from it. An argument whose type has no variable escapes if the library can give it back.

use super::constraint::Constraint::{self, *};
use super::constraint::{ANYWHERE, Callback, Field, Read, Slot, Transfer};
use super::context::Context;
use super::made_functions::Made;
use super::referent::{Elements, Object};
use super::shape::{Ref, Shape};
use crate::analysis::{Key, Kinds};
use crate::ir::{Call, Op, ValueId};
use crate::models::{Callbacks, Effect, FunctionModel, Intrinsic, Signature, Type};

/// Scratch slots that one model may use in one call before they overlap with another's, which loses only precision.
const SLOTS_PER_MODEL: u32 = 64;

pub(super) struct Instance<'c, 'a, 'm> {
    pub context: &'c Context<'a, 'm>,
    pub model: &'m FunctionModel,
    pub call: ValueId,
    pub site: Call<'a>,
    pub next: u32,
    pub constraints: Vec<Constraint>,
}

impl<'m> Context<'_, 'm> {
    pub fn instantiate(&self, call: ValueId, library: Ref) -> Vec<Constraint> {
        let model = self.model(library);
        if model.forwards() {
            return Vec::new();
        }
        let (site, next) = (self.site(call), (library.0 + 1).wrapping_mul(SLOTS_PER_MODEL));
        let mut instance = Instance { context: self, model, call, site, next, constraints: Vec::new() };
        if let Some(Made::Resolver(promise)) = self.made(library) {
            instance.resolve(promise);
            return instance.constraints;
        }
        if instance.collection() || instance.reflects() {
            return instance.constraints;
        }
        instance.arguments();
        instance.results();
        instance.construction();
        instance.inspection();
        instance.constraints.extend(self.evaluate(call, Some(model)).into_iter().flatten());
        instance.array_protocols();
        instance.constraints
    }
}

/// Whether a library may turn an object that it gets as this type into a primitive, or read all of it.
pub(crate) fn converts(ty: &Type) -> bool {
    match ty {
        Type::Union(members) => members.iter().any(converts),
        _ => !ty.contains(&|part| matches!(part, Type::Variable(_) | Type::Function(_))),
    }
}

/// Whether the function gives a truth value, and runs no code and keeps nothing whatever it is given, as `Boolean`.
pub(super) fn only_tests(model: &FunctionModel) -> bool {
    let Signature { parameters, results, .. } = &model.signature;
    model.effect == Effect::Pure
        && model.receiver.is_none()
        && matches!((&parameters[..], &results[..]), ([Type::Variable(_)], [Type::Bool]))
}

/// Whether a library turns an object that a callback returns as this type into a primitive. A test of truth runs no code.
fn converts_result(ty: &Type) -> bool {
    *ty != Type::Bool && converts(ty)
}

/// Whether this is the type of a callback whose result the library converts.
pub(crate) fn converts_what_it_returns(ty: &Type) -> bool {
    ty.contains(&|part| matches!(part, Type::Function(Some(it)) if it.results.iter().any(converts_result)))
}

impl Instance<'_, '_, '_> {
    pub(super) fn scratch(&mut self) -> Slot {
        self.next = self.next.wrapping_add(1);
        Slot::Scratch(self.call, self.next)
    }

    /// Whether the first argument is a function that is written in the program, and nothing else.
    pub(super) fn is_given_closure(&self) -> bool {
        let program = self.context.program;
        self.site
            .arguments
            .first()
            .is_some_and(|&it| matches!(program.values[program.origin(it)].op, Op::Closure(_)))
    }

    /// Sets slots aside for the result and the arguments of a callback.
    pub(super) fn new_callback(&mut self, arity: Option<usize>) -> Callback {
        let (slots, arity) = (self.next.wrapping_add(1), arity.map(|it| it as u32));
        self.next = slots.wrapping_add(arity.unwrap_or(0));
        Callback { call: self.call, slots, arity, fixed: 0, when: self.model.callbacks }
    }

    fn variable(&self, letter: char) -> Slot {
        Slot::Generic(self.call, letter as u8)
    }

    /// The part of the receiver that has this method.
    fn receiver(&mut self) -> Option<(Slot, Type)> {
        let value = self.site.receiver?;
        let ty = self.generalised(self.model.receiver.as_ref()?);
        let slot = self.scratch();
        let kinds =
            Kinds::of_type(&ty) | Kinds::ORDERED_MAP.when(self.model.receiver == Some(Type::OrderedMap));
        // Arrays and functions inherit the methods of `object`.
        let kinds = kinds | Kinds::WITH_PROPERTIES.when(ty == Type::Object);
        self.constraints.push(Transfers(Slot::Value(value), Transfer::Only(kinds), slot));
        Some((slot, ty))
    }

    /// In an omap's methods, `omap` binds `K` and `V` as a map would.
    fn generalised(&self, ty: &Type) -> Type {
        if *ty == Type::OrderedMap && self.model.receiver.as_ref() == Some(ty) {
            return Type::Map(Box::new(Type::Variable('K')), Box::new(Type::Variable('V')));
        }
        ty.clone()
    }

    /// Says whether the call is one that `reflection.rs` follows.
    fn reflects(&mut self) -> bool {
        let (context, call, model) = (self.context, self.call, self.model);
        let intrinsic = model.intrinsic.filter(|_| model.receiver.is_none());
        let Some((constraints, object)) =
            intrinsic.and_then(|it| context.reflect(call, it, || self.scratch()))
        else {
            return false;
        };
        self.constraints.extend(constraints);
        match model.signature.results[..] {
            [] | [Type::Bool | Type::Undefined] => self.results(),
            _ => self.constraints.push(Flows(object, context.result(call))),
        }
        true
    }

    fn arguments(&mut self) {
        let (model, site) = (self.model, self.site);
        let gives_reference = |ty: &Type| {
            ty.contains(&|part| match part {
                Type::Error | Type::Union(_) | Type::Array(_) => false,
                _ => !part.has_variable() && Kinds::of_type(part).intersects(Kinds::REFERENCE),
            })
        };
        let leaks = model.keeps || model.modifies.is_some_and(|index| self.fills_freely(index));
        let leaks = leaks || model.signature.results.iter().any(gives_reference);
        let receiver = self.receiver();
        if let Some((slot, ty)) = &receiver {
            self.take(*slot, ty, leaks);
            if model.effect == Effect::ModifiesSelf {
                self.modify_receiver(*slot, ty);
            }
        }
        let mut source = receiver;
        for (index, slot) in self.context.arguments(self.call).enumerate() {
            let is_spread = site.form.spread && index + 1 == site.arguments.len();
            let last = if is_spread { model.signature.parameters.len().max(index + 1) } else { index + 1 };
            for index in index..last {
                let ty = model.signature.parameter(index).map_or(Type::Any, |ty| self.generalised(ty));
                self.take(slot, &ty, leaks);
                if site.form.binds_this && self.hands_on(index, &ty) {
                    self.constraints.push(Escapes(slot));
                } else if site.form.binds_this && converts(&ty) {
                    self.constraints.push(Converts(slot));
                }
                if model.callbacks != Callbacks::Never && matches!(ty, Type::Any) {
                    self.callback(slot, None);
                }
                if model.modifies == Some(index) {
                    self.modify(slot, &ty);
                }
                source.get_or_insert((slot, ty));
            }
        }
        let fixed = model.signature.parameters.len() - usize::from(model.signature.variadic);
        let missing = site.arguments.len() - usize::from(site.form.spread)..fixed;
        for ty in missing.filter(|_| site.form.binds_this).map(|index| &model.signature.parameters[index]) {
            if matches!(ty, Type::Variable(_)) {
                self.bind(Slot::Unassigned, ty);
            }
        }
        if let Some((slot, ty)) = source.filter(|_| model.shares) {
            self.share(slot, &ty);
        }
    }

    /// Whether the argument may become the `this` of a callback or an accessor.
    fn hands_on(&self, index: usize, ty: &Type) -> bool {
        let is_extra = index >= self.model.signature.parameters.len() || *ty == Type::Any;
        (is_extra && self.model.callbacks != Callbacks::Never)
            || self.context.implicit.may_intercept_tag(self.model)
            || (converts(ty) && self.context.implicit.may_intercept(Key::Unknown))
    }

    /// `new` gives an object, whatever the function returns. `super(...)` hands over the one being built.
    fn construction(&mut self) {
        let (site, results) = (self.site, &self.model.signature.results);
        let gives_object = results.iter().all(|ty| Kinds::REFERENCE.contains(Kinds::of_type(ty)));
        if site.form.construct && (!gives_object || site.receiver.is_some()) {
            self.constraints.push(Gets(Slot::Value(self.call), Shape::of(Kinds::WITH_PROPERTIES)));
            self.constraints.extend(self.context.handed_over(self.call).map(Escapes));
        }
        // An heir of `Array` is an array, and one of `Function` a function. The object has escaped, so it may hold anything.
        let made = results.iter().map(Kinds::of_type).collect::<Kinds>();
        let mut shape = Shape::of(made & Kinds::FUNCTION);
        shape.kinds |= made & Kinds::ARRAY;
        self.constraints.extend(self.context.replace_this(self.call, shape));
    }

    /// What the call gives because of what its first argument inherits or brings along.
    fn inspection(&mut self) {
        let (context, model) = (self.context, self.model);
        let Some(first) = context.arguments(self.call).next() else { return };
        let result = context.result(self.call);
        if model.intrinsic == Some(Intrinsic::Prototype) {
            self.constraints.push(Transfers(first, Transfer::Prototype, result));
        }
        if model.intrinsic == Some(Intrinsic::Match) && context.implicit.has_matchers {
            self.constraints.push(Transfers(first, Transfer::Gives(Kinds::REFERENCE, Kinds::ANY), result));
            self.constraints.extend(context.arguments(self.call).map(Escapes));
        }
    }

    /// What a method of an array leaves to the program's own code: comparing elements as strings, and making the new array.
    fn array_protocols(&mut self) {
        let (context, model, site) = (self.context, self.model, self.site);
        let (Some(receiver), Some(Type::Array(element))) = (site.receiver, &model.receiver) else { return };
        if let (Some(Intrinsic::Sort), &Type::Variable(letter)) = (model.intrinsic, &**element)
            && !self.is_given_closure()
        {
            self.constraints.push(Converts(self.variable(letter)));
        }
        if context.implicit.has_array_makers
            && !model.shares
            && matches!(model.signature.results[..], [Type::Array(_)])
        {
            let result = context.result(self.call);
            self.constraints.extend([
                Flows(Slot::World, result),
                Escapes(result),
                Escapes(Slot::Value(receiver)),
            ]);
            self.constraints.extend(context.arguments(self.call).map(Escapes));
        }
    }

    /// Whether a result can hold values that no type variable accounts for.
    fn gives_any(&self) -> bool {
        self.model.signature.results.iter().any(|ty| ty.contains(&|part| *part == Type::Any))
    }

    fn fills_freely(&self, index: usize) -> bool {
        self.model.signature.parameter(index).is_none_or(|ty| !ty.has_variable() && *ty != Type::Bytes)
    }

    /// The library is given `slot` as a value of type `ty`.
    fn take(&mut self, slot: Slot, ty: &Type, leaks: bool) {
        let accounted = ty.has_variable() && !ty.contains(&|part| *part == Type::Any);
        let called_now = matches!(ty, Type::Function(_)) && self.model.callbacks == Callbacks::Now;
        let holds_references = Kinds::of_type(ty).intersects(Kinds::REFERENCE);
        let leaks = if accounted { self.gives_any() } else { leaks && holds_references };
        if self.model.effect == Effect::Unknown || (leaks && !called_now) {
            self.constraints.push(Escapes(slot));
        }
        self.bind(slot, ty);
    }

    /// Lets the parts of `slot` flow into the variables of `ty`.
    fn bind(&mut self, slot: Slot, ty: &Type) {
        let part = |this: &mut Self, read: Read, ty: &Type| {
            if ty.contains(&|part| matches!(part, Type::Variable(_) | Type::Function(_))) {
                let to = this.scratch();
                this.constraints.push(Reads(slot, read, to));
                let text = Transfer::Gives(Kinds::BYTES, Kinds::BYTE);
                this.constraints.extend(read.from.contains(Kinds::LIST).then_some(Transfers(slot, text, to)));
                this.bind(to, ty);
            }
        };
        match ty {
            &Type::Variable(letter) => {
                self.constraints.push(Transfers(slot, Transfer::Settle, self.variable(letter)));
                if self.model.effect == Effect::Unknown {
                    self.constraints.push(Flows(Slot::World, self.variable(letter)));
                }
            }
            Type::List(element) => part(self, Read::at(Key::Unknown, Kinds::LIST | Kinds::HOST), element),
            Type::Channel(element) => part(self, Read::at(Key::Unknown, Kinds::CHANNEL), element),
            Type::Array(element) => part(self, Read::at(Key::Unknown, Kinds::WITH_PROPERTIES), element),
            Type::Map(key, value) => {
                part(self, Read::keys(), key);
                part(self, Read::at(Key::Unknown, Kinds::MAPS | Kinds::HOST), value);
            }
            Type::Function(signature) if self.model.callbacks != Callbacks::Never => {
                self.callback(slot, signature.as_deref());
            }
            Type::Union(members) => members.iter().for_each(|member| self.bind(slot, member)),
            _ => {}
        }
    }

    fn callback(&mut self, slot: Slot, signature: Option<&Signature>) {
        let signature = signature.filter(|signature| !signature.variadic);
        let callback = self.new_callback(signature.map(|it| it.parameters.len()));
        let (result, parameters) = (callback.slot(0), signature.map_or(&[][..], |it| &it.parameters));
        for (ty, argument) in parameters.iter().zip((1..).map(|index| callback.slot(index))) {
            match self.site.receiver {
                Some(receiver)
                    if matches!(ty, Type::Array(_)) && self.model.receiver.as_ref() == Some(ty) =>
                {
                    self.constraints.push(Flows(Slot::Value(receiver), argument));
                }
                _ => self.build(ty, argument),
            }
        }
        let results = signature.map(|signature| signature.results.as_slice());
        match results {
            Some([]) => {}
            Some([ty]) if ty.has_variable() || !Kinds::of_type(ty).intersects(Kinds::REFERENCE) => {
                self.bind(result, ty);
                let is_converted = self.site.form.binds_this && converts_result(ty);
                self.constraints.extend(is_converted.then_some(Converts(result)));
            }
            _ => {
                self.constraints.push(Escapes(result));
                results.into_iter().flatten().for_each(|ty| self.bind(Slot::World, ty));
            }
        }
        if callback.when != Callbacks::Now {
            self.constraints.push(Escapes(slot));
        }
        self.constraints.push(CallsBack(slot, callback));
    }

    /// Gives `slot` the values of type `ty` that the library can make.
    fn build(&mut self, ty: &Type, slot: Slot) {
        let (kind, key, element) = match ty {
            &Type::Variable(letter) => {
                return self.constraints.push(Flows(self.variable(letter), slot));
            }
            Type::Union(members) => return members.iter().for_each(|member| self.build(member, slot)),
            Type::List(element) if ty.has_variable() => (Kinds::LIST, None, element),
            Type::Array(element) => (Kinds::ARRAY, None, element),
            Type::Channel(element) if ty.has_variable() => (Kinds::CHANNEL, None, element),
            Type::Map(key, value) if ty.has_variable() => (Kinds::MAP, Some(key), value),
            _ => {
                // A function that the library makes may hand its variables' values to anyone.
                for letter in
                    ('A'..='Z').filter(|&l| ty.has_variable() && ty.contains(&|t| *t == Type::Variable(l)))
                {
                    self.constraints.push(Escapes(self.variable(letter)));
                }
                return self.constraints.push(Gets(slot, self.context.referents.of_type(ty)));
            }
        };
        let contents = self.scratch();
        let elements = if kind == Kinds::ARRAY { Elements::Any } else { Elements::Inferred(Kinds::all()) };
        let (object, shape) = self.context.allocate(self.call, self.next, kind, elements);
        self.constraints.extend([Gets(slot, shape), Stores(object, Field::element_of(kind), contents)]);
        if elements != Elements::Any {
            self.constraints.push(Flows(contents, Slot::Field(object, Field::First)));
        }
        self.build(element, contents);
        if let Some(key) = key {
            self.build(key, Slot::Field(object, Field::Keys));
        }
        if self.model.effect == Effect::Unknown || self.model.keeps {
            self.constraints.push(Escapes(slot));
        }
    }

    /// The call changes the container in `slot`: it may move, drop and add elements.
    fn modify(&mut self, slot: Slot, ty: &Type) {
        self.constraints.push(Rearranges(slot));
        let store = |this: &mut Self, entry: Field, ty: &Type| {
            let contents = this.scratch();
            this.build(ty, contents);
            this.constraints.push(Writes(slot, entry, contents));
        };
        match ty {
            Type::List(element) | Type::Channel(element) => store(self, ANYWHERE, element),
            Type::Array(element) => store(self, Field::Unnamed, element),
            Type::Map(key, value) => {
                store(self, Field::Keys, key);
                store(self, ANYWHERE, value);
            }
            Type::Union(members) => members.iter().for_each(|member| self.modify(slot, member)),
            Type::Any | Type::OrderedMap | Type::Object | Type::Variable(_) => {
                store(self, Field::Keys, &Type::Any);
                store(self, ANYWHERE, &Type::Any);
            }
            _ => {}
        }
        if self.model.keeps {
            self.constraints.push(Writes(slot, ANYWHERE, Slot::World));
        }
    }

    fn modify_receiver(&mut self, slot: Slot, ty: &Type) {
        if !self.model.rebinds || self.model.shares {
            self.modify(slot, ty);
        }
        if self.model.rebinds || !Kinds::of_type(ty).intersects(Kinds::MUTABLE) {
            let declared = self.model.receiver.as_ref().expect("only a method has a receiver");
            self.build(declared, Slot::Rebound(self.call));
            if *declared == Type::OrderedMap {
                self.constraints.push(Escapes(slot));
            }
        }
    }

    /// The result may be a view of `source`, and may have grown into its spare room.
    fn share(&mut self, source: Slot, ty: &Type) {
        let result =
            if self.model.rebinds { Slot::Rebound(self.call) } else { self.context.result(self.call) };
        let same_type = self.model.rebinds || self.model.signature.results == [ty.clone()];
        if same_type && matches!(ty, Type::List(_) | Type::Array(_)) {
            let views = Transfer::Only(Kinds::LIST | Kinds::ARRAY | Kinds::BYTES);
            self.constraints.push(Transfers(source, views, result));
            self.modify(source, ty);
        } else {
            self.constraints.extend([Escapes(source), Escapes(result)]);
        }
    }

    pub(super) fn results(&mut self) {
        let slot = self.context.result(self.call);
        let all = self.model.signature.results.as_slice();
        match all {
            [kept @ .., last] if self.site.form.unwrap && !kept.is_empty() => {
                let dropped = Kinds::of_type(last).intersects(Kinds::NIL) || last.has_variable();
                if dropped {
                    self.result_list(kept, slot);
                }
                if *last != Type::Error {
                    self.result_list(all, slot);
                }
            }
            _ => self.result_list(all, slot),
        }
    }

    /// Several results arrive as one list, and none as an empty one.
    fn result_list(&mut self, results: &[Type], slot: Slot) {
        if let [only] = results {
            return self.build(only, slot);
        }
        if self.context.unpacked[self.call.index()] && !results.iter().any(Type::has_variable) {
            return self.constraints.push(Gets(slot, self.context.referents.results(results)));
        }
        self.scratch();
        let (site, part, count) = (self.call, self.next, results.len() as u32);
        let (kind, elements) = (Kinds::LIST, Elements::Any);
        let object = Object { site, part, kind, elements, results: count, holds_typed: false };
        let object = self.context.referents.object(object);
        self.constraints.push(Gets(slot, Shape::referring(kind, object)));
        for (index, ty) in (0..).zip(results) {
            let entry = Slot::Field(object, Field::At(Key::Index(index)));
            self.build(ty, entry);
            self.constraints.push(Flows(entry, Slot::Field(object, Field::All)));
        }
    }
}
