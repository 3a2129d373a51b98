//! What each instruction does.

use smallvec::SmallVec;

use super::code::{is_turn, stores_receiver};
use super::heap::{Action, Closure, Object};
use super::value::{Fault, OUTSIDE, Outcome, Slot, Stop, Value, raise};
use super::{Class, Machine, Notice};
use crate::ir::{Access, BlockId, Container, FunctionId, Instruction, Op, ValueId, VariableId};

/// Where control goes after an instruction.
pub(super) enum Continuation {
    /// To the next instruction, with a result.
    Give(Value),
    /// To the frame that a call has pushed.
    Called,
    /// To the successor with this index.
    Go(usize),
    Exit,
}

impl Machine<'_> {
    pub(super) fn step_script(&mut self) -> Outcome<()> {
        let (program, at) = (self.program(), self.activation().at);
        let instruction = &program.values[at];
        if is_turn(program, instruction) {
            if self.scheduler.preempt() {
                return Ok(());
            }
            self.heap.work(1)?;
        }
        self.notify(Notice::Starting(at));
        match self.execute(at, instruction) {
            Ok(Continuation::Give(value)) => self.complete(Ok(value)),
            Ok(Continuation::Called) => {}
            Ok(Continuation::Go(successor)) => {
                self.end_event(Some(at));
                let from = instruction.block;
                self.arrive(program.blocks[from].successors[successor], Some(from))?;
            }
            Ok(Continuation::Exit) => {
                let result = self.activation_mut().result.take();
                self.leave(Ok(result.unwrap_or(Slot { value: Value::Nil, origin: OUTSIDE })));
            }
            Err(Fault::Raise(error)) => {
                if instruction.op != Op::Resume {
                    self.raised_at = instruction.span;
                }
                self.complete(Err(error));
            }
            Err(Fault::Blocked) => {
                self.heap.actions.push(Action::Wait);
                self.end_event(Some(at));
                self.scheduler.stall()?;
            }
            Err(stop) => return Err(stop),
        }
        Ok(())
    }

    /// Ends the running instruction with a result or an error.
    pub(super) fn complete(&mut self, outcome: Result<Value, Value>) {
        let (program, at) = (self.program(), self.activation().at);
        let origin = self.end_event(Some(at));
        if let Some(value) = self.new_receiver.take() {
            self.activation_mut().rebound.insert(at, Slot { value, origin });
        }
        match outcome {
            Ok(value) if program.values[at].op.has_result() => {
                let previous = self.define(at, Some(Slot { value, origin }));
                self.notify(Notice::Gave { value: at, previous: previous.as_ref() });
            }
            Ok(_) => {}
            Err(error) => {
                self.define(at, None);
                self.notify(Notice::Failed(at));
                let error = Slot { value: error, origin };
                if program.guarded(program.values[at].block) != Some(at) {
                    return self.leave(Err(error));
                }
                self.activation_mut().error = Some(error);
            }
        }
        self.activation_mut().at += 1;
    }

    fn define(&mut self, value: ValueId, slot: Option<Slot>) -> Option<Slot> {
        let activation = self.activation_mut();
        std::mem::replace(&mut activation.values[value.index() - activation.first.index()], slot)
    }

    /// Moves control to a block, and assigns its phis all at once.
    pub(super) fn arrive(&mut self, id: BlockId, from: Option<BlockId>) -> Outcome<()> {
        let program = self.program();
        let block = &program.blocks[id];
        self.heap.work(usize::from(from.is_some_and(|from| from >= id)))?;
        self.reached[id] = true;
        self.activation_mut().at = block.values[0];
        self.notify(Notice::Arrived { block: id, from });
        let edge = block.predecessors.iter().position(|&predecessor| Some(predecessor) == from);
        let mut phis: SmallVec<[(ValueId, Option<Slot>); 8]> = SmallVec::new();
        for &phi in block.values.iter().take_while(|&&value| matches!(program.values[value].op, Op::Phi(_))) {
            let value = self.passed(program.values[phi].operands[edge.ok_or(Stop::Malformed)?])?;
            phis.push((phi, Some(Slot { value, origin: self.end_event(Some(phi)) })));
        }
        for (phi, slot) in &mut phis {
            *slot = self.define(*phi, slot.take());
        }
        for (phi, previous) in &phis {
            self.notify(Notice::Gave { value: *phi, previous: previous.as_ref() });
        }
        self.activation_mut().at += phis.len();
        Ok(())
    }

    /// An operand's value and origin, not yet counted among the event's sources.
    pub(super) fn peek(&self, operand: ValueId) -> Outcome<Slot> {
        Ok(self.activation().latest(operand).ok_or(Stop::Malformed)?.clone())
    }

    pub(super) fn consume(&mut self, slot: Slot) -> Value {
        self.sources.push(slot.origin);
        slot.value
    }

    /// An operand that is only handed on, so that it may stay unassigned.
    fn passed(&mut self, operand: ValueId) -> Outcome {
        self.peek(operand).map(|slot| self.consume(slot))
    }

    pub(super) fn operand(&mut self, operand: ValueId) -> Outcome {
        self.passed(operand).map(|value| if value.is_nil() { Value::Nil } else { value })
    }

    fn operands(&mut self, operands: &[ValueId]) -> Outcome<Vec<Value>> {
        operands.iter().map(|&operand| self.operand(operand)).collect()
    }

    fn execute(&mut self, at: ValueId, instruction: &Instruction) -> Outcome<Continuation> {
        let operands = instruction.operands.as_slice();
        Ok(match instruction.op {
            Op::Call(_) => self.call(at, instruction)?,
            Op::Jump => Continuation::Go(0),
            Op::Branch => {
                let condition = self.operand(operands[0])?;
                Continuation::Go(usize::from(!self.heap.is_truthy(&condition)))
            }
            Op::Guard => Continuation::Go(usize::from(self.activation().error.is_some())),
            Op::Return => {
                let result = Slot { value: self.operand(operands[0])?, origin: self.heap.now };
                self.activation_mut().result = Some(result);
                Continuation::Go(0)
            }
            Op::Throw => {
                let error = self.operand(operands[0])?;
                let error = self.as_error(error);
                if self.program().blocks[instruction.block].successors.is_empty() {
                    return Err(Fault::Raise(error));
                }
                self.raised_at = instruction.span;
                self.activation_mut().error = Some(Slot { value: error, origin: self.heap.now });
                Continuation::Go(0)
            }
            Op::Exit => Continuation::Exit,
            op if op.variable().is_some() => Continuation::Give(self.use_variable(instruction)?),
            Op::Assert | Op::Catch | Op::Unwind | Op::Recover | Op::Resume | Op::CheckAssigned => {
                Continuation::Give(self.handle_error(instruction)?)
            }
            _ => Continuation::Give(self.compute(instruction)?),
        })
    }

    fn use_variable(&mut self, instruction: &Instruction) -> Outcome {
        let operands = instruction.operands.as_slice();
        match instruction.op {
            Op::Declare(variable) => {
                self.declare(variable)?;
                Ok(Value::Unassigned)
            }
            Op::Load(variable) => {
                let cell = self.cell(variable).ok_or(Stop::Malformed)?;
                self.heap.actions.push(Action::Load(cell));
                Ok(self.consume(self.heap.cells[cell].slot.clone()))
            }
            Op::Store(variable) => {
                let (cell, value) = (self.cell(variable).ok_or(Stop::Malformed)?, self.passed(operands[0])?);
                // A method that does not rebind assigns nothing.
                if !(stores_receiver(self.program(), instruction)
                    && value.is_identical(&self.heap.cells[cell].slot.value))
                {
                    self.heap.store(cell, value);
                }
                Ok(Value::Nil)
            }
            Op::FreeValue(variable) | Op::SideEffect(variable) => {
                let slot = self.cell(variable).map(|cell| self.heap.cells[cell].slot.clone());
                Ok(slot.map_or(Value::Unassigned, |slot| self.consume(slot)))
            }
            Op::Receiver(_) => match self.activation().rebound.get(&operands[0]).cloned() {
                Some(receiver) => Ok(self.consume(receiver)),
                None => self.passed(operands[1]),
            },
            _ => Err(Stop::Malformed.into()),
        }
    }

    fn declare(&mut self, variable: VariableId) -> Outcome<()> {
        let (declared, old) =
            (&self.program().variables[variable], self.activation().cells.get(&variable).copied());
        // Nothing can hold on to an instance of a plain local, so one serves the whole activation.
        let cell = match old.filter(|_| !declared.is_cell()) {
            Some(cell) => cell,
            None => self.heap.new_cell(variable, declared.is_cell())?,
        };
        self.activation_mut().cells.insert(variable, cell);
        // An exposed temporary stands for a library name that the script assigns to.
        self.heap.cells[cell].slot.value = match declared.name {
            None if declared.exposed => self.heap.new_host(Class::Unknown, self.world.rng.u64(..))?,
            _ => Value::Unassigned,
        };
        self.heap.cells[cell].slot.origin = OUTSIDE;
        Ok(())
    }

    fn handle_error(&mut self, instruction: &Instruction) -> Outcome {
        let (operands, owner) = (instruction.operands.as_slice(), self.activation().began);
        match instruction.op {
            Op::CheckAssigned if matches!(self.passed(operands[0])?, Value::Unassigned) => {
                return raise("the variable has not been assigned");
            }
            Op::Assert => {
                let values = self.operands(operands)?;
                let holds = match values[0] {
                    Value::Bool(holds) => holds,
                    Value::Host(_) => self.heap.is_truthy(&values[0]),
                    _ => return raise("the condition of an assertion must be a bool"),
                };
                if !holds {
                    return Err(Fault::Raise(
                        values.get(1).cloned().unwrap_or(Value::string("assert failed")).settled(),
                    ));
                }
            }
            Op::Catch => {
                let error = self.activation_mut().error.take().ok_or(Stop::Malformed)?;
                return Ok(self.consume(error));
            }
            Op::Unwind => {
                let error = self.operand(operands[0]).map(|error| self.heap.slot(error))?;
                let task = self.scheduler.task_mut();
                task.take_pending(owner);
                task.pending.push((owner, error));
            }
            Op::Recover => {
                let error = self.scheduler.task_mut().pending.pop();
                return Ok(error.map_or(Value::Nil, |(_, error)| self.consume(error)));
            }
            Op::Resume => {
                if let Some(error) = self.scheduler.task_mut().take_pending(owner) {
                    return Err(Fault::Raise(self.consume(error)));
                }
            }
            _ => {}
        }
        Ok(Value::Nil)
    }

    /// The value as a handler receives it: a host error becomes its message.
    pub(super) fn as_error(&self, value: Value) -> Value {
        match value {
            Value::Host(id) if let Class::Error(message) = &self.heap.host(id).class => {
                Value::String(message.clone())
            }
            _ => value.settled(),
        }
    }

    fn compute(&mut self, instruction: &Instruction) -> Outcome {
        let (program, operands) = (self.program(), instruction.operands.as_slice());
        if let Op::SetReceiver(access) = instruction.op {
            return self.set_receiver(access, operands);
        }
        let values: SmallVec<[Value; 3]> =
            operands.iter().map(|&operand| self.operand(operand)).collect::<Outcome<_>>()?;
        match instruction.op {
            Op::Constant(id) => Ok(self.code.constants[id].clone()),
            Op::Parameter(index) => self.parameter(index as usize),
            Op::Global(name) => self.global(program.name(name)),
            Op::Closure(function) => self.close_over(function),
            Op::Copy => Ok(values[0].clone().settled()),
            Op::Unary(op) => self.heap.unary(op, &values[0]),
            Op::Binary(op) => self.heap.binary(op, &values[0], &values[1]),
            Op::Cast(ty) => self.heap.cast(values.first().cloned().unwrap_or(Value::Nil), &program.types[ty]),
            Op::Template => {
                let parts = values.iter().filter(|part| !part.is_nil()).map(|part| self.heap.display(part));
                let text = parts.collect::<Outcome<Vec<_>>>()?.concat();
                self.heap.new_string(text)
            }
            Op::New(container @ (Container::List(_) | Container::Map(_))) => {
                let literal = self.new_container(container, values.to_vec())?;
                // Whoever reads an entry depends on that operand alone.
                self.heap.credit_entries(&literal, &values, &std::mem::take(&mut self.sources));
                Ok(literal)
            }
            Op::New(container) => self.new_container(container, values.into_vec()),
            Op::Get(Access::Index) => self.index(&values[0], values[1].clone()),
            Op::Get(access) => self.member(&values[0], self.key(access, &values)),
            Op::Set(access) => {
                self.assign(&values[0], self.key(access, &values), values[values.len() - 1].clone())?;
                Ok(Value::Nil)
            }
            Op::Slice { low, high, step } => {
                let mut bounds = values[1..].iter().cloned();
                self.heap
                    .slice(&values[0], [low, high, step].map(|given| given.then(|| bounds.next()).flatten()))
            }
            Op::Extract { index, count } => self.extract(&values[0], index, count),
            Op::Iterate => self.heap.iterate(values[0].clone()),
            Op::Next => self.advance(&values[0]),
            Op::Part(part) => self.part(&values[0], part),
            Op::Send => self.send(&values[0], values[1].clone()),
            Op::Receive => self.receive(&values[0]),
            Op::Invalid => self.heap.new_host(Class::Unknown, self.world.rng.u64(..)),
            _ => Err(Stop::Malformed.into()),
        }
    }

    fn key(&self, access: Access, operands: &[Value]) -> Value {
        match access {
            Access::Property(_) | Access::Computed => unreachable!("the audit runs Yak only"),
            Access::Member(name) => Value::string(self.program().name(name)),
            Access::DynamicMember | Access::Index => operands[1].clone(),
        }
    }

    fn set_receiver(&mut self, access: Access, operands: &[ValueId]) -> Outcome {
        let (call, place) = operands.split_last().ok_or(Stop::Malformed)?;
        let Some(receiver) = self.activation().rebound.get(call).cloned() else { return Ok(Value::Nil) };
        let (place, receiver) = (self.operands(place)?, self.consume(receiver));
        match (&place[0], access) {
            (Value::OrderedMap(_), _) | (Value::Map(_), Access::Index) => raise("the receiver has no place"),
            (object, _) => self.assign(object, self.key(access, &place), receiver).map(|()| Value::Nil),
        }
    }

    fn parameter(&mut self, index: usize) -> Outcome {
        let activation = self.activation();
        let function = &self.program().functions[activation.function];
        if function.variadic && index + 1 == function.parameters.len() {
            let rest = activation.arguments[index..].to_vec();
            let rest = rest.into_iter().map(|argument| self.consume(argument)).collect();
            return self.heap.tuple(rest);
        }
        Ok(self.consume(activation.arguments[index].clone()))
    }

    fn close_over(&mut self, function: FunctionId) -> Outcome {
        let present = &self.activation().cells;
        let wanted = self.code.captures[function].iter().chain(&self.code.exposed);
        let cells: Vec<_> =
            wanted.filter_map(|&variable| Some((variable, *present.get(&variable)?))).collect();
        self.heap.reserve(cells.len(), size_of::<u64>())?;
        let closure = self.heap.allocate(Object::Closure(Closure { function, cells }))?;
        self.latest_closures[function] = Some(closure);
        Ok(Value::Closure(closure))
    }
}
