//! The explicit ways out that are not terminators. Such an instruction *may* stop, so the code after it stays.

use crate::analysis::Analysis;
use crate::analysis::rules::stops::{Site, may_stop};
use crate::graph::Relation;
use crate::ir::{Op, ValueId};
use crate::models::Stops;

impl Analysis<'_> {
    /// The instructions at which a function may be left, sorted. An error that has a handler takes the
    /// exception edge of its guard, and is not among them.
    pub fn stops(&self) -> Vec<ValueId> {
        let program = &self.program;
        let site = |at: ValueId| Site {
            at,
            function: program.function_of(at),
            has_handler: program.guarded(program.values[at].block) == Some(at),
        };
        let assertions = program.values.indices().filter(|&at| matches!(program.values[at].op, Op::Assert));
        let mut stops_itself: Vec<_> = assertions.map(|at| (site(at), Stops::Raises)).collect();
        let mut called_at = Vec::new();
        for (call, callees) in self.calls() {
            if program.values[call].as_call().is_none_or(|it| !it.form.task) {
                stops_itself
                    .extend(callees.library.iter().filter_map(|model| Some((site(call), model.stops?))));
                called_at.extend(callees.all().map(|function| (function, site(call))));
            }
        }
        let called_at = Relation::group(program.functions.len(), called_at.iter().copied());
        let mut stops: Vec<ValueId> =
            may_stop(stops_itself, &called_at).into_iter().map(|(at,)| at).collect();
        stops.sort_unstable();
        stops
    }
}
