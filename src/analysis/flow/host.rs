//! Which functions the host calls, with arguments of its own.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashSet;

use super::constraint::Slot;
use super::context::Context;
use super::referent::Referents;
use super::shape::Shape;
use super::{instructions, rules};
use crate::analysis::Kinds;
use crate::analysis::cells::Cells;
use crate::ir::{FunctionId, MAIN, Op, Program, ValueId};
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

/// An unknown callee may be a function that has escaped, and a char reaches that, or comes back, as it is.
pub(super) fn passes_chars(context: &Context, output: &rules::Output) -> bool {
    let escaped = output.escaped.iter().filter_map(|&(referent,)| context.referents.as_function(referent));
    let mut ways: FxHashSet<Slot> = escaped.map(Slot::Result).collect();
    if ways.is_empty() {
        return false;
    }
    ways.extend(output.unknown_callee.iter().flat_map(|&(call,)| context.arguments(call)));
    let is_char = |shape: &Shape| shape.kinds.contains(Kinds::CHAR);
    ways.iter().any(|&slot| context.settled(slot).is_some_and(is_char))
        || output.holds.iter().any(|(slot, shape)| is_char(shape) && ways.contains(slot))
}

/// The functions whose closure nothing uses. Finding them early saves a second run of the rules.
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
pub(super) fn open_unreached(
    program: &Program,
    referents: &Referents,
    output: &rules::Output,
    uncalled: &mut IndexVec<FunctionId, bool>,
) -> bool {
    let callbacks = output.callback.iter().map(|&(callback, function)| (callback.call, function));
    let calls = output.calls.iter().map(|&(call, _, function)| (call, function)).chain(callbacks);
    let escaped = output.escaped.iter().filter_map(|&(referent,)| referents.as_function(referent));
    open(program, calls, escaped, uncalled)
}

pub(super) fn open_unless_called_outright(
    context: &Context,
    input: &instructions::Input,
    uncalled: &mut IndexVec<FunctionId, bool>,
) {
    let settled = input.callee.iter().filter_map(|&(slot, call, _)| Some((call, context.settled(slot)?)));
    let calls = settled
        .flat_map(|(call, shape)| context.referents.functions(shape).map(move |function| (call, function)));
    open(context.program, calls, std::iter::empty(), uncalled);
}

fn open(
    program: &Program,
    calls: impl Iterator<Item = (ValueId, FunctionId)>,
    escaped: impl Iterator<Item = FunctionId>,
    uncalled: &mut IndexVec<FunctionId, bool>,
) -> bool {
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
    for root in uncalled.indices().filter(|&function| uncalled[function]).chain(escaped).chain([MAIN]) {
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
