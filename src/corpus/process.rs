//! The run's end of a worker: starts it, waits no longer than allowed, and says how it died.
//!
//! Invariant: the limit on a program is on the CPU time that its worker reports, so a machine that is loaded or
//! suspended changes no result. Only a worker that has stopped using the CPU is given up by the clock.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use super::baseline::Status;
use super::worker::{Reply, Request, VARIABLE};
use crate::source::one_line;
use crate::workspace::reason;

/// How much of a worker's last words is kept, in characters.
const LAST_WORDS: usize = 300;

/// A worker has stalled if it uses no CPU during this many waits in a row. They are counted, and not timed, so
/// that a suspension of any length is only one of them.
const IDLE_WAITS: u32 = 60;
pub(super) const WAIT: Duration = Duration::from_secs(1);

/// What every worker of a run is started with.
pub(super) struct Launch {
    pub executable: PathBuf,
    pub arguments: Vec<OsString>,
    /// A [`Setup`](super::worker::Setup), as JSON.
    pub setup: String,
    pub stamp: u64,
    /// The CPU time for one request.
    pub timeout: Option<Duration>,
    /// How long one of the [`IDLE_WAITS`] is.
    pub wait: Duration,
}

/// Why a request got no answer.
#[derive(Clone)]
pub(super) struct Failure {
    pub status: Status,
    pub cause: String,
}

/// What came of a request, and the CPU time that it took.
pub(super) type Answer = (Result<Reply, Failure>, Duration);

/// A place for one worker. A new one is started whenever the last has died.
#[derive(Default)]
pub(super) struct Slot(Option<Process>);

impl Slot {
    /// The error ends the run.
    pub fn ask(&mut self, launch: &Launch, request: &Request) -> Result<Answer, String> {
        let mut process = self.0.take().map_or_else(|| Process::start(launch), Ok)?;
        let before = process.spent;
        let line = serde_json::to_string(request).expect("a request is plain data");
        let answer = match process.ask(&line, launch.timeout, launch.wait) {
            Ok(Reply::Fatal(message)) => return Err(message),
            Ok(Reply::Crashed(cause)) => Err(Failure { status: Status::Crashed, cause }),
            answer => answer,
        };
        let time = process.spent - before;
        self.0 = answer.is_ok().then_some(process);
        Ok((answer, time))
    }
}

struct Process {
    child: Child,
    requests: Sender<String>,
    replies: Receiver<String>,
    complaints: Receiver<String>,
    /// The CPU time that it last reported.
    spent: Duration,
}

/// The lines of a pipe, read as they come so that the writer never waits.
fn drain(pipe: impl std::io::Read + Send + 'static) -> std::io::Result<Receiver<String>> {
    let (sender, lines) = mpsc::channel();
    std::thread::Builder::new().spawn(move || {
        for line in BufReader::new(pipe).split(b'\n').map_while(Result::ok) {
            _ = sender.send(String::from_utf8_lossy(&line).into_owned());
        }
    })?;
    Ok(lines)
}

/// Writes lines to a pipe as it takes them, so that the sender never waits for a reader that has stalled.
fn feed(mut pipe: impl Write + Send + 'static) -> std::io::Result<Sender<String>> {
    let (sender, lines) = mpsc::channel();
    std::thread::Builder::new().spawn(move || lines.iter().try_for_each(|line| writeln!(pipe, "{line}")))?;
    Ok(sender)
}

impl Process {
    fn start(launch: &Launch) -> Result<Process, String> {
        let spawn = || {
            let mut command = Command::new(&launch.executable);
            command.args(&launch.arguments).env(VARIABLE, "1").env("RUST_BACKTRACE", "0");
            let mut child =
                command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
            let requests = feed(child.stdin.take().expect("the input is piped"))?;
            let replies = drain(child.stdout.take().expect("the output is piped"))?;
            let complaints = drain(child.stderr.take().expect("the errors are piped"))?;
            Ok(Process { child, requests, replies, complaints, spent: Duration::ZERO })
        };
        let unstarted = |why: String| format!("cannot start a worker process: {why}");
        let mut process = spawn().map_err(|error: std::io::Error| unstarted(reason(&error)))?;
        match process.ask(&launch.setup, None, launch.wait).map_err(|failure| unstarted(failure.cause))? {
            Reply::Ready(stamp) if stamp == launch.stamp => Ok(process),
            _ => Err("ssalog, its rules or its settings changed during the run; run it again".to_owned()),
        }
    }

    fn ask(&mut self, line: &str, timeout: Option<Duration>, wait: Duration) -> Result<Reply, Failure> {
        // A worker that has died is noticed below.
        _ = self.requests.send(line.to_owned());
        let (before, mut idle) = (self.spent, 0);
        while idle < IDLE_WAITS {
            let reply = match self.replies.recv_timeout(wait) {
                Ok(line) => serde_json::from_str(&line).ok(),
                Err(RecvTimeoutError::Disconnected) => None,
                Err(RecvTimeoutError::Timeout) => {
                    idle += 1;
                    continue;
                }
            };
            match reply.ok_or_else(|| self.post_mortem())? {
                Reply::Spent(spent) => (self.spent, idle) = (self.spent.max(spent), 0),
                answer => {
                    self.complaints.try_iter().for_each(drop);
                    return Ok(answer);
                }
            }
            if let Some(timeout) = timeout.filter(|&timeout| self.spent - before > timeout) {
                let seconds = timeout.as_secs_f64();
                let cause = format!("it took more than {seconds} s of CPU time; raise that with --timeout");
                return Err(Failure { status: Status::Timeout, cause });
            }
        }
        let cause = format!("its process used no CPU time for {} s", (wait * IDLE_WAITS).as_secs_f64());
        Err(Failure { status: Status::Stalled, cause })
    }

    fn post_mortem(&mut self) -> Failure {
        let ending = self.stop();
        let is_news = |line: &String| !line.trim().is_empty() && !line.starts_with("note: run with");
        let said = self.complaints.iter().filter(is_news).collect::<Vec<_>>().join(" ");
        if said.contains("memory allocation of") || said.contains("out of memory") {
            let cause = "it needs more memory than it may have; raise that with --max-memory".to_owned();
            return Failure { status: Status::OutOfMemory, cause };
        }
        let said = if said.is_empty() { said } else { format!(": {}", one_line(&said, LAST_WORDS)) };
        Failure { status: Status::Crashed, cause: format!("its process ended ({ending}){said}") }
    }

    /// Says how the process ended. One that is already on its way out keeps its own exit status.
    fn stop(&mut self) -> String {
        _ = self.child.kill();
        self.child.wait().map_or_else(|error| reason(&error), |status| status.to_string())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop();
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    /// What a slot makes of a worker that gets ready after 5 s of CPU time, takes a request, and then runs this
    /// shell script. It may use 2 s more.
    fn answer(script: &str, wait: Duration) -> Answer {
        let spent = r#"spent() { echo "{\"Spent\":{\"secs\":$1,\"nanos\":0}}"; }"#;
        let script = format!(r#"{spent}; read setup; spent 5; echo '{{"Ready":7}}'; read request; {script}"#);
        let mut launch = Launch {
            executable: "sh".into(),
            arguments: vec!["-c".into(), script.into()],
            setup: String::new(),
            stamp: 7,
            timeout: Some(Duration::from_secs(2)),
            wait: WAIT,
        };
        let mut slot = Slot(Some(Process::start(&launch).unwrap()));
        launch.wait = wait;
        slot.ask(&launch, &Request::Ties(0, String::new())).unwrap()
    }

    fn failure(script: &str) -> (Status, String) {
        answer(script, WAIT).0.err().map(|failure| (failure.status, failure.cause)).unwrap()
    }

    #[test]
    fn the_limit_is_on_the_cpu_time_of_one_request() {
        let (reply, time) = answer(r#"spent 6; spent 7; echo '{"Ready":8}'"#, WAIT);
        assert!(matches!(reply, Ok(Reply::Ready(8))));
        assert_eq!(time, Duration::from_secs(2));
        assert_eq!(failure(r#"spent 8; echo '{"Ready":8}'"#).0, Status::Timeout);
    }

    #[test]
    fn a_worker_that_uses_no_cpu_is_given_up() {
        let (reply, _) = answer("spent 6; read never", Duration::from_millis(1));
        assert_eq!(reply.err().unwrap().status, Status::Stalled);
    }

    #[test]
    fn a_worker_that_reads_nothing_is_given_up() {
        let launch = Launch {
            executable: "sleep".into(),
            arguments: vec!["1000".into()],
            setup: "more than a pipe holds".repeat(100_000),
            stamp: 7,
            timeout: None,
            wait: Duration::from_millis(1),
        };
        assert!(Process::start(&launch).err().unwrap().contains("used no CPU time"));
    }

    #[test]
    fn a_workers_last_words_are_the_cause() {
        let (status, cause) =
            failure(r"printf '\npanicked at a.rs:1:1:\nbroken\nnote: run with X\n' >&2; exit 101");
        assert_eq!(status, Status::Crashed);
        assert_eq!(cause, "its process ended (exit status: 101): panicked at a.rs:1:1: broken");
        assert_eq!(failure("echo memory allocation of 9 bytes failed >&2; exit 1").0, Status::OutOfMemory);
        assert_eq!(failure("echo garbled; read never").0, Status::Crashed);
    }
}
