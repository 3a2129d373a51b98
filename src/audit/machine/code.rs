//! What the machine works out from a program before it runs it.

use std::collections::BTreeSet;
use std::rc::Rc;

use index_vec::{IndexVec, index_vec};

use super::value::Value;
use crate::ir::{Constant, ConstantId, FunctionId, Instruction, Op, Program, VariableId};

/// Seeded strings are drawn from the program's literals of at most this many bytes.
const LONGEST_WORD: usize = 40;

pub(crate) struct Code<'p> {
    pub program: &'p Program,
    pub(super) constants: IndexVec<ConstantId, Value>,
    /// The outer variables that each function, or one nested in it, mentions.
    pub(super) captures: IndexVec<FunctionId, BTreeSet<VariableId>>,
    /// The variables that `eval` may reach. Every closure captures those that it can.
    pub(super) exposed: Vec<VariableId>,
}

impl<'p> Code<'p> {
    pub fn new(program: &'p Program) -> Code<'p> {
        let mut captures = index_vec![BTreeSet::new(); program.functions.len()];
        for (value, instruction) in program.values.iter_enumerated() {
            let bound = instruction.bindings.iter().map(|&(variable, _)| variable);
            for variable in instruction.op.variable().into_iter().chain(bound) {
                let owner = program.variables[variable].owner;
                for function in program.ancestors(program.function_of(value)) {
                    if function == owner || !captures[function].insert(variable) {
                        break;
                    }
                }
            }
        }
        let exposed = program.variables.indices().filter(|&variable| program.variables[variable].exposed);
        let constants = program.constants.iter().map(Value::of_constant).collect();
        Code { program, constants, captures, exposed: exposed.collect() }
    }
}

/// The program's short strings. A seeded string that is one of them gets past the comparisons with it.
pub(crate) fn words(program: &Program) -> Vec<Rc<[u8]>> {
    let short = program.constants.iter().filter_map(|constant| match constant {
        Constant::String(text) if text.len() <= LONGEST_WORD => Some(Rc::from(&**text)),
        _ => None,
    });
    short.collect()
}

/// Whether the instruction is an operation of the source, which SSA construction does not add.
pub(crate) fn is_step(program: &Program, op: Op) -> bool {
    match op {
        Op::Store(variable) => program.variables[variable].is_cell(),
        Op::Unary(_) | Op::Binary(_) | Op::Cast(_) | Op::Template | Op::New(_) | Op::Get(_) | Op::Set(_) => {
            true
        }
        Op::Slice { .. } | Op::Extract { .. } | Op::Iterate | Op::Next | Op::Call(_) | Op::Send => true,
        Op::Receive | Op::Assert | Op::Branch | Op::Return | Op::Throw => true,
        _ => false,
    }
}

pub(super) fn stores_receiver(program: &Program, instruction: &Instruction) -> bool {
    let Op::Store(variable) = instruction.op else { return false };
    let stored = &program.values[instruction.operands[0]];
    stored.op == Op::Receiver(variable) && stored.span == instruction.span
}

/// Whether the instruction is a step that SSA construction does not remove either, as it may the store of a
/// method's receiver. Steps are counted, and tasks take turns, only at these.
pub(crate) fn is_turn(program: &Program, instruction: &Instruction) -> bool {
    is_step(program, instruction.op) && !stores_receiver(program, instruction)
}
