//! The JavaScript and TypeScript front end, on oxc's parser and scope analysis.
//!
//! It reads a file twice, so that no two syntax trees are ever held. [`outline`] tells what the file imports
//! and exports, from which the caller groups files into programs; [`build`] lowers one such group.
//! docs/javascript.md says what each construct becomes.

mod lower;
mod outline;
mod parse;
mod scan;

pub(crate) use lower::build;
pub(crate) use outline::{Outline, outline};
pub(crate) use parse::{comments, is_declaration_file, is_typescript};

use rustc_hash::FxHashMap;

/// One file of a program.
pub(crate) struct Module {
    pub path: String,
    pub text: String,
    pub outline: Outline,
    /// What its specifiers mean. One that is not here names a module of the host's.
    pub targets: FxHashMap<Box<str>, Target>,
}

/// The file that a specifier stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    /// An index into the program's modules.
    File(usize),
    /// Why there is none.
    Unusable(String),
}
