//! Results as people and other programs read them: tables, findings, slices, listings, pictures and pages.
//!
//! Invariant: whatever comes from a user's files is made printable before it is written.

pub(crate) mod catalogue;
pub(crate) mod export;
pub(crate) mod finding;
mod groups;
pub(crate) mod header;
pub(crate) mod json;
pub(crate) mod layout;
pub(crate) mod listing;
pub(crate) mod page;
pub(crate) mod slice;
pub(crate) mod svg;
pub(crate) mod table;
pub(crate) mod values;

use crate::source::{SourceMap, Span};

/// `path:line:column`
pub(crate) fn place(sources: &SourceMap, span: Span) -> String {
    let (line, column) = sources.position(span);
    format!("{}:{line}:{column}", sources.file(span.file).path())
}

/// `1 file`, `2 files`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Printable text as XML, which has no way to write the last two characters of the first plane.
pub(crate) fn xml_text(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    text.replace('\u{FFFE}', "\\ufffe").replace('\u{FFFF}', "\\uffff")
}
