//! Variables that a framework's compiler turns into calls, such as Svelte's `$derived` and Vue's props. Each read
//! of one may give another value.

use oxc::ast::ast::*;
use oxc::ast_visit::{Visit, walk};
use oxc::semantic::SymbolId;

use super::{Emit, Lowering};
use crate::ir::ValueId;
use crate::models::{Intrinsic, Item};

/// Collects what is declared with the result of a call of these globals, or of a member of theirs.
struct Declarations<'n> {
    markers: Vec<&'n str>,
    found: Vec<SymbolId>,
}

impl<'a> Visit<'a> for Declarations<'_> {
    fn visit_variable_declarator(&mut self, it: &VariableDeclarator<'a>) {
        if let Some(Expression::CallExpression(call)) = it.init.as_ref().map(Expression::get_inner_expression)
        {
            let root = call.callee.as_member_expression().map_or(&call.callee, MemberExpression::object);
            if self.markers.iter().any(|marker| root.is_specific_id(marker)) {
                self.found.extend(it.id.get_binding_identifiers().iter().map(|id| id.symbol_id()));
            }
        }
        walk::walk_variable_declarator(self, it);
    }
}

impl<'a> Lowering<'a> {
    /// It runs before any code is lowered, since a function may be hoisted above the variables that it reads.
    pub(super) fn note_live_variables(&mut self, tree: &'a Program<'a>) {
        let is_marker = |name: &&str| matches!(self.models.global(name), Some(Item::Function(it)) if it.intrinsic == Some(Intrinsic::Live));
        let globals = self.scoping.root_unresolved_references().keys().map(|name| name.as_str());
        let mut declarations =
            Declarations { markers: globals.filter(is_marker).collect(), found: Vec::new() };
        if !declarations.markers.is_empty() {
            declarations.visit_program(tree);
        }
        declarations.found.into_iter().for_each(|symbol| self.binding(symbol).is_live = true);
    }

    /// What was stored, or anything else.
    pub(super) fn current_value(&mut self, stored: ValueId, span: Span) -> ValueId {
        self.or_unknown(stored, "@live", span)
    }
}
