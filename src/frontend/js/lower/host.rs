//! What the host supplies: globals, and modules that are no file of the program.
//!
//! A member that the models know is folded into one [`Op::Global`], such as `child_process.exec`. The linker unfolds
//! those that some file plainly assigns.

use oxc::ast::ast::*;

use super::scope::{Meaning, Source};
use super::{Emit, Key, Lowering};
use crate::frontend::js::Form;
use crate::frontend::js::body::{Host, Imported, host_module};
use crate::frontend::js::semantics::ECMASCRIPT;
use crate::ir::{Op, ValueId};
use crate::models::Item;
use crate::source::Symbol;

/// No model's name has more members than this.
const LONGEST_PATH: usize = 3;

impl<'a> Lowering<'a> {
    pub(super) fn global_host(&mut self, name: &str) -> Host {
        let path = self.intern(name);
        self.links.globals.insert(path);
        Host { path, root: name.len() as u32, is_global: true }
    }

    pub(super) fn module_host(&mut self, specifier: &str) -> Host {
        let name = host_module(specifier);
        Host { path: self.intern(name), root: name.len() as u32, is_global: false }
    }

    pub(super) fn host_item(&self, host: Host) -> Option<Item<'a>> {
        self.models.global(self.host_name(host))
    }

    pub(super) fn host_name(&self, host: Host) -> &str {
        self.builder.program.name(host.path)
    }

    pub(super) fn host_value(&mut self, host: Host, span: Span) -> ValueId {
        let value = self.emit(Op::Global(host.path), &[], span);
        self.links.hosts.push((value, host));
        value
    }

    pub(super) fn host_member(&mut self, base: Host, name: Symbol) -> Option<Host> {
        let names = &mut self.builder.program.names;
        let path = *self.host_members.entry((base.path, name)).or_insert_with(|| {
            let path = format!("{}.{}", names.resolve(&base.path), names.resolve(&name));
            self.models.global(&path).map(|_| names.get_or_intern(path))
        });
        Some(Host { path: path?, ..base })
    }

    /// What an expression plainly is, if it is the host's. Evaluating such an expression has no effect.
    pub(super) fn host_of(&mut self, expression: &'a Expression<'a>) -> Option<Host> {
        self.host_within(expression, LONGEST_PATH, false)
    }

    /// The same, if every import should turn out to have no file.
    pub(super) fn possible_host(&mut self, expression: &'a Expression<'a>) -> Option<Host> {
        self.host_within(expression, LONGEST_PATH, true)
    }

    fn host_within(
        &mut self,
        expression: &'a Expression<'a>,
        members: usize,
        supposes: bool,
    ) -> Option<Host> {
        let module = |this: &mut Self, source| match source {
            Source::Host(host) => Some(host),
            Source::Linked(import) => {
                supposes.then(|| this.module_host(&this.file.imports[import].specifier))
            }
        };
        match expression.get_inner_expression() {
            Expression::Identifier(reference) => {
                let name = self.name(reference);
                let Some(symbol) = name.symbol.filter(|_| !self.is_under_with(name)) else {
                    return self.is_global(name).then(|| self.global_host(name.text));
                };
                match self.binding(symbol).meaning {
                    Meaning::Import(source, Imported::Named(name)) => {
                        module(self, source).and_then(|host| self.host_member(host, name))
                    }
                    Meaning::Import(source, _) => module(self, source),
                    _ if supposes => self.binding(symbol).possible_host,
                    _ => self.binding(symbol).host,
                }
            }
            Expression::CallExpression(call) => {
                let source = self.source(Form::Require, self.required(call)?);
                module(self, source)
            }
            Expression::StaticMemberExpression(member) if !member.optional => {
                let base = self.host_within(&member.object, members.checked_sub(1)?, supposes)?;
                let name = self.intern(&member.property.name);
                self.host_member(base, name)
            }
            _ => None,
        }
    }

    /// Notes a declaration such as `const cp = require("child_process")`, if nothing else assigns the name.
    pub(super) fn note_alias(&mut self, declarator: &'a VariableDeclarator<'a>) {
        let (BindingPattern::BindingIdentifier(id), Some(value)) = (&declarator.id, &declarator.init) else {
            return;
        };
        let (symbol, scoping) = (id.symbol_id(), self.scoping);
        self.binding(symbol).possible_host = self.possible_host(value);
        if let Some(host) = self.host_of(value)
            && !scoping.symbol_is_mutated(symbol)
            && scoping.symbol_redeclarations(symbol).is_empty()
            && (scoping.symbol_flags(symbol).is_const_variable()
                || !scoping.scope_flags(scoping.symbol_scope_id(symbol)).contains_direct_eval())
        {
            self.binding(symbol).host = Some(host);
            if matches!(self.binding(symbol).meaning, Meaning::Variable) {
                let variable = self.variable(symbol);
                self.builder.program.variables[variable].folded = true;
            }
        }
    }

    /// The host's value behind a `const` that `eval` can see. Reading its variable would lose it.
    pub(super) fn exposed_alias(&mut self, expression: &'a Expression<'a>) -> Option<Host> {
        let Expression::Identifier(reference) = expression else { return None };
        let scope = self.scoping.symbol_scope_id(self.name(reference).symbol?);
        self.scoping.scope_flags(scope).contains_direct_eval().then(|| self.host_of(expression)).flatten()
    }

    /// Notes that a property of `object` is assigned or deleted.
    pub(super) fn note_assigned(&mut self, object: &'a Expression<'a>, key: Key) {
        self.note_loader_assigned(object, key);
        let Some(host) = self.host_of(object) else { return };
        let program = &self.builder.program;
        let (base, name) =
            (program.name(host.path), if let Key::Named(name) = key { program.name(name) } else { "" });
        let is_global = host.is_global && ECMASCRIPT.global_object.contains(&base);
        self.links.assigned.push(if is_global { name.to_owned() } else { format!("{base}.{name}") });
    }

    /// The property that `Symbol.name` stands for as a key.
    pub(super) fn well_known_symbol(&mut self, key: &'a Expression<'a>) -> Option<Key> {
        let Expression::StaticMemberExpression(member) = key.get_inner_expression() else { return None };
        let Expression::Identifier(base) = member.object.get_inner_expression() else { return None };
        let is_symbol = base.name == "Symbol" && self.is_global(self.name(base));
        is_symbol.then(|| self.named(&format!("@@{}", member.property.name)))
    }
}
