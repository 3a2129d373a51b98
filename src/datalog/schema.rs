//! What a host tells the engine: its types and relations, and where their tuples come from.

/// The types and relations that rules may use without declaring them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Schema {
    /// Each type with its parent, which is `number`, `symbol` or an earlier type.
    ///
    /// Two kinds of one parent never meet in a variable. A parent's column takes any of its kinds,
    /// and a variable of the parent's type may stand where one of its kinds belongs.
    pub types: Vec<(String, String)>,
    /// A built-in relation is known by its index here.
    pub relations: Vec<Builtin>,
}

/// A relation of a [`Schema`].
#[derive(Clone, Debug)]
pub(crate) struct Builtin {
    pub name: String,
    pub columns: Vec<Column>,
    pub access: Access,
    /// The columns, by index, that hold only these words. Any other literal there is an error.
    pub words: &'static [(usize, &'static [&'static str])],
    /// Outside the host's library, a rule file needs `.pragma "unstable"` to use it.
    pub is_unstable: bool,
}

/// A named, typed column.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Column {
    pub name: String,
    /// A primitive type, or one that the schema or a rule file declares.
    pub type_name: String,
    /// The nearest of the schema's types that every value has, if any: `Value` for a column of a
    /// user's `.type Call <: Value`. The engine fills this in, and ignores it in a [`Schema`].
    pub schema_type: Option<String>,
}

impl Column {
    pub fn new(name: &str, type_name: &str) -> Column {
        Column { name: name.to_owned(), type_name: type_name.to_owned(), schema_type: None }
    }
}

/// How the tuples of a built-in relation are reached.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    /// Listed by [`FactSource::scan`], at most once in an evaluation.
    Stored,
    /// Asked through [`FactSource::lookup`], with every column of at least one of these sets bound.
    OnDemand(Vec<Vec<usize>>),
    /// Defined by rules, and shared by all rule files.
    Derived {
        /// A derived relation that must have a fact for each literal in this one's first column,
        /// as `rule` must for `finding`.
        declared_by: Option<usize>,
    },
}

/// One value of a built-in tuple. Numbers from -2^30 up to 2^31 are the cheapest to store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Datum<'a> {
    Number(i64),
    Symbol(&'a str),
}

/// Takes whole tuples, in column order. A repeated tuple counts once.
pub(crate) type Sink<'a> = dyn FnMut(&[Datum<'_>]) + 'a;

/// The tuples of the built-in relations, each named by its index in the [`Schema`].
pub(crate) trait FactSource {
    /// Lists a stored relation.
    fn scan(&self, relation: usize, sink: &mut Sink<'_>);

    /// Lists the tuples of an on-demand relation that agree with `bound`, which has an entry for each
    /// column. The engine drops any that disagree, so a source may ignore the columns it has no use for.
    /// A bound value may be anything of the column's primitive type, and answers are not cached.
    fn lookup(&self, relation: usize, bound: &[Option<Datum<'_>>], sink: &mut Sink<'_>);

    /// The rows of a stored relation end to end, each once, if they can be read in place. Within a column, two
    /// cells are equal exactly if the values that they stand for are.
    fn cells(&self, _relation: usize) -> Option<&[u32]> {
        None
    }

    /// The cell that stands for a value in a column of such a relation. `None` if no row has the value.
    fn encode(&self, _relation: usize, _column: usize, _datum: Datum<'_>) -> Option<u32> {
        unreachable!("the source shows no cells")
    }

    /// The value that a cell of such a column stands for.
    fn decode(&self, _relation: usize, _column: usize, _cell: u32) -> Datum<'_> {
        unreachable!("the source shows no cells")
    }
}

/// A source whose relations are all empty.
pub(crate) struct NoFacts;

impl FactSource for NoFacts {
    fn scan(&self, _: usize, _: &mut Sink<'_>) {}

    fn lookup(&self, _: usize, _: &[Option<Datum<'_>>], _: &mut Sink<'_>) {}
}
