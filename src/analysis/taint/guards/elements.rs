//! Tests whose verdict is gathered: by a loop that leaves at the first bad element, or in a list that stays empty.

use super::{Fact, Guards, MAX_CHAIN, Sought, narrow, safety_of};
use crate::ir::{BlockId, Container, Op, Part, ValueId};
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
        let is_part = |value: ValueId, part| program.values[value].op == Op::Part(part);
        if self.sought != Sought::Safety
            || done != to
            || end.op != Op::Branch
            || !is_part(end.operands[0], Part::Ok)
        {
            return;
        }
        let Some(&item) = program.blocks[body].values.iter().find(|&&it| is_part(it, Part::Item)) else {
            return;
        };
        let header = program.values[program.values[item].operands[0]].block;
        let is_round =
            |&last: &BlockId| last >= header && code.is_live(last) && !self.stopped.contains(&last);
        let rounds = program.blocks[header].predecessors.iter().copied().filter(is_round);
        let shown =
            rounds.map(|last| safety_of(self.places.of(item), &self.on_way(last, Some(header), Some(from))));
        if let Some((list, safety)) = code.looped(item).zip(shown.reduce(|a, b| a.or(b))) {
            self.conclude(list, safety, facts);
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
            self.conclude(all, safety, facts);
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
