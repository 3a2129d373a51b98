//! Assignment: the whole right side first, then the targets' parts, then the stores from left to right.

use smallvec::{SmallVec, smallvec};

use super::Lowering;
use crate::frontend::yak::syntax::ast::{Expr, ExprKind, Name};
use crate::ir::{Access, BinaryOp, Constant, Container, Op, ValueId, VariableId};
use crate::models::Item;
use crate::source::{Span, Symbol};

/// Where an entry of an object is: how it is named, and the object with its key if that is an operand.
pub(super) struct EntryPlace(pub Access, pub SmallVec<[ValueId; 4]>);

/// A target whose parts have been evaluated.
pub(super) enum Place {
    Variable(VariableId),
    Entry(EntryPlace),
    Nowhere,
}

impl Lowering<'_> {
    pub(super) fn assign(&mut self, targets: &[Expr], sources: &[Expr], declares: bool, span: Span) {
        let whole = sources[0].span.to(sources[sources.len() - 1].span);
        let mut values = Vec::with_capacity(targets.len());
        if targets.len() == sources.len() {
            values.extend(
                targets.iter().zip(sources).map(|(target, source)| self.assigned_value(target, source)),
            );
        } else {
            let list = match self.expressions(sources).as_slice() {
                &[list] => list,
                several => self.builder.emit(Op::New(Container::List(None)), several, whole),
            };
            match targets {
                [_] => values.push(list),
                _ => values.extend(targets.iter().enumerate().map(|(index, target)| {
                    let op = Op::Extract { index: index as u32, count: targets.len() as u32 };
                    // The first has checked the length.
                    match index {
                        0 => self.builder.emit(op, &[list], target.span),
                        _ => self.builder.emit_unguarded(op, &[list], target.span),
                    }
                })),
            }
        }
        let places: Vec<Place> =
            targets.iter().map(|target| self.place(target, declares, "assign")).collect();
        for (place, value) in places.into_iter().zip(values) {
            self.write(place, value, span);
        }
    }

    /// The value of `source` as `target` will hold it.
    fn assigned_value(&mut self, target: &Expr, source: &Expr) -> ValueId {
        let value = match (&target.kind, &source.kind) {
            (_, ExprKind::Function(literal)) if !literal.immediate => {
                let hint = self.key_name(target);
                return self.function(literal, hint, source.span);
            }
            (ExprKind::Name(_), &ExprKind::Char(code)) => {
                return self.builder.constant(Constant::Int(code.into()), source.span);
            }
            (ExprKind::Name(_), _) => self.operand(source),
            _ => return self.expression(source),
        };
        // The analysis drops the copies that are neither of a variable nor possibly of a char.
        match self.builder.program.values[value].op {
            Op::Load(_) | Op::Global(_) | Op::Call(_) | Op::Get(Access::Index) | Op::Unary(_) => {
                self.builder.emit(Op::Copy, &[value], target.span.to(source.span))
            }
            _ => value,
        }
    }

    /// The name that a function takes when it is assigned to this target, or stored under this key.
    pub(super) fn key_name(&mut self, target: &Expr) -> Option<Symbol> {
        match &target.kind {
            ExprKind::Name(symbol) | ExprKind::Member { name: Name { symbol, .. }, .. } => Some(*symbol),
            ExprKind::Index { index, .. } if matches!(index.kind, ExprKind::String(_)) => {
                self.key_name(index)
            }
            ExprKind::String(text) => {
                Some(self.builder.program.names.get_or_intern(str::from_utf8(text).ok()?))
            }
            _ => None,
        }
    }

    /// `target op= right`.
    pub(super) fn update(&mut self, target: &Expr, op: BinaryOp, right: ValueId, span: Span) {
        let place = self.place(target, false, "update");
        let left = match &place {
            &Place::Variable(variable) => self.fetch(variable, target.span),
            Place::Entry(EntryPlace(access, operands)) => {
                self.builder.emit(Op::Get(*access), operands, target.span)
            }
            Place::Nowhere => return,
        };
        let value = self.builder.emit(Op::Binary(op), &[left, right], span);
        self.write(place, value, span);
    }

    /// `role` is what the outline says of a name.
    pub(super) fn place(&mut self, target: &Expr, declares: bool, role: &'static str) -> Place {
        if let ExprKind::Name(symbol) = target.kind {
            let name = Name { symbol, span: target.span };
            let variable = if declares { self.declare(name) } else { self.assigned(name) };
            self.mention(variable, role, name.span);
            return Place::Variable(variable);
        }
        let Some(entry) = self.entry(target) else {
            let value = self.expression(target);
            self.refuse(target.span, "only a name, a member or an index can be assigned", &[value]);
            return Place::Nowhere;
        };
        let program = &self.builder.program;
        if let Op::Global(module) = program.values[entry.1[0]].op
            && self.models.global(program.name(module)) == Some(Item::Module)
        {
            let member = if let Access::Member(name) = entry.0 { program.name(name) } else { "" };
            self.scopes.patched.push(format!("{}.{member}", program.name(module)));
        }
        Place::Entry(entry)
    }

    /// Evaluates the parts of `object.name`, `object.$name` or `object[index]`.
    pub(super) fn entry(&mut self, expression: &Expr) -> Option<EntryPlace> {
        let (ExprKind::Member { object, .. }
        | ExprKind::DynamicMember { object, .. }
        | ExprKind::Index { object, .. }) = &expression.kind
        else {
            return None;
        };
        let object = self.expression(object);
        Some(self.entry_of(object, expression))
    }

    /// The same, with the object evaluated already.
    pub(super) fn entry_of(&mut self, object: ValueId, expression: &Expr) -> EntryPlace {
        match &expression.kind {
            ExprKind::Member { name, .. } => EntryPlace(Access::Member(name.symbol), smallvec![object]),
            ExprKind::DynamicMember { variable, .. } => {
                let key = match self.scopes.lookup(variable.symbol) {
                    Some(_) => self.read(variable.symbol, variable.span),
                    None => self.refuse(variable.span, "no earlier variable has this name", &[]),
                };
                EntryPlace(Access::DynamicMember, smallvec![object, key])
            }
            ExprKind::Index { index, .. } => {
                EntryPlace(Access::Index, smallvec![object, self.expression(index)])
            }
            _ => unreachable!("only members and indexes name entries"),
        }
    }

    pub(super) fn write(&mut self, place: Place, value: ValueId, span: Span) {
        match place {
            Place::Variable(variable) => {
                self.store(variable, value, span);
                self.reset_home(variable, span);
            }
            Place::Entry(EntryPlace(access, mut operands)) => {
                operands.push(value);
                self.builder.emit(Op::Set(access), &operands, span);
            }
            Place::Nowhere => {}
        }
    }
}
