//! What a run records.
//!
//! Invariant: [`Results::absorb`] gives the same for any order and grouping of its parts. Programs and shards
//! are both joined by it, which is why merged shards equal a single run.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::hash;
use crate::frontend;
use crate::report::finding::{Finding, FlowStep, Region};

/// Stands for all the relations of a file that have no line of their own.
pub(crate) const FOLDED: &str = "*";

/// The digest of what has no bytes to read, such as a broken link.
pub(super) const NO_CONTENT: u64 = 0;

/// The record of a run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Baseline {
    pub scope: Scope,
    /// How many folders above the baseline's own its paths start. Only one of findings says so, if it lies
    /// at or below their start.
    pub root: Option<usize>,
    pub provenance: Provenance,
    pub results: Results,
}

/// How much a baseline covers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Scope {
    #[default]
    Corpus,
    /// Some programs of the corpus that has this digest.
    Shard(Shard, u64),
    /// Only the findings, as `check` writes them.
    Findings,
}

/// `K/N`, with `K` from 1 to `N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shard {
    pub number: usize,
    pub of: usize,
}

/// What the results depend on, besides the files.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Provenance {
    /// The version of ssalog, and a digest of its source.
    pub engine: String,
    pub settings: BTreeMap<String, String>,
    /// A digest of each rule's text, by its id.
    pub rules: BTreeMap<String, u32>,
}

/// What became of some programs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Results {
    pub files: BTreeMap<String, FileRecord>,
    /// Each folded relation, over all the files.
    pub totals: BTreeMap<String, Tally>,
    /// By each program's first file. These differ from run to run, so only a shard stores them.
    pub efforts: BTreeMap<String, Effort>,
    /// The warnings that `check` would give. No baseline stores them.
    pub remarks: BTreeSet<String>,
    /// Nor these, which quote the sources.
    pub paths: Vec<TaintPath>,
}

/// The way that data takes to one finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TaintPath {
    pub path: String,
    pub finding: Recorded,
    /// Their paths start at the root of the source.
    pub steps: Vec<FlowStep>,
}

/// How the work on one program went.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Effort {
    /// Of CPU time.
    pub milliseconds: u64,
    /// Why it gave no results.
    pub failure: Option<String>,
}

/// What became of one file, in all the programs that it is part of.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FileRecord {
    pub status: Status,
    /// A digest of its text. A baseline of findings has it only for a file whose status is not `ok`.
    pub input: u64,
    /// The first file of each of its programs.
    pub programs: BTreeSet<String>,
    /// In the order of the source.
    pub findings: Vec<Recorded>,
    /// Those that have rows.
    pub relations: BTreeMap<String, Tally>,
    /// It was fetched, so its messages, which may quote it, are stored as digests.
    pub is_foreign: bool,
}

/// How far a file got, or how its worker failed before it could say. Best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Status {
    Reported(frontend::Status),
    Timeout,
    OutOfMemory,
    Crashed,
    /// It was analysed, but a rule did not run to its end on its program.
    CutShort,
    /// Its worker stopped using the CPU, which says nothing about the file.
    Stalled,
    /// It stands for a whole source, which could not be fetched.
    Unfetched,
}

impl Default for Status {
    fn default() -> Status {
        Status::OK
    }
}

impl Status {
    pub const OK: Status = Status::Reported(frontend::Status::Ok);
    pub const LIMITED: Status = Status::Reported(frontend::Status::Limited);
    pub const SYNTAX_ERROR: Status = Status::Reported(frontend::Status::SyntaxError);

    pub fn name(self) -> &'static str {
        match self {
            Status::Reported(status) => status.name(),
            Status::Timeout => "timeout",
            Status::OutOfMemory => "out-of-memory",
            Status::Crashed => "crashed",
            Status::CutShort => "cut-short",
            Status::Stalled => "stalled",
            Status::Unfetched => "unfetched",
        }
    }

    pub fn named(word: &str) -> Option<Status> {
        let reported = frontend::Status::ALL.map(Status::Reported).into_iter();
        let others = [
            Status::Timeout,
            Status::OutOfMemory,
            Status::Crashed,
            Status::CutShort,
            Status::Stalled,
            Status::Unfetched,
        ];
        reported.chain(others).find(|it| it.name() == word)
    }

    /// Whether it stands for work that was left undone, which no baseline can accept.
    pub fn is_undone(self) -> bool {
        matches!(self, Status::CutShort | Status::Stalled | Status::Unfetched)
    }

    /// Whether the file's program could not be analysed in a worker. That is accepted while its text is the same.
    pub fn has_no_results(self) -> bool {
        matches!(self, Status::Timeout | Status::OutOfMemory | Status::Crashed)
    }
}

/// A number of rows, and the sum of their hashes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub rows: u64,
    pub digest: u32,
}

impl Tally {
    pub fn add(&mut self, other: Tally) {
        self.rows = self.rows.saturating_add(other.rows);
        self.digest = self.digest.wrapping_add(other.digest);
    }

    /// How many more rows `new` has.
    pub fn growth(self, new: Tally) -> i128 {
        i128::from(new.rows) - i128::from(self.rows)
    }
}

/// A finding, as a baseline knows it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Recorded {
    pub rule: String,
    /// See [`Finding::identity`].
    pub identity: u32,
    /// See [`Finding::neighbours`].
    pub neighbours: [u16; 2],
    /// Line, column, last line and the column after its end. `None` if it is about the whole file.
    pub region: Option<[u32; 4]>,
    pub message: Message,
}

/// A finding's message, or only its digest.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Message {
    Text(String),
    Withheld(u32),
}

impl Message {
    pub fn digest(&self) -> u32 {
        match self {
            Message::Text(text) => hash(text) as u32,
            Message::Withheld(digest) => *digest,
        }
    }
}

impl Recorded {
    pub fn of(finding: &Finding) -> Recorded {
        let corners = |region: Region| [region.line, region.column, region.end_line, region.end_column];
        Recorded {
            rule: finding.rule.clone(),
            identity: finding.identity(),
            neighbours: finding.neighbours(),
            region: finding.region.map(corners),
            message: Message::Text(finding.message.clone()),
        }
    }

    /// Whether it says that a rule did not run to its end. Only its message can tell.
    pub fn is_cut_short(&self) -> bool {
        self.rule == Status::LIMITED.name()
            && matches!(&self.message, Message::Text(text) if text.starts_with("rule `"))
    }

    fn key(&self) -> (Option<[u32; 4]>, String, u32, u32) {
        (self.region, self.rule.clone(), self.identity, self.message.digest())
    }
}

impl FileRecord {
    /// Sorts the findings, and drops the repeats that come from several programs.
    pub fn tidy(&mut self) {
        self.findings.sort_by_cached_key(Recorded::key);
        self.findings.dedup_by_key(|finding| finding.key());
    }

    fn absorb(&mut self, part: FileRecord) {
        self.status = self.status.max(part.status);
        self.input = part.input;
        self.is_foreign |= part.is_foreign;
        self.programs.extend(part.programs);
        self.findings.extend(part.findings);
        add_tallies(&mut self.relations, part.relations);
        self.tidy();
    }
}

fn add_tallies(sums: &mut BTreeMap<String, Tally>, parts: BTreeMap<String, Tally>) {
    parts.into_iter().for_each(|(name, tally)| sums.entry(name).or_default().add(tally));
}

impl Results {
    /// The files on which work was left undone.
    pub fn undone(&self) -> impl Iterator<Item = (&String, &FileRecord)> {
        self.files.iter().filter(|(_, file)| file.status.is_undone())
    }

    /// Adds the results of other programs.
    pub fn absorb(&mut self, part: Results) {
        part.files.into_iter().for_each(|(path, file)| self.files.entry(path).or_default().absorb(file));
        add_tallies(&mut self.totals, part.totals);
        self.efforts.extend(part.efforts);
        self.remarks.extend(part.remarks);
        self.paths.extend(part.paths);
    }
}
