//! The programs that a run has finished, kept so that an interrupted run can resume.
//!
//! After the title, a line is a checksum, a key and results as JSON. The key covers all that the results depend
//! on, so a stale line is never asked for, and one that was cut short or damaged fails its checksum.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use super::baseline::Results;
use super::hash;

const TITLE: &str = "ssalog corpus journal\n";

pub(super) struct Journal {
    path: PathBuf,
    file: File,
    earlier: BTreeMap<u64, Results>,
}

fn entry(line: &str) -> Option<(u64, Results)> {
    let (checksum, entry) = line.split_once(' ')?;
    (checksum.parse() == Ok(hash(entry))).then(|| serde_json::from_str(entry).ok())?
}

impl Journal {
    pub fn open(path: &Path) -> io::Result<Journal> {
        if fs::symlink_metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
            return Err(io::Error::other("it is not a regular file"));
        }
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let mut file = File::options().read(true).append(true).create(true).open(path)?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(io::Error::other("another run is using it"));
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        let text = String::from_utf8_lossy(&bytes);
        match TITLE.strip_prefix(&*text) {
            Some(missing) => file.write_all(missing.as_bytes())?,
            None if text.starts_with(TITLE) => file.write_all(b"\n")?,
            None => return Err(io::Error::other("another file has that name")),
        }
        Ok(Journal { path: path.to_owned(), file, earlier: text.lines().filter_map(entry).collect() })
    }

    pub fn take(&mut self, key: u64) -> Option<Results> {
        self.earlier.remove(&key)
    }

    pub fn add(&mut self, key: u64, results: &Results) -> io::Result<()> {
        let entry = serde_json::to_string(&(key, results))?;
        self.file.write_all(format!("{} {entry}\n", hash(&entry)).as_bytes())
    }

    /// One that stays behind does no harm.
    pub fn remove(self) {
        _ = fs::remove_file(&self.path);
    }
}
