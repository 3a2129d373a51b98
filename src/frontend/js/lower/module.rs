//! A file's top level: ES imports and exports, CommonJS, and how the two see each other.
//!
//! An ES module's exports are the properties of its namespace object. An import reads one at each use, and
//! an assignment to an exported variable sets it, there and in each module that exports it again.

use oxc::ast::ast::*;
use oxc::semantic::{SymbolFlags, SymbolId};
use oxc::span::GetSpan;
use rustc_hash::{FxHashMap, FxHashSet};

use super::host::Host;
use super::scope::{Held, Meaning};
use super::{Key, Lowering};
use crate::frontend::js::specifier::{OwnPath, as_require, plain_string, required_expression};
use crate::frontend::js::{Form, Target};
use crate::ir::{Constant, Container, Contents, Op, ValueId, VariableId};
use crate::source::{Diagnostic, Symbol};

/// The module that a specifier names.
#[derive(Clone, Copy)]
pub(super) enum Source {
    File(usize),
    Host(Host),
}

#[derive(Clone, Copy)]
pub(super) enum Imported<'a> {
    Namespace,
    Default,
    Named(&'a str),
}

impl<'a> Imported<'a> {
    fn called(name: &'a str) -> Imported<'a> {
        if name == "default" { Imported::Default } else { Imported::Named(name) }
    }
}

#[derive(Default)]
pub(super) struct Links {
    /// CommonJS's `module` and `exports`, if the file has and names them.
    module: Option<VariableId>,
    exports: Option<VariableId>,
    /// `const require = createRequire(...)`
    require: Option<SymbolId>,
    /// The names under which each variable is exported: by a TypeScript namespace, or else by the file.
    exported: FxHashMap<SymbolId, Vec<(Option<Held>, Symbol)>>,
    /// For each import of CommonJS: whether Node runs the file as it is, and the copy that it then makes.
    copies: FxHashMap<SymbolId, (Held, Held)>,
}

impl Links {
    pub fn commonjs_variable(&self, name: &str) -> Option<VariableId> {
        match name {
            "module" => self.module,
            "exports" => self.exports,
            _ => None,
        }
    }
}

/// The names that a declaration makes.
pub(super) fn declared_names<'a>(declaration: &'a Declaration<'a>) -> Vec<&'a BindingIdentifier<'a>> {
    match declaration {
        Declaration::VariableDeclaration(variables) => {
            variables.declarations.iter().flat_map(|each| each.id.get_binding_identifiers()).collect()
        }
        _ => declaration.id().into_iter().collect(),
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn top_level(&mut self, tree: &'a Program<'a>) {
        self.scoped(tree.scope_id(), |this| {
            let is_script = this.is_shared_script(tree);
            this.provide_commonjs(is_script);
            this.share_top_level(tree, is_script);
            tree.body.iter().for_each(|statement| this.link(statement));
            // Aliases come next, so that hoisted functions can use them.
            for statement in &tree.body {
                if let Statement::VariableDeclaration(variables) = statement {
                    variables.declarations.iter().for_each(|declarator| this.note_top_level(declarator));
                }
            }
            this.hoist(&tree.body);
            tree.body.iter().for_each(|statement| this.run_requested(statement));
            tree.body.iter().for_each(|statement| this.export_again(statement));
            this.statements(&tree.body);
        });
    }

    fn provide_commonjs(&mut self, is_script: bool) {
        let span = Span::empty(0);
        let window = is_script.then(|| Op::Global(self.intern("window")));
        if self.module().outline.is_es_module || self.module().outline.markup.is_some() {
            let this = window.unwrap_or_else(|| Op::Constant(self.builder.intern(Constant::Undefined)));
            self.context.this = Some(self.hold_lazily(this, span));
            return;
        }
        let object = self.module_object(self.file.0 as usize, span);
        let exports = self.get_named(object, "exports", span);
        self.context.this = Some(match window {
            Some(window) => self.hold_lazily(window, span),
            None => self.hold(exports, span),
        });
        let has_eval = self.scoping.root_scope_flags().contains_direct_eval();
        [self.links.module, self.links.exports] =
            [("module", object), ("exports", exports)].map(|(name, value)| {
                let is_declared = self.scoping.get_root_binding(name.into()).is_some();
                (has_eval || is_declared || self.scoping.root_unresolved_references().contains_key(name))
                    .then(|| {
                        // They are parameters of the file, so `var exports` starts with the value too.
                        let redeclared = self.scoping.get_root_binding(name.into()).filter(|&symbol| {
                            self.exists(symbol)
                                && self.scoping.symbol_flags(symbol).is_function_scoped_declaration()
                        });
                        let variable = match redeclared {
                            Some(symbol) => self.variable(symbol),
                            None => self.temporary(span),
                        };
                        self.builder.program.variables[variable].exposed = has_eval;
                        self.store(variable, value, span);
                        variable
                    })
            });
    }

    fn note_top_level(&mut self, declarator: &'a VariableDeclarator<'a>) {
        if let (Some(id), Some(Expression::CallExpression(call))) =
            (declarator.id.get_binding_identifier(), &declarator.init)
            && id.name == "require"
            && call.callee_name() == Some("createRequire")
        {
            self.links.require = Some(id.symbol_id());
        }
        self.note_alias(declarator);
    }

    fn source(&mut self, form: Form, specifier: &str) -> Source {
        match self.module().target(form, specifier) {
            Some(&Target::File(index)) => Source::File(index),
            _ => Source::Host(self.module_host(specifier)),
        }
    }

    /// Runs a module's top-level code, unless that has begun already.
    fn run(&mut self, form: Form, specifier: &str, span: Span) -> Source {
        match self.module().target(form, specifier) {
            Some(&Target::File(index)) => {
                // The programmer wrote no such call, so it covers none of the text.
                let span = Span::empty(span.start);
                let main = self.load(self.shared.slots[index].main, span);
                self.invoke(&[main], false, span);
            }
            Some(Target::Unusable(cause)) => {
                let specifier = crate::source::printable(specifier);
                let warning =
                    Diagnostic::warning(self.at(span), format!("cannot import `{specifier}`: {cause}"));
                self.shared.diagnostics.push(warning.help("it counts as unknown code".to_owned()));
            }
            None => {}
        }
        self.source(form, specifier)
    }

    /// Records what a statement imports and exports.
    fn link(&mut self, statement: &'a Statement<'a>) {
        match statement {
            Statement::ImportDeclaration(import) => {
                let source = self.source(Form::Declaration, &import.source.value);
                for specifier in import.specifiers.iter().flatten() {
                    let imported = match specifier {
                        ImportDeclarationSpecifier::ImportSpecifier(named) => {
                            Imported::called(named.imported.name().as_str())
                        }
                        ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => Imported::Default,
                        ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => Imported::Namespace,
                    };
                    self.binding(specifier.local().symbol_id()).meaning = Meaning::Import(source, imported);
                    self.copy_import(specifier.local(), source, imported);
                }
            }
            Statement::ExportDeclaration(export) => {
                for id in declared_names(&export.declaration) {
                    self.mark_exported(id.symbol_id(), None, &id.name);
                }
            }
            Statement::ExportNamedDeclaration(export) if export.export_kind.is_value() => {
                for specifier in export.specifiers.iter().filter(|each| each.export_kind.is_value()) {
                    if let ModuleExportName::IdentifierReference(local) = &specifier.local
                        && let Some(symbol) = self.name(local).symbol
                    {
                        self.mark_exported(symbol, None, &specifier.exported.name());
                    }
                }
            }
            Statement::ExportDefaultDeclaration(export) => {
                let id = match &export.declaration {
                    ExportDefaultDeclarationKind::FunctionDeclaration(function) => function.id.as_ref(),
                    ExportDefaultDeclarationKind::ClassDeclaration(class) => class.id.as_ref(),
                    _ => None,
                };
                id.into_iter().for_each(|id| self.mark_exported(id.symbol_id(), None, "default"));
            }
            _ => {}
        }
    }

    pub(super) fn mark_exported(&mut self, symbol: SymbolId, namespace: Option<Held>, name: &str) {
        let name = self.intern(name);
        self.binding(symbol).exported = true;
        let names = self.links.exported.entry(symbol).or_default();
        if names.iter().all(|&(_, other)| other != name) {
            names.push((namespace, name));
        }
    }

    pub(super) fn update_exports(&mut self, symbol: SymbolId, value: ValueId, span: Span) {
        for (namespace, name) in self.links.exported[&symbol].clone() {
            let object = match namespace {
                Some(namespace) => self.held(namespace, span),
                None => self.module_object(self.file.0 as usize, span),
            };
            self.surely(|this| this.set(object, Key::Named(name), value, span));
            if namespace.is_none() {
                self.update_forwarders(symbol, name, value, span);
            }
        }
    }

    /// A module that exports a variable again has copied it, which is enough unless it can change.
    fn update_forwarders(&mut self, symbol: SymbolId, name: Symbol, value: ValueId, span: Span) {
        let (flags, own) = (self.scoping.symbol_flags(symbol), self.file.0 as usize);
        let is_exposed = self.scoping.root_scope_flags().contains_direct_eval()
            && !flags.intersects(SymbolFlags::ConstVariable | SymbolFlags::Import);
        if !is_exposed
            && !self.scoping.symbol_is_mutated(symbol)
            && !flags.contains(SymbolFlags::FunctionScopedVariable)
        {
            return;
        }
        self.shared.evaluating.extend(is_exposed.then_some(own));
        for (index, name) in self.shared.forwarders.of(self.modules, own, self.builder.program.name(name)) {
            self.shared.evaluating.extend(is_exposed.then_some(index));
            let (object, key) = (self.module_object(index, span), self.named(&name));
            self.surely(|this| this.set(object, key, value, span));
        }
    }

    /// Sets a property of this file's namespace, or CommonJS's `module.exports`.
    pub(super) fn export(&mut self, name: &str, value: ValueId, span: Span) {
        let (object, key) = (self.module_object(self.file.0 as usize, span), self.named(name));
        self.surely(|this| this.set(object, key, value, span));
    }

    fn run_requested(&mut self, statement: &'a Statement<'a>) {
        let (specifier, kind) = match statement {
            Statement::ImportDeclaration(it) => (&it.source, it.import_kind),
            Statement::ExportFromDeclaration(it) => (&it.source, it.export_kind),
            Statement::ExportAllDeclaration(it) => (&it.source, it.export_kind),
            _ => return,
        };
        if kind.is_value() {
            self.run(Form::Declaration, &specifier.value, specifier.span);
        }
    }

    /// Exports what comes from other modules.
    fn export_again(&mut self, statement: &'a Statement<'a>) {
        match statement {
            Statement::ImportDeclaration(import) => {
                for local in import.specifiers.iter().flatten().map(|specifier| specifier.local()) {
                    let binding = *self.binding(local.symbol_id());
                    if let (true, Meaning::Import(source, imported)) = (binding.exported, binding.meaning) {
                        let value = self.imported(source, imported, local.span);
                        self.update_exports(local.symbol_id(), value, local.span);
                    }
                }
            }
            Statement::ExportFromDeclaration(export) if export.export_kind.is_value() => {
                let source = self.source(Form::Declaration, &export.source.value);
                for specifier in export.specifiers.iter().filter(|each| each.export_kind.is_value()) {
                    let imported = Imported::called(specifier.local.name().as_str());
                    let value = self.imported(source, imported, specifier.span);
                    self.export(&specifier.exported.name(), value, specifier.span);
                }
            }
            Statement::ExportAllDeclaration(export) if export.export_kind.is_value() => {
                match (self.source(Form::Declaration, &export.source.value), &export.exported) {
                    (source, Some(name)) => {
                        let value = self.imported(source, Imported::Namespace, export.span);
                        self.export(&name.name(), value, export.span);
                    }
                    (source, None) => self.export_all(source, export.span),
                }
            }
            _ => {}
        }
    }

    /// `export *`: each name that the source is known to export, or all of its properties if some are unknown.
    fn export_all(&mut self, source: Source, span: Span) {
        let (modules, own) = (self.modules, &self.module().outline.exported);
        let from = self.imported(source, Imported::Namespace, span);
        let to = self.module_object(self.file.0 as usize, span);
        let (mut names, mut seen) = (Vec::new(), FxHashSet::default());
        let mut pending = vec![if let Source::File(index) = source { Some(index) } else { None }];
        while let Some(next) = pending.pop() {
            let Some(index) = next.filter(|&index| modules[index].outline.is_es_module) else {
                self.emit(Op::Extend(Contents::Properties), &[to, from], span);
                return;
            };
            let module = &modules[index];
            if seen.insert(index) {
                names.extend(module.outline.exported.iter().filter(|name| &***name != "default"));
                pending.extend(module.outline.stars.iter().map(|star| {
                    match module.target(Form::Declaration, star) {
                        Some(&Target::File(index)) => Some(index),
                        _ => None,
                    }
                }));
            }
        }
        names.sort_unstable();
        names.dedup();
        for name in names.into_iter().filter(|name| own.binary_search(name).is_err()) {
            let key = self.named(name);
            let value = self.get(from, key, span);
            self.set(to, key, value, span);
        }
    }

    fn module_object(&mut self, index: usize, span: Span) -> ValueId {
        self.load(self.shared.slots[index].object, span)
    }

    /// Node gives an ES module a copy of CommonJS's exports, where compilers and bundlers read them at each use.
    fn copy_import(&mut self, local: &'a BindingIdentifier<'a>, source: Source, imported: Imported<'a>) {
        let is_commonjs = matches!(source, Source::File(index) if !self.modules[index].outline.is_es_module);
        if !is_commonjs || !self.module().outline.is_es_module || matches!(imported, Imported::Default) {
            return;
        }
        // Taken before the module has run, it has the right type and equals no later read.
        let span = Span::empty(local.span.start);
        let copy = match imported {
            Imported::Namespace => self.copy_of_exports(source, span),
            _ => self.imported(source, imported, span),
        };
        let is_native = self.global("@native", span);
        let copy = (self.hold(is_native, span), self.hold(copy, span));
        self.links.copies.insert(local.symbol_id(), copy);
    }

    pub(super) fn read_import(
        &mut self,
        symbol: SymbolId,
        source: Source,
        imported: Imported<'a>,
        span: Span,
    ) -> ValueId {
        let value = self.imported(source, imported, span);
        let Some(&(is_native, copy)) = self.links.copies.get(&symbol) else { return value };
        let is_native = self.held(is_native, span);
        self.replace_when(is_native, value, span, |this| this.held(copy, span))
    }

    /// The namespace that Node makes for CommonJS.
    fn copy_of_exports(&mut self, source: Source, span: Span) -> ValueId {
        let exports = self.imported(source, Imported::Namespace, span);
        let entry = [self.string("default", span), self.imported(source, Imported::Default, span)];
        let object = self.emit(Op::New(Container::Object), &entry, span);
        self.emit(Op::Extend(Contents::Properties), &[object, exports], span);
        object
    }

    /// The present value of something that is imported.
    pub(super) fn imported(&mut self, source: Source, imported: Imported<'a>, span: Span) -> ValueId {
        let index = match (source, imported) {
            (Source::File(index), _) => index,
            (Source::Host(host), Imported::Named(name)) => {
                let name = self.intern(name);
                let member = self.host_member(host, name);
                let value = self.host_value(member.unwrap_or(host), span);
                return if member.is_some() { value } else { self.get(value, Key::Named(name), span) };
            }
            (Source::Host(host), _) => return self.host_value(host, span),
        };
        let outline = &self.modules[index].outline;
        let mut exports = self.module_object(index, span);
        if !outline.is_es_module {
            exports = self.surely(|this| this.get_named(exports, "exports", span));
        }
        match imported {
            Imported::Named(name) => self.get_named(exports, name, span),
            Imported::Default if outline.is_es_module => self.get_named(exports, "default", span),
            // Node gives `module.exports`; compilers and bundlers give its `default`.
            Imported::Default if outline.imitates_es_module => {
                let compiled = self.global("@compiled", span);
                self.replace_when(compiled, exports, span, |this| this.get_named(exports, "default", span))
            }
            Imported::Default | Imported::Namespace => exports,
        }
    }

    /// `namespace.default`, which a module that is no ES module does not have as a property.
    pub(super) fn default_of_namespace(&mut self, member: &'a StaticMemberExpression<'a>) -> Option<ValueId> {
        let (Expression::Identifier(base), "default") = (&member.object, member.property.name.as_str())
        else {
            return None;
        };
        match self.binding(self.name(base).symbol?).meaning {
            Meaning::Import(source, Imported::Namespace) => {
                Some(self.imported(source, Imported::Default, member.span))
            }
            _ => None,
        }
    }

    /// The specifier of a call of Node's own `require`.
    pub(super) fn required(&self, call: &'a CallExpression<'a>) -> Option<&'a str> {
        let (callee, specifier) = as_require(call)?;
        self.is_require(callee).then_some(specifier)
    }

    fn is_require(&self, callee: &'a IdentifierReference<'a>) -> bool {
        let name = self.name(callee);
        self.is_global(name) || (name.symbol.is_some() && name.symbol == self.links.require)
    }

    /// Lowers a `require` of a path from the file's own folder, if the call is one.
    pub(super) fn require_own_path(&mut self, call: &'a CallExpression<'a>) -> Option<ValueId> {
        let (callee, argument) = required_expression(call)?;
        let path = OwnPath::of(argument)
            .filter(|it| self.is_require(callee) && self.is_global(self.name(it.folder)))?;
        if let Some(library) = path.library {
            self.host_of(library).filter(|&host| self.host_name(host) == "path")?;
        }
        self.discard(argument);
        Some(self.require(&path.specifier, call.span))
    }

    pub(super) fn require(&mut self, specifier: &str, span: Span) -> ValueId {
        let source = self.run(Form::Require, specifier, span);
        let value = self.imported(source, Imported::Namespace, span);
        // A module of the host's may be missing, which is what a `try` around it is for.
        if self.builder.handler.is_some() && matches!(source, Source::Host(_)) {
            self.emit(Op::CheckAssigned, &[value], span);
        }
        value
    }

    pub(super) fn dynamic_import(&mut self, import: &'a ImportExpression<'a>) -> ValueId {
        let span = import.span;
        let Some(namespace) = self.namespace_of(import) else {
            let mut operands = vec![self.global("import", span), self.expression(&import.source)];
            operands.extend(import.options.as_ref().map(|options| self.expression(options)));
            return self.invoke(&operands, false, span);
        };
        let resolve = self.global("Promise.resolve", span);
        self.invoke(&[resolve, namespace], false, span)
    }

    /// What `import("literal")` is a promise of.
    pub(super) fn namespace_of(&mut self, import: &'a ImportExpression<'a>) -> Option<ValueId> {
        let (specifier, span) = (plain_string(&import.source)?, import.span);
        import.options.iter().for_each(|options| self.discard(options));
        let source = self.run(Form::ImportCall, specifier, import.source.span());
        Some(match source {
            Source::File(index) if !self.modules[index].outline.is_es_module => {
                self.copy_of_exports(source, span)
            }
            _ => self.imported(source, Imported::Namespace, span),
        })
    }
}
