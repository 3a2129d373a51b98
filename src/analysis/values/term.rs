//! The language of the e-graph: an operator applied to classes.

use egg::{Id, Language};
use lasso::Key;
use smallvec::SmallVec;

use crate::analysis::Kinds;
use crate::ir::{BinaryOp, BlockId, Coercing, Constant, UnaryOp, ValueId};
use crate::source::Symbol;

/// What a leaf stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Primitive {
    /// The latest result of an instruction.
    Value(ValueId),
    /// A list or a map that this instruction has made, and so is no older object.
    Object(ValueId),
    /// The state of all objects from this instruction on.
    Heap(ValueId),
    /// How often the loop that starts at this instruction has gone round since it was entered, wrapped to an int.
    Rounds(ValueId),
    /// In a scratch graph, a value number that no instruction has.
    Unnamed,
}

/// A function of its operands, listed in brackets. One that looks inside objects takes the heap as a
/// further, last operand.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Operator {
    Constant(Constant),
    /// The serial number makes each leaf a new one, so what a refuted guess said of a leaf dies with it.
    Primitive(Primitive, u32),
    /// Another name for an instruction's class, through which an explanation passes.
    Name(ValueId, u32),
    Global(Symbol),
    /// The input of a phi from an edge that is never taken.
    Dead,
    Unary(UnaryOp),
    Binary(BinaryOp),
    Coercing(Coercing),
    /// To a scalar kind.
    Cast(Kinds),
    /// Turns a char into an int.
    Settle,
    Template,
    Length,
    Slice {
        low: bool,
        high: bool,
        step: bool,
    },
    /// `[object, key]`
    Index,
    /// `[object, name]`
    Member,
    /// `[callee, receiver?, arguments...]`, or `[receiver, arguments...]` for a built-in method.
    Call {
        method: Option<Symbol>,
        spread: bool,
        unwrap: bool,
    },
    /// `[constant, coefficient, term, coefficient, term...]`, all ints.
    Sum,
    /// `[ints...]`
    Product,
    /// `[strings...]`
    Concatenation,
    /// `[inputs...]`: the input of the forward edge by which the block was last entered.
    Phi(BlockId),
    /// `[bool, if true, if false]`
    Select,
    /// `[value]`: the value itself, where it has one of these kinds.
    Narrow(Kinds),
    /// `[sharper, value]`: a bool that is only ever assumed. The two are identical, and more is known of the first.
    Identical,
    /// `[string]`: its length in UTF-16 units, as a double.
    Units,
    /// `[inputs..., rows...]`: a function of the inputs' bits, by its truth table. It is never stored.
    Bits,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Node {
    pub operator: Operator,
    pub operands: SmallVec<[Id; 4]>,
}

impl Node {
    pub fn new(operator: Operator, operands: &[Id]) -> Node {
        Node { operator, operands: SmallVec::from_slice(operands) }
    }
}

impl Language for Node {
    /// Nothing searches by operator, and one index is the cheapest to rebuild.
    type Discriminant = ();

    fn discriminant(&self) {}

    fn matches(&self, other: &Node) -> bool {
        self.operator == other.operator && self.operands.len() == other.operands.len()
    }

    fn children(&self) -> &[Id] {
        &self.operands
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.operands
    }
}

impl Operator {
    /// Two numbers by which a fact database stores an operator that has operands. A leaf has no code.
    pub fn code(&self) -> (u32, u32) {
        let flags = |flags: &[bool]| flags.iter().rev().fold(0, |bits, &flag| bits * 2 + u32::from(flag));
        match *self {
            Operator::Unary(op) => (1, op as u32),
            Operator::Binary(op) => (2, op as u32),
            Operator::Cast(kinds) => (3, kinds.bits()),
            Operator::Settle => (4, 0),
            Operator::Template => (5, 0),
            Operator::Length => (6, 0),
            Operator::Slice { low, high, step } => (7, flags(&[low, high, step])),
            Operator::Index => (8, 0),
            Operator::Member => (9, 0),
            Operator::Sum => (10, 0),
            Operator::Product => (11, 0),
            Operator::Concatenation => (12, 0),
            Operator::Phi(block) => (13, block.raw()),
            Operator::Select => (14, 0),
            Operator::Coercing(op) => (15, op as u32),
            Operator::Narrow(kinds) => (20, kinds.bits()),
            Operator::Identical => (21, 0),
            Operator::Units => (22, 0),
            Operator::Call { method, spread, unwrap } => {
                (16 + flags(&[spread, unwrap]), method.map_or(0, |name| name.into_usize() as u32 + 1))
            }
            Operator::Constant(_)
            | Operator::Primitive(..)
            | Operator::Name(..)
            | Operator::Global(_)
            | Operator::Bits
            | Operator::Dead => (0, 0),
        }
    }

    /// `None` unless the code is that of an operator that can take so many operands.
    pub fn from_code(code: u32, detail: u32, operands: usize) -> Option<Operator> {
        Some(match (code, operands) {
            (_, 0) => return None,
            (1, _) => Operator::Unary(UnaryOp::from_repr(detail as usize)?),
            (2, _) => Operator::Binary(BinaryOp::from_repr(detail as usize)?),
            (3, _) => Operator::Cast(Kinds::from_bits(detail)?),
            (4, _) => Operator::Settle,
            (5, _) => Operator::Template,
            (6, _) => Operator::Length,
            (7, _) => Operator::Slice { low: detail & 1 != 0, high: detail & 2 != 0, step: detail & 4 != 0 },
            (8, _) => Operator::Index,
            (9, _) => Operator::Member,
            (10, _) if operands % 2 == 1 => Operator::Sum,
            (11, _) => Operator::Product,
            (12, _) => Operator::Concatenation,
            (13, _) => Operator::Phi(BlockId::from_raw(detail)),
            (14, 3) => Operator::Select,
            (15, _) => Operator::Coercing(Coercing::from_repr(detail as usize)?),
            (20, 1) => Operator::Narrow(Kinds::from_bits(detail)?),
            (21, 2) => Operator::Identical,
            (22, 1) => Operator::Units,
            (16..20, _) => {
                let method = detail.checked_sub(1).and_then(|index| Symbol::try_from_usize(index as usize));
                Operator::Call { method, spread: code & 1 != 0, unwrap: code & 2 != 0 }
            }
            _ => return None,
        })
    }
}
