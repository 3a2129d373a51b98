//! The parser's state: its place among the tokens, its nesting and its diagnostics.
//!
//! Invariant: a rule that returns [`Failed`] has seen to the error's report. It leaves the state as it
//! was at the fault, and the enclosing statement list restores it.

use rustc_hash::FxHashSet;

use super::ast::{Expr, ExprKind, Name, Stmt};
use super::token::{Kind, Token};
use super::{Parsed, lexer};
use crate::source::{Diagnostic, FileId, Interner, Severity, Span};

/// Syntax errors reported for one file. Parsing stops at the next.
pub(super) const MAX_ERRORS: usize = 20;

/// Warnings reported for one file. Parsing goes on.
pub(super) const MAX_WARNINGS: usize = 20;

/// A rule did not match.
pub(super) struct Failed;

pub(super) type Result<T> = std::result::Result<T, Failed>;

/// The header of an `if`, `for` or `switch`, where a `{` may start the body.
#[derive(Clone, Copy)]
pub(super) struct Header {
    /// Brackets open around the header. Inside further ones, its special rules do not apply.
    pub brackets: usize,
    /// `in` ends a loop's targets, and is not an operator.
    pub ends_at_in: bool,
}

pub(super) struct Parser<'a> {
    pub file: FileId,
    pub text: &'a str,
    names: &'a mut Interner,
    pub tokens: Vec<Token>,
    /// The index of the next token.
    pub at: usize,
    /// The brackets that are open, as token indices.
    pub brackets: Vec<usize>,
    pub header: Option<Header>,
    /// Where a `for` header starts like a range loop's but has proved to be three clauses.
    pub clause_headers: FxHashSet<usize>,

    max_nesting: usize,
    /// The level in the tree of the node being parsed.
    pub depth: usize,
    /// The deepest level that the expression being parsed reaches so far.
    pub deepest: usize,

    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    too_deep: bool,
}

impl<'a> Parser<'a> {
    pub fn new(file: FileId, text: &'a str, names: &'a mut Interner, max_nesting: usize) -> Parser<'a> {
        Parser {
            file,
            text,
            names,
            tokens: lexer::tokens(text),
            at: 0,
            brackets: Vec::new(),
            header: None,
            clause_headers: FxHashSet::default(),
            max_nesting,
            depth: 0,
            deepest: 0,
            errors: Vec::new(),
            warnings: Vec::new(),
            too_deep: false,
        }
    }

    pub fn finish(self, statements: Vec<Stmt>) -> Parsed {
        let (mut diagnostics, mut notes) = (Vec::new(), Vec::new());
        let kinds = [(self.errors, MAX_ERRORS, "syntax errors"), (self.warnings, MAX_WARNINGS, "warnings")];
        for (mut found, limit, what) in kinds {
            if let Some(next) = found.get(limit) {
                let message = format!("only the first {limit} {what} of a file are shown; there are more");
                notes.push(Diagnostic::new(Severity::Note, next.span, message));
            }
            found.truncate(limit);
            diagnostics.append(&mut found);
        }
        diagnostics.sort_by_key(|diagnostic| diagnostic.span.start);
        diagnostics.append(&mut notes);
        Parsed { statements, diagnostics, too_deep: self.too_deep }
    }

    pub fn kind(&self) -> Kind {
        self.tokens[self.at].kind
    }

    pub fn kind_at(&self, index: usize) -> Kind {
        self.tokens.get(index).map_or(Kind::End, |token| token.kind)
    }

    /// The kind of the token before one. A file starts as if after a line break.
    pub fn kind_before(&self, index: usize) -> Kind {
        index.checked_sub(1).map_or(Kind::Gap, |before| self.kind_at(before))
    }

    /// `index`, or the next one if a gap is there.
    pub fn past_gap(&self, index: usize) -> usize {
        index + usize::from(self.kind_at(index) == Kind::Gap)
    }

    pub fn is(&self, kind: Kind) -> bool {
        self.kind() == kind
    }

    /// Takes a token that is known not to be the last.
    pub fn bump(&mut self) {
        self.at += 1;
    }

    pub fn eat(&mut self, kind: Kind) -> bool {
        let found = self.is(kind);
        self.at += usize::from(found);
        found
    }

    /// Takes a token along with any gap before it, or takes nothing.
    pub fn eat_past_gap(&mut self, kind: Kind) -> bool {
        let next = self.past_gap(self.at);
        let found = self.kind_at(next) == kind;
        if found {
            self.at = next + 1;
        }
        found
    }

    pub fn skip_gap(&mut self) {
        self.eat(Kind::Gap);
    }

    pub fn expect(&mut self, kind: Kind, what: &str) -> Result<()> {
        if self.eat(kind) { Ok(()) } else { Err(self.expected(what)) }
    }

    pub fn open(&mut self, kind: Kind, what: &str) -> Result<()> {
        self.expect(kind, what)?;
        self.brackets.push(self.at - 1);
        Ok(())
    }

    pub fn close(&mut self, kind: Kind, what: &str) -> Result<()> {
        self.expect(kind, what)?;
        self.brackets.pop();
        Ok(())
    }

    /// The header that the next token is directly in.
    pub fn in_header(&self) -> Option<Header> {
        self.header.filter(|header| header.brackets == self.brackets.len())
    }

    pub fn span(&self) -> Span {
        self.span_of(self.at)
    }

    pub fn span_of(&self, index: usize) -> Span {
        Span { file: self.file, start: self.tokens[index].start, end: self.tokens[index].end }
    }

    /// From a token that has been taken to the last one taken.
    pub fn span_from(&self, first: usize) -> Span {
        Span { file: self.file, start: self.tokens[first].start, end: self.tokens[self.at - 1].end }
    }

    pub fn text_of(&self, index: usize) -> &'a str {
        &self.text[self.span_of(index).range()]
    }

    pub fn node(&self, first: usize, kind: ExprKind) -> Expr {
        Expr { kind, span: self.span_from(first) }
    }

    /// Takes the next token as a name, without any `$`.
    pub fn take_name(&mut self) -> Name {
        let text = self.text_of(self.at);
        let symbol = self.names.get_or_intern(text.strip_prefix('$').unwrap_or(text));
        self.bump();
        Name { symbol, span: self.span_of(self.at - 1) }
    }

    /// Takes a name for the given role, such as "a parameter".
    pub fn name(&mut self, role: &str) -> Result<Name> {
        if self.is(Kind::Name) { Ok(self.take_name()) } else { Err(self.expected_name(role)) }
    }

    /// Goes one level down the tree. A rule that succeeds ends with [`Parser::ascend`].
    pub fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        self.reach(self.depth)
    }

    pub fn ascend(&mut self) {
        self.depth -= 1;
    }

    /// Accounts for a new node above all that the current expression holds so far, as in `a.b.c`.
    pub fn wrap(&mut self) -> Result<()> {
        self.reach(self.deepest + 1)
    }

    fn reach(&mut self, level: usize) -> Result<()> {
        self.deepest = self.deepest.max(level);
        if level > self.max_nesting { Err(self.report_nesting()) } else { Ok(()) }
    }

    #[cold]
    fn report_nesting(&mut self) -> Failed {
        let message = format!("the code is nested deeper than the limit of {} levels", self.max_nesting);
        let help = "raise the limit with `--max-nesting`; each bracket, block, member and call is a level";
        if !self.stopped() {
            self.errors.push(Diagnostic::error(self.span(), message).help(help.to_owned()));
            self.too_deep = true;
        }
        Failed
    }

    /// Whether to give up on the rest of the file.
    pub fn stopped(&self) -> bool {
        self.too_deep || self.errors.len() > MAX_ERRORS
    }

    pub fn report(&mut self, error: Diagnostic) -> Failed {
        if !self.stopped() && self.errors.last().is_none_or(|last| last.span != error.span) {
            self.errors.push(error);
        }
        Failed
    }

    /// Reports a syntax error.
    #[cold]
    pub fn fail(&mut self, span: Span, message: &str, help: &str) -> Failed {
        self.report(Diagnostic::error(span, message).help(help.to_owned()))
    }

    /// Warns of something that parses but that Yak does not compile.
    #[cold]
    pub fn refuse(&mut self, span: Span, cause: &str, help: &str) {
        if self.warnings.len() <= MAX_WARNINGS {
            let message = format!("{cause}{}", super::REFUSED);
            self.warnings.push(Diagnostic::warning(span, message).help(help.to_owned()));
        }
    }
}
