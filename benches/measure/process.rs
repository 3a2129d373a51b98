//! Runs commands, and tells what they cost.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use wait4::Wait4;

/// A program and its arguments.
#[derive(Clone)]
pub struct Job(Vec<OsString>);

pub struct Run {
    /// User and system seconds, of the process and its children.
    pub cpu: f64,
    pub wall: f64,
    /// The peak of resident memory.
    pub mebibytes: f64,
    pub stdout: String,
    pub stderr: String,
    /// The name and text of each file that it wrote into its working folder.
    pub files: Vec<(String, String)>,
}

impl Job {
    /// `words` are split at spaces.
    pub fn new(program: &Path, words: &str) -> Job {
        Job([program.into()].into_iter().chain(words.split_whitespace().map(OsString::from)).collect())
    }

    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Job {
        self.0.push(argument.as_ref().to_owned());
        self
    }

    /// Runs it in an empty folder. Exit code 1 means findings, and any other but 0 ends the benchmark.
    pub fn run(&self) -> Run {
        let [folder, logs] = [(); 2].map(|()| tempfile::tempdir().expect("there is a temporary folder"));
        let [out, err] = ["out", "err"].map(|name| logs.path().join(name));
        let create = |path: &Path| File::create(path).expect("a log can be written");
        let mut command = Command::new(&self.0[0]);
        command.args(&self.0[1..]).current_dir(&folder).stdout(create(&out)).stderr(create(&err));
        command.env("SSALOG_NO_CACHE", "1");
        let started = Instant::now();
        let ended = command.spawn().and_then(Wait4::wait4);
        let ended = ended.unwrap_or_else(|error| panic!("cannot run {:?}: {error}", self.0));
        let wall = started.elapsed().as_secs_f64();
        let read = |path: &Path| fs::read_to_string(path).unwrap_or_default();
        assert!(matches!(ended.status.code(), Some(0 | 1)), "{:?}: {}\n{}", self.0, ended.status, read(&err));
        let written = fs::read_dir(&folder).into_iter().flatten().flatten();
        Run {
            cpu: (ended.rusage.utime + ended.rusage.stime).as_secs_f64(),
            wall,
            mebibytes: ended.rusage.maxrss as f64 / f64::from(1 << 20),
            stdout: read(&out),
            stderr: read(&err),
            files: written
                .map(|entry| (entry.file_name().display().to_string(), read(&entry.path())))
                .collect(),
        }
    }

    pub fn cheapest(&self, runs: u32) -> Run {
        let [run] = take_turns([Some(self.clone())], runs);
        run.expect("there is at least one run")
    }
}

/// The cheapest run of each job that is there. They take turns, so that a slow minute hits them all.
pub fn take_turns<const N: usize>(jobs: [Option<Job>; N], runs: u32) -> [Option<Run>; N] {
    let mut best = [const { None::<Run> }; N];
    for _ in 0..runs {
        for (job, best) in jobs.iter().zip(&mut best) {
            let Some(mut run) = job.as_ref().map(Job::run) else { continue };
            if let Some(earlier) = best.take() {
                let wall = run.wall.min(earlier.wall);
                run = Run { wall, ..if earlier.cpu < run.cpu { earlier } else { run } };
            }
            *best = Some(run);
        }
    }
    best
}

impl Run {
    pub fn shown(&self) -> String {
        format!("{:.3} s, {:.0} MiB", self.cpu, self.mebibytes)
    }

    /// The milliseconds of each stage in the table of `--profile`.
    pub fn stages(&self) -> Vec<(String, f64)> {
        let table = self.stderr.lines().skip_while(|line| !line.starts_with("stage (")).skip(1);
        let stage = |line: &str| {
            let words: Vec<&str> = line.split_whitespace().collect();
            let [name @ .., milliseconds, _share] = &words[..] else { return None };
            Some((name.join(" "), milliseconds.parse().ok()?))
        };
        let stages: Vec<_> = table.map_while(stage).collect();
        assert!(!stages.is_empty(), "no profile in:\n{}", self.stderr);
        stages
    }
}
