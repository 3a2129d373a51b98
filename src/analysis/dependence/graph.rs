//! Vertices and edges. Instructions are numbered first, then blocks, then hubs as they are asked for.

use rustc_hash::FxHashMap;

use crate::graph::Relation;
use crate::ir::{BlockId, FunctionId, Program, ValueId, VariableId};

pub(crate) type Vertex = u32;

/// The edges from each vertex.
pub(crate) type Dependences = Relation<Vertex, (Step, Vertex)>;

/// When a slice may follow an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Step {
    /// Both ends are in one activation.
    Local,
    /// The other end may be in any activation.
    Global,
    /// Into a function that this call runs.
    Enter(ValueId),
    /// Out of a function, to this call of it.
    Leave(ValueId),
    /// Only from the criterion. A call has its arguments, but its result may need only some of them.
    First,
    /// Only as the end of a path. A side effect has its call, but may need nothing of the call's result.
    Last,
}

impl Step {
    /// The same edge, followed the other way.
    pub fn mirrored(self) -> Step {
        match self {
            Step::Local | Step::Global => self,
            Step::Enter(call) => Step::Leave(call),
            Step::Leave(call) => Step::Enter(call),
            Step::First => Step::Last,
            Step::Last => Step::First,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Edge {
    pub from: u32,
    pub to: u32,
    pub step: Step,
    /// Whether it is a control dependence.
    pub control: bool,
}

/// The vertex that stands for a block's being run, in a program of so many instructions.
pub(crate) fn block_vertex(values: u32, block: BlockId) -> u32 {
    values + block.raw()
}

/// A vertex that stands for several others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Hub {
    /// What makes the function run.
    Runs(FunctionId),
    /// What makes the call run the functions that it does.
    Site(ValueId),
    Result(FunctionId),
    /// What the objects that the function returns hold.
    Returned(FunctionId),
    /// What makes an error leave the function.
    Fails(FunctionId),
    /// What may cut the function or a caller short, with an error after which the program goes on.
    Aborted(FunctionId),
    /// The explicit ways out of the function.
    Stops(FunctionId),
    /// What makes the call fail.
    Raises(ValueId),
    /// The errors that may be pending while the function runs.
    Pending(FunctionId),
    /// The instructions that may recover an error while the function runs.
    Recovers(FunctionId),
    /// The same two, across calls of unknown code.
    PendingAtUnknown,
    RecoversEscaped,
    /// The entries of a literal.
    Operands(ValueId),
    /// The elements that the call spreads.
    Spread(ValueId),
    /// Every assignment to a cell.
    Stores(VariableId),
    /// Every assignment to a cell that unknown code can see.
    Exposed,
    /// Every call of unknown code.
    Unknown,
    /// Every call that may match a pattern.
    Matches,
    /// What escaped functions return or raise.
    Escaped,
    Memory(super::memory::Writers),
}

/// A graph under construction.
pub(super) struct Builder {
    values: u32,
    first_hub: u32,
    numbers: FxHashMap<Hub, u32>,
    /// The hubs that have a number but no edges yet.
    pub unfilled: Vec<(u32, Hub)>,
    pub edges: Vec<Edge>,
}

/// Whatever has a vertex.
pub(super) trait AsVertex {
    fn number(self, builder: &mut Builder) -> u32;
}

impl AsVertex for u32 {
    fn number(self, _: &mut Builder) -> u32 {
        self
    }
}

impl AsVertex for ValueId {
    fn number(self, _: &mut Builder) -> u32 {
        self.raw()
    }
}

impl AsVertex for BlockId {
    fn number(self, builder: &mut Builder) -> u32 {
        block_vertex(builder.values, self)
    }
}

impl AsVertex for Hub {
    fn number(self, builder: &mut Builder) -> u32 {
        let next = builder.first_hub + builder.numbers.len() as u32;
        *builder.numbers.entry(self).or_insert_with(|| {
            builder.unfilled.push((next, self));
            next
        })
    }
}

impl Builder {
    pub fn new(program: &Program) -> Builder {
        let values = program.values.len() as u32;
        let first_hub = block_vertex(values, program.blocks.next_idx());
        Builder { values, first_hub, numbers: FxHashMap::default(), unfilled: Vec::new(), edges: Vec::new() }
    }

    pub fn data(&mut self, from: impl AsVertex, step: Step, to: impl AsVertex) {
        let edge = Edge { from: from.number(self), to: to.number(self), step, control: false };
        self.edges.push(edge);
    }

    pub fn control(&mut self, from: impl AsVertex, step: Step, to: impl AsVertex) {
        let edge = Edge { from: from.number(self), to: to.number(self), step, control: true };
        self.edges.push(edge);
    }

    pub fn all(&mut self, from: impl AsVertex + Copy, step: Step, to: impl IntoIterator<Item: AsVertex>) {
        to.into_iter().for_each(|to| self.data(from, step, to));
    }
}
