//! Runs plans: nested loops over registers, with the head's tuples inserted in batches.

use std::cell::OnceCell;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use rayon::ThreadPool;
use regex::Regex;
use rustc_hash::FxHashMap;

use super::aggregates::Accumulator;
use super::asking::assert_fits;
use super::budget::{Budget, Limit, Settings};
use super::held::{Held, Own};
use super::plan::{Interval, Operation, Pattern, Pick, Plan, Register, Source, Tuple};
use super::searched::Searched;
use crate::datalog::program::Program;
use crate::datalog::relation::RelationId;
use crate::datalog::schema::FactSource;
use crate::datalog::store::{AHEAD, Sieve, Store, Table};
use crate::datalog::values::{NIL, Values, Word, small};
use crate::source::Diagnostic;

/// How many tuples are gathered before they are inserted.
pub(super) const BATCH: usize = 256;
/// The fewest and the most words that go through a [`Sieve`] at once.
const SIEVED: RangeInclusive<usize> = if cfg!(test) { 2 } else { 24 }..=4096;
/// A projection or an aggregate forgets what it has seen at this size, which costs only time.
pub(super) const MAX_REMEMBERED: usize = 1 << 18;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum JoinOutcome {
    /// The rest of the plan had no solution.
    Miss,
    Hit,
    /// The run is over: it met a budget, or it can find nothing more.
    Stop,
}

/// The main one owns its tables and values. A [helper](super::helpers) borrows them.
pub(super) struct Machine<'a, S = Own<Store>, V = Own<Values>> {
    pub program: &'a Program,
    pub facts: &'a dyn FactSource,
    pub store: S,
    pub searched: Searched<'a>,
    pub values: V,
    pub budget: Budget,
    pub warnings: Vec<Diagnostic>,
    pub registers: Vec<Word>,
    /// The last value of `autoinc()`.
    pub counter: i64,
    /// Patterns that were computed, by symbol.
    pub patterns: FxHashMap<Word, Option<Arc<Regex>>>,
    pub delta: Range<usize>,
    pub target: usize,
    /// As [`Plan::is_divisible`] says of the plan that runs.
    pub is_divisible: bool,
    /// What a helper has found.
    pub annex: Table,
    pub pool: OnceCell<Option<ThreadPool>>,
    batch: Vec<Word>,
    batched: usize,
    batch_size: usize,
    sieve: Option<Box<Sieve>>,
    projections: Vec<Table>,
    /// The symbols that on-demand relations were asked about. They are copies, since the answers are interned while
    /// the question is still borrowed.
    pub asked: FxHashMap<Word, Arc<str>>,
    pub accumulators: Vec<Accumulator>,
}

#[inline(always)]
pub(super) fn matches(pattern: &Pattern, row: &[Word], registers: &mut [Word]) -> bool {
    for &(offset, register) in &pattern.binds {
        registers[register] = row[offset];
    }
    pattern.checks.iter().all(|&(offset, register)| registers[register] == row[offset])
}

#[inline(always)]
fn entry<'a>(store: &'a Store, source: &Source, at: usize) -> &'a [Word] {
    match *source {
        Source::Table(table) | Source::Delta(table) => store.tables[table].row(at),
        Source::Index(index, _) => store.indexes[index].entry(&store.tables, at),
        Source::Sorted(ref it) => store.sorted[it.sorted].entry(&store.tables, at, it.descending),
    }
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program, facts: &'a dyn FactSource, settings: Settings) -> Machine<'a> {
        let tables = program.relations.iter().map(|relation| match relation.eqrel {
            true => Table::equivalence(),
            false => Table::bounded(
                relation.columns.len(),
                settings.capacity.filter(|_| relation.bounded),
                &relation.choices,
            ),
        });
        // The last table takes what `why` looks for.
        let store = Store { tables: tables.chain([Table::new(0)]).collect(), ..Store::default() };
        Machine::with(program, facts, Own(store), Own(program.values.clone()), settings)
    }

    /// Fills the table of a stored relation.
    pub fn load(&mut self, relation: RelationId) {
        let Machine { program, facts, store, values, batch, .. } = self;
        let (table, mut count) = (&mut store.tables[relation.index()], 0);
        facts.scan(relation.index(), &mut |tuple| {
            if cfg!(debug_assertions) || table.len() + count == 0 {
                assert_fits(tuple, program, relation);
            }
            batch.extend(tuple.iter().map(|&datum| values.of_datum(datum)));
            count += 1;
            if count == BATCH {
                table.insert_all(batch, std::mem::take(&mut count), usize::MAX);
                batch.clear();
            }
        });
        table.insert_all(batch, count, usize::MAX);
        batch.clear();
    }

    /// Adds to `target` what a plan gives. `inputs` are the values of its input variables.
    pub fn execute(&mut self, plan: &Plan, inputs: &[(Register, Word)], delta: Range<usize>, target: usize) {
        plan.indexes.iter().for_each(|&index| self.store.refresh(index, &delta));
        self.begin(plan, &plan.registers, delta, target);
        inputs.iter().for_each(|&(register, word)| self.registers[register] = word);
        if self.budget.settings.threads > 1 {
            self.run_with_helpers(plan)
        } else {
            _ = self.run(&plan.operations)
        }
        self.flush();
        self.spend(1);
        self.projections.clear();
    }
}

impl<'a, S: Held<Store>, V: Held<Values>> Machine<'a, S, V> {
    pub fn with(
        program: &'a Program,
        facts: &'a dyn FactSource,
        store: S,
        values: V,
        settings: Settings,
    ) -> Self {
        Machine {
            program,
            facts,
            store,
            searched: Searched::default(),
            values,
            budget: Budget::new(settings),
            warnings: Vec::new(),
            registers: Vec::new(),
            counter: -1,
            patterns: FxHashMap::default(),
            delta: 0..0,
            target: 0,
            is_divisible: false,
            annex: Table::default(),
            pool: OnceCell::new(),
            batch: Vec::new(),
            batched: 0,
            batch_size: BATCH,
            sieve: None,
            projections: Vec::new(),
            asked: FxHashMap::default(),
            accumulators: Vec::new(),
        }
    }

    pub fn begin(&mut self, plan: &Plan, registers: &[Word], delta: Range<usize>, target: usize) {
        registers.clone_into(&mut self.registers);
        self.projections.extend(plan.projections.iter().map(|&width| Table::new(width)));
        (self.delta, self.target, self.batch_size) = (delta, target, if plan.is_eager { 1 } else { BATCH });
        self.is_divisible = plan.is_divisible(target);
        self.budget.resume(&self.values);
    }

    /// The values, to add to. A helper gives up instead.
    #[inline]
    pub fn interner(&mut self) -> Option<&mut Values> {
        let values = self.values.owned();
        if values.is_none() {
            self.budget.exceed(Limit::Helper);
        }
        values
    }

    #[inline]
    pub fn word(&mut self, raw: i64) -> Option<Word> {
        small(raw).or_else(|| Some(self.interner()?.word(raw)))
    }

    /// Counts work, and says whether the budgets allow more.
    #[inline]
    pub fn spend(&mut self, work: usize) -> bool {
        self.budget.spend(work, &self.values)
    }

    pub fn flush(&mut self) -> JoinOutcome {
        let count = std::mem::take(&mut self.batched);
        let added = if let Some(store) = self.store.owned() {
            let table = &mut store.tables[self.target];
            let before = table.len();
            table.insert_all(&mut self.batch, count, before + self.budget.tuples_left());
            table.len() - before
        } else {
            let before = self.annex.len();
            self.store.tables[self.target].set_aside(&mut self.batch, count, &mut self.annex);
            self.annex.len() - before
        };
        self.batch.clear();
        if self.budget.add_tuples(added, &self.values) { JoinOutcome::Hit } else { JoinOutcome::Stop }
    }

    #[inline]
    pub fn gather(&self, registers: &[Register]) -> Tuple {
        registers.iter().map(|&register| self.registers[register]).collect()
    }

    #[inline(always)]
    pub fn entries(&mut self, source: &Source) -> Range<usize> {
        match source {
            Source::Table(table) => 0..self.store.tables[*table].len(),
            Source::Delta(_) => self.delta.clone(),
            Source::Sorted(interval) => self.search(interval).unwrap_or(0..0),
            Source::Index(index, key) => {
                let index = &self.store.indexes[*index];
                match **key {
                    [only] if index.is_direct() => index.find_directly(self.registers[only]),
                    _ => index.find(&self.store.tables, key.iter().map(|&at| self.registers[at])),
                }
            }
        }
    }

    #[inline(never)]
    fn search(
        &mut self,
        Interval { sorted, key, bounds: [low, high], descending }: &Interval,
    ) -> Option<Range<usize>> {
        let low = low.as_ref().map_or(Some(i64::MIN), |low| self.value(low))?;
        let high = high.as_ref().map_or(Some(i64::MAX), |high| self.value(high))?;
        let key = self.gather(key);
        Some(self.store.sorted[*sorted].find(&self.store.tables, &self.values, &key, low..=high, *descending))
    }

    /// Runs tests and assignments in turn, and hands the rest of the plan to the first loop.
    #[inline(never)]
    pub fn run(&mut self, operations: &[Operation]) -> JoinOutcome {
        self.run_inline(operations)
    }

    /// So that a loop makes no call for a row that its tests reject.
    #[inline(always)]
    fn run_inline(&mut self, mut operations: &[Operation]) -> JoinOutcome {
        while let Some((operation, rest)) = operations.split_first() {
            let passes = match operation {
                Operation::Loop { source, pattern, cut } => {
                    let entries = self.entries(source);
                    return self.join(source, entries, pattern, *cut, rest);
                }
                Operation::Fetch(fetch) => return self.fetch(fetch, rest),
                Operation::EmitEach { source, head } => {
                    let entries = self.entries(source);
                    return self.emit_each(source, entries, head);
                }
                Operation::Emit(head) => {
                    self.batch.extend(head.iter().map(|&register| self.registers[register]));
                    self.batched += 1;
                    return if self.batched >= self.batch_size { self.flush() } else { JoinOutcome::Hit };
                }
                Operation::Exists(source, wanted) => self.entries(source).is_empty() != *wanted,
                Operation::Member(table, tuple, wanted) => self.has(*table, tuple) == *wanted,
                Operation::Same(a, b, wanted) => (self.registers[*a] == self.registers[*b]) == *wanted,
                Operation::Assign(register, expr, warning) => self.assign(*register, expr, warning),
                Operation::Compare(operator, kind, [left, right]) => {
                    match (self.value(left), self.value(right)) {
                        (Some(left), Some(right)) => operator.holds(*kind, left, right, &self.values),
                        _ => false,
                    }
                }
                _ => match self.rare(operation, rest) {
                    Ok(passes) => passes,
                    Err(outcome) => return outcome,
                },
            };
            if !passes {
                return JoinOutcome::Miss;
            }
            operations = rest;
        }
        JoinOutcome::Hit
    }

    /// The operations that would only slow [`Machine::run`] down. `Err` is the outcome of the rest of the plan.
    #[inline(never)]
    fn rare(&mut self, operation: &Operation, rest: &[Operation]) -> Result<bool, JoinOutcome> {
        Ok(match operation {
            Operation::Ask { relation, bound, pattern, cut, distinct } => {
                let answers = self.ask(*relation, bound, *distinct);
                return Err(self.each_answer(&answers, bound.len(), pattern, *cut, rest));
            }
            Operation::Range { value, kind, args, is_test: true, .. } => {
                self.is_in_range(*value, *kind, args)
            }
            Operation::Range { value, kind, args, cut, .. } => {
                return Err(self.each_in_range(*value, *kind, args, *cut, rest));
            }
            Operation::Test(test, wanted, args, span) => self.test(*test, args, *span) == Some(*wanted),
            Operation::Handover(_) if self.store.owned().is_some() => true,
            Operation::Handover(live) => {
                let is_new = self.annex.insert(&self.gather(live));
                return Err(if self.budget.add_tuples(is_new.into(), &self.values) {
                    JoinOutcome::Hit
                } else {
                    JoinOutcome::Stop
                });
            }
            Operation::Pack(whole, fields) => {
                let fields = self.gather(fields);
                self.registers[*whole] = self.interner().ok_or(JoinOutcome::Stop)?.pack(&fields);
                true
            }
            Operation::Unpack(whole, length, pattern) => {
                let fields =
                    Some(self.registers[*whole]).filter(|&it| it != NIL).map(|it| self.values.unpack(it));
                fields.is_some_and(|it| it.len() == *length && matches(pattern, it, &mut self.registers))
            }
            Operation::Absent(body) => match self.run(body) {
                JoinOutcome::Stop => return Err(JoinOutcome::Stop),
                other => other == JoinOutcome::Miss,
            },
            Operation::Aggregate(reduction) => match self.reduce(reduction)? {
                Some(word) if reduction.is_test => self.registers[reduction.result] == word,
                Some(word) => {
                    self.registers[reduction.result] = word;
                    true
                }
                None => false,
            },
            Operation::Project(_, live) if live.is_empty() => {
                self.run(rest);
                return Err(JoinOutcome::Stop);
            }
            Operation::Project(at, live) => {
                if self.projections[*at].len() >= MAX_REMEMBERED {
                    self.projections[*at] = Table::new(live.len());
                }
                let tuple = self.gather(live);
                self.projections[*at].insert(&tuple)
            }
            Operation::CountEach(source) => {
                let rows = self.entries(source).len() as i64;
                self.accumulators.last_mut().expect("only an aggregate counts").count += rows;
                true
            }
            Operation::Fold(target, distinct) => {
                self.fold(*target, distinct.as_deref());
                true
            }
            _ => unreachable!("`run` has the common operations"),
        })
    }

    #[inline]
    fn has(&self, table: usize, tuple: &[Register]) -> bool {
        let table = &self.store.tables[table];
        match *tuple {
            [a] => table.contains(&[self.registers[a]]),
            [a, b] => table.contains(&[self.registers[a], self.registers[b]]),
            _ => table.contains(&self.gather(tuple)),
        }
    }

    #[inline(never)]
    pub fn join(
        &mut self,
        source: &Source,
        entries: Range<usize>,
        pattern: &Pattern,
        cut: bool,
        rest: &[Operation],
    ) -> JoinOutcome {
        let (first, mut outcome) = (entries.start, JoinOutcome::Miss);
        let search = if entries.len() >= AHEAD / 4 && !cut { self.slow_search(rest) } else { None };
        for at in entries.clone() {
            if let Some(search) = search.filter(|_| (at - first) % AHEAD == 0) {
                self.look_ahead(source, at..entries.end, pattern, search);
            }
            if matches(pattern, entry(&self.store, source, at), &mut self.registers) {
                match self.run_inline(rest) {
                    JoinOutcome::Miss => {}
                    JoinOutcome::Hit if cut => {
                        return if self.spend(at + 1 - first) { JoinOutcome::Hit } else { JoinOutcome::Stop };
                    }
                    JoinOutcome::Hit => outcome = JoinOutcome::Hit,
                    JoinOutcome::Stop => return JoinOutcome::Stop,
                }
            }
        }
        if self.spend(entries.len()) { outcome } else { JoinOutcome::Stop }
    }

    /// The index that these operations search before they bind anything, and the key, if that is likely to miss the cache.
    fn slow_search<'p>(&self, operations: &'p [Operation]) -> Option<(usize, &'p [Register])> {
        let is_test = |it: &&Operation| {
            matches!(it, Operation::Same(..) | Operation::Compare(..) | Operation::Member(..))
        };
        let (Operation::Loop { source, .. }
        | Operation::EmitEach { source, .. }
        | Operation::Exists(source, _)) = operations.iter().find(|it| !is_test(it))?
        else {
            return None;
        };
        match source {
            Source::Index(index, key) if self.store.indexes[*index].is_scattered() => Some((*index, key)),
            _ => None,
        }
    }

    /// Readies that search for the first of a loop's entries.
    #[inline(never)]
    fn look_ahead(
        &mut self,
        source: &Source,
        entries: Range<usize>,
        pattern: &Pattern,
        (index, key): (usize, &[Register]),
    ) {
        let Machine { store, registers, .. } = self;
        let index = &store.indexes[index];
        index.warm(entries.len(), |at| {
            matches(pattern, entry(store, source, entries.start + at), registers);
            index.key_of(key.iter().map(|&register| registers[register]))
        });
    }

    #[inline(never)]
    pub fn emit_each(
        &mut self,
        source: &Source,
        Range { mut start, end }: Range<usize>,
        head: &[Pick],
    ) -> JoinOutcome {
        if start == end {
            return JoinOutcome::Miss;
        }
        // How dense the target is depends on the number of threads, and a sieve changes when tuples reach it.
        if end - start >= *SIEVED.start()
            && self.is_divisible
            && let (&Source::Index(index, _), &[Pick::Register(first), Pick::Row(_)]) = (source, head)
            && self.store.indexes[index].column(start..end).is_some()
            && self.store.tables[self.target].is_dense()
        {
            return self.emit_sieved(index, start..end, self.registers[first]);
        }
        while start < end {
            let chunk = start..end.min(start + BATCH);
            let Machine { store, registers, batch, .. } = self;
            let column = match source {
                Source::Index(index, _) => store.indexes[*index].column(chunk.clone()),
                _ => None,
            };
            match (column, head) {
                (Some(column), &[Pick::Register(first), Pick::Row(_)]) => {
                    let first = registers[first];
                    push_pairs(batch, column, |word| [first, word])
                }
                (Some(column), &[Pick::Row(_), Pick::Register(second)]) => {
                    let second = registers[second];
                    push_pairs(batch, column, |word| [word, second])
                }
                _ => {
                    for row in chunk.clone().map(|at| entry(store, source, at)) {
                        batch.extend(head.iter().map(|pick| match *pick {
                            Pick::Row(offset) => row[offset],
                            Pick::Register(register) => registers[register],
                        }));
                    }
                }
            }
            self.batched += chunk.len();
            if !self.spend(chunk.len()) || (self.batched >= BATCH && self.flush() == JoinOutcome::Stop) {
                return JoinOutcome::Stop;
            }
            start = chunk.end;
        }
        JoinOutcome::Hit
    }

    /// Emits the pairs of `first` with some entries of an index, which are single words.
    #[inline(never)]
    fn emit_sieved(&mut self, index: usize, entries: Range<usize>, first: Word) -> JoinOutcome {
        for start in entries.clone().step_by(*SIEVED.end()) {
            let chunk = start..entries.end.min(start + SIEVED.end());
            let Machine { store, annex, sieve, batch, target, .. } = self;
            let seconds = store.indexes[index].column(chunk.clone()).expect("its entries are single words");
            store.tables[*target].sieve(annex, sieve.get_or_insert_default(), first, seconds, batch);
            self.batched = self.batch.len() / 2;
            // The next run is likely to have the same new pairs, and can pass over them once they are in the table.
            if !self.spend(chunk.len()) || (self.batched > 0 && self.flush() == JoinOutcome::Stop) {
                return JoinOutcome::Stop;
            }
        }
        JoinOutcome::Hit
    }
}

/// With the room made first, the loop is vectorised, which pays for all but a few.
#[inline(always)]
fn push_pairs(batch: &mut Vec<Word>, column: &[Word], pair: impl Fn(Word) -> [Word; 2]) {
    if column.len() < 8 {
        return column.iter().for_each(|&word| batch.extend_from_slice(&pair(word)));
    }
    let start = batch.len();
    batch.resize(start + 2 * column.len(), 0);
    for (place, &word) in batch[start..].as_chunks_mut().0.iter_mut().zip(column) {
        *place = pair(word);
    }
}
