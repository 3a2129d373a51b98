//! The edges of libraries that run tasks, each of which answers through its last parameter: `done(error, value)`.

use rustc_hash::FxHashMap;

use super::access_path::{FULFILLED, REJECTED};
use super::builder::{Builder, Part};
use super::code::Code;
use super::edge::Mode;
use super::safety::Safety;
use crate::analysis::Kinds;
use crate::ir::{Container, Op, Traits, ValueId};
use crate::models::marks::Operation;

/// The functions through which a task may hand its `done` on.
const MAX_HANDOVERS: usize = 2;
/// The answers of a function with more callers would go nearly everywhere.
const MAX_CALLERS: usize = 16;

#[derive(Clone, Copy)]
enum Outcome {
    Error,
    Values,
}

/// A value that a task answers with.
#[derive(Clone, Copy)]
struct Answer {
    at: ValueId,
    value: ValueId,
    /// Its place among the arguments, of which the first is the error.
    index: usize,
    safety: Safety,
}

/// What a function calls this parameter with, or the functions do that it passes it to.
fn answers(code: &Code<'_>, done: ValueId, handovers: usize) -> Vec<Answer> {
    let (function, mut found) = (code.program.function_of(done), Vec::new());
    let callers = code.callers[function].len();
    for at in code.instructions_within(function).take_while(|_| callers <= MAX_CALLERS) {
        let Some(call) = code.call(at) else { continue };
        if code.resolve(call.callee) == done {
            let may_succeed =
                call.arguments.first().is_some_and(|&it| code.analysis.kinds(it) != Kinds::OBJECT);
            let values = call.arguments.iter().enumerate().filter(|it| it.0 == 0 || may_succeed);
            found.extend(values.map(|(index, &value)| Answer { at, value, index, safety: Safety::NONE }));
        } else if handovers > 0 && call.arguments.iter().any(|&it| code.resolve(it) == done) {
            let given = code.whole_arguments(at).filter(|it| code.resolve(it.1) == done);
            found.extend(given.flat_map(|(parameter, _)| answers(code, parameter, handovers - 1)));
        }
    }
    // An answer may be to another of its callers.
    found.iter_mut().filter(|_| callers > 1).for_each(|it| it.safety = Safety::DOUBT);
    found
}

impl Builder<'_> {
    pub fn tasks(&mut self, at: ValueId) {
        let code = self.code;
        if let Some([tasks, later @ ..]) = code.operation(at, Operation::Relays).as_deref() {
            let tasks = self.listed_tasks(*tasks);
            for (index, &(_, task)) in tasks.iter().enumerate() {
                match tasks.get(index + 1) {
                    Some(&(_, next)) => {
                        self.hand_over(at, task, (next, 0), "");
                        self.fail(at, task, later);
                    }
                    None => self.finish(at, task, later, ""),
                }
            }
        }
        let Some(mark) = code.operation_mark(at, Operation::RunsTasks) else { return };
        let operands = code.marked_operands(at, mark);
        // Options may come first.
        for (index, &given) in operands.iter().enumerate() {
            let (later, tasks) = (&operands[index + 1..], self.listed_tasks(given));
            if self.is_function(given) {
                return self.finish(at, given, later, &mark.part);
            } else if tasks.iter().any(|it| self.is_function(self.own_task(it.1))) {
                return self.run_side_by_side(at, &tasks, later);
            }
        }
    }

    fn run_side_by_side(&mut self, at: ValueId, tasks: &[(String, ValueId)], later: &[ValueId]) {
        let by_key = FxHashMap::from_iter(tasks.iter().map(|(key, task)| (key, self.own_task(*task))));
        for (key, task) in tasks {
            self.finish(at, by_key[key], later, key);
            for awaited in self.listed_tasks(*task).into_iter().map(|it| self.code.key(it.1)) {
                if let Some(&earlier) = by_key.get(&awaited) {
                    self.hand_over(at, earlier, (by_key[key], 0), &awaited);
                }
            }
        }
    }

    /// A task that waits for others is listed after their names, and is given their answers.
    fn own_task(&self, task: ValueId) -> ValueId {
        self.listed_tasks(task).last().map_or(task, |it| it.1)
    }

    fn is_function(&self, value: ValueId) -> bool {
        !self.code.lookup.functions(value).is_empty()
    }

    /// Those of a list or an object as it is written, each with its key.
    fn listed_tasks(&self, whole: ValueId) -> Vec<(String, ValueId)> {
        let (code, made) = (self.code, &self.code.program.values[self.code.members.resolve(whole)]);
        match made.op {
            Op::New(Container::Array) => {
                (0..).zip(&made.operands).map(|(at, &it)| (format!(".{at}"), it)).collect()
            }
            _ => code.entries(whole).into_iter().filter_map(|it| Some((it.path()?, it.value))).collect(),
        }
    }

    /// The answer goes to the last callback, after its error. With none, the call gives a promise of it.
    fn finish(&mut self, at: ValueId, task: ValueId, later: &[ValueId], put: &str) {
        match later.last().filter(|&&it| self.is_function(it)) {
            Some(&callback) => self.hand_over(at, task, (callback, 1), put),
            None => self.lead_answers(at, task, Outcome::Values, &[(at, put)]),
        }
        self.fail(at, task, later);
    }

    /// The error of any task goes to the last callback, or else rejects the promise.
    fn fail(&mut self, at: ValueId, task: ValueId, later: &[ValueId]) {
        let code = self.code;
        let callbacks = later.last().map(|&it| code.lookup.functions(it)).unwrap_or_default();
        if callbacks.is_empty() {
            self.lead_answers(at, task, Outcome::Error, &[(at, REJECTED)]);
        }
        for (function, bound) in callbacks {
            let Some(&error) = code.program.functions[function].parameters.get(bound) else { continue };
            self.lead_answers(at, task, Outcome::Error, &[(error, "")]);
        }
    }

    /// To the parameters of a callback, from this one on.
    fn hand_over(&mut self, at: ValueId, task: ValueId, (callback, first): (ValueId, usize), put: &str) {
        for (function, bound) in self.code.lookup.functions(callback) {
            let parameters = self.code.program.functions[function].parameters.iter().skip(bound + first);
            let count = if put.is_empty() { usize::MAX } else { 1 };
            let targets = Vec::from_iter(parameters.take(count).map(|&it| (it, put)));
            self.lead_answers(at, task, Outcome::Values, &targets);
        }
    }

    fn lead_answers(&mut self, at: ValueId, task: ValueId, outcome: Outcome, targets: &[Part<'_>]) {
        let code = self.code;
        let (settled, first) = match outcome {
            Outcome::Error => (REJECTED, 0),
            Outcome::Values => (FULFILLED, 1),
        };
        for (function, _) in code.lookup.functions(task) {
            if code.has_trait(function, Traits::ASYNC) {
                let result = (code.exit(function), settled);
                targets.first().into_iter().for_each(|&to| self.edge(Mode::Return, at, result, to));
                continue;
            }
            let done = code.program.functions[function].parameters.last();
            for answer in done.into_iter().flat_map(|&it| answers(code, it, MAX_HANDOVERS)) {
                let Some(&to) = answer.index.checked_sub(first).and_then(|it| targets.get(it)) else {
                    continue;
                };
                self.with(answer.safety, |this| this.edge(Mode::Capture, answer.at, (answer.value, ""), to));
            }
        }
    }
}
