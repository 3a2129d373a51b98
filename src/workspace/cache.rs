//! A folder of results that can be computed again, each under a digest of all that it depends on.
//!
//! Invariant: whatever is wrong with the folder or an entry costs only time. So nothing here returns an error.

use std::fmt::Debug;
use std::fs::{DirBuilder, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use super::files::regular_file;

/// The bytes that the entries may take together.
const MAX_SIZE: u64 = 256 << 20;
/// What the smallest file takes on a disk.
const BLOCK: u64 = 4096;
/// Starts the name of each file of ours. No other file is ever removed.
const PREFIX: &str = "result-";

/// Where ssalog keeps what it can make or fetch again, unless it is told a place.
pub(crate) fn default_cache() -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let home = || std::env::home_dir().map(|home| home.join(".cache"));
    variable("XDG_CACHE_HOME")
        .or_else(|| variable("LOCALAPPDATA"))
        .or_else(home)
        .map(|all| all.join("ssalog"))
}

/// A digest of some parts. It is cryptographic, so that no source can be written to get another's result.
#[derive(Clone, Default)]
pub(crate) struct Key(Sha256);

impl Key {
    pub fn with(mut self, part: impl AsRef<[u8]>) -> Key {
        self.0.update((part.as_ref().len() as u64).to_le_bytes());
        self.0.update(part);
        self
    }

    /// Adds a value whose `Debug` is derived, and so shows all of it.
    pub fn with_value(self, value: impl Debug) -> Key {
        self.with(format!("{value:?}"))
    }

    /// Enough of it to tell apart what differs by accident.
    pub fn short(&self) -> u64 {
        self.0.clone().finalize().iter().take(8).fold(0, |number, &byte| number << 8 | u64::from(byte))
    }

    fn hex(self) -> String {
        self.0.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

pub(crate) struct Cache {
    folder: PathBuf,
    max_size: u64,
    has_grown: AtomicBool,
}

impl Cache {
    /// `None` if the folder cannot be made, or if another user could write in it.
    pub fn open(place: &Path) -> Option<Cache> {
        let folder = std::path::absolute(place.join("results")).ok()?;
        make_private(&folder).ok()?.then(|| Cache { folder, max_size: MAX_SIZE, has_grown: false.into() })
    }

    fn path(&self, key: &Key) -> PathBuf {
        self.folder.join(PREFIX.to_owned() + &key.clone().hex())
    }

    pub fn get<T: DeserializeOwned>(&self, key: &Key) -> Option<T> {
        let path = self.path(key);
        regular_file(&path).ok().filter(|it| it.len() <= self.max_size)?;
        let file = File::open(path).ok()?;
        let entry = io::read_to_string(&file).ok()?;
        let (seal, value) = entry.split_once('\n')?;
        _ = file.set_modified(SystemTime::now());
        (seal == key.clone().with(value).hex()).then(|| serde_json::from_str(value).ok())?
    }

    /// An entry appears whole or not at all, so runs can share the folder.
    pub fn put(&self, key: &Key, value: &impl Serialize) {
        let write = || {
            let value = &serde_json::to_string(value)?;
            let mut file = tempfile::Builder::new().prefix(PREFIX).tempfile_in(&self.folder)?;
            file.write_all(format!("{}\n{value}", key.clone().with(value).hex()).as_bytes())?;
            file.persist(self.path(key)).map_err(|error| error.error)
        };
        self.has_grown.store(true, Ordering::Relaxed);
        _ = write();
    }
}

/// Removes the entries that were used longest ago, until the rest fit.
impl Drop for Cache {
    fn drop(&mut self) {
        let Some(listing) = self.has_grown.get_mut().then(|| self.folder.read_dir().ok()).flatten() else {
            return;
        };
        let ours =
            listing.flatten().filter(|it| it.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes()));
        let mut entries = Vec::from_iter(ours.filter_map(|entry| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len().next_multiple_of(BLOCK), entry.path()))
        }));
        entries.sort_unstable();
        let mut total = 0;
        for (_, size, path) in entries.into_iter().rev() {
            total += size;
            if total > self.max_size {
                _ = std::fs::remove_file(path);
            }
        }
    }
}

/// Makes the folder if it is missing, and tells whether it is the user's alone.
fn make_private(folder: &Path) -> io::Result<bool> {
    cfg_select! {
        unix => {
            use std::os::unix::fs::{DirBuilderExt, MetadataExt};
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
            let metadata = folder.metadata()?;
            Ok(metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0)
        }
        _ => { DirBuilder::new().recursive(true).create(folder).map(|()| true) }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn the_entries_that_were_used_longest_ago_go_and_other_files_stay() {
        let place = tempfile::tempdir().unwrap();
        let keys = ["a", "b", "c", "d"].map(|it| Key::default().with(it));
        let mut cache = Cache::open(place.path()).unwrap();
        let other = cache.folder.join("notes.txt");
        std::fs::write(&other, "mine").unwrap();
        for (second, key) in (1..).zip(&keys) {
            cache.put(key, &"value");
            let time = SystemTime::UNIX_EPOCH + Duration::from_secs(second);
            File::options().write(true).open(cache.path(key)).unwrap().set_modified(time).unwrap();
        }
        assert_eq!(cache.get::<String>(&keys[0]).unwrap(), "value");
        cache.max_size = 2 * BLOCK;
        drop(cache);

        let cache = Cache::open(place.path()).unwrap();
        assert_eq!(keys.each_ref().map(|key| cache.get::<String>(key).is_some()), [true, false, false, true]);
        assert!(other.exists());
    }

    #[test]
    fn parts_do_not_run_together() {
        assert_ne!(Key::default().with("ab").with("c").hex(), Key::default().with("a").with("bc").hex());
    }
}
