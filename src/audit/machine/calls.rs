//! Calls and returns, and the running of [errands](super::errand).

use super::errand::{Act, Errand, Finish, Reply, Role};
use super::execute::Continuation;
use super::tasks::Frame;
use super::value::{Fault, ObjectId, Outcome, Slot, Stop, Value, raise};
use super::{Activation, Class, Machine, Notice};
use crate::ir::{FunctionId, Instruction, Op, ValueId};
use crate::models::Type;

/// Who has called a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Caller {
    Host,
    /// This instruction's callee operand is the function.
    Direct(ValueId),
    /// The library that this instruction called.
    Library(ValueId),
    /// Code that has got hold of the function earlier, while this instruction waits or runs unknown code.
    Elsewhere(ValueId),
}

impl Machine<'_> {
    pub(super) fn call(&mut self, at: ValueId, instruction: &Instruction) -> Outcome<Continuation> {
        let call = instruction.as_call().ok_or(Stop::Malformed)?;
        self.activation_mut().rebound.remove(&at);
        let callee = self.operand(call.callee)?;
        let mut arguments =
            call.arguments.iter().map(|&value| self.peek(value)).collect::<Outcome<Vec<_>>>()?;
        arguments.iter_mut().filter(|slot| slot.value.is_nil()).for_each(|slot| slot.value = Value::Nil);
        if let Some(last) = arguments.pop_if(|_| call.form.spread) {
            let last = self.consume(last);
            let values = if matches!(last, Value::Host(_)) { vec![last] } else { self.heap.spread(&last)? };
            arguments.extend(values.into_iter().map(|value| Slot { value, origin: self.heap.now }));
        }
        self.notify(Notice::Calling(at, &callee));
        if let (Value::Host(_) | Value::Foreign(_), Some(receiver)) = (&callee, call.receiver) {
            // A host's method can reach its object; a host function that a map holds cannot reach the map.
            if let receiver @ Value::Host(_) = self.operand(receiver)? {
                self.escape(&receiver);
            }
        }
        if call.form.task {
            let mut errand = Errand::new(Some(at), Finish::Last);
            errand.acts.push_back(Act::Call { callee, arguments, result: Type::Any, by: Role::Direct });
            self.scheduler.spawn(errand)?;
            return Ok(Continuation::Give(Value::Nil));
        }
        Ok(match self.invoke(callee, arguments, Caller::Direct(at))? {
            Some(result) => Continuation::Give(self.unwrapped(at, result)?),
            None => Continuation::Called,
        })
    }

    /// Starts a call. If that gives no result at once, it has ended the event and pushed a frame.
    fn invoke(&mut self, callee: Value, arguments: Vec<Slot>, caller: Caller) -> Outcome<Option<Value>> {
        let site = match caller {
            Caller::Host => None,
            Caller::Direct(site) | Caller::Library(site) | Caller::Elsewhere(site) => Some(site),
        };
        if let Value::Closure(closure) = callee {
            let id = self.heap.closure(closure).function;
            let function = &self.program().functions[id];
            let fixed = function.parameters.len() - usize::from(function.variadic);
            if arguments.len() < fixed || (arguments.len() > fixed && !function.variadic) {
                return raise(format!("expected {fixed} arguments, found {}", arguments.len()));
            }
            self.end_event(site);
            return self.enter(id, Some(closure), arguments, caller).map(|()| None);
        }
        let arguments: Vec<Value> = arguments.into_iter().map(|slot| self.consume(slot).settled()).collect();
        let reply = match &callee {
            Value::Library(library) => self.call_library(library, arguments, site)?,
            Value::Foreign(foreign) => self.call_unknown(foreign.signature.as_ref(), arguments, site)?,
            Value::Host(_) => self.call_unknown(None, arguments, site)?,
            _ => return raise(format!("cannot call {}", callee.kind())),
        };
        match reply {
            Reply::Now(result) => Ok(Some(result)),
            Reply::Later(errand) => self.push_errand(errand).map(|()| None),
        }
    }

    fn push(&mut self, frame: Frame) -> Outcome<()> {
        let frames = &mut self.scheduler.task_mut().frames;
        if frames.len() >= self.budgets.depth {
            return Err(Stop::Depth.into());
        }
        frames.push(frame);
        Ok(())
    }

    pub(super) fn push_errand(&mut self, mut errand: Errand) -> Outcome<()> {
        errand.sources.push(self.end_event(errand.site));
        self.push(Frame::Library(errand))
    }

    pub(super) fn enter(
        &mut self,
        id: FunctionId,
        closure: Option<ObjectId>,
        arguments: Vec<Slot>,
        caller: Caller,
    ) -> Outcome<()> {
        let program = self.program();
        let function = &program.functions[id];
        let first = program.blocks[function.entry].values[0];
        let size = program.blocks[function.exit].terminator().index() + 1 - first.index();
        self.heap.reserve(size, size_of::<Slot>())?;
        let captured = closure.iter().flat_map(|&closure| self.heap.closure(closure).cells.iter().copied());
        self.push(Frame::Script(Activation {
            function: id,
            began: self.heap.now,
            at: first,
            caller,
            closure,
            arguments,
            cells: captured.collect(),
            first,
            values: vec![None; size],
            rebound: Default::default(),
            error: None,
            result: None,
        }))?;
        self.notify(Notice::Entered);
        self.arrive(function.entry, None)
    }

    /// Ends the innermost activation with a result or an error.
    pub(super) fn leave(&mut self, reply: Result<Slot, Slot>) {
        self.notify(Notice::Leaving(reply.as_ref().ok().map(|result| &result.value)));
        let task = self.scheduler.task_mut();
        if let Some(Frame::Script(activation)) = task.frames.pop() {
            task.take_pending(activation.began);
            self.heap.memory_left += activation.values.len() * size_of::<Slot>();
        }
        task.reply = Some(reply);
    }

    /// Hands what a call gave to the instruction that made it.
    pub(super) fn resume_script(&mut self, reply: Result<Slot, Slot>) -> Outcome<()> {
        let at = self.activation().at;
        self.operand(self.program().values[at].operands[0])?;
        let outcome = match reply {
            Ok(result) => {
                let result = self.consume(result);
                self.unwrapped(at, result)
            }
            Err(error) => Err(Fault::Raise(self.consume(error))),
        };
        match outcome {
            Ok(result) => self.complete(Ok(result)),
            Err(Fault::Raise(error)) => self.complete(Err(error)),
            Err(fault) => return Err(fault),
        }
        Ok(())
    }

    /// Applies a call's `~`, if it has one and the callee is the host's and has several results.
    fn unwrapped(&mut self, at: ValueId, result: Value) -> Outcome {
        let instruction = &self.program().values[at];
        let (Op::Call(crate::ir::CallForm { unwrap: true, .. }), &Value::List(list)) =
            (instruction.op, &result)
        else {
            return Ok(result);
        };
        let declared = match self.peek(instruction.operands[0])?.value {
            Value::Library(library) => library.model.signature.results.len(),
            Value::Foreign(foreign) => {
                foreign.signature.as_ref().map_or(0, |signature| signature.results.len())
            }
            _ => 0,
        };
        if declared < 2 {
            return Ok(result);
        }
        let mut results = self.heap.elements(list)?;
        match results.pop() {
            Some(Value::Nil) if results.len() == 1 => Ok(results.remove(0)),
            Some(Value::Nil) => self.heap.tuple(results),
            Some(error @ Value::Host(id)) if matches!(self.heap.host(id).class, Class::Error(_)) => {
                self.raised_at = instruction.span;
                Err(Fault::Raise(self.as_error(error)))
            }
            _ => Ok(result),
        }
    }

    fn errand(&mut self) -> &mut Errand {
        match self.scheduler.task_mut().frames.last_mut() {
            Some(Frame::Library(errand)) => errand,
            _ => unreachable!("an errand is running"),
        }
    }

    /// Hands what a call gave to the errand that made it.
    pub(super) fn resume_errand(&mut self, reply: Result<Slot, Slot>) -> Outcome<()> {
        let errand = self.errand();
        let Slot { value, origin } = match reply {
            Ok(result) => result,
            Err(_) if errand.recovers => return Ok(()),
            Err(error) => {
                let task = self.scheduler.task_mut();
                task.frames.pop();
                task.reply = Some(Err(error));
                return Ok(());
            }
        };
        errand.sources.extend((errand.role != Role::Elsewhere).then_some(origin));
        errand.results.push(value.clone().settled());
        let (expected, keeps) = (std::mem::replace(&mut errand.expected, Type::Any), errand.keeps);
        if !expected.has_variable() {
            keeps.then(|| self.escape(&value));
            return Ok(());
        }
        let bindings = self.bindings_of(&expected, &value)?;
        if let Finish::Pretend(pretence) = &mut self.errand().finish {
            pretence.supply.bindings.extend(bindings);
        }
        Ok(())
    }

    pub(super) fn step_errand(&mut self) -> Outcome<()> {
        self.heap.work(1)?;
        let errand = self.errand();
        let site = errand.site;
        let outcome = match errand.acts.pop_front() {
            Some(Act::Pause(turns)) => return self.scheduler.pause(turns),
            Some(Act::Meddle) => {
                self.meddle()?;
                self.end_event(site);
                return Ok(());
            }
            Some(Act::Call { callee, arguments, result, by }) => {
                errand.expected = result;
                errand.role = by;
                let caller = match (site, by) {
                    (None, _) => Caller::Host,
                    (Some(site), Role::Direct) => Caller::Direct(site),
                    (Some(site), Role::Library) => Caller::Library(site),
                    (Some(site), Role::Elsewhere) => Caller::Elsewhere(site),
                };
                self.invoke(callee, arguments, caller).inspect(|_| self.new_receiver = None)
            }
            None => self.finish_errand().map(Some),
        };
        let reply = match outcome {
            Ok(None) => return Ok(()),
            Ok(Some(value)) => Ok(Slot { value, origin: self.end_event(site) }),
            Err(Fault::Raise(value)) => {
                self.raised_at = self.span_of(site);
                Err(Slot { value, origin: self.end_event(site) })
            }
            Err(fault) => return Err(fault),
        };
        self.scheduler.task_mut().reply = Some(reply);
        Ok(())
    }

    fn finish_errand(&mut self) -> Outcome {
        let Some(Frame::Library(mut errand)) = self.scheduler.task_mut().frames.pop() else {
            unreachable!("an errand is running")
        };
        self.sources.append(&mut errand.sources);
        match errand.finish {
            Finish::Give(value) => Ok(value),
            Finish::Last => Ok(errand.results.pop().unwrap_or(Value::Nil)),
            Finish::Collect => self.heap.tuple(errand.results),
            Finish::Filter(elements, ty) => {
                let verdicts = elements.into_iter().zip(&errand.results);
                let kept =
                    verdicts.filter(|(_, verdict)| self.heap.is_truthy(verdict)).map(|(element, _)| element);
                let kept = kept.collect();
                self.heap.new_list(ty, kept)
            }
            Finish::Pretend(pretence) => self.conclude(*pretence),
        }
    }
}
