//! A quick pass over a text, which bounds how deep a parser or a visitor may recurse on it.
//!
//! oxc has no limit of its own, so this must be known before it runs. Each level of a syntax tree takes a
//! bracket, an operator or a keyword; the scan counts those that can be open at once. It guesses whether a
//! `/` starts a regular expression and does not know JSX text. A wrong guess can hide code in what looks like a
//! string or a comment, so the text after the first guess is also measured blindly, as if all of it were code.

use std::ops::Range;

use memchr::{memchr2, memmem};

/// A bracket stands for a whole descent through the grammar, and so for several links.
pub(super) const LINKS_PER_BRACKET: usize = 4;

/// The most that is open at one place, and an offset where that is so.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Peak {
    pub height: usize,
    pub at: usize,
}

impl Peak {
    fn raise(&mut self, height: usize, at: usize) {
        if height > self.height {
            *self = Peak { height, at };
        }
    }
}

#[derive(Default)]
pub(super) struct Depth {
    pub brackets: Peak,
    /// Brackets, operators and keywords, each of which may be one level of recursion.
    pub links: Peak,
    /// Each `<` that may open type arguments. TypeScript is read on from each to find out whether it does.
    pub angles: Peak,
    /// Brackets that follow such a `<` and hold an `=`. What follows the `=` is read twice for each.
    pub retries: Peak,
    /// Where the scan first had to guess.
    pub guessed: Option<usize>,
}

/// The brackets that can be open in a text, and the links that it can hold, however its quotes are read.
pub(super) fn scan_blindly(text: &str, from: usize) -> (Peak, usize) {
    let (mut brackets, mut open, mut links, mut in_word) = (Peak::default(), 0_usize, 0, false);
    for (at, byte) in text.bytes().enumerate().skip(from) {
        let was_in_word = std::mem::replace(&mut in_word, byte.is_ascii_alphanumeric());
        match byte {
            b'(' | b'[' | b'{' => {
                (open, links) = (open + 1, links + LINKS_PER_BRACKET);
                brackets.raise(open, at);
            }
            b')' | b']' | b'}' => open = open.saturating_sub(1),
            _ => links += usize::from(byte.is_ascii_punctuation() || (in_word && !was_in_word)),
        }
    }
    (brackets, links)
}

/// How deep JSX elements seem to nest. It reads backwards, since a `<` may compare and a `</` or `/>` seldom does.
pub(super) fn scan_elements(text: &str) -> Peak {
    let (mut elements, mut open) = (Peak::default(), 0_usize);
    for (at, pair) in text.as_bytes().windows(2).enumerate().rev() {
        match pair {
            b"</" | b"/>" if !text.as_bytes()[..=at].ends_with(b"</") => {
                open += 1;
                elements.raise(open, at);
            }
            [b'<', _] => open = open.saturating_sub(1),
            _ => {}
        }
    }
    elements
}

/// Whether what follows a `<` is a name and then an attribute, as in `<a href=`. No list of types starts so.
fn starts_tag(rest: &[u8]) -> bool {
    const BEFORE_TYPE: [&str; 11] = [
        "abstract", "asserts", "const", "in", "infer", "keyof", "new", "out", "readonly", "typeof", "unique",
    ];
    let (tag, rest) =
        rest.split_at(rest.iter().take_while(|&&byte| is_word(byte) || matches!(byte, b'.' | b'-')).count());
    let rest = rest.trim_ascii_start();
    let attribute = rest.split(|&byte| !is_word(byte)).next().unwrap_or_default();
    tag.is_ascii()
        && tag.last().is_some_and(u8::is_ascii_alphanumeric)
        && BEFORE_TYPE.iter().all(|word| word.as_bytes() != tag)
        && !matches!(attribute, b"extends" | b"is")
        && attribute.is_ascii()
        && rest.first().is_some_and(|&byte| byte.is_ascii_alphabetic() || byte == b'{')
}

/// The links inside one pair of brackets.
#[derive(Clone, Copy, Default)]
struct Level {
    /// Those of the levels around it.
    outer: usize,
    /// Since the statement began. A comma does not end them.
    keywords: usize,
    /// Since the last comma.
    operators: usize,
    /// The height of the tallest pair of brackets among those operators, which may lie beneath them all.
    inner: usize,
    /// The greatest height so far.
    tallest: usize,
    opener: Opener,
    /// The `<` that are open here, and those around.
    angles: usize,
    outer_angles: usize,
    retries: usize,
    /// The bracket follows an open `<`, and has held no `=` so far.
    may_be_type: bool,
}

impl Level {
    fn end_expression(&mut self) {
        (self.operators, self.inner) = (0, 0);
    }

    fn count_angles(&mut self, operator: u8, before: Option<u8>, after: Option<u8>) {
        match (before, operator, after) {
            (Some(b'<'), b'<', _) | (_, b'<', Some(b'<' | b'=')) | (Some(b'='), b'>', _) => {}
            (_, b'<', _) => self.angles += 1,
            (_, b'>', _) => self.angles = self.angles.saturating_sub(1),
            (Some(b'=' | b'!' | b'<' | b'>'), b'=', _) | (_, b'=', Some(b'=' | b'>')) => {}
            (_, b'=', _) => self.retries += usize::from(std::mem::take(&mut self.may_be_type)),
            (_, b':', _) | (_, b'&', Some(b'&')) | (_, b'|', Some(b'|')) => self.angles = 0,
            _ => {}
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Opener {
    #[default]
    Plain,
    /// The `(` of `if` or of a loop, after whose `)` a statement starts.
    Head,
    /// `${`
    Substitution,
}

/// What the last token was.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Last {
    Operator,
    Operand,
    CloseBrace,
    Semicolon,
    Dot,
    HeadKeyword,
}

/// Measures a text, and shows each comment to `comment`.
pub(super) fn scan(text: &str, mut comment: impl FnMut(Range<usize>)) -> Depth {
    let bytes = text.as_bytes();
    let (mut depth, mut level, mut open) = (Depth::default(), Level::default(), Vec::<Level>::new());
    // Nothing tells where a type's arguments or a JSX element end, so every `<` stays open.
    let mut angles = 0;
    let (mut at, mut last, mut new_line) = (0, Last::Operator, false);
    let (mut quotes, mut previous) = (Quotes { bytes, unclosed_until: 0 }, "");
    let comment_end = memmem::Finder::new("*/");
    while let Some(&byte) = bytes.get(at) {
        let start = at;
        at += 1;
        if matches!(byte, b' ' | b'\t') {
            continue;
        }
        let mut opens = None;
        if depth.guessed.is_none() && is_guess(text, start, previous, last, new_line) {
            depth.guessed = Some(start);
        }
        last = match byte {
            b'\n' | b'\r' => {
                new_line = true;
                continue;
            }
            b'/' if matches!(bytes.get(at), Some(b'/' | b'*')) => {
                at = match bytes[at] {
                    b'/' => memchr2(b'\n', b'\r', &bytes[at..]).map_or(text.len(), |length| at + length),
                    _ => comment_end.find(&bytes[at + 1..]).map_or(text.len(), |length| at + length + 3),
                };
                if !bytes[start..at].is_ascii() && text[start..at].contains(['\u{2028}', '\u{2029}']) {
                    depth.guessed.get_or_insert(start);
                }
                comment(start..at);
                continue;
            }
            b'"' | b'\'' => {
                at = quotes.end(at, byte).unwrap_or(at);
                Last::Operand
            }
            b'/' if !matches!(last, Last::Operand | Last::CloseBrace)
                && bytes[..start].last() != Some(&b'<')
                && let Some(end) = quotes.end(at, byte) =>
            {
                at = end;
                Last::Operand
            }
            b'(' | b'[' | b'{' => {
                level.operators += 1;
                opens = Some(if last == Last::HeadKeyword { Opener::Head } else { Opener::Plain });
                Last::Operator
            }
            b')' | b']' | b'}' | b'`' => {
                let opener = level.opener;
                if byte != b'`' {
                    let closed = level.tallest + LINKS_PER_BRACKET;
                    if let Some(outer) = open.pop() {
                        level = Level { inner: closed.max(outer.inner), ..outer };
                    }
                }
                if byte == b'`' || opener == Opener::Substitution {
                    level.operators += usize::from(byte == b'`');
                    (at, opens) = end_of_template_text(bytes, at);
                    if opens.is_some() { Last::Operator } else { Last::Operand }
                } else if opener == Opener::Head {
                    Last::Operator
                } else if byte == b'}' {
                    Last::CloseBrace
                } else {
                    Last::Operand
                }
            }
            b',' => {
                level.end_expression();
                Last::Operator
            }
            b';' => {
                level.end_expression();
                level.angles = 0;
                Last::Semicolon
            }
            _ if is_word(byte) => {
                at += bytes[at..].iter().take_while(|&&byte| is_word(byte)).count();
                let may_start =
                    last == Last::Semicolon || (new_line && matches!(last, Last::Operand | Last::CloseBrace));
                word(if last == Last::Dot { &[] } else { &bytes[start..at] }, may_start, &mut level)
            }
            _ => {
                level.operators += 1;
                angles += usize::from(byte == b'<');
                if byte != b'<' || !starts_tag(&bytes[at..]) {
                    level.count_angles(byte, bytes[..start].last().copied(), bytes.get(at).copied());
                }
                depth.angles.raise(level.outer_angles + level.angles, start);
                depth.retries.raise(level.retries, start);
                match byte {
                    b'.' => Last::Dot,
                    // After `x++` and TypeScript's `x!`, a `/` divides.
                    b'+' | b'-' if bytes.get(at) == Some(&byte) => {
                        at += 1;
                        last
                    }
                    b'!' if last == Last::Operand && !new_line => last,
                    _ => Last::Operator,
                }
            }
        };
        (new_line, previous) = (false, text.get(start..at).unwrap_or_default());
        let has_odd_space =
            || is_word(byte) && !previous.is_ascii() && !previous.chars().all(char::is_alphanumeric);
        if quotes.unclosed_until > 0 || has_odd_space() {
            depth.guessed.get_or_insert(start);
        }
        let links = level.outer + level.keywords + level.operators;
        level.tallest = level.tallest.max(links - level.outer + level.inner);
        depth.links.raise(links + level.inner + angles, start);
        if let Some(opener) = opens {
            open.push(level);
            level = Level {
                outer: links + LINKS_PER_BRACKET,
                opener,
                outer_angles: level.outer_angles + level.angles,
                retries: level.retries,
                may_be_type: level.angles > 0 || level.may_be_type,
                ..Level::default()
            };
            depth.brackets.raise(open.len(), start);
        }
    }
    depth
}

/// Whether only a parser could tell what starts here, after the token `previous`.
#[inline]
fn is_guess(text: &str, at: usize, previous: &str, last: Last, new_line: bool) -> bool {
    match text.as_bytes()[at..] {
        [b'/', b'/' | b'*', ..] => false,
        [b'/', ..] if last == Last::Operand => new_line || previous == "default",
        [b'/', ..] => {
            !matches!(previous, "(" | "[" | "{" | "," | ";" | "=" | ":" | "?" | "&" | "|" | "return")
        }
        // A comment as in HTML, a first line for the shell, and `for await (...)`, which is followed by a statement.
        [b'<', b'!', b'-', b'-', ..] | [b'-', b'-', b'>', ..] => true,
        [b'#', b'!', ..] if at == 0 => text.lines().next().is_some_and(|line| line.contains(['`', '*'])),
        [b'a', ..] => previous == "for",
        // JSX.
        [b'<', ..] => (last != Last::Operand || new_line || previous == "default") && previous != "<",
        _ => false,
    }
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'#' | b'\\' | 0x80..)
}

fn word(word: &[u8], may_start_statement: bool, level: &mut Level) -> Last {
    let continues = matches!(word, b"else" | b"in" | b"instanceof" | b"as" | b"satisfies" | b"extends");
    if may_start_statement && !continues {
        (level.keywords, level.angles) = (0, 0);
        level.end_expression();
    }
    match word {
        b"if" | b"for" | b"while" | b"with" => {
            level.keywords += 1;
            Last::HeadKeyword
        }
        b"else" | b"do" => {
            level.keywords += 1;
            Last::Operator
        }
        b"return" | b"case" | b"throw" | b"of" => Last::Operator,
        b"in" | b"instanceof" | b"as" | b"satisfies" | b"extends" | b"new" | b"typeof" | b"void"
        | b"delete" | b"await" | b"yield" | b"keyof" | b"readonly" | b"unique" | b"infer" | b"is"
        | b"export" | b"declare" | b"abstract" => {
            level.operators += 1;
            Last::Operator
        }
        _ => Last::Operand,
    }
}

/// Finds the ends of strings and regular expressions.
struct Quotes<'a> {
    bytes: &'a [u8],
    /// The end of the last line on which one was never closed. Trying its other quotes would be quadratic.
    unclosed_until: usize,
}

impl Quotes<'_> {
    fn end(&mut self, mut at: usize, quote: u8) -> Option<usize> {
        if at < self.unclosed_until {
            return None;
        }
        let mut in_class = false;
        while let Some(&byte) = self.bytes.get(at).filter(|&&byte| byte != b'\n') {
            at += 1;
            match byte {
                b'\\' => at += if self.bytes[at..].starts_with(b"\r\n") { 2 } else { 1 },
                b'[' | b']' if quote == b'/' => in_class = byte == b'[',
                _ if byte == quote && !in_class => return Some(at),
                _ => {}
            }
        }
        self.unclosed_until = at;
        None
    }
}

fn end_of_template_text(bytes: &[u8], mut at: usize) -> (usize, Option<Opener>) {
    while let Some(&byte) = bytes.get(at) {
        at += 1;
        match byte {
            b'\\' => at += 1,
            b'`' => break,
            b'$' if bytes.get(at) == Some(&b'{') => return (at + 1, Some(Opener::Substitution)),
            _ => {}
        }
    }
    (at, None)
}
