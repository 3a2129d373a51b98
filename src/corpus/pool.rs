//! The workers of one command, and what it first asks of them: how the files of the corpus form programs.
//!
//! Invariant: this process never parses a file, so no file can end the command.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use super::process::{Answer, Launch, Slot, WAIT};
use super::programs::{Program, Survey, group};
use super::sources::Source;
use super::worker::{Listed, Reply, Request, Setup};
use crate::report::count;
use crate::source::Language;
use crate::workspace::{Cache, Key, Roles, reason};

/// How the work on a corpus is to go.
pub(crate) struct Pool<'a> {
    pub sources: &'a [Source],
    /// A digest of the rules and settings, which each worker must have too.
    pub stamp: u64,
    /// The arguments with which ssalog loads the same rules and settings again.
    pub arguments: Vec<OsString>,
    /// The relations that are not folded, if any are.
    pub listed: Option<BTreeSet<String>>,
    pub roles: &'a Roles,
    pub jobs: usize,
    pub timeout: Option<Duration>,
    pub max_memory: Option<u64>,
    /// Where results are kept, and all that they depend on besides their programs.
    pub cache: Option<(Cache, Key)>,
    pub warn: &'a dyn Fn(&str),
    /// Takes how much is done, and how much there is.
    pub progress: &'a dyn Fn(usize, usize),
}

impl Pool<'_> {
    /// The result that was kept for these programs.
    pub(super) fn recall<T: serde::de::DeserializeOwned>(&self, programs: &[Program]) -> Option<T> {
        let (cache, key) = self.entry(programs)?;
        cache.get(&key)
    }

    pub(super) fn keep(&self, programs: &[Program], result: &impl serde::Serialize) {
        if let Some((cache, key)) = self.entry(programs) {
            cache.put(&key, result);
        }
    }

    fn entry(&self, programs: &[Program]) -> Option<(&Cache, Key)> {
        let (cache, key) = self.cache.as_ref()?;
        let digests = Vec::from_iter(programs.iter().map(|it| it.digest));
        Some((cache, key.clone().with_value(("corpus", &self.listed, digests))))
    }

    pub(super) fn launch(&self) -> Result<Launch, String> {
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
    pub(super) fn ask_all(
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
    pub(super) fn programs(&self, launch: &Launch, slots: &mut Vec<Slot>) -> Result<Vec<Program>, String> {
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

        let problems: BTreeSet<String> = (files.iter().zip(&surveys))
            .flat_map(|(file, survey)| survey.ties.problems.iter().map(|it| self.sources[file.0].remark(it)))
            .collect();
        problems.iter().for_each(|problem| (self.warn)(problem));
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
}
