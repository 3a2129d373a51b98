//! What a host relies on: its schema, laziness, several files, and budgets.

use std::time::Duration;

use pretty_assertions::assert_eq;

use super::{Facts, ask, build, shown};
use crate::datalog::{Evaluation, Program, Settings};

/// The answer, and the relations that were scanned or asked, in order.
fn traced(rules: &str, goal: &str) -> (String, Vec<usize>) {
    let (compiled, facts) = (build(&[rules], Some(goal), false), Facts::default());
    let program = compiled.program();
    let rows = Evaluation::new(program, &facts, Settings::default()).rows(program.goal().unwrap()).unwrap();
    (shown(&rows), facts.0.take())
}

#[test]
fn a_goal_has_a_typed_column_for_each_variable() {
    let goal = "line(c, l), call_to(c, _name), n = count : edge(a, a), (edge(x, _) ; call_to(x, _)), y = c.";
    let compiled = build(&[".type Call <: Value"], Some(goal), false);
    let program = compiled.program();
    let columns: Vec<_> = program
        .columns(program.goal().unwrap())
        .iter()
        .map(|it| (&*it.name, &*it.type_name, it.schema_type.as_deref()))
        .collect();
    let (value, node) = (Some("Value"), Some("Node"));
    assert_eq!(
        columns,
        [
            ("c", "Value", value),
            ("l", "number", None),
            ("n", "number", None),
            ("x", "Node", node),
            ("y", "Value", value)
        ]
    );
    assert!(compiled.diagnostics.is_empty());
    assert_eq!((ask("", "edge(1, _)"), ask("", "edge(4, _)")), ("yes".to_owned(), String::new()));
}

#[test]
fn on_demand_relations_are_asked_last() {
    let (rows, log) = traced("", r#"before(a, b), call_to(a, "open"), call_to(b, n), n != "exec""#);
    assert_eq!((&*rows, &log[..]), ("10,12,close", &[1, 3, 3][..]));
    assert_eq!(ask("", "twice(3, y), twice(x, 8), !twice(_, 7), n = count : twice(1, _)"), "6,4,1");
}

#[test]
fn an_inline_relation_may_wrap_an_on_demand_one() {
    let rules = ".decl ordered(a: Node, b: Node) inline  ordered(a, b) :- before(a, b).  ordered(a, a).";
    assert_eq!(ask(rules, "call_to(a, \"exec\"), call_to(b, _), ordered(a, b)"), "11,11 11,12");
    assert_eq!(ask(rules, "call_to(a, \"exec\"), call_to(b, _), !ordered(a, b)"), "11,10");
    assert_eq!(ask(rules, "call_to(a, _), n = count : { call_to(b, _), ordered(a, b) }"), "10,3 11,2 12,1");
}

#[test]
fn nothing_is_read_that_the_answer_does_not_need() {
    let rules = "#include \"reach.dl\"\n.decl unused(n: Node) unused(n) :- line(n, _).";
    assert_eq!(traced(rules, "reach(_, _), call_to(_, \"eval\")"), (String::new(), vec![1]));
    assert_eq!(traced(rules, "reach(_, _), call_to(_, \"exec\")"), ("yes".to_owned(), vec![1, 0]));
    let compiled = build(&[rules], Some("reach(a, b), before(a, b)"), false);
    assert_eq!(compiled.program().needs(compiled.program().goal()), [0, 3]);
}

fn check(id: &str, own: &str) -> String {
    format!(
        "#include \"reach.dl\"\n.decl line(b: Block)\nline(b) :- reach({own}, b).\n\
         rule(\"{id}\", \"error\", \"\").\nfinding(\"{id}\", b, \"!\") :- line(b).\n"
    )
}

#[test]
fn files_share_findings_and_libraries_but_not_names() {
    let compiled = build(&[&check("two", "2"), &check("three", "3")], None, false);
    let (mut program, facts) = (compiled.program().clone(), Facts::default());
    let finding = program.builtin(6);
    let mut evaluation = Evaluation::new(&program, &facts, Settings { profile: true, ..Settings::default() });
    assert_eq!(shown(&evaluation.rows(finding).unwrap()), "three,4,! two,3,! two,4,!");
    let profile = evaluation.profile();
    let reach: u64 =
        profile.rules.iter().filter(|cost| cost.relation == "reach").map(|cost| cost.work.tuples).sum();
    assert_eq!(reach, 6, "the library is computed once");
    assert!(profile.render(&compiled.sources).contains("reach (reach.dl:4)"));

    let three = program.split(finding).by_key["three"];
    assert_eq!(
        shown(&Evaluation::new(&program, &facts, Settings::default()).rows(three).unwrap()),
        "three,4,!"
    );

    let files = [&*check("two", "2"), &check("three", "3")];
    assert!(build(&files, Some("reach(a, b)"), false).program.is_some());
    assert_eq!(build(&files, Some("line(b)"), false).diagnostics[0].message, "two rule files declare `line`");
}

#[test]
fn a_program_is_shared_between_threads() {
    let compiled = build(&["#include \"reach.dl\""], Some("reach(2, b)"), false);
    let answer = |program: &Program| {
        shown(
            &Evaluation::new(program, &Facts::default(), Settings::default())
                .rows(program.goal().unwrap())
                .unwrap(),
        )
    };
    let program = compiled.program();
    assert_eq!(std::thread::scope(|scope| scope.spawn(|| answer(program)).join().unwrap()), "3 4");
}

#[test]
fn a_rule_that_runs_away_is_named() {
    let tuples = Settings { max_tuples: Some(5000), ..Settings::default() };
    let time = Settings { max_time: Some(Duration::from_millis(20)), ..Settings::default() };
    for (declarations, rule, settings, limit) in [
        (".decl p(x: number) p(0).", "p(x + 1) :- p(x).", tuples, "the tuple budget of 5000"),
        (".decl p(x: number)", "p(range(0, 2 ^ 62)).", tuples, "the tuple budget of 5000"),
        (".decl p(x: symbol) p(\"a\").", "p(cat(x, x)) :- p(x).", tuples, "the tuple budget of 5000"),
        (
            ".decl p(x: symbol) p(\"a\").",
            "p(cat(x, x, x, x)) :- p(x).",
            Settings::default(),
            "the symbol limit of 64 MiB",
        ),
        (".decl p(x: number, y: number) eqrel", "p(0, range(0, 200)).", tuples, "the tuple budget of 5000"),
        (".decl p(x: number)", "p(x) :- x = range(0, 2 ^ 30), x < 0.", time, "the time budget of 0.02 s"),
    ] {
        let (compiled, facts) = (build(&[&format!("{declarations}\n{rule}")], None, false), Facts::default());
        let p = compiled.program().declared().next().unwrap();
        let mut evaluation = Evaluation::new(compiled.program(), &facts, settings);
        let error = evaluation.size(p).unwrap_err();
        assert_eq!(error.message, format!("a rule for `p` ran past {limit}"));
        assert!(compiled.sources.text(error.span) == rule || limit.contains("time"), "{rule}");
        assert_eq!(evaluation.size(p), Err(error));
    }
}

#[test]
fn a_missing_value_or_a_malformed_pattern_is_warned_of() {
    for (goal, expected) in [
        ("line(_, l), x = 5 / (l - 101)", "this has no value for some tuples, which are left out"),
        ("call_to(10, n), match(cat(n, \"(\"), n)", "the pattern `open(` is malformed: unclosed group"),
    ] {
        let (compiled, facts) = (build(&[], Some(goal), false), Facts::default());
        let mut evaluation = Evaluation::new(compiled.program(), &facts, Settings::default());
        evaluation.size(compiled.program().goal().unwrap()).unwrap();
        assert_eq!(evaluation.warnings().iter().map(|it| &it.message).collect::<Vec<_>>(), [expected]);
    }
}

/// The size of a goal's answer, and the rows that were visited for it. That does not depend on the clock.
fn size_and_work(rules: &str, goal: &str) -> (usize, u64) {
    let (compiled, facts) = (build(&[rules], Some(goal), false), Facts::default());
    let mut evaluation =
        Evaluation::new(compiled.program(), &facts, Settings { profile: true, ..Settings::default() });
    let size = evaluation.size(compiled.program().goal().unwrap()).unwrap();
    (size, evaluation.profile().rules.iter().map(|cost| cost.work.visited).sum())
}

#[test]
fn the_order_of_a_body_does_not_change_the_work() {
    let atoms = ["step(a, b)", "step(b, c)", "reached(a)", "step(c, d)", "!blocked(d)"];
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..10 {
        let mut body = atoms;
        rng.shuffle(&mut body);
        let rules = format!(
            ".decl step(a: number, b: number) .decl reached, blocked(a: number)\n\
             step(x, x + 1) :- x = range(0, 3000). blocked(1). reached(0). reached(d) :- {}.",
            body.join(", ")
        );
        let (size, visited) = size_and_work(&rules, "reached(3000)");
        assert_eq!(size, 1);
        assert!(visited < 20_000, "{body:?} visited {visited} rows");
    }
}

/// A pattern ends so: with a small table that only a computed value leads to.
#[test]
fn a_long_body_does_not_start_with_a_small_table_that_joins_nothing() {
    let chain = Vec::from_iter((0..12).map(|at| format!("step(x{at}, x{})", at + 1))).join(", ");
    let rules = format!(
        ".decl step(a: number, b: number) .decl few, some, found(a: number)\n\
         step(x, x + 1) :- x = range(0, 3000). few(x) :- x = range(0, 100). some(x) :- x = range(0, 200).\n\
         found(x0) :- some(x0), {chain}, few(y), y = x12 / 3."
    );
    let (size, visited) = size_and_work(&rules, "found(x)");
    assert_eq!(size, 200);
    assert!(visited < 20_000, "it visited {visited} rows");
}
