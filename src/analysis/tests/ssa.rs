//! Phis, free values and side effects.

use pretty_assertions::assert_eq;

use super::definitions;
use crate::ir::{Op, verify};
use crate::testing::{MODELS, analyzed, analyzed_with, build, models_with};

#[track_caller]
fn check(source: &str, expected: &[&str]) {
    assert_eq!(definitions(&analyzed(source)), expected, "{source}");
}

const SET: &str = "x = 0; set = () => { x = 7 }\n";

#[test]
fn a_call_defines_what_its_callee_writes() {
    check(&format!("{SET}println(x)"), &["0"]);
    check(&format!("{SET}set(); println(x)"), &["set by set()"]);
    check(&format!("{SET}if input() {{ set() }}; println(x)"), &["phi(0, set by set())"]);
    check(&format!("{SET}for input() {{ println(x); set() }}"), &["phi(0, set by set())"]);
    check(&format!("{SET}outer = () => {{ set() }}; outer(); println(x)"), &["set by outer()"]);
    check("x = 0; f = c => { if c { x = 7 } }; f(input()); println(x)", &["maybe by f(input())"]);
}

#[test]
fn capture_is_lexical() {
    check(&format!("{SET}{{ x := 1; set(); println(x) }}"), &["1"]);
    check(&format!("{SET}x := 1; set(); println(x)"), &["1"]);
    check("f = () => { x = 7 }; x = 1; f(); println(x)", &["1"]);
}

#[test]
fn passing_a_closure_is_not_calling_it() {
    check(&format!("{SET}ignore = f => 0; ignore(set); println(x)"), &["0"]);
    check(&format!("{SET}run = f => f(); run(set); println(x)"), &["set by run(set)"]);
    check(&format!("{SET}[1].Map(v => set()); println(x)"), &["maybe by [1].Map(v => set())"]);
}

#[test]
fn an_unknown_call_reaches_only_what_has_escaped() {
    check(&format!("{SET}opaque(1); println(x)"), &["0"]);
    check(&format!("{SET}opaque([set]); x = 1; input(); println(x)"), &["1"]);
    check(&format!("{SET}opaque([set]); x = 1; mystery(); println(x)"), &["maybe by mystery()"]);
    check(&format!("{SET}opaque(set); x = 1; sleep(1); println(x)"), &["maybe by sleep(1)"]);
    check("x = 1; eval(inputString()); println(x)", &["maybe by eval(inputString())"]);
    check("run = eval; func() { x = 1; run(`x = 2`); println(x) }()", &["maybe by run(`x = 2`)"]);
    check("x = 1; include \"missing.yak\"\nprintln(x)", &["maybe by \"missing.yak\""]);
}

#[test]
fn a_cell_that_a_task_writes_is_loaded_each_time() {
    check(&format!("{SET}go set(); x = 1; println(x)"), &["load"]);
    check(&format!("{SET}time.AfterFunc(time.Second, set); x = 1; println(x)"), &["load"]);
    check("x = 0; go func { println(x) }; x = 1", &["load"]);
    check("x = 0; go func { println(x) }", &["free-value"]);
}

#[test]
fn a_closure_of_another_activation_is_no_certain_write() {
    let source =
        "func make1(other) { n = 0; own = () => { n = 7 }; if other { other(); println(n) }; return own }
        make1(make1(nil))";
    check(source, &["maybe by other()"]);
    check(
        "last = nil; for i in 2 { n := 0; if last { last(); println(n) }; last = () => { n = 7 } }",
        &["maybe by last()"],
    );
    check("func f() { n = 0; own = () => { n = 7 }; own(); println(n) }; f(); f()", &["set by own()"]);
}

#[test]
fn a_handler_sees_each_point_that_can_fail() {
    check("s = 0; try { s = 1; opaque(0); s = 2; opaque(0); s = 3 } catch { println(s) }", &["phi(1, 2)"]);
    check(&format!("{SET}try {{ set() }} catch {{ println(x) }}"), &["maybe by set()"]);
    check(&format!("{SET}try {{ set(); println(x) }} catch {{ }}"), &["set by set()"]);
    check("func f() { n = 1; defer println(n); opaque(0); n = 2 }", &["phi(1, 2)"]);
}

#[test]
fn a_method_that_modifies_its_receiver_defines_it_anew() {
    check("xs = [1]; xs.Push(2); println(xs)", &["maybe by xs.Push(2)"]);
    check("m = {}; ok = m.Set(`k`, 1); println(ok, m)", &["call", "maybe by m.Set(`k`, 1)"]);
    check("xs = []; for input() { println(xs); xs.Push(1) }", &["phi(new, maybe by xs.Push(1))"]);
    check("own = {`Push`: () => 1}; if input() { own.Push() }; println(own)", &["new"]);
    check("add = () => xs.Push(1); xs = []; add(); println(xs)", &["maybe by add()"]);
    let models = models_with(
        "language = 'yak'\n[methods]\n'string.join' = { type = '(string)', effect = 'modifies-self' }",
    );
    let joined = analyzed_with(r#"s = "x"; if c { s.join("y") }; println(s)"#, &models);
    assert_eq!(definitions(&joined), [r#"phi("x", maybe by s.join("y"))"#]);
}

#[test]
fn there_are_no_useless_phis() {
    let source = "a = 1; dead = 0; for input() { for input() { a = a; dead++ }; unread = 1 }; println(a)";
    let analysis = analyzed(&source.replace("dead++", "dead = 2"));
    assert!(!analysis.program.values.iter().any(|instruction| matches!(instruction.op, Op::Phi(_))));
}

#[test]
fn too_many_side_effects_fall_back_to_loads() {
    let each = |line: &str| (0..120).map(|n| line.replace('#', &n.to_string())).collect::<String>();
    let source = format!(
        "{}f = () => {{ {} }}\n{}println(x0)",
        each("x# = 0\n"),
        each("x# = 1;"),
        "f()\n".repeat(900)
    );
    let analysis = analyzed(&source);
    assert_eq!(definitions(&analysis), ["load"]);
    assert!(analysis.work.widenings.contains(&("cell-definitions", 1)));
}

#[test]
fn dead_statements_are_recorded_once() {
    let program = build("func f() { return 1\nif a { b() }\nc() }\nd()", &MODELS).program;
    let dead: Vec<&str> = program.dead_code.iter().map(|&(_, span)| program.sources.text(span)).collect();
    assert_eq!(dead, ["if a { b() }", "c()"]);
}

#[test]
fn the_verifier_rejects_broken_programs() {
    let analysis = analyzed("x = 1; if input() { x = input() }; println(x)");
    let phi = analysis.program.values.position(|instruction| matches!(instruction.op, Op::Phi(_))).unwrap();
    let problem = |damage: &dyn Fn(&mut crate::ir::Program)| {
        let mut program = analysis.program.clone();
        damage(&mut program);
        verify(&program, |a, b| analysis.dominators.dominates(a, b)).unwrap_err()
    };
    assert!(problem(&|program| program.values[phi].operands.truncate(1)).contains("one input for each"));
    assert!(problem(&|program| program.values[phi].operands.swap(0, 1)).contains("has no value there"));
    assert!(problem(&|program| program.blocks[1].predecessors.clear()).contains("does not list it"));
}
