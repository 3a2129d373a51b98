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
mod channels;
mod cleaning;
mod code;
mod continuations;
mod copies;
mod coverage;
mod demand;
mod edge;
mod escapes;
mod file_paths;
mod flags;
mod graph;
mod guarded;
mod guards;
mod handlers;
mod instructions;
mod json_schemas;
mod key_sets;
mod library;
mod literals;
mod marks;
mod near;
mod noted;
mod operations;
mod patterns;
mod places;
mod safety;
mod schemas;
mod search;
mod shared;
mod sight;
mod singletons;
mod sinks;
mod skipped;
mod sources;
mod steps;
mod streams;
mod survey;
mod tables;
mod texts;

use itertools::Itertools;

use super::hints::Hints;
use super::values::Values;
use super::{Analysis, Kinds};
use crate::ir::{BlockId, FunctionId, ValueId};
use crate::source::Interner;
use builder::{Builder, Resolvers, Task};
use cleaning::Cleaning;
use code::{Code, INSTRUCTIONS_PER_TASK, TEXTLESS};
use guards::{Guards, Sought};
use survey::Survey;
use tables::EdgeRow;

pub(crate) use access_path::counts_for;
pub(crate) use coverage::Coverage;
pub(crate) use graph::{Graph, Held, Index};
pub(crate) use guards::Outcome;
pub(crate) use near::Direction;
pub(crate) use operations::Operations;
pub(crate) use safety::Safety;
pub(crate) use sight::Sight;
pub(crate) use sinks::Sink;
pub(crate) use sources::Source;
pub(crate) use tables::{Block, Edges, Guard, Tables, Untaken};

/// The parts of a description that few rules read.
#[derive(Clone, Copy)]
pub(crate) struct Extras {
    pub outcomes: bool,
    pub arguments: bool,
}

pub(crate) struct Description {
    pub tables: Tables,
    pub edges: Vec<EdgeRow>,
    /// The texts that the edges have by number.
    pub paths: Interner,
    pub sources: Vec<Source>,
    pub sinks: Vec<Sink>,
    pub operations: Operations,
    /// The shapes of the sinks' operands.
    pub texts: Vec<(ValueId, String)>,
    /// The parameters that marks give a type.
    pub typed: Vec<(ValueId, String)>,
    /// The handlers that no link or form can reach.
    pub for_scripts: Vec<FunctionId>,
    pub outcomes: Vec<Outcome>,
    /// Each value with the first that is at the same place, if that is another.
    pub equals: Vec<(ValueId, ValueId)>,
    pub arguments: Vec<(ValueId, String, usize, ValueId)>,
    pub coverage: Coverage,
}

pub(crate) fn describe<'a>(
    analysis: &'a Analysis<'a>,
    hints: &'a Hints<'a>,
    values: &'a Values,
    extras: Extras,
) -> Description {
    let code = &Code::new(analysis, hints, values);
    let tested = || {
        let mut guards = Guards::new(code, Sought::Safety);
        let cleaning = Cleaning::new(code, &mut guards);
        let (sources, rows) = rayon::join(|| sources::sources(code, &cleaning), || guards.rows());
        (cleaning, sources, rows)
    };
    let untested = || {
        let tables = Tables {
            copied_calls: hints.copied_calls(),
            untaken: flags::untaken(code),
            ..control_flow(code)
        };
        let survey = Survey::new(code, &tables.copied_calls);
        let arguments = if extras.arguments { sinks::library_arguments(code) } else { Vec::new() };
        (tables, survey, sinks::sinks(code), operations::list(code), sources::typed(code), arguments)
    };
    let ((cleaning, sources, rows), (mut tables, survey, sinks, operations, typed, arguments)) =
        rayon::join(tested, untested);
    (tables.guards, tables.places) = rows;
    tables.closures = Vec::from_iter(analysis.program.functions.iter_enumerated().filter_map(|(id, it)| {
        Some((id, it.parent?, survey.noted.closures.get(&id).copied().unwrap_or(code.exit(id))))
    }));

    let none = Resolvers::default();
    let resolvers = Builder::new(code, &survey, &cleaning, &none).find_resolvers();
    let mut builder = Builder::new(code, &survey, &cleaning, &resolvers);
    builder.run_all(&tasks(code));
    builder.singletons();
    let Builder { edges, paths, overwrites, .. } = builder;
    tables.overwrites = overwrites.into_iter().sorted_unstable().dedup().collect();

    let operands = sinks.iter().map(|it| it.value).sorted_unstable().dedup();
    let texts = operands
        .flat_map(|value| code.shapes(value).iter().map(|it| (value, it.clone())).collect_vec())
        .collect();
    let (outcomes, equals) =
        if extras.outcomes { Guards::new(code, Sought::Outcomes).outcomes() } else { Default::default() };
    let coverage = Coverage::new(code, &sources, &sinks);
    Description {
        tables,
        edges,
        paths,
        sources,
        sinks,
        operations,
        texts,
        typed,
        for_scripts: handlers::for_scripts(code),
        outcomes,
        equals,
        arguments,
        coverage,
    }
}

/// The edges of some functions' instructions at a time, and then those between functions. The tasks depend on the
/// program alone, and so does the order of the edges.
fn tasks<'t>(code: &'t Code<'_>) -> Vec<Task<'t>> {
    let blocks = &code.program.blocks;
    let part = |&block: &BlockId| code.exit(blocks[block].function).index() / INSTRUCTIONS_PER_TASK;
    let of_blocks = |some: Vec<BlockId>| -> Task<'t> {
        Box::new(move |builder| {
            for &value in some.iter().flat_map(|&it| &blocks[it].values) {
                builder.instruction(value);
                builder.flush();
            }
        })
    };
    let mut tasks =
        Vec::from_iter(code.blocks().chunk_by(part).into_iter().map(|(_, some)| of_blocks(some.collect())));
    tasks.push(Box::new(|builder| {
        builder.cells();
        builder.host_objects();
    }));
    tasks.push(Box::new(|builder| {
        builder.shared_members();
        builder.channels();
        builder.supplied_parameters();
        builder.uncalled_methods();
    }));
    tasks
}

fn control_flow(code: &Code<'_>) -> Tables {
    let (program, analysis, mut tables) = (code.program, code.analysis, Tables::default());
    let first = |block: BlockId| program.blocks[block].values[0];
    for (id, block) in program.blocks.iter_enumerated() {
        let (function, last, own) = (block.function, block.terminator(), analysis.dominators.preorder(id));
        // An exit stands for what its function throws, even if the function never returns.
        if code.is_live(id) || program.functions[function].exit == id {
            let dominated = [own, own + analysis.dominators.subtree(id).len() as u32];
            tables.blocks.push(Block {
                first: first(id),
                last,
                function,
                exit: code.exit(function),
                dominated,
            });
        }
        tables.successors.extend(code.successors(id).map(|next| (last, first(next))));
    }
    let is_computed = |value: ValueId| !program.values[value].operands.is_empty();
    let is_textless = |kinds: Kinds| !kinds.is_empty() && TEXTLESS.contains(kinds);
    tables.scalars =
        code.instructions().filter(|&v| is_computed(v) && is_textless(analysis.kinds(v))).collect();
    tables
}
