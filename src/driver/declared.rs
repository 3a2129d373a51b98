//! What rule files say of their rules: `rule` and the facts that go with it, and each file's header.

use super::rules::{Compiled, builtin};
use crate::datalog::{self, Evaluation, NoFacts};
use crate::report::finding::{Rule, Weakness, parse_severity};
use crate::report::header::{Header, LANGUAGES};
use crate::source::{Diagnostic, FileId, SourceMap, Span};

/// The rules, sorted by id.
pub(super) fn declared_rules(
    compiled: &Compiled,
    budgets: datalog::Settings,
) -> Result<Vec<Rule>, Diagnostic> {
    let Compiled { program, sources, .. } = compiled;
    let error = |literal: &str, message: String| Diagnostic::error(find_literal(sources, literal), message);
    let mut evaluation = Evaluation::new(program, &NoFacts, budgets);
    let mut rules: Vec<Rule> = Vec::new();
    for row in evaluation.rows(builtin(program, "rule"))? {
        let [id, severity, description] = [0, 1, 2].map(|column| row[column].to_string());
        let severity = parse_severity(&severity).map_err(|message| error(&severity, message))?;
        if id.is_empty() || id.contains(|c: char| c.is_whitespace() || c == ',') {
            let message = format!("`{id}` cannot be a rule's id: flags and comments could not name it");
            return Err(error(&id, message).help("write one word, such as `shell-injection`".to_owned()));
        }
        if Rule::of_files().iter().any(|rule| rule.id == id) {
            let message = format!("the id `{id}` is taken: ssalog reports unusable files under it");
            return Err(error(&id, message));
        }
        if rules.iter().any(|rule| rule.id == id) {
            let message = format!("rule `{id}` is declared twice, with different severities or descriptions");
            return Err(error(&id, message));
        }
        let stated = program.stated_at(builtin(program, "rule"), &id);
        let header = stated.map(|span| Header::parse(sources.file(span.file).text()));
        rules.push(Rule { header: header.unwrap_or_default(), ..Rule::new(id, severity, description) });
    }
    rules.sort_by(|a, b| a.id.cmp(&b.id));

    let find = |rules: &[Rule], id: String| {
        let found = rules.iter().position(|rule| rule.id == id);
        found.ok_or_else(|| error(&id, format!("the rule `{id}` is not declared")))
    };
    for row in evaluation.rows(builtin(program, "rule_language"))? {
        let (at, word) = (find(&rules, row[0].to_string())?, row[1].to_string());
        let Some((language, _)) = LANGUAGES.iter().find(|(name, _)| *name == word) else {
            return Err(error(&word, format!("unknown language `{word}`; write yak or javascript")));
        };
        rules[at].languages.push(language);
    }
    for row in evaluation.rows(builtin(program, "off_by_default"))? {
        let at = find(&rules, row[0].to_string())?;
        rules[at].on_by_default = false;
    }
    for row in evaluation.rows(builtin(program, "hides_guesses"))? {
        let at = find(&rules, row[0].to_string())?;
        rules[at].hides_guesses = true;
    }
    for row in evaluation.rows(builtin(program, "security_rule"))? {
        let [id, cwe, score, precision] = [0, 1, 2, 3].map(|column| row[column].to_string());
        let cwe = cwe.parse().map_err(|_| error(&id, format!("{cwe} is not the number of a CWE")))?;
        if !score.parse().is_ok_and(|it: f64| it > 0.0 && it <= 10.0) {
            return Err(error(&score, format!("the score `{score}` is not a number from 0.1 to 10")));
        }
        let at = find(&rules, id)?;
        rules[at].weakness.get_or_insert(Weakness { cwes: Vec::new(), score, precision }).cwes.push(cwe);
    }
    Ok(rules)
}

/// Where a text is first written in quotes. Tuples do not remember where they came from.
fn find_literal(sources: &SourceMap, literal: &str) -> Span {
    let quoted = format!("\"{literal}\"");
    let find = |(id, file): (FileId, &crate::source::SourceFile)| {
        file.text().find(&quoted).map(|at| Span::new(id, at, at + quoted.len()))
    };
    sources.files().find_map(find).unwrap_or_default()
}
