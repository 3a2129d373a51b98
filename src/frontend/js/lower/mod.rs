//! Syntax trees into IR, a file at a time, with ECMAScript's scoping and order of evaluation.
//!
//! oxc says which declaration a name means; `scope.rs` makes variables of those, and mends the few places
//! where oxc's scopes are coarser than the language's. Spans are oxc's, until they reach the builder.

mod arguments;
mod assign;
mod call;
mod class;
mod control;
mod exits;
mod expression;
mod forwarders;
mod function;
mod host;
mod jsx;
mod literal;
mod live;
mod mocks;
mod module;
mod program;
mod scope;
mod sharing;
mod statement;
mod typescript;

pub(crate) use program::build;

use oxc::semantic::Scoping;
use oxc::span::Span;
use rustc_hash::FxHashMap;

use super::Module;
use crate::ir::{
    Access, BlockId, Builder, CallForm, Coercing, Constant, ConstantId, Op, Test, ValueId, VariableId,
};
use crate::models::Models;
use crate::source::{self, FileId, Symbol};

/// The state of one file.
struct Lowering<'a> {
    builder: &'a mut Builder,
    shared: &'a mut program::Shared,
    models: &'a Models,
    modules: &'a [Module],
    file: FileId,
    scoping: &'a Scoping,
    is_typescript: bool,
    scopes: scope::Scopes<'a>,
    links: module::Links,
    frame: function::Frame<'a>,
    context: function::Context<'a>,
    /// The private names of the classes around, innermost last, and the property that each stands for.
    private_names: Vec<(&'a str, Symbol)>,
    /// The keys of their members.
    class_keys: Vec<class::MemberKey>,
    strings: FxHashMap<&'a str, ConstantId>,
}

/// The name of a property.
#[derive(Clone, Copy)]
enum Key {
    Named(Symbol),
    Computed(ValueId),
}

type Values = smallvec::SmallVec<[ValueId; 8]>;

fn end_of(span: Span) -> Span {
    Span::empty(span.end)
}

/// The builder's methods, for spans of this file.
impl<'a> Lowering<'a> {
    fn module(&self) -> &'a Module {
        &self.modules[self.file.0 as usize]
    }

    fn text(&self, span: Span) -> &'a str {
        span.source_text(&self.module().text)
    }

    fn at(&self, span: Span) -> source::Span {
        source::Span { file: self.file, start: span.start, end: span.end }
    }

    fn intern(&mut self, name: &str) -> Symbol {
        self.builder.program.names.get_or_intern(name)
    }

    fn named(&mut self, name: &str) -> Key {
        Key::Named(self.intern(name))
    }

    fn emit(&mut self, op: Op, operands: &[ValueId], span: Span) -> ValueId {
        self.builder.emit(op, operands, self.at(span))
    }

    /// Runs `code`, which is known not to fail, with no exception edges.
    fn surely<T>(&mut self, code: impl FnOnce(&mut Self) -> T) -> T {
        let handler = self.builder.handler.take();
        let result = code(self);
        self.builder.handler = handler;
        result
    }

    fn coerce(&mut self, op: Coercing, operands: &[ValueId], span: Span) -> ValueId {
        self.emit(Op::Coercing(op), operands, span)
    }

    fn constant(&mut self, constant: Constant, span: Span) -> ValueId {
        self.builder.constant(constant, self.at(span))
    }

    fn undefined(&mut self, span: Span) -> ValueId {
        self.constant(Constant::Undefined, span)
    }

    fn number(&mut self, value: f64, span: Span) -> ValueId {
        self.constant(Constant::number(value), span)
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

    fn global(&mut self, name: &str, span: Span) -> ValueId {
        let name = self.intern(name);
        self.emit(Op::Global(name), &[], span)
    }

    fn temporary(&mut self, span: Span) -> VariableId {
        self.builder.variable(None, self.at(span), self.builder.position())
    }

    /// Hands a value to unknown code.
    fn expose(&mut self, value: ValueId, span: Span) {
        let holder = self.temporary(span);
        self.builder.program.variables[holder].exposed = true;
        self.store(holder, value, span);
    }

    fn load(&mut self, variable: VariableId, span: Span) -> ValueId {
        self.emit(Op::Load(variable), &[], span)
    }

    fn store(&mut self, variable: VariableId, value: ValueId, span: Span) {
        self.emit(Op::Store(variable), &[value], span);
    }

    /// Emits an instruction on a property, whose operands are the object, the key if it is one, and `value`.
    fn access(
        &mut self,
        op: impl FnOnce(Access) -> Op,
        object: ValueId,
        key: Key,
        value: Option<ValueId>,
        span: Span,
    ) -> ValueId {
        let (access, key) = match key {
            Key::Named(name) => (Access::Property(name), None),
            Key::Computed(key) => (Access::Computed, Some(key)),
        };
        let operands: Values = [Some(object), key, value].into_iter().flatten().collect();
        self.emit(op(access), &operands, span)
    }

    fn get(&mut self, object: ValueId, key: Key, span: Span) -> ValueId {
        self.access(Op::Get, object, key, None, span)
    }

    fn get_named(&mut self, object: ValueId, name: &str, span: Span) -> ValueId {
        let key = self.named(name);
        self.get(object, key, span)
    }

    fn set(&mut self, object: ValueId, key: Key, value: ValueId, span: Span) {
        self.access(Op::Set, object, key, Some(value), span);
    }

    fn define(&mut self, object: ValueId, key: Key, value: ValueId, span: Span) {
        self.access(
            |access| Op::Define(access, crate::ir::Definition::Value),
            object,
            key,
            Some(value),
            span,
        );
    }

    /// Calls the first operand, with the second as its `this` if `receiver` says so.
    fn invoke(&mut self, operands: &[ValueId], receiver: bool, span: Span) -> ValueId {
        self.emit(Op::Call(CallForm { receiver, binds_this: true, ..CallForm::default() }), operands, span)
    }

    fn block(&mut self, role: &'static str, span: Span) -> BlockId {
        self.builder.block(role, self.at(span))
    }

    fn jump(&mut self, to: BlockId, span: Span) {
        self.builder.jump(to, self.at(span));
    }

    fn branch(&mut self, condition: ValueId, then: BlockId, otherwise: BlockId, span: Span) {
        self.builder.branch(condition, then, otherwise, self.at(span));
    }

    fn test(&mut self, test: Test, condition: ValueId, then: BlockId, otherwise: BlockId, span: Span) {
        self.builder.test(test, condition, then, otherwise, self.at(span));
    }

    /// `if (condition) code`
    fn when(&mut self, condition: ValueId, span: Span, code: impl FnOnce(&mut Self)) {
        let (then, done) = (self.block("if.then", span), self.block("if.done", span));
        self.branch(condition, then, done, span);
        self.builder.switch_to(then);
        code(self);
        self.builder.continue_in(done);
    }

    /// `condition ? code : otherwise`
    fn replace_when(
        &mut self,
        condition: ValueId,
        otherwise: ValueId,
        span: Span,
        code: impl FnOnce(&mut Self) -> ValueId,
    ) -> ValueId {
        let result = self.temporary(span);
        self.store(result, otherwise, span);
        self.when(condition, span, |this| {
            let value = code(this);
            this.store(result, value, span);
        });
        self.load(result, span)
    }
}
