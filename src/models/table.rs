//! Checked entries, found by owner (a module or a receiver) and name.

use rustc_hash::{FxHashMap, FxHashSet};

use super::function::FunctionModel;
use super::types::Type;

/// The three name spaces. Functions and values share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Space {
    Global,
    Method,
    Field,
}

/// What an entry of a model file says of its name: how a function behaves, or the type of a value or field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Model {
    Function(FunctionModel),
    Value(Type),
}

impl Model {
    pub fn function(&self) -> Option<&FunctionModel> {
        match self {
            Model::Function(function) => Some(function),
            Model::Value(_) => None,
        }
    }
}

/// Splits `poc.HTTP` into its owner and name. A built-in's owner is empty.
pub(super) fn split_name(qualified: &str) -> (&str, &str) {
    qualified.rsplit_once('.').filter(|(owner, _)| !owner.is_empty()).unwrap_or(("", qualified))
}

type Members<T> = FxHashMap<Box<str>, T>;

/// The entries of the files that a user added.
#[derive(Clone, Debug, Default)]
pub(super) struct Table {
    spaces: [Members<Members<Model>>; 3],
    modules: FxHashSet<Box<str>>,
}

impl Table {
    pub fn insert(&mut self, space: Space, owner: &str, name: &str, entry: Model) {
        self.spaces[space as usize].entry(owner.into()).or_default().insert(name.into(), entry);
        let mut module = owner;
        while space == Space::Global && !module.is_empty() && self.modules.insert(module.into()) {
            module = split_name(module).0;
        }
    }

    pub fn get(&self, space: Space, owner: &str, name: &str) -> Option<&Model> {
        self.spaces[space as usize].get(owner)?.get(name)
    }

    pub fn has_module(&self, module: &str) -> bool {
        self.modules.contains(module)
    }

    /// The names of an owner's entries, in no order.
    pub fn names<'a>(&'a self, space: Space, owner: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.spaces[space as usize].get(owner).into_iter().flat_map(Members::keys).map(|name| &**name)
    }

    /// The names in a module, nested modules included, in no order.
    pub fn members(&self, module: &str) -> Vec<&str> {
        let nested =
            self.modules.iter().map(|name| split_name(name)).filter(move |(owner, _)| *owner == module);
        self.names(Space::Global, module).chain(nested.map(|(_, name)| name)).collect()
    }

    /// Every receiver's method of one name, in no order.
    pub fn methods_named(&self, name: &str) -> impl Iterator<Item = &Model> {
        self.spaces[Space::Method as usize].values().filter_map(move |methods| methods.get(name))
    }
}
