//! One program's part of the page: its functions, blocks, calls and dependences, around its [`values`].

use rayon::prelude::*;
use serde::Serialize;

use super::contents::Contents;
use super::dependences::{self, EdgeGroup};
use super::diagrams::{self, Diagram};
use super::meanings::{Meanings, Mention};
use super::packing::pack;
use super::refinements::{Refinement, refinements};
use super::values::{self, Columns};
use crate::analysis::{Analysis, Behaviour};
use crate::facts::{Extent, Needs, ProgramFacts};
use crate::ir::{BlockId, FunctionId, Program, ValueId};
use crate::report::listing::Listing;
use crate::report::values::Known;
use crate::source::{SourceMap, one_line};

/// Characters of a function's signature that are kept.
const SIGNATURE_WIDTH: usize = 120;

/// A program, ready to go into a page.
#[derive(Default)]
pub(crate) struct Chapter {
    pub(super) sources: SourceMap,
    pub(super) language: &'static str,
    pub(super) contents: Contents,
    /// Its code and facts. Without them the page has only its text.
    pub(super) packed: Option<String>,
    pub is_analysed: bool,
    /// How many of its graphs were over the budget of the layout.
    pub over_budget: usize,
}

#[derive(Default, Serialize)]
pub(super) struct Data {
    values: Columns,
    mentions: Vec<Mention>,
    choices: Vec<Mention>,
    refinements: Vec<Refinement>,
    blocks: Vec<Block>,
    functions: Vec<Function>,
    calls: Vec<CallEdge>,
    #[serde(rename = "callGraph")]
    call_graph: Option<Diagram>,
    dependences: Vec<EdgeGroup>,
    #[serde(rename = "knownDependences")]
    known_dependences: Vec<EdgeGroup>,
}

#[derive(Serialize)]
pub(super) struct CallEdge {
    pub call: u32,
    /// The function that it may run.
    pub callee: u32,
    pub basis: String,
    #[serde(rename = "isCallback")]
    pub is_callback: bool,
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
        Contents::needs(Needs::slicing().and_call_edges())
    }

    /// What [`Chapter::without_code`] reads of the facts.
    pub fn needs_without_code() -> Needs {
        Contents::needs(Needs::of([]))
    }

    /// A program that was not analysed has only its text.
    pub fn unanalysed(sources: &SourceMap, language: &'static str) -> Chapter {
        Chapter { sources: sources.clone(), language, ..Chapter::default() }
    }

    /// A program's text, with the names of its functions and its routes.
    pub fn without_code(program: &Program, facts: &ProgramFacts, language: &'static str) -> Chapter {
        let contents = Contents::new(program, facts);
        Chapter { contents, is_analysed: true, ..Chapter::unanalysed(&program.sources, language) }
    }

    /// `lowered` is the program as its front end made it.
    pub fn new(
        analysis: &Analysis,
        lowered: &Program,
        facts: &ProgramFacts,
        language: &'static str,
    ) -> Chapter {
        let program = &analysis.program;
        let chapter = Chapter::without_code(program, facts, language);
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
                label: chapter.contents.functions[id.index()].label.text.clone(),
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
        let edge = |(call, callee, basis, is_callback): (ValueId, FunctionId, &str, bool)| CallEdge {
            call: call.raw(),
            callee: callee.raw(),
            basis: basis.to_owned(),
            is_callback,
        };
        let calls: Vec<CallEdge> = facts.call_edges().map(edge).collect();
        let captions: Vec<&[String]> = functions.iter().map(|function| &*function.caption).collect();
        let call_graph = diagrams::call_graph(program, &captions, &calls);
        let columns = functions.iter().filter(|function| function.flow.column).count();
        let over_budget = columns + usize::from(call_graph.is_none());

        let Meanings { names, choices, is_meant } = Meanings::new(analysis, lowered, &offsets, &is_written);
        let values = Columns::new(&listing, &known, &offsets, &is_written, &is_meant);
        let dependences = |extent| dependences::grouped(facts.dependence_edges(extent), program.values.len());
        let data = Data {
            values,
            mentions: names,
            choices,
            refinements: refinements(program, &known),
            blocks,
            functions,
            calls,
            call_graph,
            dependences: dependences(Extent::Whole),
            known_dependences: dependences(Extent::Known),
        };
        Chapter { packed: Some(pack(&data)), over_budget, ..chapter }
    }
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
