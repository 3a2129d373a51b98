//! The facts of one program, in compact tables that outlive its analysis.
//!
//! Nodes are numbered from 0 within the program: functions, blocks, variables, then values. That
//! numbering depends on the program alone, whichever relations are extracted.

use std::any::Any;
use std::sync::{Mutex, OnceLock};

use lasso::Key;
use rustc_hash::FxHashMap;

use super::row::{Field, FromRow, Node};
use super::schema::{Relation, Type, catalogue};
use crate::analysis::taint::Coverage;
use crate::analysis::values::Explainer;
use crate::source::{FileId, Interner, SourceMap, Span, Symbol};

/// How many nodes of each kind a program has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Layout {
    pub functions: u32,
    pub blocks: u32,
    pub variables: u32,
    pub values: u32,
}

impl Layout {
    pub fn len(self) -> u32 {
        self.functions + self.blocks + self.variables + self.values
    }

    pub fn number(self, node: Node) -> u32 {
        match node {
            Node::Function(id) => id.raw(),
            Node::Block(id) => self.functions + id.raw(),
            Node::Variable(id) => self.functions + self.blocks + id.raw(),
            Node::Value(id) => self.functions + self.blocks + self.variables + id.raw(),
        }
    }

    /// The number must be less than [`Layout::len`].
    pub fn node(self, number: u32) -> Node {
        let from = |start: u32| number.checked_sub(start).map(|index| index as usize);
        if let Some(index) = from(self.functions + self.blocks + self.variables) {
            Node::Value(index.into())
        } else if let Some(index) = from(self.functions + self.blocks) {
            Node::Variable(index.into())
        } else if let Some(index) = from(self.functions) {
            Node::Block(index.into())
        } else {
            Node::Function((number as usize).into())
        }
    }
}

/// A cell at or above this is an index into [`Pool::numbers`].
const POOLED: u32 = 1 << 31;

/// What does not fit into a cell of 32 bits.
pub(super) struct Pool {
    pub symbols: Interner,
    numbers: Vec<i64>,
    number_cells: FxHashMap<i64, u32>,
}

impl Pool {
    pub fn new() -> Pool {
        let mut symbols = Interner::with_hasher(Default::default());
        symbols.get_or_intern_static("");
        Pool { symbols, numbers: Vec::new(), number_cells: FxHashMap::default() }
    }

    #[inline(always)]
    pub fn cell(&mut self, layout: Layout, field: Field<'_>) -> u32 {
        match field {
            Field::Node(node) => layout.number(node),
            Field::Symbol("") => 0,
            Field::Symbol(text) => self.add_symbol(text),
            Field::Number(number) => self.number(number).unwrap_or_else(|| self.add_number(number)),
        }
    }

    fn add_symbol(&mut self, text: &str) -> u32 {
        self.symbols.get_or_intern(text).into_usize() as u32
    }

    fn add_number(&mut self, number: i64) -> u32 {
        let cell = POOLED + self.numbers.len() as u32;
        self.numbers.push(number);
        self.number_cells.insert(number, cell);
        cell
    }

    /// The cell of a number, unless it is large and was never stored.
    #[inline]
    pub fn number(&self, number: i64) -> Option<u32> {
        match (0..POOLED.into()).contains(&number) {
            true => Some(number as u32),
            false => self.number_cells.get(&number).copied(),
        }
    }

    /// The cell of a symbol, unless it was never stored.
    pub fn symbol(&self, text: &str) -> Option<u32> {
        self.symbols.get(text).map(|symbol| symbol.into_usize() as u32)
    }
}

/// One step of the explanation of a built-in tuple.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Link {
    /// In the sources of the tuple's program.
    pub span: Span,
    /// Such as "`start` calls `bump`".
    pub note: String,
}

/// The facts of one program: its sources, the span of every node, and the relations that were needed.
pub(crate) struct ProgramFacts {
    pub(super) sources: SourceMap,
    pub(super) layout: Layout,
    /// By node number.
    pub(super) spans: Vec<Span>,
    /// By relation, the rows one after another. `None` if the relation was not needed.
    pub(super) tables: Vec<Option<Vec<u32>>>,
    pub(super) pool: Pool,
    /// The histories of the e-graphs, in a run that analyses the sources in order to explain.
    pub(super) explainer: Option<Mutex<Explainer>>,
    /// Empty unless the marks were sought in this run.
    pub coverage: Coverage,
    indexes: Vec<OnceLock<Box<dyn Any + Send + Sync>>>,
}

impl ProgramFacts {
    pub(super) fn new(sources: SourceMap, layout: Layout, spans: Vec<Span>) -> ProgramFacts {
        let indexes = catalogue().iter().map(|_| OnceLock::new()).collect();
        ProgramFacts {
            sources,
            layout,
            spans,
            tables: vec![None; catalogue().len()],
            pool: Pool::new(),
            explainer: None,
            coverage: Coverage::default(),
            indexes,
        }
    }

    /// The first file, then those that it includes.
    pub fn sources(&self) -> &SourceMap {
        &self.sources
    }

    /// That of the first file.
    pub fn path(&self) -> &str {
        self.sources.file(FileId(0)).path()
    }

    /// How many functions, blocks, variables and values it has.
    pub fn nodes(&self) -> usize {
        self.spans.len()
    }

    pub fn span(&self, node: Node) -> Span {
        self.spans[self.layout.number(node) as usize]
    }

    pub(super) fn field(&self, ty: Type, cell: u32) -> Field<'_> {
        match ty {
            Type::Symbol => Field::Symbol(self.symbol(cell)),
            Type::Number if cell >= POOLED => Field::Number(self.pool.numbers[(cell - POOLED) as usize]),
            Type::Number | Type::ValueNumber => Field::Number(cell.into()),
            _ => Field::Node(self.layout.node(cell)),
        }
    }

    pub(super) fn symbol(&self, cell: u32) -> &str {
        self.pool.symbols.resolve(&Symbol::try_from_usize(cell as usize).unwrap_or_default())
    }

    /// The cells of all rows.
    pub(super) fn table(&self, relation: &Relation) -> &[u32] {
        let table = self.tables[relation.index()].as_deref();
        table.unwrap_or_else(|| panic!("`{}` is read but was not among the needs", relation.name))
    }

    pub(super) fn cells(&self, relation: &Relation) -> std::slice::ChunksExact<'_, u32> {
        self.table(relation).chunks_exact(relation.columns.len())
    }

    /// The rows of a stored relation, in the order of their extraction, as tuples of their first columns.
    /// A row that does not fit the tuple's types is left out.
    pub(super) fn rows<'a, T: FromRow<'a>>(
        &'a self,
        relation: &'a Relation,
    ) -> impl Iterator<Item = T> + Clone {
        (self.cells(relation))
            .filter_map(move |row| T::from_row(|column| self.field(relation.columns[column].1, row[column])))
    }

    /// Something that a lookup builds from the tables once. Each relation has room for one such thing.
    pub(super) fn index<T: Any + Send + Sync>(&self, relation: &Relation, build: impl FnOnce() -> T) -> &T {
        let index = self.indexes[relation.index()].get_or_init(|| Box::new(build()));
        index.downcast_ref().expect("a relation has one type of index")
    }
}
