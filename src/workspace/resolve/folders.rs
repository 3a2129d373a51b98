//! What each folder says of its project: `package.json`, and the other settings that lie in it.
//!
//! Invariant: each file is read at most once, when it is first needed, and one that cannot be used is recorded.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::aliases::{Aliases, is_bundler_settings};
use crate::workspace::files::{canonical_name, read_text};

pub(super) const MANIFEST: &str = "package.json";
pub(super) const FLOW_CONFIG: &str = ".flowconfig";
pub(super) const LERNA: &str = "lerna.json";
pub(super) const PNPM_WORKSPACE: &str = "pnpm-workspace.yaml";

/// Folders of a package in which its bundler's settings are kept too.
const SETTINGS_FOLDERS: [&str; 4] = ["config", "configs", "build", "webpack"];

/// The contents of a `package.json`.
pub(super) struct Manifest(pub Value);

impl Manifest {
    pub fn text(&self, key: &str) -> Option<&str> {
        self.0[key].as_str()
    }

    /// The version or place of a package that it depends on.
    pub fn dependency(&self, name: &str) -> Option<&str> {
        ["dependencies", "optionalDependencies", "devDependencies", "peerDependencies"]
            .iter()
            .find_map(|kind| self.0[kind][name].as_str())
    }
}

/// `outDir` and `rootDir` of one tsconfig.json.
pub(super) struct Output {
    pub folder: PathBuf,
    pub sources: PathBuf,
}

#[derive(Default)]
pub(super) struct Folder {
    pub path: PathBuf,
    parent: Option<Arc<Folder>>,
    /// Those of its entries that bear on how its files are read, sorted.
    pub entries: Vec<String>,
    pub manifest: Option<Manifest>,
    /// The packages of the workspace whose root it is, by name.
    pub members: OnceLock<BTreeMap<String, Vec<PathBuf>>>,
    pub outputs: OnceLock<Vec<Output>>,
    aliases: OnceLock<Aliases>,
}

impl Folder {
    pub fn has(&self, name: &str) -> bool {
        self.entries.iter().any(|entry| entry == name)
    }

    /// This folder, and then each that holds it.
    pub fn ancestors(&self) -> impl Iterator<Item = &Folder> {
        std::iter::successors(Some(self), |folder| folder.parent.as_deref())
    }

    /// The name of the package whose root it is.
    pub fn name(&self) -> Option<&str> {
        self.manifest.as_ref()?.text("name")
    }
}

pub(super) fn is_tsconfig(name: &str) -> bool {
    (name.starts_with("tsconfig.") || name.starts_with("jsconfig.")) && name.ends_with(".json")
}

#[derive(Default)]
pub(super) struct Folders {
    /// The folders that hold this one count as empty.
    top: Option<PathBuf>,
    known: Mutex<FxHashMap<PathBuf, Arc<OnceLock<Arc<Folder>>>>>,
    problems: Mutex<BTreeSet<String>>,
}

impl Folders {
    pub fn new(top: Option<PathBuf>) -> Folders {
        Folders { top, ..Folders::default() }
    }

    pub fn is_hidden(&self, folder: &Path) -> bool {
        self.top.as_ref().and_then(|top| top.parent()).is_some_and(|above| above.starts_with(folder))
    }

    /// The path must be absolute. A folder that does not exist is empty.
    pub fn get(&self, path: &Path) -> Arc<Folder> {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let cell = known.entry(path.to_owned()).or_default().clone();
        drop(known);
        cell.get_or_init(|| Arc::new(self.list(path))).clone()
    }

    fn list(&self, path: &Path) -> Folder {
        let matters = |name: &String| {
            [MANIFEST, FLOW_CONFIG, LERNA, PNPM_WORKSPACE, "node_modules", ".git"].contains(&name.as_str())
                || is_tsconfig(name)
                || is_bundler_settings(name)
        };
        let listing = path.read_dir().into_iter().filter(|_| !self.is_hidden(path)).flatten().flatten();
        let mut entries: Vec<String> =
            listing.filter_map(|entry| entry.file_name().into_string().ok()).filter(matters).collect();
        entries.sort();
        let has_manifest = entries.iter().any(|entry| entry == MANIFEST);
        let manifest = has_manifest.then(|| Manifest(self.json(&path.join(MANIFEST))));
        let parent = path.parent().map(|parent| self.get(parent));
        Folder { path: path.to_owned(), parent, entries, manifest, ..Folder::default() }
    }

    /// The aliases that a file in this folder may use, the nearest first, as far as the root of its package.
    pub fn aliases<'f>(&self, from: &'f Folder) -> impl Iterator<Item = (&'f Path, &'f Aliases)> {
        let within =
            from.ancestors().take_while_inclusive(|folder| folder.name().is_none() && !folder.has(".git"));
        within.map(|folder| (folder.path.as_path(), folder.aliases.get_or_init(|| self.read_aliases(folder))))
    }

    fn read_aliases(&self, root: &Folder) -> Aliases {
        let mut files: Vec<PathBuf> = root.entries.iter().map(|name| root.path.join(name)).collect();
        for name in SETTINGS_FOLDERS.into_iter().filter(|_| root.manifest.is_some()) {
            let inner = self.get(&root.path.join(name));
            if inner.manifest.is_none() {
                files.extend(inner.entries.iter().map(|it| inner.path.join(it)));
            }
        }
        Aliases::read(&root.path, &files)
    }

    /// The packages among these folders, by name.
    pub fn by_name(&self, paths: impl Iterator<Item = PathBuf>) -> BTreeMap<String, Vec<PathBuf>> {
        let mut packages: BTreeMap<String, Vec<PathBuf>> = BTreeMap::new();
        for path in paths {
            if let Some(name) = self.get(&path).name() {
                packages.entry(name.to_owned()).or_default().push(path);
            }
        }
        packages
    }

    pub fn read(&self, file: &Path) -> Option<String> {
        read_text(file).map_err(|message| self.report(message)).ok()
    }

    /// It is `null` if the file cannot be used.
    pub fn json(&self, file: &Path) -> Value {
        let parse = |text: String| serde_json::from_str(&text).map_err(|it| self.malformed(file, it)).ok();
        self.read(file).and_then(parse).unwrap_or_default()
    }

    pub fn malformed(&self, file: &Path, cause: impl Display) {
        self.report(format!("{} is malformed: {cause}", canonical_name(file)));
    }

    pub fn report(&self, problem: String) {
        let message = format!("{}; imports are resolved without it", crate::source::printable(&problem));
        self.problems.lock().unwrap_or_else(PoisonError::into_inner).insert(message);
    }

    pub fn problems(&self) -> Vec<String> {
        self.problems.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }
}
