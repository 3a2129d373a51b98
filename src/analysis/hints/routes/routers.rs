//! Routers, what is mounted in each, and the whole paths and the middleware that follow from that.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::registration::{Fit, Registration, join, method_of};
use crate::analysis::hints::solver::{Call, Node, Ref, Referent, Solver};
use crate::ir::{FunctionId, ValueId};
use crate::models::marks::{Meaning, Operation};
use crate::models::{FunctionModel, Intrinsic, TaintBase};

/// The routers that are followed up from one route, and the functions from one call.
const MAX_VISITED: usize = 64;

#[derive(Default)]
struct Router {
    prefix: String,
    /// The routers that it is mounted in: each with the path, and the call that does it.
    parents: Vec<(Ref, String, ValueId)>,
    middleware: Vec<Registration>,
    /// It is only another name for its parents.
    is_unscoped: bool,
}

pub(super) struct Routers<'s, 'a> {
    solver: &'s Solver<'a>,
    all: FxHashMap<Ref, Router>,
    routes: Vec<(Ref, &'a FunctionModel, Registration)>,
    /// The applications that serve the routes which decorators declare.
    servers: Vec<Ref>,
    callers: FxHashMap<FunctionId, Vec<ValueId>>,
    /// The plug-ins that get no router of their own.
    unscoped: FxHashSet<FunctionId>,
}

impl Registration {
    /// Whether this middleware sees each request for the path.
    fn covers(&self, path: &str) -> bool {
        self.paths.iter().any(|prefix| {
            let mut parts = path.split('/').filter(|it| !it.is_empty());
            let mut wanted = prefix.trim_end_matches('*').split('/').filter(|it| !it.is_empty());
            wanted.all(|wanted| parts.next().is_some_and(|part| part == wanted || wanted.starts_with(':')))
                && match (self.fit, prefix.ends_with('*'), parts.next().is_some()) {
                    (Fit::Prefix, ..) | (Fit::Exact, true, _) => true,
                    (Fit::Route, true, has_more) => has_more || prefix == "/*" || !prefix.ends_with("/*"),
                    (_, false, has_more) => !has_more || (prefix.is_empty() && self.fit == Fit::Exact),
                }
        })
    }
}

impl<'s, 'a> Routers<'s, 'a> {
    pub fn new(solver: &'s Solver<'a>) -> Routers<'s, 'a> {
        let calls =
            solver.edges.iter().flat_map(|(&site, edges)| edges.iter().map(move |it| (it.function, site)));
        let callers = calls.sorted_unstable().into_group_map().into_iter().collect();
        let wrapping = solver.modelled.iter().filter(|it| it.1.intrinsic == Some(Intrinsic::Unscoped));
        let is_scoped = |call: &Call| {
            let given = solver.program.values[call.site].as_call().and_then(|it| it.arguments.get(1));
            given
                .and_then(|&it| solver.options((call.frame, it)))
                .is_some_and(|it| it.iter().any(|it| it.0 == "encapsulate"))
        };
        let plugins = wrapping
            .map(|it| &solver.calls[it.0])
            .filter(|it| !is_scoped(it))
            .filter_map(|it| it.arguments.first());
        let unscoped = plugins.flat_map(|&it| solver.functions(it)).collect();
        let (all, routes, servers) = Default::default();
        let mut routers = Routers { solver, all, routes, servers, callers, unscoped };
        solver.modelled.iter().for_each(|&(id, model)| routers.add(&solver.calls[id], model));
        routers.share_middleware();
        routers
    }

    /// Gives the middleware of each unscoped plug-in to the nearest routers above it that are not such.
    fn share_middleware(&mut self) {
        for plugin in self.all.iter().filter(|it| it.1.is_unscoped).map(|it| *it.0).sorted().collect_vec() {
            let (middleware, mut pending) =
                (std::mem::take(&mut self.router(plugin).middleware), vec![plugin]);
            for _ in 0..MAX_VISITED {
                let Some(router) = pending.pop().map(|it| self.router(it)) else { break };
                match router.is_unscoped {
                    true => pending.extend(router.parents.iter().map(|it| it.0)),
                    false => router.middleware.extend(middleware.iter().cloned()),
                }
            }
        }
    }

    fn router(&mut self, referent: Ref) -> &mut Router {
        self.all.entry(referent).or_default()
    }

    /// A plug-in's parameter may have its type by a mark or an annotation too. That is no further router.
    fn held(&self, node: Node) -> Vec<Ref> {
        let referents = &self.solver.referents;
        let mut held = self.solver.members(node).filter(|&it| referents[it].ty().is_some()).collect_vec();
        let is_declared = |&it: &Ref| match referents[it].referent {
            Referent::Typed(_, site) => {
                site.is_none_or(|it| self.solver.program.values[it].as_call().is_none())
            }
            referent => matches!(referent, Referent::Result(_, None)),
        };
        if !held.iter().all(is_declared) {
            held.retain(|it| !is_declared(it));
        }
        held
    }

    /// Whether a mark for the operation fits a call of the model that is given this first.
    fn does(&self, model: &FunctionModel, operation: Operation, first: &str) -> bool {
        self.solver.analysis.models.marks(&model.name).any(|mark| {
            matches!(mark.meaning, Meaning::Operation(it) if it == operation)
                && mark.applies(|_| Some(first.into()))
        })
    }

    /// In `app.get("/posts", list).post(add)`, the second call has the path of the first.
    fn chained_paths(&self, call: &Call) -> Option<Vec<String>> {
        let (solver, program) = (self.solver, self.solver.program);
        let earlier = |&at: &ValueId| program.values[at].as_call()?.receiver.filter(|&it| self.routes_at(it));
        let chain = std::iter::successors(Some(call.site), earlier).take(MAX_VISITED);
        chain.map(|it| solver.registration(call.frame, it).paths).find(|it| it[..] != [""])
    }

    fn routes_at(&self, site: ValueId) -> bool {
        self.routes.iter().rev().take(MAX_VISITED).any(|it| it.2.site == site)
    }

    fn add(&mut self, call: &Call, model: &'a FunctionModel) {
        if model.intrinsic == Some(Intrinsic::Serve) {
            self.servers.extend(self.held(call.result));
        }
        let Some(intrinsic @ (Intrinsic::Route | Intrinsic::Mount | Intrinsic::Hook | Intrinsic::Prefix)) =
            model.intrinsic
        else {
            return;
        };
        let (solver, this) = (self.solver, call.this.filter(|_| model.receiver.is_some()));
        let (mut given, owners) =
            (solver.registration(call.frame, call.site), self.held(this.unwrap_or(call.result)));
        match intrinsic {
            Intrinsic::Route => {
                if given.paths == [""] && self.does(model, Operation::KeepsPath, "") {
                    given.paths = self.chained_paths(call).unwrap_or(given.paths);
                }
                // What is given for every method comes before the routes for one.
                let callee = solver.program.values[call.site].as_call().map(|it| it.callee);
                let is_for_all = self.does(model, Operation::FallsThrough, "")
                    && callee.is_some_and(|it| solver.program.member_name(it).is_some());
                for &owner in owners.iter().filter(|_| this.is_some()) {
                    self.routes.push((owner, model, given.clone()));
                    let middleware = is_for_all.then(|| Registration { fit: Fit::Route, ..given.clone() });
                    self.router(owner).middleware.extend(middleware);
                }
            }
            Intrinsic::Prefix => {
                // It is the router's own prefix if the call gives its receiver back.
                let is_own = model.taint.iter().flatten().any(|it| it.from.base == TaintBase::Receiver);
                for made in if is_own { owners.clone() } else { self.held(call.result) } {
                    match owners.contains(&made) {
                        true if given.paths == [""] => {}
                        true => self.router(made).prefix = given.paths[0].clone(),
                        false => self.mount(made, &owners, &given),
                    }
                }
            }
            Intrinsic::Hook => {
                if self.does(model, Operation::Intercepts, &given.paths[0]) {
                    (given.paths, given.is_retroactive) = (vec![String::new()], true);
                    owners.iter().for_each(|&it| self.router(it).middleware.push(given.clone()));
                }
            }
            _ => {
                let plugin = |&owner: &Ref| {
                    solver.find(Referent::Typed(solver.referents[owner].ty()?, Some(call.site)))
                };
                let mut children = owners.iter().filter_map(plugin).collect_vec();
                let is_plugin = !children.is_empty();
                let mut plugins =
                    given.handlers.iter().flat_map(|it| solver.functions(solver.node(it.0, it.1)));
                if is_plugin && plugins.any(|it| self.unscoped.contains(&it)) {
                    given.paths = vec![String::new()];
                    children.iter().for_each(|&it| self.router(it).is_unscoped = true);
                }
                given.fit = if self.does(model, Operation::FitsExactly, &given.paths[0]) {
                    Fit::Exact
                } else {
                    Fit::Prefix
                };
                given.handlers.retain(|&(frame, value)| {
                    let routers = self.held(solver.node(frame, value));
                    children.extend(&routers);
                    routers.is_empty() && !is_plugin
                });
                children.into_iter().for_each(|child| self.mount(child, &owners, &given));
                owners.iter().for_each(|&owner| self.router(owner).middleware.push(given.clone()));
            }
        }
    }

    fn mount(&mut self, child: Ref, parents: &[Ref], given: &Registration) {
        let ways = parents.iter().filter(|&&it| it != child).cartesian_product(&given.paths);
        self.router(child).parents.extend(ways.map(|(&parent, path)| (parent, path.clone(), given.site)));
    }

    /// Each handler with a method, a whole path and the middleware on the way.
    pub fn handled(&self) -> impl Iterator<Item = (FunctionId, String, String, Vec<ValueId>)> {
        let mut found = Vec::new();
        for (owner, model, given) in &self.routes {
            let Some((&(frame, last), before)) = self.solver.split_handler(&given.handlers) else { continue };
            let methods =
                if given.methods.is_empty() { vec![method_of(model)] } else { given.methods.clone() };
            for (path, mut middleware) in
                given.paths.iter().flat_map(|path| self.mounted(*owner, path, given.site))
            {
                middleware.extend(before.iter().map(|&(_, value)| value));
                let all = self.solver.handlers(frame, last).into_iter().cartesian_product(&methods);
                found.extend(
                    all.map(|(handler, method)| (handler, method.clone(), path.clone(), middleware.clone())),
                );
            }
        }
        found.into_iter()
    }

    /// Each whole path of a route that a decorator declares, and its middleware.
    pub fn serving(&self, path: &str) -> Vec<(String, Vec<ValueId>)> {
        let applications = self.servers.iter().filter_map(|it| self.all.get(it)).collect_vec();
        let mut prefixes = applications
            .iter()
            .map(|it| &*it.prefix)
            .filter(|it| !it.is_empty())
            .sorted()
            .dedup()
            .collect_vec();
        prefixes.extend(prefixes.is_empty().then_some(""));
        let served = prefixes.into_iter().map(|prefix| {
            let (path, all) = (join(prefix, path), applications.iter().flat_map(|it| &it.middleware));
            let applying = all.filter(|it| it.covers(&path));
            let middleware = applying.flat_map(|it| &it.handlers).map(|it| it.1).sorted().dedup().collect();
            (path, middleware)
        });
        served.collect()
    }

    /// Each whole path of what is registered at `route` with a router, and the middleware on the way there.
    fn mounted(&self, first: Ref, path: &str, route: ValueId) -> Vec<(String, Vec<ValueId>)> {
        let (mut pending, mut found) = (vec![(vec![first], path.to_owned(), route, Vec::new())], Vec::new());
        let none = Router::default();
        for _ in 0..MAX_VISITED {
            let Some((chain, path, site, mut middleware)) = pending.pop() else { break };
            let router = self.all.get(&chain[chain.len() - 1]).unwrap_or(&none);
            let applies = |it: &&Registration| {
                it.covers(&path) && it.site != route && (it.is_retroactive || !self.is_later(it.site, site))
            };
            let own = router.middleware.iter().filter(applies).sorted_by_key(|it| it.site);
            middleware.splice(..0, own.flat_map(|it| &it.handlers).map(|it| it.1));
            let (path, parents) = (
                join(&router.prefix, &path),
                router.parents.iter().filter(|it| !chain.contains(&it.0)).collect_vec(),
            );
            for (parent, prefix, site) in &parents {
                pending.push((
                    [&chain[..], &[*parent]].concat(),
                    join(prefix, &path),
                    *site,
                    middleware.clone(),
                ));
            }
            found.extend(parents.is_empty().then_some((path, middleware)));
        }
        found
    }

    /// Whether one call comes after another in the nearest function that leads to both.
    fn is_later(&self, one: ValueId, other: ValueId) -> bool {
        let (program, others) = (self.solver.program, self.leading_to(other));
        let order = |it: ValueId| {
            others.iter().find(|&&at| program.function_of(at) == program.function_of(it)).map(|&at| it > at)
        };
        self.leading_to(one).into_iter().find_map(order).unwrap_or(false)
    }

    /// The call, and those that run its function, the nearest first.
    fn leading_to(&self, call: ValueId) -> Vec<ValueId> {
        let (mut found, mut seen) = (vec![call], FxHashSet::default());
        for next in 0..MAX_VISITED {
            let Some(function) = found.get(next).map(|&it| self.solver.program.function_of(it)) else {
                break;
            };
            // Imports run in an order that says nothing of when a module's functions do.
            if seen.insert(function) && !self.solver.program.runs_once(function) {
                found.extend(self.callers.get(&function).into_iter().flatten().take(MAX_VISITED));
            }
        }
        found
    }
}
