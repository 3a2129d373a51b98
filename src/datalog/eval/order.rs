//! Chooses the order of a body's literals from the present sizes of the tables.
//!
//! Sizes of joins are estimated as in System R (Selinger et al., 1979), from row counts and distinct
//! values. Cheap tests run as soon as they can. The rest is a depth-first search with pruning, greedy
//! first, which goes on only while it is cheap beside the best plan so far.

use smallvec::SmallVec;

use super::searched::{Searched, encode};
use crate::datalog::functor::{Aggregator, Comparison, Test};
use crate::datalog::program::{Program, RelationId};
use crate::datalog::rule::{Aggregate, Expr, Form, Literal, Rule, Term, Var};
use crate::datalog::schema::{Access, FactSource};
use crate::datalog::store::{Columns, Store, View};
use crate::datalog::types::Kind;
use crate::datalog::values::Values;

// Costs, in units of one row of a loop.
const PROBE: f64 = 4.0;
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
/// Estimating one literal once.
const ESTIMATE: f64 = 200.0;
const MAX_ESTIMATES: f64 = 50_000.0;
/// The guess at how many values a range or an on-demand relation gives, and a computed variable has.
const SOME: f64 = 30.0;
/// The guess at the size of an on-demand relation that is listed whole.
const MANY: f64 = 1e7;

/// Which solutions of a body matter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    /// One for each value of the outputs.
    Distinct,
    /// Every one, as when they are counted.
    All,
    One,
}

/// A body, and how it is used.
#[derive(Clone)]
pub(super) struct Task<'a> {
    pub body: Vec<&'a Literal>,
    pub inputs: &'a [Var],
    pub outputs: Vec<Var>,
    pub wanted: Wanted,
    /// The atom that ranges over new rows only, and their number.
    pub delta: Option<(usize, usize)>,
    /// Only the least value of this variable matters, or with `true` the greatest.
    pub extreme: Option<(Var, bool)>,
}

impl<'a> Task<'a> {
    /// A whole rule.
    pub fn of(rule: &'a Rule, delta: Option<(usize, usize)>) -> Task<'a> {
        let outputs = rule.head.iter().copied().filter_map(Term::var).collect();
        Task {
            body: rule.body.iter().collect(),
            inputs: &[],
            outputs,
            wanted: Wanted::Distinct,
            delta,
            extreme: None,
        }
    }

    /// The bodies inside a literal.
    pub fn nested(literal: &'a Literal) -> impl Iterator<Item = Task<'a>> {
        let (bodies, inputs) = literal.nested();
        let (outputs, wanted) = match &literal.form {
            Form::Aggregate(aggregate) => {
                let Aggregate { aggregator, target, distinct, .. } = &**aggregate;
                let is_set = distinct.is_some() || matches!(aggregator, Aggregator::Min | Aggregator::Max);
                let outputs = distinct.iter().flatten().copied().chain(target.var()).collect();
                (outputs, if is_set { Wanted::Distinct } else { Wanted::All })
            }
            _ => (Vec::new(), Wanted::One),
        };
        let extreme = match &literal.form {
            Form::Aggregate(it) if matches!(it.aggregator, Aggregator::Min | Aggregator::Max) => {
                it.target.var().map(|var| (var, it.aggregator == Aggregator::Max))
            }
            _ => None,
        };
        let task = move |body: &'a Vec<Literal>| Task {
            body: body.iter().collect(),
            inputs,
            outputs: outputs.clone(),
            wanted,
            delta: None,
            extreme,
        };
        bodies.iter().map(task)
    }

    /// What a comparison of numbers says that `var` is at least, and at most.
    pub fn bounds(&self, var: Var, bound: &impl Fn(Var) -> bool) -> [Option<&'a Expr>; 2] {
        let mut bounds = [None; 2];
        for literal in self.body.iter().filter(|literal| !literal.counts()) {
            let (low, high) = match &literal.form {
                Form::Compare(Comparison::Less | Comparison::LessOrEqual, Kind::Number, [a, b]) => (a, b),
                Form::Compare(Comparison::Greater | Comparison::GreaterOrEqual, Kind::Number, [a, b]) => {
                    (b, a)
                }
                _ => continue,
            };
            for (side, (own, other)) in [(high, low), (low, high)].into_iter().enumerate() {
                // A bound that varies is likely to be tighter than a constant.
                if own.var() == Some(var)
                    && other.is_bound(bound)
                    && bounds[side].is_none_or(|it: &Expr| it.is_bound(&|_| false))
                {
                    bounds[side] = Some(other);
                }
            }
        }
        bounds
    }

    /// How often each variable is used, counting the outputs.
    pub fn uses(&self, variables: usize) -> Vec<u32> {
        let mut uses = vec![0; variables];
        self.outputs.iter().for_each(|&var| uses[var] += 1);
        self.body.iter().for_each(|literal| literal.variables(&mut |var| uses[var] += 1));
        uses
    }
}

/// A literal in its place.
#[derive(Clone, Copy)]
pub(super) struct Placed {
    pub literal: usize,
    /// Dropping repeated bindings before it is expected to pay.
    pub after_projection: bool,
    /// The atom's rows are searched for by this column: between its bounds, or in a relation that is not loaded.
    pub by: Option<usize>,
    /// The bindings that reach it, and the cost of all before it.
    rows: f64,
    cost: f64,
    is_cheap: bool,
}

pub(super) struct Order {
    pub literals: Vec<Placed>,
    /// For each literal of the body, the orders of the bodies inside it.
    pub nested: Vec<Vec<Order>>,
    /// Of one run, without building indexes.
    pub cost: f64,
}

impl Order {
    /// The part of the cost that is spent on this literal of the body.
    pub fn cost_of(&self, literal: usize) -> f64 {
        let mut rest = self.literals.iter().skip_while(|placed| placed.literal != literal).map(|it| it.cost);
        rest.next().map_or(0.0, |before| rest.next().unwrap_or(self.cost) - before)
    }
}

/// What is known of an atom's table.
#[derive(Default)]
struct Statistics {
    rows: f64,
    /// The rows that have the atom's constants.
    selected: f64,
    /// For each column, if the atom joins on it.
    distinct: SmallVec<[f64; 4]>,
    /// In a relation that is not loaded, the column of the rarest symbol, and how many rows have that.
    rarest: Option<(f64, usize)>,
}

#[derive(Clone, Copy, Default)]
struct Estimate {
    /// The cost for each binding that reaches the literal, and the cost that is paid once.
    each: f64,
    once: f64,
    fanout: f64,
    /// It never multiplies bindings, and costs less than putting it off would.
    is_cheap: bool,
    by: Option<usize>,
}

#[derive(Clone)]
struct Partial {
    /// For each variable, how many values it is drawn from, or 0 while it is unbound.
    domains: Vec<f64>,
    uses: Vec<u32>,
    remaining: Vec<usize>,
    literals: Vec<Placed>,
    rows: f64,
    cost: f64,
    /// The part of `cost` that builds indexes.
    building: f64,
    has_looped: bool,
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

impl<'a> Chooser<'a> {
    /// Whether the relation is answered on demand.
    pub fn is_asked(&self, id: RelationId) -> bool {
        matches!(self.program.relation(id).access, Access::OnDemand(_))
    }

    /// The source's own table, if the relation is searched there.
    pub fn view(&self, id: RelationId) -> Option<&'a View<'a>> {
        self.searched.view(id).filter(|_| !self.complete[self.program.relation(id).stratum])
    }

    /// `None` if the body cannot run with these inputs.
    pub fn choose(&mut self, task: &Task<'_>) -> Option<Order> {
        let inside = |literal: &&Literal| Task::nested(literal).map(|task| self.choose(&task)).collect();
        let nested: Vec<Vec<Order>> = task.body.iter().map(inside).collect::<Option<_>>()?;
        let uses = task.uses(self.variables);
        let statistics = (0..task.body.len()).map(|at| self.statistics(task, at, &uses)).collect();
        let mut domains = vec![0.0; self.variables];
        task.inputs.iter().for_each(|&var| domains[var] = 1.0);
        let remaining = (0..task.body.len()).collect();
        let start = Partial {
            domains,
            uses,
            remaining,
            literals: Vec::new(),
            rows: 1.0,
            cost: 0.0,
            building: 0.0,
            has_looped: false,
        };
        let mut search =
            Search { chooser: self, task, statistics, nested: &nested, best: None, estimates: 0.0 };
        search.extend(start);
        let Partial { mut literals, cost, building, .. } = search.best?;
        let cost = cost - building;
        for placed in &mut literals {
            placed.after_projection |= !placed.is_cheap && cost - placed.cost >= 3.0 * PROBE * placed.rows;
        }
        Some(Order { literals, nested, cost })
    }

    fn statistics(&mut self, task: &Task<'_>, at: usize, uses: &[u32]) -> Statistics {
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

struct Search<'a> {
    chooser: &'a Chooser<'a>,
    task: &'a Task<'a>,
    statistics: Vec<Statistics>,
    nested: &'a [Vec<Order>],
    best: Option<Partial>,
    estimates: f64,
}

impl Search<'_> {
    fn extend(&mut self, mut partial: Partial) {
        let mut choices: Vec<(usize, Estimate)> = Vec::new();
        loop {
            choices.clear();
            choices
                .extend(partial.remaining.iter().filter_map(|&at| Some((at, self.estimate(&partial, at)?))));
            self.estimates += partial.remaining.len() as f64;
            let cheap = choices.iter().filter(|choice| choice.1.is_cheap);
            let rank = |estimate: &Estimate| estimate.each / (1.01 - estimate.fanout);
            match cheap
                .min_by(|a, b| rank(&a.1).total_cmp(&rank(&b.1)))
                .or(choices.first().filter(|_| choices.len() == 1))
            {
                Some(&(at, estimate)) => self.place(&mut partial, at, estimate),
                None => break,
            }
        }
        if self.best.as_ref().is_some_and(|best| best.cost <= partial.cost) {
            return;
        }
        if partial.remaining.is_empty() {
            self.best = Some(partial);
            return;
        }
        let rank =
            |estimate: &Estimate| estimate.once + partial.rows * (estimate.each + PROBE * estimate.fanout);
        choices.sort_by(|a, b| rank(&a.1).total_cmp(&rank(&b.1)));
        for (at, estimate) in choices {
            let mut next = partial.clone();
            self.place(&mut next, at, estimate);
            self.extend(next);
            // If one order gets stuck, all do.
            let Some(best) = &self.best else { return };
            if self.estimates > MAX_ESTIMATES.min(best.cost * self.chooser.runs / ESTIMATE) {
                return;
            }
        }
    }

    fn place(&self, partial: &mut Partial, at: usize, estimate: Estimate) {
        let Estimate { each, once, fanout, is_cheap, by } = estimate;
        let mut after_projection = false;
        if !is_cheap && self.task.wanted != Wanted::All {
            let live = partial
                .domains
                .iter()
                .zip(&partial.uses)
                .filter(|&(&domain, &uses)| domain > 0.0 && uses > 0);
            let combinations: f64 = live.map(|(domain, _)| domain).product();
            if 2.0 * combinations <= partial.rows {
                partial.cost += partial.rows * PROBE;
                (partial.rows, after_projection) = (combinations, true);
            }
        }
        partial.literals.push(Placed {
            literal: at,
            after_projection,
            by,
            rows: partial.rows,
            cost: partial.cost - partial.building,
            is_cheap,
        });
        partial.remaining.retain(|&other| other != at);
        partial.building += once;
        partial.cost += once + partial.rows * each;
        partial.rows = (partial.rows * fanout).clamp(1e-3, 1e30);
        partial.has_looped |= !is_cheap;
        let literal = self.task.body[at];
        if let Form::Atom(relation, args) = &literal.form
            && !self.chooser.is_asked(*relation)
        {
            for (arg, &distinct) in args.iter().zip(&self.statistics[at].distinct) {
                if let Some(domain) = arg.var().map(|var| &mut partial.domains[var]) {
                    *domain = if *domain == 0.0 { distinct } else { domain.min(distinct) };
                }
            }
        }
        let mut computed = 1.0;
        literal.variables(&mut |var| computed *= partial.domains[var].max(1.0));
        let computed = if is_cheap { computed.min(partial.rows.max(SOME)) } else { partial.rows.max(SOME) };
        literal.variables(&mut |var| {
            partial.uses[var] -= 1;
            if partial.domains[var] == 0.0 {
                partial.domains[var] = computed;
            }
        });
    }

    fn estimate(&self, partial: &Partial, at: usize) -> Option<Estimate> {
        let (literal, bound) = (self.task.body[at], |var: Var| partial.domains[var] > 0.0);
        if !literal.is_ready(&self.chooser.program.relations, &bound) && !literal.is_solvable(&bound) {
            return None;
        }
        let mut unbound = 0;
        literal.variables(&mut |var| unbound += i32::from(!bound(var)));
        let cheap = |each, fanout| Estimate { each, fanout, is_cheap: true, ..Estimate::default() };
        let costly = |each, fanout| Estimate { each, fanout, ..Estimate::default() };
        let or_test = |fanout: f64| if unbound == 0 { 0.3 } else { fanout };
        let inside: f64 = self.nested[at].iter().map(|order| order.cost).sum();
        Some(match &literal.form {
            Form::Atom(relation, args) if let Some(view) = self.chooser.view(*relation) => {
                self.estimate_fetch(partial, at, view, args)
            }
            Form::Atom(relation, args) if self.chooser.is_asked(*relation) => {
                let is_listed = !args.iter().any(|arg| arg.is_bound(&bound));
                let fanout = if is_listed { MANY } else { or_test(SOME * f64::from(unbound)) };
                costly(ASK * if unbound == 0 { 1.0 } else { fanout }, fanout)
            }
            Form::Atom(relation, args) => {
                let plain = self.estimate_atom(partial, at, *relation, args);
                let rows = self.repeats(partial);
                let is_cheaper = |it: &Estimate| it.once + rows * it.each < plain.once + rows * plain.each;
                self.estimate_search(partial, at, *relation, args, plain.fanout)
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
    fn fanout(&self, partial: &Partial, at: usize, args: &[Term]) -> (f64, bool) {
        let Statistics { selected, distinct, .. } = &self.statistics[at];
        let (mut keys, mut hit, mut gives) = (1.0, 1.0_f64, self.task.wanted == Wanted::All);
        for (var, &distinct) in
            args.iter().zip(distinct).filter_map(|(arg, distinct)| Some((arg.var()?, distinct)))
        {
            if partial.domains[var] > 0.0 {
                let distinct = distinct.min(selected.max(1.0));
                (keys, hit) = (keys * distinct, hit.min(distinct / partial.domains[var]));
            } else {
                gives |= partial.uses[var] > 1;
            }
        }
        // Columns are seldom independent, so a key of several is taken to miss less often than that would mean.
        let per_key = selected / keys;
        (hit * if per_key < 1.0 { per_key.sqrt() } else { per_key }, gives)
    }

    /// The cheapest search by a known column, and with none a pass over all rows.
    fn estimate_fetch(&self, partial: &Partial, at: usize, view: &View, args: &[Term]) -> Estimate {
        let Statistics { rows, distinct, rarest, .. } = &self.statistics[at];
        let (fanout, gives) = self.fanout(partial, at, args);
        let fanout = if gives { fanout } else { fanout.min(0.9) };
        let way = |visited: f64, by: Option<usize>| {
            let is_new = by.is_some_and(|column| !view.is_indexed(column));
            let once = if is_new { FETCH_INDEX_ROW * rows / self.chooser.runs } else { 0.0 };
            Estimate {
                each: FETCH + FETCH_SKIP * visited + FETCH_ROW * fanout,
                once,
                fanout,
                is_cheap: false,
                by,
            }
        };
        let joined = (0..args.len())
            .filter(|&column| args[column].var().is_some_and(|var| partial.domains[var] > 0.0));
        let searches = joined.map(|column| (rows / distinct[column], column)).chain(*rarest);
        let scan = || way(if self.chooser.runs > 1.0 { REPEATED_SCAN * rows } else { *rows }, None);
        let cost = |it: &Estimate| it.once + self.repeats(partial) * it.each;
        let ways = searches.map(|(visited, column)| way(visited, Some(column)));
        ways.min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap_or_else(scan)
    }

    /// How often the next literal will run. A nested body runs once for each binding around it.
    fn repeats(&self, partial: &Partial) -> f64 {
        if self.task.inputs.is_empty() { partial.rows } else { partial.rows * SOME * SOME }
    }

    fn estimate_atom(&self, partial: &Partial, at: usize, relation: RelationId, args: &[Term]) -> Estimate {
        let rows = &self.statistics[at].rows;
        let (mut fanout, gives) = self.fanout(partial, at, args);
        let is_joined = args.iter().any(|arg| arg.var().is_some_and(|var| partial.domains[var] > 0.0));
        let key = key_of(args, &|var| partial.domains[var] > 0.0);
        let is_delta = self.task.delta.is_some_and(|delta| delta.0 == at);
        if key.count_ones() as usize == args.len() && !is_delta {
            return Estimate { each: PROBE, fanout: fanout.min(0.9), is_cheap: true, ..Estimate::default() };
        }
        if !gives {
            fanout = fanout.min(1.0);
        }
        if key == 0 || (is_delta && !is_joined && !partial.has_looped) {
            return Estimate {
                each: 1.0 + if gives { *rows } else { fanout },
                fanout,
                ..Estimate::default()
            };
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
        partial: &Partial,
        at: usize,
        relation: RelationId,
        args: &[Term],
        fanout: f64,
    ) -> Option<Estimate> {
        let is_repeated = partial.has_looped || !self.task.inputs.is_empty();
        if fanout < SEARCH
            || !is_repeated
            || !self.chooser.complete[self.chooser.program.relation(relation).stratum]
        {
            return None;
        }
        let bound = |var: Var| partial.domains[var] > 0.0;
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
