//! Whether a rule has an order in which each literal finds the values that it needs.

use itertools::Itertools;

use super::misspelt_variable;
use crate::datalog::Limits;
use crate::datalog::functor::{Aggregator, Comparison};
use crate::datalog::program::Program;
use crate::datalog::relation::{Relation, RelationId};
use crate::datalog::rule::{Expr, Form, Literal, Rule, Term, Var, Variable, size, variables_of};
use crate::datalog::schema::Access;
use crate::source::{Diagnostic, Span};

/// Nested witnesses double a rule at each level. Past this, it is left to be refused for its size.
const MAX_VARIABLES: usize = 16_000;

/// Runs every literal that can run, and returns the indexes of the rest. Without `relations`, every atom can.
fn saturate(body: &[Literal], relations: Option<&[Relation]>, bound: &mut [bool]) -> Vec<usize> {
    let mut stuck: Vec<usize> = (0..body.len()).collect();
    loop {
        let before = stuck.len();
        stuck.retain(|&at| {
            let is_ready = match (relations, &body[at].form) {
                (None, Form::Atom(..)) => true,
                _ => body[at].is_ready(relations.unwrap_or_default(), &|var| bound[var]),
            };
            if is_ready {
                body[at].variables(&mut |var| bound[var] = true);
            }
            !is_ready
        });
        if stuck.len() == before {
            return stuck;
        }
    }
}

/// A *witness* is a variable that only the body of a `min` or `max` binds, and that is used outside it.
/// The aggregate gets a private copy of it, and the body is joined again to find where the extreme is met.
pub(super) fn expand_witnesses(rule: &mut Rule) {
    expand_in(&mut rule.body, &[], &mut rule.variables);
}

fn expand_in(body: &mut Vec<Literal>, inputs: &[Var], variables: &mut Vec<Variable>) {
    if !body.iter().any(|literal| matches!(literal.form, Form::Aggregate(_))) {
        return;
    }
    while variables.len() < MAX_VARIABLES {
        let mut outside = vec![false; variables.len()];
        inputs.iter().for_each(|&var| outside[var] = true);
        let stuck = saturate(body, None, &mut outside);
        let Some(&at) = stuck.iter().find(|&&at| binds_own_inputs(&body[at], &outside)) else {
            let Some(mut inner) = stuck.iter().find_map(|&at| nested_witness(&body[at], &outside)).cloned()
            else {
                break;
            };
            let shared = inner.nested().1.to_vec();
            inner.rename(&mut copier(variables, |var| !shared.contains(&var)));
            body.push(inner);
            continue;
        };
        let span = body[at].span;
        let Form::Aggregate(aggregate) = &mut body[at].form else { break };
        let (shared, result) = (aggregate.inputs.clone(), aggregate.result);
        let (mut again, target) = (aggregate.bodies[0].clone(), aggregate.target);
        again.push(Literal::equal(target, Expr::Term(Term::Var(result)), span));
        aggregate.inputs.retain(|&var| outside[var]);

        let mut private = copier(variables, |var| shared.contains(&var) && !outside[var]);
        aggregate.target.rename(&mut private);
        aggregate.bodies[0].iter_mut().for_each(|literal| literal.rename(&mut private));
        drop(private);
        let mut local = copier(variables, |var| !shared.contains(&var) && var != result);
        again.iter_mut().for_each(|literal| literal.rename(&mut local));
        body.append(&mut again);
    }
    for literal in body {
        if let Form::Aggregate(aggregate) = &mut literal.form {
            expand_in(&mut aggregate.bodies[0], &aggregate.inputs, variables);
        }
    }
}

/// A `min` or `max` inside an aggregate, whose witness is used outside both. A copy of it binds the witness.
fn nested_witness<'a>(literal: &'a Literal, bound: &[bool]) -> Option<&'a Literal> {
    let (bodies, inputs) = literal.nested();
    bodies.iter().flatten().find(|inner| {
        let shared = inner.nested().1;
        shared.iter().all(|var| inputs.contains(var))
            && shared.iter().any(|&var| !bound[var])
            && binds_own_inputs(inner, bound)
    })
}

fn binds_own_inputs(literal: &Literal, bound: &[bool]) -> bool {
    let Form::Aggregate(aggregate) = &literal.form else { return false };
    let mut inside = bound.to_vec();
    saturate(&aggregate.bodies[0], None, &mut inside);
    matches!(aggregate.aggregator, Aggregator::Min | Aggregator::Max)
        && aggregate.inputs.iter().all(|&var| inside[var])
}

/// A renaming that gives each chosen variable a new copy.
fn copier(variables: &mut Vec<Variable>, is_chosen: impl Fn(Var) -> bool) -> impl FnMut(Var) -> Var {
    let mut copies = vec![None; variables.len()];
    move |var| {
        if !is_chosen(var) {
            return var;
        }
        *copies[var].get_or_insert_with(|| {
            variables.push(variables[var].clone());
            variables.len() - 1
        })
    }
}

/// The reasons why a rule cannot run, if there are any.
pub(super) fn check(program: &Program, rule: &Rule, limits: Limits) -> Vec<Diagnostic> {
    if let Err(error) = limits.check_literals(size(&rule.body), rule.span) {
        return vec![error];
    }
    let mut errors = check_body(program, rule, &rule.body, &[], &rule.head);
    let is_elsewhere = |span: Span| span.to(rule.span) != rule.span || span.file != rule.span.file;
    for error in errors.iter_mut().filter(|error| is_elsewhere(error.span)) {
        error.labels.push((rule.span, "once it is inlined here".to_owned()));
    }
    errors
}

fn check_body(
    program: &Program,
    rule: &Rule,
    body: &[Literal],
    inputs: &[Var],
    outputs: &[Term],
) -> Vec<Diagnostic> {
    let mut bound = vec![false; rule.variables.len()];
    inputs.iter().for_each(|&var| bound[var] = true);
    let stuck: Vec<&Literal> =
        saturate(body, Some(&program.relations), &mut bound).iter().map(|&at| &body[at]).collect();
    let on_demand = stuck.iter().find_map(|literal| match &literal.form {
        Form::Atom(relation, args) => {
            Some(unbound_mode(program, rule, *relation, args, literal.span, &bound))
        }
        _ => None,
    });
    if let Some(error) = on_demand {
        return vec![error];
    }
    let mut unbound = variables_of(stuck.iter().copied());
    unbound.extend(outputs.iter().filter_map(|term| term.var()));
    unbound.retain(|&var| !bound[var] && !rule.variables[var].name.is_empty());
    // In `y = x + 1`, the fault is with `x`.
    let is_result = |var: Var| {
        stuck.iter().any(|literal| match &literal.form {
            Form::Compare(Comparison::Equal, _, sides) => sides.iter().any(|side| side.var() == Some(var)),
            Form::Record(result, _) | Form::Range(result, ..) => *result == var,
            Form::Aggregate(aggregate) => aggregate.result == var,
            _ => false,
        })
    };
    if !unbound.iter().all(|&var| is_result(var)) {
        unbound.retain(|&var| !is_result(var));
    }
    let mut errors: Vec<Diagnostic> =
        unbound.iter().map(|&var| unbound_variable(program, rule, var, &stuck)).collect();
    if let Some(literal) = stuck.first().filter(|_| errors.is_empty()) {
        errors.push(Diagnostic::error(literal.span, "nothing gives this the values that it needs"));
    }
    for literal in body.iter().filter(|_| stuck.is_empty()) {
        let (bodies, inputs) = literal.nested();
        let target = match &literal.form {
            Form::Aggregate(aggregate) => std::slice::from_ref(&aggregate.target),
            _ => &[],
        };
        errors.extend(bodies.iter().flat_map(|body| check_body(program, rule, body, inputs, target)));
    }
    errors
}

fn unbound_mode(
    program: &Program,
    rule: &Rule,
    id: RelationId,
    args: &[Term],
    span: Span,
    bound: &[bool],
) -> Diagnostic {
    let relation = program.relation(id);
    let Access::OnDemand(modes) = &relation.access else { unreachable!("any other atom can run") };
    let describe = |mode: &Vec<usize>| {
        mode.iter().map(|&column| format!("`{}`", relation.columns[column].name)).join(" and ")
    };
    let wanted = modes.iter().map(describe).join(", or ");
    let names = relation.columns.iter().map(|column| &column.name).join(", ");
    let message = format!("`{}({names})` is answered on demand, and needs {wanted} bound", relation.name);
    let mut help = "add an atom that gives values to what is missing".to_owned();
    if program.relation(rule.relation).span.is_some() {
        help += &format!(", or declare `{}` as `inline` so that its callers do", program.name(rule.relation));
    }
    let missing = |mode: &Vec<usize>| -> Vec<Var> {
        mode.iter().filter_map(|&column| args[column].var()).filter(|&var| !bound[var]).collect()
    };
    let nearest = modes.iter().map(missing).min_by_key(Vec::len).unwrap_or_default();
    let shown = |&var: &Var| match rule.variables[var].name.as_str() {
        "" => "an expression".to_owned(),
        name => format!("`{name}`"),
    };
    let remark = format!("nothing binds {}", nearest.iter().map(shown).join(" or "));
    Diagnostic::error(span, message).label(span, remark).help(help)
}

fn unbound_variable(program: &Program, rule: &Rule, var: Var, stuck: &[&Literal]) -> Diagnostic {
    let Variable { name, span, .. } = &rule.variables[var];
    if name == "_" {
        return Diagnostic::error(*span, "`_` has no value here").help(
            "`_` may stand only where something gives it a value, as an atom in the body does".to_owned(),
        );
    }
    let holder = stuck.iter().find(|literal| variables_of([**literal]).contains(&var));
    let others = rule.variables.iter().map(|other| other.name.as_str());
    let help = match holder.map(|literal| &literal.form) {
        Some(Form::Absent(..)) => "a negation only tests values; write `_` for \"any value\"".to_owned(),
        Some(Form::Aggregate(_)) => format!("to group by `{name}`, bind it outside the aggregate too"),
        None if program.goal == Some(rule.relation) => {
            format!("each alternative must bind every column; name it `_{name}` to leave it out")
        }
        _ if rule.body.is_empty() => format!("a fact holds only values; the symbol is written `\"{name}\"`"),
        _ => misspelt_variable(name, others)
            .unwrap_or("use it in an atom that is not negated, or give it a value with `=`".to_owned()),
    };
    Diagnostic::error(*span, format!("`{name}` is not bound")).help(help)
}
