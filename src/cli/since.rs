//! `check --since`: runs today's checks on an earlier commit too, and drops the findings that it had.

use std::path::{Path, PathBuf};

use super::config::Config;
use super::console::{self, Failed, fail};
use super::scope::{self, Scope};
use super::session::Session;
use crate::corpus::known;
use crate::driver::Inspection;
use crate::report::finding::Finding;
use crate::source::printable;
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
        findings: &mut Vec<Finding>,
        today: &Session,
        config: &Config,
        files: &scope::Files,
        check: impl Fn(&Session) -> Inspection,
    ) -> Result<String, Failed> {
        let earlier =
            if findings.is_empty() { Vec::new() } else { self.findings(today, config, files, check)? };
        let place = |path: &str| self.repository.inside(Path::new(path)).map(|it| display_path(&it));
        let known = known::remove_earlier(findings, &earlier, place);
        Ok(format!(", {known} already in {}", printable(self.revision)))
    }

    /// Those of the commit. Each has the path that its file has today, from the top of the repository.
    fn findings(
        &self,
        today: &Session,
        config: &Config,
        files: &scope::Files,
        check: impl Fn(&Session) -> Inspection,
    ) -> Result<Vec<Finding>, Failed> {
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
            return Ok(Vec::new());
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
        for finding in &mut inspection.findings {
            let whole = absolute(Path::new(&finding.path));
            let then = whole.strip_prefix(&top).unwrap_or(&whole);
            finding.path = display_path(revision.renames.get(then).map_or(then, PathBuf::as_path));
        }
        Ok(inspection.findings)
    }
}
