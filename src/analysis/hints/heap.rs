//! Which objects a value probably is, as numbers that slices use in place of alias classes.

use smallvec::SmallVec;

use super::Hints;
use super::solver::{Field, Ref};
use crate::graph::Lists;
use crate::ir::ValueId;

/// The prototypes and mixins that are followed for one value.
const MAX_LENDERS: usize = 64;

pub(crate) struct Objects<'a> {
    hints: &'a Hints<'a>,
    /// By function.
    frames: Lists<super::solver::FrameId>,
}

impl Hints<'_> {
    /// `None` for a language that has no hints.
    pub fn objects(&self) -> Option<Objects<'_>> {
        let frames = self.solver.frames_by_function();
        (!self.solver.frames.is_empty()).then_some(Objects { hints: self, frames })
    }
}

impl Objects<'_> {
    /// Those of the program's own that the value may be, in any copy of its function.
    pub fn of(&self, value: ValueId) -> SmallVec<[u32; 4]> {
        let solver = &self.hints.solver;
        let frames = self.frames.of(solver.program.function_of(value).raw());
        let all = frames.iter().flat_map(|&frame| solver.members(solver.node(frame, value)));
        let mut own: SmallVec<_> =
            all.filter(|&it| !solver.referents[it].referent.is_named()).map(Ref::raw).collect();
        own.sort_unstable();
        own.dedup();
        own
    }

    /// Those, and the objects whose properties they inherit or have been given.
    pub fn with_lenders(&self, value: ValueId) -> SmallVec<[u32; 4]> {
        let (solver, mut found) = (&self.hints.solver, self.of(value));
        for next in 0..MAX_LENDERS {
            let Some(&object) = found.get(next) else { break };
            for lender in [Field::Prototype, Field::Mixins]
                .into_iter()
                .flat_map(|it| solver.stored(Ref::from_raw(object), it))
            {
                found.extend((!found.contains(&lender.raw())).then_some(lender.raw()));
            }
        }
        found
    }
}
