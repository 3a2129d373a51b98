//! The identities, each beside the types and ranges that it needs.
//!
//! A term is simplified once, as it is added, and the result is recorded as a union with the term as written
//! (as in Cranelift's acyclic e-graphs). Every rewrite leads towards a normal form, so none can cycle.
//! An identity speaks of the value alone: whether an operation fails is the business of `shape.rs`.

use egg::Id;
use smallvec::SmallVec;

use super::fold;
use super::graph::{Given, Graph};
use super::interval::Interval;
use super::rule::Rule;
use super::term::{Node, Operator};
use super::whole;
use crate::analysis::Kinds;
use crate::ir::{BinaryOp, Constant, UnaryOp};

/// Parts of a string that are kept apart, so that other groupings of them can be recognised.
const MAX_PARTS: usize = 8;

const NOT: Operator = Operator::Unary(UnaryOp::Not);

pub(super) type Rewrite = Option<(Rule, Id)>;

impl Graph {
    /// The class of a term. `kinds` matters only for operators whose result does not follow from their operands.
    pub fn apply(&mut self, operator: Operator, operands: &[Id], kinds: Kinds) -> Id {
        let id = self.simplified(Node::new(operator.clone(), operands), kinds);
        if let Some(choice) = self.distribute(id, &operator, operands, kinds) {
            self.union(choice, id, Rule::Distribute);
        }
        id
    }

    /// Like [`Graph::apply`], without looking through phis.
    pub fn simplified(&mut self, mut node: Node, kinds: Kinds) -> Id {
        let known = if self.is_explaining() {
            self.egraph.lookup(node.clone()).is_some()
        } else if let Some(id) = self.egraph.lookup(&mut node).filter(|_| !self.assuming) {
            return id;
        } else {
            false
        };
        let rewrite = if known && !self.assuming { None } else { self.rewrite(&node, kinds) };
        let id = self.add(node, Given::kinds(kinds));
        if let Some((rule, simpler)) = rewrite {
            self.union(simpler, id, rule);
        }
        if self.constant(id).is_none()
            && let Some(constant) = self.add_only(id)
        {
            self.union(constant, id, Rule::Range);
        }
        id
    }

    pub fn binary(&mut self, op: BinaryOp, left: Id, right: Id) -> Id {
        self.simplified(Node::new(Operator::Binary(op), &[left, right]), Kinds::empty())
    }

    pub fn not(&mut self, operand: Id) -> Id {
        self.simplified(Node::new(NOT, &[operand]), Kinds::BOOL)
    }

    /// The bool that a bool is the negation of.
    pub fn negated(&self, class: Id) -> Option<Id> {
        self.operands(class, &NOT)
            .map(|[operand]| operand)
            .filter(|&operand| self.kinds(operand) == Kinds::BOOL)
    }

    fn with_int(&mut self, op: BinaryOp, left: Id, right: i64) -> Id {
        let right = self.add_int(right);
        self.binary(op, left, right)
    }

    fn rewrite(&mut self, node: &Node, kinds: Kinds) -> Rewrite {
        let constants: Option<SmallVec<[&Constant; 4]>> =
            node.operands.iter().map(|&operand| self.constant(operand)).collect();
        if let Some(constant) = constants.and_then(|constants| fold::apply(&node.operator, &constants))
            && self.can_afford(&constant)
        {
            return Some((Rule::Fold, self.add_constant(constant)));
        }
        match (&node.operator, node.operands.as_slice()) {
            (&Operator::Unary(op), &[operand]) => self.rewrite_unary(op, operand),
            (Operator::Binary(BinaryOp::NotEqual), operands) => {
                let equal = self.simplified(Node::new(Operator::Binary(BinaryOp::Equal), operands), kinds);
                Some((Rule::Opposite, self.not(equal)))
            }
            (Operator::Binary(BinaryOp::Equal), &[left, right, ref heap @ ..])
                if let Some(other) = self.against_nil(left, right) =>
            {
                let operands: SmallVec<[Id; 2]> = [other].into_iter().chain(heap.iter().copied()).collect();
                Some((Rule::Falsy, self.simplified(Node::new(NOT, &operands), Kinds::BOOL)))
            }
            (Operator::Binary(BinaryOp::Equal), &[left, right, heap])
                if self.find(left) > self.find(right) =>
            {
                Some((
                    Rule::Commute,
                    self.simplified(Node::new(node.operator.clone(), &[right, left, heap]), kinds),
                ))
            }
            (&Operator::Binary(op), &[left, right]) => self.rewrite_binary(op, left, right),
            (&Operator::Narrow(to), &[operand]) if self.kinds(operand).is_only(to) => {
                Some((Rule::SameType, operand))
            }
            (&Operator::Coercing(op), operands) => self.rewrite_coercing(op, operands, kinds),
            (&Operator::Cast(to), &[operand]) if self.kinds(operand) == to => Some((Rule::SameType, operand)),
            (Operator::Settle, &[operand]) if self.kinds(operand).is_only(Kinds::ANY) => {
                Some((Rule::SameType, operand))
            }
            (Operator::Template, parts)
                if parts.iter().all(|&part| self.kinds(part).is_only(Kinds::SCALAR)) =>
            {
                let text = |&part| self.simplified(Node::new(Operator::Cast(Kinds::STRING), &[part]), kinds);
                let parts: SmallVec<[Id; MAX_PARTS]> = parts.iter().map(text).collect();
                Some((Rule::Concatenate, self.concatenate(&parts)?))
            }
            (Operator::Select, &[condition, then, otherwise]) => {
                self.rewrite_select(condition, then, otherwise)
            }
            (Operator::Phi(_), inputs) => Some((Rule::Agree, self.agreed(inputs)?)),
            _ => None,
        }
    }

    /// The side of an equality that is compared with nil by its truth.
    fn against_nil(&self, left: Id, right: Id) -> Option<Id> {
        let (other, _) =
            [(left, right), (right, left)].into_iter().find(|&(_, nil)| self.kinds(nil) == Kinds::NIL)?;
        self.kinds(other).is_only(!(Kinds::BYTES | Kinds::CHANNEL)).then_some(other)
    }

    fn rewrite_unary(&mut self, op: UnaryOp, operand: Id) -> Rewrite {
        match (op, self.kinds(operand)) {
            (UnaryOp::Not, Kinds::BOOL) => Some((Rule::Involution, self.negated(operand)?)),
            (UnaryOp::Not, kinds) if kinds.is_only(Kinds::WITH_PROPERTIES) => {
                Some((Rule::Truthy, self.add_bool(false)))
            }
            (UnaryOp::Not, Kinds::INT) => Some((Rule::Opposite, self.with_int(BinaryOp::Equal, operand, 0))),
            (UnaryOp::Plus, Kinds::INT | Kinds::FLOAT) => Some((Rule::SameType, operand)),
            (UnaryOp::Negate | UnaryOp::Complement, Kinds::INT) => {
                let from = self.add_int(if op == UnaryOp::Negate { 0 } else { -1 });
                Some((Rule::Polynomial, self.arithmetic(BinaryOp::Sub, from, operand)))
            }
            (UnaryOp::Negate, Kinds::FLOAT) => {
                let [inner] = self.operands(operand, &Operator::Unary(op))?;
                (self.kinds(inner) == Kinds::FLOAT).then_some((Rule::Involution, inner))
            }
            _ => None,
        }
    }

    fn rewrite_binary(&mut self, op: BinaryOp, left: Id, right: Id) -> Rewrite {
        let (a, b) = (self.kinds(left), self.kinds(right));
        let both = |kinds| a.is_only(kinds) && b.is_only(kinds);
        let are_whole = [left, right].iter().all(|&it| self.class(it).whole().is_some());
        let typed = match op {
            BinaryOp::Equal | BinaryOp::Less if are_whole => self.rewrite_order(op, left, right),
            BinaryOp::Greater => Some((Rule::Mirror, self.binary(BinaryOp::Less, right, left))),
            BinaryOp::GreaterEqual => Some((Rule::Mirror, self.binary(BinaryOp::LessEqual, right, left))),
            BinaryOp::LessEqual if both(Kinds::INTEGER) || both(Kinds::STRING) => {
                let opposite = self.binary(BinaryOp::Less, right, left);
                Some((Rule::Opposite, self.not(opposite)))
            }
            BinaryOp::Equal | BinaryOp::Less
                if self.same(left, right) && a.is_only(Kinds::INTEGER | Kinds::STRING | Kinds::BOOL) =>
            {
                Some((Rule::SameOperands, self.add_bool(op == BinaryOp::Equal)))
            }
            BinaryOp::Equal if both(Kinds::BOOL) => self.rewrite_bool_equality(left, right),
            BinaryOp::Add if both(Kinds::STRING) => {
                self.concatenate(&[left, right]).map(|joined| (Rule::Concatenate, joined))
            }
            _ if both(Kinds::INT) => self.rewrite_ints(op, left, right),
            _ if both(Kinds::FLOAT) => self.rewrite_floats(op, left, right),
            // These succeed only on what stands for an int.
            BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor | BinaryOp::BitClear
                if Kinds::of_binary(op, a, b) == Kinds::INT =>
            {
                self.bitwise(op, [left, right], Kinds::INT, Interval::FULL)
            }
            _ => None,
        };
        typed.or_else(|| {
            (commutes(op, a, b) && self.find(left) > self.find(right))
                .then(|| (Rule::Commute, self.binary(op, right, left)))
        })
    }

    fn rewrite_bool_equality(&mut self, left: Id, right: Id) -> Rewrite {
        let (other, constant) = if self.constant(left).is_some() { (right, left) } else { (left, right) };
        Some(match self.constant(constant)? {
            Constant::Bool(true) => (Rule::Neutral, other),
            _ => (Rule::Opposite, self.not(other)),
        })
    }

    fn rewrite_ints(&mut self, op: BinaryOp, left: Id, right: Id) -> Rewrite {
        use BinaryOp::{
            Add, BitAnd, BitClear, BitOr, BitXor, Div, Equal, Less, Mul, Rem, ShiftLeft, ShiftRight, Sub,
        };
        let (a, b) = (self.class(left).range, self.class(right).range);
        let same = self.same(left, right);
        let is_power_of_two = |value: i64| value > 0 && value.count_ones() == 1;
        Some(match (op, a.only(), b.only()) {
            (Add | Sub | Mul, ..) => (Rule::Polynomial, self.arithmetic(op, left, right)),
            (Equal | Less, ..) => return self.rewrite_int_comparison(op, left, right),
            (Div, _, Some(1))
            | (BitOr | BitXor | BitClear | ShiftRight, _, Some(0))
            | (BitAnd, _, Some(-1)) => (Rule::Neutral, left),
            (BitOr | BitXor, Some(0), _) | (BitAnd, Some(-1), _) => (Rule::Neutral, right),
            (BitAnd, _, Some(0)) | (BitOr, _, Some(-1)) => (Rule::Absorb, right),
            (BitAnd | BitClear, Some(0), _) | (BitOr, Some(-1), _) => (Rule::Absorb, left),
            (Rem, _, Some(1 | -1)) => (Rule::Absorb, self.add_int(0)),
            (BitAnd | BitOr, ..) if same => (Rule::SameOperands, left),
            (BitXor | BitClear, ..) if same => (Rule::SameOperands, self.add_int(0)),
            (Div | Rem, ..) if same && !b.contains(0) => {
                (Rule::SameOperands, self.add_int((op == Div).into()))
            }
            (ShiftLeft, _, Some(count @ 0..64)) => (Rule::Shift, self.with_int(Mul, left, 1 << count)),
            (BitXor, ..) if let Some(first) = self.undo_xor(left, right).or(self.undo_xor(right, left)) => {
                (Rule::Involution, first)
            }
            (BitAnd | BitOr | BitXor | BitClear, ..) => {
                return self.bitwise(op, [left, right], Kinds::INT, Interval::binary(op, a, b));
            }
            (Div, _, Some(divisor)) if divisor > 1 => match self.quotient(left, divisor) {
                Some(factor) => (Rule::Cancel, factor),
                None if a.low >= 0 && is_power_of_two(divisor) => {
                    (Rule::NonNegative, self.with_int(ShiftRight, left, divisor.trailing_zeros().into()))
                }
                None => return None,
            },
            (Rem, _, Some(divisor)) if a.low >= 0 && is_power_of_two(divisor) => {
                (Rule::NonNegative, self.with_int(BitAnd, left, divisor - 1))
            }
            _ => return None,
        })
    }

    /// `x`, if `xor` is `x ^ mask`.
    fn undo_xor(&self, xor: Id, mask: Id) -> Option<Id> {
        let [a, b] = self.operands(xor, &Operator::Binary(BinaryOp::BitXor))?;
        let other = if self.same(a, mask) { b } else { self.same(b, mask).then_some(a)? };
        (self.kinds(other) == Kinds::INT).then_some(other)
    }

    /// `x`, if `product` is `x * divisor` and does not wrap around.
    fn quotient(&self, product: Id, divisor: i64) -> Option<Id> {
        let [constant, coefficient, factor] = self.operands(product, &Operator::Sum)?;
        Interval::without_wrapping(BinaryOp::Mul, self.class(factor).range, Interval::exactly(divisor))?;
        (self.int(constant)? == 0 && self.int(coefficient)? == divisor).then_some(factor)
    }

    fn rewrite_int_comparison(&mut self, op: BinaryOp, left: Id, right: Id) -> Rewrite {
        let stays = |distance| {
            Interval::without_wrapping(BinaryOp::Add, self.class(right).range, Interval::exactly(distance))
        };
        match (op, self.distance(left, right)) {
            (BinaryOp::Equal, Some(distance)) => Some((Rule::Polynomial, self.add_bool(distance == 0))),
            (BinaryOp::Less, Some(distance)) if stays(distance).is_some() => {
                Some((Rule::Range, self.add_bool(distance < 0)))
            }
            _ => self.rewrite_order(op, left, right).or_else(|| {
                let [a, b] = (op == BinaryOp::Equal).then(|| self.balanced(left, right))??;
                Some((Rule::Balance, self.binary(op, a, b)))
            }),
        }
    }

    /// `==` or `<`, on two ints or two whole doubles. In the normal form of `<`, a constant stands on the right.
    fn rewrite_order(&mut self, op: BinaryOp, left: Id, right: Id) -> Rewrite {
        let (a, b) = (self.class(left).range, self.class(right).range);
        let (rule, outcome) = match op {
            _ if self.same(left, right) => (Rule::SameOperands, op == BinaryOp::Equal),
            BinaryOp::Equal if a.meet(b).is_empty() => (Rule::Range, false),
            BinaryOp::Equal if a.only().is_some() && a == b => (Rule::Range, true),
            BinaryOp::Less if a.high < b.low || a.low >= b.high => (Rule::Range, a.high < b.low),
            BinaryOp::Less => {
                let next = a.only()? + 1;
                let is_int = self.kinds(left) == Kinds::INT;
                let bound = if is_int { Constant::Int(next) } else { Constant::number(next as f64) };
                let bound =
                    (whole::of_constant(&bound).only() == Some(next)).then(|| self.add_constant(bound))?;
                let opposite = self.binary(op, right, bound);
                return Some((Rule::Adjacent, self.not(opposite)));
            }
            _ => return None,
        };
        Some((rule, self.add_bool(outcome)))
    }

    fn rewrite_floats(&mut self, op: BinaryOp, left: Id, right: Id) -> Rewrite {
        const FRACTION: u64 = (1 << 52) - 1;
        let bits = |class| match self.constant(class) {
            Some(&Constant::Float(bits)) => Some(bits),
            _ => None,
        };
        let (zero, one) = (Some(0.0f64.to_bits()), Some(1.0f64.to_bits()));
        let (a, b) = (bits(left), bits(right));
        let (rule, factor) = match op {
            BinaryOp::Mul | BinaryOp::Div if b == one => return Some((Rule::Neutral, left)),
            BinaryOp::Sub if b == zero => return Some((Rule::Neutral, left)),
            BinaryOp::Mul if a == one => return Some((Rule::Neutral, right)),
            BinaryOp::Add if self.same(left, right) => (Rule::Double, 2.0),
            BinaryOp::Div => {
                let divisor = f64::from_bits(b.filter(|bits| bits & FRACTION == 0)?);
                (Rule::Reciprocal, Some(divisor.recip()).filter(|factor| factor.is_normal())?)
            }
            _ => return None,
        };
        let factor = self.add_constant(Constant::float(factor));
        Some((rule, self.binary(BinaryOp::Mul, left, factor)))
    }

    /// Strings as one flat list, with neighbouring constants joined and empty ones left out.
    fn concatenate(&mut self, strings: &[Id]) -> Option<Id> {
        let mut flat: SmallVec<[Id; MAX_PARTS]> = SmallVec::new();
        for &string in strings {
            match self.nodes(string).find(|node| node.operator == Operator::Concatenation) {
                Some(node) => flat.extend_from_slice(&node.operands),
                None => flat.push(string),
            }
        }
        let mut parts: SmallVec<[Id; MAX_PARTS]> = SmallVec::new();
        for part in flat {
            let constant = self.constant(part);
            let previous = parts.last().and_then(|&last| self.constant(last));
            if constant.and_then(fold::is_truthy) == Some(false) {
                continue;
            }
            let joined =
                previous.zip(constant).and_then(|(left, right)| fold::binary(BinaryOp::Add, left, right));
            match joined.filter(|joined| self.can_afford(joined)) {
                Some(joined) => *parts.last_mut()? = self.add_constant(joined),
                None => parts.push(part),
            }
        }
        match parts.as_slice() {
            [] => Some(self.add_constant(fold::string(b"")?)),
            &[only] => Some(only),
            _ => (parts.len() <= MAX_PARTS).then(|| self.add_plain(Operator::Concatenation, &parts)),
        }
    }
}

/// Whether operands of these kinds can change places.
pub(super) fn commutes(op: BinaryOp, left: Kinds, right: Kinds) -> bool {
    let both = |kinds| left.is_only(kinds) && right.is_only(kinds);
    match op {
        BinaryOp::Add => both(Kinds::NUMBER - Kinds::CHAR),
        BinaryOp::Mul => both(Kinds::NUMBER | Kinds::STRING),
        BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor => both(Kinds::INTEGER),
        BinaryOp::Equal | BinaryOp::NotEqual => true,
        _ => false,
    }
}
