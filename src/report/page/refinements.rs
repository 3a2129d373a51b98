//! What the conditions on the way to a use of a value add to what is known of it.

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::ir::{Op, Program, ValueId};
use crate::report::values::Known;

/// How many of the comparisons of a value, the latest first, are tried at each of its uses.
const COMPARISONS_TRIED: usize = 4;

/// What holds of an operand at one instruction, and not where it is defined.
#[derive(Serialize)]
pub(super) struct Refinement {
    user: u32,
    value: u32,
    range: Option<String>,
    equal: Vec<u32>,
}

/// The ranges that are narrower at a use, and the values that a test of equality has shown equal there.
pub(super) fn refinements(program: &Program, known: &Known) -> Vec<Refinement> {
    let mut partners: FxHashMap<ValueId, Vec<ValueId>> = FxHashMap::default();
    let mut refinements = Vec::new();
    for (user, instruction) in program.instructions().filter(|(_, it)| !matches!(it.op, Op::Phi(_))) {
        for &value in instruction.operands.iter().filter(|&&value| known.values.constant(value).is_none()) {
            let range =
                known.range(user, value).filter(|range| known.range(value, value).as_ref() != Some(range));
            let tried = partners.get(&value).into_iter().flatten().rev().take(COMPARISONS_TRIED);
            let is_equal = |&&other: &&ValueId| {
                known.values.number(other) != known.values.number(value)
                    && known.constraints.equal_at(user, value, other)
            };
            let equal: Vec<u32> = tried.filter(is_equal).map(|other| other.raw()).collect();
            if range.is_some() || !equal.is_empty() {
                refinements.push(Refinement { user: user.raw(), value: value.raw(), range, equal });
            }
        }
        if let [a, b] = instruction.operands[..]
            && ["equal", "not-equal", "strict-equal", "strict-not-equal"].contains(&instruction.op.opcode())
        {
            partners.entry(a).or_default().push(b);
            partners.entry(b).or_default().push(a);
        }
    }
    refinements
}
