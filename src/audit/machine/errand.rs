//! A library call that has to run callbacks, or to wait, becomes an *errand*: a frame with a list of things
//! to do, so that the machine never recurses. The library plans it, a task holds it, and `calls.rs` runs it.

use std::collections::VecDeque;

use super::value::{Event, Slot, Value};
use super::world::Supply;
use crate::ir::{TypeName, ValueId};
use crate::models::Type;

/// How the instruction of an errand is the caller of what that calls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Direct,
    Library,
    Elsewhere,
}

pub(super) enum Act {
    /// With the type that the result is taken to have.
    Call { callee: Value, arguments: Vec<Slot>, result: Type, by: Role },
    /// Lets other tasks run for up to this many turns.
    Pause(u32),
    /// Unknown code changes something that has escaped.
    Meddle,
}

/// How an errand makes its result.
pub(super) enum Finish {
    Give(Value),
    /// The result of its last call.
    Last,
    /// A list of its calls' results.
    Collect,
    /// Those of these elements for which the call gave true.
    Filter(Vec<Value>, TypeName),
    Pretend(Box<Pretence>),
}

/// What is left of a pretended call when its callbacks have run.
pub(super) struct Pretence {
    pub supply: Supply,
    /// The model promises that the call does not fail, on these arguments.
    pub is_total: bool,
    pub results: Vec<Type>,
    /// The type of the new receiver, if the method gives one.
    pub rebinds: Option<Type>,
    /// What the result, or else the new receiver, may be.
    pub shared: Option<Value>,
}

pub(super) struct Errand {
    pub site: Option<ValueId>,
    pub acts: VecDeque<Act>,
    pub finish: Finish,
    /// What its calls return escapes.
    pub keeps: bool,
    /// It goes on after a call of its has failed.
    pub recovers: bool,
    /// The result type of the call in progress, and how it was made.
    pub expected: Type,
    pub role: Role,
    pub results: Vec<Value>,
    pub sources: Vec<Event>,
}

impl Errand {
    pub fn new(site: Option<ValueId>, finish: Finish) -> Errand {
        Errand {
            site,
            acts: VecDeque::new(),
            finish,
            keeps: false,
            recovers: false,
            expected: Type::Any,
            role: Role::Library,
            results: Vec::new(),
            sources: Vec::new(),
        }
    }
}

/// How a library answers a call.
pub(super) enum Reply {
    Now(Value),
    Later(Errand),
}
