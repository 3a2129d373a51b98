//! Typed access to TOML values. Whatever does not fit becomes a diagnostic with a span.

use std::ops::Range;

use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use super::syntax::Mistake;
use crate::source::{Diagnostic, FileId, Language, Span, did_you_mean, one_line};

/// Characters of a user's word that a message repeats.
const QUOTED_LENGTH: usize = 60;

pub(super) type Key<'a> = Spanned<DeString<'a>>;
pub(super) type Value<'a> = Spanned<DeValue<'a>>;

/// A model file, and the mistakes found in it so far.
pub(super) struct Reader<'a> {
    file: FileId,
    text: &'a str,
    /// Yak, until the file has named its language.
    pub language: Language,
    pub errors: Vec<Diagnostic>,
}

impl<'a> Reader<'a> {
    pub fn new(file: FileId, text: &'a str) -> Reader<'a> {
        Reader { file, text, language: Language::Yak, errors: Vec::new() }
    }

    pub fn span(&self, range: Range<usize>) -> Span {
        let start = self.text.floor_char_boundary(range.start);
        Span::new(self.file, start, self.text.ceil_char_boundary(range.end))
    }

    /// Records an error. Gives `None`, for the value that could not be read.
    pub fn fail<T>(
        &mut self,
        range: Range<usize>,
        message: impl Into<String>,
        help: impl Into<Option<String>>,
    ) -> Option<T> {
        self.errors.push(Diagnostic::error(self.span(range), message).help(help));
        None
    }

    /// Reports a word that is not among the `known` ones.
    pub fn unknown<T>(&mut self, range: Range<usize>, what: &str, word: &str, known: &[&str]) -> Option<T> {
        let help = did_you_mean(word, known.iter().copied())
            .unwrap_or_else(|| format!("write one of `{}`", known.join("`, `")));
        self.fail(range, format!("unknown {what} `{}`", one_line(word, QUOTED_LENGTH)), help)
    }

    pub fn mismatch<T>(&mut self, value: &Value, wanted: &str) -> Option<T> {
        let found = value.get_ref().type_str();
        let article = if found.starts_with(['a', 'i']) { "an" } else { "a" };
        self.fail(value.span(), format!("expected {wanted}, found {article} {found}"), None)
    }

    pub fn document(&mut self) -> Option<DeTable<'a>> {
        match DeTable::parse(self.text) {
            Ok(table) => Some(table.into_inner()),
            Err(error) => {
                self.fail(error.span().unwrap_or(0..0), format!("invalid TOML: {}", error.message()), None)
            }
        }
    }

    pub fn string<'v>(&mut self, value: &'v Value) -> Option<&'v str> {
        value.get_ref().as_str().or_else(|| self.mismatch(value, "a string"))
    }

    pub fn boolean(&mut self, value: &Value) -> Option<bool> {
        value.get_ref().as_bool().or_else(|| self.mismatch(value, "`true` or `false`"))
    }

    pub fn natural(&mut self, value: &Value) -> Option<usize> {
        let number = value.get_ref().as_integer().or_else(|| self.mismatch(value, "a number"))?;
        usize::from_str_radix(number.as_str(), number.radix())
            .ok()
            .or_else(|| self.fail(value.span(), "this number is negative or too large", None))
    }

    pub fn choice<T: Copy>(&mut self, value: &Value, what: &str, choices: &[(&str, T)]) -> Option<T> {
        let word = self.string(value)?;
        choices.iter().find(|(name, _)| *name == word).map(|(_, choice)| *choice).or_else(|| {
            let names: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
            self.unknown(value.span(), what, word, &names)
        })
    }

    /// Parses `text`, which stands in quotes at `range`, and points a mistake at its place there.
    pub fn parse<T>(
        &mut self,
        range: Range<usize>,
        text: &str,
        parser: impl FnOnce(&str, Language) -> Result<T, Mistake>,
    ) -> Option<T> {
        parser(text, self.language).map(Some).unwrap_or_else(|mistake| {
            // Escapes and other quoting shift the offsets: then the whole string is blamed.
            let start = range.start + 1;
            let verbatim = self.text.get(start..range.end).is_some_and(|written| written.starts_with(text));
            let range = if verbatim { start + mistake.range.start..start + mistake.range.end } else { range };
            self.fail(range, mistake.message, mistake.help)
        })
    }
}
