//! Top-level variables that other code sees: those of a classic browser script, and those that a template names.
//!
//! Nothing in a file says that it is a classic script. One that could be is taken for one if a page loads it, or if
//! it shows any sign of company: a name that it does not declare, a function that it does not use, or a use of its
//! names elsewhere.

use std::path::Path;

use oxc::ast::ast::*;
use oxc::semantic::{Reference, SymbolFlags, SymbolId};
use rustc_hash::FxHashSet;

use super::{Emit, Lowering};
use crate::frontend::js::Form;
use crate::frontend::js::body::{Declared, IsScript, Link, Shareable, TopLevelName};
use crate::frontend::js::semantics::ECMASCRIPT;
use crate::ir::ValueId;

/// Names that only a CommonJS module has.
const COMMONJS: [&str; 4] = ["module", "exports", "__dirname", "__filename"];

const DEFINITION: SymbolFlags = SymbolFlags::Function.union(SymbolFlags::Class);

/// `var app = app || {}`
fn continues_earlier(statement: &Statement<'_>) -> bool {
    let Statement::VariableDeclaration(variables) = statement else { return false };
    variables.declarations.iter().any(|it| match (it.id.get_binding_identifier(), &it.init) {
        (Some(id), Some(Expression::LogicalExpression(value))) => value.left.is_specific_id(&id.name),
        _ => false,
    })
}

/// The variables that a statement declares with a value that is no placeholder, as `null`, `0` and `false` are.
fn filled_variables<'s>(statement: &'s Statement<'_>) -> impl Iterator<Item = SymbolId> + 's {
    let is_filled = |value: &Expression<'_>| match value {
        Expression::BooleanLiteral(it) => it.value,
        Expression::NumericLiteral(it) => it.value != 0.0,
        Expression::StringLiteral(it) => !it.value.is_empty(),
        _ => !value.evaluate_to_undefined() && !value.is_null(),
    };
    let variables =
        if let Statement::VariableDeclaration(it) = statement { &it.declarations[..] } else { &[] };
    let filled = variables.iter().filter(move |it| it.init.as_ref().is_some_and(is_filled));
    filled.filter_map(|it| Some(it.id.get_binding_identifier()?.symbol_id()))
}

impl<'a> Lowering<'a> {
    pub(super) fn is_script(&self, tree: &'a Program<'a>) -> IsScript {
        let (file, scoping) = (self.file, self.scoping);
        if file.surroundings.markup.is_some() {
            return if tree.source_type.is_module() { IsScript::Never } else { IsScript::Always };
        }
        if file.interface.is_es_module || tree.body.iter().any(Statement::is_module_declaration) {
            return IsScript::Never;
        }
        if self.top_level.is_probed {
            return IsScript::Always;
        }
        let undeclared = || {
            let names = scoping.root_unresolved_references().iter();
            let values =
                names.filter(|(_, uses)| uses.iter().any(|&it| scoping.get_reference(it).is_value()));
            values.map(|(name, _)| name.as_str())
        };
        let is_for_node = tree.hashbang.is_some()
            || Path::new(file.path).extension().is_some_and(|it| it == "cjs" || it == "cts")
            || file.interface.requests.iter().any(|it| it.form == Form::Require)
            || undeclared().any(|name| COMMONJS.contains(&name));
        let is_foreign = |name: &str| {
            ECMASCRIPT.global_object.contains(&name)
                || (name != "arguments" && self.models.global(name).is_none())
        };
        let is_for_others = |symbol: SymbolId| {
            scoping.symbol_flags(symbol).intersects(DEFINITION) && scoping.symbol_is_unused(symbol)
        };
        let looks_so = || {
            tree.body.iter().any(continues_earlier)
                || undeclared().any(is_foreign)
                || self.top_level_symbols().into_iter().any(is_for_others)
        };
        match is_for_node {
            true => IsScript::IfLoaded,
            // A build may fill in `process.env` for a browser, so `process` yields to what other files do.
            false if undeclared().any(|name| name == "process") || !looks_so() => IsScript::IfUsed,
            false => IsScript::Always,
        }
    }

    /// In the order of their declarations.
    fn top_level_symbols(&self) -> Vec<SymbolId> {
        let bindings = self.scoping.iter_bindings_in(self.scoping.root_scope_id());
        let mut symbols: Vec<SymbolId> = bindings.filter(|&symbol| self.exists(symbol)).collect();
        symbols.sort_unstable();
        symbols
    }

    /// Keeps a place for [`Link::Share`] if other code may see the top-level variables. Gives its index.
    pub(super) fn begin_sharing(&mut self, is_script: IsScript) -> Option<usize> {
        let is_seen = is_script != IsScript::Never || !self.file.surroundings.names.is_empty();
        is_seen.then(|| self.link(Link::Share(None), Span::empty(0)))?;
        Some(self.links.placeholders.len() - 1)
    }

    /// Fills that place, now that each name which is used has its variable.
    pub(super) fn end_sharing(
        &mut self,
        place: usize,
        tree: &'a Program<'a>,
        is_script: IsScript,
        exports: Option<ValueId>,
    ) {
        let scoping = self.scoping;
        let filled: FxHashSet<SymbolId> = tree.body.iter().flat_map(filled_variables).collect();
        let is_in_function = |it: &Reference| {
            scoping.scope_ancestors(it.scope_id()).any(|scope| scoping.scope_flags(scope).is_function())
        };
        let mut names = Vec::new();
        for symbol in self.top_level_symbols() {
            let (name, flags) = (scoping.symbol_name(symbol), scoping.symbol_flags(symbol));
            let kind = match flags {
                _ if flags.intersects(SymbolFlags::Import) => continue,
                _ if flags.intersects(DEFINITION) => Declared::Definition,
                _ if flags.is_const_variable() => Declared::Constant,
                _ if !filled.contains(&symbol) => Declared::Variable,
                _ if scoping.get_resolved_references(symbol).any(is_in_function) => Declared::Variable,
                _ => Declared::Scratch,
            };
            names.push(TopLevelName {
                name: self.intern(name),
                span: self.at(scoping.symbol_span(symbol)),
                variable: self.binding(symbol).variable,
                kind,
                is_var: flags.is_function_scoped_declaration() && !flags.is_function(),
                is_in_template: self.file.surroundings.names.contains(name),
            });
        }
        let this = self.context.this.and_then(|this| self.made(this)).zip(exports);
        self.links.placeholders[place].link =
            Link::Share(Some(Box::new(Shareable { is_script, this, names })));
    }

    /// Between two scripts of a page, the browser may run any other.
    pub(super) fn end_script(&mut self, span: Span) {
        if self.file.surroundings.script_ends.binary_search(&span.start).is_ok() {
            let span = Span::empty(span.start);
            let others = self.global("@script", span);
            self.invoke(&[others], false, span);
        }
    }
}
