//! A side table for one function, whose blocks and instructions have consecutive ids.

use std::ops::{Index, IndexMut, RangeInclusive};

use index_vec::Idx;

pub(super) struct Local<I, T> {
    first: I,
    items: Vec<T>,
}

impl<I: Idx, T: Clone> Local<I, T> {
    pub fn new(ids: RangeInclusive<I>, item: T) -> Self {
        Local { first: *ids.start(), items: vec![item; ids.end().index() - ids.start().index() + 1] }
    }
}

impl<I: Idx, T> Index<I> for Local<I, T> {
    type Output = T;

    fn index(&self, id: I) -> &T {
        &self.items[id.index() - self.first.index()]
    }
}

impl<I: Idx, T> IndexMut<I> for Local<I, T> {
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.items[id.index() - self.first.index()]
    }
}
