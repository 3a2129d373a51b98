//! Soufflé's fact files into relations.

use std::borrow::Cow;
use std::ops::Range;

use super::Evaluation;
use super::machine::BATCH;
use crate::datalog::program::{Format, Transfer};
use crate::datalog::types::{Kind, TypeId, Types};
use crate::datalog::values::{NIL, Values, Word, from_float, parse_unsigned};
use crate::source::{Diagnostic, FileId, Span, one_line};

/// A field's content, and its place in the file.
type Field<'a> = (Cow<'a, str>, Range<usize>);

/// Splits a text into lines of fields.
struct Fields<'a> {
    text: &'a str,
    at: usize,
    format: &'a Format,
    /// A comma between brackets is no delimiter, as in a record.
    has_brackets: bool,
    /// Likewise between parentheses, as in a branch.
    has_parentheses: bool,
}

impl<'a> Fields<'a> {
    /// Reads a line. An error is a place and what is wrong there.
    fn line(&mut self, fields: &mut Vec<Field<'a>>) -> Result<(), (usize, &'static str)> {
        fields.clear();
        loop {
            let start = self.at;
            let is_quoted = self.format.rfc4180 && self.text[start..].starts_with('"');
            let content = if is_quoted { Cow::Owned(self.quoted()?) } else { Cow::Borrowed(self.plain()?) };
            fields.push((content, start..self.at));
            let rest = &self.text[self.at..];
            if let Some(end) = ["\n", "\r\n"].iter().find(|end| rest.starts_with(**end)) {
                self.at += end.len();
                return Ok(());
            } else if rest.starts_with(&self.format.delimiter) {
                self.at += self.format.delimiter.len();
            } else if matches!(rest, "" | "\r") {
                self.at = self.text.len();
                return Ok(());
            } else {
                return Err((self.at, "expected a delimiter after the closing quote"));
            }
        }
    }

    fn plain(&mut self) -> Result<&'a str, (usize, &'static str)> {
        let (rest, delimiter) = (&self.text.as_bytes()[self.at..], self.format.delimiter.as_bytes());
        let (mut length, mut open) = (0, 0);
        while let Some(&byte) = rest.get(length).filter(|&&byte| byte != b'\n') {
            if byte == delimiter[0] && open <= 0 && rest[length..].starts_with(delimiter) {
                break;
            }
            if self.has_parentheses && matches!(rest.first(), Some(b'$')) {
                open += i32::from(byte == b'(') - i32::from(byte == b')');
            }
            if self.has_brackets {
                open += i32::from(byte == b'[') - i32::from(byte == b']');
            }
            length += 1;
        }
        if open > 0 {
            return Err((
                self.at,
                "a `[` in this field is never closed; with `rfc4180=true`, it can be quoted",
            ));
        }
        if rest[..length].ends_with(b"\r") && rest.get(length).is_none_or(|&byte| byte == b'\n') {
            length -= 1;
        }
        self.at += length;
        Ok(&self.text[self.at - length..self.at])
    }

    fn quoted(&mut self) -> Result<String, (usize, &'static str)> {
        let (start, mut content) = (self.at, String::new());
        loop {
            let length = self.text[self.at + 1..].find('"').ok_or((start, "this quote is never closed"))?;
            content.push_str(&self.text[self.at + 1..][..length]);
            self.at += length + 2;
            if !self.text[self.at..].starts_with('"') {
                return Ok(content);
            }
            content.push('"');
        }
    }
}

impl Evaluation<'_> {
    /// Adds the tuples of a fact file to an input relation, before anything is computed. The diagnostics
    /// point into `file`, whose text is `text`; after an error, the rest of it is not read.
    pub fn read(&mut self, input: &Transfer, file: FileId, text: &str) -> Vec<Diagnostic> {
        let mut diagnostics = Vec::new();
        let outcome = self.read_tuples(input, file, text, &mut diagnostics);
        diagnostics.extend(outcome.err());
        diagnostics
    }

    fn read_tuples(
        &mut self,
        input: &Transfer,
        file: FileId,
        text: &str,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<(), Diagnostic> {
        let (program, format) = (self.machine.program, &input.format);
        let (name, columns) = (program.name(input.relation), program.columns(input.relation));
        let kinds: Vec<Kind> = program.kinds(input.relation).collect();
        let places = format.columns.clone().unwrap_or_else(|| (0..kinds.len()).collect());
        let wanted = places.iter().max().map_or(0, |last| last.saturating_add(1));
        let span = |range: &Range<usize>| Span::new(file, range.start, range.end);
        let has_records = kinds.iter().any(|kind| matches!(kind, Kind::Record(_)));
        let has_brackets = format.delimiter.contains(',') && (has_records || !format.rfc4180);
        let has_parentheses =
            has_brackets && kinds.iter().any(|kind| !program.types[kind.root()].branches.is_empty());
        let may_be_blank = wanted <= 1 && matches!(kinds[..], [] | [Kind::Symbol]);
        let mut reader = Fields { text, at: 0, format, has_brackets, has_parentheses };
        let (mut fields, mut batch, mut count, mut is_header) = (Vec::new(), Vec::new(), 0, format.headers);
        while reader.at < text.len() {
            reader.line(&mut fields).map_err(|(at, problem)| Diagnostic::error(span(&(at..at)), problem))?;
            let line = fields[0].1.start..fields[fields.len() - 1].1.end;
            let is_blank = fields.len() == 1 && text[line.clone()].trim_start().is_empty();
            if std::mem::take(&mut is_header) || (is_blank && !may_be_blank) {
                continue;
            }
            if fields.len() < wanted {
                let message = format!("`{name}` needs {wanted} fields, and this line has {}", fields.len());
                let help = format!("fields are separated by {:?}", format.delimiter);
                return Err(Diagnostic::error(span(&line), message).help(help));
            }
            if warnings.is_empty() && line.is_empty() && wanted == 1 && reader.at == text.len() {
                let message = format!("this blank line gives `{name}` the empty symbol");
                warnings.push(Diagnostic::warning(span(&line), message));
            }
            if warnings.is_empty()
                && format.columns.is_none()
                && let Some(extra) = fields.get(wanted.max(1))
            {
                let message = format!("`{name}` has no column for this field, which is skipped");
                warnings.push(Diagnostic::warning(span(&extra.1), message));
            }
            for ((&place, &kind), column) in places.iter().zip(&kinds).zip(columns) {
                let (content, range) = &fields[place];
                let Some(word) = parse(content, kind, &program.types, &mut self.machine.values) else {
                    let (shown, type_name) = (one_line(content, 40), &column.type_name);
                    let message = format!("`{shown}` is not a value of type `{type_name}`");
                    let remark = format!("column `{}` of `{name}`", column.name);
                    return Err(Diagnostic::error(span(range), message).label(span(range), remark));
                };
                batch.push(word);
            }
            count += 1;
            if count == BATCH {
                self.add_input(input, &mut batch, std::mem::take(&mut count), span(&line))?;
            }
        }
        self.add_input(input, &mut batch, count, span(&(text.len()..text.len())))
    }

    /// Facts are free, but the pairs that an equivalence adds to them are not.
    fn add_input(
        &mut self,
        input: &Transfer,
        batch: &mut Vec<Word>,
        count: usize,
        span: Span,
    ) -> Result<(), Diagnostic> {
        let machine = &mut self.machine;
        let table = &mut machine.store.tables[input.relation.index()];
        let given = table.len() + count;
        table.insert_all(batch, count, given + machine.budget.tuples_left());
        batch.clear();
        machine.budget.resume(&machine.values);
        machine.budget.add_tuples(table.len().saturating_sub(given), &machine.values);
        let subject = || format!("the equivalence `{}`", machine.program.name(input.relation));
        let error =
            machine.budget.exceeded().and_then(|_| machine.budget.error(&subject(), span, table.len()));
        error.map_or(Ok(()), Err)
    }
}

fn parse(text: &str, kind: Kind, types: &Types, values: &mut Values) -> Option<Word> {
    let raw = match kind {
        Kind::Symbol => return Some(values.intern(text)),
        Kind::Record(record) => return parse_record(text, record, types, values),
        Kind::Number => text.parse().or_else(|_| text.trim().parse()).ok()?,
        Kind::Float => from_float(text.trim().parse().ok()?),
        Kind::Unsigned => parse_unsigned(text.trim())? as i64,
    };
    Some(values.word(raw))
}

/// Reads `[1, [a, nil]]` or `$Pair(1, $Leaf)`, however deep it is.
fn parse_record(mut text: &str, record: TypeId, types: &Types, values: &mut Values) -> Option<Word> {
    // The records that are open: the types of their fields, their words so far, and the mark that ends them.
    let mut open: Vec<(&[TypeId], Vec<Word>, &str)> = Vec::new();
    loop {
        text = text.trim_start();
        let (kind, end) = match open.last() {
            Some((fields, words, end)) => {
                let read = words.len() - usize::from(*end != "]");
                if (1..fields.len()).contains(&read) {
                    text = text.strip_prefix(',')?.trim_start();
                }
                (fields.get(read).map(|&field| types[field].kind), *end)
            }
            None => (Some(Kind::Record(record)), ""),
        };
        let word;
        (word, text) = match kind {
            None => (values.pack(&open.pop()?.1), text.strip_prefix(end)?),
            Some(Kind::Record(inner)) if !types[inner].branches.is_empty() => {
                let rest = text.strip_prefix('$')?;
                let (name, rest) = rest.split_at(
                    rest.find(|c: char| c.is_whitespace() || "(),]".contains(c)).unwrap_or(rest.len()),
                );
                let index = types[inner].branches.iter().position(|it| it.0 == name)?;
                let (fields, inside) = (&types[inner].branches[index].1, rest.trim_start().strip_prefix('('));
                text = inside.or(fields.is_empty().then_some(rest))?;
                open.push((fields, vec![index as Word], if inside.is_some() { ")" } else { "" }));
                continue;
            }
            Some(Kind::Record(_)) if let Some(rest) = text.strip_prefix("nil") => (NIL, rest),
            Some(Kind::Record(inner)) => {
                text = text.strip_prefix('[')?;
                open.push((&types[inner].fields, Vec::new(), "]"));
                continue;
            }
            Some(Kind::Symbol) if text.starts_with('"') => {
                let (mut chars, mut symbol) = (text[1..].chars(), String::new());
                while let Some(c) = Some(chars.next()?).filter(|&c| c != '"') {
                    symbol.push(if c == '\\' { chars.next()? } else { c });
                }
                (values.intern(&symbol), chars.as_str())
            }
            Some(kind) => {
                let (field, rest) = text.split_at(text.find(|c| c == ',' || end.contains(c))?);
                (parse(field, kind, types, values)?, rest)
            }
        };
        match open.last_mut() {
            Some((_, words, _)) => words.push(word),
            None => return text.trim().is_empty().then_some(word),
        }
    }
}
