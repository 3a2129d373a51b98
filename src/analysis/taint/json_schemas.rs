//! What a JSON Schema lets through, as far as its literals say.

use super::access_path::ELEMENT;
use super::code::Code;
use super::safety::Safety;
use crate::ir::{Container, Op, ValueId};
use crate::models::marks::{Hazard, Labels};

/// What one schema says of a value itself, or else the schemas of its parts.
#[derive(Default)]
pub(super) struct JsonSchema {
    pub own: Safety,
    pub inner: Vec<(String, ValueId)>,
}

impl<'a> Code<'a> {
    /// A keyword that is not read here can only refuse more, and so is left out.
    pub fn json_schema(&self, literal: ValueId) -> JsonSchema {
        let keywords = self.settled_entries(literal);
        let entry = |name: &str| Some(keywords.iter().rfind(|it| it.name == Some(name))?.value);
        let text = |name: &str| self.literal_text(entry(name)?);
        let is_textless =
            |it: ValueId| matches!(self.literal_text(it), Some("integer" | "number" | "boolean" | "null"));
        let all = |name: &str, test: &dyn Fn(ValueId) -> bool| {
            entry(name)
                .and_then(|it| self.settled_elements(it))
                .is_some_and(|all| all.iter().all(|&it| test(it)))
        };
        let is_constant = |it: ValueId| self.stored_constant(it).is_some();
        let (mut schema, harmless) = (JsonSchema::default(), Safety::without(Labels::MODELLED));
        match text("type") {
            // The first gives a promise, which is always true. Beside the second, older drafts ignore the rest.
            _ if entry("$async").or(entry("$ref")).is_some() => {}
            _ if all("enum", &is_constant) || entry("const").is_some_and(is_constant) => {
                schema.own = harmless
            }
            _ if all("type", &is_textless) || entry("type").is_some_and(is_textless) => schema.own = harmless,
            Some("string") if matches!(text("format"), Some("uuid" | "date" | "date-time")) => {
                schema.own = harmless
            }
            Some("string") => {
                let pattern = entry("pattern").and_then(|it| self.pattern(it, true));
                let lost = pattern.map_or(Labels::NONE, |it| it.if_matched().lost);
                schema.own = Safety::without(lost | Labels::of([Hazard::Nosql]));
            }
            Some("array") if entry("prefixItems").is_none() => {
                schema.inner.extend(entry("items").map(|it| (ELEMENT.to_owned(), it)))
            }
            Some("object") => {
                let fields = entry("properties").into_iter().flat_map(|it| self.settled_entries(it));
                schema.inner.extend(fields.filter_map(|it| Some((it.path()?, it.value))));
            }
            _ => {}
        }
        schema
    }

    /// Those of a list as it is written, if nothing adds to it.
    fn settled_elements(&self, list: ValueId) -> Option<&'a [ValueId]> {
        let (program, made) = (self.program, self.members.resolve(list));
        let is_settled = program.values[made].op == Op::New(Container::Array) && !self.is_changed(made);
        is_settled.then(|| &program.values[made].operands[..])
    }
}
