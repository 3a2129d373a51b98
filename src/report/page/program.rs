//! One program's part of the page: its functions, blocks, calls and dependences, around its [`values`].

use rayon::prelude::*;
use serde::Serialize;

use super::diagrams::{self, Diagram};
use super::meanings::{Meanings, Mention};
use super::refinements::{Refinement, refinements};
use super::values::{self, Columns, Strings};
use crate::analysis::dependence::{Edge, Step};
use crate::analysis::{Analysis, Behaviour};
use crate::facts::{Extent, Needs, ProgramFacts};
use crate::ir::{BlockId, FunctionId, MAIN, Program};
use crate::report::listing::Listing;
use crate::report::values::Known;
use crate::source::{SourceMap, Span, one_line};

/// Characters of a function's signature that are kept.
const SIGNATURE_WIDTH: usize = 120;

/// A program, ready to go into a page.
#[derive(Default)]
pub(crate) struct Chapter {
    pub(super) sources: SourceMap,
    pub(super) language: &'static str,
    /// The functions that a search can find.
    pub(super) named_functions: Vec<(String, Span, FunctionId)>,
    pub(super) json: String,
    pub is_analysed: bool,
    /// How many of its graphs were over the budget of the layout.
    pub over_budget: usize,
}

#[derive(Default, Serialize)]
struct Data {
    strings: Vec<String>,
    values: Columns,
    mentions: Vec<Mention>,
    choices: Vec<Mention>,
    refinements: Vec<Refinement>,
    blocks: Vec<Block>,
    functions: Vec<Function>,
    /// The instruction, the function that it may run, and whether as a callback.
    calls: Vec<(u32, u32, bool)>,
    #[serde(rename = "callGraph")]
    call_graph: Option<Diagram>,
    dependences: Vec<i64>,
    #[serde(rename = "knownDependences")]
    known_dependences: Vec<i64>,
}

#[derive(Serialize)]
struct Block {
    function: u32,
    /// Its first instruction.
    first: u32,
    header: String,
    dominator: Option<u32>,
    caption: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct Function {
    pub label: String,
    signature: String,
    span: [u32; 3],
    parent: Option<u32>,
    #[serde(rename = "topLevel")]
    top_level: bool,
    entry: u32,
    #[serde(rename = "freeValues")]
    pub free_values: Option<String>,
    #[serde(rename = "sideEffects")]
    pub side_effects: Option<String>,
    pub traits: Vec<&'static str>,
    /// The text of its box in the call graph.
    caption: Vec<String>,
    flow: Diagram,
    dominators: Diagram,
}

impl Chapter {
    /// What [`Chapter::new`] reads of the facts.
    pub fn needs() -> Needs {
        Needs::slicing().and_call_edges()
    }

    /// A program that was not analysed has only its text.
    pub fn unanalysed(sources: &SourceMap, language: &'static str) -> Chapter {
        let json = super::inert_json(&Data::default());
        Chapter { sources: sources.clone(), language, json, ..Chapter::default() }
    }

    /// `lowered` is the program as its front end made it.
    pub fn new(
        analysis: &Analysis,
        lowered: &Program,
        facts: &ProgramFacts,
        language: &'static str,
    ) -> Chapter {
        let program = &analysis.program;
        let listing = Listing::new(analysis, None, &|_| Vec::new());
        let (known, offsets) = (Known::new(analysis), values::Offsets::new(&program.sources));
        let mut is_written = vec![false; program.values.len()];
        facts.written_instructions().for_each(|value| is_written[value.index()] = true);

        let block = |id: BlockId| Block {
            function: program.blocks[id].function.raw(),
            first: program.blocks[id].values[0].raw(),
            header: listing.block_header(id).trim_start().trim_end_matches(':').to_owned(),
            dominator: analysis.dominators.parent(id).map(BlockId::raw),
            caption: diagrams::block_caption(program, id, &is_written),
        };
        let blocks: Vec<Block> = program.blocks.indices().map(block).collect();
        let edges: Vec<Vec<_>> = program.functions.indices().map(|id| listing.edges(id).collect()).collect();
        let dominators = &analysis.dominators;
        let draw = |(function, edges): (&crate::ir::Function, Vec<_>)| {
            let captions: Vec<&[String]> =
                function.blocks.iter().map(|id| &*blocks[id.index()].caption).collect();
            (
                diagrams::control_flow(&captions, edges),
                diagrams::dominator_tree(&captions, function, dominators),
            )
        };
        let drawn: Vec<_> = program.functions.raw.par_iter().zip(edges).map(draw).collect();
        let function = |(id, (flow, dominators)): (FunctionId, (Diagram, Diagram))| {
            let mut function = Function {
                label: label(program, id),
                signature: one_line(&listing.signature(id).replace('\n', " "), SIGNATURE_WIDTH),
                span: offsets.of(program.functions[id].span),
                parent: program.functions[id].parent.map(FunctionId::raw),
                top_level: program.runs_once(id),
                entry: program.functions[id].entry.raw(),
                free_values: listing.outer_names(analysis.free_values(id).as_deref()),
                side_effects: listing.outer_names(analysis.written_variables(id)),
                traits: traits(analysis, id),
                caption: Vec::new(),
                flow,
                dominators,
            };
            function.caption = diagrams::function_caption(&function);
            function
        };
        let functions: Vec<Function> = program.functions.indices().zip(drawn).map(function).collect();
        let calls = facts.call_edges();
        let captions: Vec<&[String]> = functions.iter().map(|function| &*function.caption).collect();
        let call_graph = diagrams::call_graph(program, &captions, &calls);
        let columns = functions.iter().filter(|function| function.flow.column).count();
        let over_budget = columns + usize::from(call_graph.is_none());

        let mut strings = Strings::new();
        let Meanings { names, choices, is_meant } = Meanings::new(analysis, lowered, &offsets, &is_written);
        let values = Columns::new(&listing, &known, &offsets, &is_written, &is_meant, &mut strings);
        let data = Data {
            strings: strings.into_vec(),
            values,
            mentions: names,
            choices,
            refinements: refinements(program, &known),
            blocks,
            functions,
            calls,
            call_graph,
            dependences: dependences(facts, Extent::Whole),
            known_dependences: dependences(facts, Extent::Known),
        };
        let functions = program.functions.iter_enumerated().filter(|&(id, _)| !program.runs_once(id));
        let named =
            functions.map(|(id, function)| (program.name(function.name).to_owned(), function.span, id));
        Chapter {
            sources: program.sources.clone(),
            language,
            named_functions: named.filter(|(name, ..)| name != "anonymous").collect(),
            json: super::inert_json(&data),
            is_analysed: true,
            over_budget,
        }
    }
}

/// A function's name, with what tells it from its namesakes if the name is one that the front end gave it.
fn label(program: &Program, id: FunctionId) -> String {
    const WIDTH: usize = 60;
    let function = &program.functions[id];
    let path = program.sources.file(function.span.file).path();
    let label = match program.name(function.name) {
        name @ "anonymous" => format!("{name}:{}", program.sources.position(function.span).0),
        name if id != MAIN && program.runs_once(id) => {
            format!("{name} of {}", path.rsplit('/').next().unwrap_or(path))
        }
        name => name.to_owned(),
    };
    one_line(&label, WIDTH)
}

fn traits(analysis: &Analysis, id: FunctionId) -> Vec<&'static str> {
    let runs_unknown_code = analysis.function_behaviour(id).contains(Behaviour::UNKNOWN);
    let traits = [
        (analysis.is_pure(id), "pure"),
        (analysis.escapes(id), "escapes"),
        (runs_unknown_code, "may run unknown code"),
    ];
    traits.into_iter().filter_map(|(holds, word)| holds.then_some(word)).collect()
}

/// The graph that slices walk, as `slicing.js` reads it. An edge is how far its start is from that of the edge
/// before, how far its end is from its start, twice its kind plus 1 for control dependence, and its call if it has one.
fn dependences(facts: &ProgramFacts, extent: Extent) -> Vec<i64> {
    let mut edges = facts.dependence_edges(extent);
    edges.sort_unstable();
    let (mut numbers, mut previous) = (Vec::new(), 0);
    for Edge { from, to, step, control } in edges {
        let (kind, call) = match step {
            Step::Local => (0, None),
            Step::Global => (1, None),
            Step::Enter(call) => (2, Some(call)),
            Step::Leave(call) => (3, Some(call)),
            Step::First => (4, None),
            Step::Last => (5, None),
        };
        let (from, to) = (i64::from(from), i64::from(to));
        numbers.extend([from - previous, to - from, 2 * kind + i64::from(control)]);
        numbers.extend(call.map(|call| i64::from(call.raw())));
        previous = from;
    }
    numbers
}
