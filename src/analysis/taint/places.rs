//! Which values a test is about: those with its subject's value number, and further reads of the same member.
//!
//! A *place* is an access path from a value. Unlike value numbering, this takes it that no call changes a member
//! between two reads of it.

use index_vec::IndexVec;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::access_path as path;
use super::code::Code;
use crate::ir::{Coercing, Op, ValueId, VariableId};
use crate::models::Effect;
use crate::models::marks::Operation;
use crate::source::{Interner, Symbol};

/// A member that lies deeper starts a place of its own.
const LONGEST_PATH: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Place {
    pub root: ValueId,
    path: Symbol,
}

pub(super) struct Places {
    of: IndexVec<ValueId, Place>,
    paths: Interner,
}

impl Places {
    pub fn new(code: &Code<'_>) -> Places {
        let (program, mut paths) = (code.program, Interner::with_hasher(Default::default()));
        let empty = paths.get_or_intern_static("");
        let mut places =
            Places { of: program.values.indices().map(|root| Place { root, path: empty }).collect(), paths };
        let mut leaders: Vec<Option<ValueId>> = vec![None; code.values.count()];
        let (mut computed, mut assigned) = (FxHashMap::default(), FxHashMap::default());
        let stored = |at: ValueId| {
            if let Op::Store(variable) = program.values[at].op { Some((variable, at)) } else { None }
        };
        let stores = code.instructions().filter_map(stored).into_group_map();
        for at in code.instructions() {
            let (instruction, function) = (&program.values[at], program.function_of(at));
            let leader = code.values.number(at).map(|number| *leaders[number.index()].get_or_insert(at));
            let earlier = [code.resolve(code.before_implicit_calls(at)), leader.unwrap_or(at)];
            let earlier = earlier.into_iter().find(|&it| it < at);
            places.of[at] = match (instruction.op, earlier) {
                (_, Some(earlier)) => places.of[earlier],
                (Op::Get(_) | Op::Set(_), _)
                    if let Some((object, key)) = code.access(at).filter(|it| path::is_exact(&it.1)) =>
                {
                    let Some(member) = places.extended(places.of[object], &key) else { continue };
                    match instruction.op {
                        Op::Get(_) => assigned.get(&(function, member)).copied().unwrap_or(member),
                        _ if instruction.operands.last().is_some_and(|&it| code.constant(it).is_some()) => {
                            member
                        }
                        _ => *assigned.entry((function, member)).insert_entry(places.of[at]).get(),
                    }
                }
                (Op::FreeValue(variable) | Op::SideEffect(variable), _) => {
                    let all = stores.get(&variable).map_or(&[][..], Vec::as_slice);
                    let Some(first) = first_value(code, variable, all).filter(|&it| it < at) else {
                        continue;
                    };
                    places.of[first]
                }
                (Op::Element(index), _) => {
                    let list = places.of[instruction.operands[0]];
                    let Some(element) = places.extended(list, &format!(".{index}")) else { continue };
                    assigned.get(&(function, element)).copied().unwrap_or(element)
                }
                (Op::Call(_), _)
                    if let Some((object, text)) =
                        code.operation(at, Operation::ReadsPath).and_then(|it| code.path_read(&it)) =>
                {
                    let Some(member) = places.extended(places.of[object], &path::written(text)) else {
                        continue;
                    };
                    assigned.get(&(function, member)).copied().unwrap_or(member)
                }
                _ if is_repeatable(code, at) => {
                    let operands: SmallVec<[Place; 4]> =
                        instruction.operands.iter().map(|&it| places.of[it]).collect();
                    *computed.entry((instruction.op, operands)).or_insert(places.of[at])
                }
                _ => continue,
            };
        }
        places
    }

    /// For an assignment, that of later reads of its member.
    pub fn of(&self, value: ValueId) -> Place {
        self.of[value]
    }

    pub fn path(&self, place: Place) -> &str {
        self.paths.resolve(&place.path)
    }

    pub fn extended(&mut self, place: Place, keys: &str) -> Option<Place> {
        let path = [self.path(place), keys].concat();
        (path.len() <= LONGEST_PATH).then(|| Place { path: self.paths.get_or_intern(path), ..place })
    }
}

/// The one value that its owner gives a captured variable, if each other store only adds a constant to the variable's end.
/// What was shown of that value holds of the longer text too.
fn first_value(code: &Code<'_>, variable: VariableId, stores: &[ValueId]) -> Option<ValueId> {
    let (values, (&first, others)) = (&code.program.values, stores.split_first()?);
    let is_own = |it: ValueId| matches!(values[it].op, Op::FreeValue(it) | Op::SideEffect(it) | Op::Phi(it) if it == variable);
    let appends = |&store: &ValueId| {
        let stored = values[store].operands[0];
        matches!(values[stored].operands[..], [text, end] if code.joins(stored) && is_own(text) && code.constant(end).is_some())
    };
    (!others.is_empty() && others.iter().all(appends)).then(|| values[first].operands[0])
}

/// Whether the instruction probably gives the same again for the same operands.
fn is_repeatable(code: &Code<'_>, at: ValueId) -> bool {
    let instruction = &code.program.values[at];
    let Some(call) = instruction.as_call() else {
        return matches!(
            instruction.op,
            Op::Template | Op::Get(_) | Op::Coercing(Coercing::Add | Coercing::ToString)
        );
    };
    let library = &code.hints.callees(at).library;
    (!library.is_empty() && library.iter().all(|it| matches!(it.effect, Effect::Pure | Effect::Reads)))
        || (!call.arguments.is_empty() && call.arguments.iter().all(|&it| code.constant(it).is_some()))
        || [Operation::Restates, Operation::Normalizes, Operation::ParsesUrl]
            .iter()
            .any(|&it| code.does(at, it))
}
