//! Tell new tuples from old ones: two hash sets with linear probing.
//!
//! Tuples come in batches. A first pass over a batch has no branch on what it loads, so its cache misses
//! overlap, and the insertions that follow find their slots in the cache.

use std::sync::Arc;

use itertools::Itertools;

use super::{HIGH, mix, tagged};
use crate::datalog::values::Word;

/// The size of a table that holds this many entries, if `size` is too small.
#[inline]
fn larger(size: usize, entries: usize) -> Option<usize> {
    (entries * 8 > size * 5).then(|| (entries * 8 / 5 + 1).next_power_of_two().max(8))
}

/// Up to 32 pairs that differ only in the low bits of their second word. With none, it is an empty slot.
#[derive(Clone, Copy, Default)]
#[repr(C, packed(4))]
struct Block {
    key: u64,
    bits: u32,
}

/// A set with fewer slots than this fits the cache as it is.
const SMALL: usize = 1 << 14;

/// The tuples of at most two columns.
///
/// Once the set is large, the values of its second column are renumbered by frequency. Values that travel
/// together then share blocks, so the blocks are far fewer than the tuples, and tend to stay in the cache.
#[derive(Default)]
pub(super) struct PairSet {
    blocks: Vec<Block>,
    used: usize,
    /// A hash shifted right by this is a slot.
    shift: u32,
    /// A permutation of the small words. Larger ones stand for themselves.
    numbers: Arc<[Word]>,
    /// How many words the rows had at the last renumbering, and how many blocks they then took.
    renumbered_at: usize,
    used_then: usize,
}

impl PairSet {
    #[inline(always)]
    fn block_of(&self, tuple: &[Word]) -> Block {
        let (first, second) = match *tuple {
            [first, second] => (first, self.numbers.get(second as usize).copied().unwrap_or(second)),
            [only] => (0, only),
            _ => (0, 0),
        };
        Block { key: u64::from(first) << 32 | u64::from(second >> 5), bits: 1 << (second & 31) }
    }

    #[inline]
    fn slot(&self, key: u64) -> usize {
        let mut at = (mix(key) >> self.shift) as usize;
        while self.blocks[at].key != key && self.blocks[at].bits != 0 {
            at = (at + 1) & (self.blocks.len() - 1);
        }
        at
    }

    #[inline]
    pub fn contains(&self, tuple: &[Word]) -> bool {
        let Block { key, bits } = self.block_of(tuple);
        self.used > 0 && self.blocks[self.slot(key)].bits & bits != 0
    }

    /// Adds a tuple, unless it is one of `rows`, which the set holds.
    #[inline(always)]
    pub fn insert(&mut self, tuple: &[Word], rows: &[Word]) -> bool {
        if tuple.len() == 2
            && self.blocks.len() >= SMALL
            && rows.len() >= 2 * self.renumbered_at
            && larger(self.blocks.len(), self.used + 1).is_some()
        {
            self.renumber(rows);
        }
        self.add(tuple)
    }

    #[cold]
    fn renumber(&mut self, rows: &[Word]) {
        self.renumbered_at = rows.len();
        let pairs = rows.as_chunks::<2>().0;
        let small = pairs.iter().map(|pair| pair[1] as usize).filter(|&word| word < 2 * rows.len());
        let mut counts = vec![0_u32; small.clone().max().map_or(0, |largest| largest + 1)];
        small.for_each(|word| counts[word] += 1);
        let mut words: Vec<Word> = (0..counts.len() as Word).collect();
        words.sort_by_key(|&word| std::cmp::Reverse(counts[word as usize]));
        words.iter().zip(0..).for_each(|(&word, number)| counts[word as usize] = number);
        self.numbers = counts.into();
        self.blocks.fill(Block::default());
        self.used = 0;
        pairs.iter().for_each(|pair| _ = self.add(pair));
        self.used_then = self.used;
    }

    #[inline(always)]
    fn add(&mut self, tuple: &[Word]) -> bool {
        self.reserve(1);
        self.put(self.block_of(tuple)) == 0
    }

    /// Adds a block's pairs where there is room, and gives the bits of those that were there.
    #[inline(always)]
    fn put(&mut self, Block { key, bits }: Block) -> u32 {
        let at = self.slot(key);
        let old = self.blocks[at].bits;
        self.blocks[at] = Block { key, bits: old | bits };
        self.used += usize::from(old == 0);
        old & bits
    }

    #[inline(always)]
    fn reserve(&mut self, blocks: usize) {
        if let Some(size) = larger(self.blocks.len(), self.used + blocks) {
            self.grow(size);
        }
    }

    /// An empty set whose blocks fit this one's.
    pub fn annex(&self, blocks: usize) -> PairSet {
        let mut annex =
            PairSet { numbers: self.numbers.clone(), renumbered_at: usize::MAX / 2, ..PairSet::default() };
        annex.reserve(blocks);
        annex
    }

    pub fn used(&self) -> usize {
        self.used
    }

    /// Adds the pairs of each annex in turn, a block at a time. For each, it gives those that were there already.
    pub fn unite(&mut self, annexes: &[&PairSet]) -> Vec<PairSet> {
        let each = |annex: &&PairSet| {
            let mut known = self.annex(0);
            self.reserve(annex.used);
            for &block in annex.blocks.iter().filter(|it| it.bits != 0) {
                let bits = self.put(block);
                if bits != 0 {
                    known.reserve(1);
                    known.put(Block { bits, ..block });
                }
            }
            known
        };
        annexes.iter().map(each).collect()
    }

    /// Renumbers, if that is due after [`PairSet::unite`].
    pub fn settle(&mut self, rows: &[Word]) {
        if self.blocks.len() >= SMALL
            && rows.len() >= 2 * self.renumbered_at
            && self.used > 2 * self.used_then
        {
            self.renumber(rows);
        }
    }

    /// The pairs that it does not hold.
    pub fn remove_from(&self, mut rows: Vec<Word>) -> Vec<Word> {
        // Mostly they have a few first words, which one slice shares with the next.
        let firsts = self.blocks.iter().filter(|it| it.bits != 0).map(|it| (it.key >> 32) as Word);
        if let Some((least, most)) = firsts.minmax().into_option() {
            let (pairs, mut kept) = (rows.as_chunks_mut::<2>().0, 0);
            for at in 0..pairs.len() {
                let pair = pairs[at];
                pairs[kept] = pair;
                kept += usize::from(!(least..=most).contains(&pair[0]) || !self.contains(&pair));
            }
            rows.truncate(2 * kept);
        }
        rows
    }

    #[cold]
    fn grow(&mut self, size: usize) {
        let old = std::mem::replace(&mut self.blocks, vec![Block::default(); size]);
        self.shift = 64 - size.trailing_zeros();
        for block in old.into_iter().filter(|block| block.bits != 0) {
            let at = self.slot(block.key);
            self.blocks[at] = block;
        }
    }

    /// Moves the tuples that may be new to the front, and says how many words they take.
    #[inline(always)]
    pub fn sift<const ARITY: usize>(&self, words: &mut [Word]) -> usize {
        if self.used == 0 {
            return words.len();
        }
        let (tuples, mut kept) = (words.as_chunks_mut::<ARITY>().0, 0);
        for at in 0..tuples.len() {
            let tuple = tuples[at];
            let Block { key, bits } = self.block_of(&tuple);
            let home = (mix(key) >> self.shift) as usize;
            let has = |block: Block| (block.key == key) & (block.bits & bits != 0);
            let is_old = has(self.blocks[home]) | has(self.blocks[(home + 1) & (self.blocks.len() - 1)]);
            tuples[kept] = tuple;
            kept += usize::from(!is_old);
        }
        kept * ARITY
    }
}

/// The tuples of three or more columns. A slot holds half of a hash and a row's number from 1, so a row is
/// read only when it is almost surely equal.
#[derive(Default)]
pub(super) struct RowSet {
    slots: Vec<u64>,
    shift: u32,
}

impl RowSet {
    /// The slot that has the tuple, or the empty one where it belongs.
    #[inline(always)]
    fn slot(&self, tag: u64, tuple: &[Word], rows: &[Word]) -> usize {
        let mut at = (tag >> self.shift) as usize;
        loop {
            let slot = self.slots[at];
            let row = || &rows[(slot as u32 as usize - 1) * tuple.len()..][..tuple.len()];
            if slot == 0 || (slot & HIGH == tag && row() == tuple) {
                return at;
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
    }

    #[inline]
    pub fn contains(&self, tuple: &[Word], rows: &[Word]) -> bool {
        !self.slots.is_empty() && self.slots[self.slot(tagged(tuple.iter().copied()), tuple, rows)] != 0
    }

    /// Adds a tuple as the row after the `len` that there are, unless it is one of them.
    #[inline(always)]
    pub fn insert(&mut self, tuple: &[Word], rows: &[Word], len: usize) -> bool {
        if let Some(size) = larger(self.slots.len(), len + 1) {
            self.grow(size);
        }
        let tag = tagged(tuple.iter().copied());
        let at = self.slot(tag, tuple, rows);
        let is_new = self.slots[at] == 0;
        if is_new {
            self.slots[at] = tag | (len as u64 + 1);
        }
        is_new
    }

    #[cold]
    fn grow(&mut self, size: usize) {
        let old = std::mem::replace(&mut self.slots, vec![0; size]);
        self.shift = 64 - size.trailing_zeros();
        for slot in old.into_iter().filter(|&slot| slot != 0) {
            let mut at = (slot >> self.shift) as usize;
            while self.slots[at] != 0 {
                at = (at + 1) & (size - 1);
            }
            self.slots[at] = slot;
        }
    }

    /// Brings the slots of these tuples into the cache, if the set is too large to be there.
    #[inline(always)]
    pub fn warm(&self, words: &[Word], arity: usize) {
        if self.slots.len() > 1 << 15 {
            let slot = |tuple: &[Word]| self.slots[(tagged(tuple.iter().copied()) >> self.shift) as usize];
            std::hint::black_box(words.chunks_exact(arity).map(slot).fold(0, |all, slot| all ^ slot));
        }
    }
}
