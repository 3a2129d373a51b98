//! `ssalog test`: holds rules against the `// expect: RULE` and `// ok` comments of sample programs.
//!
//! The match runs both ways: an expectation needs its finding, and a finding needs its expectation.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::check;
use super::console::{self, Failed, Outcome, Verdict, fail};
use super::session::{Session, Shared};
use super::subject::Budgets;
use crate::driver::{Checks, Inspection, Inspector, Unit, Verb, directives, is_rule_file};
use crate::report::finding::{Finding, Rule};
use crate::source::{Diagnostic, one_line, printable};
use crate::workspace::walk;

/// Characters of a source line that a failure shows.
const LINE_WIDTH: usize = 120;
/// Rules without a sample that a warning lists.
const MAX_UNTESTED: usize = 8;

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// Sample programs and folders of them. Without --rules, the .dl files among them are the rules
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Test the checks of a rule file, or of a folder of them; may be repeated
    #[arg(long, value_name = "FILE|DIR")]
    rules: Vec<PathBuf>,
    /// Test only these rules
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    select: Vec<String>,
    #[command(flatten)]
    taint: check::TaintChoice,
    #[command(flatten)]
    budgets: Budgets,
    #[command(flatten)]
    shared: Shared,
}

/// What a comment says of a line.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Expectation {
    path: String,
    line: u32,
    /// `None` for `// ok`.
    rule: Option<String>,
    /// The lines at one of which the finding's path must start, if any are named.
    origins: Vec<(String, u32)>,
    source: String,
}

pub(super) fn run(args: &Args) -> Outcome {
    let (mut rules, samples): (Vec<PathBuf>, Vec<PathBuf>) =
        args.paths.iter().cloned().partition(|path| is_rule_file(path));
    if samples.is_empty() {
        return Err(fail(
            "no sample programs: name them, or the folder that holds them, after the rule file",
        ));
    }
    rules.extend(args.rules.iter().cloned());
    if rules.is_empty() {
        rules.extend(
            samples
                .iter()
                .filter(|path| path.is_dir())
                .flat_map(|folder| walk(folder, true, is_rule_file).files),
        );
    }
    let config = args.shared.config()?;
    let mut checks = args.taint.checks(
        check::rule_files(&rules, &config)?,
        &config,
        args.budgets.settings(&args.shared),
    )?;
    if let Some((message, help)) = args.select.iter().find_map(|id| check::unknown_rule(&checks, id.trim())) {
        return Err(fail(format!("{message} in --select; {help}")));
    }
    checks.select(|rule| args.select.is_empty() || args.select.iter().any(|id| id.trim() == rule.id));
    check::rehearse(&checks)?;

    let session = Session::start(&args.shared.for_checks(), &samples)?;
    let inspector = Inspector { checks: &checks, draw: None };
    let results = session.each(|_, mut unit| {
        let (expectations, mistakes) = read_expectations(&unit, &checks);
        // A sample that expects a finding is reported on, whatever its role.
        let expects = |path: &str| expectations.iter().any(|it| it.path == path && it.rule.is_some());
        let is_sample: Vec<bool> = unit.sources().files().map(|(_, file)| expects(file.path())).collect();
        unit.standings
            .iter_mut()
            .zip(is_sample)
            .for_each(|(standing, is_sample)| standing.is_named |= is_sample);
        (session.inspect(inspector, &mut unit), expectations, mistakes)
    });
    let (parts, expectations, mistakes): (Vec<_>, Vec<_>, Vec<_>) = results.into_iter().collect();
    let expectations: BTreeSet<Expectation> = expectations.into_iter().flatten().collect();
    let mistakes: BTreeSet<String> = mistakes.into_iter().flatten().collect();
    if !mistakes.is_empty() {
        mistakes.iter().for_each(|mistake| console::tell(mistake));
        return Err(Failed);
    }
    if expectations.is_empty() {
        return Err(fail("nothing to test: no line is marked `// expect: RULE` or `// ok`"));
    }
    let untested = checks
        .selected
        .iter()
        .filter(|rule| expectations.iter().all(|it| it.rule.as_ref() != Some(&rule.id)));
    match &Vec::from_iter(untested.map(|rule| format!("`{}`", rule.id)))[..] {
        [] => {}
        few if few.len() <= MAX_UNTESTED => {
            console::warn(format!("no sample expects a finding of {}", few.join(", ")))
        }
        many => console::warn(format!(
            "no sample expects a finding of {} of the rules; --select names those to test",
            many.len()
        )),
    }
    let mut inspection = Inspection::merge(parts);
    // None of these expects a finding, so they are not worth a message.
    inspection.passed_over.clear();
    let (passed, failures) = compare(&expectations, &inspection.findings);
    console::print_text(&format!("{}{passed} passed, {} failed\n", failures.concat(), failures.len()))?;
    check::finish(&session, &checks, &inspection, Verdict::found_if(!failures.is_empty()))
}

/// A program's expectations of the selected rules, and reports of its comments that are wrong.
fn read_expectations(unit: &Unit<'_>, checks: &Checks) -> (Vec<Expectation>, Vec<String>) {
    let (mut expectations, mut mistakes) = (Vec::new(), Vec::new());
    let all =
        Vec::from_iter(unit.sources().files().map(|(id, file)| (file, directives(unit.language, id, file))));
    let named = |name: &str| {
        let marks = all.iter().flat_map(|(file, found)| found.iter().map(move |it| (file.path(), it)));
        Vec::from_iter(
            marks
                .filter(|(_, it)| it.verb == Verb::Source && it.rules.contains(&name))
                .map(|(path, it)| (path.to_owned(), it.line)),
        )
    };
    // In a sample that names no source, what follows `from` is prose.
    let has_sources = all.iter().flat_map(|it| &it.1).any(|it| it.verb == Verb::Source);
    for (file, found) in &all {
        for directive in found {
            let origins = directive.from.filter(|_| has_sources).map(named);
            let mut expect = |rule: Option<&str>| {
                let source = one_line(file.line(directive.line).unwrap_or_default().trim(), LINE_WIDTH);
                let (path, rule) = (file.path().to_owned(), rule.map(str::to_owned));
                expectations.push(Expectation {
                    path,
                    line: directive.line,
                    rule,
                    origins: origins.clone().unwrap_or_default(),
                    source,
                });
            };
            let mut mistake = |(message, help): (String, String)| {
                let error = Diagnostic::error(directive.span, message).help(help);
                mistakes.push(error.render(unit.sources(), console::stderr_color()));
            };
            match directive.verb {
                Verb::Ignore | Verb::IgnoreLine | Verb::IgnoreFile | Verb::Source => {}
                Verb::Ok => expect(None),
                Verb::Expect if directive.rules.is_empty() => {
                    mistake(("this expectation names no rule".to_owned(), "write `expect: RULE`".to_owned()));
                }
                Verb::Expect if origins.as_ref().is_some_and(Vec::is_empty) => {
                    let name = printable(directive.from.unwrap_or_default());
                    mistake((
                        format!("no line is marked as the source `{name}`"),
                        format!("write `// source: {name}` where the data comes from"),
                    ));
                }
                Verb::Expect => {
                    for &rule in &directive.rules {
                        if checks.selected.iter().chain(&Rule::of_files()).any(|known| known.id == rule) {
                            expect(Some(rule));
                        } else if let Some(unknown) = check::unknown_rule(checks, rule) {
                            mistake(unknown);
                        }
                    }
                }
            }
        }
    }
    (expectations, mistakes)
}

/// How many expectations hold, and a report of each failure, in the order of the source.
fn compare(expectations: &BTreeSet<Expectation>, findings: &[Finding]) -> (usize, Vec<String>) {
    let line_of = |finding: &Finding| finding.region.map_or(1, |region| region.line);
    let findings = findings.iter().filter(|finding| !finding.silenced);
    let reported: BTreeSet<_> = (findings.clone())
        .flat_map(|finding| [None, Some(&*finding.rule)].map(|rule| (&*finding.path, line_of(finding), rule)))
        .collect();
    let (mut passed, mut failures, mut expected) = (0, BTreeSet::new(), BTreeSet::new());
    for Expectation { path, line, rule, origins, source } in expectations {
        let key = (&**path, *line, rule.as_deref());
        expected.insert(key);
        let here = findings.clone().filter(|it| (&*it.path, line_of(it), Some(&*it.rule)) == key);
        let firsts = here.flat_map(|it| it.flow.first().into_iter().chain(it.origins.iter().map(|it| &it.0)));
        let mut starts = firsts.map(|step| (step.path.clone(), step.region.line));
        match (rule, reported.contains(&key)) {
            (Some(rule), true) if !origins.is_empty() && !starts.clone().any(|it| origins.contains(&it)) => {
                let place = |(path, line): &(String, u32)| format!("{}:{line}", printable(path));
                let found =
                    starts.next().map_or("has no path".to_owned(), |it| format!("comes from {}", place(&it)));
                failures.insert((
                    key.0,
                    *line,
                    format!(
                        "the finding of `{}` {found}, and should come from {}\n    {source}",
                        printable(rule),
                        place(&origins[0])
                    ),
                ));
            }
            (Some(_), true) | (None, false) => passed += 1,
            (Some(rule), false) => {
                failures.insert((
                    key.0,
                    *line,
                    format!("missing finding of `{}`\n    {source}", printable(rule)),
                ));
            }
            // The finding itself is reported below.
            (None, true) => {}
        }
    }
    for finding in findings {
        let (path, line) = (&*finding.path, line_of(finding));
        let marked = if expected.contains(&(path, line, None)) { " on a line marked ok" } else { "" };
        if !marked.is_empty() || !expected.contains(&(path, line, Some(&finding.rule))) {
            let (rule, message) = (printable(&finding.rule), printable(&finding.message));
            failures.insert((path, line, format!("unexpected finding of `{rule}`{marked}\n    {message}")));
        }
    }
    (
        passed,
        failures
            .into_iter()
            .map(|(path, line, text)| format!("{}:{line}: {text}\n", printable(path)))
            .collect(),
    )
}
