//! Runs the checks on one program.
//!
//! Checks run in *batches*. A batch has one evaluation, so what several of its checks need is computed once, and each
//! check has a budget of its own. Batches share nothing, and run in parallel. Invariant: the batches depend on the
//! rules and the program alone, so the result is the same for any number of threads.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::checks::{Checks, parts_of};
use super::rules::holds_nodes;
use super::trail::{Trail, Waypoint, is_shortened};
use crate::datalog::{Evaluation, Profile, RelationId, Value};
use crate::facts::{Facts, Place, ProgramFacts, Standing, index_of};
use crate::report::finding::{Confidence, Rule};
use crate::source::{Diagnostic, Language, Span};

/// In a program of this many nodes, the checks that track taint are a batch by themselves. In a smaller one, that would
/// cost more in repeated work than it saves.
const LARGE_PROGRAM: usize = 100_000;

/// In a program of fewer nodes, no rule's taint is `shortened`, and finding that out would cost more than the rule.
const SMALL_PROGRAM: usize = 10_000;

/// A tuple of `finding`.
pub(crate) struct Hit<'a> {
    pub rule: &'a Rule,
    pub node: i64,
    pub message: String,
    pub confidence: Confidence,
    /// How tainted data gets to the node, if that is a sink of the rule. A sink in a file that is not reported on
    /// has a path for each place at which the data leaves the other files, if it passes any.
    pub paths: Vec<Vec<Waypoint>>,
    /// The sources of all the flows to it.
    pub origins: Vec<i64>,
    /// The other places that `related` gives it.
    pub related: Vec<Waypoint>,
}

/// A budget that a rule met.
#[derive(Clone)]
pub(crate) struct Overrun {
    /// It points into the rules.
    pub diagnostic: Diagnostic,
    /// What the rule was working on in the program, if that was any node.
    pub place: Option<Span>,
}

/// What the checks make of one program. The diagnostics point into the rules.
#[derive(Default)]
pub(crate) struct Checked<'a> {
    pub hits: Vec<Hit<'a>>,
    /// Rules that met a budget, so that their findings are missing.
    pub overruns: Vec<(&'a Rule, Overrun)>,
    /// Rules whose taint tracking met `--max-access-paths`, so that some findings may be missing, and where.
    pub truncated: Vec<(&'a Rule, Span)>,
    /// Rules that followed data less deeply than they would in a smaller program.
    pub shortened: Vec<&'a Rule>,
    /// Ids that `finding` computed and that no `rule` declares.
    pub undeclared: Vec<String>,
    pub warnings: Vec<Diagnostic>,
    pub profile: Profile,
}

impl<'a> Checked<'a> {
    fn add(mut self, later: Checked<'a>) -> Checked<'a> {
        self.hits.extend(later.hits);
        self.overruns.extend(later.overruns);
        self.truncated.extend(later.truncated);
        self.shortened.extend(later.shortened);
        self.undeclared.extend(later.undeclared);
        self.warnings.extend(later.warnings);
        self.profile.merge(later.profile);
        self
    }
}

/// A part of `finding` to compute.
struct Question<'a> {
    part: RelationId,
    /// Those whose findings it may hold.
    rules: Vec<&'a Rule>,
    /// Those that are cut short if it is.
    blamed: Vec<&'a Rule>,
}

impl Checks {
    /// `path` is that of the program's first file.
    pub fn run<'a>(&'a self, facts: &Facts, path: &str, language: Option<Language>) -> Checked<'a> {
        let questions = self.questions(path, language);
        let is_large = facts.programs().map(ProgramFacts::nodes).sum::<usize>() >= LARGE_PROGRAM;
        let flow_step = index_of("flow_step").expect("the schema has `flow_step`");
        let (apart, together): (Vec<_>, Vec<_>) =
            questions.iter().partition(|it| is_large && self.reads(it.part, language).contains(&flow_step));
        let batches: Vec<&[&Question<'_>]> =
            [&apart[..], &together].into_iter().filter(|it| !it.is_empty()).collect();
        let answer = |batch: &[&Question<'a>]| {
            let evaluation = self.evaluation(facts, language);
            let mut run = Run {
                checks: self,
                language,
                facts,
                evaluation,
                endless: Vec::new(),
                checked: Checked::default(),
            };
            batch.iter().for_each(|question| run.answer(question));
            run.keep_remarks();
            run.checked
        };
        let checked = match batches[..] {
            [only] => answer(only),
            _ => batches.into_par_iter().with_max_len(1).map(answer).reduce(Checked::default, Checked::add),
        };
        checked.overruns.iter().for_each(|(rule, _)| self.runaways.record(&rule.id, path));
        checked
    }

    fn questions(&self, path: &str, language: Option<Language>) -> Vec<Question<'_>> {
        let rules = self.running(language);
        let own_part = |rule: &Rule| self.findings.by_key.get(&rule.id).copied();
        let is_live = |rule: &&Rule| !self.runaways.is_given_up(&rule.id, path);
        let own = |rule| Some(Question { part: own_part(rule)?, rules: vec![rule], blamed: vec![rule] });
        let mut questions: Vec<_> = rules.iter().copied().filter(is_live).filter_map(own).collect();
        // The ids that this part computes are most likely those that no head spells out.
        let all_spelt = rules.iter().all(|rule| own_part(rule).is_some());
        let blamed: Vec<_> =
            rules.iter().copied().filter(|rule| all_spelt || own_part(rule).is_none()).collect();
        let computed = self.findings.computed.filter(|_| blamed.iter().any(is_live));
        questions.extend(computed.map(|part| Question { part, rules, blamed }));
        questions
    }
}

/// One batch at work.
struct Run<'a, 'f> {
    checks: &'a Checks,
    language: Option<Language>,
    facts: &'f Facts,
    evaluation: Evaluation<'f>,
    /// The recursions that have met a budget. Other checks that rest on one do not try it again.
    endless: Vec<(RelationId, Overrun)>,
    checked: Checked<'a>,
}

impl<'a: 'f, 'f> Run<'a, 'f> {
    fn answer(&mut self, question: &Question<'a>) {
        let rests_on =
            |it: &&(RelationId, Overrun)| self.checks.compiled.program.reads(question.part).contains(&it.0);
        if let Some((_, overrun)) = self.endless.iter().find(rests_on) {
            return self.checked.overruns.extend(question.blamed.iter().map(|&rule| (rule, overrun.clone())));
        }
        if let Err(overrun) = self.report(question.part, &question.rules) {
            self.endless.extend(self.evaluation.stopped_in().map(|it| (it, overrun.clone())));
            self.checked.overruns.extend(question.blamed.iter().map(|&rule| (rule, overrun.clone())));
        }
        let is_small = self.facts.programs().map(ProgramFacts::nodes).sum::<usize>() < SMALL_PROGRAM;
        if !is_small && is_shortened(&mut self.evaluation, &self.checks.compiled.program, question.part) {
            self.checked.shortened.extend(&question.blamed);
        }
        if let Some(Place { span, .. }) =
            self.evaluation.refused(question.part).and_then(|node| self.facts.place(node))
        {
            self.checked.truncated.extend(question.blamed.iter().map(|&rule| (rule, span)));
        }
    }

    /// Computes a relation with a whole budget.
    fn rows(&mut self, relation: RelationId) -> Result<Vec<Vec<Value>>, Diagnostic> {
        if !self.evaluation.renew_budget() {
            self.keep_remarks();
            self.evaluation = self.checks.evaluation(self.facts, self.language);
        }
        self.evaluation.rows(relation)
    }

    /// The code that the evaluation was at when it met a budget.
    fn stop(&self) -> Option<Span> {
        let places =
            self.evaluation.stopped_at(holds_nodes).into_iter().filter_map(|node| self.facts.place(node));
        places.map(|place| place.span).find(|span| span.start < span.end)
    }

    fn keep_remarks(&mut self) {
        self.checked.warnings.extend_from_slice(self.evaluation.warnings());
        self.checked.profile.merge(self.evaluation.profile());
    }

    /// Adds the findings that a part of `finding` has for these rules.
    fn report(&mut self, part: RelationId, rules: &[&'a Rule]) -> Result<(), Overrun> {
        let mut hits = Vec::new();
        for row in self.rows(part).map_err(|diagnostic| Overrun { diagnostic, place: self.stop() })? {
            let Ok([Value::Symbol(id), Value::Number(node), Value::Symbol(message)]) =
                <[Value; 3]>::try_from(row)
            else {
                unreachable!("`finding` has an id, a node and a message");
            };
            match rules.iter().find(|rule| rule.id == id) {
                Some(rule) => hits.push(Hit {
                    rule,
                    node,
                    message,
                    confidence: Confidence::High,
                    paths: Vec::new(),
                    origins: Vec::new(),
                    related: Vec::new(),
                }),
                None if self.checks.declared.iter().any(|rule| rule.id == id) => {}
                None => self.checked.undeclared.push(id),
            }
        }
        // The rows are sorted, so each rule's are together, in the order of their nodes.
        for hits in hits.chunk_by_mut(|a, b| a.rule.id == b.rule.id) {
            if let Err(overrun) = self.relate(hits).and_then(|()| self.trace(part, hits)) {
                let message = format!("findings are shown without their other places: {}", overrun.message);
                self.checked.warnings.push(Diagnostic::warning(overrun.span, message));
            }
        }
        self.checked.hits.extend(hits);
        Ok(())
    }

    fn relate(&mut self, hits: &mut [Hit<'a>]) -> Result<(), Diagnostic> {
        let rule = hits[0].rule;
        for part in parts_of(&self.checks.related, rule) {
            for row in self.rows(part)? {
                let [Value::Symbol(id), Value::Number(node), Value::Number(other), Value::Symbol(note)] =
                    &row[..]
                else {
                    unreachable!("`related` has an id, two nodes and a message");
                };
                let first = hits.partition_point(|hit| hit.node < *node);
                for hit in hits[first..].iter_mut().take_while(|hit| hit.node == *node && *id == rule.id) {
                    hit.related.push(Waypoint { node: *other, note: note.clone() });
                }
            }
        }
        Ok(())
    }

    fn trace(&mut self, part: RelationId, hits: &mut [Hit<'a>]) -> Result<(), Diagnostic> {
        let (checks, facts) = (self.checks, self.facts);
        let standings: Vec<Standing> = facts.programs().flat_map(|program| program.standings()).collect();
        let is_reported = |node: i64| {
            facts.place(node).is_none_or(|place| checks.reports_on(standings[place.span.file.0 as usize]))
        };
        let relations = |member| Trail::relations(&checks.compiled.program, part, member);
        let mut unsure = FxHashSet::default();
        for relation in relations("unsure") {
            unsure.extend(
                self.rows(relation)?
                    .into_iter()
                    .filter_map(|row| if let Value::Number(node) = row[0] { Some(node) } else { None }),
            );
        }
        for (member, confidence) in [("trail", Confidence::High), ("guessed_trail", Confidence::Low)] {
            if confidence == Confidence::Low {
                hits.iter_mut()
                    .filter(|it| it.paths.is_empty() && unsure.contains(&it.node))
                    .for_each(|it| it.confidence = confidence);
            }
            let is_open = |hit: &Hit<'_>| {
                hit.paths.is_empty() && hit.confidence == confidence && checks.shows(hit.rule, confidence)
            };
            for relation in if hits.iter().any(is_open) { relations(member) } else { Vec::new() } {
                let rows = self.rows(relation)?;
                let trail = Trail::new(&rows);
                for hit in hits.iter_mut().filter(|hit| is_open(hit)) {
                    hit.origins.extend(trail.origins(hit.node));
                    if !is_reported(hit.node) {
                        hit.paths = trail.exits(hit.node, is_reported);
                    }
                    if hit.paths.is_empty() {
                        hit.paths.extend(Some(trail.to(hit.node)).filter(|path| !path.is_empty()));
                    }
                }
            }
        }
        Ok(())
    }
}
