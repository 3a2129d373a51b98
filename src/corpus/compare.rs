//! What differs between a baseline and a later run, and what may have caused each difference.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::baseline::{Baseline, FOLDED, FileRecord, Recorded, Status, Tally};
use super::matching::pair;
use super::provenance::changed;
use crate::source::Language;

/// Something that is not as it was, and that a file's results depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cause<'a> {
    Added,
    Removed,
    Edited,
    /// Another file of one of its programs was added, removed or edited.
    Companion(&'a str),
    Rule(&'a str),
    Setting(&'a str),
    Engine,
    /// Nothing that a baseline records.
    Unknown,
}

/// How one file differs.
#[derive(Default)]
pub(crate) struct Change<'a> {
    pub path: &'a str,
    pub old: Option<&'a FileRecord>,
    pub new: Option<&'a FileRecord>,
    pub causes: BTreeSet<Cause<'a>>,
    pub gained: Vec<&'a Recorded>,
    pub lost: Vec<&'a Recorded>,
    /// Findings with another message, or with another extent in the same text: the old one and the new.
    pub altered: Vec<(&'a Recorded, &'a Recorded)>,
    /// Left empty unless the file has facts both times.
    pub relations: Vec<(&'a str, Tally, Tally)>,
}

impl<'a> Change<'a> {
    pub fn between(path: &'a str, old: Option<&'a FileRecord>, new: Option<&'a FileRecord>) -> Change<'a> {
        let mut change = Change { path, old, new, ..Change::default() };
        let [before, after] = [old, new].map(|file| file.map_or(&[][..], |file| &file.findings));
        let mut unpaired = vec![true; before.len()];
        for (finding, partner) in after.iter().zip(pair(before, after)) {
            let Some(index) = partner else {
                change.gained.push(finding);
                continue;
            };
            unpaired[index] = false;
            let has_moved = change.has_same_text() && before[index].region != finding.region;
            if has_moved || before[index].message.digest() != finding.message.digest() {
                change.altered.push((&before[index], finding));
            }
        }
        change.lost =
            before.iter().zip(unpaired).filter_map(|(finding, lost)| lost.then_some(finding)).collect();
        if let (Some(old), Some(new)) = (old, new)
            && (old.status == new.status || !old.relations.is_empty() && !new.relations.is_empty())
        {
            change.relations = changed_tallies(&old.relations, &new.relations);
        }
        change
    }

    pub fn has_same_text(&self) -> bool {
        self.old.map(|file| file.input) == self.new.map(|file| file.input)
    }

    /// The old status and the new, if they differ. A file that is not there does not fail.
    pub fn statuses(&self) -> Option<(Status, Status)> {
        let (old, new) = (self.old.map_or(Status::OK, |file| file.status), self.new?.status);
        (old != new).then_some((old, new))
    }

    /// Whether the status or a finding differs.
    pub fn is_notable(&self) -> bool {
        self.statuses().is_some() || self.findings().next().is_some()
    }

    fn findings(&self) -> impl Iterator<Item = &'a Recorded> {
        self.gained.iter().chain(&self.lost).chain(self.altered.iter().map(|(_, new)| new)).copied()
    }
}

fn changed_tallies<'a>(
    old: &'a BTreeMap<String, Tally>,
    new: &'a BTreeMap<String, Tally>,
) -> Vec<(&'a str, Tally, Tally)> {
    let tally = |tally: Option<&Tally>| tally.copied().unwrap_or_default();
    changed(old, new).map(|(name, old, new)| (name, tally(old), tally(new))).collect()
}

/// How one relation differs, over all the files.
pub(crate) struct Shift<'a> {
    pub relation: &'a str,
    /// In how many files. That is not known of a folded relation.
    pub files: Option<usize>,
    pub rows: i128,
}

/// What a shard knows of the rest of its corpus.
pub(crate) struct Share<'a> {
    /// The digest of every file.
    pub inputs: &'a BTreeMap<String, u64>,
    /// The files of its own programs.
    pub own: &'a BTreeSet<String>,
    /// It reports the files that are gone.
    pub is_first: bool,
}

pub(crate) struct Comparison<'a> {
    pub new: &'a Baseline,
    /// Without one, nothing differs.
    pub has_baseline: bool,
    /// How the rules, settings and engine differ.
    pub drift: Vec<String>,
    /// Sorted by path.
    pub changes: Vec<Change<'a>>,
    pub shifts: Vec<Shift<'a>>,
    /// Files that several programs include, whose results only all of the shards together have.
    pub deferred: usize,
}

impl<'a> Comparison<'a> {
    /// With a `share`, `new` is one shard and `old` is whole.
    pub fn new(old: Option<&'a Baseline>, new: &'a Baseline, share: Option<Share<'_>>) -> Comparison<'a> {
        let (has_baseline, old) = (old.is_some(), old.unwrap_or(new));
        let (before, after) = (&old.results.files, &new.results.files);
        let input_now = |path: &str| match &share {
            Some(share) => share.inputs.get(path).copied(),
            None => after.get(path).map(|file| file.input),
        };
        // The files of a source that could not be fetched have not gone.
        let is_unfetched = |path: &str| {
            let mut sources = path.match_indices('/').filter_map(|(end, _)| after.get(&path[..end]));
            sources.any(|source| source.status == Status::Unfetched)
        };
        let paths = before.keys().chain(after.keys()).map(String::as_str);
        let paths: BTreeSet<&'a str> = paths.filter(|path| !is_unfetched(path)).collect();
        let programs_of = |path: &'a str| {
            let records = before.get(path).into_iter().chain(after.get(path));
            records.flat_map(|file| &file.programs).map(String::as_str)
        };
        let mut edited: BTreeMap<&str, &str> = BTreeMap::new();
        for &path in paths.iter().filter(|&&path| before.get(path).map(|file| file.input) != input_now(path))
        {
            programs_of(path).for_each(|program| _ = edited.entry(program).or_insert(path));
        }

        let (mut changes, mut deferred) = (Vec::new(), 0);
        for path in paths {
            if let Some(share) = &share {
                let is_gone = input_now(path).is_none();
                if !(share.own.contains(path) || is_gone && share.is_first) {
                    continue;
                }
                let is_yak = Language::of(Path::new(path)) == Some(Language::Yak);
                if is_yak && !is_gone && programs_of(path).any(|program| program != path) {
                    deferred += 1;
                    continue;
                }
            }
            let mut change = Change::between(path, before.get(path), after.get(path));
            if change.is_notable() || !change.has_same_text() || !change.relations.is_empty() {
                let companion = programs_of(path).find_map(|program| edited.get(program).copied());
                change.causes = causes(&change, companion, old, new);
                changes.push(change);
            }
        }
        let totals = share.is_none().then(|| changed_tallies(&old.results.totals, &new.results.totals));
        let shifts = shifts(&changes, totals.unwrap_or_default());
        let drift = old.provenance.differences(&new.provenance);
        Comparison { new, has_baseline, drift, changes, shifts, deferred }
    }
}

/// The settings and the engine are blamed only for what no input and no rule accounts for.
fn causes<'a>(
    change: &Change<'a>,
    companion: Option<&'a str>,
    old: &'a Baseline,
    new: &'a Baseline,
) -> BTreeSet<Cause<'a>> {
    let (old, new) = (&old.provenance, &new.provenance);
    let input = match (change.old, change.new) {
        (None, _) => return [Cause::Added].into(),
        (_, None) => return [Cause::Removed].into(),
        _ if !change.has_same_text() => Some(Cause::Edited),
        _ => companion.map(Cause::Companion),
    };
    let mut causes = BTreeSet::from_iter(input);
    let rules: Vec<&str> = changed(&old.rules, &new.rules).map(|(id, ..)| id).collect();
    // Any rule can run out of time or memory, and no rule has a say in a relation.
    let is_overrun =
        |status| matches!(status, Status::LIMITED | Status::CutShort | Status::Timeout | Status::OutOfMemory);
    let has_overrun = change.statuses().is_some_and(|(old, new)| is_overrun(old) || is_overrun(new));
    let mut is_explained = change.relations.is_empty();
    if has_overrun {
        causes.extend(rules.iter().copied().map(Cause::Rule));
        is_explained &= !rules.is_empty();
    } else {
        is_explained &= change.statuses().is_none();
        for finding in change.findings() {
            match rules.contains(&&*finding.rule) {
                true => _ = causes.insert(Cause::Rule(&finding.rule)),
                false => is_explained = false,
            }
        }
    }
    if input.is_none() && !is_explained {
        causes.extend(changed(&old.settings, &new.settings).map(|(name, ..)| Cause::Setting(name)));
        if old.engine != new.engine {
            causes.insert(Cause::Engine);
        } else if old.settings == new.settings {
            causes.insert(Cause::Unknown);
        }
    }
    causes
}

fn shifts<'a>(changes: &[Change<'a>], totals: Vec<(&'a str, Tally, Tally)>) -> Vec<Shift<'a>> {
    let mut shifts: BTreeMap<&str, Shift<'_>> = BTreeMap::new();
    for &(relation, old, new) in changes.iter().flat_map(|change| &change.relations) {
        let shift = shifts.entry(relation).or_insert(Shift { relation, files: Some(0), rows: 0 });
        (shift.files, shift.rows) = (shift.files.map(|files| files + 1), shift.rows + old.growth(new));
    }
    if shifts.contains_key(FOLDED) {
        for (relation, old, new) in totals {
            shifts.entry(relation).or_insert(Shift { relation, files: None, rows: old.growth(new) });
        }
    }
    shifts.into_values().collect()
}
