//! `ssalog slice`: what may influence a place in the source, or be influenced by it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::console::{self, Failed, Outcome, Verdict, count, fail};
use super::session::{Session, Shared};
use crate::facts::{Direction, Extent, Needs, Node, ProgramFacts};
use crate::report::slice;
use crate::source::{FileId, Span};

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
    /// Show every line that may matter, and not only the known flow
    #[arg(long, conflicts_with = "direct")]
    all: bool,
    /// Look here for the files that import it; may be repeated [default: its package's folder]
    #[arg(long, value_name = "PATH")]
    within: Vec<PathBuf>,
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
    let (session, path) = Session::around(&args.shared, &args.criterion.file, &args.within)?;
    let facts = session.only(|unit, _| session.timed("facts", || unit.facts(&Needs::slicing())))?;
    let file = facts.sources().files().find(|(_, file)| file.path() == path).map_or(FileId(0), |it| it.0);
    let criteria = criteria(&facts, file, &args.criterion)?;
    let direction = if args.forward { Direction::Forward } else { Direction::Backward };
    let span = |value| facts.span(Node::Value(value));
    let members = |extent: Extent| -> Vec<Span> {
        let members = session.timed("slice", || facts.slice(&criteria, direction, extent));
        facts.written_instructions().filter(|value| members.binary_search(value).is_ok()).map(span).collect()
    };
    let (whole, known) = match (args.direct, args.data_only) {
        (true, _) => (Extent::Direct, Extent::Direct),
        (_, true) => (Extent::Data, Extent::KnownData),
        _ => (Extent::Whole, Extent::Known),
    };
    let extent = if args.all { whole } else { known };
    let (shown, criteria) = (members(extent), Vec::from_iter(criteria.iter().copied().map(span)));
    console::print_text(&slice::draw(facts.sources(), &criteria, &shown, console::stdout_color()))?;
    if extent == whole {
        return session.finish(Verdict::Clean);
    }
    let lines = |spans: &[Span]| {
        BTreeSet::from_iter(spans.iter().map(|&it| (it.file, facts.sources().position(it).0)))
    };
    let others = &lines(&members(whole)) - &lines(&[shown, criteria].concat());
    if !others.is_empty() {
        let files = others.iter().map(|&(file, _)| file).collect::<BTreeSet<_>>().len();
        let (lines, files) = (count(others.len(), "line"), count(files, "file"));
        console::tell(&format!(
            "unknown code and indirect influence could add {lines} in {files}; --all shows them\n"
        ));
    }
    session.finish(Verdict::Clean)
}

fn criteria(
    facts: &ProgramFacts,
    id: FileId,
    &Criterion { line, column, .. }: &Criterion,
) -> Result<Vec<crate::ir::ValueId>, Failed> {
    let file = facts.sources().file(id);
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
    let criteria = facts.criteria(id, line, column);
    if criteria.is_empty() {
        let column = column.map(|column| format!(":{column}")).unwrap_or_default();
        return Err(fail(format!(
            "nothing to slice at {path}:{line}{column}: no code that can run computes a value there"
        )));
    }
    Ok(criteria)
}
