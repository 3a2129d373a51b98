//! `check --since`: runs today's checks on an earlier commit too, and drops the findings that it had.

use std::path::{Path, PathBuf};

use super::config::Config;
use super::console::{self, Failed, fail};
use super::scope::{self, Scope};
use super::session::Session;
use crate::corpus::known;
use crate::driver::Inspection;
use crate::report::finding::{Finding, FlowStep, Region};
use crate::source::{Diagnostic, SourceMap, printable};
use crate::workspace::{self, Repository, Roles, absolute, display_path, reason};

pub(super) struct Since<'a> {
    revision: &'a str,
    repository: Repository,
    /// Those that are checked, from the top of the repository.
    paths: Vec<PathBuf>,
}

/// Goes back to a working directory when it is dropped.
struct Return(PathBuf);

impl Drop for Return {
    fn drop(&mut self) {
        _ = std::env::set_current_dir(&self.0);
    }
}

impl<'a> Since<'a> {
    pub fn new(revision: &'a str, paths: Vec<PathBuf>) -> Result<Since<'a>, Failed> {
        let failed = |cause: String| fail(format!("--since: {cause}"));
        let repository = Repository::holding(&paths[0], revision).map_err(failed)?;
        let inside = |path: &PathBuf| {
            let outside =
                || format!("{} is not in the repository of {}", display_path(path), display_path(&paths[0]));
            repository.inside(path).ok_or_else(|| failed(outside()))
        };
        let paths = paths.iter().map(inside).collect::<Result<_, _>>()?;
        Ok(Since { revision, repository, paths })
    }

    /// Gives the summary's words for those that it drops.
    pub fn hide_earlier(
        &self,
        inspection: &mut Inspection,
        today: &Session,
        config: &Config,
        files: &scope::Files,
        check: impl Fn(&Session) -> Inspection,
    ) -> Result<String, Failed> {
        let Inspection { findings, guessed, .. } = inspection;
        let is_clean = findings.is_empty() && guessed.is_empty();
        let mut earlier =
            if is_clean { Inspection::default() } else { self.findings(today, config, files, check)? };
        let place = |path: &str| self.repository.inside(Path::new(path)).map(|it| display_path(&it));
        let known = known::remove_earlier(findings, &earlier.findings, place, show_new_flow);
        earlier.guessed.append(&mut earlier.findings);
        known::remove_earlier(guessed, &earlier.guessed, place, |_| {});
        Ok(format!(", {known} already in {}", printable(self.revision)))
    }

    /// Those of the commit. Each has the path that its file has today, from the top of the repository.
    fn findings(
        &self,
        today: &Session,
        config: &Config,
        files: &scope::Files,
        check: impl Fn(&Session) -> Inspection,
    ) -> Result<Inspection, Failed> {
        let revision =
            self.repository.unpack(&today.paths()).map_err(|cause| fail(format!("--since: {cause}")))?;
        // Roles and patterns go by paths, and so does the cache. So the copy is seen from the same folder in it.
        let failed =
            |error: std::io::Error| fail(format!("--since: cannot enter the copy: {}", reason(&error)));
        let (top, back) = (revision.top(), Return(std::env::current_dir().map_err(failed)?));
        let folder =
            self.repository.inside(&back.0).filter(|it| !it.ancestors().any(|it| top.join(it).is_symlink()));
        let here = top.join(folder.unwrap_or_default());
        std::fs::create_dir_all(&here).and_then(|()| std::env::set_current_dir(&here)).map_err(failed)?;

        let is_checked = |path: &Path| self.paths.iter().any(|it| path.starts_with(it));
        let moved_in = revision.renames.iter().filter(|(then, now)| is_checked(now) && !is_checked(then));
        let paths =
            self.paths.iter().chain(moved_in.map(|it| it.0)).map(|it| top.join(it)).filter(|it| it.exists());
        let paths = Vec::from_iter(
            paths.map(|it| it.strip_prefix(&here).map_or(it.clone(), |it| Path::new(".").join(it))),
        );
        // A commit that had no sources there had no findings.
        let Some(found) = workspace::discover(&paths).ok().filter(|it| !it.inputs.is_empty()) else {
            return Ok(Inspection::default());
        };
        let mut session = today.over(found)?;
        session.settings.roles = Roles::new(config.roles()?);
        session.settings.roles.name(&paths);
        Scope::new(files, config, &paths)?.leave_out(&mut session);

        let mut inspection = check(&session);
        if inspection.undone.iter().any(Finding::is_cut_short) {
            console::warn(format!(
                "a rule was cut short on {}, so some old findings may count as new",
                self.revision
            ));
        }
        inspection.findings.retain(|it| !it.silenced);
        let rename = |path: &mut String| {
            let whole = absolute(Path::new(path));
            let then = whole.strip_prefix(&top).unwrap_or(&whole);
            *path = display_path(revision.renames.get(then).map_or(then, PathBuf::as_path));
        };
        for finding in inspection.findings.iter_mut().chain(&mut inspection.guessed) {
            rename(&mut finding.path);
            finding.origins.iter_mut().for_each(|(step, _)| rename(&mut step.path));
        }
        Ok(inspection)
    }
}

/// Makes a finding that the commit had too show the flows that are new, in place of its shortest one.
fn show_new_flow(finding: &mut Finding) {
    let (first, _) = &finding.origins[0];
    finding.message += &format!(", by a new flow from {}:{}", first.path, first.region.line);
    let origin = |(step, _): &(FlowStep, u32)| FlowStep {
        note: "the new flow starts here".to_owned(),
        ..step.clone()
    };
    let (origins, sink) = (Vec::from_iter(finding.origins.iter().map(origin)), finding.flow.pop());
    finding.flow = origins.first().cloned().into_iter().chain(sink).collect();
    let mut sources = SourceMap::default();
    let mut span = |path: &str, region: Region| {
        let known = sources.files().find(|it| it.1.path() == path).map(|it| it.0);
        let id = known.or_else(|| Some(sources.add(path, workspace::read_source(Path::new(path)).ok()?)))?;
        region.first_line(&sources, id)
    };
    let Some(at) = finding.drawn.take().and(finding.region).and_then(|it| span(&finding.path, it)) else {
        return;
    };
    let labels = origins.iter().filter_map(|it| Some((span(&it.path, it.region)?, &it.note)));
    let diagnostic = labels
        .fold(Diagnostic::new(finding.severity, at, finding.headline()), |all, (at, note)| {
            all.label(at, note)
        });
    finding.drawn =
        Some(diagnostic.label(at, "other flows led here before").render(&sources, console::stdout_color()));
}
