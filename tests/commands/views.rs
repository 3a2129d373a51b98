//! The commands that show something: `ir`, `slice` and `schema`.

use pretty_assertions::assert_eq;

use crate::sandbox::Sandbox;

const BRANCH: &str =
    "a = cli.Int(\"a\")\nb = cli.Int(\"b\")\nc = 1\nif a > 0 {\n    c = b\n}\nprintln(c)\nprintln(a)\n";

#[test]
fn ir_prints_every_function_or_one() {
    let script = "state = 0\nstart = () => { state = 7 }\nstart()\nprintln(state)";
    let sandbox = Sandbox::new(&[("a.yak", script), ("bad.yak", "(")]);
    let one = sandbox.run("ir a.yak --function start").exits(0).prints("state = 7");
    assert!(!one.out.contains("println"));
    sandbox.run("ir a.yak").exits(0).prints(&one.out).prints("side-effect").prints("[state]");
    assert!(sandbox.run("ir a.yak --format dot").exits(0).out.starts_with("digraph"));
    sandbox.run("ir a.yak --function strat").refuses("did you mean `start`?");
    sandbox.run("ir bad.yak").refuses("bad.yak:1:");
}

#[test]
fn a_slice_shows_the_lines_that_matter() {
    let sandbox = Sandbox::new(&[("a.yak", BRANCH)]);
    let lines = |arguments: &str| -> Vec<u32> {
        let run = sandbox.run(&format!("slice {arguments}")).exits(0);
        run.out.lines().filter_map(|line| line.split_once('│')?.0[1..].trim().parse().ok()).collect()
    };
    assert_eq!(lines("a.yak:7"), [1, 2, 3, 4, 5, 7]);
    assert_eq!(lines("a.yak:7 --data-only"), [2, 3, 5, 7]);
    assert_eq!(lines("a.yak:2:5 --forward"), [2, 5, 7]);
    assert_eq!(
        sandbox.run("slice a.yak:8").out,
        "a.yak\n  1 │ a = cli.Int(\"a\")\n    ┆\n> 8 │ println(a)\n"
    );
}

#[test]
fn a_criterion_that_is_not_there_is_an_error() {
    let sandbox = Sandbox::new(&[("a.yak", "// note\nx = 1\n"), ("bad.yak", "(")]);
    sandbox.run("slice a.yak").refuses("write a file and a line");
    sandbox.run("slice a.yak:0").refuses("count from 1");
    sandbox.run("slice a.yak:1").refuses("nothing to slice at a.yak:1");
    sandbox.run("slice a.yak:3").refuses("it has 2 lines");
    sandbox.run("slice a.yak:2:9").refuses("it has 5 characters");
    sandbox.run("slice .:1").refuses("is a folder");
    sandbox.run("slice bad.yak:1").refuses("bad.yak:1:");
}

#[test]
fn schema_documents_all_relations_or_one() {
    let sandbox = Sandbox::new(&[]);
    let one = sandbox.run("schema dominates").exits(0).prints("dominates(a: Node, b: Node)").prints("bind");
    sandbox.run("schema").exits(0).prints(&one.out).prints("call_to(call: Value, name: symbol)");
    sandbox.run("schema dominate").refuses("did you mean `dominates`?");
}
