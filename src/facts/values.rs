//! Value numbers, constraints on them, and what an optimiser could use.

use std::cell::LazyCell;
use std::sync::PoisonError;

use rustc_hash::FxHashMap;

use super::code::{FUNCTION_OF, INSTRUCTION, VALUE_OF, VARIABLE, outcome};
use super::control::IDOM;
use super::extract::Extraction;
use super::program::{Link, ProgramFacts};
use super::row::{Answers, Bound, Node};
use super::schema::Type::{Block, Number, Symbol, Value, ValueNumber};
use super::schema::{Relation, Stage, Topic};
use super::value_tables::{self, ASSUMPTION, BOUND, CAUGHT, CLASS, RANGE, TERM, TERM_OPERAND};
use super::words::TRUTHS;
use crate::analysis::Kinds;
use crate::analysis::values::{Constraints, Explainer, Label, NumberKind, Numbering, Opportunities, Reason};
use crate::ir::{BlockId, FunctionId, MAIN, Op, ValueId, VariableId};
use crate::source::one_line;

/// Characters of source text by which an explanation names a value.
const LABEL_WIDTH: usize = 48;

pub(super) static TOPIC: Topic = Topic {
    title: "Values",
    introduction: "These hold in every execution in which the instruction gives a result. Two values are \
        *identical* if they have the same type and bits, or are one object; that is not the language's `==`. \
        A value is *available* at an instruction if it is that instruction, or dominates it and cannot have \
        failed on the way. [Value numbering](values.md) has the method and its limits.",
    relations: &[
        &VALUE_NUMBER,
        &VALUE_NUMBER_KIND,
        &CONSTANT,
        &NEVER_NIL,
        &KNOWN_LENGTH,
        &EQUAL_AT,
        &RANGE_AT,
        &REDUNDANT,
        &COPY_OF,
        &LOOP_INVARIANT,
        &HOISTABLE,
        &DECIDED,
        &UNREACHABLE,
        &IN_BOUNDS,
        &CLASS,
        &TERM,
        &TERM_OPERAND,
        &ASSUMPTION,
        &RANGE,
        &BOUND,
        &CAUGHT,
    ],
    extract,
    stage: Stage::Numbered,
};

/// What `equal_at` and `range_at` are rebuilt from.
static GROUND: [&Relation; 10] =
    [&VALUE_NUMBER, &INSTRUCTION, &IDOM, &CLASS, &TERM, &TERM_OPERAND, &ASSUMPTION, &RANGE, &BOUND, &CAUGHT];
static NAMES: [&Relation; 5] = [&FUNCTION_OF, &VALUE_NUMBER, &VALUE_NUMBER_KIND, &VALUE_OF, &VARIABLE];

pub(super) static VALUE_NUMBER: Relation = Relation::stored(
    "value_number",
    &[("v", Value), ("n", ValueNumber)],
    "Every instruction with a result has one number. If two share it and the first dominates the second, \
     the second gives a value identical to the latest of the first.",
)
.explained(&NAMES, |facts, bound| {
    let first = facts.rows::<(ValueId, u32)>(&VALUE_NUMBER).find(|&(_, number)| Some(number) == bound.get(1));
    let (Some(value), Some((first, _))) = (bound.get(0), first) else { return Vec::new() };
    let constant = |explainer: &mut Explainer, label: Label| explainer.constant(value, label);
    Some(explain(facts, constant))
        .filter(|links| !links.is_empty())
        .unwrap_or_else(|| same_number(facts, value, first))
});

static VALUE_NUMBER_KIND: Relation = Relation::stored(
    "value_number_kind",
    &[("n", ValueNumber), ("kind", Symbol)],
    "`\"constant\"`; `\"primitive\"`, for what is known only as itself, such as a parameter, a free value or a \
     new object; or `\"function\"`, for a function of other numbers. A load is a function of the heap too.",
)
.with_words(&[(1, &["constant", "primitive", "function"])]);

static CONSTANT: Relation = Relation::stored(
    "constant",
    &[("v", Value), ("text", Symbol)],
    "`v` is always this constant, written as the language prints it, without quotes. Constants are followed \
     through operators, phis, entries of objects, captured variables, results and side effects.",
)
.explained(&NAMES, |facts, bound| {
    bound
        .get(0)
        .map_or(Vec::new(), |value| explain(facts, |explainer, label| explainer.constant(value, label)))
});

static NEVER_NIL: Relation =
    Relation::stored("never_nil", &[("v", Value)], "`v` is never nil, null or undefined.");

static KNOWN_LENGTH: Relation = Relation::stored(
    "known_length",
    &[("v", Value), ("length", Number)],
    "`v` is always a list or a string with this `len`.",
);

static EQUAL_AT: Relation = Relation::stored(
    "equal_at",
    &[("at", Value), ("a", Value), ("b", Value)],
    "`a` and `b` are available at `at`, and identical there, given the branches and assertions that guard it.",
)
.on_demand(&[&[0, 1], &[0, 2], &[1, 2]], &GROUND, equal_at)
.explained(&NAMES, |facts, bound| {
    let (Some(at), Some(a), Some(b)) = (bound.get(0), bound.get(1), bound.get(2)) else { return Vec::new() };
    let constraints = stored_constraints(facts);
    if constraints.available(at, a) == constraints.available(at, b) {
        return same_number(facts, a, b);
    }
    links(facts, constraints.explain(at, a, b, &labels(facts)))
});

static RANGE_AT: Relation = Relation::stored(
    "range_at",
    &[("at", Value), ("v", Value), ("low", Number), ("high", Number)],
    "`v` is available at `at`, and there it is an int from `low` to `high`, inclusive. An int of which nothing \
     is known has the whole 64-bit range. In JavaScript it is a number that is an integer, and not -0.",
)
.on_demand(&[&[0], &[1]], &GROUND, |facts, bound, answers| {
    let constraints = stored_constraints(facts);
    for at in candidates(facts, bound, 0) {
        let ranges = candidates(facts, bound, 1).filter_map(|value| Some((value, constraints.range_at(at, value)?)));
        answers.extend(ranges.map(|(value, (low, high))| (at, value, low, high)));
    }
});

static REDUNDANT: Relation = Relation::stored(
    "redundant",
    &[("v", Value), ("earlier", Value)],
    "An operator, load or pure call gives a value that is already available. `earlier` is the first such value.",
)
.explained(&NAMES, explain_pair);

static COPY_OF: Relation = Relation::stored(
    "copy_of",
    &[("v", Value), ("original", Value)],
    "Like `redundant`, for an assignment, a phi or a side effect.",
)
.explained(&NAMES, explain_pair);

static LOOP_INVARIANT: Relation = Relation::stored(
    "loop_invariant",
    &[("v", Value), ("header", Block)],
    "The loop computes or uses `v`, and `v` stays identical from when the loop is entered until it is left. \
     Literals are left out.",
);

static HOISTABLE: Relation = Relation::stored(
    "hoistable",
    &[("v", Value), ("header", Block)],
    "An invariant inside the loop can be computed before it, even if the loop never runs: it cannot fail, \
     the loop changes nothing that it reads, and its operands can be had there.",
);

static DECIDED: Relation = Relation::stored(
    "decided",
    &[("branch", Value), ("outcome", Symbol)],
    "A branch that may run always has this outcome, `\"true\"` or `\"false\"`.",
)
.with_words(&[(1, TRUTHS)]);

static UNREACHABLE: Relation = Relation::stored(
    "unreachable",
    &[("b", Block)],
    "`b` never runs: every path to it takes the other edge of a decided branch, or the exception edge of an \
     instruction that cannot fail. Code that has no path to it at all is in `dead_code`.",
);

static IN_BOUNDS: Relation = Relation::stored(
    "in_bounds",
    &[("access", Value)],
    "The get or set is of a list, an array, bytes or a string, with an index from 0 to its length less 1.",
);

fn extract(out: &Extraction<'_>) {
    let (analysis, program) = (out.analysis, out.program);
    let values = out.values();
    let constraints = LazyCell::new(|| Constraints::new(analysis, values));
    let found = LazyCell::new(|| Opportunities::for_rules(analysis, values, &constraints));
    let numbered = || program.values.indices().filter_map(|value| Some((value, values.number(value)?)));
    out.fill(&VALUE_NUMBER, |rows| rows.extend(numbered().map(|(value, number)| (value, number.raw()))));
    out.fill(&VALUE_NUMBER_KIND, |rows| {
        let count = numbered().map(|(_, number)| number.index() + 1).max().unwrap_or(0);
        rows.extend((0..count).map(|number| (number, values.kind(number.into()).name())));
    });
    out.fill(&CONSTANT, |rows| {
        let mut texts = FxHashMap::default();
        for (value, number) in numbered() {
            if let Some(constant) = values.constant(value) {
                let text = *texts.entry(number).or_insert_with(|| rows.cell(&*constant.text()));
                rows.push_encoded(&[rows.cell(value), text]);
            }
        }
    });
    out.fill(&NEVER_NIL, |rows| {
        let is_never_nil =
            |&value: &ValueId| values.kinds(analysis, value).is_only(!(Kinds::NIL | Kinds::NULLISH));
        rows.extend(program.values.indices().filter(is_never_nil).map(|value| (value,)));
    });
    out.fill(&KNOWN_LENGTH, |rows| rows.extend(values.lengths(program)));
    out.fill(&REDUNDANT, |rows| rows.extend(found.redundant.iter().copied()));
    out.fill(&COPY_OF, |rows| rows.extend(found.copies.iter().copied()));
    for (relation, must_hoist) in [(&LOOP_INVARIANT, false), (&HOISTABLE, true)] {
        out.fill(relation, |rows| {
            let invariants = found.invariants.iter().filter(|invariant| invariant.hoistable || !must_hoist);
            rows.extend(invariants.map(|invariant| (invariant.value, invariant.header)));
        });
    }
    out.fill(&DECIDED, |rows| {
        rows.extend(
            found.decided.iter().map(|&(branch, first)| (branch, outcome(Op::Branch, usize::from(!first)))),
        );
    });
    out.fill(&UNREACHABLE, |rows| rows.extend(found.unreachable.iter().map(|&block: &BlockId| (block,))));
    out.fill(&IN_BOUNDS, |rows| rows.extend(found.in_bounds.iter().map(|&access| (access,))));
    if out.wants(&CLASS) {
        value_tables::store(out, &constraints.tables);
    }
    if out.needs.explains && out.wants(&VALUE_NUMBER) && analysis.numbering == Numbering::Egraph {
        out.explainer.get_or_init(|| Explainer::new(analysis, values));
    }
}

pub(super) fn stored_constraints(facts: &ProgramFacts) -> &Constraints {
    facts.index(&EQUAL_AT, || Constraints::from_ground(value_tables::load(facts, facts.rows(&VALUE_NUMBER))))
}

/// The value that is bound to a column, or else all values.
fn candidates(
    facts: &ProgramFacts,
    bound: Bound<'_>,
    column: usize,
) -> impl Iterator<Item = ValueId> + use<> {
    let range =
        bound.get::<ValueId>(column).map_or(0..facts.layout.values, |value| value.raw()..value.raw() + 1);
    range.map(ValueId::from_raw)
}

fn equal_at(facts: &ProgramFacts, bound: Bound<'_>, answers: &mut Answers<'_>) {
    let constraints = stored_constraints(facts);
    for at in candidates(facts, bound, 0) {
        let available = |column| {
            candidates(facts, bound, column)
                .filter_map(|value| Some((value, constraints.available(at, value)?)))
        };
        let mut known = FxHashMap::default();
        for (a, left) in available(1) {
            let mut is_equal =
                |b, right| *known.entry((left, right)).or_insert_with(|| constraints.equal_at(at, a, b));
            answers.extend(available(2).filter(|&(b, right)| is_equal(b, right)).map(|(b, _)| (at, a, b)));
        }
    }
}

/// Names a value by a variable that holds it, and else by its text. A primitive takes the name of its first copy.
/// A variable with several values has their lines added, as in `x@3`. Unequal values that would still
/// read the same are counted: `x@3`, `x@3#2`.
fn labels(facts: &ProgramFacts) -> impl Fn(ValueId) -> (String, u32) {
    let names: FxHashMap<VariableId, &str> = facts.rows(&VARIABLE).collect();
    let mut holders: FxHashMap<ValueId, VariableId> = facts.rows(&VALUE_OF).collect();
    let mut counts: FxHashMap<VariableId, usize> = FxHashMap::default();
    holders.values().for_each(|&variable| *counts.entry(variable).or_default() += 1);
    let primitives = facts
        .rows::<(u32, &str)>(&VALUE_NUMBER_KIND)
        .filter(|&(_, kind)| kind == NumberKind::Primitive.name());
    let mut firsts: FxHashMap<u32, Option<ValueId>> = primitives.map(|(number, _)| (number, None)).collect();
    for (value, number) in facts.rows::<(ValueId, u32)>(&VALUE_NUMBER) {
        let first = firsts.get_mut(&number).map(|first| *first.get_or_insert(value));
        if let (Some(first), Some(&variable)) = (first, holders.get(&value)) {
            holders.entry(first).or_insert(variable);
        }
    }
    let line = |value| facts.sources().position(facts.span(Node::Value(value))).0;
    let mut named: FxHashMap<ValueId, String> = FxHashMap::default();
    let mut namesakes: FxHashMap<(FunctionId, String), FxHashMap<u32, usize>> = FxHashMap::default();
    let functions: FxHashMap<ValueId, FunctionId> = facts.rows(&FUNCTION_OF).collect();
    for (value, number) in facts.rows::<(ValueId, u32)>(&VALUE_NUMBER) {
        let name =
            match holders.get(&value).and_then(|variable| Some((names.get(variable)?, counts[variable]))) {
                Some((name, 1)) => (*name).to_owned(),
                Some((name, _)) => format!("{name}@{}", line(value)),
                None => continue,
            };
        let function = functions.get(&value).copied().unwrap_or(MAIN);
        let ranks = namesakes.entry((function, name.clone())).or_default();
        let next = ranks.len() + 1;
        let rank = *ranks.entry(number).or_insert(next);
        named.insert(value, if rank == 1 { name } else { format!("{name}#{rank}") });
    }
    move |value| {
        let text = || one_line(facts.sources().text(facts.span(Node::Value(value))), LABEL_WIDTH).to_string();
        (named.get(&value).cloned().unwrap_or_else(text), line(value))
    }
}

fn links(facts: &ProgramFacts, reasons: Vec<Reason>) -> Vec<Link> {
    reasons
        .into_iter()
        .map(|reason| Link { span: facts.span(Node::Value(reason.near)), note: reason.text })
        .collect()
}

fn explain(facts: &ProgramFacts, ask: impl FnOnce(&mut Explainer, Label) -> Vec<Reason>) -> Vec<Link> {
    let Some(explainer) = &facts.explainer else { return Vec::new() };
    links(facts, ask(&mut explainer.lock().unwrap_or_else(PoisonError::into_inner), &labels(facts)))
}

fn same_number(facts: &ProgramFacts, a: ValueId, b: ValueId) -> Vec<Link> {
    if a == b || facts.explainer.is_some() {
        return explain(facts, |explainer, label| explainer.equal(a, b, label));
    }
    let label = labels(facts);
    let note = format!(
        "`{}` and `{}` have one value number; `ssalog why` on the sources, with the default numbering, gives the reasons",
        label(a).0,
        label(b).0
    );
    vec![Link { span: facts.span(Node::Value(a)), note }]
}

fn explain_pair(facts: &ProgramFacts, bound: Bound<'_>) -> Vec<Link> {
    bound.get(0).zip(bound.get(1)).map_or(Vec::new(), |(a, b)| same_number(facts, a, b))
}
