//! The operations on texts that the marks find, and the regular expressions that they use.

use std::collections::HashMap;

use itertools::Itertools;

use super::code::Code;
use crate::ir::{Container, Op, ValueId};
use crate::models::marks::{Meaning, Operation};

/// Those that are listed. The second operand of each is what it looks for.
const SEARCHES: [Operation; 8] = [
    Operation::Matches,
    Operation::Captures,
    Operation::Replaces,
    Operation::ReplacesAll,
    Operation::Splits,
    Operation::StartsWith,
    Operation::Contains,
    Operation::IndexOf,
];

/// The calls such as `trim` that are looked through.
const MAX_RESTATED: usize = 4;

#[derive(Default)]
pub(crate) struct Operations {
    /// A call, what it does, and each operand with its index in the mark.
    pub operands: Vec<(ValueId, &'static str, usize, ValueId)>,
    /// The instructions that make a regular expression, with its text and flags.
    pub patterns: Vec<(ValueId, String, String)>,
    /// A call, and one of those that it may run.
    pub uses: Vec<(ValueId, ValueId)>,
    /// The calls whose text has just lost each run of what their pattern repeats.
    pub collapsed: Vec<ValueId>,
}

pub(super) fn list(code: &Code<'_>) -> Operations {
    let mut found = Operations::default();
    let is_pattern = |&made: &ValueId| {
        matches!(code.program.values[made].op, Op::New(Container::Pattern(_)))
            || code.does(made, Operation::Compiles)
    };
    let described = |made: ValueId| code.pattern(made, true).map(|it| (made, it.text, it.flags));
    found.patterns = code.instructions().filter(is_pattern).filter_map(described).collect();
    let tabled = tabled(code);
    for &(at, mark) in &code.marked.all {
        let Meaning::Operation(operation) = mark.meaning else { continue };
        let operands = code.marked_operands(at, mark);
        let Some(&sought) = operands.get(1).filter(|_| SEARCHES.contains(&operation)) else { continue };
        found
            .operands
            .extend(operands.iter().enumerate().map(|(index, &it)| (at, operation.into(), index, it)));
        if is_collapsed(code, operands[0], sought) {
            found.collapsed.push(at);
        }
        let made = code.members.resolve(sought);
        let namesakes = code.program.member_name(made).and_then(|name| tabled.get(name));
        found.uses.extend(
            namesakes.into_iter().flatten().copied().chain([made]).filter(is_pattern).map(|it| (at, it)),
        );
    }
    found
}

/// As it has in `text.replace(/\s+/g, " ").replace(/\s+$/, "")`.
fn is_collapsed(code: &Code<'_>, text: ValueId, sought: ValueId) -> bool {
    let restated = |&it: &ValueId| Some(code.resolve(*code.operation(it, Operation::Restates)?.first()?));
    let made =
        std::iter::successors(Some(code.resolve(text)), restated).take(MAX_RESTATED).last().unwrap_or(text);
    let all = code.operation(made, Operation::ReplacesAll);
    let Some(&[_, run, filler]) = all.or_else(|| code.operation(made, Operation::Replaces)).as_deref() else {
        return false;
    };
    let run = code
        .pattern(run, false)
        .filter(|it| it.is_global() && code.literal_text(filler).is_some_and(|it| it.len() <= 1));
    run.is_some_and(|run| code.pattern(sought, false).is_some_and(|it| it.has_no_run_after(&run)))
}

/// The literal patterns in object literals, by their keys.
fn tabled<'a>(code: &Code<'a>) -> HashMap<&'a str, Vec<ValueId>> {
    let values = &code.program.values;
    let objects = code.instructions().filter(|&it| values[it].op == Op::New(Container::Object));
    let entries = objects.flat_map(|it| values[it].operands.chunks_exact(2));
    let patterns = entries.filter(|it| matches!(values[it[1]].op, Op::New(Container::Pattern(_))));
    patterns.filter_map(|it| Some((code.literal_text(it[0])?, it[1]))).into_group_map()
}
