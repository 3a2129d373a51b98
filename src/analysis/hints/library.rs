//! Calls of what comes from outside. A model's `=>` steps, which taint follows too, say where values go.

use smallvec::{SmallVec, smallvec};

use super::Basis;
use super::calls::MAX_HOPS;
use super::names::named_type;
use super::solver::{ANYWHERE, Call, CallId, Field, Node, Ref, Referent, Solver};
use super::uses::Use;
use crate::analysis::points_to::Form;
use crate::analysis::{Key, Kinds};
use crate::ir::{Op, ValueId};
use crate::models::{FunctionModel, Intrinsic, Signature, TaintBase, TaintKind, TaintPart, TaintPlace, Type};

/// The parameters of a callback that are followed.
const PARAMETERS: usize = 4;

/// One call of one model.
struct Site<'a> {
    id: CallId,
    call: Call,
    model: &'a FunctionModel,
    /// By argument: the first node of its parameters, after which comes that of its result.
    callbacks: SmallVec<[(u32, Node); 2]>,
}

fn signature(ty: &Type) -> Option<&Signature> {
    match ty {
        Type::Function(signature) => signature.as_deref(),
        Type::Union(members) => members.iter().find_map(signature),
        _ => None,
    }
}

impl<'a> Solver<'a> {
    pub(super) fn call_outside(&mut self, id: CallId, callee: Ref) {
        let (call, model) = (self.calls[id].clone(), self.model_of(callee));
        // The component of an element is not what that instruction calls.
        if call.form.is_some() && call.basis != Basis::Model && !self.is_marked_data(callee) {
            let called = self.called.entry(call.site).or_default();
            called.extend((!called.contains(&callee)).then_some(callee));
        }
        let is_promise_method = |name| {
            let promise = crate::models::Receiver::Named(self.program.semantics.objects.promise);
            self.analysis.models.method(promise, name).is_some()
        };
        match (model, self.referents[callee].referent) {
            (Some(model), _) if call.hops < MAX_HOPS => self.instantiate(id, model, Some(callee)),
            (None, Referent::Member(_, name)) if is_promise_method(name) => {}
            (None, _) => _ = self.name_result(callee, call.site, call.result),
            _ => {}
        }
    }

    /// Whether it lies deeper than a method of something marked. That may be the program's own.
    fn is_marked_data(&self, referent: Ref) -> bool {
        let is_method = matches!(self.referents[referent].referent,
            Referent::Member(base, _) if matches!(self.referents[base].referent, Referent::Marked(_)));
        self.is_marked(referent) && !is_method
    }

    pub(super) fn instantiate(&mut self, id: CallId, model: &'a FunctionModel, callee: Option<Ref>) {
        let call = self.calls[id].clone();
        let steps = || {
            model
                .taint
                .iter()
                .flatten()
                .filter(|it| it.kind == TaintKind::Same && it.from.base != TaintBase::Nothing)
        };
        let mut site = Site { id, call, model, callbacks: SmallVec::new() };
        let (result, declared) = (site.call.result, model.signature.results.first());
        let gives_own = matches!(model.intrinsic, Some(Intrinsic::Route | Intrinsic::Mount))
            && site.call.this.is_some()
            || steps().any(|it| it.to.base == TaintBase::Result && self.is_whole(&site, it.to));
        let is_named =
            declared.is_some_and(|it| Kinds::of_type(it).intersects(Kinds::OBJECT | Kinds::FUNCTION));
        if let Some(callee) = callee.filter(|_| is_named && !gives_own) {
            self.name_result(callee, site.call.site, result);
        }
        if !self.instantiated.insert((id, &model.name)) {
            return;
        }
        self.modelled.push((id, model));
        let is_filled = steps().any(|it| it.to.base == TaintBase::Result) || model.intrinsic.is_some();
        match declared {
            Some(Type::Array(_)) if is_filled && !gives_own => _ = self.give(result, Referent::List(result)),
            Some(Type::Object) if is_filled && !gives_own => _ = self.give(result, Referent::Object(result)),
            _ => {}
        }
        if self.intrinsic(&site) {
            return;
        }
        for index in 0..site.call.arguments.len() {
            let Some(signature) = model.signature.parameter(index).and_then(signature) else { continue };
            for (at, ty) in signature.parameters.iter().enumerate().take(PARAMETERS) {
                let Some((ty, first)) =
                    named_type(ty).and_then(|ty| Some((ty, self.callback(&mut site, index as u32)?)))
                else {
                    continue;
                };
                // What a router hands to a plugin is a router of its own.
                self.give(
                    first + at,
                    Referent::Typed(
                        ty,
                        (model.intrinsic == Some(Intrinsic::Mount)).then_some(site.call.site),
                    ),
                );
            }
        }
        for step in steps() {
            let carried = self.nodes(1);
            for from in self.places(&mut site, step.from.base) {
                match (step.from.base, self.part(&site, step.from)) {
                    (TaintBase::CallbackParameter { .. }, _) => {
                        _ = self.give(from, Referent::Resolver(carried))
                    }
                    (_, Some(Field::Mixins) | None) => self.flow(from, carried),
                    (_, Some(field)) => self.attach(from, Use::Read(field, carried, site.call.site)),
                }
            }
            for to in self.places(&mut site, step.to.base) {
                match self.part(&site, step.to) {
                    None => self.flow(carried, to),
                    Some(Field::All | Field::Elements) => self.attach(to, Use::Write(ANYWHERE, carried)),
                    Some(field) => self.attach(to, Use::Write(field, carried)),
                }
            }
        }
    }

    /// The first of the nodes of a callback's parameters.
    fn callback(&mut self, site: &mut Site<'a>, argument: u32) -> Option<Node> {
        if let Some(&(_, first)) = site.callbacks.iter().find(|it| it.0 == argument) {
            return Some(first);
        }
        let (function, first) = (*site.call.arguments.get(argument as usize)?, self.nodes(PARAMETERS + 1));
        let (arguments, result) = ((0..PARAMETERS).map(|at| first + at).collect(), first + PARAMETERS);
        let call = Call {
            this: None,
            arguments,
            spread: None,
            result,
            constructs: false,
            form: None,
            ..site.call.clone()
        };
        self.call_again(function, Call { hops: call.hops + 1, ..call });
        site.callbacks.push((argument, first));
        Some(first)
    }

    fn places(&mut self, site: &mut Site<'a>, base: TaintBase) -> SmallVec<[Node; 4]> {
        match base {
            TaintBase::Nothing => SmallVec::new(),
            TaintBase::Receiver => site.call.this.into_iter().collect(),
            TaintBase::Result => smallvec![site.call.result],
            TaintBase::Argument(index) => {
                site.call.arguments.get(index as usize).copied().into_iter().collect()
            }
            TaintBase::ArgumentsFrom(first) => {
                let rest = site.call.spread.map(|list| {
                    let elements = self.nodes(1);
                    self.attach(list, Use::View(Field::Elements, elements, true));
                    elements
                });
                site.call.arguments.iter().skip(first as usize).copied().chain(rest).collect()
            }
            TaintBase::CallbackParameter { parameter, .. } if parameter as usize >= PARAMETERS => {
                SmallVec::new()
            }
            TaintBase::CallbackParameter { argument, parameter } => {
                self.callback(site, argument).map(|first| first + parameter as usize).into_iter().collect()
            }
            TaintBase::CallbackResult(argument) => {
                self.callback(site, argument).map(|first| first + PARAMETERS).into_iter().collect()
            }
        }
    }

    fn is_whole(&self, site: &Site<'a>, place: TaintPlace) -> bool {
        self.part(site, place).is_none()
    }

    /// `None` is the value itself.
    fn part(&self, site: &Site<'a>, place: TaintPlace) -> Option<Field> {
        let signature = &site.model.signature;
        let declared = match place.base {
            TaintBase::Receiver => site.model.receiver.as_ref(),
            TaintBase::Result => signature.results.first(),
            _ => None,
        };
        Some(match place.part {
            TaintPart::Whole => return None,
            TaintPart::Element
                if declared.and_then(named_type) == Some(self.program.semantics.objects.promise) =>
            {
                return None;
            }
            // The method of an array may be a guess.
            TaintPart::Element if site.model.receiver.is_some() => Field::Elements,
            TaintPart::Element => Field::All,
            TaintPart::Entry(index) => match (self.argument_key(site, index), &site.model.receiver) {
                (Key::Unknown, _) => Field::All,
                (key, Some(_)) => Field::Entry(key),
                (key, None) => Field::At(key),
            },
            TaintPart::Fields => Field::Mixins,
            // No read finds these.
            TaintPart::Keys | TaintPart::Error => {
                Field::Listeners(Key::Index(u32::from(place.part == TaintPart::Keys)))
            }
        })
    }

    fn argument_key(&self, site: &Site<'a>, index: u32) -> Key {
        let written =
            self.program.values[site.call.site].as_call().filter(|_| site.call.form == Some(Form::Plain));
        let operand = written.and_then(|it| it.arguments.get(index as usize));
        operand.map_or(Key::Unknown, |&operand| self.key_of(site.call.frame, operand))
    }

    /// The event that the first argument names. That is often a member of a table of constants, and if the table is not
    /// known, the member's own name stands for it.
    fn event(&self, site: &Site<'a>) -> Key {
        let written =
            self.program.values[site.call.site].as_call().filter(|_| site.call.form == Some(Form::Plain));
        let Some(&given) = written.and_then(|it| it.arguments.first()) else { return Key::Unknown };
        let (frame, given) = self.source(site.call.frame, given);
        let made = self.stores.resolve(given);
        match self.key_of(frame, made) {
            Key::Unknown if let key @ Key::Name(_) = self.argument_key(site, 0) => key,
            Key::Unknown if matches!(self.program.values[made].op, Op::Get(_)) => self.analysis.key(made),
            key => key,
        }
    }

    pub(super) fn read(&mut self, object: Node, field: Field) -> Node {
        let found = self.nodes(1);
        self.attach(object, Use::View(field, found, false));
        found
    }

    /// Gives the node the instances of some classes, or a list of them.
    pub(super) fn give_instances(&mut self, classes: Node, to: Node, is_list: bool) {
        let made = self.nodes(1);
        self.attach(classes, Use::Instance(made));
        if is_list {
            let list = self.give(to, Referent::List(to));
            self.store(list, ANYWHERE, made);
        } else {
            self.flow(made, to);
        }
    }

    /// What a library has made of a class stands for it, as a repository does for its entity. So does what is made of that, such as a query.
    pub(super) fn instantiate_source(&mut self, site: ValueId, to: Node) {
        let Some(call) = self.program.values[site].as_call().filter(|_| self.searched.insert((site, to)))
        else {
            return;
        };
        let is_class = |&value: &ValueId| self.held(value).any(|it| self.as_function(it).is_some());
        if let Some(source) = call.arguments.first().copied().filter(is_class).or(call.receiver) {
            self.attach(Node::new(source.index()), Use::Instance(to));
        }
    }

    pub(super) fn named_field(&self, name: &str) -> Option<Field> {
        self.program.names.get(name).map(|name| Field::At(Key::Name(name)))
    }

    /// What a model's `intrinsic` means. Says whether that is all that the call does.
    fn intrinsic(&mut self, site: &Site<'a>) -> bool {
        let (call, prototype) = (&site.call, Field::At(self.analysis.keys.prototype));
        let Some(intrinsic) = site.model.intrinsic else { return false };
        match (intrinsic, call.this, &call.arguments[..]) {
            (Intrinsic::Prototype, _, &[object, ..]) => {
                self.attach(object, Use::View(Field::Prototype, call.result, false))
            }
            (Intrinsic::Create, _, &[parent, ..]) => {
                self.attach(call.result, Use::Write(Field::Prototype, parent))
            }
            (Intrinsic::SetPrototype, _, &[object, parent, ..]) => {
                self.attach(object, Use::Write(Field::Prototype, parent));
                self.flow(object, call.result);
            }
            (Intrinsic::Inherits, _, &[class, parent, ..]) => {
                let [heir, inherited] = [class, parent].map(|it| self.read(it, prototype));
                self.attach(heir, Use::Write(Field::Prototype, inherited));
            }
            (Intrinsic::Define, _, &[object, _, descriptor, ..]) => {
                let ([value, getter, _], field) =
                    (self.program.semantics.objects.descriptor, Field::At(self.argument_key(site, 1)));
                if let Some(value) = self.named_field(value).map(|it| self.read(descriptor, it)) {
                    self.attach(object, Use::Write(field, value));
                }
                if let Some(getter) = self.named_field(getter).map(|it| self.read(descriptor, it)) {
                    self.define_getter(object, field, getter);
                }
                self.flow(object, call.result);
            }
            (Intrinsic::Entries, this, arguments) => {
                let Some(object) =
                    this.filter(|_| site.model.receiver.is_some()).or(arguments.first().copied())
                else {
                    return true;
                };
                let (pair, values) = (self.nodes(1), self.nodes(1));
                self.attach(object, Use::Read(Field::All, values, call.site));
                let entry = self.give(pair, Referent::List(pair));
                self.store(entry, Field::At(Key::Index(1)), values);
                self.attach(call.result, Use::Write(ANYWHERE, pair));
            }
            (Intrinsic::Listen, Some(emitter), &[_, listener, ..]) => {
                self.attach(emitter, Use::Write(Field::Listeners(self.event(site)), listener));
                self.flow(emitter, call.result);
            }
            (Intrinsic::Emit, Some(emitter), [_, arguments @ ..]) => {
                let event = self.event(site);
                if event != Key::Unknown {
                    let (listeners, result) = (self.read(emitter, Field::Listeners(event)), self.nodes(1));
                    let (arguments, form, basis) = (arguments.into(), Some(Form::Call), Basis::Model);
                    self.call_again(
                        listeners,
                        Call { arguments, result, form, basis, hops: MAX_HOPS, ..call.clone() },
                    );
                }
            }
            (Intrinsic::Element, ..) => self.make_element(site.id),
            (Intrinsic::Instance, Some(class), _) => {
                let is_list = |ty: &Type| ty.contains(&|part| matches!(part, Type::Array(_)));
                self.give_instances(class, call.result, site.model.signature.results.iter().any(is_list));
            }
            (Intrinsic::Route | Intrinsic::Mount, Some(router), _) => {
                self.flow(router, call.result);
                return false;
            }
            _ => return false,
        }
        true
    }
}
