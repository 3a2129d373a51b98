//! The effects of functions and instructions: the input of `rules/core/effects.rs`, and its answer.

pub(super) mod behaviour;
mod effect;
mod implicit;
mod literals;
pub(super) mod outcomes;
mod outer_variables;

use index_vec::{IndexVec, index_vec};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::FUNCTIONS_PER_TASK;
use super::cells::Cells;
use super::rules::effects::Rules;
use super::rules::freshness::not_fresh;
use super::{Key, Kinds};
use crate::graph::Graph;
use crate::ir::{FunctionId, MAIN, Op, Program, Renumbering, Traits, ValueId, VariableId};
use crate::models::{self, FunctionModel};
use behaviour::{Behaviour, Inspector, Target};
use literals::Literals;

pub(super) use effect::{Effect, Places};
pub(crate) use outer_variables::OuterAccesses;

/// What lets escaped functions run.
pub(super) const RUNS_ESCAPED: Behaviour =
    Behaviour::UNKNOWN.union(Behaviour::WAITS).union(Behaviour::GETTER);

/// What a call of a function may do, with all that it calls.
#[derive(Clone, Default)]
struct Summary {
    effect: Effect,
    concurrent: bool,
    /// One of its instructions may run escaped functions only by way of a getter.
    reads_getters: bool,
    /// The outer cells that its own instructions read, sorted.
    direct_reads: Vec<VariableId>,
    reads_back: Vec<VariableId>,
}

#[derive(Default)]
pub(super) struct Effects {
    summaries: IndexVec<FunctionId, Summary>,
    behaviours: IndexVec<ValueId, Behaviour>,
    /// Cells that an unknown call may assign.
    written_unseen: FxHashSet<VariableId>,
    /// Cells that a task other than their owner's activation may assign.
    written_by_tasks: FxHashSet<VariableId>,
    /// The literals that their makers hand to nobody, except by returning them.
    private: FxHashSet<ValueId>,
    /// What escaped functions may change.
    pub changed_unseen: Places,
    /// What tasks may change, their own new containers included.
    pub changed_by_tasks: Places,
    /// What any code may change, likewise.
    pub changed_anywhere: Places,
    pub has_tasks: bool,
    pub has_unknown_task: bool,
}

/// What one function's own instructions do.
#[derive(Default)]
struct Direct {
    reads: Vec<VariableId>,
    writes: Vec<VariableId>,
    old_places: Vec<(Target, Key)>,
    new_places: Vec<(Target, Key)>,
    behaviour: Behaviour,
    /// That of each instruction.
    each: Vec<Behaviour>,
}

impl Effects {
    pub fn new(inspector: &Inspector, cells: &Cells) -> Effects {
        let Inspector { program, points_to, .. } = *inspector;
        let literals = Literals::new(program, cells, points_to);
        let mut effects = Effects {
            private: literals.kept().collect(),
            summaries: index_vec![Summary::default(); program.functions.len()],
            behaviours: index_vec![Behaviour::empty(); program.values.len()],
            ..Effects::default()
        };
        let mut rules = Rules::default();
        rules.escapes = program.functions.indices().filter(|&f| points_to.escapes(f)).map(|f| (f,)).collect();
        rules.starts_as_task = points_to.tasks.iter().map(|&function| (function,)).collect();
        rules.unknown_task.extend(points_to.has_unknown_task.then_some((MAIN,)));
        let edges =
            points_to.callees.iter().flat_map(|(call, callees)| callees.all().map(move |to| (call, to)));
        let calls = edges.map(|(call, to)| (program.function_of(call), to)).collect();
        rules.calls_at = with_heights(program.functions.len(), calls);
        let mut own = index_vec![Vec::new(); program.functions.len()];
        for (id, variable) in program.variables.iter_enumerated().filter(|(_, variable)| variable.is_cell()) {
            let is_confined = program.has_one_activation(variable.owner) || !points_to.leaks[variable.owner];
            own[variable.owner].extend(is_confined.then_some(id));
        }
        let (fresh, waiting_runs_code) = (fresh_containers(inspector), !rules.escapes.is_empty());
        let scan = |index| {
            Self::scan(inspector, cells, FunctionId::new(index), (&fresh, &literals), waiting_runs_code)
        };
        let functions = (0..program.functions.len()).into_par_iter().with_min_len(FUNCTIONS_PER_TASK);
        let mut directs = IndexVec::<FunctionId, Direct>::from_vec(functions.map(scan).collect());
        for ((function, own), direct) in own.into_iter_enumerated().zip(&mut directs) {
            for (value, behaviour) in program.values_of(function).zip(std::mem::take(&mut direct.each)) {
                effects.behaviours[value] = behaviour;
            }
            rules.confines.push((function, own.into()));
            let [reads, writes] = [&direct.reads, &direct.writes].map(|set| set.iter().copied().collect());
            let changes = direct.old_places.iter().copied().collect();
            rules.does.push((function, Effect { reads, writes, changes, behaviour: direct.behaviour }));
        }
        rules.run();
        effects.keep(inspector, cells, rules, directs);
        effects.complete(inspector, cells);
        effects
    }

    fn scan(
        inspector: &Inspector,
        cells: &Cells,
        function: FunctionId,
        (fresh, literals): (&IndexVec<ValueId, bool>, &Literals),
        waiting_runs_code: bool,
    ) -> Direct {
        let (program, mut direct) = (inspector.program, Direct::default());
        for value in program.values_of(function) {
            let instruction = &program.values[value];
            let mut behaviour = inspector.behaviour(value, literals);
            behaviour |= inspector.resolution(value, literals);
            behaviour |= Behaviour::UNKNOWN.when(waiting_runs_code && behaviour.contains(Behaviour::WAITS));
            let mut visible = behaviour - Behaviour::ALLOCATES - Behaviour::WRITES_HEAP;
            inspector.written(value, |container, key| {
                let places = if fresh[container] { &mut direct.new_places } else { &mut direct.old_places };
                places.extend(inspector.targets(container).map(|target| (target, key)));
            });
            let is_outer = |variable: VariableId| program.variables[variable].owner != function;
            match instruction.op {
                Op::Load(variable) => {
                    behaviour =
                        Behaviour::READS_VARIABLES.when(cells.only_store(program, variable).is_none());
                    direct.reads.extend(is_outer(variable).then_some(variable));
                }
                Op::Store(variable) => {
                    behaviour = Behaviour::WRITES_VARIABLES;
                    direct.writes.extend(is_outer(variable).then_some(variable));
                }
                // Only the callers can tell.
                Op::Return => behaviour = Behaviour::empty(),
                // The library's own lists and maps are state like any other.
                Op::Global(_) if inspector.points_to.foreign(value).intersects(Kinds::LIST | Kinds::HOST) => {
                    visible |= Behaviour::READS_HEAP
                }
                Op::Element(_)
                | Op::Get(_)
                | Op::Slice { .. }
                | Op::Extract { .. }
                | Op::Iterate
                | Op::Next
                | Op::Part(_) => {
                    // Unpacking several results reads no more than their function did.
                    let source = instruction.operands[0];
                    let is_result = matches!(program.values[source].op, Op::Call(_));
                    let unpacks = is_result && matches!(instruction.op, Op::Extract { .. });
                    if behaviour.contains(Behaviour::READS_HEAP) && (fresh[source] || unpacks) {
                        visible = (visible - Behaviour::READS_HEAP) | Behaviour::INSPECTS;
                    }
                }
                _ => {}
            }
            direct.behaviour |= visible;
            direct.each.push(behaviour);
        }
        direct.behaviour |= Behaviour::WRITES_HEAP.when(!direct.old_places.is_empty());
        direct.reads.sort_unstable();
        direct.reads.dedup();
        direct
    }

    fn keep(
        &mut self,
        inspector: &Inspector,
        cells: &Cells,
        rules: Rules,
        directs: IndexVec<FunctionId, Direct>,
    ) {
        let Inspector { program, points_to, .. } = *inspector;
        let summaries = &mut self.summaries;
        rules.does.into_iter().for_each(|(function, effect)| summaries[function].effect = effect);
        rules.concurrent.iter().for_each(|&(function,)| summaries[function].concurrent = true);
        self.has_unknown_task = !rules.unknown_task.is_empty();
        let starts_task = |&call: &ValueId| program.values[call].as_call().is_some_and(|call| call.form.task);
        let tasks: Vec<ValueId> = program.instructions().map(|(call, _)| call).filter(starts_task).collect();
        self.has_tasks = self.has_unknown_task || !rules.concurrent.is_empty() || !tasks.is_empty();

        let unseen = || rules.runs_unseen.iter().map(|&(function,)| &directs[function]);
        let reachable = |variable: &VariableId| points_to.leaks[program.variables[*variable].owner];
        let exposed = program.variables.indices().filter(|&variable| {
            // Whoever resumes a generator lets it assign its own variables.
            let declared = &program.variables[variable];
            let resumed = program.functions[declared.owner].traits.contains(Traits::GENERATOR);
            declared.exposed
                || (resumed && declared.captured && cells.only_store(program, variable).is_none())
        });
        self.written_unseen =
            unseen().flat_map(|direct| &direct.writes).copied().filter(reachable).chain(exposed).collect();
        self.changed_unseen = unseen().flat_map(|direct| &direct.old_places).copied().collect();

        let concurrent = || rules.concurrent.iter().map(|&(function,)| &directs[function]);
        self.written_by_tasks = concurrent().flat_map(|direct| &direct.writes).copied().collect();
        if self.has_tasks {
            let places = |direct: &Direct| [direct.old_places.clone(), direct.new_places.clone()].concat();
            let mut by_tasks: Vec<(Target, Key)> = concurrent().flat_map(places).collect();
            for call in tasks {
                inspector.written(call, |container, key| {
                    by_tasks.extend(inspector.targets(container).map(|at| (at, key)))
                });
            }
            self.changed_by_tasks = by_tasks.into_iter().collect();
            self.changed_anywhere = directs.iter().flat_map(places).collect();
        }
        for (summary, direct) in self.summaries.iter_mut().zip(directs) {
            summary.direct_reads = direct.reads;
        }
    }

    /// Adds to each function what follows from its sets, and to each call what its callees do.
    fn complete(&mut self, inspector: &Inspector, cells: &Cells) {
        let Inspector { program, points_to, .. } = *inspector;
        for (function, Summary { effect: summary, .. }) in self.summaries.iter_mut_enumerated() {
            let reads_cell = summary.reads.any(|variable| cells.only_store(program, variable).is_none());
            let inspects = summary.behaviour.contains(Behaviour::INSPECTS);
            let sees_container =
                summary.reads.any(|variable| points_to.cells[variable].kinds.intersects(points_to.mutable));
            summary.behaviour |= Behaviour::READS_VARIABLES.when(reads_cell)
                | Behaviour::IO.when(program.functions[function].traits.intersects(Traits::NOT_RUN_BY_CALL))
                | Behaviour::WRITES_VARIABLES.when(!summary.writes.is_empty())
                | Behaviour::READS_HEAP.when(inspects && sees_container)
                | Behaviour::ALLOCATES.when(!Kinds::SCALAR.contains(points_to.results[function].kinds));
            if summary.behaviour.contains(Behaviour::UNKNOWN) {
                summary.behaviour = Behaviour::all();
            }
        }
        for (call, callees) in points_to.callees.iter() {
            self.behaviours[call] |=
                callees.all().map(|function| self.summaries[function].effect.behaviour).collect();
        }
        for (value, _) in program.instructions() {
            let behaviour = self.behaviours[value];
            self.summaries[program.function_of(value)].reads_getters |=
                behaviour.contains(Behaviour::GETTER) && !behaviour.contains(Behaviour::WAITS);
        }
    }

    /// Call this once cells are in SSA form. A load that only the function's own stores reach has then left no free value.
    pub fn drop_reads_of_own_stores(&mut self, program: &Program) {
        let mut fetched = FxHashSet::default();
        for (value, instruction) in program.instructions() {
            if let Op::Load(variable) | Op::FreeValue(variable) = instruction.op {
                fetched.insert((program.function_of(value), variable));
            }
        }
        for (function, summary) in self.summaries.iter_mut_enumerated() {
            summary.reads_back =
                summary.direct_reads.extract_if(.., |&mut it| !fetched.contains(&(function, it))).collect();
        }
    }

    /// The outer cells that the function's own instructions read only after they have assigned them.
    pub fn reads_back(&self, function: FunctionId) -> &[VariableId] {
        &self.summaries[function].reads_back
    }

    pub fn renumber(&mut self, renumbering: &Renumbering) {
        self.behaviours = renumbering.old_values.iter().map(|&old| self.behaviour(old)).collect();
        self.private = self.private.iter().filter_map(|&old| renumbering.value(old)).collect();
    }

    /// Whether escaped functions change any variable or object, so that it matters when they run.
    pub fn has_unseen_writes(&self) -> bool {
        !self.written_unseen.is_empty() || !self.changed_unseen.is_empty()
    }

    /// Whether a getter that the function runs may change any object, or this one.
    pub fn getters_may_change(&self, function: FunctionId, object: Option<ValueId>) -> bool {
        self.summaries[function].reads_getters
            && !self.changed_unseen.is_empty()
            && object.is_none_or(|object| !self.private.contains(&object))
    }

    pub fn of(&self, function: FunctionId) -> &Effect {
        &self.summaries[function].effect
    }

    /// Whether the function may run at the same time as other code.
    pub fn is_concurrent(&self, function: FunctionId) -> bool {
        self.summaries[function].concurrent
    }

    pub fn behaviour(&self, value: ValueId) -> Behaviour {
        self.behaviours.get(value).copied().unwrap_or_default()
    }

    pub fn direct_reads(&self, function: FunctionId) -> &[VariableId] {
        &self.summaries[function].direct_reads
    }

    pub fn is_written_unseen(&self, variable: VariableId) -> bool {
        self.written_unseen.contains(&variable)
    }

    /// Whether another task may assign the cell at any moment while the function runs.
    pub fn is_volatile(
        &self,
        program: &Program,
        cells: &Cells,
        function: FunctionId,
        variable: VariableId,
    ) -> bool {
        let (owner, concurrent) = (program.variables[variable].owner, self.summaries[function].concurrent);
        let races = self.written_by_tasks.contains(&variable)
            || (self.has_unknown_task && program.variables[variable].exposed)
            || (concurrent && cells.is_written_by_others(variable))
            || (owner != function && (concurrent || self.summaries[owner].concurrent));
        races && cells.only_store(program, variable).is_none()
    }

    /// How often each budget was met.
    pub fn widenings(&self) -> [(&'static str, usize); 2] {
        let count =
            |test: fn(&Effect) -> bool| self.summaries.iter().filter(|summary| test(&summary.effect)).count();
        [
            ("variables", count(|summary| summary.reads.members().and(summary.writes.members()).is_none())),
            ("places", count(|summary| summary.changes.members().is_none())),
        ]
    }
}

/// Each call once, after its caller's height. That is 0 for a caller of leaves, and the same around a recursion.
fn with_heights(
    functions: usize,
    mut calls: Vec<(FunctionId, FunctionId)>,
) -> Vec<(u32, FunctionId, FunctionId)> {
    let components = Graph::group(functions, calls.iter().copied()).components();
    let component = |function: FunctionId| components[function.index()] as usize;
    calls.sort_unstable_by_key(|&(caller, callee)| (std::cmp::Reverse(component(caller)), caller, callee));
    calls.dedup();
    let mut depths = vec![0u32; functions];
    for (above, below) in calls.iter().map(|&(caller, callee)| (component(caller), component(callee))) {
        depths[above] = depths[above].max(depths[below] + u32::from(above != below));
    }
    calls
        .into_iter()
        .map(|(caller, callee)| (depths[component(caller)].saturating_sub(1), caller, callee))
        .collect()
}

/// The values that, if they are containers, were certainly made by the activation that holds them.
fn fresh_containers(inspector: &Inspector) -> IndexVec<ValueId, bool> {
    let Inspector { program, points_to, .. } = *inspector;
    let mut fresh = index_vec![false; program.values.len()];
    let mut users: Vec<(ValueId, ValueId)> = Vec::new();
    let shares = |model: &&FunctionModel| {
        model.shares && model.receiver.is_none() && model.effect == models::Effect::Reads
    };
    let appends = |call: ValueId| {
        points_to.callees.get(call).is_some_and(|callees| {
            !callees.unknown && callees.functions.is_empty() && callees.library.iter().all(shares)
        })
    };
    for (value, instruction) in program.instructions() {
        let operands = instruction.operands.as_slice();
        let sources = match instruction.op {
            Op::New(_) | Op::Arguments | Op::Keys | Op::Constant(_) | Op::Declare(_) => &[],
            Op::Phi(_) | Op::Copy | Op::Iterate | Op::Next => operands,
            Op::Receiver(_) if points_to.callees.get(operands[0]).is_some_and(|callees| !callees.unknown) => {
                &operands[1..]
            }
            Op::Call(form) if !form.spread && operands.len() > 1 && appends(value) => &operands[1..2],
            _ => continue,
        };
        fresh[value] = true;
        users.extend(sources.iter().map(|&source| (source, value)));
    }
    let foreign = users.extract_if(.., |&mut (source, _)| !fresh[source]).map(|(_, user)| (user,)).collect();
    not_fresh(foreign, users).into_iter().for_each(|(value,)| fresh[value] = false);
    fresh
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::rules::effects::Definition;
    use crate::testing::random_graph;

    #[test]
    fn effects_by_height_agree_with_their_definition() {
        for seed in 0..300 {
            let (calls, mut random) = (random_graph::<FunctionId>(seed, 16), fastrand::Rng::with_seed(seed));
            let mut some = || Vec::from_iter((0..8).filter(|_| random.u8(..6) == 0).map(VariableId::new));
            let (mut plain, mut fast) = (Definition::default(), Rules::default());
            for function in calls.keys() {
                let [reads, writes] = [some(), some()].map(FromIterator::from_iter);
                plain.does.push((function, Effect { reads, writes, ..Effect::default() }));
                plain.confines.push((function, some().into()));
            }
            plain.calls = calls.pairs().collect();
            (fast.does, fast.confines) = (plain.does.clone(), plain.confines.clone());
            fast.calls_at = with_heights(calls.len(), plain.calls.clone());
            plain.run();
            fast.run();
            assert_eq!(fast.does, plain.does, "seed {seed}");
        }
    }
}
