//! ECMAScript's operators: folding on primitives, and the identities that their kinds allow.

use egg::Id;

use super::algebra::Rewrite;
use super::fold;
use super::graph::Graph;
use super::interval::Interval;
use super::rule::Rule;
use super::term::{Node, Operator};
use super::whole;
use crate::analysis::Kinds;
use crate::ir::{BinaryOp, Coercing, Constant};

/// `None` if the operation fails, or we are not sure of its exact result.
pub(super) fn apply(op: Coercing, operands: &[&Constant]) -> Option<Constant> {
    match *operands {
        [operand] => unary(op, operand),
        [left, right] => binary(op, left, right),
        _ => None,
    }
}

/// Strings are converted only if they are plain digits.
fn number(constant: &Constant) -> Option<f64> {
    match constant {
        Constant::Number(bits) => Some(f64::from_bits(*bits)),
        Constant::Bool(value) => Some(u8::from(*value).into()),
        Constant::Null => Some(0.0),
        Constant::Undefined => Some(f64::NAN),
        Constant::String(text) if text.is_empty() => Some(0.0),
        Constant::String(text) if text.iter().all(u8::is_ascii_digit) => {
            str::from_utf8(text).ok()?.parse().ok()
        }
        _ => None,
    }
}

/// Text without lone surrogates.
fn text(constant: &Constant) -> Option<std::borrow::Cow<'_, str>> {
    match constant {
        Constant::String(bytes) => str::from_utf8(bytes).ok().map(Into::into),
        &Constant::Number(bits) if f64::from_bits(bits) == 0.0 => Some("0".into()),
        _ => Some(constant.text()),
    }
}

pub(super) fn bits(value: f64) -> u32 {
    if value.is_finite() { value.trunc().rem_euclid(4_294_967_296.0) as u32 } else { 0 }
}

pub(super) fn type_word(kinds: Kinds) -> Option<&'static str> {
    Some(match kinds {
        Kinds::UNDEFINED => "undefined",
        Kinds::NULL => "object",
        Kinds::BOOL => "boolean",
        Kinds::DOUBLE => "number",
        Kinds::BIGINT => "bigint",
        Kinds::STRING => "string",
        Kinds::SYMBOL => "symbol",
        Kinds::FUNCTION => "function",
        _ => return None,
    })
}

fn unary(op: Coercing, operand: &Constant) -> Option<Constant> {
    Some(Constant::number(match op {
        Coercing::ToString => return fold::string(text(operand)?.as_bytes()),
        Coercing::Negate => -number(operand)?,
        Coercing::ToNumber | Coercing::ToNumeric => number(operand)?,
        Coercing::Increment => number(operand)? + 1.0,
        Coercing::Decrement => number(operand)? - 1.0,
        Coercing::Complement => (!bits(number(operand)?)).cast_signed().into(),
        _ => return None,
    }))
}

fn binary(op: Coercing, left: &Constant, right: &Constant) -> Option<Constant> {
    let kinds = [left, right].map(Kinds::of_constant);
    let order = || match kinds {
        [Kinds::STRING, Kinds::STRING] => {
            Some(Some(text(left)?.encode_utf16().cmp(text(right)?.encode_utf16())))
        }
        _ => Some(number(left)?.partial_cmp(&number(right)?)),
    };
    let holds = match op {
        Coercing::Add if kinds.contains(&Kinds::STRING) => {
            return fold::string([text(left)?, text(right)?].concat().as_bytes());
        }
        Coercing::StrictEqual if kinds[0] != kinds[1] => false,
        Coercing::StrictEqual | Coercing::LooseEqual
            if kinds.iter().any(|&kind| Kinds::NULLISH.contains(kind)) =>
        {
            Kinds::NULLISH.contains(kinds[0] | kinds[1])
        }
        Coercing::StrictEqual | Coercing::LooseEqual => order()?.is_some_and(|order| order.is_eq()),
        Coercing::Less => order()?.is_some_and(|order| order.is_lt()),
        Coercing::LessEqual => order()?.is_some_and(|order| order.is_le()),
        Coercing::Greater => order()?.is_some_and(|order| order.is_gt()),
        Coercing::GreaterEqual => order()?.is_some_and(|order| order.is_ge()),
        _ => return arithmetic(op, number(left)?, number(right)?).map(Constant::number),
    };
    Some(Constant::Bool(holds))
}

/// Powers are left out: engines round them differently.
fn arithmetic(op: Coercing, a: f64, b: f64) -> Option<f64> {
    let signed = |value: u32| f64::from(value.cast_signed());
    Some(match op {
        Coercing::Add => a + b,
        Coercing::Sub => a - b,
        Coercing::Mul => a * b,
        Coercing::Div => a / b,
        Coercing::Rem => a % b,
        Coercing::BitAnd => signed(bits(a) & bits(b)),
        Coercing::BitOr => signed(bits(a) | bits(b)),
        Coercing::BitXor => signed(bits(a) ^ bits(b)),
        Coercing::ShiftLeft => signed(bits(a).wrapping_shl(bits(b))),
        Coercing::ShiftRight => bits(a).cast_signed().wrapping_shr(bits(b)).into(),
        Coercing::ShiftRightUnsigned => bits(a).wrapping_shr(bits(b)).into(),
        _ => return None,
    })
}

/// Whether the operands, of these kinds, may change places.
fn commutes(op: Coercing, both: Kinds) -> bool {
    match op {
        Coercing::Add => both == Kinds::DOUBLE,
        Coercing::Mul | Coercing::BitAnd | Coercing::BitOr | Coercing::BitXor | Coercing::LooseEqual => {
            both.is_only(Kinds::PRIMITIVE)
        }
        _ => op == Coercing::StrictEqual,
    }
}

impl Graph {
    fn coerced(&mut self, op: Coercing, operands: [Id; 2]) -> Id {
        self.simplified(Node::new(Operator::Coercing(op), &operands), Kinds::all())
    }

    /// The identities of two numbers. Some need them to be whole, since they fail for NaN or -0.
    fn rewrite_doubles(&mut self, op: Coercing, operands: &[Id]) -> Rewrite {
        use Coercing::{Add, Div, Mul, Negate, Rem, ShiftLeft, ShiftRight, ShiftRightUnsigned, Sub};
        let &[left, right] = operands else {
            let [inner] = self.operands(operands[0], &Operator::Coercing(Negate)).filter(|_| op == Negate)?;
            return (self.kinds(inner) == Kinds::DOUBLE).then_some((Rule::Involution, inner));
        };
        let [a, b] = [left, right].map(|it| self.class(it).whole());
        let is_in = |all: Interval| a.is_some_and(|a| all.includes(a));
        Some(match (op, a.and_then(Interval::only), b.and_then(Interval::only)) {
            (Mul | Div, _, Some(1)) | (Sub, _, Some(0)) => (Rule::Neutral, left),
            (Mul, Some(1), _) => (Rule::Neutral, right),
            (Add, _, Some(0)) if a.is_some() => (Rule::Neutral, left),
            (Add, Some(0), _) if b.is_some() => (Rule::Neutral, right),
            (ShiftLeft | ShiftRight, _, Some(0)) if is_in(whole::INT32) => (Rule::Neutral, left),
            (ShiftRightUnsigned, _, Some(0)) if is_in(whole::UINT32) => (Rule::Neutral, left),
            (Sub, ..) if a.is_some() && self.same(left, right) => {
                (Rule::SameOperands, self.add_constant(Constant::number(0.0)))
            }
            (Add, ..) if self.same(left, right) => {
                let two = self.add_constant(Constant::number(2.0));
                (Rule::Double, self.coerced(Mul, [left, two]))
            }
            (Rem, _, Some(divisor @ 1..=0x4000_0000)) if divisor.count_ones() == 1 && a?.low >= 0 => {
                let mask = self.add_constant(Constant::number((divisor - 1) as f64));
                (Rule::NonNegative, self.coerced(Coercing::BitAnd, [left, mask]))
            }
            (Add | Sub, ..) => (Rule::Cancel, self.undone(op, left, right)?),
            _ => return None,
        })
    }

    /// `x`, if this is `(x + y) - y` or `(x - y) + y`, and the first step does not round.
    fn undone(&self, op: Coercing, first: Id, step: Id) -> Option<Id> {
        let inverse = if op == Coercing::Add { Coercing::Sub } else { Coercing::Add };
        let [x, y] = self.operands(first, &Operator::Coercing(inverse))?;
        let (x, y) = if inverse == Coercing::Add && self.same(x, step) { (y, x) } else { (x, y) };
        let is_exact =
            whole::is_exact(whole::counterpart(inverse)?, self.class(x).whole()?, self.class(y).whole()?);
        (is_exact && self.same(y, step)).then_some(x)
    }

    pub(super) fn rewrite_coercing(&mut self, op: Coercing, operands: &[Id], result: Kinds) -> Rewrite {
        let left = self.kinds(operands[0]);
        let right = operands.get(1).map_or(left, |&right| self.kinds(right));
        if left.is_empty() || right.is_empty() {
            return None;
        }
        let same = if left == right { left } else { Kinds::empty() };
        let is_apart =
            !left.intersects(right) && (left.is_only(Kinds::PRIMITIVE) || right.is_only(Kinds::PRIMITIVE));
        let are_plain = (left | right).is_only(Kinds::PRIMITIVE);
        let wholes =
            operands.get(1).and_then(|&right| self.class(operands[0]).whole().zip(self.class(right).whole()));
        Some(match op {
            Coercing::StrictNotEqual | Coercing::LooseNotEqual => {
                let opposite =
                    if op == Coercing::StrictNotEqual { Coercing::StrictEqual } else { Coercing::LooseEqual };
                let equal = self.simplified(Node::new(Operator::Coercing(opposite), operands), result);
                (Rule::Opposite, self.not(equal))
            }
            Coercing::TypeOf => {
                (Rule::SameType, self.add_constant(fold::string(type_word(left)?.as_bytes())?))
            }
            Coercing::IsNullish if left.is_only(Kinds::NULLISH) || !left.intersects(Kinds::NULLISH) => {
                (Rule::SameType, self.add_bool(left.is_only(Kinds::NULLISH)))
            }
            Coercing::StrictEqual if is_apart => (Rule::SameType, self.add_bool(false)),
            Coercing::StrictEqual | Coercing::LooseEqual if same == Kinds::STRING || same == Kinds::BOOL => {
                (Rule::SameType, self.binary(BinaryOp::Equal, operands[0], operands[1]))
            }
            Coercing::Add if same == Kinds::STRING => {
                (Rule::SameType, self.binary(BinaryOp::Add, operands[0], operands[1]))
            }
            Coercing::ToString if left == Kinds::STRING => (Rule::SameType, operands[0]),
            Coercing::ToNumber | Coercing::ToNumeric if left == Kinds::DOUBLE => {
                (Rule::SameType, operands[0])
            }
            Coercing::Increment | Coercing::Decrement if left == Kinds::DOUBLE => {
                let one = self.add_constant(Constant::number(1.0));
                let op = if op == Coercing::Increment { Coercing::Add } else { Coercing::Sub };
                (Rule::SameType, self.coerced(op, [operands[0], one]))
            }
            // Objects are converted in the order in which they stand.
            Coercing::Greater | Coercing::GreaterEqual if are_plain => {
                let mirror = if op == Coercing::Greater { Coercing::Less } else { Coercing::LessEqual };
                (Rule::Mirror, self.coerced(mirror, [operands[1], operands[0]]))
            }
            Coercing::LessEqual if wholes.is_some() || same == Kinds::STRING => {
                let opposite = self.coerced(Coercing::Less, [operands[1], operands[0]]);
                (Rule::Opposite, self.not(opposite))
            }
            Coercing::Less if wholes.is_some() => {
                (Rule::SameType, self.binary(BinaryOp::Less, operands[0], operands[1]))
            }
            Coercing::StrictEqual | Coercing::LooseEqual if wholes.is_some() => {
                (Rule::SameType, self.binary(BinaryOp::Equal, operands[0], operands[1]))
            }
            Coercing::LooseEqual if same == Kinds::DOUBLE => {
                (Rule::SameType, self.coerced(Coercing::StrictEqual, [operands[0], operands[1]]))
            }
            Coercing::Complement
                if Kinds::of_coercing(Coercing::Sub, left, left) == Kinds::DOUBLE && are_plain =>
            {
                let ones = self.add_constant(Constant::number(-1.0));
                (Rule::Bitwise, self.coerced(Coercing::BitXor, [operands[0], ones]))
            }
            _ if let Some(bits) = whole::bit_operator(op)
                && are_plain
                && Kinds::of_coercing(op, left, right) == Kinds::DOUBLE =>
            {
                let [a, b] = [operands[0], operands[1]].map(|it| self.class(it).whole());
                return self.bitwise(bits, [operands[0], operands[1]], Kinds::DOUBLE, whole::range(op, a, b));
            }
            _ if same == Kinds::DOUBLE
                && let Some(simpler) = self.rewrite_doubles(op, operands) =>
            {
                simpler
            }
            _ if operands.len() == 2
                && commutes(op, left | right)
                && self.find(operands[0]) > self.find(operands[1]) =>
            {
                let swapped = Node::new(Operator::Coercing(op), &[operands[1], operands[0]]);
                (Rule::Commute, self.simplified(swapped, result))
            }
            _ => return None,
        })
    }
}
