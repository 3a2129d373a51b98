//! The file that an import stands for. docs/modules.md has the rules.
//!
//! They start from Node's documentation (`modules.md`, "All together"; `esm.md`, "Resolution Algorithm"), which
//! oxc's resolver follows. Invariant: a JavaScript file gets the file that Node would load once the project is
//! installed and built, or the source of that file. What compilers and bundlers allow besides is tried only where
//! Node finds nothing, and a request that may mean either of two files gets neither.

mod aliases;
mod disk;
mod entries;
mod folders;
mod memory;
mod outputs;
mod patterns;
mod search;
mod specifier;
mod tsconfig;
mod workspaces;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use itertools::Itertools;
use oxc_resolver::{ResolveOptions, ResolverGeneric, TsconfigDiscovery};

use self::disk::Disk;
use self::folders::Folders;
use self::search::{Outcome, Search, is_declaration};
use self::specifier::{Loader, Rules, has_asset_query, is_path, names_asset};
use self::workspaces::packages_of;
use super::discover::{Found, Input, Origin};
use super::files::canonical_name;
use crate::frontend::js::{Form, Request};
use crate::source::Language;

pub(crate) use entries::package_of;

const NO_FILE: &str = "no such file";

/// No file system has a longer path.
const LONGEST_SPECIFIER: usize = 4096;

type Resolver = ResolverGeneric<Disk>;

/// A file, why there is none, or `None` for what is the host's or no code.
type Resolved = Option<Result<Input, String>>;

fn base_options() -> ResolveOptions {
    ResolveOptions {
        tsconfig: Some(TsconfigDiscovery::Auto),
        modules: Vec::new(),
        node_path: false,
        builtin_modules: true,
        ..ResolveOptions::default()
    }
}

/// Whether a file that is not analysed holds code of the project's. Node runs a file of any unknown kind as JavaScript.
fn is_other_code(file: &Path) -> bool {
    !is_declaration(file) && !names_asset(&file.to_string_lossy()) && packages_of(file).is_none()
}

/// What has been read of the disk. It does not depend on the inputs.
pub(crate) struct Projects {
    folders: Arc<Folders>,
    /// Holds the cache that the variants share.
    base: Resolver,
    /// By their rules and their loader.
    variants: [[OnceLock<Resolver>; 2]; 3],
    /// Sees the disk as if every build had run.
    built: Resolver,
}

impl std::fmt::Debug for Projects {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Projects").finish_non_exhaustive()
    }
}

impl Projects {
    /// No file in a folder above `top` is read.
    pub fn new(top: Option<PathBuf>) -> Arc<Projects> {
        let folders = Arc::new(Folders::new(top));
        let resolver = |is_built| {
            Resolver::new_with_file_system(Disk { folders: folders.clone(), is_built }, base_options())
        };
        Arc::new(Projects {
            base: resolver(false),
            built: resolver(true),
            variants: Default::default(),
            folders,
        })
    }

    /// The `package.json` of a folder, and those of the workspace whose root it is.
    pub fn workspace(&self, root: &Path) -> Vec<serde_json::Value> {
        let members = self.folders.members(&self.folders.get(root)).into_values().flatten();
        let manifest = |path: PathBuf| Some(self.folders.get(&path).manifest.as_ref()?.0.clone());
        members.chain([root.to_owned()]).filter_map(manifest).collect()
    }

    fn resolver(&self, rules: Rules, loader: Loader) -> &Resolver {
        self.variants[rules as usize][loader as usize].get_or_init(|| {
            self.base.clone_with_options(ResolveOptions {
                extensions: rules.endings().iter().map(|&ending| ending.to_owned()).collect(),
                extension_alias: rules.aliases(),
                condition_names: loader.conditions(),
                ..base_options()
            })
        })
    }
}

pub(crate) struct Resolvers<'a> {
    found: &'a Found,
    /// The canonical path of each input.
    canonical: BTreeMap<&'a str, &'a Path>,
    projects: Arc<Projects>,
    /// The packages whose folders were named, by their names.
    named: OnceLock<BTreeMap<String, Vec<PathBuf>>>,
    /// Of each package, by its folder.
    entries: Mutex<BTreeMap<PathBuf, Arc<entries::Entries>>>,
}

impl<'a> Resolvers<'a> {
    pub fn new(found: &'a Found) -> Resolvers<'a> {
        let canonical = found.names.iter().map(|(path, name)| (name.as_str(), path.as_path())).collect();
        let projects = found.projects.clone().unwrap_or_else(|| Projects::new(None));
        Resolvers { found, canonical, projects, named: OnceLock::new(), entries: Mutex::default() }
    }

    /// The file of each request for code of the project's own, or why it has none.
    pub fn resolve_all(&self, from: &Input, requests: &[Request]) -> Vec<(Request, Result<Input, String>)> {
        let canonical = self.place_of(from);
        let place = canonical.as_deref().and_then(|file| {
            let folder = self.projects.folders.get(file.parent()?);
            Some((file, self.projects.settings_of(file, &folder), folder))
        });
        let resolve = |request: &Request| {
            let specifier = &*request.specifier;
            let resolved = match &place {
                _ if has_asset_query(specifier) || specifier.len() > LONGEST_SPECIFIER => None,
                Some((file, settings, folder)) => {
                    let (rules, loader) = (Rules::of(&from.path), Loader::Import);
                    self.on_disk(
                        Search { resolvers: self, from: file, folder, rules, settings, loader },
                        request,
                    )
                }
                None if !is_path(specifier) => memory::by_alias(self.found, specifier),
                None => Some(
                    memory::among_inputs(self.found, &from.path, specifier)
                        .cloned()
                        .ok_or_else(|| NO_FILE.to_owned()),
                ),
            };
            resolved.filter(|it| it.is_ok() || !names_asset(specifier))
        };
        let requests =
            requests.iter().flat_map(|it| patterns::expand(self.found, &from.path, it)).sorted().dedup();
        let resolved = requests.filter_map(|request| resolve(&request).map(|file| (request, file)));
        let is_other = |file: &Result<Input, String>| file.as_ref().is_ok_and(|it| it.path != from.path);
        resolved.filter(|(request, file)| request.form != Form::Computed || is_other(file)).collect()
    }

    /// What is wrong with the files of settings that were needed so far: whole messages, sorted, each once.
    pub fn problems(&self) -> Vec<String> {
        self.projects.folders.problems()
    }

    /// The canonical path of a file that is on disk.
    fn place_of(&self, from: &Input) -> Option<PathBuf> {
        match &from.origin {
            Origin::Disk(file) => match self.canonical.get(&*from.path) {
                Some(&known) => Some(known.to_owned()).filter(|known| known.is_absolute()),
                None => file.canonicalize().ok(),
            },
            Origin::Memory(_) => None,
        }
    }

    fn on_disk(&self, search: Search<'_>, request: &Request) -> Resolved {
        let load = |loader| self.input_for(search.from, Search { loader, ..search }.find(&request.specifier));
        let path = |resolved: &Resolved| Some(resolved.as_ref()?.as_ref().ok()?.path.clone());
        let is_es_module = || entries::has_es_modules(search.folder);
        match (request.form, search.from.extension().and_then(|extension| extension.to_str())) {
            (Form::Require | Form::Computed, _) | (Form::Declaration, Some("cts")) => load(Loader::Require),
            // Outside a package of ES modules, the compiler's settings decide which loader this gets.
            (Form::Declaration, Some("ts" | "tsx")) if !is_path(&request.specifier) && !is_es_module() => {
                match [Loader::Import, Loader::Require].map(load) {
                    [a, b] if path(&a).zip(path(&b)).is_some_and(|(a, b)| a != b) => {
                        Some(Err("its file depends on whether TypeScript compiles this import to `require`"
                            .to_owned()))
                    }
                    [_, required @ Some(Ok(_))] => required,
                    [imported, required] => imported.or(required),
                }
            }
            _ => load(Loader::Import),
        }
    }

    fn input_for(&self, from: &Path, outcome: Outcome) -> Resolved {
        let file = match outcome {
            Outcome::File(file) if self.is_code(&file) => file,
            Outcome::Unresolved(why) => return Some(Err(why.to_owned())),
            Outcome::File(file) if is_other_code(&file) => {
                return Some(Err("its name is not that of JavaScript, so it is not analysed".to_owned()));
            }
            Outcome::File(_) | Outcome::Host => return None,
        };
        match self.input_at(&file) {
            Some(input) => Some(Ok(input.clone())),
            None if packages_of(&file).is_some_and(|folder| !from.starts_with(folder)) => None,
            None if self.found.is_closed => Some(Err(NO_FILE.to_owned())),
            None => Some(Ok(Input {
                path: canonical_name(&file),
                language: Language::JavaScript,
                origin: Origin::Disk(file),
            })),
        }
    }

    fn input_at(&self, file: &Path) -> Option<&Input> {
        self.found.input(self.found.names.get(file)?)
    }

    fn is_input(&self, file: &Path) -> bool {
        self.found.names.contains_key(file)
    }

    /// Whether importing the file runs it. A page is imported as text.
    fn is_code(&self, file: &Path) -> bool {
        self.input_at(file).map(|input| input.language).or_else(|| Language::of(file))
            == Some(Language::JavaScript)
            && !is_declaration(file)
            && !names_asset(&file.file_name().unwrap_or_default().to_string_lossy())
    }

    fn named(&self, name: &str) -> &[PathBuf] {
        let packages =
            self.named.get_or_init(|| self.projects.folders.by_name(self.found.folders.iter().cloned()));
        packages.get(name).map_or(&[], Vec::as_slice)
    }
}
