//! Analyses one document by itself, with all that it imports as unknown code. That is quick enough for each keystroke.

use std::path::Path;

use clap::Parser;

use super::document::Document;
use crate::cli::check::Choice;
use crate::cli::console::{Failed, fail};
use crate::cli::scope::{self, Scope};
use crate::cli::subject::Subject;
use crate::driver::{Checks, Inspection, Inspector, Settings, Unit, Workers};
use crate::facts::{Facts, Needs};
use crate::report::finding::Finding;
use crate::workspace::{self, Found, canonical_name};

/// The flags of `check`, for their defaults.
#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    files: scope::Files,
    #[command(flatten)]
    subject: Subject,
}

/// The project's rules and settings, as they were last saved.
pub(super) struct Alone {
    checks: Checks,
    scope: Scope,
    settings: Settings,
    pub workers: Workers,
}

impl Alone {
    pub fn load() -> Result<Alone, Failed> {
        let Flags { choice, files, subject } = Flags::parse_from(["ssalog"]);
        let config = subject.shared.config()?;
        let settings = Settings { passes_over: true, ..subject.shared.for_checks().settings()? };
        Ok(Alone {
            checks: choice.checks(&config, subject.settings())?,
            scope: Scope::new(&files, &config, &[])?,
            workers: Workers::new(Some(1), 1, &settings).map_err(fail)?,
            settings,
        })
    }

    fn analyse<T: Send>(
        &mut self,
        path: &Path,
        document: &Document,
        job: impl Fn(&Checks, &Unit<'_>) -> T + Sync,
    ) -> Option<T> {
        let name = canonical_name(path);
        let mut found = workspace::discover(&[name.clone().into()]).unwrap_or_default();
        if found.inputs.is_empty() {
            found.add_text(&name, &document.text).ok()?;
        }
        self.settings.unsaved = [(path.to_owned(), document.text.clone())].into();
        let found = Found { is_closed: true, ..found };
        self.workers.each(&found, &self.settings, |_, unit| job(&self.checks, &unit)).pop()
    }

    pub fn findings(&mut self, path: &Path, document: &Document) -> Vec<Finding> {
        if self.scope.excludes(document.file().path()) {
            return Vec::new();
        }
        let inspect = |checks: &Checks, unit: &Unit<'_>| {
            let facts = Facts::new(vec![unit.facts(&checks.needs(Some(unit.language)))]);
            Inspector { checks, draw: None }.unit(unit, &facts)
        };
        Inspection::merge(self.analyse(path, document, inspect))
            .findings
            .extract_if(.., |it| !it.silenced)
            .collect()
    }

    pub fn facts(&mut self, path: &Path, document: &Document, needs: &Needs) -> Option<Facts> {
        self.analyse(path, document, |_, unit| Facts::new(vec![unit.facts(needs)]))
    }
}
