//! The questions that later stages ask about types, calls and effects.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::effects::Places;
use super::effects::behaviour::Inspector;
use super::{Analysis, Behaviour, Callees, Key, Kinds, key_at};
use crate::ir::{FunctionId, Op, ValueId, VariableId};

impl<'m> Analysis<'m> {
    pub(super) fn inspector(&self) -> Inspector<'_> {
        let Analysis { program, models, points_to, keys, .. } = self;
        Inspector { program, models, points_to, keys }
    }

    /// Every kind that the value has in some execution. Empty if it is never produced.
    pub fn kinds(&self, value: ValueId) -> Kinds {
        self.points_to.values[value].kinds
    }

    /// Whether one of the program's objects may get this member from a patched prototype.
    pub fn inherits_patch(&self, object: ValueId, name: &str) -> bool {
        self.points_to.inherits_patch(object, Some(name))
    }

    /// The value's type in the models' syntax: `int`, `[]string`, `map[string]int | nil`, `(bytes, error)`,
    /// `(int) -> int`, `any`. Element types describe what the container holds. `None` if it is never produced.
    pub fn type_name(&self, value: ValueId) -> Option<String> {
        let is_step = matches!(self.program.values[value].op, Op::Iterate | Op::Next);
        self.points_to.type_name(&self.program, &self.points_to.values[value]).filter(|_| !is_step)
    }

    /// Values with equal keys have one [`Analysis::type_name`].
    pub fn type_key(&self, value: ValueId) -> impl std::hash::Hash + Eq + use<'_> {
        (&self.points_to.values[value], matches!(self.program.values[value].op, Op::Iterate | Op::Next))
    }

    /// Whether a change to the contents of one may show in the other.
    pub fn may_alias(&self, a: ValueId, b: ValueId) -> bool {
        let inspector = self.inspector();
        inspector.targets(a).any(|target| inspector.hits((target, Key::Unknown), b, Key::Unknown))
    }

    /// The key of a get, set or extract, as far as its literals tell.
    pub fn key(&self, access: ValueId) -> Key {
        key_at(&self.program, &self.keys, access)
    }

    /// Whether the container certainly holds the operand itself, not a conversion of it, after a set or a
    /// list or map literal has stored it.
    pub fn stores_unchanged(&self, container: ValueId, stored: ValueId) -> bool {
        self.points_to.stores_unchanged(container, stored)
    }

    /// The program's functions that the value may be.
    pub fn functions(&self, value: ValueId) -> impl Iterator<Item = FunctionId> {
        self.points_to.functions(value)
    }

    pub fn callees(&self, call: ValueId) -> &Callees<'m> {
        self.points_to.callees.get(call).unwrap_or(&self.no_callees)
    }

    /// Each instruction that may run something, in order.
    pub fn calls(&self) -> impl Iterator<Item = (ValueId, &Callees<'m>)> + Clone {
        self.points_to.callees.iter()
    }

    /// The qualified names of a call's proved callees, sorted: `println`, `poc.HTTP`, `list.Push`, a function's
    /// own name, or the path from a global that no model knows.
    pub fn callee_names(&self, call: ValueId) -> SmallVec<[Cow<'_, str>; 2]> {
        self.names_among(call, self.callees(call))
    }

    pub(super) fn names_among<'a>(
        &'a self,
        call: ValueId,
        callees: &Callees<'a>,
    ) -> SmallVec<[Cow<'a, str>; 2]> {
        let program = &self.program;
        let own = callees.functions.iter().map(|&function| program.name(program.functions[function].name));
        let mut names: SmallVec<_> =
            own.chain(callees.library.iter().map(|model| &*model.name)).map(Cow::from).collect();
        if callees.unknown && program.values[call].as_call().is_some() {
            names.extend(self.global_path(program.values[call].operands[0]).map(Cow::from));
        }
        names.sort_unstable();
        names.dedup();
        names
    }

    /// `a.b.c`, if the value is read that way from the global `a`.
    fn global_path(&self, mut value: ValueId) -> Option<String> {
        const LONGEST: usize = 16;
        let (program, mut path) = (&self.program, SmallVec::<[&str; 4]>::new());
        for _ in 0..LONGEST {
            value = program.origin(value);
            match (program.values[value].op, self.key(value)) {
                (Op::Global(name), _) => {
                    path.push(program.name(name));
                    path.reverse();
                    return Some(path.join("."));
                }
                (Op::Get(_), Key::Name(name)) => {
                    path.push(program.name(name));
                    value = program.values[value].operands[0];
                }
                (Op::FreeValue(variable) | Op::Load(variable), _) => value = self.only_value(variable)?,
                _ => return None,
            }
        }
        None
    }

    /// What any instruction may do, its callees included. A branch inspects a condition that may be a container.
    /// What getters do shows in side effects and in [`Analysis::is_contended`] instead.
    pub fn behaviour(&self, value: ValueId) -> Behaviour {
        self.effects.behaviour(value) - Behaviour::GETTER
    }

    /// Whether the instruction may run a getter of unknown code.
    pub fn may_run_getter(&self, value: ValueId) -> bool {
        self.effects.behaviour(value).contains(Behaviour::GETTER)
    }

    /// Whether it may be an object or a function that only unknown code has made or holds.
    pub fn is_unknown(&self, value: ValueId) -> bool {
        self.points_to.values[value].unlisted().intersects(Kinds::REFERENCE)
    }

    /// Whether the instruction may change a variable or an object by way of a getter of unknown code.
    pub fn writes_through_getter(&self, value: ValueId) -> bool {
        self.may_run_getter(value) && self.effects.has_unseen_writes()
    }

    /// What a call of the function may do.
    pub fn function_behaviour(&self, function: FunctionId) -> Behaviour {
        match self.effects.of(function).behaviour {
            it if it.contains(Behaviour::GETTER) && self.effects.has_unseen_writes() => Behaviour::all(),
            it => it - Behaviour::GETTER,
        }
    }

    fn is_among(&self, places: &Places, object: ValueId, key: Key) -> bool {
        places.any(|place| self.inspector().hits(place, object, key))
    }

    /// Whether the instruction may change this entry of this object.
    pub fn may_write(&self, writer: ValueId, object: ValueId, key: Key) -> bool {
        let (inspector, behaviour) = (self.inspector(), self.behaviour(writer));
        if !self.inspector().may_be_mutable(object) {
            return false;
        }
        if matches!(self.program.values[writer].op, Op::Await | Op::Yield) {
            return true;
        }
        let mut writes = behaviour.contains(Behaviour::IO)
            && self.points_to.foreign(object).intersects(Kinds::HOST | Kinds::WITH_PROPERTIES);
        if behaviour.intersects(Behaviour::UNKNOWN | Behaviour::WAITS) {
            writes |= self.is_shared_with_unknown_code(object)
                || self.is_among(&self.effects.changed_unseen, object, key);
        }
        inspector.written(writer, |container, written| {
            writes |=
                inspector.targets(container).any(|target| inspector.hits((target, written), object, key));
        });
        let changes = |callee| self.is_among(&self.effects.of(callee).changes, object, key);
        writes || self.callees(writer).all().any(changes)
    }

    /// Whether a getter may change what the instruction finds deep inside its operands, or in its callee's objects.
    pub fn reads_what_getters_change(&self, value: ValueId) -> bool {
        let is_own = |&object: &ValueId| {
            self.points_to.foreign(object).is_empty() && self.inspector().may_be_mutable(object)
        };
        self.effects.getters_may_change(self.program.function_of(value), None)
            && (self.callees(value).all().next().is_some()
                || self.program.values[value].operands.iter().any(is_own))
    }

    /// Whether another task, or a getter, may change this entry at any moment while `function` runs. With no
    /// object, the question is about tasks and the whole heap.
    pub fn is_contended(&self, function: FunctionId, object: Option<ValueId>, key: Key) -> bool {
        let effects = &self.effects;
        if let Some(object) = object
            && effects.getters_may_change(function, Some(object))
            && self.inspector().may_be_mutable(object)
            && self.points_to.foreign(object).is_empty()
            && self.is_among(&effects.changed_unseen, object, key)
        {
            return true;
        }
        let Some(object) = object.filter(|_| effects.has_tasks) else { return effects.has_tasks };
        let concurrent = effects.is_concurrent(function);
        let places = if concurrent { &effects.changed_anywhere } else { &effects.changed_by_tasks };
        self.kinds(object).intersects(Kinds::HOST | Kinds::CHANNEL)
            || ((concurrent || effects.has_unknown_task) && self.is_shared_with_unknown_code(object))
            || (self.inspector().may_be_mutable(object) && self.is_among(places, object, key))
    }

    /// A call changes nothing that existed before it, does no I/O, and its result depends only on the closure
    /// and on what its arguments are and contain. It may fail or loop for ever.
    pub fn is_pure(&self, function: FunctionId) -> bool {
        (Behaviour::INSPECTS | Behaviour::ALLOCATES).contains(self.function_behaviour(function))
    }

    /// Whether `bind` may have given the function a `this` of its own.
    pub fn may_be_bound(&self, function: FunctionId) -> bool {
        self.points_to.bound.contains(&function)
    }

    /// Whether no instruction from the first to before the last, in the order of the function, may run a getter of unknown code.
    pub fn runs_no_getter(&self, first: ValueId, last: ValueId) -> bool {
        (first.index()..last.index())
            .all(|it| !self.effects.behaviour(ValueId::new(it)).contains(Behaviour::GETTER))
    }

    /// Whether each object that the value may be was made with this key, and cannot have lost it.
    pub fn always_has(&self, object: ValueId, key: Key) -> bool {
        self.points_to.always_has(object, key)
    }

    /// Whether the first may inherit from the second.
    pub fn may_inherit(&self, heir: ValueId, object: ValueId) -> bool {
        !self.points_to.foreign(heir).is_empty()
            || (!self.points_to.shared(heir).is_empty()
                && (!self.points_to.shared(object).is_empty() || self.points_to.is_prototype(object)))
    }

    /// Code that we cannot see may hold the function and call it.
    pub fn escapes(&self, function: FunctionId) -> bool {
        self.points_to.escapes(function)
    }

    /// It escapes, is an entry point, or nothing calls it: its parameters may be anything from outside.
    pub fn has_unknown_arguments(&self, function: FunctionId) -> bool {
        self.escapes(function) || self.points_to.uncalled[function]
    }

    /// Whether callers of the variable's owner are cut off from it: no closure of one activation of the owner
    /// can be called from another, or after it returns.
    pub fn is_confined(&self, variable: VariableId) -> bool {
        let owner = self.program.variables[variable].owner;
        self.program.has_one_activation(owner) || !self.points_to.leaks[owner]
    }

    /// The outer variables that the function may read, itself or through calls, sorted. `None` past the budget.
    pub fn free_values(&self, function: FunctionId) -> Option<Vec<VariableId>> {
        let mut read = self.effects.of(function).reads.members()?.to_vec();
        let callees = || self.program.values_of(function).flat_map(|it| self.callees(it).all());
        let is_passed_on = |variable| callees().any(|it| self.effects.of(it).reads.contains(variable));
        read.retain(|&it| !self.effects.reads_back(function).contains(&it) || is_passed_on(it));
        Some(read)
    }

    /// The outer variables that the function's own code may read before it assigns them, sorted.
    pub fn direct_free_values(&self, function: FunctionId) -> &[VariableId] {
        self.effects.direct_reads(function)
    }

    /// Likewise for those that it may write.
    pub fn written_variables(&self, function: FunctionId) -> Option<&[VariableId]> {
        self.effects.of(function).writes.members()
    }

    /// For a cell that is assigned once, before any nested function can read it: the value stored, which is in
    /// the owner. Every free value of the cell is what that instruction gave for the captured instance.
    pub fn only_value(&self, variable: VariableId) -> Option<ValueId> {
        self.instances.only_values.get(&variable).copied()
    }

    /// The instruction behind copies, and behind cells that are assigned once. It may be in an outer function.
    pub fn resolve(&self, value: ValueId) -> ValueId {
        const LONGEST: usize = 8;
        let only = |&value: &ValueId| match self.program.values[value].op {
            Op::FreeValue(variable) | Op::Load(variable) => {
                Some(self.program.origin(self.only_value(variable)?))
            }
            _ => None,
        };
        std::iter::successors(Some(self.program.origin(value)), only).take(LONGEST).last().unwrap_or(value)
    }

    /// Whether every function that the call may run directly sees the caller's own instance of the variable,
    /// and nothing else runs: then the call's binding is the callee's free value.
    pub fn shares_instance(&self, call: ValueId, variable: VariableId) -> bool {
        self.instances.is_shared(&self.program, &self.points_to, call, variable)
    }

    /// The values, in the callees, of which a side effect is certainly one: their last values of the variable.
    /// A callee that leaves the variable alone contributes the side effect's own `before` operand.
    pub fn outcomes(&self, side_effect: ValueId) -> Option<SmallVec<[ValueId; 2]>> {
        let outcomes = self.instances.outcomes(&self.program, &self.points_to, &self.effects, side_effect)?;
        let before = self.program.values[side_effect].operands.get(1).copied();
        outcomes.into_iter().map(|last| last.or(before)).collect()
    }

    /// Whether the object may have reached code that we cannot see, or have come from there. Bytes always may.
    pub fn is_shared_with_unknown_code(&self, object: ValueId) -> bool {
        !self.points_to.shared(object).is_empty() || self.kinds(object).contains(Kinds::BYTES)
    }

    /// Small numbers for the places where the object may have been made. Values that may alias have one in
    /// common; every object from outside, and all bytes, share the number 0, as do objects that have escaped.
    pub fn alias_classes(&self, object: ValueId) -> SmallVec<[u32; 4]> {
        let shared = self.is_shared_with_unknown_code(object).then_some(0);
        shared.into_iter().chain(self.points_to.objects(object).map(|made| made.0)).collect()
    }
}
