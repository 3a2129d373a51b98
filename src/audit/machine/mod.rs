//! A sealed interpreter of the IR, in any of its forms: fresh from a front end, final, or optimised.
//!
//! It touches no file, process, clock or socket: what it does not implement is made up from a seed. It
//! keeps variables and objects itself and asks nothing of the analyses. Calls use an explicit stack.
//!
//! Invariant: a run is a function of the program's meaning and the [`Config`]. So that the forms of a
//! program can be compared, no seeded choice depends on an id, and pure calls draw no random numbers.

mod access;
mod builtins;
mod calls;
mod code;
mod collections;
mod convert;
mod describe;
mod digest;
mod errand;
mod execute;
mod format;
mod heap;
mod iterate;
mod library;
mod operators;
mod tasks;
mod text;
mod value;
mod world;

use std::rc::Rc;

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use crate::ir::{BlockId, FunctionId, MAIN, Program, ValueId, VariableId};
use crate::models::{FunctionModel, Models};
use crate::source::Span;

pub(super) use calls::Caller;
pub(super) use code::{Code, is_step, is_turn, words};
pub(super) use digest::mix;
pub(super) use heap::{Action, Class, Heap, Key};
pub(super) use tasks::Preemption;
pub(super) use value::{CellId, Event, OUTSIDE, ObjectId, Slot, Stop, Value};

use errand::{Errand, Finish, Role};
use tasks::{Frame, Scheduler};
use world::World;

/// Bounds on one run.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budgets {
    /// `--max-steps`: operations of the script. The calls made after it share as many again.
    pub steps: usize,
    /// `--max-depth`: calls in progress in one task.
    pub depth: usize,
    /// `--max-memory`: bytes allocated in all; objects are never freed.
    pub memory: usize,
}

impl Default for Budgets {
    fn default() -> Budgets {
        Budgets { steps: 1_000_000, depth: 1000, memory: 256 << 20 }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Config<'a> {
    pub seed: u64,
    pub budgets: Budgets,
    pub preemption: Preemption,
    /// Strings that seeded values are drawn from.
    pub words: &'a [Rc<[u8]>],
}

/// One call of a function, in progress.
pub(super) struct Activation {
    pub function: FunctionId,
    /// The first event of the call. No other activation has the same.
    pub began: Event,
    /// The instruction that is running, or is next.
    pub at: ValueId,
    pub caller: Caller,
    pub closure: Option<ObjectId>,
    pub arguments: Vec<Slot>,
    /// The present instance of each variable.
    pub cells: FxHashMap<VariableId, CellId>,
    first: ValueId,
    values: Vec<Option<Slot>>,
    /// The new receiver that each call last gave, if its method rebinds.
    rebound: FxHashMap<ValueId, Slot>,
    /// An error on its way to a handler.
    error: Option<Slot>,
    result: Option<Slot>,
}

impl Activation {
    /// What the instruction last gave, unless it has not run or has failed since.
    pub fn latest(&self, value: ValueId) -> Option<&Slot> {
        self.values.get(value.index().checked_sub(self.first.index())?)?.as_ref()
    }
}

/// What an [`Observer`] is told. Each is about the innermost activation of the current task.
#[derive(Clone, Copy)]
pub(super) enum Notice<'n> {
    Entered,
    /// Control is in this block, whose phis have not been assigned yet.
    Arrived {
        block: BlockId,
        from: Option<BlockId>,
    },
    /// An instruction other than a phi is about to run.
    Starting(ValueId),
    /// The call instruction is about to call this value.
    Calling(ValueId, &'n Value),
    /// The heap's present event has ended. A call has one when it starts and one when it returns, and a
    /// library's may have more. The host's own calls have no instruction.
    Acted {
        instruction: Option<ValueId>,
        sources: &'n [Event],
        actions: &'n [Action],
    },
    /// The instruction has given a value. All the phis of a block have theirs before any is announced.
    Gave {
        value: ValueId,
        previous: Option<&'n Slot>,
    },
    Failed(ValueId),
    /// The activation ends with this result, or else by an error.
    Leaving(Option<&'n Value>),
}

pub(super) trait Observer {
    fn notice(&mut self, machine: &Machine, notice: Notice);
}

/// How the script, or a call made after it, ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Returned,
    /// With the error's text, and where it was raised.
    Failed(String, Span),
    Stopped(Stop),
}

/// Something that the world outside the program can see.
#[derive(Clone, Debug)]
pub(super) struct Sign {
    /// A library function's name, or how a task ended.
    pub what: Rc<str>,
    /// The digest of the arguments, the result or the error.
    pub digest: u64,
    pub span: Span,
}

pub(super) struct Machine<'a> {
    pub code: &'a Code<'a>,
    pub heap: Heap,
    /// What the program has printed.
    pub output: Vec<u8>,
    /// Everything visible that has happened, up to the first budget that ran out.
    pub signs: Vec<Sign>,
    /// Whether a budget has run out, so that `signs` is cut short.
    pub was_stopped: bool,
    pub reached: IndexVec<BlockId, bool>,
    models: &'a Models,
    pub budgets: Budgets,
    scheduler: Scheduler,
    world: World<'a>,
    observer: Option<&'a mut dyn Observer>,
    /// The events whose values the present event has used.
    sources: Vec<Event>,
    /// The new receiver that the library call in progress gives.
    new_receiver: Option<Value>,
    /// Where the latest error was raised.
    raised_at: Span,
    globals: FxHashMap<Box<str>, Value>,
    shared_models: FxHashMap<&'a str, Rc<FunctionModel>>,
    latest_closures: IndexVec<FunctionId, Option<ObjectId>>,
}

impl<'a> Machine<'a> {
    pub fn new(
        code: &'a Code<'a>,
        models: &'a Models,
        config: Config<'a>,
        observer: Option<&'a mut dyn Observer>,
    ) -> Machine<'a> {
        Machine {
            code,
            heap: Heap::new(config.budgets.memory),
            output: Vec::new(),
            signs: Vec::new(),
            was_stopped: false,
            reached: index_vec![false; code.program.blocks.len()],
            models,
            budgets: config.budgets,
            scheduler: Scheduler::new(config.seed, config.preemption),
            world: World::new(config.seed, config.words),
            observer,
            sources: Vec::new(),
            new_receiver: None,
            raised_at: Span::default(),
            globals: FxHashMap::default(),
            shared_models: FxHashMap::default(),
            latest_closures: index_vec![None; code.program.functions.len()],
        }
    }

    pub fn program(&self) -> &'a Program {
        self.code.program
    }

    /// Runs the top-level code, and then the tasks that it has left.
    pub fn run_script(&mut self) -> Ending {
        self.run(self.budgets.steps, |machine| machine.enter(MAIN, None, Vec::new(), Caller::Host))
    }

    /// What the script, or the host's latest call, has left of its steps.
    pub fn steps_left(&self) -> usize {
        self.heap.steps_left
    }

    /// Whether the run has made a closure of the function.
    pub fn has_closure(&self, function: FunctionId) -> bool {
        self.latest_closures[function].is_some()
    }

    /// Calls the function's latest closure as the host would, with seeded arguments. The host keeps the result.
    pub fn call_from_host(&mut self, function: FunctionId, steps: usize) -> Option<Ending> {
        let closure = Value::Closure(self.latest_closures[function]?);
        Some(self.run(steps, |machine| {
            let mut errand = Errand::new(None, Finish::Last);
            let mut supply = machine.outside_supply();
            errand.keeps = true;
            errand.acts.push_back(machine.callback(closure, None, Role::Elsewhere, &mut supply)?);
            machine.push_errand(errand)
        }))
    }

    /// The activations of a task, outermost first.
    pub fn activations(&self, task: usize) -> impl DoubleEndedIterator<Item = &Activation> {
        self.scheduler.tasks[task].frames.iter().filter_map(Frame::activation)
    }

    /// The innermost activation of the current task, if a script is what it is running.
    pub fn activation(&self) -> &Activation {
        self.scheduler.task().frames.last().and_then(Frame::activation).expect("a script is running")
    }

    fn activation_mut(&mut self) -> &mut Activation {
        match self.scheduler.task_mut().frames.last_mut() {
            Some(Frame::Script(activation)) => activation,
            _ => unreachable!("a script is running"),
        }
    }

    /// The instance of a variable that the running code means. A function may speak of a variable that only
    /// its callees can see; that is the instance of its nearest caller that has one.
    pub fn cell(&self, variable: VariableId) -> Option<CellId> {
        self.activations(self.task()).rev().find_map(|activation| activation.cells.get(&variable).copied())
    }

    fn notify(&mut self, notice: Notice) {
        if let Some(observer) = self.observer.take() {
            observer.notice(self, notice);
            self.observer = Some(observer);
        }
    }

    /// Ends the present event, and returns it.
    fn end_event(&mut self, instruction: Option<ValueId>) -> Event {
        if let Some(observer) = self.observer.take() {
            let (sources, actions) = (&self.sources, &self.heap.actions);
            observer.notice(self, Notice::Acted { instruction, sources, actions });
            self.observer = Some(observer);
        }
        self.sources.clear();
        self.heap.actions.clear();
        self.heap.now += 1;
        self.heap.now - 1
    }

    fn sign(&mut self, what: &str, digest: u64, span: Span) {
        if !self.was_stopped {
            self.signs.push(Sign { what: what.into(), digest, span });
        }
    }

    fn span_of(&self, site: Option<ValueId>) -> Span {
        site.map_or(self.program().functions[MAIN].span, |site| self.program().values[site].span)
    }
}
