//! Calls, effects and constants through JavaScript's objects, prototypes, hooks and suspension.

use std::process::Command;

use pretty_assertions::assert_eq;

fn column(source: &str, goal: &str) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.js"), source).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_ssalog"));
    let output = command.args(["query", "--format", "tsv", goal]).arg(folder.path()).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{source}");
    String::from_utf8(output.stdout).unwrap().lines().skip(1).map(String::from).collect()
}

/// The constant that `console.log` is given, if it is one.
fn logged(source: &str) -> Option<String> {
    column(source, r#"call_to(_c, "console.log"), argument(_c, 0, _v), constant(_v, text)"#).pop()
}

/// The lines of the functions that the last line calls.
fn called_lines(source: &str) -> Vec<String> {
    let last = source.lines().count();
    column(source, &format!("location(_c, _, {last}, _), calls(_c, _f), location(_f, _, line, _)"))
}

#[test]
fn operators_fold_as_the_language_says() {
    let cases = [
        ("'1' + 1", "11"),
        ("'3' - 1", "2"),
        ("0 * -1", "-0"),
        ("`${-0}`", "0"),
        ("-1 >>> 28", "15"),
        ("NaN === NaN", "false"),
        ("null == undefined", "true"),
        ("null >= 0", "true"),
        ("typeof (() => 1)", "function"),
        ("1e21 + 1", "1e+21"),
        ("undefined ?? 'spare'", "spare"),
    ];
    for (expression, value) in cases {
        assert_eq!(logged(&format!("console.log({expression})")).as_deref(), Some(value), "{expression}");
    }
}

#[test]
fn a_certain_write_is_a_constant() {
    assert_eq!(logged("let x = 1; const f = () => { x = 2 }; f(); console.log(x)").unwrap(), "2");
    assert_eq!(logged("const o = { a: 1 }; o.a = 3; console.log(o.a)").unwrap(), "3");
}

#[test]
fn hidden_code_makes_us_forget() {
    let sources = [
        "let x = 1; const o = { get a() { x = 2 } }; o.a; console.log(x)",
        "let x = 1; const o = { valueOf() { x = 2 } }; o + 1; console.log(x)",
        "let x = 1; function* g() { x = 2 } const i = g(); x = 3; i.next(); console.log(x)",
        "let x = 1; async function f() { await 0; x = 2 } f(); console.log(x)",
        "let x = 1; async function f() { x = 2; await 0; console.log(x) } f(); x = 3",
        "const o = { a: 1 }; Object.freeze(o); o.a = 2; console.log(o.a)",
        "let x = 1; [].length = { valueOf() { x = 2; return 0 } }; console.log(x)",
        "let x = 1; 'a'.replace({ [Symbol.replace]() { x = 2; return '' } }, 'b'); console.log(x)",
        "const a = [1]; a.length = 0; console.log(a[0])",
        "async function f() { return 1 } console.log(f())",
    ];
    for source in sources {
        assert_eq!(logged(source), None, "{source}");
    }
}

#[test]
fn methods_are_found_along_prototypes() {
    let classes = "class A { m() {}\n n() {} }\nclass B extends A { m() {} }\nconst b = new B();\n";
    assert_eq!(called_lines(&format!("{classes}b.m()")), ["3"]);
    assert_eq!(called_lines(&format!("{classes}b.n()")), ["2"]);
    assert_eq!(called_lines("function f() {}\nconst g = f.bind(null);\ng.call(null)"), ["1"]);
}

#[test]
fn an_element_is_no_method() {
    let list = "const list = [];\nlist.push(() => 1);\n";
    assert_eq!(called_lines(&format!("{list}list.indexOf(0)")), [""; 0]);
    assert_eq!(called_lines(&format!("{list}list[0]()")), ["2"]);
    // A key that may be a string may be any name, and one that may be a number any spelling of a number.
    let stored =
        |key: &str, read: &str| called_lines(&format!("const o = [];\no[{key}] = () => 1;\n{read}()"));
    assert_eq!(stored("process.argv[2]", "o.run"), ["2"]);
    assert_eq!(stored("Math.random()", "o.run"), [""; 0]);
    for read in ["o.NaN", "o['-1']", "o['0.5']", "o[0]"] {
        assert_eq!(stored("Math.random()", read), ["2"], "{read}");
    }
}

#[test]
fn a_named_symbol_is_a_key_of_its_own() {
    let class = "const A = Symbol(), B = Symbol(), same = A;\nconst o = { m() {} };\n\
                 (() => { o[A] = () => 1 })();\n(() => { o[B] = () => 2 })();\n";
    let through = |key: &str| called_lines(&format!("{class}exports.f = () => o[{key}]()"));
    assert_eq!(through("A"), ["3"]);
    assert_eq!(through("same"), ["2", "3", "4"]);
}
