//! The cache of `check`: it never changes an answer.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;

use pretty_assertions::assert_eq;

use crate::sandbox::{Run, Sandbox};

const SERVER: &str = "import express from 'express';\nimport { run } from '@/run';\n\
                      express().get('/', (req, res) => run(req.query.x));\n";
const RUNS: &str = "import { exec } from 'child_process';\nexport function run(x) { exec(x); }\n";
const RULES: &str = r#"#include "names.dl"
    rule("mine", "note", "Mine").
    finding("mine", c, "a call") :- call_to(c, name), wanted(name)."#;

/// Each file, and the texts that it may have. An empty one stands for no file.
const FILES: &[(&str, &[&str])] = &[
    ("p/server.ts", &[SERVER, "import { run } from './a/run';\nrun('ls');\n", "import { run from"]),
    ("p/a/run.ts", &[RUNS, "export function run(x) { show(x); }\n", "export function other() {}\n", ""]),
    ("p/a/run.js", &["", RUNS, "export * from '../b/run';\n"]),
    (
        "p/b/run.ts",
        &["export const run = (x) => eval(x);\n", "\r\n\r\nexport const run = (x) => eval(x);\r\n", ""],
    ),
    ("p/page.js", &["var on = false;\nif (on) show(1);\n", "on = true;\n"]),
    ("p/other.js", &["", "var on = 1;\n"]),
    ("p/main.yak", &["show(1)\n", "include \"part.yak\"\nshow(1)\n", "show(1) // ssalog-ignore: mine\n"]),
    ("p/part.yak", &["show(2)\n", "\n\nshow(3)\n", ""]),
    (
        "p/tsconfig.json",
        &[
            r#"{ "compilerOptions": { "paths": { "@/*": ["./a/*"] } } }"#,
            r#"{ "compilerOptions": { "paths": { "@/*": ["./b/*"] } } }"#,
            "{ broken",
        ],
    ),
    (
        "p/package.json",
        &["", r#"{ "name": "p", "main": "a/run.ts" }"#, r#"{ "private": true, "main": "a/run.ts" }"#],
    ),
    ("p/.gitattributes", &["", "b/** linguist-vendored\n*.yak linguist-generated\n"]),
    (
        "names.dl",
        &[".decl wanted(n: symbol)\nwanted(\"show\").", ".decl wanted(n: symbol)\nwanted(\"eval\")."],
    ),
    (
        "model.toml",
        &["language = \"javascript\"\n", "language = \"javascript\"\n[sinks]\ncommand = [\"show(0)\"]\n"],
    ),
];

fn project() -> Sandbox {
    let sandbox =
        Sandbox::new(&Vec::from_iter(FILES.iter().map(|it| (it.0, it.1[0])).filter(|it| !it.1.is_empty())));
    sandbox.write("mine.dl", RULES);
    sandbox
}

fn said(run: Run) -> (Option<i32>, String, String) {
    (run.code, run.out, run.err)
}

/// Each with its inode, which changes when it is written again.
fn entries(sandbox: &Sandbox) -> Vec<(PathBuf, u64)> {
    let listing = fs::read_dir(sandbox.path("cache/results")).unwrap().map(Result::unwrap);
    let mut entries = Vec::from_iter(listing.map(|it| (it.path(), it.metadata().unwrap().ino())));
    entries.sort();
    entries
}

#[test]
fn after_any_edits_the_answer_is_that_of_a_cold_run() {
    let (sandbox, mut random) = (project(), fastrand::Rng::with_seed(1));
    let check = "check p --shipped --rules mine.dl --models model.toml --select mine,command-injection,code-injection,constant-condition";
    let mut answers = std::collections::BTreeSet::new();
    for step in 0..2 * FILES.len() {
        let (path, texts) = FILES[step % FILES.len()];
        match texts[if step < FILES.len() { random.usize(1..texts.len()) } else { 0 }] {
            "" => _ = fs::remove_file(sandbox.path(path)),
            text => sandbox.write(path, text),
        }
        let flags = ["", "", "", "--format json", "--all-roles"][random.usize(..5)];
        let cached = sandbox.command(&format!("{check} {flags} --cache cache")).spawn().unwrap();
        let cold = said(sandbox.run(&format!("{check} {flags} --no-cache")));
        assert_eq!(said(cached.wait_with_output().unwrap().into()), cold, "after step {step}, on {path}");
        assert_ne!(cold.0, Some(2), "{}", cold.2);
        answers.insert(cold);
    }
    assert!(answers.len() > FILES.len(), "only {} answers", answers.len());
}

#[test]
fn only_the_programs_that_changed_are_analysed_again() {
    let sandbox = project();
    let check = || sandbox.run("check p --rules mine.dl --cache cache").exits(1);
    check();
    let first = entries(&sandbox);
    assert_eq!(first.len(), 5);
    check();
    assert_eq!(entries(&sandbox), first);
    sandbox.write("p/page.js", "show(4);\n");
    check().prints("show(4)");
    let second = entries(&sandbox);
    assert!(second.len() == 6 && first.iter().all(|it| second.contains(it)));
}

#[test]
fn a_cache_that_is_damaged_or_not_ours_costs_only_time() {
    let sandbox = project();
    let check = |flag: &str| said(sandbox.run(&format!("check p --rules mine.dl {flag}")));
    let cold = check("--no-cache");
    // Two runs fill it at once.
    let other = sandbox.command("check p --rules mine.dl --cache cache").spawn().unwrap();
    assert_eq!(check("--cache cache"), cold);
    assert_eq!(said(other.wait_with_output().unwrap().into()), cold);
    assert_eq!(fs::metadata(sandbox.path("cache/results")).unwrap().mode() & 0o777, 0o700);

    let damages: [fn(&str, &str) -> String; 4] = [
        |own, _| own.replace("a call", "a lie"),
        |own, _| own[..own.len() / 2].to_owned(),
        |_, _| String::new(),
        |_, other| other.to_owned(),
    ];
    for damage in damages {
        let paths = entries(&sandbox);
        let first = fs::read_to_string(&paths[0].0).unwrap();
        for (path, _) in &paths {
            fs::write(path, damage(&fs::read_to_string(path).unwrap(), &first)).unwrap();
        }
        assert_eq!(check("--cache cache"), cold);
    }

    entries(&sandbox).iter().for_each(|(path, _)| fs::remove_file(path).unwrap());
    fs::set_permissions(sandbox.path("cache/results"), fs::Permissions::from_mode(0o777)).unwrap();
    assert_eq!(check("--cache cache"), cold);
    assert_eq!(entries(&sandbox), []);
    assert_eq!(check("--cache mine.dl"), cold);
}

#[test]
fn it_is_on_by_default_and_outside_the_project() {
    let sandbox = project();
    let check = |flag: &str| {
        let mut command = sandbox.command(&format!("check p --rules mine.dl {flag}"));
        command.env_remove("SSALOG_NO_CACHE").env("XDG_CACHE_HOME", sandbox.path("home")).output().unwrap();
        sandbox.path("home/ssalog/results").exists()
    };
    assert_eq!([check("--no-cache"), check("")], [false, true]);
}

#[test]
fn a_rule_that_was_cut_short_is_run_again() {
    let sandbox = Sandbox::new(&[("a.yak", "show(1)\n")]);
    let endless = r#"rule("r", "note", "R"). .decl n(x: number) n(0) :- call_to(_, "show"). n(x + 1) :- n(x).
        finding("r", c, "") :- call_to(c, _), n(x), x < 0."#;
    sandbox.write("r.dl", endless);
    for _ in 0..2 {
        sandbox.run("check --rules r.dl --max-tuples 1000 --cache cache").exits(2).tells("--max-tuples");
    }
    assert_eq!(entries(&sandbox), []);
}
