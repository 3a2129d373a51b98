//! The options of `.input`, `.output` and `.printsize`. None is ignored.

use super::Checker;
use super::names::View;
use crate::datalog::program::{Channel, Format, Transfer};
use crate::datalog::syntax::ast::{Direction, Directive, Name};
use crate::datalog::syntax::unsupported;
use crate::source::{Diagnostic, did_you_mean};

const OPTIONS: [&str; 7] = ["IO", "compress", "filename", "delimiter", "headers", "rfc4180", "columns"];

fn switch(value: &Name) -> Result<bool, Diagnostic> {
    value.text.parse().map_err(|_| Diagnostic::error(value.span, "expected `true` or `false`"))
}

impl Checker<'_> {
    pub(super) fn transfer(&mut self, view: View<'_>, directive: &Directive) -> Result<(), Diagnostic> {
        let (relation, span) = (self.find_relation(view, &directive.relation)?, directive.relation.span);
        let is_input = directive.direction == Direction::Input;
        if is_input && !self.standalone {
            return Err(Diagnostic::error(span, "only `ssalog run` reads `.input` files")
                .help("write the tuples as facts, in this file or one that it includes".to_owned()));
        }
        let mut file = None;
        let mut format = Format {
            delimiter: String::new(),
            headers: false,
            rfc4180: false,
            columns: None,
            is_compressed: false,
        };
        let mut is_standard = false;
        for (key, value) in &directive.options {
            match (key.text.as_str(), value.text.as_str()) {
                ("IO", "file") => is_standard = false,
                ("IO", "stdin") if is_input => is_standard = true,
                ("IO", "stdout") if !is_input => is_standard = true,
                ("IO", other) => return Err(unsupported(value.span, &format!("`IO={other}`"))),
                ("filename", name) => file = Some(name.to_owned()),
                ("compress", _) => format.is_compressed = switch(value)?,
                ("delimiter", "") => {
                    return Err(Diagnostic::error(value.span, "a delimiter cannot be empty"));
                }
                ("delimiter", text) => format.delimiter = text.replace("\\t", "\t"),
                ("headers", _) => format.headers = switch(value)?,
                ("rfc4180", _) => format.rfc4180 = switch(value)?,
                ("columns", list) if is_input => {
                    let arity = self.program.columns(relation).len();
                    let fields: Option<Vec<usize>> =
                        list.split(':').map(|field| field.parse().ok()).collect();
                    format.columns = fields.filter(|fields| fields.len() == arity);
                    if format.columns.is_none() {
                        let message = format!("expected {arity} field numbers, as in \"0:2\"");
                        return Err(Diagnostic::error(value.span, message));
                    }
                }
                (other, _) => {
                    let error = unsupported(key.span, &format!("the I/O option `{other}`"));
                    return Err(error.help(did_you_mean(other, OPTIONS)));
                }
            }
        }
        if format.delimiter.is_empty() {
            format.delimiter.push(if format.rfc4180 { ',' } else { '\t' });
        }
        if format.rfc4180 && format.delimiter.contains('"') {
            return Err(Diagnostic::error(span, "with `rfc4180`, a delimiter cannot hold a quote"));
        }
        let channel = match directive.direction {
            Direction::PrintSize => Channel::Size,
            _ if is_standard => Channel::Standard,
            _ => {
                let extension = if is_input {
                    "facts"
                } else if format.is_compressed {
                    "csv.gz"
                } else {
                    "csv"
                };
                Channel::File(file.unwrap_or_else(|| format!("{}.{extension}", self.program.name(relation))))
            }
        };
        let list = if is_input { &mut self.program.inputs } else { &mut self.program.outputs };
        if !list.iter().any(|it| it.relation == relation && it.channel == channel && it.format == format) {
            list.push(Transfer { relation, span, channel, format });
        }
        self.program.relations[relation.index()].inline = false;
        Ok(())
    }
}
