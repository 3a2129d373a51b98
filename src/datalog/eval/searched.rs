//! Large stored relations that are searched at their source, and not loaded.
//!
//! A rule that starts from a few rows asks a large relation only for those keys, one column at a time. The relation
//! is loaded after all once a rule would ask for too many. Invariant: the answers are the same either way.

use smallvec::SmallVec;

use super::Evaluation;
use super::held::Held;
use super::machine::{JoinOutcome, Machine};
use super::plan::{Fetch, Operation};
use super::task::Task;
use crate::datalog::relation::RelationId;
use crate::datalog::rule::{Form, Rule, Term};
use crate::datalog::schema::{Access, Datum, FactSource};
use crate::datalog::store::{Store, View};
use crate::datalog::types::Kind;
use crate::datalog::values::{Values, Word};

/// A smaller relation is loaded sooner than a rule is planned twice.
const MIN_ROWS: usize = 512;
/// The cost of loading one row, and of the several indexes that rules then build, in the units of `estimate`.
const LOAD_ROW: f64 = 120.0;

/// By relation, those that have been searched. A view outlasts the loading of its relation, as older plans do.
#[derive(Default)]
pub(super) struct Searched<'a> {
    pub is_enabled: bool,
    views: Vec<Option<View<'a>>>,
}

impl<'a> Searched<'a> {
    #[inline]
    pub fn view(&self, relation: RelationId) -> Option<&View<'a>> {
        self.views.get(relation.index())?.as_ref()
    }
}

/// The source's cell for a word, unless no row can have it.
pub(super) fn encode(
    facts: &dyn FactSource,
    values: &Values,
    (relation, column): (RelationId, usize),
    kind: Kind,
    word: Word,
) -> Option<u32> {
    let datum = match kind {
        Kind::Symbol => Datum::Symbol(values.symbol(word)),
        _ => Datum::Number(values.raw(word)),
    };
    facts.encode(relation.index(), column, datum)
}

impl Evaluation<'_> {
    /// Whether the relation is not loaded, and need not be.
    pub(super) fn may_search(&mut self, id: RelationId) -> bool {
        let relation = self.machine.program.relation(id);
        if !self.machine.searched.is_enabled || relation.access != Access::Stored || self.is_complete(id) {
            return false;
        }
        let (Machine { facts, searched, .. }, arity) = (&mut self.machine, relation.columns.len());
        if searched.view(id).is_none()
            && let Some(cells) = facts.cells(id.index()).filter(|cells| cells.len() >= MIN_ROWS * arity)
        {
            searched.views.resize_with(searched.views.len().max(id.index() + 1), || None);
            searched.views[id.index()] = Some(View::new(cells, arity));
        }
        searched.view(id).is_some()
    }

    /// Whether the source knows each constant of a searched atom.
    pub(super) fn may_match(&self, id: RelationId, args: &[Term]) -> bool {
        let Machine { program, facts, values, .. } = &self.machine;
        args.iter().zip(program.kinds(id)).enumerate().all(|(column, (arg, kind))| match *arg {
            Term::Const(word) => encode(*facts, values, (id, column), kind, word).is_some(),
            Term::Var(_) => true,
        })
    }

    /// A searchable relation that the rule should wait for. All else that it reads must be there.
    pub(super) fn better_loaded(&mut self, rule: &Rule, runs: usize) -> Option<RelationId> {
        let mut atoms = Vec::new();
        for (at, literal) in rule.body.iter().enumerate() {
            literal.walk(&mut |literal| {
                if let Form::Atom(id, _) = literal.form
                    && !self.is_complete(id)
                {
                    atoms.extend(self.machine.searched.view(id).map(|view| (view.len(), id, at)));
                }
            });
        }
        if atoms.is_empty() {
            return None;
        }
        let order =
            self.chooser(rule, runs).choose(&Task::of(rule, None)).expect("a checked rule has an order");
        atoms.retain(|&(rows, _, at)| order.cost_of(at) > LOAD_ROW * rows as f64);
        atoms.into_iter().min().map(|(_, id, _)| id)
    }
}

impl<S: Held<Store>, V: Held<Values>> Machine<'_, S, V> {
    /// Runs the rest of a plan for each row that fits.
    pub(super) fn fetch(&mut self, fetch: &Fetch, rest: &[Operation]) -> JoinOutcome {
        let &Fetch { relation, by, cut, once, .. } = fetch;
        let view = self.searched.view(relation).expect("it is searched");
        let mut known = SmallVec::<[(usize, u32); 4]>::new();
        for &(column, kind, register) in &fetch.known {
            let Some(cell) =
                encode(self.facts, &self.values, (relation, column), kind, self.registers[register])
            else {
                return if self.spend(1) { JoinOutcome::Miss } else { JoinOutcome::Stop };
            };
            known.push((column, cell));
        }
        let (by, places) = by.map(|column| view.narrow(column, &known)).unzip();
        let mut outcome = JoinOutcome::Miss;
        for place in places.unwrap_or(0..view.len()) {
            let row = self.searched.view(relation).expect("it is searched").row(by, place);
            if !self.spend(1) {
                return JoinOutcome::Stop;
            }
            if known.iter().any(|&(column, cell)| row[column] != cell) {
                continue;
            }
            let Machine { facts, values, registers, .. } = self;
            let values = values.owned().expect("only the main thread has the facts");
            let mut word =
                |column: usize| values.of_datum(facts.decode(relation.index(), column, row[column]));
            fetch.pattern.binds.iter().for_each(|&(column, register)| registers[register] = word(column));
            if fetch.pattern.checks.iter().all(|&(column, register)| registers[register] == word(column)) {
                match self.run(rest) {
                    JoinOutcome::Miss if !once => {}
                    JoinOutcome::Hit if !once && !cut => outcome = JoinOutcome::Hit,
                    other => return other,
                }
            }
        }
        if self.spend(1) { outcome } else { JoinOutcome::Stop }
    }
}
