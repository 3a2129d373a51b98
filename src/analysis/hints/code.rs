//! What each instruction says, in each copy of its function.
//!
//! A small function that passes on what it is given is a *wrapper*. Each call of one gets a copy, and so do the
//! functions inside it. That keeps apart what its callers give it.

use index_vec::index_vec;
use rustc_hash::FxHashSet;

use super::solver::{ANYWHERE, CallId, Field, Frame, FrameId, Node, Referent, Solver};
use super::tables::MAX_ENTRIES;
use super::uses::Use;
use crate::analysis::points_to::Form;
use crate::analysis::{Key, Kinds, property_key};
use crate::ir::{
    Access, Coercing, Container, Contents, Definition, FunctionId, Op, Part, Traits, ValueId, VariableId,
};

/// The instructions of the largest wrapper, with the functions inside it.
const LARGEST_WRAPPER: u32 = 200;
/// Wrappers that call wrappers get copies to this depth.
const DEEPEST_COPY: u8 = 3;

impl Solver<'_> {
    pub(super) fn describe_program(&mut self) {
        let program = self.program;
        self.nodes(program.values.len() + program.variables.len());
        let mut sizes = index_vec![0; program.functions.len()];
        for (function, definition) in program.functions.iter_enumerated() {
            let (parent, result) = (definition.parent.map(|it| FrameId::new(it.index())), self.nodes(2));
            self.frames.push(Frame { function, parent, shift: 0, result, call: None, depth: 0 });
            sizes[function] = self.extent(function).len() as u32;
        }
        for (function, definition) in program.functions.iter_enumerated().rev() {
            definition.parent.into_iter().for_each(|parent| sizes[parent] += sizes[function]);
        }
        let wrapper =
            |(function, size)| Some((size, (size <= LARGEST_WRAPPER).then(|| self.passes_on(function))??));
        self.wrappers = sizes.into_iter_enumerated().map(wrapper).collect();
        self.frames.indices().for_each(|frame| self.describe(frame));
    }

    fn extent(&self, function: FunctionId) -> std::ops::Range<usize> {
        let (blocks, definition) = (&self.program.blocks, &self.program.functions[function]);
        blocks[definition.entry].values[0].index()..blocks[definition.exit].terminator().index() + 1
    }

    /// Whether the function returns, calls or joins what it is given, or keeps that for a closure that it returns.
    /// `Some(true)` if it calls or keeps it, which is where callers are mixed most.
    fn passes_on(&self, function: FunctionId) -> Option<bool> {
        let (program, mut given) = (self.program, FxHashSet::default());
        let mut keeps = false;
        let passing = program.values_of(function).filter_map(|value| {
            let (op, operands) = (program.values[value].op, &program.values[value].operands);
            let count = operands.iter().filter(|it| given.contains(*it)).count();
            let is_given = match op {
                Op::Parameter(_) | Op::Arguments => true,
                Op::Copy
                | Op::Phi(_)
                | Op::Await
                | Op::New(_)
                | Op::Element(_)
                | Op::Get(Access::Computed) => count > 0,
                Op::Closure(_) | Op::Call(_) => keeps,
                _ => false,
            };
            given.extend(
                (is_given && self.analysis.kinds(value).intersects(Kinds::REFERENCE)).then_some(value),
            );
            keeps |= count > 0 && matches!(op, Op::Store(_) | Op::Extend(_));
            let has = |index: usize| given.contains(&operands[index]);
            match op {
                Op::Call(_) if has(0) => Some(true),
                Op::Call(form) => (count > 1 && (!form.receiver || has(1))).then_some(false),
                Op::Return => has(0).then_some(keeps),
                Op::Set(_) | Op::Define(..) => (has(0) && has(operands.len() - 1)).then_some(false),
                _ => None,
            }
        });
        passing.max()
    }

    /// Whether the function is a wrapper, or is inside one.
    pub(super) fn is_copied(&self, function: FunctionId) -> bool {
        self.program.ancestors(function).any(|it| self.wrappers[it].is_some())
    }

    /// Whether the call may run a function that a wrapper has made.
    pub(super) fn runs_wrapper(&self, site: ValueId) -> bool {
        let edges = self.edges.get(&site).into_iter().flatten();
        edges.filter_map(|it| self.program.functions[it.function].parent).any(|it| self.is_copied(it))
    }

    /// The copy of a function that a call runs.
    pub(super) fn frame_for(&mut self, frame: FrameId, call: CallId) -> FrameId {
        let Frame { function, parent, .. } = self.frames[frame];
        let depth = self.frames[self.calls[call].frame].depth + 1;
        let is_direct = self.calls[call].form.is_some() && !self.calls[call].constructs;
        match self.wrappers[function].filter(|_| is_direct && depth <= DEEPEST_COPY) {
            Some((size, calls)) if self.room[usize::from(calls)] >= size as usize => {
                self.room[usize::from(calls)] -= size as usize;
                self.copy(function, parent, Some(call), depth)
            }
            _ => frame,
        }
    }

    fn copy(
        &mut self,
        function: FunctionId,
        parent: Option<FrameId>,
        call: Option<CallId>,
        depth: u8,
    ) -> FrameId {
        let extent = self.extent(function);
        let (shift, result) = ((self.nodes(extent.len()).index() - extent.start) as u32, self.nodes(2));
        let frame = self.frames.push(Frame { function, parent, shift, result, call, depth });
        self.describe(frame);
        frame
    }

    pub(super) fn node(&self, frame: FrameId, value: ValueId) -> Node {
        Node::from_raw(value.raw() + self.frames[frame].shift)
    }

    pub(super) fn this_of(&self, frame: FrameId) -> Option<Node> {
        let this = self.analysis.points_to.implicit_parameters[self.frames[frame].function].this;
        this.map(|this| self.node(frame, this))
    }

    /// The frame, or the one around it, that is a copy of this function.
    fn enclosing(&self, frame: FrameId, function: FunctionId) -> Option<FrameId> {
        let mut around = std::iter::successors(Some(frame), |&frame| self.frames[frame].parent);
        around
            .find(|&it| self.frames[it].shift == 0 || self.frames[it].function == function)
            .filter(|&it| self.frames[it].shift != 0)
    }

    pub(super) fn variable(&self, variable: VariableId) -> Node {
        Node::new(self.program.values.len() + variable.index())
    }

    fn cell(&mut self, frame: FrameId, variable: VariableId) -> Node {
        let Some(owner) = self.enclosing(frame, self.program.variables[variable].owner) else {
            return self.variable(variable);
        };
        self.cells.get(&(variable, owner)).copied().unwrap_or_else(|| {
            let node = self.nodes(1);
            self.cells.insert((variable, owner), node);
            node
        })
    }

    /// The instruction behind a value, through the arguments of the calls that the copies are for.
    pub(super) fn source(&self, frame: FrameId, value: ValueId) -> (FrameId, ValueId) {
        let (program, value) = (self.program, self.analysis.resolve(value));
        let function = program.function_of(value);
        let frame = self.enclosing(frame, function).unwrap_or(FrameId::new(function.index()));
        let call = self.frames[frame].call.map(|call| &self.calls[call]);
        let call = call.filter(|it| it.form == Some(Form::Plain) && it.hops == 0);
        let passed = call.and_then(|call| {
            let written = &program.values[call.site].as_call()?.arguments[..call.arguments.len()];
            Some((call.frame, *written.get(self.position(function, value, written.len())?)?))
        });
        passed.map_or((frame, value), |(frame, argument)| self.source(frame, argument))
    }

    /// Which of so many arguments the value is: a parameter, or an element of the rest as in `rest[rest.length - 1]`.
    fn position(&self, function: FunctionId, value: ValueId, count: usize) -> Option<usize> {
        let (program, rest) = (self.program, self.analysis.points_to.implicit_parameters[function].rest);
        let (instruction, operands) =
            (&program.values[value], |it: ValueId| &program.values[program.origin(it)].operands);
        let is_of_rest =
            |it: ValueId| operands(it).first().is_some_and(|&list| Some(program.origin(list)) == rest);
        let first = || program.functions[function].parameters.len() - 1;
        match (instruction.op, self.analysis.key(value)) {
            (Op::Parameter(index), _) if Some(value) != rest => Some(index as usize),
            (Op::Element(index), _) | (Op::Get(_), Key::Index(index)) if is_of_rest(value) => {
                Some(first() + index as usize)
            }
            (Op::Get(Access::Computed), _) if is_of_rest(value) => {
                let (key, keys) = (program.origin(instruction.operands[1]), &self.analysis.keys);
                let (Op::Coercing(Coercing::Sub), &[length, back]) =
                    (program.values[key].op, &operands(key)[..])
                else {
                    return None;
                };
                let Key::Index(back) = property_key(program, keys, back) else { return None };
                count.checked_sub(back as usize).filter(|_| {
                    is_of_rest(length) && self.analysis.key(program.origin(length)) == keys.length
                })
            }
            _ => None,
        }
    }

    pub(super) fn key_of(&self, frame: FrameId, operand: ValueId) -> Key {
        match property_key(self.program, &self.analysis.keys, operand) {
            Key::Unknown => property_key(self.program, &self.analysis.keys, self.source(frame, operand).1),
            key => key,
        }
    }

    fn field_at(&self, frame: FrameId, access: ValueId) -> Field {
        let instruction = &self.program.values[access];
        let key = match self.analysis.key(access) {
            Key::Unknown => self.key_of(frame, instruction.operands[1]),
            key => key,
        };
        if key == self.analysis.keys.proto { Field::Prototype } else { Field::At(key) }
    }

    /// Where an instruction's errors go.
    pub(super) fn handler(&self, frame: FrameId, value: ValueId) -> Node {
        let (program, id) = (self.program, self.program.values[value].block);
        let is_caught = program.values[value].op == Op::Throw || program.guarded(id) == Some(value);
        let handler = program.blocks[id].successors.last().filter(|_| is_caught);
        let mut inside = handler.into_iter().flat_map(|&handler| &program.blocks[handler].values);
        let catch = inside.find(|&&it| !matches!(program.values[it].op, Op::Phi(_)));
        catch.map_or(self.frames[frame].result + 1, |&catch| self.node(frame, catch))
    }

    fn describe(&mut self, frame: FrameId) {
        let program = self.program;
        for value in self.extent(self.frames[frame].function).map(ValueId::new) {
            let op = program.values[value].op;
            if !op.has_result() || matches!(op, Op::Call(_) | Op::Get(_)) || self.may_refer(value) {
                self.instruction(frame, value);
            }
        }
    }

    pub(super) fn may_refer(&self, value: ValueId) -> bool {
        self.analysis.kinds(value).intersects(Kinds::REFERENCE)
    }

    fn instruction(&mut self, frame: FrameId, value: ValueId) {
        let (program, Frame { function, shift, result, depth, .. }) = (self.program, self.frames[frame]);
        let (op, operands) = (program.values[value].op, &program.values[value].operands);
        let (own, at) =
            (self.node(frame, value), |index: usize| Node::from_raw(operands[index].raw() + shift));
        match op {
            Op::Global(name) => self.global(name, own, value),
            Op::Closure(inner) if shift == 0 => {
                _ = self.give(own, Referent::Function(FrameId::new(inner.index())))
            }
            Op::Closure(inner) => {
                let copy = self.copy(inner, Some(frame), None, depth);
                self.give(own, Referent::Function(copy));
            }
            // A promise stands for its value, and a step of a loop for the loop's subject.
            Op::Phi(_) | Op::Copy | Op::Await | Op::Iterate | Op::Next => {
                (0..operands.len()).for_each(|index| self.flow(at(index), own));
            }
            Op::Load(variable) | Op::FreeValue(variable) | Op::SideEffect(variable) => {
                let cell = self.cell(frame, variable);
                self.flow(cell, own);
            }
            Op::Store(variable) if self.may_refer(operands[0]) => {
                let cell = self.cell(frame, variable);
                self.flow(at(0), cell);
            }
            Op::Parameter(_) | Op::Arguments => {
                let implicit = self.analysis.points_to.implicit_parameters[function];
                if [implicit.rest, implicit.arguments].contains(&Some(value)) {
                    self.give(own, Referent::List(own));
                }
            }
            Op::New(Container::Array) => {
                self.give(own, Referent::List(own));
                for (index, &element) in (0..).zip(operands) {
                    self.write(
                        frame,
                        own,
                        if (index as usize) < MAX_ENTRIES { Field::At(Key::Index(index)) } else { ANYWHERE },
                        element,
                    );
                }
            }
            Op::New(Container::Object) => {
                self.give(own, Referent::Object(own));
                for entry in operands.chunks_exact(2) {
                    self.write(frame, own, Field::At(self.key_of(frame, entry[0])), entry[1]);
                }
            }
            Op::New(Container::Pattern(_)) => {
                _ = self.give(own, Referent::Typed(program.semantics.objects.pattern, None))
            }
            Op::Get(_) if self.may_refer(value) => {
                let field = match self.field_at(frame, value) {
                    ANYWHERE if self.analysis.kinds(operands[1]).may_be_name() => Field::Computed,
                    ANYWHERE => Field::Elements,
                    field => field,
                };
                self.attach(at(0), Use::Read(field, own, value));
            }
            Op::Element(index) => self.attach(at(0), Use::Read(Field::At(Key::Index(index)), own, value)),
            Op::Part(Part::Item) => self.attach(at(0), Use::Read(Field::Elements, own, value)),
            Op::Set(_) | Op::Define(_, Definition::Value) => {
                self.write(frame, at(0), self.field_at(frame, value), operands[operands.len() - 1]);
            }
            Op::Define(_, definition) => {
                let accessor = operands[operands.len() - 1];
                self.note_method(frame, at(0), accessor);
                if definition == Definition::Getter {
                    self.define_getter(at(0), self.field_at(frame, value), self.node(frame, accessor));
                }
            }
            Op::Inherit => self.attach(at(0), Use::Write(Field::Prototype, at(1))),
            Op::Extend(Contents::Properties) => self.attach(at(0), Use::Write(Field::Mixins, at(1))),
            Op::Extend(Contents::Elements) => {
                self.attach(at(1), Use::Read(Field::Elements, own, value));
                self.attach(at(0), Use::Write(ANYWHERE, own));
            }
            Op::Return => self.flow(at(0), result),
            // A compiler makes `yield` of `await`.
            Op::Yield => {
                let yielded = self.give(result, Referent::List(result));
                self.store(yielded, ANYWHERE, at(0));
                if !program.functions[function].traits.contains(Traits::ASYNC) {
                    self.flow(at(0), own);
                }
            }
            Op::Throw => self.flow(at(0), self.handler(frame, value)),
            Op::Call(_) => {
                self.describe_call(frame, value);
                self.define_listed_methods(frame, value);
            }
            _ => {}
        }
    }

    fn global(&mut self, name: crate::source::Symbol, to: Node, at: ValueId) {
        let (program, text) = (self.program, self.program.name(name));
        let global_object = program.semantics.global_object;
        if program.semantics.is_stand_in(text) {
            return;
        }
        self.give(to, Referent::Root(if global_object.contains(&text) { global_object[0] } else { text }));
        if program.globals.contains(&name) && self.analysis.models.global(text).is_none() {
            let owner = self.referent(Referent::Root(global_object[0]));
            let stored = self.view(owner, Field::At(Key::Name(name)));
            self.attach(stored, Use::Found(to, at));
        }
    }

    pub(super) fn write(&mut self, frame: FrameId, object: Node, field: Field, stored: ValueId) {
        if !self.may_refer(stored) {
            return;
        }
        let read = self.program.origin(stored);
        // `to[key] = from[key]` copies each property under its own name.
        if field == ANYWHERE
            && self.program.values[read].op == Op::Get(Access::Computed)
            && self.field_at(frame, read) == ANYWHERE
        {
            return self.attach(
                object,
                Use::Write(Field::Mixins, self.node(frame, self.program.values[read].operands[0])),
            );
        }
        self.attach(object, Use::Write(field, self.node(frame, stored)));
        self.note_method(frame, object, stored);
    }

    /// A function that is stored just as it is written is called on the object that has it.
    fn note_method(&mut self, frame: FrameId, object: Node, stored: ValueId) {
        let (program, stored) = (self.program, self.program.origin(stored));
        let closure = self.members(self.node(frame, stored)).next().map(|it| self.referents[it].referent);
        if let (Op::Closure(_), Some(Referent::Function(method))) = (program.values[stored].op, closure) {
            self.this_of(method).into_iter().for_each(|this| self.attach(object, Use::Receiver(this)));
        }
    }

    pub(super) fn define_getter(&mut self, object: Node, field: Field, functions: Node) {
        let getters = self.nodes(1);
        self.attach(functions, Use::Getter(getters));
        self.attach(object, Use::Write(field, getters));
    }
}
