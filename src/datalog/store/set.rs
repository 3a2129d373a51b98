//! Tells new tuples from old ones: a hash set with linear probing.
//!
//! A slot holds a tuple of one or two columns itself. For a wider one it holds half of a hash and the
//! row's number, so that a row is read only when it is almost surely equal.

use super::{HIGH, mix, packed, tagged};
use crate::datalog::values::{UNUSED, Word};

/// XORed into a packed tuple, so that none is 0, the empty slot.
const FLIP: u64 = UNUSED as u64;

#[derive(Default)]
pub(super) struct TupleSet {
    slots: Vec<u64>,
    /// A hash shifted right by this is a slot.
    shift: u32,
}

#[inline]
fn key(tuple: &[Word]) -> u64 {
    match *tuple {
        [a, b] => (u64::from(a) << 32 | u64::from(b)) ^ FLIP,
        _ if tuple.len() < 2 => packed(tuple.iter().copied()) ^ FLIP,
        _ => tagged(tuple.iter().copied()),
    }
}

impl TupleSet {
    #[inline]
    fn home(&self, key: u64, arity: usize) -> usize {
        ((if arity <= 2 { mix(key) } else { key }) >> self.shift) as usize
    }

    /// `Ok` if the tuple is among `rows`, or else the slot where it belongs.
    #[inline]
    fn find(&self, key: u64, tuple: &[Word], rows: &[Word]) -> Result<(), usize> {
        let arity = tuple.len();
        let mut at = self.home(key, arity);
        loop {
            let slot = self.slots[at];
            if slot == 0 {
                return Err(at);
            }
            let row = || &rows[(slot as u32 as usize - 1) * arity..][..arity];
            if if arity <= 2 { slot == key } else { slot & HIGH == key && row() == tuple } {
                return Ok(());
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
    }

    #[inline]
    pub fn contains(&self, tuple: &[Word], rows: &[Word]) -> bool {
        !self.slots.is_empty() && self.find(key(tuple), tuple, rows).is_ok()
    }

    /// Makes room for this many tuples in all.
    #[inline]
    pub fn reserve(&mut self, count: usize, arity: usize) {
        if count * 8 > self.slots.len() * 5 {
            self.grow(count, arity);
        }
    }

    #[cold]
    fn grow(&mut self, count: usize, arity: usize) {
        let size = (count * 8 / 5 + 1).next_power_of_two().max(8);
        let old = std::mem::replace(&mut self.slots, vec![0; size]);
        self.shift = 64 - size.trailing_zeros();
        for slot in old.into_iter().filter(|&slot| slot != 0) {
            let mut at = self.home(slot, arity);
            while self.slots[at] != 0 {
                at = (at + 1) & (size - 1);
            }
            self.slots[at] = slot;
        }
    }

    /// Adds a tuple, for which there is room, as row number `row`, unless it is there.
    #[inline]
    pub fn insert(&mut self, tuple: &[Word], rows: &[Word], row: usize) -> bool {
        let key = key(tuple);
        let Err(at) = self.find(key, tuple, rows) else { return false };
        self.slots[at] = if tuple.len() <= 2 { key } else { key | (row as u64 + 1) };
        true
    }

    /// Moves the tuples that may be new to the front, and says how many words they take.
    ///
    /// The loop has no branch on what it loads, so its cache misses overlap, and the insertions that
    /// follow find their slots in the cache.
    #[inline]
    pub fn sift(&self, tuples: &mut [Word], arity: usize) -> usize {
        if arity > 2 {
            let touched = tuples
                .chunks_exact(arity)
                .fold(0, |all, tuple| all ^ self.slots[self.home(key(tuple), arity)]);
            std::hint::black_box(touched);
            return tuples.len();
        }
        let mut kept = 0;
        for at in (0..tuples.len()).step_by(arity) {
            let key = key(&tuples[at..at + arity]);
            let home = self.home(key, arity);
            let is_old = (self.slots[home] == key) | (self.slots[(home + 1) & (self.slots.len() - 1)] == key);
            tuples.copy_within(at..at + arity, kept);
            kept += arity * usize::from(!is_old);
        }
        kept
    }
}
