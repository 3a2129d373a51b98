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
use super::parse::{BoundedParser, Stop, errors_from};
use super::{dialect, rewrite};
use crate::frontend::Limits;
use crate::source::{Diagnostic, FileId, Span, one_line};

static COMMENT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"//.*|/\*.*?\*/").expect("it is valid"));

/// A stretch of a file that parses.
struct Script<'a> {
    range: Range<usize>,
    sharing: Sharing,
    /// Its spans count from the script's start.
    tree: Program<'a>,
    /// The variables that it exports.
    exported: Vec<Box<str>>,
}

/// What came of reading a file's scripts.
#[derive(Default)]
pub(super) struct Reading<'a> {
    /// One, or one for each group of scripts that share a scope. Their spans are the file's.
    pub trees: Vec<Program<'a>>,
    /// Those of the scripts that do not parse.
    pub errors: Vec<Diagnostic>,
    pub surroundings: Surroundings,
}

/// What the markup around a file's scripts means for them.
#[derive(Default)]
pub(super) struct Surroundings {
    /// There is none if the file is all code.
    pub markup: Option<Markup>,
    /// What may be mentioned outside the script that declares it, and other words.
    pub names: FxHashSet<Box<str>>,
    /// The files that hold a component's code instead.
    pub sources: Vec<String>,
    /// The addresses of the classic scripts that a page loads, without their queries.
    pub loaded: Vec<String>,
    pub has_classic_script: bool,
    /// Where each script ends that shares its syntax tree with a later one, in order. An empty statement
    /// starts there. At that point any other code may run.
    pub script_ends: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Markup {
    /// HTML, whose classic scripts share their top-level variables with other scripts and with handlers.
    Page,
    /// A Vue, Svelte or Astro file, whose template sees the top-level variables of its scripts.
    Component,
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
        let bindings = scoping.get_bindings(scoping.root_scope_id());
        Ok(TopLevel {
            declared: bindings.keys().map(|it| it.as_str().into()).collect(),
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
pub(super) fn read<'a>(
    parser: &BoundedParser,
    allocator: &'a Allocator,
    path: &str,
    text: &'a str,
    uses_flow: bool,
    mut visit: impl FnMut(&Range<usize>, &ParserReturn<'_>, bool),
) -> Result<Reading<'a>, Stop> {
    let (format, mut reading, mut groups) = (Format::of(path), Reading::default(), Vec::new());
    let around = &mut reading.surroundings;
    around.markup = format.map(|it| if it == Format::Html { Markup::Page } else { Markup::Component });
    // A template that is not at hand may mention any name.
    let is_unseen = format.is_some_and(|format| format.has_external_template(text));
    let mut elements = elements(path, text);
    elements.sort_by_key(|element| element.sharing == Sharing::Instance);
    // The groups that the next classic script, and the component's next, may join.
    let mut open: [Option<(usize, TopLevel)>; 2] = [None, None];
    for element in elements {
        if let Some(source) = element.source {
            match element.sharing {
                Sharing::Module => around.sources.push(source),
                Sharing::Classic => around.loaded.extend(source.split(['?', '#']).next().map(str::to_owned)),
                Sharing::Private | Sharing::Instance => {}
            }
            continue;
        }
        let attempt = read_script(parser, allocator, text, format, uses_flow, element, &mut visit)?;
        let (mut script, top_level) = match attempt {
            Ok(read) => read,
            Err(errors) => {
                reading.errors.extend(errors);
                continue;
            }
        };
        // In Svelte, the parent may assign what a component exports.
        around.names.extend(script.exported.drain(..).filter(|_| format == Some(Format::Svelte)));
        format.into_iter().for_each(|format| script.place_in(format, text, allocator));
        let Some(mut top_level) = top_level.filter(|_| script.sharing != Sharing::Private) else {
            groups.push(vec![script]);
            continue;
        };
        let is_classic = script.sharing == Sharing::Classic;
        around.has_classic_script |= is_classic;
        around.names.extend(top_level.declared.iter().filter(|_| is_classic || is_unseen).cloned());
        for name in &top_level.free {
            around.names.extend([name.clone(), name.trim_start_matches('$').into()]);
        }
        match &mut open[usize::from(is_classic)] {
            Some((group, earlier)) if earlier.admits(&top_level) => {
                groups[*group].push(script);
                earlier.declared.extend(top_level.declared.drain());
                earlier.free.extend(top_level.free.drain());
                earlier.throws = top_level.throws;
            }
            slot => {
                *slot = Some((groups.len(), top_level));
                groups.push(vec![script]);
            }
        }
    }
    if format.is_some() {
        let mut ranges: Vec<_> = groups.iter().flatten().map(|script| script.range.clone()).collect();
        ranges.sort_by_key(|range| range.start);
        let mut at = 0;
        for range in ranges.into_iter().chain(std::iter::once(text.len()..text.len())) {
            add_names(&text[at..range.start], &mut around.names);
            at = range.end;
        }
    }
    let builder = AstBuilder::new(allocator);
    let mut join = |mut joined: Script<'a>, later: Script<'a>| {
        let end = oxc::span::Span::empty(std::mem::replace(&mut joined.range, later.range).end as u32);
        around.script_ends.push(end.start);
        joined.tree.body.push(Statement::new_empty_statement(end, &builder));
        joined.tree.body.extend(later.tree.body);
        joined
    };
    reading.trees =
        groups.into_iter().filter_map(|group| Some(group.into_iter().reduce(&mut join)?.tree)).collect();
    reading.surroundings.script_ends.sort_unstable();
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

/// The ways to read a script, the likeliest first: its dialect, and whether the tags of a template are filled in.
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
type Attempt<'a> = Result<(Script<'a>, Option<TopLevel>), Vec<Diagnostic>>;

fn read_script<'a>(
    parser: &BoundedParser,
    allocator: &'a Allocator,
    text: &'a str,
    format: Option<Format>,
    uses_flow: bool,
    Element { range, dialect, sharing, .. }: Element,
    visit: &mut impl FnMut(&Range<usize>, &ParserReturn<'_>, bool),
) -> Result<Attempt<'a>, Stop> {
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
        let code = if is_filled { allocator.alloc_str(&rewrite::fill_template_tags(code)) } else { code };
        let parsed = parser.parse(allocator, start, code, dialect)?;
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
        visit(&range, &parsed, outcome.is_ok());
        match outcome {
            Ok(top_level) => {
                let locals =
                    parsed.module_record.local_export_entries.iter().filter_map(|it| it.local_name.name());
                let exported = locals.map(|name| name.as_str().into()).collect();
                return Ok(Ok((Script { range, sharing, tree: parsed.program, exported }, top_level)));
            }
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

impl<'a> Script<'a> {
    /// Gives its tree the spans of the file, and the meaning that it has in this markup.
    fn place_in(&mut self, format: Format, text: &'a str, allocator: &'a Allocator) {
        rewrite::shift(&mut self.tree, self.range.start as u32);
        self.tree.source_text = text;
        match (format, self.sharing) {
            (Format::Html, _) => rewrite::open_strings(&mut self.tree, text, allocator),
            (Format::Svelte, Sharing::Instance) => rewrite::compile_svelte(&mut self.tree, allocator),
            _ => {}
        }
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
        read(parser, &Allocator::default(), path, text, true, |&Range { start, end }, parsed, _| {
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
    BoundedParser::run(text, Limits::default(), list).unwrap_or_else(|_| guessed(0..text.len()).collect())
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
    BoundedParser::run(text, limits, task).ok()?
}
