//! What each [`Hub`] stands for.

use super::graph::Hub;
use super::graph::Step::{Enter, Global, Last, Leave, Local};
use super::instructions::{Walk, those};
use crate::ir::{Op, Traits, ValueId};
use crate::models::{Effect, FunctionModel, Intrinsic, Receiver};

impl Walk<'_> {
    pub fn hub(&mut self, vertex: u32, hub: Hub) {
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
