//! Text to tokens, by longest match, with each bracket linked to its partner.
//!
//! Invariant: lexing takes linear time, uses no recursion and never fails. Text that is no token
//! becomes a [`Kind::Bad`] token, drawn wide enough that what follows it lexes as its author meant.
//! Token ends are character boundaries, and the last token is [`Kind::End`].

use super::ast::Infix;
use super::token::{Flaw, Kind, Token};
use crate::ir::BinaryOp;

pub(super) fn tokens(text: &str) -> Vec<Token> {
    let tokens = Vec::with_capacity(text.len() / 6 + 1);
    let mut lexer = Lexer { text, bytes: text.as_bytes(), at: 0, tokens, templates: Vec::new() };
    while lexer.at < text.len() {
        lexer.token();
    }
    if let Some(outermost) = lexer.templates.first() {
        lexer.abandon_template(outermost.token);
    }
    lexer.push(Kind::End, text.len());
    pair_brackets(&mut lexer.tokens);
    lexer.tokens
}

/// A template that has not ended yet.
struct Template {
    /// The index of its first token.
    token: usize,
    quote: u8,
    /// Braces open in its current `${ }`. Each is an error, but they are kept in pairs.
    braces: usize,
}

struct Lexer<'a> {
    text: &'a str,
    bytes: &'a [u8],
    at: usize,
    tokens: Vec<Token>,
    templates: Vec<Template>,
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn is_label_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '\u{80}'..='\u{FFFE}')
}

impl Lexer<'_> {
    /// The byte at an offset, or 0 past the end.
    fn byte(&self, at: usize) -> u8 {
        self.bytes.get(at).copied().unwrap_or(0)
    }

    /// The end of the run of bytes that starts at `from`.
    fn run(&self, from: usize, belongs: impl Fn(u8) -> bool) -> usize {
        let rest = self.bytes.get(from..).unwrap_or_default();
        from + rest.iter().position(|&byte| !belongs(byte)).unwrap_or(rest.len())
    }

    fn find(&self, from: usize, wanted: u8) -> Option<usize> {
        self.text[from..].find(char::from(wanted)).map(|offset| from + offset)
    }

    /// Makes a token of the text up to `end`.
    fn push(&mut self, kind: Kind, end: usize) {
        self.tokens.push(Token::new(kind, self.at, end));
        self.at = end;
    }

    fn gap(&mut self, end: usize) {
        if self.tokens.last().is_none_or(|last| last.kind != Kind::Gap) {
            self.push(Kind::Gap, end);
        }
        self.at = end;
    }

    fn token(&mut self) {
        let at = self.at;
        match (self.bytes[at], self.byte(at + 1)) {
            (b' ' | b'\t' | b'\r', _) => self.at = self.run(at, |byte| matches!(byte, b' ' | b'\t' | b'\r')),
            (b'\n', _) => self.gap(at + 1),
            (b'#', _) | (b'/', b'/') => self.gap(self.run(at, |byte| byte != b'\n' && byte != b'\r')),
            (b'/', b'*') => match self.text[at + 2..].find("*/") {
                Some(length) => self.gap(at + length + 4),
                None => self.push(Kind::Bad(Flaw::OpenComment), self.bytes.len()),
            },
            (b'f', quote @ (b'"' | b'\'' | b'`')) => {
                self.templates.push(Template { token: self.tokens.len(), quote, braces: 0 });
                self.push(Kind::TemplateStart, at + 2);
                self.template_text(quote);
            }
            (b'a'..=b'z' | b'A'..=b'Z', b'"' | b'\'' | b'`') => self.string(at + 1),
            (b'"' | b'\'' | b'`', _) => self.string(at),
            (b'a'..=b'z' | b'A'..=b'Z' | b'_', _) => self.word(),
            (b'$', b'a'..=b'z' | b'A'..=b'Z' | b'_') => {
                self.push(Kind::DollarName, self.run(at + 1, is_word_byte))
            }
            (b'0'..=b'9', _) | (b'.', b'0'..=b'9') => self.number(),
            (b'<', b'<') if self.byte(at + 2) == b'<' => self.heredoc(),
            (b'{' | b'}', _) if !self.templates.is_empty() => self.brace_in_template(),
            (0x80.., _) => self.push(Kind::Bad(Flaw::Character), self.run(at, |byte| byte >= 0x80)),
            _ => {
                let (kind, length) = sign(&self.bytes[at..]);
                self.push(kind, at + length);
            }
        }
    }

    fn word(&mut self) {
        let end = self.run(self.at, is_word_byte);
        match &self.bytes[self.at..end] {
            b"interface" if self.bytes[end..].starts_with(b"{}") => self.push(Kind::TypeName, end + 2),
            word => self.push(Kind::of_word(word), end),
        }
    }

    fn number(&mut self) {
        let at = self.at;
        let digits = |from, radix| self.run(from, |byte| char::from(byte).is_digit(radix));
        let (kind, end) = match (self.byte(at), self.byte(at + 1)) {
            (b'0', b'x' | b'X') if digits(at + 2, 16) > at + 2 => (Kind::Int, digits(at + 2, 16)),
            (b'0', b'o' | b'O') if digits(at + 2, 8) > at + 2 => (Kind::Int, digits(at + 2, 8)),
            (b'0', b'b' | b'B') if digits(at + 2, 2) > at + 2 => (Kind::Int, digits(at + 2, 2)),
            (b'0', b'h') if digits(at + 2, 16) > at + 3 => {
                (Kind::HexBytes, at + (digits(at + 2, 16) - at) / 2 * 2)
            }
            (b'0', b'0'..=b'9') => (Kind::Int, digits(at, 8)),
            _ => match digits(at, 10) {
                dot if self.byte(dot) == b'.' && self.byte(dot + 1).is_ascii_digit() => {
                    (Kind::Float, digits(dot + 1, 10))
                }
                end => (Kind::Int, end),
            },
        };
        // Only these two words can follow an operand, so any other that touches it is a mistyped number.
        let word_end = self.run(end, is_word_byte);
        match &self.bytes[end..word_end] {
            b"" | b"in" | b"not" => self.push(kind, end),
            _ => self.push(Kind::Bad(Flaw::Number), word_end),
        }
    }

    /// The end of the escape whose backslash is at `at`, if it lexes. It may yet have no meaning.
    fn escape_end(&self, at: usize) -> Option<usize> {
        let hex = |count: usize| (0..count).all(|digit| self.byte(at + 2 + digit).is_ascii_hexdigit());
        match *self.bytes.get(at + 1)? {
            b'x' => hex(2).then_some(at + 4),
            b'u' => hex(4).then_some(at + 6),
            b'1'..=b'9' | b'\r' | b'\n' => None,
            _ => Some(self.text.ceil_char_boundary(at + 2)),
        }
    }

    /// A string or character whose opening quote is at `open`, after any prefix.
    fn string(&mut self, open: usize) {
        let quote = self.bytes[open];
        if quote == b'`' {
            return match self.find(open + 1, quote) {
                Some(close) => self.push(Kind::String, close + 1),
                None => self.push(Kind::Bad(Flaw::OpenString), self.bytes.len()),
            };
        }
        let mut at = open + 1;
        let mut bad_escape = None;
        loop {
            at = self.run(at, |byte| byte != quote && !matches!(byte, b'\\' | b'\r' | b'\n'));
            match (self.byte(at), self.escape_end(at)) {
                (b'\\', Some(end)) => at = end,
                (b'\\', None) => {
                    bad_escape = bad_escape.or(Some(at));
                    at += 1;
                }
                (byte, _) if byte == quote => break,
                _ => return self.open_string(quote, at),
            }
        }
        if let Some(backslash) = bad_escape {
            self.tokens.push(Token::new(Kind::Bad(Flaw::Escape), backslash, backslash + 2));
            self.at = at + 1;
            return;
        }
        let first_end = match self.bytes[open + 1] {
            b'\\' => self.escape_end(open + 1),
            _ => Some(self.text.ceil_char_boundary(open + 2)),
        };
        let kind = match quote == b'\'' && first_end == Some(at) {
            true if open > self.at => Kind::Bad(Flaw::PrefixedCharacter),
            true => Kind::Char,
            false => Kind::String,
        };
        self.push(kind, at + 1);
    }

    /// A string reached `line_end` without its closing quote.
    fn open_string(&mut self, quote: u8, line_end: usize) {
        if let Some(template) = self.templates.last().filter(|template| template.quote == quote) {
            // In `f"${a"` the last quote was meant to end the template.
            let token = template.token;
            self.templates.pop();
            self.at = line_end;
            return self.abandon_template(token);
        }
        // If the next such quote has no partner on its line, the string was meant to span lines.
        let lone_quote = self.find(line_end, quote).filter(|&next| {
            let line = &self.bytes[next..self.run(next, |byte| byte != b'\n' && byte != b'\r')];
            line.iter().filter(|&&byte| byte == quote).count() % 2 == 1
        });
        self.push(Kind::Bad(Flaw::OpenString), lone_quote.map_or(line_end, |next| next + 1));
    }

    /// Lexes the innermost template up to its next `${` or its end.
    fn template_text(&mut self, quote: u8) {
        let stops = |byte| matches!(byte, b'\\' | b'$') || (quote != b'`' && matches!(byte, b'\r' | b'\n'));
        loop {
            let mut end = self.at;
            loop {
                end = self.run(end, |byte| byte != quote && !stops(byte));
                match self.escape_end(end) {
                    Some(after) if self.byte(end) == b'\\' => end = after,
                    _ => break,
                }
            }
            if end > self.at {
                self.push(Kind::TemplateText, end);
            }
            match (self.byte(end), self.byte(end + 1)) {
                (b'$', b'{') => return self.push(Kind::HoleStart, end + 2),
                (b'$', _) => self.push(Kind::Bad(Flaw::BareDollar), end + 1),
                (b'\\', next) => {
                    self.push(Kind::Bad(Flaw::Escape), end + 1 + usize::from(next.is_ascii_alphanumeric()))
                }
                (byte, _) => {
                    let template = self.templates.pop().expect("a template is open");
                    return match byte == quote {
                        true => self.push(Kind::TemplateEnd, end + 1),
                        false => self.abandon_template(template.token),
                    };
                }
            }
        }
    }

    fn brace_in_template(&mut self) {
        let template = self.templates.last_mut().expect("a template is open");
        if self.bytes[self.at] == b'{' {
            template.braces += 1;
        } else if template.braces > 0 {
            template.braces -= 1;
        } else {
            let quote = template.quote;
            self.push(Kind::HoleEnd, self.at + 1);
            return self.template_text(quote);
        }
        self.push(Kind::Bad(Flaw::BraceInTemplate), self.at + 1);
    }

    /// Replaces all the tokens of a template that never ends with one bad token.
    fn abandon_template(&mut self, first: usize) {
        let start = self.tokens[first].start as usize;
        self.tokens.truncate(first);
        self.tokens.push(Token::new(Kind::Bad(Flaw::OpenTemplate), start, self.at));
    }

    fn heredoc(&mut self) {
        let after_sign = self.at + 3;
        // Spaces and quotes are mistakes, but looking past them finds where the text was meant to end.
        let label_start = self.run(after_sign, |byte| matches!(byte, b' ' | b'\t' | b'\'' | b'"'));
        let rest = &self.text[label_start..];
        let (label, rest) = rest.split_at(rest.find(|c| !is_label_character(c)).unwrap_or(rest.len()));
        if label.is_empty() || label.starts_with(|c: char| c.is_ascii_digit()) {
            return self.push(Kind::Bad(Flaw::HeredocLabel), label_start);
        }
        let line_break = if rest.starts_with("\r\n") { "\r\n" } else { "\n" };
        let well_formed = label_start == after_sign && rest.starts_with(line_break);
        let body = label_start + label.len() + if well_formed { line_break.len() } else { 0 };
        let closer = format!("{line_break}{label}");
        let end = self.text[body..]
            .match_indices(&closer)
            .map(|(offset, _)| body + offset + closer.len())
            .find(|&end| !self.text[end..].starts_with(is_label_character));
        let kind = match end {
            _ if !well_formed => Kind::Bad(Flaw::HeredocLabel),
            Some(_) => Kind::Heredoc,
            None => Kind::Bad(Flaw::OpenHeredoc),
        };
        self.push(kind, end.unwrap_or(self.bytes.len()));
    }
}

/// The operator or punctuation that starts some ASCII text, and its length.
fn sign(bytes: &[u8]) -> (Kind, usize) {
    use BinaryOp::*;
    let binary = |op| Kind::Operator(Infix::Binary(op));
    let arithmetic = |op, length: usize| match bytes.get(length) {
        Some(b'=') => (Kind::Compound(op), length + 1),
        _ => (binary(op), length),
    };
    match bytes {
        [b'(', ..] => (Kind::OpenParen, 1),
        [b')', ..] => (Kind::CloseParen, 1),
        [b'[', ..] => (Kind::OpenBracket, 1),
        [b']', ..] => (Kind::CloseBracket, 1),
        [b'{', ..] => (Kind::OpenBrace, 1),
        [b'}', ..] => (Kind::CloseBrace, 1),
        [b',', ..] => (Kind::Comma, 1),
        [b';', ..] => (Kind::Semicolon, 1),
        [b'~', ..] => (Kind::Tilde, 1),
        [b'?', ..] => (Kind::Question, 1),
        [b'.', b'.', b'.', ..] => (Kind::Ellipsis, 3),
        [b'.', ..] => (Kind::Dot, 1),
        [b':', b'=', ..] => (Kind::Define, 2),
        [b':', ..] => (Kind::Colon, 1),
        [b'=', b'=', ..] => (binary(Equal), 2),
        [b'=', b'>', ..] => (Kind::Arrow, 2),
        [b'=', ..] => (Kind::Assign, 1),
        [b'!', b'=', ..] | [b'<', b'>', ..] => (binary(NotEqual), 2),
        [b'!', ..] => (Kind::Bang, 1),
        [b'<', b'<', ..] => arithmetic(ShiftLeft, 2),
        [b'<', b'=', ..] => (binary(LessEqual), 2),
        [b'<', b'-', ..] => (Kind::Operator(Infix::Send), 2),
        [b'<', ..] => (binary(Less), 1),
        [b'>', b'>', ..] => arithmetic(ShiftRight, 2),
        [b'>', b'=', ..] => (binary(GreaterEqual), 2),
        [b'>', ..] => (binary(Greater), 1),
        [b'&', b'&', ..] => (Kind::Operator(Infix::And), 2),
        [b'&', b'^', ..] => arithmetic(BitClear, 2),
        [b'&', ..] => arithmetic(BitAnd, 1),
        [b'|', b'|', ..] => (Kind::Operator(Infix::Or), 2),
        [b'|', ..] => arithmetic(BitOr, 1),
        [b'^', ..] => arithmetic(BitXor, 1),
        [b'+', b'+', ..] => (Kind::Step(Add), 2),
        [b'+', ..] => arithmetic(Add, 1),
        [b'-', b'-', ..] => (Kind::Step(Sub), 2),
        [b'-', ..] => arithmetic(Sub, 1),
        [b'*', ..] => arithmetic(Mul, 1),
        [b'/', ..] => arithmetic(Div, 1),
        [b'%', ..] => arithmetic(Rem, 1),
        _ => (Kind::Bad(Flaw::Character), 1),
    }
}

/// Links brackets in properly nested pairs. Where they do not balance, the weaker bracket stays unpaired:
/// a template's delimiters outrank braces, and braces outrank the rest.
fn pair_brackets(tokens: &mut [Token]) {
    let mut open: Vec<usize> = Vec::new();
    for index in 0..tokens.len() {
        let (wanted, reach) = match tokens[index].kind {
            Kind::CloseParen => (Kind::OpenParen, 2),
            Kind::CloseBracket => (Kind::OpenBracket, 2),
            Kind::CloseBrace => (Kind::OpenBrace, usize::MAX),
            Kind::HoleEnd => (Kind::HoleStart, usize::MAX),
            Kind::TemplateEnd => (Kind::TemplateStart, usize::MAX),
            kind => {
                if kind.opens() {
                    open.push(index);
                }
                continue;
            }
        };
        let weak = |kind| matches!(kind, Kind::OpenParen | Kind::OpenBracket);
        let mut candidates = open.iter().map(|&opener| tokens[opener].kind).enumerate().rev().take(reach);
        match candidates.find(|&(_, kind)| kind == wanted || !weak(kind)) {
            Some((place, kind)) if kind == wanted => {
                let opener = open[place];
                open.truncate(place);
                tokens[opener].pair_with(index);
                tokens[index].pair_with(opener);
            }
            // Forgetting the brackets that were searched in vain keeps this linear.
            None if !weak(wanted) => open.clear(),
            _ => {}
        }
    }
}
