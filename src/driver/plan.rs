//! Groups the inputs into programs. JavaScript files that imports connect, in either direction, are one.
//!
//! With [`Tests::Apart`], an import between a test and the rest connects nothing, and names a module of the host's.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::settings::Settings;
use crate::facts::Standing;
use crate::frontend::Built;
use crate::frontend::js::{self, Company, Globals, Member, Module, Request, Target};
use crate::graph::{Graph, Visit};
use crate::ir::Offer;
use crate::source::{Language, Text};
use crate::workspace::{Assigned, Candidate, Found, Input, Origin, Resolvers, Signs, Tests, Whence};

/// Budget `waiting-text`: the bytes of source whose code is kept until the programs are known. A file past it is
/// parsed again in its program's turn, so that memory grows with the largest program and not with their number.
const WAITING_TEXT: usize = 32 << 20;

/// What one program is made of.
pub(super) struct Plan {
    pub first: Input,
    /// That of the first, if it is no member and has been read already.
    pub text: Option<Text>,
    /// Its files, compiled: the inputs by path, then those that they pull in. It is empty if the
    /// front end reads them itself, or if the first cannot be read.
    pub members: Vec<Member>,
    /// That of each member.
    pub standings: Vec<Standing>,
    /// Whole warnings about the run's project files, such as a tsconfig.json. The first program has them all.
    pub problems: Vec<String>,
    /// What reading and compiling took.
    pub time: Duration,
}

/// A file, and the files that it asks for.
pub(super) struct Node {
    pub module: Module,
    /// That of each of its imports.
    pub wanted: Vec<Result<Input, String>>,
    pub offer: Offer,
    /// It loads nothing but its imports, and modules that are certainly not the project's.
    names_imports: bool,
    signs: Signs,
    time: Duration,
}

/// The programs of a run, in the order of their first files. `known` says what files outside the run do with some
/// of the inputs. It must run on a worker.
pub(super) fn plan(found: &Found, settings: &Settings, known: &BTreeMap<String, Company>) -> Vec<Plan> {
    let (resolvers, waiting) = (Resolvers::new(found), AtomicUsize::new(0));
    // A program that has only vendored and generated files may never be analysed.
    let wants_body = |signs: &Signs, size: usize| {
        !settings.is_lazy
            && (signs.is_reported() || !settings.passes_over)
            && waiting.fetch_add(size, Ordering::Relaxed) < WAITING_TEXT
    };
    let mut files = found.inputs.clone();
    let mut indices: BTreeMap<String, usize> = files.iter().map(|file| file.path.clone()).zip(0..).collect();
    let mut nodes: Vec<Result<Node, String>> = Vec::new();
    while nodes.len() < files.len() {
        let start = nodes.len();
        nodes.par_extend(
            files[start..].par_iter().map(|file| survey(file, found, &resolvers, settings, wants_body)),
        );
        for file in nodes[start..].iter().flatten().flat_map(|node| &node.wanted) {
            if let Ok(file) = file
                && !indices.contains_key(&file.path)
            {
                indices.insert(file.path.clone(), files.len());
                files.push(file.clone());
            }
        }
    }

    let mut companies =
        Globals::companies(nodes.iter().flatten().map(|node| &node.module.globals)).into_iter();
    let target = |file: &Result<Input, String>| {
        let index = indices[&file.as_ref().map_err(String::clone)?.path];
        nodes[index].as_ref().map(|_| index).map_err(String::clone)
    };
    let edges: Vec<Vec<Result<usize, String>>> =
        nodes.iter().map(|node| node.iter().flat_map(|node| &node.wanted).map(target).collect()).collect();
    let assigned = roles(found, settings, &files, &nodes, &edges);
    let is_apart = |from: usize, to: usize| {
        settings.tests == Tests::Apart && assigned[from].is_test != assigned[to].is_test
    };
    let pairs =
        edges.iter().enumerate().flat_map(|(from, to)| to.iter().flatten().map(move |&to| (from, to)));
    let leaders = leaders(files.len(), pairs.filter(|&(from, to)| !is_apart(from, to)));
    let mut sizes = vec![0; files.len()];
    let mut place_in = |leader: usize| (sizes[leader], sizes[leader] += 1).0;
    let places: Vec<usize> = leaders.iter().map(|&leader| place_in(leader)).collect();

    // A file whose imports are not all known may use any module.
    let names_imports = |at: usize| {
        nodes[at].as_ref().is_ok_and(|it| it.names_imports) && edges[at].iter().all(Result::is_ok)
    };
    let knows_imports = (0..files.len())
        .all(|at| names_imports(at) || assigned[at].is_test || files[at].language != Language::JavaScript);

    let mut plans: BTreeMap<usize, Plan> = BTreeMap::new();
    for (index, ((file, node), edges)) in files.into_iter().zip(nodes).zip(edges).enumerate() {
        if file.language != Language::JavaScript && index >= found.inputs.len() {
            continue;
        }
        let has_known_importers = knows_imports && resolvers.has_whole_package(&file);
        let (members, standings, problems, time) = Default::default();
        let plan = plans.entry(leaders[index]).or_insert(Plan {
            first: file,
            text: None,
            members,
            standings,
            problems,
            time,
        });
        let Ok(Node { module, offer, time, .. }) = node else { continue };
        let target = |to: Result<usize, String>| match to {
            Ok(to) if is_apart(index, to) => Target::Apart,
            Ok(to) => Target::File(places[to]),
            Err(cause) => Target::Unusable(cause),
        };
        let company = companies.next().expect("each module has one");
        let company = known.get(&module.path).cloned().unwrap_or(company);
        plan.members.push(Member {
            module,
            targets: edges.into_iter().map(target).collect(),
            offer,
            has_known_importers,
            company,
        });
        plan.standings.push(assigned[index].standing);
        plan.time += time;
    }
    if let Some(focus) = &settings.focus {
        plans.retain(|&leader, _| indices.get(focus).is_some_and(|&index| leaders[index] == leader));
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
    // That a file fits a computed specifier says nothing of its role.
    let named_imports = |at: usize| {
        let imports = nodes[at].iter().flat_map(|node| &node.module.imports).zip(&edges[at]);
        imports.filter(|(it, _)| it.form != js::Form::Computed).flat_map(|(_, to)| to).copied()
    };
    let candidate = |at: usize| Candidate {
        imports: named_imports(at).collect(),
        signs: nodes[at].as_ref().ok().map(|node| &node.signs),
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
        signs: None,
    }
}

/// The lowest index that each of so many nodes is connected to.
pub(crate) fn leaders(count: usize, edges: impl Iterator<Item = (usize, usize)> + Clone) -> Vec<usize> {
    let graph = Graph::group(count, edges.flat_map(|(a, b)| [(a as u32, b as u32), (b as u32, a as u32)]));
    let mut leaders: Vec<usize> = (0..count).collect();
    graph.walk(graph.keys(), |visit| {
        if let Visit::Enter { node, parent: Some(parent) } = visit {
            leaders[node as usize] = leaders[parent as usize];
        }
    });
    leaders
}

/// Reads and compiles a file. The error says why it is no module that others can import.
pub(super) fn survey(
    file: &Input,
    found: &Found,
    resolvers: &Resolvers<'_>,
    settings: &Settings,
    wants_body: impl Fn(&Signs, usize) -> bool,
) -> Result<Node, String> {
    if file.language != Language::JavaScript {
        return Err("it is not JavaScript".to_owned());
    }
    let started = Instant::now();
    let text = settings.read(file).map_err(|error| error.to_string())?;
    let attempt = AssertUnwindSafe(|| {
        let signs = settings.roles.signs(&candidate(found, file, &file.path, &text));
        let models = wants_body(&signs, text.len()).then(|| settings.models(file.language));
        let options = js::Options { models, limits: settings.limits, project: resolvers.project_of(file) };
        let wanted = OnceLock::new();
        let module = js::compile(file.path.clone(), text, options, |requests: &[Request]| {
            let own = resolvers.resolve_all(file, requests);
            let files = own.iter().filter(|(it, _)| it.form != js::Form::Type).map(|it| it.1.clone());
            let is_known = |it: &Request| {
                it.form == js::Form::Type
                    || own.binary_search_by(|other| other.0.cmp(it)).is_ok()
                    || resolvers.is_external(file, &it.specifier)
            };
            _ = wanted.set((files.collect(), requests.iter().all(is_known)));
            own.into_iter().map(|(request, _)| request).collect()
        });
        let (wanted, are_known) = wanted.into_inner().unwrap_or_default();
        let offer = match resolvers.is_entry(file) {
            false => Offer::None,
            true if resolvers.is_private(file) => Offer::Private,
            true => Offer::Published,
        };
        let names_imports = are_known && module.names_its_imports();
        Node { module, wanted, offer, names_imports, signs, time: started.elapsed() }
    });
    catch_unwind(attempt).map_err(|_| "ssalog failed on it".to_owned())
}

/// Links the members of a plan. It must run on a worker.
pub(super) fn link(members: Vec<Member>, settings: &Settings) -> Built {
    let models = settings.models(Language::JavaScript);
    let complete = |it: Member| Member { module: it.module.with_body(models, settings.limits), ..it };
    js::link(members.into_par_iter().map(complete).collect())
}
