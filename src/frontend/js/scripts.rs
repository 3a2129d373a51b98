//! A file as scripts. Most files are one. Those inside markup are parsed one by one, so that a broken one
//! costs only itself, and then joined into one tree wherever that means the same.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use oxc::allocator::Allocator;
use oxc::ast::ast::{Program, Statement};
use oxc::ast::builder::AstBuilder;
use oxc::parser::ParserReturn;
use oxc::semantic::SemanticBuilder;
use oxc::span::SourceType;
use regex::Regex;
use rustc_hash::FxHashSet;

use super::markup::{Element, Format, Sharing, add_names};
use super::parse::{BoundedParser, Stop, errors_from, parse};
use super::{Module, dialect, rewrite};
use crate::frontend::Limits;
use crate::source::{Diagnostic, FileId, Span, one_line};

static COMMENT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"//.*|/\*.*?\*/").expect("it is valid"));

/// A stretch of a file that parses, and how.
pub(super) struct Script {
    pub range: Range<usize>,
    dialect: SourceType,
    sharing: Sharing,
    /// It parses only with the tags of a server's template filled in.
    is_filled: bool,
}

/// What came of reading a file's scripts.
#[derive(Default)]
pub(super) struct Reading {
    /// The scripts of each tree.
    pub groups: Vec<Vec<Script>>,
    /// Those of the scripts that do not parse.
    pub errors: Vec<Diagnostic>,
    /// What may be mentioned outside the script that declares it.
    pub names: FxHashSet<Box<str>>,
    /// The files that hold a component's code instead.
    pub sources: Vec<String>,
    /// The addresses of the classic scripts that a page loads, without their queries.
    pub loaded: Vec<String>,
}

/// What decides whether a script can join a group.
struct TopLevel {
    declared: FxHashSet<Box<str>>,
    free: FxHashSet<Box<str>>,
    is_strict: bool,
    is_typescript: bool,
    throws: bool,
}

impl TopLevel {
    /// The error is that of a name which is declared twice, or the like.
    fn of(program: &Program<'_>, start: usize, text: &str) -> Result<TopLevel, Vec<Diagnostic>> {
        let checked = SemanticBuilder::new().with_check_syntax_error(true).build(program);
        if checked.diagnostics.has_errors() {
            return Err(errors_from(start, &checked.diagnostics, FileId(0), text));
        }
        let scoping = checked.semantic.scoping();
        Ok(TopLevel {
            declared: scoping
                .get_bindings(scoping.root_scope_id())
                .keys()
                .map(|it| it.as_str().into())
                .collect(),
            free: scoping.root_unresolved_references().keys().map(|it| it.as_str().into()).collect(),
            is_strict: scoping.root_scope_flags().is_strict_mode(),
            is_typescript: program.source_type.is_typescript(),
            throws: program.body.iter().any(|it| matches!(it, Statement::ThrowStatement(_))),
        })
    }

    /// In one tree, the later script's declarations would be hoisted above the earlier's code.
    fn admits(&self, later: &TopLevel) -> bool {
        (self.is_strict, self.is_typescript, self.throws) == (later.is_strict, later.is_typescript, false)
            && later.declared.iter().all(|name| !self.declared.contains(name) && !self.free.contains(name))
    }
}

fn elements(path: &str, text: &str) -> Vec<Element> {
    match Format::of(path) {
        Some(format) => format.elements(text),
        None => vec![Element {
            range: 0..if dialect::is_declaration_file(path) { 0 } else { text.len() },
            dialect: Ok(dialect::of_file(path, text)),
            sharing: Sharing::Private,
            source: None,
        }],
    }
}

/// Parses each script of a file, and shows `visit` each attempt at it and whether that succeeded. The spans
/// of the tree count from the script's start.
pub(super) fn read(
    parser: &BoundedParser,
    path: &str,
    text: &str,
    uses_flow: bool,
    mut visit: impl FnMut(&Script, &ParserReturn<'_>, bool),
) -> Result<Reading, Stop> {
    let (format, mut reading) = (Format::of(path), Reading::default());
    // A template that is not at hand may mention any name.
    let is_unseen = format.is_some_and(|format| format.has_external_template(text));
    let mut elements = elements(path, text);
    elements.sort_by_key(|element| element.sharing == Sharing::Instance);
    // The groups that the next classic script, and the component's next, may join.
    let mut open: [Option<(usize, TopLevel)>; 2] = [None, None];
    for element in elements {
        if let Some(source) = element.source {
            match element.sharing {
                Sharing::Module => reading.sources.push(source),
                Sharing::Classic => reading.loaded.extend(source.split(['?', '#']).next().map(str::to_owned)),
                Sharing::Private | Sharing::Instance => {}
            }
            continue;
        }
        let (script, top_level) = match read_script(parser, text, format, uses_flow, element, &mut visit)? {
            Ok(read) => read,
            Err(errors) => {
                reading.errors.extend(errors);
                continue;
            }
        };
        let Some(mut top_level) = top_level.filter(|_| script.sharing != Sharing::Private) else {
            reading.groups.push(vec![script]);
            continue;
        };
        let is_classic = script.sharing == Sharing::Classic;
        reading.names.extend(top_level.declared.iter().filter(|_| is_classic || is_unseen).cloned());
        for name in &top_level.free {
            reading.names.extend([name.clone(), name.trim_start_matches('$').into()]);
        }
        match &mut open[usize::from(is_classic)] {
            Some((group, earlier)) if earlier.admits(&top_level) => {
                reading.groups[*group].push(script);
                earlier.declared.extend(top_level.declared.drain());
                earlier.free.extend(top_level.free.drain());
                earlier.throws = top_level.throws;
            }
            slot => {
                *slot = Some((reading.groups.len(), top_level));
                reading.groups.push(vec![script]);
            }
        }
    }
    if format.is_some() {
        let mut ranges: Vec<_> = reading.groups.iter().flatten().map(|script| script.range.clone()).collect();
        ranges.sort_by_key(|range| range.start);
        let mut at = 0;
        for range in ranges.into_iter().chain(std::iter::once(text.len()..text.len())) {
            add_names(&text[at..range.start], &mut reading.names);
            at = range.end;
        }
    }
    Ok(reading)
}

/// Whether a script is written in Flow.
#[derive(Clone, Copy, PartialEq, Eq)]
enum InFlow {
    No,
    /// Its project uses Flow.
    Perhaps,
    /// It has the pragma.
    Yes,
}

/// The ways to read a script, the likeliest first.
fn attempts(
    code: &str,
    format: Option<Format>,
    dialect: SourceType,
    in_flow: InFlow,
) -> impl Iterator<Item = (SourceType, bool)> {
    let typed = SourceType::ts().with_module(dialect.is_module());
    let as_flow = move |when| [typed.with_jsx(true), typed].into_iter().filter(move |_| in_flow == when);
    // An `await` at the top level makes a module too.
    let or_module = move |dialect: SourceType| {
        let module = std::iter::once(dialect.with_module(true));
        std::iter::once(dialect)
            .chain(module.filter(move |_| dialect.is_unambiguous() && code.contains("await")))
    };
    let filled = std::iter::once((dialect, true))
        .filter(move |_| format == Some(Format::Html) && rewrite::has_template_tags(code));
    as_flow(InFlow::Yes)
        .chain([dialect])
        .chain(as_flow(InFlow::Perhaps))
        .flat_map(or_module)
        .map(|dialect| (dialect, false))
        .chain(filled)
}

/// A script that parses has its [`TopLevel`] if the file is markup.
type Attempt = Result<(Script, Option<TopLevel>), Vec<Diagnostic>>;

fn read_script(
    parser: &BoundedParser,
    text: &str,
    format: Option<Format>,
    uses_flow: bool,
    Element { range, dialect, sharing, .. }: Element,
    visit: &mut impl FnMut(&Script, &ParserReturn<'_>, bool),
) -> Result<Attempt, Stop> {
    let (start, code) = (range.start, &text[range.clone()]);
    let dialect = match dialect {
        Ok(dialect) => dialect,
        Err(language) => {
            let message =
                format!("this script is written in `{}`, which ssalog cannot read", one_line(&language, 20));
            return Ok(Err(vec![Diagnostic::error(Span::new(FileId(0), start, start), message)]));
        }
    };
    let in_flow = match dialect.is_javascript() {
        true if dialect::has_flow_pragma(code) => InFlow::Yes,
        true if uses_flow => InFlow::Perhaps,
        _ => InFlow::No,
    };
    let mut failure: Option<Vec<Diagnostic>> = None;
    for (dialect, is_filled) in attempts(code, format, dialect, in_flow) {
        let allocator = Allocator::default();
        let script = Script { range: range.clone(), dialect, sharing, is_filled };
        let parsed = parser.parse(&allocator, start, script.code(text, &allocator), dialect)?;
        let is_typed_flow = in_flow != InFlow::No && dialect.is_typescript();
        let outcome = if parsed.diagnostics.has_errors() {
            Err(errors_from(start, &parsed.diagnostics, FileId(0), text))
        } else if let Some(span) = is_typed_flow.then(|| dialect::unlike_flow(&parsed.program)).flatten() {
            let at = start + span.start as usize;
            Err(vec![Diagnostic::error(Span::new(FileId(0), at, at), dialect::FLOW)])
        } else {
            (format.is_some() || is_typed_flow)
                .then(|| TopLevel::of(&parsed.program, start, text))
                .transpose()
        };
        visit(&script, &parsed, outcome.is_ok());
        match outcome {
            Ok(top_level) => return Ok(Ok((script, top_level))),
            Err(errors) if is_filled => {
                let message =
                    "this script is a template, and is JavaScript only once a server has rendered it";
                failure = Some(vec![Diagnostic::error(errors[0].span, message)]);
            }
            Err(errors) if in_flow == InFlow::Yes => {
                _ = failure.get_or_insert(vec![Diagnostic::error(errors[0].span, dialect::FLOW)])
            }
            // With types it gets further than without, so it has some.
            Err(errors)
                if is_typed_flow
                    && failure.as_ref().is_some_and(|it| it[0].span.start < errors[0].span.start) =>
            {
                failure = Some(vec![Diagnostic::error(errors[0].span, dialect::FLOW)]);
            }
            Err(errors) => _ = failure.get_or_insert(errors),
        }
    }
    Ok(Err(failure.unwrap_or_default()))
}

impl Script {
    /// Whether it is a classic script inside markup.
    pub fn is_classic(&self) -> bool {
        self.sharing == Sharing::Classic
    }

    fn code<'a>(&self, text: &'a str, allocator: &'a Allocator) -> &'a str {
        let code = &text[self.range.clone()];
        if self.is_filled { allocator.alloc_str(&rewrite::fill_template_tags(code)) } else { code }
    }

    /// Its tree, with the spans of the file.
    fn tree<'a>(&self, path: &str, text: &'a str, allocator: &'a Allocator) -> Program<'a> {
        let mut program = parse(allocator, self.code(text, allocator), self.dialect).program;
        let Some(format) = Format::of(path) else { return program };
        rewrite::shift(&mut program, self.range.start as u32);
        program.source_text = text;
        match (format, self.sharing) {
            (Format::Html, _) => rewrite::open_strings(&mut program, text, allocator),
            (Format::Svelte, Sharing::Instance) => rewrite::compile_svelte(&mut program, allocator),
            _ => {}
        }
        program
    }
}

impl Module {
    /// Parses the file again: into one tree, or into one for each group of scripts that share a scope.
    pub(super) fn trees<'a>(&'a self, allocator: &'a Allocator) -> Vec<Program<'a>> {
        let builder = AstBuilder::new(allocator);
        let join = |group: &Vec<Script>| {
            let mut joined = group[0].tree(&self.path, &self.text, allocator);
            for (earlier, script) in group.iter().zip(&group[1..]) {
                let end = oxc::span::Span::empty(earlier.range.end as u32);
                joined.body.push(Statement::new_empty_statement(end, &builder));
                joined.body.extend(script.tree(&self.path, &self.text, allocator).body);
            }
            joined
        };
        self.outline.groups.iter().map(join).collect()
    }
}

/// Where each comment lies, markers included, in order. Where the parser does not get to, they are guessed.
pub(crate) fn comments(path: &str, text: &str) -> Vec<Range<usize>> {
    let guessed = |range: Range<usize>| {
        let found = COMMENT.find_iter(&text[range.clone()]);
        found.map(move |comment| range.start + comment.start()..range.start + comment.end())
    };
    let list = |parser: &BoundedParser| {
        // Of the attempts at one script, the last counts. The project is not at hand, so one is made as Flow too.
        let mut scripts = BTreeMap::new();
        read(parser, path, text, true, |script, parsed, _| {
            let (start, end) = (script.range.start, script.range.end);
            let spans = parsed.program.comments.iter().map(|comment| comment.span);
            let mut found =
                Vec::from_iter(spans.map(|at| start + at.start as usize..start + at.end as usize));
            if parsed.panicked {
                found.extend(guessed(found.last().map_or(start, |last| last.end)..end));
            }
            scripts.insert(start, found);
        })?;
        Ok(scripts.into_values().flatten().collect())
    };
    BoundedParser::run(text, Limits::default(), list)
        .map_or_else(|_| guessed(0..text.len()).collect(), |(found, _)| found)
}

/// What `read` makes of the tree of a file that is all code, if it parses within the limits.
pub(super) fn with_tree<T: Send>(
    path: &str,
    text: &str,
    limits: Limits,
    read: impl for<'a> Fn(&'a Program<'a>) -> T + Sync,
) -> Option<T> {
    let task = |parser: &BoundedParser| {
        let allocator = Allocator::default();
        let parsed = parser.parse(&allocator, 0, text, dialect::of_file(path, text))?;
        Ok((!parsed.diagnostics.has_errors()).then(|| read(&parsed.program)))
    };
    BoundedParser::run(text, limits, task).ok()?.0
}
