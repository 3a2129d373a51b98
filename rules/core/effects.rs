//! What a call of each function may do, and which functions may run unseen or at the same time as others.
//!
//! Effects travel from callee to caller, through any depth of closures and around recursion. The sets are
//! bounded, so a function is looked at again only a bounded number of times.

use ascent::ascent;

use super::{Behaviour, Places, Variables};
use crate::ir::{FunctionId, MAIN};

ascent! {
    pub(super) struct Rules;

    relation calls(FunctionId, FunctionId);
    // The function's own variables, where no call of it can reach those of another activation.
    relation confines(FunctionId, Confined);
    relation escapes(FunctionId);
    relation starts_as_task(FunctionId);

    // Each starts as what the function's own instructions do.
    lattice reads(FunctionId, Variables);
    lattice writes(FunctionId, Variables);
    lattice changes(FunctionId, Places);
    lattice behaves(FunctionId, Behaviour);

    reads(caller, outer.without(|x| own.binary_search(&x).is_ok())) <-- reads(callee, outer), calls(caller, callee), confines(caller, own);
    writes(caller, outer.without(|x| own.binary_search(&x).is_ok())) <-- writes(callee, outer), calls(caller, callee), confines(caller, own);
    changes(caller, places.clone()) <-- changes(callee, places), calls(caller, callee);
    behaves(caller, *behaviour) <-- behaves(callee, behaviour), calls(caller, callee);

    // Unknown code may run what has escaped to it.
    relation runs_unseen(FunctionId);
    runs_unseen(function) <-- escapes(function);
    runs_unseen(callee) <-- runs_unseen(caller), calls(caller, callee);

    // Holds of `MAIN` if a task of the program runs unknown code.
    relation unknown_task(FunctionId);
    relation concurrent(FunctionId);
    concurrent(function) <-- starts_as_task(function);
    concurrent(callee) <-- concurrent(caller), calls(caller, callee);
    unknown_task(MAIN) <-- concurrent(function), behaves(function, behaviour), if behaviour.contains(Behaviour::UNKNOWN);
    concurrent(function) <-- unknown_task(_), escapes(function);
}

/// Sorted.
type Confined = std::sync::Arc<[crate::ir::VariableId]>;
