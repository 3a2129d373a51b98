//! What calls of libraries are given, where that is written out. These are small beside `literal` and `operand`.

use super::extract::Extraction;
use super::schema::Type::{Number, Symbol, Value};
use super::schema::{Relation, Stage, Topic};
use crate::analysis::Members;
use crate::ir::{Container, Op, ValueId};

pub(super) static TOPIC: Topic = Topic {
    title: "Arguments of libraries",
    introduction: "These are about calls that run no function of the program directly. They see through copies, \
        and through captured variables that are assigned once.",
    relations: &[&LITERAL_ARGUMENT, &LITERAL_OPTION, &CALL_THROUGH],
    extract,
    stage: Stage::Hinted,
};

static LITERAL_ARGUMENT: Relation = Relation::stored(
    "literal_argument",
    &[("call", Value), ("index", Number), ("text", Symbol)],
    "The argument is a literal. `text` is as in `literal`.",
);

static LITERAL_OPTION: Relation = Relation::stored(
    "literal_option",
    &[("call", Value), ("name", Symbol), ("text", Symbol)],
    "An argument is a map or object literal with a literal under this name, as in `spawn(a, b, { shell: true })`.",
);

static CALL_THROUGH: Relation = Relation::stored(
    "call_through",
    &[("call", Value), ("wrapper", Symbol), ("wrapped", Symbol)],
    "The call runs what `wrapper` gave for the library function `wrapped`, as in \
     `util.promisify(child_process.exec)(...)`. It may be kept in a member that is stored in one place, such as \
     an export.",
);

fn extract(out: &Extraction<'_>) {
    let (program, analysis) = (out.program, out.analysis);
    let calls = || out.calls().filter(|&(value, _)| analysis.callees(value).functions.is_empty());
    let definition = |value: ValueId| &program.values[analysis.resolve(value)];
    let text = |value: ValueId| program.literal(analysis.resolve(value)).map(|constant| constant.text());
    out.fill(&LITERAL_ARGUMENT, |rows| {
        for (value, call) in calls() {
            for (index, &argument) in call.arguments.iter().enumerate() {
                rows.extend(text(argument).as_deref().map(|text| (value, index, text)));
            }
        }
    });
    out.fill(&LITERAL_OPTION, |rows| {
        for (value, call) in calls() {
            let maps = (call.arguments.iter().map(|&argument| definition(argument)))
                .filter(|made| matches!(made.op, Op::New(Container::Map(_) | Container::Object)));
            let entries = maps.flat_map(|made| made.operands.chunks_exact(2));
            let options: Vec<_> = entries.filter_map(|entry| text(entry[0]).zip(text(entry[1]))).collect();
            rows.extend_distinct(options.iter().map(|(name, text)| (value, &**name, &**text)));
        }
    });
    out.fill(&CALL_THROUGH, |rows| {
        let members = Members::new(analysis);
        for (value, call) in calls().filter(|&(value, _)| analysis.callees(value).unknown) {
            let made = members.resolve(call.callee);
            let first = program.values[made].as_call().and_then(|wrapping| wrapping.arguments.first());
            if let Some(Op::Global(wrapped)) = first.map(|&argument| definition(argument).op) {
                let wrappers = out.hints().callee_names(made);
                rows.extend(wrappers.iter().map(|wrapper| (value, &**wrapper, program.name(wrapped))));
            }
        }
    });
}
