//! Classes, decorators and annotations.

use rustc_hash::FxHashMap;

use super::extract::Extraction;
use super::program::ProgramFacts;
use super::row::Node;
use super::schema::Type::{self, Function, Symbol, Value};
use super::schema::{Needs, Relation, Stage, Topic};
use crate::ir::{Annotation, Declared, Definition, FunctionId, Op};
use crate::source::Span;

pub(super) static TOPIC: Topic = Topic {
    title: "Classes and annotations",
    introduction: "These are for JavaScript. A class is its constructor, which has the class's name and text.",
    relations: &[
        &CLASS,
        &CLASS_METHOD,
        &EXTENDS,
        &SUBCLASS,
        &IMPLEMENTS,
        &DECORATOR,
        &DECORATED_FIELD,
        &ANNOTATION,
    ],
    extract,
    stage: Stage::Hinted,
};

static CLASS: Relation = Relation::stored("class", &[("f", Function)], "`f` is written as a `class`.");

static CLASS_METHOD: Relation = Relation::stored(
    "class_method",
    &[("class", Function), ("name", Symbol), ("f", Function), ("kind", Symbol)],
    "The class has `f` under this name, and does not inherit it. So has any function in whose `prototype` it is put.",
)
.with_words(&[(3, &["instance", "static", "getter", "setter"])]);

static EXTENDS: Relation = Relation::stored(
    "extends",
    &[("class", Function), ("name", Symbol)],
    "The class inherits directly from one with this qualified name, as in `call_to`: by `extends`, `util.inherits` \
     or `Object.create`.",
);

static SUBCLASS: Relation = Relation::stored(
    "subclass",
    &[("class", Function), ("parent", Function)],
    "The same, where the parent is the program's own.",
);

static IMPLEMENTS: Relation = Relation::stored(
    "implements",
    &[("class", Function), ("name", Symbol)],
    "The class says that it implements this type. One from a package has its qualified name.",
);

static DECORATOR: Relation = Relation::stored(
    "decorator",
    &[("v", Value), ("target", Type::Node), ("name", Symbol)],
    "`v` is the expression after an `@`, before a class, a method or a parameter. For a field, `target` is the class. \
     `name` is the qualified name of `v`, or of what it calls, and is empty if there is none.",
);

static DECORATED_FIELD: Relation = Relation::stored(
    "decorated_field",
    &[("v", Value), ("field", Symbol)],
    "The decorator stands before this field.",
);

static ANNOTATION: Relation = Relation::stored(
    "annotation",
    &[("n", Type::Node), ("type", Symbol)],
    "The type that is written for a parameter, a variable or a function's result, as it is written. No other fact \
     trusts it, except as a [hint](calls.md).",
);

impl Needs {
    /// Adds what [`ProgramFacts::class_methods`] reads.
    pub fn and_class_methods(self) -> Needs {
        self.with([&CLASS_METHOD])
    }
}

impl ProgramFacts {
    /// The rows of `class_method`, without their kinds.
    pub fn class_methods(&self) -> impl Iterator<Item = (FunctionId, &str, FunctionId)> {
        self.rows(&CLASS_METHOD)
    }
}

fn extract(out: &Extraction<'_>) {
    let (program, analysis) = (out.program, out.analysis);
    let functions: FxHashMap<Span, FunctionId> = program
        .functions
        .iter_enumerated()
        .filter(|(id, _)| !program.runs_once(*id))
        .map(|(id, it)| (it.span, id))
        .collect();
    let parameters = program.functions.iter().flat_map(|it| &it.parameters);
    let parameters: FxHashMap<Span, Node> =
        parameters.map(|&it| (program.values[it].span, Node::Value(it))).collect();
    let function = |span: Span| functions.get(&span).map(|&it| Node::Function(it));
    let classes = || {
        program.declarations.iter().filter_map(|it| match &it.kind {
            Declared::Type(declaration) => Some((*functions.get(&it.span)?, declaration)),
            _ => None,
        })
    };
    out.fill(&CLASS, |rows| rows.extend_distinct(classes().map(|(class, _)| (class,))));
    out.fill(&CLASS_METHOD, |rows| {
        let methods = out.hints().methods().into_iter();
        let methods = methods.map(|(class, name, f, is_static)| {
            (class, name, f, if is_static { "static" } else { "instance" })
        });
        let accessors = program.values.iter_enumerated().filter_map(|(value, it)| {
            let (Op::Define(_, definition), &[holder, .., accessor]) = (it.op, &it.operands[..]) else {
                return None;
            };
            let kind = [(Definition::Getter, "getter"), (Definition::Setter, "setter")]
                .into_iter()
                .find(|it| it.0 == definition)?
                .1;
            let class = program.values[holder].operands.first().map_or(holder, |&class| class);
            let (Op::Closure(class), Op::Closure(f)) =
                (program.values[class].op, program.values[accessor].op)
            else {
                return None;
            };
            Some((class, program.member_name(value)?, f, kind))
        });
        // A private name has the number of its class.
        let written = |name| {
            if str::starts_with(name, '#') {
                str::rsplit_once(name, '@').map_or(name, |it| it.0)
            } else {
                name
            }
        };
        rows.extend_distinct(
            methods.chain(accessors).map(|(class, name, f, kind)| (class, written(name), f, kind)),
        );
    });
    let parents = std::cell::LazyCell::new(|| out.hints().parents());
    out.fill(&EXTENDS, |rows| rows.extend_distinct(parents.iter().map(|(class, name, _)| (*class, &**name))));
    out.fill(&SUBCLASS, |rows| {
        rows.extend_distinct(parents.iter().filter_map(|&(class, _, parent)| Some((class, parent?))))
    });
    out.fill(&IMPLEMENTS, |rows| {
        let name = |parent: &Annotation| match parent {
            Annotation::Own { name, .. } => Some(name.to_string()),
            Annotation::Host(path, _) => Some(path.join(".")),
            _ => None,
        };
        let all = Vec::from_iter(
            classes().flat_map(|(class, it)| it.parents.iter().filter_map(name).map(move |it| (class, it))),
        );
        rows.extend_distinct(all.iter().map(|(class, name)| (*class, name.as_str())));
    });
    let decorators = std::cell::LazyCell::new(|| analysis.decorators());
    out.fill(&DECORATOR, |rows| {
        let mut all = Vec::new();
        for it in decorators.iter() {
            let Some(target) = function(it.target).or(parameters.get(&it.target).copied()) else { continue };
            let mut names = match program.values[it.value].as_call() {
                Some(_) => out.hints().callee_names(it.value),
                None => out.hints().names(it.value).collect(),
            };
            names.extend(names.is_empty().then(Default::default));
            all.extend(names.into_iter().map(|name| (it.value, target, name)));
        }
        rows.extend_distinct(all.iter().map(|(value, target, name)| (*value, *target, &**name)));
    });
    out.fill(&DECORATED_FIELD, |rows| {
        rows.extend_distinct(decorators.iter().filter_map(|it| Some((it.value, it.field?))))
    });
    out.fill(&ANNOTATION, |rows| {
        let variables: FxHashMap<Span, Node> =
            out.declarations().map(|(id, it)| (it.span, Node::Variable(id))).collect();
        rows.extend_distinct(program.declarations.iter().filter_map(|it| {
            let (node, written) = match it.kind {
                Declared::Parameter(_, written) => (parameters.get(&it.span).copied(), written),
                Declared::Result(_, written) => (function(it.span), written),
                Declared::Variable(written) => (variables.get(&it.span).copied(), written),
                _ => return None,
            };
            Some((node?, program.sources.text(Span { file: it.span.file, ..written })))
        }));
    });
}
