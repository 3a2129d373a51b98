//! Yak source text to a syntax tree.
//!
//! A hand-written lexer pairs the brackets, and a recursive-descent parser with precedence climbing
//! settles the grammar's ambiguities by looking ahead over whole bracket groups.
//!
//! Invariant: any text yields a result. Errors mean that Yak's grammar rejects the text; warnings mean
//! that it parses but that Yak would refuse to compile it.

pub(crate) mod ast;
mod comments;
mod errors;
mod expression;
mod function;
mod lexer;
mod literal;
mod lookahead;
mod parser;
mod statement;
#[cfg(test)]
mod tests;
mod token;

pub(crate) use comments::comments;

use crate::source::{Diagnostic, FileId, Interner, Span};

/// What [`parse`] makes of a file.
#[derive(Debug, Default)]
pub(crate) struct Parsed {
    /// The top-level statements. If there is an error, some statements are missing, at any depth.
    pub statements: Vec<ast::Stmt>,
    /// In source order, except that a note on a limit comes last.
    pub diagnostics: Vec<Diagnostic>,
    /// Parsing stopped at `max_nesting`, with an error that says so.
    pub too_deep: bool,
}

/// How a warning about code that Yak does not compile ends.
pub(crate) const REFUSED: &str = ", so Yak would refuse to run this file";

/// Parses a file that is included `depth` levels deep. The stack that this needs is proportional to `max_nesting`.
pub(crate) fn parse(
    file: FileId,
    text: &str,
    names: &mut Interner,
    depth: usize,
    max_nesting: usize,
) -> Parsed {
    if text.len() >= u32::MAX as usize {
        let error = Diagnostic::error(Span::new(file, 0, 0), "a source file must be smaller than 4 GiB");
        return Parsed { diagnostics: vec![error], ..Parsed::default() };
    }
    let mut parser = parser::Parser::new(file, text, names, max_nesting);
    parser.depth = depth;
    let statements = parser.program();
    parser.finish(statements)
}
