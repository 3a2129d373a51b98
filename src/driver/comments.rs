//! Comments that speak to ssalog: `ssalog-ignore: RULE`, `expect: RULE`, `source: NAME` and `ok`. Those of Yak's own
//! checker, `@ssa-ignore` and `@ssa-nocheck`, are honoured too.
//!
//! Such a comment is about its own line. If it stands alone there, it is about the next line of code.

use crate::frontend;
use crate::source::{FileId, Language, SourceFile, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verb {
    Ignore,
    /// `@ssa-ignore`, which is always about a later line.
    IgnoreLine,
    /// `@ssa-nocheck`, which counts on the first line alone.
    IgnoreFile,
    Expect,
    /// `source: NAME`, which names a line for `expect: RULE from NAME`.
    Source,
    Ok,
}

#[derive(Clone, Debug)]
pub(crate) struct Directive<'a> {
    pub verb: Verb,
    /// The comma-separated ids after the colon. What follows them is prose.
    pub rules: Vec<&'a str>,
    /// The word after a `from` that follows those.
    pub from: Option<&'a str>,
    pub line: u32,
    pub span: Span,
}

/// The directives of a file, in order.
pub(crate) fn directives(language: Language, id: FileId, file: &SourceFile) -> Vec<Directive<'_>> {
    let text = file.text();
    let comments = match language {
        Language::Yak => frontend::yak::comments(text),
        Language::JavaScript => frontend::js::comments(file.path(), text),
    };
    let mut found = Vec::new();
    // Comments that have no code between them, and so share the line of code that comes next.
    for group in comments.chunk_by(|a, b| text[a.end..b.start].trim_ascii().is_empty()) {
        let (start, end) = (group[0].start, group[group.len() - 1].end);
        let line_of = |offset: usize| file.position(offset as u32).0;
        let code_before = text[..start].trim_ascii_end().len().checked_sub(1).map(line_of);
        let code_after = line_of(text.len() - text[end..].trim_ascii_start().len());
        for comment in group {
            let own = line_of(comment.start);
            let line = if code_before == Some(own) { own } else { code_after };
            let span = Span::new(id, comment.start, comment.end);
            let body = text[comment.clone()].trim_end_matches("*/").trim_start_matches(['/', '#', '*']);
            // One line comment may hold several: `// ssalog-ignore: a // ok`.
            found.extend(body.split(" //").filter_map(parse).filter_map(|(verb, rules, from)| {
                let line = match verb {
                    Verb::IgnoreLine | Verb::IgnoreFile if language != Language::Yak => return None,
                    Verb::IgnoreLine => line.max(own + 1),
                    Verb::IgnoreFile => own,
                    _ => line,
                };
                Some(Directive { verb, rules, from, line, span })
            }));
        }
    }
    found
}

fn parse(body: &str) -> Option<(Verb, Vec<&str>, Option<&str>)> {
    match body.split_whitespace().next()? {
        "@ssa-ignore" => return Some((Verb::IgnoreLine, Vec::new(), None)),
        "@ssa-nocheck" => return Some((Verb::IgnoreFile, Vec::new(), None)),
        _ => {}
    }
    let (word, list) = body.split_once([':', '：']).unwrap_or((body, ""));
    let verb = match word.trim() {
        "ssalog-ignore" => Verb::Ignore,
        "expect" => Verb::Expect,
        "ok" => Verb::Ok,
        "source" => Verb::Source,
        other if other.starts_with("ssalog-ignore ") => return Some((Verb::Ignore, Vec::new(), None)),
        _ => return None,
    };
    let mut rules = Vec::new();
    for item in list.split([',', '，']) {
        let mut words = item.split_whitespace();
        rules.extend(words.next());
        if let Some(word) = words.next() {
            return Some((verb, rules, words.next().filter(|_| word == "from" && words.next().is_none())));
        }
    }
    Some((verb, rules, None))
}

#[cfg(test)]
mod tests {
    use pretty_assertions::assert_eq;

    use super::*;
    use crate::source::SourceMap;

    #[test]
    fn a_directive_is_about_its_line_or_the_next_line_of_code() {
        let text = "f() // expect: a, b because, c\n// ssalog-ignore: d\n// why\ng()\nh(\"// ok\") // okay\n/* ok */ i()\n";
        let mut sources = SourceMap::default();
        let id = sources.add("a.yak", text);
        let found = directives(Language::Yak, id, sources.file(id));
        assert_eq!(
            found.into_iter().map(|found| (found.line, found.verb, found.rules)).collect::<Vec<_>>(),
            [(1, Verb::Expect, vec!["a", "b"]), (4, Verb::Ignore, vec!["d"]), (6, Verb::Ok, vec![])]
        );
    }
}
