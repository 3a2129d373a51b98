//! What calls leave in cells: the input of `rules/core/outcomes.rs`, and the use of its answer.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::analysis::Kinds;
use crate::analysis::cells::Cells;
use crate::analysis::effects::{Effects, RUNS_ESCAPED};
use crate::analysis::points_to::{PointsTo, Shape};
use crate::ir::{Op, Program, Renumbering, Traits, ValueId, VariableId};

/// What is known of cell instances once the ids have changed.
pub(in crate::analysis) struct Instances {
    /// The value of each cell that is assigned once.
    pub only_values: FxHashMap<VariableId, ValueId>,
    /// The cells of which a run has one instance.
    single: FxHashSet<VariableId>,
}

impl Instances {
    pub fn new(program: &Program, cells: &Cells) -> Instances {
        let all = || program.variables.indices().filter(|&variable| program.variables[variable].is_cell());
        let stored =
            |variable| Some((variable, program.values[cells.only_store(program, variable)?].operands[0]));
        let single = all().filter(|&variable| cells.is_single(program, variable)).collect();
        Instances { only_values: all().filter_map(stored).collect(), single }
    }

    pub fn renumber(&mut self, renumbering: &Renumbering) {
        self.only_values.retain(|_, value| renumbering.value(*value).map(|new| *value = new).is_some());
    }

    /// A closure that the caller made itself, or that it finds under a name that is assigned once, was made
    /// among the same instances as the caller sees.
    pub fn is_shared(
        &self,
        program: &Program,
        points_to: &PointsTo,
        call: ValueId,
        variable: VariableId,
    ) -> bool {
        let Some(callees) = points_to.callees.get(call) else { return false };
        if callees.unknown || !callees.library.is_empty() || callees.functions.is_empty() {
            return false;
        }
        // The body of one of these runs, in part, after the call.
        let mut traits = callees.functions.iter().map(|&function| program.functions[function].traits);
        if traits.any(|traits| traits.intersects(Traits::NOT_RUN_BY_CALL)) {
            return false;
        }
        let mut callee = program.origin(program.values[call].operands[0]);
        if let Op::FreeValue(name) | Op::Load(name) = program.values[callee].op {
            callee = self.only_values.get(&name).map_or(callee, |&value| program.origin(value));
        }
        let owner = program.variables[variable].owner;
        self.single.contains(&variable)
            || matches!(program.values[callee].op, Op::Closure(f) if program.ancestors(f).skip(1).any(|f| f == owner))
    }

    /// The callees' last values of a side effect's cell, and `None` for each callee that leaves it alone.
    pub fn outcomes(
        &self,
        program: &Program,
        points_to: &PointsTo,
        effects: &Effects,
        effect: ValueId,
    ) -> Option<SmallVec<[Option<ValueId>; 2]>> {
        let instruction = &program.values[effect];
        let (Op::SideEffect(variable), call) = (instruction.op, instruction.operands[0]) else { return None };
        let returns =
            program.guarded(instruction.block) != Some(call) && !program.values[call].as_call()?.form.task;
        if !returns || !self.is_shared(program, points_to, call, variable) {
            return None;
        }
        let mut outcomes = SmallVec::new();
        for &function in &points_to.callees.get(call)?.functions {
            let (exit, summary) = (&program.blocks[program.functions[function].exit], effects.of(function));
            let unseen = summary.behaviour.intersects(RUNS_ESCAPED);
            match program.values[exit.terminator()].binding(variable) {
                _ if exit.predecessors.is_empty() => {}
                None if summary.writes.contains(variable)
                    || (unseen && effects.is_written_unseen(variable)) =>
                {
                    return None;
                }
                last => outcomes.push(last),
            }
        }
        Some(outcomes)
    }
}

/// Gives shapes to the instructions of the second round, and takes `before` from the certain side effects.
pub(in crate::analysis) fn settle(
    program: &mut Program,
    points_to: &mut PointsTo,
    effects: &Effects,
    instances: &Instances,
) {
    let known = points_to.values.next_idx();
    points_to.values.resize(program.values.len(), Shape::default());
    let mut rules = crate::analysis::rules::outcomes::Rules::default();
    for (value, instruction) in program.instructions() {
        let operands = &instruction.operands;
        match instruction.op {
            Op::FreeValue(variable) => {
                points_to.values[value] = points_to.cells[variable].clone();
                rules.untouched.push((value,));
            }
            Op::Phi(_) if value >= known => {
                rules.merges.extend(operands.iter().map(|&input| (input, value)));
                rules.becomes.extend(operands.iter().map(|&input| (input, value)));
            }
            Op::Receiver(_) => rules.merges.push((operands[1], value)),
            Op::SideEffect(variable) => {
                rules.before.push((value, operands[1]));
                let outcomes = instances.outcomes(program, points_to, effects, value);
                if outcomes.as_ref().is_none_or(|outcomes| outcomes.contains(&None)) {
                    rules.passes_through.push((value,));
                }
                match outcomes {
                    Some(outcomes) => {
                        rules.outcome.extend(outcomes.iter().flatten().map(|&last| (last, value)));
                        rules.becomes.extend(outcomes.iter().flatten().map(|&last| (last, value)));
                    }
                    None => points_to.values[value] = points_to.cells[variable].clone(),
                }
            }
            _ => {}
        }
    }
    if rules.before.is_empty() && rules.becomes.is_empty() {
        return;
    }
    // Most free values are merged into nothing.
    let mut is_passed_on = vec![false; program.values.len()];
    let firsts = rules.merges.iter().chain(&rules.outcome).map(|&(first, _)| first);
    firsts
        .chain(rules.before.iter().map(|&(_, earlier)| earlier))
        .for_each(|it| is_passed_on[it.index()] = true);
    rules.untouched.retain(|&(value,)| is_passed_on[value.index()]);
    let ends = rules.becomes.iter().chain(&rules.before).flat_map(|&(a, b)| [a, b]);
    let mut sources: Vec<ValueId> =
        ends.filter(|&value| points_to.values[value].kinds != Kinds::empty()).collect();
    sources.sort_unstable();
    sources.dedup();
    rules.holds = sources.into_iter().map(|value| (value, points_to.values[value].clone())).collect();
    rules.run();
    for (value, shape) in rules.holds.into_iter().filter(|&(value, _)| value >= known) {
        let variable = program.values[value].op.variable().expect("the new instructions stand for cells");
        // Past the budget, the cell's own shape is the one whose referents have escaped.
        points_to.values[value] = if shape.is_overfull() {
            Shape::of(shape.kinds | points_to.cells[variable].kinds)
        } else {
            shape
        };
    }
    let uncertain: FxHashSet<ValueId> = rules.passes_through.iter().map(|&(effect,)| effect).collect();
    for (effect, _) in rules.before.into_iter().filter(|(effect, _)| !uncertain.contains(effect)) {
        program.values[effect].operands.truncate(1);
    }
}
