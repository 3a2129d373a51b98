//! The world outside the program, made up from a seed: values of a declared type, the members of host
//! objects, and what unknown code does to whatever has escaped to it.
//!
//! On an even seed the world is *gentle*, so that scripts get far. On an odd one it is *harsh*, and does
//! all that the models allow.

use std::rc::Rc;

use fastrand::Rng;
use rustc_hash::FxHashSet;

use super::Machine;
use super::convert::Freedom;
use super::digest::mix;
use super::heap::{Action, Class, Key};
use super::value::{CellId, Fault, Foreign, OUTSIDE, ObjectId, Outcome, Slot, Value, raise};
use crate::ir::TypeName;
use crate::models::Type;

const INTS: [i64; 12] = [0, 0, 1, 1, 1, 2, 2, 3, 5, 10, 200, 200];
const HARSH_INTS: [i64; 8] = [-1, -7, 64, 97, 1 << 53, i64::MAX - 1, i64::MAX, i64::MIN];
const FLOATS: [f64; 4] = [0.1, 1.0, 2.5, 100.0];
const HARSH_FLOATS: [f64; 4] = [0.0, -0.0, f64::NAN, f64::INFINITY];
const STRINGS: [&str; 6] =
    ["", "1", "42", "some text", "a.b/c:1,d=e f", "first line\r\nsecond 中\r\n\r\nlast"];

pub(super) struct World<'a> {
    pub seed: u64,
    pub rng: Rng,
    pub is_harsh: bool,
    words: &'a [Rc<[u8]>],
    /// The objects and closures that unknown code holds, in the order in which it got them.
    escaped: Vec<Value>,
    known: FxHashSet<(ObjectId, u32)>,
    /// The variables that `eval` has seen.
    pub cells: Vec<CellId>,
}

impl World<'_> {
    pub fn new(seed: u64, words: &[Rc<[u8]>]) -> World<'_> {
        World {
            seed,
            rng: Rng::with_seed(mix(seed, "world")),
            is_harsh: seed % 2 == 1,
            words,
            escaped: Vec::new(),
            known: FxHashSet::default(),
            cells: Vec::new(),
        }
    }

    /// Whether a call gives an error. On every fourth seed none does.
    pub fn gives_error(&self, rng: &mut Rng) -> bool {
        !self.seed.is_multiple_of(4) && rng.u8(..8) == 0
    }

    pub fn escaped_function(&self, rng: &mut Rng) -> Option<Value> {
        let closures: Vec<&Value> = self.escaped.iter().filter(|value| value.is_function()).collect();
        rng.choice(closures).cloned()
    }
}

/// What seeded values are made from.
pub(super) struct Supply {
    pub rng: Rng,
    /// The values that each type variable may stand for.
    pub bindings: Vec<(char, Value)>,
    /// Where any value will do, it may be one that has escaped.
    pub hands_back: bool,
}

impl Supply {
    pub fn new(seed: u64) -> Supply {
        Supply { rng: Rng::with_seed(seed), bindings: Vec::new(), hands_back: false }
    }

    /// Whether there is a value of the type.
    pub fn can_make(&self, ty: &Type) -> bool {
        match ty {
            Type::Variable(letter) => self.bindings.iter().any(|(bound, _)| bound == letter),
            Type::Union(members) => members.iter().any(|member| self.can_make(member)),
            _ => true,
        }
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }
}

/// The type that a container of such values enforces.
fn enforced(ty: &Type) -> TypeName {
    match ty {
        Type::Bool => TypeName::Bool,
        Type::Int => TypeName::Int,
        Type::Byte => TypeName::Byte,
        Type::Float => TypeName::Float,
        Type::String => TypeName::String,
        Type::Bytes => TypeName::Bytes,
        Type::List(element) => TypeName::List(enforced(element).into()),
        Type::Map(key, value) => TypeName::Map(enforced(key).into(), enforced(value).into()),
        _ => TypeName::Any,
    }
}

impl Machine<'_> {
    /// A supply for code that may give something else each time.
    pub(super) fn outside_supply(&mut self) -> Supply {
        Supply { hands_back: true, ..Supply::new(self.world.rng.u64(..)) }
    }

    /// Makes objects that count as having been there before the run, although no one had looked at them.
    pub(super) fn backdated(&mut self, make: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let (now, logged) = (std::mem::replace(&mut self.heap.now, OUTSIDE), self.heap.actions.len());
        let made = make(self);
        self.heap.now = now;
        self.heap.actions.truncate(logged);
        made
    }

    pub(super) fn preexisting(&mut self, ty: &Type, seed: u64) -> Outcome {
        self.backdated(|machine| machine.seeded(ty, &mut Supply::new(seed)))
    }

    /// Some value of the type.
    pub(super) fn seeded(&mut self, ty: &Type, supply: &mut Supply) -> Outcome {
        let odd = self.world.is_harsh && supply.rng.u8(..6) == 0;
        Ok(match ty {
            Type::Undefined
            | Type::Null
            | Type::Number
            | Type::BigInt
            | Type::Symbol
            | Type::Object
            | Type::Array(_)
            | Type::Instance(_) => unreachable!("the audit runs Yak only"),
            Type::Any => return self.anything(supply),
            Type::Nil => Value::Nil,
            Type::Bool => Value::Bool(supply.rng.bool()),
            Type::Int => Value::Int(supply.pick(if odd { &HARSH_INTS } else { &INTS })),
            Type::Byte => Value::Byte(supply.rng.u8(..)),
            Type::Float => Value::Float(supply.pick(if odd { &HARSH_FLOATS } else { &FLOATS })),
            Type::String => Value::String(self.word(supply)),
            Type::Bytes => self.heap.new_bytes(self.word(supply).to_vec())?,
            Type::Error if self.world.gives_error(&mut supply.rng) => {
                self.heap.new_host(Class::Error(b"seeded error".as_slice().into()), supply.rng.u64(..))?
            }
            Type::Error => Value::Nil,
            Type::Named(_) if odd && supply.rng.bool() => Value::Nil,
            Type::Named(name) => self.heap.new_host(Class::Named((**name).into()), supply.rng.u64(..))?,
            Type::Function(signature) => {
                let signature = signature.as_deref().cloned();
                Value::Foreign(Rc::new(Foreign { seed: supply.rng.u64(..), signature }))
            }
            Type::List(element) => {
                let values = self.several(element, supply)?;
                self.heap.new_list(enforced(element), values)?
            }
            Type::Channel(element) => {
                let values = self.several(element, supply)?;
                let id = self.heap.new_channel(enforced(element), values.len())?;
                let queue = values.into_iter().map(|value| self.heap.slot(value)).collect();
                let channel = self.heap.channel_mut(id);
                (channel.queue, channel.closed) = (queue, true);
                Value::Channel(id)
            }
            Type::Map(key, value) => Value::Map(self.seeded_table(key, value, supply)?),
            Type::OrderedMap => Value::OrderedMap(self.seeded_table(&Type::String, &Type::Any, supply)?),
            Type::Variable(letter) => {
                let bound: Vec<_> = supply.bindings.iter().filter(|(bound, _)| bound == letter).collect();
                let Some((_, value)) = supply.rng.choice(bound) else { return raise("no such element") };
                value.clone()
            }
            Type::Union(members) => {
                let possible: Vec<&Type> = members.iter().filter(|member| supply.can_make(member)).collect();
                let member = supply.rng.choice(possible).unwrap_or(&members[0]);
                return self.seeded(member, supply);
            }
        })
    }

    fn word(&self, supply: &mut Supply) -> Rc<[u8]> {
        match supply.rng.choice(self.world.words) {
            Some(word) if supply.rng.bool() => word.clone(),
            _ => supply.pick(&STRINGS).as_bytes().into(),
        }
    }

    fn several(&mut self, ty: &Type, supply: &mut Supply) -> Outcome<Vec<Value>> {
        let count = if supply.can_make(ty) { supply.pick(&[0, 1, 2, 2, 2, 3, 3, 4]) } else { 0 };
        (0..count).map(|_| self.seeded(ty, supply)).collect()
    }

    fn seeded_table(&mut self, key: &Type, value: &Type, supply: &mut Supply) -> Outcome<ObjectId> {
        let table = self.heap.new_table(enforced(key), enforced(value))?;
        let keys = if supply.can_make(value) { self.several(key, supply)? } else { Vec::new() };
        for key in keys.into_iter().filter(|key| Key::of(key).is_ok()) {
            let value = self.seeded(value, supply)?;
            self.heap.insert(table, key, value)?;
        }
        Ok(table)
    }

    /// Mostly a host object, on which every operation works.
    fn anything(&mut self, supply: &mut Supply) -> Outcome {
        let harsh = self.world.is_harsh;
        if harsh && supply.hands_back && !self.world.escaped.is_empty() && supply.rng.u8(..3) == 0 {
            return Ok(supply.pick(&self.world.escaped));
        }
        let ty = match supply.rng.u8(..if harsh { 20 } else { 255 }) {
            0..=2 => Type::Int,
            3..=4 => Type::String,
            5 => Type::Nil,
            6 => supply.pick(&[Type::Bool, Type::Byte, Type::Bytes]),
            7 => Type::Float,
            8 => Type::List(supply.pick(&[Type::Int, Type::Float, Type::String]).into()),
            9 => Type::Map(Type::String.into(), Type::Int.into()),
            _ => return self.heap.new_host(Class::Unknown, supply.rng.u64(..)),
        };
        self.seeded(&ty, supply)
    }

    fn host_key(&self, key: &Value) -> Key {
        match Key::of(key) {
            Ok(Key::Object(_)) | Err(_) => Key::Float(self.heap.digest([key]).hash),
            Ok(key) => key,
        }
    }

    /// A member, entry or element of a host object. It stays the same until something changes the object.
    pub(super) fn host_member(&mut self, id: ObjectId, key: &Value) -> Outcome {
        let key = self.host_key(key);
        if let Some(Slot { value, origin }) = self.heap.host(id).members.get(&key).cloned() {
            self.heap.note_read(id, origin);
            return Ok(value);
        }
        let seed = mix(self.heap.host_seed(id), &key);
        self.seed_member(id, key, seed, self.heap.host(id).changed)
    }

    /// The host converts what it is given, so the member need not be that value afterwards.
    pub(super) fn set_host_member(&mut self, id: ObjectId, key: &Value, value: Value) -> Outcome<()> {
        let key = self.host_key(key);
        self.escape(&value);
        self.heap.note_write(id, Some(key.clone()));
        self.seed_member(id, key, self.heap.digest([&value]).hash, self.heap.now).map(drop)
    }

    fn seed_member(&mut self, id: ObjectId, key: Key, seed: u64, origin: u32) -> Outcome {
        let declared = match (&self.heap.host(id).class, &key) {
            (Class::Named(class), Key::String(name)) => {
                self.models.field(class, &String::from_utf8_lossy(name))
            }
            _ => None,
        };
        let value = match declared {
            Some(ty) => self.preexisting(ty, seed)?,
            // The member may be a method, which a host object can stand for and other values cannot.
            None if !seed.is_multiple_of(8) || !self.world.is_harsh => {
                self.backdated(|machine| machine.heap.new_host(Class::Unknown, seed))?
            }
            None => self.preexisting(&Type::Any, seed)?,
        };
        self.heap.host_mut(id).members.insert(key, Slot { value: value.clone(), origin });
        Ok(value)
    }

    /// Gives a host object new members and new answers.
    pub(super) fn reseed(&mut self, id: ObjectId, seed: u64) {
        let host = self.heap.host_mut(id);
        if matches!(host.class, Class::Unknown | Class::Named(_)) {
            host.seed = seed;
            host.members.clear();
        }
    }

    /// Hands a value, and all that it now contains, to unknown code.
    pub(super) fn escape(&mut self, value: &Value) {
        let mut queue = vec![value.clone()];
        while let Some(value) = queue.pop() {
            let identity = match value {
                Value::Closure(id) => Some((id, 0)),
                Value::List(list) => Some((list.array, list.len)),
                _ => value.object().map(|id| (id, 0)),
            };
            if identity.is_some_and(|identity| !self.world.known.insert(identity)) {
                continue;
            }
            queue.extend(self.heap.contents(&value).into_iter().filter(|part| part.leads_on()).cloned());
            if let Value::Closure(id) = value {
                self.heap.actions.push(Action::Escape(self.heap.closure(id).function));
            }
            self.world.escaped.extend(identity.map(|_| value));
        }
    }

    /// Unknown code looks at one escaped object again, and changes it or an exposed variable.
    pub(super) fn meddle(&mut self) -> Outcome<()> {
        let mut supply = self.outside_supply();
        if let Some(&cell) = supply.rng.choice(&self.world.cells)
            && supply.rng.bool()
        {
            return self.assign_exposed(cell, &mut supply);
        }
        // The latest arrivals are the likeliest to matter.
        let recent = self.world.escaped.len().saturating_sub(supply.pick(&[2, 8, usize::MAX]));
        let Some(target) = supply.rng.choice(&self.world.escaped[recent..]).cloned() else { return Ok(()) };
        let contents: Vec<Value> = self.heap.contents(&target).into_iter().cloned().collect();
        self.heap.work(contents.len() / 4)?;
        contents.iter().for_each(|part| self.escape(part));
        let value = self.anything(&mut supply)?;
        self.escape(&value);
        self.disturb(&target, Some(value), &mut supply.rng)
    }

    pub(super) fn assign_exposed(&mut self, cell: CellId, supply: &mut Supply) -> Outcome<()> {
        self.escape(&self.heap.cells[cell].slot.value.clone());
        let value = self.anything(supply)?;
        self.heap.store(cell, value);
        Ok(())
    }

    /// Changes an object somehow. With no value to put in, it only moves or removes what is there.
    pub(super) fn disturb(&mut self, target: &Value, value: Option<Value>, rng: &mut Rng) -> Outcome<()> {
        match *target {
            Value::List(list) if list.len > 0 => {
                let ty = self.heap.element_type(list);
                let value = match value {
                    Some(value) => self.fitted(value, &ty)?,
                    None => self.heap.element(list, rng.usize(..list.len as usize)),
                };
                self.heap.set_element(list, rng.usize(..list.len as usize), value);
            }
            Value::Bytes(id) if !self.heap.buffer(id).data.is_empty() => {
                self.heap.set_byte(id, rng.usize(..self.heap.buffer(id).data.len()), rng.u8(..));
            }
            Value::Map(id) | Value::OrderedMap(id) => {
                let (key_type, value_type) =
                    (self.heap.table(id).key.clone(), self.heap.table(id).value.clone());
                let key = rng.choice(self.heap.keys(id)?).filter(|_| value.is_none() || rng.u8(..4) > 0);
                match (key, value.filter(|_| rng.u8(..8) > 0)) {
                    (Some(key), None) => self.heap.remove(id, &Key::of(&key)?),
                    (key, Some(value)) => {
                        let key =
                            key.unwrap_or_else(|| Value::String(self.word(&mut Supply::new(rng.u64(..)))));
                        let (key, value) = (self.fitted(key, &key_type)?, self.fitted(value, &value_type)?);
                        if Key::of(&key).is_ok() {
                            self.heap.insert(id, key, value)?;
                        }
                    }
                    (None, None) => {}
                }
            }
            Value::Host(id) => {
                self.reseed(id, rng.u64(..));
                self.heap.host_mut(id).changed = self.heap.now;
                self.heap.note_write(id, None);
            }
            _ => {}
        }
        Ok(())
    }

    /// The value if it converts to the type, and else the type's zero.
    fn fitted(&mut self, value: Value, ty: &TypeName) -> Outcome {
        match self.heap.coerce(value, ty, Freedom::Element) {
            Err(Fault::Raise(_)) => self.heap.zero(ty),
            fitted => fitted,
        }
    }
}
