//! What the text alone tells about cells: who assigns them, and whether that happens before any read.
//!
//! A front end puts a variable's [`Op::Declare`] where it dominates every use in the owner and every closure
//! that captures it. So if a store dominates such a place too, it was a store to the same instance.

use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Tree;
use crate::ir::{BlockId, FunctionId, Op, Program, ValueId, VariableId};

#[derive(Clone, Default)]
struct Cell {
    declare: Option<ValueId>,
    /// The owner's first store, if it comes before every read.
    first: Option<ValueId>,
    stores: u32,
    written_by_others: bool,
    read: bool,
}

/// It relies on the front end's order of ids, which holds until the last renumbering.
pub(super) struct Cells {
    cells: IndexVec<VariableId, Cell>,
    /// The instruction that makes each function's closures, unless that is dead code.
    sites: IndexVec<FunctionId, Option<ValueId>>,
    /// The last header of a loop that the block may be in.
    loops: IndexVec<BlockId, Option<BlockId>>,
}

impl Cells {
    pub fn new(program: &Program, tree: &Tree) -> Cells {
        let mut cells = Cells {
            cells: index_vec![Cell::default(); program.variables.len()],
            sites: index_vec![None; program.functions.len()],
            loops: enclosing_loops(program),
        };
        // The loads and stores of the cells that may be read before they are assigned.
        let mut accesses = Vec::new();
        let may_be_early = |x: VariableId| program.variables[x].is_cell() && !program.variables[x].guarded;
        for (value, instruction) in program.instructions() {
            match instruction.op {
                Op::Closure(function) => cells.sites[function] = Some(value),
                Op::Declare(variable) => cells.cells[variable].declare = Some(value),
                Op::Store(variable) if program.variables[variable].owner == program.function_of(value) => {
                    cells.cells[variable].first.get_or_insert(value);
                }
                _ => {}
            }
            if let Op::Load(variable) | Op::Store(variable) = instruction.op {
                accesses.extend(may_be_early(variable).then_some((value, variable)));
            }
        }
        cells.count_uses(program);
        // A store can hand a closure to a running task, unless it fills a cell that no task can read yet.
        cells.drop_late_stores(program, tree, &accesses, |_, _| false);
        let first: Vec<Option<ValueId>> = cells.cells.iter().map(|cell| cell.first).collect();
        cells.drop_late_stores(program, tree, &accesses, |store, variable| {
            program.variables[variable].is_cell() && first[variable.index()] != Some(store)
        });
        cells
    }

    /// The cells that a nested function may read before their declarations have run, which is an error.
    pub fn read_early(&self, program: &Program, tree: &Tree) -> FxHashSet<VariableId> {
        let early = program.instructions().filter_map(|(value, instruction)| {
            let Op::Load(variable) = instruction.op else { return None };
            let (function, declared) = (program.function_of(value), &program.variables[variable]);
            let is_early = declared.guarded
                && declared.owner != function
                && !self.is_in_sight(program, tree, function, variable);
            is_early.then_some(variable)
        });
        early.collect()
    }

    /// Counts again, after loads and stores have been removed.
    pub fn count_uses(&mut self, program: &Program) {
        for (cell, variable) in self.cells.iter_mut().zip(&program.variables) {
            (cell.stores, cell.written_by_others, cell.read) =
                (0, variable.exposed, variable.exposed || variable.visible);
        }
        for (value, instruction) in program.instructions() {
            match instruction.op {
                Op::Load(variable) => self.cells[variable].read = true,
                Op::Store(variable) => {
                    let cell = &mut self.cells[variable];
                    cell.stores += 1;
                    cell.written_by_others |= program.variables[variable].owner != program.function_of(value);
                }
                _ => {}
            }
        }
    }

    /// Forgets each first store that a use may precede. A closure may be made just before the store, if
    /// nothing between the two can run it, or fail and leave it within someone's reach.
    fn drop_late_stores(
        &mut self,
        program: &Program,
        tree: &Tree,
        accesses: &[(ValueId, VariableId)],
        publishes: impl Fn(ValueId, VariableId) -> bool,
    ) {
        // For each instruction of a block, the last one up to it before which a closure may have run.
        let barriers_of = |block: &crate::ir::Block| {
            let (mut barrier, mut last_store) = (block.values[0], block.values[0]);
            let up_to = |&value: &ValueId| {
                match program.values[value].op {
                    Op::Store(variable) if !publishes(value, variable) => last_store = value,
                    Op::New(_) => barrier = barrier.max(last_store),
                    op if op.may_fail() || matches!(op, Op::Store(_)) => barrier = value,
                    _ => {}
                }
                barrier
            };
            block.values.iter().map(up_to).collect::<Vec<_>>()
        };
        let mut barriers = FxHashMap::default();
        let mut barrier = |store: ValueId| {
            let id = program.values[store].block;
            let block = &program.blocks[id];
            barriers.entry(id).or_insert_with(|| barriers_of(block))[store.index() - block.values[0].index()]
        };
        for &(value, variable) in accesses {
            let Some(first) = self.cells[variable].first else { continue };
            let in_time = match program.function_of(value) {
                function if function == program.variables[variable].owner => {
                    dominates(program, tree, first, value)
                }
                function => self.capture_site(program, function, variable).is_none_or(|site| {
                    dominates(program, tree, first, site) || (barrier(first)..first).contains(&site)
                }),
            };
            self.cells[variable].first.take_if(|_| !in_time);
        }
    }

    /// The closure, made by the variable's owner, through which a nested function reaches it.
    fn capture_site(&self, program: &Program, function: FunctionId, variable: VariableId) -> Option<ValueId> {
        let owner = Some(program.variables[variable].owner);
        self.sites[program.ancestors(function).find(|&around| program.functions[around].parent == owner)?]
    }

    /// Whether a function that does not mention an outer cell could: there is an instance for it to capture,
    /// in the state in which other functions find it.
    pub fn is_in_sight(
        &self,
        program: &Program,
        tree: &Tree,
        function: FunctionId,
        variable: VariableId,
    ) -> bool {
        let cell = &self.cells[variable];
        let ready = cell.first.or(cell.declare).zip(self.capture_site(program, function, variable));
        ready.is_some_and(|(ready, site)| dominates(program, tree, ready, site))
    }

    /// Whether the variable has an instance when its owner gets to `value`.
    pub fn exists_at(&self, program: &Program, tree: &Tree, variable: VariableId, value: ValueId) -> bool {
        self.cells[variable].declare.is_some_and(|declare| dominates(program, tree, declare, value))
    }

    pub fn is_assigned_first(&self, variable: VariableId) -> bool {
        self.cells[variable].first.is_some()
    }

    pub fn is_read(&self, variable: VariableId) -> bool {
        self.cells[variable].read
    }

    /// By a function other than its owner, or by unknown code.
    pub fn is_written_by_others(&self, variable: VariableId) -> bool {
        self.cells[variable].written_by_others
    }

    /// The store of a cell whose every instance is assigned once, before any read.
    pub fn only_store(&self, program: &Program, variable: VariableId) -> Option<ValueId> {
        let cell = &self.cells[variable];
        let (store, declare) =
            cell.first.zip(cell.declare).filter(|_| cell.stores == 1 && !cell.written_by_others)?;
        (!self.repeats(program, store, declare) && program.variables[variable].is_cell()).then_some(store)
    }

    /// Whether the instruction may run again without `dominator` running in between.
    pub fn repeats(&self, program: &Program, value: ValueId, dominator: ValueId) -> bool {
        self.loops[program.values[value].block] > Some(program.values[dominator].block)
    }

    /// Whether a run has one instance of the variable.
    pub fn is_single(&self, program: &Program, variable: VariableId) -> bool {
        let outside_loops = |declare: ValueId| self.loops[program.values[declare].block].is_none();
        program.has_one_activation(program.variables[variable].owner)
            && self.cells[variable].declare.is_some_and(outside_loops)
    }
}

fn dominates(program: &Program, tree: &Tree, a: ValueId, b: ValueId) -> bool {
    let (above, below) = (program.values[a].block, program.values[b].block);
    if above == below { a <= b } else { tree.dominates(above, below) }
}

/// In reverse postorder, every block on a cycle lies between the two ends of a backward edge.
fn enclosing_loops(program: &Program) -> IndexVec<BlockId, Option<BlockId>> {
    let mut open: Vec<(BlockId, BlockId)> = Vec::new();
    let loop_at = |(id, block): (BlockId, &crate::ir::Block)| {
        while open.pop_if(|&mut (_, latch)| latch < id).is_some() {}
        open.extend(block.predecessors.iter().max().filter(|&&latch| latch >= id).map(|&latch| (id, latch)));
        open.last().map(|&(header, _)| header)
    };
    program.blocks.iter_enumerated().map(loop_at).collect()
}
