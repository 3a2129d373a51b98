//! The edges between functions that a framework gives one object: middleware and handlers, and the methods of a class.

use std::collections::BTreeMap;

use super::access_path::FULFILLED;
use super::builder::Builder;
use super::edge::Mode;
use crate::ir::{FunctionId, Op, ValueId};
use crate::models::marks::{Meaning, Operation};

impl Builder<'_> {
    /// Leads what is stored on a request, or on whatever else is marked as shared, to its reads in other functions.
    pub fn shared_members(&mut self) {
        let (code, program) = (self.code, self.code.program);
        let mut members: BTreeMap<(&str, &str), [Vec<ValueId>; 2]> = BTreeMap::new();
        for at in code.instructions() {
            let (op, Some(key)) = (program.values[at].op, program.member_name(at)) else { continue };
            let names = code.lookup.names(program.values[at].operands[0], &mut code.namer());
            for mark in code
                .marks_of(&names)
                .into_iter()
                .filter(|it| matches!(it.meaning, Meaning::Operation(Operation::Shared)))
            {
                members.entry((&mark.name, key)).or_default()[usize::from(matches!(op, Op::Get(_)))].push(at);
            }
        }
        for [stores, reads] in members.into_values() {
            let is_source =
                |&read: &ValueId| code.marks(read).any(|it| matches!(it.meaning, Meaning::Source(_)));
            let Some(&meeting) = stores.first().filter(|_| !reads.iter().any(is_source)) else { continue };
            for &store in &stores {
                let stored = program.values[store].operands[program.values[store].operands.len() - 1];
                self.handovers(store)
                    .into_iter()
                    .for_each(|at| self.edge(Mode::Share, at, (stored, ""), (meeting, "")));
            }
            let is_elsewhere = |&read: &ValueId| {
                stores.iter().any(|&it| program.function_of(it) != program.function_of(read))
            };
            reads
                .into_iter()
                .filter(is_elsewhere)
                .for_each(|read| self.edge(Mode::Capture, meeting, (meeting, ""), (read, "")));
        }
        self.flush();
    }

    /// Leads to a parameter what the function behind its decorator gives.
    pub fn supplied_parameters(&mut self) {
        let code = self.code;
        for (parameter, decorator) in code.decorated.iter().copied() {
            let made = code.members.resolve(code.call(decorator).map_or(decorator, |it| it.callee));
            let suppliers = code.operation(made, Operation::Supplies).into_iter().flatten();
            for function in suppliers.flat_map(|it| code.lookup.callables(it)) {
                self.edge(Mode::Share, parameter, (code.exit(function), FULFILLED), (parameter, ""));
            }
        }
        self.flush();
    }

    /// Where others get to see what middleware has stored: at its later calls of `next`, or else at once.
    fn handovers(&self, store: ValueId) -> Vec<ValueId> {
        let (program, function) = (self.code.program, self.code.program.function_of(store));
        let next = program.functions[function].parameters.last().copied();
        let calls_next = |&at: &ValueId| {
            at > store
                && program.values[at]
                    .as_call()
                    .is_some_and(|it| Some(program.origin(it.callee)) == next && it.arguments.is_empty())
        };
        let calls: Vec<_> = program.values_of(function).filter(calls_next).collect();
        if calls.is_empty() { vec![store] } else { calls }
    }

    /// Leads what a constructor stores to the methods that only unknown code calls, or that a package offers. What those store reaches the others too.
    pub fn uncalled_methods(&mut self) {
        let (code, program) = (self.code, self.code.program);
        let mut classes: BTreeMap<FunctionId, Vec<ValueId>> = BTreeMap::new();
        for this in self.survey.summaries.iter().filter_map(|summary| summary.this) {
            code.lookup.classes(this).for_each(|class| classes.entry(class).or_default().push(this));
        }
        let public = code.published();
        for receivers in classes.into_values() {
            let calls = |this: ValueId| &code.callers[program.function_of(this)];
            let constructs =
                |&call: &ValueId| program.values[call].as_call().is_some_and(|it| it.form.construct);
            let writers = receivers.iter().copied().filter(|&this| calls(this).iter().all(constructs));
            let store = |this: ValueId| {
                let stores = |&at: &ValueId| {
                    matches!(program.values[at].op, Op::Set(_) | Op::Define(..))
                        && program.origin(program.values[at].operands[0]) == this
                };
                program.values_of(program.function_of(this)).find(stores)
            };
            let readers = receivers.iter().copied().filter(|&this| {
                calls(this).is_empty()
                    || (public.binary_search(&program.function_of(this)).is_ok()
                        && !calls(this).iter().any(constructs))
            });
            let Some(meeting) = readers.clone().next().and_then(|_| writers.clone().find_map(store)) else {
                continue;
            };
            writers.for_each(|this| {
                self.edge(Mode::Publish, code.exit(program.function_of(this)), (this, ""), (meeting, ""))
            });
            readers.for_each(|this| self.edge(Mode::Capture, meeting, (meeting, ""), (this, "")));
            self.flush();
        }
    }
}
