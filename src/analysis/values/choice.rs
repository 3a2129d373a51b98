//! Identities of phis at joins.
//!
//! A phi that one branch decides is a select on that branch's condition (the gated SSA of Ballance, Maccabe
//! and Ottenstein, 1990), so that phis of different blocks can be equal. An operator on a phi equals the phi of
//! that operator on each input (Rüthing, Knoop and Steffen, 1999), which is tried one level deep.

use egg::Id;
use smallvec::SmallVec;

use super::algebra::Rewrite;
use super::graph::{Given, Graph};
use super::rule::Rule;
use super::term::{Node, Operator};
use crate::analysis::Kinds;
use crate::ir::{BinaryOp, Constant};

/// Inputs of a phi that an operator is applied to one by one.
const MAX_DISTRIBUTED_INPUTS: usize = 4;

impl Graph {
    fn is_dead(&self, input: Id) -> bool {
        self.egraph.id_to_node(input).operator == Operator::Dead
    }

    /// The one class that all the live inputs have.
    pub fn agreed(&self, inputs: &[Id]) -> Option<Id> {
        let mut live = inputs.iter().copied().filter(|&input| !self.is_dead(input));
        let first = live.next()?;
        live.all(|input| self.same(input, first)).then_some(first)
    }

    pub fn select(&mut self, condition: Id, then: Id, otherwise: Id) -> Id {
        self.simplified(Node::new(Operator::Select, &[condition, then, otherwise]), Kinds::empty())
    }

    /// A phi as written. `given` has the start of its block as its birth.
    pub fn phi(&mut self, node: Node, given: Given) -> Id {
        let agreed = self.agreed(&node.operands);
        let id = self.add(node, given);
        if let Some(input) = agreed {
            self.union(input, id, Rule::Agree);
        }
        id
    }

    pub fn rewrite_select(&mut self, condition: Id, then: Id, otherwise: Id) -> Rewrite {
        if self.same(then, otherwise) {
            return Some((Rule::Agree, then));
        }
        if let Some(outcome) = self.constant(condition) {
            return Some((Rule::Choose, if *outcome == Constant::Bool(true) { then } else { otherwise }));
        }
        // Under assumptions, two classes may each be the negation of the other.
        if let Some(opposite) = self.negated(condition).filter(|&opposite| self.negated(opposite).is_none()) {
            return Some((Rule::Opposite, self.select(opposite, otherwise, then)));
        }
        let (if_true, if_false) = (self.arm(condition, true, then), self.arm(condition, false, otherwise));
        let simpler = match (self.constant(if_true), self.constant(if_false)) {
            (Some(Constant::Bool(true)), Some(Constant::Bool(false))) => condition,
            (Some(Constant::Bool(false)), Some(Constant::Bool(true))) => self.not(condition),
            _ if self.same(if_true, if_false) || self.equates(condition, if_true, if_false) => if_false,
            _ if if_true == then && if_false == otherwise => return None,
            _ => self.add_plain(Operator::Select, &[condition, if_true, if_false]),
        };
        Some((Rule::Choose, simpler))
    }

    /// What a class is, given the outcome of a condition.
    fn arm(&mut self, condition: Id, outcome: bool, class: Id) -> Id {
        if self.same(class, condition) {
            return self.add_bool(outcome);
        }
        if self.negated(class).is_some_and(|opposite| self.same(opposite, condition)) {
            return self.add_bool(!outcome);
        }
        let mut selects = self.nodes(class).filter(|node| node.operator == Operator::Select);
        let inner = selects.find(|node| self.same(node.operands[0], condition));
        inner.map_or(class, |node| node.operands[if outcome { 1 } else { 2 }])
    }

    /// Whether the condition is `a == b`, on a type whose equal values are identical.
    fn equates(&self, condition: Id, a: Id, b: Id) -> bool {
        let Some([x, y]) = self.operands(condition, &Operator::Binary(BinaryOp::Equal)) else { return false };
        (equal_means_identical(self.kinds(a), self.kinds(b))
            || [a, b].iter().all(|&it| self.class(it).whole().is_some()))
            && ((self.same(x, a) && self.same(y, b)) || (self.same(x, b) && self.same(y, a)))
    }

    fn choices(&self, class: Id) -> impl Iterator<Item = &Node> {
        // A phi that came down to one of its inputs is no choice.
        self.nodes(class).filter(move |node| {
            matches!(node.operator, Operator::Select | Operator::Phi(_))
                && node.operands.len() <= MAX_DISTRIBUTED_INPUTS
                && !node.operands.iter().any(|&input| self.same(input, class))
        })
    }

    fn same_chooser(&self, a: &Node, b: &Node) -> bool {
        a.operator == b.operator
            && (a.operator != Operator::Select || self.same(a.operands[0], b.operands[0]))
    }

    /// `operator(phi(a, b), c)` as `phi(operator(a, c), operator(b, c))`. `result` is the class of the former.
    pub fn distribute(
        &mut self,
        result: Id,
        operator: &Operator,
        operands: &[Id],
        kinds: Kinds,
    ) -> Option<Id> {
        let is_scalar = |&operand: &Id| self.kinds(operand).is_only(Kinds::SCALAR);
        let is_simple = matches!(
            operator,
            Operator::Unary(_) | Operator::Binary(_) | Operator::Cast(_) | Operator::Length
        );
        if !is_simple || !operands.iter().all(is_scalar) || self.constant(result).is_some() {
            return None;
        }
        let (birth, choice) = (operands.iter())
            .filter_map(|&operand| Some((self.class(operand).birth, self.choices(operand).next()?)))
            .max_by_key(|&(birth, _)| birth)?;
        let inputs: SmallVec<[Option<SmallVec<[Id; 4]>>; 2]> = (operands.iter())
            .map(|&operand| self.choices(operand).find(|node| self.same_chooser(node, choice)))
            .map(|node| Some(node?.operands.clone()))
            .collect();
        let mut choice = choice.clone();
        for edge in usize::from(choice.operator == Operator::Select)..choice.operands.len() {
            let on_edge = |(&whole, inputs): (&Id, &Option<SmallVec<_>>)| {
                inputs.as_ref().map_or(whole, |inputs: &SmallVec<[Id; 4]>| inputs[edge])
            };
            let operands: SmallVec<[Id; 4]> = operands.iter().zip(&inputs).map(on_edge).collect();
            choice.operands[edge] = match operands.iter().find(|&&operand| self.is_dead(operand)) {
                Some(&dead) => dead,
                None => self.simplified(Node { operator: operator.clone(), operands }, kinds),
            };
            if self.kinds(choice.operands[edge]).is_empty() && !self.is_dead(choice.operands[edge]) {
                return None;
            }
        }
        Some(match choice.operator {
            Operator::Select => self.simplified(choice, kinds),
            _ => self.phi(choice, Given { birth, ..Given::kinds(kinds) }),
        })
    }
}

/// Whether two values of these kinds that `==` finds equal cannot be told apart.
pub(super) fn equal_means_identical(a: Kinds, b: Kinds) -> bool {
    a == b && matches!(a, Kinds::INT | Kinds::STRING | Kinds::BOOL)
}
