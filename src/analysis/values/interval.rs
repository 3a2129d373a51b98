//! Ranges of 64-bit integers. An operation that may wrap around gives the full range.

use crate::ir::{BinaryOp, UnaryOp};

/// The integers from `low` to `high`, inclusive. It is empty if `low > high`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Interval {
    pub low: i64,
    pub high: i64,
}

impl Interval {
    pub const FULL: Interval = Interval { low: i64::MIN, high: i64::MAX };
    pub const EMPTY: Interval = Interval { low: i64::MAX, high: i64::MIN };
    /// Nothing longer fits in a 64-bit machine. The sum of two lengths does not wrap.
    pub const LENGTH: Interval = Interval { low: 0, high: i64::MAX >> 1 };

    pub fn exactly(value: i64) -> Interval {
        Interval { low: value, high: value }
    }

    pub const fn within(distance: i64) -> Interval {
        Interval { low: -distance, high: distance }
    }

    pub fn includes(self, other: Interval) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    /// `None` if a bound is out of range.
    fn checked(low: i128, high: i128) -> Option<Interval> {
        Some(Interval { low: low.try_into().ok()?, high: high.try_into().ok()? })
    }

    /// The 64-bit integers between two bounds of any size.
    pub fn clamped(low: i128, high: i128) -> Interval {
        Interval::checked(low.max(i64::MIN.into()), high.min(i64::MAX.into())).unwrap_or(Interval::EMPTY)
    }

    pub fn wide(self) -> (i128, i128) {
        (self.low.into(), self.high.into())
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn only(self) -> Option<i64> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn contains(self, value: i64) -> bool {
        self.low <= value && value <= self.high
    }

    pub fn meet(self, other: Interval) -> Interval {
        Interval { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    pub fn hull(self, other: Interval) -> Interval {
        match (self.is_empty(), other.is_empty()) {
            (true, _) => other,
            (_, true) => self,
            _ => Interval { low: self.low.min(other.low), high: self.high.max(other.high) },
        }
    }

    pub fn unary(op: UnaryOp, operand: Interval) -> Interval {
        match op {
            UnaryOp::Negate => Interval::binary(BinaryOp::Sub, Interval::exactly(0), operand),
            UnaryOp::Complement => Interval { low: !operand.high, high: !operand.low },
            UnaryOp::Plus => operand,
            UnaryOp::Not => Interval::FULL,
        }
    }

    /// The results of an operator on ints, where it does not fail.
    pub fn binary(op: BinaryOp, left: Interval, right: Interval) -> Interval {
        Interval::without_wrapping(op, left, right).unwrap_or(Interval::FULL)
    }

    /// `None` if the operator may wrap around, or nothing is known of it.
    pub fn without_wrapping(op: BinaryOp, left: Interval, right: Interval) -> Option<Interval> {
        if left.is_empty() || right.is_empty() {
            return Some(Interval::EMPTY);
        }
        let ((a, b), (c, d)) = (left.wide(), right.wide());
        let corners = |op: fn(i128, i128) -> i128| {
            let all = [op(a, c), op(a, d), op(b, c), op(b, d)];
            Interval::checked(all.into_iter().min()?, all.into_iter().max()?)
        };
        match op {
            BinaryOp::Add => Interval::checked(a + c, b + d),
            BinaryOp::Sub => Interval::checked(a - d, b - c),
            BinaryOp::Mul => corners(|x, y| x * y),
            // What always fails should not look like a constant.
            BinaryOp::Div | BinaryOp::Rem if right.only() == Some(0) => None,
            BinaryOp::ShiftRight if d < 0 => None,
            BinaryOp::Div if !right.contains(0) => corners(|x, y| x / y),
            BinaryOp::Div if c >= 0 => Interval::checked(a.min(0), b.max(0)),
            BinaryOp::Rem => {
                let largest = (c.abs().max(d.abs()) - 1).max(0);
                Interval::checked(a.clamp(-largest, 0), b.clamp(0, largest))
            }
            BinaryOp::ShiftLeft if c >= 0 && d < 64 => corners(|x, y| x << y),
            BinaryOp::ShiftRight => corners(|x, y| x >> y.clamp(0, 63)),
            BinaryOp::BitAnd => Interval::checked(
                0,
                [(a >= 0).then_some(b), (c >= 0).then_some(d)].into_iter().flatten().min()?,
            ),
            BinaryOp::BitClear if a >= 0 => Interval::checked(0, b),
            BinaryOp::BitOr | BinaryOp::BitXor if a >= 0 && c >= 0 => {
                Interval::checked(0, (1 << (128 - b.max(d).leading_zeros())) - 1)
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::fold;
    use super::*;
    use crate::ir::Constant;

    #[test]
    fn every_result_is_in_the_range_of_its_operator() {
        use BinaryOp::*;
        let points =
            [i64::MIN, i64::MIN + 1, -65, -2, -1, 0, 1, 2, 7, 63, 64, 1 << 32, i64::MAX - 1, i64::MAX];
        let mut random = fastrand::Rng::with_seed(1);
        let mut pick = || {
            let mut three = [(); 3].map(|()| points[random.usize(..points.len())]);
            three.sort_unstable();
            (Interval { low: three[0], high: three[2] }, three[1])
        };
        let mut narrow = 0;
        for _ in 0..5000 {
            let ((left, a), (right, b)) = (pick(), pick());
            for op in [Add, Sub, Mul, Div, Rem, ShiftLeft, ShiftRight, BitAnd, BitClear, BitOr, BitXor] {
                let range = Interval::binary(op, left, right);
                if let Some(Constant::Int(result)) = fold::binary(op, &Constant::Int(a), &Constant::Int(b)) {
                    assert!(range.contains(result), "{a} {op:?} {b} is outside {range:?}");
                    narrow += usize::from(range != Interval::FULL);
                }
            }
        }
        assert!(narrow > 15_000, "only {narrow} ranges said anything");
    }
}
