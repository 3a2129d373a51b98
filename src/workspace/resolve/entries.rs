//! The files that a package offers to its users.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError};

use oxc_resolver::PathUtil;
use serde_json::Value;

use super::Resolvers;
use super::folders::{Folder, MANIFEST};
use super::search::Search;
use super::specifier::{Loader, Rules, is_path, split_package};
use crate::frontend::js::Project;
use crate::workspace::discover::Input;

/// The frameworks that load an application's files by their place.
const LOAD_BY_PLACE: [&str; 8] =
    ["@remix-run/dev", "@sveltejs/kit", "astro", "egg", "gatsby", "next", "nuxt", "sails"];

fn depends_on(folder: &Folder, name: &str) -> bool {
    folder.ancestors().filter_map(|it| it.manifest.as_ref()).any(|it| it.dependency(name).is_some())
}

/// Whether the nearest package.json has `"type": "module"`.
pub(super) fn has_es_modules(folder: &Folder) -> bool {
    folder.ancestors().find_map(|it| it.manifest.as_ref()).and_then(|it| it.text("type")) == Some("module")
}

/// What one package.json leads to.
pub(super) struct Entries {
    files: BTreeSet<PathBuf>,
    /// The targets of `exports` that have a `*`.
    patterns: BTreeSet<String>,
}

fn targets(exports: &Value) -> Vec<&str> {
    match exports {
        Value::String(target) => vec![target],
        Value::Array(fallbacks) => fallbacks.iter().flat_map(targets).collect(),
        Value::Object(entries) => entries.values().flat_map(targets).collect(),
        _ => Vec::new(),
    }
}

/// The nearest folder above a file that has a package.json.
pub(crate) fn package_of(file: &Path) -> Option<&Path> {
    file.ancestors().skip(1).find(|folder| folder.join(MANIFEST).is_file())
}

impl Resolvers<'_> {
    /// Whether the nearest package.json leads to the file, or to what is built from it, by `main`, `exports` or a bundler's key.
    pub fn is_entry(&self, file: &Input) -> bool {
        self.place_of(file).and_then(|file| self.leads_to(&file)).unwrap_or(false)
    }

    /// Whether the nearest package.json says that it is not to be published.
    pub fn is_private(&self, file: &Input) -> bool {
        let package = self.place_of(file).and_then(|file| self.entries_of(&file));
        package
            .is_some_and(|(package, _)| package.manifest.as_ref().is_some_and(|it| it.0["private"] == true))
    }

    /// Whether the file's package offers some files and keeps the others to itself, and the run has its whole folder or
    /// all that it offers.
    pub fn has_whole_package(&self, file: &Input) -> bool {
        let package =
            self.place_of(file).filter(|_| !self.found.is_closed).and_then(|it| self.entries_of(&it));
        let Some((package, entries)) = package.filter(|it| !it.1.files.is_empty()) else { return false };
        let has_offered = entries.patterns.is_empty() && entries.files.iter().all(|it| self.is_input(it));
        !LOAD_BY_PLACE.iter().any(|framework| depends_on(&package, framework))
            && (has_offered || package.path.ancestors().any(|it| self.found.folders.contains(it)))
    }

    /// Whether a request that has no file certainly means none of the project's, by an alias that we do not know.
    pub fn is_external(&self, from: &Input, specifier: &str) -> bool {
        let folder = || Some(self.projects.folders.get(self.place_of(from)?.parent()?));
        is_path(specifier)
            || specifier.starts_with("node:")
            || nodejs_built_in_modules::is_nodejs_builtin_module(specifier)
            || folder().is_some_and(|it| depends_on(&it, split_package(specifier).0))
    }

    pub fn project_of(&self, file: &Input) -> Project {
        let folder = self.place_of(file).and_then(|file| Some(self.projects.folders.get(file.parent()?)));
        folder.map_or_else(Project::default, |folder| Project {
            uses_flow: folder.ancestors().any(|it| it.has(super::folders::FLOW_CONFIG)),
            has_es_modules: has_es_modules(&folder),
        })
    }

    /// The file that a target in the package.json of this folder stands for.
    fn target(&self, package: &Folder, target: Option<&str>) -> Option<PathBuf> {
        let (from, rules) = (&package.path.join(MANIFEST), Rules::of(MANIFEST));
        let search =
            Search { resolvers: self, from, folder: package, rules, settings: &[], loader: Loader::Require };
        match target {
            Some(target) => search.file_or_source(&package.path.normalize_with(target), package),
            None => search.entry(package, "").ok().flatten(),
        }
    }

    fn entries_of(&self, file: &Path) -> Option<(Arc<Folder>, Arc<Entries>)> {
        let folder = self.projects.folders.get(file.parent()?);
        let (package, manifest) = folder.ancestors().find_map(|it| Some((it, it.manifest.as_ref()?)))?;
        let mut known = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        let entries = known.entry(package.path.clone()).or_insert_with(|| {
            let (patterns, plain): (Vec<_>, Vec<_>) = ["exports", "browser", "module", "jsnext:main"]
                .into_iter()
                .flat_map(|key| targets(&manifest.0[key]))
                .partition(|it| it.contains('*'));
            Arc::new(Entries {
                files: plain
                    .into_iter()
                    .map(Some)
                    .chain([None])
                    .filter_map(|it| self.target(package, it))
                    .collect(),
                patterns: patterns.into_iter().map(str::to_owned).collect(),
            })
        });
        Some((self.projects.folders.get(&package.path), entries.clone()))
    }

    fn leads_to(&self, file: &Path) -> Option<bool> {
        let (package, entries) = self.entries_of(file)?;
        let find = |target: &str| self.target(&package, Some(target));

        // A `*` stands for some run of the parts of the file's path.
        let inside = file.strip_prefix(&package.path).ok()?.with_extension("");
        let parts: Vec<&str> = inside.iter().map(|part| part.to_str()).collect::<Option<_>>()?;
        let mut runs = (1..=parts.len()).flat_map(|end| (0..end).map(move |start| start..end));
        let fits = |run: String| {
            entries.patterns.iter().any(|it| find(&it.replace('*', &run)).as_deref() == Some(file))
        };
        Some(
            entries.files.contains(file)
                || !entries.patterns.is_empty() && runs.any(|run| fits(parts[run].join("/"))),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::Resolvers;
    use crate::workspace::discover;

    #[test]
    fn main_and_exports_lead_to_sources() {
        let files = ["index.js", "src/a.ts", "src/b.ts", "src/parts/deep/c.ts"];
        for (manifest, expected) in [
            ("{}", [true, false, false, false]),
            (r#"{ "main": "dist/a.js" }"#, [false, true, false, false]),
            (
                r#"{ "name": "p", "exports": { "./b": { "import": "./dist/b.js" }, "./*": "./dist/parts/*.js" } }"#,
                [false, false, true, true],
            ),
        ] {
            let folder = tempfile::tempdir().unwrap();
            std::fs::create_dir_all(folder.path().join("src/parts/deep")).unwrap();
            std::fs::write(folder.path().join("package.json"), manifest).unwrap();
            files.iter().for_each(|file| std::fs::write(folder.path().join(file), "").unwrap());
            let found = discover(&[folder.path().to_owned()]).unwrap();
            let resolvers = Resolvers::new(&found);
            let entries: Vec<bool> = found.inputs.iter().map(|file| resolvers.is_entry(file)).collect();
            assert_eq!(entries, expected, "{manifest}");
        }
    }
}
