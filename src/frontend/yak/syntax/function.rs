//! Function literals, and the types that annotate them or stand as values.
//!
//! Invariant: annotations are checked for their syntax and then dropped, as Yak ignores them.

use super::ast::{Body, ExprKind, Function, Name};
use super::parser::{Parser, Result};
use super::token::Kind;
use crate::ir::TypeName;

impl Parser<'_> {
    /// A literal that starts with `func` or one of its synonyms.
    pub(super) fn function(&mut self) -> Result<ExprKind> {
        self.bump();
        let immediate = self.is(Kind::OpenBrace);
        let name = match self.kind() {
            Kind::OpenParen | Kind::OpenBrace => None,
            _ => Some(self.name("a function")?),
        };
        let (parameters, variadic) = if immediate { (Vec::new(), false) } else { self.signature()? };
        let body = Body::Block(self.block()?);
        Ok(ExprKind::Function(Box::new(Function { name, parameters, variadic, body, immediate })))
    }

    pub(super) fn arrow_function(&mut self) -> Result<ExprKind> {
        let (parameters, variadic) = match self.kind() {
            Kind::Name => (vec![self.take_name()], false),
            _ => self.comma_list(Self::parameter, "parameter")?,
        };
        self.expect(Kind::Arrow, "`=>`")?;
        let body = match self.is(Kind::OpenBrace) && !self.braces_hold_pairs(self.at) {
            true => Body::Block(self.block()?),
            false => Body::Expr(self.expression()?),
        };
        let function = Function { name: None, parameters, variadic, body, immediate: false };
        Ok(ExprKind::Function(Box::new(function)))
    }

    /// Parameters and result types, up to the body.
    fn signature(&mut self) -> Result<(Vec<Name>, bool)> {
        let parameters = self.comma_list(Self::parameter, "parameter")?;
        self.skip_gap();
        if self.is(Kind::OpenParen) {
            self.open(Kind::OpenParen, "`(`")?;
            loop {
                self.skip_gap();
                self.annotation()?;
                if !self.eat_past_gap(Kind::Comma) {
                    break;
                }
            }
            self.skip_gap();
            self.close(Kind::CloseParen, "`,` or `)`")?;
        } else if self.starts_annotation(self.at) {
            self.annotation()?;
        }
        self.skip_gap();
        Ok(parameters)
    }

    fn parameter(&mut self) -> Result<Name> {
        let name = self.name("a parameter")?;
        if self.starts_annotation(self.past_gap(self.at)) {
            self.skip_gap();
            self.annotation()?;
        }
        if self.is(Kind::Assign) {
            let help = "remove the default, and pass every argument in each call";
            return Err(self.fail(self.span(), "a parameter cannot have a default value", help));
        }
        Ok(name)
    }

    fn starts_annotation(&self, index: usize) -> bool {
        let kind = self.kind_at(index);
        kind.names_type() || matches!(kind, Kind::Name | Kind::OpenBracket)
    }

    fn annotation(&mut self) -> Result<()> {
        if self.eat(Kind::Name) { Ok(()) } else { self.ty().map(drop) }
    }

    /// Synonyms are merged: `var` is `any`, and every integer name but `byte` and `uint8` is `int`.
    pub(super) fn ty(&mut self) -> Result<TypeName> {
        let kind = self.kind();
        if !kind.names_type() && kind != Kind::OpenBracket {
            return Err(self.expected_type());
        }
        let word = self.text_of(self.at);
        self.bump();
        Ok(match word {
            "[" => {
                self.expect(Kind::CloseBracket, "`]`")?;
                let element = self.inner_type()?;
                if *element == TypeName::Byte { TypeName::Bytes } else { TypeName::List(element) }
            }
            "map" => {
                self.open(Kind::OpenBracket, "`[` and a key type")?;
                let key = self.inner_type()?;
                self.close(Kind::CloseBracket, "`]`")?;
                TypeName::Map(key, self.inner_type()?)
            }
            "chan" => TypeName::Channel(self.inner_type()?),
            "any" | "var" | "interface{}" => TypeName::Any,
            "bool" => TypeName::Bool,
            "byte" | "uint8" => TypeName::Byte,
            "float" | "float64" | "double" => TypeName::Float,
            "string" => TypeName::String,
            "omap" => TypeName::OrderedMap,
            _ => TypeName::Int,
        })
    }

    fn inner_type(&mut self) -> Result<Box<TypeName>> {
        self.descend()?;
        let ty = self.ty()?;
        self.ascend();
        Ok(Box::new(ty))
    }
}
