//! The facts about values in JavaScript, whose numbers are doubles and whose variables have no types.

use pretty_assertions::assert_eq;

use crate::sandbox::Sandbox;

/// The rows of a goal about the body of an exported function of `x` and `y`.
fn rows(body: &str, goal: &str) -> Vec<String> {
    Sandbox::new(&[("a.js", &format!("exports.f = (x, y) => {{\n{body}\n}};"))]).rows(goal, "a.js")
}

/// Each line calls `same` or `differ` with two values.
#[track_caller]
fn probe(body: &str) {
    let pair = r#"call_to(_c, _name), argument(_c, 0, _a), argument(_c, 1, _b), source_text(_c, text)"#;
    let wrong = format!(
        r#"{pair}, (_name = "same", !equal_at(_c, _a, _b) ; _name = "differ", equal_at(_c, _a, _b))"#
    );
    assert_eq!(rows(body, &wrong), [""; 0]);
    let probes = format!(r#"{pair}, (_name = "same" ; _name = "differ")"#);
    assert_eq!(rows(body, &probes).len(), body.matches("same(").count() + body.matches("differ(").count());
}

#[test]
fn the_identities_of_numbers_mind_nan_and_negative_zero() {
    probe(
        "differ(x * 1, x);
        if (typeof x === 'number' && typeof y === 'number') {
            same(x * 1, x); same(x + y, y + x); same(x > y, y < x); same(~(x & y), ~x | ~y); same(x + x, 2 * x);
            differ(x + 0, x); differ(x - x, 0); differ(x === x, true); differ(!(x < y), x >= y); differ(x | 0, x);
        }
        const i = x | 0, j = y >>> 0;
        same(i | 0, i); same(i + 0, i); same(i - i, 0); same(i <= 4, i < 5); same(!(i < j), i >= j); same(i + 1 - 1, i); same(j % 8, j & 7);
        differ(i * 0, 0); differ(i >>> 0, i); differ(j | 0, j); differ(i % 8, i & 7); differ(i + 2 ** 53 - 2 ** 53, i);",
    );
}

#[test]
fn a_small_function_and_a_map_give_their_values() {
    probe(
        "const add = (a, b) => a + b, i = x | 0, m = new Map();
        same(add(i, 1), i + 1); same(add(20, 22), 42); 
        const sum = add(x, y); unknown(); differ(sum, add(x, y));
        m.set('a', x); m.set('b', y);
        const first = m.get('a');
        m.set(y, 1);
        const second = m.get('a');
        same(first, x); differ(second, x);
        m.set('c', x); y.getter; differ(m.get('c'), x); unknown(m);",
    );
}

#[test]
fn only_whole_numbers_have_ranges() {
    let ranges =
        |body: &str| rows(body, r#"call_to(_c, "log"), argument(_c, 0, _v), range_at(_c, _v, low, high)"#);
    assert_eq!(ranges("for (let i = 0; i < 10; i++) log(i);"), ["0\t9"]);
    assert_eq!(ranges("const b = x & 255; if (b > 9) log(b - 10);"), ["0\t245"]);
    for body in [
        "for (let i = 0; i < 10; i += 0.5) log(i);",
        "log((x & 1) * -1);",
        "log((x | 0) % 2);",
        "if (x > 0 && x < 9) log(x);",
    ] {
        assert_eq!(ranges(body), [""; 0], "{body}");
    }
    // There, adding one changes nothing.
    let decided = |start: &str| {
        rows(&format!("const i = {start} + (x & 1); if (i + 1 > i) log();"), "decided(_, outcome)")
    };
    assert_eq!((decided("7"), decided("9007199254740991")), (vec!["true".to_owned()], vec![]));
}

#[test]
fn the_usual_loops_stay_in_bounds() {
    let inside = |body: &str| {
        rows(
            &format!("const a = String(x).split(''); let n = 0; {body}; return n;"),
            "in_bounds(_v), source_text(_v, text)",
        )
    };
    assert_eq!(inside("for (let i = 0; i < a.length; i++) n = [a[i], a[i + 1], a[i - 1]]"), ["a[i]"]);
    assert_eq!(inside("for (let i = a.length - 1; i >= 0; i--) n = a[i]"), ["a[i]"]);
    assert_eq!(inside("if (typeof y === 'string') for (let i = 0; i < y.length; i++) n = y[i]"), ["y[i]"]);
    for body in [
        "for (let i = 0; i <= a.length; i++) n = a[i]",
        "for (let i = 0; i < a.length; i++) { a.pop(); n = a[i] }",
        "for (let i = 0; i < y.length; i++) n = y[i]",
    ] {
        assert_eq!(inside(body), [""; 0], "{body}");
    }
}

#[test]
fn a_map_gives_the_type_that_was_stored_until_it_escapes() {
    let read = |rest: &str| {
        rows(
            &format!("const m = new Map(); m.set(x, 1); {rest}; return m.get(y);"),
            r#"call_to(_c, "Map.get"), type_of(_c, t)"#,
        )
    };
    assert_eq!(read(""), ["number | undefined"]);
    assert_eq!(read("m.set(1, 1).set(2, 'a')"), ["number | string | undefined"]);
    // Each entry is a new array, so changing one does not change the map.
    assert_eq!(read("for (const entry of m) y(entry)"), ["number | undefined"]);
    for rest in ["y(m)", "m.set(1, y)", "m.forEach(y)"] {
        assert_eq!(read(rest), ["any"], "{rest}");
    }
}

#[test]
fn a_method_that_changes_its_receiver_has_a_side_effect() {
    let body = "const list = [], m = new Map(), kept = [1]; list.push(x); m.set(x, y); kept.includes(x);";
    assert_eq!(rows(body, "side_effect(_, _, _x), variable(_x, name)"), ["list", "m"]);
    for change in
        ["new Set(); c.add(x)", "new Set(y); c.delete(x)", "new Map(y); c.delete(x)", "new Map(y); c.clear()"]
    {
        assert_eq!(rows(&format!("const c = {change};"), "side_effect(_, _, _x), variable(_x, name)"), ["c"]);
    }
}

#[test]
fn a_variable_that_is_stored_first_is_no_free_value() {
    let body = "let n = 0;
        function first() { if (x) n = 1; else n = 2; return n; }
        function maybe() { if (x) n = 1; return n; }
        first(); maybe();";
    assert_eq!(
        rows(body, r#"free_value(_f, _n), variable(_n, "n"), function(_f, name), name != "f""#),
        ["maybe"]
    );
}

#[test]
fn an_alias_or_a_prototype_that_a_built_in_gives_leaves_no_constant() {
    let constants = |body: &str| rows(body, r#"call_to(_c, "log"), argument(_c, 0, _v), constant(_v, text)"#);
    let map = "m.set('a', 1); const r = m.get('a'); log(r);";
    assert_eq!(constants(&format!("const m = new Map(); {map}")), ["1"]);
    for body in [
        "const o = [1], b = o.valueOf(); o[0] = 1; b[0] = 2; const r = o[0]; log(r);".to_owned(),
        "const o = () => 0, b = o.valueOf(); o.a = 1; b.a = 2; const r = o.a; log(r);".to_owned(),
        format!("const m = new Map(); Object.setPrototypeOf(m, {{ set() {{}}, get: () => 3 }}); {map}"),
        format!("const m = new Map(); Reflect.setPrototypeOf(m, x); {map}"),
        format!("const m = new Map(); m.__proto__ = x; {map}"),
    ] {
        assert_eq!(constants(&body), [""; 0], "{body}");
    }
    for object in ["new Set()", "[]"] {
        let body = format!("const s = {object}; Object.setPrototypeOf(s, x); log(s.has(1), s.includes(1));");
        assert_eq!(
            rows(&body, r#"call_to(_c, "log"), argument(_c, _, _v), type_of(_v, t)"#),
            ["any"],
            "{body}"
        );
    }
}

#[test]
fn a_read_of_a_variable_is_not_hoisted_above_its_declaration_or_a_store() {
    let hoisted = |body: &str| rows(body, r#"hoistable(_v, _), source_text(_v, "g()")"#).len();
    let stored = "let k = 1; const a = x | 0, g = () => k; for (let i = 0; i < x; i++) { k = a; log(g()); }";
    assert_eq!(hoisted(stored), 0);
    let rest = "const g = () => k; for (let i = 0; i < x; i++) log(g());";
    assert_eq!(
        [hoisted(&format!("const k = x | 0; {rest}")), hoisted(&format!("{rest} let k = x | 0;"))],
        [1, 0]
    );
    for read in ["g()", "k * 2"] {
        let nested =
            format!("const g = () => k, h = () => {{ for (let i = 0; i < x; i++) log({read}); }}; h();");
        let goal = format!(r#"hoistable(_v, _), source_text(_v, "{read}")"#);
        assert_eq!(rows(&format!("const k = x | 0; {nested}"), &goal).len(), 1, "{read}");
        assert_eq!(rows(&format!("{nested} const k = x | 0;"), &goal).len(), 0, "{read}");
    }
}

#[test]
fn a_char_passes_the_test_for_an_int_and_still_joins_as_text() {
    let sandbox = Sandbox::new(&[(
        "a.yak",
        "f = p => { if typeof(p) == int { log.info(p, p | 0) } }\nf('a')\nf(randn(9))\n",
    )]);
    let equal = r#"call_to(_c, "log.info"), argument(_c, 0, _a), argument(_c, 1, _b), n = count : equal_at(_c, _a, _b)"#;
    assert_eq!(sandbox.rows(equal, "a.yak"), ["0"]);
}

#[test]
fn listing_an_object_runs_its_getters_and_traps() {
    for (object, expected) in [
        ("{ a: 1 }", vec!["1"]),
        ("{ get a() { n = 2; } }", vec![]),
        ("new Proxy({}, { ownKeys() { n = 2; return []; } })", vec![]),
    ] {
        for list in ["values", "entries"] {
            let body = format!("let n; const o = {object}; n = 1; Object.{list}(o); Math.abs(n);");
            let goal = r#"call_to(_c, "Math.abs"), argument(_c, 0, _v), constant(_v, k)"#;
            assert_eq!(rows(&body, goal), expected, "{body}");
        }
    }
}

#[test]
fn a_function_has_properties_and_may_have_an_iterator_as_any_object_does() {
    for holder in ["function () {}", "class {}", "[]", "{}"] {
        for change in
            ["Object.assign(o, { a: x })", "Reflect.deleteProperty(o, 'a')", "[...o]", "for (const it of o);"]
        {
            let iterator = if change.contains("(o,") {
                ""
            } else {
                "o[Symbol.iterator] = function* () { this.a = 2; };"
            };
            probe(&format!(
                "const o = {holder}; {iterator} o.a = 1; const before = o.a; {change}; differ(before, o.a);"
            ));
        }
    }
}

#[test]
fn a_member_that_the_host_holds_may_change_between_two_reads() {
    for (read, change) in [
        ("list.last", "Array.prototype.last = x"),
        ("'a'.last", "String.prototype.last = x"),
        ("('last' in list)", "Object.prototype.last = x"),
        ("list.last", "((o, key) => { o[key].last = x; })({}, '__proto__')"),
        ("RegExp.$1", "'b'.search(/(b)/)"),
    ] {
        probe(&format!("const list = [1], before = {read}; {change}; differ(before, {read});"));
    }
    probe("const list = [1], before = list.last; Array.prototype.first = x; same(before, list.last);");
}

#[test]
fn code_that_runs_in_passing_leaves_no_constant() {
    let iterate = "a[symbol] = function* () { n = 2; }; n = 1; [...a];";
    for (code, expected) in [
        ("class A {} n = 1; A.bind(null, 1);".to_owned(), vec!["1"]),
        ("class A { static get name() { n = 2; } } n = 1; A.bind(null, 1);".to_owned(), vec![]),
        ("class A { static get length() { n = 2; } } n = 1; A.bind(null);".to_owned(), vec![]),
        (format!("const a = [], symbol = Symbol(); {iterate}"), vec!["1"]),
        (format!("const a = [], {{ iterator: symbol }} = Symbol; {iterate}"), vec![]),
        (format!("const a = [], symbol = globalThis.Symbol['iterator']; {iterate}"), vec![]),
        ("function f() {} n = typeof f.a;".to_owned(), vec!["undefined"]),
        ("function f() {} require('util').inherits(Function, x); n = typeof f.a;".to_owned(), vec![]),
    ] {
        let goal = r#"call_to(_c, "Math.abs"), argument(_c, 0, _v), constant(_v, k)"#;
        assert_eq!(rows(&format!("let n; {code} Math.abs(n);"), goal), expected, "{code}");
    }
}
