//! The JavaScript and TypeScript front end, on oxc's parser and scope analysis.
//!
//! [`compile`] makes a [`Module`] of each file by itself. The caller groups those into programs by their imports,
//! and [`link`] joins one such group. docs/javascript.md says what each construct becomes.

mod body;
mod bundler;
mod declarations;
mod dialect;
mod emit;
mod globals;
mod interface;
mod jsx_text;
mod link;
mod lower;
mod markup;
mod meter;
mod module;
mod parse;
mod pattern;
mod rewrite;
mod scripts;
mod semantics;
mod specifier;

pub(crate) use bundler::{Alias, AliasPattern, bundler_settings};
pub(crate) use dialect::{FLOW, is_declaration_file, is_runtime, is_typescript};
pub(crate) use globals::{Company, Globals};
pub(crate) use link::{Member, Target, link};
pub(crate) use markup::Format;
pub(crate) use module::{Module, Options, Project, compile};
pub(super) use pattern::read_pattern;
pub(crate) use scripts::comments;
pub(crate) use specifier::{Form, Request};
