//! Whether a slice holds all that influenced its criterion.
//!
//! The trace is the run's dynamic data dependence graph (Agrawal and Horgan, 1990). One backward pass over it,
//! with a bit for each criterion, finds the instructions behind every execution of each.

use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Checker, complain};
use crate::audit::ledger::Kind;
use crate::audit::machine::{Action, Event, OUTSIDE, ObjectId};
use crate::ir::{Op, Program, ValueId};

/// Criteria that one run tests: a seeded choice among the instructions that ran. At most 32.
const CRITERIA: usize = 16;

/// Dependences that are kept. Later events are left out of the trace.
const TRACE_LENGTH: usize = 1 << 24;

#[derive(Default)]
pub(super) struct Trace {
    /// Each event's instruction, and where its sources end.
    events: Vec<(Option<ValueId>, u32)>,
    sources: Vec<Event>,
    /// The events at which a call gave its result. Its slice is about that, not about its error or its task.
    results: FxHashSet<Event>,
    /// When each object last passed to or from the host. Its contents then are an input, where a slice ends.
    inputs: FxHashMap<ObjectId, Event>,
}

impl Trace {
    pub fn record(&mut self, instruction: Option<ValueId>, sources: &[Event], actions: &[Action]) {
        if self.sources.len() + self.events.len() >= TRACE_LENGTH {
            return;
        }
        let writers = actions.iter().filter_map(|action| match *action {
            Action::Read { object, writer } if self.inputs.get(&object) <= Some(&writer) => Some(writer),
            _ => None,
        });
        self.sources.extend(sources.iter().copied().chain(writers).filter(|&source| source != OUTSIDE));
        self.events.push((instruction, self.sources.len() as u32));
    }

    pub fn record_inputs(&mut self, objects: Vec<ObjectId>, now: Event) {
        self.inputs.extend(objects.into_iter().map(|object| (object, now)));
    }

    pub fn record_result(&mut self, event: Event) {
        self.results.insert(event);
    }

    /// Whether each instruction ran.
    pub fn instructions(&self, program: &Program) -> IndexVec<ValueId, bool> {
        let mut ran = index_vec![false; program.values.len()];
        for instruction in self.events.iter().filter_map(|&(instruction, _)| instruction) {
            ran[instruction] = true;
        }
        ran
    }

    /// For each instruction, the criteria that it influenced, as bits.
    fn influences(&self, program: &Program, criteria: &[ValueId]) -> IndexVec<ValueId, u32> {
        let mut own = index_vec![0; program.values.len()];
        criteria.iter().enumerate().for_each(|(bit, &criterion)| own[criterion] = 1 << bit);
        let (mut by_event, mut by_instruction) = (vec![0; self.events.len()], own.clone());
        for (index, &(instruction, end)) in self.events.iter().enumerate().rev() {
            let mut bits = by_event[index];
            if let Some(instruction) = instruction {
                let is_call = matches!(program.values[instruction].op, Op::Call(_));
                if own[instruction] != 0 && (!is_call || self.results.contains(&(index as Event + 1))) {
                    bits |= own[instruction];
                }
                by_instruction[instruction] |= bits;
            }
            let start = index.checked_sub(1).map_or(0, |before| self.events[before].1);
            for &source in &self.sources[start as usize..end as usize] {
                by_event[source as usize - 1] |= bits;
            }
        }
        by_instruction
    }
}

impl Checker<'_> {
    pub(super) fn check_slices(&mut self) {
        let program = self.claims.program;
        let ran = self.trace.instructions(program);
        let has_inputs = |&value: &ValueId| ran[value] && !program.values[value].operands.is_empty();
        let criteria = self.rng.choose_multiple(program.values.indices().filter(has_inputs), CRITERIA);
        let influences = self.trace.influences(program, &criteria);
        for (bit, &criterion) in criteria.iter().enumerate() {
            let slice = (self.claims.slice)(criterion);
            // A slice may step over a store, straight to the value that was stored.
            let influenced = |&value: &ValueId| {
                influences[value] >> bit & 1 == 1 && !matches!(program.values[value].op, Op::Store(_))
            };
            let missing = program.values.indices().filter(influenced).rfind(|value| !slice.contains(value));
            self.ledger.check(Kind::Slice, [criterion.index(), 0, 0], missing.is_none(), || {
                let missing = missing.unwrap_or(criterion);
                complain(program, criterion, format!("{missing:?} influenced this, but is not in its slice"))
                    .label(
                        program.values[missing].span,
                        format!("{missing:?}, {}", program.values[missing].op.opcode()),
                    )
            });
        }
    }
}
