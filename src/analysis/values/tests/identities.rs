//! Each rule where it fires and where it must not, and the identities that only look true.

use super::super::Explainer;
use super::super::rule::Rule;
use super::{Sample, check};

/// Each program has one `same`, whose explanation must name the rule, and at least one `differ`.
const RULES: &[(Rule, &str)] = &[
    (Rule::Definition, "x = a * b; same(x, a * b); differ(x, a * c)"),
    (Rule::Copy, "x = a; same(x, a); differ(x, b)"),
    (Rule::Fold, "same(2.5 * 2, 5.0); differ(2.5 * 2, 5)"),
    (Rule::Commute, "same(f + g, g + f); differ(s + t, t + s)"),
    (Rule::Polynomial, "same(a * (b + c), c * a + a * b); differ(f * (g + h), f * g + f * h)"),
    (Rule::Concatenate, r#"same((s + t) + u, f"${s}${t + u}"); differ((a + b) + s, a + (b + s))"#),
    (Rule::Neutral, "same(f * 1.0, f); differ(a * 1.0, a); differ(f + 0.0, f)"),
    (Rule::Absorb, "same(a & 0, 0); differ(f * 0.0, 0.0)"),
    (Rule::SameOperands, "same(s == s, true); differ(f == f, true)"),
    (Rule::Involution, "same(!!p, p); differ(!!a, a)"),
    (
        Rule::Bitwise,
        "same(^(a & b), ^a | ^b); same((a & b) | a, a); same((a & 255) & 15, a & 15); differ(^(a & b), ^a & ^b)",
    ),
    (
        Rule::KnownBits,
        "same((a * 4 + 1) & 3, 1); same((a & 7) >> 3, 0); differ((a * 4 + 1) & 7, 1); differ((a % 8) & 7, a % 8)",
    ),
    (Rule::Double, "same(f + f, 2.0 * f); differ(s + s, 2.0 * f)"),
    (Rule::Reciprocal, "same(f / 4.0, f * 0.25); differ(f / 10.0, f * 0.1)"),
    (Rule::Shift, "same(a << 3, a * 8); differ(a << 64, a); differ(a << b, a * b)"),
    (Rule::NonNegative, "same(len(s) / 4, len(s) >> 2); differ(a / 4, a >> 2); differ(a % 2, a & 1)"),
    (Rule::Cancel, "x = a & 255; same(x * 2 / 2, x); differ(a * 2 / 2, a)"),
    (Rule::Mirror, "same(f > g, g < f); differ(f > g, f < g)"),
    (Rule::Opposite, "same(!(a < b), a >= b); differ(!(f < g), f >= g)"),
    (
        Rule::Adjacent,
        "same(a <= 4, a < 5); differ(f <= 4, f < 5); differ(a <= 9223372036854775807, a < 9223372036854775807 + 1)",
    ),
    (
        Rule::Balance,
        "same(a + 1 == b + 1, a == b); same(a - b == 0, b == a); differ(a + 1 < b + 1, a < b); differ(2 * a == 2 * b, a == b)",
    ),
    (Rule::Range, "same(len(s) + 1 > len(s), true); differ(a + 1 > a, true)"),
    (Rule::SameType, "same(int(a), a); differ(float(a), a)"),
    (Rule::Truthy, "k = () => 1; same(!k, false); differ(![], false)"),
    (Rule::Falsy, "same(s == nil, !s); same([a] == nil, false); d = []byte(s); differ(d == nil, !d)"),
    (
        Rule::Filled,
        r#"o = {"f": a}; o[s] = b; same(o == nil, false); differ({} == nil, false); o.Remove("f"); differ(o == nil, false)"#,
    ),
    (Rule::Length, "xs = make([]int, n); same(len(xs), n); xs.Push(1); differ(len(xs), n)"),
    (
        Rule::Appended,
        "xs = s.Split(t); same(len(append(xs, u)), len(xs) + 1); differ(len(append(xs, xs...)), len(xs) + 1)",
    ),
    (Rule::Agree, "x = a; if 1 > 2 { x = b }; same(x, a); if p { x = b }; differ(x, a)"),
    (Rule::Gate, "same(p ? a : b, p ? a : b); differ(p ? a : b, q ? a : b)"),
    (Rule::Choose, "same(a == b ? a : b, b); differ(f == g ? f : g, g)"),
    (
        Rule::Distribute,
        "same((p ? a : b) / c, p ? a / c : b / c); differ((p ? a : b) / c, p ? b / c : a / c)",
    ),
    (Rule::LoopKeeps, "x, y = a, a; for input() > 0 { x = x + b - b; y = y + b }; same(x, a); differ(y, a)"),
    (Rule::Counter, "j = 1; for i = 0; i < n; i++ { same(j, 2 * i + 1); differ(j, i + 1); j += 2 }"),
    (Rule::Twins, "x, y, z = f, f, f; for input() > 0 { x *= g; y *= g; z *= h }; same(x, y); differ(x, z)"),
    (
        Rule::Unchanged,
        r#"o = {"f": a, "g": b}; opaque(o); x = o.f; o.g = c; same(x, o.f); opaque(o); differ(x, o.f)"#,
    ),
    (Rule::Stored, r#"o = {"f": a}; o.f = b; same(o.f, b); differ(o.f, a)"#),
    (Rule::Joined, r#"o = {"f": a}; if p { o.f = b }; same(o.f, p ? b : a); differ(o.f, b)"#),
    (Rule::Imported, "k = () => 7; r = () => p ? 7 : 8; same(k(), 7); differ(r(), 7)"),
    (Rule::Inlined, "k = (x, y) => x + y; same(k(a, b), b + a); differ(k(s, t), t + s)"),
    (Rule::Narrowed, "x = unknown(); if typeof(x) == int { same(x + 0, x) }; differ(x + 0, x)"),
    (Rule::Bounded, "if a <= b { differ(a, b); if a >= b { same(a, b) } }"),
    (Rule::Condition, "if s == t { same(s + u, t + u) }; if f == g { differ(f, g) }"),
];

#[test]
fn each_rule_fires_and_holds_back() {
    assert_eq!(RULES.iter().map(|&(rule, _)| rule).collect::<Vec<_>>(), Rule::ALL);
    check(&RULES.iter().map(|&(_, source)| source).collect::<Vec<_>>());
    for &(rule, source) in RULES {
        let sample = Sample::new(source);
        assert!(!sample.calls("differ").is_empty(), "{source}");
        let (at, &[a, b]) = sample.calls("same")[0] else { panic!("`same` takes two values") };
        let label = |value: crate::ir::ValueId| (format!("{value:?}"), value.raw());
        let reasons = if sample.values.number(a) == sample.values.number(b) {
            Explainer::new(&sample.analysis, &sample.values).equal(a, b, &label)
        } else {
            sample.constraints.explain(at, a, b, &label)
        };
        let is_named = reasons.iter().any(|reason| reason.text.ends_with(&format!("({})", rule.name())));
        assert!(is_named, "{rule:?} is not among the reasons for {source}: {reasons:#?}");
    }
}

#[test]
fn arithmetic_that_is_true_of_some_types_only() {
    check(&[
        "same(a + b, b + a); same(a + f, f + a); differ(s + a, a + s); differ([a] + [b], [b] + [a])",
        "same(a * b, b * a); same(f * g, g * f); differ(a - b, b - a); differ(a / b, b / a)",
        "same((a + b) + c, a + (b + c)); differ((f + g) + h, f + (g + h)); differ((f * g) * h, f * (g * h))",
        "same((a + 1) - 1, a); differ((f + 1.0) - 1.0, f); same((a + 3) + 4, a + 7)",
        r#"same(a + 0, a); differ(s + 0, s); xs = [a]; differ(xs + 0, xs); x = byte(a); differ(x + 0, x); same(s + "", s)"#,
        "same(a * 1, a); same(a - 0, a); same(a / 1, a); same(f - 0.0, f); same(f / 1.0, f); differ(a / 1.0, a)",
        "same(a * 0, 0); differ(s * 0, 0); differ(f * 0, 0)",
        "same(a - a, 0); same(a ^ a, 0); differ(f - f, 0.0); same((a ^ b) ^ b, a); differ((a ^ b) ^ c, a)",
        "same(a + a, 2 * a); same(a + a, a << 1); differ(a + a, 2.0 * a)",
        "differ(a / a, 1); differ(f / f, 1.0); differ(0.0 / f, 0.0); x = len(s) + 1; same(x / x, 1); same(0 / x, 0)",
        "same(0 - a, -a); same(-(a - b), b - a); differ(0.0 - f, -f); differ(-(f - g), g - f); same(-(-f), f)",
        "differ(a < b, a - b < 0); differ((a < 0 ? -a : a) >= 0, true); if a > 0 && a < 9 { same(a * 2 / 2, a) }",
        "same(a | 0, a); same(a & a, a); same(^(^a), a); differ(a << -1, a * 0); x = byte(a); differ(x | 0, x)",
        "same(a <= a, true); differ(f <= f, true); xs = [f]; differ(xs == xs, true)",
        "differ(1, 1.0); differ(0.0, -0.0); differ(1 / 0, 0); differ('a', 97); x = 'a'; same(x, 97)",
    ]);
}

#[test]
fn equality_is_not_identity() {
    check(&[
        "if a == b { same(a, b) } else { differ(a, b) }; differ(a, b)",
        "if a == f { differ(a, f) }; if a == s { differ(a, s) }; if a == nil { differ(a, nil) }",
        "if f == 0.0 { differ(f, 0.0) }; if f == 2.5 { same(f, 2.5) }",
        r#"x, y = {"k": 1}, {"k": 1}; differ(x, y); if x == y { differ(x, y) }"#,
        "if a == b && b == c { same(a, c) }; if a == f && f == b { differ(a, b) }",
        "if p { same(p, true) }; if a { differ(a, true) }; if !a { same(a, 0) }",
        "differ(a && b, b && a); differ(a || b, b || a); same(a && b, a && b)",
        "differ(() => 1, () => 1); differ([1], [1]); differ(b\"x\", b\"x\"); xs = [a]; differ(xs + 1, xs + 1)",
    ]);
}

#[test]
fn operators_that_read_objects() {
    check(&[
        "xs, ys = [a], [b]; x = xs == ys; same(x, xs == ys); xs[0] = c; differ(x, xs == ys)",
        "xs = [a]; x = b in xs; same(x, b in xs); xs[0] = c; differ(x, b in xs)",
        r#"xs = [a]; x = "%d" % xs; y = f"${xs}"; xs[0] = c; differ(x, "%d" % xs); differ(y, f"${xs}")"#,
        r#"m = {}; x, y = len(m), !m; if p { println(1) }; same(x, len(m)); m[s] = 1; differ(x, len(m)); differ(y, !m)"#,
        "xs = s.Split(t); x = len(xs); opaque(xs); same(x, len(xs))",
        r#"d = []byte(s); x = string(d); y = str.ToUpper(d); d[0] = 65; differ(x, string(d)); differ(y, str.ToUpper(d))"#,
        "ch = make(chan int, 1); differ(len(ch), len(ch)); differ(<-ch + 0, <-ch + 0)",
    ]);
}

#[test]
fn loads_that_do_not_give_what_was_stored() {
    check(&[
        "xs = [1, 2]; xs[0] = f; differ(xs[0], f); ys = [f]; ys[0] = a; differ(ys[0], a); differ([a, f][0], a)",
        r#"m = {"k": 1.5}; m.k = a; differ(m.k, a); xs = [nil + 0, s]; xs[0] = s[0]; differ(xs[0], s[0])"#,
        r#"o = {"f": a}; x = o.f; o["f"] = b; differ(x, o.f); same(o.f, b); k = "f"; o.$k = c; same(o["f"], c)"#,
        r#"o = {"f": a}; x = o.f; o[s] = b; differ(x, o.f); same(o[s], b); o.f = c; differ(o[s], b)"#,
        "xs = [a, b]; x = xs[-1]; xs[1] = c; differ(x, xs[-1])",
        "xs = make([]int, n); x = xs[a - 1]; xs[a] = c; differ(x, xs[a - 1]); y = xs[a + 1]; xs[a] = b; same(y, xs[a + 1])",
        "xs = [a, b]; ys = xs; x = xs[0]; ys.Pop(0); differ(x, xs[0]); x = xs[0]; ys[0] = c; differ(x, xs[0])",
        r#"o = {"f": a}; go func() { o.f = b }(); differ(o.f, o.f); o.f = c; differ(o.f, c)"#,
        r#"o = {"f": a}; x = o.f; delete(o, "f"); differ(x, o["f"])"#,
        "xs = [a]; try { xs[n] = b } catch e { differ(xs[n], b) }",
        "x = a; set = () => { x = input() }; y = x; set(); differ(x, y)",
        "x = a; y = x; eval(s); differ(x, y)",
    ]);
}
