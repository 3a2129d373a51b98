//! Which function handles which requests. The models say which calls and decorators register a handler, mount a
//! router or give it a prefix.

use std::path::Path;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Hints;
use super::solver::{Field, FrameId, Node, Ref, Referent, Solver};
use crate::ir::{Coercing, Constant, Container, FunctionId, Op, ValueId};
use crate::models::{FunctionModel, Intrinsic};

/// The routers that are followed up from a route, and the parts of a path that are put together.
const DEEPEST: usize = 8;
/// The ways in which one router may be mounted.
const MAX_MOUNTS: usize = 16;
const METHODS: [&str; 7] = ["DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT"];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Route {
    pub handler: FunctionId,
    pub method: String,
    pub path: String,
    /// The values that are given as its middleware, or as that of its routers.
    pub middleware: Vec<ValueId>,
}

/// What a call of a router is given.
#[derive(Default)]
struct Registration {
    site: Option<ValueId>,
    path: String,
    method: Option<String>,
    /// In order, each with the frame that it is in.
    handlers: Vec<(FrameId, ValueId)>,
}

#[derive(Default)]
struct Router {
    /// The routers that it is mounted in: each with the path, and the call that does it.
    parents: Vec<(Ref, String, Option<ValueId>)>,
    middleware: Vec<Registration>,
}

fn join(prefix: &str, path: &str) -> String {
    format!("/{}", prefix.split('/').chain(path.split('/')).filter(|part| !part.is_empty()).join("/"))
}

fn method_of(model: &FunctionModel) -> String {
    model.name.rsplit('.').next().unwrap_or_default().to_uppercase()
}

impl Solver<'_> {
    /// A string as far as it is known, with `*` for the rest. `None` if the value is no string.
    fn text(&self, frame: FrameId, value: ValueId, depth: usize) -> Option<String> {
        let (frame, value) = self.source(frame, value);
        let instruction = &self.program.values[value];
        let part = |&it: &ValueId| self.text(frame, it, depth + 1).unwrap_or_else(|| "*".to_owned());
        match (instruction.op, self.program.literal(value)) {
            (_, Some(text @ Constant::String(_))) => Some(text.text().into_owned()),
            (Op::Template | Op::Coercing(Coercing::Add | Coercing::ToString), _) if depth < DEEPEST => {
                Some(instruction.operands.iter().map(part).collect())
            }
            _ => None,
        }
    }

    /// The entries of an object literal.
    fn options(&self, frame: FrameId, value: ValueId) -> Option<Vec<(String, FrameId, ValueId)>> {
        let (frame, value) = self.source(frame, value);
        let made = Some(&self.program.values[value]).filter(|it| it.op == Op::New(Container::Object))?;
        Some(
            made.operands
                .chunks_exact(2)
                .filter_map(|it| Some((self.text(frame, it[0], 0)?, frame, it[1])))
                .collect(),
        )
    }

    /// The value, or the elements of the list that it is written as.
    fn flattened(&self, frame: FrameId, value: ValueId, depth: usize) -> Vec<(FrameId, ValueId)> {
        let (inner, source) = self.source(frame, value);
        match &self.program.values[source] {
            list if list.op == Op::New(Container::Array) && !list.operands.is_empty() && depth < DEEPEST => {
                list.operands.iter().flat_map(|&it| self.flattened(inner, it, depth + 1)).collect()
            }
            _ if inner != frame && self.frames[frame].call.is_some() => vec![(inner, source)],
            _ => vec![(frame, value)],
        }
    }

    fn registration(&self, frame: FrameId, site: ValueId) -> Registration {
        let (mut found, mut last) =
            (Registration { site: Some(site), ..Registration::default() }, Vec::new());
        for (index, &argument) in
            self.program.values[site].as_call().iter().flat_map(|it| it.arguments).enumerate()
        {
            let Some(options) = self.options(frame, argument) else {
                for (frame, value) in self.flattened(frame, argument, 0) {
                    match self.text(frame, value, 0) {
                        Some(text) => found.path = text,
                        None if index == 0
                            && self.members(self.node(frame, value)).next().is_none()
                            && self.analysis.kinds(value).contains(crate::analysis::Kinds::STRING) =>
                        {
                            found.path = "*".to_owned()
                        }
                        None => found.handlers.push((frame, value)),
                    }
                }
                continue;
            };
            for (key, frame, value) in options {
                match (&*key, self.text(frame, value, 0)) {
                    ("url" | "path" | "prefix", Some(text)) => found.path = text,
                    ("method", text) => {
                        found.method = Some(text.unwrap_or_else(|| "ALL".to_owned()).to_uppercase())
                    }
                    ("handler", _) => last.push((frame, value)),
                    _ => {
                        let hooks = self.flattened(frame, value, 0).into_iter();
                        found
                            .handlers
                            .extend(hooks.filter(|&(frame, it)| {
                                self.functions(self.node(frame, it)).next().is_some()
                            }));
                    }
                }
            }
        }
        found.handlers.extend(last);
        found
    }

    /// The functions that a value may be, hold or wrap.
    fn handlers(&self, frame: FrameId, value: ValueId) -> Vec<FunctionId> {
        let (inner, source) = self.source(frame, value);
        let wrapped = self.program.values[source].as_call().into_iter().flat_map(|it| it.arguments);
        let wrapped = wrapped.flat_map(|&it| self.functions(self.node(inner, it))).collect_vec();
        let node = self.node(frame, value);
        let elements = self.members(node).filter_map(|it| self.fields.get(&(it, Field::All)));
        let bound = self.members(node).filter_map(|it| match self.referents[it].referent {
            Referent::Bound(call) => self.calls[call].this,
            _ => None,
        });
        match wrapped.is_empty() {
            true => [node]
                .into_iter()
                .chain(elements.map(|it| it.0))
                .chain(bound)
                .flat_map(|it| self.functions(it))
                .collect(),
            false => wrapped,
        }
    }

    fn routers(&self, node: Node) -> impl Iterator<Item = Ref> {
        self.members(node).filter(|&it| self.referents[it].ty.is_some())
    }
}

impl Hints<'_> {
    pub fn routes(&self) -> Vec<Route> {
        let all = [self.registered_routes(), self.decorated_routes(), self.file_routes()];
        all.into_iter().flatten().sorted_unstable().dedup().collect()
    }

    fn registered_routes(&self) -> Vec<Route> {
        let (solver, mut routers, mut routes) =
            (&self.solver, FxHashMap::<Ref, Router>::default(), Vec::new());
        for &(id, model) in &solver.modelled {
            let call = &solver.calls[id];
            let Some(intrinsic @ (Intrinsic::Route | Intrinsic::Mount | Intrinsic::Prefix)) = model.intrinsic
            else {
                continue;
            };
            let (given, this) =
                (solver.registration(call.frame, call.site), call.this.filter(|_| model.receiver.is_some()));
            let owners = solver.routers(this.unwrap_or(call.result)).collect_vec();
            let mut mount = |child: Ref, parent: Ref| {
                routers.entry(child).or_default().parents.push((parent, given.path.clone(), given.site))
            };
            match intrinsic {
                Intrinsic::Route => routes.extend(this.map(|_| (owners, model, given))),
                // With no receiver it is the parent of itself, which stands for a prefix of its own.
                Intrinsic::Prefix => solver.routers(call.result).for_each(|it| {
                    owners.iter().for_each(|&owner| mount(it, if this.is_some() { owner } else { it }))
                }),
                _ => {
                    let nodes = || given.handlers.iter().map(|&(frame, value)| solver.node(frame, value));
                    let plugin = |ty| solver.find(Referent::Typed(ty, Some(call.site)));
                    let plugins =
                        owners.iter().filter_map(|&it| plugin(solver.referents[it].ty?)).collect_vec();
                    let children =
                        nodes().flat_map(|it| solver.routers(it)).chain(plugins.clone()).collect_vec();
                    children
                        .iter()
                        .cartesian_product(&owners)
                        .filter(|(a, b)| a != b)
                        .for_each(|(&child, &owner)| mount(child, owner));
                    let is_middleware = |&(frame, value): &(FrameId, ValueId)| {
                        plugins.is_empty() && solver.routers(solver.node(frame, value)).next().is_none()
                    };
                    let handlers = given.handlers.iter().copied().filter(is_middleware).collect_vec();
                    for &owner in &owners {
                        let used = Registration {
                            site: given.site,
                            path: given.path.clone(),
                            method: None,
                            handlers: handlers.clone(),
                        };
                        routers.entry(owner).or_default().middleware.push(used);
                    }
                }
            }
        }
        let mut found = Vec::new();
        for (owners, model, given) in routes {
            let Some((&(frame, last), before)) = given.handlers.split_last() else { continue };
            let method = given.method.clone().unwrap_or_else(|| method_of(model));
            for owner in owners {
                for (path, mut middleware) in self.mounted(&routers, owner, given.path.clone(), given.site, 0)
                {
                    middleware.extend(before.iter().map(|&(_, value)| value));
                    let route = |handler| Route {
                        handler,
                        method: method.clone(),
                        path: path.clone(),
                        middleware: middleware.clone(),
                    };
                    found.extend(solver.handlers(frame, last).into_iter().map(route));
                }
            }
        }
        found
    }

    /// Each whole path of what is registered at `site` with a router, and the middleware on the way there.
    fn mounted(
        &self,
        routers: &FxHashMap<Ref, Router>,
        id: Ref,
        path: String,
        site: Option<ValueId>,
        depth: usize,
    ) -> Vec<(String, Vec<ValueId>)> {
        let (program, mut path) = (&self.analysis.program, join("", &path));
        let Some(router) = routers.get(&id).filter(|_| depth < DEEPEST) else {
            return vec![(path, Vec::new())];
        };
        let is_earlier = |(used, site): (ValueId, ValueId)| {
            program.function_of(used) != program.function_of(site) || used <= site
        };
        let applies = |it: &&Registration| {
            let prefix = join("", it.path.trim_end_matches('*'));
            Path::new(&path).starts_with(prefix) && it.site.zip(site).is_none_or(is_earlier)
        };
        let own =
            router.middleware.iter().filter(applies).flat_map(|it| &it.handlers).map(|it| it.1).collect_vec();
        let (prefixes, parents): (Vec<_>, Vec<_>) = router.parents.iter().partition(|it| it.0 == id);
        prefixes.iter().take(1).for_each(|(_, prefix, _)| path = join(prefix, &path));
        let above = parents.iter().flat_map(|(parent, prefix, site)| {
            self.mounted(routers, *parent, join(prefix, &path), *site, depth + 1)
        });
        let mut found = above.take(MAX_MOUNTS).collect_vec();
        found.extend(parents.is_empty().then(|| (path, Vec::new())));
        found.iter_mut().for_each(|(_, middleware)| middleware.extend(&own));
        found
    }

    /// `@Controller("users") class { @Get(":id") find() {} }`
    fn decorated_routes(&self) -> Vec<Route> {
        let (solver, program) = (&self.solver, &self.analysis.program);
        let models: FxHashMap<ValueId, &FunctionModel> =
            solver.modelled.iter().map(|&(id, model)| (solver.calls[id].site, model)).collect();
        let decorators = self.analysis.decorators().into_iter().filter_map(|it| {
            let given = solver.registration(FrameId::new(program.function_of(it.value).index()), it.value);
            Some((it.target, (it.class, *models.get(&it.value)?, given)))
        });
        let decorators = decorators.into_group_map();
        let with = |target, intrinsic| {
            decorators.get(&target).into_iter().flatten().filter(move |it| it.1.intrinsic == Some(intrinsic))
        };
        let mut found = Vec::new();
        for (handler, function) in program.functions.iter_enumerated() {
            for (class, model, given) in with(function.span, Intrinsic::Route) {
                let prefix = with(*class, Intrinsic::Prefix).next().map_or("", |it| &it.2.path);
                let guards = with(*class, Intrinsic::Mount).chain(with(function.span, Intrinsic::Mount));
                let middleware = guards.flat_map(|it| &it.2.handlers).map(|it| it.1).collect();
                found.push(Route {
                    handler,
                    method: method_of(model),
                    path: join(prefix, &given.path),
                    middleware,
                });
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
        self.solver.exported_functions().into_iter().filter_map(route).collect()
    }
}
