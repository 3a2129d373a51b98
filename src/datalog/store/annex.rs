//! The pairs that one thread finds while a [`PairSet`] stands still, and how those of several threads get into the set.

use itertools::Itertools;
use rayon::iter::repeat_n;
use rayon::prelude::*;

use super::mix;
use super::set::{Block, PairSet};
use crate::datalog::values::Word;

/// A block of the set, as this thread has it. With no pair seen, it is an empty slot.
#[derive(Clone, Copy, Default)]
struct Slot {
    key: u64,
    seen: u32,
    /// Those of `seen` that the set lacks.
    new: u32,
}

/// The set is asked about each block once. The slots are kept sparse, so that a search seldom takes a second step.
#[derive(Default)]
pub(super) struct Annex {
    slots: Vec<Slot>,
    pub used: usize,
    shift: u32,
}

impl Annex {
    /// Appends to `rows` the tuples that neither it nor the set has.
    #[inline(always)]
    pub fn add<const ARITY: usize>(
        &mut self,
        set: &PairSet,
        tuples: &mut [[Word; ARITY]],
        rows: &mut Vec<Word>,
    ) {
        self.reserve(tuples.len());
        // The search of the set has pushed these slots out of the cache. This way their misses overlap.
        let home = |tuple: &[Word; ARITY]| (mix(set.block_of(tuple).key) >> self.shift) as usize;
        std::hint::black_box(tuples.iter().fold(0, |all, it| all ^ self.slots[home(it)].seen));
        let mut kept = 0;
        for at in 0..tuples.len() {
            let (tuple, Block { key, bits }) = (tuples[at], set.block_of(&tuples[at]));
            let place = self.place(key);
            let slot = &mut self.slots[place];
            if slot.seen == 0 {
                *slot = Slot { key, seen: set.bits(key), new: 0 };
                self.used += 1;
            }
            let new = bits & !slot.seen;
            (slot.seen, slot.new) = (slot.seen | bits, slot.new | new);
            tuples[kept] = tuple;
            kept += usize::from(new != 0);
        }
        rows.extend_from_slice(tuples[..kept].as_flattened());
    }

    /// The pairs of a block that it or the set has, if it has met the block.
    #[inline]
    pub fn seen(&self, key: u64) -> Option<u32> {
        (self.used > 0).then(|| self.slots[self.place(key)].seen).filter(|&seen| seen != 0)
    }

    #[inline(always)]
    fn place(&self, key: u64) -> usize {
        let mut at = (mix(key) >> self.shift) as usize;
        while (self.slots[at].key != key) & (self.slots[at].seen != 0) {
            at = (at + 1) & (self.slots.len() - 1);
        }
        at
    }

    pub fn reserve(&mut self, blocks: usize) {
        if 2 * (self.used + blocks) >= self.slots.len() {
            let size = (2 * (self.used + blocks) + 2).next_power_of_two();
            self.shift = 64 - size.trailing_zeros();
            for slot in std::mem::replace(&mut self.slots, vec![Slot::default(); size]) {
                if slot.seen != 0 {
                    let place = self.place(slot.key);
                    self.slots[place] = slot;
                }
            }
        }
    }
}

/// Those of a hash table's slots whose hashes lie in one of so many parts of all hashes, and a few more.
fn around_part<T>(
    slots: &[T],
    part: usize,
    parts: usize,
    is_used: fn(&&T) -> bool,
) -> impl Iterator<Item = &T> {
    let (start, end) = (part * slots.len() / parts, ((part + 1) * slots.len()).div_ceil(parts));
    slots[start..end].iter().chain(slots[end..].iter().chain(&slots[..start]).take_while(is_used))
}

/// A block, after the number of the annex that it is from.
type Numbered = (usize, Block);

/// What became of the blocks that were put into one part of a set.
#[derive(Default)]
struct Merged {
    /// The slots that were filled.
    added: usize,
    /// The pairs that were there already.
    old: Vec<Numbered>,
    /// The blocks for which the part has no room.
    left: Vec<Numbered>,
}

impl Merged {
    /// Each block comes with its own slot in the part.
    #[inline(always)]
    fn put(&mut self, part: &mut [Block], batch: &[(usize, Numbered)]) {
        if 8 * self.added > 7 * part.len() {
            return self.left.extend(batch.iter().map(|it| it.1));
        }
        std::hint::black_box(batch.iter().fold(0, |all, it| all ^ part[it.0].bits));
        for &(home, (annex, block @ Block { key, bits })) in batch {
            let Some(slot) = part[home..].iter_mut().find(|it| it.bits == 0 || { it.key } == key) else {
                self.left.push((annex, block));
                continue;
            };
            self.added += usize::from(slot.bits == 0);
            if slot.bits & bits != 0 {
                self.old.push((annex, Block { key, bits: slot.bits & bits }));
            }
            *slot = Block { key, bits: slot.bits | bits };
        }
    }
}

/// These use the threads of the pool that they are called in.
impl PairSet {
    fn parts(&self, for_each_thread: usize) -> usize {
        (for_each_thread * rayon::current_num_threads()).next_power_of_two().min(self.blocks.len())
    }

    /// Adds blocks in their order, and gives the pairs that were there already.
    ///
    /// The set is cut into parts, one for each task, and `around` gives at least the blocks that belong in a part. One that
    /// finds no room before the end of its part is put last. Slots only fill, so a later block of the same key is too.
    fn put_together<Blocks: Iterator<Item = Numbered>>(
        &mut self,
        parts: usize,
        around: impl Fn(usize) -> Blocks + Sync,
    ) -> Vec<Numbered> {
        let (size, shift) = (self.blocks.len() / parts, self.shift);
        let fill = |(part, own): (usize, &mut [Block])| {
            let (mut merged, mut batch) = (Merged::default(), [(0, (0, Block::default())); 64]);
            let count = around(part).fold(0, |count, numbered @ (_, Block { key, bits })| {
                let home = ((mix(key) >> shift) as usize).wrapping_sub(part * size);
                batch[count] = (home, numbered);
                let count = count + usize::from((bits != 0) & (home < size));
                if count == batch.len() {
                    merged.put(own, &batch);
                }
                count % batch.len()
            });
            merged.put(own, &batch[..count]);
            merged
        };
        let mut merged: Vec<Merged> =
            self.blocks.par_chunks_mut(size).with_max_len(1).enumerate().map(fill).collect();
        self.used += merged.iter().map(|it| it.added).sum::<usize>();
        let mut old = Vec::from_iter(merged.iter_mut().flat_map(|it| it.old.drain(..)));
        for (annex, block) in merged.into_iter().flat_map(|it| it.left) {
            if 8 * self.used > 7 * self.blocks.len() - 8 {
                self.reserve(1);
            }
            old.extend(Some((annex, Block { bits: self.put(block), ..block })).filter(|it| it.1.bits != 0));
        }
        old
    }

    fn grow_together(&mut self, size: usize) {
        let old = self.replace(repeat_n(Block::default(), size).with_min_len(1 << 14).collect());
        let parts = self.parts(4);
        self.used = 0;
        self.put_together(parts, |part| around_part(&old, part, parts, |it| it.bits != 0).map(|&it| (0, it)));
    }

    /// Renumbers and grows, if that is due.
    pub(super) fn make_room_together(&mut self, rows: &[Word]) {
        if self.size_for(1).is_some() && self.is_stale(rows) {
            self.renumber(rows);
            let empty = self.like();
            self.put_together(self.parts(1), |_| {
                rows.as_chunks::<2>().0.iter().map(|it| (0, empty.block_of(it)))
            });
        }
        if let Some(size) = self.size_for(1) {
            self.grow_together(size);
        }
    }

    /// Adds the pairs of each annex in turn. For each, it gives those that an earlier one had too.
    pub(super) fn unite(&mut self, annexes: &[&Annex]) -> Vec<PairSet> {
        // Mostly the set has these blocks already, so it may get fuller than it otherwise would.
        let most = (self.used + annexes.iter().map(|it| it.used).sum::<usize>()) * 8 / 7 + 2;
        if most > self.blocks.len() {
            self.grow_together(most.next_power_of_two());
        }
        let parts = self.parts(4);
        let around = |part| {
            annexes.iter().enumerate().flat_map(move |(index, annex)| {
                let slots = around_part(&annex.slots, part, parts, |it| it.seen != 0);
                slots.map(move |&Slot { key, new, .. }| (index, Block { key, bits: new }))
            })
        };
        let mut old = vec![Vec::new(); annexes.len()];
        self.put_together(parts, around).into_iter().for_each(|(index, block)| old[index].push(block));
        let gather = |blocks: Vec<Block>| {
            let mut known = self.like();
            known.reserve(blocks.len());
            blocks.into_iter().for_each(|block| _ = known.put(block));
            known
        };
        old.into_par_iter().map(gather).collect()
    }

    /// Takes its pairs out of some rows that have each once, and gives the rest in their order.
    pub(super) fn remove_from<'a>(&self, rows: &'a mut [Word]) -> &'a [Word] {
        // Mostly they are among the first, where one slice of a join goes on from the one before.
        let count = self.blocks.iter().map(|it| it.bits.count_ones() as usize).sum();
        let pairs = rows.as_chunks_mut::<2>().0;
        let places = Vec::from_iter(pairs.iter().positions(|pair| self.contains(pair)).take(count));
        for (moved, (index, &place)) in (1..).zip(places.iter().enumerate().rev()) {
            let start = index.checked_sub(1).map_or(0, |before| places[before] + 1);
            pairs.copy_within(start..place, start + moved);
        }
        &rows[2 * count..]
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Room, Table};

    #[test]
    fn annexes_give_a_table_the_rows_that_one_thread_would() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (words, most) in [(6, 10), (300, 400), (3000, 3000), (700, 9000)] {
            let (mut alone, mut shared) = (Table::new(2), Table::new(2));
            for _ in 0..12 {
                let annex = |_| {
                    let count = rng.usize(..most);
                    let mut tuples = Vec::from_iter((0..2 * count).map(|_| rng.u32(..words)));
                    alone.insert_all(&mut tuples.clone(), count, usize::MAX);
                    let mut annex = shared.annex(Room::default());
                    shared.set_aside(&mut tuples, count, &mut annex);
                    annex
                };
                let annexes = (0..5).map(annex).collect();
                shared.absorb(annexes, usize::MAX);
                assert!(alone.rows().eq(shared.rows()));
                assert!(alone.rows().all(|row| shared.contains(row)));
            }
        }
    }
}
