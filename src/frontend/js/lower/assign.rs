//! Assignment, destructuring and `delete`.

use oxc::ast::ast::*;
use oxc::span::GetSpan;

use super::expression::{binary_operator, roles};
use super::scope::{Meaning, Name};
use super::{Emit, Key, Lowering};
use crate::frontend::js::body::Host;
use crate::ir::{Coercing, Constant, Container, Contents, Op, ValueId};
use crate::source::Symbol;

/// Something to assign to, whose object and key have been evaluated.
#[derive(Clone, Copy)]
enum Place<'a> {
    Name(Name<'a>),
    Property(ValueId, Key, Span),
    /// `super.key`
    Inherited(ValueId, Key, Span),
    /// TypeScript lets a cast of anything stand on the left.
    Nowhere(Span),
}

/// What a part of a pattern goes to. Declarations and assignments have trees of different types.
#[derive(Clone, Copy)]
enum Target<'a> {
    Declared(&'a BindingPattern<'a>),
    Assigned(&'a AssignmentTarget<'a>),
    Name(&'a IdentifierReference<'a>),
}

/// A target, and its default.
#[derive(Clone, Copy)]
struct Slot<'a>(Target<'a>, Option<&'a Expression<'a>>);

impl<'a> Slot<'a> {
    fn declared(pattern: &'a BindingPattern<'a>) -> Slot<'a> {
        match pattern {
            BindingPattern::AssignmentPattern(it) => Slot(Target::Declared(&it.left), Some(&it.right)),
            _ => Slot(Target::Declared(pattern), None),
        }
    }

    fn assigned(target: &'a AssignmentTargetMaybeDefault<'a>) -> Slot<'a> {
        match target {
            AssignmentTargetMaybeDefault::AssignmentTargetWithDefault(it) => {
                Slot(Target::Assigned(&it.binding), Some(&it.init))
            }
            _ => Slot(Target::Assigned(target.to_assignment_target()), None),
        }
    }

    fn span(self) -> Span {
        match self.0 {
            Target::Declared(it) => it.span(),
            Target::Assigned(it) => it.span(),
            Target::Name(it) => it.span,
        }
    }
}

impl<'a> Lowering<'a> {
    fn place(&mut self, target: &'a SimpleAssignmentTarget<'a>) -> Place<'a> {
        match (target, target.get_expression().map(Expression::get_inner_expression)) {
            (SimpleAssignmentTarget::AssignmentTargetIdentifier(name), _)
            | (_, Some(Expression::Identifier(name))) => Place::Name(self.name(name)),
            (_, None) => self.property_place(target.to_member_expression()),
            (_, Some(cast)) => match cast.as_member_expression() {
                Some(member) => self.property_place(member),
                None => Place::Nowhere(cast.span()),
            },
        }
    }

    fn property_place(&mut self, member: &'a MemberExpression<'a>) -> Place<'a> {
        let (object, key) = self.object_and_key(member);
        self.note_assigned(member.object(), key);
        let place = if member.object().is_super() { Place::Inherited } else { Place::Property };
        place(object, key, member.span())
    }

    fn read_place(&mut self, place: Place<'a>) -> ValueId {
        match place {
            Place::Name(name) => self.read(name),
            Place::Property(object, key, span) => self.get(object, key, span),
            Place::Inherited(object, key, span) => self.super_access(object, key, None, span),
            Place::Nowhere(span) => self.emit(Op::Invalid, &[], span),
        }
    }

    fn write_place(&mut self, place: Place<'a>, value: ValueId, span: Span) {
        match place {
            Place::Name(name) => self.write(name, value, span),
            Place::Property(object, key, _) => self.set(object, key, value, span),
            Place::Inherited(object, key, _) => _ = self.super_access(object, key, Some(value), span),
            Place::Nowhere(_) => _ = self.emit(Op::Invalid, &[value], span),
        }
    }

    /// The value that is assigned to a variable of this name.
    pub(super) fn assigned_value(&mut self, value: &'a Expression<'a>, name: &str, span: Span) -> ValueId {
        let value = value.get_inner_expression();
        let hint = value.is_anonymous_function_definition().then(|| self.intern(name));
        let result = self.named_expression(value, hint);
        let is_variable = matches!(value, Expression::Identifier(name) if self.name(name).symbol.is_some_and(|symbol| {
            matches!(self.binding(symbol).meaning, Meaning::Variable)
        }));
        if is_variable { self.emit(Op::Copy, &[result], span) } else { result }
    }

    fn value_for(&mut self, place: Place<'a>, value: &'a Expression<'a>, span: Span) -> ValueId {
        match place {
            Place::Name(Name { text, symbol: Some(_), .. }) => self.assigned_value(value, text, span),
            _ => {
                let hint = self.place_name(place);
                self.named_expression(value, hint)
            }
        }
    }

    fn place_name(&mut self, place: Place<'a>) -> Option<Symbol> {
        match place {
            Place::Name(name) => Some(self.intern(name.text)),
            Place::Property(_, Key::Named(name), _) => Some(name),
            _ => None,
        }
    }

    pub(super) fn assignment(&mut self, it: &'a AssignmentExpression<'a>) -> ValueId {
        let span = it.span;
        let Some(target) = it.left.as_simple_assignment_target() else {
            let value = self.expression(&it.right);
            self.assign_to(&it.left, value);
            return value;
        };
        let place = self.place(target);
        if let Some(operator) = it.operator.to_logical_operator() {
            let (old, result, (right, done)) =
                (self.read_place(place), self.temporary(span), roles(operator));
            let blocks = [self.block(right, it.right.span()), self.block(done, span)];
            self.store(result, old, span);
            self.short_circuit(operator, old, blocks, target.span());
            let value = self.value_for(place, &it.right, span);
            self.write_place(place, value, span);
            self.store(result, value, span);
            self.builder.continue_in(blocks[1]);
            return self.load(result, span);
        }
        let value = match it.operator.to_binary_operator() {
            Some(operator) => {
                let operands = [self.read_place(place), self.expression(&it.right)];
                self.coerce(binary_operator(operator), &operands, span)
            }
            None => self.value_for(place, &it.right, span),
        };
        self.write_place(place, value, span);
        value
    }

    pub(super) fn update(&mut self, it: &'a UpdateExpression<'a>, gives_old: bool) -> ValueId {
        let place = self.place(&it.argument);
        let mut old = self.read_place(place);
        if gives_old {
            old = self.coerce(Coercing::ToNumeric, &[old], it.span);
        }
        let op =
            if it.operator == UpdateOperator::Increment { Coercing::Increment } else { Coercing::Decrement };
        let new = self.coerce(op, &[old], it.span);
        self.write_place(place, new, it.span);
        if gives_old { old } else { new }
    }

    pub(super) fn delete(&mut self, operand: &'a Expression<'a>, span: Span) -> ValueId {
        let remove = |this: &mut Self, member: &'a MemberExpression<'a>| {
            let (object, key) = this.object_and_key(member);
            this.note_assigned(member.object(), key);
            this.access(Op::Delete, object, key, None, span)
        };
        match operand {
            _ if let Some(member) = operand.as_member_expression() => remove(self, member),
            Expression::ChainExpression(chain) if let Some(member) = chain.expression.member_expression() => {
                self.chain(chain, Constant::Bool(true), |this| remove(this, member))
            }
            Expression::Identifier(name) => {
                let name = self.name(name);
                self.through_with(name, |this, property| {
                    let is_declared = name.symbol.is_some()
                        || name.text == "arguments"
                        || this.top_level.commonjs_variable(name.text).is_some();
                    let (object, key) = match property {
                        Some(property) => property,
                        None if is_declared => return this.constant(Constant::Bool(false), span),
                        None => (this.global("globalThis", name.span), this.named(name.text)),
                    };
                    this.access(Op::Delete, object, key, None, span)
                })
            }
            _ => {
                self.discard(operand);
                self.constant(Constant::Bool(true), span)
            }
        }
    }

    pub(super) fn bind_with_default(
        &mut self,
        pattern: &'a BindingPattern<'a>,
        default: Option<&'a Expression<'a>>,
        value: ValueId,
    ) {
        self.fill(Slot(Target::Declared(pattern), default), |_| value);
    }

    /// Declares the names of a pattern. `host` is what `value` is, if it is the host's.
    pub(super) fn bind(
        &mut self,
        pattern: &'a BindingPattern<'a>,
        value: ValueId,
        host: Option<Host>,
        span: Span,
    ) {
        let rest_of = |rest: &'a BindingRestElement<'a>| Slot::declared(&rest.argument);
        match pattern {
            BindingPattern::BindingIdentifier(id) => self.initialize(id, value, span),
            BindingPattern::AssignmentPattern(_) => self.fill(Slot::declared(pattern), |_| value),
            BindingPattern::ArrayPattern(it) => {
                let slots = it.elements.iter().map(|element| element.as_ref().map(Slot::declared));
                self.unpack_array(slots, it.rest.as_deref().map(rest_of), value, it.span);
            }
            BindingPattern::ObjectPattern(it) => {
                let slots = it.properties.iter().map(|each| (Some(&each.key), Slot::declared(&each.value)));
                self.unpack_object(slots, it.rest.as_deref().map(rest_of), (value, host), it.span);
            }
        }
    }

    pub(super) fn assign_to(&mut self, target: &'a AssignmentTarget<'a>, value: ValueId) {
        let rest_of = |rest: &'a AssignmentTargetRest<'a>| Slot(Target::Assigned(&rest.target), None);
        match target {
            AssignmentTarget::ArrayAssignmentTarget(it) => {
                let slots = it.elements.iter().map(|element| element.as_ref().map(Slot::assigned));
                self.unpack_array(slots, it.rest.as_deref().map(rest_of), value, it.span);
            }
            AssignmentTarget::ObjectAssignmentTarget(it) => {
                let slots = it.properties.iter().map(|property| match property {
                    AssignmentTargetProperty::AssignmentTargetPropertyIdentifier(it) => {
                        (None, Slot(Target::Name(&it.binding), it.init.as_ref()))
                    }
                    AssignmentTargetProperty::AssignmentTargetPropertyProperty(it) => {
                        (Some(&it.name), Slot::assigned(&it.binding))
                    }
                });
                self.unpack_object(slots, it.rest.as_deref().map(rest_of), (value, None), it.span);
            }
            _ => self.fill(Slot(Target::Assigned(target), None), |_| value),
        }
    }

    /// Evaluates the target, then the value, then the default if it is needed, and assigns.
    fn fill(&mut self, slot: Slot<'a>, fetch: impl FnOnce(&mut Self) -> ValueId) {
        let (Slot(target, default), span) = (slot, slot.span());
        let place = match target {
            Target::Name(name) => Some(Place::Name(self.name(name))),
            Target::Assigned(target) => target.as_simple_assignment_target().map(|target| self.place(target)),
            Target::Declared(_) => None,
        };
        let mut value = fetch(self);
        if let Some(default) = default {
            let hint = match target {
                Target::Declared(BindingPattern::BindingIdentifier(id)) => Some(self.intern(&id.name)),
                _ => place.and_then(|place| self.place_name(place)),
            };
            let whole = span.merge(default.span());
            let undefined = self.undefined(super::end_of(span));
            let absent = self.coerce(Coercing::StrictEqual, &[value, undefined], whole);
            value = self.replace_when(absent, value, whole, |this| this.named_expression(default, hint));
        }
        match (place, target) {
            (Some(place), _) => self.write_place(place, value, span),
            (None, Target::Declared(pattern)) => self.bind(pattern, value, None, span),
            (None, Target::Assigned(pattern)) => self.assign_to(pattern, value),
            (None, Target::Name(_)) => unreachable!("a name is a place"),
        }
    }

    fn unpack_array(
        &mut self,
        slots: impl ExactSizeIterator<Item = Option<Slot<'a>>>,
        rest: Option<Slot<'a>>,
        source: ValueId,
        span: Span,
    ) {
        let (count, mut is_iterated) = (slots.len(), rest.is_some());
        let mut ends_in_step = true;
        for (index, slot) in (0..).zip(slots) {
            let Some(slot) = slot else { continue };
            self.fill(slot, |this| this.emit(Op::Element(index), &[source], slot.span()));
            is_iterated = true;
            ends_in_step = matches!(slot, Slot(Target::Declared(BindingPattern::BindingIdentifier(id)), None)
                if self.scoping.symbol_flags(id.symbol_id()).is_const_variable());
        }
        if !is_iterated {
            self.emit(Op::Element(0), &[source], span);
        }
        // A step may run any of the iterator's code, so it stands for the closing too if nothing comes between.
        if rest.is_none() && !ends_in_step {
            self.emit(Op::Close, &[source], span);
        }
        let Some(rest) = rest else { return };
        self.fill(rest, |this| {
            let span = rest.span();
            let all = this.emit(Op::New(Container::Array), &[], span);
            this.emit(Op::Extend(Contents::Elements), &[all, source], span);
            if count == 0 {
                return all;
            }
            this.surely(|this| {
                let operands = [this.get_named(all, "slice", span), all, this.number(count as f64, span)];
                this.invoke(&operands, true, span)
            })
        });
    }

    /// A slot with no key is a shorthand, whose name is the key.
    fn unpack_object(
        &mut self,
        slots: impl ExactSizeIterator<Item = (Option<&'a PropertyKey<'a>>, Slot<'a>)>,
        rest: Option<Slot<'a>>,
        (source, host): (ValueId, Option<Host>),
        span: Span,
    ) {
        if slots.len() == 0 && self.builder.handler.is_some() {
            // Even an empty pattern refuses null and undefined.
            self.get_named(source, "constructor", span);
        }
        let mut taken = Vec::new();
        for (key, slot) in slots {
            let (key, span) = match key {
                Some(key) => (self.key(key), key.span().merge(slot.span())),
                None => {
                    (self.named(if let Target::Name(name) = slot.0 { &name.name } else { "" }), slot.span())
                }
            };
            taken.extend(rest.map(|_| key));
            let member = match (host, key) {
                (Some(host), Key::Named(name)) => self.host_member(host, name),
                _ => None,
            };
            self.fill(slot, |this| match member {
                Some(member) => this.host_value(member, span),
                None => this.get(source, key, span),
            });
        }
        let Some(rest) = rest else { return };
        self.fill(rest, |this| {
            let span = rest.span();
            let others = this.emit(Op::New(Container::Object), &[], span);
            this.emit(Op::Extend(Contents::Properties), &[others, source], span);
            this.surely(|this| {
                taken.iter().for_each(|&key| _ = this.access(Op::Delete, others, key, None, span))
            });
            others
        });
    }
}
