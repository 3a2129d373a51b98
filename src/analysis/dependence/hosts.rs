//! The hidden state of host objects, such as a buffer's text or a `Map`'s entries.
//!
//! Host objects have no identity in the analysis, so their types stand for them. Types fall into one *group*
//! if the program may make an object of one hold, wrap or expose an object of the other. This is unification
//! in the manner of Steensgaard (1996).
//!
//! Invariant: if a change to one object may show in another, they are in one group, or one is [`UNTYPED`].

use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::analysis::{Analysis, Kinds};
use crate::ir::{Op, ValueId};
use crate::models::{Effect, FunctionModel, Type};

/// The group of the objects whose type is not known. Such an object may be in any group.
pub(super) const UNTYPED: u32 = 0;

type Groups = SmallVec<[u32; 2]>;

pub(super) struct Hosts {
    /// The types of the host objects that each value may be or hold.
    types: IndexVec<ValueId, Groups>,
    numbers: FxHashMap<Box<str>, u32>,
    /// A forest of types, whose roots name the groups. A parent is less than its child.
    parents: Vec<u32>,
}

impl Hosts {
    /// `holders` are the program's own containers that may hold something from outside, at any depth.
    pub fn new(analysis: &Analysis<'_>, holders: &FxHashSet<u32>) -> Hosts {
        let (program, points_to) = (&analysis.program, &analysis.points_to);
        let mut hosts =
            Hosts { types: IndexVec::new(), numbers: FxHashMap::default(), parents: vec![UNTYPED] };
        for value in program.values.indices() {
            let is_untyped = points_to.values[value].unlisted().intersects(Kinds::HOST | Kinds::OBJECT)
                || points_to.objects(value).any(|made| holders.contains(&made.0));
            let mut types: Groups = is_untyped.then_some(UNTYPED).into_iter().collect();
            points_to.outside_types(value).for_each(|ty| hosts.collect(&ty, &mut types));
            hosts.types.push(types);
        }
        for (value, instruction) in program.values.iter_enumerated() {
            match (instruction.op, instruction.operands.as_slice()) {
                (Op::Get(_), &[object, ..]) if points_to.outside_types(object).next().is_some() => {
                    hosts.expose(hosts.types[object].clone(), hosts.types[value].clone());
                }
                (Op::Set(_), &[object, .., stored]) if points_to.outside_types(object).next().is_some() => {
                    if !hosts.types[object].is_empty() {
                        hosts.unite(&[&hosts.types[object][..], &hosts.types[stored]].concat());
                    }
                }
                _ => analysis
                    .callees(value)
                    .library
                    .iter()
                    .for_each(|model| hosts.call(analysis, value, model)),
            }
        }
        for ty in 0..hosts.parents.len() {
            hosts.parents[ty] = hosts.parents[hosts.parents[ty] as usize];
        }
        hosts
    }

    /// Adds the host types that a value of this type may be, hold or pass to a callback. An error never changes.
    fn collect(&mut self, ty: &Type, found: &mut Groups) {
        match ty {
            Type::Any | Type::Object => found.push(UNTYPED),
            Type::Named(name) | Type::Instance(name) => {
                let next = self.parents.len() as u32;
                let number = self.numbers.get(name).copied().unwrap_or_else(|| {
                    self.numbers.insert(name.clone(), next);
                    self.parents.push(next);
                    next
                });
                found.push(number);
            }
            Type::List(inner) | Type::Array(inner) | Type::Channel(inner) | Type::Map(_, inner) => {
                self.collect(inner, found);
            }
            Type::Union(members) => members.iter().for_each(|member| self.collect(member, found)),
            Type::Function(Some(callback)) => {
                callback.parameters.iter().for_each(|ty| self.collect(ty, found))
            }
            _ => {}
        }
    }

    /// What a call hands out may wrap what it is given, or be a part of it.
    fn call(&mut self, analysis: &Analysis<'_>, call: ValueId, model: &FunctionModel) {
        let given: Groups =
            given(analysis, call, model, |_| true).flat_map(|v| self.types[v].clone()).collect();
        if model.keeps {
            self.unite(&given);
        }
        let callbacks = model.signature.parameters.iter().filter(|ty| matches!(ty, Type::Function(_)));
        let mut handed_out = Groups::new();
        model.signature.results.iter().chain(callbacks).for_each(|ty| self.collect(ty, &mut handed_out));
        self.expose(given, handed_out);
    }

    /// An untyped part needs no link, since it already stands for every group.
    fn expose(&mut self, wholes: Groups, mut parts: Groups) {
        parts.retain(|part| *part != UNTYPED);
        if !parts.is_empty() {
            parts.extend(wholes);
            self.unite(&parts);
        }
    }

    fn unite(&mut self, types: &[u32]) {
        for pair in types.windows(2) {
            let (a, b) = (self.root(pair[0]), self.root(pair[1]));
            self.parents[a.max(b) as usize] = a.min(b);
        }
    }

    fn root(&mut self, mut ty: u32) -> u32 {
        while self.parents[ty as usize] != ty {
            self.parents[ty as usize] = self.parents[self.parents[ty as usize] as usize];
            ty = self.parents[ty as usize];
        }
        ty
    }

    /// The groups of the host objects that these values may be or hold, sorted.
    pub fn groups(&self, values: impl IntoIterator<Item = ValueId>) -> Groups {
        let types = values.into_iter().flat_map(|value| &self.types[value]);
        let mut groups: Groups = types.map(|&ty| self.parents[ty as usize]).collect();
        groups.sort_unstable();
        groups.dedup();
        groups
    }

    /// The groups whose state the call may change. One that keeps no argument, as `println` keeps none,
    /// changes only its receiver and the arguments that it declares as host objects.
    pub fn changed(&self, analysis: &Analysis<'_>, call: ValueId) -> Groups {
        let models = analysis.callees(call).library.iter().filter(|model| model.effect == Effect::Io);
        self.groups(models.flat_map(|model| {
            given(analysis, call, model, |ty| {
                model.keeps || ty.contains(&|part| matches!(part, Type::Named(_) | Type::Instance(_)))
            })
        }))
    }
}

/// A method's receiver, and the arguments whose parameters can take a host object and pass `test`.
fn given<'a>(
    analysis: &'a Analysis<'_>,
    call: ValueId,
    model: &'a FunctionModel,
    test: impl Fn(&Type) -> bool + 'a,
) -> impl Iterator<Item = ValueId> + 'a {
    let may_be_host = |part: &Type| {
        matches!(part, Type::Any | Type::Object | Type::Variable(_) | Type::Named(_) | Type::Instance(_))
    };
    let takes_host = move |ty: &Type| !matches!(ty, Type::Function(_)) && ty.contains(&may_be_host);
    let site = analysis.program.values[call].as_call();
    let receiver =
        site.and_then(|site| site.receiver).filter(|_| model.receiver.as_ref().is_some_and(takes_host));
    let spreads = site.is_some_and(|site| site.form.spread);
    let arguments = site.map_or(&[][..], |site| site.arguments);
    let is_taken = move |&(index, _): &(usize, &ValueId)| {
        let fits = |ty: &Type| takes_host(ty) && test(ty);
        model.signature.parameter(index).is_some_and(fits)
            || (spreads && model.signature.parameters.iter().any(fits))
    };
    receiver.into_iter().chain(arguments.iter().enumerate().filter(is_taken).map(|(_, &argument)| argument))
}
