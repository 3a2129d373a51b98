//! Explanations, as a user reads them.

use pretty_assertions::assert_eq;

use super::{Facts, build};
use crate::datalog::{Column, Evaluation, Settings, Value};

const RULES: &str = "#include \"reach.dl\"
.decl far(b: Block, steps: number)
far(b, n + 1) :- reach(1, b), !edge(b, _),
                 n = count : reach(_, b).
far(b, 0) :- edge(b, b).
.decl same(a: symbol, b: symbol) eqrel
same(\"a\", \"b\"). same(\"b\", \"c\").";

fn why(rules: &str, goal: &str) -> String {
    let (compiled, facts) = (build(&[rules], Some(goal), false), Facts::default());
    let explanation = Evaluation::new(compiled.program(), &facts, Settings::default()).why().unwrap();
    let describe = |column: &Column, value: &Value| column.schema_type.as_ref().map(|_| format!("b{value}"));
    explanation.render(compiled.program(), &compiled.sources, &describe)
}

#[test]
fn a_tuple_has_its_shortest_derivation() {
    let expected = "\
far(b4, 4)  [0.dl:3]
  reach(b1, b4)  [reach.dl:4]
    reach(b1, b3)  [reach.dl:3]
      edge(b1, b3)
    edge(b3, b4)
  !edge(b, _)  with b = b4
  n = count : reach(_, b)  with b = b4, n = 3
";
    assert_eq!(why(RULES, "far(_, 4)"), expected);
    assert_eq!(why(RULES, "before(1, 2)"), "before(b1, b2)\n");
}

#[test]
fn an_equivalence_is_explained_by_its_laws() {
    let expected =
        "same(\"a\", \"c\")  [0.dl:6]\n  same(\"a\", \"b\")  [0.dl:7]\n  same(\"b\", \"c\")  [0.dl:7]\n";
    assert_eq!(why(RULES, "same(\"a\", \"c\")"), expected);
}

#[test]
fn an_absent_tuple_has_a_failure_for_each_rule_that_could_give_it() {
    let expected = "\
far(b, n + 1) :- reach(1, b), !edge(b, _), n = count : reach(_, b).  [0.dl:3]
  fails at !edge(b, _)  with b = b3
far(b, 0) :- edge(b, b).  [0.dl:5]
  fails at edge(b, b)  with b = b3
  there is no edge(b3, b3)
";
    assert_eq!(why(RULES, "far(3, _)"), expected);
    assert!(why(RULES, "far(4, 9)").ends_with("fails at n = count : reach(_, b)  with b = b4, n = 8\n"));
    assert!(why(RULES, "call_to(_, \"eval\")").ends_with("there is no call_to(_, \"eval\")\n"));
}

#[test]
fn a_long_derivation_stays_readable() {
    let text = why(".decl n(x: number) n(0). n(x + 1) :- n(x), x < 5000.", "n(5000)");
    assert_eq!(text.lines().count(), 10_001);
    assert!(text.lines().all(|line| line.len() < 100));
}
