//! What a name means: in which scope it is declared, and by which side.
//!
//! A rule file and the host's library each have names of their own. The library never sees the file's, and the
//! file's hide the library's. So whatever a later library declares or uses, a rule file means what it did.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::datalog::relation::RelationId;
use crate::datalog::syntax::ast::Name;
use crate::datalog::types::TypeId;
use crate::source::{Diagnostic, FileId, Span, did_you_mean};

/// Who wrote a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Side {
    Own,
    Library,
}

/// What one rule file may see of the library.
#[derive(Clone, Copy)]
pub(super) struct Sight<'a> {
    pub library: &'a FxHashSet<FileId>,
    /// As in [`Request::stable`](super::Request::stable).
    pub stable: &'a [&'a str],
    /// It has `.pragma "unstable"`, or is a goal.
    pub sees_unstable: bool,
}

impl Sight<'_> {
    pub fn side(self, name: &Name) -> Side {
        if self.library.contains(&name.span.file) { Side::Library } else { Side::Own }
    }

    /// Whether one side may use what the other, or itself, declares under this full name.
    pub fn allows(self, user: Side, owner: Side, full: &str) -> bool {
        let is_stable = || self.stable.contains(&&full[full.rfind('.').unwrap_or(0)..]);
        user == owner || (owner == Side::Library && (self.sees_unstable || is_stable()))
    }
}

pub(super) fn unstable(name: &Name) -> Diagnostic {
    Diagnostic::error(name.span, format!("`{}` is not a stable part of ssalog's library", name.text))
        .help("a later release may change it; to use it anyway, add `.pragma \"unstable\"`".to_owned())
}

pub(super) fn redeclared(what: &str, name: &Name, first: Span) -> Diagnostic {
    let error = Diagnostic::error(name.span, format!("the {what} `{}` is declared twice", name.text));
    if first == name.span {
        error.help("if its file is included twice, put `#pragma once` at the top".to_owned())
    } else {
        error.label(first, "first here")
    }
}

/// Things by their full names, for each side.
pub(super) struct Declared<T>([FxHashMap<String, T>; 2]);

impl<T> Default for Declared<T> {
    fn default() -> Declared<T> {
        Declared(Default::default())
    }
}

impl<T: Copy> Declared<T> {
    pub fn get(&self, side: Side, full: &str) -> Option<T> {
        self.0[side as usize].get(full).copied()
    }

    /// Gives what had the name before.
    pub fn insert(&mut self, side: Side, full: String, thing: T) -> Option<T> {
        self.0[side as usize].insert(full, thing)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Side, &str, T)> {
        let sides = [Side::Own, Side::Library].into_iter().zip(&self.0);
        sides.flat_map(|(side, things)| things.iter().map(move |(full, &thing)| (side, full.as_str(), thing)))
    }

    /// Adds those whose names are free.
    pub fn complete(&mut self, other: &Declared<T>) {
        other.iter().for_each(|(side, full, thing)| {
            _ = self.0[side as usize].entry(full.to_owned()).or_insert(thing)
        });
    }

    /// What one side means by a full name, and who declares that.
    pub fn meaning(&self, sight: Sight<'_>, user: Side, full: &str) -> Option<(Side, T)> {
        [Side::Own, Side::Library].into_iter().find_map(|owner| {
            Some((owner, self.get(owner, full).filter(|_| sight.allows(user, owner, full))?))
        })
    }
}

/// What a file declares, with the library that it includes. Or what the schema does, all on the library's side.
#[derive(Default)]
pub(super) struct Names {
    pub types: Declared<TypeId>,
    pub relations: Declared<RelationId>,
    /// Each with its type, and its index there.
    pub branches: Declared<(TypeId, usize)>,
    /// Indexes into the program's.
    pub functors: Declared<usize>,
    /// For a goal: names that two files give to different relations, with both declarations.
    pub ambiguous: FxHashMap<String, [Span; 2]>,
}

/// The file itself, an instance, or a base of an instance.
pub(super) struct Scope {
    /// What its declarations are prefixed with, such as `Outer.inner.`.
    pub prefix: String,
    pub parent: Option<usize>,
    /// Parameters with their arguments, innermost last.
    pub bindings: Vec<(String, Name)>,
}

impl Scope {
    pub fn substitute<'a>(&'a self, name: &'a Name) -> &'a Name {
        self.bindings.iter().rev().find(|binding| binding.0 == name.text).map_or(name, |binding| &binding.1)
    }
}

/// The names of a file as one of its scopes sees them.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub names: &'a Names,
    pub sight: Sight<'a>,
    pub scopes: &'a [Scope],
    pub scope: usize,
}

impl<'a> View<'a> {
    /// The prefixes under which a name is looked for, innermost first.
    fn prefixes(self) -> impl Iterator<Item = &'a str> {
        let chain =
            std::iter::successors(self.scopes.get(self.scope), |scope| self.scopes.get(scope.parent?));
        chain.map(|scope| scope.prefix.as_str()).filter(|prefix| !prefix.is_empty()).chain([""])
    }

    pub fn find<T: Copy>(self, name: &Name, among: &Declared<T>) -> Option<T> {
        self.prefixes().find_map(|prefix| {
            let full =
                if prefix.is_empty() { Cow::from(&name.text) } else { [prefix, &name.text].concat().into() };
            Some(among.meaning(self.sight, self.sight.side(name), &full)?.1)
        })
    }

    /// Whether only the pragma is missing for the name to be found.
    pub fn is_unstable<T: Copy>(self, name: &Name, among: &Declared<T>) -> bool {
        View { sight: Sight { sees_unstable: true, ..self.sight }, ..self }.find(name, among).is_some()
    }

    pub fn suggest<T: Copy>(self, name: &Name, own: &Declared<T>, builtins: &Declared<T>) -> Option<String> {
        let allowed =
            own.iter().filter(|&(owner, full, _)| self.sight.allows(self.sight.side(name), owner, full));
        let all = allowed.chain(builtins.iter()).map(|(_, full, _)| full);
        did_you_mean(
            &name.text,
            all.flat_map(|full| self.prefixes().filter_map(|prefix| full.strip_prefix(prefix))),
        )
    }

    /// The argument, if the name is that of a component's parameter.
    pub fn type_name(self, name: &'a Name) -> &'a Name {
        self.scopes.get(self.scope).map_or(name, |scope| scope.substitute(name))
    }
}
