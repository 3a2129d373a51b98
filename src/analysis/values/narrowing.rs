//! The types that the code itself shows: by a test of `typeof` or against null, or by an operator that has succeeded.
//!
//! The graph holds only what is true everywhere, so a value that is known to be an int from some place on gets a second
//! class, `Narrow(int)[value]`. A table outside the graph says from where on that *refines* the first. An operator is applied
//! to the refined operands too, and what comes of that refines its own result. Questions about a place learn each refinement
//! as an [`Assumption`].

use egg::Id;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::coercing::type_word;
use super::graph::Given;
use super::numberer::{Note, Numberer, Slot};
use super::shape::{self, Reads, Shape};
use super::term::{Node, Operator};
use crate::analysis::Kinds;
use crate::ir::{BinaryOp, BlockId, Coercing, Constant, ConstantId, Op, TypeName, UnaryOp, ValueId};
use crate::models::Intrinsic;

/// To know that a value is among other kinds than these gives no identity.
const USEFUL: Kinds = Kinds::SCALAR.union(Kinds::HOST);
/// The latest refinements of one class, and pairs of different objects, that are looked at.
const MAX_SEARCHED: usize = 8;

/// Where something starts to hold. It holds wherever that dominates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Start {
    Block(BlockId),
    After(ValueId),
}

/// The value that a bool has from some place on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Assumption<C> {
    pub from: Start,
    pub condition: C,
    pub holds: bool,
}

impl<C> Assumption<C> {
    pub fn map<D>(self, convert: impl FnOnce(C) -> D) -> Assumption<D> {
        Assumption { from: self.from, condition: convert(self.condition), holds: self.holds }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Operand {
    Literal(ConstantId),
    Value(ValueId),
}

type Attempt = (Op, SmallVec<[Operand; 2]>);

#[derive(Default)]
pub(super) struct Refinements {
    sharper: FxHashMap<Id, SmallVec<[(Start, Id); 1]>>,
    /// The class of each entry of `sharper`, in order.
    log: Vec<Id>,
    /// Values that are not one object.
    distinct: Vec<(Start, [Id; 2])>,
    /// Operators that gave no term, since their operands' types were not known.
    attempts: FxHashMap<Attempt, ValueId>,
}

/// How much had been learnt.
#[derive(Clone, Copy)]
pub(super) struct Mark([usize; 3]);

impl Numberer<'_> {
    pub fn mark(&self) -> Mark {
        Mark([
            self.refinements.log.len(),
            self.refinements.distinct.len(),
            self.annotations.assumptions.len(),
        ])
    }

    /// What was learnt under a guess about a loop goes with that guess.
    pub fn forget_since(&mut self, Mark([log, distinct, assumptions]): Mark) {
        for class in self.refinements.log.drain(log..) {
            self.refinements.sharper.get_mut(&class).and_then(SmallVec::pop);
        }
        self.refinements.distinct.truncate(distinct);
        self.annotations.assumptions.truncate(assumptions);
    }

    /// Where an instruction has succeeded.
    pub fn after(&self, value: ValueId) -> Start {
        let block = self.program.values[value].block;
        match self.program.guarded(block) == Some(value) {
            true => Start::Block(self.program.blocks[block].successors[0]),
            false => Start::After(value),
        }
    }

    fn holds_at(&self, from: Start, at: ValueId) -> bool {
        let dominates = |block| self.analysis.dominators.dominates(block, self.program.values[at].block);
        match from {
            Start::Block(block) => dominates(block),
            Start::After(value) => value < at && dominates(self.program.values[value].block),
        }
    }

    /// The class that refines a value's where `at` starts.
    pub fn refined(&self, value: ValueId, at: ValueId) -> Option<Id> {
        let Slot::Class(class) = self.annotations.slots[self.annotations.holder(value)] else { return None };
        let all = self.refinements.sharper.get(&self.graph.find(class))?;
        all.iter().rev().take(MAX_SEARCHED).find(|&&(from, _)| self.holds_at(from, at)).map(|it| it.1)
    }

    pub fn kinds_at(&self, value: ValueId, at: ValueId) -> Kinds {
        self.kinds(value) & self.refined(value, at).map_or(Kinds::all(), |class| self.graph.kinds(class))
    }

    pub fn class_at(&mut self, value: ValueId, at: ValueId) -> Id {
        self.refined(value, at).unwrap_or_else(|| self.class(value))
    }

    pub fn assume_identical(&mut self, sharper: Id, class: Id, from: Start) {
        let condition =
            self.graph.add(Node::new(Operator::Identical, &[sharper, class]), Given::kinds(Kinds::BOOL));
        self.annotations.assumptions.push(Assumption { from, condition, holds: true });
    }

    fn refine(&mut self, class: Id, sharper: Id, from: Start) {
        // A constant is one class throughout the function, and needs no refinement.
        if !self.graph.same(class, sharper) && self.graph.constant(class).is_none() {
            let root = self.graph.find(class);
            self.refinements.sharper.entry(root).or_default().push((from, sharper));
            self.refinements.log.push(root);
            self.assume_identical(sharper, class, from);
        }
    }

    fn unnarrowed(&self, class: Id) -> Id {
        match self.graph.egraph.id_to_node(self.graph.class(class).first) {
            Node { operator: Operator::Narrow(_), operands } => operands[0],
            _ => class,
        }
    }

    /// From there on, the value has only these of the kinds that it has at `at`.
    fn narrow(&mut self, value: ValueId, allowed: Kinds, at: ValueId, from: Start) {
        let before = self.kinds_at(value, at);
        if !allowed.contains(before) && (before & allowed).is_only(USEFUL) {
            let (class, sharp) = (self.class(value), self.class_at(value, at));
            let narrow = self.graph.add_plain(Operator::Narrow(before & allowed), &[self.unnarrowed(sharp)]);
            self.refine(class, narrow, from);
        }
    }

    /// The comparison that a test comes down to, and whether it is then true that its sides are equal.
    fn comparison(&self, test: ValueId, holds: bool) -> (ValueId, bool) {
        let (mut test, mut holds) = (self.program.origin(test), holds);
        while self.program.values[test].op == Op::Unary(UnaryOp::Not) {
            (test, holds) = (self.program.origin(self.program.values[test].operands[0]), !holds);
        }
        let is_negative = matches!(
            self.program.values[test].op,
            Op::Binary(BinaryOp::NotEqual) | Op::Coercing(Coercing::StrictNotEqual | Coercing::LooseNotEqual)
        );
        (test, holds != is_negative)
    }

    /// A value, and the kinds that it is among if the test has this outcome.
    fn tested(&self, test: ValueId, holds: bool) -> Option<(ValueId, Kinds)> {
        use Coercing::{IsNullish, LooseEqual, LooseNotEqual, StrictEqual, StrictNotEqual};
        let (test, holds) = self.comparison(test, holds);
        let instruction = &self.program.values[test];
        match (instruction.op, &instruction.operands[..]) {
            (Op::Coercing(IsNullish), &[subject]) => {
                Some((subject, if holds { Kinds::NULLISH } else { !Kinds::NULLISH }))
            }
            (
                Op::Binary(BinaryOp::Equal | BinaryOp::NotEqual)
                | Op::Coercing(StrictEqual | StrictNotEqual | LooseEqual | LooseNotEqual),
                &[a, b],
            ) => [(a, b), (b, a)].into_iter().find_map(|(side, other)| {
                self.compared(
                    instruction.op,
                    side,
                    self.program.literal(self.analysis.resolve(other))?,
                    holds,
                )
            }),
            _ => holds.then_some((test, !(Kinds::NULLISH | Kinds::NIL))),
        }
    }

    fn compared(
        &self,
        op: Op,
        side: ValueId,
        constant: &Constant,
        is_equal: bool,
    ) -> Option<(ValueId, Kinds)> {
        let query = self.program.origin(side);
        let instruction = &self.program.values[query];
        if instruction.op == Op::Coercing(Coercing::TypeOf) {
            let kind = Kinds::PRIMITIVE
                .iter()
                .find(|&kind| type_word(kind).is_some_and(|word| word == constant.text()))?;
            // Objects share the word of null, and one of the browser's has that of undefined.
            let kinds =
                if is_equal { Some(kind).filter(|_| !kind.intersects(Kinds::NULLISH)) } else { Some(!kind) };
            return Some((
                instruction.operands[0],
                kinds.filter(|_| matches!(constant, Constant::String(_)))?,
            ));
        }
        if let Some(&[subject]) =
            shape::intrinsic_call(self.analysis, query, Intrinsic::TypeOf).map(|call| call.arguments)
        {
            // The host has several types of int, so a value that fails the test may still be one.
            let kind = match (constant, &*constant.text()) {
                (Constant::Type(TypeName::Float), _) | (Constant::String(_), "float64") => Kinds::FLOAT,
                (_, "int") => Kinds::INT | Kinds::CHAR,
                (_, "string") => Kinds::STRING,
                (_, "bool") => Kinds::BOOL,
                _ => return None,
            };
            return is_equal.then_some((subject, kind));
        }
        let kind = Some(Kinds::of_constant(constant))
            .filter(|it| it.intersects(Kinds::NULLISH | Kinds::NIL) && !is_equal)?;
        Some((
            side,
            if matches!(op, Op::Coercing(Coercing::LooseEqual | Coercing::LooseNotEqual)) {
                !Kinds::NULLISH
            } else {
                !kind
            },
        ))
    }

    /// The branch on the edge between two blocks, with its outcome there.
    fn branch_to(&self, from: BlockId, to: BlockId) -> Option<(ValueId, bool)> {
        let block = &self.program.blocks[from];
        let &[first, second] = &block.successors[..] else { return None };
        (self.program.values[block.terminator()].op == Op::Branch && first != second)
            .then_some((block.terminator(), first == to))
    }

    /// Learns from the branch that leads into a block, if it has no other way in.
    pub fn learn_on_entry(&mut self, block: BlockId) {
        let &[from] = &self.program.blocks[block].predecessors[..] else { return };
        if let Some((branch, holds)) = self.branch_to(from, block).filter(|_| from < block) {
            self.learn_from_test(branch, holds, Start::Block(block));
        }
    }

    fn learn_from_test(&mut self, at: ValueId, holds: bool, from: Start) {
        let test = self.program.values[at].operands[0];
        if let Some(condition) = self.refined(test, at).filter(|&it| self.graph.kinds(it) == Kinds::BOOL) {
            self.annotations.assumptions.push(Assumption { from, condition, holds });
        }
        if let Some((subject, kinds)) = self.tested(test, holds) {
            self.narrow(subject, kinds, at, from);
        }
        let (comparison, are_equal) = self.comparison(test, holds);
        let instruction = &self.program.values[comparison];
        let objects = match instruction.op {
            // Two lists may be views of one array.
            Op::Binary(BinaryOp::Equal | BinaryOp::NotEqual) => Kinds::MAP,
            Op::Coercing(
                Coercing::StrictEqual
                | Coercing::StrictNotEqual
                | Coercing::LooseEqual
                | Coercing::LooseNotEqual,
            ) => Kinds::WITH_PROPERTIES,
            _ => return,
        };
        if !are_equal && instruction.operands.iter().all(|&side| self.kinds(side).is_only(objects)) {
            let sides = [0, 1].map(|side| self.class(instruction.operands[side]));
            self.refinements.distinct.push((from, sides));
        }
    }

    /// Whether a test before `at` has shown that these are two objects.
    pub fn are_distinct(&self, a: Id, b: Id, at: ValueId) -> bool {
        let is_pair = |[x, y]: [Id; 2]| self.graph.same(x, a) && self.graph.same(y, b);
        let mut tests = self.refinements.distinct.iter().rev().take(MAX_SEARCHED);
        tests.any(|&(from, [x, y])| (is_pair([x, y]) || is_pair([y, x])) && self.holds_at(from, at))
    }

    /// Learns from an instruction that has not failed.
    pub fn learn_from_success(&mut self, value: ValueId) {
        use BinaryOp::{
            BitAnd, BitClear, BitOr, BitXor, Div, Greater, GreaterEqual, Less, LessEqual, ShiftLeft,
            ShiftRight, Sub,
        };
        let instruction = &self.program.values[value];
        let allowed = match instruction.op {
            Op::Assert if matches!(self.annotations.notes[value], Some(Note::Condition(..))) => {
                return self.learn_from_test(value, true, self.after(value));
            }
            Op::Unary(UnaryOp::Complement)
            | Op::Binary(BitAnd | BitClear | BitOr | BitXor | ShiftLeft | ShiftRight) => Kinds::INTEGER,
            Op::Unary(UnaryOp::Negate | UnaryOp::Plus) | Op::Binary(Sub | Div) => Kinds::NUMBER,
            Op::Binary(Less | LessEqual | Greater | GreaterEqual) => {
                let is_any =
                    |kinds| instruction.operands.iter().any(|&it| self.kinds_at(it, value).is_only(kinds));
                (!Kinds::STRING.when(is_any(Kinds::NUMBER)) - Kinds::NUMBER.when(is_any(Kinds::STRING)))
                    & (Kinds::NUMBER | Kinds::STRING)
            }
            _ => return,
        };
        for &operand in &instruction.operands {
            self.narrow(operand, allowed | Kinds::HOST, value, self.after(value));
        }
    }

    /// A phi has the kinds that its inputs have on their edges.
    pub fn narrow_phi(&mut self, phi: ValueId, is_live: impl Iterator<Item = bool>) {
        let instruction = &self.program.values[phi];
        if self.kinds(phi).bits().is_power_of_two() {
            return;
        }
        let (edges, mut kinds) = (
            self.program.blocks[instruction.block].predecessors.iter().zip(&instruction.operands),
            Kinds::empty(),
        );
        for ((&from, &input), _) in edges.zip(is_live).filter(|&(_, is_live)| is_live) {
            let tested = self
                .branch_to(from, instruction.block)
                .and_then(|(branch, holds)| self.tested(self.program.values[branch].operands[0], holds));
            let on_edge = tested
                .filter(|&(subject, _)| self.annotations.holder(subject) == self.annotations.holder(input));
            kinds |= self.kinds_at(input, self.program.blocks[from].terminator())
                & on_edge.map_or(Kinds::all(), |it| it.1);
            if !USEFUL.contains(kinds) {
                return;
            }
        }
        self.narrow(phi, kinds, phi, Start::After(phi));
    }

    fn attempt(&self, value: ValueId) -> Attempt {
        let operand = |&operand: &ValueId| match self.program.values[self.annotations.holder(operand)].op {
            Op::Constant(id) => Operand::Literal(id),
            _ => Operand::Value(self.annotations.holder(operand)),
        };
        (self.program.values[value].op, self.program.values[value].operands.iter().map(operand).collect())
    }

    /// An earlier instruction that has applied this operator to these operands, and gave no term. With none, this becomes it.
    fn earlier_attempt(&mut self, value: ValueId) -> Option<ValueId> {
        let attempt = self.attempt(value);
        let earlier = self.refinements.attempts.get(&attempt).copied();
        let earlier =
            earlier.filter(|&it| self.holds_at(self.after(it), value) && self.attempt(it) == attempt);
        if earlier.is_none() {
            self.refinements.attempts.insert(attempt, value);
        }
        earlier
    }

    /// Applies an instruction to its refined operands. `general` is its class whatever their types are, if it has one.
    /// Gives a better class for it, if there is one.
    pub fn apply_refined(&mut self, value: ValueId, general: Option<Id>) -> Option<Id> {
        let instruction = &self.program.values[value];
        let is_operator = matches!(instruction.op, Op::Unary(_) | Op::Binary(_) | Op::Coercing(_));
        let earlier = (general.is_none() && is_operator).then(|| self.earlier_attempt(value)).flatten();
        if self.refinements.log.is_empty()
            || instruction.operands.iter().all(|&it| self.refined(it, value).is_none())
        {
            return None;
        }
        let Shape::Apply { operator, operands, reads: Reads::Nothing } =
            shape::shape(self.analysis, value, |it| self.kinds_at(it, value))
        else {
            return None;
        };
        if matches!(operator, Operator::Call { .. }) {
            return None;
        }
        let classes: SmallVec<[Id; 4]> = operands.iter().map(|&it| self.class_at(it, value)).collect();
        let sharp = self.graph.apply(operator, &classes, self.analysis.kinds(value));
        let plain = self.unnarrowed(sharp);
        // The earlier attempt had identical operands, and so these types too.
        let class = match general.or_else(|| Some(self.class(earlier?))) {
            Some(class) if plain == sharp && self.graph.constant(sharp).is_none() => class,
            _ => plain,
        };
        if !classes.iter().any(|&it| self.graph.same(it, sharp) && self.graph.same(class, plain)) {
            self.refine(class, sharp, self.after(value));
        }
        Some(class).filter(|&class| Some(class) != general)
    }
}
