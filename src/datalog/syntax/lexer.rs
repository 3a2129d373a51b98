//! Text into tokens. What cannot be read becomes a token too, since `#if` may yet skip it.

use std::rc::Rc;

use crate::source::{FileId, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TokenKind {
    Name,
    Number,
    /// With its quotes and escapes as written.
    String,
    /// A pattern, with its backquotes.
    Code,
    /// Such as `.decl`.
    Directive,
    Punctuation,
    /// With the reason.
    Invalid(&'static str),
    End,
}

#[derive(Clone, Debug)]
pub(super) struct Token {
    pub kind: TokenKind,
    pub text: Rc<str>,
    pub span: Span,
    pub starts_line: bool,
}

impl Token {
    pub fn is(&self, text: &str) -> bool {
        &*self.text == text
    }
}

pub(super) const DIRECTIVES: [&str; 17] = [
    ".decl",
    ".type",
    ".input",
    ".output",
    ".printsize",
    ".comp",
    ".init",
    ".override",
    ".pragma",
    ".plan",
    ".include",
    ".once",
    ".functor",
    ".limitsize",
    ".lattice",
    ".number_type",
    ".symbol_type",
];

/// The bytes in which the end of a pattern is sought.
const MAX_CODE: usize = 1 << 13;

const PAIRS: [&str; 9] = [":-", "<:", "<=", ">=", "!=", "==", "&&", "||", "##"];

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'?'
}

fn name_length(text: &str) -> usize {
    text.bytes().take_while(|&byte| is_name_byte(byte)).count()
}

/// All tokens of a text, the last of which is [`TokenKind::End`].
pub(super) fn tokens(file: FileId, text: &str) -> Rc<[Token]> {
    let mut tokens = Vec::new();
    let (mut at, mut starts_line) = (0, true);
    while at < text.len() {
        let rest = &text[at..];
        if let Some(length) = blank_length(rest) {
            starts_line |= rest.starts_with(['\n', '\r']);
            at += length;
            continue;
        }
        let (kind, length) = token(rest);
        let span = Span::new(file, at, at + length);
        tokens.push(Token { kind, text: rest[..length].into(), span, starts_line });
        (at, starts_line) = (at + length, false);
    }
    let end = tokens.last().map_or(0, |last| last.span.end as usize);
    let span = Span::new(file, end, end);
    tokens.push(Token { kind: TokenKind::End, text: "".into(), span, starts_line: true });
    tokens.into()
}

/// The length of the space, comment or escaped line break that the text starts with.
fn blank_length(text: &str) -> Option<usize> {
    match text.as_bytes() {
        [byte, ..] if byte.is_ascii_whitespace() => Some(1),
        [b'\\', b'\r', b'\n', ..] => Some(3),
        [b'\\', b'\n' | b'\r', ..] => Some(2),
        [b'/', b'/', ..] => Some(text.find(['\n', '\r']).unwrap_or(text.len())),
        [b'/', b'*', ..] => text[2..].find("*/").map(|length| length + 4),
        _ => None,
    }
}

/// The kind and length of the token that a non-empty text starts with.
pub(super) fn token(text: &str) -> (TokenKind, usize) {
    let bytes = text.as_bytes();
    match bytes[0] {
        b'0'..=b'9' => {
            let mut length = name_length(text);
            while matches!(bytes[length..], [b'.', b'0'..=b'9', ..]) {
                length += 1 + name_length(&text[length + 1..]);
            }
            (TokenKind::Number, length)
        }
        byte if is_name_byte(byte) => (TokenKind::Name, name_length(text)),
        b'"' => {
            let mut at = 1;
            while at < bytes.len() && !matches!(bytes[at], b'"' | b'\n') {
                at += if bytes[at] == b'\\' { 2 } else { 1 };
            }
            match bytes.get(at) {
                Some(b'"') => (TokenKind::String, at + 1),
                _ => (TokenKind::Invalid("this string does not end on its line"), at.min(bytes.len())),
            }
        }
        b'.' => {
            let length = 1 + name_length(&text[1..]);
            let stands_alone = bytes.get(length).is_none_or(u8::is_ascii_whitespace);
            if stands_alone && DIRECTIVES.contains(&&text[..length]) {
                (TokenKind::Directive, length)
            } else {
                (TokenKind::Punctuation, 1)
            }
        }
        b'`' => match code_length(text) {
            Some(length) => (TokenKind::Code, length),
            None => (TokenKind::Invalid("this pattern never ends"), 1),
        },
        b'/' if text.starts_with("/*") => (TokenKind::Invalid("this comment never ends"), text.len()),
        b'\'' => (TokenKind::Invalid("a string takes double quotes"), 1),
        byte if byte.is_ascii_punctuation() => {
            (TokenKind::Punctuation, 1 + usize::from(PAIRS.iter().any(|pair| text.starts_with(pair))))
        }
        _ => (TokenKind::Invalid("this character may stand only in a string"), text.ceil_char_boundary(1)),
    }
}

/// The length of the pattern that a text starts with. Its code may have backquotes too, so it ends at one that is
/// outside all its brackets and before a `)`. If the brackets do not pair up, the code's parser is to say so.
fn code_length(text: &str) -> Option<usize> {
    let bytes = &text.as_bytes()[..text.len().min(MAX_CODE)];
    let ends = |&at: &usize| bytes[at] == b'`' && bytes[at + 1..].trim_ascii_start().starts_with(b")");
    let (mut closers, mut at) = (Vec::new(), 1);
    while let Some(&byte) = bytes.get(at) {
        let quote = closers.last().copied().filter(|it| b"\"'`".contains(it));
        match (byte, quote) {
            (b'\\', _) => at += 1,
            (b'`', None) if closers.is_empty() && ends(&at) => return Some(at + 1),
            _ if closers.last() == Some(&byte) => _ = closers.pop(),
            (b'{', Some(b'`')) if bytes[at - 1] == b'$' => closers.push(b'}'),
            (b'"' | b'\'' | b'`', None) => closers.push(byte),
            (b'(', None) => closers.push(b')'),
            (b'[' | b'{', None) => closers.push(byte + 2),
            _ => {}
        }
        at += 1;
    }
    let last = (1..bytes.len()).find(ends).or_else(|| (1..bytes.len()).find(|&at| bytes[at] == b'`'));
    last.map(|at| at + 1)
}

/// The content of a string token, or the escape that is not one.
pub(super) fn unescape(token: &str) -> Result<String, char> {
    let mut content = String::with_capacity(token.len());
    let mut chars = token[1..token.len() - 1].chars();
    while let Some(c) = chars.next() {
        content.push(match if c == '\\' { chars.next() } else { None } {
            None => c,
            Some('\n') => continue,
            Some(c @ ('"' | '\'' | '\\')) => c,
            Some('a') => '\x07',
            Some('b') => '\x08',
            Some('f') => '\x0c',
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            Some('v') => '\x0b',
            Some(other) => return Err(other),
        });
    }
    Ok(content)
}
