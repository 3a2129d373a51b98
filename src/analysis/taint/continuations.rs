//! The edges of libraries that run tasks, each of which answers through its last parameter: `done(error, value)`.

use super::access_path::FULFILLED;
use super::builder::{Builder, Part};
use super::code::Code;
use super::edge::Mode;
use super::safety::Safety;
use crate::ir::{Container, Op, Traits, ValueId};
use crate::models::marks::Operation;

/// The functions through which a task may hand its `done` on.
const MAX_HANDOVERS: usize = 2;

/// A value that a task answers with.
#[derive(Clone, Copy)]
struct Answer {
    at: ValueId,
    value: ValueId,
    /// Its place among those after the error.
    index: usize,
    safety: Safety,
}

/// What a function calls this parameter with, or the functions do that it passes it to.
fn answers(code: &Code<'_>, done: ValueId, handovers: usize) -> Vec<Answer> {
    let (program, mut found) = (code.program, Vec::new());
    for at in code.instructions_within(program.function_of(done)) {
        let Some(call) = code.call(at) else { continue };
        if code.resolve(call.callee) == done {
            let values = call.arguments.iter().skip(1).enumerate();
            found.extend(values.map(|(index, &value)| Answer { at, value, index, safety: Safety::NONE }));
        } else if handovers > 0 && call.arguments.iter().any(|&it| code.resolve(it) == done) {
            for (parameter, _) in code.whole_arguments(at).filter(|it| code.resolve(it.1) == done) {
                // Its answer may be to another of its callers.
                let is_shared = code.callers[program.function_of(parameter)].len() > 1;
                let doubted =
                    |it: Answer| if is_shared { Answer { safety: Safety::DOUBT, ..it } } else { it };
                found.extend(answers(code, parameter, handovers - 1).into_iter().map(doubted));
            }
        }
    }
    found
}

impl Builder<'_> {
    pub fn tasks(&mut self, at: ValueId) {
        let code = self.code;
        if let Some([tasks, last @ ..]) = code.operation(at, Operation::Relays).as_deref() {
            let tasks = self.listed_tasks(*tasks);
            for (index, &(_, task)) in tasks.iter().enumerate() {
                match tasks.get(index + 1) {
                    Some(&(_, next)) => self.hand_over(at, task, (next, 0), ""),
                    None => self.finish(at, task, last, ""),
                }
            }
        }
        let Some(mark) = code.operation_mark(at, Operation::RunsTasks) else { return };
        let [given, last @ ..] = &code.marked_operands(at, mark)[..] else { return };
        let tasks = self.listed_tasks(*given);
        if tasks.is_empty() {
            return self.finish(at, *given, last, &mark.part);
        }
        for (key, task) in &tasks {
            // A task that waits for others comes after their names, and is given their answers.
            let waiting = self.listed_tasks(*task);
            self.finish(at, waiting.last().map_or(*task, |it| it.1), last, key);
            for &(_, name) in &waiting {
                let earlier =
                    tasks.iter().find(|it| code.literal_text(name).is_some() && it.0 == code.key(name));
                for ((key, earlier), &(_, own)) in earlier.into_iter().zip(waiting.last()) {
                    self.hand_over(
                        at,
                        self.listed_tasks(*earlier).last().map_or(*earlier, |it| it.1),
                        (own, 0),
                        key,
                    );
                }
            }
        }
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
    fn finish(&mut self, at: ValueId, task: ValueId, last: &[ValueId], put: &str) {
        match last.last() {
            Some(&callback) => self.hand_over(at, task, (callback, 1), put),
            None => self.lead_answers(at, task, &[(at, put)]),
        }
    }

    /// To the parameters of a callback, from this one on.
    fn hand_over(&mut self, at: ValueId, task: ValueId, (callback, first): (ValueId, usize), put: &str) {
        for (function, bound) in self.code.lookup.functions(callback) {
            let parameters = self.code.program.functions[function].parameters.iter().skip(bound + first);
            let count = if put.is_empty() { usize::MAX } else { 1 };
            self.lead_answers(at, task, &Vec::from_iter(parameters.take(count).map(|&it| (it, put))));
        }
    }

    fn lead_answers(&mut self, at: ValueId, task: ValueId, targets: &[Part<'_>]) {
        let code = self.code;
        for (function, _) in code.lookup.functions(task) {
            if code.has_trait(function, Traits::ASYNC) {
                let result = (code.exit(function), FULFILLED);
                targets.first().into_iter().for_each(|&to| self.edge(Mode::Return, at, result, to));
                continue;
            }
            let done = code.program.functions[function].parameters.last();
            for answer in done.into_iter().flat_map(|&it| answers(code, it, MAX_HANDOVERS)) {
                let Some(&to) = targets.get(answer.index) else { continue };
                self.with(answer.safety, |this| this.edge(Mode::Capture, answer.at, (answer.value, ""), to));
            }
        }
    }
}
