//! The value that a piece of source text stands for.
//!
//! SSA has no instruction for most names, and only a phi for `a || b`, so these come from the loads and stores of
//! the lowered program. Other text may have several instructions: `f()` in `for (x of f())` has the call and the
//! steps of the loop.
//!
//! Invariant: a text stands for at most one value, and for none where that is in doubt.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::values::Offsets;
use crate::analysis::Analysis;
use crate::ir::{BinaryOp, Coercing, Op, Part, Program, ValueId};
use crate::source::Span;

/// A piece of source: its file, start and length, its value, and the instruction that takes that or -1.
pub(super) type Mention = (u32, u32, u32, u32, i64);

/// The lists are in the order of the text.
pub(super) struct Meanings {
    /// The names that read and assign variables. One that does both stands for the new value.
    pub names: Vec<Mention>,
    /// The expressions that choose between values, such as `a || b`.
    pub choices: Vec<Mention>,
    /// For each instruction, whether its result is the value of its own text.
    pub is_meant: Vec<bool>,
}

/// A load or a store of the lowered program. Its value is gone if nothing needs it.
struct Access {
    is_store: bool,
    value: Option<ValueId>,
    user: Option<ValueId>,
}

type Accesses = BTreeMap<Span, Vec<Access>>;

impl Meanings {
    pub fn new(analysis: &Analysis, lowered: &Program, offsets: &Offsets, is_written: &[bool]) -> Meanings {
        let (names, choices) = accesses(analysis, lowered);
        let mut meant = results(analysis, lowered, is_written);
        let [names, choices] = [names, choices].map(|accesses| {
            let mention = |(span, accesses): (Span, Vec<Access>)| {
                let sole = sole_value(&analysis.program, accesses);
                meant.insert(span, sole.map(|(value, _)| value));
                let ((value, user), [file, start, end]) = (sole?, offsets.of(span));
                Some((file, start, end - start, value.raw(), user.map_or(-1, |user| user.raw().into())))
            };
            accesses.into_iter().filter_map(mention).collect()
        });
        let values = analysis.program.values.iter_enumerated();
        let is_meant = values.map(|(value, it)| meant.get(&it.span) == Some(&Some(value))).collect();
        Meanings { names, choices, is_meant }
    }
}

/// Those of each name, and those of each choice.
fn accesses(analysis: &Analysis, lowered: &Program) -> (Accesses, Accesses) {
    let moved = &analysis.renumbering;
    let mut users: FxHashMap<ValueId, ValueId> = FxHashMap::default();
    for (old, instruction) in lowered.instructions() {
        if let Some(user) = moved.value(old).filter(|&user| moved.old_values[user] == old) {
            instruction.operands.iter().for_each(|&used| _ = users.entry(used).or_insert(user));
        }
    }
    let (mut names, mut choices) = (Accesses::new(), Accesses::new());
    for (old, instruction) in lowered.instructions() {
        let (variable, held, is_store) = match instruction.op {
            Op::Load(variable) => (&lowered.variables[variable], old, false),
            Op::Store(variable) => (&lowered.variables[variable], instruction.operands[0], true),
            _ => continue,
        };
        let (span, block) = (instruction.span, &lowered.blocks[instruction.block]);
        let (found, span) = match variable.name.map(|name| lowered.name(name)) {
            Some(name) => {
                let Some(at) = find_name(lowered.sources.text(span), name, is_store) else { continue };
                let start = span.start as usize + at;
                (&mut names, Span::new(span.file, start, start + name.len()))
            }
            // A front end reads a choice from its temporary as soon as the arms have met.
            None if !is_store && block.values[0] == old && [block.span, variable.span] == [span; 2] => {
                (&mut choices, span)
            }
            None => continue,
        };
        let value = moved.value(held);
        let takes_it = |user: &ValueId| analysis.program.values[*user].uses().any(|used| Some(used) == value);
        let user = users.get(&old).copied().filter(takes_it);
        found.entry(span).or_default().push(Access { is_store, value, user });
    }
    (names, choices)
}

/// Where a variable is named in the text of a load or a store. That of a store may be all of `a, b = b, a`.
fn find_name(text: &str, name: &str, is_store: bool) -> Option<usize> {
    if !is_store {
        return (text == name).then_some(0);
    }
    let is_in_target = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$' | '.' | '[');
    let mut rest = text;
    loop {
        let (target, after) = rest.split_at(rest.find(|c| !is_in_target(c)).unwrap_or(rest.len()));
        if target == name {
            return Some(text.len() - rest.len());
        }
        // In `a[i, b]` the comma would not end the target.
        rest = after.trim_start().strip_prefix(',').filter(|_| !target.contains('['))?.trim_start();
    }
}

/// The value of one text's accesses, and the instruction that takes it. Code that is lowered twice may have two.
fn sole_value(program: &Program, mut accesses: Vec<Access>) -> Option<(ValueId, Option<ValueId>)> {
    // A name that is read is not a target, though a call of its method may store to it.
    let is_receiver = |value: ValueId| matches!(program.values[value].op, Op::Receiver(_));
    let is_target = accesses.iter().any(|it| it.is_store && it.value.is_some_and(|it| !is_receiver(it)));
    accesses.retain(|it| it.is_store == is_target && it.value.is_some());
    let &Access { value, user, .. } = accesses.first()?;
    let is_one = accesses.iter().all(|other| other.value == value);
    Some((value.filter(|_| is_one)?, user.filter(|_| accesses.len() == 1)))
}

/// The last result that each text computes for its own sake, or none if two unrelated ones do the same.
fn results(analysis: &Analysis, lowered: &Program, is_written: &[bool]) -> FxHashMap<Span, Option<ValueId>> {
    let program = &analysis.program;
    let mut found: FxHashMap<Span, Option<ValueId>> = FxHashMap::default();
    for (value, instruction) in program.instructions() {
        if !is_written[value.index()] || !instruction.op.has_result() || is_helper(analysis, lowered, value) {
            continue;
        }
        let is_rival = |other: ValueId| {
            program.values[other].op.opcode() == instruction.op.opcode()
                && !instruction.operands.contains(&other)
                && !matches!(instruction.op, Op::Constant(_) | Op::Global(_))
        };
        let meant = found.entry(instruction.span).or_insert(Some(value));
        *meant = meant.filter(|&other| other == value || !is_rival(other)).and(Some(value));
    }
    found
}

/// Whether an instruction only borrows its text, from an operand or from the construct that it serves.
fn is_helper(analysis: &Analysis, lowered: &Program, value: ValueId) -> bool {
    let program = &analysis.program;
    let (instruction, function) = (&program.values[value], program.function_of(value));
    let (span, text) = (instruction.span, program.sources.text(instruction.span));
    if span == program.functions[function].span && !program.runs_once(function) {
        return true;
    }
    match instruction.op {
        Op::Iterate | Op::Next | Op::Part(Part::Ok) | Op::Keys | Op::Copy => true,
        Op::SideEffect(_) | Op::Receiver(_) | Op::Coercing(Coercing::IsNullish | Coercing::ToString) => true,
        Op::Coercing(Coercing::Increment | Coercing::Decrement) => !text.starts_with(['+', '-']),
        Op::Await => !text.starts_with("await"),
        Op::Global(name) => program.semantics.is_stand_in(program.name(name)),
        // The prototype of a class.
        Op::Get(_) => {
            let object = &program.values[instruction.operands[0]];
            object.span == span && matches!(object.op, Op::Closure(_))
        }
        // The test of a `case`, whose left side is the subject of the `switch`.
        Op::Binary(BinaryOp::Equal) | Op::Coercing(Coercing::StrictEqual) => {
            let old = lowered.values.get(analysis.renumbering.old_values[value]);
            let left = old.and_then(|old| old.operands.first());
            left.is_some_and(|&left| lowered.values[left].span.start < span.start)
        }
        _ => false,
    }
}
