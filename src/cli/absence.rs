//! What to add when a goal has no answer: the word that was probably meant, and the facts that hold in its place.

use std::collections::BTreeSet;

use super::console::Failed;
use super::subject::Loaded;
use crate::datalog::{Datum, Explanation, Fact, FactSource, Value};
use crate::driver::{Compiled, holds_nodes};
use crate::facts::Facts;
use crate::source::did_you_mean;

/// How many facts are shown in place of a missing one.
const MAX_NEIGHBOURS: usize = 3;

/// A message for each text in the goal that its column never holds, if the column holds one that is like it.
pub(super) fn misspellings(facts: &Facts, compiled: &Compiled) -> BTreeSet<String> {
    let program = &compiled.program;
    let misspelling = |(relation, column, text): (_, usize, &str)| {
        let mut held = BTreeSet::new();
        facts.scan(program.stored_index(relation)?, &mut |row| {
            if let Datum::Symbol(word) = row[column]
                && !held.contains(word)
            {
                held.insert(word.to_owned());
            }
        });
        let help = did_you_mean(text, held.iter().map(String::as_str)).filter(|_| !held.contains(text))?;
        let (name, column) = (program.name(relation), &program.columns(relation)[column].name);
        Some(format!("no `{name}` has the {column} {text:?}; {help}"))
    };
    program.required_symbols(compiled.goal()).into_iter().filter_map(misspelling).collect()
}

/// A goal, and why it holds or does not.
pub(super) struct Explained {
    pub compiled: Compiled,
    pub explanation: Explanation,
    /// Built-in facts about the same nodes as the last missing one, such as the name that a call does have.
    pub neighbours: Vec<Fact>,
}

impl Explained {
    pub fn new(loaded: &Loaded, compiled: Compiled) -> Result<Explained, Failed> {
        let explanation = loaded.evaluate(&compiled, |evaluation| evaluation.why())?;
        let last = missing(&explanation).last();
        let neighbours = last.map(|fact| neighbours(&loaded.facts, &compiled, fact)).unwrap_or_default();
        Ok(Explained { compiled, explanation, neighbours })
    }

    /// How far the rules got: the more variables they bound before failing, the further.
    pub fn progress(&self) -> (usize, bool) {
        let bound = match &self.explanation {
            Explanation::Derived(_) => usize::MAX,
            Explanation::Absent(failures) => {
                failures.iter().map(|failure| failure.bindings.len()).max().unwrap_or(0)
            }
        };
        (bound, !self.neighbours.is_empty())
    }
}

/// The tuples that the rules looked for, and did not find.
pub(super) fn missing(explanation: &Explanation) -> impl Iterator<Item = &Fact> {
    let failures = if let Explanation::Absent(failures) = explanation { &failures[..] } else { &[] };
    failures.iter().filter_map(|failure| failure.missing.as_ref())
}

fn neighbours(facts: &Facts, compiled: &Compiled, Fact { relation, values }: &Fact) -> Vec<Fact> {
    let columns = compiled.program.columns(*relation);
    let node = |(index, value): (usize, &Option<Value>)| match *value {
        Some(Value::Number(node)) if holds_nodes(&columns[index]) => Some((index, Datum::Number(node))),
        _ => None,
    };
    let nodes: Vec<_> = values.iter().enumerate().filter_map(node).collect();
    let mut found = Vec::new();
    if let Some(index) = compiled.program.stored_index(*relation).filter(|_| !nodes.is_empty()) {
        facts.scan(index, &mut |row| {
            if found.len() < MAX_NEIGHBOURS && nodes.iter().all(|&(column, node)| row[column] == node) {
                let value = |datum: &Datum<'_>| match *datum {
                    Datum::Number(number) => Some(Value::Number(number)),
                    Datum::Symbol(text) => Some(Value::Symbol(text.to_owned())),
                };
                found.push(Fact { relation: *relation, values: row.iter().map(value).collect() });
            }
        });
    }
    found
}
