//! Which function handles which requests. The models say which calls and decorators register a handler, mount a
//! router or give it a prefix.

mod registration;
mod routers;

use std::path::Path;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Hints;
use super::solver::FrameId;
use crate::ir::{FunctionId, ValueId};
use crate::models::{FunctionModel, Intrinsic};
use registration::{join, method_of};

const METHODS: [&str; 7] = ["DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT"];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Route {
    pub handler: FunctionId,
    pub method: String,
    pub path: String,
    /// The values that are given as its middleware, or as that of its routers.
    pub middleware: Vec<ValueId>,
}

impl Hints<'_> {
    pub fn routes(&self) -> Vec<Route> {
        let routers = routers::Routers::new(&self.solver);
        let registered = routers.handled().map(|(handler, method, path, middleware)| Route {
            handler,
            method,
            path,
            middleware,
        });
        registered
            .chain(self.decorated_routes())
            .chain(self.file_routes())
            .sorted_unstable()
            .dedup()
            .collect()
    }

    /// `@Controller("users") class { @Get(":id") find() {} }`
    fn decorated_routes(&self) -> Vec<Route> {
        let (solver, program) = (&self.solver, &self.analysis.program);
        let models: FxHashMap<ValueId, &FunctionModel> =
            solver.modelled.iter().map(|&(id, model)| (solver.calls[id].site, model)).collect();
        let decorators = self.analysis.decorators().into_iter().filter_map(|it| {
            let model = *models.get(&it.value)?;
            let given = solver.registration(FrameId::new(program.function_of(it.value).index()), it.value);
            Some((it.target, (it.class, model, given)))
        });
        let decorators = decorators.into_group_map();
        let with = |target, intrinsic| {
            decorators.get(&target).into_iter().flatten().filter(move |it| it.1.intrinsic == Some(intrinsic))
        };
        let mut found = Vec::new();
        for (handler, function) in program.functions.iter_enumerated() {
            for (class, model, given) in with(function.span, Intrinsic::Route) {
                let prefixes = with(*class, Intrinsic::Prefix)
                    .next()
                    .map_or(vec![String::new()], |it| it.2.paths.clone());
                let guards = with(*class, Intrinsic::Mount).chain(with(function.span, Intrinsic::Mount));
                let middleware = guards.flat_map(|it| &it.2.handlers).map(|it| it.1).collect_vec();
                found.extend(prefixes.iter().cartesian_product(&given.paths).map(|(prefix, path)| Route {
                    handler,
                    method: method_of(model),
                    path: join(prefix, path),
                    middleware: middleware.clone(),
                }));
            }
        }
        found
    }

    /// Those that a file's place gives it, as in Next.js: `app/users/[id]/route.ts` and `pages/api/users.ts`.
    fn file_routes(&self) -> Vec<Route> {
        let program = &self.analysis.program;
        let route = |(file, name, handler): (_, &str, _)| {
            let path = Path::new(program.sources.file(file).path()).with_extension("");
            let parts =
                path.iter().filter_map(|part| part.to_str()).filter(|it| !it.starts_with('(')).collect_vec();
            let (method, parts) = match parts.split_last()? {
                (&"route", folders) if METHODS.contains(&name) => {
                    (name, &folders[folders.iter().rposition(|&it| it == "app")? + 1..])
                }
                _ if name == program.semantics.objects.default_export => {
                    let inside = &parts[parts.windows(2).position(|it| it == ["pages", "api"])? + 1..];
                    ("ALL", inside.strip_suffix(&["index"]).unwrap_or(inside))
                }
                _ => return None,
            };
            Some(Route {
                handler,
                method: method.to_owned(),
                path: join("", &parts.join("/")),
                middleware: Vec::new(),
            })
        };
        let may_route =
            |file| Path::new(program.sources.file(file).path()).iter().any(|it| it == "app" || it == "pages");
        self.exported_functions(may_route).into_iter().filter_map(route).collect()
    }
}
