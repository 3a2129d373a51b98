//! A normal form for arithmetic on ints. They wrap around, so they form a ring and all its laws hold.
//!
//! A class carries its form as an [`Operator::Sum`] or [`Operator::Product`] node, so equal polynomials meet
//! by hash-consing and no rewriting is needed for associativity or distributivity.

use egg::Id;
use smallvec::{SmallVec, smallvec};

use super::graph::Graph;
use super::interval::Interval;
use super::term::Operator;
use crate::ir::BinaryOp;

/// Past either bound, the operands of an operator count as unknowns.
const MAX_TERMS: usize = 8;
const MAX_DEGREE: usize = 4;

/// Sorted. The constant term has none.
type Factors = SmallVec<[Id; MAX_DEGREE]>;

/// Terms sorted by their factors, each with a coefficient other than 0.
#[derive(Clone, Debug, Default)]
pub(super) struct Polynomial(SmallVec<[(Factors, i64); 3]>);

impl Polynomial {
    fn constant(value: i64) -> Polynomial {
        let mut polynomial = Polynomial::default();
        polynomial.add_term(&[], value);
        polynomial
    }

    fn unknown(class: Id) -> Polynomial {
        Polynomial(smallvec![(smallvec![class], 1)])
    }

    fn add_term(&mut self, factors: &[Id], coefficient: i64) {
        match self.0.binary_search_by(|term| term.0.as_slice().cmp(factors)) {
            Ok(at) => {
                self.0[at].1 = self.0[at].1.wrapping_add(coefficient);
                if self.0[at].1 == 0 {
                    self.0.remove(at);
                }
            }
            Err(at) if coefficient != 0 => self.0.insert(at, (Factors::from_slice(factors), coefficient)),
            Err(_) => {}
        }
    }

    /// `self + scale * other`
    fn plus(mut self, scale: i64, other: &Polynomial) -> Option<Polynomial> {
        for (factors, coefficient) in &other.0 {
            self.add_term(factors, coefficient.wrapping_mul(scale));
        }
        (self.0.len() <= MAX_TERMS).then_some(self)
    }

    fn times(&self, other: &Polynomial) -> Option<Polynomial> {
        let mut product = Polynomial::default();
        for (left, a) in &self.0 {
            for (right, b) in &other.0 {
                if left.len() + right.len() > MAX_DEGREE {
                    return None;
                }
                let mut factors: Factors = left.iter().chain(right).copied().collect();
                factors.sort_unstable();
                product.add_term(&factors, a.wrapping_mul(*b));
            }
        }
        (product.0.len() <= MAX_TERMS).then_some(product)
    }

    fn combine(op: BinaryOp, left: Polynomial, right: &Polynomial) -> Option<Polynomial> {
        match op {
            BinaryOp::Add => left.plus(1, right),
            BinaryOp::Sub => left.plus(-1, right),
            _ => left.times(right),
        }
    }

    pub fn as_constant(&self) -> Option<i64> {
        match self.0.as_slice() {
            [] => Some(0),
            [(factors, value)] if factors.is_empty() => Some(*value),
            _ => None,
        }
    }
}

/// The range of a sum or a product whose operands have these ranges.
pub(super) fn range(operator: &Operator, mut operands: impl Iterator<Item = Interval>) -> Interval {
    let mut total = operands.next().unwrap_or(Interval::FULL);
    while let Some(next) = operands.next() {
        total = if *operator == Operator::Product {
            Interval::binary(BinaryOp::Mul, total, next)
        } else {
            let term = Interval::binary(BinaryOp::Mul, next, operands.next().unwrap_or(Interval::FULL));
            Interval::binary(BinaryOp::Add, total, term)
        };
    }
    total
}

impl Graph {
    fn polynomial(&self, class: Id) -> Polynomial {
        // A sum of products. An assumed equality may have given their factors forms of their own.
        self.expand(class, if self.assuming { 4 } else { 2 })
    }

    fn expand(&self, class: Id, depth: u32) -> Polynomial {
        if let Some(value) = self.int(class) {
            return Polynomial::constant(value);
        }
        let expanded = || {
            let mut forms = self.nodes(class).take_while(|_| depth > 0);
            let node = forms.find(|node| matches!(node.operator, Operator::Sum | Operator::Product))?;
            let (first, rest) = node.operands.split_first()?;
            let first = self.expand(*first, depth - 1);
            if node.operator == Operator::Product {
                rest.iter().try_fold(first, |all, &factor| all.times(&self.expand(factor, depth - 1)))
            } else {
                let mut terms = rest.chunks(2);
                terms.try_fold(first, |all, term| {
                    all.plus(self.int(term[0])?, &self.expand(term[1], depth - 1))
                })
            }
        };
        expanded().unwrap_or_else(|| Polynomial::unknown(self.find(class)))
    }

    fn add_polynomial(&mut self, polynomial: &Polynomial) -> Id {
        let (constant, terms) = match polynomial.0.split_first() {
            Some(((factors, value), rest)) if factors.is_empty() => (*value, rest),
            _ => (0, polynomial.0.as_slice()),
        };
        let mut terms: SmallVec<[(Id, i64); MAX_TERMS]> = (terms.iter())
            .map(|(factors, coefficient)| match factors.as_slice() {
                &[only] => (only, *coefficient),
                _ => (self.add_plain(Operator::Product, factors), *coefficient),
            })
            .collect();
        terms.sort_unstable_by_key(|&(term, _)| self.find(term));
        match (constant, terms.as_slice()) {
            (_, []) => self.add_int(constant),
            (0, &[(term, 1)]) => term,
            _ => {
                let mut operands: SmallVec<[Id; 2 * MAX_TERMS + 1]> = smallvec![self.add_int(constant)];
                for (term, coefficient) in terms {
                    operands.extend([self.add_int(coefficient), term]);
                }
                self.add_plain(Operator::Sum, &operands)
            }
        }
    }

    /// The normal form of `+`, `-` or `*` on two ints.
    pub fn arithmetic(&mut self, op: BinaryOp, left: Id, right: Id) -> Id {
        let unknown = |class| match self.int(class) {
            Some(value) => Polynomial::constant(value),
            None => Polynomial::unknown(self.find(class)),
        };
        let result = Polynomial::combine(op, self.polynomial(left), &self.polynomial(right))
            .or_else(|| Polynomial::combine(op, unknown(left), &unknown(right)))
            .expect("two terms of the first degree are within the bounds");
        self.add_polynomial(&result)
    }

    /// `left - right`, wrapped, if that is a constant.
    pub fn distance(&self, left: Id, right: Id) -> Option<i64> {
        self.polynomial(left).plus(-1, &self.polynomial(right))?.as_constant()
    }

    /// The sides of an equation in which no term is on both, no unknown is subtracted, and the constant stands apart from
    /// the first unknown. `None` if they are these already.
    pub fn balanced(&mut self, left: Id, right: Id) -> Option<[Id; 2]> {
        let difference = self.polynomial(left).plus(-1, &self.polynomial(right))?;
        // The least int is its own negation, so it would change sides for ever.
        if difference.0.iter().any(|term| term.1 == i64::MIN) {
            return None;
        }
        let sign = difference.0.iter().find(|term| !term.0.is_empty())?.1.signum();
        let mut sides = [Polynomial::default(), Polynomial::default()];
        for (factors, coefficient) in &difference.0 {
            match coefficient * sign {
                kept if kept > 0 && !factors.is_empty() => sides[0].add_term(factors, kept),
                moved => sides[1].add_term(factors, -moved),
            }
        }
        let written = [left, right].map(|side| self.polynomial(side).0);
        let is_new = sides.iter().any(|side| !written.contains(&side.0));
        is_new.then(|| sides.map(|side| self.add_polynomial(&side))).filter(|_| !self.assuming)
    }

    /// Given that two ints are equal: one of their unknowns, and what it must then be.
    pub fn solve(&mut self, left: Id, right: Id) -> Option<(Id, Id)> {
        let mut rest = self.polynomial(left).plus(-1, &self.polynomial(right))?;
        let is_alone = |class| rest.0.iter().filter(|term| term.0.contains(&class)).count() == 1;
        let at = (rest.0.iter())
            .rposition(|term| matches!((&term.0[..], term.1), (&[class], 1 | -1) if is_alone(class)))?;
        let (factors, sign) = rest.0.remove(at);
        Some((factors[0], self.add_polynomial(&Polynomial::default().plus(-sign, &rest)?)))
    }
}
