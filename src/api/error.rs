//! The one error type.

use crate::driver::Rejected;
use crate::source::{Diagnostic, SourceMap, printable};

/// Why a job could not be done. It prints as the command line would print it, without colour.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    pub(super) fn new(message: impl AsRef<str>) -> Error {
        Error(printable(message.as_ref()).into_owned())
    }

    pub(super) fn several(messages: impl IntoIterator<Item: AsRef<str>>) -> Error {
        Error(messages.into_iter().map(|message| Error::new(message).0).collect::<Vec<_>>().join("\n"))
    }

    pub(super) fn drawn(diagnostics: &[Diagnostic], sources: &SourceMap) -> Error {
        let text: String = diagnostics.iter().map(|diagnostic| diagnostic.render(sources, false)).collect();
        Error(text.trim_end().to_owned())
    }

    pub(super) fn rejected(rejected: Rejected) -> Error {
        Error::drawn(&rejected.diagnostics, &rejected.sources)
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

/// The message itself, so that `unwrap` and an error from `main` are readable.
impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
