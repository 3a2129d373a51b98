//! What containers hold and how much, where that is told by something other than a plain store: by the models of calls, by a
//! small callee, by a literal, or by a range loop.

use egg::Id;

use super::graph::Given;
use super::inlining::small_callee;
use super::interval::Interval;
use super::numberer::Numberer;
use super::rule::Rule;
use super::shape::{self, KeyOperand, SEQUENCE, intrinsic_call};
use super::term::Operator;
use super::whole;
use crate::analysis::{Analysis, Behaviour, Key, Kinds};
use crate::ir::{BinaryOp, Constant, Container, Op, Part, ValueId};
use crate::models::Intrinsic;

/// The writers that are passed in search of the store behind a model's read.
const MAX_PASSED: usize = 16;

/// The one change that a writer makes, in the values of the writer's own function.
#[derive(Clone, Copy)]
pub(super) struct Store {
    pub container: ValueId,
    pub key: KeyOperand,
    pub stored: ValueId,
    pub is_property: bool,
}

impl Store {
    pub fn of(analysis: &Analysis, writer: ValueId) -> Option<Store> {
        let instruction = &analysis.program.values[writer];
        if let Op::Set(access) = instruction.op {
            let (operands, is_property) = (&instruction.operands, access.is_property());
            return Some(Store {
                container: operands[0],
                key: KeyOperand::of(access, operands),
                stored: *operands.last()?,
                is_property,
            });
        }
        let Some(call) = intrinsic_call(analysis, writer, Intrinsic::Store) else {
            return Store::of_setter(analysis, writer);
        };
        let (Some(container), &[key, stored]) = (call.receiver, call.arguments) else { return None };
        let is_map = analysis.kinds(container).is_only(Kinds::MAPS);
        is_map.then_some(Store { container, key: KeyOperand::Value(key), stored, is_property: false })
    }

    /// A call of a function that has no branch, and whose only writer stores one parameter in another.
    fn of_setter(analysis: &Analysis, writer: ValueId) -> Option<Store> {
        let (program, (callee, call)) = (&analysis.program, small_callee(analysis, writer)?);
        let function = &program.functions[callee];
        let entry = &program.blocks[function.entry];
        let mut writers = entry.values.iter().copied().filter(|&it| shape::is_writer(analysis, it));
        let set = writers.next().filter(|&it| matches!(program.values[it].op, Op::Set(_)))?;
        let is_all = writers.next().is_none() && entry.successors[..] == [function.exit];
        let inner = Store::of(analysis, set).filter(|_| {
            is_all && (Behaviour::WRITES_HEAP | Behaviour::INSPECTS).contains(analysis.behaviour(set))
        })?;
        let given = |value: ValueId| match program.values[program.origin(value)].op {
            Op::Parameter(index) => call.arguments.get(index as usize).copied(),
            Op::This => call.receiver.filter(|&it| {
                // A bound function has another.
                let is_own =
                    matches!(program.values[call.callee].op, Op::Get(_)) && !analysis.may_be_bound(callee);
                is_own && analysis.kinds(it).is_only(Kinds::WITH_PROPERTIES)
            }),
            _ => None,
        };
        let key =
            if let KeyOperand::Value(key) = inner.key { KeyOperand::Value(given(key)?) } else { inner.key };
        Some(Store { container: given(inner.container)?, key, stored: given(inner.stored)?, ..inner })
    }
}

impl Numberer<'_> {
    /// The length of an array, as a read of it would give it now.
    fn array_length(&mut self, reader: ValueId, array: ValueId) -> Option<Id> {
        let Key::Name(name) = self.analysis.keys.length else { return None };
        let given = Given { range: whole::UINT32, ..Given::kinds(Kinds::DOUBLE) };
        let place =
            self.place(reader, Operator::Member, array, (KeyOperand::Name(name), Key::Name(name)), given)?;
        Some(self.read(&place, self.heap.current, &mut 0))
    }

    /// What the index of an access must be less than.
    pub fn indexed_length(&mut self, access: ValueId) -> Option<Id> {
        let &[object, key, ..] = &self.program.values[access].operands[..] else { return None };
        let (objects, keys) = (self.kinds_at(object, access), self.kinds_at(key, access));
        if keys == Kinds::INT {
            return objects.is_only(SEQUENCE).then(|| self.length(object, access));
        }
        let index = (keys == Kinds::DOUBLE && matches!(objects, Kinds::STRING | Kinds::ARRAY))
            .then(|| self.class_at(key, access))?;
        self.graph.class(index).whole()?;
        if objects == Kinds::ARRAY {
            return self.array_length(access, object);
        }
        let string = self.class_at(object, access);
        Some(self.graph.apply(Operator::Units, &[string], Kinds::DOUBLE))
    }

    /// Of a sequence whose length never changes.
    pub fn length(&mut self, sequence: ValueId, at: ValueId) -> Id {
        let class = if self.kinds(sequence).is_only(SEQUENCE | Kinds::NIL) {
            self.class(sequence)
        } else {
            self.class_at(sequence, at)
        };
        let made_with = self.graph.allocation(class).and_then(|site| {
            let made = &self.program.values[site];
            match (made.op, made.operands.as_slice()) {
                (Op::New(Container::List(_)), elements) => Some(self.graph.add_int(elements.len() as i64)),
                (Op::New(Container::Sized(_)), []) => Some(self.graph.add_int(0)),
                (Op::New(Container::Sized(_)), &[size, ..]) if self.kinds(size) == Kinds::INT => {
                    Some(self.class(size))
                }
                _ => None,
            }
        });
        let length = self.graph.apply(Operator::Length, &[class], Kinds::INT);
        if let Some(made_with) = made_with {
            self.graph.union(made_with, length, Rule::Length);
        }
        length
    }

    /// Gives its length to a list that a call has lengthened: its result, or its new receiver.
    pub fn measure_appended(&mut self, value: ValueId) -> Option<()> {
        let instruction = &self.program.values[value];
        let is_rebound = matches!(instruction.op, Op::Receiver(_));
        let site = if is_rebound { instruction.operands[0] } else { value };
        let call = intrinsic_call(self.analysis, site, Intrinsic::Append)?;
        let is_method = self.analysis.callees(site).library.iter().all(|model| model.rebinds);
        let (list, added) = match (is_rebound, is_method) {
            (true, true) => (call.receiver?, call.arguments),
            (false, false) => call.arguments.split_first().map(|(&first, rest)| (first, rest))?,
            _ => return None,
        };
        if self.kinds(list) != Kinds::LIST || self.kinds(value) != Kinds::LIST {
            return None;
        }
        let (before, count) = (self.length(list, value), self.graph.add_int(added.len() as i64));
        let (sum, after) = (self.graph.binary(BinaryOp::Add, before, count), self.length(value, value));
        self.graph.union(sum, after, Rule::Appended);
        Some(())
    }

    /// Says what the falsity of a list or a map is, given its class.
    pub fn settle_emptiness(&mut self, at: ValueId, container: ValueId, is_false: Id) {
        if self.kinds(container) == Kinds::LIST {
            let (length, zero) = (self.length(container, at), self.graph.add_int(0));
            let is_empty = self.graph.binary(BinaryOp::Equal, length, zero);
            self.graph.union(is_empty, is_false, Rule::Length);
        } else if self.kinds(container) == Kinds::MAP && self.keeps_an_entry(container) {
            let no = self.graph.add_bool(false);
            self.graph.union(no, is_false, Rule::Filled);
        }
    }

    /// What a model's read gives, if nothing but other such reads and stores under other keys has come since its store.
    pub fn fetch(&mut self, value: ValueId) -> Option<Id> {
        let call = intrinsic_call(self.analysis, value, Intrinsic::Fetch)?;
        let (Some(receiver), &[key]) = (call.receiver, call.arguments) else { return None };
        // The calls that are passed are known to be the library's, so neither they nor the reads of their methods run a getter.
        let mut known = vec![call.callee];
        for writer in self.heap.latest_writers().take(MAX_PASSED).collect::<Vec<_>>() {
            known
                .extend(self.program.values[writer].as_call().into_iter().flat_map(|it| [writer, it.callee]));
            if intrinsic_call(self.analysis, writer, Intrinsic::Fetch).is_some() {
                continue;
            }
            let store = intrinsic_call(self.analysis, writer, Intrinsic::Store)?;
            let (Some(container), &[stored_key, stored]) = (store.receiver, store.arguments) else {
                return None;
            };
            let [container, receiver, stored_key, key] =
                [container, receiver, stored_key, key].map(|it| self.class(it));
            if self.graph.same(container, receiver) && self.graph.same(stored_key, key) {
                let mut between =
                    (writer.index()..value.index()).map(ValueId::new).filter(|it| !known.contains(it));
                return between
                    .all(|it| self.analysis.runs_no_getter(it, it + 1))
                    .then(|| self.class(stored));
            }
            let [Some(Constant::String(a)), Some(Constant::String(b))] =
                [stored_key, key].map(|it| self.graph.constant(it))
            else {
                return None;
            };
            (a != b).then_some(())?;
        }
        None
    }

    /// The subject of the range loop that a part of a step belongs to, and the instruction that starts that.
    fn ranged(&self, part: ValueId) -> Option<(ValueId, ValueId)> {
        let values = &self.program.values;
        let start = self.program.origin(values[values[part].operands[0]].operands[0]);
        Some((*values[start].operands.first().filter(|_| values[start].op == Op::Iterate)?, start))
    }

    /// What the positions that a range loop counts through stay below. Each is the number of the rounds so far.
    pub fn count_through(&mut self, value: ValueId, part: Part) -> Option<Id> {
        let (subject, start) = self.ranged(value)?;
        let limit = match part {
            Part::Key | Part::Item if self.kinds(subject) == Kinds::INT => self.class(subject),
            Part::Key if self.kinds(subject).is_only(SEQUENCE) => self.length(subject, value),
            _ => return None,
        };
        let header = self.program.values[self.program.values[value].operands[0]].block;
        let is_outside = |block| self.cycles.loops.around(block).eq(self.cycles.loops.around(header).skip(1));
        if let Some(rounds) =
            self.guesses.rounds(header).filter(|_| is_outside(self.program.values[start].block))
        {
            let position = self.class(value);
            self.assume_identical(position, rounds, self.after(value));
        }
        Some(limit)
    }

    /// The element of a range loop over a list is the load of its index.
    pub fn ranged_element(&mut self, value: ValueId) -> Option<Id> {
        let (instruction, (subject, _)) = (&self.program.values[value], self.ranged(value)?);
        let next = instruction.operands[0];
        let is_key = |&it: &ValueId| {
            self.program.values[it].op == Op::Part(Part::Key) && self.program.values[it].operands[0] == next
        };
        let key = self.program.blocks[instruction.block]
            .values
            .iter()
            .copied()
            .take_while(|&it| it < value)
            .find(is_key)?;
        let is_unchanged =
            !(next.index() + 1..value.index()).any(|it| shape::is_writer(self.analysis, ValueId::new(it)));
        (self.kinds(subject) == Kinds::LIST && is_unchanged).then_some(())?;
        self.load(value, Operator::Index, subject, KeyOperand::Value(key))
    }

    /// The range that a result has though it is no term: that of a bit operator on an object, or an array's length.
    pub fn given_range(&self, value: ValueId) -> Interval {
        let instruction = &self.program.values[value];
        let operand = |index: usize| {
            let operand = *instruction.operands.get(index).unwrap_or(&instruction.operands[0]);
            Some(self.range(operand)).filter(|&it| it != Interval::FULL)
        };
        match instruction.op {
            _ if self.analysis.kinds(value) != Kinds::DOUBLE => Interval::FULL,
            Op::Coercing(op) => whole::range(op, operand(0), operand(1)),
            Op::Get(_) if self.analysis.key(value) == self.analysis.keys.length => {
                match self.kinds(instruction.operands[0]) - Kinds::NULLISH {
                    Kinds::ARRAY => whole::UINT32,
                    kinds if kinds.is_only(Kinds::ARRAY | Kinds::STRING) => whole::UNITS,
                    _ => Interval::FULL,
                }
            }
            _ => Interval::FULL,
        }
    }
}
