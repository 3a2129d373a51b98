//! Rules that report findings, run on one program at a time.
//!
//! The rules of a program run one after another in one evaluation, so what several need is computed once.
//! Each has a budget of its own. Invariant: a rule that is not selected, or is for another language, is
//! neither evaluated nor counted among the needs.

use std::sync::OnceLock;

use super::declared::declared_rules;
use super::rules::{Compiled, Rejected, RuleFile, builtin, compile, holds_nodes};
use super::runaways::Runaways;
use super::trail::{Trail, Waypoint};
use crate::datalog::{self, Evaluation, Excluded, FactSource, NoFacts, Parts, Profile, RelationId, Value};
use crate::facts::{Facts, Needs, Standing};
use crate::report::finding::Rule;
use crate::source::{Diagnostic, Span};
use crate::workspace::Language;

/// Compiled rule files, and the rules that they declare.
pub(crate) struct Checks {
    pub compiled: Compiled,
    /// Every declared rule, sorted by id.
    pub declared: Vec<Rule>,
    /// Those that run, sorted by id. At first they are those that are on by default.
    pub selected: Vec<Rule>,
    /// It gives up no rule unless it is told to.
    pub runaways: Runaways,
    /// `--all-roles`: whether they report in vendored and generated files too.
    pub all_roles: bool,
    budgets: datalog::Settings,
    findings: Parts,
    related: Parts,
    /// For each language, the clauses that ask `file` for another.
    foreign: [OnceLock<Excluded>; Language::ALL.len()],
    /// For each language, what the selected rules read.
    needs: [OnceLock<Needs>; Language::ALL.len()],
}

/// A tuple of `finding`.
pub(crate) struct Hit<'a> {
    pub rule: &'a Rule,
    pub node: i64,
    pub message: String,
    /// How tainted data gets to the node, if that is a sink of the rule. A sink in a file that is not reported on
    /// has a path for each place at which the data leaves the other files, if it passes any.
    pub paths: Vec<Vec<Waypoint>>,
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
    /// Ids that `finding` computed and that no `rule` declares.
    pub undeclared: Vec<String>,
    pub warnings: Vec<Diagnostic>,
    pub profile: Profile,
}

impl Checks {
    pub fn new(files: &[RuleFile], budgets: datalog::Settings) -> Result<Checks, Rejected> {
        let mut compiled = compile(files, None, budgets.limits)?;
        let declared = match declared_rules(&compiled, budgets) {
            Ok(declared) => declared,
            Err(error) => return Err(Rejected { diagnostics: vec![error], sources: compiled.sources }),
        };
        let program = &mut compiled.program;
        let [findings, related] = ["finding", "related"].map(|name| program.split(builtin(program, name)));
        let selected = declared.iter().filter(|rule| rule.on_by_default).cloned().collect();
        Ok(Checks {
            compiled,
            declared,
            selected,
            runaways: Runaways::default(),
            all_roles: false,
            budgets,
            findings,
            related,
            foreign: Default::default(),
            needs: Default::default(),
        })
    }

    /// Runs the declared rules that `keep` accepts, and no others.
    pub fn select(&mut self, keep: impl Fn(&Rule) -> bool) {
        self.selected = self.declared.iter().filter(|rule| keep(rule)).cloned().collect();
        self.needs = Default::default();
    }

    pub(super) fn reports_on(&self, standing: Standing) -> bool {
        self.all_roles || standing.is_reported()
    }

    fn excluded(&self, language: Option<Language>) -> &Excluded {
        let program = &self.compiled.program;
        language.map_or(Excluded::none(), |language| {
            let find = || program.contradicting(builtin(program, "file"), 1, language.name());
            self.foreign[language as usize].get_or_init(find)
        })
    }

    fn evaluation<'a>(&'a self, facts: &'a dyn FactSource, language: Option<Language>) -> Evaluation<'a> {
        Evaluation::new(&self.compiled.program, facts, self.budgets)
            .searching()
            .without(self.excluded(language))
    }

    /// The selected rules of a language, or all of them.
    pub(super) fn running(&self, language: Option<Language>) -> Vec<&Rule> {
        let runs = |rule: &&Rule| language.is_none_or(|language| rule.is_for(language.name()));
        self.selected.iter().filter(runs).collect()
    }

    /// What the rules read in a program of this language, or in any program.
    pub fn needs(&self, language: Option<Language>) -> Needs {
        let find = || {
            let of_rule = |rule| parts_of(&self.findings, rule).chain(parts_of(&self.related, rule));
            let parts = self.running(language).into_iter().flat_map(of_rule);
            Needs::of(self.compiled.program.needs_without(self.excluded(language), parts))
        };
        language.map_or_else(find, |language| self.needs[language as usize].get_or_init(find).clone())
    }

    /// Runs the rules on no facts at all. One that meets a budget here would meet it in every program.
    pub fn rehearse(&self) -> Result<(), Diagnostic> {
        let mut evaluation = Evaluation::new(&self.compiled.program, &NoFacts, self.budgets);
        let mut parts = self.selected.iter().flat_map(|rule| parts_of(&self.findings, rule));
        parts.try_for_each(|part| evaluation.size(part).map(drop))
    }

    /// `path` is that of the program's first file.
    pub fn run(&self, facts: &Facts, path: &str, language: Option<Language>) -> Checked<'_> {
        let evaluation = self.evaluation(facts, language);
        let mut run = Run { checks: self, language, facts, evaluation, checked: Checked::default() };
        let rules = self.running(language);
        let own_part = |rule: &Rule| self.findings.by_key.get(&rule.id).copied();
        let is_live = |rule: &&Rule| !self.runaways.is_given_up(&rule.id, path);
        let truncated = || facts.programs().filter_map(|program| program.renew_paths()).min();
        for rule in rules.iter().copied().filter(is_live) {
            if let Some(Err(overrun)) = own_part(rule).map(|part| run.report(part, &[rule])) {
                run.checked.overruns.push((rule, overrun));
            }
            run.checked.truncated.extend(truncated().map(|span| (rule, span)));
        }
        // The ids that this part computes are most likely those that no head spells out.
        let all_spelt = rules.iter().all(|rule| own_part(rule).is_some());
        let blamed = || rules.iter().copied().filter(|rule| all_spelt || own_part(rule).is_none());
        if let Some(part) = self.findings.computed.filter(|_| blamed().any(|rule| is_live(&rule)))
            && let Err(overrun) = run.report(part, &rules)
        {
            run.checked.overruns.extend(blamed().map(|rule| (rule, overrun.clone())));
        }
        if let Some(span) = truncated() {
            run.checked.truncated.extend(blamed().map(|rule| (rule, span)));
        }
        run.checked.overruns.iter().for_each(|(rule, _)| self.runaways.record(&rule.id, path));
        run.keep_remarks();
        run.checked
    }
}

/// The parts of a relation that may hold a rule's tuples.
fn parts_of(parts: &Parts, rule: &Rule) -> impl Iterator<Item = RelationId> + use<> {
    parts.by_key.get(&rule.id).copied().into_iter().chain(parts.computed)
}

/// The checks at work on one program.
struct Run<'a, 'f> {
    checks: &'a Checks,
    language: Option<Language>,
    facts: &'f Facts,
    evaluation: Evaluation<'f>,
    checked: Checked<'a>,
}

impl<'a: 'f, 'f> Run<'a, 'f> {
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
                Some(rule) => hits.push(Hit { rule, node, message, paths: Vec::new(), related: Vec::new() }),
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
        for relation in Trail::relations(&self.checks.compiled.program, part) {
            let rows = self.rows(relation)?;
            let trail = Trail::new(&rows);
            for hit in hits.iter_mut().filter(|hit| hit.paths.is_empty()) {
                if !is_reported(hit.node) {
                    hit.paths = trail.exits(hit.node, is_reported);
                }
                if hit.paths.is_empty() {
                    hit.paths.extend(Some(trail.to(hit.node)).filter(|path| !path.is_empty()));
                }
            }
        }
        Ok(())
    }
}
