//! Making containers, and reaching into them: literals, indexes, slices and members.

use std::rc::Rc;

use super::Machine;
use super::convert::Freedom;
use super::digest::mix;
use super::heap::{Class, Heap, Key};
use super::value::{Library, Outcome, Slot, Value, characters, raise};
use crate::ir::{Constant, Container, TypeName};
use crate::models::{FunctionModel, Item, Receiver, Type};

impl Heap {
    pub(super) fn int_argument(&mut self, value: &Value) -> Outcome<i64> {
        let number = self.as_number(value).integer();
        number.map_or_else(|| raise(format!("expected an int, found {}", value.kind())), Ok)
    }

    /// A position in a sequence. One that is read may count from the end.
    fn position(&mut self, index: &Value, len: usize, from_end: bool) -> Outcome<usize> {
        let index = self.int_argument(index)?;
        let index = if index < 0 && from_end { index + len as i64 } else { index };
        usize::try_from(index)
            .ok()
            .filter(|&index| index < len)
            .map_or_else(|| raise("index out of range"), Ok)
    }

    pub(super) fn len(&mut self, value: &Value) -> Outcome<usize> {
        Ok(match *value {
            Value::Nil => 0,
            Value::String(_) => characters(&self.text(value)?).count(),
            Value::Bytes(id) => self.buffer(id).data.len(),
            Value::List(list) => list.len as usize,
            Value::Map(id) | Value::OrderedMap(id) => self.table_len(id),
            Value::Channel(id) => self.buffered(id),
            Value::Host(id) => self.host_len(id),
            _ => return raise(format!("{} has no length", value.kind())),
        })
    }

    /// The positions that `[low:high:step]` takes from a sequence.
    fn sliced_positions(&mut self, len: usize, bounds: [Option<Value>; 3]) -> Outcome<Vec<usize>> {
        let mut numbers = [None; 3];
        for (number, bound) in numbers.iter_mut().zip(&bounds) {
            *number = bound.as_ref().map(|bound| self.int_argument(bound)).transpose()?;
        }
        let ([low, high, step], len) = (numbers, len as i64);
        let step = step.unwrap_or(1);
        let from_end = |bound: i64| if bound < 0 { bound + len } else { bound };
        let low = low.map_or(if step < 0 { len - 1 } else { 0 }, from_end);
        let high = high.map(from_end);
        if step == 0 || !(0..len).contains(&low) || high.is_some_and(|high| !(0..=len).contains(&high)) {
            return raise("slice bounds out of range");
        }
        let inside = |&at: &i64| if step > 0 { at < high.unwrap_or(len) } else { at > high.unwrap_or(-1) };
        let positions = std::iter::successors(Some(low), |at| at.checked_add(step));
        Ok(positions.take_while(inside).map(|at| at as usize).collect())
    }

    pub(super) fn slice(&mut self, of: &Value, bounds: [Option<Value>; 3]) -> Outcome {
        match *of {
            Value::List(list) => {
                let positions = self.sliced_positions(list.len as usize, bounds)?;
                let values = positions.into_iter().map(|at| self.element(list, at)).collect();
                self.new_list(self.element_type(list), values)
            }
            Value::String(_) => {
                let letters: Vec<char> = characters(&self.text(of)?).collect();
                let positions = self.sliced_positions(letters.len(), bounds)?;
                self.new_string(positions.into_iter().map(|at| letters[at]).collect::<String>())
            }
            Value::Bytes(_) => {
                let data = self.text(of)?;
                let positions = self.sliced_positions(data.len(), bounds)?;
                self.new_bytes(positions.into_iter().map(|at| data[at]).collect())
            }
            Value::Host(id) => {
                let seed = mix(self.host_seed(id), self.digest(bounds.iter().flatten()).hash);
                self.new_host(Class::Unknown, seed)
            }
            _ => raise(format!("cannot slice {}", of.kind())),
        }
    }

    fn new_map(&mut self, ty: Option<&TypeName>, operands: Vec<Value>) -> Outcome {
        let map = match ty {
            Some(ty) => self.zero(ty)?,
            None => {
                let key = if operands.is_empty() {
                    TypeName::String
                } else {
                    self.infer(operands.iter().step_by(2))
                };
                Value::Map(self.new_table(key, self.infer(operands.iter().skip(1).step_by(2)))?)
            }
        };
        let (Value::Map(id) | Value::OrderedMap(id)) = map else { return raise("not a map type") };
        operands.chunks(2).try_for_each(|pair| self.put(id, pair[0].clone(), pair[1].clone()))?;
        Ok(map)
    }

    /// `make`
    fn new_sized(&mut self, ty: &TypeName, operands: &[Value]) -> Outcome {
        let mut sizes = [0; 2];
        for (size, operand) in sizes.iter_mut().zip(operands) {
            *size = usize::try_from(self.int_argument(operand)?).or_else(|_| raise("negative size"))?;
        }
        let [len, capacity] = sizes;
        match ty {
            TypeName::Bytes | TypeName::List(_) if operands.len() > 1 && capacity < len => {
                raise("the length exceeds the capacity")
            }
            TypeName::Bytes => self.reserve(len, 1).and_then(|()| self.new_bytes(vec![0; len])),
            TypeName::List(element) => {
                self.reserve(len, size_of::<Slot>())?;
                let values = (0..len).map(|_| self.zero(element)).collect::<Outcome<_>>()?;
                self.new_list_with_room((**element).clone(), values, capacity)
            }
            TypeName::Channel(element) => self.new_channel((**element).clone(), len).map(Value::Channel),
            TypeName::Map(..) | TypeName::OrderedMap => self.zero(ty),
            _ => raise(format!("cannot make {ty}")),
        }
    }
}

impl<'a> Machine<'a> {
    pub(super) fn new_container(&mut self, container: Container, operands: Vec<Value>) -> Outcome {
        let program = self.code.program;
        let text = |id| match &program.constants[id] {
            Constant::String(text) => text.to_vec(),
            _ => Vec::new(),
        };
        match container {
            Container::Array | Container::Object | Container::Pattern(_) => {
                unreachable!("the audit runs Yak only")
            }
            Container::List(ty) => match ty.map(|ty| &program.types[ty]) {
                None => self.heap.inferred_list(operands),
                Some(TypeName::Bytes) => self.heap.bytes_of(operands),
                Some(TypeName::List(element)) => self.heap.typed_list((**element).clone(), operands, 0),
                Some(ty) => raise(format!("{ty} is not a list type")),
            },
            Container::Map(ty) => self.heap.new_map(ty.map(|ty| &program.types[ty]), operands),
            Container::Sized(ty) => self.heap.new_sized(&program.types[ty], &operands),
            Container::Bytes(id) => self.heap.new_bytes(text(id)),
            Container::Fuzz(id) => {
                let expansions = (0..self.world.rng.usize(1..3)).map(|_| self.heap.new_string(text(id)));
                let expansions = expansions.collect::<Outcome<_>>()?;
                self.heap.new_list(TypeName::String, expansions)
            }
        }
    }

    /// `object[key]`
    pub(super) fn index(&mut self, object: &Value, key: Value) -> Outcome {
        match *object {
            Value::List(list) => {
                let at = self.heap.position(&key, list.len as usize, true)?;
                Ok(self.heap.element(list, at))
            }
            Value::Bytes(id) => {
                let at = self.heap.position(&key, self.heap.buffer(id).data.len(), true)?;
                Ok(self.heap.byte(id, at))
            }
            Value::String(_) => {
                let letters: Vec<char> = characters(&self.heap.text(object)?).collect();
                Ok(Value::Char(letters[self.heap.position(&key, letters.len(), true)?].into()))
            }
            Value::Map(id) | Value::OrderedMap(id) => {
                let key = self.heap.key_for(id, key)?;
                Ok(self.heap.entry(id, &key).unwrap_or(Value::Nil))
            }
            Value::Module(_) => self.member(object, key),
            Value::Host(id) => self.host_member(id, &key),
            _ => raise(format!("cannot index {}", object.kind())),
        }
    }

    /// `object.name`: an entry, else a method, else an error.
    pub(super) fn member(&mut self, object: &Value, name: Value) -> Outcome {
        let text = match name {
            Value::String(ref text) => text.clone(),
            _ if matches!(object, Value::Module(_)) => return raise("a library's keys are strings"),
            _ => return self.index(object, name),
        };
        let word = String::from_utf8_lossy(&text);
        if let Value::Map(id) | Value::OrderedMap(id) = *object
            && let Some(value) = self.heap.entry(id, &Key::String(text.clone()))
        {
            return Ok(value);
        }
        let class =
            if let Value::Host(id) = *object { self.heap.host(id).class.clone() } else { Class::Unknown };
        let receiver = match (object, &class) {
            (Value::Module(module), _) => return self.global(&format!("{module}.{word}")),
            (Value::String(_), _) => Some(Receiver::String),
            (Value::Bytes(_), _) => Some(Receiver::Bytes),
            (Value::List(_), _) => Some(Receiver::List),
            (Value::Map(_), _) => Some(Receiver::Map),
            (Value::OrderedMap(_), _) => Some(Receiver::OrderedMap),
            (Value::Channel(_), _) => Some(Receiver::Channel),
            (_, Class::Error(_)) => Some(Receiver::Error),
            (_, class) => class.name().map(Receiver::Named),
        };
        // On a host object, a small first letter may stand for a capital.
        let capital = word.get(..1).map_or_else(String::new, |first| first.to_ascii_uppercase() + &word[1..]);
        let is_known = |word: &str| {
            receiver.is_some_and(|receiver| {
                self.models.method(receiver, word).is_some()
                    || self.models.field(receiver.name(), word).is_some()
            })
        };
        let is_respelt = matches!(object, Value::Host(_)) && !is_known(&word) && is_known(&capital);
        let (word, name) = if is_respelt { (&*capital, Value::string(&capital)) } else { (&*word, name) };
        match (receiver.and_then(|receiver| self.models.method(receiver, word)), object) {
            (Some(model), _) => Ok(self.library_value(model, Some(object.clone()))),
            (None, &Value::Host(id)) => self.host_member(id, &name),
            (None, Value::OrderedMap(_)) => Ok(Value::Nil),
            (None, _) => raise(format!("{} has no member `{word}`", object.kind())),
        }
    }

    pub(super) fn assign(&mut self, object: &Value, key: Value, value: Value) -> Outcome<()> {
        match *object {
            Value::List(list) => {
                let at = self.heap.position(&key, list.len as usize, false)?;
                let value = self.heap.coerce(value, &self.heap.element_type(list), Freedom::Element)?;
                self.heap.set_element(list, at, value);
            }
            Value::Bytes(id) => {
                let at = self.heap.position(&key, self.heap.buffer(id).data.len(), false)?;
                let byte = self.heap.as_byte(value)?;
                self.heap.set_byte(id, at, byte);
            }
            Value::Map(id) | Value::OrderedMap(id) => self.heap.put(id, key, value)?,
            Value::Module(_) => self.escape(&value),
            Value::Host(id) => self.set_host_member(id, &key, value)?,
            _ => return raise(format!("cannot assign into {}", object.kind())),
        }
        Ok(())
    }

    /// A name that the host supplies. It stands for one value throughout a run.
    pub(super) fn global(&mut self, name: &str) -> Outcome {
        if let Some(value) = self.globals.get(name) {
            return Ok(value.clone());
        }
        let seed = mix(self.world.seed, name);
        let value = match self.models.global(name) {
            Some(Item::Module) => Value::Module(name.into()),
            Some(Item::Function(model)) => self.library_value(model, None),
            // A script is audited as the one that was started, more often than not.
            Some(Item::Value(Type::Bool)) if name == "YAK_MAIN" => Value::Bool(self.world.seed % 4 != 3),
            Some(Item::Value(ty)) => self.preexisting(ty, seed)?,
            None if name == crate::frontend::yak::ENDS_AFTER_TRY => Value::Bool(true),
            None => self.backdated(|machine| machine.heap.new_host(Class::Unknown, seed))?,
        };
        self.globals.insert(name.into(), value.clone());
        Ok(value)
    }

    fn library_value(&mut self, model: &'a FunctionModel, receiver: Option<Value>) -> Value {
        let model = self.shared_models.entry(&model.name).or_insert_with(|| Rc::new(model.clone())).clone();
        Value::Library(Rc::new(Library { model, receiver }))
    }
}
