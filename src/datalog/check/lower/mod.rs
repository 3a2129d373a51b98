//! One head and one conjunction into a typed [`Rule`].
//!
//! A variable belongs to the outermost body in which it stands outside any aggregate. What a literal
//! such as `1` means may depend on a later part of the rule, so a rule whose first lowering guessed a
//! kind wrongly is lowered once more, with every kind known.

mod expressions;

use itertools::Itertools;

use super::infer::*;
use super::names::View;
use super::normal::Signed;
use super::{Checker, counted};
use crate::datalog::functor::Comparison;
use crate::datalog::relation::RelationId;
use crate::datalog::rule::{Expr, Form, Literal, Rule, Term, Var, Variable, variables_of};
use crate::datalog::syntax::ast::{self, Atom, ExprKind, FormulaKind};
use crate::datalog::types::{Kind, TypeId};
use crate::datalog::values::NIL;
use crate::source::{Diagnostic, Span};

#[derive(Clone, Copy)]
pub(super) enum Head<'a> {
    Atom(&'a Atom),
    /// These variables. The caller gives the rule its relation.
    Goal(&'a [(&'a str, Span)]),
}

pub(super) fn lower(
    checker: &mut Checker,
    view: View<'_>,
    head: Head<'_>,
    body: &[Signed<'_>],
    span: Span,
) -> Option<Rule> {
    let mut known = Vec::new();
    loop {
        let mut lowering = Lowering {
            checker,
            view,
            infer: Inference::default(),
            known: &known,
            guesses: Vec::new(),
            integers: Vec::new(),
            variables: Vec::new(),
            slots: Vec::new(),
            names: Vec::new(),
            first_local: 0,
            joined: Vec::new(),
            captured: Vec::new(),
            holes: Vec::new(),
            body: Vec::new(),
            size: 0,
        };
        let rule = lowering.rule(head, body, span);
        let Lowering { infer, guesses, .. } = lowering;
        if !infer.errors.is_empty() {
            checker.diagnostics.extend(infer.errors);
            return None;
        }
        let kinds = infer.kinds(&checker.program.types);
        if guesses.iter().all(|&(slot, guess)| kinds[slot] == guess) {
            return Some(rule);
        }
        known = kinds;
    }
}

struct Lowering<'a, 's> {
    checker: &'a mut Checker<'s>,
    view: View<'a>,
    infer: Inference,
    /// The kind of each slot, from the first lowering.
    known: &'a [Kind],
    guesses: Vec<(Slot, Kind)>,
    integers: Vec<(Slot, i128, Span)>,
    variables: Vec<Variable>,
    /// The kind of each variable.
    slots: Vec<Slot>,
    /// The variables in scope, innermost last.
    names: Vec<Var>,
    /// Variables before this one belong to an enclosing body.
    first_local: Var,
    /// The variables that an atom or an equation of an enclosing body gives a value.
    joined: Vec<&'a str>,
    /// Those that a pattern has given a node.
    captured: Vec<Var>,
    /// The captures of the patterns that must match.
    holes: Vec<&'a str>,
    body: Vec<Literal>,
    size: usize,
}

/// The variables that stand alone in a positive atom, or on one side of an equation.
fn joined_in<'a>(body: &[Signed<'a>], equations: bool) -> Vec<&'a str> {
    let args = body.iter().filter(|signed| signed.holds).flat_map(|signed| match &signed.formula.kind {
        FormulaKind::Atom(atom) => &atom.args[..],
        FormulaKind::Pattern(pattern) => &pattern.args[..],
        FormulaKind::Compare(Comparison::Equal, sides) if equations => &sides[..],
        _ => &[],
    });
    let name = |arg: &'a ast::Expr| match &arg.kind {
        ExprKind::Variable(name) => Some(name.as_str()),
        _ => None,
    };
    args.filter_map(name).collect()
}

/// Soufflé aggregates over the tuples of a plain atom, but over the named variables and records of a
/// join. An atom whose columns are compared with each other is a join too.
fn is_join(body: &[Literal]) -> bool {
    let weight = |literal: &Literal| match &literal.form {
        Form::Atom(_, args) => {
            1 + args.iter().filter_map(|arg| arg.var()).count() - variables_of([literal]).len()
        }
        Form::Compare(Comparison::Equal, _, [Expr::Term(a @ Term::Var(_)), Expr::Term(b @ Term::Var(_))]) => {
            let has_both = |it: &Literal| matches!(&it.form, Form::Atom(_, args) if args.contains(a) && args.contains(b));
            usize::from(body.iter().any(has_both))
        }
        Form::Range(..) => 1,
        Form::Aggregate(_) => 2,
        _ => 0,
    };
    body.iter().map(weight).sum::<usize>() > 1
}

impl<'a> Lowering<'a, '_> {
    fn rule(&mut self, head: Head<'a>, body: &[Signed<'a>], span: Span) -> Rule {
        self.declare_body(body);
        let (relation, head, head_span) = match head {
            Head::Atom(atom) => {
                for arg in &atom.args {
                    arg.variables(false, &mut |name, span| _ = self.named(name, span));
                }
                // The body comes first, so that a mistake is reported in the head that receives it.
                self.conjunction(body);
                let later = std::mem::take(&mut self.body);
                let (relation, args) = self.atom(atom, Role::Receives, &mut Vec::new());
                self.body.extend(later);
                (relation, args, atom.span)
            }
            Head::Goal(columns) => {
                let head = columns.iter().map(|&(name, span)| Term::Var(self.named(name, span))).collect();
                self.conjunction(body);
                (RelationId(0), head, span)
            }
        };
        match self.checker.limits.check_literals(self.size, span) {
            Ok(()) => self.solve(),
            Err(error) => self.infer.errors = vec![error],
        }
        let (body, variables) = (std::mem::take(&mut self.body), std::mem::take(&mut self.variables));
        Rule { relation, head, body, variables, span, head_span }
    }

    fn solve(&mut self) {
        let types = &self.checker.program.types;
        self.infer.solve_records(types);
        for &(slot, value, span) in &self.integers {
            let (fits, name) = match self.infer.kind(types, slot) {
                Kind::Unsigned => (u64::try_from(value).is_ok(), "unsigned"),
                Kind::Float => (true, "float"),
                _ => (i64::try_from(value).is_ok(), "number"),
            };
            if !fits {
                let message = format!("{value} is out of the range of `{name}`");
                self.infer.errors.push(Diagnostic::error(span, message));
            }
        }
        for (variable, &slot) in self.variables.iter_mut().zip(&self.slots) {
            variable.type_id = self.infer.kind(types, slot).root();
        }
        if self.infer.errors.is_empty() {
            self.infer.solve_variables(types, &mut self.variables);
        }
    }

    fn kind(&mut self, slot: Slot) -> Kind {
        let kind =
            self.known.get(slot).copied().unwrap_or(self.infer.kind(&self.checker.program.types, slot));
        self.guesses.push((slot, kind));
        kind
    }

    fn unify(&mut self, found: Slot, wanted: Slot, span: Span) {
        self.infer.unify(&self.checker.program.types, found, wanted, span);
    }

    fn restrict(&mut self, found: Slot, kinds: Kinds, span: Span) {
        self.infer.restrict(&self.checker.program.types, found, kinds, span);
    }

    fn push(&mut self, form: Form, span: Span) {
        self.size += 1;
        self.body.push(Literal { form, span });
    }

    fn fresh(&mut self, name: &str, span: Span, slot: Slot) -> Var {
        self.variables.push(Variable { name: name.to_owned(), span, type_id: Kind::Number.root() });
        self.slots.push(slot);
        self.variables.len() - 1
    }

    fn declare(&mut self, name: &str, span: Span) -> Var {
        let limits = self.checker.limits;
        if self.names.len() == limits.variables() {
            let message = format!("this passes the limit of {} variables in one rule", limits.variables());
            self.infer.errors.truncate(1);
            self.infer.errors.push(limits.refusal(span, message, "split it into several relations"));
            return 0;
        }
        let slot = self.infer.fresh(ANY, span);
        let var = self.fresh(name, span, slot);
        self.names.push(var);
        var
    }

    fn named(&mut self, name: &str, span: Span) -> Var {
        let found = self.names.iter().rev().find(|&&var| self.variables[var].name == name);
        found.copied().unwrap_or_else(|| self.declare(name, span))
    }

    /// Brings a body's variables into scope. A `_name` that only a negated atom holds stays local to it.
    fn declare_body(&mut self, body: &[Signed<'a>]) {
        for signed in body {
            if let FormulaKind::Pattern(pattern) = &signed.formula.kind {
                let mut subjects = Vec::new();
                pattern.args[0].variables(false, &mut |name, span| subjects.push(self.named(name, span)));
                if !signed.holds {
                    continue;
                }
                self.captured.extend(subjects);
                for capture in &pattern.args[1..] {
                    capture.variables(false, &mut |name, _| self.holes.push(name));
                }
            }
            let is_negated_atom = !signed.holds && matches!(signed.formula.kind, FormulaKind::Atom(_));
            signed.formula.variables(false, &mut |name, span| {
                if !(is_negated_atom && name.starts_with('_')) {
                    self.named(name, span);
                }
            });
        }
        self.joined.extend(joined_in(body, true));
    }

    fn conjunction(&mut self, body: &[Signed<'a>]) {
        for &Signed { formula, holds, span } in body {
            match &formula.kind {
                FormulaKind::Atom(atom) if holds => {
                    let mut records = Vec::new();
                    let (relation, args) = self.atom(atom, Role::Binds, &mut records);
                    self.push(Form::Atom(relation, args), span);
                    self.body.extend(records);
                }
                FormulaKind::Atom(atom) => self.negated(span, |this, inside| {
                    let (relation, args) = this.atom(atom, Role::Negated, inside);
                    inside.insert(0, Literal { form: Form::Atom(relation, args), span: atom.span });
                }),
                FormulaKind::Pattern(pattern) if holds => {
                    let literals = self.pattern(pattern, Role::Binds, span);
                    literals.into_iter().for_each(|it| self.push(it.form, it.span));
                }
                FormulaKind::Pattern(pattern) => {
                    self.negated(span, |this, inside| *inside = this.pattern(pattern, Role::Negated, span))
                }
                FormulaKind::Compare(operator, sides) => {
                    self.comparison(if holds { *operator } else { operator.negated() }, sides, span);
                }
                FormulaKind::Test(test, args) => {
                    let args = [&args[0], &args[1]].map(|arg| self.operand(arg, SYMBOL).0);
                    self.push(Form::Test(*test, holds, args), span);
                }
                FormulaKind::Truth(truth) => {
                    let value = Expr::Term(Term::Const(u32::from(*truth == holds)));
                    self.push(Literal::equal(Term::Const(1), value, span).form, span);
                }
                _ => unreachable!("a conjunction of the normal form holds only atoms and constraints"),
            }
        }
    }

    fn negated(&mut self, span: Span, lower: impl FnOnce(&mut Self, &mut Vec<Literal>)) {
        let (first, names, outside) = (self.variables.len(), self.names.len(), self.body.len());
        let mut inside = Vec::new();
        lower(self, &mut inside);
        self.names.truncate(names);
        // Expressions are computed outside the negation, and records are matched inside it.
        let computed = variables_of(&self.body[outside..]);
        let mut inputs = variables_of(&inside);
        inputs.retain(|var| *var < first || computed.contains(var));
        self.push(Form::Absent(inputs, inside), span);
    }

    /// An atom of the pattern's matches. A capture that has a node already only asks for an equal one.
    fn pattern(&mut self, pattern: &'a ast::Pattern, role: Role, span: Span) -> Vec<Literal> {
        let (id, equality) = (self.checker.matches(pattern), self.checker.builtin(self.checker.equality));
        let outer = if role == Role::Binds { self.first_local } else { self.variables.len() };
        let (mut args, mut literals) = (Vec::new(), Vec::new());
        let is_hole = |this: &Self, subject: &ast::Expr| {
            let is_named =
                |it: &ast::Expr, wanted: &str| matches!(&it.kind, ExprKind::Variable(name) if name == wanted);
            this.holes
                .iter()
                .any(|hole| is_named(subject, hole) && !pattern.args[1..].iter().any(|it| is_named(it, hole)))
        };
        for (arg, column) in pattern.args.iter().zip(self.checker.program.relation(id).types.clone()) {
            let mut term = self.argument(arg, column, role, false, &mut literals);
            let is_node = self.checker.program.types[column].in_schema && !args.is_empty();
            match term.var().filter(|_| is_node) {
                Some(var) if var < outer || self.captured.contains(&var) => {
                    let [other, class] = [(); 2].map(|()| {
                        let slot = self.infer.fresh(NUMBER, arg.span);
                        Term::Var(self.fresh("_", arg.span, slot))
                    });
                    literals.extend(
                        [term, other].map(|it| Literal {
                            form: Form::Atom(equality, vec![it, class]),
                            span: arg.span,
                        }),
                    );
                    term = other;
                }
                Some(var) => self.captured.push(var),
                // A capture is a value, which an instruction elsewhere may have made.
                None if args.is_empty() && is_hole(self, arg) => {
                    let slot = self.infer.fresh(NUMBER, arg.span);
                    let maker = Term::Var(self.fresh("_", arg.span, slot));
                    let made_by = self.checker.builtin(self.checker.making);
                    literals.push(Literal { form: Form::Atom(made_by, vec![term, maker]), span: arg.span });
                    term = maker;
                }
                None => {}
            }
            args.push(term);
        }
        literals.insert(0, Literal { form: Form::Atom(id, args), span });
        literals
    }

    fn comparison(&mut self, operator: Comparison, sides: &'a [ast::Expr; 2], span: Span) {
        let is_equality = matches!(operator, Comparison::Equal | Comparison::NotEqual);
        let [(left, wanted), (right, found)] =
            [&sides[0], &sides[1]].map(|side| self.operand(side, if is_equality { ANY } else { ORDERED }));
        self.unify(found, wanted, sides[1].span);
        let kind = self.kind(wanted);
        if let (Comparison::Equal, Some(a), Some(b)) = (operator, left.var(), right.var()) {
            if a.min(b) >= self.first_local {
                self.infer.aliases.push((a, b));
            }
            // `n = count : ...` is one literal, whose result is `n`.
            if let (ExprKind::Aggregate(..) | ExprKind::Range(_), Some(last)) =
                (&sides[1].kind, self.body.last_mut())
                && matches!(sides[0].kind, ExprKind::Variable(_))
                && last.span == sides[1].span
            {
                last.rename(&mut |var| if var == b { a } else { var });
                last.span = span;
                return;
            }
        }
        self.push(Form::Compare(operator, kind, [left, right]), span);
    }

    /// The literals that take its records apart are added to `records`.
    fn atom(&mut self, atom: &'a Atom, role: Role, records: &mut Vec<Literal>) -> (RelationId, Vec<Term>) {
        let found = self.checker.find_relation(self.view, &atom.name).and_then(|id| {
            let relation = self.checker.program.relation(id);
            if relation.columns.len() == atom.args.len() {
                return Ok(id);
            }
            let (name, given, has) = (&atom.name.text, atom.args.len(), relation.columns.len());
            let columns = relation.columns.iter().map(|c| format!("{}: {}", c.name, c.type_name)).join(", ");
            let hint = if given < has && role != Role::Receives { "; `_` stands for any value" } else { "" };
            let message = format!("`{name}` has {}, not {given}", counted(has, "column"));
            Err(Diagnostic::error(atom.span, message).help(format!("it is `{name}({columns})`{hint}")))
        });
        let Ok(id) = found.map_err(|error| self.infer.errors.push(error)) else {
            return (RelationId(0), Vec::new());
        };
        let is_builtin = self.checker.program.relation(id).span.is_none();
        let mut args = Vec::with_capacity(atom.args.len());
        for (at, arg) in atom.args.iter().enumerate() {
            let column = self.checker.program.relation(id).types[at];
            let is_plain = is_builtin && self.checker.program.types[column].parent.is_none();
            self.infer.errors.extend(self.checker.check_word(id, at, arg));
            args.push(self.argument(arg, column, role, is_plain, records));
        }
        if role == Role::Receives {
            self.body.append(records);
        }
        (id, args)
    }

    fn argument(
        &mut self,
        arg: &'a ast::Expr,
        column: TypeId,
        role: Role,
        is_plain: bool,
        records: &mut Vec<Literal>,
    ) -> Term {
        let (span, types) = (arg.span, &self.checker.program.types);
        let wanted = self.infer.of_type(types, column, span);
        let (fields, columns, tag) = match (&arg.kind, types[column].kind) {
            (ExprKind::Record(fields), Kind::Record(record)) => {
                self.infer.has_length(types, record, fields.len(), span);
                (&fields[..], Some(types[record].fields.clone()), None)
            }
            (ExprKind::Branch(name, fields), _) => match self.branch(name, fields.len(), span) {
                Some((id, index)) => {
                    let found = self.infer.of_type(&self.checker.program.types, id, span);
                    self.unify(found, wanted, span);
                    (
                        &fields[..],
                        Some(self.checker.program.types[id].branches[index].1.clone()),
                        Some(Term::Const(index as u32)),
                    )
                }
                None => return Term::Const(NIL),
            },
            _ => (&[][..], None, None),
        };
        if let Some(columns) = columns {
            let whole = self.fresh("", span, wanted);
            // Soufflé lets a wider type into a record's field.
            let role = if role == Role::Receives { Role::Probes } else { role };
            let lower = |(field, column)| self.argument(field, column, role, false, records);
            let form =
                Form::Record(whole, tag.into_iter().chain(fields.iter().zip(columns).map(lower)).collect());
            self.size += 1;
            records.push(Literal { form, span });
            return Term::Var(whole);
        }
        let (term, found) = self.term(arg);
        self.unify(found, wanted, span);
        if let Term::Var(var) = term {
            let role = if role == Role::Binds && var < self.first_local { Role::Probes } else { role };
            self.infer.uses.push(Use { var, column, role, span, is_plain });
        }
        term
    }

    /// The type of a branch with so many fields, and its index there.
    fn branch(&mut self, name: &ast::Name, fields: usize, span: Span) -> Option<(TypeId, usize)> {
        let (branches, text) = (&self.view.names.branches, &name.text);
        let found = self.view.find(name, branches);
        let error = match found.map(|(id, index)| self.checker.program.types[id].branches[index].1.len()) {
            Some(wanted) if wanted == fields => return found,
            Some(wanted) => {
                Diagnostic::error(span, format!("`${text}` has {}, not {fields}", counted(wanted, "field")))
            }
            None => Diagnostic::error(name.span, format!("unknown branch `${text}`")).help(
                self.view
                    .suggest(name, branches, &Default::default())
                    .unwrap_or("outside a pattern, a variable has no `$`".to_owned()),
            ),
        };
        self.infer.errors.push(error);
        None
    }

    /// The operands of something that gives each a declared type.
    fn typed(&mut self, args: &'a [ast::Expr], columns: &[TypeId]) -> Vec<Term> {
        let mut records = Vec::new();
        let terms = args
            .iter()
            .zip(columns)
            .map(|(arg, &column)| self.argument(arg, column, Role::Probes, false, &mut records))
            .collect();
        self.body.extend(records);
        terms
    }
}
