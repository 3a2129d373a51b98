//! The remarks of `ssalog ir --values` and of the page, and the summary of `ssalog ir --optimize`.

use index_vec::{IndexVec, index_vec};

use crate::analysis::Analysis;
use crate::analysis::optimize::Counts;
use crate::analysis::values::{Constraints, NumberKind, Opportunities, Values};
use crate::ir::{Op, ValueId};

/// What value numbering finds.
pub(super) struct Known<'a> {
    analysis: &'a Analysis<'a>,
    pub values: Values,
    pub constraints: Constraints,
}

impl<'a> Known<'a> {
    pub fn new(analysis: &'a Analysis<'a>) -> Known<'a> {
        let values = Values::new(analysis, analysis.numbering);
        Known { analysis, constraints: Constraints::new(analysis, &values), values }
    }

    /// The bounds of a value at an instruction, in words. A constant has none.
    pub fn range(&self, at: ValueId, value: ValueId) -> Option<String> {
        let is_variable = self.values.constant(value).is_none();
        is_variable.then(|| self.constraints.range_at(at, value)).flatten().and_then(range_text)
    }
}

/// For each instruction: its value number, what that stands for, and what an optimiser could do with it.
pub(crate) fn remarks(analysis: &Analysis) -> IndexVec<ValueId, Vec<String>> {
    let (program, known) = (&analysis.program, Known::new(analysis));
    let Known { values, constraints, .. } = &known;
    let mut remarks: IndexVec<ValueId, Vec<String>> = index_vec![Vec::new(); program.values.len()];
    for value in program.values.indices() {
        let Some(number) = values.number(value) else { continue };
        remarks[value].push(match values.definition(number) {
            Some(definition) => format!("{number:?} = {definition}"),
            None => format!("{number:?}"),
        });
        let range =
            constraints.range_at(value, value).filter(|_| values.kind(number) != NumberKind::Constant);
        remarks[value].extend(range.and_then(range_text));
    }
    add_opportunities(&known, &mut remarks);
    remarks
}

/// Adds known lengths, and what an optimiser could do. Code that never runs has no other remark.
pub(super) fn add_opportunities(known: &Known, remarks: &mut IndexVec<ValueId, Vec<String>>) {
    let Known { analysis, values, constraints } = known;
    let (program, found) = (&analysis.program, Opportunities::new(analysis, values, constraints));
    for (value, length) in
        values.lengths(program).into_iter().filter(|&(value, _)| values.constant(value).is_none())
    {
        remarks[value].push(format!("length {length}"));
    }
    for &(value, earlier) in &found.redundant {
        remarks[value].push(format!("redundant with {earlier:?}"));
    }
    for &(value, original) in found.copies.iter().filter(|&&(value, _)| values.constant(value).is_none()) {
        remarks[value].push(format!("copy of {original:?}"));
    }
    for loops in found.invariants.chunk_by(|a, b| a.value == b.value) {
        let instruction = &program.values[loops[0].value];
        let Some(outermost) =
            loops.first().filter(|it| it.header <= instruction.block && instruction.op != Op::Copy)
        else {
            continue;
        };
        remarks[outermost.value].push(format!("invariant in {:?}", outermost.header));
        let hoistable = loops.iter().find(|invariant| invariant.hoistable);
        remarks[outermost.value]
            .extend(hoistable.map(|invariant| format!("can be hoisted out of {:?}", invariant.header)));
    }
    for &(branch, outcome) in &found.decided {
        remarks[branch].push(format!("always {outcome}"));
    }
    for &access in &found.in_bounds {
        remarks[access].push("in bounds".to_owned());
    }
    for &block in &found.unreachable {
        program.blocks[block]
            .values
            .iter()
            .for_each(|&value| remarks[value] = vec!["unreachable".to_owned()]);
    }
}

/// Bounds near the ends of the 64-bit range say only that something does not wrap around.
fn range_text((low, high): (i64, i64)) -> Option<String> {
    const HUGE: u64 = 1 << 60;
    match (low.unsigned_abs() < HUGE, high.unsigned_abs() < HUGE) {
        (true, true) => Some(format!("from {low} to {high}")),
        (true, false) => Some(format!("at least {low}")),
        (false, true) => Some(format!("at most {high}")),
        (false, false) => None,
    }
}

/// One line for each kind of change, as a comment.
pub(crate) fn summary(counts: Counts, comment: &str) -> String {
    counts.labelled().map(|(label, count)| format!("{comment} {label}: {count}\n")).concat()
}
