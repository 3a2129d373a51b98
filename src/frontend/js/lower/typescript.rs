//! The parts of TypeScript that run: enums, namespaces, parameter properties and `import =`.

use oxc::ast::ast::*;
use oxc::semantic::SymbolFlags;
use oxc::span::GetSpan;

use super::scope::{Held, Meaning, Name};
use super::top_level::declared_names;
use super::{Emit, Key, Lowering};
use crate::ir::{Coercing, Constant, Container, Op, ValueId};

impl<'a> Lowering<'a> {
    /// Lowers `body` with the object that all the declarations of this name share.
    fn in_merged(&mut self, id: &'a BindingIdentifier<'a>, span: Span, body: impl FnOnce(&mut Self, Held)) {
        let symbol = id.symbol_id();
        let merged = self.binding(symbol).exported && self.merged_owner(id.name.as_str()).is_some();
        let object = if self.binding(symbol).ready {
            self.read(Name { text: id.name.as_str(), symbol: Some(symbol), span: id.span })
        } else {
            let object = match merged {
                true => self.read(Name { text: id.name.as_str(), symbol: None, span: id.span }),
                false => self.emit(Op::New(Container::Object), &[], span),
            };
            self.initialize(id, object, span);
            object
        };
        let object = self.hold(object, id.span);
        self.scopes.namespaces.push((symbol, object));
        body(self, object);
        self.scopes.namespaces.pop();
    }

    pub(super) fn enumeration(&mut self, it: &'a TSEnumDeclaration<'a>) {
        let scope = it.body.scope_id();
        self.in_merged(&it.id, it.span, |this, object| {
            for symbol in this.scoping.iter_bindings_in(scope) {
                this.binding(symbol).meaning = Meaning::Property(object);
            }
            let (object, mut previous) = (this.held(object, it.id.span), None);
            for member in &it.body.members {
                let value = this.scoped(scope, |this| this.enum_member(member, object, previous));
                this.scopes.members.insert((it.id.symbol_id(), member.id.static_name().as_str()));
                previous = Some(value);
            }
        });
    }

    fn enum_member(
        &mut self,
        member: &'a TSEnumMember<'a>,
        object: ValueId,
        previous: Option<ValueId>,
    ) -> ValueId {
        let (name, span) = (member.id.static_name().as_str(), member.span);
        let value = match (&member.initializer, previous) {
            (Some(value), _) => self.expression(value),
            (None, None) => self.number(0.0, span),
            (None, Some(previous)) => match self.builder.program.literal(previous) {
                Some(&Constant::Number(bits)) => self.number(f64::from_bits(bits) + 1.0, span),
                _ => self.coerce(Coercing::Increment, &[previous], span),
            },
        };
        let key = self.named(name);
        self.define(object, key, value, span);
        // A number also maps back to its name.
        let is_text =
            matches!(member.initializer, Some(Expression::StringLiteral(_) | Expression::TemplateLiteral(_)));
        if !is_text {
            let name = self.string(name, member.id.span());
            self.surely(|this| this.define(object, Key::Computed(value), name, span));
        }
        value
    }

    pub(super) fn namespace(&mut self, it: &'a TSNamespaceDeclaration<'a>) {
        let owner = it.id.symbol_id();
        if !self.scoping.symbol_flags(owner).contains(SymbolFlags::ValueModule) {
            return;
        }
        self.in_merged(&it.id, it.span, |this, object| {
            this.scoped(it.scope_id(), |this| match &it.body {
                TSNamespaceDeclarationBody::TSNamespaceDeclaration(inner) => {
                    this.mark_exported(inner.id.symbol_id(), Some(object), &inner.id.name);
                    this.namespace(inner);
                    this.scopes.members.insert((owner, inner.id.name.as_str()));
                }
                TSNamespaceDeclarationBody::TSModuleBlock(block) => {
                    let mut names = Vec::new();
                    for statement in &block.body {
                        let Statement::ExportDeclaration(export) = statement else { continue };
                        for id in declared_names(&export.declaration) {
                            if matches!(export.declaration, Declaration::VariableDeclaration(_)) {
                                this.binding(id.symbol_id()).meaning = Meaning::Property(object);
                            } else {
                                this.mark_exported(id.symbol_id(), Some(object), &id.name);
                            }
                            names.extend(this.exists(id.symbol_id()).then_some((owner, id.name.as_str())));
                        }
                    }
                    this.block_contents(&block.body);
                    this.scopes.members.extend(names);
                }
            });
        });
    }

    /// `constructor(private x)` also does `this.x = x`.
    pub(super) fn parameter_properties(&mut self, parameters: &'a FormalParameters<'a>) {
        for parameter in parameters.items.iter().filter(|parameter| parameter.has_modifier()) {
            let Some(id) = parameter.pattern.get_binding_identifier() else { continue };
            let value =
                self.read(Name { text: id.name.as_str(), symbol: Some(id.symbol_id()), span: id.span });
            let (this, key) = (self.this(parameter.span), self.named(&id.name));
            self.define(this, key, value, parameter.span);
        }
    }

    pub(super) fn import_equals(&mut self, it: &'a TSImportEqualsDeclaration<'a>) {
        let value = match &it.module_reference {
            _ if it.import_kind.is_type() => return,
            TSModuleReference::ExternalModuleReference(module) => {
                self.binding(it.id.symbol_id()).possible_host =
                    Some(self.module_host(&module.expression.value));
                self.require(&module.expression.value, module.span)
            }
            TSModuleReference::IdentifierReference(name) => self.read(self.name(name)),
            TSModuleReference::QualifiedName(name) => self.qualified_name(name),
        };
        self.initialize(&it.id, value, it.span);
    }

    fn qualified_name(&mut self, name: &'a TSQualifiedName<'a>) -> ValueId {
        let object = match &name.left {
            TSTypeName::IdentifierReference(left) => self.read(self.name(left)),
            TSTypeName::QualifiedName(left) => self.qualified_name(left),
            TSTypeName::ThisExpression(this) => self.this(this.span),
        };
        self.get_named(object, &name.right.name, name.span)
    }
}
