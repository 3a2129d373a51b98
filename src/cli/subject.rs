//! What the commands that evaluate rules share: sources or a database, budgets, and reports of mistakes.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::RangedU64ValueParser;
use itertools::Itertools;
use regex::Regex;

use super::config::Config;
use super::console::{self, Failed, fail};
use super::session::{Session, Shared};
use super::watch::Watch;
use crate::datalog::{self, Evaluation, Limits};
use crate::driver::{self, Compiled, MAX_TIME, MAX_TUPLES, Rejected, RuleFile};
use crate::facts::{Facts, Needs};
use crate::report::place;
use crate::source::Diagnostic;

/// What rules are evaluated over.
#[derive(clap::Args, Debug)]
pub(super) struct Subject {
    /// Source files, and folders to search for them; the current folder if there is none
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Read a database that `ssalog facts` wrote, in place of sources
    #[arg(long, value_name = "DIR", conflicts_with_all = ["paths", "models", "numbering"])]
    pub facts: Option<PathBuf>,
    #[command(flatten)]
    pub budgets: Budgets,
    #[command(flatten)]
    pub shared: Shared,
}

/// The limits on one evaluation.
#[derive(clap::Args, Debug)]
#[command(next_help_heading = "Evaluation")]
pub(super) struct Budgets {
    /// Stop rules that use more CPU time; 0 for no limit
    #[arg(long, value_name = "SECONDS", default_value_t = MAX_TIME.as_secs_f64(), value_parser = parse_seconds)]
    max_seconds: f64,
    /// Stop rules that derive more tuples; 0 for no limit
    #[arg(long, value_name = "N", default_value_t = MAX_TUPLES)]
    max_tuples: u64,
    #[command(flatten)]
    rule_size: RuleSize,
}

#[derive(clap::Args, Debug)]
pub(super) struct RuleSize {
    /// Refuse a rule with more literals; the other limits on the text of rules grow with it
    #[arg(long, value_name = "N", default_value_t = Limits::default().size,
          value_parser = RangedU64ValueParser::<usize>::new().range(Limits::SIZES))]
    max_rule_size: usize,
}

impl RuleSize {
    pub fn limits(&self) -> Limits {
        Limits { size: self.max_rule_size }
    }

    /// The limits, if the command has this flag and it raises them.
    pub fn raised(matches: &clap::ArgMatches) -> Option<Limits> {
        match matches.subcommand() {
            Some((_, inner)) => RuleSize::raised(inner),
            None => {
                let size: usize = *matches.try_get_one("max_rule_size").ok()??;
                (size > Limits::default().size).then_some(Limits { size })
            }
        }
    }
}

pub(super) fn parse_seconds(text: &str) -> Result<f64, &'static str> {
    let seconds = text.parse().ok().filter(|&seconds| Duration::try_from_secs_f64(seconds).is_ok());
    seconds.ok_or("write a number of seconds, such as 30 or 0.5")
}

impl Budgets {
    pub fn settings(&self, shared: &Shared) -> datalog::Settings {
        datalog::Settings {
            max_time: (self.max_seconds > 0.0).then(|| Duration::from_secs_f64(self.max_seconds)),
            max_tuples: (self.max_tuples > 0).then_some(self.max_tuples),
            capacity: Some(shared.max_paths),
            profile: shared.profile,
            threads: 1,
            limits: self.rule_size.limits(),
        }
    }
}

impl Subject {
    pub fn paths(&self) -> Vec<PathBuf> {
        if self.paths.is_empty() && self.facts.is_none() { vec![".".into()] } else { self.paths.clone() }
    }

    /// Has the sources, these rules and the settings watched, and gives the settings.
    pub fn watch(&self, rules: &[PathBuf], watch: &mut Watch) -> Result<Config, Failed> {
        watch.add(self.paths().iter().chain(rules).chain(&self.shared.models).chain(&self.shared.config));
        if watch.is_on() {
            watch.add_projects(&self.paths());
        }
        let config = self.shared.config()?;
        watch.add(config.rules().into_iter().chain(config.models()));
        Ok(config)
    }

    pub fn settings(&self) -> datalog::Settings {
        datalog::Settings {
            threads: driver::threads(self.shared.jobs),
            ..self.budgets.settings(&self.shared)
        }
    }

    pub fn load(&self, needs: &Needs) -> Result<Loaded, Failed> {
        self.load_with(&self.shared, needs)
    }

    /// A goal about findings gets the programs that `check` would see.
    pub fn load_for(&self, goal: &str, needs: &Needs) -> Result<Loaded, Failed> {
        if mentions_checks(goal) {
            self.load_with(&self.shared.for_checks(), needs)
        } else {
            self.load(needs)
        }
    }

    fn load_with(&self, shared: &Shared, needs: &Needs) -> Result<Loaded, Failed> {
        let session = Session::start(shared, &self.paths())?;
        let facts = match &self.facts {
            Some(folder) => session.open(folder, needs)?,
            None => session.facts(needs),
        };
        Ok(Loaded { session, facts, settings: self.settings() })
    }
}

/// The facts of a whole run.
pub(super) struct Loaded {
    pub session: Session,
    pub facts: Facts,
    pub settings: datalog::Settings,
}

impl Loaded {
    /// Asks something of a new evaluation, and reports its warnings, its profile and a budget that it meets.
    pub fn evaluate<T>(
        &self,
        compiled: &Compiled,
        ask: impl FnOnce(&mut Evaluation<'_>) -> Result<T, Diagnostic>,
    ) -> Result<T, Failed> {
        let mut evaluation = Evaluation::new(&compiled.program, &self.facts, self.settings);
        let result = self.session.timed("rules", || ask(&mut evaluation));
        console::show(evaluation.warnings(), &compiled.sources);
        let refused = compiled.program.goal().and_then(|goal| evaluation.refused(goal));
        if let Some(at) = refused.and_then(|node| self.facts.place(node)) {
            console::warn(format!("{}: {}", place(at.sources, at.span), driver::paths_remark(self.settings)));
        }
        let goal = compiled.program.goal().filter(|_| result.is_ok());
        if goal.is_some_and(|goal| driver::is_shortened(&mut evaluation, &compiled.program, goal)) {
            console::warn(driver::SHORTENED);
        }
        if self.settings.profile {
            console::tell(&format!("{}\n", evaluation.profile().render(&compiled.sources)));
        }
        result.map_err(|overrun| console::fail_with(&[overrun], &compiled.sources))
    }
}

/// The rule files that are named. With none, a goal about findings gets those that `check` would run.
pub(super) fn rules_for(shared: &Shared, named: &[PathBuf], goal: &str) -> Result<Vec<RuleFile>, Failed> {
    if !named.is_empty() || !mentions_checks(goal) {
        return read_rules(named);
    }
    let config = shared.config()?;
    let (mut files, sources) = (config.checks()?, config.sources()?);
    // One shipped check is far cheaper than all of them, and none reads another's findings.
    if let Some(id) = only_check(goal).filter(|_| config.rules().is_empty())
        && let Some(file) = files.iter().find(|it| it.path.ends_with(&format!("/{id}.dl")))
    {
        files = vec![file.clone()];
    }
    files.extend((!sources.is_empty()).then(|| RuleFile::choosing_sources(&sources)));
    Ok(files)
}

/// For each atom of a relation that checks define, its id if that is a literal.
fn check_ids(text: &str) -> Vec<Option<&str>> {
    let atoms = Regex::new(r#""(?:\\.|[^"\\])*"|\b(finding|related|rule|rule_language|off_by_default|hides_guesses|security_rule)\s*\(\s*(?:"([\w-]+)")?"#).expect("the pattern is well formed");
    atoms
        .captures_iter(text)
        .filter(|found| found.get(1).is_some())
        .map(|found| found.get(2).map(|id| id.as_str()))
        .collect()
}

pub(super) fn mentions_checks(text: &str) -> bool {
    !check_ids(text).is_empty()
}

fn only_check(text: &str) -> Option<&str> {
    check_ids(text).into_iter().all_equal_value().ok()?
}

pub(super) fn read_rules(paths: &[PathBuf]) -> Result<Vec<RuleFile>, Failed> {
    RuleFile::read(paths).map_err(fail)
}

pub(super) fn reject(rejected: Rejected) -> Failed {
    console::fail_with(&rejected.diagnostics, &rejected.sources)
}

/// Compiles a goal, and reports its mistakes and those of the files.
pub(super) fn compile_goal(files: &[RuleFile], goal: &str, limits: Limits) -> Result<Compiled, Failed> {
    let compiled = driver::compile(files, Some(goal), limits).map_err(reject)?;
    console::show(&compiled.warnings, &compiled.sources);
    Ok(compiled)
}
