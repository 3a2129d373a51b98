//! JSX: an element is a call of unknown code, `@jsx(tag, props, children...)`.

use oxc::ast::ast::*;
use oxc::span::GetSpan;
use smallvec::smallvec;

use super::{Emit, Lowering, Values};
use crate::frontend::js::jsx_text;
use crate::ir::{Constant, Container, Contents, Op, ValueId};

impl<'a> Lowering<'a> {
    pub(super) fn jsx_element(&mut self, element: &'a JSXElement<'a>) -> ValueId {
        let opening = &element.opening_element;
        let tag = match &opening.name {
            JSXElementName::IdentifierReference(name) => self.read(self.name(name)),
            JSXElementName::MemberExpression(member) => self.jsx_member(member),
            JSXElementName::ThisExpression(this) => self.this(this.span),
            name => self.string(self.text(name.span()), name.span()),
        };
        let props = self.emit(Op::New(Container::Object), &[], opening.span);
        for attribute in &opening.attributes {
            match attribute {
                JSXAttributeItem::SpreadAttribute(spread) => {
                    let source = self.expression(&spread.argument);
                    self.emit(Op::Extend(Contents::Properties), &[props, source], spread.span);
                }
                JSXAttributeItem::Attribute(attribute) => {
                    let (key, value) =
                        (self.named(self.text(attribute.name.span())), self.jsx_value(attribute));
                    self.define(props, key, value, attribute.span);
                }
            }
        }
        self.jsx_call(tag, props, &element.children, element.span)
    }

    pub(super) fn jsx_fragment(&mut self, fragment: &'a JSXFragment<'a>) -> ValueId {
        let span = fragment.opening_fragment.span;
        let (tag, props) = (self.string("", span), self.emit(Op::New(Container::Object), &[], span));
        self.jsx_call(tag, props, &fragment.children, fragment.span)
    }

    fn jsx_member(&mut self, member: &'a JSXMemberExpression<'a>) -> ValueId {
        let object = match &member.object {
            JSXMemberExpressionObject::IdentifierReference(name) => self.read(self.name(name)),
            JSXMemberExpressionObject::MemberExpression(inner) => self.jsx_member(inner),
            JSXMemberExpressionObject::ThisExpression(this) => self.this(this.span),
        };
        self.get_named(object, &member.property.name, member.span)
    }

    fn jsx_value(&mut self, attribute: &'a JSXAttribute<'a>) -> ValueId {
        match &attribute.value {
            None => self.constant(Constant::Bool(true), attribute.span),
            Some(JSXAttributeValue::StringLiteral(text)) => {
                self.jsx_string(&jsx_text::decoded(&text.value), text.span)
            }
            Some(JSXAttributeValue::Element(element)) => self.jsx_element(element),
            Some(JSXAttributeValue::Fragment(fragment)) => self.jsx_fragment(fragment),
            Some(JSXAttributeValue::ExpressionContainer(it)) => {
                self.expression_or_undefined(it.expression.as_expression(), it.span)
            }
        }
    }

    fn jsx_string(&mut self, text: &str, span: Span) -> ValueId {
        self.constant(Constant::String(text.as_bytes().into()), span)
    }

    fn jsx_call(
        &mut self,
        tag: ValueId,
        props: ValueId,
        children: &'a [JSXChild<'a>],
        span: Span,
    ) -> ValueId {
        let mut operands: Values = smallvec![self.global("@jsx", span), tag, props];
        operands.extend(children.iter().filter_map(|child| {
            match child {
                JSXChild::Text(text) => Some(jsx_text::child(&text.value))
                    .filter(|it| !it.is_empty())
                    .map(|it| self.jsx_string(&it, text.span)),
                JSXChild::Element(element) => Some(self.jsx_element(element)),
                JSXChild::Fragment(fragment) => Some(self.jsx_fragment(fragment)),
                JSXChild::Spread(spread) => Some(self.expression(&spread.expression)),
                JSXChild::ExpressionContainer(it) => {
                    it.expression.as_expression().map(|it| self.expression(it))
                }
            }
        }));
        self.invoke(&operands, false, span)
    }
}
