//! Folding, and constants that cross functions.

use pretty_assertions::assert_eq;

use super::super::fold::MAX_FOLDED_STRING;
use super::Sample;

/// The constants that the program prints, with `?` for what is not one.
#[track_caller]
fn check(source: &str, expected: &str) {
    let sample = Sample::new(source);
    let text = |&value| sample.values.constant(value).map_or("?".into(), |constant| constant.text());
    let printed: Vec<_> =
        sample.calls("println").into_iter().flat_map(|(_, arguments)| arguments).map(text).collect();
    assert_eq!(printed.join(" "), expected, "{source}");
}

#[test]
fn numbers() {
    check("println(7 / -2, -7 % 2, 1 << 64, -8 >> 70, 6 &^ 3, ^0, 1 / 2.0)", "-3 -1 0 -1 4 -1 0.5");
    check("println(9223372036854775807 + 1)", "-9223372036854775808");
    check("println(1 / 0, 1 % 0, 1 << -1, 1.0 / 0, 1.5 % 2, true + 1)", "? ? ? ? ? ?");
    check("println(1 == 1.0, 0 == nil, \"\" == nil, 2 == nil, 97 == \"a\")", "true true true false ?");
    check(
        "println(int(2.9), int(\"12\"), int(\"x\"), float(2), bool(\"\"), int(), int(nil))",
        "2 12 ? 2 true 0 0",
    );
}

#[test]
fn strings() {
    check(
        r#"x = 'a'; println("n" + 5, "n" + 'a', "n" + x, "ab" * 2, "n" + 1.5, "a" * -1)"#,
        "n5 na n97 abab ? ?",
    );
    check(
        r#"x = 2; println(f"${x}:${true}${nil}", string('A'), len("中文"), "中文"[1], "abc"[1:], "abc"[3:])"#,
        "2:true 65 2 25991 bc ?",
    );
    check(
        r#"println("<%s>" % "x", "%d!" % 3, "%s" % 3, "%5d" % 3, "%s%s" % "x", "b" in "abc")"#,
        "<x> 3! ? ? ? true",
    );
    check(
        &format!(r#"x = "a" * {MAX_FOLDED_STRING}; println(len(x), x + "a", "ab" * 9223372036854775807)"#),
        "65536 ? ?",
    );
}

#[test]
fn captured_variables() {
    check(r#"host = "h" + 1; k = () => { r = () => println(host + "/"); r() }; k()"#, "h1/");
    check("x = 1; k = () => println(x); k(); x = 2; k()", "?");
    check("k = () => println(late); k(); late = 2", "?");
    check("for i in 3 { x = i; defer println(x) }", "?");
}

#[test]
fn side_effects() {
    check("x = 0; k = () => { x = 3 + 4 }; println(x); k(); println(x)", "0 7");
    check("x = 0; k = () => { if p { x = 7 } }; k(); println(x); x = 7; k(); println(x)", "? 7");
    check("x = 0; k = () => { x = 7 }; r = () => { k() }; r(); println(x)", "7");
    check("x = 0; k = () => { x = 7 }; r = () => { x = 8 }; (p ? k : r)(); println(x)", "?");
    check("x = 0; k = () => { opaque(1); x = 7 }; try { k() } catch e { println(x) }", "?");
    check("x = 0; k = () => { x++ }; k(); k(); println(x)", "2");
    check("x = 0; k = () => { x += opaque() }; k(); k(); println(x)", "?");
}

#[test]
fn results() {
    check(r#"k = () => "a" + "b"; r = () => k() + "c"; println(r())"#, "abc");
    check(
        "k = () => later() + 1; later = () => 1 + 1; r = () => { if 1 > 2 { return 1 }; return 2 }; println(r())",
        "2",
    );
    check("k = () => { if p { return 1 } }; r = () => {}; println(k(), r())", "? <nil>");
    check("k = () => { defer recover(); opaque(1); return 1 }; println(k())", "?");
    check("func k(x) { return x > 0 ? k(x - 1) + 1 : 0 }; println(k(a))", "?");
}

#[test]
fn three_kinds_of_number() {
    let sample = Sample::new("println(1 + 2, a, a + 1, a + 1 - 1, [a])");
    let kind = |&value| sample.values.kind(sample.values.number(value).unwrap()).name();
    let kinds: Vec<_> = sample.calls("println")[0].1.iter().map(kind).collect();
    assert_eq!(kinds, ["constant", "primitive", "function", "primitive", "primitive"]);
}
