//! Everything that `check` has to say about a program: the rules' findings, and its files that are unusable.

use std::collections::BTreeSet;
use std::path::Path;

use super::checks::{Checks, Hit};
use super::comments::{Verb, directives};
use super::discover::Language;
use super::files::portable_path;
use super::trail::Waypoint;
use super::unit::Unit;
use crate::datalog::{Datum, FactSource, Profile};
use crate::facts::{self, Facts, Place};
use crate::frontend::Status;
use crate::report::finding::{Finding, FlowStep, Rule, identify};
use crate::source::{Diagnostic, FileId, SourceMap, Span, did_you_mean};

/// How many of a finding's related places a terminal shows.
const MAX_DRAWN_RELATED: usize = 6;

/// Turns the results of checks into findings.
#[derive(Clone, Copy)]
pub(crate) struct Inspector<'a> {
    pub checks: &'a Checks,
    /// Whether to draw each finding on its source, and if so whether in colour.
    pub draw: Option<bool>,
}

/// The findings of one or more programs.
#[derive(Default)]
pub(crate) struct Inspection {
    pub findings: Vec<Finding>,
    /// Whole messages about comments that silence nothing.
    pub remarks: BTreeSet<String>,
    /// Whole messages about findings that had to be dropped.
    pub errors: BTreeSet<String>,
    /// Budgets that were met, and warnings. They point into the rules.
    pub diagnostics: Vec<Diagnostic>,
    pub profile: Profile,
    /// The first file of the program that the rules ran on, if this is about one.
    program: Option<String>,
    /// The rules that met a budget there, each with the message of its finding and its diagnostic.
    overruns: Vec<(String, String, Diagnostic)>,
}

impl Inspection {
    /// Joins the inspections of a run's programs. The findings end up sorted and fingerprinted.
    pub fn merge(parts: impl IntoIterator<Item = Inspection>) -> Inspection {
        let mut all = Inspection::default();
        for part in parts {
            all.findings.extend(part.findings);
            all.remarks.extend(part.remarks);
            all.errors.extend(part.errors);
            all.profile.merge(part.profile);
            for diagnostic in part.diagnostics {
                if !all.diagnostics.contains(&diagnostic) {
                    all.diagnostics.push(diagnostic);
                }
            }
        }
        identify(&mut all.findings, &portable_path);
        all
    }

    /// Whether every rule ran to its end.
    pub fn is_complete(&self) -> bool {
        self.errors.is_empty() && !self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

/// The path and status of each file, sorted.
pub(crate) fn file_statuses(facts: &Facts) -> BTreeSet<(String, String)> {
    let mut files = BTreeSet::new();
    facts.scan(facts::index_of("file").expect("the schema has `file`"), &mut |row| {
        if let [Datum::Symbol(path), _, Datum::Symbol(status)] = *row {
            files.insert((path.to_owned(), status.to_owned()));
        }
    });
    files
}

fn file_rule(status: &str) -> Rule {
    let [limited, others @ ..] = Rule::of_files();
    others.into_iter().find(|rule| rule.id == status).unwrap_or(limited)
}

impl Inspector<'_> {
    /// Inspects a program that has just been analysed. `facts` are its own.
    pub fn unit(&self, unit: &Unit<'_>, facts: &Facts) -> Inspection {
        let mut inspection =
            if unit.analysis().is_some() { self.apply(facts) } else { Inspection::default() };
        for error in unit.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()) {
            let rule = file_rule(unit.status_of(error.span.file).name());
            inspection.findings.push(match unit.has_text() {
                true => self.placed(&rule, error.clone(), unit.sources()),
                false => Finding::in_file(&rule, error.message.clone(), unit.path()),
            });
        }
        inspection
    }

    /// Inspects one program of a database, which keeps a file's status and not its errors.
    pub fn stored(&self, facts: &Facts) -> Inspection {
        let mut inspection = self.apply(facts);
        for (path, status) in
            file_statuses(facts).into_iter().filter(|(_, status)| status != Status::Ok.name())
        {
            let message = format!("the database has no facts of {path}: its status is {status}");
            inspection.findings.push(Finding::in_file(&file_rule(&status), message, &path));
        }
        inspection
    }

    /// Once every program is inspected, reports the rules that were given up before this one. A thread that
    /// did not know yet may have run them, and what they found is dropped.
    pub fn settle(&self, mut inspection: Inspection) -> Inspection {
        let Some(path) = inspection.program.take() else { return inspection };
        let (runaways, rules) = (&self.checks.runaways, self.checks.running(Language::of(Path::new(&path))));
        for Rule { id, .. } in rules.into_iter().filter(|rule| runaways.is_given_up(&rule.id, &path)) {
            inspection.findings.retain(|finding| finding.rule != *id);
            for (_, message, overrun) in inspection.overruns.iter().filter(|(rule, ..)| rule == id) {
                inspection.findings.retain(|finding| finding.message != *message);
                if let Some(at) = inspection.diagnostics.iter().position(|diagnostic| diagnostic == overrun) {
                    inspection.diagnostics.remove(at);
                }
            }
            let message = format!(
                "rule `{id}` was not run on {path}: it met a budget on {} before; raise --max-overruns",
                if runaways.most == 1 {
                    "a program".to_owned()
                } else {
                    format!("{} programs", runaways.most)
                }
            );
            inspection.findings.push(Finding::in_file(&file_rule(Status::Limited.name()), message, &path));
        }
        inspection
    }

    fn apply(&self, facts: &Facts) -> Inspection {
        let program = facts.programs().next().expect("checks run on one program at a time");
        let (path, sources) = (program.path(), program.sources());
        let checked = self.checks.run(facts, path, Language::of(Path::new(path)));
        let mut inspection =
            Inspection { diagnostics: checked.warnings, profile: checked.profile, ..Inspection::default() };
        inspection.program = Some(path.to_owned());
        for rule in checked.thinned {
            let message = format!("rule `{}` was cut short: {}", rule.id, program.paths_remark());
            inspection.findings.push(Finding::in_file(&file_rule(Status::Limited.name()), message, path));
        }
        let silenced = self.silenced(sources, &mut inspection.remarks);
        for Hit { rule, node, message, path: waypoints, related } in checked.hits {
            let message = if message.is_empty() { rule.description.clone() } else { message };
            inspection.findings.push(match facts.place(node) {
                Some(place) => {
                    let head = first_line(sources, place.span);
                    let steps = shown_steps(facts, waypoints, place.span);
                    let mut diagnostic = Diagnostic::new(rule.severity, place.span, message);
                    for ((span, note), number) in steps.iter().zip(1..) {
                        diagnostic =
                            diagnostic.label(first_line(sources, *span), format!("{number}. {note}"));
                    }
                    let related = related_places(facts, related);
                    for (span, note) in related.iter().take(MAX_DRAWN_RELATED) {
                        diagnostic = diagnostic.label(first_line(sources, *span), note);
                    }
                    let mut diagnostic = diagnostic.label(head, &*rule.description);
                    // A path is drawn in its own order. Other labels share one excerpt if they are in the source's.
                    if steps.is_empty() {
                        diagnostic.labels.sort_by_key(|&(span, _)| (span.file != head.file, span));
                    }
                    let (file, line) = (place.span.file, Some(place.position().0));
                    let silenced = [(file, line, Some(&*rule.id)), (file, line, None), (file, None, None)]
                        .iter()
                        .any(|key| silenced.contains(key));
                    let mut finding = self.placed(rule, diagnostic, sources);
                    finding.silenced = silenced;
                    finding.related =
                        related.into_iter().map(|(span, note)| FlowStep::at(sources, span, note)).collect();
                    if !steps.is_empty() {
                        let steps = steps.into_iter().chain([(place.span, finding.message.clone())]);
                        finding.flow = steps.map(|(span, note)| FlowStep::at(sources, span, note)).collect();
                    }
                    finding
                }
                None => Finding::in_file(rule, format!("{path}: {message}"), path),
            });
        }
        for (rule, overrun) in checked.overruns {
            let message = format!("rule `{}` did not finish on {path}: {}", rule.id, overrun.message);
            inspection.overruns.push((rule.id.clone(), message.clone(), overrun.clone()));
            inspection.findings.push(Finding::in_file(&file_rule(Status::Limited.name()), message, path));
            inspection.diagnostics.push(overrun);
        }
        let undeclared = |id| format!("a finding has the id `{id}`, which no `rule` fact declares");
        inspection.errors.extend(checked.undeclared.iter().map(undeclared));
        inspection
    }

    fn placed(&self, rule: &Rule, mut diagnostic: Diagnostic, sources: &SourceMap) -> Finding {
        let mut finding = Finding::at(rule, diagnostic.message.clone(), sources, diagnostic.span);
        if let Some(color) = self.draw {
            diagnostic.message = finding.headline();
            diagnostic.span = first_line(sources, diagnostic.span);
            finding.drawn = Some(diagnostic.render(sources, color));
        }
        finding
    }

    /// The file, line and rule of each comment that silences findings. `None` stands for all.
    fn silenced<'s>(
        &self,
        sources: &'s SourceMap,
        remarks: &mut BTreeSet<String>,
    ) -> BTreeSet<(FileId, Option<u32>, Option<&'s str>)> {
        let mut silenced = BTreeSet::new();
        let Some(language) = Language::of(Path::new(sources.file(FileId(0)).path())) else { return silenced };
        let known = || self.checks.declared.iter().map(|rule| rule.id.as_str());
        let may_silence = |text: &str| text.contains("ssalog-ignore") || text.contains("@ssa-");
        for (id, file) in sources.files().filter(|(_, file)| may_silence(file.text())) {
            for directive in directives(language, id, file) {
                let (line, column) = sources.position(directive.span);
                let mut remark =
                    |text: &str| remarks.insert(format!("{}:{line}:{column}: {text}", file.path()));
                match directive.verb {
                    Verb::Expect | Verb::Ok => continue,
                    Verb::IgnoreLine => silenced.insert((id, Some(directive.line), None)),
                    Verb::IgnoreFile if directive.line == 1 => silenced.insert((id, None, None)),
                    Verb::IgnoreFile => remark("this comment silences nothing; move it to the first line"),
                    Verb::Ignore => {
                        directive.rules.is_empty()
                            && remark("this comment silences nothing; write `ssalog-ignore: RULE`")
                    }
                };
                for rule in directive.rules {
                    // An id that is like none of ours may belong to rules that this run was not given.
                    if !known().any(|id| id == rule)
                        && let Some(help) = did_you_mean(rule, known())
                    {
                        remark(&format!("there is no rule `{rule}` to silence; {help}"));
                    }
                    silenced.insert((id, Some(directive.line), Some(rule)));
                }
            }
        }
        silenced
    }
}

/// In the order of the source, and each once: several nodes may be written in one place.
fn related_places(facts: &Facts, related: Vec<Waypoint>) -> BTreeSet<(Span, String)> {
    related.into_iter().filter_map(|Waypoint { node, note }| Some((facts.place(node)?.span, note))).collect()
}

/// The steps of a path that a reader needs: its start, and then the last step on each line before the sink's.
fn shown_steps(facts: &Facts, path: Vec<Waypoint>, sink: Span) -> Vec<(Span, String)> {
    let mut steps: Vec<(Span, String)> = Vec::new();
    for Waypoint { node, note } in path {
        let Some(Place { span, sources, .. }) = facts.place(node).filter(|place| place.span != sink) else {
            continue;
        };
        let line = |span: Span| (span.file, sources.position(span).0);
        if steps.len() > 1 {
            steps.pop_if(|(last, _)| line(*last) == line(span));
        }
        steps.push((span, note));
    }
    steps
}

/// A finding on a whole function is drawn on its first line.
fn first_line(sources: &SourceMap, span: Span) -> Span {
    let length = sources.text(span).find('\n').map_or(span.end - span.start, |length| length as u32);
    Span { end: span.start + length, ..span }
}
