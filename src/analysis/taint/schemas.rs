//! What a validation schema lets through. The marks say which calls build one, and which apply it.

use super::access_path::{self as path, ANY, ELEMENT};
use super::code::{Code, TEXTLESS};
use super::json_schemas::JsonSchema;
use super::safety::Safety;
use crate::ir::{Container, Op, ValueId};
use crate::models::marks::{Hazard, Labels, Operation, Place};

/// The calls of a schema that are followed, one inside the other, and in all.
const MAX_DEPTH: usize = 16;
const MAX_PARTS: usize = 128;

/// Access paths that together cover what is accepted, each with what is known of it.
pub(super) type Parts = Vec<(String, Safety)>;

/// The same parts, of what lies at this path.
pub(super) fn below(above: &str, parts: Parts) -> Parts {
    parts.into_iter().map(|(part, safety)| ([above, &part].concat(), safety)).collect()
}

/// What a validation is given, or what it gives. They differ where a schema converts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Given,
    Result,
}

/// Where one schema lies, among those that are read for a call.
#[derive(Clone, Copy)]
struct Reading {
    side: Side,
    /// An object literal here is JSON Schema, and not a schema for each field.
    is_json: bool,
    depth: usize,
}

/// The same, as guards need it: what holds of every element holds of the list, and a field that is covered twice is either.
fn as_tested(parts: Parts) -> Parts {
    let spelt = |part: &str| -> String {
        path::keys(part.trim_end_matches(ELEMENT)).map(|key| if key == ELEMENT { ANY } else { key }).collect()
    };
    let parts = Vec::from_iter(parts.into_iter().map(|(part, safety)| (spelt(&part), safety)));
    let weakest = |(part, own): &(String, Safety)| {
        let covering = parts.iter().filter(|it| path::covers(&it.0, part));
        (part.clone(), covering.fold(*own, |all, it| all.or(it.1)))
    };
    parts.iter().map(weakest).collect()
}

impl Code<'_> {
    /// The data that a call validates, and what is known once it has passed.
    pub fn validation(&self, call: ValueId, side: Side) -> Option<(ValueId, Parts)> {
        self.validated_by(call).map(|(schema, data)| (data, self.accepts(call, schema, side)))
    }

    /// The schema and the data of such a call. A schema that was compiled is itself the callee.
    pub fn validated_by(&self, call: ValueId) -> Option<(ValueId, ValueId)> {
        let mark = self
            .operation_mark(call, Operation::Validates)
            .or_else(|| self.operation_mark(call, Operation::Judges))?;
        match (&mark.place, &self.marked_operands(call, mark)[..]) {
            (_, &[schema, data]) => Some((schema, data)),
            (Place::Operands(all), &[data]) if all.len() == 1 => Some((self.call(call)?.callee, data)),
            _ => None,
        }
    }

    /// What a schema lets through, where this call applies it.
    pub fn accepts(&self, call: ValueId, schema: ValueId, side: Side) -> Parts {
        let reading = Reading { side, is_json: self.does(call, Operation::SchemaJson), depth: MAX_DEPTH };
        let parts = self.accepted(schema, reading, &mut 0);
        if side == Side::Result { parts } else { as_tested(parts) }
    }

    /// What the handler that a call registers is given, if that call or one before it in a chain names a schema.
    pub fn expected(&self, call: ValueId) -> Option<Parts> {
        let earlier =
            |&at: &ValueId| Some(self.members.resolve(*self.operation(at, Operation::Chains)?.first()?));
        let schemas = std::iter::successors(Some(call), earlier).take(MAX_DEPTH).filter_map(|at| {
            let mark = self.operation_mark(at, Operation::Expects)?;
            let mut given =
                self.marked_operands(at, mark).into_iter().filter(|&it| self.constant(it).is_none());
            self.selected(given.next()?, mark)
        });
        let parts = schemas.flat_map(|it| self.accepts(call, it, Side::Result));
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

    /// Whether the value is a function that always gives a number or the like.
    fn gives_no_text(&self, function: ValueId) -> bool {
        match self.program.values[self.resolve(function)].op {
            Op::Closure(own) => self.results(own).all(|it| TEXTLESS.contains(self.analysis.kinds(it))),
            Op::Global(_) => !self.may_give_text(function),
            _ => false,
        }
    }

    fn accepted(
        &self,
        schema: ValueId,
        Reading { side, is_json, depth }: Reading,
        work: &mut usize,
    ) -> Parts {
        let (made, anything) = (self.members.resolve(schema), || vec![(String::new(), Safety::NONE)]);
        let (instruction, own) = (&self.program.values[made], self.schema_safety(made));
        *work += 1;
        if (side == Side::Given && self.does(made, Operation::SchemaCoerces)) || self.is_loosened(made) {
            return anything();
        }
        if depth == 0 || *work > MAX_PARTS * 4 || own != Safety::NONE {
            return vec![(String::new(), own)];
        }
        let is_literal = instruction.op == Op::New(Container::Object);
        let is_json = (is_json && is_literal) || self.does(made, Operation::SchemaJson);
        let mut under = |key: &str, inner: ValueId| {
            below(key, self.accepted(inner, Reading { side, is_json, depth: depth - 1 }, work))
        };
        let operands = |operation| self.operation(made, operation).filter(|it| !it.is_empty());
        let (picked, omitted) = (operands(Operation::SchemaPicks), operands(Operation::SchemaOmits));
        let parts: Parts = if is_literal && is_json {
            let JsonSchema { own, inner } = self.json_schema(made);
            let inner = Vec::from_iter(inner.into_iter().flat_map(|(key, schema)| under(&key, schema)));
            if inner.is_empty() { vec![(String::new(), own)] } else { inner }
        } else if is_literal && self.extensions(made).next().is_none() {
            let field = |entry: &[ValueId]| under(&self.key(entry[0]), entry[1]);
            instruction.operands.chunks_exact(2).flat_map(field).collect()
        } else if let Some(elements) = operands(Operation::SchemaList) {
            // An element need fit only one of several schemas.
            if side == Side::Given && elements.len() > 1 {
                return anything();
            }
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
        } else if let Some(refined) =
            operands(Operation::SchemaRefines).or_else(|| operands(Operation::SchemaJson))
        {
            let mut parts = under("", refined[0]);
            if let ([(part, safety)], true) = (&mut parts[..], self.does(made, Operation::SchemaLimits)) {
                *safety = safety.and(Safety::against(part.is_empty().then_some(Hazard::Length)));
            }
            parts
        } else if let Some(&[inner, function]) = operands(Operation::SchemaTransforms).as_deref() {
            match side {
                _ if !self.gives_no_text(function) => anything(),
                Side::Given => under("", inner),
                Side::Result => vec![(String::new(), Safety::without(Labels::MODELLED))],
            }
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
