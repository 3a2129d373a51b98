//! Escapes, and the places in a longer text that they do not fit.

use itertools::Itertools;

use super::code::Code;
use super::texts::HOLE;
use crate::ir::{Coercing, FunctionId, Op, ValueId};
use crate::models::marks::{Hazard, Labels, Meaning, Operation, Punctuation};

/// The instructions, each on the result of the next, that are read as one escape.
const MAX_STEPS: usize = 12;

/// The words after which a text is taken for SQL.
const SQL_WORDS: [&str; 9] = ["select", "where", "and", "or", "by", "limit", "offset", "values", "set"];

/// Some characters of a text are replaced or removed.
pub(super) struct Escape {
    pub result: ValueId,
    pub given: ValueId,
    /// `None` if the text is put in quotes instead.
    pub escaped: Option<Punctuation>,
    /// The labels that it may have taken.
    pub relied_on: Labels,
}

impl Code<'_> {
    /// The escape that has made a text: replacements, a function that consists of them, or a library's.
    pub fn escape(&self, text: ValueId) -> Option<Escape> {
        let made = &self.program.values[self.resolve(text)];
        let result =
            self.resolve(if made.op == Op::Coercing(Coercing::ToString) { made.operands[0] } else { text });
        let Some(_) = self.program.values[result].as_call() else { return self.capture(result) };
        let first = |operation| self.operation(result, operation)?.first().copied();
        let html = Labels::of([Hazard::Html]);
        let (given, escaped, relied_on) = if let Some(given) = first(Operation::Quotes) {
            (given, None, Labels::ALL)
        } else if let Some(given) = first(Operation::EscapesHtml) {
            (given, Some(Punctuation::of(*b"<>&\"'")), html)
        } else if let Some(given) = first(Operation::EscapesUrl) {
            (given, Some(Punctuation::of((0..128).filter(|it| !b"-_.!~*'()".contains(it)))), html)
        } else if let [function] = self.hints.callees(result).functions[..] {
            let mut each = self.results(function).map(|it| self.replacements(it));
            let (parameter, escaped) = each.all_equal_value().ok().filter(|it| it.1.0 != 0)?;
            (self.whole_arguments(result).find(|it| it.0 == parameter)?.1, Some(escaped), Labels::ALL)
        } else {
            let (given, escaped) = Some(self.replacements(result)).filter(|it| it.1.0 != 0)?;
            (given, Some(escaped), Labels::ALL)
        };
        // A user's mark is the last word. JSON brings its own quotes.
        let vouched =
            self.marks(result).filter(|it| it.written.is_some()).chain(self.marks(self.resolve(given)));
        let relied_on = vouched.fold(relied_on, |labels, mark| match mark.meaning {
            Meaning::Sanitizer(lost) if lost == Labels::of([Hazard::Code]) => labels & !html,
            Meaning::Sanitizer(lost) => labels & !lost,
            _ => labels,
        });
        (result != given && self.program.function_of(result) == self.program.function_of(given))
            .then_some(Escape { result, given, escaped, relied_on })
    }

    /// A match leaves out what its pattern does not accept, and so does a read of its groups.
    fn capture(&self, read: ValueId) -> Option<Escape> {
        let read =
            Some(&self.program.values[read]).filter(|it| matches!(it.op, Op::Get(_) | Op::Element(_)))?;
        let result = self.chained(read.operands[0]);
        let &[given, pattern] = &self.operation(result, Operation::Captures)?[..] else { return None };
        let escaped = Punctuation(Punctuation::of(0..128).0 & !self.pattern(pattern, true)?.held()?.0);
        Some(Escape { result, given, escaped: Some(escaped), relied_on: Labels::ALL })
    }

    /// What a function returns, other than constants.
    pub(super) fn results(&self, function: FunctionId) -> impl Iterator<Item = ValueId> {
        let program = self.program;
        let ends = program.blocks[program.functions[function].exit].predecessors.iter();
        let ends = ends.map(|&block| &program.values[program.blocks[block].terminator()]);
        ends.filter(|it| it.op == Op::Return)
            .map(|it| it.operands[0])
            .filter(|&it| self.constant(it).is_none())
    }

    /// The text in which a call replaces something. If it does so everywhere, also the characters that it seeks.
    fn replacement(&self, at: ValueId) -> Option<(ValueId, Option<Punctuation>)> {
        let all = self.operation(at, Operation::ReplacesAll);
        let &[text, pattern, _] = &all.clone().or_else(|| self.operation(at, Operation::Replaces))?[..]
        else {
            return None;
        };
        let pattern = self.pattern(pattern, false)?;
        Some((text, (all.is_some() || pattern.is_global()).then(|| pattern.found())))
    }

    /// The text from which replacements have made this one, and the characters that they have sought.
    pub fn replacements(&self, mut text: ValueId) -> (ValueId, Punctuation) {
        let mut escaped = Punctuation::default();
        for _ in 0..MAX_STEPS {
            let made = self.program.origin(text);
            if let Some((given, found)) = self.replacement(made) {
                (text, escaped.0) = (given, escaped.0 | found.unwrap_or_default().0);
            } else if let Some(&[given]) = self.operation(made, Operation::Restates).as_deref() {
                text = given;
            } else {
                break;
            }
        }
        (self.program.origin(text), escaped)
    }

    /// Whether a call is of a function that only trims its parameters, replaces one match, or puts other text around them.
    pub fn only_wraps(&self, call: ValueId) -> bool {
        let (program, &[function]) = (self.program, &self.hints.callees(call).functions[..]) else {
            return false;
        };
        let mut pending = self.results(function).collect_vec();
        for _ in 0..MAX_STEPS {
            let Some(made) = pending.pop().map(|it| program.origin(it)) else {
                return program.values_of(function).all(|it| program.values[it].op != Op::Branch);
            };
            match program.values[made].op {
                Op::Parameter(_) => {}
                _ if self.constant(made).is_some() => {}
                op if self.joins(made) || op == Op::Coercing(Coercing::ToString) => {
                    pending.extend(&program.values[made].operands)
                }
                _ if let Some(given) = self.operation(made, Operation::Restates) => pending.extend(given),
                _ if let Some((given, None)) = self.replacement(made) => pending.push(given),
                _ => break,
            }
        }
        false
    }
}

/// The quote that is open at the end of a text.
fn open_quote(text: &str) -> Option<char> {
    text.chars().fold(None, |open, c| match open {
        None if c == '"' || c == '\'' => Some(c),
        _ => open.filter(|&it| it != c),
    })
}

/// Whether a text that brings its own single quotes would only end those that are open after this.
pub(super) fn is_quoted(prefix: &str) -> bool {
    open_quote(prefix) == Some('\'') && prefix.ends_with(['\'', '%']) && !prefix.starts_with(HOLE)
}

/// Whether a statement goes on after this with a value or a name.
fn is_bare_sql(prefix: &str) -> bool {
    let is_keyword = |word: &str| SQL_WORDS.iter().any(|it| it.eq_ignore_ascii_case(word));
    prefix.ends_with([' ', '\n', '=', '(', '<', '>', ','])
        && !prefix.contains("</")
        && open_quote(prefix).is_none()
        && prefix.split(|c: char| !c.is_alphanumeric() && c != '_').any(is_keyword)
}

/// The labels that data keeps after this, though it has none of these characters: it lacks the quotes that they
/// would end, or stands in others.
pub(super) fn unescaped_after(prefix: &str, absent: Punctuation) -> Labels {
    let lacks = |marks: &str| Punctuation::of(marks.bytes()).is_within(absent);
    let is_shut = |quote: char| lacks(quote.encode_utf8(&mut [0; 4]));
    let is_in_shell_quotes = open_quote(prefix).is_some_and(is_shut) || prefix.starts_with(HOLE);
    let is_shell_escape = (lacks("'") || lacks("\"")) && !lacks(";\n");
    let tag = prefix.rsplit_once('<').map(|it| it.1).filter(|it| it.starts_with(char::is_alphabetic));
    let is_open_html = tag.is_some_and(|tag| match tag.split_once('>') {
        Some((_, script)) => tag.starts_with("script") && open_quote(script).is_none() && !lacks("("),
        None => open_quote(tag).map_or(tag.ends_with('=') && !lacks(" "), |quote| !is_shut(quote)),
    });
    let kept = [
        (is_shell_escape && !is_in_shell_quotes, Hazard::Command),
        (lacks("'") && !lacks(" ") && is_bare_sql(prefix), Hazard::Sql),
        (lacks("<") && is_open_html, Hazard::Html),
    ];
    // A link may start with `javascript:`, unless the program has tested it as a URL.
    let is_link = ["href=\"", "href='"].iter().any(|it| prefix.ends_with(it)) && !lacks(":");
    Labels::of(kept.into_iter().filter(|it| it.0).map(|it| it.1))
        | (Labels::of(is_link.then_some(Hazard::Html)) & !Labels::SURE)
}
