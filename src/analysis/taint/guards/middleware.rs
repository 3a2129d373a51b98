//! What a route's middleware has shown of the request by the time that its handler runs.
//!
//! Routes are hints, and middleware may be mounted only on some condition. So these facts only cast doubt on a flow.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Claim, Fact, Guards, narrow};
use crate::analysis::hints::Route;
use crate::analysis::taint::access_path as path;
use crate::analysis::taint::code::Code;
use crate::analysis::taint::safety::Safety;
use crate::analysis::taint::schemas::Parts;
use crate::ir::{Container, FunctionId, Op, ValueId};
use crate::models::marks::{Meaning, Operation};

/// The calls of one validator's chain that are read.
const MAX_CHAIN: usize = 16;

/// What one piece of middleware does.
#[derive(Default)]
struct Tested {
    /// What it lets through, by paths from the request.
    parts: Parts,
    /// The same, if something then asks for the verdicts.
    noted: Parts,
    reads_verdicts: bool,
}

impl Guards<'_> {
    /// Gives each handler the facts that all its routes have.
    pub(super) fn pass_middleware(&mut self) {
        let (code, mut tested) = (self.code, FxHashMap::<ValueId, Tested>::default());
        let readers = verdict_readers(code);
        for routes in code.hints.routes().chunk_by(|a, b| a.handler == b.handler) {
            let (handler, mut common) = (routes[0].handler, None::<Vec<Fact>>);
            let Some(request) = request_of(code, handler) else { continue };
            for Route { middleware, .. } in routes {
                for &value in middleware {
                    tested.entry(value).or_insert_with(|| self.tested_by(value, &readers));
                }
                let all = || middleware.iter().map(|it| &tested[it]);
                let is_heeded = readers.contains(&handler) || all().any(|it| it.reads_verdicts);
                let parts = all().flat_map(|it| it.parts.iter().chain(it.noted.iter().filter(|_| is_heeded)));
                let facts = parts.filter_map(|(part, safety)| {
                    let place = self.places.extended(self.places.of(request), part)?;
                    Some(Fact { place, claim: Claim::Safe(Safety::DOUBT.within(*safety)) })
                });
                if narrow(&mut common, facts.collect()) {
                    break;
                }
            }
            let entry = code.program.functions[handler].entry;
            self.hold(code.program.blocks[entry].values[0], common.unwrap_or_default());
        }
    }

    /// The value is middleware, or a list of it.
    fn tested_by(&mut self, value: ValueId, readers: &FxHashSet<FunctionId>) -> Tested {
        let (code, mut tested) = (self.code, Tested::default());
        let made = &code.program.values[code.members.resolve(value)];
        let is_list = made.op == Op::New(Container::Array);
        for &value in if is_list { &made.operands[..] } else { std::slice::from_ref(&value) } {
            let functions = code.lookup.unwrapped(value);
            tested.reads_verdicts |= functions.iter().any(|it| readers.contains(it));
            match (checked_fields(code, value), &functions[..]) {
                (Some(fields), _) => tested.noted.extend(fields),
                (None, &[function]) => tested.parts.extend(self.let_through(function).unwrap_or_default()),
                _ => {}
            }
        }
        tested
    }

    /// What holds of the parts of a request wherever the function hands it on.
    fn let_through(&mut self, function: FunctionId) -> Option<Parts> {
        let (code, mut common) = (self.code, None::<Vec<Fact>>);
        let (&[request, next] | &[request, _, next]) = &code.program.functions[function].parameters[..]
        else {
            return None;
        };
        for at in code.instructions_within(function).filter(|&it| may_hand_on(code, it, next)) {
            // The tests that guard the making of a closure hold inside it.
            let made = |&at: &ValueId| {
                let inner = Some(code.program.function_of(at)).filter(|&it| it != function)?;
                let parent = code.program.functions[inner].parent?;
                code.program.values_of(parent).find(|&it| code.program.values[it].op == Op::Closure(inner))
            };
            let facts = std::iter::successors(Some(at), made).flat_map(|it| self.known_of_parts(it));
            if narrow(&mut common, facts.filter(|it| it.place.root == request).collect()) {
                return None;
            }
        }
        let part = |it: Fact| match it.claim {
            Claim::Safe(safety) => Some((self.places.path(it.place).to_owned(), safety)),
            _ => None,
        };
        Some(common?.into_iter().filter_map(part).collect())
    }
}

/// The parameter that gets the request, unless the program also calls the handler by itself.
fn request_of(code: &Code<'_>, handler: FunctionId) -> Option<ValueId> {
    let is_direct = |&at: &ValueId| {
        let by_wrapper = |callee| matches!(code.program.values[code.resolve(callee)].op, Op::Parameter(_));
        code.hints.callees(at).functions.contains(&handler)
            && !code.call(at).is_some_and(|it| by_wrapper(it.callee))
    };
    let first = *code.program.functions[handler].parameters.first()?;
    (code.decorated.iter().all(|it| it.0 != first) && !code.callers[handler].iter().any(is_direct))
        .then_some(first)
}

/// Whether the instruction calls `next` without an error, or lets other code do so.
fn may_hand_on(code: &Code<'_>, at: ValueId, next: ValueId) -> bool {
    let (instruction, is_next) = (&code.program.values[at], |&it: &ValueId| code.resolve(it) == next);
    let may_be_none = |&error: &ValueId| {
        let is_none = |it: ValueId| code.constant(it).is_some() && code.literal_text(it).is_none();
        is_none(error) || code.choices(code.resolve(error)).into_iter().any(is_none)
    };
    match instruction.as_call() {
        Some(call) if is_next(&call.callee) => call.arguments.first().is_none_or(may_be_none),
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

/// What a chain such as `body("id").trim().isInt()` demands of a request.
fn checked_fields(code: &Code<'_>, last: ValueId) -> Option<Parts> {
    let earlier =
        |&at: &ValueId| Some(code.members.resolve(*code.operation(at, Operation::Chains)?.first()?));
    let mut safety = Safety::NONE;
    for at in std::iter::successors(Some(code.members.resolve(last)), earlier).take(MAX_CHAIN) {
        if let Some(mark) = code.operation_mark(at, Operation::ChecksField) {
            let field = path::written(code.literal_text(*code.marked_operands(at, mark).first()?)?);
            let field = field.replace(&path::field("*"), path::ANY);
            return Some(path::all_choices(&mark.part).into_iter().map(|it| (it + &field, safety)).collect());
        }
        safety = safety.and(code.schema_safety(at));
    }
    None
}

/// The functions that ask for the verdicts of such chains, and those that call or contain one.
fn verdict_readers(code: &Code<'_>) -> FxHashSet<FunctionId> {
    let calls = code
        .marked
        .all
        .iter()
        .filter(|it| matches!(it.1.meaning, Meaning::Operation(Operation::ReadsVerdicts)));
    let callers = |at: ValueId| code.callers[code.program.function_of(at)].iter().copied().chain([at]);
    let around = |at: ValueId| code.program.ancestors(code.program.function_of(at));
    calls.flat_map(|it| callers(it.0)).flat_map(around).collect()
}
