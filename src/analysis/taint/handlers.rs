//! The handlers that run only as their routes say, so that what is known of those routes holds of them.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::code::Code;
use crate::ir::{FunctionId, Op, ValueId};
use crate::models::Intrinsic;
use crate::models::marks::{Meaning, Operation};

/// Sorted.
pub(super) fn only_routed(code: &Code<'_>) -> Vec<FunctionId> {
    let routes = code.hints.routes();
    let middleware = routes.iter().flat_map(|it| &it.middleware).copied();
    let mounts = code.callers.iter().flatten().copied().filter(|&at| {
        code.lookup
            .models(at)
            .iter()
            .any(|it| matches!(it.intrinsic, Some(Intrinsic::Mount | Intrinsic::Hook)))
    });
    let mounted = mounts.unique().filter_map(|at| code.call(at)).flat_map(|it| it.arguments).copied();
    let others: FxHashSet<_> =
        middleware.chain(mounted).unique().flat_map(|it| code.lookup.callables(it)).collect();
    let handlers = routes.iter().map(|it| it.handler).dedup().filter(|it| !others.contains(it));
    handlers.filter(|&it| !code.callers[it].iter().any(|&at| calls_by_itself(code, at, it))).collect()
}

/// Whether the call runs the function, other than as the one that a wrapper was given.
fn calls_by_itself(code: &Code<'_>, at: ValueId, function: FunctionId) -> bool {
    code.hints.callees(at).functions.contains(&function)
        && !code.call(at).is_some_and(|it| is_given(code, it.callee))
}

/// Whether the value is a parameter, of its own function or of one around it.
pub(super) fn is_given(code: &Code<'_>, value: ValueId) -> bool {
    matches!(code.program.values[code.resolve(value)].op, Op::Parameter(_))
}

/// Those of them whose routes have only methods that no link or form can send.
pub(super) fn for_scripts(code: &Code<'_>) -> Vec<FunctionId> {
    if code.marked.all.iter().any(|it| matches!(it.1.meaning, Meaning::Operation(Operation::OverridesMethod)))
    {
        return Vec::new();
    }
    let routes = code.hints.routes().chunk_by(|a, b| a.handler == b.handler);
    let closed = routes.filter(|all| all.iter().all(|it| ["PUT", "PATCH", "DELETE"].contains(&&*it.method)));
    closed.map(|all| all[0].handler).filter(|it| code.only_routed().binary_search(it).is_ok()).collect()
}
