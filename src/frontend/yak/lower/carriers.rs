//! Code that carries a value's [home](super::homes) to the method that assigns it.
//!
//! A home is held in three variables that no fact names: its number, and for an entry the object and the key.
//! A caller hands one over through variables of the top level. All of this is ordinary IR, so no analysis knows of it.

use rustc_hash::FxHashMap;

use super::Lowering;
use super::homes::{Carrier, Home, Origin, Plan, Rebinding};
use super::scope::Declaration;
use crate::ir::{Access, BinaryOp, CallForm, Constant, Op, Position, ValueId, VariableId};
use crate::source::Span;

#[derive(Default)]
pub(super) struct Carriers {
    plan: Plan,
    variables: FxHashMap<Carrier, [VariableId; 3]>,
    /// Instructions about a variable that may be declared further down.
    forward: Vec<(ValueId, Declaration)>,
    /// The methods whose receiver's home is not plain from the text.
    pub rebindings: Vec<Rebinding>,
}

impl Carriers {
    pub fn new(plan: Plan) -> Carriers {
        Carriers { plan, ..Carriers::default() }
    }

    /// An entry's object and key are carried only in a program that needs them.
    fn width(&self) -> usize {
        let width = |home: &Home| match home {
            Home::Variable(_) => 1,
            Home::Entry(Access::Member(_)) => 2,
            Home::Entry(_) => 3,
        };
        self.plan.homes.iter().map(width).max().unwrap_or(1)
    }
}

impl Lowering<'_> {
    /// Makes a carrier anew, with no home, each time that control passes `at`.
    fn declare_carrier(&mut self, carrier: Carrier, at: Position, span: Span) -> [VariableId; 3] {
        let builder = &mut self.builder;
        *self
            .carriers
            .variables
            .entry(carrier)
            .or_insert_with(|| [(); 3].map(|()| builder.variable(None, span, at)))
    }

    fn incoming(&mut self, parameter: Declaration, span: Span) -> Option<Carrier> {
        let carrier = self.carriers.plan.parameters[&parameter].then_some(Carrier::Incoming(parameter))?;
        self.declare_carrier(carrier, self.top, span);
        Some(carrier)
    }

    fn carry(&mut self, from: Carrier, to: Carrier, span: Span) {
        let [from, to] = [from, to].map(|carrier| self.carriers.variables[&carrier]);
        for (from, to) in from.into_iter().zip(to).take(self.carriers.width()) {
            let value = self.load(from, span);
            self.store(to, value, span);
        }
    }

    fn number(&mut self, home: Home, span: Span) -> ValueId {
        let position = self.carriers.plan.homes.iter().position(|it| *it == home);
        self.builder.constant(position.map_or(Constant::Nil, |it| Constant::Int(it as i64 + 1)), span)
    }

    fn give_home(&mut self, carrier: Carrier, home: Home, entry: &[ValueId], span: Span) {
        let number = self.number(home, span);
        for (variable, &value) in
            self.carriers.variables[&carrier].into_iter().zip([number].iter().chain(entry))
        {
            self.store(variable, value, span);
        }
    }

    /// At a function's entry, a parameter has the home of its argument.
    pub(super) fn receive_home(&mut self, parameter: Declaration, span: Span) {
        if self.carriers.plan.parameters.contains_key(&parameter) {
            self.declare_carrier(Carrier::Parameter(parameter), self.builder.position(), span);
            if let Some(incoming) = self.incoming(parameter, span) {
                self.carry(incoming, Carrier::Parameter(parameter), span);
            }
        }
    }

    /// Once it is assigned, a parameter is its own home.
    pub(super) fn reset_home(&mut self, variable: VariableId, span: Span) {
        if let Some(parameter) = self.scopes.parameter(variable)
            && self.carriers.plan.parameters.contains_key(&parameter)
        {
            self.give_home(Carrier::Parameter(parameter), Home::Variable(parameter), &[], span);
        }
    }

    /// Before the operands of the call at `span` are evaluated.
    pub(super) fn expect_homes(&mut self, span: Span) {
        let Plan { calls, receivers, .. } = &self.carriers.plan;
        let arguments = calls.get(&span).into_iter().flatten().map(|&(operand, _)| operand);
        let receiver = receivers.get(&span).filter(|homes| !homes.is_empty()).map(|_| 0);
        for operand in arguments.chain(receiver).collect::<Vec<_>>() {
            self.declare_carrier(Carrier::Operand(span, operand), self.builder.position(), span);
        }
    }

    /// At a read of a variable, or of an entry with this object and key.
    pub(super) fn note_home(&mut self, entry: &[ValueId], span: Span) {
        match self.carriers.plan.reads.get(&span) {
            Some(&(to, Origin::Home(home))) => self.give_home(to, home, entry, span),
            Some(&(to, Origin::Parameter(parameter))) => self.carry(Carrier::Parameter(parameter), to, span),
            None => {}
        }
    }

    /// Just before the call at `span`.
    pub(super) fn hand_over_homes(&mut self, span: Span) {
        for (operand, parameter) in self.carriers.plan.calls.get(&span).cloned().unwrap_or_default() {
            if let Some(incoming) = self.incoming(parameter, span) {
                self.carry(Carrier::Operand(span, operand), incoming, span);
            }
        }
    }

    /// Records a method that may rebind, if its receiver is a parameter or the value of `? :`, `&&` or `||`.
    pub(super) fn note_rebinding(&mut self, receiver: ValueId, call: Option<Span>) {
        let program = &self.builder.program;
        if let Op::Load(variable) = program.values[receiver].op
            && (program.variables[variable].name.is_none() || self.scopes.is_parameter(variable))
        {
            self.carriers.rebindings.push(Rebinding { receiver, scope: self.scopes.current(), call });
        }
    }

    /// Assigns the new receiver of a call to whichever home it has. False if the plan does not cover the call.
    pub(super) fn update_home(&mut self, call: ValueId, span: Span) -> bool {
        let Some(homes) = self.carriers.plan.receivers.get(&span).cloned() else { return false };
        let Some(&[number, object, key]) = self.carriers.variables.get(&Carrier::Operand(span, 0)) else {
            return true;
        };
        for home in homes {
            let (then, done) = (self.builder.block("if.then", span), self.builder.block("if.done", span));
            let operands = [self.load(number, span), self.number(home, span)];
            let is_home = self.builder.emit_unguarded(Op::Binary(BinaryOp::Equal), &operands, span);
            self.builder.branch(is_home, then, done, span);
            self.builder.switch_to(then);
            match home {
                Home::Variable(declaration) => {
                    let stand_in = self.temporary(span);
                    let instructions = self.rebind(stand_in, call, span);
                    self.carriers.forward.extend(instructions.map(|value| (value, declaration)));
                }
                Home::Entry(access) => {
                    let mut operands = vec![self.load(object, span)];
                    operands.extend((!matches!(access, Access::Member(_))).then(|| self.load(key, span)));
                    operands.push(call);
                    self.builder.emit(Op::SetReceiver(access), &operands, span);
                }
            }
            self.builder.continue_in(done);
        }
        if self.carriers.plan.opaque.contains(&span) {
            let name = self.builder.program.names.get_or_intern_static("rebinding method");
            let mut operands = vec![self.builder.emit(Op::Global(name), &[], span), self.load(object, span)];
            operands.extend(&self.builder.program.values[call].operands[1..]);
            self.builder.emit(Op::Call(CallForm::default()), &operands, span);
        }
        true
    }

    /// Settles what had to wait for the last declaration.
    pub(super) fn bind_homes(&mut self) {
        let program = &mut self.builder.program;
        for &(value, declaration) in &self.carriers.forward {
            super::scope::redirect(&mut program.values[value].op, self.scopes.declared(declaration));
        }
        for &declaration in &self.carriers.plan.exposed {
            program.variables[self.scopes.declared(declaration)].exposed = true;
        }
    }
}
