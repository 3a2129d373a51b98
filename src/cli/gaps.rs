//! Why a taint flow is missing: which of its ends is, or else where the data stops.

use itertools::Itertools;

use super::absence::{Explained, missing};
use super::console::Failed;
use super::subject::Loaded;
use crate::datalog::{Fact, Value};
use crate::driver::{self, Compiled, RuleFile};
use crate::facts::Needs;

/// How many of the places where data stops are shown.
const MAX_STOPS: usize = 5;

/// What a missing flow lacks.
#[derive(Clone, Copy, PartialEq)]
enum Lack {
    Sink,
    Source,
    Path,
}

/// Why an instance of `Taint` or `Injection` has no flow.
pub(super) struct Gap {
    lack: Lack,
    flow: Flow,
    pub cause: String,
    /// Where the rules for the missing end fail.
    pub reason: Option<Explained>,
    /// The nodes at which data stops, each with why.
    pub stops: Vec<(i64, String)>,
}

impl Gap {
    pub fn find_stops(&mut self, loaded: &Loaded, files: &[RuleFile]) -> Result<(), Failed> {
        if self.lack == Lack::Path {
            self.stops = self.flow.stops(loaded, files)?;
        }
        Ok(())
    }
}

fn missing_flows(explained: &Explained) -> impl Iterator<Item = Flow> {
    let node = |value: &Option<Value>| if let Some(Value::Number(node)) = *value { Some(node) } else { None };
    missing(&explained.explanation).filter_map(move |Fact { relation, values }| {
        let (taint, [source, sink]) =
            (explained.compiled.program.name(*relation).strip_suffix(".flow")?, &values[..])
        else {
            return None;
        };
        Some(Flow { taint: taint.to_owned(), source: node(source), sink: node(sink) })
    })
}

/// Whether a flow is missing that has its sink, and the source if one was named.
pub(super) fn has_sink(loaded: &Loaded, files: &[RuleFile], explained: &Explained) -> Result<bool, Failed> {
    for Flow { taint, source, sink } in missing_flows(explained) {
        let begins = source.map(|it| format!(", {taint}.begins({it})")).unwrap_or_default();
        if let Some(test) =
            compile(loaded, files, &format!("{taint}.target({}, _, _){begins}", written(sink)))
            && !rows(loaded, &test)?.is_empty()
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// For each missing `flow`, whether it lacks its sink, a source or a path between them. Instances that lack the sink are
/// left out if another has it.
pub(super) fn gaps(loaded: &Loaded, files: &[RuleFile], explained: &Explained) -> Result<Vec<Gap>, Failed> {
    let mut gaps: Vec<Gap> = Vec::new();
    for flow in missing_flows(explained).unique_by(|it| (it.taint.clone(), it.source, it.sink)) {
        gaps.extend(flow.gap(loaded, files)?);
    }
    if gaps.iter().any(|it| it.lack != Lack::Sink) {
        gaps.retain(|it| it.lack != Lack::Sink);
    }
    Ok(gaps.into_iter().unique_by(|it| it.cause.clone()).collect())
}

/// Starts the rules that are added to the file of an instance, to find where its data stops.
const STOPS: &str = "#include \"stops.dl\"\n.pragma \"unstable\"\n.init Missed = Stops\n";

/// What those rules read, besides what the instance does.
const NEEDS: [&str; 9] = [
    "flow_near",
    "flow_source",
    "literal",
    "parameter",
    "calls",
    "unknown_callee",
    "argument",
    "index_get",
    "condition",
];

/// Adds that, if the goal tracks taint.
pub(super) fn with_needs(needs: Needs) -> Needs {
    let relation = |name| driver::relation(name).expect("the schema has it");
    if needs.has(relation("flow_step")) { needs.with(NEEDS.map(relation)) } else { needs }
}

/// One flow that was asked about.
struct Flow {
    taint: String,
    source: Option<i64>,
    sink: Option<i64>,
}

fn written(node: Option<i64>) -> String {
    node.map_or("_".to_owned(), |it| it.to_string())
}

fn compile(loaded: &Loaded, files: &[RuleFile], goal: &str) -> Option<Compiled> {
    driver::compile(files, Some(goal), loaded.settings.limits).ok()
}

fn rows(loaded: &Loaded, compiled: &Compiled) -> Result<Vec<Vec<Value>>, Failed> {
    loaded.evaluate(compiled, |evaluation| evaluation.rows(compiled.goal()))
}

impl Flow {
    /// `None` if the instance tracks no taint, or if two files give theirs one name.
    fn gap(self, loaded: &Loaded, files: &[RuleFile]) -> Result<Option<Gap>, Failed> {
        let (taint, source, sink) = (&self.taint, written(self.source), written(self.sink));
        let ends = [
            (Lack::Sink, "sink", self.sink, format!("target({sink}, _, _)"), format!("sink({sink}, _)")),
            (Lack::Source, "source", self.source, format!("begins({source})"), format!("source({source})")),
        ];
        for (lack, end, node, test, stated) in ends {
            let Some(test) = compile(loaded, files, &format!("{taint}.{test}")) else { return Ok(None) };
            if rows(loaded, &test)?.is_empty() {
                let cause = match node {
                    Some(_) => format!("That is no {end} of {taint}:"),
                    None => format!("{taint} has no {end}:"),
                };
                // The models give the ends of an `Injection`, which has no `source`.
                let is_stated = compile(loaded, files, &format!("{taint}.source(_)")).is_some();
                let goal =
                    if is_stated { compile(loaded, files, &format!("{taint}.{stated}")) } else { Some(test) };
                let reason = goal.map(|goal| Explained::new(loaded, goal)).transpose()?;
                return Ok(Some(Gap { lack, cause, reason, stops: Vec::new(), flow: self }));
            }
        }
        let cause = format!("{taint} has the sink and a source, but no data gets from one to the other.");
        Ok(Some(Gap { lack: Lack::Path, cause, reason: None, stops: Vec::new(), flow: self }))
    }

    fn stops(&self, loaded: &Loaded, files: &[RuleFile]) -> Result<Vec<(i64, String)>, Failed> {
        let taint = &self.taint;
        let only =
            |column: &str, node: Option<i64>| node.map(|it| format!(", {column} = {it}")).unwrap_or_default();
        let (source, sink) = (only("v", self.source), only("c", self.sink));
        let named = self.source.map(|it| format!("Missed.named({it}).")).unwrap_or_default();
        let rules = format!(
            "\n{STOPS}{named}\n\
             Missed.label(may, sure) :- {taint}.label(may, sure).\n\
             Missed.near_sighted() :- {taint}.near_sighted() ; {taint}.shortened().\n\
             Missed.target(c, v, part) :- {taint}.target(c, v, part){sink}.\n\
             Missed.source(v, path, sight, labels) :- {taint}.begins(v){source}, {taint}.origin(_, [v, path, _, _, sight], labels).\n\
             Missed.refused(at, v, w, punctuation, why) :- \
                 Missed.asks(at, v, w, punctuation), {taint}.refuses(at, v, w, punctuation, why).\n"
        );
        let extended = |file: &RuleFile| {
            let mut words =
                file.text.split(|c: char| c.is_whitespace() || c == '=').filter(|it| !it.is_empty());
            let has_it = std::iter::from_fn(|| words.find(|&it| it == ".init").and_then(|_| words.next()))
                .any(|it| it == taint.as_str());
            RuleFile::new(
                file.path.clone(),
                [file.text.as_str(), if has_it { rules.as_str() } else { "" }].concat(),
            )
        };
        let files: Vec<_> = files.iter().map(extended).collect();
        let Some(compiled) = compile(loaded, &files, "Missed.stop(rank, at, why)") else {
            return Ok(Vec::new());
        };
        let stop = |row: Vec<Value>| match &row[..] {
            [_, Value::Number(at), Value::Symbol(why)] => Some((*at, why.clone())),
            _ => None,
        };
        Ok(rows(loaded, &compiled)?.into_iter().filter_map(stop).take(MAX_STOPS).collect())
    }
}
