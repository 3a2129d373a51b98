//! The tuples of one relation, in the order in which they were added.

use super::classes::Classes;
use super::set::{PairSet, RowSet};
use super::sketch::Sketch;
use crate::datalog::values::Word;

#[derive(Default)]
pub struct Table {
    arity: usize,
    len: usize,
    rows: Vec<Word>,
    /// The arity decides which of the two is used.
    pairs: PairSet,
    wide: RowSet,
    sketches: Vec<Sketch>,
    /// For an `eqrel` relation, whose rows are every pair within each class.
    classes: Option<Box<Classes>>,
    /// The most rows that it takes, and the first that it has refused.
    capacity: Option<usize>,
    pub refused: Option<Box<[Word]>>,
    pub(super) indexes: Vec<usize>,
}

impl Table {
    pub fn new(arity: usize) -> Table {
        Table { arity, ..Table::default() }
    }

    pub fn equivalence() -> Table {
        Table { classes: Some(Box::default()), ..Table::new(2) }
    }

    pub fn bounded(arity: usize, capacity: Option<usize>) -> Table {
        Table { capacity, ..Table::new(arity) }
    }

    pub fn arity(&self) -> usize {
        self.arity
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[Word] {
        &self.rows[row * self.arity..][..self.arity]
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[Word]> {
        (0..self.len).map(|row| self.row(row))
    }

    #[inline]
    pub fn contains(&self, tuple: &[Word]) -> bool {
        if tuple.len() <= 2 { self.pairs.contains(tuple) } else { self.wide.contains(tuple, &self.rows) }
    }

    /// Whether the tuple is new. Not for an equivalence.
    #[inline(always)]
    pub fn insert(&mut self, tuple: &[Word]) -> bool {
        let is_new = match tuple.len() {
            ..=2 => self.pairs.insert(tuple, &self.rows),
            _ => self.wide.insert(tuple, &self.rows, self.len),
        };
        if is_new {
            self.rows.extend_from_slice(tuple);
            self.len += 1;
        }
        is_new
    }

    /// Adds `count` tuples that lie end to end, and leaves them in disorder. An equivalence, where one
    /// pair can bring millions, stops once it has more than `most` rows.
    pub fn insert_all(&mut self, tuples: &mut [Word], count: usize, most: usize) {
        match self.arity {
            _ if count == 0 => {}
            0 => drop(self.insert(&[])),
            arity if let Some(capacity) = self.capacity => {
                for tuple in tuples.chunks_exact(arity) {
                    if self.len < capacity {
                        self.insert(tuple);
                    } else if self.refused.is_none() && !self.contains(tuple) {
                        self.refused = Some(tuple.into());
                    }
                }
            }
            1 => self.insert_narrow::<1>(tuples),
            2 if self.classes.is_some() => self.equate(tuples, most),
            2 => self.insert_narrow::<2>(tuples),
            3 => self.insert_wide(tuples, 3),
            4 => self.insert_wide(tuples, 4),
            arity => self.insert_wide(tuples, arity),
        }
    }

    fn insert_narrow<const ARITY: usize>(&mut self, tuples: &mut [Word]) {
        let kept = self.pairs.sift::<ARITY>(tuples);
        for tuple in tuples[..kept].as_chunks::<ARITY>().0 {
            self.insert(tuple);
        }
    }

    /// Inlined, so that each small arity gets a loop of its own.
    #[inline(always)]
    fn insert_wide(&mut self, tuples: &[Word], arity: usize) {
        self.wide.warm(tuples, arity);
        for tuple in tuples.chunks_exact(arity) {
            self.insert(tuple);
        }
    }

    fn equate(&mut self, pairs: &[Word], most: usize) {
        let Some(mut classes) = self.classes.take() else { return };
        for pair in pairs.chunks_exact(2) {
            classes.unite(pair[0], pair[1], &mut |a, b| {
                self.insert(&[a, b]);
                self.len <= most
            });
        }
        self.classes = Some(classes);
    }

    /// About how many different values a column has.
    pub fn distinct(&mut self, column: usize) -> f64 {
        if self.arity == 1 || self.len <= 1 {
            return self.len as f64;
        }
        self.sketches.resize_with(self.arity, Sketch::default);
        self.sketches[column].estimate(self.len, |row| self.rows[row * self.arity + column])
    }
}
