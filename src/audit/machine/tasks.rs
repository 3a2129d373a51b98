//! Tasks, the seeded scheduler that interleaves them, and channels.

use fastrand::Rng;

use super::convert::Freedom;
use super::digest::mix;
use super::errand::Errand;
use super::heap::Action;
use super::value::{Event, Fault, ObjectId, Outcome, Slot, Stop, Value, raise};
use super::{Activation, Ending, Machine};

/// `live-tasks`: tasks that have started and not ended.
const MAX_TASKS: usize = 1000;

/// A task loses its turn before one step in this many.
const STEPS_PER_TURN: u8 = 4;

/// Where a task may lose its turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Preemption {
    /// Before any step.
    Anywhere,
    /// Only when it blocks, or in a library call that no optimiser may move or remove.
    InLibrary,
}

pub(super) enum Frame {
    Script(Activation),
    Library(Errand),
}

impl Frame {
    pub fn activation(&self) -> Option<&Activation> {
        match self {
            Frame::Script(activation) => Some(activation),
            Frame::Library(_) => None,
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Ready,
    /// Until something happens to a channel.
    Stalled,
    /// Until no task is ready, or this many turns have passed.
    Paused(u32),
}

#[derive(Default)]
pub(super) struct Task {
    pub frames: Vec<Frame>,
    /// What the frame that has just ended gave: a result or an error.
    pub reply: Option<Result<Slot, Slot>>,
    /// The errors that wait for deferred code, each with its activation.
    pub pending: Vec<(Event, Slot)>,
    /// The position, among all that its channel has carried, of the value that it is sending.
    sending: Option<usize>,
    state: State,
}

impl Task {
    pub fn take_pending(&mut self, owner: Event) -> Option<Slot> {
        self.pending.pop_if(|(made_by, _)| *made_by == owner).map(|(_, error)| error)
    }
}

pub(super) struct Scheduler {
    pub tasks: Vec<Task>,
    live: Vec<usize>,
    current: usize,
    preemption: Preemption,
    rng: Rng,
    /// Whether two tasks have ever been live at once.
    was_concurrent: bool,
}

impl Scheduler {
    pub fn new(seed: u64, preemption: Preemption) -> Scheduler {
        let rng = Rng::with_seed(mix(seed, "scheduler"));
        Scheduler { tasks: Vec::new(), live: Vec::new(), current: 0, preemption, rng, was_concurrent: false }
    }

    pub fn task(&self) -> &Task {
        &self.tasks[self.current]
    }

    pub fn task_mut(&mut self) -> &mut Task {
        &mut self.tasks[self.current]
    }

    pub fn is_alone(&self) -> bool {
        self.live.len() < 2
    }

    pub fn has_room(&self) -> bool {
        self.live.len() < MAX_TASKS
    }

    pub fn spawn(&mut self, errand: Errand) -> Outcome<()> {
        if !self.has_room() {
            return Err(Stop::Tasks.into());
        }
        self.was_concurrent = true;
        self.live.push(self.tasks.len());
        self.tasks.push(Task { frames: vec![Frame::Library(errand)], ..Task::default() });
        Ok(())
    }

    /// Whether the current task has lost its turn before a step.
    pub fn preempt(&mut self) -> bool {
        let may = !self.is_alone() && self.preemption == Preemption::Anywhere;
        may && self.rng.u8(..STEPS_PER_TURN) == 0 && self.switch().is_ok()
    }

    pub fn stall(&mut self) -> Outcome<()> {
        self.task_mut().state = State::Stalled;
        self.switch()
    }

    pub fn pause(&mut self, turns: u32) -> Outcome<()> {
        self.task_mut().state = State::Paused(turns);
        self.switch()
    }

    pub fn wake(&mut self) {
        for &task in &self.live {
            if self.tasks[task].state == State::Stalled {
                self.tasks[task].state = State::Ready;
            }
        }
    }

    fn switch(&mut self) -> Outcome<()> {
        let (mut ready, mut soonest) = (Vec::new(), None);
        for &id in &self.live {
            match &mut self.tasks[id].state {
                State::Ready | State::Paused(0) => ready.push(id),
                State::Paused(turns) => {
                    *turns -= 1;
                    soonest = Some(soonest.unwrap_or((*turns, id)).min((*turns, id)));
                }
                State::Stalled => {}
            }
        }
        self.current = self.rng.choice(ready).or(soonest.map(|(_, id)| id)).ok_or(Stop::Deadlock)?;
        self.task_mut().state = State::Ready;
        Ok(())
    }
}

impl Machine<'_> {
    /// The number of the task that is running.
    pub fn task(&self) -> usize {
        self.scheduler.current
    }

    pub fn live_tasks(&self) -> &[usize] {
        &self.scheduler.live
    }

    pub fn was_concurrent(&self) -> bool {
        self.scheduler.was_concurrent
    }

    /// Runs a new task, which `start` gives its first frame, and all that it starts. If it fails, they end too.
    pub(super) fn run(&mut self, steps: usize, start: impl FnOnce(&mut Self) -> Outcome<()>) -> Ending {
        let root = self.scheduler.tasks.len();
        self.scheduler.tasks.push(Task::default());
        (self.scheduler.live, self.scheduler.current) = (vec![root], root);
        self.heap.steps_left = steps;
        let ending = match start(self).and_then(|()| self.run_tasks(root)) {
            Ok(ending) => ending,
            Err(Fault::Stop(stop)) => Ending::Stopped(stop),
            Err(_) => unreachable!("a step handles errors and blocking itself"),
        };
        self.was_stopped |= matches!(ending, Ending::Stopped(stop) if stop != Stop::Deadlock);
        self.heap.actions.clear();
        self.sources.clear();
        self.new_receiver = None;
        ending
    }

    fn run_tasks(&mut self, root: usize) -> Outcome<Ending> {
        loop {
            let task = self.scheduler.task_mut();
            match (task.frames.last(), task.reply.take()) {
                (Some(Frame::Script(_)), None) => self.step_script()?,
                (Some(Frame::Script(_)), Some(reply)) => self.resume_script(reply)?,
                (Some(Frame::Library(_)), None) => self.step_errand()?,
                (Some(Frame::Library(_)), Some(reply)) => self.resume_errand(reply)?,
                (None, reply) => {
                    if let Some(ending) = self.end_task(root, reply.ok_or(Stop::Malformed)?)? {
                        return Ok(ending);
                    }
                }
            }
        }
    }

    fn end_task(&mut self, root: usize, reply: Result<Slot, Slot>) -> Outcome<Option<Ending>> {
        let (Ok(last) | Err(last)) = &reply;
        let (what, span) =
            if reply.is_ok() { ("a return", self.span_of(None)) } else { ("an error", self.raised_at) };
        self.sign(what, self.heap.digest([&last.value]).hash, span);
        let ended = self.task();
        if let (Err(error), true) = (&reply, ended == root) {
            let text = self.heap.display(&error.value)?;
            return Ok(Some(Ending::Failed(String::from_utf8_lossy(&text).into_owned(), span)));
        }
        self.scheduler.live.retain(|&task| task != ended);
        match self.scheduler.switch() {
            // Tasks that are left waiting for ever are no fault of a script that has ended.
            Err(_) if !self.scheduler.live.contains(&root) => Ok(Some(Ending::Returned)),
            switched => switched.map(|()| None),
        }
    }

    pub(super) fn send(&mut self, channel: &Value, value: Value) -> Outcome {
        let id = match *channel {
            Value::Channel(id) => id,
            Value::Host(_) => {
                self.escape(&value);
                return Ok(Value::Nil);
            }
            _ => return raise(format!("cannot send to {}", channel.kind())),
        };
        let position = match self.scheduler.task_mut().sending.take() {
            Some(position) => position,
            None if self.heap.channel(id).closed => return raise("send on closed channel"),
            None => {
                let value =
                    self.heap.coerce(value, &self.heap.channel(id).element.clone(), Freedom::Entry)?;
                self.heap.reserve(1, size_of::<Slot>())?;
                self.heap.note_write(id, None);
                self.scheduler.wake();
                let slot = self.heap.slot(value);
                let channel = self.heap.channel_mut(id);
                channel.queue.push_back(slot);
                channel.received + channel.queue.len() - 1
            }
        };
        let channel = self.heap.channel(id);
        if position >= channel.received + channel.queue.len() {
            return raise("send on closed channel");
        }
        if position >= channel.received.saturating_add(channel.capacity) {
            self.scheduler.task_mut().sending = Some(position);
            return Err(Fault::Blocked);
        }
        Ok(Value::Nil)
    }

    /// The next value of a channel, or `None` once it is closed and drained.
    pub(super) fn take(&mut self, id: ObjectId) -> Outcome<Option<Value>> {
        let channel = self.heap.channel_mut(id);
        let Some(slot) = channel.queue.pop_front() else {
            return if channel.closed { Ok(None) } else { Err(Fault::Blocked) };
        };
        channel.received += 1;
        self.heap.note_read(id, slot.origin);
        self.heap.note_write(id, None);
        self.scheduler.wake();
        Ok(Some(slot.value))
    }

    pub(super) fn receive(&mut self, channel: &Value) -> Outcome {
        let received = match *channel {
            Value::Channel(id) => self.take(id)?,
            Value::Host(_) => {
                self.heap.actions.push(Action::Io);
                let mut supply = self.outside_supply();
                supply.rng.bool().then(|| self.seeded(&crate::models::Type::Any, &mut supply)).transpose()?
            }
            _ => return raise(format!("cannot receive from {}", channel.kind())),
        };
        let came = Value::Bool(received.is_some());
        self.heap.tuple(vec![received.unwrap_or(Value::Nil), came])
    }

    pub(super) fn close(&mut self, id: ObjectId) -> Outcome<()> {
        let channel = self.heap.channel_mut(id);
        if std::mem::replace(&mut channel.closed, true) {
            return raise("close of closed channel");
        }
        channel.queue.truncate(channel.capacity);
        self.heap.note_write(id, None);
        self.scheduler.wake();
        Ok(())
    }
}
