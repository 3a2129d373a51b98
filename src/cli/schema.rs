//! `ssalog schema`: documents the built-in relations.

use super::console::{self, Outcome, Verdict, fail};
use crate::driver;
use crate::facts::{self, Relation, TOPICS};

/// Columns at which text is wrapped.
const WIDTH: usize = 100;

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// Show only this relation
    pub relation: Option<String>,
}

pub(super) fn run(args: &Args) -> Outcome {
    let text = match &args.relation {
        None => everything(),
        Some(name) => entry(driver::relation(name).map_err(|error| fail(with_word(name).unwrap_or(error)))?),
    };
    console::print_text(&text)?;
    Ok(Verdict::Clean)
}

/// The error for a name that is a word in those of several relations.
fn with_word(word: &str) -> Option<String> {
    let public = facts::relations().iter().filter(|relation| !relation.is_internal());
    let names: Vec<&str> = public
        .map(|relation| relation.name)
        .filter(|name| name.split('_').any(|part| part.starts_with(word)))
        .collect();
    (word.len() > 2 && names.len() > 1)
        .then(|| format!("unknown relation `{word}`; did you mean one of {}?", names.join(", ")))
}

fn everything() -> String {
    let mut parts = Vec::new();
    for topic in TOPICS {
        parts.push(format!("# {}\n{}", topic.title, wrap(topic.introduction, "")));
        parts.extend(
            topic.relations.iter().filter(|relation| !relation.is_internal()).map(|relation| entry(relation)),
        );
    }
    parts.join("\n")
}

fn entry(relation: &Relation) -> String {
    format!("{}\n{}", relation.signature(), wrap(&facts::describe(relation), "    "))
}

fn wrap(text: &str, indent: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for paragraph in text.lines() {
        let first = lines.len();
        for word in paragraph.split_whitespace() {
            match lines[first..].last_mut() {
                Some(line) if line.len() + word.len() < WIDTH => line.extend([" ", word]),
                _ => lines.push(format!("{indent}{word}")),
            }
        }
    }
    lines.into_iter().map(|line| line + "\n").collect()
}
