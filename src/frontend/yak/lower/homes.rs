//! Which places the receiver of a rebinding method may have been read from, across calls.
//!
//! In Yak's virtual machine a value remembers its *home*: the variable or the entry that it was read from.
//! `Push` and its kin assign their new list to the receiver's home. Passing an argument, `? :`, `&&` and `||` keep
//! the home, and an assignment gives a new one. So `Push` on a parameter assigns a place of the caller's: an entry
//! always, and a variable if the callee is written in its scope.
//!
//! This module reads a program that was lowered without regard to that, and plans a second lowering, which
//! `carriers.rs` carries out. It names code by spans, and variables by the order of their declarations, since both
//! are the same each time.

use std::collections::BTreeSet;

use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};

use super::scope::{Declaration, Scopes};
use crate::ir::{Access, FunctionId, Op, Program, ValueId, VariableId};
use crate::source::Span;

/// Past this many homes for one receiver, its method counts as unknown code that can assign them all.
const HOMES_PER_RECEIVER: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Home {
    Variable(Declaration),
    /// Of the object, and with the key, that are carried along.
    Entry(Access),
}

/// What holds a home while the program runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Carrier {
    /// An operand of the call at this span: 0 is the receiver, and 1 the first argument.
    Operand(Span, usize),
    /// A parameter, between the call and the callee's entry.
    Incoming(Declaration),
    Parameter(Declaration),
}

/// A method that may rebind, and is called or kept for later.
pub(super) struct Rebinding {
    pub receiver: ValueId,
    pub scope: usize,
    /// The call, if it is made on the spot.
    pub call: Option<Span>,
}

#[derive(Default)]
pub(super) struct Plan {
    /// A home is carried as its position here, counted from 1, since nil equals 0.
    pub homes: Vec<Home>,
    /// The reads that give a home, and the operand that each is for.
    pub reads: FxHashMap<Span, (Carrier, Origin)>,
    /// For each call, the operands whose home it hands on, and to which parameters.
    pub calls: FxHashMap<Span, Vec<(usize, Declaration)>>,
    /// The parameters whose home matters, and whether a caller may give them one that does.
    pub parameters: FxHashMap<Declaration, bool>,
    /// For each call whose receiver's home is not plain from the text, the homes that it may assign.
    pub receivers: FxHashMap<Span, Vec<Home>>,
    /// Those of them that count as unknown code.
    pub opaque: FxHashSet<Span>,
    /// Variables that are assigned out of our sight.
    pub exposed: Vec<Declaration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    Home(Home),
    /// Whatever the home of this parameter is.
    Parameter(Declaration),
}

/// An argument that may be passed for a parameter.
struct Passing {
    call: Span,
    operand: usize,
    value: Option<ValueId>,
}

struct Planner<'a> {
    program: &'a Program,
    scopes: &'a Scopes,
    declarations: FxHashMap<VariableId, Declaration>,
    /// The stored values of each variable.
    stores: IndexVec<VariableId, Vec<ValueId>>,
    /// The functions that are used other than by calling their variable, so that any call may reach them.
    loose: BTreeSet<FunctionId>,
    /// The calls that name each function, and under `None` those whose callee is not plain.
    calls: FxHashMap<Option<FunctionId>, Vec<ValueId>>,
}

/// `None` if every receiver's home is plain from the text.
pub(super) fn plan(program: &Program, scopes: &Scopes, rebindings: &[Rebinding]) -> Option<Plan> {
    if rebindings.is_empty() {
        return None;
    }
    let planner = Planner::new(program, scopes);
    let mut plan = Plan::default();
    rebindings.iter().for_each(|rebinding| planner.add(rebinding, &mut plan));
    Some(plan)
}

impl<'a> Planner<'a> {
    fn new(program: &'a Program, scopes: &'a Scopes) -> Planner<'a> {
        let mut stores = index_vec![Vec::new(); program.variables.len()];
        for instruction in &program.values {
            if let Op::Store(variable) = instruction.op {
                stores[variable].push(instruction.operands[0]);
            }
        }
        let (declarations, loose, calls) =
            (scopes.declarations().collect(), BTreeSet::new(), Default::default());
        let mut planner = Planner { program, scopes, declarations, stores, loose, calls };
        for (value, instruction) in program.values.iter_enumerated() {
            for (index, &operand) in instruction.operands.iter().enumerate() {
                let function = planner.function(operand);
                match instruction.op {
                    Op::Call(_) if index == 0 => {
                        if !matches!(program.values[operand].op, Op::Global(_)) {
                            planner.calls.entry(function).or_default().push(value);
                        }
                    }
                    Op::Store(variable)
                        if function.is_some() && planner.only_closure(variable) == function => {}
                    _ => planner.loose.extend(function),
                }
            }
        }
        planner
    }

    fn only_closure(&self, variable: VariableId) -> Option<FunctionId> {
        match self.stores[variable][..] {
            [stored] if let Op::Closure(function) = self.program.values[stored].op => {
                (!self.program.variables[variable].exposed).then_some(function)
            }
            _ => None,
        }
    }

    /// The function that a value certainly is.
    fn function(&self, value: ValueId) -> Option<FunctionId> {
        match self.program.values[value].op {
            Op::Closure(function) => Some(function),
            Op::Load(variable) => self.only_closure(variable),
            _ => None,
        }
    }

    /// The reads whose home a value may have.
    fn origins(&self, value: ValueId) -> Vec<(Span, Origin)> {
        let (mut found, mut pending) = (Vec::new(), vec![value]);
        while let Some(value) = pending.pop() {
            let instruction = &self.program.values[value];
            let origin = match instruction.op {
                Op::Get(access) => Origin::Home(Home::Entry(access)),
                Op::Load(variable) => match self.declarations.get(&variable) {
                    Some(&it) if self.scopes.is_parameter(variable) => Origin::Parameter(it),
                    Some(&it) => Origin::Home(Home::Variable(it)),
                    None => {
                        pending.extend(&self.stores[variable]);
                        continue;
                    }
                },
                _ => continue,
            };
            found.push((instruction.span, origin));
        }
        found
    }

    fn passings(&self, parameter: Declaration) -> Vec<Passing> {
        let value = self.stores[self.scopes.declared(parameter)][0];
        let (id, Op::Parameter(index)) = (self.program.function_of(value), self.program.values[value].op)
        else {
            unreachable!("a parameter is stored first")
        };
        let function = &self.program.functions[id];
        let keys = [Some(Some(id)), self.loose.contains(&id).then_some(None)];
        let passing = |&call: &ValueId| {
            let instruction = &self.program.values[call];
            let site = instruction.as_call()?;
            let written = &site.arguments[..site.arguments.len() - usize::from(site.form.spread)];
            let fits = function.variadic || site.form.spread || written.len() == function.parameters.len();
            let value = written.get(index as usize).copied();
            fits.then_some(Passing { call: instruction.span, operand: index as usize + 1, value })
        };
        keys.iter().flatten().filter_map(|key| self.calls.get(key)).flatten().filter_map(passing).collect()
    }

    fn add(&self, rebinding: &Rebinding, plan: &mut Plan) {
        let matters = |home: &Home| match *home {
            Home::Variable(it) => self.scopes.is_around(it, rebinding.scope),
            Home::Entry(_) => true,
        };
        let own = Carrier::Operand(rebinding.call.unwrap_or_default(), 0);
        let mut reads: Vec<_> = self.origins(rebinding.receiver).into_iter().map(|it| (own, it)).collect();
        let (mut homes, mut parameters, mut passings) = (Vec::new(), Vec::new(), Vec::new());
        let (mut seen, mut is_opaque, mut next) = (FxHashSet::default(), false, 0);
        while let Some(&(_, (_, origin))) = reads.get(next) {
            next += 1;
            let parameter = match origin {
                Origin::Home(home) => {
                    homes.push(home);
                    continue;
                }
                Origin::Parameter(parameter) if seen.insert(parameter) => parameter,
                Origin::Parameter(_) => continue,
            };
            let variable = self.scopes.declared(parameter);
            let is_exposed = self.program.variables[variable].exposed;
            is_opaque |= is_exposed;
            let is_assigned = |&value: &ValueId| !matches!(self.program.values[value].op, Op::Receiver(_));
            if is_exposed || self.stores[variable][1..].iter().any(is_assigned) {
                homes.push(Home::Variable(parameter));
            }
            let before = reads.len();
            for passing in self.passings(parameter) {
                let origins = passing.value.map(|value| self.origins(value)).unwrap_or_default();
                let origins =
                    origins.into_iter().filter(|(_, it)| !matches!(it, Origin::Home(it) if !matters(it)));
                reads.extend(origins.map(|it| (Carrier::Operand(passing.call, passing.operand), it)));
                passings.push((passing, parameter));
            }
            parameters.push((parameter, reads.len() > before));
        }
        let mut distinct = FxHashSet::default();
        homes.retain(|home| matters(home) && distinct.insert(*home));

        is_opaque |= homes.len() > HOMES_PER_RECEIVER;
        if is_opaque || rebinding.call.is_none() {
            plan.exposed.extend(homes.iter().filter_map(|home| match *home {
                Home::Variable(it) => Some(it),
                Home::Entry(_) => None,
            }));
        }
        let Some(call) = rebinding.call else { return };
        if !homes.is_empty() {
            plan.homes.extend(homes.iter().filter(|it| !plan.homes.contains(it)).collect::<Vec<_>>());
            plan.reads.extend(reads.into_iter().map(|(carrier, (span, origin))| (span, (carrier, origin))));
            for &(parameter, is_given) in &parameters {
                *plan.parameters.entry(parameter).or_default() |= is_given;
            }
            for (Passing { call, operand, .. }, parameter) in passings {
                let handed = plan.calls.entry(call).or_default();
                handed.extend(Some((operand, parameter)).filter(|it| !handed.contains(it)));
            }
        }
        plan.opaque.extend(is_opaque.then_some(call));
        homes.truncate(HOMES_PER_RECEIVER);
        plan.receivers.insert(call, homes);
    }
}
