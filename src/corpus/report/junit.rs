//! JUnit XML: a test case for each file, which fails if the file differs from the baseline, and is an error if work
//! on it was left undone.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::corpus::baseline::Status;
use crate::corpus::compare::{Change, Comparison};
use crate::report::xml_text;
use crate::source::printable;

/// Text for an attribute or an element. XML 1.0 cannot hold control characters in any form.
fn escaped(text: &str) -> String {
    xml_text(&printable(text)).replace('"', "&quot;")
}

/// A program's time stands with its first file.
pub(crate) fn junit(comparison: &Comparison<'_>) -> String {
    let results = &comparison.new.results;
    let changes: BTreeMap<&str, &Change<'_>> =
        comparison.changes.iter().map(|change| (change.path, change)).collect();
    let paths: BTreeSet<&str> =
        results.files.keys().map(String::as_str).chain(changes.keys().copied()).collect();
    let seconds =
        |path: &str| results.efforts.get(path).map_or(0.0, |effort| effort.milliseconds as f64 / 1e3);
    let time = paths.iter().fold(0.0, |time, path| time + seconds(path));
    let status = |path: &str| results.files.get(path).map_or(Status::OK, |file| file.status);
    let totals = format!(
        r#"name="ssalog corpus" tests="{}" failures="{}" errors="{}" time="{time:.3}""#,
        paths.len(),
        changes.keys().filter(|path| !status(path).is_undone()).count(),
        results.undone().count()
    );
    let mut out = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {totals}>\n  <testsuite {totals}>\n"
    );
    for path in paths {
        let (name, time) = (escaped(path), seconds(path));
        out += &format!(r#"    <testcase classname="corpus" name="{name}" time="{time:.3}""#);
        let status = status(path);
        let (element, kind) =
            if status.is_undone() { ("error", "incomplete") } else { ("failure", "difference") };
        let body = match changes.get(path) {
            Some(change) => {
                let cause = escaped(&change.cause_phrase());
                let phrases = [comparison.status_phrase(change), change.relations_phrase(usize::MAX)];
                let findings = change.changed_findings().map(|changed| changed.line());
                let details = phrases.into_iter().flatten().chain(findings).map(|line| escaped(&line));
                let text = std::iter::once(cause.clone()).chain(details).join("\n");
                format!(r#"<{element} type="{kind}" message="{cause}">{text}</{element}>"#)
            }
            None if status.is_undone() => {
                format!(r#"<{element} type="{kind}" message="its status is {}"/>"#, status.name())
            }
            None if status.has_no_results() => {
                format!(r#"<skipped message="its status is {}"/>"#, status.name())
            }
            None if status != Status::OK => {
                format!("<system-out>its status is {}</system-out>", status.name())
            }
            None => String::new(),
        };
        out +=
            &if body.is_empty() { "/>\n".to_owned() } else { format!(">\n      {body}\n    </testcase>\n") };
    }
    out + "  </testsuite>\n</testsuites>\n"
}
