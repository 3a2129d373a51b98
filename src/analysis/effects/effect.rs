//! What a call of one function may do, as a lattice for the rules.

use std::cmp::Ordering;

use ascent::Lattice;

use crate::analysis::effects::behaviour::Target;
use crate::analysis::set::{Bounded, order};
use crate::analysis::{Behaviour, Key};
use crate::ir::VariableId;

/// Budget `variables`: past it, a function may read, or write, any cell.
type Variables = Bounded<VariableId, 128>;

/// Budget `places`: past it, a function may change any entry of any container.
pub(in crate::analysis) type Places = Bounded<(Target, Key), 128>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(in crate::analysis) struct Effect {
    pub reads: Variables,
    pub writes: Variables,
    /// Entries of containers that existed before the call.
    pub changes: Places,
    pub behaviour: Behaviour,
}

impl Effect {
    /// As the callers of a function with these variables see it. They are sorted.
    pub fn outside(&self, own: &[VariableId]) -> Effect {
        let [reads, writes] = [&self.reads, &self.writes].map(|set| set.without(own));
        Effect { reads, writes, changes: self.changes.clone(), behaviour: self.behaviour }
    }
}

impl PartialOrd for Effect {
    fn partial_cmp(&self, other: &Effect) -> Option<Ordering> {
        let covers = |a: &Effect, b: &Effect| !a.clone().join_mut(b.clone());
        order(covers(self, other), covers(other, self))
    }
}

impl Lattice for Effect {
    fn meet_mut(&mut self, _: Effect) -> bool {
        unreachable!("the rules only join effects")
    }

    fn join_mut(&mut self, other: Effect) -> bool {
        let has_more = !self.behaviour.contains(other.behaviour);
        self.behaviour |= other.behaviour;
        has_more
            | self.reads.absorb(other.reads)
            | self.writes.absorb(other.writes)
            | self.changes.absorb(other.changes)
    }
}
