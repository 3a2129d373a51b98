//! A fact database on disk.
//!
//! A database is written beside its place and renamed into it, so a reader sees the old one, the new one or
//! none, and never a part. Errors are whole messages.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use crate::facts::database::{self, MANIFEST};
use crate::facts::{Facts, Needs, Relation};
use crate::source::decode;
use crate::workspace::{SCRATCH, Scratch, resolved};

fn read_file(path: &Path) -> Result<Vec<u8>, String> {
    // Opening a pipe may wait for ever.
    match fs::metadata(path) {
        Ok(metadata) if !metadata.is_file() => Err("it is not a regular file".to_owned()),
        _ => fs::read(path).map_err(|error| error.to_string()),
    }
}

/// Opens a database, and loads the relations that are needed.
pub(crate) fn open(folder: &Path, needs: &Needs) -> Result<Facts, String> {
    read(folder, |open| database::read(needs, open))
}

/// The stored relations that ssalog has gained since the database was written.
pub(crate) fn lacking(folder: &Path) -> Result<Vec<&'static Relation>, String> {
    read(folder, database::lacking)
}

/// Refuses the text of a file that a database lists, if rows of it are missing. Any other file passes.
pub(crate) fn check_whole(file: &Path, text: &str) -> Result<(), String> {
    let Some(name) = file.file_name().and_then(|name| name.to_str()) else { return Ok(()) };
    database::check_whole(name, text, &mut |name| read_file(&file.with_file_name(name))).map_err(
        |malformed| database::Malformed { file: file.display().to_string(), ..malformed }.to_string(),
    )
}

fn read<T>(
    folder: &Path,
    parse: impl FnOnce(&mut database::Open<'_>) -> Result<T, database::Malformed>,
) -> Result<T, String> {
    let shown = folder.display();
    fs::read_dir(folder).map_err(|error| format!("cannot open the fact database {shown}: {error}"))?;
    if !folder.join(MANIFEST).exists() {
        return Err(format!(
            "{shown} is not a fact database: it has no {MANIFEST}; write one with `ssalog facts PATH... -o DIR`"
        ));
    }
    parse(&mut |name| read_file(&folder.join(name))).map_err(|mut malformed| {
        malformed.file = folder.join(&malformed.file).display().to_string();
        malformed.to_string()
    })
}

/// Refuses a place that [`save`] would refuse: anything but nothing, an empty folder, or a database with no
/// other file in it. A command calls this before it starts work.
pub(crate) fn check_target(folder: &Path) -> Result<(), String> {
    let refusal = |cause: String| format!("cannot write a fact database to {}: {cause}", folder.display());
    let folder = &resolved(folder).map_err(|error| refusal(error.to_string()))?;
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
    let target = resolved(folder)?;
    if std::env::current_dir().is_ok_and(|here| here == target) {
        return Err(io::Error::other(
            "it is the working directory, which cannot be replaced; name a folder in it",
        ));
    }
    let parent = target.parent().ok_or_else(|| io::Error::other("it has no parent folder"))?;
    fs::create_dir_all(parent)?;
    let mut files = Vec::new();
    database::write(facts, |name, fill| {
        files.push((name.to_owned(), Scratch::write(parent, fill)?));
        Ok(())
    })?;
    let scratch = tempfile::Builder::new().prefix(SCRATCH).tempdir_in(parent)?;
    let (new, old) = (scratch.path().join("new"), scratch.path().join("old"));
    fs::create_dir(&new)?;
    files.into_iter().try_for_each(|(name, file)| file.move_to(&new.join(name)))?;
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts::ProgramFacts;
    use crate::frontend::Status;
    use crate::source::SourceMap;

    fn programs(count: usize) -> Facts {
        let program = |index| {
            let mut sources = SourceMap::default();
            sources.add(format!("{index}.yak"), "(");
            ProgramFacts::failed(&sources, "yak", Status::SyntaxError)
        };
        Facts::new((0..count).map(program).collect())
    }

    #[test]
    fn only_a_database_is_ever_replaced() {
        let scratch = tempfile::tempdir().unwrap();
        let target = scratch.path().join("new/db");
        save(&programs(2), &target).unwrap();
        let manifest = fs::read_to_string(target.join(MANIFEST)).unwrap();
        fs::write(target.join(MANIFEST), format!("\u{FEFF}{}", manifest.replace('\n', "\r\n"))).unwrap();
        save(&programs(1), &target).unwrap();
        assert_eq!(open(&target, &Needs::of([])).unwrap().programs().len(), 1);
        assert_eq!(fs::read_dir(target.parent().unwrap()).unwrap().count(), 1);

        fs::write(target.join("mine.facts"), "precious").unwrap();
        assert!(save(&programs(2), &target).unwrap_err().contains("other files, such as mine.facts"));
        assert!(save(&programs(2), &target.join("mine.facts")).is_err());
        assert_eq!(fs::read_to_string(target.join("mine.facts")).unwrap(), "precious");
        assert!(open(scratch.path(), &Needs::of([])).err().unwrap().contains("is not a fact database"));
    }
}
