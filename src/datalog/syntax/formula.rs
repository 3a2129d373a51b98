//! Rule bodies and expressions, by precedence climbing with Soufflé's precedences.

use super::ast::*;
use super::lexer::{Token, TokenKind};
use super::parser::{Parsed, Parser, unsupported};
use crate::datalog::functor::{Aggregator, Comparison, Functor, Test};
use crate::datalog::matcher::Patterns;
use crate::datalog::values::parse_unsigned;
use crate::source::{Diagnostic, Span, did_you_mean};

/// The precedence of `-x`, `bnot x` and `lnot x`: only `^` binds tighter.
const PREFIX: u8 = 10;

fn infix(token: &Token) -> Option<(Functor, u8)> {
    Some(match &*token.text {
        "lor" => (Functor::LogicalOr, 1),
        "lxor" => (Functor::LogicalXor, 2),
        "land" => (Functor::LogicalAnd, 3),
        "bor" => (Functor::BitOr, 4),
        "bxor" => (Functor::BitXor, 5),
        "band" => (Functor::BitAnd, 6),
        "bshl" => (Functor::ShiftLeft, 7),
        "bshr" => (Functor::ShiftRight, 7),
        "bshru" => (Functor::ShiftRightUnsigned, 7),
        "+" => (Functor::Add, 8),
        "-" => (Functor::Subtract, 8),
        "*" => (Functor::Multiply, 9),
        "/" => (Functor::Divide, 9),
        "%" => (Functor::Remainder, 9),
        "^" => (Functor::Power, 11),
        _ => return None,
    })
}

fn prefix(token: &Token) -> Option<Functor> {
    match &*token.text {
        "-" => Some(Functor::Negate),
        "bnot" => Some(Functor::BitNot),
        "lnot" => Some(Functor::LogicalNot),
        _ => None,
    }
}

fn comparison(token: &Token) -> Option<Comparison> {
    Some(match &*token.text {
        "=" => Comparison::Equal,
        "!=" => Comparison::NotEqual,
        "<" => Comparison::Less,
        "<=" => Comparison::LessOrEqual,
        ">" => Comparison::Greater,
        ">=" => Comparison::GreaterOrEqual,
        _ => return None,
    })
}

/// The functions, with the least and the most arguments that they take.
const FUNCTIONS: [(&str, Option<Functor>, usize, usize); 12] = [
    ("cat", Some(Functor::Concatenate), 1, usize::MAX),
    ("min", Some(Functor::Min), 2, usize::MAX),
    ("max", Some(Functor::Max), 2, usize::MAX),
    ("ord", Some(Functor::Ordinal), 1, 1),
    ("strlen", Some(Functor::Length), 1, 1),
    ("substr", Some(Functor::Substring), 3, 3),
    ("to_number", Some(Functor::ToNumber), 1, 1),
    ("to_unsigned", Some(Functor::ToUnsigned), 1, 1),
    ("to_float", Some(Functor::ToFloat), 1, 1),
    ("to_string", Some(Functor::ToString), 1, 1),
    ("autoinc", Some(Functor::Counter), 0, 0),
    ("range", None, 2, 3),
];

fn unknown_function(name: &str, span: Span) -> Diagnostic {
    let help = did_you_mean(name, FUNCTIONS.map(|function| function.0))
        .unwrap_or("a relation has no value: give it a variable, and use that".to_owned());
    Diagnostic::error(span, format!("unknown function `{name}`")).help(help)
}

impl Parser<'_> {
    pub(super) fn formula(&mut self) -> Parsed<Formula> {
        fn joined(mut parts: Vec<Formula>, join: fn(Vec<Formula>) -> FormulaKind) -> Formula {
            let span = parts[0].span.to(parts[parts.len() - 1].span);
            if parts.len() == 1 { parts.remove(0) } else { Formula { kind: join(parts), span } }
        }
        let conjunction =
            |parser: &mut Self| Ok(joined(parser.separated(",", Self::term)?, FormulaKind::And));
        Ok(joined(self.separated(";", conjunction)?, FormulaKind::Or))
    }

    /// From an opening bracket `start` tokens ahead: how far its closing one is, and whether it holds a list.
    fn bracketed(&self, start: usize) -> (usize, bool) {
        let (mut open, mut has_comma, mut at) = (0, false, start);
        loop {
            let token = self.ahead(at);
            match &*token.text {
                "(" | "[" | "{" => open += 1,
                ")" | "]" | "}" => open -= 1,
                "," => has_comma |= open == 1,
                _ => {}
            }
            if open == 0 || open > self.limits.nesting() || token.kind == TokenKind::End {
                return (at, has_comma);
            }
            at += 1;
        }
    }

    fn starts_atom(&self) -> bool {
        let first = self.peek();
        let is_reserved = prefix(first).is_some()
            || first.text.parse::<Aggregator>().is_ok()
            || first.is("as")
            || FUNCTIONS.iter().any(|function| first.is(function.0));
        let is_qualified = self.ahead(1).is(".") && self.ahead(2).kind == TokenKind::Name;
        first.kind == TokenKind::Name && (is_qualified || (self.ahead(1).is("(") && !is_reserved))
    }

    fn term(&mut self) -> Parsed<Formula> {
        self.descend()?;
        let start = self.peek().span;
        let is_group = self.peek().is("(") && {
            let after = self.ahead(self.bracketed(0).0 + 1);
            infix(after).is_none() && comparison(after).is_none()
        };
        let kind = if self.eat("!") {
            FormulaKind::Not(Box::new(self.term()?))
        } else if is_group {
            self.advance();
            let inner = self.formula()?;
            self.expect(")")?;
            self.depth -= 1;
            return Ok(inner);
        } else {
            self.literal()?
        };
        self.depth -= 1;
        Ok(Formula { kind, span: self.since(start) })
    }

    fn literal(&mut self) -> Parsed<FormulaKind> {
        let first = self.peek();
        if self.eat("true") || self.eat("false") {
            return Ok(FormulaKind::Truth(first.is("true")));
        }
        let close = if self.ahead(1).is("(") { self.bracketed(1).0 } else { 2 };
        if self.ahead(1).is("(")
            && self.ahead(close - 1).kind == TokenKind::Code
            && self.ahead(close - 2).is(",")
        {
            return self.pattern();
        }
        if !self.starts_atom() {
            let left = self.expr(0)?;
            let Some(operator) = comparison(self.peek()) else {
                let is_name = matches!(left.kind, ExprKind::Variable(_));
                return Err(self.expected(if is_name { "`(` or a comparison" } else { "a comparison" }));
            };
            self.advance();
            return Ok(FormulaKind::Compare(operator, Box::new([left, self.expr(0)?])));
        }
        let atom = self.atom()?;
        let test = match atom.name.text.as_str() {
            "match" => Test::Match,
            "contains" => Test::Contains,
            name if comparison(self.peek()).is_some() => return Err(unknown_function(name, atom.name.span)),
            _ => return Ok(FormulaKind::Atom(atom)),
        };
        let args = atom.args.try_into().map_err(|_| {
            Diagnostic::error(atom.span, format!("`{}` takes 2 arguments", first.text))
                .help(format!("write `{}(what to look for, text)`", first.text))
        })?;
        Ok(FormulaKind::Test(test, args))
    }

    fn pattern(&mut self) -> Parsed<FormulaKind> {
        let language = self.advance();
        self.expect("(")?;
        let subject = self.expr(0)?;
        self.expect(",")?;
        if self.peek().kind != TokenKind::Code {
            return Err(self.expected("a pattern in backquotes"));
        }
        let Token { text, span, .. } = self.advance();
        self.expect(")")?;
        let inside = Span { start: span.start + 1, end: span.end - 1, ..*span };
        let span = if span.range().len() == text.len() { inside } else { *span };
        let code = Code { text: text[1..text.len() - 1].to_owned(), span };
        let Some(patterns) = self.patterns else {
            return Err(Diagnostic::error(span, "a plain Datalog program has no code to match")
                .help("use `ssalog query` or `ssalog check`".to_owned()));
        };
        if !patterns.languages.contains(&&*language.text) {
            let help = format!("write `{}`", patterns.languages.join("` or `"));
            return Err(
                Diagnostic::error(language.span, format!("`{}` takes no pattern", language.text)).help(help)
            );
        }
        pattern(patterns, &language.text, subject, code)
    }

    pub(super) fn atom(&mut self) -> Parsed<Atom> {
        let name = self.qualified_name()?;
        let args = self.arguments()?;
        Ok(Atom { span: self.since(name.span), name, args })
    }

    fn arguments(&mut self) -> Parsed<Vec<Expr>> {
        self.list(["(", ")"], |parser| parser.expr(0))
    }

    fn expr(&mut self, least: u8) -> Parsed<Expr> {
        let (start, depth) = (self.peek().span, self.depth);
        self.descend()?;
        let kind = self.operand()?;
        let mut left = Expr { kind, span: self.since(start) };
        while let Some((functor, level)) = infix(self.peek()).filter(|&(_, level)| level >= least) {
            self.advance();
            let right = self.expr(if functor == Functor::Power { level } else { level + 1 })?;
            left = Expr { kind: ExprKind::Apply(functor, vec![left, right]), span: self.since(start) };
            // A chain of operators deepens the tree without deepening the parser.
            if depth + height(&left) > self.limits.nesting() {
                return Err(self.limits.too_deep(self.peek().span));
            }
        }
        self.depth = depth;
        Ok(left)
    }

    fn operand(&mut self) -> Parsed<ExprKind> {
        let token = self.peek();
        if let Some(functor) = prefix(token) {
            self.advance();
            let operand = self.expr(PREFIX)?;
            return Ok(match (functor, &operand.kind) {
                (Functor::Negate, ExprKind::Integer(value)) => ExprKind::Integer(-value),
                (Functor::Negate, ExprKind::Float(value)) => ExprKind::Float(-value),
                _ => ExprKind::Apply(functor, vec![operand]),
            });
        }
        match (token.kind, &*token.text) {
            (TokenKind::String, _) => Ok(ExprKind::String(self.string()?)),
            (TokenKind::Number, _) => number(self.advance()),
            (TokenKind::Name, _) => self.named(),
            (_, "[") => Ok(ExprKind::Record(self.list(["[", "]"], |parser| parser.expr(0))?)),
            (_, "(") => {
                self.advance();
                let inner = self.expr(0)?;
                self.expect(")")?;
                Ok(inner.kind)
            }
            _ => self.sigil(),
        }
    }

    fn sigil(&mut self) -> Parsed<ExprKind> {
        let token = self.peek();
        match &*token.text {
            "$" if self.ahead(1).kind == TokenKind::Name => {
 self.advance();
 let name = self.qualified_name()?;
 Ok(ExprKind::Branch(name, if self.peek().is("(") { self.arguments()? } else { Vec::new() }))
}
"$" => {
                self.advance();
                Ok(ExprKind::Apply(Functor::Counter, Vec::new()))
            }
            "@" if self.ahead(1).is("@") => Err(unsupported(token.span, "user-defined aggregates")),
            "@" => { self.advance(); Ok(ExprKind::Foreign(self.qualified_name()?, self.arguments()?)) }
_ if token.kind == TokenKind::Code => Err(Diagnostic::error(token.span, "a pattern cannot stand here")
  .help("write ``js(v, `CODE`)`` or ``yak(v, `CODE`)`` in a rule's body; a string takes double quotes".to_owned())),
            _ => Err(self.expected("a variable or a value")),
        }
    }

    fn named(&mut self) -> Parsed<ExprKind> {
        let is_call = self.ahead(1).is("(");
        let aggregator = self.peek().text.parse::<Aggregator>().ok();
        if let Some(aggregator) = aggregator.filter(|_| !is_call || !self.bracketed(1).1) {
            return self.aggregate(aggregator);
        }
        let token = self.advance();
        match &*token.text {
            "_" => Ok(ExprKind::Wildcard),
            "nil" => Ok(ExprKind::Nil),
            name @ ("recursive_iteration_cnt" | "__INCL__") => {
                Err(unsupported(token.span, &format!("`{name}`")))
            }
            name @ ("true" | "false") => {
                Err(Diagnostic::error(token.span, format!("`{name}` is not a value"))
                    .help(format!("the symbol is written `\"{name}\"`")))
            }
            "as" if is_call => {
                self.advance();
                let inner = self.expr(0)?;
                self.expect(",")?;
                let type_name = self.qualified_name()?;
                self.expect(")")?;
                Ok(ExprKind::Cast(Box::new(inner), type_name))
            }
            _ if is_call => self.call(token),
            name => Ok(ExprKind::Variable(name.to_owned())),
        }
    }

    fn call(&mut self, name: &Token) -> Parsed<ExprKind> {
        let Some(&(_, functor, least, most)) = FUNCTIONS.iter().find(|function| name.is(function.0)) else {
            return Err(unknown_function(&name.text, name.span));
        };
        let args = self.arguments()?;
        if !(least..=most).contains(&args.len()) {
            let wanted = match most - least {
                0 => least.to_string(),
                1 => format!("{least} or {most}"),
                _ => format!("at least {least}"),
            };
            let plural = if wanted.ends_with('1') { "" } else { "s" };
            let message = format!("`{}` takes {wanted} argument{plural}, not {}", name.text, args.len());
            return Err(Diagnostic::error(self.since(name.span), message));
        }
        Ok(match functor {
            Some(functor) => ExprKind::Apply(functor, args),
            None => ExprKind::Range(args),
        })
    }

    fn aggregate(&mut self, aggregator: Aggregator) -> Parsed<ExprKind> {
        let word = self.advance();
        let usage = |error: Diagnostic| {
            let target = if aggregator == Aggregator::Count { "" } else { " x" };
            error.help(format!("`{0}` is reserved for aggregates: `n = {0}{target} : {{ p(x) }}`", word.text))
        };
        let depth = self.depth;
        self.depth += super::BODY_NESTING;
        let target = match aggregator {
            Aggregator::Count => None,
            _ => Some(Box::new(self.expr(0).map_err(|error| match error.help {
                Some(_) => error,
                None => usage(error),
            })?)),
        };
        self.expect(":").map_err(usage)?;
        let body = if self.eat("{") {
            let body = self.formula()?;
            self.expect("}")?;
            body
        } else {
            let atom = self.atom()?;
            Formula { span: atom.span, kind: FormulaKind::Atom(atom) }
        };
        self.depth = depth;
        Ok(ExprKind::Aggregate(aggregator, target, Box::new(body)))
    }
}

pub(super) fn pattern(patterns: Patterns, language: &str, subject: Expr, code: Code) -> Parsed<FormulaKind> {
    let matcher = (patterns.translate)(language, &code.text)
        .map_err(|it| Diagnostic::error(code.span_of(&it.at), it.message).help(it.help))?;
    let captures = matcher
        .captures
        .iter()
        .map(|it| Expr { kind: ExprKind::Variable(it.name.clone()), span: code.span_of(&it.at) });
    Ok(FormulaKind::Pattern(Box::new(Pattern {
        args: [subject].into_iter().chain(captures).collect(),
        matcher,
        code,
    })))
}

fn height(expr: &Expr) -> usize {
    fn of_formula(formula: &Formula) -> usize {
        let (args, parts) = formula.children();
        1 + args.iter().map(height).chain(parts.iter().map(of_formula)).max().unwrap_or(0)
    }
    1 + match &expr.kind {
        ExprKind::Aggregate(_, target, body) => of_formula(body).max(target.as_deref().map_or(0, height)),
        _ => expr.operands().iter().map(height).max().unwrap_or(0),
    }
}

fn number(token: &Token) -> Parsed<ExprKind> {
    let text = &*token.text;
    let parts: Vec<&str> = text.split('.').collect();
    let is_decimal = text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    let value = match parts[..] {
        [_] if text.ends_with('u') => parse_unsigned(text).map(ExprKind::Unsigned),
        [_] => parse_unsigned(text).map(|value| ExprKind::Integer(value.into())),
        [_, _] if is_decimal => text.parse().ok().map(ExprKind::Float),
        // An IPv4 address, which is a signed number of 32 bits in Soufflé.
        [_, _, _, _] => parts
            .iter()
            .try_fold(0, |sum, part| Some(sum << 8 | i32::from(part.parse::<u8>().ok()?)))
            .map(|address: i32| ExprKind::Integer(address.into())),
        _ => None,
    };
    value.ok_or_else(|| {
        Diagnostic::error(token.span, "this is not a number of 64 bits")
            .help("numbers look like `12`, `0xff`, `0b101`, `12u` and `1.5`".to_owned())
    })
}
