//! The arena of objects and variables, and the meter that work and memory are charged to.
//!
//! Methods that take `&mut self` log what they read and write, which is how an observer learns what an
//! instruction did. Those that take `&self` look without a trace. Nothing is freed before the run ends.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use index_vec::IndexVec;

use super::value::{CellId, Event, List, OUTSIDE, ObjectId, Outcome, Slot, Stop, Value, raise};
use crate::ir::{FunctionId, TypeName, VariableId};

/// `value-nesting`: how deep printing, comparing and converting follow containers. A cycle reaches it.
const MAX_NESTING: usize = 100;

/// Bytes of text whose reading costs one step.
const BYTES_PER_STEP: usize = 64;

/// Entries of one object whose writers a library call is taken to depend on.
const INSPECTED: usize = 32;

pub(crate) enum Object {
    Bytes(Buffer),
    Array(Array),
    Table(Table),
    Channel(Channel),
    Closure(Closure),
    Host(Host),
    Cursor(Cursor),
}

pub(crate) struct Buffer {
    pub data: Vec<u8>,
    /// The last write to each byte that has changed.
    writers: BTreeMap<usize, Event>,
}

/// The storage of lists. Its length is their capacity.
pub(crate) struct Array {
    pub element: TypeName,
    pub slots: Vec<Slot>,
}

/// A map or an omap.
pub(crate) struct Table {
    pub key: TypeName,
    pub value: TypeName,
    pub entries: BTreeMap<Key, Entry>,
    insertions: u32,
    /// The last insertion or removal.
    reshaped: Event,
}

#[derive(Clone)]
pub(crate) struct Entry {
    pub key: Value,
    pub slot: Slot,
    /// Its place in the order of insertion.
    pub rank: u32,
}

/// A value as a map tells keys apart.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Key {
    Nil,
    Bool(bool),
    Int(i64),
    Byte(u8),
    Float(u64),
    String(Rc<[u8]>),
    Type(Rc<str>),
    Object(ObjectId),
}

pub(crate) struct Channel {
    pub element: TypeName,
    pub capacity: usize,
    /// The buffer, followed by the values of blocked senders.
    pub queue: VecDeque<Slot>,
    pub received: usize,
    pub closed: bool,
}

pub(crate) struct Closure {
    pub function: FunctionId,
    pub cells: Vec<(VariableId, CellId)>,
}

/// The state of a range loop.
pub(crate) struct Cursor {
    pub subject: Value,
    /// A map's keys or a string's characters, taken at the start.
    pub items: Vec<Value>,
    pub position: i64,
    pub end: i64,
}

/// An object of a type that only the host knows. All that can be learnt of it follows from its seed.
pub(crate) struct Host {
    pub seed: u64,
    origin: u64,
    pub class: Class,
    /// The members and entries that have been looked at.
    pub members: BTreeMap<Key, Slot>,
    /// When it got its present seed.
    pub changed: Event,
}

#[derive(Clone)]
pub(crate) enum Class {
    Unknown,
    Named(Rc<str>),
    Error(Rc<[u8]>),
    /// What `typeof` gives.
    Type(Rc<str>),
}

impl Class {
    /// The name under which the models know it.
    pub fn name(&self) -> Option<&str> {
        match self {
            Class::Named(name) => Some(name),
            Class::Type(_) => Some("reflect.Type"),
            Class::Unknown | Class::Error(_) => None,
        }
    }
}

pub(crate) struct Cell {
    pub variable: VariableId,
    pub slot: Slot,
    pub born: Event,
    pub stores: u32,
}

/// What an event did besides giving a value.
#[derive(Clone, Debug)]
pub(crate) enum Action {
    /// Read what `writer` had put into the object.
    Read {
        object: ObjectId,
        writer: Event,
    },
    /// Changed one entry, or with no key the object as a whole.
    Write {
        object: ObjectId,
        key: Option<Key>,
    },
    Load(CellId),
    Store(CellId),
    /// Met the outside world.
    Io,
    /// Let other tasks and escaped functions run.
    Wait,
    /// Ran code of which nothing is known.
    Unknown,
    /// Unknown code got hold of a closure of this function.
    Escape(FunctionId),
}

#[derive(Default)]
pub(crate) struct Heap {
    objects: IndexVec<ObjectId, (Object, Event)>,
    pub cells: IndexVec<CellId, Cell>,
    /// The event in progress.
    pub now: Event,
    pub(super) actions: Vec<Action>,
    pub(super) steps_left: usize,
    pub(super) memory_left: usize,
}

macro_rules! accessors {
    ($($variant:ident $ty:ident $get:ident $($get_mut:ident)?;)*) => {$(
        pub fn $get(&self, id: ObjectId) -> &$ty {
            match &self.objects[id].0 {
                Object::$variant(object) => object,
                _ => unreachable!("a value names an object of its own kind"),
            }
        }

        $(pub(super) fn $get_mut(&mut self, id: ObjectId) -> &mut $ty {
            match &mut self.objects[id].0 {
                Object::$variant(object) => object,
                _ => unreachable!("a value names an object of its own kind"),
            }
        })?
    )*};
}

impl Key {
    pub(super) fn of(value: &Value) -> Outcome<Key> {
        Ok(match value {
            Value::Nil | Value::Unassigned => Key::Nil,
            Value::Bool(value) => Key::Bool(*value),
            Value::Int(value) => Key::Int(*value),
            Value::Char(code) => Key::Int((*code).into()),
            Value::Byte(value) => Key::Byte(*value),
            Value::Float(value) => Key::Float((value + 0.0).to_bits()),
            Value::String(text) => Key::String(text.clone()),
            Value::Type(name) => Key::Type(name.clone()),
            Value::Channel(id) | Value::Closure(id) | Value::Host(id) | Value::OrderedMap(id) => {
                Key::Object(*id)
            }
            _ => return raise(format!("a {} cannot be a key", value.kind())),
        })
    }
}

/// The depth one container further in.
pub(super) fn deeper(depth: usize) -> Outcome<usize> {
    if depth < MAX_NESTING { Ok(depth + 1) } else { Err(Stop::Nesting.into()) }
}

impl Heap {
    pub(super) fn new(memory: usize) -> Heap {
        Heap { now: OUTSIDE + 1, memory_left: memory, ..Heap::default() }
    }

    accessors! {
        Bytes Buffer buffer buffer_mut;
        Array Array array array_mut;
        Table Table table table_mut;
        Channel Channel channel channel_mut;
        Closure Closure closure;
        Host Host host host_mut;
        Cursor Cursor cursor cursor_mut;
    }

    pub fn born(&self, id: ObjectId) -> Event {
        self.objects[id].1
    }

    pub fn is_channel(&self, id: ObjectId) -> bool {
        matches!(self.objects[id].0, Object::Channel(_))
    }

    pub(super) fn work(&mut self, steps: usize) -> Outcome<()> {
        let left = self.steps_left.checked_sub(steps);
        self.steps_left = left.unwrap_or(0);
        left.map(drop).ok_or(Stop::Steps.into())
    }

    /// Charges for memory. Callers do so before they allocate.
    pub(super) fn reserve(&mut self, count: usize, size: usize) -> Outcome<()> {
        self.memory_left = self.memory_left.checked_sub(count.saturating_mul(size)).ok_or(Stop::Memory)?;
        Ok(())
    }

    pub(super) fn allocate(&mut self, object: Object) -> Outcome<ObjectId> {
        self.reserve(1, size_of::<Object>())?;
        Ok(self.objects.push((object, self.now)))
    }

    pub(super) fn slot(&self, value: Value) -> Slot {
        Slot { value: value.settled(), origin: self.now }
    }

    pub(super) fn note_read(&mut self, object: ObjectId, writer: Event) {
        let repeated = matches!(self.actions.last(),
            Some(&Action::Read { object: last, writer: by }) if (last, by) == (object, writer));
        if !repeated {
            self.actions.push(Action::Read { object, writer });
        }
    }

    pub(super) fn note_write(&mut self, object: ObjectId, key: Option<Key>) {
        self.actions.push(Action::Write { object, key });
    }

    /// Logs a read of the object's first entries.
    pub(super) fn note_inspection(&mut self, object: ObjectId) {
        let writers: Vec<Event> = match &self.objects[object].0 {
            Object::Bytes(buffer) => buffer.writers.values().copied().take(INSPECTED).collect(),
            Object::Array(array) => array.slots.iter().map(|slot| slot.origin).take(INSPECTED).collect(),
            Object::Table(table) => {
                table.entries.values().map(|entry| entry.slot.origin).take(INSPECTED).collect()
            }
            Object::Host(host) => vec![host.changed],
            Object::Channel(_) => Vec::new(),
            Object::Closure(_) | Object::Cursor(_) => return,
        };
        self.note_read(object, OUTSIDE);
        writers.into_iter().for_each(|writer| self.note_read(object, writer));
    }

    /// Only what every form of a program allocates is `charged`, and SSA construction removes plain locals.
    pub(super) fn new_cell(&mut self, variable: VariableId, charged: bool) -> Outcome<CellId> {
        self.reserve(usize::from(charged), size_of::<Cell>())?;
        let slot = Slot { value: Value::Unassigned, origin: OUTSIDE };
        Ok(self.cells.push(Cell { variable, slot, born: self.now, stores: 0 }))
    }

    pub(super) fn store(&mut self, id: CellId, value: Value) {
        let cell = &mut self.cells[id];
        cell.slot = Slot { value, origin: self.now };
        cell.stores += 1;
        self.actions.push(Action::Store(id));
    }

    pub(super) fn new_string(&mut self, text: impl AsRef<[u8]>) -> Outcome {
        self.reserve(text.as_ref().len(), 1)?;
        Ok(Value::string(text))
    }

    pub(super) fn new_bytes(&mut self, data: Vec<u8>) -> Outcome {
        self.reserve(data.len(), 1)?;
        self.allocate(Object::Bytes(Buffer { data, writers: BTreeMap::new() })).map(Value::Bytes)
    }

    /// Bytes if `like` is, and else a string.
    pub(super) fn new_text(&mut self, like: &Value, text: Vec<u8>) -> Outcome {
        if matches!(like, Value::Bytes(_)) { self.new_bytes(text) } else { self.new_string(text) }
    }

    /// The contents of a string or of bytes.
    pub(super) fn text(&mut self, value: &Value) -> Outcome<Rc<[u8]>> {
        let text = match *value {
            Value::String(ref text) => text.clone(),
            Value::Bytes(id) => {
                let writers: Vec<Event> = self.buffer(id).writers.values().copied().collect();
                self.work(writers.len())?;
                self.note_read(id, OUTSIDE);
                writers.into_iter().for_each(|writer| self.note_read(id, writer));
                self.buffer(id).data.as_slice().into()
            }
            _ => return raise(format!("expected text, found {}", value.kind())),
        };
        self.work(text.len() / BYTES_PER_STEP)?;
        Ok(text)
    }

    pub(super) fn byte(&mut self, id: ObjectId, index: usize) -> Value {
        self.note_read(id, self.buffer(id).writers.get(&index).copied().unwrap_or(OUTSIDE));
        Value::Byte(self.buffer(id).data[index])
    }

    pub(super) fn set_byte(&mut self, id: ObjectId, index: usize, byte: u8) {
        let now = self.now;
        let buffer = self.buffer_mut(id);
        buffer.data[index] = byte;
        buffer.writers.insert(index, now);
        self.note_write(id, Some(Key::Int(index as i64)));
    }

    /// The values must already be of the element type.
    pub(super) fn new_list(&mut self, element: TypeName, values: Vec<Value>) -> Outcome {
        self.new_list_with_room(element, values, 0)
    }

    pub(super) fn new_list_with_room(
        &mut self,
        element: TypeName,
        values: Vec<Value>,
        capacity: usize,
    ) -> Outcome {
        let (len, capacity) = (values.len(), capacity.max(values.len()));
        self.reserve(capacity, size_of::<Slot>())?;
        let mut slots: Vec<Slot> = values.into_iter().map(|value| self.slot(value)).collect();
        slots.resize(capacity, self.slot(Value::Nil));
        let array = self.allocate(Object::Array(Array { element, slots }))?;
        Ok(Value::List(List { array, len: len as u32 }))
    }

    pub fn slots(&self, list: List) -> &[Slot] {
        &self.array(list.array).slots[..list.len as usize]
    }

    pub(super) fn capacity(&self, list: List) -> usize {
        self.array(list.array).slots.len()
    }

    pub(super) fn element_type(&self, list: List) -> TypeName {
        self.array(list.array).element.clone()
    }

    pub(super) fn element(&mut self, list: List, index: usize) -> Value {
        let Slot { value, origin } = self.slots(list)[index].clone();
        self.note_read(list.array, origin);
        value
    }

    pub(super) fn elements(&mut self, list: List) -> Outcome<Vec<Value>> {
        self.work(list.len as usize / 4)?;
        Ok((0..list.len as usize).map(|index| self.element(list, index)).collect())
    }

    /// The index may lie in the list's spare capacity.
    pub(super) fn set_element(&mut self, list: List, index: usize, value: Value) {
        let slot = self.slot(value);
        self.array_mut(list.array).slots[index] = slot;
        self.note_write(list.array, Some(Key::Int(index as i64)));
    }

    pub(super) fn new_table(&mut self, key: TypeName, value: TypeName) -> Outcome<ObjectId> {
        let table = Table { key, value, entries: BTreeMap::new(), insertions: 0, reshaped: OUTSIDE };
        self.allocate(Object::Table(table))
    }

    pub(super) fn table_len(&mut self, id: ObjectId) -> usize {
        self.note_read(id, self.table(id).reshaped);
        self.table(id).entries.len()
    }

    pub(super) fn entry(&mut self, id: ObjectId, key: &Key) -> Option<Value> {
        let slot = self.table(id).entries.get(key).map(|entry| entry.slot.clone());
        self.note_read(id, slot.as_ref().map_or(OUTSIDE, |slot| slot.origin));
        slot.map(|slot| slot.value)
    }

    /// The keys, in the order of insertion.
    pub(super) fn keys(&mut self, id: ObjectId) -> Outcome<Vec<Value>> {
        let len = self.table_len(id);
        self.work(len)?;
        Ok(self.ranked(id).into_iter().map(|entry| entry.key.clone()).collect())
    }

    pub fn ranked(&self, id: ObjectId) -> Vec<&Entry> {
        let mut entries: Vec<&Entry> = self.table(id).entries.values().collect();
        entries.sort_unstable_by_key(|entry| entry.rank);
        entries
    }

    /// The key and the value must already be of the table's types.
    pub(super) fn insert(&mut self, id: ObjectId, key: Value, value: Value) -> Outcome<()> {
        let (hashed, slot, now) = (Key::of(&key)?, self.slot(value), self.now);
        self.note_write(id, Some(hashed.clone()));
        let table = self.table_mut(id);
        if let Some(entry) = table.entries.get_mut(&hashed) {
            entry.slot = slot;
            return Ok(());
        }
        table.entries.insert(hashed, Entry { key: key.settled(), slot, rank: table.insertions });
        table.insertions += 1;
        table.reshaped = now;
        self.reserve(1, size_of::<(Key, Entry)>())
    }

    pub(super) fn remove(&mut self, id: ObjectId, key: &Key) {
        let now = self.now;
        let table = self.table_mut(id);
        if table.entries.remove(key).is_some() {
            table.reshaped = now;
            self.note_write(id, Some(key.clone()));
        }
    }

    /// Gives each entry of a new literal the origin of its operand.
    pub(super) fn credit_entries(&mut self, literal: &Value, operands: &[Value], origins: &[Event]) {
        match *literal {
            Value::List(list) => {
                for (slot, &origin) in self.array_mut(list.array).slots.iter_mut().zip(origins) {
                    slot.origin = origin;
                }
            }
            Value::Map(id) | Value::OrderedMap(id) => {
                for (pair, origins) in operands.chunks(2).zip(origins.chunks(2)) {
                    let entry =
                        Key::of(&pair[0]).ok().and_then(|key| self.table_mut(id).entries.get_mut(&key));
                    entry.into_iter().for_each(|entry| entry.slot.origin = origins[1]);
                }
            }
            _ => {}
        }
    }

    pub(super) fn new_channel(&mut self, element: TypeName, capacity: usize) -> Outcome<ObjectId> {
        let channel = Channel { element, capacity, queue: VecDeque::new(), received: 0, closed: false };
        self.allocate(Object::Channel(channel))
    }

    pub(super) fn buffered(&mut self, id: ObjectId) -> usize {
        self.note_read(id, OUTSIDE);
        self.channel(id).queue.len().min(self.channel(id).capacity)
    }

    pub(super) fn new_host(&mut self, class: Class, seed: u64) -> Outcome {
        let host = Host { seed, origin: seed, class, members: BTreeMap::new(), changed: OUTSIDE };
        self.allocate(Object::Host(host)).map(Value::Host)
    }

    pub(super) fn host_seed(&mut self, id: ObjectId) -> u64 {
        self.note_read(id, self.host(id).changed);
        self.host(id).seed
    }

    /// The seed that it was made with. A host object may stand for a number, which nothing can change.
    pub(super) fn host_origin(&self, id: ObjectId) -> u64 {
        self.host(id).origin
    }

    /// The values that can be taken out of this one.
    pub fn contents<'h>(&'h self, value: &'h Value) -> Vec<&'h Value> {
        match *value {
            Value::List(list) => self.slots(list).iter().map(|slot| &slot.value).collect(),
            Value::Map(id) | Value::OrderedMap(id) => {
                self.ranked(id).into_iter().flat_map(|entry| [&entry.key, &entry.slot.value]).collect()
            }
            Value::Channel(id) => self.channel(id).queue.iter().map(|slot| &slot.value).collect(),
            Value::Library(ref library) => library.receiver.iter().collect(),
            _ => Vec::new(),
        }
    }
}
