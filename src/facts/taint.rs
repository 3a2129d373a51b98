//! The steps from which `rules/lib` builds flows. They are answered from the stored graph of `analysis/taint`.

use super::extract::Extraction;
use super::marks;
use super::program::ProgramFacts;
use super::row::{Answers, Bound, Node};
use super::schema::Type::{Function, Number, Symbol, Value};
use super::schema::{Needs, Relation, Stage, Topic};
use crate::analysis::hints::CopiedCall;
use crate::analysis::taint::{
    Block, Description, Direction, Edges, Extras, Graph, Guard, Held, Index, Safety, Sight, Tables, Untaken,
    counts_for,
};
use crate::ir::ValueId;
use crate::models::marks::{Hazard, Labels, Punctuation};

pub(super) static TOPIC: Topic = Topic {
    title: "Data flow",
    introduction: "The steps that `taint.dl` follows. They are a best effort, and leave out code that value \
        numbering shows dead. Data is described by four columns: it is in the value `v`, at the access path \
        `path` (`\"\"` for all of it, `\".opts.cmd\"` for a part), from the instruction `since` on. `since` is `v` \
        itself unless the data was written into an object that already existed. `tested` is `v` too, unless the data \
        was made from a value that the function tests later, was written after a test, or came by a call whose constant \
        arguments rule out some branches. These relations are \
        [unstable](rule-language.md#the-shipped-library).",
    relations: &[
        &FLOW_STEP,
        &FLOW_NEAR_SIGHTED,
        &FLOW_ARRIVES,
        &FLOW_WORD,
        &FLOW_ENTERS,
        &FLOW_LEAVES,
        &FLOW_LABEL,
        &FLOW_ALLOWS,
        &FLOW_PAST,
        &FLOW_SCALAR,
        &FLOW_WITHIN,
        &FLOW_NEAR,
        &marks::FLOW_SOURCE,
        &marks::FLOW_SINK,
        &marks::FLOW_TEXT,
        &marks::FLOW_TYPE,
        &marks::FLOW_ARGUMENT,
        &marks::FLOW_OPERAND,
        &marks::FLOW_PATTERN,
        &marks::FLOW_RUNS,
        &marks::FLOW_COLLAPSED,
        &marks::FLOW_FOR_SCRIPTS,
        &marks::FLOW_BACKTRACKS,
        &marks::FLOW_OUTCOME,
        &marks::FLOW_EQUAL,
        &EDGE,
        &BLOCK,
        &SUCCESSOR,
        &CLOSURE,
        &COPIED_CALL,
        &UNTAKEN,
        &OVERWRITE,
        &GUARD,
        &PLACE,
        &SCALAR,
    ],
    extract,
    stage: Stage::Plain,
};

static GRAPH: &[&Relation] =
    &[&EDGE, &BLOCK, &SUCCESSOR, &CLOSURE, &COPIED_CALL, &UNTAKEN, &OVERWRITE, &GUARD, &PLACE, &SCALAR];

static FLOW_STEP: Relation = Relation::stored(
    "flow_step",
    &[
        ("goals", Symbol),
        ("sight", Number),
        ("v", Value),
        ("path", Symbol),
        ("since", Value),
        ("tested", Value),
        ("way", Symbol),
        ("kind", Symbol),
        ("at", Value),
        ("next_v", Value),
        ("next_path", Symbol),
        ("next_since", Value),
        ("next_tested", Value),
        ("next_sight", Number),
        ("kept", Number),
        ("punctuation", Symbol),
    ],
    "The instruction `at` moves data one step. The way is `\"local\"` within a function, `\"call\"` into one, \
     `\"return\"` out of one to the call `at`, `\"share\"` into what outlives every call, and `\"capture\"` into or out \
     of a closure. The kind says it for a reader. `kept` has the bits of `flow_label` that the data keeps. If tests \
     have shown it, `punctuation` is all that the data holds besides letters and digits, and otherwise `\"any\"`. \
     Only steps are given that may lead to the goals. Those are lines: `sink V PART`, `step V V` for a step of the rule's own, \
     `labels N`, and `near-sighted` to [follow data less far](taint.md#depth). With that, `sight` is 1 for \
     data that has come by a guess, 2 for a library's or a page's input, and otherwise 0.",
)
.on_demand(&[&[0, 1, 2, 3, 4, 5]], GRAPH, step)
.unstable();

static FLOW_NEAR_SIGHTED: Relation = Relation::stored(
    "flow_near_sighted",
    &[("goals", Symbol)],
    "The goals have the line `near-sighted`, or `near-sighted above N` and more than `N` values lead to their sinks.",
)
.on_demand(&[&[0]], GRAPH, near_sighted)
.unstable();

static FLOW_ARRIVES: Relation = Relation::stored(
    "flow_arrives",
    &[
        ("v", Value),
        ("path", Symbol),
        ("since", Value),
        ("tested", Value),
        ("at", Value),
        ("part", Symbol),
        ("kept", Number),
        ("punctuation", Symbol),
    ],
    "The data is in `v` as a whole, or is its `part`, when `at` runs: a live path leads there, on which nothing \
     overwrites it. The part `\".*\"` is any, and the last two columns are as in `flow_step`.",
)
.on_demand(&[&[0, 1, 2, 3, 4, 5]], GRAPH, arrives)
.unstable();

static FLOW_WORD: Relation = Relation::stored(
    "flow_word",
    &[("v", Value), ("word", Symbol)],
    "How the goals of `flow_step` write `v`.",
)
.on_demand(&[&[0]], &[], word)
.unstable();

static FLOW_ENTERS: Relation = Relation::stored(
    "flow_enters",
    &[("outer", Number), ("call", Value), ("v", Value), ("inner", Number)],
    "In the copy `outer` of its function, the call runs the copy `inner` of `v`'s. A wrapper has a copy for each call \
     that gives it other callbacks. 1 is a function's own code, and 0 is any copy.",
)
.on_demand(&[&[0, 1, 2]], GRAPH, enters)
.unstable();

static FLOW_LEAVES: Relation = Relation::stored(
    "flow_leaves",
    &[("inner", Number), ("call", Value), ("v", Value), ("outer", Number)],
    "The same for a return, from the copy `inner` of `v`'s function.",
)
.on_demand(&[&[0, 1, 2]], GRAPH, leaves)
.unstable();

static FLOW_LABEL: Relation = Relation::stored(
    "flow_label",
    &[("hazard", Symbol), ("may", Number), ("sure", Number)],
    "The bits which say that data may have a [hazard](marks.md#hazards), and that it has it by a path with no guess.",
)
.on_demand(&[&[0]], &[], label)
.unstable();

static FLOW_ALLOWS: Relation = Relation::stored(
    "flow_allows",
    &[("allowed", Symbol), ("punctuation", Symbol)],
    "`punctuation` is known, and has no other characters than those allowed.",
)
.on_demand(&[&[0, 1]], &[], allows)
.unstable();

static FLOW_PAST: Relation = Relation::stored(
    "flow_past",
    &[("start", Value), ("at", Value)],
    "`start` dominates `at`, or the making of the closure that `at` is in.",
)
.on_demand(&[&[0, 1]], GRAPH, past)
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

static FLOW_NEAR: Relation = Relation::stored(
    "flow_near",
    &[("v", Value), ("direction", Symbol), ("other", Value), ("distance", Number)],
    "`other` is among the 160 values that are fewest steps `\"before\"` or `\"after\"` `v`, whatever their data. For \
     `\"same\"`, it is before `v` and may be the very same object, and for `\"keys\"`, `v` is one of its keys.",
)
.on_demand(&[&[0, 1]], GRAPH, near)
.unstable();

static EDGE: Relation = Relation::internal(
    "taint_edge",
    &[
        ("from", Value),
        ("at", Value),
        ("to", Value),
        ("mode", Number),
        ("lost", Number),
        ("take", Symbol),
        ("put", Symbol),
        ("punctuation", Symbol),
    ],
    "`at` moves what `from` holds under the path `take` to the path `put` of `to`.",
);

static BLOCK: Relation = Relation::internal(
    "taint_block",
    &[
        ("first", Value),
        ("last", Value),
        ("f", Function),
        ("exit", Value),
        ("start", Number),
        ("end", Number),
    ],
    "The instructions of a live block, the one that ends its function, and its subtree of dominators in preorder.",
);

static SUCCESSOR: Relation = Relation::internal(
    "taint_successor",
    &[("last", Value), ("first", Value)],
    "A live edge between two blocks.",
);

static CLOSURE: Relation = Relation::internal(
    "taint_closure",
    &[("f", Function), ("parent", Function), ("made", Value)],
    "A nested function, and the first instruction that makes it.",
);

static COPIED_CALL: Relation = Relation::internal(
    "taint_copied_call",
    &[("call", Value), ("outer", Number), ("f", Function), ("inner", Number)],
    "In the copy `outer` of its function, the call runs the copy `inner` of `f`.",
);

static UNTAKEN: Relation = Relation::internal(
    "taint_untaken",
    &[("call", Value), ("last", Value), ("first", Value)],
    "An edge between two blocks that control never takes with the arguments of the call.",
);

static OVERWRITE: Relation = Relation::internal(
    "taint_overwrite",
    &[("at", Value), ("object", Value), ("path", Symbol)],
    "`at` replaces or removes what the object holds under the path.",
);

static GUARD: Relation = Relation::internal(
    "taint_guard",
    &[("start", Value), ("root", Value), ("path", Symbol), ("lost", Number), ("punctuation", Symbol)],
    "In all that `start` dominates, tests have taken these labels from a part of `root`.",
);

static PLACE: Relation = Relation::internal(
    "taint_place",
    &[("v", Value), ("root", Value), ("path", Symbol)],
    "`v` is that part of a value which has a guard.",
);

static SCALAR: Relation =
    Relation::internal("taint_scalar", &[("v", Value)], "A computed value that cannot hold text.");

pub(super) fn extras(needs: &Needs) -> Extras {
    Extras {
        outcomes: needs.has(&marks::FLOW_OUTCOME) || needs.has(&marks::FLOW_EQUAL),
        arguments: needs.has(&marks::FLOW_ARGUMENT),
    }
}

fn extract(out: &Extraction<'_>) {
    let flows = out.take_flows();
    marks::extract(out, &flows);
    let Description { tables, edges: mut rows, paths, mut coverage, .. } = flows;
    // Rules that follow no data from the marks' sources do not miss those.
    if !out.wants(&FLOW_STEP) || !out.wants(&marks::FLOW_SOURCE) {
        coverage.server_sinks = 0;
    }
    out.coverage.set(coverage);
    out.fill(&EDGE, |edges| {
        let (first_value, cells) =
            (edges.cell(ValueId::new(0)), Vec::from_iter(paths.strings().map(|it| edges.cell(it))));
        for row in &mut rows {
            row[..3].iter_mut().for_each(|value| *value += first_value);
            row[5..].iter_mut().for_each(|path| *path = cells[*path as usize]);
        }
        edges.set_encoded(rows.into_flattened());
    });
    out.fill(&BLOCK, |rows| {
        rows.extend(
            tables
                .blocks
                .iter()
                .map(|it| (it.first, it.last, it.function, it.exit, it.dominated[0], it.dominated[1])),
        )
    });
    out.fill(&SUCCESSOR, |rows| rows.extend(tables.successors));
    out.fill(&CLOSURE, |rows| rows.extend(tables.closures));
    out.fill(&COPIED_CALL, |rows| {
        rows.extend(tables.copied_calls.iter().map(|it| (it.site, it.outer, it.function, it.inner)))
    });
    out.fill(&UNTAKEN, |rows| rows.extend(tables.untaken.iter().map(|it| (it.call, it.last, it.first))));
    out.fill(&SCALAR, |rows| rows.extend(tables.scalars.iter().map(|&value| (value,))));
    out.fill(&GUARD, |rows| {
        tables
            .guards
            .iter()
            .for_each(|it| rows.push((it.start, it.root, &*it.path, it.safety.lost.0, &*it.safety.text())))
    });
    for (relation, table) in [(&OVERWRITE, tables.overwrites), (&PLACE, tables.places)] {
        out.fill(relation, |rows| {
            rows.extend(table.iter().map(|(first, second, path)| (*first, *second, &**path)))
        });
    }
}

fn graph(facts: &ProgramFacts) -> Graph<'_> {
    let edges = Edges {
        rows: facts.table(&EDGE).as_chunks().0,
        first_value: facts.layout.number(Node::Value(ValueId::new(0))),
        symbols: &facts.pool.symbols,
    };
    let index = facts.index(&FLOW_STEP, || {
        let block = |(first, last, function, exit, start, end)| Block {
            first,
            last,
            function,
            exit,
            dominated: [start, end],
        };
        let guard = |(start, root, path, lost, punctuation): (_, _, &str, _, _)| Guard {
            start,
            root,
            path: path.into(),
            safety: Safety::from_row(lost, punctuation),
        };
        let call = |(site, outer, function, inner)| CopiedCall { site, outer, function, inner };
        let with_paths =
            |relation| facts.rows::<(_, _, &str)>(relation).map(|(a, b, path)| (a, b, path.into())).collect();
        let tables = Tables {
            blocks: facts.rows(&BLOCK).map(block).collect(),
            successors: facts.rows(&SUCCESSOR).collect(),
            overwrites: with_paths(&OVERWRITE),
            guards: facts.rows(&GUARD).map(guard).collect(),
            places: with_paths(&PLACE),
            closures: facts.rows(&CLOSURE).collect(),
            copied_calls: facts.rows(&COPIED_CALL).map(call).collect(),
            untaken: facts.rows(&UNTAKEN).map(|(call, last, first)| Untaken { call, last, first }).collect(),
            scalars: facts.rows(&SCALAR).map(|(value,)| value).collect(),
        };
        Index::new(facts.layout.values as usize, tables, edges)
    });
    Graph { index, edges }
}

fn held<'a>(bound: Bound<'a>) -> Option<Held<&'a str>> {
    Some(Held {
        value: bound.get(0)?,
        path: bound.get(1)?,
        since: bound.get(2)?,
        tested: bound.get(3)?,
        sight: Sight::Full,
    })
}

fn step(facts: &ProgramFacts, bound: Bound<'_>, answers: &mut Answers<'_>) {
    let (Some(goals), Some(sight), Some(from)) =
        (bound.get(0), bound.get::<i64>(1), held(Bound(&bound.0[2..])))
    else {
        return;
    };
    let (Held { value, path, since, tested, .. }, demand) = (from, graph(facts).demand_of(goals));
    graph(facts).steps(
        Held { sight: Sight::from_repr(sight as usize).unwrap_or(Sight::Full), ..from },
        &demand,
        &mut |step| {
            let (way, to, kept, punctuation) =
                (step.way(), &step.next, (!step.safety.lost).0, step.safety.text());
            answers.push((
                goals,
                sight,
                value,
                path,
                since,
                tested,
                way,
                step.kind,
                step.at,
                to.value,
                &*to.path,
                to.since,
                to.tested,
                to.sight as u32,
                kept,
                &*punctuation,
            ));
        },
    );
}

fn near_sighted(facts: &ProgramFacts, bound: Bound<'_>, answers: &mut Answers<'_>) {
    answers.extend(
        bound.get::<&str>(0).filter(|goals| graph(facts).demand_of(goals).is_near_sighted).map(|it| (it,)),
    );
}

fn arrives(facts: &ProgramFacts, bound: Bound<'_>, answers: &mut Answers<'_>) {
    let (Some(data), Some(at), Some(part)) = (held(bound), bound.get::<ValueId>(4), bound.get(5)) else {
        return;
    };
    if counts_for(data.path, part) && graph(facts).reaches(data, at) {
        let safety = graph(facts).safety_at(data, at);
        answers.push((
            data.value,
            data.path,
            data.since,
            data.tested,
            at,
            part,
            (!safety.lost).0,
            &*safety.text(),
        ));
    }
}

fn word(_: &ProgramFacts, bound: Bound<'_>, answers: &mut Answers<'_>) {
    bound.get::<ValueId>(0).into_iter().for_each(|value| answers.push((value, &*value.raw().to_string())));
}

fn enters(facts: &ProgramFacts, bound: Bound<'_>, answers: &mut Answers<'_>) {
    let (Some(outer), Some(call), Some(value)) = (bound.get(0), bound.get(1), bound.get(2)) else { return };
    answers.extend(
        graph(facts).entered(outer, call, value).into_iter().map(|inner| (outer, call, value, inner)),
    );
}

fn leaves(facts: &ProgramFacts, bound: Bound<'_>, answers: &mut Answers<'_>) {
    let (Some(inner), Some(call), Some(value)) = (bound.get(0), bound.get(1), bound.get(2)) else { return };
    answers
        .extend(graph(facts).left(inner, call, value).into_iter().map(|outer| (inner, call, value, outer)));
}

fn label(_: &ProgramFacts, bound: Bound<'_>, answers: &mut Answers<'_>) {
    let Some((name, hazard)) =
        bound.get::<&str>(0).and_then(|name| Some((name, name.parse::<Hazard>().ok()?)))
    else {
        return;
    };
    let labels = Labels::of([hazard]);
    answers.push((name, (labels & !Labels::SURE).0, (labels & Labels::SURE).0));
}

fn allows(_: &ProgramFacts, bound: Bound<'_>, answers: &mut Answers<'_>) {
    let (Some(allowed), Some(held)) = (bound.get::<&str>(0), bound.get(1)) else { return };
    if Safety::from_row(0, held).punctuation.is_some_and(|it| it.is_within(Punctuation::of(allowed.bytes())))
    {
        answers.push((allowed, held));
    }
}

fn past(facts: &ProgramFacts, bound: Bound<'_>, answers: &mut Answers<'_>) {
    answers.extend(bound.get(0).zip(bound.get(1)).filter(|&(start, at)| graph(facts).is_past(start, at)));
}

fn scalar(facts: &ProgramFacts, bound: Bound<'_>, answers: &mut Answers<'_>) {
    answers.extend(bound.get(0).filter(|&value| graph(facts).is_scalar(value)).map(|value| (value,)));
}

fn within(facts: &ProgramFacts, bound: Bound<'_>, answers: &mut Answers<'_>) {
    let Some(value) = bound.get::<ValueId>(0) else { return };
    answers.extend(graph(facts).functions_around(value).enumerate().map(|(depth, f)| (value, f, depth)));
}

fn near(facts: &ProgramFacts, bound: Bound<'_>, answers: &mut Answers<'_>) {
    let (Some(value), Some(word)) = (bound.get::<ValueId>(0), bound.get::<&str>(1)) else { return };
    let found = word.parse::<Direction>().into_iter().flat_map(|it| graph(facts).near(value, it));
    answers.extend(found.map(|(other, distance)| (value, word, other, distance)));
}
