//! The members of the host's that the program may replace. Their models are then not the whole truth.
//!
//! A patched member is what its model says or anything else, everywhere in the program. `patching.rs` finds them.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Kinds;
use crate::ir::{Program, Semantics};
use crate::models::Receiver;

/// The global object. Other owners are named by their paths, such as `Math` and `Array.prototype`.
pub(super) const GLOBAL: &str = "@global";
/// Every object of a named type. Models do not say which type inherits from which.
pub(super) const INSTANCES: &str = "@instance";
/// A prototype that may be any built-in one.
pub(super) const SOME_PROTOTYPE: &str = "@prototype";

/// The prototypes of the values that have no named type. The first is that of every object.
pub(super) fn prototypes(semantics: &Semantics) -> [(Kinds, &'static str, Receiver<'static>); 5] {
    let [object, array, function, string, number] = semantics.objects.prototypes;
    [
        (Kinds::OBJECT, object, Receiver::Object),
        (Kinds::ARRAY, array, Receiver::Array),
        (Kinds::FUNCTION, function, Receiver::Function),
        (Kinds::STRING, string, Receiver::String),
        (Kinds::DOUBLE, number, Receiver::Number),
    ]
}

#[derive(Clone, Default, PartialEq, Eq)]
struct Members {
    all: bool,
    named: FxHashSet<Box<str>>,
}

#[derive(Clone)]
pub(crate) struct Patches {
    semantics: &'static Semantics,
    owners: FxHashMap<Box<str>, Members>,
    /// A built-in may call a patch, as `console.log` calls `process.stdout.write`.
    pub are_called: bool,
    /// So may an operator, or a method that only computes: the patch is on a prototype.
    pub are_inherited: bool,
    /// A prototype is given an entry under an index.
    pub(super) have_elements: bool,
}

/// Every object of one named type.
pub(super) fn instances_of(receiver: Receiver<'_>) -> String {
    format!("{INSTANCES} {}", receiver.name())
}

/// `fs/promises` is `fs.promises`.
fn dotted(path: &str) -> Cow<'_, str> {
    if path.contains('/') { path.replace('/', ".").into() } else { path.into() }
}

impl Patches {
    /// Those that the front end has seen.
    pub(super) fn new(program: &Program) -> Patches {
        let (semantics, owners) = (program.semantics, FxHashMap::default());
        let mut patches =
            Patches { semantics, owners, are_called: false, are_inherited: false, have_elements: false };
        for &name in &program.replaced {
            let path = dotted(program.name(name));
            let (owner, member) = path.rsplit_once('.').unwrap_or((GLOBAL, &path));
            patches.add(owner, Some(member));
        }
        patches
    }

    /// Whether the solver would give the same answer with either.
    pub(super) fn name_the_same(&self, other: &Patches) -> bool {
        self.owners == other.owners
    }

    pub(super) fn add(&mut self, owner: &str, member: Option<&str>) {
        let members = self.owners.entry(dotted(owner).into()).or_default();
        members.all |= member.is_none();
        members.named.extend(member.map(Into::into));
    }

    pub(super) fn has(&self, owner: &str, member: &str) -> bool {
        !self.owners.is_empty()
            && self.owners.get(&*dotted(owner)).is_some_and(|it| it.all || it.named.contains(member))
    }

    pub(super) fn has_on_instance(&self, receiver: Option<Receiver<'_>>, member: &str) -> bool {
        !self.owners.is_empty()
            && (self.has(INSTANCES, member) || receiver.is_some_and(|it| self.has(&instances_of(it), member)))
    }

    /// Whether any step of a path such as `child_process.exec` is patched.
    pub fn has_path(&self, path: &str) -> bool {
        !self.owners.is_empty() && {
            let path = dotted(path);
            let mut ends = path.match_indices('.').map(|(dot, _)| dot).chain([path.len()]);
            ends.any(|end| {
                let (owner, member) = path[..end].rsplit_once('.').unwrap_or((GLOBAL, &path[..end]));
                self.has(owner, member)
            })
        }
    }

    /// Whether a value of these kinds may inherit something that no model has.
    pub(super) fn extend(&self, kinds: Kinds) -> bool {
        self.inherited_by(kinds).any(|owner| self.owners.contains_key(owner))
    }

    /// The same, under this name.
    pub(super) fn lend(&self, kinds: Kinds, name: &str) -> bool {
        self.inherited_by(kinds).any(|owner| self.has(owner, name))
    }

    /// The built-in prototypes of such a value.
    fn inherited_by(&self, kinds: Kinds) -> impl Iterator<Item = &'static str> {
        let all = prototypes(self.semantics).into_iter();
        all.filter(move |it| it.0 == Kinds::OBJECT || kinds.contains(it.0)).map(|it| it.1)
    }

    /// Whether the built-ins may run other code as they fill a collection of this type, settle it, or go through it.
    pub(super) fn change_collection(&self, receiver: Option<Receiver<'_>>) -> bool {
        let model = &self.semantics.objects;
        let is_patched = |name: &&str| {
            self.has_on_instance(receiver, name)
                || [model.prototypes[0], model.promise].iter().any(|it| self.has(it, name))
        };
        !self.owners.is_empty() && model.of_collections.iter().any(is_patched)
    }

    /// Whether iterating over an array or a string may run other code than the built-in.
    pub fn change_iteration(&self) -> bool {
        let model = &self.semantics.objects;
        let [object, array, _, string, _] = model.prototypes;
        [array, string].iter().any(|it| self.has(it, model.iterator) || self.has(it, model.async_iterator))
            || self.has(object, model.async_iterator)
    }
}
