//! The search for the file of one specifier, among the ways in which a project can name its own files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use oxc_resolver::{PathUtil, Resolution, ResolveContext, ResolveError, ResolveOptions, TsConfig};
use percent_encoding::percent_decode_str;

use super::aliases::Rewritten;
use super::folders::Folder;
use super::outputs::SOURCES;
use super::specifier::{Loader, Rules, is_path, looks_own, split_package};
use super::tsconfig::has_alias;
use super::workspaces::{Package, dependency, installed, packages_of};
use super::{NO_FILE, Resolvers, base_options};
use crate::frontend::js;

/// Conditions that name the same module as Node's do, but its source or its types.
const SOURCE_CONDITIONS: [&str; 3] = ["source", "development", "types"];
/// Conditions to match in a package that exports nothing for Node's.
const BUNDLER_CONDITIONS: [&str; 5] = ["import", "require", "module", "browser", "svelte"];

pub(super) enum Outcome {
    File(PathBuf),
    /// It looks like the project's own, and has no file for this reason.
    Unresolved(&'static str),
    /// It is a built-in module or a package.
    Host,
}

/// One importer, and the loader that it asks.
pub(super) struct Search<'a> {
    pub resolvers: &'a Resolvers<'a>,
    pub from: &'a Path,
    pub folder: &'a Folder,
    pub rules: &'a [Rules],
    pub settings: &'a [Arc<TsConfig>],
    pub loader: Loader,
}

impl Search<'_> {
    pub fn find(&self, specifier: &str) -> Outcome {
        let outcome = match self.as_written(specifier) {
            Ok(found)
                if found.query().or(found.fragment()).is_some() && self.resolvers.is_code(found.path()) =>
            {
                return Outcome::Unresolved(
                    "with a query or a fragment, it is not the module that other imports get",
                );
            }
            Ok(found) => {
                let file = self.source_or_itself(found.into_path_buf(), self.folder);
                // An alias may lead to a package's types, while its name leads to its code.
                let code = (!is_path(specifier) && is_declaration(&file)).then(|| self.by_name(specifier));
                return code.filter(|it| matches!(it, Outcome::File(_))).unwrap_or(Outcome::File(file));
            }
            Err(ResolveError::Builtin { .. }) => return Outcome::Host,
            Err(_) if is_path(specifier) => return self.by_path(specifier),
            Err(_) => self.by_alias(specifier),
        };
        match outcome {
            Some(found @ (Outcome::File(_) | Outcome::Host)) => found,
            Some(unresolved) => match self.by_name(specifier) {
                found @ Outcome::File(_) => found,
                _ if self.is_dependency(specifier) => Outcome::Host,
                _ => unresolved,
            },
            None => self.by_name(specifier),
        }
    }

    /// What the first of the rules finds that finds anything, or else the error of the last.
    fn as_written(&self, specifier: &str) -> Result<Resolution, ResolveError> {
        let folder = &self.folder.path;
        let mut last = Err(ResolveError::NotFound(String::new()));
        let plain = self.rules.iter().map(|&rules| (rules, None));
        let own = self.rules[self.rules.len() - 1];
        let configured = self.settings.iter().map(|settings| (own, Some(&**settings)));
        let mut attempts: Vec<(Rules, Option<&TsConfig>)> = plain.chain(configured).collect();
        // For a name, the compiler and the bundler look at the settings first.
        if !is_path(specifier) {
            let first = usize::from(self.rules[0] == Rules::Node);
            attempts[first..].rotate_right(self.settings.len());
        }
        for (rules, settings) in attempts {
            let resolver = self.resolvers.projects.resolver(rules, self.loader);
            last = match settings {
                Some(_) => {
                    resolver.resolve_with_context(folder, specifier, settings, &mut ResolveContext::default())
                }
                // To `import`, a path is a URL.
                None if rules == Rules::Node && self.loader == Loader::Import && is_path(specifier) => {
                    resolver.resolve(folder, &percent_decode_str(specifier).decode_utf8_lossy())
                }
                None => resolver.resolve(folder, specifier),
            };
            if matches!(last, Ok(_) | Err(ResolveError::Builtin { .. })) {
                break;
            }
        }
        last
    }

    fn custom_conditions(&self) -> impl Iterator<Item = &String> {
        self.settings.iter().take(1).flat_map(|it| it.compiler_options.custom_conditions.iter().flatten())
    }

    fn is_dependency(&self, specifier: &str) -> bool {
        let (name, _) = split_package(specifier);
        dependency(self.folder, name).is_some_and(|(_, wanted)| !wanted.starts_with("workspace:"))
    }

    /// A path to nothing may lead to what a build writes, or start at the root that a bundler serves.
    fn by_path(&self, specifier: &str) -> Outcome {
        let mut paths = vec![self.folder.path.normalize_with(specifier)];
        if let Some(rest) = specifier.strip_prefix('/') {
            let aliases = self.resolvers.projects.folders.aliases(self.folder);
            paths.extend(aliases.flat_map(|(_, it)| &it.roots).map(|root| root.normalize_with(rest)));
        }
        self.first_of(&paths)
    }

    fn first_of(&self, paths: &[PathBuf]) -> Outcome {
        let is_installed = |path: &PathBuf| packages_of(path).is_some_and(|it| !self.from.starts_with(it));
        match paths.iter().find_map(|path| self.locate(path)) {
            Some(file) => Outcome::File(file),
            None if paths.iter().all(is_installed) => Outcome::Host,
            None => Outcome::Unresolved(NO_FILE),
        }
    }

    /// `None` if no alias matches.
    fn by_alias(&self, specifier: &str) -> Option<Outcome> {
        let settings = self.settings.iter().find(|settings| has_alias(settings, specifier));
        let compiled = settings.map(|it| self.first_of(&it.resolve_path_alias_or_base_url(specifier)));
        match compiled {
            Some(Outcome::File(_)) => compiled,
            // A file may run without its bundler, as a server's does, and then it gets the package.
            _ if self.is_dependency(specifier) => None,
            _ => self.by_bundler(specifier).or(compiled),
        }
    }

    fn by_bundler(&self, specifier: &str) -> Option<Outcome> {
        self.resolvers.projects.folders.aliases(self.folder).find_map(|(root, aliases)| {
            let outcomes = aliases.rewrite(root, specifier).into_iter().map(|it| match it {
                Rewritten::Paths(paths) => self.first_of(&paths),
                Rewritten::Package(other) => self.by_name(&other),
                Rewritten::Unknown => {
                    Outcome::Unresolved("its alias in the bundler's settings is no literal")
                }
            });
            let agreed = outcomes.reduce(|a, b| match (a, b) {
                (Outcome::File(a), Outcome::File(b)) if a == b => Outcome::File(a),
                (Outcome::Host, Outcome::Host) => Outcome::Host,
                (Outcome::Unresolved(why), Outcome::Unresolved(_)) => Outcome::Unresolved(why),
                _ => Outcome::Unresolved("the bundler's settings give it more than one meaning"),
            });
            let in_modules = |folder: &PathBuf| self.locate(&folder.normalize_with(specifier));
            agreed.or_else(|| aliases.modules.iter().find_map(in_modules).map(Outcome::File))
        })
    }

    fn by_name(&self, specifier: &str) -> Outcome {
        if specifier.starts_with('#') {
            return match self.mapped(self.folder, specifier) {
                Err(ResolveError::Builtin { .. }) => Outcome::Host,
                Err(ResolveError::NotFound(package)) if !package.starts_with('#') => self.by_name(&package),
                Err(_) => Outcome::Unresolved("package.json has no such entry in `imports`"),
                Ok(file) => file.map_or(Outcome::Unresolved(NO_FILE), Outcome::File),
            };
        }
        if looks_own(specifier) {
            return Outcome::Unresolved(
                "no tsconfig.json, and no literal in a bundler's settings, gives this alias",
            );
        }
        let (name, rest) = split_package(specifier);
        let folders = &self.resolvers.projects.folders;
        let scope = self.folder.ancestors().find(|folder| folder.manifest.is_some());
        let itself = scope.filter(|it| it.name() == Some(name) && has_exports(it));
        let package = match itself {
            Some(folder) => Package::Own(folder.path.clone()),
            None => folders.package(self.folder, name, self.resolvers.named(name)),
        };
        match package {
            Package::Own(root) => match self.entry(&folders.get(&root), rest) {
                Ok(Some(file)) => Outcome::File(file),
                Ok(None) => {
                    Outcome::Unresolved("its package has no such file, and no source of it was found")
                }
                Err(_) => Outcome::Unresolved("its package does not export it"),
            },
            Package::Lost(why) => Outcome::Unresolved(why),
            // Packages are the host's, but for a link to files that were named.
            Package::Outside => installed(self.folder, name)
                .filter(|root| packages_of(root).is_none())
                .and_then(|root| self.entry(&folders.get(&root), rest).ok()?)
                .filter(|file| self.resolvers.is_input(file))
                .map_or(Outcome::Host, Outcome::File),
        }
    }

    /// The file that a package gives for its name and then `rest`.
    pub fn entry(&self, package: &Folder, rest: &str) -> Result<Option<PathBuf>, ResolveError> {
        let found = match package.name().filter(|_| has_exports(package)) {
            Some(name) => self.mapped(package, &format!("{name}{rest}"))?,
            None if rest.is_empty() => return Ok(self.main(package)),
            None => self.locate(&package.path.normalize_with(format!(".{rest}"))),
        };
        Ok(found.or_else(|| self.main_source(package).filter(|_| rest.is_empty())))
    }

    /// The file that `exports` or `imports` gives. It is an error if they have no entry.
    fn mapped(&self, package: &Folder, specifier: &str) -> Result<Option<PathBuf>, ResolveError> {
        let target = |more: &[&str]| {
            let mut condition_names = self.loader.conditions();
            condition_names
                .extend(self.custom_conditions().cloned().chain(more.iter().map(|&it| it.to_owned())));
            let options =
                ResolveOptions { condition_names, extensions: Vec::new(), symlinks: false, ..base_options() };
            let resolver = self.resolvers.projects.built.clone_with_options(options);
            resolver.resolve(&package.path, specifier).map(Resolution::into_path_buf)
        };
        let first =
            target(&[]).or_else(|_| target(&BUNDLER_CONDITIONS)).or_else(|_| target(&SOURCE_CONDITIONS))?;
        let others = SOURCE_CONDITIONS.iter().filter_map(|&condition| target(&[condition]).ok());
        let mut files =
            [first].into_iter().chain(others).filter_map(|path| self.file_or_source(&path, package));
        // Types alone are no code, and are the answer only if there is nothing else.
        let first = files.next();
        Ok(first.clone().into_iter().chain(files).find(|file| !is_declaration(file)).or(first))
    }

    /// The file of a package without `exports`.
    fn main(&self, package: &Folder) -> Option<PathBuf> {
        let field = |key: &str| Some(package.path.normalize_with(package.manifest.as_ref()?.text(key)?));
        let paths = [field("main"), Some(package.path.join("index")), field("module"), field("types")];
        let mut files = paths.iter().flatten().filter_map(|path| self.file_or_source(path, package));
        files.find(|file| !is_declaration(file)).or_else(|| self.main_source(package))
    }

    /// Where the source of a package's main file is if its name tells nothing, as that of a bundle does not.
    fn main_source(&self, package: &Folder) -> Option<PathBuf> {
        let declared = package.manifest.as_ref()?.text("source").map(|it| package.path.normalize_with(it));
        let usual = SOURCES.iter().map(|folder| package.path.join(folder).join("index"));
        declared.into_iter().chain(usual).find_map(|path| self.source(&path))
    }

    /// The file for a path that may lack its ending, be a package's folder, or be still to build.
    fn locate(&self, path: &Path) -> Option<PathBuf> {
        self.file_or_source(path, self.folder).or_else(|| {
            let folder = path.is_dir().then(|| self.resolvers.projects.folders.get(path))?;
            folder.manifest.as_ref().and_then(|_| self.main(&folder))
        })
    }

    pub fn file_or_source(&self, path: &Path, package: &Folder) -> Option<PathBuf> {
        match self.rules.iter().find_map(|&rules| self.file(path, rules)) {
            Some(file) => Some(self.source_or_itself(file, package)),
            None => {
                let candidates = self.resolvers.projects.sources_of(path, package, self.from);
                candidates.iter().find_map(|candidate| self.source(&candidate.stem))
            }
        }
    }

    /// A file that a build wrote stands for its source, unless it was named and its source was not.
    fn source_or_itself(&self, file: PathBuf, package: &Folder) -> PathBuf {
        let is_compiled =
            file.extension().is_some_and(|it| it == "js" || it == "mjs" || it == "cjs" || it == "jsx");
        if !is_compiled && !is_declaration(&file) {
            return file;
        }
        let is_named = self.resolvers.is_input(&file);
        let candidates = self.resolvers.projects.sources_of(&file, package, self.from);
        let source = candidates.iter().find_map(|candidate| {
            let source = self.source(&candidate.stem)?;
            let is_better = match self.resolvers.is_input(&source) {
                true => candidate.is_generated || !is_named,
                false => candidate.is_generated && !is_named,
            };
            is_better.then_some(source)
        });
        source.unwrap_or(file)
    }

    fn source(&self, stem: &Path) -> Option<PathBuf> {
        self.file(stem, Rules::TypeScript).filter(|file| file != self.from && !is_declaration(file))
    }

    fn file(&self, path: &Path, rules: Rules) -> Option<PathBuf> {
        let resolver = self.resolvers.projects.resolver(rules, self.loader);
        let found = resolver.resolve(path.parent()?, &format!("./{}", path.file_name()?.to_str()?)).ok()?;
        found.query().or(found.fragment()).is_none().then(|| found.into_path_buf())
    }
}

fn has_exports(package: &Folder) -> bool {
    package.manifest.as_ref().is_some_and(|manifest| !manifest.0["exports"].is_null())
}

pub(super) fn is_declaration(file: &Path) -> bool {
    js::is_declaration_file(&file.to_string_lossy())
}
