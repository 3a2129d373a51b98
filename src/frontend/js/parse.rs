//! Running oxc's parser: within the limits, on a stack that is deep enough, and with our diagnostics.

use oxc::allocator::Allocator;
use oxc::diagnostics::OxcDiagnostic;
use oxc::parser::{ParseOptions, Parser, ParserReturn};
use oxc::span::SourceType;

use super::meter::{Bounds, Exceeded, Metered, height, metered};
use crate::frontend::Limits;
use crate::source::{Diagnostic, FileId, Span, printable};

/// The stack that a walk of a tree may take for each node on its path.
const STACK_PER_NODE: usize = if cfg!(debug_assertions) { 8 << 10 } else { 2 << 10 };
/// What it may take besides for each level of nesting.
const STACK_PER_LEVEL: usize = 7 * STACK_PER_NODE;
/// What the parser may take for each link of the longest chain. It recurses on `else if` and on `?:`.
const STACK_PER_LINK: usize = STACK_PER_NODE / 4;
/// The stack that a caller is trusted to have left.
const STACK_AT_HAND: usize = 8 << 20;
/// A parse that runs out of stack starts again with this many times as much.
const STACK_GROWTH: usize = 8;
/// Chains such as `a + b + c` and `else if` are not nesting. They get this many links for each level of it.
const LINKS_PER_LEVEL: usize = 500;
/// The parser may read a text this many times over, and so many bytes besides for each level of nesting.
const READINGS: usize = 4;
const READING_PER_LEVEL: usize = 8 << 10;
/// Errors shown of one script.
const ERRORS_SHOWN: usize = 5;

/// A text that is no ES module is read as Node reads it: as the body of a function.
fn parse<'a>(allocator: &'a Allocator, text: &'a str, dialect: SourceType) -> ParserReturn<'a> {
    let options =
        ParseOptions { allow_return_outside_function: true, preserve_parens: false, ..Default::default() };
    let mut parsed = Parser::new(allocator, text, dialect).with_options(options).with_config(Metered).parse();
    let source_type = &mut parsed.program.source_type;
    *source_type = source_type.with_commonjs(source_type.is_script());
    parsed
}

/// The first errors among oxc's diagnostics.
pub(super) fn errors(found: &[OxcDiagnostic], file: FileId, text: &str) -> Vec<Diagnostic> {
    errors_from(0, found, file, text)
}

/// The same, for a script that starts at an offset of the text.
pub(super) fn errors_from(
    start: usize,
    found: &[OxcDiagnostic],
    file: FileId,
    text: &str,
) -> Vec<Diagnostic> {
    let convert = |error: &OxcDiagnostic| {
        let span = |offset: usize, length: usize| {
            let offset = start + offset;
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

fn over_limit(at: usize, text: &str, problem: String) -> Diagnostic {
    let span = Span::new(FileId(0), text.floor_char_boundary(at), text.ceil_char_boundary(at + 1));
    Diagnostic::error(span, problem).help("raise the limit with `--max-nesting`".to_owned())
}

pub(super) fn nested_too_deeply(at: usize, text: &str, limits: Limits) -> Diagnostic {
    over_limit(at, text, format!("the code is nested more than {} levels deep", limits.nesting))
}

/// Why a task under a [`BoundedParser`] has to stop.
pub(super) enum Stop {
    /// The parser met a bound, in the script that starts at this offset.
    Exceeded(Exceeded, usize),
    /// Walks of the tree need this much stack.
    Needs(usize),
}

/// Parses within the limits, and gives only trees that can be walked on the present stack.
pub(super) struct BoundedParser {
    limits: Limits,
    stack: Stack,
}

impl BoundedParser {
    /// Runs a task on the text of a file, again on a larger stack if it needs one.
    pub fn run<T: Send>(
        text: &str,
        limits: Limits,
        task: impl Fn(&BoundedParser) -> Result<T, Stop> + Sync,
    ) -> Result<T, Diagnostic> {
        let (nesting, links) = (limits.nesting, limits.nesting * LINKS_PER_LEVEL);
        let (mut stack, deepest) = (Stack(STACK_AT_HAND), links * STACK_PER_LINK);
        loop {
            let (exceeded, start) = match stack.run(|| task(&BoundedParser { limits, stack }))? {
                Ok(result) => return Ok(result),
                Err(Stop::Needs(size)) => {
                    stack = Stack(size);
                    continue;
                }
                Err(Stop::Exceeded(exceeded, start)) => (exceeded, start),
            };
            let (at, problem) = match exceeded {
                Exceeded::Stack(_) if stack.0 < deepest => {
                    stack = Stack(deepest.min(stack.0 * STACK_GROWTH));
                    continue;
                }
                Exceeded::Stack(at) => (
                    at,
                    format!("the code is nested more than {nesting} levels deep, or is too long a chain"),
                ),
                Exceeded::Height(at) => (at, format!("the code chains more than {links} operators")),
                Exceeded::Reading(at) => (
                    at,
                    "the code nests so many ambiguous constructs that the parser would not finish".to_owned(),
                ),
            };
            return Err(over_limit(start + at, text, problem));
        }
    }

    /// Parses the script that starts at an offset of the file. The spans count from there.
    pub fn parse<'a>(
        &self,
        allocator: &'a Allocator,
        start: usize,
        code: &'a str,
        dialect: SourceType,
    ) -> Result<ParserReturn<'a>, Stop> {
        let nesting = self.limits.nesting;
        let bounds = Bounds {
            stack: self.stack.0,
            reading: code.len() * READINGS + nesting * READING_PER_LEVEL,
            height: nesting * LINKS_PER_LEVEL,
        };
        let stop = |exceeded| Stop::Exceeded(exceeded, start);
        let parsed = metered(bounds, code.len(), || parse(allocator, code, dialect)).map_err(stop)?;
        let height = height(&parsed.program, bounds).map_err(stop)?;
        let needed = height * STACK_PER_NODE + height.min(nesting) * STACK_PER_LEVEL;
        if needed > self.stack.0 { Err(Stop::Needs(needed)) } else { Ok(parsed) }
    }
}

/// The stack that parsing a file and walking its trees may take. Pages that are never touched cost only addresses.
#[derive(Clone, Copy)]
struct Stack(usize);

impl Stack {
    /// Runs `task` here, or on a thread of its own if it may need more than is at hand.
    fn run<T: Send>(self, task: impl FnOnce() -> T + Send) -> Result<T, Diagnostic> {
        if self.0 <= STACK_AT_HAND {
            return Ok(task());
        }
        std::thread::scope(|scope| {
            match std::thread::Builder::new().stack_size(self.0 + STACK_AT_HAND).spawn_scoped(scope, task) {
                Ok(thread) => Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
                Err(error) => Err(Diagnostic::error(
                    Span::default(),
                    format!("cannot get the {} MiB of stack that this file needs: {error}", self.0 >> 20),
                )),
            }
        })
    }
}
