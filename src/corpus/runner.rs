//! One run over a corpus: groups the files into programs, and has workers analyse those of its shard.
//!
//! Invariant: a source that could not be fetched has a record, so that it never looks like one without findings.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::slice;

use super::baseline::{Baseline, Effort, FileRecord, Provenance, Results, Scope, Shard, Status};
use super::hash;
use super::journal::Journal;
use super::pool::Pool;
use super::process::{Answer, Failure, Slot};
use super::programs::Program;
use super::worker::{Reply, Request};
use crate::workspace::{display_path, reason};

/// How a run is to go.
pub(crate) struct Runner<'a> {
    pub pool: Pool<'a>,
    pub provenance: Provenance,
    /// The name of each source that could not be fetched, and why.
    pub unfetched: &'a [(String, String)],
    /// The share of the programs that is to be analysed.
    pub shard: Option<Shard>,
    pub journal: Option<PathBuf>,
}

/// A run whose results are not yet safe on disk.
pub(crate) struct Finished {
    pub baseline: Baseline,
    /// The files of the programs that were this run's, without what they include.
    pub own: BTreeSet<String>,
    /// How many of those are vendored or generated.
    pub unreported: usize,
    /// How many programs came from the journal.
    pub resumed: usize,
    /// How many came from the cache.
    pub reused: usize,
    journal: Option<Journal>,
}

impl Finished {
    /// Gives up the means to resume.
    pub fn close(self) {
        if let Some(journal) = self.journal {
            journal.remove();
        }
    }
}

impl Runner<'_> {
    pub fn run(self) -> Result<Finished, String> {
        let launch = self.pool.launch()?;
        let mut slots: Vec<Slot> = Vec::new();
        let mut programs = self.pool.programs(&launch, &mut slots)?;
        programs.sort_by_key(|program| Reverse(program.size));
        let mut scope = Scope::Corpus;
        if let Some(shard) = self.shard {
            let digests: Vec<u64> = programs.iter().map(|program| program.digest).collect();
            scope = Scope::Shard(shard, hash(&format!("{digests:?}")));
            let sizes: Vec<u64> = programs.iter().map(|program| program.size).collect();
            let mut share = shard.share(&sizes).into_iter();
            programs.retain(|_| share.next() == Some(true));
        }

        let unsaved = |path: &Path, error| {
            let (path, why) = (display_path(path), reason(&error));
            (self.pool.warn)(&format!("an interrupted run will start over: cannot write {path}: {why}"));
        };
        let open = |path: &PathBuf| Journal::open(path).map_err(|error| unsaved(path, error)).ok();
        let mut journal = self.journal.as_ref().and_then(open);
        let key = |program: &Program| {
            hash(&format!("{} {:?} {}", self.pool.stamp, self.pool.listed, program.digest))
        };
        let (mut results, mut pending, mut resumed, mut reused) = (Results::default(), Vec::new(), 0, 0);
        for (name, why) in self.unfetched {
            let file = FileRecord {
                status: Status::Unfetched,
                programs: [name.clone()].into(),
                ..FileRecord::default()
            };
            results.files.insert(name.clone(), file);
            results.efforts.insert(name.clone(), Effort { milliseconds: 0, failure: Some(why.clone()) });
        }
        for program in &programs {
            if let Some((failure, time)) = program.failure.clone() {
                results.absorb(self.results(program, (Err(failure), time)));
            } else if let Some(earlier) = journal.as_mut().and_then(|journal| journal.take(key(program))) {
                results.absorb(earlier);
                resumed += 1;
            } else if let Some(earlier) = self.pool.recall(slice::from_ref(program)) {
                results.absorb(earlier);
                reused += 1;
            } else {
                pending.push(program);
            }
        }

        let requests: Vec<Request> =
            pending.iter().map(|program| Request::Analyse(program.source, program.members.clone())).collect();
        let (mut done, mut is_saving) = (programs.len() - pending.len(), true);
        (self.pool.progress)(done, programs.len());
        self.pool.ask_all(&launch, &mut slots, &requests, |index, answer| {
            let part = self.results(pending[index], answer);
            // What met a limit may fare better next time, or may have met the interruption itself.
            let is_final = |file: &FileRecord| matches!(file.status, Status::OK | Status::SYNTAX_ERROR);
            if let (Some(journal), Some(path)) = (&mut journal, &self.journal)
                && is_saving
                && part.files.values().all(is_final)
            {
                is_saving =
                    journal.add(key(pending[index]), &part).map_err(|error| unsaved(path, error)).is_ok();
            }
            if part.files.values().all(is_final) {
                self.pool.keep(slice::from_ref(pending[index]), &part);
            }
            results.absorb(part);
            done += 1;
            (self.pool.progress)(done, programs.len());
        })?;

        let mut own = BTreeSet::new();
        for Program { source, members, .. } in &programs {
            own.extend(
                members.roles.keys().map(|path| format!("{}{path}", self.pool.sources[*source].prefix)),
            );
        }
        let roles = programs.iter().flat_map(|program| program.members.roles.values());
        let unreported = roles.filter(|role| !role.is_reported()).count();
        let baseline = Baseline { scope, root: None, provenance: self.provenance, results };
        Ok(Finished { baseline, own, unreported, resumed, reused, journal })
    }

    /// A worker's answer about a program, as a baseline has it. Every file shares a failure.
    fn results(&self, program: &Program, (answer, time): Answer) -> Results {
        let (mut results, failure) = match answer {
            Ok(Reply::Analysed(results)) => (results, None),
            Ok(_) => unreachable!("a worker answers what it is asked"),
            Err(Failure { status, cause }) => {
                let failed = |path: &String| (path.clone(), FileRecord { status, ..FileRecord::default() });
                let files = program.members.roles.keys().map(failed).collect();
                (Results { files, ..Results::default() }, Some(cause))
            }
        };
        let source = &self.pool.sources[program.source];
        let name = |path: &str| format!("{}{path}", source.prefix);
        let first = name(program.members.roles.keys().next().expect("a program has a file"));
        for (path, mut file) in std::mem::take(&mut results.files) {
            file.input = source.files.get(&path).map_or(0, |file| file.digest);
            file.is_foreign = source.is_foreign;
            file.programs.insert(first.clone());
            results.files.insert(name(&path), file);
        }
        results.remarks = results.remarks.iter().map(|remark| source.remark(remark)).collect();
        results.paths.iter_mut().for_each(|it| it.path = name(&it.path));
        results.efforts.insert(first, Effort { milliseconds: time.as_millis() as u64, failure });
        results
    }
}
