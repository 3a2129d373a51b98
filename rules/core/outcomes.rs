//! What the instructions that stand for cells can be, and which calls certainly assign a cell. These rules are
//! the definition.
//!
//! A side effect whose callees are known, and see the caller's own instance of the cell, is one of their
//! last values of it. Any other is whatever the cell ever holds.

use ascent::ascent;

use crate::analysis::points_to::Shape;
use crate::ir::ValueId;

ascent! {
    pub(in crate::analysis) struct Rules;

    // The first value may become the second: a phi's input, or a callee's last value of a cell.
    relation becomes(ValueId, ValueId);

    // Starts as the shapes that are known already.
    lattice holds(ValueId, Shape);
    holds(to, shape.bounded()) <-- holds(from, shape), becomes(from, to);

    // A side effect and its cell's value before the call.
    relation before(ValueId, ValueId);
    // A callee's last value of the cell, and the side effect.
    relation outcome(ValueId, ValueId);
    // A value, and a phi or a receiver that may be it.
    relation merges(ValueId, ValueId);

    // The call may leave the cell alone. Starts as the side effects of which little is known.
    relation passes_through(ValueId);
    // The value may be what the cell held when the function was entered. Starts as the free values.
    relation untouched(ValueId);

    untouched(merged) <-- untouched(value), merges(value, merged);
    passes_through(effect) <-- untouched(last), outcome(last, effect);
    relation keeps(ValueId, ValueId);
    keeps(earlier, effect) <-- passes_through(effect), before(effect, earlier);
    untouched(effect) <-- untouched(earlier), keeps(earlier, effect);
    becomes(earlier, effect) <-- keeps(earlier, effect);
}
