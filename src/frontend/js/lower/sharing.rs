//! Top-level variables that other code sees: those of a classic browser script, and those that a template names.
//!
//! Nothing in a file says that it is a classic script. One that could be is taken for one if a page loads it, or if
//! it shows any sign of company: a name that it does not declare, a function that it does not use, or a use of its
//! names elsewhere.
//! Other code may read every top-level name of such a script. It may assign the variables that its functions use or
//! that start empty, and whatever another analysed file names or declares again.

use std::path::Path;

use oxc::ast::ast::*;
use oxc::semantic::{Reference, SymbolFlags, SymbolId};
use rustc_hash::FxHashSet;

use super::Lowering;
use crate::frontend::js::Form;
use crate::frontend::js::semantics::ECMASCRIPT;

/// Names that only a CommonJS module has.
const COMMONJS: [&str; 4] = ["module", "exports", "__dirname", "__filename"];

/// How a library that works both as a script and as a module finds out which it is.
const PROBES: [&str; 3] = ["typeof module", "typeof exports", "typeof define"];

/// Declarations that other code could assign, but that ordinary code only reads.
const STEADY: SymbolFlags = SymbolFlags::Function.union(SymbolFlags::Class);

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
    /// Whether the top-level variables may be globals that other scripts use.
    pub(super) fn is_shared_script(&self, tree: &'a Program<'a>) -> bool {
        let (module, scoping) = (self.module(), self.scoping);
        if module.outline.markup.is_some() {
            return !tree.source_type.is_module();
        }
        if module.outline.is_es_module || tree.body.iter().any(Statement::is_module_declaration) {
            return false;
        }
        if module.company.is_loaded || PROBES.iter().any(|probe| module.text.contains(probe)) {
            return true;
        }
        let undeclared = || {
            let names = scoping.root_unresolved_references().iter();
            let values =
                names.filter(|(_, uses)| uses.iter().any(|&it| scoping.get_reference(it).is_value()));
            values.map(|(name, _)| name.as_str())
        };
        let is_for_node = tree.hashbang.is_some()
            || Path::new(&module.path).extension().is_some_and(|it| it == "cjs" || it == "cts")
            || module.outline.requests.iter().any(|it| it.form == Form::Require)
            || undeclared().any(|name| COMMONJS.contains(&name));
        let is_foreign = |name: &str| {
            ECMASCRIPT.global_object.contains(&name)
                || (name != "arguments" && self.models.global(name).is_none())
        };
        let is_for_others = |symbol: SymbolId| {
            scoping.symbol_flags(symbol).intersects(STEADY) && scoping.symbol_is_unused(symbol)
        };
        let looks_so = || {
            tree.body.iter().any(continues_earlier)
                || undeclared().any(is_foreign)
                || self.top_level_symbols().into_iter().any(is_for_others)
        };
        // A build may fill in `process.env` for a browser, so `process` yields to what other files do.
        let uses_process = undeclared().any(|name| name == "process");
        !is_for_node && (!module.company.used.is_empty() || (!uses_process && looks_so()))
    }

    /// In the order of their declarations.
    fn top_level_symbols(&self) -> Vec<SymbolId> {
        let bindings = self.scoping.iter_bindings_in(self.scoping.root_scope_id());
        let mut symbols: Vec<SymbolId> = bindings.filter(|&symbol| self.exists(symbol)).collect();
        symbols.sort_unstable();
        symbols
    }

    /// Lets unknown code read and assign the variables that other scripts, or the file's template, can.
    pub(super) fn share_top_level(&mut self, tree: &'a Program<'a>, is_script: bool) {
        let (module, scoping) = (self.module(), self.scoping);
        if !is_script && module.outline.template_names.is_empty() {
            return;
        }
        let filled: FxHashSet<SymbolId> = tree.body.iter().flat_map(filled_variables).collect();
        for symbol in self.top_level_symbols() {
            let (name, flags) = (scoping.symbol_name(symbol), scoping.symbol_flags(symbol));
            let is_named = module.outline.template_names.contains(name)
                || module.company.used.iter().any(|it| &**it == name);
            let is_redeclared = module.company.redeclared.iter().any(|it| &**it == name);
            if flags.intersects(SymbolFlags::Import) || !(is_script || is_named) {
                continue;
            }
            let is_in_function = |it: &Reference| {
                scoping.scope_ancestors(it.scope_id()).any(|scope| scoping.scope_flags(scope).is_function())
            };
            let is_scratch =
                || filled.contains(&symbol) && !scoping.get_resolved_references(symbol).any(is_in_function);
            let is_steady = match flags.intersects(STEADY) {
                true => !(is_script && (is_named || is_redeclared)),
                false => flags.is_const_variable() || (!is_named && is_scratch()),
            };
            let variable = self.variable(symbol);
            let declared = &mut self.builder.program.variables[variable];
            (declared.visible, declared.exposed) = (true, declared.exposed || !is_steady);
            // An earlier script may have given it a value.
            if is_script && flags.is_function_scoped_declaration() && !flags.is_function() {
                let span = Span::empty(scoping.symbol_span(symbol).start);
                let earlier = self.global("@script", span);
                self.store(variable, earlier, span);
            }
        }
    }

    /// Between two scripts of a page, the browser may run any other.
    pub(super) fn end_script(&mut self, span: Span) {
        if self.module().outline.script_ends.binary_search(&span.start).is_ok() {
            let span = Span::empty(span.start);
            let others = self.global("@script", span);
            self.invoke(&[others], false, span);
        }
    }
}
