//! Modules that a test, or any other code, may replace or load anew.
//!
//! Such a module is then itself or anything else, for each file that imports it and in any order of loading, since
//! a test runner moves its mocks before the imports.

use std::path::{Path, PathBuf};

use oxc::ast::ast::*;
use rustc_hash::FxHashMap;

use super::{Key, Lowering};
use crate::frontend::js::specifier::plain_string;
use crate::frontend::js::{Module, Target};
use crate::models::{Intrinsic, Item};
use crate::source::normal;

/// The members of Node's `Module`, and of its prototype, that decide what every `require` gives.
const LOADER: [&str; 4] = ["_load", "_resolveFilename", "_cache", "require"];

/// The files of a program, by each path that a specifier may lead to them with. It is made at the first use.
#[derive(Default)]
pub(super) struct Stems(Option<FxHashMap<PathBuf, Vec<usize>>>);

impl Stems {
    fn files(&mut self, modules: &[Module], path: &Path) -> Vec<usize> {
        let stems = self.0.get_or_insert_with(|| {
            let mut stems: FxHashMap<PathBuf, Vec<usize>> = FxHashMap::default();
            for (index, module) in modules.iter().enumerate() {
                let stem = normal(Path::new(&module.path)).with_extension("");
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

impl<'a> Lowering<'a> {
    /// Notes a call such as `jest.mock("fs")`, or any that is given the relative path of a module.
    pub(super) fn note_mock(&mut self, call: &'a CallExpression<'a>) {
        if let [object, member, ..] = &call.arguments[..]
            && let (Some(object), Some(name)) =
                (object.as_expression(), member.as_expression().and_then(plain_string))
        {
            self.note_replaced_member(object, name);
        }
        let specifier = call.arguments.first().and_then(|first| match first.as_expression()? {
            Expression::ImportExpression(import) => plain_string(&import.source),
            other => plain_string(other),
        });
        let is_relative = |it: &&str| matches!(it.split('/').next(), Some("." | ".."));
        let is_import = matches!(call.arguments.first(), Some(Argument::ImportExpression(_)));
        let files = match specifier.filter(is_relative) {
            Some(specifier) if !is_import || self.is_mock(call) => {
                let folder = Path::new(&self.module().path).parent().unwrap_or(Path::new(""));
                self.shared.stems.files(self.modules, &folder.join(specifier))
            }
            _ if !self.is_mock(call) => return,
            _ => match specifier {
                Some(specifier) => {
                    self.replace_host_module(specifier);
                    self.modules.iter().flat_map(|module| imported_files(module, Some(specifier))).collect()
                }
                None => return self.reload_imports(),
            },
        };
        files.into_iter().for_each(|file| self.replace_module(file));
    }

    /// Notes that a property of `object` is assigned or deleted, if that may be a part of Node's loader.
    pub(super) fn note_loader_assigned(&mut self, object: &'a Expression<'a>, key: Key) {
        match (object, key) {
            // An entry of `Module._cache` is a module.
            (Expression::StaticMemberExpression(it), _) if it.property.name == "_cache" => {
                self.note_replaced_member(&it.object, "_cache");
            }
            (_, Key::Named(name)) => {
                let name = self.builder.program.name(name);
                if let Some(member) = LOADER.into_iter().find(|&member| member == name) {
                    self.note_replaced_member(object, member);
                }
            }
            _ => {}
        }
    }

    /// Notes that a member of `object` is replaced, as in `Module._load = fake` or `stub(Module, "_load")`.
    fn note_replaced_member(&mut self, object: &'a Expression<'a>, name: &str) {
        if !LOADER.contains(&name) {
            return;
        }
        let owner = match object.get_inner_expression() {
            Expression::StaticMemberExpression(it) if it.property.name == "prototype" => &it.object,
            other => other,
        };
        let is_loader = owner.is_specific_member_access("module", "constructor")
            || self.host_of(owner).is_some_and(|host| self.host_name(host) == "module");
        if !is_loader {
            return;
        }
        (0..self.modules.len()).for_each(|file| self.replace_module(file));
        for request in self.modules.iter().flat_map(|module| &module.outline.requests) {
            self.replace_host_module(&request.specifier);
        }
    }

    fn replace_host_module(&mut self, specifier: &str) {
        let name = self.intern(specifier.strip_prefix("node:").unwrap_or(specifier));
        self.builder.program.replaced.push(name);
    }

    fn is_mock(&mut self, call: &'a CallExpression<'a>) -> bool {
        let model = self.host_of(&call.callee).and_then(|host| self.host_item(host));
        matches!(model, Some(Item::Function(model)) if model.intrinsic == Some(Intrinsic::Mock))
    }

    /// The file can make its imports give other objects, as it can through `require.cache`.
    pub(super) fn reload_imports(&mut self) {
        imported_files(self.module(), None).for_each(|file| self.replace_module(file));
    }

    /// Unknown code may change the module, or put another in its place.
    pub(super) fn replace_module(&mut self, file: usize) {
        self.builder.program.variables[self.shared.slots[file].object].exposed = true;
    }
}

/// The files that a module imports, by any specifier or by this one.
pub(super) fn imported_files<'m>(
    module: &'m Module,
    specifier: Option<&'m str>,
) -> impl Iterator<Item = usize> + 'm {
    module.targets.iter().filter_map(move |(request, target)| match target {
        &Target::File(file) if specifier.is_none_or(|it| it == &*request.specifier) => Some(file),
        _ => None,
    })
}
