//! Gives parameters the types that marks say they have, such as `request` to the first of a handler.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Basis;
use super::marked::{Namer, Step};
use super::services::Services;
use super::solver::{Call, CallId, FrameId, Node, Referent, Solver};
use crate::analysis::points_to::Form;
use crate::ir::{Constant, FunctionId, Op, ValueId};
use crate::models::marks::{Mark, Meaning, Operation, Place};

/// A callback of a typed parameter's method may have a typed parameter in turn, to this depth.
const ROUNDS: usize = 3;

/// The calls as they are written, among the first `seen` of all.
#[derive(Default)]
struct WrittenCalls {
    calls: Vec<WrittenCall>,
    seen: usize,
}

struct WrittenCall {
    id: CallId,
    callee: Node,
    /// How many referents the callee had when no mark applied. None will until it has more.
    unmarked: Option<usize>,
}

impl<'a> Solver<'a> {
    pub(super) fn add_marked_types(&mut self) {
        let (analysis, mut namer) = (self.analysis, Namer::new(self.analysis.models));
        let mut seeds: Vec<(ValueId, &'a Mark)> = Vec::new();
        for (id, name) in
            self.function_names().into_iter().filter(|it| !self.program.functions[it.0].parameters.is_empty())
        {
            let name = namer.name(Step::Own(name));
            for &mark in namer.marks(name).iter().filter(|it| matches!(it.meaning, Meaning::Type(_))) {
                seeds.extend(analysis.declared_parameters(id, &mark.place).map(|it| (it, mark)));
            }
        }
        for (parameter, decorator) in analysis.decorated_parameters() {
            let names = self.held(decorator).filter_map(|it| namer.of_referent(self, it)).collect_vec();
            let marks = names.into_iter().flat_map(|name| namer.marks(name));
            seeds.extend(marks.filter(|it| it.place == Place::Decorated).map(|&mark| (parameter, mark)));
        }
        let (mut services, mut written) = (Services::new(self), WrittenCalls::default());
        let mut modelled = FxHashMap::default();
        for _ in 0..ROUNDS {
            self.list_written_calls(&mut written);
            self.find_callbacks(&mut written.calls, &mut namer, &mut seeds, &mut services);
            self.join_held_services(&mut services, &mut namer);
            let frames = self.frames_by_function();
            // Thousands of routes may share one function, and each have a copy of it.
            for (parameter, mark) in seeds.drain(..).unique_by(|it| (it.0, std::ptr::from_ref(it.1))) {
                let Meaning::Type(ty) = &mark.meaning else { continue };
                let has_model =
                    *modelled.entry(ty).or_insert_with(|| !analysis.models.members_of(ty).is_empty());
                let given =
                    if has_model { Referent::Typed(ty, Some(parameter)) } else { Referent::Marked(ty) };
                for &frame in frames.of(self.program.function_of(parameter).raw()) {
                    self.give(self.node(frame, parameter), given);
                }
            }
            if self.is_settled() {
                break;
            }
            self.solve(Basis::Type);
        }
    }

    fn list_written_calls(&self, written: &mut WrittenCalls) {
        let is_written = |(_, call): &(CallId, &Call)| call.form == Some(Form::Plain) && call.hops == 0;
        let later = self.calls.iter_enumerated().skip(std::mem::replace(&mut written.seen, self.calls.len()));
        written.calls.extend(later.filter(is_written).filter_map(|(id, call)| {
            let callee = self.node(call.frame, self.program.values[call.site].as_call()?.callee);
            Some(WrittenCall { id, callee, unmarked: None })
        }));
    }

    fn find_callbacks(
        &mut self,
        calls: &mut [WrittenCall],
        namer: &mut Namer<'a>,
        seeds: &mut Vec<(ValueId, &'a Mark)>,
        services: &mut Services,
    ) {
        let program = self.program;
        for WrittenCall { id, callee, unmarked } in calls {
            let count = Some(self.members(*callee).len());
            if std::mem::replace(unmarked, count) == count {
                continue;
            }
            let Call { site, frame, result, .. } = self.calls[*id];
            let call = program.values[site].as_call().expect("it was listed as a call");
            let mut names: SmallVec<[_; 4]> =
                self.members(*callee).filter_map(|it| namer.of_referent(self, it)).collect();
            names.extend(program.member_name(call.callee).map(|method| namer.any_member(method)));
            for &mark in names.into_iter().flat_map(|name| namer.marks(name)) {
                let literal = |at: usize| program.literal(self.source(frame, *call.arguments.get(at)?).1);
                let marked = || mark.operands(call);
                match (&mark.meaning, &mark.place) {
                    (Meaning::Type(_), &Place::Callback(operand, parameter))
                        if mark.applies(|at| literal(at).map(Constant::text)) =>
                    {
                        let given = operand.values(call).into_iter();
                        let functions = given.flat_map(|it| self.callables(frame, it));
                        let parameters =
                            functions.flat_map(|it| self.analysis.chosen_parameters(it, 0, parameter));
                        seeds.extend(parameters.map(|it| (it, mark)));
                    }
                    (Meaning::Operation(operation @ (Operation::Instance | Operation::Instances)), _) => {
                        if let Some(&class) = marked().first() {
                            self.give_instances(
                                self.node(frame, class),
                                result,
                                *operation == Operation::Instances,
                            );
                        }
                    }
                    (Meaning::Operation(Operation::Provides), _) if let [name, service] = marked()[..] => {
                        let service = self.node(frame, service);
                        self.join_service(
                            services,
                            self.service_name((frame, name), mark, service),
                            service,
                            true,
                        );
                    }
                    (Meaning::Operation(Operation::Fetches), _) if let [name] = marked()[..] => {
                        self.join_service(services, self.key_of(frame, name), result, false);
                    }
                    (Meaning::Operation(Operation::Loads), _) if let Some(&name) = call.arguments.first() => {
                        let choice = &program.values[self.source(frame, name).1];
                        for &option in choice.operands.iter().filter(|_| matches!(choice.op, Op::Phi(_))) {
                            if let Some(Constant::String(name)) = program.literal(option) {
                                self.give(result, Referent::Root(str::from_utf8(name).unwrap_or_default()));
                            }
                        }
                    }
                    _ => continue,
                }
                *unmarked = None;
            }
        }
    }

    /// The functions that a value may be, hold or wrap, or have as the properties of a literal.
    pub(super) fn callables(&self, frame: FrameId, value: ValueId) -> Vec<FunctionId> {
        if !self.may_refer(value) {
            return Vec::new();
        }
        let (inner, source) = self.source(frame, value);
        let made = &self.program.values[source];
        let entries = made.operands.iter().filter(|_| matches!(made.op, Op::New(_)));
        let held = entries.flat_map(|&entry| self.handlers(inner, entry));
        let own = self.functions(self.node(frame, value));
        own.chain(self.handlers(frame, value)).chain(held).unique().collect()
    }
}
