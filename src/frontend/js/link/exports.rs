//! Exports that pass through other modules: `export *`, and assignments that must reach their namespaces too.

use oxc::span::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Linker, Member};
use crate::frontend::js::body::{Import, Imported};
use crate::frontend::js::emit::Emit;
use crate::ir::{Contents, Op, ValueId};
use crate::source::Symbol;

/// Which modules export again what another one exports.
#[derive(Default)]
pub(super) struct Forwarders {
    /// For each module, those that export from it, each with the index of its `Forward`, or `None` for `export *`.
    direct: FxHashMap<usize, Vec<(usize, Option<usize>)>>,
}

impl Forwarders {
    pub fn new(members: &[Member]) -> Forwarders {
        let mut forwarders = Forwarders::default();
        for (index, member) in members.iter().enumerate() {
            let interface = &member.module.interface;
            let named = interface.forwarded.iter().enumerate().map(|(at, it)| (&it.specifier, Some(at)));
            for (specifier, forward) in named.chain(interface.stars.iter().map(|star| (star, None))) {
                if let Some(source) = member.source(specifier) {
                    forwarders.direct.entry(source).or_default().push((index, forward));
                }
            }
        }
        forwarders
    }

    /// The other modules and names under which an export is exported, through any number of steps.
    fn of(&self, members: &[Member], module: usize, name: &str) -> Vec<(usize, String)> {
        let mut seen = FxHashSet::from_iter([(module, name)]);
        let (mut pending, mut found) = (vec![(module, name)], Vec::new());
        while let Some((source, name)) = pending.pop() {
            for &(index, forward) in self.direct.get(&source).into_iter().flatten() {
                let interface = &members[index].module.interface;
                let is_own = || interface.exported.binary_search_by(|own| (**own).cmp(name)).is_ok();
                let exported = match forward.map(|at| &interface.forwarded[at]) {
                    Some(forward) if &*forward.imported == name => &*forward.exported,
                    None if name != "default" && !is_own() => name,
                    _ => continue,
                };
                if seen.insert((index, exported)) {
                    pending.push((index, exported));
                    found.push((index, exported.to_owned()));
                }
            }
        }
        found
    }
}

impl Linker<'_> {
    pub(super) fn forward(&mut self, name: Symbol, value: ValueId, is_exposed: bool, span: Span) {
        self.evaluating.extend(is_exposed.then_some(self.file));
        for (file, name) in self.forwarders.of(self.members, self.file, self.builder.program.name(name)) {
            self.evaluating.extend(is_exposed.then_some(file));
            let (object, key) = (self.module_object(file, span), self.named(&name));
            self.set(object, key, value, span);
        }
    }

    /// Copies each name that the source is known to export, or all of its properties if some are unknown.
    pub(super) fn export_all(&mut self, import: Import, span: Span) {
        let (members, own) = (self.members, &self.member().module.interface.exported);
        let (from, to) =
            (self.export(import, Imported::Namespace, span), self.module_object(self.file, span));
        let (mut names, mut seen, mut pending) =
            (Vec::new(), FxHashSet::default(), vec![self.file_of(import)]);
        while let Some(next) = pending.pop() {
            let Some(file) = next.filter(|&file| self.is_es_module(file)) else {
                self.emit(Op::Extend(Contents::Properties), &[to, from], span);
                return;
            };
            if seen.insert(file) {
                let interface = &members[file].module.interface;
                names.extend(interface.exported.iter().filter(|name| &***name != "default"));
                pending.extend(interface.stars.iter().map(|star| members[file].source(star)));
            }
        }
        names.sort_unstable();
        names.dedup();
        for name in names.into_iter().filter(|name| own.binary_search(name).is_err()) {
            let key = self.named(name);
            let value = self.get(from, key, span);
            self.set(to, key, value, span);
        }
    }
}
