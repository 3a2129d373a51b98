//! `ssalog slice`: what may influence a place in the source, or be influenced by it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::console::{self, Failed, Outcome, Verdict, count, fail};
use super::session::{Session, Shared};
use crate::facts::{Direction, Needs, Node, ProgramFacts};
use crate::report::slice;
use crate::source::{FileId, Span};

/// A slice of more lines than this is followed by a way to shorten it.
const LONG_SLICE: usize = 100;

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// The code that starts on a line, or the innermost expression around a column
    #[arg(value_name = "FILE:LINE[:COLUMN]", value_parser = parse_criterion)]
    criterion: Criterion,
    /// Show what it may influence, in place of what may influence it
    #[arg(long)]
    forward: bool,
    /// Follow data only, and not the branches that decide what runs
    #[arg(long)]
    data_only: bool,
    /// Follow data only, and not what other functions may do to objects and shared variables
    #[arg(long)]
    direct: bool,
    #[command(flatten)]
    shared: Shared,
}

#[derive(Clone, Debug)]
struct Criterion {
    file: PathBuf,
    line: u32,
    column: Option<u32>,
}

fn parse_criterion(text: &str) -> Result<Criterion, &'static str> {
    fn last_number(text: &str) -> Option<(&str, u32)> {
        let (rest, digits) = text.rsplit_once(':')?;
        Some((rest, digits.parse().ok()?))
    }
    let (rest, last) =
        last_number(text).ok_or("write a file and a line, such as scan.yak:12 or scan.yak:12:5")?;
    let (file, line, column) =
        last_number(rest).map_or((rest, last, None), |(file, line)| (file, line, Some(last)));
    if line == 0 || column == Some(0) {
        return Err("lines and columns count from 1");
    }
    Ok(Criterion { file: file.into(), line, column })
}

pub(super) fn run(args: &Args) -> Outcome {
    let session = Session::of_file(&args.shared, &args.criterion.file)?;
    let facts = session.only(|unit, _| session.timed("facts", || unit.facts(&Needs::slicing())))?;
    let criteria = criteria(&facts, &args.criterion)?;
    let direction = if args.forward { Direction::Forward } else { Direction::Backward };
    let with_control = !args.data_only && !args.direct;
    let members = session.timed("slice", || facts.slice(&criteria, direction, with_control, args.direct));
    let span = |value| facts.span(Node::Value(value));
    let written = facts.written_instructions().filter(|value| members.binary_search(value).is_ok());
    let (members, criteria): (Vec<Span>, Vec<Span>) =
        (written.map(span).collect(), criteria.into_iter().map(span).collect());
    console::print_text(&slice::draw(facts.sources(), &criteria, &members, console::stdout_color()))?;
    let lines: BTreeSet<_> =
        members.iter().map(|&span| (span.file, facts.sources().position(span).0)).collect();
    if lines.len() > LONG_SLICE && !args.direct {
        let files = lines.iter().map(|&(file, _)| file).collect::<BTreeSet<_>>().len();
        console::tell(&format!(
            "{} lines in {}; --direct shows only the data that is handed on directly\n",
            lines.len(),
            count(files, "file")
        ));
    }
    session.finish(Verdict::Clean)
}

fn criteria(
    facts: &ProgramFacts,
    &Criterion { line, column, .. }: &Criterion,
) -> Result<Vec<crate::ir::ValueId>, Failed> {
    let file = facts.sources().file(FileId(0));
    let path = file.path();
    let Some(text) = file.line(line).filter(|_| line <= file.line_count()) else {
        return Err(fail(format!(
            "{path} has no line {line}: it has {}",
            count(file.line_count() as usize, "line")
        )));
    };
    let length = text.chars().count();
    if let Some(column) = column.filter(|&column| column as usize > length) {
        return Err(fail(format!(
            "{path}:{line} has no column {column}: it has {}",
            count(length, "character")
        )));
    }
    let criteria = facts.criteria(FileId(0), line, column);
    if criteria.is_empty() {
        let column = column.map(|column| format!(":{column}")).unwrap_or_default();
        return Err(fail(format!(
            "nothing to slice at {path}:{line}{column}: no code that can run computes a value there"
        )));
    }
    Ok(criteria)
}
