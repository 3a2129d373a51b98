//! Changes to a text that mostly leave it well formed, so that the stages behind a parser are reached too.
//!
//! Every language here is words, numbers, strings, signs and brackets. A mutation swaps one of these for another
//! of its kind, from the same sample or from a second one.

use std::ops::Range;
use std::sync::LazyLock;

use fastrand::Rng;
use regex::Regex;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"//.*|"(?:\\.|[^"\\\n])*"|[0-9][0-9a-z_]*|[A-Za-z_][A-Za-z_0-9]*|[-+*/%<>=!&|^?]+|[^ \r\n]"#)
        .unwrap()
});

const NUMBERS: &str = "0 1 -1 2 63 64 255 0.5 1e308 -0.0 2147483648 4294967295 9007199254740993 \
                       9223372036854775807 -9223372036854775808 18446744073709551616";
const STRINGS: [&str; 7] =
    ["\"\"", "\"é中\"", "\"\\\\\"", "\"\\t\\n\\\"\"", "\"\x1b[2J\"", "\"%d%s%\"", "\"__proto__\""];
const DAMAGE: &str =
    "( ) [ ] { } < > \" ' ` ${ \\ /* // # . .. ... , ; : = - \n \r \t \0 \x1b é \u{2028} \u{FEFF}";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// With the character after it, which tells a callee from a variable.
    Word(Option<u8>),
    Number,
    String,
    Operator,
    Sign,
    /// With its opening bracket.
    Group(u8),
    /// What lies between braces, or a line whose brackets are balanced.
    Statements,
}

fn pieces(text: &str) -> Vec<(Kind, Range<usize>)> {
    let (mut pieces, mut open) = (Vec::new(), Vec::new());
    for token in TOKEN.find_iter(text).filter(|token| !token.as_str().starts_with("//")) {
        let kind = match text.as_bytes()[token.start()] {
            b'"' => Kind::String,
            b'0'..=b'9' => Kind::Number,
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => Kind::Word(text.as_bytes().get(token.end()).copied()),
            b'(' | b'[' | b'{' => {
                open.push(token.start());
                continue;
            }
            b')' | b']' | b'}' if let Some(start) = open.pop() => {
                pieces.push((Kind::Group(text.as_bytes()[start]), start..token.end()));
                pieces
                    .extend((token.as_str() == "}").then_some((Kind::Statements, start + 1..token.start())));
                continue;
            }
            byte if b"-+*/%<>=!&|^?".contains(&byte) => Kind::Operator,
            _ => Kind::Sign,
        };
        pieces.push((kind, token.range()));
    }
    let mut at = 0;
    for line in text.split_inclusive('\n') {
        let is_code = !line.trim().is_empty() && !line.trim_start().starts_with("//");
        if is_code && line.matches(['(', '[', '{']).count() == line.matches([')', ']', '}']).count() {
            pieces.push((Kind::Statements, at..at + line.len()));
        }
        at += line.len();
    }
    pieces
}

/// Makes one change to `text`. What it puts in comes from the text itself or from `donor`.
pub(super) fn mutate(text: &str, donor: &str, rng: &mut Rng) -> String {
    let own = pieces(text);
    // Large pieces are few, and are the ones that change a program's shape.
    let wants_large = rng.bool();
    let large =
        own.iter().filter(|(kind, _)| !wants_large || matches!(kind, Kind::Group(_) | Kind::Statements));
    let Some((kind, at)) = rng.choice(large.cloned().collect::<Vec<_>>()) else { return donor.to_owned() };
    let source = if rng.u8(..3) > 0 { text } else { donor };
    let alike =
        pieces(source).into_iter().filter(|(other, _)| *other == kind).map(|(_, range)| &source[range]);
    let (old, other) = (&text[at.clone()], rng.choice(alike.collect::<Vec<_>>()).unwrap_or_default());
    let mut one_of = |words: &'static str| rng.fork().choice(words.split(' ').collect::<Vec<_>>()).unwrap();
    let (number, damage) = (one_of(NUMBERS), one_of(DAMAGE));
    let new = match (kind, rng.u8(..20)) {
        (_, 0) => String::new(),
        (_, 1) => format!("{}{damage}", &old[..old.floor_char_boundary(rng.usize(..=old.len()))]),
        (_, 2) if rng.u8(..4) == 0 => return text[..at.end].to_owned(),
        (Kind::Number, 3..12) | (Kind::Word(_), 3) => number.to_owned(),
        (Kind::String, 3..8) => STRINGS[rng.usize(..STRINGS.len())].to_owned(),
        // Templates, patterns and the types of models are languages inside strings.
        (Kind::String, 8..14) if old.len() > 2 => {
            format!("\"{}\"", mutate(old.trim_matches('"'), other.trim_matches('"'), rng))
        }
        (Kind::Statements, 3..12) => format!("{other}\n{old}"),
        (Kind::Statements, 12..14) => String::new(),
        _ => other.to_owned(),
    };
    [&text[..at.start], &new, &text[at.end..]].concat()
}

/// Removes pieces of a text, largest first, for as long as it still fails and `tries` last.
pub(super) fn shrink(mut text: String, mut tries: usize, still_fails: impl Fn(&str) -> bool) -> String {
    let mut skipped = 0;
    while tries > 0 {
        let mut pieces = pieces(&text);
        pieces.sort_by_key(|(_, range)| std::cmp::Reverse(range.len()));
        let Some((_, range)) = pieces.get(skipped).filter(|(_, range)| !range.is_empty()) else { break };
        let smaller = [&text[..range.start], &text[range.end..]].concat();
        if still_fails(&smaller) {
            text = smaller;
        } else {
            skipped += 1;
        }
        tries -= 1;
    }
    text
}
