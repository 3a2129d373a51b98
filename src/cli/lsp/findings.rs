//! Findings as an editor shows them, and the comment that silences one.

use serde::Deserialize;
use serde_json::{Value, json};

use super::document::{Document, Texts};
use crate::driver::{Verb, directives};
use crate::report::finding::{Finding, FlowStep, Region, severity_name};
use crate::source::{FileId, Language};

/// What `check --format json` prints.
#[derive(Deserialize)]
pub(super) struct Report {
    pub findings: Vec<Shown>,
}

#[derive(Clone, Deserialize)]
pub(super) struct Shown {
    rule: String,
    severity: String,
    #[serde(flatten)]
    pub place: Place,
    #[serde(default)]
    flow: Vec<Place>,
    #[serde(default)]
    related: Vec<Place>,
}

#[derive(Clone, Deserialize)]
pub(super) struct Place {
    pub path: String,
    message: String,
    /// `None` for a whole file.
    #[serde(flatten)]
    region: Option<Region>,
}

impl Place {
    fn location(&self, texts: &mut Texts<'_>) -> Value {
        texts.location(&self.path, self.region.unwrap_or(Region::START))
    }
}

impl From<Finding> for Shown {
    fn from(Finding { rule, severity, path, message, region, flow, related, .. }: Finding) -> Shown {
        let places = |steps: Vec<FlowStep>| {
            steps
                .into_iter()
                .map(|it| Place { path: it.path, message: it.note, region: Some(it.region) })
                .collect()
        };
        let (severity, place) = (severity_name(severity).to_owned(), Place { path, message, region });
        Shown { rule, severity, place, flow: places(flow), related: places(related) }
    }
}

impl Shown {
    pub fn is_like(&self, other: &Shown) -> bool {
        (&self.rule, self.place.region) == (&other.rule, other.place.region)
    }

    /// The file alone cannot show a flow from another. So that stays through an edit, if its lines do.
    pub fn after_edit(mut self, old: &Document, new: &Document) -> Option<Shown> {
        let path = self.place.path.clone();
        self.flow.iter().find(|step| step.path != path)?;
        let [old, new] = [old, new].map(|it| Vec::from_iter(it.file().text().split('\n')));
        let above = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
        let below =
            old[above..].iter().rev().zip(new[above..].iter().rev()).take_while(|(a, b)| a == b).count();
        let moved = |line: u32| match line as usize {
            line if line <= above => Some(line as u32),
            line => (line > old.len() - below).then(|| (line + new.len() - old.len()) as u32),
        };
        let places = std::iter::once(&mut self.place).chain(&mut self.flow).chain(&mut self.related);
        for region in places.filter(|it| it.path == path).filter_map(|it| it.region.as_mut()) {
            (region.line, region.end_line) = (moved(region.line)?, moved(region.end_line)?);
        }
        Some(self)
    }

    pub fn diagnostic(&self, texts: &mut Texts<'_>) -> Value {
        let steps = (1..).zip(&self.flow).map(|(number, it)| (it, format!("{number}. {}", it.message)));
        let places = steps.chain(self.related.iter().map(|it| (it, it.message.clone())));
        let related = Vec::from_iter(
            places.map(|(it, message)| json!({ "location": it.location(texts), "message": message })),
        );
        json!({
            "range": self.place.location(texts)["range"],
            "severity": match &*self.severity { "error" => 1, "warning" => 2, _ => 3 },
            "code": self.rule,
            "source": "ssalog",
            "message": self.place.message,
            "relatedInformation": related,
        })
    }

    /// The action that silences it, if it is on these lines of the editor's. It needs the stack of a worker.
    pub fn quick_fix(
        &self,
        document: &Document,
        language: Language,
        from: usize,
        to: usize,
    ) -> Option<Value> {
        let bytes = document.of_region(self.place.region?);
        let is_about_file = crate::report::finding::Rule::of_files().iter().any(|it| it.id == self.rule);
        if is_about_file || document.line_start(bytes.start) > to || bytes.end < document.line_start(from) {
            return None;
        }
        let (text, start) = (&document.text, document.line_start(bytes.start));
        let indent = &text[start..text.len() - text[start..].trim_start_matches([' ', '\t']).len()];
        let end = text.find('\n').filter(|&at| text[..at].ends_with('\r')).map_or("\n", |_| "\r\n");
        let edits = [
            (start, format!("{indent}// ssalog-ignore: {}{end}", self.rule), 1),
            (bytes.start, format!("/* ssalog-ignore: {} */ ", self.rule), 0),
        ];
        // In a template or in JSX the line above is text, and a comment there would change the program.
        let silences = |(at, comment, added): &(usize, String, u32)| {
            let path = document.file().path().as_ref();
            let edited = Document::new(path, String::new(), [&text[..*at], comment, &text[*at..]].concat());
            directives(language, FileId(0), edited.file()).iter().any(|it| {
                it.verb == Verb::Ignore
                    && it.rules == [&self.rule]
                    && Some(it.line - added) == self.place.region.map(|it| it.line)
            })
        };
        let (at, comment, _) = edits.into_iter().find(silences)?;
        Some(json!({
            "title": format!("Silence {} here", self.rule),
            "kind": "quickfix",
            "edit": { "changes": { &document.uri: [{ "range": document.range(at..at), "newText": comment }] } },
        }))
    }
}
