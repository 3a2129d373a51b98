//! Tell new tuples from old ones: two hash sets with linear probing.
//!
//! Tuples come in batches. A first pass over a batch has no branch on what it loads, so its cache misses
//! overlap, and the insertions that follow find their slots in the cache.

use std::hint::select_unpredictable;
use std::sync::Arc;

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
pub(super) struct Block {
    pub key: u64,
    pub bits: u32,
}

/// A set with fewer slots than this fits the cache as it is.
const SMALL: usize = 1 << 14;

/// The tuples of at most two columns.
///
/// Once the set is large, the values of its second column are renumbered by frequency. Values that travel
/// together then share blocks, so the blocks are far fewer than the tuples, and tend to stay in the cache.
#[derive(Default)]
pub(super) struct PairSet {
    pub blocks: Vec<Block>,
    pub used: usize,
    /// A hash shifted right by this is a slot.
    pub shift: u32,
    /// A permutation of the small words. Larger ones stand for themselves.
    numbers: Arc<[Word]>,
    /// How many words the rows had at the last renumbering.
    renumbered_at: usize,
}

impl PairSet {
    /// What a word of the second column is renumbered to.
    #[inline(always)]
    pub fn numbering(&self) -> impl Fn(&Word) -> Word {
        let numbers = &self.numbers[..];
        move |&word| numbers.get(word as usize).copied().unwrap_or(word)
    }

    #[inline(always)]
    pub fn block_of(&self, tuple: &[Word]) -> Block {
        let (first, second) = match *tuple {
            [first, second] => (first, self.numbering()(&second)),
            [only] => (0, only),
            _ => (0, 0),
        };
        Block { key: u64::from(first) << 32 | u64::from(second >> 5), bits: 1 << (second & 31) }
    }

    #[inline]
    fn slot(&self, key: u64) -> usize {
        let is_other = |at: usize| ({ self.blocks[at].key } != key) & (self.blocks[at].bits != 0);
        let mut at = (mix(key) >> self.shift) as usize;
        // No branch could predict the first step, and a second is rare.
        at = (at + usize::from(is_other(at))) & (self.blocks.len() - 1);
        while is_other(at) {
            at = (at + 1) & (self.blocks.len() - 1);
        }
        at
    }

    /// Those of the block with this key.
    #[inline]
    pub fn bits(&self, key: u64) -> u32 {
        if self.used == 0 { 0 } else { self.blocks[self.slot(key)].bits }
    }

    /// The same if the block is in its own slot or the next, and else none. It has no branch on what it loads.
    #[inline(always)]
    pub fn bits_at_home(&self, key: u64) -> u32 {
        let found = |block: &Block| select_unpredictable(block.key == key, block.bits, 0);
        // The last slot is passed over, so that both lie in one slice.
        let slots = self.blocks.get((mix(key) >> self.shift) as usize..).and_then(<[_]>::first_chunk);
        slots.map_or(0, |[a, b]| found(a) | found(b))
    }

    #[inline]
    pub fn contains(&self, tuple: &[Word]) -> bool {
        let Block { key, bits } = self.block_of(tuple);
        self.bits(key) & bits != 0
    }

    /// Adds a tuple, unless it is one of `rows`, which the set holds.
    #[inline(always)]
    pub fn insert(&mut self, tuple: &[Word], rows: &[Word]) -> bool {
        if tuple.len() == 2 {
            self.make_room(rows)
        } else {
            self.reserve(1)
        }
        self.put(self.block_of(tuple)) == 0
    }

    /// Whether the set is due to be renumbered, when it is full.
    pub fn is_stale(&self, rows: &[Word]) -> bool {
        self.blocks.len() >= SMALL && rows.len() >= 2 * self.renumbered_at
    }

    /// Leaves the set empty.
    #[cold]
    pub fn renumber(&mut self, rows: &[Word]) {
        self.renumbered_at = rows.len();
        let pairs = rows.as_chunks::<2>().0;
        let mut counts: Vec<u32> = Vec::new();
        for word in pairs.iter().map(|pair| pair[1] as usize).filter(|&word| word < 2 * rows.len()) {
            if word >= counts.len() {
                counts.resize(word + 1, 0);
            }
            counts[word] += 1;
        }
        let (mut used, unused): (Vec<Word>, Vec<Word>) =
            (0..counts.len() as Word).partition(|&word| counts[word as usize] > 0);
        used.sort_by_key(|&word| std::cmp::Reverse(counts[word as usize]));
        used.iter().chain(&unused).zip(0..).for_each(|(&word, number)| counts[word as usize] = number);
        self.numbers = counts.into();
        self.blocks.fill(Block::default());
        self.used = 0;
    }

    /// Adds a block's pairs where there is room, and gives the bits of those that were there.
    #[inline(always)]
    pub fn put(&mut self, Block { key, bits }: Block) -> u32 {
        let at = self.slot(key);
        let old = self.blocks[at].bits;
        self.blocks[at] = Block { key, bits: old | bits };
        self.used += usize::from(old == 0);
        old & bits
    }

    /// The size that it needs for so many more blocks, if it is too small.
    #[inline(always)]
    pub fn size_for(&self, blocks: usize) -> Option<usize> {
        larger(self.blocks.len(), self.used + blocks)
    }

    #[inline(always)]
    pub fn reserve(&mut self, blocks: usize) {
        if let Some(size) = self.size_for(blocks) {
            self.grow(size);
        }
    }

    /// An empty set whose blocks fit this one's.
    pub fn like(&self) -> PairSet {
        PairSet { numbers: self.numbers.clone(), ..PairSet::default() }
    }

    /// Renumbers and grows, if that is due before one more block.
    #[inline(always)]
    fn make_room(&mut self, rows: &[Word]) {
        if self.size_for(1).is_some() {
            if self.is_stale(rows) {
                self.renumber(rows);
                self.put_all(rows);
            }
            self.reserve(1);
        }
    }

    #[cold]
    fn put_all(&mut self, rows: &[Word]) {
        for pair in rows.as_chunks::<2>().0 {
            self.reserve(1);
            self.put(self.block_of(pair));
        }
    }

    /// Takes some empty slots, and gives those that it had.
    pub fn replace(&mut self, slots: Vec<Block>) -> Vec<Block> {
        self.shift = 64 - slots.len().trailing_zeros();
        std::mem::replace(&mut self.blocks, slots)
    }

    #[cold]
    fn grow(&mut self, size: usize) {
        for block in self.replace(vec![Block::default(); size]).into_iter().filter(|block| block.bits != 0) {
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
            tuples[kept] = tuple;
            kept += usize::from(self.bits_at_home(key) & bits == 0);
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
