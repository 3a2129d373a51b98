//! A growing list for each number, all in one allocation.

/// How many entries of a worklist are read ahead.
pub(super) const AHEAD: usize = 32;

/// New items go to the front, so a walk that is under way does not meet them.
pub(super) struct Chains<T> {
    heads: Vec<Cursor>,
    cells: Vec<(T, Cursor)>,
}

/// A place in a list. It borrows nothing, so the lists may grow during a walk.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor(u32);

impl Cursor {
    pub fn is_at_end(self) -> bool {
        self.0 == 0
    }
}

impl<T> Default for Chains<T> {
    fn default() -> Chains<T> {
        Chains { heads: Vec::new(), cells: Vec::new() }
    }
}

impl<T: Copy> Chains<T> {
    pub fn push(&mut self, key: u32, item: T) {
        if key as usize >= self.heads.len() {
            self.heads.resize(key as usize + 1, Cursor::default());
        }
        let next = std::mem::replace(&mut self.heads[key as usize], Cursor(self.cells.len() as u32 + 1));
        self.cells.push((item, next));
    }

    /// The newest first.
    pub fn of(&self, key: u32) -> impl Iterator<Item = T> {
        let mut cursor = self.start(key);
        std::iter::from_fn(move || self.next(&mut cursor))
    }

    #[inline]
    pub fn start(&self, key: u32) -> Cursor {
        self.heads.get(key as usize).copied().unwrap_or_default()
    }

    /// As [`Chains::next`], with no branch for the end of a list, where it gives some other item.
    #[inline]
    pub fn peek(&self, cursor: Cursor) -> Option<(T, Cursor)> {
        self.cells.get(cursor.0.saturating_sub(1) as usize).copied()
    }

    #[inline]
    pub fn next(&self, cursor: &mut Cursor) -> Option<T> {
        let (item, next) = self.cells[cursor.0.checked_sub(1)? as usize];
        *cursor = next;
        Some(item)
    }
}
