//! What functions do to the variables around them.
//!
//! Only direct accesses are stored. `rules/core/outer_variables.rs` carries them up the call graph when
//! asked, so the answers are exact even where the analysis met its budget.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::CALLBACK;
use super::code::{FUNCTION, VARIABLE, quoted};
use super::extract::Extraction;
use super::program::{Link, ProgramFacts};
use super::row::{Answers, Bound, Node};
use super::schema::Type::{self, Function, Value, Variable};
use super::schema::{Relation, Stage, Topic};
use crate::analysis::{Behaviour, OuterAccesses};
use crate::graph::Lists;
use crate::ir::{FunctionId, MAIN, Op, ValueId, VariableId};
use crate::models::{Effect, FunctionModel, Intrinsic};

pub(super) static TOPIC: Topic = Topic {
    title: "Effects",
    introduction: "A variable is *outer* to every function but its owner. With recursion it is outer \
        to its owner too, if a closure from another call of the owner may run there.",
    relations: &[
        &FREE_VALUE,
        &WRITES,
        &DIRECT_READ,
        &DIRECT_WRITE,
        &SIDE_EFFECT,
        &UNKNOWN_EFFECTS,
        &PURE,
        &CONFINED,
        &CALL_EDGE,
    ],
    extract,
    stage: Stage::Plain,
};

static FREE_VALUE: Relation = Relation::stored(
    "free_value",
    &[("f", Function), ("x", Variable)],
    "`f` may read the outer variable `x`, itself or through its calls. A function that reads only what it has just assigned does not count. See also `unknown_effects`.", ) .on_demand(&[&[0], &[1], &[]], &[&DIRECT_READ, &CALL_EDGE, &CONFINED], |facts, bound, answers| {
    answer(accesses(facts, &DIRECT_READ), bound, answers);
})
.explained(&[&FUNCTION, &VARIABLE, &CALLBACK], |facts, bound| chain(facts, &DIRECT_READ, "reads", bound));

static WRITES: Relation = Relation::stored(
    "writes",
    &[("f", Function), ("x", Variable)],
    "`f` may assign the outer variable `x`, itself or through its calls. See also `unknown_effects`.",
)
.on_demand(&[&[0], &[1], &[]], &[&DIRECT_WRITE, &CALL_EDGE, &CONFINED], |facts, bound, answers| {
    answer(accesses(facts, &DIRECT_WRITE), bound, answers);
})
.explained(&[&FUNCTION, &VARIABLE, &CALLBACK], |facts, bound| chain(facts, &DIRECT_WRITE, "writes", bound));

static DIRECT_READ: Relation = Relation::stored(
    "direct_read",
    &[("f", Function), ("x", Variable), ("at", Type::Node)],
    "The code of `f` itself reads `x`, which it does not own. `at` is an instruction that fetches the value, \
     or `f` if nothing uses that.",
);

static DIRECT_WRITE: Relation = Relation::stored(
    "direct_write",
    &[("f", Function), ("x", Variable), ("store", Value)],
    "The instruction `store`, in `f`, assigns `x`, which `f` does not own.",
);

static SIDE_EFFECT: Relation = Relation::stored(
    "side_effect",
    &[("v", Value), ("call", Value), ("x", Variable)],
    "`v` is the value of `x` after `call`, which may assign `x` or change it as a method's receiver. `call` \
     may also be an instruction that waits for other tasks. There is a side effect only where the new value \
     may be used. In JavaScript a method such as `push` or `set` changes its receiver in place, so `v` is the receiver.",
);

static UNKNOWN_EFFECTS: Relation = Relation::stored(
    "unknown_effects",
    &[("f", Function)],
    "`f` may run unknown code, which may change what has escaped, and read or write more variables than \
     `free_value` and `writes` list.",
);

static PURE: Relation = Relation::stored(
    "pure",
    &[("f", Function)],
    "A call of `f` changes nothing that existed before it and does no I/O. Its result depends only on the \
     closure, and on what the arguments are and contain. It may fail, or never end.",
);

static CONFINED: Relation = Relation::internal(
    "confined",
    &[("x", Variable), ("owner", Function)],
    "The captured variable is not outer to its owner.",
);

static CALL_EDGE: Relation = Relation::internal(
    "call_edge",
    &[("caller", Function), ("f", Function), ("call", Value)],
    "`calls`, with the function that holds the call.",
);

fn extract(out: &Extraction<'_>) {
    let (program, analysis) = (out.program, out.analysis);
    let values = || program.values.iter_enumerated();
    let outer = |value: ValueId, variable: VariableId| {
        let function = program.function_of(value);
        Some((function, out.variable(variable)?, value))
            .filter(|_| program.variables[variable].owner != function)
    };
    out.fill(&DIRECT_READ, |rows| {
        for function in program.functions.indices() {
            let read = analysis.direct_free_values(function);
            let mut is_fetched = vec![false; read.len()];
            let mut found = Vec::new();
            for value in program.values_of(function).take_while(|_| !read.is_empty()) {
                if let Op::Load(variable) | Op::FreeValue(variable) = program.values[value].op
                    && let Ok(index) = read.binary_search(&variable)
                {
                    is_fetched[index] = true;
                    found.push((variable, Node::Value(value)));
                }
            }
            let unfetched = read.iter().zip(is_fetched).filter(|&(_, is_fetched)| !is_fetched);
            found.extend(unfetched.map(|(&variable, _)| (variable, Node::Function(function))));
            rows.extend_distinct(
                found.into_iter().filter_map(|(x, at)| Some((function, out.variable(x)?, at))),
            );
        }
    });
    out.fill(&DIRECT_WRITE, |rows| {
        for (value, instruction) in values() {
            if let Op::Store(variable) = instruction.op {
                rows.extend(outer(value, variable));
            }
        }
    });
    out.fill(&SIDE_EFFECT, |rows| {
        for (value, instruction) in values() {
            if let Op::SideEffect(variable) | Op::Receiver(variable) = instruction.op {
                rows.extend(out.variable(variable).map(|x| (value, instruction.operands[0], x)));
            }
        }
        // An object that a method changes in place is still the value of its variables.
        let mut changed: FxHashMap<ValueId, Vec<ValueId>> = FxHashMap::default();
        for (call, site) in out.calls().filter(|(_, site)| site.form.binds_this) {
            let changes = |model: &&FunctionModel| {
                model.effect == Effect::ModifiesSelf || model.intrinsic == Some(Intrinsic::Store)
            };
            if let Some(receiver) =
                site.receiver.filter(|_| analysis.callees(call).library.iter().any(changes))
            {
                changed.entry(receiver).or_default().push(call);
            }
        }
        let held = program
            .holders
            .iter()
            .filter_map(|&(value, x)| Some((value, out.variable(x)?, changed.get(&value)?)));
        rows.extend_distinct(
            held.flat_map(|(value, x, calls)| calls.iter().map(move |&call| (value, call, x))),
        );
    });
    let functions = || program.functions.indices().map(|function| (function,));
    out.fill(&UNKNOWN_EFFECTS, |rows| {
        rows.extend(functions().filter(|&(f,)| analysis.function_behaviour(f).contains(Behaviour::UNKNOWN)));
    });
    out.fill(&PURE, |rows| rows.extend(functions().filter(|&(f,)| analysis.is_pure(f))));
    out.fill(&CONFINED, |rows| {
        // A declaration is confined only if all its copies are.
        let mut confined: Vec<Option<bool>> = vec![None; program.variables.len()];
        for (id, variable) in program.variables.iter_enumerated().filter(|(_, variable)| variable.captured) {
            let so_far = confined[program.declaration(id).index()].get_or_insert(true);
            *so_far &= variable.owner == MAIN || analysis.is_confined(id);
        }
        let variables =
            program.variables.iter_enumerated().filter(|(id, _)| confined[id.index()] == Some(true));
        rows.extend(variables.filter_map(|(id, variable)| Some((out.variable(id)?, variable.owner))));
    });
    out.fill(&CALL_EDGE, |rows| {
        for (call, _) in out.calls() {
            let callees = analysis.callees(call);
            let targets = callees.functions.iter().chain(&callees.callbacks);
            rows.extend_distinct(targets.map(|&f| (program.function_of(call), f, call)));
        }
    });
}

/// The accesses through calls, from one of the relations of direct accesses.
fn accesses<'a>(facts: &'a ProgramFacts, direct: &Relation) -> &'a OuterAccesses {
    facts.index(direct, || {
        let mut barrier = index_vec::index_vec![None; facts.layout.variables as usize];
        for (variable, owner) in facts.rows::<(VariableId, FunctionId)>(&CONFINED) {
            barrier[variable] = Some(owner);
        }
        let (calls, direct) = (facts.rows(&CALL_EDGE).collect(), facts.rows(direct).collect());
        OuterAccesses::new(facts.layout.functions as usize, calls, direct, barrier)
    })
}

fn answer(accesses: &OuterAccesses, bound: Bound<'_>, answers: &mut Answers<'_>) {
    match (bound.get(0), bound.get(1)) {
        (Some(f), Some(x)) => answers.extend(accesses.holds(f, x).then_some((f, x))),
        (Some(f), None) => answers.extend(accesses.accessed(f).into_iter().map(|x| (f, x))),
        (None, Some(x)) => answers.extend(accesses.accessors(x).iter().map(|&f| (f, x))),
        (None, None) => answers.extend(accesses.pairs()),
    }
}

/// A shortest chain of calls from a function to its access of a variable.
fn chain(facts: &ProgramFacts, direct: &Relation, verb: &str, bound: Bound<'_>) -> Vec<Link> {
    let Some((start, variable)) = bound.get::<FunctionId>(0).zip(bound.get::<VariableId>(1)) else {
        return Vec::new();
    };
    let accesses = accesses(facts, direct);
    let edges = facts.rows::<(FunctionId, FunctionId, ValueId)>(&CALL_EDGE);
    let edges =
        Lists::group(facts.layout.functions as usize, edges.map(|(caller, f, call)| (caller, (f, call))));
    let name = |f| quoted(facts, &FUNCTION, Node::Function(f));
    let link = |node, note| Link { span: facts.span(node), note };

    let mut reached_by = FxHashMap::default();
    let mut queue = VecDeque::from([start]);
    while let Some(mut function) = queue.pop_front() {
        if !accesses.is_direct(function, variable) {
            for &(callee, call) in edges.of(function) {
                if callee != start && accesses.holds(callee, variable) && !reached_by.contains_key(&callee) {
                    reached_by.insert(callee, (function, call));
                    queue.push_back(callee);
                }
            }
            continue;
        }
        let mut rows = facts.rows::<(FunctionId, VariableId, Node)>(direct);
        let note =
            format!("{} {verb} {}", name(function), quoted(facts, &VARIABLE, Node::Variable(variable)));
        let access =
            rows.find(|&(f, x, _)| (f, x) == (function, variable)).map(|(.., value)| link(value, note));
        let callbacks: FxHashSet<(ValueId, FunctionId)> = facts.rows(&CALLBACK).collect();
        let mut links = Vec::from_iter(access);
        while let Some(&(caller, call)) = reached_by.get(&function) {
            let how = if callbacks.contains(&(call, function)) { "passes on the callback" } else { "calls" };
            links.push(link(Node::Value(call), format!("{} {how} {}", name(caller), name(function))));
            function = caller;
        }
        links.reverse();
        return links;
    }
    Vec::new()
}
