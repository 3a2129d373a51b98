//! The steps from which `rules/lib/taint.dl` builds flows. They are answered from the stored graph of `analysis/taint`.

use super::code::FUNCTION_PARENT;
use super::extract::Extraction;
use super::program::ProgramFacts;
use super::row::{Answers, Bound, Node};
use super::schema::Type::{Function, Number, Symbol, Value};
use super::schema::{Relation, Topic};
use crate::analysis::taint::{Block, Description, Edges, Graph, Held, Index, Tables, Test};
use crate::ir::ValueId;
use crate::source::Span;

pub(super) static TOPIC: Topic = Topic {
    title: "Data flow",
    introduction: "The steps that `taint.dl` follows. They are a best effort, and leave out code that value \
        numbering shows dead. Data is described by three columns: it is in the value `v`, at the access path \
        `path` (`\"\"` for all of it, `\".opts.cmd\"` for a part), from the instruction `since` on. `since` is `v` \
        itself unless the data was written into an object that already existed. These relations are \
        [unstable](rule-language.md#the-shipped-library).",
    relations: &[
        &FLOW_STEP,
        &FLOW_BEFORE,
        &FLOW_LARGE_FAN_IN,
        &FLOW_REACHES,
        &FLOW_CHECKED,
        &FLOW_SCALAR,
        &FLOW_WITHIN,
        &EDGE,
        &BLOCK,
        &SUCCESSOR,
        &OVERWRITE,
        &TEST,
        &SCALAR,
    ],
    extract,
};

static GRAPH: &[&Relation] = &[&EDGE, &BLOCK, &SUCCESSOR, &OVERWRITE, &TEST, &SCALAR, &FUNCTION_PARENT];

static FLOW_STEP: Relation = Relation::stored(
    "flow_step",
    &[
        ("v", Value),
        ("path", Symbol),
        ("since", Value),
        ("kind", Symbol),
        ("at", Value),
        ("next_v", Value),
        ("next_path", Symbol),
        ("next_since", Value),
    ],
    "The instruction `at` moves data one step. The kind is `\"call\"` into a function, `\"return\"` out of one to \
     the call `at`, `\"share\"` into a top-level variable, and otherwise `\"read\"`, `\"write\"`, `\"compute\"`, \
     `\"callback\"` or `\"pass\"`. Once a value has been given many paths, further ones are cut short.",
)
.on_demand(&[&[0, 1, 2]], GRAPH, step)
.unstable();

static FLOW_BEFORE: Relation = Relation::stored(
    "flow_before",
    &[("v", Value), ("earlier", Value)],
    "Some `flow_step` may move data from `earlier` to `v`. It ignores paths and order, and so is cheap.",
)
.on_demand(&[&[0]], GRAPH, before)
.unstable();

static FLOW_LARGE_FAN_IN: Relation = Relation::stored(
    "flow_large_fan_in",
    &[("v", Value)],
    "A hint that thousands of values lead to `v` by `flow_before`, so that listing them would cost more than \
     it could save. The answer may depend on earlier questions.",
)
.on_demand(&[&[0]], GRAPH, large_fan_in)
.unstable();

static FLOW_REACHES: Relation = Relation::stored(
    "flow_reaches",
    &[("v", Value), ("path", Symbol), ("since", Value), ("at", Value)],
    "The data is in `v` when `at` runs: a live path leads there, on which nothing overwrites it.",
)
.on_demand(&[&[0, 1, 2, 3]], GRAPH, reaches)
.unstable();

static FLOW_CHECKED: Relation = Relation::stored(
    "flow_checked",
    &[("at", Value), ("v", Value), ("punctuation", Symbol)],
    "Every path to `at` has tested `v`, and found it to be one of some constants, a number, or made of ASCII \
     letters, digits and the characters of `punctuation`.",
)
.on_demand(&[&[0, 1, 2]], GRAPH, checked)
.unstable();

static FLOW_SCALAR: Relation = Relation::stored(
    "flow_scalar",
    &[("v", Value)],
    "`v` is computed from other values, and is always a number, a bool or nothing: it cannot hold text.",
)
.on_demand(&[&[0]], GRAPH, scalar)
.unstable();

static FLOW_WITHIN: Relation = Relation::stored(
    "flow_within",
    &[("v", Value), ("f", Function), ("depth", Number)],
    "`v` is a live instruction of `f`, at depth 0, or of a function that is nested that deep in `f`.",
)
.on_demand(&[&[0]], GRAPH, within)
.unstable();

static EDGE: Relation = Relation::internal(
    "flow_edge",
    &[("from", Value), ("at", Value), ("to", Value), ("mode", Number), ("take", Symbol), ("put", Symbol)],
    "`at` moves what `from` holds under the path `take` to the path `put` of `to`.",
);

static BLOCK: Relation = Relation::internal(
    "flow_block",
    &[("first", Value), ("last", Value), ("f", Function), ("exit", Value)],
    "The instructions of a live block, and the one that ends its function.",
);

static SUCCESSOR: Relation = Relation::internal(
    "flow_successor",
    &[("last", Value), ("first", Value)],
    "A live edge between two blocks.",
);

static OVERWRITE: Relation = Relation::internal(
    "flow_overwrite",
    &[("at", Value), ("object", Value), ("path", Symbol)],
    "`at` replaces or removes what the object holds under the path.",
);

static TEST: Relation = Relation::internal(
    "flow_test",
    &[("branch", Value), ("first", Value), ("v", Value), ("punctuation", Symbol)],
    "The branch goes to `first` only if `v` is harmless, apart from these characters. With `branch` for \
     `first`, it is an assertion.",
);

static SCALAR: Relation =
    Relation::internal("flow_scalar_value", &[("v", Value)], "A computed value that cannot hold text.");

fn extract(out: &Extraction<'_>) {
    out.fill(&EDGE, |edges| {
        let Description { tables, edges: mut rows, paths } = out.take_flows();
        let (first_value, cells) =
            (edges.cell(ValueId::new(0)), Vec::from_iter(paths.strings().map(|it| edges.cell(it))));
        for row in &mut rows {
            row[..3].iter_mut().for_each(|value| *value += first_value);
            row[4..].iter_mut().for_each(|path| *path = cells[*path as usize]);
        }
        edges.set_encoded(rows.into_flattened());
        out.fill(&BLOCK, |rows| {
            rows.extend(tables.blocks.iter().map(|it| (it.first, it.last, it.function, it.exit)))
        });
        out.fill(&SUCCESSOR, |rows| rows.extend(tables.successors));
        out.fill(&SCALAR, |rows| rows.extend(tables.scalars.iter().map(|&value| (value,))));
        out.fill(&TEST, |rows| {
            rows.extend(tables.tests.iter().map(|it| (it.branch, it.first, it.value, &*it.punctuation)))
        });
        out.fill(&OVERWRITE, |rows| {
            rows.extend(tables.overwrites.iter().map(|(at, object, path)| (*at, *object, &**path)))
        });
    });
}

fn graph(facts: &ProgramFacts) -> Graph<'_> {
    let edges = Edges {
        rows: facts.table(&EDGE).as_chunks().0,
        first_value: facts.layout.number(Node::Value(ValueId::new(0))),
        symbols: &facts.pool.symbols,
    };
    let index = facts.index(&FLOW_STEP, || {
        let block = |(first, last, function, exit)| Block { first, last, function, exit };
        let test = |(branch, first, value, marks): (_, _, _, &str)| Test {
            branch,
            first,
            value,
            punctuation: marks.into(),
        };
        let tables = Tables {
            blocks: facts.rows(&BLOCK).map(block).collect(),
            successors: facts.rows(&SUCCESSOR).collect(),
            overwrites: facts
                .rows::<(_, _, &str)>(&OVERWRITE)
                .map(|(at, object, path)| (at, object, path.into()))
                .collect(),
            tests: facts.rows(&TEST).map(test).collect(),
            scalars: facts.rows(&SCALAR).map(|(value,)| value).collect(),
        };
        Index::new(facts.layout.values as usize, tables, edges, facts.rows(&FUNCTION_PARENT).collect())
    });
    Graph { index, edges, max_paths: facts.max_paths }
}

impl ProgramFacts {
    /// The default of `--max-access-paths`.
    pub const MAX_PATHS: usize = 4_000;

    /// Where `--max-access-paths` first stopped any data since this thread's last call. The next question gets the whole
    /// budget again, so that what one rule finds does not depend on the others.
    pub fn renew_paths(&self) -> Option<Span> {
        self.built_index::<Index>(&FLOW_STEP)?;
        graph(self).renew_paths().map(|value| self.span(Node::Value(value)))
    }

    /// What to tell the user if it has.
    pub fn paths_remark(&self) -> String {
        format!(
            "tainted data is in more than {} further parts of objects, so from here on one part of each object was \
             followed and flows may be missing; raise `--max-access-paths`",
            self.max_paths
        )
    }
}

fn held<'a>(bound: Bound<'a>) -> Option<Held<&'a str>> {
    Some(Held { value: bound.get(0)?, path: bound.get(1)?, since: bound.get(2)? })
}

fn step(facts: &ProgramFacts, bound: Bound<'_>, answers: &mut Answers<'_>) {
    let Some(from) = held(bound) else { return };
    let graph = graph(facts);
    graph.steps(from, &mut |kind, at, to| {
        let Some(to) = graph.widen(to) else { return };
        answers.push((from.value, from.path, from.since, kind, at, to.value, &*to.path, to.since));
    });
}

fn before(facts: &ProgramFacts, bound: Bound<'_>, answers: &mut Answers<'_>) {
    let Some(value) = bound.get::<ValueId>(0) else { return };
    answers.extend(graph(facts).before(value).map(|earlier| (value, earlier)));
}

fn large_fan_in(facts: &ProgramFacts, bound: Bound<'_>, answers: &mut Answers<'_>) {
    answers.extend(bound.get(0).filter(|&value| graph(facts).has_large_fan_in(value)).map(|value| (value,)));
}

fn reaches(facts: &ProgramFacts, bound: Bound<'_>, answers: &mut Answers<'_>) {
    let (Some(data), Some(at)) = (held(bound), bound.get::<ValueId>(3)) else { return };
    if graph(facts).reaches(data, at) {
        answers.push((data.value, data.path, data.since, at));
    }
}

fn checked(facts: &ProgramFacts, bound: Bound<'_>, answers: &mut Answers<'_>) {
    let (Some(at), Some(value), Some(allowed)) = (bound.get(0), bound.get(1), bound.get(2)) else { return };
    if graph(facts).is_checked(at, value, allowed) {
        answers.push((at, value, allowed));
    }
}

fn scalar(facts: &ProgramFacts, bound: Bound<'_>, answers: &mut Answers<'_>) {
    answers.extend(bound.get(0).filter(|&value| graph(facts).is_scalar(value)).map(|value| (value,)));
}

fn within(facts: &ProgramFacts, bound: Bound<'_>, answers: &mut Answers<'_>) {
    let Some(value) = bound.get::<ValueId>(0) else { return };
    answers.extend(graph(facts).functions_around(value).enumerate().map(|(depth, f)| (value, f, depth)));
}
