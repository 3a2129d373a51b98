//! Settles, before the rules run, the values that depend on nothing that the rules find out.
//!
//! Most values are literals, host names, or follow from those. Their constraints are applied once here, with
//! the same functions that the rules use, and never become tuples.

use super::constraint::{Form, Operator, Slot};
use super::context::Context;
use super::instructions::Input;
use super::shape::Shape;
use crate::analysis::Kinds;
use crate::ir::{BinaryOp, Op, ValueId};

/// How long the input's relations were before an instruction was described.
#[derive(Clone, Copy, Default)]
pub(super) struct Mark {
    gets: usize,
    flows: usize,
    transfers: usize,
    reads: usize,
    operand: usize,
    callee: usize,
    intercepts: usize,
}

/// Keeps the items before `from`, and those of the rest that pass.
fn retain_from<T>(items: &mut Vec<T>, from: usize, mut keep: impl FnMut(&T) -> bool) {
    items.extract_if(from.., |item| !keep(item)).for_each(drop);
}

impl Input {
    pub(super) fn mark(&self) -> Mark {
        Mark {
            gets: self.gets.len(),
            flows: self.flows.len(),
            transfers: self.transfers.len(),
            reads: self.reads.len(),
            operand: self.operand.len(),
            callee: self.callee.len(),
            intercepts: self.intercepts.len(),
        }
    }

    /// Applies the constraints after the mark whose sources are settled.
    fn apply(&mut self, context: &Context, mark: Mark) {
        let gets = &mut self.gets;
        let mut give = |to: Slot, shape: Shape| gets.extend((!shape.kinds.is_empty()).then_some((to, shape)));
        retain_from(&mut self.flows, mark.flows, |&(from, to)| {
            context.settled(from).map(|shape| give(to, to.admit(shape))).is_none()
        });
        retain_from(&mut self.transfers, mark.transfers, |&(from, transfer, to)| {
            context.settled(from).map(|shape| give(to, context.transfer(transfer, shape))).is_none()
        });
        retain_from(&mut self.reads, mark.reads, |&(container, read, to)| {
            let shape = context
                .settled(container)
                .filter(|shape| context.containers(shape, read.from).next().is_none());
            shape.map(|shape| give(to, context.read_unlisted(shape, read))).is_none()
        });
        if let &[(left, value, operator, _), (right, ..)] = &self.operand[mark.operand..]
            && let Some((left, right)) = context.settled(left).zip(context.settled(right))
            && (operator != Operator::Binary(BinaryOp::Add)
                || !(left.kinds | right.kinds).contains(Kinds::LIST))
        {
            give(Slot::Value(value), context.operate(operator, left.kinds, right.kinds));
            self.operand.truncate(mark.operand);
        }
    }

    /// Settles the value if the constraints after the mark, which are its instruction's, allow.
    pub(super) fn settle(&mut self, context: &mut Context, value: ValueId, mark: Mark) {
        if let &[(callee, call, Form::Plain)] = &self.callee[mark.callee..]
            && let Some(shape) =
                context.settled(callee).filter(|shape| context.referents.functions(shape).next().is_none())
        {
            self.callee.truncate(mark.callee);
            for &model in shape.refs().iter().filter(|&&model| context.referents.as_library(model).is_some())
            {
                self.direct.push((call, model));
                context.instantiate(call, model).into_iter().for_each(|constraint| self.add(constraint));
            }
            if context.is_unknown_function(shape) {
                self.direct_unknown.push((call,));
                self.escapes.extend(context.handed_over(call).map(|given| (given,)));
                self.gets.push((context.result(call), context.world()));
            }
        }
        self.apply(context, mark);
        let own = Slot::Value(value);
        let is_open = matches!(context.program.values[value].op, Op::Parameter(_) | Op::This)
            || self.callee.len() > mark.callee
            || self.operand.len() > mark.operand
            || self.intercepts.len() > mark.intercepts
            || self.flows[mark.flows..].iter().any(|&(_, to)| to == own)
            || self.transfers[mark.transfers..].iter().any(|&(.., to)| to == own)
            || self.reads[mark.reads..].iter().any(|&(.., to)| to == own);
        let given = self.gets[mark.gets..].iter().filter(|(to, _)| *to == own);
        let shape: Shape = given.map(|(_, shape)| shape.clone()).collect();
        if !is_open && !shape.is_overfull() {
            retain_from(&mut self.gets, mark.gets, |(to, _)| *to != own);
            context.settled[value] = Some(shape);
        }
    }

    /// Leaves out what has no effect, and hands the rules the settled values that they still look at.
    pub(super) fn finish(&mut self, context: &Context) {
        self.apply(context, Mark { operand: self.operand.len(), ..Mark::default() });
        self.escapes.retain(|&(slot,)| context.may_refer(slot));
        self.rearranges.retain(|&(slot,)| context.may_refer(slot));
        let mut needed: Vec<Slot> = self.publishes.iter().map(|&(slot,)| slot).collect();
        needed.extend(self.copies.iter().map(|&(source, _)| source));
        needed.extend(self.intercepts.iter().map(|&(key, ..)| key));
        needed.extend(self.operand.iter().map(|&(slot, ..)| slot));
        needed.extend(self.callee.iter().map(|&(slot, ..)| slot));
        self.gets.extend(needed.into_iter().filter_map(|slot| Some((slot, context.settled(slot)?.clone()))));
    }

    /// One shape for each slot that starts with any.
    pub(super) fn take_shapes(&mut self) -> Vec<(Slot, Shape)> {
        let mut gets = std::mem::take(&mut self.gets);
        gets.sort_unstable_by_key(|&(slot, _)| slot);
        let joined = |group: &mut [(Slot, Shape)]| {
            (group[0].0, group.iter_mut().map(|(_, shape)| std::mem::take(shape)).collect())
        };
        gets.chunk_by_mut(|a, b| a.0 == b.0).map(joined).collect()
    }
}
