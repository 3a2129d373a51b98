//! Slices: all that a criterion depends on, or all that depends on it.
//!
//! A forward slice is a backward one on the mirrored graph, so one program serves both. It starts at the
//! criterion and visits only what it reaches.
//!
//! Calls are matched with returns (Horwitz, Reps and Binkley, 1990). Their two phases are the two kinds of
//! context here: in the open one a path may leave a function for any of its callers, and after it has
//! entered a function it may leave only by the call that it came through. Their summary edges are derived
//! as they are needed (Reps, Horwitz and Sagiv, 1995), once for each way into a function.

use ascent::ascent_run;

use crate::analysis::dependence::Step;

/// The vertex by which the path entered the present function, or [`OPEN`].
type Context = u32;
const OPEN: Context = u32::MAX;

/// The vertices in the slice. `steps` gives the edges from a vertex.
pub(crate) fn slice<I>(criteria: &[u32], steps: impl Fn(u32) -> I) -> Vec<(u32,)>
where
    I: Iterator<Item = (Step, u32)>,
{
    ascent_run! {
        relation reached(u32, Context);
        reached(*v, OPEN) <-- for v in criteria;
        reached(next, OPEN) <-- for v in criteria, for (step, next) in steps(*v), if step == Step::First;

        // Within one activation the context stays. Memory and shared variables forget it.
        reached(next, context) <-- reached(v, context), for (step, next) in steps(*v), if step == Step::Local;
        reached(next, OPEN) <-- reached(v, _context), for (step, next) in steps(*v), if step == Step::Global;

        // Into a function, and out to any caller.
        relation entered(Context, u32, Context);
        reached(next, next), entered(next, call.raw(), outer) <--
            reached(v, outer), for (step, next) in steps(*v), if let Step::Enter(call) = step;
        reached(next, OPEN) <--
            reached(v, context), if *context == OPEN, for (step, next) in steps(*v), if let Step::Leave(_) = step;

        // Out again by the same call.
        relation summary(Context, u32, u32);
        summary(context, call.raw(), next) <--
            reached(v, context), if *context != OPEN, for (step, next) in steps(*v), if let Step::Leave(call) = step;
        reached(next, outer) <-- summary(context, call, next), entered(context, call, outer);

        relation member(u32);
        member(v) <-- reached(v, _context);
        member(next) <-- reached(v, _context), for (step, next) in steps(*v), if step == Step::Last;
    }
    .member
}
