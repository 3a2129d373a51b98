//! The magic-set transformation (Beeri and Ramakrishnan, 1987), for the relations that ask for it.
//!
//! An atom with some known arguments reads a copy of its relation, whose rules run only for the values
//! in a *demand* relation. Three restrictions keep this safe. Negations and aggregates read the original,
//! and each stratum has copies of its own, so no negation enters a cycle. Demands pass through atoms only,
//! never through arithmetic, so they are finite.

use rustc_hash::FxHashMap;

use crate::datalog::program::Program;
use crate::datalog::relation::{Relation, RelationId};
use crate::datalog::rule::{Form, Literal, Rule, Term};

/// Once there are this many copies, atoms read the originals.
const MAX_COPIES: usize = 2000;

struct Transformer<'a> {
    program: &'a Program,
    is_eligible: Vec<bool>,
    /// New relations, which are numbered after the program's.
    relations: Vec<Relation>,
    /// The stratum whose rules are being rewritten, and its copies by relation and known columns.
    /// A copy's demand relation is the one after it.
    stratum: usize,
    copies: FxHashMap<(RelationId, Vec<usize>), RelationId>,
    /// The rules of copies, yet to be rewritten.
    pending: Vec<Rule>,
    done: Vec<Rule>,
}

pub(super) fn transform(program: &mut Program) {
    let is_eligible = |(relation, id): (&Relation, u32)| {
        let is_whole =
            program.inputs.iter().chain(&program.outputs).any(|transfer| transfer.relation.0 == id);
        let rules = || program.rules_of(RelationId(id));
        let is_plain = !rules().flat_map(|rule| &rule.body).any(Literal::counts);
        relation.magic
            && relation.is_plain()
            && !is_whole
            && is_plain
            && rules().any(|rule| !rule.body.is_empty())
    };
    let mut transformer = Transformer {
        program,
        is_eligible: program.relations.iter().zip(0..).map(is_eligible).collect(),
        relations: Vec::new(),
        stratum: 0,
        copies: FxHashMap::default(),
        pending: Vec::new(),
        done: Vec::new(),
    };
    for (index, stratum) in program.strata.iter().enumerate() {
        transformer.stratum = index;
        transformer.copies.clear();
        for rule in stratum.relations.iter().flat_map(|&relation| program.rules_of(relation)) {
            // A rule with `autoinc()` must not become recursive.
            if rule.body.iter().any(Literal::counts) {
                transformer.done.push(rule.clone());
            } else {
                transformer.rewrite(rule.clone(), false);
            }
        }
        while let Some(rule) = transformer.pending.pop() {
            transformer.rewrite(rule, true);
        }
    }
    let Transformer { relations, done, .. } = transformer;
    program.relations.extend(relations);
    program.rules = done;
}

fn chosen<T: Clone>(all: &[T], columns: &[usize]) -> Vec<T> {
    columns.iter().map(|&column| all[column].clone()).collect()
}

impl Transformer<'_> {
    fn may_copy(&self, relation: RelationId) -> bool {
        self.is_eligible[relation.index()]
            && self.program.relation(relation).stratum != self.stratum
            && self.relations.len() < 2 * MAX_COPIES
    }

    /// Passes bindings from atom to atom, the best known first, and asks each for what those before it give.
    fn rewrite(&mut self, mut rule: Rule, starts_with_demand: bool) {
        let mut bound = vec![false; rule.variables.len()];
        let mut before: Vec<Literal> = rule.body[..usize::from(starts_with_demand)].to_vec();
        let mut remaining: Vec<usize> = (before.len()..rule.body.len()).collect();
        loop {
            before.last().iter().for_each(|literal| literal.variables(&mut |var| bound[var] = true));
            let known = |args: &[Term]| -> Vec<usize> {
                (0..args.len()).filter(|&column| args[column].is_bound(&|var| bound[var])).collect()
            };
            let rank = |&at: &usize| match &rule.body[at].form {
                Form::Atom(id, args) => {
                    Some((known(args).is_empty(), self.may_copy(*id), args.len() - known(args).len(), at))
                }
                _ => None,
            };
            let Some((false, may_copy, _, at)) = remaining.iter().filter_map(rank).min() else { break };
            remaining.retain(|&other| other != at);
            if let (true, Form::Atom(relation, args)) = (may_copy, &mut rule.body[at].form) {
                let columns = known(args);
                *relation = self.copy(*relation, &columns);
                let (relation, head) = (RelationId(relation.0 + 1), chosen(args, &columns));
                let (body, variables) = (before.clone(), rule.variables.clone());
                self.done.push(Rule { relation, head, body, variables, ..rule });
            }
            before.push(rule.body[at].clone());
        }
        self.done.push(rule);
    }

    fn copy(&mut self, id: RelationId, columns: &[usize]) -> RelationId {
        let next = RelationId((self.program.relations.len() + self.relations.len()) as u32);
        let copy = *self.copies.entry((id, columns.to_vec())).or_insert(next);
        if copy == next {
            let original = self.program.relation(id);
            let demand = Relation {
                name: format!("demand for {}", original.name),
                columns: chosen(&original.columns, columns),
                types: chosen(&original.types, columns),
                ..original.clone()
            };
            self.relations.extend([original.clone(), demand]);
            for rule in self.program.rules_of(id) {
                let mut rule = Rule { relation: copy, ..rule.clone() };
                let form = Form::Atom(RelationId(copy.0 + 1), chosen(&rule.head, columns));
                rule.body.insert(0, Literal { form, span: rule.head_span });
                self.pending.push(rule);
            }
        }
        copy
    }
}
