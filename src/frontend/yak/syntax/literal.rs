//! The values of numbers, characters, strings and templates.
//!
//! Invariant: the lexer has checked each token's shape, so all that can go wrong here is what Yak
//! reports when it compiles: a number that is too large, an unknown prefix or a meaningless escape.

use super::ast::{ExprKind, StmtKind, TemplatePart};
use super::parser::{Parser, Result};
use super::token::Kind;
use crate::source::{Span, one_line};

/// Characters of a number that a message quotes.
const QUOTED_DIGITS: usize = 30;

/// Where an escape stands, which decides what it means.
#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    String,
    Template,
    BacktickTemplate,
}

fn number(digits: &[u8], radix: u32) -> Option<u32> {
    digits.iter().try_fold(0, |value, &digit| Some(value * radix + char::from(digit).to_digit(radix)?))
}

/// Decodes the escape that follows a backslash, and returns the number of bytes that it took.
fn decode_escape(rest: &[u8], quoting: Quoting, out: &mut Vec<u8>) -> Option<usize> {
    let backtick = quoting == Quoting::BacktickTemplate;
    let (byte, length) = match *rest {
        [b'n' | b'r', ..] if backtick => (b'\\', 0),
        // Yak protects `\n` and `\r` by doubling their backslash, even one that is itself escaped.
        [b'\\', letter @ (b'n' | b'r'), ..] if backtick => {
            out.push(b'\\');
            (if letter == b'n' { b'\n' } else { b'\r' }, 2)
        }
        [b'a', ..] => (0x07, 1),
        [b'b', ..] => (0x08, 1),
        [b'f', ..] => (0x0C, 1),
        [b'n', ..] => (b'\n', 1),
        [b'r', ..] => (b'\r', 1),
        [b't', ..] => (b'\t', 1),
        [b'v', ..] => (0x0B, 1),
        [byte @ (b'\\' | b'\'' | b'"' | b'`'), ..] => (byte, 1),
        [b'$', ..] if quoting != Quoting::String => (b'$', 1),
        [b'x', high, low, ..] => (number(&[high, low], 16)? as u8, 3),
        [b'0', high, low, ..] => (number(&[high, low], 8)? as u8, 3),
        [letter @ (b'u' | b'U'), ..] => {
            let length = if letter == b'u' { 5 } else { 9 };
            let character = char::from_u32(number(rest.get(1..length)?, 16)?)?;
            out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            return Some(length);
        }
        _ => return None,
    };
    out.push(byte);
    Some(length)
}

/// Splits a string token into its prefix, its quote and the text between the quotes.
fn string_pieces(token: &str) -> (Option<char>, u8, &str) {
    let prefix = token.chars().next().filter(char::is_ascii_alphabetic);
    let open = usize::from(prefix.is_some());
    (prefix, token.as_bytes()[open], &token[open + 1..token.len() - 1])
}

impl Parser<'_> {
    /// Takes a number, a character or a string other than a template.
    pub(super) fn literal(&mut self) -> ExprKind {
        let (kind, text, span) = (self.kind(), self.text_of(self.at), self.span());
        self.bump();
        let value = match kind {
            Kind::Int => self.integer(text, span),
            Kind::Float => Some(ExprKind::Float(text.parse().expect("the lexer checked the digits"))),
            Kind::Char => {
                self.unescape(&text[1..text.len() - 1], span.start + 1, Quoting::String).map(|bytes| {
                    // A lone byte above 0x7F is not a character, and Yak reads it as the replacement character.
                    ExprKind::Char(String::from_utf8_lossy(&bytes).chars().next().map_or(0, u32::from))
                })
            }
            Kind::HexBytes => {
                let bytes = text.as_bytes()[2..].chunks(2).filter_map(|pair| number(pair, 16));
                Some(ExprKind::Bytes(bytes.map(|byte| byte as u8).collect()))
            }
            Kind::Heredoc => {
                // The opening is `<<<`, the label and a line break; the closing is the last two, swapped.
                let body = text.find('\n').expect("a heredoc has a line break") + 1;
                Some(ExprKind::String(text[body..text.len() - (body - 3)].into()))
            }
            _ => self.string(text, span),
        };
        value.unwrap_or(ExprKind::Invalid(Vec::new()))
    }

    fn integer(&mut self, text: &str, span: Span) -> Option<ExprKind> {
        let (digits, radix) = match text.as_bytes() {
            [b'0', b'x' | b'X', ..] => (&text[2..], 16),
            [b'0', b'o' | b'O', ..] => (&text[2..], 8),
            [b'0', b'b' | b'B', ..] => (&text[2..], 2),
            [b'0', ..] => (text, 8),
            _ => (text, 10),
        };
        let value = i64::from_str_radix(digits, radix).ok();
        if value.is_none() {
            let cause = format!("`{}` is too large for an integer", one_line(text, QUOTED_DIGITS));
            self.refuse(span, &cause, &format!("the largest integer is {}", i64::MAX));
        }
        value.map(ExprKind::Int)
    }

    fn string(&mut self, text: &str, span: Span) -> Option<ExprKind> {
        let (prefix, quote, inner) = string_pieces(text);
        let wrap = match prefix {
            None | Some('r') => ExprKind::String,
            Some('b') => ExprKind::Bytes,
            Some('x') => ExprKind::Fuzz,
            Some(other) => {
                let help = "the prefixes are `b` (bytes), `f` (template), `r` (raw) and `x` (fuzz tags)";
                self.refuse(span, &format!("`{other}` is not a string prefix"), help);
                return None;
            }
        };
        if quote == b'`' || prefix == Some('r') {
            return Some(wrap(inner.into()));
        }
        self.unescape(inner, span.end - 1 - inner.len() as u32, Quoting::String).map(wrap)
    }

    /// Decodes text that starts at `offset` in the file.
    fn unescape(&mut self, text: &str, offset: u32, quoting: Quoting) -> Option<Vec<u8>> {
        let mut out = Vec::with_capacity(text.len());
        let mut at = 0;
        while let Some(plain) = text[at..].find('\\') {
            out.extend_from_slice(&text.as_bytes()[at..at + plain]);
            at += plain;
            let Some(length) = decode_escape(&text.as_bytes()[at + 1..], quoting, &mut out) else {
                self.refuse_escape(&text[at..], offset as usize + at);
                return None;
            };
            at += 1 + length;
        }
        out.extend_from_slice(&text.as_bytes()[at..]);
        Some(out)
    }

    #[cold]
    fn refuse_escape(&mut self, rest: &str, start: usize) {
        let escape = &rest[..rest.ceil_char_boundary(2)];
        let help = match escape {
            r"\0" => r"an octal escape has three digits, as in `\000`",
            r"\u" | r"\U" => r"`\u` takes four hex digits and `\U` eight, and they must name a character",
            _ => r"write `\\` for a backslash, or put the text in backticks",
        };
        let span = Span::new(self.file, start, start + escape.len());
        self.refuse(span, &format!("this `{escape}` is not a valid escape"), help);
    }

    pub(super) fn template(&mut self) -> Result<ExprKind> {
        let backtick = self.text_of(self.at).ends_with('`');
        let quoting = if backtick { Quoting::BacktickTemplate } else { Quoting::Template };
        self.bump();
        let mut parts = Vec::new();
        let mut valid = true;
        while !self.eat(Kind::TemplateEnd) {
            if self.is(Kind::TemplateText) {
                match self.unescape(self.text_of(self.at), self.span().start, quoting) {
                    Some(text) => parts.push(TemplatePart::Text(text, self.span())),
                    None => valid = false,
                }
                self.bump();
            } else {
                self.open(Kind::HoleStart, "`${`")?;
                parts.push(TemplatePart::Expr(self.expression()?));
                self.close(Kind::HoleEnd, "`}`")?;
            }
        }
        if valid {
            return Ok(ExprKind::Template(parts));
        }
        let holes = parts.into_iter().filter_map(|part| match part {
            TemplatePart::Expr(hole) => Some(hole),
            TemplatePart::Text(..) => None,
        });
        Ok(ExprKind::Invalid(holes.collect()))
    }

    /// The path after `include`. Its backslashes are not escapes.
    pub(super) fn include_path(&mut self) -> Result<StmtKind> {
        if !matches!(self.kind(), Kind::String | Kind::HexBytes) {
            return Err(self.expected("a path in quotes"));
        }
        let (start, text, path_span) = (self.at, self.text_of(self.at), self.span());
        self.bump();
        if text.starts_with(['"', '`']) {
            return Ok(StmtKind::Include { path: string_pieces(text).2.to_owned(), path_span });
        }
        self.refuse(path_span, "`include` takes only a plain string", "write `include \"path\"`");
        Ok(StmtKind::Expr(self.node(start, ExprKind::Invalid(Vec::new()))))
    }
}
