//! Expressions, by precedence climbing. Every level associates to the left.
//!
//! Invariant: a child is parsed one level down, and a node built above a finished operand calls
//! [`Parser::wrap`], so the nesting limit bounds the tree's height as well as the recursion.

use super::ast::{Expr, ExprKind, Infix, Operation};
use super::parser::{Parser, Result};
use super::token::Kind;
use crate::ir::{BinaryOp, TypeName, UnaryOp};

/// How tightly an infix operator binds, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Lowest,
    Send,
    Conditional,
    Or,
    And,
    Membership,
    Comparison,
    Sum,
    Product,
    Bits,
}

fn level_of(op: Infix) -> Level {
    use BinaryOp::*;
    use Infix::{And, Binary, NotIn, Or, Send};
    match op {
        Binary(ShiftLeft | ShiftRight | BitAnd | BitClear | BitOr | BitXor) => Level::Bits,
        Binary(Mul | Div | Rem) => Level::Product,
        Binary(Add | Sub) => Level::Sum,
        Binary(Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual) => Level::Comparison,
        Binary(In) | NotIn => Level::Membership,
        And => Level::And,
        Or => Level::Or,
        Send => Level::Send,
    }
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Result<Expr> {
        self.tighter_than(Level::Lowest)
    }

    fn tighter_than(&mut self, floor: Level) -> Result<Expr> {
        let deepest_sibling = std::mem::take(&mut self.deepest);
        self.descend()?;
        let start = self.at;
        let mut left = self.operand()?;
        loop {
            let kind = match self.infix().map(level_of) {
                Some(level) if level > floor => self.run(start, left, level),
                None if self.is(Kind::Question) && Level::Conditional > floor => self.conditional(left),
                _ => break,
            };
            left = self.node(start, kind?);
        }
        self.ascend();
        self.deepest = self.deepest.max(deepest_sibling);
        Ok(left)
    }

    fn infix(&self) -> Option<Infix> {
        match self.kind() {
            Kind::Operator(op) => Some(op),
            Kind::In if !self.in_header().is_some_and(|header| header.ends_at_in) => {
                Some(Infix::Binary(BinaryOp::In))
            }
            Kind::Not if self.kind_at(self.at + 1) == Kind::In => Some(Infix::NotIn),
            _ => None,
        }
    }

    /// The operators of one level that follow `first`, which began at the token `start`.
    fn run(&mut self, start: usize, first: Expr, level: Level) -> Result<ExprKind> {
        self.wrap()?;
        let mut rest = Vec::with_capacity(1);
        while let Some(op) = self.infix().filter(|&op| level_of(op) == level) {
            let sign = self.at;
            self.at += if op == Infix::NotIn { 2 } else { 1 };
            let op_span = self.span_from(sign);
            if !matches!(level, Level::Membership | Level::Send) {
                self.skip_gap();
            }
            let operand = self.tighter_than(level)?;
            rest.push(Operation { op, op_span, operand, span: self.span_from(start) });
        }
        Ok(ExprKind::Binary { first: Box::new(first), rest })
    }

    fn conditional(&mut self, condition: Expr) -> Result<ExprKind> {
        self.wrap()?;
        self.bump();
        self.skip_gap();
        let then = Box::new(match self.in_header() {
            Some(_) => self.header(false, Self::expression)?,
            None => self.expression()?,
        });
        if !self.eat_past_gap(Kind::Colon) {
            return Err(self.expected("the `:` of `? :`"));
        }
        self.skip_gap();
        let otherwise = Box::new(self.tighter_than(Level::Conditional)?);
        Ok(ExprKind::Conditional { condition: Box::new(condition), then, otherwise })
    }

    /// A primary expression with its prefix and postfix operators.
    fn operand(&mut self) -> Result<Expr> {
        let start = self.at;
        let mut object = match self.kind() {
            Kind::Bang | Kind::Operator(_) => return self.prefixed(),
            Kind::OpenParen if !self.paren_starts_arrow() => self.parenthesized()?,
            _ => self.primary().map(|kind| self.node(start, kind))?,
        };
        loop {
            let rule = match self.kind() {
                Kind::Dot => Self::member,
                Kind::OpenParen => Self::call,
                Kind::OpenBracket => Self::index,
                _ => return Ok(object),
            };
            self.wrap()?;
            object = rule(self, Box::new(object)).map(|kind| self.node(start, kind))?;
        }
    }

    fn prefixed(&mut self) -> Result<Expr> {
        let start = self.at;
        let sign = self.kind();
        let op = match sign {
            Kind::Bang => Some(UnaryOp::Not),
            Kind::Operator(Infix::Binary(BinaryOp::Sub)) => Some(UnaryOp::Negate),
            Kind::Operator(Infix::Binary(BinaryOp::Add)) => Some(UnaryOp::Plus),
            Kind::Operator(Infix::Binary(BinaryOp::BitXor)) => Some(UnaryOp::Complement),
            Kind::Operator(Infix::Send | Infix::Binary(BinaryOp::BitAnd | BinaryOp::Mul)) => None,
            _ => return Err(self.expected_expression()),
        };
        self.bump();
        self.descend()?;
        let operand = self.operand()?;
        self.ascend();
        if sign == Kind::Operator(Infix::Send) {
            return Ok(self.node(start, ExprKind::Receive(Box::new(operand))));
        }
        let Some(op) = op else {
            let cause = format!("`{}` is not a prefix operator", self.text_of(start));
            let help = "Yak has no pointers; lists and maps are shared as they are";
            self.refuse(self.span_of(start), &cause, help);
            return Ok(self.node(start, ExprKind::Invalid(vec![operand])));
        };
        Ok(self.node(start, ExprKind::Unary { op, operand: Box::new(operand) }))
    }

    fn primary(&mut self) -> Result<ExprKind> {
        let constant = match self.kind() {
            Kind::Name if self.kind_at(self.at + 1) != Kind::Arrow => {
                return Ok(ExprKind::Name(self.take_name().symbol));
            }
            Kind::Name | Kind::OpenParen => return self.arrow_function(),
            Kind::Int | Kind::Float | Kind::Char | Kind::String | Kind::HexBytes | Kind::Heredoc => {
                return Ok(self.literal());
            }
            Kind::TemplateStart => return self.template(),
            Kind::Func => return self.function(),
            Kind::OpenBrace => return self.map(None),
            Kind::Make => return self.make(),
            Kind::Panic => return self.panic(),
            Kind::Recover => return self.recover(),
            Kind::True => ExprKind::Bool(true),
            Kind::False => ExprKind::Bool(false),
            Kind::Nil => ExprKind::Nil,
            _ if self.at_type() => return self.typed(),
            Kind::OpenBracket => return self.list(None),
            _ => return Err(self.expected_expression()),
        };
        self.bump();
        Ok(constant)
    }

    /// `( e )`, where `e` may be missing.
    fn in_parentheses(&mut self) -> Result<Option<Expr>> {
        self.open(Kind::OpenParen, "`(`")?;
        self.skip_gap();
        let inner = if self.is(Kind::CloseParen) { None } else { Some(self.expression()?) };
        self.skip_gap();
        self.close(Kind::CloseParen, "`)`")?;
        Ok(inner)
    }

    fn parenthesized(&mut self) -> Result<Expr> {
        let start = self.at;
        Ok(self.in_parentheses()?.unwrap_or_else(|| self.node(start, ExprKind::Nil)))
    }

    fn panic(&mut self) -> Result<ExprKind> {
        let start = self.at;
        self.bump();
        match self.in_parentheses()? {
            Some(value) => Ok(ExprKind::Panic(Box::new(value))),
            None => Err(self.fail(self.span_from(start), "`panic` needs a value", "write `panic(\"why\")`")),
        }
    }

    fn recover(&mut self) -> Result<ExprKind> {
        self.bump();
        self.open(Kind::OpenParen, "`(`")?;
        self.close(Kind::CloseParen, "`)`")?;
        Ok(ExprKind::Recover)
    }

    fn make(&mut self) -> Result<ExprKind> {
        self.bump();
        self.open(Kind::OpenParen, "`(`")?;
        self.skip_gap();
        let ty = Box::new(self.ty()?);
        let mut sizes = Vec::new();
        while self.eat(Kind::Comma) && (sizes.is_empty() || !self.is(Kind::CloseParen)) {
            self.skip_gap();
            sizes.push(self.expression()?);
        }
        self.close(Kind::CloseParen, "`,` or `)`")?;
        Ok(ExprKind::Make { ty, sizes })
    }

    /// What starts with a type: a typed literal, a cast, or the type as a value.
    fn typed(&mut self) -> Result<ExprKind> {
        let start = self.at;
        let ty = self.ty()?;
        if self.is(Kind::OpenParen) {
            return self.cast(self.node(start, ExprKind::Type(ty.clone())), ty);
        }
        let has_items = self.is(Kind::OpenBrace) && (self.in_header().is_none() || self.header_goes_on());
        match ty {
            TypeName::List(_) | TypeName::Bytes if has_items => self.list(Some(Box::new(ty))),
            TypeName::Map(..) if has_items => self.map(Some(Box::new(ty))),
            _ => Ok(ExprKind::Type(ty)),
        }
    }

    /// What does not fit a cast, such as `int(a, b)`, is a call of the type.
    fn cast(&mut self, callee: Expr, ty: TypeName) -> Result<ExprKind> {
        if self.kind_at(self.past_gap(self.at + 1)) == Kind::CloseParen
            && self.kind_at(self.at + 2) != Kind::Tilde
        {
            self.in_parentheses()?;
            return Ok(ExprKind::Cast { ty, operand: None });
        }
        self.wrap()?;
        Ok(match self.call(Box::new(callee))? {
            ExprKind::Call { mut arguments, spread: false, unwrap: false, .. } if arguments.len() == 1 => {
                ExprKind::Cast { ty, operand: arguments.pop().map(Box::new) }
            }
            call => call,
        })
    }

    /// The items of a list or map. A line may break after a comma, but not before one.
    fn items<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let (closer, what) = match self.kind() {
            Kind::OpenBrace => (Kind::CloseBrace, "`,` or `}`"),
            _ => (Kind::CloseBracket, "`,` or `]`"),
        };
        self.open(self.kind(), "a bracket")?;
        self.skip_gap();
        let mut items = Vec::new();
        while !self.is(closer) {
            items.push(item(self)?);
            let more = self.eat(Kind::Comma);
            self.skip_gap();
            if !more {
                break;
            }
        }
        self.close(closer, what)?;
        Ok(items)
    }

    fn list(&mut self, ty: Option<Box<TypeName>>) -> Result<ExprKind> {
        Ok(ExprKind::List { ty, items: self.items(Self::expression)? })
    }

    fn map(&mut self, ty: Option<Box<TypeName>>) -> Result<ExprKind> {
        Ok(ExprKind::Map { ty, pairs: self.items(Self::pair)? })
    }

    fn pair(&mut self) -> Result<(Expr, Expr)> {
        let key = self.expression()?;
        self.expect(Kind::Colon, "`:` after the key")?;
        Ok((key, self.expression()?))
    }

    fn member(&mut self, object: Box<Expr>) -> Result<ExprKind> {
        self.bump();
        match self.kind() {
            Kind::Name => Ok(ExprKind::Member { object, name: self.take_name() }),
            Kind::DollarName => Ok(ExprKind::DynamicMember { object, variable: self.take_name() }),
            _ => Err(self.expected_member()),
        }
    }

    fn call(&mut self, callee: Box<Expr>) -> Result<ExprKind> {
        let (arguments, spread) = self.comma_list(Self::expression, "argument")?;
        Ok(ExprKind::Call { callee, arguments, spread, unwrap: self.eat(Kind::Tilde) })
    }

    /// Arguments or parameters in parentheses, and whether `...` follows the last.
    pub(super) fn comma_list<T>(
        &mut self,
        item: fn(&mut Self) -> Result<T>,
        noun: &str,
    ) -> Result<(Vec<T>, bool)> {
        self.open(Kind::OpenParen, "`(`")?;
        if self.eat(Kind::Gap) && self.is(Kind::CloseParen) {
            self.report_gap_in_empty_list(noun);
        }
        let mut items = Vec::new();
        let mut spread = false;
        while !self.is(Kind::CloseParen) {
            items.push(item(self)?);
            let dots = self.at;
            spread = self.eat(Kind::Ellipsis);
            let more = self.eat_past_gap(Kind::Comma);
            self.skip_gap();
            if spread && self.kind().starts_expression() {
                return Err(self.misplaced_ellipsis(dots, noun, more));
            }
            if spread || !more {
                break;
            }
        }
        self.close(Kind::CloseParen, "`,` or `)`")?;
        Ok((items, spread))
    }

    fn index(&mut self, object: Box<Expr>) -> Result<ExprKind> {
        let start = self.at;
        self.open(Kind::OpenBracket, "`[`")?;
        let mut bounds = [None, None, None];
        let mut colons = 0;
        loop {
            if !self.is(Kind::Colon) && (colons == 0 || !self.is(Kind::CloseBracket)) {
                bounds[colons] = Some(Box::new(self.expression()?));
            }
            if colons == 2 || !self.eat(Kind::Colon) {
                break;
            }
            colons += 1;
        }
        self.close(Kind::CloseBracket, "`]`")?;
        let (cause, help) = match bounds {
            [Some(index), ..] if colons == 0 => return Ok(ExprKind::Index { object, index }),
            [None, None, None] => ("this slice has no bounds", "write `[0:]` for a copy"),
            [.., None] if colons == 2 => {
                ("this slice has an empty step", "write a step, or remove the second `:`")
            }
            [low, high, step] => return Ok(ExprKind::Slice { object, low, high, step }),
        };
        self.refuse(self.span_from(start), cause, help);
        let parts = std::iter::once(object).chain(bounds.into_iter().flatten());
        Ok(ExprKind::Invalid(parts.map(|part| *part).collect()))
    }
}
