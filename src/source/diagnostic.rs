//! Messages about source text, drawn by ariadne.

use ariadne::{CharSet, Color, Config, Label, Report, ReportKind};

use super::excerpt::Excerpt;
use super::file::{SourceMap, Span};
use super::text::abridged;

/// Bytes in the longest word that gets, or is, a suggestion. Comparing two takes quadratic time.
const LONGEST_MISSPELLING: usize = 200;

/// How much a diagnostic matters, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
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
        let excerpt = Excerpt::new(sources, self.span, labels.iter().map(|(span, _)| *span).collect());
        let config = Config::default().with_color(color).with_char_set(CharSet::Unicode);
        let mut report =
            Report::build(ReportKind::Custom(kind, tint), excerpt.place(self.span)).with_config(config);
        for (span, remark) in &labels {
            let tint = if *span == self.span { tint } else { Color::Blue };
            report
                .add_label(Label::new(excerpt.place(*span)).with_message(abridged(remark)).with_color(tint));
        }
        if let Some(help) = &self.help {
            report.set_help(help.lines().map(abridged).collect::<Vec<_>>().join("\n"));
        }
        let mut bytes = Vec::new();
        report.finish().write(&excerpt, &mut bytes).expect("writing to memory succeeds");
        // The heading is ours, because ariadne colours a custom kind whatever it is told.
        let kind = ariadne::Fmt::fg(format!("{kind}:"), color.then_some(tint));
        let mut drawn = format!("{kind} {}", abridged(&self.message)).trim_end().to_owned() + "\n";
        let text = String::from_utf8_lossy(&bytes);
        let rows: Vec<&str> = text.lines().skip(1).collect();
        for (index, row) in rows.iter().enumerate() {
            drawn += excerpt.with_true_positions(row, &rows[index + 1..]).trim_end();
            drawn.push('\n');
        }
        drawn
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
        .filter(|candidate| *candidate != word && word.len().max(candidate.len()) <= LONGEST_MISSPELLING)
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
        assert!(drawn.contains("a.yak:1:50001") && drawn.len() < 400, "{drawn}");
        assert!(drawn.contains(&format!("1 │ …{0}bad{0}…\n", "x".repeat(30))), "{drawn}");
    }

    #[test]
    fn labels_that_are_far_apart_keep_their_lines_and_columns() {
        let mut sources = SourceMap::default();
        let first = sources.add("a.js", format!("one\n{}two\nthree\n", "// between\n".repeat(1000)));
        let second = sources.add("b.js", format!("\n\n{}four", "é".repeat(500)));
        let at = |file, word: &str| {
            let start = sources.file(file).text().rfind(word).unwrap();
            Span::new(file, start, start + word.len())
        };
        let diagnostic = Diagnostic::error(at(first, "three\n"), "wrong")
            .label(at(first, "one"), "1")
            .label(at(first, "three\n"), "2")
            .label(at(second, "four"), "3");
        let drawn = diagnostic.render(&sources, false);
        let rows: Vec<&str> = drawn.lines().filter(|row| row.contains(char::is_alphabetic)).collect();
        let long = format!("    3 │ …{}four", "é".repeat(30));
        let expected = [
            "error: wrong",
            "      ╭─[ a.js:1003:1 ]",
            "    1 │ one",
            " 1003 │ three",
            "      ├─[ b.js:3:501 ]",
            &long,
        ];
        assert_eq!(rows, expected);
        assert!(drawn.ends_with("\n──────╯\n"), "{drawn}");
        let coloured = diagnostic.render(&sources, true);
        let plain = regex::Regex::new("\x1b.*?m").unwrap().replace_all(&coloured, "");
        assert_eq!(plain.lines().map(str::trim_end).collect::<Vec<_>>(), drawn.lines().collect::<Vec<_>>());
    }

    #[test]
    fn a_path_that_goes_backwards_names_each_of_its_parts() {
        let mut sources = SourceMap::default();
        let file = sources.add("a.js", "sink\n\n step\n\n  source\n");
        let [sink, step, source] =
            [(0, 4), (7, 11), (15, 21)].map(|(start, end)| Span::new(file, start, end));
        let diagnostic =
            Diagnostic::error(sink, "wrong").label(source, "1").label(step, "2").label(sink, "3");
        let drawn = diagnostic.render(&sources, false);
        let headings: Vec<&str> = drawn.split_whitespace().filter(|word| word.starts_with("a.js")).collect();
        assert_eq!(headings, ["a.js:1:1", "a.js:3:2", "a.js:1:1"], "{drawn}");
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
