//! The edges of calls to libraries: by their models' taint summaries, and otherwise from arguments to results.

use smallvec::SmallVec;

use super::access_path::{self as path, ANY, ELEMENT, FULFILLED, KEYS, REJECTED, STATE};
use super::builder::{Builder, Part};
use super::code::TEXTLESS;
use super::edge::Mode;
use crate::analysis::Kinds;
use crate::ir::{Call, FunctionId, Op, ValueId};
use crate::models::{
    Callbacks, Effect, FunctionModel, Item, Receiver, TaintBase, TaintKind, TaintPart, TaintPlace, TaintStep,
    Type,
};

const MANY_FUNCTIONS: usize = 4;

/// One call of one model.
#[derive(Clone, Copy)]
struct Site<'a> {
    at: ValueId,
    call: Call<'a>,
    model: &'a FunctionModel,
}

impl<'a> Builder<'a> {
    /// The model of a method of this name, for a call whose receiver's type is not known.
    fn likely(&self, call: Call<'_>, receivers: &[Receiver<'_>]) -> Option<&'a FunctionModel> {
        let name = call.receiver.and_then(|_| self.code.program.member_name(call.callee))?;
        receivers.iter().find_map(|&receiver| self.code.analysis.models.method(receiver, name))
    }

    /// Whether the call runs its callbacks before it returns, and never afterwards.
    pub fn runs_now(&self, at: ValueId) -> bool {
        let Some(call) = self.code.program.values[at].as_call() else { return false };
        let is_now = |model: &FunctionModel| model.callbacks == Callbacks::Now;
        match &self.code.hints.callees(at).library[..] {
            [] => self.likely(call, &[Receiver::Array, Receiver::List]).is_some_and(is_now),
            models => models.iter().all(|model| is_now(model)),
        }
    }

    pub fn find_resolvers(&mut self, at: ValueId) {
        let Some(call) = self.code.program.values[at].as_call() else { return };
        for &model in &self.code.hints.callees(at).library {
            for step in model.taint.iter().flatten().filter(|step| step.to.base == TaintBase::Result) {
                let TaintBase::CallbackParameter { argument, parameter } = step.from.base else { continue };
                for function in self.callbacks(at, call, argument) {
                    let put = self.part(Site { at, call, model }, step.to, false);
                    let settler = self.code.program.functions[function].parameters.get(parameter as usize);
                    self.resolvers.extend(settler.map(|&settler| (settler, (at, put))));
                }
            }
        }
    }

    pub fn library_call(&mut self, at: ValueId) {
        let callees = self.code.hints.callees(at);
        let Some(call) = self.code.program.values[at].as_call() else { return };
        if !self.resolvers.is_empty() && self.settle(at, call) {
            return;
        }
        // `call`, `apply` and `bind` of a known function are calls of that function.
        let is_forwarded = |model: &FunctionModel| model.forwards() && !callees.functions.is_empty();
        for &model in callees.library.iter().filter(|model| !is_forwarded(model)) {
            self.modelled(Site { at, call, model });
        }
        if self.is_namesake(at, call) {
            return self.unmodelled(at, call, &[]);
        }
        // What a library makes of a function, as `promisify` does, may give more than the function returns.
        let is_wrapped =
            callees.unknown && !self.code.analysis.callees(self.code.resolve(call.callee)).library.is_empty();
        if (!callees.functions.is_empty() && !is_wrapped) || !callees.library.is_empty() {
            return;
        }
        let promise = self.code.program.semantics.objects.promise;
        if let Some(model) =
            self.likely(call, &[Receiver::Named(promise)]).filter(|it| it.name.starts_with(promise))
        {
            return self.modelled(Site { at, call, model });
        }
        self.unmodelled(at, call, &[]);
        let list_method = self.likely(call, &[Receiver::Array, Receiver::List]);
        if let Some(model) = list_method.filter(|model| model.effect == Effect::ModifiesSelf) {
            self.modelled(Site { at, call, model });
        }
    }

    /// Whether the callee has no model, and only shares its name with methods that have one, as `lodash.trim` does.
    fn is_namesake(&self, at: ValueId, call: Call<'_>) -> bool {
        let callees = self.code.hints.callees(at);
        callees.unknown
            && callees.functions.is_empty()
            && !callees.library.is_empty()
            && callees.library.iter().all(|model| model.receiver.is_some() && !model.forwards())
            && self.is_library_member(call.callee)
    }

    /// Whether the value is a member of a module or global, and has no model.
    fn is_library_member(&self, value: ValueId) -> bool {
        let definition = |value: ValueId| &self.code.program.values[self.code.resolve(value)];
        let read = definition(value);
        matches!(read.op, Op::Get(_)) && matches!(definition(read.operands[0]).op, Op::Global(_))
    }

    /// Leads to a promise what its `resolve` or `reject` is called with, or is passed on with. Says whether
    /// that is all that the call does.
    fn settle(&mut self, at: ValueId, call: Call<'_>) -> bool {
        let inputs = || call.receiver.into_iter().chain(call.arguments.iter().copied());
        let mut is_settler = false;
        for used in inputs().chain([call.callee]) {
            if let Some((promise, put)) = self.resolvers.get(&self.code.resolve(used)).cloned() {
                let take = if put.is_empty() && used != call.callee { FULFILLED } else { "" };
                inputs().for_each(|input| self.edge(Mode::Capture, at, (input, take), (promise, &put)));
                is_settler |= used == call.callee;
            }
        }
        is_settler
    }

    fn modelled(&mut self, site: Site<'_>) {
        let Site { at, call, model } = site;
        if let Some(steps) = &model.taint {
            steps.iter().for_each(|&step| self.step(site, step));
            return self.library_callback(site, steps);
        }
        let mut changed: SmallVec<[Part<'_>; 2]> = SmallVec::new();
        changed.extend(model.modifies.and_then(|index| Some((*call.arguments.get(index)?, ANY))));
        if model.effect == Effect::ModifiesSelf {
            changed.extend(call.receiver.map(|receiver| (receiver, ANY)));
        } else if model.keeps && matches!(model.receiver, Some(Type::Named(_) | Type::Instance(_))) {
            changed.extend(call.receiver.map(|receiver| (receiver, STATE)));
        }
        self.unmodelled(at, call, &changed);
    }

    /// A library's function as the callback, as in `list.map(String)`, makes its result from what it is given.
    fn library_callback(&mut self, site: Site<'_>, steps: &[TaintStep]) {
        for out in steps {
            let TaintBase::CallbackResult(argument) = out.from.base else { continue };
            if !site.call.arguments.get(argument as usize).is_some_and(|&it| self.may_give_text(it)) {
                continue;
            }
            let given = TaintBase::CallbackParameter { argument, parameter: 0 };
            for into in steps.iter().filter(|step| step.to.base == given) {
                self.step(site, TaintStep { from: into.from, to: out.to, kind: TaintKind::Derived });
            }
        }
    }

    /// Whether the value is a library's function whose result may hold the text of its argument.
    fn may_give_text(&self, value: ValueId) -> bool {
        let (program, models) = (self.code.program, self.code.analysis.models);
        let Op::Global(name) = program.values[self.code.resolve(value)].op else {
            return self.is_library_member(value);
        };
        let Some(Item::Function(model)) = models.global(program.name(name)) else { return true };
        model.taint.as_ref().is_none_or(|steps| !steps.is_empty())
            && !model.signature.results.iter().all(|result| TEXTLESS.contains(Kinds::of_type(result)))
    }

    /// Every input goes to the result, to the callbacks' parameters, and into the `changed` objects.
    fn unmodelled(&mut self, at: ValueId, call: Call<'_>, changed: &[Part<'_>]) {
        let (code, callbacks) = (self.code, self.likely_callbacks(at, call));
        let parameters = callbacks.iter().flat_map(|&function| &code.program.functions[function].parameters);
        // A function that a library made from tainted data gives that data.
        for input in [call.receiver.unwrap_or(call.callee)].into_iter().chain(call.arguments.iter().copied())
        {
            let others = changed.iter().copied().filter(|&(object, _)| object != input);
            for target in others.chain(parameters.clone().map(|&parameter| (parameter, ""))).chain([(at, "")])
            {
                self.edge(Mode::Derive, at, (input, ""), target);
            }
        }
        for &function in &callbacks {
            self.edge(Mode::Return, at, (code.exit(function), ""), (at, ""));
        }
    }

    /// An argument that may be an object, or else any of many functions, is taken to be the object.
    fn likely_callbacks(&self, at: ValueId, call: Call<'_>) -> SmallVec<[FunctionId; 2]> {
        let analysis = self.code.analysis;
        let is_vague = |&argument: &ValueId| {
            analysis.kinds(argument).contains(Kinds::OBJECT)
                && analysis.functions(argument).count() > MANY_FUNCTIONS
        };
        let is_likely = |function: &FunctionId| {
            let holds = |&&argument: &&ValueId| analysis.functions(argument).any(|f| f == *function);
            let mut holders = call.arguments.iter().filter(holds).peekable();
            holders.peek().is_none() || !holders.all(is_vague)
        };
        self.code.hints.callees(at).callbacks.iter().copied().filter(is_likely).collect()
    }

    /// The functions that an argument may be.
    fn callbacks(&self, at: ValueId, call: Call<'_>, argument: u32) -> SmallVec<[FunctionId; 2]> {
        let written = |value: ValueId| match self.code.program.values[self.code.resolve(value)].op {
            Op::Closure(function) => Some(function),
            _ => None,
        };
        let Some(&value) = call.arguments.get(argument as usize) else { return SmallVec::new() };
        if let Some(function) = written(value) {
            return [function].into_iter().collect();
        }
        let may_be = self.code.analysis.kinds(value).contains(Kinds::FUNCTION);
        let is_other = |function| call.arguments.iter().any(|&other| written(other) == Some(function));
        self.code.hints.callees(at).callbacks.iter().copied().filter(|&f| may_be && !is_other(f)).collect()
    }

    /// The nodes of a place, each with a path to go before that of its part.
    fn nodes(&self, Site { at, call, .. }: Site<'_>, base: TaintBase) -> SmallVec<[Part<'static>; 2]> {
        let last = call.arguments.len().saturating_sub(1);
        let argument = |index: usize| match call.form.spread && index >= last {
            true => Some((*call.arguments.get(last)?, ELEMENT)),
            false => Some((*call.arguments.get(index)?, "")),
        };
        match base {
            TaintBase::Nothing => SmallVec::new(),
            TaintBase::Receiver => call.receiver.map(|receiver| (receiver, "")).into_iter().collect(),
            TaintBase::Result => [(at, "")].into_iter().collect(),
            TaintBase::Argument(index) => argument(index as usize).into_iter().collect(),
            TaintBase::ArgumentsFrom(first) => {
                (first as usize..=last.max(first as usize)).filter_map(argument).collect()
            }
            TaintBase::CallbackResult(index) => {
                self.callbacks(at, call, index).into_iter().map(|f| (self.code.exit(f), "")).collect()
            }
            TaintBase::CallbackParameter { argument, parameter } => {
                let node = |function: FunctionId| {
                    let function = &self.code.program.functions[function];
                    match function.variadic && parameter as usize + 1 >= function.parameters.len() {
                        true => Some((*function.parameters.last()?, ELEMENT)),
                        false => Some((*function.parameters.get(parameter as usize)?, "")),
                    }
                };
                self.callbacks(at, call, argument).into_iter().filter_map(node).collect()
            }
        }
    }

    fn part(&self, Site { call, model, .. }: Site<'_>, place: TaintPlace, is_read: bool) -> String {
        let declared = match place.base {
            TaintBase::Receiver => model.receiver.as_ref(),
            TaintBase::Result => model.signature.results.first(),
            _ => None,
        };
        let promise = self.code.program.semantics.objects.promise;
        let part = match (place.part, declared.and_then(Receiver::of)) {
            (TaintPart::Whole | TaintPart::Fields, _) => "",
            (TaintPart::Element, Some(Receiver::Named(name))) if name == promise && is_read => FULFILLED,
            (TaintPart::Element, Some(Receiver::Named(name))) if name == promise => "",
            (TaintPart::Element, Some(Receiver::Array | Receiver::List)) if !is_read => ELEMENT,
            (TaintPart::Element, _) => ANY,
            (TaintPart::Keys, _) => KEYS,
            (TaintPart::Error, _) => REJECTED,
            (TaintPart::Entry(index), _) => match call.arguments.get(index as usize) {
                Some(&key) => return self.code.key(key),
                None => ANY,
            },
        };
        part.to_owned()
    }

    fn step(&mut self, site: Site<'_>, TaintStep { from, to, kind }: TaintStep) {
        let (at, program) = (site.at, self.code.program);
        if matches!(from.base, TaintBase::CallbackParameter { .. }) {
            return;
        }
        let (take, put) = (self.part(site, from, true), self.part(site, to, false));
        for (target, outer) in self.nodes(site, to.base) {
            if from.base == TaintBase::Nothing && outer.is_empty() {
                match to.part {
                    TaintPart::Element => self.overwrite(at, (target, ANY)),
                    TaintPart::Entry(_) if path::is_exact(&put) => self.overwrite(at, (target, &put)),
                    _ => {}
                }
            }
            let is_callback = matches!(to.base, TaintBase::CallbackParameter { .. });
            let mode = match kind {
                _ if matches!(from.base, TaintBase::CallbackResult(_)) => Mode::Return,
                TaintKind::Derived => Mode::Derive,
                TaintKind::Same if is_callback && !self.is_inline(program.function_of(target)) => Mode::Enter,
                TaintKind::Same if from.part == TaintPart::Fields => Mode::Copy,
                TaintKind::Same => Mode::Alias,
            };
            for (source, inner) in self.nodes(site, from.base) {
                self.edge(mode, at, (source, &format!("{inner}{take}")), (target, &format!("{outer}{put}")));
            }
        }
    }
}
