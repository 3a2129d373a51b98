//! Relations into Soufflé's output files.

use std::fmt::Write as _;
use std::io::{self, Write};

use itertools::Itertools;

use super::Evaluation;
use crate::datalog::functor::order;
use crate::datalog::program::{Channel, Transfer};
use crate::datalog::types::Kind;
use crate::datalog::values::{NIL, Word};

/// How many bytes are gathered before they are written.
const CHUNK: usize = 1 << 16;
/// The longest text of a record. Records share their parts, so a few can stand for a great deal.
const MAX_RECORD_TEXT: usize = 1 << 26;

impl Evaluation<'_> {
    /// Writes the tuples of a relation that has been computed, in Soufflé's order: numbers by value, and
    /// symbols by their first appearance.
    pub fn write(&self, output: &Transfer, sink: &mut dyn Write) -> io::Result<()> {
        let (program, format) = (self.machine.program, &output.format);
        let (name, table) =
            (program.name(output.relation), &self.machine.store.tables[output.relation.index()]);
        let header = program.columns(output.relation).iter().map(|it| &it.name).join(&format.delimiter);
        match output.channel {
            Channel::Size => return writeln!(sink, "{name}\t{}", table.len()),
            Channel::Standard if format.headers => {
                writeln!(sink, "---------------\n{name}\n{header}\n===============")?
            }
            Channel::Standard => writeln!(sink, "---------------\n{name}\n===============")?,
            Channel::File(_) if format.headers => writeln!(sink, "{header}")?,
            Channel::File(_) => {}
        }
        let kinds: Vec<Kind> = program.kinds(output.relation).collect();
        let mut text = Vec::new();
        for row in self.sorted_rows(output, &kinds) {
            for (column, (&word, &kind)) in table.row(row).iter().zip(&kinds).enumerate() {
                match *format.delimiter.as_bytes() {
                    _ if column == 0 => {}
                    [byte] => text.push(byte),
                    ref bytes => text.extend_from_slice(bytes),
                }
                self.push_field(&mut text, word, kind, format.rfc4180)?;
            }
            if kinds.is_empty() {
                text.extend_from_slice(b"()");
            }
            text.push(b'\n');
            if text.len() >= CHUNK {
                sink.write_all(&text)?;
                text.clear();
            }
        }
        if output.channel == Channel::Standard {
            text.extend_from_slice(b"===============\n");
        }
        sink.write_all(&text)
    }

    fn sorted_rows(&self, output: &Transfer, kinds: &[Kind]) -> impl Iterator<Item = usize> + use<> {
        let (table, values) = (&self.machine.store.tables[output.relation.index()], &self.machine.values);
        let kinds: Vec<Kind> =
            kinds.iter().map(|&kind| if kind == Kind::Symbol { Kind::Number } else { kind }).collect();
        // A key holds the leading columns, while all of their values are small, and the row's number.
        let is_small = |column: usize| table.rows().all(|row| (row[column] as i32) >= 0);
        let leading = (0..kinds.len().min(3)).take_while(|&column| is_small(column)).count();
        let key = |(row, number): (&[Word], u128)| {
            row[..leading].iter().fold(0, |key, &word| key << 32 | u128::from(word)) << 32 | number
        };
        let mut keys: Vec<u128> = table.rows().zip(0..).map(key).collect();
        keys.sort_unstable();
        for run in keys.chunk_by_mut(|a, b| a >> 32 == b >> 32).filter(|run| run.len() > 1) {
            run.sort_unstable_by(|&a, &b| {
                let (a, b) = (table.row(a as u32 as usize), table.row(b as u32 as usize));
                let column = (leading..kinds.len()).find(|&column| a[column] != b[column]).unwrap_or(0);
                order(kinds[column], values.raw(a[column]), values.raw(b[column]), values)
            });
        }
        keys.into_iter().map(|key| key as u32 as usize)
    }

    #[inline]
    fn push_field(&self, text: &mut Vec<u8>, word: Word, kind: Kind, quoted: bool) -> io::Result<()> {
        let values = &self.machine.values;
        match kind {
            Kind::Number => text.extend_from_slice(itoa::Buffer::new().format(values.raw(word)).as_bytes()),
            Kind::Symbol if !quoted => text.extend_from_slice(values.symbol(word).as_bytes()),
            Kind::Symbol => write!(text, "\"{}\"", values.symbol(word).replace('"', "\"\""))?,
            Kind::Record(_) => match self.record_text(word, kind, quoted) {
                record if record.ends_with('…') => {
                    let message = format!("a record passes the limit of {} MiB", MAX_RECORD_TEXT >> 20);
                    return Err(io::Error::other(message));
                }
                record if quoted => write!(text, "\"{}\"", record.replace('"', "\"\""))?,
                record => text.extend_from_slice(record.as_bytes()),
            },
            Kind::Unsigned | Kind::Float => write!(text, "{}", self.value(word, kind))?,
        }
        Ok(())
    }

    /// Ends in `…` if it is too long.
    pub(super) fn record_text(&self, word: Word, kind: Kind, quote_symbols: bool) -> String {
        let (types, values) = (&self.machine.program.types, &self.machine.values);
        let mut text = String::new();
        // Last first: a value, or the text between two.
        let mut pending: Vec<Result<(Word, Kind), &str>> = vec![Ok((word, kind))];
        while let Some(next) = pending.pop() {
            match next {
                _ if text.len() > MAX_RECORD_TEXT => return text + "…",
                Err(mark) => text.push_str(mark),
                Ok((NIL, Kind::Record(_))) => text.push_str("nil"),
                Ok((word, Kind::Record(record))) => {
                    let (mut fields, mut columns) = (values.unpack(word), &types[record].fields);
                    if types[record].branches.is_empty() {
                        text.push('[');
                        pending.push(Err("]"));
                    } else {
                        let (name, own) = &types[record].branches[fields[0] as usize];
                        (fields, columns) = (&fields[1..], own);
                        text.extend(["$", name, if own.is_empty() { "" } else { "(" }]);
                        pending.extend((!own.is_empty()).then_some(Err(")")));
                    }
                    for (at, (&field, &id)) in fields.iter().zip(columns).enumerate().rev() {
                        pending.push(Ok((field, types[id].kind)));
                        pending.extend((at > 0).then_some(Err(", ")));
                    }
                }
                Ok((word, Kind::Symbol)) if quote_symbols => {
                    let escaped = values.symbol(word).replace('\\', "\\\\").replace('"', "\\\"");
                    _ = write!(text, "\"{escaped}\"");
                }
                Ok((word, kind)) => _ = write!(text, "{}", self.value(word, kind)),
            }
        }
        text
    }
}
