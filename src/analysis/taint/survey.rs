//! What the edges of one function need to know about the others.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashSet;

use super::access_path as path;
use super::code::Code;
use super::noted::Noted;
use crate::analysis::hints::{CopiedCall, ORIGINAL};
use crate::ir::{FunctionId, Op, ValueId};
use crate::models::{Receiver, TaintBase};

/// The side effects on a parameter that are followed back from a read of it.
const MAX_EFFECTS: usize = 8;

/// What every call of a function does, in terms of its parameters and its `this`.
#[derive(Clone, Default)]
pub(super) struct Summary {
    /// The place that it returns.
    pub returns: Option<(ValueId, String)>,
    /// The places that it replaces.
    pub overwrites: Vec<(ValueId, String)>,
    pub this: Option<ValueId>,
    has_returned: bool,
}

pub(super) struct Survey {
    pub summaries: IndexVec<FunctionId, Summary>,
    /// The parameters of which a field is read that no text has.
    pub read_from: FxHashSet<ValueId>,
    /// The functions that a call runs in some copy of a wrapper.
    pub copied: FxHashSet<(ValueId, FunctionId)>,
    /// The calls of library functions that take what a callback's parameter is given, as `new Promise` does.
    pub settling: Vec<ValueId>,
    pub noted: Noted,
}

impl Survey {
    pub fn new(code: &Code<'_>, copied_calls: &[CopiedCall]) -> Survey {
        let copied = copied_calls.iter().filter(|it| it.outer != ORIGINAL).map(|it| (it.site, it.function));
        let (read_from, settling, noted) = Default::default();
        let summaries = index_vec![Summary::default(); code.program.functions.len()];
        let mut survey = Survey { summaries, read_from, copied: copied.collect(), settling, noted };
        code.instructions().for_each(|at| survey.add(code, at));
        survey
    }

    fn add(&mut self, code: &Code<'_>, at: ValueId) {
        let program = code.program;
        let is_given = |value: ValueId| matches!(program.values[value].op, Op::Parameter(_) | Op::This);
        let (instruction, function) = (&program.values[at], program.function_of(at));
        let (summary, exit) = (&mut self.summaries[function], program.functions[function].exit);
        self.noted.add(program, at);
        match instruction.op {
            Op::Call(_) => {
                let mut steps =
                    code.hints.callees(at).library.iter().flat_map(|it| it.taint.iter().flatten());
                let settles = steps.any(|it| matches!(it.from.base, TaintBase::CallbackParameter { .. }));
                self.settling.extend(settles.then_some(at));
            }
            Op::This => summary.this = Some(at),
            Op::Get(_) if let Some(name) = program.member_name(at) => {
                let unchanged = |&it: &ValueId| match &program.values[it] {
                    made if matches!(made.op, Op::SideEffect(_) | Op::Receiver(_)) => {
                        made.operands.get(1).map(|&it| code.resolve(it))
                    }
                    _ => None,
                };
                let object = std::iter::successors(Some(code.resolve(instruction.operands[0])), unchanged)
                    .take(MAX_EFFECTS)
                    .last();
                let (object, models) = (object.unwrap_or(at), code.analysis.models);
                let is_field = name != program.semantics.objects.length
                    && is_given(object)
                    && models.method(Receiver::String, name).is_none();
                self.read_from.extend(is_field.then_some(object));
            }
            Op::Return => {
                let place = Some(code.name(instruction.operands[0])).filter(|place| is_given(place.0));
                let is_first = !std::mem::replace(&mut summary.has_returned, true);
                summary.returns = if is_first || place == summary.returns { place } else { None };
            }
            Op::Set(_) | Op::Define(..) | Op::Delete(_)
                if code.analysis.dominators.dominates(instruction.block, exit) =>
            {
                let place = code.access(at).map(|(object, key)| (code.name(object), key));
                let place = place.filter(|((root, _), key)| is_given(*root) && path::is_exact(key));
                summary.overwrites.extend(place.map(|((root, name), key)| (root, name + &key)));
            }
            _ => {}
        }
    }
}
