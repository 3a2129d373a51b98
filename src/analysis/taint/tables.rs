//! The graph as plain rows, which a fact database can store.

use lasso::Key;

use super::edge::{Edge, Mode};
use crate::ir::{FunctionId, ValueId};
use crate::source::{Interner, Symbol};

/// The instructions of a live block, and the one that ends its function.
#[derive(Clone, Copy)]
pub(crate) struct Block {
    pub first: ValueId,
    pub last: ValueId,
    pub function: FunctionId,
    pub exit: ValueId,
}

/// The branch goes to `first` only if the value is harmless, apart from these characters. With the branch itself
/// for `first`, it is an assertion.
pub(crate) struct Test {
    pub branch: ValueId,
    pub first: ValueId,
    pub value: ValueId,
    pub punctuation: String,
}

/// All but the edges.
#[derive(Default)]
pub(crate) struct Tables {
    pub blocks: Vec<Block>,
    /// From a block's last instruction to another's first.
    pub successors: Vec<(ValueId, ValueId)>,
    /// An instruction, an object, and the access path at which the instruction replaces or removes what that holds.
    pub overwrites: Vec<(ValueId, ValueId, String)>,
    pub tests: Vec<Test>,
    /// The computed values that cannot hold text.
    pub scalars: Vec<ValueId>,
}

/// The fields of an [`Edge`] in their order, as numbers.
pub(super) type EdgeRow = [u32; 6];

/// The edges are many, and are read where they are stored.
#[derive(Clone, Copy)]
pub(crate) struct Edges<'a> {
    pub rows: &'a [EdgeRow],
    /// The number that the first instruction has in them.
    pub first_value: u32,
    /// Their access paths.
    pub symbols: &'a Interner,
}

impl<'a> Edges<'a> {
    pub(super) fn get(self, row: u32) -> Option<Edge<'a>> {
        let [from, at, to, mode, take, put] = self.rows[row as usize];
        let [from, at, to] = [from, at, to].map(|cell| ValueId::from_raw(cell - self.first_value));
        let [take, put] = [take, put]
            .map(|cell| self.symbols.resolve(&Symbol::try_from_usize(cell as usize).unwrap_or_default()));
        Some(Edge { from, at, to, mode: Mode::from_repr(mode as usize)?, take, put })
    }

    /// The value in a column of each row, with the row.
    pub(super) fn column(self, column: usize) -> impl Iterator<Item = (u32, u32)> + Clone {
        self.rows.iter().map(move |row| row[column] - self.first_value).zip(0..)
    }
}
