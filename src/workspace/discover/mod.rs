//! Finds the source files that a list of files and folders stands for.

mod language;
mod submodules;

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, mpsc};

use rustc_hash::FxHashMap;

use super::files::{display_path, is_named_pipe, reason};
use crate::source::{Language, Text};
pub(crate) use language::read_source;

/// A source file.
#[derive(Clone, Debug)]
pub(crate) struct Input {
    /// The path as facts and reports spell it.
    pub path: String,
    pub language: Language,
    pub(crate) origin: Origin,
}

#[derive(Clone, Debug)]
pub(crate) enum Origin {
    Disk(PathBuf),
    Memory(Text),
}

/// The inputs of a run.
#[derive(Clone, Debug, Default)]
pub(crate) struct Found {
    /// Sorted by path, each file once.
    pub inputs: Vec<Input>,
    /// Oddities that lose no source file, such as a loop of links.
    pub warnings: Vec<String>,
    /// Folders that could not be listed, so that their sources are missing from the run.
    pub unlisted: Vec<String>,
    /// The name of each input by its canonical path, so that an `include` of it gets the same name.
    pub(crate) names: FxHashMap<PathBuf, String>,
    /// No file but the inputs may be imported or included.
    pub(crate) is_closed: bool,
    /// The folders that were named, canonical. A package in one of them can be imported by its name.
    pub(crate) folders: BTreeSet<PathBuf>,
    /// If the inputs are those of a fact database: the globals and modules of the host's that they read.
    pub(crate) hosts: Option<BTreeSet<String>>,
    /// The projects' settings, if several runs over these inputs are to read them once.
    pub(crate) projects: Option<std::sync::Arc<super::resolve::Projects>>,
}

impl Found {
    /// Adds a text that is not on disk. It takes the place of an input of the same name.
    pub fn add_text(&mut self, path: &str, text: &str) -> Result<(), String> {
        let language = Language::of_text(path, text)?;
        let text = Text::decode(text.as_bytes(), language.replacing());
        let input = Input { path: display_path(Path::new(path)), language, origin: Origin::Memory(text) };
        match self.inputs.binary_search_by(|other| other.path.cmp(&input.path)) {
            Ok(at) => self.inputs[at] = input,
            Err(at) => self.inputs.insert(at, input),
        }
        Ok(())
    }

    pub fn input(&self, path: &str) -> Option<&Input> {
        self.inputs.binary_search_by(|input| input.path.as_str().cmp(path)).ok().map(|at| &self.inputs[at])
    }
}

/// Takes each file that is named, and the sources under each folder that no `.gitignore` excludes.
/// The errors are whole messages.
pub(crate) fn discover(paths: &[PathBuf]) -> Result<Found, Vec<String>> {
    let mut found = Found::default();
    let (mut files, mut errors, mut empty) = (Vec::new(), Vec::new(), Vec::new());
    for path in paths {
        match std::fs::metadata(path) {
            Err(error) => errors.push(format!("cannot read {}: {}", display_path(path), reason(&error))),
            Ok(metadata) if metadata.is_dir() => {
                found.folders.extend(path.canonicalize());
                let listing = walk(path, true, |file| Language::of_found(file).is_some());
                if listing.files.is_empty() && listing.unlisted.is_empty() {
                    empty.push(no_sources(path));
                }
                files.extend(listing.files);
                found.warnings.extend(listing.warnings);
                found.unlisted.extend(listing.unlisted);
            }
            Ok(_) => files.push(path.clone()),
        }
    }
    if files.is_empty() {
        errors.append(&mut empty);
        errors.append(&mut found.unlisted);
    }
    found.warnings.append(&mut empty);
    for messages in [&mut errors, &mut found.warnings, &mut found.unlisted] {
        messages.sort();
        messages.dedup();
    }
    if !errors.is_empty() {
        return Err(errors);
    }
    // Of the spellings of one file, the shortest is kept.
    let mut files: Vec<(String, PathBuf)> =
        files.into_iter().map(|file| (display_path(&file), file)).collect();
    files.sort_by(|a, b| (a.0.len(), a).cmp(&(b.0.len(), b)));
    for (path, file) in files {
        let canonical = file.canonicalize().unwrap_or_else(|_| file.clone());
        if let Entry::Vacant(name) = found.names.entry(canonical) {
            name.insert(path.clone());
            let language = Language::of_named(&file);
            found.inputs.push(Input { path, language, origin: Origin::Disk(file) });
        }
    }
    found.inputs.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(found)
}

fn no_sources(folder: &Path) -> String {
    let ignored = walk(folder, false, |file| Language::of_found(file).is_some()).files.len();
    let (folder, known) = (display_path(folder), Language::EXTENSIONS);
    match ignored {
        0 => format!(
            "no source files in {folder}: nothing there ends in {known}, is a page with a script, or starts with `#!` for Node"
        ),
        _ => format!(
            "no source files in {folder}: a .gitignore excludes the {ignored} there; name a file to analyse it anyway"
        ),
    }
}

/// What [`walk`] found. The fields mean what they do in [`Found`].
#[derive(Debug, Default)]
pub(crate) struct Listing {
    /// Sorted. Pipes and broken links are among them, so that whoever reads them says what is wrong.
    pub files: Vec<PathBuf>,
    pub warnings: Vec<String>,
    pub unlisted: Vec<String>,
}

/// Lists the wanted files under a folder, following links. It enters no `node_modules` below the folder.
pub(crate) fn walk(folder: &Path, gitignore: bool, wanted: impl Fn(&Path) -> bool) -> Listing {
    let mut listing = Listing::default();
    let canonical = folder.canonicalize().unwrap_or_default();
    if let Some(cause) = canonical.ancestors().filter(|_| gitignore).find_map(stalling_gitignore) {
        listing.unlisted.push(format!("cannot list {}: {cause}", display_path(folder)));
        return listing;
    }
    // Inside a repository, the `.gitignore` files above its root do not count.
    let in_repository = canonical.ancestors().any(|above| above.join(".git").exists());
    let (followed, (refusals, refused)) = (Mutex::new(BTreeSet::new()), mpsc::channel());
    let (remarks, remarked) = mpsc::channel();
    let admits = move |entry: &ignore::DirEntry| {
        if entry.file_name() == ".git" || entry.file_name() == "node_modules" {
            _ = gitignore.then(|| own_packages(entry.path())).flatten().map(|it| remarks.send(it));
            return false;
        }
        if !entry.file_type().is_some_and(|kind| kind.is_dir()) {
            return true;
        }
        if gitignore && let Some(cause) = stalling_gitignore(entry.path()) {
            _ = refusals.send(format!("cannot list {}: {cause}", display_path(entry.path())));
            return false;
        }
        // One link to a folder is followed. With all of them, the paths could double at each level.
        let is_first = |target| followed.lock().is_ok_and(|mut followed| followed.insert(target));
        !entry.path_is_symlink() || entry.path().canonicalize().ok().is_none_or(is_first)
    };
    // The walker takes a bare `-` for standard input.
    let walker = ignore::WalkBuilder::new(Path::new(".").join(folder))
        .standard_filters(false)
        .git_ignore(gitignore)
        .parents(gitignore)
        .require_git(in_repository)
        .follow_links(true)
        .sort_by_file_name(Ord::cmp)
        .filter_entry(admits)
        .build();
    for entry in walker {
        match entry {
            Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_dir()) => {
                listing.warnings.extend(entry.error().map(|error| format!("in a .gitignore: {error}")));
                listing.warnings.extend(submodules::missing_submodule(entry.path()));
            }
            Ok(entry) if wanted(entry.path()) => listing.files.push(entry.into_path()),
            Ok(_) => {}
            Err(error) => listing.record(&error, &wanted),
        }
    }
    listing.unlisted.extend(refused.try_iter());
    listing.warnings.extend(remarked.try_iter());
    listing.files.sort();
    listing
}

/// A warning, if a folder is a `node_modules` that no install has made. A project may keep its own packages in one.
fn own_packages(folder: &Path) -> Option<String> {
    let has_manifest = |folder: &Path| folder.join("package.json").exists();
    let (name, above) = (folder.file_name()?, folder.parent()?);
    let is_in_package = || above.canonicalize().is_ok_and(|it| it.parent().is_some_and(has_manifest));
    (name == "node_modules" && !has_manifest(above) && is_in_package()).then(|| {
        format!(
            "{} is left out, though no package.json beside it installs it; name it to analyse it",
            display_path(folder)
        )
    })
}

/// What is wrong with a folder's `.gitignore`, if the walker could wait for ever to read it.
fn stalling_gitignore(folder: &Path) -> Option<String> {
    let file = folder.join(".gitignore");
    let is_pipe = file.metadata().is_ok_and(|metadata| is_named_pipe(metadata.file_type()));
    is_pipe.then(|| format!("{} is a named pipe", display_path(&file)))
}

impl Listing {
    fn record(&mut self, error: &ignore::Error, wanted: &dyn Fn(&Path) -> bool) {
        match error {
            ignore::Error::WithDepth { err, .. } => self.record(err, wanted),
            ignore::Error::Loop { ancestor, child } => self.warnings.push(format!(
                "not following {}: it is a symbolic link that loops back to {}",
                display_path(child),
                display_path(ancestor)
            )),
            ignore::Error::WithPath { path, err } if err.is_io() && !path.ends_with(".gitignore") => {
                if path.is_dir() || path.symlink_metadata().is_err() && !wanted(path) {
                    let cause = path.read_dir().err().map_or_else(|| err.to_string(), |error| reason(&error));
                    self.unlisted.push(format!("cannot list {}: {cause}", display_path(path)));
                } else if wanted(path) {
                    self.files.push(path.clone());
                } else if let (false, Err(error)) = (language::is_litter(path), path.metadata()) {
                    self.warnings.push(format!("not following {}: {}", display_path(path), reason(&error)));
                }
            }
            other => self.warnings.push(other.to_string()),
        }
    }
}
