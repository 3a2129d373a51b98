//! The tuples of one relation, in the order in which they were added.

use super::classes::Classes;
use super::set::TupleSet;
use super::sketch::Sketch;
use crate::datalog::values::Word;

#[derive(Default)]
pub struct Table {
    arity: usize,
    len: usize,
    rows: Vec<Word>,
    set: TupleSet,
    sketches: Vec<Sketch>,
    /// For an `eqrel` relation, whose rows are every pair within each class.
    classes: Option<Box<Classes>>,
    pub(super) indexes: Vec<usize>,
}

impl Table {
    pub fn new(arity: usize) -> Table {
        Table { arity, ..Table::default() }
    }

    pub fn equivalence() -> Table {
        Table { classes: Some(Box::default()), ..Table::new(2) }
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
        self.set.contains(tuple, &self.rows)
    }

    /// Whether the tuple is new. Not for an equivalence.
    #[inline]
    pub fn insert(&mut self, tuple: &[Word]) -> bool {
        self.set.reserve(self.len + 1, tuple.len());
        self.push(tuple)
    }

    #[inline(always)]
    fn push(&mut self, tuple: &[Word]) -> bool {
        let is_new = self.set.insert(tuple, &self.rows, self.len);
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
            1 => self.insert_batch(tuples, 1),
            2 if self.classes.is_some() => self.equate(tuples, most),
            2 => self.insert_batch(tuples, 2),
            3 => self.insert_batch(tuples, 3),
            4 => self.insert_batch(tuples, 4),
            arity => self.insert_batch(tuples, arity),
        }
    }

    /// Inlined, so that each small arity gets a loop of its own.
    #[inline(always)]
    fn insert_batch(&mut self, tuples: &mut [Word], arity: usize) {
        self.set.reserve(self.len + tuples.len() / arity, arity);
        let kept = self.set.sift(tuples, arity);
        for tuple in tuples[..kept].chunks_exact(arity) {
            self.push(tuple);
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
