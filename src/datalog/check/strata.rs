//! The order of evaluation: the strongly connected components of the relations.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::datalog::program::{Program, Stratum};
use crate::datalog::relation::RelationId;
use crate::datalog::rule::{Form, Literal, Rule};
use crate::datalog::types::Kind;
use crate::graph::Graph;
use crate::source::{Diagnostic, Span};

/// The components of a graph, each after those that it reaches, and each sorted.
pub(super) fn components(successors: &[Vec<RelationId>]) -> Vec<Vec<RelationId>> {
    let edges = (0..).zip(successors).flat_map(|(from, targets)| targets.iter().map(move |to| (to.0, from)));
    let numbers = Graph::group(successors.len(), edges).components();
    let mut found = vec![Vec::new(); numbers.iter().max().map_or(0, |&last| last as usize + 1)];
    (0..).zip(numbers).for_each(|(relation, number)| found[number as usize].push(RelationId(relation)));
    found
}

/// For each relation, what those of `rules` that define it read.
pub(super) fn reads<'a>(program: &Program, rules: impl Iterator<Item = &'a Rule>) -> Vec<Vec<RelationId>> {
    let mut reads = vec![Vec::new(); program.relations.len()];
    for rule in rules {
        for literal in &rule.body {
            literal.atoms(&mut |read, _| reads[rule.relation.index()].push(read));
        }
    }
    reads
}

/// Gives each relation its rules and its stratum. It must follow any change to the rules.
pub(super) fn stratify(program: &mut Program) {
    program.relations.iter_mut().for_each(|relation| relation.rules.clear());
    for (index, rule) in program.rules.iter().enumerate() {
        program.relations[rule.relation.index()].rules.push(index);
    }
    let mut reads = reads(program, program.rules.iter());
    reads.iter_mut().zip(&program.relations).for_each(|(reads, relation)| reads.extend(relation.subsumed));
    program.strata.clear();
    for (index, relations) in components(&reads).into_iter().enumerate() {
        relations.iter().for_each(|relation| program.relations[relation.index()].stratum = index);
        let mut read = relations.iter().flat_map(|relation| &reads[relation.index()]);
        let is_deep =
            read.any(|&read| program.strata.get(program.relation(read).stratum).is_none_or(|it| it.is_deep));
        program.strata.push(Stratum { relations, is_deep });
    }
}

/// Reports the first negation or aggregate of each stratum that reads the stratum itself.
pub(super) fn check(program: &Program, errors: &mut Vec<Diagnostic>) {
    let mut reported = vec![false; program.strata.len()];
    for rule in &program.rules {
        let stratum = program.relation(rule.relation).stratum;
        for literal in &rule.body {
            literal.atoms(&mut |read, _| {
                if program.relation(read).stratum != stratum {
                    return;
                }
                if !matches!(literal.form, Form::Atom(..)) && !std::mem::replace(&mut reported[stratum], true)
                {
                    let owner =
                        program.declared().find(|&it| program.relation(it).subsumed == Some(rule.relation));
                    errors.push(cycle(program, owner.unwrap_or(rule.relation), literal, read));
                }
                if let Some(counter) = rule.body.iter().find(|literal| literal.counts()) {
                    let message = "a recursive rule with `autoinc()` never ends";
                    errors.push(Diagnostic::error(counter.span, message));
                }
            });
        }
    }
}

fn cycle(program: &Program, head: RelationId, literal: &Literal, read: RelationId) -> Diagnostic {
    let mut reached_by: FxHashMap<RelationId, (RelationId, Span)> = FxHashMap::default();
    let mut queue = VecDeque::from([read]);
    while let Some(from) = queue.pop_front().filter(|&from| from != head) {
        let rules = program
            .rules_of(from)
            .chain(program.relation(from).subsumed.into_iter().flat_map(|it| program.rules_of(it)));
        for literal in rules.flat_map(|rule| &rule.body) {
            literal.atoms(&mut |to, span| {
                if to != read && !reached_by.contains_key(&to) {
                    reached_by.insert(to, (from, span));
                    queue.push_back(to);
                }
            });
        }
    }
    let mut path: Vec<RelationId> =
        std::iter::successors(Some(head), |to| Some(reached_by.get(to)?.0)).collect();
    path.reverse();
    let (what, verb) = match literal.form {
        Form::Absent(..) => ("negation", "negates"),
        _ => ("aggregation", "aggregates over"),
    };
    let names: Vec<&str> = [head].iter().chain(&path).map(|&id| program.name(id)).collect();
    let mut error = Diagnostic::error(literal.span, format!("{what} in a cycle: {}", names.join(" -> ")))
        .label(literal.span, format!("`{}` {verb} `{}`", names[0], names[1]))
        .help(format!(
            "`{}` must be complete first: split off the part that does not need `{}`",
            names[1], names[0]
        ));
    for pair in path.windows(2).take(8) {
        let remark = format!("`{}` depends on `{}`", program.name(pair[0]), program.name(pair[1]));
        error = error.label(reached_by[&pair[1]].1, remark);
    }
    error
}

/// Makes rules read one copy of a library's relations, where several files or instances define them alike.
pub(super) fn share_equal_relations(program: &mut Program) {
    fn redirect(literal: &mut Literal, new: &impl Fn(RelationId) -> RelationId) {
        if let Form::Atom(relation, _) = &mut literal.form {
            *relation = new(*relation);
        }
        literal.nested_mut().iter_mut().flatten().for_each(|inner| redirect(inner, new));
    }
    /// Each file has record types of its own, and records of any type are compared alike.
    fn erase_types(literal: &mut Literal) {
        if let Form::Compare(_, kind @ Kind::Record(_), _) = &mut literal.form {
            *kind = Kind::Number;
        }
        literal.nested_mut().iter_mut().flatten().for_each(erase_types);
    }
    let Program { strata, relations, rules, .. } = program;
    let mut copy: Vec<RelationId> = (0..relations.len() as u32).map(RelationId).collect();
    let mut seen = FxHashMap::default();
    for Stratum { relations: members, .. } in strata.iter() {
        // What defines the stratum, with its own relations named by their places in it.
        let mut definition = Vec::new();
        for relation in members.iter().map(|member| &relations[member.index()]) {
            let mut clauses = Vec::new();
            for &rule in &relation.rules {
                rules[rule].body.iter_mut().for_each(|literal| redirect(literal, &|read| copy[read.index()]));
                let mut body = rules[rule].body.clone();
                let place =
                    |read| members.binary_search(&read).map_or(read, |at| RelationId(u32::MAX - at as u32));
                body.iter_mut().for_each(|literal| redirect(literal, &place));
                body.iter_mut().for_each(erase_types);
                clauses.push((rules[rule].head.clone(), body));
            }
            definition.push((relation.span.filter(|_| relation.size_limit.is_none()), clauses));
        }
        if definition.iter().all(|(span, _)| span.is_some()) {
            let first: &Vec<RelationId> = seen.entry(definition).or_insert(members);
            members.iter().zip(first).for_each(|(member, first)| copy[member.index()] = *first);
        }
    }
}
