//! What the index lists of one program: its functions and its routes.

use rustc_hash::FxHashMap;

use super::labels::{Label, labels};
use crate::facts::{Needs, ProgramFacts};
use crate::ir::{FunctionId, Program};
use crate::report::finding::Region;
use crate::source::{FileId, one_line};

/// Characters of a middleware's text that are kept.
const MIDDLEWARE_WIDTH: usize = 60;

#[derive(Default)]
pub(super) struct Contents {
    /// By their ids.
    pub functions: Vec<ListedFunction>,
    pub routes: Vec<Route>,
}

pub(super) struct ListedFunction {
    pub label: Label,
    pub file: FileId,
    pub region: Region,
    pub is_top_level: bool,
}

pub(super) struct Route {
    pub handler: FunctionId,
    pub method: String,
    pub path: String,
    pub middleware: Vec<String>,
}

impl Contents {
    pub fn needs(others: Needs) -> Needs {
        others.and_routes().and_class_methods()
    }

    pub fn new(program: &Program, facts: &ProgramFacts) -> Contents {
        let labels = labels(program, facts);
        let mut middleware: FxHashMap<_, Vec<String>> = FxHashMap::default();
        for (handler, method, path, value) in facts.route_middleware() {
            let instruction = &program.values[value];
            let text = match instruction.op {
                crate::ir::Op::Closure(id) => &labels[id.index()].text,
                _ => program.sources.text(instruction.span),
            };
            middleware.entry((handler, method, path)).or_default().push(one_line(text, MIDDLEWARE_WIDTH));
        }
        let route = |key @ (handler, method, path): (FunctionId, _, _)| {
            let middleware = middleware.remove(&key).unwrap_or_default();
            Route { handler, method: String::from(method), path: String::from(path), middleware }
        };
        let routes = facts.routes().map(route).collect();
        let function = |(id, label): (FunctionId, Label)| {
            let span = program.functions[id].span;
            let region = Region::of(&program.sources, span);
            ListedFunction { label, file: span.file, region, is_top_level: program.runs_once(id) }
        };
        Contents { functions: program.functions.indices().zip(labels).map(function).collect(), routes }
    }

    /// The label of the innermost function around a place, unless that is top-level code.
    pub fn around(&self, file: FileId, place: Region) -> Option<&str> {
        let start = |region: Region| (region.line, region.column);
        let holds = |it: &&ListedFunction| {
            it.file == file
                && !it.is_top_level
                && (start(it.region)..(it.region.end_line, it.region.end_column)).contains(&start(place))
        };
        Some(&self.functions.iter().filter(holds).max_by_key(|it| start(it.region))?.label.text)
    }
}
