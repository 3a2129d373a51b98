//! Messages about source text, drawn by ariadne.

use std::collections::BTreeMap;
use std::ops::Range;

use ariadne::{CharSet, Color, Config, IndexType, Label, Report, ReportKind, Source};

use super::file::{FileId, SourceMap, Span};
use super::text::{is_unprintable, printable};

/// Characters of a long line that are shown on each side of a label's ends.
const CONTEXT: usize = 70;

/// How much a diagnostic matters, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Severity {
    Note,
    Warning,
    Error,
}

/// A message about one place, with a way out where we know one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    pub span: Span,
    /// Remarks on `span` and on related places.
    pub labels: Vec<(Span, String)>,
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn new(severity: Severity, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity, message: message.into(), span, labels: Vec::new(), help: None }
    }

    pub fn error(span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Severity::Error, span, message)
    }

    pub fn warning(span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Severity::Warning, span, message)
    }

    pub fn label(mut self, span: Span, remark: impl Into<String>) -> Diagnostic {
        self.labels.push((span, remark.into()));
        self
    }

    /// Takes a `String`, or the `Option` that [`did_you_mean`] returns.
    pub fn help(mut self, help: impl Into<Option<String>>) -> Diagnostic {
        self.help = help.into().or(self.help);
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Draws the message over its source lines. Safe to print, whatever the source holds.
    pub fn render(&self, sources: &SourceMap, color: bool) -> String {
        let (kind, tint) = match self.severity {
            Severity::Error => ("error", Color::Red),
            Severity::Warning => ("warning", Color::Yellow),
            Severity::Note => ("note", Color::Cyan),
        };
        let mut labels: Vec<(Span, &str)> =
            self.labels.iter().map(|(span, text)| (*span, text.as_str())).collect();
        if labels.iter().all(|(span, _)| *span != self.span) {
            labels.insert(0, (self.span, "here"));
        }
        let mut excerpts: BTreeMap<FileId, Excerpt> = BTreeMap::new();
        for (span, _) in &labels {
            excerpts.entry(span.file).or_insert_with(|| {
                let spans = labels.iter().map(|(span, _)| *span);
                Excerpt::new(sources, span.file, spans.filter(|other| other.file == span.file))
            });
        }
        let place = |span: Span| (span.file, excerpts[&span.file].range(span));
        let config = Config::default()
            .with_color(color)
            .with_index_type(IndexType::Byte)
            .with_char_set(CharSet::Unicode);
        let mut report = Report::build(ReportKind::Custom(kind, tint), place(self.span))
            .with_config(config)
            .with_message(printable(&self.message));
        for (span, remark) in &labels {
            let tint = if *span == self.span { tint } else { Color::Blue };
            report.add_label(Label::new(place(*span)).with_message(printable(remark)).with_color(tint));
        }
        if let Some(help) = &self.help {
            report.set_help(help.lines().map(printable).collect::<Vec<_>>().join("\n"));
        }
        let mut bytes = Vec::new();
        report.finish().write(Excerpts(&excerpts), &mut bytes).expect("writing to memory succeeds");
        let drawn = String::from_utf8_lossy(&bytes);
        self.with_true_position(&drawn, sources, &excerpts[&self.span.file], color)
    }

    /// ariadne counts columns in the excerpt, and colours a custom kind whatever it is told.
    fn with_true_position(&self, drawn: &str, sources: &SourceMap, excerpt: &Excerpt, color: bool) -> String {
        let (line, column) = sources.position(self.span);
        let mut out = String::new();
        for (number, text) in drawn.lines().enumerate() {
            let header = text.find(&excerpt.path).filter(|_| number == 1);
            match (number, header, text.split_once(':')) {
                (0, _, Some((kind, rest))) if !color && kind.starts_with('\x1b') => {
                    out.push_str(kind.split_once('m').map_or(kind, |(_, word)| word));
                    out.push(':');
                    out.push_str(rest.trim_start_matches("\x1b[0m"));
                }
                (_, Some(at), _) => {
                    let rest = text[at + excerpt.path.len()..]
                        .trim_start_matches(|c: char| c == ':' || c.is_ascii_digit());
                    out.push_str(&format!("{}{}:{line}:{column}{rest}", &text[..at], excerpt.path));
                }
                _ => out.push_str(text.trim_end()),
            }
            out.push('\n');
        }
        out
    }
}

/// The lines of a file that a report shows: printable, and cut short away from the labels.
struct Excerpt {
    path: String,
    source: Source<String>,
    /// Where each end of a label lies in the excerpt.
    offsets: BTreeMap<u32, usize>,
}

impl Excerpt {
    fn new(sources: &SourceMap, file: FileId, spans: impl Iterator<Item = Span>) -> Excerpt {
        let file = sources.file(file);
        let whole = file.text();
        let mut offsets: BTreeMap<u32, usize> =
            spans.flat_map(|span| [(span.start, 0), (span.end, 0)]).collect();
        let marks: Vec<u32> = offsets.keys().copied().collect();
        let mut from = whole.floor_char_boundary(marks[0] as usize);
        let (first_line, _) = file.position(from as u32);
        let line_start = file.offset(first_line, 1).unwrap_or(0) as usize;
        // ariadne numbers the lines itself, so the lines above are kept, empty.
        let mut text = "\n".repeat(first_line as usize - 1);
        push_shortened(&mut text, &whole[line_start.min(from)..from]);
        for mark in marks {
            let to = whole.floor_char_boundary(mark as usize);
            push_shortened(&mut text, &whole[from..to]);
            offsets.insert(mark, text.len());
            from = to;
        }
        push_shortened(&mut text, whole[from..].split('\n').next().unwrap_or_default());
        // A label on the end of the file needs a character to stand on.
        text.push(' ');
        let source = Source::from(text);
        Excerpt { path: printable(file.path()).into_owned(), source, offsets }
    }

    fn range(&self, span: Span) -> Range<usize> {
        let start = self.offsets[&span.start];
        let one = self.source.text()[start..].chars().next().map_or(0, char::len_utf8);
        start..self.offsets[&span.end].max(start + one)
    }
}

/// Appends a stretch of text that holds no label end, without the middle of its long lines.
fn push_shortened(out: &mut String, stretch: &str) {
    let shown = |c: char| match c {
        '\r' => ' ',
        c if c != '\t' && c != '\n' && is_unprintable(c) => '\u{FFFD}',
        c => c,
    };
    for line in stretch.split_inclusive('\n') {
        if line.chars().nth(2 * CONTEXT).is_some() {
            let tail = line.char_indices().nth_back(CONTEXT - 1).map_or(0, |(at, _)| at);
            out.extend(line.chars().take(CONTEXT).map(shown));
            out.push('…');
            out.extend(line[tail..].chars().map(shown));
        } else {
            out.extend(line.chars().map(shown));
        }
    }
}

struct Excerpts<'a>(&'a BTreeMap<FileId, Excerpt>);

impl ariadne::Cache<FileId> for Excerpts<'_> {
    type Storage = String;

    fn fetch(&mut self, id: &FileId) -> Result<&Source<String>, impl std::fmt::Debug> {
        self.0.get(id).map(|excerpt| &excerpt.source).ok_or("no excerpt")
    }

    fn display<'a>(&self, id: &'a FileId) -> Option<impl std::fmt::Display + 'a> {
        self.0.get(id).map(|excerpt| excerpt.path.clone())
    }
}

/// "did you mean `x`?" for the candidate nearest to a misspelt word, if one is near enough.
pub(crate) fn did_you_mean<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    closest(word, candidates).map(|candidate| format!("did you mean `{candidate}`?"))
}

/// The candidate that the word is most likely a misspelling of.
pub(crate) fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let lower = word.to_lowercase();
    let allowed = (lower.chars().count() / 3).max(1);
    candidates
        .into_iter()
        .filter(|candidate| *candidate != word)
        .map(|candidate| (strsim::osa_distance(&lower, &candidate.to_lowercase()), candidate))
        // One letter is no misspelling of another.
        .filter(|(distance, candidate)| *distance < word.chars().count().max(candidate.chars().count()))
        .filter(|(distance, candidate)| *distance <= allowed || (word.len() > 3 && candidate.contains(word)))
        .min()
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn draw(text: &str, needle: &str) -> String {
        let mut sources = SourceMap::default();
        let file = sources.add("a.yak", text);
        let start = text.rfind(needle).unwrap();
        Diagnostic::error(Span::new(file, start, start + needle.len()), "wrong").render(&sources, false)
    }

    #[test]
    fn a_report_names_the_place_and_has_no_escapes() {
        let drawn = draw("one\n\x1b[2J 中 bad\nthree\n", "bad");
        assert!(drawn.starts_with("error: wrong\n"), "{drawn}");
        assert!(drawn.contains("a.yak:2:8"), "{drawn}");
        assert!(drawn.contains("2 │ \u{FFFD}[2J 中 bad"), "{drawn}");
        assert!(!drawn.contains('\x1b'), "{drawn}");
    }

    #[test]
    fn a_long_line_is_cut_and_keeps_its_column() {
        let drawn = draw(&format!("{0}bad{0}", "x".repeat(50_000)), "bad");
        assert!(drawn.contains("a.yak:1:50001") && drawn.len() < 2000, "{drawn}");
    }

    #[test]
    fn the_end_of_a_file_can_be_pointed_at() {
        assert!(draw("f(\n", "").contains("a.yak:2:1"));
        assert!(draw("", "").contains("a.yak:1:1"));
    }

    #[test]
    fn suggestions_are_near_misses_only() {
        assert_eq!(did_you_mean("cal_to", ["calls", "call_to"]).unwrap(), "did you mean `call_to`?");
        assert_eq!(did_you_mean("zebra", ["calls", "call_to"]), None);
        assert_eq!(did_you_mean("x", ["v", "é"]), None);
        assert_eq!(did_you_mean("x", ["v", "X"]).unwrap(), "did you mean `X`?");
        assert_eq!(did_you_mean("x", ["v", "xs"]).unwrap(), "did you mean `xs`?");
    }
}
