//! The sinks that the marks find in a program.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::access_path::{self as path, ANY, ELEMENT};
use super::calls::MAX_CALLEES;
use super::code::Code;
use crate::analysis::Kinds;

use crate::ir::{Call, Container, FunctionId, Op, ValueId};
use crate::models::marks::{Mark, Meaning, Operand, Operation, Place};
use crate::models::{Receiver, TaintBase};

/// The values that are searched for one that confines a call.
const MAX_OPTIONS: usize = 64;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Sink {
    pub at: ValueId,
    pub value: ValueId,
    pub path: String,
    pub kind: &'static str,
}

pub(super) fn sinks(code: &Code<'_>) -> Vec<Sink> {
    let mut found = Vec::new();
    let mut add = |at: ValueId, value: ValueId, mark: &Mark, path: &str| {
        if let Meaning::Sink(kind) = mark.meaning {
            let is_line = matches!(kind, "command/program" | "command/arguments")
                && code.has_option(at, Operation::Shells);
            let kind = if is_line { "command" } else { kind };
            // A list becomes a text, or is spread. A response sends it as JSON.
            let path = if path.is_empty() && !matches!(kind, "html" | "html/typed") { ELEMENT } else { path };
            if code.constant(value).is_none() || kind.contains('/') {
                found.extend(path::all_choices(path).into_iter().map(|path| Sink { at, value, path, kind }));
            }
        }
    };
    for &(at, mark) in code.marked.all.iter().filter(|it| matches!(it.1.meaning, Meaning::Sink(_))) {
        // Among the very many things that a registry's call may run, a library's function is most likely a stray.
        let is_stray = code.hints.callees(at).functions.len() > MAX_CALLEES
            || code.lookup.vague_callees(at, false).is_some();
        // The option that confines a call may itself be a sink.
        let is_bound = code
            .operation_mark(at, Operation::Confines)
            .is_some_and(|it| !mark.part.is_empty() && (it.part == mark.part || it.place == Place::Value));
        let counts = !is_stray && (is_bound || !is_confined(code, at));
        for value in code.marked_operands(at, mark).into_iter().filter(|_| counts) {
            // What an option is set to has a text of its own.
            let is_judged = matches!(mark.meaning, Meaning::Sink("html/type" | "sql/maybe"));
            let option = is_judged.then(|| code.entry(value, &mark.part)).flatten();
            if option.is_some() || mark.part.is_empty() || !matches!(mark.meaning, Meaning::Sink("html/type"))
            {
                add(at, option.unwrap_or(value), mark, &mark.part);
            }
        }
    }
    for (at, value, mark) in code.marked_entries() {
        add(at, value, mark, &mark.part);
    }
    for (function, mark) in returning(code) {
        for at in code.program.values_of(function).filter(|&it| code.program.values[it].op == Op::Return) {
            add(at, code.program.values[at].operands[0], mark, &mark.part);
        }
    }
    for at in code.instructions() {
        for (function, index, value) in code.call(at).map(|call| handed(code, at, call)).unwrap_or_default() {
            let takes = |it: &Operand| {
                matches!(*it, Operand::Argument(at) if at == index)
                    || matches!(*it, Operand::From(at) if at <= index)
            };
            for mark in code.marks_of(&code.names(function)).into_iter().filter(|it| it.applies(|_| None)) {
                if matches!(&mark.place, Place::Operands(operands) if operands.iter().any(takes)) {
                    add(at, value, mark, ANY);
                }
            }
        }
    }
    found.into_iter().sorted_unstable().dedup().collect()
}

/// The functions whose results have a mark.
fn returning<'a>(code: &Code<'a>) -> Vec<(FunctionId, &'a Mark)> {
    let (program, mut found) = (code.program, code.marked.functions.clone());
    let mut decorators = FxHashMap::default();
    for &(at, mark) in &code.marked.all {
        match mark.place {
            Place::Returned(Some(operand)) => {
                found.extend(code.given_functions(at, operand).map(|it| (it, mark)))
            }
            Place::Returned(None) => _ = decorators.insert(at, mark),
            _ => {}
        }
    }
    let applied = if decorators.is_empty() { Vec::new() } else { code.analysis.decorators() };
    let targets =
        applied.iter().filter_map(|it| Some((it.target, *decorators.get(&it.value)?))).into_group_map();
    for (id, function) in program.functions.iter_enumerated().filter(|_| !targets.is_empty()) {
        found.extend(targets.get(&function.span).into_iter().flatten().map(|&mark| (id, mark)));
    }
    found.retain(|it| matches!(it.1.place, Place::Returned(_)));
    found
}

/// The library functions that a call has called for it, as `list.map(exec)` and `exec.bind(null, line)` do. Each
/// comes with an argument's index, and the value that holds that argument.
pub(super) fn handed<'a>(code: &Code<'a>, at: ValueId, call: Call<'a>) -> Vec<(ValueId, usize, ValueId)> {
    let is_library = |&value: &ValueId| {
        code.analysis.kinds(value).contains(Kinds::FUNCTION) && code.lookup.functions(value).is_empty()
    };
    if let Some(bound) = code.bound(call).filter(is_library) {
        return call
            .arguments
            .iter()
            .skip(1)
            .enumerate()
            .map(|(index, &value)| (bound, index, value))
            .collect();
    }
    let (callees, promise) =
        (code.hints.callees(at), Receiver::Named(code.program.semantics.objects.promise));
    let likely = code
        .likely(call, &[promise, Receiver::Array])
        .filter(|_| callees.unknown && callees.functions.is_empty());
    let steps = callees.library.iter().copied().chain(likely).flat_map(|model| model.taint.iter().flatten());
    let passing = steps.filter_map(|step| {
        let TaintBase::CallbackParameter { argument, parameter } = step.to.base else { return None };
        let value = match step.from.base {
            TaintBase::Receiver => call.receiver?,
            TaintBase::Argument(index) => *call.arguments.get(index as usize)?,
            _ => return None,
        };
        Some((call.arguments.get(argument as usize).copied().filter(is_library)?, parameter as usize, value))
    });
    // The list itself comes after each element and its index.
    passing.filter(|it| it.1 < 2).collect()
}

/// Whether a call has an option that keeps it within bounds, such as a root folder.
fn is_confined(code: &Code<'_>, at: ValueId) -> bool {
    let (program, mut pending) = (code.program, Vec::new());
    let has_root =
        || code.call(at).is_some_and(|it| it.arguments.iter().any(|&it| code.literal_text(it) == Some("/")));
    let has_option = |mark: &Mark| {
        let mut set =
            code.marked_operands(at, mark).into_iter().flat_map(|it| code.option(at, it, &mark.part));
        set.any(|it| code.literal_text(it) != Some("/")) || (mark.place == Place::Value && !has_root())
    };
    if code
        .marks(at)
        .any(|mark| matches!(mark.meaning, Meaning::Operation(Operation::Confines)) && has_option(mark))
    {
        return true;
    }
    pending.extend(code.call(at).into_iter().flat_map(|call| call.arguments));
    for _ in 0..MAX_OPTIONS {
        let Some(value) = pending.pop().map(|&it| code.members.resolve(it)) else { break };
        if code.operation_mark(value, Operation::Confines).is_some_and(|it| it.place == Place::Value) {
            return true;
        }
        if matches!(program.values[value].op, Op::New(Container::Object) | Op::Phi(_)) {
            pending
                .extend(program.values[value].operands.iter().filter(|&&it| program.literal(it).is_none()));
        }
    }
    false
}

/// Each argument of each call of a library, by the function's names, however the call is spelled.
pub(super) fn library_arguments(code: &Code<'_>) -> Vec<(ValueId, String, usize, ValueId)> {
    let mut found = Vec::new();
    for (at, call) in code.instructions().filter_map(|at| Some((at, code.call(at)?))) {
        let direct = code
            .callee_names(at, call)
            .into_iter()
            .cartesian_product(call.arguments.iter().copied().enumerate());
        let indirect = handed(code, at, call).into_iter().flat_map(|(function, index, value)| {
            code.names(function).into_iter().map(move |name| (name, (index, value)))
        });
        let passed = direct.chain(indirect).collect_vec();
        let namer = code.namer();
        found.extend(
            passed
                .into_iter()
                .map(|(name, (index, value))| (at, namer.spellings(name)[0].clone(), index, value)),
        );
    }
    found.into_iter().sorted_unstable().dedup().collect()
}
