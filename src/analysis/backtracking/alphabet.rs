//! The characters that a pattern tells apart (its minterms), each stood for by one readable letter.
//!
//! Inputs are made of these letters alone, so leaving a character out can hide a blowup but cannot invent one.
//! Surrogates are left out, and with them all beyond U+FFFF unless the pattern has the flag `u` or `v`.

use itertools::Itertools;
use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};

use super::Budget;
use super::syntax::Pattern;

/// An index into `Alphabet::characters`. A lower one is more readable.
pub(super) type Letter = u8;
/// A bit for each letter.
pub(super) type Letters = u128;
/// A bit for each pair of the kinds before and after a position.
pub(super) type Contexts = u16;

pub(super) const DIGITS: &[(u32, u32)] = &[(0x30, 0x39)];
pub(super) const WORDS: &[(u32, u32)] = &[(0x30, 0x39), (0x41, 0x5a), (0x5f, 0x5f), (0x61, 0x7a)];
pub(super) const NEWLINES: &[(u32, u32)] = &[(0xa, 0xa), (0xd, 0xd), (0x2028, 0x2029)];
#[rustfmt::skip]
pub(super) const SPACES: &[(u32, u32)] = &[
    (0x9, 0xd), (0x20, 0x20), (0xa0, 0xa0), (0x1680, 0x1680), (0x2000, 0x200a), (0x2028, 0x2029),
    (0x202f, 0x202f), (0x205f, 0x205f), (0x3000, 0x3000), (0xfeff, 0xfeff),
];
/// All of ASCII, the most readable first.
const READABLE: [(u8, u8); 9] = [
    (b'a', b'z'),
    (b'0', b'9'),
    (b'A', b'Z'),
    (b'!', b'~'),
    (b' ', b' '),
    (9, 10),
    (13, 13),
    (1, 127),
    (0, 0),
];

/// What an assertion sees of a character. `Edge` is the start or the end of the input.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Edge,
    Word,
    Newline,
    Other,
}

pub(super) const KINDS: [Kind; 4] = [Kind::Edge, Kind::Word, Kind::Newline, Kind::Other];

pub(super) fn context(before: Kind, after: Kind) -> Contexts {
    1 << (before as u8 * 4 + after as u8)
}

pub(super) fn contexts(holds: impl Fn(Kind, Kind) -> bool) -> Contexts {
    itertools::iproduct!(KINDS, KINDS).filter(|it| holds(it.0, it.1)).map(|it| context(it.0, it.1)).sum()
}

/// The characters in the ranges, without the surrogates.
pub(super) fn class(ranges: &[(u32, u32)]) -> ClassUnicode {
    ClassUnicode::new(ranges.iter().filter_map(|&(low, high)| {
        let (low, high) =
            (char::from_u32(low).unwrap_or('\u{e000}'), char::from_u32(high).unwrap_or('\u{d7ff}'));
        (low <= high).then(|| ClassUnicodeRange::new(low, high))
    }))
}

/// What one character of the input is tested against. Case is folded for each letter, as folding a range is slow.
#[derive(PartialEq)]
pub(super) struct Set {
    pub members: ClassUnicode,
    pub is_negated: bool,
    pub ignores_case: bool,
}

impl Set {
    fn contains(&self, character: char) -> bool {
        let ranges = self.members.ranges();
        let has = |it| ranges.get(ranges.partition_point(|r| r.end() < it)).is_some_and(|r| r.start() <= it);
        self.is_negated != (has(character) || self.ignores_case && other_case(character).is_some_and(has))
    }

    /// A bit for each ASCII character in it.
    fn ascii(&self) -> u128 {
        const UPPER: u128 = ((1 << 26) - 1) << b'A';
        let ranges = self.members.iter().take_while(|it| it.start().is_ascii());
        let mut bits = ranges.map(|it| span(it.start() as u8, it.end().min('\x7f') as u8)).sum::<u128>();
        if self.ignores_case {
            bits |= (bits & UPPER) << 32 | (bits >> 32) & UPPER;
        }
        if self.is_negated { !bits } else { bits }
    }
}

fn span(low: u8, high: u8) -> u128 {
    (u128::MAX << low) & (u128::MAX >> (127 - high))
}

pub(super) fn other_case(character: char) -> Option<char> {
    let cases = [character.to_lowercase().exactly_one().ok(), character.to_uppercase().exactly_one().ok()];
    cases.into_iter().flatten().find(|it| *it != character && it.is_ascii() == character.is_ascii())
}

/// The letters of a set, the most readable first.
pub(super) fn each(mut letters: Letters) -> impl Iterator<Item = Letter> + Clone {
    std::iter::from_fn(move || {
        let letter = (letters != 0).then(|| letters.trailing_zeros() as Letter)?;
        letters &= letters - 1;
        Some(letter)
    })
}

pub(super) struct Alphabet {
    pub characters: Vec<char>,
    pub kinds: Vec<Kind>,
    pub by_kind: [Letters; KINDS.len()],
    /// The letters in each of `Pattern::sets`.
    pub sets: Vec<Letters>,
}

impl Alphabet {
    pub fn new(pattern: &Pattern, budget: &Budget) -> Option<Self> {
        let plain = |ranges| Set { members: class(ranges), is_negated: false, ignores_case: false };
        let kinds = pattern.has_kinds.then(|| [plain(WORDS), plain(NEWLINES)]);
        let sets: Vec<_> = pattern.sets.iter().chain(kinds.iter().flatten()).collect();
        let ascii: Vec<_> = sets.iter().map(|it| it.ascii()).collect();
        let mut characters = Vec::new();
        let mut left = u128::MAX;
        while let Some(first) = READABLE.iter().find_map(|it| each(left & span(it.0, it.1)).next()) {
            budget.spend(sets.len())?;
            characters.push(first as char);
            left &= !ascii
                .iter()
                .fold(u128::MAX, |same, set| same & if set >> first & 1 == 1 { *set } else { !set });
        }

        // Beyond ASCII, a minterm begins where a range begins or after one ends.
        let ranges = sets.iter().flat_map(|it| it.members.iter()).filter(|it| !it.end().is_ascii());
        let bounds =
            ranges.flat_map(|it| [it.start() as u32, it.end() as u32 + 1]).filter_map(char::from_u32);
        let usable = '\u{80}'..=if pattern.is_unicode { char::MAX } else { '\u{ffff}' };
        for character in std::iter::once('é').chain(bounds).filter(|it| usable.contains(it)) {
            if characters.len() == Letters::BITS as usize {
                break;
            }
            let inside: smallvec::SmallVec<[bool; 64]> =
                sets.iter().map(|it| it.contains(character)).collect();
            budget.spend(4 * sets.len() + 2 * characters.len())?;
            let is_alike = |&other: &char| {
                let has = |set: usize| match other.is_ascii() {
                    true => ascii[set] >> other as u8 & 1 == 1,
                    false => budget.spend(4).is_some() && sets[set].contains(other),
                };
                (0..sets.len()).all(|set| has(set) == inside[set])
            };
            if !characters.iter().any(is_alike) {
                characters.push(character);
            }
        }

        budget.spend(sets.len() * characters.len())?;
        let letters =
            |set: &Set| (0..).zip(&characters).filter(|it| set.contains(*it.1)).map(|it| 1 << it.0).sum();
        let kind = |&character: &char| match &kinds {
            Some([words, _]) if words.contains(character) => Kind::Word,
            Some([_, newlines]) if newlines.contains(character) => Kind::Newline,
            _ => Kind::Other,
        };
        let kinds: Vec<_> = characters.iter().map(kind).collect();
        let by_kind = KINDS.map(|kind| kinds.iter().positions(|&it| it == kind).map(|it| 1 << it).sum());
        Some(Alphabet { sets: pattern.sets.iter().map(letters).collect(), characters, kinds, by_kind })
    }

    pub fn all(&self) -> Letters {
        span(0, (self.characters.len() - 1) as Letter)
    }

    pub fn text(&self, word: &[Letter]) -> String {
        word.iter().map(|&letter| self.characters[letter as usize]).collect()
    }
}
