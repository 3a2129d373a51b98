//! `ssalog why`: the derivation of a tuple, or the point at which each rule for it fails.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;

use super::absence::{self, Explained};
use super::console::{self, Failed, Outcome, Verdict};
use super::gaps::Gap;
use super::places::Question;
use super::subject::{Loaded, Subject, rules_for};
use crate::datalog::{Column, Datum, Explanation, Fact, Step, Value};
use crate::driver::{Compiled, RuleFile, holds_nodes};
use crate::facts::{self, Facts};
use crate::report::slice;
use crate::report::table::{Place, align};
use crate::source::{FileId, SourceMap, Span, printable};

/// The library whose steps are left out. They are those of an algorithm, and say little about the program.
const TAINT_LIBRARY: [&str; 6] = ["taint", "injection", "flows", "exploration", "sinks", "sources"];

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// An atom or a conjunction. Write a node as `_`, a variable, its number, or FILE:LINE[:COLUMN]
    fact: String,
    /// Explain the relations of a rule file, or of a folder of them; may be repeated
    #[arg(long, value_name = "FILE|DIR")]
    rules: Vec<PathBuf>,
    #[command(flatten)]
    subject: Subject,
}

pub(super) fn run(args: &Args) -> Outcome {
    let files = rules_for(&args.subject.shared, &args.rules, &args.fact)?;
    let question = Question::parse(&args.fact);
    let loaded =
        args.subject.load_for(&args.fact, &question.check(&files, args.subject.settings().limits)?)?;
    answer(&loaded, &files, &question)?;
    loaded.session.finish(Verdict::Clean)
}

/// Explains a fact that is known to compile.
pub(super) fn answer(loaded: &Loaded, files: &[RuleFile], question: &Question<'_>) -> Result<(), Failed> {
    let (mut explained, gaps) = question.explain(loaded, files)?;
    let facts = &loaded.facts;
    let sources = &explained.compiled.sources;
    let library =
        |rule: Span| sources.file(rule.file).path().strip_prefix("<ssalog>/lib/")?.strip_suffix(".dl");
    let is_folded = !loaded.session.shared.verbose
        && explained.explanation.fold(
            |rule| library(rule).is_some_and(|name| TAINT_LIBRARY.contains(&name)),
            |rule| library(rule).is_some(),
        );
    let Explained { compiled, explanation, .. } = &explained;
    let holds = matches!(explanation, Explanation::Derived(_));
    let (steps, excerpts) = draw(facts, &explained, &gaps);
    let heading = if holds { "This holds:" } else { "This does not hold:" };
    let mut parts = vec![format!("{heading}\n{steps}")];
    if let Explanation::Derived(derivation) = explanation {
        parts.extend(derivation.iter().filter_map(|step| match step {
            Step::Given(fact) => chain(facts, compiled, fact),
            _ => None,
        }));
    }
    if is_folded {
        parts.push(
            "The steps of taint tracking are left out. `check` draws the path, and --verbose shows them.\n"
                .to_owned(),
        );
    }
    if !holds {
        absence::misspellings(facts, compiled).iter().for_each(console::warn);
    }
    console::print_text(&[parts, excerpts].concat().join("\n"))
}

/// The explanations, and the source lines of the nodes in them. If these are all in one file, only the lines name it.
fn draw(facts: &Facts, explained: &Explained, gaps: &[Gap]) -> (String, Vec<String>) {
    let seen = RefCell::new(Vec::new());
    let render = |with_paths: bool| {
        let locate = |at| {
            seen.borrow_mut().push(at);
            format!(
                "‹{}›",
                if with_paths { Place::from(at).to_string() } else { Place::from(at).within_file() }
            )
        };
        let describe = |column: &Column, value: &Value| place(facts, column, value).map(locate);
        let show = |Explained { compiled, explanation, neighbours }: &Explained| {
            let render = |it: &Explanation| it.render(&compiled.program, &compiled.sources, &describe);
            let given = neighbours.iter().map(|fact| Explanation::Derived(vec![Step::Given(fact.clone())]));
            given.fold(render(explanation), |text, fact| text + "  but there is " + &render(&fact))
        };
        let stop = |(node, why): &(i64, String)| Some(format!("  {} {why}\n", locate(facts.place(*node)?)));
        gaps.iter().fold(show(explained), |text, Gap { cause, reason, stops, .. }| {
            let stops: String = stops.iter().filter_map(stop).collect();
            format!("{text}\n{cause}\n{}{stops}", reason.as_ref().map(show).unwrap_or_default())
        })
    };
    let long = render(true);
    let places = seen.take();
    let mut programs: BTreeMap<&str, (&SourceMap, Vec<Span>)> = BTreeMap::new();
    for at in &places {
        programs.entry(at.sources.file(FileId(0)).path()).or_insert((at.sources, Vec::new())).1.push(at.span);
    }
    let excerpts =
        programs.values().map(|(sources, spans)| slice::draw(sources, &[], spans, false)).collect();
    (if places.iter().all(|at| at.path() == places[0].path()) { render(false) } else { long }, excerpts)
}

fn place<'a>(facts: &'a Facts, column: &Column, value: &Value) -> Option<facts::Place<'a>> {
    match *value {
        Value::Number(node) if holds_nodes(column) => facts.place(node),
        _ => None,
    }
}

/// The steps behind a built-in tuple, such as the calls behind `writes`.
fn chain(facts: &Facts, compiled: &Compiled, fact: &Fact) -> Option<String> {
    let name = compiled.program.name(fact.relation);
    let index = facts::index_of(name).filter(|&index| compiled.program.builtin(index) == fact.relation)?;
    let tuple = fact.values.iter().map(|value| match value.as_ref()? {
        Value::Number(number) => Some(Datum::Number(*number)),
        Value::Symbol(text) => Some(Datum::Symbol(text)),
        _ => None,
    });
    let (sources, links) = facts.explain(index, &tuple.collect::<Option<Vec<_>>>()?)?;
    let line = |link: &facts::Link| {
        vec![format!("  {}", printable(&link.note)), Place::at(sources, link.span).to_string()]
    };
    Some(format!("{name} holds because:\n{}", align(&links.iter().map(line).collect::<Vec<_>>())))
}
