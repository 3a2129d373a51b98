//! Tests of the lexer and parser. Each gives a text and compares a printed tree or the diagnostics.

mod errors;
mod grammar;
mod print;
mod robustness;

use pretty_assertions::assert_eq;

use super::{Parsed, parse};
use crate::source::{FileId, Interner};

/// Small enough for the stack of a test thread in a debug build.
const NESTING: usize = 100;

fn parsed(text: &str) -> (Parsed, String) {
    let mut names = Interner::with_hasher(Default::default());
    let parsed = parse(FileId(0), text, &mut names, 0, NESTING);
    let tree = print::statements(&parsed.statements, text, &names);
    (parsed, tree)
}

/// Each diagnostic as `line «text under it» message // help`.
fn reports(text: &str) -> Vec<String> {
    let diagnostics = parsed(text).0.diagnostics;
    let shown = diagnostics.iter().map(|diagnostic| {
        let line = text[..diagnostic.span.start as usize].matches('\n').count() + 1;
        let help = diagnostic.help.as_deref().unwrap_or_default();
        format!("{line} «{}» {} // {help}", &text[diagnostic.span.range()], diagnostic.message)
    });
    shown.collect()
}

#[track_caller]
fn trees(cases: &[(&str, &str)]) {
    for &(text, tree) in cases {
        assert_eq!((parsed(text).1.as_str(), reports(text)), (tree, vec![]), "{text:?}");
    }
}
