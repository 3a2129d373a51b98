//! Library models: the types and effects of what a program calls but does not define.
//!
//! Shipped models and users' files go through one checking loader. An entry that a user adds
//! replaces the whole of an earlier one with its name. docs/models.md describes the format.

mod function;
mod keys;
mod load;
pub(crate) mod marks;
mod reader;
mod shipped;
mod syntax;
mod table;
mod taint;
#[cfg(test)]
mod tests;
mod types;
mod vocabulary;

pub(crate) use function::{Callbacks, Effect, FunctionModel, Intrinsic, Receiver, Stops};
pub(crate) use taint::{TaintBase, TaintKind, TaintPart, TaintPlace, TaintStep};
pub(crate) use types::{Signature, Type};

use rustc_hash::FxHashSet;

use self::load::{ModelFile, Tie};
use self::marks::{Mark, Marks};
use self::shipped::Shipped;
use self::table::{Model, Space, Table, split_name};
use crate::source::{Diagnostic, FileId, Language};

/// What a global name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Item<'a> {
    Module,
    Function(&'a FunctionModel),
    Value(&'a Type),
}

/// The models of every language.
#[derive(Clone, Debug)]
pub(crate) struct AllModels {
    pub yak: Models,
    pub javascript: Models,
    /// The texts of the files that were added, in their order.
    pub added: Vec<String>,
}

impl Default for AllModels {
    fn default() -> AllModels {
        AllModels { yak: Models::yak(), javascript: Models::javascript(), added: Vec::new() }
    }
}

impl AllModels {
    /// Adds the entries of a model file to the language that it names, or none of them if it has a mistake.
    pub fn add(&mut self, file: FileId, text: &str) -> Result<(), Vec<Diagnostic>> {
        let loaded = load::file(file, text, &Language::ALL)?;
        self.added.push(text.to_owned());
        match loaded.language {
            Language::Yak => self.yak.extend(loaded),
            Language::JavaScript => self.javascript.extend(loaded),
        }
        Ok(())
    }
}

/// One language's models. The shipped ones are indexed at the first look-up.
#[derive(Clone, Debug)]
pub(crate) struct Models {
    language: Language,
    added: Table,
    added_entry_points: FxHashSet<Box<str>>,
    added_marks: Marks,
    added_ties: Vec<(Tie, Box<str>, Box<str>)>,
}

impl Models {
    /// The shipped models of Yak's standard library.
    pub fn yak() -> Models {
        Models::new(Language::Yak)
    }

    /// The shipped models of ECMAScript's built-ins, Node's core modules and Express.
    pub fn javascript() -> Models {
        Models::new(Language::JavaScript)
    }

    fn new(language: Language) -> Models {
        let (added, added_entry_points, added_marks, added_ties) = Default::default();
        Models { language, added, added_entry_points, added_marks, added_ties }
    }

    /// Adds the entries of a model file in this language, or none of them if it has a mistake.
    #[cfg(test)]
    pub fn add(&mut self, file: FileId, text: &str) -> Result<(), Vec<Diagnostic>> {
        load::file(file, text, &[self.language]).map(|loaded| self.extend(loaded))
    }

    fn extend(&mut self, loaded: ModelFile) {
        for definition in loaded.definitions {
            self.added.insert(definition.space, &definition.owner, &definition.name, definition.entry);
        }
        self.added_entry_points.extend(loaded.entry_points);
        self.added_marks.extend(loaded.marks);
        self.added_ties.extend(loaded.ties);
    }

    fn shipped(&self) -> &'static Shipped {
        shipped::of(self.language)
    }

    /// Looks up a name such as `println`, `poc` or `poc.HTTP`. A function may have members too, as `Number` has.
    pub fn global(&self, qualified: &str) -> Option<Item<'_>> {
        let (module, name) = split_name(qualified);
        match self.entry(Space::Global, module, name) {
            Some(Model::Function(function)) => Some(Item::Function(function)),
            Some(Model::Value(ty)) => Some(Item::Value(ty)),
            None => (self.added.has_module(qualified) || self.shipped().has_module(qualified))
                .then_some(Item::Module),
        }
    }

    pub fn method(&self, receiver: Receiver, name: &str) -> Option<&FunctionModel> {
        self.entry(Space::Method, receiver.name(), name)?.function()
    }

    /// The marks whose patterns fit a name, the user's first.
    pub fn marks(&self, name: &str) -> impl Iterator<Item = &Mark> {
        self.added_marks.of(name).chain(self.shipped().marks().of(name))
    }

    /// The patterns of the user's marks, in no order and perhaps repeated.
    pub fn added_patterns(&self) -> impl Iterator<Item = &str> {
        self.added_marks.all().filter_map(|it| it.written.as_deref())
    }

    /// The type of a field. `named` is a [`Receiver::name`].
    pub fn field(&self, named: &str, name: &str) -> Option<&Type> {
        match self.entry(Space::Field, named, name)? {
            Model::Value(ty) => Some(ty),
            Model::Function(_) => None,
        }
    }

    /// Whether some type has a `modifies-self` method of this name.
    pub fn may_modify_self(&self, method: &str) -> bool {
        self.self_modifying(method).next().is_some()
    }

    /// Whether some type has a method of this name that rebinds its receiver.
    pub fn may_rebind(&self, method: &str) -> bool {
        self.self_modifying(method).any(|model| model.rebinds)
    }

    /// Whether the host may call a top-level function of this name.
    pub fn is_entry_point(&self, name: &str) -> bool {
        self.shipped().entry_points.contains(&name) || self.added_entry_points.contains(name)
    }

    /// This name of an object, and the others under which a patch of it shows.
    pub fn aliases<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        std::iter::once(name).chain(self.tied(Tie::Aliases, name))
    }

    /// The built-ins that a module patches when it is loaded.
    pub fn patched_by<'a>(&'a self, module: &'a str) -> impl Iterator<Item = &'a str> {
        self.tied(Tie::Patches, module)
    }

    fn tied<'a>(&'a self, tie: Tie, name: &'a str) -> impl Iterator<Item = &'a str> {
        let shipped =
            self.shipped().ties.iter().map(|&(tie, from, to)| -> (_, &str, &str) { (tie, from, to) });
        let all = self.added_ties.iter().map(|(tie, from, to)| (*tie, &**from, &**to)).chain(shipped);
        all.filter(move |it| (it.0, it.1) == (tie, name)).map(|it| it.2)
    }

    /// The sorted names in a module. The module `""` holds the built-ins and the modules.
    pub fn members(&self, module: &str) -> Vec<&str> {
        let mut names: Vec<&str> = self.shipped().members(module);
        names.extend(self.added.members(module));
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The methods and fields of a receiver, in no order. `named` is a [`Receiver::name`].
    pub fn members_of(&self, named: &str) -> Vec<&str> {
        let names = |space| {
            self.added
                .names(space, named)
                .chain(self.shipped().names(space, named).map(|name| -> &str { name }))
        };
        names(Space::Method).chain(names(Space::Field)).collect()
    }

    fn entry(&self, space: Space, owner: &str, name: &str) -> Option<&Model> {
        self.added.get(space, owner, name).or_else(|| self.shipped().get(space, owner, name))
    }

    fn self_modifying(&self, method: &str) -> impl Iterator<Item = &FunctionModel> {
        let shipped = self.shipped().self_modifying.iter().filter(move |(_, name)| *name == method);
        shipped
            .filter_map(|(owner, name)| self.entry(Space::Method, owner, name))
            .chain(self.added.methods_named(method))
            .filter_map(Model::function)
            .filter(|model| model.effect == Effect::ModifiesSelf)
    }
}
