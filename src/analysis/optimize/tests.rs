//! What the optimiser changes, and what it must leave. The audit runs optimised programs against their originals.

use pretty_assertions::assert_eq;

use super::{Counts, Optimized};
use crate::analysis::Tree;
use crate::ir::{Op, Printer, verify};
use crate::testing::analyzed;

fn optimized(source: &str) -> Optimized {
    let optimized =
        Optimized::new(&analyzed(&format!("a, b = input(), input(); s = inputString()\n{source}")));
    let dominators = Tree::dominators(&optimized.program);
    assert_eq!(verify(&optimized.program, |a, b| dominators.dominates(a, b)), Ok(()), "{source}");
    optimized
}

/// The source text of the operators, loads and checks that are left, in order.
fn computations(optimized: &Optimized) -> Vec<&str> {
    let program = &optimized.program;
    let computes = |op| matches!(op, Op::Binary(_) | Op::Get(_) | Op::CheckAssigned);
    program.values.iter().filter(|it| computes(it.op)).map(|it| program.sources.text(it.span)).collect()
}

#[test]
fn each_kind_of_change_is_made_and_counted() {
    let optimized = optimized(
        r#"xs = s.Split(","); o = {"f": a}; c = a
        println(c + b, b + a, o.f, 2 * 3)
        if a - a { println("never") }
        for i := range xs { println(xs[i], a * b) }"#,
    );
    assert_eq!(computations(&optimized), ["s.Split", "c + b", "a * b", "xs[i]"]);
    let Counts { subexpressions, loads, copies, constants, hoisted, branches, blocks, indexes } =
        optimized.counts;
    assert_eq!([subexpressions, loads, constants, hoisted, branches, blocks, indexes], [1, 1, 2, 1, 1, 1, 1]);
    assert!(copies >= 1);
    let [index] = optimized.safe_indexes[..] else { panic!("one index is safe") };
    assert!(matches!(optimized.program.values[index].op, Op::Get(_)));
    let printer = Printer(&optimized.program);
    assert!(optimized.program.values.indices().any(|value| printer.instruction(value).ends_with(", 6)")));
}

#[test]
fn what_may_fail_stays_where_it_is() {
    assert_eq!(computations(&optimized("x = a / b; println((a / b) - x, (1 / a) * 0)")), ["a / b", "1 / a"]);
    let looping = optimized("for i in a { if b != 0 { println(a / b, a / 2) } }");
    assert_eq!((computations(&looping), looping.counts.hoisted), (vec!["b != 0", "a / 2", "a / b"], 2));
    assert_eq!(
        computations(&optimized(r#"o = {}; opaque(o); println(o["k"], o.k, (o).k)"#)),
        [r#"o["k"]"#, "o.k"]
    );
}

#[test]
fn a_call_with_a_constant_result_is_still_made() {
    let optimized = optimized("k = () => { println(1); return 2 }; println(k() + 1)");
    assert_eq!(optimized.program.values.iter().filter(|it| it.as_call().is_some()).count(), 3 + 3);
    assert_eq!(computations(&optimized), [""; 0]);
}

#[test]
fn a_handler_goes_with_the_last_error_that_it_could_catch() {
    let handlers = |source| optimized(source).program.values.iter().filter(|it| it.op == Op::Catch).count();
    assert_eq!(handlers("x = a / b; try { x = a / b + 1 } catch e { x = 0 }; println(x)"), 0);
    assert_eq!(handlers("x = a / b; try { x = b / a + 1 } catch e { x = 0 }; println(x)"), 1);
}
