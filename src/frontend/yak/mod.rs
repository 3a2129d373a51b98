//! The Yak front end: `syntax` parses, and `lower` resolves names and builds the IR.

mod lower;
mod pattern;
mod syntax;

pub(crate) use lower::ENDS_AFTER_TRY;
pub(super) use pattern::read_pattern;
pub(crate) use syntax::{REFUSED, comments};

use super::{Built, Limits, ReadInclude, Status};
use crate::ir::Program;
use crate::models::Models;
use crate::source::{Diagnostic, FileId, Text};

/// Parses a file and lowers it with its includes. It recurses up to `limits.nesting` deep.
pub(crate) fn build(
    path: &str,
    text: impl Into<Text>,
    models: &Models,
    limits: Limits,
    read: &ReadInclude,
) -> Built {
    let mut program = Program::default();
    let file = program.sources.add(path, text);
    let (parsed, status) = parse(&mut program, file, 0, limits.nesting);
    if status != Status::Ok {
        return Built { program, status, broken_includes: Vec::new(), diagnostics: parsed.diagnostics };
    }
    lower::lower(program, file, parsed, models, limits, read)
}

fn parse(program: &mut Program, file: FileId, depth: usize, nesting: usize) -> (syntax::Parsed, Status) {
    let parsed = syntax::parse(file, program.sources.file(file).text(), &mut program.names, depth, nesting);
    let status = match (parsed.too_deep, parsed.diagnostics.iter().any(Diagnostic::is_error)) {
        (true, _) => Status::Limited,
        (false, true) => Status::SyntaxError,
        (false, false) => Status::Ok,
    };
    (parsed, status)
}
