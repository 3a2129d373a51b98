//! What an evaluation was working on when it met a budget, or filled a `bounded` relation.

use super::Evaluation;
use crate::datalog::Column;
use crate::datalog::relation::RelationId;
use crate::datalog::rule::Form;
use crate::datalog::schema::Access;
use crate::datalog::values::Word;

impl Evaluation<'_> {
    /// The first column of the first tuple that was refused by a `bounded` relation on which this one rests.
    pub fn refused(&self, relation: RelationId) -> Option<i64> {
        let first = |id: RelationId| self.machine.store.tables[id.index()].refused.as_ref()?.first().copied();
        self.machine
            .program
            .relations
            .iter()
            .zip(&self.machine.store.tables)
            .find(|it| it.0.bounded && it.1.refused.is_some())?;
        self.machine
            .program
            .reads(relation)
            .into_iter()
            .find_map(first)
            .map(|word| self.machine.values.raw(word))
    }

    /// The relation whose rule met a budget, if that is recursive.
    pub fn stopped_in(&self) -> Option<RelationId> {
        let (program, rule) = (self.machine.program, &self.stopped.as_ref()?.0);
        let mut is_recursive = false;
        for literal in &rule.body {
            literal.atoms(&mut |read, _| is_recursive |= program.reads(read).contains(&rule.relation));
        }
        is_recursive.then_some(rule.relation)
    }

    /// Numbers from the columns that `wanted` accepts, the nearest to the stop first: those that the rule had
    /// bound, and then those of the last tuple of each derived relation that it rests on.
    pub fn stopped_at(&self, wanted: impl Fn(&Column) -> bool) -> Vec<i64> {
        let Some((rule, registers)) = &self.stopped else { return Vec::new() };
        let program = self.machine.program;
        let atoms = rule.body.iter().filter_map(|literal| match &literal.form {
            Form::Atom(id, terms) => Some((*id, terms)),
            _ => None,
        });
        let mut words: Vec<Word> = Vec::new();
        for (id, terms) in atoms.clone().chain([(rule.relation, &rule.head)]) {
            let terms = program.columns(id).iter().zip(terms).filter(|(column, _)| wanted(column));
            // A register that nothing has bound holds 0.
            words.extend(terms.filter_map(|(_, term)| registers.get(term.var()?)).filter(|&&word| word != 0));
        }
        let near = [rule.relation].into_iter().chain(atoms.map(|(id, _)| id));
        let derived = near
            .chain(program.reads(rule.relation))
            .filter(|&id| matches!(program.relation(id).access, Access::Derived { .. }));
        for id in derived {
            let table = &self.machine.store.tables[id.index()];
            let last = table.len().checked_sub(1).map_or(&[][..], |last| table.row(last));
            words.extend(
                program.columns(id).iter().zip(last).filter(|(column, _)| wanted(column)).map(|it| *it.1),
            );
        }
        words.into_iter().map(|word| self.machine.values.raw(word)).collect()
    }
}
