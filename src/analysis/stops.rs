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
        let runs_here =
            |&(call, _): &(ValueId, _)| program.values[call].as_call().is_none_or(|it| !it.form.task);
        let calls: Vec<_> = self.calls().filter(runs_here).collect();
        let edges = calls.iter().flat_map(|&(call, callees)| callees.all().map(move |f| (f.raw(), call)));
        let callers = Lists::group(program.functions.len(), edges.collect::<Vec<_>>().into_iter());
        let mut stops = Vec::new();
        for how in [Stops::Raises, Stops::Exits] {
            let stopping =
                calls.iter().filter(|(_, it)| it.library.iter().any(|model| model.stops == Some(how)));
            let mut pending: Vec<ValueId> = stopping.map(|&(call, _)| call).collect();
            if how == Stops::Raises {
                pending.extend(
                    program.values.indices().filter(|&at| matches!(program.values[at].op, Op::Assert)),
                );
            }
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
