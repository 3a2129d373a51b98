//! What a validation schema lets through. The marks say which calls build one, and which apply it.

use super::access_path::{self as path, ELEMENT};
use super::code::Code;
use super::safety::Safety;
use crate::ir::{Container, Op, ValueId};
use crate::models::marks::{Hazard, Labels, Operation};

/// The calls of a schema that are followed, one inside the other, and in all.
const MAX_DEPTH: usize = 16;
const MAX_PARTS: usize = 128;

/// Access paths that together cover what is accepted, each with what is known of it.
pub(super) type Parts = Vec<(String, Safety)>;

impl Code<'_> {
    /// The data that a call validates, and what comes of that.
    pub fn validation(&self, call: ValueId) -> Option<(ValueId, Parts)> {
        let &[schema, data] = &self.operation(call, Operation::Validates)?[..] else { return None };
        Some((data, self.accepted(schema, MAX_DEPTH, &mut 0)))
    }

    /// What a schema that is no object or list says, such as a field's decorator.
    pub fn schema_safety(&self, schema: ValueId) -> Safety {
        let pattern =
            self.operation(schema, Operation::SchemaPattern).and_then(|it| self.pattern(*it.first()?, true));
        match self.does(schema, Operation::SchemaHarmless) {
            true => Safety::without(Labels::MODELLED),
            false if self.does(schema, Operation::SchemaText) => Safety::against([Hazard::Nosql]),
            false => Safety::without(pattern.map_or(Labels::NONE, |it| it.if_matched().lost)),
        }
    }

    fn accepted(&self, schema: ValueId, depth: usize, work: &mut usize) -> Parts {
        let (made, anything) = (self.members.resolve(schema), || vec![(String::new(), Safety::NONE)]);
        let (instruction, own) = (&self.program.values[made], self.schema_safety(made));
        *work += 1;
        if depth == 0 || *work > MAX_PARTS * 4 || own != Safety::NONE {
            return vec![(String::new(), own)];
        }
        let mut under = |key: &str, inner: ValueId| {
            let parts = self.accepted(inner, depth - 1, work).into_iter();
            Vec::from_iter(parts.map(|(part, safety)| ([key, &part].concat(), safety)))
        };
        let operands = |operation| self.operation(made, operation).filter(|it| !it.is_empty());
        let parts: Parts = if instruction.op == Op::New(Container::Object) && !self.is_extended(made) {
            let field = |entry: &[ValueId]| under(&self.key(entry[0]), entry[1]);
            instruction.operands.chunks_exact(2).flat_map(field).collect()
        } else if let Some(elements) = operands(Operation::SchemaList) {
            elements.into_iter().flat_map(|it| under(ELEMENT, it)).collect()
        } else if let Some(shapes) = operands(Operation::SchemaObject) {
            shapes.into_iter().flat_map(|it| under("", it)).collect()
        } else if let Some(refined) = operands(Operation::SchemaRefines) {
            under("", refined[0])
        } else {
            anything()
        };
        let is_usable =
            parts.len() <= MAX_PARTS && parts.iter().all(|it| path::keys(&it.0).count() <= path::MAX_KEYS);
        if is_usable { parts } else { anything() }
    }

    /// Whether an object literal gets more than its operands, by a spread or a computed key.
    fn is_extended(&self, made: ValueId) -> bool {
        let (program, span) = (self.program, self.program.values[made].span);
        let inside = program.values.raw[made.index() + 1..]
            .iter()
            .take_while(|it| it.span.file == span.file && it.span.start < span.end);
        inside
            .take(MAX_PARTS * 16)
            .any(|it| matches!(it.op, Op::Extend(_) | Op::Define(..)) && it.operands[0] == made)
    }
}
