//! Reading one file, and spelling its path.

use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use crate::source::decode;

/// Spans count bytes in 32 bits.
const LARGEST_TEXT: u64 = u32::MAX as u64 - 1;

/// Why a file's text could not be had.
#[derive(Clone, Debug)]
pub(crate) enum ReadError {
    TooLarge { size: u64, limit: u64 },
    Unreadable(String),
}

impl std::fmt::Display for ReadError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            ReadError::TooLarge { size, limit: LARGEST_TEXT } => {
                write!(f, "it has {size} bytes, and a text must be smaller than 4 GiB")
            }
            ReadError::TooLarge { size, limit } => {
                write!(f, "it has {size} bytes, over the limit of {limit}; raise it with --max-file-size")
            }
            ReadError::Unreadable(cause) => f.write_str(cause),
        }
    }
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> ReadError {
        ReadError::Unreadable(reason(&error))
    }
}

/// An I/O error as the end of a sentence: `permission denied`.
pub(crate) fn reason(error: &io::Error) -> String {
    let text = error.to_string();
    let text = text.split(" (os error").next().unwrap_or_default();
    let mut characters = text.chars();
    characters.next().map(|first| first.to_lowercase().chain(characters).collect()).unwrap_or_default()
}

/// Reads a regular file as text. Anything else is refused unopened, since opening a pipe may wait for ever.
pub(super) fn read_limited(path: &Path, limit: u64) -> Result<String, ReadError> {
    let limit = limit.min(LARGEST_TEXT);
    let metadata = std::fs::metadata(path)?;
    if !metadata.is_file() {
        let kind = describe(metadata.file_type());
        return Err(ReadError::Unreadable(format!("it is {kind}, not a regular file")));
    }
    if metadata.len() > limit {
        return Err(ReadError::TooLarge { size: metadata.len(), limit });
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    std::fs::File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(ReadError::TooLarge { size: bytes.len() as u64, limit });
    }
    decode(bytes).map_err(ReadError::Unreadable)
}

/// Reads a file of rules, models or settings. The error is a whole message.
pub(crate) fn read_text(path: &Path) -> Result<String, String> {
    read_limited(path, LARGEST_TEXT).map_err(|error| format!("cannot read {}: {error}", display_path(path)))
}

fn describe(kind: std::fs::FileType) -> &'static str {
    #[cfg(unix)]
    if std::os::unix::fs::FileTypeExt::is_fifo(&kind) {
        return "a named pipe";
    }
    if kind.is_dir() { "a folder" } else { "a device or socket" }
}

/// A path as reports show it: with `/` between its parts, and without `./`.
pub(crate) fn display_path(path: &Path) -> String {
    let cleaned: PathBuf = path.components().filter(|part| *part != Component::CurDir).collect();
    match cleaned.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/") {
        empty if empty.is_empty() => ".".to_owned(),
        shown => shown,
    }
}

/// A path as other tools want it: relative to the working directory if it lies inside.
pub(crate) fn portable_path(path: &str) -> String {
    let here = Path::new(path).is_absolute().then(std::env::current_dir).and_then(Result::ok);
    here.and_then(|here| Path::new(path).strip_prefix(here).ok())
        .map_or_else(|| path.to_owned(), display_path)
}

/// The one name of a file that nobody has named: relative to the working directory if it lies inside.
pub(super) fn canonical_name(canonical: &Path) -> String {
    let here = Path::new(".").canonicalize();
    display_path(here.ok().and_then(|here| canonical.strip_prefix(here).ok()).unwrap_or(canonical))
}
