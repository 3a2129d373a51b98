//! Dominance, post-dominance, control dependence, loops, and the branches that are said to be decided.

use super::{Checker, Shadow, complain};
use crate::audit::ledger::Kind;
use crate::audit::machine::Machine;
use crate::ir::{BlockId, Op, Program};
use crate::source::Diagnostic;

fn about(program: &Program, block: BlockId, message: String) -> Diagnostic {
    let span = program.blocks[block].span;
    Diagnostic::error(span, message).label(span, format!("{block:?}, {}", program.blocks[block].role))
}

impl Checker<'_> {
    pub(super) fn arrived(&mut self, machine: &Machine, block: BlockId, from: Option<BlockId>) {
        let (claims, program) = (self.claims, self.claims.program);
        self.clock += 1;
        let shadow = self.shadows.entry(machine.activation().began).or_default();
        let earlier = shadow.visits.insert(block, self.clock);
        let visit = |block| shadow.visits.get(&block).copied();

        // Were a dominator's own dominator the later of the two, a path would avoid it.
        if let Some(parent) = claims.dominators.parent(block) {
            let holds = visit(parent) > claims.dominators.parent(parent).and_then(visit);
            self.ledger.check(Kind::Dominates, [block.index(), 0, 0], holds, || {
                about(program, block, format!("{block:?} was reached around its dominator {parent:?}"))
            });
        }

        let (controls, entry) =
            (&claims.controls[block], program.functions[program.blocks[block].function].entry);
        if !controls.is_empty() && !claims.post_dominators.dominates(block, entry) {
            let holds = controls.iter().any(|&branch| visit(program.values[branch].block).is_some());
            self.ledger.check(Kind::ControlDepends, [block.index(), 0, 0], holds, || {
                about(program, block, format!("{block:?} ran, and none of the branches that control it had"))
            });
        }

        let headers = &claims.loops[block];
        for &header in headers {
            let holds = visit(header).is_some();
            self.ledger.check(Kind::InLoop, [block.index(), header.index(), 0], holds, || {
                about(program, block, format!("{block:?} ran before the header {header:?} of its loop"))
            });
        }
        if earlier.is_some() {
            let holds = headers.iter().any(|&header| visit(header) > earlier);
            self.ledger.check(Kind::InLoop, [block.index(), block.index(), 0], holds, || {
                about(program, block, format!("{block:?} ran again, but no loop around it went round"))
            });
        }
        if headers.contains(&block) && from.is_none_or(|from| !claims.loops[from].contains(&block)) {
            shadow.loop_entries.insert(block, machine.heap.now);
        }
        self.check_decisions(block, from);
    }

    fn check_decisions(&mut self, block: BlockId, from: Option<BlockId>) {
        let program = self.claims.program;
        if self.claims.opportunities.unreachable.binary_search(&block).is_ok() {
            self.ledger.check(Kind::Unreachable, [block.index(), 0, 0], false, || {
                about(program, block, format!("{block:?} is said never to run, and it ran"))
            });
        }
        let Some(from) = from.map(|from| &program.blocks[from]) else { return };
        let (branch, decided) = (from.terminator(), &self.claims.opportunities.decided);
        if let Ok(at) = decided.binary_search_by_key(&branch, |&(branch, _)| branch) {
            let outcome = decided[at].1;
            let holds = outcome == (from.successors[0] == block);
            self.ledger.check(Kind::Decided, [branch.index(), 0, 0], holds, || {
                complain(
                    program,
                    branch,
                    format!("the condition is said to be always {outcome}, and was not"),
                )
            });
        }
    }

    /// A block that is said to be unreachable has been put to the test if its function has run.
    pub(super) fn count_unreachable(&mut self) {
        let program = self.claims.program;
        let ran = self.trace.instructions(program);
        for &block in &self.claims.opportunities.unreachable {
            let entry = program.functions[program.blocks[block].function].entry;
            if ran[program.blocks[entry].values[0]] {
                self.ledger.count(Kind::Unreachable, [block.index(), 0, 0]);
            }
        }
    }

    /// Post-dominance speaks only of the activations that return, or end in a `panic` of their own.
    pub(super) fn check_way_out(&mut self, machine: &Machine, shadow: &Shadow, returned: bool) {
        let (claims, program, activation) = (self.claims, self.claims.program, machine.activation());
        if !returned && program.values[activation.at].op != Op::Throw {
            return;
        }
        for &block in &program.functions[activation.function].blocks {
            let visit = shadow.visits.get(&block);
            if let Some(parent) = claims.post_dominators.parent(block).filter(|_| visit.is_some()) {
                let holds = shadow.visits.get(&parent) > visit;
                self.ledger.check(Kind::PostDominates, [block.index(), 0, 0], holds, || {
                    let message =
                        format!("the function was left from {block:?} around its post-dominator {parent:?}");
                    about(program, block, message)
                });
            }
            if claims.controls[block].is_empty() && !program.blocks[block].predecessors.is_empty() {
                self.ledger.check(Kind::ControlDepends, [block.index(), 0, 0], visit.is_some(), || {
                    let message = format!("no branch is said to control {block:?}, and it was skipped");
                    about(program, block, message)
                });
            }
        }
    }
}
