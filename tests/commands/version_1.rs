//! Files as a user of the first release stored them. Every later release must open them.
//!
//! Nothing in tests/fixtures/version-1 is ever edited or written again, by `UPDATE_SNAPSHOTS` or by hand: if a
//! test here fails, it is the reader that must be mended. A new version of a format gets a folder of its own.

use std::path::Path;

use pretty_assertions::assert_eq;

use crate::sandbox::{Run, Sandbox};

/// The findings of rules/checks.dl in the project, under ssalog.toml.
const FINDINGS: [&str; 4] = [
    "project/broken.yak:1 syntax-error",
    "project/main.yak:3 shell",
    "project/my lib.yak:4 returns",
    "project/server.js:5 shell",
];

/// A copy of the fixtures.
pub fn stored() -> Sandbox {
    copy_of("version-1")
}

pub fn copy_of(fixtures: &str) -> Sandbox {
    fn copy(from: &Path, to: &Path, sandbox: &Sandbox) {
        for name in from.read_dir().unwrap().map(|entry| entry.unwrap().file_name()) {
            match from.join(&name) {
                folder if folder.is_dir() => copy(&folder, &to.join(name), sandbox),
                file => sandbox.write(to.join(name), std::fs::read(file).unwrap()),
            }
        }
    }
    let sandbox = Sandbox::new(&[]);
    copy(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(fixtures),
        Path::new(""),
        &sandbox,
    );
    sandbox
}

pub fn findings(run: &Run) -> Vec<String> {
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    let place =
        |it: &serde_json::Value| format!("{}:{} {}", text(&it["path"]), it["line"], text(&it["rule"]));
    run.json()["findings"].as_array().unwrap().iter().map(place).collect()
}

fn sorted<'a>(lines: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let mut lines = Vec::from_iter(lines);
    lines.sort_unstable();
    lines
}

#[test]
fn a_database_gives_back_every_tuple() {
    assert_eq!(relations_read_whole(&stored()), 96);
}

/// Holds each relation of the folder `database` against its file, and counts those with a tuple.
pub fn relations_read_whole(sandbox: &Sandbox) -> usize {
    let declarations = sandbox.read("database/facts.dl");
    let (mut goals, mut relations) = (String::new(), Vec::new());
    for declaration in declarations.lines().filter_map(|line| line.strip_prefix(".decl ")) {
        let name = declaration.split('(').next().unwrap();
        let columns = Vec::from_iter((0..declaration.matches(':').count()).map(|at| format!("column{at}")));
        goals += &format!("{name}({})\n", columns.join(", "));
        relations.push(name);
    }
    let answers = sandbox.feed("repl --facts database --format tsv", &goals).exits(0).out;
    let answers = Vec::from_iter(answers.split("column0").skip(1));
    assert_eq!(answers.len(), relations.len());
    let mut filled = 0;
    for (name, answer) in relations.into_iter().zip(answers) {
        // A NUL is the one character that tsv writes otherwise.
        let file = sandbox.read(format!("database/{name}.facts")).replace("\\0", "\\x00");
        filled += usize::from(!file.is_empty());
        assert_eq!(sorted(answer.lines().skip(1)), sorted(file.lines()), "{name}");
    }
    filled
}

#[test]
fn a_database_answers_on_demand() {
    let sandbox = stored();
    std::fs::remove_dir_all(sandbox.path("project")).unwrap();
    let ask = |goal: &str| sandbox.rows(goal, "--facts database");
    assert_eq!(ask(r#"function(_f, "add"), writes(_f, _x), variable(_x, name)"#), ["total"]);
    assert_eq!(ask(r#"call_to(_c, "parseInt"), source_text(_c, text)"#), ["parseInt(name)"]);
    let slice = ask(
        r#"call_to(_c, "die"), in_slice(_c, _v), call_to(_v, name), location(_c, "project/values.yak", _, _)"#,
    );
    assert_eq!(slice, ["bump", "die", "f", "len"]);
    assert_eq!(
        ask(r#"call_to(_a, "parseInt"), call_to(_b, "eval"), dominates(_a, _b), location(_b, _, line, _)"#),
        ["23"]
    );
    assert_eq!(
        ask(r#"source_text(_at, "digits[i]"), operand(_at, 1, _i), range_at(_at, _i, low, high)"#),
        ["0\t2"]
    );
    let equal = r#"call_to(_at, "die"), source_text(_a, "size + size"), equal_at(_at, _a, _b), source_text(_b, text)"#;
    assert_eq!(ask(equal), ["size * 2", "size + size"]);
    let run = sandbox.run("check --facts database --format json").exits(1);
    assert_eq!(findings(&run)[1..], FINDINGS[1..]);
}

#[test]
fn a_database_is_analysed_again_only_for_what_it_lacks() {
    let sandbox = stored();
    std::fs::remove_dir_all(sandbox.path("project")).unwrap();
    let manifest = sandbox.read("database/manifest.txt");
    sandbox.write("database/manifest.txt", manifest + "of_a_later_release.facts\t7\n");
    let (needy, other) =
        (r#"call_basis(_, _f, basis), function(_f, "bump")"#, r#"function(_, name), name = "bump""#);
    sandbox
        .run(&format!("query --facts database '{needy}'"))
        .exits(0)
        .prints("proved")
        .tells("analysed again");
    assert!(!sandbox.run(&format!("query --facts database '{other}'")).prints("bump").err.contains("again"));
    let run = sandbox.feed("repl --facts database", &format!("{other}\n{needy}\n{needy}\n")).prints("proved");
    assert_eq!(run.err.matches("analysed again").count(), 1);
}

#[test]
fn the_imports_of_a_database_are_recovered_or_named() {
    let sandbox = Sandbox::new(&[
        (
            "tsconfig.json",
            r#"{ "compilerOptions": { "paths": { "@/*": ["./src/*"], "odd": ["./src/c.ts"] } } }"#,
        ),
        (
            "src/a.ts",
            "import { b } from '@/lib/b'; import { c } from 'odd'; import map from 'lodash/map'; b(); c(); map();",
        ),
        ("src/lib/b.ts", "export function b() {}"),
        ("src/c.ts", "import './map'; export function c() {}"),
        ("src/map.ts", "export default function map() {}"),
    ]);
    sandbox.run("facts src -o database").exits(0);
    let manifest = sandbox.read("database/manifest.txt");
    let older = Vec::from_iter(manifest.lines().filter(|line| !line.starts_with("call_basis")));
    sandbox.write("database/manifest.txt", older.join("\n") + "\n");
    let run = sandbox.run(
        r#"query --facts database --format tsv 'call_basis(_, _f, _), function(_f, name), name != "main"'"#,
    );
    assert_eq!(run.exits(0).tells("src/a.ts: cannot import `odd`").rows(), ["b"]);
}

#[test]
fn settings_choose_the_rules_and_files() {
    let run = stored().run("check project --format json").exits(1).tells("1 silenced");
    assert_eq!(findings(&run), FINDINGS);
    let finding = &run.json()["findings"][1];
    assert_eq!(finding["related"][0]["line"], 2);
    // Other tools keep this.
    assert_eq!(finding["fingerprint"], "1a19b7ca9b1fe657:1");
}

#[test]
fn rules_find_what_their_samples_expect() {
    stored().run("test rules/checks.dl project/server.js modelled").exits(0).prints("0 failed");
}

#[test]
fn every_construct_of_the_rule_language_keeps_its_meaning() {
    let rows = stored().rows("result(construct, value)", "--rules rules/language.dl project/main.yak");
    let expected = r#"arithmetic 22, autoinc 3, bits 56, components 4, conversions 18, count 2, disjunction 3, eqrel 9, escapes "a"\\, extremes 4, inline cli.String, logic 2, macros 8, mean 5, nullary holds, override 3, records 2, subtypes a, sum 8, text 24, witness b"#;
    assert_eq!(rows.join(", ").replace('\t', " "), expected);
}

/// `rules_find_what_their_samples_expect` covers their taint summaries.
#[test]
fn models_give_their_types_and_effects() {
    let sandbox = stored();
    let types = r#"call_to(_c, "probe"), argument(_c, index, _v), type_of(_v, type)"#;
    assert_eq!(sandbox.rows(types, "modelled/a.yak")[..3], ["0\tstring", "1\tint", "2\tfloat"]);
    assert_eq!(sandbox.rows(types, "modelled/b.js"), ["0\tnumber", "1\tbigint"]);
    let constants =
        r#"call_to(_c, name), (name = "length" ; name = "entered"), argument(_c, 0, _v), constant(_v, text)"#;
    assert_eq!(sandbox.rows(constants, "modelled/a.yak"), ["length\t3"]);
    assert_eq!(
        sandbox.rows("may_stop(_c), call_to(_c, name)", "modelled/a.yak"),
        ["queue.Fail", "queue.Quit"]
    );
}

#[test]
fn baselines_still_hold_their_findings() {
    let sandbox = stored();
    sandbox.write(
        "project/main.yak",
        format!("// Moved.\n{}\nexec.System(name + 1)", sandbox.read("project/main.yak")),
    );
    let run =
        sandbox.run("check project --baseline findings.baseline --format json").tells("4 in the baseline");
    assert_eq!(findings(&run), ["project/main.yak:27 shell"]);
    let run = sandbox
        .run("check small/main.yak --rules small/rules.dl --select shell,print --baseline small.baseline");
    run.exits(0).tells("2 in the baseline");
}

/// Other relations may come to have other rows, as the analyses get better.
#[test]
fn digests_of_files_rules_and_findings_stay_as_they_are() {
    let sandbox = stored();
    let stable = |path: &str| {
        let is_stable = |line: &&str| {
            ["file ", "rule print", "  program ", "  finding shell", "  relation call_to "]
                .iter()
                .any(|key| line.starts_with(key))
        };
        // The calls of server.js include the one that runs a module, whose place is not that of version 1.
        let mut file = String::new();
        let is_comparable = |line: &&str| {
            if line.starts_with("file ") {
                file = (*line).to_owned();
            }
            !(file.starts_with("file ours/server.js") && line.starts_with("  relation "))
        };
        Vec::from_iter(sandbox.read(path).lines().filter(is_stable).filter(is_comparable).map(str::to_owned))
    };
    for (baseline, corpus) in [
        ("small.baseline", "small --rules small/rules.dl --select shell,print"),
        ("corpus.baseline", "corpus.toml"),
    ] {
        let run = sandbox.run(&format!("corpus run {corpus} --baseline {baseline} -o new"));
        assert!(matches!(run.code, Some(0 | 1)), "{run:?}");
        assert_eq!(stable("new"), stable(baseline));
    }
}

#[test]
fn shards_merge_into_their_baseline() {
    let sandbox = stored();
    let merged = sandbox.run("corpus merge shard-2.baseline shard-1.baseline").exits(0).out;
    assert_eq!(Vec::from_iter(merged.lines()), Vec::from_iter(sandbox.read("corpus.baseline").lines()));
}

#[test]
fn a_file_of_a_later_version_is_refused_as_such() {
    for (path, command, cause) in [
        (
            "database/manifest.txt",
            "query --facts database 'file(p, _, _)'",
            "a newer ssalog wrote this database (version 9)",
        ),
        (
            "findings.baseline",
            "check project --baseline findings.baseline",
            "of version 9, and this ssalog reads versions 1 to 2",
        ),
        ("models/yak.toml", "check project", "unknown model version 9"),
        ("corpus.toml", "corpus run corpus.toml -o new", "reads manifests of version 1 only"),
    ] {
        let sandbox = stored();
        let later = sandbox
            .read(path)
            .replace("version 1\n", "version 9\n")
            .replace("version = 1", "version = 9\nnew_key = 1");
        sandbox.write(path, later);
        sandbox.run(command).refuses(cause);
    }
}
