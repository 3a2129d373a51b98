//! Checked rules: one head, and a body that is a set of literals over numbered variables.
//!
//! Each `_`, and each expression that stood in an atom, has a variable of its own, so an atom holds only
//! variables and constants. A nested body shares the numbering of its rule.

use super::functor::{Aggregator, Comparison, Functor, Test};
use super::relation::{Relation, RelationId};
use super::schema::Access;
use super::types::{Kind, TypeId};
use super::values::Word;
use crate::source::Span;

pub(super) type Var = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Term {
    Var(Var),
    Const(Word),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Expr {
    Term(Term),
    /// The kind is that of the first operand.
    Apply(Functor, Kind, Vec<Expr>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Literal {
    pub form: Form,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Form {
    Atom(RelationId, Vec<Term>),
    Compare(Comparison, Kind, [Expr; 2]),
    /// With the outcome that is wanted.
    Test(Test, bool, [Expr; 2]),
    /// The variable is the record of these fields.
    Record(Var, Vec<Term>),
    /// The variable is in the range with these bounds and perhaps a step.
    Range(Var, Kind, Vec<Expr>),
    /// The body has no solution, given the values of these variables.
    Absent(Vec<Var>, Vec<Literal>),
    Aggregate(Box<Aggregate>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Aggregate {
    pub aggregator: Aggregator,
    /// The kind of the target.
    pub kind: Kind,
    pub result: Var,
    pub target: Term,
    /// The variables of the enclosing body that it reads.
    pub inputs: Vec<Var>,
    /// Alternatives. There is one, unless a relation was inlined.
    pub bodies: Vec<Vec<Literal>>,
    /// The variables that tell one solution from another, unless all do.
    pub distinct: Option<Vec<Var>>,
}

#[derive(Clone, Debug)]
pub(super) struct Variable {
    /// `_` for a wildcard, and empty for the value of an expression.
    pub name: String,
    pub span: Span,
    pub type_id: TypeId,
}

impl Variable {
    pub fn is_named(&self) -> bool {
        !self.name.is_empty() && self.name != "_"
    }
}

#[derive(Clone, Debug)]
pub(super) struct Rule {
    pub relation: RelationId,
    pub head: Vec<Term>,
    pub body: Vec<Literal>,
    pub variables: Vec<Variable>,
    pub span: Span,
    pub head_span: Span,
}

impl Term {
    pub fn var(self) -> Option<Var> {
        match self {
            Term::Var(var) => Some(var),
            Term::Const(_) => None,
        }
    }

    pub fn is_bound(self, bound: &impl Fn(Var) -> bool) -> bool {
        self.var().is_none_or(bound)
    }

    pub fn rename(&mut self, new: &mut dyn FnMut(Var) -> Var) {
        if let Term::Var(var) = self {
            *var = new(*var);
        }
    }
}

impl Expr {
    pub fn var(&self) -> Option<Var> {
        match self {
            Expr::Term(term) => term.var(),
            Expr::Apply(..) => None,
        }
    }

    pub fn is_bound(&self, bound: &impl Fn(Var) -> bool) -> bool {
        match self {
            Expr::Term(term) => term.is_bound(bound),
            Expr::Apply(_, _, args) => args.iter().all(|arg| arg.is_bound(bound)),
        }
    }

    fn variables(&self, visit: &mut dyn FnMut(Var)) {
        match self {
            Expr::Term(term) => term.var().into_iter().for_each(visit),
            Expr::Apply(_, _, args) => args.iter().for_each(|arg| arg.variables(visit)),
        }
    }

    fn rename(&mut self, new: &mut dyn FnMut(Var) -> Var) {
        match self {
            Expr::Term(term) => term.rename(new),
            Expr::Apply(_, _, args) => args.iter_mut().for_each(|arg| arg.rename(new)),
        }
    }

    fn counts(&self) -> bool {
        matches!(self, Expr::Apply(functor, _, args) if *functor == Functor::Counter || args.iter().any(Expr::counts))
    }

    /// The one unbound variable, if it is reached through integer `+` and `-` alone. These wrap, so an
    /// equation has exactly one solution for it.
    pub fn unknown(&self, bound: &impl Fn(Var) -> bool) -> Option<Var> {
        match self {
            Expr::Term(term) => term.var().filter(|&var| !bound(var)),
            Expr::Apply(Functor::Add | Functor::Subtract, Kind::Number | Kind::Unsigned, args) => {
                match (args[0].is_bound(bound), args[1].is_bound(bound)) {
                    (true, false) => args[1].unknown(bound),
                    (false, true) => args[0].unknown(bound),
                    _ => None,
                }
            }
            Expr::Apply(..) => None,
        }
    }
}

impl Literal {
    pub fn equal(left: Term, right: Expr, span: Span) -> Literal {
        Literal { form: Form::Compare(Comparison::Equal, Kind::Number, [Expr::Term(left), right]), span }
    }

    /// Visits each use of a variable of the body that the literal is in.
    pub fn variables(&self, visit: &mut dyn FnMut(Var)) {
        match &self.form {
            Form::Atom(_, args) => args.iter().filter_map(|arg| arg.var()).for_each(visit),
            Form::Compare(_, _, args) | Form::Test(_, _, args) => {
                args.iter().for_each(|arg| arg.variables(visit))
            }
            Form::Record(whole, fields) => {
                fields.iter().filter_map(|arg| arg.var()).chain([*whole]).for_each(visit)
            }
            Form::Range(var, _, args) => {
                args.iter().for_each(|arg| arg.variables(visit));
                visit(*var);
            }
            Form::Absent(inputs, _) => inputs.iter().copied().for_each(visit),
            Form::Aggregate(aggregate) => {
                aggregate.inputs.iter().copied().chain([aggregate.result]).for_each(visit)
            }
        }
    }

    /// Renames every variable, those of nested bodies too.
    pub fn rename(&mut self, new: &mut dyn FnMut(Var) -> Var) {
        match &mut self.form {
            Form::Atom(_, args) => args.iter_mut().for_each(|arg| arg.rename(new)),
            Form::Compare(_, _, args) | Form::Test(_, _, args) => {
                args.iter_mut().for_each(|arg| arg.rename(new))
            }
            Form::Record(whole, fields) => {
                *whole = new(*whole);
                fields.iter_mut().for_each(|field| field.rename(new));
            }
            Form::Range(var, _, args) => {
                *var = new(*var);
                args.iter_mut().for_each(|arg| arg.rename(new));
            }
            Form::Absent(inputs, _) => inputs.iter_mut().for_each(|var| *var = new(*var)),
            Form::Aggregate(aggregate) => {
                let Aggregate { result, target, inputs, distinct, .. } = &mut **aggregate;
                target.rename(new);
                let vars = inputs.iter_mut().chain(distinct.iter_mut().flatten()).chain([result]);
                vars.for_each(|var| *var = new(*var));
            }
        }
        self.nested_mut().iter_mut().flatten().for_each(|literal| literal.rename(new));
    }

    /// The bodies inside this literal, and the variables that they are given.
    pub fn nested(&self) -> (&[Vec<Literal>], &[Var]) {
        match &self.form {
            Form::Absent(inputs, body) => (std::slice::from_ref(body), inputs),
            Form::Aggregate(aggregate) => (&aggregate.bodies, &aggregate.inputs),
            _ => (&[], &[]),
        }
    }

    pub fn nested_mut(&mut self) -> &mut [Vec<Literal>] {
        match &mut self.form {
            Form::Absent(_, body) => std::slice::from_mut(body),
            Form::Aggregate(aggregate) => &mut aggregate.bodies,
            _ => &mut [],
        }
    }

    /// Visits this literal and every one inside it.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Literal)) {
        visit(self);
        self.nested().0.iter().flatten().for_each(|literal| literal.walk(visit));
    }

    /// Visits every atom, those of nested bodies too.
    pub fn atoms(&self, visit: &mut dyn FnMut(RelationId, Span)) {
        self.walk(&mut |literal| {
            if let Form::Atom(relation, _) = literal.form {
                visit(relation, literal.span);
            }
        });
    }

    /// Whether it calls `autoinc()`.
    pub fn counts(&self) -> bool {
        matches!(&self.form, Form::Compare(_, _, args) if args.iter().any(Expr::counts))
    }

    /// Whether it can run once these variables are bound. When it has run, all of its variables are.
    /// Binding more never makes it false, so any order of ready literals gets as far as any other.
    pub fn is_ready(&self, relations: &[Relation], bound: &impl Fn(Var) -> bool) -> bool {
        match &self.form {
            Form::Atom(relation, args) => match &relations[relation.index()].access {
                Access::OnDemand(modes) => {
                    modes.iter().any(|mode| mode.iter().all(|&column| args[column].is_bound(bound)))
                }
                _ => true,
            },
            Form::Compare(Comparison::Equal, _, [left, right]) => {
                let gives = |from: &Expr, to: &Expr| {
                    from.is_bound(bound) && (to.var().is_some() || to.is_bound(bound))
                };
                gives(left, right) || gives(right, left)
            }
            Form::Compare(_, _, args) | Form::Test(_, _, args) => args.iter().all(|arg| arg.is_bound(bound)),
            Form::Record(whole, fields) => bound(*whole) || fields.iter().all(|field| field.is_bound(bound)),
            Form::Range(_, _, args) => args.iter().all(|arg| arg.is_bound(bound)),
            Form::Absent(..) | Form::Aggregate(_) => self.nested().1.iter().all(|&var| bound(var)),
        }
    }

    /// Whether it is an equation that can be solved for its one unbound variable. That speeds a rule up,
    /// and does not count towards binding the variable: Soufflé would refuse such a rule.
    pub fn is_solvable(&self, bound: &impl Fn(Var) -> bool) -> bool {
        let Form::Compare(Comparison::Equal, _, [left, right]) = &self.form else { return false };
        let solves = |known: &Expr, other: &Expr| known.is_bound(bound) && other.unknown(bound).is_some();
        solves(left, right) || solves(right, left)
    }
}

/// Every variable of a body, once each and in order, without those of nested bodies.
pub(super) fn variables_of<'a>(body: impl IntoIterator<Item = &'a Literal>) -> Vec<Var> {
    let mut all = Vec::new();
    body.into_iter().for_each(|literal| literal.variables(&mut |var| all.push(var)));
    all.sort_unstable();
    all.dedup();
    all
}

/// How many literals a body has, with those of nested bodies.
pub(super) fn size(body: &[Literal]) -> usize {
    let mut size = 0;
    body.iter().for_each(|literal| literal.walk(&mut |_| size += 1));
    size
}
