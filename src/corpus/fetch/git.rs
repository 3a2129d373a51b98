//! One commit's files, through the user's own `git`.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use super::{Omission, tool};
use crate::workspace::reason;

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

/// A tar file of the commit, and the submodules, which that lacks. Nothing is checked out, so no hook or filter runs.
pub(super) fn archive(
    repository: &Path,
    commit: &str,
    scratch: &Path,
) -> Result<(File, Vec<Omission>), String> {
    let run = |git: &mut Command| tool::run(git, &[]);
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
    run(git(&["archive", "--format=tar", "--output"]).arg(&archive).arg(&peeled))?;
    let tree = run(&mut git(&["ls-tree", "-r", "-z", &peeled]))?;
    let submodules = String::from_utf8_lossy(&tree).split('\0').filter_map(submodule).collect();
    Ok((File::open(archive).map_err(|error| reason(&error))?, submodules))
}

/// The submodule that a line of `git ls-tree` lists, if it lists one.
fn submodule(line: &str) -> Option<Omission> {
    let (commit, path) = line.strip_prefix("160000 commit ")?.split_once('\t')?;
    let why = format!("it is a submodule; make its commit {commit} a source of its own");
    Some(Omission { path: path.to_owned(), why })
}
