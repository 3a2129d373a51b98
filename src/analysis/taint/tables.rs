//! The graph as plain rows, which a fact database can store.

use lasso::Key;

use super::edge::{Edge, Mode};
use super::safety::Safety;
use crate::analysis::hints::CopiedCall;
use crate::ir::{FunctionId, ValueId};
use crate::models::marks::Labels;
use crate::source::{Interner, Symbol};

/// The instructions of a live block, and the one that ends its function.
#[derive(Clone, Copy)]
pub(crate) struct Block {
    pub first: ValueId,
    pub last: ValueId,
    pub function: FunctionId,
    pub exit: ValueId,
    /// The preorder numbers of the blocks that it dominates, from its own on.
    pub dominated: [u32; 2],
}

/// The part `path` of `root` is safe in all that `start` dominates.
pub(crate) struct Guard {
    pub start: ValueId,
    pub root: ValueId,
    pub path: String,
    pub safety: Safety,
}

/// With the arguments of `call`, control never goes from the block that ends in `last` to that which starts with `first`.
pub(crate) struct Untaken {
    pub call: ValueId,
    pub last: ValueId,
    pub first: ValueId,
}

/// All but the edges.
#[derive(Default)]
pub(crate) struct Tables {
    pub blocks: Vec<Block>,
    /// From a block's last instruction to another's first.
    pub successors: Vec<(ValueId, ValueId)>,
    /// An instruction, an object, and the access path at which the instruction replaces or removes what that holds.
    pub overwrites: Vec<(ValueId, ValueId, String)>,
    pub guards: Vec<Guard>,
    /// The values that are a part of a guarded one, or equal to one: each with that root, and the path.
    pub places: Vec<(ValueId, ValueId, String)>,
    /// Each nested function, the one around it, and the first instruction that makes it.
    pub closures: Vec<(FunctionId, FunctionId, ValueId)>,
    pub copied_calls: Vec<CopiedCall>,
    pub untaken: Vec<Untaken>,
    /// The computed values that cannot hold text.
    pub scalars: Vec<ValueId>,
}

/// The fields of an [`Edge`] in their order, as numbers.
pub(super) type EdgeRow = [u32; 8];

/// The edges are many, and are read where they are stored.
#[derive(Clone, Copy)]
pub(crate) struct Edges<'a> {
    pub rows: &'a [EdgeRow],
    /// The number that the first instruction has in them.
    pub first_value: u32,
    /// Their access paths.
    pub symbols: &'a Interner,
}

/// An [`Edge`] whose texts are not looked up. The number of the empty path is 0.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub from: ValueId,
    pub at: ValueId,
    pub to: ValueId,
    pub mode: Mode,
    pub lost: Labels,
    pub take: u32,
    pub put: u32,
    punctuation: u32,
}

impl<'a> Edges<'a> {
    #[inline]
    pub(super) fn link(self, row: u32) -> Option<Link> {
        let [from, at, to, _, lost, take, put, punctuation] = self.rows[row as usize];
        let value = |cell: u32| ValueId::from_raw(cell - self.first_value);
        let (from, at, to) = (value(from), value(at), value(to));
        Some(Link { from, at, to, mode: self.mode(row)?, lost: Labels(lost), take, put, punctuation })
    }

    #[inline]
    pub(super) fn text(self, cell: u32) -> &'a str {
        if cell == 0 {
            ""
        } else {
            self.symbols.resolve(&Symbol::try_from_usize(cell as usize).unwrap_or_default())
        }
    }

    #[inline]
    pub(super) fn edge(self, Link { from, at, to, mode, lost, take, put, punctuation }: Link) -> Edge<'a> {
        let safety = Safety::from_row(lost.0, self.text(punctuation));
        Edge { from, at, to, mode, take: self.text(take), put: self.text(put), safety }
    }

    #[inline]
    pub(super) fn mode(self, row: u32) -> Option<Mode> {
        Mode::from_repr(self.rows[row as usize][3] as usize)
    }

    /// The value in a column of each row, with the row.
    pub(super) fn column(self, column: usize) -> impl Iterator<Item = (u32, u32)> + Clone {
        self.rows.iter().map(move |row| row[column] - self.first_value).zip(0..)
    }
}
