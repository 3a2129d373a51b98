//! Whether an invariant instruction could run before its loop: there it must give the same, and be unable to fail.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Values;
use super::cycles::Cycles;
use super::inlining::small_callee;
use super::interval::Interval;
use super::numberer::Note;
use super::shape::{self, FOREIGN, Reads, Shape};
use crate::analysis::{Analysis, Key, Kinds};
use crate::ir::{Access, BlockId, Op, ValueId, VariableId};
use crate::models::FunctionModel;

/// A loop with more writers keeps its loads.
const MAX_WRITERS: usize = 256;

pub(super) struct Hoister<'a> {
    analysis: &'a Analysis<'a>,
    values: &'a Values,
    /// By a loop's header.
    writers: FxHashMap<BlockId, Vec<ValueId>>,
    /// Likewise, the variables that a loop assigns or declares.
    assigned: FxHashMap<BlockId, FxHashSet<VariableId>>,
}

impl<'a> Hoister<'a> {
    pub fn new(analysis: &'a Analysis<'a>, values: &'a Values) -> Hoister<'a> {
        Hoister { analysis, values, writers: FxHashMap::default(), assigned: FxHashMap::default() }
    }

    fn kinds(&self, value: ValueId) -> Kinds {
        self.values.kinds(self.analysis, value)
    }

    /// Its operands must be available before the loop.
    pub fn can_hoist(&mut self, value: ValueId, header: BlockId) -> bool {
        let Some(before) = Values::preheader(self.analysis, header) else { return false };
        if !self.has_its_variables(value, header) {
            return false;
        }
        let read = match shape::shape(self.analysis, value, |it| self.kinds(it)) {
            Shape::Apply { reads: Reads::Nothing, .. } => return self.is_total(value),
            Shape::Apply { reads: Reads::Object(object), .. } => Some((object, Key::Unknown)),
            Shape::Apply { reads: Reads::Everything, .. } => None,
            Shape::Entry { object, .. } => Some((object, self.analysis.key(value))),
            _ => return false,
        };
        Cycles::only_way_in(self.analysis, header) == Some(before)
            && self.is_total(value)
            && self.is_quiet(header, read)
    }

    /// Whether the loop leaves this entry as it is, or with none the whole heap.
    fn is_quiet(&mut self, header: BlockId, read: Option<(ValueId, Key)>) -> bool {
        let (analysis, program) = (self.analysis, &self.analysis.program);
        let is_foreign = read.is_none_or(|(object, _)| self.kinds(object).intersects(FOREIGN));
        let inside = self.values_in(header).filter(|&it| shape::is_writer(analysis, it));
        let writers = self.writers.entry(header).or_insert_with(|| inside.take(MAX_WRITERS).collect());
        let (object, key) = read.unzip();
        let may_change = |&writer: &ValueId| {
            is_foreign || read.is_some_and(|(object, key)| analysis.may_write(writer, object, key))
        };
        writers.len() < MAX_WRITERS
            && !analysis.is_contended(program.blocks[header].function, object, key.unwrap_or(Key::Unknown))
            && !writers.iter().any(may_change)
    }

    fn is_total(&self, value: ValueId) -> bool {
        let (analysis, program) = (self.analysis, &self.analysis.program);
        let instruction = &program.values[value];
        match instruction.op {
            Op::Get(access) => self.is_total_load(value, access),
            Op::Call(_) if self.kinds(instruction.operands[0]) != Kinds::FUNCTION => false,
            // A callee with no loop, none of whose instructions can fail.
            Op::Call(_) if let Some((callee, _)) = small_callee(analysis, value) => {
                let goes_on = |&id: &BlockId| program.blocks[id].successors.iter().all(|&next| next > id);
                let is_safe = |it: ValueId| program.values[it].op != Op::Throw && !self.can_fail(it);
                program.functions[callee].blocks.iter().all(goes_on) && program.values_of(callee).all(is_safe)
            }
            Op::Call(_) if self.is_total_call(value) => true,
            _ => !self.can_fail(value),
        }
    }

    /// Whether each variable that it reads, also through its callee, has before the loop the value that it has here.
    fn has_its_variables(&mut self, value: ValueId, header: BlockId) -> bool {
        let (program, cycles) = (&self.analysis.program, &self.values.cycles);
        let assigned = self.values_in(header).filter_map(|it| match program.values[it].op {
            Op::Store(variable) | Op::Declare(variable) => Some(variable),
            _ => None,
        });
        self.assigned.entry(header).or_insert_with(|| assigned.collect());
        let instruction = &program.values[value];
        // Reading a `let` before its declaration fails. The IR takes the program not to, which says nothing of an earlier place.
        let is_declared = |variable: &VariableId| !self.analysis.read_early.contains(variable);
        let is_ready = |it: ValueId| match program.values[program.origin(it)].op {
            Op::Declare(_) => self.kinds(it) == Kinds::NIL,
            Op::FreeValue(variable) | Op::Load(variable) => is_declared(&variable),
            _ => true,
        };
        let is_set_before = |&(variable, bound): &(VariableId, ValueId)| {
            is_ready(bound)
                && !cycles.loops.contains(header, program.values[bound].block)
                && !self.assigned[&header].contains(&variable)
        };
        let is_bound = |variable: &VariableId| instruction.bindings.iter().any(|it| it.0 == *variable);
        let read =
            small_callee(self.analysis, value).map(|(callee, _)| self.analysis.direct_free_values(callee));
        instruction.operands.iter().copied().all(is_ready)
            && instruction.bindings.iter().all(is_set_before)
            && read.into_iter().flatten().all(|it| is_declared(it) || is_bound(it))
    }

    fn values_in(&self, header: BlockId) -> impl Iterator<Item = ValueId> + use<'a> {
        let (program, cycles) = (&self.analysis.program, &self.values.cycles);
        let blocks = (header.index()..=cycles.cycle_end(header).unwrap_or(header).index()).map(BlockId::new);
        let inside = blocks.filter(move |&it| cycles.loops.contains(header, it));
        inside.flat_map(|it| &program.blocks[it].values).copied()
    }

    fn can_fail(&self, value: ValueId) -> bool {
        let range = |it| {
            self.values.number(it).map_or(Interval::FULL, |number| self.values.table.entries[number].range)
        };
        shape::can_fail(self.analysis, value, |it| self.kinds(it), range)
    }

    fn is_total_load(&self, value: ValueId, access: Access) -> bool {
        let (analysis, operands) = (self.analysis, &self.analysis.program.values[value].operands);
        let (object, kinds) = (operands[0], self.kinds(operands[0]));
        if !access.is_property() {
            return self.values.note(value) == Some(Note::Present)
                || (kinds == Kinds::MAP && analysis.always_has(object, analysis.key(value)));
        }
        // A private name fails on an object of another class.
        let is_plain = access.name().is_none_or(|name| !analysis.program.name(name).starts_with('#'))
            && operands[1..].iter().all(|&key| self.kinds(key).is_only(Kinds::PRIMITIVE));
        is_plain
            && kinds.is_only(Kinds::STRING | Kinds::ARRAY | Kinds::OBJECT)
            && analysis.runs_no_getter(value, value + 1)
    }

    /// A call of library functions that are `total`, with just the arguments that they declare.
    fn is_total_call(&self, value: ValueId) -> bool {
        let callees = self.analysis.callees(value);
        let Some(call) = self.analysis.program.values[value].as_call() else { return false };
        let fits = |model: &&FunctionModel| {
            let has_type = |value: ValueId, ty| self.kinds(value).is_only(Kinds::of_type(ty) & Kinds::SCALAR);
            model.total
                && model.receiver.as_ref().is_none_or(|ty| call.receiver.is_some_and(|it| has_type(it, ty)))
                && call.arguments.len() + usize::from(model.signature.variadic)
                    >= model.signature.parameters.len()
                && call
                    .arguments
                    .iter()
                    .enumerate()
                    .all(|(index, &it)| model.signature.parameter(index).is_some_and(|ty| has_type(it, ty)))
        };
        let is_plain = !(callees.unknown
            || callees.is_forwarded()
            || call.form.spread
            || call.form.unwrap
            || call.form.construct);
        is_plain
            && callees.functions.is_empty()
            && !callees.library.is_empty()
            && callees.library.iter().all(fits)
    }
}
