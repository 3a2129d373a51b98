//! Truthiness, equality and the operators, written from the language's definition. They share nothing
//! with the constant folder, whose results they check.

use std::cmp::Ordering;

use super::digest::mix;
use super::heap::{Class, Heap, Key, deeper};
use super::value::{ObjectId, Outcome, Value, character, characters, occurrences, raise};
use crate::ir::{BinaryOp, UnaryOp};

/// The name by which types are compared.
fn kind_name(name: &str) -> &str {
    match name {
        "float" => "float64",
        "byte" => "uint8",
        "any" => "interface",
        "omap" => "ptr",
        _ if name == "bytes" || name.starts_with("[]") => "slice",
        _ if name.starts_with("map[") => "map",
        _ if name.starts_with("chan ") => "chan",
        _ => name,
    }
}

fn order_numbers(left: &Value, right: &Value) -> Option<Ordering> {
    match (left.integer(), right.integer()) {
        (Some(left), Some(right)) => Some(left.cmp(&right)),
        _ => left.number()?.partial_cmp(&right.number()?),
    }
}

fn integer_operation(op: BinaryOp, left: i64, right: i64) -> Outcome {
    Ok(Value::Int(match op {
        BinaryOp::Div | BinaryOp::Rem if right == 0 => return raise("integer divide by zero"),
        BinaryOp::ShiftLeft | BinaryOp::ShiftRight if right < 0 => return raise("negative shift amount"),
        BinaryOp::Add => left.wrapping_add(right),
        BinaryOp::Sub => left.wrapping_sub(right),
        BinaryOp::Mul => left.wrapping_mul(right),
        BinaryOp::Div => left.wrapping_div(right),
        BinaryOp::Rem => left.wrapping_rem(right),
        BinaryOp::ShiftLeft if right >= 64 => 0,
        BinaryOp::ShiftLeft => left << right,
        BinaryOp::ShiftRight => left >> right.min(63),
        BinaryOp::BitAnd => left & right,
        BinaryOp::BitClear => left & !right,
        BinaryOp::BitOr => left | right,
        BinaryOp::BitXor => left ^ right,
        _ => unreachable!("comparisons are not arithmetic"),
    }))
}

fn mismatch<T>(op: BinaryOp, left: &Value, right: &Value) -> Outcome<T> {
    raise(format!("cannot apply `{}` to {} and {}", op.spelling().1, left.kind(), right.kind()))
}

impl Heap {
    pub(super) fn is_truthy(&mut self, value: &Value) -> bool {
        match *value {
            Value::Nil | Value::Unassigned => false,
            Value::Bool(flag) => flag,
            Value::String(ref text) => !text.is_empty(),
            Value::Bytes(id) => !self.buffer(id).data.is_empty(),
            Value::List(list) => list.len > 0,
            Value::Map(id) | Value::OrderedMap(id) => self.table_len(id) > 0,
            Value::Channel(id) => self.buffered(id) > 0,
            Value::Host(id) => match self.host(id).class {
                Class::Error(_) | Class::Type(_) => true,
                Class::Named(_) => self.host_chance(id, "truthy", 7),
                Class::Unknown => self.host_chance(id, "truthy", 5),
            },
            _ => value.number() != Some(0.0),
        }
    }

    /// A host object's answer to a question: yes for `eighths` of all seeds.
    fn host_chance(&mut self, id: ObjectId, question: impl std::hash::Hash, eighths: u64) -> bool {
        mix(self.host_seed(id), question) % 8 < eighths
    }

    pub(super) fn unary(&mut self, op: UnaryOp, operand: &Value) -> Outcome {
        if op == UnaryOp::Not {
            return Ok(Value::Bool(!self.is_truthy(operand)));
        }
        let operand = self.as_number(operand);
        match (op, &operand, operand.integer()) {
            (UnaryOp::Negate, _, Some(integer)) => Ok(Value::Int(integer.wrapping_neg())),
            (UnaryOp::Complement, _, Some(integer)) => Ok(Value::Int(!integer)),
            (UnaryOp::Negate, &Value::Float(float), _) => Ok(Value::Float(-float)),
            (UnaryOp::Plus, ..) if operand.number().is_some() => Ok(operand),
            _ => raise(format!("cannot apply `{}` to {}", op.spelling().1, operand.kind())),
        }
    }

    /// The value, or the number that it stands for if it is the host's.
    pub(super) fn as_number(&mut self, value: &Value) -> Value {
        match *value {
            Value::Host(id) => Value::Int(self.host_number(id)),
            _ => value.clone(),
        }
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: &Value, right: &Value) -> Outcome {
        match op {
            BinaryOp::Equal => self.equal(left, right).map(Value::Bool),
            BinaryOp::NotEqual => self.equal(left, right).map(|equal| Value::Bool(!equal)),
            BinaryOp::Less => self.compare(op, left, right, Ordering::is_lt),
            BinaryOp::LessEqual => self.compare(op, left, right, Ordering::is_le),
            BinaryOp::Greater => self.compare(op, left, right, Ordering::is_gt),
            BinaryOp::GreaterEqual => self.compare(op, left, right, Ordering::is_ge),
            BinaryOp::In => self.contains(right, left).map(Value::Bool),
            BinaryOp::Add if matches!(left, Value::List(_)) || matches!(right, Value::List(_)) => {
                let mut values = self.as_elements(left)?;
                values.extend(self.as_elements(right)?);
                self.inferred_list(values)
            }
            BinaryOp::Add if left.is_text() || right.is_text() => self.concatenate(left, right),
            BinaryOp::Mul if left.is_text() => self.repeat(left, right),
            BinaryOp::Mul if right.is_text() => self.repeat(right, left),
            BinaryOp::Rem if left.is_text() => {
                let (pattern, arguments) = (self.text(left)?, self.as_elements(right)?);
                let text = self.sprintf(&pattern, &arguments)?;
                self.new_text(left, text)
            }
            _ => self.arithmetic(op, left, right),
        }
    }

    fn as_elements(&mut self, value: &Value) -> Outcome<Vec<Value>> {
        match *value {
            Value::List(list) => self.elements(list),
            _ => Ok(vec![value.clone()]),
        }
    }

    fn arithmetic(&mut self, op: BinaryOp, left: &Value, right: &Value) -> Outcome {
        let (a, b) = (self.as_number(left), self.as_number(right));
        if let (Some(a), Some(b)) = (a.integer(), b.integer()) {
            return integer_operation(op, a, b);
        }
        Ok(Value::Float(match (op, a.number(), b.number()) {
            (BinaryOp::Add, Some(a), Some(b)) => a + b,
            (BinaryOp::Sub, Some(a), Some(b)) => a - b,
            (BinaryOp::Mul, Some(a), Some(b)) => a * b,
            (BinaryOp::Div, Some(a), Some(b)) => a / b,
            _ => return mismatch(op, left, right),
        }))
    }

    fn concatenate(&mut self, left: &Value, right: &Value) -> Outcome {
        let like = if left.is_text() { left } else { right };
        let mut joined = Vec::new();
        for part in [left, right] {
            match *part {
                Value::Char(code) => joined.extend(character(code.into()).to_string().bytes()),
                Value::Int(_) | Value::Byte(_) | Value::Host(_) => joined.extend(self.display(part)?),
                _ if part.kind() == like.kind() => joined.extend_from_slice(&self.text(part)?),
                _ => return mismatch(BinaryOp::Add, left, right),
            }
        }
        self.new_text(like, joined)
    }

    fn repeat(&mut self, text: &Value, count: &Value) -> Outcome {
        let Some(times) = self.as_number(count).integer() else {
            return mismatch(BinaryOp::Mul, text, count);
        };
        let Ok(times) = usize::try_from(times) else { return raise("negative repeat count") };
        let unit = self.text(text)?;
        self.reserve(times, unit.len())?;
        self.new_text(text, unit.repeat(times))
    }

    fn compare(&mut self, op: BinaryOp, left: &Value, right: &Value, holds: fn(Ordering) -> bool) -> Outcome {
        let (a, b) = (self.as_number(left), self.as_number(right));
        let order = match (left, right) {
            _ if a.number().is_some() && b.number().is_some() => order_numbers(&a, &b),
            (Value::String(_) | Value::Host(_), Value::String(_) | Value::Host(_)) => {
                Some(self.display(&a)?.cmp(&self.display(&b)?))
            }
            _ => return mismatch(op, left, right),
        };
        Ok(Value::Bool(order.is_some_and(holds)))
    }

    /// The language's loose `==`. The first rule that applies decides.
    pub(super) fn equal(&mut self, left: &Value, right: &Value) -> Outcome<bool> {
        let (left, right) = (&self.as_type(left), &self.as_type(right));
        Ok(match (left, right) {
            (Value::Type(a), Value::Type(b)) => kind_name(a) == kind_name(b),
            (Value::Type(name), Value::String(text)) | (Value::String(text), Value::Type(name)) => {
                kind_name(name).as_bytes() == &**text
            }
            _ if left.number().is_some() && right.number().is_some() => {
                order_numbers(left, right) == Some(Ordering::Equal)
            }
            (Value::Bytes(_), _) | (_, Value::Bytes(_)) => {
                self.compared_text(left)? == self.compared_text(right)?
            }
            (Value::String(text), other) | (other, Value::String(text)) if other.integer().is_some() => {
                let mut letters = characters(text).map(|letter| i64::from(u32::from(letter)));
                letters.next() == other.integer() && letters.next().is_none()
            }
            (Value::Channel(_), _) | (_, Value::Channel(_)) => left.is_identical(right),
            (Value::Nil, other) | (other, Value::Nil) => !self.is_truthy(other),
            (&Value::Host(id), other) | (other, &Value::Host(id)) if !matches!(other, Value::Host(_)) => {
                match other {
                    Value::String(text) => self.host_chance(id, text, 3),
                    &Value::Bool(flag) => self.is_truthy(&Value::Host(id)) == flag,
                    _ => other.number() == Some(self.host_number(id) as f64),
                }
            }
            _ => self.deep_equal(left, right, 0)?,
        })
    }

    fn as_type(&self, value: &Value) -> Value {
        match *value {
            Value::Host(id) if let Class::Type(name) = &self.host(id).class => Value::Type(name.clone()),
            _ => value.clone(),
        }
    }

    fn compared_text(&mut self, value: &Value) -> Outcome<Vec<u8>> {
        if value.is_nil() { Ok(b"-".to_vec()) } else { self.display(value) }
    }

    /// Structural equality, with types required to match.
    pub(super) fn deep_equal(&mut self, left: &Value, right: &Value, depth: usize) -> Outcome<bool> {
        self.work(usize::from(depth > 0))?;
        if self.type_of(left) != self.type_of(right) {
            return Ok(false);
        }
        match (left, right) {
            (Value::Float(a), Value::Float(b)) => Ok(a == b),
            (Value::Bytes(_), _) | (Value::String(_), _) => Ok(self.text(left)? == self.text(right)?),
            (&Value::Host(a), &Value::Host(b)) => Ok(self.host_seed(a) == self.host_seed(b)),
            (&Value::List(a), &Value::List(b)) if a.len == b.len => {
                for index in 0..a.len as usize {
                    let (a, b) = (self.element(a, index), self.element(b, index));
                    if !self.deep_equal(&a, &b, deeper(depth)?)? {
                        return Ok(false);
                    }
                }
                Ok(true)
            }
            // As in Go, a map equals itself whatever it holds.
            (&Value::Map(a), &Value::Map(b)) if a == b => Ok(true),
            (&Value::Map(a), &Value::Map(b)) | (&Value::OrderedMap(a), &Value::OrderedMap(b)) => {
                if self.table_len(a) != self.table_len(b) {
                    return Ok(false);
                }
                for (key, value) in self.pairs(left)? {
                    let Some(other) = self.entry(b, &Key::of(&key)?) else { return Ok(false) };
                    if !self.deep_equal(&value, &other, deeper(depth)?)? {
                        return Ok(false);
                    }
                }
                Ok(true)
            }
            _ => Ok(left.clone().settled().is_identical(&right.clone().settled())),
        }
    }

    /// `item in container`
    fn contains(&mut self, container: &Value, item: &Value) -> Outcome<bool> {
        match (container, item) {
            (&Value::List(list), _) => {
                for element in self.elements(list)? {
                    if self.deep_equal(&element, item, 0)? {
                        return Ok(true);
                    }
                }
                Ok(false)
            }
            _ if container.is_text() && item.is_text() => {
                let (text, needle) = (self.text(container)?, self.text(item)?);
                Ok(occurrences(&text, &needle).next().is_some())
            }
            (&Value::Map(id) | &Value::OrderedMap(id), Value::String(name)) => {
                Ok(self.entry(id, &Key::String(name.clone())).is_some())
            }
            (&Value::Host(id), other) | (other, &Value::Host(id)) if !container.is_nil() => {
                Ok(self.host_chance(id, ("in", self.digest([other]).hash), 4))
            }
            _ => mismatch(BinaryOp::In, item, container),
        }
    }
}
