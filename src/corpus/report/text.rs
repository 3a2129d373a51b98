//! The report for a terminal, with findings drawn on their source.

use super::{ChangedFinding, Kind, RELATIONS_NAMED, count, relation_name};
use crate::corpus::baseline::{Recorded, Results, TaintPath};
use crate::corpus::compare::{Change, Comparison};
use crate::corpus::sources::{self, Source};
use crate::report::finding::{Finding, FlowStep, Rule};
use crate::source::{Diagnostic, FileId, Severity, SourceMap, Span, printable};

/// Findings past this many get a line each, unless everything is asked for.
const FINDINGS_DRAWN: usize = 50;

/// Files with the same status and findings past this many are only counted, likewise.
const QUIET_FILES_SHOWN: usize = 20;

/// How far from its old line a lost finding is looked for.
const LINES_SEARCHED: u32 = 2000;

/// How to write the report.
pub(crate) struct Text<'a> {
    /// Without them, findings get a line each.
    pub sources: &'a [Source],
    pub color: bool,
    pub everything: bool,
}

impl Text<'_> {
    /// Empty if no file differs.
    pub fn render(&self, comparison: &Comparison<'_>) -> String {
        if comparison.changes.is_empty() {
            return String::new();
        }
        let limit = |usual| if self.everything { usize::MAX } else { usual };
        let mut sections = Vec::new();
        if !comparison.drift.is_empty() {
            let lines = comparison.drift.iter().map(|phrase| format!("  {}\n", printable(phrase)));
            sections.push(format!("Since the baseline:\n{}", lines.collect::<String>()));
        }
        let (mut drawings, mut quiet) = (limit(FINDINGS_DRAWN), 0);
        for change in &comparison.changes {
            // An input that changed is the cause of other differences, and so is always named.
            let is_quiet = !change.is_notable() && change.has_same_text();
            quiet += usize::from(is_quiet);
            if is_quiet && quiet > limit(QUIET_FILES_SHOWN) {
                continue;
            }
            let mut section = format!("{}: {}\n", printable(change.path), printable(&change.cause_phrase()));
            let phrases = [comparison.status_phrase(change), change.relations_phrase(limit(RELATIONS_NAMED))];
            section.extend(phrases.iter().flatten().map(|phrase| format!("  {}\n", printable(phrase))));
            section += &self.findings(change, &comparison.new.results.paths, &mut drawings);
            sections.push(section);
        }
        if quiet > limit(QUIET_FILES_SHOWN) {
            let more = count(quiet - QUIET_FILES_SHOWN, "more file");
            sections.push(format!("Only the relations differ in {more}; --verbose lists them.\n"));
        }
        let has_many = comparison.changes.iter().filter(|change| !change.relations.is_empty()).count() > 1;
        if has_many || comparison.shifts.iter().any(|shift| shift.files.is_none()) {
            let mut table = format!("{:<24}{:>8}{:>10}\n", "changed relation", "files", "rows");
            for shift in &comparison.shifts {
                let files = shift.files.map_or("folded".to_owned(), |files| files.to_string());
                let relation = printable(relation_name(shift.relation));
                table += &format!("{relation:<24}{files:>8}{:>+10}\n", shift.rows);
            }
            sections.push(table);
        }
        sections.join("\n")
    }

    /// Every finding of a run that has no baseline to differ from.
    pub fn all_findings(&self, results: &Results) -> String {
        let (files, mut drawings) = (results.files.iter(), usize::MAX);
        let changes = files.map(|(path, file)| Change::between(path, None, Some(file)));
        changes
            .filter(|it| !it.gained.is_empty())
            .map(|it| self.findings(&it, &results.paths, &mut drawings))
            .collect()
    }

    /// The first line of a step, in the source that has the file `beside`. Its text is added to the map.
    fn place(&self, step: &FlowStep, beside: &str, map: &mut SourceMap) -> Option<Span> {
        let source = self.sources.iter().find(|it| beside.starts_with(&it.prefix))?;
        let name = format!("{}{}", source.prefix, step.path);
        let known = map.files().find(|it| it.1.path() == name).map(|it| it.0);
        let id = known.or_else(|| Some(map.add(name, source.text(source.files.get(&step.path)?)?)))?;
        step.region.first_line(map, id)
    }

    fn findings(&self, change: &Change<'_>, paths: &[TaintPath], drawings: &mut usize) -> String {
        let mut map = SourceMap::default();
        let file = change.new.filter(|_| change.is_notable() && *drawings > 0);
        let text = file.and_then(|file| sources::text(self.sources, change.path, file.input));
        let has_text = text.map(|text| map.add(change.path, text)).is_some();
        let mut out = String::new();
        for changed in change.changed_findings() {
            let is_tried = has_text && *drawings > 0;
            *drawings -= usize::from(is_tried);
            match is_tried.then(|| locate(&changed, change, &map)).flatten() {
                Some(span) => {
                    let severity = if changed.kind == Kind::New { Severity::Warning } else { Severity::Note };
                    let message = format!("{} finding: {}", changed.word(), changed.headline());
                    let is_it = |it: &&TaintPath| it.path == change.path && it.finding == *changed.finding;
                    let steps = paths.iter().filter(|_| changed.kind == Kind::New).find(is_it);
                    let mut diagnostic = Diagnostic::new(severity, span, message);
                    for (step, number) in steps.iter().flat_map(|it| &it.steps).zip(1..) {
                        if let Some(at) = self.place(step, change.path, &mut map).filter(|&at| at != span) {
                            diagnostic = diagnostic.label(at, format!("{number}. {}", step.note));
                        }
                    }
                    out += &diagnostic.label(span, changed.word()).render(&map, self.color);
                }
                None => out += &format!("  {}\n", printable(&changed.line())),
            }
        }
        out
    }
}

/// The first line of a finding in today's text. One that was lost from an edited file is looked for by its
/// identity, and is not drawn if its line is gone.
fn locate(changed: &ChangedFinding<'_>, change: &Change<'_>, map: &SourceMap) -> Option<Span> {
    let ([line, column, end_line, end_column], file) = (changed.finding.region?, map.file(FileId(0)));
    let on_line = |at: u32| {
        let end = file.offset(at, if end_line == line { end_column } else { u32::MAX })?;
        Some(Span { file: FileId(0), start: file.offset(at, column)?, end })
    };
    if changed.kind != Kind::Lost || change.has_same_text() {
        return on_line(line);
    }
    let rule = Rule::new(changed.finding.rule.clone(), Severity::Note, String::new());
    let is_still_reported = |at: u32| {
        let findings = change.new.iter().flat_map(|file| &file.findings);
        findings
            .filter(|other| other.rule == rule.id)
            .any(|other| other.region.is_some_and(|[line, ..]| line == at))
    };
    let likeness = |at: u32| {
        let here = Recorded::of(&Finding::at(&rule, String::new(), map, on_line(at)?));
        let alike = here.neighbours.iter().zip(changed.finding.neighbours).filter(|(a, b)| *a == b).count();
        let is_it = here.identity == changed.finding.identity && alike > 0 && !is_still_reported(at);
        is_it.then_some((2 - alike, at.abs_diff(line), at))
    };
    let near =
        line.saturating_sub(LINES_SEARCHED)..=line.saturating_add(LINES_SEARCHED).min(file.line_count());
    near.filter_map(likeness).min().and_then(|(.., at)| on_line(at))
}
