//! Collects the edges and the overwrites that the instructions give.

use lasso::Key;
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::Code;
use super::edge::Mode;
use super::survey::Survey;
use super::tables::EdgeRow;
use crate::ir::ValueId;
use crate::source::Interner;

/// A value, and a path within it.
pub(super) type Part<'p> = (ValueId, &'p str);

pub(super) struct Builder<'a> {
    pub code: &'a Code<'a>,
    pub paths: Interner,
    pub edges: Vec<EdgeRow>,
    /// The edges of the instruction in hand, so that none is stored twice.
    pending: Vec<EdgeRow>,
    pub overwrites: Vec<(ValueId, ValueId, String)>,
    /// The arrays that have had something spread into them.
    pub extended: FxHashSet<ValueId>,
    pub survey: Survey,
    /// For the parameter through which a new promise is settled: the promise, and the path that it fills.
    pub resolvers: FxHashMap<ValueId, (ValueId, String)>,
}

impl<'a> Builder<'a> {
    pub fn new(code: &'a Code<'a>) -> Builder<'a> {
        let (edges, pending, overwrites, extended, resolvers) = Default::default();
        let survey = Survey::new(code.program);
        let paths = Interner::from_iter([""]);
        Builder { code, paths, edges, pending, overwrites, extended, survey, resolvers }
    }

    pub fn edge(&mut self, mode: Mode, at: ValueId, (from, take): Part<'_>, (to, put): Part<'_>) {
        let [take, put] = [take, put]
            .map(|path| if path.is_empty() { 0 } else { self.paths.get_or_intern(path).into_usize() as u32 });
        self.pending.push([from.raw(), at.raw(), to.raw(), mode as u32, take, put]);
    }

    pub fn overwrite(&mut self, at: ValueId, (object, key): Part<'_>) {
        self.overwrites.push((at, object, key.to_owned()));
    }

    /// Stores the edges so far. Later ones must differ from them.
    pub fn flush(&mut self) {
        self.pending.sort_unstable();
        self.pending.dedup();
        self.edges.append(&mut self.pending);
    }
}
