//! What calls reach, and which functions escape.

use pretty_assertions::assert_eq;

use super::{call, function};
use crate::testing::analyzed;

/// What the last `target(...)` may call, with `?` for unknown code.
#[track_caller]
fn check(source: &str, expected: &[&str]) {
    let analysis = analyzed(&format!("func a() {{}}; func b() {{}}\n{source}"));
    let call = call(&analysis, "target");
    let mut names = analysis.callee_names(call).to_vec();
    names.extend(analysis.callees(call).unknown.then(|| "?".into()));
    assert_eq!(names, expected, "{source}");
}

#[test]
fn functions_are_followed_wherever_they_go() {
    check("target = input() ? a : b; target()", &["a", "b"]);
    check("func run(target) { target() }; run(a)", &["a"]);
    check("func run(fs...) { for target in fs { target() } }; run(a, b)", &["a", "b"]);
    check("func run(x, target) { target() }; run([a, a]...)", &["a"]);
    check("get = () => b; target = get(); target()", &["b"]);
    check("target = {`x`: a, `y`: b}; target.y()", &["b"]);
    check("target = [a, b]; target[0]()", &["a"]);
    check("target = [a, b]; target.Reverse(); target[0]()", &["a", "b"]);
    check("m = {}; alias = m; alias.f = a; target = m.f; target()", &["a"]);
    check("m = {}; m.Set(`k`, a); for target in m.Values() { target() }", &["a"]);
    check("c = make(chan any, 1); c <- b; target = <-c; target()", &["b"]);
    check("target = a; swap = () => { target = b }; swap(); target()", &["b"]);
}

#[test]
fn library_names_survive_aliases() {
    check("target = poc.HTTP; target(``)", &["poc.HTTP"]);
    check("target = str; target.ToUpper(``)", &["str.ToUpper"]);
    check("target = [1]; target.Push(1)", &["list.Push"]);
    check("target = sync.NewWaitGroup(); target.Wait()", &["yaklib.WaitGroupProxy.Wait"]);
    check("target = plugin.tools; target.Run()", &["plugin.tools.Run", "?"]);
    check("str.ToUpper = a; target = str.ToUpper; target()", &["reassigned str.ToUpper", "?"]);
}

#[test]
fn what_unknown_code_has_seen_may_be_replaced() {
    check("target = {`f`: a}; opaque(target); target.f()", &["a", "?"]);
    check("try { panic(a) } catch target { target() }", &["?"]);
    check("func unused(target) { target() }", &["?"]);
}

#[test]
fn too_many_callees_escape() {
    let stores: String = (0..100).map(|n| format!("fs[input()] = func f{n}() {{}}\n")).collect();
    let analysis = analyzed(&format!("fs = {{}}\n{stores}target = fs[input()]; target()"));
    assert!(analysis.callees(call(&analysis, "target")).unknown);
    assert!((0..100).all(|n| analysis.escapes(function(&analysis, &format!("f{n}")))));
}
