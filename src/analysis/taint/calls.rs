//! The edges of calls to the program's own functions.

use index_vec::index_vec;
use smallvec::SmallVec;

use super::access_path::{self as path, ANY, ELEMENT};
use super::builder::Builder;
use super::edge::Mode;
use crate::analysis::{ArgumentFlow, Key, Passing};
use crate::ir::{Access, Call, FunctionId, Op, Traits, ValueId};

/// With more callees than this, a method call is taken to have got them through computed keys.
const MAX_CALLEES: usize = 8;

/// What every call of a function does, in terms of its parameters and its `this`.
#[derive(Clone, Default)]
pub(super) struct Summary {
    /// The place that it returns.
    returns: Option<(ValueId, String)>,
    /// The places that it replaces.
    overwrites: Vec<(ValueId, String)>,
    this: Option<ValueId>,
}

impl Builder<'_> {
    /// Finds what the edges of one function need to know about the others.
    pub fn survey(&mut self) {
        let (code, program) = (self.code, self.code.program);
        self.summaries = index_vec![Summary::default(); program.functions.len()];
        self.function_names = program.functions.iter().map(|function| function.name).collect();
        self.callers = index_vec![SmallVec::new(); program.functions.len()];
        let mut has_returned = index_vec![false; program.functions.len()];
        let is_given = |value: ValueId| matches!(program.values[value].op, Op::Parameter(_) | Op::This);
        for at in code.instructions() {
            let (instruction, function) = (&program.values[at], program.function_of(at));
            let (summary, exit) = (&mut self.summaries[function], program.functions[function].exit);
            match instruction.op {
                Op::This => summary.this = Some(at),
                Op::Return => {
                    let place = Some(code.name(instruction.operands[0])).filter(|place| is_given(place.0));
                    let is_first = !std::mem::replace(&mut has_returned[function], true);
                    summary.returns = if is_first || place == summary.returns { place } else { None };
                }
                Op::Set(_) | Op::Define(..) | Op::Delete(_)
                    if code.analysis.dominators.dominates(instruction.block, exit) =>
                {
                    let place = code.access(at).map(|(object, key)| (code.name(object), key));
                    let place = place.filter(|((root, _), key)| is_given(*root) && path::is_exact(key));
                    summary.overwrites.extend(place.map(|((root, name), key)| (root, name + &key)));
                }
                _ => {}
            }
            if matches!(instruction.op, Op::Set(Access::Computed))
                && code.analysis.key(at) == Key::Unknown
                && let Op::Closure(stored) = program.values[program.origin(instruction.operands[2])].op
            {
                self.unnamed.insert(stored);
            }
            if matches!(instruction.op, Op::Call(_) | Op::Get(_) | Op::Set(_)) {
                for callee in code.analysis.callees(at).all() {
                    if self.callers[callee].last() != Some(&at) {
                        self.callers[callee].push(at);
                    }
                }
                self.find_resolvers(at);
            }
        }
    }

    /// Whether the function is a callback that is written in the one place that uses it. Then it needs no
    /// context of its own.
    pub fn is_inline(&self, function: FunctionId) -> bool {
        let program = self.code.program;
        matches!(self.callers[function][..], [call]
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
        if callees.len() == 1 && !self.unnamed.contains(&callees[0]) {
            return SmallVec::new();
        }
        let is_bare = !call.form.construct && !call.form.receiver && callees.len() > 1;
        let is_constructor = |&callee: &FunctionId| {
            self.summaries[callee].this.is_some()
                && program.name(program.functions[callee].name).starts_with(char::is_uppercase)
        };
        let method = program.member_name(call.callee);
        let method =
            method.and_then(|name| program.names.get(name)).filter(|name| self.function_names.contains(name));
        let is_other =
            |&callee: &FunctionId| method.is_some_and(|name| name != program.functions[callee].name);
        let is_guess = |callee: &FunctionId| callees.len() > MAX_CALLEES || self.unnamed.contains(callee);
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
            if let Some(this) = self.summaries[callee].this.filter(|_| constructs) {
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
        let Summary { returns, overwrites, .. } = self.summaries[callee].clone();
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
