//! Going through containers: range loops, spreading and unpacking.

use std::rc::Rc;

use super::Machine;
use super::digest::mix;
use super::heap::{Cursor, Heap, Key, Object};
use super::value::{Outcome, Source, Step, Value, characters, raise};
use crate::ir::Part;

impl Heap {
    /// A list's elements, a string's chars or bytes' bytes.
    pub(super) fn spread(&mut self, value: &Value) -> Outcome<Vec<Value>> {
        if let Value::List(list) = *value {
            return self.elements(list);
        }
        let text = self.text(value)?;
        self.work(text.len() / 4)?;
        Ok(match value {
            Value::Bytes(_) => text.iter().copied().map(Value::Byte).collect(),
            _ => characters(&text).map(|letter| Value::Char(letter.into())).collect(),
        })
    }

    /// The keys of a map by their text, or those of an omap in the order of insertion.
    pub(super) fn ordered_keys(&mut self, map: &Value, depth: usize) -> Outcome<Vec<Value>> {
        match *map {
            Value::Map(id) => self.keys(id).and_then(|keys| self.sort_by_text(keys, depth)),
            Value::OrderedMap(id) => self.keys(id),
            _ => raise(format!("expected a map, found {}", map.kind())),
        }
    }

    pub(super) fn pairs(&mut self, map: &Value) -> Outcome<Vec<(Value, Value)>> {
        self.pairs_at(map, 0)
    }

    pub(super) fn pairs_at(&mut self, map: &Value, depth: usize) -> Outcome<Vec<(Value, Value)>> {
        let keys = self.ordered_keys(map, depth)?;
        keys.into_iter().map(|key| Ok((key.clone(), self.visited_entry(map, &key)?))).collect()
    }

    fn visited_entry(&mut self, map: &Value, key: &Value) -> Outcome {
        let id = map.object().expect("a map is an object");
        self.entry(id, &Key::of(key)?).map_or_else(|| raise("a key was deleted during the loop"), Ok)
    }

    pub(super) fn iterate(&mut self, subject: Value) -> Outcome {
        let items = match &subject {
            Value::Map(_) | Value::OrderedMap(_) => self.ordered_keys(&subject, 0)?,
            Value::String(text) => {
                self.reserve(text.len(), 2 * size_of::<Value>())?;
                characters(text).map(|letter| Value::string(letter.to_string())).collect()
            }
            _ => Vec::new(),
        };
        self.reserve(items.len(), size_of::<Value>())?;
        let end = match subject {
            Value::Map(_) | Value::OrderedMap(_) | Value::String(_) => items.len() as i64,
            Value::List(list) => list.len.into(),
            Value::Bytes(id) => self.buffer(id).data.len() as i64,
            Value::Host(id) => self.host_len(id) as i64,
            Value::Channel(_) => i64::MAX,
            _ => match subject.integer() {
                Some(count) => count,
                None => return raise(format!("cannot iterate over {}", subject.kind())),
            },
        };
        self.allocate(Object::Cursor(Cursor { subject, items, position: 0, end })).map(Value::Iterator)
    }

    pub(super) fn host_len(&mut self, id: super::ObjectId) -> usize {
        [0, 1, 1, 2, 2, 3][mix(self.host_seed(id), "length") as usize % 6]
    }
}

impl Machine<'_> {
    pub(super) fn advance(&mut self, iterator: &Value) -> Outcome {
        let Value::Iterator(id) = *iterator else { return raise("not an iterator") };
        let cursor = self.heap.cursor(id);
        if cursor.position >= cursor.end {
            return Ok(Value::Step(None));
        }
        let (subject, index) = (cursor.subject.clone(), cursor.position as usize);
        let (count, item) = (Value::Int(cursor.position), cursor.items.get(index).cloned());
        let (source, key, value) = match (&subject, item) {
            (Value::String(_), letter) => (Source::Elements, count, letter),
            (_, Some(key)) => {
                let value = self.heap.visited_entry(&subject, &key)?;
                (Source::Entries, key, Some(value))
            }
            (&Value::List(list), _) => (Source::Elements, count, Some(self.heap.element(list, index))),
            (&Value::Bytes(bytes), _) => (Source::Elements, count, Some(self.heap.byte(bytes, index))),
            (&Value::Host(host), _) => {
                let key = self.host_member(host, &Value::string(format!("key {index}")))?;
                (Source::Host, key, Some(self.host_member(host, &count)?))
            }
            (&Value::Channel(channel), _) => match self.take(channel)? {
                Some(value) => (Source::Keys, value, None),
                None => return Ok(Value::Step(None)),
            },
            _ => (Source::Keys, count, Some(Value::Nil)),
        };
        self.heap.cursor_mut(id).position += 1;
        Ok(Value::Step(Some(Rc::new(Step { key, value, source }))))
    }

    pub(super) fn part(&mut self, step: &Value, part: Part) -> Outcome {
        let Value::Step(Some(step)) = step else {
            return if part == Part::Ok { Ok(Value::Bool(false)) } else { raise("the loop has ended") };
        };
        let value = || step.value.clone().map_or_else(|| raise("a channel gives one value at a time"), Ok);
        match (part, step.source) {
            (Part::Ok, _) => Ok(Value::Bool(true)),
            (Part::Key, _) | (Part::Item, Source::Entries | Source::Keys) => Ok(step.key.clone()),
            (Part::Value | Part::Item, _) => value(),
            (Part::Column { index, count }, source) => match (source, value()?, index) {
                // A type of the host's may or may not be a list underneath.
                (Source::Elements, row @ Value::Host(id), _) if self.heap.host_seed(id).is_multiple_of(2) => {
                    self.extract(&row, index, count)
                }
                (Source::Elements, row @ Value::List(_), _) => self.extract(&row, index, count),
                (Source::Elements, element, 0) | (Source::Entries, element, 1) => Ok(element),
                (Source::Host, element, 1..) => Ok(element),
                (_, _, 0) => Ok(step.key.clone()),
                _ => Ok(Value::Nil),
            },
        }
    }

    pub(super) fn extract(&mut self, from: &Value, index: u32, count: u32) -> Outcome {
        match *from {
            Value::List(list) if list.len == count => Ok(self.heap.element(list, index as usize)),
            Value::Bytes(id) if self.heap.buffer(id).data.len() == count as usize => {
                Ok(self.heap.byte(id, index as usize))
            }
            // The last of several results is usually an error, and usually nil.
            Value::Host(id) if index + 1 == count && !self.heap.host_seed(id).is_multiple_of(8) => {
                Ok(Value::Nil)
            }
            Value::Host(id) => self.host_member(id, &Value::Int(index.into())),
            _ => raise(format!("cannot unpack this {} into {count} targets", from.kind())),
        }
    }
}
