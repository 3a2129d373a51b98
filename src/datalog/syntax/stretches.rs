//! Parses what several rule files include only once.
//!
//! The tokens of a rule file are cut where they pass from one source file to another, and each stretch is parsed
//! alone. Invariant: two rule files get one syntax tree only for the very same tokens.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::ast::Item;
use super::lexer::Token;
use super::parser::{Dialect, Parser};
use crate::source::{Diagnostic, Span};

/// The items of a rule file and of what it includes, in order.
pub(in crate::datalog) type Stretches = Vec<Rc<[Item]>>;

/// The stretches that have been parsed, by where they start.
#[derive(Default)]
pub(in crate::datalog) struct Parsed(FxHashMap<Span, (Vec<Token>, Rc<[Item]>)>);

impl Parsed {
    /// `tokens` end with the end of the text.
    pub(super) fn parse(
        &mut self,
        tokens: &[Token],
        dialect: Dialect,
        errors: &mut Vec<Diagnostic>,
    ) -> Stretches {
        // A stretch may be wrong, or be only a part of an item. Then the whole text decides.
        self.apart(tokens, dialect)
            .unwrap_or_else(|| vec![Parser::new(tokens, dialect).program(errors).into()])
    }

    fn apart(&mut self, tokens: &[Token], dialect: Dialect) -> Option<Stretches> {
        let (end, body) = tokens.split_last()?;
        body.iter().find(|token| token.span.file != end.span.file)?;
        let stretch = |tokens: &[Token]| {
            let is_same = |(a, b): (&Token, &Token)| a.span == b.span && Rc::ptr_eq(&a.text, &b.text);
            if let Some((known, items)) = self.0.get(&tokens[0].span)
                && known.len() == tokens.len() + 1
                && known.iter().zip(tokens).all(is_same)
            {
                return Some(items.clone());
            }
            let (ended, mut errors) = ([tokens, std::slice::from_ref(end)].concat(), Vec::new());
            let items: Rc<[Item]> = Parser::new(&ended, dialect).program(&mut errors).into();
            errors.is_empty().then(|| {
                self.0.entry(tokens[0].span).or_insert((ended, items.clone()));
                items
            })
        };
        body.chunk_by(|a, b| a.span.file == b.span.file).map(stretch).collect()
    }
}
