//! The meaning of the relations, case by case.

use pretty_assertions::assert_eq;

use super::*;

const NONE: [&str; 0] = [];

#[test]
fn nodes_have_positions_in_characters_and_their_text() {
    let goal =
        "call_to(_c, \"println\"), location(_c, p, l, c), end_location(_c, el, ec), source_text(_c, t)";
    assert_eq!(ask("s = \"中文\"; println(s,\n  1)", goal), ["a.yak 1 11 2 5 println(s,\n  1)"]);
    assert_eq!(ask("s = \"中文\"; f(s)", "call_to(_c, \"f\"), span(_c, p, start, end)"), ["a.yak 14 18"]);
}

#[test]
fn temporaries_and_copies_are_not_variables() {
    let source =
        "fs = []\nfor i := 0; i < 3; i++ { fs.Push(() => { i++ }); defer println(i > 0 && i < 2 ? 1 : 2) }";
    assert_eq!(ask(source, "variable(_x, name), location(_x, _, line, _)"), ["fs 1", "i 2"]);
    for relation in
        ["value_of(_, x)", "writes(_, x)", "free_value(_, x)", "side_effect(_, _, x)", "captured(x)"]
    {
        assert_ne!(ask(source, relation), NONE, "{relation}");
        assert_eq!(ask(source, &format!("{relation}, !variable(x, _)")), NONE, "{relation}");
    }
}

#[test]
fn calls_have_parts() {
    let source = "xs = [1]\nxs.Push(2)\nxs.Map(v => v)\ngo println(xs...)";
    let goal =
        "method_name(_c, m), call_to(_c, name), receiver(_c, _), argument(_c, i, _v), source_text(_v, t)";
    assert_eq!(ask(source, goal), ["Map list.Map 0 v => v", "Push list.Push 0 2"]);
    assert_eq!(ask(source, "calls(_c, _f), callback(_c, _f), call_to(_c, name)"), ["list.Map"]);
    assert_eq!(ask(source, "spawns(_c), spreads(_c), known_call(_c), call_to(_c, name)"), ["println"]);
    assert_eq!(ask("len(a.b(1))", "unknown_callee(_c), !known_call(_c), call_to(_c, name)"), ["a.b"]);
}

#[test]
fn members_are_found_under_either_spelling() {
    let source = "o = {\"a\": 1}\no.b = 2\no[\"c\"] = 3\no[k] = 4\nprintln(o.a, o[\"b\"], o[k])";
    assert_eq!(ask(source, "member_set(_, _, name, _v), literal(_v, t)"), ["b 2", "c 3"]);
    assert_eq!(ask(source, "member_get(_, _, name)"), ["a", "b"]);
    assert_eq!(ask(source, "index_set(_, _, _, _v), literal(_v, t)"), ["3", "4"]);
    assert_eq!(ask(source, "map_entry(_, _k, _v), literal(_k, k), literal(_v, v)"), ["a 1"]);
}

#[test]
fn dead_code_has_a_place() {
    let goal = "dead_code(_b, _f), function(_f, name), location(_b, _, line, _), source_text(_b, t)";
    assert_eq!(ask("f = () => {\nreturn 1\nprintln(2)\n}", goal), ["f 3 println(2)"]);
}

const BRANCHES: &str = "f = c => {
    first()
    if c { left() } else { right(); if stop { panic(1) } }
    for c { body() }
    last()
}";

#[test]
fn dominance_holds_between_instructions() {
    let pairs = |relation: &str| {
        ask(BRANCHES, &format!("call_to(_a, a), call_to(_b, b), _a != _b, {relation}(_a, _b)"))
    };
    assert_eq!(pairs("dominates"), ["first body", "first last", "first left", "first right"]);
    assert_eq!(pairs("post_dominates"), ["last body", "last left"]);
}

#[test]
fn dominance_is_one_relation_whichever_argument_is_bound() {
    let facts = all_facts(BRANCHES);
    let nodes = numbers(&facts, "location(n, _, _, _)").concat();
    for relation in ["dominates", "post_dominates"] {
        let listed = |bind: &dyn Fn(i64) -> Vec<[Option<i64>; 2]>| {
            let mut pairs: Vec<_> = nodes
                .iter()
                .flat_map(|&node| bind(node))
                .flat_map(|bound| lookup(&facts, relation, bound))
                .collect();
            pairs.sort_unstable();
            pairs
        };
        let both = listed(&|a| nodes.iter().map(|&b| [Some(a), Some(b)]).collect());
        assert!(both.len() > 2 * nodes.len());
        assert_eq!(listed(&|a| vec![[Some(a), None]]), both);
        assert_eq!(listed(&|b| vec![[None, Some(b)]]), both);
    }
}

#[test]
fn blocks_know_their_conditions_and_loops() {
    let within = "call_to(_c, name), instruction(_c, _b, _, _)";
    let controls = format!("{within}, control_outcome(_b, _branch, outcome), location(_branch, _, line, _)");
    let expected = ["body true 4", "last false 3", "last true 3", "left true 3", "right false 3"];
    assert_eq!(ask(BRANCHES, &controls), expected);
    let conditions = format!("{within}, block_condition(_b, _v, outcome), parameter(_, 0, _v)");
    assert_eq!(ask(BRANCHES, &conditions), ["body true", "last false", "left true", "right false"]);
    assert_eq!(ask(BRANCHES, &format!("{within}, in_loop(_b, _)")), ["body"]);
    let caught = format!("{within}, control_outcome(_b, _, outcome)");
    assert_eq!(ask("try { a(); b() } catch e { c() }; d()", &caught), ["b ok", "c error"]);
}

fn accesses(source: &str, relation: &str) -> Vec<String> {
    ask(source, &format!("{relation}(_f, _x), function(_f, f), variable(_x, x)"))
}

#[test]
fn accesses_travel_up_calls_and_stop_at_the_owner() {
    let source = "total = 0; step = 1
        outer = () => { own = 0; inner = () => { own++; total += step }; inner(); [1].Map(v => inner()) }
        top = () => { outer() }
        top()";
    assert_eq!(
        accesses(source, "writes"),
        ["anonymous own", "anonymous total", "inner own", "inner total", "outer total", "top total"]
    );
    let reads = accesses(source, "free_value");
    assert_eq!(
        reads.iter().filter(|read| read.starts_with("top")).collect::<Vec<_>>(),
        ["top outer", "top step", "top total"]
    );
}

#[test]
fn a_variable_that_outlives_its_owner_is_outer_to_its_callers() {
    let source =
        "counter = () => { n = 0; return () => { n++ } }\nc = counter()\ntick = () => { c() }\ntick()";
    assert_eq!(accesses(source, "writes"), ["anonymous n", "main n", "tick n"]);
}

/// Each function writes a variable of its own and calls the one before.
fn chain(length: usize) -> String {
    let link = |i: usize| format!("x{i} = 0; f{i} = () => {{ x{i} = 1; f{}() }}\n", i - 1);
    format!("f0 = () => 0\n{}f{length}()", (1..=length).map(link).collect::<String>())
}

#[test]
fn writes_are_exact_past_every_budget() {
    let facts = all_facts(&chain(400));
    let listed = lookup(&facts, "writes", [None, None]);
    assert_eq!(listed.len(), 400 * 401 / 2);
    for function in numbers(&facts, "function(f, _)").concat().into_iter().step_by(57) {
        let expected: Vec<_> = listed.iter().copied().filter(|[f, _]| *f == function).collect();
        assert_eq!(lookup(&facts, "writes", [Some(function), None]), expected);
    }
}

fn explanation(source: &str, relation: &str, goal: &str) -> Vec<String> {
    let index = index_of(relation).unwrap();
    let facts = Facts::new(vec![program("a.yak", source, &Needs::of([index]).with_explanations())]);
    let tuple: Vec<_> =
        numbers(&all_facts(source), goal)[0].iter().map(|&number| Datum::Number(number)).collect();
    let (sources, links) = facts.explain(index, &tuple).unwrap();
    links.iter().map(|link| format!("{}: {}", sources.position(link.span).0, link.note)).collect()
}

#[test]
fn a_write_is_explained_by_its_shortest_chain_of_calls() {
    let source = "n = 0\nset = () => { n = 1 }\nslow = () => set()\neach = () => [1].Map(v => slow())\ntop = () => {\nslow()\neach() }";
    assert_eq!(
        explanation(source, "writes", "function(f, \"top\"), variable(x, \"n\")"),
        ["6: `top` calls `slow`", "3: `slow` calls `set`", "2: `set` writes `n`"]
    );
}

#[test]
fn a_call_is_explained_by_the_way_of_its_callee() {
    let source = "work = () => 1\napply = f => f()\nrelay = g => apply(g)\nrelay(work)";
    assert_eq!(
        explanation(source, "calls", "calls(c, f), function(f, \"work\")"),
        [
            "1: `work` is made",
            "4: this call passes it in",
            "3: this call passes it in",
            "2: this call may run it"
        ]
    );
}

#[test]
fn only_written_branches_are_conditions() {
    let source = "for x in xs { defer f() }\nfor a && b { c = d || e }\nswitch g { case 1: h = i ? 1 : 2 }";
    assert_eq!(
        ask(source, "condition(_b, _, form), source_text(_b, text)"),
        ["case 1", "if i", "loop a", "loop b", "operator d"]
    );
}

#[test]
fn a_store_is_dead_only_if_no_function_reads_it() {
    let dead = |source| ask(source, "dead_store(_v, _x), variable(_x, \"x\"), source_text(_v, text)");
    assert_eq!(dead("x = 1; x = a ? 2 : 3; x = 4; if a { x = 5 }; f(x); x = 6"), ["1", "6", "a ? 2 : 3"]);
    assert_eq!(dead("x = 1; g = () => x; x = 2; h = () => g(); println(h()); x = 3; g(); x = 4"), ["1", "4"]);
    assert_eq!(dead("x = 1; keep(() => x); x = 2; x = 3; other(); x = 4"), ["2"]);
    assert_eq!(dead("x = 1; g = () => { x = 2; die(a); x = 3 }; try { g() } catch e { println(x) }"), NONE);
    assert_eq!(dead("x = 1; for a { println(x); x = 2 }"), NONE);
    assert_eq!(dead("x = 1; eval(a); x = 2"), NONE);
}

#[test]
fn a_call_that_changes_anything_is_not_pure() {
    let source = "n = 0; xs = [1]\nget = () => n\nset = () => { n = 1 }\n\
                  get(); set(); len(xs); xs.Push(1); println(n); other(); xs.Map(v => { n = v })";
    assert_eq!(ask(source, "pure_call(_c), unused(_c), source_text(_c, text)"), ["get()", "len(xs)"]);
}
