//! What the facts of one document say about the value under the cursor.

use std::ops::Range;

use itertools::Itertools;
use serde_json::{Value, json};

use super::document::Document;
use super::wire::code_block;
use crate::datalog::{self, Evaluation};
use crate::driver;
use crate::facts::{self, Facts, Needs};
use crate::source::one_line;

/// The relations that the goals below read.
const READS: &str = "type_of synthetic operand value_of variable constant range_at closure callee calls callback function \
                     pure writes unknown_effects value_number dominates";
/// Characters of a value's text, or of a constant, that are shown.
const SHOWN: usize = 80;

pub(super) fn needs() -> Needs {
    Needs::of(READS.split_whitespace().map(|name| facts::index_of(name).expect("the schema has it")))
}

pub(super) struct Values<'a> {
    pub facts: &'a Facts,
    pub document: &'a Document,
}

impl Values<'_> {
    /// The rows of a goal, as text.
    fn rows(&self, goal: &str) -> Vec<Vec<String>> {
        let compiled =
            driver::compile(&[], Some(goal), Default::default()).ok().expect("the goal is well formed");
        let rows = Evaluation::new(&compiled.program, self.facts, Default::default()).rows(compiled.goal());
        let text = |value: datalog::Value| match value {
            datalog::Value::Symbol(text) => text,
            other => other.to_string(),
        };
        rows.unwrap_or_default().into_iter().map(|row| row.into_iter().map(text).collect()).collect()
    }

    /// The first column of a goal.
    fn column(&self, goal: &str) -> Vec<String> {
        self.rows(goal).into_iter().filter_map(|row| row.into_iter().next()).unique().collect()
    }

    fn bytes(&self, node: &str) -> Range<usize> {
        let place = node.parse().ok().and_then(|number| self.facts.place(number));
        place.map_or(0..0, |it| self.document.of_span(it.span))
    }

    /// The value at an offset, and the instruction at which it is asked about.
    fn at(&self, offset: usize) -> Option<(String, String)> {
        let covers = |node: &String| self.bytes(node).contains(&offset);
        let around =
            self.column("(type_of(v, _) ; operand(v, _, _)), !synthetic(v)").into_iter().filter(covers);
        let around = around.sorted_by_key(|it| self.bytes(it).len()).collect_vec();
        // Reading a variable is no instruction, so its value is among the operands of one.
        let named = format!("value_of(v, x), variable(x, \"{}\")", self.document.word(offset));
        let held = self.column(&named);
        let innermost = around.iter().take_while(|it| self.bytes(it) == self.bytes(&around[0])).collect_vec();
        let start = self.document.line_start(offset);
        let is_near = |node: &String| self.document.line_start(self.bytes(node).start) == start;
        for user in &innermost {
            let used = self.column(&format!("operand({user}, _, v)"));
            if let Ok(value) = used.into_iter().filter(|it| held.contains(it)).exactly_one() {
                return Some((value, (*user).clone()));
            }
        }
        let rest = self.document.text[offset..]
            .trim_start_matches(|c: char| c.is_alphanumeric() || "_$ ".contains(c));
        let is_assigned = rest.starts_with([':', '=']) && !rest.starts_with("==");
        let assigned = held.iter().filter(|it| is_assigned && is_near(it) && self.bytes(it).end > offset);
        let has_type = |node: &&String| !self.rows(&format!("type_of({node}, t)")).is_empty();
        let is_function = |node: &&String| !self.rows(&format!("closure({node}, f)")).is_empty();
        let written = innermost.into_iter().filter(has_type).find(|it| is_near(it) || !is_function(it));
        let value = assigned.min_by_key(|it| self.bytes(it).start).or(written)?;
        Some((value.clone(), value.clone()))
    }

    pub fn hover(&self, offset: usize) -> Option<Value> {
        let (value, at) = self.at(offset)?;
        let written = one_line(self.document.text.get(self.bytes(&value)).unwrap_or_default(), SHOWN);
        let mut lines = Vec::from_iter(Some(written).filter(|it| !it.is_empty()));
        lines.extend(self.column(&format!("type_of({value}, t)")).iter().map(|it| format!("type: {it}")));
        let constant = self.column(&format!("constant({value}, text)")).pop();
        let range = self.rows(&format!("range_at({at}, {value}, low, high)")).pop();
        match (constant, range.as_deref()) {
            (Some(text), _) => lines.push(format!("constant: {}", one_line(&text, SHOWN))),
            (None, Some([low, high])) if (low, high) != (&i64::MIN.to_string(), &i64::MAX.to_string()) => {
                lines.push(format!("range: {low} to {high}"));
            }
            _ => {}
        }
        let functions = format!("calls(c, f), !callback(c, f), (c = {value} ; callee(c, {value}))");
        let called = self.rows(&functions).into_iter().filter_map(|mut row| row.pop());
        let functions = self.column(&format!("closure({value}, f)")).into_iter().chain(called).unique();
        lines.extend(functions.map(|it| self.effects(&it)));
        Some(json!({ "contents": { "kind": "markdown", "value": code_block(&lines.join("\n")) } }))
    }

    fn effects(&self, function: &str) -> String {
        let holds = |relation: &str| !self.rows(&format!("{relation}({function})")).is_empty();
        let written = self.column(&format!("variable(_, name), writes({function}, x), variable(x, name)"));
        let effects = [
            holds("pure").then(|| "is pure".to_owned()),
            (!written.is_empty()).then(|| format!("may assign {}", written.join(", "))),
            holds("unknown_effects").then(|| "has effects that are not known".to_owned()),
        ];
        let effects = Some(effects.iter().flatten().join(", and ")).filter(|it| !it.is_empty());
        let name = self.column(&format!("function({function}, name)")).concat();
        format!("{name} {}", effects.as_deref().unwrap_or("is not pure, and assigns no outer variable"))
    }

    /// The expressions that are proved to give the value again, or to have given it.
    pub fn highlights(&self, offset: usize) -> Option<Value> {
        let (value, _) = self.at(offset)?;
        let equal = self.column(&format!(
            "value_number(v, n), value_number({value}, n), !synthetic(v), (v = {value} ; dominates(v, {value}) ; dominates({value}, v))"
        ));
        let ranges = equal.iter().map(|it| self.bytes(it)).unique();
        Some(ranges.map(|it| json!({ "range": self.document.range(it) })).collect())
    }
}
