//! Slices: all that a criterion depends on, or all that depends on it.
//!
//! A forward slice is a backward one on the mirrored graph, so one program serves both. Calls are matched with
//! returns (Horwitz, Reps and Binkley, 1990): a path may leave a function for any of its callers, but after it has
//! entered a function it may leave only by the call that it came through. Memory and shared variables forget that.

use ascent::ascent_run;

use crate::analysis::dependence::{Dependences, Step, Vertex};
use crate::ir::ValueId;

#[cfg(test)]
pub(crate) fn definition(edges: &Dependences, criteria: &[Vertex]) -> Vec<(Vertex,)> {
    ascent_run! {
        relation edge(Vertex, Step, Vertex) = edges.pairs().map(|(a, (step, b))| (a, step, b)).collect();

        // A path that returns from each function that it enters.
        relation balanced(Vertex, Vertex);
        balanced(a, a) <-- for a in edges.keys();
        balanced(a, c) <-- balanced(a, b), edge(b, Step::Local, c);
        balanced(a, e) <-- balanced(a, b), edge(b, ?Step::Enter(call), c), balanced(c, d), edge(d, Step::Leave(*call), e);

        // First out to any callers, and then into callees.
        relation open(Vertex);
        relation reached(Vertex);
        open(*a) <-- for a in criteria;
        open(b) <-- for a in criteria, edge(a, Step::First, b);
        open(b) <-- open(a), (balanced(a, b) | edge(a, ?Step::Leave(_), b));
        open(b) <-- reached(a), edge(a, Step::Global, b);
        reached(a) <-- open(a);
        reached(b) <-- reached(a), (balanced(a, b) | edge(a, ?Step::Enter(_), b));

        relation member(Vertex);
        member(a) <-- reached(a);
        member(b) <-- reached(a), edge(a, Step::Last, b);
    }
    .member
}

/// The vertex by which the path entered the present function, or [`OPEN`].
type Context = Vertex;
const OPEN: Context = Vertex::MAX;
/// A known slice that has passed through memory. Any caller may be meant, so it leaves a function only if that has few.
const SHARED: Context = OPEN - 1;
const FEW_CALLERS: usize = 4;

/// The fast form visits only what it reaches. It derives balanced paths as they are needed, once for each way into a
/// function (Reps, Horwitz and Sagiv, 1995). It takes no global step from or to a vertex past `last_global`.
pub(crate) fn slice(
    edge: &Dependences,
    criteria: &[Vertex],
    last_global: Vertex,
    is_known: bool,
) -> Vec<(Vertex,)> {
    let forgotten = if is_known { SHARED } else { OPEN };
    let may_leave = |v: Vertex, context: Context| {
        context == OPEN || (context == SHARED && edge.of(v).len() <= FEW_CALLERS)
    };
    ascent_run! {
        relation reached(Vertex, Context);
        reached(*v, OPEN) <-- for v in criteria;
        reached(next, OPEN) <-- for v in criteria, for &(step, next) in edge.of(*v), if step == Step::First;

        // Within one activation the context stays.
        reached(next, context) <-- reached(v, context), for &(step, next) in edge.of(*v), if step == Step::Local;
        reached(next, forgotten) <--
            reached(v, _context), for &(step, next) in edge.of(*v), if step == Step::Global && next.max(*v) <= last_global;

        // Into a function, and out to any caller.
        relation entered(Context, ValueId, Context);
        reached(next, next), entered(next, call, outer) <--
            reached(v, outer), for &(step, next) in edge.of(*v), if let Step::Enter(call) = step;
        reached(next, context) <--
            reached(v, context), if may_leave(*v, *context), for &(step, next) in edge.of(*v), if let Step::Leave(_) = step;

        // Out again by the same call.
        relation summary(Context, ValueId, Vertex);
        summary(context, call, next) <--
            reached(v, context), if *context < SHARED, for &(step, next) in edge.of(*v), if let Step::Leave(call) = step;
        reached(next, outer) <-- summary(context, call, next), entered(context, call, outer);

        relation member(Vertex);
        member(v) <-- reached(v, _context);
        member(next) <-- reached(v, _context), for &(step, next) in edge.of(*v), if step == Step::Last;
    }
    .member
}
