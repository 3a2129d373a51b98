//! The process that reads and analyses files, so that one which hangs or crashes takes nothing else with it.
//!
//! It is ssalog itself, started with the run's own arguments and with [`VARIABLE`] set. It reads a [`Setup`] and
//! then [`Request`]s, a line of JSON each, and answers each with a [`Reply`]. It ends when its input does, even in
//! the middle of a program, so it never outlives the run. While it works, it reports the CPU time that it has used.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use cpu_time::{ProcessTime, ThreadTime};
use serde::{Deserialize, Serialize};

use super::baseline::{FOLDED, Recorded, Results, Status, TaintPath, Tally};
use super::question::{Question, Rows};
use crate::driver::{self, Checks, Inspector, Settings, Ties, Unit, Workers};
use crate::facts::{Facts, digested};
use crate::workspace::{Found, Settled, reason};

/// Set in the environment of a worker.
pub(crate) const VARIABLE: &str = "SSALOG_CORPUS_WORKER";

/// How often a worker looks at its CPU time, and the least growth that it reports.
const HEARTBEAT: Duration = Duration::from_millis(100);
const LEAST_PROGRESS: Duration = Duration::from_millis(1);

/// The CPU time of the heartbeat itself, in microseconds. It would make a stalled worker look busy.
static OVERHEAD: AtomicU64 = AtomicU64::new(0);

#[derive(Serialize, Deserialize)]
pub(super) struct Setup {
    pub sources: Vec<Listed>,
    /// The relations that are not folded, if any are.
    pub listed: Option<BTreeSet<String>>,
    pub max_memory: Option<u64>,
}

/// A source, as a worker knows it.
#[derive(Serialize, Deserialize)]
pub(super) struct Listed {
    pub root: OsString,
    /// From the root.
    pub files: Vec<OsString>,
    /// It lies in the cache, so the folders above it are no part of its project.
    pub is_foreign: bool,
}

impl Listed {
    /// The working directory must be the root.
    fn found(&self) -> Found {
        let found = Found::closed(&self.files.iter().map(PathBuf::from).collect::<Vec<_>>());
        if self.is_foreign { found.confined() } else { found }
    }
}

/// Paths start at the root of the source with that index.
#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    Ties(usize, String),
    Analyse(usize, Members),
}

/// The files of one or more whole programs, and what the rest of their source means for them.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Members {
    pub roles: BTreeMap<String, Settled>,
    pub companies: BTreeMap<String, crate::frontend::js::Company>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    /// The CPU time that it has used since it started. This is no answer, and one comes before each answer.
    Spent(Duration),
    /// With the stamp of the rules and settings that it loaded.
    Ready(u64),
    Ties(Box<Ties>),
    /// The files lack their digests and programs.
    Analysed(Results),
    /// The error says which budget the goal met.
    Answered(Result<Rows, String>),
    /// ssalog failed on the program.
    Crashed(String),
    /// The run cannot go on.
    Fatal(String),
}

/// The name, if it is that of a relation which a baseline can list.
pub(crate) fn listable(name: &str) -> Result<String, String> {
    driver::relation(name)?;
    match digested().any(|relation| relation.name == name) {
        true => Ok(name.to_owned()),
        false => Err(format!("`{name}` has no digest: only the stored relations about nodes have one")),
    }
}

fn spent() -> Duration {
    ProcessTime::now().as_duration().saturating_sub(Duration::from_micros(OVERHEAD.load(Ordering::Relaxed)))
}

fn write(reply: &Reply) -> Result<(), String> {
    let line = serde_json::to_string(reply).expect("a reply is plain data");
    writeln!(io::stdout(), "{line}").map_err(|error| reason(&error))
}

/// From now on, reports the CPU time whenever it has grown.
pub(crate) fn start_heartbeat() {
    std::thread::spawn(|| {
        let mut reported = Duration::ZERO;
        loop {
            std::thread::sleep(HEARTBEAT);
            OVERHEAD.store(ThreadTime::now().as_duration().as_micros() as u64, Ordering::Relaxed);
            let spent = spent();
            if spent >= reported + LEAST_PROGRESS {
                reported = spent;
                _ = write(&Reply::Spent(spent));
            }
        }
    });
}

/// What a worker does with the files that it is to analyse.
#[derive(Clone, Copy)]
pub(crate) enum Task<'a> {
    Check(&'a Checks),
    Ask(&'a Question),
}

/// Answers requests until standard input ends.
pub(crate) fn serve(task: Task<'_>, mut settings: Settings, stamp: u64) -> Result<(), String> {
    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || {
        io::stdin().lines().map_while(Result::ok).for_each(|line| _ = sender.send(line));
        std::process::exit(0);
    });
    let garbled = |error| format!("{VARIABLE} is set, but the input is not that of a corpus run: {error}");
    let setup: Setup = serde_json::from_str(&lines.recv().unwrap_or_default()).map_err(garbled)?;
    let workers = Workers::new(Some(1), 1, &settings)?;
    limit(setup.max_memory).map_err(|error| format!("cannot limit a worker's memory: {}", reason(&error)))?;
    let send = |reply: &Reply| write(&Reply::Spent(spent())).and_then(|()| write(reply));
    send(&Reply::Ready(stamp))?;

    let mut found: Vec<Option<Found>> = vec![None; setup.sources.len()];
    for line in lines {
        let request: Request = serde_json::from_str(&line).map_err(garbled)?;
        let (Request::Ties(source, _) | Request::Analyse(source, _)) = request;
        let listed @ Listed { root, .. } = &setup.sources[source];
        // From here paths are short and the same on every machine, and it is where Yak looks for includes.
        if let Err(error) = std::env::set_current_dir(root) {
            return send(&Reply::Fatal(format!("cannot enter {}: {}", root.display(), reason(&error))));
        }
        let found = &*found[source].get_or_insert_with(|| listed.found());
        if let Request::Analyse(_, members) = &request {
            settings.roles.settled = members.roles.clone();
        }
        let settings = &settings;
        send(&workers.run(|| match &request {
            Request::Ties(_, path) => Reply::Ties(found.ties(path, settings).into()),
            Request::Analyse(_, Members { roles, companies }) => {
                let paths = Vec::from_iter(roles.keys().cloned());
                let units = found.analyse(&paths, companies, settings);
                let reply = match task {
                    Task::Ask(question) => units
                        .map(|unit| Ok(whole(&unit)?.facts(&question.compiled.needs())))
                        .collect::<Result<_, _>>()
                        .map(|programs| Reply::Answered(question.answer(&Facts::new(programs)))),
                    Task::Check(checks) => units
                        .map(|unit| record(whole(&unit)?, checks, setup.listed.as_ref()))
                        .try_fold(Results::default(), |mut all, part| {
                            all.absorb(part?);
                            Ok(all)
                        })
                        .map(Reply::Analysed),
                };
                reply.unwrap_or_else(|failure: Box<Reply>| *failure)
            }
        }))?;
    }
    Ok(())
}

/// A worker that dies also leaves no core file in the corpus.
#[cfg(unix)]
fn limit(max_memory: Option<u64>) -> io::Result<()> {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let lower = |resource, bytes: u64| {
        let old = getrlimit(resource);
        setrlimit(resource, Rlimit { current: Some(old.current.map_or(bytes, |old| old.min(bytes))), ..old })
    };
    lower(Resource::Core, 0)?;
    // Elsewhere this limit does not cover mapped memory.
    Ok(max_memory
        .filter(|_| cfg!(target_os = "linux"))
        .map_or(Ok(()), |bytes| lower(Resource::Data, bytes))?)
}

#[cfg(not(unix))]
fn limit(_max_memory: Option<u64>) -> io::Result<()> {
    Ok(())
}

fn whole<'u, 'm>(unit: &'u Unit<'m>) -> Result<&'u Unit<'m>, Box<Reply>> {
    match unit.crashed {
        true => {
            Err(Reply::Crashed(unit.diagnostics.iter().map(|error| error.message.as_str()).collect()).into())
        }
        false => Ok(unit),
    }
}

fn record(
    unit: &Unit<'_>,
    checks: &Checks,
    listed: Option<&BTreeSet<String>>,
) -> Result<Results, Box<Reply>> {
    let needs = checks.needs(Some(unit.language)).with(digested());
    let facts = Facts::new(vec![unit.facts(&needs)]);
    let inspection = Inspector { checks, draw: None }.unit(unit, &facts);
    if let Some(error) = inspection.errors.first() {
        return Err(Reply::Fatal(error.clone()).into());
    }
    let mut results = Results { remarks: inspection.remarks, ..Results::default() };
    for (id, file) in unit.sources().files() {
        results.files.entry(file.path().to_owned()).or_default().status =
            Status::Reported(unit.status_of(id));
    }
    for finding in inspection.findings.iter().filter(|finding| !finding.silenced) {
        let file = results.files.entry(finding.path.clone()).or_default();
        file.findings.push(Recorded::of(finding));
        if !finding.flow.is_empty() {
            let (path, steps) = (finding.path.clone(), finding.flow.clone());
            results.paths.push(TaintPath { path, finding: Recorded::of(finding), steps });
        }
        if finding.is_cut_short() {
            file.status = file.status.max(Status::CutShort);
        }
    }
    for program in facts.programs() {
        for digest in program.digests() {
            let tally = Tally { rows: digest.rows, digest: digest.sum as u32 };
            let is_folded = listed.is_some_and(|listed| !listed.contains(digest.relation));
            if is_folded {
                results.totals.entry(digest.relation.to_owned()).or_default().add(tally);
            }
            let file =
                results.files.entry(program.sources().file(digest.file).path().to_owned()).or_default();
            let name = if is_folded { FOLDED } else { digest.relation };
            file.relations.entry(name.to_owned()).or_default().add(tally);
        }
    }
    Ok(results)
}
