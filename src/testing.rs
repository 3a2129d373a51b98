//! What the unit tests of several modules share.

use std::sync::LazyLock;

use crate::analysis::{Analysis, Tree, analyze};
use crate::frontend::{Built, Limits, Status, yak};
use crate::graph::{Graph, Id};
use crate::ir::{MAIN, Op, Program, ValueId};
use crate::models::Models;
use crate::source::SourceMap;

/// The shipped models, and those of `corpus/probes.toml`.
pub(crate) static MODELS: LazyLock<Models> =
    LazyLock::new(|| models_with(include_str!("../corpus/probes.toml")));

pub(crate) fn models_with(text: &str) -> Models {
    let mut models = Models::yak();
    models.add(SourceMap::default().add("models.toml", text), text).unwrap();
    models
}

pub(crate) fn build(source: &str, models: &Models) -> Built {
    yak::build("test.yak", source.to_owned(), models, Limits::default(), &|_, _| {
        Err("no such file".to_owned())
    })
}

/// Analyses a valid Yak program, which the verifier must accept.
pub(crate) fn analyzed_with<'m>(source: &str, models: &'m Models) -> Analysis<'m> {
    let built = build(source, models);
    assert_eq!(built.status, Status::Ok, "{:?}", built.diagnostics);
    let analysis = analyze(built.program, models, &[]);
    crate::ir::verify(&analysis.program, |a, b| analysis.dominators.dominates(a, b)).unwrap();
    analysis
}

pub(crate) fn analyzed(source: &str) -> Analysis<'static> {
    analyzed_with(source, &MODELS)
}

/// Verifies a program as a front end left it, and that each variable's declaration dominates its uses and
/// the closures that capture it.
pub(crate) fn verify_lowered(program: &Program) -> Result<(), String> {
    let tree = Tree::dominators(program);
    crate::ir::verify(program, |a, b| tree.dominates(a, b))?;
    let (mut declares, mut sites) =
        (vec![None; program.variables.len()], vec![None; program.functions.len()]);
    for (value, instruction) in program.instructions() {
        match instruction.op {
            Op::Declare(variable) => declares[variable.index()] = Some(value),
            Op::Closure(function) => sites[function.index()] = Some(value),
            _ => {}
        }
    }
    for (value, instruction) in program.instructions() {
        let (Op::Load(variable) | Op::Store(variable)) = instruction.op else { continue };
        let mut places = std::iter::successors(Some(value), |&at| sites[program.function_of(at).index()]);
        let last =
            places.find(|&at| [program.variables[variable].owner, MAIN].contains(&program.function_of(at)));
        let is_declared = |at: ValueId| {
            declares[variable.index()].is_some_and(|declare| {
                declare < at && tree.dominates(program.values[declare].block, program.values[at].block)
            })
        };
        if last.is_some_and(|at| !is_declared(at)) {
            return Err(format!(
                "`{}` is used where it is not declared",
                program.sources.text(instruction.span)
            ));
        }
    }
    Ok(())
}

/// A graph with a long spine more often than not. Most are irreducible.
pub(crate) fn random_graph<N: Id>(seed: u64, largest: u32) -> Graph<N> {
    let mut random = fastrand::Rng::with_seed(seed);
    let count = random.u32(1..=largest);
    let mut edges: Vec<(u32, u32)> =
        (1..count).map(|to| (to - 1, to)).filter(|_| random.u32(..10) > seed as u32 % 3).collect();
    for _ in 0..random.u32(..=count * 3 / 2) {
        let edge = (random.u32(..count), random.u32(..count));
        if !edges.contains(&edge) {
            edges.push(edge);
        }
    }
    let node = |number: u32| N::from_index(number as usize);
    Graph::group(count as usize, edges.into_iter().map(|(from, to)| (node(from), node(to))))
}
