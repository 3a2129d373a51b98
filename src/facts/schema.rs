//! How a relation is declared, and what follows from all the declarations together.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::TOPICS;
use super::extract::Extraction;
use super::program::{Link, ProgramFacts};
use super::row::{Answers, Bound, Node};
use crate::datalog::{Access, Builtin, Column, Schema};

/// The type of a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
pub(crate) enum Type {
    Node,
    Function,
    Block,
    Variable,
    Value,
    /// Unique in a run. Within a program it must be less than the number of instructions.
    ValueNumber,
    #[strum(serialize = "number")]
    Number,
    #[strum(serialize = "symbol")]
    Symbol,
}

impl Type {
    pub const NODE_KINDS: [Type; 4] = [Type::Function, Type::Block, Type::Variable, Type::Value];

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether a value of the type belongs to one program.
    pub(super) fn is_local(self) -> bool {
        !matches!(self, Type::Number | Type::Symbol)
    }
}

impl Node {
    pub fn kind(self) -> Type {
        match self {
            Node::Function(_) => Type::Function,
            Node::Block(_) => Type::Block,
            Node::Variable(_) => Type::Variable,
            Node::Value(_) => Type::Value,
        }
    }
}

/// Relations that are documented and extracted together.
pub(crate) struct Topic {
    pub title: &'static str,
    /// Markdown that stands before the relations. It may be empty.
    pub introduction: &'static str,
    pub relations: &'static [&'static Relation],
    /// Calls [`Extraction::fill`] for each stored relation. It runs only if one of them is needed.
    pub(super) extract: fn(&Extraction<'_>),
    pub(super) stage: Stage,
}

/// What a topic reads besides the analysis. In this order, the hints and then the values can be freed soonest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    Hinted,
    Both,
    Numbered,
    Plain,
}

impl Stage {
    pub fn is_numbered(self) -> bool {
        matches!(self, Stage::Both | Stage::Numbered)
    }
}

/// Answers a relation in one program. It may give tuples that disagree with the bound columns.
pub(super) type Lookup = fn(&ProgramFacts, Bound<'_>, &mut Answers<'_>);

/// Gives the steps behind a tuple that holds. Every column is bound.
pub(super) type Explain = fn(&ProgramFacts, Bound<'_>) -> Vec<Link>;

/// A built-in relation. Each is a `static`.
pub(crate) struct Relation {
    pub name: &'static str,
    /// Those of a stored relation include a node, which says what program a row belongs to.
    pub columns: &'static [(&'static str, Type)],
    /// One paragraph of Markdown.
    pub doc: &'static str,
    /// The columns, by index, that hold only certain words.
    pub(super) words: Words,
    pub(super) source: Source,
    /// It serves the shipped library, and a later release may change it.
    pub(super) is_unstable: bool,
    /// With the stored relations that it reads.
    pub(super) explain: Option<(Explain, &'static [&'static Relation])>,
    /// Set when the catalogue is made.
    index: AtomicUsize,
}

pub(super) enum Source {
    Stored,
    Internal,
    OnDemand { modes: &'static [&'static [usize]], needs: &'static [&'static Relation], lookup: Lookup },
    Derived { declared_by: Option<&'static Relation> },
}

type Columns = &'static [(&'static str, Type)];
type Words = &'static [(usize, &'static [&'static str])];

impl Relation {
    /// A table that rules read and a database holds.
    pub(super) const fn stored(name: &'static str, columns: Columns, doc: &'static str) -> Relation {
        Relation {
            name,
            columns,
            doc,
            words: &[],
            source: Source::Stored,
            is_unstable: false,
            explain: None,
            index: AtomicUsize::new(usize::MAX),
        }
    }

    /// A table that on-demand relations are rebuilt from. A database holds it, and rules cannot see it.
    pub(super) const fn internal(name: &'static str, columns: Columns, doc: &'static str) -> Relation {
        Relation { source: Source::Internal, ..Relation::stored(name, columns, doc) }
    }

    /// Makes the relation one that `lookup` answers from the relations that it `needs`. A rule must bind
    /// every column of one of the `modes`; an empty mode lets it list the whole relation.
    pub(super) const fn on_demand(
        self,
        modes: &'static [&'static [usize]],
        needs: &'static [&'static Relation],
        lookup: Lookup,
    ) -> Relation {
        Relation { source: Source::OnDemand { modes, needs, lookup }, ..self }
    }

    /// Makes the relation one that rules define.
    pub(super) const fn derived(self, declared_by: Option<&'static Relation>) -> Relation {
        Relation { source: Source::Derived { declared_by }, ..self }
    }

    pub(super) const fn unstable(self) -> Relation {
        Relation { is_unstable: true, ..self }
    }

    pub(super) const fn with_words(self, words: Words) -> Relation {
        Relation { words, ..self }
    }

    pub(super) const fn explained(self, needs: &'static [&'static Relation], explain: Explain) -> Relation {
        Relation { explain: Some((explain, needs)), ..self }
    }

    /// Whether [`FactSource::scan`](crate::datalog::FactSource::scan) lists it.
    pub fn is_stored(&self) -> bool {
        matches!(self.source, Source::Stored | Source::Internal)
    }

    pub fn is_internal(&self) -> bool {
        matches!(self.source, Source::Internal)
    }

    /// Its place in the [`schema`]. Internal relations come after the schema's end.
    pub fn index(&self) -> usize {
        LazyLock::force(&CATALOGUE);
        self.index.load(Ordering::Relaxed)
    }

    /// `name(column: Type, ...)`
    pub fn signature(&self) -> String {
        let columns = self.columns.iter().map(|(name, ty)| format!("{name}: {}", ty.name()));
        format!("{}({})", self.name, columns.collect::<Vec<_>>().join(", "))
    }
}

static CATALOGUE: LazyLock<Vec<&Relation>> = LazyLock::new(|| {
    let mut relations: Vec<&Relation> = TOPICS.iter().flat_map(|topic| topic.relations).copied().collect();
    relations.sort_by_key(|relation| relation.is_internal());
    relations.iter().enumerate().for_each(|(index, relation)| relation.index.store(index, Ordering::Relaxed));
    relations
});

/// Every relation by its index, the internal ones included.
pub(super) fn catalogue() -> &'static [&'static Relation] {
    &CATALOGUE
}

/// The relations that rules can name, in the order of the [`schema`].
pub(crate) fn relations() -> &'static [&'static Relation] {
    &catalogue()[..catalogue().partition_point(|relation| !relation.is_internal())]
}

pub(crate) fn index_of(name: &str) -> Option<usize> {
    relations().iter().position(|relation| relation.name == name)
}

/// The built-in types and relations, as the rule checker takes them.
pub(crate) fn schema() -> &'static Schema {
    static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
        let numbers = [Type::Node, Type::ValueNumber].map(|ty| (ty, Type::Number));
        let types = numbers.into_iter().chain(Type::NODE_KINDS.map(|kind| (kind, Type::Node)));
        let builtin = |relation: &&Relation| Builtin {
            name: relation.name.to_owned(),
            columns: relation.columns.iter().map(|(name, ty)| Column::new(name, ty.name())).collect(),
            words: relation.words,
            is_unstable: relation.is_unstable,
            access: match relation.source {
                Source::Stored | Source::Internal => Access::Stored,
                Source::OnDemand { modes, .. } => {
                    Access::OnDemand(modes.iter().map(|mode| mode.to_vec()).collect())
                }
                Source::Derived { declared_by } => {
                    Access::Derived { declared_by: declared_by.map(Relation::index) }
                }
            },
        };
        Schema {
            types: types.map(|(ty, parent)| (ty.name().to_owned(), parent.name().to_owned())).collect(),
            relations: relations().iter().map(builtin).collect(),
        }
    });
    &SCHEMA
}

/// The relations that a command will read. Only these are extracted, or loaded from a database.
#[derive(Clone, Debug)]
pub(crate) struct Needs {
    relations: Vec<bool>,
    /// Whether tuples will be explained.
    pub(super) explains: bool,
}

impl Needs {
    /// The relations at these indexes of the schema, and those that they are rebuilt from.
    pub fn of(indexes: impl IntoIterator<Item = usize>) -> Needs {
        let mut needs = Needs { relations: vec![false; catalogue().len()], explains: false };
        indexes.into_iter().for_each(|index| needs.add(catalogue()[index]));
        needs
    }

    /// What a database holds, and enough for any rule.
    pub fn everything() -> Needs {
        Needs { relations: vec![true; catalogue().len()], explains: false }
    }

    /// Adds these relations.
    pub fn with(mut self, relations: impl IntoIterator<Item = &'static Relation>) -> Needs {
        relations.into_iter().for_each(|relation| self.add(relation));
        self
    }

    /// Takes these relations out, and leaves those that are rebuilt from them unanswerable.
    pub fn without(mut self, relations: &[&Relation]) -> Needs {
        relations.iter().for_each(|relation| self.relations[relation.index()] = false);
        self
    }

    /// Adds what [`Facts::explain`](super::Facts::explain) reads for the relations that are needed so far.
    pub fn with_explanations(mut self) -> Needs {
        self.explains = true;
        let explained: Vec<_> = catalogue().iter().filter(|relation| self.has(relation)).collect();
        for (_, needs) in explained.into_iter().filter_map(|relation| relation.explain) {
            needs.iter().for_each(|relation| self.add(relation));
        }
        self
    }

    fn add(&mut self, relation: &Relation) {
        self.relations[relation.index()] = true;
        if let Source::OnDemand { needs, .. } = relation.source {
            needs.iter().for_each(|relation| self.add(relation));
        }
    }

    pub fn has(&self, relation: &Relation) -> bool {
        self.relations[relation.index()]
    }
}
