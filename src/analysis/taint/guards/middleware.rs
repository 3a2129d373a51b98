//! What a route's middleware has shown of the request by the time that its handler runs.
//!
//! Routes are hints, and middleware may be mounted only on some condition. So these facts only cast doubt on a flow.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::demands::{self, Made};
use super::{Claim, Fact, Guards, narrow};
use crate::analysis::taint::access_path as path;
use crate::analysis::taint::code::Code;
use crate::analysis::taint::handlers::is_given;
use crate::analysis::taint::safety::Safety;
use crate::analysis::taint::schemas::Parts;
use crate::ir::{Container, FunctionId, Op, ValueId};
use crate::models::Intrinsic;
use crate::models::marks::{Meaning, Operation};

/// The calls of one validator's chain that are read.
const MAX_CHAIN: usize = 16;

/// What some middleware does to a request. The paths start at that.
#[derive(Clone, Default)]
struct Tested {
    /// What it lets through.
    parts: Parts,
    /// The same, once something has found that the validators have no complaint.
    noted: Parts,
    /// It lets through only such requests.
    heeds: bool,
    /// What it assigns.
    stores: Vec<String>,
}

impl Tested {
    fn then(&mut self, next: &Tested) {
        self.parts.extend_from_slice(&next.parts);
        self.parts.extend(self.noted.iter().filter(|_| next.heeds).cloned());
        self.noted.extend_from_slice(&next.noted);
        let overlaps = |a: &str, b: &str| path::covers(a, b) || path::covers(b, a);
        for parts in [&mut self.parts, &mut self.noted] {
            parts.retain(|(part, _)| !next.stores.iter().any(|it| overlaps(it, part)));
        }
    }
}

impl Guards<'_> {
    /// Gives each handler the facts that all its routes have.
    pub(super) fn pass_middleware(&mut self) {
        let (code, mut tested) = (self.code, FxHashMap::<ValueId, Vec<Tested>>::default());
        let (demanded, hooks) = (demanded_for_handlers(code), self.refilling_hooks());
        for routes in code.hints.routes().chunk_by(|a, b| a.handler == b.handler) {
            let handler = &code.program.functions[routes[0].handler];
            let is_request = |first: &&ValueId| code.decorated.iter().all(|it| it.0 != **first);
            let request = handler.parameters.first().filter(is_request);
            let Some(&request) =
                request.filter(|_| code.only_routed().binary_search(&routes[0].handler).is_ok())
            else {
                continue;
            };
            let [mut shown, mut noted] = [None, None];
            for route in routes {
                let mut all = Tested { parts: demands::by_path(&route.path), ..Tested::default() };
                all.parts.extend(demanded.get(&route.handler).into_iter().flatten().cloned());
                all.then(&hooks);
                for &value in &route.middleware {
                    tested
                        .entry(value)
                        .or_insert_with(|| self.tested_by(value))
                        .iter()
                        .for_each(|it| all.then(it));
                }
                narrow(&mut shown, self.doubts(request, &all.parts));
                narrow(&mut noted, self.doubts(request, &all.noted));
            }
            if let Some(noted) = noted.filter(|it| !it.is_empty()) {
                let blocks = code
                    .instructions_within(routes[0].handler)
                    .map(|it| code.program.values[it].block)
                    .dedup();
                let facts = blocks.filter_map(|it| self.starts.get(&it)).flatten();
                let valid = facts.filter(|(_, it)| it.claim == Claim::Valid && it.place.root == request);
                valid
                    .map(|it| it.0)
                    .collect_vec()
                    .into_iter()
                    .for_each(|start| self.hold(start, noted.clone()));
            }
            self.hold(code.program.blocks[handler.entry].values[0], shown.unwrap_or_default());
        }
    }

    /// What is assigned by the functions that may run before any handler, as those of `app.param` do.
    fn refilling_hooks(&self) -> Tested {
        let (code, mut all) = (self.code, Tested::default());
        for &(at, mark) in &code.marked.all {
            if let Meaning::Operation(Operation::Refills) = mark.meaning {
                for hook in
                    code.marked_operands(at, mark).into_iter().flat_map(|it| code.lookup.callables(it))
                {
                    all.stores.extend(self.let_through(hook, at).into_iter().flat_map(|it| it.stores));
                }
            }
        }
        all
    }

    fn doubts(&mut self, request: ValueId, parts: &Parts) -> Vec<Fact> {
        let doubt = |(part, safety): &(String, Safety)| {
            let place = self.places.extended(self.places.of(request), part)?;
            Some(Fact { place, claim: Claim::Safe(Safety::DOUBT.within(*safety)) })
        };
        parts.iter().filter(|it| it.1 != Safety::NONE).filter_map(doubt).collect()
    }

    /// The value is middleware, or a list of it.
    fn tested_by(&self, value: ValueId) -> Vec<Tested> {
        let (code, made) = (self.code, &self.code.program.values[self.code.members.resolve(value)]);
        let each = if made.op == Op::New(Container::Array) {
            &made.operands[..]
        } else {
            std::slice::from_ref(&value)
        };
        let tested = |&value: &ValueId| {
            let maker = code.members.resolve(value);
            let demanded = || Some(Tested { parts: demands::by_library(code, maker)?, ..Tested::default() });
            if let Some(mark) = code.operation_mark(maker, Operation::Refills) {
                return Some(Tested { stores: vec![mark.part.to_string()], ..Tested::default() });
            }
            checked_fields(code, value)
                .or_else(demanded)
                .or_else(|| self.let_through(self.only_function(value)?, maker))
        };
        each.iter().filter_map(tested).collect()
    }

    /// The function that the middleware is, or that alone decides for it behind a wrapper.
    fn only_function(&self, value: ValueId) -> Option<FunctionId> {
        let code = self.code;
        let (own, wrapped) = (code.lookup.functions(value), code.lookup.wrapped(value));
        // A call of a library's wrapper gives its own name along with the function.
        let may_be_other = code.call(code.members.resolve(value)).is_none() && !code.names(value).is_empty();
        let only_passes = |&(wrapper, _): &(FunctionId, usize)| {
            let calls_given = |at: ValueId| {
                code.call(at).is_some_and(|it| is_given(code, it.callee) && it.arguments.len() > 1)
            };
            wrapped.contains(&wrapper)
                || self.handovers(wrapper).is_some_and(|all| all.into_iter().all(calls_given))
        };
        match (&own[..], &wrapped[..]) {
            _ if may_be_other => None,
            (_, &[function]) if own.iter().all(only_passes) => Some(function),
            (&[(function, 0)], _) => Some(function),
            _ => None,
        }
    }

    /// The instructions at which it may hand the request on.
    fn handovers(&self, function: FunctionId) -> Option<Vec<ValueId>> {
        let (&[_, next] | &[_, _, next]) = &self.code.program.functions[function].parameters[..] else {
            return None;
        };
        Some(self.code.instructions_within(function).filter(|&it| self.may_hand_on(it, next)).collect())
    }

    fn let_through(&self, function: FunctionId, maker: ValueId) -> Option<Tested> {
        let (code, mut common) = (self.code, None);
        let request = *code.program.functions[function].parameters.first()?;
        let handovers = self.handovers(function).unwrap_or_default();
        for &at in &handovers {
            // The tests that guard the making of a closure hold inside it.
            let made = |&at: &ValueId| {
                let inner = Some(code.program.function_of(at)).filter(|&it| it != function)?;
                let parent = code.program.functions[inner].parent?;
                code.program.values_of(parent).find(|&it| code.program.values[it].op == Op::Closure(inner))
            };
            let facts = std::iter::successors(Some(at), made).flat_map(|it| self.known_of_parts(it));
            narrow(
                &mut common,
                facts.filter(|it| it.place.root == request || it.claim == Claim::Accepted).collect(),
            );
        }
        let facts = common.unwrap_or_default();
        let part = |it: &Fact| match it.claim {
            Claim::Safe(safety) => Some((self.places.path(it.place).to_owned(), safety)),
            _ => None,
        };
        let made = Made { code, places: &self.places, maker, request };
        let passed =
            facts.iter().filter(|it| it.claim == Claim::Accepted).map(|it| it.place.root).collect_vec();
        let mut tested = Tested {
            parts: facts
                .iter()
                .filter_map(part)
                .chain(passed.iter().flat_map(|&it| made.if_passed(it)))
                .collect(),
            heeds: facts.iter().any(|it| it.claim == Claim::Valid),
            ..Tested::default()
        };
        let always_runs = |at: ValueId| {
            let block = |it: ValueId| code.program.values[it].block;
            handovers.iter().all(|&it| at < it && code.analysis.dominators.dominates(block(at), block(it)))
        };
        for (at, part) in code.instructions_within(function).filter_map(|at| Some((at, made.changed(at)?))) {
            let instruction =
                Some(&code.program.values[at]).filter(|it| matches!(it.op, Op::Set(_)) && always_runs(at));
            match instruction.and_then(|it| made.if_stored(&part, *it.operands.last()?, &passed)) {
                Some(parts) => tested.parts.extend(parts),
                None => tested.stores.push(part),
            }
        }
        Some(tested)
    }

    /// Whether the instruction calls `next` with what may be no error, or lets other code do so.
    fn may_hand_on(&self, at: ValueId, next: ValueId) -> bool {
        let (code, instruction) = (self.code, &self.code.program.values[at]);
        let is_next = |&it: &ValueId| code.resolve(it) == next;
        match instruction.as_call() {
            Some(call) if is_next(&call.callee) => {
                !call.arguments.first().is_some_and(|&it| self.is_error(it, at))
            }
            Some(call) => {
                call.arguments.iter().filter(|it| is_next(it)).count()
                    > code.error_handlers(call).filter(is_next).count()
                    || call.receiver.as_ref().is_some_and(is_next)
            }
            None => {
                matches!(instruction.op, Op::New(_) | Op::Set(_) | Op::Define(..) | Op::Phi(_) | Op::Return)
                    && instruction.operands.iter().any(is_next)
            }
        }
    }

    /// Whether the value is truthy where `at` uses it, or was caught, or a call has made it for the purpose.
    fn is_error(&self, value: ValueId, at: ValueId) -> bool {
        let (code, made) = (self.code, self.code.resolve(value));
        let function = code.program.function_of(made);
        let handles_error = |&call: &ValueId| {
            let mut handlers = code.call(call).into_iter().flat_map(|it| code.error_handlers(it));
            handlers.any(|it| code.program.values[code.resolve(it)].op == Op::Closure(function))
        };
        match code.program.values[made].op {
            _ if self.truth_on(value, code.program.values[at].block, None) == Some(true) => true,
            Op::Catch => true,
            Op::Call(_) => code.choices(made).into_iter().all(|it| code.constant(it).is_none()),
            Op::Parameter(0) => matches!(&code.callers[function][..], [call] if handles_error(call)),
            _ => false,
        }
    }
}

/// What the schemas of all the calls that register each handler have in common.
fn demanded_for_handlers(code: &Code<'_>) -> FxHashMap<FunctionId, Parts> {
    let mut common = FxHashMap::<_, Parts>::default();
    let is_route =
        |&at: &ValueId| code.lookup.models(at).iter().any(|it| it.intrinsic == Some(Intrinsic::Route));
    if !code
        .marked
        .all
        .iter()
        .any(|it| matches!(it.1.meaning, Meaning::Operation(Operation::Demands)) && is_route(&it.0))
    {
        return common;
    }
    for at in code.instructions().filter(is_route) {
        let parts = demands::by_library(code, at).unwrap_or_default();
        for handler in
            code.call(at).into_iter().flat_map(|it| it.arguments).flat_map(|&it| code.lookup.callables(it))
        {
            common.entry(handler).or_insert_with(|| parts.clone()).retain(|it| parts.contains(it));
        }
    }
    common
}

/// What a chain such as `body("id").trim().isInt()` demands of a request.
fn checked_fields(code: &Code<'_>, last: ValueId) -> Option<Tested> {
    let earlier =
        |&at: &ValueId| Some(code.members.resolve(*code.operation(at, Operation::Chains)?.first()?));
    let chain = std::iter::successors(Some(code.members.resolve(last)), earlier);
    let (mut checked, mut converted, mut is_loosened) = (Safety::NONE, Safety::NONE, false);
    for at in chain.take(MAX_CHAIN) {
        is_loosened |= code.is_loosened(at);
        if let Some(mark) = code.operation_mark(at, Operation::ChecksField) {
            let field = path::written(code.literal_text(*code.marked_operands(at, mark).first()?)?);
            let field = field.replace(&path::field("*"), path::ANY);
            let fields = Vec::from_iter(path::all_choices(&mark.part).into_iter().map(|it| it + &field));
            let parts = |safety| fields.iter().map(|it| (it.clone(), safety)).collect();
            let (parts, noted) = (parts(converted), parts(checked));
            return Some(Tested {
                parts,
                noted,
                heeds: false,
                stores: if is_loosened { fields } else { Vec::new() },
            });
        }
        // A conversion changes the field, whoever reads the verdicts.
        let known = if code.does(at, Operation::SchemaCoerces) { &mut converted } else { &mut checked };
        *known = known.and(code.schema_safety(at));
    }
    None
}
