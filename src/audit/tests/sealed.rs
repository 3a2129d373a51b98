//! The interpreter's budgets, and how it pretends to be the library.

use std::collections::BTreeSet;

use pretty_assertions::assert_eq;

use super::{OPTIONS, audit_text, render};
use crate::audit::machine::Stop;
use crate::audit::{Audit, Budgets, Ending, Options};

fn run(text: &str, seed: u64, budgets: Budgets) -> Audit {
    let (program, audit) =
        audit_text(text, &Options { seeds: seed..=seed, budgets, optimized: true }).unwrap();
    assert!(audit.violations.is_empty(), "{}", render(&program, &audit));
    audit
}

fn ending(text: &str) -> Ending {
    run(text, 0, OPTIONS.budgets).endings.remove(0)
}

/// All that the script prints, over some gentle and harsh seeds. Runs that a seeded panic ends are left out.
fn outputs(text: &str) -> BTreeSet<String> {
    let runs = (0..40)
        .map(|seed| run(text, seed, OPTIONS.budgets))
        .filter(|audit| audit.endings == [Ending::Returned]);
    runs.map(|audit| String::from_utf8(audit.output).unwrap().trim_end().to_owned()).collect()
}

fn set(members: &[&str]) -> BTreeSet<String> {
    members.iter().map(|&member| member.to_owned()).collect()
}

#[test]
fn each_budget_ends_a_run() {
    let cases = [
        ("for {}", Stop::Steps),
        ("x = [1]\nfor i in 60 { x = [x, x] }\nprintln(x)", Stop::Steps),
        ("func f() { f() }\nf()", Stop::Depth),
        ("s = \"ab\" * 9223372036854775807", Stop::Memory),
        ("xs = make([]int, 1 << 60)", Stop::Memory),
        ("s = \"a\".Zfill(1 << 60)", Stop::Memory),
        ("m = {}\nm.self = m\nprintln(m)", Stop::Nesting),
        ("m = {}\nm.self = m\nn = {}\nn.self = n\nprintln(m == n)", Stop::Nesting),
        ("m = omap({})\nm.self = m\nk = map[any]int{m: 1}\nm.k = k\nfor key in k {}", Stop::Nesting),
        ("c = make(chan int)\nfor { go func { <-c } }", Stop::Tasks),
        ("c = make(chan int)\nc <- 1", Stop::Deadlock),
    ];
    for (text, stop) in cases {
        assert_eq!(ending(text), Ending::Stopped(stop), "{text}");
    }
}

#[test]
fn deep_calls_and_deep_containers_use_no_stack() {
    let text = "func nest(n) { return n == 0 ? nil : []any{nest(n - 1)} }\nx = nest(10000)\noutside(x)\nprintln(len(x))";
    let audit = run(text, 0, Budgets { depth: 20_000, ..Budgets::default() });
    assert_eq!(audit.output, b"1\n");
}

#[test]
fn a_pure_function_repeats_itself_and_others_need_not() {
    assert_eq!(outputs("println(str.ToUpper(\"a\") == str.ToUpper(\"a\"))"), set(&["true"]));
    assert_eq!(outputs("println(randn(0, 9) == randn(0, 9))"), set(&["false", "true"]));
}

#[test]
fn a_callback_runs_zero_or_more_times_now_or_later() {
    let counted = "n = 0\nretry(3, func() { n++ })\nprintln(n)";
    assert_eq!(outputs(counted), set(&["0", "1", "2"]));
    let later = "done = false\ntime.AfterFunc(1, func() { if done { println(\"late\") } })\ndone = true";
    assert!(outputs(later).contains("late"));
}

#[test]
fn unknown_code_reaches_only_what_has_escaped() {
    let objects = "a, b = {\"k\": 7}, {\"k\": 7}\noutside(a)\noutside()\nprintln(a[\"k\"] == 7, b.k)";
    assert_eq!(outputs(objects), set(&["false 7", "true 7"]));
    let functions = "n = 0\noutside([func() { n = 1 }])\nn = 0\noutside()\nprintln(n)";
    assert_eq!(outputs(functions), set(&["0", "1"]));
    assert_eq!(outputs("x = 7\neval(\"\")\nprintln(x == 7)"), set(&["false", "true"]));
}

#[test]
fn tasks_interleave_differently_by_seed() {
    let text = "go print(\"a\")\ngo print(\"b\")\nwaitAllAsyncCallFinish()";
    assert_eq!(outputs(text), set(&["ab", "ba"]));
}

#[test]
fn the_functions_that_the_script_leaves_are_called() {
    // The first has unknown arguments. The second has a known caller, which never runs.
    let text = "func hook(a) { println(a) }\nfunc helper(b) { println(b + 1) }\nif len([]) > 0 { helper(1) }";
    let audit = run(text, 0, OPTIONS.budgets);
    assert_eq!((audit.blocks - audit.blocks_reached, audit.output), (1, Vec::new()));
}
