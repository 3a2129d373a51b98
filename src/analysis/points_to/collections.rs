//! The collections of a named type that the program makes: maps, sets, their iterators, and promises.
//!
//! One has its contents in [`Field::All`], and what iterating over it yields in [`Field::First`]. Keys and errors are not
//! followed: they escape, and may be anything when they come back. A call that is not described here lets the collection escape.

use super::constraint::Constraint::*;
use super::constraint::{Callback, Field, Missing, Read, Slot, Transfer};
use super::context::Context;
use super::library::Instance;
use super::referent::{Elements, Referent};
use super::shape::{Ref, Shape};
use crate::analysis::{Key, Kinds};
use crate::ir::{Container, Op};
use crate::models::{
    FunctionModel, Intrinsic, Receiver, TaintBase, TaintKind, TaintPart, TaintPlace, TaintStep, Type,
};

impl Context<'_, '_> {
    /// Whether it is a collection, and the built-ins that fill it, settle it or go through it run none of the program's code.
    pub fn is_regular(&self, referent: Ref) -> bool {
        self.referents.is_collection(referent)
            && matches!(self.referents.get(referent), Referent::Typed(ty) if !self.patches.borrow().change_collection(Receiver::of(&ty)))
    }

    /// Whether the value may be an object other than such a collection, or than the built-in class of one.
    pub fn is_irregular(&self, shape: &Shape) -> bool {
        let is_known = |&it: &Ref| self.is_regular(it) || self.referents.as_library(it).is_some();
        shape.unlisted().intersects(Kinds::WITH_PROPERTIES) || !shape.refs().iter().all(is_known)
    }
}

/// Whether points-to can do what the step says.
fn is_followed(&TaintStep { from, to, kind }: &TaintStep, model: &FunctionModel) -> bool {
    use {TaintBase::*, TaintPart::*};
    let has_source = matches!(
        (from.base, from.part),
        (Nothing | Receiver, Whole | Element | Keys | Error)
            | (Argument(_), Whole | Element)
            | (CallbackResult(_), Whole)
    );
    let has_target = matches!(
        (to.base, to.part),
        (Receiver, Element) | (Result, Whole | Element | Error) | (CallbackParameter { .. }, Whole)
    );
    let is_declared = |place: &TaintPlace| match place.base {
        CallbackParameter { argument, .. } | CallbackResult(argument) => {
            matches!(model.signature.parameter(argument as usize), Some(Type::Function(Some(it))) if !it.variadic)
        }
        _ => true,
    };
    kind == TaintKind::Same && has_source && has_target && [from, to].iter().all(is_declared)
}

impl Instance<'_, '_, '_> {
    /// Says whether the call is one about a collection that is followed.
    pub(super) fn collection(&mut self) -> bool {
        let (site, model, result) = (self.site, self.model, self.context.result(self.call));
        let is_method = matches!(model.receiver, Some(Type::Instance(_))) && !site.form.construct;
        let receiver = site.receiver.map(Slot::Value).filter(|_| is_method);
        let is_plain = (receiver.is_some() || model.receiver.is_none())
            && !(site.form.construct && site.receiver.is_some())
            && !self.context.implicit.has_array_makers;
        let made = model.signature.results.first().filter(|it| matches!(it, Type::Instance(_)));
        match (model.intrinsic, receiver, site.arguments, made) {
            _ if site.form.spread => return false,
            (Some(Intrinsic::Store), Some(receiver), &[key, stored], _) => {
                self.constraints.extend([Escapes(Slot::Value(key)), Puts(receiver, Slot::Value(stored))]);
                match model.receiver.as_ref() == made {
                    true => self.constraints.push(Transfers(receiver, Transfer::Only(Kinds::OBJECT), result)),
                    false => self.results(),
                }
            }
            (Some(Intrinsic::Fetch), Some(receiver), [_], _) => {
                self.constraints.extend([Takes(receiver, result), Flows(Slot::Unassigned, result)]);
            }
            (Some(Intrinsic::Collection), None, _, Some(ty)) if site.receiver.is_none() => self.map(ty),
            (Some(Intrinsic::Entries), Some(receiver), [], Some(ty)) if is_plain => {
                let (iterator, values) = (self.make_sequence(ty), self.scratch());
                self.constraints.push(Takes(receiver, values));
                self.pairs(values, Slot::Field(iterator, Field::All));
            }
            (Some(Intrinsic::Gather), None, [_], Some(ty)) if is_plain => self.gather(ty),
            (Some(Intrinsic::Execute), None, [_], Some(ty)) if is_plain => self.execute(ty),
            (Some(Intrinsic::Follow), ..) if is_plain => match &model.taint {
                Some(steps) if steps.iter().all(|it| is_followed(it, model)) => self.follow(steps, made),
                _ => return false,
            },
            _ => return false,
        }
        true
    }

    /// The call gives a new collection. If other code than the built-in may make or fill that, it escapes.
    fn make(&mut self, ty: &Type) -> Ref {
        let (shape, made) = (self.context.referents.collection(self.call, ty), self.scratch());
        let collection = shape.refs()[0];
        self.constraints.extend([Gets(made, shape), Flows(made, self.context.result(self.call))]);
        let (is_irregular, nowhere) = (self.scratch(), self.scratch());
        for maker in self.site.receiver.map(Slot::Value).into_iter().chain([made]) {
            self.constraints.extend([
                Transfers(maker, Transfer::Irregular, is_irregular),
                Intercepts(Slot::World, is_irregular, maker, nowhere),
            ]);
        }
        collection
    }

    /// Likewise for one that yields its contents.
    fn make_sequence(&mut self, ty: &Type) -> Ref {
        let made = self.make(ty);
        self.constraints.push(Flows(Slot::Field(made, Field::All), Slot::Field(made, Field::First)));
        made
    }

    fn pairs(&mut self, values: Slot, to: Slot) {
        self.constraints.extend(self.context.pairs(self.call, self.next, [Slot::World, values], to));
    }

    /// What iterating over the slot yields, at a position or at any.
    fn elements(&mut self, iterable: Slot, key: Key) -> Slot {
        let (own, each) = (self.scratch(), self.scratch());
        self.constraints.extend(self.context.iterated(iterable, key, own, each));
        each
    }

    fn map(&mut self, ty: &Type) {
        let map = self.make(ty);
        let values = Slot::Field(map, Field::All);
        self.pairs(values, Slot::Field(map, Field::First));
        let Some(given) = self.context.arguments(self.call).next() else { return };
        let (pair, other) = (self.elements(given, Key::Unknown), self.scratch());
        let at = |index| Read { missing: Missing::Inherited, ..Read::at(Key::Index(index), Kinds::ARRAY) };
        self.constraints.extend([
            Reads(pair, at(0), Slot::Escaping),
            Reads(pair, at(1), values),
            // Any object will do as a pair.
            Transfers(pair, Transfer::Only(Kinds::OBJECT | Kinds::FUNCTION), other),
            Escapes(other),
            Transfers(other, Transfer::Gives(Kinds::ANY, Kinds::ANY), values),
        ]);
    }

    fn settle(&mut self, given: Slot, to: Slot) {
        let then = self.scratch();
        self.constraints.extend(self.context.awaiting(given, then, to));
    }

    /// A promise that the argument settles, through the two functions that it is given.
    fn execute(&mut self, ty: &Type) {
        let (promise, executor) = (self.make(ty), self.new_callback(Some(2)));
        self.constraints.extend(self.context.resolvers(promise, [executor.slot(1), executor.slot(2)]));
        self.constraints.push(CallsBack(Slot::Value(self.site.arguments[0]), executor));
    }

    /// The call is of the first of those.
    pub(super) fn resolve(&mut self, promise: Ref) {
        let may_be_missing = self.site.arguments.len() == usize::from(self.site.form.spread);
        let first = self.context.arguments(self.call).next();
        for given in first.into_iter().chain(may_be_missing.then_some(Slot::Unassigned)) {
            self.settle(given, Slot::Field(promise, Field::All));
        }
        self.results();
    }

    /// A promise of an array of what the argument's elements come to.
    fn gather(&mut self, ty: &Type) {
        let (promise, given, made) = (self.make(ty), self.site.arguments[0], self.scratch());
        let (array, shape) = self.context.allocate(self.call, self.next, Kinds::ARRAY, Elements::Any);
        self.constraints.push(Gets(made, shape));
        self.settle(made, Slot::Field(promise, Field::All));
        // The elements of a literal keep their places, if nothing can change it before the call.
        let literal = &self.context.program.values[given];
        let keys = match literal.op == Op::New(Container::Array) && given + 1 == self.call {
            true => Vec::from_iter((0..literal.operands.len() as u32).map(Key::Index)),
            false => vec![Key::Unknown],
        };
        for key in keys {
            let (element, settled) = (self.elements(Slot::Value(given), key), self.scratch());
            self.settle(element, settled);
            let entry = if key == Key::Unknown { Field::Unnamed } else { Field::At(key) };
            self.constraints.push(Stores(array, entry, settled));
        }
    }

    /// The call does with values what these steps say, and keeps any argument that they do not name.
    fn follow(&mut self, steps: &[TaintStep], made: Option<&Type>) {
        let (context, site) = (self.context, self.site);
        let whole = TaintPlace { base: TaintBase::Result, part: TaintPart::Whole };
        let gives_old = steps.iter().any(|it| it.to == whole);
        let made = made.filter(|_| !gives_old).map(|ty| self.make_sequence(ty));
        let is_promise = made.is_some_and(|it| context.is_promise(it));
        if made.is_none() && !gives_old {
            self.results();
        }
        let callbacks =
            Vec::from_iter((0..site.arguments.len() as u32).map(|it| self.followed_callback(it, steps)));
        let callback = |argument: u32| callbacks.get(argument as usize).copied().flatten();
        for (index, slot) in (0..).zip(context.arguments(self.call)) {
            let is_named = callback(index).is_some()
                || steps.iter().any(|it| it.from.base == TaintBase::Argument(index));
            self.constraints.extend((!is_named).then_some(Escapes(slot)));
        }
        for &TaintStep { from, to, .. } in steps {
            let Some(value) = self.source(from, &callback) else { continue };
            match (to.base, to.part, made) {
                (_, TaintPart::Error, _) => self.constraints.push(Escapes(value)),
                (TaintBase::Receiver, ..) => {
                    self.constraints.extend(site.receiver.map(|it| Puts(Slot::Value(it), value)))
                }
                (TaintBase::CallbackParameter { argument, parameter }, ..) => {
                    self.constraints.extend(callback(argument).map(|it| Flows(value, it.slot(1 + parameter))))
                }
                (_, TaintPart::Whole, _) => self.constraints.push(Flows(value, context.result(self.call))),
                (.., Some(made)) if is_promise => self.settle(value, Slot::Field(made, Field::All)),
                (.., Some(made)) => self.constraints.push(Flows(value, Slot::Field(made, Field::All))),
                (.., None) => self.constraints.push(Puts(context.result(self.call), value)),
            }
        }
        if let Some(promise) = made.filter(|_| is_promise) {
            self.chain(promise, &callbacks);
        }
    }

    /// What the steps of a call that gives a promise leave unsaid.
    fn chain(&mut self, promise: Ref, callbacks: &[Option<Callback>]) {
        let site = self.site;
        for callback in callbacks.iter().flatten() {
            let nowhere = self.scratch();
            self.settle(callback.slot(0), nowhere);
        }
        // `catch` gives what a patched `then` does.
        let (first, result) = (site.arguments.first().copied(), self.context.result(self.call));
        let made = self.scratch();
        self.constraints.extend([
            Gets(made, Shape::referring(Kinds::OBJECT, promise)),
            Transfers(made, Transfer::Irregular, result),
        ]);
        match site.receiver.filter(|_| self.model.receiver.is_some()) {
            // With no function to take the value, it is passed on.
            Some(earlier) if !self.is_given_closure() => {
                let value = self.scratch();
                self.constraints.push(Takes(Slot::Value(earlier), value));
                self.settle(value, Slot::Field(promise, Field::All));
            }
            Some(_) => {}
            // A promise may be given back as it is.
            None => self
                .constraints
                .extend(first.map(|it| Transfers(Slot::Value(it), Transfer::Promises, result))),
        }
    }

    /// Calls the argument, if the model declares it as a function. A parameter that no step fills may be anything.
    fn followed_callback(&mut self, argument: u32, steps: &[TaintStep]) -> Option<Callback> {
        let Some(Type::Function(Some(signature))) = self.model.signature.parameter(argument as usize) else {
            return None;
        };
        let callback = self.new_callback(Some(signature).filter(|it| !it.variadic)?.parameters.len().into());
        for parameter in 0..callback.arity? {
            let is_filled =
                steps.iter().any(|it| it.to.base == TaintBase::CallbackParameter { argument, parameter });
            self.constraints.extend((!is_filled).then_some(Flows(Slot::World, callback.slot(1 + parameter))));
        }
        self.constraints.push(CallsBack(Slot::Value(self.site.arguments[argument as usize]), callback));
        Some(callback)
    }

    fn source(&mut self, from: TaintPlace, callback: &dyn Fn(u32) -> Option<Callback>) -> Option<Slot> {
        let argument = |index: u32| self.site.arguments.get(index as usize).copied().map(Slot::Value);
        Some(match (from.base, from.part) {
            (TaintBase::Argument(index), TaintPart::Whole) => argument(index).unwrap_or(Slot::Unassigned),
            (TaintBase::Argument(index), _) => self.elements(argument(index)?, Key::Unknown),
            (TaintBase::CallbackResult(index), _) => callback(index)?.slot(0),
            (TaintBase::Receiver, TaintPart::Whole | TaintPart::Element) => {
                let (receiver, found) = (Slot::Value(self.site.receiver?), self.scratch());
                self.constraints.push(match from.part {
                    TaintPart::Whole => Transfers(receiver, Transfer::Only(Kinds::OBJECT), found),
                    _ => Takes(receiver, found),
                });
                found
            }
            (TaintBase::Receiver, _) => Slot::World,
            _ => return None,
        })
    }
}
