//! Programs on which a simpler analysis would state a false fact. Each has a like one beside it on which the fact
//! is true, and must stay.

use pretty_assertions::assert_eq;

use crate::sandbox::Sandbox;

/// After `a.cjs`, each `\n// NAME\n` starts another file.
fn project(source: &str) -> Sandbox {
    let text = format!("a.cjs\n{source}");
    let files = text.split("\n// ").map(|file| file.split_once('\n').unwrap());
    let sandbox = Sandbox::new(&files.filter(|(_, text)| !text.is_empty()).collect::<Vec<_>>());
    let model =
        "language = 'javascript'\n[functions]\nshow = { type = '(T, U)', effect = 'io', keeps = false }";
    sandbox.write("show.toml", model);
    sandbox
}

fn about_shown(source: &str, fact: &str) -> Vec<String> {
    let goal = format!(r#"call_to(_c, "show"), argument(_c, 0, _v), {fact}"#);
    project(source).rows(&goal, "--models show.toml .")
}

/// The value of what `show` is given, if that is a constant.
fn shown(source: &str) -> Option<String> {
    assert_ne!(shown_type(source), "", "{source}");
    about_shown(source, "constant(_v, text)").pop()
}

fn shown_type(source: &str) -> String {
    about_shown(source, "type_of(_v, text)").join(", ")
}

/// Whether the two arguments of `show` have one value number.
fn shows_equal(source: &str) -> bool {
    !about_shown(source, "argument(_c, 1, _w), value_number(_v, n), value_number(_w, n)").is_empty()
}

fn findings(source: &str) -> Vec<String> {
    let report = project(source).run("check --format json .").json();
    report["findings"].as_array().unwrap().iter().map(|it| it["rule"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_write_to_an_object_from_outside_may_change_its_other_members() {
    let around =
        |made: &str, write: &str| format!("const o = {made}; const old = o.href; {write}; show(old, o.href)");
    for made in
        ["new URL(a)", "document.createElement('a')", "new (class extends URL {})(a)", "Object.create(other)"]
    {
        for write in ["o.pathname = '/b'", "o['port']++", "({ a: o.hash } = b)"] {
            assert!(!shows_equal(&around(made, write)), "{made}: {write}");
        }
        assert!(shows_equal(&around(made, "o.pathname")), "{made}");
    }
    assert!(!shows_equal(&around("reactive({})", "delete o.other")));
    assert!(shows_equal(&around("{ href: a }", "o.pathname = '/b'")));
    let shorten =
        "exports.f = (a) => { const url = new URL(a); while (url.href.length > 30) url.pathname = 'a'; }";
    assert_eq!(findings(shorten), [""; 0]);
}

#[test]
fn a_write_may_run_a_function_that_has_escaped() {
    let around = |made: &str| format!("let n; effect(() => {{ n = 2 }}); {made}; n = 1; o.a = 1; show(n)");
    let reactive = [
        "const o = reactive({})",
        "const o = {}; makeObservable(o)",
        "class C { constructor() { makeObservable(this) } } const o = new C()",
        "class C {} decorate(C.prototype); const o = new C()",
    ];
    for made in reactive {
        assert_eq!(shown(&around(made)), None, "{made}");
    }
    for made in ["const o = {}", "class C {} const o = new C()"] {
        assert_eq!(shown(&around(made)).unwrap(), "1", "{made}");
    }
}

#[test]
fn a_literal_is_plain_until_it_is_handed_on() {
    let around = |code: &str| format!("let n; effect(() => {{ n = 2 }}); const o = {{}}; {code}");
    assert_eq!(shown(&around("n = 1; o.a = 1; show(n); observe(o)")).unwrap(), "1");
    assert_eq!(shown(&around("for (const _ of [1, 2]) { n = 1; o.a = 1; show(n); observe(o) }")), None);
    let maker = project("exports.make = (a) => { const o = {}; o.a = a; return o }");
    assert_eq!(maker.rows("pure(_f), function(_f, name)", "."), ["make"]);
}

#[test]
fn a_read_may_run_a_function_that_has_escaped() {
    let around = |read: &str, part: &str| {
        format!(
            "let n; const log = {{}}, plain = {{}}, get = (it) => it.value;\n\
             const c = computed(() => {{ n = 2; log.n = 2 }}); n = 1; log.n = 1; {read}; show({part})"
        )
    };
    for part in ["n", "log.n"] {
        for read in ["c.value", "const { value } = c", "get(c)", "`${c}`", "({ ...c })", "Object.keys(c)"] {
            assert_eq!(shown(&around(read, part)), None, "{read}: {part}");
        }
        assert_eq!(shown(&around("plain.value; c === plain", part)).unwrap(), "1", "{part}");
    }
}

#[test]
fn a_built_in_is_patched_by_any_route() {
    let routes = [
        "Math.random = f",
        "Object.defineProperty(Math, 'random', { value: f })",
        "Object.assign(Math, { random: f })",
        "Object.assign(Math, { a: 1, ...fakes })",
        "Reflect.set(Math, name, f)",
        "((target, key) => { target[key] = f })(Math, 'random')",
        "let m = {}; m = Math; m.random = f",
        "for (const target of [Math]) target.random = f",
        "new Map([[1, Math]]).get(1).random = f",
        "globalThis.Math.random = f",
        "window.Math = { random: f }",
        "for (const name in { Math: 1 }) globalThis[name] = f",
        "Object.assign(global, { Math: fake })",
        "jest.spyOn(Math, 'random').mockReturnValue('x')",
        "require('seed')(Math)",
        "eval('var Math = fake')",
        "Function('f', 'Math.random = f')(f)",
        "Function('return this')().Math.random = f",
        "const get = new Function('return globalThis'); ((it) => it())(get).Math = fake",
        "Function('return this').call().Math = fake",
        "exports.g = (context) => { context.Function('return this')().Math = fake }",
        "f.constructor('return this')().Math = fake",
        "Function.call(null, 'return this')().Math = fake",
        "[1].map(Function('return this'))[0].Math = fake",
        "(0, eval)('(function () { return this })')().Math = fake",
        "(0, eval)('this').Math = fake",
        "const run = eval; run('this').Math = fake",
        "[1].forEach(function () { this.Math = fake })",
        "Promise.resolve().then(function () { this.Math.random = f })",
    ];
    let around = |route: &str| format!("const f = () => 'x'; {route}; show(Math.random())");
    for route in routes {
        assert_eq!(shown_type(&around(route)), "any", "{route}");
    }
    let harmless = [
        "Math.other = f",
        "Function('return {}')().Math = fake; Function('return this')().other = f",
        "[1].forEach(function () { 'use strict'; this.Math = fake })",
        "Object.assign(Math, { max: f })",
        "jest.spyOn(Math, 'max')",
        "Math.max.apply(null, list); Object.keys(Math); Math.other()",
        "window.other = f; window[name] = f; use(window)",
        "Math.other.apply(Math, list)",
        "use({ Math }); exports.f = (mine) => { mine.random = f }",
    ];
    for code in harmless {
        assert_eq!(shown_type(&around(code)), "number", "{code}");
    }
    let names = project(&around(routes[1])).rows(r#"call_to(_c, name), unknown_callee(_c)"#, ".");
    assert!(names.contains(&"Math.random".to_owned()), "{names:?}");
}

#[test]
fn a_helper_that_is_given_many_objects_still_patches() {
    let calls: String = (0..40).map(|_| "put({}, 'a');").collect();
    let source = format!(
        "const put = (o, k) => {{ o[k] = () => 'x' }}; {calls} put(Math, 'random'); show(Math.random())"
    );
    assert_eq!(shown_type(&source), "any");
}

#[test]
fn a_prototype_is_patched_by_any_route() {
    let owners =
        ["String.prototype", "Object.getPrototypeOf('')", "''.__proto__", "''.constructor.prototype"];
    for owner in owners {
        let source =
            format!("((target, key) => {{ target[key] = () => 1 }})({owner}, 'trim'); show(' '.trim())");
        assert_eq!(shown_type(&source), "any", "{owner}");
    }
    assert_eq!(shown_type("const d = new Date(); d[name] = () => 1; show(Date.now())"), "number");
    assert_eq!(shown_type("const key = '__proto__'; ({})[key].admin = true; show({}.admin)"), "any");
    assert_eq!(shown_type("Array.prototype.trim = () => 1; show(' '.trim())"), "string");
    assert_eq!(shown_type("({}).__proto__.admin = true; show({}.admin)"), "any");
    assert_eq!(
        shown_type("Object.defineProperty(Date.prototype, 'getTime', d); show(new Date().getTime())"),
        "any"
    );
    assert_eq!(shown_type("Array.prototype[Symbol.iterator] = other; for (const x of [1]) show(x)"), "any");
}

#[test]
fn a_built_in_may_call_a_patch() {
    let cases = [
        ("process.stdout.write = f", "console.log(1)"),
        ("jest.spyOn(process.stderr, 'write').mockImplementation(f)", "console.error(1)"),
        ("Error.prepareStackTrace = f", "new Error()"),
        ("process.cwd = f", "require('path').resolve('a')"),
        ("RegExp.prototype.exec = f", "'a'.search(/a/)"),
        ("Array.prototype.join = f", "[1] + ''"),
    ];
    let around = |patch: &str, code: &str| {
        format!("let n; const f = () => {{ n = 2 }}; {patch}; n = 1; {code}; show(n)")
    };
    for (patch, code) in cases {
        assert_eq!(shown(&around(patch, code)), None, "{patch}");
        assert_eq!(shown(&around("setTimeout(f); process.exitCode = 1", code)).unwrap(), "1", "{code}");
    }
}

#[test]
fn a_mocked_module_may_give_anything() {
    let around = |mock: &str| {
        format!(
            "const users = require('./users'); {mock}; show(users.find())\n\
             // users.js\nconst store = require('./store/index.js'); exports.find = () => store.find()\n\
             // store/index.js\nexports.find = () => null"
        )
    };
    let mocks = [
        "jest.mock('./users')",
        "jest.mock('./store')",
        "t.mock.module('./store/index.js', {})",
        "require.cache[require.resolve('./store')].exports = fake",
        "jest.resetModules()",
    ];
    for mock in mocks {
        assert_eq!(shown_type(&around(mock)), "any", "{mock}");
    }
    assert_ne!(shown_type(&around("jest.mock('./other'); use('store')")), "any");
    let imported = "\n// a.mjs\nimport { find } from './b.mjs'; vi.mock(import('./b.mjs')); show(find())\n\
                    // b.mjs\nexport const find = () => null";
    assert_eq!(shown_type(imported), "any");
    assert_eq!(shown_type("jest.mock('node:fs'); show(require('fs').existsSync('a'))"), "any");
    assert_eq!(shown_type("jest.mock('os'); show(require('fs').existsSync('a'))"), "bool");
}

#[test]
fn the_host_may_assign_the_exports_of_an_entry() {
    let library = "exports.onError = null; exports.report = () => show(exports.onError)";
    assert_eq!(shown_type(library), "any");
    assert_eq!(shown_type(&format!("require('./b.js')\n// b.js\nrequire('./a.cjs'); {library}")), "any");
    let imported = format!("require('./b.js')\n// b.js\n{library}");
    assert_eq!(shown_type(&imported), "null | undefined");
    assert_eq!(shown_type(&format!("{imported}\n// package.json\n{{ \"main\": \"b.js\" }}")), "any");
}

#[test]
fn classic_scripts_share_their_top_level_variables() {
    let script =
        |name: &str, more: &str| format!("\n// {name}\nvar n = 0; function f() {{ show(n) }} {more}");
    let signs =
        ["", "document.onclick = f", "f(); if (typeof module) module.exports = f", "f()\n// b.js\nn = 'a'"];
    for sign in signs {
        assert_eq!(shown_type(&script("a.js", sign)), "any", "{sign}");
    }
    let modules =
        [("a.js", "f()"), ("a.js", "exports.f = f"), ("a.js", "export { f }"), ("b.cjs", "other = f")];
    for (name, more) in modules {
        assert!(shown_type(&script(name, more)).starts_with("number"), "{name}: {more}");
    }
    assert_eq!(shown("\n// a.js\nlet n = 0; load(); show(n)"), None);
    assert_eq!(shown("\n// a.js\nconst n = 0; load(); show(n)").unwrap(), "0");
    assert_eq!(shown_type("\n// a.js\nvar earlier; show(earlier); window"), "any");
    assert_eq!(
        findings("\n// a.js\nconst state = { user: null }; function name() { return state.user.name }"),
        [""; 0]
    );
    assert_eq!(shown_type("\n// a.js\nshow(url)"), "any");
}

#[test]
fn a_page_and_its_other_scripts_change_a_classic_script() {
    let app = "\n// app.js\nvar user = null; setTimeout(() => console.log(user.name), 9)";
    assert_eq!(findings(app), ["nil-dereference"]);
    let pages = [
        "<script src=app.js></script><a onclick='user = this'>",
        "<script src=/static/app.js></script><a onclick='user = this'>",
        "<script src='./app.js?v=2'></script><script>start()</script>",
    ];
    for page in pages {
        assert_eq!(findings(&format!("{app}\n// index.html\n{page}")), [""; 0], "{page}");
    }
    for more in ["process.env.MODE", "require('electron')"] {
        assert_eq!(findings(&format!("{app}; {more}\n// index.html\n{}", pages[0])), [""; 0], "{more}");
    }
    assert_eq!(findings(&format!("{app}; process.env.MODE\n// index.html\n{}", pages[1])), [""; 0]);

    let defaults = "\n// a.js\nfunction user() { return null }\nfunction greet() { alert(user().name) }";
    assert_eq!(findings(defaults), ["nil-dereference"]);
    assert_eq!(findings(&format!("{defaults}\n// b.js\nfunction user() {{ return {{}} }}")), [""; 0]);
}

#[test]
fn what_a_framework_keeps_up_to_date_may_change_between_two_reads() {
    let stale =
        "async function load() { const asked = id; await fetch(asked); if (asked !== id) alert(1) }\nload()";
    let component =
        |name: &str, code: &str| findings(&format!("\n// {name}\n<script setup>{code}\n{stale}</script>"));
    assert_eq!(component("A.svelte", "const id = String(other())"), ["self-comparison"]);
    for code in ["export let id", "let id; export { id as key }", "let { id } = $props()"] {
        assert_eq!(component("A.svelte", code), [""; 0], "{code}");
    }
    assert_eq!(component("A.vue", "const { id } = defineProps(['id'])"), [""; 0]);
    for derived in ["$derived(n * 2)", "$derived.by(() => n * 2)"] {
        let code =
            format!("let n = $state(0); const twice = {derived}; const old = twice; n++; show(old, twice)");
        assert!(!shows_equal(&format!("\n// a.svelte.js\n{code}\nexport {{}}")), "{derived}");
    }
}

#[test]
fn a_template_that_is_elsewhere_or_a_server_may_give_a_variable_its_value() {
    let script = "<script setup>let item = null; setTimeout(() => alert(item.id))</script>";
    assert_eq!(findings(&format!("\n// A.vue\n{script}<template></template>")), ["nil-dereference"]);
    assert_eq!(findings(&format!("\n// A.vue\n{script}<template src=./a.html></template>")), [""; 0]);
    let page = |value: &str| {
        findings(&format!("\n// a.html\n<script>const user = {value}; alert(user.name)</script>"))
    };
    assert_eq!(page("/* none */ null"), ["nil-dereference"]);
    assert_eq!(page("/*[[${user}]]*/ null"), [""; 0]);
    assert_eq!(page("[[${user}]]"), [""; 0]);
}

#[test]
fn a_patch_of_the_loader_may_replace_every_module() {
    let program = |patch: &str| {
        let files = "\n// user.cjs\nconsole.log(require('./db.cjs').find().name)\n// db.cjs\nexports.find = () => null";
        findings(&format!("const Module = require('node:module'); {patch}; require('./user.cjs'){files}"))
    };
    assert_eq!(program("Module._resolveFilename('a')"), ["nil-dereference"]);
    let patches = [
        "Module._load = fake",
        "Module.prototype.require = fake",
        "Module._cache[key] = fake",
        "module.constructor._resolveFilename = fake",
        "stub(Module, '_load')",
    ];
    for patch in patches {
        assert_eq!(program(patch), [""; 0], "{patch}");
    }
}

#[test]
fn each_script_in_markup_is_classic_or_a_module_by_its_own_tag() {
    let classic = [
        ("a.html", "<script>CODE</script>"),
        ("a.astro", "<script is:inline>CODE</script>"),
        ("a.svelte", "<svelte:head><script>CODE</script></svelte:head>"),
    ];
    let modules = [
        ("a.html", "<script type=module>CODE</script>"),
        ("a.astro", "<script>CODE</script>"),
        ("a.svelte", "<script>CODE</script>"),
    ];
    let file = |(name, text): (&str, &str), code| format!("\n// {name}\n{}", text.replace("CODE", code));
    for script in classic {
        assert_eq!(shown(&file(script, "show(this)")), None, "{script:?}");
        assert_eq!(shown(&file(script, "let n = 0; load(); show(n)")), None, "{script:?}");
        assert_eq!(shown_type(&file(script, "show(module)")), "any", "{script:?}");
    }
    for script in modules {
        assert_eq!(shown(&file(script, "show(this)")).unwrap(), "undefined", "{script:?}");
        assert_eq!(shown(&file(script, "let n = 0; load(); show(n)")).unwrap(), "0", "{script:?}");
    }
}

#[test]
fn a_library_that_probes_for_commonjs_may_run_without_it() {
    for probe in ["typeof module === 'undefined'", "typeof exports === 'object'", "typeof module"] {
        assert_eq!(shown(&format!("\n// a.js\nshow({probe})")), None, "{probe}");
    }
}

#[test]
fn a_template_may_assign_and_call_what_it_names() {
    let component = |template: &str| {
        format!(
            "\n// a.vue\n<script setup>let n = 0; const f = () => show(n); f()</script><template>{template}</template>"
        )
    };
    assert_eq!(shown_type(&component("<a @click=\"n = 'a'\" />")), "any");
    assert_eq!(shown_type(&component("<a />")), "number");
    let escaping = project(&component("<a @click=\"f\" />")).rows("escapes(_f), function(_f, name)", ".");
    assert_eq!(escaping, ["f"]);
    assert_eq!(
        shown("\n// a.html\n<script>var n = 0</script><script src=b.js></script><script>show(n)</script>"),
        None
    );
}

#[test]
fn running_a_module_is_no_call_that_the_programmer_wrote() {
    let sandbox = project("const b = require('./b.js'); import('./b.js')\n// b.js\nexports.n = 1");
    assert_eq!(sandbox.rows("callee(_c, _), constant(_c, text)", "."), [""; 0]);
    assert_eq!(sandbox.rows(r#"call_to(_c, "main"), source_text(_c, text), text != """#, "."), [""; 0]);
}

#[test]
fn arguments_is_no_array() {
    let around = |part: &str| format!("function f() {{ show({part}) }} f(1)");
    assert_eq!(shown_type(&around("arguments")), "object");
    assert_eq!(shown_type(&around("arguments.length")), "number");
    assert_eq!(shown_type(&around("[...arguments]")), "[]number");
    assert!(shown_type(&around("arguments.slice")).contains("undefined"));
    assert_eq!(
        shown_type("exports.x = 1; arguments[0].x = 's'; show(exports.x)\n// b.js\nrequire('./a.cjs')"),
        "any"
    );
}

#[test]
fn a_parent_decides_what_kind_of_object_is_made() {
    let made = |parent: &str| shown_type(&format!("class C extends {parent} {{}} show(new C())"));
    assert_eq!(made("Function"), "func | object");
    assert_eq!(made("Array"), "[]any | object");
    assert_eq!(made("Unknown"), "func | []any | object");
    assert_eq!(made("Error"), "object");
}

#[test]
fn reflection_is_seen() {
    let caller = "function fill() { fill.caller.arguments[0].x = 1 } function f(o) { o.x = 0; fill(); show(o.x) } f({})";
    assert_eq!(shown(caller), None);
    let stored = |key: &str| shown_type(&format!("const o = {{}}; o[{key}] = {{ a: true }}; show(o.a)"));
    assert_eq!(stored("['__', 'proto__'].join('')"), "bool | object | undefined");
    assert_eq!(stored("key === '__proto__' ? 'a' : key"), "object | undefined");
    assert_eq!(shown_type("show('a'.replace({ [Symbol.replace]: () => 5 }, ''))"), "any");
    assert_eq!(shown("const o = {}; o['@@iterator'] = 1; show(o[Symbol.iterator])"), None);
    assert_eq!(shown_type("(((s) => { s[0] = 1; show(s[0]) }))`a`"), "any");
    assert_eq!(
        shown(
            "const o = { apply(_, all) { all[0] = 2 } }; (function (a) { a = 1; o.apply(0, arguments); show(a) })(0)"
        ),
        None
    );
}

#[test]
fn an_import_of_commonjs_may_be_a_copy() {
    let around = |code: &str| {
        format!(
            "exports.n = 0\n// b.mjs\nimport all, {{ n }} from './a.cjs'; import * as space from './a.cjs'; {code}"
        )
    };
    assert_eq!(shown(&around("all.n = 5; show(n)")), None);
    assert_eq!(shown(&around("all.n = 5; show(space.n)")), None);
    assert_eq!(shown(&around("all.n = 5; show(all.n)")).unwrap(), "5");
    assert_eq!(shown_type(&around("const { default: it } = space; show(it)")), "object | undefined");
}

#[test]
fn a_typescript_field_may_run_a_setter() {
    let source = "\n// a.ts\nlet n = 1; class A { set x(_) { n = 2 } } class B extends A { x = 1 } new B(); show(n); export {}";
    assert_eq!(shown(source), None);
}

#[test]
fn a_string_that_is_spelt_like_a_private_name_stays_as_it_is() {
    let source = "class A { #x = 1 }; require('./b.cjs')\n// b.cjs\nclass B { #x = 2 }; show('#x@1')";
    assert_eq!(shown(source).as_deref(), Some("#x@1"));
}

#[test]
fn a_mock_counts_though_the_import_of_its_runner_has_no_file() {
    let project = |mock: &str| {
        format!(
            "\n// package.json\n{{ \"workspaces\": [\"vitest\"] }}\n// vitest/package.json\n\
             {{ \"name\": \"vitest\", \"main\": \"dist/index.js\" }}\n// b.mjs\n\
             import {{ vi }} from 'vitest'; import fs from 'fs'; {mock}; show(fs.existsSync('a'))"
        )
    };
    assert_eq!(shown_type(&project("")), "bool");
    assert_eq!(shown_type(&project("vi.mock('fs')")), "any");
}

#[test]
fn sorting_converts_the_elements_or_what_the_comparison_returns() {
    let after = |sort: &str| {
        shown_type(&format!("const o = {{ toString() {{ this.a = 3; return '1'; }} }}; {sort}; show(o.a)"))
    };
    for sort in ["[o, o].sort()", "[o, o].toSorted()", "[[o], [o]].sort(undefined)", "[1, 2].sort(() => o)"] {
        assert_eq!(after(sort), "any", "{sort}");
    }
    for sort in ["[o, o].sort(() => 1)", "[1, 2].filter(() => o)"] {
        assert_eq!(after(sort), "undefined", "{sort}");
    }
}

#[test]
fn an_object_can_decide_what_a_method_of_an_array_makes() {
    let mapped = |made: &str| shown_type(&format!("const a = [1]; {made}; show(a.map(() => 1))"));
    assert_eq!(mapped(""), "[]number");
    assert_eq!(mapped("a.constructor = { [Symbol.species]: function () {} }"), "any");
    let joined = |key: &str| shown_type(&format!("show([].concat({{ length: 1, 0: 's', {key}: true }})[0])"));
    assert_ne!(joined("other"), "any");
    assert_eq!(joined("[Symbol.isConcatSpreadable]"), "any");
}

#[test]
fn a_file_among_es_modules_may_be_one_without_saying_so() {
    let among = |kind: &str, code: &str| {
        format!("\n// package.json\n{{ \"type\": \"{kind}\" }}\n// b.mjs\nimport './c.js'\n// c.js\n{code}")
    };
    for code in [
        "function f() { return this } show(f() === undefined)",
        "{ function f() {} } show(typeof f)",
        "function f(a) { a = 2; return arguments[0] } show(f(1) === 1 || typeof f('') === 'string')",
        "import 'fs'; show(typeof module)",
        "import 'fs'; for (const module of a) b(module); show(typeof this)",
    ] {
        assert_eq!(shown(&among("module", code)), None, "{code}");
    }
    assert_eq!(
        shown(&among("commonjs", "function f() { return this } show(f() === undefined)")).unwrap(),
        "false"
    );
    let default =
        |kind| format!("{}\n// d.mjs\nimport * as c from './c.js'; show(c.default)", among(kind, "1"));
    assert_eq!([shown_type(&default("module")), shown_type(&default("commonjs"))], ["any", "object"]);
}

#[test]
fn a_built_in_is_patched_under_each_of_its_names() {
    for (patch, call) in [
        ("require('perf_hooks').performance.now = () => a", "performance.now()"),
        ("performance.now = () => a", "require('perf_hooks').performance.now()"),
        ("const { Buffer: B } = require('buffer'); B.byteLength = () => a", "Buffer.byteLength('')"),
        ("spyOn(require('buffer').Buffer, 'isBuffer')", "Buffer.isBuffer(1)"),
        ("require('buffer').Buffer.prototype.toString = () => a", "Buffer.alloc(1).toString()"),
        ("require('url').URL.canParse = () => a", "URL.canParse('')"),
        ("require('path').join = () => a", "require('path').posix.join('')"),
        ("require('events').prototype.on = () => a", "process.on('a', b)"),
        ("(function () { this.Math.max = () => a })()", "Math.max(1)"),
        ("function f() { this.Math.max = () => a } f.call(a ? {} : null)", "Math.max(1)"),
        ("require('path/posix').basename = () => a", "require('path').basename('')"),
        ("require('util/types').isPromise = () => a", "require('util').types.isPromise(1)"),
        ("Function('return this')().Math.max = () => a", "Math.max(1)"),
        ("(0, eval)('this').Math.max = () => a", "Math.max(1)"),
        ("require('should')", "({}).should"),
    ] {
        assert_eq!(shown_type(&format!("{patch}; show({call})")), "any", "{patch}");
        assert_ne!(shown_type(&format!("show({call})")), "any", "{call}");
    }
}

#[test]
fn code_of_the_project_may_be_loaded_without_being_named() {
    let around = |load: &str, others: &str| {
        format!(
            "const b = require('./b.cjs'); b.v = 1; {load}; show(b.v)\n// b.cjs\nexports.v = 0\
             \n// package.json\n{{ \"main\": \"a.cjs\" }}{others}"
        )
    };
    let change = "require('./b.cjs').v = 2";
    for (load, others) in [
        ("const { createRequire: make } = require('module'); make(a)('./c')", String::new()),
        ("require('module').createRequire(a)('./c')", String::new()),
        ("require('./c')", format!("\n// c\n{change}")),
        ("require('./c.conf')", format!("\n// c.conf\n{change}")),
        ("require('./c.cjs')", format!("\n// c.cjs\n{change}; let 1")),
        ("require('./c.cjs')", "\n// c.cjs\nmodule.parent.children[0].exports.v = 2".to_owned()),
        ("loadPlugins()", format!("\n// plugins/c.cjs\n{}", change.replace("./", "../"))),
    ] {
        assert_eq!(shown(&around(load, &others)), None, "{load}{others}");
    }
    assert_eq!(shown(&around("loadPlugins(); require('./c.json')", "\n// c.json\n1")).unwrap(), "1");
}

#[test]
fn a_module_may_run_again() {
    let twice = |code: &str| format!("show(require('./b.cjs'), require('./b.cjs'))\n// b.cjs\n{code}");
    assert!(!shows_equal(&twice("delete require.cache[__filename]")));
    assert!(shows_equal(&twice("exports.v = 1")));
    let loading = |load: &str| {
        format!(
            "{load}\n// s.cjs\nexports.f = null\n// b.cjs\nconst s = require('./s.cjs'); let n = 0; const add = () => {{ n++ }};\n\
             if (s.f) {{ n = 0; s.f(); show(n) }} s.f = add; throw 1"
        )
    };
    assert_eq!(shown(&loading("for (const _ of [1, 2]) try { require('./b.cjs') } catch {}")), None);
}

#[test]
fn an_async_function_looks_for_a_then_in_what_it_returns() {
    let around = |made: &str| {
        format!("let n; async function f(a) {{ return a }} const o = {made}; n = 0; f(o); show(n)")
    };
    for made in ["new Proxy({}, { get() { n++ } })", "{ get then() { n++ } }", "reactive(() => n++)"] {
        assert_eq!(shown(&around(made)), None, "{made}");
    }
    assert_eq!(shown(&around("(reactive(() => n++), {})")).unwrap(), "0");
}

#[test]
fn typescript_may_be_compiled_in_more_than_one_way() {
    let typed = |code: &str| format!("\n// b.ts\n{code}");
    let spread = |field: &str| typed(&format!("class A {{ {field} }} show({{ port: 80, ...new A() }}.port)"));
    assert_eq!(shown_type(&spread("port?: number")), "number | undefined");
    assert_eq!(shown_type(&spread("declare port?: number")), "number");
    assert_eq!(shown(&typed("export {}; show(typeof this)")), None);
    let namespace = "namespace M { export const f = function (this: any) { show(this === undefined) }; f() }";
    assert_ne!(shown(&typed(namespace)).as_deref(), Some("true"));

    let used = |code: &str| {
        typed(&format!("{code}\n// c.ts\nexport const n = 1; export function f() {{ show(n) }}"))
    };
    for stub in [
        "const c = require('./c'); c.n = 2",
        "import c = require('./c'); c.n = 2",
        "import * as c from './c'; (c as any).n = 2",
        "import * as c from './c'; replace(c, 'n', 2)",
    ] {
        assert_eq!(shown(&used(&format!("{stub}; c.f()"))), None, "{stub}");
    }
    assert_eq!(shown(&used("import * as c from './c'; c.f()")).unwrap(), "1");
    assert_eq!(shown_type(&typed("show(require('./c').__esModule)\n// c.ts\nexport const n = 1")), "any");
}
