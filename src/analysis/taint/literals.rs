//! The entries of object literals, and whether those may have changed.

use rustc_hash::FxHashSet;

use super::access_path as path;
use super::code::Code;
use crate::ir::{Container, Contents, Op, ValueId};
use crate::models::marks::Operation;

/// One entry of an object literal. Its key is a known name, a value, or both. A spread has neither.
pub(super) struct Entry<'a> {
    pub name: Option<&'a str>,
    pub key: Option<ValueId>,
    pub value: ValueId,
}

impl Entry<'_> {
    pub fn path(&self) -> Option<String> {
        self.name.map(path::field)
    }
}

impl<'a> Code<'a> {
    /// Those of an object literal, in order.
    pub fn entries(&self, object: ValueId) -> Vec<Entry<'a>> {
        let (values, made) = (&self.program.values, self.members.resolve(object));
        if values[made].op != Op::New(Container::Object) {
            return Vec::new();
        }
        let keyed =
            |key: ValueId, value: ValueId| Entry { name: self.literal_text(key), key: Some(key), value };
        let later = self.extensions(made).map(|(at, value)| match values[at].operands[..] {
            [_, key, _] => keyed(key, value),
            _ => Entry { name: self.program.member_name(at), key: None, value },
        });
        values[made].operands.chunks_exact(2).map(|it| keyed(it[0], it[1])).chain(later).collect()
    }

    /// Those that neither a later spread nor other code may replace.
    pub fn settled_entries(&self, object: ValueId) -> Vec<Entry<'a>> {
        let mut entries = self.entries(object);
        if entries.is_empty() || self.is_changed(self.members.resolve(object)) {
            return Vec::new();
        }
        let last_spread = entries.iter().rposition(|it| it.name.is_none() && it.key.is_none());
        entries.split_off(last_spread.map_or(0, |at| at + 1))
    }

    /// The object that an instruction writes to, takes from or adds to.
    pub fn changed_by(&self, at: ValueId) -> Option<ValueId> {
        let instruction = &self.program.values[at];
        match (instruction.op, instruction.as_call()) {
            (Op::Set(_) | Op::Delete(_) | Op::Extend(Contents::Elements), _) => Some(instruction.operands[0]),
            (_, Some(call)) => {
                let modified =
                    self.hints.callees(at).library.iter().find_map(|it| call.arguments.get(it.modifies?));
                modified.copied().or_else(|| self.operation(at, Operation::Adds)?.first().copied())
            }
            _ => None,
        }
    }

    pub(super) fn find_changed(&self) -> FxHashSet<ValueId> {
        self.instructions().filter_map(|at| self.changed_by(at)).map(|it| self.members.resolve(it)).collect()
    }
}
