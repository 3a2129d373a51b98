//! The outer variables that a function reads or writes through its calls, for one function or one variable.
//!
//! The same rules serve reads and writes. An access travels from callee to caller, through recursion too.
//! It stops short of the variable's *barrier*: its owner, if no other activation can see the instance.
//! Listing every pair is quadratic along a chain of calls, so each program starts from one end.

use ascent::ascent_run;

use crate::graph::Graph;

/// Functions and variables by number.
pub(crate) struct Accesses<'a> {
    pub callees: &'a Graph,
    pub callers: &'a Graph,
    /// The variables that each function's own code accesses, and the converse.
    pub variables: &'a Graph,
    pub functions: &'a Graph,
    pub barriers: &'a [Option<u32>],
}

/// The functions that access the variable.
pub(crate) fn accessors(facts: &Accesses<'_>, variable: u32) -> Vec<(u32,)> {
    let barrier = facts.barriers[variable as usize];
    ascent_run! {
        relation accesses(u32);
        accesses(*f) <-- for f in facts.functions.of(variable);
        accesses(*caller) <-- accesses(f), for caller in facts.callers.of(*f), if Some(*caller) != barrier;
    }
    .accesses
}

/// The variables that the function accesses.
pub(crate) fn accessed(facts: &Accesses<'_>, function: u32) -> Vec<(u32,)> {
    let barrier = |x: &u32| facts.barriers[*x as usize];
    ascent_run! {
        relation runs(u32);
        relation calls(u32, u32);
        runs(function);
        runs(*g), calls(f, *g) <-- runs(f), for g in facts.callees.of(*f);

        // A variable whose barrier runs too must find a way round it.
        relation touched(u32, u32);
        relation barred(u32, u32);
        touched(f, *x) <-- runs(f), for x in facts.variables.of(*f);
        barred(f, x) <-- touched(f, x), if let Some(owner) = barrier(x), runs(owner);
        barred(caller, x) <-- barred(f, x), calls(caller, f), if Some(*caller) != barrier(x);

        relation accessed(u32);
        accessed(x) <-- touched(f, x), !barred(f, x);
        accessed(x) <-- barred(f, x), if *f == function;
    }
    .accessed
}
