//! JavaScript's own kinds of function and expression.

use rustc_hash::{FxHashMap, FxHashSet};

use super::extract::Extraction;
use super::schema::Type::{Function, Symbol, Value};
use super::schema::{Relation, Stage, Topic};
use crate::ir::{Call, Container, Declared, Op, Program, Traits, ValueId};
use crate::source::Symbol as Name;

/// The members of the longest `receiver_path`.
const LONGEST_PATH: usize = 8;

pub(super) static TOPIC: Topic = Topic {
    title: "JavaScript's expressions",
    introduction: "",
    relations: &[
        &IS_ASYNC,
        &IS_GENERATOR,
        &AWAITS,
        &VOIDED,
        &CONSTRUCTS,
        &REGEX_LITERAL,
        &JSX_ELEMENT,
        &JSX_ATTRIBUTE,
        &RECEIVER_PATH,
        &VALUE_NAME,
        &SYNTHETIC,
    ],
    extract,
    stage: Stage::Hinted,
};

static IS_ASYNC: Relation =
    Relation::stored("is_async", &[("f", Function)], "`f` is `async`, so a call of it gives a promise.");

static IS_GENERATOR: Relation = Relation::stored("is_generator", &[("f", Function)], "`f` is a generator.");

static AWAITS: Relation = Relation::stored(
    "awaits",
    &[("v", Value), ("promise", Value)],
    "`v` waits for `promise`, and gives what that settles to.",
);

static VOIDED: Relation =
    Relation::stored("voided", &[("v", Value)], "The result is dropped on purpose, as in `void f()`.");

static CONSTRUCTS: Relation =
    Relation::stored("constructs", &[("call", Value)], "The call is `new f(...)` or `super(...)`.");

static REGEX_LITERAL: Relation = Relation::stored(
    "regex_literal",
    &[("v", Value), ("pattern", Symbol), ("flags", Symbol)],
    "`v` is written `/pattern/flags`.",
);

static JSX_ELEMENT: Relation = Relation::stored(
    "jsx_element",
    &[("v", Value), ("tag", Symbol)],
    "`v` is a JSX element, with its tag as it is written. A fragment's is empty. `calls` has its component.",
);

static JSX_ATTRIBUTE: Relation = Relation::stored(
    "jsx_attribute",
    &[("element", Value), ("name", Symbol), ("v", Value)],
    "The element has this attribute. One with no value has `true`.",
);

static RECEIVER_PATH: Relation = Relation::stored(
    "receiver_path",
    &[("call", Value), ("path", Symbol)],
    "How the receiver is written: a variable, a global or `this`, then `.member` and `()`, as in `\"this.users.find()\"`. \
     White space, comments, casts and `await` are left out. A value that several variables hold has a path from each.",
);

static VALUE_NAME: Relation = Relation::stored(
    "value_name",
    &[("v", Value), ("name", Symbol)],
    "The qualified name of something that `v` may be, as in `call_to`. It rests on [hints](calls.md).",
);

pub(super) static SYNTHETIC: Relation = Relation::stored(
    "synthetic",
    &[("v", Value)],
    "The programmer did not write the instruction: it has no text, or is the call that applies a decorator or \
     stands for `super.key` or `yield*`.",
);

/// The ways to write a value.
fn paths(
    program: &Program,
    holders: &FxHashMap<ValueId, Vec<Name>>,
    value: ValueId,
    depth: usize,
) -> Vec<String> {
    let instruction = &program.values[value];
    let inner = |suffix: &str| {
        let operands = instruction.operands.iter().take(usize::from(depth < LONGEST_PATH));
        operands.flat_map(|&it| paths(program, holders, it, depth + 1)).map(|path| path + suffix).collect()
    };
    match (holders.get(&value), instruction.op) {
        (Some(names), _) => names.iter().map(|&name| program.name(name).to_owned()).collect(),
        (_, Op::Global(name)) => vec![program.name(name).to_owned()],
        (_, Op::This) => vec!["this".to_owned()],
        (_, Op::FreeValue(_) | Op::Load(_)) if program.sources.text(instruction.span) == "this" => {
            vec!["this".to_owned()]
        }
        (_, Op::Get(_)) => program.member_name(value).map_or(Vec::new(), |name| inner(&format!(".{name}"))),
        (_, Op::Call(_)) => inner("()"),
        (_, Op::Await | Op::Copy) => inner(""),
        _ => Vec::new(),
    }
}

fn extract(out: &Extraction<'_>) {
    let program = out.program;
    for (relation, wanted) in [(&IS_ASYNC, Traits::ASYNC), (&IS_GENERATOR, Traits::GENERATOR)] {
        let functions = program
            .functions
            .iter_enumerated()
            .filter(|(id, it)| it.traits.contains(wanted) && !program.runs_once(*id));
        out.fill(relation, |rows| rows.extend(functions.map(|(id, _)| (id,))));
    }
    out.fill(&AWAITS, |rows| {
        rows.extend(
            program
                .values
                .iter_enumerated()
                .filter(|it| it.1.op == Op::Await)
                .map(|(v, it)| (v, it.operands[0])),
        )
    });
    out.fill(&VOIDED, |rows| {
        let spans: FxHashSet<_> =
            program.declarations.iter().filter(|it| it.kind == Declared::Voided).map(|it| it.span).collect();
        let is_result = |op: Op| op.has_result() && !matches!(op, Op::SideEffect(_));
        rows.extend(
            program
                .values
                .iter_enumerated()
                .filter(|(_, it)| is_result(it.op) && spans.contains(&it.span))
                .map(|(v, _)| (v,)),
        );
    });
    out.fill(&CONSTRUCTS, |rows| {
        rows.extend(out.calls().filter(|(_, call)| call.form.construct).map(|(v, _)| (v,)))
    });
    out.fill(&REGEX_LITERAL, |rows| {
        for (value, instruction) in program.values.iter_enumerated() {
            let Op::New(Container::Pattern(id)) = instruction.op else { continue };
            let text = program.constants[id].text();
            rows.extend(text[1..].rsplit_once('/').map(|(pattern, flags)| (value, pattern, flags)));
        }
    });
    let stand_in = |callee: ValueId| match program.values[callee].op {
        Op::Global(name) => Some(program.name(name)).filter(|name| program.semantics.is_stand_in(name)),
        _ => None,
    };
    let is_element = |callee| stand_in(callee) == Some(program.semantics.objects.element_maker);

    out.fill(&JSX_ELEMENT, |rows| rows.extend(jsx_elements(program).map(|(value, tag, _)| (value, tag))));
    out.fill(&JSX_ATTRIBUTE, |rows| {
        let owners: FxHashMap<ValueId, ValueId> =
            jsx_elements(program).map(|(value, _, call)| (call.arguments[1], value)).collect();
        let defined = program.values.iter_enumerated().filter(|(_, it)| matches!(it.op, Op::Define(..)));
        rows.extend_distinct(defined.filter_map(|(at, it)| {
            Some((*owners.get(&it.operands[0])?, program.member_name(at)?, it.operands[1]))
        }));
    });
    out.fill(&RECEIVER_PATH, |rows| {
        let mut holders: FxHashMap<ValueId, Vec<Name>> = FxHashMap::default();
        program
            .holders
            .iter()
            .for_each(|&(value, x)| holders.entry(value).or_default().extend(program.variables[x].name));
        for (value, call) in out.calls() {
            let paths = call.receiver.map_or(Vec::new(), |receiver| paths(program, &holders, receiver, 0));
            rows.extend_distinct(paths.iter().map(|path| (value, path.as_str())));
        }
    });
    out.fill(&VALUE_NAME, |rows| {
        let named = out.hints().all_names(|name| rows.cell(name));
        named.into_iter().for_each(|(value, name)| rows.push_encoded(&[rows.cell(value), name]));
    });
    out.fill(&SYNTHETIC, |rows| {
        let is_made_up = |callee| stand_in(callee).is_some() && !is_element(callee);
        let unwritten = program.values.iter_enumerated().filter(|(value, it)| {
            it.span.range().is_empty()
                || stand_in(*value).is_some()
                || it.as_call().is_some_and(|call| is_made_up(call.callee))
        });
        rows.extend(unwritten.map(|(value, _)| (value,)));
    });
}

/// Each element with its tag as it is written, and the call that stands for it.
pub(super) fn jsx_elements(program: &Program) -> impl Iterator<Item = (ValueId, &str, Call<'_>)> {
    let maker = program.names.get(program.semantics.objects.element_maker).map(Op::Global);
    let values = program.values.iter_enumerated().take_while(move |_| maker.is_some());
    values.filter_map(move |(value, instruction)| {
        let call = instruction.as_call().filter(|it| Some(program.values[it.callee].op) == maker)?;
        let text = program.sources.text(instruction.span);
        Some((
            value,
            text[1..].trim_start().split(|c: char| c.is_whitespace() || "/<>".contains(c)).next()?,
            call,
        ))
    })
}
