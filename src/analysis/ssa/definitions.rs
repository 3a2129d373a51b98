//! SSA construction for one variable at a time.
//!
//! Phis may stand on the iterated dominance frontier of the definitions (Cytron et al., 1991). Here those,
//! and side effects and free values too, are only candidates: each becomes an instruction when a use first
//! reaches it. So the result is pruned, and a handler with thousands of edges costs nothing for the variables
//! that are dead there. A use finds its definition by binary search along the dominator tree's preorder.

use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;

use crate::analysis::Tree;
use crate::ir::{BlockId, Edits, FunctionId, Instruction, Op, Program, ValueId, VariableId};
use crate::source::Span;

/// An instruction and its index in its block.
#[derive(Clone, Copy)]
pub(super) struct At(pub ValueId, pub u32);

#[derive(Clone, Copy)]
pub(super) enum Event {
    /// A declaration, a store, a load, or a phi from an earlier round.
    Access(At),
    /// The instruction may assign the variable.
    Clobber(At),
    /// The call or exit is to have the variable among its bindings.
    Bind(At),
}

#[derive(Clone, Copy)]
enum Source {
    Value(ValueId),
    Store(ValueId),
    Phi,
    FreeValue(Span),
    /// With the index at which it is inserted.
    SideEffect(At, u32),
}

/// A place in a block: phis at 0, side effects of the guard before at 1, then two for each instruction.
type Place = (BlockId, u32);

const END: u32 = u32::MAX;

fn before(program: &Program, At(value, index): At) -> Place {
    (program.values[value].block, 2 * index + 2)
}

fn after(program: &Program, At(value, index): At) -> Place {
    (program.values[value].block, 2 * index + 3)
}

pub(super) struct Promoter<'a> {
    tree: &'a Tree,
    frontiers: IndexVec<BlockId, SmallVec<[BlockId; 2]>>,
    preorder: IndexVec<BlockId, u32>,
    /// The turn in which each block last had a phi.
    has_phi: IndexVec<BlockId, u32>,
    turn: u32,
    definitions: Vec<(Place, Source)>,
    /// From which preorder number and place on each definition reaches, sorted.
    reaching: Vec<((u32, u32), Option<usize>)>,
    /// Instructions whose operands are still to be found, with their definition's place or cause.
    unfinished: Vec<(ValueId, Source)>,
    insertions: Vec<(BlockId, u32, ValueId)>,
    bindings: Vec<(ValueId, VariableId, ValueId)>,
    /// For each instruction of the front end's: it is a store that a load or a binding has reached.
    pub reached: IndexVec<ValueId, bool>,
}

impl<'a> Promoter<'a> {
    pub fn new(program: &Program, tree: &'a Tree) -> Promoter<'a> {
        let mut frontiers = index_vec![SmallVec::new(); program.blocks.len()];
        for (join, block) in
            program.blocks.iter_enumerated().filter(|(_, block)| block.predecessors.len() > 1)
        {
            for &from in &block.predecessors {
                for runner in tree.ancestors(from).take_while(|&runner| Some(runner) != tree.parent(join)) {
                    if frontiers[runner].last() == Some(&join) {
                        break;
                    }
                    frontiers[runner].push(join);
                }
            }
        }
        let mut preorder = index_vec![END; program.blocks.len()];
        for function in &program.functions {
            (0..).zip(tree.subtree(function.entry)).for_each(|(number, &block)| preorder[block] = number);
        }
        let has_phi = index_vec![0; program.blocks.len()];
        let (definitions, reaching, unfinished, insertions, bindings) = Default::default();
        Promoter {
            tree,
            frontiers,
            preorder,
            has_phi,
            turn: 0,
            definitions,
            reaching,
            unfinished,
            insertions,
            bindings,
            reached: index_vec![false; program.values.len()],
        }
    }

    /// Replaces the loads among one function's events for one variable, and makes its bindings.
    pub fn promote(
        &mut self,
        program: &mut Program,
        edits: &mut Edits,
        function: FunctionId,
        variable: VariableId,
        events: impl Iterator<Item = Event> + Clone,
    ) {
        let is_load = |at: At| matches!(program.values[at.0].op, Op::Load(_));
        let mut uses = events.clone().filter_map(|event| match event {
            Event::Access(at) if is_load(at) => Some(at.0),
            Event::Bind(at) => Some(at.0),
            _ => None,
        });
        let Some(first_use) = uses.next() else { return };
        self.definitions.clear();
        self.turn += 1;
        if program.variables[variable].owner != function {
            let source = Source::FreeValue(program.values[first_use].span);
            self.definitions.push(((program.functions[function].entry, 0), source));
        }
        events.clone().for_each(|event| self.define(program, event));
        self.place_phis();
        self.index();
        for event in events {
            match event {
                Event::Access(at) if matches!(program.values[at.0].op, Op::Load(_)) => {
                    let value = self.value_at(program, variable, before(program, at));
                    edits.replace(at.0, value.expect("a declaration dominates every load"));
                }
                Event::Bind(at) => {
                    let value = self.value_at(program, variable, before(program, at));
                    self.bindings.extend(value.map(|value| (at.0, variable, value)));
                }
                _ => {}
            }
        }
        self.find_operands(program, variable);
    }

    fn define(&mut self, program: &Program, event: Event) {
        match event {
            Event::Access(at) => match program.values[at.0].op {
                Op::Declare(_) => self.definitions.push((after(program, at), Source::Value(at.0))),
                Op::Store(_) => self.definitions.push((after(program, at), Source::Store(at.0))),
                Op::Phi(_) => {
                    let block = program.values[at.0].block;
                    self.has_phi[block] = self.turn;
                    self.definitions.push(((block, 0), Source::Value(at.0)));
                }
                _ => {}
            },
            Event::Clobber(at) => {
                let block = program.values[at.0].block;
                self.definitions.push((after(program, at), Source::SideEffect(at, at.1 + 1)));
                if program.guarded(block) == Some(at.0) {
                    self.definitions
                        .push(((program.blocks[block].successors[0], 1), Source::SideEffect(at, 0)));
                }
            }
            Event::Bind(_) => {}
        }
    }

    fn place_phis(&mut self) {
        let (mut next, mut last) = (0, None);
        while let Some(&((block, _), _)) = self.definitions.get(next) {
            next += 1;
            if last.replace(block) == Some(block) {
                continue;
            }
            for &join in &self.frontiers[block] {
                if std::mem::replace(&mut self.has_phi[join], self.turn) != self.turn {
                    self.definitions.push(((join, 0), Source::Phi));
                }
            }
        }
    }

    /// A definition reaches from its place to the end of its block's subtree, except where a later one does.
    fn index(&mut self) {
        self.definitions.sort_unstable_by_key(|&((block, place), _)| (self.preorder[block], place));
        self.reaching.clear();
        let mut open: Vec<(u32, usize)> = Vec::new();
        let starts = self.definitions.iter().map(|&((block, place), _)| Some((block, place))).chain([None]);
        for (index, start) in starts.enumerate() {
            let number = start.map_or(END, |(block, _)| self.preorder[block]);
            while let Some((end, _)) = open.pop_if(|&mut (end, _)| end <= number) {
                self.reaching.push(((end, 0), open.last().map(|&(_, outer)| outer)));
            }
            if let Some((block, place)) = start {
                open.push((number + self.tree.subtree(block).len() as u32, index));
                self.reaching.push(((number, place), Some(index)));
            }
        }
    }

    /// `None` where the variable has not been declared.
    fn value_at(
        &mut self,
        program: &mut Program,
        variable: VariableId,
        (block, place): Place,
    ) -> Option<ValueId> {
        let passed = self.reaching.partition_point(|&(start, _)| start <= (self.preorder[block], place));
        let index = self.reaching[passed.checked_sub(1)?].1?;
        let ((block, _), source) = self.definitions[index];
        let (op, span, position) = match source {
            Source::Value(value) => return Some(value),
            Source::Store(store) => {
                self.reached[store] = true;
                return Some(program.values[store].operands[0]);
            }
            Source::Phi => (Op::Phi(variable), program.blocks[block].span, 0),
            Source::FreeValue(span) => (Op::FreeValue(variable), span, 0),
            Source::SideEffect(cause, position) => {
                (Op::SideEffect(variable), program.values[cause.0].span, position)
            }
        };
        let value = program.values.push(Instruction::new(op, &[], block, span));
        self.definitions[index].1 = Source::Value(value);
        self.insertions.push((block, position, value));
        self.unfinished.push((value, source));
        Some(value)
    }

    fn find_operands(&mut self, program: &mut Program, variable: VariableId) {
        while let Some((value, source)) = self.unfinished.pop() {
            let places: SmallVec<[Place; 4]> = match source {
                Source::Phi => program.blocks[program.values[value].block]
                    .predecessors
                    .iter()
                    .map(|&from| (from, END))
                    .collect(),
                Source::SideEffect(cause, _) => {
                    program.values[value].operands.push(cause.0);
                    smallvec::smallvec![before(program, cause)]
                }
                _ => continue,
            };
            for place in places {
                let operand =
                    self.value_at(program, variable, place).expect("a live variable has been declared");
                program.values[value].operands.push(operand);
            }
        }
    }

    /// Puts the new instructions and bindings in place.
    pub fn finish(&mut self, program: &mut Program) {
        let op = |value: ValueId| program.values[value].op;
        self.insertions
            .sort_by_key(|&(block, position, value)| (block, position, !matches!(op(value), Op::Phi(_))));
        for group in self.insertions.chunk_by(|a, b| a.0 == b.0) {
            let additions = group.iter().map(|&(_, position, value)| (position as usize, value));
            program.blocks[group[0].0].insert(additions);
        }
        self.bindings.sort_unstable();
        for group in self.bindings.chunk_by(|a, b| a.0 == b.0) {
            program.values[group[0].0].bindings =
                group.iter().map(|&(_, variable, value)| (variable, value)).collect();
        }
        self.insertions.clear();
        self.bindings.clear();
    }
}
