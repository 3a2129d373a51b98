//! Which operand of a call becomes which instruction of a callee.

use super::points_to::Form;
use super::{Analysis, Callees, Key};
use crate::ir::{FunctionId, Op, ValueId};

/// How a value gets from a call to a callee.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Passing {
    /// As it is.
    Whole,
    /// As an entry of the callee's rest parameter, or of its array of arguments.
    Into(Key),
    /// It is spread, and the callee gets an entry of it.
    From(Key),
    /// It is spread, and its elements from `first` on become those of the callee's array from `at` on.
    Elements { first: usize, at: usize },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ArgumentFlow {
    /// An operand. For `new`, also the call itself, which stands for the new object.
    pub from: ValueId,
    /// A parameter, `this`, or the array of arguments.
    pub to: ValueId,
    pub passing: Passing,
}

impl Analysis<'_> {
    /// What a call of `bind` fixes, if its receiver is one of these functions.
    pub fn bound_flows(
        &self,
        call: ValueId,
        functions: impl Iterator<Item = FunctionId>,
    ) -> Vec<ArgumentFlow> {
        let forwarded = functions.map(|function| (function, Form::Bind)).collect();
        self.argument_flows(call, &Callees { forwarded, ..Callees::default() })
    }

    /// What a call, or an instruction that may run an accessor, passes to the functions that it runs directly.
    /// `f.bind(...)` passes what it fixes.
    pub fn argument_flows(&self, call: ValueId, callees: &Callees<'_>) -> Vec<ArgumentFlow> {
        let instruction = &self.program.values[call];
        let is_plain = |&function: &FunctionId| callees.forwarded.iter().all(|&(f, _)| f != function);
        let plain =
            callees.functions.iter().copied().filter(is_plain).map(|function| (function, Form::Plain));
        let mut flows = Vec::new();
        for (function, form) in plain.chain(callees.forwarded.iter().copied()) {
            let operands = instruction.operands.as_slice();
            let (this, arguments, spread) = match (instruction.as_call(), form) {
                (None, _) if matches!(instruction.op, Op::Set(_)) => {
                    (Some(operands[0]), &operands[operands.len() - 1..], false)
                }
                (None, _) => (Some(operands[0]), &[][..], false),
                (Some(site), Form::Bound(_)) => (None, site.arguments, site.form.spread),
                (Some(site), Form::Plain) => {
                    (site.receiver.or(site.form.construct.then_some(call)), site.arguments, site.form.spread)
                }
                (Some(site), _) if site.form.spread && site.arguments.len() == 1 => {
                    (None, site.arguments, true)
                }
                (Some(site), _) => {
                    let rest = site.arguments.get(1..).unwrap_or_default();
                    let spread = site.form.spread || (form == Form::Apply && rest.len() == 1);
                    (site.arguments.first().copied(), rest, spread)
                }
            };
            let mut pass = |from, to, passing| flows.push(ArgumentFlow { from, to, passing });
            let definition = &self.program.functions[function];
            let implicit = self.points_to.implicit_parameters[function];
            this.zip(implicit.this).into_iter().for_each(|(from, to)| pass(from, to, Passing::Whole));
            let (given, spread) = arguments.split_at(arguments.len() - usize::from(spread));
            let fixed =
                &definition.parameters[..definition.parameters.len() - usize::from(definition.variadic)];
            let bound = if let Form::Bound(count) = form { usize::from(count) } else { 0 };
            for (index, &parameter) in fixed.iter().skip(bound).enumerate() {
                match (given.get(index), spread) {
                    (Some(&argument), _) => pass(argument, parameter, Passing::Whole),
                    (None, &[list]) if form == Form::Plain || form == Form::Apply => {
                        pass(list, parameter, Passing::From(Key::Index((index - given.len()) as u32)));
                    }
                    (None, &[list]) => pass(list, parameter, Passing::From(Key::Unknown)),
                    _ => {}
                }
            }
            for (collector, skipped) in [(implicit.rest, fixed.len()), (implicit.arguments, 0)] {
                let Some(collector) = collector else { continue };
                for (place, &argument) in (bound..).zip(given).filter(|it| it.0 >= skipped) {
                    pass(argument, collector, Passing::Into(Key::Index((place - skipped) as u32)));
                }
                let before = bound + given.len();
                let (first, at) = (skipped.saturating_sub(before), before.saturating_sub(skipped));
                spread.iter().for_each(|&list| pass(list, collector, Passing::Elements { first, at }));
            }
        }
        flows
    }
}
