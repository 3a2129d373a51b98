//! Lets a host pay for only a part of a program: the tuples of one key, or the rules that its facts can satisfy.

use std::collections::BTreeMap;

use super::strata;
use crate::datalog::program::{Excluded, Program};
use crate::datalog::relation::{Relation, RelationId};
use crate::datalog::rule::{Form, Literal, Rule, Term};
use crate::datalog::values::Word;

/// Relations whose union is the one that was split.
#[derive(Clone, Debug, Default)]
pub(crate) struct Parts {
    /// What the rules derive whose head starts with this literal symbol.
    pub by_key: BTreeMap<String, RelationId>,
    /// What the other rules derive, if there are any.
    pub computed: Option<RelationId>,
}

impl Program {
    /// The rules that ask a column of a relation for another symbol than this.
    pub fn contradicting(&self, relation: RelationId, column: usize, symbol: &str) -> Excluded {
        let asks_for_other = |literal: &Literal| {
            matches!(&literal.form, Form::Atom(id, arguments) if *id == relation
                && matches!(arguments[column], Term::Const(word) if self.values.symbol(word) != symbol))
        };
        Excluded(self.rules.iter().map(|rule| rule.body.iter().any(asks_for_other)).collect())
    }

    /// The first column must hold symbols. The relation itself keeps its meaning.
    pub fn split(&mut self, whole: RelationId) -> Parts {
        let mut parts = Parts::default();
        let mut by_word = BTreeMap::new();
        for rule in self.rules_of(whole).cloned().collect::<Vec<_>>() {
            let word = match rule.head[0] {
                Term::Const(word) => Some(word),
                Term::Var(_) => None,
            };
            let part = *by_word.entry(word).or_insert_with(|| {
                self.relations.push(Relation { rules: Vec::new(), ..self.relation(whole).clone() });
                RelationId(self.relations.len() as u32 - 1)
            });
            match word {
                Some(word) => _ = parts.by_key.insert(self.values.symbol(word).to_owned(), part),
                None => parts.computed = Some(part),
            }
            self.rules.push(Rule { relation: part, ..rule });
        }
        if parts.computed.is_none() {
            for literal in self.rules.iter_mut().flat_map(|rule| &mut rule.body) {
                narrow(literal, whole, &by_word);
            }
        }
        strata::stratify(self);
        parts
    }
}

/// Makes an atom that names a key read only that key's part.
fn narrow(literal: &mut Literal, whole: RelationId, parts: &BTreeMap<Option<Word>, RelationId>) {
    if let Form::Atom(relation, arguments) = &mut literal.form
        && *relation == whole
        && let Term::Const(word) = arguments[0]
        && let Some(&part) = parts.get(&Some(word))
    {
        *relation = part;
    }
    literal.nested_mut().iter_mut().flatten().for_each(|inner| narrow(inner, whole, parts));
}
