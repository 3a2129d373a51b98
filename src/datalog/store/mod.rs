//! Tuples in memory: append-only tables of words, and hash indexes over ranges of their rows.
//!
//! Rows never move or vanish while a stratum is computed, so "the tuples that a rule has not seen" is a range of row numbers.

mod annex;
mod classes;
mod index;
mod set;
mod sieve;
mod sketch;
mod sorted;
mod table;
mod view;

use std::ops::Range;

pub(super) use index::{AHEAD, Index};
pub(super) use sieve::Sieve;
use sorted::Sorted;
pub(super) use table::{Room, Table};
pub(super) use view::View;

use super::values::{Values, Word};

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
#[derive(Default)]
pub(super) struct Store {
    pub tables: Vec<Table>,
    pub indexes: Vec<Index>,
    pub sorted: Vec<Sorted>,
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

    /// The rows of a complete table, sorted by a key and then by a column of numbers.
    pub fn sort(&mut self, table: usize, key: Columns, column: usize, values: &Values) -> usize {
        let found = self.sorted.iter().position(|it| (it.table, it.key, it.column) == (table, key, column));
        found.unwrap_or_else(|| {
            self.sorted.push(Sorted::new(table, &self.tables[table], key, column, values));
            self.sorted.len() - 1
        })
    }

    /// Takes another's tuples out of a table that is complete, and that no plan will read as it was.
    pub fn subtract(&mut self, table: usize, other: usize) {
        self.tables[table] = self.tables[table].without(&self.tables[other]);
        for &id in &self.tables[table].indexes {
            let Index { key, of_delta, .. } = self.indexes[id];
            self.indexes[id] = Index::new(table, self.tables[table].arity(), key, of_delta);
        }
    }

    /// Makes an index cover all of its table, or only `delta` if it is an index of new rows.
    pub fn refresh(&mut self, index: usize, delta: &Range<usize>) {
        let index = &mut self.indexes[index];
        let table = &self.tables[index.table];
        index.cover(table, if index.of_delta { delta.clone() } else { 0..table.len() });
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use super::*;

    /// Large enough for sets to be renumbered, and for an index to go from direct to hashed.
    #[test]
    fn tables_and_indexes_agree_with_ordered_maps() {
        let mut rng = fastrand::Rng::with_seed(7);
        for (arity, key) in [(2, 0b1), (2, 0b10), (3, 0b101), (5, 0b1), (5, 0b11010)] {
            let mut store = Store { tables: vec![Table::new(arity)], ..Store::default() };
            let (index, mut expected) = (store.index(0, key, false), BTreeSet::new());
            for round in 0..if arity == 2 { 400 } else { 40 } {
                let word = |_| {
                    if round > 30 && rng.u8(..) == 0 {
                        rng.u32(..)
                    } else {
                        rng.u32(..if arity == 2 { 3000 } else { 9 })
                    }
                };
                let mut batch: Vec<Word> = (0..100 * arity).map(word).collect();
                batch.extend(expected.iter().take(5).flatten());
                expected.extend(batch.chunks(arity).map(<[Word]>::to_vec));
                let count = batch.len() / arity;
                store.tables[0].insert_all(&mut batch, count, usize::MAX);
                store.refresh(index, &(0..0));
            }
            let (table, index) = (&store.tables[0], &store.indexes[index]);
            assert_eq!(table.len(), expected.len());
            let is_key = |column: &usize| key >> column & 1 == 1;
            let mut groups: BTreeMap<Vec<Word>, Vec<Vec<Word>>> = BTreeMap::new();
            for row in table.rows() {
                assert!(expected.contains(row) && table.contains(row));
                let [known, rest] = [true, false]
                    .map(|in_key| (0..arity).filter(|it| is_key(it) == in_key).map(|it| row[it]).collect());
                groups.entry(known).or_default().push(rest);
            }
            for (known, rows) in groups {
                let rest = |at| {
                    (0..arity)
                        .filter(|it| !is_key(it))
                        .map(|it| index.entry(&store.tables, at)[index.offset(it)])
                        .collect()
                };
                assert_eq!(
                    index.find(&store.tables, known.iter().copied()).map(rest).collect::<Vec<Vec<Word>>>(),
                    rows
                );
            }
        }
    }
}
