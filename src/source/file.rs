//! Files and positions in them. Spans count bytes; people see lines and characters, from 1.

use std::sync::{Arc, OnceLock};

use super::decode::{Shift, Text};

/// A file's place in its [`SourceMap`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct FileId(pub u32);

/// A half-open range of bytes in one file, on character boundaries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(file: FileId, start: usize, end: usize) -> Span {
        Span { file, start: start as u32, end: end as u32 }
    }

    /// The smallest span that covers both, or `self` if they lie in different files.
    pub fn to(self, other: Span) -> Span {
        if self.file != other.file {
            return self;
        }
        Span { file: self.file, start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Bytes between two stored character counts: finding a column costs at most this much.
const STRIDE: usize = 32;

#[derive(Clone, Debug)]
struct LineIndex {
    starts: Vec<u32>,
    /// Characters before each multiple of [`STRIDE`] bytes; empty for ASCII text.
    characters: Vec<u32>,
}

/// A named text.
#[derive(Clone, Debug)]
pub(crate) struct SourceFile {
    path: String,
    text: Text,
    index: OnceLock<LineIndex>,
}

fn count_characters(bytes: &[u8]) -> u32 {
    bytes.iter().filter(|&&byte| byte & 0xC0 != 0x80).count() as u32
}

impl SourceFile {
    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The offset on disk of an offset in the text, which has no byte-order mark or CRLF, and is UTF-8.
    pub fn offset_in_file(&self, offset: u32) -> u32 {
        self.text.offset_in_file(offset)
    }

    pub fn shifts(&self) -> &[Shift] {
        &self.text.shifts
    }

    fn index(&self) -> &LineIndex {
        self.index.get_or_init(|| {
            let breaks = self.text.match_indices('\n').map(|(at, _)| at as u32 + 1);
            let mut characters = Vec::new();
            if !self.text.is_ascii() {
                characters.push(0);
                for chunk in self.text.as_bytes().chunks(STRIDE) {
                    characters.push(characters[characters.len() - 1] + count_characters(chunk));
                }
            }
            LineIndex { starts: std::iter::once(0).chain(breaks).collect(), characters }
        })
    }

    fn characters_before(&self, offset: u32) -> u32 {
        let chunk = offset as usize / STRIDE;
        match self.index().characters.get(chunk) {
            Some(before) => before + count_characters(&self.text.as_bytes()[chunk * STRIDE..offset as usize]),
            None => offset,
        }
    }

    /// The line and column of a byte offset.
    pub fn position(&self, offset: u32) -> (u32, u32) {
        let offset = offset.min(self.text.len() as u32);
        let starts = &self.index().starts;
        let line = starts.partition_point(|&start| start <= offset);
        (line as u32, self.characters_before(offset) - self.characters_before(starts[line - 1]) + 1)
    }

    /// The byte offset of a line and column. A column past the line's end means its end.
    pub fn offset(&self, line: u32, column: u32) -> Option<u32> {
        let text = self.line(line)?;
        let within = text.char_indices().nth(column.saturating_sub(1) as usize);
        Some(self.index().starts[line as usize - 1] + within.map_or(text.len(), |(at, _)| at) as u32)
    }

    /// A line's text, without its line break.
    pub fn line(&self, line: u32) -> Option<&str> {
        let starts = &self.index().starts;
        let start = *starts.get((line as usize).checked_sub(1)?)? as usize;
        let end = starts.get(line as usize).map_or(self.text.len(), |&next| next as usize - 1);
        Some(self.text[start..end].trim_end_matches('\r'))
    }

    pub fn line_count(&self) -> u32 {
        self.index().starts.len() as u32 - u32::from(self.text.is_empty() || self.text.ends_with('\n'))
    }
}

/// The files that a set of spans point into.
#[derive(Clone, Debug, Default)]
pub(crate) struct SourceMap {
    files: Vec<Arc<SourceFile>>,
}

impl SourceMap {
    pub fn add(&mut self, path: impl Into<String>, text: impl Into<Text>) -> FileId {
        self.files.push(Arc::new(SourceFile {
            path: path.into(),
            text: text.into(),
            index: OnceLock::new(),
        }));
        FileId(self.files.len() as u32 - 1)
    }

    /// Adds to what a file's text was stored with. It is refused unless it lies in the text, after the last.
    pub fn add_shift(&mut self, id: FileId, shift: Shift) -> bool {
        let text = &mut Arc::make_mut(&mut self.files[id.0 as usize]).text;
        let fits = text.is_char_boundary(shift.in_text as usize)
            && text
                .shifts
                .last()
                .is_none_or(|last| last.in_text < shift.in_text && last.in_file < shift.in_file);
        text.shifts.extend(fits.then_some(shift));
        fits
    }

    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id.0 as usize]
    }

    pub fn files(&self) -> impl ExactSizeIterator<Item = (FileId, &SourceFile)> {
        self.files.iter().enumerate().map(|(index, file)| (FileId(index as u32), &**file))
    }

    /// The text under a span.
    pub fn text(&self, span: Span) -> &str {
        self.file(span.file).text.get(span.range()).unwrap_or_default()
    }

    /// The line and column where a span starts.
    pub fn position(&self, span: Span) -> (u32, u32) {
        self.file(span.file).position(span.start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters_on_long_lines() {
        let mut sources = SourceMap::default();
        let id = sources.add("a", format!("中\n{}x\n", "文".repeat(300)));
        let file = sources.file(id);
        let x = file.text().find('x').unwrap() as u32;
        assert_eq!(file.position(x), (2, 301));
        assert_eq!(file.offset(2, 301), Some(x));
        assert_eq!(file.line_count(), 2);
        assert_eq!(file.offset(9, 1), None);
    }
}
