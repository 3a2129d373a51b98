//! JavaScript and TypeScript, from files on disk to facts.

use pretty_assertions::assert_eq;

use crate::sandbox::Sandbox;

/// Each call of `sink` with a literal, as its line and text.
const SUNK: &str = r#"call_to(_c, "sink"), location(_c, _, line, _), argument(_c, 0, _v), literal(_v, text)"#;
/// Each call that reaches a function of this name, as its file and line.
const CALLERS: &str = r#"calls(_c, _f), function(_f, "target"), location(_c, path, line, _)"#;

/// The code has a call of `sink` on each line that ends in `// = VALUE` or `// = ?`. In SSA form its
/// argument must be that literal, or for `?` none.
#[track_caller]
fn check_constants(path: &str, code: &str) {
    let expected = (1..).zip(code.lines()).filter_map(|(line, text): (u32, _)| {
        let value = text.split_once("// = ")?.1;
        (value != "?").then(|| format!("{line}\t{value}"))
    });
    let mut expected: Vec<String> = expected.collect();
    let mut found = Sandbox::new(&[(path, code)]).rows(SUNK, path);
    expected.sort();
    found.sort();
    assert_eq!(found, expected);
}

#[test]
fn names_mean_what_they_do_in_the_language() {
    check_constants(
        "a.js",
        "sink(late) // = ?
         var late = 1
         { let late = 2; sink(late) } // = 2
         sink(late) // = 1
         var caught = 3
         try { risky() } catch (caught) { var caught = 4 }
         sink(caught) // = 3
         var twice = 5
         { function twice() {} }
         sink(twice) // = ?
         var arguments = 6
         ;(function () { sink(arguments) })() // = ?
         ;(function own() { own = 7; sink(own) })() // = ?",
    );
}

#[test]
fn hidden_writes_make_a_variable_unknown() {
    check_constants(
        "a.js",
        "function viaWith(o) { var x = 1; with (o) sink(x) } // = ?
         function viaEval(s) { var x = 1; eval(s); sink(x) } // = ?
         function viaElement(x) { x = 1; arguments[0] = 2; sink(x) } // = ?
         function strict(x) { 'use strict'; x = 1; arguments[0] = 2; sink(x) } // = 1
         function indirect(s) { var x = 1; (0, eval)(s); sink(x) } // = 1
         module.exports = { viaWith, viaEval, viaElement, strict, indirect }",
    );
}

#[test]
fn every_way_out_of_a_try_runs_its_finally() {
    check_constants(
        "a.js",
        "var x = 0
         out: try { break out } finally { x = 1 }
         sink(x) // = 1
         for (;;) try { throw 2 } finally { x = 3; break }
         sink(x) // = 3
         exports.g = function* () {
             let y = 0
             try { yield; y = 1 } catch { y = 1 } finally { sink(y) } // = ?
         }
         let z = 0
         try { early; z = 1 } catch { z = 2 }
         sink(z) // = ?
         let early",
    );
}

#[test]
fn a_library_name_is_folded_unless_the_program_assigns_it() {
    let sandbox = Sandbox::new(&[
        (
            "a.mjs",
            "import { exec as run } from 'node:child_process'\nimport * as fs from 'fs'\nrun(); fs.readFileSync()",
        ),
        ("b.js", "const { spawn } = require('child_process')\nspawn(); require('os').hostname()"),
        ("c.js", "function f(require) { require('child_process').execSync() }\nf(other)"),
    ]);
    let mut names = sandbox.rows(r#"call_to(_, name), contains(".", name)"#, ".");
    names.sort();
    assert_eq!(
        names,
        ["child_process.exec", "child_process.spawn", "fs.readFileSync", "os.hostname", "other().execSync"]
    );

    let patched = Sandbox::new(&[("a.js", "Math.abs = f\nMath.abs(1)\nMath.max(1)")]);
    let callees =
        "call_to(_c, _), location(_c, _, line, _), line > 1, operand(_c, 0, _f), instruction(_f, _, _, op)";
    assert_eq!(patched.rows(callees, "."), ["2\tget", "3\tglobal"]);
}

#[test]
fn a_patched_built_in_may_be_anything() {
    let goal = r#"call_to(_c, "sink"), argument(_c, 0, _v), constant(_v, text)"#;
    for (patched, call) in [
        ("console.error", "console.error('a')"),
        ("console[name]", "console.error('a')"),
        ("require('fs').existsSync", "require('node:fs').existsSync('a')"),
        ("Array.prototype.push", "[].push(1)"),
        ("Object.prototype.hasOwnProperty", "({}).hasOwnProperty('a')"),
        ("String.prototype[name]", "'a'.trim()"),
    ] {
        let code = |target| format!("let n; {target} = () => {{ n = 1 }}; n = 0; {call}; sink(n)");
        assert_eq!(Sandbox::new(&[("a.js", &code(patched))]).rows(goal, "."), [""; 0], "{patched}");
        assert_eq!(Sandbox::new(&[("a.js", &code("Math.other"))]).rows(goal, "."), ["0"], "{patched}");
    }
}

#[test]
fn a_value_that_may_be_anything_keeps_the_methods_of_its_usual_type() {
    let sandbox = Sandbox::new(&[("a.js", "require('express')().get('/', (a, b) => b.status(200).send())")]);
    assert_eq!(
        sandbox.rows(r#"call_to(_c, name), contains(".", name), unknown_callee(_c)"#, "."),
        ["express().get", "express.Application.get", "express.Response.send", "express.Response.status"]
    );
}

#[test]
fn the_listing_shows_a_receiver_that_the_callee_was_not_read_from() {
    let sandbox = Sandbox::new(&[("a.js", "class A extends B { f() { this.g(1); super.f(2) } }")]);
    let listing = sandbox.run("ir a.js --function f").exits(0).prints("(2) on v").out;
    assert!(!listing.contains("(1) on"), "{listing}");
}

#[test]
fn module_has_more_than_its_exports() {
    let sandbox = Sandbox::new(&[("a.js", "const alias = module\nsink(alias.parent)")]);
    assert_eq!(sandbox.rows("argument(_, 0, _v), type_of(_v, type)", "."), ["any"]);
}

#[test]
fn calls_cross_every_kind_of_import() {
    let sandbox = Sandbox::new(&[
        ("lib/es.ts", "export function target() {}\nexport default target"),
        ("lib/index.js", "export * from './es.js'\nexport { default as renamed } from './es'"),
        ("lib/common.cjs", "module.exports = require('./es').target"),
        ("tsconfig.json", r#"{ "compilerOptions": { "paths": { "@lib/*": ["./lib/*"] } } }"#),
        ("a.mjs", "import { target, renamed } from './lib'\ntarget()\nrenamed()"),
        ("b.mjs", "import f, * as all from './lib/common.cjs'\nf()\nall.default()"),
        ("c.cts", "import es = require('./lib/es')\nes.default()"),
        ("d.ts", "import { target } from '@lib/es'\ntarget()"),
        ("e.js", "import('./lib/es.js')\nrequire('./lib').renamed()"),
        ("f.mjs", "const { target } = await import('./lib/es.js')\ntarget()"),
    ]);
    let mut callers = sandbox.rows(CALLERS, ".");
    callers.sort();
    assert_eq!(
        callers,
        ["a.mjs\t2", "a.mjs\t3", "b.mjs\t2", "b.mjs\t3", "c.cts\t2", "d.ts\t2", "e.js\t2", "f.mjs\t2"]
    );
}

#[test]
fn imports_pull_in_files_but_never_packages() {
    let sandbox = Sandbox::new(&[
        (
            "src/a.js",
            "require('../shared/b'); require('pkg'); require('../node_modules/pkg'); require('./gone')",
        ),
        ("src/node_modules/inner.js", ""),
        ("src/types.d.ts", "export const x: number"),
        ("shared/b.js", "require('../src/a'); require('./data.json')"),
        ("shared/data.json", "{}"),
        ("node_modules/pkg/index.js", ""),
    ]);
    let run = sandbox.run(r#"query --format tsv 'file(path, "javascript", "ok")' src"#).exits(0);
    assert_eq!(run.rows(), ["shared/b.js", "src/a.js", "src/types.d.ts"]);
    assert_eq!(run.err.matches("warning").count(), 1);
    run.tells("src/a.js:1:73: cannot import `./gone`: no such file");
    assert_eq!(sandbox.rows("file(path, _, _)", "node_modules"), ["node_modules/pkg/index.js"]);
}

#[test]
fn a_broken_file_is_named_and_its_program_goes_on() {
    let sandbox = Sandbox::new(&[
        ("a.js", "let = = 1"),
        ("b.js", "export let x; let x"),
        ("c.js", "import { x } from './b.js'\nimport a from './a.js'\nx(); a(); sink(1)"),
    ]);
    let run = sandbox
        .run("query --format tsv 'file(path, _, status)' .")
        .exits(0)
        .tells("a.js:1:")
        .tells("b.js:1:");
    assert_eq!(run.rows(), ["a.js\tsyntax-error", "b.js\tsyntax-error", "c.js\tok"]);
    assert_eq!(sandbox.rows(SUNK, "."), ["3\t1"]);
    assert_eq!(sandbox.rows("unknown_callee(_c), location(_c, _, 3, column)", "."), ["1", "6", "11"]);
    sandbox.run("ir a.js").refuses("a.js:1:");
    sandbox.run("query --strict 'file(p, _, _)' c.js").exits(2).tells("2 files could not be analysed");
    sandbox.run("check c.js").tells("checked 3 files");
}

#[test]
fn deep_code_is_refused_and_long_chains_are_not() {
    let arms: String = (0..5_000).map(|arm| format!("else if (x == {arm}) {{ f() }}\n")).collect();
    let sandbox = Sandbox::new(&[
        ("arms.js", &format!("if (x) f()\n{arms}")),
        ("arrows.js", &format!("{}1", "x => ".repeat(50_000))),
        ("brackets.js", &("[".repeat(100_000) + &"]".repeat(100_000))),
        ("sum.js", &format!("x{}", " + x".repeat(20_000))),
        ("sums.ts", &format!("{}x{}", "(".repeat(400), format!("{})", " as T".repeat(300)).repeat(400))),
    ]);
    let run = sandbox.run("query --format tsv 'file(path, _, status)' .").exits(0).tells("--max-nesting");
    assert_eq!(
        run.rows(),
        ["arms.js\tok", "arrows.js\tlimited", "brackets.js\tlimited", "sum.js\tok", "sums.ts\tok"]
    );
}

#[test]
fn the_other_commands_take_javascript() {
    let code = "const a = require('./b')\nconst unrelated = 2\nprintln(a) // expect: print\nf(/\\// + '// expect: print')\n";
    let sandbox =
        Sandbox::new(&[("a.js", code), ("b.js", "module.exports = 1"), ("r.dl", crate::sandbox::RULES)]);
    sandbox.run("ir a.js").exits(0).prints("call println(");
    sandbox.run("slice a.js:3").exits(0).prints("module.exports = 1");
    sandbox.run("test r.dl a.js").exits(0).prints("1 passed, 0 failed");
    sandbox.run("audit a.js").refuses("only Yak");
}

#[test]
fn slices_follow_collections_and_explicit_ways_out() {
    let goal = r#"call_to(_c, "console.log"), in_slice(_c, _v), literal(_v, t), match("1[0-9][0-9]", t)"#;
    for code in [
        "const m = new Map(); m.set('k', 101); console.log(m.get('k')); m.set('k', 102)",
        "const s = new Set(); s.add(101); for (const x of s) console.log(x)",
        "const s = new Set(); s.add(101); console.log([...s])",
        "if (Math.random() > 101) process.exit(1); console.log(1)",
    ] {
        assert_eq!(Sandbox::new(&[("a.js", code)]).rows(goal, "a.js"), ["101"], "{code}");
    }
}
