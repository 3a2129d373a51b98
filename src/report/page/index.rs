//! What the page knows before it opens any program: the files, the names of the functions, and the findings.

use std::collections::BTreeMap;

use serde::Serialize;

use super::program::Chapter;
use crate::report::finding::{Finding, Region, Rule, severity_name};

#[derive(Serialize)]
pub(super) struct Index<'a> {
    files: Vec<File<'a>>,
    /// For each program, its files by their ids, as indexes into `files`.
    programs: Vec<Vec<usize>>,
    /// The name of each function, with its file, its line and its id in the file's program.
    functions: Vec<(&'a str, usize, u32, u32)>,
    findings: Vec<PlacedFinding<'a>>,
}

#[derive(Serialize)]
struct File<'a> {
    path: &'a str,
    language: &'a str,
    text: &'a str,
    /// The one that starts at the file, or else the first that has it.
    program: usize,
}

/// A finding, with its places among the page's files and programs.
#[derive(Serialize)]
struct PlacedFinding<'a> {
    rule: &'a str,
    severity: &'a str,
    description: &'a str,
    program: usize,
    /// Where the finding is, and its message.
    head: Step<'a>,
    /// The path of the tainted data, which ends at the head.
    flow: Vec<Step<'a>>,
    related: Vec<Step<'a>>,
}

#[derive(Serialize)]
struct Step<'a> {
    file: usize,
    /// The line and column of the start, and of the end. `None` for a whole file.
    region: Option<[u32; 4]>,
    note: &'a str,
}

impl<'a> Index<'a> {
    pub fn new(chapters: &'a [Chapter], rules: &'a [Rule], findings: &'a [Finding]) -> Index<'a> {
        let mut by_path: BTreeMap<&str, File> = BTreeMap::new();
        for (program, chapter) in chapters.iter().enumerate() {
            for (id, source) in chapter.sources.files() {
                let (path, text) = (source.path(), source.text());
                if id.0 == 0 || !by_path.contains_key(path) {
                    by_path.insert(path, File { path, language: chapter.language, text, program });
                }
            }
        }
        let files: Vec<File> = by_path.into_values().collect();
        let number = |path: &str| files.binary_search_by_key(&path, |file| file.path).ok();
        let numbers = |chapter: &Chapter| -> Vec<usize> {
            chapter.sources.files().filter_map(|(_, source)| number(source.path())).collect()
        };
        let programs: Vec<Vec<usize>> = chapters.iter().map(numbers).collect();

        let mut functions = Vec::new();
        for (program, chapter) in chapters.iter().enumerate() {
            for (name, span, id) in &chapter.named_functions {
                let file = programs[program][span.file.0 as usize];
                if files[file].program == program {
                    functions.push((name.as_str(), file, chapter.sources.position(*span).0, id.raw()));
                }
            }
        }

        let step = |path: &str, region: Option<Region>, note: &'a str| {
            let region = region.map(|it| [it.line, it.column, it.end_line, it.end_column]);
            Some(Step { file: number(path)?, region, note })
        };
        let placed = |finding: &'a Finding| {
            let head = step(&finding.path, finding.region, &finding.message)?;
            let [flow, related] = [&finding.flow, &finding.related].map(|steps| -> Vec<Step> {
                steps.iter().filter_map(|it| step(&it.path, Some(it.region), &it.note)).collect()
            });
            let has_all = |&program: &usize| {
                flow.iter().chain(&related).chain([&head]).all(|step| programs[program].contains(&step.file))
            };
            let own = files[head.file].program;
            let rule = rules.iter().find(|rule| rule.id == finding.rule);
            Some(PlacedFinding {
                rule: &finding.rule,
                severity: severity_name(finding.severity),
                description: rule.map_or("", |rule| &rule.description),
                program: std::iter::once(own).chain(0..programs.len()).find(has_all).unwrap_or(own),
                head,
                flow,
                related,
            })
        };
        let findings = findings.iter().filter_map(placed).collect();
        Index { files, programs, functions, findings }
    }
}
