//! Patterns of code, in rules and in `search`.

use std::path::Path;

use pretty_assertions::assert_eq;

use crate::sandbox::{Run, Sandbox};

const SOURCES: [(&str, &str); 2] = [
    (
        "a.js",
        "const { exec: run } = require('child_process');\nexports.f = (a) => run(a, 1);\nlog(2 > exports.n);\n",
    ),
    ("b.yak", "log(3)\n"),
];

#[test]
fn each_form_matches_the_lines_that_its_sample_says() {
    for name in ["js", "names", "yak"] {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus/patterns").join(name);
        let run = Run::from(Sandbox::new(&[]).command("test").arg(folder).output().unwrap());
        assert_eq!(run.exits(0).prints(" passed, 0 failed").err, "");
    }
}

#[test]
fn search_lists_each_match_with_its_captures() {
    let sandbox = Sandbox::new(&SOURCES);
    let found = |pattern: &str| sandbox.run(&format!("search '{pattern}'")).exits(0).out;
    assert_eq!(
        found("child_process.exec($command, ...)"),
        "match\tcommand\na.js:2:20 run(a, 1)\ta.js:2:14 a\n"
    );
    assert_eq!(found("log($_)"), "match\na.js:3:1 log(2 > exports.n)\nb.yak:1:1 log(3)\n");
    assert_eq!(found("$a < $b"), "match\ta\tb\na.js:3:5 2 > exports.n\ta.js:3:9 exports.n\ta.js:3:5 2\n");
    assert_eq!(sandbox.run("search 'log(3)' --format json").json()[0]["match"]["path"], "b.yak");
    sandbox.run("search 'typeof $x'").exits(0).tells("this is no pattern in yak");
    sandbox.run("search 'log($match)'").refuses("the whole match");
    sandbox.run("search --no-cache 'log(3)'").refuses("no such flag");
}

#[test]
fn what_nobody_wrote_is_no_match() {
    let sandbox =
        Sandbox::new(&[("a.js", "use([1, ...more, 2]);\n"), ("b.yak", "f = func() {\n}\nf(); g(nil)\n")]);
    let found = |pattern: &str| sandbox.run(&format!("search '{pattern}'")).exits(0).out;
    assert_eq!(found("[$x, ...]"), "match\tx\na.js:1:5 [1, ...more, 2]\ta.js:1:6 1\n");
    assert_eq!(found("nil"), "match\nb.yak:3:8 nil\n");
}

#[test]
fn a_tag_is_matched_by_its_module() {
    let source = "import * as R from 'router';\nimport { Link } from 'router';\nuse(<R.Link />, <Link />, <R.Form />);\n";
    let found = Sandbox::new(&[("a.jsx", source)]).run("search '<router.Link />'").exits(0).out;
    assert_eq!(found, "match\na.jsx:3:5 <R.Link />\na.jsx:3:17 <Link />\n");
}

#[test]
fn a_database_answers_a_pattern_as_the_sources_do() {
    let sandbox = Sandbox::new(&SOURCES);
    sandbox.run("facts . -o db").exits(0);
    let search = "search 'child_process.exec($command, 1)'";
    assert_eq!(sandbox.run(&format!("{search} --facts db")).prints("run(a, 1)").out, sandbox.run(search).out);
}

#[test]
fn why_names_the_part_of_a_pattern_that_fails() {
    let sandbox = Sandbox::new(&SOURCES);
    sandbox.run("why 'js(c, `child_process.exec($_, 1)`)'").exits(0).prints("This holds");
    sandbox.run("why 'js(c, `child_process.exec($_, 7)`)'").exits(0).prints("fails at 7");
    let sandbox =
        Sandbox::new(&[("a.js", "import b from './b.js';\nlog(b);\n"), ("b.js", "export default 1;\n")]);
    sandbox.run("why 'js(c, `warn(...)`)'").exits(0).prints("log(b)›");
}

#[test]
fn the_texts_of_jsx_are_those_that_the_component_gets() {
    let source = "use(<a title=\"x &amp; &#x79;\">\r\n  one &lt;\r\n\r\n  two{1} {2}\r\n</a>);\r\n";
    let sandbox = Sandbox::new(&[("a.jsx", source)]);
    for written in ["\"x &amp; y\"", "{\"x & y\"}"] {
        sandbox.run(&format!("search '<a title={written} />'")).exits(0).prints("a.jsx:1:5");
    }
    let children = sandbox
        .run("query 'jsx_element(_c, _), argument(_c, i, _v), constant(_v, text), i > 1' --format json");
    let texts = Vec::from_iter(children.json().as_array().unwrap().iter().map(|it| it["text"].clone()));
    assert_eq!(texts, ["one < two", "1", " ", "2"]);
}

#[test]
fn a_mistake_is_shown_inside_the_pattern() {
    let sandbox = Sandbox::new(&SOURCES);
    for (atom, column, message) in [
        ("js(c, `f(1 +)`)", 13, "this is no JavaScript expression"),
        ("js(c, `f(...a)`)", 10, "cannot match a spread"),
        ("js(c, `f(() => 1)`)", 10, "cannot match a function"),
        ("js(c, `x = 1`)", 8, "only to a member or an index"),
        ("js(c, `this.#a`)", 13, "cannot match a private member"),
        ("js(c, \"f()\")", 1, "put a pattern between backquotes"),
        ("js(c, `$x`)", 8, "matches everything"),
        ("js(c, `f($a, o.$a)`)", 16, "both a value and a name"),
        ("js(c, `<a>text</a>`)", 11, "an element's children"),
        ("yak(c, `if a { b }`)", 9, "cannot match a statement"),
        ("yak(c, `f(int(a))`)", 11, "cannot match a conversion"),
    ] {
        sandbox.run(&format!("query '{atom}'")).refuses(message).tells(&format!("<query>:1:{column} "));
    }
    sandbox.run(&format!("search '{}1{}'", "[".repeat(900), "]".repeat(900))).refuses("limit");
}

#[test]
fn the_rules_that_are_compared_with_semgrep_compile() {
    let rules = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/patterns/rules.dl");
    let sandbox = Sandbox::new(&[("a.js", "exports.f = (a) => parseInt(a);")]);
    Run::from(sandbox.command("check --rules").arg(rules).output().unwrap()).exits(1).prints("[no-radix]");
}
