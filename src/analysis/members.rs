//! What a member holds, where the program stores it in one place only: an export, a setting, a field of a class.
//!
//! This is a best effort. Writes under a computed key, and those of code that was not analysed, are ignored.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Analysis;
use crate::ir::{Constant, Container, Definition, Op, ValueId};

/// A name that is stored in more places than this is not looked up.
const MAX_STORES: usize = 16;
/// How many members are looked up for one value.
const MAX_LOOKUPS: usize = 4;

/// By name, each object with the value that it is given.
type Stores = FxHashMap<Box<[u8]>, SmallVec<[(ValueId, ValueId); 2]>>;

pub(crate) struct Members<'a> {
    analysis: &'a Analysis<'a>,
    stores: OnceLock<Stores>,
}

impl<'a> Members<'a> {
    pub fn new(analysis: &'a Analysis<'a>) -> Members<'a> {
        Members { analysis, stores: OnceLock::new() }
    }

    /// Like [`Analysis::resolve`], and also behind members.
    pub fn resolve(&self, value: ValueId) -> ValueId {
        let first = self.analysis.resolve(value);
        std::iter::successors(Some(first), |&read| self.stored(read))
            .take(MAX_LOOKUPS + 1)
            .last()
            .unwrap_or(first)
    }

    /// What a read gives, if that is stored in one place.
    pub fn stored(&self, read: ValueId) -> Option<ValueId> {
        let (analysis, program) = (self.analysis, &self.analysis.program);
        let Op::Get(_) = program.values[read].op else { return None };
        let objects = self.own_objects(program.values[read].operands[0]);
        let name = program.member_name(read).filter(|_| !objects.is_empty())?;
        let stores = self.stores.get_or_init(|| self.find_stores()).get(name.as_bytes());
        let mut values = (stores.filter(|stores| stores.len() <= MAX_STORES)?.iter())
            .filter(|&&(object, _)| self.own_objects(object).iter().any(|it| objects.contains(it)))
            .map(|&(_, value)| analysis.resolve(value));
        let first = values.next()?;
        values.all(|other| other == first).then_some(first)
    }

    /// The places in the program where the object may have been made.
    fn own_objects(&self, object: ValueId) -> SmallVec<[u32; 4]> {
        let mut classes = self.analysis.alias_classes(object);
        classes.retain(|class| *class != 0);
        classes
    }

    fn find_stores(&self) -> Stores {
        let program = &self.analysis.program;
        let mut stores = Stores::default();
        // A field is `undefined` until it is set up.
        let mut add = |name: &[u8], object: ValueId, value: ValueId| {
            if program.literal(value) != Some(&Constant::Undefined) {
                stores.entry(name.into()).or_default().push((object, value));
            }
        };
        for (at, instruction) in program.values.iter_enumerated() {
            match (instruction.op, &instruction.operands[..]) {
                (Op::Set(_) | Op::Define(_, Definition::Value), &[object, .., value]) => {
                    if let Some(name) = program.member_name(at) {
                        add(name.as_bytes(), object, value);
                    }
                }
                (Op::New(Container::Map(_) | Container::Object), entries) => {
                    for entry in entries.chunks_exact(2) {
                        if let Some(Constant::String(name)) = program.literal(entry[0]) {
                            add(name, at, entry[1]);
                        }
                    }
                }
                _ => {}
            }
        }
        stores
    }
}
