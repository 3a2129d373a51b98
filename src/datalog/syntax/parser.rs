//! Declarations, directives and clauses. After an error the parser resumes at the next item.

use super::ast::*;
use super::lexer::{DIRECTIVES, Token, TokenKind, unescape};
use crate::datalog::Limits;
use crate::datalog::matcher::Patterns;
use crate::source::{Diagnostic, Span, did_you_mean, one_line};

pub(super) type Parsed<T> = Result<T, Diagnostic>;

/// Tags of a declaration that say how to store or optimise it, and do not change its tuples.
const HINTS: [&str; 4] = ["btree", "btree_delete", "brie", "no_inline"];

/// Refuses a feature of Soufflé by its name.
pub(in crate::datalog) fn unsupported(span: Span, feature: &str) -> Diagnostic {
    Diagnostic::error(span, format!("unsupported feature: {feature}"))
}

/// What a text is parsed under.
#[derive(Clone, Copy)]
pub(in crate::datalog) struct Dialect {
    pub limits: Limits,
    pub patterns: Option<Patterns>,
}

pub(super) struct Parser<'a> {
    /// Ends with [`TokenKind::End`], which is never passed.
    tokens: &'a [Token],
    at: usize,
    pub depth: usize,
    pub limits: Limits,
    pub patterns: Option<Patterns>,
}

impl<'a> Parser<'a> {
    pub fn new(tokens: &'a [Token], Dialect { limits, patterns }: Dialect) -> Parser<'a> {
        Parser { tokens, at: 0, depth: 0, limits, patterns }
    }

    pub fn ahead(&self, count: usize) -> &'a Token {
        &self.tokens[(self.at + count).min(self.tokens.len() - 1)]
    }

    pub fn peek(&self) -> &'a Token {
        self.ahead(0)
    }

    pub fn advance(&mut self) -> &'a Token {
        let token = self.peek();
        self.at += usize::from(token.kind != TokenKind::End);
        token
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().is(text);
        self.at += usize::from(found);
        found
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    /// From `start` to the last token that was taken.
    pub fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.at.saturating_sub(1)].span)
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        let token = self.peek();
        let found = match token.kind {
            TokenKind::Invalid(reason) => return Diagnostic::error(token.span, reason),
            TokenKind::End => "the end of the text".to_owned(),
            _ => format!("`{}`", one_line(&token.text, 40)),
        };
        let help = match &*token.text {
            "==" => Some("equality is `=`"),
            "&&" | "&" | "and" => Some("`,` means \"and\""),
            "||" | "|" | "or" => Some("`;` means \"or\""),
            _ => None,
        };
        Diagnostic::error(token.span, format!("expected {what}, found {found}")).help(help.map(str::to_owned))
    }

    /// Goes one level deeper. The caller restores [`Parser::depth`].
    pub fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > self.limits.nesting() { Err(self.limits.too_deep(self.peek().span)) } else { Ok(()) }
    }

    pub fn separated<T>(&mut self, by: &str, part: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut parts = vec![part(self)?];
        while self.eat(by) {
            parts.push(part(self)?);
        }
        Ok(parts)
    }

    pub fn list<T>(
        &mut self,
        [open, close]: [&str; 2],
        part: impl Fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.expect(open)?;
        let parts = if self.peek().is(close) { Vec::new() } else { self.separated(",", part)? };
        if self.eat(close) { Ok(parts) } else { Err(self.expected(&format!("`,` or `{close}`"))) }
    }

    fn name(&mut self) -> Parsed<Name> {
        if self.peek().kind != TokenKind::Name {
            return Err(self.expected("a name"));
        }
        let token = self.advance();
        Ok(Name { text: token.text.to_string(), span: token.span })
    }

    pub fn qualified_name(&mut self) -> Parsed<Name> {
        let mut name = self.name()?;
        while self.peek().is(".") && !self.peek().starts_line && self.ahead(1).kind == TokenKind::Name {
            self.advance();
            name.text.push('.');
            name.text.push_str(&self.advance().text);
        }
        name.span = self.since(name.span);
        Ok(name)
    }

    pub fn string(&mut self) -> Parsed<String> {
        if self.peek().kind != TokenKind::String {
            return Err(self.expected("a string"));
        }
        let token = self.advance();
        unescape(&token.text).map_err(|escape| {
            Diagnostic::error(token.span, format!("unknown escape `\\{escape}` in this string"))
                .help(format!("write `\\\\{escape}` for a backslash, as a pattern needs"))
        })
    }

    pub fn goal(&mut self) -> Parsed<Formula> {
        let goal = self.formula()?;
        self.eat(".");
        match self.peek() {
            token if token.kind == TokenKind::End => Ok(goal),
            token if token.is(":-") => {
                Err(Diagnostic::error(token.span, "a goal is a rule's body, not a rule")
                    .help("leave out the head and `:-`, or put the rule in a file".to_owned()))
            }
            _ => Err(self.expected("`,`, `;` or the end of the goal")),
        }
    }

    pub fn program(&mut self, errors: &mut Vec<Diagnostic>) -> Vec<Item> {
        self.items(false, errors)
    }

    fn items(&mut self, in_component: bool, errors: &mut Vec<Diagnostic>) -> Vec<Item> {
        let mut items = Vec::new();
        while self.peek().kind != TokenKind::End && !(in_component && self.peek().is("}")) {
            let (start, depth) = (self.at, self.depth);
            if let Err(error) = self.item(&mut items, errors) {
                errors.push(error);
                self.recover(start);
            }
            self.depth = depth;
        }
        items
    }

    /// Skips to a directive, past a full stop that ends a line, or to the end of the component.
    fn recover(&mut self, start: usize) {
        let brace = |token: &Token| i64::from(token.is("{")) - i64::from(token.is("}"));
        let mut braces: i64 = self.tokens[start..self.at].iter().map(brace).sum();
        let in_component = self.tokens[start].is(".comp");
        loop {
            let token = self.peek();
            let is_outside = braces <= 0 || !in_component;
            let begins_item = token.kind == TokenKind::Directive || (token.is("}") && braces == 0);
            if token.kind == TokenKind::End || (self.at > start && begins_item && is_outside) {
                return;
            }
            braces += brace(self.advance());
            if token.is(".") && self.peek().starts_line && is_outside {
                return;
            }
        }
    }

    /// Skips `@[...]` and `@![...]`, which carry no meaning.
    pub fn annotations(&mut self) {
        while self.peek().is("@") && (self.ahead(1).is("[") || self.ahead(1).is("!")) {
            let mut open = 0;
            loop {
                let token = self.advance();
                open += i64::from(token.is("[")) - i64::from(token.is("]"));
                if token.kind == TokenKind::End || (token.is("]") && open <= 0) {
                    break;
                }
            }
        }
    }

    fn item(&mut self, items: &mut Vec<Item>, errors: &mut Vec<Diagnostic>) -> Parsed<()> {
        self.annotations();
        let token = self.peek();
        if token.is(".") && self.ahead(1).kind == TokenKind::Name {
            let name = format!(".{}", self.ahead(1).text);
            let (span, help) = (token.span.to(self.ahead(1).span), did_you_mean(&name, DIRECTIVES));
            return Err(Diagnostic::error(span, format!("unknown directive `{name}`")).help(help));
        }
        if token.kind != TokenKind::Directive {
            items.push(Item::Clause(self.clause()?));
            return Ok(());
        }
        match &*self.advance().text {
            ".decl" => self.declaration(items)?,
            ".type" => items.push(self.type_definition()?),
            ".number_type" => items.push(subtype_of(self.name()?, "number")),
            ".symbol_type" => items.push(subtype_of(self.name()?, "symbol")),
            ".input" => self.directive(Direction::Input, items)?,
            ".output" => self.directive(Direction::Output, items)?,
            ".printsize" => self.directive(Direction::PrintSize, items)?,
            ".comp" => items.push(Item::Component(self.component(errors)?)),
            ".init" => {
                let name = self.name()?;
                self.expect("=")?;
                items.push(Item::Instance(name, self.reference()?));
            }
            ".override" => items.push(Item::Override(self.name()?)),
            ".pragma" => items.extend(self.pragma(token.span)?),
            ".plan" => drop(self.separated(",", Self::plan)?),
            ".functor" => items.push(self.functor()?),
            ".limitsize" => self.size_limit(items)?,
            ".lattice" => return Err(unsupported(token.span, "lattices")),
            other => return Err(unsupported(token.span, &format!("`{other}`"))),
        }
        Ok(())
    }

    /// A pragma sets one of Soufflé's flags. Those that would change what is read or written are refused.
    fn pragma(&mut self, start: Span) -> Parsed<Option<Item>> {
        let key = self.string()?;
        let value = if self.peek().kind == TokenKind::String { self.string()? } else { String::new() };
        match key.as_str() {
            "fact-dir" | "output-dir" | "include-dir" | "macro" | "provenance" => {
                Err(unsupported(self.since(start), &format!("the pragma `{key}`")))
            }
            "unstable" => Ok(Some(Item::Unstable)),
            "magic-transform" => {
                Ok(Some(Item::Magic(value.split(',').map(|name| name.trim().to_owned()).collect())))
            }
            _ => Ok(None),
        }
    }

    fn functor(&mut self) -> Parsed<Item> {
        let name = self.name()?;
        let parameters = self.list(["(", ")"], |parser| {
            if parser.ahead(1).is(":") {
                parser.attribute().map(|it| it.type_name)
            } else {
                parser.qualified_name()
            }
        })?;
        self.expect(":")?;
        let result = self.qualified_name()?;
        if !self.ahead(1).is("(") {
            self.eat("stateful");
        }
        Ok(Item::Functor(name, parameters, result))
    }

    fn size_limit(&mut self, items: &mut Vec<Item>) -> Parsed<()> {
        let relations = self.separated(",", Self::qualified_name)?;
        ["(", "n", "="].into_iter().try_for_each(|word| self.expect(word))?;
        let size =
            self.peek().text.trim_matches('"').parse().map_err(|_| self.expected("a number of tuples"))?;
        self.advance();
        items.extend(relations.into_iter().map(|name| Item::SizeLimit(name, size)));
        self.expect(")")
    }

    fn plan(&mut self) -> Parsed<()> {
        let number = |parser: &mut Self| match parser.peek().kind {
            TokenKind::Number => Ok(parser.advance()),
            _ => Err(parser.expected("a number")),
        };
        number(self)?;
        self.expect(":")?;
        self.list(["(", ")"], number).map(drop)
    }

    fn attribute(&mut self) -> Parsed<Attribute> {
        self.annotations();
        let name = self.name()?;
        if !self.eat(":") {
            return Err(self
                .expected("`:` and a type")
                .help(format!("write `{}: number`, for one", name.text)));
        }
        let type_name = self.qualified_name()?;
        if self.peek().is("<") {
            return Err(unsupported(self.peek().span, "lattices"));
        }
        Ok(Attribute { name, type_name })
    }

    fn declaration(&mut self, items: &mut Vec<Item>) -> Parsed<()> {
        let names = self.separated(",", Self::name)?;
        if self.peek().is("=") {
            return Err(unsupported(self.ahead(1).span, "`debug_delta`"));
        }
        let attributes = self.list(["(", ")"], Self::attribute)?;
        let (mut inline, mut eqrel, mut overridable, mut directions) = (false, false, false, Vec::new());
        let (mut magic, mut bounded, mut choices) = (None, false, Vec::new());
        // A name that is followed by `(` or `.` starts a clause.
        while self.peek().kind == TokenKind::Name && !self.ahead(1).is("(") && !self.ahead(1).is(".") {
            let tag = self.advance();
            match &*tag.text {
                "inline" => inline = true,
                "eqrel" => eqrel = true,
                "bounded" => bounded = true,
                "overridable" => overridable = true,
                "magic" | "no_magic" => magic = Some(tag.is("magic")),
                "input" => directions.push(Direction::Input),
                "output" => directions.push(Direction::Output),
                "printsize" => directions.push(Direction::PrintSize),
                "choice" => {
                    ["-", "domain"].into_iter().try_for_each(|word| self.expect(word))?;
                    choices.extend(self.separated(",", |parser| match parser.peek().is("(") {
                        true => parser.list(["(", ")"], Self::name),
                        false => Ok(vec![parser.name()?]),
                    })?);
                }
                hint if HINTS.contains(&hint) => {}
                other => {
                    let known = ["inline", "eqrel", "overridable", "magic"].into_iter().chain(HINTS);
                    return Err(Diagnostic::error(tag.span, format!("unknown qualifier `{other}`"))
                        .help(did_you_mean(other, known)));
                }
            }
        }
        for name in names {
            items.extend(directions.iter().map(|&direction| {
                Item::Directive(Directive { direction, relation: name.clone(), options: Vec::new() })
            }));
            let attributes = attributes.clone();
            items.push(Item::Relation(Declaration {
                name,
                attributes,
                inline,
                eqrel,
                overridable,
                bounded,
                magic,
                choices: choices.clone(),
            }));
        }
        Ok(())
    }

    fn type_definition(&mut self) -> Parsed<Item> {
        let name = self.name()?;
        if self.eat("<:") {
            return Ok(Item::Type(name, TypeDefinition::Subtype(self.qualified_name()?)));
        }
        if !self.eat("=") {
            return Ok(subtype_of(name, "symbol"));
        }
        if self.peek().is("[") {
            return Ok(Item::Type(name, TypeDefinition::Record(self.list(["[", "]"], Self::attribute)?)));
        }
        self.annotations();
        if self.ahead(1).is("{") {
            let branch = |parser: &mut Self| {
                parser.annotations();
                Ok((parser.name()?, parser.list(["{", "}"], Self::attribute)?))
            };
            return Ok(Item::Type(name, TypeDefinition::Branches(self.separated("|", branch)?)));
        }
        Ok(Item::Type(name, TypeDefinition::Union(self.separated("|", Self::qualified_name)?)))
    }

    fn directive(&mut self, direction: Direction, items: &mut Vec<Item>) -> Parsed<()> {
        let relations = self.separated(",", Self::qualified_name)?;
        let option = |parser: &mut Self| {
            let key = parser.name()?;
            parser.expect("=")?;
            let span = parser.peek().span;
            let text = match parser.peek().kind {
                TokenKind::Name | TokenKind::Number => parser.advance().text.to_string(),
                _ => parser.string()?,
            };
            Ok((key, Name { text, span }))
        };
        let options = if self.peek().is("(") { self.list(["(", ")"], option)? } else { Vec::new() };
        let directive =
            |relation| Item::Directive(Directive { direction, relation, options: options.clone() });
        items.extend(relations.into_iter().map(directive));
        Ok(())
    }

    fn reference(&mut self) -> Parsed<Reference> {
        let name = self.name()?;
        let arguments = if self.peek().is("<") { self.list(["<", ">"], Self::name)? } else { Vec::new() };
        Ok(Reference { name, arguments })
    }

    fn component(&mut self, errors: &mut Vec<Diagnostic>) -> Parsed<Component> {
        self.descend()?;
        let head = self.reference()?;
        let bases = if self.eat(":") { self.separated(",", Self::reference)? } else { Vec::new() };
        self.expect("{")?;
        let items = self.items(true, errors);
        self.expect("}")?;
        Ok(Component { head, bases, items })
    }

    fn clause(&mut self) -> Parsed<Clause> {
        let start = self.peek().span;
        if self.peek().kind != TokenKind::Name {
            return Err(self.expected("a rule, a fact or a directive"));
        }
        let heads = self.separated(",", |parser| {
            parser.annotations();
            parser.atom()
        })?;
        let dominating = if heads.len() == 1 && self.eat("<=") { Some(self.atom()?) } else { None };
        let body = if heads.len() > 1 || self.peek().is(":-") {
            self.expect(":-")?;
            self.annotations();
            Some(self.formula()?)
        } else {
            None
        };
        if !self.eat(".") {
            let error = self.expected(if body.is_some() { "`,`, `;` or `.`" } else { "`:-` or `.`" });
            let last = self.tokens[self.at - 1].span;
            return Err(match self.peek().starts_line {
                true => error.label(last, "a `.` or a `,` may be missing after this"),
                false => error,
            });
        }
        let (is_subsumption, span) = (dominating.is_some(), self.since(start));
        let body = match dominating {
            Some(other) => {
                let atoms = [heads[0].clone(), other]
                    .map(|atom| Formula { span: atom.span, kind: FormulaKind::Atom(atom) });
                Some(Formula { kind: FormulaKind::And(atoms.into_iter().chain(body).collect()), span })
            }
            None => body,
        };
        Ok(Clause { heads, body, is_subsumption, span })
    }
}

fn subtype_of(name: Name, base: &str) -> Item {
    let base = Name { text: base.to_owned(), span: name.span };
    Item::Type(name, TypeDefinition::Subtype(base))
}
