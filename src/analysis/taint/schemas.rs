//! What a validation schema lets through. The marks say which calls build one, and which apply it.

use super::access_path::{self as path, ELEMENT};
use super::code::Code;
use super::safety::Safety;
use crate::ir::{Constant, Container, Op, ValueId};
use crate::models::marks::{Hazard, Labels, Mark, Operation, Place};

/// The calls of a schema that are followed, one inside the other, and in all.
const MAX_DEPTH: usize = 16;
const MAX_PARTS: usize = 128;

/// Access paths that together cover what is accepted, each with what is known of it.
pub(super) type Parts = Vec<(String, Safety)>;

/// What a validation is given, or what it gives. They differ where a schema converts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Given,
    Result,
}

impl Code<'_> {
    /// The data that a call validates, and what is known once it has passed.
    pub fn validation(&self, call: ValueId, side: Side) -> Option<(ValueId, Parts)> {
        let &[schema, data] = &self.operation(call, Operation::Validates)?[..] else { return None };
        Some((data, self.accepted(schema, side, MAX_DEPTH, &mut 0)))
    }

    /// Whether the result of a validation may hold what its schema has not accepted: further fields, or anything at all
    /// where nothing reads the verdict.
    pub fn passes_unchecked(&self, call: ValueId) -> bool {
        let admits = |mark: &Mark| match self.marked_operands(call, mark).first() {
            Some(&options) => self
                .entry(options, &mark.part)
                .is_some_and(|it| self.constant(it) != Some(&Constant::Bool(false))),
            None => mark.place == Place::Value,
        };
        let is_verdict = |at: ValueId| {
            self.does(at, Operation::Rejected) && self.awaited(self.program.values[at].operands[0]) == call
        };
        let is_verdict_read = || self.program.values_of(self.program.function_of(call)).any(is_verdict);
        self.operation_mark(call, Operation::AdmitsOthers).is_some_and(admits)
            || (self.does(call, Operation::Reports) && !is_verdict_read())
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

    fn accepted(&self, schema: ValueId, side: Side, depth: usize, work: &mut usize) -> Parts {
        let (made, anything) = (self.members.resolve(schema), || vec![(String::new(), Safety::NONE)]);
        let (instruction, own) = (&self.program.values[made], self.schema_safety(made));
        *work += 1;
        if side == Side::Given && self.does(made, Operation::SchemaCoerces) {
            return anything();
        }
        if depth == 0 || *work > MAX_PARTS * 4 || own != Safety::NONE {
            return vec![(String::new(), own)];
        }
        let mut under = |key: &str, inner: ValueId| {
            let parts = self.accepted(inner, side, depth - 1, work).into_iter();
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
        } else if let Some(choices) =
            operands(Operation::SchemaChoice).map(|it| &self.program.values[self.resolve(it[0])])
        {
            let each = choices
                .operands
                .iter()
                .filter(|_| choices.op == Op::New(Container::Array))
                .flat_map(|&it| under("", it));
            let common = each
                .map(|(part, safety)| if part.is_empty() { safety } else { Safety::NONE })
                .reduce(Safety::or);
            vec![(String::new(), common.unwrap_or_default())]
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
