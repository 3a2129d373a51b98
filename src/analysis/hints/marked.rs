//! The names that marks are matched against, and the marks of each.
//!
//! These are the names of `call_to`, and more: a value that fits a pattern under `[types]` goes by that type's name
//! too, and whatever is not known goes by `?`.

use index_vec::{IndexVec, define_index_type};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::solver::{Ref, Referent, Solver};
use crate::models::Models;
use crate::models::marks::{Mark, Meaning, Place};

/// The spellings that one name keeps.
const MAX_SPELLINGS: usize = 8;

define_index_type! {
    /// One way to get at something, in all its spellings.
    pub(crate) struct Name = u32;
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Step<'a> {
    Root(&'a str),
    /// A function of the program's.
    Own(&'a str),
    Member(Name, &'a str),
    Element(Name, u32),
    Result(Name),
    /// The same thing, which has this modelled type.
    Typed(Name, &'a str),
}

struct Named<'a> {
    spellings: Vec<String>,
    marks: Vec<&'a Mark>,
    /// The spellings that marks have added.
    types: Vec<&'a str>,
}

pub(crate) struct Namer<'a> {
    models: &'a Models,
    names: IndexVec<Name, Named<'a>>,
    steps: FxHashMap<Step<'a>, Name>,
    referents: IndexVec<Ref, Option<Name>>,
    /// The user's patterns that have fitted a name.
    pub fitted: FxHashSet<&'a str>,
}

impl<'a> Namer<'a> {
    pub fn new(models: &'a Models) -> Namer<'a> {
        let (names, steps, referents, fitted) = Default::default();
        Namer { models, names, steps, referents, fitted }
    }

    pub fn marks(&self, name: Name) -> &[&'a Mark] {
        &self.names[name].marks
    }

    /// The one that `call_to` has comes first.
    pub fn spellings(&self, name: Name) -> &[String] {
        &self.names[name].spellings
    }

    pub(super) fn types(&self, name: Name) -> impl Iterator<Item = &'a str> {
        self.names[name].types.iter().copied()
    }

    /// That of a member of anything.
    pub fn any_member(&mut self, member: &'a str) -> Name {
        let unknown = self.name(Step::Root("?"));
        self.name(Step::Member(unknown, member))
    }

    pub fn name(&mut self, step: Step<'a>) -> Name {
        if let Some(&name) = self.steps.get(&step) {
            return name;
        }
        if let Step::Root(path) = step
            && let Some((owner, member)) = path.rsplit_once('.')
        {
            let owner = self.name(Step::Root(owner));
            let name = self.name(Step::Member(owner, member));
            return *self.steps.entry(step).or_insert(name);
        }
        let after =
            |base, suffix: &str| self.spellings(base).iter().map(|it| [it, suffix].concat()).collect();
        let mut spellings: Vec<String> = match step {
            Step::Root(root) => vec![root.to_owned()],
            Step::Own(name) => vec![format!("function {}", name.replace('.', "_"))],
            Step::Member(base, member) => after(base, &format!(".{member}")),
            Step::Element(base, index) => after(base, &format!(".{index}")),
            Step::Result(base) => after(base, "()"),
            Step::Typed(base, ty) => [self.spellings(base), &[ty.to_owned()]].concat(),
        };
        let mut marks: Vec<&Mark> = Vec::new();
        let mut types = if let Step::Typed(base, _) = step { self.types(base).collect() } else { Vec::new() };
        for next in 0..MAX_SPELLINGS {
            let Some(spelling) = spellings.get(next) else { break };
            for mark in self.models.marks(spelling).collect_vec() {
                self.fitted.extend(mark.written.as_deref());
                match (&mark.meaning, &mark.place) {
                    (Meaning::Type(ty), Place::Value) if spellings.iter().any(|it| *it == **ty) => {}
                    (Meaning::Type(ty), Place::Value) => {
                        types.push(&**ty);
                        spellings.insert(next + 1, ty.to_string());
                    }
                    _ => marks.push(mark),
                }
            }
        }
        spellings.truncate(MAX_SPELLINGS);
        if spellings.len() > 1 {
            marks = marks.into_iter().unique_by(|&mark| std::ptr::from_ref(mark)).collect();
        }
        let name = self.names.push(Named { spellings, marks, types });
        self.steps.insert(step, name);
        name
    }

    /// `None` for one of the program's own.
    pub(super) fn of_referent(&mut self, solver: &Solver<'a>, referent: Ref) -> Option<Name> {
        if !solver.is_named(referent) {
            return None;
        }
        self.referents.resize(solver.referents.len(), None);
        if self.referents[referent].is_some() {
            return self.referents[referent];
        }
        let known = &solver.referents[referent];
        let step = match known.referent {
            Referent::Member(base, member) => Step::Member(self.of_referent(solver, base)?, member),
            Referent::Element(base, index) => Step::Element(self.of_referent(solver, base)?, index),
            Referent::Result(base, _) => Step::Result(self.of_referent(solver, base)?),
            Referent::Root(root) | Referent::Typed(root, _) | Referent::Marked(root) => Step::Root(root),
            _ => return None,
        };
        let mut name = self.name(step);
        if let Some(ty) = known.ty().filter(|&ty| step != Step::Root(ty)) {
            name = self.name(Step::Typed(name, ty));
        }
        self.referents[referent] = Some(name);
        Some(name)
    }
}
