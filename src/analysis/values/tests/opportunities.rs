//! What an optimiser could use.

use pretty_assertions::assert_eq;

use super::super::Opportunities;
use super::Sample;
use crate::ir::Op;

fn found(source: &str) -> (Sample, Opportunities) {
    let sample = Sample::new(source);
    let found = Opportunities::new(&sample.analysis, &sample.values, &sample.constraints);
    (sample, found)
}

#[test]
fn redundancy_needs_dominance() {
    let check = |source, expected: &[(&str, &str)]| {
        let (sample, found) = found(source);
        let pairs =
            found.redundant.iter().map(|&(value, earlier)| (sample.text(value), sample.text(earlier)));
        assert_eq!(Vec::from_iter(pairs), expected, "{source}");
    };
    check("println(a + b); if p { println(b + a, a * b) }; println(b * a)", &[("b + a", "a + b")]);
    check(r#"o = {"f": 1}; o.f = a * b; println(o.f); opaque(o); println(o.f)"#, &[("o.f", "a * b")]);
    check("try { println(a / b) } catch e { println(a  /  b) }", &[]);
    check("println(s.Lower(), (s).Lower(), input(), input())", &[("(s).Lower()", "s.Lower()")]);
}

#[test]
fn invariants() {
    let (sample, found) = found(
        r#"o = {"f": 1, "g": 1}; o[s] = 2
        for i = 0; i < n; i++ { x = a * b; println(x + 1, a / c, i + 1, o.f, o.g, (i + c) - i, input(), [a]); o.g = i }"#,
    );
    let program = &sample.analysis.program;
    let inside = found
        .invariants
        .iter()
        .filter(|it| program.values[it.value].block >= it.header && program.values[it.value].op != Op::Copy);
    let listed: Vec<_> = inside.map(|it| (sample.text(it.value), it.hoistable)).collect();
    assert_eq!(
        listed,
        [("a * b", true), ("x + 1", true), ("a / c", false), ("o.f", true), ("(i + c) - i", false)]
    );
}

#[test]
fn loads_and_calls_are_hoisted_only_if_they_cannot_fail() {
    let (sample, found) = found(
        r#"o = {"f": 1}; o[s] = 2; k, r = x => x * 3, x => 3 / x
        for i = 0; i < n; i++ { println(o.f, o.g, len(o), k(a), r(a), str.ToUpper(s), str.Repeat(s, a)) }"#,
    );
    let hoistable = found.invariants.iter().filter(|it| it.hoistable).map(|it| sample.text(it.value));
    assert_eq!(Vec::from_iter(hoistable), ["o.f", "len(o)", "k(a)", "str.ToUpper(s)"]);
}

#[test]
fn an_outer_counter_is_invariant_only_in_the_inner_loop() {
    let (sample, found) =
        found("for i = 0; i < n; i++ { for j = 0; j < n; j++ { println(i * 2, a * 2, j * 2) } }");
    let loops =
        |text| found.invariants.iter().filter(|it| it.hoistable && sample.text(it.value) == text).count();
    assert_eq!(["i * 2", "a * 2", "j * 2"].map(loops), [1, 2, 0]);
}

#[test]
fn decided_branches() {
    let check = |source, expected: &[bool]| {
        let (sample, found) = found(source);
        let outcomes: Vec<_> = found.decided.iter().map(|&(_, outcome)| outcome).collect();
        assert_eq!(outcomes, expected, "{source}");
        for (name, is_dead) in [("println", false), ("opaque", true)] {
            for (call, _) in sample.calls(name) {
                let block = sample.analysis.program.values[call].block;
                assert_eq!(found.unreachable.contains(&block), is_dead, "{source}");
            }
        }
    };
    check("debug = false; if debug { opaque(1); if true { opaque(2) } } else { println(1) }", &[false]);
    check("if a > 5 { if a > 3 { println(1) } else { opaque(1) }; if a > 7 { println(2) } }", &[true]);
    check("if a < b { if b <= a { opaque(1) }; if b < c { if a < c { println(1) } } }", &[false, true]);
    check(r#"if s == "x" { if s == "y" { opaque(1) } }; if s { if !s { opaque(2) } }"#, &[false, false]);
    check("if f < g { return }; if f >= g { println(1) } else { println(2) }", &[]);
    check("if a > 0 { if a + 1 > 0 { println(1) } else { println(2) } }", &[]);
    check("m = {}; if !m { m[s] = 1; if m { println(1) } else { println(2) } }", &[]);
    check("for i = 0; i < n; i++ { if i < 0 { opaque(1) } }", &[false]);
    check(
        "if b != 0 && b > 0 { try { x = a / b } catch e { opaque(1) } }; try { x = a / c } catch e { println(1) }",
        &[],
    );
}

#[test]
fn bounds_checks() {
    let check = |source: &str, expected: &[&str]| {
        let (sample, found) = found(&format!("xs, ys = s.Split(t), t.Split(s); {source}"));
        let accesses: Vec<_> = found.in_bounds.iter().map(|&access| sample.text(access)).collect();
        assert_eq!(accesses, expected, "{source}");
    };
    check("for i = 0; i < len(xs); i++ { println(xs[i], xs[i + 1], xs[i - 1], ys[i]) }", &["xs[i]"]);
    check("for i = 0; i <= len(xs); i++ { println(xs[i]) }", &[]);
    check(
        "for i := 1; i < xs.Len() - 1; i++ { println(xs[i - 1], xs[i + 1], xs[i + 2]) }",
        &["xs[i - 1]", "xs[i + 1]"],
    );
    check(
        "for i = len(xs) - 1; i >= 0; i-- { println(xs[i]) }; for j = len(xs); j >= 0; j-- { println(xs[j]) }",
        &["xs[i]"],
    );
    check(
        "for i := range xs { println(xs[i], ys[i]) }; for j in len(s) { println(s[j]) }",
        &["xs[i]", "s[j]"],
    );
    check("for i = 0; i < len(xs); i++ { xs.Pop(); println(xs[i]) }", &[]);
    check("k = len(xs); for i = 0; i < k; i++ { println(xs[i]); xs.Pop() }", &[]);
    check("if a < len(xs) { println(xs[a]); if a >= 0 { println(xs[a + 0]) } }", &["xs[a + 0]"]);
    check(
        "if len(xs) > 1 { println(xs[1], xs[2], xs[len(xs) - 1]) }; println(xs[0])",
        &["xs[1]", "xs[len(xs) - 1]"],
    );
    check("if len(xs) == len(ys) { for i := range xs { println(ys[i]) } }", &["ys[i]"]);
    check(
        "zs = [1, 2, 3]; println(zs[2], zs[3], zs[a & 1], zs[a % 3], zs[len(s) % 3])",
        &["zs[2]", "zs[a & 1]", "zs[len(s) % 3]"],
    );
    check("zs = make([]int, n); for i = 0; i < n; i++ { println(zs[i]) }", &["zs[i]"]);
    check("m = {1: 2}; for i = 0; i < len(m); i++ { println(m[i]) }", &[]);
}
