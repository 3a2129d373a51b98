//! Large stored relations that are searched at their source, and not loaded.
//!
//! A rule that starts from a few rows and binds the first column of a large relation asks only for those keys.
//! The relation is loaded after all once a rule cannot bind that column, or would ask for too many keys.
//! Invariant: the answers are the same either way.

use rustc_hash::FxHashMap;

use super::Evaluation;
use super::order::Task;
use crate::datalog::program::RelationId;
use crate::datalog::rule::{Form, Literal, Rule, Term, Var};
use crate::datalog::schema::Access;

/// A smaller relation is loaded sooner than a rule is planned twice.
const MIN_ROWS: usize = 2048;
/// The cost of loading one row, and of the several indexes that rules then build, in the units of `order`.
const LOAD_ROW: f64 = 80.0;

/// For each stored relation that a rule has come to, its size if it can be searched.
#[derive(Default)]
pub(super) struct Searched(Option<FxHashMap<RelationId, Option<usize>>>);

impl Searched {
    pub fn enabled() -> Searched {
        Searched(Some(FxHashMap::default()))
    }

    pub fn rows(&self, relation: RelationId) -> Option<usize> {
        *self.0.as_ref()?.get(&relation)?
    }
}

impl Evaluation<'_> {
    /// Whether the relation is not loaded, and need not be.
    pub(super) fn may_search(&mut self, id: RelationId) -> bool {
        if self.machine.program.relation(id).access != Access::Stored || self.is_complete(id) {
            return false;
        }
        let (Some(known), facts) = (&mut self.searched.0, self.machine.facts) else { return false };
        let rows = || facts.searchable_rows(id.index()).filter(|&rows| rows >= MIN_ROWS);
        known.entry(id).or_insert_with(rows).is_some()
    }

    /// A searchable relation that the rule should wait for. All else that it reads must be there.
    pub(super) fn better_loaded(&mut self, rule: &Rule) -> Option<RelationId> {
        let mut atoms = Vec::new();
        for literal in &rule.body {
            literal.walk(&mut |literal| {
                if let Form::Atom(id, args) = &literal.form
                    && let Some(rows) = self.searched.rows(*id).filter(|_| !self.is_complete(*id))
                {
                    atoms.push((rows, *id, args.to_vec()));
                }
            });
        }
        let &(rows, smallest, _) = atoms.iter().min_by_key(|atom| (atom.0, atom.1))?;
        if let Some(order) = self.chooser(rule, 1).choose(&Task::of(rule, None)) {
            return (order.cost > LOAD_ROW * rows as f64).then_some(smallest);
        }
        let bound = self.bindable(rule);
        atoms.retain(|(_, _, args)| !args[0].is_bound(&|var| bound[var]));
        // One that joins with what is bound may in turn give the keys of the others.
        let is_apart = |args: &[Term]| !args.iter().any(|arg| arg.var().is_some_and(|var| bound[var]));
        Some(
            atoms
                .iter()
                .min_by_key(|atom| (is_apart(&atom.2), atom.0, atom.1))
                .map_or(smallest, |atom| atom.1),
        )
    }

    /// The variables that a rule can bind with no further relation loaded.
    fn bindable(&self, rule: &Rule) -> Vec<bool> {
        let mut bound = vec![false; rule.variables.len()];
        let mut waiting: Vec<&Literal> = rule.body.iter().collect();
        let is_ready = |literal: &Literal, bound: &[bool]| {
            let is_bound = |var: Var| bound[var];
            let lacks_key = |id: RelationId, args: &[Term]| {
                self.searched.rows(id).is_some() && !self.is_complete(id) && !args[0].is_bound(&is_bound)
            };
            literal.is_ready(&self.machine.program.relations, &is_bound)
                && !matches!(&literal.form, Form::Atom(id, args) if lacks_key(*id, args))
        };
        while let Some(at) = waiting.iter().position(|literal| is_ready(literal, &bound)) {
            waiting.swap_remove(at).variables(&mut |var| bound[var] = true);
        }
        bound
    }
}
