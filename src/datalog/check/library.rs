//! Checks the relations of a library once, however many rule files include it.
//!
//! A file takes over an earlier file's relation if both have it from the same declaration and the same clauses,
//! and all that those read is taken over too. So what one file adds to a library never shows in another.

use std::ptr;

use rustc_hash::{FxHashMap, FxHashSet};

use super::components::Unit;
use super::declare::Names;
use crate::datalog::program::{Program, RelationId};
use crate::datalog::syntax::ast::{Clause, Declaration};
use crate::source::FileId;

/// The relations of included files that have been checked, by the address of their declarations.
#[derive(Default)]
pub(super) struct Library<'a>(FxHashMap<*const Declaration, Definition<'a>>);

struct Definition<'a> {
    id: RelationId,
    clauses: Vec<&'a Clause>,
    /// What each name in the clauses means. `None` is a built-in relation.
    reads: Vec<(&'a str, Option<RelationId>)>,
}

impl<'a> Library<'a> {
    /// Makes `names` mean the earlier relations where that changes nothing, and takes their clauses out of `unit`.
    pub fn share(&mut self, file: FileId, unit: &mut Unit<'a>, names: &mut Names, program: &Program) {
        let included = included(file, unit);
        let mut taken: FxHashMap<&str, &Definition> = FxHashMap::default();
        for (&name, (declaration, clauses)) in &included {
            let is_same = |earlier: &&Definition| {
                earlier
                    .clauses
                    .iter()
                    .map(|&it| ptr::from_ref(it))
                    .eq(clauses.iter().map(|&it| ptr::from_ref(it)))
                    && program.relation(earlier.id).types == program.relation(names.relations[name]).types
            };
            taken.extend(
                self.0.get(&ptr::from_ref(*declaration)).filter(is_same).map(|earlier| (name, earlier)),
            );
        }
        loop {
            let meaning = |name: &str| taken.get(name).map(|it| it.id).or(names.relations.get(name).copied());
            let differs = |it: &Definition| it.reads.iter().any(|&(name, id)| meaning(name) != id);
            let stale: Vec<&str> =
                taken.iter().filter(|(_, it)| differs(it)).map(|(&name, _)| name).collect();
            if stale.is_empty() {
                break;
            }
            stale.into_iter().for_each(|name| _ = taken.remove(name));
        }
        names.relations.extend(taken.iter().map(|(&name, earlier)| (name.to_owned(), earlier.id)));
        for (_, _, heads) in unit.clauses.iter_mut().filter(|(scope, ..)| *scope == 0) {
            heads.retain(|head| !taken.contains_key(&*head.name.text));
        }

        for (name, (declaration, clauses)) in included {
            self.0.entry(ptr::from_ref(declaration)).or_insert_with(|| {
                let mut reads = Vec::new();
                let mut read = |name: &'a str| reads.push((name, names.relations.get(name).copied()));
                clauses.iter().flat_map(|clause| &clause.body).for_each(|body| body.relations(&mut read));
                Definition { id: names.relations[name], clauses, reads }
            });
        }
    }
}

/// The relations that included files declare outside components, and that no component has a clause for.
fn included<'a>(file: FileId, unit: &Unit<'a>) -> FxHashMap<&'a str, (&'a Declaration, Vec<&'a Clause>)> {
    let outermost = unit.relations.iter().filter(|(scope, it)| *scope == 0 && it.name.span.file != file);
    let mut found: FxHashMap<_, _> = outermost.map(|&(_, it)| (&*it.name.text, (it, Vec::new()))).collect();
    let mut extended = FxHashSet::default();
    for (scope, clause, heads) in &unit.clauses {
        for head in heads {
            match found.get_mut(&*head.name.text) {
                Some((_, clauses)) if *scope == 0 => clauses.push(*clause),
                Some(_) => _ = extended.insert(&*head.name.text),
                None => {}
            }
        }
    }
    found.retain(|name, _| !extended.contains(name));
    found
}
