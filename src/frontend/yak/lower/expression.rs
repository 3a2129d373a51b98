//! Expressions, from left to right.

use super::Lowering;
use super::assign::EntryPlace;
use crate::frontend::yak::syntax::ast::{Expr, ExprKind, Infix, Operation, TemplatePart};
use crate::ir::{BinaryOp, BlockId, Constant, Container, Op, Test, TypeId, TypeName, UnaryOp, ValueId};
use crate::source::Span;

impl Lowering<'_> {
    pub(super) fn expression(&mut self, expression: &Expr) -> ValueId {
        let span = expression.span;
        if let Some(constant) = literal(expression) {
            return self.builder.constant(constant, span);
        }
        let (op, operands) = match &expression.kind {
            &ExprKind::Name(name) => return self.read(name, span),
            ExprKind::Function(literal) if !literal.immediate => return self.function(literal, None, span),
            ExprKind::Function(_) | ExprKind::Call { .. } => return self.call(expression, false),
            ExprKind::Member { .. } | ExprKind::DynamicMember { .. } | ExprKind::Index { .. } => {
                return self.get(expression);
            }
            ExprKind::Binary { first, rest } => return self.binary(first, rest, span),
            ExprKind::Conditional { condition, then, otherwise } => {
                return self.conditional(condition, [then, otherwise], span);
            }
            ExprKind::Panic(error) => {
                let error = self.expression(error);
                self.builder.leave(Op::Throw, &[error], self.builder.handler, span);
                (Op::Invalid, Vec::new())
            }
            ExprKind::Cast { ty: TypeName::OrderedMap, operand: Some(operand) } => {
                let outside = std::mem::replace(&mut self.in_ordered_map, true);
                let value = self.expression(operand);
                self.in_ordered_map = outside;
                if matches!(operand.kind, ExprKind::Map { ty: None, .. }) {
                    return value;
                }
                (Op::Cast(self.type_id(&TypeName::OrderedMap)), vec![value])
            }
            ExprKind::Cast { ty, operand } => {
                (Op::Cast(self.type_id(ty)), operand.iter().map(|operand| self.expression(operand)).collect())
            }
            ExprKind::Unary { op, operand } => (Op::Unary(*op), vec![self.operand(operand)]),
            ExprKind::Receive(channel) => (Op::Receive, vec![self.expression(channel)]),
            ExprKind::Slice { object, low, high, step } => {
                let op = Op::Slice { low: low.is_some(), high: high.is_some(), step: step.is_some() };
                let parts = [low, high, step].into_iter().flatten();
                (op, std::iter::once(object).chain(parts).map(|part| self.expression(part)).collect())
            }
            ExprKind::Template(parts) => (Op::Template, parts.iter().map(|part| self.part(part)).collect()),
            ExprKind::Recover => (Op::Recover, Vec::new()),
            ExprKind::Invalid(parts) => (Op::Invalid, self.expressions(parts)),
            _ => self.container(&expression.kind),
        };
        self.builder.emit(op, &operands, span)
    }

    fn part(&mut self, part: &TemplatePart) -> ValueId {
        match part {
            TemplatePart::Text(text, span) => self.builder.constant(Constant::String(text[..].into()), *span),
            TemplatePart::Expr(expression) => self.expression(expression),
        }
    }

    fn container(&mut self, kind: &ExprKind) -> (Op, Vec<ValueId>) {
        let (container, operands) = match kind {
            ExprKind::Bytes(text) => {
                (Container::Bytes(self.builder.intern(Constant::String(text[..].into()))), vec![])
            }
            ExprKind::Fuzz(text) => {
                (Container::Fuzz(self.builder.intern(Constant::String(text[..].into()))), vec![])
            }
            ExprKind::Make { ty, sizes } => (Container::Sized(self.type_id(ty)), self.expressions(sizes)),
            ExprKind::List { ty, items } => {
                (Container::List(ty.as_ref().map(|ty| self.type_id(ty))), self.expressions(items))
            }
            ExprKind::Map { ty, pairs } => {
                let ty = ty.as_deref().or(self.in_ordered_map.then_some(&TypeName::OrderedMap));
                let mut operands = Vec::with_capacity(pairs.len() * 2);
                for (key, value) in pairs {
                    operands.push(self.expression(key));
                    operands.push(match (&key.kind, &value.kind) {
                        (ExprKind::String(_), ExprKind::Function(literal)) if !literal.immediate => {
                            let hint = self.key_name(key);
                            self.function(literal, hint, value.span)
                        }
                        _ => self.expression(value),
                    });
                }
                (Container::Map(ty.map(|ty| self.type_id(ty))), operands)
            }
            _ => unreachable!("every other expression is a literal or has a case of its own"),
        };
        (Op::New(container), operands)
    }

    fn type_id(&mut self, ty: &TypeName) -> TypeId {
        self.builder.type_id(ty.clone())
    }

    fn get(&mut self, expression: &Expr) -> ValueId {
        if let Some(qualified) = self.library_member(expression) {
            let name = self.builder.program.names.get_or_intern(qualified);
            return self.builder.emit(Op::Global(name), &[], expression.span);
        }
        let EntryPlace(access, operands) = self.entry(expression).expect("members and indexes name entries");
        if let ExprKind::Member { object, name } = &expression.kind
            && self.models.may_rebind(self.builder.program.name(name.symbol))
        {
            self.expose_receiver(object);
            self.note_rebinding(operands[0], None);
        }
        self.note_home(&operands, expression.span);
        self.builder.emit(Op::Get(access), &operands, expression.span)
    }

    /// An expression where an operator or a variable takes it: of a receive, only the first half.
    pub(super) fn operand(&mut self, expression: &Expr) -> ValueId {
        let value = self.expression(expression);
        if !matches!(expression.kind, ExprKind::Receive(_)) {
            return value;
        }
        self.builder.emit_unguarded(Op::Extract { index: 0, count: 2 }, &[value], expression.span)
    }

    fn binary(&mut self, first: &Expr, rest: &[Operation], span: Span) -> ValueId {
        if matches!(rest[0].op, Infix::And | Infix::Or) {
            return self.short_circuit(first, rest, span);
        }
        let whole = matches!(rest[0].op, Infix::Send | Infix::Binary(BinaryOp::In) | Infix::NotIn);
        let take =
            |this: &mut Self, operand| if whole { this.expression(operand) } else { this.operand(operand) };
        let mut left = take(self, first);
        for step in rest {
            let right = take(self, &step.operand);
            left = self.operate(step.op, left, right, step.span);
        }
        left
    }

    fn operate(&mut self, op: Infix, left: ValueId, right: ValueId, span: Span) -> ValueId {
        match op {
            Infix::Binary(op) => self.builder.emit(Op::Binary(op), &[left, right], span),
            Infix::Send => self.builder.emit(Op::Send, &[left, right], span),
            Infix::NotIn => {
                let found = self.builder.emit(Op::Binary(BinaryOp::In), &[left, right], span);
                self.builder.emit(Op::Unary(UnaryOp::Not), &[found], span)
            }
            Infix::And | Infix::Or => unreachable!("`&&` and `||` are branches"),
        }
    }

    /// A run of `&&` or of `||`, whose value is the last operand evaluated.
    fn short_circuit(&mut self, first: &Expr, rest: &[Operation], span: Span) -> ValueId {
        let is_and = rest[0].op == Infix::And;
        let result = self.temporary(span);
        let done = self.builder.block(if is_and { "and.done" } else { "or.done" }, span);
        let (mut value, mut tested) = (self.expression(first), first.span);
        for step in rest {
            self.store(result, value, span);
            let next = self.builder.block(if is_and { "and" } else { "or" }, step.operand.span);
            let (then, otherwise) = if is_and { (next, done) } else { (done, next) };
            self.builder.test(Test::Operator, value, then, otherwise, tested);
            self.builder.switch_to(next);
            (value, tested) = (self.expression(&step.operand), step.operand.span);
        }
        self.store(result, value, span);
        self.builder.continue_in(done);
        self.load(result, span)
    }

    fn conditional(&mut self, condition: &Expr, arms: [&Expr; 2], span: Span) -> ValueId {
        let result = self.temporary(span);
        let blocks =
            [self.builder.block("if.then", arms[0].span), self.builder.block("if.else", arms[1].span)];
        let done = self.builder.block("if.done", span);
        self.condition(Test::If, condition, blocks[0], blocks[1]);
        for (block, arm) in blocks.into_iter().zip(arms) {
            self.builder.switch_to(block);
            let value = self.expression(arm);
            self.store(result, value, span);
            self.builder.jump(done, arm.span);
        }
        self.builder.switch_to(done);
        self.load(result, span)
    }

    /// Ends the current block by testing a condition. Each operand of `&&` and `||` gets a branch of its own.
    pub(super) fn condition(&mut self, form: Test, condition: &Expr, then: BlockId, otherwise: BlockId) {
        match &condition.kind {
            ExprKind::Binary { first, rest } if is_logical(condition) => {
                let mut operand = &**first;
                for step in rest {
                    let is_and = step.op == Infix::And;
                    let next = self.builder.block(if is_and { "and" } else { "or" }, step.operand.span);
                    let (yes, no) = if is_and { (next, otherwise) } else { (then, next) };
                    self.condition(form, operand, yes, no);
                    self.builder.switch_to(next);
                    operand = &step.operand;
                }
                self.condition(form, operand, then, otherwise);
            }
            ExprKind::Unary { op: UnaryOp::Not, operand } if is_logical(operand) => {
                self.condition(form, operand, otherwise, then);
            }
            _ => {
                let value = self.expression(condition);
                self.builder.test(form, value, then, otherwise, condition.span);
            }
        }
    }
}

fn is_logical(expression: &Expr) -> bool {
    matches!(&expression.kind, ExprKind::Binary { rest, .. } if matches!(rest[0].op, Infix::And | Infix::Or))
}

/// The constant that an expression spells, a number's minus sign included.
fn literal(expression: &Expr) -> Option<Constant> {
    Some(match &expression.kind {
        ExprKind::Nil => Constant::Nil,
        &ExprKind::Bool(value) => Constant::Bool(value),
        &ExprKind::Int(value) => Constant::Int(value),
        &ExprKind::Float(value) => Constant::float(value),
        &ExprKind::Char(code) => Constant::Char(code),
        ExprKind::String(text) => Constant::String(text[..].into()),
        ExprKind::Type(ty) => Constant::Type(ty.clone()),
        ExprKind::Template(parts) => match parts.as_slice() {
            [] => Constant::String([].into()),
            [TemplatePart::Text(text, _)] => Constant::String(text[..].into()),
            _ => return None,
        },
        ExprKind::Unary { op: UnaryOp::Negate, operand } => match operand.kind {
            ExprKind::Int(value) => Constant::Int(-value),
            ExprKind::Float(value) => Constant::float(-value),
            _ => return None,
        },
        _ => return None,
    })
}
