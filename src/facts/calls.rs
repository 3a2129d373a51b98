//! Calls, their parts, and the call graph.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{CLOSURE, FUNCTION, quoted};
use super::expressions::SYNTHETIC;
use super::extract::Extraction;
use super::program::{Link, ProgramFacts};
use super::row::{Bound, Node};
use super::schema::Type::{Function, Number, Symbol, Value, Variable};
use super::schema::{Needs, Relation, Stage, Topic};
use super::slices::{DEPENDENCE_EDGE, data_dependences};
use crate::analysis::dependence::Step;
use crate::analysis::unknowns::{Cause, Unknowns};
use crate::ir::{CallForm, FunctionId, ValueId};
use crate::models::Effect;

pub(super) static TOPIC: Topic = Topic {
    title: "Calls",
    introduction: "",
    relations: &[
        &CALL_TO,
        &CALLEE,
        &ARGUMENT,
        &RECEIVER,
        &METHOD_NAME,
        &SPREADS,
        &UNWRAPS,
        &SPAWNS,
        &CALL_BINDING,
        &CALLS,
        &CALL_BASIS,
        &CALLBACK,
        &UNKNOWN_CALLEE,
        &UNKNOWN_ORIGIN,
        &KNOWN_CALL,
        &ESCAPES,
        &UNKNOWN_ARGUMENTS,
    ],
    extract,
    stage: Stage::Hinted,
};

static CALL_TO: Relation = Relation::stored(
    "call_to",
    &[("call", Value), ("name", Symbol)],
    "The qualified name of something that the call may run, through aliases: `\"println\"`, `\"poc.HTTP\"`, \
     `\"list.Push\"`, or a function's own name. What comes from a JavaScript package has the import's name, then \
     `.member`, and `()` for the result of a call or of `new`: `\"adm-zip().extractAllTo\"`.",
);

static CALLEE: Relation =
    Relation::stored("callee", &[("call", Value), ("v", Value)], "`v` is the value that is called.");

pub(super) static ARGUMENT: Relation = Relation::stored(
    "argument",
    &[("call", Value), ("index", Number), ("v", Value)],
    "The call passes `v`. The receiver is not an argument.",
);

static RECEIVER: Relation =
    Relation::stored("receiver", &[("call", Value), ("v", Value)], "The callee is a member of `v`.");

static METHOD_NAME: Relation = Relation::stored(
    "method_name",
    &[("call", Value), ("name", Symbol)],
    "The call is written `receiver.name(...)`, whatever the receiver's type.",
);

static SPREADS: Relation = Relation::stored(
    "spreads",
    &[("call", Value)],
    "The elements of the last argument are passed one by one, as in `f(xs...)`.",
);

static UNWRAPS: Relation = Relation::stored(
    "unwraps",
    &[("call", Value)],
    "The call raises the error that its callee returns, as in `f()~`.",
);

static SPAWNS: Relation =
    Relation::stored("spawns", &[("call", Value)], "The call runs as a task of its own, as in `go f()`.");

static CALL_BINDING: Relation = Relation::stored(
    "call_binding",
    &[("call", Value), ("x", Variable), ("v", Value)],
    "The callee may read `x`, which holds `v` at the call. It is listed only if that value is \
     known, and the callee may use it.",
);

pub(super) static CALLS: Relation = Relation::stored(
    "calls",
    &[("call", Value), ("f", Function)],
    "The call may run `f`: as its callee, or as a callback. So may an instruction that runs an accessor. \
     An edge is proved or [hinted](calls.md). See also `unknown_callee` and `escapes`.",
)
.explained(&[&DEPENDENCE_EDGE, &CALLEE, &CALLBACK, &CLOSURE, &FUNCTION], explain_call);

static CALL_BASIS: Relation = Relation::stored(
    "call_basis",
    &[("call", Value), ("f", Function), ("basis", Symbol)],
    "Why `calls` has the edge. It is `\"proved\"`, or hinted: by the `\"flow\"` of values if unknown code changes \
     nothing, by a library's `\"model\"`, by a `\"type\"` that is written, or by a method's `\"name\"` alone.",
)
.with_words(&[(2, &["proved", "flow", "model", "type", "name"])]);

pub(super) static CALLBACK: Relation = Relation::stored(
    "callback",
    &[("call", Value), ("f", Function)],
    "The call hands `f` to a library or to unknown code, which may run it any number of times, now or later.",
);

static UNKNOWN_CALLEE: Relation = Relation::stored(
    "unknown_callee",
    &[("call", Value)],
    "The callee may be something that `calls` and the models do not list: a function that has escaped, or \
     code that was not analysed.",
)
.explained(&[&UNKNOWN_ORIGIN], explain_unknown);

static UNKNOWN_ORIGIN: Relation = Relation::stored(
    "unknown_origin",
    &[("call", Value), ("at", Value), ("cause", Symbol)],
    "For an `unknown_callee`, one instruction at which the knowledge of the callee ends, and [why](calls.md#why-a-callee-is-unknown).",
)
.with_words(&[(2, &["global", "member", "construct", "parameter", "result", "promise", "error", "escaped", "stored", "variable", "budget"])]);

static KNOWN_CALL: Relation = Relation::stored(
    "known_call",
    &[("call", Value)],
    "Every callee is a function of the program, or has a model that states its effect.",
);

static ESCAPES: Relation = Relation::stored(
    "escapes",
    &[("f", Function)],
    "Code that was not analysed may hold `f`, and call it from places that `calls` does not list.",
);

static UNKNOWN_ARGUMENTS: Relation = Relation::stored(
    "unknown_arguments",
    &[("f", Function)],
    "The arguments of `f` may be anything: it escapes, the host calls it, or nothing does.",
);

fn extract(out: &Extraction<'_>) {
    let (program, analysis) = (out.program, out.analysis);
    let all: Vec<_> = out.calls().collect();
    let calls = || all.iter().copied();
    let targets = || calls().map(|(value, _)| (value, analysis.callees(value)));
    out.fill(&CALL_TO, |rows| {
        for (value, _) in calls() {
            rows.extend(out.hints().callee_names(value).iter().map(|name| (value, &**name)));
        }
    });
    out.fill(&CALLEE, |rows| rows.extend(calls().map(|(value, call)| (value, call.callee))));
    out.fill(&ARGUMENT, |rows| {
        for (value, call) in calls() {
            rows.extend(call.arguments.iter().enumerate().map(|(index, &argument)| (value, index, argument)));
        }
    });
    out.fill(&RECEIVER, |rows| {
        rows.extend(calls().filter_map(|(value, call)| Some((value, call.receiver?))))
    });
    out.fill(&METHOD_NAME, |rows| {
        let methods = calls().filter(|(_, call)| call.form.receiver);
        rows.extend(methods.filter_map(|(value, call)| Some((value, program.member_name(call.callee)?))));
    });
    let by_form = |relation, has: fn(CallForm) -> bool| {
        out.fill(relation, |rows| {
            rows.extend(calls().filter(|(_, call)| has(call.form)).map(|(value, _)| (value,)))
        });
    };
    by_form(&SPREADS, |form| form.spread);
    by_form(&UNWRAPS, |form| form.unwrap);
    by_form(&SPAWNS, |form| form.task);
    out.fill(&CALL_BINDING, |rows| {
        for (value, _) in calls() {
            let bindings = program.values[value].bindings.iter();
            rows.extend_distinct(bindings.filter_map(|&(x, held)| Some((value, out.variable(x)?, held))));
        }
    });
    out.fill(&CALLS, |rows| rows.extend(out.hints().edges()));
    out.fill(&CALL_BASIS, |rows| {
        rows.extend(
            out.hints().edges().map(|(value, f)| (value, f, <&str>::from(out.hints().basis(value, f)))),
        )
    });
    out.fill(&CALLBACK, |rows| {
        for (value, _) in calls() {
            rows.extend_distinct(out.hints().callees(value).callbacks.iter().map(|&f| (value, f)));
        }
    });
    out.fill(&UNKNOWN_CALLEE, |rows| {
        rows.extend(targets().filter(|(_, callees)| callees.unknown).map(|(value, _)| (value,)));
    });
    out.fill(&UNKNOWN_ORIGIN, |rows| {
        let unknowns = Unknowns::new(analysis);
        for (value, _) in targets().filter(|(_, callees)| callees.unknown) {
            let (at, cause) = unknowns.origin(value);
            rows.push((value, at, <&str>::from(cause)));
        }
    });
    out.fill(&KNOWN_CALL, |rows| {
        for (value, callees) in targets() {
            if !callees.unknown && callees.library.iter().all(|model| model.effect != Effect::Unknown) {
                rows.push((value,));
            }
        }
    });
    let functions = || program.functions.indices().map(|function| (function,));
    // The root's call of each file's top level stands for any loader's.
    let written = || functions().filter(|&(f,)| !program.runs_once(f));
    out.fill(&ESCAPES, |rows| rows.extend(written().filter(|&(f,)| analysis.escapes(f))));
    out.fill(&UNKNOWN_ARGUMENTS, |rows| {
        rows.extend(written().filter(|&(f,)| analysis.has_unknown_arguments(f)))
    });
}

impl Needs {
    /// Adds what [`ProgramFacts::call_edges`] reads.
    pub fn and_call_edges(self) -> Needs {
        self.with([&CALL_BASIS, &CALLBACK])
    }

    /// Whether they are those of a question about what is called, which does not itself ask what is `synthetic`.
    pub fn may_meet_unwritten_calls(&self) -> bool {
        [&CALL_TO, &CALLS, &CALL_BASIS, &KNOWN_CALL, &UNKNOWN_CALLEE].into_iter().any(|it| self.has(it))
            && !self.has(&SYNTHETIC)
    }

    /// Adds what [`ProgramFacts::unwritten_calls`] reads.
    pub fn and_unwritten_calls(self) -> Needs {
        self.with([&CALLEE])
    }
}

impl ProgramFacts {
    /// The calls that have no text, such as those which run each file's top-level code.
    pub fn unwritten_calls(&self) -> impl Iterator<Item = Node> {
        self.rows::<(Node,)>(&CALLEE).map(|it| it.0).filter(|&call| self.span(call).range().is_empty())
    }

    /// The rows of `call_basis`, each with whether it is a `callback`.
    pub fn call_edges(&self) -> impl Iterator<Item = (ValueId, FunctionId, &str, bool)> {
        let callbacks: FxHashSet<(ValueId, FunctionId)> = self.rows(&CALLBACK).collect();
        let edges = self.rows::<(ValueId, FunctionId, &str)>(&CALL_BASIS);
        edges.map(move |(call, f, basis)| (call, f, basis, callbacks.contains(&(call, f))))
    }
}

fn explain_unknown(facts: &ProgramFacts, bound: Bound<'_>) -> Vec<Link> {
    let origins =
        facts.rows::<(ValueId, ValueId, &str)>(&UNKNOWN_ORIGIN).filter(|it| Some(it.0) == bound.get(0));
    let link = |(_, at, cause): (_, _, &str)| {
        Some(Link {
            span: facts.span(Node::Value(at)),
            note: cause.parse::<Cause>().ok()?.sentence().to_owned(),
        })
    };
    origins.filter_map(link).collect()
}

/// A shortest way by which a function's value may reach the call that runs it.
fn explain_call(facts: &ProgramFacts, bound: Bound<'_>) -> Vec<Link> {
    let Some((call, function)) = bound.get::<ValueId>(0).zip(bound.get::<FunctionId>(1)) else {
        return Vec::new();
    };
    let (graph, values) = (data_dependences(facts), facts.layout.values);
    let name = quoted(facts, &FUNCTION, Node::Function(function));
    let is_callback = facts.rows(&CALLBACK).any(|row: (ValueId, FunctionId)| row == (call, function));
    let callee = facts.rows::<(ValueId, ValueId)>(&CALLEE).find(|&(at, _)| at == call && !is_callback);
    let start = callee.map_or(call, |(_, callee)| callee).raw();
    let closures = facts.rows::<(ValueId, FunctionId)>(&CLOSURE).filter(|&(_, made)| made == function);
    let closures: FxHashSet<u32> = closures.map(|(value, _)| value.raw()).collect();

    let mut used_by = FxHashMap::from_iter([(start, None)]);
    let mut queue = VecDeque::from([start]);
    while let Some(vertex) = queue.pop_front().filter(|vertex| !closures.contains(vertex)) {
        for &(step, next) in graph.of(vertex) {
            if !matches!(step, Step::First | Step::Last) && !used_by.contains_key(&next) {
                used_by.insert(next, Some((vertex, step)));
                queue.push_back(next);
            }
        }
    }
    let link =
        |value: u32, note: String| Link { span: facts.span(Node::Value(ValueId::from_raw(value))), note };
    let mut links = Vec::new();
    if let Some(mut vertex) = closures.into_iter().filter(|closure| used_by.contains_key(closure)).min() {
        links.push(link(vertex, format!("{name} is made")));
        while let Some((user, step)) = used_by[&vertex] {
            match step {
                Step::Leave(site) => links.push(link(site.raw(), "this call passes it in".to_owned())),
                Step::Enter(site) => links.push(link(site.raw(), "this call hands it back".to_owned())),
                _ if vertex >= values && user < values && user != call.raw() => {
                    links.push(link(user, "it may be read here".to_owned()));
                }
                _ => {}
            }
            vertex = user;
        }
    }
    let how = if is_callback { "this call may run it as a callback" } else { "this call may run it" };
    links.push(link(call.raw(), how.to_owned()));
    links
}
