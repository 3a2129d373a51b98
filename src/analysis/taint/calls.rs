//! The edges of calls to the program's own functions.

use itertools::Itertools;

use super::access_path::{self as path, ELEMENT, RESULT};
use super::builder::Builder;
use super::edge::Mode;
use super::safety::Safety;
use super::survey::Summary;
use crate::analysis::{ArgumentFlow, Callees, Key, Passing};
use crate::ir::{Access, Call, FunctionId, Op, Traits, ValueId};
use crate::models::Intrinsic;
use crate::models::marks::{Hazard, Operation};

/// It is a guess that a call with more callees runs any one of them.
pub(super) const MAX_CALLEES: usize = 4;

impl Builder<'_> {
    /// Whether the function is a callback that is written in the one place that uses it. Then it needs no
    /// context of its own.
    pub fn is_inline(&self, function: FunctionId) -> bool {
        let program = self.code.program;
        matches!(self.code.callers[function][..], [call]
            if program.functions[function].parent == Some(program.function_of(call))
                && self.code.hints.callees(call).callbacks.contains(&function))
    }

    pub fn call(&mut self, at: ValueId) {
        self.invoke(at);
        self.library_call(at);
        self.tasks(at);
        let (code, Some(call)) = (self.code, self.code.program.values[at].as_call()) else { return };
        // What a library's constructor makes for `super(...)` is the heir's `this`.
        if let Some(this) =
            call.receiver.filter(|_| call.form.construct && code.hints.callees(at).functions.is_empty())
        {
            self.edge(Mode::Copy, at, (at, ""), (this, ""));
        }
        if let Some(bound) = code.bound(call) {
            let functions = Vec::from_iter(
                code.lookup.functions(bound).into_iter().filter(|it| it.1 == 0).map(|it| it.0),
            );
            self.pass(at, &code.analysis.bound_flows(at, functions.iter().copied()));
            functions
                .into_iter()
                .for_each(|it| self.edge(Mode::Return, at, (code.exit(it), ""), (at, RESULT)));
        }
        // What a function makes of the values that it is bound to comes out of the call of `bind`.
        if code.program.values[code.resolve(call.callee)]
            .as_call()
            .is_some_and(|made| code.bound(made).is_some())
        {
            self.edge(Mode::Copy, at, (call.callee, RESULT), (at, ""));
        }
        if code.does(code.members.resolve(call.callee), Operation::Promisifies) {
            code.hints.callees(at).functions.iter().for_each(|&function| self.call_back(call, function));
        }
    }

    /// Leads to a promise what the function hands to the callback that comes after the call's arguments.
    fn call_back(&mut self, call: Call<'_>, function: FunctionId) {
        let (code, program) = (self.code, self.code.program);
        let Some(&done) = program.functions[function].parameters.get(call.arguments.len()) else { return };
        let calls = code.instructions_within(function).filter_map(|it| program.values[it].as_call());
        for answer in calls.filter(|it| code.resolve(it.callee) == done) {
            for (&value, put) in answer.arguments.iter().zip([path::REJECTED, ""]) {
                self.edge(Mode::Capture, value, (value, ""), (code.exit(function), put));
            }
        }
    }

    fn pass(&mut self, at: ValueId, flows: &[ArgumentFlow]) {
        let key = |key: Key| if let Key::Index(index) = key { format!(".{index}") } else { ELEMENT.into() };
        for flow in flows.iter().filter(|flow| flow.from != at) {
            let (take, put) = match flow.passing {
                Passing::Whole => (String::new(), String::new()),
                Passing::Into(entry) => (String::new(), key(entry)),
                Passing::From(entry) => (key(entry), String::new()),
                Passing::Elements { first, at } => (path::elements_from(first), path::elements_from(at)),
            };
            let is_text = flow.passing == Passing::Whole
                && self.survey.read_from.contains(&flow.to)
                && self.code.is_text(flow.from);
            self.with(Safety::against(is_text.then_some(Hazard::Nosql)), |this| {
                this.edge(Mode::Enter, at, (flow.from, &take), (flow.to, &put))
            });
        }
    }

    /// The edges into and out of the functions that a call, or a read or write of an accessor, runs.
    pub fn invoke(&mut self, at: ValueId) {
        let (program, callees) = (self.code.program, self.code.hints.callees(at));
        // Many methods of one name are a class's heirs. Many other functions are a registry's, and a call runs few of them.
        let is_vague = callees.functions.len() > MAX_CALLEES
            && !self.may_run_each(at)
            && !callees.functions.iter().map(|&it| program.functions[it].name).all_equal()
            && !callees.functions.iter().any(|&it| self.survey.copied.contains(&(at, it)));
        self.with(if is_vague { Safety::GUESS } else { Safety::NONE }, |this| this.run(at, callees));
        for by_name in [false, true] {
            let Some(callees) = self.code.lookup.vague_callees(at, by_name) else { continue };
            let is_told_apart = !by_name
                && (self.may_run_each(at)
                    || callees.functions.iter().any(|&it| self.survey.copied.contains(&(at, it))));
            self.with(if is_told_apart { Safety::NONE } else { Safety::GUESS }, |this| {
                this.run(at, &callees)
            });
        }
    }

    /// Whether the callee is an entry of a table or a map, under each of its keys in turn or under one that outside data chooses.
    /// A wrapper would hand the data on to the functions of all its other callers too.
    fn may_run_each(&self, at: ValueId) -> bool {
        let code = self.code;
        let reads =
            code.call(at).into_iter().flat_map(|it| code.program.alternatives(code.resolve(it.callee)));
        let is_chosen = |read: ValueId| match &code.program.values[read] {
            it if it.op == Op::Get(Access::Computed) => {
                self.is_each_key(it.operands[1], it.operands[0]) || code.is_input(it.operands[1])
            }
            it => {
                code.lookup.models(read).iter().any(|it| it.intrinsic == Some(Intrinsic::Fetch))
                    && it.as_call().and_then(|it| it.arguments.first()).is_some_and(|&key| code.is_input(key))
            }
        };
        reads.into_iter().any(is_chosen) && !code.lookup.runs_wrapper(at)
    }

    fn run(&mut self, at: ValueId, callees: &Callees<'_>) {
        let (code, program) = (self.code, self.code.program);
        let instruction = &program.values[at];
        if callees.all().next().is_none() {
            return;
        }
        let flows = code.analysis.argument_flows(at, callees);
        self.pass(at, &flows);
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
        for &callee in &callees.functions {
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
            && self.safety == Safety::NONE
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
