//! What is known of a text from the way that it is put together.

use std::sync::{Arc, PoisonError};

use itertools::Itertools;
use smallvec::SmallVec;

use super::code::Code;
use super::safety::Safety;
use crate::ir::{BinaryOp, Coercing, Op, ValueId};
use crate::models::marks::{Hazard, Labels, Operation};

/// Stands in a shape for a part that is not known.
pub(crate) const HOLE: char = '\u{fffc}';

const MAX_SHAPES: usize = 4;
/// The bytes that a shape keeps of each of its ends.
const MAX_END: usize = 120;
/// The instructions that are followed back from a text.
const MAX_DEPTH: usize = 24;

/// The forms that a text may have.
pub(super) type Shapes = Arc<[String]>;

fn unknown() -> Shapes {
    [HOLE.to_string()].into()
}

fn few(shapes: impl Iterator<Item = String>) -> Shapes {
    let mut shapes = shapes.unique().take(MAX_SHAPES + 1).collect_vec();
    if shapes.is_empty() || shapes.len() > MAX_SHAPES {
        shapes.truncate(MAX_SHAPES - 1);
        shapes.push(HOLE.to_string());
    }
    shapes.into()
}

pub(super) fn concatenate(before: &[String], after: &[String]) -> Shapes {
    let unknown = [HOLE.to_string()];
    let after = if before.len() * after.len() > MAX_SHAPES { &unknown } else { after };
    few(before.iter().cartesian_product(after).map(|(before, after)| {
        let mut text = [before, &**after].concat();
        if text.len() > 3 * MAX_END {
            let middle = text.floor_char_boundary(MAX_END)..text.ceil_char_boundary(text.len() - MAX_END);
            text.replace_range(middle, &unknown[0]);
        }
        text
    }))
}

impl<'a> Code<'a> {
    /// Whether the instruction joins its operands into a text.
    pub fn joins(&self, at: ValueId) -> bool {
        matches!(
            self.program.values[at].op,
            Op::Template | Op::Coercing(Coercing::Add) | Op::Binary(BinaryOp::Add)
        )
    }

    pub fn shapes(&self, value: ValueId) -> Shapes {
        self.shapes_within(value, MAX_DEPTH)
    }

    fn shapes_within(&self, value: ValueId, depth: usize) -> Shapes {
        let value = self.members.resolve(value);
        let known = || self.known_shapes.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(shapes) = known().get(&value) {
            return shapes.clone();
        }
        let (operands, inner) =
            (&self.program.values[value].operands, |it| self.shapes_within(it, depth - 1));
        if let Some(constant) = self.constant(value) {
            return concatenate(&[String::new()], &[constant.text().into_owned()]);
        } else if depth == 0 {
            return unknown();
        }
        // A loop finds this.
        known().insert(value, unknown());
        let shapes = match self.program.values[value].op {
            _ if self.joins(value) => operands.iter().map(|&it| inner(it)).reduce(|a, b| concatenate(&a, &b)),
            Op::Coercing(Coercing::ToString) | Op::Await => Some(inner(operands[0])),
            Op::Binary(BinaryOp::Rem) => Some(inner(operands[0])),
            _ if self.does(value, Operation::Separator) => Some(["/".to_owned()].into()),
            _ if self.does(value, Operation::UrlPath) => Some([format!("/{HOLE}")].into()),
            // A joined path ends as its last part does, though to resolve it is to drop a separator there.
            _ if let Some(&[_, .., last]) = self.operation(value, Operation::Normalizes).as_deref()
                && let resolves = self.does(value, Operation::Resolves)
                && inner(last)
                    .iter()
                    .all(|it| it.ends_with(|c: char| c.is_alphanumeric() || (c == '/' && !resolves))) =>
            {
                Some(concatenate(&[format!("{HOLE}/")], &inner(last)))
            }
            _ if let Some(format) = self.operation(value, Operation::Formats) => {
                format.first().map(|&it| inner(it))
            }
            _ => Some(few(self.choices(value).into_iter().flat_map(|it| inner(it).to_vec()))),
        };
        let shapes = shapes.unwrap_or_else(unknown);
        known().insert(value, shapes.clone());
        shapes
    }

    /// The text of which a call keeps only the start, up to a length that the program has chosen.
    pub fn shortened(&self, call: ValueId) -> Option<ValueId> {
        let &[text, start, end] = &self.operation(call, Operation::Shortens)?[..] else { return None };
        let is_length = match self.constant(end) {
            Some(end) => end.text().parse::<u32>().is_ok_and(|it| it > 0),
            // `text.length - 1` and `text.indexOf(":")` bound nothing.
            None => self.is_setting(end, MAX_SHAPES),
        };
        (self.constant(start)?.text() == "0" && is_length).then_some(text)
    }

    /// Whether a number is only read, or is a default for one that is.
    fn is_setting(&self, value: ValueId, depth: usize) -> bool {
        let made = self.resolve(value);
        match (self.program.values[made].op, self.choices(made)) {
            _ if let Some(constant) = self.constant(made) => !constant.text().starts_with('-'),
            (Op::Get(_), _) => {
                self.program
                    .member_name(made)
                    .is_some_and(|it| it != self.program.semantics.objects.length && it != "index")
                    && !self.is_input(made)
            }
            (_, choices) => {
                depth > 0
                    && !choices.is_empty()
                    && choices.into_iter().all(|it| self.is_setting(it, depth - 1))
            }
        }
    }

    /// The texts that a value may be, if it is always one of a few literals.
    pub fn literals(&self, value: ValueId) -> SmallVec<[&'a str; 2]> {
        let choices = self.choices(self.resolve(value));
        choices.into_iter().map(|it| self.literal_text(it)).collect::<Option<_>>().unwrap_or_default()
    }
}

/// What becomes of data in a URL that starts with this.
pub(super) fn after_url_prefix(prefix: &str) -> Safety {
    let both = Safety::against([Hazard::Url, Hazard::Redirect]);
    let is_slash = |c: char| c == '/' || c == '\\';
    let ends_host = prefix.contains(['?', '#'])
        || prefix.chars().tuple_windows().any(|(a, b)| b == '/' && a != '/' && a != ':')
        || prefix.strip_prefix('/').is_some_and(|rest| rest.starts_with(|c| !is_slash(c)));
    let is_word = prefix.starts_with(char::is_alphabetic)
        && !prefix.contains([':', HOLE])
        && !"https".starts_with(prefix);
    match prefix.ends_with(HOLE) {
        _ if ends_host || is_word => both,
        true => Safety::DOUBT.within(both),
        false => Safety::NONE,
    }
}

/// A link with an application's own scheme opens neither a site nor a script.
pub(super) fn after_scheme(prefix: &str) -> Safety {
    const OF_BROWSERS: [&str; 9] =
        ["http", "https", "ftp", "file", "data", "blob", "javascript", "vbscript", "intent"];
    let is_own = |(scheme, _): (&str, &str)| {
        !scheme.is_empty()
            && scheme.chars().all(|it| it.is_ascii_alphanumeric() || "+-.".contains(it))
            && !OF_BROWSERS.iter().any(|it| it.eq_ignore_ascii_case(scheme))
    };
    Safety::against(prefix.split_once(':').is_some_and(is_own).then_some(Hazard::Redirect))
}

/// What a test shows, that a normalised path starts with this. `/srv/notes` lets `/srv/notes-private` pass.
pub(super) fn under_folder(prefix: &str) -> Safety {
    match prefix.chars().next_back() {
        Some('/' | '\\') if prefix.len() > 1 => Safety::without(Labels::of_paths()),
        Some(HOLE) => Safety::DOUBT.within(Safety::without(Labels::of_paths())),
        _ => Safety::NONE,
    }
}

/// What holds whichever shape a text has.
pub(super) fn of_each(shapes: &[String], judge: impl Fn(&str) -> Safety) -> Safety {
    shapes.iter().map(|shape| judge(shape)).reduce(Safety::or).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_fixes_the_host_only_once_that_has_ended() {
        let judge = |prefix: &str| after_url_prefix(&prefix.replace('_', &HOLE.to_string())).lost;
        let both = Safety::against([Hazard::Url, Hazard::Redirect]);
        for fixed in ["https://example.com/", "/pages/", "_/", "_?to=", "home", "/_"] {
            assert_eq!(judge(fixed), both.lost, "{fixed}");
        }
        for open in ["", "/", "//", "https://", "https://example.com", "http", "_://", "_."] {
            assert_eq!(judge(open), Safety::NONE.lost, "{open}");
        }
        assert_eq!(judge("_"), Safety::DOUBT.within(both).lost);
    }
}
