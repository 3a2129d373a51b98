//! Tuples in memory: append-only tables of words, and hash indexes over ranges of their rows.
//!
//! Rows never move or vanish, so "the tuples that a rule has not seen" is a range of row numbers.

mod classes;
mod index;
mod set;
mod sketch;
mod table;

use std::ops::Range;

pub(super) use index::Index;
pub(super) use table::Table;

use super::values::Word;

/// A set of columns, a bit each.
pub(super) type Columns = u128;

const MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;

/// A hash whose high bits are good.
#[inline]
fn mix(key: u64) -> u64 {
    let first = key.wrapping_mul(MULTIPLIER);
    (first ^ (first >> 32)).wrapping_mul(MULTIPLIER)
}

/// Up to two words side by side, exactly.
#[inline]
fn packed(words: impl Iterator<Item = Word>) -> u64 {
    words.fold(0, |key, word| key << 32 | u64::from(word))
}

/// The hash of more than two words, in the high half. The low half is free for a row number.
#[inline]
fn tagged(words: impl Iterator<Item = Word>) -> u64 {
    mix(words.fold(0, |hash: u64, word| (hash.rotate_left(26) ^ u64::from(word)).wrapping_mul(MULTIPLIER)))
        & HIGH
}

const HIGH: u64 = !0 << 32;

/// The tables of an evaluation, numbered as its relations are, and their indexes.
pub(super) struct Store {
    pub tables: Vec<Table>,
    pub indexes: Vec<Index>,
}

impl Store {
    /// An index that exists, of the whole table or of its new rows.
    pub fn find_index(&self, table: usize, key: Columns, of_delta: bool) -> Option<usize> {
        let is_it = |&id: &usize| (self.indexes[id].key, self.indexes[id].of_delta) == (key, of_delta);
        self.tables[table].indexes.iter().copied().find(is_it)
    }

    /// The index with this key. A new one is empty until it is refreshed.
    pub fn index(&mut self, table: usize, key: Columns, of_delta: bool) -> usize {
        self.find_index(table, key, of_delta).unwrap_or_else(|| {
            self.indexes.push(Index::new(table, self.tables[table].arity(), key, of_delta));
            self.tables[table].indexes.push(self.indexes.len() - 1);
            self.indexes.len() - 1
        })
    }

    /// Makes an index cover all of its table, or only `delta` if it is an index of new rows.
    pub fn refresh(&mut self, index: usize, delta: &Range<usize>) {
        let index = &mut self.indexes[index];
        let table = &self.tables[index.table];
        index.cover(table, if index.of_delta { delta.clone() } else { 0..table.len() });
    }
}
