//! Dominance, control dependence and loops.

use std::cell::LazyCell;
use std::ops::Range;

use super::code::{INSTRUCTION, outcome};
use super::extract::Extraction;
use super::program::ProgramFacts;
use super::row::{Answers, Bound, Node};
use super::schema::Type::{self, Block, Symbol, Value};
use super::schema::{Relation, Stage, Topic};
use super::words::OUTCOMES;
use crate::analysis::{Loops, Tree};
use crate::graph::Lists;
use crate::ir::{BlockId, ValueId};

pub(super) static TOPIC: Topic = Topic {
    title: "Control flow",
    introduction: "These hold within one function. Its ways out are its exit, each `panic` or `throw` that \
        has no handler, and each instruction in `may_stop`. Post-dominance and control dependence ignore other uncaught errors, and loops that \
        never end. Inside such a loop, starting the next round counts as the way out.",
    relations: &[
        &IDOM,
        &DOMINATES,
        &MAY_STOP,
        &IPDOM,
        &POST_DOMINATES,
        &CONTROL_DEPENDS,
        &CONTROL_OUTCOME,
        &IN_LOOP,
        &INNERMOST_LOOP,
        &LOOP_PARENT,
    ],
    extract,
    stage: Stage::Plain,
};

pub(super) static IDOM: Relation = Relation::stored(
    "idom",
    &[("b", Block), ("parent", Block)],
    "`parent` is the immediate dominator of `b`.",
);

static DOMINATES: Relation = Relation::stored(
    "dominates",
    &[("a", Type::Node), ("b", Type::Node)],
    "Every path from the entry to `b` passes `a`. Each is a block or an instruction, and a block stands for \
     its start. It is reflexive, and takes constant time with both arguments bound.",
)
.on_demand(&[&[0], &[1]], &[&IDOM, &INSTRUCTION], |facts, bound, answers| {
    Dominance::of(facts, &IDOM, false).answer(bound, answers);
});

static MAY_STOP: Relation = Relation::stored(
    "may_stop",
    &[("v", Value)],
    "`v` is an `assert`, a call whose model `stops`, such as `die` or `os.Exit`, or a call of a function that \
     has one of these. An error that has a handler is left to its guard. The code after `v` keeps its facts.",
);

static IPDOM: Relation = Relation::stored(
    "ipdom",
    &[("b", Block), ("parent", Block)],
    "`parent` is the immediate post-dominator of `b`. A block that leads to several ways out may have none.",
);

static POST_DOMINATES: Relation = Relation::stored(
    "post_dominates",
    &[("a", Type::Node), ("b", Type::Node)],
    "Every path from `b` to a way out passes `a`. In a block with a `may_stop`, nothing in another block is \
     said to post-dominate `b`. Otherwise it is like `dominates`.",
)
.on_demand(&[&[0], &[1]], &[&IPDOM, &INSTRUCTION, &MAY_STOP], |facts, bound, answers| {
    Dominance::of(facts, &IPDOM, true).answer(bound, answers);
});

pub(super) static CONTROL_DEPENDS: Relation = Relation::stored(
    "control_depends",
    &[("b", Block), ("branch", Value)],
    "The `\"branch\"` or `\"guard\"` instruction, or the last `may_stop` of a block, directly decides whether \
     `b` runs.",
);

static CONTROL_OUTCOME: Relation = Relation::stored(
    "control_outcome",
    &[("b", Block), ("branch", Value), ("outcome", Symbol)],
    "`control_depends`, with the outcome that leads to `b`, as in `branch_target`. Passing a `may_stop` \
     is `\"ok\"`.",
)
.with_words(&[(2, OUTCOMES)]);

static IN_LOOP: Relation = Relation::stored(
    "in_loop",
    &[("b", Block), ("header", Block)],
    "`b` is in the natural loop of `header`, or in a loop nested in it. A header is in its own loop.",
);

static INNERMOST_LOOP: Relation = Relation::stored(
    "innermost_loop",
    &[("b", Block), ("header", Block)],
    "The innermost of the loops that `b` is in.",
);

static LOOP_PARENT: Relation = Relation::stored(
    "loop_parent",
    &[("header", Block), ("parent", Block)],
    "The loop of `header` is directly inside that of `parent`.",
);

fn extract(out: &Extraction<'_>) {
    let blocks = || out.program.blocks.indices();
    let controls = || {
        blocks().flat_map(|b| out.control_dependence().controls(b).iter().map(move |&control| (b, control)))
    };
    let loops = LazyCell::new(|| Loops::new(out.program, out.dominators()));
    out.fill(&IDOM, |rows| rows.extend(blocks().filter_map(|b| Some((b, out.dominators().parent(b)?)))));
    out.fill(&MAY_STOP, |rows| rows.extend(out.analysis.stops().into_iter().map(|stop| (stop,))));
    out.fill(&IPDOM, |rows| {
        rows.extend(blocks().filter_map(|b| Some((b, out.control_dependence().post_dominators.parent(b)?))));
    });
    out.fill(&CONTROL_DEPENDS, |rows| rows.extend_distinct(controls().map(|(b, (branch, _))| (b, branch))));
    out.fill(&CONTROL_OUTCOME, |rows| {
        rows.extend(
            controls().map(|(b, (branch, index))| (b, branch, outcome(out.program.values[branch].op, index))),
        );
    });
    out.fill(&IN_LOOP, |rows| {
        rows.extend(blocks().flat_map(|b| loops.around(b).map(move |header| (b, header))))
    });
    out.fill(&INNERMOST_LOOP, |rows| rows.extend(blocks().filter_map(|b| Some((b, loops.innermost(b)?)))));
    out.fill(&LOOP_PARENT, |rows| {
        rows.extend(blocks().filter(|&b| loops.is_header(b)).filter_map(|b| Some((b, loops.parent(b)?))));
    });
}

/// The blocks and instructions of a program as points, in the order in which a block runs them.
pub(super) struct Points {
    /// For each block: the block itself, then its instructions. Dead code has no points.
    nodes: Lists<Node>,
    places: Vec<(BlockId, u32)>,
}

impl Points {
    pub fn of(facts: &ProgramFacts) -> &Points {
        facts.index(&INSTRUCTION, || {
            let points = |(block, index, value): (BlockId, u32, ValueId)| {
                let start = (index == 0).then_some(Node::Block(block));
                start.into_iter().chain([Node::Value(value)]).map(move |node| (block.raw(), node))
            };
            // The rows of a database may have been put in any order.
            let mut sorted = Vec::with_capacity(facts.layout.values as usize);
            sorted.extend(
                facts.rows::<(ValueId, BlockId, u32)>(&INSTRUCTION).map(|(v, b, index)| (b, index, v)),
            );
            sorted.sort_unstable();
            let nodes = Lists::group(facts.layout.blocks as usize, sorted.iter().copied().flat_map(points));
            drop(sorted);
            let mut places = vec![(BlockId::new(0), 0); facts.layout.values as usize];
            for block in 0..facts.layout.blocks {
                for (index, node) in (0..).zip(nodes.of(block)) {
                    if let Node::Value(value) = node {
                        places[value.index()] = (BlockId::from_raw(block), index);
                    }
                }
            }
            Points { nodes, places }
        })
    }

    /// A node's block, and its index among that block's points.
    pub fn place(&self, node: Node) -> Option<(BlockId, usize)> {
        let (block, index) = match node {
            Node::Block(block) => (block, 0),
            Node::Value(value) => self.places[value.index()],
            Node::Function(_) | Node::Variable(_) => return None,
        };
        (self.nodes.of(block.raw()).get(index as usize) == Some(&node)).then_some((block, index as usize))
    }
}

/// Dominance or post-dominance between points.
struct Dominance<'a> {
    tree: &'a Tree,
    points: &'a Points,
    /// For post-dominance: by block, the indexes of the points that may stop, sorted.
    stops: Option<&'a Lists<usize>>,
}

/// The tree that `idom` or `ipdom` describes.
pub(super) fn tree<'a>(facts: &'a ProgramFacts, parents: &Relation) -> &'a Tree {
    facts.index(parents, || {
        let mut tree = vec![None; facts.layout.blocks as usize];
        for (block, parent) in facts.rows::<(BlockId, BlockId)>(parents) {
            tree[block.index()] = Some(parent);
        }
        Tree::from_parents(tree)
    })
}

impl<'a> Dominance<'a> {
    fn of(facts: &'a ProgramFacts, parents: &Relation, reversed: bool) -> Dominance<'a> {
        let points = Points::of(facts);
        let stops = reversed.then(|| {
            facts.index(&MAY_STOP, || {
                let places =
                    facts.rows::<(ValueId,)>(&MAY_STOP).filter_map(|(v,)| points.place(Node::Value(v)));
                let mut places: Vec<_> = places.map(|(block, index)| (block.raw(), index)).collect();
                places.sort_unstable();
                Lists::group(facts.layout.blocks as usize, places.into_iter())
            })
        });
        Dominance { tree: tree(facts, parents), points, stops }
    }

    /// Whether the function may be left inside the block of `a`, on the way from `b` to `a`.
    fn is_cut_off(&self, a: Node, b: Node) -> bool {
        let Some((stops, ((upper, i), (lower, j)))) =
            self.stops.zip(self.points.place(a).zip(self.points.place(b)))
        else {
            return false;
        };
        let (stops, start) = (stops.of(upper.raw()), if upper == lower { j } else { 0 });
        stops.get(stops.partition_point(|&stop| stop < start)).is_some_and(|&stop| stop < i)
    }

    fn answer(&self, bound: Bound<'_>, answers: &mut Answers<'_>) {
        let (reversed, holds) = (self.stops.is_some(), |&(a, b): &(Node, Node)| !self.is_cut_off(a, b));
        let points = |block: BlockId| self.points.nodes.of(block.raw());
        // The points of the node's own block on one side of it, with the node.
        let side = |block, index: usize, later: bool| -> Range<usize> {
            if later { index..points(block).len() } else { 0..index + 1 }
        };
        match (bound.get::<Node>(0), bound.get::<Node>(1)) {
            (Some(a), Some(b)) => {
                let Some(((upper, i), (lower, j))) = self.points.place(a).zip(self.points.place(b)) else {
                    return;
                };
                let in_order = if reversed { i >= j } else { i <= j };
                if self.tree.dominates(upper, lower) && (upper != lower || in_order) && holds(&(a, b)) {
                    answers.push((a, b));
                }
            }
            (Some(a), None) => {
                let Some((block, index)) = self.points.place(a) else { return };
                let below = self.tree.subtree(block).iter().skip(1).flat_map(|&other| points(other));
                let own = &points(block)[side(block, index, !reversed)];
                answers.extend(own.iter().chain(below).map(|&b| (a, b)).filter(holds));
            }
            (None, Some(b)) => {
                let Some((block, index)) = self.points.place(b) else { return };
                let above = self.tree.ancestors(block).skip(1).flat_map(points);
                let own = &points(block)[side(block, index, reversed)];
                answers.extend(own.iter().chain(above).map(|&a| (a, b)).filter(holds));
            }
            (None, None) => unreachable!("the schema asks for a bound argument"),
        }
    }
}
