//! The engine, settings and rules behind a run, and how two such records differ.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::baseline::Provenance;
use super::hash;
use crate::driver::Checks;
use crate::source::SourceMap;

/// The version, and the build script's digest of the source, without the checks.
const ENGINE: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("SSALOG_ENGINE"));

/// A digest of some texts, as the value of a setting.
pub(crate) fn digest_of(texts: &[String]) -> String {
    format!("{:08x}", hash(&texts.join("\0")) as u32)
}

impl Provenance {
    pub fn new(checks: &Checks, settings: BTreeMap<String, String>) -> Provenance {
        let (files, includes) = (rule_files(&checks.compiled.sources), &checks.compiled.includes);
        let rules =
            checks.selected.iter().map(|rule| (rule.id.clone(), rule_digest(&files, includes, &rule.id)));
        Provenance { engine: ENGINE.to_owned(), settings, rules: rules.collect() }
    }

    /// What is otherwise in `new`, a phrase for each.
    pub fn differences(&self, new: &Provenance) -> Vec<String> {
        let mut phrases = Vec::new();
        for (id, old, new) in changed(&self.rules, &new.rules) {
            let verb = if old.is_none() { "is new" } else { new.map_or("no longer runs", |_| "was edited") };
            phrases.push(format!("rule `{id}` {verb}"));
        }
        for (name, old, new) in changed(&self.settings, &new.settings) {
            let [old, new] = [old, new].map(|value| value.map_or("unset", String::as_str));
            phrases.push(format!("the setting `{name}` went from {old} to {new}"));
        }
        if self.engine != new.engine {
            phrases.push(format!("the engine went from {} to {}", self.engine, new.engine));
        }
        phrases
    }
}

/// The keys whose values differ, with both values.
pub(super) fn changed<'a, T: PartialEq>(
    old: &'a BTreeMap<String, T>,
    new: &'a BTreeMap<String, T>,
) -> impl Iterator<Item = (&'a str, Option<&'a T>, Option<&'a T>)> {
    let keys: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
    keys.into_iter().map(|key| (key.as_str(), old.get(key), new.get(key))).filter(|(_, old, new)| old != new)
}

/// The text of each rule file by its path, without indentation, blank lines and lines of comment.
fn rule_files(sources: &SourceMap) -> BTreeMap<&str, String> {
    let is_code = |line: &&str| !line.is_empty() && !line.starts_with("//");
    let code = |text: &str| text.lines().map(str::trim).filter(is_code).join("\n");
    sources.files().map(|(_, file)| (file.path(), code(file.text()))).collect()
}

/// Covers the files that spell the id out, or all if none does, and the files that those include.
fn rule_digest(files: &BTreeMap<&str, String>, includes: &BTreeSet<(String, String)>, id: &str) -> u32 {
    let literal = format!("\"{id}\"");
    let mut pending: Vec<&str> =
        files.keys().copied().filter(|path| files[path].contains(&literal)).collect();
    if pending.is_empty() {
        pending.extend(files.keys());
    }
    let mut reached = BTreeSet::new();
    while let Some(path) = pending.pop() {
        if reached.insert(path) {
            pending.extend(includes.iter().filter(|(from, _)| from == path).map(|(_, to)| to.as_str()));
        }
    }
    hash(&reached.iter().filter_map(|path| files.get(path)).sorted().dedup().join("\0")) as u32
}
