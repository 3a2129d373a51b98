//! The findings of one or more programs, and what was left out of them.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::taint::Coverage;
use crate::datalog::Profile;
use crate::facts::Role;
use crate::report::finding::{Finding, identify};
use crate::source::{Diagnostic, Language};
use crate::workspace::portable_path;

#[derive(Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Inspection {
    pub findings: Vec<Finding>,
    /// Those that are left out for their low confidence. They have no paths.
    pub guessed: Vec<Finding>,
    /// The vendored and generated files that are not reported on.
    pub passed_over: BTreeMap<String, Role>,
    /// What was found in those that share a program with other files.
    pub set_aside: Vec<Finding>,
    /// Once merged, the findings of both kinds that are about work left undone. They stay, whatever hides them.
    pub undone: Vec<Finding>,
    pub coverage: Coverage,
    /// Whole warnings, as about comments that silence nothing.
    pub remarks: BTreeSet<String>,
    /// Whole messages about findings that had to be dropped.
    pub errors: BTreeSet<String>,
    /// Budgets that were met, and warnings. They point into the rules.
    #[serde(skip)]
    pub diagnostics: Vec<Diagnostic>,
    #[serde(skip)]
    pub profile: Profile,
    /// The first file of the program that the rules ran on, if this is about one.
    pub(super) program: Option<(String, Language)>,
    /// The rules that met a budget there, each with its diagnostic.
    #[serde(skip)]
    pub(super) overruns: Vec<(String, Diagnostic)>,
}

impl Inspection {
    /// Joins the inspections of a run's programs. The findings end up sorted and fingerprinted.
    pub fn merge(parts: impl IntoIterator<Item = Inspection>) -> Inspection {
        let mut all = Inspection::default();
        for part in parts {
            all.findings.extend(part.findings);
            all.guessed.extend(part.guessed);
            all.passed_over.extend(part.passed_over);
            all.set_aside.extend(part.set_aside);
            all.coverage.merge(part.coverage);
            all.remarks.extend(part.remarks);
            all.errors.extend(part.errors);
            all.profile.merge(part.profile);
            for diagnostic in part.diagnostics {
                if !all.diagnostics.contains(&diagnostic) {
                    all.diagnostics.push(diagnostic);
                }
            }
        }
        identify(&mut all.findings, &portable_path);
        identify(&mut all.guessed, &portable_path);
        identify(&mut all.set_aside, &portable_path);
        all.undone =
            all.findings.iter().chain(&all.set_aside).filter(|it| it.undone.is_some()).cloned().collect();
        all
    }

    /// How many files were passed over, by the name of their role.
    pub fn passed_over_by_role(&self) -> BTreeMap<&'static str, usize> {
        let mut counts = BTreeMap::new();
        self.passed_over.values().for_each(|role| *counts.entry(role.name()).or_default() += 1);
        counts
    }

    /// Whether a rule met its budget of time or tuples, or a finding had to be dropped.
    pub fn has_failed(&self) -> bool {
        !self.errors.is_empty() || self.diagnostics.iter().any(Diagnostic::is_error)
    }
}
