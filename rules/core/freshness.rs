//! Which containers were certainly made by the activation that holds them. These rules are the definition.
//!
//! An allocation is fresh. A value that only passes others on, as a phi does, is fresh unless one of them is not.

use ascent::ascent_run;

use crate::ir::ValueId;

/// `foreign` are those that take a value from elsewhere. In `passes_on`, the second value may be the first.
pub(crate) fn not_fresh(foreign: Vec<(ValueId,)>, passes_on: Vec<(ValueId, ValueId)>) -> Vec<(ValueId,)> {
    ascent_run! {
        relation passes_on(ValueId, ValueId) = passes_on;
        relation not_fresh(ValueId) = foreign;
        not_fresh(user) <-- not_fresh(source), passes_on(source, user);
    }
    .not_fresh
}
