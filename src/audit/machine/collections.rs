//! The methods of lists, maps and omaps.

use super::Machine;
use super::errand::{Act, Errand, Finish, Reply, Role};
use super::value::{List, Outcome, Value, raise};
use crate::ir::{TypeName, ValueId};
use crate::models::Type;

impl Machine<'_> {
    /// An errand that calls a function with each of these argument lists.
    fn call_each(
        &self,
        callee: &Value,
        calls: Vec<Vec<Value>>,
        finish: Finish,
        site: Option<ValueId>,
    ) -> Reply {
        let mut errand = Errand::new(site, finish);
        errand.acts.extend(calls.into_iter().map(|arguments| Act::Call {
            callee: callee.clone(),
            arguments: arguments.into_iter().map(|argument| self.heap.slot(argument)).collect(),
            result: Type::Any,
            by: Role::Library,
        }));
        Reply::Later(errand)
    }

    pub(super) fn list_method(
        &mut self,
        list: List,
        name: &str,
        arguments: &[Value],
        site: Option<ValueId>,
    ) -> Outcome<Option<Reply>> {
        let heap = &mut self.heap;
        let len = list.len as usize;
        Ok(Some(Reply::Now(match (name, arguments) {
            ("Length" | "Len", []) => Value::Int(len as i64),
            ("Capability" | "Cap", []) => Value::Int(heap.capacity(list) as i64),
            ("Count", [wanted]) => Value::Int(self.positions_of(list, wanted)?.len() as i64),
            ("Index", [_]) if len == 0 => return raise("the list is empty"),
            ("Index", [index]) => {
                let index = heap.int_argument(index)?.clamp(0, len as i64 - 1);
                heap.element(list, index as usize)
            }
            ("Map" | "Filter", [callee]) => {
                let elements = heap.elements(list)?;
                let calls = elements.iter().map(|element| vec![element.clone()]).collect();
                let finish = if name == "Map" {
                    Finish::Collect
                } else {
                    Finish::Filter(elements, heap.element_type(list))
                };
                return Ok(Some(self.call_each(callee, calls, finish, site)));
            }
            ("StringSlice", []) => {
                let texts =
                    heap.elements(list)?.into_iter().map(|element| heap.cast(element, &TypeName::String));
                let texts = texts.collect::<Outcome<_>>()?;
                heap.new_list(TypeName::String, texts)?
            }
            ("GeneralSlice", []) => heap.elements(list).and_then(|elements| heap.tuple(elements))?,
            ("Reverse", []) | ("Sort", [] | [Value::Bool(_)]) => {
                let mut elements = heap.elements(list)?;
                if name == "Sort" {
                    elements = heap.sort_by_text(elements, 0)?;
                }
                if name == "Reverse" || matches!(arguments, [Value::Bool(true)]) {
                    elements.reverse();
                }
                for (index, element) in elements.into_iter().enumerate() {
                    heap.set_element(list, index, element);
                }
                heap.nothing()?
            }
            _ => return Ok(self.rebinding_method(list, name, arguments)?.map(Reply::Now)),
        })))
    }

    fn rebinding_method(&mut self, list: List, name: &str, arguments: &[Value]) -> Outcome<Option<Value>> {
        let heap = &mut self.heap;
        let len = list.len as usize;
        let mut result = None;
        let receiver = match (name, arguments) {
            ("Append" | "Push", _) => self.inserted(list, len, arguments)?,
            ("Extend" | "Merge", &[Value::List(more)]) => {
                heap.elements(more).and_then(|more| self.inserted(list, len, &more))?
            }
            ("Unshift", [_]) => self.inserted(list, 0, arguments)?,
            ("Insert", [index, _]) => {
                let index = heap.int_argument(index)?;
                let index = if index < 0 { index + len as i64 } else { index };
                self.inserted(list, index.clamp(0, len as i64) as usize, &arguments[1..])?
            }
            ("Clear", []) => heap.nothing()?,
            ("Shift", []) => {
                let mut elements = heap.elements(list)?.into_iter();
                result = Some(elements.next().unwrap_or(Value::Nil));
                heap.new_list(heap.element_type(list), elements.collect())?
            }
            ("Pop", [] | [_]) if len == 0 => return raise("the list is empty"),
            ("Pop", [] | [_]) => {
                let index =
                    arguments.first().map(|index| heap.int_argument(index)).transpose()?.unwrap_or(-1);
                let index = if index < 0 { index + len as i64 } else { index };
                let index = usize::try_from(index).ok().filter(|&index| index < len).unwrap_or(len - 1);
                result = Some(heap.element(list, index));
                self.without(list, index)?
            }
            ("Remove", [unwanted]) => match self.positions_of(list, unwanted)?.first() {
                Some(&index) => self.without(list, index)?,
                None => return raise("the element is not in the list"),
            },
            _ => return Ok(None),
        };
        self.new_receiver = Some(receiver);
        result.map_or_else(|| self.heap.nothing(), Ok).map(Some)
    }

    fn positions_of(&mut self, list: List, wanted: &Value) -> Outcome<Vec<usize>> {
        let mut found = Vec::new();
        for (index, element) in self.heap.elements(list)?.iter().enumerate() {
            found.extend(self.heap.deep_equal(element, wanted, 0)?.then_some(index));
        }
        Ok(found)
    }

    /// A new list, whose element type is inferred again.
    fn inserted(&mut self, list: List, at: usize, values: &[Value]) -> Outcome {
        let old = self.heap.elements(list)?;
        self.heap.inferred_list([&old[..at], values, &old[at..]].concat())
    }

    /// Shifts the later elements down in place, and gives the shorter view.
    fn without(&mut self, list: List, index: usize) -> Outcome {
        self.heap.work((list.len as usize - index) / 4)?;
        for to in index..list.len as usize - 1 {
            let next = self.heap.element(list, to + 1);
            self.heap.set_element(list, to, next);
        }
        Ok(Value::List(List { len: list.len - 1, ..list }))
    }

    pub(super) fn map_method(
        &mut self,
        map: &Value,
        name: &str,
        arguments: &[Value],
        site: Option<ValueId>,
    ) -> Outcome<Option<Reply>> {
        let (id, ordered) = (map.object().expect("a map is an object"), matches!(map, Value::OrderedMap(_)));
        let heap = &mut self.heap;
        Ok(Some(Reply::Now(match (name, arguments) {
            ("Set", [key, value]) => {
                heap.put(id, key.clone(), value.clone())?;
                if ordered { heap.nothing()? } else { Value::Bool(true) }
            }
            ("Remove" | "Delete" | "Has" | "IsExisted" | "Get" | "GetExact", [key]) => {
                let key = heap.key_for(id, key.clone())?;
                let entry = heap.entry(id, &key);
                let found = Value::Bool(entry.is_some());
                match name {
                    "Has" | "IsExisted" => found,
                    "Get" => heap.tuple(vec![entry.unwrap_or(Value::Nil), found])?,
                    "GetExact" => entry.unwrap_or(Value::Nil),
                    _ => {
                        heap.remove(id, &key);
                        if ordered { found } else { Value::Nil }
                    }
                }
            }
            ("Length" | "Len", []) => Value::Int(heap.table_len(id) as i64),
            ("Keys", []) => {
                heap.ordered_keys(map, 0).and_then(|keys| heap.new_list(heap.table(id).key.clone(), keys))?
            }
            ("Values", []) => {
                let values = heap.pairs(map)?.into_iter().map(|(_, value)| value).collect();
                heap.new_list(heap.table(id).value.clone(), values)?
            }
            ("Entries" | "Items", []) => {
                let pairs = heap.pairs(map)?.into_iter().map(|(key, value)| heap.tuple(vec![key, value]));
                let pairs = pairs.collect::<Outcome<_>>()?;
                heap.new_list(TypeName::List(TypeName::Any.into()), pairs)?
            }
            ("ForEach" | "Range", [callee]) => {
                let calls = heap.pairs(map)?.into_iter().map(|(key, value)| vec![key, value]).collect();
                let result = if ordered { heap.nothing()? } else { Value::Nil };
                return Ok(Some(self.call_each(callee, calls, Finish::Give(result), site)));
            }
            ("Merge", [other @ Value::OrderedMap(_)]) => {
                heap.pairs(other)?.into_iter().try_for_each(|(key, value)| heap.put(id, key, value))?;
                heap.nothing()?
            }
            ("Copy" | "ToStringMap", []) => {
                let copy = heap.new_table(TypeName::String, TypeName::Any)?;
                heap.pairs(map)?.into_iter().try_for_each(|(key, value)| heap.put(copy, key, value))?;
                if name == "Copy" { Value::OrderedMap(copy) } else { Value::Map(copy) }
            }
            _ => return Ok(None),
        })))
    }
}
