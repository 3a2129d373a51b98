//! The answer to "why", as data and as text.

use std::fmt::Write;

use rustc_hash::FxHashSet;

use crate::datalog::program::Program;
use crate::datalog::relation::RelationId;
use crate::datalog::schema::Column;
use crate::datalog::values::Value;
use crate::source::{SourceMap, Span, one_line, printable};

/// Below this depth a derivation is no longer indented, so that a long chain stays readable.
const MAX_INDENT: usize = 24;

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

struct Printer<'a> {
    program: &'a Program,
    sources: &'a SourceMap,
    describe: &'a dyn Fn(&Column, &Value) -> Option<String>,
}

impl Explanation {
    /// Leaves out the workings of some rules. What they conclude then rests on what the rules outside the library gave them.
    /// Returns whether the derivation has any.
    pub fn fold(&mut self, is_hidden: impl Fn(Span) -> bool, is_library: impl Fn(Span) -> bool) -> bool {
        let Explanation::Derived(steps) = self else { return false };
        let (mut folded, mut visited, mut visible) = (false, vec![false; steps.len()], vec![0]);
        while let Some(at) = visible.pop() {
            let Step::Rule { rule, premises, .. } = &steps[at] else { continue };
            if std::mem::replace(&mut visited[at], true) {
                continue;
            }
            if !is_hidden(*rule) {
                visible.extend(premises);
                continue;
            }
            let (mut kept, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![at]);
            while let Some(next) = pending.pop() {
                match &steps[next] {
                    Step::Rule { .. } if !seen.insert(next) => {}
                    Step::Rule { rule, premises, .. } if is_library(*rule) => {
                        pending.extend(premises.iter().rev())
                    }
                    Step::Rule { .. } => kept.push(next),
                    Step::Given(_) | Step::Condition { .. } => {}
                }
            }
            visible.extend(&kept);
            if let Step::Rule { premises, .. } = &mut steps[at] {
                (*premises, folded) = (kept, true);
            }
        }
        folded
    }

    /// An indented text. `describe` may show a value its own way, such as a node by its source text.
    pub fn render(
        &self,
        program: &Program,
        sources: &SourceMap,
        describe: &dyn Fn(&Column, &Value) -> Option<String>,
    ) -> String {
        let printer = Printer { program, sources, describe };
        match self {
            Explanation::Derived(steps) => printer.derivation(steps),
            Explanation::Absent(failures) => {
                failures.iter().map(|failure| printer.failure(failure)).collect()
            }
        }
    }
}

impl Printer<'_> {
    fn derivation(&self, steps: &[Step]) -> String {
        let mut text = String::new();
        let mut shown = vec![false; steps.len()];
        let mut pending = vec![(0, 0)];
        while let Some((at, depth)) = pending.pop() {
            let line = match &steps[at] {
                Step::Rule { fact: None, premises, .. } => {
                    pending.extend(premises.iter().rev().map(|&premise| (premise, depth)));
                    continue;
                }
                Step::Rule { fact: Some(fact), premises, .. } if shown[at] && !premises.is_empty() => {
                    format!("{}  [as above]", self.fact(fact))
                }
                Step::Rule { fact: Some(fact), rule, premises } => {
                    pending.extend(premises.iter().rev().map(|&premise| (premise, depth + 1)));
                    format!("{}  [{}]", self.fact(fact), self.place(*rule))
                }
                Step::Given(fact) => self.fact(fact),
                Step::Condition { span, bindings } => {
                    format!("{}{}", self.code(*span), self.bindings(bindings))
                }
            };
            shown[at] = true;
            let level = if depth > MAX_INDENT { format!("({depth}) ") } else { String::new() };
            _ = writeln!(text, "{}{level}{line}", "  ".repeat(depth.min(MAX_INDENT)));
        }
        text
    }

    fn failure(&self, Failure { rule, failed, missing, bindings }: &Failure) -> String {
        let mut text = String::new();
        // A goal of one atom would be said three times.
        if missing.is_none() || rule != failed {
            _ = writeln!(text, "{}  [{}]", self.code(*rule), self.place(*rule));
            _ = writeln!(text, "  fails at {}{}", self.code(*failed), self.bindings(bindings));
        }
        if let Some(fact) = missing {
            _ = writeln!(text, "  there is no {}", self.fact(fact));
        }
        text
    }

    fn place(&self, span: Span) -> String {
        format!("{}:{}", printable(self.sources.file(span.file).path()), self.sources.position(span).0)
    }

    fn code(&self, span: Span) -> String {
        one_line(&self.sources.text(span).lines().map(str::trim).collect::<Vec<_>>().join(" "), 120)
    }

    fn value(&self, column: &Column, value: &Value) -> String {
        (self.describe)(column, value).unwrap_or_else(|| match value {
            Value::Symbol(text) => format!("\"{}\"", one_line(&text.escape_debug().to_string(), 120)),
            other => one_line(&other.to_string(), 120),
        })
    }

    fn fact(&self, fact: &Fact) -> String {
        let shown = |(column, value): (&Column, &Option<Value>)| {
            value.as_ref().map_or("_".to_owned(), |value| self.value(column, value))
        };
        let values: Vec<String> =
            self.program.columns(fact.relation).iter().zip(&fact.values).map(shown).collect();
        format!("{}({})", self.program.name(fact.relation), values.join(", "))
    }

    fn bindings(&self, bindings: &[Binding]) -> String {
        let shown = |Binding { variable, value }: &Binding| {
            format!("{} = {}", variable.name, self.value(variable, value))
        };
        let all: Vec<String> = bindings.iter().map(shown).collect();
        if all.is_empty() { String::new() } else { format!("  with {}", all.join(", ")) }
    }
}
