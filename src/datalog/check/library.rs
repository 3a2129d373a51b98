//! Checks the relations of a library once, however many rule files include it.
//!
//! A file takes over an earlier file's relation if both have it from the same declaration and the same clauses,
//! and all that those read is taken over too. So what one file adds to a library never shows in another.

use std::ptr;

use rustc_hash::{FxHashMap, FxHashSet};

use super::components::Unit;
use super::names::{Names, Side, Sight};
use crate::datalog::program::Program;
use crate::datalog::relation::RelationId;
use crate::datalog::syntax::ast::{Clause, Declaration, Name};
use crate::source::FileId;

/// The relations of included files that have been checked, by the address of their declarations.
#[derive(Default)]
pub(super) struct Library<'a>(FxHashMap<*const Declaration, Definition<'a>>);

struct Definition<'a> {
    id: RelationId,
    clauses: Vec<&'a Clause>,
    /// What each name in the clauses means. `None` is a built-in relation.
    reads: Vec<(&'a Name, Option<RelationId>)>,
}

/// A relation of a file's outermost scope: who declares it, and its name.
type Key<'a> = (Side, &'a str);

/// The relation that a name of the outermost scope means, unless that is built in.
fn resolve<'a>(names: &Names, sight: Sight<'_>, name: &'a Name) -> Option<(Key<'a>, RelationId)> {
    let (owner, id) = names.relations.meaning(sight, sight.side(name), &name.text)?;
    Some(((owner, &name.text), id))
}

impl<'a> Library<'a> {
    /// Makes `names` mean the earlier relations where that changes nothing, and takes their clauses out of `unit`.
    pub fn share(
        &mut self,
        file: FileId,
        unit: &mut Unit<'a>,
        names: &mut Names,
        sight: Sight<'_>,
        program: &Program,
    ) {
        let included = included(file, unit, names, sight);
        let own = |names: &Names, (side, name): Key| names.relations.get(side, name).expect("it is declared");
        let mut taken: FxHashMap<Key, &Definition> = FxHashMap::default();
        for (&key, (declaration, clauses)) in &included {
            let is_same = |earlier: &&Definition| {
                earlier
                    .clauses
                    .iter()
                    .map(|&it| ptr::from_ref(it))
                    .eq(clauses.iter().map(|&it| ptr::from_ref(it)))
                    && program.relation(earlier.id).types == program.relation(own(names, key)).types
            };
            taken.extend(
                self.0.get(&ptr::from_ref(*declaration)).filter(is_same).map(|earlier| (key, earlier)),
            );
        }
        loop {
            let meaning =
                |name| resolve(names, sight, name).map(|(key, id)| taken.get(&key).map_or(id, |it| it.id));
            let differs = |it: &Definition<'a>| it.reads.iter().any(|&(name, id)| meaning(name) != id);
            let stale: Vec<Key> = taken.iter().filter(|(_, it)| differs(it)).map(|(&key, _)| key).collect();
            if stale.is_empty() {
                break;
            }
            stale.into_iter().for_each(|key| _ = taken.remove(&key));
        }
        for (&(side, name), earlier) in &taken {
            names.relations.insert(side, name.to_owned(), earlier.id);
        }
        for (_, _, heads) in unit.clauses.iter_mut().filter(|(scope, ..)| *scope == 0) {
            heads.retain(|head| {
                resolve(names, sight, &head.name).is_none_or(|(key, _)| !taken.contains_key(&key))
            });
        }

        for (key, (declaration, clauses)) in included {
            self.0.entry(ptr::from_ref(declaration)).or_insert_with(|| {
                let mut reads = Vec::new();
                let mut read = |name| reads.push((name, resolve(names, sight, name).map(|(_, id)| id)));
                clauses.iter().flat_map(|clause| &clause.body).for_each(|body| body.relations(&mut read));
                Definition { id: own(names, key), clauses, reads }
            });
        }
    }
}

/// The relations that included files declare outside components, and that no component has a clause for.
fn included<'a>(
    file: FileId,
    unit: &Unit<'a>,
    names: &Names,
    sight: Sight<'_>,
) -> FxHashMap<Key<'a>, (&'a Declaration, Vec<&'a Clause>)> {
    let outermost = unit.relations.iter().filter(|(scope, it)| *scope == 0 && it.name.span.file != file);
    let mut found: FxHashMap<_, _> =
        outermost.map(|&(_, it)| ((sight.side(&it.name), &*it.name.text), (it, Vec::new()))).collect();
    let mut extended = FxHashSet::default();
    for (scope, clause, heads) in &unit.clauses {
        for (key, _) in heads.iter().filter_map(|head| resolve(names, sight, &head.name)) {
            match found.get_mut(&key) {
                Some((_, clauses)) if *scope == 0 => clauses.push(*clause),
                Some(_) => _ = extended.insert(key),
                None => {}
            }
        }
    }
    found.retain(|key, _| !extended.contains(key));
    found
}
