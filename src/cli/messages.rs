//! What standard error is told about the analysed sources.

use itertools::Itertools;

use super::console::{self, count};
use crate::driver::{Settings, Unit};
use crate::frontend::js::FLOW;
use crate::frontend::yak::REFUSED;
use crate::report::finding::flow_message;
use crate::report::place;
use crate::source::Diagnostic;

/// Warnings shown about the analysed sources, unless `--verbose` is given.
const WARNINGS_SHOWN: usize = 10;

/// How the warning of the JavaScript front end about an import with no file starts.
const UNRESOLVED: &str = "cannot import `";

/// What a command reports itself, so that it stays off standard error.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Reported {
    /// The errors of unusable files.
    pub errors: bool,
    /// Code that Yak would refuse to run. `--verbose` still draws the warning, which has a way out.
    pub refusals: bool,
}

/// Those of one program, ready to print.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Messages {
    /// Warnings about the project as a whole, which are never left out.
    problems: Vec<String>,
    errors: Vec<String>,
    /// The files that are written in Flow, and cannot be read.
    in_flow: Vec<String>,
    warnings: Vec<String>,
    /// The imports that look like the project's own and have no file, each with its place.
    unresolved: Vec<String>,
    /// Every warning about a source, as one plain line.
    lines: Vec<String>,
}

/// What a report repeats of them.
#[derive(Clone, Default)]
pub(super) struct Told {
    pub unresolved_imports: usize,
    /// About settings of the project that could not be used.
    pub problems: Vec<String>,
    pub warnings: Vec<String>,
}

impl Messages {
    pub fn of(unit: &Unit<'_>, settings: &Settings, reported: Reported, is_verbose: bool) -> Messages {
        let draw = |diagnostic: &Diagnostic| diagnostic.render(unit.sources(), console::stderr_color());
        let brief = |diagnostic: &Diagnostic| {
            format!("{}: {}", place(unit.sources(), diagnostic.span), diagnostic.message)
        };
        let is_finding = |warning: &Diagnostic| {
            reported.refusals && unit.analysis().is_some() && warning.message.ends_with(REFUSED)
        };
        let mut messages = Messages { problems: unit.problems.clone(), ..Messages::default() };
        for diagnostic in &unit.diagnostics {
            let standing = unit.standings[diagnostic.span.file.0 as usize];
            let is_passed_over = settings.passes_over && !standing.is_reported();
            if !(diagnostic.is_error() || is_passed_over || is_finding(diagnostic)) {
                messages.lines.push(brief(diagnostic));
            }
            match diagnostic.is_error() {
                true if reported.errors && !unit.crashed => {}
                true if diagnostic.message == FLOW => {
                    messages.in_flow.push(unit.sources().file(diagnostic.span.file).path().to_owned());
                }
                true if unit.has_text() => messages.errors.push(draw(diagnostic)),
                true => messages.errors.push(console::error_line(&diagnostic.message)),
                false if is_passed_over => {}
                false if diagnostic.message.starts_with(UNRESOLVED) => {
                    messages.unresolved.push(brief(diagnostic))
                }
                false if is_verbose => messages.warnings.push(draw(diagnostic)),
                false if is_finding(diagnostic) => {}
                false => messages.warnings.push(console::warning_line(&brief(diagnostic))),
            }
        }
        messages
    }

    /// Prints those of a run. A file that several programs include is spoken of once.
    pub fn tell(all: Vec<Messages>, is_verbose: bool) -> Told {
        let distinct = |kind: fn(&Messages) -> &Vec<String>| all.iter().flat_map(kind).unique().collect_vec();
        distinct(|each| &each.problems).into_iter().for_each(console::warn);
        let warnings = distinct(|each| &each.warnings);
        let shown = if is_verbose { warnings.len() } else { warnings.len().min(WARNINGS_SHOWN) };
        warnings[..shown].iter().for_each(|text| console::tell(text));
        if shown < warnings.len() {
            console::warn(format!("and {} more; --verbose shows them", warnings.len() - shown));
        }
        let unresolved = distinct(|each| &each.unresolved);
        let summary = format!("{} of the project's own did not resolve", count(unresolved.len(), "import"));
        match unresolved[..] {
            [] => {}
            [only] => console::warn(format!("{summary}: {only}")),
            [first, ..] if !is_verbose => {
                console::warn(format!("{summary}; --verbose lists them; the first is {first}"))
            }
            _ => {
                unresolved.iter().for_each(console::warn);
                console::warn(summary);
            }
        }
        distinct(|each| &each.errors).into_iter().for_each(|text| console::tell(text));
        let mut in_flow = distinct(|each| &each.in_flow);
        in_flow.sort();
        if let Some(message) = flow_message(&in_flow) {
            console::tell(&console::error_line(&message));
        }
        let owned = |kind| distinct(kind).into_iter().cloned().collect();
        Told {
            unresolved_imports: unresolved.len(),
            problems: owned(|each| &each.problems),
            warnings: owned(|each| &each.lines),
        }
    }
}
