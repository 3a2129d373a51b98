//! Settles, before the solver runs, the values that depend on nothing that it finds out.
//!
//! Most values are literals, host names, or follow from those. Their constraints are applied once here, with
//! the same functions that the solver uses, and are never stored.

use super::constraint::Constraint::{self, *};
use super::constraint::{Form, Operator, Slot};
use super::context::Context;
use super::instructions::Input;
use super::shape::Shape;
use crate::analysis::Kinds;
use crate::ir::{BinaryOp, Op, ValueId};

/// What the constraint comes to, if its sources are settled.
fn resolve(context: &Context, constraint: &Constraint) -> Option<Constraint> {
    Some(match *constraint {
        Flows(from, to) => Gets(to, to.admit(context.settled(from)?)),
        Transfers(from, transfer, to) => {
            let given = context.transfer(transfer, context.settled(from)?);
            if transfer.is_patchable() && given != Shape::any() {
                return None;
            }
            Gets(to, given)
        }
        Reads(container, read, to) => {
            let shape = context.settled(container)?;
            if context.containers(shape, read.from).next().is_some() {
                return None;
            }
            let unlisted = shape.unlisted().intersects(read.from).then(Shape::any);
            let listed = shape.refs().iter().map(|&referent| context.read_referent(referent, read));
            Gets(to, listed.chain(unlisted).collect())
        }
        Operates(value, operator, left, right) => {
            let (left, right) =
                (context.settled[left].as_ref()?.kinds, context.settled[right].as_ref()?.kinds);
            let concatenates =
                operator == Operator::Binary(BinaryOp::Add) && (left | right).contains(Kinds::LIST);
            if concatenates || operator == Operator::Computed {
                return None;
            }
            Gets(Slot::Value(value), context.operate(operator, left, right))
        }
        _ => return None,
    })
}

impl Input {
    /// Settles the value if the constraints from `start` on, which are its instruction's, allow.
    pub(super) fn settle(&mut self, context: &mut Context, value: ValueId, start: usize) {
        self.call_directly(context, start);
        let own = Slot::Value(value);
        let mut is_open = matches!(context.program.values[value].op, Op::Parameter(_) | Op::This);
        let mut shape = Shape::default();
        let is_needless = |constraint: &mut Constraint| {
            if let Some(resolved) = resolve(context, constraint) {
                *constraint = resolved;
            }
            match constraint {
                Gets(to, given) if *to == own => {
                    shape.absorb(given);
                    return true;
                }
                Gets(_, given) => return given.kinds.is_empty(),
                Escapes(slot) | Converts(slot) | Rearranges(slot) | Locks(slot) | Reparents(slot) => {
                    return !context.may_refer(*slot);
                }
                Flows(_, to)
                | Transfers(.., to)
                | Reads(.., to)
                | Takes(_, to)
                | Yields(_, to)
                | Awaits(_, to) => is_open |= *to == own,
                Calls(..) | Operates(..) | Intercepts(..) => is_open = true,
                _ => {}
            }
            false
        };
        self.constraints.extract_if(start.., is_needless).for_each(drop);
        if !is_open && !shape.is_overfull() {
            context.settled[value] = Some(shape);
        } else if !shape.kinds.is_empty() {
            self.add(Gets(own, shape));
        }
    }

    /// Links a call whose callee is settled, and is none of the program's functions.
    fn call_directly(&mut self, context: &Context, start: usize) {
        let [others @ .., Calls(callee, call, Form::Plain)] = &self.constraints[start..] else { return };
        let (call, is_forwarded) = (*call, others.iter().any(|other| matches!(other, Calls(..))));
        let Some(shape) = context.settled(*callee) else { return };
        if is_forwarded || context.referents.functions(shape).next().is_some() {
            return;
        }
        self.constraints.pop();
        for &model in shape.refs().iter().filter(|&&model| context.referents.as_library(model).is_some()) {
            self.direct.push((call, model));
            self.extend(context.instantiate(call, model));
        }
        if context.is_unknown_function(shape) {
            self.direct_unknown.push(call);
            self.extend(context.link_unknown(call));
        }
    }
}
