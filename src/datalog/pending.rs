//! The signatures of the engine, ahead of its body.
#![allow(unused_variables)]

use std::time::Duration;

use super::{Column, FactSource, Schema};
use crate::source::{Diagnostic, FileId, SourceMap, Span};

/// What to compile. The files and the goal are texts that the host has put in the source map.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Request<'a> {
    /// Rule files. Each has its own names and macros; they share the schema's derived relations.
    pub files: &'a [FileId],
    /// A rule body, with or without a final `.`. It sees the relations that the files declare.
    pub goal: Option<FileId>,
    /// A text of `#define` lines that is read before each file.
    pub prelude: Option<FileId>,
    /// As Soufflé does: allow `.input`, and only warn of a malformed pattern.
    pub standalone: bool,
}

/// Finds an included file. It is given the path of the including file and the name as written, and
/// returns the file's path and text, or says why it cannot. One file must always get the same path.
pub(crate) type Resolver<'a> = dyn FnMut(&str, &str) -> Result<(String, String), String> + 'a;

/// Checks rules. The program is there unless one of the diagnostics is an error.
pub(crate) fn compile(
    schema: &Schema,
    request: Request<'_>,
    sources: &mut SourceMap,
    resolver: &mut Resolver<'_>,
) -> (Option<Program>, Vec<Diagnostic>) {
    unimplemented!()
}

/// Whether a line is a goal, as opposed to a rule, a declaration or a directive.
/// `p(1).` is a fact; `p(1)`, `p(x).` and `p(1), q(2).` are goals.
pub(crate) fn is_goal(text: &str) -> bool {
    unimplemented!()
}

/// A relation of a [`Program`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct RelationId(u32);

/// Checked rules, ready to be evaluated any number of times, on any thread.
#[derive(Clone, Debug)]
pub(crate) struct Program;

impl Program {
    /// The answers to the goal: a column for each of its variables, in order of first appearance, without
    /// those that start with `_` or are local to an aggregate. With no columns, one row means yes.
    pub fn goal(&self) -> Option<RelationId> {
        unimplemented!()
    }

    /// The relation at this index of the schema.
    pub fn builtin(&self, index: usize) -> RelationId {
        unimplemented!()
    }

    /// The relations that the files declare.
    pub fn declared(&self) -> impl Iterator<Item = RelationId> {
        std::iter::empty()
    }

    pub fn name(&self, relation: RelationId) -> &str {
        unimplemented!()
    }

    pub fn columns(&self, relation: RelationId) -> &[Column] {
        unimplemented!()
    }

    /// The schema indexes of the stored and on-demand relations that `relation` may read, in order.
    pub fn needs(&self, relation: RelationId) -> Vec<usize> {
        unimplemented!()
    }

    /// Drops the rules of `relation` whose first argument is a literal symbol that `keep` rejects.
    pub fn select(&mut self, relation: RelationId, keep: impl Fn(&str) -> bool) {
        unimplemented!()
    }
}

/// The budgets of one evaluation, and whether to time its rules.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Settings {
    /// The time budget, which messages call `--max-seconds`.
    pub max_time: Option<Duration>,
    /// The budget of derived tuples, which messages call `--max-tuples`.
    pub max_tuples: Option<u64>,
    pub profile: bool,
}

/// One value of a result.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Number(i64),
    Unsigned(u64),
    Float(f64),
    Symbol(String),
    /// A record as Soufflé prints it, such as `[1, nil]`.
    Record(String),
}

/// The value as it stands in an output file: a symbol has no quotes.
impl std::fmt::Display for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        unimplemented!()
    }
}

/// One run of a program over one source of facts. An error is a budget that was met, at the rule that met it.
pub(crate) struct Evaluation<'a>(&'a Program);

impl<'a> Evaluation<'a> {
    pub fn new(program: &'a Program, facts: &'a dyn FactSource, settings: Settings) -> Evaluation<'a> {
        unimplemented!()
    }

    /// The tuples of a relation, sorted.
    pub fn rows(&mut self, relation: RelationId) -> Result<Vec<Vec<Value>>, Diagnostic> {
        unimplemented!()
    }

    /// Explains the program's goal, which is usually one atom of literals and `_`.
    pub fn why(&mut self) -> Result<Explanation, Diagnostic> {
        unimplemented!()
    }

    /// What went wrong without ending the run, such as a computed pattern that is malformed.
    pub fn warnings(&self) -> &[Diagnostic] {
        unimplemented!()
    }

    /// Empty unless [`Settings::profile`] is set.
    pub fn profile(&self) -> Profile {
        unimplemented!()
    }
}

/// Where the time of one or more evaluations went.
#[derive(Clone, Debug, Default)]
pub(crate) struct Profile {
    pub rules: Vec<RuleCost>,
}

/// The work of one rule.
#[derive(Clone, Debug)]
pub(crate) struct RuleCost {
    pub relation: String,
    pub span: Span,
    pub time: Duration,
    /// New tuples.
    pub tuples: u64,
    /// Rows that its joins visited.
    pub visited: u64,
}

impl Profile {
    pub fn merge(&mut self, other: Profile) {
        unimplemented!()
    }

    /// A table of the costliest rules.
    pub fn render(&self, sources: &SourceMap) -> String {
        unimplemented!()
    }
}

/// A tuple, or a pattern for one.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fact {
    pub relation: RelationId,
    /// `None` stands for any value.
    pub values: Vec<Option<Value>>,
}

/// Why a goal holds, or why it does not.
#[derive(Clone, Debug)]
pub(crate) enum Explanation {
    /// A derivation of least height. The first step is the goal's, and steps may share premises.
    Derived(Vec<Step>),
    /// How far each rule that could give the tuple got.
    Absent(Vec<Failure>),
}

/// A node of a derivation.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Step {
    /// What a rule derives from the steps at these indexes. The goal's own step has no fact.
    Rule { fact: Option<Fact>, rule: Span, premises: Vec<usize> },
    /// A built-in or input tuple.
    Given(Fact),
    /// A negation, comparison or aggregate that holds for these values of its variables.
    Condition { span: Span, bindings: Vec<Binding> },
}

/// The value of a rule's variable.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Binding {
    pub variable: Column,
    pub value: Value,
}

/// The part of a rule that nothing satisfies, once the parts before it are satisfied.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Failure {
    pub rule: Span,
    pub failed: Span,
    /// The tuple that was looked for, if `failed` is an atom.
    pub missing: Option<Fact>,
    /// One way to satisfy the parts before it.
    pub bindings: Vec<Binding>,
}

impl Explanation {
    /// An indented text. `describe` may show a value its own way, such as a node by its source text.
    pub fn render(
        &self,
        program: &Program,
        sources: &SourceMap,
        describe: &dyn Fn(&Column, &Value) -> Option<String>,
    ) -> String {
        unimplemented!()
    }
}
