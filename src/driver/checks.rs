//! Rules that report findings, run on one program at a time.

use std::sync::OnceLock;

use super::rules::{Compiled, Rejected, RuleFile, compile};
use super::trail::{Trail, Waypoint};
use crate::datalog::{self, Evaluation, FactSource, NoFacts, Profile, Program, RelationId, Value};
use crate::facts::{self, Needs};
use crate::report::finding::{Rule, parse_severity};
use crate::source::{Diagnostic, FileId, SourceMap, Span};

/// Compiled rule files, and the rules that they declare.
pub(crate) struct Checks {
    pub compiled: Compiled,
    /// Every declared rule, sorted by id.
    pub declared: Vec<Rule>,
    /// Those that run, sorted by id.
    pub selected: Vec<Rule>,
    budgets: datalog::Settings,
    /// A program for each selected rule, made when one of them first has a finding or meets a budget.
    apart: OnceLock<Vec<Program>>,
}

/// A tuple of `finding`.
pub(crate) struct Hit<'a> {
    pub rule: &'a Rule,
    pub node: i64,
    pub message: String,
    /// How tainted data gets to the node, if that is a sink of the rule.
    pub path: Vec<Waypoint>,
}

/// What the checks make of one program. The diagnostics point into the rules.
#[derive(Default)]
pub(crate) struct Checked<'a> {
    pub hits: Vec<Hit<'a>>,
    /// Rules that met a budget, so that their findings are missing.
    pub overruns: Vec<(&'a Rule, Diagnostic)>,
    /// Ids that `finding` computed and that no `rule` declares.
    pub undeclared: Vec<String>,
    pub warnings: Vec<Diagnostic>,
    pub profile: Profile,
}

fn builtin(program: &Program, name: &str) -> RelationId {
    program.builtin(facts::index_of(name).expect("the schema has `rule` and `finding`"))
}

impl Checks {
    pub fn new(files: &[RuleFile], budgets: datalog::Settings) -> Result<Checks, Rejected> {
        let compiled = compile(files, None)?;
        match declared_rules(&compiled, budgets) {
            Ok(declared) => {
                Ok(Checks { compiled, selected: declared.clone(), declared, budgets, apart: OnceLock::new() })
            }
            Err(error) => Err(Rejected { diagnostics: vec![error], sources: compiled.sources }),
        }
    }

    /// Stops running the rules that `keep` rejects.
    pub fn select(&mut self, keep: impl Fn(&Rule) -> bool) {
        self.selected.retain(keep);
        let finding = builtin(&self.compiled.program, "finding");
        self.compiled.program.select(finding, |id| self.selected.iter().any(|rule| rule.id == id));
        self.apart.take();
    }

    pub fn needs(&self) -> Needs {
        let program = &self.compiled.program;
        Needs::of(program.needs(builtin(program, "finding")))
    }

    /// Runs the rules on no facts at all. One that meets a budget here would meet it in every program.
    pub fn rehearse(&self) -> Result<(), Diagnostic> {
        self.evaluate(&self.compiled.program, &NoFacts, &mut Checked::default())
    }

    pub fn run(&self, facts: &dyn FactSource) -> Checked<'_> {
        let mut checked = Checked::default();
        match (self.evaluate(&self.compiled.program, facts, &mut checked), self.selected.as_slice()) {
            (Ok(()), _) => {}
            (Err(overrun), [only]) => checked.overruns.push((only, overrun)),
            // Each rule gets a budget of its own, so that one cannot hide the findings of the others.
            (Err(_), rules) => {
                for (rule, program) in rules.iter().zip(self.apart.get_or_init(|| self.split())) {
                    if let Err(overrun) = self.evaluate(program, facts, &mut checked) {
                        checked.overruns.push((rule, overrun));
                    }
                }
            }
        }
        checked
    }

    fn split(&self) -> Vec<Program> {
        let alone = |rule: &Rule| {
            let mut program = self.compiled.program.clone();
            program.select(builtin(&program, "finding"), |id| id == rule.id);
            program
        };
        self.selected.iter().map(alone).collect()
    }

    fn evaluate<'a>(
        &'a self,
        program: &Program,
        facts: &dyn FactSource,
        checked: &mut Checked<'a>,
    ) -> Result<(), Diagnostic> {
        let mut evaluation = Evaluation::new(program, facts, self.budgets);
        let rows = evaluation.rows(builtin(program, "finding"));
        checked.warnings.extend_from_slice(evaluation.warnings());
        checked.profile.merge(evaluation.profile());
        let first = checked.hits.len();
        for row in rows? {
            let Ok([Value::Symbol(id), Value::Number(node), Value::Symbol(message)]) =
                <[Value; 3]>::try_from(row)
            else {
                unreachable!("`finding` has an id, a node and a message");
            };
            match self.selected.iter().find(|rule| rule.id == id) {
                Some(rule) => checked.hits.push(Hit { rule, node, message, path: Vec::new() }),
                None if self.declared.iter().any(|rule| rule.id == id) => {}
                None => checked.undeclared.push(id),
            }
        }
        // The rows are sorted, so each rule's are together.
        for hits in checked.hits[first..].chunk_by_mut(|a, b| a.rule.id == b.rule.id) {
            let index = self.selected.partition_point(|rule| rule.id < hits[0].rule.id);
            let alone = &self.apart.get_or_init(|| self.split())[index];
            for relation in Trail::relations(alone, builtin(alone, "finding")) {
                match evaluation.rows(relation) {
                    Ok(rows) => {
                        let trail = Trail::new(&rows);
                        let pathless = hits.iter_mut().filter(|hit| hit.path.is_empty());
                        pathless.for_each(|hit| hit.path = trail.to(hit.node));
                    }
                    Err(overrun) => {
                        let message = format!("findings are shown without their paths: {}", overrun.message);
                        checked.warnings.push(Diagnostic::warning(overrun.span, message));
                    }
                }
            }
        }
        Ok(())
    }
}

fn declared_rules(compiled: &Compiled, budgets: datalog::Settings) -> Result<Vec<Rule>, Diagnostic> {
    let Compiled { program, sources, .. } = compiled;
    let mut rules: Vec<Rule> = Vec::new();
    for row in Evaluation::new(program, &NoFacts, budgets).rows(builtin(program, "rule"))? {
        let [id, severity, description] = [0, 1, 2].map(|column| row[column].to_string());
        let error =
            |literal: &str, message: String| Diagnostic::error(find_literal(sources, literal), message);
        let severity = parse_severity(&severity).map_err(|message| error(&severity, message))?;
        if id.is_empty() || id.contains(|c: char| c.is_whitespace() || c == ',') {
            let message = format!("`{id}` cannot be a rule's id: flags and comments could not name it");
            return Err(error(&id, message).help("write one word, such as `shell-injection`".to_owned()));
        }
        if Rule::of_files().iter().any(|rule| rule.id == id) {
            return Err(error(
                &id,
                format!("the id `{id}` is taken: ssalog reports unusable files under it"),
            ));
        }
        if rules.iter().any(|rule| rule.id == id) {
            return Err(error(
                &id,
                format!("rule `{id}` is declared twice, with different severities or descriptions"),
            ));
        }
        rules.push(Rule { id, severity, description });
    }
    rules.sort_by(|a, b| a.id.cmp(&b.id));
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
