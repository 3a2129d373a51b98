//! What a literal would cost at a place in a plan, and how many bindings it would give.
//!
//! Sizes of joins are estimated as in System R (Selinger et al., 1979), from row counts and distinct values.

use smallvec::SmallVec;

use super::searched::{Searched, encode};
use super::task::{Task, Wanted};
use crate::datalog::functor::{Comparison, Test};
use crate::datalog::program::Program;
use crate::datalog::relation::RelationId;
use crate::datalog::rule::{Form, Literal, Term, Var};
use crate::datalog::schema::{Access, FactSource};
use crate::datalog::store::{Columns, Store, View};
use crate::datalog::types::Kind;
use crate::datalog::values::Values;

// Costs, in units of one row of a loop.
pub(super) const PROBE: f64 = 4.0;
const INDEX_ROW: f64 = 6.0;
const SORT_ROW: f64 = 40.0;
const SEARCH: f64 = 40.0;
const ASK: f64 = 60.0;
/// In a relation that is not loaded: finding the rows of one key, passing over a row, taking one, and this
/// rule's share of indexing one.
const FETCH: f64 = 12.0;
const FETCH_SKIP: f64 = 1.0;
const FETCH_ROW: f64 = 4.0;
const FETCH_INDEX_ROW: f64 = 0.5;
/// A recursive rule may run any number of times, so it would rather load a relation than go through all of it.
const REPEATED_SCAN: f64 = 1000.0;
const PATTERN: f64 = 30.0;
/// The guess at how many values a range or an on-demand relation gives, and a computed variable has.
pub(super) const SOME: f64 = 30.0;
/// The guess at the size of an on-demand relation that is listed whole.
const MANY: f64 = 1e7;

/// What is known of an atom's table.
#[derive(Default)]
pub(super) struct Statistics {
    pub rows: f64,
    /// The rows that have the atom's constants.
    pub selected: f64,
    /// For each column, if the atom joins on it.
    pub distinct: SmallVec<[f64; 4]>,
    /// In a relation that is not loaded, the column of the rarest symbol, and how many rows have that.
    pub rarest: Option<(f64, usize)>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Estimate {
    /// The cost for each binding that reaches the literal, and the cost that is paid once.
    pub each: f64,
    pub once: f64,
    pub fanout: f64,
    /// It never multiplies bindings, and costs less than putting it off would.
    pub is_cheap: bool,
    pub by: Option<usize>,
}

/// How many rows of a table have an atom's constants.
pub(super) fn selected(store: &mut Store, relation: RelationId, args: &[Term]) -> usize {
    let constants = args.iter().filter_map(|arg| match arg {
        Term::Const(word) => Some(*word),
        Term::Var(_) => None,
    });
    let (key, table) = (key_of(args, &|_| false), &store.tables[relation.index()]);
    if key == 0 || table.len() == 0 {
        return table.len();
    }
    if key.count_ones() as usize == args.len() {
        return usize::from(table.contains(&constants.collect::<Vec<_>>()));
    }
    let index = store.index(relation.index(), key, false);
    store.refresh(index, &(0..0));
    store.indexes[index].find(&store.tables, constants).len()
}

pub(super) struct Chooser<'a> {
    pub program: &'a Program,
    pub facts: &'a dyn FactSource,
    pub store: &'a mut Store,
    pub values: &'a Values,
    /// For each stratum, whether it has all of its tuples.
    pub complete: &'a [bool],
    pub searched: &'a Searched<'a>,
    pub variables: usize,
    /// How many runs of the plan are expected to share an index of a whole table.
    pub runs: f64,
}

/// The columns of an atom whose values are known.
pub(super) fn key_of(args: &[Term], bound: &impl Fn(Var) -> bool) -> Columns {
    args.iter()
        .enumerate()
        .filter(|(_, arg)| arg.is_bound(bound))
        .fold(0, |key, (column, _)| key | 1 << column)
}

impl<'a> Chooser<'a> {
    /// Whether the relation is answered on demand.
    pub fn is_asked(&self, id: RelationId) -> bool {
        matches!(self.program.relation(id).access, Access::OnDemand(_))
    }

    /// The source's own table, if the relation is searched there.
    pub fn view(&self, id: RelationId) -> Option<&'a View<'a>> {
        self.searched.view(id).filter(|_| !self.complete[self.program.relation(id).stratum])
    }

    pub fn statistics(&mut self, task: &Task<'_>, at: usize, uses: &[u32]) -> Statistics {
        let Form::Atom(relation, args) = &task.body[at].form else { return Statistics::default() };
        if let Some(view) = self.view(*relation) {
            let is_joined = |var: Var| uses[var] > 1 || task.inputs.contains(&var);
            return self.view_statistics(*relation, view, args, is_joined);
        }
        let all = self.store.tables[relation.index()].len() as f64;
        let delta = task.delta.filter(|delta| delta.0 == at).map(|delta| delta.1 as f64);
        let rows = delta.unwrap_or(all);
        let is_alone = task.body.len() == 1 && task.inputs.is_empty();
        let selected =
            if is_alone { rows } else { selected(self.store, *relation, args) as f64 * rows / all.max(1.0) };
        let table = &mut self.store.tables[relation.index()];
        let distinct = |(column, arg): (usize, &Term)| match *arg {
            Term::Var(var) if !is_alone && (uses[var] > 1 || task.inputs.contains(&var)) => {
                table.distinct(column).max(1.0)
            }
            _ => all.max(1.0),
        };
        Statistics { rows, selected, distinct: args.iter().enumerate().map(distinct).collect(), rarest: None }
    }

    fn view_statistics(
        &self,
        id: RelationId,
        view: &View,
        args: &[Term],
        is_joined: impl Fn(Var) -> bool,
    ) -> Statistics {
        let rows = view.len() as f64;
        let mut statistics = Statistics { rows, selected: rows, ..Statistics::default() };
        for (column, (&arg, kind)) in args.iter().zip(self.program.kinds(id)).enumerate() {
            let is_joined = arg.var().is_some_and(&is_joined);
            statistics.distinct.push(if is_joined { view.distinct(column).max(1.0) } else { rows });
            let Term::Const(word) = arg else { continue };
            // A number is mostly a small position, which many rows have. It is not worth an index.
            let count = match encode(self.facts, self.values, (id, column), kind, word) {
                Some(cell) if kind == Kind::Symbol => view.find(column, cell).len() as f64,
                Some(_) => rows / 2.0,
                None => 0.0,
            };
            statistics.selected *= count / rows;
            if kind == Kind::Symbol && statistics.rarest.is_none_or(|(least, _)| count < least) {
                statistics.rarest = Some((count, column));
            }
        }
        statistics
    }
}

/// What the first literals of a plan have bound.
#[derive(Clone, Default)]
pub(super) struct Bindings {
    /// For each variable, how many values it is drawn from, or 0 while it is unbound.
    pub domains: Vec<f64>,
    pub uses: Vec<u32>,
    pub rows: f64,
    pub has_looped: bool,
}

/// The costs of the literals of one body.
pub(super) struct Estimator<'a> {
    pub chooser: &'a Chooser<'a>,
    pub task: &'a Task<'a>,
    pub statistics: Vec<Statistics>,
    /// For each literal, the cost of one run of the bodies inside it.
    pub inside: Vec<f64>,
}

impl Estimator<'_> {
    pub fn estimate(&self, so_far: &Bindings, at: usize) -> Option<Estimate> {
        let (literal, bound) = (self.task.body[at], |var: Var| so_far.domains[var] > 0.0);
        if !literal.is_ready(&self.chooser.program.relations, &bound) && !literal.is_solvable(&bound) {
            return None;
        }
        let mut unbound = 0;
        literal.variables(&mut |var| unbound += i32::from(!bound(var)));
        let cheap = |each, fanout| Estimate { each, fanout, is_cheap: true, ..Estimate::default() };
        let costly = |each, fanout| Estimate { each, fanout, ..Estimate::default() };
        let or_test = |fanout: f64| if unbound == 0 { 0.3 } else { fanout };
        let inside = self.inside[at];
        Some(match &literal.form {
            Form::Atom(relation, args) if let Some(view) = self.chooser.view(*relation) => {
                self.estimate_fetch(so_far, at, view, args)
            }
            Form::Atom(relation, args) if self.chooser.is_asked(*relation) => {
                let is_listed = !args.iter().any(|arg| arg.is_bound(&bound));
                let fanout = if is_listed { MANY } else { or_test(SOME * f64::from(unbound)) };
                costly(ASK * if unbound == 0 { 1.0 } else { fanout }, fanout)
            }
            Form::Atom(relation, args) => {
                let plain = self.estimate_atom(so_far, at, *relation, args);
                let rows = self.repeats(so_far);
                let is_cheaper = |it: &Estimate| it.once + rows * it.each < plain.once + rows * plain.each;
                self.estimate_search(so_far, at, *relation, args, plain.fanout)
                    .filter(is_cheaper)
                    .unwrap_or(plain)
            }
            Form::Compare(Comparison::Equal, ..) => cheap(1.0, if unbound == 0 { 0.1 } else { 1.0 }),
            Form::Compare(Comparison::NotEqual, ..) => cheap(1.0, 0.9),
            Form::Compare(..) => cheap(1.0, 0.5),
            Form::Test(Test::Contains, ..) => cheap(2.0 * PROBE, 0.3),
            Form::Test(Test::Match, ..) => costly(PATTERN, 0.2),
            Form::Record(..) => cheap(PROBE, or_test(1.0)),
            Form::Range(..) if unbound == 0 => cheap(2.0, 0.5),
            Form::Range(..) => costly(SOME, SOME),
            Form::Absent(_, body) if matches!(body[..], [Literal { form: Form::Atom(id, _), .. }] if !self.chooser.is_asked(id) && self.chooser.view(id).is_none()) => {
                cheap(PROBE, 0.7)
            }
            Form::Absent(..) => costly(inside, 0.7),
            Form::Aggregate(_) => costly(PROBE + inside, or_test(1.0)),
        })
    }

    /// How many rows of an atom fit one binding, and whether they bind anything of use.
    fn fanout(&self, so_far: &Bindings, at: usize, args: &[Term]) -> (f64, bool) {
        let Statistics { selected, distinct, .. } = &self.statistics[at];
        let (mut keys, mut hit, mut gives) = (1.0, 1.0_f64, self.task.wanted == Wanted::All);
        for (var, &distinct) in
            args.iter().zip(distinct).filter_map(|(arg, distinct)| Some((arg.var()?, distinct)))
        {
            if so_far.domains[var] > 0.0 {
                let distinct = distinct.min(selected.max(1.0));
                (keys, hit) = (keys * distinct, hit.min(distinct / so_far.domains[var]));
            } else {
                gives |= so_far.uses[var] > 1;
            }
        }
        // Columns are seldom independent, so a key of several is taken to miss less often than that would mean.
        let per_key = selected / keys;
        (hit * if per_key < 1.0 { per_key.sqrt() } else { per_key }, gives)
    }

    /// The cheapest search by a known column, and with none a pass over all rows.
    fn estimate_fetch(&self, so_far: &Bindings, at: usize, view: &View, args: &[Term]) -> Estimate {
        let Statistics { rows, distinct, rarest, .. } = &self.statistics[at];
        let (fanout, gives) = self.fanout(so_far, at, args);
        let fanout = if gives { fanout } else { fanout.min(0.9) };
        let way = |visited: f64, by: Option<usize>| {
            let is_new = by.is_some_and(|column| !view.is_indexed(column));
            let once = if is_new { FETCH_INDEX_ROW * rows / self.chooser.runs } else { 0.0 };
            let each = FETCH + FETCH_SKIP * visited + FETCH_ROW * fanout;
            Estimate { each, once, fanout, is_cheap: false, by }
        };
        let joined =
            (0..args.len()).filter(|&column| args[column].var().is_some_and(|var| so_far.domains[var] > 0.0));
        let searches = joined.map(|column| (rows / distinct[column], column)).chain(*rarest);
        let scan = || way(if self.chooser.runs > 1.0 { REPEATED_SCAN * rows } else { *rows }, None);
        let cost = |it: &Estimate| it.once + self.repeats(so_far) * it.each;
        let ways = searches.map(|(visited, column)| way(visited, Some(column)));
        ways.min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap_or_else(scan)
    }

    /// How often the next literal will run. A nested body runs once for each binding around it.
    fn repeats(&self, so_far: &Bindings) -> f64 {
        if self.task.inputs.is_empty() { so_far.rows } else { so_far.rows * SOME * SOME }
    }

    fn estimate_atom(&self, so_far: &Bindings, at: usize, relation: RelationId, args: &[Term]) -> Estimate {
        let rows = &self.statistics[at].rows;
        let (mut fanout, gives) = self.fanout(so_far, at, args);
        let is_joined = args.iter().any(|arg| arg.var().is_some_and(|var| so_far.domains[var] > 0.0));
        let key = key_of(args, &|var| so_far.domains[var] > 0.0);
        let is_delta = self.task.delta.is_some_and(|delta| delta.0 == at);
        if key.count_ones() as usize == args.len() && !is_delta {
            return Estimate { each: PROBE, fanout: fanout.min(0.9), is_cheap: true, ..Estimate::default() };
        }
        if !gives {
            fanout = fanout.min(1.0);
        }
        if key == 0 || (is_delta && !is_joined && !so_far.has_looped) {
            let each = 1.0 + if gives { *rows } else { fanout };
            return Estimate { each, fanout, ..Estimate::default() };
        }
        let store = &*self.chooser.store;
        let once = match store.find_index(relation.index(), key, false) {
            _ if is_delta => INDEX_ROW * (rows + SOME),
            Some(index) => INDEX_ROW * (rows - store.indexes[index].len() as f64) / self.chooser.runs,
            None => INDEX_ROW * rows / self.chooser.runs,
        };
        Estimate { each: PROBE + fanout, once, fanout, ..Estimate::default() }
    }

    /// A binary search, if comparisons bound a column of a complete table and it would be searched often.
    fn estimate_search(
        &self,
        so_far: &Bindings,
        at: usize,
        relation: RelationId,
        args: &[Term],
        fanout: f64,
    ) -> Option<Estimate> {
        let is_repeated = so_far.has_looped || !self.task.inputs.is_empty();
        if fanout < SEARCH
            || !is_repeated
            || !self.chooser.complete[self.chooser.program.relation(relation).stratum]
        {
            return None;
        }
        let bound = |var: Var| so_far.domains[var] > 0.0;
        let sides = |(column, arg): (usize, &Term)| {
            let var = arg.var().filter(|&var| !bound(var))?;
            Some((self.task.bounds(var, &bound).iter().flatten().count(), column))
        };
        let (sides, column) = args.iter().enumerate().filter_map(sides).max().filter(|best| best.0 > 0)?;
        // The comparisons still run afterwards, and are credited with the rest of the reduction.
        let (visited, fanout) =
            if sides == 2 { (fanout.sqrt(), 4.0 * fanout.sqrt()) } else { (fanout / 2.0, fanout) };
        let once = SORT_ROW * self.statistics[at].rows / self.chooser.runs;
        Some(Estimate { each: SEARCH + visited, once, fanout, is_cheap: false, by: Some(column) })
    }
}
