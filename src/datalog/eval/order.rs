//! Chooses the order of a body's literals from the present sizes of the tables.
//!
//! Cheap tests run as soon as they can. The rest is a depth-first search with pruning, greedy first, which goes
//! on only while it is cheap beside the best plan so far.

use super::estimate::{Estimate, PROBE, SOME, Statistics};
use super::searched::Searched;
use super::task::{Task, Wanted};
use crate::datalog::program::{Program, RelationId};
use crate::datalog::rule::{Form, Literal, Term, Var};
use crate::datalog::schema::{Access, FactSource};
use crate::datalog::store::{Columns, Store, View};
use crate::datalog::values::Values;

/// Estimating one literal once.
const ESTIMATE: f64 = 200.0;
const MAX_ESTIMATES: f64 = 50_000.0;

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

#[derive(Clone)]
pub(super) struct Partial {
    /// For each variable, how many values it is drawn from, or 0 while it is unbound.
    pub domains: Vec<f64>,
    pub uses: Vec<u32>,
    remaining: Vec<usize>,
    literals: Vec<Placed>,
    pub rows: f64,
    cost: f64,
    /// The part of `cost` that builds indexes.
    building: f64,
    pub has_looped: bool,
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
}

pub(super) struct Search<'a> {
    pub chooser: &'a Chooser<'a>,
    pub task: &'a Task<'a>,
    pub statistics: Vec<Statistics>,
    pub nested: &'a [Vec<Order>],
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
}
