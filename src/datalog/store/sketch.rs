//! Estimates how many different values a column has, with HyperLogLog (Flajolet et al., 2007).

use super::mix;
use crate::datalog::values::Word;

const BUCKETS: usize = 64;

#[derive(Clone)]
pub(super) struct Sketch {
    ranks: [u8; BUCKETS],
    /// No rank is lower, and most words have too low a rank to count.
    floor: u8,
    /// The rows that `ranks` has seen, and those that `estimate` is of.
    pub read: usize,
    rows: usize,
    estimate: f64,
}

impl Default for Sketch {
    fn default() -> Sketch {
        Sketch { ranks: [0; BUCKETS], floor: 0, read: 0, rows: 0, estimate: 0.0 }
    }
}

impl Sketch {
    pub fn is_used(&self) -> bool {
        self.read > 0
    }

    #[inline]
    pub fn add(&mut self, words: impl Iterator<Item = Word>) {
        for word in words {
            let hash = mix(u64::from(word) + 1);
            let rank = (hash << 6 | 32).leading_zeros() as u8 + 1;
            if rank > self.floor && rank > self.ranks[(hash >> 58) as usize] {
                self.ranks[(hash >> 58) as usize] = rank;
                self.floor = self.ranks.into_iter().fold(rank, u8::min);
            }
        }
    }

    pub fn merge(&mut self, other: &Sketch) {
        self.ranks.iter_mut().zip(other.ranks).for_each(|(rank, more)| *rank = (*rank).max(more));
    }

    /// The estimate for the first `rows` values. Only those that it has not seen are read.
    pub fn estimate(&mut self, rows: usize, value: impl Fn(usize) -> Word) -> f64 {
        if rows > self.rows {
            let unread = std::mem::replace(&mut self.read, rows)..rows;
            self.add(unread.map(value));
            let buckets = BUCKETS as f64;
            let empty = self.ranks.iter().filter(|&&rank| rank == 0).count() as f64;
            let sum: f64 = self.ranks.iter().map(|&rank| 1.0 / (1_u64 << rank) as f64).sum();
            let raw = 0.709 * buckets * buckets / sum;
            let estimate =
                if raw <= 2.5 * buckets && empty > 0.0 { buckets * (buckets / empty).ln() } else { raw };
            // Rounded, so that no plan depends on a platform's logarithm.
            (self.rows, self.estimate) = (rows, estimate.round().clamp(1.0, rows as f64));
        }
        self.estimate
    }
}
