//! `taint.dl`, the shipped check, and the paths of its findings.

use pretty_assertions::assert_eq;

use crate::sandbox::Sandbox;

const APP: &str = "const shell = require('./shell');
exports.list = (req) => {
  const job = { dir: req.query.dir };
  shell.run(job);
};
";

const SHELL: &str = "exports.run = (job) => {
  const line = 'ls ' + job.dir;
  require('child_process').exec(line);
};
";

fn two_files() -> Sandbox {
    Sandbox::new(&[("app.js", APP), ("shell.js", SHELL)])
}

/// The rule, the line and the lines of the path, for each finding.
fn flows(report: &serde_json::Value) -> Vec<String> {
    let describe = |finding: &serde_json::Value| {
        let steps = finding["flow"].as_array().into_iter().flatten();
        let lines: Vec<String> = steps.map(|step| step["line"].to_string()).collect();
        format!("{} {}: {}", finding["rule"].as_str().unwrap(), finding["line"], lines.join(" "))
    };
    report["findings"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn the_samples_are_judged_right() {
    let corpus = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/taint");
    Sandbox::new(&[])
        .run(&format!("test --select command-injection '{corpus}'"))
        .exits(0)
        .prints(" 0 failed");
}

#[test]
fn a_path_crosses_files_in_every_format() {
    let (sandbox, check) = (two_files(), "check . --select command-injection");
    sandbox.run(check).exits(1).prints("1. the data comes from here").prints("3. it is passed to this call");
    assert_eq!(
        flows(&sandbox.run(&format!("{check} --format json")).json()),
        ["command-injection 3: 2 3 4 2 3"]
    );
    let sarif = sandbox.run(&format!("{check} --format sarif")).json();
    let steps = sarif["runs"][0]["results"][0]["codeFlows"][0]["threadFlows"][0]["locations"].clone();
    let file =
        |step: &serde_json::Value| step["location"]["physicalLocation"]["artifactLocation"]["uri"].clone();
    let files: Vec<_> = steps.as_array().unwrap().iter().map(file).collect();
    assert_eq!(files, ["app.js", "app.js", "app.js", "shell.js", "shell.js"]);
}

#[test]
fn a_database_gives_the_same_flows() {
    let sandbox = two_files();
    sandbox.run("facts . -o db").exits(0);
    let [live, stored] = [".", "--facts db"].map(|input| {
        sandbox.run(&format!("check {input} --select command-injection --format json")).exits(1)
    });
    assert_eq!(flows(&stored.json()), flows(&live.json()));
}

const TWO_RULES: &str = r#"#include "taint.dl"
rule("first", "error", "First").
rule("second", "error", "Second").
.init First = Taint
First.source(v) :- call_to(v, "cli.String").
First.sink(c, v) :- call_to(c, "exec.System"), argument(c, 0, v).
First.sanitizer(v) :- call_to(v, "clean").
finding("first", c, "") :- First.flow(_, c).
.init Second = Taint
Second.source(v) :- call_to(v, "cli.Text").
Second.sink(c, v) :- call_to(c, "exec.System"), argument(c, 0, v).
Second.step(v, c) :- call_to(c, "lookup"), argument(c, 0, v).
finding("second", c, "") :- Second.flow(_, c).
"#;

const SCRIPT: &str = r#"a = cli.String("a")
b = cli.Text("b")
clean = s => s
lookup = s => "ls"
exec.System(a + b)
exec.System(clean(a))
exec.System(lookup(b))
"#;

#[test]
fn each_rule_has_its_own_sources_sanitizers_steps_and_paths() {
    let sandbox = Sandbox::new(&[("r.dl", TWO_RULES), ("a.yak", SCRIPT)]);
    let report = sandbox.run("check a.yak --rules r.dl --format json").exits(1).json();
    assert_eq!(flows(&report), ["first 5: 1 5 5", "second 5: 2 5 5", "second 7: 2 7 7"]);
}

#[test]
fn a_flow_names_the_source_that_reaches_its_sink() {
    let script = "same = s => s\na = same(cli.String(\"a\"))\nb = same(cli.String(\"b\"))\nexec.System(b)\n";
    let sandbox = Sandbox::new(&[("r.dl", TWO_RULES), ("a.yak", script)]);
    assert_eq!(sandbox.rows("First.flow(_s, _), location(_s, _, line, _)", "a.yak --rules r.dl"), ["3"]);
}

#[test]
fn a_budget_that_is_met_is_reported() {
    let line = "exec.System(cli.String(\"a\") + \"b\")\n";
    let sandbox = Sandbox::new(&[("a.yak", &line.repeat(300))]);
    let run = sandbox.run("check a.yak --select command-injection --max-tuples 2000").exits(2);
    run.prints("rule `command-injection` did not finish");
}

#[test]
fn data_that_is_left_behind_is_announced() {
    let fields: String = (0..8).map(|n| format!("f{n}: req.query.a, ")).collect();
    let sinks: String = (0..8).map(|n| format!("eval(job.f{n});\n")).collect();
    let source =
        format!("exports.run = (req) => {{\nconst job = {{ {fields} }};\n{sinks}eval(req.query.b);\n}};");
    let (sandbox, check) = (Sandbox::new(&[("a.js", &source)]), "check a.js --select command-injection");
    let whole = sandbox.run(check);
    assert!(whole.err.contains("9 findings") && !whole.err.contains("--max-paths"), "{}", whole.err);
    let thinned = sandbox.run(&format!("{check} --max-paths 2"));
    assert!(!thinned.err.contains("9 findings"), "{}", thinned.err);
    assert!(thinned.err.contains("flows may be missing; raise `--max-paths`"), "{}", thinned.err);
}
