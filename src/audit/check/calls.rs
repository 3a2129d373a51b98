//! The call graph, the variables that calls bind and change, and the results of pure functions.

use super::{Checker, Shadow, complain, function_name, variable_name};
use crate::analysis::Behaviour;
use crate::audit::ledger::Kind;
use crate::audit::machine::{Caller, Machine, ObjectId, Value, mix};
use crate::ir::{Op, ValueId};
use crate::source::Diagnostic;

/// A call of a function that is said to be pure, whose arguments are small enough to be digested whole.
pub(super) struct PureCall {
    /// The digest of the closure and the arguments.
    key: u64,
    /// The objects that the arguments lead to.
    pub readable: Vec<ObjectId>,
}

impl Checker<'_> {
    pub(super) fn calling(&mut self, machine: &Machine, at: ValueId, callee: &Value) {
        let (claims, program) = (self.claims, self.claims.program);
        self.check_bindings(machine, at);
        let shared =
            program.values[at].bindings.iter().filter(|&&(x, _)| claims.analysis.shares_instance(at, x));
        self.binding = shared
            .filter_map(|&(x, held)| Some((x, machine.activation().latest(held)?.value.clone())))
            .collect();
        let (name, listed) = match callee {
            Value::Library(library) => {
                let name = &*library.model.name;
                (name, claims.analysis.callees(at).library.iter().any(|model| *model.name == *name))
            }
            Value::Host(_) | Value::Foreign(_) => ("unknown code", false),
            _ => return,
        };
        let holds = listed || claims.unknown_callees.contains(&at);
        self.ledger.check(Kind::Calls, [at.index(), mix(0, name) as usize, 1], holds, || {
            complain(program, at, format!("the call ran {name}, which is not among its callees"))
        });
    }

    pub(super) fn entered(&mut self, machine: &Machine) {
        let (claims, program, activation) = (self.claims, self.claims.program, machine.activation());
        let function = activation.function;
        let pure_call = claims.pure.contains(&function).then(|| {
            let digest = machine.heap.digest(activation.arguments.iter().map(|argument| &argument.value));
            let key = mix(digest.hash, (activation.closure, digest.closures));
            digest.complete.then_some(PureCall { key, readable: digest.objects })
        });
        if let Caller::Host | Caller::Elsewhere(_) = activation.caller {
            let digest = machine.heap.digest(activation.arguments.iter().map(|argument| &argument.value));
            self.trace.record_inputs(digest.objects, activation.began);
        }
        // A task starts some time after its `go`.
        let is_called_now = machine.activations(machine.task()).nth(1).is_some();
        let bound = std::mem::take(&mut self.binding);
        let shadow = self.shadow(activation);
        shadow.pure_call = pure_call.flatten();
        let (call, may_be_unlisted) = match activation.caller {
            Caller::Host => return,
            Caller::Direct(call) => {
                shadow.bound = if is_called_now { bound } else { Vec::new() };
                (call, claims.unknown_callees.contains(&call))
            }
            Caller::Library(call) => (call, claims.behaviours[call].contains(Behaviour::UNKNOWN)),
            Caller::Elsewhere(call) => (call, true),
        };
        let holds = claims.calls.contains(&(call, function))
            || (may_be_unlisted && claims.escapes.contains(&function));
        self.ledger.check(Kind::Calls, [call.index(), function.index(), 0], holds, || {
            let name = function_name(program, function);
            complain(program, call, format!("the call ran `{name}`, which is not among its callees"))
                .label(program.functions[function].span, "this function")
        });
    }

    /// The bindings of a call, or of an exit, against the variables themselves.
    pub(super) fn check_bindings(&mut self, machine: &Machine, at: ValueId) {
        let program = self.claims.program;
        for &(variable, bound) in &program.values[at].bindings {
            let Some(held) = machine.cell(variable).map(|cell| &machine.heap.cells[cell].slot.value) else {
                continue;
            };
            let bound = machine.activation().latest(bound).map(|slot| &slot.value);
            let holds = bound.is_some_and(|bound| bound.is_identical(held));
            self.ledger.check(Kind::Binding, [at.index(), variable.index(), 0], holds, || {
                let (name, bound) =
                    (variable_name(program, variable), bound.map_or("nothing".to_owned(), Value::to_string));
                complain(program, at, format!("`{name}` holds {held} here, but is bound to {bound}"))
            });
        }
    }

    pub(super) fn check_variable(&mut self, machine: &Machine, at: ValueId, given: &Value) {
        let program = self.claims.program;
        let shadow = self.shadows.entry(machine.activation().began).or_default();
        match program.values[at].op {
            Op::FreeValue(variable)
                if let Some((_, bound)) = shadow.bound.iter().find(|(x, _)| *x == variable) =>
            {
                let holds = bound.is_identical(given);
                self.ledger.check(Kind::Binding, [at.index(), variable.index(), 0], holds, || {
                    let name = variable_name(program, variable);
                    let message =
                        format!("`{name}` holds {given} on entry, but the call bound it to {bound}");
                    complain(program, at, message)
                });
            }
            Op::SideEffect(variable) if program.values[at].operands.len() == 1 => {
                let Some(cell) = machine.cell(variable) else { return };
                let assigned = machine.heap.cells[cell].slot.origin >= shadow.step_began;
                self.ledger.check(Kind::SideEffect, [at.index(), 0, 0], assigned, || {
                    let name = variable_name(program, variable);
                    complain(program, at, format!("the call is said always to assign `{name}`, and did not"))
                });
            }
            _ => {}
        }
    }

    pub(super) fn check_pure_result(&mut self, machine: &Machine, shadow: &Shadow, result: Option<&Value>) {
        // Another task may have changed the arguments meanwhile.
        let Some(call) = shadow.pure_call.as_ref().filter(|_| !machine.was_concurrent()) else { return };
        let (program, function) = (self.claims.program, machine.activation().function);
        let digest = result.map(|result| machine.heap.digest([result]));
        // It may give an object that its closure holds, whose contents are not its doing.
        let is_captured = |&object: &ObjectId| {
            machine.heap.born(object) < machine.activation().began && !call.readable.contains(&object)
        };
        let digest = match (digest, result) {
            (_, Some(result)) if result.object().is_some_and(|object| is_captured(&object)) => {
                Some(result.identity())
            }
            (Some(digest), _) if digest.objects.iter().any(is_captured) => return,
            (digest, _) => digest.map(|digest| digest.hash),
        };
        let holds = *self.pure_results.entry(call.key).or_insert(digest) == digest;
        self.ledger.check(Kind::Pure, [function.index(), 0, 0], holds, || {
            let name = function_name(program, function);
            let message = format!("`{name}` is said to be pure, but gave two results for the same arguments");
            Diagnostic::error(program.functions[function].span, message)
        });
    }
}
