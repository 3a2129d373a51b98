//! Data types, subsumption, choices and size limits in seeded random programs, against the naive evaluator.

use std::collections::BTreeSet;

use fastrand::Rng;
use itertools::Itertools;
use pretty_assertions::assert_eq;

use super::naive::{Expr, Literal, Naive, Relations, Rule};
use super::random::{Sample, evaluate, samples};

/// The relation that is restricted. Only it and the one before it can read it.
const LAST: usize = 7;

fn naive() -> Naive {
    Naive { fuel: usize::MAX.into() }
}

/// The declarations have the columns of `r7` as `c0`, `c1` and so on.
fn restricted(sample: &mut Sample, restriction: &str) -> String {
    let text = sample.text(&[""]);
    let end = text.find(".decl r7(").and_then(|start| Some(start + text[start..].find('\n')?)).unwrap();
    format!("{}{restriction}{}", &text[..end], &text[end..])
}

#[test]
fn a_program_gives_the_same_with_each_tuple_in_a_branch_of_one_type() {
    for (seed, mut sample) in samples(2) {
        let fields = |arity: usize| (0..arity).map(|column| format!("c{column}"));
        let branch = |(at, &arity): (usize, &usize)| {
            format!("R{at} {{{}}}", fields(arity).map(|it| it + ": number").join(", "))
        };
        let mut text =
            format!(".type Tuple = {}\n", sample.arities.iter().enumerate().map(branch).join(" | "));
        let rules = std::mem::take(&mut sample.rules);
        text += &sample.text(&[""]);
        for (at, &arity) in sample.arities.iter().enumerate() {
            text += &format!(
                ".decl boxed{at}(t: Tuple)\nr{at}({0}) :- boxed{at}($R{at}({0})).\n",
                fields(arity).join(", ")
            );
        }
        let boxed = |at: usize, args: &[Expr]| format!("boxed{at}($R{at}({}))", args.iter().join(", "));
        for Rule { relation, head, body } in &rules {
            let literal = |literal: &Literal| match literal {
                Literal::Atom(at, args) => boxed(*at, args),
                Literal::Not(at, args) => format!("!{}", boxed(*at, args)),
                other => other.to_string(),
            };
            let neck = if body.is_empty() { "" } else { " :- " };
            text += &format!("{}{neck}{}.\n", boxed(*relation, head), body.iter().map(literal).join(", "));
        }
        assert_eq!(evaluate(&text), sample.model, "seed {seed}:\n{text}");
    }
}

#[test]
fn a_choice_has_one_derivable_tuple_for_each_key_that_it_could_have() {
    let mut dropped = 0;
    for (seed, mut sample) in samples(1).filter(|(_, sample)| sample.arities[LAST] > 1) {
        let text = restricted(&mut sample, "choice-domain c0");
        let (found, rules) =
            (evaluate(&text), Vec::from_iter(sample.rules.iter().filter(|it| it.relation >= LAST - 1)));
        let keys = |relations: &Relations| Vec::from_iter(relations[LAST].iter().map(|tuple| tuple[0]));
        assert!(keys(&found).iter().all_unique(), "seed {seed}:\n{text}");

        // The naive evaluator is told what was chosen, and must come to the same.
        let mut known = sample.model.clone();
        known[LAST - 1..].fill(BTreeSet::new());
        loop {
            let mut next = naive().round(&rules, &known, &sample.model);
            assert!(keys(&next).iter().all(|key| keys(&found).contains(key)), "seed {seed}:\n{text}");
            next[LAST].retain(|tuple| found[LAST].contains(tuple));
            if std::mem::replace(&mut known, next) == known {
                break;
            }
        }
        assert_eq!(found, known, "seed {seed}:\n{text}");
        dropped += sample.model[LAST].len() - found[LAST].len();
    }
    assert!(dropped > 20, "only {dropped} tuples lost a choice");
}

#[test]
fn a_size_limit_loses_tuples_only_once_it_is_reached() {
    let mut cut_short = 0;
    for (seed, mut sample) in samples(1) {
        let text = restricted(&mut sample, "\n.limitsize r7(n=3)");
        let found = evaluate(&text);
        assert!(
            found.iter().zip(&sample.model).all(|(some, all)| some.is_subset(all)),
            "seed {seed}:\n{text}"
        );
        assert!(found[LAST].len() >= 3 || found == sample.model, "seed {seed}:\n{text}");
        cut_short += usize::from(found != sample.model);
    }
    assert!(cut_short > 2, "only {cut_short} programs were cut short");
}

#[test]
fn subsumption_keeps_the_shortest_of_all_paths() {
    let [a, b, c, length, step] = [0, 1, 2, 3, 4].map(Expr::Var);
    let sum = Expr::Binary('+', Box::new([length.clone(), step.clone()]));
    let path = |from: &Expr, to: &Expr, length: &Expr| vec![from.clone(), to.clone(), length.clone()];
    for seed in 0..20 {
        let mut rng = Rng::with_seed(seed);
        let mut number = |range| Expr::Number(rng.i64(range));
        let link =
            |_| Rule { relation: 0, head: vec![number(0..7), number(0..7), number(0..5)], body: Vec::new() };
        let mut rules = Vec::from_iter((0..14).map(link));
        rules.push(Rule {
            relation: 1,
            head: path(&a, &b, &step),
            body: vec![Literal::Atom(0, path(&a, &b, &step))],
        });
        // The second half of a path is a link or another path. The bound is for the naive evaluator, which keeps them all.
        let body = vec![
            Literal::Atom(1, path(&a, &b, &length)),
            Literal::Atom(seed as usize % 2, path(&b, &c, &step)),
            Literal::Compare(sum.clone(), "<", Expr::Number(9)),
        ];
        rules.push(Rule { relation: 1, head: path(&a, &c, &sum), body });

        let mut expected = naive().model(&[rules.iter().collect()], 2).unwrap();
        let all = expected[1].clone();
        expected[1].retain(|it| !all.iter().any(|other| other[..2] == it[..2] && other[2] < it[2]));
        let text = format!(
            ".decl r0, r1(from: number, to: number, length: number)\nr1(a, b, x) <= r1(a, b, y) :- y < x.\n{}",
            rules.iter().join("")
        );
        assert_eq!(evaluate(&text), expected, "seed {seed}:\n{text}");
        assert!(expected[1].len() < all.len());
    }
}
