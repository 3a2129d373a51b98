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
        .run(&format!("test --select command-injection --confidence low '{corpus}'"))
        .exits(0)
        .prints(" 0 failed");
}

#[test]
fn a_path_crosses_files_in_every_format() {
    let (sandbox, check) = (two_files(), "check . --select command-injection");
    sandbox.run(check).exits(1).prints("1. the data comes from here").prints("3. it is passed to this call");
    assert_eq!(
        flows(&sandbox.run(&format!("{check} --format json")).json()),
        ["command-injection 3: 3 3 4 2 3"]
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
fn instances_of_one_name_in_two_files_keep_their_own_paths() {
    let rule = |id: &str, source: &str| {
        format!(
            r#"#include "taint.dl"
            rule("{id}", "error", "").
            .init Same = Taint
            Same.source(v) :- call_to(v, "{source}").
            Same.sink(c, v) :- call_to(c, "exec.System"), argument(c, 0, v).
            finding("{id}", c, "") :- Same.flow(_, c)."#
        )
    };
    let (first, second) = (rule("first", "cli.String"), rule("second", "cli.Text"));
    let script = "a = cli.String(\"a\")\nb = cli.Text(\"b\")\nexec.System(a + b)\n";
    let sandbox = Sandbox::new(&[("r/1.dl", &first), ("r/2.dl", &second), ("a.yak", script)]);
    let report = sandbox.run("check a.yak --rules r --format json").exits(1).json();
    assert_eq!(flows(&report), ["first 3: 1 3 3", "second 3: 2 3 3"]);
}

#[test]
fn a_barrier_is_about_one_use_and_a_sink_path_about_one_field() {
    let rule = r#"#include "taint.dl"
        .init T = Taint
        T.source(v) :- call_to(v, "input").
        T.sink_path(c, v, ".url") :- call_to(c, "send"), argument(c, 0, v).
        T.barrier(c, v) :- call_to(c, "join"), argument(c, 1, v)."#;
    let script =
        "x = input()\nsend(x)\nsend({'url': x})\nsend({'body': x})\nsend(join(x, 1))\nsend(join(1, x))\n";
    let sandbox = Sandbox::new(&[("r.dl", rule), ("a.yak", &script.replace('\'', "\""))]);
    assert_eq!(
        sandbox.rows("T.flow(_, _c), location(_c, _, line, _)", "a.yak --rules r.dl"),
        ["2", "3", "5"]
    );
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
    assert!(whole.err.contains("9 findings") && !whole.err.contains("--max-access-paths"), "{}", whole.err);
    let thinned = sandbox.run(&format!("{check} --max-access-paths 2"));
    assert!(thinned.out.matches("[command-injection]").count() < 9, "{}", thinned.out);
    thinned.exits(1).prints("rule `command-injection` was cut short").prints("raise `--max-access-paths`");
    sandbox.run(&format!("{check} --max-access-paths 2 --strict")).exits(2);

    // Each rule has the whole budget, whichever others run before it.
    let rule = |id: &str, sinks: &str| {
        format!(
            "#include \"inputs.dl\"\nrule(\"{id}\", \"note\", \"\").\n.init T = InputTaint\n\
             T.sink(c, v) :- call_to(c, \"{sinks}\"), argument(c, 0, v).\nfinding(\"{id}\", c, \"\") :- T.flow(_, c)."
        )
    };
    let other = "exports.other = (req) => { const o = { a: req.query.a, b: req.query.a, c: req.query.a }; send(o.a); send(o.c); };";
    sandbox.write("b.js", format!("{source}\n{other}"));
    sandbox.write("rules/a.dl", rule("a", "eval"));
    sandbox.write("rules/b.dl", rule("b", "send"));
    let report = sandbox.run("check b.js --rules rules --max-access-paths 3 --format json").exits(1).json();
    let of = |id: &str| report["findings"].as_array().unwrap().iter().filter(|it| it["rule"] == id).count();
    assert_eq!((of("b"), of("limited")), (2, 1), "{report:#}");
}

#[test]
fn why_shows_the_ends_of_a_flow_or_the_one_that_is_missing() {
    let rule = r#"#include "taint.dl"
rule("leak", "error", "A secret is sent").
.init Leak = Taint
Leak.source(v) :- call_to(v, "secret").
Leak.sink(c, v) :- call_to(c, "send"), argument(c, 0, v).
finding("leak", c, "") :- Leak.flow(_, c).
"#;
    let code = "const s = secret();\nsend('a' + s);\nvoid send('b');\nvoid post(s);\n";
    let sandbox = Sandbox::new(&[("r.dl", rule), ("a.js", code), ("b.js", "send(1)")]);
    let why = |file: &str, line: u32, flags: &str| {
        sandbox.run(&format!("why 'finding(_, {file}:{line}, _)' {file} --rules r.dl {flags}")).exits(0)
    };
    let short =
        why("a.js", 2, "").prints("\n    Leak.source(‹1:11 secret()›)").prints("\n    Leak.sink(‹2:1 ");
    let short = short.prints("--verbose").omits("flow_step");
    assert_eq!(short.out.matches("<ssalog>/lib/").count(), 1);
    why("a.js", 2, "--verbose").prints("flow_step").omits("left out");
    why("a.js", 3, "").prints("Leak has the sink and a source, but no data gets");
    why("a.js", 4, "")
        .prints("That is no sink of Leak:")
        .prints("but there is call_to(‹4:6 post(s)›, \"post\")");
    why("b.js", 1, "").prints("Leak has no source:").prints("fails at call_to(v, \"secret\")");
}

#[test]
fn a_rule_of_your_own_follows_guesses_and_cut_paths() {
    let rule = r#"#include "taint.dl"
        .init T = Taint
        T.source(v) :- call_to(v, "input").
        T.sink(c, v) :- call_to(c, "send"), argument(c, 0, v).
        T.clears(c, "true", v) :- call_to(c, "isFine"), argument(c, 0, v)."#;
    let code = "let list = { line: input() }, x = input();
        while (more()) list = { next: list, previous: list, a: list, b: list, c: list, d: list, e: list };
        send(list.next.previous.next.line);
        send(list.e.d.c.b.line);
        if (isFine(x)) send(x);
        if (!isFine(x)) send(x);";
    let sandbox = Sandbox::new(&[("r.dl", rule), ("a.js", code)]);
    assert_eq!(sandbox.rows("T.flow(_, _c), location(_c, _, line, _)", "a.js --rules r.dl"), ["3", "4", "6"]);
}

#[test]
fn library_lists_the_calls_of_a_program_that_has_no_modelled_source() {
    let sandbox = Sandbox::new(&[("r.dl", "#include \"taint.dl\""), ("a.js", "require('audit').write(1)")]);
    assert_eq!(sandbox.rows("library(name), name = \"audit.write\"", "a.js --rules r.dl"), ["audit.write"]);
}

#[test]
fn why_says_where_the_data_of_a_missing_flow_stops() {
    let code = "const fs = require('fs'), path = require('path');
exports.named = (req, res) => {
  const name = path.basename(req.query.name);
  fs.unlinkSync(name);
};
exports.uncalled = (name) => {
  fs.unlinkSync(name);
};
const inspect = (file, discard) => {
  if (discard) fs.unlinkSync(file);
};
exports.flagged = (req, res) => [inspect(req.query.name, false), inspect('/tmp/a', true)];";
    let sandbox = Sandbox::new(&[("a.js", code)]);
    let why =
        |line: u32| sandbox.run(&format!("why 'finding(\"path-traversal\", a.js:{line}, _)' a.js")).exits(0);
    why(4).prints("‹3:16 path.basename(req.query.name)› a model's sanitizer");
    why(7).prints("‹6:21 name› the sink's data comes from this parameter");
    why(10).prints("‹10:16 fs.unlinkSync(file)› the constant arguments of the call");
}

const OWN_RULE: &str = r#"#include "taint.dl"
    rule("own", "warning", "It flows").
    .init Own = Taint
    Own.source(v) :- call_to(v, "source").
    Own.sink(c, v) :- call_to(c, "sink"), argument(c, 0, v).
    finding("own", c, "it flows") :- Own.flow(_, c)."#;

#[test]
fn a_field_under_a_computed_key_is_followed_whatever_other_sinks_there_are() {
    let cases = [
        "const o = {}; o[k] = { c: source() }; sink(o.a.c);",
        "const o = new Map(); o.set(k, { c: source() }); sink(o.get('a').c);",
        "const o = { a: {} }; o[k].c = source(); sink(o.a.c);",
        "const o = {}, v = {}; o[k] = v; o.a.c = source(); sink(v.c);",
    ];
    for case in cases {
        let sandbox = Sandbox::new(&[("own.dl", OWN_RULE), ("a.js", &format!("function f(k) {{ {case} }}"))]);
        assert_eq!(flows(&sandbox.run("check a.js --rules own.dl --format json").json()).len(), 1, "{case}");
    }
}

#[test]
fn in_a_large_program_a_rule_says_that_it_follows_data_less_deeply() {
    let code = format!(
        "function near(text) {{ text += source(); {} sink(text); }}
        function deep() {{ sink([[[[source()]]]]); }}",
        "text += 'a';\n".repeat(7000)
    );
    for (setting, count, is_told) in
        [("", 1, true), ("Own.near_sighted().", 1, false), ("Own.exhaustive().", 2, false)]
    {
        let rule = format!("{OWN_RULE}\n{setting}");
        let sandbox = Sandbox::new(&[("own.dl", &rule), ("a.js", &code)]);
        let run = sandbox.run("check a.js --rules own.dl --format json");
        assert_eq!(flows(&run.json()).len(), count, "{setting}");
        assert_eq!(run.err.contains("in rule `own`, data was followed only as deeply"), is_told, "{setting}");
        let run = sandbox.run("query --rules own.dl 'Own.flow(_, c)' a.js");
        assert_eq!(run.err.contains("data was followed only as deeply"), is_told, "{setting}");
    }
}
