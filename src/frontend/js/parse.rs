//! Running oxc's parser: with the right dialect, on a stack that is deep enough, and with our diagnostics.

use std::ops::Range;
use std::path::Path;

use oxc::allocator::Allocator;
use oxc::diagnostics::OxcDiagnostic;
use oxc::parser::{ParseOptions, Parser, ParserReturn};
use oxc::span::SourceType;

use super::scan::{Depth, LINKS_PER_BRACKET, Peak, scan, scan_blindly, scan_elements};
use crate::frontend::Limits;
use crate::source::{Diagnostic, FileId, Span, printable};

/// The stack that one link of [`Depth::links`] may take, in the parser or in a walk of the tree.
const STACK_PER_LINK: usize = if cfg!(debug_assertions) { 8 << 10 } else { 2 << 10 };
/// The stack that a caller is trusted to have left.
const STACK_AT_HAND: usize = 8 << 20;
/// Chains such as `a + b + c` and `else if` are not nesting. They get this many links for each level of it.
const LINKS_PER_LEVEL: usize = 500;
/// The scan may misread JSX text, so it refuses only what is this many times over the limit.
const BRACKET_SLACK: usize = 2;
/// Each level of [`Depth::retries`] doubles the parser's work, so it may be this much over the logarithm of the nesting limit.
const RETRY_SLACK: usize = 4;
/// Errors shown of one file.
const ERRORS_SHOWN: usize = 5;

fn source_type(path: &str) -> SourceType {
    let extension = Path::new(path).extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let source_type = SourceType::from_extension(&extension).unwrap_or(SourceType::unambiguous());
    source_type.with_jsx(source_type.is_javascript())
}

pub(crate) fn is_typescript(path: &str) -> bool {
    source_type(path).is_typescript()
}

/// Whether the file only declares types, as `x.d.ts` does.
pub(crate) fn is_declaration_file(path: &str) -> bool {
    SourceType::from_path(path).is_ok_and(SourceType::is_typescript_definition)
}

/// Parses a file. One that is no ES module is read as Node reads it: as the body of a function.
pub(super) fn parse<'a>(allocator: &'a Allocator, path: &str, text: &'a str) -> ParserReturn<'a> {
    let text = if is_declaration_file(path) { "" } else { text };
    let options =
        ParseOptions { allow_return_outside_function: true, preserve_parens: false, ..Default::default() };
    let parse_as = |source_type| Parser::new(allocator, text, source_type).with_options(options).parse();
    let source_type = source_type(path);
    let mut parsed = parse_as(source_type);
    // An `await` at the top level makes a module too.
    if parsed.diagnostics.has_errors() && source_type.is_unambiguous() && text.contains("await") {
        let module = parse_as(source_type.with_module(true));
        if !module.diagnostics.has_errors() {
            parsed = module;
        }
    }
    let source_type = &mut parsed.program.source_type;
    *source_type = source_type.with_commonjs(source_type.is_script());
    parsed
}

/// The first errors among oxc's diagnostics.
pub(super) fn errors(found: &[OxcDiagnostic], file: FileId, text: &str) -> Vec<Diagnostic> {
    let convert = |error: &OxcDiagnostic| {
        let span = |offset: usize, length: usize| {
            Span::new(file, text.floor_char_boundary(offset), text.ceil_char_boundary(offset + length))
        };
        let labels = || error.labels.iter().map(|at| (span(at.offset() as usize, at.len() as usize), at));
        let main = labels().max_by_key(|(span, label)| (label.primary(), span.start));
        let mut diagnostic =
            Diagnostic::error(main.map_or(span(0, 0), |(span, _)| span), printable(&error.message));
        for (span, label) in labels() {
            if let Some(remark) = label.label() {
                diagnostic = diagnostic.label(span, printable(remark));
            }
        }
        diagnostic.help(error.help.as_deref().map(|help| printable(help).into_owned()))
    };
    let is_error = |found: &&OxcDiagnostic| found.severity == oxc::diagnostics::Severity::Error;
    found.iter().filter(is_error).take(ERRORS_SHOWN).map(convert).collect()
}

pub(super) fn too_deep(at: usize, text: &str, problem: String) -> Diagnostic {
    let span = Span::new(FileId(0), text.floor_char_boundary(at), text.ceil_char_boundary(at + 1));
    Diagnostic::error(span, problem).help("raise the limit with `--max-nesting`".to_owned())
}

pub(super) fn nested_too_deeply(at: usize, text: &str, limits: Limits) -> Diagnostic {
    too_deep(at, text, format!("the code is nested more than {} levels deep", limits.nesting))
}

/// The stack that parsing and walking a text may take.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Stack {
    /// If the scan guessed right.
    likely: usize,
    /// If it did not. Pages that are never touched cost only addresses.
    safe: usize,
}

impl Stack {
    /// Refuses a text that is plainly over the limit.
    pub fn measure(path: &str, text: &str, limits: Limits) -> Result<Stack, Diagnostic> {
        let text = if is_declaration_file(path) { "" } else { text };
        let Depth { brackets, links, angles, retries, guessed } = scan(text, |_| {});
        let (blind_brackets, blind_links) = guessed.map(|from| scan_blindly(text, from)).unwrap_or_default();
        let most = limits.nesting * LINKS_PER_LEVEL;
        let most_retries = limits.nesting.ilog2() as usize + RETRY_SLACK;
        if brackets.height > limits.nesting * BRACKET_SLACK {
            Err(nested_too_deeply(brackets.at, text, limits))
        } else if blind_brackets.height > most / LINKS_PER_BRACKET {
            Err(nested_too_deeply(blind_brackets.at, text, limits))
        } else if is_typescript(path) && angles.height > limits.nesting * BRACKET_SLACK {
            let remark = "each `<` before this may open a list of types".to_owned();
            let error = nested_too_deeply(angles.at, text, limits);
            Err(Diagnostic { labels: vec![(error.span, remark)], ..error })
        } else if is_typescript(path) && retries.height > most_retries {
            Err(too_deep(
                retries.at,
                text,
                format!("defaults in type arguments are nested more than {most_retries} deep"),
            ))
        } else if links.height > most {
            let problem = format!("the code chains more than {most} operators");
            Err(match scan_elements(text) {
                Peak { height, at } if height > limits.nesting => nested_too_deeply(at, text, limits),
                Peak { height: 0, .. } => too_deep(links.at, text, problem),
                _ => too_deep(links.at, text, problem + ", counting the signs in JSX tags"),
            })
        } else {
            let safe = most.min(links.height + blind_links);
            Ok(Stack { likely: links.height * STACK_PER_LINK, safe: safe * STACK_PER_LINK })
        }
    }

    /// Runs `task` here, or on a thread of its own if it may need more than is at hand.
    pub fn run<T: Send>(self, task: impl FnOnce() -> T + Send) -> Result<T, Diagnostic> {
        let mut task = Some(task);
        let mut run = || task.take().expect("a thread that did not start has not run the task")();
        // Under a cap on memory there may be no room for the safe size.
        with_stack(self.safe, &mut run).or_else(|_| with_stack(self.likely, &mut run)).map_err(|error| {
            let message =
                format!("cannot get the {} MiB of stack that this file needs: {error}", self.likely >> 20);
            Diagnostic::error(Span::default(), message)
        })
    }
}

fn with_stack<T: Send>(size: usize, task: impl FnOnce() -> T + Send) -> std::io::Result<T> {
    if size <= STACK_AT_HAND {
        return Ok(task());
    }
    std::thread::scope(|scope| {
        let thread =
            std::thread::Builder::new().stack_size(size + STACK_AT_HAND).spawn_scoped(scope, task)?;
        Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Where each comment lies, markers included, in order.
pub(crate) fn comments(path: &str, text: &str) -> Vec<Range<usize>> {
    let parsed = || {
        let allocator = Allocator::default();
        let parsed = parse(&allocator, path, text);
        let ranges = parsed.program.comments.iter().map(|at| at.span.start as usize..at.span.end as usize);
        (!parsed.panicked).then(|| ranges.collect())
    };
    let exact = Stack::measure(path, text, Limits::default()).and_then(|stack| stack.run(parsed));
    exact.ok().flatten().unwrap_or_else(|| {
        let mut found = Vec::new();
        scan(text, |comment| found.push(comment));
        found
    })
}
