//! What values probably are, where points-to knows only that they may be anything: the *hints* of the call graph.
//!
//! A second inclusion-based analysis, of the finished SSA. It assumes that unknown code changes nothing, follows the
//! flows in the models and the types that the programmer wrote, gives small wrappers a copy for each call, and names
//! what comes from packages by its access path. Like the approximate call graphs of Feldthaus et al. (2013), it may
//! miss an edge or add one.
//!
//! Invariant: no must fact depends on a hint, and a hint never makes a call look closed.

mod calls;
mod code;
mod heap;
mod library;
mod names;
mod objects;
mod routes;
mod solver;
mod structure;
mod types;

use std::borrow::Cow;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::points_to::Form;
use super::{Analysis, Callees, is_opaque};
use crate::ir::{FunctionId, ValueId};
use solver::{Edge, Solver};

pub(crate) use heap::Objects;

/// Why a call is taken to run a function, the surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Basis {
    Proved,
    Flow,
    Model,
    Type,
    Name,
}

pub(crate) struct Hints<'a> {
    analysis: &'a Analysis<'a>,
    solver: Solver<'a>,
    /// The calls whose callees differ from those of points-to.
    sharpened: FxHashMap<ValueId, Callees<'a>>,
    /// The functions that only their names lead to.
    namesakes: FxHashMap<ValueId, SmallVec<[FunctionId; 2]>>,
}

impl<'a> Hints<'a> {
    pub fn new(analysis: &'a Analysis<'a>) -> Hints<'a> {
        let mut solver = Solver::new(analysis);
        if analysis.program.semantics.has_properties {
            solver.describe_program();
            solver.solve(Basis::Flow);
            solver.add_annotations();
            solver.solve(Basis::Type);
            solver.link_namesakes();
            solver.solve(Basis::Name);
            solver.add_callbacks();
        }
        let (mut sharpened, mut namesakes) = (FxHashMap::default(), FxHashMap::default());
        for (&site, edges) in solver.edges.iter().filter(|&(&site, _)| is_open(analysis, site)) {
            let (guessed, found): (Vec<&Edge>, Vec<_>) = edges.iter().partition(|it| it.basis == Basis::Name);
            sharpened.extend((!found.is_empty()).then(|| (site, merged(analysis, site, &found, solver.called.contains_key(&site)))));
            namesakes.extend(
                (!guessed.is_empty()).then(|| (site, guessed.iter().map(|it| it.function).collect())),
            );
        }
        Hints { analysis, solver, sharpened, namesakes }
    }

    /// What the instruction probably runs. A function that only its name leads to is not among these.
    pub fn callees(&self, site: ValueId) -> &Callees<'a> {
        self.sharpened.get(&site).unwrap_or_else(|| self.analysis.callees(site))
    }

    /// Every edge of the call graph, sorted.
    pub fn edges(&self) -> impl Iterator<Item = (ValueId, FunctionId, Basis)> {
        let sites = self.analysis.calls().map(|(site, _)| site);
        let sites = sites.chain(self.sharpened.keys().chain(self.namesakes.keys()).copied());
        sites.sorted_unstable().dedup().flat_map(move |site| {
            let guessed = self.namesakes.get(&site).into_iter().flatten().copied();
            let all = self.callees(site).all().chain(guessed).sorted_unstable().dedup();
            all.map(move |function| (site, function, self.basis(site, function)))
        })
    }

    fn basis(&self, site: ValueId, function: FunctionId) -> Basis {
        let proved = self.analysis.callees(site).all().any(|it| it == function).then_some(Basis::Proved);
        let hinted = self.solver.edges.get(&site).into_iter().flatten().filter(|it| it.function == function);
        proved.or_else(|| hinted.map(|it| it.basis).min()).expect("the edge is listed")
    }

    /// The qualified names of what a call may run, sorted.
    pub fn callee_names(&self, call: ValueId) -> SmallVec<[Cow<'a, str>; 2]> {
        let (program, callees) = (&self.analysis.program, self.callees(call));
        let (mut names, guessed) = (self.analysis.names_among(call, callees), self.namesakes.get(&call));
        names
            .extend(guessed.into_iter().flatten().map(|&it| program.name(program.functions[it].name).into()));
        if is_open(self.analysis, call) || callees.library.iter().any(|it| it.receiver.is_some()) {
            names.extend(self.solver.called_names(call));
        }
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The qualified names of what the value may be: a function's own, or an access path from a package or a global.
    pub fn names(&self, value: ValueId) -> impl Iterator<Item = Cow<'a, str>> {
        self.solver.held(value).flat_map(|it| self.solver.names_of(it)).sorted_unstable().dedup()
    }
}

/// Whether the instruction may run a function that points-to does not list for it.
fn is_open(analysis: &Analysis<'_>, site: ValueId) -> bool {
    let callees = analysis.callees(site);
    callees.unknown
        || callees.library.iter().any(|model| is_opaque(model) || model.waits)
        || analysis.program.values[site].as_call().is_none()
}

/// The hinted callees, and those of points-to that `unknown_callee` and `escapes` would not stand for.
fn merged<'a>(analysis: &'a Analysis<'a>, site: ValueId, edges: &[&Edge], calls_outside: bool) -> Callees<'a> {
    let mut callees = analysis.callees(site).clone();
    let direct = || edges.iter().filter_map(|it| Some((it.function, it.form?)));
    if callees.unknown && direct().next().is_some() {
        callees.functions.retain(|function| !analysis.escapes(*function));
        callees.callbacks.retain(|function| calls_outside || !analysis.escapes(*function));
        callees.forwarded.retain(|&(function, _)| !analysis.escapes(function));
    }
    callees.functions.extend(direct().map(|(function, _)| function));
    callees.forwarded.extend(direct().filter(|&(_, form)| form != Form::Plain));
    callees.callbacks.extend(edges.iter().filter(|it| it.form.is_none()).map(|it| it.function));
    for functions in [&mut callees.functions, &mut callees.callbacks] {
        functions.sort_unstable();
        functions.dedup();
    }
    callees.forwarded = callees.forwarded.into_iter().sorted_unstable().dedup().collect();
    callees
}
