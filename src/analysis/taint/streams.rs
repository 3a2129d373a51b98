//! The sources at the far end of a pipe: what a parser or a collector gives, once a source's stream is fed into it.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::code::Code;
use crate::ir::{Op, Part, Traits, ValueId};
use crate::models::marks::{Mark, Meaning, Operation};

/// The values that get what a source's stream carries, each with the mark of that source.
pub(super) fn piped<'a>(code: &Code<'a>) -> Vec<(ValueId, &'a Mark)> {
    let (fed, mut found) = (fed_streams(code), Vec::new());
    for at in code.instructions().take_while(|_| !fed.is_empty()) {
        let Some((read, readers)) = reading(code, at) else { continue };
        for &mark in fed.get(&stream(code, read)).into_iter().flatten() {
            found.extend(readers.iter().map(|&it| (it, mark)));
        }
    }
    // A function in a pipeline is given the stream before it.
    for (&target, marks) in fed.iter().sorted_unstable_by_key(|it| it.0) {
        if let Op::Closure(function) = code.program.values[target].op
            && code.has_trait(function, Traits::ASYNC)
            && let Some(&given) = code.program.functions[function].parameters.first()
        {
            found.extend(marks.iter().map(|&mark| (given, mark)));
        }
    }
    found
}

/// The stream that an instruction reads, and the values that get its data.
fn reading(code: &Code<'_>, at: ValueId) -> Option<(ValueId, Vec<ValueId>)> {
    if code.program.values[at].op == Op::Part(Part::Item) {
        return Some((code.looped(at)?, vec![at]));
    }
    let mark = code.operation_mark(at, Operation::ReadsStream)?;
    let (read, listener) = match code.marked_operands(at, mark)[..] {
        [read, listener] => (read, listener),
        [given] => (at, code.selected(given, mark)?),
        _ => return None,
    };
    let functions = code.lookup.functions(listener).into_iter();
    let parameters =
        functions.flat_map(|(it, bound)| code.program.functions[it].parameters.iter().skip(bound));
    Some((read, parameters.copied().collect()))
}

/// The instruction that makes a stream. A call that adds a listener gives the stream back.
fn stream(code: &Code<'_>, value: ValueId) -> ValueId {
    let listened = |&at: &ValueId| match code.operation(at, Operation::ReadsStream)?[..] {
        [read, _] => Some(code.members.resolve(read)).filter(|&it| it < at),
        _ => None,
    };
    std::iter::successors(Some(code.members.resolve(value)), listened).last().unwrap_or(value)
}

/// The streams that a source's is piped into, directly or through others.
fn fed_streams<'a>(code: &Code<'a>) -> FxHashMap<ValueId, Vec<&'a Mark>> {
    let (mut targets, mut pending) = (FxHashMap::<_, Vec<_>>::default(), Vec::new());
    for &(at, mark) in
        code.marked.all.iter().filter(|it| matches!(it.1.meaning, Meaning::Operation(Operation::Pipes)))
    {
        let [from, later @ ..] = &code.marked_operands(at, mark)[..] else { continue };
        // The call gives its last target.
        let reached = later.iter().copied().chain([at]).map(|it| stream(code, it));
        targets
            .entry(stream(code, *from))
            .or_default()
            .extend(reached.take_while(|&it| !code.does(it, Operation::Digests)));
        let sources =
            code.marks_of_each(*from).into_iter().filter(|it| matches!(it.meaning, Meaning::Source(_)));
        pending.extend(sources.map(|it| (stream(code, *from), it)));
    }
    let mut fed = FxHashMap::<_, Vec<&Mark>>::default();
    while let Some((from, mark)) = pending.pop() {
        for &target in targets.get(&from).into_iter().flatten() {
            let marks = fed.entry(target).or_default();
            if !marks.iter().any(|&it| std::ptr::eq(it, mark)) {
                marks.push(mark);
                pending.push((target, mark));
            }
        }
    }
    fed
}
