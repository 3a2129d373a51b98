//! A small set of referents for each node. Those of one node lie side by side, in the order in which they came.

use index_vec::IndexVec;

use super::solver::{Node, Ref};

/// A node has room of its own for each sort of referent, so that one sort cannot crowd out another.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sort {
    Own,
    Named,
    Marked,
}

/// How many a node keeps of each [`Sort`]. It drops any more.
const ROOM: [u8; 3] = [32, 4, 4];

#[derive(Clone, Copy)]
struct Set {
    /// The only referent, as most nodes have. For more, it is the start of a block whose size is a power of two.
    first: Ref,
    counts: [u8; 3],
}

impl Set {
    fn len(&self) -> usize {
        self.counts.iter().map(|&count| usize::from(count)).sum()
    }
}

#[derive(Default)]
pub(super) struct Sets {
    sets: IndexVec<Node, Set>,
    blocks: Vec<Ref>,
    /// The starts of abandoned blocks, by the logarithm of their size.
    free: [Vec<Ref>; 7],
}

impl Sets {
    /// The first of so many new nodes.
    pub fn extend(&mut self, count: usize) -> Node {
        let first = self.sets.next_idx();
        self.sets.resize(first.index() + count, Set { first: Ref::new(0), counts: [0; 3] });
        first
    }

    #[inline]
    pub fn of(&self, node: Node) -> &[Ref] {
        let Some(set) = self.sets.get(node) else { return &[] };
        match set.len() {
            0 => &[],
            1 => std::slice::from_ref(&set.first),
            len => &self.blocks[set.first.index()..][..len],
        }
    }

    #[inline]
    pub fn count(&self, node: Node) -> usize {
        self.sets.get(node).map_or(0, Set::len)
    }

    pub fn is_full(&self, node: Node, sort: Sort) -> bool {
        self.sets[node].counts[sort as usize] == ROOM[sort as usize]
    }

    /// Says whether the referent is new, and there was room.
    #[inline]
    pub fn insert(&mut self, node: Node, referent: Ref, sort: Sort) -> bool {
        let mut set = self.sets[node];
        if self.is_full(node, sort) || self.of(node).contains(&referent) {
            return false;
        }
        let len = set.len();
        if len == 0 {
            set.first = referent;
        } else {
            if len.is_power_of_two() {
                set.first = self.enlarge(set.first, len);
            }
            self.blocks[set.first.index() + len] = referent;
        }
        set.counts[sort as usize] += 1;
        self.sets[node] = set;
        true
    }

    /// Moves a full set to a block of twice the size.
    fn enlarge(&mut self, first: Ref, len: usize) -> Ref {
        let class = len.ilog2() as usize;
        let start = self.free[class + 1].pop().unwrap_or_else(|| {
            self.blocks.resize(self.blocks.len() + 2 * len, first);
            Ref::new(self.blocks.len() - 2 * len)
        });
        if len == 1 {
            self.blocks[start.index()] = first;
        } else {
            self.blocks.copy_within(first.index()..first.index() + len, start.index());
            self.free[class].push(first);
        }
        start
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_node_keeps_the_first_of_each_sort_in_order() {
        let (mut rng, mut sets, mut expected) =
            (fastrand::Rng::with_seed(1), Sets::default(), vec![Vec::new(); 200]);
        let sort = |referent: &Ref| {
            [Sort::Named, Sort::Marked].get(referent.index() % 8).copied().unwrap_or(Sort::Own)
        };
        sets.extend(expected.len());
        for _ in 0..8000 {
            let (node, referent) = (rng.usize(..200).min(rng.usize(..200)), Ref::new(rng.usize(..100)));
            let like = expected[node].iter().filter(|it| sort(it) == sort(&referent)).count();
            let is_new =
                like < usize::from(ROOM[sort(&referent) as usize]) && !expected[node].contains(&referent);
            expected[node].extend(is_new.then_some(referent));
            assert_eq!(sets.insert(Node::new(node), referent, sort(&referent)), is_new);
        }
        assert!(expected.iter().enumerate().all(|(node, held)| sets.of(Node::new(node)) == held));
    }
}
