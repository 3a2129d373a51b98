//! Which values a pattern takes to be equal. It is a best effort, and joins more than value numbering can prove.

use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Analysis;
use super::values::Values;
use crate::ir::{Instruction, Op, Program, ValueId};
use crate::models::{Callbacks, Effect, FunctionModel, Type};

/// A table of more is slow to clear.
const FEW_READS: usize = 32;

/// Each instruction that has a result, with the first of its class.
pub(crate) fn classes<'a>(
    analysis: &'a Analysis<'a>,
    values: &'a Values,
) -> impl Iterator<Item = (ValueId, ValueId)> + 'a {
    let program = &analysis.program;
    let (mut numbers, mut constants) = (vec![None; values.count()], FxHashMap::default());
    let mut classes: IndexVec<ValueId, Option<ValueId>> = index_vec![None; program.values.len()];
    let kept = kept(program);
    let is_kept_list = move |call: ValueId| {
        let gives_list =
            |it: &&FunctionModel| matches!(it.signature.results[..], [Type::Array(_) | Type::List(_)]);
        kept.contains(&call) && analysis.callees(call).library.iter().any(gives_list)
    };
    // The reads since anything could have been stored. Value numbering keeps them apart, since one may run a getter.
    let (mut reads, mut block) = (FxHashMap::default(), None);
    program.values.iter_enumerated().filter_map(move |(value, instruction)| {
        let is_straight = block.replace(instruction.block).is_some_and(|it| {
            it == instruction.block || program.blocks[instruction.block].predecessors[..] == [it]
        });
        let computes = only_computes(analysis, value);
        let may_store = matches!(
            instruction.op,
            Op::Call(_) | Op::Set(_) | Op::Define(..) | Op::Delete(_) | Op::Await | Op::Yield
        );
        if !reads.is_empty() && (!is_straight || (may_store && !computes)) {
            reads.clear();
            reads.shrink_to(FEW_READS);
        }
        if !instruction.op.has_result() {
            return None;
        }
        // A function comes after those around it, so what it reads from them has its class.
        let mut first = || match (program.literal(value).or_else(|| values.constant(value)), instruction.op) {
            (Some(constant), _) => *constants.entry(constant).or_insert(value),
            (None, op) if matches!(op, Op::Get(_)) || (computes && !is_kept_list(value)) => {
                let operands: SmallVec<[_; 4]> =
                    instruction.operands.iter().map(|&it| classes[it].unwrap_or(it)).collect();
                *reads.entry((op, operands)).or_insert(value)
            }
            _ => classes[analysis.resolve(value)].unwrap_or(value),
        };
        let class = match values.number(value) {
            Some(number) => *numbers[number.index()].get_or_insert_with(first),
            None => first(),
        };
        classes[value] = Some(class);
        Some((value, class))
    })
}

/// The values that a variable or an object holds. Such a list may be changed before it is compared.
fn kept(program: &Program) -> FxHashSet<ValueId> {
    let keeps = |it: &&Instruction| {
        matches!(it.op, Op::New(_) | Op::Set(_) | Op::Define(..) | Op::Phi(_) | Op::Await)
    };
    let stored = program.values.iter().filter(keeps).flat_map(|it| it.operands.iter().copied());
    let all = program.holders.iter().map(|it| it.0).chain(stored).map(|it| program.origin(it));
    all.filter(|&it| matches!(program.values[it].op, Op::Call(_))).collect()
}

/// Whether the instruction calls a built-in that changes nothing, and makes a text, a number or a list from its operands.
/// A method of what is not known is taken for the built-in of its name.
fn only_computes(analysis: &Analysis<'_>, at: ValueId) -> bool {
    let Some(call) = analysis.program.values[at].as_call() else { return false };
    let computes = |model: &&FunctionModel| {
        matches!(model.effect, Effect::Pure | Effect::Reads)
            && model.callbacks == Callbacks::Never
            && matches!(
                model.signature.results[..],
                [Type::String | Type::Number | Type::Int | Type::Bool | Type::Array(_) | Type::List(_)]
            )
    };
    let callees = analysis.callees(at);
    !call.form.construct
        && callees.all().next().is_none()
        && !callees.library.is_empty()
        && callees.library.iter().all(computes)
}
