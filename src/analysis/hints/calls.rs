//! Calls of the program's own functions: by their values, through `call`, `apply` and `bind`, and last by their names.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::solver::{ANYWHERE, Call, CallId, Edge, Field, FrameId, Node, Ref, Referent, Solver};
use super::uses::Use;
use super::{Basis, is_open};
use crate::analysis::Key;
use crate::analysis::points_to::Form;
use crate::ir::{FunctionId, Op, ValueId};
use crate::models::{Intrinsic, Item, Receiver};

/// A call is followed through so many bound or library functions.
pub(super) const MAX_HOPS: u8 = 3;
/// A method's name leads to the functions that have it, if there are at most so many.
const MAX_NAMESAKES: usize = 3;
/// An argument of unknown code is listed as its callback, if it may be at most so many functions.
const MAX_CALLBACKS: usize = 8;

impl Solver<'_> {
    pub(super) fn describe_call(&mut self, frame: FrameId, site: ValueId) {
        let (program, analysis) = (self.program, self.analysis);
        let written = program.values[site].as_call().expect("the instruction is a call");
        let mut arguments: SmallVec<[Node; 4]> =
            written.arguments.iter().map(|&it| self.node(frame, it)).collect();
        let spread = written.form.spread.then(|| arguments.pop()).flatten();
        let call = self.calls.push(Call {
            site,
            frame,
            this: written.receiver.map(|receiver| self.node(frame, receiver)),
            arguments,
            spread,
            result: self.node(frame, site),
            constructs: written.form.construct,
            form: Some(Form::Plain),
            hops: 0,
            basis: Basis::Flow,
        });
        self.attach(self.node(frame, written.callee), Use::Callee(call));
        if let Op::Global(name) = program.values[written.callee].op {
            if program.name(name) == program.semantics.objects.element_maker {
                self.make_element(call);
            } else if program.name(name) == program.semantics.objects.decorator_applier {
                self.apply_decorator(call);
            }
        }
        let read = program.origin(written.callee);
        if program.member_name(read).is_some() {
            self.methods.push((self.node(frame, program.values[read].operands[0]), self.node(frame, read)));
        }
        let method = written.receiver.and_then(|_| program.member_name(written.callee));
        let of = |receiver| method.and_then(|name| analysis.models.method(receiver, name));
        if let Some(intrinsic) = of(Receiver::Function).and_then(|model| model.intrinsic) {
            self.forward(call, intrinsic);
        }
        let callees = analysis.callees(site);
        // Any value may be a promise of itself.
        if let Some(model) =
            of(Receiver::Named(program.semantics.objects.promise)).filter(|_| callees.unknown)
        {
            let promise = self.referent(Referent::Typed(program.semantics.objects.promise, None));
            let member = self.referent(Referent::Member(promise, method.unwrap_or_default()));
            self.referents[member].modelled.get_or_insert_default().item = Some(Item::Function(model));
            self.call(call, member);
        }
        // Points-to knows the methods of arrays, and they have no path.
        for &model in callees.library.iter().filter(|model| model.receiver.is_some()) {
            self.instantiate(call, model, None);
        }
    }

    /// Makes another call for the same instruction.
    pub(super) fn call_again(&mut self, callee: Node, call: Call) {
        let call = self.calls.push(call);
        self.attach(callee, Use::Callee(call));
    }

    fn forward(&mut self, id: CallId, intrinsic: Intrinsic) {
        let mut call = self.calls[id].clone();
        let Some(function) = call.this else { return };
        call.this = call.arguments.drain(..call.arguments.len().min(1)).next();
        match intrinsic {
            Intrinsic::Call => self.call_again(function, Call { form: Some(Form::Call), ..call }),
            Intrinsic::Apply => {
                let (spread, arguments) = (call.arguments.first().copied(), SmallVec::new());
                self.call_again(function, Call { form: Some(Form::Apply), spread, arguments, ..call });
            }
            Intrinsic::Bind if call.arguments.is_empty() => {
                self.flow(function, call.result);
                self.call_again(function, Call { form: Some(Form::Bind), ..call });
            }
            Intrinsic::Bind => _ = self.give(call.result, Referent::Bound(id)),
            _ => {}
        }
    }

    pub(super) fn call(&mut self, id: CallId, callee: Ref) {
        let referent = self.referents[callee].referent;
        if matches!(referent, Referent::Object(_) | Referent::List(_) | Referent::Instance(_))
            || !self.linked.insert((id, callee))
        {
            return;
        }
        let call = self.calls[id].clone();
        match referent {
            Referent::Function(frame) if call.form == Some(Form::Bind) => {
                call.this.zip(self.this_of(frame)).into_iter().for_each(|(from, to)| self.flow(from, to));
            }
            _ if call.form == Some(Form::Bind) => {}
            Referent::Function(frame) => self.link(id, callee, frame),
            Referent::Bound(bind) if call.hops < MAX_HOPS => {
                let Call { this: Some(function), arguments: fixed, .. } = self.calls[bind].clone() else {
                    return;
                };
                let arguments = fixed[1..].iter().chain(&call.arguments).copied().collect();
                let form = call.form.map(|_| Form::Bound(fixed.len().min(256).saturating_sub(1) as u8));
                self.call_again(
                    function,
                    Call { this: Some(fixed[0]), arguments, form, hops: call.hops + 1, ..call },
                );
            }
            Referent::Resolver(to) => call.arguments.first().into_iter().for_each(|&it| self.flow(it, to)),
            _ if referent.is_named() => self.call_outside(id, callee),
            _ => {}
        }
    }

    fn add_edge(&mut self, site: ValueId, function: FunctionId, form: Option<Form>, basis: Basis) {
        let edges = self.edges.entry(site).or_default();
        if edges.iter().all(|it| (it.function, it.form) != (function, form)) {
            edges.push(Edge { function, form, basis });
        }
    }

    pub(super) fn run_getter(&mut self, getter: Ref, site: ValueId, to: Node) {
        let Referent::Function(frame) = self.referents[getter].referent else { return };
        self.attach(self.frames[frame].result, Use::Flow(to));
        if matches!(self.program.values[site].op, Op::Get(access) if access.name().is_some()) {
            self.add_edge(site, self.frames[frame].function, Some(Form::Plain), self.basis);
        }
    }

    fn link(&mut self, id: CallId, callee: Ref, original: FrameId) {
        let (call, function) = (self.calls[id].clone(), self.frames[original].function);
        self.add_edge(call.site, function, call.form, call.basis.max(self.basis));
        let frame = self.frame_for(original, id);
        self.links.push((id, frame));
        let result = self.frames[frame].result;
        self.flow(result, call.result);
        self.flow(result + 1, self.handler(call.frame, call.site));
        if frame != original {
            // It has the function's annotation.
            self.flow(self.frames[original].result, call.result);
        }
        match (call.this, self.this_of(frame)) {
            (None, this) if call.constructs => {
                this.into_iter().chain([call.result]).for_each(|to| self.construct(callee, to))
            }
            (Some(from), Some(to)) => self.flow(from, to),
            _ => {}
        }
        let (definition, implicit) =
            (&self.program.functions[function], self.analysis.points_to.implicit_parameters[function]);
        let fixed = &definition.parameters[..definition.parameters.len() - usize::from(definition.variadic)];
        for (index, &parameter) in fixed.iter().enumerate() {
            let to = self.node(frame, parameter);
            match (call.arguments.get(index), call.spread) {
                (Some(&argument), _) => self.flow(argument, to),
                (None, Some(list)) => {
                    let key = Key::Index((index - call.arguments.len()) as u32);
                    self.attach(list, Use::View(Field::At(key), to, true));
                }
                (None, None) => {}
            }
        }
        for (collector, skipped) in [(implicit.rest, fixed.len()), (implicit.arguments, 0)] {
            let Some(collector) = collector else { continue };
            let list = self.referent(Referent::List(self.node(frame, collector)));
            for (index, &argument) in (0..).zip(call.arguments.iter().skip(skipped)) {
                self.store(list, Field::At(Key::Index(index)), argument);
            }
            match call.spread {
                Some(spread) if call.arguments.len() == skipped => self.store(list, Field::Mixins, spread),
                Some(spread) => {
                    let elements = self.nodes(1);
                    self.attach(spread, Use::View(Field::Elements, elements, true));
                    self.store(list, ANYWHERE, elements);
                }
                None => {}
            }
        }
    }

    /// A decorator is called with its target, and may give another in its place.
    fn apply_decorator(&mut self, id: CallId) {
        let call = self.calls[id].clone();
        let &[decorator, target] = &call.arguments[..] else { return };
        let (arguments, form, basis) = (smallvec![target], Some(Form::Call), Basis::Model);
        let own = self.nodes(1);
        self.attach(decorator, Use::Own(own));
        self.call_again(own, Call { arguments, form, basis, ..call });
    }

    /// A component is called with its properties.
    pub(super) fn make_element(&mut self, id: CallId) {
        let call = self.calls[id].clone();
        let &[component, properties, ..] = &call.arguments[..] else { return };
        let (arguments, result, hops) = (smallvec![properties], self.nodes(1), MAX_HOPS);
        let (form, basis) = (Some(Form::Call), Basis::Model);
        self.call_again(
            component,
            Call { this: None, arguments, spread: None, result, form, hops, basis, ..call },
        );
    }

    pub(super) fn functions(&self, node: Node) -> impl Iterator<Item = FunctionId> {
        self.members(node).filter_map(|it| self.as_function(it))
    }

    fn has_callee(&self, site: ValueId) -> bool {
        let has_own = self.edges.get(&site).is_some_and(|edges| edges.iter().any(|it| it.form.is_some()));
        let callees = self.analysis.callees(site);
        has_own
            || self.called.get(&site).is_some_and(|all| !all.iter().any(|&it| self.is_left_on_typed(it)))
            || !callees.functions.is_empty()
            || !callees.library.is_empty()
    }

    /// Lets a call of a method that has led nowhere run the few functions that are stored under its name.
    pub(super) fn link_namesakes(&mut self) {
        let (program, mut stored) = (self.program, FxHashMap::<Key, SmallVec<[Ref; 2]>>::default());
        let is_original = |it: &Ref| matches!(self.referents[*it].referent, Referent::Function(frame) if self.frames[frame].shift == 0);
        for (field, node) in self.referents.indices().flat_map(|object| self.keys.of(object.raw())) {
            let Field::At(key @ Key::Name(name)) = field else { continue };
            let is_named_so =
                |it: &Ref| self.as_function(*it).is_some_and(|f| program.functions[f].name == name);
            for function in
                self.members(node).filter(|it| !self.is_named(*it)).filter(is_original).filter(is_named_so)
            {
                let known = stored.entry(key).or_default();
                known
                    .extend((known.len() <= MAX_NAMESAKES && !known.contains(&function)).then_some(function));
            }
        }
        self.basis = Basis::Name;
        let is_lost = |call: &Call| {
            call.form == Some(Form::Plain)
                && self.frames[call.frame].shift == 0
                && !self.has_callee(call.site)
        };
        for id in self.calls.indices().filter(|&id| is_lost(&self.calls[id])).collect_vec() {
            let callee = program.origin(program.values[self.calls[id].site].operands[0]);
            let functions = stored.get(&self.analysis.key(callee)).filter(|it| it.len() <= MAX_NAMESAKES);
            functions.into_iter().flatten().for_each(|&function| self.call(id, function));
        }
    }

    /// What comes from outside may call the functions that it is given.
    pub(super) fn add_callbacks(&mut self) {
        for id in self.calls.indices() {
            let Call { site, form, .. } = self.calls[id];
            if self.calls[id].arguments.iter().all(|&it| self.members(it).all(|held| self.is_named(held))) {
                continue;
            }
            let is_outside = self.called.contains_key(&site)
                && !self.analysis.callees(site).library.iter().any(|it| it.forwards());
            if form == Some(Form::Plain) && is_outside && is_open(self.analysis, site) {
                for argument in self.calls[id].arguments.clone() {
                    let functions = self.functions(argument).unique().collect_vec();
                    if functions.len() <= MAX_CALLBACKS {
                        functions.into_iter().for_each(|it| self.add_edge(site, it, None, Basis::Flow));
                    }
                }
            }
        }
    }
}
