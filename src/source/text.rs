//! Bytes into text on the way in, and text made safe for a terminal on the way out.

use std::borrow::Cow;

/// Decodes a file as UTF-8, without its byte-order mark. The error says why it is not text.
///
/// A file whose every line ends in CRLF reads as if they ended in LF. In a file that mixes the
/// two, the carriage returns are kept: there they are the content of a raw string.
pub(crate) fn decode(bytes: Vec<u8>) -> Result<String, String> {
    if bytes.starts_with(&[0xFF, 0xFE]) || bytes.starts_with(&[0xFE, 0xFF]) {
        return Err("it is UTF-16, not UTF-8; save it as UTF-8".to_owned());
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
        text = text.replace("\r\n", "\n");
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
    }

    #[test]
    fn other_encodings_are_named() {
        assert!(decode(b"a\n\xD6\xD0".to_vec()).unwrap_err().contains("0xD6 on line 2"));
        assert!(decode(b"\xFF\xFEa\0".to_vec()).unwrap_err().contains("UTF-16"));
    }

    #[test]
    fn escapes_do_not_reach_the_terminal() {
        assert_eq!(printable("a\x1b[2J\n\u{202E}"), "a\\x1b[2J\\n\\u202e");
        assert_eq!(one_line("abc\ndef", 9), "abc…");
        assert_eq!(one_line("abc", 3), "abc");
    }
}
