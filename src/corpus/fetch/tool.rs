//! Running `git` or `npm`, and repeating its complaint without the credentials in it.

use std::io::ErrorKind;
use std::process::{Command, Stdio};

use regex::Regex;

use crate::workspace::reason;

/// Lines of a tool's complaint that an error repeats.
const COMPLAINT_LINES: usize = 4;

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

fn redacted(text: &str, secrets: &[String]) -> String {
    let mut secrets = Vec::from_iter(secrets);
    // One may be part of another.
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    let text = secrets.into_iter().fold(text.to_owned(), |text, secret| text.replace(secret, "***"));
    let authorization = Regex::new(r"(://)[^/\s]+(@)|(\b(?:Basic|Bearer) )[\w+/=.~-]{8,}");
    authorization.expect("the pattern is well formed").replace_all(&text, "$1$3***$2").into_owned()
}
