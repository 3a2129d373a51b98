//! `ssalog check`: runs rules on each program, and reports their findings.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;
use itertools::Itertools;
use rayon::prelude::*;
use strum::VariantNames;

use super::config::{Config, SOURCES};
use super::console::{self, Failed, Outcome, Verdict, count, fail};
use super::scope;
use super::session::Session;
use super::since::Since;
use super::subject::{Subject, read_rules, reject};
use super::watch::{self, Watch};
use crate::analysis::taint::Coverage;
use crate::corpus::baseline::{Baseline, Scope};
use crate::corpus::{known, store};
use crate::datalog;
use crate::driver::{Checks, Inspection, Inspector, MAX_OVERRUNS, RuleFile};
use crate::facts::Facts;
use crate::report::export::Report;
use crate::report::finding::{Confidence, Finding, Rule, Undone, parse_severity, severity_name};
use crate::source::{Severity, did_you_mean, printable};
use crate::workspace::{Cache, default_cache, display_path, portable_path};

/// How many ids an error spells out.
const MAX_LISTED_RULES: usize = 8;
/// How many marks that fit nothing the summary does.
const MAX_LISTED_MARKS: usize = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// Reports drawn on the source
    #[default]
    Text,
    /// One object, with an array of findings
    Json,
    /// SARIF 2.1.0
    Sarif,
    /// Annotations for GitHub Actions
    Github,
}

#[derive(clap::Args, Debug)]
#[command(mut_group("Files", |group| group.conflicts_with("facts")))]
pub(super) struct Args {
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    scope: scope::Files,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Report only the findings that this baseline does not hold
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Write the findings to the baseline, and report none
    #[arg(long, requires = "baseline")]
    bless: bool,
    /// Report only the findings that this commit did not have
    #[arg(long, value_name = "REV", conflicts_with_all = ["bless", "facts"])]
    since: Option<String>,
    /// Run again whenever a source, a rule or a setting changes
    #[arg(long, conflicts_with_all = ["bless", "facts"])]
    watch: bool,
    #[command(flatten)]
    caching: Caching,
    /// Give up a rule that has met a budget on this many programs; 0 for never
    #[arg(long, value_name = "N", default_value_t = MAX_OVERRUNS, help_heading = "Evaluation")]
    max_overruns: usize,
    #[command(flatten)]
    subject: Subject,
}

#[derive(clap::Args, Debug)]
struct Caching {
    /// Keep the findings of each program here, to reuse while it is the same [default: ~/.cache/ssalog]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Neither read nor write the cache; so does SSALOG_NO_CACHE=1, unless --cache is given
    #[arg(long, conflicts_with = "cache")]
    no_cache: bool,
}

pub(super) fn wants_cache(has_no_cache: bool) -> bool {
    !has_no_cache && std::env::var_os("SSALOG_NO_CACHE").is_none_or(|it| it.is_empty())
}

impl Caching {
    fn open(&self) -> Option<Cache> {
        let is_wanted = wants_cache(self.no_cache);
        Cache::open(&self.cache.clone().or_else(|| default_cache().filter(|_| is_wanted))?)
    }
}

/// The flags that say which rules run.
#[derive(clap::Args, Debug)]
pub(super) struct Choice {
    /// Run the checks of a rule file, or of a folder of them; may be repeated
    #[arg(long, value_name = "FILE|DIR")]
    rules: Vec<PathBuf>,
    /// Run the shipped checks too, beside your own
    #[arg(long)]
    shipped: bool,
    /// Run only these rules
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    select: Vec<String>,
    /// Run these rules too, though they are off by default
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    enable: Vec<String>,
    /// Run every rule, also those that are off by default
    #[arg(long, conflicts_with = "select")]
    all: bool,
    /// Do not run these rules
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Run only rules that are at least this grave: error, warning or note
    #[arg(long, value_name = "LEVEL", value_parser = parse_severity)]
    severity: Option<Severity>,
    /// Report in vendored and generated files too
    #[arg(long)]
    all_roles: bool,
    #[command(flatten)]
    taint: TaintChoice,
}

/// The flags that say which flows are reported.
#[derive(clap::Args, Debug)]
pub(super) struct TaintChoice {
    /// With `low`, report flows whose paths need a guess too [default: high]
    #[arg(long, value_name = "LEVEL", value_parser = PossibleValuesParser::new(Confidence::VARIANTS))]
    confidence: Option<String>,
    /// Follow data from just these kinds of source, in place of each check's usual ones
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = SOURCES)]
    sources: Vec<String>,
}

impl TaintChoice {
    /// Compiles the rules.
    pub fn checks(
        &self,
        mut files: Vec<RuleFile>,
        config: &Config,
        budgets: datalog::Settings,
    ) -> Result<Checks, Failed> {
        let kinds = if self.sources.is_empty() { config.sources()? } else { self.sources.clone() };
        files.extend((!kinds.is_empty()).then(|| RuleFile::choosing_sources(&kinds)));
        let mut checks = compile(&files, budgets)?;
        let confidence = self.confidence.as_deref().or(config.confidence()?);
        checks.confidence = confidence.and_then(|it| it.parse().ok()).unwrap_or_default();
        Ok(checks)
    }
}

impl Choice {
    /// Compiles the rules, and selects among them.
    pub fn checks(&self, config: &Config, budgets: datalog::Settings) -> Result<Checks, Failed> {
        let mut files = rule_files(&self.rules, config)?;
        if self.shipped && !(self.rules.is_empty() && config.runs_shipped()) {
            files.extend(RuleFile::shipped());
        }
        let mut checks = self.taint.checks(files, config, budgets)?;
        choose(&mut checks, self, config)?;
        checks.all_roles = self.all_roles;
        Ok(checks)
    }
}

pub(super) fn run(args: &Args) -> Outcome {
    watch::repeat(args.watch, |watch| run_once(args, watch))
}

fn run_once(args: &Args, watch: &mut Watch) -> Outcome {
    let config = args.subject.watch(&args.choice.rules, watch)?;
    let mut checks = args.choice.checks(&config, args.subject.settings())?;
    watch.add(checks.compiled.sources.files().map(|(_, file)| file.path()));
    watch.add(&args.baseline);
    let scope = scope::Scope::new(&args.scope, &config, &args.subject.paths())?;
    rehearse(&checks)?;
    checks.runaways.most = args.max_overruns;
    let baseline = match &args.baseline {
        Some(path) if args.bless => store::replaceable(path, Scope::Findings).map_err(fail)?,
        Some(path) => Some(store::load(path).map_err(fail)?),
        None => None,
    };

    let mut session = Session::start(&args.subject.shared.for_checks(), &args.subject.paths())?;
    let since = args.since.as_ref().map(|it| Since::new(it, args.subject.paths())).transpose()?;
    scope.narrow(&mut session)?;
    session.settings.passes_over = !checks.all_roles;
    session.reported.errors = true;
    session.reported.refusals = checks.selected.iter().any(|rule| rule.id == "compile-error");
    let inspector =
        Inspector { checks: &checks, draw: (args.format == Format::Text).then(console::stdout_color) };
    let cache = args.caching.open().filter(|_| !session.shared.profile);
    let mut inspection = match &args.subject.facts {
        None => session.check(inspector, cache.as_ref()),
        Some(folder) => {
            let programs = session.open(folder, &checks.needs(None))?.split();
            let stored =
                |facts: Facts| session.timed("rules", || inspector.stored(&facts, session.settings.tests));
            let parts: Vec<_> = session.workers.run(|| programs.into_par_iter().map(stored).collect());
            Inspection::merge(parts.into_iter().map(|part| inspector.settle(part)))
        }
    };
    watch.add(session.paths());
    let files = session.files() - inspection.passed_over.len();
    inspection.findings.retain(|finding| scope.covers(finding, &session.found));
    inspection.guessed.retain(|finding| scope.covers(finding, &session.found));
    warn_of_hidden_files(&inspection);
    let silenced = inspection.findings.extract_if(.., |finding| finding.silenced).count();
    let known = match (&args.baseline, &baseline) {
        (Some(path), old) if args.bless => {
            bless(&session, &mut inspection, path, old.as_ref(), &args.subject.paths())?
        }
        (Some(path), Some(baseline)) => hide_known(&mut inspection, baseline, path, &args.subject.paths()),
        _ => String::new(),
    };

    let earlier = match &since {
        Some(since) => {
            // What was given up in today's programs says nothing of the earlier ones.
            checks.runaways.forget();
            let check = |earlier: &Session| earlier.check(inspector, cache.as_ref());
            since.hide_earlier(&mut inspection, &session, &config, &args.scope, check)?
        }
        None => String::new(),
    };

    let told = session.told();
    let report = Report {
        rules: &[checks.selected.as_slice(), &Rule::of_files()].concat(),
        findings: &inspection.findings,
        files,
        passed_over: &inspection.passed_over_by_role(),
        guessed: inspection.guessed.len(),
        unresolved_imports: told.unresolved_imports,
        warnings: &[&session.found.warnings[..], &told.warnings].concat(),
        undone: &inspection.undone,
        failures: &Vec::from_iter(
            session.found.unlisted.iter().chain(&told.problems).chain(&inspection.errors).cloned(),
        ),
        portable: &portable_path,
    };
    console::print_text(&match args.format {
        Format::Text => report.text(),
        Format::Json => report.json(),
        Format::Sarif => report.sarif(),
        Format::Github => report.github(),
    })?;
    let silenced = if silenced > 0 { format!(", {silenced} silenced") } else { String::new() };
    let noun = if since.is_some() || baseline.is_some() && !args.bless { "new finding" } else { "finding" };
    let (rules, findings) = (count(checks.selected.len(), "rule"), count(inspection.findings.len(), noun));
    console::tell(&format!(
        "checked {} with {rules}: {findings}{known}{earlier}{silenced}\n",
        count(files, "file")
    ));
    if !inspection.guessed.is_empty() {
        console::tell(&format!(
            "left out {} of low confidence; --confidence low shows them\n",
            count(inspection.guessed.len(), "finding")
        ));
    }
    tell_blind_spots(&inspection.coverage, session.shared.verbose);
    finish(&session, &checks, &inspection, Verdict::found_if(!inspection.findings.is_empty()))
}

/// Says where the security checks may be quiet only because they do not know the program's libraries.
fn tell_blind_spots(coverage: &Coverage, is_verbose: bool) {
    if coverage.entrances == 0 && coverage.server_sinks > 0 {
        console::tell(
            "found no source of remote data; if this is a server, marks in a --models file can name its handlers\n",
        );
    }
    let idle = coverage.idle_patterns();
    if !idle.is_empty() {
        let shown = if is_verbose { idle.len() } else { MAX_LISTED_MARKS };
        let listed = idle.iter().take(shown).map(|it| format!("`{}`", printable(it))).join(", ");
        let rest = if idle.len() > shown { "; --verbose lists the others" } else { "" };
        console::tell(&format!(
            "found no name that fits {} of the models: {listed}{rest}\n",
            count(idle.len(), "mark")
        ));
    }
}

/// The files that these findings say could not be analysed.
fn unanalysed(findings: &[Finding]) -> BTreeSet<String> {
    findings
        .iter()
        .filter(|it| matches!(it.undone, Some(Undone::File(_))))
        .map(|it| it.path.clone())
        .collect()
}

/// Names the files that could not be analysed, and whose findings are not shown.
fn warn_of_hidden_files(inspection: &Inspection) {
    for file in unanalysed(&inspection.undone).difference(&unanalysed(&inspection.findings)) {
        console::warn(format!(
            "{file} could not be analysed, so it is unknown code to the files that use it"
        ));
    }
}

fn tell_passed_over(inspection: &Inspection, is_verbose: bool) {
    for (path, role) in inspection.passed_over.iter().filter(|_| is_verbose) {
        console::tell(&format!("{}: {}\n", printable(path), role.name()));
    }
    let roles = inspection.passed_over_by_role();
    let counts = roles.iter().map(|(role, &files)| count(files, &format!("{role} file"))).join(" and ");
    if !counts.is_empty() {
        let hint = if is_verbose { "" } else { "--verbose lists them, and " };
        console::tell(&format!("passed over {counts}; {hint}--all-roles checks them\n"));
    }
}

/// Drops the findings that the baseline holds, and gives the summary's words for them.
fn hide_known(inspection: &mut Inspection, baseline: &Baseline, path: &Path, named: &[PathBuf]) -> String {
    let before = unanalysed(&inspection.findings);
    let mut others: Vec<Finding> = inspection.findings.extract_if(.., |it| !it.is_cut_short()).collect();
    let removal = known::remove(&mut others, baseline, path, named);
    inspection.findings.append(&mut others);
    inspection.findings.sort_by(|a, b| a.key().cmp(&b.key()));
    for file in before.difference(&unanalysed(&inspection.findings)) {
        console::warn(format!("{file} is not checked in full, as the baseline records"));
    }
    for (file, why) in &removal.lapsed {
        console::warn(format!("{file} cannot be analysed, and is reported again: {why}"));
    }
    if removal.is_elsewhere && !inspection.findings.is_empty() {
        console::warn(format!("none of the files that {} lists is under these paths", display_path(path)));
    }
    format!(", {} in the baseline", removal.known)
}

/// Moves every finding to the baseline, likewise, but for those of rules that were cut short. A run that fails
/// writes none.
fn bless(
    session: &Session,
    inspection: &mut Inspection,
    path: &Path,
    old: Option<&Baseline>,
    named: &[PathBuf],
) -> Result<String, Failed> {
    if inspection.has_failed() || is_refused(session, inspection) {
        return Ok(", and the baseline is left as it was".to_owned());
    }
    session.require_complete()?;
    let findings: Vec<Finding> = inspection.findings.extract_if(.., |it| !it.is_cut_short()).collect();
    if !inspection.findings.is_empty() {
        console::warn(
            "a rule that was cut short cannot be blessed: raise its limit, or leave it out with --ignore",
        );
    }
    store::save(path, &known::record(&findings, path, named).to_string()).map_err(fail)?;
    let dropped = old.map_or(0, |old| {
        let held: usize = old.results.files.values().map(|file| file.findings.len()).sum();
        let removal = known::remove(&mut findings.clone(), old, path, named);
        held.saturating_sub(removal.known + removal.lapsed.len())
    });
    let dropped =
        if dropped > 0 { format!(", which has lost {dropped} that it held") } else { String::new() };
    Ok(format!(" left, {} written to {}{dropped}", findings.len(), printable(&display_path(path))))
}

/// Compiles the rules that are named, or else those of the settings, or else the shipped ones.
pub(super) fn load(named: &[PathBuf], config: &Config, budgets: datalog::Settings) -> Result<Checks, Failed> {
    compile(&rule_files(named, config)?, budgets)
}

pub(super) fn rule_files(named: &[PathBuf], config: &Config) -> Result<Vec<RuleFile>, Failed> {
    if named.is_empty() { config.checks() } else { read_rules(named) }
}

fn compile(files: &[RuleFile], budgets: datalog::Settings) -> Result<Checks, Failed> {
    let checks = Checks::new(files, budgets).map_err(reject)?;
    console::show(&checks.compiled.warnings, &checks.compiled.sources);
    if checks.declared.is_empty() {
        return Err(fail(
            "no rules to run: the rule files declare none; write `rule(\"my-id\", \"warning\", \"What it finds\").`",
        ));
    }
    Ok(checks)
}

/// What is wrong with an id that no rule has, and the way out.
pub(super) fn unknown_rule(checks: &Checks, id: &str) -> Option<(String, String)> {
    let known: Vec<&str> = checks.declared.iter().map(|rule| rule.id.as_str()).collect();
    let listed = || match known.len() {
        ..=MAX_LISTED_RULES => format!("the rules are {}", known.join(", ")),
        _ => "`ssalog rules` lists them".to_owned(),
    };
    let help = || did_you_mean(id, known.iter().copied()).unwrap_or_else(listed);
    (!known.contains(&id)).then(|| (format!("unknown rule `{id}`"), help()))
}

/// Applies `select`, `enable`, `ignore` and `severity`, each from its flag or else from the settings.
fn choose(checks: &mut Checks, args: &Choice, config: &Config) -> Result<(), Failed> {
    let ids = |flag: &str, given: &[String], configured: &[toml::Spanned<String>]| {
        let ids: Vec<(&str, Option<Range<usize>>)> = match given {
            [] => configured.iter().map(|id| (id.get_ref().as_str(), Some(id.span()))).collect(),
            _ => given.iter().map(|id| (id.trim(), None)).collect(),
        };
        // The ids in the settings speak of the settings' rules, which `--rules` has replaced.
        let is_foreign = |id: &str| {
            given.is_empty()
                && !args.rules.is_empty()
                && !config.rules().is_empty()
                && unknown_rule(checks, id).is_some()
        };
        let checked = |(id, at): (&str, Option<Range<usize>>)| match (unknown_rule(checks, id), at) {
            (None, _) => Ok(id.to_owned()),
            (Some((message, help)), Some(at)) => Err(config.error(at, &message, Some(help))),
            (Some((message, help)), None) => Err(fail(format!("{message} in {flag}; {help}"))),
        };
        ids.into_iter()
            .filter(|(id, _)| !is_foreign(id))
            .map(checked)
            .collect::<Result<Vec<String>, Failed>>()
    };
    let select = ids("--select", &args.select, &config.select)?;
    let mut enable = ids("--enable", &args.enable, &config.enable)?;
    let mut ignore = ids("--ignore", &args.ignore, &config.ignore)?;
    let configured = config.severity.as_ref().map(|word| {
        parse_severity(word.get_ref()).map_err(|message| config.error(word.span(), &message, None))
    });
    let mut configured = configured.transpose()?;
    // A rule that is asked for on the command line runs, whatever the settings say.
    if !args.select.is_empty() {
        configured = None;
        enable.retain(|_| !args.enable.is_empty());
        ignore.retain(|_| !args.ignore.is_empty());
    }
    ignore.retain(|id| !args.ignore.is_empty() || args.enable.is_empty() || !enable.contains(id));
    let least = args.severity.or(configured).unwrap_or(Severity::Note);
    checks.select(|rule| {
        let is_chosen = if select.is_empty() { rule.on_by_default } else { select.contains(&rule.id) };
        (args.all || is_chosen || enable.contains(&rule.id))
            && !ignore.contains(&rule.id)
            && rule.severity >= least
    });
    if checks.selected.is_empty() {
        let least = severity_name(least);
        return Err(fail(format!(
            "no rules to run: none is selected, not ignored, and of severity {least} or graver"
        )));
    }
    Ok(())
}

/// Fails at once on a rule that runs away whatever the program.
pub(super) fn rehearse(checks: &Checks) -> Result<(), Failed> {
    checks.rehearse().map_err(|overrun| console::fail_with(&[overrun], &checks.compiled.sources))
}

/// Reports what was passed over, and what went wrong with the rules. A run in which one did not finish has failed.
pub(super) fn finish(
    session: &Session,
    checks: &Checks,
    inspection: &Inspection,
    verdict: Verdict,
) -> Outcome {
    tell_passed_over(inspection, session.shared.verbose);
    inspection.remarks.iter().for_each(console::warn);
    inspection.errors.iter().for_each(|error| console::tell(&console::error_line(error)));
    console::show(&inspection.diagnostics, &checks.compiled.sources);
    if session.shared.profile {
        console::tell(&format!("{}\n", inspection.profile.render(&checks.compiled.sources)));
    }
    let verdict = session.finish(verdict)?;
    match inspection.has_failed() {
        true => Err(Failed),
        false if is_refused(session, inspection) => Err(fail("--strict: a rule was cut short")),
        false => Ok(verdict),
    }
}

fn is_refused(session: &Session, inspection: &Inspection) -> bool {
    session.shared.strict && inspection.undone.iter().any(Finding::is_cut_short)
}
