//! Values of which the types are not known beforehand, and what is learnt of them.

use super::check;

fn untyped(bodies: &[&str]) {
    let sources =
        Vec::from_iter(bodies.iter().map(|body| format!("probe = func(x, y) {{ {body} }}; opaque(probe)")));
    check(&Vec::from_iter(sources.iter().map(String::as_str)));
}

#[test]
fn a_test_of_the_type_holds_from_there_on() {
    untyped(&[
        "if typeof(x) == int && typeof(y) == int { same(x + y, y + x); same((x + y) - y, x) } else { differ(x + y, y + x) }",
        "if typeof(x) != int { differ(x * 1, x); return }; same(x * 1, x); same(x - x, 0); same(x <= 4, x < 5)",
        r#"switch typeof(x) { case string: same(x + "", x); differ(x + 0, x)
case float: same(x * 1.0, x); differ(x - x, 0.0)
}"#,
        "z = x + y; if typeof(x) == int && typeof(y) == int { same(z, x + y); same(z - y, x) }; differ(z, x + y)",
        "if typeof(x) != int { x = 0 }; same(x + 0, x)",
        "if typeof(x) == int { x = y; differ(x + 0, x) }",
        "z = x; for input() > 0 { if typeof(z) == int { differ(x + 0, x) }; z = y }",
        "assert typeof(x) == int; same(x + 0, x); if x > 3 { same(x > 2, true) }",
    ]);
}

#[test]
fn an_operator_that_succeeds_tells_what_its_operands_are() {
    untyped(&[
        "differ(x + y, x + y); differ(x * y, x * y); println(x - y); same(x + y, x + y); same(x * y, x * y)",
        "try { println(x - y) } catch e { differ(x + y, x + y) }",
        "same(x & y, y & x); same((x & 255) & 15, x & 15); differ(x | 0, x)",
        "same(x == y, y == x); same(x > y, y < x)",
    ]);
    check(&["x = p ? a : s; differ(x + 0, x); println(x & 1); same(x + 0, x)"]);
}

#[test]
fn a_small_function_is_a_term_over_its_arguments() {
    check(&[
        "k = x => x * 2; r = x => k(x) + k(1); same(r(a), a + a + 2); same(r(20), 42)",
        "k = func(x, y) { if x > y { return x }; return y }; same(k(a, b), a > b ? a : b); differ(k(a, b), a)",
        "k = (x, y) => x + y; opaque(k); same(k(a, b), a + b); xs = [a]; differ(k(xs, xs), k(xs, xs))",
        "x = 0; set = func(v) { x = v }; set(a); same(x, a); set(b + 1); same(x, b + 1); differ(x, a)",
        "x = a; add = func(v) { x += v }; add(b); same(x, a + b); x = a; maybe = func(v) { if input() > 0 { x = v } }; maybe(b); differ(x, b)",
        r#"set = func(o, v) { o.f = v }; o = {"f": a, "g": c}; set(o, b); same(o.f, b); same(o.g, c); differ(o.f, a)"#,
        "k = func(x) { defer recover(); return a / x }; differ(k(b), a / b)",
        r#"k = x => "s" + x; differ(k('a'), "s" + 'a')"#,
    ]);
}

#[test]
fn containers_by_their_models_tests_and_loops() {
    check(&[
        r#"m = {"k": 0}; m.Set("k", a); m.Set("j", b); same(m["k"], a); m.Set(s, c); differ(m["k"], a); same(m[s], c)"#,
        "xs = s.Split(t); k = len(xs); xs.Push(u); same(len(xs), k + 1); xs.Pop(); differ(len(xs), k + 1)",
        "xs = s.Split(t); for i, x := range xs { same(x, xs[i]); xs[0] = u; differ(x, xs[i]) }",
        "k = 0; for i := range s { same(i, k); k++; differ(i, k) }; j = 0; for i in n { differ(i, j); if p { j++ } }",
        r#"k = func(o, r) { x = o.f; if o != r { r.f = 1; same(x, o.f) } else { r.f = 2; differ(x, o.f) } }; v, w = {"f": a}, {"f": b}; k(v, w); k(w, w); k(w, v)"#,
        r#"o = {"f": a}; for input() > 0 { differ(o == nil, false); delete(o, "f") }; same(make(chan int) == nil, false)"#,
    ]);
}
