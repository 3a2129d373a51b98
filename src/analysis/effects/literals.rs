//! How long a new array or object stays with the activation that made it.
//!
//! Points-to says whether an object ever escapes. Up to the first use that hands it on, it has not: nobody else
//! can have given it an accessor, or be changing it. This relies on the front end's order of ids.

use rustc_hash::FxHashMap;

use crate::analysis::cells::Cells;
use crate::analysis::points_to::PointsTo;
use crate::ir::{Container, Definition, Op, Program, ValueId};
use crate::models::Callbacks;

pub(in crate::analysis) struct Literals {
    /// The first instruction that may hand each literal on, other than by returning it.
    handed_on: FxHashMap<ValueId, Option<ValueId>>,
}

impl Literals {
    pub fn new(program: &Program, cells: &Cells, points_to: &PointsTo) -> Literals {
        let is_literal = |value: ValueId| {
            matches!(program.values[value].op, Op::New(Container::Array | Container::Object))
        };
        let mut handed_on: FxHashMap<ValueId, Option<ValueId>> = FxHashMap::default();
        for (user, instruction) in program.instructions() {
            if is_literal(user) {
                handed_on.entry(user).or_default();
            }
            for (index, &literal) in instruction.operands.iter().enumerate() {
                if is_literal(literal) && !keeps(program, points_to, user, index) {
                    // A later round of a loop comes after all of the earlier one.
                    let is_early =
                        matches!(instruction.op, Op::Phi(_)) || cells.repeats(program, user, literal);
                    let at = if is_early { literal } else { user };
                    let first = handed_on.entry(literal).or_default();
                    *first = Some(first.map_or(at, |first| first.min(at)));
                }
            }
        }
        Literals { handed_on }
    }

    /// Whether the object is a literal that only its maker holds when `at` runs.
    pub fn is_private(&self, object: ValueId, at: ValueId) -> bool {
        self.handed_on.get(&object).is_some_and(|first| first.is_none_or(|first| at < first))
    }

    /// The literals that stay private until they are returned.
    pub fn kept(&self) -> impl Iterator<Item = ValueId> {
        self.handed_on.iter().filter(|(_, first)| first.is_none()).map(|(&literal, _)| literal)
    }
}

/// Whether the instruction uses this operand without giving anyone a reference to it.
fn keeps(program: &Program, points_to: &PointsTo, user: ValueId, index: usize) -> bool {
    match program.values[user].op {
        Op::Get(_) | Op::Set(_) | Op::Delete(_) | Op::Define(_, Definition::Value) => index == 0,
        Op::Extend(_) | Op::Element(_) | Op::Iterate | Op::Keys | Op::Branch | Op::Return => true,
        Op::Call(form) if form.receiver && index == 1 => points_to.callees.get(user).is_some_and(|callees| {
            let is_plain = |model: &&crate::models::FunctionModel| {
                !model.keeps && !model.shares && model.callbacks == Callbacks::Never
            };
            !callees.unknown && callees.functions.is_empty() && callees.library.iter().all(is_plain)
        }),
        _ => false,
    }
}
