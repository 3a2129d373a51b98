//! Bodies in disjunctive normal form: alternatives, each a conjunction of atoms and constraints.

use crate::datalog::Limits;
use crate::datalog::syntax::ast::{Formula, FormulaKind};
use crate::source::{Diagnostic, Span};

/// An atom or a constraint, and whether it must hold or fail.
#[derive(Clone, Copy)]
pub(super) struct Signed<'a> {
    pub formula: &'a Formula,
    pub holds: bool,
    pub span: Span,
}

/// The disjunctive normal form of a formula, or of its negation.
pub(super) fn alternatives(
    formula: &Formula,
    holds: bool,
    limits: Limits,
) -> Result<Vec<Vec<Signed<'_>>>, Diagnostic> {
    let (parts, is_product) = match &formula.kind {
        FormulaKind::Not(inner) => {
            let mut all = alternatives(inner, !holds, limits)?;
            if let [only] = &mut all[..]
                && let [only] = &mut only[..]
            {
                only.span = formula.span;
            }
            return Ok(all);
        }
        FormulaKind::And(parts) => (parts, holds),
        FormulaKind::Or(parts) => (parts, !holds),
        _ => return Ok(vec![vec![Signed { formula, holds, span: formula.span }]]),
    };
    let mut all = if is_product { vec![Vec::new()] } else { Vec::new() };
    for part in parts {
        let next = alternatives(part, holds, limits)?;
        let count = if is_product { all.len() * next.len() } else { all.len() + next.len() };
        limits.check_alternatives(count, formula.span)?;
        match &next[..] {
            _ if !is_product => all.extend(next),
            [only] => all.iter_mut().for_each(|first| first.extend(only)),
            _ => all = product(&all, &next),
        }
        if let Some(last) = all.last() {
            limits.check_literals(last.len(), formula.span)?;
        }
    }
    Ok(all)
}

/// Each of the first alternatives, followed by each of the second.
pub(super) fn product<T: Clone>(firsts: &[Vec<T>], seconds: &[Vec<T>]) -> Vec<Vec<T>> {
    firsts.iter().flat_map(|first| seconds.iter().map(|second| [&first[..], second].concat())).collect()
}
