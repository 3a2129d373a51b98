//! The cache of pinned sources, filled through the user's own `git` and `npm`.
//!
//! Invariants: nothing that is fetched is run. An entry is renamed into place when it is whole, and from then on
//! needs neither tool. It keeps a list of what was left out, so that every run can say so.

mod archive;
mod git;
mod npm;
mod pin;
mod tool;

use std::fs;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::MultiGzDecoder;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256, Sha512};

use self::archive::{Start, unpack};
pub(crate) use self::pin::pin;
pub(crate) use self::tool::redacted;
use super::manifest::{DeclaredSource, Origin};
use crate::workspace::{default_cache, display_path, read_text, reason};

/// Ends the name of an entry. It is raised when a source comes to be unpacked otherwise.
const LAYOUT: u32 = 2;

/// How many sources are fetched at once.
const DOWNLOADS: usize = 4;
/// What an entry holds.
const FILES: &str = "files";
const OMISSIONS: &str = "omissions.json";

/// A source on disk.
pub(super) struct Fetched {
    pub folder: PathBuf,
    pub omissions: Vec<Omission>,
}

/// Something that a source has, and its folder lacks.
#[derive(Serialize, Deserialize)]
pub(super) struct Omission {
    /// From the folder.
    pub path: String,
    pub why: String,
}

/// Threads for work that mostly waits for a server.
pub(crate) fn downloads() -> Result<rayon::ThreadPool, String> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(DOWNLOADS).build();
    pool.map_err(|error| format!("cannot start a thread: {error}"))
}

/// `announce` is called before a download.
pub(super) fn fetch(
    source: &DeclaredSource,
    cache: Option<&Path>,
    announce: &dyn Fn(),
) -> Result<Fetched, String> {
    let unpack_package = |bytes: &[u8], scratch: &Path, files: &Path| {
        unpack(MultiGzDecoder::new(bytes), Start::InTheTopFolder, scratch, files)
    };
    match &source.origin {
        Origin::Nowhere(why) => Err(why.clone()),
        Origin::Folder(folder) => Ok(Fetched { folder: folder.clone(), omissions: Vec::new() }),
        Origin::Git { repository, commit } => cached(cache, "git", commit, |scratch, files| {
            announce();
            let (archive, mut omissions) = tool::retrying(|| git::archive(repository, commit, scratch))?;
            omissions.extend(unpack(archive, Start::AtTheRoot, scratch, files)?);
            Ok(omissions)
        }),
        Origin::Npm { package, integrity, folder } => {
            // A registry never gives one version another content, and npm holds the archive against the registry's digest.
            let is_trusted = source.is_locked && integrity.is_none();
            // Another project may have another registry.
            let project = display_path(folder);
            let pin = if is_trusted { Some(project.as_str()) } else { integrity.as_deref() };
            cached(cache, "npm", &entry_name(package, pin), |scratch, files| {
                announce();
                let archive = tool::retrying(|| npm::pack(package, folder, scratch))?;
                let bytes = if is_trusted { read(&archive)?.0 } else { verified(&archive, pin)? };
                unpack_package(&bytes, scratch, files)
            })
        }
        Origin::Tarball { file, integrity } => {
            let bytes = verified(file, integrity.as_deref())?;
            let name = entry_name("", integrity.as_deref());
            cached(cache, "tarball", &name, |scratch, files| unpack_package(&bytes, scratch, files))
        }
    }
}

/// The package counts too, or a new version with the old integrity would find the old files.
fn entry_name(package: &str, integrity: Option<&str>) -> String {
    let digest = Sha256::digest(format!("{package} {}", integrity.unwrap_or_default()));
    digest[..20].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// An entry of the cache. If it is not there, `fill` is given a scratch folder, and the folder to make.
fn cached(
    cache: Option<&Path>,
    kind: &str,
    name: &str,
    fill: impl FnOnce(&Path, &Path) -> Result<Vec<Omission>, String>,
) -> Result<Fetched, String> {
    let cache = cache.map(Path::to_owned).or_else(default_cache);
    let cache = cache.ok_or("there is no home folder to hold the cache; name one with --cache")?;
    let failed = |error| format!("cannot write to the cache {}: {}", display_path(&cache), reason(&error));
    let shelf = std::path::absolute(cache.join(kind)).map_err(failed)?;
    let entry = shelf.join(format!("{name}-{LAYOUT}"));
    if !entry.is_dir() {
        fs::create_dir_all(&shelf).map_err(failed)?;
        let scratch = tempfile::Builder::new().prefix(".fetch-").tempdir_in(&shelf).map_err(failed)?;
        let new = scratch.path().join("entry");
        fs::create_dir(&new).map_err(failed)?;
        let omissions = fill(scratch.path(), &new.join(FILES))?;
        let omissions = serde_json::to_string(&omissions).expect("omissions are plain data");
        fs::write(new.join(OMISSIONS), omissions).map_err(failed)?;
        // Another run may have got there first.
        fs::rename(&new, &entry).or_else(|error| if entry.is_dir() { Ok(()) } else { Err(failed(error)) })?;
    }
    let omissions = read_text(&entry.join(OMISSIONS)).ok().and_then(|text| serde_json::from_str(&text).ok());
    let damaged = || format!("its copy in the cache is damaged; delete {}", display_path(&entry));
    Ok(Fetched { folder: entry.join(FILES), omissions: omissions.ok_or_else(damaged)? })
}

/// The bytes of an archive, and their integrity.
fn read(archive: &Path) -> Result<(Vec<u8>, String), String> {
    let unreadable = |why: String| format!("cannot read {}: {why}", display_path(archive));
    // Opening a pipe may wait for ever.
    if fs::metadata(archive).is_ok_and(|metadata| !metadata.is_file()) {
        return Err(unreadable("it is not a regular file".to_owned()));
    }
    let bytes = fs::read(archive).map_err(|error| unreadable(reason(&error)))?;
    let actual = format!("sha512-{}", BASE64_STANDARD.encode(Sha512::digest(&bytes)));
    Ok((bytes, actual))
}

/// The bytes of an archive, if they are the pinned ones.
fn verified(archive: &Path, pinned: Option<&str>) -> Result<Vec<u8>, String> {
    let (bytes, actual) = read(archive)?;
    match pinned {
        Some(pinned) if pinned == actual => Ok(bytes),
        Some(_) => Err(format!("the archive is not the one that is pinned: its integrity is {actual}")),
        None => Err(format!("it is not pinned; if you trust it as it is now, add integrity = \"{actual}\"")),
    }
}
