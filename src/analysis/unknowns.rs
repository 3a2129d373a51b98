//! Where the knowledge of a callee ends: the way back from a value that may be anything to where that began.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Analysis, Passing};
use crate::ir::{FunctionId, Op, Traits, ValueId, VariableId};

/// The instructions that one search visits.
const MAX_VISITED: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Cause {
    Global,
    Member,
    Construct,
    Parameter,
    Result,
    Promise,
    Error,
    Escaped,
    Stored,
    Variable,
    Budget,
}

impl Cause {
    /// What is the matter with the instruction.
    pub fn sentence(self) -> &'static str {
        match self {
            Cause::Global => "no model covers this global or package, or the program patches it",
            Cause::Member => "no model covers this member, or the program patches it",
            Cause::Construct => "this construct counts as unknown code",
            Cause::Parameter => "unknown code may call this function, and pass anything here",
            Cause::Result => "this call may give anything",
            Cause::Promise => "what a promise or a generator gives is not followed",
            Cause::Error => "any code may have thrown this",
            Cause::Escaped => "unknown code may hold the object that this reads, and change it",
            Cause::Stored => "this may find an unknown value, or an inherited one",
            Cause::Variable => "unknown code may assign this variable",
            Cause::Budget => "this may be too many things to follow",
        }
    }
}

pub(crate) struct Unknowns<'a> {
    analysis: &'a Analysis<'a>,
    /// The unknown values that reach each parameter or cell, and that each function returns.
    passed: FxHashMap<ValueId, ValueId>,
    stored: FxHashMap<VariableId, ValueId>,
    returned: FxHashMap<FunctionId, ValueId>,
}

impl<'a> Unknowns<'a> {
    pub fn new(analysis: &'a Analysis<'a>) -> Unknowns<'a> {
        let (program, (passed, stored, returned)) = (&analysis.program, Default::default());
        let mut this = Unknowns { analysis, passed, stored, returned };
        for (value, instruction) in program.instructions() {
            match (instruction.op, &instruction.operands[..]) {
                (Op::Store(variable), &[it]) if analysis.is_unknown(it) => {
                    _ = this.stored.insert(variable, it)
                }
                (Op::Return, &[it]) if analysis.is_unknown(it) => {
                    _ = this.returned.insert(program.function_of(value), it)
                }
                (Op::Call(_), _) => {
                    for flow in analysis.argument_flows(value, analysis.callees(value)) {
                        if flow.passing == Passing::Whole && analysis.is_unknown(flow.from) {
                            this.passed.entry(flow.to).or_insert(flow.from);
                        }
                    }
                }
                _ => {}
            }
        }
        this
    }

    /// The instruction at which the call's callee became unknown, and how.
    pub fn origin(&self, call: ValueId) -> (ValueId, Cause) {
        let operands = &self.analysis.program.values[call].operands;
        // A library's call of an unknown callback counts too.
        let start = operands.iter().copied().find(|&it| self.analysis.is_unknown(it)).unwrap_or(operands[0]);
        let mut visited = SmallVec::<[ValueId; 8]>::from_slice(&[start]);
        loop {
            let last = visited[visited.len() - 1];
            match self.step(last, &visited) {
                Ok(next) if !visited.contains(&next) && visited.len() < MAX_VISITED => visited.push(next),
                Ok(_) => return (last, Cause::Budget),
                Err(cause) => return (last, cause),
            }
        }
    }

    /// The unknown value that this one is got from, or why it is the first.
    fn step(&self, value: ValueId, visited: &[ValueId]) -> Result<ValueId, Cause> {
        let (analysis, program) = (self.analysis, &self.analysis.program);
        let (instruction, function) = (&program.values[value], program.function_of(value));
        let first = instruction
            .operands
            .iter()
            .copied()
            .find(|it| self.analysis.is_unknown(*it) && !visited.contains(it));
        match instruction.op {
            Op::Global(name) if program.semantics.is_stand_in(program.name(name)) => Err(Cause::Construct),
            Op::Global(_) => Err(Cause::Global),
            Op::Parameter(_) | Op::This | Op::Arguments if analysis.has_unknown_arguments(function) => {
                Err(Cause::Parameter)
            }
            Op::Parameter(_) | Op::This | Op::Arguments => {
                self.passed.get(&value).copied().ok_or(Cause::Parameter)
            }
            Op::Load(variable) | Op::FreeValue(variable) | Op::SideEffect(variable) => {
                let cause = if program.variables[variable].exposed { Cause::Variable } else { Cause::Budget };
                self.stored.get(&variable).copied().ok_or(cause)
            }
            Op::Get(_) | Op::Element(_) | Op::Extract { .. } | Op::Part(_) => match instruction.operands[0] {
                object if self.analysis.is_unknown(object) => Ok(object),
                object if analysis.points_to.objects(object).any(|it| analysis.points_to.has_escaped(it)) => {
                    Err(Cause::Escaped)
                }
                object if analysis.points_to.objects(object).next().is_none() => Err(Cause::Member),
                _ => Err(Cause::Stored),
            },
            Op::Call(_) => match analysis.callees(value) {
                callees if callees.unknown && self.analysis.is_unknown(instruction.operands[0]) => {
                    Ok(instruction.operands[0])
                }
                callees
                    if callees
                        .functions
                        .iter()
                        .any(|&it| program.functions[it].traits.contains(Traits::GENERATOR)) =>
                {
                    Err(Cause::Promise)
                }
                callees => callees
                    .functions
                    .iter()
                    .find_map(|it| self.returned.get(it))
                    .copied()
                    .ok_or(Cause::Result),
            },
            Op::Await | Op::Yield => first.ok_or(Cause::Promise),
            Op::Catch | Op::Recover => Err(Cause::Error),
            Op::Phi(_) | Op::Copy | Op::Iterate | Op::Next | Op::Receiver(_) => first.ok_or(Cause::Budget),
            _ => Err(Cause::Result),
        }
    }
}
