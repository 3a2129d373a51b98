//! Groups the inputs into programs. JavaScript files that imports connect, in either direction, are one.

use std::collections::BTreeMap;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use oxc_resolver::{
    FileMetadata, FileSystem, FileSystemOs, ResolveError, ResolveOptions, ResolverGeneric, TsconfigDiscovery,
};
use rayon::prelude::*;

use super::discover::{Found, Input, Language, Origin};
use super::files::{canonical_name, display_path, read_text};
use super::unit::{Settings, read};
use crate::frontend::js::{self, Module, Target};

/// What one program is made of.
pub(super) struct Plan {
    pub first: Input,
    /// Its files, read and outlined: the inputs by path, then those that they pull in. It is empty if the
    /// front end reads them itself, or if the first cannot be read.
    pub modules: Vec<Module>,
    /// What reading and outlining took.
    pub time: Duration,
}

/// A file, and the files that it asks for.
struct Node {
    module: Module,
    wanted: Vec<(Box<str>, Result<Input, String>)>,
    time: Duration,
}

/// The programs of a run, in the order of their first files. It must run on a worker.
pub(super) fn plan(found: &Found, settings: &Settings) -> Vec<Plan> {
    let resolvers = Resolvers::new(found);
    let mut files = found.inputs.clone();
    let mut indices: BTreeMap<String, usize> = files.iter().map(|file| file.path.clone()).zip(0..).collect();
    let mut nodes: Vec<Result<Node, String>> = Vec::new();
    while nodes.len() < files.len() {
        let start = nodes.len();
        nodes.par_extend(files[start..].par_iter().map(|file| survey(file, &resolvers, settings)));
        for (_, file) in nodes[start..].iter().flatten().flat_map(|node| &node.wanted) {
            if let Ok(file) = file
                && !indices.contains_key(&file.path)
            {
                indices.insert(file.path.clone(), files.len());
                files.push(file.clone());
            }
        }
    }

    let target = |file: &Result<Input, String>| {
        let index = indices[&file.as_ref().map_err(String::clone)?.path];
        nodes[index].as_ref().map(|_| index).map_err(String::clone)
    };
    let edges: Vec<Vec<Result<usize, String>>> = nodes
        .iter()
        .map(|node| node.iter().flat_map(|node| &node.wanted).map(|(_, file)| target(file)).collect())
        .collect();
    let leaders = leaders(&edges);
    let mut sizes = vec![0; files.len()];
    let mut place_in = |leader: usize| (sizes[leader], sizes[leader] += 1).0;
    let places: Vec<usize> = leaders.iter().map(|&leader| place_in(leader)).collect();

    let mut plans: BTreeMap<usize, Plan> = BTreeMap::new();
    for (index, ((file, node), edges)) in files.into_iter().zip(nodes).zip(edges).enumerate() {
        if node.is_err() && index >= found.inputs.len() {
            continue;
        }
        let plan = Plan { first: file, modules: Vec::new(), time: Duration::ZERO };
        let plan = plans.entry(leaders[index]).or_insert(plan);
        if let Ok(Node { mut module, wanted, time }) = node {
            let targets =
                edges.into_iter().map(|to| to.map_or_else(Target::Unusable, |to| Target::File(places[to])));
            module.targets = wanted.into_iter().map(|(specifier, _)| specifier).zip(targets).collect();
            plan.modules.push(module);
            plan.time += time;
        }
    }
    plans.into_values().collect()
}

/// The lowest index that each node is connected to.
pub(crate) fn leaders(edges: &[Vec<Result<usize, String>>]) -> Vec<usize> {
    fn find(leaders: &mut [usize], mut at: usize) -> usize {
        while leaders[at] != at {
            leaders[at] = leaders[leaders[at]];
            at = leaders[at];
        }
        at
    }
    let mut leaders: Vec<usize> = (0..edges.len()).collect();
    for (from, targets) in edges.iter().enumerate() {
        for &to in targets.iter().flatten() {
            let (a, b) = (find(&mut leaders, from), find(&mut leaders, to));
            leaders[a.max(b)] = a.min(b);
        }
    }
    (0..edges.len()).map(|at| find(&mut leaders, at)).collect()
}

/// The file of each specifier of one file that does not name a module of the host's, or why it has none.
pub(super) fn imports(
    file: &Input,
    found: &Found,
    settings: &Settings,
) -> Vec<(Box<str>, Result<Input, String>)> {
    survey(file, &Resolvers::new(found), settings).map(|node| node.wanted).unwrap_or_default()
}

/// Reads and outlines a file. The error says why it is no module that others can import.
fn survey(file: &Input, resolvers: &Resolvers<'_>, settings: &Settings) -> Result<Node, String> {
    if file.language != Language::JavaScript {
        return Err("it is not JavaScript".to_owned());
    }
    let started = Instant::now();
    let text = read(file, settings).map_err(|error| error.to_string())?;
    let attempt = AssertUnwindSafe(|| {
        let outline = js::outline(&file.path, &text, settings.limits);
        let wanted = resolvers.resolve_all(file, &outline.requests);
        (outline, wanted)
    });
    let (outline, wanted) = catch_unwind(attempt).map_err(|_| "ssalog failed on it".to_owned())?;
    let module = Module { path: file.path.clone(), text, outline, targets: Default::default() };
    Ok(Node { module, wanted, time: started.elapsed() })
}

/// What a specifier may leave out, in the order in which JavaScript and TypeScript files try it.
const ENDINGS: [[&str; 10]; 2] = [
    [".js", ".json", ".node", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"],
    [".ts", ".tsx", ".js", ".jsx", ".json", ".mts", ".cts", ".mjs", ".cjs", ".d.ts"],
];

/// The sources that TypeScript compiles to each extension.
const COMPILED_FROM: [(&str, &[&str]); 4] =
    [(".js", &[".ts", ".tsx"]), (".jsx", &[".tsx"]), (".mjs", &[".mts"]), (".cjs", &[".cts"])];

fn alternatives(written: &'static str, sources: &[&'static str], typescript: bool) -> Vec<String> {
    let mut endings: Vec<String> = sources.iter().map(|&ending| ending.to_owned()).collect();
    endings.insert(if typescript { sources.len() } else { 0 }, written.to_owned());
    endings.push(format!(".d{}", sources[0]));
    endings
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
type LazyResolver = LazyLock<Resolver, Box<dyn Fn() -> Resolver + Send + Sync>>;

struct Resolvers<'a> {
    found: &'a Found,
    /// The canonical path of each input.
    canonical: BTreeMap<&'a str, &'a Path>,
    /// For JavaScript files, and for TypeScript files.
    on_disk: [LazyResolver; 2],
}

impl<'a> Resolvers<'a> {
    fn new(found: &'a Found) -> Resolvers<'a> {
        let resolver = |typescript: bool| {
            let aliases = COMPILED_FROM
                .map(|(written, sources)| (written.to_owned(), alternatives(written, sources, typescript)));
            Resolver::new(ResolveOptions {
                extensions: ENDINGS[usize::from(typescript)].map(String::from).into(),
                extension_alias: aliases.into(),
                condition_names: ["node", "import", "require"].map(String::from).into(),
                tsconfig: Some(TsconfigDiscovery::Auto),
                // Packages are the host's.
                modules: Vec::new(),
                node_path: false,
                builtin_modules: true,
                ..ResolveOptions::default()
            })
        };
        let lazily = |typescript| -> LazyResolver { LazyLock::new(Box::new(move || resolver(typescript))) };
        let canonical = found.names.iter().map(|(path, name)| (name.as_str(), path.as_path())).collect();
        Resolvers { found, canonical, on_disk: [false, true].map(lazily) }
    }

    /// The file of each specifier that does not name a module of the host's, or why it has none.
    fn resolve_all(&self, from: &Input, specifiers: &[Box<str>]) -> Vec<(Box<str>, Result<Input, String>)> {
        let canonical = match &from.origin {
            Origin::Disk(file) if !specifiers.is_empty() => match self.canonical.get(&*from.path) {
                Some(&known) => Some(known.to_owned()),
                None => file.canonicalize().ok(),
            },
            _ => None,
        };
        let resolve = |specifier: &str| match &canonical {
            Some(canonical) => self.resolve_on_disk(canonical, js::is_typescript(&from.path), specifier),
            None => is_path(specifier).then(|| self.resolve_among_inputs(&from.path, specifier)),
        };
        specifiers.iter().filter_map(|specifier| Some((specifier.clone(), resolve(specifier)?))).collect()
    }

    fn resolve_on_disk(
        &self,
        from: &Path,
        typescript: bool,
        specifier: &str,
    ) -> Option<Result<Input, String>> {
        let resolver = &self.on_disk[usize::from(typescript)];
        let resolved = match is_path(specifier) {
            true => resolver.resolve(from.parent()?, specifier),
            false => Ok(resolver.resolve_file(from, specifier).ok()?),
        };
        let file = match resolved {
            Ok(resolution) => resolution.into_path_buf(),
            Err(ResolveError::NotFound(_) | ResolveError::ExtensionAlias(..)) => {
                return Some(Err(NO_FILE.to_owned()));
            }
            Err(ResolveError::Json(error)) => {
                return Some(Err(format!("{} is malformed: {}", canonical_name(&error.path), error.message)));
            }
            Err(error) => return Some(Err(error.to_string())),
        };
        let named = self.found.names.get(&file).and_then(|name| self.found.input(name));
        let package =
            |file: &'_ Path| file.ancestors().find(|at| at.ends_with("node_modules")).map(Path::to_owned);
        let is_code =
            Language::of(&file) == Some(Language::JavaScript) && !js::is_declaration_file(file.to_str()?);
        match named {
            _ if !is_code => None,
            Some(input) => Some(Ok(input.clone())),
            None if package(&file).is_some_and(|folder| !from.starts_with(folder)) => None,
            None if self.found.is_closed => is_path(specifier).then(|| Err(NO_FILE.to_owned())),
            None => Some(Ok(Input {
                path: canonical_name(&file),
                language: Language::JavaScript,
                origin: Origin::Disk(file),
            })),
        }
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
        let (typescript, index, path) =
            (js::is_typescript(from), display_path(&path.join("index")), display_path(&path));
        let compiled = COMPILED_FROM.iter().find_map(|&(written, sources)| {
            let stem = path.strip_suffix(written)?;
            Some(
                alternatives(written, sources, typescript)
                    .iter()
                    .map(|ending| format!("{stem}{ending}"))
                    .collect(),
            )
        });
        let mut candidates: Vec<String> = compiled.unwrap_or_else(|| vec![path.clone()]);
        for stem in [&path, &index] {
            candidates.extend(ENDINGS[usize::from(typescript)].map(|ending| format!("{stem}{ending}")));
        }
        candidates.iter().find_map(|path| self.found.input(path)).cloned().ok_or_else(|| NO_FILE.to_owned())
    }
}

const NO_FILE: &str = "no such file";

fn is_path(specifier: &str) -> bool {
    matches!(specifier, "." | "..") || ["./", "../", "/"].iter().any(|start| specifier.starts_with(start))
}
