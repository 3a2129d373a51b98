//! What the findings of a program depend on, as a key for the cache.
//!
//! Files are found, parsed and resolved in every run, so the project's own settings need no record: what they decide is in
//! the [`Plan`]. Each structure is taken apart by name here, so that a new field does not compile until it is placed.

use super::plan::{Plan, candidate};
use super::{Checks, Compiled, Inspection, Inspector, Settings};
use crate::datalog;
use crate::frontend::js::Member;
use crate::source::{Language, Text};
use crate::workspace::{Found, Key};

impl Settings {
    /// The part that all the programs of a run share, whatever is asked of these rules.
    pub fn key(&self, compiled: &Compiled, budgets: &datalog::Settings) -> Key {
        let datalog::Settings { max_time, max_tuples, capacity, limits: _, profile: _, threads: _ } = budgets;
        let Settings {
            models,
            limits,
            numbering,
            max_file_size,
            passes_over,
            tests,
            // These decide what is in a plan, or when it is made.
            roles: _,
            focus: _,
            unsaved: _,
            is_lazy: _,
            keeps_lowered: _,
        } = self;
        // The size tells apart builds of one source with other dependencies.
        let size = std::env::current_exe().and_then(std::fs::metadata).map(|it| it.len()).ok();
        let rules = compiled.sources.files().map(|(_, file)| file);
        rules
            .fold(Key::default(), |key, file| key.with(file.path()).with(file.text()))
            .with_value((env!("CARGO_PKG_VERSION"), env!("SSALOG_ENGINE"), size))
            .with_value((&compiled.includes, max_time, max_tuples, capacity))
            .with_value((&models.added, limits, numbering, max_file_size, passes_over, tests))
    }
}

impl Inspector<'_> {
    pub fn key(&self, settings: &Settings) -> Key {
        let Inspector { checks: Checks { compiled, selected, all_roles, confidence, budgets, .. }, draw } =
            self;
        let selected = Vec::from_iter(selected.iter().map(|rule| &rule.id));
        settings.key(compiled, budgets).with_value((selected, all_roles, confidence, draw))
    }

    /// Whether another run would find the same, and the inspection has nothing that points into the rules.
    pub fn is_repeatable(&self, inspection: &Inspection) -> bool {
        inspection.diagnostics.is_empty() && self.checks.runaways.is_empty()
    }
}

fn with_text(key: Key, text: &Text) -> Key {
    key.with(text.as_bytes()).with_value(&text.shifts)
}

impl Plan {
    /// Adds the program to a key. A Yak file is read for that, and the program is made of what was read.
    /// `None` if it may include others, which only its front end can tell.
    pub(super) fn key(&mut self, run: &Key, found: &Found, settings: &Settings) -> Option<Key> {
        let Plan { first, text, members, standings, problems, time: _ } = self;
        let key = run.clone().with_value((&first.path, standings, problems));
        if first.language == Language::Yak {
            let text = text.insert(settings.read(first).ok().filter(|it| !it.contains("include"))?);
            let assigned = settings.roles.assign(&[candidate(found, first, &first.path, text)]);
            return Some(with_text(key, text).with_value(assigned[0].standing));
        }
        let add = |key: Key, Member { module, targets, offer, has_known_importers, company }: &Member| {
            with_text(key, &module.text).with_value((
                module.circumstances(),
                targets,
                offer,
                has_known_importers,
                company,
            ))
        };
        (!members.is_empty()).then(|| members.iter().fold(key, add))
    }
}
