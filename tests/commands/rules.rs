//! The commands for writing rules: `test`, `why` and `repl`.

use std::io::{BufRead, BufReader, Write};

use pretty_assertions::assert_eq;

use crate::sandbox::{RULES, Run, Sandbox};

#[test]
fn test_fails_both_ways() {
    let sandbox = Sandbox::new(&[("rules/r.dl", RULES)]);
    let test = |sample: &str| {
        sandbox.write("rules/sample.yak", sample);
        sandbox.run("test rules")
    };
    test("// expect: shell, print\nprintln(exec.System(1))\nx = 1 // ok")
        .exits(0)
        .prints("3 passed, 0 failed");
    test("x = 1 // expect: shell").exits(1).prints("rules/sample.yak:1: missing finding of `shell`");
    test("println(1) // ok").exits(1).prints(":1: unexpected finding of `print` on a line marked ok");
    test("x = 1 // ok\nprintln(1)").exits(1).prints(":2: unexpected finding of `print`");
    test("println(1) // expect: shell").exits(1).prints("0 passed, 2 failed");
    test("x = ) // ok").exits(1).prints("`syntax-error`");
    test("x = 1 // expect: shel").refuses("did you mean `shell`?");
    test("x = \"// expect: shell\"").refuses("nothing to test");
}

#[test]
fn test_leaves_out_the_rules_that_are_not_selected() {
    let sandbox =
        Sandbox::new(&[("r.dl", RULES), ("a.yak", "println(1) // expect: print\nx = 1 // expect: shell")]);
    sandbox.run("test a.yak --rules r.dl").exits(1);
    sandbox.run("test r.dl a.yak --select print").exits(0).prints("1 passed");
}

#[test]
fn why_takes_a_node_in_every_spelling() {
    let sandbox = Sandbox::new(&[("src/a.yak", "x = 1\nout = exec.System(\"id\")\n"), ("r.dl", RULES)]);
    let number = &sandbox.rows("shell(c)", "src --rules r.dl")[0];
    let why = |node: &str| sandbox.run(&format!("why 'finding(\"shell\", {node}, _)' src --rules r.dl"));
    let expected = why("_").exits(0).prints("[r.dl:5]").prints("call_to(‹2:7 exec.System(\"id\")›");
    let expected = expected.prints("2 │ out = exec.System(\"id\")");
    for node in [number, "c", "src/a.yak:2", "a.yak:2:7", "\"./src/a.yak\":2"] {
        assert_eq!(why(node).out, expected.out, "{node}");
    }
    why("a.yak:2, 1").refuses("finding(\"shell\", a.yak:2, 1, _)");
    why("b.yak:2").refuses("b.yak is not among the analysed files");
    why("a.yak:9").refuses("starts at src/a.yak:9");
}

#[test]
fn why_shows_where_the_rules_for_an_absent_tuple_fail() {
    let rules = ".decl fixed(c: Value)\nfixed(c) :- call_to(c, \"exec.System\"), argument(c, 0, v), instruction(v, _, _, \"literal\").";
    let sandbox = Sandbox::new(&[("a.yak", "println([exec.System(cli.String(\"c\"))])"), ("r.dl", rules)]);
    let run = sandbox.run("why 'fixed(a.yak:1)' a.yak --rules r.dl").exits(0).prints("does not hold");
    run.prints("fails at instruction(v,").prints("‹1:22 cli.String(\"c\")›");
}

#[test]
fn why_quotes_a_position_and_shows_what_holds_there_instead() {
    let sandbox =
        Sandbox::new(&[("a.js", "const got = require('got');\ngot.stream(\n  'u');\nreturn f(1);")]);
    let why = |fact: &str| sandbox.run(&format!("why '{fact}' a.js")).exits(0);
    let expected = "This does not hold:
  there is no call_to(‹2:1 got.stream(…›, \"got.get\")
  but there is call_to(‹2:1 got.stream(…›, \"got.stream\")
";
    why(r#"call_to(a.js:2, "got.get")"#).prints(expected);
    why("call_to(a.js:2, _), argument(a.js:2:1, 5, _)").prints("fails at argument(a.js:2:1, 5, _)");
    why("unwraps(a.js:4)").prints("there is no unwraps(‹4:8 f(1)›)");
}

#[test]
fn the_repl_takes_help_and_exit_without_a_colon() {
    let run = Sandbox::new(&[("a.yak", "")]).feed("repl a.yak", "help\nexit\nfile(p, _, _)\n");
    assert_eq!(run.exits(0).prints(":reload").omits("a.yak").err, "");
}

#[test]
fn why_shows_the_calls_behind_a_write() {
    let sandbox = Sandbox::new(&[(
        "a.yak",
        "n = 0\ninner = () => { n = 1 }\nouter = () => { inner() }\nouter()\nprintln(n)",
    )]);
    let run = sandbox.run("why 'function(f, \"outer\"), writes(f, _)' a.yak").exits(0);
    run.prints("`outer` calls `inner`").prints("a.yak:3:17 inner()").prints("`inner` writes `n`");
    sandbox.run("why 'calls(a.yak:3:17, _)' a.yak").exits(0).prints("`inner` is made");
}

#[test]
fn the_repl_keeps_rules_and_survives_mistakes() {
    let sandbox = Sandbox::new(&[("a.yak", "exec.System(\"id\")\nprintln(2)"), ("r.dl", RULES)]);
    let input = "\
// A comment.
text(t) :- shell(c),
    call_to(c, t).
text(t)
txet(t)
broken(x) :- nothing(x).
:relaod
text(\"more\").
text(t).
:undo
text(t)
:quit
text(t)
";
    let run = sandbox.feed("repl a.yak --rules r.dl --format tsv", input).exits(0);
    assert_eq!(run.out, "t\nexec.System\nt\nexec.System\nmore\nt\nexec.System\n");
    run.tells("did you mean `text`?").tells("`nothing`").tells("did you mean `:reload`?");
}

#[test]
fn the_repl_reloads_rules_without_reading_the_sources_again() {
    let rule = |name: &str| {
        format!(".decl line(l: number)\nline(l) :- call_to(c, \"{name}\"), location(c, _, l, _).")
    };
    let sandbox = Sandbox::new(&[("a.yak", "print(1)\nprintln(2)"), ("r.dl", &rule("print"))]);
    let mut child = sandbox.command("repl a.yak --format tsv").spawn().unwrap();
    let (mut input, mut output) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    // The last query always answers, so a failure before it cannot leave the test waiting.
    let mut ask = |command: &str| -> Vec<String> {
        writeln!(input, "{command}\nline(l)\n1 = 1").unwrap();
        output.by_ref().map(Result::unwrap).take_while(|line| line != "()").collect()
    };
    assert_eq!(ask(":load r.dl"), ["l", "1", ""]);
    std::fs::remove_file(sandbox.path("a.yak")).unwrap();
    sandbox.write("r.dl", rule("println"));
    assert_eq!(ask(":reload"), ["l", "2", ""]);
    sandbox.write("r.dl", "broken(");
    assert_eq!(ask(":reload"), ["l", "2", ""]);
    drop(input);
    Run::from(child.wait_with_output().unwrap()).exits(0).tells("r.dl:1:");
}

const OWN_TAINT: &str = r#"#include "inputs.dl"
rule("r", "note", "R").
.init T = InputTaint
T.sink(c, v) :- call_to(c, "eval"), argument(c, 0, v).
finding("r", c, "") :- T.flow(_, c).
"#;

fn tainted(rules: &str) -> Run {
    let source = "exports.f = (req, res) => { const text = req.query.a; eval(text); eval(text.length); };";
    Sandbox::new(&[("a.js", source), ("r.dl", &format!("{OWN_TAINT}{rules}"))]).run("check a.js --rules r.dl")
}

#[test]
fn the_library_does_not_see_what_a_rule_file_declares() {
    let namesakes = [
        // A built-in relation that the library reads, a helper of its own, and one of its stable names.
        ".decl parameter_name(n: number)\nparameter_name(1).",
        ".decl harmless(v: Value)\nharmless(v) :- function_of(v, _).",
        ".decl library(n: number)\nlibrary(1).",
        ".type TaintData <: symbol\n.decl mine(d: TaintData)\nmine(\"x\").",
        ".comp Text { .decl word(w: symbol) word(\"x\"). }\n.init Words = Text",
        ".comp Taint { .decl other() }\n.init Mine = Taint\nMine.other().",
        // Inside a component, `near` is the file's, though the base has one too.
        ".decl near(v: Value)\n.comp Narrow : InputTaint { .decl target(n: number) target(1). sanitizer(v) :- near(v). }\n\
         .init N = Narrow",
    ];
    for rules in namesakes {
        tainted(rules).exits(1).tells("1 finding");
    }
}

#[test]
fn an_unstable_name_needs_the_pragma() {
    let uses = [
        ("input", ".decl mine(v: Value)\nmine(v) :- input(v, _)."),
        ("T.begins", ".decl mine(v: Value)\nmine(v) :- T.begins(v)."),
        ("flow_scalar", ".decl mine(v: Value)\nmine(v) :- function_of(v, _), flow_scalar(v)."),
        ("TaintData", ".decl mine(d: TaintData)"),
        ("Flows", ".init Mine = Flows"),
    ];
    for (name, rules) in uses {
        tainted(rules)
            .exits(2)
            .tells(&format!("`{name}` is not a stable part"))
            .tells(".pragma \"unstable\"");
        tainted(&format!(".pragma \"unstable\"\n{rules}")).exits(1).tells("1 finding");
    }
}

#[test]
fn a_sample_can_say_where_a_flow_starts() {
    let sample = |name: &str| {
        let text = format!(
            "exports.f = (req, res) => {{\n  const a = req.query.a; // source: first\n  const b = req.query.b; // source: second\n  \
             require('child_process').exec(a); // expect: command-injection from {name}\n  return b;\n}};\n"
        );
        Sandbox::new(&[("a.js", &text)]).run("test a.js --select command-injection")
    };
    sample("first").exits(0).prints("1 passed, 0 failed");
    sample("second").exits(1).prints("comes from a.js:2, and should come from a.js:3");
    sample("third").refuses("no line is marked as the source `third`");
    let both = "exports.f = (req, res) => {\n  const a = req.query.a; // source: a\n  const b = req.query.b; // source: b\n";
    for name in ["a", "b"] {
        let text = format!(
            "{both}  require('child_process').exec(a + b); // expect: command-injection from {name}\n}};\n"
        );
        Sandbox::new(&[("a.js", &text)]).run("test a.js --select command-injection").exits(0);
    }
}
