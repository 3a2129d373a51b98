//! Rules that report findings: which are declared, which run, and what they read.
//!
//! Invariant: a rule that is not selected, or is for another language, is neither evaluated nor counted among the needs.

use std::sync::OnceLock;

use super::declared::declared_rules;
use super::rules::{Compiled, Rejected, RuleFile, builtin, compile};
use super::runaways::Runaways;
use crate::datalog::{self, Evaluation, Excluded, FactSource, NoFacts, Parts, RelationId};
use crate::facts::{Needs, Standing};
use crate::report::finding::{Confidence, Rule};
use crate::source::{Diagnostic, Language};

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
    /// `--confidence`: the least with which a rule that hides its guesses reports.
    pub confidence: Confidence,
    pub(super) budgets: datalog::Settings,
    pub(super) findings: Parts,
    pub(super) related: Parts,
    /// For each language, the clauses that ask `file` for another.
    foreign: [OnceLock<Excluded>; Language::ALL.len()],
    /// For each language, what the selected rules read.
    needs: [OnceLock<Needs>; Language::ALL.len()],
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
            confidence: Confidence::High,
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

    pub(super) fn shows(&self, rule: &Rule, confidence: Confidence) -> bool {
        confidence == Confidence::High || self.confidence == Confidence::Low || !rule.hides_guesses
    }

    fn excluded(&self, language: Option<Language>) -> &Excluded {
        let program = &self.compiled.program;
        language.map_or(Excluded::none(), |language| {
            let find = || program.contradicting(builtin(program, "file"), 1, language.name());
            self.foreign[language as usize].get_or_init(find)
        })
    }

    pub(super) fn evaluation<'a>(
        &'a self,
        facts: &'a dyn FactSource,
        language: Option<Language>,
    ) -> Evaluation<'a> {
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

    /// The built-in relations that one part of a relation is computed from.
    pub(super) fn reads(&self, part: RelationId, language: Option<Language>) -> Vec<usize> {
        Vec::from_iter(self.compiled.program.needs_without(self.excluded(language), [part]))
    }

    /// Runs the rules on no facts at all. One that meets a budget here would meet it in every program.
    pub fn rehearse(&self) -> Result<(), Diagnostic> {
        let mut evaluation = Evaluation::new(&self.compiled.program, &NoFacts, self.budgets);
        let mut parts = self.selected.iter().flat_map(|rule| parts_of(&self.findings, rule));
        parts.try_for_each(|part| evaluation.size(part).map(drop))
    }
}

/// The parts of a relation that may hold a rule's tuples.
pub(super) fn parts_of(parts: &Parts, rule: &Rule) -> impl Iterator<Item = RelationId> + use<> {
    parts.by_key.get(&rule.id).copied().into_iter().chain(parts.computed)
}
