//! Compact adjacency lists, and the depth-first walks that number a graph for the rules.
//!
//! Every walk runs on an explicit stack, so the size of a graph cannot exhaust the call stack.

use std::marker::PhantomData;

/// What can number the lists, or be a node: a plain number, or a typed id.
pub(crate) trait Id: Copy {
    fn from_index(index: usize) -> Self;
    fn to_index(self) -> usize;
}

impl Id for u32 {
    fn from_index(index: usize) -> u32 {
        index as u32
    }

    fn to_index(self) -> usize {
        self as usize
    }
}

/// A list for each of the keys from 0, all in one allocation.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Lists<T, K = u32> {
    starts: Vec<u32>,
    items: Vec<T>,
    key: PhantomData<K>,
}

/// Pairs, indexed by their first column.
pub(crate) type Relation<A, B> = Lists<B, A>;

/// The successors of each node.
pub(crate) type Graph<N = u32> = Relation<N, N>;

impl<T, K> Default for Lists<T, K> {
    fn default() -> Self {
        Lists { starts: Vec::new(), items: Vec::new(), key: PhantomData }
    }
}

impl<T: Copy, K: Id> Lists<T, K> {
    /// Groups items by their keys, which are below `count`. Each list keeps the order of `pairs`.
    pub fn group(count: usize, pairs: impl Iterator<Item = (K, T)> + Clone) -> Self {
        let mut starts = vec![0; count + 2];
        pairs.clone().for_each(|(key, _)| starts[key.to_index() + 2] += 1);
        for key in 2..starts.len() {
            starts[key] += starts[key - 1];
        }
        let filler = pairs.clone().next();
        let mut items = filler.map_or(Vec::new(), |(_, item)| vec![item; starts[count + 1] as usize]);
        pairs.for_each(|(key, item)| {
            let next = &mut starts[key.to_index() + 1];
            items[*next as usize] = item;
            *next += 1;
        });
        starts.pop();
        Lists { starts, items, key: PhantomData }
    }

    /// The lists of the keys 0, 1 and so on.
    pub fn of_lists<'a>(lists: impl ExactSizeIterator<Item = &'a [T]> + Clone) -> Self
    where
        T: 'a,
    {
        let mut items = Vec::with_capacity(lists.clone().map(<[T]>::len).sum());
        let end = |list: &[T]| (items.extend_from_slice(list), items.len() as u32).1;
        Lists { starts: std::iter::once(0).chain(lists.map(end)).collect(), items, key: PhantomData }
    }

    /// The number of lists.
    pub fn len(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    /// Empty for a key that has no list.
    pub fn of(&self, key: K) -> &[T] {
        match self.starts.get(key.to_index()..key.to_index() + 2) {
            Some(&[start, end]) => &self.items[start as usize..end as usize],
            _ => &[],
        }
    }

    pub fn keys(&self) -> impl Iterator<Item = K> + Clone + use<T, K> {
        (0..self.len()).map(K::from_index)
    }

    pub fn pairs(&self) -> impl Iterator<Item = (K, T)> + Clone + '_ {
        self.keys().flat_map(move |key| self.of(key).iter().map(move |&item| (key, item)))
    }
}

/// One event of a depth-first walk.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Visit<N = u32> {
    Enter { node: N, parent: Option<N> },
    Leave(N),
}

impl<N: Id> Graph<N> {
    pub fn reversed(&self) -> Self {
        Graph::group(self.len(), self.pairs().map(|(from, to)| (to, from)))
    }

    /// Walks depth first from each root in turn, entering no node twice.
    pub fn walk(&self, roots: impl IntoIterator<Item = N>, mut visit: impl FnMut(Visit<N>)) {
        let mut seen = vec![false; self.len()];
        let mut stack = Vec::new();
        for root in roots {
            if std::mem::replace(&mut seen[root.to_index()], true) {
                continue;
            }
            visit(Visit::Enter { node: root, parent: None });
            stack.push((root, self.of(root).iter()));
            while let Some((top, rest)) = stack.last_mut() {
                if let Some(&node) = rest.find(|&&node| !seen[node.to_index()]) {
                    seen[node.to_index()] = true;
                    visit(Visit::Enter { node, parent: Some(*top) });
                    stack.push((node, self.of(node).iter()));
                } else {
                    visit(Visit::Leave(*top));
                    stack.pop();
                }
            }
        }
    }

    /// Each node's strongly connected component (Kosaraju). No edge leads to a component of a lower number.
    pub fn components(&self) -> Vec<u32> {
        let mut finished = Vec::with_capacity(self.len());
        self.walk(self.keys(), |visit| {
            if let Visit::Leave(node) = visit {
                finished.push(node);
            }
        });
        let (mut components, mut count) = (vec![0; self.len()], 0);
        self.reversed().walk(finished.into_iter().rev(), |visit| {
            if let Visit::Enter { node, parent } = visit {
                count += u32::from(parent.is_none());
                components[node.to_index()] = count - 1;
            }
        });
        components
    }
}
