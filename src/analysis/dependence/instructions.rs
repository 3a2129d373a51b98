//! What each instruction depends on: operands, variables, calls and errors. Objects are in `memory.rs`, and hubs in `hubs.rs`.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::graph::Step::{Enter, First, Global, Last, Leave, Local};
use super::graph::{Builder, Edge, Hub, Step};
use super::index::{Index, callees_of, runs_implicitly};
use super::memory::{Memory, iterated, runs_unknown_code};
use super::order::Order;
use crate::analysis::hints::Hints;
use crate::analysis::{Analysis, Behaviour, Callees, ControlDependence, Key, Kinds};
use crate::ir::{
    Access, Call, Container, FunctionId, MAIN, Op, Part, Program, Traits, UnaryOp, ValueId, VariableId,
};
use crate::models::{Callbacks, Intrinsic};

/// The edges of the graph, sorted, but for those that other facts give: from each instruction to its block,
/// and, without hints, from each block to the branches that control it.
pub(crate) fn edges<'a>(analysis: &'a Analysis<'a>, hints: Option<&'a Hints<'a>>) -> Vec<Edge> {
    let program = &analysis.program;
    let order = Order::new(program, &analysis.dominators);
    let index = Index::new(analysis, hints);
    let memory = Memory::new(analysis, hints, &order, index.runs_once(analysis, &order));
    let mut walk =
        Walk { analysis, hints, program, index: &index, memory: &memory, graph: Builder::new(program) };
    program.values.indices().for_each(|value| walk.instruction(value));
    for (id, block) in program.blocks.iter_enumerated().filter(|(_, block)| block.function != MAIN) {
        walk.graph.control(id, Local, Hub::Runs(block.function));
    }
    if !memory.is_thin() {
        walk.stops();
    }
    if hints.is_some() {
        let control = ControlDependence::new(program, &analysis.stops());
        for block in program.blocks.indices() {
            control
                .controls(block)
                .iter()
                .for_each(|&(branch, _)| walk.graph.control(block, walk.deciding(), branch));
        }
    }
    while let Some((vertex, hub)) = walk.graph.unfilled.pop() {
        walk.hub(vertex, hub);
    }
    let mut edges = walk.graph.edges;
    edges.sort_unstable();
    edges.dedup();
    edges
}

pub(super) struct Walk<'a> {
    pub analysis: &'a Analysis<'a>,
    pub hints: Option<&'a Hints<'a>>,
    pub program: &'a Program,
    pub index: &'a Index,
    pub memory: &'a Memory<'a>,
    pub graph: Builder,
}

impl<'a> Walk<'a> {
    pub fn call(&self, call: ValueId) -> Call<'a> {
        self.program.values[call].as_call().expect("a site is a call")
    }

    /// The step to something that only decides which value is taken.
    fn deciding(&self) -> Step {
        if self.memory.is_thin() { Last } else { Local }
    }

    pub fn callees(&self, at: ValueId) -> &'a Callees<'a> {
        callees_of(self.analysis, self.hints, at)
    }

    /// Whether the instruction is a call that runs the program's own functions, and nothing else.
    pub fn is_transparent(&self, value: ValueId) -> bool {
        matches!(self.program.values[value].op, Op::Call(_)) && {
            let callees = self.callees(value);
            (!callees.unknown || self.hints.is_some())
                && callees.library.is_empty()
                && !callees.functions.is_empty()
        }
    }

    fn instruction(&mut self, value: ValueId) {
        let (program, analysis, memory) = (self.program, self.analysis, self.memory);
        let instruction = &program.values[value];
        let (operands, block) = (instruction.operands.as_slice(), &program.blocks[instruction.block]);
        self.graph.all(value, First, instruction.bindings.iter().map(|&(_, bound)| bound));
        match instruction.op {
            Op::Call(_) => return self.call_result(value),
            Op::SideEffect(variable) => return self.side_effect(value, variable),
            // Whoever reads an entry depends on it, unless the other entries may have changed its type.
            Op::New(container @ (Container::List(_) | Container::Map(_))) => {
                let keys = usize::from(matches!(container, Container::Map(_)));
                let mut stored = operands.iter().skip(keys).step_by(keys + 1);
                if stored.all(|&entry| analysis.stores_unchanged(value, entry)) {
                    return self.graph.all(value, First, operands.iter().copied());
                }
            }
            Op::New(Container::Object | Container::Array) if memory.is_thin() => {
                return self.graph.all(value, First, operands.iter().copied());
            }
            Op::Set(_) | Op::Define(..) if memory.is_thin() => {
                self.graph.all(value, First, operands.iter().copied());
                return self.graph.all(value, Local, operands.last().copied());
            }
            Op::Get(_) if memory.is_thin() && memory.has_writers(operands[0], analysis.key(value)) => {
                self.graph.all(value, Last, operands.iter().copied());
                self.getters(value);
                return memory.read(&mut self.graph, value, operands[0], analysis.key(value));
            }
            _ => {}
        }
        self.getters(value);
        let graph = &mut self.graph;
        graph.all(value, Local, operands.iter().copied());
        let reads_patch = self.hints.is_none() && analysis.inspector().reads_patch(value);
        memory.inspect(graph, value.raw(), value, &converted(analysis, value), reads_patch);
        graph.all(value, Global, analysis.inspector().reads_last_match(value).then_some(Hub::Matches));
        match instruction.op {
            Op::Parameter(_) | Op::This | Op::Arguments => self.parameter(value, block.function),
            Op::FreeValue(variable) => self.free_value(value, block.function, variable),
            Op::Load(variable) => self.any_value(value, variable),
            // `eval` may have defined it.
            Op::Global(name)
                if !self.index.exposed.is_empty() && analysis.models.global(program.name(name)).is_none() =>
            {
                graph.data(value, Global, Hub::Unknown);
            }
            // Any call of unknown code may settle it.
            Op::Await if analysis.is_unknown(value) => graph.data(value, Global, Hub::Unknown),
            Op::Phi(_) => self.choices(value),

            Op::Get(Access::Member(_))
                if !analysis.kinds(operands[0]).intersects(Kinds::MAP | Kinds::ORDERED_MAP | Kinds::HOST) => {
            }
            Op::Get(_) | Op::Extract { .. } => memory.read(graph, value, operands[0], analysis.key(value)),
            Op::Slice { .. } | Op::Iterate | Op::Receive | Op::Branch | Op::Unary(UnaryOp::Not) => {
                memory.read(graph, value, operands[0], Key::Unknown);
            }
            Op::Element(_) | Op::Keys => memory.read(graph, value, operands[0], Key::Unknown),
            Op::Extend(_) => memory.read(graph, value, operands[1], Key::Unknown),
            // Whether it succeeds depends on what has frozen the object.
            Op::Set(access) | Op::Delete(access)
                if access.is_property()
                    && self.hints.is_none()
                    && analysis.points_to.may_ignore_stores(operands[0]) =>
            {
                memory.read(graph, value, operands[0], analysis.key(value));
            }
            Op::Coercing(op) if !op.is_total() => memory.inspect(graph, value.raw(), value, operands, false),
            Op::Next => {
                // A key that is deleted on the way is passed over.
                let subject = iterated(program, value);
                let listing = Some(&program.values[subject]).filter(|it| it.op == Op::Keys);
                for object in listing.map(|it| it.operands[0]).into_iter().chain([subject]) {
                    memory.read(graph, value, object, Key::Unknown);
                }
            }
            Op::Part(Part::Column { .. }) => {
                let subject = iterated(program, program.origin(operands[0]));
                memory.inspect(graph, value.raw(), value, &[subject], false);
            }
            Op::Unary(_) | Op::Binary(_) | Op::Cast(_) | Op::Template | Op::Assert | Op::Invalid => {
                memory.inspect(graph, value.raw(), value, operands, false);
            }

            Op::Guard => {
                program.guarded(instruction.block).into_iter().for_each(|at| self.failure(value.raw(), at))
            }
            Op::Catch => {
                for &from in &block.predecessors {
                    let at = program.guarded(from).unwrap_or(program.blocks[from].terminator());
                    self.failure(value.raw(), at);
                }
            }
            Op::Recover => graph.data(value, Global, Hub::Pending(block.function)),
            Op::Resume => {
                graph.all(value, Local, those(program, block.function, Op::Unwind));
                graph.data(value, Global, Hub::Recovers(block.function));
            }
            _ => {}
        }
    }

    /// Without hints, an accessor is unknown code, as are a conversion and an iterator.
    fn getters(&mut self, value: ValueId) {
        let getters = self.hints.iter().flat_map(|hints| &hints.callees(value).functions);
        self.graph.all(value, Enter(value), getters.map(|&getter| Hub::Result(getter)));
        if runs_implicitly(self.analysis, value) && self.analysis.behaviour(value).contains(Behaviour::WAITS)
        {
            self.graph.data(value, Global, Hub::Escaped);
        }
    }

    /// What follows a way out in its block runs only if that is not taken. Later blocks have control dependence.
    fn stops(&mut self) {
        let stops: FxHashSet<ValueId> = self.index.stops.pairs().map(|(_, stop)| stop).collect();
        for block in &self.program.blocks {
            let mut last = None;
            for &value in &block.values {
                if let Some(stop) = last {
                    self.graph.control(value, Local, stop);
                }
                if stops.contains(&value) {
                    last = Some(value);
                    for function in self.analysis.callees(value).all() {
                        self.graph.control(value, Enter(value), Hub::Stops(function));
                    }
                }
            }
        }
    }

    /// A phi depends on whether each edge into it is taken. Its commonest input needs none of its edges,
    /// since it is what remains when no other edge is taken.
    fn choices(&mut self, phi: ValueId) {
        let (program, instruction) = (self.program, &self.program.values[phi]);
        let mut inputs = instruction.operands.clone();
        inputs.sort_unstable();
        let repeated = inputs.chunk_by(|a, b| a == b).filter(|group| group.len() > 1);
        let commonest = repeated.max_by_key(|group| group.len()).map(|group| group[0]);
        let edges = program.blocks[instruction.block].predecessors.iter().zip(&instruction.operands);
        for (&from, _) in edges.filter(|&(_, &input)| Some(input) != commonest) {
            match program.blocks[from].successors.len() {
                1 => self.graph.control(phi, Local, from),
                _ => self.graph.control(phi, self.deciding(), program.blocks[from].terminator()),
            }
        }
    }

    fn call_result(&mut self, value: ValueId) {
        let (call, callees) = (self.call(value), self.callees(value));
        let inputs = &self.program.values[value].operands[1..];
        let (is_transparent, is_whole) = (self.is_transparent(value), self.hints.is_none());
        let step = if is_transparent { First } else { Local };
        let (to_callee, graph) = (if is_transparent { self.deciding() } else { Local }, &mut self.graph);
        graph.data(value, to_callee, call.callee);
        graph.all(value, step, inputs.iter().copied());
        let awaited = callees.functions.iter().filter(|_| !call.form.task);
        graph.all(value, Enter(value), awaited.map(|&function| Hub::Result(function)));
        graph.all(value, Enter(value), callees.callbacks.iter().map(|&callback| Hub::Result(callback)));
        // A promise holds the error of the function that settles it.
        let is_async = |&&it: &&FunctionId| self.program.functions[it].traits.contains(Traits::ASYNC);
        let is_queued = callees.library.iter().any(|it| it.callbacks == Callbacks::Queued);
        let settling = callees
            .functions
            .iter()
            .filter(is_async)
            .chain(callees.callbacks.iter().filter(|it| is_queued || is_async(it)));
        graph.all(value, Enter(value), settling.filter(|_| is_whole).map(|&it| Hub::Fails(it)));
        if call.form.construct && is_whole {
            self.memory.read(graph, value, call.callee, self.analysis.keys.prototype);
        }
        let is_settled_later = callees.library.iter().any(|it| it.intrinsic == Some(Intrinsic::Execute));
        graph.all(value, Global, is_settled_later.then_some(Hub::Unknown));
        let length = Some(Intrinsic::Length);
        if runs_unknown_code(callees) && !is_transparent {
            graph.all(value, Global, [Hub::Escaped, Hub::Exposed]);
            self.memory.inspect(graph, value.raw(), value, inputs, is_whole);
        } else if callees.library.iter().any(|model| model.intrinsic != length || call.form.spread) {
            // It may look into what its callbacks return.
            graph.all(value, Global, callees.callbacks.iter().map(|&callback| Hub::Returned(callback)));
            // It may run an accessor, a conversion or a `then`.
            let runs_others =
                call.form.binds_this && self.analysis.behaviour(value).contains(Behaviour::WAITS);
            graph.all(value, Global, runs_others.then_some(Hub::Escaped));
            self.memory.inspect(graph, value.raw(), value, inputs, false);
        } else if !callees.library.is_empty() {
            inputs.iter().for_each(|&input| self.memory.read(graph, value, input, Key::Unknown));
        }
    }

    fn parameter(&mut self, value: ValueId, function: FunctionId) {
        for &(site, passed, is_spread) in self.index.passed.of(value.raw()) {
            // What `bind` fixes arrives through other calls.
            let step = if self.callees(site).functions.contains(&function) { Leave(site) } else { Global };
            match is_spread {
                true => self.graph.data(value, step, Hub::Spread(site)),
                false => self.graph.data(value, step, passed),
            }
        }
        for &site in self.index.callbacks.of(function.raw()) {
            self.graph.data(value, Leave(site), site);
        }
        self.graph.all(value, Global, self.analysis.escapes(function).then_some(Hub::Unknown));
    }

    /// Makes a value depend on whatever the cell may hold.
    fn any_value(&mut self, value: ValueId, variable: VariableId) {
        match self.analysis.only_value(variable) {
            Some(only) if self.program.function_of(only) != self.program.function_of(value) => {
                self.graph.data(value, Global, only);
            }
            _ => self.graph.data(value, Global, Hub::Stores(variable)),
        }
    }

    fn free_value(&mut self, value: ValueId, function: FunctionId, variable: VariableId) {
        let sites = self.index.calls.of(function.raw());
        let bound = |&site: &ValueId| {
            let binding = self.program.values[site].binding(variable)?;
            self.analysis.shares_instance(site, variable).then_some((site, binding))
        };
        // A callback sees the variables of the call in which it is written.
        if let (&[site], [], Some(only)) =
            (self.index.callbacks.of(function.raw()), sites, self.analysis.only_value(variable))
            && self.memory.is_thin()
            && self.program.function_of(site) == self.program.function_of(only)
        {
            return self.graph.data(value, Leave(site), only);
        }
        let has_other_callers = self.analysis.has_unknown_arguments(function)
            || !self.index.callbacks.of(function.raw()).is_empty();
        match sites.iter().map(bound).collect::<Option<Vec<_>>>().filter(|_| !has_other_callers) {
            Some(bindings) => {
                bindings.into_iter().for_each(|(site, held)| self.graph.data(value, Leave(site), held))
            }
            None => self.any_value(value, variable),
        }
    }

    fn side_effect(&mut self, value: ValueId, variable: VariableId) {
        let program = self.program;
        let instruction = &program.values[value];
        let (cause, before) = (instruction.operands[0], instruction.operands.get(1).copied());
        self.graph.data(value, Last, cause);
        self.graph.all(value, First, before);
        let call = program.values[cause].as_call();
        self.graph.all(value, self.deciding(), call.map(|call| call.callee));
        let Some(outcomes) = self.analysis.outcomes(value) else {
            self.graph.all(value, Local, before);
            return self.graph.data(value, Global, Hub::Stores(variable));
        };
        for outcome in outcomes {
            if Some(outcome) == before {
                self.graph.data(value, Local, outcome);
            }
            // In a recursive function it may be both.
            if Some(outcome) != before
                || self.analysis.callees(cause).functions.contains(&program.function_of(outcome))
            {
                self.graph.data(value, Enter(cause), outcome);
            }
        }
    }

    /// Makes a vertex depend on whether, and how, an instruction fails.
    pub fn failure(&mut self, vertex: u32, at: ValueId) {
        match self.program.values[at].op {
            Op::Call(_) => self.graph.data(vertex, Local, Hub::Raises(at)),
            Op::New(_) => {
                self.graph.data(vertex, Local, at);
                self.graph.data(vertex, Local, Hub::Operands(at));
            }
            _ => self.graph.data(vertex, Local, at),
        }
    }
}

/// The operands of an access or a literal that may be turned into something else: keys, and values that the
/// container may not keep as they are.
fn converted(analysis: &Analysis<'_>, value: ValueId) -> SmallVec<[ValueId; 4]> {
    let instruction = &analysis.program.values[value];
    let (container, keys, stored): (_, &[_], &[_]) = match (instruction.op, instruction.operands.as_slice()) {
        (Op::Get(_) | Op::Delete(_), [object, keys @ ..]) | (Op::Define(..), [object, keys @ .., _]) => {
            (*object, keys, &[])
        }
        (Op::Set(_) | Op::Send, [object, keys @ .., last]) => (*object, keys, std::slice::from_ref(last)),
        (Op::New(_), entries) => (value, &[], entries),
        _ => return SmallVec::new(),
    };
    let is_changed = |&&entry: &&ValueId| {
        analysis.kinds(entry).intersects(Kinds::MUTABLE) && !analysis.stores_unchanged(container, entry)
    };
    keys.iter().chain(stored.iter().filter(is_changed)).copied().collect()
}

/// A function's instructions of one kind.
pub(super) fn those(program: &Program, function: FunctionId, op: Op) -> impl Iterator<Item = ValueId> {
    program.values_of(function).filter(move |&value| program.values[value].op == op)
}
