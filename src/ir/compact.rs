//! Changing a program: record replacements and removals, then apply them in one pass that also drops
//! unreachable blocks and restores the order of ids.

use index_vec::{Idx, IndexVec, index_vec};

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
#[derive(Default)]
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
        self.commit_and_visit(program, |_, _| {});
    }

    /// Likewise, and in the same pass shows each instruction that stays with each value that it then uses.
    pub fn commit_and_visit(&mut self, program: &mut Program, mut visit: impl FnMut(ValueId, ValueId)) {
        for block in &mut program.blocks {
            block.values.retain(|&mut value| self.is_kept(value));
            for &value in &block.values {
                let instruction = &mut program.values[value];
                let mut redirect = |used: &mut ValueId| {
                    *used = self.resolve(*used);
                    visit(value, *used);
                };
                instruction.operands.iter_mut().for_each(&mut redirect);
                instruction.bindings.iter_mut().for_each(|(_, used)| redirect(used));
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
            program.blocks[block].values.retain(|&mut value| self.is_kept(value));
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

/// Keeps only these items, in this order. They move within the table, since a second one would double its memory.
pub(crate) fn gather<I: Idx, T>(table: &mut IndexVec<I, T>, kept: &[I]) {
    // Where each kept item is for now, and which kept item each place has.
    let (mut places, mut occupants) = (kept.to_vec(), vec![u32::MAX; table.len()]);
    kept.iter().zip(0..).for_each(|(old, new)| occupants[old.index()] = new);
    for new in 0..kept.len() {
        let (from, displaced) = (places[new], occupants[new]);
        if from.index() != new {
            table.raw.swap(new, from.index());
            occupants[from.index()] = displaced;
            places.get_mut(displaced as usize).into_iter().for_each(|place| *place = from);
        }
    }
    table.truncate(kept.len());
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
            Op::Exit if !kept.contains(&true) => instruction.bindings.clear(),
            _ => {}
        }
    }
}

fn renumber(program: &mut Program, order: &[BlockId], renumbering: &Renumbering) {
    let new_block = |old: BlockId| renumbering.block(old).expect("an edge joins reachable blocks");
    let new_value = |old: ValueId| renumbering.value(old).expect("a removed instruction has no use");
    for function in &mut program.functions {
        function.blocks.clear();
        function.entry = new_block(function.entry);
        function.exit = new_block(function.exit);
        function.parameters.iter_mut().for_each(|value| *value = new_value(*value));
    }
    gather(&mut program.blocks, order);
    gather(&mut program.values, &renumbering.old_values.raw);
    for (id, block) in program.blocks.iter_mut_enumerated() {
        for value in &mut block.values {
            *value = new_value(*value);
            let instruction = &mut program.values[*value];
            instruction.block = id;
            instruction.operands.iter_mut().for_each(|used| *used = new_value(*used));
            instruction.bindings.iter_mut().for_each(|(_, used)| *used = new_value(*used));
        }
        block.predecessors.iter_mut().chain(&mut block.successors).for_each(|edge| *edge = new_block(*edge));
        program.functions[block.function].blocks.push(id);
    }
    let holders = program.holders.iter();
    program.holders = holders.filter_map(|&(value, held)| Some((renumbering.value(value)?, held))).collect();
    program.holders.sort_unstable();
    program.holders.dedup();
    let branch = |old| renumbering.value(old).filter(|&new| program.values[new].op == Op::Branch);
    program.tests = program.tests.iter().filter_map(|&(old, test)| Some((branch(old)?, test))).collect();
    program.tests.sort_unstable();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gathering_in_place_gives_what_copying_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in 0..200 {
            let mut table: IndexVec<ValueId, u32> = (0..length).map(|_| random.u32(..)).collect();
            let mut kept: Vec<ValueId> = table.indices().filter(|_| random.u8(..4) > 0).collect();
            random.shuffle(&mut kept);
            let expected: Vec<u32> = kept.iter().map(|&old| table[old]).collect();
            gather(&mut table, &kept);
            assert_eq!(table.raw, expected);
        }
    }
}
