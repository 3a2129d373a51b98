//! The object literals that a call is given in place, such as the descriptor of a property.

use crate::ir::{Container, Op, Program, ValueId};

/// The keys and values of an object literal that is made in the arguments of a call, and is whole when it is made.
pub(super) fn literal_entries(
    program: &Program,
    literal: ValueId,
    call: ValueId,
) -> Option<Vec<(&str, ValueId)>> {
    let (made, site) = (&program.values[literal], &program.values[call]);
    let is_added_to = |between: usize| program.values[between].operands.first() == Some(&literal);
    let is_whole = made.op == Op::New(Container::Object)
        && site.span.file == made.span.file
        && site.span.range().contains(&(made.span.start as usize))
        && !(literal.index() + 1..call.index()).any(is_added_to);
    let entry = |pair: &[ValueId]| Some((program.literal_text(pair[0])?, pair[1]));
    is_whole.then(|| made.operands.chunks_exact(2).map(entry).collect())?
}

#[derive(Clone, Copy)]
pub(super) enum Descriptor {
    Value(ValueId),
    /// With no setter.
    Getter(ValueId),
    /// It has only attributes, such as `writable`.
    Bare,
}

impl Descriptor {
    /// The one that a call of `defineProperty` spells out, unless that has a setter.
    pub fn of(program: &Program, call: ValueId) -> Option<Descriptor> {
        let &[_, _, literal] = program.values[call].as_call().filter(|it| !it.form.spread)?.arguments else {
            return None;
        };
        let entries = literal_entries(program, literal, call)?;
        match program.semantics.objects.descriptor.map(|key| Some(entries.iter().rfind(|it| it.0 == key)?.1))
        {
            [Some(value), None, None] => Some(Descriptor::Value(value)),
            [None, Some(getter), None] => Some(Descriptor::Getter(getter)),
            [None, None, None] => Some(Descriptor::Bare),
            _ => None,
        }
    }
}
