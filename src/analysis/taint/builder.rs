//! Lists the graph of a program.

use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::calls::Summary;
use super::cells::Noted;
use super::code::{Code, TEXTLESS};
use super::edge::Mode;
use super::guards;
use super::tables::{Block, EdgeRow, Tables};
use crate::analysis::values::Values;
use crate::analysis::{Analysis, Kinds};
use crate::ir::{BlockId, FunctionId, ValueId};
use crate::source::Symbol;

/// A value, and a path within it.
pub(super) type Part<'p> = (ValueId, &'p str);

pub(super) struct Builder<'a> {
    pub code: &'a Code<'a>,
    intern: &'a dyn Fn(&str) -> u32,
    edges: Vec<EdgeRow>,
    /// The edges of the instruction in hand, so that none is stored twice.
    pending: Vec<EdgeRow>,
    overwrites: Vec<(ValueId, ValueId, String)>,
    /// The arrays that have had something spread into them.
    pub extended: FxHashSet<ValueId>,
    pub summaries: IndexVec<FunctionId, Summary>,
    pub function_names: FxHashSet<Symbol>,
    /// The live instructions that may run each function.
    pub callers: IndexVec<FunctionId, SmallVec<[ValueId; 2]>>,
    /// The functions that are written as the value for a computed key.
    pub unnamed: FxHashSet<FunctionId>,
    /// For the parameter through which a new promise is settled: the promise, and the path that it fills.
    pub resolvers: FxHashMap<ValueId, (ValueId, String)>,
}

/// The tables and the edges. `intern` gives each access path in an edge its number, and the empty one has 0.
pub(crate) fn describe(
    analysis: &Analysis<'_>,
    values: &Values,
    intern: &dyn Fn(&str) -> u32,
) -> (Tables, Vec<EdgeRow>) {
    let (program, code) = (&analysis.program, &Code::new(analysis, values));
    let first = |block: BlockId| program.blocks[block].values[0];
    let mut tables = Tables { tests: guards::tests(code), ..Tables::default() };
    for (id, block) in program.blocks.iter_enumerated() {
        let (function, last) = (block.function, block.terminator());
        // An exit stands for what its function throws, even if the function never returns.
        if code.is_live(id) || program.functions[function].exit == id {
            tables.blocks.push(Block { first: first(id), last, function, exit: code.exit(function) });
        }
        tables.successors.extend(code.successors(id).map(|next| (last, first(next))));
    }
    let is_computed = |value: ValueId| !program.values[value].operands.is_empty();
    let is_textless = |kinds: Kinds| !kinds.is_empty() && TEXTLESS.contains(kinds);
    tables.scalars =
        code.instructions().filter(|&v| is_computed(v) && is_textless(analysis.kinds(v))).collect();

    let (edges, pending, overwrites, extended, summaries, function_names, callers, unnamed, resolvers) =
        Default::default();
    let mut builder = Builder {
        code,
        intern,
        edges,
        pending,
        overwrites,
        extended,
        summaries,
        function_names,
        callers,
        unnamed,
        resolvers,
    };
    builder.survey();
    let mut noted = Noted::default();
    for value in code.instructions() {
        noted.add(program, value);
        builder.instruction(value);
        builder.flush();
    }
    builder.cells(&noted);
    builder.host_objects(&noted);
    tables.overwrites = builder.overwrites;
    tables.overwrites.sort_unstable();
    tables.overwrites.dedup();
    (tables, builder.edges)
}

impl Builder<'_> {
    pub fn edge(&mut self, mode: Mode, at: ValueId, (from, take): Part<'_>, (to, put): Part<'_>) {
        let [take, put] = [take, put].map(|path| if path.is_empty() { 0 } else { (self.intern)(path) });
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
