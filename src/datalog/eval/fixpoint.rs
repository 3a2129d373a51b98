//! Computes relations on demand, each stratum semi-naively (Bancilhon, 1986).
//!
//! A rule remembers how many rows of each recursive atom it has joined, and next joins only the rows after
//! those, so what one rule adds is seen by the next in the same sweep. A rule asks for the relations that it
//! reads one at a time, and asks for no more once one of them has nothing for it.

use std::ops::Range;
use std::time::Instant;

use smallvec::SmallVec;

use super::Evaluation;
use super::estimate::{Chooser, selected};
use super::machine::Machine;
use super::plan::{Plan, plan};
use super::profile::Work;
use super::task::Task;
use crate::datalog::relation::RelationId;
use crate::datalog::rule::{Form, Literal, Rule};
use crate::datalog::schema::Access;
use crate::source::Diagnostic;

/// Below this size, a table's growth is not worth a new plan.
const FEW_ROWS: usize = 32;

/// How far the evaluation of one rule is.
#[derive(Default)]
pub(super) enum Progress {
    #[default]
    Waiting,
    /// It has run, and has these recursive atoms.
    Running(Vec<Recursion>),
    Done,
}

pub(super) struct Recursion {
    /// The atom's place in the body.
    at: usize,
    table: usize,
    seen: usize,
    runs: usize,
    /// Plans by the magnitude of the new rows, each with the magnitudes that it was made for.
    plans: Vec<(u32, u32, Plan)>,
}

/// A stratum whose computation has begun.
struct Frame {
    stratum: usize,
    /// The rules that may yet fire, and the next of them.
    rules: Vec<(usize, Progress)>,
    next: usize,
    /// Where the sweep goes on, once the rules of subsumption have seen what a rule has added. Those come first.
    interrupted: Option<usize>,
    changed: bool,
    /// One of its relations has a `.limitsize`.
    is_limited: bool,
}

enum Readiness {
    Ready,
    /// A relation of its own stratum is still empty.
    NotYet,
    Never,
    Needs(RelationId),
}

/// How often a rule is expected to run, before it has.
fn first_runs(is_recursive: bool) -> usize {
    if is_recursive { 4 } else { 1 }
}

impl Evaluation<'_> {
    pub(super) fn is_complete(&self, relation: RelationId) -> bool {
        let relation = self.machine.program.relation(relation);
        self.complete[relation.stratum] || matches!(relation.access, Access::OnDemand(_))
    }

    /// Computes all of a relation.
    pub(super) fn require(&mut self, relation: RelationId) -> Result<(), Diagnostic> {
        let mut stack = Vec::new();
        let mut wanted = Some(relation).filter(|&relation| !self.is_complete(relation));
        loop {
            if let Some(error) = &self.error {
                return Err(error.clone());
            }
            stack.extend(wanted.map(|relation| self.begin(relation)));
            let Some(frame) = stack.last_mut() else { return Ok(()) };
            wanted = self.advance(frame);
            if wanted.is_none() {
                self.complete[frame.stratum] = true;
                let Machine { program, store, .. } = &mut self.machine;
                for &id in &program.strata[frame.stratum].relations {
                    program
                        .relation(id)
                        .subsumed
                        .into_iter()
                        .for_each(|it| store.subtract(id.index(), it.index()));
                }
                stack.pop();
            }
        }
    }

    fn begin(&mut self, id: RelationId) -> Frame {
        let program = self.machine.program;
        let relation = program.relation(id);
        if relation.access == Access::Stored {
            let started = Instant::now();
            self.machine.load(id);
            let tuples = self.machine.store.tables[id.index()].len() as u64;
            self.loads.push((id, Work { time: started.elapsed(), tuples, visited: 0 }));
        }
        let rules =
            program.strata[relation.stratum].relations.iter().flat_map(|&id| &program.relation(id).rules);
        let rules = rules.filter(|&&rule| !self.excluded.has(rule)).map(|&rule| (rule, Progress::Waiting));
        let (mut rules, is_limited) =
            (Vec::from_iter(rules), self.limited(relation.stratum).next().is_some());
        rules.sort_by_key(|&(index, _)| {
            let rule = &program.rules[index];
            (!program.relation(rule.relation).is_subsumed, is_limited && self.is_recursive(rule))
        });
        Frame { stratum: relation.stratum, rules, next: 0, interrupted: None, changed: false, is_limited }
    }

    /// For each relation with a `.limitsize`, whether it has reached that.
    fn limited(&self, stratum: usize) -> impl Iterator<Item = bool> {
        let Machine { program, store, .. } = &self.machine;
        program.strata[stratum].relations.iter().filter_map(|&id| {
            let relation = program.relation(id);
            let subsumed = relation.subsumed.map_or(0, |it| store.tables[it.index()].len());
            Some(store.tables[id.index()].len() - subsumed >= relation.size_limit?)
        })
    }

    fn is_recursive(&self, rule: &Rule) -> bool {
        let stratum = |id| self.machine.program.relation(id).stratum;
        rule.body
            .iter()
            .any(|it| matches!(it.form, Form::Atom(id, _) if stratum(id) == stratum(rule.relation)))
    }

    /// Sweeps over the rules until nothing changes, or until one needs the relation that is returned.
    fn advance(&mut self, frame: &mut Frame) -> Option<RelationId> {
        loop {
            while let Some((index, progress)) = frame.rules.get_mut(frame.next) {
                let rule = &self.machine.program.rules[*index];
                let relation = self.machine.program.relation(rule.relation);
                if !relation.is_subsumed
                    && let Some(next) = frame.interrupted.take()
                {
                    frame.next = next;
                    continue;
                }
                let is_ended = frame.is_limited
                    && !relation.is_subsumed
                    && self.is_recursive(rule)
                    && self.limited(frame.stratum).any(|it| it);
                let readiness = match progress {
                    _ if is_ended => Readiness::Never,
                    Progress::Waiting => self.readiness(rule),
                    _ => Readiness::Ready,
                };
                frame.next += 1;
                match readiness {
                    Readiness::Needs(relation) => {
                        frame.next -= 1;
                        return Some(relation);
                    }
                    Readiness::Never => *progress = Progress::Done,
                    Readiness::NotYet => {}
                    Readiness::Ready if self.fire(*index, progress) => {
                        frame.changed = true;
                        if relation.subsumed.is_some() {
                            frame.interrupted = Some(std::mem::take(&mut frame.next));
                        }
                    }
                    Readiness::Ready => {}
                }
                if self.error.is_some() {
                    return None;
                }
            }
            frame.rules.retain(|(_, progress)| !matches!(progress, Progress::Done));
            frame.next = 0;
            if !std::mem::take(&mut frame.changed) {
                return None;
            }
        }
    }

    fn readiness(&mut self, rule: &Rule) -> Readiness {
        let program = self.machine.program;
        let own = program.relation(rule.relation).stratum;
        // What is likely to be cheap and to have nothing comes first.
        let mut needed: Option<(u8, RelationId)> = None;
        for literal in &rule.body {
            let Form::Atom(id, args) = &literal.form else { continue };
            let relation = program.relation(*id);
            let rank = match relation.access {
                Access::OnDemand(_) => continue,
                Access::Stored if self.may_search(*id) => match self.may_match(*id, args) {
                    true => continue,
                    false => return Readiness::Never,
                },
                _ if relation.stratum == own || self.complete[relation.stratum] => {
                    match selected(&mut self.machine.store, *id, args) {
                        0 if relation.stratum == own => return Readiness::NotYet,
                        0 => return Readiness::Never,
                        _ => continue,
                    }
                }
                Access::Stored if args.iter().any(|arg| arg.var().is_none()) => 0,
                Access::Stored => 2,
                Access::Derived { .. } if program.strata[relation.stratum].is_deep => 3,
                Access::Derived { .. } => 1,
            };
            needed = Some(needed.map_or((rank, *id), |first| first.min((rank, *id))));
        }
        let mut needed = needed.map(|(_, relation)| relation);
        for literal in rule.body.iter().filter(|literal| !matches!(literal.form, Form::Atom(..))) {
            literal.atoms(&mut |id, _| {
                let is_there = self.is_complete(id) || program.relation(id).stratum == own;
                needed = needed.or_else(|| (!is_there && !self.may_search(id)).then_some(id));
            });
        }
        let runs = first_runs(self.is_recursive(rule));
        needed.or_else(|| self.better_loaded(rule, runs)).map_or(Readiness::Ready, Readiness::Needs)
    }

    /// Runs a rule on the rows that it has not seen, and says whether it added any.
    fn fire(&mut self, index: usize, progress: &mut Progress) -> bool {
        let program = self.machine.program;
        let rule = &program.rules[index];
        let size = |evaluation: &Self, table: usize| evaluation.machine.store.tables[table].len();
        let (before, visited) = (size(self, rule.relation.index()), self.machine.budget.work);
        let started = self.machine.budget.settings.profile.then(Instant::now);
        if let Progress::Running(recursions) = progress {
            let ends: SmallVec<[usize; 4]> = recursions.iter().map(|it| size(self, it.table)).collect();
            let magnitude: u32 = ends.iter().map(|&end| end.max(FEW_ROWS).ilog2() / 2).sum();
            for (recursion, end) in recursions.iter_mut().zip(ends).filter(|(it, end)| it.seen < *end) {
                let delta = std::mem::replace(&mut recursion.seen, end)..end;
                self.join_new_rows(rule, recursion, delta, magnitude);
            }
        } else {
            let own = program.relation(rule.relation).stratum;
            let recursion = |(at, literal): (usize, &Literal)| match literal.form {
                Form::Atom(id, _) if program.relation(id).stratum == own => {
                    let table = id.index();
                    Some(Recursion { at, table, seen: size(self, table), runs: 0, plans: Vec::new() })
                }
                _ => None,
            };
            let recursions: Vec<Recursion> = rule.body.iter().enumerate().filter_map(recursion).collect();
            let plan = self.plan(rule, None, first_runs(!recursions.is_empty()));
            self.machine.execute(&plan, &[], 0..0, rule.relation.index());
            *progress = if recursions.is_empty() { Progress::Done } else { Progress::Running(recursions) };
        }
        let after = size(self, rule.relation.index());
        if let Some(started) = started {
            let work = Work {
                time: started.elapsed(),
                tuples: (after - before) as u64,
                visited: self.machine.budget.work - visited,
            };
            self.work.entry(index).or_default().add(work);
        }
        self.note_limit(rule, after);
        after > before
    }

    /// Makes an exceeded limit the error of the evaluation.
    pub(super) fn note_limit(&mut self, rule: &Rule, rows: usize) {
        if self.machine.budget.exceeded().is_some() && self.error.is_none() {
            let program = self.machine.program;
            let subject = match program.goal {
                Some(goal) if goal == rule.relation => "the goal".to_owned(),
                _ => format!("a rule for `{}`", program.name(rule.relation)),
            };
            self.error = self.machine.budget.error(&subject, rule.span, rows);
            self.stopped = Some((rule.clone(), self.machine.registers.clone()));
        }
    }

    /// Plans again when the new rows, the tables or the number of runs have changed in magnitude.
    fn join_new_rows(&mut self, rule: &Rule, recursion: &mut Recursion, delta: Range<usize>, magnitude: u32) {
        recursion.runs += 1;
        let (size, magnitude) = (delta.len().ilog2() / 2, magnitude + recursion.runs.ilog2() / 2);
        let found = recursion.plans.iter().position(|plan| (plan.0, plan.1) == (size, magnitude));
        let at = found.unwrap_or_else(|| {
            recursion.plans.retain(|plan| plan.1 == magnitude);
            let plan = self.plan(rule, Some((recursion.at, delta.len())), 4 + recursion.runs);
            recursion.plans.push((size, magnitude, plan));
            recursion.plans.len() - 1
        });
        self.machine.execute(&recursion.plans[at].2, &[], delta, rule.relation.index());
    }

    fn plan(&mut self, rule: &Rule, delta: Option<(usize, usize)>, runs: usize) -> Plan {
        let task = Task::of(rule, delta);
        let plan =
            plan(&mut self.chooser(rule, runs), task, &rule.head).expect("a checked rule has an order");
        // Of two tuples that subsume each other, one must stay.
        Plan { is_eager: self.machine.program.relation(rule.relation).is_subsumed, ..plan }
    }

    pub(super) fn chooser(&mut self, rule: &Rule, runs: usize) -> Chooser<'_> {
        let Machine { program, facts, store, searched, values, .. } = &mut self.machine;
        let (complete, variables) = (&self.complete, rule.variables.len());
        Chooser { program, facts: *facts, store, values, complete, searched, variables, runs: runs as f64 }
    }
}
