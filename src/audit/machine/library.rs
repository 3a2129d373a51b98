//! Calls of the library. What the machine does not implement, it *pretends*: it does some of what the
//! model allows, and returns a seeded value of the declared type.

use super::digest::mix;
use super::errand::{Act, Errand, Finish, Pretence, Reply, Role};
use super::heap::Action;
use super::value::{Library, OUTSIDE, Outcome, Slot, Value, raise};
use super::world::Supply;
use super::{Heap, Machine};
use crate::ir::ValueId;
use crate::models::{Callbacks, Effect, FunctionModel, Signature, Type};

/// Turns for which a call that waits lets other tasks run, if they are still busy.
const PATIENCE: u32 = 500;

/// Unknown code calls what has escaped only from a stack this shallow, since that may call unknown code.
const REENTRY_DEPTH: usize = 6;

fn parameter_type(signature: &Signature, index: usize) -> &Type {
    signature.parameter(index).unwrap_or(&Type::Any)
}

/// Whether the host converts an argument of this type, and so keeps no object of the program's.
fn is_copied(ty: &Type) -> bool {
    matches!(ty, Type::Bool | Type::Int | Type::Byte | Type::Float | Type::String)
}

fn signature_of(ty: &Type) -> Option<&Signature> {
    match ty {
        Type::Function(signature) => signature.as_deref(),
        Type::Union(members) => members.iter().find_map(signature_of),
        _ => None,
    }
}

impl Heap {
    /// The digest of values that a library looks into.
    fn inspect<'v>(&mut self, values: impl IntoIterator<Item = &'v Value>) -> Outcome<u64> {
        let values: Vec<Value> = values.into_iter().cloned().collect();
        let digest = self.digest(&values);
        self.work(digest.objects.len() / 4)?;
        digest.objects.into_iter().for_each(|object| self.note_inspection(object));
        Ok(digest.hash)
    }
}

impl Machine<'_> {
    pub(super) fn call_library(
        &mut self,
        library: &Library,
        arguments: Vec<Value>,
        site: Option<ValueId>,
    ) -> Outcome<Reply> {
        let (model, receiver) = (&*library.model, library.receiver.as_ref());
        let computes = matches!(model.effect, Effect::Pure | Effect::Reads);
        if matches!(model.effect, Effect::Io | Effect::Unknown) {
            self.heap.actions.push(if model.effect == Effect::Io { Action::Io } else { Action::Unknown });
            let digest = self.heap.digest(receiver.into_iter().chain(&arguments)).hash;
            self.sign(&model.name, digest, self.span_of(site));
        }
        self.heap.actions.extend(model.waits.then_some(Action::Wait));
        let reply = match self.builtin(model, receiver, &arguments, site)? {
            Some(reply) => reply,
            None => self.pretend(model, receiver, &arguments, site)?,
        };
        Ok(match reply {
            Reply::Now(result) if !computes && self.new_receiver.is_none() && !self.scheduler.is_alone() => {
                let mut errand = Errand::new(site, Finish::Give(result));
                errand.acts.push_back(Act::Pause(0));
                Reply::Later(errand)
            }
            reply => reply,
        })
    }

    fn pretend(
        &mut self,
        model: &FunctionModel,
        receiver: Option<&Value>,
        arguments: &[Value],
        site: Option<ValueId>,
    ) -> Outcome<Reply> {
        let digest = self.heap.inspect(receiver.into_iter().chain(arguments))?;
        let mut supply = match model.effect {
            Effect::Pure | Effect::Reads => Supply::new(mix(self.world.seed, (&model.name, digest))),
            _ => self.outside_supply(),
        };
        let is_unknown = model.effect == Effect::Unknown;
        let typed = arguments
            .iter()
            .enumerate()
            .map(|(index, value)| (parameter_type(&model.signature, index), value));
        for (ty, value) in model.receiver.iter().zip(receiver).chain(typed.clone()) {
            supply.bindings.extend(self.bindings_of(ty, value)?);
        }
        let is_only_called = |ty: &Type| matches!(ty, Type::Function(_)) && model.callbacks == Callbacks::Now;
        let kept = typed.clone().filter(|(ty, _)| {
            is_unknown || (model.keeps && !ty.has_variable() && !is_only_called(ty) && !is_copied(ty))
        });
        kept.map(|(_, value)| value)
            .chain(receiver.filter(|_| is_unknown))
            .for_each(|value| self.escape(value));
        if model.sees_scope {
            self.see_scope(is_unknown, &mut supply)?;
        }
        self.modify(model, receiver, arguments, &mut supply)?;

        let mut errand = Errand::new(site, Finish::Last);
        errand.keeps = is_unknown || model.keeps;
        for (ty, callee) in
            typed.filter(|(_, value)| value.is_function() && model.callbacks != Callbacks::Never)
        {
            self.plan_callbacks(&mut errand, callee, signature_of(ty), model.callbacks, &mut supply)?;
        }
        if model.waits || is_unknown {
            self.plan_interference(&mut errand, is_unknown, &mut supply)?;
        }
        let is_immutable = receiver.is_some_and(|receiver| receiver.object().is_none());
        let rebinds = model.rebinds || (model.effect == Effect::ModifiesSelf && is_immutable);
        let fits =
            |(index, value)| model.signature.parameter(index).is_some_and(|ty| self.heap.conforms(value, ty));
        let is_total = model.total
            && arguments.len() + usize::from(model.signature.variadic) >= model.signature.parameters.len()
            && arguments.iter().enumerate().all(fits);
        let pretence = Pretence {
            supply,
            is_total,
            results: model.signature.results.clone(),
            rebinds: model.receiver.clone().filter(|_| rebinds),
            shared: receiver.or(arguments.first()).filter(|_| model.shares).cloned(),
        };
        self.reply(errand, pretence)
    }

    /// A call of a host object, or of a function that the host made.
    pub(super) fn call_unknown(
        &mut self,
        signature: Option<&Signature>,
        arguments: Vec<Value>,
        site: Option<ValueId>,
    ) -> Outcome<Reply> {
        let digest = self.heap.inspect(&arguments)?;
        self.heap.actions.push(Action::Unknown);
        self.sign("unknown code", digest, self.span_of(site));
        arguments.iter().for_each(|argument| self.escape(argument));
        let (mut errand, mut supply) = (Errand::new(site, Finish::Last), self.outside_supply());
        errand.keeps = true;
        for callee in arguments.iter().filter(|argument| matches!(argument, Value::Closure(_))) {
            self.plan_callbacks(&mut errand, callee, None, Callbacks::Now, &mut supply)?;
        }
        self.plan_interference(&mut errand, true, &mut supply)?;
        let results = signature.map_or_else(|| vec![Type::Any], |signature| signature.results.clone());
        self.reply(errand, Pretence { supply, is_total: false, results, rebinds: None, shared: None })
    }

    fn reply(&mut self, mut errand: Errand, pretence: Pretence) -> Outcome<Reply> {
        if errand.acts.is_empty() {
            return self.conclude(pretence).map(Reply::Now);
        }
        errand.finish = Finish::Pretend(Box::new(pretence));
        Ok(Reply::Later(errand))
    }

    /// The values that a value of this type binds its type variables to.
    pub(super) fn bindings_of(&mut self, ty: &Type, value: &Value) -> Outcome<Vec<(char, Value)>> {
        let (omap_key, omap_value) = (Type::Variable('K'), Type::Variable('V'));
        let entries = |pairs: Vec<(Value, Value)>, key, value| {
            pairs.into_iter().flat_map(|(first, second)| [(key, first), (value, second)]).collect()
        };
        let parts: Vec<(&Type, Value)> = match (ty, value) {
            (&Type::Variable(letter), _) => return Ok(vec![(letter, value.clone().settled())]),
            (Type::OrderedMap, Value::OrderedMap(_)) => {
                entries(self.heap.pairs(value)?, &omap_key, &omap_value)
            }
            _ if !ty.has_variable() => Vec::new(),
            (Type::List(element), &Value::List(list)) => {
                self.heap.elements(list)?.into_iter().map(|part| (&**element, part)).collect()
            }
            (Type::Map(key, entry), Value::Map(_)) => entries(self.heap.pairs(value)?, key, entry),
            (Type::Union(members), _) => members.iter().map(|member| (member, value.clone())).collect(),
            _ => Vec::new(),
        };
        let found = parts.iter().map(|(ty, part)| self.bindings_of(ty, part)).collect::<Outcome<Vec<_>>>()?;
        Ok(found.concat())
    }

    /// Reads the caller's exposed variables, and may assign some.
    fn see_scope(&mut self, assigns: bool, supply: &mut Supply) -> Outcome<()> {
        let Some(caller) = self.activations(self.task()).next_back() else { return Ok(()) };
        let cells: Vec<_> =
            self.code.exposed.iter().filter_map(|variable| caller.cells.get(variable).copied()).collect();
        self.heap.work(cells.len() / 4)?;
        for cell in cells {
            let seen = self.consume(self.heap.cells[cell].slot.clone());
            self.escape(&seen);
            if assigns && self.world.is_harsh {
                if !self.world.cells.contains(&cell) {
                    self.world.cells.push(cell);
                }
                if supply.rng.u8(..4) == 0 {
                    self.assign_exposed(cell, supply)?;
                }
            }
        }
        Ok(())
    }

    fn modify(
        &mut self,
        model: &FunctionModel,
        receiver: Option<&Value>,
        arguments: &[Value],
        supply: &mut Supply,
    ) -> Outcome<()> {
        let in_place = model.effect == Effect::ModifiesSelf && (!model.rebinds || model.shares);
        let argument = model.modifies.and_then(|index| arguments.get(index));
        for target in receiver.filter(|_| in_place).into_iter().chain(argument) {
            self.disturb(target, None, &mut supply.rng)?;
        }
        // A host object's own state is not among the program's objects, so any impure method may change it.
        if let (Some(&Value::Host(id)), Effect::Io, true) = (receiver, model.effect, self.world.is_harsh) {
            self.reseed(id, supply.rng.u64(..));
        }
        Ok(())
    }

    /// A call of a function with arguments of the declared types, or with any.
    pub(super) fn callback(
        &mut self,
        callee: Value,
        declared: Option<&Signature>,
        by: Role,
        supply: &mut Supply,
    ) -> Outcome<Act> {
        let count = match (&callee, declared) {
            (_, Some(signature)) if !signature.variadic => signature.parameters.len(),
            (&Value::Closure(id), _) => {
                self.program().functions[self.heap.closure(id).function].parameters.len()
            }
            _ => 1,
        };
        let (mut arguments, origin) =
            (Vec::new(), if by == Role::Elsewhere { OUTSIDE } else { self.heap.now });
        for index in 0..count {
            let ty = declared.map_or(&Type::Any, |signature| parameter_type(signature, index));
            arguments.push(Slot { value: self.seeded(ty, supply)?, origin });
        }
        let result = declared.and_then(|signature| signature.results.first()).cloned().unwrap_or(Type::Any);
        Ok(Act::Call { callee, arguments, result, by })
    }

    fn plan_callbacks(
        &mut self,
        errand: &mut Errand,
        callee: &Value,
        declared: Option<&Signature>,
        when: Callbacks,
        supply: &mut Supply,
    ) -> Outcome<()> {
        if declared.is_some_and(|signature| !signature.parameters.iter().all(|ty| supply.can_make(ty))) {
            return Ok(());
        }
        let times = if self.world.is_harsh { supply.rng.usize(..3) } else { supply.rng.usize(1..3) };
        for _ in 0..times {
            let call = self.callback(callee.clone(), declared, Role::Library, supply)?;
            if when == Callbacks::Later && self.scheduler.has_room() && supply.rng.u8(..4) > 0 {
                let mut task = Errand::new(errand.site, Finish::Last);
                task.keeps = errand.keeps;
                task.acts.push_back(call);
                self.scheduler.spawn(task)?;
            } else {
                errand.acts.push_back(call);
            }
        }
        errand.recovers = when == Callbacks::Later || supply.rng.bool();
        Ok(())
    }

    /// Lets other tasks and escaped functions run; unknown code also changes what has escaped.
    fn plan_interference(
        &mut self,
        errand: &mut Errand,
        is_unknown: bool,
        supply: &mut Supply,
    ) -> Outcome<()> {
        let harsh = self.world.is_harsh;
        if harsh && is_unknown {
            errand.acts.extend((0..supply.rng.u8(..3)).map(|_| Act::Meddle));
        }
        if harsh
            && self.scheduler.task().frames.len() < REENTRY_DEPTH
            && supply.rng.bool()
            && let Some(callee) = self.world.escaped_function(&mut supply.rng)
        {
            let mut outside = self.outside_supply();
            errand.acts.push_back(self.callback(callee, None, Role::Elsewhere, &mut outside)?);
            errand.recovers |= supply.rng.u8(..4) > 0;
        }
        if !self.scheduler.is_alone() {
            errand.acts.push_back(Act::Pause(if harsh && supply.rng.bool() { 0 } else { PATIENCE }));
        }
        Ok(())
    }

    pub(super) fn conclude(&mut self, pretence: Pretence) -> Outcome {
        let Pretence { mut supply, is_total, results, rebinds, shared } = pretence;
        if self.world.gives_error(&mut supply.rng) && supply.rng.u8(..8) == 0 && !is_total {
            return raise("seeded panic");
        }
        let mut make = |machine: &mut Self, ty: &Type| match &shared {
            // The host makes bytes of a list by copying it.
            Some(Value::List(_))
                if ty.contains(&|part| *part == Type::Bytes) && !matches!(ty, Type::List(_)) =>
            {
                machine.seeded(ty, &mut supply)
            }
            Some(shared) if machine.heap.conforms(shared, ty) && supply.rng.bool() => Ok(shared.clone()),
            _ => machine.seeded(ty, &mut supply),
        };
        let mut values = results.iter().map(|ty| make(self, ty)).collect::<Outcome<Vec<_>>>()?;
        self.new_receiver = rebinds.map(|ty| make(self, &ty)).transpose()?;
        if values.len() == 1 { Ok(values.remove(0)) } else { self.heap.tuple(values) }
    }
}
