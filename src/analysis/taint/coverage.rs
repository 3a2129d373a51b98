//! What the marks have found in some programs. A user can tell from it whether a clean report means anything.

use std::collections::BTreeMap;

use super::code::Code;
use super::sinks::Sink;
use super::sources::Source;

/// The sinks that matter only in a server, or in a library.
const SERVER_SINKS: [&str; 5] = ["command", "sql", "nosql", "path", "url"];

#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Coverage {
    /// The sources of remote data, and the inputs of a library.
    pub entrances: usize,
    pub server_sinks: usize,
    /// Each of the user's patterns, with whether it fits a name.
    patterns: BTreeMap<String, bool>,
}

impl Coverage {
    pub(super) fn new(code: &Code<'_>, sources: &[Source], sinks: &[Sink]) -> Coverage {
        let patterns = code.analysis.models.added_patterns();
        let fits = |pattern: &str| {
            code.namers.iter().any(|it| it.lock().is_ok_and(|it| it.fitted.contains(pattern)))
        };
        Coverage {
            entrances: sources.iter().filter(|it| ["remote", "library"].contains(&it.kind)).count(),
            server_sinks: sinks.iter().filter(|it| SERVER_SINKS.contains(&it.kind)).count(),
            patterns: patterns.map(|it| (it.to_owned(), fits(it))).collect(),
        }
    }

    pub fn merge(&mut self, other: Coverage) {
        self.entrances += other.entrances;
        self.server_sinks += other.server_sinks;
        other.patterns.into_iter().for_each(|(text, fits)| *self.patterns.entry(text).or_default() |= fits);
    }

    /// The user's patterns that fit no name, sorted.
    pub fn idle_patterns(&self) -> Vec<&str> {
        self.patterns.iter().filter(|it| !it.1).map(|it| it.0.as_str()).collect()
    }
}
