//! Shares the outermost loop of a large join among threads.
//!
//! Each helper takes a slice of that loop's rows, reads the tables as they stand, and sets aside the tuples that it finds.
//! Those are added in the order of the slices. Invariant: the tables get the same rows in the same order as on one
//! thread, so nothing that follows depends on the number of threads.

use std::ops::{Range, RangeInclusive};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use cpu_time::ThreadTime;
use rayon::prelude::*;

use super::held::Held;
use super::machine::{JoinOutcome, Machine};
use super::plan::{Operation, Plan, Registers};
use crate::datalog::schema::NoFacts;
use crate::datalog::store::{Room, Store, Table};
use crate::datalog::values::Values;

/// The work of one slice, in rows visited. Tests make it small, so that their programs count as large.
const SLICE: u64 = if cfg!(test) { 4 } else { 1 << 16 };
/// The slices that each thread takes between two changes of the tables. Threads wait for each other then, so they take
/// more while what they find, in words, fits their cache.
const SLICES: RangeInclusive<usize> = 16..=128;
const FOUND: usize = 1 << 18;
/// The rows by which the cost of the others is first judged.
const FIRST_ROWS: usize = if cfg!(test) { 1 } else { 32 };

/// What a helper hands over in place of the head, and the operations that make the head of that.
fn handover(operations: &[Operation]) -> Option<(&Registers, &[Operation])> {
    operations.iter().enumerate().find_map(|(at, operation)| match operation {
        Operation::Handover(live) => Some((live, &operations[at + 1..])),
        _ => None,
    })
}

/// Slices of at most `size` rows. They are taken in order, and the last are short, so that the threads end together.
fn tapering(mut rows: Range<usize>, size: usize, threads: usize) -> Vec<Range<usize>> {
    let next = || {
        let start = Some(rows.start).filter(|&it| it < rows.end)?;
        rows.start = rows.end.min(start + (rows.len() / (4 * threads)).clamp(size.div_ceil(8), size));
        Some(start..rows.start)
    };
    std::iter::from_fn(next).collect()
}

impl<S: Held<Store>, V: Held<Values>> Machine<'_, S, V> {
    /// The operations start with the loop.
    fn run_slice(&mut self, operations: &[Operation], rows: Range<usize>) -> bool {
        let outcome = match &operations[0] {
            Operation::Loop { source, pattern, .. } => {
                self.join(source, rows, pattern, false, &operations[1..])
            }
            Operation::EmitEach { source, head } => self.emit_each(source, rows, head),
            _ => unreachable!("only these loops are sliced"),
        };
        outcome != JoinOutcome::Stop
    }
}

impl Machine<'_> {
    pub(super) fn run_with_helpers(&mut self, plan: &Plan) {
        let (before, operations) = plan.operations.split_at(plan.outermost());
        let source = match &operations[0] {
            Operation::Loop { source, cut: false, .. } | Operation::EmitEach { source, .. }
                if self.is_divisible =>
            {
                source
            }
            _ => {
                self.run(&plan.operations);
                return;
            }
        };
        if self.run(before) != JoinOutcome::Hit {
            return;
        }
        let (mut rows, earlier) = (self.entries(source), plan.slice.load(Relaxed));
        let mut is_large = earlier > 0 && rows.len() > 2 * earlier;
        let mut size = if is_large { earlier } else { FIRST_ROWS };
        let mut room = Room::default();
        while !rows.is_empty() {
            let (start, work) = (rows.start, self.budget.work);
            if is_large && !plan.is_serial.load(Relaxed) {
                rows.start = self.run_wave(plan, operations, rows.clone(), size, &mut room);
            } else {
                rows.start = rows.end.min(start + size);
                if !self.run_slice(operations, start..rows.start) {
                    return;
                }
            }
            if !self.spend(0) {
                return;
            }
            // Rows may cost more further on, so slices grow only by steps.
            let fitting = (SLICE * (rows.start - start) as u64 / (self.budget.work - work).max(1)) as usize;
            is_large = fitting <= 8 * size && rows.len() > 2 * fitting;
            size = fitting.clamp(1, 8 * size);
            if is_large {
                plan.slice.store(size, Relaxed);
            }
        }
    }

    /// Has helpers go through the first slices of the rows, and gives the row at which to go on.
    fn run_wave(
        &mut self,
        plan: &Plan,
        operations: &[Operation],
        rows: Range<usize>,
        size: usize,
        room: &mut Room,
    ) -> usize {
        self.flush();
        let (threads, settings) = (self.budget.settings.threads, self.budget.rest());
        let start = || {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .stack_size(settings.limits.stack())
                .build()
                .ok()
        };
        let Some(pool) = self.pool.get_or_init(start) else {
            plan.is_serial.store(true, Relaxed);
            return rows.start;
        };
        let size = size.min(rows.len().div_ceil(8 * threads));
        let each = FOUND.checked_div(room.words).unwrap_or(0).clamp(*SLICES.start(), *SLICES.end());
        let slices = tapering(rows.start..rows.end.min(rows.start + threads * each * size), size, threads);
        let handover = handover(operations);
        let (program, target, store, values) = (self.program, self.target, &mut *self.store, &*self.values);
        let (registers, delta, before) = (&self.registers, &self.delta, store.tables[target].len());
        let (spent, tuples_left) = (Mutex::new((0, Duration::ZERO)), self.budget.tuples_left());
        let spent = || spent.lock().unwrap_or_else(PoisonError::into_inner);
        let (done, handed, work, time) = pool.install(|| {
            let help = |slice: &Range<usize>| {
                // Rows may give far more than those before them did, so the wave ends once it may have used up a budget.
                let (tuples, time) = *spent();
                if slice.start > rows.start
                    && (tuples > tuples_left || settings.max_time.is_some_and(|it| time > it))
                {
                    return (None, 0);
                }
                let (started, mut helper) =
                    (ThreadTime::now(), Machine::with(program, &NoFacts, &*store, values, settings));
                let annex = || store.tables[target].annex(room.share(slice.len(), size));
                helper.annex = handover.map_or_else(annex, |it| Table::new(it.0.len()));
                helper.begin(plan, registers, delta.clone(), target);
                let is_done = !plan.is_serial.load(Relaxed)
                    && helper.run_slice(operations, slice.clone())
                    && (handover.is_some() || helper.flush() == JoinOutcome::Hit)
                    && helper.spend(0);
                plan.is_serial.fetch_or(!is_done, Relaxed);
                let mut spent = spent();
                *spent = (spent.0 + helper.annex.len(), spent.1 + started.elapsed());
                (is_done.then_some(helper.annex), helper.budget.work)
            };
            let mut results: Vec<_> = slices.iter().par_bridge().map(|it| (it.start, help(it))).collect();
            results.sort_by_key(|it| it.0);
            let (annexes, work): (Vec<_>, Vec<u64>) = results.into_iter().map(|it| it.1).collect();
            let mut annexes: Vec<Table> = annexes.into_iter().map_while(|it| it).collect();
            *room = annexes.iter().map(Table::room).max().unwrap_or_default();
            let (done, started) = (annexes.len(), ThreadTime::now());
            if handover.is_none() {
                store.tables[target].absorb(std::mem::take(&mut annexes), before + tuples_left);
            }
            (done, annexes, work.iter().sum::<u64>(), spent().1 + started.elapsed())
        });
        self.budget.charge(time);
        self.spend(work as usize);
        self.budget.add_tuples(self.store.tables[target].len() - before, &self.values);
        if let Some((live, tail)) = handover {
            for row in handed.iter().flat_map(Table::rows) {
                live.iter().zip(row).for_each(|(&register, &word)| self.registers[register] = word);
                if self.run(tail) == JoinOutcome::Stop {
                    break;
                }
            }
        }
        slices[..done].last().map_or(rows.start, |slice| slice.end)
    }
}
