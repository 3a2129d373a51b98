//! What other files need to know of a file: what it asks for, and how it exports.

use oxc::ast::ast::*;
use oxc::ast_visit::{Visit, walk};
use oxc::parser::ParserReturn;
use oxc::span::GetSpan;
use oxc::syntax::module_record::{ExportEntry, ExportExportName, ExportImportName, ModuleRecord};
use rustc_hash::FxHashSet;

use super::scripts::{Markup, Surroundings};
use super::specifier::{Form, OwnPath, Request, as_require, pattern_of, plain_string, required_expression};

const CREATE_REQUIRE: &str = "createRequire";

/// The variable of `const require = createRequire(...)`. Only under that name are its calls followed.
pub(super) fn created_require<'d, 'a>(
    declarator: &'d VariableDeclarator<'a>,
) -> Option<&'d BindingIdentifier<'a>> {
    let Some(Expression::CallExpression(call)) = &declarator.init else { return None };
    declarator
        .id
        .get_binding_identifier()
        .filter(|id| id.name == "require" && call.callee_name() == Some(CREATE_REQUIRE))
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Interface {
    /// What it imports or requires, sorted, each once.
    pub requests: Vec<Request>,
    /// What it imports types from.
    pub types: Vec<Request>,
    /// It exports through a namespace object, and not through `module.exports`.
    pub is_es_module: bool,
    /// It is taken for none, but Node may run it as one.
    pub may_be_es_module: bool,
    /// It mentions `module` or `exports`.
    pub names_commonjs: bool,
    /// It names `__esModule`, as CommonJS that was compiled from an ES module does.
    pub imitates_es_module: bool,
    /// It uses `module` for more than `module.exports`.
    pub inspects_module: bool,
    /// It may get hold of a module's exports without naming the module, as `require(name)` does.
    pub loads_any: bool,
    /// It can tell other code where its files are, as a loader such as `autoload(__dirname)` asks.
    pub tells_its_place: bool,
    /// All of it could be parsed.
    pub is_whole: bool,
    /// What it imports by name and exports again.
    pub forwarded: Vec<Forward>,
    /// The names that it exports, other than through `export *`.
    pub exported: Vec<Box<str>>,
    /// The specifiers of its `export *`.
    pub stars: Vec<Box<str>>,
}

/// `export { imported as exported } from "specifier"`
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Forward {
    pub specifier: Box<str>,
    pub imported: Box<str>,
    pub exported: Box<str>,
}

fn forwarded(record: &ModuleRecord<'_>) -> Vec<Forward> {
    // For `import a from` and then `export { a }`, oxc gives the local name as the imported one.
    let defaults = record.import_entries.iter().filter(|it| it.import_name.is_default());
    let defaults: FxHashSet<Span> = defaults.map(|it| it.local_name.span).collect();
    let forward = |entry: &ExportEntry<'_>| {
        let ExportImportName::Name(imported) = &entry.import_name else { return None };
        let imported = if defaults.contains(&imported.span) { "default" } else { imported.name.as_str() };
        let exported = match &entry.export_name {
            ExportExportName::Name(name) => name.name.as_str(),
            _ => "default",
        };
        let specifier = entry.module_request.as_ref()?.name.as_str().into();
        Some(Forward { specifier, imported: imported.into(), exported: exported.into() })
    };
    record.indirect_export_entries.iter().filter(|entry| !entry.is_type).filter_map(forward).collect()
}

/// Finds the interface of a file's scripts, and checks their nesting.
#[derive(Default)]
pub(super) struct Reader {
    interface: Interface,
    has_module_syntax: bool,
    /// The mentions of `createRequire`, less the calls of it that make a `require`.
    other_loaders: isize,
    /// Levels of nesting that are left.
    room: usize,
    /// Where the script starts in the file, and the innermost node in the script.
    script: usize,
    start: u32,
    /// Where the room first ran out.
    pub too_deep: Option<usize>,
}

impl Reader {
    pub fn new(room: usize) -> Reader {
        Reader { room, start: u32::MAX, ..Reader::default() }
    }

    /// Adds the script that starts at this offset.
    pub fn read(&mut self, start: usize, parsed: &ParserReturn<'_>) {
        let record = &parsed.module_record;
        self.script = start;
        self.visit_program(&parsed.program);
        self.interface.exported.extend(record.exported_bindings.keys().map(|name| name.as_str().into()));
        self.interface.forwarded.extend(forwarded(record));
        self.interface.tells_its_place |= !record.import_metas.is_empty();
        self.has_module_syntax |= record.has_module_syntax;
    }

    pub fn finish(
        mut self,
        path: &str,
        text: &str,
        surroundings: &Surroundings,
        among_es_modules: bool,
    ) -> Interface {
        for source in &surroundings.sources {
            self.request(Form::Declaration, source, ImportOrExportKind::Value);
        }
        let (mut interface, markup) = (self.interface, surroundings.markup);
        interface.exported.sort_unstable();
        interface.exported.dedup();
        interface.requests.sort_unstable();
        interface.requests.dedup();
        let exports = !interface.exported.is_empty() || !interface.stars.is_empty();
        let is_named_so = SourceType::from_path(path).is_ok_and(SourceType::is_module);
        let looks_so = self.has_module_syntax || markup == Some(Markup::Component);
        interface.is_es_module = markup != Some(Markup::Page)
            && (exports || is_named_so || (looks_so && !interface.names_commonjs));
        interface.may_be_es_module = !interface.is_es_module
            && markup.is_none()
            && (self.has_module_syntax || among_es_modules)
            && !SourceType::from_path(path).is_ok_and(SourceType::is_commonjs);
        interface.loads_any |= self.other_loaders > 0;
        interface.imitates_es_module = !interface.is_es_module && text.contains("__esModule");
        interface
    }

    /// A node that starts where its parent does is a link of a chain, as in `a.b().c + d`, and is no deeper.
    fn nested(&mut self, start: u32, visit: impl FnOnce(&mut Self)) {
        let outer = (self.room, self.start);
        match self.room.checked_sub(usize::from(start != self.start)) {
            Some(room) => {
                (self.room, self.start) = (room, start);
                visit(self);
                (self.room, self.start) = outer;
            }
            None => self.too_deep = self.too_deep.or(Some(self.script + start as usize)),
        }
    }

    fn request(&mut self, form: Form, specifier: &str, kind: ImportOrExportKind) {
        match kind.is_value() {
            true => self.interface.requests.push(Request { specifier: specifier.into(), form }),
            false => self.interface.types.push(Request { specifier: specifier.into(), form: Form::Type }),
        }
    }
}

impl<'a> Visit<'a> for Reader {
    fn visit_statement(&mut self, it: &Statement<'a>) {
        self.nested(it.span().start, |this| walk::walk_statement(this, it));
    }

    fn visit_expression(&mut self, it: &Expression<'a>) {
        self.nested(it.span().start, |this| walk::walk_expression(this, it));
    }

    fn visit_binding_pattern(&mut self, it: &BindingPattern<'a>) {
        self.nested(it.span().start, |this| walk::walk_binding_pattern(this, it));
    }

    fn visit_assignment_target(&mut self, it: &AssignmentTarget<'a>) {
        self.nested(it.span().start, |this| walk::walk_assignment_target(this, it));
    }

    fn visit_jsx_element(&mut self, it: &JSXElement<'a>) {
        self.nested(it.span.start, |this| walk::walk_jsx_element(this, it));
    }

    fn visit_jsx_fragment(&mut self, it: &JSXFragment<'a>) {
        self.nested(it.span.start, |this| walk::walk_jsx_fragment(this, it));
    }

    fn visit_ts_namespace_declaration(&mut self, it: &TSNamespaceDeclaration<'a>) {
        self.nested(it.span.start, |this| walk::walk_ts_namespace_declaration(this, it));
    }

    fn visit_ts_type(&mut self, _: &TSType<'a>) {}

    fn visit_if_statement(&mut self, it: &IfStatement<'a>) {
        self.visit_expression(&it.test);
        self.visit_statement(&it.consequent);
        match &it.alternate {
            Some(Statement::IfStatement(next)) => self.visit_if_statement(next),
            Some(last) => self.visit_statement(last),
            None => {}
        }
    }

    fn visit_conditional_expression(&mut self, it: &ConditionalExpression<'a>) {
        self.visit_expression(&it.test);
        self.visit_expression(&it.consequent);
        match &it.alternate {
            Expression::ConditionalExpression(next) => self.visit_conditional_expression(next),
            last => self.visit_expression(last),
        }
    }

    fn visit_identifier_reference(&mut self, it: &IdentifierReference<'a>) {
        self.interface.names_commonjs |= it.name == "module" || it.name == "exports";
        self.interface.inspects_module |= it.name == "module";
        self.interface.loads_any |= it.name == "require";
        self.other_loaders += isize::from(it.name == CREATE_REQUIRE);
        self.interface.tells_its_place |= matches!(it.name.as_str(), "__dirname" | "__filename" | "module");
    }

    fn visit_variable_declarator(&mut self, it: &VariableDeclarator<'a>) {
        self.other_loaders -= isize::from(created_require(it).is_some());
        walk::walk_variable_declarator(self, it);
    }

    fn visit_import_specifier(&mut self, it: &ImportSpecifier<'a>) {
        self.other_loaders +=
            isize::from(it.imported.name() == CREATE_REQUIRE && it.local.name != CREATE_REQUIRE);
    }

    fn visit_binding_property(&mut self, it: &BindingProperty<'a>) {
        self.other_loaders += isize::from(!it.shorthand && it.key.is_specific_static_name(CREATE_REQUIRE));
        walk::walk_binding_property(self, it);
    }

    fn visit_unary_expression(&mut self, it: &UnaryExpression<'a>) {
        if !it.argument.is_specific_id("require") {
            walk::walk_unary_expression(self, it);
        }
    }

    fn visit_static_member_expression(&mut self, it: &StaticMemberExpression<'a>) {
        let is_of = |base: &str| it.object.is_specific_id(base);
        match it.property.name.as_str() {
            "exports" if is_of("module") => return self.interface.names_commonjs = true,
            "resolve" | "main" if is_of("require") => return self.interface.tells_its_place = true,
            "cwd" if is_of("process") => self.interface.tells_its_place = true,
            "require" | "children" => self.interface.loads_any |= is_of("module"),
            CREATE_REQUIRE => self.other_loaders += 1,
            _ => {}
        }
        self.interface.loads_any |=
            matches!(it.property.name.as_str(), "exports" | "require" | "children" | "parent")
                && [("module", "parent"), ("require", "main"), ("process", "mainModule")]
                    .iter()
                    .any(|(base, member)| it.object.is_specific_member_access(base, member));
        self.visit_expression(&it.object);
    }

    fn visit_call_expression(&mut self, it: &CallExpression<'a>) {
        if let Some((_, specifier)) = as_require(it) {
            // Its callee is no loose use of `require`, and its argument is a literal.
            return self.request(Form::Require, specifier, ImportOrExportKind::Value);
        }
        // Only the lowering knows what its names mean, so it may still load any module.
        if let Some(path) = required_expression(it).and_then(|(_, argument)| OwnPath::of(argument)) {
            self.request(Form::Require, &path.specifier, ImportOrExportKind::Value);
        }
        if let Some((start, end)) = required_expression(it).and_then(|(_, argument)| pattern_of(argument)) {
            self.request(Form::Computed, &format!("{start}*{end}"), ImportOrExportKind::Value);
        }
        walk::walk_call_expression(self, it);
    }

    fn visit_import_expression(&mut self, it: &ImportExpression<'a>) {
        match plain_string(&it.source) {
            Some(specifier) => self.request(Form::ImportCall, specifier, ImportOrExportKind::Value),
            None => self.interface.loads_any = true,
        }
        walk::walk_import_expression(self, it);
    }

    fn visit_ts_import_equals_declaration(&mut self, it: &TSImportEqualsDeclaration<'a>) {
        if let TSModuleReference::ExternalModuleReference(reference) = &it.module_reference {
            self.request(Form::Require, &reference.expression.value, it.import_kind);
        }
    }

    fn visit_ts_external_module_declaration(&mut self, _: &TSExternalModuleDeclaration<'a>) {}

    fn visit_module_declaration(&mut self, it: &ModuleDeclaration<'a>) {
        match it {
            ModuleDeclaration::ImportDeclaration(it) => {
                self.request(Form::Declaration, &it.source.value, it.import_kind)
            }
            ModuleDeclaration::ExportFromDeclaration(it) => {
                self.request(Form::Declaration, &it.source.value, it.export_kind)
            }
            ModuleDeclaration::ExportAllDeclaration(it) => {
                self.request(Form::Declaration, &it.source.value, it.export_kind);
                if it.exported.is_none() && it.export_kind.is_value() {
                    self.interface.stars.push(it.source.value.as_str().into());
                }
            }
            ModuleDeclaration::ExportDefaultDeclaration(_) => self.interface.exported.push("default".into()),
            ModuleDeclaration::TSExportAssignment(_) => self.interface.names_commonjs = true,
            _ => {}
        }
        walk::walk_module_declaration(self, it);
    }
}
