//! Run-time values, and the ways in which an operation can fail to give one.
//!
//! A value owns no other container: objects live in the heap's arena and are named by index. So cycles
//! leak nothing, and dropping a deeply nested structure does not recurse.

use std::rc::Rc;

use index_vec::define_index_type;

use crate::ir::Constant;
use crate::models::{FunctionModel, Signature};

define_index_type! {
    /// An object of the heap.
    pub(crate) struct ObjectId = u32;
    DISABLE_MAX_INDEX_CHECK = true;
}

define_index_type! {
    /// One instance of a variable.
    pub(crate) struct CellId = u32;
    DISABLE_MAX_INDEX_CHECK = true;
}

/// One execution of an instruction. Events count from 1, in the order in which they happen.
pub(crate) type Event = u32;

/// The origin of what no instruction made.
pub(crate) const OUTSIDE: Event = 0;

#[derive(Clone, Debug)]
pub(crate) enum Value {
    Nil,
    /// What a variable holds before its first assignment. Only `CheckAssigned` tells it from nil.
    Unassigned,
    Bool(bool),
    Int(i64),
    Char(u32),
    Byte(u8),
    Float(f64),
    String(Rc<[u8]>),
    /// A type, by its name.
    Type(Rc<str>),
    Bytes(ObjectId),
    List(List),
    Map(ObjectId),
    OrderedMap(ObjectId),
    Channel(ObjectId),
    Closure(ObjectId),
    Library(Rc<Library>),
    Foreign(Rc<Foreign>),
    Module(Rc<str>),
    Host(ObjectId),
    Iterator(ObjectId),
    /// One step of a range loop, or its end.
    Step(Option<Rc<Step>>),
}

/// A view of the first elements of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct List {
    pub array: ObjectId,
    pub len: u32,
}

/// A modelled function, or a modelled method with its receiver.
#[derive(Debug)]
pub(crate) struct Library {
    pub model: Rc<FunctionModel>,
    pub receiver: Option<Value>,
}

/// A function that the host made.
#[derive(Debug)]
pub(crate) struct Foreign {
    pub seed: u64,
    pub signature: Option<Signature>,
}

#[derive(Debug)]
pub(crate) struct Step {
    pub key: Value,
    /// A channel's steps have none.
    pub value: Option<Value>,
    pub source: Source,
}

/// What a range loop runs over, which decides the targets of `in`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Elements,
    Entries,
    /// An int or a channel.
    Keys,
    Host,
}

/// A value with the event that put it where it is.
#[derive(Clone, Debug)]
pub(crate) struct Slot {
    pub value: Value,
    pub origin: Event,
}

/// Why an operation gave no value.
#[derive(Clone, Debug)]
pub(crate) enum Fault {
    /// An error that the program can catch.
    Raise(Value),
    /// The operation must be tried again once another task has moved.
    Blocked,
    Stop(Stop),
}

pub(crate) type Outcome<T = Value> = Result<T, Fault>;

/// Why a run was abandoned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Stop {
    Steps,
    Depth,
    Memory,
    Nesting,
    Tasks,
    Deadlock,
    /// The SSA uses a value or a variable that does not exist.
    Malformed,
}

impl Stop {
    pub fn name(self) -> &'static str {
        match self {
            Stop::Steps => "max-steps",
            Stop::Depth => "max-depth",
            Stop::Memory => "max-memory",
            Stop::Nesting => "value-nesting",
            Stop::Tasks => "live-tasks",
            Stop::Deadlock => "deadlock",
            Stop::Malformed => "malformed-ssa",
        }
    }
}

impl From<Stop> for Fault {
    fn from(stop: Stop) -> Fault {
        Fault::Stop(stop)
    }
}

/// One of the machine's own errors, which reach a handler as strings.
pub(super) fn raise<T>(message: impl AsRef<str>) -> Outcome<T> {
    Err(Fault::Raise(Value::string(message.as_ref())))
}

impl Value {
    pub fn string(text: impl AsRef<[u8]>) -> Value {
        Value::String(text.as_ref().into())
    }

    pub fn of_constant(constant: &Constant) -> Value {
        match constant {
            Constant::Undefined | Constant::Null | Constant::Number(_) | Constant::BigInt(_) => {
                unreachable!("the audit runs Yak only")
            }
            Constant::Nil => Value::Nil,
            Constant::Bool(value) => Value::Bool(*value),
            Constant::Int(value) => Value::Int(*value),
            Constant::Float(bits) => Value::Float(f64::from_bits(*bits)),
            Constant::Char(code) => Value::Char(*code),
            Constant::String(bytes) => Value::string(bytes),
            Constant::Type(name) => Value::Type(name.to_string().into()),
        }
    }

    /// The value as a variable or a container holds it.
    pub fn settled(self) -> Value {
        match self {
            Value::Char(code) => Value::Int(code.into()),
            Value::Unassigned => Value::Nil,
            other => other,
        }
    }

    pub fn integer(&self) -> Option<i64> {
        match *self {
            Value::Int(value) => Some(value),
            Value::Char(code) => Some(code.into()),
            Value::Byte(byte) => Some(byte.into()),
            _ => None,
        }
    }

    pub fn number(&self) -> Option<f64> {
        match *self {
            Value::Float(value) => Some(value),
            _ => self.integer().map(|value| value as f64),
        }
    }

    pub fn is_nil(&self) -> bool {
        matches!(self, Value::Nil | Value::Unassigned)
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Value::String(_) | Value::Bytes(_))
    }

    pub fn is_function(&self) -> bool {
        matches!(self, Value::Closure(_) | Value::Library(_) | Value::Foreign(_))
    }

    /// Whether it is, or may contain, an object or a closure.
    pub fn leads_on(&self) -> bool {
        self.object().is_some() || self.is_function()
    }

    /// The object whose contents the value shows.
    pub fn object(&self) -> Option<ObjectId> {
        match *self {
            Value::List(list) => Some(list.array),
            Value::Bytes(id) | Value::Map(id) | Value::OrderedMap(id) => Some(id),
            Value::Channel(id) | Value::Host(id) => Some(id),
            _ => None,
        }
    }

    /// Whether no program can tell the two apart: the same kind, and the same bits or object.
    pub fn is_identical(&self, other: &Value) -> bool {
        use Value::*;
        match (self, other) {
            (Nil | Unassigned, Nil | Unassigned) | (Step(None), Step(None)) => true,
            (Bool(a), Bool(b)) => a == b,
            (Int(a), Int(b)) => a == b,
            (Char(a), Char(b)) => a == b,
            (Byte(a), Byte(b)) => a == b,
            (Float(a), Float(b)) => a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan()),
            (String(a), String(b)) => a == b,
            (Type(a), Type(b)) | (Module(a), Module(b)) => a == b,
            (List(a), List(b)) => a == b,
            (Bytes(a), Bytes(b)) | (Map(a), Map(b)) | (OrderedMap(a), OrderedMap(b)) => a == b,
            (Channel(a), Channel(b)) | (Closure(a), Closure(b)) | (Host(a), Host(b)) => a == b,
            (Iterator(a), Iterator(b)) => a == b,
            (Foreign(a), Foreign(b)) => a.seed == b.seed,
            (Step(Some(a)), Step(Some(b))) => a.key.is_identical(&b.key),
            (Library(a), Library(b)) => {
                a.model.name == b.model.name
                    && a.receiver.iter().zip(&b.receiver).all(|(a, b)| a.is_identical(b))
            }
            _ => false,
        }
    }

    /// The kind, for messages.
    pub fn kind(&self) -> &'static str {
        match self {
            Value::Nil | Value::Unassigned => "nil",
            Value::Bool(_) => "bool",
            Value::Int(_) => "int",
            Value::Char(_) => "char",
            Value::Byte(_) => "byte",
            Value::Float(_) => "float",
            Value::String(_) => "string",
            Value::Type(_) => "type",
            Value::Bytes(_) => "bytes",
            Value::List(_) => "list",
            Value::Map(_) => "map",
            Value::OrderedMap(_) => "omap",
            Value::Channel(_) => "channel",
            Value::Closure(_) | Value::Library(_) | Value::Foreign(_) => "function",
            Value::Module(_) => "library",
            Value::Host(_) => "host object",
            Value::Iterator(_) | Value::Step(_) => "iterator",
        }
    }
}

/// The characters of a string. A byte that is not part of one counts as U+FFFD, as in Go.
pub(super) fn characters(text: &[u8]) -> impl Iterator<Item = char> + '_ {
    text.utf8_chunks().flat_map(|chunk| {
        chunk.valid().chars().chain(chunk.invalid().iter().map(|_| char::REPLACEMENT_CHARACTER))
    })
}

/// The character with this code, or U+FFFD.
pub(super) fn character(code: i64) -> char {
    u32::try_from(code).ok().and_then(char::from_u32).unwrap_or(char::REPLACEMENT_CHARACTER)
}

/// The places where `needle` starts in `text`, overlapping ones included.
pub(super) fn occurrences<'t>(
    text: &'t [u8],
    needle: &'t [u8],
) -> impl DoubleEndedIterator<Item = usize> + 't {
    (0..=text.len()).filter(move |&at| text[at..].starts_with(needle))
}
