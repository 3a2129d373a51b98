//! ECMAScript numbers that are known to be integers.
//!
//! A double is *whole* if it is an integer within ±2^62, and not -0. It then has a range, as an int has. But its arithmetic
//! rounds beyond 2^53, where that of an int wraps, so it has ranges and an order, and no polynomials.

use super::interval::Interval;
use crate::ir::{BinaryOp, Coercing, Constant, UnaryOp};

const WHOLE: Interval = Interval::within(1 << 62);
/// Each of these integers is a double.
const EXACT: Interval = Interval::within(1 << 53);
/// Rounding keeps a counter with a small step inside this for ever.
pub(super) const COUNTER: Interval = Interval::within(1 << 60);
pub(super) const INT32: Interval = Interval { low: i32::MIN as i64, high: i32::MAX as i64 };
/// That of an array's length too.
pub(super) const UINT32: Interval = Interval { low: 0, high: u32::MAX as i64 };
/// The lengths of strings.
pub(super) const UNITS: Interval = Interval { low: 0, high: EXACT.high - 1 };

/// The range of an int, or of a whole double.
pub(super) fn of_constant(constant: &Constant) -> Interval {
    match *constant {
        Constant::Int(value) => Interval::exactly(value),
        Constant::Number(bits) => {
            let value = f64::from_bits(bits) as i64;
            if (value as f64).to_bits() == bits && WHOLE.contains(value) {
                Interval::exactly(value)
            } else {
                Interval::FULL
            }
        }
        _ => Interval::FULL,
    }
}

/// The operator on ints that does the same, where the result is exact.
pub(super) fn counterpart(op: Coercing) -> Option<BinaryOp> {
    Some(match op {
        Coercing::Add => BinaryOp::Add,
        Coercing::Sub => BinaryOp::Sub,
        Coercing::Mul => BinaryOp::Mul,
        Coercing::Rem => BinaryOp::Rem,
        _ => return None,
    })
}

pub(super) fn is_exact(op: BinaryOp, left: Interval, right: Interval) -> bool {
    Interval::without_wrapping(op, left, right).is_some_and(|range| EXACT.includes(range))
}

pub(super) fn bit_operator(op: Coercing) -> Option<BinaryOp> {
    Some(match op {
        Coercing::BitAnd => BinaryOp::BitAnd,
        Coercing::BitOr => BinaryOp::BitOr,
        Coercing::BitXor => BinaryOp::BitXor,
        _ => return None,
    })
}

/// The range of a result that is a number, given those of the operands that are whole. It is full unless the result is whole too.
pub(super) fn range(op: Coercing, left: Option<Interval>, right: Option<Interval>) -> Interval {
    let cut =
        |operand: Option<Interval>, all: Interval| operand.filter(|&it| all.includes(it)).unwrap_or(all);
    let (bits, count) = (cut(left, INT32), cut(right, Interval { low: 0, high: 31 }));
    let range = match op {
        _ if let Some(op) = bit_operator(op) => Interval::binary(op, bits, cut(right, INT32)),
        Coercing::Complement => Interval::unary(UnaryOp::Complement, bits),
        Coercing::ShiftLeft => Interval::binary(BinaryOp::ShiftLeft, bits, count),
        Coercing::ShiftRight => Interval::binary(BinaryOp::ShiftRight, bits, count),
        Coercing::ShiftRightUnsigned => {
            return Interval::binary(BinaryOp::ShiftRight, cut(left, UINT32), count);
        }
        _ => return left.zip(right).and_then(|(a, b)| arithmetic(op, a, b)).unwrap_or(Interval::FULL),
    };
    cut(Some(range), INT32)
}

fn arithmetic(op: Coercing, a: Interval, b: Interval) -> Option<Interval> {
    let may_give_minus_zero = match op {
        Coercing::Negate => a.contains(0),
        Coercing::Mul => (a.contains(0) && b.low < 0) || (b.contains(0) && a.low < 0),
        // By zero it is NaN.
        Coercing::Rem => a.low < 0 || b.contains(0),
        _ => false,
    };
    let exact = match op {
        _ if may_give_minus_zero => return None,
        Coercing::ToNumber | Coercing::ToNumeric => a,
        Coercing::Negate => Interval::unary(UnaryOp::Negate, a),
        Coercing::Increment => Interval::without_wrapping(BinaryOp::Add, a, Interval::exactly(1))?,
        Coercing::Decrement => Interval::without_wrapping(BinaryOp::Sub, a, Interval::exactly(1))?,
        _ => Interval::without_wrapping(counterpart(op)?, a, b)?,
    };
    // Rounding keeps the order, so it takes the ends to the ends.
    let rounded = Interval { low: exact.low as f64 as i64, high: exact.high as f64 as i64 };
    WHOLE.includes(rounded).then_some(rounded)
}

#[cfg(test)]
mod tests {
    use super::super::coercing;
    use super::*;

    #[test]
    fn a_result_with_a_range_is_whole_and_inside_it() {
        use Coercing::*;
        let ends = [
            0,
            1,
            2,
            7,
            31,
            32,
            (1 << 31) - 1,
            1 << 31,
            1 << 32,
            (1 << 53) - 1,
            1 << 53,
            (1 << 53) + 2,
            1 << 60,
        ];
        let mut random = fastrand::Rng::with_seed(1);
        let mut pick = || {
            let mut three =
                [(); 3].map(|()| ends[random.usize(..ends.len())] * if random.u8(..4) == 0 { -1 } else { 1 });
            three.sort_unstable();
            (Some(Interval { low: three[0], high: three[2] }), Constant::number(three[1] as f64))
        };
        let mut ranged = 0;
        for _ in 0..3000 {
            let ((left, a), (right, b)) = (pick(), pick());
            for op in [
                Negate,
                Complement,
                Increment,
                Decrement,
                Add,
                Sub,
                Mul,
                Div,
                Rem,
                ShiftLeft,
                ShiftRight,
                ShiftRightUnsigned,
                BitAnd,
                BitOr,
                BitXor,
            ] {
                let (range, operands) = (range(op, left, right), [&a, &b]);
                let result = coercing::apply(op, &operands[..if op.is_unary() { 1 } else { 2 }]).unwrap();
                assert!(range.includes(of_constant(&result)), "{a:?} {op:?} {b:?} is outside {range:?}");
                ranged += usize::from(range != Interval::FULL);
            }
        }
        assert!(ranged > 30_000, "only {ranged} results had a range");
    }
}
