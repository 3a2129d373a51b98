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

/// The lines of text in a picture, which must be well-formed XML, and the number of its edges.
fn read_picture(svg: &str) -> (Vec<String>, usize) {
    let document = roxmltree::Document::parse(svg).unwrap();
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    let edges = document.descendants().filter(|node| node.has_attribute("marker-end"));
    (texts.map(|node| node.text().unwrap_or_default().to_owned()).collect(), edges.count())
}

#[test]
fn a_picture_has_every_block_and_edge() {
    let script = format!("{BRANCH}try {{ f(\"</text><&\\x01\u{FFFF}\") }} catch e {{ for {{ }} }}\n");
    let sandbox = Sandbox::new(&[("a&b.yak", &script)]);
    let svg = sandbox.run("ir 'a&b.yak' --format svg").exits(0).out;
    let (texts, edges) = read_picture(&svg);
    assert_eq!(edges, sandbox.rows("edge(a, b)", "'a&b.yak'").len());
    let titles = texts.iter().filter(|text| text.starts_with('b') && !text.starts_with("branch"));
    assert_eq!(titles.count(), sandbox.rows("block(b, _)", "'a&b.yak'").len());
    for wanted in ["true", "false", "error", "a&b.yak:1:1", "\"</text><&\\x01\\uffff\""] {
        assert!(texts.iter().any(|text| text.contains(wanted)), "no {wanted} in {texts:?}");
    }
    assert_eq!(sandbox.run("ir 'a&b.yak' --format svg").out, svg);
    let (optimized, _) = read_picture(&sandbox.run("ir 'a&b.yak' --format svg --optimize").exits(0).out);
    assert!(optimized.last().unwrap().starts_with("; "));
}

#[test]
fn a_function_over_the_budget_of_the_layout_is_a_column() {
    let sandbox =
        Sandbox::new(&[("a.yak", &format!("try {{\n{}}} catch e {{ g() }}", "f()\n".repeat(1500)))]);
    let run = sandbox.run("ir a.yak --format svg --profile").exits(0).tells("layout-work");
    let (texts, edges) = read_picture(&run.out);
    assert!(texts.iter().any(|text| text.contains("drawn as one column")));
    assert_eq!(edges, sandbox.rows("edge(a, b)", "a.yak").len());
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
fn a_direct_slice_follows_calls_and_leaves_out_what_unknown_code_may_do() {
    let others = "library.use({ next: other() });\n".repeat(150);
    let code = format!(
        "const library = require('library'), root = '/srv/';\nlibrary.on(() => {{\n{others}}});\n\
         const join = (a) =>\n  root + a;\n\
         exports.f = (event) => {{\n  const o = {{}};\n  o.name = event.name;\n  library.open(join(o.name));\n}};\n"
    );
    let sandbox = Sandbox::new(&[("a.js", &code)]);
    sandbox.run("slice a.js:159").exits(0).omits("other()").tells("lines in 1 file; --all shows them");
    sandbox.run("slice a.js:159 --all").exits(0).prints("other()");
    let run = sandbox.run("slice a.js:159 --direct").exits(0).omits("other()");
    assert_eq!(run.prints("'/srv/'").prints("root + a").prints("event.name").err, "");
    sandbox.run("slice a.js:158:12 --direct --forward").exits(0).omits("other()").prints("library.open");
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
    sandbox.run("schema dominats").refuses("did you mean `dominates`?");
    sandbox.run("schema call").refuses("one of ").tells("call_to, ").tells("pure_call");
}
