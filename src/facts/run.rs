//! The facts of several programs as one source for rules.
//!
//! Programs are sorted by path, and each one's nodes and value numbers start where the nodes of the one
//! before it end. So numbers are unique in a run, and the same for any thread count or order of files.

use smallvec::SmallVec;

use super::program::{Link, ProgramFacts};
use super::row::{Answers, Bound, Field, Node};
use super::schema::{Relation, Source, Type, catalogue};
use crate::datalog::{Datum, FactSource, Sink};
use crate::source::{SourceMap, Span};

/// A program, and the number of its first node.
pub(super) struct Member {
    pub base: i64,
    pub facts: ProgramFacts,
}

/// What rules are evaluated over. Only the relations that were needed can be read.
#[derive(Default)]
pub(crate) struct Facts {
    pub(super) members: Vec<Member>,
}

/// A node, and where it is in the source.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub node: Node,
    pub span: Span,
    /// Those of the node's program.
    pub sources: &'a SourceMap,
}

impl<'a> Place<'a> {
    pub fn path(&self) -> &'a str {
        self.sources.file(self.span.file).path()
    }

    /// The line and column of its start.
    pub fn position(&self) -> (u32, u32) {
        self.sources.position(self.span)
    }

    pub fn text(&self) -> &'a str {
        self.sources.text(self.span)
    }
}

type Fields<'a> = SmallVec<[Option<Field<'a>>; 16]>;

impl Member {
    /// A run's datum as this program knows it, if it can stand in such a column here.
    pub fn field<'a>(&self, ty: Type, datum: Datum<'a>) -> Option<Field<'a>> {
        let layout = self.facts.layout;
        let local = |number: i64, count: u32| {
            u32::try_from(number.checked_sub(self.base)?).ok().filter(|&local| local < count)
        };
        match (ty, datum) {
            (Type::Symbol, Datum::Symbol(text)) => Some(Field::Symbol(text)),
            (Type::Symbol, _) | (_, Datum::Symbol(_)) => None,
            (Type::Number, Datum::Number(number)) => Some(Field::Number(number)),
            (Type::ValueNumber, Datum::Number(number)) => local(number, layout.values).map(Field::from),
            (_, Datum::Number(number)) => {
                let node = layout.node(local(number, layout.len())?);
                (ty == Type::Node || ty == node.kind()).then_some(Field::Node(node))
            }
        }
    }

    fn datum<'a>(&self, ty: Type, field: Field<'a>) -> Datum<'a> {
        match field {
            Field::Node(node) => Datum::Number(self.base + i64::from(self.facts.layout.number(node))),
            Field::Number(number) if ty == Type::ValueNumber => Datum::Number(self.base + number),
            Field::Number(number) => Datum::Number(number),
            Field::Symbol(text) => Datum::Symbol(text),
        }
    }

    /// A stored cell, with the number that it has in the run.
    #[inline]
    fn decode(&self, ty: Type, cell: u32) -> Datum<'_> {
        match ty.is_local() {
            true => Datum::Number(self.base + i64::from(cell)),
            false => self.datum(ty, self.facts.field(ty, cell)),
        }
    }

    fn bind<'a>(&self, relation: &Relation, bound: &[Option<Datum<'a>>]) -> Option<Fields<'a>> {
        let columns = relation.columns.iter().zip(bound);
        columns
            .map(|(&(_, ty), datum)| datum.map_or(Some(None), |datum| self.field(ty, datum).map(Some)))
            .collect()
    }
}

impl Facts {
    pub fn new(mut programs: Vec<ProgramFacts>) -> Facts {
        programs.sort_by(|a, b| a.path().cmp(b.path()));
        let mut next = 0;
        let member = |facts: ProgramFacts| {
            let base = next;
            next += i64::from(facts.layout.len());
            Member { base, facts }
        };
        Facts { members: programs.into_iter().map(member).collect() }
    }

    /// Each program alone, with the numbers that it has here.
    pub fn split(self) -> Vec<Facts> {
        self.members.into_iter().map(|member| Facts { members: vec![member] }).collect()
    }

    /// Sorted by path.
    pub fn programs(&self) -> impl ExactSizeIterator<Item = &ProgramFacts> {
        self.members.iter().map(|member| &member.facts)
    }

    pub fn programs_mut(&mut self) -> impl Iterator<Item = &mut ProgramFacts> {
        self.members.iter_mut().map(|member| &mut member.facts)
    }

    /// The index of the only program that a node or value number can belong to.
    pub(super) fn owner(&self, number: i64) -> Option<usize> {
        self.members.partition_point(|member| member.base <= number).checked_sub(1)
    }

    /// `None` if the number is not that of a node.
    pub fn place(&self, number: i64) -> Option<Place<'_>> {
        let member = &self.members[self.owner(number)?];
        let Field::Node(node) = member.field(Type::Node, Datum::Number(number))? else { return None };
        Some(Place { node, span: member.facts.span(node), sources: member.facts.sources() })
    }

    /// The number of a node of the program at this index of [`Facts::programs`].
    pub fn number(&self, program: usize, node: Node) -> i64 {
        let member = &self.members[program];
        member.base + i64::from(member.facts.layout.number(node))
    }

    /// The steps behind a built-in tuple that holds, such as the chain of calls behind `writes`, with the
    /// sources that they point into. Most relations have none. See [`Needs::with_explanations`](super::Needs::with_explanations).
    pub fn explain(&self, relation: usize, tuple: &[Datum<'_>]) -> Option<(&SourceMap, Vec<Link>)> {
        let relation = catalogue()[relation];
        let (explain, _) = relation.explain?;
        let bound: Vec<_> = tuple.iter().copied().map(Some).collect();
        let member = self.candidates(relation, &bound).first()?;
        let links = explain(&member.facts, Bound(&member.bind(relation, &bound)?));
        (!links.is_empty()).then_some((member.facts.sources(), links))
    }

    /// The programs that may have a tuple with these values.
    fn candidates(&self, relation: &Relation, bound: &[Option<Datum<'_>>]) -> &[Member] {
        let anchor = relation.columns.iter().zip(bound).find_map(|(&(_, ty), datum)| match datum {
            Some(Datum::Number(number)) if ty.is_local() => Some(*number),
            _ => None,
        });
        match anchor {
            Some(number) => self.owner(number).map_or(&[], |index| &self.members[index..=index]),
            // A relation that reads no facts has the same answers in every program.
            None if matches!(relation.source, Source::OnDemand { needs: [], .. })
                && !relation.columns.iter().any(|(_, ty)| ty.is_local()) =>
            {
                &self.members[..self.members.len().min(1)]
            }
            None => &self.members,
        }
    }
}

impl FactSource for Facts {
    fn scan(&self, relation: usize, sink: &mut Sink<'_>) {
        let relation = catalogue()[relation];
        let mut tuple = Vec::new();
        for member in &self.members {
            for row in member.facts.cells(relation) {
                tuple.clear();
                tuple.extend(
                    relation.columns.iter().zip(row).map(|(&(_, ty), &cell)| member.decode(ty, cell)),
                );
                sink(&tuple);
            }
        }
    }

    fn cells(&self, relation: usize) -> Option<&[u32]> {
        let [only] = &self.members[..] else { return None };
        Some(only.facts.table(catalogue()[relation]))
    }

    fn encode(&self, relation: usize, column: usize, datum: Datum<'_>) -> Option<u32> {
        let member = &self.members[0];
        match (catalogue()[relation].columns[column].1, datum) {
            (ty, Datum::Number(number)) if ty.is_local() => {
                u32::try_from(number.checked_sub(member.base)?).ok()
            }
            (_, Datum::Number(number)) => member.facts.pool.number(number),
            (_, Datum::Symbol(text)) => member.facts.pool.symbol(text),
        }
    }

    fn decode(&self, relation: usize, column: usize, cell: u32) -> Datum<'_> {
        self.members[0].decode(catalogue()[relation].columns[column].1, cell)
    }

    fn lookup(&self, relation: usize, bound: &[Option<Datum<'_>>], sink: &mut Sink<'_>) {
        let Source::OnDemand { lookup, .. } = catalogue()[relation].source else {
            return self.scan(relation, &mut |tuple| {
                if tuple.iter().zip(bound).all(|(datum, bound)| bound.is_none_or(|bound| bound == *datum)) {
                    sink(tuple);
                }
            });
        };
        let relation = catalogue()[relation];
        for member in self.candidates(relation, bound) {
            let Some(fields) = member.bind(relation, bound) else { continue };
            let mut answer = |row: &[Field<'_>]| {
                // A long symbol that comes back as it was asked is not read again.
                let agrees = |(field, bound): (&Field<'_>, &Option<Field<'_>>)| match (*field, *bound) {
                    (Field::Symbol(text), Some(Field::Symbol(asked))) if std::ptr::eq(text, asked) => true,
                    _ => bound.is_none_or(|bound| bound == *field),
                };
                if row.iter().zip(&fields).all(agrees) {
                    let data =
                        relation.columns.iter().zip(row).map(|(&(_, ty), &field)| member.datum(ty, field));
                    sink(&data.collect::<SmallVec<[Datum<'_>; 16]>>());
                }
            };
            lookup(&member.facts, Bound(&fields), &mut Answers(&mut answer));
        }
    }
}
