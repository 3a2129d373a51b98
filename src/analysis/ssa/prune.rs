//! Removes the phis that merge nothing, and the instructions of SSA construction that nothing uses.

use index_vec::index_vec;

use crate::ir::{Edits, Op, Program, ValueId};

pub(super) fn prune(program: &mut Program, edits: &mut Edits) {
    let (mut phis, mut optional) = (Vec::new(), Vec::new());
    let mut is_spare = index_vec![false; program.values.len()];
    for (value, instruction) in program.instructions() {
        match instruction.op {
            Op::Phi(_) => phis.push(value),
            Op::SideEffect(_) | Op::FreeValue(_) => {}
            Op::Declare(variable) if !program.variables[variable].is_cell() => {}
            _ => continue,
        }
        optional.push(value);
        is_spare[value] = true;
    }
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
    let mut is_used = index_vec![false; program.values.len()];
    edits.commit_and_visit(program, |user, used| is_used[used] |= !is_spare[user]);

    let mut pending: Vec<ValueId> = optional.iter().copied().filter(|&value| is_used[value]).collect();
    while let Some(user) = pending.pop() {
        let uses = program.values[user].uses();
        pending.extend(uses.filter(|&used| is_spare[used] && !std::mem::replace(&mut is_used[used], true)));
    }
    for value in optional.into_iter().filter(|&value| !is_used[value]) {
        if edits.is_kept(value) {
            edits.remove(value);
        }
    }
    program.blocks.iter_mut().for_each(|block| block.values.retain(|&mut value| edits.is_kept(value)));
}
