//! Groups the inputs into programs. JavaScript files that imports connect, in either direction, are one.
//!
//! With [`Tests::Apart`], an import between a test and the rest connects nothing, and names a module of the host's.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::unit::{Settings, read};
use crate::facts::Standing;
use crate::frontend::js::{self, Globals, Module, Request, Target};
use crate::workspace::{Assigned, Candidate, Found, Input, Language, Origin, Resolvers, Tests, Whence};

/// What one program is made of.
pub(super) struct Plan {
    pub first: Input,
    /// Its files, read and outlined: the inputs by path, then those that they pull in. It is empty if the
    /// front end reads them itself, or if the first cannot be read.
    pub modules: Vec<Module>,
    /// That of each module.
    pub standings: Vec<Standing>,
    /// Whole warnings about the run's project files, such as a tsconfig.json. The first program has them all.
    pub problems: Vec<String>,
    /// What reading and outlining took.
    pub time: Duration,
}

/// A file, and the files that it asks for.
pub(super) struct Node {
    pub module: Module,
    pub globals: Globals,
    pub wanted: Vec<(Request, Result<Input, String>)>,
    time: Duration,
}

/// The programs of a run, in the order of their first files. It must run on a worker.
pub(super) fn plan(found: &Found, settings: &Settings) -> Vec<Plan> {
    let resolvers = Resolvers::new(found);
    let mut files = found.inputs.clone();
    let mut indices: BTreeMap<String, usize> = files.iter().map(|file| file.path.clone()).zip(0..).collect();
    let mut nodes: Vec<Result<Node, String>> = Vec::new();
    while nodes.len() < files.len() {
        let start = nodes.len();
        nodes.par_extend(files[start..].par_iter().map(|file| survey(file, &resolvers, settings)));
        for (_, file) in nodes[start..].iter().flatten().flat_map(|node| &node.wanted) {
            if let Ok(file) = file
                && !indices.contains_key(&file.path)
            {
                indices.insert(file.path.clone(), files.len());
                files.push(file.clone());
            }
        }
    }

    let companies = Globals::companies(nodes.iter().flatten().map(|node| &node.globals));
    for (node, company) in nodes.iter_mut().flatten().zip(companies) {
        node.module.company = found.companies.get(&node.module.path).cloned().unwrap_or(company);
    }

    let target = |file: &Result<Input, String>| {
        let index = indices[&file.as_ref().map_err(String::clone)?.path];
        nodes[index].as_ref().map(|_| index).map_err(String::clone)
    };
    let mut edges: Vec<Vec<Result<usize, String>>> = nodes
        .iter()
        .map(|node| node.iter().flat_map(|node| &node.wanted).map(|(_, file)| target(file)).collect())
        .collect();
    let assigned = roles(found, settings, &files, &nodes, &edges);
    if settings.tests == Tests::Apart {
        for (from, (node, edges)) in nodes.iter_mut().zip(&mut edges).enumerate() {
            let Ok(Node { wanted, .. }) = node else { continue };
            let stays = |to: &Result<usize, String>| !matches!(to, Ok(to) if assigned[*to].is_test != assigned[from].is_test);
            (*wanted, *edges) = wanted.drain(..).zip(edges.drain(..)).filter(|(_, to)| stays(to)).unzip();
        }
    }
    let leaders = leaders(&edges);
    let mut sizes = vec![0; files.len()];
    let mut place_in = |leader: usize| (sizes[leader], sizes[leader] += 1).0;
    let places: Vec<usize> = leaders.iter().map(|&leader| place_in(leader)).collect();

    let mut plans: BTreeMap<usize, Plan> = BTreeMap::new();
    for (index, ((file, node), edges)) in files.into_iter().zip(nodes).zip(edges).enumerate() {
        if file.language != Language::JavaScript && index >= found.inputs.len() {
            continue;
        }
        let plan = Plan {
            first: file,
            modules: Vec::new(),
            standings: Vec::new(),
            problems: Vec::new(),
            time: Duration::ZERO,
        };
        let plan = plans.entry(leaders[index]).or_insert(plan);
        if let Ok(Node { mut module, wanted, time, .. }) = node {
            let targets =
                edges.into_iter().map(|to| to.map_or_else(Target::Unusable, |to| Target::File(places[to])));
            module.targets = wanted.into_iter().map(|(request, _)| request).zip(targets).collect();
            plan.modules.push(module);
            plan.standings.push(assigned[index].standing);
            plan.time += time;
        }
    }
    if let Some(first) = plans.values_mut().next() {
        first.problems = resolvers.problems();
    }
    plans.into_values().collect()
}

fn roles(
    found: &Found,
    settings: &Settings,
    files: &[Input],
    nodes: &[Result<Node, String>],
    edges: &[Vec<Result<usize, String>>],
) -> Vec<Assigned> {
    let candidate = |at: usize| Candidate {
        imports: edges[at].iter().flatten().copied().collect(),
        ..candidate(
            found,
            &files[at],
            &files[at].path,
            nodes[at].as_ref().map_or("", |node| &node.module.text),
        )
    };
    settings.roles.assign(&(0..files.len()).map(candidate).collect::<Vec<_>>())
}

/// A file that imports nothing. It is the input, or one that the input includes.
pub(super) fn candidate<'a>(found: &Found, input: &Input, path: &'a str, text: &'a str) -> Candidate<'a> {
    let whence = match input.origin {
        Origin::Memory(_) => Whence::Memory(Path::new("")),
        Origin::Disk(_) if found.is_closed => Whence::Corpus,
        Origin::Disk(_) => Whence::Disk,
    };
    Candidate {
        path,
        text,
        whence,
        is_javascript: input.language == Language::JavaScript,
        imports: Vec::new(),
    }
}

/// The lowest index that each node is connected to.
pub(crate) fn leaders(edges: &[Vec<Result<usize, String>>]) -> Vec<usize> {
    fn find(leaders: &mut [usize], mut at: usize) -> usize {
        while leaders[at] != at {
            leaders[at] = leaders[leaders[at]];
            at = leaders[at];
        }
        at
    }
    let mut leaders: Vec<usize> = (0..edges.len()).collect();
    for (from, targets) in edges.iter().enumerate() {
        for &to in targets.iter().flatten() {
            let (a, b) = (find(&mut leaders, from), find(&mut leaders, to));
            leaders[a.max(b)] = a.min(b);
        }
    }
    (0..edges.len()).map(|at| find(&mut leaders, at)).collect()
}

/// Reads and outlines a file. The error says why it is no module that others can import.
pub(super) fn survey(file: &Input, resolvers: &Resolvers<'_>, settings: &Settings) -> Result<Node, String> {
    if file.language != Language::JavaScript {
        return Err("it is not JavaScript".to_owned());
    }
    let started = Instant::now();
    let text = read(file, settings).map_err(|error| error.to_string())?;
    let attempt = AssertUnwindSafe(|| {
        let (path, outline) =
            (file.path.clone(), js::outline(&file.path, &text, settings.limits, resolvers.uses_flow(file)));
        let (wanted, is_entry) = (resolvers.resolve_all(file, &outline.requests), resolvers.is_entry(file));
        let module = Module {
            path,
            text,
            outline,
            targets: Default::default(),
            is_entry,
            company: Default::default(),
        };
        Node { globals: Globals::of(&module), module, wanted, time: started.elapsed() }
    });
    catch_unwind(attempt).map_err(|_| "ssalog failed on it".to_owned())
}
