//! The few lines of source that a diagnostic is drawn on.
//!
//! ariadne indexes all the text that it is given, and takes positions from it. So it gets only the lines where a
//! label starts or ends, printable and cut short, and the true positions are put back into what it draws.
//! Invariant: the cost depends on the labels, and not on the size of a file or of a line.

use std::collections::BTreeMap;
use std::fmt::{Debug, Display};
use std::ops::Range;

use ariadne::Source;

use super::file::{FileId, SourceMap, Span};
use super::text::{is_unprintable, printable};

/// Characters in the longest line that is shown whole.
const WHOLE_LINE: usize = 160;
/// Characters of a longer line that are shown on each side of a label's ends.
const CONTEXT: usize = 30;

pub(super) struct Excerpt<'a> {
    sources: &'a SourceMap,
    main: Span,
    labels: Vec<Span>,
    text: Source<String>,
    /// The character of `text` at each end of a label.
    offsets: BTreeMap<(FileId, u32), usize>,
    /// The file and number of each line of `text`. An empty one stands for those that are left out.
    lines: Vec<(FileId, u32)>,
}

/// A span's ends, on characters, and without a final line break.
fn ends(sources: &SourceMap, span: Span) -> [(FileId, u32); 2] {
    let text = sources.file(span.file).text();
    let [start, end] = [span.start, span.end].map(|at| text.floor_char_boundary(at as usize));
    let end = start.max(end - usize::from(text[..end].ends_with('\n')));
    [start, end].map(|at| (span.file, at as u32))
}

impl<'a> Excerpt<'a> {
    /// `main` is one of the `labels`.
    pub fn new(sources: &'a SourceMap, main: Span, labels: Vec<Span>) -> Excerpt<'a> {
        let mut marks: BTreeMap<(FileId, u32), Vec<u32>> = BTreeMap::new();
        for (file, at) in labels.iter().flat_map(|&span| ends(sources, span)) {
            marks.entry((file, sources.file(file).position(at).0)).or_default().push(at);
        }
        let (mut text, mut offsets, mut lines) = (Vec::new(), BTreeMap::new(), Vec::new());
        for ((id, line), mut marks) in marks {
            if lines.last().is_some_and(|&(last, above)| last == id && above + 1 < line) {
                lines.push((id, line - 1));
                text.push('\n');
            }
            lines.push((id, line));
            marks.sort_unstable();
            let file = sources.file(id);
            let start = file.offset(line, 1).unwrap_or(0) as usize;
            let end = start + file.line(line).map_or(0, str::len);
            let is_long = file.text()[start..end].chars().nth(WHOLE_LINE).is_some();
            let context = if is_long { CONTEXT } else { WHOLE_LINE };
            let (mut from, mut head) = (start, 0);
            for mark in marks {
                let to = end.min(mark as usize);
                push_shortened(&mut text, &file.text()[from..to], head, context);
                offsets.insert((id, mark), text.len());
                (from, head) = (to, context);
            }
            push_shortened(&mut text, &file.text()[from..end], context, 0);
            // A label on the end of a line needs a character to stand on.
            text.extend([' ', '\n']);
        }
        Excerpt { sources, main, labels, text: Source::from(String::from_iter(text)), offsets, lines }
    }

    /// Where a label is, for ariadne.
    pub fn place(&self, span: Span) -> (FileId, Range<usize>) {
        let [start, end] = ends(self.sources, span).map(|end| self.offsets[&end]);
        (span.file, start..end.max(start + 1))
    }

    /// The file and line of a number that ariadne drew.
    fn line(&self, number: &str) -> Option<(FileId, u32)> {
        self.lines.get(number.parse::<usize>().ok()?.checked_sub(1)?).copied()
    }

    /// A row that ariadne drew, with the file's line numbers and a margin that is wide enough for them.
    pub fn with_true_positions(&self, row: &str, below: &[&str]) -> String {
        let digits = |number: u32| number.ilog10() as usize + 1;
        let drawn_width = digits(self.lines.len() as u32);
        let width = self.lines.iter().map(|&(_, line)| digits(line)).fold(drawn_width, usize::max);
        let (indent, rest) = row.split_at(indent_length(row));
        if let Some((number, rest)) = rest.split_once(' ')
            && let Some((_, line)) = self.line(number)
        {
            return format!(
                "{}{line:>width$} {rest}",
                &indent[..indent.len() - (drawn_width - number.len())]
            );
        }
        if rest.starts_with('─') {
            return format!("{indent}{}{rest}", "─".repeat(width - drawn_width));
        }
        let indent = " ".repeat(width - drawn_width) + indent;
        // A heading reads `╭─[ :line:column ]`, since the cache gives files no names.
        if rest.starts_with(['╭', '├'])
            && let [before, number, after] = rest.split(':').collect::<Vec<_>>()[..]
            && let Some(line) = self.line(number)
        {
            let after = after.trim_start_matches(|c: char| c.is_ascii_digit());
            let line = if rest.starts_with('├') { self.section_line(below).unwrap_or(line) } else { line };
            return format!("{indent}{before}{}{after}", self.heading(line));
        }
        indent + rest
    }

    /// The line that names the rows up to the next heading: the diagnostic's, or else the first.
    fn section_line(&self, rows: &[&str]) -> Option<(FileId, u32)> {
        let rows = rows.iter().map(|row| &row[indent_length(row)..]).take_while(|row| !row.starts_with('├'));
        let mut lines = rows.filter_map(|row| self.line(row.split_once(' ')?.0));
        let main = (self.main.file, self.sources.position(self.main).0);
        lines.clone().find(|&line| line == main).or_else(|| lines.next())
    }

    /// The position of the diagnostic if it starts on the line, or else that of a label that does.
    fn heading(&self, (file, line): (FileId, u32)) -> String {
        let is_there = |span: &&Span| span.file == file && self.sources.position(**span).0 == line;
        let span = *std::iter::once(&self.main).chain(&self.labels).find(is_there).unwrap_or(&self.main);
        let (line, column) = self.sources.position(span);
        format!("{}:{line}:{column}", printable(self.sources.file(span.file).path()))
    }
}

/// The length of the spaces and colour codes that a row starts with.
fn indent_length(row: &str) -> usize {
    let mut rest = row.trim_start_matches(' ');
    while let Some((_, after)) = rest.strip_prefix('\x1b').and_then(|code| code.split_once('m')) {
        rest = after.trim_start_matches(' ');
    }
    row.len() - rest.len()
}

/// Appends a stretch of a line, or its first `head` and last `tail` characters if it has more.
fn push_shortened(out: &mut Vec<char>, stretch: &str, head: usize, tail: usize) {
    let shown = |c: char| match c {
        '\r' => ' ',
        c if c != '\t' && is_unprintable(c) => '\u{FFFD}',
        c => c,
    };
    if stretch.chars().nth(head + tail + 1).is_none() {
        return out.extend(stretch.chars().map(shown));
    }
    let tail = stretch.char_indices().rev().take(tail).last().map_or(stretch.len(), |(at, _)| at);
    out.extend(stretch.chars().take(head).chain(['…']).chain(stretch[tail..].chars()).map(shown));
}

impl ariadne::Cache<FileId> for &Excerpt<'_> {
    type Storage = String;

    fn fetch(&mut self, _: &FileId) -> Result<&Source<String>, impl Debug> {
        Ok::<_, ()>(&self.text)
    }

    fn display<'a>(&self, _: &'a FileId) -> Option<impl Display + 'a> {
        Some("")
    }
}
