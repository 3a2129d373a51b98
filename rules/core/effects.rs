//! What a call of each function may do, and which functions may run unseen or at the same time as others.
//!
//! Effects travel from callee to caller, through any depth of closures and around recursion.

use ascent::ascent;

use crate::analysis::Behaviour;
use crate::analysis::effects::Effect;
use crate::ir::{FunctionId, MAIN};

#[cfg(test)]
ascent! {
    pub(in crate::analysis) struct Definition;

    relation calls(FunctionId, FunctionId);
    // The function's own variables, where no call of it can reach those of another activation.
    relation confines(FunctionId, Confined);

    // It starts as what the function's own instructions do.
    lattice does(FunctionId, Effect);
    does(caller, effect.outside(own)) <-- does(callee, effect), calls(caller, callee), confines(caller, own);
}

// In the fast form, calls join in from the bottom of the call graph up, one height a round, so that outside
// recursion a set is whole before it is passed on. The rules after those for `does` are their own definition.
ascent! {
    pub(in crate::analysis) struct Rules;

    // The caller's height in the call graph, the caller and the callee.
    relation calls_at(u32, FunctionId, FunctionId);
    relation confines(FunctionId, Confined);
    relation escapes(FunctionId);
    relation starts_as_task(FunctionId);

    lattice does(FunctionId, Effect);
    relation round(u32);
    relation admitted(FunctionId, FunctionId, u32);
    round(0);
    admitted(callee, caller, height) <-- round(height), calls_at(height, caller, callee);
    does(caller, effect.outside(own)), round(height + 1) <--
        does(callee, effect), admitted(callee, caller, height), confines(caller, own);

    relation calls(FunctionId, FunctionId);
    calls(caller, callee) <-- calls_at(_, caller, callee);

    // Unknown code may run what has escaped to it.
    relation runs_unseen(FunctionId);
    runs_unseen(function) <-- escapes(function);
    runs_unseen(callee) <-- runs_unseen(caller), calls(caller, callee);

    // Holds of `MAIN` if a task of the program runs unknown code.
    relation unknown_task(FunctionId);
    relation concurrent(FunctionId);
    concurrent(function) <-- starts_as_task(function);
    concurrent(callee) <-- concurrent(caller), calls(caller, callee);
    unknown_task(MAIN) <-- concurrent(function), does(function, effect), if effect.behaviour.contains(Behaviour::UNKNOWN);
    concurrent(function) <-- unknown_task(_), escapes(function);
}

/// Sorted.
type Confined = std::sync::Arc<[crate::ir::VariableId]>;
