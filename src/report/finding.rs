//! Findings, apart from any format: where they are, and an identity that outlives edits elsewhere.

use std::collections::BTreeMap;

use xxhash_rust::xxh3::xxh3_64;

use super::header::Header;
use crate::frontend::Status;
use crate::source::{FileId, Severity, SourceMap, Span};

/// Bytes on each side of a finding's start that go into its fingerprint, at most.
const ANCHOR: usize = 200;

/// How many lines away a finding's neighbour may be.
const NEIGHBOURHOOD: i32 = 10;

/// What `rule(id, severity, description)` declares.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Rule {
    pub id: String,
    pub severity: Severity,
    pub description: String,
    /// Those of `rule_language`. None stands for all.
    pub languages: Vec<&'static str>,
    pub on_by_default: bool,
    pub hides_guesses: bool,
    pub weakness: Option<Weakness>,
    /// That of the file that declares it.
    pub header: Header,
}

/// What `security_rule` declares.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Weakness {
    pub cwes: Vec<u32>,
    pub score: String,
    pub precision: String,
}

impl Rule {
    pub fn new(id: String, severity: Severity, description: String) -> Rule {
        Rule {
            id,
            severity,
            description,
            languages: Vec::new(),
            on_by_default: true,
            hides_guesses: false,
            weakness: None,
            header: Header::default(),
        }
    }

    pub fn is_for(&self, language: &str) -> bool {
        self.languages.is_empty() || self.languages.contains(&language)
    }

    /// The rules under which a file that was not analysed in full is reported. Each id is the file's status.
    pub fn of_files() -> [Rule; 3] {
        [
            (Status::Limited, "A limit stopped the analysis of a file"),
            (Status::SyntaxError, "A file has a syntax error"),
            (Status::Unreadable, "A file cannot be read as UTF-8 text"),
        ]
        .map(|(status, description)| {
            Rule::new(status.name().to_owned(), Severity::Error, description.to_owned())
        })
    }
}

/// One message for all the files that are written in Flow, since a project that has one has many.
pub(crate) fn flow_message(paths: &[impl AsRef<str>]) -> Option<String> {
    let names: Vec<&str> = paths.iter().map(AsRef::as_ref).collect();
    let subject = match names.len() {
        0 => return None,
        1 => "1 file is".to_owned(),
        files => format!("{files} files are"),
    };
    Some(format!("{subject} written in Flow, and cannot be read as TypeScript: {}", names.join(", ")))
}

/// The words for severities in rules, flags, settings and reports, gravest first.
pub(crate) const SEVERITIES: [(&str, Severity); 3] =
    [("error", Severity::Error), ("warning", Severity::Warning), ("note", Severity::Note)];

pub(crate) fn severity_name(severity: Severity) -> &'static str {
    SEVERITIES.iter().find(|(_, known)| *known == severity).expect("every severity has a word").0
}

pub(crate) fn parse_severity(word: &str) -> Result<Severity, String> {
    let known = SEVERITIES.iter().find(|(known, _)| *known == word).map(|&(_, severity)| severity);
    known.ok_or_else(|| format!("unknown severity `{word}`; write error, warning or note"))
}

/// How sure a finding is. It is low if every path to its sink needs a guess.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    strum::IntoStaticStr,
    strum::EnumString,
    strum::VariantNames,
    serde::Serialize,
    serde::Deserialize,
)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Confidence {
    #[default]
    High,
    Low,
}

/// A stretch of a file. Lines and columns count from 1, columns in characters; the end is exclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub(crate) struct Region {
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    pub end_column: u32,
}

impl Region {
    /// Where a finding about a whole file is put for a reader that requires a region.
    pub const START: Region = Region { line: 1, column: 1, end_line: 1, end_column: 1 };

    pub fn of(sources: &SourceMap, span: Span) -> Region {
        let file = sources.file(span.file);
        let ((line, column), (end_line, end_column)) = (file.position(span.start), file.position(span.end));
        Region { line, column, end_line, end_column }
    }

    /// As much of it as is on its first line, in a file of the map.
    pub fn first_line(self, sources: &SourceMap, file: FileId) -> Option<Span> {
        let offset = |column| sources.file(file).offset(self.line, column);
        let end = offset(if self.end_line == self.line { self.end_column } else { u32::MAX })?;
        Some(Span { file, start: offset(self.column)?, end })
    }
}

/// A place that a finding points at, such as one that tainted data passes on its way there.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct FlowStep {
    pub path: String,
    pub region: Region,
    pub note: String,
}

impl FlowStep {
    pub fn at(sources: &SourceMap, span: Span, note: String) -> FlowStep {
        FlowStep { path: sources.file(span.file).path().to_owned(), region: Region::of(sources, span), note }
    }
}

/// The work that a finding says was left undone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) enum Undone {
    /// A rule was cut short, or given up. No baseline, comment or pattern may hide that.
    Rule,
    /// A file could not be analysed. With the digest of its text, or else of its bytes, if those can be read.
    File(Option<u64>),
}

/// One thing that a check reports. It stands alone, so the program's text need not be kept.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct Finding {
    pub path: String,
    /// `None` if it is about the file as a whole.
    pub region: Option<Region>,
    pub rule: String,
    pub severity: Severity,
    pub message: String,
    pub confidence: Confidence,
    /// From the source to the finding itself, if it is at a sink.
    pub flow: Vec<FlowStep>,
    /// Where each flow to it starts, with the identity that a finding there would have.
    pub origins: Vec<(FlowStep, u32)>,
    /// The places that `related` gives it, in the order of the source.
    pub related: Vec<FlowStep>,
    /// The report for a terminal, if that was asked for and there is a source to draw it on.
    pub drawn: Option<String>,
    /// An `ssalog-ignore` comment covers it.
    pub silenced: bool,
    pub undone: Option<Undone>,
    /// The id of the rule that was cut short, if it says that one was.
    pub stopped: Option<String>,
    /// Empty until [`identify`] has run.
    pub fingerprint: String,
    /// Its line, up to where it ends, without white space.
    anchor: String,
    /// The starts of the nearest lines above and below that are not blank, without white space.
    neighbours: [String; 2],
}

impl Finding {
    pub fn in_file(rule: &Rule, message: String, path: &str) -> Finding {
        Finding {
            path: path.to_owned(),
            region: None,
            rule: rule.id.clone(),
            severity: rule.severity,
            message,
            confidence: Confidence::High,
            flow: Vec::new(),
            origins: Vec::new(),
            related: Vec::new(),
            drawn: None,
            silenced: false,
            undone: None,
            stopped: None,
            fingerprint: String::new(),
            anchor: String::new(),
            neighbours: Default::default(),
        }
    }

    pub fn at(rule: &Rule, message: String, sources: &SourceMap, span: Span) -> Finding {
        let file = sources.file(span.file);
        let text = file.text();
        let start = text.floor_char_boundary(span.start as usize);
        let before = &text[text.ceil_char_boundary(start.saturating_sub(ANCHOR))..start];
        let after = &text[start..text.floor_char_boundary((span.end as usize).clamp(start, start + ANCHOR))];
        let pieces = [before.rsplit('\n').next(), after.split('\n').next()];
        let region = Region::of(sources, span);
        let nearest = |step: i32| {
            let lines =
                (1..=NEIGHBOURHOOD).map_while(|far| file.line(region.line.checked_add_signed(far * step)?));
            let ink =
                |line: &str| line.chars().take(ANCHOR).filter(|c| !c.is_whitespace()).collect::<String>();
            lines.map(ink).find(|line| !line.is_empty()).unwrap_or_default()
        };
        Finding {
            region: Some(region),
            neighbours: [-1, 1].map(nearest),
            anchor: pieces.into_iter().flatten().flat_map(str::split_whitespace).collect(),
            ..Finding::in_file(rule, message, file.path())
        }
    }

    pub fn is_cut_short(&self) -> bool {
        self.undone == Some(Undone::Rule)
    }

    /// The message, with the rule's id.
    pub fn headline(&self) -> String {
        let doubt = if self.confidence == Confidence::Low { " (low confidence)" } else { "" };
        format!("{}{doubt} [{}]", self.message, self.rule)
    }

    /// What makes it the same finding after an edit, among those of its rule and file. Baselines store this
    /// and fingerprints are made of it, so it must never change.
    pub fn identity(&self) -> u32 {
        xxh3_64(self.anchor.as_bytes()) as u32
    }

    /// Digests of the lines above and below, which tell apart findings that share an identity.
    pub fn neighbours(&self) -> [u16; 2] {
        self.neighbours.each_ref().map(|line| xxh3_64(line.as_bytes()) as u16)
    }

    /// What findings are sorted by.
    pub fn key(&self) -> (&str, Option<Region>, &str, &str) {
        (&self.path, self.region, &self.rule, &self.message)
    }
}

/// Sorts findings, drops the repeats from a file that several programs include, and fingerprints the rest.
///
/// A fingerprint covers the rule, the path as `portable` spells it, the finding's identity, and how many
/// findings above it share these. It holds no line number, so it survives lines moving.
pub(crate) fn identify(findings: &mut Vec<Finding>, portable: &dyn Fn(&str) -> String) {
    findings.sort_by(|a, b| a.key().cmp(&b.key()));
    findings.dedup_by(|a, b| a.key() == b.key());
    let mut seen: BTreeMap<u64, usize> = BTreeMap::new();
    for finding in findings {
        let covered = format!("{}\0{}\0{:08x}", finding.rule, portable(&finding.path), finding.identity());
        let digest = xxh3_64(covered.as_bytes());
        let occurrence = seen.entry(digest).or_default();
        *occurrence += 1;
        finding.fingerprint = format!("{digest:016x}:{occurrence}");
    }
}
