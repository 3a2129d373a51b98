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

/// What a validation is given, or what it gives. They differ where a schema converts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Given,
    Result,
}

impl Code<'_> {
    /// The data that a call validates, and what is known once it has passed.
    pub fn validation(&self, call: ValueId, side: Side) -> Option<(ValueId, Parts)> {
        let given =
            self.operation(call, Operation::Validates).or_else(|| self.operation(call, Operation::Judges));
        let &[schema, data] = &given?[..] else { return None };
        Some((data, self.accepted(schema, side, MAX_DEPTH, &mut 0)))
    }

    /// What the handler that a call registers is given, if that call or one before it in a chain names a schema.
    pub fn expected(&self, call: ValueId) -> Option<Parts> {
        let earlier =
            |&at: &ValueId| Some(self.members.resolve(*self.operation(at, Operation::Chains)?.first()?));
        let schemas = std::iter::successors(Some(call), earlier).take(MAX_DEPTH).filter_map(|at| {
            let mark = self.operation_mark(at, Operation::Expects)?;
            let mut given =
                self.marked_operands(at, mark).into_iter().filter(|&it| self.constant(it).is_none());
            given
                .next()
                .and_then(|it| if mark.part.is_empty() { Some(it) } else { self.entry(it, &mark.part) })
        });
        let parts = schemas.flat_map(|it| self.accepted(it, Side::Result, MAX_DEPTH, &mut 0));
        Some(Vec::from_iter(parts)).filter(|it| !it.is_empty())
    }

    /// Whether the result of a validation may have fields that its schema does not list.
    pub fn admits_others(&self, call: ValueId) -> bool {
        self.has_option(call, Operation::AdmitsOthers)
    }

    /// Whether a test accepts more than its name says.
    pub fn is_loosened(&self, call: ValueId) -> bool {
        self.has_option(call, Operation::Loosens)
    }

    /// What a schema that is no object or list says, such as a field's decorator.
    pub fn schema_safety(&self, schema: ValueId) -> Safety {
        let pattern =
            self.operation(schema, Operation::SchemaPattern).and_then(|it| self.pattern(*it.first()?, true));
        match self.does(schema, Operation::SchemaHarmless) {
            _ if self.is_loosened(schema) => Safety::NONE,
            true => Safety::without(Labels::MODELLED),
            false if self.does(schema, Operation::SchemaAddress) => {
                Safety::without(Labels::MODELLED & !Labels::of([Hazard::Url, Hazard::Redirect]))
            }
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
        let (picked, omitted) = (operands(Operation::SchemaPicks), operands(Operation::SchemaOmits));
        let parts: Parts = if instruction.op == Op::New(Container::Object)
            && self.extensions(made).next().is_none()
        {
            let field = |entry: &[ValueId]| under(&self.key(entry[0]), entry[1]);
            instruction.operands.chunks_exact(2).flat_map(field).collect()
        } else if let Some(elements) = operands(Operation::SchemaList) {
            elements.into_iter().flat_map(|it| under(ELEMENT, it)).collect()
        } else if let Some(shapes) = operands(Operation::SchemaObject) {
            // `Joi.object()` accepts any fields, until `keys` lists some.
            let is_open = |it: ValueId| {
                self.operation(self.members.resolve(it), Operation::SchemaObject)
                    .is_some_and(|it| it.is_empty())
            };
            let listed = &shapes[usize::from(shapes.len() > 1 && is_open(shapes[0]))..];
            listed.iter().flat_map(|&it| under("", it)).collect()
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
        } else if let Some((is_kept, &[whole, keys])) =
            (picked.as_deref().map(|it| (true, it))).or(omitted.as_deref().map(|it| (false, it)))
        {
            let (mut parts, keys) = (under("", whole), &self.program.values[self.members.resolve(keys)]);
            let is_named =
                |part: &str| keys.operands.iter().any(|&it| path::keys(part).next() == Some(&self.key(it)));
            // The other fields are not in the result, and have not been tested.
            parts.retain(|it| {
                side == Side::Result || (matches!(keys.op, Op::New(_)) && is_named(&it.0) == is_kept)
            });
            parts
        } else {
            anything()
        };
        let is_usable =
            parts.len() <= MAX_PARTS && parts.iter().all(|it| path::keys(&it.0).count() <= path::MAX_KEYS);
        if is_usable { parts } else { anything() }
    }
}
