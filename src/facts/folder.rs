//! A fact database on disk. This is the only file of the module that performs I/O.
//!
//! A database is written beside its place and renamed into it, so a reader sees the old one, the new one or
//! none, and never a part. Errors are whole messages.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::database::{self, MANIFEST};
use super::run::Facts;
use super::schema::Needs;
use crate::source::decode;

fn read_file(path: &Path) -> Result<Vec<u8>, String> {
    // Opening a pipe may wait for ever.
    match fs::metadata(path) {
        Ok(metadata) if !metadata.is_file() => Err("it is not a regular file".to_owned()),
        _ => fs::read(path).map_err(|error| error.to_string()),
    }
}

/// Opens a database, and loads the relations that are needed.
pub(crate) fn open(folder: &Path, needs: &Needs) -> Result<Facts, String> {
    let shown = folder.display();
    fs::read_dir(folder).map_err(|error| format!("cannot open the fact database {shown}: {error}"))?;
    if !folder.join(MANIFEST).exists() {
        return Err(format!(
            "{shown} is not a fact database: it has no {MANIFEST}; write one with `ssalog facts PATH... -o DIR`"
        ));
    }
    database::read(needs, &mut |name| read_file(&folder.join(name))).map_err(|mut malformed| {
        malformed.file = folder.join(&malformed.file).display().to_string();
        malformed.to_string()
    })
}

/// Refuses a place that [`save`] would refuse: anything but nothing, an empty folder, or a database with no
/// other file in it. A command calls this before it starts work.
pub(crate) fn check_target(folder: &Path) -> Result<(), String> {
    let refusal = |cause: String| format!("cannot write a fact database to {}: {cause}", folder.display());
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        entries => entries.and_then(Iterator::collect::<io::Result<Vec<_>>>),
    };
    let entries = entries.map_err(|error| refusal(error.to_string()))?;
    let manifest = read_file(&folder.join(MANIFEST)).and_then(decode).unwrap_or_default();
    let ours = database::listed_files(&manifest).unwrap_or_default();
    let is_ours = |entry: &&fs::DirEntry| {
        entry.file_name().to_str().is_some_and(|name| ours.contains(name)) && !entry.path().is_dir()
    };
    match entries.iter().filter(|entry| !is_ours(entry)).map(fs::DirEntry::file_name).min() {
        None => Ok(()),
        Some(name) => Err(refusal(format!(
            "it holds other files, such as {}; name a new or empty folder",
            name.display()
        ))),
    }
}

/// Writes facts that were extracted with [`Needs::everything`], in place of an earlier database.
pub(crate) fn save(facts: &Facts, folder: &Path) -> Result<(), String> {
    check_target(folder)?;
    replace(facts, folder)
        .map_err(|error| format!("cannot write a fact database to {}: {error}", folder.display()))
}

fn replace(facts: &Facts, folder: &Path) -> io::Result<()> {
    // A link to a folder stays a link.
    let target: PathBuf = folder.canonicalize().or_else(|_| std::path::absolute(folder))?;
    if std::env::current_dir().is_ok_and(|here| here == target) {
        return Err(io::Error::other(
            "it is the working directory, which cannot be replaced; name a folder in it",
        ));
    }
    let parent = target.parent().ok_or_else(|| io::Error::other("it has no parent folder"))?;
    fs::create_dir_all(parent)?;
    let scratch = tempfile::Builder::new().prefix(".ssalog-facts-").tempdir_in(parent)?;
    let (new, old) = (scratch.path().join("new"), scratch.path().join("old"));
    fs::create_dir(&new)?;
    database::write(facts, |name| fs::File::create(new.join(name)))?;
    if !target.exists() {
        return fs::rename(&new, &target);
    }
    // Files may have arrived while the new database was being written.
    check_target(&target).map_err(io::Error::other)?;
    fs::rename(&target, &old)?;
    fs::rename(&new, &target).map_err(|error| match fs::rename(&old, &target) {
        Ok(()) => error,
        Err(_) => io::Error::other(format!(
            "{error}; the earlier one is in {}",
            scratch.keep().join("old").display()
        )),
    })
}
