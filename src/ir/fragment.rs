//! One file's IR apart from any program, and its way into one.
//!
//! A fragment numbers everything from 0 and has its own names and constants. Appending it moves each id past those
//! that the program has already, so the ids of a linked program are prefix sums.

use rustc_hash::FxHashMap;

use super::{
    Block, BlockId, Builder, Constant, ConstantId, Function, FunctionId, Instruction, MAIN, Op, Program,
    Test, ValueId, Variable, VariableId,
};
use crate::graph::{Id, Relation};
use crate::source::{FileId, Span, Symbol};

/// Functions as a [`Builder`] had them: with loads and stores, and with blocks that nothing may reach. It cannot be
/// changed, and takes less than half of the memory of a [`Program`], since many wait while others are analysed.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fragment {
    /// The bytes of each name.
    names: Relation<u32, u8>,
    constants: Box<[Constant]>,
    functions: Box<[Function]>,
    variables: Box<[Variable]>,
    blocks: Box<[(FunctionId, &'static str, Span)]>,
    contents: Relation<BlockId, ValueId>,
    predecessors: Relation<BlockId, BlockId>,
    successors: Relation<BlockId, BlockId>,
    values: Box<[(Op, Span)]>,
    operands: Relation<ValueId, ValueId>,
    tests: Box<[(ValueId, Test)]>,
}

/// What the ids of a fragment are in the program that it was appended to.
pub(crate) struct Relocation {
    file: FileId,
    names: Vec<Symbol>,
    function: FunctionId,
    block: BlockId,
    value: ValueId,
    variable: VariableId,
}

impl Relocation {
    pub fn name(&self, name: Symbol) -> Symbol {
        self.names[lasso::Key::into_usize(name)]
    }

    pub fn block(&self, block: BlockId) -> BlockId {
        self.block + block
    }

    pub fn value(&self, value: ValueId) -> ValueId {
        self.value + value
    }

    pub fn variable(&self, variable: VariableId) -> VariableId {
        self.variable + variable
    }

    pub fn span(&self, span: Span) -> Span {
        Span { file: self.file, ..span }
    }

    fn op(&self, mut op: Op, constants: &[ConstantId]) -> Op {
        use super::{Access::*, Container::*};
        match &mut op {
            Op::Constant(id) | Op::New(Bytes(id) | Fuzz(id) | Pattern(id)) => *id = constants[id.index()],
            Op::Closure(function) => *function += self.function,
            Op::Declare(x) | Op::Load(x) | Op::Store(x) | Op::Receiver(x) => *x += self.variable,
            Op::Global(name) => *name = self.name(*name),
            Op::Get(key) | Op::Set(key) | Op::SetReceiver(key) | Op::Define(key, _) | Op::Delete(key) => {
                if let Member(name) | Property(name) = key {
                    *name = self.name(*name);
                }
            }
            _ => {}
        }
        op
    }
}

impl Fragment {
    /// The first function is the file's top-level code. No instruction may name a type.
    pub fn new(mut builder: Builder) -> Fragment {
        builder.place_insertions();
        let Program { names, functions, blocks, values, variables, constants, types, tests, .. } =
            builder.program;
        assert!(types.is_empty(), "types are not relocated");
        let names: Vec<&str> = names.strings().collect();
        Fragment {
            names: Relation::of_lists(names.iter().map(|name| name.as_bytes())),
            constants: constants.raw.into(),
            functions: functions.raw.into(),
            variables: variables.raw.into(),
            blocks: blocks.iter().map(|block| (block.function, block.role, block.span)).collect(),
            contents: Relation::of_lists(blocks.iter().map(|block| &block.values[..])),
            predecessors: Relation::of_lists(blocks.iter().map(|block| &block.predecessors[..])),
            successors: Relation::of_lists(blocks.iter().map(|block| &block.successors[..])),
            values: values.iter().map(|instruction| (instruction.op, instruction.span)).collect(),
            operands: Relation::of_lists(values.iter().map(|instruction| &instruction.operands[..])),
            tests: tests.into(),
        }
    }

    /// Adds it to a program as the code of a file, nested in the root. The names in `renamed` are changed, in
    /// strings too.
    pub fn append_to(
        &self,
        builder: &mut Builder,
        file: FileId,
        renamed: &FxHashMap<&[u8], String>,
    ) -> Relocation {
        let constant = |constant: &Constant| match constant {
            Constant::String(text) if let Some(new) = renamed.get(&**text) => {
                builder.intern(Constant::String(new.as_bytes().into()))
            }
            _ => builder.intern(constant.clone()),
        };
        let constants: Vec<ConstantId> = self.constants.iter().map(constant).collect();
        let program = &mut builder.program;
        let name = |name: &[u8]| {
            let own = str::from_utf8(name).expect("a name is text");
            program.names.get_or_intern(renamed.get(name).map_or(own, String::as_str))
        };
        let to = Relocation {
            file,
            names: self.names.keys().map(|key| self.names.of(key)).map(name).collect(),
            function: program.functions.next_idx(),
            block: program.blocks.next_idx(),
            value: program.values.next_idx(),
            variable: program.variables.next_idx(),
        };
        program.functions.extend(self.functions.iter().map(|function| Function {
            name: to.name(function.name),
            span: to.span(function.span),
            parent: Some(function.parent.map_or(MAIN, |parent| to.function + parent)),
            parameters: function.parameters.iter().map(|&parameter| to.value(parameter)).collect(),
            entry: to.block(function.entry),
            exit: to.block(function.exit),
            blocks: Vec::new(),
            ..*function
        }));
        program.variables.extend(self.variables.iter().map(|variable| Variable {
            name: variable.name.map(|name| to.name(name)),
            span: to.span(variable.span),
            owner: to.function + variable.owner,
            copy_of: variable.copy_of.map(|original| to.variable(original)),
            ..*variable
        }));
        program.values.extend(self.values.iter().enumerate().map(|(index, &(op, span))| Instruction {
            operands: self.operands.of(ValueId::new(index)).iter().map(|&it| to.value(it)).collect(),
            ..Instruction::new(to.op(op, &constants), &[], to.block, to.span(span))
        }));
        for (index, &(function, role, span)) in self.blocks.iter().enumerate() {
            let own = BlockId::from_index(index);
            let block = program.blocks.push(Block {
                function: to.function + function,
                role,
                span: to.span(span),
                values: self.contents.of(own).iter().map(|&value| to.value(value)).collect(),
                predecessors: self.predecessors.of(own).iter().map(|&from| to.block(from)).collect(),
                successors: self.successors.of(own).iter().map(|&next| to.block(next)).collect(),
            });
            program.blocks[block].values.iter().for_each(|&value| program.values[value].block = block);
        }
        program.tests.extend(self.tests.iter().map(|&(branch, test)| (to.value(branch), test)));
        to
    }
}
