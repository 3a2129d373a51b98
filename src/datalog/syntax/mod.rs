//! Text into syntax trees: tokens, then the preprocessor, then a recursive-descent parser.
//!
//! No tree is deeper than [`Limits::nesting`], so later stages may recurse over one.

pub(super) mod ast;
mod condition;
mod formula;
mod lexer;
mod parser;
mod preprocess;
mod stretches;

use lexer::TokenKind;
use parser::Parser;
pub(super) use parser::{Dialect, unsupported};
pub(super) use preprocess::Preprocessor;
pub(crate) use preprocess::Resolver;
pub(super) use stretches::{Parsed, Stretches};

use crate::datalog::Limits;
use crate::source::{Diagnostic, FileId, SourceMap, Span};

/// What an aggregate or a negated body counts for in [`Limits::nesting`]: it costs later stages several frames.
pub(super) const BODY_NESTING: usize = 4;

/// Parses a rule file with all that it includes.
pub(super) fn parse_file(
    preprocessor: &mut Preprocessor<'_, '_>,
    parsed: &mut Parsed,
    dialect: Dialect,
    prelude: Option<FileId>,
    file: FileId,
    diagnostics: &mut Vec<Diagnostic>,
) -> Stretches {
    match preprocessor.expand_file(prelude, file, diagnostics) {
        Ok(tokens) => parsed.parse(&tokens, dialect, diagnostics),
        Err(error) => {
            diagnostics.push(error);
            Vec::new()
        }
    }
}

const MATCH: &str = "match";

/// What is asked.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Goal<'a> {
    /// A rule body, with or without a final `.`. It sees the relations that the files declare.
    Body(FileId),
    /// The bare code of a pattern, in any of these languages. The first column is `match`.
    Code(FileId, &'a [&'a str]),
}

pub(super) fn parse_goal(
    sources: &SourceMap,
    goal: Goal<'_>,
    dialect: Dialect,
) -> Result<ast::Formula, Diagnostic> {
    let (Goal::Body(file) | Goal::Code(file, _)) = goal;
    let text = sources.file(file).text();
    let (Goal::Code(_, languages), Some(patterns)) = (goal, dialect.patterns) else {
        return Parser::new(&lexer::tokens(file, text), dialect).goal();
    };
    let span = Span::new(file, 0, text.len());
    let each = |language: &&str| {
        let subject = ast::Expr { kind: ast::ExprKind::Variable(MATCH.to_owned()), span };
        let kind = formula::pattern(patterns, language, subject, ast::Code { text: text.to_owned(), span })?;
        if let ast::FormulaKind::Pattern(it) = &kind
            && let Some(hole) = it.matcher.captures.iter().find(|it| it.name == MATCH)
        {
            let error =
                Diagnostic::error(it.code.span_of(&hole.at), "`match` is the column of the whole match");
            return Err(error.help("give this hole another name".to_owned()));
        }
        Ok(ast::Formula { kind, span })
    };
    Ok(ast::Formula {
        kind: ast::FormulaKind::Or(languages.iter().map(each).collect::<Result<_, Diagnostic>>()?),
        span,
    })
}

/// Whether a line is a goal, as opposed to a rule, a declaration or a directive.
/// `p(1).` is a fact; `p(1)`, `p(x).` and `p(1), q(2).` are goals.
pub(crate) fn is_goal(text: &str, limits: Limits) -> bool {
    let tokens = lexer::tokens(FileId::default(), text);
    let is_directive = tokens[0].kind == TokenKind::Directive || tokens[0].is("#") || tokens[0].is(".");
    if is_directive || tokens.iter().any(|token| token.is(":-")) {
        return false;
    }
    let mut errors = Vec::new();
    let items = Parser::new(&tokens, Dialect { limits, patterns: None }).program(&mut errors);
    let is_fact = |item: &ast::Item| match item {
        ast::Item::Clause(clause) => {
            clause.heads.iter().flat_map(|head| &head.args).all(ast::Expr::is_ground)
        }
        _ => false,
    };
    !(errors.is_empty() && items.iter().all(is_fact))
}
