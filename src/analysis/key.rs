//! The keys of containers, as far as literals and named symbols tell them.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::cells::Cells;
use crate::ir::{Access, Constant, ConstantId, Op, Program, ValueId, VariableId};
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

pub(super) struct Keys {
    /// Those of [`crate::ir::ObjectModel`], whether or not the program mentions them.
    pub prototype: Key,
    pub constructor: Key,
    pub proto: Key,
    pub length: Key,
    pub iterator: Key,
    pub async_iterator: Key,
    pub then: Key,
    /// The key that each constant spells.
    constants: IndexVec<ConstantId, Key>,
    /// A name for each variable that holds one new symbol throughout a run.
    symbols: FxHashMap<VariableId, Key>,
}

pub(super) fn keys(program: &mut Program, cells: &Cells) -> Keys {
    let model = &program.semantics.objects;
    // Without an object model, they are keys that no instruction has.
    let [prototype, constructor, proto, length, iterator, async_iterator, then] = [
        model.prototype,
        model.constructor,
        model.proto,
        model.length,
        model.iterator,
        model.async_iterator,
        model.then,
    ]
    .map(|name| Key::Name(program.names.get_or_intern_static(if name.is_empty() { "@@" } else { name })));
    let key = |constant: &Constant| match constant {
        &Constant::Int(index) => u32::try_from(index).map_or(Key::Unknown, Key::Index),
        &Constant::Number(bits) if f64::from(f64::from_bits(bits) as u32) == f64::from_bits(bits) => {
            Key::Index(f64::from_bits(bits) as u32)
        }
        Constant::String(text) if text.len() <= LONGEST_NAME => {
            str::from_utf8(text).map_or(Key::Unknown, |name| match name.starts_with("@@") {
                // The names of symbols start so.
                true => Key::Name(program.names.get_or_intern(format!("@@'{name}"))),
                false => Key::Name(program.names.get_or_intern(name)),
            })
        }
        _ => Key::Unknown,
    };
    let constants = program.constants.iter().map(key).collect();
    let holders: Vec<_> =
        program.variables.indices().filter(|&it| holds_symbol(program, cells, it)).collect();
    let name = |holder: VariableId| (holder, Key::Name(program.names.get_or_intern(format!("@@{holder:?}"))));
    let symbols = holders.into_iter().map(name).collect();
    Keys { prototype, constructor, proto, length, iterator, async_iterator, then, constants, symbols }
}

/// Whether it is the first variable to get the result of a `Symbol()` that runs once. Reads through any other
/// count as unknown keys, so no symbol has two names.
fn holds_symbol(program: &Program, cells: &Cells, variable: VariableId) -> bool {
    let Some(store) = cells.only_store(program, variable) else { return false };
    let made = program.origin(program.values[store].operands[0]);
    let is_maker = |callee: ValueId| matches!(program.values[callee].op, Op::Global(name) if program.name(name) == program.semantics.objects.symbol_maker);
    program.values[made].as_call().is_some_and(|call| call.form.binds_this && is_maker(call.callee))
        && (made.index() + 1..store.index()).all(|between| program.values[between].op == Op::Copy)
        && made < store
        && cells.is_single(program, variable)
}

/// The key that an operand is.
pub(super) fn key_of(program: &Program, keys: &Keys, operand: ValueId) -> Key {
    match program.values[operand].op {
        Op::Constant(id) => keys.constants[id],
        Op::Load(variable) | Op::FreeValue(variable) => {
            keys.symbols.get(&variable).copied().unwrap_or(Key::Unknown)
        }
        _ => Key::Unknown,
    }
}

/// The same, where a number and its digits name one property.
pub(super) fn property_key(program: &Program, keys: &Keys, operand: ValueId) -> Key {
    match key_of(program, keys, operand) {
        Key::Name(name) => named_property(program, name),
        key => key,
    }
}

fn named_property(program: &Program, name: Symbol) -> Key {
    let text = program.name(name);
    let is_canonical = text == "0" || text.starts_with(|first| matches!(first, '1'..='9'));
    is_canonical.then(|| text.parse().ok()).flatten().map_or(Key::Name(name), Key::Index)
}

/// The key that an instruction reads or writes.
pub(super) fn key_at(program: &Program, keys: &Keys, access: ValueId) -> Key {
    let instruction = &program.values[access];
    match instruction.op {
        Op::Get(access)
        | Op::Set(access)
        | Op::SetReceiver(access)
        | Op::Define(access, _)
        | Op::Delete(access) => match access {
            Access::Member(name) => Key::Name(name),
            Access::Property(name) => named_property(program, name),
            Access::Computed => property_key(program, keys, instruction.operands[1]),
            Access::DynamicMember | Access::Index => key_of(program, keys, instruction.operands[1]),
        },
        Op::Extract { index, .. } | Op::Element(index) => Key::Index(index),
        _ => Key::Unknown,
    }
}
