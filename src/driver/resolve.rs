//! The file that an import stands for, by oxc's resolver.
//!
//! The rules are those of Node's documentation (`modules.md`, "All together"; `esm.md`, "Resolution Algorithm").
//! Invariant: a JavaScript file gets the file that Node would load. What compilers and bundlers allow besides
//! is tried only where Node finds nothing, and a request that may mean either of two files gets neither.

use std::collections::BTreeMap;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

use oxc_resolver::{
    FileMetadata, FileSystem, FileSystemOs, PackageType, Resolution, ResolveError, ResolveOptions,
    ResolverGeneric, TsconfigDiscovery,
};
use percent_encoding::percent_decode_str;

use super::discover::{Found, Input, Language, Origin};
use super::files::{canonical_name, display_path, read_text};
use crate::frontend::js::{self, Form, Request};

const NO_FILE: &str = "no such file";

/// The sources that TypeScript compiles to each extension.
const COMPILED_FROM: [(&str, &[&str]); 4] =
    [(".js", &[".ts", ".tsx"]), (".jsx", &[".tsx", ".ts"]), (".mjs", &[".mts"]), (".cjs", &[".cts"])];

/// Whose rules complete a specifier.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Rules {
    Node,
    Bundler,
    TypeScript,
}

impl Rules {
    /// Those of a file, in the order in which they are tried.
    fn of(path: &str) -> &'static [Rules] {
        if js::is_typescript(path) { &[Rules::TypeScript] } else { &[Rules::Node, Rules::Bundler] }
    }

    /// What a specifier may leave out.
    fn endings(self) -> &'static [&'static str] {
        match self {
            Rules::Node => &[".js", ".json", ".node"],
            Rules::Bundler => {
                &[".js", ".json", ".node", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"]
            }
            Rules::TypeScript => {
                &[".ts", ".tsx", ".js", ".jsx", ".json", ".mts", ".cts", ".mjs", ".cjs", ".d.ts"]
            }
        }
    }

    /// What an extension that is written may stand for.
    fn aliases(self) -> Vec<(String, Vec<String>)> {
        let alias = |(written, sources): (&str, &[&str])| {
            let mut endings: Vec<String> = sources.iter().map(|&ending| ending.to_owned()).collect();
            endings.insert(if self == Rules::TypeScript { sources.len() } else { 0 }, written.to_owned());
            endings.push(format!(".d{}", sources[0]));
            (written.to_owned(), endings)
        };
        if self == Rules::Node { Vec::new() } else { COMPILED_FROM.map(alias).into() }
    }
}

/// Which of Node's two loaders asks. Each matches its own condition in `exports` and `imports`, never the other's.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Loader {
    Import,
    Require,
}

/// The disk, with `package.json` and `tsconfig.json` read as any other file is: a pipe is never opened.
struct Disk(FileSystemOs);

impl FileSystem for Disk {
    fn new() -> Disk {
        Disk(FileSystemOs::new())
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.read_to_string(path).map(String::into_bytes)
    }

    fn read_to_string(&self, path: &Path) -> io::Result<String> {
        self.0.metadata(path)?;
        read_text(path).map_err(io::Error::other)
    }

    fn metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.0.metadata(path)
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.0.symlink_metadata(path)
    }

    fn read_link(&self, path: &Path) -> Result<PathBuf, ResolveError> {
        self.0.read_link(path)
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        self.0.canonicalize(path)
    }
}

type Resolver = ResolverGeneric<Disk>;

/// A file, why there is none, or `None` for a module of the host's.
type Resolved = Option<Result<Input, String>>;

pub(super) struct Resolvers<'a> {
    found: &'a Found,
    /// The canonical path of each input.
    canonical: BTreeMap<&'a str, &'a Path>,
    /// Holds the cache that the others share.
    base: LazyLock<Resolver>,
    /// By their rules, their loader, and whether they look into `node_modules`.
    variants: [[[OnceLock<Resolver>; 2]; 2]; 3],
}

fn base_options() -> ResolveOptions {
    ResolveOptions {
        tsconfig: Some(TsconfigDiscovery::Auto),
        node_path: false,
        builtin_modules: true,
        ..ResolveOptions::default()
    }
}

impl<'a> Resolvers<'a> {
    pub fn new(found: &'a Found) -> Resolvers<'a> {
        let canonical = found.names.iter().map(|(path, name)| (name.as_str(), path.as_path())).collect();
        let base: LazyLock<Resolver> = LazyLock::new(|| Resolver::new(base_options()));
        Resolvers { found, canonical, base, variants: Default::default() }
    }

    fn resolver(&self, rules: Rules, loader: Loader, in_packages: bool) -> &Resolver {
        self.variants[rules as usize][loader as usize][usize::from(in_packages)].get_or_init(|| {
            let own = if loader == Loader::Import { "import" } else { "require" };
            self.base.clone_with_options(ResolveOptions {
                extensions: rules.endings().iter().map(|&ending| ending.to_owned()).collect(),
                extension_alias: rules.aliases(),
                condition_names: ["node-addons", "node", own, "module-sync"].map(String::from).into(),
                modules: Vec::from_iter(in_packages.then(|| "node_modules".to_owned())),
                ..base_options()
            })
        })
    }

    /// The file of each request that does not name a module of the host's, or why it has none.
    pub fn resolve_all(&self, from: &Input, requests: &[Request]) -> Vec<(Request, Result<Input, String>)> {
        let canonical = match &from.origin {
            Origin::Disk(file) if !requests.is_empty() => match self.canonical.get(&*from.path) {
                Some(&known) => Some(known.to_owned()),
                None => file.canonicalize().ok(),
            },
            _ => None,
        };
        let resolve = |request: &Request| match &canonical {
            Some(canonical) => self.resolve_on_disk(canonical, Rules::of(&from.path), request),
            None => {
                is_path(&request.specifier).then(|| self.resolve_among_inputs(&from.path, &request.specifier))
            }
        };
        requests.iter().filter_map(|request| Some((request.clone(), resolve(request)?))).collect()
    }

    fn resolve_on_disk(&self, from: &Path, rules: &[Rules], request: &Request) -> Resolved {
        let load = |loader| self.load(from, rules, loader, &request.specifier);
        let path = |resolved: &Resolved| Some(resolved.as_ref()?.as_ref().ok()?.path.clone());
        match (request.form, from.extension().and_then(|extension| extension.to_str())) {
            (Form::Require, _) | (Form::Declaration, Some("cts")) => load(Loader::Require),
            // Outside a package of ES modules, the compiler's settings decide which loader this gets.
            (Form::Declaration, Some("ts" | "tsx"))
                if !is_path(&request.specifier) && !self.is_es_module(from) =>
            {
                match [Loader::Import, Loader::Require].map(load) {
                    [a, b] if path(&a).zip(path(&b)).is_some_and(|(a, b)| a != b) => {
                        Some(Err("its file depends on whether TypeScript compiles this import to `require`"
                            .to_owned()))
                    }
                    [imported, required] => imported.or(required),
                }
            }
            _ => load(Loader::Import),
        }
    }

    /// Whether the nearest `package.json` has `"type": "module"`.
    fn is_es_module(&self, file: &Path) -> bool {
        let own = file.to_str().and_then(|path| self.base.resolve(file.parent()?, path).ok());
        own.and_then(|own| own.package_json()?.r#type()) == Some(PackageType::Module)
    }

    fn load(&self, from: &Path, rules: &[Rules], loader: Loader, specifier: &str) -> Resolved {
        let resolution = match self.search(from, rules, loader, false, specifier)? {
            Ok(resolution) => resolution,
            // Packages are the host's, but for a link to files that were named, as in a workspace.
            Err(ResolveError::NotFound(_)) if !is_path(specifier) => {
                let linked = self.search(from, rules, loader, true, specifier)?.ok();
                linked.filter(|it| {
                    self.found.names.contains_key(it.path()) && packages_of(it.path()).is_none()
                })?
            }
            Err(_) if !is_path(specifier) => return None,
            Err(ResolveError::NotFound(_) | ResolveError::ExtensionAlias(..)) => {
                return Some(Err(NO_FILE.to_owned()));
            }
            Err(ResolveError::Json(error)) => {
                return Some(Err(format!("{} is malformed: {}", canonical_name(&error.path), error.message)));
            }
            Err(error) => return Some(Err(error.to_string())),
        };
        let file = resolution.path();
        let named = self.found.names.get(file).and_then(|name| self.found.input(name));
        let is_code =
            Language::of(file) == Some(Language::JavaScript) && !js::is_declaration_file(file.to_str()?);
        match named {
            _ if !is_code => None,
            _ if resolution.query().or(resolution.fragment()).is_some() => Some(Err(
                "with a query or a fragment, it is not the module that other imports get".to_owned(),
            )),
            Some(input) => Some(Ok(input.clone())),
            None if packages_of(file).is_some_and(|folder| !from.starts_with(folder)) => None,
            None if self.found.is_closed => is_path(specifier).then(|| Err(NO_FILE.to_owned())),
            None => Some(Ok(Input {
                path: canonical_name(file),
                language: Language::JavaScript,
                origin: Origin::Disk(file.to_owned()),
            })),
        }
    }

    /// What the first of the rules finds that finds anything, or else the error of the last.
    fn search(
        &self,
        from: &Path,
        rules: &[Rules],
        loader: Loader,
        in_packages: bool,
        specifier: &str,
    ) -> Option<Result<Resolution, ResolveError>> {
        let (folder, mut last) = (from.parent()?, None);
        for &rules in rules {
            let resolver = self.resolver(rules, loader, in_packages);
            let attempt = match rules {
                // To `import`, a path is a URL.
                Rules::Node if loader == Loader::Import && is_path(specifier) => {
                    resolver.resolve(folder, &percent_decode_str(specifier).decode_utf8_lossy())
                }
                _ if rules == Rules::Node || is_path(specifier) || in_packages => {
                    resolver.resolve(folder, specifier)
                }
                // Only this way reads `tsconfig.json`, and one that is broken must hide no more than its aliases.
                _ => resolver.resolve_file(from, specifier).or_else(|_| resolver.resolve(folder, specifier)),
            };
            if matches!(attempt, Ok(_) | Err(ResolveError::Builtin { .. })) {
                return Some(attempt);
            }
            last = Some(attempt);
        }
        last
    }

    /// A text from memory imports only other inputs, never a file that nobody named.
    fn resolve_among_inputs(&self, from: &str, specifier: &str) -> Result<Input, String> {
        let mut path = PathBuf::new();
        for part in Path::new(from).with_file_name(specifier).components() {
            match (part, path.components().next_back()) {
                (Component::ParentDir, Some(Component::Normal(_))) => _ = path.pop(),
                _ => path.push(part),
            }
        }
        let (index, path) = (display_path(&path.join("index")), display_path(&path));
        let is_folder = matches!(specifier.rsplit('/').next(), Some("" | "." | ".."));
        let mut candidates = Vec::new();
        for rules in Rules::of(from) {
            if !is_folder {
                for (written, endings) in rules.aliases() {
                    let stem = path.strip_suffix(&written);
                    candidates.extend(endings.iter().filter_map(|ending| Some(format!("{}{ending}", stem?))));
                }
                candidates.push(path.clone());
                candidates.extend(rules.endings().iter().map(|ending| format!("{path}{ending}")));
            }
            candidates.extend(rules.endings().iter().map(|ending| format!("{index}{ending}")));
        }
        candidates.iter().find_map(|path| self.found.input(path)).cloned().ok_or_else(|| NO_FILE.to_owned())
    }
}

/// The innermost `node_modules` that a file is in.
fn packages_of(file: &Path) -> Option<&Path> {
    file.ancestors().find(|above| above.ends_with("node_modules"))
}

fn is_path(specifier: &str) -> bool {
    matches!(specifier, "." | "..") || ["./", "../", "/"].iter().any(|start| specifier.starts_with(start))
}
