//! The globals through which files that import nothing may still meet: classic scripts, and the pages that load them.

use std::path::{Path, PathBuf};

use memchr::memmem;
use oxc::semantic::Scoping;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::interface::Interface;
use super::scripts::{Markup, Surroundings};
use crate::source::normal;

/// One file's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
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

fn is_page(around: &Surroundings) -> bool {
    around.markup == Some(Markup::Page) || around.has_classic_script
}

impl Globals {
    /// Whether the file's top-level names may be globals.
    pub(super) fn shares_names(interface: &Interface, around: &Surroundings) -> bool {
        is_page(around)
            || (around.markup.is_none() && !interface.is_es_module && interface.requests.is_empty())
    }

    /// `shared` has the scopes of its trees, if it shares its names.
    pub(super) fn of<'s>(
        path: &str,
        text: &str,
        around: &Surroundings,
        shared: impl Iterator<Item = &'s Scoping>,
    ) -> Globals {
        let path = Path::new(path);
        let loaded = around.loaded.iter().map(|source| normal(&path.with_file_name(source)));
        let mut globals = Globals { path: normal(path), loaded: loaded.collect(), ..Globals::default() };
        // In most files `self` is a variable, and `global` is Node's, where no script shares its names.
        for owner in ["window.", "globalThis."] {
            for start in memmem::find_iter(text.as_bytes(), owner).map(|at| at + owner.len()) {
                let mut words = text[start..].split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$');
                globals.used.extend(words.next().map(Into::into));
            }
        }
        globals.used.extend(around.names.iter().filter(|_| is_page(around)).cloned());
        for scoping in shared {
            let declared = scoping.iter_bindings_in(scoping.root_scope_id());
            globals.declared.extend(declared.map(|symbol| scoping.symbol_name(symbol).into()));
            globals.used.extend(scoping.root_unresolved_references().keys().map(|name| name.as_str().into()));
        }
        for names in [&mut globals.declared, &mut globals.used] {
            names.sort_unstable();
            names.dedup();
        }
        globals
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
