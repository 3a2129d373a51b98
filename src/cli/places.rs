//! Facts in which a node is written as its position, as in `finding("x", a.yak:3, _)`.
//!
//! Several nodes start at one position. The one meant is one for which the fact holds. If there is none,
//! it is the one with which the rules get furthest.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use regex::Regex;

use super::absence::Explained;
use super::console::{Failed, fail};
use super::gaps::{self, Gap};
use super::subject::{Loaded, reject};
use crate::datalog::{Limits, Value};
use crate::driver::{self, Compiled, GOAL_PATH, Rejected, RuleFile};
use crate::facts::{self, Facts, Needs, Node, Place};
use crate::source::{SourceMap, did_you_mean};
use crate::workspace::display_path;

/// Choices of nodes that are tried for a fact that does not hold.
const MAX_TRIES: usize = 24;

/// A fact as the user wrote it.
pub(super) struct Question<'a> {
    text: &'a str,
    positions: Vec<Position>,
}

#[derive(Clone)]
struct Position {
    /// Where it stands in the question.
    at: Range<usize>,
    path: String,
    line: String,
    /// Digits, or `_`.
    column: String,
}

impl Position {
    fn variable(&self) -> String {
        format!("node_at_{}", self.at.start)
    }

    fn atom(&self) -> String {
        let path = self.path.replace('\\', "\\\\").replace('"', "\\\"");
        format!("location({}, \"{path}\", {}, {})", self.variable(), self.line, self.column)
    }
}

impl<'a> Question<'a> {
    pub fn parse(text: &'a str) -> Question<'a> {
        // Every string is matched, with a position or without, so that none is looked into.
        let pattern = r#"(?:"((?:[^"\\]|\\.)*)"|([^\s,;()"=!<>]+\.[A-Za-z]+\b))(?::([0-9]+)(?::([0-9]+))?)?"#;
        let pattern = Regex::new(pattern).expect("the pattern is well formed");
        let position = |found: regex::Captures<'_>| {
            Some(Position {
                at: found.get(0)?.range(),
                path: display_path(Path::new(found.get(1).or(found.get(2))?.as_str())),
                line: found.get(3)?.as_str().to_owned(),
                column: found.get(4).map_or("_", |column| column.as_str()).to_owned(),
            })
        };
        Question { text, positions: pattern.captures_iter(text).filter_map(position).collect() }
    }

    fn with(&self, nodes: impl IntoIterator<Item = String>) -> String {
        let (mut text, mut from) = (String::new(), 0);
        for (position, node) in self.positions.iter().zip(nodes) {
            text.extend([&self.text[from..position.at.start], &node]);
            from = position.at.end;
        }
        text + &self.text[from..]
    }

    /// Checks the fact, reports its mistakes on the text as it was written, and says what an answer reads.
    pub fn check(&self, files: &[RuleFile], limits: Limits) -> Result<Needs, Failed> {
        // A number of the same length stands in for each position, so that spans fit the original.
        let stand_in =
            self.with(self.positions.iter().map(|position| format!("{:<1$}", 0, position.at.len())));
        let compiled = driver::compile(files, Some(&stand_in), limits).map_err(|rejected| {
            reject(Rejected { sources: with_goal(&rejected.sources, self.text), ..rejected })
        })?;
        let location = facts::index_of("location").filter(|_| !self.positions.is_empty());
        let needs = Needs::of(compiled.program.needs([compiled.goal()]).into_iter().chain(location));
        Ok(gaps::with_needs(needs).with_explanations())
    }

    /// The fact as a goal, with a variable for each position.
    fn open_goal(&self) -> String {
        let body = self.with(self.positions.iter().map(Position::variable));
        let atoms: Vec<String> = self.positions.iter().map(Position::atom).collect();
        format!("{}, ({}\n)", atoms.join(", "), body.trim_end().trim_end_matches('.'))
    }

    /// The explanation, and the gaps of the taint flows that it misses.
    pub fn explain(&self, loaded: &Loaded, files: &[RuleFile]) -> Result<(Explained, Vec<Gap>), Failed> {
        let explain = |nodes: &[i64], files: &[RuleFile]| {
            Explained::new(loaded, self.compile(nodes, files, loaded.settings.limits)?)
        };
        let mut choices = self.choices(loaded, files)?;
        // Following data takes long, and does not tell which node was meant.
        let idle = [files, &[RuleFile::choosing_sources(&["none".to_owned()])]].concat();
        let mut best = (0, None);
        for (index, nodes) in choices.iter().enumerate().filter(|_| choices.len() > 1) {
            let explained = explain(nodes, &idle)?;
            // No node gets further than the sink of a missing flow.
            if gaps::has_sink(loaded, &idle, &explained)? {
                best.0 = index;
                break;
            }
            let gaps = gaps::gaps(loaded, &idle, &explained)?;
            let to_an_end = gaps.iter().filter_map(|gap| Some(gap.reason.as_ref()?.progress())).max();
            let score = Some((explained.progress(), to_an_end));
            if score > best.1 {
                best = (index, score);
            }
        }
        let explained = explain(&choices.swap_remove(best.0), files)?;
        let mut gaps = gaps::gaps(loaded, files, &explained)?;
        gaps.iter_mut().try_for_each(|gap| gap.find_stops(loaded, files))?;
        Ok((explained, gaps))
    }

    /// The fact about these nodes. What is quoted from it has their positions, and not their numbers.
    fn compile(&self, nodes: &[i64], files: &[RuleFile], limits: Limits) -> Result<Compiled, Failed> {
        // Both spellings get one length, so that spans fit either.
        let spellings = self.positions.iter().zip(nodes).map(|(position, node)| {
            let written = &self.text[position.at.clone()];
            let number = format!("{node:0width$}", width = written.len());
            let written = written.to_owned() + &" ".repeat(number.len() - written.len());
            (number, written)
        });
        let (numbers, written): (Vec<_>, Vec<_>) = spellings.unzip();
        let compiled = driver::compile(files, Some(&self.with(numbers)), limits).map_err(reject)?;
        Ok(Compiled { sources: with_goal(&compiled.sources, &self.with(written)), ..compiled })
    }

    /// Ways to give each position a node: one that makes the fact hold, or else the likeliest.
    fn choices(&self, loaded: &Loaded, files: &[RuleFile]) -> Result<Vec<Vec<i64>>, Failed> {
        let mut choices = vec![Vec::new()];
        if self.positions.is_empty() {
            return Ok(choices);
        }
        let resolve = |position: &Position| {
            Ok(Position { path: full_path(&loaded.facts, &position.path)?, ..position.clone() })
        };
        let question = Question {
            text: self.text,
            positions: self.positions.iter().map(resolve).collect::<Result<_, _>>()?,
        };
        let open =
            driver::compile(files, Some(&question.open_goal()), loaded.settings.limits).map_err(reject)?;
        let columns = open.program.columns(open.goal());
        let index =
            |position: &Position| columns.iter().position(|column| column.name == position.variable());
        let rows = loaded.evaluate(&open, |evaluation| evaluation.rows(open.goal()))?;
        let nodes_of = |row: &Vec<Value>| {
            question.positions.iter().map(|position| number(&row[index(position)?])).collect()
        };
        let answers = rows.iter().filter_map::<Vec<i64>, _>(nodes_of);
        let ranks = |nodes: &Vec<i64>| {
            nodes.iter().filter_map(|&node| loaded.facts.place(node)).map(rank).collect::<Vec<_>>()
        };
        if let Some(nodes) = answers.min_by_key(ranks) {
            return Ok(vec![nodes]);
        }
        for position in &question.positions {
            let kind = index(position).and_then(|index| columns[index].schema_type.as_deref());
            let nodes = nodes_at(loaded, position, kind.filter(|kind| *kind != "Node"))?;
            let extended = nodes
                .iter()
                .flat_map(|&node| choices.iter().map(move |choice| [choice, &[node][..]].concat()));
            choices = extended.take(MAX_TRIES).collect();
        }
        Ok(choices)
    }
}

/// The same texts, with another spelling of the goal.
fn with_goal(sources: &SourceMap, goal: &str) -> SourceMap {
    let mut respelt = SourceMap::default();
    for (_, file) in sources.files() {
        respelt.add(file.path(), if file.path() == GOAL_PATH { goal } else { file.text() });
    }
    respelt
}

fn number(value: &Value) -> Option<i64> {
    if let Value::Number(number) = *value { Some(number) } else { None }
}

/// Orders nodes by how likely they are to be meant: expressions within one line first, and the longest of those.
fn rank(place: Place<'_>) -> (bool, bool, Reverse<usize>) {
    let text = place.text();
    let is_statement = ["return ", "throw "].iter().any(|word| text.starts_with(word));
    (
        text.is_empty() || text.contains('\n'),
        is_statement || !matches!(place.node, Node::Value(_)),
        Reverse(text.len()),
    )
}

/// The nodes of a kind that start at a position, likeliest first.
fn nodes_at(loaded: &Loaded, position: &Position, kind: Option<&str>) -> Result<Vec<i64>, Failed> {
    let compiled = driver::compile(&[], Some(&position.atom()), loaded.settings.limits).map_err(reject)?;
    let rows = loaded.evaluate(&compiled, |evaluation| evaluation.rows(compiled.goal()))?;
    let places = rows
        .iter()
        .filter_map(|row| number(&row[0]))
        .filter_map(|node| Some((node, loaded.facts.place(node)?)));
    let mut places: Vec<_> =
        places.filter(|(_, place)| kind.is_none_or(|kind| place.node.kind().name() == kind)).collect();
    places.sort_by_key(|&(_, place)| rank(place));
    if places.is_empty() {
        let Position { path, line, column, .. } = position;
        let (kind, column) =
            (kind.unwrap_or("node"), if column == "_" { String::new() } else { format!(":{column}") });
        return Err(fail(format!("no {kind} starts at {path}:{line}{column}")));
    }
    Ok(places.into_iter().map(|(node, _)| node).collect())
}

/// The analysed file that a path names, in full or by its last parts.
fn full_path(facts: &Facts, written: &str) -> Result<String, Failed> {
    let files = facts.programs().flat_map(|program| program.sources().files());
    let paths: BTreeSet<&str> = files.map(|(_, file)| file.path()).collect();
    let matching: Vec<&str> =
        paths.iter().copied().filter(|path| Path::new(path).ends_with(written)).collect();
    match matching[..] {
        _ if paths.contains(written) => Ok(written.to_owned()),
        [only] => Ok(only.to_owned()),
        [first, second, ..] => {
            Err(fail(format!("{written} could be {first} or {second}; write more of its path")))
        }
        [] => {
            let help = did_you_mean(written, paths).map(|help| format!("; {help}")).unwrap_or_default();
            Err(fail(format!("{written} is not among the analysed files{help}")))
        }
    }
}
