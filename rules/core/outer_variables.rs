//! The outer variables that a function reads or writes through its calls.
//!
//! The same rules serve reads and writes. An access travels from callee to caller, through recursion too.
//! It stops short of the variable's *barrier*: its owner, if no other activation can see the instance.

use ascent::ascent_run;
use index_vec::IndexVec;

use crate::graph::{Graph, Relation};
use crate::ir::{FunctionId, VariableId};

pub(crate) struct Input {
    pub callee: Graph<FunctionId>,
    pub caller: Graph<FunctionId>,
    /// The variables that each function's own code accesses, and the converse.
    pub direct: Relation<FunctionId, VariableId>,
    pub directly_by: Relation<VariableId, FunctionId>,
    pub barrier: IndexVec<VariableId, Option<FunctionId>>,
}

#[cfg(test)]
pub(crate) fn definition(Input { caller, direct, barrier, .. }: &Input) -> Vec<(FunctionId, VariableId)> {
    ascent_run! {
        relation accesses(FunctionId, VariableId) = direct.pairs().collect();
        accesses(*g, x) <-- accesses(f, x), for g in caller.of(*f), if Some(*g) != barrier[*x];
    }
    .accesses
}

/// Listing every pair is quadratic along a chain of calls, so each fast form starts from one end. This one gives
/// the functions that access a variable.
pub(crate) fn accessors(
    Input { caller, directly_by, barrier, .. }: &Input,
    x: VariableId,
) -> Vec<(FunctionId,)> {
    ascent_run! {
        relation accesses(FunctionId);
        accesses(*f) <-- for f in directly_by.of(x);
        accesses(*g) <-- accesses(f), for g in caller.of(*f), if Some(*g) != barrier[x];
    }
    .accesses
}

/// The variables that a function accesses.
pub(crate) fn accessed(
    Input { callee, direct, barrier, .. }: &Input,
    function: FunctionId,
) -> Vec<(VariableId,)> {
    ascent_run! {
        relation runs(FunctionId);
        relation calls(FunctionId, FunctionId);
        runs(function);
        runs(*g), calls(f, *g) <-- runs(f), for g in callee.of(*f);

        // A variable whose barrier runs too must find a way round it.
        relation touched(FunctionId, VariableId);
        relation barred(FunctionId, VariableId);
        touched(f, *x) <-- runs(f), for x in direct.of(*f);
        barred(f, x) <-- touched(f, x), if let Some(owner) = barrier[*x], runs(owner);
        barred(g, x) <-- barred(f, x), calls(g, f), if Some(*g) != barrier[*x];

        relation accessed(VariableId);
        accessed(x) <-- touched(f, x), !barred(f, x);
        accessed(x) <-- barred(f, x), if *f == function;
    }
    .accessed
}
