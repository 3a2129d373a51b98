//! The relations of data flow that list what the marks and the guards have found.

use super::extract::Extraction;
use super::program::ProgramFacts;
use super::row::{Answers, Bound};
use super::schema::Relation;
use super::schema::Type::{Function, Number, Symbol, Value};
use crate::analysis::backtracking;
use crate::analysis::taint::{Description, Operations};

pub(super) static FLOW_SOURCE: Relation = Relation::stored(
    "flow_source",
    &[("v", Value), ("path", Symbol), ("kind", Symbol), ("labels", Number)],
    "A [mark](marks.md) makes this part of `v` a source, whose data has these bits of `flow_label`.",
)
.unstable();

pub(super) static FLOW_SINK: Relation = Relation::stored(
    "flow_sink",
    &[("at", Value), ("v", Value), ("part", Symbol), ("kind", Symbol)],
    "A mark makes the operand `v` of `at` a sink. `part` is as in `flow_arrives`.",
)
.unstable();

pub(super) static FLOW_TEXT: Relation = Relation::stored(
    "flow_text",
    &[("v", Value), ("text", Symbol)],
    "A form that the operand of a sink may have, with U+FFFC for each part that is not known.",
)
.unstable();

pub(super) static FLOW_TYPE: Relation = Relation::stored(
    "flow_type",
    &[("v", Value), ("type", Symbol)],
    "A mark gives this type to a parameter, or to what a closure reads.",
)
.unstable();

pub(super) static FLOW_ARGUMENT: Relation = Relation::stored(
    "flow_argument",
    &[("call", Value), ("name", Symbol), ("index", Number), ("v", Value)],
    "The call has a library's function run with `v`, or with what `v` holds, as that argument.",
)
.unstable();

pub(super) static FLOW_OPERAND: Relation = Relation::stored(
    "flow_operand",
    &[("call", Value), ("operation", Symbol), ("index", Number), ("v", Value)],
    "The call searches a text, by this [operation](marks.md#operations). Operand 0 is the text, and 1 is what is sought.",
)
.unstable();

pub(super) static FLOW_PATTERN: Relation = Relation::stored(
    "flow_pattern",
    &[("v", Value), ("text", Symbol), ("flags", Symbol)],
    "`v` makes a regular expression: it is a literal, or compiles a constant.",
)
.unstable();

pub(super) static FLOW_COLLAPSED: Relation = Relation::stored(
    "flow_collapsed",
    &[("call", Value)],
    "A replacement has just left no run, in the text that this call searches, of the characters that its pattern repeats.",
)
.unstable();

pub(super) static FLOW_RUNS: Relation = Relation::stored(
    "flow_runs",
    &[("call", Value), ("pattern", Value)],
    "What a call of `flow_operand` seeks may be this `flow_pattern`.",
)
.unstable();

pub(super) static FLOW_FOR_SCRIPTS: Relation = Relation::stored(
    "flow_for_scripts",
    &[("f", Function)],
    "`f` runs only as the handler of routes whose methods no link or form can send.",
)
.unstable();

pub(super) static FLOW_BACKTRACKS: Relation = Relation::stored(
    "flow_backtracks",
    &[("text", Symbol), ("flags", Symbol), ("growth", Symbol), ("part", Symbol), ("example", Symbol)],
    "A search for this JavaScript pattern takes `\"exponential\"` or `\"polynomial\"` time, in the repetition `part`. \
     `example` is an expression for the slow texts, such as `\"a\".repeat(n) + \"!\"`. A matcher has counted its steps on them.",
)
.on_demand(&[&[0, 1]], &[], backtracks)
.unstable();

fn backtracks(_: &ProgramFacts, bound: Bound<'_>, answers: &mut Answers<'_>) {
    let (Some(text), Some(flags)) = (bound.get::<&str>(0), bound.get(1)) else { return };
    for blowup in backtracking::analyse(text, flags) {
        let part = text.get(blowup.start as usize..blowup.end as usize).unwrap_or(text);
        answers.push((text, flags, <&str>::from(blowup.growth), part, &*blowup.example()));
    }
}

pub(super) static FLOW_OUTCOME: Relation = Relation::stored(
    "flow_outcome",
    &[("test", Value), ("outcome", Symbol), ("inner", Value), ("outer", Value), ("start", Value), ("extent", Symbol)],
    "The test has had this outcome in all that `start` dominates, if the extent is `\"dominated\"`, or on an edge into the \
     phi `start`, if it is `\"input\"`. The test's function got `outer` for its parameter `inner`. Both are the test if \
     `start` is in that function.",
)
.unstable();

pub(super) static FLOW_EQUAL: Relation = Relation::stored(
    "flow_equal",
    &[("v", Value), ("first", Value)],
    "A guard on either value guards the other too. `first` is the earliest such value, and is not `v`.",
)
.unstable();

pub(super) fn extract(out: &Extraction<'_>, flows: &Description) {
    out.fill(&FLOW_SOURCE, |rows| {
        rows.extend(flows.sources.iter().map(|it| (it.value, &*it.path, it.kind, it.labels)))
    });
    out.fill(&FLOW_SINK, |rows| {
        rows.extend(flows.sinks.iter().map(|it| (it.at, it.value, &*it.path, it.kind)))
    });
    for (relation, table) in [(&FLOW_TEXT, &flows.texts), (&FLOW_TYPE, &flows.typed)] {
        out.fill(relation, |rows| rows.extend(table.iter().map(|(value, text)| (*value, &**text))));
    }
    out.fill(&FLOW_ARGUMENT, |rows| {
        rows.extend(flows.arguments.iter().map(|(call, name, index, value)| (*call, &**name, *index, *value)))
    });
    let Operations { operands, patterns, uses, collapsed } = &flows.operations;
    out.fill(&FLOW_OPERAND, |rows| rows.extend(operands.iter().copied()));
    out.fill(&FLOW_PATTERN, |rows| {
        rows.extend(patterns.iter().map(|(made, text, flags)| (*made, &**text, &**flags)))
    });
    out.fill(&FLOW_COLLAPSED, |rows| rows.extend_distinct(collapsed.iter().map(|&it| (it,))));
    out.fill(&FLOW_FOR_SCRIPTS, |rows| rows.extend(flows.for_scripts.iter().map(|&it| (it,))));
    out.fill(&FLOW_RUNS, |rows| rows.extend(uses.iter().copied()));
    out.fill(&FLOW_OUTCOME, |rows| {
        for it in &flows.outcomes {
            let (inner, outer) = it.passed.unwrap_or((it.test, it.test));
            let (outcome, extent) =
                (if it.outcome { "true" } else { "false" }, if it.is_input { "input" } else { "dominated" });
            rows.push((it.test, outcome, inner, outer, it.start, extent));
        }
    });
    out.fill(&FLOW_EQUAL, |rows| rows.extend(flows.equals.iter().copied()));
}
