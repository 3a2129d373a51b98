//! The functions whose result Yak's virtual machine may take from somewhere other than a `return`.
//!
//! It keeps one slot for a function's result, which every expression statement overwrites, and it takes whatever
//! operand is left when the function runs off its end. Both show only when the function is left in an unusual way.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Lowering;
use crate::frontend::yak::syntax::ast::StmtKind;
use crate::ir::{BlockId, FunctionId, Op, Program, Traits, VariableId};
use crate::source::Span;

#[derive(Default)]
pub(super) struct Leftovers {
    /// The `try` blocks around the code being lowered, in whichever function.
    pub open_tries: usize,
    with_expression_statement: FxHashSet<FunctionId>,
    /// For the handler of a `try` block that has a `defer`, the variable that is set when that is reached.
    stops: FxHashMap<BlockId, VariableId>,
}

/// The name of a value that is true in the virtual machine, and that the analyses know nothing of.
/// The facts thus hold whether or not a `defer` in a `try` block ends its function.
pub(crate) const ENDS_AFTER_TRY: &str = "ends after try";

impl Lowering<'_> {
    pub(super) fn note_leftover(&mut self, statement: &StmtKind, span: Span) {
        let function = self.builder.current_function();
        let is_in_own_try = !self.frame.handlers.is_empty();
        let is_cut_short = match statement {
            StmtKind::Expr(_) => {
                self.leftovers.with_expression_statement.insert(function);
                false
            }
            // It is compiled as the end of the `try` block that the function is written in.
            StmtKind::Return(_) => self.leftovers.open_tries > 0 && !is_in_own_try,
            // It ends the function when the block ends.
            StmtKind::Defer(_) if let Some(&handler) = self.frame.handlers.last() => {
                let stop = self.leftovers.stops.entry(handler);
                let stop = *stop.or_insert_with(|| self.builder.variable(None, span, self.frame.start));
                let name = self.builder.program.names.get_or_intern_static(ENDS_AFTER_TRY);
                let unknown = self.builder.emit(Op::Global(name), &[], span);
                self.store(stop, unknown, span);
                true
            }
            _ => false,
        };
        if is_cut_short {
            self.builder.program.functions[function].traits |= Traits::UNKNOWN_RESULT;
        }
    }

    /// At the end of a `try` block, leaves the function if the block has deferred anything.
    pub(super) fn stop_after_try(&mut self, handler: BlockId, span: Span) {
        let Some(stop) = self.leftovers.stops.remove(&handler) else { return };
        let (then, done) = (self.builder.block("if.then", span), self.builder.block("if.done", span));
        let stops = self.load(stop, span);
        self.builder.branch(stops, then, done, span);
        self.builder.switch_to(then);
        self.return_nil(span);
        self.builder.switch_to(done);
    }
}

impl Leftovers {
    /// Marks the functions that may end after a panic with no `return`: by `recover()`, or past a `catch`.
    pub fn mark(&self, program: &mut Program) {
        let having = |op: Op| -> FxHashSet<FunctionId> {
            let found = program.instructions().filter(|(_, instruction)| instruction.op == op);
            found.map(|(value, _)| program.function_of(value)).collect()
        };
        let (deferring, recovering) = (having(Op::Resume), having(Op::Recover));
        let owner = |&function: &FunctionId| {
            let mut nearest =
                program.ancestors(function).take(2).filter(|&it| program.functions[it].parent.is_some());
            nearest.find(|it| deferring.contains(it))
        };
        // A `recover()` in a function that defers nothing, and is in none that does, serves whoever calls it.
        let is_local = |it: &FunctionId| program.functions[*it].parent.is_none() || owner(it).is_some();
        let mut marked: Vec<FunctionId> = match recovering.iter().all(is_local) {
            true => recovering
                .iter()
                .flat_map(|&it| program.ancestors(it))
                .filter(|it| deferring.contains(it))
                .collect(),
            false => deferring.iter().copied().collect(),
        };
        marked.retain(|function| self.with_expression_statement.contains(function));

        let handlers = program.blocks.iter_enumerated().filter(|(_, block)| block.role == "catch");
        let mut pending: Vec<BlockId> = handlers.map(|(id, _)| id).collect();
        let mut seen: FxHashSet<BlockId> = pending.iter().copied().collect();
        while let Some(block) = pending.pop().map(|id| &program.blocks[id]) {
            let end = &program.values[block.terminator()];
            // The `return` that the source leaves out stands on the closing brace.
            let is_implied = end.op == Op::Return && end.span.range().len() == 1;
            marked.extend(is_implied.then_some(block.function));
            pending.extend(block.successors.iter().filter(|&&next| seen.insert(next)));
        }
        for function in marked {
            program.functions[function].traits |= Traits::UNKNOWN_RESULT;
        }
    }
}
