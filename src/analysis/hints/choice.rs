//! Which of a call's proved and hinted callees are the likely ones.

use itertools::Itertools;
use smallvec::SmallVec;

use super::solver::{Edge, Solver};
use super::{Basis, is_open};
use crate::analysis::Callees;
use crate::analysis::points_to::Form;
use crate::ir::{FunctionId, ValueId};

/// Past so many callees, a call in a wrapper would hand what one caller passes to the functions of all the others.
const MAX_WRAPPED: usize = 3;

/// The likely callees, and the vague ones. A proved callee is in neither only if `unknown_callee` and `escapes` stand for it.
pub(super) fn choose<'a>(
    solver: &Solver<'a>,
    site: ValueId,
    edges: &[Edge],
) -> (Callees<'a>, SmallVec<[FunctionId; 2]>) {
    let (analysis, program) = (solver.analysis, solver.program);
    let (mut likely, mut vague) = (analysis.callees(site).clone(), SmallVec::new());
    let direct = || edges.iter().filter(|it| it.form.is_some() && it.basis != Basis::Name);
    if direct().next().is_some() {
        // Points-to lets a name find what is stored under any computed key.
        let callee = program.values[site].as_call().map(|call| program.origin(call.callee));
        let is_by_name = callee.is_some_and(|it| program.member_name(it).is_some());
        // It also takes what one call of a wrapper gives for what any does.
        let is_sharper = (is_by_name || solver.runs_wrapper(site))
            && likely.forwarded.is_empty()
            && direct().all(|it| it.form == Some(Form::Plain));
        let is_implied = |function: FunctionId| analysis.callees(site).unknown && analysis.escapes(function);
        likely.functions.retain(|&mut function| {
            let is_unlikely = is_sharper && direct().all(|it| it.function != function);
            vague.extend((is_unlikely && !is_implied(function)).then_some(function));
            !is_unlikely && !is_implied(function)
        });
        likely.forwarded.retain(|&(function, _)| !is_implied(function));
        likely.callbacks.retain(|function| solver.called.contains_key(&site) || !is_implied(*function));
    }
    let is_mixed = solver.is_copied(program.function_of(site)) && direct().count() > MAX_WRAPPED;
    for edge in edges.iter().filter(|_| is_open(analysis, site)) {
        match edge.form {
            Some(_) if is_mixed || edge.basis == Basis::Name => vague.push(edge.function),
            Some(form) => {
                likely.functions.push(edge.function);
                likely.forwarded.extend((form != Form::Plain).then_some((edge.function, form)));
            }
            None if edge.basis == Basis::Name => vague.push(edge.function),
            None => likely.callbacks.push(edge.function),
        }
    }
    for functions in [&mut likely.functions, &mut likely.callbacks] {
        functions.sort_unstable();
        functions.dedup();
    }
    likely.forwarded = likely.forwarded.into_iter().sorted_unstable().dedup().collect();
    (likely, vague)
}
