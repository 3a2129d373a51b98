//! Manifests, and the fetching of their sources. Every repository and archive is made here.

use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::{Compression, write::GzEncoder};
use pretty_assertions::assert_eq;
use sha2::{Digest, Sha512};
use tar::EntryType;

use crate::sandbox::{RULES, Run, Sandbox};

const RUN: &str = "corpus run m/corpus.toml --rules r.dl --cache cache -o base";

fn with_manifest(sandbox: &Sandbox, sources: &str) {
    sandbox.write("r.dl", RULES);
    sandbox.write("m/corpus.toml", format!("version = 1\n{sources}"));
}

fn files(sandbox: &Sandbox) -> Vec<String> {
    let name = |line: &str| Some(line.strip_prefix("file ")?.split(' ').next()?.to_owned());
    sandbox.read("base").lines().filter_map(name).collect()
}

/// Writes m/p.tgz, with its paths exactly as given, and gives its integrity. A link's text is its target.
fn pack(sandbox: &Sandbox, entries: &[(EntryType, &str, &str)]) -> String {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for &(kind, path, text) in entries {
        let (mut header, content) = (tar::Header::new_old(), if kind.is_file() { text } else { "" });
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        if !kind.is_file() {
            header.set_link_name(text).unwrap();
        }
        header.set_entry_type(kind);
        header.set_size(content.len() as u64);
        header.set_cksum();
        archive.append(&header, content.as_bytes()).unwrap();
    }
    let bytes = archive.into_inner().unwrap().finish().unwrap();
    sandbox.write("m/p.tgz", &bytes);
    format!("sha512-{}", BASE64_STANDARD.encode(Sha512::digest(bytes)))
}

/// Runs with nothing on the `PATH` but the sandbox's bin/.
fn run_offline(sandbox: &Sandbox) -> Run {
    sandbox.command(RUN).env("PATH", sandbox.path("bin")).output().unwrap().into()
}

#[test]
fn folders_are_named_and_cut_to_their_parts() {
    let sandbox = Sandbox::new(&[
        ("m/one/index.js", "require('./lib/a'); require('./test/t');"),
        ("m/one/lib/a.js", ""),
        ("m/one/lib/a.min.js", ""),
        ("m/one/lib/deep/index.js", ""),
        ("m/one/test/index.js", ""),
        ("m/one/test/t.js", ""),
        ("two/b.yak", "println(1)"),
    ]);
    let sources = "relations = []\n[source.z]\npath = \"one\"\ninclude = [\"index.js\", \"lib/\"]\n\
                   exclude = [\"**/*.min.js\"]\n[source.y]\npath = \"../two\"\n";
    with_manifest(&sandbox, sources);
    sandbox.run(RUN).exits(0);
    assert_eq!(files(&sandbox), ["y/b.yak", "z/index.js", "z/lib/a.js", "z/lib/deep/index.js"]);
    let base = sandbox.read("base");
    assert!(base.contains("\"this prints\"") && base.contains("setting relations none"), "{base}");

    sandbox.write("m/corpus.toml", format!("\u{FEFF}version = 1\n{sources}").replace('\n', "\r\n"));
    sandbox.run(RUN).exits(0);
    assert_eq!(sandbox.read("base"), base);
}

#[test]
fn a_mistake_in_a_manifest_is_named_before_any_tool_runs() {
    let sandbox = Sandbox::new(&[("m/a.yak", "")]);
    let commit = format!("commit = \"{}\"", "a".repeat(40));
    for (source, cause) in [
        ("path = \".\"\nexclud = []", "unknown field `exclud`"),
        ("path = \".\"\ninclude = [\"lbi\"]", "source `s`: the pattern `lbi` matches no source file"),
        ("path = \".\"\ninclude = [\"[\"]", "not a pattern"),
        ("path = \"gone\"", "source `s`: cannot list"),
        ("", "exactly one of"),
        ("path = \".\"\nnpm = \"a@1.0.0\"", "exactly one of"),
        (&format!("path = \".\"\n{commit}"), "`commit` goes only with `git`"),
        ("git = \"repo\"", "needs a `commit`"),
        ("git = \"repo\"\ncommit = \"main\"", "a commit's full hash"),
        ("git = \"repo\"\ncommit = \"--all\"", "a commit's full hash"),
        (&format!("git = \"--help\"\n{commit}"), "not a repository's URL or path"),
        (&format!("git = \"ext::true\"\n{commit}"), "not a repository's URL or path"),
        ("npm = \"a@^1.0.0\"", "an exact version"),
        ("npm = \"--help@1.0.0\"", "an exact version"),
        ("npm = \"user/repo@1.0.0\"", "an exact version"),
        ("npm = \"a@1.0.0-b.tgz\"", "an exact version"),
        ("npm = \"a@1.0.0\"\nintegrity = \"sha1-AAAA\"", "not an integrity"),
        ("npm = \"@a/b@1.0.0-rc.1\"", "it is not in the cache, and `npm"),
    ] {
        with_manifest(&sandbox, &format!("[source.s]\n{source}"));
        run_offline(&sandbox).refuses(cause);
    }
    for (manifest, cause) in [
        (&b"version = 2\nfuture = true"[..], "manifests of version 1 only"),
        (b"", "has no version"),
        (b"version = 1", "has no sources"),
        (b"version = 1\nsources = 1", "unknown field `sources`"),
        (b"version = 1\n[source.\"..\"]\npath = \".\"", "a name that a folder could have"),
        (b"version = 1\nrelations = [\"cals\"]\n[source.s]\npath = \".\"", "did you mean `calls`?"),
        (b"\xFF\xFEv\0", "UTF-16"),
    ] {
        sandbox.write("m/corpus.toml", manifest);
        run_offline(&sandbox).refuses(cause);
    }
}

#[test]
fn an_archive_must_be_the_pinned_one_and_is_not_quoted() {
    let sandbox = Sandbox::new(&[]);
    let integrity = pack(&sandbox, &[(EntryType::Regular, "package/a.yak", "println(1)")]);
    with_manifest(&sandbox, "[source.p]\ntarball = \"p.tgz\"");
    sandbox.run(RUN).refuses(&format!("add integrity = \"{integrity}\""));

    with_manifest(&sandbox, &format!("[source.p]\ntarball = \"p.tgz\"\nintegrity = \"{integrity}\""));
    sandbox.run(RUN).exits(0).tells("1 finding");
    assert!(sandbox.read("base").contains("finding print ") && !sandbox.read("base").contains("this prints"));
    let compare = RUN.replace("-o", "--baseline");
    sandbox.run(&compare).exits(0);
    sandbox
        .run(&format!("{compare} --select shell"))
        .exits(1)
        .prints("lost finding: [print]")
        .prints("println(1)");

    pack(&sandbox, &[(EntryType::Regular, "package/a.yak", "println(2)")]);
    sandbox.run(RUN).refuses("not the one that is pinned");
}

#[test]
fn an_archive_writes_nothing_outside_its_folder() {
    let sandbox = Sandbox::new(&[("outside/kept.js", "kept")]);
    let (outside, kept) = (sandbox.path("outside"), sandbox.path("outside/kept.js"));
    let run = |entries: &[(EntryType, &str, &str)]| {
        let integrity = pack(&sandbox, entries);
        with_manifest(&sandbox, &format!("[source.p]\ntarball = \"p.tgz\"\nintegrity = \"{integrity}\""));
        sandbox.run(RUN)
    };
    for path in ["package/../../../../outside/kept.js", kept.to_str().unwrap()] {
        run(&[(EntryType::Regular, path, "lost")]).refuses("leads out of its folder");
    }
    assert_eq!(std::fs::read_dir(sandbox.path("cache/tarball")).unwrap().count(), 0);
    run(&[
        (EntryType::Symlink, "package/door", outside.to_str().unwrap()),
        (EntryType::Regular, "package/door/kept.js", "lost"),
        (EntryType::Link, "package/same.js", kept.to_str().unwrap()),
        (EntryType::Regular, "package/same.js", "lost"),
        (EntryType::Symlink, "package/link.js", kept.to_str().unwrap()),
    ])
    .exits(0);
    assert_eq!(files(&sandbox), ["p/door/kept.js", "p/same.js"]);
    assert_eq!(sandbox.read("outside/kept.js"), "kept");
}

/// `.ci/run` has the real npm fetch the npm corpus.
#[cfg(unix)]
#[test]
fn npm_is_asked_once_and_told_to_run_no_script() {
    let sandbox = Sandbox::new(&[]);
    let integrity = pack(&sandbox, &[(EntryType::Regular, "package/a.js", "")]);
    std::fs::create_dir(sandbox.path("bin")).unwrap();
    let (log, archive) = (sandbox.path("log"), sandbox.path("m/p.tgz"));
    sandbox.write("npm", format!("#!/bin/sh\necho \"$@\" >>{log:?}\nPATH=/bin:/usr/bin cp {archive:?} .\n"));
    // A file that this process had open for writing might be busy when it is run.
    assert!(
        Command::new("install").args([sandbox.path("npm"), sandbox.path("bin")]).status().unwrap().success()
    );
    let pin = |version| format!("[source.p]\nnpm = \"p@{version}\"\nintegrity = \"{integrity}\"");
    with_manifest(&sandbox, &pin("1.0.0"));
    run_offline(&sandbox).exits(0).tells("fetching p\n");
    assert_eq!(
        sandbox.read("log"),
        "pack --ignore-scripts --loglevel=error --pack-destination=. -- p@1.0.0\n"
    );

    std::fs::remove_file(sandbox.path("bin/npm")).unwrap();
    run_offline(&sandbox).exits(0);
    assert_eq!(files(&sandbox), ["p/a.js"]);
    with_manifest(&sandbox, &pin("2.0.0"));
    run_offline(&sandbox).refuses("not in the cache");
}

#[test]
#[ignore = "needs git; .ci/run runs it"]
fn a_commit_is_fetched_as_it_was_committed_and_then_needs_no_git() {
    let sandbox = Sandbox::new(&[
        ("m/repo/a.yak", "println(1)"),
        ("m/repo/kept.yak", ""),
        ("m/repo/.gitattributes", "kept.yak export-ignore"),
        ("m/repo/.gitignore", "a.yak"),
    ]);
    let git = |arguments: &str| {
        let mut git = Command::new("git");
        git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).current_dir(sandbox.path("m/repo"));
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"])
            .args(arguments.split(' '));
        Run::from(git.output().unwrap()).exits(0).out.trim().to_owned()
    };
    git("init");
    let commit = || ["add -f .", "commit -m change", "rev-parse HEAD"].map(git)[2].clone();
    let pin =
        |commit: &str| with_manifest(&sandbox, &format!("[source.g]\ngit = \"repo\"\ncommit = \"{commit}\""));
    let first = commit();
    sandbox.write("m/repo/later.yak", "");
    commit();

    pin(&"1".repeat(40));
    sandbox.run(RUN).refuses("the repository has no commit 1111");
    pin(&first);
    // As in a hook, which must not lead git to the repository that runs it.
    let hooked = sandbox.command(RUN).env("GIT_OBJECT_DIRECTORY", sandbox.path("nowhere")).output().unwrap();
    Run::from(hooked).exits(0).tells("fetching g\n").tells("1 finding");
    assert_eq!(files(&sandbox), ["g/a.yak", "g/kept.yak"]);

    std::fs::remove_dir_all(sandbox.path("m/repo")).unwrap();
    run_offline(&sandbox).exits(0).tells("1 finding");
    pin(&"2".repeat(40));
    sandbox.run(RUN).refuses("`git` failed");
}
