//! Looking at values from outside the run, which leaves no trace: their types, and their text in a report.

use std::fmt;

use super::digest::mix;
use super::heap::{Class, Heap};
use super::value::{Value, characters};
use crate::models::Type;

/// Elements of one container that are held against its type.
const CONFORMING_PARTS: usize = 16;

/// Characters of a string, and elements of a container, that a report shows.
const SHOWN_CHARACTERS: usize = 40;
const SHOWN_PARTS: usize = 6;

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Bool(value) => write!(f, "{value}"),
            Value::Int(value) => write!(f, "{value}"),
            Value::Char(code) => write!(f, "char {code}"),
            Value::Byte(byte) => write!(f, "byte {byte}"),
            Value::Float(value) => write!(f, "{value:?}"),
            Value::String(text) => {
                write!(f, "{:?}", characters(text).take(SHOWN_CHARACTERS).collect::<String>())
            }
            Value::Type(name) | Value::Module(name) => f.write_str(name),
            Value::Library(library) => f.write_str(&library.model.name),
            Value::List(list) => write!(f, "list #{} of {}", list.array.index(), list.len),
            Value::Closure(id) => write!(f, "closure #{}", id.index()),
            _ if let Some(id) = self.object() => write!(f, "{} #{}", self.kind(), id.index()),
            _ => f.write_str(self.kind()),
        }
    }
}

impl Value {
    /// A hash on which identical values agree.
    pub fn identity(&self) -> u64 {
        let own = match self {
            Value::Bool(value) => u64::from(*value),
            Value::Float(value) if !value.is_nan() => value.to_bits(),
            Value::String(text) => mix(text.len() as u64, &text[..text.len().min(256)]),
            Value::Type(name) | Value::Module(name) => mix(0, name),
            Value::Library(library) => {
                mix(library.receiver.as_ref().map_or(0, Value::identity), &library.model.name)
            }
            Value::Foreign(foreign) => foreign.seed,
            Value::List(list) => list.len.into(),
            Value::Closure(id) => id.raw().into(),
            _ => self.integer().unwrap_or(0) as u64,
        };
        mix(own, (self.kind(), self.object()))
    }
}

impl Heap {
    /// The value, with a little of what it holds.
    pub fn describe(&self, value: &Value) -> String {
        let parts: Vec<String> =
            self.contents(value).into_iter().take(SHOWN_PARTS).map(Value::to_string).collect();
        match *value {
            Value::Host(id) => {
                format!("{value} ({})", self.host(id).class.name().unwrap_or("of no known type"))
            }
            _ if parts.is_empty() => value.to_string(),
            _ => format!("{value} ({})", parts.join(", ")),
        }
    }

    /// The length of a list, bytes or a string.
    pub fn sequence_len(&self, value: &Value) -> Option<usize> {
        match *value {
            Value::List(list) => Some(list.len as usize),
            Value::Bytes(id) => Some(self.buffer(id).data.len()),
            Value::String(ref text) => Some(characters(text).count()),
            _ => None,
        }
    }

    /// Whether the value is of the type, which describes what containers hold. A type variable fits nothing.
    pub fn conforms(&self, value: &Value, ty: &Type) -> bool {
        let holds = |parts: &mut dyn Iterator<Item = &Value>, ty: &Type| {
            *ty == Type::Any || parts.take(CONFORMING_PARTS).all(|part| self.conforms(part, ty))
        };
        match (ty, value) {
            (Type::Any, _) | (Type::Nil | Type::Error | Type::Named(_), Value::Nil | Value::Unassigned) => {
                true
            }
            (Type::Union(members), _) => members.iter().any(|member| self.conforms(value, member)),
            (Type::Bool, Value::Bool(_)) | (Type::Int, Value::Int(_) | Value::Char(_)) => true,
            (Type::Byte, Value::Byte(_))
            | (Type::Float, Value::Float(_))
            | (Type::String, Value::String(_)) => true,
            (Type::Bytes, Value::Bytes(_)) | (Type::OrderedMap, Value::OrderedMap(_)) => true,
            // Several results are written like the parameters of a function that has none.
            (Type::Function(Some(tuple)), &Value::List(list)) if tuple.results.is_empty() => {
                let mut parts = self.slots(list).iter().zip(&tuple.parameters);
                list.len as usize == tuple.parameters.len()
                    && parts.all(|(slot, ty)| self.conforms(&slot.value, ty))
            }
            (Type::Named(name), Value::Type(_)) => &**name == "reflect.Type",
            // The text `[]byte` is read as bytes, and is also how a list of them is written.
            (Type::Bytes, &Value::List(list)) => {
                self.slots(list).iter().all(|slot| matches!(slot.value, Value::Byte(_)))
            }
            (Type::Function(_), _) => value.is_function(),
            (Type::List(element), &Value::List(list)) => {
                holds(&mut self.slots(list).iter().map(|slot| &slot.value), element)
            }
            (Type::Channel(element), &Value::Channel(id)) => {
                holds(&mut self.channel(id).queue.iter().map(|slot| &slot.value), element)
            }
            (Type::Map(key, entry), &Value::Map(id)) => {
                let entries = || self.table(id).entries.values();
                holds(&mut entries().map(|entry| &entry.key), key)
                    && holds(&mut entries().map(|entry| &entry.slot.value), entry)
            }
            (Type::Map(key, entry), Value::Module(_)) => (&**key, &**entry) == (&Type::String, &Type::Any),
            (Type::Error, &Value::Host(id)) => matches!(self.host(id).class, Class::Error(_)),
            (Type::Named(name), &Value::Host(id)) => self.host(id).class.name() == Some(name),
            _ => false,
        }
    }
}
