//! Types at run time: what literals infer, what containers accept, and casts.

use super::digest::mix;
use super::heap::{Heap, Key, deeper};
use super::value::{ObjectId, Outcome, Value, character, raise};
use crate::ir::TypeName;

/// A literal whose elements' type nests deeper than this holds `any`.
const MAX_TYPE_DEPTH: usize = 32;

/// How freely a value is converted, least first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Freedom {
    /// Storing in a map or a channel, and passing to the host.
    Entry,
    /// Storing in a list.
    Element,
    /// A cast, or a typed list literal, which also copy a container into one of another type.
    Cast,
}

fn type_depth(ty: &TypeName) -> usize {
    match ty {
        TypeName::List(inner) | TypeName::Channel(inner) => 1 + type_depth(inner),
        TypeName::Map(key, value) => 1 + type_depth(key).max(type_depth(value)),
        _ => 0,
    }
}

impl Heap {
    /// The value's type, if source code can name it.
    pub(super) fn type_of(&self, value: &Value) -> Option<TypeName> {
        Some(match *value {
            Value::Bool(_) => TypeName::Bool,
            Value::Int(_) | Value::Char(_) => TypeName::Int,
            Value::Byte(_) => TypeName::Byte,
            Value::Float(_) => TypeName::Float,
            Value::String(_) => TypeName::String,
            Value::Bytes(_) => TypeName::Bytes,
            Value::OrderedMap(_) => TypeName::OrderedMap,
            Value::List(list) => TypeName::List(Box::new(self.element_type(list))),
            Value::Map(id) => {
                TypeName::Map(self.table(id).key.clone().into(), self.table(id).value.clone().into())
            }
            Value::Channel(id) => TypeName::Channel(self.channel(id).element.clone().into()),
            _ => return None,
        })
    }

    /// The element type of a literal with these elements.
    pub(super) fn infer<'v>(&self, values: impl IntoIterator<Item = &'v Value>) -> TypeName {
        let joined = values.into_iter().map(|value| self.type_of(value)).reduce(|a, b| match (a?, b?) {
            (a, b) if a == b => Some(a),
            (TypeName::Int, TypeName::Float) | (TypeName::Float, TypeName::Int) => Some(TypeName::Float),
            (first @ (TypeName::String | TypeName::Bytes), TypeName::String | TypeName::Bytes) => Some(first),
            _ => None,
        });
        joined.flatten().filter(|ty| type_depth(ty) < MAX_TYPE_DEPTH).unwrap_or(TypeName::Any)
    }

    pub(super) fn inferred_list(&mut self, values: Vec<Value>) -> Outcome {
        self.typed_list(self.infer(&values), values, 0)
    }

    pub(super) fn typed_list(&mut self, element: TypeName, values: Vec<Value>, depth: usize) -> Outcome {
        let converted = values.into_iter().map(|value| self.coerce_at(value, &element, Freedom::Cast, depth));
        let converted = converted.collect::<Outcome<_>>()?;
        self.new_list(element, converted)
    }

    /// A list that holds exactly these values, as several results do.
    pub(super) fn tuple(&mut self, values: Vec<Value>) -> Outcome {
        self.new_list(TypeName::Any, values)
    }

    /// Converts the key and the value, and stores them.
    pub(super) fn put(&mut self, table: ObjectId, key: Value, value: Value) -> Outcome<()> {
        let key = self.coerce(key, &self.table(table).key.clone(), Freedom::Entry)?;
        let value = self.coerce(value, &self.table(table).value.clone(), Freedom::Entry)?;
        self.insert(table, key, value)
    }

    /// A key with which to look into the table.
    pub(super) fn key_for(&mut self, table: ObjectId, key: Value) -> Outcome<Key> {
        Key::of(&self.coerce(key, &self.table(table).key.clone(), Freedom::Entry)?)
    }

    pub(super) fn zero(&mut self, ty: &TypeName) -> Outcome {
        Ok(match ty {
            TypeName::Any => Value::Nil,
            TypeName::Bool => Value::Bool(false),
            TypeName::Byte => Value::Byte(0),
            TypeName::Int => Value::Int(0),
            TypeName::Float => Value::Float(0.0),
            TypeName::String => Value::string(""),
            TypeName::Bytes => self.new_bytes(Vec::new())?,
            TypeName::OrderedMap => Value::OrderedMap(self.new_table(TypeName::String, TypeName::Any)?),
            TypeName::List(element) => self.new_list((**element).clone(), Vec::new())?,
            TypeName::Map(key, value) => Value::Map(self.new_table((**key).clone(), (**value).clone())?),
            TypeName::Channel(element) => Value::Channel(self.new_channel((**element).clone(), 0)?),
        })
    }

    /// The value as a place of this type holds it.
    pub(super) fn coerce(&mut self, value: Value, ty: &TypeName, freedom: Freedom) -> Outcome {
        self.coerce_at(value, ty, freedom, 0)
    }

    fn coerce_at(&mut self, value: Value, ty: &TypeName, freedom: Freedom, depth: usize) -> Outcome {
        let value = value.settled();
        if *ty == TypeName::Any || self.type_of(&value).as_ref() == Some(ty) {
            return Ok(value);
        }
        let free = freedom >= Freedom::Element;
        let is_container =
            matches!(ty, TypeName::List(_) | TypeName::Map(..) | TypeName::OrderedMap | TypeName::Channel(_));
        match (ty, &value, value.integer()) {
            (_, Value::Nil | Value::Host(_), _) if is_container && freedom < Freedom::Cast => Ok(value),
            (_, Value::Nil, _) => self.zero(ty),
            (_, &Value::Host(id), _) => self.host_as(id, ty),
            (TypeName::Int, _, Some(integer)) => Ok(Value::Int(integer)),
            (TypeName::Byte, _, Some(integer)) => Ok(Value::Byte(integer as u8)),
            (TypeName::Float, _, Some(integer)) => Ok(Value::Float(integer as f64)),
            (TypeName::Int, &Value::Float(float), _) if free => Ok(Value::Int(float as i64)),
            (TypeName::Byte, &Value::Float(float), _) if free => Ok(Value::Byte(float as i64 as u8)),
            (TypeName::String, _, Some(code)) if free => self.new_string(character(code).to_string()),
            (TypeName::String, Value::Bytes(_), _) => {
                self.text(&value).and_then(|text| self.new_string(text))
            }
            (TypeName::Bytes, Value::String(text), _) => self.new_bytes(text.to_vec()),
            _ if freedom == Freedom::Cast => self.convert_container(&value, ty, deeper(depth)?),
            _ => raise(format!("cannot store {} as {ty}", value.kind())),
        }
    }

    fn convert_container(&mut self, value: &Value, ty: &TypeName, depth: usize) -> Outcome {
        match (ty, value) {
            (TypeName::List(element), Value::List(_) | Value::Bytes(_)) => {
                let values = self.spread(value)?;
                self.typed_list((**element).clone(), values, depth)
            }
            (TypeName::Bytes, &Value::List(list)) => {
                let values = self.elements(list)?;
                self.bytes_of(values)
            }
            (TypeName::Map(..) | TypeName::OrderedMap, Value::Map(_) | Value::OrderedMap(_)) => {
                let copy = self.zero(ty)?;
                let id = copy.object().expect("a map is an object");
                let (key_type, value_type) = (self.table(id).key.clone(), self.table(id).value.clone());
                for (key, value) in self.pairs(value)? {
                    let key = self.coerce_at(key, &key_type, Freedom::Entry, depth)?;
                    let value = self.coerce_at(value, &value_type, Freedom::Cast, depth)?;
                    self.insert(id, key, value)?;
                }
                Ok(copy)
            }
            _ => raise(format!("cannot convert {} to {ty}", value.kind())),
        }
    }

    pub(super) fn bytes_of(&mut self, values: Vec<Value>) -> Outcome {
        let data = values.into_iter().map(|value| self.as_byte(value)).collect::<Outcome<_>>()?;
        self.new_bytes(data)
    }

    pub(super) fn as_byte(&mut self, value: Value) -> Outcome<u8> {
        Ok(self.coerce(value, &TypeName::Byte, Freedom::Element)?.integer().unwrap_or(0) as u8)
    }

    /// The number that a host object stands for in arithmetic.
    pub(super) fn host_number(&mut self, id: ObjectId) -> i64 {
        const COMMON: [i64; 8] = [0, 1, 1, 2, 3, 10, 200, 200];
        COMMON[mix(self.host_origin(id), "number") as usize % COMMON.len()]
    }

    /// A host object converts to anything, so that scripts get on.
    fn host_as(&mut self, id: ObjectId, ty: &TypeName) -> Outcome {
        let number = self.host_number(id);
        match ty {
            TypeName::Bool => Ok(Value::Bool(self.is_truthy(&Value::Host(id)))),
            TypeName::Int | TypeName::Byte | TypeName::Float => {
                self.coerce(Value::Int(number), ty, Freedom::Entry)
            }
            TypeName::String => self.display(&Value::Host(id)).and_then(|text| self.new_string(text)),
            TypeName::Bytes => self.display(&Value::Host(id)).and_then(|text| self.new_bytes(text)),
            _ => self.zero(ty),
        }
    }

    pub(super) fn cast(&mut self, value: Value, ty: &TypeName) -> Outcome {
        match (ty, &value) {
            (_, Value::Nil | Value::Host(_)) => self.coerce(value, ty, Freedom::Cast),
            (TypeName::String, Value::String(_)) => Ok(value),
            (TypeName::String, _) => self.display(&value).and_then(|text| self.new_string(text)),
            (TypeName::Bool, Value::String(_) | Value::Bytes(_)) => {
                Ok(Value::Bool(*self.text(&value)? != *b"false"))
            }
            (TypeName::Bool, _) if value.number().is_some() => Ok(Value::Bool(value.number() != Some(0.0))),
            (TypeName::Int | TypeName::Byte | TypeName::Float, &Value::Bool(flag)) => {
                self.coerce(Value::Int(flag.into()), ty, Freedom::Element)
            }
            (TypeName::Int | TypeName::Byte | TypeName::Float, Value::String(_) | Value::Bytes(_)) => {
                let text = self.text(&value)?;
                let text = String::from_utf8_lossy(&text);
                let number = match ty {
                    TypeName::Float => text.parse().ok().map(Value::Float),
                    _ => text.parse().ok().map(Value::Int),
                };
                match number {
                    Some(number) => self.coerce(number, ty, Freedom::Element),
                    None => raise(format!("cannot convert this text to {ty}")),
                }
            }
            _ => self.coerce(value, ty, Freedom::Cast),
        }
    }
}
