//! The instructions at which a function may be left on purpose. These rules are the definition.
//!
//! Such an instruction stops by itself, as `assert` and `os.Exit` do, or calls a function that may be left so. A
//! handler catches an error that is raised, and not the end of the process.

use ascent::ascent_run;

use crate::graph::Relation;
use crate::ir::{FunctionId, ValueId};
use crate::models::Stops;

/// An instruction, and what surrounds it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Site {
    pub at: ValueId,
    pub function: FunctionId,
    pub has_handler: bool,
}

pub(crate) fn may_stop(
    stops_itself: Vec<(Site, Stops)>,
    called_at: &Relation<FunctionId, Site>,
) -> Vec<(ValueId,)> {
    ascent_run! {
        relation stops(Site, Stops) = stops_itself;
        relation is_left(FunctionId, Stops);
        relation may_stop(ValueId);
        may_stop(site.at), is_left(site.function, how) <--
            stops(site, how), if *how == Stops::Exits || !site.has_handler;
        stops(*call, how) <-- is_left(f, how), for call in called_at.of(*f);
    }
    .may_stop
}
