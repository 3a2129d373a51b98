//! What other files need to know of a file: what it asks for, and how it exports.

use oxc::ast::ast::*;
use oxc::ast_visit::{Visit, walk};
use oxc::span::GetSpan;
use oxc::syntax::module_record::{ExportEntry, ExportExportName, ExportImportName, ModuleRecord};
use rustc_hash::FxHashSet;

use super::markup::Format;
use super::parse::{BoundedParser, Stack, Stop, nested_too_deeply};
use super::scripts::{self, Script};
use super::specifier::{OwnPath, as_require, plain_string, required_expression};
use super::{Form, Request};
use crate::frontend::{Limits, Status};
use crate::source::Diagnostic;

/// A file, in brief.
#[derive(Default)]
pub(crate) struct Outline {
    /// What it imports or requires, sorted, each once.
    pub requests: Vec<Request>,
    /// It exports through a namespace object, and not through `module.exports`.
    pub(super) is_es_module: bool,
    /// It names `__esModule`, as CommonJS that was compiled from an ES module does.
    pub(super) imitates_es_module: bool,
    /// It uses `module` for more than `module.exports`.
    pub(super) inspects_module: bool,
    /// It may get hold of a module's exports without naming the module, as `require(name)` does.
    pub(super) loads_any: bool,
    /// What it imports by name and exports again.
    pub(super) forwarded: Vec<Forward>,
    /// The names that it exports, other than through `export *`.
    pub(super) exported: Vec<Box<str>>,
    /// The specifiers of its `export *`.
    pub(super) stars: Vec<Box<str>>,
    /// What holds its scripts, unless it is all code.
    pub(super) markup: Option<Markup>,
    /// Every identifier that the markup may mention, and other words.
    pub(super) template_names: FxHashSet<Box<str>>,
    /// The addresses of the classic scripts that it loads.
    pub(super) loaded_scripts: Vec<String>,
    /// Where each script ends that shares its syntax tree with a later one, in order. An empty statement
    /// starts there. At that point any other code may run.
    pub(super) script_ends: Vec<u32>,
    /// The scripts of each syntax tree.
    pub(super) groups: Vec<Vec<Script>>,
    pub(super) stack: Stack,
    /// Why it cannot be lowered. The spans are in file 0.
    pub(super) failure: Option<(Status, Vec<Diagnostic>)>,
    /// The same for some of its scripts, when the others can be lowered.
    pub(super) omitted: Option<(Status, Vec<Diagnostic>)>,
}

/// A file that holds scripts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Markup {
    /// HTML, whose classic scripts share their top-level variables with other scripts and with handlers.
    Page,
    /// A Vue, Svelte or Astro file, whose template sees the top-level variables of its scripts.
    Component,
}

/// `export { imported as exported } from "specifier"`
pub(super) struct Forward {
    pub specifier: Box<str>,
    pub imported: Box<str>,
    pub exported: Box<str>,
}

impl Outline {
    fn failed(status: Status, errors: Vec<Diagnostic>) -> Outline {
        Outline { failure: Some((status, errors)), ..Outline::default() }
    }
}

/// Parses a file, checks its nesting, and keeps its outline. In a project that `uses_flow`, a file needs no pragma.
pub(crate) fn outline(path: &str, text: &str, limits: Limits, uses_flow: bool) -> Outline {
    match BoundedParser::run(text, limits, |parser| read(parser, path, text, limits, uses_flow)) {
        Ok((outline, stack)) => Outline { stack, ..outline },
        Err(error) => Outline::failed(Status::Limited, vec![error]),
    }
}

fn read(
    parser: &BoundedParser,
    path: &str,
    text: &str,
    limits: Limits,
    uses_flow: bool,
) -> Result<Outline, Stop> {
    let mut reader = Reader { room: limits.nesting, start: u32::MAX, ..Reader::default() };
    let (mut too_deep, mut has_module_syntax) = (None, false);
    let (is_svelte, mut props) = (Format::of(path) == Some(Format::Svelte), Vec::new());
    let mut reading = scripts::read(parser, path, text, uses_flow, |script, parsed, is_sound| {
        if is_sound {
            let record = &parsed.module_record;
            reader.visit_program(&parsed.program);
            reader.outline.exported.extend(record.exported_bindings.keys().map(|name| name.as_str().into()));
            reader.outline.forwarded.extend(forwarded(record));
            // In Svelte, the parent may assign what a component exports.
            let locals = record.local_export_entries.iter().filter_map(|entry| entry.local_name.name());
            props.extend(locals.filter(|_| is_svelte).map(|name| Box::from(name.as_str())));
            has_module_syntax |= record.has_module_syntax;
            too_deep = too_deep.or(reader.too_deep.map(|at| script.range.start + at as usize));
        }
    })?;
    if let Some(at) = too_deep {
        return Ok(Outline::failed(Status::Limited, vec![nested_too_deeply(at, text, limits)]));
    }
    if reading.groups.is_empty() && !reading.errors.is_empty() {
        return Ok(Outline::failed(Status::SyntaxError, reading.errors));
    }
    for source in &reading.sources {
        reader.request(Form::Declaration, source, ImportOrExportKind::Value);
    }
    let mut outline = reader.outline;
    outline.exported.sort_unstable();
    outline.exported.dedup();
    outline.requests.sort_unstable();
    outline.requests.dedup();
    outline.markup =
        Format::of(path).map(|it| if it == Format::Html { Markup::Page } else { Markup::Component });
    let exports = !outline.exported.is_empty() || !outline.stars.is_empty();
    let is_named_so = SourceType::from_path(path).is_ok_and(SourceType::is_module);
    let looks_so = has_module_syntax || outline.markup == Some(Markup::Component);
    outline.is_es_module = outline.markup != Some(Markup::Page)
        && (exports || is_named_so || (looks_so && !reader.names_commonjs));
    outline.imitates_es_module = !outline.is_es_module && text.contains("__esModule");
    let followed = reading.groups.iter().flat_map(|group| &group[..group.len() - 1]);
    outline.script_ends = followed.map(|script| script.range.end as u32).collect();
    outline.script_ends.sort_unstable();
    outline.omitted = (!reading.errors.is_empty()).then_some((Status::SyntaxError, reading.errors));
    reading.names.extend(props);
    Ok(Outline {
        groups: reading.groups,
        template_names: reading.names,
        loaded_scripts: reading.loaded,
        ..outline
    })
}

fn forwarded(record: &ModuleRecord<'_>) -> Vec<Forward> {
    // For `import a from` and then `export { a }`, oxc gives the local name as the imported one.
    let defaults: FxHashSet<Span> = record
        .import_entries
        .iter()
        .filter(|it| it.import_name.is_default())
        .map(|it| it.local_name.span)
        .collect();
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

#[derive(Default)]
struct Reader {
    outline: Outline,
    names_commonjs: bool,
    /// Levels of nesting that are left.
    room: usize,
    /// Where the innermost node starts.
    start: u32,
    too_deep: Option<u32>,
}

impl Reader {
    /// A node that starts where its parent does is a link of a chain, as in `a.b().c + d`, and is no deeper.
    fn nested(&mut self, start: u32, visit: impl FnOnce(&mut Self)) {
        let outer = (self.room, self.start);
        match self.room.checked_sub(usize::from(start != self.start)) {
            Some(room) => {
                (self.room, self.start) = (room, start);
                visit(self);
                (self.room, self.start) = outer;
            }
            None => self.too_deep = self.too_deep.or(Some(start)),
        }
    }

    fn request(&mut self, form: Form, specifier: &str, kind: ImportOrExportKind) {
        if kind.is_value() {
            self.outline.requests.push(Request { specifier: specifier.into(), form });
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
        self.names_commonjs |= it.name == "module" || it.name == "exports";
        self.outline.inspects_module |= it.name == "module";
        self.outline.loads_any |= it.name == "require";
    }

    fn visit_variable_declarator(&mut self, it: &VariableDeclarator<'a>) {
        // Only under the name `require` are its calls followed.
        self.outline.loads_any |= it.id.get_binding_identifier().is_some_and(|id| id.name != "require")
            && matches!(&it.init, Some(Expression::CallExpression(call)) if call.callee_name() == Some("createRequire"));
        walk::walk_variable_declarator(self, it);
    }

    fn visit_unary_expression(&mut self, it: &UnaryExpression<'a>) {
        if !it.argument.is_specific_id("require") {
            walk::walk_unary_expression(self, it);
        }
    }

    fn visit_static_member_expression(&mut self, it: &StaticMemberExpression<'a>) {
        let is_of = |base: &str| it.object.is_specific_id(base);
        match it.property.name.as_str() {
            "exports" if is_of("module") => return self.names_commonjs = true,
            "resolve" | "main" if is_of("require") => return,
            "require" | "children" => self.outline.loads_any |= is_of("module"),
            _ => {}
        }
        self.outline.loads_any |= matches!(it.property.name.as_str(), "exports" | "require")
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
        walk::walk_call_expression(self, it);
    }

    fn visit_import_expression(&mut self, it: &ImportExpression<'a>) {
        match plain_string(&it.source) {
            Some(specifier) => self.request(Form::ImportCall, specifier, ImportOrExportKind::Value),
            None => self.outline.loads_any = true,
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
                    self.outline.stars.push(it.source.value.as_str().into());
                }
            }
            ModuleDeclaration::ExportDefaultDeclaration(_) => self.outline.exported.push("default".into()),
            ModuleDeclaration::TSExportAssignment(_) => self.names_commonjs = true,
            _ => {}
        }
        walk::walk_module_declaration(self, it);
    }
}
