//! What an optimiser could do with the value numbers and the constraints. `optimize` does it.

use index_vec::{IndexVec, index_vec};

use super::hoisting::Hoister;
use super::interval::Interval;
use super::numberer::Note;
use super::shape;
use super::{Constraints, Number, Values};
use crate::analysis::{Analysis, Behaviour, Kinds};
use crate::ir::{Access, BlockId, Op, Program, ValueId};

/// An instruction that gives identical results throughout one run of a loop, from entering it to leaving it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Invariant {
    pub value: ValueId,
    pub header: BlockId,
    /// It is in the loop, cannot fail and has no effect, and each operand equals a value from before the loop or
    /// can be hoisted too.
    pub hoistable: bool,
}

/// Each list is sorted, and but for `unreachable` speaks only of code that may run.
#[derive(Clone, Debug, Default)]
pub(crate) struct Opportunities {
    /// `(value, earlier)`: a computation or load, and an available value of the same number.
    pub redundant: Vec<(ValueId, ValueId)>,
    /// `(value, original)`: likewise for a copy, a phi or a side effect.
    pub copies: Vec<(ValueId, ValueId)>,
    /// Once for each loop that makes or uses the value, and in which it is invariant. Literals are left out.
    pub invariants: Vec<Invariant>,
    /// `(branch, outcome)`: the branch always takes its first successor (`true`), or always its second.
    pub decided: Vec<(ValueId, bool)>,
    /// Blocks that never run.
    pub unreachable: Vec<BlockId>,
    /// Gets and sets whose object is a list, an array, bytes or a string, and whose key is an int from 0 to its
    /// length less 1.
    pub in_bounds: Vec<ValueId>,
    /// Instructions of a kind that may fail, which never do where they stand.
    pub cannot_fail: Vec<ValueId>,
}

/// Why an instruction is there, as far as removing it goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// A literal, or a name that the models know.
    Literal,
    /// It has no effect, but may fail.
    Computation,
    /// It passes on a value that was made elsewhere.
    Copy,
    Other,
}

impl Role {
    pub fn of(analysis: &Analysis, value: ValueId) -> Role {
        match analysis.program.values[value].op {
            Op::Constant(_) => Role::Literal,
            Op::Global(_) if analysis.behaviour(value).is_empty() => Role::Literal,
            Op::Copy | Op::Phi(_) | Op::SideEffect(_) | Op::Receiver(_) | Op::Load(_) | Op::FreeValue(_) => {
                Role::Copy
            }
            Op::Unary(_) | Op::Binary(_) | Op::Cast(_) | Op::Template | Op::Slice { .. } => Role::Computation,
            Op::Get(_) | Op::Coercing(_) if analysis.behaviour(value).contains(Behaviour::WAITS) => {
                Role::Other
            }
            Op::Get(_) | Op::Coercing(_) | Op::Extract { .. } => Role::Computation,
            Op::Call(form) if !form.task && shape::only_reads(analysis, value) => Role::Computation,
            _ => Role::Other,
        }
    }
}

struct Finder<'a> {
    analysis: &'a Analysis<'a>,
    program: &'a Program,
    values: &'a Values,
    constraints: &'a Constraints,
    roles: IndexVec<ValueId, Role>,
    reached: IndexVec<BlockId, bool>,
    /// The first available value with each instruction's number.
    leaders: IndexVec<ValueId, ValueId>,
    /// Whether `cannot_fail` is wanted.
    lists_safe: bool,
    found: Opportunities,
}

impl Opportunities {
    pub fn new(analysis: &Analysis, values: &Values, constraints: &Constraints) -> Opportunities {
        Opportunities::find(analysis, values, constraints, true)
    }

    /// All but `cannot_fail`, which no relation shows and which takes a look at most instructions.
    pub fn for_rules(analysis: &Analysis, values: &Values, constraints: &Constraints) -> Opportunities {
        Opportunities { cannot_fail: Vec::new(), ..Opportunities::find(analysis, values, constraints, false) }
    }

    fn find(
        analysis: &Analysis,
        values: &Values,
        constraints: &Constraints,
        lists_safe: bool,
    ) -> Opportunities {
        let program = &analysis.program;
        let mut finder = Finder {
            analysis,
            program,
            values,
            constraints,
            roles: program.values.indices().map(|value| Role::of(analysis, value)).collect(),
            reached: index_vec![false; program.blocks.len()],
            leaders: program.values.indices().collect(),
            lists_safe,
            found: Opportunities::default(),
        };
        finder.follow_edges();
        finder.find_repeats();
        finder.find_invariants();
        let mut found = finder.found;
        for list in [&mut found.redundant, &mut found.copies] {
            list.sort_unstable();
        }
        for list in [&mut found.in_bounds, &mut found.cannot_fail] {
            list.sort_unstable();
            list.dedup();
        }
        found.decided.sort_unstable();
        found.invariants.sort_unstable();
        found.invariants.dedup();
        found
    }
}

impl Finder<'_> {
    fn kinds(&self, value: ValueId) -> Kinds {
        self.values.kinds(self.analysis, value)
    }

    fn follow_edges(&mut self) {
        let program = self.program;
        let mut stack: Vec<BlockId> = program.functions.iter().map(|function| function.entry).collect();
        while let Some(id) = stack.pop() {
            if std::mem::replace(&mut self.reached[id], true) {
                continue;
            }
            let block = &program.blocks[id];
            let (mut edges, guarded) = (self.values.edges(id), program.guarded(id));
            for &value in block.values.iter().filter(|&&value| program.values[value].op.may_fail()) {
                let is_indexed = matches!(self.values.note(value), Some(Note::Length(_)));
                if !self.lists_safe && !is_indexed && guarded != Some(value) {
                    continue;
                }
                if self.always_succeeds(value) || (guarded == Some(value) && !edges[1]) {
                    self.found.cannot_fail.push(value);
                    edges[1] &= guarded != Some(value);
                }
            }
            if let Some(outcome) = self.outcome(block.terminator(), edges) {
                self.found.decided.push((block.terminator(), outcome));
                edges = [outcome, !outcome];
            }
            stack.extend(
                block.successors.iter().zip(edges).filter(|&(_, is_live)| is_live).map(|(&to, _)| to),
            );
        }
        self.found.unreachable = program.blocks.indices().filter(|&block| !self.reached[block]).collect();
    }

    fn outcome(&self, branch: ValueId, edges: [bool; 2]) -> Option<bool> {
        if self.program.values[branch].op != Op::Branch {
            return None;
        }
        if edges[0] != edges[1] {
            return Some(edges[0]);
        }
        let Note::Condition(condition, holds) = self.values.note(branch)? else { return None };
        Some(self.constraints.prover(branch).decide(condition)? == holds)
    }

    /// Also records whether an access is in bounds.
    fn always_succeeds(&mut self, value: ValueId) -> bool {
        let instruction = &self.program.values[value];
        match (instruction.op, self.values.note(value)) {
            (Op::Extract { .. }, _) => false,
            (_, Some(Note::Present)) => true,
            (_, Some(Note::Length(length))) => {
                let mut prover = self.constraints.prover(value);
                let Some(index) =
                    self.values.number(instruction.operands[1]).and_then(|it| prover.as_int(it))
                else {
                    return false;
                };
                let is_inside = prover.range(index).low >= 0 && prover.at_most(index, 1, length);
                self.found.in_bounds.extend(is_inside.then_some(value));
                // A store may also fail to convert its value.
                is_inside && instruction.op == Op::Get(Access::Index)
            }
            _ => {
                let range = |operand| {
                    self.values
                        .number(operand)
                        .map_or(Interval::FULL, |number| self.constraints.prover(value).range(number))
                };
                !shape::can_fail(self.analysis, value, |operand| self.kinds(operand), range)
            }
        }
    }

    /// Walks the dominator tree in preorder, so a leader that no longer dominates never will again.
    fn find_repeats(&mut self) {
        type Leaders = IndexVec<Number, Option<(ValueId, BlockId)>>;
        let (program, dominators) = (self.program, &self.analysis.dominators);
        let mut leaders: Leaders = index_vec![None; self.values.count()];
        let (mut literals, mut computations) = (leaders.clone(), leaders.clone());
        for &id in program.functions.iter().flat_map(|function| dominators.subtree(function.entry)) {
            let (block, guarded) = (&program.blocks[id], program.guarded(id));
            for &value in block.values.iter().filter(|_| self.reached[id]) {
                let (op, role) = (program.values[value].op, self.roles[value]);
                let Some(number) = self.values.number(value).filter(|_| !matches!(op, Op::Declare(_))) else {
                    continue;
                };
                let available = |list: &Leaders| {
                    list[number].filter(|&(_, from)| dominators.dominates(from, id)).map(|entry| entry.0)
                };
                let here = Some((value, if guarded == Some(value) { block.successors[0] } else { id }));
                if matches!(op, Op::Constant(_)) {
                    literals[number] = here;
                    continue;
                }
                if role == Role::Computation && self.lists_safe {
                    match available(&computations) {
                        Some(earlier) if self.is_rerun(value, earlier) => self.found.cannot_fail.push(value),
                        _ => computations[number] = here,
                    }
                }
                let earlier = available(&leaders);
                match earlier {
                    Some(earlier) => self.leaders[value] = earlier,
                    None => leaders[number] = here,
                }
                let is_load = matches!(op, Op::Get(_) | Op::Extract { .. });
                match (role, earlier.or_else(|| available(&literals).filter(|_| is_load))) {
                    (Role::Computation, Some(earlier)) => self.found.redundant.push((value, earlier)),
                    (Role::Copy, Some(earlier)) => self.found.copies.push((value, earlier)),
                    _ => {}
                }
            }
        }
    }

    /// Whether an instruction repeats one that succeeded, on the same operands and with the same result.
    fn is_rerun(&self, value: ValueId, earlier: ValueId) -> bool {
        let (now, then) = (&self.program.values[value], &self.program.values[earlier]);
        let number = |operand: &ValueId| self.values.number(*operand);
        // A result may have come from the callee's returns, whatever the objects that it reads now hold.
        let is_determined = !matches!(now.op, Op::Call(_))
            || self.analysis.behaviour(value).is_empty()
            || (self.values.constant(value).is_none() && self.analysis.callees(value).functions.is_empty());
        let is_same_method = |callee: ValueId, other: ValueId| {
            let (a, b) = (&self.program.values[callee], &self.program.values[other]);
            matches!(a.op, Op::Get(Access::Member(_)))
                && a.op == b.op
                && number(&a.operands[0]) == number(&b.operands[0])
        };
        let skipped =
            usize::from(now.as_call().is_some() && is_same_method(now.operands[0], then.operands[0]));
        let [these, those] = [now, then].map(|it| it.operands.iter().skip(skipped).map(number));
        now.op.may_fail() && now.op == then.op && is_determined && these.eq(those)
    }

    fn find_invariants(&mut self) {
        let (program, loops) = (self.program, &self.values.cycles.loops);
        let mut hoister = Hoister::new(self.analysis, self.values);
        // For each instruction, the outermost loop that it can be hoisted out of.
        let mut outermost: IndexVec<ValueId, Option<BlockId>> = index_vec![None; program.values.len()];
        for (id, block) in program.blocks.iter_enumerated() {
            if !self.reached[id] || loops.innermost(id).is_none() {
                continue;
            }
            for &value in &block.values {
                let instruction = &program.values[value];
                if !matches!(instruction.op, Op::Phi(_)) {
                    let operands = instruction.operands.iter();
                    for &used in operands.filter(|&&used| self.roles[used] != Role::Literal) {
                        let home = program.values[used].block;
                        for header in loops.around(id).take_while(|&header| !loops.contains(header, home)) {
                            self.found.invariants.push(Invariant { value: used, header, hoistable: false });
                        }
                    }
                }
                let Some(number) = self.values.number(value) else { continue };
                if !matches!(self.roles[value], Role::Computation | Role::Copy) {
                    continue;
                }
                let birth = self.values.births[number];
                let mut hoistable = true;
                for header in loops.around(id).take_while(|&header| birth < program.blocks[header].values[0])
                {
                    let is_ready = |&operand: &ValueId| {
                        let leader = self.leaders[operand];
                        self.roles[leader] == Role::Literal
                            || self.values.constant(operand).is_some()
                            || !loops.contains(header, program.values[leader].block)
                            || outermost[leader].is_some_and(|outer| outer <= header)
                    };
                    let is_hoistable = hoistable
                        && self.roles[value] == Role::Computation
                        && instruction.operands.iter().all(is_ready)
                        && hoister.can_hoist(value, header);
                    hoistable = is_hoistable;
                    if is_hoistable {
                        outermost[value] = Some(header);
                    }
                    self.found.invariants.push(Invariant { value, header, hoistable: is_hoistable });
                }
            }
        }
    }
}
