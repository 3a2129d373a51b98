//! The edges of calls to the program's own functions.

use super::access_path::{ANY, ELEMENT};
use super::builder::Builder;
use super::edge::Mode;
use super::survey::Summary;
use crate::analysis::{ArgumentFlow, Key, Passing};
use crate::ir::{FunctionId, Op, Traits, ValueId};

impl Builder<'_> {
    /// Whether the function is a callback that is written in the one place that uses it. Then it needs no
    /// context of its own.
    pub fn is_inline(&self, function: FunctionId) -> bool {
        let program = self.code.program;
        matches!(self.survey.callers[function][..], [call]
            if program.functions[function].parent == Some(program.function_of(call))
                && self.code.hints.callees(call).callbacks.contains(&function))
    }

    pub fn call(&mut self, at: ValueId) {
        self.invoke(at);
        self.library_call(at);
        // What a function makes of the values that it is bound to comes out of the call of `bind`.
        let (code, callee) = (self.code, self.code.program.values[at].operands[0]);
        if !code.analysis.callees(code.resolve(callee)).forwarded.is_empty() {
            self.edge(Mode::Derive, at, (callee, ""), (at, ""));
        }
    }

    /// The edges into and out of the functions that a call, or a read or write of an accessor, runs.
    pub fn invoke(&mut self, at: ValueId) {
        let (code, program) = (self.code, self.code.program);
        let (instruction, callees) = (&program.values[at], code.hints.callees(at));
        if callees.all().next().is_none() {
            return;
        }
        let flows = code.analysis.argument_flows(at, callees);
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
