//! Value numbers, constraints on them, and what an optimiser could do with both.
//!
//! Three steps, each built on those before it and only when wanted: [`Values`], [`Constraints`] and
//! [`Opportunities`]. Every fact is a must fact, about the executions in which its instruction gives a result.
//! The *latest* value of an instruction is the last that it gave in the same activation. Two values are
//! *identical* if they have the same type and bits, or are one object; any two NaNs count as identical, and so
//! do two reads of one method from one receiver.
//!
//! This is the only module that knows egg. `docs/values.md` describes the method.

mod algebra;
mod baseline;
mod bits;
mod choice;
mod coercing;
mod constraints;
mod contents;
mod cycles;
mod equality;
mod explain;
mod fold;
mod graph;
mod heap;
mod hoisting;
mod imports;
mod induction;
mod inlining;
mod interval;
mod loops;
mod narrowing;
mod numberer;
mod opportunities;
mod polynomial;
mod program;
mod ranges;
mod rule;
mod shape;
mod table;
mod term;
#[cfg(test)]
mod tests;
mod whole;

use std::sync::Arc;

use index_vec::{IndexVec, define_index_type, index_vec};

use super::{Analysis, Kinds};
use crate::ir::{BlockId, Constant, Container, Op, Program, ValueId};
use cycles::Cycles;
use imports::Imports;
use numberer::Note;
use table::Ledger;

pub(crate) use constraints::{Bound, Constraints, ValueTables};
pub(crate) use explain::{Explainer, Label, Reason};
pub(crate) use fold::{fold_instruction, is_truthy};
pub(crate) use interval::Interval;
pub(crate) use opportunities::{Invariant, Opportunities, Role};
pub(crate) use table::{Table, Term};
pub(crate) use term::Operator;

define_index_type! {
    /// A value number. Those of one program are dense, with the instructions' first. Only a constant's is shared
    /// between functions.
    pub(crate) struct Number = u32;
    DEBUG_FORMAT = "n{}";
    DISABLE_MAX_INDEX_CHECK = true;
}

/// How hard to look for equal values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Numbering {
    /// Classic local value numbering: one hash table for each block
    Local,
    /// One hash table, scoped by the dominator tree
    Dominator,
    /// Congruence closure with algebra, the heap, and optimistic loops
    #[default]
    Egraph,
}

/// What a value number stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum NumberKind {
    Constant,
    /// Known only as itself: a parameter, a free value, a heap, a new object, the result of an impure call.
    Primitive,
    /// A function of other value numbers.
    Function,
}

impl NumberKind {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// For each block that control can get to, which of the edges out of it can be taken.
type Edges = IndexVec<BlockId, Option<[bool; 2]>>;

/// The value numbers of a program.
pub(crate) struct Values {
    table: Arc<Table>,
    numbers: Arc<IndexVec<ValueId, Option<Number>>>,
    births: IndexVec<Number, ValueId>,
    notes: Vec<(ValueId, Note<Number>)>,
    assumptions: Vec<narrowing::Assumption<Number>>,
    edges: Edges,
    cycles: Cycles,
    imports: Imports,
}

impl Values {
    pub fn new(analysis: &Analysis, numbering: Numbering) -> Values {
        let cycles = Cycles::new(analysis);
        let mut ledger = Ledger::new(analysis);
        let mut edges = index_vec![Some([true; 2]); analysis.program.blocks.len()];
        let imports = if numbering == Numbering::Egraph {
            program::number(analysis, &cycles, &mut ledger, &mut edges)
        } else {
            baseline::number(analysis, &cycles, &mut ledger, numbering == Numbering::Local);
            Imports::default()
        };
        let Ledger { table, numbers, births, notes, assumptions, .. } = ledger;
        Values {
            table: Arc::new(table),
            numbers: Arc::new(numbers),
            births,
            notes,
            assumptions,
            edges,
            cycles,
            imports,
        }
    }

    /// Every instruction with a result has a number. If `a` and `b` share one and `a` dominates `b`, then
    /// what `b` gives is identical to the latest value of `a`, provided that `a`'s latest run did not fail.
    pub fn number(&self, value: ValueId) -> Option<Number> {
        self.numbers[value]
    }

    /// How many numbers there are.
    pub fn count(&self) -> usize {
        self.table.entries.len()
    }

    pub fn kind(&self, number: Number) -> NumberKind {
        self.table.entries[number].kind
    }

    /// Whatever the instruction gives is identical to this.
    pub fn constant(&self, value: ValueId) -> Option<&Constant> {
        self.table.entries[self.number(value)?].constant()
    }

    /// The blocks that control can go to from this one, if it gets there.
    pub fn successors<'a>(
        &self,
        program: &'a Program,
        block: BlockId,
    ) -> impl Iterator<Item = BlockId> + use<'a> {
        let edges = program.blocks[block].successors.iter().zip(self.edges(block));
        edges.filter(|&(_, is_live)| is_live).map(|(&next, _)| next)
    }

    /// Every kind that the value may have. A forwarded load or a dead edge can make this sharper than the analysis.
    pub fn kinds(&self, analysis: &Analysis, value: ValueId) -> Kinds {
        self.number(value)
            .map_or(Kinds::empty(), |number| self.table.entries[number].kinds & analysis.kinds(value))
    }

    /// The values that are always a list or a string of a known length, with it.
    pub fn lengths(&self, program: &Program) -> Vec<(ValueId, i64)> {
        let int = |value| self.table.entries[self.number(value)?].range.only();
        let measure = |constant: &Constant| match fold::apply(&Operator::Length, &[constant])? {
            // Languages count the characters beyond 16 bits differently.
            _ if matches!(constant, Constant::String(bytes) if bytes.iter().any(|&byte| byte >= 0xF0)) => {
                None
            }
            Constant::Int(length) if *constant != Constant::Nil => Some(length),
            _ => None,
        };
        let mut lengths: IndexVec<Number, Option<i64>> =
            self.table.entries.iter().map(|entry| measure(entry.constant()?)).collect();
        for (value, made) in program.values.iter_enumerated() {
            let length = match made.op {
                Op::New(Container::List(_)) => Some(made.operands.len() as i64),
                Op::New(Container::Sized(ty))
                    if matches!(program.types[ty], crate::ir::TypeName::List(_)) =>
                {
                    made.operands.first().map_or(Some(0), |&size| int(size))
                }
                _ => continue,
            };
            self.number(value).into_iter().for_each(|number| lengths[number] = length);
        }
        program.values.indices().filter_map(|value| Some((value, lengths[self.number(value)?]?))).collect()
    }

    /// A number in terms of others, such as `n3 + n5`, unless it is primitive.
    pub fn definition(&self, number: Number) -> Option<String> {
        let name = |&number: &Number| match self.table.entries[number].constant() {
            Some(constant) => explain::spell_constant(constant),
            None => format!("{number:?}"),
        };
        if self.kind(number) == NumberKind::Constant {
            return Some(name(&number));
        }
        let term = self.table.terms(number).first().filter(|_| self.kind(number) == NumberKind::Function)?;
        Some(explain::spell(&term.operator, &term.operands.iter().map(name).collect::<Vec<_>>()))
    }

    /// The block at whose end code can run once before a loop.
    pub fn preheader(analysis: &Analysis, header: BlockId) -> Option<BlockId> {
        analysis.dominators.parent(header).filter(|&block| analysis.program.guarded(block).is_none())
    }

    fn edges(&self, block: BlockId) -> [bool; 2] {
        self.edges[block].unwrap_or_default()
    }

    fn note(&self, value: ValueId) -> Option<Note<Number>> {
        let at = self.notes.binary_search_by_key(&value, |&(noted, _)| noted).ok()?;
        Some(self.notes[at].1)
    }
}

impl Constraints {
    pub fn new(analysis: &Analysis, values: &Values) -> Constraints {
        let mut constraints = Constraints::from_ground(ValueTables::new(analysis, values));
        induction::bound_counters(analysis, values, &mut constraints);
        constraints
    }
}
