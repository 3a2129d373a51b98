//! `arguments` in sloppy functions, where each element is another name for a parameter.

use oxc::ast::ast::*;
use oxc::ast_visit::{Visit, walk};
use oxc::semantic::ScopeFlags;

use super::function::are_plain;
use super::scope::Meaning;
use super::{Emit, Lowering};

/// What a function does with its `arguments`.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Usage {
    /// It looks at the length, at most.
    #[default]
    Counts,
    Reads,
    MayWrite,
}

impl<'a> Lowering<'a> {
    /// `var arguments` starts as the object.
    pub(super) fn declare_arguments(&mut self, function: &'a Function<'a>) {
        if let Some(symbol) = self.scoping.get_binding(function.scope_id(), "arguments".into())
            && let Some(arguments) = self.context.arguments
            && self.scoping.symbol_flags(symbol).is_function_scoped_declaration()
        {
            let value = self.held(arguments, function.params.span);
            self.assign_symbol(symbol, value, function.params.span);
        }
    }

    /// Ties the parameters to the elements, if the function could tell.
    pub(super) fn map_arguments(&mut self, function: &'a Function<'a>) {
        let (parameters, Some(arguments)) = (&function.params, self.context.arguments) else { return };
        if self.is_strict()
            || !self.scopes.with_arguments.contains(&function.scope_id())
            || parameters.rest.is_some()
            || !are_plain(parameters)
        {
            return;
        }
        let mut usage = Usage::default();
        function.body.iter().for_each(|body| usage.visit_function_body(body));
        if usage == Usage::Counts {
            return;
        }
        for (index, id) in
            (0..).zip(parameters.items.iter().filter_map(|each| each.pattern.get_binding_identifier()))
        {
            self.binding(id.symbol_id()).meaning =
                Meaning::Mapped { arguments, index, written: usage == Usage::MayWrite };
        }
    }

    /// Lets a direct `eval` reach what is no variable.
    pub(super) fn expose_context(&mut self, span: Span) {
        for held in [self.context.this, self.context.arguments].into_iter().flatten() {
            let value = self.held(held, span);
            self.expose(value, span);
        }
    }
}

impl Usage {
    /// Visits an expression whose elements are only read, if it is `arguments`.
    fn read(&mut self, expression: &Expression<'_>) {
        if expression.is_specific_id("arguments") {
            *self = Usage::Reads.max(*self);
        } else {
            self.visit_expression(expression);
        }
    }
}

impl<'a> Visit<'a> for Usage {
    fn visit_function(&mut self, _: &Function<'a>, _: ScopeFlags) {}

    fn visit_identifier_reference(&mut self, it: &IdentifierReference<'a>) {
        if it.name == "arguments" {
            *self = Usage::MayWrite;
        }
    }

    /// A member that is assigned to is no expression, and so does not come here.
    fn visit_expression(&mut self, it: &Expression<'a>) {
        match it {
            Expression::StaticMemberExpression(member) if member.object.is_specific_id("arguments") => {}
            Expression::ComputedMemberExpression(member) => {
                self.read(&member.object);
                self.visit_expression(&member.expression);
            }
            _ => walk::walk_expression(self, it),
        }
    }

    fn visit_spread_element(&mut self, it: &SpreadElement<'a>) {
        self.read(&it.argument);
    }

    fn visit_call_expression(&mut self, it: &CallExpression<'a>) {
        let method = it.callee.as_member_expression();
        let is_slice = |object: &Expression| {
            object.is_specific_id("slice")
                || object.as_member_expression().and_then(MemberExpression::static_property_name)
                    == Some("slice")
        };
        let copied = match method.and_then(MemberExpression::static_property_name) {
            Some("call") if method.is_some_and(|method| is_slice(method.object())) => Some(0),
            _ => it.callee.is_specific_member_access("Array", "from").then_some(0),
        };
        self.visit_expression(&it.callee);
        for (index, argument) in it.arguments.iter().enumerate() {
            match argument.as_expression() {
                Some(expression) if copied == Some(index) => self.read(expression),
                _ => self.visit_argument(argument),
            }
        }
    }
}
