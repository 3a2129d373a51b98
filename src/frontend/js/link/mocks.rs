//! Modules that a test, or any other code, may replace or load anew.
//!
//! Such a module is then itself or anything else, for each file that imports it and in any order of loading, since
//! a test runner moves its mocks before the imports.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::{Linker, Member};
use crate::frontend::js::body::{Mock, host_module};
use crate::frontend::js::emit::Emit;
use crate::source::normal;

/// The files of a program, by each path that a specifier may lead to them with. It is made at the first use.
#[derive(Default)]
pub(super) struct Stems(Option<FxHashMap<PathBuf, Vec<usize>>>);

impl Stems {
    fn files(&mut self, members: &[Member], path: &Path) -> Vec<usize> {
        let stems = self.0.get_or_insert_with(|| {
            let mut stems: FxHashMap<PathBuf, Vec<usize>> = FxHashMap::default();
            for (index, member) in members.iter().enumerate() {
                let stem = normal(Path::new(&member.module.path)).with_extension("");
                let folder = stem.parent().filter(|_| stem.ends_with("index")).map(Path::to_owned);
                folder.into_iter().chain([stem]).for_each(|path| stems.entry(path).or_default().push(index));
            }
            stems
        });
        // `./x.js` may be `x.ts`, and `./x.service` has no extension.
        let path = normal(path);
        stems.get(&path).or_else(|| stems.get(&path.with_extension(""))).cloned().unwrap_or_default()
    }
}

impl Linker<'_> {
    /// Unknown code may change the modules, or put others in their place.
    pub(super) fn replace_modules(&mut self, mock: &Mock) {
        let (members, own) = (self.members, self.member());
        let files = match mock {
            Mock::Path(path) => {
                self.stems.files(members, &Path::new(&own.module.path).with_file_name(&**path))
            }
            Mock::Specifier(specifier) => {
                self.replace_host_module(specifier);
                let imports = members.iter().flat_map(Member::files);
                imports.filter(|(other, _)| *other == &**specifier).map(|(_, file)| file).collect()
            }
            Mock::BuiltIn(path) => return self.replace_host_module(path),
            Mock::Export(specifier) => {
                return self.stubbed.extend(own.files().filter(|it| it.0 == &**specifier).map(|it| it.1));
            }
            Mock::Imports => own.files().map(|(_, file)| file).collect(),
            Mock::Itself => vec![self.file],
            Mock::All => {
                let requests = members.iter().flat_map(|member| &member.module.interface.requests);
                requests.for_each(|request| self.replace_host_module(&request.specifier));
                (0..members.len()).collect()
            }
        };
        for file in files {
            // Any path of a file counts as a mock, and that is too weak a sign.
            self.reloaded.extend((!matches!(mock, Mock::Path(_))).then_some(file));
            self.builder.program.variables[self.slots[file].object].exposed = true;
        }
    }

    /// Once it is compiled to CommonJS, a module sees what is assigned to its exports.
    pub(super) fn expose_stubbed(&mut self) {
        for &file in self.stubbed.iter().filter(|&&file| !self.read_from_exports[file].is_empty()) {
            for &variable in self.read_from_exports[file].iter().chain([&self.slots[file].object]) {
                self.builder.program.variables[variable].exposed = true;
            }
        }
    }

    fn replace_host_module(&mut self, specifier: &str) {
        let name = self.intern(host_module(specifier));
        self.builder.program.replaced.push(name);
    }
}
