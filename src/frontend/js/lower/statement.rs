//! Statements and declarations.

use oxc::ast::ast::*;
use oxc::span::GetSpan;

use super::exits::Enclosing;
use super::{Emit, Lowering};

/// Whether nothing happens where the statement stands, so that it is no dead code wherever that is.
fn is_inert(statement: &Statement<'_>) -> bool {
    match statement {
        Statement::VariableDeclaration(variables) => {
            variables.declare || (variables.kind.is_var() && !variables.has_init())
        }
        Statement::ExportDeclaration(export) => {
            export.declaration.is_type() || matches!(export.declaration, Declaration::FunctionDeclaration(_))
        }
        _ => matches!(
            statement,
            Statement::EmptyStatement(_)
                | Statement::FunctionDeclaration(_)
                | Statement::ImportDeclaration(_)
                | Statement::ExportAllDeclaration(_)
                | Statement::ExportNamedDeclaration(_)
                | Statement::ExportFromDeclaration(_)
                | Statement::TSTypeAliasDeclaration(_)
                | Statement::TSInterfaceDeclaration(_)
        ),
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn statements(&mut self, statements: &'a [Statement<'a>]) {
        self.disposing(|this| statements.iter().for_each(|statement| this.statement(statement)));
    }

    pub(super) fn block_statement(&mut self, block: &'a BlockStatement<'a>) {
        self.scoped(block.scope_id(), |this| this.block_contents(&block.body));
    }

    pub(super) fn block_contents(&mut self, statements: &'a [Statement<'a>]) {
        self.hiding(|this| {
            this.hoist(statements);
            this.statements(statements);
        });
    }

    /// An arm of an `if`, which in sloppy code may be a function declaration with no block around it.
    pub(super) fn arm(&mut self, statement: &'a Statement<'a>) {
        match statement {
            Statement::FunctionDeclaration(function) if let Some(id) = &function.id => self.hiding(|this| {
                this.hide(id);
                let name = this.intern(&id.name);
                let closure = this.function(function, Some(name), None, function.span);
                this.initialize(id, closure, function.span);
                this.leak_function(function);
            }),
            _ => self.statement(statement),
        }
    }

    pub(super) fn statement(&mut self, statement: &'a Statement<'a>) {
        if !is_inert(statement) {
            self.links.statements.push((self.builder.current(), self.at(statement.span())));
        }
        match statement {
            Statement::ExpressionStatement(it) => self.discard(&it.expression),
            Statement::BlockStatement(it) => self.block_statement(it),
            Statement::IfStatement(it) => self.if_chain(it),
            Statement::WhileStatement(it) => self.while_loop(it),
            Statement::DoWhileStatement(it) => self.do_loop(it),
            Statement::ForStatement(it) => self.for_loop(it),
            Statement::ForInStatement(it) => self.for_in(it),
            Statement::ForOfStatement(it) => self.for_of(it),
            Statement::SwitchStatement(it) => self.switch(it),
            Statement::TryStatement(it) => self.try_statement(it),
            Statement::BreakStatement(it) => self.jump_out(it.label.as_ref(), false, it.span),
            Statement::ContinueStatement(it) => self.jump_out(it.label.as_ref(), true, it.span),
            Statement::ReturnStatement(it) => {
                let value = self.expression_or_undefined(it.argument.as_ref(), it.span);
                self.return_value(value, it.span);
            }
            Statement::ThrowStatement(it) => {
                let error = self.expression(&it.argument);
                self.throw(error, it.span);
            }
            Statement::LabeledStatement(it) => {
                let done = self.block("label.done", it.span);
                self.within(Enclosing::Label(it.label.name.as_str(), done), |this| this.statement(&it.body));
                self.builder.continue_in(done);
            }
            Statement::EmptyStatement(it) => self.end_script(it.span),
            Statement::WithStatement(it) => self.with(it),
            Statement::ExportDeclaration(it) => self.declaration(&it.declaration),
            Statement::ExportDefaultDeclaration(it) => self.export_default(it),
            Statement::TSExportAssignment(it) => {
                let value = self.expression(&it.expression);
                self.export("exports", value, it.span);
            }
            _ => statement.as_declaration().into_iter().for_each(|it| self.declaration(it)),
        }
    }

    fn with(&mut self, it: &'a WithStatement<'a>) {
        let object = self.expression(&it.object);
        let object = self.hold(object, it.object.span());
        self.scopes.withs.push((it.scope_id(), object));
        self.scoped(it.scope_id(), |this| this.statement(&it.body));
        self.scopes.withs.pop();
    }

    fn export_default(&mut self, export: &'a ExportDefaultDeclaration<'a>) {
        let name = Some(self.intern("default"));
        let value = match &export.declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(_)
            | ExportDefaultDeclarationKind::TSInterfaceDeclaration(_) => return,
            ExportDefaultDeclarationKind::ClassDeclaration(class) if class.id.is_some() => {
                self.class(class, None);
                return;
            }
            ExportDefaultDeclarationKind::ClassDeclaration(class) => self.class(class, name),
            other => self.named_expression(other.to_expression(), name),
        };
        self.export("default", value, export.span);
    }

    fn declaration(&mut self, declaration: &'a Declaration<'a>) {
        match declaration {
            _ if declaration.declare() => {}
            Declaration::VariableDeclaration(it) => self.variables(it),
            Declaration::FunctionDeclaration(it) => self.leak_function(it),
            Declaration::ClassDeclaration(it) => drop(self.class(it, None)),
            Declaration::TSEnumDeclaration(it) => self.enumeration(it),
            Declaration::TSNamespaceDeclaration(it) => self.namespace(it),
            Declaration::TSImportEqualsDeclaration(it) => self.import_equals(it),
            Declaration::TSTypeAliasDeclaration(_)
            | Declaration::TSInterfaceDeclaration(_)
            | Declaration::TSExternalModuleDeclaration(_)
            | Declaration::TSGlobalDeclaration(_) => {}
        }
    }

    pub(super) fn variables(&mut self, variables: &'a VariableDeclaration<'a>) {
        for declarator in &variables.declarations {
            let (pattern, span) = (&declarator.id, declarator.span);
            let value = match (&declarator.init, pattern) {
                (None, _) if variables.kind.is_var() => continue,
                (None, _) => self.undefined(span),
                (Some(init), BindingPattern::BindingIdentifier(id)) => {
                    self.note_alias(declarator);
                    self.assigned_value(init, &id.name, span)
                }
                (Some(init), _) => self.expression(init),
            };
            let host = declarator.init.as_ref().filter(|_| pattern.is_object_pattern());
            let host = host.and_then(|init| self.host_of(init));
            self.bind(pattern, value, host, span);
            if variables.kind.is_using() {
                self.begin_finally(Some((value, variables.kind.is_await())), span);
            }
        }
    }
}
