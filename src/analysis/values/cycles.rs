//! The shape of the control flow, as numbering needs it.

use index_vec::{IndexVec, index_vec};

use crate::analysis::{Analysis, Loops};
use crate::ir::BlockId;

pub(crate) struct Cycles {
    pub loops: Loops,
    cycle_ends: IndexVec<BlockId, Option<BlockId>>,
}

impl Cycles {
    pub fn new(analysis: &Analysis) -> Cycles {
        let program = &analysis.program;
        let mut cycle_ends = index_vec![None; program.blocks.len()];
        // The runs of blocks found so far that do not overlap, the earliest on top.
        let mut runs: Vec<(BlockId, BlockId)> = Vec::new();
        for (id, block) in program.blocks.iter_enumerated().rev() {
            let Some(mut last) = block.predecessors.iter().copied().max().filter(|&from| from >= id) else {
                continue;
            };
            while let Some((_, end)) = runs.pop_if(|&mut (start, _)| start <= last) {
                last = last.max(end);
            }
            runs.push((id, last));
            cycle_ends[id] = Some(last);
        }
        Cycles { loops: Loops::new(program, &analysis.dominators), cycle_ends }
    }

    /// If an edge leads back to the block: the first block at or after it, from beyond which no edge leads back
    /// into the run between the two.
    pub fn cycle_end(&self, block: BlockId) -> Option<BlockId> {
        self.cycle_ends[block]
    }

    /// Whether the block dominates all the blocks that lead back to it.
    pub fn is_natural(analysis: &Analysis, header: BlockId) -> bool {
        let mut sources = analysis.program.blocks[header].predecessors.iter();
        sources.all(|&from| from < header || analysis.dominators.dominates(header, from))
    }

    /// The one predecessor that the block does not itself dominate.
    pub fn only_way_in(analysis: &Analysis, block: BlockId) -> Option<BlockId> {
        let sources = analysis.program.blocks[block].predecessors.iter().copied();
        let mut outside = sources.filter(|&from| !analysis.dominators.dominates(block, from));
        outside.next().filter(|_| outside.next().is_none())
    }
}
