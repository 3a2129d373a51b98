//! `r(a) <= r(b) :- body.` as rules. Tables only grow, so the tuples that are subsumed gather in a relation of their own.
//!
//! While the stratum is computed, its rules pass over those tuples. When it is complete, they are taken out.

use super::Checker;
use super::lower::{Head, lower};
use super::names::View;
use super::normal::Signed;
use crate::datalog::program::Program;
use crate::datalog::relation::{Relation, RelationId};
use crate::datalog::rule::{Expr, Form, Literal, Rule, Term, variables_of};
use crate::datalog::syntax::ast::FormulaKind;
use crate::source::{Diagnostic, Span};

fn absent(body: Vec<Literal>, span: Span) -> Literal {
    Literal { form: Form::Absent(variables_of(&body), body), span }
}

impl Checker<'_> {
    /// The body starts with the two atoms.
    pub(super) fn subsumption(&mut self, view: View<'_>, body: &[Signed<'_>], span: Span) {
        let Some(rule) = lower(self, view, Head::Goal(&[]), body, span) else { return };
        let mut atoms = rule.body.iter().filter_map(|it| match &it.form {
            Form::Atom(id, args) => Some((*id, args.clone())),
            _ => None,
        });
        let (Some((id, head)), Some((other, better)), FormulaKind::Atom(first)) =
            (atoms.next(), atoms.next(), &body[0].formula.kind)
        else {
            unreachable!("the parser puts both atoms first")
        };
        let next = RelationId(self.program.relations.len() as u32);
        let relation = match self.own_relation(id, &first.name) {
            Ok(relation) if other == id && !relation.eqrel => relation,
            Ok(_) => {
                let message = "both sides of `<=` must be of one relation, which is no `eqrel`";
                return self.diagnostics.push(Diagnostic::error(body[1].span, message));
            }
            Err(error) => return self.diagnostics.push(error),
        };
        let subsumed = *relation.subsumed.get_or_insert(next);
        if subsumed == next {
            let (choices, name) = (Vec::new(), format!("subsumed {}", relation.name));
            let plain =
                Relation { span: None, subsumed: None, size_limit: None, choices, ..relation.clone() };
            self.program.relations.push(Relation {
                name,
                is_subsumed: true,
                inline: false,
                bounded: false,
                magic: false,
                ..plain
            });
        }
        let same = |(&a, &b): (&Term, &Term)| Literal::equal(a, Expr::Term(b), span);
        let differ = absent(head.iter().zip(&better).map(same).collect(), span);
        let body = rule.body.into_iter().chain([differ]).collect();
        self.program.rules.push(Rule { relation: subsumed, head, body, head_span: first.span, ..rule });
    }
}

/// Makes each rule pass over the subsumed tuples of its own stratum. This is no stratified negation, so it comes last.
pub(super) fn skip_subsumed(Program { rules, relations, .. }: &mut Program) {
    for rule in rules {
        let test = |literal: &Literal| {
            let Form::Atom(id, args) = &literal.form else { return None };
            let read = Some(&relations[id.index()])
                .filter(|it| it.stratum == relations[rule.relation.index()].stratum);
            let atom = Literal { form: Form::Atom(read?.subsumed?, args.clone()), span: literal.span };
            Some(absent(vec![atom], literal.span))
        };
        let tests: Vec<Literal> = rule.body.iter().filter_map(test).collect();
        rule.body.extend(tests);
    }
}
