//! The strings that JSX makes of what is written between quotes and between tags.

use std::borrow::Cow;

use itertools::{Itertools, Position};
use oxc::allocator::Allocator;
use oxc::syntax::xml_entities::decode_entities;

/// The text with entities such as `&amp;` replaced.
pub(super) fn decoded(written: &str) -> Cow<'_, str> {
    let (allocator, mut text) = (Allocator::default(), None);
    decode_entities(written, &mut text, written.len(), &allocator);
    text.map_or(written.into(), |it| it.as_str().to_owned().into())
}

/// Each line break, with the blanks around it, counts as one space between words, and as nothing at either end.
pub(super) fn child(written: &str) -> String {
    const BLANKS: [char; 2] = [' ', '\t'];
    let lines = written.split(['\n', '\r']).with_position().map(|(Position { is_first, is_last }, line)| {
        let line = if is_first { line } else { line.trim_start_matches(BLANKS) };
        if is_last { line } else { line.trim_end_matches(BLANKS) }
    });
    lines.filter(|line| !line.is_empty()).map(decoded).join(" ")
}
