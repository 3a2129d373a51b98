//! The edges of calls to libraries: by their models' taint summaries, and otherwise from arguments to results.

use smallvec::SmallVec;

use super::access_path::{self as path, ANY, ELEMENT, FULFILLED, KEYS, REJECTED, STATE, THROWN};
use super::builder::{Builder, Part, Resolvers};
use super::code::{Code, TEXTLESS};
use super::edge::Mode;
use super::safety::Safety;
use super::schemas::Side;
use crate::analysis::Kinds;
use crate::ir::{Call, FunctionId, Op, ValueId};
use crate::models::marks::{Meaning, Operation};
use crate::models::{
    Callbacks, Effect, FunctionModel, Intrinsic, Item, Receiver, TaintBase, TaintKind, TaintPart, TaintPlace,
    TaintStep, Type,
};

const MANY_FUNCTIONS: usize = 4;

/// One call of one model.
#[derive(Clone, Copy)]
struct Site<'a> {
    at: ValueId,
    call: Call<'a>,
    model: &'a FunctionModel,
}

impl Site<'_> {
    /// How the result is made from the receiver. An object with fields is no text, and at most has a method of the same name.
    fn deriving(self) -> Mode {
        if self.model.receiver == Some(Type::String) { Mode::Convert } else { Mode::Derive }
    }
}

impl Code<'_> {
    /// Whether the value is a member of a module or global, and has no model.
    fn is_library_member(&self, value: ValueId) -> bool {
        let definition = |value: ValueId| &self.program.values[self.resolve(value)];
        let read = definition(value);
        matches!(read.op, Op::Get(_)) && matches!(definition(read.operands[0]).op, Op::Global(_))
    }

    /// Whether the value is a library's function whose result may hold the text of its argument.
    pub fn may_give_text(&self, value: ValueId) -> bool {
        let (program, models) = (self.program, self.analysis.models);
        let Op::Global(name) = program.values[self.resolve(value)].op else {
            return self.is_library_member(value);
        };
        let Some(Item::Function(model)) = models.global(program.name(name)) else { return true };
        model.taint.as_ref().is_none_or(|steps| !steps.is_empty())
            && !model.signature.results.iter().all(|result| TEXTLESS.contains(Kinds::of_type(result)))
    }
}

impl<'a> Builder<'a> {
    /// Whether the call runs its callbacks before it returns, and never afterwards.
    pub fn runs_now(&self, at: ValueId) -> bool {
        let Some(call) = self.code.program.values[at].as_call() else { return false };
        let is_now = |model: &FunctionModel| model.callbacks == Callbacks::Now;
        match &self.code.hints.callees(at).library[..] {
            [] => self.code.likely(call, &[Receiver::Array, Receiver::List]).is_some_and(is_now),
            models => models.iter().all(|model| is_now(model)),
        }
    }

    pub fn find_resolvers(&self) -> Resolvers {
        let mut resolvers = Resolvers::default();
        self.survey.settling.iter().for_each(|&at| self.add_resolvers(at, &mut resolvers));
        resolvers
    }

    fn add_resolvers(&self, at: ValueId, resolvers: &mut Resolvers) {
        let Some(call) = self.code.program.values[at].as_call() else { return };
        for &model in &self.code.hints.callees(at).library {
            for step in model.taint.iter().flatten().filter(|step| step.to.base == TaintBase::Result) {
                let TaintBase::CallbackParameter { argument, parameter } = step.from.base else { continue };
                for (function, _) in self.callbacks(at, call, argument) {
                    let put = self.part(Site { at, call, model }, step.to, false);
                    let settler = self.code.program.functions[function].parameters.get(parameter as usize);
                    resolvers.extend(settler.map(|&settler| (settler, (at, put))));
                }
            }
        }
    }

    pub fn library_call(&mut self, at: ValueId) {
        let (code, callees) = (self.code, self.code.hints.callees(at));
        let Some(call) = code.call(at) else { return };
        // The `this` of `super(...)` is made by the call, and not given to it.
        let call = Call { receiver: call.receiver.filter(|_| !call.form.construct), ..call };
        if (!self.resolvers.is_empty() && self.settle(at, call)) || self.marked_call(at, call) {
            return;
        }
        let mut models: SmallVec<[&FunctionModel; 2]> = code.lookup.models(at).into();
        // A callee that only shares its name with methods that have a model, as `lodash.trim` does, has none.
        let is_named = callees.unknown && self.code.is_library_member(call.callee);
        models.retain(|it| !(is_named && it.receiver.is_some()));
        if models.is_empty() || !callees.unknown {
            models =
                callees.library.iter().copied().filter(|it| !(is_named && it.receiver.is_some())).collect();
        }
        // `call`, `apply` and `bind` of a known function are calls of that function.
        models.retain(|it| !it.forwards() || (callees.functions.is_empty() && code.bound(call).is_some()));
        if models.is_empty() && callees.functions.is_empty() && !is_named {
            let promise = code.program.semantics.objects.promise;
            let is_inherited = |it: &&FunctionModel| it.name.starts_with(Receiver::Object.name());
            let likely = [Receiver::Named(promise), Receiver::String, Receiver::Array, Receiver::List]
                .map(|it| code.likely(call, &[it]));
            models.extend(likely.into_iter().flatten().filter(|it| !is_inherited(it)));
        }
        // If the method is not the built-in one that gives a number, nothing is known of it.
        models.retain(|it| {
            !(callees.unknown && it.taint.is_none() && it.signature.results[..] == [Type::Number])
        });
        models.iter().for_each(|&model| self.modelled(Site { at, call, model }));
        // What a library makes of a function may give more than the function returns.
        let is_wrapped =
            callees.unknown && !code.analysis.callees(code.resolve(call.callee)).library.is_empty();
        let is_namesake = callees.unknown && code.lookup.models(at).iter().all(|it| it.receiver.is_some());
        if (callees.functions.is_empty() || is_wrapped)
            && (models.is_empty() || is_namesake && callees.library.is_empty())
        {
            self.unknown_call(at, call);
        }
    }

    /// The edges that marks give a call in place of a model's. Says whether there are any.
    fn marked_call(&mut self, at: ValueId, call: Call<'a>) -> bool {
        let code = self.code;
        if let Some((mark, (data, parts))) =
            code.operation_mark(at, Operation::Validates).zip(code.validation(at, Side::Result))
        {
            // The guards then say what is known of the fields that it lists.
            let is_unchecked = code.admits_others(at) || self.cleaning.unheeded.contains(&at);
            let parts = if is_unchecked { vec![(String::new(), Safety::NONE)] } else { parts };
            for (part, safety) in parts {
                self.with(safety, |this| {
                    this.edge(Mode::Copy, at, (data, &part), (at, &[&*mark.part, &part].concat()))
                });
            }
            return true;
        }
        if let Some(&[state]) = code.operation(at, Operation::SetsState).as_deref()
            && let setter = &code.program.values[code.resolve(call.callee)]
            && let (Op::Element(_) | Op::Get(_), Some(&pair)) = (setter.op, setter.operands.first())
        {
            self.edge(Mode::Capture, at, (state, ""), (code.resolve(pair), ".0"));
            return true;
        }
        let number = |&value: &ValueId| code.constant(value)?.text().parse::<usize>().ok();
        if let Some([list, bounds @ ..]) = code.operation(at, Operation::Slices).as_deref()
            && let Some(bounds) = bounds.iter().map(number).collect::<Option<Vec<_>>>()
            && code.analysis.kinds(*list) - Kinds::NULLISH == Kinds::ARRAY
        {
            let first = bounds.first().copied().unwrap_or(0);
            let taken =
                bounds.get(1).map_or(path::elements_from(first), |&end| path::elements_between(first, end));
            self.edge(Mode::Alias, at, (*list, &taken), (at, &path::elements_from(0)));
            return true;
        }
        if let Some(&[list, name]) = code.operation(at, Operation::Plucks).as_deref()
            && let Some(name) = code.literal_text(name)
        {
            self.edge(Mode::Alias, at, (list, &format!("{ANY}{}", path::written(name))), (at, ELEMENT));
            return true;
        }
        if let Some(&[list, _]) = code.operation(at, Operation::Fills).as_deref() {
            self.overwrite(at, (list, ANY));
        }
        if let Some(&[list]) = code.operation(at, Operation::Reorders).as_deref() {
            self.edge(Mode::Copy, at, (list, ELEMENT), (list, ELEMENT));
        }
        let flows = code
            .marks(at)
            .filter_map(|it| if let Meaning::Flow(model) = &it.meaning { Some(&**model) } else { None });
        flows.map(|model| self.modelled(Site { at, call, model })).count() > 0
    }

    /// A method of outside data gives outside data. That anything else passes through is a guess.
    fn unknown_call(&mut self, at: ValueId, call: Call<'_>) {
        let callbacks = self.likely_callbacks(at, call);
        self.spread_from(Mode::Convert, at, call.receiver.as_slice(), &callbacks, &[]);
        // A function that a library made from tainted data gives that data.
        let inputs: SmallVec<[_; 4]> =
            call.arguments.iter().copied().chain(call.receiver.is_none().then_some(call.callee)).collect();
        self.with(Safety::GUESS, |this| {
            this.spread_from(Mode::Derive, at, &inputs, &callbacks, &[]);
            callbacks.iter().for_each(|&it| this.edge(Mode::Return, at, (this.code.exit(it), ""), (at, "")));
        });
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
            let moves = model.intrinsic != Some(Intrinsic::Entries);
            steps.iter().filter(|_| moves).for_each(|&step| self.step(site, step));
            self.throw_from_callbacks(site);
            self.make_entries(site);
            return self.library_callback(site, steps);
        }
        let mut changed: SmallVec<[Part<'_>; 2]> = SmallVec::new();
        changed.extend(model.modifies.and_then(|index| Some((*call.arguments.get(index)?, ANY))));
        if model.effect == Effect::ModifiesSelf {
            changed.extend(call.receiver.map(|receiver| (receiver, ANY)));
        } else if model.keeps && matches!(model.receiver, Some(Type::Named(_) | Type::Instance(_))) {
            changed.extend(call.receiver.map(|receiver| (receiver, STATE)));
        }
        // Such a function calls nothing, even where the callee may be other code too.
        let is_inert = model.callbacks == Callbacks::Never && model.effect != Effect::Unknown;
        let callbacks = if is_inert { SmallVec::new() } else { self.likely_callbacks(at, call) };
        let inputs: SmallVec<[_; 4]> =
            call.receiver.into_iter().chain(call.arguments.iter().copied()).collect();
        self.spread_from(site.deriving(), at, &inputs, &callbacks, &changed);
        callbacks.iter().for_each(|&it| self.edge(Mode::Return, at, (self.code.exit(it), ""), (at, "")));
    }

    /// What a callback throws before the call returns, the call throws.
    fn throw_from_callbacks(&mut self, Site { at, call, model }: Site<'_>) {
        for argument in (0..call.arguments.len() as u32).filter(|_| model.callbacks == Callbacks::Now) {
            for (function, _) in self.callbacks(at, call, argument) {
                self.edge(Mode::Return, at, (self.code.exit(function), THROWN), (at, THROWN));
                self.catch(at);
            }
        }
    }

    fn make_entries(&mut self, Site { at, call, model }: Site<'_>) {
        let whole = call.receiver.filter(|_| model.receiver.is_some()).or(call.arguments.first().copied());
        if let Some(whole) = whole.filter(|_| model.intrinsic == Some(Intrinsic::Entries)) {
            self.with(self.cleaning.keys.get(&at).copied().unwrap_or_default(), |this| {
                this.edge(Mode::Copy, at, (whole, KEYS), (at, &format!("{ELEMENT}.0")))
            });
            self.edge(Mode::Copy, at, (whole, ANY), (at, &format!("{ELEMENT}.1")));
        }
    }

    /// A library's function as the callback, as in `list.map(String)`, makes its result from what it is given.
    fn library_callback(&mut self, site: Site<'_>, steps: &[TaintStep]) {
        for out in steps {
            let TaintBase::CallbackResult(argument) = out.from.base else { continue };
            if !site.call.arguments.get(argument as usize).is_some_and(|&it| self.code.may_give_text(it)) {
                continue;
            }
            let given = TaintBase::CallbackParameter { argument, parameter: 0 };
            for into in steps.iter().filter(|step| step.to.base == given) {
                let step = TaintStep { from: into.from, to: out.to, kind: TaintKind::Derived };
                self.with(self.code.sanitizing(site.call.arguments[argument as usize]), |this| {
                    this.step(site, step)
                });
            }
        }
    }

    /// Leads each input to the result, to the callbacks' parameters, and into the `changed` objects.
    fn spread_from(
        &mut self,
        mode: Mode,
        at: ValueId,
        inputs: &[ValueId],
        callbacks: &[FunctionId],
        changed: &[Part<'_>],
    ) {
        let program = self.code.program;
        let parameters = callbacks.iter().flat_map(|&function| &program.functions[function].parameters);
        for &input in inputs {
            let others = changed.iter().copied().filter(|&(object, _)| object != input);
            for target in others.chain(parameters.clone().map(|&parameter| (parameter, ""))).chain([(at, "")])
            {
                self.edge(mode, at, (input, ""), target);
            }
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

    /// The functions that an argument may be, each with the number of its parameters that are bound.
    fn callbacks(&self, at: ValueId, call: Call<'_>, argument: u32) -> SmallVec<[(FunctionId, usize); 2]> {
        let written = |value: ValueId| match self.code.program.values[self.code.resolve(value)].op {
            Op::Closure(function) => Some(function),
            _ => None,
        };
        let Some(&value) = call.arguments.get(argument as usize) else { return SmallVec::new() };
        let known = written(value)
            .map_or_else(|| self.code.lookup.functions(value), |it| [(it, 0)].into_iter().collect());
        if !known.is_empty() || !self.code.analysis.kinds(value).contains(Kinds::FUNCTION) {
            return known;
        }
        let is_other = |function| call.arguments.iter().any(|&other| written(other) == Some(function));
        self.likely_callbacks(at, call).into_iter().filter(|&it| !is_other(it)).map(|it| (it, 0)).collect()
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
                self.callbacks(at, call, index).into_iter().map(|it| (self.code.exit(it.0), "")).collect()
            }
            TaintBase::CallbackParameter { argument, parameter } => {
                let node = |(function, bound): (FunctionId, usize)| {
                    let (function, parameter) =
                        (&self.code.program.functions[function], parameter as usize + bound);
                    match function.variadic && parameter + 1 >= function.parameters.len() {
                        true => Some((*function.parameters.last()?, ELEMENT)),
                        false => Some((*function.parameters.get(parameter)?, "")),
                    }
                };
                self.callbacks(at, call, argument).into_iter().filter_map(node).collect()
            }
        }
    }

    fn part(&self, Site { at, call, model }: Site<'_>, place: TaintPlace, is_read: bool) -> String {
        let declared = match place.base {
            TaintBase::Receiver => model.receiver.as_ref(),
            TaintBase::Result => model.signature.results.first(),
            _ => None,
        };
        let promise = self.code.program.semantics.objects.promise;
        let is_list = |ty: &Type| ty.contains(&|part| matches!(part, Type::Array(_)));
        let takes_list = matches!(place.base, TaintBase::Argument(index) | TaintBase::ArgumentsFrom(index)
            if model.signature.parameter(index as usize).is_some_and(is_list));
        let part = match (place.part, declared.and_then(Receiver::of)) {
            (TaintPart::Whole | TaintPart::Fields, _) => "",
            (TaintPart::Element, Some(Receiver::Named(name))) if name == promise && is_read => FULFILLED,
            (TaintPart::Element, Some(Receiver::Named(name))) if name == promise => "",
            (TaintPart::Element, Some(Receiver::Array | Receiver::List)) => ELEMENT,
            (TaintPart::Element, _) if is_read && takes_list => ELEMENT,
            (TaintPart::Element, _) => ANY,
            (TaintPart::Keys, _) => KEYS,
            (TaintPart::Error, _) => REJECTED,
            (TaintPart::Entry(index), _) => match call.arguments.get(index as usize) {
                Some(&key)
                    if let Some(text) = self.code.literal_text(key)
                        && self.code.does(at, Operation::Descends) =>
                {
                    return path::written(text);
                }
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
                TaintKind::Derived if from.base == TaintBase::Receiver => site.deriving(),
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
