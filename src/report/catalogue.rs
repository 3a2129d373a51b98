//! Rules for a reader: as a list, one by one, and as JSON.

use serde_json::json;

use super::finding::{Rule, severity_name};
use super::header::LANGUAGES;
use super::json;
use crate::source::printable;

/// The version of the JSON layout.
const JSON_VERSION: u32 = 1;

/// The languages of a rule, as rules name them and as prose does.
pub(crate) fn languages(rule: &Rule) -> impl Iterator<Item = (&'static str, &'static str)> {
    LANGUAGES.into_iter().filter(|(name, _)| rule.is_for(name))
}

pub(crate) fn list(rules: &[Rule]) -> String {
    let row = |rule: &Rule| {
        let languages: Vec<&str> = languages(rule).map(|(name, _)| name).collect();
        let languages = if languages.len() == LANGUAGES.len() { "all" } else { &languages.join(",") };
        let default = if rule.on_by_default { "on" } else { "off" };
        [&*rule.id, severity_name(rule.severity), languages, default, &*rule.description]
            .map(|text| printable(text).into_owned())
    };
    let titles = ["rule", "severity", "language", "default", "finds"].map(str::to_owned);
    let rows: Vec<[String; 5]> = [titles].into_iter().chain(rules.iter().map(row)).collect();
    let widths = [0, 1, 2, 3].map(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; 5]| {
        let padded: String = row.iter().zip(widths).map(|(text, width)| format!("{text:width$}  ")).collect();
        format!("{padded}{}\n", row[4])
    };
    rows.iter().map(line).collect()
}

/// One sentence about where and when a rule runs.
pub(crate) fn scope(rule: &Rule) -> String {
    let languages: Vec<&str> = languages(rule).map(|(_, name)| name).collect();
    let default = match rule.on_by_default {
        true => "On by default.".to_owned(),
        false => format!("Off by default: `--enable {}` adds it.", rule.id),
    };
    let cwes: String = cwes(rule).iter().map(|cwe| format!(" CWE-{cwe}.")).collect();
    format!("Severity: {}. For {}. {default}{cwes}", severity_name(rule.severity), languages.join(" and "))
}

fn cwes(rule: &Rule) -> &[u32] {
    rule.weakness.as_ref().map_or(&[], |it| &it.cwes)
}

pub(crate) fn explanation(rule: &Rule) -> String {
    let text = format!("{}: {}\n{}\n\n{}", rule.id, rule.description, scope(rule), rule.header.text());
    text.trim_end().lines().map(|line| printable(line).into_owned() + "\n").collect()
}

pub(crate) fn json(rules: &[Rule]) -> String {
    let entry = |rule: &Rule| {
        json!({
            "id": rule.id,
            "severity": severity_name(rule.severity),
            "title": rule.description,
            "languages": languages(rule).map(|(name, _)| name).collect::<Vec<_>>(),
            "default": rule.on_by_default,
            "cwe": cwes(rule),
            "purpose": rule.header.purpose(),
            "help": rule.header.markdown(),
        })
    };
    json::pretty(&json!({ "version": JSON_VERSION, "rules": rules.iter().map(entry).collect::<Vec<_>>() }))
}
