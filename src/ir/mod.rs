//! The intermediate representation: functions of basic blocks of instructions, in SSA form.
//!
//! Every instruction is a value, whether or not it has a useful result. Ids are indices into tables
//! of the whole [`Program`], and analyses keep their results in side tables.
//!
//! A front end reads and writes every variable with [`Op::Load`] and [`Op::Store`]. The analyses turn
//! those into SSA values: a local's loads and stores vanish; a captured variable (a *cell*) keeps its
//! stores, and keeps a load only where its value cannot be known. [`verify`] states the invariants.

mod builder;
mod compact;
mod constant;
mod declarations;
mod fragment;
mod op;
mod outline;
mod print;
mod semantics;
mod verify;

use index_vec::{IndexVec, define_index_type};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use thin_vec::ThinVec;

use crate::graph::{Graph, Id};
use crate::source::{Interner, SourceMap, Span, Symbol};

pub(crate) use builder::{Builder, Position};
pub(crate) use compact::{Edits, Renumbering, gather};
pub(crate) use constant::{Constant, TypeName, escape_bytes};
pub(crate) use declarations::{Annotation, Declaration, Declared, Import, Offer, TypeDeclaration};
pub(crate) use fragment::{Fragment, Relocation};
pub(crate) use op::{
    Access, BinaryOp, CallForm, Coercing, Container, Contents, Definition, Op, Part, UnaryOp,
};
pub(crate) use outline::{Holder, Outline, PieceKind};
pub(crate) use print::Printer;
pub(crate) use semantics::{Installer, ObjectModel, Semantics};
pub(crate) use verify::verify;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident $format:literal;)*) => {$(
        define_index_type! {
            $(#[$doc])*
            pub(crate) struct $name = u32;
            DEBUG_FORMAT = $format;
            DISABLE_MAX_INDEX_CHECK = true;
        }

        impl Id for $name {
            fn from_index(index: usize) -> $name {
                $name::new(index)
            }

            fn to_index(self) -> usize {
                self.index()
            }
        }
    )*};
}

ids! {
    /// A function. Parents come before the functions nested in them.
    FunctionId "f{}";
    /// A block. Those of one function are consecutive, in reverse postorder.
    BlockId "b{}";
    /// An instruction and its result. Those of one block are consecutive, in order.
    ValueId "v{}";
    /// One declaration of a variable.
    VariableId "x{}";
    ConstantId "c{}";
    TypeId "t{}";
}

/// The top-level code. In a program of modules, each file's is a function nested in this one.
pub(crate) const MAIN: FunctionId = FunctionId::from_raw_unchecked(0);

/// One unit of analysis: a source file with the files that it pulls in.
#[derive(Clone)]
pub(crate) struct Program {
    pub sources: SourceMap,
    pub names: Interner,
    pub functions: IndexVec<FunctionId, Function>,
    pub blocks: IndexVec<BlockId, Block>,
    pub values: IndexVec<ValueId, Instruction>,
    pub variables: IndexVec<VariableId, Variable>,
    /// Each constant once, so equal ids mean equal constants.
    pub constants: IndexVec<ConstantId, Constant>,
    pub types: IndexVec<TypeId, TypeName>,
    /// The values that each named variable holds at some time, sorted. SSA construction fills it.
    pub holders: Vec<(ValueId, VariableId)>,
    /// The branches that the programmer wrote, in order.
    pub tests: Vec<(ValueId, Test)>,
    /// Code that no path reaches, such as that after a `return`. It has no blocks.
    pub dead_code: Vec<(FunctionId, Span)>,
    pub outline: Outline,
    pub declarations: Vec<Declaration>,
    pub semantics: &'static Semantics,
    /// The host's names that may stand for something else than their models say, such as a mocked module.
    pub replaced: Vec<Symbol>,
    /// Those that the program reads as properties of the global object, and not as modules.
    pub globals: FxHashSet<Symbol>,
}

/// The construct that a written branch belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Test {
    /// An `if` or a `?:`.
    If,
    Loop,
    Case,
    /// An `&&`, `||`, `??` or `?.` that is not the test of one of those.
    Operator,
}

impl Test {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Function {
    /// `main`, the name that the literal declares or is assigned to, or `anonymous`.
    pub name: Symbol,
    pub span: Span,
    pub parent: Option<FunctionId>,
    /// The [`Op::Parameter`] instructions, in order.
    pub parameters: Vec<ValueId>,
    /// The last parameter collects the remaining arguments in a new list.
    pub variadic: bool,
    pub traits: Traits,
    pub entry: BlockId,
    /// Ends in [`Op::Exit`]. It is the one block that may be unreachable, if the function never returns.
    pub exit: BlockId,
    /// In reverse postorder; the entry is first and the exit last.
    pub blocks: Vec<BlockId>,
}

bitflags::bitflags! {
    /// How a function is called.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Traits: u8 {
        /// It is top-level code, which a call runs only if it has not run yet.
        const RUNS_ONCE = 1;
        /// It takes any number of arguments, is an object with properties, and collects the rest in an array.
        const OBJECT = 1 << 1;
        /// A call gives a promise, and runs the body up to its first [`Op::Await`].
        const ASYNC = 1 << 2;
        /// A call gives an iterator, which runs the body.
        const GENERATOR = 1 << 3;
        /// Its [`Op::This`] is always an object: the global one in place of null or undefined, and a wrapper
        /// in place of any other primitive.
        const BOXES_THIS = 1 << 4;
        /// It is a class, so a call without `new` fails.
        const CLASS = 1 << 5;
        /// It is top-level code that may run anew after all, while closures of the earlier run live on.
        const RELOADED = 1 << 6;
        /// A call may give any value, besides those that it returns.
        const UNKNOWN_RESULT = 1 << 7;
        /// Any of the traits with which a call may return before the whole body has run.
        const NOT_RUN_BY_CALL = Self::RUNS_ONCE.bits() | Self::ASYNC.bits() | Self::GENERATOR.bits();
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub function: FunctionId,
    /// What the block is for, such as `if.then`.
    pub role: &'static str,
    pub span: Span,
    /// Phis first, and exactly one terminator, last.
    pub values: SmallVec<[ValueId; 8]>,
    /// No block occurs twice. A phi's operands are in this order.
    pub predecessors: SmallVec<[BlockId; 4]>,
    /// In the order that the terminator describes.
    pub successors: SmallVec<[BlockId; 2]>,
}

/// Dozens of passes read every instruction, so it is kept within a cache line.
#[derive(Clone, Debug)]
pub(crate) struct Instruction {
    pub op: Op,
    pub operands: SmallVec<[ValueId; 4]>,
    /// On a call, the present values of variables that the callee may read. On [`Op::Exit`], the last
    /// values of the outer variables that the function may write. Sorted. These are uses, like operands.
    pub bindings: ThinVec<(VariableId, ValueId)>,
    pub block: BlockId,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Variable {
    /// `None` for a temporary of the front end's own, which no fact mentions.
    pub name: Option<Symbol>,
    pub span: Span,
    /// The function in whose activations the variable's instances live.
    pub owner: FunctionId,
    /// A nested function reads or writes it.
    pub captured: bool,
    /// Code that we cannot see, such as `eval`'s, may read and write it.
    pub exposed: bool,
    /// Such code may read it, as a template does a component's constant.
    pub visible: bool,
    /// Reading it before its owner's first store is an error, so no read sees it unassigned.
    pub guarded: bool,
    /// Some of its uses leave no load. The front end writes what it stands for, as for `const fs = require("fs")`,
    /// or drops them, as for `typeof x` in a type.
    pub folded: bool,
    /// The declaration of which this is one iteration's copy. Facts name the original.
    pub copy_of: Option<VariableId>,
}

impl Variable {
    /// Whether the variable needs storage of its own, so that its [`Op::Declare`] and stores stay.
    pub fn is_cell(&self) -> bool {
        self.captured || self.exposed || self.visible
    }
}

/// The operands of an [`Op::Call`], by role.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Call<'a> {
    pub form: CallForm,
    pub callee: ValueId,
    pub receiver: Option<ValueId>,
    pub arguments: &'a [ValueId],
}

impl Instruction {
    pub fn new(op: Op, operands: &[ValueId], block: BlockId, span: Span) -> Instruction {
        Instruction { op, operands: operands.into(), bindings: ThinVec::new(), block, span }
    }

    pub fn as_call(&self) -> Option<Call<'_>> {
        let Op::Call(form) = self.op else { return None };
        Some(Call {
            form,
            callee: self.operands[0],
            receiver: form.receiver.then(|| self.operands[1]),
            arguments: &self.operands[1 + usize::from(form.receiver)..],
        })
    }

    /// Operands, then bound values.
    pub fn uses(&self) -> impl Iterator<Item = ValueId> + '_ {
        self.operands.iter().copied().chain(self.bindings.iter().map(|&(_, value)| value))
    }

    pub fn binding(&self, variable: VariableId) -> Option<ValueId> {
        let at = self.bindings.binary_search_by_key(&variable, |&(bound, _)| bound).ok()?;
        Some(self.bindings[at].1)
    }
}

impl Block {
    /// Inserts each instruction before the one that now has the given index. The indexes must not decrease.
    pub fn insert(&mut self, additions: impl ExactSizeIterator<Item = (usize, ValueId)>) {
        let (mut values, mut copied) = (SmallVec::with_capacity(self.values.len() + additions.len()), 0);
        for (index, value) in additions {
            values.extend_from_slice(&self.values[copied..index]);
            values.push(value);
            copied = index;
        }
        values.extend_from_slice(&self.values[copied..]);
        self.values = values;
    }

    pub fn terminator(&self) -> ValueId {
        *self.values.last().expect("a finished block ends in a terminator")
    }
}

impl Default for Program {
    fn default() -> Program {
        Program {
            sources: SourceMap::default(),
            names: Interner::with_hasher(Default::default()),
            functions: IndexVec::new(),
            blocks: IndexVec::new(),
            values: IndexVec::new(),
            variables: IndexVec::new(),
            constants: IndexVec::new(),
            types: IndexVec::new(),
            holders: Vec::new(),
            tests: Vec::new(),
            dead_code: Vec::new(),
            outline: Outline::default(),
            declarations: Vec::new(),
            semantics: Default::default(),
            replaced: Vec::new(),
            globals: FxHashSet::default(),
        }
    }
}

impl Program {
    /// The name that a get or set is written with, if it has one.
    pub fn member_name(&self, access: ValueId) -> Option<&str> {
        let instruction = &self.values[access];
        match instruction.op {
            Op::Get(access) | Op::Set(access) | Op::Define(access, _) if let Some(name) = access.name() => {
                Some(self.name(name))
            }
            Op::Get(_) | Op::Set(_) | Op::Define(..) => self.literal_text(instruction.operands[1]),
            _ => None,
        }
    }

    /// The control-flow edges of all functions.
    pub fn edges(&self) -> Graph<BlockId> {
        let edges = (self.blocks.iter_enumerated())
            .flat_map(|(from, block)| block.successors.iter().map(move |&to| (from, to)));
        Graph::group(self.blocks.len(), edges)
    }

    pub fn name(&self, symbol: Symbol) -> &str {
        self.names.resolve(&symbol)
    }

    pub fn function_of(&self, value: ValueId) -> FunctionId {
        self.blocks[self.values[value].block].function
    }

    pub fn blocks_of(&self, function: FunctionId) -> std::ops::RangeInclusive<BlockId> {
        self.functions[function].entry..=self.functions[function].exit
    }

    /// A function's instructions, block by block in reverse postorder.
    pub fn values_of(&self, function: FunctionId) -> impl Iterator<Item = ValueId> + '_ {
        self.functions[function].blocks.iter().flat_map(|&block| self.blocks[block].values.iter().copied())
    }

    /// Every instruction that is in a block, in order. In finished SSA that is all of `values`, which is quicker to go through.
    pub fn instructions(&self) -> impl Iterator<Item = (ValueId, &Instruction)> + '_ {
        self.blocks.iter().flat_map(|block| &block.values).map(|&value| (value, &self.values[value]))
    }

    /// Whether the function is top-level code.
    pub fn runs_once(&self, function: FunctionId) -> bool {
        self.functions[function].traits.contains(Traits::RUNS_ONCE)
    }

    pub fn has_one_activation(&self, function: FunctionId) -> bool {
        self.runs_once(function) && !self.functions[function].traits.contains(Traits::RELOADED)
    }

    /// The function, its parent, and so on up to `main`.
    pub fn ancestors(&self, function: FunctionId) -> impl Iterator<Item = FunctionId> + '_ {
        std::iter::successors(Some(function), |&function| self.functions[function].parent)
    }

    /// The instructions of a function, and of the functions that are written inside it.
    pub fn values_within(&self, function: FunctionId) -> impl Iterator<Item = ValueId> + '_ {
        let later = self.functions.indices().skip(function.index());
        let inside = later.take_while(move |&it| self.ancestors(it).any(|it| it == function));
        inside.flat_map(|it| self.values_of(it))
    }

    /// The inputs of a phi, as of `table[key] ?? fallback`, or else the value itself.
    pub fn alternatives(&self, value: ValueId) -> impl Iterator<Item = ValueId> + '_ {
        let inputs = matches!(self.values[value].op, Op::Phi(_)).then_some(&self.values[value].operands);
        inputs.into_iter().flatten().map(|&it| self.origin(it)).chain(inputs.is_none().then_some(value))
    }

    /// The instruction behind any copies.
    pub fn origin(&self, mut value: ValueId) -> ValueId {
        while matches!(self.values[value].op, Op::Copy) {
            value = self.values[value].operands[0];
        }
        value
    }

    /// The constant that a value is written as, if it is a literal.
    pub fn literal(&self, value: ValueId) -> Option<&Constant> {
        match self.values[value].op {
            Op::Constant(id) => Some(&self.constants[id]),
            _ => None,
        }
    }

    /// The text of the string literal that is a value's [origin](Self::origin).
    pub(crate) fn literal_text(&self, value: ValueId) -> Option<&str> {
        match self.literal(self.origin(value))? {
            Constant::String(bytes) => str::from_utf8(bytes).ok(),
            _ => None,
        }
    }

    /// The instruction whose errors a block's [`Op::Guard`] catches. Its result exists only from the
    /// guard's first successor on.
    pub fn guarded(&self, block: BlockId) -> Option<ValueId> {
        let (&last, rest) = self.blocks[block].values.split_last()?;
        if !matches!(self.values[last].op, Op::Guard) {
            return None;
        }
        rest.iter().rev().copied().find(|&value| !matches!(self.values[value].op, Op::SideEffect(_)))
    }

    /// The variable as facts name it.
    pub fn declaration(&self, variable: VariableId) -> VariableId {
        self.variables[variable].copy_of.unwrap_or(variable)
    }
}
