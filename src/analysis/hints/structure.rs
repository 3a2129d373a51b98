//! What modules export, and what classes have and inherit, however those were written.

use std::borrow::Cow;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Hints;
use super::solver::{Field, FrameId, Node, Ref, Referent, Solver};
use crate::analysis::Key;
use crate::ir::{Annotation, Declared, FunctionId, Offer};
use crate::source::FileId;

impl<'a> Solver<'a> {
    pub(super) fn stored(&self, object: Ref, field: Field) -> impl Iterator<Item = Ref> {
        self.fields.get(&(object, field)).into_iter().flat_map(|&(node, _)| self.members(node))
    }

    /// The node of each named property, with those of its mixins.
    pub(super) fn properties(&self, object: Ref) -> Vec<(&'a str, Node)> {
        let (mut objects, mut found) = (vec![object], Vec::new());
        let mut next = 0;
        while let Some(&object) = objects.get(next) {
            next += 1;
            for (field, node) in self.keys.of(object.raw()).filter(|it| self.is_listed(object, it.0)) {
                found.extend(if let Field::At(Key::Name(name)) = field {
                    Some((self.program.name(name), node))
                } else {
                    None
                });
            }
            let mixins = self.stored(object, Field::Mixins).filter(|it| !objects.contains(it)).collect_vec();
            objects.extend(mixins);
        }
        found
    }

    /// What a read of the node gives.
    pub(super) fn read_back(&self, node: Node) -> impl Iterator<Item = Ref> {
        self.members(node).flat_map(|it| match self.referents[it].referent {
            Referent::Getter(getter) if let Referent::Function(frame) = self.referents[getter].referent => {
                self.members(self.frames[frame].result).collect_vec()
            }
            _ => vec![it],
        })
    }

    pub(super) fn as_function(&self, referent: Ref) -> Option<FunctionId> {
        if let Referent::Function(frame) = self.referents[referent].referent {
            Some(self.frames[frame].function)
        } else {
            None
        }
    }

    /// What each file exports as a whole, and whether its package offers that.
    fn modules(&self) -> impl Iterator<Item = (FileId, Ref, Offer)> {
        self.program.declarations.iter().flat_map(|declaration| {
            let Declared::Module { object, holder, offer } = declaration.kind else { return Vec::new() };
            let exports = self.members(self.variable(object)).flat_map(|it| match holder {
                Some(name) => self.stored(it, Field::At(Key::Name(name))).collect_vec(),
                None => vec![it],
            });
            exports.map(|it| (declaration.span.file, it, offer)).collect()
        })
    }

    /// Those of a module that exports this, each with its name.
    fn functions_of(&self, exports: Ref) -> impl Iterator<Item = (&'a str, FunctionId)> {
        let whole = self.as_function(exports).map(|it| (self.program.semantics.objects.default_export, it));
        let named = self.properties(exports).into_iter().flat_map(|(name, node)| {
            self.read_back(node).filter_map(|it| self.as_function(it)).map(move |it| (name, it))
        });
        whole.into_iter().chain(named)
    }

    /// Each function with each name that a framework may know it by: its own, those under which it is exported, that
    /// of the top-level variable which holds what a library has made of it, and that of a library's type which it is given.
    pub(super) fn function_names(&self) -> Vec<(FunctionId, &'a str)> {
        let program = self.program;
        let own = program.functions.iter_enumerated().map(|(id, it)| (id, program.name(it.name)));
        let exported = self.modules().map(|it| it.1).unique().flat_map(|it| self.functions_of(it));
        let exported = exported.map(|(name, id)| (id, name));
        let held = program.holders.iter().filter(|it| program.runs_once(program.variables[it.1].owner));
        let wrapped = held.filter_map(|&(value, variable)| {
            let call =
                program.values[value].as_call().filter(|_| !self.held(value).any(|it| !self.is_named(it)))?;
            let closure = |&it: &_| self.analysis.functions(it).exactly_one().ok();
            Some((call.arguments.iter().find_map(closure)?, program.name(program.variables[variable].name?)))
        });
        let types = program.declarations.iter().filter_map(|it| match &it.kind {
            Declared::Value(Annotation::Host(path, _)) => Some((it.span, &**path.last()?)),
            _ => None,
        });
        let types = FxHashMap::from_iter(types);
        let typed =
            program.functions.iter_enumerated().filter_map(|(id, it)| Some((id, *types.get(&it.span)?)));
        own.chain(exported).chain(wrapped).chain(typed).sorted_unstable().dedup().collect()
    }
}

impl<'a> Hints<'a> {
    /// Each function with each name that marks know it by.
    pub fn function_names(&self) -> Vec<(FunctionId, &'a str)> {
        self.solver.function_names()
    }

    /// Each function that one of the `wanted` files exports, with the name.
    pub fn exported_functions(&self, wanted: impl Fn(FileId) -> bool) -> Vec<(FileId, &'a str, FunctionId)> {
        let modules = self.solver.modules().filter(|it| wanted(it.0));
        let found =
            modules.flat_map(|it| self.solver.functions_of(it.1).map(move |(name, id)| (it.0, name, id)));
        found.sorted_unstable().dedup().collect()
    }

    /// The functions that a package's users can get at: through properties, prototypes and results.
    pub fn public_functions(&self, least: Offer) -> Vec<FunctionId> {
        let solver = &self.solver;
        let mut pending = solver.modules().filter(|it| it.2 >= least).map(|it| it.1).collect_vec();
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        while let Some(object) = pending.pop() {
            let referent = solver.referents[object].referent;
            if referent.is_named() || !seen.insert(object) {
                continue;
            }
            let is_private = |field| matches!(field, Field::At(Key::Name(name)) if solver.program.name(name).starts_with('#'));
            let parts = solver
                .keys
                .of(object.raw())
                .filter(|&(field, _)| matches!(field, Field::At(_)) && !is_private(field));
            pending.extend(parts.flat_map(|(_, node)| solver.members(node)));
            pending.extend(
                [Field::Prototype, Field::Mixins].into_iter().flat_map(|it| solver.stored(object, it)),
            );
            match referent {
                Referent::Function(frame) => {
                    found.push(solver.frames[frame].function);
                    pending.extend(
                        solver
                            .members(solver.frames[frame].result)
                            .chain(solver.find(Referent::Instance(object))),
                    );
                }
                Referent::Getter(getter) => pending.push(getter),
                _ => {}
            }
        }
        found.into_iter().sorted_unstable().dedup().collect()
    }

    /// The functions that have a prototype which the program uses.
    fn constructors(&self) -> impl Iterator<Item = (FunctionId, Ref, Ref)> {
        let solver = &self.solver;
        solver.program.functions.indices().filter_map(|function| {
            let class = solver.find(Referent::Function(FrameId::new(function.index())))?;
            Some((function, class, solver.find(Referent::Prototype(class))?))
        })
    }

    /// Each class with each function that is written as a property of its prototype, or with `true` of itself.
    pub fn methods(&self) -> Vec<(FunctionId, &'a str, FunctionId, bool)> {
        let (solver, mut found) = (&self.solver, Vec::new());
        let prototype = Field::At(self.analysis.keys.prototype);
        for (function, class, _) in self.constructors() {
            for holder in solver.stored(class, prototype).chain([class]) {
                let parents = solver.stored(holder, Field::Prototype).collect_vec();
                for (name, node) in solver.properties(holder) {
                    let key = solver.program.names.get(name).map_or(Key::Unknown, Key::Name);
                    let is_own = |it: &Ref| {
                        parents.iter().all(|&parent| !solver.stored(parent, Field::At(key)).contains(it))
                    };
                    let own = solver.members(node).filter(is_own).filter_map(|it| solver.as_function(it));
                    found.extend(own.map(|method| (function, name, method, holder == class)));
                }
            }
        }
        found.into_iter().sorted_unstable().dedup().collect()
    }

    /// The program's classes that extend each one directly.
    pub fn heirs(&self) -> FxHashMap<FunctionId, Vec<FunctionId>> {
        let pairs = self.parents().into_iter().filter_map(|(heir, _, parent)| Some((parent?, heir)));
        pairs.dedup().into_group_map().into_iter().collect()
    }

    /// Each class with what it extends: its qualified name, and the class if that is the program's.
    pub fn parents(&self) -> Vec<(FunctionId, Cow<'a, str>, Option<FunctionId>)> {
        let (solver, mut found) = (&self.solver, Vec::new());
        for (function, class, _) in self.constructors() {
            let prototypes = solver.stored(class, Field::At(self.analysis.keys.prototype));
            for inherited in prototypes.flat_map(|it| solver.stored(it, Field::Prototype)) {
                let (Referent::Prototype(parent) | Referent::Result(parent, None)) =
                    solver.referents[inherited].referent
                else {
                    continue;
                };
                found.extend(
                    solver
                        .names_of(parent)
                        .into_iter()
                        .map(|name| (function, name, solver.as_function(parent))),
                );
            }
        }
        found.into_iter().sorted_unstable().dedup().collect()
    }
}
