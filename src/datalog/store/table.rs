//! The tuples of one relation, in the order in which they were added.

use itertools::Itertools;
use rayon::prelude::*;
use smallvec::SmallVec;

use super::annex::Annex;
use super::classes::Classes;
use super::set::{PairSet, RowSet};
use super::sieve::Sieve;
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
    /// In place of `pairs`, in a table that [`Table::annex`] has made.
    found: Annex,
    sketches: Vec<Sketch>,
    /// For an `eqrel` relation, whose rows are every pair within each class.
    classes: Option<Box<Classes>>,
    /// For each `choice-domain`, its columns and the values that they have had.
    choices: Vec<(Vec<usize>, Table)>,
    /// The most rows that it takes, and the first that it has refused.
    capacity: Option<usize>,
    pub refused: Option<Box<[Word]>>,
    pub(super) indexes: Vec<usize>,
}

/// What a table takes, so that the next like it need not grow.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Room {
    blocks: usize,
    pub words: usize,
}

impl Room {
    /// That for so many rows of a join, if this was for `whole`.
    pub fn share(self, rows: usize, whole: usize) -> Room {
        Room { blocks: self.blocks * rows / whole, words: self.words * rows / whole }
    }
}

/// The first touch of a page costs more than filling it, so the threads of the pool share that too.
fn append_together(rows: &mut Vec<Word>, parts: &[&[Word]]) {
    let count = parts.iter().map(|it| it.len()).sum();
    rows.reserve(count);
    let mut free = rows.spare_capacity_mut();
    let places =
        Vec::from_iter(parts.iter().map(|it| free.split_off_mut(..it.len()).expect("it was reserved")));
    places.into_par_iter().zip(parts).for_each(|(place, words)| _ = place.write_copy_of_slice(words));
    // SAFETY: the places are the first `count` spare words, one after another, and each has been filled.
    unsafe { rows.set_len(rows.len() + count) }
}

impl Table {
    pub fn new(arity: usize) -> Table {
        Table { arity, ..Table::default() }
    }

    pub fn equivalence() -> Table {
        Table { classes: Some(Box::default()), ..Table::new(2) }
    }

    pub fn bounded(arity: usize, capacity: Option<usize>, choices: &[Vec<usize>]) -> Table {
        let choices = choices.iter().map(|key| (key.clone(), Table::new(key.len()))).collect();
        Table { capacity, choices, ..Table::new(arity) }
    }

    /// An empty table for another thread to gather tuples in, for [`Table::absorb`].
    pub fn annex(&self, room: Room) -> Table {
        let (rows, mut found) = (Vec::with_capacity(room.words), Annex::default());
        found.reserve(room.blocks);
        Table { found, rows, sketches: self.sketches.clone(), ..Table::new(self.arity) }
    }

    pub fn room(&self) -> Room {
        Room { words: self.rows.len(), blocks: self.found.used }
    }

    /// Whether its pairs fill their blocks well enough for a [`Sieve`] to pay.
    #[inline]
    pub fn is_dense(&self) -> bool {
        self.len > 4 * self.pairs.used
    }

    /// Appends to `pairs` those of `first` with each of `seconds`, without most that it or the annex has.
    pub fn sieve(
        &self,
        annex: &Table,
        sieve: &mut Sieve,
        first: Word,
        seconds: &[Word],
        pairs: &mut Vec<Word>,
    ) {
        sieve.pass((&self.pairs, &annex.found), first, seconds, pairs);
    }

    /// Adds to an annex those of `count` tuples that this table lacks.
    pub fn set_aside(&self, tuples: &mut [Word], count: usize, annex: &mut Table) {
        match self.arity {
            0 => annex.insert_all(tuples, count, usize::MAX),
            1 => self.set_aside_narrow::<1>(tuples, annex),
            2 => self.set_aside_narrow::<2>(tuples, annex),
            arity => {
                self.wide.warm(tuples, arity);
                tuples
                    .chunks_exact(arity)
                    .filter(|it| !self.contains(it))
                    .for_each(|it| _ = annex.insert(it));
            }
        }
    }

    fn set_aside_narrow<const ARITY: usize>(&self, tuples: &mut [Word], annex: &mut Table) {
        let (all, kept) = (tuples.len(), self.pairs.sift::<ARITY>(tuples));
        let (mut tuples, before) = (tuples[..kept].as_chunks_mut::<ARITY>().0, annex.rows.len());
        // If few are left, most of those are old too, and would only crowd the annex.
        if 4 * kept < all {
            let mut new = 0;
            for at in 0..tuples.len() {
                tuples[new] = tuples[at];
                new += usize::from(!self.pairs.contains(&tuples[at]));
            }
            tuples = &mut tuples[..new];
        }
        annex.found.add(&self.pairs, tuples, &mut annex.rows);
        annex.len = annex.rows.len() / ARITY;
        for (column, sketch) in annex.sketches.iter_mut().enumerate().filter(|it| it.1.is_used()) {
            sketch.add(annex.rows[before..].as_chunks::<ARITY>().0.iter().map(|tuple| tuple[column]));
        }
    }

    /// Adds the tuples of some annexes, in order. It uses the threads of the pool that it is called in.
    pub fn absorb(&mut self, mut annexes: Vec<Table>, most: usize) {
        if self.arity != 2 || self.classes.is_some() || self.capacity.is_some() || !self.choices.is_empty() {
            return annexes.iter_mut().for_each(|it| self.insert_all(&mut it.rows, it.len, most));
        }
        (0..self.sketches.len())
            .filter(|&it| self.sketches[it].is_used())
            .collect_vec()
            .into_iter()
            .for_each(|it| _ = self.distinct(it));
        let Table { pairs, sketches, rows, .. } = self;
        for annex in &annexes {
            sketches.iter_mut().zip(&annex.sketches).for_each(|(sketch, more)| sketch.merge(more));
        }
        let known = pairs.unite(&Vec::from_iter(annexes.iter().map(|it| &it.found)));
        let new: Vec<&[Word]> = annexes
            .par_iter_mut()
            .zip(known)
            .map(|(annex, known)| known.remove_from(&mut annex.rows))
            .collect();
        append_together(rows, &new);
        self.len = self.rows.len() / 2;
        self.sketches.iter_mut().filter(|it| it.is_used()).for_each(|it| it.read = self.len);
        self.pairs.make_room_together(&self.rows);
    }

    /// The same table without the tuples of another.
    pub(super) fn without(&self, others: &Table) -> Table {
        let mut kept =
            Table { indexes: self.indexes.clone(), refused: self.refused.clone(), ..Table::new(self.arity) };
        self.rows().filter(|row| !others.contains(row)).for_each(|row| _ = kept.insert(row));
        kept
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
            arity if self.capacity.is_some() || !self.choices.is_empty() => {
                for tuple in tuples.chunks_exact(arity) {
                    if self.capacity.is_none_or(|it| self.len < it) {
                        self.choose(tuple);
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

    /// Adds a tuple, unless an earlier one has its values in one of the `choice-domain`s.
    fn choose(&mut self, tuple: &[Word]) {
        let key =
            |columns: &[usize]| columns.iter().map(|&column| tuple[column]).collect::<SmallVec<[Word; 4]>>();
        if self.choices.iter().all(|(columns, taken)| !taken.contains(&key(columns))) {
            self.choices.iter_mut().for_each(|(columns, taken)| _ = taken.insert(&key(columns)));
            self.insert(tuple);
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
