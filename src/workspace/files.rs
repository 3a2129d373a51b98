//! Reading one file, and spelling its path.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Component, Path, PathBuf};

use flate2::bufread::MultiGzDecoder;

use crate::source::{Language, Text, decode};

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

/// Refuses anything but a regular file, since opening a pipe may wait for ever.
pub(crate) fn regular_file(path: &Path) -> io::Result<std::fs::Metadata> {
    let metadata = std::fs::metadata(path)?;
    if metadata.is_file() { Ok(metadata) } else { Err(irregular(metadata.file_type())) }
}

/// Whether the bytes are what Git LFS leaves in the place of a file that it has not fetched.
pub(crate) fn is_lfs_pointer(bytes: &[u8]) -> bool {
    bytes.starts_with(b"version https://git-lfs.github.com/spec/v1")
        && memchr::memmem::find(bytes, b"\noid sha256:").is_some()
}

/// Reads a program as its runtime would.
pub(crate) fn read_limited(path: &Path, language: Language, limit: u64) -> Result<Text, ReadError> {
    let text = Text::decode(&read_bytes(path, limit)?, language.replacing());
    // A replaced byte becomes three.
    match text.len() as u64 {
        0..=LARGEST_TEXT => Ok(text),
        size => Err(ReadError::TooLarge { size, limit: LARGEST_TEXT }),
    }
}

fn read_exactly(path: &Path) -> Result<String, String> {
    read_bytes(path, LARGEST_TEXT).map_err(|error| error.to_string()).and_then(decode)
}

fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>, ReadError> {
    let limit = limit.min(LARGEST_TEXT);
    let metadata = regular_file(path)?;
    if metadata.len() > limit {
        return Err(ReadError::TooLarge { size: metadata.len(), limit });
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(ReadError::TooLarge { size: bytes.len() as u64, limit });
    }
    if is_lfs_pointer(&bytes) {
        let cause = "it is a Git LFS pointer, not the file itself; fetch it with `git lfs pull`";
        return Err(ReadError::Unreadable(cause.to_owned()));
    }
    Ok(bytes)
}

/// Reads a file for `run`, where the shell's streams count too: `/dev/stdin`, or the `/dev/fd/63` of `<(...)`.
/// The error is the cause alone.
pub(crate) fn read_file_or_stream(path: &Path) -> Result<String, String> {
    let is_endless = ["zero", "full", "random", "urandom"].iter().any(|device| path.ends_with(device));
    if is_stream(path) && !is_endless {
        return read_stream(File::open(path).map_err(|error| reason(&error))?);
    }
    read_exactly(path)
}

/// Likewise for a file of tuples. As for Soufflé, gzip's first two bytes say that it is compressed, whatever its name.
pub(crate) fn read_table(path: &Path) -> Result<String, String> {
    let is_packed =
        |file: &mut BufReader<File>| file.fill_buf().is_ok_and(|it| it.starts_with(&[0x1f, 0x8b]));
    match path.is_file().then(|| File::open(path).map(BufReader::new)) {
        Some(Ok(mut file)) => {
            if is_packed(&mut file) {
                read_stream(MultiGzDecoder::new(file))
            } else {
                read_exactly(path)
            }
        }
        _ => read_file_or_stream(path),
    }
}

pub(crate) fn read_stream(stream: impl Read) -> Result<String, String> {
    let mut bytes = Vec::new();
    let size = stream.take(LARGEST_TEXT + 1).read_to_end(&mut bytes).map_err(|error| reason(&error))? as u64;
    if size > LARGEST_TEXT {
        Err(ReadError::TooLarge { size, limit: LARGEST_TEXT }.to_string())
    } else {
        decode(bytes)
    }
}

/// Reads a file of rules, models or settings. The error is a whole message.
pub(crate) fn read_text(path: &Path) -> Result<String, String> {
    read_exactly(path).map_err(|error| format!("cannot read {}: {error}", display_path(path)))
}

pub(crate) fn is_named_pipe(kind: std::fs::FileType) -> bool {
    cfg_select! {
        unix => { std::os::unix::fs::FileTypeExt::is_fifo(&kind) }
        _ => { !kind.is_file() && !kind.is_dir() }
    }
}

fn irregular(kind: std::fs::FileType) -> io::Error {
    let kind = match kind {
        _ if kind.is_dir() => "a folder",
        _ if is_named_pipe(kind) => "a named pipe",
        _ => "a device or socket",
    };
    io::Error::other(format!("it is {kind}, not a regular file"))
}

/// Whether the path names a device or one of the process's own streams, as `/dev/stdout` does.
pub(crate) fn is_stream(path: &Path) -> bool {
    path.parent().is_some_and(|folder| ["/dev", "/dev/fd", "/proc/self/fd"].map(Path::new).contains(&folder))
}

/// A path as reports show it: with `/` between its parts, and without `./`.
/// A byte that is not UTF-8 is written as an escape, so that two files do not get one name.
pub(crate) fn display_path(path: &Path) -> String {
    let cleaned: PathBuf = path.components().filter(|part| *part != Component::CurDir).collect();
    let mut shown = String::new();
    for chunk in cleaned.as_os_str().as_encoded_bytes().utf8_chunks() {
        shown += &chunk.valid().replace(std::path::MAIN_SEPARATOR, "/");
        shown.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02x}")));
    }
    if shown.is_empty() { ".".to_owned() } else { shown }
}

/// A path as other tools want it: without `..`, and relative to the working directory if it lies inside.
pub(crate) fn portable_path(path: &str) -> String {
    let given = Path::new(path);
    let whole = match given.ancestors().find(|above| above.ends_with("..")) {
        // After a link, `..` does not undo the part before it.
        Some(above) => match (above.canonicalize(), given.strip_prefix(above)) {
            (Ok(folder), Ok(rest)) => folder.join(rest),
            _ => absolute(given),
        },
        None if given.is_absolute() => given.to_owned(),
        None => return path.to_owned(),
    };
    let here = std::env::current_dir();
    display_path(here.ok().and_then(|here| whole.strip_prefix(here).ok()).unwrap_or(&whole))
}

/// From the root of the file system, without `..`. Links to files are not followed.
pub(crate) fn absolute(path: &Path) -> PathBuf {
    crate::source::normal(std::path::absolute(path).as_deref().unwrap_or(path))
}

/// The one name of a file that nobody has named: relative to the working directory if it lies inside.
pub(crate) fn canonical_name(canonical: &Path) -> String {
    let here = Path::new(".").canonicalize();
    display_path(here.ok().and_then(|here| canonical.strip_prefix(here).ok()).unwrap_or(canonical))
}
