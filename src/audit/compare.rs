//! Runs of two forms of one program, held against each other.
//!
//! The program straight from the front end loads and stores every variable, so it is the authority on what
//! each operation is given, and on which variables a call reads and writes. The final SSA must keep in step
//! with it. The optimised program need only show the same signs to the outside.

use super::check::{FRAMES_CHECKED, function_name, variable_name};
use super::claims::Claims;
use super::ledger::{Kind, Ledger};
use super::machine::{Action, Caller, CellId, Machine, Notice, Observer, Sign, Value, is_turn, mix};
use crate::ir::ValueId;
use crate::source::{Diagnostic, Span};

/// For each step of a run, its place and a hash of its operands.
#[derive(Default)]
pub(super) struct Tape(Vec<(Span, u64)>);

fn operands<'m>(machine: &'m Machine, at: ValueId) -> impl Iterator<Item = &'m Value> {
    let operands = machine.program().values[at].operands.iter();
    operands.filter_map(|&operand| machine.activation().latest(operand)).map(|slot| &slot.value)
}

/// The tape's entry for a notice, if that announces a step.
fn step(machine: &Machine, notice: Notice) -> Option<(ValueId, (Span, u64))> {
    let Notice::Starting(at) = notice else { return None };
    let instruction =
        Some(&machine.program().values[at]).filter(|&instruction| is_turn(machine.program(), instruction))?;
    Some((
        at,
        (instruction.span, operands(machine, at).fold(0, |hash, operand| mix(hash, operand.identity()))),
    ))
}

impl Observer for Tape {
    fn notice(&mut self, machine: &Machine, notice: Notice) {
        self.0.extend(step(machine, notice).map(|(_, entry)| entry));
    }
}

/// Watches the run of the front end's program.
pub(super) struct Original<'a> {
    claims: &'a Claims<'a>,
    ledger: &'a mut Ledger,
    /// What is left of the final SSA's tape. It is dropped at the first difference.
    tape: std::vec::IntoIter<(Span, u64)>,
}

impl<'a> Original<'a> {
    pub fn new(claims: &'a Claims<'a>, ledger: &'a mut Ledger, tape: Tape) -> Original<'a> {
        Original { claims, ledger, tape: tape.0.into_iter() }
    }

    fn check_access(&mut self, machine: &Machine, cell: CellId, kind: Kind) {
        let (claims, program, cell) = (self.claims, machine.program(), &machine.heap.cells[cell]);
        let variable = program.declaration(cell.variable);
        let (listed, verb) =
            if kind == Kind::Writes { (&claims.writes, "assigned") } else { (&claims.free_value, "read") };
        let callers = machine.activations(machine.task()).rev().take(FRAMES_CHECKED);
        // What was stored during a call is no free value of it.
        let since = if kind == Kind::FreeValue { cell.born.max(cell.slot.origin) } else { cell.born };
        for activation in callers.take_while(|activation| since < activation.began) {
            let function = activation.function;
            let holds = listed((function, variable)) || claims.unknown_effects.contains(&function);
            if program.variables[variable].name.is_some() {
                self.ledger.check(kind, [function.index(), variable.index(), 0], holds, || {
                    let (function, variable) =
                        (function_name(program, function), variable_name(program, variable));
                    let message =
                        format!("`{function}` {verb} the outer variable `{variable}`, and is not said to");
                    Diagnostic::error(program.values[activation.at].span, message)
                });
            }
            if matches!(activation.caller, Caller::Elsewhere(_)) {
                break;
            }
        }
    }
}

impl Observer for Original<'_> {
    fn notice(&mut self, machine: &Machine, notice: Notice) {
        if let Notice::Acted { actions, .. } = notice {
            for action in actions {
                match *action {
                    Action::Load(cell) => self.check_access(machine, cell, Kind::FreeValue),
                    Action::Store(cell) => self.check_access(machine, cell, Kind::Writes),
                    _ => {}
                }
            }
        }
        // After a budget has run out, the two runs are no longer in step.
        let Some((at, entry)) = step(machine, notice).filter(|_| !machine.was_stopped) else { return };
        let Some(recorded) = self.tape.next() else { return };
        self.ledger.check(Kind::Ssa, [at.index(), 0, 0], entry == recorded, || {
            let given: Vec<String> = operands(machine, at).map(Value::to_string).collect();
            let instead = if entry.0 == recorded.0 { "gave it something else" } else { "went elsewhere" };
            Diagnostic::error(entry.0, format!("this is given {}, but the SSA {instead}", given.join(", ")))
        });
        if entry != recorded {
            self.tape = Default::default();
        }
    }
}

/// What the outside saw of a run.
pub(super) struct Signs {
    pub signs: Vec<Sign>,
    /// A budget ran out after the last of them.
    pub is_cut_short: bool,
    pub output: Vec<u8>,
}

/// Checks that two runs made the same calls of the library with the same arguments, printed the same, and
/// ended with the same errors, as far as both got. `form` names the program of the second.
pub(super) fn check_signs(
    ledger: &mut Ledger,
    kind: Kind,
    expected: &Signs,
    found: &Signs,
    form: &str,
    whole: Span,
) {
    let is_complete = !expected.is_cut_short && !found.is_cut_short;
    let lengths = [expected.signs.len(), found.signs.len()];
    let count = if is_complete { lengths[0].max(lengths[1]) } else { lengths[0].min(lengths[1]) };
    for index in 0..count {
        let [a, b] = [expected, found].map(|run| run.signs.get(index));
        let holds = a.zip(b).is_some_and(|(a, b)| a.what == b.what && a.digest == b.digest);
        let span = a.or(b).map_or(whole, |sign| sign.span);
        ledger.check(kind, [span.file.0 as usize, span.start as usize, span.end as usize + 1], holds, || {
            let [a, b] = [a, b].map(|sign| sign.map_or("nothing more", |sign| &sign.what));
            let b = if a == b { "other values" } else { b };
            Diagnostic::error(span, format!("{a} comes next, but {form} has {b}"))
        });
        if !holds {
            return;
        }
    }
    if is_complete && expected.output != found.output {
        ledger
            .check(kind, [0; 3], false, || Diagnostic::error(whole, format!("{form} prints something else")));
    }
}
