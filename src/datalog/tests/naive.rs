//! A second Datalog, as plain as can be, with a syntax tree of its own and a printer. It shares no code
//! with the engine. Literals run in the order in which they stand, and every round starts from scratch.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

pub type Relations = Vec<BTreeSet<Vec<i64>>>;
type Scope = BTreeMap<usize, i64>;

#[derive(Clone, PartialEq)]
pub enum Expr {
    Any,
    Var(usize),
    Number(i64),
    Binary(char, Box<[Expr; 2]>),
}

#[derive(Clone)]
pub enum Literal {
    Atom(usize, Vec<Expr>),
    Not(usize, Vec<Expr>),
    Compare(Expr, &'static str, Expr),
    Let(usize, Expr),
    /// The on-demand relation of the tests' schema.
    Twice(Expr, usize),
    /// The result, the aggregator, the target and the body.
    Aggregate(usize, &'static str, usize, Vec<Literal>),
    /// Of literals that bind nothing.
    Or(Box<[Literal; 2]>),
}

#[derive(Clone)]
pub struct Rule {
    pub relation: usize,
    pub head: Vec<Expr>,
    pub body: Vec<Literal>,
}

fn joined(parts: &[impl Display]) -> String {
    parts.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

impl Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Expr::Any => write!(f, "_"),
            Expr::Var(var) => write!(f, "v{var}"),
            Expr::Number(number) => write!(f, "{number}"),
            Expr::Binary(operator, args) => write!(f, "({} {operator} {})", args[0], args[1]),
        }
    }
}

impl Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Literal::Atom(relation, args) => write!(f, "r{relation}({})", joined(args)),
            Literal::Not(relation, args) => write!(f, "!r{relation}({})", joined(args)),
            Literal::Compare(left, operator, right) => write!(f, "{left} {operator} {right}"),
            Literal::Let(var, value) => write!(f, "v{var} = {value}"),
            Literal::Twice(half, var) => write!(f, "twice({half}, v{var})"),
            Literal::Aggregate(var, "count", _, body) => write!(f, "v{var} = count : {{ {} }}", joined(body)),
            Literal::Aggregate(var, word, of, body) => {
                write!(f, "v{var} = {word} v{of} : {{ {} }}", joined(body))
            }
            Literal::Or(sides) => write!(f, "({} ; {})", sides[0], sides[1]),
        }
    }
}

impl Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let neck = if self.body.is_empty() { "" } else { " :- " };
        writeln!(f, "r{}({}){neck}{}.", self.relation, joined(&self.head), joined(&self.body))
    }
}

fn value(expr: &Expr, scope: &Scope) -> Option<i64> {
    match expr {
        Expr::Any => None,
        Expr::Var(var) => scope.get(var).copied(),
        Expr::Number(number) => Some(*number),
        Expr::Binary(operator, args) => {
            let (a, b) = (value(&args[0], scope)?, value(&args[1], scope)?);
            match operator {
                '+' => Some(a.wrapping_add(b)),
                '-' => Some(a.wrapping_sub(b)),
                '*' => Some(a.wrapping_mul(b)),
                '/' => (b != 0).then(|| a.wrapping_div(b)),
                _ => (b != 0).then(|| a.wrapping_rem(b)),
            }
        }
    }
}

/// Whether an aggregate ranges over named variables, and not over the tuples of one atom.
fn is_join(body: &[Literal]) -> bool {
    let mut atoms = body.iter().filter_map(|literal| match literal {
        Literal::Atom(_, args) => Some(args),
        _ => None,
    });
    let (Some(args), None) = (atoms.next(), atoms.next()) else { return true };
    let is_column = |side: &Expr| matches!(side, Expr::Var(_)) && args.contains(side);
    body.iter().any(|literal| matches!(literal, Literal::Compare(a, "=", b) if is_column(a) && is_column(b)))
}

/// Evaluates rules, and gives up when its fuel runs out.
pub struct Naive {
    pub fuel: Cell<usize>,
}

impl Naive {
    /// The ways to satisfy a body. Its own atoms read `known`, and its negations and aggregates `whole`.
    fn solve(&self, body: &[Literal], scope: Scope, known: &Relations, whole: &Relations) -> Vec<Scope> {
        body.iter().fold(vec![scope], |scopes, literal| {
            scopes.into_iter().flat_map(|scope| self.step(literal, scope, known, whole)).collect()
        })
    }

    fn step(&self, literal: &Literal, mut scope: Scope, known: &Relations, whole: &Relations) -> Vec<Scope> {
        let holds = match literal {
            Literal::Atom(relation, args) => return self.matching(&known[*relation], args, &scope),
            Literal::Not(relation, args) => self.matching(&whole[*relation], args, &scope).is_empty(),
            Literal::Compare(left, operator, right) => {
                value(left, &scope).zip(value(right, &scope)).is_some_and(|(a, b)| match *operator {
                    "=" => a == b,
                    "!=" => a != b,
                    "<" => a < b,
                    "<=" => a <= b,
                    ">" => a > b,
                    _ => a >= b,
                })
            }
            Literal::Let(var, expr) => value(expr, &scope).map(|it| scope.insert(*var, it)).is_some(),
            Literal::Twice(half, var) => value(half, &scope).map(|it| scope.insert(*var, 2 * it)).is_some(),
            Literal::Aggregate(var, word, target, body) => {
                let mut solutions = self.solve(body, scope.clone(), whole, whole);
                if is_join(body) {
                    solutions = BTreeSet::from_iter(solutions).into_iter().collect();
                }
                let values = solutions.iter().map(|solution| solution[target]);
                let result = match *word {
                    "count" => Some(solutions.len() as i64),
                    "sum" => Some(values.fold(0, i64::wrapping_add)),
                    "min" => values.min(),
                    _ => values.max(),
                };
                result.map(|result| scope.insert(*var, result)).is_some()
            }
            Literal::Or(sides) => {
                sides.iter().any(|side| !self.step(side, scope.clone(), known, whole).is_empty())
            }
        };
        if holds { vec![scope] } else { Vec::new() }
    }

    fn matching(&self, tuples: &BTreeSet<Vec<i64>>, args: &[Expr], scope: &Scope) -> Vec<Scope> {
        self.fuel.set(self.fuel.get().saturating_sub(tuples.len()));
        let extend = |tuple: &Vec<i64>| {
            let mut new: Vec<(usize, i64)> = Vec::new();
            for (arg, &found) in args.iter().zip(tuple) {
                match arg {
                    Expr::Any => {}
                    Expr::Var(var) if !scope.contains_key(var) => {
                        if new.iter().any(|it| it.0 == *var && it.1 != found) {
                            return None;
                        }
                        new.push((*var, found));
                    }
                    _ if value(arg, scope) != Some(found) => return None,
                    _ => {}
                }
            }
            Some(scope.clone().into_iter().chain(new).collect())
        };
        if self.fuel.get() == 0 { Vec::new() } else { tuples.iter().filter_map(extend).collect() }
    }

    /// `known` with all that the rules give from it in one step.
    pub fn round(&self, rules: &[&Rule], known: &Relations, whole: &Relations) -> Relations {
        let mut next = known.clone();
        for rule in rules {
            let solutions = self.solve(&rule.body, Scope::new(), known, whole);
            let tuple =
                |scope: &Scope| rule.head.iter().map(|arg| value(arg, scope)).collect::<Option<Vec<_>>>();
            next[rule.relation].extend(solutions.iter().filter_map(tuple));
        }
        next
    }

    /// The model of rules that are given level by level.
    pub fn model(&self, levels: &[Vec<&Rule>], relations: usize) -> Option<Relations> {
        let mut known = vec![BTreeSet::new(); relations];
        for rules in levels {
            while let Some(next) = Some(self.round(rules, &known, &known)).filter(|next| *next != known) {
                known = next;
            }
        }
        (self.fuel.get() > 0).then_some(known)
    }
}
