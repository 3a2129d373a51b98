//! Files, and where nodes stand in them.

use rustc_hash::FxHashSet;

use super::extract::Extraction;
use super::program::ProgramFacts;
use super::roles::{FILE_ROLE, NAMED_FILE};
use super::row::{Answers, Bound, Node};
use super::schema::Type::{self, Number, Symbol};
use super::schema::{Relation, Stage, Topic};
use crate::frontend::Status;
use crate::source::Span;

pub(super) static TOPIC: Topic = Topic {
    title: "Files and positions",
    introduction: "",
    relations: &[&FILE, &FILE_ROLE, &NAMED_FILE, &LOCATION, &END_LOCATION, &SPAN, &SOURCE_TEXT, &UNNAMED],
    extract,
    stage: Stage::Plain,
};

pub(super) static FILE: Relation = Relation::stored(
    "file",
    &[("path", Symbol), ("language", Symbol), ("status", Symbol)],
    "A source file, named on the command line or included. `status` is `\"ok\"`, `\"syntax-error\"`, \
     `\"limited\"` or `\"unreadable\"`. A file that is not ok has no other facts.",
)
.with_words(&[
    (1, &["yak", "javascript"]),
    (2, &[Status::Ok.name(), Status::SyntaxError.name(), Status::Limited.name(), Status::Unreadable.name()]),
]);

static LOCATION: Relation = Relation::stored(
    "location",
    &[("node", Type::Node), ("path", Symbol), ("line", Number), ("column", Number)],
    "Where the node starts.",
);

static END_LOCATION: Relation = Relation::stored(
    "end_location",
    &[("node", Type::Node), ("line", Number), ("column", Number)],
    "The position just after the node's last character.",
);

static SPAN: Relation = Relation::stored(
    "span",
    &[("node", Type::Node), ("path", Symbol), ("start", Number), ("end", Number)],
    "Where the node starts and ends, as offsets in the file on disk, in bytes from 0. To order a few nodes \
     it is cheaper than `location`.",
)
.on_demand(&[&[0]], &[], |facts, bound, answers| {
    let Some(node) = bound.get::<Node>(0) else { return };
    let Span { file, start, end } = facts.span(node);
    let file = facts.sources.file(file);
    answers.push((node, file.path(), file.offset_in_file(start), file.offset_in_file(end)));
});

static SOURCE_TEXT: Relation = Relation::stored(
    "source_text",
    &[("node", Type::Node), ("text", Symbol)],
    "The node as it is written. An instruction that is not written, such as a phi, has the text of the \
     construct that gave rise to it.",
)
.on_demand(&[&[0], &[]], &[&UNNAMED], source_text);

static UNNAMED: Relation = Relation::internal(
    "unnamed",
    &[("x", Type::Variable)],
    "A temporary, or one iteration's copy of a variable. No other fact mentions its number.",
);

impl ProgramFacts {
    /// Its language, as `file` names it.
    pub fn language(&self) -> &str {
        self.rows::<(&str, &str)>(&FILE).next().map_or("", |(_, language)| language)
    }
}

fn extract(out: &Extraction<'_>) {
    let program = out.program;
    let is_named = |node: Node| !matches!(node, Node::Variable(id) if out.variable(id) != Some(id));
    let nodes =
        (0..out.layout.len()).map(|number| out.layout.node(number)).zip(super::extract::spans(out.program));
    let nodes = nodes.filter(|&(node, _)| is_named(node));
    out.fill(&LOCATION, |rows| {
        nodes.clone().for_each(|(node, span)| {
            let (line, column) = program.sources.position(span);
            rows.push((node, program.sources.file(span.file).path(), line, column));
        });
    });
    out.fill(&END_LOCATION, |rows| {
        nodes.for_each(|(node, Span { file, end, .. })| {
            let (line, column) = program.sources.file(file).position(end);
            rows.push((node, line, column));
        });
    });
    out.fill(&UNNAMED, |rows| {
        rows.extend(program.variables.indices().filter(|&id| out.variable(id) != Some(id)).map(|id| (id,)));
    });
}

fn source_text(facts: &ProgramFacts, bound: Bound<'_>, answers: &mut Answers<'_>) {
    let unnamed = facts.index(&UNNAMED, || facts.rows::<(Node,)>(&UNNAMED).collect::<FxHashSet<_>>());
    let numbers = match bound.get(0).map(|node| facts.layout.number(node)) {
        Some(number) => number..number + 1,
        None => 0..facts.layout.len(),
    };
    let nodes = numbers.map(|number| facts.layout.node(number)).filter(|&node| !unnamed.contains(&(node,)));
    answers.extend(nodes.map(|node| (node, facts.sources.text(facts.span(node)))));
}
