//! Which function handles which requests. The models say which calls and decorators register a handler, mount a
//! router or give it a prefix.

mod decorated;
mod registration;
mod routers;

use std::path::Path;

use itertools::Itertools;

use super::Hints;
use crate::ir::{FunctionId, ValueId};
use registration::join;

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
    /// Sorted by their handlers.
    pub fn routes(&self) -> &[Route] {
        self.routes.get_or_init(|| self.find_routes())
    }

    fn find_routes(&self) -> Vec<Route> {
        let routers = routers::Routers::new(&self.solver);
        let registered = routers.handled().map(|(handler, method, path, middleware)| Route {
            handler,
            method,
            path,
            middleware,
        });
        registered
            .chain(self.solver.decorated_routes(&routers, self))
            .chain(self.file_routes())
            .sorted_unstable()
            .dedup()
            .collect()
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
                    let root = folders.windows(2).position(|it| it == ["app", "api"]);
                    let inside =
                        &folders[root.or_else(|| folders.iter().rposition(|&it| it == "app"))? + 1..];
                    // Such a folder is private.
                    (name, Some(inside).filter(|it| !it.iter().any(|it| it.starts_with('_')))?)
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
