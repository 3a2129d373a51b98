//! Calls, and the methods that assign to the place that their receiver came from.

use smallvec::{SmallVec, smallvec};

use super::Lowering;
use super::assign::EntryPlace;
use crate::frontend::yak::syntax::ast::{Expr, ExprKind};
use crate::ir::{CallForm, Op, ValueId, VariableId};
use crate::models::Item;
use crate::source::{Span, Symbol};

/// Where a method that may modify its receiver found it.
enum Home {
    Name(Symbol),
    Entry(EntryPlace),
}

impl Lowering<'_> {
    /// A call, or a function literal that is called on the spot. With `task`, it follows `go`.
    pub(super) fn call(&mut self, expression: &Expr, task: bool) -> ValueId {
        let mut form = CallForm { task, ..CallForm::default() };
        let (callee, arguments) = match &expression.kind {
            ExprKind::Call { callee, arguments, spread, unwrap } => {
                (form.spread, form.unwrap) = (*spread, *unwrap);
                (callee, arguments)
            }
            ExprKind::Function(literal) => {
                let closure = self.function(literal, None, expression.span);
                let call = Op::Call(form);
                return if literal.immediate {
                    self.builder.emit(call, &[closure], expression.span)
                } else {
                    closure
                };
            }
            _ => unreachable!("only calls and function literals are called"),
        };
        self.expect_homes(expression.span);
        let (mut operands, home) = self.callee(callee, task);
        form.receiver = operands.len() == 2;
        let may_rebind = match &callee.kind {
            ExprKind::Member { name, .. } => self.models.may_rebind(self.builder.program.name(name.symbol)),
            kind => matches!(kind, ExprKind::DynamicMember { .. }),
        };
        if form.receiver && may_rebind {
            self.note_rebinding(operands[1], Some(expression.span).filter(|_| !task));
        }
        operands.extend(arguments.iter().map(|argument| self.expression(argument)));
        self.hand_over_homes(expression.span);
        let call = self.builder.emit(Op::Call(form), &operands, expression.span);
        if self.update_home(call, expression.span) {
            return call;
        }
        match home {
            Some(Home::Name(name)) => self.update_receiver(name, call, operands[1], expression.span),
            Some(Home::Entry(EntryPlace(access, mut operands))) => {
                operands.push(call);
                self.builder.emit(Op::SetReceiver(access), &operands, expression.span);
            }
            None => {}
        }
        call
    }

    /// The callee, its receiver if it is a member, and the receiver's home if the call may change it.
    fn callee(&mut self, callee: &Expr, task: bool) -> (SmallVec<[ValueId; 8]>, Option<Home>) {
        let (object, may_modify) = match &callee.kind {
            &ExprKind::Name(name) if matches!(self.host_item(name), Some(Item::Function(model)) if model.sees_scope) =>
            {
                self.scopes.expose();
                return (smallvec![self.builder.emit(Op::Global(name), &[], callee.span)], None);
            }
            ExprKind::Member { object, name } if self.library_member(callee).is_none() => {
                (object, self.models.may_modify_self(self.builder.program.name(name.symbol)))
            }
            ExprKind::DynamicMember { object, .. } => (object, true),
            ExprKind::Index { object, .. } => (object, false),
            _ => return (smallvec![self.expression(callee)], None),
        };
        let (receiver, home) = match object.kind {
            _ if !may_modify => (self.expression(object), None),
            ExprKind::Name(name) if self.host_item(name).is_none() => {
                if task {
                    self.expose_receiver(object);
                }
                (self.expression(object), Some(Home::Name(name)).filter(|_| !task))
            }
            _ if self.library_member(object).is_some() => (self.expression(object), None),
            _ => match self.entry(object) {
                Some(entry) => {
                    (self.builder.emit(Op::Get(entry.0), &entry.1, object.span), Some(Home::Entry(entry)))
                }
                None => (self.expression(object), None),
            },
        };
        let EntryPlace(access, operands) = self.entry_of(receiver, callee);
        (smallvec![self.builder.emit(Op::Get(access), &operands, callee.span), receiver], home)
    }

    /// Only types can tell whether the method modifies its receiver; the analysis drops this if it cannot.
    fn update_receiver(&mut self, name: Symbol, call: ValueId, receiver: ValueId, span: Span) {
        let known = self.scopes.lookup(name);
        let variable = known.unwrap_or_else(|| {
            let stand_in = self.temporary(span);
            self.store(stand_in, receiver, span);
            stand_in
        });
        let instructions = self.rebind(variable, call, span);
        if known.is_none() {
            instructions.into_iter().for_each(|value| self.scopes.bind_late(value, name, None));
        }
    }

    /// Stores the new receiver of a call, and gives the instructions that name the variable.
    pub(super) fn rebind(&mut self, variable: VariableId, call: ValueId, span: Span) -> [ValueId; 3] {
        let before = self.load(variable, span);
        let after = self.builder.emit(Op::Receiver(variable), &[call, before], span);
        [before, after, self.store(variable, after, span)]
    }

    /// A rebinding method that is kept for later, or run as a task, assigns its variable out of our sight.
    pub(super) fn expose_receiver(&mut self, object: &Expr) {
        if let ExprKind::Name(name) = object.kind
            && let Some(variable) = self.scopes.lookup(name)
        {
            self.builder.program.variables[variable].exposed = true;
        }
    }

    /// The qualified name of `module.member`, if the models know it.
    pub(super) fn library_member(&self, expression: &Expr) -> Option<String> {
        let ExprKind::Member { object, name } = &expression.kind else { return None };
        let program = &self.builder.program;
        let module = match object.kind {
            ExprKind::Name(module) if self.host_item(module) == Some(Item::Module) => {
                program.name(module).to_owned()
            }
            _ => self.library_member(object)?,
        };
        let qualified = format!("{module}.{}", program.name(name.symbol));
        self.models.global(&qualified).map(|_| qualified)
    }
}
