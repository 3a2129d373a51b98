//! Clauses and goals into rules: one for each head and each alternative of the body.

use rustc_hash::FxHashMap;

use super::declare::{add_relation, too_many_columns};
use super::lower::{Head, lower};
use super::names::{Names, Side, Sight, View};
use super::normal::alternatives;
use super::{Checker, misspelt_variable};
use crate::datalog::relation::MAX_ARITY;
use crate::datalog::rule::{Rule, Term, variables_of};
use crate::datalog::schema::Access;
use crate::datalog::syntax::ast::{Atom, Clause, ExprKind, Formula, Pattern};
use crate::source::{Diagnostic, Span};

impl Checker<'_> {
    pub(super) fn clause(&mut self, view: View<'_>, clause: &Clause, heads: &[&Atom]) {
        let bodies = match clause.body.as_ref().map(|body| alternatives(body, true, self.limits)) {
            None => vec![Vec::new()],
            Some(Ok(bodies)) => bodies,
            Some(Err(error)) => return self.diagnostics.push(error),
        };
        let before = self.diagnostics.len();
        for &head in heads {
            for body in &bodies {
                if clause.is_subsumption {
                    self.subsumption(view, body, clause.span);
                } else if let Some(rule) = lower(self, view, Head::Atom(head), body, clause.span) {
                    self.add_rule(rule, head);
                }
            }
        }
        if self.diagnostics.len() == before
            && clause.body.is_some()
            && self.reviewed.insert(std::ptr::from_ref(clause))
        {
            self.warn_of_single_uses(clause);
        }
    }

    fn add_rule(&mut self, rule: Rule, head: &Atom) {
        let relation = self.program.relation(rule.relation);
        if !matches!(relation.access, Access::Derived { .. }) {
            let message = format!("`{}` is built in, so rules cannot add to it", relation.name);
            let help = "declare a relation of your own with `.decl`".to_owned();
            return self.diagnostics.push(Diagnostic::error(head.name.span, message).help(help));
        }
        if let Some(first) = head.args.first().filter(|_| relation.span.is_none()) {
            let id = match &first.kind {
                ExprKind::String(id) => Some(id.clone()),
                _ => None,
            };
            self.ids.push((rule.relation, id, first.span));
        }
        self.program.rules.push(rule);
    }

    fn warn_of_single_uses(&mut self, clause: &Clause) {
        let mut uses: FxHashMap<&str, (usize, Span)> = FxHashMap::default();
        let mut count = |name, span| uses.entry(name).or_insert((0, span)).0 += 1;
        let heads = clause.heads.iter().filter(|_| !clause.is_subsumption);
        heads.flat_map(|head| &head.args).for_each(|arg| arg.variables(true, &mut count));
        // A capture may be named only for the reader.
        let mut capture =
            |pattern| Pattern::captures(pattern).iter().for_each(|arg| arg.variables(true, &mut count));
        clause.body.iter().for_each(|body| body.patterns(&mut capture));
        clause.body.iter().for_each(|body| body.variables(true, &mut count));
        for (name, &(_, span)) in uses.iter().filter(|(name, used)| used.0 == 1 && !name.starts_with('_')) {
            let similar = misspelt_variable(name, uses.keys().copied());
            let help = similar.unwrap_or(format!("if any value will do, write `_` or `_{name}`"));
            self.diagnostics
                .push(Diagnostic::warning(span, format!("`{name}` is used only once")).help(help));
        }
    }

    /// The names of all files together.
    fn merged(&self, files: &[Names]) -> Names {
        let mut all = Names::default();
        for names in files {
            all.types.complete(&names.types);
            all.branches.complete(&names.branches);
            all.functors.complete(&names.functors);
            for (side, name, id) in names.relations.iter() {
                let first = all.relations.get(side, name).unwrap_or(id);
                all.relations.insert(side, name.to_owned(), first);
                // Two files that include one library mean the same by its names.
                if let [Some(first), Some(second)] = [first, id].map(|id| self.program.relation(id).span)
                    && first != second
                    && (side == Side::Own
                        || files.iter().all(|it| it.relations.get(Side::Own, name).is_none()))
                {
                    all.ambiguous.insert(name.to_owned(), [first, second]);
                }
            }
        }
        all
    }

    pub(super) fn goal(&mut self, goal: &Formula, files: &[Names], sight: Sight<'_>) {
        if self.has_errors() {
            return;
        }
        let mut columns: Vec<(&str, Span)> = Vec::new();
        goal.variables(false, &mut |name, span| {
            if !name.starts_with('_')
                && columns.len() <= MAX_ARITY
                && columns.iter().all(|seen| seen.0 != name)
            {
                columns.push((name, span));
            }
        });
        if let Some(&(_, span)) = columns.get(MAX_ARITY) {
            return self.diagnostics.push(too_many_columns(span));
        }
        let bodies = match alternatives(goal, true, self.limits) {
            Ok(bodies) => bodies,
            Err(error) => return self.diagnostics.push(error),
        };
        let names = self.merged(files);
        let view = View { names: &names, sight, scopes: &[], scope: 0 };
        let rules = bodies.iter().map(|body| lower(self, view, Head::Goal(&columns), body, goal.span));
        let Some(rules) = rules.collect::<Vec<_>>().into_iter().collect::<Option<Vec<Rule>>>() else {
            return;
        };
        let mut typed = Vec::new();
        for (at, &(name, span)) in columns.iter().enumerate() {
            // An alternative that lacks the variable says nothing of its type, and is reported later.
            let type_in = |rule: &Rule| match rule.head[at] {
                Term::Var(var) if variables_of(&rule.body).contains(&var) => {
                    Some(rule.variables[var].type_id)
                }
                _ => None,
            };
            let Some(id) =
                self.program.types.enclosing(&rules.iter().filter_map(type_in).collect::<Vec<_>>())
            else {
                let message = format!("`{name}` has a different type in each alternative");
                return self.diagnostics.push(Diagnostic::error(span, message));
            };
            typed.push((name, id));
        }
        let relation = add_relation(&mut self.program, "the goal", typed);
        self.program.goal = Some(relation);
        self.program.rules.extend(rules.into_iter().map(|rule| Rule { relation, ..rule }));
    }
}
