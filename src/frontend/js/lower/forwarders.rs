//! Which modules export again what another one exports, so that an assignment reaches their namespaces too.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::frontend::js::{Form, Module, Target};

#[derive(Default)]
pub(super) struct Forwarders {
    /// For each module, those that export from it, each with the index of its `Forward`, or `None` for `export *`.
    direct: FxHashMap<usize, Vec<(usize, Option<usize>)>>,
}

impl Forwarders {
    pub fn new(modules: &[Module]) -> Forwarders {
        let mut forwarders = Forwarders::default();
        for (index, module) in modules.iter().enumerate() {
            let named = module.outline.forwarded.iter().enumerate().map(|(at, it)| (&it.specifier, Some(at)));
            for (specifier, forward) in named.chain(module.outline.stars.iter().map(|star| (star, None))) {
                if let Some(&Target::File(source)) = module.target(Form::Declaration, specifier) {
                    forwarders.direct.entry(source).or_default().push((index, forward));
                }
            }
        }
        forwarders
    }

    /// The other modules and names under which an export is exported, through any number of steps.
    pub fn of(&self, modules: &[Module], module: usize, name: &str) -> Vec<(usize, String)> {
        let mut seen = FxHashSet::from_iter([(module, name)]);
        let (mut pending, mut found) = (vec![(module, name)], Vec::new());
        while let Some((source, name)) = pending.pop() {
            for &(index, forward) in self.direct.get(&source).into_iter().flatten() {
                let outline = &modules[index].outline;
                let is_own = || outline.exported.binary_search_by(|own| (**own).cmp(name)).is_ok();
                let exported = match forward.map(|at| &outline.forwarded[at]) {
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
