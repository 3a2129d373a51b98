//! What a name means, and reading and writing it.

use oxc::ast::ast::{BindingIdentifier, IdentifierReference};
use oxc::semantic::{ScopeFlags, ScopeId, Scoping, SymbolFlags, SymbolId};
use oxc::span::Span;
use rustc_hash::FxHashSet;

use super::{Emit, Key, Lowering};
use crate::frontend::js::body::{Host, Import, Imported, Mock};
use crate::ir::{CallForm, Coercing, Op, Position, ValueId, VariableId};

/// A name where it is used.
#[derive(Clone, Copy)]
pub(super) struct Name<'a> {
    pub text: &'a str,
    /// `None` if nothing that runs declares it.
    pub symbol: Option<SymbolId>,
    pub span: Span,
}

/// The module that a specifier names.
#[derive(Clone, Copy)]
pub(super) enum Source {
    /// Only the linker knows what it is.
    Linked(Import),
    Host(Host),
}

#[derive(Clone, Copy, Default)]
pub(super) enum Meaning {
    #[default]
    Variable,
    Import(Source, Imported),
    /// A variable that a TypeScript namespace exports, or a member of an enum: a property of that object.
    Property(Held),
    /// A parameter that shares its value with an element of `arguments`, which may also be `written`.
    Mapped {
        arguments: Held,
        index: u32,
        written: bool,
    },
}

#[derive(Clone, Copy, Default)]
pub(super) struct Binding {
    pub meaning: Meaning,
    /// Made at the first use.
    pub variable: Option<VariableId>,
    /// Its declaration has run before the code that is being lowered can.
    pub ready: bool,
    /// The module or global that it always holds.
    pub host: Option<Host>,
    /// The one that it starts as, if every import should turn out to have no file.
    pub possible_host: Option<Host>,
    /// Each assignment also goes to a namespace.
    pub exported: bool,
    /// Each read may give another value.
    pub is_live: bool,
}

/// A value that nested functions may need too, such as `this`. It gets a variable only if one does.
#[derive(Clone, Copy)]
pub(super) struct Held(u32);

struct Holder {
    /// The value is available from here on.
    at: Position,
    span: Span,
    /// The value, or the instruction to make it with when it is first needed.
    value: Result<ValueId, Op>,
    variable: Option<VariableId>,
}

pub(super) struct Scopes<'a> {
    bindings: Vec<Binding>,
    /// Where the instances of each scope's variables are made.
    starts: Vec<Option<Position>>,
    pub current: ScopeId,
    /// The scopes of `switch` statements, in which a jump can pass a declaration by.
    pub skippable: FxHashSet<ScopeId>,
    /// The functions that name their `arguments`.
    pub with_arguments: FxHashSet<ScopeId>,
    /// The `with` statements around, innermost last.
    pub withs: Vec<(ScopeId, Held)>,
    /// The block-level functions that hide a variable of their name, which they also assign.
    pub hidden: Vec<(SymbolId, Binding)>,
    /// The TypeScript namespaces and enums around, innermost last.
    pub namespaces: Vec<(SymbolId, Held)>,
    /// What each of those has exported so far, in any of its declarations.
    pub members: FxHashSet<(SymbolId, &'a str)>,
    held: Vec<Holder>,
}

/// The nearest function that is no arrow.
fn owner_of_arguments(scoping: &Scoping, scope: ScopeId) -> Option<ScopeId> {
    scoping.scope_ancestors(scope).find(|&scope| {
        scoping.scope_flags(scope) & (ScopeFlags::Function | ScopeFlags::Arrow) == ScopeFlags::Function
    })
}

impl<'a> Scopes<'a> {
    pub fn new(scoping: &Scoping) -> Scopes<'a> {
        let uses = scoping.root_unresolved_references().get("arguments").into_iter().flatten();
        let user = |&id| owner_of_arguments(scoping, scoping.get_reference(id).scope_id());
        Scopes {
            bindings: vec![Binding::default(); scoping.symbols_len()],
            starts: vec![None; scoping.scopes_len()],
            current: scoping.root_scope_id(),
            skippable: FxHashSet::default(),
            with_arguments: uses.filter_map(user).collect(),
            withs: Vec::new(),
            hidden: Vec::new(),
            namespaces: Vec::new(),
            members: FxHashSet::default(),
            held: Vec::new(),
        }
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn binding(&mut self, symbol: SymbolId) -> &mut Binding {
        &mut self.scopes.bindings[symbol.index()]
    }

    /// Lowers `body` in a scope whose variables begin here.
    pub(super) fn scoped<T>(&mut self, scope: ScopeId, body: impl FnOnce(&mut Self) -> T) -> T {
        self.scopes.starts[scope.index()] = Some(self.builder.position());
        let outer = std::mem::replace(&mut self.scopes.current, scope);
        let result = body(self);
        self.scopes.current = outer;
        result
    }

    pub(super) fn is_strict(&self) -> bool {
        self.scoping.scope_flags(self.scopes.current).is_strict_mode()
    }

    pub(super) fn name(&self, reference: &'a IdentifierReference<'a>) -> Name<'a> {
        let symbol = self.scoping.get_reference(reference.reference_id()).symbol_id();
        let symbol =
            symbol.filter(|&symbol| self.exists(symbol) && !self.is_behind_arguments(reference, symbol));
        Name { text: reference.name.as_str(), symbol, span: reference.span }
    }

    /// oxc does not know that a function's own `arguments` hides an outer variable of that name.
    fn is_behind_arguments(&self, reference: &IdentifierReference<'a>, symbol: SymbolId) -> bool {
        reference.name == "arguments"
            && owner_of_arguments(self.scoping, self.scopes.current)
                .is_some_and(|owner| self.scoping.symbol_scope_id(symbol) < owner)
    }

    /// Whether a symbol is more than a type or a `declare`.
    pub(super) fn exists(&self, symbol: SymbolId) -> bool {
        let runs = |flags: SymbolFlags| {
            flags.intersects(SymbolFlags::Value | SymbolFlags::Import)
                && !flags.contains(SymbolFlags::Ambient)
        };
        runs(self.scoping.symbol_flags(symbol))
            || self.scoping.symbol_redeclarations(symbol).iter().any(|other| runs(other.flags))
    }

    pub(super) fn variable(&mut self, symbol: SymbolId) -> VariableId {
        self.binding(symbol).variable.unwrap_or_else(|| {
            let mut around = self.scoping.scope_ancestors(self.scoping.symbol_scope_id(symbol));
            let start = around.find_map(|scope| self.scopes.starts[scope.index()]);
            self.declare(symbol, self.scoping.symbol_span(symbol), start.expect("the root scope is open"))
        })
    }

    fn declare(&mut self, symbol: SymbolId, span: Span, start: Position) -> VariableId {
        let name = self.intern(self.scoping.symbol_name(symbol));
        let id = self.builder.variable(Some(name), self.at(span), start);
        let variable = &mut self.builder.program.variables[id];
        variable.guarded = self.scoping.symbol_flags(symbol).intersects(LEXICAL);
        variable.exposed =
            self.scoping.scope_flags(self.scoping.symbol_scope_id(symbol)).contains_direct_eval();
        let mut uses = self.scoping.get_resolved_references(symbol);
        variable.folded = uses.any(|it| it.is_type() || it.flags().is_value_as_type());
        self.binding(symbol).variable = Some(id);
        id
    }

    /// Gives a symbol a new variable from here on, and returns what it meant before.
    pub(super) fn rebind(&mut self, symbol: SymbolId, span: Span) -> Binding {
        let before = std::mem::take(self.binding(symbol));
        self.declare(symbol, span, self.builder.position());
        before
    }

    pub(super) fn hold(&mut self, value: ValueId, span: Span) -> Held {
        self.add_holder(Ok(value), span)
    }

    /// Holds the result of an instruction with no operands, which is placed here only if it is used.
    pub(super) fn hold_lazily(&mut self, op: Op, span: Span) -> Held {
        self.add_holder(Err(op), span)
    }

    fn add_holder(&mut self, value: Result<ValueId, Op>, span: Span) -> Held {
        self.scopes.held.push(Holder { at: self.builder.position(), span, value, variable: None });
        Held(self.scopes.held.len() as u32 - 1)
    }

    /// The value, if it has been made.
    pub(super) fn made(&self, held: Held) -> Option<ValueId> {
        self.scopes.held[held.0 as usize].value.ok()
    }

    pub(super) fn held(&mut self, held: Held, span: Span) -> ValueId {
        let Holder { at, span: written, .. } = self.scopes.held[held.0 as usize];
        let is_local = self.builder.function_at(at) == self.builder.current_function();
        let origin = self.at(written);
        let Holder { value, variable, .. } = &mut self.scopes.held[held.0 as usize];
        let made = value.unwrap_or_else(|op| self.builder.insert(at, op, &[], origin));
        *value = Ok(made);
        if is_local {
            return made;
        }
        let variable = *variable.get_or_insert_with(|| {
            let variable = self.builder.variable(None, origin, at);
            self.builder.insert(at, Op::Store(variable), &[made], origin);
            variable
        });
        self.load(variable, span)
    }

    /// The object of the innermost `with`, among the first `within`, that may have a property of this name.
    fn with_object(&self, name: Name<'a>, within: usize) -> Option<Held> {
        let &(scope, object) = self.scopes.withs[..within].last()?;
        name.symbol.is_none_or(|symbol| self.scoping.symbol_scope_id(symbol) < scope).then_some(object)
    }

    pub(super) fn is_under_with(&self, name: Name<'a>) -> bool {
        self.with_object(name, self.scopes.withs.len()).is_some()
    }

    /// Lowers a use of a name once for each `with` object that may have it, and once, with `None`, for its
    /// declaration.
    pub(super) fn through_with(
        &mut self,
        name: Name<'a>,
        mut usage: impl FnMut(&mut Self, Option<(ValueId, Key)>) -> ValueId,
    ) -> ValueId {
        let (span, key) = (name.span, self.named(name.text));
        let (result, done) = (self.temporary(span), self.block("with.done", span));
        let mut within = self.scopes.withs.len();
        while let Some(object) = self.with_object(name, within) {
            let operands = [self.string(name.text, span), self.held(object, span)];
            let has = self.coerce(Coercing::In, &operands, span);
            let (found, next) = (self.block("with.found", span), self.block("with.next", span));
            self.branch(has, found, next, span);
            self.builder.switch_to(found);
            let value = usage(self, Some((operands[1], key)));
            self.store(result, value, span);
            self.jump(done, span);
            self.builder.switch_to(next);
            within -= 1;
        }
        let value = usage(self, None);
        self.store(result, value, span);
        self.builder.continue_in(done);
        self.load(result, span)
    }

    pub(super) fn read(&mut self, name: Name<'a>) -> ValueId {
        if !self.is_under_with(name) {
            return self.read_declared(name);
        }
        self.through_with(name, |this, property| match property {
            Some((object, key)) => this.get(object, key, name.span),
            None => this.read_declared(name),
        })
    }

    /// The namespace or enum of which another declaration has exported this name.
    pub(super) fn merged_owner(&self, name: &'a str) -> Option<Held> {
        let mut around = self.scopes.namespaces.iter().rev();
        around.find(|&&(owner, _)| self.scopes.members.contains(&(owner, name))).map(|&(_, object)| object)
    }

    pub(super) fn meaning(&mut self, name: Name<'a>) -> Option<Meaning> {
        match name.symbol {
            Some(symbol) => Some(self.binding(symbol).meaning),
            None => self.merged_owner(name.text).map(Meaning::Property),
        }
    }

    pub(super) fn read_declared(&mut self, name: Name<'a>) -> ValueId {
        let span = name.span;
        match (self.meaning(name), name.symbol) {
            (Some(Meaning::Import(source, imported)), Some(symbol)) => {
                self.read_import(symbol, source, imported, span)
            }
            (Some(Meaning::Property(object)), _) => {
                let object = self.held(object, span);
                self.get_named(object, name.text, span)
            }
            (Some(Meaning::Mapped { arguments, index, written: true }), Some(symbol)) => {
                let own = self.read_variable(symbol, span);
                let (mapped, object, key) = self.mapped_element(arguments, index, span);
                self.replace_when(mapped, own, span, |this| this.surely(|this| this.get(object, key, span)))
            }
            (_, Some(symbol)) => self.read_variable(symbol, span),
            (_, None) => self.read_undeclared(name),
        }
    }

    /// Whether the element was passed, and the object and key that name it.
    fn mapped_element(&mut self, arguments: Held, index: u32, span: Span) -> (ValueId, ValueId, Key) {
        let (index, object) = (self.number(index.into(), span), self.held(arguments, span));
        let is_there = self.surely(|this| this.coerce(Coercing::In, &[index, object], span));
        (self.unless_in_es_module(is_there, span), object, Key::Computed(index))
    }

    fn read_variable(&mut self, symbol: SymbolId, span: Span) -> ValueId {
        let variable = self.variable(symbol);
        let value = self.load(variable, span);
        if self.needs_check(symbol) {
            self.emit(Op::CheckAssigned, &[value], span);
        }
        if self.binding(symbol).is_live { self.current_value(value, span) } else { value }
    }

    /// Whether a use may find the variable in its temporal dead zone, with a handler to see the error.
    fn needs_check(&mut self, symbol: SymbolId) -> bool {
        self.builder.handler.is_some()
            && self.scoping.symbol_flags(symbol).intersects(LEXICAL)
            && (!self.binding(symbol).ready
                || self.scopes.skippable.contains(&self.scoping.symbol_scope_id(symbol)))
    }

    fn read_undeclared(&mut self, name: Name<'a>) -> ValueId {
        let span = name.span;
        match name.text {
            "undefined" => self.undefined(span),
            "NaN" => self.number(f64::NAN, span),
            "Infinity" => self.number(f64::INFINITY, span),
            "arguments" if let Some(arguments) = self.context.arguments => self.held(arguments, span),
            // Those of the function that Node wraps the file in, which start with `exports`.
            "arguments" => {
                self.links.mocks.push(Mock::Itself);
                self.global("arguments", span)
            }
            text if let Some(variable) = self.top_level.commonjs_variable(text) => {
                let value = self.load(variable, span);
                if self.top_level.is_probed { self.unless_in_es_module(value, span) } else { value }
            }
            text => {
                let host = self.global_host(text);
                let value = self.host_value(host, span);
                if self.builder.handler.is_some() && self.models.global(text).is_none() {
                    self.emit(Op::CheckAssigned, &[value], span);
                }
                value
            }
        }
    }

    /// Whether a name that nothing declares is a property of the global object.
    pub(super) fn is_global(&self, name: Name<'a>) -> bool {
        name.symbol.is_none()
            && !matches!(name.text, "undefined" | "NaN" | "Infinity" | "arguments")
            && self.top_level.commonjs_variable(name.text).is_none()
            && self.merged_owner(name.text).is_none()
            && !self.is_under_with(name)
    }

    /// An assignment.
    pub(super) fn write(&mut self, name: Name<'a>, value: ValueId, span: Span) {
        if !self.is_under_with(name) {
            return self.write_declared(name, value, span);
        }
        self.through_with(name, |this, property| {
            match property {
                Some((object, key)) => this.set(object, key, value, span),
                None => this.write_declared(name, value, span),
            }
            value
        });
    }

    fn write_declared(&mut self, name: Name<'a>, value: ValueId, span: Span) {
        let Some(symbol) = name.symbol else { return self.write_undeclared(name, value, span) };
        let flags = self.scoping.symbol_flags(symbol);
        let is_own_name = flags.contains(SymbolFlags::FunctionExpression);
        if flags.intersects(SymbolFlags::ConstVariable | SymbolFlags::Import)
            || (is_own_name && self.is_strict())
        {
            return self.type_error(span);
        }
        if self.needs_check(symbol) {
            self.read_variable(symbol, name.span);
        }
        if !is_own_name {
            self.assign_symbol(symbol, value, span);
        }
    }

    fn write_undeclared(&mut self, name: Name<'a>, value: ValueId, span: Span) {
        if let Some(variable) = self.top_level.commonjs_variable(name.text) {
            return self.store(variable, value, span);
        }
        let key = self.named(name.text);
        let object = match self.merged_owner(name.text) {
            Some(object) => self.held(object, name.span),
            None => {
                self.links.assigned.push(name.text.to_owned());
                self.global("globalThis", name.span)
            }
        };
        self.set(object, key, value, span);
    }

    fn type_error(&mut self, span: Span) {
        let class = self.global("TypeError", span);
        let form = CallForm { construct: true, binds_this: true, ..CallForm::default() };
        let error = self.surely(|this| this.emit(Op::Call(form), &[class], span));
        self.throw(error, span);
    }

    /// Gives a declared name its first value, or a `var` its next.
    pub(super) fn initialize(&mut self, id: &'a BindingIdentifier<'a>, value: ValueId, span: Span) {
        let symbol = id.symbol_id();
        let name = Name { text: id.name.as_str(), symbol: Some(symbol), span: id.span };
        if self.is_under_with(name) && self.scoping.symbol_flags(symbol).is_function_scoped_declaration() {
            return self.write(name, value, span);
        }
        self.assign_symbol(symbol, value, span);
        self.binding(symbol).ready = true;
    }

    pub(super) fn assign_symbol(&mut self, symbol: SymbolId, value: ValueId, span: Span) {
        let Binding { meaning, exported, .. } = *self.binding(symbol);
        if let Meaning::Property(object) = meaning {
            let (object, key) = (self.held(object, span), self.named(self.scoping.symbol_name(symbol)));
            return self.surely(|this| this.set(object, key, value, span));
        }
        let variable = self.variable(symbol);
        self.store(variable, value, span);
        if let Meaning::Mapped { arguments, index, .. } = meaning {
            let (mapped, object, key) = self.mapped_element(arguments, index, span);
            self.when(mapped, span, |this| this.surely(|this| this.set(object, key, value, span)));
        }
        if exported {
            self.update_exports(symbol, value, span);
        }
    }
}

/// The declarations that have a temporal dead zone.
const LEXICAL: SymbolFlags = SymbolFlags::BlockScopedVariable.union(SymbolFlags::Class);
