//! A table that the source of facts holds, read in place.
//!
//! Its cells are the source's own codes, not words. Each column is indexed on its own, when a plan first wants it:
//! a counting sort puts the rows into buckets of neighbouring cells, and a search halves one bucket.

use std::cell::{Cell, OnceCell};
use std::ops::Range;

use super::sketch::Sketch;

/// About this many rows share a bucket.
const BUCKET: usize = 4;

/// The neighbouring rows from which a column's variety is judged.
const SAMPLE: usize = 1 << 14;
const FEW: f64 = 100.0;

/// A search that gives more rows is long, and the other columns that have an index are tried. The rest get one when long
/// searches have given this fraction of the table, which costs about as much.
const LONG: usize = 16;
const FRACTION: usize = 4;

pub struct View<'a> {
    cells: &'a [u32],
    arity: usize,
    distinct: Box<[OnceCell<f64>]>,
    indexes: Box<[OnceCell<ColumnIndex>]>,
    /// The rows that long searches have given.
    given: Cell<usize>,
}

struct ColumnIndex {
    /// A cell's bucket is its distance from `least`, shifted right by `shift`.
    least: u32,
    shift: u32,
    starts: Vec<u32>,
    /// The rows in the order of their cells. Empty if they are in that order already.
    order: Vec<u32>,
}

impl<'a> View<'a> {
    /// `cells` are the rows, end to end.
    pub fn new(cells: &'a [u32], arity: usize) -> View<'a> {
        let (distinct, indexes) = (0..arity).map(|_| Default::default()).unzip::<_, _, Vec<_>, Vec<_>>();
        View { cells, arity, distinct: distinct.into(), indexes: indexes.into(), given: Cell::new(0) }
    }

    pub fn len(&self) -> usize {
        self.cells.len() / self.arity
    }

    fn cell(&self, row: usize, column: usize) -> u32 {
        self.cells[row * self.arity + column]
    }

    /// About how many different cells a column has.
    pub fn distinct(&self, column: usize) -> f64 {
        *self.distinct[column].get_or_init(|| {
            let rows = self.len().min(SAMPLE);
            let first = (self.len() - rows) / 2;
            let found = Sketch::default().estimate(rows, |row| self.cell(first + row, column));
            // A column of a few words has no more of them elsewhere.
            if found < FEW { found } else { found * self.len() as f64 / rows as f64 }
        })
    }

    pub fn is_indexed(&self, column: usize) -> bool {
        self.indexes[column].get().is_some()
    }

    #[inline]
    fn index(&self, column: usize) -> &ColumnIndex {
        self.indexes[column].get_or_init(|| self.build(column))
    }

    #[cold]
    fn build(&self, column: usize) -> ColumnIndex {
        let cells = || self.cells.chunks_exact(self.arity).map(|row| row[column]);
        let (least, most, is_sorted) = cells().fold((u32::MAX, 0, true), |(least, most, is_sorted), cell| {
            (least.min(cell), most.max(cell), is_sorted & (cell >= most))
        });
        let span = most.saturating_sub(least) as usize;
        let shift = (span / self.len().div_ceil(BUCKET).max(1)).checked_ilog2().unwrap_or(0);
        let bucket = |cell: u32| ((cell - least) >> shift) as usize;
        // Each entry is first the end of its bucket, and then counts down to its start.
        let mut starts = vec![0_u32; (span >> shift) + 2];
        cells().for_each(|cell| starts[bucket(cell) + usize::from(is_sorted)] += 1);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut order = vec![0; if is_sorted { 0 } else { self.len() }];
        if !is_sorted {
            for (row, cell) in cells().enumerate().rev() {
                starts[bucket(cell)] -= 1;
                order[starts[bucket(cell)] as usize] = row as u32;
            }
            for ends in starts.windows(2).filter(|ends| shift > 0 && ends[1] - ends[0] > 1) {
                order[ends[0] as usize..ends[1] as usize].sort_by_key(|&row| self.cell(row as usize, column));
            }
        }
        ColumnIndex { least, shift, starts, order }
    }

    /// The places, in the order of the column, of the rows that have this cell there.
    #[inline]
    pub fn find(&self, column: usize, cell: u32) -> Range<usize> {
        let index = self.index(column);
        let bucket = (cell.wrapping_sub(index.least) >> index.shift) as usize;
        let Some(&[start, end]) = index.starts.get(bucket..bucket + 2) else { return 0..0 };
        let first_where = |mut within: Range<usize>, is_past: &dyn Fn(u32) -> bool| {
            while !within.is_empty() {
                let middle = within.start.midpoint(within.end);
                match is_past(self.row(Some(column), middle)[column]) {
                    true => within.end = middle,
                    false => within.start = middle + 1,
                }
            }
            within.start
        };
        let start = first_where(start as usize..end as usize, &|other| other >= cell);
        start..first_where(start..end as usize, &|other| other > cell)
    }

    /// Likewise for the column `by`, which is among the `known` ones with their cells. It may answer with another of them,
    /// which fewer rows fit: a plan knows only how many do on average. The rows come in the table's order either way.
    pub fn narrow(&self, by: usize, known: &[(usize, u32)]) -> (usize, Range<usize>) {
        let search = |&(column, cell): &(usize, u32)| (column, self.find(column, cell));
        let planned = search(known.iter().find(|it| it.0 == by).expect("the column is known"));
        if planned.1.len() <= LONG || known.len() == 1 {
            return planned;
        }
        let may_index = self.given.get() > self.len() / FRACTION;
        let others = known.iter().filter(|it| may_index || self.is_indexed(it.0)).map(search);
        let best = others.min_by_key(|it| it.1.len()).unwrap_or(planned);
        self.given.set(self.given.get().saturating_add(best.1.len()));
        best
    }

    /// The row at a place in the order of a column, or in the table's own order.
    #[inline]
    pub fn row(&self, by: Option<usize>, place: usize) -> &'a [u32] {
        let row =
            by.and_then(|column| self.index(column).order.get(place)).map_or(place, |&row| row as usize);
        &self.cells[row * self.arity..][..self.arity]
    }
}

#[cfg(test)]
mod tests {
    use super::View;

    #[test]
    fn searches_that_are_long_again_and_again_turn_to_a_better_column() {
        let cells: Vec<u32> = (0..1000).flat_map(|at| [7, at]).collect();
        let view = View::new(&cells, 2);
        let found = Vec::from_iter((0..10).map(|at| view.narrow(0, &[(0, 7), (1, at)])));
        assert_eq!([&found[0], &found[9]], [&(0, 0..1000), &(1, 9..10)]);
    }

    #[test]
    fn a_search_finds_what_a_scan_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in 0..150 {
            let row = |at: u32| {
                let sparse = [random.u32(0..20).pow(2), u32::MAX - random.u32(0..3)][random.usize(0..8) / 7];
                [7 + at / 3 * 5, random.u32(3..9), 100 + random.u32(0..20).pow(2), sparse]
            };
            let cells: Vec<u32> = (0..length).flat_map(row).collect();
            let view = View::new(&cells, 4);
            for (column, cell) in
                (0..4).flat_map(|it| (0..500).chain(u32::MAX - 4..=u32::MAX).map(move |cell| (it, cell)))
            {
                let found: Vec<_> =
                    view.find(column, cell).map(|place| view.row(Some(column), place)).collect();
                assert_eq!(found, cells.chunks(4).filter(|row| row[column] == cell).collect::<Vec<_>>());
            }
        }
    }
}
