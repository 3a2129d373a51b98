//! What the settings of Vite, webpack and their kin say about imports, as far as they are written as literals.
//!
//! The file is never run. Constants, functions of one expression, and the functions of `path` and `url` that join
//! paths are evaluated. Anything else has no value.

use std::cell::Cell;
use std::path::Path;

use oxc::ast::ast::*;
use oxc::ast_visit::{Visit, walk};
use oxc::semantic::{ScopeFlags, Scoping, SemanticBuilder, SymbolId};
use oxc_resolver::PathUtil;
use regex::Regex;
use rustc_hash::FxHashMap;

use super::scripts::with_tree;
use super::specifier::as_require;
use crate::frontend::Limits;

/// The steps that evaluating one entry may take. It bounds the depth of the recursion too.
const STEPS_PER_ENTRY: usize = 200;
/// The entries that are read of one file.
const MOST_ENTRIES: usize = 10_000;
/// No file system has a longer path.
const LONGEST_TEXT: usize = 4096;
const FILE_SCHEME: &str = "file://";

#[derive(Default)]
pub(crate) struct BundlerSettings {
    /// In the order in which they are written.
    pub aliases: Vec<Alias>,
    /// `resolve.modules` of webpack
    pub modules: Vec<String>,
    /// `root` of Vite
    pub root: Option<String>,
    /// `srcDir` of Nuxt
    pub sources: Option<String>,
}

pub(crate) struct Alias {
    pub pattern: AliasPattern,
    /// `None` if it is no literal.
    pub target: Option<String>,
}

pub(crate) enum AliasPattern {
    Name(String),
    Regex(Regex),
}

/// `file` is absolute, and the tool runs in `folder`. A text that does not parse says nothing.
pub(crate) fn bundler_settings(file: &Path, folder: &Path, text: &str) -> BundlerSettings {
    with_tree(&file.to_string_lossy(), text, Limits::default(), |program| {
        let scoping = SemanticBuilder::new().build(program).semantic.into_scoping();
        let mut survey = Survey::default();
        survey.visit_program(program);
        let (steps, entries) = (Cell::new(0), Cell::new(MOST_ENTRIES));
        Evaluator { file, folder, scoping, bindings: survey.bindings, steps, entries }.settings(&survey.sites)
    })
    .unwrap_or_default()
}

#[derive(Clone)]
enum Binding<'a> {
    Value(&'a Expression<'a>),
    /// `const { name } = value`
    Member(&'a Expression<'a>, String),
    Function(&'a Function<'a>),
    /// A module or one of its exports: `path.resolve`
    Import(String),
}

/// A place that may hold a setting.
enum Site<'a> {
    /// A property or an assigned member, with its name.
    Property(String, &'a Expression<'a>),
    /// `alias.name = target`, or `alias.set(name, target)`
    Alias(String, &'a Expression<'a>),
}

#[derive(Default)]
struct Survey<'a> {
    bindings: FxHashMap<SymbolId, Binding<'a>>,
    sites: Vec<Site<'a>>,
}

/// Whether it is `x.alias`, or that after calls of `set`.
fn is_alias_table(mut expression: &Expression<'_>) -> bool {
    while let Expression::CallExpression(call) = expression
        && let Some(member) = call.callee.as_member_expression()
        && member.static_property_name() == Some("set")
    {
        expression = member.object();
    }
    expression.get_member_expr().is_some_and(|member| member.static_property_name() == Some("alias"))
}

impl<'a> Visit<'a> for Survey<'a> {
    fn visit_import_declaration(&mut self, it: &ImportDeclaration<'a>) {
        for specifier in it.specifiers.iter().flatten() {
            let name = match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(named) => {
                    format!("{}.{}", it.source.value, named.imported.name())
                }
                _ => it.source.value.to_string(),
            };
            self.bindings.insert(specifier.local().symbol_id(), Binding::Import(name));
        }
    }

    fn visit_variable_declarator(&mut self, it: &VariableDeclarator<'a>) {
        match (&it.id, &self.alloc(it).init) {
            (BindingPattern::BindingIdentifier(name), Some(value)) => {
                self.bindings.insert(name.symbol_id(), Binding::Value(value));
            }
            (BindingPattern::ObjectPattern(pattern), Some(value)) => {
                self.bindings.extend(pattern.properties.iter().filter_map(|property| {
                    let BindingPattern::BindingIdentifier(name) = &property.value else { return None };
                    Some((name.symbol_id(), Binding::Member(value, property.key.static_name()?.into_owned())))
                }));
            }
            _ => {}
        }
        walk::walk_variable_declarator(self, it);
    }

    fn visit_function(&mut self, it: &Function<'a>, flags: ScopeFlags) {
        if let Some(name) = &it.id {
            self.bindings.insert(name.symbol_id(), Binding::Function(self.alloc(it)));
        }
        walk::walk_function(self, it, flags);
    }

    fn visit_object_property(&mut self, it: &ObjectProperty<'a>) {
        match it.key.static_name() {
            // Vitest's aliases lead to mocks, and the others are those of loaders and style sheets.
            Some(name) if ["test", "resolveLoader", "css", "module"].contains(&&*name) => return,
            Some(name) => self.sites.push(Site::Property(name.into_owned(), &self.alloc(it).value)),
            None => {}
        }
        walk::walk_object_property(self, it);
    }

    fn visit_assignment_expression(&mut self, it: &AssignmentExpression<'a>) {
        if let Some(member) = it.left.as_member_expression()
            && let Some(name) = member.static_property_name()
        {
            let site = if is_alias_table(member.object()) { Site::Alias } else { Site::Property };
            self.sites.push(site(name.to_owned(), &self.alloc(it).right));
        }
        walk::walk_assignment_expression(self, it);
    }

    fn visit_call_expression(&mut self, it: &CallExpression<'a>) {
        walk::walk_call_expression(self, it);
        if let Some(member) = it.callee.as_member_expression()
            && member.static_property_name() == Some("set")
            && let [Argument::StringLiteral(name), target] = self.alloc(it).arguments.as_slice()
            && let Some(target) = target.as_expression()
            && is_alias_table(member.object())
        {
            self.sites.push(Site::Alias(name.value.to_string(), target));
        }
    }
}

/// The values of a function's parameters.
type Arguments = [(SymbolId, String)];

struct Evaluator<'a> {
    file: &'a Path,
    folder: &'a Path,
    scoping: Scoping,
    bindings: FxHashMap<SymbolId, Binding<'a>>,
    /// What is left of [`STEPS_PER_ENTRY`].
    steps: Cell<usize>,
    /// What is left of [`MOST_ENTRIES`].
    entries: Cell<usize>,
}

fn spend(budget: &Cell<usize>) -> Option<()> {
    budget.get().checked_sub(1).map(|left| budget.set(left))
}

impl<'a> Evaluator<'a> {
    fn settings(&self, sites: &[Site<'a>]) -> BundlerSettings {
        let mut settings = BundlerSettings::default();
        for site in sites {
            match site {
                Site::Alias(name, target) => settings.aliases.extend(self.alias(name, target)),
                Site::Property(name, value) => match name.as_str() {
                    "alias" => settings.aliases.extend(self.aliases(value)),
                    "root" if settings.root.is_none() => settings.root = self.entry(value),
                    "srcDir" => settings.sources = self.entry(value),
                    "resolve" => {
                        let list =
                            self.property(value, "modules").map(|it| self.parts(it)).unwrap_or_default();
                        settings.modules.extend(list.into_iter().filter_map(|(_, it)| self.entry(it)));
                    }
                    _ => {}
                },
            }
        }
        settings
    }

    fn alias(&self, name: &str, target: &'a Expression<'a>) -> Option<Alias> {
        // To webpack, `false` is an empty module.
        let is_empty = matches!(target, Expression::BooleanLiteral(_));
        (!is_empty)
            .then(|| Alias { pattern: AliasPattern::Name(name.to_owned()), target: self.entry(target) })
    }

    /// Of `{ name: target }`, of Vite's `[{ find, replacement }]`, or of webpack's `[{ name, alias }]`.
    fn aliases(&self, table: &'a Expression<'a>) -> Vec<Alias> {
        let alias = |(name, value): (Option<String>, &'a Expression<'a>)| {
            if let Some(name) = name {
                return self.alias(&name, value);
            }
            let either = |a, b| self.property(value, a).or_else(|| self.property(value, b));
            let (find, target) = (either("find", "name")?, either("replacement", "alias")?);
            match self.definition(find)? {
                Expression::RegExpLiteral(literal) => {
                    let pattern = AliasPattern::Regex(Regex::new(&literal.regex.pattern.text).ok()?);
                    Some(Alias { pattern, target: Some(self.entry(target)?) })
                }
                _ => self.alias(&self.entry(find)?, target),
            }
        };
        self.parts(table).into_iter().filter_map(alias).collect()
    }

    fn property(&self, object: &'a Expression<'a>, name: &str) -> Option<&'a Expression<'a>> {
        self.parts(object).into_iter().rfind(|(key, _)| key.as_deref() == Some(name)).map(|(_, value)| value)
    }

    /// The properties of an object with their names, or the elements of an array, with what is spread into it.
    fn parts(&self, whole: &'a Expression<'a>) -> Vec<(Option<String>, &'a Expression<'a>)> {
        let (mut parts, mut pending) = (Vec::new(), vec![Err(whole)]);
        while let Some(next) = pending.pop().filter(|_| spend(&self.entries).is_some()) {
            match next.map_err(|spread| self.definition(spread)) {
                Ok(part) => parts.push(part),
                Err(Some(Expression::ObjectExpression(object))) => {
                    pending.extend(object.properties.iter().rev().filter_map(|it| match it {
                        ObjectPropertyKind::SpreadProperty(spread) => Some(Err(&spread.argument)),
                        ObjectPropertyKind::ObjectProperty(it) => {
                            let name = it.key.static_name().map(String::from);
                            Some(Ok((Some(name.or_else(|| self.entry(it.key.as_expression()?))?), &it.value)))
                        }
                    }));
                }
                Err(Some(Expression::ArrayExpression(array))) => {
                    pending.extend(array.elements.iter().rev().filter_map(|it| match it {
                        ArrayExpressionElement::SpreadElement(spread) => Some(Err(&spread.argument)),
                        _ => Some(Ok((None, it.as_expression()?))),
                    }));
                }
                Err(_) => {}
            }
        }
        parts
    }

    fn symbol(&self, name: &IdentifierReference<'a>) -> Option<SymbolId> {
        self.scoping.get_reference(name.reference_id()).symbol_id()
    }

    fn binding(&self, expression: &Expression<'a>) -> Option<&Binding<'a>> {
        let symbol = self.symbol(expression.get_identifier_reference()?)?;
        self.bindings.get(&symbol).filter(|_| !self.scoping.symbol_is_mutated(symbol))
    }

    /// The expression itself, or that of the constant which it names.
    fn definition(&self, expression: &'a Expression<'a>) -> Option<&'a Expression<'a>> {
        let next = |it: &&'a Expression<'a>| match self.binding(it)? {
            Binding::Value(value) => Some(value.get_inner_expression()),
            _ => None,
        };
        std::iter::successors(Some(expression.get_inner_expression()), next).take(STEPS_PER_ENTRY).last()
    }

    fn entry(&self, expression: &'a Expression<'a>) -> Option<String> {
        self.steps.set(STEPS_PER_ENTRY);
        self.text(expression, &[])
    }

    /// The name of a global, or of a module's member: `process.cwd`, `path.resolve`.
    fn host_name(&self, expression: &Expression<'a>) -> Option<String> {
        spend(&self.steps)?;
        let name = match expression.get_inner_expression() {
            Expression::Identifier(name) if self.symbol(name).is_none() => name.name.to_string(),
            Expression::Identifier(_) => match self.binding(expression)? {
                Binding::Import(name) => name.clone(),
                Binding::Value(value) => self.host_name(value)?,
                Binding::Member(value, name) => format!("{}.{name}", self.host_name(value)?),
                Binding::Function(_) => return None,
            },
            Expression::ImportMeta(_) => "import.meta".to_owned(),
            Expression::CallExpression(call) => as_require(call)?.1.to_owned(),
            Expression::StaticMemberExpression(it) => {
                format!("{}.{}", self.host_name(&it.object)?, it.property.name)
            }
            _ => return None,
        };
        Some(name.trim_start_matches("node:").replace("pathe.", "path.").replace("path.posix.", "path."))
    }

    /// The value of a string. That of a `URL` is its text.
    fn text(&self, expression: &'a Expression<'a>, arguments: &Arguments) -> Option<String> {
        spend(&self.steps)?;
        let text = |expression| self.text(expression, arguments);
        let all = |list: &'a [Argument<'a>]| {
            list.iter().map(|it| text(it.as_expression()?)).collect::<Option<Vec<_>>>()
        };
        let value = match expression.get_inner_expression() {
            Expression::StringLiteral(literal) => literal.value.to_string(),
            Expression::TemplateLiteral(template) => {
                let mut whole = String::new();
                for (index, quasi) in template.quasis.iter().enumerate() {
                    whole += quasi.value.cooked.as_ref()?.as_str();
                    whole += &template.expressions.get(index).map_or(Some(String::new()), text)?;
                }
                whole
            }
            Expression::BinaryExpression(sum) if sum.operator == BinaryOperator::Addition => {
                text(&sum.left)? + &text(&sum.right)?
            }
            Expression::Identifier(name) if self.symbol(name).is_some() => match self.binding(expression) {
                Some(Binding::Value(value)) => text(value)?,
                _ => arguments.iter().find(|(symbol, _)| Some(*symbol) == self.symbol(name))?.1.clone(),
            },
            Expression::StaticMemberExpression(member) if member.property.name == "pathname" => {
                text(&member.object)?.strip_prefix(FILE_SCHEME)?.to_owned()
            }
            Expression::NewExpression(new) => {
                self.library(&self.host_name(&new.callee)?, &all(&new.arguments)?)?
            }
            Expression::CallExpression(call) => match self.host_name(&call.callee) {
                Some(name) => self.library(&name, &all(&call.arguments)?)?,
                None => self.call(&call.callee, all(&call.arguments)?)?,
            },
            other => match self.host_name(other) {
                Some(name) => self.global(&name)?,
                None => {
                    let member = other.as_member_expression()?;
                    text(self.property(member.object(), member.static_property_name()?)?)?
                }
            },
        };
        (value.len() <= LONGEST_TEXT).then_some(value)
    }

    fn global(&self, name: &str) -> Option<String> {
        Some(match name {
            "__dirname" | "import.meta.dirname" => self.file.parent()?.to_str()?.to_owned(),
            "__filename" | "import.meta.filename" => self.file.to_str()?.to_owned(),
            "import.meta.url" => format!("{FILE_SCHEME}{}", self.file.to_str()?),
            _ => return None,
        })
    }

    fn library(&self, name: &str, arguments: &[String]) -> Option<String> {
        let whole = |path: &Path| Some(path.to_str()?.to_owned());
        match (name, arguments) {
            ("require.resolve", [specifier]) => Some(specifier.clone()),
            ("process.cwd", []) => whole(self.folder),
            ("path.resolve", _) => whole(
                &arguments.iter().fold(self.folder.to_owned(), |path, part| path.join(part)).normalize(),
            ),
            ("path.join", [_, ..]) => Some(arguments.join("/")),
            ("path.dirname", [path]) => whole(Path::new(path).normalize().parent()?),
            ("url.fileURLToPath", [url]) => Some(url.strip_prefix(FILE_SCHEME)?.to_owned()),
            ("URL" | "url.URL", [path, base]) => {
                let (folder, _) = base.strip_prefix(FILE_SCHEME)?.rsplit_once('/')?;
                Some(format!("{FILE_SCHEME}{}", Path::new(folder).join(path).to_str()?))
            }
            _ => None,
        }
    }

    /// The result of a function of the file whose body is one expression.
    fn call(&self, callee: &'a Expression<'a>, values: Vec<String>) -> Option<String> {
        let returned = |body: &'a FunctionBody<'a>| match body.statements.as_slice() {
            [Statement::ReturnStatement(it)] => it.argument.as_ref(),
            _ => None,
        };
        let of_function =
            |function: &'a Function<'a>| Some((&*function.params, returned(function.body.as_ref()?)?));
        let (parameters, result) = match (self.binding(callee), self.definition(callee)?) {
            (Some(&Binding::Function(function)), _) => of_function(function)?,
            (_, Expression::FunctionExpression(function)) => of_function(function)?,
            (_, Expression::ArrowFunctionExpression(arrow)) => {
                (&*arrow.params, arrow.get_expression().or_else(|| returned(arrow.body.as_function_body()?))?)
            }
            _ => return None,
        };
        let names = parameters.items.iter().map(|it| Some(it.pattern.get_binding_identifier()?.symbol_id()));
        let arguments: Option<Vec<_>> = names.zip(values).map(|(name, value)| Some((name?, value))).collect();
        self.text(result, &arguments?)
    }
}
