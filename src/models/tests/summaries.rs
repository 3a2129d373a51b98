//! Reading taint summaries.

use pretty_assertions::assert_eq;

use super::{function, rejects, with};
use crate::models::taint::parse_step;
use crate::models::*;

#[test]
fn no_summary_differs_from_an_empty_one() {
    let models = with(
        "[functions]\nusual = '(any)'\nnone = { type = '(any)', taint = [] }
        some = { type = '(any, ...any)', taint = ['1...[]=>0.parameter 2'] }",
    );
    assert_eq!(function(&models, "usual").taint, None);
    assert_eq!(function(&models, "none").taint, Some(vec![]));
    let from = TaintPlace { base: TaintBase::ArgumentsFrom(1), part: TaintPart::Element };
    let base = TaintBase::CallbackParameter { argument: 0, parameter: 2 };
    let step = TaintStep { from, to: TaintPlace { base, part: TaintPart::Whole }, kind: TaintKind::Same };
    assert_eq!(function(&models, "some").taint, Some(vec![step]));
}

#[test]
fn steps_print_as_they_are_written() {
    for text in [
        "arguments -> receiver",
        "receiver[] => 0.parameter 1",
        "2.result[] -> result[]",
        "1...{} => 0{}",
        "0.parameter 0 => result[]",
    ] {
        assert_eq!(parse_step(text).unwrap().to_string(), text);
    }
}

#[test]
fn mistakes_in_steps_point_inside_the_string() {
    for (step, expected) in [
        ("0 result", "0 result: this step has no `->` or `=>`"),
        ("0 ->  reslt[] ", "reslt[]: expected a place; did you mean `result`?"),
        (" -> result", ": expected a place"),
        ("0 -> 1 => result", "1 => result: expected a place"),
        ("中 -> result", "中: expected a place"),
        ("99999999999 -> result", "99999999999: expected a place"),
        ("result -> 0", "result: this place cannot be a source"),
        ("nothing => 0", "0: `nothing` is a source, and replaces elements or an entry"),
        ("0 -> 1.result", "1.result: this place cannot be a target"),
        ("0{} => result", "0{} => result: `{}` stands on both sides"),
        ("0{} -> result{}", "0{} -> result{}: `{}` stands on both sides"),
        ("receiver -> result", "'receiver -> result': only a method has a receiver"),
        ("2... -> result", "'2... -> result': there is no argument 2"),
        ("0.result -> result", "'0.result -> result': argument 0 is not a function"),
        ("0 -> 1.parameter 1", "'0 -> 1.parameter 1': argument 1 is not a function with a parameter 1"),
    ] {
        let entry = format!("f = {{ type = '(string, (any) -> any)', taint = ['{step}'] }}");
        rejects("functions", &[(&entry, expected)]);
    }
    let bare = "f = { type = '(any)', taint = '0 -> result' }";
    rejects("functions", &[(bare, "'0 -> result': expected an array of steps")]);
}
