//! Numbers all the functions of a program, each in an e-graph of its own.
//!
//! Functions are numbered in parallel, in waves, so that each comes after the earlier ones that may supply it with a
//! constant. It is numbered again when a later one turns out to. The waves depend on the program alone.

use index_vec::{IndexVec, index_vec};
use rayon::prelude::*;

use super::Edges;
use super::cycles::Cycles;
use super::imports::{Importer, Imports, Numbered};
use super::numberer::Numberer;
use super::table::Ledger;
use crate::analysis::{Analysis, FUNCTIONS_PER_TASK};
use crate::ir::FunctionId;

/// Sweeps over the functions. A constant travels any distance forwards in one, and one step backwards.
const MAX_SWEEPS: usize = 4;

/// The e-graphs that are held at once.
const BATCH: usize = 16 * FUNCTIONS_PER_TASK;

pub(super) fn number(
    analysis: &Analysis,
    cycles: &Cycles,
    ledger: &mut Ledger,
    edges: &mut Edges,
) -> Imports {
    let (program, mut importer) = (&analysis.program, Importer::new(analysis));
    let mut waves: IndexVec<FunctionId, u32> = index_vec![0; program.functions.len()];
    for function in program.functions.indices() {
        let earlier = importer.suppliers(function).filter(|&supplier| supplier < function);
        waves[function] = earlier.map(|supplier| waves[supplier] + 1).max().unwrap_or(0);
    }
    let mut order: Vec<FunctionId> = waves.indices().collect();
    order.sort_by_key(|&function| waves[function]);
    for sweep in 0..MAX_SWEEPS {
        let mut has_changed = false;
        for batch in order.chunk_by(|&a, &b| waves[a] == waves[b]).flat_map(|wave| wave.chunks(BATCH)) {
            let mut due = batch.to_vec();
            due.retain(|&function| {
                importer.update(function, &Numbered { program, edges, ledger }) || sweep == 0
            });
            // A lone thread copies each e-graph while that is still in the cache.
            for some in due.chunks(if rayon::current_num_threads() == 1 { 1 } else { BATCH }) {
                let number = |function: FunctionId| {
                    let mut numberer = Numberer::new(analysis, cycles, &importer.imports, function, false);
                    numberer.number_function();
                    (function, numberer.graph, numberer.annotations)
                };
                let numbered: Vec<_> =
                    some.par_iter().copied().with_min_len(FUNCTIONS_PER_TASK).map(number).collect();
                for (function, graph, annotations) in numbered {
                    ledger.copy(function, &graph, &annotations);
                    for &block in &program.functions[function].blocks {
                        let state = annotations.blocks[block];
                        edges[block] = state.reached.then(|| state.edges.map(|edge| edge.is_some()));
                    }
                    importer.forget_result(function);
                    has_changed = true;
                }
            }
        }
        if !has_changed {
            break;
        }
    }
    ledger.close();
    importer.imports
}
