//! The invariants of SSA form, checked.

use super::{BlockId, Op, Program, ValueId};

/// Checks the order of ids, edge symmetry, terminators, phi arity, exception edges, and that definitions
/// dominate their uses. The error names the function and the block.
pub(crate) fn verify(program: &Program, dominates: impl Fn(BlockId, BlockId) -> bool) -> Result<(), String> {
    let mut next = ValueId::new(0);
    for (id, block) in program.blocks.iter_enumerated() {
        let function = program.name(program.functions[block.function].name);
        let in_order = block.values.iter().enumerate().all(|(index, &value)| value == next + index);
        next += block.values.len();
        require(in_order, "its instructions are not numbered in order")
            .and_then(|()| check_edges(program, id))
            .and_then(|()| check_layout(program, id))
            .and_then(|()| block.values.iter().try_for_each(|&value| check_uses(program, value, &dominates)))
            .map_err(|problem| format!("in function `{function}`, block {id:?}: {problem}"))?;
    }
    require(next == program.values.len(), "an instruction is in no block")
}

fn require(holds: bool, problem: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(problem.to_owned()) }
}

fn check_edges(program: &Program, id: BlockId) -> Result<(), String> {
    let block = &program.blocks[id];
    let function = &program.functions[block.function];
    let mut sources = block.predecessors.clone();
    sources.sort_unstable();
    require(sources.windows(2).all(|pair| pair[0] != pair[1]), "a predecessor is listed twice")?;
    let leads_here = |&from: &BlockId| program.blocks[from].successors.contains(&id);
    require(sources.iter().all(leads_here), "a predecessor does not lead here")?;
    for &to in &block.successors {
        require(program.blocks[to].function == block.function, "an edge leaves the function")?;
        require(program.blocks[to].predecessors.contains(&id), "a successor does not list it")?;
    }
    require(id != function.entry || sources.is_empty(), "the entry has a predecessor")?;
    let reached = sources.first().is_some_and(|&first| first < id);
    require(id == function.entry || id == function.exit || reached, "no earlier block leads to it")
}

fn check_layout(program: &Program, id: BlockId) -> Result<(), String> {
    let block = &program.blocks[id];
    let ops = || block.values.iter().map(|&value| program.values[value].op);
    let is_phi = |op: &Op| matches!(op, Op::Phi(_));
    let last = ops().next_back().filter(|op| op.is_terminator()).ok_or("it has no terminator")?;
    require(ops().filter(|op| op.is_terminator()).count() == 1, "a terminator is not last")?;
    require(!ops().skip_while(is_phi).any(|op| is_phi(&op)), "a phi follows another instruction")?;
    require(block.values.iter().all(|&value| program.values[value].block == id), "it holds a stranger")?;
    require((last == Op::Exit) == (id == program.functions[block.function].exit), "the exit is misplaced")?;
    let fits = match (last, block.successors.as_slice()) {
        (Op::Jump | Op::Return, [_]) | (Op::Exit | Op::Throw, []) => true,
        (Op::Branch, [then, otherwise]) => then != otherwise,
        (Op::Throw, &[handler]) => is_handler(program, handler),
        (Op::Guard, &[normal, handler]) => {
            is_handler(program, handler)
                && program.blocks[normal].predecessors.len() == 1
                && program.guarded(id).is_some_and(|value| program.values[value].op.may_fail())
        }
        _ => false,
    };
    require(fits, "its successors do not fit its terminator")
}

fn is_handler(program: &Program, block: BlockId) -> bool {
    let mut ops = program.blocks[block].values.iter().map(|&value| program.values[value].op);
    ops.find(|op| !matches!(op, Op::Phi(_))) == Some(Op::Catch)
}

fn check_uses(
    program: &Program,
    value: ValueId,
    dominates: &impl Fn(BlockId, BlockId) -> bool,
) -> Result<(), String> {
    let instruction = &program.values[value];
    let block = &program.blocks[instruction.block];
    let is_phi = matches!(instruction.op, Op::Phi(_));
    if is_phi && instruction.operands.len() != block.predecessors.len() {
        return Err(format!("the phi {value:?} does not have one input for each predecessor"));
    }
    for (index, used) in instruction.uses().enumerate() {
        let home = program.values[used].block;
        let at = if is_phi { block.predecessors[index] } else { instruction.block };
        let names_cause = index == 0 && matches!(instruction.op, Op::SideEffect(_));
        let available = if program.guarded(home) == Some(used) && !names_cause {
            dominates(program.blocks[home].successors[0], at)
        } else if home == at {
            is_phi || used < value
        } else {
            dominates(home, at)
        };
        if !available || !(names_cause || program.values[used].op.has_result()) {
            return Err(format!("{value:?} uses {used:?}, which has no value there"));
        }
    }
    Ok(())
}
