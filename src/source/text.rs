//! Bytes into text on the way in, and text made safe for a terminal on the way out.

use std::borrow::Cow;

/// Bytes at the start of a file that tell whether it is text.
const SNIFFED: usize = 4096;
/// Bytes in the longest message that is shown whole.
const LONGEST_MESSAGE: usize = 2000;

/// Decodes a file as UTF-8, without its byte-order mark. The error says why it is not text.
///
/// A file whose every line ends in CRLF, or in a bare CR, reads as if they ended in LF. In a file that
/// mixes them, the carriage returns are kept: there they are the content of a raw string.
pub(crate) fn decode(bytes: Vec<u8>) -> Result<String, String> {
    let start = &bytes[..bytes.len().min(SNIFFED)];
    if let [0xFF, 0xFE, ..]
    | [0xFE, 0xFF, ..]
    | [b'\t'..=b'~', 0, b'\t'..=b'~', 0, ..]
    | [0, b'\t'..=b'~', 0, b'\t'..=b'~', ..] = start
    {
        return Err("it is UTF-16, not UTF-8; save it as UTF-8".to_owned());
    }
    // A string in a program may hold a NUL, but not so many.
    let zeros = start.iter().filter(|&&byte| byte == 0).count();
    if zeros * 4 > start.len() || (zeros > 0 && str::from_utf8(&bytes).is_err()) {
        return Err("it is a binary file, not UTF-8 text".to_owned());
    }
    let mut text = String::from_utf8(bytes).map_err(|error| {
        let (before, after) = error.as_bytes().split_at(error.utf8_error().valid_up_to());
        let line = before.iter().filter(|&&byte| byte == b'\n').count() + 1;
        format!("it is not UTF-8 (byte 0x{:02X} on line {line}); save it as UTF-8", after[0])
    })?;
    if text.starts_with('\u{FEFF}') {
        text.remove(0);
    }
    if text.contains('\r') && text.matches("\r\n").count() == text.matches('\n').count() {
        text = text.replace(if text.contains('\n') { "\r\n" } else { "\r" }, "\n");
    }
    Ok(text)
}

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
    fn windows_files_read_like_clean_ones() {
        assert_eq!(decode(b"\xEF\xBB\xBFa\r\nb\r\n".to_vec()).unwrap(), "a\nb\n");
        assert_eq!(decode(b"`a\r\nb`\n".to_vec()).unwrap(), "`a\r\nb`\n");
        assert_eq!(decode(b"// a\rb\r".to_vec()).unwrap(), "// a\nb\n");
    }

    #[test]
    fn other_encodings_are_named() {
        assert!(decode(b"a\n\xD6\xD0".to_vec()).unwrap_err().contains("0xD6 on line 2"));
        assert!(decode(b"\xFF\xFEa\0".to_vec()).unwrap_err().contains("UTF-16"));
        assert!(decode(b"x\0=\x001\0".to_vec()).unwrap_err().contains("UTF-16"));
        for binary in [&b"\x89PNG\r\n\x1a\n\0 and so on"[..], &[0; 9]] {
            assert!(decode(binary.to_vec()).unwrap_err().contains("binary"));
        }
        assert!(decode(b"x = '\0'".to_vec()).is_ok());
    }

    #[test]
    fn escapes_do_not_reach_the_terminal() {
        assert_eq!(printable("a\x1b[2J\n\u{202E}"), "a\\x1b[2J\\n\\u202e");
        assert_eq!(printable_lines("a\t\x1b\n\n\rb"), "a\t\\x1b\n\n\\rb");
        assert_eq!(one_line("abc\ndef", 9), "abc…");
        assert_eq!(abridged(&"é".repeat(9000)), format!("{0}…{0}", "é".repeat(100)));
        assert_eq!(one_line("abc", 3), "abc");
    }
}
