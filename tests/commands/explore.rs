//! `ssalog explore`: the file that it writes. What the page does in a browser is tested in `tests/browser`.

use pretty_assertions::assert_eq;
use serde_json::Value;

use crate::sandbox::{RULES, Sandbox};

fn read(sandbox: &Sandbox, path: &str) -> String {
    std::fs::read_to_string(sandbox.path(path)).unwrap()
}

/// The data in the element with this id.
fn data(page: &str, id: &str) -> Value {
    let (_, rest) = page.split_once(&format!("<script type=\"application/json\" id=\"{id}\">")).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

/// Each name in the one file of a page, with the operation that gives its value.
fn mentions(path: &str, text: &str) -> Vec<String> {
    let sandbox = Sandbox::new(&[(path, text)]);
    sandbox.run(&format!("explore {path} -o page.html")).exits(0);
    let program = data(&read(&sandbox, "page.html"), "program-0");
    let units: Vec<u16> = text.encode_utf16().collect();
    let describe = |mention: &Value| {
        let [start, length, value] = [1, 2, 3].map(|at| mention[at].as_u64().unwrap() as usize);
        let operation = &program["strings"][program["values"]["operation"][value].as_u64().unwrap() as usize];
        let word = operation.as_str().unwrap().split(' ').next().unwrap();
        format!("{}: {word}", String::from_utf16(&units[start..start + length]).unwrap())
    };
    program["mentions"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn a_name_stands_for_the_value_that_it_holds_there() {
    let expected = ["s: \"中😀\"", "x: 1", "s: \"中😀\"", "x: 2", "x: 2", "x: phi"];
    assert_eq!(mentions("a.yak", "s = \"中😀\"; x = 1\nif f(s) { x = 2; g(x) }\ng(x)\n"), expected);
    assert_eq!(
        mentions("a.js", "const s = \"中😀\"; let x = 1\nif (f(s)) { x = 2; g(x) }\ng(x)\n"),
        expected
    );
    assert_eq!(
        mentions("a.yak", "n = 0\nf = (p) => { n = p }\nf(g())\ng(n)\n"),
        ["n: 0", "f: closure", "p: parameter", "n: copy", "p: parameter", "f: closure", "n: side-effect"]
    );
}

#[test]
fn the_page_is_the_same_for_any_order_and_number_of_threads() {
    let files = [
        ("a.yak", "for x in f() { println(x) }"),
        ("b.js", "require('./c')(1)"),
        ("c.js", "module.exports = x => x"),
    ];
    let sandbox = Sandbox::new(&files);
    sandbox.run("explore . -o one.html --jobs 1").exits(0).tells("wrote 2 programs");
    sandbox.run("explore c.js b.js a.yak -o two.html --jobs 3").exits(0);
    assert!(read(&sandbox, "one.html") == read(&sandbox, "two.html"));
}

#[test]
fn the_text_of_a_program_is_never_markup() {
    let text = "// <!-- <script>\nx = \"</script><img src=x>\"\nprintln(x)\n";
    let sandbox = Sandbox::new(&[("a.yak", text), ("b.yak", "x = 1\n")]);
    sandbox.run("explore a.yak -o a.html").exits(0);
    sandbox.run("explore b.yak -o b.html").exits(0);
    let (page, plain) = (read(&sandbox, "a.html"), read(&sandbox, "b.html"));
    assert_eq!(page.matches('<').count(), plain.matches('<').count());
    assert_eq!(data(&page, "index")["files"][0]["text"], text);
}

#[test]
fn the_findings_are_those_of_check_and_do_not_fail_the_command() {
    let script = "exec.System(a)\nexec.System(b) // ssalog-ignore: shell\nprintln(1)\n";
    let sandbox = Sandbox::new(&[("a.yak", script), ("bad.yak", "("), ("rules.dl", RULES)]);
    let rules = |flags: &str| -> Vec<Value> {
        sandbox.run(&format!("explore . -o page.html --rules rules.dl {flags}")).exits(0).tells("bad.yak:1:");
        let index = data(&read(&sandbox, "page.html"), "index");
        index["findings"].as_array().unwrap().iter().map(|finding| finding["rule"].clone()).collect()
    };
    assert_eq!(rules(""), ["shell", "print", "syntax-error"]);
    assert_eq!(rules("--ignore print"), ["shell", "syntax-error"]);
}

#[test]
fn a_run_that_fails_leaves_everything_as_it_was() {
    let sandbox =
        Sandbox::new(&[("a.yak", "x = 1"), ("bad.yak", "("), ("page.html", "old"), ("out/keep", "")]);
    sandbox.run("explore bad.yak -o page.html").refuses("no source could be analysed");
    sandbox.run("explore . -o page.html --strict").refuses("--strict");
    sandbox.run("explore missing.yak -o page.html").refuses("missing.yak");
    sandbox.run("explore a.yak -o a.yak").refuses("the name of a source file");
    sandbox.run("explore a.yak -o out").refuses("it is a folder");
    sandbox.run("explore a.yak -o -").refuses("standard output");
    sandbox.run("explore a.yak -o page.html/inside.html").refuses("cannot write");
    assert_eq!([read(&sandbox, "page.html"), read(&sandbox, "a.yak")], ["old", "x = 1"]);
    sandbox.run("explore a.yak -o page.html").exits(0);
    assert!(read(&sandbox, "page.html").starts_with("<!doctype html>"));
    assert_eq!(sandbox.path("").read_dir().unwrap().count(), 4);
}
