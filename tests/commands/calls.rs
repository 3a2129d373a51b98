//! The call graph of JavaScript: hinted edges, names, internal modules and slices.

use pretty_assertions::assert_eq;

use crate::sandbox::Sandbox;

/// The basis of each edge to a function named `target`, from the call on the last line.
fn bases(path: &str, code: &str) -> Vec<String> {
    let line = code.lines().count();
    let goal = format!(r#"function(_f, "target"), call_basis(_c, _f, basis), location(_c, _, {line}, _)"#);
    Sandbox::new(&[(path, code)]).rows(&goal, ".")
}

#[test]
fn a_function_is_followed_through_what_libraries_hold() {
    for (store, call) in [
        ("const held = new Map(); held.set('k', target);", "held.get('k')();"),
        ("const held = new Set([target]);", "for (const each of held) each();"),
        ("const held = [].concat([target]); leak(held);", "held.forEach((each) => each());"),
        ("const held = Promise.resolve(target);", "held.then((found) => found());"),
        ("const held = new Promise((resolve) => resolve(target));", "async function f() { (await held)(); }"),
        ("async function make() { return { run: target }; }", "make().then((it) => it.run());"),
        ("const held = Object.assign({}, { run: target });", "held.run();"),
        ("const held = Object.create(Object.freeze({ run: target }));", "held.run();"),
        ("const held = {}; Object.defineProperty(held, 'run', { get: () => target });", "held.run();"),
        ("const held = target.bind(null, 1);", "held(2);"),
        ("const held = require('util').promisify(target);", "held();"),
        (
            "function A() {} A.prototype.run = target; function B() {} require('util').inherits(B, A);",
            "new B().run();",
        ),
        ("global.run = target;", "run();"),
        ("function fail() { throw { run: target }; }", "try { fail(); } catch (error) { error.run(); }"),
        ("const bus = new (require('events'))(); bus.on('go', target);", "bus.emit('go');"),
    ] {
        assert_eq!(bases("a.js", &format!("function target() {{}}\n{store}\n{call}")).len(), 1, "{store}");
    }
}

#[test]
fn a_call_is_closed_while_what_holds_its_callee_stays_in_sight() {
    let set = "const held = new Set([target]);";
    let (map, promise) = ("const held = new Map([[1, target]]);", "const held = Promise.resolve(target);");
    let made = "let give; const held = new Promise((resolve) => { give = resolve; }); give(target);";
    let bound = "const held = ((_, f) => f()).bind(null, outside);";
    let heir = "function A() {} A.prototype.run = target; function B() {} require('util').inherits(B, A);";
    for (store, call, spoil) in [
        (set, "for (const f of held) f();", "leak(held);"),
        (set, "held.forEach((f) => f());", "leak(held.add(1));"),
        (set, "for (const f of [...held.values()].filter(Boolean)) f();", "Set.prototype.add = leak;"),
        (set, "const [f] = new Set(held); f();", "held[Symbol.iterator] = leak;"),
        (set, "(async () => { for await (const f of held) f(); })();", "held[Symbol.asyncIterator] = leak;"),
        (
            "const held = [target];",
            "(async () => { for await (const f of held) f(); })();",
            "held[Symbol.asyncIterator] = leak;",
        ),
        (
            "const held = [target];",
            "Promise.all(held).then((all) => all.forEach((f) => f()));",
            "held[1] = outside;",
        ),
        (promise, "Promise.all([held]).then(([f]) => f());", "Array.prototype.then = leak;"),
        (promise, "Promise.all([held]).then(([f]) => f());", "held.constructor.resolve = leak;"),
        (map, "for (const [, f] of held) f();", "held.set(2, outside);"),
        (map, "for (const [, f] of held.entries()) f();", "Map.prototype.set = leak;"),
        (map, "held.forEach((f) => f());", "held.forEach((_, key, all) => leak(all));"),
        ("const held = { target };", "for (const [, f] of Object.entries(held)) f();", "leak(held);"),
        ("const held = { target };", "Object.values(held).forEach((f) => f());", "held.other = outside;"),
        (promise, "held.then((f) => f());", "leak(Promise.resolve(held));"),
        (promise, "held.then(null).finally(() => 1).then((f) => f());", "leak(held);"),
        (promise, "held.then((it) => Promise.race([it])).then((f) => f());", "Promise.resolve = leak;"),
        (promise, "Promise.all([outside, held]).then(([, f]) => f());", "Promise.prototype.then = leak;"),
        (
            "const held = [target];",
            "for (const f of held) f();",
            "const { iterator } = Symbol; held[iterator] = function* () {};",
        ),
        (made, "held.then((f) => f());", "leak(give);"),
        (made, "held.then((f) => f());", "Promise.resolve(outside).then(give);"),
        (made, "(async () => { const f = await held; f(); })();", "give.call(null, outside);"),
        (bound, "held(target);", "leak(held);"),
        (bound, "held(target);", "new held(outside);"),
        (bound, "[target].forEach(held);", "held.call(null, outside);"),
        (heir, "const f = new B().run; f();", "leak(B);"),
        (heir, "const f = new B().run; f();", "B.super_.prototype.run = outside;"),
    ] {
        for (spoil, expected) in [("", vec!["target"]), (spoil, vec![])] {
            // In a classic script, unknown code would hold `held` from the start.
            let code = format!("export {{}}; function target() {{}}\n{store} {spoil}\n{call}");
            let goal = r#"source_text(_c, "f()"), !unknown_callee(_c), calls(_c, _f), function(_f, name)"#;
            assert_eq!(Sandbox::new(&[("a.js", &code)]).rows(goal, "."), expected, "{code}");
        }
    }
}

#[test]
fn each_kind_of_hint_has_its_basis_and_leaves_the_call_open() {
    for (code, basis) in [
        (
            "class Bin { target() {} }\nexport class Desk { constructor(private bin: Bin) {} clear() { this.bin.target(); } }",
            "type",
        ),
        (
            "interface Bin { target(): void } class Box implements Bin { target() {} }\nexport const f = (bin: Bin) => bin.target();",
            "type",
        ),
        ("export class Bin { target() {} }\nexport const f = (bin) => bin.target();", "name"),
        ("const held = require('util').promisify(function target() {});\nheld();", "flow"),
    ] {
        assert_eq!(bases("a.ts", code), [basis], "{code}");
        let open =
            r#"function(_f, "target"), calls(_c, _f), location(_c, _, 2, _), unknown_callee(_c), n = 1"#;
        assert_eq!(Sandbox::new(&[("a.ts", code)]).rows(open, "."), ["1"], "{code}");
    }
    assert_eq!(
        bases("a.jsx", "const View = require('react').memo(function target() {});\nshow(<View />);"),
        ["model"]
    );
}

#[test]
fn a_wrapper_keeps_its_callers_apart() {
    let code = "const once = (f) => (...all) => f(...all);\nconst a = once(function target() {}), b = once(function other() {});\n\
                leak(a, b); const held = { x: (() => a)(), y: b }; const same = (it) => it; leak(same); same(b);\nsame(function target() {})();";
    let sandbox = Sandbox::new(&[("a.js", code)]);
    let goal = r#"source_text(_c, "same(function target() {})()"), calls(_c, _f), function(_f, name)"#;
    assert_eq!(sandbox.rows(goal, "."), ["target"]);
}

#[test]
fn what_comes_from_a_package_has_a_name() {
    let code = r#"import Zip from "adm-zip";
import { Pool } from "pg";
import { useState } from "react";
import type { Repository } from "typeorm";
export async function f(repository: Repository<string>) {
  new Zip("a.zip").extractAllTo("out");
  (await new Pool().connect()).release();
  repository.find();
  const [, setN] = useState(0); setN(1);
}"#;
    let names = Sandbox::new(&[("a.ts", code)]).rows("call_to(_, name)", ".");
    for name in [
        "adm-zip().extractAllTo",
        "pg.Pool().connect().release",
        "typeorm.Repository().find",
        "react.useState().1",
    ] {
        assert!(names.iter().any(|it| it == name), "{name} in {names:?}");
    }
}

#[test]
fn a_repository_gives_instances_of_its_own_entity() {
    let code = r#"import { DataSource, Repository } from "typeorm";
class User { lock() {} mail() {} }
class Door { lock() {} }
const db = new DataSource({}), repository = <T>(entity: T) => db.getRepository(entity);
export async function f(doors: Repository<Door>) {
  (await db.getRepository(User).findOneBy({ id: 1 })).lock();
  for (const door of await db.manager.find(Door)) door.lock();
  (await db.getRepository(User).find()).forEach((user) => user.mail());
  (await repository(User).findOne()).mail();
  (await doors.createQueryBuilder("door").where("open").getOne()).lock();
}"#;
    let goal = "calls(_c, _f), method_name(_c, _), !callback(_c, _f), location(_c, _, line, _), location(_f, _, written, _)";
    assert_eq!(Sandbox::new(&[("a.ts", code)]).rows(goal, "."), ["6\t2", "7\t3", "8\t2", "9\t2", "10\t3"]);
}

#[test]
fn objects_stay_in_sight_through_reflection_getters_and_promises() {
    let compiled = r#"Object.defineProperty(exports, "__esModule", { value: true });
const inner = require("./inner");
Object.defineProperty(exports, "f", { enumerable: true, get: function () { return inner.f; } });"#;
    let code = r#"(0, require("./compiled").f)();
Object.freeze({ m() {} }).m();
Object.assign({}, { m() {} }, { n: 1 }).m();
Object.create({ m() {} }).m();
Object.setPrototypeOf({}, { m() {} }).m();
Object.defineProperty({}, "m", { value() {} }).m();
({ ...{ m() {} } }).m();
async function make() { return { m() {} }; }
(async () => (await (async () => make())()).m())();
Object.assign({}, require("outside")).m();
Object.defineProperty({ m() {} }, process.argv[2], { value: 1 }).m();
({ get m() { return this.n; }, n() {} }).m();
async function later() { return { then(done) {}, m() {} }; }
(async () => (await later()).m())();"#;
    let sandbox = Sandbox::new(&[
        ("package.json", r#"{ "main": "a.js" }"#),
        ("a.js", code),
        ("compiled.js", compiled),
        ("inner.js", "exports.f = () => {};"),
    ]);
    let open = sandbox.rows("unknown_callee(_c), location(_c, _, line, _)", ".");
    assert_eq!(open, ["10", "11", "12", "14"]);
}

#[test]
fn code_that_is_inherited_from_outside_gets_the_heir() {
    let code = r#"function kept() {}
function read() {}
function held() {}
const heir = { __proto__: require("outside") }, own = { __proto__: {} };
heir.x = kept;
own.x = held;
Object.setPrototypeOf({ read }, require("outside")).run;"#;
    assert_eq!(
        Sandbox::new(&[("a.js", code)]).rows("escapes(_f), function(_f, name)", "."),
        ["kept", "read"]
    );
}

#[test]
fn super_is_unknown_once_a_class_has_another_parent() {
    let code = "class A { m() {} }
class B extends A { constructor() {
  super(); } m() {
  super.m(); } }
new B().m();";
    let open = |more: &str| {
        let goal = "unknown_callee(_c), location(_c, _, line, _), line < 5";
        Sandbox::new(&[("a.js", &format!("{code}\n{more}"))]).rows(goal, ".")
    };
    assert_eq!(open(""), [""; 0]);
    assert_eq!(open("Object.setPrototypeOf(B, class {});"), ["3", "4"]);
    assert!(open("B.prototype.__proto__ = { m() {} };").contains(&"4".to_owned()));
}

#[test]
fn what_locks_an_object_or_its_prototype_decides_what_a_read_gives() {
    let rows = |code: &str, goal: &str| {
        let goal = format!("call_to(_c, \"console.log\"), argument(_c, 0, _v), {goal}");
        Sandbox::new(&[("a.js", code)]).rows(&goal, ".")
    };
    let store = "const o = {}; o.x = 1; console.log(o.x);";
    assert_eq!(rows("const o = {}; o.x = 1; console.log(o.x);", "constant(_v, text)"), ["1"]);
    for lock in
        ["Object.freeze(Object.prototype);", "Object.defineProperty(Object.prototype, 'x', { value: 2 });"]
    {
        assert_eq!(rows(&format!("{lock} {store}"), "constant(_v, text)"), [""; 0]);
    }
    for read in ["Object.isFrozen(o)", "(o.a = 2, o.a)", "delete o.a"] {
        let code = format!("const o = {{ a: 1 }}; Object.freeze(o); console.log({read});");
        assert_eq!(
            rows(&code, "in_slice(_v, _w), call_to(_w, name), name = \"Object.freeze\""),
            ["Object.freeze"],
            "{read}"
        );
    }
    assert_eq!(rows("console.log({ ...'a'.match(/a/) }.input);", "type_of(_v, name)"), ["any"]);
}

#[test]
fn only_what_a_package_offers_escapes() {
    let sandbox = Sandbox::new(&[
        ("package.json", r#"{ "exports": "./index.js" }"#),
        ("index.js", "import { inner } from './inner.js';\nexport function outer() { return inner(1); }\n"),
        ("inner.js", "export function inner(n) { return n; }\n"),
        ("other.js", "import { inner } from './inner.js';\ninner(2);\n"),
    ]);
    let escaping = |paths: &str| sandbox.rows("escapes(_f), function(_f, name)", paths);
    assert_eq!(escaping("."), ["outer"]);
    assert_eq!(sandbox.rows("public(_f), function(_f, name)", "."), ["outer"]);
    assert_eq!(escaping("other.js"), ["inner"], "the run has only a part of the package");
    for loose in [
        "require(process.argv[2]);",
        "import.meta.glob('./*.js');",
        "load(__dirname);",
        "load(module);",
        "require('src/inner');",
        "import './missing.js';",
        "import { inner } from './inner.js'; inner((",
    ] {
        sandbox.write("loose.js", loose);
        assert_eq!(escaping("."), ["inner", "outer"], "{loose}");
    }
    sandbox.write("loose.js", "require('node:fs'); require('left-pad');");
    for (manifest, expected) in [
        (r#"{ "main": "index.js", "dependencies": { "left-pad": "1" } }"#, &["outer"][..]),
        (r#"{ "main": "index.js", "dependencies": { "left-pad": "1", "next": "15" } }"#, &["inner", "outer"]),
    ] {
        sandbox.write("package.json", manifest);
        assert_eq!(escaping("."), expected, "{manifest}");
    }
}

#[test]
fn a_computed_require_reaches_the_files_that_fit() {
    let sandbox = Sandbox::new(&[
        ("main.js", "const driver = require(`./drivers/db-${process.env.DB}`);\ndriver.open();\n"),
        ("drivers/db-a.js", "exports.open = function a() {};"),
        ("drivers/db-b/index.js", "exports.open = function b() {};"),
        ("drivers/other.js", "exports.open = function other() {};"),
    ]);
    let goal =
        r#"method_name(_c, "open"), unknown_callee(_c), call_basis(_c, _f, basis), function(_f, name)"#;
    assert_eq!(sandbox.rows(goal, "."), ["proved\ta", "proved\tb"]);
}

#[test]
fn why_says_where_the_knowledge_of_a_callee_ends() {
    let code = "export function f(job) {\n  const run = job.steps.first;\n  run();\n}\nconst own = { go() {} };\nleak(own);\nown.go();\n";
    let sandbox = Sandbox::new(&[("a.js", code)]);
    let goal = "unknown_origin(_c, _at, cause), source_text(_c, call), source_text(_at, at)";
    assert_eq!(
        sandbox.rows(goal, "."),
        ["escaped\town.go()\town.go", "global\tleak(own)\tleak", "parameter\trun()\tjob"]
    );
    sandbox.run("why 'unknown_callee(a.js:3)' .").exits(0).prints("unknown code may call this function");
}

#[test]
fn a_slice_follows_each_form_of_call_and_inheritance() {
    for code in [
        "function f(a) { return a; } sink(f.call(null, 'secret'));",
        "function f(a) { return a; } sink(f.apply(null, ['secret']));",
        "function f() { 'use strict'; return this; } sink(f.call('secret'));",
        "function f() { 'use strict'; return this; } const g = f.bind('secret'); sink(g());",
        "function f() { 'use strict'; return arguments[0]; } sink(f('secret'));",
        "function A() {} A.prototype.x = 'secret'; sink(new A().x);",
        "function A() {} A.prototype = { x: 'secret' }; sink(new A().x);",
        "const parent = {}; parent.x = 'secret'; const heir = { __proto__: parent }; sink(heir.x);",
    ] {
        // With no unknown code, no other way leads there.
        let sandbox = Sandbox::new(&[("a.mjs", &code.replace("sink(", "const result = ("))]);
        let goal = r#"variable(_x, "result"), value_of(_v, _x), in_data_slice(_v, _s), literal(_s, text), text = "secret""#;
        assert_eq!(sandbox.rows(goal, "."), ["secret"], "{code}");
    }
}

#[test]
fn a_slice_shows_the_known_flow_through_importers() {
    let sandbox = Sandbox::new(&[
        ("package.json", "{}"),
        (
            "store.js",
            "export function save(row) {\n  write(row.name);\n}\nexport function idle(n) {\n  const unread = n.size;\n}\n",
        ),
        (
            "main.js",
            "import { save } from './store.js';\nconst row = {};\nrow.name = first();\nrow.age = second();\nleak(row);\nsave(row);\n",
        ),
    ]);
    let known = sandbox.run("slice store.js:2:13").exits(0).prints("row.name = first()").omits("second()");
    known.tells("--all shows them");
    sandbox.run("slice --all store.js:2:13").exits(0).prints("second()");
    sandbox.run("slice --within store.js store.js:2:13").exits(0).omits("main.js");
    assert_eq!(
        sandbox.run("slice --forward store.js:5").exits(0).out,
        "store.js\n> 5 │   const unread = n.size;\n"
    );
}

#[test]
fn a_package_that_is_a_function_may_be_called() {
    let code = "const _ = require('lodash'), { Model } = require('sequelize');\nlog(typeof _, typeof Model, typeof require('sequelize'));";
    let goal = r#"call_to(_c, "log"), argument(_c, _, _v), constant(_v, kind), kind != "function""#;
    assert_eq!(Sandbox::new(&[("a.js", code)]).rows(goal, "."), [""; 0]);
}

#[test]
fn an_accessor_or_a_proxy_affects_only_the_objects_that_can_have_it() {
    let is_open = |code: &str| {
        let code = format!("new Proxy({{}}, {{}});\nconst own = {{ run() {{}} }};\n{code}\nown.run();");
        Sandbox::new(&[("a.mjs", &code)])
            .rows(r#"method_name(_c, "run"), n = count : unknown_callee(_c)"#, ".")
            == ["1"]
    };
    assert!(!is_open("own.size; own.size = 1;"));
    for code in [
        "own.__proto__ = new Proxy({}, { get: (_, key, self) => { self.run = other; } }); own.size;",
        "own.__proto__ = { get size() { this.run = other; } }; own.size;",
        "Object.defineProperty(Object.prototype, 'size', { get() { this.run = other; } }); own.size;",
        "class A { set size(it) { it.run = other; } } new A().size = own;",
    ] {
        assert!(is_open(code), "{code}");
    }
}

#[test]
fn a_function_under_a_computed_key_may_be_a_conversion() {
    let is_equal = |code: &str| {
        let code = format!(
            "exports.f = (key, given, box) => {{\nconst bump = () => ++box.n;\n{code}\nconst before = box.n;\nown + 1;\nreturn [before, box.n];\n}};"
        );
        let goal = r#"location(_a, _, 4, _), location(_b, _, 6, _), member_get(_a, _, "n"), member_get(_b, _, "n"), value_number(_a, n), value_number(_b, n)"#;
        !Sandbox::new(&[("a.js", &code)]).rows(goal, ".").is_empty()
    };
    for code in ["const own = {}; own[key] = 1;", "const own = []; own[+key] = bump;"] {
        assert!(is_equal(code), "{code}");
    }
    for code in [
        "const own = {}; own[key] = bump;",
        "const own = {}; own[key] = given;",
        "const own = { [key]: bump };",
        "const own = { [key]() { return bump(); } };",
        "const own = new (class { [key]() { return bump(); } })();",
        "const own = Object.defineProperty({}, key, { value: bump });",
    ] {
        assert!(!is_equal(code), "{code}");
    }
}

#[test]
fn a_built_in_conversion_runs_what_it_looks_up() {
    let is_constant = |made: &str, used: &str| {
        let code = format!(
            "const box = {{ n: 1 }}, bump = () => {{ box.n = 2; return ''; }};\n{made}\nbox.n = 5;\n{used};\nconsole.log(box.n);"
        );
        !Sandbox::new(&[("a.js", &code)])
            .rows(r#"member_get(_v, _, "n"), constant(_v, text)"#, ".")
            .is_empty()
    };
    assert!(is_constant("const own = []; own.other = bump;", "'' + own"));
    for (made, used) in [
        ("const own = []; own.join = bump;", "'' + own"),
        ("const own = new (class extends Array { join() { return bump(); } })();", "`${own}`"),
        ("const own = Object.assign([], { join: bump });", "String(own)"),
        ("const own = [{ toLocaleString: bump }];", "own.toLocaleString()"),
        ("const own = new Date(); own.toISOString = bump;", "JSON.stringify(own)"),
        ("const own = new (class extends Error { get message() { return bump(); } })();", "'' + own"),
        ("const own = new (class extends RegExp { get source() { return bump(); } })('a');", "'' + own"),
        ("const own = new (class extends RegExp { get sticky() { return bump(); } })('a');", "own.flags"),
        ("const own = /a/; own.exec = () => (bump(), null);", "own.test('a')"),
        ("const own = { get [Symbol.toStringTag]() { return bump(); } };", "'' + own"),
        (
            "const own = { get [Symbol.toStringTag]() { return bump(); } };",
            "Object.prototype.toString.call(own)",
        ),
    ] {
        assert!(!is_constant(made, used), "{made} {used}");
    }
}

#[test]
fn a_whole_slice_follows_what_is_held_and_what_runs_without_a_call() {
    // The second line matters to the last.
    for code in [
        "const o = { a: 1 }, held = { set: new Set([o]) };\no.a = 2;\nconsole.log(held);",
        "const pair = [1, 2], held = new Set([pair]);\npair[1] = 3;\nconsole.log(new Map(held).get(1));",
        "let x = 1; const o = { get a() { return x; } };\nx = 2;\nconsole.log(Object.values(o)[0]);",
        "const o = { a: 1 }, p = Promise.resolve(o).then((v) => {\nv.a = 2;\n}); o.a = 3; await p;\nconsole.log(o.a);",
        "async function f() {\nthrow 1;\n}\nf().catch((error) =>\nconsole.log(error));",
        "const it = new Set([1, 2]).values();\nconst [first] = it;\nconst [second] = it;\nconsole.log(second);",
        "const list = [1, 2];\nlist.length = 1;\nconsole.log(typeof list[1]);",
        "const list = [];\nlist[3] = 1;\nconsole.log(list.length);",
        "const o = {}, parent = { a: 1 };\no.__proto__ = parent;\nconsole.log(typeof o.a);",
        "const o = { a: 1 }, v = { valueOf() {\no.a = 2;\n} };\n-v;\nconsole.log(typeof o.a);",
        "const o = { a: 1 };\nconst size = process.pid;\nfunction f() { [].length = size; o.a = 2; }\ntry { f(); } catch {}\nconsole.log(typeof o.a);",
        "function A() {} const parent = { a: 1 };\nA.prototype = parent;\nconst found = new A().a;",
        "function A() {}\nA.prototype = { a: 1 };\nconsole.log(typeof new A().a);",
        "let n = 0;\nconst text = process.argv[2];\nnew Promise(() => { JSON.parse(text); n = 1; }).catch(() => {});\nconsole.log(n);",
        "const list = [1];\nArray.prototype.last = 2;\nconst found = list.last;",
        "function set(o, a, b, v) { o[a][b] = v; }\nset({}, '__proto__', 'admin', 2);\nconst found = {}.admin;",
        "const pattern = /a(.)/;\npattern.test('a2');\nconst found = RegExp.$1;",
        "const o = { a: 1, b: 2 }; let n = 0; for (const key in o) { n++;\ndelete o.b; }\nconst found = -n;",
        "const key = [0], o = { 0: 1 };\nkey[0] = 2;\ndelete o[key];\nconst found = o[0];",
        "class A {}\nA.count = 2;\nconsole.log(A.count);",
        "function f() {} const held = { f };\nf.count = 2;\nconsole.log(held);",
        "let give; const p = new Promise((it) => { give = it; }), wait = async () => await p;\ngive(2);\nconst found = await wait();",
        "let x = 1; const o = { then(done) { done(x); } };\nx = 2;\nconst found = await o;",
        "const o = { valueOf() {\nreturn 2;\n} };\nconsole.log(typeof (o + 1));",
        "let n = 0; const o = { get a() { n = 1; } };\nconst key = process.argv[2];\no[key];\nconsole.log(n);",
        "import { inherits } from 'util'; function A() {} function B() {} A.prototype.a = 1;\ninherits(B, A);\nconsole.log(new B().a);",
    ] {
        let command = format!("slice --all a.mjs:{}", code.lines().count());
        Sandbox::new(&[("a.mjs", code)]).run(&command).exits(0).prints(" 2 │");
    }
}

#[test]
fn a_method_is_called_on_each_entry_of_a_large_table() {
    let classes = String::from_iter((0..100).map(|n| format!("class P{n} {{ send() {{}} }}\n")));
    let [entries, elements] = [true, false].map(|is_named| {
        String::from_iter(
            (0..90).map(|n| if is_named { format!("p{n}: new P{n}(), ") } else { format!("new P{n}(), ") }),
        )
    });
    for table in [
        format!("const table = {{ {entries} }};"),
        format!("const table = {{}}; for (const it of [{elements}]) table[it.name] = it;"),
    ] {
        let code = format!("{classes}{table} new P99(); exports.run = (kind) => table[kind].send();");
        let goal = r#"n = count : { method_name(_c, "send"), calls(_c, _f) }"#;
        assert_eq!(Sandbox::new(&[("a.js", &code)]).rows(goal, "."), ["90"], "{table}");
    }
}
