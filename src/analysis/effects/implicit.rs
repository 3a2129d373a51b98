//! The code that an instruction may run without naming it: accessors, proxies, conversions, iterators and patches.
//!
//! The program's own is found by name, in `points_to/implicit_callees.rs`. Any object that the program did not make may bring more.
//! A write to one counts as a call of unknown code. A read may run escaped functions, but is taken to change no
//! object from outside, so that two reads with nothing between them agree.

use super::behaviour::Inspector;
use super::literals::Literals;
use crate::analysis::points_to;
use crate::analysis::{Behaviour, Callees, Key, Kinds, key_at};
use crate::ir::{Access, Contents, Op, Traits, ValueId};
use crate::models::Effect;

impl Inspector<'_> {
    pub fn implicit_calls(&self, value: ValueId, literals: &Literals) -> Behaviour {
        if self.may_run_implicit_callee(value)
            || self.may_run_setter(value, literals)
            || self.may_run_patch(value)
        {
            return Behaviour::IO | Behaviour::WAITS;
        }
        Behaviour::GETTER.when(self.may_run_getter(value, literals))
    }

    /// What an `async` function does as it returns a value: it looks for a `then` there.
    pub fn resolution(&self, value: ValueId, literals: &Literals) -> Behaviour {
        let (program, instruction) = (self.program, &self.program.values[value]);
        let is_async = || program.functions[program.function_of(value)].traits.contains(Traits::ASYNC);
        let (Op::Return, &[result]) = (instruction.op, &instruction.operands[..]) else {
            return Behaviour::empty();
        };
        if !is_async() || !self.may_be(result, Kinds::REFERENCE) {
            return Behaviour::empty();
        }
        let may_have_getter =
            self.points_to.may_have_getter(result, Some(program.semantics.objects.then), self.models);
        (Behaviour::IO | Behaviour::WAITS).when(self.points_to.implicit.may_intercept(self.keys.then))
            | Behaviour::GETTER.when(may_have_getter && !literals.is_private(result, value))
    }

    /// Whether the instruction may run an accessor, a conversion or an iterator of the program's.
    fn may_run_implicit_callee(&self, value: ValueId) -> bool {
        let (implicit, instruction) = (&self.points_to.implicit, &self.program.values[value]);
        let operands = &instruction.operands;
        let has_conversions = implicit.has_conversions || self.points_to.patches.are_inherited;
        let converts = |operand: ValueId| has_conversions && self.may_be(operand, Kinds::REFERENCE);
        let reads_all =
            |operand: ValueId| implicit.may_intercept(Key::Unknown) && self.may_be(operand, Kinds::REFERENCE);
        match instruction.op {
            // A proxy sees `in` and `instanceof` too.
            Op::Coercing(_) => operands
                .iter()
                .any(|&operand| converts(operand) || (implicit.has_unnamed() && reads_all(operand))),
            Op::Get(access) | Op::Set(access) | Op::Define(access, _) | Op::Delete(access)
                if access.is_property() =>
            {
                let key = (access == Access::Computed).then(|| operands[1]);
                let is_named = key.is_none_or(|key| self.points_to.values[key].kinds.may_be_name())
                    || implicit.has_unnamed();
                let intercepted = is_named
                    && !matches!(instruction.op, Op::Define(..))
                    && self.may_be(operands[0], Kinds::REFERENCE)
                    && implicit.may_intercept(key_at(self.program, self.keys, value));
                // An array converts its new length, and a host's object may convert anything.
                let is_strict = access.name().map(Key::Name) == Some(self.keys.length)
                    || !self.points_to.foreign(operands[0]).is_empty();
                let is_stored = is_strict && matches!(instruction.op, Op::Set(_));
                intercepted
                    || key.is_some_and(converts)
                    || (is_stored && converts(operands[operands.len() - 1]))
            }
            Op::Extend(Contents::Properties) => reads_all(operands[1]),
            Op::Extend(Contents::Elements) => self.may_iterate_itself(operands[1]),
            Op::Keys => implicit.has_unnamed(),
            Op::Element(_) | Op::Close => self.may_iterate_itself(operands[0]),
            Op::Iterate => self.may_iterate_itself(operands[0]) && self.program.semantics.has_properties,
            Op::Call(_)
                if implicit.may_intercept_bind
                    && self.points_to.callees.get(value).is_some_and(Callees::binds) =>
            {
                true
            }
            Op::Call(form) if form.binds_this => {
                let site = instruction.as_call().expect("the instruction is a call");
                self.library_callees(value).iter().any(|model| {
                    // A proxy sees even `Object.keys`.
                    let is_trapped = (implicit.has_unnamed() && model.receiver.is_none())
                        || implicit.may_intercept_tag(model);
                    let takes = |index: usize| {
                        let is_converted =
                            |ty| points_to::converts(ty) || points_to::converts_what_it_returns(ty);
                        is_trapped || model.signature.parameter(index).is_none_or(is_converted)
                    };
                    let taken = site.arguments.iter().enumerate().filter(|&(index, _)| takes(index));
                    // Joining or sorting an array converts its elements.
                    let mut given = taken.map(|(_, &given)| given).chain(site.receiver);
                    given.any(|given| converts(given) || reads_all(given))
                })
            }
            _ => false,
        }
    }

    /// Whether it writes to an object that may have a setter of unknown code, or be its proxy.
    fn may_run_setter(&self, value: ValueId, literals: &Literals) -> bool {
        let instruction = &self.program.values[value];
        let is_foreign =
            || self.points_to.foreign(instruction.operands[0]).intersects(Kinds::WITH_PROPERTIES);
        let is_exotic = || {
            self.points_to.is_exotic(instruction.operands[0])
                && !literals.is_private(instruction.operands[0], value)
        };
        match instruction.op {
            Op::Set(access) if access.is_property() => is_foreign() || is_exotic(),
            Op::Define(access, _) | Op::Delete(access) => access.is_property() && is_foreign(),
            _ => false,
        }
    }

    /// Likewise for a read or a conversion.
    fn may_run_getter(&self, value: ValueId, literals: &Literals) -> bool {
        let instruction = &self.program.values[value];
        let operands = &instruction.operands;
        let reads = |object: ValueId, name: Option<&str>| {
            self.points_to.may_have_getter(object, name, self.models) && !literals.is_private(object, value)
        };
        match instruction.op {
            Op::Get(Access::Property(name)) => reads(operands[0], Some(self.program.name(name))),
            Op::Get(Access::Computed) | Op::Coercing(_) | Op::Keys => {
                operands.iter().any(|&it| reads(it, None))
            }
            Op::Set(Access::Computed) | Op::Define(Access::Computed, _) | Op::Delete(Access::Computed) => {
                reads(operands[1], None)
            }
            Op::Extend(Contents::Properties) => reads(operands[1], None),
            Op::Call(form) if form.binds_this => {
                let site = instruction.as_call().expect("the instruction is a call");
                self.library_callees(value).iter().any(|model| {
                    let looks_into = |index: usize| {
                        model.effect == Effect::Reads
                            || model.signature.parameter(index).is_some_and(points_to::converts)
                    };
                    let mut arguments = site.arguments.iter().enumerate();
                    arguments.any(|(index, &given)| looks_into(index) && reads(given, None))
                })
            }
            _ => false,
        }
    }

    /// Whether it is a built-in that may call a patched one.
    fn may_run_patch(&self, value: ValueId) -> bool {
        let patches = &self.points_to.patches;
        match self.program.values[value].op {
            _ if !patches.are_called => false,
            Op::Call(_) => self.library_callees(value).iter().any(|model| model.effect == Effect::Io),
            Op::Iterate | Op::Next | Op::Close | Op::Element(_) | Op::Extend(Contents::Elements) => {
                patches.change_iteration()
            }
            _ => false,
        }
    }
}
