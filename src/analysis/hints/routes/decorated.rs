//! The routes that decorators declare: `@Controller("users") class { @Get(":id") find() {} }`.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Route;
use super::registration::{Given, join, method_of};
use super::routers::Routers;
use crate::analysis::hints::Hints;
use crate::analysis::hints::solver::{FrameId, Solver};
use crate::ir::{FunctionId, ValueId};
use crate::models::{FunctionModel, Intrinsic};
use crate::source::Span;

/// The entries of one table of modules that are read.
const MAX_MODULES: usize = 1024;
/// The classes whose own heirs are sought, below the one that declares a route.
const MAX_HEIRS: usize = 64;

impl<'a> Solver<'a> {
    pub(super) fn decorated_routes(&self, routers: &Routers<'_, 'a>, hints: &Hints<'_>) -> Vec<Route> {
        let models: FxHashMap<ValueId, &FunctionModel> =
            self.modelled.iter().map(|&(id, model)| (self.calls[id].site, model)).collect();
        let decorators = self.analysis.decorators().into_iter();
        let decorators =
            decorators.filter_map(|it| Some((it.target, (it.class, *models.get(&it.value)?, it.value))));
        let decorators = decorators.into_group_map();
        let with = |target, intrinsic| {
            decorators.get(&target).into_iter().flatten().filter(move |it| it.1.intrinsic == Some(intrinsic))
        };
        let given = |call: ValueId| self.registration(self.own_frame(call), call);
        let controllers = self.module_paths().into_iter().flat_map(|(module, path)| {
            let listed = with(module, Intrinsic::Module).flat_map(|it| self.arguments(it.2));
            let classes =
                listed.flat_map(|it| self.option(it, "controllers")).flat_map(|it| self.classes(it));
            classes.map(move |class| (class, path.clone()))
        });
        let (controllers, mut found) = (controllers.into_group_map(), Vec::new());
        let span = |class: FunctionId| self.program.functions[class].span;
        let (heirs, methods) =
            if decorators.is_empty() { Default::default() } else { (hints.heirs(), hints.methods()) };
        let heirs = FxHashMap::from_iter(heirs.into_iter().map(|(class, heirs)| (span(class), heirs)));
        let methods = FxHashSet::from_iter(methods.into_iter().map(|(class, name, ..)| (class, name)));
        for (handler, function) in self.program.functions.iter_enumerated() {
            let inherited = with(function.span, Intrinsic::Route).flat_map(|&(base, model, call)| {
                let mut classes = vec![base];
                for next in 0..MAX_HEIRS {
                    let heirs = classes.get(next).and_then(|it| heirs.get(it)).into_iter().flatten();
                    let inheriting =
                        heirs.filter(|&&it| !methods.contains(&(it, self.program.name(function.name))));
                    classes.extend(inheriting.map(|&it| span(it)));
                }
                classes.retain(|&it| with(it, Intrinsic::Prefix).next().is_some());
                classes.extend((classes.is_empty() && !heirs.contains_key(&base)).then_some(base));
                classes.into_iter().map(move |class| (base, class, model, call))
            });
            for (base, class, model, call) in inherited {
                let own = with(class, Intrinsic::Prefix).next().map(|it| given(it.2).paths);
                let guards = [base, class, function.span]
                    .into_iter()
                    .dedup()
                    .flat_map(|it| with(it, Intrinsic::Mount));
                let guards = guards.flat_map(|it| given(it.2).handlers).map(|it| it.1).collect_vec();
                let levels = [controllers.get(&class).cloned(), own, Some(given(call).paths)];
                for parts in levels.into_iter().flatten().multi_cartesian_product() {
                    let served = routers.serving(&join("", &parts.join("/")));
                    found.extend(served.into_iter().map(|(path, outer)| Route {
                        handler,
                        method: method_of(model),
                        path,
                        middleware: [outer, guards.clone()].concat(),
                    }));
                }
            }
        }
        found
    }

    pub(super) fn own_frame(&self, value: ValueId) -> FrameId {
        FrameId::new(self.program.function_of(value).index())
    }

    fn arguments(&self, call: ValueId) -> impl Iterator<Item = Given> {
        let arguments = self.program.values[call].as_call().map_or(&[][..], |it| it.arguments);
        arguments.iter().map(move |&it| (self.own_frame(call), it))
    }

    /// What an object literal has under a key, or the elements of that.
    fn option(&self, literal: Given, key: &str) -> Vec<Given> {
        let entries = self.options(literal).into_iter().flatten().filter(|it| it.0 == key);
        entries.flat_map(|it| self.flattened(it.1)).collect()
    }

    fn classes(&self, (frame, value): Given) -> impl Iterator<Item = Span> {
        self.functions(self.node(frame, value)).map(|it| self.program.functions[it].span)
    }

    /// Each module that a table such as `[{ path, module, children }]` puts under a path.
    fn module_paths(&self) -> Vec<(Span, String)> {
        let tables = self.modelled.iter().filter(|it| it.1.intrinsic == Some(Intrinsic::Modules));
        let entries =
            tables.flat_map(|it| self.arguments(self.calls[it.0].site)).flat_map(|it| self.flattened(it));
        let (mut pending, mut found) = (entries.map(|it| (it, String::new())).collect_vec(), Vec::new());
        for _ in 0..MAX_MODULES {
            let Some((entry, above)) = pending.pop() else { break };
            let own = self.option(entry, "path").first().map(|&it| self.text(it).unwrap_or("*".to_owned()));
            let path = join(&above, &own.unwrap_or_default());
            let modules =
                self.option(entry, "module").into_iter().chain([entry]).flat_map(|it| self.classes(it));
            found.extend(modules.map(|it| (it, path.clone())));
            pending.extend(self.option(entry, "children").into_iter().map(|it| (it, path.clone())));
        }
        found
    }
}
