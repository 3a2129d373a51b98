//! Watches a run of the final SSA, and tests each fact at the moments when it could be seen to be false.
//!
//! A *must* fact is tested whenever its instruction runs. A *may* fact is tested when something happens that
//! it has to cover.

mod calls;
mod control;
mod effects;
mod places;
mod slices;
mod values;

use fastrand::Rng;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::claims::Claims;
use super::ledger::Ledger;
use super::machine::{Activation, Caller, Event, Machine, Notice, ObjectId, Observer, Value, is_step};
use crate::ir::{BlockId, FunctionId, Op, Program, ValueId, VariableId};
use crate::source::Diagnostic;

pub(super) use values::Index;

/// An action is held against the facts of this many of the calls in progress, innermost first.
pub(super) const FRAMES_CHECKED: usize = 16;

/// What the checker remembers of one activation.
#[derive(Default)]
struct Shadow {
    /// When each block was last entered, by the checker's own clock.
    visits: FxHashMap<BlockId, u64>,
    /// When each loop was last entered from outside.
    loop_entries: FxHashMap<BlockId, Event>,
    /// The latest instructions that have given each object.
    holders: FxHashMap<ObjectId, SmallVec<[ValueId; 6]>>,
    /// When its latest step began.
    step_began: Event,
    /// The bindings of the call that are said to be its free values.
    bound: Vec<(VariableId, Value)>,
    pure_call: Option<calls::PureCall>,
}

pub(super) struct Checker<'a> {
    claims: &'a Claims<'a>,
    index: &'a Index,
    ledger: &'a mut Ledger,
    rng: Rng,
    clock: u64,
    /// By the event at which the activation began.
    shadows: FxHashMap<Event, Shadow>,
    /// What becomes [`Shadow::bound`] if the call that is starting enters a function.
    binding: Vec<(VariableId, Value)>,
    /// The first instruction, in any function, that gave each object.
    makers: FxHashMap<ObjectId, ValueId>,
    /// The digest of what a pure closure gave, by that of its arguments.
    pure_results: FxHashMap<u64, Option<u64>>,
    /// What is claimed at each place that has been asked about.
    places: FxHashMap<ValueId, Vec<places::Local>>,
    trace: slices::Trace,
}

impl<'a> Checker<'a> {
    pub fn new(claims: &'a Claims<'a>, index: &'a Index, ledger: &'a mut Ledger) -> Checker<'a> {
        Checker {
            claims,
            index,
            rng: Rng::with_seed(ledger.seed),
            ledger,
            clock: 0,
            shadows: FxHashMap::default(),
            binding: Vec::new(),
            makers: FxHashMap::default(),
            pure_results: FxHashMap::default(),
            places: FxHashMap::default(),
            trace: slices::Trace::default(),
        }
    }

    /// Tests what only a whole run can show.
    pub fn finish(mut self) {
        self.check_slices();
        self.count_unreachable();
    }

    fn shadow(&mut self, activation: &Activation) -> &mut Shadow {
        self.shadows.entry(activation.began).or_default()
    }
}

impl Observer for Checker<'_> {
    fn notice(&mut self, machine: &Machine, notice: Notice) {
        let program = self.claims.program;
        match notice {
            Notice::Entered => self.entered(machine),
            Notice::Arrived { block, from } => self.arrived(machine, block, from),
            Notice::Starting(at) if is_step(program, program.values[at].op) => {
                self.shadow(machine.activation()).step_began = machine.heap.now;
                self.check_place(machine, at);
            }
            Notice::Starting(at) if program.values[at].op == Op::Exit => self.check_bindings(machine, at),
            Notice::Starting(_) => {}
            Notice::Calling(at, callee) => self.calling(machine, at, callee),
            Notice::Acted { instruction, sources, actions } => {
                self.trace.record(instruction, sources, actions);
                self.acted(machine, actions);
            }
            Notice::Gave { value, previous } => {
                let Some(given) = machine.activation().latest(value) else { return };
                if matches!(program.values[value].op, Op::Call(_)) {
                    self.trace.record_result(given.origin);
                }
                self.check_value(machine, value, &given.value, previous);
                self.check_variable(machine, value, &given.value);
                self.check_object(machine, value, &given.value);
            }
            Notice::Failed(at) => self.failed(at),
            Notice::Leaving(result) => {
                let shadow = self.shadows.remove(&machine.activation().began).unwrap_or_default();
                self.check_way_out(machine, &shadow, result.is_some());
                if machine.activation().caller == Caller::Host {
                    self.trace.record_inputs(machine.heap.digest(result).objects, machine.heap.now);
                }
                self.check_pure_result(machine, &shadow, result);
            }
        }
    }
}

/// A complaint about an instruction.
pub(super) fn complain(program: &Program, at: ValueId, message: String) -> Diagnostic {
    let instruction = &program.values[at];
    Diagnostic::error(instruction.span, message)
        .label(instruction.span, format!("{at:?}, {}", instruction.op.opcode()))
}

pub(super) fn function_name(program: &Program, function: FunctionId) -> &str {
    program.name(program.functions[function].name)
}

pub(super) fn variable_name(program: &Program, variable: VariableId) -> &str {
    program.variables[variable].name.map_or("(temporary)", |name| program.name(name))
}
