//! The globals through which files that import nothing may still meet: classic scripts, and the pages that load them.

use memchr::memmem;
use oxc::allocator::Allocator;
use oxc::semantic::SemanticBuilder;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::Module;
use super::outline::Markup;
use super::scripts::Script;

/// The names of the global object.
pub(super) const GLOBAL_OBJECT: &[&str] = &["globalThis", "global", "window", "self"];

/// One file's.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Globals {
    /// Its top-level names, if it may be a classic script.
    declared: Vec<Box<str>>,
    /// The globals that it may use.
    used: Vec<Box<str>>,
}

impl Globals {
    pub fn of(module: &Module) -> Globals {
        let (outline, text) = (&module.outline, &*module.text);
        let mut globals = Globals::default();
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

    /// Stands for files that are not at hand, and that use these names.
    pub fn using(names: Vec<Box<str>>) -> Globals {
        Globals { declared: Vec::new(), used: names }
    }

    fn add_names(&mut self, module: &Module) {
        let allocator = Allocator::default();
        for tree in module.trees(&allocator) {
            let scoping = SemanticBuilder::new().build(&tree).semantic.into_scoping();
            let declared = scoping.iter_bindings_in(scoping.root_scope_id());
            self.declared.extend(declared.map(|symbol| scoping.symbol_name(symbol).into()));
            self.used.extend(scoping.root_unresolved_references().keys().map(|name| name.as_str().into()));
        }
    }

    /// For each file, the names that it declares and that some file uses as globals.
    pub fn shared<'g>(files: impl Iterator<Item = &'g Globals> + Clone) -> Vec<Vec<Box<str>>> {
        let used: FxHashSet<&str> = files.clone().flat_map(|file| &file.used).map(|name| &**name).collect();
        files
            .map(|file| file.declared.iter().filter(|name| used.contains(&***name)).cloned().collect())
            .collect()
    }
}
