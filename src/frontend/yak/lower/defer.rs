//! `defer`. Deferred code is part of its function's graph, between the returns and the exit.
//!
//! Each `defer` outside a loop adds a link to a chain, which runs from the newest link to the oldest, and
//! the code after it returns and fails into that link. One that may be skipped sets a flag. The defers of a
//! loop can run any number of times, so they share one link that calls a list of closures.

use super::Lowering;
use crate::frontend::yak::syntax::ast::{Block, Expr, StmtKind};
use crate::ir::{BlockId, CallForm, Constant, Container, Op, TypeName, VariableId};
use crate::source::Span;

#[derive(Clone, Copy)]
struct Link {
    on_return: BlockId,
    on_error: BlockId,
}

#[derive(Default)]
pub(super) struct Deferred {
    newest: Option<Link>,
    /// What the present outermost loop has deferred: nil, or a pair of a closure and the earlier ones.
    list: Option<VariableId>,
}

impl Lowering<'_> {
    /// Where a return from here goes.
    pub(super) fn way_out(&self) -> BlockId {
        let exit = self.builder.program.functions[self.builder.current_function()].exit;
        self.frame.deferred.newest.map_or(exit, |link| link.on_return)
    }

    /// Sends errors to the nearest `catch`, or else to the deferred code.
    pub(super) fn aim_errors(&mut self) {
        let deferred = self.frame.deferred.newest.map(|link| link.on_error);
        self.builder.handler = self.frame.handlers.last().copied().or(deferred);
    }

    fn in_loop(&self) -> bool {
        self.frame.targets.iter().any(|targets| targets.is_loop())
    }

    pub(super) fn defer(&mut self, expression: &Expr, span: Span) {
        if let Some(list) = self.frame.deferred.list.filter(|_| self.in_loop()) {
            let name = self.builder.program.names.get_or_intern_static("deferred");
            let closure = self.closure(name, span, |this, _| {
                this.expression(expression);
                this.return_nil(span);
            });
            let earlier = self.load(list, span);
            let ty = self.builder.type_id(TypeName::List(Box::new(TypeName::Any)));
            let pair =
                self.builder.emit_unguarded(Op::New(Container::List(Some(ty))), &[closure, earlier], span);
            self.store(list, pair, span);
            return;
        }
        let flag = (self.frame.depth > 0).then(|| {
            self.hoist_open_scopes();
            let flag = self.builder.variable(None, span, self.frame.start);
            let reached = self.builder.constant(Constant::Bool(true), span);
            self.store(flag, reached, span);
            flag
        });
        self.add_link(span, |this, older| {
            if let Some(flag) = flag {
                let run = this.builder.block("defer.run", span);
                let reached = this.load(flag, span);
                this.builder.branch(reached, run, older, span);
                this.builder.switch_to(run);
            }
            this.expression(expression);
            this.builder.jump(older, span);
        });
    }

    /// Before an outermost loop that may defer, adds the link that runs what it has deferred.
    pub(super) fn prepare_loop_defers(&mut self, body: &Block, span: Span) {
        if self.in_loop() || !may_defer(body) {
            return;
        }
        let list = self.builder.variable(None, span, self.frame.start);
        self.frame.deferred.list = Some(list);
        self.add_link(span, |this, older| {
            let (test, run) = (this.builder.current(), this.builder.block("defer.run", span));
            let pair = this.load(list, span);
            this.builder.branch(pair, run, older, span);
            this.builder.handler = Some(this.unwinder(test, span));
            this.builder.switch_to(run);
            let [closure, earlier] = [0, 1]
                .map(|index| this.builder.emit_unguarded(Op::Extract { index, count: 2 }, &[pair], span));
            this.store(list, earlier, span);
            this.builder.emit(Op::Call(CallForm::default()), &[closure], span);
            this.builder.jump(test, span);
        });
    }

    /// `code` fills the link, and leaves it for the block that it is given.
    fn add_link(&mut self, span: Span, code: impl FnOnce(&mut Self, BlockId)) {
        let (here, older) = (self.builder.current(), self.frame.deferred.newest);
        let next = older.map(|link| link.on_return).unwrap_or_else(|| {
            let (last, exit) = (self.builder.block("defer.done", span), self.way_out());
            self.builder.switch_to(last);
            self.builder.emit_unguarded(Op::Resume, &[], span);
            self.builder.jump(exit, span);
            last
        });
        let on_return = self.builder.block("defer", span);
        let on_error = self.unwinder(on_return, span);
        self.builder.switch_to(on_return);
        self.builder.handler = older.map(|link| link.on_error);
        code(self, next);
        self.frame.deferred.newest = Some(Link { on_return, on_error });
        self.builder.switch_to(here);
        self.aim_errors();
    }

    /// A handler that makes the error pending and goes on to `next`.
    fn unwinder(&mut self, next: BlockId, span: Span) -> BlockId {
        let handler = self.builder.block("unwind", span);
        self.builder.switch_to(handler);
        let error = self.builder.emit(Op::Catch, &[], span);
        self.builder.emit(Op::Unwind, &[error], span);
        self.builder.jump(next, span);
        handler
    }
}

fn may_defer(block: &Block) -> bool {
    block.statements.iter().any(|statement| match &statement.kind {
        StmtKind::Defer(_) | StmtKind::Include { .. } => true,
        StmtKind::Block(block) => may_defer(block),
        StmtKind::If { arms, otherwise } => arms.iter().map(|arm| &arm.body).chain(otherwise).any(may_defer),
        StmtKind::For(header) => may_defer(&header.body),
        StmtKind::Range(header) => may_defer(&header.body),
        StmtKind::Switch(switch) => {
            switch.cases.iter().map(|case| &case.body).chain(&switch.default).any(may_defer)
        }
        StmtKind::Try(blocks) => {
            [&blocks.body, &blocks.handler].into_iter().chain(&blocks.finally).any(may_defer)
        }
        _ => false,
    })
}
