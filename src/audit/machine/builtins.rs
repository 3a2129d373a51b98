//! The built-in functions that the machine really performs.

use super::convert::Freedom;
use super::digest::mix;
use super::errand::{Act, Errand, Finish, Reply};
use super::heap::Class;
use super::value::{Fault, List, Outcome, Value, character, characters, raise};
use super::{Heap, Machine};
use crate::ir::{TypeName, ValueId};
use crate::models::FunctionModel;

impl Machine<'_> {
    /// `None` if the function is not implemented, or not for these arguments.
    pub(super) fn builtin(
        &mut self,
        model: &FunctionModel,
        receiver: Option<&Value>,
        arguments: &[Value],
        site: Option<ValueId>,
    ) -> Outcome<Option<Reply>> {
        let name = &*model.name;
        let method = name.rsplit('.').next().unwrap_or(name);
        let result = match receiver {
            Some(text) if text.is_text() => self.text_method(text, method, arguments)?,
            Some(&Value::List(list)) => return self.list_method(list, method, arguments, site),
            Some(map @ (Value::Map(_) | Value::OrderedMap(_))) => {
                return self.map_method(map, method, arguments, site);
            }
            Some(error @ Value::Host(_)) if name == "error.Error" => {
                Some(self.heap.cast(error.clone(), &TypeName::String)?)
            }
            Some(_) => None,
            None if name == "waitAllAsyncCallFinish" => {
                let mut errand = Errand::new(site, Finish::Give(self.heap.nothing()?));
                errand.acts.push_back(Act::Pause(u32::MAX));
                return Ok(Some(Reply::Later(errand)));
            }
            None => match self.print(name, arguments)? {
                None => self.function(name, arguments)?,
                printed => printed,
            },
        };
        Ok(result.map(Reply::Now))
    }

    fn print(&mut self, name: &str, arguments: &[Value]) -> Outcome<Option<Value>> {
        let text = match (name, arguments) {
            ("println" | "sprintln", _) => self.heap.sprintln(arguments)?,
            ("print" | "sprint", _) => self.heap.sprint(arguments)?,
            ("printf" | "sprintf" | "panicf", [pattern, rest @ ..]) => {
                let pattern = self.heap.text_argument(pattern)?;
                self.heap.sprintf(&pattern, rest)?
            }
            _ => return Ok(None),
        };
        let string = self.heap.new_string(&text)?;
        match name {
            "panicf" => Err(Fault::Raise(string)),
            "println" | "print" | "printf" => {
                self.output.extend_from_slice(&text);
                self.heap.tuple(vec![Value::Int(text.len() as i64), Value::Nil]).map(Some)
            }
            _ => Ok(Some(string)),
        }
    }

    fn function(&mut self, name: &str, arguments: &[Value]) -> Outcome<Option<Value>> {
        let heap = &mut self.heap;
        Ok(Some(match (name, arguments) {
            ("len", [value]) => Value::Int(heap.len(value)? as i64),
            ("cap", &[Value::List(list)]) => Value::Int(heap.capacity(list) as i64),
            ("cap", &[Value::Channel(id)]) => Value::Int(heap.channel(id).capacity as i64),
            ("append", &[Value::List(list), ref values @ ..]) => heap.append(list, values)?,
            ("append", [bytes @ Value::Bytes(_), values @ ..]) => {
                let all = [heap.spread(bytes)?.as_slice(), values].concat();
                if values.iter().all(|value| matches!(value, Value::Byte(_))) {
                    heap.bytes_of(all)?
                } else {
                    heap.tuple(all)?
                }
            }
            ("append", [Value::Host(_), ..]) => return Ok(None),
            ("append", [other, ..]) => return raise(format!("cannot append to {}", other.kind())),
            ("delete", &[Value::Map(id) | Value::OrderedMap(id), ref key]) => {
                let key = heap.key_for(id, key.clone())?;
                heap.remove(id, &key);
                heap.nothing()?
            }
            ("copy", [to @ (Value::List(_) | Value::Bytes(_)), from]) if !matches!(from, Value::Host(_)) => {
                heap.copy(to, from)?
            }
            ("close", &[Value::Channel(id)]) => self.close(id).and_then(|()| self.heap.nothing())?,
            ("die" | "fail", [Value::Nil]) => heap.nothing()?,
            // A falsy host object stands for a null pointer.
            ("die", [host @ Value::Host(_)]) if !heap.is_truthy(host) => heap.nothing()?,
            ("die" | "fail", [error, ..]) => return Err(Fault::Raise(self.as_error(error.clone()))),
            ("error", [message]) => {
                let message = heap.display(message)?;
                heap.reserve(message.len(), 1)?;
                heap.new_host(Class::Error(message.as_slice().into()), mix(0, &message))?
            }
            ("typeof" | "type", [value]) => {
                let name = heap.type_of(value).map_or_else(|| value.kind().to_owned(), |ty| ty.to_string());
                heap.new_host(Class::Type(name.as_str().into()), mix(0, &name))?
            }
            ("callable", [value]) if !matches!(value, Value::Host(_)) => Value::Bool(value.is_function()),
            ("chr", [code]) if let Some(code) = code.integer() => Value::string(character(code).to_string()),
            ("ord", [Value::String(text)]) if let Some(first) = characters(text).next() => {
                Value::Int(u32::from(first).into())
            }
            ("max" | "min", [_, ..]) if arguments.iter().all(|value| matches!(value, Value::Int(_))) => {
                let numbers = arguments.iter().filter_map(Value::integer);
                Value::Int(if name == "max" { numbers.max() } else { numbers.min() }.unwrap_or(0))
            }
            ("parseInt", [Value::String(text)]) if let Ok(number) = String::from_utf8_lossy(text).parse() => {
                Value::Int(number)
            }
            ("parseFloat", [Value::String(text)])
                if let Ok(number) = String::from_utf8_lossy(text).parse() =>
            {
                Value::Float(number)
            }
            ("parseString" | "parseStr", [value]) => heap.cast(value.clone(), &TypeName::String)?,
            ("len" | "append" | "delete" | "close", _)
                if !arguments.iter().any(|value| matches!(value, Value::Host(_))) =>
            {
                return raise(format!("wrong arguments for `{name}`"));
            }
            _ => return Ok(None),
        }))
    }
}

impl Heap {
    /// What a host function with no result gives.
    pub(super) fn nothing(&mut self) -> Outcome {
        self.tuple(Vec::new())
    }

    pub(super) fn text_argument(&mut self, value: &Value) -> Outcome<std::rc::Rc<[u8]>> {
        let text = self.coerce(value.clone(), &TypeName::String, Freedom::Entry)?;
        self.text(&text)
    }

    /// Like Go's, it uses spare capacity if there is enough, and else doubles it.
    fn append(&mut self, list: List, values: &[Value]) -> Outcome {
        let element = self.element_type(list);
        let fits = element == TypeName::Any
            || values.iter().all(|value| self.type_of(value).as_ref() == Some(&element));
        let (len, capacity) = (list.len as usize, self.capacity(list));
        if fits && len + values.len() <= capacity {
            for (index, value) in values.iter().enumerate() {
                self.set_element(list, len + index, value.clone());
            }
            return Ok(Value::List(List { len: (len + values.len()) as u32, ..list }));
        }
        let all = [self.elements(list)?.as_slice(), values].concat();
        self.new_list_with_room(if fits { element } else { TypeName::Any }, all, 2 * capacity)
    }

    fn copy(&mut self, to: &Value, from: &Value) -> Outcome {
        let ty = self.type_of(to).expect("lists and bytes have types");
        let from = match from {
            Value::String(_) if ty == TypeName::Bytes => self.coerce(from.clone(), &ty, Freedom::Entry)?,
            _ if self.type_of(from) == Some(ty) => from.clone(),
            _ => return raise("`copy` needs two lists of one type"),
        };
        let mut values = self.spread(&from)?;
        values.truncate(self.len(to)?);
        for (index, value) in values.iter().enumerate() {
            match (to, value) {
                (&Value::Bytes(id), &Value::Byte(byte)) => self.set_byte(id, index, byte),
                (&Value::List(list), _) => self.set_element(list, index, value.clone()),
                _ => unreachable!("bytes hold bytes"),
            }
        }
        Ok(Value::Int(values.len() as i64))
    }
}
