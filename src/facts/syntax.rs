//! The outline of the source: statements, blocks and names, as they are written.

use std::cmp::Reverse;

use super::extract::Extraction;
use super::program::ProgramFacts;
use super::row::{Answers, Bound, Node};
use super::schema::Type::{self, Symbol, Variable};
use super::schema::{Relation, Stage, Topic};
use super::words::{CONSTRUCTS, MENTIONS, among};
use crate::ir::{Holder, PieceKind, Program};
use crate::source::Span;

pub(super) static TOPIC: Topic = Topic {
    title: "Syntax",
    introduction: "These describe Yak code as it is written, reachable or not. JavaScript has no such facts. A \
        statement, block or name has a location and a text, and is in no relation outside this section.",
    relations: &[&SYNTAX, &ENCLOSING, &MENTION, &HIDES, &COMPILE_ERROR],
    extract,
    stage: Stage::Plain,
};

static SYNTAX: Relation = Relation::stored(
    "syntax",
    &[("node", Type::Node), ("kind", Symbol), ("parent", Type::Node)],
    "A statement, block, function literal or variable's name, and the nearest of these that it is written in. \
     The node of a literal is its `Function`, and `main` is the root. `\"define\"` is `:=` or `var`, and \
     `\"update\"` is `+=`, `++` and the like. A `\"try\"` holds a `\"block\"`, a `\"catch\"` and perhaps a \
     `\"finally\"`.",
)
.with_words(&[(1, CONSTRUCTS)]);

static ENCLOSING: Relation = Relation::stored(
    "enclosing",
    &[("node", Type::Node), ("construct", Type::Node)],
    "The innermost statement, block or function literal of `syntax` whose text includes that of `node`, which \
     may be an instruction. The instructions that make or call a literal are outside it.",
)
.on_demand(&[&[0]], &[&SYNTAX], enclosing);

static MENTION: Relation = Relation::stored(
    "mention",
    &[("node", Type::Node), ("x", Variable), ("role", Symbol)],
    "A `\"name\"` of `syntax` means `x`. A `\"late-read\"` stands before the declaration that it finds.",
)
.with_words(&[(2, MENTIONS)]);

static HIDES: Relation = Relation::stored(
    "hides",
    &[("x", Variable), ("earlier", Variable)],
    "Where `x` is declared, its name meant `earlier`.",
);

static COMPILE_ERROR: Relation = Relation::stored(
    "compile_error",
    &[("node", Type::Node), ("reason", Symbol)],
    "The code parses, and the language's own compiler rejects it.",
);

/// Pieces are numbered as blocks, after the dead code.
pub(super) fn node(program: &Program, holder: Holder) -> Node {
    match holder {
        Holder::Function(function) => Node::Function(function),
        Holder::Piece(index) => {
            Node::Block(program.blocks.next_idx() + program.dead_code.len() + index as usize)
        }
    }
}

fn extract(out: &Extraction<'_>) {
    let (program, outline) = (out.program, &out.program.outline);
    let pieces = || (0..).zip(&outline.pieces).map(|(at, piece)| (node(program, Holder::Piece(at)), piece));
    out.fill(&SYNTAX, |rows| {
        for (own, piece) in pieces() {
            let kind = match piece.kind {
                PieceKind::Construct(kind) => among(CONSTRUCTS, kind),
                PieceKind::Name(..) => "name",
                PieceKind::Refused(_) => continue,
            };
            rows.push((own, kind, node(program, piece.parent)));
        }
        rows.extend(outline.literals.iter().map(|&(f, parent)| (f, "function", node(program, parent))));
    });
    out.fill(&MENTION, |rows| {
        for (own, piece) in pieces() {
            if let PieceKind::Name(variable, role) = piece.kind {
                rows.extend(out.variable(variable).map(|x| (own, x, among(MENTIONS, role))));
            }
        }
    });
    out.fill(&HIDES, |rows| {
        let pairs = outline.hidden.iter().filter_map(|&(x, other)| out.variable(x).zip(out.variable(other)));
        rows.extend_distinct(pairs.filter(|(x, earlier)| x != earlier));
    });
    out.fill(&COMPILE_ERROR, |rows| {
        for (own, piece) in pieces() {
            if let PieceKind::Refused(reason) = &piece.kind {
                rows.push((own, &**reason));
            }
        }
    });
}

/// A construct, and the index of the nearest earlier one that includes it.
struct Nested {
    node: Node,
    span: Span,
    around: Option<usize>,
}

fn includes(outer: Span, inner: Span) -> bool {
    outer.file == inner.file && outer.start <= inner.start && inner.end <= outer.end
}

/// The constructs in source order, each before those inside it. The nesting comes from the spans, so that
/// a damaged database cannot make it a cycle.
fn nesting(facts: &ProgramFacts) -> Vec<Nested> {
    let constructs = facts.rows::<(Node, &str)>(&SYNTAX).filter(|&(_, kind)| kind != "name");
    let mut all: Vec<Nested> =
        constructs.map(|(node, _)| Nested { node, span: facts.span(node), around: None }).collect();
    all.sort_by_key(|&Nested { node, span, .. }| {
        (span.file, span.start, Reverse(span.end), matches!(node, Node::Function(_)), node)
    });
    for index in 1..all.len() {
        let mut earlier = std::iter::successors(Some(index - 1), |&at| all[at].around);
        all[index].around = earlier.find(|&at| includes(all[at].span, all[index].span));
    }
    all
}

fn enclosing(facts: &ProgramFacts, bound: Bound<'_>, answers: &mut Answers<'_>) {
    let Some(node) = bound.get::<Node>(0) else { return };
    let (all, span) = (facts.index(&SYNTAX, || nesting(facts)), facts.span(node));
    let last = all.partition_point(|it| (it.span.file, it.span.start) <= (span.file, span.start));
    let mut around = std::iter::successors(last.checked_sub(1), |&at| all[at].around).map(|at| &all[at]);
    let is_literal = |it: &Nested| matches!(it.node, Node::Function(_)) && it.span == span;
    let found = around.find(|it| it.node != node && includes(it.span, span) && !is_literal(it));
    answers.extend(found.map(|it| (node, it.node)));
}
