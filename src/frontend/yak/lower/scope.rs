//! Which variable a name means.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Lowering;
use crate::frontend::yak::syntax::ast::Name;
use crate::ir::{Holder, Op, PieceKind, Position, ValueId, VariableId};
use crate::models::Item;
use crate::source::{Span, Symbol};

/// A named variable, by how many were declared before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Declaration(usize);

struct Scope {
    parent: Option<usize>,
    /// Where the instances of its variables are made.
    start: Position,
    variables: Vec<VariableId>,
    exposed: bool,
}

/// An instruction that is about a name with no earlier declaration.
struct LateUse {
    value: ValueId,
    name: Symbol,
    scope: usize,
    /// What the name is written in, if the instruction is a read that the source spells out.
    written_in: Option<Holder>,
}

#[derive(Default)]
pub(super) struct Scopes {
    all: Vec<Scope>,
    open: Vec<usize>,
    /// The declarations of each name in the open scopes, nearest last.
    visible: FxHashMap<Symbol, Vec<VariableId>>,
    /// The last declaration of each name in each scope.
    last: FxHashMap<(usize, Symbol), VariableId>,
    late: Vec<LateUse>,
    /// Each named variable in order, with its scope.
    declared: Vec<(VariableId, usize)>,
    /// All but the variadic ones.
    parameters: FxHashMap<VariableId, Declaration>,
    /// Catch variables, where reading them before an assignment is an error.
    pub unassigned: FxHashSet<VariableId>,
    /// `eval` is used as a value, so it may run in any scope.
    all_exposed: bool,
    /// The library names that the program assigns to. A whole module's end in a dot.
    pub patched: Vec<String>,
}

/// Makes a read, a store or a method's side effect be about this variable.
pub(super) fn redirect(op: &mut Op, variable: VariableId) {
    *op = match *op {
        Op::Store(_) => Op::Store(variable),
        Op::Receiver(_) => Op::Receiver(variable),
        _ => Op::Load(variable),
    };
}

impl Scopes {
    pub fn declarations(&self) -> impl Iterator<Item = (VariableId, Declaration)> {
        self.declared.iter().enumerate().map(|(index, &(variable, _))| (variable, Declaration(index)))
    }

    pub fn declared(&self, declaration: Declaration) -> VariableId {
        self.declared[declaration.0].0
    }

    /// Whether the variable belongs to this scope, or to one around it.
    pub fn is_around(&self, declaration: Declaration, scope: usize) -> bool {
        self.around(scope).any(|scope| scope == self.declared[declaration.0].1)
    }

    fn around(&self, scope: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(scope), |&scope| self.all[scope].parent)
    }

    /// Marks the variable that was declared last as a parameter.
    pub fn add_parameter(&mut self) -> Declaration {
        let last = Declaration(self.declared.len() - 1);
        self.parameters.insert(self.declared(last), last);
        last
    }

    pub fn parameter(&self, variable: VariableId) -> Option<Declaration> {
        self.parameters.get(&variable).copied()
    }

    pub fn is_parameter(&self, variable: VariableId) -> bool {
        self.parameters.contains_key(&variable)
    }

    pub fn current(&self) -> usize {
        *self.open.last().expect("code is lowered inside a scope")
    }

    pub fn depth(&self) -> usize {
        self.open.len() - 1
    }

    pub fn lookup(&self, name: Symbol) -> Option<VariableId> {
        self.visible.get(&name)?.last().copied()
    }

    /// The variables of the innermost scope, so far.
    pub fn innermost(&self) -> &[VariableId] {
        &self.all[self.current()].variables
    }

    /// Lets unknown code reach every variable of the open scopes.
    pub fn expose(&mut self) {
        for &scope in &self.open {
            self.all[scope].exposed = true;
        }
    }

    pub fn bind_late(&mut self, value: ValueId, name: Symbol, written_in: Option<Holder>) {
        self.late.push(LateUse { value, name, scope: self.current(), written_in });
    }
}

impl Lowering<'_> {
    pub(super) fn scoped<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let (id, parent) = (self.scopes.all.len(), self.scopes.open.last().copied());
        let start = self.builder.position();
        self.scopes.all.push(Scope { parent, start, variables: Vec::new(), exposed: false });
        self.scopes.open.push(id);
        let result = body(self);
        self.scopes.open.pop();
        for &variable in &self.scopes.all[id].variables {
            let name = self.builder.program.variables[variable].name;
            name.and_then(|name| self.scopes.visible.get_mut(&name)?.pop());
        }
        result
    }

    pub(super) fn declare(&mut self, name: Name) -> VariableId {
        let id = self.scopes.current();
        let scope = &mut self.scopes.all[id];
        let variable = self.builder.variable(Some(name.symbol), name.span, scope.start);
        scope.variables.push(variable);
        let visible = self.scopes.visible.entry(name.symbol).or_default();
        self.builder.program.outline.hidden.extend(visible.last().map(|&earlier| (variable, earlier)));
        visible.push(variable);
        self.scopes.declared.push((variable, id));
        self.scopes.last.insert((id, name.symbol), variable);
        variable
    }

    /// The variable that `name = ...` assigns.
    pub(super) fn assigned(&mut self, name: Name) -> VariableId {
        self.scopes.lookup(name.symbol).unwrap_or_else(|| self.declare(name))
    }

    pub(super) fn temporary(&mut self, span: Span) -> VariableId {
        self.builder.variable(None, span, self.builder.position())
    }

    /// Makes the variables of this function's open scopes exist from its start. Outside loops, each has one
    /// instance either way.
    pub(super) fn hoist_open_scopes(&mut self) {
        for &id in self.scopes.open.iter().rev() {
            let scope = &mut self.scopes.all[id];
            if self.builder.function_at(scope.start) != self.builder.current_function() {
                break;
            }
            if std::mem::replace(&mut scope.start, self.frame.start) != self.frame.start {
                scope
                    .variables
                    .iter()
                    .for_each(|&variable| self.builder.redeclare(variable, self.frame.start));
            }
        }
    }

    /// What the host supplies under a name that no variable hides here.
    pub(super) fn host_item(&self, name: Symbol) -> Option<Item<'_>> {
        let hidden = self.scopes.lookup(name).is_some();
        if hidden { None } else { self.models.global(self.builder.program.name(name)) }
    }

    pub(super) fn fetch(&mut self, variable: VariableId, span: Span) -> ValueId {
        let value = self.load(variable, span);
        if self.scopes.unassigned.contains(&variable) {
            self.builder.emit(Op::CheckAssigned, &[value], span);
        }
        value
    }

    pub(super) fn read(&mut self, name: Symbol, span: Span) -> ValueId {
        self.note_home(&[], span);
        if let Some(variable) = self.scopes.lookup(name) {
            self.mention(variable, "read", span);
            return self.fetch(variable, span);
        }
        let value = self.builder.emit(Op::Global(name), &[], span);
        match self.host_item(name) {
            Some(Item::Function(model)) if model.sees_scope => self.scopes.all_exposed = true,
            Some(_) => {}
            None => self.scopes.bind_late(value, name, Some(self.holder)),
        }
        value
    }

    /// Settles what can be known only of the whole file.
    pub(super) fn bind_late_names(&mut self) {
        let Scopes { all, last, late, patched, all_exposed, .. } = &self.scopes;
        let program = &mut self.builder.program;
        for &LateUse { value, name, scope, written_in } in late {
            let mut around = self.scopes.around(scope);
            let Some(&variable) = around.find_map(|scope| last.get(&(scope, name))) else { continue };
            if let Some(holder) = written_in {
                let span = program.values[value].span;
                program.outline.add(PieceKind::Name(variable, "late-read"), span, holder);
            }
            redirect(&mut program.values[value].op, variable);
        }
        for scope in all.iter().filter(|scope| scope.exposed || *all_exposed) {
            scope.variables.iter().for_each(|&variable| program.variables[variable].exposed = true);
        }
        // No model speaks for a library name that the program assigns to.
        for instruction in &mut program.values {
            let Op::Global(name) = instruction.op else { continue };
            let name = program.names.resolve(&name);
            if patched.iter().any(|patch| name == patch || (patch.ends_with('.') && name.starts_with(patch)))
            {
                instruction.op = Op::Global(program.names.get_or_intern(format!("reassigned {name}")));
            }
        }
    }
}
