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
        if kind.is_symlink() || kind.is_hard_link() {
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
        (b"version = 1 # caf\xE9", "save it as UTF-8"),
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
    .exits(0)
    .tells("p/link.js is left out: it is a link to");
    assert_eq!(files(&sandbox), ["p/door/kept.js", "p/same.js"]);
    assert_eq!(sandbox.read("outside/kept.js"), "kept");
}

/// Runs on an archive of these entries. `keys` are the source's other keys.
fn run_archive(sandbox: &Sandbox, entries: &[(EntryType, &str, &str)], keys: &str) -> Run {
    let integrity = pack(sandbox, entries);
    with_manifest(sandbox, &format!("[source.p]\ntarball = \"p.tgz\"\nintegrity = \"{integrity}\"\n{keys}"));
    sandbox.run(RUN)
}

#[test]
fn only_a_folder_that_holds_all_of_an_archive_is_left_out_of_its_paths() {
    let sandbox = Sandbox::new(&[]);
    for (paths, expected) in [
        (&["a.js", "lib/b.js"][..], &["p/a.js", "p/lib/b.js"][..]),
        (&["./", "./a.js"], &["p/a.js"]),
        (&["one/a.js", "two/a.js"], &["p/one/a.js", "p/two/a.js"]),
        (&["README", "src/a.js"], &["p/src/a.js"]),
        (&["./top/", "./top/a.js", "./top/lib/b.js"], &["p/a.js", "p/lib/b.js"]),
        (&["._top", ".DS_Store", "top/a.js"], &["p/a.js"]),
    ] {
        let entries = Vec::from_iter(paths.iter().map(|path| (EntryType::Regular, *path, "")));
        assert!(!run_archive(&sandbox, &entries, "").exits(0).err.contains("warning"));
        assert_eq!(files(&sandbox), expected);
    }
}

#[cfg(unix)]
#[test]
fn links_inside_an_archive_are_kept_and_the_others_are_named() {
    let sandbox = Sandbox::new(&[]);
    let entries = [
        (EntryType::Symlink, "top/first-of-a-chain", "shared-code"),
        (EntryType::Symlink, "top/shared-code", "../top/lib"),
        (EntryType::Regular, "top/main.js", "require('./first-of-a-chain/a');"),
        (EntryType::Continuous, "top/lib/a.js", ""),
        (EntryType::Regular, "top/script.txt", "println(1)"),
        (EntryType::Symlink, "top/soft.yak", "script.txt"),
        (EntryType::Link, "top/hard.yak", "top/script.txt"),
        (EntryType::Symlink, "top/docs/gone.js", "nowhere.js"),
        (EntryType::Symlink, "top/out", "../.."),
        (EntryType::Symlink, "top/loop.js", "loop.js"),
        (EntryType::Fifo, "top/pipe.js", ""),
        (EntryType::Regular, "top/twice.js", "one"),
        (EntryType::Regular, "top/twice.js", "two"),
    ];
    // The second run has only the cache to go by.
    for _ in 0..2 {
        let run = run_archive(&sandbox, &entries, "").exits(0).tells("2 findings");
        let left_out = Vec::from_iter(run.err.lines().filter_map(|line| line.split_once(" is left out: ")));
        let names = Vec::from_iter(left_out.iter().map(|(start, _)| start.trim_start_matches("warning: p/")));
        assert_eq!(names, ["pipe.js", "twice.js", "docs/gone.js", "out", "loop.js"]);
        assert_eq!(files(&sandbox), ["p/hard.yak", "p/lib/a.js", "p/main.js", "p/soft.yak", "p/twice.js"]);
        assert!(sandbox.read("base").contains("  program p/lib/a.js\n"));
    }
    let narrowed = run_archive(&sandbox, &entries, "include = ['lib/**', 'docs', 'out']\nexclude = ['out']");
    assert_eq!(narrowed.exits(0).tells("p/docs/gone.js is left out").err.matches("left out").count(), 1);
}

#[test]
fn a_fetched_workspace_is_linked_by_its_own_settings_and_by_none_around_the_cache() {
    let aliases = r#"{"compilerOptions": {"paths": {"ui": ["./nowhere.ts"]}}}"#;
    let sandbox = Sandbox::new(&[("cache/tsconfig.json", aliases), ("cache/package.json", "{")]);
    let entries = [
        ("top/pnpm-workspace.yaml", "packages: ['packages/*']"),
        ("top/package.json", "{}"),
        ("top/packages/app/package.json", r#"{"name": "app", "dependencies": {"ui": "workspace:*"}}"#),
        ("top/packages/app/main.ts", "import { one } from 'ui';"),
        ("top/packages/ui/package.json", r#"{"name": "ui", "main": "lib.ts"}"#),
        ("top/packages/ui/lib.ts", "export const one = 1;"),
    ];
    let run = run_archive(&sandbox, &entries.map(|(path, text)| (EntryType::Regular, path, text)), "");
    assert!(!run.exits(0).tells("2 files in 1 program").err.contains("warning"));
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
    let module = "5".repeat(40);
    std::fs::create_dir_all(sandbox.path("m/repo/vendor/lib")).unwrap();
    git(&format!("update-index --add --cacheinfo 160000,{module},vendor/lib"));
    sandbox.write("m/repo/large.js", crate::losses::LFS_POINTER);
    #[cfg(unix)]
    std::os::unix::fs::symlink("../elsewhere.yak", sandbox.path("m/repo/link.yak")).unwrap();
    let first = commit();
    sandbox.write("m/repo/later.yak", "");
    commit();

    pin(&"1".repeat(40));
    sandbox.run(RUN).refuses("the repository has no commit 1111");
    pin(&first);
    // As in a hook, which must not lead git to the repository that runs it.
    let hooked = sandbox.command(RUN).env("GIT_OBJECT_DIRECTORY", sandbox.path("nowhere")).output().unwrap();
    Run::from(hooked).exits(0).tells("fetching g\n").tells("(2 ok, 1 unreadable)");
    assert_eq!(files(&sandbox), ["g/a.yak", "g/kept.yak", "g/large.js"]);

    std::fs::remove_dir_all(sandbox.path("m/repo")).unwrap();
    let run = run_offline(&sandbox).exits(0).tells("2 findings");
    let run = run.tells(&format!("g/vendor/lib is left out: it is a submodule; make its commit {module}"));
    assert_eq!(run.err.contains("g/link.yak is left out: it is a link to ../elsewhere.yak"), cfg!(unix));
    pin(&"2".repeat(40));
    sandbox.run(RUN).refuses("`git` failed");
}

/// An npm registry with one archive, under every name. It quotes a token that it does not know, as some do.
struct Registry {
    address: String,
    /// The path and the authorisation of each request.
    requests: std::sync::mpsc::Receiver<(String, String)>,
}

impl Registry {
    const TOKEN: &str = "right-0123456789";

    fn start(archive: Vec<u8>) -> Registry {
        use std::io::{BufRead, BufReader, Write};

        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let (address, (sender, requests)) =
            (listener.local_addr().unwrap().to_string(), std::sync::mpsc::channel());
        let tarball = format!("http://{address}/p.tgz");
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
                let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { continue };
                let token = head.iter().find_map(|line| line.split_once(": Bearer ")).unwrap_or_default().1;
                let name = path[1..].replace("%2f", "/");
                let version =
                    serde_json::json!({"name": name, "version": "1.0.0", "dist": {"tarball": tarball}});
                let (status, body) = match path {
                    _ if token != Registry::TOKEN => {
                        ("403 Forbidden", format!(r#"{{"error": "no such token: {token}"}}"#).into_bytes())
                    }
                    "/p.tgz" => ("200 OK", archive.clone()),
                    _ => {
                        let package = serde_json::json!({"name": name, "versions": {"1.0.0": version}});
                        ("200 OK", package.to_string().into_bytes())
                    }
                };
                _ = sender.send((path.to_owned(), token.to_owned()));
                _ = write!(
                    stream,
                    "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
                    body.len()
                );
                _ = stream.write_all(&body);
            }
        });
        Registry { address, requests }
    }
}

#[test]
#[ignore = "needs npm; .ci/run runs it"]
fn a_package_comes_from_the_projects_registry_and_its_token_is_never_shown_or_stored() {
    let wrong = "wrong-9876543210";
    // The folder of the settings, the other files of the project, the package, and the key of its registry.
    for (folder, marks, package, key, token) in [
        ("m", &["m/package.json"][..], "p", "registry", Registry::TOKEN),
        ("m", &["package.json"], "@ours/p", "@ours:registry", Registry::TOKEN),
        (".", &[".git/HEAD"], "@ours/p", "@ours:registry", Registry::TOKEN),
        (".", &["package.json"], "p", "registry", wrong),
    ] {
        let sandbox = Sandbox::new(&Vec::from_iter(marks.iter().map(|path| (*path, "{}"))));
        let description = format!(r#"{{"name": "{package}", "version": "1.0.0"}}"#);
        let integrity = pack(
            &sandbox,
            &[
                (EntryType::Regular, "package/package.json", &description),
                (EntryType::Regular, "package/a.js", ""),
            ],
        );
        let [ours, users] =
            [(); 2].map(|()| Registry::start(std::fs::read(sandbox.path("m/p.tgz")).unwrap()));
        with_manifest(&sandbox, &format!("[source.p]\nnpm = '{package}@1.0.0'\nintegrity = '{integrity}'"));
        sandbox.write("home/.npmrc", format!("registry=http://{}/\nupdate-notifier=false\n", users.address));
        let address = &ours.address;
        let settings = format!("{key}=http://{address}/\r\n//{address}/:_authToken=${{OUR_TOKEN}}\r\n");
        sandbox.write(format!("{folder}/.npmrc"), settings);

        let mut command = sandbox.command(&format!("{RUN} --summary s.md"));
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", sandbox.path("home"));
        let run = Run::from(command.env("OUR_TOKEN", token).output().unwrap());
        let run =
            if token == wrong { run.refuses("no such token: ***") } else { run.exits(0).tells("(1 ok)") };
        assert_eq!(users.requests.try_iter().count(), 0);
        assert_eq!(
            ours.requests.try_recv().unwrap(),
            (format!("/{}", package.replace('/', "%2f")), token.into())
        );
        assert!(!run.err.contains(token) && !run.out.contains(token), "{run:?}");
        for entry in ignore::WalkBuilder::new(sandbox.path("")).standard_filters(false).build().flatten() {
            let bytes = std::fs::read(entry.path()).unwrap_or_default();
            assert!(!String::from_utf8_lossy(&bytes).contains(token), "{}", entry.path().display());
        }
    }
}
