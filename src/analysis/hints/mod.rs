//! What values probably are, where points-to knows only that they may be anything: the *hints* of the call graph.
//!
//! A second inclusion-based analysis, of the finished SSA. It assumes that unknown code changes nothing, follows the
//! flows in the models and the types that the programmer wrote, gives small wrappers a copy for each call, and names
//! what comes from packages by its access path. Like the approximate call graphs of Feldthaus et al. (2013), it may
//! miss an edge or add one.
//!
//! Invariant: no must fact depends on a hint, and a hint never makes a call look closed.

mod calls;
mod choice;
mod code;
mod compiled;
mod copies;
mod heap;
mod library;
mod lookup;
mod marked;
mod names;
mod objects;
mod routes;
mod seeds;
mod services;
mod sets;
mod solver;
mod structure;
mod tables;
mod types;
mod uses;
mod value_names;

use std::borrow::Cow;
use std::sync::OnceLock;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Analysis, Callees, Members, is_opaque};
use crate::ir::{FunctionId, ValueId};
use solver::Solver;

pub(crate) use copies::{CopiedCall, ORIGINAL};
pub(crate) use heap::Objects;
pub(crate) use lookup::Lookup;
pub(crate) use marked::{Name, Namer, Step};
pub(crate) use routes::Route;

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
    /// The further functions that a call is listed with, and that are not among its likely callees.
    vague: FxHashMap<ValueId, SmallVec<[FunctionId; 2]>>,
    routes: OnceLock<Vec<Route>>,
}

impl<'a> Hints<'a> {
    pub fn new(analysis: &'a Analysis<'a>) -> Hints<'a> {
        let mut solver = Solver::new(analysis);
        if analysis.program.semantics.has_properties {
            solver.describe_program();
            solver.solve(Basis::Flow);
            solver.add_annotations();
            solver.solve(Basis::Type);
            solver.add_marked_types();
            solver.link_tables();
            solver.link_namesakes();
            solver.solve(Basis::Name);
            solver.add_callbacks();
            solver.finish();
        }
        let (mut sharpened, mut vague) = (FxHashMap::default(), FxHashMap::default());
        // In the order of the code, each call finds much of what it reads in the cache.
        for (&site, edges) in solver.edges.iter().sorted_unstable_by_key(|it| *it.0) {
            let (proved, (likely, others)) = (analysis.callees(site), choice::choose(&solver, site, edges));
            let is_same = (&likely.functions, &likely.callbacks, &likely.forwarded)
                == (&proved.functions, &proved.callbacks, &proved.forwarded);
            sharpened.extend((!is_same).then_some((site, likely)));
            vague.extend((!others.is_empty()).then_some((site, others)));
        }
        Hints { analysis, solver, sharpened, vague, routes: OnceLock::new() }
    }

    /// What the instruction probably runs. The vague edges are not among these.
    pub fn callees(&self, site: ValueId) -> &Callees<'a> {
        self.sharpened.get(&site).unwrap_or_else(|| self.analysis.callees(site))
    }

    pub fn members(&self) -> &Members<'a> {
        &self.solver.stores
    }

    /// Every edge of the call graph, sorted.
    pub fn edges(&self) -> impl Iterator<Item = (ValueId, FunctionId)> {
        let sites = self.analysis.calls().map(|(site, _)| site);
        let sites = sites.chain(self.sharpened.keys().chain(self.vague.keys()).copied());
        sites.sorted_unstable().dedup().flat_map(move |site| {
            let guessed = self.vague.get(&site).into_iter().flatten().copied();
            let all = self.callees(site).all().chain(guessed).sorted_unstable().dedup();
            all.map(move |function| (site, function))
        })
    }

    /// That of one of those edges.
    pub fn basis(&self, site: ValueId, function: FunctionId) -> Basis {
        let proved = self.analysis.callees(site).all().any(|it| it == function).then_some(Basis::Proved);
        let hinted = self.solver.edges.get(&site).into_iter().flatten().filter(|it| it.function == function);
        proved.or_else(|| hinted.map(|it| it.basis).min()).expect("the edge is listed")
    }

    /// The qualified names of what a call may run, sorted.
    pub fn callee_names(&self, call: ValueId) -> SmallVec<[Cow<'a, str>; 2]> {
        let (program, callees) = (&self.analysis.program, self.callees(call));
        let (mut names, guessed) = (self.analysis.names_among(call, callees), self.vague.get(&call));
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
