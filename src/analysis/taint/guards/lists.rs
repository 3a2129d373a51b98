//! Allow-lists: what being found in a collection shows of a value.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::Guards;
use crate::analysis::taint::code::Code;
use crate::analysis::taint::safety::Safety;
use crate::ir::{Access, Container, Op, ValueId};
use crate::models::marks::Operation;

/// Collections that are made of one another are followed to this depth.
const MAX_DEPTH: usize = 8;
/// The instructions that are searched for the collection that a key comes from.
const MAX_STEPS: usize = 24;

/// By where each is made.
fn growing(code: &Code<'_>) -> FxHashMap<ValueId, bool> {
    let mut growing = FxHashMap::default();
    for at in code.instructions() {
        let instruction = &code.program.values[at];
        let stores = matches!(instruction.op, Op::Set(Access::Computed) | Op::Extend(_));
        let stored = stores.then(|| instruction.operands[..2].into());
        let Some(operands) = stored.or_else(|| code.operation(at, Operation::Adds)) else { continue };
        for &added in operands.iter().skip(1).filter(|&&it| code.stored_constant(it).is_none()) {
            *growing.entry(code.members.resolve(operands[0])).or_default() |= code.is_input(added);
        }
    }
    growing
}

impl<'a> Guards<'a> {
    /// That of a value which is found in the collection.
    pub(super) fn if_listed(&mut self, collection: ValueId, value: ValueId) -> Safety {
        let (code, made) = (self.code, self.code.members.resolve(collection));
        if code.constant(value).is_some() {
            return Safety::NONE;
        }
        let grows = self.growing.get_or_insert_with(|| growing(code)).get(&made).copied();
        let is_constant = |all: Vec<ValueId>| all.iter().all(|&it| code.stored_constant(it).is_some());
        if grows.is_none() && self.entries(made, MAX_DEPTH).is_some_and(is_constant) {
            Safety::CONSTANT
        } else if grows != Some(true) && !code.is_input(collection) && !self.is_key_of(value, collection) {
            self.if_chosen(value)
        } else {
            Safety::NONE
        }
    }

    /// Whether the value was taken from the collection, so that finding it there shows nothing.
    pub(super) fn is_key_of(&self, key: ValueId, collection: ValueId) -> bool {
        let code = self.code;
        let in_caller = |&call: &ValueId| {
            let given =
                |value| code.whole_arguments(call).find(|it| it.0 == code.resolve(value)).map(|it| it.1);
            given(key)
                .zip(given(collection))
                .is_some_and(|(key, collection)| self.comes_from(key, collection))
        };
        self.comes_from(key, collection)
            || code.callers[code.program.function_of(key)].iter().take(MAX_STEPS).any(in_caller)
    }

    fn comes_from(&self, key: ValueId, collection: ValueId) -> bool {
        let (code, mut pending) = (self.code, VecDeque::from([key]));
        for _ in 0..MAX_STEPS {
            let Some(made) = pending.pop_front().map(|it| code.resolve(it)) else { break };
            let instruction = &code.program.values[made];
            match (instruction.op, &code.callers[code.program.function_of(made)][..]) {
                _ if self.places.of(made) == self.places.of(collection) => return true,
                (Op::Parameter(_), &[call]) => pending.extend(code.call(call).and_then(|it| it.receiver)),
                _ => pending.extend(&instruction.operands),
            }
        }
        false
    }

    /// The texts that the collection is written with.
    pub(super) fn texts_in(&self, collection: ValueId) -> Vec<&'a str> {
        let entries = self.entries(self.code.members.resolve(collection), MAX_DEPTH).unwrap_or_default();
        entries.into_iter().filter_map(|it| self.code.literal_text(it)).collect()
    }

    /// The elements or keys of a literal that has some, perhaps wrapped as in `new Set([...])`.
    fn entries(&self, made: ValueId, depth: usize) -> Option<Vec<ValueId>> {
        let (code, instruction) = (self.code, &self.code.program.values[made]);
        let inner = |operation| Some(code.members.resolve(*code.operation(made, operation)?.first()?));
        let key = |&entry: &ValueId| match &code.program.values[entry] {
            pair if pair.op == Op::New(Container::Array) => pair.operands.first().copied().unwrap_or(entry),
            _ => entry,
        };
        let entries: Vec<ValueId> = match instruction.op {
            Op::New(Container::List(_) | Container::Array) => instruction.operands.iter().map(key).collect(),
            Op::New(Container::Map(_) | Container::Object) => {
                instruction.operands.iter().copied().step_by(2).collect()
            }
            _ if let Some(table) = inner(Operation::Values).map(|it| &code.program.values[it]) => {
                table.operands.iter().copied().filter(|_| table.op == Op::New(Container::Object)).collect()
            }
            _ => self.entries(inner(Operation::Collects)?, depth.checked_sub(1)?)?,
        };
        (!entries.is_empty()).then_some(entries)
    }
}
