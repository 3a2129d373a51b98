//! Tells which of many pairs with one first word are new, a block at a time.
//!
//! A join of dense relations finds each pair again and again. Where a [`PairSet`]'s blocks are well filled, it is cheaper to
//! gather the second words into blocks, and to search the set for those, than to search it for each pair.

use super::annex::Annex;
use super::set::PairSet;
use crate::datalog::values::Word;

/// The blocks that it gathers, which have the most frequent words. All others share the last, and count as new.
const BLOCKS: usize = 1 << 12;
const LAST: Word = BLOCKS as Word - 1;

pub struct Sieve {
    /// By block. All zeros between two uses.
    bits: [u32; BLOCKS],
    /// The second words, as the set numbers them.
    numbers: Vec<Word>,
    /// The blocks that have a bit, but for the last.
    touched: Vec<Word>,
}

impl Default for Sieve {
    fn default() -> Sieve {
        Sieve { bits: [0; BLOCKS], numbers: Vec::new(), touched: Vec::new() }
    }
}

fn place(number: Word) -> (Word, u32) {
    ((number >> 5).min(LAST), 1 << (number & 31))
}

/// As `Vec::retain`, with no branch on the answer.
#[inline(always)]
fn retain(words: &mut Vec<Word>, mut keep: impl FnMut(Word) -> bool) {
    let (all, mut kept) = (&mut words[..], 0);
    for at in 0..all.len() {
        let word = all[at];
        all[kept] = word;
        kept += usize::from(keep(word));
    }
    words.truncate(kept);
}

impl Sieve {
    /// Appends the pairs of `first` with each of `seconds` that neither the set nor the annex may have, in their order.
    pub(super) fn pass(
        &mut self,
        (set, annex): (&PairSet, &Annex),
        first: Word,
        seconds: &[Word],
        pairs: &mut Vec<Word>,
    ) {
        self.gather(set, seconds);
        let key = |block: Word| u64::from(first) << 32 | u64::from(block);
        self.strike(|block| set.bits_at_home(key(block)));
        self.strike(|block| annex.seen(key(block)).unwrap_or_else(|| set.bits(key(block))));
        if self.touched.is_empty() && self.bits[LAST as usize] == 0 {
            return;
        }
        for (&second, (block, bit)) in seconds.iter().zip(self.numbers.iter().copied().map(place)) {
            if self.bits[block as usize] & bit != 0 {
                pairs.extend([first, second]);
            }
        }
        self.touched.push(LAST);
        self.strike(|_| !0);
    }

    /// It has three loops, since in a single one each step would wait for the count of the one before.
    fn gather(&mut self, set: &PairSet, seconds: &[Word]) {
        let Sieve { bits, numbers, touched } = self;
        numbers.clear();
        numbers.extend(seconds.iter().map(set.numbering()));
        touched.extend(numbers.iter().copied().map(place).map(|(block, bit)| {
            let old = bits[block as usize];
            bits[block as usize] = old | bit;
            std::hint::select_unpredictable(old == 0, block, LAST)
        }));
        retain(touched, |block| block != LAST);
    }

    /// Clears the known bits of the touched blocks.
    #[inline(always)]
    fn strike(&mut self, known: impl Fn(Word) -> u32) {
        retain(&mut self.touched, |block| {
            let bits = &mut self.bits[block as usize % BLOCKS];
            *bits &= !known(block);
            *bits != 0
        });
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Room, Table};
    use super::*;

    /// Large enough for the set to be renumbered, and with some words beyond the sieve's blocks.
    #[test]
    fn it_drops_the_old_pairs_and_no_others() {
        let mut rng = fastrand::Rng::with_seed(3);
        let (mut plain, mut sieved, mut sieve) = (Table::new(2), Table::new(2), Sieve::default());
        for _ in 0..40 {
            let mut annex = sieved.annex(Room::default());
            for _ in 0..100 {
                let first = rng.u32(..600);
                let word =
                    |_| if rng.u8(..50) == 0 { 200_000 + rng.u32(..9) * 999 } else { 40 * rng.u32(..200) };
                let (seconds, mut pairs) = (Vec::from_iter((0..60).map(word)), Vec::new());
                sieved.sieve(&annex, &mut sieve, first, &seconds, &mut pairs);
                assert!(pairs.chunks(2).all(|pair| pair[1] >= 200_000 || !plain.contains(pair)));
                seconds.iter().for_each(|&second| _ = plain.insert(&[first, second]));
                let count = pairs.len() / 2;
                sieved.set_aside(&mut pairs, count, &mut annex);
            }
            sieved.absorb(vec![annex], usize::MAX);
        }
        assert!(plain.rows().eq(sieved.rows()));
    }
}
