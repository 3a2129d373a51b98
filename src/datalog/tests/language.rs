//! What each construct means.

use pretty_assertions::assert_eq;

use super::ask;
use crate::datalog::{Limits, is_goal};

pub const EVERY_FEATURE: &str = include_str!("../../../corpus/fuzz/every_feature.dl");

#[test]
fn the_features_work_together() {
    assert_eq!(ask(EVERY_FEATURE, r#"word_pair("c", w)"#), "a b c");
    assert_eq!(ask(EVERY_FEATURE, "classes.size(n), classes.item(w)"), "2,a 2,x");
    assert_eq!(ask(EVERY_FEATURE, r#"list(l, 2), l = ["x", ["a", _]]"#), "[x, [a, nil]]");
    assert_eq!(ask(EVERY_FEATURE, "loud(t)"), "a! x!");
    assert_eq!(ask(EVERY_FEATURE, "halves(y)"), "0.5 1.5");
    assert_eq!(ask(EVERY_FEATURE, "best(w, n)"), "a,2 b,2");
    assert_eq!(ask(EVERY_FEATURE, "dearest(t, n)"), "$Plus($Leaf(2), $Plus($Nothing, $Leaf(3))),5");
    assert_eq!(ask(EVERY_FEATURE, "n = count : partner(_, _)"), "4");
    assert_eq!(ask(EVERY_FEATURE, "counted(n)"), "0 1 2");
}

#[test]
fn macros_know_their_place_and_take_any_number_of_arguments() {
    let rules = "#define ROW(first, ...) p(first __VA_OPT__(+) __VA_ARGS__, __FILE__).\n.decl p(n: number, s: symbol)\nROW(__LINE__)\nROW(10, __LINE__)";
    assert_eq!(ask(rules, "p(n, s)"), "3,0.dl 14,0.dl");
}

#[test]
fn a_negation_may_be_over_a_sibling_subtype() {
    let rules =
        ".type A <: symbol .type B <: symbol .decl a(x: A) .decl b(x: B) a(\"x\"). a(\"y\"). b(\"y\").";
    assert_eq!(ask(rules, "a(x), !b(x)"), "x");
}

#[test]
fn expressions_have_souffles_values() {
    for (expression, value) in [
        ("1 + 2 * 3 - 4 / 3", "6"),
        ("-2 ^ 2", "-4"),
        ("2 ^ 3 ^ 2", "512"),
        ("3 ^ 39", "4052555153018976267"),
        ("2 ^ -1", "0"),
        ("-7 % 3", "-1"),
        ("9223372036854775807 + 1", "-9223372036854775808"),
        ("-9223372036854775808 / -1", "-9223372036854775808"),
        ("0u - 1", "18446744073709551615"),
        ("-8 bshr 1", "-4"),
        ("-8 bshru 60", "15"),
        ("0xf0 band 0b110000 bor 1", "49"),
        ("lnot 5 lor 1 land 2", "1"),
        ("1 / 4.0", "0.25"),
        ("max(1, 7, 3)", "7"),
        (r#"min("b", "ab")"#, "ab"),
        (r#"substr("hello", 1, 3) + to_string(-1)"#, "ell-1"),
        (r#"strlen(substr("hello", 9, 1))"#, "0"),
        (r#"to_number("0x10") + to_number("12px") + to_number(-2.9)"#, "26"),
        ("to_string(1.5)", "1.500000"),
        ("range(3, 0)", "1 2 3"),
        ("range(0, 1, 0.4)", "0 0.40000000000000002 0.80000000000000004"),
        ("range(9223372036854775800, 9223372036854775807, 5)", "9223372036854775800 9223372036854775805"),
        ("1 / 0", ""),
        (r#"to_number("many")"#, ""),
    ] {
        assert_eq!(ask("", &format!("x = {expression}")), value, "{expression}");
    }
}

#[test]
fn a_range_tests_what_it_would_give() {
    for range in ["range(2, 9, 3)", "range(8, 1, -3)"] {
        assert_eq!(ask("", &format!("line(_, _l), x = _l - 107, x = {range}")), "5");
    }
}

#[test]
fn a_guard_works_wherever_it_stands() {
    let rules = ".decl n, safe(x: number) n(0). n(2). safe(2).";
    assert_eq!(ask(rules, "y = 6 / x, n(x), safe(x)"), "3,2");
}

#[test]
fn aggregates_follow_souffle() {
    let rules = ".decl p(x: number, y: number) p(1, 1). p(1, 2). p(1, 6). p(4, 6).";
    assert_eq!(ask(rules, "n = sum x : p(x, _)"), "7");
    assert_eq!(ask(rules, "n = sum x : { p(x, _), p(x, _) }"), "5");
    assert_eq!(ask(rules, "n = count : { p(x, _), _i = range(0, 3) }"), "6");
    assert_eq!(ask(rules, "p(x, _), n = count : p(x, _), m = mean y : p(x, y)"), "1,3,3 4,1,6");
    assert_eq!(ask(rules, "n = count : p(9, _), s = sum y : p(9, y)"), "0,0");
    assert_eq!(ask(rules, "n = min y : p(9, y)"), "");
    assert_eq!(ask(rules, "y = max y : p(_, y)"), "6");
    assert_eq!(ask(rules, "n = max y : p(x, y), x > 0"), "6,1 6,4");
}

#[test]
fn comparisons_search_large_tables() {
    let rules = ".decl n(x: number) n(3 * range(-200, 200)).";
    assert_eq!(ask(rules, "c = count : { n(x), n(y), x < y, y <= x + 6 }"), "797");
    assert_eq!(ask(rules, "c = sum d : { n(x), a = max y : { n(y), y < x }, d = x - a }"), "1197");
    assert_eq!(ask(rules, "c = sum d : { n(x), a = min y : { n(y), y > x, y % 2 = 0 }, d = a - x }"), "1791");
}

#[test]
fn negation_takes_formulas_and_patterns() {
    assert_eq!(ask("", "edge(a, b), !(a = 1, b = 2 ; edge(b, _), a > 1)"), "1,3 3,4");
    assert_eq!(ask(EVERY_FEATURE, r#"word_pair(w, w), !list([w, _rest], 1)"#), "b c");
}

#[test]
fn autoinc_numbers_each_solution() {
    assert_eq!(
        ask(".decl id(n: number, b: Block) id(autoinc(), b) :- edge(_, b).", "n = max i : id(i, _)"),
        "3"
    );
}

#[test]
fn includes_are_read_once_when_they_say_so() {
    let rules =
        "#include \"reach.dl\"\n#include \"guarded.dl\"\n.include \"reach.dl\"\n#include <guarded.dl>";
    assert_eq!(ask(rules, "one(n), reach(2, b)"), "1,3 1,4");
}

#[test]
fn macros_expand_as_in_c() {
    let rules = "#define TEXT(x) #x\n#define SHOWN(x) TEXT(x)\n#define LIMIT \\\n (1 + 2)\n#define p p\n\
                 .decl p(s: symbol) p(TEXT(LIMIT)). p(to_string(LIMIT * 2)). p(SHOWN(a  \"b\")).";
    for line_end in ["\n", "\r\n", "\r"] {
        assert_eq!(ask(&format!("// comment\n{rules}").replace('\n', line_end), "p(s)"), "6 LIMIT a \"b\"");
    }
}

#[test]
fn a_condition_passes_by_what_it_does_not_need() {
    let rules =
        ".decl p(x: number)\n#if defined(N) && 10 / N > 1\np(1).\n#endif\n#if !N || 10 / N\np(2).\n#endif\n";
    assert_eq!(ask(rules, "p(x)"), "2");
}

#[test]
fn long_chains_need_no_deep_stack() {
    let link = |n| format!(".decl r{n}(x: number) r{n}(x) :- r{}(x).\n", n - 1);
    let rules: String =
        [".decl r0(x: number) r0(7).".to_owned()].into_iter().chain((1..=5000).map(link)).collect();
    assert_eq!(ask(&rules, "r5000(x)"), "7");
    let joins: Vec<String> = (0..495).map(|n| format!("e(_v{n}, _v{})", n + 1)).collect();
    assert_eq!(ask(".decl e(a: number, b: number) e(1, 2). e(2, 1). e(1, 1).", &joins.join(", ")), "yes");
    let asks: Vec<String> = (0..495).map(|n| format!("twice(_v{n}, _v{})", n + 1)).collect();
    assert_eq!(ask("", &format!("_v0 = 0, {}", asks.join(", "))), "yes");
    let list = ".type L = [h: number, t: L] .decl l(l: L, n: number) l(nil, 0). l([n, t], n + 1) :- l(t, n), n < 20000.";
    assert!(ask(list, "l(l, 20000)").starts_with("[19999, [19998, "));
}

#[test]
fn a_line_is_a_goal_or_not() {
    for goal in ["p(x)", "p(x).", "p(1)", "p(1), q(2).", "x = 1", "p(\":-\", _)", "p(("] {
        assert!(is_goal(goal, Limits::default()), "{goal}");
    }
    for other in ["p(1).", "p(x) :- q(x)", ".decl p(x: number)", "#include \"a.dl\"", ".dcl p()"] {
        assert!(!is_goal(other, Limits::default()), "{other}");
    }
}
