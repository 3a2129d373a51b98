//! A comparison as people and CI servers read it, and the phrases that the formats share.
//!
//! Invariant: paths and messages are escaped by the format that writes them, and not here.

mod junit;
mod markdown;
mod text;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;

pub(crate) use junit::junit;
pub(crate) use markdown::markdown;
pub(crate) use text::Text;

use super::baseline::{FOLDED, Message, Recorded, Results, Status, Tally};
use super::compare::{Cause, Change, Comparison};
use crate::report::count;

/// How many of the slowest programs are listed.
const SLOWEST: usize = 10;

/// How many of a file's changed relations are named, unless all are asked for.
const RELATIONS_NAMED: usize = 8;

/// `3 files in 2 programs (2 ok, 1 timeout): 4 findings`
pub(crate) fn overview(results: &Results) -> String {
    let mut statuses: BTreeMap<Status, usize> = BTreeMap::new();
    results.files.values().for_each(|file| *statuses.entry(file.status).or_default() += 1);
    let statuses = statuses.iter().map(|(status, files)| format!("{files} {}", status.name())).join(", ");
    let statuses = if statuses.is_empty() { statuses } else { format!(" ({statuses})") };
    let findings = count(results.files.values().map(|file| file.findings.len()).sum(), "finding");
    let (files, programs) = (count(results.files.len(), "file"), count(results.efforts.len(), "program"));
    format!("{files} in {programs}{statuses}: {findings}")
}

/// What was left undone, and the way out. `None` if the run is complete.
pub(crate) fn undone(results: &Results) -> Option<String> {
    let (path, file) = results.undone().next()?;
    let files = count(results.undone().count(), "file");
    let reason = file.findings.iter().find(|it| it.is_cut_short()).map(|it| &it.message);
    let reason = match (file.status, reason) {
        (Status::Unfetched, _) => "the source could not be fetched",
        (Status::Stalled, _) => "its process stalled; run it again",
        (_, Some(Message::Text(reason))) => reason,
        _ => "a rule was cut short",
    };
    Some(format!("work was left undone in {files}, such as {path}, where {reason}"))
}

/// Says how many files went unchecked because their workers failed, if any did.
pub(crate) fn without_results(results: &Results) -> Option<String> {
    let files = results.files.values().filter(|file| file.status.has_no_results()).count();
    (files > 0).then(|| {
        format!("no rule was checked on {}, for want of time or memory, or by a crash", count(files, "file"))
    })
}

/// The seconds, first file and number of files of the programs that took longest.
pub(crate) fn slowest(results: &Results) -> Vec<(f64, &str, usize)> {
    let efforts = results.efforts.iter().sorted_by_key(|(_, effort)| Reverse(effort.milliseconds));
    let size =
        |program: &String| results.files.values().filter(|file| file.programs.contains(program)).count();
    efforts
        .take(SLOWEST)
        .map(|(program, effort)| (effort.milliseconds as f64 / 1e3, program.as_str(), size(program)))
        .collect()
}

impl Comparison<'_> {
    /// `2 new findings, 1 file began to fail`
    pub fn balance(&self) -> String {
        let total = |part: fn(&Change<'_>) -> usize| self.changes.iter().map(part).sum::<usize>();
        let statuses = || self.changes.iter().filter_map(Change::statuses);
        let parts = [
            (total(|change| change.gained.len()), "new finding", ""),
            (total(|change| change.lost.len()), "lost finding", ""),
            (total(|change| change.altered.len()), "altered finding", ""),
            (statuses().filter(|&(old, _)| old == Status::OK).count(), "file", " began to fail"),
            (statuses().filter(|&(_, new)| new == Status::OK).count(), "file", " ceased to fail"),
            (self.shifts.iter().filter(|shift| shift.relation != FOLDED).count(), "changed relation", ""),
            (total(|change| (!change.has_same_text()).into()), "changed input", ""),
        ];
        let parts = parts.iter().filter(|(number, ..)| *number > 0);
        let parts: Vec<String> = parts.map(|(number, noun, rest)| count(*number, noun) + rest).collect();
        let files = count(self.changes.len(), "file");
        if parts.is_empty() { files } else { format!("{files}: {}", parts.join(", ")) }
    }

    /// `began to fail: timeout`, with the reason if this run knows one.
    fn status_phrase(&self, change: &Change<'_>) -> Option<String> {
        let phrase = match change.statuses()? {
            (Status::OK, new) => format!("began to fail: {}", new.name()),
            (old, Status::OK) => format!("ceased to fail: it was {}", old.name()),
            (old, new) => format!("fails in another way: {}, and it was {}", new.name(), old.name()),
        };
        let efforts = change.new?.programs.iter().filter_map(|program| self.new.results.efforts.get(program));
        let reasons = efforts.filter_map(|effort| effort.failure.as_ref()).take(1);
        Some(reasons.fold(phrase, |phrase, why| format!("{phrase} ({why})")))
    }
}

impl Change<'_> {
    /// Why it differs.
    fn cause_phrase(&self) -> String {
        let phrase = |cause: &Cause<'_>| match cause {
            Cause::Added => "the input is new".to_owned(),
            Cause::Removed => "the input is gone".to_owned(),
            Cause::Edited => "the input changed".to_owned(),
            Cause::Companion(path) => format!("the input {path}, in its program, changed"),
            Cause::Rule(id) => format!("rule `{id}` changed"),
            Cause::Setting(name) => format!("the setting `{name}` changed"),
            Cause::Engine => "the engine changed".to_owned(),
            Cause::Unknown => "no cause is on record".to_owned(),
        };
        self.causes.iter().map(phrase).join("; ")
    }

    /// `relations: argument +2, constant`. One without a number has other rows, and as many.
    fn relations_phrase(&self, limit: usize) -> Option<String> {
        let phrase = |&(name, old, new): &(&str, Tally, Tally)| match old.growth(new) {
            0 => relation_name(name).to_owned(),
            growth => format!("{} {growth:+}", relation_name(name)),
        };
        let named: Vec<String> = self.relations.iter().take(limit).map(phrase).collect();
        let more = self.relations.len() - named.len();
        let more = if more > 0 { format!(" and {more} more") } else { String::new() };
        (!named.is_empty()).then(|| format!("relations: {}{more}", named.join(", ")))
    }

    /// The findings that differ: the new ones, the lost ones, then the altered ones.
    fn changed_findings(&self) -> impl Iterator<Item = ChangedFinding<'_>> {
        let changed = |kind, finding, was| ChangedFinding { kind, path: self.path, finding, was };
        (self.gained.iter().map(move |&finding| changed(Kind::New, finding, None)))
            .chain(self.lost.iter().map(move |&finding| changed(Kind::Lost, finding, None)))
            .chain(self.altered.iter().map(move |&(old, new)| changed(Kind::Altered, new, Some(old))))
    }
}

fn relation_name(name: &str) -> &str {
    if name == FOLDED { "(folded)" } else { name }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    New,
    Lost,
    Altered,
}

/// One finding that differs.
struct ChangedFinding<'a> {
    kind: Kind,
    path: &'a str,
    finding: &'a Recorded,
    was: Option<&'a Recorded>,
}

impl ChangedFinding<'_> {
    fn word(&self) -> &'static str {
        match self.kind {
            Kind::New => "new",
            Kind::Lost => "lost",
            Kind::Altered => "altered",
        }
    }

    fn place(&self) -> String {
        let position = self.finding.region.map(|[line, column, ..]| format!(":{line}:{column}"));
        format!("{}{}", self.path, position.unwrap_or_default())
    }

    /// The message and the rule, and how the finding was before.
    fn headline(&self) -> String {
        let Recorded { rule, message, .. } = self.finding;
        let now = match message {
            Message::Text(text) => format!("{text} [{rule}]"),
            Message::Withheld(_) => format!("[{rule}]"),
        };
        match self.was.map(|was| (&was.message, was.region)) {
            None => now,
            Some((was, Some([a, b, c, d]))) if was.digest() == message.digest() => {
                format!("{now}; it was at {a}:{b}-{c}:{d}")
            }
            Some((Message::Text(text), _)) => format!("{now}; it was: {text}"),
            Some(_) => format!("{now}; it had another message"),
        }
    }

    fn line(&self) -> String {
        format!("{} finding at {}: {}", self.word(), self.place(), self.headline())
    }
}
