//! What functions and calls may read and write.

use pretty_assertions::assert_eq;

use super::{call, function, printed};
use crate::analysis::Key;
use crate::ir::Printer;
use crate::testing::analyzed;

/// The free values and the written variables of `f`.
#[track_caller]
fn check(source: &str, reads: &[&str], writes: &[&str]) {
    let analysis = analyzed(source);
    let f = function(&analysis, "f");
    let names = |set: Option<&[_]>| {
        set.unwrap().iter().map(|&x| Printer(&analysis.program).variable(x)).collect::<Vec<_>>()
    };
    assert_eq!(names(analysis.free_values(f).as_deref()), reads, "{source}");
    assert_eq!(names(analysis.written_variables(f)), writes, "{source}");
}

#[test]
fn effects_travel_through_calls() {
    check("a = 0; b = 0; f = () => { a += b }", &["a", "b"], &["a"]);
    check("a = 0; f = () => { inner = () => { a = 1 }; inner() }", &[], &["a"]);
    check("a = 0; f = () => { inner = () => { a = 1 } }", &[], &[]);
    check("a = 0; func f(n) { g(n) }; func g(n) { a = n; f(n) }", &["f", "g"], &["a"]);
    check("a = 0; f = () => { defer func { a = 1 } }", &[], &["a"]);
    check("a = 0; f = run => run(); f(() => { a = 1 })", &[], &["a"]);
    check("f = () => { own = 0; [1].Map(v => { own += v }) }", &[], &[]);
}

#[test]
fn purity() {
    let is_pure = |source: &str| {
        let analysis = analyzed(source);
        analysis.is_pure(function(&analysis, "f"))
    };
    let pure = [
        "f = (a, b) => a + b",
        "func f(n) { return n < 2 ? 1 : n * f(n - 1) }; f(3)",
        "k = 3; f = s => str.ToUpper(s) * k; f(`a`)",
        "f = n => { m = {}; m.a = n; return m.a }; f(1)",
        "f = n => { r = []; for i in n { r = append(r, i) }; return len(r) }; f(1)",
    ];
    let impure = [
        "f = () => println(1)",
        "f = () => input()",
        "f = g => g()",
        "k = 3; f = () => k; k = 4",
        "k = 3; f = () => { k = 4 }",
        "f = o => { o.a = 1 }; f({})",
        "o = {`a`: 1}; f = () => o.a",
        "xs = [1]; f = () => len(xs) > 0 && xs == [1]",
        "f = () => { go func { } }",
        "func maker() { n = 0; return () => { n++ } }; next = maker(); f = () => next()",
    ];
    assert_eq!(pure.into_iter().filter(|source| !is_pure(source)).collect::<Vec<_>>(), [""; 0]);
    assert_eq!(impure.into_iter().filter(|source| is_pure(source)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_call_writes_only_the_entries_that_it_can_reach() {
    let mut analysis =
        analyzed("a = {}; b = {}; lent = {}; opaque(lent); f = o => { o.x = 1 }; f(a); println(a, b, lent)");
    let [x, y] = ["x", "y"].map(|name| Key::Name(analysis.program.names.get_or_intern(name)));
    let (objects, known, unknown) = (printed(&analysis), call(&analysis, "f(a)"), call(&analysis, "opaque"));
    let written =
        |call, key| objects.iter().map(|&object| analysis.may_write(call, object, key)).collect::<Vec<_>>();
    assert_eq!(written(known, x), [true, false, false]);
    assert_eq!(written(known, y), [false; 3]);
    assert_eq!(written(unknown, y), [false, false, true]);
}

#[test]
fn too_many_variables_count_as_all() {
    let each = |line: &str| (0..200).map(|n| line.replace('#', &n.to_string())).collect::<String>();
    let analysis =
        analyzed(&format!("{}f = () => {{ {} }}\nf(); println(x199)", each("x# = 0\n"), each("x# = 1;")));
    assert_eq!(analysis.written_variables(function(&analysis, "f")), None);
    assert_eq!(super::definitions(&analysis), ["set by f()"]);
}
