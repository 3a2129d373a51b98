//! Gives each pattern an `inline` relation of its matches, whose one rule has the host's conditions as its atoms.

use super::Checker;
use super::declare::add_relation;
use super::names::Side;
use crate::datalog::functor::{Comparison, Functor};
use crate::datalog::matcher::{Condition, Demand, Operand};
use crate::datalog::relation::RelationId;
use crate::datalog::rule::{Expr, Form, Literal, Rule, Term, Var, Variable};
use crate::datalog::syntax::ast::{Code, Pattern};
use crate::datalog::types::Kind;
use crate::source::{Span, one_line};

/// Characters of its code by which such a relation is named.
const NAME_WIDTH: usize = 60;

/// The rules of one pattern number their variables alike.
struct Builder<'a, 's> {
    checker: &'a mut Checker<'s>,
    code: &'a Code,
    variables: Vec<Variable>,
}

impl Checker<'_> {
    pub(super) fn builtin(&self, name: &str) -> RelationId {
        self.builtins.relations.get(Side::Library, name).expect("a host's patterns use its own relations")
    }

    /// Its columns are the pattern's arguments.
    pub(super) fn matches(&mut self, pattern: &Pattern) -> RelationId {
        if let Some(&known) = self.patterns.get(&std::ptr::from_ref(pattern)) {
            return known;
        }
        let Pattern { matcher, code, .. } = pattern;
        let mut builder = Builder { checker: self, code, variables: Vec::new() };
        (0..matcher.variables).for_each(|_| _ = builder.fresh());
        let columns: Vec<Var> =
            [0].into_iter().chain(matcher.captures.iter().map(|it| it.variable)).collect();
        let id = builder.relation(&(0..code.text.len()), &columns, std::slice::from_ref(&matcher.conditions));
        self.program.relations[id.index()].inline = true;
        self.patterns.insert(std::ptr::from_ref(pattern), id);
        id
    }
}

impl Builder<'_, '_> {
    fn fresh(&mut self) -> Var {
        self.variables.push(Variable {
            name: String::new(),
            span: self.code.span,
            type_id: Kind::Number.root(),
        });
        self.variables.len() - 1
    }

    fn relation(
        &mut self,
        at: &std::ops::Range<usize>,
        columns: &[Var],
        bodies: &[Vec<Condition>],
    ) -> RelationId {
        let lower = |body: &Vec<Condition>| body.iter().map(|it| self.literal(it)).collect();
        let (bodies, span): (Vec<Vec<Literal>>, Span) =
            (bodies.iter().map(lower).collect(), self.code.span_of(at));
        let name = format!("`{}`", one_line(&self.code.text[at.clone()], NAME_WIDTH));
        let types = columns.iter().map(|&var| ("", self.variables[var].type_id)).collect();
        let relation = add_relation(&mut self.checker.program, &name, types);
        for body in bodies {
            let (head, variables) =
                (columns.iter().copied().map(Term::Var).collect(), self.variables.clone());
            self.checker.program.rules.push(Rule { relation, head, body, variables, span, head_span: span });
        }
        relation
    }

    fn literal(&mut self, Condition { at, demand }: &Condition) -> Literal {
        let mut compare = |comparison, left: Var, right: &Operand, more: i64| {
            let sum = [right, &Operand::Number(more)].map(|it| Expr::Term(self.term(it))).into();
            Form::Compare(
                comparison,
                Kind::Number,
                [Expr::Term(Term::Var(left)), Expr::Apply(Functor::Add, Kind::Number, sum)],
            )
        };
        let form = match demand {
            &Demand::Exceeds(left, right, more) => {
                compare(Comparison::Equal, left, &Operand::Variable(right), more)
            }
            Demand::AtLeast(left, right, more) => compare(Comparison::GreaterOrEqual, *left, right, *more),
            Demand::Either(columns, bodies) => Form::Atom(
                self.relation(at, columns, bodies),
                columns.iter().copied().map(Term::Var).collect(),
            ),
            Demand::Holds(name, operands) => {
                let (id, terms) =
                    (self.checker.builtin(name), Vec::from_iter(operands.iter().map(|it| self.term(it))));
                let program = &self.checker.program;
                for (term, &column) in terms.iter().zip(&program.relation(id).types) {
                    let variable = term.var().map(|var| &mut self.variables[var]);
                    // A node keeps its narrowest kind.
                    if let Some(variable) =
                        variable.filter(|it| !program.types.is_within(it.type_id, &[column]))
                    {
                        variable.type_id = column;
                    }
                }
                Form::Atom(id, terms)
            }
        };
        Literal { form, span: self.code.span_of(at) }
    }

    fn term(&mut self, operand: &Operand) -> Term {
        match operand {
            Operand::Any => Term::Var(self.fresh()),
            Operand::Variable(var) => Term::Var(*var),
            Operand::Number(number) => Term::Const(self.checker.program.values.word(*number)),
            Operand::Symbol(text) => Term::Const(self.checker.program.values.intern(text)),
        }
    }
}
