//! The edges of calls to the program's own functions.

use smallvec::SmallVec;

use super::access_path::{ANY, ELEMENT};
use super::builder::Builder;
use super::edge::Mode;
use super::survey::Summary;
use crate::analysis::{ArgumentFlow, Key, Passing};
use crate::ir::{Call, FunctionId, Op, Traits, ValueId};

/// With more callees than this, a method call is taken to have got them through computed keys.
const MAX_CALLEES: usize = 8;

impl Builder<'_> {
    /// Whether the function is a callback that is written in the one place that uses it. Then it needs no
    /// context of its own.
    pub fn is_inline(&self, function: FunctionId) -> bool {
        let program = self.code.program;
        matches!(self.survey.callers[function][..], [call]
            if program.functions[function].parent == Some(program.function_of(call))
                && self.code.analysis.callees(call).callbacks.contains(&function))
    }

    pub fn call(&mut self, at: ValueId) {
        self.invoke(at);
        if !self.bound_call(at) {
            self.library_call(at);
        }
    }

    /// The edges of a call of what `bind` made of the program's functions. Says whether those are all.
    fn bound_call(&mut self, at: ValueId) -> bool {
        let (code, program) = (self.code, self.code.program);
        let Some(call) = program.values[at].as_call() else { return false };
        let callees = code.analysis.callees(at);
        let is_opaque = callees.unknown && callees.functions.is_empty();
        let made = if is_opaque { code.members.resolve(call.callee) } else { code.resolve(call.callee) };
        let is_bind = |it: &Call<'_>| program.member_name(it.callee) == Some("bind") && !it.form.spread;
        let Some(bind) = program.values[made].as_call().filter(is_bind) else { return false };
        // What the function makes of the values that it is bound to comes out of the call of `bind`.
        self.edge(Mode::Derive, at, (call.callee, ""), (at, ""));
        let Some(bound) = bind.receiver.filter(|_| is_opaque && !call.form.spread) else { return false };
        let functions: SmallVec<[FunctionId; 2]> = code.analysis.functions(bound).collect();
        let fixed = bind.arguments.len().saturating_sub(1);
        for &function in &functions {
            let definition = &program.functions[function];
            let named = definition.parameters.len() - usize::from(definition.variadic);
            for (&argument, index) in call.arguments.iter().zip(fixed..) {
                if index < named {
                    self.edge(Mode::Enter, at, (argument, ""), (definition.parameters[index], ""));
                } else if definition.variadic {
                    self.edge(Mode::Enter, at, (argument, ""), (definition.parameters[named], ELEMENT));
                }
            }
            self.edge(Mode::Return, at, (code.exit(function), ""), (at, ""));
            self.catch(at);
        }
        !functions.is_empty()
    }

    /// The callees to pass over. A function that is stored under a computed key may be any method of its object,
    /// but is not taken for one that the program defines by name. Nor is a constructor taken for one of several
    /// functions that are called with no `new` and no receiver.
    fn unlikely_callees(&self, at: ValueId) -> SmallVec<[FunctionId; 2]> {
        let (program, callees) = (self.code.program, &self.code.analysis.callees(at).functions);
        let Some(call) = program.values[at].as_call() else { return SmallVec::new() };
        if callees.len() == 1 && !self.survey.unnamed.contains(&callees[0]) {
            return SmallVec::new();
        }
        let is_bare = !call.form.construct && !call.form.receiver && callees.len() > 1;
        let is_constructor = |&callee: &FunctionId| {
            self.survey.summaries[callee].this.is_some()
                && program.name(program.functions[callee].name).starts_with(char::is_uppercase)
        };
        let method = program.member_name(call.callee);
        let method = method
            .and_then(|name| program.names.get(name))
            .filter(|name| self.survey.function_names.contains(name));
        let is_other =
            |&callee: &FunctionId| method.is_some_and(|name| name != program.functions[callee].name);
        let is_guess =
            |callee: &FunctionId| callees.len() > MAX_CALLEES || self.survey.unnamed.contains(callee);
        callees
            .iter()
            .copied()
            .filter(|callee| (is_other(callee) && is_guess(callee)) || (is_bare && is_constructor(callee)))
            .collect()
    }

    /// The edges into and out of the functions that a call, or a read or write of an accessor, runs.
    pub fn invoke(&mut self, at: ValueId) {
        let (code, program) = (self.code, self.code.program);
        let (instruction, callees) = (&program.values[at], code.analysis.callees(at));
        if callees.all().next().is_none() {
            return;
        }
        let (mut flows, unlikely) = (code.analysis.argument_flows(at), self.unlikely_callees(at));
        flows.retain(|flow| !unlikely.contains(&program.function_of(flow.to)));
        for flow in flows.iter().filter(|flow| flow.from != at) {
            let key =
                |key: Key| if let Key::Index(index) = key { format!(".{index}") } else { ELEMENT.into() };
            let (take, put) = match flow.passing {
                Passing::Whole => (String::new(), String::new()),
                Passing::Into(entry) => (String::new(), key(entry)),
                Passing::From(entry) => (key(entry), String::new()),
                Passing::Elements => (ANY.into(), ELEMENT.into()),
            };
            self.edge(Mode::Enter, at, (flow.from, &take), (flow.to, &put));
        }
        for callee in callees.all().filter(|_| !instruction.bindings.is_empty()) {
            for &read in &program.blocks[program.functions[callee].entry].values {
                if let Op::FreeValue(variable) = program.values[read].op
                    && let Some(bound) = instruction.binding(variable)
                    && code.analysis.only_value(variable).is_none()
                {
                    self.edge(Mode::Enter, at, (bound, ""), (read, ""));
                }
            }
        }
        let constructs = matches!(instruction.op, Op::Call(form) if form.construct);
        for &callee in callees.functions.iter().filter(|callee| !unlikely.contains(callee)) {
            self.edge(Mode::Return, at, (code.exit(callee), ""), (at, ""));
            if let Some(this) = self.survey.summaries[callee].this.filter(|_| constructs) {
                self.edge(Mode::Return, at, (this, ""), (at, ""));
            }
        }
        if constructs {
            let prototype = format!(".{}", self.code.program.semantics.objects.prototype);
            self.edge(Mode::Copy, at, (instruction.operands[0], &prototype), (at, ""));
        }
        if let ([callee], Op::Call(form)) = (&callees.functions[..], instruction.op)
            && !(form.task
                || code.has_trait(*callee, Traits::ASYNC)
                || code.has_trait(*callee, Traits::GENERATOR))
        {
            self.apply_summary(at, *callee, &flows);
        }
        self.catch(at);
    }

    fn apply_summary(&mut self, at: ValueId, callee: FunctionId, flows: &[ArgumentFlow]) {
        let Summary { returns, overwrites, .. } = self.survey.summaries[callee].clone();
        let in_caller = |(given, place): (ValueId, String)| {
            let is_it = |flow: &&ArgumentFlow| flow.to == given && flow.passing == Passing::Whole;
            Some((flows.iter().find(is_it).filter(|flow| flow.from != at)?.from, place))
        };
        if let Some((object, place)) = returns.and_then(in_caller) {
            self.edge(Mode::Name, at, (object, &place), (at, ""));
        }
        for (object, place) in overwrites.into_iter().filter_map(in_caller) {
            self.overwrite(at, (object, &place));
        }
    }
}
