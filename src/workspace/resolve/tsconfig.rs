//! The TypeScript settings of a file. oxc's resolver reads them, and follows `extends` and `references`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use oxc_resolver::{PathUtil, ResolveError, TsConfig};
use serde_json::Value;

use super::Projects;
use super::folders::Folder;
use crate::workspace::files::read_text;

/// Monorepos keep their aliases in this file, which each project is meant to extend.
const SHARED: &str = "tsconfig.base.json";

pub(super) fn parse_with_comments(text: &str) -> Option<Value> {
    let mut text = text.to_owned();
    json_strip_comments::strip(&mut text).ok()?;
    serde_json::from_str(&text).ok()
}

/// Whether a pattern of `paths` other than `*` matches.
pub(super) fn has_alias(settings: &TsConfig, specifier: &str) -> bool {
    let matches = |pattern: &String| match pattern.split_once('*') {
        Some((start, end)) => pattern != "*" && specifier.starts_with(start) && specifier.ends_with(end),
        None => pattern == specifier,
    };
    settings.compiler_options.paths.as_ref().is_some_and(|paths| paths.keys().any(matches))
}

/// The folder whose layout `outDir` repeats: `rootDir`, or else the one that holds all that is included.
pub(super) fn root_dir(settings: &TsConfig) -> PathBuf {
    let own = settings.directory();
    let declared = |file: &Path| {
        let contents = parse_with_comments(&read_text(file).ok()?)?;
        let path = contents["compilerOptions"]["rootDir"].as_str()?;
        Some(match path.strip_prefix("${configDir}") {
            Some(rest) => own.normalize_with(format!(".{rest}")),
            None => file.parent()?.normalize_with(path),
        })
    };
    let mut files =
        [settings.path()].into_iter().chain(settings.extended_paths().iter().map(PathBuf::as_path));
    files.find_map(declared).unwrap_or_else(|| {
        let included = settings.include.iter().chain(&settings.files).flatten();
        let folders = included.filter_map(|pattern| pattern.ancestors().find(|above| above.is_dir()));
        let common = folders.reduce(|a, b| a.ancestors().find(|above| b.starts_with(above)).unwrap_or(a));
        common.unwrap_or(own).to_owned()
    })
}

impl Projects {
    /// The settings of the project that owns a file, and then the shared ones if those have no aliases.
    pub(super) fn settings_of(&self, file: &Path, folder: &Folder) -> Vec<Arc<TsConfig>> {
        let owner = self.base.find_tsconfig(file).transpose().and_then(|it| self.usable(it));
        let has_paths = owner.as_ref().is_some_and(|owner| owner.compiler_options.paths.is_some());
        let shared = folder.ancestors().find(|above| !has_paths && above.has(SHARED));
        let shared =
            shared.and_then(|above| self.usable(self.base.resolve_tsconfig(above.path.join(SHARED))));
        owner.into_iter().chain(shared).collect()
    }

    /// Reports what is wrong with the settings, or with those that they extend or refer to.
    pub(super) fn usable(&self, loaded: Result<Arc<TsConfig>, ResolveError>) -> Option<Arc<TsConfig>> {
        let settings = loaded.map_err(|error| self.report(&error)).ok()?;
        settings.diagnostics().iter().for_each(|it| self.report(&it.error));
        Some(settings)
    }

    /// A base that is missing is no fault: it is installed or generated later.
    fn report(&self, error: &ResolveError) {
        match error {
            ResolveError::TsconfigLoadFailed { source, .. } => self.report(source),
            ResolveError::Json(error) => self.folders.malformed(&error.path, &error.message),
            ResolveError::IOError(error) => self.folders.report(error.to_string()),
            _ => {}
        }
    }
}
