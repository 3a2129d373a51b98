//! The folders around a file, and what they say of it: package.json, licences and `.gitattributes`.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustc_hash::FxHashMap;

use super::pattern;
use crate::facts::Role;
use crate::workspace::files::{absolute, read_text};

/// What a package.json says. One that does not parse says nothing, and the resolver reports it.
#[derive(Debug, Default)]
pub(super) struct Package {
    pub name: String,
    pub version: String,
    pub main: Option<String>,
}

#[derive(Debug, Default)]
pub(super) struct Folder {
    pub package: Option<Package>,
    pub has_licence: bool,
    /// It is the root of a repository, or holds the settings.
    is_project: bool,
    /// The files that `.gitattributes` gives each role, or denies it.
    attributes: Vec<(Role, Gitignore)>,
}

impl Folder {
    fn read(path: &Path) -> Folder {
        let names = path.read_dir().into_iter().flatten().flatten();
        let mut folder = Folder::default();
        for name in names.filter_map(|entry| entry.file_name().into_string().ok()) {
            let text = || read_text(&path.join(&name)).unwrap_or_default();
            match name.as_str() {
                "package.json" => folder.package = Some(package(&text())),
                ".gitattributes" => folder.attributes = attributes(path, &text()),
                ".git" | "ssalog.toml" => folder.is_project = true,
                _ => {
                    let stem = name.trim_end_matches(".md").trim_end_matches(".txt");
                    folder.has_licence |=
                        ["license", "licence"].iter().any(|it| stem.eq_ignore_ascii_case(it));
                }
            }
        }
        folder
    }
}

fn package(text: &str) -> Package {
    let json: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
    let field = |key: &str| json[key].as_str().map(str::to_owned);
    Package {
        name: field("name").unwrap_or_default(),
        version: field("version").unwrap_or_default(),
        main: field("main"),
    }
}

fn attributes(folder: &Path, text: &str) -> Vec<(Role, Gitignore)> {
    let of_role = |role: Role| {
        let mut builder = GitignoreBuilder::new(folder);
        for mut words in text.lines().map(str::split_whitespace) {
            // `*.js linguist-vendored` is a common way to tune a repository's statistics, and says nothing of any file.
            let is_about_files =
                |files: &&str| !pattern!(r"^(?:#.*|(?:\*\*/)?\*+(?:\.[a-z]+)?)$").is_match(files);
            let Some(files) = words.next().filter(is_about_files) else { continue };
            for word in words {
                let (name, value) = word.split_once('=').unwrap_or((word, "true"));
                if name.trim_start_matches('-').strip_prefix("linguist-") == Some(role.name()) {
                    let sign = if name.starts_with('-') || value == "false" { "!" } else { "" };
                    // Git passes over a malformed pattern too.
                    _ = builder.add_line(None, &format!("{sign}{files}"));
                }
            }
        }
        Some((role, builder.build().ok()?))
    };
    [Role::Vendored, Role::Generated].into_iter().filter_map(of_role).collect()
}

/// The folders that were read so far, by their absolute paths.
#[derive(Clone, Debug, Default)]
pub(super) struct Folders(Arc<Mutex<FxHashMap<PathBuf, Arc<Folder>>>>);

impl Folders {
    fn get(&self, path: &Path) -> Arc<Folder> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(path.to_owned()).or_insert_with(|| Arc::new(Folder::read(path))).clone()
    }

    /// The root of a file that no named folder holds: its repository, or else its package, or else the working
    /// directory, if its path starts there.
    pub fn project_root(&self, whole: &Path, given: &Path) -> PathBuf {
        let nearest =
            |wanted: fn(&Folder) -> bool| whole.ancestors().skip(1).find(|it| wanted(&self.get(it)));
        let project =
            nearest(|folder| folder.is_project).or_else(|| nearest(|folder| folder.package.is_some()));
        match project {
            Some(root) => root.to_owned(),
            None if given.is_relative() && !given.starts_with("..") => absolute(Path::new(".")),
            None => whole.parent().unwrap_or(whole).to_owned(),
        }
    }
}

/// Where a file lies.
pub(super) struct Site<'a> {
    pub whole: PathBuf,
    pub root: PathBuf,
    /// `None` if the file is not on the disk.
    disk: Option<&'a Folders>,
}

impl<'a> Site<'a> {
    pub fn new(whole: PathBuf, root: PathBuf, disk: Option<&'a Folders>) -> Site<'a> {
        let root = if whole.starts_with(&root) { root } else { whole.parent().unwrap_or(&whole).to_owned() };
        Site { whole, root, disk }
    }

    /// The folders from the file's own up to the root, which is the last.
    pub fn upwards(&self) -> impl Iterator<Item = &Path> {
        self.whole.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.root))
    }

    /// The same without the root.
    pub fn below_root(&self) -> impl Iterator<Item = &Path> {
        self.upwards().filter(|folder| *folder != self.root)
    }

    pub fn folder(&self, path: &Path) -> Arc<Folder> {
        self.disk.map(|folders| folders.get(path)).unwrap_or_default()
    }

    pub fn is_package(&self, path: &Path) -> bool {
        self.folder(path).package.is_some()
    }

    /// The folder of the nearest package.json.
    pub fn package(&self) -> Option<&Path> {
        self.upwards().find(|folder| self.is_package(folder))
    }

    pub fn exists(&self, path: &Path) -> bool {
        self.disk.is_some() && path.exists()
    }

    /// Whether the nearest `.gitattributes` that speaks of the file and the role gives it that role.
    pub fn attribute(&self, role: Role) -> Option<bool> {
        self.upwards().find_map(|path| {
            let folder = self.folder(path);
            let (_, patterns) = folder.attributes.iter().find(|(known, _)| *known == role)?;
            match patterns.matched(self.whole.strip_prefix(path).ok()?, false) {
                Match::None => None,
                found => Some(found.is_ignore()),
            }
        })
    }
}

/// The last part of a path, or nothing if that is not UTF-8.
pub(super) fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
