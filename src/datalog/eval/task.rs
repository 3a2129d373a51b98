//! A body that is to be planned, and what is wanted of it.

use crate::datalog::functor::{Aggregator, Comparison};
use crate::datalog::rule::{Aggregate, Expr, Form, Literal, Rule, Term, Var};
use crate::datalog::types::Kind;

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
        let body = rule.body.iter().collect();
        Task { body, inputs: &[], outputs, wanted: Wanted::Distinct, delta, extreme: None }
    }

    /// The bodies inside a literal.
    pub fn nested(literal: &'a Literal) -> impl Iterator<Item = Task<'a>> {
        let (bodies, inputs) = literal.nested();
        let (outputs, wanted, extreme) = match &literal.form {
            Form::Aggregate(aggregate) => {
                let Aggregate { aggregator, target, distinct, .. } = &**aggregate;
                let selects = matches!(aggregator, Aggregator::Min | Aggregator::Max);
                let outputs = distinct.iter().flatten().copied().chain(target.var()).collect();
                let wanted = if selects || distinct.is_some() { Wanted::Distinct } else { Wanted::All };
                let extreme = target.var().filter(|_| selects);
                (outputs, wanted, extreme.map(|var| (var, *aggregator == Aggregator::Max)))
            }
            _ => (Vec::new(), Wanted::One, None),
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
