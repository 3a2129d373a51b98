//! Choosing sources and settings, and running the analysis.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Error, Facts, Finding, Rules};
use crate::datalog;
use crate::driver::{
    Checks, Inspection, Inspector, MAX_PATHS, MAX_TIME, MAX_TUPLES, Settings, Unit, Workers,
};
use crate::facts::{self, Needs};
use crate::source::{Diagnostic, SourceMap, decode};
use crate::workspace::{self, Tests};

/// What to analyse, and how. Nothing is read until [`analyze`](Analyzer::analyze) or
/// [`check`](Analyzer::check), which report any mistake.
#[derive(Clone, Debug)]
#[must_use]
pub struct Analyzer {
    paths: Vec<PathBuf>,
    sources: Vec<(String, String)>,
    models: Vec<(String, String)>,
    jobs: Option<usize>,
    all_roles: bool,
    links_tests: bool,
    budgets: datalog::Settings,
}

impl Default for Analyzer {
    fn default() -> Analyzer {
        Analyzer::new()
    }
}

impl Analyzer {
    /// No sources, the shipped models, and the command line's default limits.
    pub fn new() -> Analyzer {
        let budgets = datalog::Settings {
            capacity: Some(MAX_PATHS),
            max_time: Some(MAX_TIME),
            max_tuples: Some(MAX_TUPLES),
            ..Default::default()
        };
        Analyzer {
            paths: Vec::new(),
            sources: Vec::new(),
            models: Vec::new(),
            jobs: None,
            all_roles: false,
            links_tests: false,
            budgets,
        }
    }

    /// Adds a source file, or those under a folder that no `.gitignore` excludes.
    pub fn path(mut self, path: impl AsRef<Path>) -> Analyzer {
        self.paths.push(path.as_ref().to_owned());
        self
    }

    /// Adds a source from memory. The extension of `path` gives its language. It can include the other
    /// sources that were added, and no file besides.
    pub fn source(mut self, path: impl Into<String>, text: impl Into<String>) -> Analyzer {
        self.sources.push((path.into(), text.into()));
        self
    }

    /// Adds library models, from the text of a TOML file that messages call `path`.
    pub fn models(mut self, path: impl Into<String>, text: impl Into<String>) -> Analyzer {
        self.models.push((path.into(), text.into()));
        self
    }

    /// Analyses this many programs at once, in place of one for each core.
    pub fn jobs(mut self, jobs: usize) -> Analyzer {
        self.jobs = Some(jobs);
        self
    }

    /// Makes [`check`](Analyzer::check) report in vendored and generated files too, as `--all-roles` does.
    pub fn all_roles(mut self) -> Analyzer {
        self.all_roles = true;
        self
    }

    /// Makes [`check`](Analyzer::check) analyse tests with the code that they import, as `--tests linked` does.
    pub fn link_tests(mut self) -> Analyzer {
        self.links_tests = true;
        self
    }

    /// Limits the CPU time and the derived tuples of one query, or of the checks on one program.
    /// `None` is no limit.
    pub fn budgets(mut self, time: Option<Duration>, tuples: Option<u64>) -> Analyzer {
        (self.budgets.max_time, self.budgets.max_tuples) = (time, tuples);
        self
    }

    /// Analyses the sources, and keeps all of their facts.
    ///
    /// A file that is unreadable, has a syntax error or is over a limit does not fail the run:
    /// see [`Facts::errors`]. A missing path or a mistake in a model does.
    pub fn analyze(&self) -> Result<Facts, Error> {
        let needs = Needs::everything();
        let (programs, errors): (Vec<_>, Vec<_>) =
            self.each(Settings::default(), |unit| (unit.facts(&needs), errors(unit)))?.into_iter().unzip();
        Ok(Facts { facts: facts::Facts::new(programs), errors: errors.concat(), budgets: self.budgets })
    }

    /// Runs rules on each program, as `ssalog check` does, and gives the findings in the order of the source.
    ///
    /// Nothing is reported in a vendored or generated file, unless it was added by itself, and tests are analysed
    /// apart from the application. A file that could not be analysed is a finding. A rule that meets a budget is an error.
    pub fn check(&self, rules: &Rules) -> Result<Vec<Finding>, Error> {
        let mut checks = Checks::new(&rules.files, self.budgets).map_err(Error::rejected)?;
        if checks.selected.is_empty() {
            return Err(Error::new(
                "no rules to run: the rule files have no `rule` fact that is on by default",
            ));
        }
        // The first rule that meets a budget fails the call.
        checks.runaways.most = 1;
        checks.all_roles = self.all_roles;
        let tests = if self.links_tests { Tests::Linked } else { Tests::Apart };
        let settings = Settings { tests, passes_over: !self.all_roles, ..Settings::default() };
        let overrun = |diagnostics: &[Diagnostic]| Error::drawn(diagnostics, &checks.compiled.sources);
        checks.rehearse().map_err(|diagnostic| overrun(&[diagnostic]))?;
        let inspector = Inspector { checks: &checks, draw: None };
        let parts = self.each(settings, |unit| {
            inspector.unit(unit, &facts::Facts::new(vec![unit.facts(&checks.needs(Some(unit.language)))]))
        })?;
        let inspection = Inspection::merge(parts.into_iter().map(|part| inspector.settle(part)));
        if !inspection.errors.is_empty() {
            return Err(Error::several(&inspection.errors));
        }
        if inspection.has_failed() {
            return Err(overrun(&inspection.diagnostics));
        }
        Ok(inspection.findings.into_iter().filter(|finding| !finding.silenced).map(Finding::new).collect())
    }

    fn each<T: Send>(
        &self,
        mut settings: Settings,
        job: impl Fn(&Unit<'_>) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        settings.roles.name(&self.paths);
        settings
            .roles
            .named
            .extend(self.sources.iter().map(|(path, _)| workspace::absolute(Path::new(path))));
        let mut texts = SourceMap::default();
        for (path, text) in &self.models {
            let file = texts.add(path, decode(text.clone().into()).map_err(Error::new)?);
            settings
                .models
                .add(file, texts.file(file).text())
                .map_err(|mistakes| Error::drawn(&mistakes, &texts))?;
        }
        let mut found = workspace::discover(&self.paths).map_err(Error::several)?;
        if !found.unlisted.is_empty() {
            return Err(Error::several(&found.unlisted));
        }
        for (path, text) in &self.sources {
            found.add_text(path, text).map_err(Error::new)?;
        }
        let workers = Workers::new(self.jobs, found.inputs.len(), &settings).map_err(Error::new)?;
        Ok(workers.each(&found, &settings, |_, unit| job(&unit)))
    }
}

fn errors(unit: &Unit<'_>) -> Vec<Error> {
    let error = |diagnostic: &Diagnostic| match unit.has_text() {
        true => Error::drawn(std::slice::from_ref(diagnostic), unit.sources()),
        false => Error::new(&diagnostic.message),
    };
    unit.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).map(error).collect()
}
