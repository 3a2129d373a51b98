//! What `corpus run` and `corpus merge` share: the files that they read and write, and their verdict.

use std::path::PathBuf;

use crate::cli::console::{self, Failed, Outcome, Verdict, count, fail};
use crate::cli::outputs::{Outputs, replaceable_by_report};
use crate::corpus::baseline::{Baseline, Scope};
use crate::corpus::compare::{Comparison, Share};
use crate::corpus::sources::Source;
use crate::corpus::{report, store};
use crate::source::printable;
use crate::workspace::display_path;

/// What both commands do with their results.
#[derive(clap::Args, Debug)]
pub(super) struct Ending {
    /// The recorded results to compare with
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Accept the differences: write the baseline
    #[arg(long, requires = "baseline")]
    bless: bool,
    /// Write the results here, as a baseline or a shard of one
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Write a JUnit XML report, with a test case for each file
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write a Markdown summary, with the slowest programs
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
}

impl Ending {
    /// The baseline is among them even without `--bless`, since no other may take its place.
    pub fn outputs(&self, journal: Option<PathBuf>) -> Result<Outputs, Failed> {
        let named = [
            ("--baseline", &self.baseline),
            ("--output", &self.output),
            ("--junit", &self.junit),
            ("--summary", &self.summary),
            ("the journal", &journal),
        ];
        Outputs::new(named.into_iter().filter_map(|(purpose, path)| Some((purpose, path.clone()?))))
    }

    /// Makes sure, before any work, that the results may go where they are to. Gives the baseline to compare with.
    pub fn prepare(&self, scope: Scope) -> Result<Option<Baseline>, Failed> {
        self.junit.iter().chain(&self.summary).try_for_each(|path| replaceable_by_report(path))?;
        self.output.as_ref().map(|path| store::replaceable(path, scope)).transpose().map_err(fail)?;
        let Some(path) = &self.baseline else { return Ok(None) };
        let old = if self.bless { store::replaceable(path, scope) } else { store::load(path).map(Some) };
        let Some(old) = old.map_err(fail)? else { return Ok(None) };
        let misfit = match (old.scope, scope) {
            (Scope::Corpus, _) => return Ok(Some(old)),
            (Scope::Shard(was, _), Scope::Shard(is, _)) if was == is => return Ok(Some(old)),
            _ if self.bless => return Ok(None),
            (Scope::Shard(shard, _), _) => {
                format!("is only shard {shard}; join the shards with `ssalog corpus merge`")
            }
            (Scope::Findings, _) => {
                "holds only findings, for `check --baseline`; --bless replaces it".to_owned()
            }
        };
        Err(fail(format!("{} {misfit}", display_path(path))))
    }

    /// Reports the differences, and writes the files. The baseline comes last, so a run that fails leaves it alone.
    pub fn conclude(
        &self,
        old: Option<&Baseline>,
        new: &Baseline,
        share: Option<Share<'_>>,
        sources: &[Source],
        everything: bool,
    ) -> Outcome {
        for (program, effort) in &new.results.efforts {
            effort.failure.iter().for_each(|why| console::warn(format!("no results for {program}: {why}")));
        }
        new.results.remarks.iter().for_each(console::warn);
        let comparison = Comparison::new(old, new, share);
        let text = report::Text { sources, color: console::stdout_color(), everything };
        // A baseline that has no file to go to is printed.
        let is_first = old.is_none() && (self.baseline.is_some() || self.output.is_some());
        console::print_text(&if is_first && everything {
            text.all_findings(&new.results)
        } else {
            text.render(&comparison)
        })?;

        let save = |path: Option<&PathBuf>, text: &dyn Fn() -> String| {
            path.map_or(Ok(()), |path| store::save(path, &text())).map_err(fail)
        };
        save(self.junit.as_ref(), &|| report::junit(&comparison))?;
        save(self.summary.as_ref(), &|| report::markdown(&comparison))?;
        save(self.output.as_ref(), &|| new.to_string())?;
        let is_complete = new.results.undone().next().is_none();
        save(self.baseline.as_ref().filter(|_| self.bless && is_complete), &|| new.to_string())?;

        let say = |line: String| console::tell(&format!("{}\n", printable(&line)));
        say(format!("ran {}", report::overview(&new.results)));
        if is_first && !everything && new.results.files.values().any(|file| !file.findings.is_empty()) {
            say("--verbose draws the findings".to_owned());
        }
        if comparison.deferred > 0 {
            say(format!(
                "{} that other files include can only be compared by `merge`",
                count(comparison.deferred, "file")
            ));
        }
        self.output.iter().for_each(|path| say(format!("wrote {}", display_path(path))));
        report::without_results(&new.results).into_iter().for_each(console::warn);
        let Some(baseline) = self.baseline.as_deref().map(display_path) else { return Ok(Verdict::Clean) };
        let differs = !comparison.changes.is_empty();
        if !is_complete {
            if differs {
                say(format!("differences from {baseline} in {}", comparison.balance()));
            }
            return Ok(Verdict::Found);
        }
        say(match (self.bless, differs, &comparison.drift[..]) {
            (true, true, _) => format!("wrote {baseline}, accepting differences in {}", comparison.balance()),
            (true, false, _) => format!("wrote {baseline}"),
            (false, true, _) => {
                format!("differences from {baseline} in {}; --bless accepts them", comparison.balance())
            }
            (false, false, []) => format!("no differences from {baseline}"),
            (false, false, [first, _, _, rest @ ..]) => {
                format!("no differences from {baseline}, though {first}, and {} more changed", rest.len() + 2)
            }
            (false, false, drift) => {
                format!("no differences from {baseline}, though {}", drift.join(", and "))
            }
        });
        Ok(Verdict::found_if(differs && !self.bless))
    }

    /// Fails a run that left work undone, whatever the baseline says.
    pub fn require_complete(&self, new: &Baseline) -> Result<(), Failed> {
        let Some(undone) = report::undone(&new.results) else { return Ok(()) };
        let kept = if self.bless { ", and the baseline is left as it was" } else { "" };
        Err(fail(format!("the run is incomplete{kept}: {undone}")))
    }
}
