//! The JavaScript and TypeScript front end, on oxc's parser and scope analysis.
//!
//! It reads a file twice, so that no two syntax trees are ever held. [`outline`] tells what the file imports
//! and exports, from which the caller groups files into programs; [`build`] lowers one such group.
//! docs/javascript.md says what each construct becomes.

mod bundler;
mod dialect;
mod globals;
mod lower;
mod markup;
mod meter;
mod outline;
mod parse;
mod rewrite;
mod scripts;
mod semantics;
mod specifier;

pub(crate) use bundler::{Alias, AliasPattern, bundler_settings};
pub(crate) use dialect::{FLOW, is_declaration_file, is_runtime, is_typescript};
pub(crate) use globals::{Company, Globals};
pub(crate) use lower::build;
pub(crate) use markup::Format;
pub(crate) use outline::{Outline, outline};
pub(crate) use scripts::comments;

use rustc_hash::FxHashMap;

use crate::source::Text;

/// One file of a program.
pub(crate) struct Module {
    pub path: String,
    pub text: Text,
    pub outline: Outline,
    /// What its requests mean. One that is not here names a module of the host's.
    pub targets: FxHashMap<Request, Target>,
    /// Its package offers it to its users.
    pub is_entry: bool,
    pub company: Company,
}

impl Module {
    fn target(&self, form: Form, specifier: &str) -> Option<&Target> {
        self.targets.get(&Request { specifier: specifier.into(), form })
    }
}

/// A module that a file asks for. One specifier may stand for a different file in each form.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Request {
    pub specifier: Box<str>,
    pub form: Form,
}

/// How a request is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Form {
    /// `import ... from` or `export ... from`, which TypeScript may compile to `require`.
    Declaration,
    /// `import()`
    ImportCall,
    Require,
}

/// The file that a request stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    /// An index into the program's modules.
    File(usize),
    /// Why there is none.
    Unusable(String),
}
