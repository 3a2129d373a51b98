//! Classes: a constructor, a prototype with the methods, and fields that the constructor defines.

use oxc::ast::ast::*;
use oxc::ast_visit::{Visit, walk};
use oxc::semantic::ScopeFlags;
use oxc::span::GetSpan;

use super::context::{Construction, Context, Home};
use super::scope::Held;
use super::{Emit, Key, Lowering};
use crate::ir::{CallForm, Coercing, Definition, Op, Traits, ValueId};
use crate::source::Symbol;

/// A member's key, evaluated with the class.
#[derive(Clone, Copy)]
pub(super) enum MemberKey {
    None,
    Named(Symbol),
    Computed(Held),
}

/// A field or an `accessor`.
struct Field<'a> {
    key: &'a PropertyKey<'a>,
    value: Option<&'a Expression<'a>>,
    is_static: bool,
    span: Span,
}

fn constructor<'a>(class: &'a Class<'a>) -> Option<&'a MethodDefinition<'a>> {
    class.body.body.iter().find_map(|element| match element {
        ClassElement::MethodDefinition(it) if it.kind.is_constructor() && it.value.body.is_some() => {
            Some(&**it)
        }
        _ => None,
    })
}

/// Counts the calls of `super` in a constructor.
struct SuperCalls(usize);

impl<'a> Visit<'a> for SuperCalls {
    fn visit_function(&mut self, _: &Function<'a>, _: ScopeFlags) {}

    fn visit_call_expression(&mut self, it: &CallExpression<'a>) {
        self.0 += usize::from(it.callee.is_super());
        walk::walk_call_expression(self, it);
    }
}

impl<'a> Lowering<'a> {
    /// In TypeScript, one with `declare` or `abstract` is only a type.
    fn field(&self, element: &'a ClassElement<'a>) -> Option<Field<'a>> {
        let (key, value, is_static, is_type) = match element {
            ClassElement::PropertyDefinition(it) => {
                (&it.key, it.value.as_ref(), it.r#static, it.declare || it.r#type.is_abstract())
            }
            ClassElement::AccessorProperty(it) => {
                (&it.key, it.value.as_ref(), it.r#static, it.r#type.is_abstract())
            }
            _ => return None,
        };
        let field = Field { key, value, is_static, span: element.span() };
        (value.is_some() || !is_type).then_some(field)
    }

    pub(super) fn private_name(&mut self, name: &PrivateIdentifier<'a>) -> Symbol {
        let declared = self.private_names.iter().rfind(|(other, _)| name.name == *other);
        declared.map(|&(_, property)| property).unwrap_or_else(|| self.intern(self.text(name.span)))
    }

    pub(super) fn private_in(&mut self, it: &'a PrivateInExpression<'a>) -> ValueId {
        let name = self.private_name(&it.left);
        let operands = [self.spell(name, it.left.span), self.expression(&it.right)];
        self.coerce(Coercing::In, &operands, it.span)
    }

    fn declare_private_names(&mut self, class: &'a Class<'a>) {
        let mut names = Vec::new();
        for element in &class.body.body {
            if let Some(PropertyKey::PrivateIdentifier(name)) = element.property_key() {
                let stand_in =
                    format!("#{}@{}@{:x}", name.name, self.links.private_names.len(), self.file.digest);
                let property = self.intern(&stand_in);
                self.private_names.push((name.name.as_str(), property));
                names.push((name.name.as_str().into(), stand_in));
            }
        }
        self.links.private_names.extend((!names.is_empty()).then_some(names));
    }

    /// Makes a class, and binds its name if it has one.
    pub(super) fn class(&mut self, class: &'a Class<'a>, hint: Option<Symbol>) -> ValueId {
        let decorators: Vec<ValueId> =
            class.decorators.iter().map(|it| self.expression(&it.expression)).collect();
        let name = class.id.as_ref().map(|id| self.intern(&id.name)).or(hint);
        // Inside a class its name never changes, whatever is assigned to it outside.
        let declared = class.id.as_ref().filter(|_| class.is_declaration());
        let outer = declared.filter(|id| self.scoping.symbol_is_mutated(id.symbol_id()));
        let outer = outer.map(|id| (id, self.rebind(id.symbol_id(), id.span)));
        let before = (self.private_names.len(), self.class_keys.len());
        let mut value = self.scoped(class.scope_id(), |this| this.define_class(class, name));
        self.private_names.truncate(before.0);
        self.class_keys.truncate(before.1);
        for (&decorator, written) in decorators.iter().zip(&class.decorators).rev() {
            let replacement = self.decorate(decorator, value, written.span);
            value = self.replace_when(replacement, value, written.span, |_| replacement);
        }
        outer.into_iter().for_each(|(id, binding)| *self.binding(id.symbol_id()) = binding);
        if let Some(id) = declared.filter(|_| outer.is_some() || !decorators.is_empty()) {
            self.initialize(id, value, class.span);
        }
        value
    }

    fn define_class(&mut self, class: &'a Class<'a>, name: Option<Symbol>) -> ValueId {
        let span = class.span;
        let heritage = class.heritage.as_ref().map(|heritage| &heritage.expression);
        let parent = heritage.map(|parent| (self.expression(parent), parent));
        let inherited = parent.map(|(value, written)| match written.is_null() {
            true => value,
            false => self.get_named(value, "prototype", written.span()),
        });
        let held_parent = parent.map(|(value, written)| self.hold(value, written.span()));
        self.declare_private_names(class);
        let keys = self.class_keys.len();
        for element in &class.body.body {
            let key = match element.property_key().map(|key| (self.key(key), key.span())) {
                Some((Key::Named(name), _)) => MemberKey::Named(name),
                Some((Key::Computed(key), span)) => MemberKey::Computed(self.hold(key, span)),
                None => MemberKey::None,
            };
            self.class_keys.push(key);
        }

        // No code runs between making the constructor and binding it, so its methods find the name bound.
        class.id.iter().for_each(|id| self.binding(id.symbol_id()).ready = true);
        let parameters = constructor(class).map(|it| &*it.value.params);
        let construction = Construction { parent: held_parent, parameters, class, keys, initializer: None };
        let value = self.constructor(construction, name);
        class.id.iter().for_each(|id| self.initialize(id, value, span));
        let prototype = self.surely(|this| this.get_named(value, "prototype", span));
        if let (Some((parent, written)), Some(inherited)) = (parent, inherited) {
            self.emit(Op::Inherit, &[prototype, inherited], written.span());
            if !written.is_null() {
                self.emit(Op::Inherit, &[value, parent], written.span());
            }
        }
        self.define_methods(construction, value, prototype);
        self.decorate_members(class, value, prototype);
        self.initialize_statics(construction, value);
        value
    }

    fn member_key_at(&mut self, construction: Construction<'a>, index: usize, span: Span) -> Key {
        match self.class_keys[construction.keys + index] {
            MemberKey::Named(name) => Key::Named(name),
            MemberKey::Computed(key) => Key::Computed(self.held(key, span)),
            MemberKey::None => unreachable!("methods and fields have keys"),
        }
    }

    fn define_methods(&mut self, construction: Construction<'a>, class: ValueId, prototype: ValueId) {
        for (index, element) in construction.class.body.body.iter().enumerate() {
            let ClassElement::MethodDefinition(method) = element else { continue };
            let definition = match method.kind {
                _ if method.value.body.is_none() => continue,
                MethodDefinitionKind::Constructor => continue,
                MethodDefinitionKind::Method => Definition::Value,
                MethodDefinitionKind::Get => Definition::Getter,
                MethodDefinitionKind::Set => Definition::Setter,
            };
            let key = self.member_key_at(construction, index, method.span);
            let name = self.key_name(&method.key, key);
            let home = Home::Class { parent: construction.parent, is_static: method.r#static };
            let closure = self.function(&method.value, name, Some(home), method.span);
            let owner = if method.r#static { class } else { prototype };
            self.access(|access| Op::Define(access, definition), owner, key, Some(closure), method.span);
        }
    }

    fn initialize_statics(&mut self, construction: Construction<'a>, class: ValueId) {
        let this = Some(self.hold(class, construction.class.span));
        let home = Some(Home::Class { parent: construction.parent, is_static: true });
        let outer = std::mem::replace(&mut self.context, Context { this, home, ..Context::default() });
        for (index, element) in construction.class.body.body.iter().enumerate() {
            if let ClassElement::StaticBlock(block) = element {
                // Its labels are its own.
                let enclosing = std::mem::take(&mut self.frame.enclosing);
                self.scoped(block.scope_id(), |this| this.block_contents(&block.body));
                self.frame.enclosing = enclosing;
            } else if let Some(field) = self.field(element).filter(|field| field.is_static) {
                self.define_field(construction, index, &field);
            }
        }
        self.context = outer;
    }

    fn define_field(&mut self, construction: Construction<'a>, index: usize, field: &Field<'a>) {
        let key = self.member_key_at(construction, index, field.span);
        let name = self.key_name(field.key, key);
        let value = match field.value {
            Some(value) => self.named_expression(value, name),
            // The compiler's settings decide whether it is defined.
            None if self.is_typescript => {
                let span = Span::empty(field.span.start);
                let (is_defined, this, value) =
                    (self.global("@compiled", span), self.this(span), self.undefined(span));
                return self.when(is_defined, span, |lowering| lowering.define(this, key, value, span));
            }
            None => self.undefined(field.span),
        };
        let this = self.this(field.span);
        // TypeScript may compile the field to an assignment, which runs a parent's setter.
        match self.is_typescript && construction.parent.is_some() {
            true => self.set(this, key, value, field.span),
            false => self.define(this, key, value, field.span),
        }
    }

    fn define_fields(&mut self, construction: Construction<'a>) {
        if let Some(initializer) = construction.initializer {
            let span = Span::empty(construction.class.span.start);
            let operands = [self.held(initializer, span), self.this(span)];
            self.invoke(&operands, true, span);
            return;
        }
        for (index, element) in construction.class.body.body.iter().enumerate() {
            if let Some(field) = self.field(element).filter(|field| !field.is_static) {
                self.define_field(construction, index, &field);
            }
        }
    }

    fn constructor(&mut self, mut construction: Construction<'a>, name: Option<Symbol>) -> ValueId {
        let (class, written) = (construction.class, constructor(construction.class));
        let home = Some(Home::Class { parent: construction.parent, is_static: false });
        let has_fields =
            class.body.body.iter().any(|it| self.field(it).is_some_and(|field| !field.is_static));
        if let Some(written) = written.filter(|_| has_fields && construction.parent.is_some()) {
            let mut calls = SuperCalls(0);
            walk::walk_function(&mut calls, &written.value, ScopeFlags::Function);
            if calls.0 > 1 {
                let name = self.intern("fields");
                let initializer = self.closure(Some(name), Traits::empty(), class.body.span, |this| {
                    this.begin_context(home, class.body.span);
                    this.define_fields(construction);
                });
                construction.initializer = Some(self.hold(initializer, class.body.span));
            }
        }
        self.closure(name, Traits::CLASS, class.span, |this| {
            this.begin_context(home, written.map_or(class.span, |it| it.span));
            this.context.construction = Some(construction);
            match (written, construction.parent) {
                (Some(written), None) => {
                    this.function_code(&written.value, |this| this.define_fields(construction))
                }
                (Some(written), Some(_)) => this.function_code(&written.value, |_| {}),
                (None, parent) => {
                    parent.into_iter().for_each(|parent| this.pass_arguments_up(parent, class));
                    this.define_fields(construction);
                }
            }
        })
    }

    /// `constructor(...all) { super(...all) }`
    fn pass_arguments_up(&mut self, parent: Held, class: &'a Class<'a>) {
        let span = class.heritage.as_ref().map_or(class.span, |heritage| heritage.expression.span());
        let all = self.parameter(true, span);
        let operands = [self.held(parent, span), self.this(span), all];
        let form = CallForm {
            receiver: true,
            spread: true,
            construct: true,
            binds_this: true,
            ..CallForm::default()
        };
        self.emit(Op::Call(form), &operands, span);
    }

    pub(super) fn super_call(&mut self, call: &'a CallExpression<'a>) -> ValueId {
        let Some(construction @ Construction { parent: Some(parent), .. }) = self.context.construction else {
            return self.emit(Op::Invalid, &[], call.span);
        };
        let (parent, this) = (self.held(parent, call.callee.span()), self.this(call.callee.span()));
        self.call_with((parent, Some(this)), &call.arguments, true, call.span);
        construction.parameters.into_iter().for_each(|parameters| self.parameter_properties(parameters));
        self.define_fields(construction);
        this
    }

    pub(super) fn super_object(&mut self, span: Span) -> ValueId {
        let (object, name) = match self.context.home {
            Some(Home::Object(home)) => (self.load(home, span), "__proto__"),
            Some(Home::Class { parent: Some(parent), is_static: true }) => return self.held(parent, span),
            Some(Home::Class { parent: Some(parent), .. }) => (self.held(parent, span), "prototype"),
            Some(Home::Class { is_static: true, .. }) => (self.global("Function", span), "prototype"),
            _ => (self.global("Object", span), "prototype"),
        };
        self.surely(|this| this.get_named(object, name, span))
    }

    /// Reads or writes `super.key`. No operator runs one object's accessor on another, so unknown code does.
    pub(super) fn super_access(
        &mut self,
        object: ValueId,
        key: Key,
        value: Option<ValueId>,
        span: Span,
    ) -> ValueId {
        let key = match key {
            Key::Named(name) => self.spell(name, span),
            Key::Computed(key) => key,
        };
        let mut operands = vec![self.global("@super", span), object, key, self.this(span)];
        operands.extend(value);
        self.invoke(&operands, false, span)
    }

    /// The two kinds of decorator take different arguments, so unknown code applies them.
    fn decorate(&mut self, decorator: ValueId, target: ValueId, span: Span) -> ValueId {
        let apply = self.global("@decorate", span);
        self.invoke(&[apply, decorator, target], false, span)
    }

    fn decorate_members(&mut self, written: &'a Class<'a>, class: ValueId, prototype: ValueId) {
        for element in &written.body.body {
            let (own, parameters): (&[Decorator], &[FormalParameter]) = match element {
                ClassElement::MethodDefinition(it) => (&it.decorators, &it.value.params.items),
                ClassElement::PropertyDefinition(it) => (&it.decorators, &[]),
                ClassElement::AccessorProperty(it) => (&it.decorators, &[]),
                _ => continue,
            };
            for decorator in own.iter().chain(parameters.iter().flat_map(|parameter| &parameter.decorators)) {
                let value = self.expression(&decorator.expression);
                self.decorate(value, if element.r#static() { class } else { prototype }, decorator.span);
            }
        }
    }
}
