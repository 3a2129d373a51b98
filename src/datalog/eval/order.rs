//! Chooses the order of a body's literals from the present sizes of the tables.
//!
//! Cheap tests run as soon as they can. A bad start costs most, so each literal is tried first, with a greedy order after
//! it. A depth-first search with pruning follows. Both go on only while they are cheap beside the best plan so far.

use super::estimate::{Bindings, Chooser, Estimate, Estimator, PROBE, SOME};
use super::task::{Task, Wanted};
use crate::datalog::rule::{Form, Literal};

/// Estimating one literal once.
const ESTIMATE: f64 = 200.0;
const MAX_ESTIMATES: f64 = 50_000.0;
/// An atom of no more rows may stand anywhere.
const FEW: f64 = 4.0;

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

#[derive(Clone, Default)]
struct Partial {
    bound: Bindings,
    remaining: Vec<usize>,
    literals: Vec<Placed>,
    cost: f64,
    /// The part of `cost` that builds indexes.
    building: f64,
}

impl Chooser<'_> {
    /// `None` if the body cannot run with these inputs.
    pub fn choose(&mut self, task: &Task<'_>) -> Option<Order> {
        let orders = |literal: &&Literal| Task::nested(literal).map(|task| self.choose(&task)).collect();
        let nested: Vec<Vec<Order>> = task.body.iter().map(orders).collect::<Option<_>>()?;
        let uses = task.uses(self.variables);
        let statistics = (0..task.body.len()).map(|at| self.statistics(task, at, &uses)).collect();
        let mut domains = vec![0.0; self.variables];
        task.inputs.iter().for_each(|&var| domains[var] = 1.0);
        let bound = Bindings { domains, uses, rows: 1.0, has_looped: false };
        let inside = nested.iter().map(|orders| orders.iter().map(|order| order.cost).sum::<f64>()).collect();
        let estimator = Estimator { chooser: self, task, statistics, inside };
        let mut search = Search { estimator, best: None, estimates: 0.0 };
        let start = Partial { bound, remaining: (0..task.body.len()).collect(), ..Partial::default() };
        search.extend(start.clone(), 1);
        if search.may_go_on() {
            search.extend(start, usize::MAX);
        }
        let Partial { mut literals, cost, building, .. } = search.best?;
        let cost = cost - building;
        for placed in &mut literals {
            placed.after_projection |= !placed.is_cheap && cost - placed.cost >= 3.0 * PROBE * placed.rows;
        }
        Some(Order { literals, nested, cost })
    }
}

struct Search<'a> {
    estimator: Estimator<'a>,
    best: Option<Partial>,
    estimates: f64,
}

impl Search<'_> {
    /// It tries every choice at so many forks, and only the likeliest after those.
    fn extend(&mut self, mut partial: Partial, forks: usize) {
        let mut choices: Vec<(usize, Estimate)> = Vec::new();
        loop {
            choices.clear();
            let choice = |&at: &usize| Some((at, self.estimator.estimate(&partial.bound, at)?));
            choices.extend(partial.remaining.iter().filter_map(choice));
            self.estimates += partial.remaining.len() as f64;
            let cheap = choices.iter().filter(|choice| choice.1.is_cheap);
            let rank = |estimate: &Estimate| estimate.each / (1.01 - estimate.fanout);
            let only = choices.first().filter(|_| choices.len() == 1);
            match cheap.min_by(|a, b| rank(&a.1).total_cmp(&rank(&b.1))).or(only) {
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
        let rows = partial.bound.rows;
        let rank = |estimate: &Estimate| estimate.once + rows * (estimate.each + PROBE * estimate.fanout);
        // The search seldom gets back to its early choices, so those must not be products that only look small.
        let is_product = |&(at, estimate): &(usize, Estimate)| {
            partial.bound.has_looped && estimate.fanout > FEW && !self.is_joined(&partial, at)
        };
        choices.sort_by(|a, b| is_product(a).cmp(&is_product(b)).then(rank(&a.1).total_cmp(&rank(&b.1))));
        for (at, estimate) in choices {
            let mut next = partial.clone();
            self.place(&mut next, at, estimate);
            self.extend(next, forks.saturating_sub(1));
            if forks == 0 || !self.may_go_on() {
                return;
            }
        }
    }

    /// There is no best order only if one got stuck, and then all do.
    fn may_go_on(&self) -> bool {
        let worth = |best: &Partial| MAX_ESTIMATES.min(best.cost * self.estimator.chooser.runs / ESTIMATE);
        self.best.as_ref().is_some_and(|best| self.estimates <= worth(best))
    }

    fn is_joined(&self, partial: &Partial, at: usize) -> bool {
        let mut is_joined = false;
        self.estimator.task.body[at].variables(&mut |var| is_joined |= partial.bound.domains[var] > 0.0);
        is_joined
    }

    fn place(&self, partial: &mut Partial, at: usize, estimate: Estimate) {
        let Estimate { each, once, fanout, is_cheap, by } = estimate;
        let Estimator { chooser, task, statistics, .. } = &self.estimator;
        // An estimate of almost no bindings is mostly wrong, and a product would multiply the error.
        if partial.bound.has_looped && fanout > FEW && !self.is_joined(partial, at) {
            partial.bound.rows = partial.bound.rows.max(SOME);
        }
        let bound = &mut partial.bound;
        let mut after_projection = false;
        if !is_cheap && task.wanted != Wanted::All {
            let live =
                bound.domains.iter().zip(&bound.uses).filter(|&(&domain, &uses)| domain > 0.0 && uses > 0);
            let combinations: f64 = live.map(|(domain, _)| domain).product();
            if 2.0 * combinations <= bound.rows {
                partial.cost += bound.rows * PROBE;
                (bound.rows, after_projection) = (combinations, true);
            }
        }
        partial.literals.push(Placed {
            literal: at,
            after_projection,
            by,
            rows: bound.rows,
            cost: partial.cost - partial.building,
            is_cheap,
        });
        partial.remaining.retain(|&other| other != at);
        partial.building += once;
        partial.cost += once + bound.rows * each;
        bound.rows = (bound.rows * fanout).clamp(1e-3, 1e30);
        bound.has_looped |= !is_cheap;
        let literal = task.body[at];
        if let Form::Atom(relation, args) = &literal.form
            && !chooser.is_asked(*relation)
        {
            for (arg, &distinct) in args.iter().zip(&statistics[at].distinct) {
                if let Some(domain) = arg.var().map(|var| &mut bound.domains[var]) {
                    *domain = if *domain == 0.0 { distinct } else { domain.min(distinct) };
                }
            }
        }
        let mut computed = 1.0;
        literal.variables(&mut |var| computed *= bound.domains[var].max(1.0));
        let computed = if is_cheap { computed.min(bound.rows.max(SOME)) } else { bound.rows.max(SOME) };
        literal.variables(&mut |var| {
            bound.uses[var] -= 1;
            if bound.domains[var] == 0.0 {
                bound.domains[var] = computed;
            }
        });
    }
}
