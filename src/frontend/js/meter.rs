//! Bounds on oxc's parser, which has none of its own, and on the height of the trees that it makes.
//!
//! The parser recurses as deep as the text nests, and it backtracks, on some texts exponentially. Only the parser
//! knows what in a text is code, so it is measured as it runs: its lexer dispatches each token through a table,
//! and ours counts the bytes read and the stack in use. Past a bound the parse is abandoned by unwinding.

use std::cell::Cell;
use std::ops::Index;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use oxc::ast::AstKind;
use oxc::ast::ast::Program;
use oxc::ast_visit::Visit;
use oxc::span::GetSpan;
use oxc_parser::Kind;
use oxc_parser::config::{LexerConfig, NoTokensLexerConfig, ParserConfig};
use oxc_parser::lexer::Lexer;

/// What a parse, or a walk of its tree, may take.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    /// In bytes.
    pub stack: usize,
    /// The bytes that the lexer may read. Those that it reads again count again.
    pub reading: usize,
    /// The nodes on a path from the root.
    pub height: usize,
}

/// The bound that was met, and the offset in the text at which.
#[derive(Clone, Copy)]
pub(super) enum Exceeded {
    Stack(usize),
    Reading(usize),
    Height(usize),
}

#[derive(Clone, Copy)]
struct Meter {
    bounds: Bounds,
    /// Where the stack stood at the start.
    base: usize,
    /// The length of the text, the end of the last token, and the bytes read so far.
    length: usize,
    at: usize,
    read: usize,
}

thread_local! {
    static METER: Cell<Option<Meter>> = const { Cell::new(None) };
}

#[inline(always)]
fn stack_pointer() -> usize {
    let local = 0_u8;
    (&raw const local).addr()
}

/// Unwinds to [`within`], without the message of a panic.
#[cold]
fn abandon(exceeded: Exceeded) -> ! {
    resume_unwind(Box::new(exceeded))
}

fn within<T>(task: impl FnOnce() -> T) -> Result<T, Exceeded> {
    let result = catch_unwind(AssertUnwindSafe(task));
    METER.set(None);
    result.map_err(|payload| *payload.downcast().unwrap_or_else(|panic| resume_unwind(panic)))
}

/// Runs a parser that has the configuration [`Metered`], on a text of this length.
pub(super) fn metered<T>(bounds: Bounds, length: usize, parse: impl FnOnce() -> T) -> Result<T, Exceeded> {
    METER.set(Some(Meter { bounds, base: stack_pointer(), length, at: 0, read: 0 }));
    within(parse)
}

/// The parser's configuration, its lexer's, and the lexer's table. Outside [`metered`] it bounds nothing.
#[derive(Clone, Copy, Default)]
pub(super) struct Metered;

type Handler = unsafe fn(&mut Lexer<'_, Metered>) -> Kind;

impl ParserConfig for Metered {
    type LexerConfig = Metered;

    fn lexer_config(&self) -> Metered {
        Metered
    }
}

impl LexerConfig for Metered {
    type ByteHandlers = Metered;

    const TOKENS_METHOD_IS_STATIC: bool = true;

    fn tokens(&self) -> bool {
        false
    }

    fn byte_handlers(&self) -> &Metered {
        self
    }
}

impl Index<usize> for Metered {
    type Output = Handler;

    fn index(&self, _: usize) -> &Handler {
        &(read_token as Handler)
    }
}

const _: () = {
    type Plain<'a> = Lexer<'a, NoTokensLexerConfig>;
    assert!(size_of::<Metered>() == 0 && size_of::<NoTokensLexerConfig>() == 0);
    assert!(size_of::<Lexer<'_, Metered>>() == size_of::<Plain<'_>>());
    assert!(align_of::<Lexer<'_, Metered>>() == align_of::<Plain<'_>>());
};

/// Reads a token, a comment or white space with oxc's own handler, and charges it to the meter.
fn read_token(lexer: &mut Lexer<'_, Metered>) -> Kind {
    let rest = lexer.remaining();
    // SAFETY: oxc exports its handlers only for its own configurations. The two lexers differ in one field, which
    // is empty in both, so rustc orders their fields alike; the assertion below fails every parse in a build that did not.
    let plain = unsafe { &mut *std::ptr::from_mut(lexer).cast::<Lexer<'_, NoTokensLexerConfig>>() };
    assert!(std::ptr::eq(plain.remaining(), rest), "the two lexers have one layout");
    // SAFETY: a handler needs the lexer to stand at the byte that it is for.
    let kind = unsafe { NoTokensLexerConfig.byte_handlers()[usize::from(rest.as_bytes()[0])](plain) };
    if let Some(mut meter) = METER.get() {
        let (start, end) = (meter.length - rest.len(), meter.length - lexer.remaining().len());
        // Regular expressions and the text of JSX and of templates are read between two calls.
        meter.read += end - start.min(meter.at);
        meter.at = end;
        METER.set(Some(meter));
        if meter.read > meter.bounds.reading {
            abandon(Exceeded::Reading(start));
        }
        if meter.base.abs_diff(stack_pointer()) > meter.bounds.stack {
            abandon(Exceeded::Stack(start));
        }
    }
    kind
}

/// The most nodes on a path from the root. The parser makes `a + b + c` in a loop, but a walk recurses on it.
pub(super) fn height(program: &Program<'_>, bounds: Bounds) -> Result<usize, Exceeded> {
    let mut walk = Height { bounds, base: stack_pointer(), depth: 0, greatest: 0 };
    within(|| walk.visit_program(program)).map(|()| walk.greatest)
}

struct Height {
    bounds: Bounds,
    base: usize,
    depth: usize,
    greatest: usize,
}

impl<'a> Visit<'a> for Height {
    fn enter_node(&mut self, node: AstKind<'a>) {
        self.depth += 1;
        self.greatest = self.greatest.max(self.depth);
        if self.depth > self.bounds.height {
            abandon(Exceeded::Height(node.span().start as usize));
        }
        if self.base.abs_diff(stack_pointer()) > self.bounds.stack {
            abandon(Exceeded::Stack(node.span().start as usize));
        }
    }

    fn leave_node(&mut self, _: AstKind<'a>) {
        self.depth -= 1;
    }
}

#[cfg(test)]
mod tests {
    use oxc::allocator::Allocator;
    use oxc::parser::Parser;
    use oxc::span::SourceType;

    use super::*;

    /// oxc's handlers write the lexer's position, token, comments, escapes and errors, each through the cast.
    #[test]
    fn the_metered_lexer_reads_what_the_plain_one_does() {
        let text = "#!node\n// a\nlet é\\u0061: T<U> = /* b */ `\\n${'\\x41' + /[/]/g}` + 1_0n\u{a0}; <a b='c'>d</a>";
        for text in [text, "x = 1; 'open"] {
            let allocator = Allocator::default();
            let parser = || Parser::new(&allocator, text, SourceType::tsx());
            let bounds = Bounds { stack: 1 << 20, reading: 2 * text.len(), height: 0 };
            let measured =
                metered(bounds, text.len(), || parser().with_config(Metered).parse()).ok().unwrap();
            let [ours, theirs] = [measured, parser().parse()]
                .map(|it| format!("{:?}", (it.program, it.diagnostics.into_vec(), it.irregular_whitespaces)));
            assert_eq!(ours, theirs);
            let short = Bounds { reading: text.len() / 2, ..bounds };
            let stopped = metered(short, text.len(), || parser().with_config(Metered).parse());
            assert!(matches!(stopped, Err(Exceeded::Reading(_))));
        }
    }
}
