//! The C preprocessor's part in Soufflé's dialect, on tokens: includes, macros and conditions.
//!
//! A token from a macro's body takes the span of the macro's use, so every span is in the user's text.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::condition;
use super::lexer::{self, Token, TokenKind};
use crate::datalog::Limits;
use crate::source::{Diagnostic, FileId, SourceMap, Span, did_you_mean};

const COMMANDS: [&str; 13] = [
    "include", "define", "undef", "if", "ifdef", "ifndef", "elif", "else", "endif", "pragma", "error",
    "warning", "line",
];

const POSITIONS: [&str; 2] = ["__FILE__", "__LINE__"];

/// Finds an included file. It is given the path of the including file and the name as written, and
/// returns the file's path and text, or says why it cannot. One file must always get the same path.
pub(crate) type Resolver<'a> = dyn FnMut(&str, &str) -> Result<(String, String), String> + 'a;

struct Macro {
    parameters: Option<Vec<Rc<str>>>,
    /// The last parameter takes all further arguments.
    is_variadic: bool,
    body: Vec<Token>,
}

/// An open `#if`.
struct Conditional {
    span: Span,
    active: bool,
    /// No later branch may be taken.
    settled: bool,
}

pub(in crate::datalog) struct Preprocessor<'a, 'r> {
    sources: &'a mut SourceMap,
    resolver: &'a mut Resolver<'r>,
    /// Included files, which are read once however many rule files include them.
    included: FxHashMap<String, (FileId, Rc<[Token]>)>,
    unit: Unit,
    limits: Limits,
}

/// The state that each rule file starts afresh.
#[derive(Default)]
struct Unit {
    macros: FxHashMap<Rc<str>, Rc<Macro>>,
    once: FxHashSet<String>,
    seen: FxHashSet<FileId>,
    open: Vec<FileId>,
    /// The macros being expanded, which do not expand again.
    expanding: Vec<Rc<str>>,
    added: usize,
    output: Vec<Token>,
    warnings: Vec<Diagnostic>,
}

type Outcome<T = ()> = Result<T, Diagnostic>;

impl<'a, 'r> Preprocessor<'a, 'r> {
    pub fn new(sources: &'a mut SourceMap, resolver: &'a mut Resolver<'r>, limits: Limits) -> Self {
        Preprocessor { sources, resolver, included: FxHashMap::default(), unit: Unit::default(), limits }
    }

    pub(super) fn expand_file(
        &mut self,
        prelude: Option<FileId>,
        file: FileId,
        warnings: &mut Vec<Diagnostic>,
    ) -> Outcome<Vec<Token>> {
        self.unit = Unit::default();
        let mut end = None;
        for file in prelude.into_iter().chain([file]) {
            let tokens = lexer::tokens(file, self.sources.file(file).text());
            self.file(file, &tokens)?;
            end = tokens.last().cloned();
        }
        self.unit.output.extend(end);
        warnings.append(&mut self.unit.warnings);
        Ok(std::mem::take(&mut self.unit.output))
    }

    fn file(&mut self, file: FileId, tokens: &[Token]) -> Outcome {
        let is_command =
            |token: &Token| (token.starts_line && token.is("#")) || token.is(".include") || token.is(".once");
        self.unit.open.push(file);
        let mut conditionals: Vec<Conditional> = Vec::new();
        let mut rest = &tokens[..tokens.len() - 1];
        while let Some(first) = rest.first() {
            let active = conditionals.last().is_none_or(|last| last.active);
            let until = |stop: &dyn Fn(&Token) -> bool| rest[1..].iter().take_while(|t| !stop(t)).count() + 1;
            let length = match &*first.text {
                ".once" => 1,
                ".include" => rest.len().min(2),
                "#" if first.starts_line => until(&|token| token.starts_line),
                _ => until(&is_command),
            };
            let part;
            (part, rest) = rest.split_at(length);
            match &*first.text {
                "#" if first.starts_line => self.command(file, &part[1..], &mut conditionals)?,
                _ if !active => {}
                ".once" => self.read_once(file),
                ".include" => self.include(file, first.span, &part[1..])?,
                _ if self.is_plain(part) => self.unit.output.extend_from_slice(part),
                _ => {
                    let expanded = self.expand(part, 0)?;
                    self.unit.output.extend(expanded);
                }
            }
        }
        self.unit.open.pop();
        match conditionals.pop() {
            Some(open) => Err(Diagnostic::error(open.span, "this condition has no `#endif`")),
            None => Ok(()),
        }
    }

    fn read_once(&mut self, file: FileId) {
        self.unit.once.insert(self.sources.file(file).path().to_owned());
    }

    fn command(&mut self, file: FileId, line: &[Token], conditionals: &mut Vec<Conditional>) -> Outcome {
        let Some((command, rest)) = line.split_first() else { return Ok(()) };
        let span = command.span.to(line[line.len() - 1].span);
        let active = conditionals.last().is_none_or(|last| last.active);
        let name = || match rest.first() {
            Some(name) if name.kind == TokenKind::Name => Ok(&name.text),
            _ => Err(Diagnostic::error(span, format!("`#{}` needs the name of a macro", command.text))),
        };
        match &*command.text {
            "if" | "ifdef" | "ifndef" => {
                let holds = active
                    && match &*command.text {
                        "if" => self.holds(span, rest)?,
                        word => self.is_defined(name()?) == (word == "ifdef"),
                    };
                conditionals.push(Conditional { span, active: holds, settled: holds || !active });
            }
            "elif" | "else" | "endif" => {
                let Some(open) = conditionals.pop() else {
                    return Err(Diagnostic::error(span, format!("`#{}` has no `#if`", command.text)));
                };
                if !command.is("endif") {
                    let active = !open.settled && (command.is("else") || self.holds(span, rest)?);
                    conditionals.push(Conditional { active, settled: open.settled || active, ..open });
                }
            }
            _ if !active => {}
            "include" => self.include(file, span, rest)?,
            "define" => drop(self.unit.macros.insert(name()?.clone(), Rc::new(definition(rest)?))),
            "undef" => drop(self.unit.macros.remove(name()?)),
            "pragma" if rest.first().is_some_and(|word| word.is("once")) => self.read_once(file),
            "pragma" | "line" => {}
            "error" => return Err(Diagnostic::error(span, format!("#{}", self.sources.text(span)))),
            "warning" => {
                self.unit.warnings.push(Diagnostic::warning(span, format!("#{}", self.sources.text(span))));
            }
            other => {
                let help = did_you_mean(other, COMMANDS).unwrap_or("a comment starts with `//`".to_owned());
                return Err(
                    Diagnostic::error(command.span, format!("unknown directive `#{other}`")).help(help)
                );
            }
        }
        Ok(())
    }

    fn holds(&mut self, span: Span, tokens: &[Token]) -> Outcome<bool> {
        let mut plain = Vec::new();
        let mut rest = tokens;
        while let [first, others @ ..] = rest {
            let name;
            (name, rest) = match others {
                [open, name, close, others @ ..] if first.is("defined") && open.is("(") && close.is(")") => {
                    (Some(name), others)
                }
                [name, others @ ..] if first.is("defined") => (Some(name), others),
                _ => (None, others),
            };
            plain.push(name.map_or(first.clone(), |name| {
                let text = if self.is_defined(&name.text) { "1" } else { "0" };
                Token { kind: TokenKind::Number, text: text.into(), ..first.clone() }
            }));
        }
        let tokens = self.expand(&plain, 0)?;
        condition::holds(&tokens, self.limits.nesting()).ok_or_else(|| {
            let openers = tokens.iter().filter(|token| token.is("(") || token.is("!") || token.is("-"));
            if openers.count() > self.limits.nesting() {
                return self.limits.too_deep(span);
            }
            Diagnostic::error(span, "this condition cannot be evaluated")
                .help("it may hold integers, macros, `defined`, arithmetic, comparisons and logic".to_owned())
        })
    }

    fn include(&mut self, from: FileId, span: Span, tokens: &[Token]) -> Outcome {
        let (name, span) = match tokens {
            [name] if name.kind == TokenKind::String => (name.text.trim_matches('"').to_owned(), name.span),
            [open, parts @ .., close] if open.is("<") && close.is(">") => {
                (parts.iter().map(|part| &*part.text).collect(), open.span.to(close.span))
            }
            _ => return Err(Diagnostic::error(span, "expected the name of a file, in double quotes")),
        };
        let (path, text) = (self.resolver)(self.sources.file(from).path(), &name)
            .map_err(|reason| Diagnostic::error(span, format!("cannot include `{name}`: {reason}")))?;
        if self.unit.once.contains(&path) {
            return Ok(());
        }
        let (file, tokens) = self.included.entry(path.clone()).or_insert_with(|| {
            let file = self.sources.add(&path, text);
            (file, lexer::tokens(file, self.sources.file(file).text()))
        });
        let (file, tokens) = (*file, tokens.clone());
        // A guard ends a cycle on its second lap, so only a third is an error.
        let open: Vec<&str> = self.unit.open.iter().map(|&open| self.sources.file(open).path()).collect();
        if let [_, second] = (0..open.len()).filter(|&at| open[at] == path).collect::<Vec<_>>()[..] {
            let cycle = format!("{} -> {path}", open[second..].join(" -> "));
            return Err(Diagnostic::error(span, format!("these files include one another: {cycle}"))
                .help("put `#pragma once` at the top of each".to_owned()));
        }
        if open.len() >= self.limits.nesting() {
            return Err(self.limits.too_deep(span));
        }
        if !self.unit.seen.insert(file) {
            self.spend(span, tokens.len())?;
        }
        self.file(file, &tokens)
    }

    fn spend(&mut self, span: Span, tokens: usize) -> Outcome {
        self.unit.added += tokens;
        let most = self.limits.expansion();
        if self.unit.added > most {
            let message = format!("macros and includes pass the expansion limit of {most} tokens");
            return Err(self.limits.refusal(span, message, "load large tables with `.input`"));
        }
        Ok(())
    }

    fn is_defined(&self, name: &str) -> bool {
        self.unit.macros.contains_key(name) || POSITIONS.contains(&name)
    }

    /// Whether there is surely nothing to expand.
    fn is_plain(&self, tokens: &[Token]) -> bool {
        self.unit.macros.is_empty() && !tokens.iter().any(|token| POSITIONS.iter().any(|it| token.is(it)))
    }

    /// What `__FILE__` and `__LINE__` stand for. Any other token stands for itself.
    fn positioned(&self, token: Token) -> Token {
        let path = || Token { text: self.sources.file(token.span.file).path().into(), ..token.clone() };
        match &*token.text {
            "__FILE__" => Token { kind: TokenKind::String, text: quote(&[path()]).into(), ..token },
            "__LINE__" => Token {
                kind: TokenKind::Number,
                text: self.sources.position(token.span).0.to_string().into(),
                ..token
            },
            _ => token,
        }
    }

    fn expand(&mut self, tokens: &[Token], depth: usize) -> Outcome<Vec<Token>> {
        if self.is_plain(tokens) {
            return Ok(tokens.to_vec());
        }
        let mut output = Vec::new();
        // Reversed, with `None` where the expansion of a macro ends.
        let mut input: Vec<Option<Token>> = tokens.iter().rev().cloned().map(Some).collect();
        while let Some(token) = self.next(&mut input) {
            let is_called = || input.iter().rev().flatten().next().is_some_and(|next| next.is("("));
            let found = self.unit.macros.get(&token.text).filter(|found| {
                !self.unit.expanding.contains(&token.text) && (found.parameters.is_none() || is_called())
            });
            let Some(found) = found.cloned() else {
                output.push(self.positioned(token));
                continue;
            };
            if depth + self.unit.expanding.len() >= self.limits.nesting() {
                return Err(self.limits.too_deep(token.span));
            }
            let (arguments, span) = match &found.parameters {
                Some(parameters) => {
                    self.arguments(&token, parameters.len(), found.is_variadic, &mut input)?
                }
                None => (Vec::new(), token.span),
            };
            let body = self.substitute(&found, &arguments, span, depth)?;
            self.unit.expanding.push(token.text);
            input.push(None);
            input.extend(body.into_iter().rev().map(Some));
        }
        Ok(output)
    }

    fn next(&mut self, input: &mut Vec<Option<Token>>) -> Option<Token> {
        loop {
            match input.pop()? {
                Some(token) => return Some(token),
                None => drop(self.unit.expanding.pop()),
            }
        }
    }

    fn arguments(
        &mut self,
        name: &Token,
        wanted: usize,
        is_variadic: bool,
        input: &mut Vec<Option<Token>>,
    ) -> Outcome<(Vec<Vec<Token>>, Span)> {
        self.next(input);
        let (mut arguments, mut current, mut depth) = (Vec::new(), Vec::new(), 0);
        while let Some(token) = self.next(input) {
            self.spend(name.span, 1)?;
            match &*token.text {
                ")" if depth == 0 => {
                    if wanted > 0 || !current.is_empty() {
                        arguments.push(current);
                    }
                    arguments.extend((is_variadic && arguments.len() + 1 == wanted).then(Vec::new));
                    let (span, given) = (name.span.to(token.span), arguments.len());
                    if given != wanted {
                        let wanted =
                            if is_variadic { format!("at least {}", wanted - 1) } else { wanted.to_string() };
                        let message =
                            format!("the macro `{}` takes {wanted} arguments, not {given}", name.text);
                        return Err(Diagnostic::error(span, message));
                    }
                    return Ok((arguments, span));
                }
                "," if depth == 0 && !(is_variadic && arguments.len() + 1 == wanted) => {
                    arguments.push(std::mem::take(&mut current))
                }
                text => {
                    depth += i32::from(text == "(") - i32::from(text == ")");
                    current.push(token);
                }
            }
        }
        Err(Diagnostic::error(name.span, format!("the arguments of the macro `{}` never end", name.text)))
    }

    fn substitute(
        &mut self,
        found: &Macro,
        arguments: &[Vec<Token>],
        span: Span,
        depth: usize,
    ) -> Outcome<Vec<Token>> {
        let argument = |token: &Token| {
            found.parameters.iter().flatten().position(|name| *name == token.text).map(|at| &arguments[at])
        };
        let made = |kind, text: &str| Token { kind, text: text.into(), span, starts_line: false };
        let mut output: Vec<Token> = Vec::new();
        let (mut pasting, mut left_is_empty) = (false, true);
        let rest = arguments.last().filter(|_| found.is_variadic);
        let kept = with_options(&found.body, rest.is_some_and(|it| !it.is_empty()));
        let mut body = kept.into_iter().peekable();
        while let Some(token) = body.next() {
            if token.is("##") {
                pasting = true;
                continue;
            }
            // `, ## __VA_ARGS__` pastes nothing, and drops its comma if there are no further arguments.
            if let Some(rest) =
                rest.filter(|&it| pasting && argument(token).is_some_and(|given| std::ptr::eq(given, it)))
                && output.last().is_some_and(|it| it.is(","))
            {
                output.pop_if(|_| rest.is_empty());
                pasting = false;
            }
            let quoted = body.next_if(|next| token.is("#") && argument(next).is_some()).and_then(argument);
            let mut piece = match (quoted, argument(token)) {
                (Some(tokens), _) => vec![made(TokenKind::String, &quote(tokens))],
                (_, Some(tokens)) if pasting || body.peek().is_some_and(|next| next.is("##")) => {
                    tokens.clone()
                }
                (_, Some(tokens)) => self.expand(tokens, depth + 1)?,
                _ => vec![Token { span, starts_line: false, ..token.clone() }],
            };
            self.spend(span, 1 + piece.iter().map(|token| 1 + token.text.len() / 64).sum::<usize>())?;
            if let Some(right) = piece.first_mut()
                && let Some(left) = output.pop_if(|_| pasting && !left_is_empty)
            {
                let text = format!("{}{}", left.text, right.text);
                let (kind, length) = lexer::token(&text);
                if length != text.len() {
                    let message = format!("`##` makes `{text}`, which is not one token");
                    return Err(Diagnostic::error(span, message));
                }
                *right = made(kind, &text);
            }
            left_is_empty = piece.is_empty() && (left_is_empty || !pasting);
            pasting = false;
            output.append(&mut piece);
        }
        Ok(output)
    }
}

/// A macro's body with each `__VA_OPT__(...)` replaced by what it holds, or by nothing.
fn with_options(body: &[Token], has_more: bool) -> Vec<&Token> {
    let (mut kept, mut depth, mut is_option) = (Vec::new(), 0, false);
    for token in body {
        let before = depth;
        is_option |= token.is("__VA_OPT__");
        depth += i32::from(is_option && token.is("(")) - i32::from(is_option && token.is(")"));
        kept.extend((!is_option || (has_more && before > 0 && depth > 0)).then_some(token));
        is_option &= depth > 0 || token.is("__VA_OPT__");
    }
    kept
}

/// The string that `#` makes of an argument.
fn quote(tokens: &[Token]) -> String {
    let mut text = String::from('"');
    for (at, token) in tokens.iter().enumerate() {
        if at > 0 && tokens[at - 1].span.end < token.span.start {
            text.push(' ');
        }
        text.push_str(&token.text.replace('\\', "\\\\").replace('"', "\\\""));
    }
    text + "\""
}

/// Reads what follows `#define`, from the macro's name on.
fn definition(tokens: &[Token]) -> Outcome<Macro> {
    let (name, rest) = (&tokens[0], &tokens[1..]);
    if !rest.first().is_some_and(|open| open.is("(") && open.span.start == name.span.end) {
        return Ok(Macro { parameters: None, is_variadic: false, body: rest.to_vec() });
    }
    let Some(close) = rest.iter().position(|token| token.is(")")) else {
        return Err(Diagnostic::error(rest[0].span, "the parameters of this macro never end"));
    };
    let is_variadic = close > 3 && rest[close - 3..close].iter().all(|token| token.is("."));
    let (listed, mut parameters) = (&rest[1..close - 3 * usize::from(is_variadic)], Vec::new());
    for token in listed.iter().filter(|token| !token.is(",")) {
        match token.kind {
            TokenKind::Name => parameters.push(token.text.clone()),
            _ => return Err(Diagnostic::error(token.span, "expected the name of a parameter")),
        }
    }
    // In `rest...`, the further arguments have a name of their own.
    parameters
        .extend((is_variadic && listed.last().is_none_or(|it| it.is(","))).then(|| "__VA_ARGS__".into()));
    Ok(Macro { parameters: Some(parameters), is_variadic, body: rest[close + 1..].to_vec() })
}
