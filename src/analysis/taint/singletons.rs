//! Objects that exist once, such as a module's exports: what a function writes into one goes straight to its readers.
//!
//! Otherwise that data would travel inside everything that holds the object, through the whole program.

use std::collections::BTreeMap;

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::access_path as path;
use super::builder::Builder;
use super::code::INSTRUCTIONS_PER_TASK;
use super::edge::Mode;
use super::tables::Link;
use crate::ir::{Op, ValueId};

/// By an object's number, the node through which what is written into it gets to its readers.
type Meetings = FxHashMap<u32, ValueId>;

impl Builder<'_> {
    /// Lets writes through a read of a top-level variable, or of a global, be seen at any time. `holder` is where
    /// they go if the object is not known.
    pub fn write_outward(&mut self, read: ValueId, holder: ValueId, is_top_level: bool) {
        self.outermost.extend(is_top_level.then_some(read));
        if !is_top_level || self.code.singletons(read).is_empty() {
            self.edge(Mode::Outward, read, (read, ""), (holder, ""));
        }
    }

    pub fn singletons(&mut self) {
        let (code, program) = (self.code, self.code.program);
        let (mut inner, mut writers) =
            (std::mem::take(&mut self.outermost), BTreeMap::<u32, Vec<ValueId>>::new());
        let changed = self.changed_objects();
        for at in code.instructions() {
            let instruction = &program.values[at];
            let is_part = matches!(instruction.op, Op::Get(_) | Op::Copy) || code.is_implicit_effect(at);
            let whole = instruction.operands.get(usize::from(matches!(instruction.op, Op::SideEffect(_))));
            if (is_part && whole.is_some_and(|it| inner.contains(it))) || inner.contains(&at) {
                inner.insert(at);
                if changed[at] {
                    code.singletons(at)
                        .into_iter()
                        .for_each(|object| writers.entry(object).or_default().push(at));
                }
            }
        }
        // Each object needs a node of its own, and an instruction with no result can be one.
        let mut spare = code
            .instructions()
            .filter(|&it| matches!(program.values[it].op, Op::Jump | Op::Branch | Op::Return));
        let mut meetings = FxHashMap::default();
        for (object, values) in writers {
            let Some(meeting) = spare.next() else { break };
            meetings.insert(object, meeting);
            values.into_iter().for_each(|value| self.edge(Mode::Publish, value, (value, ""), (meeting, "")));
        }
        self.flush();
        if !meetings.is_empty() {
            self.read_singletons(&meetings);
        }
    }

    fn read_singletons(&mut self, meetings: &Meetings) {
        let code = self.code;
        let meetings_of =
            |value: ValueId| code.lookup.objects(value).filter_map(|it| meetings.get(&it).copied());
        let is_met = |value: ValueId| meetings_of(value).next().is_some();
        let read = |row: usize| {
            let Link { from, mode, take, .. } = self.link(row);
            let first = path::keys(self.stored().text(take))
                .next()
                .filter(|&key| key != path::FULFILLED && !path::is_failure(key));
            // Hints follow the object itself along these.
            let is_handed_on = first.is_none() && !matches!(mode, Mode::Copy | Mode::Derive | Mode::Convert);
            (!is_handed_on && is_met(from))
                .then(|| (from, first.filter(|&key| path::is_exact(key)).unwrap_or_default().to_owned()))
        };
        let rows = (0..self.edges.len()).into_par_iter().with_min_len(INSTRUCTIONS_PER_TASK);
        let passed = || {
            let calls = code.instructions().filter_map(|it| code.program.values[it].as_call());
            let arguments = calls.flat_map(|it| it.arguments).filter(|&&it| is_met(it));
            Vec::from_iter(arguments.map(|&it| (it, String::new())))
        };
        let (reads, passed): (Vec<_>, _) = rayon::join(|| rows.filter_map(read).collect(), passed);
        for (value, key) in reads.into_iter().chain(passed).unique() {
            meetings_of(value)
                .for_each(|meeting| self.edge(Mode::Capture, meeting, (meeting, &key), (value, &key)));
        }
        self.flush();
    }

    /// The values into which something may be written, and those that they are parts of.
    fn changed_objects(&self) -> IndexVec<ValueId, bool> {
        let program = self.code.program;
        let mut changed = index_vec![false; program.values.len()];
        for row in 0..self.edges.len() {
            let Link { from, at, to, mode, .. } = self.link(row);
            match mode {
                Mode::Enter | Mode::Merge => changed[from] = true,
                _ if mode == Mode::WriteBack || (mode.may_write() && to < at) => changed[to] = true,
                _ => {}
            }
        }
        for at in program.values.indices().rev() {
            let instruction = &program.values[at];
            if changed[at]
                && matches!(instruction.op, Op::Get(_) | Op::Copy | Op::SideEffect(_))
                && let Some(&whole) =
                    instruction.operands.get(usize::from(matches!(instruction.op, Op::SideEffect(_))))
            {
                changed[whole] = true;
            }
        }
        changed
    }
}
