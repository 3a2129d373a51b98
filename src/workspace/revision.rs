//! A copy of an earlier commit of the user's repository, made with their own `git`.
//!
//! Invariant: git is given an index and a store of its own, so nothing in the repository changes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::files::{absolute, display_path, reason};

pub(crate) struct Repository {
    /// Canonical.
    pub top: PathBuf,
    /// `None` before the first commit.
    commit: Option<String>,
}

pub(crate) struct Revision {
    scratch: tempfile::TempDir,
    /// Today's path of each file that has moved, by its earlier one. Both start at the top.
    pub renames: BTreeMap<PathBuf, PathBuf>,
}

fn git(folder: &Path, arguments: &[&str]) -> Command {
    let mut git = Command::new("git");
    for setting in ["core.hooksPath=no-hooks", "core.splitIndex=false", "core.fsmonitor=false"] {
        git.args(["-c", setting]);
    }
    git.args(arguments).current_dir(folder).stdin(Stdio::null());
    // A hook gets these relative to its own working directory.
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        git.envs(std::env::var_os(name).map(|path| (name, absolute(path.as_ref()))));
    }
    git.env("GIT_OPTIONAL_LOCKS", "0").env("GIT_LFS_SKIP_SMUDGE", "1");
    git
}

fn output(git: &mut Command) -> Result<String, String> {
    let output = git.output().map_err(|error| format!("cannot start `git`: {}", reason(&error)))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches(['\n', '\0']).to_owned()),
        false => Err(format!("`git` failed: {}", String::from_utf8_lossy(&output.stderr).trim())),
    }
}

impl Repository {
    /// The one that holds a file or folder. It fails if that lacks the revision.
    pub fn holding(path: &Path, revision: &str) -> Result<Repository, String> {
        let path = absolute(path);
        let folder = path.ancestors().find(|it| it.is_dir()).unwrap_or(&path);
        let top = output(&mut git(folder, &["rev-parse", "--show-toplevel"]))?;
        let top = Path::new(&top).canonicalize().map_err(|error| format!("{top}: {}", reason(&error)))?;
        let ask = |arguments: &[&str]| output(git(&top, &["rev-parse"]).args(arguments));
        let commit = ask(&["--verify", "--end-of-options", &format!("{revision}^{{commit}}")]).ok();
        if commit.is_none() && revision != "HEAD" {
            let help = match ask(&["--is-shallow-repository"])? == "true" {
                true => format!("the clone is shallow, so fetch it with `{}`", fetching(revision)),
                false if revision.contains(['~', '^']) => {
                    "its history is not that long, or the name is wrong".to_owned()
                }
                false => format!("check its name, or fetch it with `{}`", fetching(revision)),
            };
            return Err(format!("the repository has no commit `{revision}`; {help}"));
        }
        Ok(Repository { top, commit })
    }

    /// Its path from the top, if it lies in the repository.
    pub fn inside(&self, path: &Path) -> Option<PathBuf> {
        let strip = |path: PathBuf| path.strip_prefix(&self.top).ok().map(Path::to_owned);
        strip(absolute(path)).or_else(|| strip(path.canonicalize().ok()?))
    }

    /// Writes out the commit. What git knows nothing of is taken to have been as it is today: the `used` files that are
    /// ignored or in a submodule that has not changed, ignored settings, and the links by which packages are installed.
    pub fn unpack(&self, used: &[PathBuf]) -> Result<Revision, String> {
        let failed = |error: std::io::Error| format!("cannot copy the commit: {}", reason(&error));
        let scratch = tempfile::Builder::new().prefix("ssalog-").tempdir().map_err(failed)?;
        let mut revision = Revision { scratch, renames: BTreeMap::new() };
        let (copy, store) = (revision.top(), revision.scratch.path().join("objects"));
        // It ends the searches for settings and for a `.gitignore`, as in the repository.
        fs::create_dir_all(copy.join(".git")).map_err(failed)?;
        let Some(commit) = &self.commit else { return Ok(revision) };

        let objects = self.top.join(output(&mut git(&self.top, &["rev-parse", "--git-path", "objects"]))?);
        fs::create_dir_all(store.join("info")).map_err(failed)?;
        fs::write(store.join("info/alternates"), objects.as_os_str().as_encoded_bytes()).map_err(failed)?;
        let index = revision.scratch.path().join("index");
        let apart = |arguments: &[&str]| {
            output(
                git(&self.top, arguments).env("GIT_INDEX_FILE", &index).env("GIT_OBJECT_DIRECTORY", &store),
            )
        };
        apart(&["read-tree", commit])?;
        apart(&["checkout-index", "--all", &format!("--prefix={}/", display_path(&copy))])?;

        // A new file that git cannot add is only no rename.
        _ = apart(&["add", "--intent-to-add", "--ignore-errors", "."]);
        let changes = apart(&["diff", "--name-status", "--find-renames", "-l0", "-z", commit, "--"])?;
        let (mut words, mut changed) = (changes.split('\0'), BTreeSet::new());
        while let (Some(status), Some(path)) = (words.next(), words.next()) {
            changed.insert(Path::new(path));
            if status.starts_with('R') {
                revision.renames.extend(words.next().map(|now| (path.into(), now.into())));
            }
        }

        let known =
            output(&mut git(&self.top, &["ls-files", "-z", "--cached", "--others", "--exclude-standard"]))?;
        changed.extend(known.split('\0').filter(|it| it.ends_with('/')).map(Path::new));
        let known: BTreeSet<&Path> = known.split('\0').map(Path::new).collect();
        let ignored = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
        let ignored = output(&mut git(&self.top, &ignored))?;
        let (mut files, mut links) =
            (Vec::from_iter(used.iter().filter_map(|it| self.inside(it))), Vec::new());
        for path in ignored.split('\0').map(Path::new) {
            match path.ends_with("node_modules") {
                true => {
                    links.extend(links_in(&self.top.join(path), 2).iter().filter_map(|it| self.inside(it)))
                }
                false => files.extend(path.extension().filter(|&it| it == "json").map(|_| path.to_owned())),
            }
        }
        // Nothing is written through a link of the commit's. Without one of these, more findings count as new.
        let is_free = |file: &&PathBuf| {
            let is_taken = |it: &Path| changed.contains(it) || copy.join(it).is_symlink();
            !known.contains(file.as_path())
                && !file.ancestors().any(is_taken)
                && !copy.join(file).exists()
                && fs::create_dir_all(copy.join(file).with_file_name("")).is_ok()
        };
        files.iter().filter(is_free).for_each(|file| _ = fs::copy(self.top.join(file), copy.join(file)));
        links.iter().filter(is_free).for_each(|link| self.lead_into(&copy, link, &self.top.join(link)));
        let listed = output(&mut git(&self.top, &["ls-tree", "-r", "-z", commit]))?;
        for (_, link) in listed.split('\0').filter_map(|it| it.strip_prefix("120000")?.split_once('\t')) {
            self.lead_into(&copy, Path::new(link), &copy.join(link));
        }
        Ok(revision)
    }

    /// If `model` leads to today's files, makes a link in the copy that leads to the commit's instead.
    fn lead_into(&self, copy: &Path, link: &Path, model: &Path) {
        let target =
            model.canonicalize().ok().filter(|it| !it.starts_with(copy)).and_then(|it| self.inside(&it));
        if let Some(target) = target.filter(|it| !it.iter().any(|part| part == "node_modules")) {
            _ = fs::remove_file(copy.join(link));
            cfg_select! {
                unix => { _ = std::os::unix::fs::symlink(copy.join(target), copy.join(link)); }
                _ => { _ = std::os::windows::fs::symlink_dir(copy.join(target), copy.join(link)); }
            }
        }
    }
}

/// The links in a folder, and so many levels of its `@scope` folders.
fn links_in(folder: &Path, levels: usize) -> Vec<PathBuf> {
    let links = |entry: fs::DirEntry| match entry.path() {
        path if path.is_symlink() => vec![path],
        path if levels > 1 && entry.file_name().as_encoded_bytes().starts_with(b"@") => {
            links_in(&path, levels - 1)
        }
        _ => Vec::new(),
    };
    folder.read_dir().into_iter().flatten().flatten().flat_map(links).collect()
}

impl Revision {
    pub fn top(&self) -> PathBuf {
        self.scratch.path().canonicalize().unwrap_or_else(|_| self.scratch.path().to_owned()).join("commit")
    }
}

/// A command after which the revision is likely to be there.
fn fetching(revision: &str) -> String {
    match revision.split_once('/') {
        _ if revision.contains(['~', '^']) => "git fetch --unshallow".to_owned(),
        Some(("origin", branch)) => format!("git fetch origin {branch}:refs/remotes/origin/{branch}"),
        _ if revision.bytes().all(|it| it.is_ascii_hexdigit()) => format!("git fetch origin {revision}"),
        _ => format!("git fetch origin {revision}:{revision}"),
    }
}
