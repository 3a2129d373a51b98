//! Operators on constants. `None` means that the operation fails, or that we are not sure of its exact result.

use super::term::Operator;
use crate::analysis::Kinds;
use crate::ir::{BinaryOp, Coercing, Constant, Op, UnaryOp};

/// Bytes in the longest string that folding makes.
pub(super) const MAX_FOLDED_STRING: usize = 1 << 16;

pub(super) fn apply(operator: &Operator, operands: &[&Constant]) -> Option<Constant> {
    match (operator, operands) {
        (&Operator::Unary(op), [operand]) => unary(op, operand),
        (&Operator::Binary(op), [left, right]) => binary(op, left, right),
        (&Operator::Coercing(op), _) => super::coercing::apply(op, operands),
        (&Operator::Cast(to), [operand]) => cast(to, operand),
        (Operator::Settle, [Constant::Char(code)]) => Some(Constant::Int((*code).into())),
        (Operator::Units, [text]) => Some(Constant::number(utf8(text)?.encode_utf16().count() as f64)),
        (Operator::Length, [Constant::Nil]) => Some(Constant::Int(0)),
        (Operator::Length, [text]) => Some(Constant::Int(utf8(text)?.chars().count().try_into().ok()?)),
        (Operator::Index, [text, Constant::Int(index)]) => {
            let mut characters = utf8(text)?.chars();
            let found = match usize::try_from(*index) {
                Ok(index) => characters.nth(index),
                Err(_) => characters.nth_back(usize::try_from(!index).ok()?),
            };
            Some(Constant::Char(found?.into()))
        }
        (&Operator::Slice { low, high, step: false }, [text, bounds @ ..]) => {
            slice(utf8(text)?, bounds.first().filter(|_| low), bounds.last().filter(|_| high))
        }
        (Operator::Template, parts) => parts
            .iter()
            .try_fold(string(b"")?, |all, part| binary(BinaryOp::Add, &all, &cast(Kinds::STRING, part)?)),
        _ => None,
    }
}

/// The same for an operator as an instruction has it.
pub(crate) fn fold_instruction(op: Op, operands: &[&Constant]) -> Option<Constant> {
    let negated = |op| unary(UnaryOp::Not, &super::coercing::apply(op, operands)?);
    match (op, operands) {
        (Op::Unary(op), [operand]) => unary(op, operand),
        (Op::Binary(op), [left, right]) => binary(op, left, right),
        (Op::Coercing(Coercing::StrictNotEqual), _) => negated(Coercing::StrictEqual),
        (Op::Coercing(Coercing::LooseNotEqual), _) => negated(Coercing::LooseEqual),
        (Op::Coercing(Coercing::IsNullish), [operand]) => {
            Some(Constant::Bool(Kinds::NULLISH.contains(Kinds::of_constant(operand))))
        }
        (Op::Coercing(Coercing::TypeOf), [operand]) => {
            string(super::coercing::type_word(Kinds::of_constant(operand))?.as_bytes())
        }
        (Op::Coercing(op), _) => super::coercing::apply(op, operands),
        _ => None,
    }
}

pub(crate) fn is_truthy(constant: &Constant) -> Option<bool> {
    match constant {
        Constant::Nil | Constant::Undefined | Constant::Null => Some(false),
        Constant::Number(bits) => Some(f64::from_bits(*bits).abs() > 0.0),
        Constant::BigInt(digits) => Some(&**digits != "0"),
        Constant::Bool(value) => Some(*value),
        Constant::Int(value) => Some(*value != 0),
        Constant::Char(code) => Some(*code != 0),
        Constant::Float(bits) => Some(f64::from_bits(*bits) != 0.0),
        Constant::String(bytes) => Some(!bytes.is_empty()),
        Constant::Type(_) => None,
    }
}

pub(super) fn string(bytes: &[u8]) -> Option<Constant> {
    (bytes.len() <= MAX_FOLDED_STRING).then(|| Constant::String(bytes.into()))
}

fn utf8(constant: &Constant) -> Option<&str> {
    let Constant::String(bytes) = constant else { return None };
    std::str::from_utf8(bytes).ok()
}

fn joined(left: &[u8], right: &[u8]) -> Option<Constant> {
    // Two surrogates join into one character, which is not the bytes of both.
    let is_pair = matches!((left, right), ([.., 0xed, 0xa0..=0xaf, _], [0xed, 0xb0..=0xbf, ..]));
    (!is_pair && left.len() + right.len() <= MAX_FOLDED_STRING)
        .then(|| Constant::String([left, right].concat().into()))
}

/// The bits of a NaN depend on the machine.
fn float(value: f64) -> Option<Constant> {
    (!value.is_nan()).then(|| Constant::float(value))
}

fn integer(constant: &Constant) -> Option<i64> {
    match *constant {
        Constant::Int(value) => Some(value),
        Constant::Char(code) => Some(code.into()),
        _ => None,
    }
}

fn number(constant: &Constant) -> Option<f64> {
    match *constant {
        Constant::Float(bits) => Some(f64::from_bits(bits)),
        Constant::Int(value) => Some(value as f64),
        _ => None,
    }
}

fn unary(op: UnaryOp, operand: &Constant) -> Option<Constant> {
    match (op, operand) {
        (UnaryOp::Not, _) => Some(Constant::Bool(!is_truthy(operand)?)),
        (UnaryOp::Plus, Constant::Int(_) | Constant::Float(_)) => Some(operand.clone()),
        (UnaryOp::Negate, Constant::Int(value)) => Some(Constant::Int(value.wrapping_neg())),
        (UnaryOp::Negate, Constant::Float(bits)) => float(-f64::from_bits(*bits)),
        (UnaryOp::Complement, Constant::Int(value)) => Some(Constant::Int(!value)),
        _ => None,
    }
}

pub(super) fn binary(op: BinaryOp, left: &Constant, right: &Constant) -> Option<Constant> {
    use Constant::{Bool, Char, Int, String};
    let character = |code: &u32| Some(char::from_u32(*code)?.to_string());
    match (op, left, right) {
        (BinaryOp::Equal, ..) => Some(Bool(equal(left, right)?)),
        (BinaryOp::NotEqual, ..) => Some(Bool(!equal(left, right)?)),
        (BinaryOp::Add, String(a), String(b)) => joined(a, b),
        (BinaryOp::Add, String(a), Int(b)) => joined(a, b.to_string().as_bytes()),
        (BinaryOp::Add, Int(a), String(b)) => joined(a.to_string().as_bytes(), b),
        (BinaryOp::Add, String(a), Char(b)) => joined(a, character(b)?.as_bytes()),
        (BinaryOp::Add, Char(a), String(b)) => joined(character(a)?.as_bytes(), b),
        (BinaryOp::Add, Char(_), _) | (BinaryOp::Add, _, Char(_)) => None,
        (BinaryOp::Mul, String(text), Int(count)) | (BinaryOp::Mul, Int(count), String(text)) => {
            let count = usize::try_from(*count).ok()?;
            (text.len().checked_mul(count)? <= MAX_FOLDED_STRING).then(|| String(text.repeat(count).into()))
        }
        (BinaryOp::Rem, String(_), _) => format(utf8(left)?, right),
        (BinaryOp::In, String(_), String(_)) => Some(Bool(utf8(right)?.contains(utf8(left)?))),
        (_, String(a), String(b)) => compare(op, a, b),
        _ => match (integer(left), integer(right)) {
            (Some(a), Some(b)) => integers(op, a, b),
            _ => floats(op, number(left)?, number(right)?),
        },
    }
}

fn compare<T: PartialOrd>(op: BinaryOp, a: T, b: T) -> Option<Constant> {
    Some(Constant::Bool(match op {
        BinaryOp::Less => a < b,
        BinaryOp::LessEqual => a <= b,
        BinaryOp::Greater => a > b,
        BinaryOp::GreaterEqual => a >= b,
        _ => return None,
    }))
}

fn integers(op: BinaryOp, a: i64, b: i64) -> Option<Constant> {
    Some(Constant::Int(match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Sub => a.wrapping_sub(b),
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::Div if b != 0 => a.wrapping_div(b),
        BinaryOp::Rem if b != 0 => a.wrapping_rem(b),
        BinaryOp::ShiftLeft if b >= 64 => 0,
        BinaryOp::ShiftLeft if b >= 0 => a << b,
        BinaryOp::ShiftRight if b >= 0 => a >> b.min(63),
        BinaryOp::BitAnd => a & b,
        BinaryOp::BitClear => a & !b,
        BinaryOp::BitOr => a | b,
        BinaryOp::BitXor => a ^ b,
        _ => return compare(op, a, b),
    }))
}

fn floats(op: BinaryOp, a: f64, b: f64) -> Option<Constant> {
    match op {
        BinaryOp::Add => float(a + b),
        BinaryOp::Sub => float(a - b),
        BinaryOp::Mul => float(a * b),
        BinaryOp::Div if b != 0.0 => float(a / b),
        _ => compare(op, a, b),
    }
}

fn equal(left: &Constant, right: &Constant) -> Option<bool> {
    use Constant::{Bool, Nil, String};
    match (left, right) {
        (Nil, other) | (other, Nil) => Some(!is_truthy(other)?),
        (Bool(a), Bool(b)) => Some(a == b),
        (String(a), String(b)) => Some(a == b),
        _ => match (integer(left), integer(right)) {
            (Some(a), Some(b)) => Some(a == b),
            _ => Some(number(left)? == number(right)?),
        },
    }
}

/// `format % argument`, for one plain verb that fits its argument.
fn format(format: &str, argument: &Constant) -> Option<Constant> {
    let (before, rest) = format.split_once('%')?;
    let (verb, after) = rest.split_at_checked(1)?;
    let fits = matches!(
        (verb, argument),
        ("s" | "v", Constant::String(_)) | ("d" | "v", Constant::Int(_)) | ("t" | "v", Constant::Bool(_))
    );
    let text = cast(Kinds::STRING, argument).filter(|_| fits && !after.contains('%'))?;
    string([before, utf8(&text)?, after].concat().as_bytes())
}

fn slice(text: &str, low: Option<&&Constant>, high: Option<&&Constant>) -> Option<Constant> {
    let length = text.chars().count();
    let bound = |given: Option<&&Constant>, default| match given {
        Some(Constant::Int(at)) => usize::try_from(*at).ok(),
        Some(_) => None,
        None => Some(default),
    };
    let (low, high) = (bound(low, 0)?, bound(high, length)?);
    let part = || text.chars().take(high).skip(low).collect::<String>();
    string((low < length && high <= length).then(part)?.as_bytes())
}

/// What a cast with no operand gives.
pub(super) fn zero(kinds: Kinds) -> Option<Constant> {
    match kinds {
        Kinds::BOOL => Some(Constant::Bool(false)),
        Kinds::INT => Some(Constant::Int(0)),
        Kinds::FLOAT => float(0.0),
        Kinds::STRING => string(b""),
        _ => None,
    }
}

fn cast(to: Kinds, operand: &Constant) -> Option<Constant> {
    use Constant::{Bool, Char, Float, Int, Nil, String};
    match (to, operand) {
        (_, Nil) => zero(to),
        _ if Kinds::of_constant(operand) == to => Some(operand.clone()),
        (Kinds::STRING, Bool(_) | Int(_) | Char(_)) => string(operand.text().as_bytes()),
        // Outside these sizes, ways of formatting disagree about the exponent.
        (Kinds::STRING, Float(bits)) if (1e-4..1e6).contains(&f64::from_bits(*bits).abs()) => {
            string(operand.text().as_bytes())
        }
        (Kinds::INT, Bool(value)) => Some(Int((*value).into())),
        (Kinds::INT, Char(code)) => Some(Int((*code).into())),
        (Kinds::INT, Float(bits)) if f64::from_bits(*bits).abs() < 9e18 => {
            Some(Int(f64::from_bits(*bits) as i64))
        }
        (Kinds::INT, String(_)) => {
            let text = utf8(operand)?;
            text.parse().ok().filter(|value: &i64| value.to_string() == text).map(Int)
        }
        (Kinds::FLOAT, Int(value)) => float(*value as f64),
        (Kinds::BOOL, Int(value)) => Some(Bool(*value != 0)),
        (Kinds::BOOL, String(text)) => Some(Bool(**text != *b"false")),
        _ => None,
    }
}
