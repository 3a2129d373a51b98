//! Finds the rows of a complete table whose number in one column lies between two bounds.

use std::ops::{Range, RangeInclusive};

use super::{Columns, Table};
use crate::datalog::values::{Values, Word};

/// Row numbers, sorted by a key and then by the number.
pub struct Sorted {
    pub table: usize,
    pub(super) key: Columns,
    pub(super) column: usize,
    key_columns: Vec<usize>,
    rows: Vec<u32>,
}

impl Sorted {
    pub(super) fn new(id: usize, table: &Table, key: Columns, column: usize, values: &Values) -> Sorted {
        let key_columns = (0..table.arity()).filter(|column| key >> column & 1 == 1).collect();
        let mut sorted = Sorted { table: id, key, column, key_columns, rows: Vec::new() };
        let mut rows: Vec<u32> = (0..table.len() as u32).collect();
        rows.sort_by(|&a, &b| {
            let (a, b) = (table.row(a as usize), table.row(b as usize));
            sorted
                .key_of(a)
                .cmp(sorted.key_of(b))
                .then_with(|| values.raw(a[column]).cmp(&values.raw(b[column])))
        });
        sorted.rows = rows;
        sorted
    }

    fn key_of(&self, row: &[Word]) -> impl Iterator<Item = Word> {
        self.key_columns.iter().map(|&column| row[column])
    }

    /// The places of the rows with this key and such a number, counted from the end if `descending`.
    pub fn find(
        &self,
        tables: &[Table],
        values: &Values,
        key: &[Word],
        bounds: RangeInclusive<i64>,
        descending: bool,
    ) -> Range<usize> {
        let compare = |row: u32, bound: &i64| {
            let row = tables[self.table].row(row as usize);
            self.key_of(row).cmp(key.iter().copied()).then_with(|| values.raw(row[self.column]).cmp(bound))
        };
        let start = self.rows.partition_point(|&row| compare(row, bounds.start()).is_lt());
        let end = start + self.rows[start..].partition_point(|&row| compare(row, bounds.end()).is_le());
        if descending { self.rows.len() - end..self.rows.len() - start } else { start..end }
    }

    #[inline]
    pub fn entry<'a>(&self, tables: &'a [Table], at: usize, descending: bool) -> &'a [Word] {
        tables[self.table].row(self.rows[if descending { self.rows.len() - 1 - at } else { at }] as usize)
    }
}
