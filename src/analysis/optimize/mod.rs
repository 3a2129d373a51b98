//! Applies what value numbering found. The result prints the same and raises the same errors.
//!
//! Uses move to a constant or to the first available value of their number. An instruction goes only if nothing
//! uses it, it has no effect, and it cannot fail where it stands.

#[cfg(test)]
mod tests;

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::values::{Constraints, Opportunities, Role, Values};
use super::{Analysis, Kinds};
use crate::ir::{BlockId, Constant, ConstantId, Edits, FunctionId, Instruction, Op, Program, ValueId};

/// How often each change was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Counts {
    /// Computations and loads that were removed in favour of an earlier value.
    pub subexpressions: usize,
    pub loads: usize,
    /// Copies, phis and side effects whose uses now take the original.
    pub copies: usize,
    /// Instructions whose uses now take a literal.
    pub constants: usize,
    pub hoisted: usize,
    pub branches: usize,
    /// Unreachable blocks that were removed.
    pub blocks: usize,
    pub indexes: usize,
}

impl Counts {
    /// Each count, with what was done.
    pub fn labelled(self) -> [(&'static str, usize); 8] {
        [
            ("common subexpressions removed", self.subexpressions),
            ("redundant loads removed", self.loads),
            ("copies propagated", self.copies),
            ("constants propagated", self.constants),
            ("invariants hoisted", self.hoisted),
            ("branches folded", self.branches),
            ("unreachable blocks removed", self.blocks),
            ("safe indexes marked", self.indexes),
        ]
    }
}

/// A program in final SSA form, with new ids for blocks and instructions. Functions and variables keep theirs.
pub(crate) struct Optimized {
    pub program: Program,
    pub counts: Counts,
    /// For each instruction, the one of the old program that it comes from.
    pub origins: IndexVec<ValueId, ValueId>,
    /// The gets and sets that need no bounds check, sorted.
    pub safe_indexes: Vec<ValueId>,
}

impl Optimized {
    /// Numbers the values by the analysis's method, and applies all that is found.
    pub fn new(analysis: &Analysis) -> Optimized {
        let values = Values::new(analysis, analysis.numbering);
        let constraints = Constraints::new(analysis, &values);
        optimize(analysis, &values, &Opportunities::new(analysis, &values, &constraints))
    }
}

struct Optimizer<'a> {
    analysis: &'a Analysis<'a>,
    old: &'a Program,
    values: &'a Values,
    found: &'a Opportunities,
    /// It has the old ids until the edits are applied.
    program: Program,
    counts: Counts,
    /// The value that takes over an instruction's uses.
    substitutes: IndexVec<ValueId, ValueId>,
    /// For each literal that was added, the instruction whose value it is.
    sources: Vec<ValueId>,
}

pub(crate) fn optimize(analysis: &Analysis, values: &Values, opportunities: &Opportunities) -> Optimized {
    let old = &analysis.program;
    let mut optimizer = Optimizer {
        analysis,
        old,
        values,
        found: opportunities,
        program: old.clone(),
        counts: Counts::default(),
        substitutes: old.values.indices().collect(),
        sources: Vec::new(),
    };
    optimizer.fold_edges();
    optimizer.choose_substitutes();
    let redirected = optimizer.redirect_uses();
    let edits = optimizer.sweep(&redirected);
    optimizer.hoist(&edits);
    let Optimizer { mut program, mut counts, sources, .. } = optimizer;
    let renumbering = edits.apply(&mut program);
    let origin =
        |&value: &ValueId| value.index().checked_sub(old.values.len()).map_or(value, |added| sources[added]);
    let mut safe_indexes: Vec<ValueId> =
        opportunities.in_bounds.iter().filter_map(|&access| renumbering.value(access)).collect();
    safe_indexes.sort_unstable();
    (counts.indexes, counts.blocks) = (safe_indexes.len(), old.blocks.len() - program.blocks.len());
    Optimized { origins: renumbering.old_values.iter().map(origin).collect(), program, counts, safe_indexes }
}

impl Optimizer<'_> {
    fn may_run(&self, value: ValueId) -> bool {
        self.found.unreachable.binary_search(&self.old.values[value].block).is_err()
    }

    fn cannot_fail(&self, value: ValueId) -> bool {
        !self.old.values[value].op.may_fail() || self.found.cannot_fail.binary_search(&value).is_ok()
    }

    fn keep_only_edge(&mut self, block: BlockId, index: usize) {
        let block = &mut self.program.blocks[block];
        block.successors = [block.successors[index]][..].into();
        let terminator = &mut self.program.values[block.terminator()];
        terminator.op = Op::Jump;
        terminator.operands.clear();
    }

    fn fold_edges(&mut self) {
        for &(branch, outcome) in &self.found.decided {
            self.keep_only_edge(self.old.values[branch].block, usize::from(!outcome));
        }
        self.counts.branches = self.found.decided.len();
        for block in self.old.blocks.indices() {
            if self.old.guarded(block).is_some_and(|value| self.cannot_fail(value)) {
                self.keep_only_edge(block, 0);
            }
        }
    }

    fn choose_substitutes(&mut self) {
        for &(value, earlier) in self.found.redundant.iter().chain(&self.found.copies) {
            self.substitutes[value] = earlier;
        }
        let mut ids: FxHashMap<&Constant, ConstantId> =
            self.old.constants.iter_enumerated().map(|(id, constant)| (constant, id)).collect();
        let mut literals: FxHashMap<(FunctionId, ConstantId), ValueId> = FxHashMap::default();
        let mut added: IndexVec<FunctionId, Vec<ValueId>> = index_vec![Vec::new(); self.old.functions.len()];
        for (value, instruction) in self.old.values.iter_enumerated() {
            let is_computed = !matches!(instruction.op, Op::Constant(_)) && self.may_run(value);
            let Some(constant) = self.values.constant(value).filter(|_| is_computed) else { continue };
            let id = *ids.entry(constant).or_insert_with(|| self.program.constants.push(constant.clone()));
            let function = self.old.function_of(value);
            self.substitutes[value] = *literals.entry((function, id)).or_insert_with(|| {
                let entry = self.old.functions[function].entry;
                let made = Instruction::new(Op::Constant(id), &[], entry, instruction.span);
                let literal = self.program.values.push(made);
                added[function].push(literal);
                self.sources.push(value);
                literal
            });
        }
        for (function, literals) in self.old.functions.iter().zip(added) {
            self.program.blocks[function.entry].values.insert_many(0, literals);
        }
    }

    /// The instructions that pass on whether a variable is assigned, which a nil does not tell.
    fn checked_for_assignment(&self) -> IndexVec<ValueId, bool> {
        let values = &self.old.values;
        let mut is_checked = index_vec![false; values.len()];
        let mut stack: Vec<ValueId> =
            values.indices().filter(|&value| values[value].op == Op::CheckAssigned).collect();
        while let Some(value) = stack.pop() {
            let passes_on = matches!(
                values[value].op,
                Op::CheckAssigned | Op::Phi(_) | Op::SideEffect(_) | Op::Receiver(_)
            );
            if passes_on && !std::mem::replace(&mut is_checked[value], true) {
                stack.extend(&values[value].operands);
            }
        }
        is_checked
    }

    /// Gives the instructions that lost a use.
    fn redirect_uses(&mut self) -> IndexVec<ValueId, bool> {
        let is_checked = self.checked_for_assignment();
        let mut redirected = index_vec![false; self.old.values.len()];
        for (value, old) in self.old.values.iter_enumerated() {
            if !self.may_run(value) {
                continue;
            }
            // These name a call, not its result.
            let cause = match old.op {
                Op::SideEffect(_) | Op::Receiver(_) => Some(0),
                Op::SetReceiver(_) => Some(old.operands.len() - 1),
                _ => None,
            };
            let instruction = &mut self.program.values[value];
            let operands =
                instruction.operands.iter_mut().enumerate().filter(|&(index, _)| Some(index) != cause);
            let tells_assignment = is_checked[value] || matches!(old.op, Op::Store(_));
            let uses = operands.map(|(_, used)| (used, tells_assignment));
            for (used, tells_assignment) in
                uses.chain(instruction.bindings.iter_mut().map(|(_, used)| (used, true)))
            {
                let substitute = self.substitutes[*used];
                if substitute != *used
                    && !(tells_assignment && self.analysis.kinds(*used).contains(Kinds::NIL))
                {
                    redirected[*used] = true;
                    *used = substitute;
                }
            }
        }
        redirected
    }

    fn is_removable(&self, value: ValueId) -> bool {
        value >= self.old.values.len()
            || match Role::of(self.analysis, value) {
                Role::Literal => true,
                Role::Computation => self.cannot_fail(value),
                Role::Copy => matches!(self.old.values[value].op, Op::Copy | Op::Phi(_)),
                Role::Other => false,
            }
    }

    /// Removes what has no use left, and counts the substitutions.
    fn sweep(&mut self, redirected: &IndexVec<ValueId, bool>) -> Edits {
        let mut is_used = index_vec![false; self.program.values.len()];
        let must_stay = |&value: &ValueId| self.may_run(value) && !self.is_removable(value);
        let mut stack: Vec<ValueId> = self.old.values.indices().filter(must_stay).collect();
        while let Some(value) = stack.pop() {
            if !std::mem::replace(&mut is_used[value], true) {
                stack.extend(self.program.values[value].uses());
            }
        }
        let mut edits = Edits::new(&self.program);
        for value in self.program.values.indices().filter(|&value| !is_used[value]) {
            if value >= self.old.values.len() || self.may_run(value) {
                edits.remove(value);
            }
        }
        for (value, &substitute) in self.substitutes.iter_enumerated().filter(|&(value, &by)| by != value) {
            let counts = &mut self.counts;
            let is_gone = !is_used[value];
            let (count, is_done) = match (self.old.values[value].op, Role::of(self.analysis, value)) {
                (Op::Get(_) | Op::Extract { .. }, _) => (&mut counts.loads, is_gone),
                _ if substitute >= self.old.values.len() => {
                    (&mut counts.constants, is_gone || redirected[value])
                }
                (_, Role::Computation) => (&mut counts.subexpressions, is_gone),
                _ => (&mut counts.copies, is_gone || redirected[value]),
            };
            *count += usize::from(is_done);
        }
        edits
    }

    /// Moves each invariant before the outermost loop that it can leave. Operands come first, having lower ids.
    fn hoist(&mut self, edits: &Edits) {
        let mut moved: Vec<(BlockId, ValueId)> = Vec::new();
        for loops in self.found.invariants.chunk_by(|a, b| a.value == b.value) {
            let Some(outermost) = loops.iter().find(|invariant| invariant.hoistable) else { continue };
            let value = outermost.value;
            let Some(target) = Values::preheader(self.analysis, outermost.header) else { continue };
            let operands = self.program.values[value].operands.clone();
            let is_before = |operand: ValueId| self.program.values[operand].block < outermost.header;
            let late: Vec<ValueId> = operands.into_iter().filter(|&operand| !is_before(operand)).collect();
            if !edits.is_kept(value)
                || late.iter().any(|&operand| Role::of(self.analysis, operand) != Role::Literal)
            {
                continue;
            }
            for value in late.into_iter().chain([value]) {
                if std::mem::replace(&mut self.program.values[value].block, target) != target {
                    moved.push((target, value));
                }
            }
            self.counts.hoisted += 1;
        }
        for (id, block) in self.program.blocks.iter_mut_enumerated() {
            block.values.retain(|&mut value| self.program.values[value].block == id);
        }
        for (target, value) in
            moved.into_iter().filter(|&(target, value)| self.program.values[value].block == target)
        {
            let values = &mut self.program.blocks[target].values;
            values.insert(values.len() - 1, value);
        }
    }
}
