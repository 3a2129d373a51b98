//! An egg e-graph, with what is known of each class.
//!
//! A graph holds only what is true wherever its terms are defined. A rule may give a value to a term that
//! can fail, so a merged class keeps the facts of its older part, which is the simpler one.

use egg::{DidMerge, EGraph, Id};

use super::interval::Interval;
use super::rule::Rule;
use super::term::{Node, Operator, Primitive};
use super::whole;
use crate::analysis::Kinds;
use crate::ir::{Coercing, Constant, ValueId};

/// Nodes of a class that a rule looks through for one of the form that it wants.
const MAX_SEARCHED_NODES: usize = 8;

/// Bytes of the strings that are folded in one function, after which only short ones are. Each step of a long
/// chain of `+` has a constant of its own, so their sum is quadratic.
const MAX_FOLDED_BYTES: usize = 1 << 20;
const SHORT_STRING: usize = 256;

#[derive(Clone, Debug)]
pub(super) struct Class {
    pub kinds: Kinds,
    /// Full unless the class is certainly an int, or a [whole](super::whole) double.
    pub range: Interval,
    /// The node that is its constant.
    constant: Option<Id>,
    /// The class is a function of leaves that are made at or before this instruction.
    pub birth: ValueId,
    /// Its oldest node.
    pub first: Id,
}

impl Class {
    /// Its range, if it is a whole double.
    pub fn whole(&self) -> Option<Interval> {
        Some(self.range).filter(|&range| self.kinds == Kinds::DOUBLE && range != Interval::FULL)
    }
}

/// What the caller knows of the next node that is added, beyond its operands.
#[derive(Clone, Copy, Debug)]
pub(super) struct Given {
    pub kinds: Kinds,
    pub range: Interval,
    pub birth: ValueId,
}

impl Given {
    pub fn kinds(kinds: Kinds) -> Given {
        Given { kinds, range: Interval::FULL, birth: ValueId::new(0) }
    }
}

pub(super) struct Facts {
    given: Given,
    /// Two different constants have met, which happens only under conditions that cannot all hold.
    contradicted: bool,
}

impl egg::Analysis<Node> for Facts {
    type Data = Class;

    fn make(egraph: &mut EGraph<Node, Facts>, node: &Node, id: Id) -> Class {
        let given = egraph.analysis.given;
        let of = |operand: &Id| &egraph[*operand].data;
        let all_ints = || node.operands.iter().all(|operand| of(operand).kinds == Kinds::INT);
        let either = |inputs: &[Id]| {
            let inputs = inputs.iter().map(of).filter(|input| !input.kinds.is_empty());
            inputs.fold((Kinds::empty(), Interval::EMPTY), |(kinds, range), input| {
                (kinds | input.kinds, range.hull(input.range))
            })
        };
        let (kinds, range) = match (&node.operator, node.operands.as_slice()) {
            (Operator::Constant(constant), _) => (Kinds::of_constant(constant), whole::of_constant(constant)),
            (&Operator::Coercing(op), [a, rest @ ..]) => {
                let (a, b) = (of(a), of(rest.first().filter(|_| !op.is_unary()).unwrap_or(a)));
                let kinds =
                    Kinds::of_coercing(if op.is_unary() { Coercing::Sub } else { op }, a.kinds, b.kinds);
                let kinds = Kinds::always_of_coercing(op).unwrap_or(kinds) & given.kinds;
                (if kinds.is_empty() { given.kinds } else { kinds }, whole::range(op, a.whole(), b.whole()))
            }
            (&Operator::Narrow(kinds), [a]) => (kinds, of(a).range),
            (Operator::Units, _) => (Kinds::DOUBLE, whole::UNITS),
            (&Operator::Unary(op), [a, ..]) => {
                (Kinds::of_unary(op, of(a).kinds), Interval::unary(op, of(a).range))
            }
            (&Operator::Binary(op), [a, b, ..]) => (
                Kinds::of_binary(op, of(a).kinds, of(b).kinds),
                if all_ints() { Interval::binary(op, of(a).range, of(b).range) } else { Interval::FULL },
            ),
            (&Operator::Cast(kinds), _) => (kinds, Interval::FULL),
            (Operator::Settle, [a]) => (of(a).kinds.settled(), Interval::FULL),
            (Operator::Template | Operator::Concatenation, _) => (Kinds::STRING, Interval::FULL),
            (Operator::Length, _) => (Kinds::INT, Interval::LENGTH),
            (Operator::Sum | Operator::Product, operands) => {
                let ranges = operands.iter().map(|operand| of(operand).range);
                (Kinds::INT, super::polynomial::range(&node.operator, ranges))
            }
            (Operator::Phi(_), inputs) | (Operator::Select, [_, inputs @ ..]) => either(inputs),
            _ => (given.kinds, given.range),
        };
        Class {
            kinds,
            range: if matches!(kinds, Kinds::INT | Kinds::DOUBLE) { range } else { Interval::FULL },
            constant: matches!(node.operator, Operator::Constant(_)).then_some(id),
            birth: node.operands.iter().map(|operand| of(operand).birth).fold(given.birth, ValueId::max),
            first: id,
        }
    }

    fn merge(&mut self, kept: &mut Class, mut other: Class) -> DidMerge {
        self.contradicted |= kept.constant.is_some() && other.constant.is_some();
        if (other.constant.is_none(), other.first) < (kept.constant.is_none(), kept.first) {
            std::mem::swap(kept, &mut other);
        }
        kept.birth = kept.birth.min(other.birth);
        // What the users of a class have derived from it stays true, so they need not be made again.
        DidMerge(false, false)
    }
}

pub(super) struct Graph {
    pub egraph: EGraph<Node, Facts>,
    /// Conditions have been assumed, so a node that is already there may simplify further.
    pub assuming: bool,
    /// A union has changed the operands of some node, and congruence must be restored.
    stale: bool,
    serial: u32,
    folded_bytes: usize,
    /// For explanations: the equalities at back edges that confirmed the guess about a node.
    pub premises: Vec<(Id, Id, Id)>,
}

impl Graph {
    pub fn new(explaining: bool) -> Graph {
        let mut egraph = EGraph::new(Facts { given: Given::kinds(Kinds::empty()), contradicted: false });
        if explaining {
            egraph = egraph.with_explanations_enabled().without_explanation_length_optimization();
        }
        Graph { egraph, assuming: false, stale: false, serial: 0, folded_bytes: 0, premises: Vec::new() }
    }

    pub fn is_explaining(&self) -> bool {
        self.egraph.are_explanations_enabled()
    }

    pub fn is_contradicted(&self) -> bool {
        self.egraph.analysis.contradicted
    }

    /// Adds a node as it is.
    pub fn add(&mut self, node: Node, given: Given) -> Id {
        self.egraph.analysis.given = given;
        self.egraph.add_uncanonical(node)
    }

    pub fn add_plain(&mut self, operator: Operator, operands: &[Id]) -> Id {
        self.add(Node::new(operator, operands), Given::kinds(Kinds::empty()))
    }

    pub fn add_constant(&mut self, constant: Constant) -> Id {
        self.add_plain(Operator::Constant(constant), &[])
    }

    /// Whether a folded constant is within the budget, to which it then counts.
    pub fn can_afford(&mut self, constant: &Constant) -> bool {
        let Constant::String(bytes) = constant else { return true };
        self.folded_bytes += bytes.len();
        bytes.len() <= SHORT_STRING || self.folded_bytes <= MAX_FOLDED_BYTES
    }

    pub fn add_int(&mut self, value: i64) -> Id {
        self.add_constant(Constant::Int(value))
    }

    pub fn add_bool(&mut self, value: bool) -> Id {
        self.add_constant(Constant::Bool(value))
    }

    /// A leaf that differs from every other.
    pub fn add_primitive(&mut self, primitive: Primitive, given: Given) -> Id {
        self.serial += 1;
        self.add(Node::new(Operator::Primitive(primitive, self.serial), &[]), given)
    }

    /// The id by which an instruction refers to its class. Only an explanation needs it to be a new one.
    pub fn name(&mut self, value: ValueId, class: Id, rule: Rule) -> Id {
        if !self.is_explaining() {
            return class;
        }
        self.serial += 1;
        let given = Given { birth: self.class(class).birth, ..Given::kinds(Kinds::empty()) };
        let name = self.add(Node::new(Operator::Name(value, self.serial), &[]), given);
        self.union(class, name, rule);
        name
    }

    /// Records that `written` comes down to `simpler`.
    pub fn union(&mut self, simpler: Id, written: Id, rule: Rule) {
        if self.same(simpler, written) {
            return;
        }
        self.stale |= self.egraph[written].parents().len() > 0 && self.egraph[simpler].parents().len() > 0;
        if self.is_explaining() {
            self.egraph.union_trusted(simpler, written, rule.name());
        } else {
            self.egraph.union(simpler, written);
        }
    }

    /// Notes that what was guessed of `node` stands because `found` is `expected`.
    pub fn confirm(&mut self, node: Id, found: &[Id], expected: &[Id]) {
        if self.is_explaining() {
            self.premises.extend(found.iter().zip(expected.iter().cycle()).map(|(&a, &b)| (node, a, b)));
        }
    }

    /// Spreads the equalities that were found after their classes had been used.
    pub fn close(&mut self) {
        if std::mem::take(&mut self.stale) {
            self.egraph.rebuild();
        }
    }

    /// The id of a node that an explanation mentions.
    pub fn id_as_written(&self, node: &Node) -> Option<Id> {
        self.egraph.nodes().iter().position(|other| other == node).map(Id::from)
    }

    pub fn find(&self, id: Id) -> Id {
        self.egraph.find(id)
    }

    pub fn same(&self, a: Id, b: Id) -> bool {
        self.find(a) == self.find(b)
    }

    pub fn class(&self, id: Id) -> &Class {
        &self.egraph[id].data
    }

    pub fn kinds(&self, id: Id) -> Kinds {
        self.class(id).kinds
    }

    pub fn constant(&self, id: Id) -> Option<&Constant> {
        match &self.egraph.id_to_node(self.class(id).constant?).operator {
            Operator::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    pub fn int(&self, id: Id) -> Option<i64> {
        let class = self.class(id);
        class.range.only().filter(|_| class.kinds == Kinds::INT)
    }

    /// The constant that the range of a class leaves it.
    pub fn add_only(&mut self, id: Id) -> Option<Id> {
        let (kinds, only) = (self.kinds(id), self.class(id).range.only()?);
        Some(self.add_constant(if kinds == Kinds::INT {
            Constant::Int(only)
        } else {
            Constant::number(only as f64)
        }))
    }

    /// Takes what is known of `sharper` for its class, which has just met one of more kinds.
    pub fn sharpen(&mut self, id: Id, sharper: &Class) {
        let data = &mut self.egraph[id].data;
        if sharper.kinds != data.kinds && sharper.kinds.is_only(data.kinds) {
            (data.kinds, data.range) = (sharper.kinds, sharper.range);
        }
    }

    /// The literal or `make` that a class is the result of.
    pub fn allocation(&self, id: Id) -> Option<ValueId> {
        match self.egraph.id_to_node(self.class(id).first).operator {
            Operator::Primitive(Primitive::Object(site), _) => Some(site),
            _ => None,
        }
    }

    /// The first few nodes of a class. A constant has no other form that is of use.
    pub fn nodes(&self, id: Id) -> impl Iterator<Item = &Node> {
        let class = &self.egraph[id];
        let count = if class.data.constant.is_some() { 0 } else { MAX_SEARCHED_NODES };
        class.nodes.iter().filter(|node| !matches!(node.operator, Operator::Name(..))).take(count)
    }

    /// The operands of a node of this class that applies `operator` to `N` of them.
    pub fn operands<const N: usize>(&self, id: Id, operator: &Operator) -> Option<[Id; N]> {
        let mut nodes = self.nodes(id).filter(|node| node.operator == *operator);
        nodes.find_map(|node| node.operands.as_slice().try_into().ok())
    }
}
