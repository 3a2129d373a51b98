//! The graph over which `rules/lib/taint.dl` follows data.
//!
//! [`describe`] turns each live instruction into a few [`edge`]s, and lists those with the control-flow graph, the
//! overwrites and the tests that guard values. Nothing more is done until a rule asks a [`Graph`] where one piece of
//! data goes.
//!
//! This is a best effort, and gives neither must facts nor may facts. It is the sparse exploded graph of an IFDS
//! problem (Reps, Horwitz and Sagiv, 1995) over access paths. Aliases are found by walking back from a write, and
//! count from that write on, as in FlowDroid (Arzt et al., 2014).

mod access_path;
mod builder;
mod calls;
mod cells;
mod code;
mod edge;
mod graph;
mod guards;
mod instructions;
mod library;
mod search;
mod steps;
mod survey;
mod tables;

use super::hints::Hints;
use super::values::Values;
use super::{Analysis, Kinds};
use crate::ir::{BlockId, ValueId};
use crate::source::Interner;
use builder::Builder;
use cells::Noted;
use code::{Code, TEXTLESS};
use tables::EdgeRow;

pub(crate) use graph::{Graph, Held, Index};
pub(crate) use tables::{Block, Edges, Tables, Test};

pub(crate) struct Description {
    pub tables: Tables,
    pub edges: Vec<EdgeRow>,
    /// The access paths that the edges have by number. The empty one has 0.
    pub paths: Interner,
}

pub(crate) fn describe<'a>(
    analysis: &'a Analysis<'a>,
    hints: &'a Hints<'a>,
    values: &'a Values,
) -> Description {
    let (program, code) = (&analysis.program, &Code::new(analysis, hints, values));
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

    let mut builder = Builder::new(code);
    for value in code.instructions() {
        builder.survey.add(code, value);
        builder.find_resolvers(value);
    }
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
    Description { tables, edges: builder.edges, paths: builder.paths }
}
