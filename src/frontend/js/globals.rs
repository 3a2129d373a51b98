//! The globals through which files that import nothing may still meet: classic scripts, and the pages that load them.

use std::path::{Path, PathBuf};

use memchr::memmem;
use oxc::allocator::Allocator;
use oxc::semantic::SemanticBuilder;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::Module;
use super::outline::Markup;
use super::scripts::Script;
use crate::source::normal;

/// One file's.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Globals {
    path: PathBuf,
    /// Its top-level names, if it may be a classic script.
    declared: Vec<Box<str>>,
    /// The globals that it may use.
    used: Vec<Box<str>>,
    /// The files that it loads as classic scripts.
    loaded: Vec<PathBuf>,
}

/// What the other files of a run do with one that may be a classic script.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Company {
    /// Its top-level names that they use as globals.
    pub(super) used: Vec<Box<str>>,
    /// Those that they declare too.
    pub(super) redeclared: Vec<Box<str>>,
    /// A page loads it as a classic script.
    pub(super) is_loaded: bool,
}

impl Globals {
    pub fn of(module: &Module) -> Globals {
        let (outline, text, path) = (&module.outline, &*module.text, Path::new(&module.path));
        let loaded = outline.loaded_scripts.iter().map(|source| normal(&path.with_file_name(source)));
        let mut globals = Globals { path: normal(path), loaded: loaded.collect(), ..Globals::default() };
        // In most files `self` is a variable, and `global` is Node's, where no script shares its names.
        for owner in ["window.", "globalThis."] {
            for start in memmem::find_iter(text.as_bytes(), owner).map(|at| at + owner.len()) {
                let mut words = text[start..].split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$');
                globals.used.extend(words.next().map(Into::into));
            }
        }
        let is_page =
            outline.markup == Some(Markup::Page) || outline.groups.iter().flatten().any(Script::is_classic);
        if is_page {
            globals.used.extend(outline.template_names.iter().cloned());
        }
        let is_script = outline.markup.is_none() && !outline.is_es_module && outline.requests.is_empty();
        if outline.failure.is_none() && (is_page || is_script) {
            // A file for which there is no stack is not lowered either.
            _ = outline.stack.run(|| globals.add_names(module));
        }
        globals
    }

    fn add_names(&mut self, module: &Module) {
        let allocator = Allocator::default();
        for tree in module.trees(&allocator) {
            let scoping = SemanticBuilder::new().build(&tree).semantic.into_scoping();
            let declared = scoping.iter_bindings_in(scoping.root_scope_id());
            self.declared.extend(declared.map(|symbol| scoping.symbol_name(symbol).into()));
            self.used.extend(scoping.root_unresolved_references().keys().map(|name| name.as_str().into()));
        }
        self.declared.sort_unstable();
        self.declared.dedup();
    }

    /// That of each file.
    pub fn companies<'g>(files: impl Iterator<Item = &'g Globals> + Clone) -> Vec<Company> {
        let used: FxHashSet<&str> = files.clone().flat_map(|file| &file.used).map(|name| &**name).collect();
        let loaded: FxHashSet<&PathBuf> = files.clone().flat_map(|file| &file.loaded).collect();
        let mut declarations: FxHashMap<&str, usize> = FxHashMap::default();
        for name in files.clone().flat_map(|file| &file.declared) {
            *declarations.entry(name).or_default() += 1;
        }
        let company = |file: &Globals| Company {
            used: file.declared.iter().filter(|name| used.contains(&***name)).cloned().collect(),
            redeclared: file.declared.iter().filter(|name| declarations[&***name] > 1).cloned().collect(),
            is_loaded: loaded.contains(&file.path),
        };
        files.map(company).collect()
    }
}
