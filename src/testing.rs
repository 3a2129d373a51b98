//! What the unit tests of several modules share.

use std::sync::LazyLock;

use crate::analysis::{Analysis, analyze};
use crate::frontend::{Built, Limits, Status, yak};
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
