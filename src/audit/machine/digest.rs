//! Hashes of what values are and contain. They never depend on where an object lies in the heap, so two
//! forms of one program give the same digests.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;
use xxhash_rust::xxh3::Xxh3Default;

use super::heap::Heap;
use super::value::{ObjectId, Value};

/// Values that one digest looks at.
const DIGEST_VALUES: usize = 256;

/// Bytes of one text that a digest looks at.
const DIGEST_BYTES: usize = 4096;

pub(crate) struct Digest {
    pub hash: u64,
    /// It covers everything that the values contain.
    pub complete: bool,
    /// The objects that it looked into.
    pub objects: Vec<ObjectId>,
    /// The closures that it met. Only their functions are in the hash.
    pub closures: Vec<ObjectId>,
}

/// Mixes anything hashable into a seed.
pub(crate) fn mix(seed: u64, part: impl Hash) -> u64 {
    let mut hasher = FxHasher::default();
    (seed, part).hash(&mut hasher);
    fastrand::Rng::with_seed(hasher.finish()).u64(..)
}

impl Heap {
    pub fn digest<'v>(&'v self, values: impl IntoIterator<Item = &'v Value>) -> Digest {
        let mut queue: Vec<&Value> = values.into_iter().collect();
        // Equal digests are taken for equal values, and the faster hash gives one for `(MIN, 0)` and `(0, MIN)`.
        let mut hasher = Xxh3Default::new();
        let (mut complete, mut objects, mut closures, mut next) = (true, Vec::new(), Vec::new(), 0);
        while let Some(&value) = queue.get(next) {
            next += 1;
            value.kind().hash(&mut hasher);
            objects.extend(value.object());
            let mut text = |text: &[u8]| {
                complete &= text.len() <= DIGEST_BYTES;
                (text.len(), &text[..text.len().min(DIGEST_BYTES)]).hash(&mut hasher);
            };
            let mut size = 0;
            match *value {
                Value::String(ref bytes) => text(bytes),
                Value::Bytes(id) => text(&self.buffer(id).data),
                Value::Type(ref name) | Value::Module(ref name) => text(name.as_bytes()),
                Value::Library(ref library) => text(library.model.name.as_bytes()),
                Value::Bool(value) => value.hash(&mut hasher),
                Value::Float(value) => (!value.is_nan()).then_some(value.to_bits()).hash(&mut hasher),
                Value::Foreign(ref foreign) => foreign.seed.hash(&mut hasher),
                Value::Host(id) => {
                    // What the program has stored in a host object is not in its seed.
                    complete &= self.host(id).members.is_empty();
                    self.host(id).seed.hash(&mut hasher);
                }
                Value::Closure(id) => {
                    closures.push(id);
                    self.closure(id).function.hash(&mut hasher);
                }
                Value::List(list) => {
                    size = list.len as usize;
                    (&self.array(list.array).element, self.capacity(list)).hash(&mut hasher);
                }
                Value::Map(id) | Value::OrderedMap(id) => {
                    size = 2 * self.table(id).entries.len();
                    (&self.table(id).key, &self.table(id).value).hash(&mut hasher);
                }
                Value::Channel(id) => {
                    complete = false;
                    size = self.channel(id).queue.len();
                }
                _ => value.integer().hash(&mut hasher),
            }
            size.hash(&mut hasher);
            if queue.len() + size <= DIGEST_VALUES {
                queue.extend(self.contents(value));
            } else {
                complete = false;
            }
        }
        Digest { hash: hasher.finish(), complete, objects, closures }
    }
}
