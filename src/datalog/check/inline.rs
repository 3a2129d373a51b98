//! Replaces the atoms of `inline` relations by their rules.
//!
//! A relation that can be computed on its own is expanded only while the rule stays small, since the
//! answer is the same either way. One that cannot, because its callers bind its variables, always is.

use super::binding;
use super::normal::product;
use super::strata::{components, reads};
use crate::datalog::Limits;
use crate::datalog::functor::Aggregator;
use crate::datalog::program::Program;
use crate::datalog::relation::RelationId;
use crate::datalog::rule::{Expr, Form, Literal, Rule, Term, Variable, size, variables_of};
use crate::datalog::syntax::BODY_NESTING;
use crate::source::{Diagnostic, Span};

/// The most alternatives, and the most literals in each, that an optional expansion may lead to.
const SMALL: usize = 32;

struct Definition {
    /// With their own atoms expanded.
    rules: Vec<Rule>,
    is_required: bool,
}

pub(super) fn expand(program: &mut Program, limits: Limits, errors: &mut Vec<Diagnostic>) {
    let reads = reads(program, program.rules.iter().filter(|rule| program.relation(rule.relation).inline));
    let mut definitions: Vec<Option<Definition>> = program.relations.iter().map(|_| None).collect();
    for component in components(&reads) {
        if let [id] = component[..]
            && program.relation(id).inline
            && !reads[id.index()].contains(&id)
        {
            let rules = expand_rules(program.rules_of(id), &definitions, limits, errors);
            let is_required = rules.iter().any(|rule| !binding::check(program, rule, limits).is_empty());
            definitions[id.index()] = Some(Definition { rules, is_required });
        }
    }
    let mut rules = Vec::with_capacity(program.rules.len());
    for rule in program.rules.drain(..).filter(|rule| definitions[rule.relation.index()].is_none()) {
        let mut reads_inline = false;
        for literal in &rule.body {
            literal.atoms(&mut |read, _| reads_inline |= definitions[read.index()].is_some());
        }
        if reads_inline {
            rules.extend(expand_rules([&rule].into_iter(), &definitions, limits, errors));
        } else {
            rules.push(rule);
        }
    }
    rules.extend(definitions.into_iter().flatten().filter(|it| !it.is_required).flat_map(|it| it.rules));
    program.rules = rules;
}

fn expand_rules<'a>(
    rules: impl Iterator<Item = &'a Rule>,
    definitions: &[Option<Definition>],
    limits: Limits,
    errors: &mut Vec<Diagnostic>,
) -> Vec<Rule> {
    let mut expanded = Vec::new();
    for rule in rules {
        let (variables, span) = (rule.variables.clone(), rule.span);
        let mut expander = Expander { definitions, limits, variables, span, is_eager: true };
        let bodies = expander.body(&rule.body).or_else(|_| {
            expander.is_eager = false;
            expander.body(&rule.body)
        });
        match bodies {
            Ok(bodies) => {
                expanded.extend(bodies.into_iter().map(|body| compact(rule, body, &expander.variables)))
            }
            Err(error) => errors.push(error),
        }
    }
    expanded
}

/// The rule with another body, and only the variables that this needs.
fn compact(rule: &Rule, mut body: Vec<Literal>, all: &[Variable]) -> Rule {
    let (mut variables, mut numbers) = (Vec::new(), rustc_hash::FxHashMap::default());
    let mut renumber = |var: usize| {
        *numbers.entry(var).or_insert_with(|| {
            variables.push(all[var].clone());
            variables.len() - 1
        })
    };
    let mut head = rule.head.clone();
    head.iter_mut().for_each(|term| term.rename(&mut renumber));
    body.iter_mut().for_each(|literal| literal.rename(&mut renumber));
    Rule { head, body, variables, ..*rule }
}

struct Expander<'a> {
    definitions: &'a [Option<Definition>],
    limits: Limits,
    variables: Vec<Variable>,
    span: Span,
    /// Relations are expanded even where they need not be.
    is_eager: bool,
}

impl<'a> Expander<'a> {
    /// The alternatives that together mean what the body does.
    fn body(&mut self, body: &[Literal]) -> Result<Vec<Vec<Literal>>, Diagnostic> {
        let mut all = vec![Vec::new()];
        for literal in body {
            let next = self.literal(literal, all.len())?;
            self.limits.check_alternatives(all.len() * next.len(), self.span)?;
            all = product(&all, &next);
            all.iter().try_for_each(|body| self.limits.check_literals(size(body), self.span))?;
            if next.iter().any(|body| depth(body) * BODY_NESTING > self.limits.nesting()) {
                return Err(self.limits.too_deep(self.span));
            }
        }
        Ok(all)
    }

    fn literal(&mut self, literal: &Literal, so_far: usize) -> Result<Vec<Vec<Literal>>, Diagnostic> {
        let span = literal.span;
        let one = |form| Literal { form, span };
        Ok(match &literal.form {
            Form::Atom(relation, args) if let Some(rules) = self.rules_to_expand(*relation, so_far) => {
                rules.iter().map(|rule| instance(rule, args, span, &mut self.variables)).collect()
            }
            Form::Absent(inputs, body) => {
                let absent = |body| one(Form::Absent(inputs.clone(), body));
                vec![self.body(body)?.into_iter().map(absent).collect()]
            }
            Form::Aggregate(original) => {
                let mut aggregate = original.clone();
                aggregate.bodies = self.body(&original.bodies[0])?;
                if aggregate.bodies != original.bodies
                    && !matches!(original.aggregator, Aggregator::Min | Aggregator::Max)
                {
                    aggregate.distinct.get_or_insert_with(|| variables_of(&original.bodies[0]));
                }
                vec![vec![one(Form::Aggregate(aggregate))]]
            }
            _ => vec![vec![literal.clone()]],
        })
    }

    fn rules_to_expand(&self, relation: RelationId, so_far: usize) -> Option<&'a [Rule]> {
        let Definition { rules, is_required } = self.definitions[relation.index()].as_ref()?;
        let is_small = rules.len() * so_far <= SMALL && rules.iter().all(|rule| size(&rule.body) <= SMALL);
        (*is_required || (self.is_eager && is_small)).then_some(rules)
    }
}

fn depth(body: &[Literal]) -> usize {
    body.iter().flat_map(|literal| literal.nested().0).map(|inner| 1 + depth(inner)).max().unwrap_or(0)
}

/// The body of `rule`, with its head unified with `args` and new variables for the rest.
fn instance(rule: &Rule, args: &[Term], span: Span, variables: &mut Vec<Variable>) -> Vec<Literal> {
    let mut new = vec![None; rule.variables.len()];
    for (&parameter, &arg) in rule.head.iter().zip(args) {
        if let (Term::Var(parameter), Term::Var(arg)) = (parameter, arg) {
            new[parameter].get_or_insert(arg);
        }
    }
    let mut rename = |var: usize| {
        *new[var].get_or_insert_with(|| {
            variables.push(rule.variables[var].clone());
            variables.len() - 1
        })
    };
    let mut body = Vec::new();
    for (mut parameter, &arg) in rule.head.iter().copied().zip(args) {
        parameter.rename(&mut rename);
        if parameter != arg {
            body.push(Literal::equal(parameter, Expr::Term(arg), span));
        }
    }
    for mut literal in rule.body.iter().cloned() {
        literal.rename(&mut rename);
        body.push(literal);
    }
    body
}
