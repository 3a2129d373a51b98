//! What rule files say of their checks, `ssalog rules`, and the samples of the shipped checks.

use std::collections::BTreeSet;
use std::path::Path;

use pretty_assertions::assert_eq;
use serde_json::json;

use crate::sandbox::Sandbox;

const RULES: &str = r#"// Something is called.
//
// Bad:
//
//     f({})
rule("any", "note", "A call").
rule("yak", "note", "A call in Yak").
rule("js", "note", "A call in JavaScript").
rule("hint", "note", "A hint").
rule_language("yak", "yak").
rule_language("js", "javascript").
off_by_default("hint").
finding("any", c, "") :- call_to(c, "f").
finding("yak", c, "") :- call_to(c, "f").
finding("js", c, "") :- call_to(c, "f"), argument(c, _, v), constant(v, _).
finding("hint", c, "") :- finding("any", c, _).
related("any", c, v, "this is passed") :- finding("any", c, _), argument(c, _, v).
"#;

fn calls() -> Sandbox {
    Sandbox::new(&[("r.dl", RULES), ("a.yak", "f(1)\n"), ("b.js", "f(\n  2)\n")])
}

/// The path and rule of each finding.
fn found(sandbox: &Sandbox, flags: &str) -> String {
    let report = sandbox.run(&format!("check {flags} --rules r.dl --format json")).json();
    let name = |finding: &serde_json::Value| format!("{}:{}", finding["path"], finding["rule"]);
    report["findings"].as_array().unwrap().iter().map(name).collect::<Vec<_>>().join(" ").replace('"', "")
}

#[test]
fn a_check_runs_only_on_its_language_and_costs_nothing_elsewhere() {
    let sandbox = calls();
    sandbox.run("facts . -o db").exits(0);
    for input in [".", "--facts db"] {
        assert_eq!(found(&sandbox, input), "a.yak:any a.yak:yak b.js:any b.js:js");
    }
    let profile = |path: &str| sandbox.run(&format!("check {path} --rules r.dl --profile")).err;
    assert!(profile("b.js").contains("constant (built in)"));
    assert!(!profile("a.yak").contains("constant (built in)"));
    sandbox.write("r.dl", RULES.replace("\"javascript\"", "\"javscript\""));
    sandbox.run("check . --rules r.dl").refuses("javscript");
}

#[test]
fn a_check_that_is_off_by_default_runs_when_it_is_asked_for() {
    let sandbox = calls();
    assert_eq!(found(&sandbox, "a.yak --select hint"), "a.yak:hint");
    for flags in ["a.yak --enable hint", "a.yak --all"] {
        assert_eq!(found(&sandbox, flags), "a.yak:any a.yak:hint a.yak:yak");
    }
    sandbox.write("ssalog.toml", "enable = [\"hint\"]\nignore = [\"any\"]");
    assert_eq!(found(&sandbox, "a.yak"), "a.yak:hint a.yak:yak");
    assert_eq!(found(&sandbox, "a.yak --select yak"), "a.yak:yak");
    assert_eq!(found(&sandbox, "a.yak --enable any"), "a.yak:any a.yak:yak");
    sandbox.run("check a.yak --rules r.dl --enable hnt").refuses("did you mean `hint`?");
}

#[test]
fn related_places_and_help_are_in_every_format() {
    let (sandbox, check) = (calls(), "check b.js --rules r.dl --select any");
    let drawn = sandbox.run(check).exits(1).prints("2 │   2)").prints("this is passed");
    assert_eq!(drawn.out.matches("b.js:").count(), 1, "{}", drawn.out);
    assert_eq!(
        sandbox.run(&format!("{check} --format json")).json()["findings"][0]["related"],
        json!([{ "message": "this is passed", "path": "b.js", "line": 2, "column": 3, "end_line": 2, "end_column": 4 }])
    );
    let run = &sandbox.run(&format!("{check} --format sarif")).json()["runs"][0];
    let place = &run["results"][0]["relatedLocations"][0];
    assert_eq!(place["message"]["text"], "this is passed");
    assert_eq!(place["physicalLocation"]["region"]["startLine"], 2);
    let rule = &run["tool"]["driver"]["rules"][0];
    assert_eq!(rule["fullDescription"]["text"], "Something is called.");
    assert_eq!(rule["help"]["markdown"], "Something is called.\n\nBad:\n\n```\nf({{}})\n```\n");
}

#[test]
fn each_check_has_a_budget_of_its_own() {
    let counts = |id: &str, limit: u32| {
        format!(
            "rule(\"{id}\", \"note\", \"Counts\").\n.decl {id}(n: number)\n{id}(0) :- call_to(_, \"f\").\n\
             {id}(n + 1) :- {id}(n), n < {limit}.\nfinding(\"{id}\", c, \"\") :- call_to(c, \"f\"), {id}({limit}).\n"
        )
    };
    let sandbox = calls();
    sandbox.write(
        "r.dl",
        [("a", 700), ("b", 700), ("c", 9000), ("d", 700)].map(|it| counts(it.0, it.1)).concat(),
    );
    assert_eq!(found(&sandbox, "a.yak --max-tuples 1000"), "a.yak:limited a.yak:a a.yak:b a.yak:d");
}

#[test]
fn a_clause_can_be_for_one_language() {
    let sandbox = calls();
    let rules = r#"rule("r", "note", "R").
        finding("r", v, "") :- file(_, "javascript", _), literal(v, "1").
        finding("r", v, "") :- constant(v, "1"), file(_, "yak", _)."#;
    sandbox.write("r.dl", rules);
    assert_eq!(found(&sandbox, "."), "a.yak:r");
}

#[test]
fn searching_a_large_relation_gives_what_loading_it_does() {
    let bodies = [
        r#"call_to(c, "g"), operand(c, i, v), i > 0, instruction(v, _, _, opcode), opcode != "add",
           !literal(v, "7"), count : { operand(c, _, _) } = 4"#,
        r#"literal(used, "8"), operand(v, _, used)"#,
        r#"instruction(v, _, _, "add"), operand(v, i, a), operand(v, j, b), i < j, !literal(a, _), literal(b, _)"#,
        r#"operand(v, 4, _)"#,
        r#"call_to(v, "g"), !operand(v, 2, _), !call_to(_, "no such name"), !operand(_, 5000000000, _)"#,
        r#"call_to(v, name), name != "f", 2 = count : { call_to(_, name) }"#,
        r#"literal(v, "9"), literal(w, text), literal(v, text), w < v"#,
        r#"literal(n, "8"), uses(n, v)"#,
    ];
    let script =
        ["f(1, 2, 3)\n".repeat(1500), "g(7, 8, a + 1)\ng(9)\nh(g(8), 1, 2, 3)\n".to_owned()].concat();
    let sandbox = Sandbox::new(&[("a.yak", &script.repeat(2))]);
    for body in bodies {
        let uses = ".decl uses(v: Value, user: Value)\nuses(v, v) :- literal(v, \"8\").\n\
                    uses(v, next) :- uses(v, user), operand(next, _, user).";
        sandbox.write(
            "r.dl",
            format!("rule(\"r\", \"note\", \"R\").\n{uses}\nfinding(\"r\", v, \"\") :- {body}."),
        );
        let run = sandbox.run("check a.yak --rules r.dl --format json --profile").exits(1);
        assert!(!run.err.contains("operand (built in)"), "{body}: {}", run.err);
        let place = |finding: &serde_json::Value| format!("{}\t{}", finding["line"], finding["column"]);
        let mut searched: Vec<String> =
            run.json()["findings"].as_array().unwrap().iter().map(place).collect();
        let mut loaded = sandbox.rows("finding(_, _v, _), location(_v, _, l, c)", "a.yak --rules r.dl");
        searched.sort();
        loaded.sort();
        assert_eq!(searched, loaded, "{body}");
    }
}

#[test]
fn a_relation_that_a_rule_would_search_too_often_is_loaded() {
    let rule = r#"rule("r", "note", "R"). finding("r", c, "") :- call_to(c, "f"), count : { operand(v, _, _), v > c } >= 0."#;
    let sandbox = Sandbox::new(&[("r.dl", rule), ("a.yak", &"f(1, 2, 3)\n".repeat(1500))]);
    let run = sandbox.run("check a.yak --rules r.dl --format json --profile").exits(1);
    assert_eq!(run.json()["findings"].as_array().unwrap().len(), 1500);
    assert!(run.err.contains("operand (built in)"), "{}", run.err);
}

#[test]
fn what_one_file_does_to_a_library_does_not_show_in_another() {
    let library = "#ifndef NAME\n#define NAME \"f\"\n#endif\n.decl wanted(name: symbol)\nwanted(NAME).\n\
                   .decl hit, seen(c: Value)\nseen(c) :- call_to(c, name), count : { wanted(name) } > 0.\nhit(c) :- seen(c).\n";
    let sandbox = Sandbox::new(&[("lib.inc", library), ("a.yak", "f()\ng()\n")]);
    let changes = [
        "",
        "wanted(\"g\").",
        "",
        ".comp More { wanted(\"g\"). }\n.init more = More",
        "#define NAME \"g\"",
        ".decl call_to(c: Value, name: symbol)",
        "",
    ];
    // Whichever file comes first is the one that the others may take relations from.
    for first in 0..changes.len() {
        for (id, change) in changes.iter().enumerate() {
            let rule = format!("rule(\"{id}\", \"note\", \"\").\nfinding(\"{id}\", c, \"\") :- hit(c).");
            let place = (id + changes.len() - first) % changes.len();
            sandbox.write(format!("rules/{place}.dl"), format!("{change}\n#include \"../lib.inc\"\n{rule}"));
        }
        let report = sandbox.run("check a.yak --rules rules --format json").json();
        let rules_at = |line: u32| -> String {
            let findings = report["findings"].as_array().unwrap().iter();
            findings.filter(|it| it["line"] == line).map(|it| it["rule"].as_str().unwrap()).collect()
        };
        assert_eq!([rules_at(1), rules_at(2)], ["01236", "134"]);
    }
}

#[test]
fn rules_lists_and_explains() {
    let sandbox = calls();
    let list = sandbox.run("rules --rules r.dl").exits(0);
    list.prints("hint  note      all         off      A hint\n").prints("js    note      javascript  on ");
    let explained = sandbox.run("rules yak --rules r.dl").exits(0);
    explained.prints("For Yak. On by default.\n\nSomething is called.\n\nBad:\n\n    f({})\n");
    let rule = &sandbox.run("rules js --rules r.dl --format json").json()["rules"][0];
    assert_eq!((&rule["languages"], &rule["default"]), (&json!(["javascript"]), &json!(true)));
    sandbox.run("rules comand-injection").refuses("did you mean `command-injection`?");
}

#[test]
fn every_shipped_check_passes_samples_in_each_of_its_languages() {
    let (sandbox, root) = (Sandbox::new(&[]), Path::new(env!("CARGO_MANIFEST_DIR")));
    let entries = root.join("corpus/checks").read_dir().unwrap();
    let mut samples: BTreeSet<String> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    let mut failures = Vec::new();
    for rule in sandbox.run("rules --format json").exits(0).json()["rules"].as_array().unwrap() {
        let id = rule["id"].as_str().unwrap();
        let mut untested: Vec<_> = rule["languages"].as_array().unwrap().iter().collect();
        for name in samples.extract_if(.., |name| name.split('.').next() == Some(id)) {
            let (check, sample) =
                (root.join(format!("rules/checks/{id}.dl")), root.join("corpus/checks").join(&name));
            let run = sandbox.run(&format!("test '{}' '{}'", check.display(), sample.display()));
            if run.code != Some(0) {
                failures.push(format!("{name}:\n{}{}", run.out, run.err));
            }
            let text = std::fs::read_to_string(sample).unwrap_or_default();
            if text.contains(&format!("// expect: {id}")) && text.contains("// ok") {
                untested.retain(|&language| (language == "yak") != name.ends_with(".yak"));
            }
        }
        let lacks = |language| format!("`{id}` has no {language} sample with both `expect` and `ok` lines");
        failures.extend(untested.into_iter().map(lacks));
    }
    failures.extend(samples.iter().map(|name| format!("corpus/checks/{name} is named after no check")));
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
