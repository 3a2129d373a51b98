//! Bytes into text, and the way back from an offset in the text to one in the file.
//!
//! A file is UTF-8, or UTF-16 if its byte-order mark says so. One whose every line ends in CRLF, or in a bare CR,
//! reads as if they ended in LF. In a file that mixes them, the carriage returns are kept: there they are the
//! content of a raw string.

use std::ops::Deref;

use encoding_rs::{Encoding, UTF_8};

/// From this offset of a text up to the next shift, the text and its file have the same bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shift {
    pub in_text: u32,
    pub in_file: u32,
}

/// The text of a file, which knows where in the file each of its characters is.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Text {
    text: String,
    /// Ascending. A file in UTF-8 with LF has none.
    pub shifts: Vec<Shift>,
}

/// What one U+FFFD stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Replacing {
    /// The longest start of a character that does not go on, as in Node and browsers.
    Sequence,
    /// One byte, as in Go.
    Byte,
}

impl Text {
    /// Decodes a program as its runtime does: what is malformed becomes U+FFFD.
    pub fn decode(bytes: &[u8], replacing: Replacing) -> Text {
        let (decoded, encoding, is_malformed) = UTF_8.decode(bytes);
        let mark = Encoding::for_bom(bytes).map_or(0, |(_, length)| length);
        let mut out = Builder { text: Text::default(), in_file: 0, line_end: line_end(&decoded) };
        out.text.text.reserve(decoded.len());
        out.push("", mark);
        if encoding != UTF_8 {
            decoded.split_inclusive('\n').for_each(|line| out.push_utf16(line));
        } else if !is_malformed {
            out.push_utf8(&decoded);
        } else {
            // The chunks give the same text, and say how long each malformed sequence is.
            for chunk in bytes[mark..].utf8_chunks() {
                out.push_utf8(chunk.valid());
                let most = if replacing == Replacing::Byte { 1 } else { usize::MAX };
                chunk.invalid().chunks(most).for_each(|bad| out.push("\u{FFFD}", bad.len()));
            }
        }
        out.text
    }

    /// The offset in the file of an offset in the text.
    pub fn offset_in_file(&self, offset: u32) -> u32 {
        let before = &self.shifts[..self.shifts.partition_point(|shift| shift.in_text <= offset)];
        before.last().map_or(offset, |shift| shift.in_file.saturating_add(offset - shift.in_text))
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl<T: Into<String>> From<T> for Text {
    fn from(text: T) -> Text {
        Text { text: text.into(), shifts: Vec::new() }
    }
}

/// What ends every line, unless that is LF or there are several kinds.
fn line_end(text: &str) -> Option<&'static str> {
    (text.contains('\r') && text.matches("\r\n").count() == text.matches('\n').count())
        .then(|| if text.contains('\n') { "\r\n" } else { "\r" })
}

struct Builder {
    text: Text,
    in_file: usize,
    line_end: Option<&'static str>,
}

impl Builder {
    /// Appends what `width` bytes of the file stand for.
    fn push(&mut self, piece: &str, width: usize) {
        self.text.text.push_str(piece);
        self.in_file += width;
        if piece.len() != width {
            self.text.shifts.push(Shift { in_text: self.text.len() as u32, in_file: self.in_file as u32 });
        }
    }

    fn push_utf8(&mut self, mut rest: &str) {
        while let Some((end, (line, after))) =
            self.line_end.and_then(|end| Some((end, rest.split_once(end)?)))
        {
            self.push(line, line.len());
            self.push("\n", end.len());
            rest = after;
        }
        self.push(rest, rest.len());
    }

    fn push_utf16(&mut self, mut rest: &str) {
        while let Some(next) = rest.chars().next() {
            let (piece, length, units) = match self.line_end.filter(|&end| rest.starts_with(end)) {
                Some(end) => ("\n", end.len(), end.len()),
                None => (&rest[..next.len_utf8()], next.len_utf8(), next.len_utf16()),
            };
            self.push(piece, 2 * units);
            rest = &rest[length..];
        }
    }
}

/// Decodes rules, models, settings or facts, which no runtime reads and which must be exact. The error says why
/// the bytes are not text.
pub(crate) fn decode(bytes: Vec<u8>) -> Result<String, String> {
    let (text, encoding, is_malformed) = UTF_8.decode(&bytes);
    let line = |at: usize| text[..at].matches('\n').count() + 1;
    if is_malformed {
        let line = line(text.find('\u{FFFD}').unwrap_or(0));
        return Err(format!("it is not {} (see line {line}); save it as UTF-8", encoding.name()));
    }
    if let Some(at) = text.find('\0') {
        let line = line(at);
        return Err(format!("it has a NUL on line {line}, so it is binary or UTF-16; save it as UTF-8"));
    }
    Ok(line_end(&text).map_or_else(|| text.to_string(), |end| text.replace(end, "\n")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
        format!("\u{FEFF}{text}").encode_utf16().flat_map(unit).collect()
    }

    #[test]
    fn windows_files_read_like_clean_ones() {
        for (bytes, text) in [
            (b"\xEF\xBB\xBFa\r\nb\r\n".to_vec(), "a\nb\n"),
            (b"`a\r\nb`\n".to_vec(), "`a\r\nb`\n"),
            (b"// a\rb\r".to_vec(), "// a\nb\n"),
            (utf16("中\r\n😀\r\n", u16::to_le_bytes), "中\n😀\n"),
            (utf16("a\rb", u16::to_be_bytes), "a\nb"),
        ] {
            assert_eq!(&*Text::decode(&bytes, Replacing::Sequence), text);
            assert_eq!(decode(bytes).unwrap(), text);
        }
    }

    #[test]
    fn data_in_another_encoding_is_refused() {
        assert!(decode(b"a\n\xD6\xD0".to_vec()).unwrap_err().contains("not UTF-8 (see line 2)"));
        assert!(decode(b"x\0=\x001\0".to_vec()).unwrap_err().contains("UTF-16"));
    }

    /// Each `x` marks a place whose offset is known on both sides.
    #[test]
    fn any_bytes_read_as_the_library_reads_them_and_keep_their_offsets() {
        let pieces: [&[u8]; 8] =
            [b"x", b"x", b"\r\n", b"\xE9", b"\xE4\xB8", b"\xF0\x9F\x98", b"\xAD", b"\xC3\xA9"];
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..500 {
            let mut bytes = if round % 2 == 0 { b"\xEF\xBB\xBF".to_vec() } else { Vec::new() };
            (0..12).for_each(|_| bytes.extend(pieces[random.usize(..pieces.len())]));
            let expected = UTF_8.decode(&bytes).0.replace("\r\n", "\n");
            assert_eq!(*Text::decode(&bytes, Replacing::Sequence), expected);
            for bytes in [bytes, utf16(&expected.replace('\n', "\r\n"), u16::to_le_bytes)] {
                let in_file: Vec<u32> = (0..).zip(&bytes).filter(|it| *it.1 == b'x').map(|it| it.0).collect();
                for text in [Replacing::Sequence, Replacing::Byte].map(|how| Text::decode(&bytes, how)) {
                    let mapped = text.match_indices('x').map(|(at, _)| text.offset_in_file(at as u32));
                    assert_eq!(mapped.collect::<Vec<_>>(), in_file, "{bytes:?}");
                    assert_eq!(text.offset_in_file(text.len() as u32) as usize, bytes.len());
                }
            }
        }
    }
}
