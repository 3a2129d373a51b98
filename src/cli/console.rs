//! Standard output and standard error, and how a command ends. Nothing here panics on a failed write.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

pub(crate) use crate::report::count;
use crate::source::{Diagnostic, SourceMap, abridged, printable_lines};
use crate::workspace::reason;

static LOST_OUTPUT: AtomicBool = AtomicBool::new(false);

/// How a command that did its job ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Clean,
    /// Findings, differences or violated facts.
    Found,
}

impl Verdict {
    pub fn found_if(is_found: bool) -> Verdict {
        if is_found { Verdict::Found } else { Verdict::Clean }
    }
}

/// The job could not be done, and standard error already says why.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Failed;

pub(crate) type Outcome = Result<Verdict, Failed>;

pub(super) fn exit_code(outcome: Outcome) -> ExitCode {
    ExitCode::from(match outcome {
        Ok(Verdict::Clean) => 0,
        Ok(Verdict::Found) => 1,
        Err(Failed) => 2,
    })
}

fn wants_color(stream: &impl IsTerminal) -> bool {
    stream.is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && std::env::var_os("TERM").is_none_or(|terminal| terminal != "dumb")
}

pub(crate) fn stdout_color() -> bool {
    wants_color(&io::stdout())
}

/// `None` unless standard output is a terminal.
pub(super) fn stdout_width() -> Option<usize> {
    ::console::Term::stdout().size_checked().map(|(_, columns)| columns.into())
}

pub(crate) fn stderr_color() -> bool {
    wants_color(&io::stderr())
}

/// Writes results. A reader that has gone, as `head` does, is no error; any other failed write is.
pub(crate) fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failed> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            LOST_OUTPUT.store(true, Ordering::Relaxed);
            Err(fail(format!("cannot write the output: {}", reason(&error))))
        }
        _ => Ok(()),
    }
}

/// Whether [`print`] has ever failed.
pub(super) fn has_lost_output() -> bool {
    LOST_OUTPUT.load(Ordering::Relaxed)
}

pub(crate) fn print_text(text: &str) -> Result<(), Failed> {
    print(|out| out.write_all(text.as_bytes()))
}

/// Writes a script's own output: exactly, unless a terminal would act on it.
pub(super) fn print_bytes(bytes: &[u8]) -> Result<(), Failed> {
    if io::stdout().is_terminal() {
        print_text(&printable_lines(&String::from_utf8_lossy(bytes)))
    } else {
        print(|out| out.write_all(bytes))
    }
}

/// Writes text that is already safe for a terminal to standard error.
pub(crate) fn tell(text: &str) {
    // There is nowhere left to report a failure to report.
    let _ = io::stderr().write_all(text.as_bytes());
}

fn headed(word: &str, tint: ariadne::Color, message: &str) -> String {
    let word = format!("{word}:");
    let word = if stderr_color() { ariadne::Fmt::fg(&word, tint).to_string() } else { word };
    format!("{word} {}\n", abridged(message))
}

pub(crate) fn error_line(message: &str) -> String {
    headed("error", ariadne::Color::Red, message)
}

pub(crate) fn warning_line(message: &str) -> String {
    headed("warning", ariadne::Color::Yellow, message)
}

pub(crate) fn warn(message: impl AsRef<str>) {
    tell(&warning_line(message.as_ref()));
}

/// Reports an error that has no place in a text.
pub(crate) fn fail(message: impl AsRef<str>) -> Failed {
    tell(&error_line(message.as_ref()));
    Failed
}

/// Reports errors on their source.
pub(crate) fn fail_with(diagnostics: &[Diagnostic], sources: &SourceMap) -> Failed {
    show(diagnostics, sources);
    Failed
}

/// Draws diagnostics on their source.
pub(crate) fn show(diagnostics: &[Diagnostic], sources: &SourceMap) {
    for diagnostic in diagnostics {
        tell(&diagnostic.render(sources, stderr_color()));
    }
}
