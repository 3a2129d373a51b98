//! Syntax trees into IR, a file at a time, with ECMAScript's scoping and order of evaluation.
//!
//! oxc says which declaration a name means; `scope.rs` makes variables of those, and mends the few places
//! where oxc's scopes are coarser than the language's. Spans are oxc's, until they reach the builder.

mod arguments;
mod assign;
mod call;
mod class;
mod context;
mod control;
mod exits;
mod expression;
mod file;
mod function;
mod host;
mod jsx;
mod literal;
mod live;
mod mocks;
mod scope;
mod sharing;
mod statement;
mod top_level;
mod typescript;

pub(super) use expression::binary_operator;
pub(super) use file::{File, lower};
pub(super) use top_level::declared_names;

use oxc::semantic::Scoping;
use oxc::span::Span;
use rustc_hash::FxHashMap;

use super::body::{Link, Links, Placeholder};
use super::emit::{Emit, Key, Values};
use crate::ir::{Builder, Constant, ConstantId, Op, ValueId};
use crate::models::Models;
use crate::source::{FileId, Symbol};

/// The state of one syntax tree.
struct Lowering<'a> {
    builder: &'a mut Builder,
    links: &'a mut Links,
    models: &'a Models,
    file: &'a File<'a>,
    scoping: &'a Scoping,
    is_typescript: bool,
    scopes: scope::Scopes<'a>,
    top_level: top_level::TopLevel,
    frame: function::Frame<'a>,
    context: context::Context<'a>,
    /// The private names of the classes around, innermost last, and the property that each stands for.
    private_names: Vec<(&'a str, Symbol)>,
    /// The keys of their members.
    class_keys: Vec<class::MemberKey>,
    strings: FxHashMap<&'a str, ConstantId>,
    /// The path of each member of the host's that has been looked up, if it has a model.
    host_members: FxHashMap<(Symbol, Symbol), Option<Symbol>>,
}

fn end_of(span: Span) -> Span {
    Span::empty(span.end)
}

impl Emit for Lowering<'_> {
    fn builder(&mut self) -> &mut Builder {
        self.builder
    }

    fn file(&self) -> FileId {
        FileId(0)
    }
}

impl<'a> Lowering<'a> {
    fn text(&self, span: Span) -> &'a str {
        span.source_text(self.file.text)
    }

    fn string(&mut self, text: &'a str, span: Span) -> ValueId {
        let intern = || self.builder.intern(Constant::String(text.as_bytes().into()));
        let id = *self.strings.entry(text).or_insert_with(intern);
        self.emit(Op::Constant(id), &[], span)
    }

    /// A name, as a string.
    fn spell(&mut self, name: Symbol, span: Span) -> ValueId {
        self.constant(Constant::String(self.builder.program.name(name).as_bytes().into()), span)
    }

    /// Leaves the code at this place to the linker.
    fn link(&mut self, link: Link, span: Span) -> ValueId {
        let value = self.builder.emit_unguarded(Op::Invalid, &[], self.at(span));
        let handler = self.builder.handler.filter(|_| link.may_fail());
        self.links.placeholders.push(Placeholder { value, handler, link });
        value
    }
}
