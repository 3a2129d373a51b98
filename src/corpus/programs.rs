//! Groups the files of one source into programs, by what workers have found out about each.
//!
//! Invariant: a program carries all that the rest of its source means for it, and its digest covers that. So it
//! gets the results that `check` would give it, and a journal or a shard cannot pass off stale ones.

use std::collections::BTreeMap;
use std::time::Duration;

use super::hash;
use super::process::Failure;
use super::sources::Source;
use super::worker::Members;
use crate::driver::{Ties, leaders};
use crate::frontend::js::Globals;
use crate::workspace::{Roles, Settled};

/// What a worker made of one file.
#[derive(Clone, Default)]
pub(super) struct Survey {
    pub ties: Ties,
    pub failure: Option<(Failure, Duration)>,
}

/// Files that imports connect, or one Yak file.
#[derive(Default)]
pub(super) struct Program {
    pub source: usize,
    pub members: Members,
    pub size: u64,
    /// Covers the files' names, text, roles and ties.
    pub digest: u64,
    /// The imports that look like the project's own and have no file, each with the file that it is in.
    pub unresolved: Vec<String>,
    /// What kept the imports of one of the files from being read.
    pub failure: Option<(Failure, Duration)>,
}

/// The programs of the source with this index, in the order of their first files. Each file has a survey.
pub(super) fn group(index: usize, source: &Source, surveys: Vec<Survey>, roles: &Roles) -> Vec<Program> {
    let paths = Vec::from_iter(source.files.keys());
    let targets = |survey: &Survey| {
        let found = survey.ties.imports.iter().filter_map(|(_, path)| path.as_ref());
        found.filter_map(|path| paths.binary_search(&path).ok()).collect()
    };
    let edges: Vec<Vec<usize>> = surveys.iter().map(targets).collect();
    let pairs = edges.iter().enumerate().flat_map(|(from, to)| to.iter().map(move |&to| (from, to)));
    let (leaders, roles) = (leaders(edges.len(), pairs), settle(source, &edges, roles));
    let companies = Globals::companies(surveys.iter().map(|survey| &survey.ties.globals));
    let whole = hash(&String::from_iter(
        source.files.iter().map(|(path, file)| format!("{path}\0{}\0", file.digest)),
    ));

    let Source { prefix, is_foreign, .. } = source;
    let mut programs: BTreeMap<usize, Program> = BTreeMap::new();
    for (at, ((path, file), Survey { ties, failure })) in source.files.iter().zip(surveys).enumerate() {
        let program = programs.entry(leaders[at]).or_insert(Program { source: index, ..Program::default() });
        let own = (prefix, is_foreign, path, file.digest);
        let around = (
            &ties.imports,
            ties.offer,
            ties.circumstances,
            &roles[at],
            &companies[at],
            file.may_include.then_some(whole),
        );
        program.digest =
            hash(&serde_json::to_string(&(program.digest, own, around)).expect("this is plain data"));
        program.members.roles.insert(path.clone(), roles[at].clone());
        program.members.companies.insert(path.clone(), companies[at].clone());
        program.size += file.size;
        let unresolved =
            ties.imports.iter().filter(|(_, target)| target.is_none() && roles[at].is_reported());
        program
            .unresolved
            .extend(unresolved.map(|(specifier, _)| format!("`{specifier}` in {prefix}{path}")));
        program.failure = program.failure.take().or(failure);
    }
    programs.into_values().collect()
}

/// The role of each file, given the files that each imports.
fn settle(source: &Source, edges: &[Vec<usize>], roles: &Roles) -> Vec<Settled> {
    let files = source.files.values().zip(edges).map(|(file, edges)| {
        (source.root.join(&file.path), source.text(file).unwrap_or_default(), edges.clone())
    });
    roles.settle(&source.root, &files.collect::<Vec<_>>())
}
