//! Marks: what the models say for the sake of taint tracking, such as which values are sources and which are sinks.
//!
//! A mark is a [pattern](pattern) over the names that `call_to` gives, with a meaning. Unlike a function's model it
//! needs no type, and no fact other than taint's reads it. docs/marks.md describes the format.

mod hazard;
mod meaning;
mod operands;
mod pattern;

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::reader::{Key, Reader, Value};
use super::syntax::Mistake;

pub(crate) use hazard::{Hazard, Labels, Punctuation};
pub(crate) use meaning::{Channel, Meaning, Operation, Pairing};
pub(crate) use operands::Operands;
pub(crate) use pattern::{Operand, Parameter, Place};

pub(super) use meaning::SECTIONS;

#[derive(Clone, Debug)]
pub(crate) struct Mark {
    /// In it `*` stands for any text, as [`fits_name`] says.
    pub name: Box<str>,
    pub meaning: Meaning,
    pub place: Place,
    /// An access path within that place. Empty for none.
    pub part: Box<str>,
    /// An argument, and the pattern that it must be a literal of.
    condition: Option<(usize, Box<str>)>,
    /// The pattern that it comes from, if that is a user's.
    pub written: Option<Arc<str>>,
}

impl Mark {
    /// Whether its condition holds of a call, of which `literal` gives the arguments that are literals.
    pub fn applies<'t>(&self, literal: impl Fn(usize) -> Option<Cow<'t, str>>) -> bool {
        let holds = |(at, pattern): &(usize, Box<str>)| {
            literal(*at).is_some_and(|it| fits(pattern, &it.to_lowercase()))
        };
        self.condition.as_ref().is_none_or(holds)
    }

    /// Whether it fits a member of this name on anything.
    pub fn is_by_member_alone(&self) -> bool {
        self.name.starts_with("*.")
    }
}

/// The marks by the last member of their names. If that has a `*`, then by its last letters.
#[derive(Clone, Debug, Default)]
pub(crate) struct Marks {
    by_member: FxHashMap<Box<str>, Vec<(Pairs, Mark)>>,
    by_ending: FxHashMap<Box<str>, Vec<(Pairs, Mark)>>,
    others: Vec<(Pairs, Mark)>,
}

/// A bit for each two letters that stand together. A text that fits a pattern has all the bits of that.
type Pairs = u128;

fn pairs(text: &str) -> Pairs {
    let plain = text.as_bytes().windows(2).filter(|pair| !pair.contains(&b'*'));
    plain.fold(0, |bits, pair| bits | 1 << (pair[0].wrapping_mul(11).wrapping_add(pair[1]) % 128))
}

/// The last letters of a member.
fn ending(member: &str) -> &str {
    &member[member.floor_char_boundary(member.len().saturating_sub(3))..]
}

/// `query` for `pg.Pool().query()`.
fn last_member(name: &str) -> &str {
    let last = name.rsplit('.').next().unwrap_or(name);
    last.split('(').next().unwrap_or(last)
}

/// Whether a text fits a pattern in which `*` stands for anything.
pub(crate) fn fits(pattern: &str, text: &str) -> bool {
    let Some(star) = pattern.bytes().position(|it| it == b'*') else { return pattern == text };
    let (first, rest) = (&pattern[..star], &pattern[star + 1..]);
    if rest.is_empty() {
        return text.starts_with(first);
    }
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inside = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    let after = |text, part| Some(str::split_once(text, part)?.1);
    inside.and_then(|inside| middle.split('*').try_fold(inside, after)).is_some()
}

/// The same for a name. A `*` in the last member stays within that: `*.find*()` is not `db.find().name.trim()`.
fn fits_name(pattern: &str, name: &str) -> bool {
    match (pattern.rsplit_once('.'), name.rsplit_once('.')) {
        (Some((owner, member)), Some((other, last))) if member.contains('*') => {
            fits(member, last) && fits(owner, other)
        }
        (None, Some((_, last))) if pattern.starts_with('*') => fits(pattern, last),
        _ => fits(pattern, name),
    }
}

impl Marks {
    pub(super) fn extend(&mut self, marks: impl IntoIterator<Item = Mark>) {
        for mark in marks {
            let last = last_member(&mark.name);
            let list = if !last.contains('*') {
                self.by_member.entry(last.into()).or_default()
            } else if !ending(last).contains('*') {
                self.by_ending.entry(ending(last).into()).or_default()
            } else {
                &mut self.others
            };
            list.push((pairs(&mark.name), mark));
        }
    }

    pub(super) fn of<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Mark> {
        let (last, lacking) = (last_member(name), !pairs(name));
        let lists = [self.by_member.get(last), self.by_ending.get(ending(last)), Some(&self.others)];
        let fitting = move |it: &&(Pairs, Mark)| it.0 & lacking == 0 && fits_name(&it.1.name, name);
        lists.into_iter().flatten().flatten().filter(fitting).map(|it| &it.1)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Mark> {
        self.by_member.values().chain(self.by_ending.values()).chain([&self.others]).flatten().map(|it| &it.1)
    }

    /// The shipped ones, from each section's keys with their texts.
    pub(super) fn embedded(entries: &[(&str, &str, &[&str])]) -> Marks {
        let mut marks = Marks::default();
        for &(section, key, texts) in entries {
            let loaded = match section {
                meaning::FLOWS => meaning::flow(key, texts).and_then(|meaning| expand(key, &meaning)),
                _ => Meaning::parse(section, key)
                    .and_then(|meaning| texts.iter().map(|text| expand(text, &meaning)).collect())
                    .map(|lists: Vec<Vec<Mark>>| lists.concat()),
            };
            marks.extend(loaded.expect("every shipped mark loads, as a test shows"));
        }
        marks
    }
}

fn expand(text: &str, meaning: &Meaning) -> Result<Vec<Mark>, Mistake> {
    let mark = |alternative: &String| {
        let (name, place, part, condition) = pattern::parse(alternative)?;
        meaning.admits(&place)?;
        Ok(Mark {
            name: name.into(),
            meaning: meaning.clone(),
            place,
            part: part.into(),
            condition,
            written: None,
        })
    };
    let marks = pattern::alternatives(text).and_then(|all| all.iter().map(mark).collect());
    marks.map_err(|(message, help): pattern::Fault| Mistake {
        range: 0..text.len(),
        message: message.to_owned(),
        help: Some(help.to_owned()),
    })
}

fn expand_written(text: &str, meaning: &Meaning) -> Result<Vec<Mark>, Mistake> {
    let written = Some(Arc::from(text));
    Ok(expand(text, meaning)?.into_iter().map(|mark| Mark { written: written.clone(), ..mark }).collect())
}

/// Reads one key of a section of marks.
pub(super) fn read(reader: &mut Reader, section: &str, key: &Key, value: &Value) -> Option<Vec<Mark>> {
    let items = value.get_ref().as_array().or_else(|| reader.mismatch(value, "an array of strings"))?;
    let texts: Vec<_> = items.iter().filter_map(|item| Some((item.span(), reader.string(item)?))).collect();
    if section == meaning::FLOWS {
        let steps = texts
            .into_iter()
            .filter_map(|(span, text)| reader.parse(span, text, |text, _| super::taint::parse_step(text)));
        let meaning = Meaning::Flow(Arc::new(meaning::summary(key.get_ref(), steps.collect())));
        return reader.parse(key.span(), key.get_ref(), |text, _| expand_written(text, &meaning));
    }
    let meaning = reader.parse(key.span(), key.get_ref(), |word, _| Meaning::parse(section, word))?;
    let marks = |(span, text)| reader.parse(span, text, |text, _| expand_written(text, &meaning));
    Some(texts.into_iter().filter_map(marks).flatten().collect())
}
