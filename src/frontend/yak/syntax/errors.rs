//! The wording of syntax errors: from the tokens around a fault to its likely cause.
//!
//! Invariant: nothing here decides whether a text is valid. A fault is kept quiet only if the file
//! already has an error that explains it.

use super::ast::Infix;
use super::parser::{Failed, Parser};
use super::token::{Flaw, Kind};
use crate::ir::BinaryOp;
use crate::source::{Diagnostic, Span, did_you_mean, one_line};

/// Characters of a token that a message quotes.
const QUOTED: usize = 30;

const TYPES: &str =
    "the types are `bool`, `byte`, `int`, `float`, `string`, `any`, `omap`, `[]T`, `map[K]V` and `chan T`";

/// The keywords that start a statement, to suggest for a misspelt one.
const STATEMENT_WORDS: [&str; 11] =
    ["if", "elif", "else", "for", "switch", "return", "func", "function", "defer", "assert", "include"];

fn error(span: Span, message: impl Into<String>, help: impl Into<String>) -> Diagnostic {
    Diagnostic::error(span, message).help(help.into())
}

/// Help for a statement that starts with another language's keyword.
fn foreign_statement(word: &str) -> Option<&'static str> {
    Some(match word {
        "while" | "do" | "loop" => "Yak's only loop is `for`: write `for condition { }`",
        "foreach" => "write `for item in items { }`",
        "let" | "const" => "declare a variable with `name := value` or `var name = value`",
        "import" | "package" | "from" => "libraries need no import; `include \"path\"` reads another file",
        "throw" | "raise" => "raise an error with `panic(value)`",
        "type" | "struct" => "Yak has no user types; use a map",
        "select" => "Yak has no `select`; receive from one channel with `<-channel`",
        _ => return None,
    })
}

impl Parser<'_> {
    fn is_keyword(&self, index: usize) -> bool {
        Kind::of_word(self.text_of(index).as_bytes()) != Kind::Name
    }

    fn describe(&self, index: usize) -> String {
        match self.kind_at(index) {
            Kind::End => "the end of the file".to_owned(),
            Kind::Gap if self.text_of(index) == "\n" => "the end of the line".to_owned(),
            Kind::Gap => "a comment".to_owned(),
            Kind::String | Kind::Heredoc | Kind::TemplateStart => "a string".to_owned(),
            _ => format!("`{}`", one_line(self.text_of(index), QUOTED)),
        }
    }

    /// Reports that the next token is not `what`.
    #[cold]
    pub(super) fn expected(&mut self, what: &str) -> Failed {
        self.expected_with(what, None)
    }

    fn expected_with(&mut self, what: &str, help: Option<String>) -> Failed {
        if let Some(known) = self.flaw().or_else(|| self.keyword_as_variable()) {
            return self.report(known);
        }
        let message = format!("expected {what}, found {}", self.describe(self.at));
        if let Some(opener) = self.unclosed_bracket() {
            let is_brace = self.kind_at(opener) == Kind::OpenBrace;
            // A statement that was dropped may have taken the closing brace with it.
            if is_brace
                && self.errors.last().is_some_and(|last| last.span.start >= self.span_of(opener).start)
            {
                return Failed;
            }
            return self.report(self.never_closed(opener, message));
        }
        self.report(Diagnostic::error(self.span(), message).help(help.or_else(|| self.general_help())))
    }

    /// The innermost open bracket, if its lack of a partner explains the fault.
    fn unclosed_bracket(&self) -> Option<usize> {
        self.brackets.last().copied().filter(|&opener| {
            let ahead = &self.tokens[self.at..];
            let mut line = ahead.iter().take_while(|token| token.kind != Kind::Gap);
            self.tokens[opener].partner().is_none()
                && (self.kind_at(opener) != Kind::OpenBrace || self.is(Kind::End))
                && !line.any(|token| matches!(token.kind, Kind::Bad(_)))
        })
    }

    fn never_closed(&self, opener: usize, remark: String) -> Diagnostic {
        let message = format!("this `{}` is never closed", self.text_of(opener));
        let error =
            Diagnostic::error(self.span_of(opener), message).label(self.span_of(opener), "opened here");
        match self.misaligned_brace(opener) {
            Some(inner) => {
                error.label(self.span_of(inner), "by the indentation, this is the one that lacks its `}`")
            }
            None => error.label(self.span(), remark),
        }
    }

    /// The first brace closed after `opener` whose `}` is on a line that is indented less than its own.
    fn misaligned_brace(&self, opener: usize) -> Option<usize> {
        if self.kind_at(opener) != Kind::OpenBrace {
            return None;
        }
        let mut indents = Vec::new();
        let mut indent = None;
        for index in opener + 1..self.at {
            if self.kind_before(index) == Kind::Gap {
                let before = &self.text[..self.tokens[index].start as usize];
                indent = Some(before.len() - before.trim_end_matches([' ', '\t']).len());
            }
            match self.kind_at(index) {
                Kind::OpenBrace => indents.push(indent),
                Kind::CloseBrace if indent < indents.pop()? => return self.tokens[index].partner(),
                _ => {}
            }
        }
        None
    }

    /// Help that follows from the next token and the one before it, whatever was expected.
    fn general_help(&self) -> Option<String> {
        use Kind::*;
        let (before, next) = (self.kind_before(self.at), self.kind_at(self.at + 1));
        let opener = self.brackets.last().copied().filter(|&opener| self.kind_at(opener) == OpenParen);
        let help = match (before, self.kind()) {
            (_, Comma) if opener.is_some_and(|opener| self.kind_before(opener) == Assert) => {
                "`assert` is not a function: write `assert condition, message` without parentheses"
            }
            (_, Comma) if opener.is_some_and(|opener| self.kind_before(opener) == Panic) => {
                "`panic` takes exactly one value"
            }
            (_, Gap) if next == OpenBrace && (before.ends_operand() || before.is_statement_word()) => {
                "move the `{` up to the end of this line"
            }
            (_, Gap) if self.text_of(self.at).starts_with("/*") => {
                "a comment counts as a line break; move it"
            }
            (_, Gap) => {
                return Some(format!("a line cannot break after {} here", self.describe(self.at - 1)));
            }
            (Gap, Comma) => "move the `,` up to the end of the line before",
            (Gap, Operator(_) | Question) => {
                "a line cannot start with an operator; end the line before with it"
            }
            (Gap, Dot) => "a line cannot break around `.`; keep the chain on one line, or use a variable",
            (Operator(Infix::Binary(BinaryOp::Equal | BinaryOp::NotEqual)), Assign) => {
                "compare with `==` or `!=`"
            }
            (_, Step(_)) => {
                "`++` and `--` are statements that follow a variable; to subtract a negative, write `a - -b`"
            }
            (_, Assign | Define | Compound(_)) => {
                "an assignment is a statement of its own; compare with `==`"
            }
            (_, Not) => "negate with `!`; `not` is only part of `not in`",
            (_, Range) => "write `for key, value := range items { }`, without parentheses",
            (_, Tilde) => "`~` may only follow a call; the bitwise complement is `^`",
            (_, Ellipsis) => "`...` may only follow the last argument of a call, or the last parameter",
            (_, DollarName) => "a name with `$` may only follow a `.`",
            (_, Name) if self.text_of(self.at) == "and" => "write `&&`",
            (_, Name) if self.text_of(self.at) == "or" => "write `||`",
            (CloseBracket, Name) if self.kind_before(self.at - 1) == OpenBracket => TYPES,
            _ => return None,
        };
        Some(help.to_owned())
    }

    fn keyword_error(&self, index: usize, role: &str) -> Diagnostic {
        let word = self.text_of(index);
        let message = format!("`{word}` is a keyword, so it cannot be the name of {role}");
        error(self.span_of(index), message, format!("choose another name, such as `{word}_`"))
    }

    /// A keyword at the fault, or just before it, that is used the way a variable is.
    fn keyword_as_variable(&self) -> Option<Diagnostic> {
        use Kind::*;
        let used = |index: usize| {
            let (word, next) = (self.kind_at(index), self.kind_at(index + 1));
            let needs_more = matches!(word, Func | Map | Chan | Make | Panic | Recover);
            self.is_keyword(index)
                && !word.ends_operand()
                && (matches!(next, Assign | Define | Compound(_) | Dot)
                    || needs_more && (next.closes() || matches!(next, Comma | Operator(_))))
        };
        let index = [self.at.saturating_sub(1), self.at].into_iter().find(|&index| used(index))?;
        Some(self.keyword_error(index, "a variable"))
    }

    #[cold]
    pub(super) fn expected_expression(&mut self) -> Failed {
        let starts_statement =
            matches!(self.kind_before(self.at), Kind::Gap | Kind::Semicolon | Kind::CloseBrace);
        let in_block = self.brackets.last().is_none_or(|&opener| self.kind_at(opener) == Kind::OpenBrace);
        if starts_statement && in_block && self.kind().closes() && self.tokens[self.at].partner().is_none() {
            return self.stray_closer();
        }
        if self.is(Kind::Reserved) {
            if self.text_of(self.at) != "as" && self.kind_at(self.at + 1) == Kind::Name {
                let message = format!("`{}` is reserved, and has no meaning in Yak", self.text_of(self.at));
                let help = "Yak has no classes or modules; use maps and functions";
                return self.fail(self.span(), &message, help);
            }
            return self.report(self.keyword_error(self.at, "a variable"));
        }
        let keyword = self.kind().is_statement_word();
        let help =
            keyword.then(|| format!("{} is a keyword, so it cannot be a variable", self.describe(self.at)));
        self.expected_with("an expression", help)
    }

    fn stray_closer(&mut self) -> Failed {
        // After an error, the opening bracket may well lie in the text that was skipped.
        if !self.errors.is_empty() {
            return Failed;
        }
        let message = format!("this {} closes nothing", self.describe(self.at));
        self.fail(self.span(), &message, "remove it, or add the opening bracket")
    }

    #[cold]
    pub(super) fn expected_name(&mut self, role: &str) -> Failed {
        if self.is_keyword(self.at) {
            return self.report(self.keyword_error(self.at, role));
        }
        self.expected(&format!("the name of {role}"))
    }

    #[cold]
    pub(super) fn expected_member(&mut self) -> Failed {
        if self.is_keyword(self.at) {
            let help = format!("write `[\"{0}\"]` in place of `.{0}`", self.text_of(self.at));
            return self.report(self.keyword_error(self.at, "a member").help(help));
        }
        if self.kind_before(self.at - 1) == Kind::Int {
            let help = format!("write `{}.0`", one_line(self.text_of(self.at - 2), QUOTED));
            return self.fail(self.span_from(self.at - 2), "a float needs a digit after its point", &help);
        }
        self.expected("a member name after `.`")
    }

    #[cold]
    pub(super) fn expected_type(&mut self) -> Failed {
        self.expected_with("a type", self.is(Kind::Name).then(|| TYPES.to_owned()))
    }

    /// More follows the statement that began at `start`.
    #[cold]
    pub(super) fn expected_terminator(&mut self, start: usize) -> Failed {
        let (first, found) = (self.kind_at(start), self.kind());
        let word = self.text_of(start);
        let assigned = (start..self.at).any(|index| self.kind_at(index).assigns());
        if let Some(help) = foreign_statement(word).filter(|_| !assigned && !found.closes()) {
            return self.fail(self.span_of(start), &format!("Yak has no `{word}` statement"), help);
        }
        if found.closes() && self.tokens[self.at].partner().is_none() {
            return self.stray_closer();
        }
        let help = match (first, found) {
            (Kind::Var, _)
                if !assigned && self.declares(start) && (self.at_type() || found == Kind::Name) =>
            {
                Some("a declaration has no type: write `var name` or `var name = value`".to_owned())
            }
            (Kind::Break | Kind::Continue, Kind::Name) => Some("Yak has no labels".to_owned()),
            (_, Kind::Colon) => Some(
                "a `key: value` pair belongs inside the braces of a map, and Yak has no labels".to_owned(),
            ),
            (Kind::Name, _) if self.at == start + 1 => did_you_mean(word, STATEMENT_WORDS),
            _ => None,
        };
        self.expected_with("`;` or a new line after the statement", help)
    }

    /// A keyword that continues a statement stands at the start of one.
    #[cold]
    pub(super) fn stray_keyword(&mut self) -> Failed {
        if let Some(variable) = self.keyword_as_variable() {
            return self.report(variable);
        }
        let (owner, help) = match self.kind() {
            Kind::Case | Kind::Default => ("switch", "it must stand directly inside the braces of one"),
            Kind::Catch | Kind::Finally => ("try", "write `try { } catch err { } finally { }`"),
            _ => ("if", "write `if a { } elif b { } else { }`"),
        };
        let message = format!("this {} belongs to no `{owner}`", self.describe(self.at));
        self.fail(self.span(), &message, help)
    }

    /// The keyword just taken came after a gap.
    #[cold]
    pub(super) fn report_detached_keyword(&mut self) {
        let word = self.text_of(self.at - 1);
        let message = format!("`{word}` must be on the same line as the `}}` before it");
        let help = format!("write `}} {word}`, with no comment between them");
        self.fail(self.span_of(self.at - 1), &message, &help);
    }

    #[cold]
    pub(super) fn report_gap_in_empty_list(&mut self, noun: &str) {
        let message = format!("an empty {noun} list cannot hold a line break or a comment");
        self.fail(self.span_of(self.at - 2), &message, "write `()`");
    }

    #[cold]
    pub(super) fn misplaced_ellipsis(&mut self, dots: usize, noun: &str, after_comma: bool) -> Failed {
        let help = match noun {
            "parameter" if !after_comma => "put the type first, as in `rest int...`",
            _ => "move it to the end of the list",
        };
        self.fail(self.span_of(dots), &format!("`...` must come last, after the final {noun}"), help)
    }

    /// The error for the next token, if the lexer could not read it.
    fn flaw(&self) -> Option<Diagnostic> {
        let Kind::Bad(flaw) = self.kind() else { return None };
        let (span, text) = (self.span(), self.text_of(self.at));
        let first = |length: usize| Span { end: span.start + length as u32, ..span };
        let first_line = first(text.find(['\r', '\n']).unwrap_or(text.len()));
        Some(match flaw {
            Flaw::Character => bad_character(text, span),
            Flaw::Number => bad_number(text, span),
            Flaw::Escape if text == "\\" => {
                error(span, "a backslash cannot end a line", r"write `\\` for a backslash")
            }
            Flaw::Escape => {
                let help = match text {
                    r"\x" => r"`\x` takes two hex digits; write `\\` for a backslash",
                    r"\u" => r"`\u` takes four hex digits; write `\\` for a backslash",
                    _ => r"write `\\` for a backslash, or put the text in backticks",
                };
                error(span, format!("this `{text}` is not a valid escape"), help)
            }
            Flaw::PrefixedCharacter => error(
                span,
                "a character cannot have a prefix",
                "use double quotes for a string of one character",
            ),
            Flaw::OpenString => {
                let help = match text.trim_start_matches(|c: char| c.is_ascii_alphabetic()).starts_with('`') {
                    true => "add the closing backtick",
                    false => "close it on the same line, or use backticks for text that spans lines",
                };
                error(first_line, "this string is never closed", help)
            }
            Flaw::OpenTemplate => {
                let help =
                    "close each `${` with `}`, and the text with its quote; only backticks may span lines";
                error(first_line, "this template is never closed", help)
            }
            Flaw::OpenComment => error(first(2), "this comment is never closed", "add `*/`"),
            Flaw::OpenHeredoc => {
                let label = one_line(&text[3..first_line.range().len()], QUOTED);
                let help = if text.contains(&format!("\n{label}")) && text.contains("\r\n") {
                    "the file mixes CRLF and LF line ends; save it with one kind".to_owned()
                } else {
                    format!(
                        "end it with `{label}` at the very start of a line, after at least one line of text"
                    )
                };
                error(first_line, "this heredoc is never closed", help)
            }
            Flaw::HeredocLabel => {
                let help = "write `<<<LABEL` with no spaces or quotes, and start the text on the next line";
                error(first_line, "`<<<` must be followed by a label and a line break", help)
            }
            Flaw::BareDollar => error(
                span,
                "a `$` in a template must start `${ }`",
                r"write `\$` for a dollar sign, or `${name}`",
            ),
            Flaw::BraceInTemplate => {
                error(span, "`${ }` cannot hold a map or a block", "assign the value to a variable first")
            }
        })
    }
}

fn bad_character(text: &str, span: Span) -> Diagnostic {
    let character = text.chars().next().expect("a bad token is not empty");
    let lookalike = match character {
        '\u{FF01}'..='\u{FF5E}' => char::from_u32(character as u32 - 0xFEE0),
        '“' | '”' => Some('"'),
        '‘' | '’' => Some('\''),
        '。' => Some('.'),
        '【' => Some('['),
        '】' => Some(']'),
        _ => None,
    };
    let help = match lookalike {
        Some(ascii) => Some(format!("write the ASCII `{ascii}` instead")),
        None if character.is_whitespace() => Some("write an ordinary space instead".to_owned()),
        None if character == '\\' => {
            Some("to continue a line, end it with an operator or a comma".to_owned())
        }
        None if character.is_ascii() => None,
        None => Some("outside strings and comments, Yak allows only ASCII".to_owned()),
    };
    let span = Span { end: span.start + character.len_utf8() as u32, ..span };
    let message = format!("unexpected character `{}` (U+{:04X})", character.escape_debug(), character as u32);
    Diagnostic::error(span, message.replace(r"\\", r"\")).help(help)
}

fn bad_number(text: &str, span: Span) -> Diagnostic {
    let suffix = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let help = match suffix.as_bytes() {
        [] => "a number that starts with 0 is octal; remove the leading zero",
        [b'e' | b'E'] | [b'e' | b'E', b'0'..=b'9', ..] => {
            "floats have no exponent; write all the digits, as in `1000.0`"
        }
        _ if suffix.contains('_') => "digits cannot be separated by `_`",
        [b'h', ..] if text.starts_with("0h") => "`0h` takes pairs of hex digits",
        _ => "numbers look like `12`, `0x1F`, `0o17`, `0b101` and `1.5`; a name cannot start with a digit",
    };
    error(span, format!("`{}` is not a number", one_line(text, QUOTED)), help)
}
