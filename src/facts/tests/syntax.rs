//! The outline of the source.

use pretty_assertions::assert_eq;

use super::*;

#[test]
fn statements_nest_whether_or_not_they_are_reached() {
    let source =
        "f = () => {\ntry { return } catch { } finally { for i := 0; ; i++ { break } }\nreturn; go g()\n}";
    assert_eq!(
        ask(source, "syntax(_n, kind, _p), kind != \"name\", syntax(_p, parent, _)"),
        [
            "block for",
            "block function",
            "block try",
            "break block",
            "catch try",
            "define for",
            "finally try",
            "for finally",
            "function assign",
            "go block",
            "return block",
            "try block",
            "update for"
        ]
    );
}

#[test]
fn an_instruction_is_in_its_innermost_construct() {
    let source = "if a() { defer b() }\ngo func { c() }\nh = () => d()\ne()";
    assert_eq!(
        ask(source, "call_to(_c, name), enclosing(_c, _s), syntax(_s, kind, _)"),
        ["a if", "anonymous go", "b defer", "c expression", "d function", "e expression"]
    );
}

#[test]
fn a_name_means_a_declaration() {
    let source = "f = () => n\nn = 1\nn++\nif n {\nn := n }";
    let goal =
        "mention(_m, _x, role), variable(_x, \"n\"), location(_m, _, at, _), location(_x, _, declared, _)";
    assert_eq!(
        ask(source, goal),
        ["assign 2 2", "assign 5 5", "late-read 1 2", "read 4 2", "read 5 2", "update 3 2"]
    );
    let hides = "hides(_x, _y), location(_x, _, inner, _), location(_y, _, outer, _)";
    assert_eq!(ask(&format!("{source}\nfor i := 0; i < 2; i++ {{ }}"), hides), ["5 2"]);
}

#[test]
fn refused_code_has_a_reason_even_if_it_is_dead() {
    assert_eq!(
        ask(
            "for { f = () => { break } }\nreturn\nbreak\ns[:]",
            "compile_error(_n, why), source_text(_n, text)"
        ),
        ["`break` is outside a loop or switch break", "this slice has no bounds [:]"]
    );
}
