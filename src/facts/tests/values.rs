//! The relations about values, live and from a database.

use pretty_assertions::assert_eq;

use super::*;
use crate::analysis::values::{Constraints, Numbering, Values};
use crate::facts::values::stored_constraints;

const SAMPLE: &str = r#"a, b, s, f = input(), input(), inputString(), inputFloat()
xs = s.Split(",")
x = a * b
for i = 0; i < len(xs); i++ { println(xs[i], b * a, i + 1, i % 4) }
if a == b { same(x, a * a) }
if s == "\xff" && f == 1.5 { same(s + "!", "\xff!"); same(f * 2, 3.0) }
assert a > 3
try { y = b / a; println(y, a > 0 ? s.Lower() : s) } catch e { println(e) }
if a < 0 { println(1 + 2) }
"#;

#[test]
fn what_an_optimiser_could_use_is_in_relations() {
    let texts = |goal: &str| ask(SAMPLE, &format!("{goal}, source_text(_v, text)"));
    assert_eq!(texts("redundant(_v, _)"), ["b * a", "i++"]);
    assert_eq!(texts("in_bounds(_v)"), ["xs[i]"]);
    assert_eq!(texts("hoistable(_v, _)"), ["b * a", "len(xs)"]);
    assert_eq!(ask(SAMPLE, "decided(_v, outcome), location(_v, _, line, _)"), ["false 9", "true 8"]);
    assert_eq!(ask(SAMPLE, r#"unreachable(_b), instruction(_v, _b, _, "add"), constant(_v, text)"#), ["3"]);
}

#[test]
fn places_can_be_asked_about_in_each_mode() {
    let probe = r#"call_to(_c, "same"), argument(_c, 0, _a)"#;
    assert_eq!(
        ask(SAMPLE, &format!("{probe}, argument(_c, 1, _b), equal_at(_c, _a, _b), source_text(_b, t)")).len(),
        3
    );
    let equal =
        ask(SAMPLE, &format!("{probe}, location(_c, _, 5, _), equal_at(_c, _a, _b), source_text(_b, t)"));
    assert!(equal.contains(&"a * a".to_owned()) && equal.contains(&"a * b".to_owned()), "{equal:?}");
    let ranges = ask(SAMPLE, r#"source_text(_v, "i % 4"), range_at(_at, _v, low, high)"#);
    assert_eq!(ranges, ["0 3"]);
}

#[test]
fn a_database_answers_as_the_analysis_does() {
    let opened =
        super::database::open(&super::database::saved(&all_facts(SAMPLE)), &Needs::everything()).unwrap();
    let stored = stored_constraints(opened.programs().next().unwrap());
    let analysis = crate::testing::analyzed(SAMPLE);
    let live = Constraints::new(&analysis, &Values::new(&analysis, Numbering::Egraph));
    let (values, mut conditional) = (|| analysis.program.values.indices(), 0);
    for at in values().filter(|&at| analysis.program.values[at].as_call().is_some()) {
        for a in values() {
            assert_eq!(stored.range_at(at, a), live.range_at(at, a));
            for b in values().take(a.index()) {
                let is_equal = live.equal_at(at, a, b);
                assert_eq!(stored.equal_at(at, a, b), is_equal, "{a:?} and {b:?} at {at:?}");
                conditional += usize::from(is_equal && live.available(at, a) != live.available(at, b));
            }
        }
    }
    assert!(conditional > 10, "only {conditional} equalities needed a condition");
}

#[test]
fn an_equality_is_explained_in_terms_of_the_source() {
    let source = "first, n = input(), input()\nk = first\nfor i in n {\nk = k + 1\nopaque(k)\nk = k - 1\n}\nsame(k, first)";
    let goal = r#"call_to(c, "same"), argument(c, 0, a), argument(c, 1, b)"#;
    let notes = |needs: Needs| {
        let facts = Facts::new(vec![program("a.yak", source, &needs)]);
        let tuple: Vec<_> = numbers(&facts, goal)[0].iter().copied().map(Datum::Number).collect();
        let (_, links) = facts.explain(index_of("equal_at").unwrap(), &tuple).unwrap();
        links.into_iter().map(|link| link.note).collect::<Vec<_>>()
    };
    let expected = [
        "`k@6` = `k@4 - 1`: that is how it is computed (definition)",
        "`k@4` = `k@3 + 1`: that is how it is computed (definition)",
        "`k@3 + 1` = `first + 1`: int arithmetic wraps, so its terms can be regrouped (polynomial)",
        "`k@4 - 1` = `first`: int arithmetic wraps, so its terms can be regrouped (polynomial)",
        "`first` = `k@2`: it is a copy (copy)",
        "`k@3` = `k@2`: it starts so, and each round of the loop restores it (loop-keeps)",
    ];
    assert_eq!(notes(Needs::everything().with_explanations()), expected);
    assert!(notes(Needs::everything())[0].contains("have one value number"));
}
