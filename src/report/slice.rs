//! A slice, shown on the source: the lines that it touches, with their numbers.

use std::collections::BTreeMap;

use ariadne::{Color, Fmt};

use crate::source::{FileId, SourceMap, Span, printable};

/// Characters of a line that are shown.
const LINE_WIDTH: usize = 200;

/// Draws the line on which each span starts. The criteria's lines are marked with `>`.
pub(crate) fn draw(sources: &SourceMap, criteria: &[Span], members: &[Span], color: bool) -> String {
    // For each line, whether it holds a criterion, and the first column that is in the slice.
    let mut files: BTreeMap<FileId, BTreeMap<u32, (bool, u32)>> = BTreeMap::new();
    for (spans, is_criterion) in [(criteria, true), (members, false)] {
        for &span in spans {
            let (line, column) = sources.position(span);
            files.entry(span.file).or_default().entry(line).or_insert((is_criterion, column));
        }
    }
    let mut text = String::new();
    for (file, lines) in files {
        let file = sources.file(file);
        let width = lines.keys().last().map_or(1, |last| last.to_string().len());
        text += &format!("{}{}\n", if text.is_empty() { "" } else { "\n" }, printable(file.path()));
        let mut previous = None;
        for (number, (is_criterion, column)) in lines {
            if previous.replace(number).is_some_and(|previous| previous + 1 < number) {
                text += &format!("  {:width$} ┆\n", "");
            }
            let source = window(file.line(number).unwrap_or_default(), column);
            let line = format!("{} {number:width$} │ {source}", if is_criterion { '>' } else { ' ' });
            text += &line.trim_end().fg((color && is_criterion).then_some(Color::Yellow)).to_string();
            text.push('\n');
        }
    }
    text
}

/// The printable line, or the part of a long one around a column.
fn window(line: &str, column: u32) -> String {
    let length = line.chars().count();
    let skipped = (column as usize).saturating_sub(LINE_WIDTH / 2).min(length.saturating_sub(LINE_WIDTH));
    let shown: String = line.chars().skip(skipped).take(LINE_WIDTH).collect();
    let cut = |is_cut| if is_cut { "…" } else { "" };
    let shown = printable(&shown.replace('\t', "    ")).into_owned();
    format!("{}{shown}{}", cut(skipped > 0), cut(skipped + LINE_WIDTH < length))
}
