//! What taint tracking asks of the hints about a value, over all the copies of its function.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::marked::{Name, Namer};
use super::solver::{Frame, FrameId, Ref, Referent};
use super::{Basis, Hints};
use crate::analysis::Callees;
use crate::analysis::points_to::Form;
use crate::graph::Lists;
use crate::ir::{FunctionId, ValueId};
use crate::models::FunctionModel;

pub(crate) struct Lookup<'a> {
    hints: &'a Hints<'a>,
    /// By function.
    frames: Lists<FrameId>,
    models: FxHashMap<ValueId, Vec<&'a FunctionModel>>,
}

impl<'a> Lookup<'a> {
    pub fn new(hints: &'a Hints<'a>) -> Lookup<'a> {
        let (solver, mut models) = (&hints.solver, FxHashMap::<_, Vec<&FunctionModel>>::default());
        for &(call, model) in solver.modelled.iter().filter(|it| solver.calls[it.0].form == Some(Form::Plain))
        {
            let known = models.entry(solver.calls[call].site).or_default();
            known.extend(known.iter().all(|it| it.name != model.name).then_some(model));
        }
        Lookup { hints, frames: solver.frames_by_function(), models }
    }

    fn frames(&self, value: ValueId) -> impl Iterator<Item = FrameId> {
        self.frames.of(self.hints.solver.program.function_of(value).raw()).iter().copied()
    }

    fn referents(&self, value: ValueId) -> impl Iterator<Item = Ref> {
        let solver = &self.hints.solver;
        self.frames(value).flat_map(move |frame| solver.members(solver.node(frame, value)))
    }

    pub fn names(&self, value: ValueId, namer: &mut Namer<'a>) -> SmallVec<[Name; 4]> {
        let mut names = SmallVec::new();
        for name in self.referents(value).filter_map(|it| namer.of_referent(&self.hints.solver, it)) {
            names.extend((!names.contains(&name)).then_some(name));
        }
        names
    }

    /// The types that marks give the value.
    pub fn marked_types(&self, value: ValueId, namer: &mut Namer<'a>) -> Vec<&'a str> {
        let mut types = Vec::new();
        for referent in self.referents(value) {
            let name = namer.of_referent(&self.hints.solver, referent);
            types.extend(name.into_iter().flat_map(|it| namer.types(it)));
            if let Referent::Marked(ty) = self.hints.solver.referents[referent].referent {
                types.push(ty);
            }
        }
        types
    }

    pub fn has_modelled_type(&self, value: ValueId) -> bool {
        self.referents(value).any(|it| self.hints.solver.referents[it].ty().is_some())
    }

    /// Whether the value may be what a built-in class makes. That has the name of the class, and is not it.
    pub fn is_instance(&self, value: ValueId) -> bool {
        let (solver, models) = (&self.hints.solver, self.hints.analysis.models);
        let is_class = |ty: &str| !ty.contains('.') && models.global(ty).is_some();
        self.referents(value).any(|it| solver.referents[it].ty().is_some_and(is_class))
    }

    /// The library functions that a call probably runs.
    pub fn models(&self, call: ValueId) -> &[&'a FunctionModel] {
        self.models.get(&call).map_or(&[], |models| models)
    }

    /// The functions that the value may be, each with the number of its parameters that `bind` has fixed.
    pub fn functions(&self, value: ValueId) -> SmallVec<[(FunctionId, usize); 2]> {
        let (solver, mut found) = (&self.hints.solver, SmallVec::<[_; 2]>::new());
        for referent in self.referents(value) {
            found.extend(solver.as_function(referent).map(|it| (it, 0)));
            if let Referent::Bound(bind) = solver.referents[referent].referent {
                let (bound, fixed) = (solver.calls[bind].this, solver.calls[bind].arguments.len() - 1);
                found.extend(bound.into_iter().flat_map(|it| solver.functions(it)).map(|it| (it, fixed)));
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    /// The functions that the value may be, hold or wrap.
    pub fn callables(&self, value: ValueId) -> Vec<FunctionId> {
        let hinted = self.frames(value).flat_map(|frame| self.hints.solver.callables(frame, value));
        hinted.chain(self.hints.analysis.functions(value)).unique().collect()
    }

    /// If the value is a function that one call of a wrapper has made, those that the call was given.
    pub fn wrapped(&self, value: ValueId) -> Vec<FunctionId> {
        let solver = &self.hints.solver;
        let given = |referent: Ref| {
            let Referent::Function(frame) = solver.referents[referent].referent else { return None };
            let mut around = std::iter::successors(Some(frame), |&it| solver.frames[it].parent);
            let call = &solver.calls[around.find_map(|it| solver.frames[it].call)?];
            Some(call.arguments.iter().flat_map(|&it| solver.functions(it)))
        };
        self.referents(value).filter_map(given).flatten().unique().collect()
    }

    /// The classes of which the value may be an instance.
    pub fn classes(&self, value: ValueId) -> impl Iterator<Item = FunctionId> {
        let solver = &self.hints.solver;
        self.referents(value).filter_map(|it| match solver.referents[it].referent {
            Referent::Instance(class) => solver.as_function(class),
            _ => None,
        })
    }

    /// The calls of libraries that may have made the value.
    pub fn makers(&self, value: ValueId) -> impl Iterator<Item = ValueId> {
        self.referents(value).filter_map(|it| match self.hints.solver.referents[it].referent {
            Referent::Result(_, site) => site,
            _ => None,
        })
    }

    /// The number of each object that the value may be.
    pub fn objects(&self, value: ValueId) -> impl Iterator<Item = u32> {
        self.referents(value).map(Ref::raw)
    }

    /// For each object that the value may be, that number if there is only one such. `single` has the classes with one instance.
    pub fn singletons(&self, value: ValueId, single: &[FunctionId]) -> impl Iterator<Item = Option<u32>> {
        let (solver, program) = (&self.hints.solver, self.hints.solver.program);
        let is_top_level = move |frame: FrameId| {
            let Frame { function, shift, .. } = solver.frames[frame];
            shift == 0 && program.functions[function].parent.is_none_or(|it| program.runs_once(it))
        };
        let is_root = |it: Ref| matches!(solver.referents[it].referent, Referent::Root(_));
        self.referents(value).map(move |referent| {
            let is_single = match solver.referents[referent].referent {
                Referent::Object(node) | Referent::List(node) => {
                    node.index() < program.values.len()
                        && program.runs_once(program.function_of(ValueId::new(node.index())))
                }
                Referent::Function(frame) => is_top_level(frame),
                Referent::Instance(class) => {
                    solver.as_function(class).is_some_and(|it| single.binary_search(&it).is_ok())
                }
                Referent::Member(base, _) => is_root(base) && solver.model_of(referent).is_none(),
                _ => false,
            };
            is_single.then_some(referent.raw())
        })
    }

    /// Whether the call may run a function that a wrapper has made.
    pub fn runs_wrapper(&self, site: ValueId) -> bool {
        self.hints.solver.runs_wrapper(site)
    }

    /// The further functions that a call runs in some copy of a wrapper, or with `true` by their name alone.
    pub fn vague_callees(&self, site: ValueId, by_name: bool) -> Option<Callees<'a>> {
        let (vague, mut callees) = (self.hints.vague.get(&site)?, Callees::default());
        for edge in self.hints.solver.edges.get(&site)?.iter().filter(|it| vague.contains(&it.function)) {
            let Some(form) = edge.form.filter(|_| by_name == (edge.basis == Basis::Name)) else { continue };
            callees.functions.extend((!callees.functions.contains(&edge.function)).then_some(edge.function));
            callees.forwarded.extend((form != Form::Plain).then_some((edge.function, form)));
        }
        (!callees.functions.is_empty()).then_some(callees)
    }
}
