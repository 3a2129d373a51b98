//! Leaving code early: `break`, `continue`, `return` and `throw`, through iterators and `finally` blocks.
//!
//! A `finally` block is lowered once. Each way into it stores a token, by which its end picks the way on.

use oxc::ast::ast::*;

use super::{Emit, Lowering, end_of};
use crate::ir::{BlockId, Coercing, Op, ValueId, VariableId};

/// A statement around the current one.
pub(super) enum Enclosing<'a> {
    Label(&'a str, BlockId),
    Break(BlockId),
    Continue(BlockId),
    /// A `for-of` loop, whose iterator is closed when the loop is left early.
    Iteration(Iteration),
    Finally(Finally),
}

#[derive(Clone, Copy)]
pub(super) struct Iteration {
    pub iterator: ValueId,
    pub is_async: bool,
    /// Where errors go outside the loop.
    pub outer_handler: Option<BlockId>,
}

pub(super) struct Finally {
    start: BlockId,
    handler: BlockId,
    outer_handler: Option<BlockId>,
    /// The index in `exits` of the way that was taken.
    token: VariableId,
    /// What is being returned or thrown.
    value: VariableId,
    exits: Vec<Exit>,
    /// For `using`: the resource, and whether its disposal is awaited.
    resource: Option<(ValueId, bool)>,
    /// The linker may give the handler an edge from each placeholder from this one on.
    first_placeholder: usize,
    span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    /// To a block that lies within this many enclosing statements.
    Jump(BlockId, usize),
    Return,
    Throw,
}

impl Finally {
    fn token_for(&mut self, exit: Exit) -> usize {
        self.exits.iter().position(|&other| other == exit).unwrap_or_else(|| {
            self.exits.push(exit);
            self.exits.len() - 1
        })
    }
}

impl<'a> Lowering<'a> {
    /// Whether the current block follows a jump, and has nothing that leads to it.
    pub(super) fn is_unreachable(&self) -> bool {
        self.builder.program.blocks[self.builder.current()].role == "unreachable"
    }

    pub(super) fn within(&mut self, enclosing: Enclosing<'a>, body: impl FnOnce(&mut Self)) {
        self.frame.enclosing.push(enclosing);
        body(self);
        self.frame.enclosing.pop();
    }

    pub(super) fn throw(&mut self, error: ValueId, span: Span) {
        self.builder.leave(Op::Throw, &[error], self.builder.handler, self.at(span));
    }

    pub(super) fn return_value(&mut self, value: ValueId, span: Span) {
        self.exit(Exit::Return, Some(value), span);
    }

    /// `break` or `continue`.
    pub(super) fn jump_out(&mut self, label: Option<&LabelIdentifier<'a>>, continues: bool, span: Span) {
        let mut around = self.frame.enclosing.iter().enumerate();
        let target = |(depth, enclosing): (usize, &Enclosing)| match (enclosing, continues) {
            (&Enclosing::Break(to), false) | (&Enclosing::Continue(to), true) => Some(Exit::Jump(to, depth)),
            _ => None,
        };
        let exit = match label {
            None => around.rev().find_map(target),
            Some(label) => {
                let labeled = around.find_map(|(depth, enclosing)| match *enclosing {
                    Enclosing::Label(name, to) if label.name == name => Some(Exit::Jump(to, depth)),
                    _ => None,
                });
                if continues { around.find_map(target) } else { labeled }
            }
        };
        self.exit(exit.expect("oxc checks that a jump has a target"), None, span);
    }

    fn exit(&mut self, exit: Exit, value: Option<ValueId>, span: Span) {
        let handler = self.builder.handler;
        let (mut op, mut operand) = (Op::Jump, None);
        let (mut to, depth) = match exit {
            Exit::Jump(to, depth) => (to, depth),
            Exit::Return => {
                (op, operand) = (Op::Return, value);
                (self.builder.program.functions[self.builder.current_function()].exit, 0)
            }
            Exit::Throw => return self.throw(value.expect("an error is thrown"), span),
        };
        for index in (depth..self.frame.enclosing.len()).rev() {
            match &mut self.frame.enclosing[index] {
                &mut Enclosing::Iteration(iteration) => self.close(iteration, span),
                Enclosing::Finally(finally) => {
                    let (token, variables) = (finally.token_for(exit), (finally.token, finally.value));
                    (op, operand, to) = (Op::Jump, None, finally.start);
                    self.complete(variables, token, value, span);
                    break;
                }
                _ => {}
            }
        }
        self.builder.leave(op, operand.as_slice(), Some(to), self.at(span));
        self.builder.handler = handler;
    }

    /// Closes an iterator. Errors go past its loop from here on.
    pub(super) fn close(&mut self, iteration: Iteration, span: Span) {
        self.builder.handler = iteration.outer_handler;
        self.emit(Op::Close, &[iteration.iterator], span);
        if iteration.is_async {
            self.pause(span);
        }
    }

    fn complete(
        &mut self,
        variables: (VariableId, VariableId),
        token: usize,
        value: Option<ValueId>,
        span: Span,
    ) {
        let token = self.number(token as f64, end_of(span));
        self.store(variables.0, token, end_of(span));
        value.into_iter().for_each(|value| self.store(variables.1, value, span));
    }

    pub(super) fn has_finally(&self) -> bool {
        self.frame.enclosing.iter().any(|enclosing| matches!(enclosing, Enclosing::Finally(_)))
    }

    /// Protects the code from here up to [`Lowering::end_finally`].
    pub(super) fn begin_finally(&mut self, resource: Option<(ValueId, bool)>, span: Span) {
        let (start, handler) = (self.block("finally", span), self.block("unwind", span));
        let (token, value) = (self.temporary(span), self.temporary(span));
        let outer_handler = self.builder.handler.replace(handler);
        let (exits, first_placeholder) = (Vec::new(), self.links.placeholders.len());
        let finally =
            Finally { start, handler, outer_handler, token, value, exits, resource, first_placeholder, span };
        self.frame.enclosing.push(Enclosing::Finally(finally));
    }

    fn end_finally(&mut self, code: impl FnOnce(&mut Self)) {
        let Some(Enclosing::Finally(Finally { span, .. })) = self.frame.enclosing.last() else {
            unreachable!("statements nest")
        };
        let (span, depth) = (*span, self.frame.enclosing.len() - 1);
        let done = self.block("try.done", span);
        if !self.is_unreachable() {
            self.exit(Exit::Jump(done, depth), None, Span::empty(span.start));
        }
        let Some(Enclosing::Finally(mut finally)) = self.frame.enclosing.pop() else { unreachable!() };
        self.builder.handler = finally.outer_handler;
        let mut linked = self.links.placeholders[finally.first_placeholder..].iter();
        if !self.builder.program.blocks[finally.handler].predecessors.is_empty()
            || linked.any(|it| it.handler == Some(finally.handler))
        {
            self.builder.switch_to(finally.handler);
            let (error, token) = (self.emit(Op::Catch, &[], span), finally.token_for(Exit::Throw));
            self.complete((finally.token, finally.value), token, Some(error), Span::empty(span.start));
            self.jump(finally.start, span);
        }
        self.builder.switch_to(finally.start);
        code(self);
        let span = end_of(span);
        for (token, &exit) in finally.exits.iter().enumerate() {
            let next = (token + 1 < finally.exits.len()).then(|| {
                let operands = [self.load(finally.token, span), self.number(token as f64, span)];
                let taken = self.coerce(Coercing::StrictEqual, &operands, span);
                let (then, next) = (self.block("finally.exit", span), self.block("finally.next", span));
                self.branch(taken, then, next, span);
                self.builder.switch_to(then);
                next
            });
            let value = (!matches!(exit, Exit::Jump(..))).then(|| self.load(finally.value, span));
            self.exit(exit, value, span);
            next.into_iter().for_each(|next| self.builder.switch_to(next));
        }
        self.builder.switch_to(done);
    }

    /// Lowers `body`, and then disposes of what its `using` declarations hold, newest first.
    pub(super) fn disposing(&mut self, body: impl FnOnce(&mut Self)) {
        let depth = self.frame.enclosing.len();
        body(self);
        while let Some(&Enclosing::Finally(Finally { resource: Some((resource, is_async)), span, .. })) =
            self.frame.enclosing[depth..].last()
        {
            self.end_finally(|this| this.dispose(resource, is_async, span));
        }
    }

    fn dispose(&mut self, resource: ValueId, is_async: bool, span: Span) {
        let absent = self.coerce(Coercing::IsNullish, &[resource], span);
        let (run, done) = (self.block("dispose", span), self.block("dispose.done", span));
        self.branch(absent, done, run, span);
        self.builder.switch_to(run);
        let mut method =
            self.get_named(resource, if is_async { "@@asyncDispose" } else { "@@dispose" }, span);
        if is_async {
            let absent = self.coerce(Coercing::IsNullish, &[method], span);
            method =
                self.replace_when(absent, method, span, |this| this.get_named(resource, "@@dispose", span));
        }
        let result = self.invoke(&[method, resource], true, span);
        if is_async {
            self.suspend(result, span);
        }
        self.builder.continue_in(done);
    }

    pub(super) fn try_statement(&mut self, it: &'a TryStatement<'a>) {
        it.finalizer.iter().for_each(|finalizer| self.begin_finally(None, finalizer.span));
        match &it.handler {
            Some(clause) => self.try_catch(it, clause),
            None => self.block_statement(&it.block),
        }
        it.finalizer.iter().for_each(|finalizer| self.end_finally(|this| this.block_statement(finalizer)));
    }

    fn try_catch(&mut self, it: &'a TryStatement<'a>, clause: &'a CatchClause<'a>) {
        let (handler, done) = (self.block("catch", clause.span), self.block("try.done", it.span));
        let outer = self.builder.handler.replace(handler);
        self.block_statement(&it.block);
        self.builder.handler = outer;
        self.jump(done, end_of(it.block.span));

        self.builder.switch_to(handler);
        let error = self.emit(Op::Catch, &[], clause.param.as_ref().map_or(clause.span, |param| param.span));
        // oxc puts the parameter in the block's scope, and merges it with a `var` of its name there.
        self.scoped(clause.body.scope_id(), |this| {
            let pattern = clause.param.as_ref().map(|param| &param.pattern);
            let outer = match pattern {
                Some(BindingPattern::BindingIdentifier(id)) => {
                    Some((id.symbol_id(), this.rebind(id.symbol_id(), id.span)))
                }
                _ => None,
            };
            pattern.into_iter().for_each(|pattern| this.bind_with_default(pattern, None, error));
            this.block_contents(&clause.body.body);
            outer.into_iter().for_each(|(symbol, outer)| *this.binding(symbol) = outer);
        });
        self.jump(done, end_of(clause.span));
        self.builder.switch_to(done);
    }
}
