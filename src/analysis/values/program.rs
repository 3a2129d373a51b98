//! Numbers all the functions of a program, each in an e-graph of its own.
//!
//! A function is numbered again when another turns out to supply it with a constant. Each graph is
//! copied to the ledger and dropped at once, while it is still in the cache.

use super::cycles::Cycles;
use super::imports::{Findings, Importer, Imports};
use super::numberer::{Annotations, Numberer};
use super::table::Ledger;
use crate::analysis::Analysis;
use crate::ir::{Constant, Program, ValueId};

/// Sweeps over the functions. A constant travels any distance forwards in one, and one step backwards.
const MAX_SWEEPS: usize = 4;

struct Numbered<'a> {
    program: &'a Program,
    annotations: &'a Annotations,
    ledger: &'a Ledger<'a>,
    /// The functions from this one on have not been numbered yet.
    functions: usize,
}

impl Findings for Numbered<'_> {
    fn constant(&self, value: ValueId) -> Option<&Constant> {
        match self.ledger.numbers[value] {
            Some(number) => self.ledger.table.entries[number].constant.as_ref(),
            None => self.program.literal(self.program.origin(value)),
        }
    }

    fn may_run(&self, value: ValueId) -> bool {
        self.program.function_of(value) >= self.functions
            || self.annotations.blocks[self.program.values[value].block].reached
    }
}

pub(super) fn number(analysis: &Analysis, cycles: &Cycles, ledger: &mut Ledger) -> (Annotations, Imports) {
    let program = &analysis.program;
    let (mut annotations, mut importer) = (Annotations::new(program), Importer::new(analysis));
    for sweep in 0..MAX_SWEEPS {
        let mut has_changed = false;
        for function in program.functions.indices() {
            let functions = if sweep == 0 { function.index() } else { program.functions.len() };
            if !importer.update(function, &Numbered { program, annotations: &annotations, ledger, functions })
                && sweep > 0
            {
                continue;
            }
            let mut numberer =
                Numberer::new(analysis, cycles, &importer.imports, &mut annotations, function, false);
            numberer.number_function();
            let graph = numberer.graph;
            ledger.copy(function, &graph, &annotations);
            importer.forget_result(function);
            has_changed = true;
        }
        if !has_changed {
            break;
        }
    }
    ledger.close();
    (annotations, importer.imports)
}
