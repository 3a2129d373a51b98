//! The operators of the language, and their meaning on raw values.
//!
//! Integers wrap. An operation with no result, such as a division by zero, gives `None`: the rule then
//! does not fire, so a guard means the same wherever it stands in the body.

use std::cmp::Ordering;

use regex::Regex;

use super::types::Kind;
use super::values::{Values, Word, from_float, to_float};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Functor {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    Negate,
    BitAnd,
    BitOr,
    BitXor,
    BitNot,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
    LogicalAnd,
    LogicalOr,
    LogicalXor,
    LogicalNot,
    Min,
    Max,
    Concatenate,
    Length,
    Substring,
    Ordinal,
    ToNumber,
    ToUnsigned,
    ToFloat,
    ToString,
    /// `autoinc()`.
    Counter,
    /// The `.functor` at this index of the program's.
    Foreign(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    Match,
    Contains,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Aggregator {
    Count,
    Sum,
    Mean,
    Min,
    Max,
}

impl Comparison {
    pub(super) fn negated(self) -> Comparison {
        match self {
            Comparison::Equal => Comparison::NotEqual,
            Comparison::NotEqual => Comparison::Equal,
            Comparison::Less => Comparison::GreaterOrEqual,
            Comparison::LessOrEqual => Comparison::Greater,
            Comparison::Greater => Comparison::LessOrEqual,
            Comparison::GreaterOrEqual => Comparison::Less,
        }
    }

    #[inline(always)]
    pub(super) fn holds(self, kind: Kind, left: i64, right: i64, values: &Values) -> bool {
        if kind != Kind::Number {
            return self.holds_slowly(kind, left, right, values);
        }
        match self {
            Comparison::Equal => left == right,
            Comparison::NotEqual => left != right,
            Comparison::Less => left < right,
            Comparison::LessOrEqual => left <= right,
            Comparison::Greater => left > right,
            Comparison::GreaterOrEqual => left >= right,
        }
    }

    fn holds_slowly(self, kind: Kind, left: i64, right: i64, values: &Values) -> bool {
        let is_nan = kind == Kind::Float && (to_float(left).is_nan() || to_float(right).is_nan());
        let is_ordering = !matches!(self, Comparison::Equal | Comparison::NotEqual);
        !(is_nan && is_ordering)
            && self.holds(Kind::Number, order(kind, left, right, values) as i64, 0, values)
    }
}

/// The order of raw values. Symbols go by their bytes, and records by when they were made.
#[inline]
pub(super) fn order(kind: Kind, left: i64, right: i64, values: &Values) -> Ordering {
    match kind {
        Kind::Number | Kind::Record(_) => left.cmp(&right),
        Kind::Unsigned => (left as u64).cmp(&(right as u64)),
        Kind::Float => to_float(left).total_cmp(&to_float(right)),
        Kind::Symbol => values.symbol(left as Word).cmp(values.symbol(right as Word)),
    }
}

/// Applies a functor of one argument, whose kind is `kind`. It makes no symbol.
pub(super) fn unary(functor: Functor, kind: Kind, raw: i64, values: &Values) -> Option<i64> {
    let text = || values.symbol(raw as Word);
    Some(match (functor, kind) {
        (Functor::Negate, Kind::Float) => from_float(-to_float(raw)),
        (Functor::Negate, _) => raw.wrapping_neg(),
        (Functor::BitNot, _) => !raw,
        (Functor::LogicalNot, _) => i64::from(raw == 0),
        (Functor::Length, _) => text().len() as i64,
        (Functor::ToNumber, Kind::Float) => to_float(raw) as i64,
        (Functor::ToNumber, Kind::Symbol) => leading_integer(text())?.try_into().ok()?,
        (Functor::ToUnsigned, Kind::Float) => to_float(raw) as i128 as i64,
        (Functor::ToUnsigned, Kind::Symbol) => u64::try_from(leading_integer(text())?).ok()? as i64,
        (Functor::ToFloat, Kind::Number) => from_float(raw as f64),
        (Functor::ToFloat, Kind::Unsigned) => from_float(raw as u64 as f64),
        (Functor::ToFloat, Kind::Symbol) => from_float(leading_float(text())?),
        _ => raw,
    })
}

/// What `to_string` makes of a number.
pub(super) fn number_text(kind: Kind, raw: i64) -> String {
    match kind {
        Kind::Unsigned => (raw as u64).to_string(),
        Kind::Float => format!("{:.6}", to_float(raw)).to_lowercase(),
        _ => raw.to_string(),
    }
}

/// Applies an arithmetic functor to two values of `kind`.
#[inline(always)]
pub(super) fn binary(functor: Functor, kind: Kind, left: i64, right: i64, values: &Values) -> Option<i64> {
    let (a, b) = (left as u64, right as u64);
    let float = |apply: fn(f64, f64) -> f64| from_float(apply(to_float(left), to_float(right)));
    Some(match (functor, kind) {
        (Functor::Add, Kind::Float) => float(|a, b| a + b),
        (Functor::Subtract, Kind::Float) => float(|a, b| a - b),
        (Functor::Multiply, Kind::Float) => float(|a, b| a * b),
        (Functor::Divide, Kind::Float) => float(|a, b| a / b),
        (Functor::Power, Kind::Float) => float(f64::powf),
        (Functor::Add, _) => left.wrapping_add(right),
        (Functor::Subtract, _) => left.wrapping_sub(right),
        (Functor::Multiply, _) => left.wrapping_mul(right),
        (Functor::Divide, Kind::Unsigned) => a.checked_div(b)? as i64,
        (Functor::Remainder, Kind::Unsigned) => a.checked_rem(b)? as i64,
        (Functor::Divide | Functor::Remainder, _) if right == 0 => return None,
        (Functor::Divide, _) => left.wrapping_div(right),
        (Functor::Remainder, _) => left.wrapping_rem(right),
        (Functor::Power, Kind::Number) if right < 0 => 1_i64.checked_div(left)?.pow(2 - (b & 1) as u32),
        (Functor::Power, _) => (0..64 - b.leading_zeros()).rev().fold(1, |power: i64, bit| {
            power.wrapping_mul(power).wrapping_mul(if b >> bit & 1 == 1 { left } else { 1 })
        }),
        (Functor::BitAnd, _) => left & right,
        (Functor::BitOr, _) => left | right,
        (Functor::BitXor, _) => left ^ right,
        (Functor::ShiftLeft, _) => left << (b & 63),
        (Functor::ShiftRight, Kind::Number) => left >> (b & 63),
        (Functor::ShiftRight | Functor::ShiftRightUnsigned, _) => (a >> (b & 63)) as i64,
        (Functor::LogicalAnd, _) => i64::from(left != 0 && right != 0),
        (Functor::LogicalOr, _) => i64::from(left != 0 || right != 0),
        (Functor::LogicalXor, _) => i64::from((left != 0) != (right != 0)),
        (Functor::Min, _) => std::cmp::min_by(left, right, |&a, &b| order(kind, a, b, values)),
        (Functor::Max, _) => std::cmp::max_by(left, right, |&a, &b| order(kind, a, b, values)),
        _ => unreachable!("{functor:?} is not arithmetic"),
    })
}

/// `length` bytes from `start`. A start outside the text gives nothing, and a negative length the rest.
pub(super) fn substring(text: &str, start: i64, length: i64) -> String {
    let rest = text.as_bytes().get(start as usize..).unwrap_or_default();
    String::from_utf8_lossy(&rest[..rest.len().min(length as usize)]).into_owned()
}

/// The integer that a text starts with, as C reads it, with `0x` and `0b` prefixes.
fn leading_integer(text: &str) -> Option<i128> {
    let text = text.trim_start();
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (10, unsigned),
    };
    let length = digits.find(|c: char| !c.is_digit(radix)).unwrap_or(digits.len());
    let size = i128::from_str_radix(&digits[..length], radix).ok()?;
    Some(if text.starts_with('-') { -size } else { size })
}

fn leading_float(text: &str) -> Option<f64> {
    let text = text.trim_start();
    (1..=text.len().min(400)).rev().find_map(|length| text.get(..length)?.parse().ok())
}

/// Why a pattern cannot be used.
#[derive(Clone, Debug)]
pub(super) enum PatternError {
    Malformed(String),
    /// Valid in Soufflé, but it needs backtracking.
    Unsupported(&'static str),
}

/// Whether [`pattern`] will succeed, as far as that shows without compiling: the text is well formed, and too
/// short and too plain to compile to something large.
pub(super) fn is_surely_valid(text: &str) -> bool {
    const MAX_BYTES: usize = 2000;
    const MAX_ESCAPES: usize = 20;
    let is_count = |pair: &[u8]| pair[0] == b'{' && pair[1].is_ascii_digit();
    let escapes = text.bytes().filter(|&byte| byte == b'\\').count();
    escapes < MAX_ESCAPES
        && text.len() < MAX_BYTES
        && !text.as_bytes().windows(2).any(is_count)
        && [text, &format!("^(?:{text})$")].iter().all(|text| regex_syntax::parse(text).is_ok())
}

/// Compiles the pattern of a `match`, which must match the whole text.
pub(super) fn pattern(text: &str) -> Result<Regex, PatternError> {
    // The pattern is tried alone first, or `a)(b` would pass.
    let alone = regex_syntax::parse(text).map_err(|error| error.to_string());
    alone.and_then(|_| Regex::new(&format!("^(?:{text})$")).map_err(|error| error.to_string())).map_err(
        |whole| match whole.rsplit("error: ").next().unwrap_or_default() {
            reason if reason.starts_with("look-around") => {
                PatternError::Unsupported("look-around in patterns")
            }
            reason if reason.starts_with("backreferences") => {
                PatternError::Unsupported("backreferences in patterns")
            }
            reason => PatternError::Malformed(reason.to_owned()),
        },
    )
}
