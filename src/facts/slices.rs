//! Data dependence and slices, answered from the stored dependence graph.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::INSTRUCTION;
use super::control::CONTROL_DEPENDS;
use super::extract::Extraction;
use super::program::ProgramFacts;
use super::row::{Answers, Bound, Node};
use super::schema::Type::{Number, Value};
use super::schema::{Needs, Relation, Stage, Topic};
use crate::analysis::dependence::{self, Dependences, Edge, Step, block_vertex};
use crate::graph::Lists;
use crate::ir::{BlockId, ValueId};
use crate::source::FileId;

/// How many members the slices that are kept for reuse may have, for each instruction of the program.
const SLICES_KEPT: usize = 64;

pub(super) static TOPIC: Topic = Topic {
    title: "Dependence and slices",
    introduction: "These cover every execution. They do not follow data through the outside world, as when \
        a file is written and read back, or the working folder is changed. They do follow it through a host object's own state, such as a buffer's \
        or a `Map`'s: an `io` call may change the host objects that it is given, and these are told apart only by \
        their types.",
    relations: &[&DEPENDS, &IN_SLICE, &IN_DATA_SLICE, &IN_KNOWN_SLICE, &DEPENDENCE_EDGE, &KNOWN_EDGE],
    extract,
    stage: Stage::Hinted,
};

static DEPENDS: Relation = Relation::stored(
    "depends",
    &[("v", Value), ("on", Value)],
    "One step of data dependence. An instruction depends on its operands; a read of an object on the writes \
     and allocations that may reach it; a free value or load on what the variable may hold; a parameter on \
     its arguments; a call on the `\"return\"` instructions of its callees; a side effect on the callee's \
     value of the variable; and a caught error on what may raise it.",
)
.on_demand(&[&[0], &[1], &[]], &[&DEPENDENCE_EDGE], depends);

static IN_SLICE: Relation = Relation::stored(
    "in_slice",
    &[("criterion", Value), ("v", Value)],
    "`v` is in the backward slice of `criterion`, and so `criterion` is in the forward slice of `v`. It is \
     reflexive. A slice follows `depends`, and also the branches and each `may_stop` that decide whether an instruction runs or \
     which input a phi takes, the calls that run a function, and the caught errors that may keep another \
     function from a write. It returns from a function by the call \
     through which it entered, unless it passes through an object or a shared variable on the way.",
)
.on_demand(&[&[0], &[1]], &[&DEPENDENCE_EDGE, &INSTRUCTION, &CONTROL_DEPENDS], |facts, bound, answers| {
    Slicer::of(facts, Extent::Whole).answer(bound, answers);
});

static IN_DATA_SLICE: Relation = Relation::stored(
    "in_data_slice",
    &[("criterion", Value), ("v", Value)],
    "`in_slice` without control dependence.",
)
.on_demand(&[&[0], &[1]], &[&DEPENDENCE_EDGE], |facts, bound, answers| {
    Slicer::of(facts, Extent::Data).answer(bound, answers);
});

static IN_KNOWN_SLICE: Relation = Relation::stored(
    "in_known_slice",
    &[("criterion", Value), ("v", Value)],
    "The [known part](commands.md#slice) of `in_slice`, by hinted calls and objects. It is a best effort, and \
     backward only: a known forward slice stops at other places.",
)
.on_demand(&[&[0]], &[&KNOWN_EDGE, &INSTRUCTION], |facts, bound, answers| {
    Slicer::of(facts, Extent::Known).answer(bound, answers);
});

static KNOWN_EDGE: Relation = Relation::internal(
    "known_edge",
    &[("call", Value), ("from", Number), ("to", Number), ("step", Number)],
    "The same as `dependence_edge`, for the known flow.",
);

pub(super) static DEPENDENCE_EDGE: Relation = Relation::internal(
    "dependence_edge",
    &[("call", Value), ("from", Number), ("to", Number), ("step", Number)],
    "An edge of the dependence graph, whose vertices count from 0 in each program. `step` is twice the index \
     of its kind, plus 1 for control dependence. `call` is the program's first value if the kind has none.",
);

/// The kinds of step, by their stored index.
fn steps(call: ValueId) -> [Step; 6] {
    [Step::Local, Step::Global, Step::Enter(call), Step::Leave(call), Step::First, Step::Last]
}

fn extract(out: &Extraction<'_>) {
    for (relation, is_known) in [(&DEPENDENCE_EDGE, false), (&KNOWN_EDGE, true)] {
        out.fill(relation, |rows| {
            for Edge { from, to, step, control } in
                dependence::edges(out.analysis, is_known.then(|| out.hints()))
            {
                let call =
                    if let Step::Enter(call) | Step::Leave(call) = step { call } else { ValueId::new(0) };
                let kind = steps(call).iter().position(|&kind| kind == step).expect("every kind is listed");
                rows.push((call, from, to, 2 * kind + usize::from(control)));
            }
        });
    }
}

/// What a slice follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    Whole,
    Data,
    /// Data, but with no global step through a hub. That leaves the variables that are assigned once.
    Direct,
    Known,
    KnownData,
}

impl Extent {
    fn has_control(self) -> bool {
        matches!(self, Extent::Whole | Extent::Known)
    }

    /// The table of its edges, and the relation that keeps its index.
    fn relations(self) -> (&'static Relation, &'static Relation) {
        match self {
            Extent::Whole => (&DEPENDENCE_EDGE, &IN_SLICE),
            Extent::Data | Extent::Direct => (&DEPENDENCE_EDGE, &IN_DATA_SLICE),
            Extent::Known => (&KNOWN_EDGE, &IN_KNOWN_SLICE),
            Extent::KnownData => (&KNOWN_EDGE, &KNOWN_EDGE),
        }
    }
}

/// Which way a slice goes from its criterion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Direction {
    /// To what may influence it.
    Backward,
    /// To what it may influence.
    Forward,
}

/// The dependence graph, with or without control dependence.
struct Slicer {
    /// Vertices from this one on are not instructions.
    values: u32,
    is_known: bool,
    backward: Dependences,
    forward: OnceLock<Dependences>,
    kept: Mutex<Kept>,
}

/// Recent slices, since a join asks about one criterion many times.
#[derive(Default)]
struct Kept {
    slices: FxHashMap<(ValueId, Direction), Arc<[ValueId]>>,
    members: usize,
}

impl Slicer {
    fn of(facts: &ProgramFacts, extent: Extent) -> &Slicer {
        facts.index(extent.relations().1, || {
            let (values, edges) = (facts.layout.values, facts.dependence_edges(extent));
            let count = edges.iter().map(|edge| edge.from.max(edge.to) as usize + 1).max().unwrap_or(0);
            let backward = Lists::group(count, edges.iter().map(|edge| (edge.from, (edge.step, edge.to))));
            Slicer {
                values,
                is_known: matches!(extent, Extent::Known | Extent::KnownData),
                backward,
                forward: OnceLock::new(),
                kept: Mutex::default(),
            }
        })
    }

    fn edges(&self, direction: Direction) -> &Dependences {
        let mirrored = self.backward.pairs().map(|(from, (step, to))| (to, (step.mirrored(), from)));
        match direction {
            Direction::Backward => &self.backward,
            Direction::Forward => self.forward.get_or_init(|| Lists::group(self.backward.len(), mirrored)),
        }
    }

    /// The instructions one step away, through any hubs.
    fn neighbours(&self, value: ValueId, direction: Direction) -> Vec<ValueId> {
        let edges = self.edges(direction);
        let (mut found, mut hubs, mut pending) = (Vec::new(), FxHashSet::default(), vec![value.raw()]);
        while let Some(vertex) = pending.pop() {
            for &(_, next) in edges.of(vertex) {
                if next < self.values {
                    found.push(ValueId::from_raw(next));
                } else if hubs.insert(next) {
                    pending.push(next);
                }
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    fn slice(&self, criteria: &[ValueId], direction: Direction, direct: bool) -> Vec<ValueId> {
        let edges = self.edges(direction);
        let criteria: Vec<u32> = criteria.iter().map(|value| value.raw()).collect();
        let last_global = if direct { self.values.saturating_sub(1) } else { u32::MAX };
        let vertices = dependence::slice(edges, &criteria, last_global, self.is_known);
        let values = vertices.into_iter().filter(|&(vertex,)| vertex < self.values);
        let mut members: Vec<ValueId> = values.map(|(vertex,)| ValueId::from_raw(vertex)).collect();
        members.sort_unstable();
        members
    }

    fn kept(&self) -> std::sync::MutexGuard<'_, Kept> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn slice_of(&self, criterion: ValueId, direction: Direction) -> Arc<[ValueId]> {
        if let Some(slice) = self.kept().slices.get(&(criterion, direction)) {
            return slice.clone();
        }
        let slice: Arc<[ValueId]> = self.slice(&[criterion], direction, false).into();
        let mut kept = self.kept();
        if kept.members > SLICES_KEPT * self.values as usize {
            *kept = Kept::default();
        }
        kept.members += slice.len();
        kept.slices.insert((criterion, direction), slice.clone());
        slice
    }

    fn answer(&self, bound: Bound<'_>, answers: &mut Answers<'_>) {
        match (bound.get::<ValueId>(0), bound.get::<ValueId>(1)) {
            (Some(criterion), Some(value)) => {
                if self.slice_of(criterion, Direction::Backward).binary_search(&value).is_ok() {
                    answers.push((criterion, value));
                }
            }
            (Some(criterion), None) => {
                answers.extend(
                    self.slice_of(criterion, Direction::Backward).iter().map(|&value| (criterion, value)),
                );
            }
            (None, Some(value)) => {
                answers.extend(
                    self.slice_of(value, Direction::Forward).iter().map(|&criterion| (criterion, value)),
                );
            }
            (None, None) => unreachable!("the schema asks for a bound argument"),
        }
    }
}

fn depends(facts: &ProgramFacts, bound: Bound<'_>, answers: &mut Answers<'_>) {
    let graph = Slicer::of(facts, Extent::Data);
    match (bound.get(0).map(ValueId::raw), bound.get::<ValueId>(1)) {
        (None, Some(on)) => {
            answers.extend(graph.neighbours(on, Direction::Forward).into_iter().map(|v| (v, on)))
        }
        (value, _) => {
            for value in value.map_or(0..graph.values, |value| value..value + 1).map(ValueId::from_raw) {
                answers
                    .extend(graph.neighbours(value, Direction::Backward).into_iter().map(|on| (value, on)));
            }
        }
    }
}

/// Instructions that only hold the graph together. Their spans are those of whole statements.
const UNWRITTEN: [&str; 9] =
    ["phi", "jump", "guard", "exit", "declare", "free-value", "catch", "unwind", "resume"];

impl Needs {
    /// What [`ProgramFacts::criteria`] and [`ProgramFacts::slice`] read.
    pub fn slicing() -> Needs {
        Needs::of([IN_SLICE.index(), IN_KNOWN_SLICE.index()])
    }
}

impl ProgramFacts {
    /// The graph that slices walk. Its first vertices are the instructions.
    pub fn dependence_edges(&self, extent: Extent) -> Vec<Edge> {
        let (values, table, with_control) = (self.layout.values, extent.relations().0, extent.has_control());
        // Every hub is the target of an edge.
        let limit = (values + self.layout.blocks) as usize + self.cells(table).len();
        let mut edges: Vec<Edge> = (self.rows::<(ValueId, u32, u32, usize)>(table))
            .filter_map(|(call, from, to, step)| {
                Some(Edge { from, to, step: *steps(call).get(step / 2)?, control: step % 2 == 1 })
            })
            .filter(|edge| (with_control || !edge.control) && (edge.from.max(edge.to) as usize) < limit)
            .collect();
        let control = |from, to| Edge { from, to, step: Step::Local, control: true };
        if with_control {
            let homes = self.rows::<(ValueId, BlockId)>(&INSTRUCTION);
            edges.extend(homes.map(|(value, block)| control(value.raw(), block_vertex(values, block))));
        }
        if extent == Extent::Whole {
            let controls = self.rows::<(BlockId, ValueId)>(&CONTROL_DEPENDS);
            edges.extend(controls.map(|(block, branch)| control(block_vertex(values, block), branch.raw())));
        }
        edges
    }

    /// The instructions that stand for source text, as opposed to phis, jumps and the like.
    pub fn written_instructions(&self) -> impl Iterator<Item = ValueId> + Clone {
        let rows = self.rows::<(ValueId, BlockId, usize, &str)>(&INSTRUCTION);
        rows.filter(|&(value, .., opcode)| {
            !UNWRITTEN.contains(&opcode) && !self.span(Node::Value(value)).range().is_empty()
        })
        .map(|(value, ..)| value)
    }

    /// The instructions that start on a line or, with a column, the innermost ones around that place.
    /// A line on which none starts has those innermost at its first character, if it is inside an expression.
    pub fn criteria(&self, file: FileId, line: u32, column: Option<u32>) -> Vec<ValueId> {
        let source = self.sources.file(file);
        let Some((start, text)) = source.offset(line, 1).zip(source.line(line)) else { return Vec::new() };
        let spans = self.written_instructions().map(|value| (value, self.span(Node::Value(value))));
        let spans = spans.filter(|(_, span)| span.file == file);
        let on_line =
            spans.clone().filter(|(_, span)| (start..start + text.len() as u32).contains(&span.start));
        let point = match column {
            Some(column) => source.offset(line, column).unwrap_or(start),
            None if on_line.clone().next().is_some() => return on_line.map(|(value, _)| value).collect(),
            None => start + (text.len() - text.trim_start().len()) as u32,
        };
        // A function's literal covers its body, and stands only for its first line.
        let bodies: FxHashSet<_> = self.spans[..self.layout.functions as usize].iter().collect();
        let around = spans.filter(|(_, span)| (span.start..span.end).contains(&point));
        let shortest = around.clone().map(|(_, span)| span).min_by_key(|span| span.end - span.start);
        let shortest = shortest.filter(|span| span.start >= start || !bodies.contains(span));
        around.filter(|&(_, span)| Some(span) == shortest).map(|(value, _)| value).collect()
    }

    /// The instructions in the slice, the criteria among them, sorted.
    pub fn slice(&self, criteria: &[ValueId], direction: Direction, extent: Extent) -> Vec<ValueId> {
        Slicer::of(self, extent).slice(criteria, direction, extent == Extent::Direct)
    }
}

/// What each vertex takes its data from. The first vertices are the instructions.
pub(super) fn data_dependences(facts: &ProgramFacts) -> &Dependences {
    &Slicer::of(facts, Extent::Data).backward
}
