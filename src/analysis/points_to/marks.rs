//! What the solver has found out about a referent as a whole.

use super::shape::Ref;

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub(super) struct Marks: u16 {
        /// Unknown code may call it, or read and write it.
        const ESCAPED = 1;
        /// Unknown code may read it.
        const READABLE = 1 << 1;
        const CALLED_BY_HOST = 1 << 2;
        /// Its elements may be moved or dropped, so that any may be under any index, or gone.
        const REARRANGED = 1 << 3;
        /// The program gives it a prototype.
        const HEIR = 1 << 4;
        /// It is such a prototype.
        const PROTOTYPE = 1 << 5;
        /// It has reached a slot that is past its budget.
        const SPILLED = 1 << 6;
        /// It may have accessors that the program did not write.
        const EXOTIC = 1 << 7;
        /// A store to it may be ignored.
        const LOCKED = 1 << 8;
        /// It gets another prototype after it is made.
        const REPARENTED = 1 << 9;
        /// It may run whenever an escaped function may, with arguments that are known.
        const QUEUED = 1 << 10;
    }
}

/// The marks of each referent.
#[derive(Default)]
pub(super) struct Marked(Vec<Marks>);

impl Marked {
    pub fn of(&self, referent: Ref) -> Marks {
        self.0.get(referent.0 as usize).copied().unwrap_or_default()
    }

    /// Whether it has any of the marks.
    pub fn has(&self, referent: Ref, marks: Marks) -> bool {
        self.of(referent).intersects(marks)
    }

    pub fn those(&self, mark: Marks) -> impl Iterator<Item = Ref> {
        (0..).zip(&self.0).filter(move |(_, marks)| marks.contains(mark)).map(|(number, _)| Ref(number))
    }

    pub fn add(&mut self, referent: Ref, mark: Marks) {
        if referent.0 as usize >= self.0.len() {
            self.0.resize(referent.0 as usize + 1, Marks::empty());
        }
        self.0[referent.0 as usize] |= mark;
    }
}
