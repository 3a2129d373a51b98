//! A text as an editor has it, and its positions.
//!
//! The protocol counts lines that end in LF, CRLF or CR, and columns in UTF-16, both from 0. ssalog counts in the text as
//! it [reads](Text) it. The two meet at offsets in the editor's text.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::wire;
use crate::report::finding::Region;
use crate::source::{FileId, Replacing, SourceFile, SourceMap, Span, Text};
use crate::workspace::{canonical_name, read_source};

pub(super) struct Document {
    /// As the editor spells it.
    pub uri: String,
    pub text: String,
    starts: Vec<usize>,
    sources: SourceMap,
}

/// By canonical path.
pub(super) type Documents = BTreeMap<PathBuf, Document>;

impl Document {
    pub fn new(path: &Path, uri: String, text: String) -> Document {
        let ends = text.match_indices(['\n', '\r']).filter(|&(at, _)| !text[at..].starts_with("\r\n"));
        let starts = std::iter::once(0).chain(ends.map(|(at, _)| at + 1)).collect();
        let mut sources = SourceMap::default();
        sources.add(canonical_name(path), Text::decode(text.as_bytes(), Replacing::Sequence));
        Document { uri, text, starts, sources }
    }

    /// The text as ssalog reads it.
    pub fn file(&self) -> &SourceFile {
        self.sources.file(FileId(0))
    }

    pub fn line_start(&self, offset: usize) -> usize {
        self.starts[self.line_of(offset)]
    }

    fn line_of(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start <= offset) - 1
    }

    /// A position past the end of a line, or of the text, means that end.
    pub fn offset(&self, position: &Value) -> Option<usize> {
        let (line, column) = (position["line"].as_u64()?, position["character"].as_u64()?);
        let Some(&start) = self.starts.get(line as usize) else { return Some(self.text.len()) };
        let mut units = 0;
        let is_there = |c: char| {
            units += c.len_utf16() as u64;
            units > column || matches!(c, '\n' | '\r')
        };
        Some(self.text[start..].find(is_there).map_or(self.text.len(), |at| start + at))
    }

    pub fn range(&self, bytes: Range<usize>) -> Value {
        let position = |offset: usize| {
            let offset = self.text.floor_char_boundary(offset);
            let before = &self.text[self.line_start(offset)..offset];
            json!({ "line": self.line_of(offset), "character": before.encode_utf16().count() })
        };
        json!({ "start": position(bytes.start), "end": position(bytes.end) })
    }

    pub fn of_span(&self, span: Span) -> Range<usize> {
        self.file().offset_in_file(span.start) as usize..self.file().offset_in_file(span.end) as usize
    }

    pub fn of_region(&self, region: Region) -> Range<usize> {
        let offset =
            |line, column| self.file().offset(line, column).unwrap_or(self.file().text().len() as u32);
        let (start, end) = (offset(region.line, region.column), offset(region.end_line, region.end_column));
        self.of_span(Span { file: FileId(0), start, end })
    }

    /// The name that an offset is in, or just after.
    pub fn word(&self, offset: usize) -> &str {
        let is_letter = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$');
        let start = self.text[..offset].trim_end_matches(is_letter).len();
        self.text[start..].split(|c| !is_letter(c)).next().unwrap_or_default()
    }
}

/// The open documents, and other files as they are on disk. Each of those is read once.
pub(super) struct Texts<'a> {
    open: &'a Documents,
    others: Documents,
}

impl<'a> Texts<'a> {
    pub fn new(open: &'a Documents) -> Texts<'a> {
        Texts { open, others: Documents::new() }
    }

    pub fn get(&mut self, path: impl AsRef<Path>) -> &Document {
        let path = wire::canonical(path.as_ref());
        self.open.get(&path).unwrap_or_else(|| {
            self.others.entry(path).or_insert_with_key(|path| {
                let text = read_source(path).map(|text| text.to_string()).unwrap_or_default();
                Document::new(path, wire::uri_of(path), text)
            })
        })
    }

    pub fn location(&mut self, path: &str, region: Region) -> Value {
        let document = self.get(path);
        json!({ "uri": document.uri, "range": document.range(document.of_region(region)) })
    }
}
