//! SSA construction for one function, a variable at a time. It reads the program, and gives what is to be added.
//!
//! Phis may stand on the iterated dominance frontier of the definitions (Cytron et al., 1991). Here those,
//! and side effects and free values too, are only candidates: each becomes an instruction when a use first
//! reaches it. So the result is pruned, and a handler with thousands of edges costs nothing for the variables
//! that are dead there. A use finds its definition by binary search along the dominator tree's preorder.

use smallvec::SmallVec;

use crate::analysis::Tree;
use crate::analysis::local::Local;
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

/// What one round of SSA construction makes of one function. Its new instructions are numbered from the end of the
/// program, as if no other function had any.
#[derive(Default)]
pub(super) struct Overlay {
    /// Each with its index in its block.
    added: Vec<(u32, Instruction)>,
    /// Each load, and the value that it gives.
    loads: Vec<(ValueId, ValueId)>,
    bindings: Vec<(ValueId, VariableId, ValueId)>,
    /// The stores that a load or a binding has reached.
    pub reached: Vec<ValueId>,
}

impl Overlay {
    pub fn new(
        program: &Program,
        tree: &Tree,
        function: FunctionId,
        mut events: Vec<(VariableId, Event)>,
    ) -> Overlay {
        if events.is_empty() {
            return Overlay::default();
        }
        let mut promoter = Promoter::new(program, tree, function);
        events.sort_by_key(|&(variable, _)| variable);
        for group in events.chunk_by(|a, b| a.0 == b.0) {
            promoter.promote(group[0].0, group.iter().map(|&(_, event)| event));
        }
        promoter.overlay
    }

    /// Puts the new instructions and bindings in place. `end` is where the program ended when it was made.
    pub fn apply(mut self, program: &mut Program, edits: &mut Edits, end: ValueId) {
        let shift = program.values.len() - end.index();
        let moved = |value: ValueId| if value < end { value } else { value + shift };
        let mut places = Vec::with_capacity(self.added.len());
        for (position, mut instruction) in self.added {
            instruction.operands.iter_mut().for_each(|operand| *operand = moved(*operand));
            let place = (instruction.block, position, !matches!(instruction.op, Op::Phi(_)));
            places.push((place, program.values.push(instruction)));
        }
        places.sort_unstable();
        for group in places.chunk_by(|a, b| a.0.0 == b.0.0) {
            let additions = group.iter().map(|&((_, position, _), value)| (position as usize, value));
            program.blocks[group[0].0.0].insert(additions);
        }
        self.loads.into_iter().for_each(|(load, value)| edits.replace(load, moved(value)));
        self.bindings.sort_unstable();
        for group in self.bindings.chunk_by(|a, b| a.0 == b.0) {
            program.values[group[0].0].bindings =
                group.iter().map(|&(_, variable, value)| (variable, moved(value))).collect();
        }
    }
}

struct Promoter<'a> {
    program: &'a Program,
    tree: &'a Tree,
    function: FunctionId,
    frontiers: Local<BlockId, SmallVec<[BlockId; 2]>>,
    /// The variable for which each block last had a phi.
    has_phi: Local<BlockId, Option<VariableId>>,
    definitions: Vec<(Place, Source)>,
    /// From which preorder number and place on each definition reaches, sorted.
    reaching: Vec<((u32, u32), Option<usize>)>,
    /// Added instructions whose operands are still to be found, with their definition's place or cause.
    unfinished: Vec<(usize, Source)>,
    overlay: Overlay,
}

impl<'a> Promoter<'a> {
    fn new(program: &'a Program, tree: &'a Tree, function: FunctionId) -> Promoter<'a> {
        let blocks = &program.functions[function].blocks;
        let mut frontiers = Local::new(program.blocks_of(function), SmallVec::new());
        for &join in blocks.iter().filter(|&&block| program.blocks[block].predecessors.len() > 1) {
            for &from in &program.blocks[join].predecessors {
                for runner in tree.ancestors(from).take_while(|&runner| Some(runner) != tree.parent(join)) {
                    if frontiers[runner].last() == Some(&join) {
                        break;
                    }
                    frontiers[runner].push(join);
                }
            }
        }
        let has_phi = Local::new(program.blocks_of(function), None);
        let (definitions, reaching, unfinished, overlay) = Default::default();
        Promoter { program, tree, function, frontiers, has_phi, definitions, reaching, unfinished, overlay }
    }

    /// Replaces the loads among the events of one variable, and makes its bindings.
    fn promote(&mut self, variable: VariableId, events: impl Iterator<Item = Event> + Clone) {
        let Promoter { program, function, .. } = *self;
        let is_load = |at: At| matches!(program.values[at.0].op, Op::Load(_));
        let mut uses = events.clone().filter_map(|event| match event {
            Event::Access(at) if is_load(at) => Some(at.0),
            Event::Bind(at) => Some(at.0),
            _ => None,
        });
        let Some(first_use) = uses.next() else { return };
        self.definitions.clear();
        if program.variables[variable].owner != function {
            let source = Source::FreeValue(program.values[first_use].span);
            self.definitions.push(((program.functions[function].entry, 0), source));
        }
        events.clone().for_each(|event| self.define(variable, event));
        self.place_phis(variable);
        self.index();
        for event in events {
            match event {
                Event::Access(at) if is_load(at) => {
                    let value = self.value_at(variable, before(program, at));
                    self.overlay.loads.push((at.0, value.expect("a declaration dominates every load")));
                }
                Event::Bind(at) => {
                    let value = self.value_at(variable, before(program, at));
                    self.overlay.bindings.extend(value.map(|value| (at.0, variable, value)));
                }
                _ => {}
            }
        }
        self.find_operands(variable);
    }

    fn define(&mut self, variable: VariableId, event: Event) {
        let program = self.program;
        match event {
            Event::Access(at) => match program.values[at.0].op {
                Op::Declare(_) => self.definitions.push((after(program, at), Source::Value(at.0))),
                Op::Store(_) => self.definitions.push((after(program, at), Source::Store(at.0))),
                Op::Phi(_) => {
                    let block = program.values[at.0].block;
                    self.has_phi[block] = Some(variable);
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

    fn place_phis(&mut self, variable: VariableId) {
        let (mut next, mut last) = (0, None);
        while let Some(&((block, _), _)) = self.definitions.get(next) {
            next += 1;
            if last.replace(block) == Some(block) {
                continue;
            }
            for &join in &self.frontiers[block] {
                if self.has_phi[join].replace(variable) != Some(variable) {
                    self.definitions.push(((join, 0), Source::Phi));
                }
            }
        }
    }

    /// A definition reaches from its place to the end of its block's subtree, except where a later one does.
    fn index(&mut self) {
        self.definitions.sort_unstable_by_key(|&((block, place), _)| (self.tree.preorder(block), place));
        self.reaching.clear();
        let mut open: Vec<(u32, usize)> = Vec::new();
        let starts = self.definitions.iter().map(|&((block, place), _)| Some((block, place))).chain([None]);
        for (index, start) in starts.enumerate() {
            let number = start.map_or(END, |(block, _)| self.tree.preorder(block));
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
    fn value_at(&mut self, variable: VariableId, (block, place): Place) -> Option<ValueId> {
        let program = self.program;
        let passed = self.reaching.partition_point(|&(start, _)| start <= (self.tree.preorder(block), place));
        let index = self.reaching[passed.checked_sub(1)?].1?;
        let ((block, _), source) = self.definitions[index];
        let (op, span, position) = match source {
            Source::Value(value) => return Some(value),
            Source::Store(store) => {
                self.overlay.reached.push(store);
                return Some(program.values[store].operands[0]);
            }
            Source::Phi => (Op::Phi(variable), program.blocks[block].span, 0),
            Source::FreeValue(span) => (Op::FreeValue(variable), span, 0),
            Source::SideEffect(cause, position) => {
                (Op::SideEffect(variable), program.values[cause.0].span, position)
            }
        };
        let value = program.values.next_idx() + self.overlay.added.len();
        self.definitions[index].1 = Source::Value(value);
        self.unfinished.push((self.overlay.added.len(), source));
        self.overlay.added.push((position, Instruction::new(op, &[], block, span)));
        Some(value)
    }

    fn find_operands(&mut self, variable: VariableId) {
        let program = self.program;
        while let Some((index, source)) = self.unfinished.pop() {
            let places: SmallVec<[Place; 4]> = match source {
                Source::Phi => program.blocks[self.overlay.added[index].1.block]
                    .predecessors
                    .iter()
                    .map(|&from| (from, END))
                    .collect(),
                Source::SideEffect(cause, _) => {
                    self.overlay.added[index].1.operands.push(cause.0);
                    smallvec::smallvec![before(program, cause)]
                }
                _ => continue,
            };
            for place in places {
                let operand = self.value_at(variable, place).expect("a live variable has been declared");
                self.overlay.added[index].1.operands.push(operand);
            }
        }
    }
}
