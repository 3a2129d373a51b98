//! From a front end's loads and stores to finished SSA, with types, calls and effects.
//!
//! The order is: dominators; locals into SSA; what each value can be and what each call can reach; the
//! effects of each function; cells into SSA. The rules themselves are in `rules/core/`.

pub(crate) mod backtracking;
mod cells;
mod chains;
pub(crate) mod choices;
mod control;
mod decorators;
pub(crate) mod dependence;
mod effects;
pub(crate) mod equality;
pub(crate) mod hints;
mod key;
mod kinds;
mod local;
mod members;
pub(crate) mod optimize;
mod parameters;
mod passing;
mod points_to;
mod queries;
#[path = "../../rules/core/mod.rs"]
mod rules;
mod set;
mod sparse;
mod ssa;
pub(crate) mod taint;
#[cfg(test)]
mod tests;
pub(crate) mod unknowns;
pub(crate) mod values;

use std::time::{Duration, Instant};

use crate::ir::{FunctionId, Program, Renumbering};
use crate::models::{Effect, FunctionModel, Models};
use key::{key_at, key_of, property_key};

pub(crate) use control::{ControlDependence, Loops, Tree};
pub(crate) use effects::OuterAccesses;
pub(crate) use effects::behaviour::Behaviour;
pub(crate) use key::Key;
pub(crate) use kinds::Kinds;
pub(crate) use members::Members;
pub(crate) use passing::{ArgumentFlow, Passing};
pub(crate) use points_to::Callees;
pub(crate) use ssa::unread::Assigned;

/// Fewer functions than this are not worth handing to another thread.
const FUNCTIONS_PER_TASK: usize = 32;

/// A program in its final SSA form, and what is known of it. `queries.rs` has the questions.
pub(crate) struct Analysis<'m> {
    pub program: Program,
    pub models: &'m Models,
    pub dominators: Tree,
    pub work: Work,
    /// How the facts about values are to be found.
    pub numbering: values::Numbering,
    /// What became of each instruction of the front end's program. Whoever does not keep that may drop this.
    pub renumbering: Renumbering,
    /// The variables that a nested function may read in their dead zone.
    read_early: rustc_hash::FxHashSet<crate::ir::VariableId>,
    keys: key::Keys,
    points_to: points_to::PointsTo<'m>,
    effects: effects::Effects,
    instances: effects::outcomes::Instances,
    unloaded: Vec<ssa::unread::Unloaded>,
    no_callees: Callees<'m>,
}

/// What an analysis cost, and where it gave up precision to stay cheap.
#[derive(Clone, Debug, Default)]
pub(crate) struct Work {
    pub stages: Vec<(&'static str, Duration)>,
    /// How often each named budget turned a set into "unknown".
    pub widenings: Vec<(&'static str, usize)>,
}

/// Analyses a program fresh from a front end. `entry_points` are further functions that the host may call
/// with any arguments, as it does a plugin's hooks.
pub(crate) fn analyze<'m>(
    mut program: Program,
    models: &'m Models,
    entry_points: &[FunctionId],
) -> Analysis<'m> {
    let (mut work, mut start) = (Work::default(), Instant::now());
    let mut done = |stage| work.stages.push((stage, std::mem::replace(&mut start, Instant::now()).elapsed()));
    let dominators = Tree::dominators(&program);
    done("dominators");

    let mut cells = cells::Cells::new(&program, &dominators);
    let read_early = cells.read_early(&program, &dominators);
    let mut ssa = ssa::Construction::new(&program, &dominators);
    ssa.promote_locals(&mut program, &cells);
    done("locals");

    let keys = key::keys(&mut program, &cells);
    let mut points_to = points_to::PointsTo::new(&program, models, &cells, &keys, entry_points);
    done("types and calls");

    ssa.drop_precautions(&mut program, &points_to);
    cells.count_uses(&program);
    let inspector =
        effects::behaviour::Inspector { program: &program, models, points_to: &points_to, keys: &keys };
    let mut effects = effects::Effects::new(&inspector, &cells);
    done("effects");

    let mut instances = effects::outcomes::Instances::new(&program, &cells);
    let over_budget = ssa.promote_cells(&mut program, &cells, &points_to, &effects);
    effects.drop_reads_of_own_stores(&program);
    effects::outcomes::settle(&mut program, &mut points_to, &effects, &instances);
    ssa.prune(&mut program);
    points_to.sharpen_calls(&program);
    let unloaded = ssa.unloaded();
    let renumbering = ssa.finish(&mut program);
    points_to.renumber(&renumbering);
    effects.renumber(&renumbering);
    instances.renumber(&renumbering);
    done("cells");

    work.widenings = vec![("referents", points_to.overfull), ("cell-definitions", over_budget)];
    work.widenings.extend(effects.widenings());
    debug_assert_eq!(crate::ir::verify(&program, |a, b| dominators.dominates(a, b)), Ok(()));
    Analysis {
        program,
        models,
        dominators,
        work,
        numbering: values::Numbering::default(),
        read_early,
        keys,
        points_to,
        effects,
        instances,
        unloaded: unloaded.into_iter().filter_map(|it| it.renumbered(&renumbering)).collect(),
        renumbering,
        no_callees: Callees::default(),
    }
}

/// Whether a call of the library function is as good as one of unknown code.
fn is_opaque(model: &FunctionModel) -> bool {
    model.effect == Effect::Unknown || model.sees_scope
}
