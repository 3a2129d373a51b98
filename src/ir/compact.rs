//! Changing a program: record replacements and removals, then apply them in one pass that also drops
//! unreachable blocks and restores the order of ids.

use index_vec::{IndexVec, index_vec};

use super::{BlockId, Function, Op, Program, ValueId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fate {
    Kept,
    Removed,
    Replaced(ValueId),
}

/// Pending changes. Meanwhile callers may add instructions, move them between blocks' lists and take
/// successors away; phis lose the operands of the edges that are gone.
pub(crate) struct Edits {
    fates: IndexVec<ValueId, Fate>,
}

/// Where [`Edits::apply`] moved things.
pub(crate) struct Renumbering {
    blocks: IndexVec<BlockId, Option<BlockId>>,
    /// The old id of each instruction.
    pub old_values: IndexVec<ValueId, ValueId>,
    new_values: IndexVec<ValueId, Option<ValueId>>,
}

impl Renumbering {
    pub fn block(&self, old: BlockId) -> Option<BlockId> {
        self.blocks[old]
    }

    /// The new id of an instruction, or of what replaced it.
    pub fn value(&self, old: ValueId) -> Option<ValueId> {
        self.new_values[old]
    }
}

impl Edits {
    pub fn new(program: &Program) -> Edits {
        Edits { fates: index_vec![Fate::Kept; program.values.len()] }
    }

    fn set(&mut self, value: ValueId, fate: Fate) {
        if value >= self.fates.len() {
            self.fates.resize(value.index() + 1, Fate::Kept);
        }
        self.fates[value] = fate;
    }

    /// Removes an instruction that nothing uses.
    pub fn remove(&mut self, value: ValueId) {
        self.set(value, Fate::Removed);
    }

    /// Removes an instruction and gives its uses to another.
    pub fn replace(&mut self, value: ValueId, by: ValueId) {
        self.set(value, Fate::Replaced(by));
    }

    pub fn is_kept(&self, value: ValueId) -> bool {
        self.fates.get(value).is_none_or(|&fate| fate == Fate::Kept)
    }

    /// The instruction that now stands for `value`.
    pub fn resolve(&mut self, value: ValueId) -> ValueId {
        let mut root = value;
        while let Some(&Fate::Replaced(by)) = self.fates.get(root) {
            root = by;
        }
        let mut at = value;
        while let Some(&Fate::Replaced(by)) = self.fates.get(at) {
            self.fates[at] = Fate::Replaced(root);
            at = by;
        }
        root
    }

    /// Makes the changes so far visible without renumbering: blocks list only what is kept, and uses are
    /// redirected. The removed instructions stay in the table until [`Edits::apply`].
    pub fn commit(&mut self, program: &mut Program) {
        for block in &mut program.blocks {
            block.values.retain(|&value| self.is_kept(value));
            for &value in &block.values {
                let instruction = &mut program.values[value];
                instruction.operands.iter_mut().for_each(|used| *used = self.resolve(*used));
                instruction.bindings.iter_mut().for_each(|(_, used)| *used = self.resolve(*used));
            }
        }
        program.holders.iter_mut().for_each(|(held, _)| *held = self.resolve(*held));
    }

    /// Blocks keep their ids if the program was in order and no edge has changed.
    pub fn apply(mut self, program: &mut Program) -> Renumbering {
        let mut blocks = index_vec![None; program.blocks.len()];
        let mut order = Vec::with_capacity(program.blocks.len());
        let mut seen = index_vec![false; program.blocks.len()];
        for function in &program.functions {
            reverse_postorder(program, function, &mut seen, &mut order);
        }
        let mut new_values = index_vec![None; program.values.len()];
        let mut old_values = IndexVec::with_capacity(program.values.len());
        for (index, &block) in order.iter().enumerate() {
            blocks[block] = Some(BlockId::new(index));
            program.blocks[block].values.retain(|&value| self.is_kept(value));
            for &value in &program.blocks[block].values {
                new_values[value] = Some(old_values.push(value));
            }
        }
        for value in program.values.indices() {
            new_values[value] = new_values[self.resolve(value)];
        }
        let renumbering = Renumbering { blocks, old_values, new_values };
        for &block in &order {
            drop_lost_edges(program, block, &renumbering);
        }
        renumber(program, &order, &renumbering);
        renumbering
    }
}

/// Appends the function's reachable blocks, with first successors early and the exit last.
fn reverse_postorder(
    program: &Program,
    function: &Function,
    seen: &mut IndexVec<BlockId, bool>,
    order: &mut Vec<BlockId>,
) {
    let start = order.len();
    order.push(function.exit);
    seen[function.exit] = true;
    seen[function.entry] = true;
    let mut stack = vec![(function.entry, program.blocks[function.entry].successors.iter())];
    while let Some((block, successors)) = stack.last_mut() {
        match successors.next_back() {
            Some(&next) if !std::mem::replace(&mut seen[next], true) => {
                stack.push((next, program.blocks[next].successors.iter()));
            }
            Some(_) => {}
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order[start..].reverse();
}

fn drop_lost_edges(program: &mut Program, block: BlockId, renumbering: &Renumbering) {
    let stays = |&from: &BlockId| {
        renumbering.block(from).is_some() && program.blocks[from].successors.contains(&block)
    };
    if program.blocks[block].predecessors.iter().all(stays) {
        return;
    }
    let kept: Vec<bool> = program.blocks[block].predecessors.iter().map(stays).collect();
    let mut flags = kept.iter();
    program.blocks[block].predecessors.retain(|_| flags.next() == Some(&true));
    for &value in &program.blocks[block].values {
        let instruction = &mut program.values[value];
        match instruction.op {
            Op::Phi(_) => {
                let mut flags = kept.iter();
                instruction.operands.retain(|_| flags.next() == Some(&true));
            }
            Op::Exit if !kept.contains(&true) => instruction.bindings = Box::default(),
            _ => {}
        }
    }
}

fn renumber(program: &mut Program, order: &[BlockId], renumbering: &Renumbering) {
    let new_block = |old: BlockId| renumbering.block(old).expect("an edge joins reachable blocks");
    let new_value = |old: ValueId| renumbering.value(old).expect("a removed instruction has no use");
    let mut values = IndexVec::with_capacity(renumbering.old_values.len());
    let mut blocks = IndexVec::with_capacity(order.len());
    for function in &mut program.functions {
        function.blocks.clear();
        function.entry = new_block(function.entry);
        function.exit = new_block(function.exit);
        function.parameters.iter_mut().for_each(|value| *value = new_value(*value));
    }
    for &old in order {
        let listed = std::mem::take(&mut program.blocks[old].values);
        let mut block = super::Block { values: listed, ..program.blocks[old].clone() };
        for value in &mut block.values {
            let old = &mut program.values[*value];
            let (operands, bindings) = (std::mem::take(&mut old.operands), std::mem::take(&mut old.bindings));
            let mut instruction = super::Instruction { operands, bindings, block: blocks.next_idx(), ..*old };
            instruction.operands.iter_mut().for_each(|used| *used = new_value(*used));
            instruction.bindings.iter_mut().for_each(|(_, used)| *used = new_value(*used));
            *value = values.push(instruction);
        }
        block.predecessors.iter_mut().chain(&mut block.successors).for_each(|edge| *edge = new_block(*edge));
        program.functions[block.function].blocks.push(blocks.next_idx());
        blocks.push(block);
    }
    program.values = values;
    program.blocks = blocks;
    let holders = program.holders.iter();
    program.holders = holders.filter_map(|&(value, held)| Some((renumbering.value(value)?, held))).collect();
    program.holders.sort_unstable();
    program.holders.dedup();
    let branch = |old| renumbering.value(old).filter(|&new| program.values[new].op == Op::Branch);
    program.tests = program.tests.iter().filter_map(|&(old, test)| Some((branch(old)?, test))).collect();
    program.tests.sort_unstable();
}
