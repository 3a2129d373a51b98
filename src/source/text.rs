//! Text made safe for a terminal.

use std::borrow::Cow;

/// Bytes in the longest message that is shown whole.
const LONGEST_MESSAGE: usize = 2000;

/// Whether a terminal would act on the character instead of showing it.
pub(super) fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// The text with line breaks, tabs, terminal escapes and direction overrides written as escapes.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        match c {
            '\n' | '\r' | '\t' => shown.extend(c.escape_default()),
            c if c.is_ascii_control() => shown.push_str(&format!("\\x{:02x}", c as u32)),
            c if is_unprintable(c) => shown.push_str(&format!("\\u{:04x}", c as u32)),
            c => shown.push(c),
        }
    }
    Cow::Owned(shown)
}

/// Like [`printable`], but tabs and line feeds stay as they are.
pub(crate) fn printable_lines(text: &str) -> String {
    let pieces = text
        .split_inclusive(['\t', '\n'])
        .map(|piece| piece.split_at(piece.trim_end_matches(['\t', '\n']).len()));
    pieces.flat_map(|(body, end)| [printable(body), end.into()]).collect()
}

/// A printable message. One that quotes a huge name loses its middle.
pub(crate) fn abridged(message: &str) -> Cow<'_, str> {
    if message.len() <= LONGEST_MESSAGE {
        return printable(message);
    }
    let kept = LONGEST_MESSAGE / 10;
    let (head, tail) = (message.floor_char_boundary(kept), message.ceil_char_boundary(message.len() - kept));
    Cow::Owned(format!("{}…{}", printable(&message[..head]), printable(&message[tail..])))
}

/// The printable start of the text: its first line, cut to `limit` characters, with `…` for a cut.
pub(crate) fn one_line(text: &str, limit: usize) -> String {
    let mut head: String = text.chars().take(limit).take_while(|c| !matches!(c, '\n' | '\r')).collect();
    if head.len() < text.len() {
        head.push('…');
    }
    printable(&head).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_do_not_reach_the_terminal() {
        assert_eq!(printable("a\x1b[2J\n\u{202E}"), "a\\x1b[2J\\n\\u202e");
        assert_eq!(printable_lines("a\t\x1b\n\n\rb"), "a\t\\x1b\n\n\\rb");
        assert_eq!(one_line("abc\ndef", 9), "abc…");
        assert_eq!(abridged(&"é".repeat(9000)), format!("{0}…{0}", "é".repeat(100)));
        assert_eq!(one_line("abc", 3), "abc");
    }
}
