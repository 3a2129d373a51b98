//! The explicit ways out that are not terminators: `assert`, a library call whose model `stops`, and a call of
//! a function that may end in one of these. Such an instruction *may* stop, so the code after it stays.

use super::Analysis;
use crate::graph::Lists;
use crate::ir::{Op, ValueId};
use crate::models::Stops;

impl Analysis<'_> {
    /// The instructions at which a function may be left, sorted. An error that has a handler takes the
    /// exception edge of its guard, and is not among them.
    pub fn stops(&self) -> Vec<ValueId> {
        let program = &self.program;
        let runs_here = |&value: &ValueId| program.values[value].as_call().is_none_or(|call| !call.form.task);
        let candidates = || program.values.indices().filter(runs_here);
        let calls = candidates().flat_map(|call| self.callees(call).all().map(move |f| (f.raw(), call)));
        let callers = Lists::group(program.functions.len(), calls.collect::<Vec<_>>().into_iter());
        let mut stops = Vec::new();
        for how in [Stops::Raises, Stops::Exits] {
            let is_source = |&value: &ValueId| {
                (how == Stops::Raises && program.values[value].op == Op::Assert)
                    || self.callees(value).library.iter().any(|model| model.stops == Some(how))
            };
            let mut pending: Vec<ValueId> = candidates().filter(is_source).collect();
            let mut is_left = vec![false; program.functions.len()];
            while let Some(value) = pending.pop() {
                if how == Stops::Raises && program.guarded(program.values[value].block) == Some(value) {
                    continue;
                }
                stops.push(value);
                let function = program.function_of(value);
                if !std::mem::replace(&mut is_left[function.index()], true) {
                    pending.extend(callers.of(function.raw()));
                }
            }
        }
        stops.sort_unstable();
        stops.dedup();
        stops
    }
}
