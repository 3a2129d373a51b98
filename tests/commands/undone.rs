//! Work that a run leaves undone: it is always said, and a rule that was cut short is never accepted.

use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::sandbox::{RULES, Sandbox};

const FLAW: &str = "exports.f = (req) => eval(req.query.a);\n";
const THIN: &str = "--select command-injection --max-access-paths 2";

/// Taint gets into more parts of an object than [`THIN`] allows, on line 3 of the program's second file.
fn crowded(second: &str) -> Sandbox {
    let fields: String = (0..8).map(|n| format!("f{n}: req.query.a, ")).collect();
    let sinks: String = (0..8).map(|n| format!("eval(job.f{n}); ")).collect();
    let text = format!(
        "exports.run = (req) => {{\n// ssalog-ignore: limited, command-injection\nconst job = {{ {fields} }}; {sinks}\n}};"
    );
    Sandbox::new(&[("a.js", &format!("require('./{second}');\n{FLAW}")), (second, &text)])
}

/// The kind, rule, path and line of each piece of undone work.
fn undone(report: &Value) -> Vec<Value> {
    let pieces = report["undone"].as_array().unwrap();
    assert_eq!(report["complete"], pieces.is_empty());
    pieces.iter().map(|it| json!([it["kind"], it["rule"], it["path"], it["line"]])).collect()
}

fn limited(report: &Value) -> Vec<Value> {
    let findings = report["findings"].as_array().unwrap().iter().filter(|it| it["rule"] == "limited");
    findings.map(|it| json!([it["path"], it["line"]])).collect()
}

#[test]
fn a_rule_that_was_cut_short_is_reported_where_it_stopped_whatever_would_hide_it() {
    for (second, rest) in
        [("b.js", "."), ("b.js", ". --exclude b.js"), ("b.js", "a.js --named-only"), ("vendor/b.js", ".")]
    {
        let sandbox = crowded(second);
        let report = sandbox.run(&format!("check {THIN} --format json {rest}")).exits(1).json();
        assert_eq!(limited(&report), [json!([second, 3])], "{rest}");
        assert_eq!(undone(&report), [json!(["rule", "command-injection", second, 3])]);
        sandbox.run(&format!("check {THIN} --strict {rest}")).exits(2).prints(&format!("{second}:3:"));
    }
    let whole = crowded("b.js").run("check . --format json").json();
    assert_eq!((undone(&whole), limited(&whole)), (vec![], vec![]));
}

#[test]
fn a_rule_that_meets_a_budget_is_reported_at_the_node_that_it_worked_on() {
    let sandbox = Sandbox::new(&[("a.js", "require('./b');"), ("b.js", "\n\nspin();")]);
    let counts = "n(c, 0) :- call_to(c, \"spin\"). n(c, i + 1) :- n(c, i).";
    let searches =
        "n(c, i) :- call_to(c, \"spin\"), i = range(0, 2000000000), j = range(0, 2000000000), i + j < 0.";
    for (rules, budget) in [(counts, "--max-tuples 500"), (searches, "--max-seconds 0.2")] {
        let head = "rule(\"up\", \"note\", \"\"). .decl n(c: Value, i: number) finding(\"up\", c, \"\") :- n(c, i), i < 0.";
        sandbox.write("r.dl", format!("{head} {rules}"));
        let report = sandbox.run(&format!("check . --rules r.dl --format json {budget}")).exits(2).json();
        assert_eq!(undone(&report), [json!(["rule", "up", "b.js", 3])], "{budget}");
    }
}

#[test]
fn a_rule_that_was_cut_short_is_never_blessed() {
    let sandbox = crowded("b.js");
    let check = |rest: &str| sandbox.run(&format!("check . {THIN} --baseline known {rest}"));
    check("--bless --strict").exits(2).tells("left as it was");
    assert!(!sandbox.path("known").exists());
    check("--bless")
        .exits(1)
        .tells("1 finding left, 1 written")
        .tells("cannot be blessed")
        .prints("was cut short");
    assert!(!sandbox.read("known").contains("limited"));
    let report = check("--format json").exits(1).tells("1 new finding, 1 in the baseline").json();
    assert_eq!(limited(&report), [json!(["b.js", 3])]);
    check("--strict").exits(2).tells("a rule was cut short");
}

#[test]
fn a_file_that_was_not_analysed_makes_a_run_incomplete_though_it_is_blessed() {
    let sandbox = Sandbox::new(&[("a.js", FLAW), ("b.js", "\nlet = = 1")]);
    let check = |rest: &str| sandbox.run(&format!("check . --baseline known {rest}")).exits(0).json();
    assert_eq!(undone(&check("--bless --format json")), [json!(["file", null, "b.js", 2])]);
    assert_eq!(undone(&check("--format json")), [json!(["file", null, "b.js", 2])]);
    let run = &check("--format sarif")["runs"][0];
    assert_eq!((&run["results"], &run["invocations"][0]["executionSuccessful"]), (&json!([]), &json!(false)));
    let place = &run["invocations"][0]["toolExecutionNotifications"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "b.js");
}

#[test]
fn so_does_one_that_is_only_imported() {
    let sandbox = Sandbox::new(&[
        ("a.js", "require('./vendor/b');"),
        ("vendor/b.js", "let = = 1"),
        ("c.js", "require('./large');"),
        ("large.js", &" ".repeat(99)),
    ]);
    let run = sandbox.run("check a.js --format json").exits(0).tells("vendor/b.js could not be analysed");
    assert_eq!(undone(&run.json()), [json!(["file", null, "vendor/b.js", 1])]);
    sandbox.run("check a.js --strict").exits(2);
    let run = sandbox.run("check c.js --max-file-size 50 --format json").exits(1);
    assert_eq!(undone(&run.json()), [json!(["file", null, "large.js", null])]);
}

#[test]
fn sarif_names_the_rule_that_was_cut_short() {
    let sandbox = crowded("b.js");
    let invocation = |flags: &str| {
        sandbox.run(&format!("check . --format sarif {flags}")).json()["runs"][0]["invocations"][0].take()
    };
    assert_eq!(invocation(""), json!({ "executionSuccessful": true, "toolExecutionNotifications": [] }));
    let cut = invocation(THIN);
    assert_eq!(cut["executionSuccessful"], false);
    assert_eq!(
        cut["toolExecutionNotifications"][0]["associatedRule"],
        json!({ "id": "command-injection", "index": 0 })
    );
}

#[cfg(unix)]
#[test]
fn a_folder_that_cannot_be_listed_is_undone_work() {
    let sandbox = Sandbox::new(&[("a.yak", ""), ("deep/b.yak", ""), ("r.dl", RULES)]);
    assert!(
        std::process::Command::new("mkfifo").arg(sandbox.path("deep/.gitignore")).status().unwrap().success()
    );
    let report = sandbox.run("check . --rules r.dl --format json").exits(2).json();
    assert_eq!(undone(&report), [json!(["run", null, null, null])]);
}

#[test]
fn the_checks_on_a_large_program_give_the_same_on_any_number_of_threads() {
    let sandbox = crowded("b.js");
    let filler = format!("exports.f = () => [{}];\n", ["1"; 500].join(",")).repeat(220);
    sandbox.write("c.js", format!("require('./b.js');\n{filler}"));
    let rules = r#"
        #include "taint.dl"
        .init Shared = Taint
        Shared.source(v) :- parameter_name(_, _, v, "req").
        Shared.sink(c, v) :- argument(c, _, v).
        rule("one", "note", "One"). rule("two", "note", "Two").
        finding("one", c, to_string(autoinc())) :- Shared.flow(_, c).
        finding("two", c, to_string(autoinc())) :- Shared.flow(_, c)."#;
    sandbox.write("shared.dl", rules);
    let check = |jobs| {
        sandbox.run(&format!("check . --rules shared.dl --max-access-paths 2 --format json --jobs {jobs}"))
    };
    let [one, four] = [1, 4].map(|jobs| check(jobs).exits(1));
    let stopped: Vec<_> = undone(&one.json()).iter().map(|it| it[1].clone()).collect();
    assert_eq!(stopped, ["one", "two"]);
    assert_eq!((one.out, one.err), (four.out, four.err));
}

#[test]
fn imports_that_do_not_resolve_are_counted_in_one_line() {
    let sandbox = Sandbox::new(&[
        ("a.js", "require('./x'); require('./y'); require('fs');"),
        ("b.js", "import './z';"),
    ]);
    let run = sandbox.run("check . --format json").tells("3 imports of the project's own did not resolve");
    assert_eq!((run.err.matches("warning").count(), &run.json()["unresolved_imports"]), (1, &json!(3)));
    sandbox
        .run("check . --verbose")
        .tells("a.js:1:17: cannot import `./y`")
        .tells("b.js:1:8: cannot import `./z`");
}

#[test]
fn reports_repeat_what_is_missing_and_what_could_not_be_used() {
    let sandbox = Sandbox::new(&[("a.ts", "import './gone'"), ("b.yak", "include \"gone.yak\"")]);
    let report = sandbox.run("check . --format json").exits(0).json();
    let warnings = report["warnings"].to_string();
    assert!(
        warnings.contains("a.ts:1:8: cannot import `./gone`") && warnings.contains("`gone.yak`"),
        "{warnings}"
    );
    assert_eq!(report["complete"], true);

    sandbox.write("tsconfig.json", "{ broken");
    let report = sandbox.run("check . --format json").json();
    assert_eq!(
        (&report["complete"], undone(&report)),
        (&json!(false), vec![json!(["run", null, null, null])])
    );
    let invocation = &sandbox.run("check . --format sarif").json()["runs"][0]["invocations"][0];
    let notifications = invocation["toolExecutionNotifications"].as_array().unwrap();
    assert_eq!(Vec::from_iter(notifications.iter().map(|it| &it["level"])), ["error", "warning", "warning"]);
    assert_eq!(invocation["executionSuccessful"], false);
}

#[test]
fn a_project_with_the_settings_of_flow_needs_no_pragma() {
    let typed = "exports.f = (req: Object): void => eval(req.query.a);";
    let sandbox =
        Sandbox::new(&[("a.js", typed), ("b.js", "let x: ?{| a: 1 |} = null;"), ("c.js", "let x = (;")]);
    sandbox.run("check .").exits(1).omits("[command-injection]").omits("Flow");
    sandbox.write(".flowconfig", "");
    let run = sandbox.run("check .").exits(1).prints("[command-injection]").prints("c.js:1:");
    let in_flow = run.out.lines().find(|line| line.contains("Flow")).unwrap();
    assert!(in_flow.contains("b.js") && !in_flow.contains("c.js"), "{in_flow}");
}

#[test]
fn files_in_flow_are_named_in_one_message() {
    let flow = "// @flow\nopaque type Id = string;\nconst id = (x: any: Id);\ntype Both = {| a: ?Id |};\n";
    let sandbox = Sandbox::new(&[("a.js", flow), ("b.js", flow), ("c.js", FLAW)]);
    let message = "2 files are written in Flow, and cannot be read as TypeScript: a.js, b.js";
    let run = sandbox.run("check .").exits(1).prints(message).prints("[command-injection]");
    assert_eq!(run.out.matches("Flow").count(), 1);
    let run = sandbox.run("query 'file(_, _, _)' .").exits(0).tells(message);
    assert_eq!(run.err.matches("Flow").count(), 1);
    assert_eq!(undone(&sandbox.run("check . --format json").json()).len(), 2);
}
