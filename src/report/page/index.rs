//! What the page knows before it opens any program: the files, the functions, the routes and the findings.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::program::Chapter;
use crate::report::finding::{Finding, Region, Rule, severity_name};
use crate::source::FileId;

/// What a page is to hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    Everything,
    /// Only the files that the findings and their paths are in, and all of them as one program.
    Findings,
}

#[derive(Serialize)]
pub(super) struct Index<'a> {
    files: Vec<File<'a>>,
    /// For each program, its files by their ids, as indexes into `files`.
    programs: Vec<Vec<usize>>,
    /// The name of each function, with its file, its line and its id in the file's program.
    functions: Vec<(&'a str, usize, u32, u32)>,
    routes: Vec<PlacedRoute<'a>>,
    findings: Vec<PlacedFinding<'a>>,
    /// In a page of findings, how many files it lacks.
    #[serde(rename = "filesLeftOut")]
    files_left_out: Option<usize>,
}

#[derive(Serialize)]
struct PlacedRoute<'a> {
    method: &'a str,
    path: &'a str,
    middleware: &'a [String],
    /// The label of its handler, and where that is.
    handler: &'a str,
    file: usize,
    line: u32,
    program: usize,
    function: u32,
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
    /// The label of the function that it is in.
    within: Option<&'a str>,
}

impl<'a> Index<'a> {
    pub fn new(
        chapters: &'a [Chapter],
        rules: &'a [Rule],
        findings: &'a [Finding],
        scope: Scope,
    ) -> Index<'a> {
        let mut by_path: BTreeMap<&str, File> = BTreeMap::new();
        for (program, chapter) in chapters.iter().enumerate() {
            for (id, source) in chapter.sources.files() {
                let (path, text) = (source.path(), source.text());
                if id.0 == 0 || !by_path.contains_key(path) {
                    by_path.insert(path, File { path, language: chapter.language, text, program });
                }
            }
        }
        let all_files = by_path.len();
        if scope == Scope::Findings {
            let steps = findings.iter().flat_map(|it| it.flow.iter().chain(&it.related));
            let paths = findings.iter().map(|it| &*it.path).chain(steps.map(|it| &*it.path));
            let shown: BTreeSet<&str> = paths.collect();
            by_path.retain(|path, _| shown.contains(path));
        }
        let files: Vec<File> = by_path.into_values().collect();
        let number = |path: &str| files.binary_search_by_key(&path, |file| file.path).ok();
        let numbers = |chapter: &Chapter| -> Vec<Option<usize>> {
            chapter.sources.files().map(|(_, source)| number(source.path())).collect()
        };
        let numbers: Vec<Vec<Option<usize>>> = chapters.iter().map(numbers).collect();
        let programs: Vec<Vec<usize>> =
            numbers.iter().map(|it| it.iter().flatten().copied().collect()).collect();

        let (mut functions, mut routes) = (Vec::new(), Vec::new());
        for (program, Chapter { contents, .. }) in chapters.iter().enumerate() {
            for (id, function) in (0..).zip(&contents.functions).filter(|(_, it)| it.label.is_name) {
                let file = numbers[program][function.file.0 as usize];
                if let Some(file) = file.filter(|&file| files[file].program == program) {
                    functions.push((&*function.label.text, file, function.region.line, id));
                }
            }
            routes.extend(contents.routes.iter().filter_map(|route| {
                let handler = &contents.functions[route.handler.index()];
                Some(PlacedRoute {
                    method: &route.method,
                    path: &route.path,
                    middleware: &route.middleware,
                    handler: &handler.label.text,
                    file: numbers[program][handler.file.0 as usize]?,
                    line: handler.region.line,
                    program,
                    function: route.handler.raw(),
                })
            }));
        }
        let order = |route: &PlacedRoute<'a>| (route.path, route.method, route.file, route.line);
        routes.sort_by_key(order);
        routes.dedup_by_key(|route| order(route));

        let step = |path: &str, region: Option<Region>, note: &'a str| {
            let file = number(path)?;
            let program = files[file].program;
            let id = numbers[program].iter().position(|&it| it == Some(file))?;
            let within = region.and_then(|it| chapters[program].contents.around(FileId(id as u32), it));
            let region = region.map(|it| [it.line, it.column, it.end_line, it.end_column]);
            Some(Step { file, region, note, within })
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
        let index = Index { files, programs, functions, routes, findings, files_left_out: None };
        if scope == Scope::Findings { index.into_one_program(all_files) } else { index }
    }

    fn into_one_program(mut self, all_files: usize) -> Index<'a> {
        self.programs = vec![(0..self.files.len()).collect()];
        self.files.iter_mut().for_each(|file| file.program = 0);
        self.routes.iter_mut().for_each(|route| route.program = 0);
        self.findings.iter_mut().for_each(|finding| finding.program = 0);
        Index { files_left_out: Some(all_files - self.files.len()), ..self }
    }
}
