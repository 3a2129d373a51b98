//! Statements, one by one. Those with much to them have files of their own.

use super::Lowering;
use crate::frontend::yak::syntax::ast::{Block, Expr, ExprKind, Stmt, StmtKind};
use crate::ir::{Constant, Container, Op, TypeName, ValueId};

impl Lowering<'_> {
    pub(super) fn statements(&mut self, statements: &[Stmt]) {
        for statement in statements {
            self.statement(statement);
        }
    }

    /// `kind` is what the outline calls it.
    pub(super) fn block(&mut self, kind: &'static str, block: &Block) {
        self.frame.depth += 1;
        self.outlined(kind, block.span, |this| this.scoped(|this| this.statements(&block.statements)));
        self.frame.depth -= 1;
    }

    pub(super) fn statement(&mut self, statement: &Stmt) {
        self.statements.push((self.builder.current(), statement.span));
        let kind = match statement.kind {
            StmtKind::Block(_) => return self.perform(statement),
            StmtKind::Expr(_) => "expression",
            StmtKind::Assign { declares: false, .. } => "assign",
            StmtKind::Assign { declares: true, .. } | StmtKind::Declare(_) => "define",
            StmtKind::Compound { .. } | StmtKind::Step { .. } => "update",
            StmtKind::If { .. } => "if",
            StmtKind::For(_) => "for",
            StmtKind::Range(_) => "range",
            StmtKind::Switch(_) => "switch",
            StmtKind::Try(_) => "try",
            StmtKind::Break => "break",
            StmtKind::Continue => "continue",
            StmtKind::Fallthrough => "fallthrough",
            StmtKind::Return(_) => "return",
            StmtKind::Defer(_) => "defer",
            StmtKind::Go(_) => "go",
            StmtKind::Assert(_) => "assert",
            StmtKind::Include { .. } => "include",
        };
        self.outlined(kind, statement.span, |this| this.perform(statement));
    }

    fn perform(&mut self, statement: &Stmt) {
        let span = statement.span;
        self.note_leftover(&statement.kind, span);
        match &statement.kind {
            StmtKind::Expr(expression) => drop(self.expression(expression)),
            StmtKind::Assign { targets, values, declares } => self.assign(targets, values, *declares, span),
            StmtKind::Compound { target, op, value } => {
                let right = self.operand(value);
                self.update(target, *op, right, span);
            }
            StmtKind::Step { target, op } => {
                let one = self.builder.constant(Constant::Int(1), span);
                self.update(target, *op, one, span);
            }
            StmtKind::Declare(names) => {
                for &name in names {
                    let nil = self.builder.constant(Constant::Nil, name.span);
                    let variable = self.declare(name);
                    self.store(variable, nil, name.span);
                }
            }
            StmtKind::Block(block) => self.block("block", block),
            StmtKind::If { arms, otherwise } => self.if_chain(arms, otherwise.as_ref(), span),
            StmtKind::For(header) => self.for_loop(header, span),
            StmtKind::Range(header) => self.range_loop(header, span),
            StmtKind::Switch(switch) => self.switch(switch, span),
            StmtKind::Try(blocks) => self.try_catch(blocks, span),
            StmtKind::Break | StmtKind::Continue | StmtKind::Fallthrough => self.jump(&statement.kind, span),
            StmtKind::Return(values) => match self.expressions(values).as_slice() {
                [] => self.return_nil(span),
                &[value] => self.return_value(value, span),
                several => {
                    let ty = self.builder.type_id(TypeName::List(Box::new(TypeName::Any)));
                    let whole = values[0].span.to(values[values.len() - 1].span);
                    let list =
                        self.builder.emit_unguarded(Op::New(Container::List(Some(ty))), several, whole);
                    self.return_value(list, span);
                }
            },
            StmtKind::Defer(expression) => self.defer(expression, span),
            StmtKind::Go(expression) => match &expression.kind {
                ExprKind::Call { .. } | ExprKind::Function(_) => drop(self.call(expression, true)),
                _ => drop(self.expression(expression)),
            },
            StmtKind::Assert(operands) => {
                let operands = self.expressions(operands);
                self.builder.emit(Op::Assert, &operands, span);
            }
            StmtKind::Include { path, path_span } => self.include(path, *path_span),
        }
    }

    pub(super) fn expressions(&mut self, expressions: &[Expr]) -> Vec<ValueId> {
        expressions.iter().map(|expression| self.expression(expression)).collect()
    }
}
