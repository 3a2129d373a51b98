//! Ranges, lengths and nil.

use pretty_assertions::assert_eq;

use super::Sample;
use crate::analysis::Kinds;

/// The range of each printed value at its `println`.
#[track_caller]
fn check(source: &str, expected: &str) {
    let sample = Sample::new(source);
    let bound = |bound: i64| match bound {
        i64::MIN | i64::MAX => String::new(),
        _ if bound > 1 << 61 && bound < i64::MAX - 9 => "long".to_owned(),
        _ if bound > 1 << 61 => format!("max-{}", i64::MAX - bound),
        _ => bound.to_string(),
    };
    let text = |at, value| {
        sample
            .constraints
            .range_at(at, value)
            .map_or("-".to_owned(), |(low, high)| format!("{}..{}", bound(low), bound(high)))
    };
    let calls = sample.calls("println").into_iter();
    let ranges: Vec<_> =
        calls.flat_map(|(at, arguments)| arguments.iter().map(move |&value| text(at, value))).collect();
    assert_eq!(ranges.join(" "), expected, "{source}");
}

#[test]
fn branches_and_assertions() {
    check("println(a, f, 3, a & 7, a % 10, len(s))", ".. - 3..3 0..7 -9..9 0..long");
    check(
        "if a > 0 { if a <= 10 { println(a, a * 2 + 1) } else { println(a) } } else { println(a) }",
        "1..10 3..21 11.. ..0",
    );
    check("if a < 0 || a > 9 { println(a); return }; println(a); if a != 0 { println(a) }", ".. 0..9 1..9");
    check("println(a); assert a >= 5; println(a)", ".. 5..");
    check("if a < b && b < 10 { println(a) }; if a < f { println(a) }", "..8 ..");
    check("x = a; if x < 0 { x = 0 }; if x > 9 { x = 9 }; println(x)", "0..9");
}

#[test]
fn overflow() {
    check("if a > 0 { println(a + 1, a - 1, a * 2, -a) }", ".. 0..max-1 .. -9223372036854775807..-1");
    check("if a > 0 && a < n { println(a + 1, a + 2) }", "2.. ..");
    check("for i = 0; i <= n; i++ { println(i) }", "..");
    check("for i = 0; i < n; i += 2 { println(i) }", "..max-1");
    check("for i = 0; input() > 0; i++ { println(i) }", "..");
}

#[test]
fn counters() {
    check("for i = 0; i < n; i++ { println(i) }", "0..max-1");
    check("i = 0; for ; i < 10; i++ { println(i) }; println(i)", "0..9 10..10");
    check("for i := 10; i > 0; i -= 3 { println(i) }", "1..10");
    check("for i = 0; i < 4; i++ { for j = i; j < 8; j++ { println(j, i + j) } }", "0..7 0..10");
    check("j = 5; for i = 0; i < 4; i++ { println(j); j += 2 }", "5..11");
    check("i = 0; for input() > 0 { println(i); i = (i + 1) % 8 }", "0..7");
    check("for i in 5 { println(i) }; for i, x := range [a, b] { println(i, x) }", "0..4 0..1 ..");
    check("for i = 0; i < 10; i++ { println(i); i -= b }", "..9");
}

#[test]
fn a_value_must_be_available() {
    let sample = Sample::new("if p { println(a + 1) }; println(a + 1)");
    let [(first, &[inner]), (second, &[outer])] = sample.calls("println")[..] else { panic!("two calls") };
    assert_eq!(sample.values.number(inner), sample.values.number(outer));
    assert!(
        !sample.constraints.equal_at(second, inner, outer)
            && !sample.constraints.equal_at(first, inner, outer)
    );
    assert_eq!(sample.constraints.range_at(second, inner), None);
}

#[test]
fn lengths_and_nil() {
    let sample = Sample::new(
        r#"xs = [a, b]; ys = xs; xs.Push(1); o = {"k": nil, "r": s}; println(ys, xs, make([]int, 2 + 1), "中文", o.r, o.k)"#,
    );
    let lengths = sample.values.lengths(&sample.analysis.program);
    let arguments = sample.calls("println")[0].1.iter();
    let length = |value| lengths.iter().find(|entry| entry.0 == value).map(|entry| entry.1);
    let found: Vec<_> = arguments
        .map(|&value| (length(value), sample.values.kinds(&sample.analysis, value).contains(Kinds::NIL)))
        .collect();
    assert_eq!(
        found,
        [(Some(2), false), (None, false), (Some(3), false), (Some(2), false), (None, false), (None, true)]
    );
}
