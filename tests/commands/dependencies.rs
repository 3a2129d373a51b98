//! Many packages at once: lock files, pinning, failed fetches, the reuse of results, and `corpus query`.

use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::{Compression, write::GzEncoder};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use sha2::{Digest, Sha512};

use crate::sandbox::{Run, Sandbox};

/// It serves the folder `registry`. A package with a file `.flaky` fails once.
const NPM: &str = r#"#!/bin/sh
PATH=/bin:/usr/bin
for package; do :; done
name=${package%@*}
if rm "$REGISTRY/$name.flaky" 2>/dev/null; then echo 'npm error code ECONNRESET' >&2; exit 1; fi
cp "$REGISTRY/$name-1.0.0.tgz" . 2>/dev/null || { echo 'npm error code E404' >&2; exit 1; }
"#;
const RULES: &str = "rule(\"run\", \"note\", \"Run\").\nfinding(\"run\", c, \"\") :- call_to(c, \"run\").";

/// Each package has one file, and is in the lock file.
fn project(packages: &[(&str, &str, &str)]) -> Sandbox {
    let manifest = "version = 1\n[source.deps]\nlockfile = \"package-lock.json\"\n";
    let sandbox =
        Sandbox::new(&[("npm", NPM), ("corpus.toml", manifest), ("r.dl", RULES), ("bin/.keep", "")]);
    // A file that this process had open for writing might be busy when it is run.
    assert!(
        Command::new("install").args([sandbox.path("npm"), sandbox.path("bin")]).status().unwrap().success()
    );
    let mut lock = json!({ "lockfileVersion": 3 });
    for (name, path, text) in packages {
        let (mut archive, mut header) =
            (tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast())), tar::Header::new_gnu());
        header.set_size(text.len() as u64);
        archive.append_data(&mut header, format!("package/{path}"), text.as_bytes()).unwrap();
        let bytes = archive.into_inner().unwrap().finish().unwrap();
        let integrity = format!("sha512-{}", BASE64_STANDARD.encode(Sha512::digest(&bytes)));
        lock["packages"][format!("node_modules/{name}")] =
            json!({ "version": "1.0.0", "integrity": integrity });
        sandbox.write(format!("registry/{name}-1.0.0.tgz"), bytes);
    }
    // As Windows saves it.
    sandbox.write("package-lock.json", format!("\u{FEFF}{lock:#}").replace('\n', "\r\n"));
    sandbox
}

fn corpus(sandbox: &Sandbox, arguments: &str) -> Run {
    let mut command = sandbox.command(&format!("corpus {arguments}"));
    command.env("PATH", sandbox.path("bin")).env("REGISTRY", sandbox.path("registry"));
    command
        .env_remove("SSALOG_NO_CACHE")
        .env("XDG_CACHE_HOME", sandbox.path("cache"))
        .output()
        .unwrap()
        .into()
}

fn three() -> Sandbox {
    project(&[
        ("b", "i.js", "run(1);\nrun('=2');"),
        ("a", "i.js", "const r = run;\nr(3);"),
        ("c", "i.js", "other();"),
        ("data", "d.json", "{}"),
    ])
}

#[test]
fn a_goal_or_a_pattern_is_answered_on_each_source_in_order() {
    let sandbox = three();
    sandbox.write("registry/a.flaky", "");
    let table = "source\tc\ndeps/a@1.0.0\ti.js:2:1 r(3)\ndeps/b@1.0.0\ti.js:1:1 run(1)\ndeps/b@1.0.0\ti.js:2:1 run('=2')\n";
    for (flags, says) in
        [("-j3", "asked 3 sources: 3 rows in 2"), ("-j1", "asked 3 sources, 3 from the cache: 3 rows")]
    {
        let run = corpus(&sandbox, &format!(r#"query 'call_to(c, "run")' corpus.toml {flags}"#));
        assert_eq!(run.exits(0).tells(says).tells("passed over 1 package without a source file").out, table);
    }
    let counts = corpus(&sandbox, r#"query 'n = count : call_to(_, "run")' corpus.toml --format csv"#);
    assert_eq!(counts.out, "source,n\ndeps/a@1.0.0,1\ndeps/b@1.0.0,2\ndeps/c@1.0.0,0\n");
    corpus(&sandbox, "query 'literal_argument(_, 0, text)' corpus.toml --format csv")
        .prints("deps/b@1.0.0,'=2\n");
    let matches = corpus(&sandbox, "query --pattern 'run(3)' corpus.toml --format jsonl").exits(0).json();
    assert_eq!(matches["source"], "deps/a@1.0.0");
    assert_eq!(
        matches["row"].as_object().unwrap().values().next().unwrap(),
        &json!({ "path": "i.js", "line": 2, "column": 1, "text": "r(3)" })
    );
}

#[test]
fn a_source_that_fails_never_looks_like_one_without_rows() {
    let sandbox = project(&[
        ("big", "i.js", &"run();".repeat(200)),
        ("broken", "i.js", "let = ("),
        ("gone", "i.js", ""),
        ("ok", "i.js", "run();"),
    ]);
    std::fs::remove_file(sandbox.path("registry/gone-1.0.0.tgz")).unwrap();
    let run = corpus(
        &sandbox,
        r#"query 'call_to(a, "run"), call_to(b, "run")' corpus.toml --max-tuples 1000 --format jsonl"#,
    );
    let run = run
        .exits(2)
        .tells("E404")
        .tells("2 sources failed")
        .tells("`deps/broken@1.0.0` has no facts of 1 file");
    let statuses = run.out.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["status"].take());
    assert_eq!(Value::from_iter(statuses), json!(["unfetched", "cut-short", "syntax-error", null]));
}

#[test]
fn a_run_goes_on_without_a_source_and_cannot_be_blessed() {
    let sandbox = three();
    corpus(&sandbox, "run corpus.toml --rules r.dl --baseline base --bless").exits(0);
    let blessed = sandbox.read("base");
    std::fs::remove_file(sandbox.path("registry/b-1.0.0.tgz")).unwrap();
    let run =
        corpus(&sandbox, "run corpus.toml --rules r.dl --baseline base --bless --cache other -o partial");
    run.exits(2).tells("E404").tells("the source could not be fetched").omits("lost finding");
    assert_eq!(sandbox.read("base"), blessed);
    assert!(
        sandbox.read("partial").contains("file deps/b@1.0.0 unfetched")
            && sandbox.read("partial").contains("file deps/a@1.0.0/i.js ok")
    );
}

#[test]
fn shards_by_source_fetch_their_own_and_merge_to_the_whole() {
    let sandbox = three();
    corpus(&sandbox, "run corpus.toml --rules r.dl -o whole").exits(0);
    for number in 1..=5 {
        let run = corpus(
            &sandbox,
            &format!(
                "run corpus.toml --rules r.dl --shard {number}/5 --by-source -o {number} --cache c{number}"
            ),
        );
        assert_eq!(run.exits(0).err.matches("fetching").count(), usize::from(number < 5));
    }
    assert_eq!(corpus(&sandbox, "merge 5 4 3 2 1").exits(0).out, sandbox.read("whole"));
}

#[test]
fn a_run_reuses_what_has_not_changed_and_draws_a_new_path() {
    let route = "require('express')().get('/', (req) => require('./run')(req.query.x));";
    let sandbox = Sandbox::new(&[
        ("p/a.js", route),
        ("p/run.js", "module.exports = (x) => x;"),
        ("p/other.js", "f();"),
    ]);
    let run =
        |flags: &str| corpus(&sandbox, &format!("run p --select command-injection --baseline base {flags}"));
    run("--bless").exits(0);
    sandbox.write("p/run.js", "module.exports = (x) => require('child_process').exec(x);");
    let first = run("")
        .exits(1)
        .tells("took 1 unchanged program")
        .prints("1. the data comes from here")
        .prints("a.js:1:");
    assert_eq!(run("").tells("took 2 unchanged programs").out, first.out);
    assert_eq!(run("--no-cache").out, first.out);
    assert!(!run("--confidence low").err.contains("unchanged"));
}

#[test]
fn a_first_run_can_draw_its_findings() {
    let sandbox = project(&[("a", "index.js", "run(1);")]);
    assert_eq!(corpus(&sandbox, "run corpus.toml --rules r.dl -o base").tells("--verbose draws").out, "");
    corpus(&sandbox, "run corpus.toml --rules r.dl -o base -v")
        .prints("deps/a@1.0.0/index.js:1:1")
        .prints("run(1);");
}

#[test]
fn a_package_from_elsewhere_is_explained_and_can_be_skipped() {
    let sandbox = three();
    let lock = sandbox.read("package-lock.json").replacen(
        "\"version\"",
        "\"resolved\": \"git://a.example/b\", \"version\"",
        1,
    );
    sandbox.write("package-lock.json", lock);
    corpus(&sandbox, "query 'file(p, _, _)' corpus.toml")
        .exits(2)
        .tells("not from a registry")
        .tells(r#"skip = ["b@1.0.0+elsewhere"]"#);
    sandbox.write("corpus.toml", sandbox.read("corpus.toml") + "skip = [\"b@1.0.0+elsewhere\"]\n");
    corpus(&sandbox, "query 'file(p, _, _)' corpus.toml").exits(0).tells("asked 2 sources");
    sandbox.write("corpus.toml", sandbox.read("corpus.toml") + "include = [\"lbi\"]\n");
    corpus(&sandbox, "query 'file(p, _, _)' corpus.toml").refuses("no package has a source file");
    sandbox.write("corpus.toml", sandbox.read("corpus.toml").replace("b@1", "x@1"));
    corpus(&sandbox, "query 'file(p, _, _)' corpus.toml").refuses("not among the packages");
    sandbox.write("package-lock.json", "{}");
    corpus(&sandbox, "query 'file(p, _, _)' corpus.toml").refuses("no lock file");
}

#[test]
fn pin_writes_a_manifest_that_runs() {
    let sandbox = three();
    sandbox.write("list", "# ours\r\n\r\nb@^1\r\n");
    sandbox
        .write("pinned.toml", corpus(&sandbox, "pin a --list list").exits(0).prints("npm = \"b@1.0.0\"").out);
    corpus(&sandbox, r#"query 'call_to(c, "run")' pinned.toml"#).exits(0).tells("3 rows in 2");
    corpus(&sandbox, "pin a gone").exits(2).tells("cannot pin gone").prints("a@1.0.0");
    for wanted in ["owner/repository", "a@git+file:x", "a.tgz", "ext::sh"] {
        assert!(corpus(&sandbox, &format!("pin {wanted}")).refuses("cannot pin").err.find("`npm`").is_none());
    }

    let git = |arguments: &str| {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]).args(arguments.split(' '));
        Run::from(git.current_dir(sandbox.path("registry")).output().unwrap()).exits(0).out
    };
    let [.., tagged, _] =
        ["init", "commit --allow-empty -m 1", "tag -m 1 v1", "rev-parse HEAD", "commit --allow-empty -m 2"]
            .map(git);
    let address = format!("file://{}", sandbox.path("registry").display());
    sandbox
        .run(&format!("corpus pin '{address}#v1'"))
        .exits(0)
        .prints(&format!("commit = \"{}\"", tagged.trim()));
    sandbox.run(&format!("corpus pin '{address}#v2'")).refuses("no branch or tag `v2`");
}

#[test]
fn a_package_without_a_digest_is_not_shared_between_projects() {
    let sandbox = three();
    for folder in ["one", "two"] {
        let lock = r#"{"lockfileVersion": 3, "packages": {"node_modules/a": {"version": "1.0.0"}}}"#;
        sandbox.write(format!("{folder}/package-lock.json"), lock);
        sandbox.write(format!("{folder}/corpus.toml"), sandbox.read("corpus.toml"));
    }
    let query = |folder: &str| {
        corpus(&sandbox, &format!("query 'literal_argument(_, 0, text)' {folder}/corpus.toml"))
    };
    query("one").exits(0).prints("\t3\n");
    std::fs::rename(sandbox.path("registry/b-1.0.0.tgz"), sandbox.path("registry/a-1.0.0.tgz")).unwrap();
    query("two").exits(0).prints("\t=2\n");
}
