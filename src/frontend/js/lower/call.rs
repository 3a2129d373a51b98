//! Reading members, calling, and optional chains.

use oxc::ast::ast::*;
use oxc::span::GetSpan;
use smallvec::smallvec;

use super::literal::Element;
use super::scope::Meaning;
use super::{Emit, Key, Lowering, Values};
use crate::frontend::js::body::Mock;
use crate::ir::{CallForm, Coercing, Constant, Container, Op, Test, ValueId};

/// A value, and the object that is its `this` if it is called.
type Reference = (ValueId, Option<ValueId>);

impl<'a> Lowering<'a> {
    pub(super) fn member_key(&mut self, member: &'a MemberExpression<'a>) -> Key {
        match member {
            MemberExpression::StaticMemberExpression(it) => self.named(&it.property.name),
            MemberExpression::PrivateFieldExpression(it) => Key::Named(self.private_name(&it.field)),
            MemberExpression::ComputedMemberExpression(it) => self.computed_key(&it.expression),
        }
    }

    /// Evaluates what a member is looked up in, and then its key.
    pub(super) fn object_and_key(&mut self, member: &'a MemberExpression<'a>) -> (ValueId, Key) {
        let object = match member.object() {
            Expression::Super(it) => self.super_object(it.span),
            object if let Some(host) = self.exposed_alias(object) => self.host_value(host, object.span()),
            object => self.expression(object),
        };
        if member.optional() {
            self.leave_chain_if_nullish(object, member.object().span());
        }
        (object, self.member_key(member))
    }

    /// Reads `member`, which is `expression`.
    pub(super) fn member_of(
        &mut self,
        expression: &'a Expression<'a>,
        member: &'a MemberExpression<'a>,
    ) -> Reference {
        match self.host_of(expression) {
            Some(host) => (self.host_value(host, member.span()), None),
            None => self.member(member),
        }
    }

    fn member(&mut self, member: &'a MemberExpression<'a>) -> Reference {
        if let MemberExpression::StaticMemberExpression(member) = member
            && let Some(default) = self.default_of_namespace(member)
        {
            return (default, None);
        }
        if member.is_specific_member_access("require", "cache") {
            self.links.mocks.extend([Mock::Imports, Mock::Itself]);
        }
        let (object, key) = self.object_and_key(member);
        let value = self.get(object, key, member.span());
        (value, Some(if member.object().is_super() { self.this(member.object().span()) } else { object }))
    }

    fn leave_chain_if_nullish(&mut self, value: ValueId, span: Span) {
        let absent = self.coerce(Coercing::IsNullish, &[value], span);
        let present = self.block("chain", span);
        let done = self.frame.short_circuit.expect("`?.` is inside a chain");
        self.test(Test::Operator, absent, done, present, span);
        self.builder.switch_to(present);
    }

    /// The value of `links`, or `otherwise` if a `?.` in them meets null or undefined.
    pub(super) fn chain(
        &mut self,
        chain: &'a ChainExpression<'a>,
        otherwise: Constant,
        links: impl FnOnce(&mut Self) -> ValueId,
    ) -> ValueId {
        let span = chain.span;
        let (result, done) = (self.temporary(span), self.block("chain.done", span));
        let otherwise = self.constant(otherwise, super::end_of(span));
        self.store(result, otherwise, span);
        let outer = self.frame.short_circuit.replace(done);
        let value = links(self);
        self.frame.short_circuit = outer;
        self.store(result, value, span);
        self.builder.continue_in(done);
        self.load(result, span)
    }

    /// The last link of a chain, and with it the others.
    pub(super) fn link_of_chain(&mut self, chain: &'a ChainExpression<'a>) -> Reference {
        match &chain.expression {
            ChainElement::CallExpression(call) => (self.call(call), None),
            ChainElement::TSNonNullExpression(it) => self.reference(&it.expression),
            member => self.member(member.to_member_expression()),
        }
    }

    fn reference(&mut self, callee: &'a Expression<'a>) -> Reference {
        let (callee, span) = (callee.get_inner_expression(), callee.span());
        let (value, receiver) = match callee {
            _ if let Some(member) = callee.as_member_expression() => return self.member_of(callee, member),
            Expression::ChainExpression(chain) => {
                let receiver = self.temporary(span);
                let value = self.chain(chain, Constant::Undefined, |this| {
                    let (value, object) = this.link_of_chain(chain);
                    object.into_iter().for_each(|object| this.store(receiver, object, span));
                    value
                });
                (value, receiver)
            }
            Expression::Identifier(name) if self.is_under_with(self.name(name)) => {
                let (name, receiver) = (self.name(name), self.temporary(span));
                let value = self.through_with(name, |this, property| match property {
                    Some((object, key)) => {
                        this.store(receiver, object, span);
                        this.get(object, key, span)
                    }
                    None => this.read_declared(name),
                });
                (value, receiver)
            }
            // What a namespace exports is called on it.
            Expression::Identifier(name)
                if let Some(Meaning::Property(object)) = self.meaning(self.name(name)) =>
            {
                return (self.expression(callee), Some(self.held(object, span)));
            }
            _ => return (self.expression(callee), None),
        };
        (value, Some(self.load(receiver, span)))
    }

    pub(super) fn call(&mut self, call: &'a CallExpression<'a>) -> ValueId {
        if let Some(specifier) = self.required(call) {
            return self.require(specifier, call.span);
        }
        if let Some(exports) = self.require_own_path(call).or_else(|| self.require_computed(call)) {
            return exports;
        }
        if call.callee.is_super() {
            return self.super_call(call);
        }
        self.note_mock(call);
        let (callee, receiver) = self.reference(&call.callee);
        if call.optional {
            self.leave_chain_if_nullish(callee, call.callee.span());
        } else if call.callee.is_specific_id("eval") {
            self.expose_context(call.callee.span());
        }
        self.call_with((callee, receiver), &call.arguments, false, call.span)
    }

    pub(super) fn construct(&mut self, new: &'a NewExpression<'a>) -> ValueId {
        let callee = self.expression(&new.callee);
        self.call_with((callee, None), &new.arguments, true, new.span)
    }

    /// The arguments from the first spread on go into one array.
    pub(super) fn call_with(
        &mut self,
        (callee, receiver): Reference,
        arguments: &'a [Argument<'a>],
        construct: bool,
        span: Span,
    ) -> ValueId {
        let mut operands: Values = smallvec![callee];
        operands.extend(receiver);
        let (plain, rest) = arguments.split_at(arguments.iter().take_while(|each| !each.is_spread()).count());
        operands.extend(plain.iter().map(|argument| self.expression(argument.to_expression())));
        if let (Some(first), Some(last)) = (rest.first(), rest.last()) {
            let elements = rest.iter().map(|argument| match argument {
                Argument::SpreadElement(spread) => Element::Spread(spread),
                _ => Element::One(argument.to_expression()),
            });
            operands.push(self.array_of(elements, first.span().merge(last.span())));
        }
        let (receiver, spread) = (receiver.is_some(), !rest.is_empty());
        let form = CallForm { receiver, spread, construct, binds_this: true, ..CallForm::default() };
        self.emit(Op::Call(form), &operands, span)
    }

    pub(super) fn tagged_template(&mut self, it: &'a TaggedTemplateExpression<'a>) -> ValueId {
        let ((tag, receiver), template) = (self.reference(&it.tag), &it.quasi);
        let cooked: Values = template.quasis.iter().map(|part| self.cooked(part, part.span)).collect();
        let raw: Values =
            template.quasis.iter().map(|part| self.string(part.value.raw.as_str(), part.span)).collect();
        let [cooked, raw] =
            [cooked, raw].map(|parts| self.emit(Op::New(Container::Array), &parts, template.span));
        let key = self.named("raw");
        self.define(cooked, key, raw, template.span);
        // They are frozen, and the same objects each time.
        self.expose(cooked, template.span);
        let mut operands: Values = [Some(tag), receiver, Some(cooked)].into_iter().flatten().collect();
        operands.extend(template.expressions.iter().map(|expression| self.expression(expression)));
        self.invoke(&operands, receiver.is_some(), it.span)
    }
}
