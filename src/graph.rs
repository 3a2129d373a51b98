//! Compact adjacency lists, and the depth-first walks that number a graph for the rules.
//!
//! Every walk runs on an explicit stack, so the size of a graph cannot exhaust the call stack.

/// A list for each of the numbers from 0, all in one allocation.
#[derive(Clone, Debug)]
pub(crate) struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

/// The successors of each node.
pub(crate) type Graph = Lists<u32>;

impl<T> Default for Lists<T> {
    fn default() -> Lists<T> {
        Lists { starts: Vec::new(), items: Vec::new() }
    }
}

impl<T: Copy> Lists<T> {
    /// Groups items by their keys, which are below `count`. Each list keeps the order of `pairs`.
    pub fn group(count: usize, pairs: impl Iterator<Item = (u32, T)> + Clone) -> Lists<T> {
        let mut starts = vec![0; count + 2];
        pairs.clone().for_each(|(key, _)| starts[key as usize + 2] += 1);
        for key in 2..starts.len() {
            starts[key] += starts[key - 1];
        }
        let filler = pairs.clone().next();
        let mut items = filler.map_or(Vec::new(), |(_, item)| vec![item; starts[count + 1] as usize]);
        pairs.for_each(|(key, item)| {
            let next = &mut starts[key as usize + 1];
            items[*next as usize] = item;
            *next += 1;
        });
        starts.pop();
        Lists { starts, items }
    }

    /// The number of lists.
    pub fn len(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    /// Empty for a key that has no list.
    pub fn of(&self, key: u32) -> &[T] {
        match self.starts.get(key as usize..key as usize + 2) {
            Some(&[start, end]) => &self.items[start as usize..end as usize],
            _ => &[],
        }
    }

    pub fn pairs(&self) -> impl Iterator<Item = (u32, T)> + Clone + '_ {
        (0..self.len() as u32).flat_map(move |key| self.of(key).iter().map(move |&item| (key, item)))
    }
}

/// One event of a depth-first walk.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Visit {
    Enter { node: u32, parent: Option<u32> },
    Leave(u32),
}

impl Graph {
    pub fn reversed(&self) -> Graph {
        Graph::group(self.len(), self.pairs().map(|(from, to)| (to, from)))
    }

    /// Walks depth first from each root in turn, entering no node twice.
    pub fn walk(&self, roots: impl IntoIterator<Item = u32>, mut visit: impl FnMut(Visit)) {
        let mut seen = vec![false; self.len()];
        let mut stack = Vec::new();
        for root in roots {
            if std::mem::replace(&mut seen[root as usize], true) {
                continue;
            }
            visit(Visit::Enter { node: root, parent: None });
            stack.push((root, self.of(root).iter()));
            while let Some((top, rest)) = stack.last_mut() {
                if let Some(&node) = rest.find(|&&node| !seen[node as usize]) {
                    seen[node as usize] = true;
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
        self.walk(0..self.len() as u32, |visit| {
            if let Visit::Leave(node) = visit {
                finished.push(node);
            }
        });
        let (mut components, mut count) = (vec![0; self.len()], 0);
        self.reversed().walk(finished.into_iter().rev(), |visit| {
            if let Visit::Enter { node, parent } = visit {
                count += u32::from(parent.is_none());
                components[node as usize] = count - 1;
            }
        });
        components
    }
}
