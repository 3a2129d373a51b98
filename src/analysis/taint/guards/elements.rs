//! Tests whose verdict is gathered: by a loop that leaves at the first bad element, or in a list that stays empty.

use super::{Fact, Guards, MAX_CHAIN, Sought, narrow, safety_of};
use crate::analysis::taint::safety::Safety;
use crate::ir::{BlockId, Coercing, Container, Op, Part, ValueId};
use crate::models::marks::Operation;

/// The instructions that are searched for additions to a list, and the additions that count.
const MAX_SEARCHED: usize = 4096;
const MAX_ADDITIONS: usize = 32;

impl Guards<'_> {
    /// If a loop leaves by this edge once it has had every element, then the list is what each round has shown its element to be.
    pub(super) fn read_finished_loop(&self, from: BlockId, to: BlockId, facts: &mut Vec<Fact>) {
        let (code, program) = (self.code, self.code.program);
        let (&[body, done], end) =
            (&program.blocks[from].successors[..], &program.values[program.blocks[from].terminator()])
        else {
            return;
        };
        if self.sought != Sought::Safety || done != to || end.op != Op::Branch {
            return;
        }
        let Some((list, header, item)) =
            self.iterated(end.operands[0], body).or_else(|| self.counted(end.operands[0], body))
        else {
            return;
        };
        let is_round =
            |&last: &BlockId| last >= header && code.is_live(last) && !self.stopped.contains(&last);
        let rounds = program.blocks[header].predecessors.iter().copied().filter(is_round);
        let shown =
            rounds.map(|last| safety_of(self.places.of(item), &self.on_way(last, Some(header), Some(from))));
        if let Some(safety) = shown.reduce(Safety::or) {
            self.conclude_of_each(list, safety, facts);
        }
    }

    /// The list, the header and the element of a loop such as `for (item of list)`.
    fn iterated(&self, condition: ValueId, body: BlockId) -> Option<(ValueId, BlockId, ValueId)> {
        let values = &self.code.program.values;
        let body = self.code.program.blocks[body]
            .values
            .iter()
            .filter(|_| values[condition].op == Op::Part(Part::Ok));
        let item = body.copied().find(|&it| values[it].op == Op::Part(Part::Item))?;
        Some((self.code.looped(item)?, values[values[item].operands[0]].block, item))
    }

    /// The same of `for (i = 0; i < list.length; i++)`.
    fn counted(&self, condition: ValueId, body: BlockId) -> Option<(ValueId, BlockId, ValueId)> {
        let (code, program) = (self.code, self.code.program);
        let made = |value: ValueId| &program.values[program.origin(value)];
        let (Op::Coercing(Coercing::Less), &[index, length]) =
            (made(condition).op, &made(condition).operands[..])
        else {
            return None;
        };
        let (Op::Phi(_), &[first, next]) = (made(index).op, &made(index).operands[..]) else { return None };
        let is_index = |value: ValueId| {
            let is_converted = made(value).op == Op::Coercing(Coercing::ToNumeric);
            program.origin(if is_converted { made(value).operands[0] } else { value })
                == program.origin(index)
        };
        let has_each = self.is_written(first, "0")
            && made(next).op == Op::Coercing(Coercing::Increment)
            && is_index(made(next).operands[0])
            && program.member_name(code.resolve(length)) == Some(program.semantics.objects.length);
        let list = *program.values[code.resolve(length)].operands.first().filter(|_| has_each)?;
        let is_item = |&it: &ValueId| {
            matches!((made(it).op, &made(it).operands[..]), (Op::Get(_), &[object, key])
                if is_index(key) && self.places.of(object) == self.places.of(list))
        };
        let item = (program.blocks[body].values[0].index()..program.origin(next).index()).map(ValueId::new);
        Some((list, made(index).block, item.take(MAX_SEARCHED).find(is_item)?))
    }

    /// What holds of a list once a callback has returned for each of its elements.
    pub(super) fn if_visited(&self, list: ValueId, callback: ValueId) -> Vec<Fact> {
        let (mut facts, function) = (Vec::new(), self.callback(callback));
        if let Some((function, ensured)) = function.and_then(|it| Some((it, self.ensured.get(&it)?))) {
            self.conclude_of_each(list, self.of_first_parameter(function, ensured), &mut facts);
        }
        facts
    }

    /// Every element of the list is safe, and so is each value that it was written with.
    pub(super) fn conclude_of_each(&self, list: ValueId, safety: Safety, facts: &mut Vec<Fact>) {
        self.conclude(list, safety, facts);
        // Nothing can have changed a literal that is used where it is written.
        let (values, made) = (&self.code.program.values, &self.code.program.values[list]);
        let is_fresh = made.op == Op::New(Container::Array) && values[list + 1].span.start == made.span.start;
        for &element in made.operands.iter().filter(|_| is_fresh).take(MAX_ADDITIONS) {
            self.conclude(element, safety, facts);
        }
    }

    /// What holds if the value, which may be a list's length, is 0.
    pub(super) fn read_no_length(&mut self, length: ValueId, facts: &mut Vec<Fact>) {
        let (code, program) = (self.code, self.code.program);
        if program.member_name(length) != Some(program.semantics.objects.length) {
            return;
        }
        let list = code.resolve(program.values[length].operands[0]);
        // A search gives one element, whose length says nothing of the others.
        if let Some(&[all, callback]) = code.operation(list, Operation::Filter).as_deref()
            && !code.does(list, Operation::Any)
        {
            let safety = self.shown_by(callback, false);
            self.conclude_of_each(all, safety, facts);
        } else if program.values[list].op == Op::New(Container::Array) && self.only_grows(list, length) {
            self.read_no_additions(list, length, facts);
        }
    }

    fn adds_to(&self, list: ValueId, call: ValueId) -> bool {
        let code = self.code;
        code.operation(call, Operation::Adds).is_some_and(|it| it.len() > 1 && code.resolve(it[0]) == list)
    }

    /// Up to an instruction, the list is only read and added to. Any other use may take elements out.
    fn only_grows(&self, list: ValueId, at: ValueId) -> bool {
        let code = self.code;
        let keeps = |value: ValueId| {
            let instruction = &code.program.values[value];
            !instruction.operands.iter().any(|&it| code.resolve(it) == list)
                || matches!(instruction.op, Op::Get(_))
                || code.resolve(value) == list
                || self.adds_to(list, value)
        };
        let between = list.index()..at.index();
        between.len() <= MAX_SEARCHED && between.map(ValueId::new).all(keeps)
    }

    /// No addition to a list has run before an instruction, so control has taken another way to each join after one.
    fn read_no_additions(&self, list: ValueId, at: ValueId, facts: &mut Vec<Fact>) {
        let (code, program, tree) = (self.code, self.code.program, &self.code.analysis.dominators);
        // A spread may add nothing.
        let adds =
            |&call: &ValueId| self.adds_to(list, call) && code.call(call).is_some_and(|it| !it.form.spread);
        let between = (list.index()..at.index()).rev().map(ValueId::new);
        let additions =
            Vec::from_iter(between.filter(adds).take(MAX_ADDITIONS).map(|it| program.values[it].block));
        let is_after = |block: BlockId| additions.iter().any(|&it| tree.dominates(it, block));
        let joins =
            tree.ancestors(program.values[at].block).take_while(|&it| it > program.values[list].block);
        for join in joins.take(MAX_CHAIN).filter(|_| !additions.is_empty()) {
            let (added, others): (Vec<_>, Vec<_>) =
                self.ways_to(join).into_iter().partition(|&it| is_after(it));
            let mut common = None;
            for from in others.into_iter().filter(|_| !added.is_empty()) {
                narrow(&mut common, self.on_way(from, Some(join), tree.parent(join)));
            }
            facts.extend(common.unwrap_or_default());
        }
    }
}
