//! Running `git` or `npm`, and repeating its complaint without the credentials in it.

use std::io::ErrorKind;
use std::process::{Command, Stdio};
use std::time::Duration;

use regex::Regex;

use crate::workspace::reason;

/// Lines of a tool's complaint that an error repeats.
const COMPLAINT_LINES: usize = 4;
const PAUSES: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(4)];
/// What the tools say of a network or a server that is in trouble.
const PASSING: &str = r"(?i)ECONN|ETIMEDOUT|EAI_AGAIN|EPIPE|\bE(429|5\d\d)\b|error: (429|5\d\d)|timed out|connection|could not resolve|early EOF|hung up";

/// What the tool prints. The error holds none of the secrets, nor the user or password of a URL.
pub(super) fn run(command: &mut Command, secrets: &[String]) -> Result<Vec<u8>, String> {
    let tool = command.get_program().to_string_lossy().into_owned();
    let output = command.stdin(Stdio::null()).output().map_err(|error| match error.kind() {
        ErrorKind::NotFound => format!("it is not in the cache, and `{tool}` is not on the PATH"),
        _ => format!("cannot start `{tool}`: {}", reason(&error)),
    })?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let complaint = redacted(&String::from_utf8_lossy(&output.stderr), secrets);
    // The log that npm points to is gone by then.
    let is_news = |line: &&str| !line.is_empty() && !line.contains("A complete log of this run");
    let lines = complaint.lines().map(str::trim).filter(is_news).take(COMPLAINT_LINES);
    Err(format!("`{tool}` failed ({}): {}", output.status, lines.collect::<Vec<_>>().join("; ")))
}

/// Tries again, after a pause, while the complaint is of a kind that passes.
pub(super) fn retrying<T>(attempt: impl Fn() -> Result<T, String>) -> Result<T, String> {
    let passes = Regex::new(PASSING).expect("the pattern is well formed");
    for pause in PAUSES {
        match attempt() {
            Err(complaint) if passes.is_match(&complaint) => std::thread::sleep(pause),
            outcome => return outcome,
        }
    }
    attempt()
}

/// Without the secrets, and without the user or password of a URL.
pub(crate) fn redacted(text: &str, secrets: &[String]) -> String {
    let mut secrets = Vec::from_iter(secrets);
    // One may be part of another.
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    let text = secrets.into_iter().fold(text.to_owned(), |text, secret| text.replace(secret, "***"));
    let authorization = Regex::new(r"(://)[^/\s]+(@)|(\b(?:Basic|Bearer) )[\w+/=.~-]{8,}");
    authorization.expect("the pattern is well formed").replace_all(&text, "$1$3***$2").into_owned()
}

/// A web address without its user and password, which are not for a file that is committed.
pub(super) fn without_login(address: &str) -> String {
    let login = Regex::new(r"^(https?://)[^/]+@").expect("the pattern is well formed");
    login.replace(address, "$1").into_owned()
}
