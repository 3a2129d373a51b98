//! The instructions that the dependence graph looks up by function, by variable or by parameter.

use super::memory::runs_unknown_code;
use super::order::Order;
use crate::analysis::hints::Hints;
use crate::analysis::{Analysis, Behaviour, Callees, Passing};
use crate::graph::Lists;
use crate::ir::{FunctionId, MAIN, Op, Traits, ValueId, VariableId};

pub(super) fn callees_of<'a>(
    analysis: &'a Analysis<'a>,
    hints: Option<&'a Hints<'a>>,
    at: ValueId,
) -> &'a Callees<'a> {
    hints.map_or(analysis.callees(at), |hints| hints.callees(at))
}

/// Whether the instruction may run an escaped function as an accessor, a conversion, an iterator or a `then`.
pub(super) fn runs_implicitly(analysis: &Analysis<'_>, at: ValueId) -> bool {
    analysis.program.semantics.has_properties
        && match analysis.program.values[at].op {
            Op::Await => analysis.is_unknown(at),
            Op::Call(_) if analysis.callees(at).library.is_empty() && !analysis.callees(at).binds() => false,
            _ => analysis.behaviour(at).contains(Behaviour::WAITS) || analysis.may_run_getter(at),
        }
}

/// Instructions by what they are about.
pub(super) struct Index {
    /// By function: the calls that run it as their callee, and those that pass it as a callback.
    pub calls: Lists<ValueId>,
    pub callbacks: Lists<ValueId>,
    /// By variable.
    pub stores: Lists<ValueId>,
    /// All that may run an escaped function.
    pub unknown_calls: Vec<ValueId>,
    pub exposed: Vec<VariableId>,
    /// By function.
    pub stops: Lists<ValueId>,
    /// By parameter, `this` or array of arguments: each call, what it passes there, and whether that is spread.
    pub passed: Lists<(ValueId, ValueId, bool)>,
}

impl Index {
    pub fn new<'a>(analysis: &'a Analysis<'a>, hints: Option<&'a Hints<'a>>) -> Index {
        let (program, mut passed) = (&analysis.program, Vec::new());
        let (mut calls, mut callbacks, mut stores, mut unknown_calls) = (vec![], vec![], vec![], vec![]);
        for (value, instruction) in program.values.iter_enumerated() {
            match instruction.op {
                Op::Declare(variable) | Op::Store(variable) => stores.push((variable.raw(), value)),
                Op::Call(form) => {
                    let callees = callees_of(analysis, hints, value);
                    passed.extend(analysis.argument_flows(value, callees).into_iter().map(|it| {
                        (
                            it.to.raw(),
                            (
                                value,
                                it.from,
                                matches!(it.passing, Passing::From(_) | Passing::Elements { .. }),
                            ),
                        )
                    }));
                    calls.extend(callees.functions.iter().map(|function| (function.raw(), value)));
                    callbacks.extend(callees.callbacks.iter().map(|function| (function.raw(), value)));
                    // A task that rebinds its receiver assigns the variable out of our sight.
                    let rebinds = form.task && callees.library.iter().any(|model| model.rebinds);
                    let is_unknown = rebinds || runs_unknown_code(callees);
                    unknown_calls.extend((is_unknown || runs_implicitly(analysis, value)).then_some(value));
                }
                _ => unknown_calls.extend(runs_implicitly(analysis, value).then_some(value)),
            }
        }
        let stops = analysis.stops();
        let stops = stops.iter().map(|&at| (program.function_of(at).raw(), at));
        let is_exposed = |&x: &VariableId| program.variables[x].exposed || program.variables[x].visible;
        Index {
            passed: Lists::group(program.values.len(), passed.into_iter()),
            stops: Lists::group(program.functions.len(), stops),
            calls: Lists::group(program.functions.len(), calls.into_iter()),
            callbacks: Lists::group(program.functions.len(), callbacks.into_iter()),
            stores: Lists::group(program.variables.len(), stores.into_iter()),
            unknown_calls,
            exposed: program.variables.indices().filter(is_exposed).collect(),
        }
    }

    pub fn sites(&self, function: FunctionId) -> impl Iterator<Item = ValueId> {
        self.calls.of(function.raw()).iter().chain(self.callbacks.of(function.raw())).copied()
    }

    /// By function: whether it is `main`, or has one call, which itself runs at most once.
    pub fn runs_once(&self, analysis: &Analysis<'_>, order: &Order<'_>) -> Vec<bool> {
        let program = &analysis.program;
        let only_caller = |function: FunctionId| match self.calls.of(function.raw()) {
            &[call] if self.sites(function).count() == 1 && !order.repeats(call) => (!analysis
                .has_unknown_arguments(function)
                && !program.functions[function].traits.contains(Traits::RELOADED))
            .then(|| (program.function_of(call).raw(), function.raw())),
            _ => None,
        };
        let callees =
            Lists::group(program.functions.len(), program.functions.indices().filter_map(only_caller));
        let (mut once, mut pending) = (vec![false; program.functions.len()], vec![MAIN.raw()]);
        while let Some(function) = pending.pop() {
            once[function as usize] = true;
            pending.extend(callees.of(function));
        }
        once
    }
}
