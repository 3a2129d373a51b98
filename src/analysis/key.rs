//! The keys of containers, as far as literals tell them.

use index_vec::IndexVec;

use crate::ir::{Access, Constant, ConstantId, Op, Program, ValueId};
use crate::source::Symbol;

/// Which entry of a container. `o.f` and `o["f"]` have one key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Key {
    Name(Symbol),
    /// Never negative.
    Index(u32),
    /// Any entry, or the container as a whole.
    Unknown,
}

/// Longer strings are text, not names.
const LONGEST_NAME: usize = 80;

pub(super) type Keys = IndexVec<ConstantId, Key>;

/// The key that each constant spells.
pub(super) fn keys(program: &mut Program) -> Keys {
    let key = |constant: &Constant| match constant {
        &Constant::Int(index) => u32::try_from(index).map_or(Key::Unknown, Key::Index),
        Constant::String(text) if text.len() <= LONGEST_NAME => {
            str::from_utf8(text).map_or(Key::Unknown, |name| Key::Name(program.names.get_or_intern(name)))
        }
        _ => Key::Unknown,
    };
    program.constants.iter().map(key).collect()
}

/// The key that an operand is.
pub(super) fn key_of(program: &Program, keys: &Keys, operand: ValueId) -> Key {
    match program.values[operand].op {
        Op::Constant(id) => keys[id],
        _ => Key::Unknown,
    }
}

/// The key that an instruction reads or writes.
pub(super) fn key_at(program: &Program, keys: &Keys, access: ValueId) -> Key {
    let instruction = &program.values[access];
    match instruction.op {
        Op::Get(Access::Member(name))
        | Op::Set(Access::Member(name))
        | Op::SetReceiver(Access::Member(name)) => Key::Name(name),
        Op::Get(_) | Op::Set(_) | Op::SetReceiver(_) => key_of(program, keys, instruction.operands[1]),
        Op::Extract { index, .. } => Key::Index(index),
        _ => Key::Unknown,
    }
}
