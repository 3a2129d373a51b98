//! What a front end builds a program with.
//!
//! Call order: [`Builder::function`], then [`Builder::switch_to`] a block, [`Builder::emit`] into it and end
//! it with a terminator, and so on in any order of blocks; last, [`Builder::finish`]. The builder adds the
//! exception edges: while [`Builder::handler`] is set, an instruction that may fail ends its block.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{
    Block, BlockId, Constant, ConstantId, Edits, Function, FunctionId, Instruction, Op, Program, Test,
    Traits, TypeId, TypeName, ValueId, Variable, VariableId,
};
use crate::source::{Span, Symbol};

/// A place between two instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Position {
    block: BlockId,
    index: usize,
}

pub(crate) struct Builder {
    pub program: Program,
    /// Where errors go from here.
    pub handler: Option<BlockId>,
    current: BlockId,
    constants: FxHashMap<Constant, ConstantId>,
    /// One for each variable, in order.
    declarations: Vec<(Position, VariableId)>,
    insertions: Vec<(Position, ValueId)>,
    /// Instructions that are in no block any more, and those that get their uses.
    replacements: Vec<(ValueId, ValueId)>,
}

/// What is left of a block that is being written again.
pub(crate) struct Reopened {
    block: BlockId,
    values: smallvec::IntoIter<[ValueId; 8]>,
    successors: SmallVec<[BlockId; 2]>,
}

impl Builder {
    pub fn new(program: Program) -> Builder {
        let (constants, declarations, insertions, replacements) = Default::default();
        let current = BlockId::new(0);
        Builder { program, handler: None, current, constants, declarations, insertions, replacements }
    }

    /// Adds a function with an empty entry block and a finished exit.
    pub fn function(&mut self, name: Symbol, parent: Option<FunctionId>, span: Span) -> FunctionId {
        let next = self.program.blocks.next_idx();
        let function = self.program.functions.push(Function {
            name,
            span,
            parent,
            parameters: Vec::new(),
            variadic: false,
            traits: if parent.is_none() { Traits::RUNS_ONCE } else { Traits::empty() },
            entry: next,
            exit: next + 1,
            blocks: Vec::new(),
        });
        let end = Span { start: span.end, ..span };
        self.block_in(function, "entry", span);
        let exit = self.block_in(function, "exit", end);
        let value = self.program.values.push(Instruction::new(Op::Exit, &[], exit, end));
        self.program.blocks[exit].values.push(value);
        function
    }

    fn block_in(&mut self, function: FunctionId, role: &'static str, span: Span) -> BlockId {
        let (predecessors, successors) = (SmallVec::new(), SmallVec::new());
        self.program.blocks.push(Block {
            function,
            role,
            span,
            values: SmallVec::new(),
            predecessors,
            successors,
        })
    }

    /// Adds an empty block to the current function.
    pub fn block(&mut self, role: &'static str, span: Span) -> BlockId {
        self.block_in(self.current_function(), role, span)
    }

    pub fn current(&self) -> BlockId {
        self.current
    }

    pub fn current_function(&self) -> FunctionId {
        self.program.blocks[self.current].function
    }

    pub fn switch_to(&mut self, block: BlockId) {
        self.current = block;
    }

    pub fn position(&self) -> Position {
        Position { block: self.current, index: self.program.blocks[self.current].values.len() }
    }

    /// Adds a variable of which a new instance is made each time that control passes `scope`.
    pub fn variable(&mut self, name: Option<Symbol>, span: Span, scope: Position) -> VariableId {
        let owner = self.function_at(scope);
        let variable = Variable {
            name,
            span,
            owner,
            captured: false,
            exposed: false,
            visible: false,
            guarded: false,
            folded: false,
            copy_of: None,
        };
        let variable = self.program.variables.push(variable);
        self.declarations.push((scope, variable));
        variable
    }

    /// Moves the place where a variable's instances are made.
    pub fn redeclare(&mut self, variable: VariableId, scope: Position) {
        self.declarations[variable.index()].0 = scope;
    }

    pub fn function_at(&self, position: Position) -> FunctionId {
        self.program.blocks[position.block].function
    }

    pub fn intern(&mut self, constant: Constant) -> ConstantId {
        let table = &mut self.program.constants;
        *self.constants.entry(constant).or_insert_with_key(|constant| table.push(constant.clone()))
    }

    pub fn type_id(&mut self, name: TypeName) -> TypeId {
        let known = self.program.types.iter().rev().take(16).position(|other| *other == name);
        match known {
            Some(back) => self.program.types.last_idx() - back,
            None => self.program.types.push(name),
        }
    }

    pub fn constant(&mut self, constant: Constant, span: Span) -> ValueId {
        let id = self.intern(constant);
        self.emit(Op::Constant(id), &[], span)
    }

    /// Appends an instruction that is known not to fail, whatever its kind.
    pub fn emit_unguarded(&mut self, op: Op, operands: &[ValueId], span: Span) -> ValueId {
        let value = self.program.values.push(Instruction::new(op, operands, self.current, span));
        self.program.blocks[self.current].values.push(value);
        value
    }

    /// Adds an instruction that cannot fail at an earlier place, after the declarations and insertions there.
    pub fn insert(&mut self, at: Position, op: Op, operands: &[ValueId], span: Span) -> ValueId {
        let value = self.program.values.push(Instruction::new(op, operands, at.block, span));
        self.insertions.push((at, value));
        value
    }

    pub fn emit(&mut self, op: Op, operands: &[ValueId], span: Span) -> ValueId {
        let value = self.emit_unguarded(op, operands, span);
        if let Some(handler) = self.handler.filter(|_| op.may_fail()) {
            let next = self.block("ok", span);
            self.end(Op::Guard, &[], &[next, handler], span);
            self.current = next;
        }
        value
    }

    /// Ends the current block. The caller then switches to another.
    pub fn end(&mut self, op: Op, operands: &[ValueId], successors: &[BlockId], span: Span) {
        self.emit_unguarded(op, operands, span);
        self.program.blocks[self.current].successors = successors.into();
        for &successor in successors {
            self.program.blocks[successor].predecessors.push(self.current);
        }
    }

    pub fn jump(&mut self, to: BlockId, span: Span) {
        self.end(Op::Jump, &[], &[to], span);
    }

    /// Ends the current block with a jump, and goes on in its target.
    pub fn continue_in(&mut self, to: BlockId) {
        self.jump(to, self.program.blocks[to].span);
        self.current = to;
    }

    pub fn branch(&mut self, condition: ValueId, then: BlockId, otherwise: BlockId, span: Span) {
        self.end(Op::Branch, &[condition], &[then, otherwise], span);
    }

    /// A branch that the programmer wrote.
    pub fn test(&mut self, test: Test, condition: ValueId, then: BlockId, otherwise: BlockId, span: Span) {
        self.program.tests.push((self.program.values.next_idx(), test));
        self.branch(condition, then, otherwise, span);
    }

    /// Ends the current block as [`Builder::end`] does, and goes on in one that nothing reaches.
    pub fn leave(&mut self, op: Op, operands: &[ValueId], to: Option<BlockId>, span: Span) {
        self.end(op, operands, to.as_slice(), span);
        self.current = self.block("unreachable", span);
    }

    /// Empties a finished block and switches to it, so that code of any shape can replace some of its instructions.
    pub fn reopen(&mut self, block: BlockId) -> Reopened {
        self.current = block;
        let Block { values, successors, .. } = &mut self.program.blocks[block];
        Reopened { block, values: std::mem::take(values).into_iter(), successors: std::mem::take(successors) }
    }

    /// Appends a reopened block's instructions up to one that it leaves out, or else all of them and their edges.
    pub fn resume(&mut self, rest: &mut Reopened, until: Option<ValueId>) {
        let (current, Program { blocks, values, .. }) = (self.current, &mut self.program);
        for value in rest.values.by_ref().take_while(|&value| Some(value) != until) {
            values[value].block = current;
            blocks[current].values.push(value);
        }
        for successor in rest.successors.drain(..if until.is_none() { rest.successors.len() } else { 0 }) {
            blocks[current].successors.push(successor);
            let edge = blocks[successor].predecessors.iter_mut().find(|from| **from == rest.block);
            *edge.expect("an edge is listed at both ends") = current;
        }
    }

    /// Removes an instruction, and gives its uses to another.
    pub fn replace(&mut self, value: ValueId, by: ValueId) {
        self.replacements.push((value, by));
    }

    /// Puts the declarations and the inserted instructions in their blocks.
    pub(super) fn place_insertions(&mut self) {
        let program = &mut self.program;
        let declare = |(at, variable): (Position, VariableId)| {
            let span = program.variables[variable].span;
            (at, program.values.push(Instruction::new(Op::Declare(variable), &[], at.block, span)))
        };
        let mut additions: Vec<(Position, ValueId)> = self.declarations.drain(..).map(declare).collect();
        additions.append(&mut self.insertions);
        additions.sort_by_key(|(at, _)| (at.block, at.index));
        for group in additions.chunk_by(|a, b| a.0.block == b.0.block) {
            program.blocks[group[0].0.block].insert(group.iter().map(|&(at, value)| (at.index, value)));
        }
    }

    /// Drops what cannot be reached. `statements` says in which block each statement starts, in source
    /// order, so that the dead ones can be recorded.
    pub fn finish(mut self, statements: &[(BlockId, Span)]) -> Program {
        self.place_insertions();
        let mut program = self.program;
        for instruction in &program.values {
            if let Op::Load(variable) | Op::Store(variable) = instruction.op {
                let variable = &mut program.variables[variable];
                variable.captured |= variable.owner != program.blocks[instruction.block].function;
            }
        }
        let owners: Vec<FunctionId> = statements.iter().map(|&(at, _)| program.blocks[at].function).collect();
        let mut edits = Edits::new(&program);
        self.replacements.into_iter().for_each(|(value, by)| edits.replace(value, by));
        let renumbering = edits.apply(&mut program);
        for (&(block, span), function) in statements.iter().zip(owners) {
            let nested =
                |&(_, last): &(_, Span)| last.file == span.file && last.range().contains(&span.range().start);
            if renumbering.block(block).is_none() && !program.dead_code.last().is_some_and(nested) {
                program.dead_code.push((function, span));
            }
        }
        program
    }
}
