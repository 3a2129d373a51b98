//! What the host turns out to do, once the solver has settled: which functions it calls, and with what.

use index_vec::{IndexVec, index_vec};

use super::constraint::{Constraint, Form, Slot};
use super::marks::Marks;
use super::shape::{Ref, Shape};
use super::solver::Solver;
use crate::analysis::Kinds;
use crate::analysis::cells::Cells;
use crate::ir::{Access, FunctionId, MAIN, Op, Program, Traits, ValueId};
use crate::models::Models;

/// What the variables that the host looks up hold.
pub(super) fn looked_up_by_host<'a>(
    program: &'a Program,
    models: &'a Models,
) -> impl Iterator<Item = Slot> + 'a {
    program.holders.iter().filter_map(|&(value, variable)| {
        let variable = &program.variables[variable];
        let is_hook = variable.owner == MAIN && models.is_entry_point(program.name(variable.name?));
        is_hook.then_some(Slot::Value(value))
    })
}

/// An unknown callee may be a function that has escaped, and a char reaches that, or comes back, as it is. If one
/// can, this lets unknown code give chars. Says whether that was news.
pub(super) fn open_chars(solver: &mut Solver) -> bool {
    let is_char =
        |slot: Slot| solver.network.shape_of(slot).is_some_and(|shape| shape.kinds.contains(Kinds::CHAR));
    let arguments = solver.calls.unknown_callees.iter().flat_map(|&call| solver.context.arguments(call));
    let is_news = solver.context.settled(Slot::World).is_none()
        && !is_char(Slot::World)
        && escaped(solver).next().is_some()
        && escaped(solver).map(Slot::Result).chain(arguments).any(is_char);
    solver.give(Slot::World, &Shape::of(Kinds::CHAR.when(is_news)));
    is_news
}

/// A sloppy function's `caller` and `arguments` give any running one and what that was passed. If the program
/// reads them, this lets all of those escape. Says whether that was news.
pub(super) fn open_callers(solver: &mut Solver) -> bool {
    let program = solver.context.program;
    let is_read = |value: ValueId, names: &[&str]| matches!(program.values[value].op, Op::Get(Access::Property(name)) if names.contains(&program.name(name)));
    let is_function = |value: ValueId| {
        let kinds = solver.network.shape_of(Slot::Value(value)).map_or(Kinds::empty(), |shape| shape.kinds);
        kinds & Kinds::REFERENCE == Kinds::FUNCTION
            || is_read(program.origin(value), program.semantics.objects.running_functions)
    };
    let reflects = |&read: &ValueId| is_function(program.values[read].operands[0]);
    if solver.knows_callers || !solver.context.activation_reads.iter().any(reflects) {
        return false;
    }
    solver.knows_callers = true;
    for (id, function) in program.functions.iter_enumerated() {
        if function.traits.contains(Traits::BOXES_THIS) {
            solver.mark(Ref(id.raw()), Marks::ESCAPED);
            function.parameters.iter().for_each(|&it| solver.state(Constraint::Escapes(Slot::Value(it))));
        }
    }
    true
}

fn escaped<'s>(solver: &'s Solver) -> impl Iterator<Item = FunctionId> + 's {
    let functions = solver.context.program.functions.indices();
    functions.filter(|function| solver.marked.has(Ref(function.raw()), Marks::ESCAPED))
}

/// The functions whose closure nothing uses.
pub(super) fn unused_closures(program: &Program, cells: &Cells) -> IndexVec<FunctionId, bool> {
    let mut unused = index_vec![true; program.functions.len()];
    unused[MAIN] = false;
    for (_, instruction) in program.instructions() {
        if matches!(instruction.op, Op::Store(variable) if !cells.is_read(variable)) {
            continue;
        }
        for &operand in &instruction.operands {
            if let Op::Closure(function) = program.values[operand].op {
                unused[function] = false;
            }
        }
    }
    unused
}

/// Marks the functions that no run reaches, callers before callees. Says whether there were any.
pub(super) fn open_unreached(solver: &Solver, uncalled: &mut IndexVec<FunctionId, bool>) -> bool {
    let program = solver.context.program;
    let callbacks = solver.calls.callbacks.iter().map(|&(callback, function)| (callback.call, function));
    let direct = solver.calls.functions.iter().filter(|it| it.1 != Form::Bind);
    let calls = direct.map(|&(call, _, function)| (call, function)).chain(callbacks);
    let mut callees = index_vec![Vec::new(); program.functions.len()];
    let mut has_caller = index_vec![false; program.functions.len()];
    for (from, to) in calls.map(|(call, to)| (program.function_of(call), to)) {
        callees[from].push(to);
        has_caller[to] |= from != to;
    }
    let mut reached = index_vec![false; program.functions.len()];
    let mut reach = |root: FunctionId| {
        let is_new = !std::mem::replace(&mut reached[root], true);
        let mut pending = Vec::from_iter(is_new.then_some(root));
        while let Some(function) = pending.pop() {
            pending
                .extend(callees[function].iter().filter(|&&to| !std::mem::replace(&mut reached[to], true)));
        }
        is_new
    };
    for root in uncalled.indices().filter(|&function| uncalled[function]).chain(escaped(solver)).chain([MAIN])
    {
        reach(root);
    }
    let mut found = false;
    for function in uncalled.indices().filter(|&function| !has_caller[function]).chain(uncalled.indices()) {
        if reach(function) {
            (uncalled[function], found) = (true, true);
        }
    }
    found
}
