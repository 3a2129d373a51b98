//! The types that are inferred for values.

use pretty_assertions::assert_eq;

use super::printed;
use crate::testing::analyzed;

#[track_caller]
fn check(source: &str, expected: &[&str]) {
    let analysis = analyzed(source);
    let types: Vec<String> =
        printed(&analysis).into_iter().map(|value| analysis.type_name(value).unwrap()).collect();
    assert_eq!(types, expected, "{source}");
}

#[test]
fn operators() {
    check(
        "println(1 + 2, 1 + 2.0, `n` + 1, b`a` * 2, `%d` % 1, 1 < 2)",
        &["int", "float", "string", "bytes", "string", "bool"],
    );
    check("println([1] + [2], [1] + `a`, input() && `a`)", &["[]int", "[](int | string)", "int | string"]);
}

#[test]
fn loops_and_recursion_are_optimistic() {
    check("n = 0; for input() { n = n * 2 + 1 }; println(n)", &["int"]);
    check("n = 0; for input() { n = n + 0.5 }; println(n)", &["int | float"]);
    check(
        "func fact(n) { return n < 2 ? 1 : n * fact(n - 1) }; println(fact(5), fact)",
        &["int", "(int) -> int"],
    );
}

#[test]
fn several_results() {
    check("f = () => { return 1, `a` }; a, b = f(); println(f(), a, b)", &["(int, string)", "int", "string"]);
    check(
        "data, err = file.ReadFile(`a`); println(data, err, file.ReadFile(`a`)~)",
        &["bytes", "error", "bytes"],
    );
    check("println(file.ReadFile(`a`))", &["(bytes, error)"]);
}

#[test]
fn generic_methods_take_their_types_from_the_receiver() {
    check(
        "m = {`a`: 1.5}; println(m.Keys(), m.Values(), m.Has(`a`), m.Len())",
        &["[]string", "[]float", "bool", "int"],
    );
    check(
        "println(map[int]string{}.Keys(), [1].Map(n => `s`), [1].Shift())",
        &["[]int", "[]string", "int | nil"],
    );
    check("{`a`: 1}.ForEach((k, v) => println(k, v))", &["string", "int"]);
    check("xs = []; xs.Push(`a`); println(xs, append([], 1))", &["[]string", "[]int"]);
}

#[test]
fn a_generic_function_as_a_value_has_no_type_variables() {
    check("println(append)", &["([]any, ...any) -> []any"]);
}

#[test]
fn entries() {
    check(
        "m = {`a`: 1, `b`: `s`}; println(m.a, m[`b`], m[inputString()])",
        &["int", "string", "int | string | nil"],
    );
    check("m = {`a`: 1}; delete(m, `a`); println(m[`a`])", &["int | nil"]);
    check("m = {`a`: 1}; opaque(m); println(m.a)", &["any"]);
    check(
        "for k, v in {`a`: 1} { for i, c := range `s` { println(k, v, i, c) } }",
        &["string", "int", "int", "string"],
    );
}

#[test]
fn a_container_may_convert_what_it_stores() {
    check("xs = [1, 2.5]; println(xs[0])", &["int | float"]);
    check("m = {`a`: 1.5}; m.b = 2; println(m.b)", &["int | float"]);
    check("xs = []string{}; xs[0] = 65; println(xs[0])", &["string"]);
}

#[test]
fn a_cell_is_nil_only_if_it_may_be_read_unassigned() {
    check("n = 1; f = () => println(n); f()", &["int"]);
    check("f = () => println(n); f(); n = 1", &["int | nil"]);
    check("n = 1; f = () => { n = `s` }; f(); println(n)", &["string"]);
}

#[test]
fn the_host_may_pass_anything() {
    check("func unused(p) { println(p) }", &["any"]);
    check("func loops(p) { loops(1); println(p) }", &["any"]);
    check("func lent(p) { println(p) }; lent(1); opaque(lent)", &["any"]);
    check("handle = p => println(p); handle(1)", &["any"]);
    check("func inner(p) { println(p) }; func unused() { inner(1) }", &["int"]);
}
