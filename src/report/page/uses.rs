//! Values at the places where they are used: the one that a name in the source stands for, and what the
//! conditions on the way to a use add to what is known of it.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::values::{Known, Offsets};
use crate::analysis::Analysis;
use crate::ir::{Op, Program, ValueId};
use crate::source::Span;

/// How many of the comparisons of a value, the latest first, are tried at each of its uses.
const COMPARISONS_TRIED: usize = 4;

/// A variable's name in the source: its file, start and length, the value, and the instruction that takes it or -1.
pub(super) type Mention = (u32, u32, u32, u32, i64);

/// What holds of an operand at one instruction, and not where it is defined.
#[derive(Serialize)]
pub(super) struct Refinement {
    user: u32,
    value: u32,
    range: Option<String>,
    equal: Vec<u32>,
}

/// The names that read and assign variables, in the order of the text. SSA has no instruction for most of them,
/// so they come from the loads and stores of the lowered program. A name that does both stands for the new value.
pub(super) fn mentions(analysis: &Analysis, lowered: &Program, offsets: &Offsets) -> Vec<Mention> {
    let moved = &analysis.renumbering;
    let mut users: FxHashMap<ValueId, ValueId> = FxHashMap::default();
    for (old, instruction) in lowered.instructions() {
        if let Some(user) = moved.value(old).filter(|&user| moved.old_values[user] == old) {
            instruction.operands.iter().for_each(|&used| _ = users.entry(used).or_insert(user));
        }
    }
    let mut found: BTreeMap<Span, Vec<(bool, ValueId, Option<ValueId>)>> = BTreeMap::new();
    for (old, instruction) in lowered.instructions() {
        let (variable, held, is_store) = match instruction.op {
            Op::Load(variable) => (variable, old, false),
            Op::Store(variable) => (variable, instruction.operands[0], true),
            _ => continue,
        };
        let Some(name) = lowered.variables[variable].name.map(|name| lowered.name(name)) else { continue };
        let rest = lowered.sources.text(instruction.span).strip_prefix(name);
        let is_in_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$' | '.' | '[');
        let is_spelled =
            rest.is_some_and(|rest| rest.is_empty() || (is_store && !rest.starts_with(is_in_name)));
        if let Some(value) = moved.value(held).filter(|_| is_spelled) {
            let span = Span { end: instruction.span.start + name.len() as u32, ..instruction.span };
            let is_taken = |user: &ValueId| analysis.program.values[*user].uses().any(|used| used == value);
            found.entry(span).or_default().push((is_store, value, users.get(&old).copied().filter(is_taken)));
        }
    }
    let mention = |(span, mut readings): (Span, Vec<(bool, ValueId, Option<ValueId>)>)| {
        // A name that is read is not a target, though a call of its method may store to it.
        let is_receiver = |value: ValueId| matches!(analysis.program.values[value].op, Op::Receiver(_));
        let is_target = readings.iter().any(|&(is_store, value, _)| is_store && !is_receiver(value));
        readings.retain(|&(is_store, ..)| is_store == is_target);
        let &(_, value, user) = readings.first()?;
        // Code that is lowered twice may read two values, and then the name stands for neither.
        let is_one = readings.iter().all(|&(_, other, _)| other == value);
        let user = user.filter(|_| readings.len() == 1).map_or(-1, |user| user.raw().into());
        let [file, start, end] = offsets.of(span);
        is_one.then_some((file, start, end - start, value.raw(), user))
    };
    found.into_iter().filter_map(mention).collect()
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
