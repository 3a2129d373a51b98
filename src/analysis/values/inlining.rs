//! What a small function computes, as a term over the arguments of one call.
//!
//! The callee is followed along each of its paths, and only the instructions that the wanted value is made of are looked at.
//! They must be functions of their operands, so whatever else the callee does cannot change the answer.

use egg::Id;
use smallvec::SmallVec;

use super::fold;
use super::graph::Given;
use super::numberer::Numberer;
use super::shape::{self, Reads, Shape};
use super::term::{Node, Operator};
use crate::analysis::{Analysis, Kinds};
use crate::ir::{BlockId, Call, FunctionId, Op, Traits, UnaryOp, ValueId};

/// The instructions of the largest function that is looked into, and those that are evaluated for one call.
const MAX_SIZE: usize = 64;
const MAX_STEPS: u32 = 96;

#[derive(Clone, Copy)]
enum Argument {
    /// One of the function that is being numbered.
    Value(ValueId),
    Class(Id),
}

struct Frame {
    /// The call, if it is in the function that is being numbered.
    call: Option<ValueId>,
    arguments: SmallVec<[Argument; 4]>,
    /// The blocks so far.
    path: SmallVec<[BlockId; 8]>,
}

/// The one function that a call runs, if that is small and gets each argument as a parameter.
pub(super) fn small_callee<'a>(analysis: &'a Analysis, value: ValueId) -> Option<(FunctionId, Call<'a>)> {
    let (program, callees) = (&analysis.program, analysis.callees(value));
    let (&[id], call) = (&callees.functions[..], program.values[value].as_call()?) else { return None };
    let (function, form) = (&program.functions[id], call.form);
    let is_plain =
        !(callees.unknown || form.spread || form.task || form.construct || form.unwrap || function.variadic)
            && callees.library.is_empty()
            && !callees.is_forwarded()
            && !function.traits.intersects(Traits::NOT_RUN_BY_CALL | Traits::UNKNOWN_RESULT | Traits::CLASS)
            && call.arguments.len() == function.parameters.len()
            && call.arguments.iter().all(|&it| !analysis.kinds(it).contains(Kinds::CHAR));
    let size = || {
        program.blocks[function.exit].terminator().index() - program.blocks[function.entry].values[0].index()
    };
    (is_plain && size() < MAX_SIZE).then_some((id, call))
}

impl Numberer<'_> {
    /// The result of a call, or the side effect of one.
    pub fn inline(&mut self, value: ValueId) -> Option<Id> {
        let instruction = &self.program.values[value];
        let call = match instruction.op {
            Op::Call(_) => value,
            Op::SideEffect(_) => instruction.operands[0],
            _ => return None,
        };
        let (callee, site) = small_callee(self.analysis, call)?;
        let last = match call == value {
            true => None,
            // It may be the caller's own earlier value, which stands before the call. In a recursion that would be ambiguous.
            false => match self.analysis.outcomes(value)?[..] {
                [last] if self.program.function_of(last) == callee && callee != self.function => Some(last),
                _ => return None,
            },
        };
        let arguments = site.arguments.iter().copied().map(Argument::Value).collect();
        self.run(callee, Frame { call: Some(call), arguments, path: SmallVec::new() }, last, &mut 0)
    }

    fn run(
        &mut self,
        callee: FunctionId,
        mut frame: Frame,
        last: Option<ValueId>,
        steps: &mut u32,
    ) -> Option<Id> {
        let class = self.walk(&mut frame, self.program.functions[callee].entry, last, steps)??;
        // A char does not stay one on every route between functions.
        self.graph.kinds(class).is_only(Kinds::ANY).then_some(class)
    }

    /// What `last`, or else the result, is when the callee returns by way of this block. The inner `None` says that it never does.
    fn walk(
        &mut self,
        frame: &mut Frame,
        id: BlockId,
        last: Option<ValueId>,
        steps: &mut u32,
    ) -> Option<Option<Id>> {
        *steps += 1;
        if *steps > MAX_STEPS || frame.path.last().is_some_and(|&before| before >= id) {
            return None;
        }
        let (block, depth) = (&self.program.blocks[id], frame.path.len());
        let (end, exit) =
            (&self.program.values[block.terminator()], self.program.functions[block.function].exit);
        frame.path.push(id);
        let found = match (end.op, &block.successors[..], last) {
            (Op::Throw, [], _) => None,
            (Op::Exit, _, Some(last)) => Some(self.evaluate(frame, last, steps)?),
            // Deferred code stands between a return and the exit.
            (Op::Return, &[next], None) if next == exit => {
                Some(self.evaluate(frame, end.operands[0], steps)?)
            }
            (Op::Jump, &[next], _) | (Op::Return, &[next], Some(_)) => self.walk(frame, next, last, steps)?,
            (Op::Branch, &[first, second], _) if first != second => {
                let test = self.evaluate(frame, end.operands[0], steps)?;
                let fails = self
                    .graph
                    .kinds(test)
                    .is_only(Kinds::SCALAR)
                    .then(|| self.graph.apply(Operator::Unary(UnaryOp::Not), &[test], Kinds::BOOL))?;
                match self.graph.constant(fails).and_then(fold::is_truthy) {
                    Some(fails) => self.walk(frame, if fails { second } else { first }, last, steps)?,
                    None => {
                        match (self.walk(frame, first, last, steps)?, self.walk(frame, second, last, steps)?)
                        {
                            (Some(then), Some(otherwise)) => Some(self.graph.select(fails, otherwise, then)),
                            (then, otherwise) => then.or(otherwise),
                        }
                    }
                }
            }
            _ => return None,
        };
        frame.path.truncate(depth);
        Some(found)
    }

    fn evaluate(&mut self, frame: &Frame, value: ValueId, steps: &mut u32) -> Option<Id> {
        let (analysis, program) = (self.analysis, self.program);
        let instruction = &program.values[value];
        *steps += 1;
        match instruction.op {
            _ if *steps > MAX_STEPS => None,
            Op::Parameter(index) => Some(match *frame.arguments.get(index as usize)? {
                Argument::Value(argument) => self.class(argument),
                Argument::Class(class) => class,
            }),
            Op::Phi(_) => {
                let before =
                    frame.path[frame.path.iter().position(|&it| it == instruction.block)?.checked_sub(1)?];
                let edge =
                    program.blocks[instruction.block].predecessors.iter().position(|&it| it == before)?;
                self.evaluate(frame, instruction.operands[edge], steps)
            }
            Op::FreeValue(_) if let Some(constant) = program.literal(analysis.resolve(value)) => {
                Some(self.graph.add_constant(constant.clone()))
                    .filter(|&it| self.graph.kinds(it) != Kinds::CHAR)
            }
            Op::FreeValue(variable) => {
                let call = frame.call.filter(|&call| analysis.shares_instance(call, variable))?;
                Some(self.class(program.values[call].binding(variable)?))
            }
            Op::Call(_) if let Some((callee, site)) = small_callee(analysis, value) => {
                let argument = |&it: &ValueId| self.evaluate(frame, it, steps).map(Argument::Class);
                let arguments = site.arguments.iter().map(argument).collect::<Option<_>>()?;
                self.run(callee, Frame { call: None, arguments, path: SmallVec::new() }, None, steps)
            }
            Op::Constant(_)
            | Op::Global(_)
            | Op::Copy
            | Op::Unary(_)
            | Op::Binary(_)
            | Op::Coercing(_)
            | Op::Cast(_)
            | Op::Template
            | Op::Get(_)
            | Op::Call(_) => self.evaluate_operator(frame, value, steps),
            _ => None,
        }
    }

    /// The operands have the kinds that they have in this call, which may be fewer than in all calls.
    fn evaluate_operator(&mut self, frame: &Frame, value: ValueId, steps: &mut u32) -> Option<Id> {
        let (analysis, operands) = (self.analysis, &self.program.values[value].operands);
        let classes: SmallVec<[Option<Id>; 4]> =
            operands.iter().map(|&it| self.evaluate(frame, it, steps)).collect();
        let class = |operand: ValueId| classes[operands.iter().position(|&it| it == operand)?];
        let kinds = |operand| {
            analysis.kinds(operand) & class(operand).map_or(Kinds::all(), |it| self.graph.kinds(it))
        };
        match shape::shape(analysis, value, kinds) {
            Shape::Literal(id) => Some(self.graph.add_constant(self.program.constants[id].clone())),
            Shape::Constant(constant) => Some(self.graph.add_constant(constant)),
            Shape::Same(operand) => class(operand),
            Shape::Global(name) => Some(
                self.graph.add(Node::new(Operator::Global(name), &[]), Given::kinds(analysis.kinds(value))),
            ),
            Shape::Apply { operator, operands, reads: Reads::Nothing } => {
                let classes: SmallVec<[Id; 4]> = operands.into_iter().map(class).collect::<Option<_>>()?;
                Some(self.graph.apply(operator, &classes, analysis.kinds(value)))
            }
            _ => None,
        }
    }
}
