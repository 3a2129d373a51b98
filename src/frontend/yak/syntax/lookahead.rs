//! The grammar's ambiguities, settled by looking ahead.
//!
//! Invariant: a scan steps over a bracket group in one move and stops at the next place where a scan
//! of its kind could start, so all the scans of a file together take linear time.

use super::parser::Parser;
use super::token::Kind;

impl Parser<'_> {
    /// The index after a token, or after the whole group that it opens.
    pub(super) fn after_group(&self, index: usize) -> usize {
        self.tokens[index].partner().map_or(index, |partner| partner.max(index)) + 1
    }

    /// The tokens from `from` to the end of the enclosing group, with each inner group as its opener.
    fn level(&self, from: usize) -> impl Iterator<Item = (usize, Kind)> {
        let next = |&index: &usize| (index < self.tokens.len()).then(|| self.after_group(index));
        std::iter::successors(Some(from), next).map(|index| (index, self.kind_at(index))).take_while(
            |&(index, kind)| {
                let unclosed = kind.opens() && self.tokens[index].partner().is_none();
                kind != Kind::End && !kind.closes() && !unclosed
            },
        )
    }

    /// Whether a gap ends the expression before it, supposing that no `? :` is open.
    fn gap_ends_expression(&self, gap: usize) -> bool {
        self.kind_before(gap).ends_operand()
    }

    /// Whether a `(` starts the parameters of an arrow function.
    pub(super) fn paren_starts_arrow(&self) -> bool {
        self.tokens[self.at].partner().is_some_and(|close| self.kind_at(close + 1) == Kind::Arrow)
    }

    /// Whether a `(` after `for` holds the three clauses.
    pub(super) fn paren_holds_clauses(&self) -> bool {
        self.is(Kind::OpenParen) && self.level(self.at + 1).any(|(_, kind)| kind == Kind::Semicolon)
    }

    /// Whether a type starts here. `[]` alone is a list.
    pub(super) fn at_type(&self) -> bool {
        let mut index = self.at;
        while self.kind_at(index) == Kind::OpenBracket && self.kind_at(index + 1) == Kind::CloseBracket {
            index += 2;
        }
        self.kind_at(index).names_type()
    }

    /// Whether a `var` or `any` starts a declaration, and is not a type.
    pub(super) fn declares(&self, index: usize) -> bool {
        let next = self.kind_at(index + 1);
        self.kind_at(index) == Kind::Var
            && (next.only_starts_operand() || next.is_statement_word() || next == Kind::Reserved)
    }

    fn braces_are_empty(&self, open: usize) -> bool {
        self.kind_at(self.past_gap(open + 1)) == Kind::CloseBrace
    }

    /// Whether braces start with `key:`.
    pub(super) fn braces_hold_pairs(&self, open: usize) -> bool {
        let mut conditionals = 0;
        let mut awaits_body = false;
        for (index, kind) in self.level(open + 1) {
            match kind {
                Kind::Question => conditionals += 1,
                Kind::Colon if conditionals == 0 => return true,
                Kind::Colon => conditionals -= 1,
                Kind::Func => awaits_body = true,
                Kind::OpenBrace => awaits_body = false,
                Kind::Gap if conditionals == 0 && !awaits_body && self.gap_ends_expression(index) => break,
                Kind::Semicolon | Kind::Comma => break,
                _ if kind.assigns() || kind.is_statement_word() => break,
                _ => {}
            }
        }
        false
    }

    /// Whether a statement that starts at a token is a block.
    pub(super) fn starts_block(&self, index: usize) -> bool {
        self.kind_at(index) == Kind::OpenBrace
            && !self.braces_are_empty(index)
            && !self.braces_hold_pairs(index)
    }

    /// Whether the body starts here, in a header that may yet hold an expression.
    pub(super) fn at_body(&self) -> bool {
        self.starts_block(self.at)
            || (self.is(Kind::OpenBrace) && self.braces_are_empty(self.at) && !self.header_goes_on())
    }

    /// Whether a header would still find a body if the braces here were a literal.
    pub(super) fn header_goes_on(&self) -> bool {
        let after = self.after_group(self.at);
        if self.kind_at(after).only_starts_operand() {
            return false;
        }
        for (index, kind) in self.level(after) {
            match kind {
                Kind::OpenBrace => return true,
                Kind::Gap if matches!(self.kind_at(index + 1), Kind::Comma | Kind::Colon) => {}
                Kind::Gap
                    if self.gap_ends_expression(index) || self.kind_before(index) == Kind::Semicolon =>
                {
                    break;
                }
                _ if kind.is_statement_word() => break,
                _ => {}
            }
        }
        // A body that is never closed ends the scan too, and is better reported as such.
        self.kind_at(after) == Kind::OpenBrace
    }

    /// Whether the comma just taken is a list's last. It is if the next line can only be a statement:
    /// `a = 1,` followed by `b = 2` is two assignments, but followed by `b` it is one.
    pub(super) fn comma_was_trailing(&self) -> bool {
        let next = self.past_gap(self.at);
        if !self.kind_at(next).starts_expression() {
            return true;
        }
        if next == self.at {
            return self.in_header().is_some() && self.at_body();
        }
        if self.in_header().is_some() {
            return false;
        }
        let mut line = self.level(next).take_while(|&(index, kind)| match kind {
            Kind::Semicolon | Kind::Colon => false,
            Kind::Gap => !self.gap_ends_expression(index) && self.kind_before(index) != Kind::Comma,
            _ => !kind.is_statement_word(),
        });
        self.declares(next) || self.starts_block(next) || line.any(|(_, kind)| kind.assigns())
    }
}
