//! Calls, effects and constants through JavaScript's objects, prototypes, hooks and suspension.

use std::process::Command;

use pretty_assertions::assert_eq;

fn column(source: &str, goal: &str) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    // After `a.js`, each `\n// NAME\n` starts another file.
    for file in format!("a.js\n{source}").split("\n// ") {
        let (name, text) = file.split_once('\n').unwrap();
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_ssalog"));
    let output = command.args(["query", "--format", "tsv", goal]).arg(folder.path()).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{source}");
    String::from_utf8(output.stdout).unwrap().lines().skip(1).map(String::from).collect()
}

/// The constant that `console.log` is given, if it is one.
fn logged(source: &str) -> Option<String> {
    column(source, r#"call_to(_c, "console.log"), argument(_c, 0, _v), constant(_v, text)"#).pop()
}

/// The type of what `console.log` is given.
fn logged_type(source: &str) -> String {
    column(source, r#"call_to(_c, "console.log"), argument(_c, 0, _v), type_of(_v, text)"#).pop().unwrap()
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

#[test]
fn hooks_are_found_however_they_are_installed() {
    let sources = [
        "var d = Object.defineProperty; const add = (t, k, get) => d(t, k, { get }); add(o, 'a', f); x = 1; o.a",
        "const { defineProperty: d } = Object; (() => d(o, 'a', { get: f }))(); x = 1; o.a",
        "var defineProperty = find(); (() => defineProperty(o, 'a', { get: f }))(); x = 1; o.a",
        "Object.defineProperty.call(null, o, 'a', { get: f }); x = 1; o.a",
        "const p = Reflect.construct(Proxy, [o, { get: f }]); x = 1; p.a",
        "const { create } = Object, p = (() => create(null, { a: { get: f } }))(); x = 1; p.a",
        "const p = new Proxy(o, { ownKeys: f }); x = 1; Object.keys(p)",
        "Object.defineProperty(o, 0, { get: f }); const i = Math.random(); x = 1; o[i]",
        "Object.defineProperty(globalThis, 'g', { get: f }); x = 1; g",
        "Object.defineProperty(o, 'toString', { value: f }); x = 1; o + ''",
        "const k = Symbol.toPrimitive; o[k] = f; x = 1; o + 1",
        "for (const k of ['valueOf']) o[k] = f; x = 1; o + 1",
        "const p = { get valueOf() { return f } }; x = 1; p + 1",
        "const d = new Date(); d.getTime = f; x = 1; d.getTime()",
        "const i = { [Symbol.iterator]: () => ({ next: () => ({}), return: f }) }; const [a = (x = 1)] = i",
    ];
    let around =
        |source: &str| format!("let x = 0; const o = {{}}, f = () => x = 2; {source}; console.log(x)");
    for source in sources {
        assert_eq!(logged(&around(source)), None, "{source}");
    }
    let other_key = "const d = Object.defineProperty; (() => d(o, 'a', { get: f }))(); x = 1; o.b";
    assert_eq!(logged(&around(other_key)).unwrap(), "1");
}

#[test]
fn a_parent_constructor_may_replace_this() {
    let source = "const o = { y: 1 }; class A { constructor() { return o } } class B extends A { y = 2 }";
    assert_eq!(logged(&format!("{source} new B(); console.log(o.y)")), None);
    let classes =
        "class A { constructor() { return { m:\n() => 1 } } }\nclass B extends A {}\nclass C extends B {}\n";
    assert_eq!(called_lines(&format!("{classes}const c = new C();\nc.m()")), ["2"]);
}

#[test]
fn types_cover_what_no_code_stores() {
    let cases = [
        ("console.log('a'.match(/a/).index)", "number | undefined"),
        ("const f = () => 1; console.log(f.prototype)", "object | undefined"),
        ("const a = [1]; a[Symbol.iterator] = function* () { yield 's' }; console.log([...a][0])", "any"),
        ("function f(n) { console.log(n); if (n === 1) arguments.callee('s') } f(1)", "any"),
        ("\n// b.mjs\ntypeof module; console.log(this)", "undefined"),
    ];
    for (source, ty) in cases {
        assert_eq!(logged_type(source), ty, "{source}");
    }
}

#[test]
fn parameters_have_a_scope_and_a_time_of_their_own() {
    assert_eq!(
        logged("function f(a, g = () => { a = 2 }) { var a; a = 1; g(); console.log(a) } f()").unwrap(),
        "1"
    );
    assert_eq!(logged("function f(a) { function a() {} console.log(typeof arguments[0]) } f(1)"), None);
    assert!(!logs_equal(
        "let n = 1; function* g(a = n) { console.log(a, n) } const i = g(); n = 2; i.next()"
    ));
}

/// Whether the two arguments of `console.log` have one value number.
fn logs_equal(source: &str) -> bool {
    let goal = r#"call_to(_c, "console.log"), argument(_c, 0, _a), argument(_c, 1, _b), value_number(_a, n), value_number(_b, n)"#;
    !column(source, goal).is_empty()
}

#[test]
fn an_heir_of_array_has_a_length_that_follows_its_elements() {
    let around = |change: &str| {
        format!(
            "class L extends Array {{}} const l = new L(), n = l.length; {change}; console.log(n, l.length)"
        )
    };
    assert!(logs_equal(&around("l.x = 1")));
    assert!(!logs_equal(&around("l[3] = 1")));
}

#[test]
fn surrogates_are_not_joined_as_bytes() {
    assert_eq!(logged(r"console.log('\ud83d' + '\ude00' === '😀')"), None);
    assert_eq!(logged(r"console.log(`${'\ud83d'}\ude00` === '😀')"), None);
}

#[test]
fn what_is_exported_again_stays_live() {
    let around = |middle: &str, body: &str| {
        format!(
            "import {{ x, f }} from './b.js'; const old = x; f(); console.log(old, x)\n// b.js\n{middle}\n\
             // c.js\nexport * from './d.js'\n\
             // d.js\nexport let x = 1, y; export {{ x as default }}; export function f() {{ {body} }}"
        )
    };
    let middles = [
        "export * from './c.js'",
        "export { x, f } from './c.js'",
        "import d, { f } from './d.js'; export { d as x, f }",
    ];
    for middle in middles {
        assert!(logs_equal(&around(middle, "y = 2")), "{middle}");
        assert!(!logs_equal(&around(middle, "x = 2")), "{middle}");
        assert_eq!(logged_type(&around(middle, "eval('x = null')")), "any", "{middle}");
    }
    assert!(logs_equal(&around("export * from './c.js'; export const x = 5", "x = 2")));
}

#[test]
fn a_module_that_is_loaded_unseen_may_be_changed() {
    let after = |code: &str| {
        logged_type(&format!("const b = require('./b.js'); {code}; console.log(b.x)\n// b.js\nexports.x = 1"))
    };
    for code in [
        "require(name).x = 's'",
        "const r = require; r('./b.js').x = 's'",
        "module.require('./b.js').x = 's'",
    ] {
        assert_eq!(after(code), "any", "{code}");
    }
    assert_eq!(after("typeof require; require.resolve(name); require.main === module"), "number | undefined");
}

#[test]
fn what_a_patched_or_missing_prototype_lets_through_has_a_type() {
    for source in [
        "Array.prototype[0] = 's'; for (const v of new Set([,])) console.log(v)",
        "Object.prototype[1] = 's'; const list = [0]; console.log(list[1])",
        "const p = Promise.resolve(1); p.then = () => 's'; console.log(p.catch(() => 1))",
    ] {
        assert_eq!(logged_type(source), "any", "{source}");
    }
    let own =
        "const o = Object.create(null); o.__proto__ = 's'; for (const v of Object.values(o)) console.log(v)";
    assert_eq!(logged_type(own), "string");
}
