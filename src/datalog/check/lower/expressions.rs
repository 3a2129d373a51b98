//! Expressions into terms: constants, functors, records, casts and aggregates.

use super::{Lowering, is_join, joined_in};
use crate::datalog::check::infer::*;
use crate::datalog::check::normal::{Signed, alternatives};
use crate::datalog::foreign;
use crate::datalog::functor::{Aggregator, Functor};
use crate::datalog::rule::{Aggregate, Expr, Form, Literal, Term, Var, variables_of};
use crate::datalog::syntax::ast::{self, ExprKind, Formula};
use crate::datalog::syntax::unsupported;
use crate::datalog::types::Kind;
use crate::datalog::values::{NIL, from_float};
use crate::source::Span;

impl<'a> Lowering<'a, '_> {
    fn foreign(&mut self, name: &ast::Name, args: &'a [ast::Expr], span: Span) -> Option<Var> {
        let index = self
            .checker
            .find_functor(self.view, name, args.len())
            .map_err(|error| self.infer.errors.push(error))
            .ok()?;
        let foreign::Declared { parameters, result: column, .. } =
            self.checker.program.functors[index].clone();
        let operands = self.typed(args, &parameters).into_iter().map(Expr::Term).collect();
        let slot = self.infer.of_type(&self.checker.program.types, column, span);
        let var = self.computed(Expr::Apply(Functor::Foreign(index), Kind::Symbol, operands), slot, span);
        self.infer.uses.push(Use { var, column, role: Role::Binds, span, is_plain: false });
        Some(var)
    }

    pub(super) fn term(&mut self, expr: &'a ast::Expr) -> (Term, Slot) {
        match self.expr(expr) {
            (Expr::Term(term), slot) => (term, slot),
            (value, slot) => (Term::Var(self.computed(value, slot, expr.span)), slot),
        }
    }

    fn computed(&mut self, value: Expr, slot: Slot, span: Span) -> Var {
        let var = self.fresh("", span, slot);
        self.push(Literal::equal(Term::Var(var), value, span).form, span);
        var
    }

    pub(super) fn operand(&mut self, expr: &'a ast::Expr, kinds: Kinds) -> (Expr, Slot) {
        let (value, slot) = self.expr(expr);
        self.restrict(slot, kinds, expr.span);
        (value, slot)
    }

    /// Operands that have one kind, which is among `kinds`.
    fn alike(&mut self, args: &'a [ast::Expr], kinds: Kinds, span: Span) -> (Vec<Expr>, Slot) {
        let shared = self.infer.fresh(kinds, span);
        let lower = |arg: &'a ast::Expr| {
            let (value, slot) = self.expr(arg);
            self.unify(slot, shared, arg.span);
            value
        };
        (args.iter().map(lower).collect(), shared)
    }

    fn expr(&mut self, expr: &'a ast::Expr) -> (Expr, Slot) {
        let span = expr.span;
        let var = match &expr.kind {
            ExprKind::Variable(name) => self.named(name, span),
            ExprKind::Wildcard => {
                let slot = self.infer.fresh(ANY, span);
                self.fresh("_", span, slot)
            }
            ExprKind::Record(fields) => self.record(fields, span),
            ExprKind::Branch(name, fields) if let Some((id, _)) = self.branch(name, fields.len(), span) => {
                self.typed(std::slice::from_ref(expr), &[id])[0].var().expect("a branch is a record")
            }
            ExprKind::Foreign(name, args) if let Some(var) = self.foreign(name, args, span) => var,
            // That was a mistake, which has been reported.
            ExprKind::Branch(..) | ExprKind::Foreign(..) => {
                return (Expr::Term(Term::Const(NIL)), self.infer.fresh(ANY, span));
            }
            ExprKind::Cast(inner, name) => self.cast(inner, name, span),
            ExprKind::Range(args) => self.range(args, span),
            ExprKind::Aggregate(aggregator, target, body) => {
                self.aggregate(*aggregator, target.as_deref(), body, span)
            }
            ExprKind::Apply(functor, args) => return self.apply(*functor, args, span),
            literal => return self.constant(literal, span),
        };
        (Expr::Term(Term::Var(var)), self.slots[var])
    }

    fn constant(&mut self, literal: &ExprKind, span: Span) -> (Expr, Slot) {
        let (kinds, mut raw) = match *literal {
            ExprKind::Integer(value) => (NUMERIC, value as i64),
            ExprKind::Unsigned(value) => (UNSIGNED, value as i64),
            ExprKind::Float(value) => (FLOAT, from_float(value)),
            ExprKind::String(ref text) => (SYMBOL, self.checker.program.values.intern(text).into()),
            _ => (RECORD, NIL.into()),
        };
        let slot = self.infer.fresh(kinds, span);
        if let ExprKind::Integer(value) = *literal {
            self.integers.push((slot, value, span));
            if self.kind(slot) == Kind::Float {
                raw = from_float(value as f64);
            }
        }
        (Expr::Term(Term::Const(self.checker.program.values.word(raw))), slot)
    }

    fn record(&mut self, fields: &'a [ast::Expr], span: Span) -> Var {
        let terms: Vec<(Term, Slot)> = fields.iter().map(|field| self.term(field)).collect();
        let whole = self.infer.fresh(RECORD, span);
        let fields =
            terms.iter().zip(fields).map(|(&(term, slot), field)| (slot, term.var(), field.span)).collect();
        self.infer.shapes.push(Shape { whole, fields, span });
        let var = self.fresh("", span, whole);
        self.push(Form::Record(var, terms.iter().map(|field| field.0).collect()), span);
        var
    }

    fn cast(&mut self, inner: &'a ast::Expr, name: &ast::Name, span: Span) -> Var {
        let (value, slot) = self.expr(inner);
        let var = self.computed(value, slot, span);
        match self.checker.find_type(self.view, name) {
            Ok(column) => {
                let wanted = self.infer.of_type(&self.checker.program.types, column, span);
                self.unify(slot, wanted, inner.span);
                self.infer.uses.push(Use { var, column, role: Role::Binds, span, is_plain: false });
            }
            Err(error) => self.infer.errors.push(error),
        }
        var
    }

    fn range(&mut self, args: &'a [ast::Expr], span: Span) -> Var {
        let (args, slot) = self.alike(args, NUMERIC, span);
        let (var, kind) = (self.fresh("", span, slot), self.kind(slot));
        self.push(Form::Range(var, kind, args), span);
        var
    }

    fn apply(&mut self, functor: Functor, args: &'a [ast::Expr], span: Span) -> (Expr, Slot) {
        use Functor::*;
        // The kinds that the operands may share, and the result's if it is not theirs.
        let (kinds, result) = match functor {
            Add | Min | Max => (ORDERED, None),
            Subtract | Multiply | Divide | Power => (NUMERIC, None),
            Negate => (NUMBER | FLOAT, None),
            Concatenate | Substring => (SYMBOL, None),
            Length => (SYMBOL, Some(NUMBER)),
            Ordinal | Counter => (ANY, Some(NUMBER)),
            ToNumber => (ORDERED, Some(NUMBER)),
            ToUnsigned => (ORDERED, Some(UNSIGNED)),
            ToFloat => (ORDERED, Some(FLOAT)),
            ToString => (ORDERED, Some(SYMBOL)),
            _ => (INTEGER, None),
        };
        let (alike, positions) = args.split_at(if functor == Substring { 1 } else { args.len() });
        let (mut args, slot) = self.alike(alike, kinds, span);
        args.extend(positions.iter().map(|arg| self.operand(arg, NUMBER).0));
        let kind = self.kind(slot);
        let functor = if (functor, kind) == (Add, Kind::Symbol) { Concatenate } else { functor };
        (Expr::Apply(functor, kind, args), result.map_or(slot, |kinds| self.infer.fresh(kinds, span)))
    }

    fn aggregate(
        &mut self,
        aggregator: Aggregator,
        target: Option<&'a ast::Expr>,
        body: &'a Formula,
        span: Span,
    ) -> Var {
        let body = match alternatives(body, true, self.checker.limits) {
            Ok(mut bodies) if bodies.len() == 1 => bodies.remove(0),
            _ => {
                let help =
                    "give the alternatives a relation of their own, and aggregate over that".to_owned();
                self.infer.errors.push(unsupported(body.span, "disjunction in an aggregate").help(help));
                Vec::new()
            }
        };
        let (names, joined, outer) = (self.names.len(), self.joined.len(), std::mem::take(&mut self.body));
        let first = self.variables.len();
        let outer_first = std::mem::replace(&mut self.first_local, first);
        self.shadow(target, &body);
        self.declare_body(&body);
        self.conjunction(&body);
        let (value, slot) = match target {
            Some(target) => self.term(target),
            None => (Term::Const(0), self.infer.fresh(NUMBER, span)),
        };
        let body = std::mem::replace(&mut self.body, outer);
        self.names.truncate(names);
        self.joined.truncate(joined);
        self.first_local = outer_first;

        let selects = matches!(aggregator, Aggregator::Min | Aggregator::Max);
        let kinds = if selects || aggregator == Aggregator::Sum { ORDERED } else { NUMERIC };
        self.restrict(slot, kinds, target.map_or(span, |target| target.span));
        let result_slot = if aggregator == Aggregator::Mean { self.infer.fresh(FLOAT, span) } else { slot };
        let result = self.fresh("", span, result_slot);
        self.infer.aliases.extend(value.var().filter(|_| selects).map(|var| (var, result)));
        let mut inputs = variables_of(&body);
        inputs.extend(value.var().filter(|var| !inputs.contains(var)));
        inputs.retain(|&var| var < first);
        let kind = self.kind(slot);
        let distinct = (!selects && is_join(&body)).then(|| {
            let named = variables_of(&body).into_iter().filter(|&var| self.variables[var].name != "_");
            named.chain(value.var()).collect()
        });
        let aggregate =
            Aggregate { aggregator, kind, result, target: value, inputs, bodies: vec![body], distinct };
        self.push(Form::Aggregate(Box::new(aggregate)), span);
        result
    }

    /// As in Soufflé, what an aggregate ranges over hides an outer variable of the same name:
    /// `y = min y : p(y)` has two.
    fn shadow(&mut self, target: Option<&'a ast::Expr>, body: &[Signed<'a>]) {
        let Some(target) = target else { return };
        let is_alone = matches!(target.kind, ExprKind::Variable(_));
        let ranging = joined_in(body, is_alone);
        target.variables(false, &mut |name, span| {
            if ranging.contains(&name) && (is_alone || self.joined.contains(&name)) {
                self.declare(name, span);
            }
        });
    }
}
