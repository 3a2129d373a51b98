//! The answers to a query, in each of the four formats.
//!
//! Invariant: no format passes a terminal escape on, and only `table` ever shortens a value.

use std::io::{self, Write};

use itertools::Itertools;
use serde_json::json;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::json;
use crate::datalog::Value;
use crate::facts;
use crate::source::{SourceMap, Span, one_line, printable};

/// Terminal columns that a text may take in a table.
const TEXT_WIDTH: usize = 160;

/// Characters of a node's source text that a table shows.
const SOURCE_WIDTH: usize = 48;

/// Characters of a node's source text that JSON holds. A function's text is its whole body.
const JSON_SOURCE_WIDTH: usize = 200;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Format {
    /// Aligned columns, or in a pipe tabs; a node is its position and source text
    #[default]
    Table,
    /// Tab-separated, with a header; a node is its number
    Tsv,
    /// Comma-separated, with a header; a node is its number
    Csv,
    /// An array with an object for each row
    Json,
}

/// Where a node is, and what it looks like.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place<'a> {
    pub path: &'a str,
    pub line: u32,
    pub column: u32,
    pub text: &'a str,
}

impl<'a> From<facts::Place<'a>> for Place<'a> {
    fn from(place: facts::Place<'a>) -> Place<'a> {
        Place::at(place.sources, place.span)
    }
}

impl<'a> Place<'a> {
    pub fn at(sources: &'a SourceMap, span: Span) -> Place<'a> {
        let (line, column) = sources.position(span);
        Place { path: sources.file(span.file).path(), line, column, text: sources.text(span) }
    }

    /// The position and the start of the text, without the path.
    pub fn within_file(&self) -> String {
        format!("{}:{} {}", self.line, self.column, one_line(self.text, SOURCE_WIDTH)).trim_end().to_owned()
    }
}

impl std::fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", printable(self.path), self.within_file())
    }
}

/// A column's name, and whether its numbers are nodes.
pub(crate) struct Heading {
    pub name: String,
    pub is_node: bool,
}

pub(crate) struct Table<'a> {
    pub headings: Vec<Heading>,
    /// With no headings, one empty row means yes.
    pub rows: Vec<Vec<Value>>,
    pub place: &'a dyn Fn(i64) -> Option<Place<'a>>,
    /// The width of the terminal, if there is one. A wider table is printed as a block for each row, and with none it is not padded.
    pub screen: Option<usize>,
}

impl<'a> Table<'a> {
    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        match format {
            Format::Table if self.headings.is_empty() => {
                writeln!(out, "{}", if self.rows.is_empty() { "no" } else { "yes" })
            }
            Format::Tsv | Format::Csv if self.headings.is_empty() => {
                write!(out, "\n{}", "()\n".repeat(self.rows.len()))
            }
            Format::Table => self.aligned(out),
            Format::Tsv => self.tsv(out),
            Format::Csv => self.csv(out),
            Format::Json => self.json(out),
        }
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.headings.iter().map(|heading| heading.name.as_str())
    }

    fn node(&self, heading: &Heading, value: &Value) -> Option<(i64, Place<'a>)> {
        match *value {
            Value::Number(node) if heading.is_node => Some((node, (self.place)(node)?)),
            _ => None,
        }
    }

    fn aligned(&self, out: &mut dyn Write) -> io::Result<()> {
        let cell = |(heading, value): (&Heading, &Value)| match self.node(heading, value) {
            Some((_, place)) => place.to_string(),
            None => shorten(&printable(&value.to_string())),
        };
        // Nodes are numbered function by function, and people read a file from the top.
        let position =
            |heading, value| self.node(heading, value).map(|(_, at)| (at.path, at.line, at.column));
        let leading = self.headings.iter().take_while(|heading| heading.is_node);
        let mut rows: Vec<&Vec<Value>> = self.rows.iter().collect();
        rows.sort_by_cached_key(|row| {
            leading.clone().zip(*row).map(|(heading, value)| position(heading, value)).collect::<Vec<_>>()
        });
        let mut lines = vec![self.names().map(str::to_owned).collect::<Vec<_>>()];
        lines.extend(rows.into_iter().map(|row| self.headings.iter().zip(row).map(cell).collect()));
        let Some(screen) = self.screen else {
            return lines.iter().try_for_each(|line| writeln!(out, "{}", line.join("\t")));
        };
        let widths = widths(&lines);
        let total = widths.iter().sum::<usize>() + 2 * (widths.len() - 1);
        if widths.len() > 1 && lines.len() > 1 && total > screen {
            let block = |row: &Vec<String>| {
                let pairs = lines[0].iter().zip(row).map(|(name, cell)| vec![name.clone(), cell.clone()]);
                align(&pairs.collect_vec())
            };
            return out.write_all(lines[1..].iter().map(block).join("\n").as_bytes());
        }
        lines.insert(1, widths.iter().map(|&width| "─".repeat(width)).collect());
        out.write_all(align(&lines).as_bytes())
    }

    fn tsv(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{}", self.names().join("\t"))?;
        let cell = |value: &Value| printable(&value.to_string().replace('\\', "\\\\")).into_owned();
        for row in &self.rows {
            writeln!(out, "{}", row.iter().map(cell).format("\t"))?;
        }
        Ok(())
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        // Going through memory keeps the kind of a failed write, which the csv crate would wrap.
        // A cell with the comment sign is quoted. That keeps `a;=1` whole where `;` separates cells too.
        let mut writer = csv::WriterBuilder::new().comment(Some(b';')).from_writer(Vec::new());
        writer.write_record(self.names())?;
        for row in &self.rows {
            writer.write_record(row.iter().map(|value| csv_cell(&value.to_string())))?;
        }
        writer.flush()?;
        out.write_all(writer.get_ref())
    }

    /// Each row as JSON has it.
    pub fn objects(&self) -> impl Iterator<Item = serde_json::Map<String, serde_json::Value>> {
        let cell = |(heading, value): (&Heading, &Value)| {
            let cell = match (self.node(heading, value), value) {
                (Some((node, Place { path, line, column, text })), _) => {
                    let mut head: String = text.chars().take(JSON_SOURCE_WIDTH).collect();
                    head.extend((head.len() < text.len()).then_some('…'));
                    json!({ "node": node, "path": path, "line": line, "column": column, "text": head })
                }
                (None, Value::Number(number)) => json!(number),
                (None, Value::Unsigned(number)) => json!(number),
                (None, Value::Float(number)) if number.is_finite() => json!(number),
                (None, other) => json!(other.to_string()),
            };
            (heading.name.clone(), cell)
        };
        self.rows.iter().map(move |row| self.headings.iter().zip(row).map(cell).collect())
    }

    fn json(&self, out: &mut dyn Write) -> io::Result<()> {
        for (index, object) in self.objects().map(serde_json::Value::Object).enumerate() {
            write!(out, "{}\n  {}", if index == 0 { "[" } else { "," }, json::compact(&object))?;
        }
        writeln!(out, "{}", if self.rows.is_empty() { "[]" } else { "\n]" })
    }
}

fn widths(lines: &[Vec<String>]) -> Vec<usize> {
    let columns = lines.first().map_or(0, Vec::len);
    (0..columns).map(|column| lines.iter().map(|line| line[column].width()).max().unwrap_or(0)).collect()
}

/// Lines of printable cells, all of one length, as columns two spaces apart.
pub(crate) fn align(lines: &[Vec<String>]) -> String {
    let widths = widths(lines);
    let mut text = String::new();
    for line in lines {
        let mut owed = 0;
        for (cell, width) in line.iter().zip(&widths) {
            if !cell.is_empty() {
                text.extend(std::iter::repeat_n(' ', std::mem::take(&mut owed)));
                text.push_str(cell);
            }
            owed += width - cell.width() + 2;
        }
        text.push('\n');
    }
    text
}

fn shorten(text: &str) -> String {
    let mut width = 0;
    let cut = text.find(|c: char| {
        width += c.width().unwrap_or(0);
        width > TEXT_WIDTH
    });
    cut.map_or_else(|| text.to_owned(), |at| format!("{}…", &text[..at]))
}

/// A text that a spreadsheet would evaluate gets a leading `'`. Tabs and line breaks stay as they are.
fn csv_cell(text: &str) -> String {
    let is_number = text.parse::<f64>().is_ok_and(f64::is_finite);
    let is_formula = text.starts_with(['\t', '\r', '\n'])
        || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    let mut cell = String::from(if is_formula && !is_number { "'" } else { "" });
    for piece in text.split_inclusive(['\t', '\r', '\n']) {
        let body = piece.trim_end_matches(['\t', '\r', '\n']);
        cell.push_str(&printable(body));
        cell.push_str(&piece[body.len()..]);
    }
    cell
}

#[cfg(test)]
mod tests {
    use pretty_assertions::assert_eq;

    use super::*;

    fn written(format: Format, texts: &[&str]) -> String {
        let heading = |name: &str, is_node| Heading { name: name.to_owned(), is_node };
        let table = Table {
            headings: vec![heading("text", false), heading("v", true)],
            rows: texts.iter().map(|&text| vec![Value::Symbol(text.to_owned()), Value::Number(7)]).collect(),
            place: &|_| Some(Place { path: "a.yak", line: 1, column: 2, text: "f(\n)" }),
            screen: Some(21),
        };
        let mut out = Vec::new();
        table.write(format, &mut out).unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn wide_characters_align() {
        let expected = "text    v\n──────  ─────────────\n中文字  a.yak:1:2 f(…\nab      a.yak:1:2 f(…\n";
        assert_eq!(written(Format::Table, &["中文字", "ab"]), expected);
    }

    #[test]
    fn a_table_wider_than_the_terminal_has_a_block_for_each_row() {
        let expected = "text  seven77\nv     a.yak:1:2 f(…\n\ntext  b\nv     a.yak:1:2 f(…\n";
        assert_eq!(written(Format::Table, &["seven77", "b"]), expected);
    }

    #[test]
    fn a_tsv_row_is_one_line() {
        assert_eq!(written(Format::Tsv, &["a\tb\r\n\\n"]), "text\tv\na\\tb\\r\\n\\\\n\t7\n");
    }

    #[test]
    fn a_csv_cell_is_never_a_formula() {
        let cells = ["=1+1", " @x", "-1+A1", "-1.5", "a;=1", "a,\"b\"\n"];
        assert_eq!(
            written(Format::Csv, &cells),
            "text,v\n'=1+1,7\n' @x,7\n'-1+A1,7\n-1.5,7\n\"a;=1\",7\n\"a,\"\"b\"\"\n\",7\n"
        );
    }

    #[test]
    fn no_format_passes_an_escape_on_and_json_keeps_the_value() {
        let hostile = "\x1b[2J\u{9b}\u{202E}";
        for format in [Format::Table, Format::Tsv, Format::Csv, Format::Json] {
            assert!(!written(format, &[hostile]).contains(['\x1b', '\u{9b}', '\u{202E}']), "{format:?}");
        }
        let parsed: serde_json::Value = serde_json::from_str(&written(Format::Json, &[hostile])).unwrap();
        assert_eq!(parsed[0]["text"], hostile);
        assert_eq!(
            parsed[0]["v"],
            json!({"node": 7, "path": "a.yak", "line": 1, "column": 2, "text": "f(\n)"})
        );
    }
}
