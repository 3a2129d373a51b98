//! A compiled program: its relations, its rules, and the order in which they depend on one another.

use std::sync::{Arc, Mutex};

use regex::Regex;
use rustc_hash::FxHashMap;

use super::foreign;
use super::relation::{Relation, RelationId};
use super::rule::{Form, Rule, Term};
use super::schema::{Access, Column};
use super::types::{Kind, Types};
use super::values::{Values, Word};
use crate::source::Span;

/// Relations that depend on one another, and so are computed together.
#[derive(Clone, Debug)]
pub(super) struct Stratum {
    pub relations: Vec<RelationId>,
    /// It is recursive, or reads a stratum that is deep.
    pub is_deep: bool,
}

/// An `.input`, `.output` or `.printsize` directive.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Transfer {
    pub relation: RelationId,
    pub span: Span,
    pub channel: Channel,
    pub format: Format,
}

/// Where the tuples of a [`Transfer`] come from or go.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Channel {
    /// A path, which is relative to the folder of facts or of outputs.
    File(String),
    /// Standard input or output.
    Standard,
    /// Only the number of tuples is printed.
    Size,
}

/// The layout of a file of tuples.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Format {
    pub delimiter: String,
    pub headers: bool,
    /// Fields may be quoted.
    pub rfc4180: bool,
    /// For each column of the relation, the field of the file that holds it.
    pub columns: Option<Vec<usize>>,
    /// An output is written with gzip.
    pub is_compressed: bool,
}

/// Rules that the host knows cannot fire. They are not run, and what only they read is not needed.
#[derive(Clone, Debug)]
pub(crate) struct Excluded(pub(super) Vec<bool>);

impl Excluded {
    pub fn none() -> &'static Excluded {
        static NONE: Excluded = Excluded(Vec::new());
        &NONE
    }

    pub(super) fn has(&self, rule: usize) -> bool {
        self.0.get(rule) == Some(&true)
    }
}

/// Checked rules, ready to be evaluated any number of times, on any thread.
#[derive(Clone, Debug, Default)]
pub(crate) struct Program {
    /// The schema's come first, in its order.
    pub(super) relations: Vec<Relation>,
    pub(super) rules: Vec<Rule>,
    /// Each after all that it reads.
    pub(super) strata: Vec<Stratum>,
    pub(super) types: Types,
    pub(super) values: Values,
    pub(super) functors: Vec<foreign::Declared>,
    /// Some of the literal patterns, by symbol. A malformed one is `None`.
    pub(super) patterns: FxHashMap<Word, Option<Arc<Regex>>>,
    /// The other patterns that evaluations have needed, by their text.
    pub(super) later_patterns: Arc<Mutex<FxHashMap<String, Arc<Regex>>>>,
    pub(super) goal: Option<RelationId>,
    pub(super) inputs: Vec<Transfer>,
    pub(super) outputs: Vec<Transfer>,
}

impl Program {
    /// The answers to the goal: a column for each of its variables, in order of first appearance, without
    /// those that start with `_` or are local to an aggregate. With no columns, one row means yes.
    pub fn goal(&self) -> Option<RelationId> {
        self.goal
    }

    /// The relation at this index of the schema.
    pub fn builtin(&self, index: usize) -> RelationId {
        RelationId(index as u32)
    }

    /// The relations that the files declare.
    pub fn declared(&self) -> impl Iterator<Item = RelationId> {
        (0..self.relations.len() as u32).map(RelationId).filter(|&id| self.relation(id).span.is_some())
    }

    pub fn name(&self, relation: RelationId) -> &str {
        &self.relation(relation).name
    }

    pub fn columns(&self, relation: RelationId) -> &[Column] {
        &self.relation(relation).columns
    }

    /// The `.input` directives that an output depends on.
    pub fn inputs(&self) -> Vec<&Transfer> {
        let reached =
            self.reached(Excluded::none(), self.outputs.iter().map(|output| output.relation).collect());
        self.inputs.iter().filter(|input| reached[input.relation.index()]).collect()
    }

    /// Also those that no output needs.
    pub fn declared_inputs(&self) -> &[Transfer] {
        &self.inputs
    }

    pub fn outputs(&self) -> &[Transfer] {
        &self.outputs
    }

    /// The schema indexes of the stored and on-demand relations that `relations` may read, in order.
    pub fn needs(&self, relations: impl IntoIterator<Item = RelationId>) -> Vec<usize> {
        self.needs_without(Excluded::none(), relations)
    }

    /// Likewise, if some rules are not run.
    pub fn needs_without(
        &self,
        excluded: &Excluded,
        relations: impl IntoIterator<Item = RelationId>,
    ) -> Vec<usize> {
        let reached = self.reached(excluded, relations.into_iter().collect());
        let is_given = |index: usize| !matches!(self.relations[index].access, Access::Derived { .. });
        (0..reached.len()).filter(|&index| reached[index] && is_given(index)).collect()
    }

    /// The declared relations that `relation` may read, in order.
    pub fn reads(&self, relation: RelationId) -> Vec<RelationId> {
        let reached = self.reached(Excluded::none(), vec![relation]);
        self.declared().filter(|id| reached[id.index()]).collect()
    }

    fn reached(&self, excluded: &Excluded, mut pending: Vec<RelationId>) -> Vec<bool> {
        let mut reached = vec![false; self.relations.len()];
        while let Some(next) = pending.pop() {
            if !std::mem::replace(&mut reached[next.index()], true) {
                pending.extend(self.relation(next).subsumed);
                let rules = self.relation(next).rules.iter().filter(|&&rule| !excluded.has(rule));
                for literal in rules.flat_map(|&rule| &self.rules[rule].body) {
                    literal.atoms(&mut |read, _| pending.push(read));
                }
            }
        }
        reached
    }

    /// The first fact or rule of `relation` whose head starts with this literal symbol.
    pub fn stated_at(&self, relation: RelationId, symbol: &str) -> Option<Span> {
        self.rules_of(relation).find(|rule| self.first_symbol(rule) == Some(symbol)).map(|rule| rule.span)
    }

    /// Each literal symbol in the atoms that a rule of `relation` requires, with the atom's relation and its column.
    pub fn required_symbols(&self, relation: RelationId) -> Vec<(RelationId, usize, &str)> {
        let mut symbols = Vec::new();
        for literal in self.rules_of(relation).flat_map(|rule| &rule.body) {
            let Form::Atom(read, args) = &literal.form else { continue };
            for (column, (&arg, kind)) in args.iter().zip(self.kinds(*read)).enumerate() {
                if let (Term::Const(word), Kind::Symbol) = (arg, kind) {
                    symbols.push((*read, column, self.values.symbol(word)));
                }
            }
        }
        symbols
    }

    /// The schema index of a built-in relation that [`FactSource::scan`](super::FactSource::scan) lists.
    pub fn stored_index(&self, relation: RelationId) -> Option<usize> {
        (self.relation(relation).access == Access::Stored).then_some(relation.index())
    }

    /// The literal symbol that a rule's head starts with.
    pub(super) fn first_symbol(&self, rule: &Rule) -> Option<&str> {
        let Term::Const(word) = *rule.head.first()? else { return None };
        (self.kinds(rule.relation).next()? == Kind::Symbol).then(|| self.values.symbol(word))
    }

    pub(super) fn relation(&self, id: RelationId) -> &Relation {
        &self.relations[id.index()]
    }

    pub(super) fn rules_of(&self, id: RelationId) -> impl Iterator<Item = &Rule> {
        self.relation(id).rules.iter().map(|&rule| &self.rules[rule])
    }

    pub(super) fn kinds(&self, id: RelationId) -> impl Iterator<Item = Kind> {
        self.relation(id).types.iter().map(|&column| self.types[column].kind)
    }
}
