//! What instructions and functions do: behaviour, purity, escapes, writes to objects, and aliases.

use super::{Checker, FRAMES_CHECKED, complain, function_name};
use crate::analysis::{Behaviour, Key};
use crate::audit::ledger::Kind;
use crate::audit::machine::{
    self, Action, Activation, Caller, Event, Machine, OUTSIDE, ObjectId, Value, is_step,
};
use crate::ir::{Op, Program, ValueId};
use crate::source::Diagnostic;

/// Instructions that are remembered to have given one object, in one activation.
const HOLDERS: usize = 6;

/// Other tasks whose facts a write is held against.
const TASKS_CHECKED: usize = 8;

/// An action, as the facts speak of it.
struct Deed {
    /// Any one of these covers it.
    covered_by: Behaviour,
    /// The birth of what it touches. Those who began earlier made that themselves, and need not own up.
    born: Event,
    what: &'static str,
}

impl Deed {
    fn of(machine: &Machine, action: &Action) -> Option<Deed> {
        let heap = &machine.heap;
        let (covered_by, born, what) = match *action {
            Action::Read { object, .. } => {
                (Behaviour::INSPECTS | Behaviour::READS_HEAP, heap.born(object), "read an object")
            }
            // Whatever waits is taken to change every channel, which `may_write` is held to.
            Action::Write { object, .. } if heap.is_channel(object) => {
                (Behaviour::WRITES_HEAP | Behaviour::WAITS, heap.born(object), "changed a channel")
            }
            Action::Write { object, .. } => (Behaviour::WRITES_HEAP, heap.born(object), "changed an object"),
            Action::Load(cell) if heap.cells[cell].stores > 1 => (
                Behaviour::READS_VARIABLES,
                heap.cells[cell].born,
                "read a variable that has been assigned twice",
            ),
            Action::Store(cell) => {
                (Behaviour::WRITES_VARIABLES, heap.cells[cell].born, "assigned a variable")
            }
            Action::Io => (Behaviour::IO, OUTSIDE, "did I/O"),
            Action::Wait => (Behaviour::WAITS, OUTSIDE, "waited"),
            Action::Unknown => (Behaviour::UNKNOWN, OUTSIDE, "ran unknown code"),
            Action::Load(_) | Action::Escape(_) => return None,
        };
        Some(Deed { covered_by: covered_by | Behaviour::UNKNOWN, born, what })
    }
}

/// The entry that a write changes, as a holder of the object sees it. `None` if it is outside a list's view.
fn entry(program: &Program, holder: &Value, key: Option<&machine::Key>) -> Option<Key> {
    Some(match (holder, key) {
        (Value::List(list), Some(&machine::Key::Int(at))) => {
            Key::Index(Some(at as u32).filter(|&index| index < list.len)?)
        }
        (_, Some(&machine::Key::Int(index))) => u32::try_from(index).map_or(Key::Unknown, Key::Index),
        (_, Some(machine::Key::String(name))) => {
            str::from_utf8(name).ok().and_then(|name| program.names.get(name)).map_or(Key::Unknown, Key::Name)
        }
        _ => Key::Unknown,
    })
}

impl Checker<'_> {
    pub(super) fn acted(&mut self, machine: &Machine, actions: &[Action]) {
        let (claims, program) = (self.claims, self.claims.program);
        let mut last_read = None;
        for action in actions {
            match *action {
                Action::Read { object, .. } if last_read.replace(object) == Some(object) => continue,
                Action::Write { object, ref key } => self.check_write(machine, object, key.as_ref()),
                Action::Escape(function) => {
                    let holds = claims.escapes.contains(&function);
                    self.ledger.check(Kind::Escapes, [function.index(), 0, 0], holds, || {
                        let name = function_name(program, function);
                        let message = format!("`{name}` reached unknown code, but is not said to escape");
                        Diagnostic::error(program.functions[function].span, message)
                    });
                }
                _ => {}
            }
            let Some(deed) = Deed::of(machine, action) else { continue };
            for activation in machine.activations(machine.task()).rev().take(FRAMES_CHECKED) {
                self.check_deed(machine, activation, action, &deed);
                // What an escaped function does is covered by the callers' having waited.
                if deed.born >= activation.began || matches!(activation.caller, Caller::Elsewhere(_)) {
                    break;
                }
            }
        }
    }

    fn check_deed(&mut self, machine: &Machine, activation: &Activation, action: &Action, deed: &Deed) {
        let (claims, program) = (self.claims, self.claims.program);
        let (at, function, what) = (activation.at, activation.function, deed.what);
        let shadow = self.shadows.entry(activation.began).or_default();
        let (bits, name) = (usize::from(deed.covered_by.bits()), function_name(program, function));
        if deed.born
            < if is_step(program, program.values[at].op) { shadow.step_began } else { machine.heap.now }
        {
            let said = claims.behaviours[at];
            let holds = said.intersects(deed.covered_by);
            self.ledger.check(Kind::Behaviour, [at.index(), bits, 0], holds, || {
                complain(program, at, format!("this {what}, but its behaviour is {said:?}"))
            });
        }
        if deed.born >= activation.began {
            return;
        }
        let said = claims.function_behaviours[function];
        let holds = said.intersects(deed.covered_by);
        self.ledger.check(Kind::Behaviour, [function.index(), bits, 1], holds, || {
            complain(program, at, format!("`{name}` {what} here, but its behaviour is {said:?}"))
        });
        if claims.pure.contains(&function) {
            let holds = match action {
                Action::Read { object, .. } => {
                    machine.was_concurrent()
                        || shadow.pure_call.as_ref().is_none_or(|call| call.readable.contains(object))
                }
                _ => false,
            };
            self.ledger.check(Kind::Pure, [function.index(), 0, 0], holds, || {
                complain(program, at, format!("`{name}` is said to be pure, but {what} here"))
            });
        }
    }

    fn check_write(&mut self, machine: &Machine, object: ObjectId, key: Option<&machine::Key>) {
        let (claims, program, current) = (self.claims, self.claims.program, machine.task());
        let others = machine.live_tasks().iter().copied().filter(|&task| task != current).take(TASKS_CHECKED);
        for task in std::iter::once(current).chain(others) {
            for activation in machine.activations(task).rev().take(FRAMES_CHECKED) {
                let holders =
                    self.shadows.get(&activation.began).and_then(|shadow| shadow.holders.get(&object));
                for &holder in holders.into_iter().flatten() {
                    let held = activation
                        .latest(holder)
                        .map(|slot| &slot.value)
                        .filter(|held| held.object() == Some(object));
                    let Some(key) = held.and_then(|held| entry(program, held, key)) else { continue };
                    let (at, is_own) = (activation.at, task == current);
                    let holds = (claims.may_write)((at, holder, key))
                        || (!is_own && (claims.is_contended)((activation.function, holder, key)));
                    let subject = [at.index(), holder.index(), usize::from(is_own)];
                    self.ledger.check(Kind::MayWrite, subject, holds, || {
                        let writer = if is_own { "this" } else { "meanwhile another task" };
                        let message = format!("{writer} changed an entry of {holder:?} that is said to stay");
                        complain(program, at, message)
                            .label(program.values[holder].span, format!("{holder:?}, the object"))
                    });
                }
            }
        }
    }

    /// Whether a result may be new, and whether it is said to alias the other values that are the same object.
    pub(super) fn check_object(&mut self, machine: &Machine, at: ValueId, given: &Value) {
        let (claims, program) = (self.claims, self.claims.program);
        let shadow = self.shadows.entry(machine.activation().began).or_default();
        let (op, closure) =
            (program.values[at].op, if let Value::Closure(id) = *given { Some(id) } else { None });
        if is_step(program, op)
            && given.object().or(closure).is_some_and(|id| machine.heap.born(id) >= shadow.step_began)
            && !(matches!(op, Op::Call(_) | Op::Next) && machine.was_concurrent())
        {
            let said = claims.behaviours[at];
            let holds = said.intersects(Behaviour::ALLOCATES | Behaviour::IO | Behaviour::UNKNOWN);
            let bits = usize::from(Behaviour::ALLOCATES.bits());
            self.ledger.check(Kind::Behaviour, [at.index(), bits, 0], holds, || {
                complain(
                    program,
                    at,
                    format!("this gave a new {}, but its behaviour is {said:?}", given.kind()),
                )
            });
        }
        let Some(object) = given.object() else { return };
        let (maker, holders) =
            (*self.makers.entry(object).or_insert(at), shadow.holders.entry(object).or_default());
        if holders.contains(&at) {
            return;
        }
        for &other in holders.iter().chain([&maker]).filter(|&&other| other != at) {
            let holds = (claims.may_alias)((at, other));
            self.ledger.check(Kind::MayAlias, [at.index(), other.index(), 0], holds, || {
                let kind = given.kind();
                let message = format!("this is the same {kind} as {other:?}, and they are said not to alias");
                complain(program, at, message).label(program.values[other].span, format!("{other:?}"))
            });
        }
        if holders.len() == HOLDERS {
            holders.remove(self.rng.usize(..HOLDERS));
        }
        holders.push(at);
    }
}
