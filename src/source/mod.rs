//! Source text and what points into it: files, spans, symbols and diagnostics.
//!
//! Programs, rules, queries and models all use these types. Nothing here performs I/O.

mod decode;
mod diagnostic;
mod excerpt;
mod file;
mod language;
mod path;
mod text;

pub(crate) use decode::{Replacing, Shift, Text, decode};
pub(crate) use diagnostic::{Diagnostic, Severity, closest, did_you_mean};
pub(crate) use file::{FileId, SourceFile, SourceMap, Span};
pub(crate) use language::Language;
pub(crate) use path::normal;
pub(crate) use text::{abridged, one_line, printable, printable_lines};

/// An interned name.
pub(crate) type Symbol = lasso::Spur;

/// Turns names into [`Symbol`]s and back.
pub(crate) type Interner = lasso::Rodeo<Symbol, rustc_hash::FxBuildHasher>;
