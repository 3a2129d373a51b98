//! Phis, loops, the heap and calls.

use super::{Numbering, Sample, check, corpus};

#[test]
fn the_corpus_of_probes() {
    let programs = corpus();
    assert!(programs.len() >= 24);
    for (name, source) in programs {
        assert_eq!(Sample::of(&source, Numbering::Egraph).mistakes(), [""; 0], "{name}");
    }
}

#[test]
fn phis_at_joins() {
    check(&[
        "x = 0; if p { x = a * b } else { x = b * a }; same(x, a * b)",
        "x, y = a, a; if p { x = b }; if q { y = b }; differ(x, y)",
        "x, y = a, b; if p { x = b }; if !p { y = a }; same(x, y)",
        "x, y = a, b; if p { x, y = b, a }; same(x + y, a + b); differ(x, y); differ(x - y, a - b)",
        "x, y = 0, 0; if p { x, y = a, a * c + 1 } else { x, y = b, b * c + 1 }; same(x * c + 1, y); same(x * c, y - 1)",
        "x, y = 0, 1; switch n { case 1: x, y = a, a + 1\ncase 2: x, y = b, b + 1\n}; same(x + 1, y); differ(x, y)",
        "x, y = 0, 0; switch n { case 1: x = a\ncase 2: x = b\n}; switch c { case 1: y = a\ncase 2: y = b\n}; differ(x, y)",
        "x = p ? 1 : 2; same(x > 0, true); differ(x > 1, true); same(x == 1, p)",
        "x = a; try { x = a + b - b; opaque(1) } catch e { same(x, a) }; same(x, a)",
        "x = a; try { y = a + b; x = y } catch e { x = c }; same(x, a + b); try { x = a / b } catch e { x = c }; differ(x, c)",
    ]);
}

#[test]
fn phis_in_loops() {
    check(&[
        "x, y = a, a; for i = 0; i < n; i++ { x, y = y * 3, x * 3 }; same(x, y)",
        "x, y = a, b; for i = 0; i < n; i++ { x, y = y, x }; differ(x, y); differ(x, a)",
        "x, y = a, a; for i = 0; i < n; i++ { x, y = y, x }; same(x, a)",
        "x, y = 0, 0; for i = 0; i < n; i++ { x += 1; y += 2 }; differ(x, y); same(x + x, y)",
        "x, y = 0, 0; for i = 0; i < n; i++ { x += i; y += i; if i == 5 { y++ } }; differ(x, y)",
        "x, y = 0, 0; for i = 0; i < n; i++ { x++; if input() > 0 { continue }; y++ }; differ(x, y)",
        "x, y = 0, 0; for { x++; if input() > 0 { break }; y++ }; differ(x, y); same(x, y + 1)",
        "x = 1; for input() > 0 { if x != 1 { x = 2 } }; same(x, 1)",
        "x = 1; for input() > 0 { if x == 1 { x = 2 } }; differ(x, 1)",
        "x, y = a, a; for i = 0; i < n; i++ { for j = 0; j < i; j++ { x += j; y += j } }; same(x, y); differ(x, a)",
        "x = a; for i = 0; i < n; i++ { for j = 0; j < b; j++ { x++; opaque(x); x-- } }; same(x, a)",
        "for i = 0; i < n; i++ { for j = 0; j < n; j++ { differ(i, j) } }",
        "x, y, z = 0, 0, 0; for input() > 0 { differ(z, 0); z = y; y = x; x = 1 }",
        "old = 0; for i = 0; i < n; i++ { now = input(); differ(old, now); old = now }",
        "x = 0; for input() > 0 { x = x + 0.5 - 0.5 }; differ(x, 0)",
        "j = n; for i := 0; i < n; i++ { same(i + j, n); j-- }",
    ]);
}

#[test]
fn guesses_that_take_too_many_passes_are_given_up() {
    let chain = |length: usize| {
        let names: Vec<String> = (0..length).map(|index| format!("x{index}")).collect();
        let (first, shifted) = (vec!["0"; length].join(", "), names[1..].join(", "));
        format!(
            "k, {} = f, {first}; for input() > 0 {{ {} = {shifted}, 1; k = k * 1.0 }}; differ(x0, 0)",
            names.join(", "),
            names.join(", ")
        )
    };
    check(&[&(chain(3) + "; same(k, f)"), &(chain(30) + "; differ(k, f)")]);
}

#[test]
fn sixteen_nested_loops_keep_their_facts() {
    let heads: String =
        (0..16).map(|depth| format!("for i{depth} = 0; i{depth} < 10; i{depth}++ {{ ")).collect();
    check(&[&format!(
        "k, x, y = a, b, b; {heads} k++; x += i3; y += i3; k-- {}; same(k, a); same(x, y); differ(x, b)",
        "}".repeat(16)
    )]);
}

#[test]
fn loads() {
    let probe = |body: &str| {
        format!(
            r#"probe = func(o, r) {{ {body} }}; v, w = {{"f": a, "g": b}}, {{"f": a, "g": b}}; probe(v, w); probe(v, v)"#
        )
    };
    let bodies = [
        "same(o.f, o.f); differ(o.f, o.g); differ(o.f, r.f)",
        "x = o.f; if p { r.g = 1 } else { o.g = 2 }; same(x, o.f); if q { r.f = 1 }; differ(x, o.f)",
        "if p { o.f = a } else { o.f = a }; same(o.f, a); if q { o.f = b }; differ(o.f, a)",
        "x = 0; if p { o.f = a; x = a } else { x = o.f }; same(o.f, x)",
        r#"x = o.f; m = {"f": 1}; m.f = b; same(x, o.f); o.f = c; same(m.f, b)"#,
        "x = o.f; for i = 0; i < n; i++ { same(x, o.f); o.g = i }; for i = 0; i < n; i++ { differ(x, o.f); r.f = i }",
        "o.f = 1; for input() > 0 { o.f = 1 }; same(o.f, 1); for input() > 0 { o.f = 2 }; differ(o.f, 1); differ(o.f, 2)",
        "x = o.f; for input() > 0 { for input() > 0 { o.f++; o.f-- } }; same(x, o.f)",
        "x = o.f; for input() > 0 { differ(x, o.f); for input() > 0 { o.f++ } }",
        "x = o.f; for input() > 0 { o.f++; if input() > 0 { break }; o.f-- }; differ(x, o.f)",
        "set = (m) => { m.g = 1 }; x, y = o.f, o.g; set(r); same(x, o.f); differ(y, o.g)",
        "x = o.f; println(o); same(x, o.f)",
    ];
    check(&bodies.map(probe).each_ref().map(String::as_str));
    check(&[
        r#"o, r = {"f": a}, {"f": b}; r.f = c; same(o.f, a); opaque(r); same(o.f, a); differ(r.f, c)"#,
        r#"old = {"f": a}; for input() > 0 { o = {"f": a}; x = old.f; o.f = b; same(old.f, x); old = o; differ(old.f, x) }"#,
        r#"o = {"f": a}; r = p ? o : {"f": b}; r.f = c; differ(o.f, a); differ(o.f, c); same(r.f, c)"#,
        "xs = [a, b, c]; same(xs[1], b); same(xs[-1], c); x, y, z = xs; same(z, c); xs[0] = n; same(xs[1], b)",
        r#"o = {"f": a, s: b}; differ(o.f, a); r = {"f": a, "f": b}; differ(r.f, a)"#,
        r#"o = {"in": {"f": a}}; o["in"].f = b; same(o["in"].f, b)"#,
    ]);
}

#[test]
fn calls() {
    check(&[
        "same(str.ToUpper(s), str.ToUpper(s)); differ(str.ToUpper(s), str.ToLower(s)); differ(str.ToUpper(s), str.ToUpper(t))",
        "same(s.Lower(), s.Lower()); differ(s.Lower(), s.Upper()); differ(s.Shuffle(), s.Shuffle()); differ(s.Split(t), s.Split(t))",
        "k = (x, y) => x * y; same(k(a + 1, b), k(1 + a, b)); differ(k(a, b), k(a, c))",
        r#"k = (m) => m.f; o = {"f": a}; x = k(o); y = k(o); o.f = b; z = k(o); same(x, y); differ(x, z)"#,
        "x = a; k = () => x; y = k(); x = b; differ(y, k())",
        "x = 0; k = () => { x++; return x }; differ(k(), k())",
        "k = () => [a]; differ(k(), k())",
        "adder = (x) => (y) => x + y; k, r = adder(a), adder(b); differ(k(c), r(c)); same(k(c), k(c))",
        "m = [a]; x = m; m.Reverse(); same(x, m); xs = [a]; ys = xs; xs.Push(1); differ(xs, ys)",
    ]);
}

#[test]
fn equalities_under_conditions() {
    check(&[
        "if a == 3 { same(a + 1, 4); same(a * b, b + b + b) }; differ(a + 1, 4)",
        "if a != b { differ(a, b); return }; same(a - b, 0); same(a / c, b / c)",
        "if a - b == 1 { same(a, b + 1); differ(a, b) }",
        "if a == b || p { differ(a, b) }; if !(a != b || p) { same(a, b); same(p, false) }",
        "ok = a == b && p; if ok { same(a, b) } else { differ(a, b) }",
        "differ(a, b); assert a == b; same(a, b)",
        "try { assert a == b; same(a, b) } catch e { differ(a, b) }; differ(a, b)",
        r#"switch s { case "x": same(s + "y", "xy")
           default: differ(s, "x") }"#,
        "xs = make([]int, n); x, y = xs[a], xs[b]; if a == b { same(x, y) }; differ(x, y)",
        "x = p ? a : b; if p { same(x, a) } else { same(x, b); differ(x, a) }",
        "x = 0; if a == b { x = a * c } else { x = b * c }; same(x, b * c)",
        "if a > 2 && a < 4 { same(a, 3) }",
        "i = 0; for i != n { i++ }; same(i, n)",
        "i = 0; for i < len(s) { i++ }; same(i, len(s)); j = 0; for j < n { j++ }; differ(j, n)",
        "x = a; if x == b { for input() > 0 { differ(x, b); x++ } }",
        "if a == 1 { if a == 2 { differ(b, c) } }",
    ]);
}
