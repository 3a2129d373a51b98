//! Sets of the keys that matter of a value, for [`super::demand`]. Few differ, so each is kept once, under a number.

use std::hash::BuildHasher;

use index_vec::{IndexVec, define_index_type, index_vec};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::access_path::{self as path, ANY, COMPUTED, REJECTED, THROWN};

/// Names share bits, which only makes more data matter.
const WORDS: usize = 8;
pub(super) const BITS: usize = 64 * WORDS;

/// The bits for the value itself, for any name within one function, and for the two keys that hold errors.
pub(super) const WHOLE: usize = 0;
pub(super) const NEARBY: usize = 1;
pub(super) const ERRORS: [usize; 2] = [2, 3];
pub(super) const FIRST_NAME: usize = 4;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Keys([u64; WORDS]);

impl Keys {
    pub const NONE: Keys = Keys([0; WORDS]);
    pub const ALL: Keys = {
        let mut words = [!0; WORDS];
        words[0] = !0 << FIRST_NAME | 1 << WHOLE;
        Keys(words)
    };

    pub fn with(mut self, bit: usize) -> Keys {
        self.0[bit / 64] |= 1 << (bit % 64);
        self
    }

    pub fn has(&self, bit: usize) -> bool {
        self.0[bit / 64] >> (bit % 64) & 1 == 1
    }

    pub fn names(self) -> impl Iterator<Item = usize> {
        (FIRST_NAME..BITS).filter(move |&bit| self.has(bit))
    }

    pub fn has_all(&self) -> bool {
        self.0[1..] == Keys::ALL.0[1..]
    }

    pub fn union(self, other: Keys) -> Keys {
        Keys(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    /// Whether anything but an error matters.
    pub fn is_about_result(self) -> bool {
        self.with(ERRORS[0]).with(ERRORS[1]) != Keys::NONE.with(ERRORS[0]).with(ERRORS[1])
    }

    /// What is left of it in another function.
    pub fn afar(mut self) -> Keys {
        self.0[0] &= !(1 << NEARBY);
        self
    }
}

/// One key of a path.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Key {
    /// The bit of a name or of an error, and whether the key stands for several fields.
    Named(usize, bool),
    Any,
    Computed,
    /// A position, or another key that is passed over.
    Other,
}

impl Key {
    pub fn of(key: &str) -> Key {
        match key {
            THROWN => Key::Named(ERRORS[0], false),
            REJECTED => Key::Named(ERRORS[1], false),
            ANY => Key::Any,
            COMPUTED => Key::Computed,
            _ if key != path::TEXT && !path::is_whole(key) && path::is_name(key) => {
                let bit = FIRST_NAME + FxBuildHasher.hash_one(key) as usize % (BITS - FIRST_NAME);
                Key::Named(bit, key.bytes().any(|it| it == b'|'))
            }
            _ => Key::Other,
        }
    }
}

define_index_type! {
    pub(super) struct SetId = u32;
    DISABLE_MAX_INDEX_CHECK = true;
}

pub(super) const EMPTY: SetId = SetId::from_raw_unchecked(0);

pub(super) struct KeySets {
    pub sets: IndexVec<SetId, Keys>,
    numbers: FxHashMap<Keys, SetId>,
}

impl KeySets {
    pub fn new() -> KeySets {
        KeySets { sets: index_vec![Keys::NONE], numbers: FxHashMap::from_iter([(Keys::NONE, EMPTY)]) }
    }

    pub fn number(&mut self, keys: Keys) -> SetId {
        *self.numbers.entry(keys).or_insert_with(|| self.sets.push(keys))
    }

    pub fn union(&mut self, known: SetId, more: SetId) -> SetId {
        if known == EMPTY || known == more {
            return more;
        }
        match self.sets[known].union(self.sets[more]) {
            both if both == self.sets[known] => known,
            both if both == self.sets[more] => more,
            both => self.number(both),
        }
    }
}
