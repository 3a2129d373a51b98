//! Findings as text, as JSON, as SARIF 2.1.0, and as the workflow commands that GitHub Actions turns into annotations.

use std::collections::BTreeMap;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::finding::{Confidence, Finding, FlowStep, Region, Rule, Weakness, flow_message, severity_name};
use super::{groups, json};
use crate::frontend::Status;
use crate::frontend::js::FLOW;
use crate::source::{Severity, printable};

/// The version of the JSON report's layout.
const JSON_VERSION: u32 = 1;

const SARIF_SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// The longest `fullDescription` that GitHub code scanning takes, in characters.
const MAX_DESCRIPTION: usize = 1000;

/// All but RFC 3986's unreserved characters and the path separator.
const ESCAPED_IN_URI: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');

/// The outcome of a run of checks.
pub(crate) struct Report<'a> {
    /// Every finding's rule is among them.
    pub rules: &'a [Rule],
    pub findings: &'a [Finding],
    pub files: usize,
    /// How many more were not reported on, by the name of their role.
    pub passed_over: &'a BTreeMap<&'static str, usize>,
    /// How many findings of low confidence are left out.
    pub guessed: usize,
    pub unresolved_imports: usize,
    /// Whole messages about the sources, as about code that is referred to and is not there.
    pub warnings: &'a [String],
    /// The findings about work that was left undone, also those that `findings` leaves out.
    pub undone: &'a [Finding],
    /// Whole messages about other such work, as about a folder that could not be listed.
    pub failures: &'a [String],
    /// Makes a path relative to the working directory where it can.
    pub portable: &'a dyn Fn(&str) -> String,
}

impl Report<'_> {
    fn is_complete(&self) -> bool {
        self.undone.is_empty() && self.failures.is_empty()
    }

    pub fn text(&self) -> String {
        let text = |finding: &Finding| {
            let line =
                || format!("{}: {}\n", severity_name(finding.severity), printable(&finding.headline()));
            finding.drawn.clone().unwrap_or_else(line)
        };
        let (in_flow, others): (Vec<_>, Vec<_>) =
            self.findings.iter().partition(|it| it.undone.is_some() && it.message == FLOW);
        let in_flow = flow_message(&in_flow.iter().map(|it| &it.path).collect::<Vec<_>>())
            .map(|message| format!("error: {} [{}]\n", printable(&message), Status::SyntaxError.name()));
        let further = |it: &&Finding| {
            let Region { line, column, .. } = it.region.unwrap_or(Region::START);
            format!("  also, by much the same path: {}:{line}:{column}\n", printable(&it.path))
        };
        let group =
            |group: Vec<&Finding>| text(group[0]) + &group[1..].iter().map(further).collect::<String>();
        groups::of(others).into_iter().map(group).chain(in_flow).collect::<Vec<_>>().join("\n")
    }

    pub fn json(&self) -> String {
        let groups = groups::of(self.findings).into_iter().filter(|group| group.len() > 1);
        let leaders: BTreeMap<&str, &str> = (groups.flat_map(|group| {
            let leader = &*group[0].fingerprint;
            group.into_iter().map(move |it| (&*it.fingerprint, leader))
        }))
        .collect();
        let finding = |finding: &Finding| {
            let region = finding.region;
            let mut value = json!({
                "rule": finding.rule,
                "severity": severity_name(finding.severity),
                "confidence": <&str>::from(finding.confidence),
                "message": finding.message,
                "path": finding.path,
                "line": region.map(|region| region.line),
                "column": region.map(|region| region.column),
                "end_line": region.map(|region| region.end_line),
                "end_column": region.map(|region| region.end_column),
                "fingerprint": finding.fingerprint,
            });
            if !finding.flow.is_empty() {
                value["flow"] = finding.flow.iter().map(json_step).collect();
            }
            if let Some(&leader) = leaders.get(&*finding.fingerprint) {
                value["group"] = leader.into();
            }
            if !finding.related.is_empty() {
                value["related"] = finding.related.iter().map(json_step).collect();
            }
            value
        };
        let undone = |finding: &Finding| {
            json!({
                "kind": if finding.is_cut_short() { "rule" } else { "file" },
                "rule": finding.stopped,
                "message": finding.message,
                "path": finding.path,
                "line": finding.region.map(|region| region.line),
            })
        };
        let failure =
            |message| json!({ "kind": "run", "rule": null, "message": message, "path": null, "line": null });
        json::pretty(&json!({
            "version": JSON_VERSION,
            "files": self.files,
            "passed_over": self.passed_over,
            "low_confidence": self.guessed,
            "unresolved_imports": self.unresolved_imports,
            "warnings": self.warnings,
            "complete": self.is_complete(),
            "undone": self.undone.iter().map(undone).chain(self.failures.iter().map(failure)).collect::<Vec<_>>(),
            "findings": self.findings.iter().map(finding).collect::<Vec<_>>(),
        }))
    }

    pub fn sarif(&self) -> String {
        let rule = |rule: &Rule| {
            // GitHub requires all three texts, and SARIF allows none to be empty.
            let short = if rule.description.is_empty() { &rule.id } else { &rule.description };
            let full = rule.header.purpose().unwrap_or_else(|| short.clone());
            let help = match rule.header.blocks[..] {
                [] => sarif_message(short),
                _ => json!({
                    "text": sarif_text(&rule.header.text()),
                    "markdown": double_braces(&rule.header.markdown()),
                }),
            };
            let mut value = json!({
                "id": rule.id,
                "shortDescription": sarif_message(short),
                "defaultConfiguration": { "level": severity_name(rule.severity) },
                "fullDescription": sarif_description(&full),
                "help": help,
            });
            if let Some(Weakness { cwes, score, precision }) = &rule.weakness {
                let cwes = cwes.iter().map(|cwe| format!("external/cwe/cwe-{cwe:03}"));
                let tags = Vec::from_iter(["security".to_owned()].into_iter().chain(cwes));
                value["properties"] =
                    json!({ "security-severity": score, "precision": precision, "tags": tags });
            }
            value
        };
        json::pretty(&json!({
            "$schema": SARIF_SCHEMA,
            "version": "2.1.0",
            "runs": [{
                "tool": { "driver": {
                    "name": env!("CARGO_PKG_NAME"),
                    "semanticVersion": env!("CARGO_PKG_VERSION"),
                    "rules": self.rules.iter().map(rule).collect::<Vec<_>>(),
                } },
                "invocations": [{
                    "executionSuccessful": self.is_complete(),
                    "toolExecutionNotifications": self.sarif_notifications(),
                }],
                "originalUriBaseIds": {
                    "SRCROOT": { "description": { "text": "The directory in which ssalog was run." } },
                },
                "columnKind": "unicodeCodePoints",
                "newlineSequences": ["\r\n", "\n"],
                "results": self.findings.iter().map(|finding| self.sarif_result(finding)).collect::<Vec<_>>(),
            }],
        }))
    }

    /// A notification at the level `error` says that results may be missing (section 3.20.21).
    fn sarif_notifications(&self) -> Vec<Value> {
        let notification = |message: &str| json!({ "level": "error", "message": sarif_message(message) });
        let undone = |finding: &Finding| {
            let mut value = notification(&finding.message);
            value["locations"] =
                json!([self.sarif_location(&finding.path, finding.region.unwrap_or(Region::START))]);
            if let Some(id) = &finding.stopped {
                value["associatedRule"] =
                    json!({ "id": id, "index": self.rules.iter().position(|rule| rule.id == *id) });
            }
            value
        };
        self.undone
            .iter()
            .map(undone)
            .chain(self.failures.iter().map(|message| notification(message)))
            .chain(self.warnings.iter().map(|it| json!({ "level": "warning", "message": sarif_message(it) })))
            .collect()
    }

    fn sarif_location(&self, path: &str, region: Region) -> Value {
        json!({ "physicalLocation": {
            "artifactLocation": artifact(&(self.portable)(path)),
            "region": {
                "startLine": region.line,
                "startColumn": region.column,
                "endLine": region.end_line,
                "endColumn": region.end_column,
            },
        } })
    }

    fn sarif_result(&self, finding: &Finding) -> Value {
        let mut result = json!({
            "ruleId": finding.rule,
            "ruleIndex": self.rules.iter().position(|rule| rule.id == finding.rule),
            "level": severity_name(finding.severity),
            "message": sarif_message(if finding.message.is_empty() { &finding.rule } else { &finding.message }),
            "locations": [self.sarif_location(&finding.path, finding.region.unwrap_or(Region::START))],
            "partialFingerprints": { "ssalog/v1": finding.fingerprint },
        });
        if finding.confidence == Confidence::Low {
            result["properties"] = json!({ "confidence": "low" });
        }
        let location = |step: &FlowStep| {
            let mut location = self.sarif_location(&step.path, step.region);
            if !step.note.is_empty() {
                location["message"] = sarif_message(&step.note);
            }
            location
        };
        if !finding.flow.is_empty() {
            let locations: Vec<Value> =
                finding.flow.iter().map(|step| json!({ "location": location(step) })).collect();
            result["codeFlows"] = json!([{ "threadFlows": [{ "locations": locations }] }]);
        }
        if !finding.related.is_empty() {
            let numbered = |(id, step): (usize, &FlowStep)| {
                let mut location = location(step);
                location["id"] = json!(id);
                location
            };
            result["relatedLocations"] = finding.related.iter().enumerate().map(numbered).collect();
        }
        result
    }

    pub fn github(&self) -> String {
        let line = |finding: &Finding| {
            let command = match finding.severity {
                Severity::Note => "notice",
                other => severity_name(other),
            };
            let place = match finding.region {
                None => String::new(),
                // An annotation of several lines cannot have columns, and its last column is inclusive.
                Some(region) if region.end_line > region.line => {
                    format!(",line={},endLine={}", region.line, region.end_line)
                }
                Some(region) => {
                    let last = region.column.max(region.end_column - 1);
                    format!(",line={0},endLine={0},col={1},endColumn={last}", region.line, region.column)
                }
            };
            let (file, title) =
                (github_property(&(self.portable)(&finding.path)), github_property(&finding.rule));
            format!("::{command} file={file}{place},title={title}::{}\n", github_data(&finding.message))
        };
        self.findings.iter().map(line).collect()
    }
}

fn json_step(FlowStep { path, region, note }: &FlowStep) -> Value {
    json!({
        "message": note,
        "path": path,
        "line": region.line,
        "column": region.column,
        "end_line": region.end_line,
        "end_column": region.end_column,
    })
}

/// That of an absolute path.
pub(crate) fn file_uri(path: &str) -> String {
    let encoded = utf8_percent_encode(path, ESCAPED_IN_URI).to_string();
    match path.starts_with('/') {
        true => format!("file://{encoded}"),
        // On Windows the first colon is the drive's.
        false => format!("file:///{}", encoded.replacen("%3A", ":", 1)),
    }
}

fn artifact(path: &str) -> Value {
    match Path::new(path).is_absolute() {
        true => json!({ "uri": file_uri(path) }),
        false => {
            json!({ "uri": utf8_percent_encode(path, ESCAPED_IN_URI).to_string(), "uriBaseId": "SRCROOT" })
        }
    }
}

fn sarif_message(text: &str) -> Value {
    json!({ "text": sarif_text(text) })
}

/// Cut between words to [`MAX_DESCRIPTION`] characters, escapes included.
fn sarif_description(text: &str) -> Value {
    let text = sarif_text(text);
    let cut = |(end, _): (usize, char)| format!("{}…", &text[..text[..end].rfind(' ').unwrap_or(end)]);
    json!({ "text": text.char_indices().nth(MAX_DESCRIPTION - 1).map(cut).as_ref().unwrap_or(&text) })
}

/// In plain text, `[0](1)` would be a link (section 3.11.6). Any other bracket may stand as it is.
fn sarif_text(text: &str) -> String {
    match text.contains("](") {
        true => double_braces(&text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]")),
        false => double_braces(text),
    }
}

/// In a SARIF message, single braces are placeholders (section 3.11.5).
fn double_braces(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

fn github_data(text: &str) -> String {
    printable(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")).into_owned()
}

fn github_property(text: &str) -> String {
    github_data(text).replace(':', "%3A").replace(',', "%2C")
}
