//! The builder's methods, in ECMAScript's terms and with oxc's spans. The lowering and the linker share them.

use oxc::span::Span;

use crate::ir::{
    Access, BlockId, Builder, CallForm, Coercing, Constant, Definition, Op, Test, ValueId, VariableId,
};
use crate::source::{self, FileId, Symbol};

/// The name of a property.
#[derive(Clone, Copy)]
pub(super) enum Key {
    Named(Symbol),
    Computed(ValueId),
}

pub(super) type Values = smallvec::SmallVec<[ValueId; 8]>;

pub(super) trait Emit: Sized {
    fn builder(&mut self) -> &mut Builder;

    /// The file that spans are in.
    fn file(&self) -> FileId;

    fn at(&self, span: Span) -> source::Span {
        source::Span { file: self.file(), start: span.start, end: span.end }
    }

    fn intern(&mut self, name: &str) -> Symbol {
        self.builder().program.names.get_or_intern(name)
    }

    fn named(&mut self, name: &str) -> Key {
        Key::Named(self.intern(name))
    }

    fn emit(&mut self, op: Op, operands: &[ValueId], span: Span) -> ValueId {
        let span = self.at(span);
        self.builder().emit(op, operands, span)
    }

    /// Runs `code`, which is known not to fail, with no exception edges.
    fn surely<T>(&mut self, code: impl FnOnce(&mut Self) -> T) -> T {
        let handler = self.builder().handler.take();
        let result = code(self);
        self.builder().handler = handler;
        result
    }

    fn coerce(&mut self, op: Coercing, operands: &[ValueId], span: Span) -> ValueId {
        self.emit(Op::Coercing(op), operands, span)
    }

    fn constant(&mut self, constant: Constant, span: Span) -> ValueId {
        let span = self.at(span);
        self.builder().constant(constant, span)
    }

    fn undefined(&mut self, span: Span) -> ValueId {
        self.constant(Constant::Undefined, span)
    }

    fn number(&mut self, value: f64, span: Span) -> ValueId {
        self.constant(Constant::number(value), span)
    }

    fn global(&mut self, name: &str, span: Span) -> ValueId {
        let name = self.intern(name);
        self.emit(Op::Global(name), &[], span)
    }

    fn temporary(&mut self, span: Span) -> VariableId {
        let (span, here) = (self.at(span), self.builder().position());
        self.builder().variable(None, span, here)
    }

    /// Hands a value to unknown code.
    fn expose(&mut self, value: ValueId, span: Span) {
        let holder = self.temporary(span);
        self.builder().program.variables[holder].exposed = true;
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
        self.access(|access| Op::Define(access, Definition::Value), object, key, Some(value), span);
    }

    /// Calls the first operand, with the second as its `this` if `receiver` says so.
    fn invoke(&mut self, operands: &[ValueId], receiver: bool, span: Span) -> ValueId {
        self.emit(Op::Call(CallForm { receiver, binds_this: true, ..CallForm::default() }), operands, span)
    }

    /// Stands for top-level code of the project's that is not analysed.
    fn run_unseen(&mut self, span: Span) {
        let code = self.global("@unseen", span);
        self.invoke(&[code], false, span);
    }

    fn block(&mut self, role: &'static str, span: Span) -> BlockId {
        let span = self.at(span);
        self.builder().block(role, span)
    }

    fn jump(&mut self, to: BlockId, span: Span) {
        let span = self.at(span);
        self.builder().jump(to, span);
    }

    fn branch(&mut self, condition: ValueId, then: BlockId, otherwise: BlockId, span: Span) {
        let span = self.at(span);
        self.builder().branch(condition, then, otherwise, span);
    }

    fn test(&mut self, test: Test, condition: ValueId, then: BlockId, otherwise: BlockId, span: Span) {
        let span = self.at(span);
        self.builder().test(test, condition, then, otherwise, span);
    }

    /// `if (condition) code`
    fn when(&mut self, condition: ValueId, span: Span, code: impl FnOnce(&mut Self)) {
        let (then, done) = (self.block("if.then", span), self.block("if.done", span));
        self.branch(condition, then, done, span);
        self.builder().switch_to(then);
        code(self);
        self.builder().continue_in(done);
    }

    /// The value, or else the unknown one that has this name.
    fn or_unknown(&mut self, value: ValueId, name: &str, span: Span) -> ValueId {
        let is_other = self.global(name, Span::empty(span.start));
        self.replace_when(is_other, value, span, |this| this.global(name, span))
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

    fn return_undefined(&mut self, span: Span) {
        let (undefined, span, builder) = (self.undefined(span), self.at(span), self.builder());
        let exit = builder.program.functions[builder.current_function()].exit;
        builder.end(Op::Return, &[undefined], &[exit], span);
    }
}
