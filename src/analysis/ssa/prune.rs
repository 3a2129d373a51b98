//! Removes the phis that merge nothing, and the instructions of SSA construction that nothing uses.

use index_vec::index_vec;

use crate::ir::{Edits, Op, Program, ValueId};

pub(super) fn prune(program: &mut Program, edits: &mut Edits) {
    let is_phi = |(value, instruction): (ValueId, &crate::ir::Instruction)| {
        matches!(instruction.op, Op::Phi(_)).then_some(value)
    };
    let mut phis: Vec<ValueId> = program.instructions().filter_map(is_phi).collect();
    // In reverse postorder, only a loop can call for another pass.
    loop {
        let count = phis.len();
        phis.retain(|&phi| {
            let inputs = program.values[phi].operands.iter().map(|&input| edits.resolve(input));
            let mut others = inputs.filter(|&input| input != phi);
            let only = others.next().filter(|&first| others.all(|other| other == first));
            only.inspect(|&only| edits.replace(phi, only)).is_none()
        });
        if phis.len() == count {
            break;
        }
    }
    edits.commit(program);

    let is_optional = |op: Op| match op {
        Op::Phi(_) | Op::SideEffect(_) | Op::FreeValue(_) => true,
        Op::Declare(variable) => !program.variables[variable].is_cell(),
        _ => false,
    };
    let mut used = index_vec![false; program.values.len()];
    let mut pending = Vec::new();
    for (root, _) in program.instructions().filter(|(_, instruction)| !is_optional(instruction.op)) {
        pending.push(root);
        while let Some(user) = pending.pop() {
            let fresh =
                program.values[user].uses().filter(|&value| !std::mem::replace(&mut used[value], true));
            pending.extend(fresh.filter(|&value| is_optional(program.values[value].op)));
        }
    }
    for (value, instruction) in program.instructions() {
        if is_optional(instruction.op) && !used[value] {
            edits.remove(value);
        }
    }
    program.blocks.iter_mut().for_each(|block| block.values.retain(|&value| edits.is_kept(value)));
}
