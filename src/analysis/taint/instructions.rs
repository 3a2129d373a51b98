//! The edges of each instruction, apart from calls and captured variables.

use super::access_path::{self as path, ANY, COMPUTED, ELEMENT, FULFILLED, KEYS, REJECTED, THROWN};
use super::builder::{Builder, Part};
use super::edge::Mode;
use super::safety::Safety;
use crate::analysis::Kinds;
use crate::ir::{self, BlockId, Container, Contents, Definition, Op, Traits, ValueId};
use crate::models::Intrinsic;
use crate::models::marks::Operation;

impl Builder<'_> {
    pub fn instruction(&mut self, at: ValueId) {
        let (code, program) = (self.code, self.code.program);
        let instruction = &program.values[at];
        let (operands, function) = (&instruction.operands, program.function_of(at));
        let (whole, result) = (|index: usize| (operands[index], ""), (at, ""));
        match instruction.op {
            Op::Copy => self.edge(Mode::Same, at, whole(0), result),
            Op::Phi(_) => {
                for (&from, &input) in program.blocks[instruction.block].predecessors.iter().zip(operands) {
                    if code.successors(from).any(|next| next == instruction.block) {
                        self.edge(Mode::Merge, program.blocks[from].terminator(), (input, ""), result);
                    }
                }
            }
            Op::SideEffect(_) if self.code.is_implicit_effect(at) => {
                self.edge(Mode::Same, at, whole(1), result)
            }
            Op::SideEffect(_) | Op::Receiver(_) if operands.len() > 1 => {
                self.edge(Mode::Alias, at, whole(1), result);
            }
            Op::Coercing(ir::Coercing::TypeOf) => {}
            Op::Unary(_) | Op::Binary(_) | Op::Coercing(_) | Op::Cast(_) | Op::Template | Op::Invalid => {
                // A map's text has its entries in it, and an object's has not.
                let mode =
                    if matches!(instruction.op, Op::Coercing(_)) { Mode::Convert } else { Mode::Derive };
                operands.iter().for_each(|&operand| self.edge(mode, at, (operand, ""), result));
            }
            Op::New(container) => self.literal(at, container),
            Op::Get(_) | Op::Set(_) | Op::Define(_, Definition::Value) | Op::Delete(_) => self.access(at),
            Op::Inherit | Op::Extend(Contents::Properties) => self.edge(Mode::Copy, at, whole(1), whole(0)),
            Op::Extend(Contents::Elements) => self.spread(at, operands[1], operands[0]),
            Op::Element(index) | Op::Extract { index, .. } => {
                self.edge(Mode::Alias, at, (operands[0], &format!(".{index}")), result);
            }
            Op::Keys => self.edge(Mode::Copy, at, (operands[0], KEYS), (at, ELEMENT)),
            Op::Slice { .. } => self.edge(Mode::Alias, at, (operands[0], ANY), (at, ELEMENT)),
            Op::Part(part) => self.loop_part(at, part),
            Op::Await => {
                self.edge(Mode::Alias, at, (operands[0], FULFILLED), result);
                self.edge(Mode::Copy, at, (operands[0], REJECTED), (at, THROWN));
                self.catch(at);
            }
            Op::Yield => self.edge(Mode::Copy, at, whole(0), (code.exit(function), ELEMENT)),
            Op::Return => {
                let put = if code.has_trait(function, Traits::GENERATOR) { ELEMENT } else { "" };
                self.edge(Mode::Copy, at, whole(0), (code.exit(function), put));
            }
            Op::Throw => {
                let handler = program.blocks[instruction.block].successors.first().copied();
                self.raise(at, whole(0), handler);
            }
            Op::Unwind => {
                let callees = program.values_of(function).flat_map(|v| &code.hints.callees(v).functions);
                let deferred = callees.copied().filter(|&f| program.functions[f].parent == Some(function));
                let recovers = (deferred.chain([function]).flat_map(|f| program.values_of(f)))
                    .filter(|&v| program.values[v].op == Op::Recover);
                recovers.for_each(|recover| self.edge(Mode::Capture, at, whole(0), (recover, "")));
            }
            Op::Send => self.edge(Mode::Alias, at, whole(1), (operands[0], ELEMENT)),
            Op::Receive => self.edge(Mode::Capture, at, (operands[0], ELEMENT), (at, ".0")),
            Op::Call(_) => {
                self.call(at);
                self.bypass(at);
            }
            _ => {}
        }
    }

    fn literal(&mut self, at: ValueId, container: Container) {
        let operands = &self.code.program.values[at].operands;
        match container {
            Container::List(_) | Container::Array => {
                for (index, &element) in operands.iter().enumerate() {
                    self.edge(Mode::Alias, at, (element, ""), (at, &format!(".{index}")));
                }
            }
            Container::Map(_) | Container::Object => {
                for entry in operands.chunks_exact(2) {
                    self.edge(Mode::Alias, at, (entry[1], ""), (at, &self.code.key(entry[0])));
                    self.store_key(at, entry[0], at);
                }
            }
            _ => {}
        }
    }

    fn store_key(&mut self, at: ValueId, key: ValueId, container: ValueId) {
        if self.code.program.literal(key).is_none() {
            self.edge(Mode::Copy, at, (key, ""), (container, KEYS));
        }
    }

    fn access(&mut self, at: ValueId) {
        let instruction = &self.code.program.values[at];
        let Some((object, key)) = self.code.access(at) else { return };
        let is_exact = path::is_exact(&key);
        self.invoke(at);
        if let Op::Get(_) = instruction.op {
            let key = if key == ANY && self.looped_over(instruction.operands[1]).is_none() {
                COMPUTED
            } else {
                &key
            };
            return self.edge(if is_exact { Mode::Same } else { Mode::Alias }, at, (object, key), (at, ""));
        }
        if is_exact {
            self.overwrite(at, (object, &key));
        }
        if let (Op::Set(_) | Op::Define(..), [_, computed @ .., stored]) =
            (instruction.op, &instruction.operands[..])
        {
            if let Some(original) = computed.first().and_then(|&key| self.copied_from(key, *stored)) {
                // Keys from elsewhere may be just some of its own.
                let is_whole = self.is_each_key(computed[0], original);
                self.with(if is_whole { Safety::NONE } else { Safety::GUESS }, |this| {
                    this.edge(Mode::Copy, at, (original, ""), (object, ""))
                });
            } else {
                self.edge(Mode::Alias, at, (*stored, ""), (object, &key));
            }
            if let Some(mark) = self.code.operation_mark(at, Operation::Rewrites) {
                self.edge(Mode::Derive, at, (*stored, ""), (object, &mark.part));
            }
            computed.iter().for_each(|&computed| self.store_key(at, computed, object));
        }
    }

    /// Whether a loop gives the value each key of the object in turn.
    pub fn is_each_key(&self, key: ValueId, object: ValueId) -> bool {
        let (code, name) = (self.code, |it: ValueId| self.code.name(self.code.resolve(it)));
        let listed = self.looped_over(key).into_iter().flat_map(|it| &code.program.values[it].operands);
        listed.copied().any(|it| name(it) == name(object))
    }

    /// The list of which the value is each element in turn, or the list of pairs of which it is a part.
    fn looped_over(&self, value: ValueId) -> Option<ValueId> {
        let (code, program) = (self.code, self.code.program);
        let first = |value: ValueId| code.resolve(program.values[value].operands[0]);
        let mut item = code.resolve(value);
        if let Op::Element(_) = program.values[item].op {
            item = first(item);
        }
        match (program.values[item].op, &code.callers[program.function_of(item)][..]) {
            (Op::Part(_), _) => {
                Some(first(first(item))).filter(|&it| program.values[it].op == Op::Iterate).map(first)
            }
            (Op::Parameter(0), &[call]) if self.is_inline(program.function_of(item)) => {
                program.values[call].as_call()?.receiver.map(|list| code.resolve(list))
            }
            _ => None,
        }
    }

    /// The object whose entry is stored under its own key, as in `to[key] = from[key]`.
    fn copied_from(&self, key: ValueId, stored: ValueId) -> Option<ValueId> {
        let (code, program) = (self.code, self.code.program);
        let (key, read) = (code.resolve(key), &program.values[code.resolve(stored)]);
        match (read.op, &read.operands[..]) {
            (Op::Get(_), &[from, same])
                if code.resolve(same) == key
                    && code.constant(key).is_none()
                    && read.block == program.values[stored].block =>
            {
                Some(from)
            }
            (Op::Element(1), &[pair])
                if program.values[key].op == Op::Element(0) && program.values[key].operands[0] == pair =>
            {
                let entries = self.looped_over(key)?;
                let is_entries = code
                    .hints
                    .callees(entries)
                    .library
                    .iter()
                    .any(|it| it.intrinsic == Some(Intrinsic::Entries));
                let from = *program.values[entries].as_call().filter(|_| is_entries)?.arguments.first()?;
                (program.function_of(from) == program.function_of(stored)).then_some(from)
            }
            _ => None,
        }
    }

    /// Elements keep their positions unless something was spread before them.
    fn spread(&mut self, at: ValueId, source: ValueId, target: ValueId) {
        let made = &self.code.program.values[target];
        let before = if matches!(made.op, Op::New(_)) { made.operands.len() } else { 0 };
        let put = path::elements_from(before);
        if self.extended.insert(target) && made.op == Op::New(Container::Array) {
            self.edge(Mode::Alias, at, (source, &path::elements_from(0)), (target, &put));
            self.edge(Mode::Derive, at, (source, KEYS), (target, &put));
        } else {
            self.items(at, source, (target, &put));
        }
    }

    /// What iterating gives: elements, and the keys of a map.
    fn items(&mut self, at: ValueId, collection: ValueId, target: Part<'_>) {
        // Only a map or a library's object gives entries that have names.
        let is_map = self.code.analysis.kinds(collection).intersects(Kinds::MAPS)
            || self.code.lookup.has_modelled_type(collection);
        self.edge(Mode::Alias, at, (collection, if is_map { ANY } else { ELEMENT }), target);
        self.edge(Mode::Derive, at, (collection, KEYS), target);
    }

    fn loop_part(&mut self, at: ValueId, part: ir::Part) {
        let Some(subject) = self.code.looped(at) else { return };
        let is_channel = self.code.analysis.kinds(subject) == Kinds::CHANNEL;
        match part {
            ir::Part::Ok => {}
            _ if is_channel => self.edge(Mode::Capture, at, (subject, ELEMENT), (at, "")),
            ir::Part::Key => self.edge(Mode::Copy, at, (subject, KEYS), (at, "")),
            ir::Part::Value => self.edge(Mode::Alias, at, (subject, ANY), (at, "")),
            ir::Part::Item => self.items(at, subject, (at, "")),
            ir::Part::Column { .. } => self.edge(Mode::Derive, at, (subject, ""), (at, "")),
        }
    }

    /// Leads what the instruction throws to its handler. With no edge, it leaves the function as it is.
    pub fn catch(&mut self, at: ValueId) {
        let program = self.code.program;
        let block = program.values[at].block;
        let handler = (program.guarded(block) == Some(at)).then(|| program.blocks[block].successors[1]);
        if handler.is_some() || self.code.has_trait(program.function_of(at), Traits::ASYNC) {
            self.raise(at, (at, THROWN), handler);
        }
    }

    fn raise(&mut self, at: ValueId, error: Part<'_>, handler: Option<BlockId>) {
        let program = self.code.program;
        let function = program.function_of(at);
        let mut handling = handler.into_iter().flat_map(|block| &program.blocks[block].values);
        let target = match handling.find(|&&value| program.values[value].op == Op::Catch) {
            Some(&caught) => (caught, ""),
            None if self.code.has_trait(function, Traits::ASYNC) => (self.code.exit(function), REJECTED),
            None => (self.code.exit(function), THROWN),
        };
        self.edge(Mode::Copy, at, error, target);
    }
}
