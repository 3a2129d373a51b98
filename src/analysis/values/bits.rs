//! A normal form for `&`, `|`, `^` and their kin: the truth table of each bit of the result.
//!
//! Equal tables meet by hash-consing, so all of Boolean algebra holds with no rewriting: absorption, De Morgan's laws,
//! distributivity, and masks of masks. A row that a known bit rules out repeats the row that it leaves.

use egg::Id;
use smallvec::SmallVec;

use super::algebra::Rewrite;
use super::coercing;
use super::graph::{Given, Graph};
use super::interval::Interval;
use super::rule::Rule;
use super::term::{Node, Operator};
use super::whole::INT32;
use crate::analysis::Kinds;
use crate::ir::{BinaryOp, Constant};

/// Past this, the operands of an operator count as unknowns.
const MAX_INPUTS: usize = 3;

#[derive(Clone, PartialEq, Eq)]
struct Table {
    /// Sorted.
    inputs: SmallVec<[Id; MAX_INPUTS]>,
    /// Bit `i` of an index is the bit of input `i`. Each bit of the row is then that of the result.
    rows: SmallVec<[i64; 1 << MAX_INPUTS]>,
}

impl Table {
    fn constant(value: i64) -> Table {
        Table { inputs: SmallVec::new(), rows: [value][..].into() }
    }

    fn input(class: Id) -> Table {
        Table { inputs: [class][..].into(), rows: [0, -1][..].into() }
    }

    fn complement(mut self) -> Table {
        self.rows.iter_mut().for_each(|row| *row = !*row);
        self
    }

    /// The row that an index into a table of more inputs stands for.
    fn row(&self, inputs: &[Id], index: usize) -> i64 {
        let bit = |input: &Id| inputs.iter().position(|it| it == input).map_or(0, |at| index >> at & 1);
        self.rows[self.inputs.iter().rev().fold(0, |own, input| 2 * own + bit(input))]
    }

    fn combine(op: BinaryOp, left: &Table, right: &Table) -> Option<Table> {
        let mut inputs: SmallVec<[Id; MAX_INPUTS]> =
            left.inputs.iter().chain(&right.inputs).copied().collect();
        inputs.sort_unstable();
        inputs.dedup();
        let row = |index| match (op, left.row(&inputs, index), right.row(&inputs, index)) {
            (BinaryOp::BitAnd, a, b) => a & b,
            (BinaryOp::BitOr, a, b) => a | b,
            (BinaryOp::BitClear, a, b) => a & !b,
            (_, a, b) => a ^ b,
        };
        (inputs.len() <= MAX_INPUTS)
            .then(|| (0..1 << inputs.len()).map(row).collect())
            .map(|rows| Table { inputs, rows })
    }

    /// `known` gives the bits of an input that are 0, and those that are 1. Inputs that then make no difference are dropped.
    fn reduced(mut self, known: impl Fn(Id) -> (i64, i64)) -> Table {
        for (at, &input) in self.inputs.iter().enumerate() {
            let (zeros, ones) = known(input);
            for clear in (0..self.rows.len()).filter(|index| index >> at & 1 == 0) {
                let (without, with) = (self.rows[clear], self.rows[clear | 1 << at]);
                self.rows[clear] = without & !ones | with & ones;
                self.rows[clear | 1 << at] = with & !zeros | without & zeros;
            }
        }
        let matters =
            |at: &usize| (0..self.rows.len()).any(|index| self.rows[index] != self.rows[index ^ 1 << at]);
        let inputs: SmallVec<_> = (0..self.inputs.len()).filter(matters).map(|at| self.inputs[at]).collect();
        Table { rows: (0..1 << inputs.len()).map(|index| self.row(&inputs, index)).collect(), inputs }
    }
}

impl Graph {
    /// The result's `kinds` say whether the operands are taken as ints, or as the 32 bits of doubles.
    fn table(&mut self, class: Id, kinds: Kinds) -> Table {
        match self.constant(class) {
            Some(&Constant::Int(value)) => return Table::constant(value),
            Some(&Constant::Number(bits)) => {
                return Table::constant(coercing::bits(f64::from_bits(bits)).cast_signed().into());
            }
            _ => {}
        }
        if kinds == Kinds::INT && self.kinds(class) != Kinds::INT {
            let int = self.add_plain(Operator::Cast(Kinds::INT), &[class]);
            return Table::input(self.find(int));
        }
        let complemented = self
            .operands(class, &Operator::Sum)
            .filter(|&[a, b, _]| [a, b].map(|it| self.int(it)) == [Some(-1); 2]);
        let inner = complemented.map_or(class, |[.., inner]| inner);
        let listed = self.nodes(inner).find(|node| node.operator == Operator::Bits).and_then(|node| {
            let (inputs, rows) = node.operands.split_at(node.operands.len().ilog2() as usize);
            let inputs: SmallVec<_> = inputs.iter().map(|&input| self.find(input)).collect();
            let rows = rows.iter().map(|&row| self.int(row)).collect::<Option<_>>()?;
            Some(Table { inputs, rows })
        });
        let table = listed.unwrap_or_else(|| Table::input(self.find(inner)));
        if complemented.is_some() { table.complement() } else { table }
    }

    /// The bits that are 0 and those that are 1: the high ones by its range, and the low ones if it is a sum of multiples.
    fn known_bits(&self, input: Id) -> (i64, i64) {
        let class = self.class(input);
        let is_small = class.range.low >= 0 && (class.kinds == Kinds::INT || INT32.includes(class.range));
        let high = if is_small { -1 << (64 - class.range.high.leading_zeros()) } else { 0 };
        let low = self.nodes(input).find(|node| node.operator == Operator::Sum).and_then(|sum| {
            let coefficients =
                sum.operands[1..].iter().step_by(2).try_fold(0, |all, &it| Some(all | self.int(it)?))?;
            Some((coefficients.wrapping_sub(1) & !coefficients, self.int(sum.operands[0])?))
        });
        let (mask, constant) = low.unwrap_or_default();
        (high | mask & !constant, mask & constant & !high)
    }

    /// The normal form of a bit operator, whose result has these kinds and is in this range.
    pub fn bitwise(&mut self, op: BinaryOp, operands: [Id; 2], kinds: Kinds, range: Interval) -> Rewrite {
        let [left, right] = operands.map(|operand| self.table(operand, kinds));
        let whole = Table::combine(op, &left, &right).or_else(|| {
            let [left, right] =
                operands.map(|it| Some(Table::input(self.find(it))).filter(|_| self.kinds(it) == kinds));
            Table::combine(op, &left?, &right?)
        })?;
        let table = whole.clone().reduced(|input| self.known_bits(input));
        let rule = if table == whole.reduced(|_| (0, 0)) { Rule::Bitwise } else { Rule::KnownBits };
        // The complement of an int is a polynomial, so only one of each such pair gets a table.
        if kinds == Kinds::INT && table.rows[0] < 0 && !table.inputs.is_empty() {
            let (ones, inner) = (self.add_int(-1), self.add_table(table.complement(), kinds, Interval::FULL));
            return Some((rule, self.arithmetic(BinaryOp::Sub, ones, inner)));
        }
        Some((rule, self.add_table(table, kinds, range)))
    }

    fn add_table(&mut self, table: Table, kinds: Kinds, range: Interval) -> Id {
        match table.inputs[..] {
            [] if kinds == Kinds::INT => return self.add_int(table.rows[0]),
            [] => return self.add_constant(Constant::number(table.rows[0] as f64)),
            [only]
                if (kinds == Kinds::INT || self.class(only).whole().is_some_and(|it| INT32.includes(it)))
                    && table == Table::input(only).reduced(|input| self.known_bits(input)) =>
            {
                return only;
            }
            _ => {}
        }
        let (low, high) = table.rows.iter().fold((-1, 0), |(all, any), row| (all & row, any | row));
        let range = if high >= 0 { range.meet(Interval { low, high }) } else { range };
        let rows = table.rows.iter().map(|&row| self.add_int(row));
        let node =
            Node { operator: Operator::Bits, operands: table.inputs.iter().copied().chain(rows).collect() };
        self.add(node, Given { range, ..Given::kinds(kinds) })
    }
}
