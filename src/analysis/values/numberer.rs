//! Puts one function into an e-graph, block by block in reverse postorder.
//!
//! A block is numbered only if a live edge leads to it, as in conditional constant propagation. The graph holds
//! terms; the table from instructions to classes is outside it, and that is where `loops.rs` makes its guesses.

use egg::Id;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::graph::{Given, Graph};
use super::heap::{Heap, Version};
use super::imports::Imports;
use super::interval::Interval;
use super::loops::Guesses;
use super::narrowing::{Assumption, Refinements};
use super::rule::Rule;
use super::shape::{self, KeyOperand, Reads, Shape};
use super::term::{Node, Operator, Primitive};
use super::{Cycles, fold, whole};
use crate::analysis::local::Local;
use crate::analysis::{Analysis, Kinds};
use crate::ir::{
    Access, BinaryOp, BlockId, Constant, ConstantId, FunctionId, Op, Part, Program, UnaryOp, ValueId,
};
use crate::source::Symbol;

/// An instruction's class. Most results are never the operand of a term, so nodes are made on first use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Slot {
    NoResult,
    Fresh,
    Literal(ConstantId),
    Nil,
    Global(Symbol),
    /// That of an earlier instruction, whose slot is not of this form.
    Same(ValueId),
    Class(Id),
}

/// A class that says something about an instruction other than its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Note<C> {
    /// A branch takes its first edge, or an assertion passes, if and only if this bool has this value.
    Condition(C, bool),
    /// The length of the sequence that is indexed.
    Length(C),
    /// The result is a position: at least 0, and less than this.
    Below(C),
    /// The load is of an entry that was written before, so it cannot fail.
    Present,
}

impl<C> Note<C> {
    pub fn map<D>(self, convert: impl FnOnce(C) -> D) -> Note<D> {
        match self {
            Note::Condition(class, holds) => Note::Condition(convert(class), holds),
            Note::Length(class) => Note::Length(convert(class)),
            Note::Below(class) => Note::Below(convert(class)),
            Note::Present => Note::Present,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct BlockState {
    pub reached: bool,
    /// The heap on each edge out that can be taken.
    pub edges: [Option<Version>; 2],
}

/// What is recorded of one function's instructions and blocks.
pub(super) struct Annotations {
    pub slots: Local<ValueId, Slot>,
    pub notes: Local<ValueId, Option<Note<Id>>>,
    pub blocks: Local<BlockId, BlockState>,
    pub assumptions: Vec<Assumption<Id>>,
}

impl Annotations {
    fn new(program: &Program, function: FunctionId) -> Annotations {
        let blocks = program.blocks_of(function);
        let values = program.blocks[*blocks.start()].values[0]..=program.blocks[*blocks.end()].terminator();
        Annotations {
            slots: Local::new(values.clone(), Slot::NoResult),
            notes: Local::new(values, None),
            blocks: Local::new(blocks, BlockState::default()),
            assumptions: Vec::new(),
        }
    }

    /// The instruction whose slot stands for this one.
    pub fn holder(&self, value: ValueId) -> ValueId {
        match self.slots[value] {
            Slot::Same(earlier) => earlier,
            _ => value,
        }
    }
}

pub(super) struct Numberer<'a> {
    pub analysis: &'a Analysis<'a>,
    pub program: &'a Program,
    pub cycles: &'a Cycles,
    imports: &'a Imports,
    pub function: FunctionId,
    pub annotations: Annotations,
    pub graph: Graph,
    pub heap: Heap,
    pub guesses: Guesses,
    pub refinements: Refinements,
    /// The block that is being numbered.
    pub block: BlockId,
    names: FxHashMap<Symbol, Id>,
}

impl<'a> Numberer<'a> {
    pub fn new(
        analysis: &'a Analysis<'a>,
        cycles: &'a Cycles,
        imports: &'a Imports,
        function: FunctionId,
        explaining: bool,
    ) -> Numberer<'a> {
        let program = &analysis.program;
        Numberer {
            analysis,
            program,
            cycles,
            imports,
            function,
            annotations: Annotations::new(program, function),
            graph: Graph::new(explaining),
            heap: Heap::new(analysis, function),
            guesses: Guesses::default(),
            refinements: Refinements::default(),
            block: program.functions[function].entry,
            names: FxHashMap::default(),
        }
    }

    pub fn number_function(&mut self) {
        let function = &self.program.functions[self.function];
        let mut block = function.entry;
        while block <= function.exit {
            let last = self.cycles.cycle_end(block);
            match last {
                Some(last) => self.number_loops(block, last),
                None => self.number_block(block),
            }
            block = last.unwrap_or(block) + 1;
        }
        self.graph.close();
    }

    pub fn start_of(&self, block: BlockId) -> ValueId {
        self.program.blocks[block].values[0]
    }

    /// The heap on an edge, if the edge can be taken.
    pub fn edge(&self, from: BlockId, to: BlockId) -> Option<Version> {
        let index = self.program.blocks[from].successors.iter().position(|&next| next == to)?;
        self.annotations.blocks[from].edges[index]
    }

    pub fn number_block(&mut self, id: BlockId) {
        let block = &self.program.blocks[id];
        self.block = id;
        self.annotations.blocks[id] = BlockState::default();
        let forward = |&from: &BlockId| if from < id { self.edge(from, id) } else { None };
        let inputs: SmallVec<[Option<Version>; 4]> = block.predecessors.iter().map(forward).collect();
        if !self.enter_heap(id, &inputs) {
            block.values.iter().for_each(|&value| self.number_dead(value));
            return;
        }
        self.annotations.blocks[id].reached = true;
        self.learn_on_entry(id);
        let phis =
            block.values.iter().take_while(|&&value| matches!(self.program.values[value].op, Op::Phi(_)));
        let (phis, rest) = block.values.split_at(phis.count());
        for &phi in phis {
            self.number_phi(phi, &inputs);
        }
        for &value in rest {
            self.number(value);
        }
        self.leave(id);
    }

    /// Code that never runs keeps its literals and copies, since rules may still ask about them.
    fn number_dead(&mut self, value: ValueId) {
        let instruction = &self.program.values[value];
        self.annotations.notes[value] = None;
        self.annotations.slots[value] = match instruction.op {
            Op::Constant(id) => Slot::Literal(id),
            Op::Copy if !self.kinds(instruction.operands[0]).contains(Kinds::CHAR) => {
                Slot::Same(self.annotations.holder(instruction.operands[0]))
            }
            op if op.has_result() => Slot::Fresh,
            _ => Slot::NoResult,
        };
    }

    fn number_phi(&mut self, phi: ValueId, inputs: &[Option<Version>]) {
        let block = self.block;
        if self.cycles.cycle_end(block).is_some() && !self.may_guess(block) {
            self.annotations.slots[phi] = Slot::Fresh;
            return;
        }
        let operands = self.program.values[phi].operands.iter().zip(inputs);
        let classes: SmallVec<[Option<Id>; 4]> =
            operands.map(|(&operand, edge)| edge.map(|_| self.class(operand))).collect();
        let (mut class, mut rule) = self.join(block, &classes);
        if self.cycles.cycle_end(block).is_some() {
            (class, rule) = self.guess_phi(phi, class);
        }
        self.define(phi, class, rule);
        if self.cycles.cycle_end(block).is_none() {
            self.narrow_phi(phi, inputs.iter().map(Option::is_some));
        }
    }

    /// The class that is one of these, by the edge on which the block is entered. Dead edges have none.
    pub fn join(&mut self, block: BlockId, inputs: &[Option<Id>]) -> (Id, Rule) {
        let live: SmallVec<[(usize, Id); 4]> =
            inputs.iter().enumerate().filter_map(|(edge, input)| Some((edge, (*input)?))).collect();
        match *live.as_slice() {
            [(_, only)] => return (only, Rule::Agree),
            [(first, a), (second, b)] => {
                if let Some((condition, first_if)) = self.gate(block, first, second) {
                    let (then, otherwise) = if first_if { (a, b) } else { (b, a) };
                    return (self.graph.select(condition, then, otherwise), Rule::Gate);
                }
            }
            _ => {}
        }
        let operands =
            inputs.iter().map(|input| input.unwrap_or_else(|| self.graph.add_plain(Operator::Dead, &[])));
        let node = Node { operator: Operator::Phi(block), operands: operands.collect() };
        let given = Given { birth: self.start_of(block), ..Given::kinds(Kinds::empty()) };
        (self.graph.phi(node, given), Rule::Definition)
    }

    /// The bool that chooses between two edges into a block, and its value when the first is taken.
    fn gate(&self, block: BlockId, first: usize, second: usize) -> Option<(Id, bool)> {
        let (blocks, dominators) = (&self.program.blocks, &self.analysis.dominators);
        let fork = dominators.parent(block)?;
        let Some(Note::Condition(condition, holds)) = self.annotations.notes[blocks[fork].terminator()]
        else {
            return None;
        };
        let side = |edge: usize| {
            let from = blocks[block].predecessors[edge];
            blocks[fork].successors.iter().position(|&arm| match from == fork {
                true => arm == block,
                false => {
                    Cycles::only_way_in(self.analysis, arm) == Some(fork) && dominators.dominates(arm, from)
                }
            })
        };
        let (first, second) = (side(first)?, side(second)?);
        (first != second).then_some((condition, holds == (first == 0)))
    }

    fn define(&mut self, value: ValueId, class: Id, rule: Rule) {
        self.annotations.slots[value] = Slot::Class(self.graph.name(value, class, rule));
    }

    fn number(&mut self, value: ValueId) {
        let instruction = &self.program.values[value];
        if instruction.op.has_result() {
            self.number_result(value);
        }
        self.annotations.notes[value] = match instruction.op {
            Op::Branch | Op::Assert => self.condition(value, instruction.operands[0]),
            Op::Get(Access::Index | Access::Computed) | Op::Set(Access::Index | Access::Computed) => {
                self.indexed_length(value).map(Note::Length)
            }
            Op::Part(part) => self.count_through(value, part).map(Note::Below),
            _ => None,
        }
        .or((self.heap.present_load == Some(value)).then_some(Note::Present));
        self.pass_writer(value);
        self.learn_from_success(value);
    }

    fn number_result(&mut self, value: ValueId) {
        let shape = match self.imported(value) {
            Some(shape) => shape,
            None if let Some(class) = self.inline(value) => return self.define(value, class, Rule::Inlined),
            None => shape::shape(self.analysis, value, |operand| self.kinds(operand)),
        };
        let rule = match self.program.values[value].op {
            Op::Copy | Op::Receiver(_) => Rule::Copy,
            _ if self.imports.contains_key(&value) => Rule::Imported,
            _ => Rule::Definition,
        };
        let class = match shape {
            Shape::Same(other) if self.graph.is_explaining() => Some((self.class(other), rule)),
            Shape::Same(other) => {
                return self.annotations.slots[value] = Slot::Same(self.annotations.holder(other));
            }
            Shape::Literal(id) => return self.annotations.slots[value] = Slot::Literal(id),
            Shape::Global(name) => return self.annotations.slots[value] = Slot::Global(name),
            Shape::Constant(Constant::Nil) if !self.graph.is_explaining() => {
                return self.annotations.slots[value] = Slot::Nil;
            }
            Shape::Constant(constant) => Some((self.graph.add_constant(constant), rule)),
            Shape::Apply { operator, operands, reads } => {
                self.apply(value, operator, &operands, reads).map(|class| (class, Rule::Definition))
            }
            Shape::Entry { operator, object, key } => {
                self.load(value, operator, object, key).map(|class| (class, Rule::Definition))
            }
            Shape::Fresh => match self.program.values[value].op {
                Op::Part(Part::Value) => self.ranged_element(value).map(|class| (class, Rule::Definition)),
                Op::Call(_) => self.fetch(value).map(|class| (class, Rule::Stored)),
                _ => None,
            },
        };
        match self.apply_refined(value, class.map(|it| it.0)).map(|it| (it, Rule::Narrowed)).or(class) {
            Some((class, rule)) => self.define(value, class, rule),
            None => {
                self.annotations.slots[value] = Slot::Fresh;
                // Only a class has a range.
                if self.given_range(value) != Interval::FULL {
                    self.class(value);
                }
                self.measure_appended(value);
            }
        }
    }

    fn imported(&mut self, value: ValueId) -> Option<Shape> {
        let import = self.imports.get(&value)?;
        if !import.or_before {
            return import.constant.clone().map(Shape::Constant);
        }
        let before = self.program.values[value].operands[1];
        let class = self.class(before);
        (import.constant.is_none() || import.constant.as_ref() == self.graph.constant(class))
            .then_some(Shape::Same(before))
    }

    /// `None` if another task may change what the operator reads.
    fn apply(
        &mut self,
        value: ValueId,
        operator: Operator,
        operands: &[ValueId],
        reads: Reads,
    ) -> Option<Id> {
        if (&operator, reads) == (&Operator::Length, Reads::Nothing) {
            return Some(self.length(operands[0], value));
        }
        let heap = if reads == Reads::Nothing { None } else { Some(self.heap_for(reads)?) };
        let mut classes: SmallVec<[Id; 4]> = operands.iter().map(|&operand| self.class(operand)).collect();
        classes.extend(heap);
        let tested = match operator {
            Operator::Unary(UnaryOp::Not) => Some((operands[0], true)),
            Operator::Binary(op @ (BinaryOp::Equal | BinaryOp::NotEqual)) => {
                shape::against_nil(operands, |it| self.kinds(it)).map(|it| (it, op == BinaryOp::Equal))
            }
            _ => None,
        };
        let class = self.graph.apply(operator, &classes, self.analysis.kinds(value));
        if let Some((container, is_falsity)) =
            tested.filter(|it| matches!(self.kinds(it.0), Kinds::LIST | Kinds::MAP))
        {
            let is_false = if is_falsity { class } else { self.graph.not(class) };
            self.settle_emptiness(value, container, is_false);
            if !is_falsity && let Some(&Constant::Bool(outcome)) = self.graph.constant(is_false) {
                let opposite = self.graph.add_bool(!outcome);
                self.graph.union(opposite, class, Rule::Opposite);
            }
        }
        Some(class)
    }

    fn condition(&mut self, at: ValueId, tested: ValueId) -> Option<Note<Id>> {
        let kinds = self.kinds(tested);
        let known = self.refined(tested, at).and_then(|it| fold::is_truthy(self.graph.constant(it)?));
        let (class, holds) = if let Some(outcome) = known {
            (self.graph.add_bool(outcome), true)
        } else if kinds == Kinds::BOOL {
            (self.class(tested), true)
        } else if kinds.is_empty() || kinds & shape::FOREIGN == Kinds::CHANNEL {
            return None;
        } else {
            let reads = shape::shallowly(tested, |_| kinds);
            (self.apply(at, Operator::Unary(UnaryOp::Not), &[tested], reads)?, false)
        };
        Some(match self.graph.negated(class) {
            Some(opposite) => Note::Condition(opposite, !holds),
            None => Note::Condition(class, holds),
        })
    }

    /// Decides which edges out of the block can be taken.
    fn leave(&mut self, id: BlockId) {
        let terminator = self.program.blocks[id].terminator();
        let now = Some(self.heap.current);
        self.annotations.blocks[id].edges = match self.program.guarded(id) {
            Some(guarded) => {
                let (kinds, range) = (|operand| self.kinds(operand), |operand| self.range(operand));
                let fails = self.outcome(guarded) != Some(true)
                    && self.annotations.notes[guarded] != Some(Note::Present)
                    && shape::can_fail(self.analysis, guarded, kinds, range);
                [now, fails.then(|| self.heap.after_failure(guarded))]
            }
            None => match self.outcome(terminator) {
                Some(true) => [now, None],
                Some(false) => [None, now],
                None => [now, now],
            },
        };
    }

    /// Whether a branch takes its first edge, or an assertion passes, if that is certain.
    fn outcome(&self, value: ValueId) -> Option<bool> {
        let Some(Note::Condition(condition, holds)) = self.annotations.notes[value] else { return None };
        let instruction = &self.program.values[value];
        let is_typed = instruction.op == Op::Branch || self.kinds(instruction.operands[0]) == Kinds::BOOL;
        Some(fold::is_truthy(self.graph.constant(condition).filter(|_| is_typed)?)? == holds)
    }

    /// The class of a value that has been numbered.
    pub fn class(&mut self, value: ValueId) -> Id {
        let value = self.annotations.holder(value);
        let class = match self.annotations.slots[value] {
            Slot::Class(class) => return class,
            Slot::Literal(id) => self.graph.add_constant(self.program.constants[id].clone()),
            Slot::Nil => self.graph.add_constant(Constant::Nil),
            Slot::Global(name) => self
                .graph
                .add(Node::new(Operator::Global(name), &[]), Given::kinds(self.analysis.kinds(value))),
            Slot::Fresh | Slot::NoResult | Slot::Same(_) => {
                let is_object = shape::is_allocation(self.program.values[value].op);
                let primitive = if is_object { Primitive::Object(value) } else { Primitive::Value(value) };
                let given =
                    Given { birth: value, kinds: self.analysis.kinds(value), range: self.given_range(value) };
                self.graph.add_primitive(primitive, given)
            }
        };
        self.annotations.slots[value] = Slot::Class(class);
        class
    }

    pub fn key_class(&mut self, key: KeyOperand) -> Id {
        match key {
            KeyOperand::Value(value) => self.class(value),
            KeyOperand::Position(index) => self.graph.add_int(index.into()),
            KeyOperand::Name(name) => *self.names.entry(name).or_insert_with(|| {
                // A symbol's key differs from every string, and no text has this byte.
                let name = self.program.name(name);
                let mark = name.starts_with("@@").then_some(0xFF);
                self.graph.add_constant(Constant::String(mark.into_iter().chain(name.bytes()).collect()))
            }),
        }
    }

    pub fn kinds(&self, value: ValueId) -> Kinds {
        let holder = self.annotations.holder(value);
        self.analysis.kinds(value)
            & match self.annotations.slots[holder] {
                Slot::Class(class) => self.graph.kinds(class),
                Slot::Nil => Kinds::NIL,
                _ => self.analysis.kinds(holder),
            }
    }

    pub fn range(&self, value: ValueId) -> Interval {
        match self.annotations.slots[self.annotations.holder(value)] {
            Slot::Class(class) => self.graph.class(class).range,
            Slot::Literal(id) => whole::of_constant(&self.program.constants[id]),
            _ => Interval::FULL,
        }
    }
}
