//! Expressions: operators, conditions, and the suspension of a function.

use oxc::ast::ast::*;
use oxc::span::GetSpan;
use smallvec::SmallVec;

use super::{Emit, Lowering};
use crate::ir::{BlockId, Coercing, Constant, Op, Test, Traits, UnaryOp, ValueId};
use crate::source::Symbol;

pub(in crate::frontend::js) fn binary_operator(operator: BinaryOperator) -> Coercing {
    match operator {
        BinaryOperator::Equality => Coercing::LooseEqual,
        BinaryOperator::Inequality => Coercing::LooseNotEqual,
        BinaryOperator::StrictEquality => Coercing::StrictEqual,
        BinaryOperator::StrictInequality => Coercing::StrictNotEqual,
        BinaryOperator::LessThan => Coercing::Less,
        BinaryOperator::LessEqualThan => Coercing::LessEqual,
        BinaryOperator::GreaterThan => Coercing::Greater,
        BinaryOperator::GreaterEqualThan => Coercing::GreaterEqual,
        BinaryOperator::Addition => Coercing::Add,
        BinaryOperator::Subtraction => Coercing::Sub,
        BinaryOperator::Multiplication => Coercing::Mul,
        BinaryOperator::Division => Coercing::Div,
        BinaryOperator::Remainder => Coercing::Rem,
        BinaryOperator::Exponential => Coercing::Power,
        BinaryOperator::ShiftLeft => Coercing::ShiftLeft,
        BinaryOperator::ShiftRight => Coercing::ShiftRight,
        BinaryOperator::ShiftRightZeroFill => Coercing::ShiftRightUnsigned,
        BinaryOperator::BitwiseOR => Coercing::BitOr,
        BinaryOperator::BitwiseXOR => Coercing::BitXor,
        BinaryOperator::BitwiseAnd => Coercing::BitAnd,
        BinaryOperator::In => Coercing::In,
        BinaryOperator::Instanceof => Coercing::InstanceOf,
    }
}

/// The operands of a run of one logical operator, in order.
fn operands<'a>(last: &'a LogicalExpression<'a>) -> SmallVec<[&'a Expression<'a>; 4]> {
    let (mut operands, mut left) = (smallvec::smallvec![&last.right] as SmallVec<[_; 4]>, &last.left);
    while let Expression::LogicalExpression(link) = left
        && link.operator == last.operator
    {
        operands.push(&link.right);
        left = &link.left;
    }
    operands.push(left);
    operands.reverse();
    operands
}

/// The roles of the block that evaluates an operator's right side, and of the one that follows.
pub(super) fn roles(operator: LogicalOperator) -> (&'static str, &'static str) {
    match operator {
        LogicalOperator::And => ("and", "and.done"),
        LogicalOperator::Or => ("or", "or.done"),
        LogicalOperator::Coalesce => ("nullish", "nullish.done"),
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn expression(&mut self, expression: &'a Expression<'a>) -> ValueId {
        self.named_expression(expression, None)
    }

    pub(super) fn expression_or_undefined(&mut self, it: Option<&'a Expression<'a>>, span: Span) -> ValueId {
        match it {
            Some(expression) => self.expression(expression),
            None => self.undefined(span),
        }
    }

    /// `hint` is the name that the value is being assigned to.
    pub(super) fn named_expression(
        &mut self,
        expression: &'a Expression<'a>,
        hint: Option<Symbol>,
    ) -> ValueId {
        let expression = expression.get_inner_expression();
        match expression {
            Expression::Identifier(it) => self.read(self.name(it)),
            Expression::ThisExpression(it) => self.this(it.span),
            Expression::BooleanLiteral(it) => self.constant(Constant::Bool(it.value), it.span),
            Expression::NullLiteral(it) => self.constant(Constant::Null, it.span),
            Expression::NumericLiteral(it) => self.number(it.value, it.span),
            Expression::BigIntLiteral(it) => {
                self.constant(Constant::BigInt(it.value.as_str().into()), it.span)
            }
            Expression::StringLiteral(it) => {
                self.text_constant(it.value.as_str(), it.lone_surrogates, it.span)
            }
            Expression::RegExpLiteral(it) => self.pattern(it),
            Expression::TemplateLiteral(it) => self.template(it),
            Expression::ArrayExpression(it) => self.array(it),
            Expression::ObjectExpression(it) => self.object(it),
            Expression::FunctionExpression(it) => self.function_expression(it, hint),
            Expression::ArrowFunctionExpression(it) => self.arrow(it, hint),
            Expression::ClassExpression(it) => self.class(it, hint),
            Expression::UnaryExpression(it) => self.unary(it),
            Expression::BinaryExpression(it) => self.binary(it),
            Expression::LogicalExpression(it) => self.logical(it),
            Expression::ConditionalExpression(it) => self.conditional(it),
            Expression::AssignmentExpression(it) => self.assignment(it),
            Expression::UpdateExpression(it) => self.update(it, !it.prefix),
            Expression::SequenceExpression(it) => {
                let (last, others) = it.expressions.split_last().expect("a sequence is not empty");
                others.iter().for_each(|other| self.discard(other));
                self.expression(last)
            }
            Expression::CallExpression(it) => self.call(it),
            Expression::NewExpression(it) => self.construct(it),
            Expression::TaggedTemplateExpression(it) => self.tagged_template(it),
            Expression::ChainExpression(it) => {
                self.chain(it, Constant::Undefined, |this| this.link_of_chain(it).0)
            }
            Expression::AwaitExpression(it) => {
                // Awaiting the namespace itself is the same, and keeps it in sight.
                let value = match it.argument.get_inner_expression() {
                    Expression::ImportExpression(import)
                        if let Some(namespace) = self.namespace_of(import) =>
                    {
                        namespace
                    }
                    _ => self.expression(&it.argument),
                };
                self.suspend(value, it.span)
            }
            Expression::YieldExpression(it) => self.yield_expression(it, true),
            Expression::PrivateInExpression(it) => self.private_in(it),
            Expression::ImportExpression(it) => self.dynamic_import(it),
            Expression::ImportMeta(it) => self.global("import.meta", it.span),
            Expression::NewTarget(it) => self.global("new.target", it.span),
            Expression::JSXElement(it) => self.jsx_element(it),
            Expression::JSXFragment(it) => self.jsx_fragment(it),
            _ => match expression.as_member_expression() {
                Some(member) if member.object().is_super() => {
                    let (object, key) = self.object_and_key(member);
                    self.super_access(object, key, None, member.span())
                }
                Some(member) => self.member_of(expression, member).0,
                None => self.emit(Op::Invalid, &[], expression.span()),
            },
        }
    }

    /// Evaluates an expression whose value nothing uses.
    pub(super) fn discard(&mut self, expression: &'a Expression<'a>) {
        match expression.get_inner_expression() {
            Expression::UpdateExpression(it) => _ = self.update(it, false),
            Expression::YieldExpression(it) => _ = self.yield_expression(it, false),
            Expression::SequenceExpression(it) => it.expressions.iter().for_each(|each| self.discard(each)),
            Expression::LogicalExpression(it) if it.operator != LogicalOperator::Coalesce => {
                let (right, done) = roles(it.operator);
                let (right, done) = (self.block(right, it.right.span()), self.block(done, it.span));
                let (then, otherwise) = if it.operator.is_and() { (right, done) } else { (done, right) };
                self.condition(Test::Operator, &it.left, then, otherwise);
                self.builder.switch_to(right);
                self.discard(&it.right);
                self.builder.continue_in(done);
            }
            other => _ = self.expression(other),
        }
    }

    fn unary(&mut self, it: &'a UnaryExpression<'a>) -> ValueId {
        let (argument, span) = (it.argument.get_inner_expression(), it.span);
        let op = match (it.operator, argument) {
            (UnaryOperator::Delete, _) => return self.delete(argument, span),
            (UnaryOperator::Void, _) => {
                if !argument.is_literal() {
                    self.discard(argument);
                }
                return self.undefined(span);
            }
            (UnaryOperator::UnaryNegation, Expression::NumericLiteral(it)) => {
                return self.number(-it.value, span);
            }
            (UnaryOperator::Typeof, Expression::Identifier(name)) if self.is_global(self.name(name)) => {
                let value = self.surely(|this| this.expression(argument));
                return self.coerce(Coercing::TypeOf, &[value], span);
            }
            (UnaryOperator::Typeof, _) => Op::Coercing(Coercing::TypeOf),
            (UnaryOperator::UnaryNegation, _) => Op::Coercing(Coercing::Negate),
            (UnaryOperator::UnaryPlus, _) => Op::Coercing(Coercing::ToNumber),
            (UnaryOperator::BitwiseNot, _) => Op::Coercing(Coercing::Complement),
            (UnaryOperator::LogicalNot, _) => Op::Unary(UnaryOp::Not),
        };
        let value = self.expression(argument);
        self.emit(op, &[value], span)
    }

    fn binary(&mut self, last: &'a BinaryExpression<'a>) -> ValueId {
        let (mut links, mut first) = (SmallVec::<[_; 4]>::from_slice(&[last]), &last.left);
        while let Expression::BinaryExpression(link) = first {
            links.push(link);
            first = &link.left;
        }
        let first = self.expression(first);
        links.into_iter().rev().fold(first, |left, link| {
            let right = self.expression(&link.right);
            self.coerce(binary_operator(link.operator), &[left, right], link.span)
        })
    }

    /// Goes on in `right` if the operator needs its right side after `value`, and else goes to `done`.
    pub(super) fn short_circuit(
        &mut self,
        operator: LogicalOperator,
        value: ValueId,
        [right, done]: [BlockId; 2],
        span: Span,
    ) {
        match operator {
            LogicalOperator::And => self.test(Test::Operator, value, right, done, span),
            LogicalOperator::Or => self.test(Test::Operator, value, done, right, span),
            LogicalOperator::Coalesce => {
                let absent = self.coerce(Coercing::IsNullish, &[value], span);
                self.test(Test::Operator, absent, right, done, span);
            }
        }
        self.builder.switch_to(right);
    }

    fn logical(&mut self, it: &'a LogicalExpression<'a>) -> ValueId {
        let ((right, done), operands) = (roles(it.operator), operands(it));
        let (result, done) = (self.temporary(it.span), self.block(done, it.span));
        for (index, operand) in operands.iter().enumerate() {
            let value = self.expression(operand);
            self.store(result, value, it.span);
            if let Some(next) = operands.get(index + 1) {
                let right = self.block(right, next.span());
                self.short_circuit(it.operator, value, [right, done], operand.span());
            }
        }
        self.builder.continue_in(done);
        self.load(result, it.span)
    }

    fn conditional(&mut self, first: &'a ConditionalExpression<'a>) -> ValueId {
        let (result, done) = (self.temporary(first.span), self.block("if.done", first.span));
        let give = |this: &mut Self, arm: &'a Expression<'a>| {
            let value = this.expression(arm);
            this.store(result, value, first.span);
            this.jump(done, arm.span());
        };
        let mut it = first;
        loop {
            let then = self.block("if.then", it.consequent.span());
            let otherwise = self.block("if.else", it.alternate.span());
            self.condition(Test::If, &it.test, then, otherwise);
            self.builder.switch_to(then);
            give(self, &it.consequent);
            self.builder.switch_to(otherwise);
            match &it.alternate {
                Expression::ConditionalExpression(next) => it = next,
                last => break give(self, last),
            }
        }
        self.builder.switch_to(done);
        self.load(result, first.span)
    }

    /// Ends the current block by testing a condition. Each operand of `&&` and `||` gets a branch of its own.
    pub(super) fn condition(
        &mut self,
        form: Test,
        test: &'a Expression<'a>,
        then: BlockId,
        otherwise: BlockId,
    ) {
        match test.get_inner_expression() {
            Expression::LogicalExpression(it) if it.operator != LogicalOperator::Coalesce => {
                for pair in operands(it).windows(2) {
                    let next = self.block(roles(it.operator).0, pair[1].span());
                    let (yes, no) = if it.operator.is_and() { (next, otherwise) } else { (then, next) };
                    self.condition(form, pair[0], yes, no);
                    self.builder.switch_to(next);
                }
                self.condition(form, &it.right, then, otherwise);
            }
            Expression::UnaryExpression(it)
                if it.operator.is_not() && matches!(it.argument, Expression::LogicalExpression(_)) =>
            {
                self.condition(form, &it.argument, otherwise, then);
            }
            _ => {
                let value = self.expression(test);
                self.test(form, value, then, otherwise, test.span());
            }
        }
    }

    /// `await value`. At the top level, it makes the file's function asynchronous.
    pub(super) fn suspend(&mut self, value: ValueId, span: Span) -> ValueId {
        let function = self.builder.current_function();
        self.builder.program.functions[function].traits |= Traits::ASYNC;
        self.emit(Op::Await, &[value], span)
    }

    /// Lets other code run.
    pub(super) fn pause(&mut self, span: Span) {
        let nothing = self.undefined(super::end_of(span));
        self.suspend(nothing, span);
    }

    fn yield_expression(&mut self, it: &'a YieldExpression<'a>, is_used: bool) -> ValueId {
        let (value, span) = (self.expression_or_undefined(it.argument.as_ref(), it.span), it.span);
        if !it.delegate {
            return self.yield_value(value, span);
        }
        let (iterator, sent) = (self.emit(Op::Iterate, &[value], span), self.temporary(span));
        let (item, test, done) = self.step(iterator, span, [span; 3]);
        let answer = self.yield_value(item, span);
        self.store(sent, answer, span);
        self.jump(test, span);
        self.builder.switch_to(done);
        if !is_used {
            return value;
        }
        // No operator gives what an iterator returns, so unknown code stands in.
        let operands = [self.global("@delegate", span), value, self.load(sent, span)];
        self.invoke(&operands, false, span)
    }

    fn yield_value(&mut self, mut value: ValueId, span: Span) -> ValueId {
        if self.builder.program.functions[self.builder.current_function()].traits.contains(Traits::ASYNC) {
            value = self.suspend(value, span);
        }
        let sent = self.emit(Op::Yield, &[value], span);
        // The consumer's `return()` skips a `catch`, and runs a `finally`.
        if self.has_finally() {
            let closed = self.global("@closed", span);
            self.when(closed, span, |this| this.return_value(sent, span));
        }
        sent
    }
}
