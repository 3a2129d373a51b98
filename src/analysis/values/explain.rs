//! Why two values are equal, from egg's explanations (Flatt and others, 2022), in the words of the source.
//!
//! Numbering runs again for this, in graphs that record their unions and give each instruction a node of its own.

use egg::{Id, TreeExplanation};
use index_vec::IndexVec;
use rustc_hash::FxHashSet;

use super::equality::{self, Proof};
use super::graph::Graph;
use super::numberer::{Numberer, Slot};
use super::rule::Rule;
use super::term::{Node, Operator, Primitive};
use super::{Constraints, Values};
use crate::analysis::Analysis;
use crate::ir::{Constant, FunctionId, Printer, Program, ValueId};

/// Reasons in one explanation, and how deeply reasons for reasons are followed.
const MAX_REASONS: usize = 80;
const MAX_NESTING: u32 = 12;
/// How deeply a term that no instruction has is written out.
const MAX_TERM_DEPTH: u32 = 3;

const CONGRUENCE: &str = "congruence";

/// One step in a chain of equalities.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Reason {
    /// The instruction that the step is nearest to.
    pub near: ValueId,
    /// Such as "`a + b` = `b + a`: the operator commutes on these types (commute)".
    pub text: String,
}

/// How a reader knows an instruction: by a variable that holds it or by its source text, and by its line.
pub(crate) type Label<'a> = &'a dyn Fn(ValueId) -> (String, u32);

/// The e-graphs of a program, with their histories.
pub(crate) struct Explainer {
    graphs: IndexVec<FunctionId, Graph>,
    classes: IndexVec<ValueId, Option<(FunctionId, Id)>>,
}

impl Explainer {
    /// `values` must come from [`Numbering::Egraph`](super::Numbering::Egraph).
    pub fn new(analysis: &Analysis, values: &Values) -> Explainer {
        let program = &analysis.program;
        let mut classes = index_vec::index_vec![None; program.values.len()];
        let number = |function| {
            let mut numberer = Numberer::new(analysis, &values.cycles, &values.imports, function, true);
            numberer.number_function();
            for value in program.values_of(function) {
                if numberer.annotations.slots[value] != Slot::NoResult {
                    classes[value] = Some((function, numberer.class(value)));
                }
            }
            numberer.graph
        };
        Explainer { graphs: program.functions.indices().map(number).collect(), classes }
    }

    /// Why two values have one number. It is empty if they do not, or are in different functions.
    pub fn equal(&mut self, a: ValueId, b: ValueId, label: Label) -> Vec<Reason> {
        let Some(((function, left), (other, right))) = self.classes[a].zip(self.classes[b]) else {
            return Vec::new();
        };
        let mut story = Story::new(a, label);
        if function == other && self.graphs[function].same(left, right) {
            story.tell(&mut self.graphs[function], left, right, 0);
        }
        story.reasons
    }

    /// Why a value is a constant.
    pub fn constant(&mut self, value: ValueId, label: Label) -> Vec<Reason> {
        let mut story = Story::new(value, label);
        if let Some((function, class)) = self.classes[value] {
            let graph = &mut self.graphs[function];
            let first = graph.class(class).first;
            story.tell(graph, class, first, 0);
        }
        story.reasons
    }
}

impl Constraints {
    /// Why two values of different numbers are equal at a place. It is empty if they are not.
    pub fn explain(&self, at: ValueId, a: ValueId, b: ValueId, label: Label) -> Vec<Reason> {
        let namer = |number| {
            let is_named = |&value: &ValueId| self.tables.numbers[value] == Some(number);
            let mut all = self.tables.numbers.indices();
            [a, b].into_iter().find(is_named).or_else(|| all.find(is_named))
        };
        let goal = self.available(at, a).zip(self.available(at, b));
        let proofs = goal.and_then(|goal| equality::prove(self, &self.context(at), goal, Some(&namer)));
        let mut story = Story::new(a, label);
        for Proof { mut graph, goal } in proofs.into_iter().flatten() {
            story.told.clear();
            story.tell(&mut graph, goal.0, goal.1, 0);
        }
        story.reasons
    }
}

struct Story<'a> {
    label: Label<'a>,
    near: ValueId,
    reasons: Vec<Reason>,
    told: FxHashSet<(Id, Id)>,
}

impl<'a> Story<'a> {
    fn new(near: ValueId, label: Label<'a>) -> Story<'a> {
        Story { label, near, reasons: Vec::new(), told: FxHashSet::default() }
    }

    fn tell(&mut self, graph: &mut Graph, from: Id, to: Id, nesting: u32) {
        if from != to && nesting < MAX_NESTING && self.told.insert((from.min(to), from.max(to))) {
            let explanation = graph.egraph.explain_id_equivalence(from, to);
            self.follow(graph, &explanation.explanation_trees, nesting);
        }
    }

    fn follow(&mut self, graph: &mut Graph, chain: &TreeExplanation<Node>, nesting: u32) {
        let Some(mut previous) = chain.first().map(|term| term.node.clone()) else { return };
        self.pass(&previous);
        for term in &chain[1..] {
            if self.reasons.len() > MAX_REASONS {
                return;
            }
            let name = term.forward_rule.or(term.backward_rule);
            let rule =
                name.and_then(|name| Rule::ALL.iter().copied().find(|rule| rule.name() == name.as_str()));
            let Some(rule) = rule else {
                // egg gives a congruence as the old node again, with a chain for each operand.
                let ends: Vec<Id> = (term.child_proofs.iter().zip(&term.node.operands))
                    .map(|(operand, &start)| self.operand(graph, operand, start, nesting))
                    .collect();
                let next = Node::new(term.node.operator.clone(), &ends);
                self.say(graph, &previous, &next, "equal operands give equal results", CONGRUENCE);
                previous = next;
                continue;
            };
            // A rule works on the classes of its operands, so say what each of them came down to.
            let written = if term.forward_rule.is_some() { &term.node } else { &previous };
            for operand in written.operands.clone().into_iter().filter(|_| rule.looks_at_operands()) {
                let (near, first) = (self.near, graph.class(operand).first);
                self.tell(graph, operand, first, nesting + 1);
                self.near = near;
            }
            let guessed = graph.id_as_written(written);
            for (_, found, expected) in
                graph.premises.clone().into_iter().filter(|premise| Some(premise.0) == guessed)
            {
                self.tell(graph, found, expected, nesting + 1);
            }
            self.pass(&term.node);
            self.say(graph, &previous, &term.node, rule.meaning(), rule.name());
            previous = term.node.clone();
        }
    }

    /// Follows the chain of one operand, and gives the id at its end.
    fn operand(&mut self, graph: &mut Graph, chain: &TreeExplanation<Node>, start: Id, nesting: u32) -> Id {
        let end = chain.last().filter(|_| chain.len() > 1).and_then(|last| graph.id_as_written(&last.node));
        let (near, end) = (self.near, end.unwrap_or(start));
        if nesting < MAX_NESTING && (start == end || self.told.insert((start.min(end), start.max(end)))) {
            self.follow(graph, chain, nesting + 1);
        }
        self.near = near;
        end
    }

    fn pass(&mut self, node: &Node) {
        if let Operator::Name(value, _)
        | Operator::Primitive(Primitive::Value(value) | Primitive::Object(value), _) = node.operator
        {
            self.near = value;
        }
    }

    fn say(&mut self, graph: &Graph, from: &Node, to: &Node, meaning: &str, name: &str) {
        let (from, to) = (self.text(graph, from, 0), self.text(graph, to, 0));
        let bare = |text: &str| text.replace(['(', ')', ' '], "");
        let is_plain = [Rule::Definition.name(), Rule::Copy.name(), CONGRUENCE].contains(&name);
        let text = match self.reasons.len() {
            _ if from == to || (bare(&from) == bare(&to) && is_plain) => return,
            ..MAX_REASONS => format!("`{from}` = `{to}`: {meaning} ({name})"),
            MAX_REASONS => format!("further steps are left out after the first {MAX_REASONS}"),
            _ => return,
        };
        let reversed = format!("`{to}` = `{from}`: {meaning} ({name})");
        if !self.reasons.iter().any(|reason| reason.text == text || reason.text == reversed) {
            self.reasons.push(Reason { near: self.near, text });
        }
    }

    fn text(&self, graph: &Graph, node: &Node, depth: u32) -> String {
        match &node.operator {
            Operator::Name(value, _)
            | Operator::Primitive(Primitive::Value(value) | Primitive::Object(value), _) => {
                (self.label)(*value).0
            }
            Operator::Primitive(Primitive::Heap(start), _) => format!("heap@{}", (self.label)(*start).1),
            Operator::Primitive(Primitive::Rounds(start), _) => format!("rounds@{}", (self.label)(*start).1),
            _ if depth > MAX_TERM_DEPTH && !node.operands.is_empty() => "…".to_owned(),
            operator => {
                let operands =
                    node.operands.iter().map(|&id| self.text(graph, graph.egraph.id_to_node(id), depth + 1));
                spell(operator, &operands.collect::<Vec<_>>())
            }
        }
    }
}

pub(super) fn spell_constant(constant: &Constant) -> String {
    Printer(&Program::default()).constant(constant)
}

/// A term as text, given that of its operands.
pub(super) fn spell(operator: &Operator, operands: &[String]) -> String {
    let tight = |text: &String| {
        if text.contains(' ') && !text.starts_with('"') { format!("({text})") } else { text.clone() }
    };
    let all = |separator: &str| operands.iter().map(tight).collect::<Vec<_>>().join(separator);
    let with_heap =
        |text: String, heap: &[String]| heap.iter().fold(text, |text, heap| format!("{text} in {heap}"));
    let call = |name: &str, arguments: &[String]| format!("{name}({})", arguments.join(", "));
    match (operator, operands) {
        (Operator::Constant(constant), _) => spell_constant(constant),
        (Operator::Dead, _) => "never".to_owned(),
        (Operator::Unary(op), [a, heap @ ..]) => with_heap(format!("{}{}", op.spelling().1, tight(a)), heap),
        (Operator::Binary(op), [a, b, heap @ ..]) => {
            with_heap(format!("{} {} {}", tight(a), op.spelling().1, tight(b)), heap)
        }
        (Operator::Index | Operator::Member, [object, key, heap @ ..]) => {
            with_heap(format!("{}[{key}]", tight(object)), heap)
        }
        (Operator::Length, [a, heap @ ..]) => with_heap(format!("len({a})"), heap),
        (Operator::Cast(kinds), [a, heap @ ..]) => {
            let name = kinds.iter_names().next().map_or("cast", |(name, _)| name).to_lowercase();
            with_heap(format!("{name}({a})"), heap)
        }
        (Operator::Call { method: None, .. }, [callee, arguments @ ..]) => call(&tight(callee), arguments),
        (Operator::Call { .. }, _) => call("method", operands),
        (Operator::Sum, [constant, terms @ ..]) => {
            let term = |term: &[String]| {
                if term[0] == "1" { tight(&term[1]) } else { format!("{} * {}", term[0], tight(&term[1])) }
            };
            let parts = terms.chunks_exact(2).map(term).chain((constant != "0").then(|| constant.clone()));
            parts.collect::<Vec<_>>().join(" + ")
        }
        (Operator::Product, _) => all(" * "),
        (Operator::Concatenation, _) => all(" + "),
        (Operator::Select, [condition, then, otherwise]) => {
            format!("{} ? {} : {}", tight(condition), tight(then), tight(otherwise))
        }
        (Operator::Phi(_), _) => call("phi", operands),
        (Operator::Template, _) => call("template", operands),
        (Operator::Slice { .. }, _) => call("slice", operands),
        (Operator::Settle, _) => call("stored", operands),
        (Operator::Narrow(_), [a]) => a.clone(),
        (Operator::Units, [a]) => format!("{}.length", tight(a)),
        (Operator::Bits, _) => call("bits", &operands[..operands.len().ilog2() as usize]),
        (&Operator::Coercing(op), [a, heap @ ..]) if op.is_unary() => {
            with_heap(format!("{}{}", op.spelling().1, tight(a)), heap)
        }
        (Operator::Coercing(op), [a, b, heap @ ..]) => {
            with_heap(format!("{} {} {}", tight(a), op.spelling().1, tight(b)), heap)
        }
        _ => "…".to_owned(),
    }
}
