//! What each value can be and what each call can reach: the input of `rules/core/flow.rs`, and its answer.

mod calls;
mod constraint;
mod context;
mod host;
mod instructions;
mod library;
mod members;
mod properties;
mod referent;
#[allow(clippy::just_underscores_and_digits, reason = "Ascent names the wildcards of its rules so")]
#[path = "../../../rules/core/flow.rs"]
mod rules;
mod shape;
mod shortcuts;
mod type_name;

use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Kinds;
use super::cells::Cells;
use super::hooks::Hooks;
use super::key::{Keys, key_at};
use crate::ir::{Access, Definition, FunctionId, Op, Program, Renumbering, Traits, ValueId, VariableId};
use crate::models::{FunctionModel, Models, Receiver};
use calls::Inlets;
use constraint::{Entry, Slot};
use context::{Context, conversions};
use host::{looked_up_by_host, open_unless_called_outright, open_unreached, passes_chars, unused_closures};
use referent::{Elements, Referents};

pub(super) use constraint::Form;
pub(super) use library::{converts, parameter_type};
pub(super) use referent::Ref;
pub(super) use shape::Shape;

/// Budget `second-run`: in a program with more instructions, the rules run once, and every function that no
/// call names outright gets unknown arguments.
const LARGEST_RUN_TWICE: usize = 50_000;

/// What a call may run.
#[derive(Clone, Debug, Default)]
pub(crate) struct Callees<'m> {
    /// The functions that the callee operand may be.
    pub functions: SmallVec<[FunctionId; 2]>,
    /// Arguments that a library or unknown callee may run, zero or more times, now or later.
    pub callbacks: SmallVec<[FunctionId; 2]>,
    pub library: Vec<&'m FunctionModel>,
    /// The callee may also be something else: a function that has escaped, or code that we cannot see.
    pub unknown: bool,
    /// Those of the functions that are the receiver of `call`, `apply` or `bind`, and which of these it is.
    pub(super) forwarded: Vec<(FunctionId, Form)>,
}

impl Callees<'_> {
    /// The program's functions that the call may run.
    pub fn all(&self) -> impl Iterator<Item = FunctionId> + '_ {
        self.functions.iter().chain(&self.callbacks).copied()
    }
}

pub(super) struct Flow<'m> {
    referents: Referents,
    libraries: Vec<&'m FunctionModel>,
    pub values: IndexVec<ValueId, Shape>,
    pub cells: IndexVec<VariableId, Shape>,
    pub results: IndexVec<FunctionId, Shape>,
    entries: FxHashMap<(Ref, Entry), Shape>,
    pub callees: FxHashMap<ValueId, Callees<'m>>,
    /// Functions that `go` or a library starts as tasks.
    pub tasks: Vec<FunctionId>,
    /// Unknown code is started as a task.
    pub has_unknown_task: bool,
    escaped: FxHashSet<Ref>,
    rearranged: FxHashSet<Ref>,
    /// Objects with a prototype that the program gave them, and those prototypes.
    heirs: FxHashSet<Ref>,
    prototypes: FxHashSet<Ref>,
    pub inlets: IndexVec<FunctionId, Inlets>,
    pub hooks: Hooks,
    /// The kinds whose contents can change: functions too, if they have properties.
    pub mutable: Kinds,
    /// Nothing calls it, so the host may.
    pub uncalled: IndexVec<FunctionId, bool>,
    /// A closure made in one activation of the function may be called after it, or from another.
    pub leaks: IndexVec<FunctionId, bool>,
    pub overfull: usize,
}

impl<'m> Flow<'m> {
    pub fn new(
        program: &Program,
        models: &'m Models,
        cells: &Cells,
        keys: &Keys,
        entry_points: &[FunctionId],
    ) -> Flow<'m> {
        let has_properties =
            program.functions.iter().any(|function| function.traits.contains(Traits::OBJECT))
                || program
                    .values
                    .iter()
                    .any(|instruction| matches!(instruction.op, Op::Get(access) if access.is_property()));
        let referents =
            Referents::new(program.functions.len(), if has_properties { Kinds::OBJECT } else { Kinds::MAP });
        let inlets = program.functions.indices().map(|function| Inlets::of(program, function)).collect();
        let hooks = Hooks::new(program, keys);
        let mut context = Context::new(program, models, &referents, keys, &inlets, &hooks);
        let mut uncalled = unused_closures(program, cells);
        let is_large = program.values.len() > LARGEST_RUN_TWICE;
        let output = loop {
            let mut input = instructions::describe(&mut context, cells);
            input.escapes.extend(looked_up_by_host(program, models).map(|slot| (slot,)));
            input
                .gets
                .extend(entry_points.iter().map(|&function| (Slot::Escaping, Referents::closure(function))));
            input.finish(&context);
            if is_large {
                open_unless_called_outright(&context, &input, &mut uncalled);
            }
            let direct = std::mem::take(&mut input.direct);
            let direct_unknown = std::mem::take(&mut input.direct_unknown);
            let open: Vec<FunctionId> = uncalled.indices().filter(|&function| uncalled[function]).collect();
            let mut output = rules::solve(&context, input, &open);
            output.calls_library.extend(direct);
            output.unknown_callee.extend(direct_unknown);
            // Each of these two findings calls for one more run at most.
            let has_opened = open_unreached(program, &referents, &output, &mut uncalled);
            if !context.world().kinds.contains(Kinds::CHAR) && passes_chars(&context, &output) {
                context.admit_chars();
            } else if !has_opened {
                break output;
            }
        };
        let mut flow = Flow {
            libraries: context.libraries.into_inner().models,
            values: context.settled.into_iter().map(Option::unwrap_or_default).collect(),
            cells: index_vec![Shape::default(); program.variables.len()],
            results: index_vec![Shape::default(); program.functions.len()],
            entries: FxHashMap::default(),
            callees: FxHashMap::default(),
            tasks: Vec::new(),
            has_unknown_task: false,
            escaped: output.escaped.iter().map(|&(referent,)| referent).collect(),
            rearranged: output.rearranged.iter().map(|&(referent,)| referent).collect(),
            heirs: output.inherits.iter().map(|&(referent,)| referent).collect(),
            prototypes: FxHashSet::default(),
            inlets,
            hooks,
            mutable: Kinds::MUTABLE | Kinds::FUNCTION.when(has_properties),
            uncalled,
            leaks: index_vec![false; program.functions.len()],
            overfull: 0,
            referents,
        };
        flow.keep_shapes(program, &output);
        flow.keep_calls(program, &output);
        flow.guess_by_name(program, models, keys);
        flow
    }

    fn keep_shapes(&mut self, program: &Program, output: &rules::Output) {
        for (slot, shape) in &output.holds {
            self.overfull += usize::from(shape.is_overfull());
            self.note_leaks(program, *slot, shape);
            let shape = shape.bounded();
            match *slot {
                Slot::Value(value) => self.values[value] = shape,
                Slot::Cell(variable) => self.cells[variable] = shape,
                Slot::Result(function) => self.results[function] = shape,
                Slot::Entry(_, Entry::Prototype) => self.prototypes.extend(shape.refs()),
                Slot::Entry(object, entry @ (Entry::All | Entry::Keys | Entry::First)) => {
                    self.entries.insert((object, entry), shape);
                }
                Slot::Entry(object, entry)
                    if self.referents.as_object(object).is_some_and(|o| o.results > 1) =>
                {
                    self.entries.insert((object, entry), shape);
                }
                _ => {}
            }
        }
        for function in
            program.functions.indices().filter(|&function| self.escapes(function)).collect::<Vec<_>>()
        {
            program.ancestors(function).skip(1).for_each(|around| self.leaks[around] = true);
        }
    }

    /// A closure leaves an activation through the heap, a variable from outside, its result, or an argument
    /// of another activation.
    fn note_leaks(&mut self, program: &Program, slot: Slot, shape: &Shape) {
        for function in self.referents.functions(shape) {
            for around in program.ancestors(function).skip(1) {
                self.leaks[around] = self.leaks[around]
                    || match slot {
                        Slot::Entry(..) => true,
                        Slot::Cell(variable) => {
                            !program.ancestors(program.variables[variable].owner).any(|f| f == around)
                        }
                        Slot::Result(returner) => returner == around,
                        Slot::Value(value) => {
                            matches!(program.values[value].op, Op::Parameter(_))
                                && program.function_of(value) == around
                        }
                        _ => false,
                    };
            }
        }
    }

    fn keep_calls(&mut self, program: &Program, output: &rules::Output) {
        let site = |call: ValueId| program.values[call].as_call().expect("only calls have callees");
        for &(call, form, function) in &output.calls {
            let callees = self.callees.entry(call).or_default();
            callees.functions.extend((form != Form::Bind).then_some(function));
            callees.forwarded.extend((form != Form::Plain).then_some((function, form)));
        }
        for &(call, model) in &output.calls_library {
            let model = self.referents.as_library(model).map(|index| self.libraries[index]);
            self.callees
                .entry(call)
                .or_default()
                .library
                .extend(model.filter(|model| !library::forwards(model)));
        }
        for &(callback, function) in &output.callback {
            self.callees.entry(callback.call).or_default().callbacks.push(function);
            self.tasks.extend(callback.later.then_some(function));
        }
        for &(callback,) in &output.unknown_callback {
            self.callees.entry(callback.call).or_default().unknown = true;
            self.has_unknown_task |= callback.later;
        }
        for &(call,) in &output.unknown_callee {
            self.callees.entry(call).or_default().unknown = true;
        }
        for (&call, callees) in &mut self.callees {
            let is_unknown = callees.unknown || callees.library.iter().any(|model| super::is_opaque(model));
            if is_unknown {
                let passed = site(call).arguments.iter().map(|&argument| &self.values[argument]);
                callees.callbacks.extend(passed.flat_map(|shape| self.referents.functions(shape)));
            }
            callees.functions.sort_unstable();
            callees.functions.dedup();
            callees.forwarded.sort_unstable();
            callees.callbacks.sort_unstable();
            callees.callbacks.dedup();
            callees.library.sort_unstable_by_key(|model| &model.name);
            if site(call).form.task {
                self.tasks.extend(callees.all());
                self.has_unknown_task |= is_unknown;
            }
        }
    }

    /// Adds, to what is unknown code anyway, the accessors and built-in methods that have the right name.
    fn guess_by_name(&mut self, program: &Program, models: &'m Models, keys: &Keys) {
        for (value, instruction) in program.instructions() {
            let wanted = match instruction.op {
                Op::Get(access) if access.is_property() => Definition::Getter,
                Op::Set(access) if access.is_property() => Definition::Setter,
                Op::Call(form) if form.binds_this && form.receiver => {
                    let receiver = self.values[instruction.operands[1]].unlisted();
                    if let Op::Get(Access::Property(name)) = program.values[instruction.operands[0]].op
                        && let Some(callees) =
                            self.callees.get_mut(&value).filter(|_| receiver.contains(Kinds::ARRAY))
                    {
                        let kinds = [Receiver::Array, Receiver::String];
                        callees.library.extend(
                            kinds.into_iter().filter_map(|kind| models.method(kind, program.name(name))),
                        );
                        callees.library.sort_unstable_by_key(|model| &model.name);
                        callees.library.dedup_by_key(|model| &model.name);
                    }
                    continue;
                }
                _ => continue,
            };
            for accessor in self.hooks.accessors(key_at(program, keys, value), wanted) {
                let callees = self.callees.entry(value).or_default();
                callees.functions.push(accessor);
                callees.unknown = true;
            }
        }
    }

    /// Drops the callees that a callee operand can no longer be, now that it is no load.
    pub fn sharpen_calls(&mut self, program: &Program) {
        for (&call, callees) in &mut self.callees {
            if !callees.forwarded.is_empty() || program.values[call].as_call().is_none() {
                continue;
            }
            let shape = &self.values[program.origin(program.values[call].operands[0])];
            if !self.referents.foreign(shape).contains(Kinds::FUNCTION) {
                callees
                    .functions
                    .retain(|&mut function| self.referents.functions(shape).any(|f| f == function));
            }
        }
    }

    pub fn renumber(&mut self, renumbering: &Renumbering) {
        self.values =
            renumbering.old_values.iter().map(|&old| std::mem::take(&mut self.values[old])).collect();
        for inlets in &mut self.inlets {
            for inlet in [&mut inlets.this, &mut inlets.rest, &mut inlets.arguments] {
                *inlet = inlet.and_then(|old| renumbering.value(old));
            }
        }
        let callees = self.callees.drain();
        self.callees =
            callees.filter_map(|(call, callees)| Some((renumbering.value(call)?, callees))).collect();
    }

    pub fn escapes(&self, function: FunctionId) -> bool {
        self.escaped.contains(&Ref(function.raw()))
    }

    /// Whether every function that the value may be is one of the program's.
    pub fn is_program_function(&self, value: ValueId) -> bool {
        let shape = &self.values[value];
        !shape.unlisted().contains(Kinds::FUNCTION)
            && shape.refs().iter().all(|&r| self.referents.as_library(r).is_none())
    }

    pub fn has_escaped(&self, object: Ref) -> bool {
        self.escaped.contains(&object)
    }

    /// The program's own containers that the value may be.
    pub fn objects(&self, value: ValueId) -> impl Iterator<Item = Ref> + '_ {
        let is_container = |&referent: &Ref| match self.referents.as_function(referent) {
            Some(_) => self.mutable.contains(Kinds::FUNCTION),
            None => self.referents.as_object(referent).is_some(),
        };
        self.values[value].refs().iter().copied().filter(is_container)
    }

    /// The known types of the values from outside that the value may be.
    pub fn outside_types(
        &self,
        value: ValueId,
    ) -> impl Iterator<Item = std::sync::Arc<crate::models::Type>> + '_ {
        self.values[value].refs().iter().filter_map(|&referent| match self.referents.get(referent) {
            referent::Referent::Typed(ty) => Some(ty),
            _ => None,
        })
    }

    /// The kinds in which the value may be a container that the program did not make.
    pub fn foreign(&self, value: ValueId) -> Kinds {
        (self.referents.foreign(&self.values[value]) | Kinds::FUNCTION.when(!self.is_program_function(value)))
            & self.mutable
    }

    /// The kinds in which unknown code may hold the value, or a prototype of it.
    pub fn shared(&self, value: ValueId) -> Kinds {
        let escaped =
            self.objects(value).filter(|object| self.has_escaped(*object) || self.heirs.contains(object));
        self.foreign(value) | escaped.map(|object| self.referents.kinds(object)).collect()
    }

    /// Whether the value may inherit from the object.
    pub fn may_inherit(&self, value: ValueId, object: Ref) -> bool {
        self.prototypes.contains(&object) && !self.shared(value).is_empty()
    }

    /// Whether two views of the list may see one element under different indexes.
    pub fn may_be_shifted(&self, object: Ref) -> bool {
        self.rearranged.contains(&object) && self.referents.kinds(object) == Kinds::LIST
    }

    /// Each of the program's containers with each container that it may hold; `None` is one from outside.
    pub fn nesting(&self) -> impl Iterator<Item = (Ref, Option<Ref>)> + '_ {
        self.entries.iter().flat_map(|(&(outer, _), shape)| {
            let outside = self.referents.foreign(shape).intersects(Kinds::MUTABLE)
                || shape.kinds.contains(Kinds::BYTES);
            let inner = self.referents.objects(shape, Kinds::all()).map(Some).chain(outside.then_some(None));
            inner.map(move |inner| (outer, inner))
        })
    }

    fn entry(&self, object: Ref, entry: Entry) -> Shape {
        let is_declared = self
            .referents
            .as_object(object)
            .is_some_and(|made| matches!(made.elements, Elements::Declared(_)));
        if self.has_escaped(object) && entry != Entry::First && !(is_declared && entry != Entry::Keys) {
            return Shape::any();
        }
        self.entries.get(&(object, entry)).cloned().unwrap_or_default()
    }

    pub fn stores_unchanged(&self, container: ValueId, stored: ValueId) -> bool {
        let stored = self.values[stored].kinds;
        let keeps = |object: Ref| {
            let made = self.referents.as_object(object);
            // It may be frozen, inherit a property that cannot be set, or convert a length.
            let is_plain = |made: &referent::Object| {
                !made.kind.intersects(Kinds::WITH_PROPERTIES)
                    || !(self.has_escaped(object)
                        || self.heirs.contains(&object)
                        || self.rearranged.contains(&object))
            };
            let Some(made) = made.filter(is_plain) else { return false };
            let enforced = match made.elements {
                // A container of another type than the declared one may be stored as a converted copy.
                Elements::Any => return !self.converts_containers(object, stored),
                Elements::Declared(kinds) => kinds,
                Elements::Inferred(allowed) => allowed & self.entry(object, Entry::First).kinds,
            };
            stored.iter().all(|kind| kind.contains(enforced & conversions(made.kind, kind)))
        };
        self.values[container].kinds.intersects(Kinds::LIST | Kinds::MAPS | Kinds::ARRAY | Kinds::OBJECT)
            && !self.values[container].kinds.intersects(Kinds::BYTES | (Kinds::PRIMITIVE - Kinds::NULLISH))
            && self.foreign(container).is_empty()
            && !stored.contains(Kinds::CHAR)
            && self.objects(container).all(keeps)
    }

    fn converts_containers(&self, object: Ref, stored: Kinds) -> bool {
        let declared = self.referents.as_object(object).is_some_and(|object| object.holds_typed);
        declared && stored.intersects(Kinds::MUTABLE | Kinds::NIL)
    }
}
