//! A file's top level: ES imports and exports, CommonJS, and how the two see each other.
//!
//! An ES module's exports are the properties of its namespace object. An import reads one at each use, and
//! an assignment to an exported variable sets it, there and in each module that exports it again.

use oxc::ast::ast::*;
use oxc::semantic::{SymbolFlags, SymbolId};
use oxc::span::GetSpan;
use rustc_hash::FxHashMap;

use super::scope::{Held, Meaning, Source};
use super::{Emit, Key, Lowering};
use crate::frontend::js::body::{Imported, IsScript, Link, Mock, host_module};
use crate::frontend::js::interface::created_require;
use crate::frontend::js::specifier::{OwnPath, as_require, pattern_of, plain_string, required_expression};
use crate::frontend::js::{Form, Request};
use crate::ir::{Coercing, Constant, Contents, Op, ValueId, VariableId};
use crate::source::Symbol;

/// How a library that works both as a script and as a module finds out which it is.
const PROBES: [&str; 3] = ["typeof module", "typeof exports", "typeof define"];

#[derive(Default)]
pub(super) struct TopLevel {
    /// CommonJS's `module` and `exports`, if the file has and names them.
    module: Option<VariableId>,
    exports: Option<VariableId>,
    /// The file tests whether it has them.
    pub is_probed: bool,
    /// `const require = createRequire(...)`
    require: Option<SymbolId>,
    /// The names under which each variable is exported: by a TypeScript namespace, or else by the file.
    exported: FxHashMap<SymbolId, Vec<(Option<Held>, Symbol)>>,
    /// The [`Link::Bind`] of each imported name.
    bound: FxHashMap<SymbolId, ValueId>,
}

impl TopLevel {
    pub fn commonjs_variable(&self, name: &str) -> Option<VariableId> {
        match name {
            "module" => self.module,
            "exports" => self.exports,
            _ => None,
        }
    }
}

/// The names that a declaration makes.
pub(in crate::frontend::js) fn declared_names<'a>(
    declaration: &'a Declaration<'a>,
) -> Vec<&'a BindingIdentifier<'a>> {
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
            this.top_level.is_probed = PROBES.iter().any(|probe| this.file.text.contains(probe));
            let is_script = this.is_script(tree);
            let exports = this.provide_commonjs(is_script);
            let start = this.begin_sharing(is_script);
            tree.body.iter().for_each(|statement| this.declare_imports_and_exports(statement));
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
            start.into_iter().for_each(|start| this.end_sharing(start, tree, is_script, exports));
        });
    }

    /// Gives the first value of `exports`, if the file has that.
    fn provide_commonjs(&mut self, is_script: IsScript) -> Option<ValueId> {
        let span = Span::empty(0);
        let this = match is_script {
            IsScript::Never if self.is_typescript && self.file.surroundings.markup.is_none() => {
                Op::Global(self.intern("@compiled"))
            }
            IsScript::Never => Op::Constant(self.builder.intern(Constant::Undefined)),
            _ => Op::Global(self.intern("window")),
        };
        if self.file.interface.is_es_module || self.file.surroundings.markup.is_some() {
            self.context.this = Some(self.hold_lazily(this, span));
            return None;
        }
        let object = self.link(Link::Own, span);
        let exports = self.get_named(object, "exports", span);
        self.context.this = Some(match is_script {
            IsScript::Never => self.hold(exports, span),
            _ => self.hold_lazily(this, span),
        });
        self.top_level.module = self.declare_commonjs("module", object);
        self.top_level.exports = self.declare_commonjs("exports", exports);
        Some(exports)
    }

    /// A value that only code outside an ES module has. It is unknown if the file may be one after all.
    pub(super) fn unless_in_es_module(&mut self, value: ValueId, span: Span) -> ValueId {
        if self.file.interface.may_be_es_module { self.or_unknown(value, "@strict", span) } else { value }
    }

    /// Gives `module` or `exports` a variable, if the file may use it.
    fn declare_commonjs(&mut self, name: &'static str, value: ValueId) -> Option<VariableId> {
        let (scoping, span) = (self.scoping, Span::empty(0));
        let has_eval = scoping.root_scope_flags().contains_direct_eval();
        let declared = scoping.get_root_binding(name.into());
        if !has_eval && declared.is_none() && !scoping.root_unresolved_references().contains_key(name) {
            return None;
        }
        // They are parameters of the file, so `var exports` starts with the value too.
        let is_var = |symbol| scoping.symbol_flags(symbol).is_function_scoped_declaration();
        let variable = match declared {
            Some(symbol) if self.exists(symbol) && is_var(symbol) => self.variable(symbol),
            _ => self.temporary(span),
        };
        self.builder.program.variables[variable].exposed = has_eval;
        self.store(variable, value, span);
        Some(variable)
    }

    fn note_top_level(&mut self, declarator: &'a VariableDeclarator<'a>) {
        if let Some(id) = created_require(declarator) {
            self.top_level.require = Some(id.symbol_id());
        }
        self.note_alias(declarator);
    }

    pub(super) fn source(&mut self, form: Form, specifier: &str) -> Source {
        match Request::find(self.file.imports, specifier, form) {
            Some(import) => Source::Linked(import),
            None => Source::Host(self.module_host(specifier)),
        }
    }

    /// Runs a module's top-level code, unless that has begun already.
    fn run(&mut self, form: Form, specifier: &str, span: Span) -> Source {
        let source = self.source(form, specifier);
        match source {
            Source::Linked(import) => _ = self.link(Link::Run(import), span),
            Source::Host(_) => {
                let patched = self.models.patched_by(host_module(specifier));
                self.links.mocks.extend(patched.map(|it| Mock::BuiltIn(it.into())));
            }
        }
        source
    }

    fn export_called(&mut self, name: &str) -> Imported {
        if name == "default" { Imported::Default } else { Imported::Named(self.intern(name)) }
    }

    fn declare_imports_and_exports(&mut self, statement: &'a Statement<'a>) {
        match statement {
            Statement::ImportDeclaration(import) => {
                let source = self.source(Form::Declaration, &import.source.value);
                for specifier in import.specifiers.iter().flatten() {
                    let imported = match specifier {
                        ImportDeclarationSpecifier::ImportSpecifier(named) => {
                            self.export_called(&named.imported.name())
                        }
                        ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => Imported::Default,
                        ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => Imported::Namespace,
                    };
                    let local = specifier.local();
                    self.binding(local.symbol_id()).meaning = Meaning::Import(source, imported);
                    if let Source::Linked(import) = source {
                        let bound = self.link(Link::Bind(import, imported), Span::empty(local.span.start));
                        self.top_level.bound.insert(local.symbol_id(), bound);
                    }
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
        let names = self.top_level.exported.entry(symbol).or_default();
        if names.iter().all(|&(_, other)| other != name) {
            names.push((namespace, name));
        }
    }

    pub(super) fn update_exports(&mut self, symbol: SymbolId, value: ValueId, span: Span) {
        let is_variable = self.scoping.symbol_flags(symbol).is_variable();
        for (namespace, name) in self.top_level.exported[&symbol].clone() {
            if namespace.is_none() && self.is_typescript && is_variable {
                let variable = self.variable(symbol);
                self.links.read_from_exports.push(variable);
            }
            let object = match namespace {
                Some(namespace) => self.held(namespace, span),
                None => self.link(Link::Own, span),
            };
            self.surely(|this| this.set(object, Key::Named(name), value, span));
            if namespace.is_none() {
                self.update_forwarders(symbol, name, value, span);
            }
        }
    }

    /// A module that exports a variable again has copied it, which is enough unless it can change.
    fn update_forwarders(&mut self, symbol: SymbolId, name: Symbol, value: ValueId, span: Span) {
        let flags = self.scoping.symbol_flags(symbol);
        let is_exposed = self.scoping.root_scope_flags().contains_direct_eval()
            && !flags.intersects(SymbolFlags::ConstVariable | SymbolFlags::Import);
        if is_exposed
            || self.scoping.symbol_is_mutated(symbol)
            || flags.contains(SymbolFlags::FunctionScopedVariable)
        {
            self.link(Link::Forward { name, value, is_exposed }, span);
        }
    }

    /// Sets a property of this file's namespace, or CommonJS's `module.exports`.
    pub(super) fn export(&mut self, name: &str, value: ValueId, span: Span) {
        let (object, key) = (self.link(Link::Own, span), self.named(name));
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
                    let imported = self.export_called(&specifier.local.name());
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
                    (Source::Linked(import), None) => _ = self.link(Link::ExportAll(import), export.span),
                    (Source::Host(host), None) => {
                        let (from, to) =
                            (self.host_value(host, export.span), self.link(Link::Own, export.span));
                        self.emit(Op::Extend(Contents::Properties), &[to, from], export.span);
                    }
                }
            }
            _ => {}
        }
    }

    pub(super) fn read_import(
        &mut self,
        symbol: SymbolId,
        source: Source,
        imported: Imported,
        span: Span,
    ) -> ValueId {
        match source {
            Source::Linked(import) => {
                self.link(Link::Read(self.top_level.bound[&symbol], import, imported), span)
            }
            Source::Host(_) => self.imported(source, imported, span),
        }
    }

    /// The present value of something that is imported.
    fn imported(&mut self, source: Source, imported: Imported, span: Span) -> ValueId {
        match (source, imported) {
            (Source::Linked(import), _) => self.link(Link::Export(import, imported), span),
            (Source::Host(host), Imported::Named(name)) => {
                let member = self.host_member(host, name);
                let value = self.host_value(member.unwrap_or(host), span);
                if member.is_some() { value } else { self.get(value, Key::Named(name), span) }
            }
            (Source::Host(host), _) => self.host_value(host, span),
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
        self.is_global(name) || (name.symbol.is_some() && name.symbol == self.top_level.require)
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

    /// Lowers a `require` of a computed specifier, if the call is one. It gives what unknown code does, unless the
    /// specifier is that of a file which fits.
    pub(super) fn require_computed(&mut self, call: &'a CallExpression<'a>) -> Option<ValueId> {
        let (callee, argument) = required_expression(call)?;
        let (start, end) = pattern_of(argument).filter(|_| self.is_require(callee) && !call.optional)?;
        let (operands, span) =
            ([&call.callee, argument].map(|it| self.expression(it)), Span::empty(call.span.start));
        let mut result = self.invoke(&operands, false, call.span);
        let fits = |it: &Request| {
            it.form == Form::Computed && it.specifier.starts_with(start) && it.specifier.ends_with(end)
        };
        for (import, request) in self.file.imports.iter().enumerate().filter(|(_, it)| fits(it)) {
            let specifier = self.constant(Constant::String(request.specifier.as_bytes().into()), span);
            let is_it = self.coerce(Coercing::StrictEqual, &[operands[1], specifier], span);
            result = self.replace_when(is_it, result, span, |this| {
                this.link(Link::Run(import), span);
                this.link(Link::Required(import), span)
            });
        }
        Some(result)
    }

    pub(super) fn require(&mut self, specifier: &str, span: Span) -> ValueId {
        let value = match self.run(Form::Require, specifier, span) {
            Source::Linked(import) => return self.link(Link::Required(import), span),
            Source::Host(host) => self.host_value(host, span),
        };
        // A module of the host's may be missing, which is what a `try` around it is for.
        if self.builder.handler.is_some() {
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
        Some(match self.run(Form::ImportCall, specifier, import.source.span()) {
            Source::Linked(import) => self.link(Link::Promised(import), span),
            Source::Host(host) => self.host_value(host, span),
        })
    }
}
