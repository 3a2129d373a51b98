//! The cache of pinned sources, filled through the user's own `git` and `npm`.
//!
//! Invariants: nothing that is fetched is run. An archive gives only regular files, inside its own folder. That
//! folder is renamed into place when it is whole, and from then on needs neither tool.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::GzDecoder;
use sha2::{Digest, Sha256, Sha512};

use super::manifest::Origin;
use crate::driver::{display_path, reason};

/// What one archive may unpack to.
const MAX_UNPACKED_BYTES: u64 = 8 << 30;
const MAX_UNPACKED_FILES: usize = 1_000_000;

/// Lines of a tool's complaint that an error repeats.
const COMPLAINT_LINES: usize = 4;

/// Makes `git archive` give every file exactly as it was committed.
const PLAIN_FILES: &str = "* -export-ignore -export-subst -text -eol -filter -ident -working-tree-encoding\n";

/// What a git hook is given, and would point git at the user's repository.
const REPOSITORY_VARIABLES: [&str; 7] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// The folder that holds a source's files. `announce` is called before a download.
pub(super) fn folder(origin: &Origin, cache: Option<&Path>, announce: &dyn Fn()) -> Result<PathBuf, String> {
    match origin {
        Origin::Folder(folder) => Ok(folder.clone()),
        Origin::Git { repository, commit } => cached(cache, "git", commit, |scratch, files| {
            announce();
            let archive = git_archive(repository, commit, scratch)?;
            unpack(File::open(archive).map_err(|error| reason(&error))?, 0, files)
        }),
        Origin::Npm { package, integrity } => {
            cached(cache, "npm", &entry_name(package, integrity.as_deref()), |scratch, files| {
                announce();
                let bytes = verified(&npm_pack(package, scratch)?, integrity.as_deref())?;
                unpack(GzDecoder::new(&*bytes), 1, files)
            })
        }
        Origin::Tarball { file, integrity } => {
            let bytes = verified(file, integrity.as_deref())?;
            let name = entry_name("", integrity.as_deref());
            cached(cache, "tarball", &name, |_, files| unpack(GzDecoder::new(&*bytes), 1, files))
        }
    }
}

/// The package counts too, or a new version with the old integrity would find the old files.
fn entry_name(package: &str, integrity: Option<&str>) -> String {
    let digest = Sha256::digest(format!("{package} {}", integrity.unwrap_or_default()));
    digest[..20].iter().map(|byte| format!("{byte:02x}")).collect()
}

fn default_cache() -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let home = || std::env::home_dir().map(|home| home.join(".cache"));
    variable("XDG_CACHE_HOME")
        .or_else(|| variable("LOCALAPPDATA"))
        .or_else(home)
        .map(|all| all.join("ssalog"))
}

/// An entry of the cache. If it is not there, `fill` is given a scratch folder, and the folder to fill.
fn cached(
    cache: Option<&Path>,
    kind: &str,
    name: &str,
    fill: impl FnOnce(&Path, &Path) -> Result<(), String>,
) -> Result<PathBuf, String> {
    let cache = cache.map(Path::to_owned).or_else(default_cache);
    let cache = cache.ok_or("there is no home folder to hold the cache; name one with --cache")?;
    let failed = |error| format!("cannot write to the cache {}: {}", display_path(&cache), reason(&error));
    let shelf = std::path::absolute(cache.join(kind)).map_err(failed)?;
    let entry = shelf.join(name);
    if !entry.is_dir() {
        fs::create_dir_all(&shelf).map_err(failed)?;
        let scratch = tempfile::Builder::new().prefix(".fetch-").tempdir_in(&shelf).map_err(failed)?;
        let files = scratch.path().join("files");
        fs::create_dir(&files).map_err(failed)?;
        fill(scratch.path(), &files)?;
        // Another run may have got there first.
        fs::rename(&files, &entry)
            .or_else(|error| if entry.is_dir() { Ok(()) } else { Err(failed(error)) })?;
    }
    Ok(entry)
}

fn run(command: &mut Command) -> Result<(), String> {
    let tool = command.get_program().to_string_lossy().into_owned();
    let output = command.stdin(Stdio::null()).output().map_err(|error| match error.kind() {
        ErrorKind::NotFound => format!("it is not in the cache, and `{tool}` is not on the PATH"),
        _ => format!("cannot start `{tool}`: {}", reason(&error)),
    })?;
    if output.status.success() {
        return Ok(());
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    let lines = complaint.lines().map(str::trim).filter(|line| !line.is_empty()).take(COMPLAINT_LINES);
    Err(format!("`{tool}` failed ({}): {}", output.status, lines.collect::<Vec<_>>().join("; ")))
}

/// A tar file of the commit. Nothing is checked out, so no hook or filter runs.
fn git_archive(repository: &Path, commit: &str, scratch: &Path) -> Result<PathBuf, String> {
    let (store, archive) = (scratch.join("git"), scratch.join("commit.tar"));
    let attributes = store.join("info/attributes");
    let prepared = fs::create_dir_all(store.join("info")).and_then(|()| fs::write(attributes, PLAIN_FILES));
    prepared.map_err(|error| reason(&error))?;
    let git = |arguments: &[&str]| {
        let mut git = Command::new("git");
        REPOSITORY_VARIABLES.iter().for_each(|name| _ = git.env_remove(name));
        git.env("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh").current_dir(&store);
        git.args(["--git-dir=.", "-c", "core.hooksPath=no-hooks", "-c", "maintenance.auto=false"]);
        git.args(arguments);
        git
    };
    let hash = if commit.len() == 64 { "--object-format=sha256" } else { "--object-format=sha1" };
    run(&mut git(&["init", "--quiet", "--bare", "--template=", hash]))?;
    let fetch = || git(&["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"]);
    // Not every server hands out a commit by its hash.
    if run(fetch().args(["--depth=1", "--"]).arg(repository).arg(commit)).is_err() {
        run(fetch()
            .arg("--")
            .arg(repository)
            .args(["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"]))?;
    }
    let peeled = format!("{commit}^{{commit}}");
    run(&mut git(&["cat-file", "-e", &peeled]))
        .map_err(|_| format!("the repository has no commit {commit}"))?;
    run(git(&["archive", "--format=tar", "--output"]).arg(&archive).arg(peeled))?;
    Ok(archive)
}

fn npm_pack(package: &str, scratch: &Path) -> Result<PathBuf, String> {
    let mut npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
    npm.args(["pack", "--ignore-scripts", "--loglevel=error", "--pack-destination=.", "--", package]);
    run(npm.current_dir(scratch))?;
    let mut files =
        fs::read_dir(scratch).map_err(|error| reason(&error))?.flatten().map(|entry| entry.path());
    let archive = files.find(|file| file.extension().is_some_and(|extension| extension == "tgz"));
    archive.ok_or_else(|| "`npm pack` wrote no archive".to_owned())
}

/// The bytes of an archive, if they are the pinned ones.
fn verified(archive: &Path, pinned: Option<&str>) -> Result<Vec<u8>, String> {
    let unreadable = |why: String| format!("cannot read {}: {why}", display_path(archive));
    // Opening a pipe may wait for ever.
    if fs::metadata(archive).is_ok_and(|metadata| !metadata.is_file()) {
        return Err(unreadable("it is not a regular file".to_owned()));
    }
    let bytes = fs::read(archive).map_err(|error| unreadable(reason(&error)))?;
    let actual = format!("sha512-{}", BASE64_STANDARD.encode(Sha512::digest(&bytes)));
    match pinned {
        Some(pinned) if pinned == actual => Ok(bytes),
        Some(_) => Err(format!("the archive is not the one that is pinned: its integrity is {actual}")),
        None => Err(format!("it is not pinned; if you trust it as it is now, add integrity = \"{actual}\"")),
    }
}

/// Writes the regular files of a tar archive into a folder, without the first `strip` parts of their paths.
fn unpack(archive: impl Read, strip: usize, folder: &Path) -> Result<(), String> {
    let extract = || -> io::Result<()> {
        let mut bytes = 0u64;
        for (index, entry) in tar::Archive::new(archive).entries()?.enumerate() {
            let mut entry = entry?;
            let path = entry.path()?.into_owned();
            let parts = || path.components().filter(|part| *part != Component::CurDir);
            if !parts().all(|part| matches!(part, Component::Normal(_))) {
                return Err(io::Error::other(format!(
                    "its entry {} leads out of its folder",
                    path.display()
                )));
            }
            bytes = bytes.saturating_add(entry.size());
            if bytes > MAX_UNPACKED_BYTES || index >= MAX_UNPACKED_FILES {
                let gibibytes = MAX_UNPACKED_BYTES >> 30;
                return Err(io::Error::other(format!(
                    "it is over {gibibytes} GiB or {MAX_UNPACKED_FILES} files"
                )));
            }
            if entry.header().entry_type().is_file() && parts().count() > strip {
                let target = folder.join(parts().skip(strip).collect::<PathBuf>());
                fs::create_dir_all(target.parent().unwrap_or(folder))?;
                if io::copy(&mut entry, &mut File::create(target)?)? < entry.size() {
                    return Err(io::Error::other("it was cut short"));
                }
            }
        }
        Ok(())
    };
    extract().map_err(|error| format!("cannot unpack the archive: {}", reason(&error)))
}
