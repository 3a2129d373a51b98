//! Seeded random programs against the naive evaluator. `SSALOG_SEEDS=N` tries N of them.

use std::collections::BTreeSet;

use fastrand::Rng;
use pretty_assertions::assert_eq;

use super::naive::{Expr, Literal, Naive, Relations, Rule};
use super::{Facts, build};
use crate::datalog::{Evaluation, Explanation, Settings, Step, Value};

const RELATIONS: usize = 8;

/// Two relations to a level. Negations and aggregates read lower levels only, and level 0 has only facts.
fn level(relation: usize) -> usize {
    relation / 2
}

struct Generator {
    rng: Rng,
    arities: Vec<usize>,
    /// Values are mostly below this.
    domain: i64,
    variables: usize,
}

impl Generator {
    fn number(&mut self) -> Expr {
        Expr::Number(match self.rng.u8(..30) {
            0 => -self.rng.i64(1..3),
            1 => (1 << 40) + self.rng.i64(0..2),
            _ => self.rng.i64(0..self.domain),
        })
    }

    fn fresh(&mut self) -> usize {
        self.variables += 1;
        self.variables
    }

    fn term(&mut self, bound: &[usize]) -> Expr {
        match self.rng.choice(bound) {
            Some(&var) if self.rng.u8(..6) > 0 => Expr::Var(var),
            _ => self.number(),
        }
    }

    fn expr(&mut self, bound: &[usize], operators: &str) -> Expr {
        if self.rng.u8(..3) > 0 {
            return self.term(bound);
        }
        let operator = self.rng.choice(operators.as_bytes()).map_or('+', |&byte| byte.into());
        let small = Expr::Number(self.rng.i64(0..4));
        let mut args = [self.term(bound), if self.rng.bool() { small } else { self.term(bound) }];
        self.rng.shuffle(&mut args);
        Expr::Binary(operator, Box::new(args))
    }

    fn atom(&mut self, below: usize, bound: &mut Vec<usize>, may_repeat: bool) -> Literal {
        let (relation, outer) = (self.rng.usize(..below), bound.clone());
        let mut args: Vec<Expr> = Vec::new();
        for _ in 0..self.arities[relation] {
            let arg = match self.rng.u8(..12) {
                0 => Expr::Any,
                1 if may_repeat => self.term(bound),
                2..6 if !outer.is_empty() => self.expr(&outer, "+-"),
                _ => Expr::Var(self.fresh()),
            };
            let is_repeat = matches!(arg, Expr::Var(_)) && args.contains(&arg);
            if let Expr::Var(var) = arg {
                bound.push(var);
            }
            args.push(if is_repeat && !may_repeat { Expr::Any } else { arg });
        }
        Literal::Atom(relation, args)
    }

    fn test(&mut self, lower: usize, bound: &[usize]) -> Literal {
        if self.rng.u8(..3) > 0 {
            let operator = self.rng.choice(["=", "!=", "<", "<=", ">", ">="]).unwrap();
            // The newest variable against the others is what a sorted search is for.
            let left = bound.last().filter(|_| self.rng.bool()).map(|&var| Expr::Var(var));
            let left = left.unwrap_or_else(|| self.expr(bound, "+-*/%"));
            return Literal::Compare(left, operator, self.expr(bound, "+-*/%"));
        }
        let relation = self.rng.usize(..lower);
        let columns = 0..self.arities[relation];
        let arg = |_| if self.rng.u8(..4) == 0 { Expr::Any } else { self.expr(bound, "+-") };
        Literal::Not(relation, columns.map(arg).collect())
    }

    fn aggregate(&mut self, lower: usize, bound: &[usize]) -> Option<Literal> {
        let mut inside = bound.to_vec();
        let mut body: Vec<Literal> =
            (0..self.rng.usize(1..3)).map(|_| self.atom(lower, &mut inside, false)).collect();
        body.extend((0..self.rng.usize(..3)).map(|_| self.test(lower, &inside)));
        let target = *inside.iter().rfind(|var| !bound.contains(var))?;
        Some(Literal::Aggregate(self.fresh(), self.rng.choice(["count", "sum", "min", "max"])?, target, body))
    }

    fn rule(&mut self, relation: usize) -> Rule {
        let (lower, mut bound, mut body) = (2 * level(relation), Vec::new(), Vec::new());
        // These may have values that no fact has, so they reach a head only as a remainder.
        let mut computed = Vec::new();
        for place in 0..self.rng.usize(1..6) {
            let literal = match self.rng.u8(..12) {
                kind if place == 0 || kind < 5 => Some(self.atom(lower + 2, &mut bound, true)),
                5 | 6 => Some(self.test(lower, &bound)),
                7 => Some(Literal::Or(Box::new([self.test(lower, &bound), self.test(lower, &bound)]))),
                8 => Some(Literal::Let(self.fresh(), self.expr(&bound, "+-*/%"))),
                9 => Some(Literal::Twice(
                    Expr::Binary('%', Box::new([self.term(&bound), Expr::Number(99)])),
                    self.fresh(),
                )),
                _ => self.aggregate(lower, &bound),
            };
            if let Some(Literal::Let(var, _) | Literal::Twice(_, var) | Literal::Aggregate(var, ..)) = literal
            {
                bound.push(var);
                computed.push(var);
            }
            body.extend(literal);
        }
        let mut head = Vec::new();
        for _ in 0..self.arities[relation] {
            head.push(match self.expr(&bound, "+-*/") {
                Expr::Var(var) if !computed.contains(&var) => Expr::Var(var),
                other => Expr::Binary('%', Box::new([other, Expr::Number(self.domain + 1)])),
            });
        }
        Rule { relation, head, body }
    }
}

pub struct Sample {
    rng: Rng,
    pub arities: Vec<usize>,
    pub rules: Vec<Rule>,
    pub model: Relations,
}

/// `None` if the naive evaluator would take too long.
fn sample(seed: u64) -> Option<Sample> {
    let mut rng = Rng::with_seed(seed);
    let arities: Vec<usize> =
        (0..RELATIONS).map(|_| rng.choice([0, 1, 1, 2, 2, 2, 2, 3, 3, 4]).unwrap()).collect();
    let (domain, facts, rules) = if seed.is_multiple_of(4) { (200, 120, 1..2) } else { (5, 12, 1..4) };
    let mut generator = Generator { rng: rng.fork(), arities: arities.clone(), domain, variables: 0 };
    let mut all = Vec::new();
    for (relation, &arity) in arities.iter().enumerate() {
        for _ in 0..if level(relation) == 0 { facts } else { rng.usize(..3) } {
            all.push(Rule {
                relation,
                head: (0..arity).map(|_| generator.number()).collect(),
                body: Vec::new(),
            });
        }
        all.extend(
            (0..rng.usize(rules.clone())).filter(|_| level(relation) > 0).map(|_| generator.rule(relation)),
        );
    }
    let at_level = |wanted| all.iter().filter(|rule| level(rule.relation) == wanted).collect();
    let levels: Vec<Vec<&Rule>> = (0..level(RELATIONS)).map(at_level).collect();
    let model = Naive { fuel: 40_000.into() }.model(&levels, RELATIONS)?;
    Some(Sample { rng, arities, rules: all, model })
}

impl Sample {
    pub fn text(&mut self, qualifiers: &[&str]) -> String {
        let mut text = String::new();
        for (relation, &arity) in self.arities.iter().enumerate() {
            let columns: Vec<String> = (0..arity).map(|column| format!("c{column}: number")).collect();
            text += &format!(
                ".decl r{relation}({}) {}\n",
                columns.join(", "),
                self.rng.choice(qualifiers).unwrap()
            );
        }
        text + &self.rules.iter().map(Rule::to_string).collect::<String>()
    }

    fn shuffle(&mut self) {
        self.rng.shuffle(&mut self.rules);
        for rule in &mut self.rules {
            self.rng.shuffle(&mut rule.body);
            for literal in &mut rule.body {
                if let Literal::Aggregate(.., body) = literal {
                    self.rng.shuffle(body);
                }
            }
        }
    }
}

/// The share of them that a slower test takes is one in `thinning`.
pub fn samples(thinning: usize) -> impl Iterator<Item = (u64, Sample)> {
    let count = std::env::var("SSALOG_SEEDS").map_or(160, |count| count.parse().unwrap());
    (0..).filter_map(|seed| Some((seed, sample(seed)?))).take(count / thinning)
}

/// The first relations that a program declares, which hold numbers. They are the same on three threads as on one.
pub fn evaluate(text: &str) -> Relations {
    let (compiled, facts) = (build(&[text], None, true), Facts::default());
    let program = compiled.program();
    let [alone, shared] = [1, 3].map(|threads| {
        let mut evaluation = Evaluation::new(program, &facts, Settings { threads, ..Settings::default() });
        let shown = program.declared().take(RELATIONS);
        Vec::from_iter(shown.map(|relation| evaluation.rows(relation).unwrap()))
    });
    let tuples = |rows: &Vec<Vec<Value>>| {
        let number = |value: &Value| value.to_string().parse().unwrap();
        let found: BTreeSet<Vec<i64>> = rows.iter().map(|row| row.iter().map(number).collect()).collect();
        assert_eq!(found.len(), rows.len(), "a tuple is there twice:\n{text}");
        found
    };
    let [alone, shared]: [Relations; 2] = [alone, shared].map(|all| all.iter().map(tuples).collect());
    assert_eq!(alone, shared, "{text}");
    alone
}

#[test]
fn random_programs_agree_with_the_naive_evaluator_in_any_order() {
    let mut derived = 0;
    for (seed, mut sample) in samples(1) {
        for qualifiers in [&[""][..], &[""], &["", "inline"], &["", "magic", "magic"]] {
            let text = sample.text(qualifiers);
            assert_eq!(evaluate(&text), sample.model, "seed {seed}:\n{text}");
            sample.shuffle();
        }
        derived += sample.model[2..].iter().filter(|tuples| tuples.len() > 2).count();
    }
    assert!(derived > 100, "only {derived} relations had derived tuples");
}

fn height(steps: &[Step], at: usize) -> Option<usize> {
    match &steps[at] {
        Step::Rule { premises, .. } => Some(
            premises.iter().filter_map(|&premise| height(steps, premise)).max().map_or(0, |most| most + 1),
        ),
        Step::Given(fact) => panic!("no rule was found for {fact:?}"),
        Step::Condition { .. } => None,
    }
}

#[test]
fn a_derivation_is_as_low_as_the_first_round_that_gives_its_tuple() {
    let mut tallest = 0;
    // To `why`, an on-demand tuple is a premise, and to the naive evaluator it is not.
    let is_comparable = |sample: &Sample| !sample.rules.iter().any(|rule| rule.to_string().contains("twice"));
    for (seed, mut sample) in
        samples(2).filter(|(seed, sample)| !seed.is_multiple_of(4) && is_comparable(sample))
    {
        let (text, naive) = (sample.text(&[""]), Naive { fuel: usize::MAX.into() });
        let rules: Vec<&Rule> = sample.rules.iter().collect();
        let mut known = vec![BTreeSet::new(); RELATIONS];
        for round in 0.. {
            let next = naive.round(&rules, &known, &sample.model);
            let new = (0..RELATIONS).rev().find_map(|at| Some((at, next[at].difference(&known[at]).next()?)));
            let Some((relation, tuple)) = new else { break };
            let goal = Literal::Atom(relation, tuple.iter().copied().map(Expr::Number).collect()).to_string();
            let (compiled, facts) = (build(&[&text], Some(&goal), false), Facts::default());
            let Ok(Explanation::Derived(steps)) =
                Evaluation::new(compiled.program(), &facts, Settings::default()).why()
            else {
                panic!("seed {seed}: {goal} is not derived:\n{text}");
            };
            assert_eq!(height(&steps, 0), Some(round + 1), "seed {seed}, {goal}:\n{text}");
            (tallest, known) = (tallest.max(round), next);
        }
    }
    assert!(tallest >= 4, "the tallest derivation had height {tallest}");
}

/// Whatever is done to a program's text, it is refused with a report or it runs.
#[test]
fn mangled_programs_never_panic() {
    const WORDS: &str = "( ) [ ] { } , ; . ! : :- = _ nil \"a\" 1.5 2u x v1 v2 r1 count min as( cat( range( autoinc() \
                         match( eqrel inline symbol .type .comp .init <: \n#define \n#if \n#endif ## \\ \" é /*";
    let (words, mut accepted): (Vec<&str>, _) = (WORDS.split(' ').collect(), 0);
    for (_, mut sample) in samples(2).filter(|(seed, _)| !seed.is_multiple_of(4)) {
        let original = sample.text(&["", "inline", "magic"]) + super::language::EVERY_FEATURE;
        for _ in 0..4 {
            let mut parts: Vec<&str> = original.split_inclusive([' ', '(', ')', ',', '\n']).collect();
            for _ in 0..sample.rng.usize(1..3) {
                let (at, other) = (sample.rng.usize(..parts.len()), sample.rng.usize(..parts.len()));
                match sample.rng.u8(..4) {
                    0 => drop(parts.remove(at)),
                    1 => parts.insert(at, sample.rng.choice(&words).unwrap()),
                    _ => {
                        parts[at] = parts[other..]
                            .iter()
                            .find(|it| it.chars().last() == parts[at].chars().last())
                            .unwrap_or(&"")
                    }
                }
            }
            let (compiled, facts) = (build(&[&parts.concat()], None, true), Facts::default());
            assert!(
                compiled.diagnostics.iter().all(|it| it.render(&compiled.sources, false).contains(".dl:"))
            );
            assert_eq!(compiled.program.is_none(), compiled.diagnostics.iter().any(|it| it.is_error()));
            if let Some(program) = &compiled.program {
                let mut evaluation = Evaluation::new(
                    program,
                    &facts,
                    Settings { max_tuples: Some(2000), ..Settings::default() },
                );
                accepted += usize::from(program.declared().all(|relation| evaluation.rows(relation).is_ok()));
            }
        }
    }
    assert!(accepted > 10, "only {accepted} programs ran");
}
