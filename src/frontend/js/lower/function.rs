//! Functions: their parameters, their bodies, and the hoisting of their declarations.

use oxc::ast::ast::*;
use oxc::semantic::{ScopeId, SymbolFlags, SymbolId};
use oxc::span::GetSpan;
use smallvec::SmallVec;

use super::context::Home;
use super::exits::Enclosing;
use super::scope::Meaning;
use super::{Emit, Lowering, Values, end_of};
use crate::frontend::js::declarations::parameter_span;
use crate::ir::{BlockId, Op, Traits, ValueId};
use crate::source::Symbol;

/// The state of the function being lowered.
#[derive(Default)]
pub(super) struct Frame<'a> {
    /// The statements around that a jump may leave or aim at, innermost last.
    pub enclosing: Vec<Enclosing<'a>>,
    /// Where the innermost optional chain goes when it meets null or undefined.
    pub short_circuit: Option<BlockId>,
    /// The function's parameters lie before this offset, and its body after it.
    body_start: u32,
}

/// The function that a statement declares, if it has a body.
fn declared_function<'a>(statement: &'a Statement<'a>) -> Option<&'a Function<'a>> {
    let function = match statement {
        Statement::FunctionDeclaration(function) => function,
        Statement::LabeledStatement(labeled) => return declared_function(&labeled.body),
        Statement::ExportDeclaration(export) => match &export.declaration {
            Declaration::FunctionDeclaration(function) => function,
            _ => return None,
        },
        Statement::ExportDefaultDeclaration(export) => match &export.declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(function) => function,
            _ => return None,
        },
        _ => return None,
    };
    function.body.is_some().then_some(function)
}

/// Whether binding the parameters runs no code: none has a default or is a pattern.
pub(super) fn are_plain(parameters: &FormalParameters<'_>) -> bool {
    parameters.items.iter().all(|each| each.pattern.is_binding_identifier() && each.initializer.is_none())
        && parameters.rest.iter().all(|rest| rest.rest.argument.is_binding_identifier())
}

impl<'a> Lowering<'a> {
    /// Builds a nested function with `body`, and makes its closure here.
    pub(super) fn closure(
        &mut self,
        name: Option<Symbol>,
        traits: Traits,
        span: Span,
        body: impl FnOnce(&mut Self),
    ) -> ValueId {
        let name = name.unwrap_or_else(|| self.intern("anonymous"));
        let (here, handler) = (self.builder.current(), self.builder.handler.take());
        let function = self.builder.function(name, Some(self.builder.current_function()), self.at(span));
        self.builder.program.functions[function].traits = traits | Traits::OBJECT;
        self.builder.switch_to(self.builder.program.functions[function].entry);
        let outer = (std::mem::take(&mut self.frame), self.context);
        body(self);
        if !self.is_unreachable() {
            let last = Span::new(span.end - 1, span.end);
            let last = if self.file.text.is_char_boundary(last.start as usize) { last } else { end_of(span) };
            let undefined = self.undefined(last);
            self.return_value(undefined, last);
        }
        (self.frame, self.context) = outer;
        self.builder.switch_to(here);
        self.builder.handler = handler;
        self.emit(Op::Closure(function), &[], span)
    }

    pub(super) fn function_expression(
        &mut self,
        function: &'a Function<'a>,
        hint: Option<Symbol>,
    ) -> ValueId {
        let Some(id) = &function.id else { return self.function(function, hint, None, function.span) };
        let (symbol, name) = (id.symbol_id(), self.intern(&id.name));
        let is_used = !self.scoping.symbol_is_unused(symbol)
            || self.scoping.scope_flags(function.scope_id()).contains_direct_eval();
        if is_used {
            self.rebind(symbol, id.span);
        }
        let closure = self.function(function, Some(name), None, function.span);
        if is_used {
            self.initialize(id, closure, id.span);
        }
        closure
    }

    /// A function that is no arrow. `span` is a method's whole definition.
    pub(super) fn function(
        &mut self,
        function: &'a Function<'a>,
        name: Option<Symbol>,
        home: Option<Home>,
        span: Span,
    ) -> ValueId {
        let mut traits = Traits::empty();
        traits.set(Traits::ASYNC, function.r#async);
        traits.set(Traits::GENERATOR, function.generator);
        traits.set(Traits::BOXES_THIS, !self.scoping.scope_flags(function.scope_id()).is_strict_mode());
        let closure = self.closure(name, traits, span, |this| {
            this.begin_context(home, span);
            this.function_code(function, |_| {});
        });
        // `arguments.callee` is unknown code, which may therefore be this function.
        if traits.contains(Traits::BOXES_THIS)
            && self.scopes.with_arguments.contains(&function.scope_id())
            && self.text(function.span).contains("callee")
        {
            self.emit(Op::Publish, &[closure], span);
        }
        closure
    }

    /// The parameters and the body. `prologue` comes between receiving the arguments and binding them.
    pub(super) fn function_code(&mut self, function: &'a Function<'a>, prologue: impl FnOnce(&mut Self)) {
        let body = function.body.as_ref().expect("only functions with bodies are lowered");
        self.scoped(function.scope_id(), |this| {
            let values = this.receive(&function.params);
            prologue(this);
            this.declare_arguments(function);
            this.bind_parameters(&function.params, &values);
            this.map_arguments(function);
            // The call binds a generator's parameters, and any code may run before its first step.
            if function.generator && !are_plain(&function.params) {
                let nothing = this.undefined(end_of(function.params.span));
                this.emit(Op::Yield, &[nothing], end_of(function.params.span));
            }
            if this.context.construction.is_some_and(|construction| construction.parent.is_none()) {
                this.parameter_properties(&function.params);
            }
            this.function_body(body);
        });
    }

    fn function_body(&mut self, body: &'a FunctionBody<'a>) {
        self.frame.body_start = body.span.start;
        self.hoist(&body.statements);
        self.statements(&body.statements);
    }

    pub(super) fn arrow(&mut self, arrow: &'a ArrowFunctionExpression<'a>, name: Option<Symbol>) -> ValueId {
        let traits = if arrow.r#async { Traits::ASYNC } else { Traits::empty() };
        self.closure(name, traits, arrow.span, |this| {
            this.scoped(arrow.scope_id(), |this| {
                let values = this.receive(&arrow.params);
                this.bind_parameters(&arrow.params, &values);
                match &arrow.body {
                    ArrowFunctionBody::FunctionBody(body) => this.function_body(body),
                    body => {
                        let value = this.expression(body.to_expression());
                        this.return_value(value, body.span());
                    }
                }
            });
        })
    }

    pub(super) fn parameter(&mut self, is_rest: bool, span: Span) -> ValueId {
        let function = self.builder.current_function();
        let index = self.builder.program.functions[function].parameters.len() as u32;
        let value = self.emit(Op::Parameter(index), &[], span);
        let function = &mut self.builder.program.functions[function];
        function.parameters.push(value);
        function.variadic = is_rest;
        value
    }

    fn receive(&mut self, parameters: &'a FormalParameters<'a>) -> Values {
        let mut values: Values =
            parameters.items.iter().map(|each| self.parameter(false, parameter_span(each))).collect();
        values.extend(parameters.rest.iter().map(|rest| self.parameter(true, rest.rest.argument.span())));
        values
    }

    fn bind_parameters(&mut self, parameters: &'a FormalParameters<'a>, values: &[ValueId]) {
        for (parameter, &value) in parameters.items.iter().zip(values) {
            self.bind_with_default(&parameter.pattern, parameter.initializer.as_deref(), value);
        }
        if let (Some(rest), Some(&value)) = (&parameters.rest, values.last()) {
            self.bind_with_default(&rest.rest.argument, None, value);
        }
        // Closures among the parameters do not see a `var` of the same name, which starts as a copy.
        if !are_plain(parameters) {
            let rest = parameters.rest.iter().map(|rest| &rest.rest.argument);
            for pattern in parameters.items.iter().map(|each| &each.pattern).chain(rest) {
                for symbol in pattern.get_binding_identifiers().into_iter().map(BindingIdentifier::symbol_id)
                {
                    if !self.scoping.symbol_redeclarations(symbol).is_empty() {
                        let parameter = self.variable(symbol);
                        self.iteration_copy(symbol, parameter);
                    }
                }
            }
        }
    }

    /// Makes the closures of the functions that the current scope declares, in one run.
    pub(super) fn hoist(&mut self, statements: impl IntoIterator<Item = &'a Statement<'a>>) {
        let functions = statements.into_iter().filter_map(declared_function);
        let functions: SmallVec<[&Function; 4]> = functions.collect();
        let (scope, is_block) =
            (self.scopes.current, !self.scoping.scope_flags(self.scopes.current).is_var());
        for id in functions.iter().filter_map(|function| function.id.as_ref()) {
            if is_block && self.scoping.symbol_scope_id(id.symbol_id()) != scope {
                self.hide(id);
            }
            self.binding(id.symbol_id()).ready = true;
        }
        let mut exports = Vec::new();
        for function in functions {
            let name = self.intern(function.id.as_ref().map_or("default", |id| &id.name));
            let closure = self.function(function, Some(name), None, function.span);
            let symbol = function.id.as_ref().map(BindingIdentifier::symbol_id);
            match symbol.map(|symbol| (symbol, self.binding(symbol).meaning)) {
                Some((symbol, Meaning::Mapped { .. })) => self.assign_symbol(symbol, closure, function.span),
                Some((symbol, _)) => {
                    let variable = self.variable(symbol);
                    self.store(variable, closure, function.span);
                }
                None => {}
            }
            if symbol.is_none_or(|symbol| self.binding(symbol).exported) {
                exports.push((symbol, closure, function.span));
            }
        }
        for (symbol, closure, span) in exports {
            match symbol {
                Some(symbol) => self.update_exports(symbol, closure, span),
                None => self.export("default", closure, span),
            }
        }
    }

    /// In sloppy code, a function in a block is both that block's and a `var`. oxc has one symbol for the two.
    pub(super) fn hide(&mut self, id: &'a BindingIdentifier<'a>) {
        let outer = self.rebind(id.symbol_id(), id.span);
        self.scopes.hidden.push((id.symbol_id(), outer));
    }

    /// Lowers `body`, and then undoes what [`Lowering::hide`] did in it.
    pub(super) fn hiding(&mut self, body: impl FnOnce(&mut Self)) {
        let before = self.scopes.hidden.len();
        body(self);
        while self.scopes.hidden.len() > before {
            let (symbol, outer) = self.scopes.hidden.pop().expect("it is longer than it was");
            *self.binding(symbol) = outer;
        }
    }

    /// Where its declaration stands, a sloppy block's function is assigned to the `var` of its name
    /// (ECMAScript, annex B.3.2).
    pub(super) fn leak_function(&mut self, function: &'a Function<'a>) {
        let Some(id) = &function.id else { return };
        if self.is_strict() || self.is_typescript || function.r#async || function.generator {
            return;
        }
        let (own, hidden) =
            (id.symbol_id(), self.scopes.hidden.iter().rposition(|&(at, _)| at == id.symbol_id()));
        let Some(outer) = self.var_of_name(id, self.scopes.current) else { return };
        if outer == own && hidden.is_none() {
            return;
        }
        let variable = self.variable(own);
        let value = self.load(variable, id.span);
        let value = self.unless_in_es_module(value, id.span);
        let swap = |this: &mut Self| {
            if let Some(at) = hidden.filter(|_| outer == own) {
                let visible = *this.binding(own);
                *this.binding(own) = std::mem::replace(&mut this.scopes.hidden[at].1, visible);
            }
        };
        swap(self);
        self.assign_symbol(outer, value, id.span);
        swap(self);
    }

    /// The function's variable of this name, unless a parameter or a lexical declaration stands in the way.
    fn var_of_name(&self, id: &'a BindingIdentifier<'a>, from: ScopeId) -> Option<SymbolId> {
        let scoping = self.scoping;
        for scope in scoping.scope_ancestors(from) {
            let (found, is_var) = (scoping.get_binding(scope, id.name), scoping.scope_flags(scope).is_var());
            let flags = found.map_or(SymbolFlags::empty(), |symbol| scoping.symbol_flags(symbol));
            if is_var {
                let is_hidden = |symbol| self.scopes.hidden.iter().any(|&(other, _)| other == symbol);
                return found.filter(|&symbol| {
                    !flags.intersects(SymbolFlags::BlockScoped | SymbolFlags::FunctionExpression)
                        && scoping.symbol_span(symbol).start >= self.frame.body_start
                        && (symbol == id.symbol_id() || !is_hidden(symbol))
                });
            }
            if found.is_some_and(|symbol| symbol != id.symbol_id()) && !flags.is_catch_variable() {
                break;
            }
        }
        None
    }
}
