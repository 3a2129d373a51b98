//! Collects a file's [declarations](crate::ir::Declaration). docs/calls.md says which types count.

use oxc::ast::ast::*;
use oxc::ast_visit::{Visit, walk};
use oxc::semantic::{ScopeFlags, Scoping, SymbolFlags, SymbolId};
use oxc::span::GetSpan;
use rustc_hash::FxHashMap;

use super::Request;
use super::body::host_module;
use super::specifier::{as_require, plain_string};
use crate::ir::{self, Annotation, Declared, TypeDeclaration};
use crate::source::{self, FileId};

/// The types inside one another that are read.
const DEEPEST: usize = 6;
/// The generic types whose first argument says all that we want.
const TRANSPARENT: [&str; 9] =
    ["Awaited", "NonNullable", "Omit", "Partial", "Pick", "Promise", "PromiseLike", "Readonly", "Required"];
/// Those whose last argument is their elements', each with its modelled type unless it is read like a list.
const COLLECTIONS: [(&str, Option<&str>); 9] = [
    ("Array", None),
    ("Iterable", None),
    ("ReadonlyArray", None),
    ("Record", None),
    ("Map", Some("Map")),
    ("ReadonlyMap", Some("Map")),
    ("WeakMap", Some("WeakMap")),
    ("Set", Some("Set")),
    ("ReadonlySet", Some("Set")),
];
const NOTHING: Annotation = Annotation::Union(Vec::new());

/// `own` has the requests that do not name a module of the host's.
pub(super) fn declarations(tree: &Program<'_>, scoping: &Scoping, own: &[Request]) -> Vec<ir::Declaration> {
    let mut collector =
        Collector { scoping, own, imported: FxHashMap::default(), class: Span::default(), found: Vec::new() };
    tree.body.iter().for_each(|statement| collector.link(statement));
    collector.note_directives(tree.span, &tree.directives, true);
    collector.visit_program(tree);
    collector.found
}

/// The text of a parameter's instruction.
pub(super) fn parameter_span(parameter: &FormalParameter<'_>) -> Span {
    parameter.decorators.iter().fold(parameter.pattern.span(), |span, decorator| span.merge(decorator.span))
}

fn at(span: Span) -> source::Span {
    source::Span { file: FileId(0), start: span.start, end: span.end }
}

struct Collector<'a> {
    scoping: &'a Scoping,
    own: &'a [Request],
    /// The specifier of each imported name, and the export's name.
    imported: FxHashMap<SymbolId, (&'a str, &'a str)>,
    /// The innermost.
    class: Span,
    found: Vec<ir::Declaration>,
}

impl<'a> Collector<'a> {
    fn add(&mut self, span: Span, kind: Declared) {
        self.found.push(ir::Declaration { span: at(span), kind });
    }

    fn note_directives(&mut self, span: Span, directives: &[Directive<'_>], is_file: bool) {
        for it in directives.iter().filter(|it| !it.is_use_strict()) {
            self.add(span, Declared::Directive { name: it.directive.replace(' ', "-").into(), is_file });
        }
    }

    fn import(&mut self, span: Span, specifier: &str, imported: &str, local: &str) {
        let import = ir::Import {
            specifier: specifier.into(),
            imported: imported.into(),
            local: local.into(),
            file: None,
        };
        self.add(span, Declared::Import(Box::new(import)));
    }

    fn link(&mut self, statement: &'a Statement<'a>) {
        match statement {
            Statement::ImportDeclaration(import) => {
                let (source, specifiers) = (import.source.value.as_str(), import.specifiers.as_deref());
                if specifiers.is_none_or(|it| it.is_empty()) && import.import_kind.is_value() {
                    self.import(import.span, source, "", "");
                }
                for specifier in specifiers.into_iter().flatten() {
                    let (imported, is_value) = match specifier {
                        ImportDeclarationSpecifier::ImportSpecifier(it) => {
                            (it.imported.name().as_str(), it.import_kind.is_value())
                        }
                        ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => ("default", true),
                        ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => ("*", true),
                    };
                    self.imported.insert(specifier.local().symbol_id(), (source, imported));
                    if is_value && import.import_kind.is_value() {
                        self.import(specifier.span(), source, imported, &specifier.local().name);
                    }
                }
            }
            Statement::ExportDeclaration(export)
                if !export.declaration.is_type() && !export.declaration.declare() =>
            {
                for id in super::lower::declared_names(&export.declaration) {
                    self.add(id.span, Declared::Export(id.name.as_str().into()));
                }
            }
            Statement::ExportNamedDeclaration(export) if export.export_kind.is_value() => {
                for specifier in export.specifiers.iter().filter(|it| it.export_kind.is_value()) {
                    self.add(
                        specifier.exported.span(),
                        Declared::Export(specifier.exported.name().as_str().into()),
                    );
                }
            }
            Statement::ExportFromDeclaration(export) if export.export_kind.is_value() => {
                for specifier in export.specifiers.iter().filter(|it| it.export_kind.is_value()) {
                    self.import(specifier.span, &export.source.value, &specifier.local.name(), "");
                    self.add(
                        specifier.exported.span(),
                        Declared::Export(specifier.exported.name().as_str().into()),
                    );
                }
            }
            Statement::ExportAllDeclaration(export) if export.export_kind.is_value() => {
                self.import(export.span, &export.source.value, "*", "");
                export
                    .exported
                    .iter()
                    .for_each(|name| self.add(name.span(), Declared::Export(name.name().as_str().into())));
            }
            Statement::ExportDefaultDeclaration(export) if !export.is_typescript_syntax() => {
                self.add(
                    Span::new(export.span.start, export.declaration.span().start),
                    Declared::Export("default".into()),
                );
            }
            _ => {}
        }
    }

    fn named(
        &self,
        root: &IdentifierReference<'a>,
        members: &[&str],
        arguments: &[TSType<'a>],
        depth: usize,
    ) -> Annotation {
        let symbol = root.reference_id.get().and_then(|it| self.scoping.get_reference(it).symbol_id());
        let (name, argument) = (members.last().copied().unwrap_or(&root.name), |it: Option<_>| {
            it.map_or(NOTHING, |it| self.read(it, depth))
        });
        let host = |path: &[&str]| {
            Annotation::Host(
                path.iter().chain(members).map(|&part| part.into()).collect(),
                Box::new(argument(arguments.first())),
            )
        };
        match symbol.map(|symbol| (self.scoping.symbol_flags(symbol), self.imported.get(&symbol))) {
            Some((flags, _)) if flags.contains(SymbolFlags::TypeParameter) => NOTHING,
            Some((_, None)) => Annotation::Own { name: name.into(), from: None },
            Some((_, Some(&(from, imported)))) => {
                let exported = Some(imported).filter(|it| !matches!(*it, "default" | "*"));
                if from.starts_with('.') || self.own.iter().any(|it| &*it.specifier == from) {
                    return Annotation::Own {
                        name: exported.filter(|_| members.is_empty()).unwrap_or(name).into(),
                        from: Some(from.into()),
                    };
                }
                // One that computes a type, as `z.infer` does, is no class.
                let is_class = name.starts_with(char::is_uppercase);
                if is_class {
                    host(&Vec::from_iter([host_module(from)].into_iter().chain(exported)))
                } else {
                    NOTHING
                }
            }
            None if TRANSPARENT.contains(&name) => argument(arguments.first()),
            None => match COLLECTIONS.iter().find(|it| it.0 == name) {
                Some(&(_, class)) => Annotation::Collection(class, Box::new(argument(arguments.last()))),
                None if arguments.is_empty() => host(&[&root.name]),
                None => NOTHING,
            },
        }
    }

    fn reference(
        &self,
        mut name: &TSTypeName<'a>,
        arguments: Option<&TSTypeParameterInstantiation<'a>>,
        depth: usize,
    ) -> Annotation {
        let mut members = Vec::new();
        while let TSTypeName::QualifiedName(qualified) = name {
            members.insert(0, qualified.right.name.as_str());
            name = &qualified.left;
        }
        let TSTypeName::IdentifierReference(root) = name else { return NOTHING };
        self.named(root, &members, arguments.map_or(&[], |it| &it.params), depth)
    }

    fn read(&self, ty: &TSType<'a>, depth: usize) -> Annotation {
        let Some(depth) = depth.checked_sub(1) else { return NOTHING };
        let all = |types: &[TSType<'a>]| {
            Annotation::Union(
                types.iter().map(|it| self.read(it, depth)).filter(|it| !it.is_empty()).collect(),
            )
        };
        match ty {
            TSType::TSTypeReference(it) => self.reference(&it.type_name, it.type_arguments.as_deref(), depth),
            TSType::TSUnionType(it) => all(&it.types),
            TSType::TSIntersectionType(it) => all(&it.types),
            TSType::TSTypeOperatorType(it) if it.operator == TSTypeOperatorOperator::Readonly => {
                self.read(&it.type_annotation, depth)
            }
            TSType::TSArrayType(it) => {
                Annotation::Collection(None, Box::new(self.read(&it.element_type, depth)))
            }
            TSType::TSTypeLiteral(it) => Some(self.members(&it.members, depth))
                .filter(|it| !it.is_empty())
                .map_or(NOTHING, Annotation::Members),
            _ => NOTHING,
        }
    }

    fn member(
        &self,
        key: &PropertyKey<'a>,
        written: Option<&TSTypeAnnotation<'a>>,
        depth: usize,
    ) -> Option<(Box<str>, Annotation)> {
        Some((key.static_name()?.into(), self.read(&written?.type_annotation, depth)))
            .filter(|it| !it.1.is_empty())
    }

    fn members(&self, members: &[TSSignature<'a>], depth: usize) -> Vec<(Box<str>, Annotation)> {
        let typed = |member: &TSSignature<'a>| match member {
            TSSignature::TSPropertySignature(it) => {
                self.member(&it.key, it.type_annotation.as_deref(), depth)
            }
            _ => None,
        };
        members.iter().filter_map(typed).collect()
    }

    fn declare(
        &mut self,
        span: Span,
        name: &str,
        parents: Vec<Annotation>,
        members: Vec<(Box<str>, Annotation)>,
    ) {
        self.add(span, Declared::Type(Box::new(TypeDeclaration { name: name.into(), parents, members })));
    }

    fn note_result(&mut self, function: Span, written: Option<&TSTypeAnnotation<'a>>) {
        if let Some(TSTypeAnnotation { type_annotation: ty, .. }) = written {
            self.add(function, Declared::Result(self.read(ty, DEEPEST), at(ty.span())));
        }
    }

    fn note_value(&mut self, value: &Expression<'a>, ty: &TSType<'a>) {
        let annotation = self.read(ty, DEEPEST);
        if !annotation.is_empty() {
            self.add(value.get_inner_expression().span(), Declared::Value(annotation));
        }
    }

    fn note_decorators(
        &mut self,
        decorators: &[Decorator<'a>],
        target: Span,
        field: Option<&PropertyKey<'a>>,
    ) {
        for decorator in decorators {
            let field = field.map(|key| key.name().unwrap_or_default().into());
            self.add(
                decorator.span,
                Declared::Decorator { target: at(target), class: at(self.class), field },
            );
        }
    }
}

impl<'a> Visit<'a> for Collector<'a> {
    fn visit_ts_type(&mut self, _: &TSType<'a>) {}

    fn visit_class(&mut self, it: &Class<'a>) {
        let (outer, mut members) = (std::mem::replace(&mut self.class, it.span), Vec::new());
        self.note_decorators(&it.decorators, it.span, None);
        for element in &it.body.body {
            match element {
                ClassElement::PropertyDefinition(field) => {
                    members.extend(
                        self.member(&field.key, field.type_annotation.as_deref(), DEEPEST)
                            .filter(|_| !field.r#static),
                    );
                    self.note_decorators(&field.decorators, it.span, Some(&field.key));
                }
                ClassElement::AccessorProperty(field) => {
                    self.note_decorators(&field.decorators, it.span, Some(&field.key))
                }
                ClassElement::MethodDefinition(method) => {
                    self.note_decorators(&method.decorators, method.span, None);
                    self.note_result(method.span, method.value.return_type.as_deref());
                }
                _ => {}
            }
        }
        let parents = it.implements.iter().map(|it| self.reference(&it.expression, None, DEEPEST)).collect();
        self.declare(it.span, it.id.as_ref().map_or("", |id| &id.name), parents, members);
        walk::walk_class(self, it);
        self.class = outer;
    }

    fn visit_ts_interface_declaration(&mut self, it: &TSInterfaceDeclaration<'a>) {
        let parents = it
            .extends
            .iter()
            .map(|it| self.reference(&it.type_name, it.type_arguments.as_deref(), DEEPEST))
            .collect();
        self.declare(it.span, &it.id.name, parents, self.members(&it.body.body, DEEPEST));
    }

    fn visit_ts_type_alias_declaration(&mut self, it: &TSTypeAliasDeclaration<'a>) {
        self.declare(it.span, &it.id.name, vec![self.read(&it.type_annotation, DEEPEST)], Vec::new());
    }

    fn visit_function(&mut self, it: &Function<'a>, flags: ScopeFlags) {
        self.note_result(it.span, it.return_type.as_deref());
        it.body.iter().for_each(|body| self.note_directives(it.span, &body.directives, false));
        walk::walk_function(self, it, flags);
    }

    fn visit_arrow_function_expression(&mut self, it: &ArrowFunctionExpression<'a>) {
        self.note_result(it.span, it.return_type.as_deref());
        it.body
            .as_function_body()
            .iter()
            .for_each(|body| self.note_directives(it.span, &body.directives, false));
        walk::walk_arrow_function_expression(self, it);
    }

    fn visit_formal_parameter(&mut self, it: &FormalParameter<'a>) {
        if let Some(TSTypeAnnotation { type_annotation: ty, .. }) = it.type_annotation.as_deref() {
            self.add(parameter_span(it), Declared::Parameter(self.read(ty, DEEPEST), at(ty.span())));
        }
        self.note_decorators(&it.decorators, parameter_span(it), None);
        walk::walk_formal_parameter(self, it);
    }

    fn visit_variable_declarator(&mut self, it: &VariableDeclarator<'a>) {
        if let Some(TSTypeAnnotation { type_annotation: ty, .. }) = it.type_annotation.as_deref() {
            it.id
                .get_binding_identifier()
                .into_iter()
                .for_each(|id| self.add(id.span, Declared::Variable(at(ty.span()))));
            it.init.iter().for_each(|value| self.note_value(value, ty));
        }
        let required = match it.init.as_ref().map(Expression::get_inner_expression) {
            Some(Expression::CallExpression(call)) => as_require(call),
            _ => None,
        };
        match (required, &it.id) {
            (Some((_, specifier)), BindingPattern::BindingIdentifier(id)) => {
                self.import(it.span, specifier, "*", &id.name)
            }
            (Some((_, specifier)), BindingPattern::ObjectPattern(pattern)) if pattern.rest.is_none() => {
                for each in &pattern.properties {
                    let local = each.value.get_identifier_name().map_or("", |name| name.as_str());
                    self.import(
                        each.span,
                        specifier,
                        each.key.static_name().as_deref().unwrap_or("*"),
                        local,
                    );
                }
            }
            _ => walk::walk_variable_declarator(self, it),
        }
    }

    fn visit_call_expression(&mut self, it: &CallExpression<'a>) {
        as_require(it).into_iter().for_each(|(_, specifier)| self.import(it.span, specifier, "*", ""));
        walk::walk_call_expression(self, it);
    }

    fn visit_import_expression(&mut self, it: &ImportExpression<'a>) {
        plain_string(&it.source).into_iter().for_each(|specifier| self.import(it.span, specifier, "*", ""));
        walk::walk_import_expression(self, it);
    }

    fn visit_ts_as_expression(&mut self, it: &TSAsExpression<'a>) {
        self.note_value(&it.expression, &it.type_annotation);
        self.visit_expression(&it.expression);
    }

    fn visit_unary_expression(&mut self, it: &UnaryExpression<'a>) {
        if it.operator == UnaryOperator::Void && !it.argument.is_literal() {
            self.add(it.argument.get_inner_expression().span(), Declared::Voided);
        }
        self.visit_expression(&it.argument);
    }
}
