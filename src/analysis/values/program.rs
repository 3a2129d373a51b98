//! Numbers all the functions of a program, each in an e-graph of its own.
//!
//! A function is numbered again when another turns out to supply it with a constant.

use index_vec::IndexVec;

use super::flow::Flow;
use super::graph::Graph;
use super::imports::{Findings, Importer, Imports};
use super::numberer::{Numberer, Sheet, Slot};
use crate::analysis::Analysis;
use crate::ir::{Constant, FunctionId, Program, ValueId};

/// Sweeps over the functions. A constant travels any distance forwards in one, and one step backwards.
const MAX_SWEEPS: usize = 4;

pub(super) struct Numbered<'a> {
    program: &'a Program,
    pub sheet: Sheet,
    pub graphs: IndexVec<FunctionId, Graph>,
}

impl Findings for Numbered<'_> {
    fn constant(&self, value: ValueId) -> Option<&Constant> {
        let Some(graph) = self.graphs.get(self.program.function_of(value)) else {
            return self.program.literal(self.program.origin(value));
        };
        match self.sheet.slots[self.sheet.holder(value)] {
            Slot::Literal(id) => Some(&self.program.constants[id]),
            Slot::Nil => Some(&Constant::Nil),
            Slot::Class(class) => graph.constant(class),
            _ => None,
        }
    }

    fn may_run(&self, value: ValueId) -> bool {
        self.program.function_of(value) >= self.graphs.len()
            || self.sheet.blocks[self.program.values[value].block].reached
    }
}

pub(super) fn number<'a>(analysis: &'a Analysis<'a>, flow: &Flow) -> (Numbered<'a>, Imports) {
    let program = &analysis.program;
    let mut numbered = Numbered { program, sheet: Sheet::new(program), graphs: IndexVec::new() };
    let mut importer = Importer::new(analysis);
    for sweep in 0..MAX_SWEEPS {
        let mut has_changed = false;
        for function in program.functions.indices() {
            if !importer.update(function, &numbered) && sweep > 0 {
                continue;
            }
            let mut numberer =
                Numberer::new(analysis, flow, &importer.imports, &mut numbered.sheet, function, false);
            numberer.number_function();
            let graph = numberer.graph;
            match numbered.graphs.get_mut(function) {
                Some(old) => *old = graph,
                None => _ = numbered.graphs.push(graph),
            }
            importer.forget_result(function);
            has_changed = true;
        }
        if !has_changed {
            break;
        }
    }
    (numbered, importer.imports)
}
