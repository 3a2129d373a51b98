//! Types, calls, effects and SSA form, on small Yak programs. The last `println` holds the values in question.

mod calls;
mod effects;
mod ssa;
mod types;

use super::Analysis;
use crate::ir::{FunctionId, Op, Printer, ValueId};

fn function(analysis: &Analysis, name: &str) -> FunctionId {
    let program = &analysis.program;
    program.functions.position(|function| program.name(function.name) == name).unwrap()
}

/// The call that is written as `text`; the last, if there are several.
fn call(analysis: &Analysis, text: &str) -> ValueId {
    let program = &analysis.program;
    let calls = program.instructions().filter(|(_, instruction)| instruction.as_call().is_some());
    let written = calls.filter(|(_, instruction)| program.sources.text(instruction.span).starts_with(text));
    written.max_by_key(|(_, instruction)| instruction.span).unwrap().0
}

fn printed(analysis: &Analysis) -> Vec<ValueId> {
    analysis.program.values[call(analysis, "println(")].as_call().unwrap().arguments.to_vec()
}

/// A value's definition, with phis and side effects written out two levels deep.
fn definition(analysis: &Analysis, value: ValueId, depth: usize) -> String {
    let (program, instruction) = (&analysis.program, &analysis.program.values[value]);
    let inner = |values: &[ValueId]| {
        values.iter().map(|&value| definition(analysis, value, depth + 1)).collect::<Vec<_>>().join(", ")
    };
    match instruction.op {
        Op::Constant(_) => Printer(program).operand(value),
        Op::Phi(_) if depth < 2 => format!("phi({})", inner(&instruction.operands)),
        Op::SideEffect(_) | Op::Receiver(_) => {
            let certainty = if instruction.operands.len() == 1 { "set" } else { "maybe" };
            format!("{certainty} by {}", program.sources.text(instruction.span))
        }
        op => op.opcode().to_owned(),
    }
}

fn definitions(analysis: &Analysis) -> Vec<String> {
    printed(analysis).into_iter().map(|value| definition(analysis, value, 0)).collect()
}
