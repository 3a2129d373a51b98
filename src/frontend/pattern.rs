//! Code with holes in it, in one form for both languages. Each language's own parser reads it.
//!
//! The holes are respelt as names of the same length first, so a place in the tree is a place in the pattern's text.

use std::ops::Range;

use super::{js, yak};
use crate::ir::Constant;
use crate::source::Language;

/// The bytes of the longest pattern.
const MAX_LENGTH: usize = 2000;
/// Each byte may open one more level for the parser. A limit on memory counts a whole stack, so it is no larger than that needs.
const STACK_PER_BYTE: usize = 128 << 10;
const STACK_BASE: usize = 2 << 20;
/// Expressions inside one another.
const MAX_DEPTH: usize = 24;

#[derive(Debug)]
pub(crate) struct Pattern {
    pub at: Range<usize>,
    pub shape: Shape,
}

/// A member, a key, a tag and an attribute are each a [`Shape::Name`], a capture or [`Shape::Any`].
#[derive(Debug)]
pub(crate) enum Shape {
    /// `$_`
    Any,
    /// `...`
    Gap,
    Capture(String),
    Name(String),
    /// `require("name")`
    Module(String),
    Constant(Constant),
    Regex(String, String),
    Member(Box<[Pattern; 2]>),
    Index(Box<[Pattern; 2]>),
    Call {
        callee: Box<Pattern>,
        arguments: Vec<Pattern>,
        is_new: bool,
        unwraps: bool,
    },
    /// These three have an opcode. That of a choice is `&&`, `||` or `??`.
    Unary(&'static str, Box<Pattern>),
    Binary(&'static str, Box<[Pattern; 2]>),
    Choice(&'static str, Box<[Pattern; 2]>),
    Conditional(Box<[Pattern; 3]>),
    /// With the operator of a compound assignment.
    Assign(Option<&'static str>, Box<[Pattern; 2]>),
    List(Vec<Pattern>),
    /// The texts of a tagged template, which are its tag's first argument.
    Strings(Vec<Pattern>),
    /// Keys with their values. A gap is both.
    Object(Vec<[Pattern; 2]>),
    Template(Vec<Pattern>),
    Await(Box<Pattern>),
    Element(Box<Pattern>, Vec<[Pattern; 2]>),
}

/// A part of the code, and what is wrong with it.
#[derive(Debug)]
pub(crate) struct Fault {
    pub at: Range<usize>,
    pub message: String,
    pub help: Option<String>,
}

impl Fault {
    pub fn new(at: Range<usize>, message: impl Into<String>, help: &str) -> Fault {
        Fault { at, message: message.into(), help: Some(help.to_owned()).filter(|it| !it.is_empty()) }
    }

    pub(super) fn unsupported(at: Range<usize>, what: &str) -> Fault {
        Fault::new(
            at,
            format!("a pattern cannot match {what}"),
            "put `$name` in its place, and ask the relations about that",
        )
    }
}

/// Makes the patterns of a text's parts.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    /// As it was written.
    pub code: &'a str,
    depth: usize,
}

impl Reader<'_> {
    /// The reader of what is inside this part.
    pub fn inside(self, at: &Range<usize>) -> Result<Self, Fault> {
        let message = format!("this passes the limit of {MAX_DEPTH} levels in a pattern");
        let inner = (self.depth < MAX_DEPTH).then_some(Reader { depth: self.depth + 1, ..self });
        inner.ok_or_else(|| {
            Fault::new(at.clone(), message, "capture this part, and match it with a second pattern")
        })
    }

    /// What the parser took for a name.
    pub fn name(self, at: Range<usize>) -> Pattern {
        // The key and the value that stand for a gap among entries each have one of its dots.
        let shape = match &self.code[at.clone()] {
            "..." | "." => Shape::Gap,
            "$_" => Shape::Any,
            name if name.starts_with("$$") => Shape::Name(name[1..].to_owned()),
            name if is_capture(name.as_bytes()) => Shape::Capture(name[1..].to_owned()),
            name => Shape::Name(name.to_owned()),
        };
        Pattern { at, shape }
    }
}

fn is_capture(text: &[u8]) -> bool {
    matches!(text, [b'$', next, ..] if next.is_ascii_alphabetic() || *next == b'_')
}

/// The code with a name for each hole, and with no backslash before a template's backquotes.
fn respelt(code: &str, language: Language) -> String {
    // What ends each open bracket or text. A text that can have holes is marked, and so is the hole in one.
    let (mut bytes, mut open, mut at) = (code.as_bytes().to_vec(), Vec::<(u8, bool)>::new(), 0);
    while let Some(&byte) = bytes.get(at) {
        let (closer, is_marked) = open.last().copied().unwrap_or((0, false));
        let (in_text, rest) = (b"\"'`/".contains(&closer), &code.as_bytes()[at..]);
        let before = code.as_bytes()[..at].trim_ascii_end().last().copied().unwrap_or(b'(');
        match byte {
            b'\\'
                if rest.starts_with(b"\\`")
                    && (!in_text || (closer == b'`' && code[..at].contains("\\`"))) =>
            {
                bytes[at..at + 2].copy_from_slice(if in_text { b"` " } else { b" `" });
                continue;
            }
            b'\\' => at += 1,
            _ if byte == closer => _ = open.pop(),
            // A slash does not end a regular expression inside a class.
            b'[' if closer == b'/' => at += rest.iter().position(|&it| it == b']').unwrap_or(0),
            b'$' if in_text && is_marked && rest.starts_with(b"${") => {
                open.push((b'}', true));
                at += 1;
            }
            _ if in_text => {}
            b'"' | b'\'' | b'`' if language == Language::Yak => {
                open.push((byte, at > 0 && bytes[at - 1] == b'f'))
            }
            b'"' | b'\'' | b'`' => open.push((byte, byte == b'`')),
            b'/' if language == Language::JavaScript && b"([{,=:!&|?".contains(&before) => {
                open.push((byte, false))
            }
            b'(' => open.push((b')', false)),
            b'[' | b'{' => open.push((byte + 2, false)),
            b'$' if is_capture(rest) || rest.starts_with(b"$$") => bytes[at] = b'_',
            b'.' if let Some(after) = rest.strip_prefix(b"...").map(<[u8]>::trim_ascii_start) => {
                let is_gap = match after.first() {
                    Some(b'/' | b'>') => true,
                    next => b"([{,".contains(&before) && next.is_none_or(|it| b")]},".contains(it)),
                };
                let is_entry = closer == b'}' && !is_marked && !matches!(after.first(), Some(b'/' | b'>'));
                if is_gap {
                    bytes[at..at + 3].copy_from_slice(if is_entry && !is_in_tag(code, at) {
                        b"_:_"
                    } else {
                        b"___"
                    });
                }
                at += 2;
            }
            _ => {}
        }
        at += 1;
    }
    String::from_utf8(bytes).expect("only ASCII was replaced")
}

/// Whether this is the whole value of an attribute, as in `href={...}`.
fn is_in_tag(code: &str, at: usize) -> bool {
    code[..at].trim_end().ends_with("={")
}

pub(crate) fn parse(language: Language, code: &str) -> Result<Pattern, Fault> {
    if code.len() > MAX_LENGTH {
        let message = format!("this passes the limit of {MAX_LENGTH} bytes in a pattern");
        return Err(Fault::new(0..code.len(), message, "capture a part, and match it with a second pattern"));
    }
    let text = respelt(code.trim_end().trim_end_matches(';'), language);
    if text.trim().is_empty() {
        return Err(Fault::new(0..code.len(), "this pattern is empty", ""));
    }
    let read = || match language {
        Language::JavaScript => js::read_pattern(&text, Reader { code, depth: 0 }),
        Language::Yak => yak::read_pattern(&text, Reader { code, depth: 0 })
            .map_err(|fault| Fault { message: fault.message.replace("`___`", "`...`"), ..fault }),
    };
    std::thread::scope(|scope| {
        match std::thread::Builder::new()
            .stack_size(STACK_BASE + STACK_PER_BYTE * code.len())
            .spawn_scoped(scope, read)
        {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(error) => {
                Err(Fault::new(0..code.len(), format!("cannot start the pattern's parser: {error}"), ""))
            }
        }
    })
}
