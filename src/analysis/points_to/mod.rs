//! What each value can be and what each call can reach: the input of `solver.rs`, and its answer.

mod accessors;
mod calls;
mod collections;
mod constraint;
mod context;
mod conversions;
mod descriptors;
mod evaluation;
mod exotic;
mod host;
pub(super) mod implicit_callees;
mod instructions;
mod iteration;
mod library;
mod made_functions;
mod marks;
mod members;
mod network;
mod objects;
mod patches;
mod patching;
mod promises;
mod properties;
mod referent;
mod reflection;
mod shape;
mod shortcuts;
mod solver;
mod type_name;

use std::sync::Arc;

use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use thin_vec::ThinVec;

use super::Kinds;
use super::cells::Cells;
use super::key::{Key, Keys, key_at};
use super::sparse::Sparse;
use crate::ir::{Access, Definition, FunctionId, Op, Program, Renumbering, ValueId, VariableId, gather};
use crate::models::{Callbacks, FunctionModel, Intrinsic, Models, Receiver, Type};
use constraint::{Constraint, Field, Slot};
use context::{Context, ImplicitParameters, conversions};
use host::{looked_up_by_host, open_callers, open_chars, open_unreached, unused_closures};
use implicit_callees::ImplicitCallees;
use marks::{Marked, Marks};
use patches::Patches;
use referent::{Elements, Referent, Referents};
use solver::{Calls, Solver};

pub(super) use constraint::Form;
pub(super) use library::{converts, converts_what_it_returns};
pub(super) use shape::{Ref, Shape};

/// Such an object may be frozen, or have or inherit a property that cannot be set.
const IGNORES_STORES: Marks = Marks::ESCAPED.union(Marks::HEIR).union(Marks::LOCKED);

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
    /// Those of the functions that it reaches by way of `call`, `apply` or `bind`, with each of the ways.
    pub(super) forwarded: ThinVec<(FunctionId, Form)>,
}

impl Callees<'_> {
    /// Whether it goes by way of `call`, `apply` or `bind`.
    pub fn is_forwarded(&self) -> bool {
        !self.forwarded.is_empty()
    }

    /// Whether it is a call of `bind` on one of the program's functions.
    pub(super) fn binds(&self) -> bool {
        self.forwarded.iter().any(|it| it.1 == Form::Bind)
    }

    /// The program's functions that the call may run.
    pub fn all(&self) -> impl Iterator<Item = FunctionId> + '_ {
        self.functions.iter().chain(&self.callbacks).copied()
    }
}

pub(super) struct PointsTo<'m> {
    referents: Referents<referent::Table>,
    libraries: Vec<&'m FunctionModel>,
    pub values: IndexVec<ValueId, Shape>,
    pub cells: IndexVec<VariableId, Shape>,
    pub results: IndexVec<FunctionId, Shape>,
    entries: FxHashMap<(Ref, Field), Shape>,
    pub callees: Sparse<Callees<'m>>,
    /// Functions that `go` or a library starts as tasks.
    pub tasks: Vec<FunctionId>,
    /// Unknown code is started as a task.
    pub has_unknown_task: bool,
    marked: Marked,
    /// The keys that each literal starts with.
    written_keys: FxHashSet<(Ref, Key)>,
    /// The functions that `bind` may be called on.
    pub bound: FxHashSet<FunctionId>,
    pub implicit_parameters: IndexVec<FunctionId, ImplicitParameters>,
    pub implicit: ImplicitCallees,
    pub patches: Patches,
    /// The kinds whose contents can change: functions too, if they have properties.
    pub mutable: Kinds,
    /// Nothing calls it, so the host may.
    pub uncalled: IndexVec<FunctionId, bool>,
    /// A closure made in one activation of the function may be called after it, or from another.
    pub leaks: IndexVec<FunctionId, bool>,
    pub overfull: usize,
}

impl<'m> PointsTo<'m> {
    pub fn new(
        program: &Program,
        models: &'m Models,
        cells: &Cells,
        keys: &Keys,
        entry_points: &[FunctionId],
    ) -> PointsTo<'m> {
        let mut implicit = ImplicitCallees::new(program, cells, keys);
        let has_properties = program.semantics.has_properties;
        let referents =
            Referents::new(program.functions.len(), if has_properties { Kinds::OBJECT } else { Kinds::MAP });
        let implicit_parameters =
            program.functions.indices().map(|function| ImplicitParameters::of(program, function)).collect();
        let mut context = Context::new(program, models, &referents, keys, &implicit_parameters, &implicit);
        let mut uncalled = unused_closures(program, cells);
        let mut input = instructions::describe(&mut context, cells);
        input.extend(looked_up_by_host(program, models).map(Constraint::Escapes));
        input.extend(entry_points.iter().map(|&it| Constraint::Gets(Slot::Escaping, Referents::closure(it))));
        let mut solver = Solver::new(&context, input);
        loop {
            solver.run(uncalled.indices().filter(|&function| uncalled[function]));
            if !solver.open_conversions()
                && !solver.open_iterators()
                && !open_unreached(&solver, &mut uncalled)
                && !open_callers(&mut solver)
                && !open_chars(&mut solver)
                && !patching::open_patched(&mut solver)
            {
                break;
            }
        }
        let has_conversions = solver.conversions.are_possible;
        let (network, calls, marked) = solver.finish();
        let (contents, patches) = (network.finish(), context.patches.into_inner());
        let (libraries, written_keys) = (context.libraries.into_inner().models, context.written_keys);
        implicit.has_conversions = has_conversions;
        let mut points_to = PointsTo {
            libraries,
            values: contents.values,
            cells: contents.cells,
            results: contents.results,
            entries: FxHashMap::default(),
            callees: Sparse::new(program.values.len()),
            tasks: Vec::new(),
            has_unknown_task: false,
            marked,
            written_keys,
            bound: calls.functions.iter().filter(|it| it.1 == Form::Bind).map(|it| it.2).collect(),
            implicit_parameters,
            implicit,
            patches,
            mutable: Kinds::MUTABLE | Kinds::FUNCTION.when(has_properties),
            uncalled,
            leaks: IndexVec::new(),
            overfull: contents.overfull,
            referents: referents.fixed(),
        };
        points_to.leaks = points_to.find_leaks(program, &contents.others);
        points_to.keep_calls(program, &calls);
        points_to.mark_exotic(program, &contents.others);
        points_to.keep_entries(contents.others);
        points_to.guess_by_name(program, models, keys);
        points_to
    }

    fn keep_entries(&mut self, slots: Vec<(Slot, Shape)>) {
        for (slot, shape) in slots {
            let Slot::Field(object, entry) = slot else { continue };
            let holds_results = || self.referents.as_object(object).is_some_and(|made| made.results > 1);
            match entry {
                _ if shape.kinds.is_empty() => {}
                Field::Prototype => shape.refs().iter().for_each(|&it| self.marked.add(it, Marks::PROTOTYPE)),
                Field::Accessors => {}
                Field::At(_) if !holds_results() => {}
                _ => _ = self.entries.insert((object, entry), shape),
            }
        }
    }

    /// A closure leaves an activation through unknown code, the heap, a variable from outside, its result, or
    /// an argument of another activation.
    fn find_leaks(&self, program: &Program, others: &[(Slot, Shape)]) -> IndexVec<FunctionId, bool> {
        let mut leaks = index_vec![false; program.functions.len()];
        let mut leak = |shape: &Shape, leaves: &dyn Fn(FunctionId) -> bool| {
            for around in
                self.referents.functions(shape).flat_map(|function| program.ancestors(function).skip(1))
            {
                leaks[around] = leaks[around] || leaves(around);
            }
        };
        for (id, function) in program.functions.iter_enumerated() {
            if self.escapes(id) {
                leak(&Referents::closure(id), &|_| true);
            }
            let parameters = function.parameters.iter().map(|&parameter| &self.values[parameter]);
            parameters.chain([&self.results[id]]).for_each(|shape| leak(shape, &|around| around == id));
        }
        for (_, shape) in others.iter().filter(|(slot, _)| matches!(slot, Slot::Field(..))) {
            leak(shape, &|_| true);
        }
        for (variable, shape) in program.variables.iter().zip(&self.cells) {
            leak(shape, &|around| !program.ancestors(variable.owner).any(|function| function == around));
        }
        leaks
    }

    fn keep_calls(&mut self, program: &Program, calls: &Calls) {
        let site = |call: ValueId| program.values[call].as_call().expect("only calls have callees");
        for &(call, form, function) in &calls.functions {
            let callees = self.callees.get_or_default(call);
            callees.functions.extend((form != Form::Bind).then_some(function));
            callees.forwarded.extend((form != Form::Plain).then_some((function, form)));
        }
        for &(call, form, function) in calls.functions.iter().filter(|it| it.1 == Form::Plain) {
            let forwarded = &mut self.callees.get_or_default(call).forwarded;
            forwarded.extend(forwarded.iter().any(|it| it.0 == function).then_some((function, form)));
        }
        for &(call, model) in &calls.libraries {
            let model = self.referents.as_library(model).map(|index| self.libraries[index]);
            self.callees.get_or_default(call).library.extend(model.filter(|model| !model.forwards()));
        }
        for &(callback, function) in &calls.callbacks {
            self.callees.get_or_default(callback.call).callbacks.push(function);
            self.tasks.extend((callback.when == Callbacks::Later).then_some(function));
        }
        for callback in &calls.unknown_callbacks {
            self.callees.get_or_default(callback.call).unknown = true;
            self.has_unknown_task |= callback.when == Callbacks::Later;
        }
        for &call in &calls.unknown_callees {
            self.callees.get_or_default(call).unknown = true;
        }
        for (call, callees) in self.callees.iter_mut() {
            let is_unknown = callees.unknown || callees.library.iter().any(|model| super::is_opaque(model));
            let only_links = callees.library.iter().all(|it| it.intrinsic == Some(Intrinsic::Inherits));
            if is_unknown && (callees.unknown || !only_links) {
                let passed = site(call).arguments.iter().map(|&argument| &self.values[argument]);
                callees.callbacks.extend(passed.flat_map(|shape| self.referents.functions(shape)));
            }
            callees.functions.sort_unstable();
            callees.functions.dedup();
            callees.forwarded.sort_unstable();
            callees.forwarded.dedup();
            callees.callbacks.sort_unstable();
            callees.callbacks.dedup();
            callees.library.sort_unstable_by_key(|model| &model.name);
            callees.library.dedup_by_key(|model| &model.name);
            if site(call).form.task {
                self.tasks.extend(callees.all());
                self.has_unknown_task |= is_unknown;
            }
        }
    }

    /// Adds, to what is unknown code anyway, the accessors and built-in methods that have the right name.
    fn guess_by_name(&mut self, program: &Program, models: &'m Models, keys: &Keys) {
        let has_accessors = self.implicit.may_intercept(Key::Unknown);
        for (value, instruction) in program.instructions() {
            let wanted = match instruction.op {
                Op::Get(access) if has_accessors && access.is_property() => Definition::Getter,
                Op::Set(access) if has_accessors && access.is_property() => Definition::Setter,
                Op::Call(form) if form.binds_this && form.receiver => {
                    let receiver = self.values[instruction.operands[1]].unlisted();
                    if let Op::Get(Access::Property(name)) = program.values[instruction.operands[0]].op
                        && let Some(callees) =
                            self.callees.get_mut(value).filter(|_| receiver.contains(Kinds::ARRAY))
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
            for accessor in self.implicit.accessors(key_at(program, keys, value), wanted) {
                let callees = self.callees.get_or_default(value);
                callees.functions.push(accessor);
                callees.unknown = true;
            }
        }
    }

    /// Drops the callees that a callee operand can no longer be, now that it is no load.
    pub fn sharpen_calls(&mut self, program: &Program) {
        for (call, callees) in self.callees.iter_mut() {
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
        gather(&mut self.values, &renumbering.old_values.raw);
        self.values.shrink_to_fit();
        for ImplicitParameters { this, rest, arguments } in &mut self.implicit_parameters {
            for parameter in [this, rest, arguments] {
                *parameter = parameter.and_then(|old| renumbering.value(old));
            }
        }
        self.callees.renumber(renumbering);
    }

    pub fn escapes(&self, function: FunctionId) -> bool {
        self.marked.has(Ref(function.raw()), Marks::ESCAPED | Marks::QUEUED)
    }

    pub fn functions(&self, value: ValueId) -> impl Iterator<Item = FunctionId> {
        self.referents.functions(&self.values[value])
    }

    /// Whether every function that the value may be is one of the program's.
    pub fn is_program_function(&self, value: ValueId) -> bool {
        let shape = &self.values[value];
        !shape.unlisted().contains(Kinds::FUNCTION)
            && shape.refs().iter().all(|&r| self.referents.as_library(r).is_none())
    }

    pub fn has_escaped(&self, object: Ref) -> bool {
        self.marked.has(object, Marks::ESCAPED)
    }

    /// The program's own containers that the value may be.
    pub fn objects(&self, value: ValueId) -> impl Iterator<Item = Ref> + '_ {
        self.containers(&self.values[value])
    }

    fn containers<'s>(&'s self, shape: &'s Shape) -> impl Iterator<Item = Ref> + 's {
        let is_container = |&referent: &Ref| match self.referents.as_function(referent) {
            Some(_) => self.mutable.contains(Kinds::FUNCTION),
            None => self.referents.as_object(referent).is_some(),
        };
        shape.refs().iter().copied().filter(is_container)
    }

    /// Likewise for maps, sets and promises. They count as objects from outside, but what they hold need not have escaped.
    pub fn collections(&self, value: ValueId) -> impl Iterator<Item = Ref> + '_ {
        self.referents.collections(&self.values[value])
    }

    pub fn always_has(&self, value: ValueId, key: Key) -> bool {
        let has = |it: Ref| {
            self.written_keys.contains(&(it, key)) && !self.marked.has(it, Marks::ESCAPED | Marks::REARRANGED)
        };
        self.foreign(value).is_empty() && self.objects(value).all(has)
    }

    /// The known types of the values from outside that the value may be.
    pub fn outside_types(&self, value: ValueId) -> impl Iterator<Item = Arc<Type>> + '_ {
        self.values[value].refs().iter().filter_map(|&referent| match self.referents.get(referent) {
            Referent::Typed(ty) => Some(ty),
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
            self.objects(value).filter(|object| self.marked.has(*object, Marks::ESCAPED | Marks::HEIR));
        self.foreign(value) | escaped.map(|object| self.referents.kinds(object)).collect()
    }

    /// Whether the value may be an object of the program's that has accessors of unknown code.
    pub fn is_exotic(&self, value: ValueId) -> bool {
        self.values[value].refs().iter().any(|&object| self.marked.has(object, Marks::EXOTIC))
    }

    /// Whether reading the value, under this name or under any, may run a getter of unknown code.
    pub fn may_have_getter(&self, value: ValueId, name: Option<&str>, models: &Models) -> bool {
        let is_modelled = |ty: &Type| {
            Receiver::of(ty).zip(name).is_some_and(|(receiver, name)| {
                models.method(receiver, name).is_some() || models.field(receiver.name(), name).is_some()
            })
        };
        self.values[value].unlisted().intersects(Kinds::WITH_PROPERTIES)
            || self.is_exotic(value)
            || (name.is_some() && self.outside_types(value).any(|ty| !is_modelled(&ty)))
    }

    /// Whether it is a primitive or an object of the program's, which may have a member from a patch: this one, or any.
    pub fn inherits_patch(&self, value: ValueId, name: Option<&str>) -> bool {
        let kinds = self.values[value].kinds;
        name.map_or_else(|| self.patches.extend(kinds), |it| self.patches.lend(kinds, it))
            && self.foreign(value).is_empty()
    }

    /// Whether the value may be the library function of this name.
    pub fn is_library(&self, value: ValueId, name: &str) -> bool {
        let mut libraries = self.values[value].refs().iter().filter_map(|&it| self.referents.as_library(it));
        libraries.any(|it| *self.libraries[it].name == *name)
    }

    /// Whether the value may be an object that the program gives a prototype.
    pub fn is_heir(&self, value: ValueId) -> bool {
        self.objects(value).any(|object| self.marked.has(object, Marks::HEIR))
    }

    pub fn is_prototype(&self, value: ValueId) -> bool {
        self.objects(value).any(|object| self.marked.has(object, Marks::PROTOTYPE))
    }

    /// Whether the value may inherit from the object.
    pub fn may_inherit(&self, value: ValueId, object: Ref) -> bool {
        self.marked.has(object, Marks::PROTOTYPE) && !self.shared(value).is_empty()
    }

    /// Whether two views of the list may see one element under different indexes.
    pub fn may_be_shifted(&self, object: Ref) -> bool {
        self.marked.has(object, Marks::REARRANGED) && self.referents.kinds(object) == Kinds::LIST
    }

    /// Each of the program's containers with each container that it may hold; `None` is one from outside.
    pub fn nesting(&self) -> impl Iterator<Item = (Ref, Option<Ref>)> + '_ {
        self.entries.iter().flat_map(|(&(outer, _), shape)| {
            let outside =
                self.referents.foreign(shape).intersects(self.mutable) || shape.kinds.contains(Kinds::BYTES);
            let own = self.containers(shape).chain(self.referents.collections(shape));
            let inner = own.map(Some).chain(outside.then_some(None));
            inner.map(move |inner| (outer, inner))
        })
    }

    fn entry(&self, object: Ref, entry: Field) -> Shape {
        let made = self.referents.as_object(object);
        let is_declared = made.is_some_and(|made| matches!(made.elements, Elements::Declared(_)));
        if self.has_escaped(object) && entry != Field::First && !(is_declared && entry != Field::Keys) {
            return Shape::any();
        }
        self.entries.get(&(object, entry)).cloned().unwrap_or_default()
    }

    /// Whether an assignment to a property may leave it as it was, with no error.
    pub fn may_ignore_stores(&self, object: ValueId) -> bool {
        !self.foreign(object).is_empty()
            || self.patches.extend(self.values[object].kinds)
            || self.objects(object).any(|it| self.marked.has(it, IGNORES_STORES))
    }

    pub fn stores_unchanged(&self, container: ValueId, stored: ValueId) -> bool {
        let stored = self.values[stored].kinds;
        let keeps = |object: Ref| {
            let made = self.referents.as_object(object);
            // An array converts its length.
            let is_plain = |made: &referent::Object| {
                !made.kind.intersects(Kinds::WITH_PROPERTIES)
                    || !(self.marked.has(object, IGNORES_STORES | Marks::REARRANGED)
                        || self.patches.extend(made.kind))
            };
            let Some(made) = made.filter(is_plain) else { return false };
            let enforced = match made.elements {
                // A container of another type than the declared one may be stored as a converted copy.
                Elements::Any => return !made.holds_typed || !stored.intersects(Kinds::MUTABLE | Kinds::NIL),
                Elements::Declared(kinds) => kinds,
                Elements::Inferred(allowed) => allowed & self.entry(object, Field::First).kinds,
            };
            stored.iter().all(|kind| kind.contains(enforced & conversions(made.kind, kind)))
        };
        self.values[container].kinds.intersects(Kinds::LIST | Kinds::MAPS | Kinds::ARRAY | Kinds::OBJECT)
            && !self.values[container].kinds.intersects(Kinds::BYTES | (Kinds::PRIMITIVE - Kinds::NULLISH))
            && self.foreign(container).is_empty()
            && !stored.contains(Kinds::CHAR)
            && self.objects(container).all(keeps)
    }
}
