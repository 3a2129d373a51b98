//! The public Rust interface.

use pretty_assertions::assert_eq;
use ssalog::{Analyzer, Facts, Node, Rules, Severity, Value};

const RULES: &str = r#"
rule("shell", "error", "A shell is run").
.decl shell(c: Value)
shell(c) :- call_to(c, "exec.System").
finding("shell", c, "this runs a shell") :- shell(c).
"#;

fn facts(text: &str) -> Facts {
    Analyzer::new().source("a.yak", text).analyze().unwrap()
}

#[test]
fn relations_are_read_as_tuples_or_as_values() {
    let facts = facts("\u{FEFF}x = 1\r\nprintln(x)");
    let calls: Vec<(Node, String)> = facts.relation("call_to").unwrap();
    let at = facts.location(calls[0].0).unwrap();
    assert_eq!((at.to_string().as_str(), at.text), ("a.yak:2:1", "println(x)"));
    let untyped: Vec<Vec<Value>> = facts.relation("call_to").unwrap();
    assert_eq!(untyped, [[Value::Node(calls[0].0), Value::Symbol("println".to_owned())]]);
    assert_eq!(facts.query::<()>(&format!("argument({}, 0, _)", calls[0].0)).unwrap(), [()]);
}

#[test]
fn a_wrong_name_or_type_is_an_error() {
    let facts = facts("println(1)");
    let message = |error: ssalog::Error| error.to_string();
    assert!(message(facts.relation::<(Node,)>("cal_to").unwrap_err()).contains("did you mean `call_to`?"));
    assert!(message(facts.relation::<(Node, i64)>("call_to").unwrap_err()).contains("(Value, symbol)"));
    assert!(message(facts.relation::<(Node,)>("call_to").unwrap_err()).contains("cannot be read as"));
    assert!(message(facts.relation::<(Node, Node)>("dominates").unwrap_err()).contains("dominates"));
    assert!(message(Rules::parse("r.dl", "p(1).").unwrap_err()).contains("r.dl:1:1"));
    assert!(message(Analyzer::new().path("no/such.yak").analyze().unwrap_err()).contains("no/such.yak"));
    assert!(message(Analyzer::new().source("a.txt", "").analyze().unwrap_err()).contains("extension"));
}

#[test]
fn sources_in_memory_include_each_other_and_nothing_on_disk() {
    let main = "include \"lib.yak\"\ninclude \"corpus/samples/host_tools.yak\"";
    let facts =
        Analyzer::new().source("app/main.yak", main).source("app/lib.yak", "println(1)").analyze().unwrap();
    let paths: Vec<(String,)> = facts.query("file(path, _, _)").unwrap();
    assert_eq!(paths, [("app/lib.yak".to_owned(),), ("app/main.yak".to_owned(),)]);
    assert_eq!(facts.query::<(Node,)>("call_to(c, \"println\")").unwrap().len(), 2);
}

#[test]
fn models_change_the_facts() {
    let model = "language = \"yak\"\n[functions]\nsize = { type = \"() -> int\" }";
    let analyzer = Analyzer::new().source("a.yak", "size()");
    let facts = analyzer.clone().models("m.toml", model).analyze().unwrap();
    assert_eq!(facts.query::<(String,)>("call_to(_c, _), type_of(_c, t)").unwrap(), [("int".to_owned(),)]);
    assert!(analyzer.models("m.toml", "[functions").analyze().unwrap_err().to_string().contains("m.toml:1:"));
}

#[test]
fn rules_answer_queries_and_give_findings() {
    let rules = Rules::parse("r.dl", RULES).unwrap();
    let script = "exec.System(1)\nexec.System(2) // ssalog-ignore: shell";
    let analyzer = Analyzer::new().source("a.yak", script).source("b.yak", "(");
    let facts = analyzer.analyze().unwrap();
    assert_eq!(facts.query_with::<(Node,)>(&rules, "shell(c)").unwrap().len(), 2);
    assert!(facts.errors()[0].to_string().contains("b.yak:1:"));
    let findings = analyzer.check(&rules).unwrap();
    let summary: Vec<_> =
        findings.iter().map(|found| (&*found.rule, found.severity, &*found.path, found.line)).collect();
    assert_eq!(
        summary,
        [("shell", Severity::Error, "a.yak", Some(1)), ("syntax-error", Severity::Error, "b.yak", Some(1))]
    );
}

#[test]
fn a_budget_is_an_error() {
    let facts = Analyzer::new().budgets(None, Some(100)).analyze().unwrap();
    let error = facts.query::<(i64,)>("x = range(0, 1000)").unwrap_err();
    assert!(error.to_string().contains("tuples"), "{error}");
}

#[test]
fn facts_can_be_shared_between_threads() {
    let facts = facts("println(1)");
    let calls =
        std::thread::scope(|scope| scope.spawn(|| facts.relation::<(Node, String)>("call_to")).join());
    assert_eq!(calls.unwrap().unwrap().len(), 1);
}

#[test]
fn javascript_from_memory_imports_other_texts() {
    let analyzer = Analyzer::new()
        .source("src/a.js", "require('../lib').target()")
        .source("lib/index.ts", "export * from './b.js'")
        .source("lib/b.ts", "export function target() {}");
    let called = analyzer.analyze().unwrap().query::<()>(r#"calls(_, _f), function(_f, "target")"#);
    assert_eq!(called.unwrap(), [()]);
}

#[test]
fn checks_leave_out_vendored_code_and_the_flows_of_tests() {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("a.js", "exports.run = () => {};"),
        ("a.min.js", "(() => {})();"),
        ("a.test.js", "require('./a').run();"),
    ];
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    let rules = r#"rule("call", "note", "").
        finding("call", c, "") :- calls(c, f), !function(f, "main"), !function(f, "program")."#;
    let found = |analyzer: Analyzer| {
        let findings = analyzer.path(folder.path()).check(&Rules::parse("r.dl", rules).unwrap()).unwrap();
        Vec::from_iter(findings.iter().map(|it| it.path.rsplit('/').next().unwrap().to_owned()))
    };
    assert_eq!(found(Analyzer::new()), [""; 0]);
    assert_eq!(found(Analyzer::new().all_roles()), ["a.min.js"]);
    assert_eq!(found(Analyzer::new().link_tests()), ["a.test.js"]);
}
