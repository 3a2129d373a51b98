//! One run over a corpus: groups the files into programs, and has workers analyse those of its shard.
//!
//! Invariant: this process never parses a file, so no file can end the run.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use super::baseline::{Baseline, Effort, FileRecord, Provenance, Results, Scope, Shard, Status};
use super::hash;
use super::journal::Journal;
use super::process::{Answer, Failure, Launch, Slot, WAIT};
use super::programs::{Program, Survey, group};
use super::sources::Source;
use super::worker::{Listed, Reply, Request, Setup};
use crate::report::count;
use crate::source::Language;
use crate::workspace::{Roles, display_path, reason};

/// How a run is to go.
pub(crate) struct Runner<'a> {
    pub sources: &'a [Source],
    pub provenance: Provenance,
    /// See [`Provenance::stamp`].
    pub stamp: u64,
    /// The arguments with which ssalog loads the same rules and settings again.
    pub arguments: Vec<OsString>,
    /// The relations that are not folded, if any are.
    pub listed: Option<BTreeSet<String>>,
    pub roles: &'a Roles,
    pub shard: Option<Shard>,
    pub jobs: usize,
    pub timeout: Option<Duration>,
    pub max_memory: Option<u64>,
    pub journal: Option<PathBuf>,
    pub warn: &'a dyn Fn(&str),
    /// Takes the number of programs that are done, and of all.
    pub progress: &'a dyn Fn(usize, usize),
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
        let launch = self.launch()?;
        let mut slots: Vec<Slot> = Vec::new();
        let mut programs = self.programs(&launch, &mut slots)?;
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
            (self.warn)(&format!("an interrupted run will start over: cannot write {path}: {why}"));
        };
        let open = |path: &PathBuf| Journal::open(path).map_err(|error| unsaved(path, error)).ok();
        let mut journal = self.journal.as_ref().and_then(open);
        let key = |program: &Program| hash(&format!("{} {:?} {}", self.stamp, self.listed, program.digest));
        let (mut results, mut pending, mut resumed) = (Results::default(), Vec::new(), 0);
        for program in &programs {
            if let Some((failure, time)) = program.failure.clone() {
                results.absorb(self.results(program, (Err(failure), time)));
            } else if let Some(earlier) = journal.as_mut().and_then(|journal| journal.take(key(program))) {
                results.absorb(earlier);
                resumed += 1;
            } else {
                pending.push(program);
            }
        }

        let requests: Vec<Request> =
            pending.iter().map(|program| Request::Analyse(program.source, program.members.clone())).collect();
        let (mut done, mut is_saving) = (programs.len() - pending.len(), true);
        (self.progress)(done, programs.len());
        self.ask_all(&launch, &mut slots, &requests, |index, answer| {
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
            results.absorb(part);
            done += 1;
            (self.progress)(done, programs.len());
        })?;

        let mut own = BTreeSet::new();
        for Program { source, members, .. } in &programs {
            own.extend(members.roles.keys().map(|path| format!("{}{path}", self.sources[*source].prefix)));
        }
        let roles = programs.iter().flat_map(|program| program.members.roles.values());
        let unreported = roles.filter(|role| !role.is_reported()).count();
        let baseline = Baseline { scope, root: None, provenance: self.provenance, results };
        Ok(Finished { baseline, own, unreported, resumed, journal })
    }

    fn launch(&self) -> Result<Launch, String> {
        let listing = |source: &Source| Listed {
            root: source.root.clone().into(),
            files: source.files.values().map(|file| file.path.clone().into()).collect(),
            is_foreign: source.is_foreign,
        };
        let sources = self.sources.iter().map(listing).collect();
        let setup = Setup { sources, listed: self.listed.clone(), max_memory: self.max_memory };
        Ok(Launch {
            executable: std::env::current_exe()
                .map_err(|error| format!("cannot find ssalog's own executable: {}", reason(&error)))?,
            arguments: self.arguments.clone(),
            setup: serde_json::to_string(&setup).expect("a setup is plain data"),
            stamp: self.stamp,
            timeout: self.timeout,
            wait: WAIT,
        })
    }

    /// Hands each answer to `take`, with the index of its request, as soon as it comes.
    fn ask_all(
        &self,
        launch: &Launch,
        slots: &mut Vec<Slot>,
        requests: &[Request],
        mut take: impl FnMut(usize, Answer),
    ) -> Result<(), String> {
        slots.resize_with(self.jobs.min(requests.len()), Slot::default);
        let next = &AtomicUsize::new(0);
        std::thread::scope(|scope| {
            let (sender, answers) = mpsc::channel();
            for slot in slots {
                let sender = sender.clone();
                let feed = move || {
                    let indexes = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                    let mut indexes = indexes.take_while(|&index| index < requests.len());
                    indexes.all(|index| sender.send((index, slot.ask(launch, &requests[index]))).is_ok())
                };
                let started = std::thread::Builder::new().spawn_scoped(scope, feed);
                started
                    .map_err(|error| format!("cannot start a thread: {}; lower --jobs", reason(&error)))?;
            }
            drop(sender);
            answers.into_iter().try_for_each(|(index, answer)| answer.map(|answer| take(index, answer)))
        })
    }

    /// The programs of the whole corpus, in the order of their first files.
    fn programs(&self, launch: &Launch, slots: &mut Vec<Slot>) -> Result<Vec<Program>, String> {
        let files: Vec<(usize, &String)> = (self.sources.iter().enumerate())
            .flat_map(|(index, source)| source.files.keys().map(move |path| (index, path)))
            .collect();
        let is_module = |&index: &usize| Language::of(Path::new(files[index].1)) != Some(Language::Yak);
        let modules: Vec<usize> = (0..files.len()).filter(is_module).collect();
        let requests: Vec<Request> =
            modules.iter().map(|&index| Request::Ties(files[index].0, files[index].1.clone())).collect();
        let mut surveys = vec![Survey::default(); files.len()];
        self.ask_all(launch, slots, &requests, |index, answer| match answer {
            (Ok(Reply::Ties(ties)), _) => surveys[modules[index]].ties = *ties,
            (Ok(_), _) => unreachable!("a worker answers what it is asked"),
            (Err(failure), time) => surveys[modules[index]].failure = Some((failure, time)),
        })?;

        let (mut programs, mut surveys) = (Vec::new(), surveys.into_iter());
        for (index, source) in self.sources.iter().enumerate() {
            let own = surveys.by_ref().take(source.files.len()).collect();
            programs.extend(group(index, source, own, self.roles));
        }
        let mut unresolved = programs.iter().flat_map(|program| &program.unresolved);
        if let Some(first) = unresolved.next() {
            let imports = count(1 + unresolved.count(), "import");
            (self.warn)(&format!(
                "{imports} of the project's own found no file in the corpus, such as {first}"
            ));
        }
        Ok(programs)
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
        let source = &self.sources[program.source];
        let name = |path: &str| format!("{}{path}", source.prefix);
        let first = name(program.members.roles.keys().next().expect("a program has a file"));
        for (path, mut file) in std::mem::take(&mut results.files) {
            file.input = source.files.get(&path).map_or(0, |file| file.digest);
            file.is_foreign = source.is_foreign;
            file.programs.insert(first.clone());
            results.files.insert(name(&path), file);
        }
        if let Some(name) = source.prefix.strip_suffix('/') {
            results.remarks =
                results.remarks.iter().map(|remark| format!("source `{name}`: {remark}")).collect();
        }
        results.efforts.insert(first, Effort { milliseconds: time.as_millis() as u64, failure });
        results
    }
}
