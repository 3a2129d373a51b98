//! Library models: the types and effects of what a program calls but does not define.

mod function;
mod syntax;
mod types;

pub(crate) use function::{Callbacks, Effect, FunctionModel, Intrinsic, Receiver};
pub(crate) use types::{Signature, Type};

use crate::source::{Diagnostic, FileId, Span};

/// What a global name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Item<'a> {
    Module,
    Function(&'a FunctionModel),
    Value(&'a Type),
}

/// One language's models. Empty until the loader lands.
#[derive(Clone, Debug)]
pub(crate) struct Models {}

impl Models {
    pub fn yak() -> Models {
        Models {}
    }

    pub fn add(&mut self, file: FileId, _text: &str) -> Result<(), Vec<Diagnostic>> {
        Err(vec![Diagnostic::error(Span::new(file, 0, 0), "model files cannot be loaded yet")])
    }

    pub fn global(&self, _qualified: &str) -> Option<Item<'_>> {
        None
    }

    pub fn method(&self, _receiver: Receiver, _name: &str) -> Option<&FunctionModel> {
        None
    }

    pub fn field(&self, _named: &str, _name: &str) -> Option<&Type> {
        None
    }

    pub fn may_modify_self(&self, _method: &str) -> bool {
        false
    }

    pub fn may_rebind(&self, _method: &str) -> bool {
        false
    }

    pub fn is_entry_point(&self, _name: &str) -> bool {
        false
    }

    pub fn members(&self, _module: &str) -> Vec<&str> {
        Vec::new()
    }
}
