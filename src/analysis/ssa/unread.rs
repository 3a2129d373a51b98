//! Assignments that no read can see.
//!
//! SSA construction notes each store that reaches a load of its own function, or a call that binds the variable.
//! For a local that settles it. A cell's other stores may still be seen from outside the function, so each is
//! followed forwards until every path has assigned the cell again.
//!
//! Invariant: an assignment that some execution reads is never listed.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashSet;

use crate::analysis::{Analysis, Behaviour};
use crate::ir::{BlockId, Op, Program, Renumbering, Traits, ValueId, VariableId};

/// Budget `store-search`: the instructions that one store of a cell is followed over. Past it, the store counts as read.
const MAX_FOLLOWED: usize = 2000;

/// What stands in the source where an assigned value is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Assigned {
    Value(ValueId),
    /// The block that joins the alternatives of `a || b` or `c ? a : b`. A phi that nothing uses is not made.
    Choice(BlockId),
}

/// An assignment of a named variable that reaches no load of its own function.
#[derive(Clone, Copy, Debug)]
pub(in crate::analysis) struct Unloaded {
    assigned: Assigned,
    variable: VariableId,
    /// Only a cell keeps its store.
    store: Option<ValueId>,
}

impl Unloaded {
    /// Describes a store as the front end made it. `None` if it is no assignment of the programmer's.
    pub fn new(program: &Program, store: ValueId, variable: VariableId) -> Option<Unloaded> {
        let value = program.values[store].operands[0];
        let declared = &program.variables[variable];
        let is_written = !declared.folded && !program.values[store].span.range().is_empty();
        declared.name.filter(|_| is_written)?;
        let origin = &program.values[program.origin(value)];
        let assigned = match program.values[value].op {
            _ if matches!(origin.op, Op::Load(source) if program.variables[source].name.is_none()) => {
                (program.blocks[origin.block].span == origin.span)
                    .then_some(Assigned::Choice(origin.block))?
            }
            Op::Load(_) | Op::Receiver(_) | Op::Parameter(_) | Op::This | Op::Arguments => return None,
            _ => Assigned::Value(value),
        };
        Some(Unloaded { assigned, variable, store: declared.is_cell().then_some(store) })
    }

    pub fn renumbered(self, renumbering: &Renumbering) -> Option<Unloaded> {
        let assigned = match self.assigned {
            Assigned::Value(value) => Assigned::Value(renumbering.value(value)?),
            Assigned::Choice(block) => Assigned::Choice(renumbering.block(block)?),
        };
        let store = match self.store {
            Some(store) => Some(renumbering.value(store)?),
            None => None,
        };
        Some(Unloaded { assigned, store, ..self })
    }
}

/// Who may read a cell.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Readers {
    /// At most its owner, whose reads SSA construction has accounted for.
    Owner,
    /// Functions that run only when an instruction is known to call them.
    Called,
    Anyone,
}

impl Analysis<'_> {
    /// What is assigned to a variable, and never read from it.
    pub fn unread_assignments(&self) -> Vec<(Assigned, VariableId)> {
        let readers = self.readers();
        let is_unread = |it: &&Unloaded| {
            let Some(store) = it.store else { return true };
            let in_owner = self.program.function_of(store) == self.program.variables[it.variable].owner;
            (in_owner && readers[it.variable] == Readers::Owner)
                || self.is_overwritten(store, it.variable, readers[it.variable])
        };
        self.unloaded.iter().filter(is_unread).map(|it| (it.assigned, it.variable)).collect()
    }

    fn readers(&self) -> IndexVec<VariableId, Readers> {
        let program = &self.program;
        let mut readers = index_vec![Readers::Owner; program.variables.len()];
        let mut raise = |variable: VariableId, to: Readers| readers[variable] = readers[variable].max(to);
        let mut handed_on: FxHashSet<_> = self.points_to.tasks.iter().copied().collect();
        handed_on.extend(self.points_to.callees.iter().flat_map(|(_, callees)| &callees.callbacks));
        let mut all_are_open = false;
        for (id, function) in program.functions.iter_enumerated() {
            self.direct_free_values(id)
                .iter()
                .chain(self.effects.reads_back(id))
                .for_each(|&variable| raise(variable, Readers::Called));
            let runs_later = function.traits.intersects(Traits::NOT_RUN_BY_CALL);
            if runs_later || self.escapes(id) || self.has_unknown_arguments(id) || handed_on.contains(&id) {
                let read = self.effects.of(id).reads.members();
                all_are_open |= read.is_none();
                read.into_iter().flatten().for_each(|&variable| raise(variable, Readers::Anyone));
            }
        }
        for (_, instruction) in program.instructions() {
            if let Op::Load(variable) = instruction.op {
                raise(variable, Readers::Anyone);
            }
        }
        for (id, variable) in program.variables.iter_enumerated() {
            let outlives = readers[id] == Readers::Called && (all_are_open || !self.is_confined(id));
            if variable.exposed || variable.visible || outlives {
                readers[id] = Readers::Anyone;
            }
        }
        readers
    }

    /// Whether every path from a store assigns the cell again, or ends its life, before anything may read it.
    fn is_overwritten(&self, store: ValueId, variable: VariableId, readers: Readers) -> bool {
        let program = &self.program;
        let dies_here =
            readers != Readers::Anyone && program.function_of(store) == program.variables[variable].owner;
        let may_read = |value: ValueId| {
            let op = program.values[value].op;
            let reads = |function| self.free_values(function).is_none_or(|all| all.contains(&variable));
            let leaves = op.may_fail() || matches!(op, Op::Exit | Op::Throw);
            matches!(op, Op::Load(x) | Op::Declare(x) if x == variable)
                || self.callees(value).all().any(reads)
                || (!dies_here && (leaves || self.behaviour(value).contains(Behaviour::WAITS)))
        };
        let (mut seen, mut left) = (FxHashSet::default(), MAX_FOLLOWED);
        let home = program.values[store].block;
        let after = program.blocks[home].values.partition_point(|&value| value <= store);
        let mut pending = vec![(home, after)];
        'paths: while let Some((id, start)) = pending.pop() {
            let block = &program.blocks[id];
            for &value in &block.values[start..] {
                if program.values[value].op == Op::Store(variable) {
                    continue 'paths;
                }
                if left == 0 || may_read(value) {
                    return false;
                }
                left -= 1;
            }
            pending.extend(block.successors.iter().filter(|&&next| seen.insert(next)).map(|&next| (next, 0)));
        }
        true
    }
}
