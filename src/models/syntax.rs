//! Parses the types in a model file, by recursive descent of bounded depth.
//!
//! ```text
//! type    = single ("|" single)*
//! single  = word | "[]" single | "map[" type "]" single | "chan" single | list ("->" results)?
//! results = list | type
//! list    = "(" (type ",")* ("..."? type)? ")"
//! ```
//!
//! A list with no arrow groups a lone union or function type, and is otherwise a function with no results.
//! JavaScript has no `map` or `chan`, and a function there has one result, which is `undefined` if none is written.

use std::ops::Range;

use itertools::Itertools;

use super::types::{Signature, Type};
use crate::source::{Language, did_you_mean};

/// How deeply a type may nest.
const MAX_TYPE_DEPTH: usize = 32;

/// A mistake in a type, with its place in the type's text.
#[derive(Debug)]
pub(super) struct Mistake {
    pub range: Range<usize>,
    pub message: String,
    pub help: Option<String>,
}

pub(super) fn parse_type(text: &str, language: Language) -> Result<Type, Mistake> {
    let mut parser = Parser { text, language, at: 0, depth: 0 };
    let ty = parser.union()?;
    parser.end(ty)
}

/// Parses the type of a function, where `(T | nil)` is a parameter list and not a group.
pub(super) fn parse_signature(text: &str, language: Language) -> Result<Signature, Mistake> {
    let mut parser = Parser { text, language, at: 0, depth: 0 };
    if !parser.rest().starts_with('(') {
        let help = "a function's type looks like `(string, ...any) -> bool`".to_owned();
        return Err(Mistake { help: Some(help), ..parser.expected("`(`") });
    }
    let mut signature = parser.list()?;
    if parser.eat("->") {
        signature.results = parser.results()?;
    }
    parser.end(signature)
}

struct Parser<'a> {
    text: &'a str,
    language: Language,
    at: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    /// The text from the next token on.
    fn rest(&mut self) -> &'a str {
        let rest = self.text[self.at..].trim_start();
        self.at = self.text.len() - rest.len();
        rest
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token);
        self.at += if found { token.len() } else { 0 };
        found
    }

    fn expect(&mut self, token: &str) -> Result<(), Mistake> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    fn expected(&mut self, what: &str) -> Mistake {
        let (width, found) = match self.rest().chars().next() {
            Some(next) => (next.len_utf8(), format!("`{next}`")),
            None => (0, "the end of the type".to_owned()),
        };
        let message = format!("expected {what}, found {found}");
        Mistake { range: self.at..self.at + width, message, help: None }
    }

    fn mistake(&self, start: usize, message: impl Into<String>) -> Mistake {
        Mistake { range: start..self.at, message: message.into(), help: None }
    }

    fn end<T>(&mut self, parsed: T) -> Result<T, Mistake> {
        if self.rest().is_empty() { Ok(parsed) } else { Err(self.expected("the end of the type")) }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T, Mistake>) -> Result<T, Mistake> {
        if self.depth == MAX_TYPE_DEPTH {
            return Err(self.mistake(self.at, format!("this type nests more than {MAX_TYPE_DEPTH} deep")));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn union(&mut self) -> Result<Type, Mistake> {
        let first = self.single()?;
        self.union_after(first)
    }

    fn union_after(&mut self, first: Type) -> Result<Type, Mistake> {
        if !self.rest().starts_with('|') {
            return Ok(first);
        }
        let mut written = vec![first];
        while self.eat("|") {
            written.push(self.single()?);
        }
        let flatten = |ty: Type| if let Type::Union(inner) = ty { inner } else { vec![ty] };
        let mut members: Vec<Type> = written.into_iter().flat_map(flatten).unique().collect();
        Ok(if members.len() == 1 { members.remove(0) } else { Type::Union(members) })
    }

    fn single(&mut self) -> Result<Type, Mistake> {
        self.nested(|parser| {
            if parser.rest().starts_with('(') {
                let list = parser.list()?;
                return parser.after_list(list);
            }
            if !parser.eat("[") {
                return parser.word();
            }
            parser.expect("]")?;
            Ok(match parser.single()? {
                element if parser.language == Language::JavaScript => Type::Array(Box::new(element)),
                Type::Byte => Type::Bytes,
                element => Type::List(Box::new(element)),
            })
        })
    }

    fn word(&mut self) -> Result<Type, Mistake> {
        let rest = self.rest();
        if !rest.starts_with(|c: char| c.is_alphabetic() || c == '_') {
            return Err(self.expected("a type"));
        }
        let word =
            &rest[..rest.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '.').unwrap_or(rest.len())];
        let start = self.at;
        self.at += word.len();
        let (words, is_yak) = (self.language.words(), self.language == Language::Yak);
        if let Some((_, ty)) = words.iter().find(|(name, _)| *name == word) {
            return Ok(ty.clone());
        }
        match word.as_bytes() {
            b"map" if is_yak => {
                self.expect("[")?;
                let key = self.union()?;
                self.expect("]")?;
                Ok(Type::Map(Box::new(key), Box::new(self.single()?)))
            }
            b"chan" if is_yak => Ok(Type::Channel(Box::new(self.single()?))),
            [letter @ b'A'..=b'Z'] => Ok(Type::Variable(char::from(*letter))),
            _ if is_host_type(word) && is_yak => Ok(Type::Named(word.into())),
            _ if is_host_type(word) => Ok(Type::Instance(word.into())),
            _ => {
                let names = || words.iter().map(|(name, _)| *name);
                let help = did_you_mean(word.trim_end_matches(char::is_numeric), names())
                    .or_else(|| did_you_mean(word, names()))
                    .unwrap_or(
                        "a host type has a dot or a capital first letter, as in `http.Response`".into(),
                    );
                Err(Mistake { help: Some(help), ..self.mistake(start, format!("unknown type `{word}`")) })
            }
        }
    }

    fn no_results(&self) -> Vec<Type> {
        if self.language == Language::Yak { Vec::new() } else { vec![Type::Undefined] }
    }

    /// A parenthesised list, as a signature that has no results yet.
    fn list(&mut self) -> Result<Signature, Mistake> {
        let mut list = Signature { parameters: Vec::new(), variadic: false, results: self.no_results() };
        self.expect("(")?;
        while !self.eat(")") {
            if list.variadic {
                let help = "only the last parameter can have `...`".to_owned();
                return Err(Mistake { help: Some(help), ..self.expected("`)`") });
            }
            list.variadic = self.eat("...");
            list.parameters.push(self.union()?);
            if !self.eat(",") && !self.rest().starts_with(')') {
                return Err(self.expected("`,` or `)`"));
            }
        }
        Ok(list)
    }

    fn after_list(&mut self, mut list: Signature) -> Result<Type, Mistake> {
        if self.eat("->") {
            list.results = self.results()?;
        } else if !list.variadic && matches!(list.parameters.as_slice(), [only] if only.is_loose()) {
            return Ok(list.parameters.remove(0));
        }
        Ok(Type::Function(Some(Box::new(list))))
    }

    fn results(&mut self) -> Result<Vec<Type>, Mistake> {
        if !self.rest().starts_with('(') {
            return Ok(vec![self.union()?]);
        }
        let start = self.at;
        let list = self.nested(Self::list)?;
        if self.rest().starts_with("->") || (self.rest().starts_with('|') && list.parameters.len() == 1) {
            let first = self.nested(|parser| parser.after_list(list))?;
            Ok(vec![self.union_after(first)?])
        } else if list.variadic {
            Err(self.mistake(start, "a result cannot have `...`"))
        } else if list.parameters.is_empty() {
            Ok(self.no_results())
        } else if list.parameters.len() > 1 && self.language == Language::JavaScript {
            Err(self.mistake(start, "a JavaScript function has one result"))
        } else {
            Ok(list.parameters)
        }
    }
}

/// Lower-case words are reserved, so that a misspelt built-in type is an error.
fn is_host_type(word: &str) -> bool {
    (word.contains('.') || word.starts_with(char::is_uppercase))
        && word.split('.').all(|part| !part.is_empty())
}
