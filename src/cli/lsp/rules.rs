//! Help in rule files: their mistakes, and the names that they can use.
//!
//! A file that is being typed seldom parses, so declarations are found in the text.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::document::{Document, Documents, Texts};
use super::wire::{self, code_block};
use crate::cli::config::Config;
use crate::driver::{self, RuleFile};
use crate::facts;
use crate::report::finding::Region;
use crate::source::{Diagnostic, FileId, Severity, SourceMap, Span};
use crate::workspace::canonical_name;

/// A declaration on a line of its own, with the comments above it.
static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)(?<comments>(?:^[ \t]*//.*\n)*)^[ \t]*(?<head>\.(?:decl|type|comp|init)\s+(?<name>\w+)(?:\s*\([^)]*\)|.*))")
        .expect("the pattern is well formed")
});

/// A rule file, compiled with those that it runs with.
pub(super) struct Rules<'a> {
    document: &'a Document,
    sources: SourceMap,
    diagnostics: Vec<Diagnostic>,
}

struct Declaration<'a> {
    name: &'a str,
    span: Span,
    head: &'a str,
    comments: &'a str,
}

impl Declaration<'_> {
    fn documentation(&self) -> String {
        code_block(&format!("{}{}", self.comments, self.head))
    }
}

fn documentation(relation: &facts::Relation) -> String {
    format!("{}\n{}", code_block(&relation.signature()), facts::describe(relation))
}

impl<'a> Rules<'a> {
    pub fn new(path: &Path, documents: &'a Documents) -> Rules<'a> {
        let document = &documents[path];
        let configured =
            Config::load(None).ok().and_then(|it| RuleFile::read(&it.rules()).ok()).unwrap_or_default();
        let mut paths = Vec::from_iter(configured.iter().map(|it| wire::canonical(it.path.as_ref())));
        if !paths.iter().any(|it| it == path) {
            paths = vec![path.to_owned()];
        }
        let mut texts = Texts::new(documents);
        let file = |path: &std::path::PathBuf| {
            RuleFile::new(canonical_name(path), texts.get(path).file().text().to_owned())
        };
        match driver::compile(&Vec::from_iter(paths.iter().map(file)), None, Default::default()) {
            Ok(it) => Rules { document, sources: it.sources, diagnostics: it.warnings },
            Err(it) => Rules { document, sources: it.sources, diagnostics: it.diagnostics },
        }
    }

    fn is_own(&self, file: FileId) -> bool {
        self.sources.file(file).path() == self.document.file().path()
    }

    /// An error in another file is shown at the start of this one.
    pub fn diagnostics(&self) -> Vec<Value> {
        let diagnostic = |it: &Diagnostic| {
            let (bytes, place) = match self.is_own(it.span.file) {
                true => (self.document.of_span(it.span), String::new()),
                false => (0..0, format!("{}: ", crate::report::place(&self.sources, it.span))),
            };
            let help = it.help.as_ref().map(|help| format!("\n{help}")).unwrap_or_default();
            json!({
                "range": self.document.range(bytes),
                "severity": if it.severity == Severity::Error { 1 } else { 2 },
                "source": "ssalog",
                "message": format!("{place}{}{help}", it.message),
            })
        };
        self.diagnostics
            .iter()
            .filter(|it| it.is_error() || self.is_own(it.span.file))
            .map(diagnostic)
            .collect()
    }

    /// Those of the document come first.
    fn declarations(&self) -> Vec<Declaration<'_>> {
        let mut all = Vec::new();
        for (id, file) in self.sources.files() {
            all.extend(DECLARATION.captures_iter(file.text()).filter_map(|found| {
                let (name, head, comments) =
                    (found.name("name")?, found.name("head")?, found.name("comments")?);
                let span = Span::new(id, name.start(), name.end());
                Some(Declaration {
                    name: name.as_str(),
                    span,
                    head: head.as_str(),
                    comments: comments.as_str(),
                })
            }));
        }
        all.sort_by_key(|it| !self.is_own(it.span.file));
        all
    }

    fn declaration(&self, offset: usize) -> Option<Declaration<'_>> {
        self.declarations().into_iter().find(|it| it.name == self.document.word(offset))
    }

    pub fn completions(&self) -> Value {
        let item = |name: &str, text: String| json!({ "label": name, "kind": 3, "documentation": { "kind": "markdown", "value": text } });
        let built_in = facts::relations().iter().map(|it| item(it.name, documentation(it)));
        self.declarations().iter().map(|it| item(it.name, it.documentation())).chain(built_in).collect()
    }

    pub fn hover(&self, offset: usize) -> Option<Value> {
        let built_in = || driver::relation(self.document.word(offset)).ok().map(documentation);
        let text = self.declaration(offset).map(|it| it.documentation()).or_else(built_in)?;
        Some(json!({ "contents": { "kind": "markdown", "value": text } }))
    }

    /// A file of the shipped library is written to `scratch`, so that the editor can open it.
    pub fn definition(&self, offset: usize, scratch: &Path, texts: &mut Texts<'_>) -> Option<Value> {
        let span = self.declaration(offset)?.span;
        let (file, region) = (self.sources.file(span.file), Region::of(&self.sources, span));
        if self.is_own(span.file) || Path::new(file.path()).is_file() {
            return Some(texts.location(file.path(), region));
        }
        let copy = scratch.join(Path::new(file.path()).file_name()?);
        std::fs::write(&copy, file.text()).ok()?;
        Some(texts.location(copy.to_str()?, region))
    }
}
