//! What each instruction depends on: operands, variables, calls and errors. Objects are in `memory.rs`.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::graph::Step::{Enter, First, Global, Last, Leave, Local};
use super::graph::{Builder, Edge, Hub, Step};
use super::memory::{Memory, iterated, runs_unknown_code};
use super::order::Order;
use crate::analysis::hints::Hints;
use crate::analysis::{Analysis, Behaviour, Callees, ControlDependence, Key, Kinds, Passing};
use crate::graph::Lists;
use crate::ir::{
    Access, Call, Container, FunctionId, MAIN, Op, Part, Program, Traits, UnaryOp, ValueId, VariableId,
};
use crate::models::{Callbacks, Effect, FunctionModel, Intrinsic, Receiver};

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

fn callees_of<'a>(analysis: &'a Analysis<'a>, hints: Option<&'a Hints<'a>>, at: ValueId) -> &'a Callees<'a> {
    hints.map_or(analysis.callees(at), |hints| hints.callees(at))
}

/// Whether the instruction may run an escaped function as an accessor, a conversion, an iterator or a `then`.
fn runs_implicitly(analysis: &Analysis<'_>, at: ValueId) -> bool {
    analysis.program.semantics.has_properties
        && match analysis.program.values[at].op {
            Op::Await => analysis.is_unknown(at),
            Op::Call(_) if analysis.callees(at).library.is_empty() && !analysis.callees(at).binds() => false,
            _ => analysis.behaviour(at).contains(Behaviour::WAITS) || analysis.may_run_getter(at),
        }
}

/// Instructions by what they are about.
struct Index {
    /// By function: the calls that run it as their callee, and those that pass it as a callback.
    calls: Lists<ValueId>,
    callbacks: Lists<ValueId>,
    /// By variable.
    stores: Lists<ValueId>,
    /// All that may run an escaped function.
    unknown_calls: Vec<ValueId>,
    exposed: Vec<VariableId>,
    /// By function.
    stops: Lists<ValueId>,
    /// By parameter, `this` or array of arguments: each call, what it passes there, and whether that is spread.
    passed: Lists<(ValueId, ValueId, bool)>,
}

impl Index {
    fn new<'a>(analysis: &'a Analysis<'a>, hints: Option<&'a Hints<'a>>) -> Index {
        let (program, mut passed) = (&analysis.program, Vec::new());
        let (mut calls, mut callbacks, mut stores, mut unknown_calls) = (vec![], vec![], vec![], vec![]);
        for (value, instruction) in program.values.iter_enumerated() {
            match instruction.op {
                Op::Declare(variable) | Op::Store(variable) => stores.push((variable.raw(), value)),
                Op::Call(form) => {
                    let callees = callees_of(analysis, hints, value);
                    passed.extend(analysis.argument_flows(value, callees).into_iter().map(|it| {
                        (
                            it.to.raw(),
                            (
                                value,
                                it.from,
                                matches!(it.passing, Passing::From(_) | Passing::Elements { .. }),
                            ),
                        )
                    }));
                    calls.extend(callees.functions.iter().map(|function| (function.raw(), value)));
                    callbacks.extend(callees.callbacks.iter().map(|function| (function.raw(), value)));
                    // A task that rebinds its receiver assigns the variable out of our sight.
                    let rebinds = form.task && callees.library.iter().any(|model| model.rebinds);
                    let is_unknown = rebinds || runs_unknown_code(callees);
                    unknown_calls.extend((is_unknown || runs_implicitly(analysis, value)).then_some(value));
                }
                _ => unknown_calls.extend(runs_implicitly(analysis, value).then_some(value)),
            }
        }
        let stops = analysis.stops();
        let stops = stops.iter().map(|&at| (program.function_of(at).raw(), at));
        let is_exposed = |&x: &VariableId| program.variables[x].exposed || program.variables[x].visible;
        Index {
            passed: Lists::group(program.values.len(), passed.into_iter()),
            stops: Lists::group(program.functions.len(), stops),
            calls: Lists::group(program.functions.len(), calls.into_iter()),
            callbacks: Lists::group(program.functions.len(), callbacks.into_iter()),
            stores: Lists::group(program.variables.len(), stores.into_iter()),
            unknown_calls,
            exposed: program.variables.indices().filter(is_exposed).collect(),
        }
    }

    fn sites(&self, function: FunctionId) -> impl Iterator<Item = ValueId> {
        self.calls.of(function.raw()).iter().chain(self.callbacks.of(function.raw())).copied()
    }

    /// By function: whether it is `main`, or has one call, which itself runs at most once.
    fn runs_once(&self, analysis: &Analysis<'_>, order: &Order<'_>) -> Vec<bool> {
        let program = &analysis.program;
        let only_caller = |function: FunctionId| match self.calls.of(function.raw()) {
            &[call] if self.sites(function).count() == 1 && !order.repeats(call) => (!analysis
                .has_unknown_arguments(function))
            .then(|| (program.function_of(call).raw(), function.raw())),
            _ => None,
        };
        let callees =
            Lists::group(program.functions.len(), program.functions.indices().filter_map(only_caller));
        let (mut once, mut pending) = (vec![false; program.functions.len()], vec![MAIN.raw()]);
        while let Some(function) = pending.pop() {
            once[function as usize] = true;
            pending.extend(callees.of(function));
        }
        once
    }
}

struct Walk<'a> {
    analysis: &'a Analysis<'a>,
    hints: Option<&'a Hints<'a>>,
    program: &'a Program,
    index: &'a Index,
    memory: &'a Memory<'a>,
    graph: Builder,
}

impl<'a> Walk<'a> {
    fn call(&self, call: ValueId) -> Call<'a> {
        self.program.values[call].as_call().expect("a site is a call")
    }

    /// The step to something that only decides which value is taken.
    fn deciding(&self) -> Step {
        if self.memory.is_thin() { Last } else { Local }
    }

    fn callees(&self, at: ValueId) -> &'a Callees<'a> {
        callees_of(self.analysis, self.hints, at)
    }

    /// Whether the instruction is a call that runs the program's own functions, and nothing else.
    fn is_transparent(&self, value: ValueId) -> bool {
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
    fn failure(&mut self, vertex: u32, at: ValueId) {
        match self.program.values[at].op {
            Op::Call(_) => self.graph.data(vertex, Local, Hub::Raises(at)),
            Op::New(_) => {
                self.graph.data(vertex, Local, at);
                self.graph.data(vertex, Local, Hub::Operands(at));
            }
            _ => self.graph.data(vertex, Local, at),
        }
    }

    fn hub(&mut self, vertex: u32, hub: Hub) {
        let (program, analysis, index) = (self.program, self.analysis, self.index);
        let escaped = || program.functions.indices().filter(|&function| analysis.escapes(function));
        let graph = &mut self.graph;
        match hub {
            Hub::Unknown
            | Hub::Escaped
            | Hub::Exposed
            | Hub::PendingAtUnknown
            | Hub::RecoversEscaped
            | Hub::Aborted(_)
            | Hub::Matches
                if self.hints.is_some() => {}
            Hub::Runs(_) if self.memory.is_thin() => {}
            Hub::Runs(function) => {
                index.sites(function).for_each(|site| graph.control(vertex, Leave(site), Hub::Site(site)));
                if analysis.escapes(function) {
                    graph.control(vertex, Global, Hub::Unknown);
                }
            }
            Hub::Site(site) => {
                let step = if self.is_transparent(site) { Last } else { Local };
                self.graph.data(vertex, step, site);
                self.graph.data(vertex, Local, self.call(site).callee);
                self.graph.control(vertex, Local, program.values[site].block);
            }
            Hub::Raises(site) => {
                let (call, callees) = (self.call(site), self.callees(site));
                self.hub(vertex, Hub::Site(site));
                self.graph.all(vertex, Enter(site), callees.all().map(Hub::Fails));
                self.graph.all(vertex, Local, call.form.spread.then_some(Hub::Spread(site)));
            }
            Hub::Aborted(function) => {
                let is_task = |site: ValueId| program.values[site].as_call().is_some_and(|it| it.form.task);
                let may_catch =
                    |site| analysis.callees(site).library.iter().any(|it| it.effect == Effect::Io);
                let is_caught = analysis.escapes(function)
                    || index.callbacks.of(function.raw()).iter().copied().any(may_catch)
                    || program.functions[function].traits.contains(Traits::ASYNC)
                    || index.sites(function).any(is_task);
                graph.all(vertex, Global, is_caught.then_some(Hub::Fails(function)));
                for site in index.sites(function) {
                    let is_guarded = program.guarded(program.values[site].block) == Some(site);
                    graph.all(vertex, Global, is_guarded.then_some(Hub::Raises(site)));
                    graph.data(vertex, Global, Hub::Aborted(program.function_of(site)));
                }
            }
            Hub::Result(function) => graph.all(vertex, Local, those(program, function, Op::Return)),
            Hub::Stops(function) => graph.all(vertex, Local, index.stops.of(function.raw()).iter().copied()),
            Hub::Returned(function) => {
                for end in those(program, function, Op::Return) {
                    self.memory.inspect_at_any_time(graph, vertex, program.values[end].operands[0]);
                }
            }
            Hub::Fails(function) => {
                for &id in &program.functions[function].blocks {
                    let (block, guarded) = (&program.blocks[id], program.guarded(id));
                    for &value in block.values.iter().filter(|&&value| Some(value) != guarded) {
                        let op = program.values[value].op;
                        if (op.may_fail() && !self.memory.is_thin())
                            || (op == Op::Throw && block.successors.is_empty())
                        {
                            self.failure(vertex, value);
                        }
                    }
                }
            }
            Hub::Pending(function) => {
                graph.all(vertex, Global, those(program, function, Op::Unwind));
                graph.all(vertex, Global, those(program, function, Op::Recover));
                let callers = index.sites(function).map(|site| program.function_of(site));
                graph.all(vertex, Global, callers.map(Hub::Pending));
                graph.all(vertex, Global, analysis.escapes(function).then_some(Hub::PendingAtUnknown));
            }
            Hub::PendingAtUnknown => {
                let callers = index.unknown_calls.iter().map(|&call| program.function_of(call));
                graph.all(vertex, Global, callers.map(Hub::Pending));
            }
            Hub::Recovers(function) => {
                graph.all(vertex, Global, those(program, function, Op::Recover));
                for call in
                    program.values_of(function).filter(|&value| program.values[value].as_call().is_some())
                {
                    let callees = analysis.callees(call);
                    graph.all(vertex, Global, callees.all().map(Hub::Recovers));
                    graph.all(vertex, Global, callees.unknown.then_some(Hub::RecoversEscaped));
                }
            }
            Hub::RecoversEscaped => graph.all(vertex, Global, escaped().map(Hub::Recovers)),
            Hub::Operands(literal) => {
                graph.all(vertex, Local, program.values[literal].operands.iter().copied())
            }
            Hub::Spread(site) => {
                let list = program.values[site].operands.last().copied();
                graph.all(vertex, Local, list);
                self.memory.inspect(graph, vertex, site, list.as_slice(), false);
            }
            Hub::Stores(variable) => {
                for &store in index.stores.of(variable.raw()) {
                    graph.data(vertex, Global, store);
                    graph.control(vertex, Global, Hub::Aborted(program.function_of(store)));
                }
                graph.all(vertex, Global, program.variables[variable].exposed.then_some(Hub::Unknown));
            }
            Hub::Exposed => {
                let stores = index.exposed.iter().flat_map(|x| index.stores.of(x.raw()));
                graph.all(vertex, Global, stores.copied());
            }
            Hub::Unknown => graph.all(vertex, Global, index.unknown_calls.iter().copied()),
            Hub::Matches => {
                let pattern = Some(Receiver::Named(program.semantics.objects.pattern));
                let matches = |it: &&FunctionModel| {
                    it.intrinsic == Some(Intrinsic::Match)
                        || it.receiver.as_ref().and_then(Receiver::of) == pattern
                };
                let calls = analysis.calls().filter(|it| it.1.library.iter().any(matches));
                graph.all(vertex, Global, calls.map(|it| it.0));
                graph.data(vertex, Global, Hub::Unknown);
            }
            Hub::Escaped => {
                graph.all(vertex, Global, escaped().flat_map(|f| [Hub::Result(f), Hub::Fails(f)]));
            }
            Hub::Memory(writers) => self.memory.fill(graph, vertex, writers),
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
fn those(program: &Program, function: FunctionId, op: Op) -> impl Iterator<Item = ValueId> {
    program.values_of(function).filter(move |&value| program.values[value].op == op)
}
