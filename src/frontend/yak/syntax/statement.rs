//! Statements, and recovery from errors in them.
//!
//! Invariant: a statement with an error is dropped whole, up to a terminator outside its brackets,
//! so each statement yields at most one error of its own.

use super::ast::{
    Block, Case, Expr, ExprKind, For, IfArm, Name, Range, RangeForm, Stmt, StmtKind, Switch, Try,
};
use super::parser::{Failed, Header, Parser, Result};
use super::token::Kind;

/// What the start of a `for` header turns out to be.
enum LoopStart {
    Range(RangeForm, Vec<Expr>, Expr),
    /// A condition, or the first of three clauses.
    Plain(Option<Stmt>),
}

impl Parser<'_> {
    pub(super) fn program(&mut self) -> Vec<Stmt> {
        let mut statements = Vec::new();
        // The only failure that gets this far is giving up on the file, which has been reported.
        let _stopped = self.statements(&mut statements, &[]);
        statements
    }

    /// Statements up to one of the `enders` or the end of the file.
    fn statements(&mut self, out: &mut Vec<Stmt>, enders: &[Kind]) -> Result<()> {
        let (depth, brackets, header) = (self.depth, self.brackets.len(), self.header);
        loop {
            while self.eat(Kind::Gap) || self.eat(Kind::Semicolon) {}
            if self.is(Kind::End) || enders.contains(&self.kind()) {
                return Ok(());
            }
            let (start, deepest) = (self.at, self.deepest);
            match self.statement() {
                Ok(kind) => out.push(Stmt { kind, span: self.span_from(start) }),
                Err(Failed) if self.stopped() => return Err(Failed),
                Err(Failed) => {
                    (self.depth, self.deepest, self.header) = (depth, deepest, header);
                    self.brackets.truncate(brackets);
                    self.skip_statement(start);
                }
            }
        }
    }

    /// Moves past the fault to the end of the statement that began at `start`.
    fn skip_statement(&mut self, start: usize) {
        let fault = self.at;
        let mut at = self.after_group(start);
        let has_header = matches!(self.kind_at(start), Kind::If | Kind::For | Kind::Switch);
        loop {
            let ends = match self.kind_at(at) {
                Kind::End => break,
                Kind::CloseBrace => self.tokens[at].partner().is_some(),
                Kind::Semicolon => !has_header,
                Kind::Gap => !self.line_seems_to_continue(at),
                _ => false,
            };
            if ends && at >= fault {
                break;
            }
            at = self.after_group(at);
        }
        self.at = at;
    }

    fn line_seems_to_continue(&self, gap: usize) -> bool {
        use Kind::*;
        let next = self.kind_at(gap + 1);
        let unfinished = matches!(self.kind_before(gap), Operator(_) | Comma | Dot | Question | Colon);
        (unfinished && !next.is_statement_word())
            || matches!(next, Operator(_) | Comma | Dot | Question | Colon | OpenBrace)
            || matches!(next, In | Else | Elif | Catch | Finally)
    }

    pub(super) fn block(&mut self) -> Result<Block> {
        let start = self.at;
        self.open(Kind::OpenBrace, "`{`")?;
        self.descend()?;
        let mut statements = Vec::new();
        self.statements(&mut statements, &[Kind::CloseBrace])?;
        self.ascend();
        self.close(Kind::CloseBrace, "`}`")?;
        Ok(Block { statements, span: self.span_from(start) })
    }

    /// A statement, without the terminator that must follow it.
    fn statement(&mut self) -> Result<StmtKind> {
        let start = self.at;
        let statement = match self.kind() {
            Kind::If => return self.if_chain(),
            Kind::For => return self.for_loop(),
            Kind::Switch => return self.switch(),
            Kind::Try => self.try_catch(),
            Kind::OpenBrace if self.starts_block(start) => self.block().map(StmtKind::Block),
            kind if kind.is_statement_word() => self.keyword_statement(),
            _ => self.simple_statement(),
        }?;
        match self.kind() {
            Kind::Gap | Kind::Semicolon | Kind::CloseBrace | Kind::End => Ok(statement),
            _ => Err(self.expected_terminator(start)),
        }
    }

    fn keyword_statement(&mut self) -> Result<StmtKind> {
        let keyword = self.kind();
        self.bump();
        match keyword {
            Kind::Break => Ok(StmtKind::Break),
            Kind::Continue => Ok(StmtKind::Continue),
            Kind::Fallthrough => Ok(StmtKind::Fallthrough),
            Kind::Return if self.kind().starts_expression() => self.values().map(StmtKind::Return),
            Kind::Return => Ok(StmtKind::Return(Vec::new())),
            Kind::Defer => self.expression().map(StmtKind::Defer),
            Kind::Go => self.expression().map(StmtKind::Go),
            Kind::Include => self.include_path(),
            Kind::Assert => {
                let mut operands = vec![self.expression()?];
                while self.eat(Kind::Comma) {
                    operands.push(self.expression()?);
                }
                Ok(StmtKind::Assert(operands))
            }
            _ => {
                self.at -= 1;
                Err(self.stray_keyword())
            }
        }
    }

    /// A declaration, an assignment or an expression.
    fn simple_statement(&mut self) -> Result<StmtKind> {
        if self.declares(self.at) {
            return self.declaration();
        }
        let first = self.expression()?;
        if !self.kind().assigns() && self.kind_at(self.past_gap(self.at)) != Kind::Comma {
            return Ok(StmtKind::Expr(first));
        }
        let targets = self.targets(first)?;
        self.after_targets(targets)
    }

    fn targets(&mut self, first: Expr) -> Result<Vec<Expr>> {
        let mut targets = vec![first];
        while self.eat_past_gap(Kind::Comma) {
            self.skip_gap();
            targets.push(self.expression()?);
        }
        Ok(targets)
    }

    /// The rest of an assignment, or nothing if `targets` is one expression that stands alone.
    fn after_targets(&mut self, mut targets: Vec<Expr>) -> Result<StmtKind> {
        let sign = self.kind();
        if self.eat(Kind::Assign) || self.eat(Kind::Define) {
            return Ok(StmtKind::Assign { targets, values: self.values()?, declares: sign == Kind::Define });
        }
        let Some(target) = targets.pop().filter(|_| targets.is_empty()) else {
            return Err(self.expected("`=` or `:=` after the list of targets"));
        };
        self.at += usize::from(sign.assigns());
        Ok(match sign {
            Kind::Compound(op) => {
                StmtKind::Compound { target: Box::new(target), op, value: Box::new(self.expression()?) }
            }
            Kind::Step(op) => StmtKind::Step { target, op },
            _ => StmtKind::Expr(target),
        })
    }

    /// A list of expressions, which may break around its commas and end in one.
    fn values(&mut self) -> Result<Vec<Expr>> {
        let mut values = vec![self.expression()?];
        while self.eat_past_gap(Kind::Comma) && !self.comma_was_trailing() {
            self.skip_gap();
            values.push(self.expression()?);
        }
        Ok(values)
    }

    fn declaration(&mut self) -> Result<StmtKind> {
        self.bump();
        let start = self.at;
        let first = self.expression()?;
        let targets = self.targets(first)?;
        if self.eat(Kind::Assign) || self.eat(Kind::Define) {
            return Ok(StmtKind::Assign { targets, values: self.values()?, declares: true });
        }
        if let Some(odd) =
            (start..self.at).find(|&index| !matches!(self.kind_at(index), Kind::Name | Kind::Comma))
        {
            self.at = odd;
            return Err(match self.kind_before(odd) {
                Kind::Name => self.expected_terminator(start - 1),
                _ => self.expected_name("a variable"),
            });
        }
        let names = targets.iter().filter_map(|target| match target.kind {
            ExprKind::Name(symbol) => Some(Name { symbol, span: target.span }),
            _ => None,
        });
        Ok(StmtKind::Declare(names.collect()))
    }

    /// Applies a rule within the header of an `if`, `for` or `switch`.
    pub(super) fn header<T>(
        &mut self,
        ends_at_in: bool,
        rule: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = self.header.replace(Header { brackets: self.brackets.len(), ends_at_in });
        let parsed = rule(self);
        self.header = outer;
        parsed
    }

    fn spanned(&mut self, rule: impl FnOnce(&mut Self) -> Result<StmtKind>) -> Result<Stmt> {
        let start = self.at;
        Ok(Stmt { kind: rule(self)?, span: self.span_from(start) })
    }

    /// A header's statement that no `;` follows, which must be the condition.
    fn condition(&mut self, statement: Stmt) -> Result<Expr> {
        match statement.kind {
            StmtKind::Expr(condition) => Ok(condition),
            _ if self.is(Kind::OpenBrace) => {
                let help = "compare with `==`, or add `;` and a condition after this statement";
                Err(self.fail(statement.span, "an assignment cannot be a condition", help))
            }
            _ => Err(self.expected("`;` and a condition")),
        }
    }

    /// Takes a keyword that continues a statement after a `}`. On a later line it is an error, but is taken.
    fn continues_with(&mut self, keyword: Kind) -> bool {
        let after_gap = self.is(Kind::Gap);
        let found = self.eat_past_gap(keyword);
        if found && after_gap {
            self.report_detached_keyword();
        }
        found
    }

    fn if_chain(&mut self) -> Result<StmtKind> {
        self.bump();
        let mut arms = Vec::with_capacity(1);
        loop {
            let (init, condition) = self.header(false, Self::if_header)?;
            arms.push(IfArm { init, condition, body: self.block()? });
            if self.continues_with(Kind::Elif) {
                continue;
            }
            if !self.continues_with(Kind::Else) {
                return Ok(StmtKind::If { arms, otherwise: None });
            }
            if !self.eat(Kind::If) {
                return Ok(StmtKind::If { arms, otherwise: Some(self.block()?) });
            }
        }
    }

    fn if_header(&mut self) -> Result<(Option<Box<Stmt>>, Expr)> {
        let elif = self.kind_before(self.at) == Kind::Elif;
        if self.at_body() {
            return Err(self.expected("a condition"));
        }
        let first = self.spanned(Self::simple_statement)?;
        if !self.eat(Kind::Semicolon) {
            return Ok((None, self.condition(first)?));
        }
        if elif {
            return Err(self.fail(first.span, "`elif` cannot have an initializer", "write `else if`"));
        }
        Ok((Some(Box::new(first)), self.expression()?))
    }

    fn for_loop(&mut self) -> Result<StmtKind> {
        self.bump();
        let mut statement = self.header(false, Self::loop_header)?;
        let block = self.block()?;
        match &mut statement {
            StmtKind::Range(range) => range.body = block,
            StmtKind::For(plain) => plain.body = block,
            _ => unreachable!("a loop header makes a loop"),
        }
        Ok(statement)
    }

    /// A loop whose body is still empty.
    fn loop_header(&mut self) -> Result<StmtKind> {
        let body = Block { statements: Vec::new(), span: self.span() };
        let parenthesized = self.paren_holds_clauses();
        if parenthesized {
            self.open(Kind::OpenParen, "`(`")?;
        }
        let init = match self.loop_start()? {
            LoopStart::Range(form, targets, subject) => {
                return Ok(StmtKind::Range(Box::new(Range { form, targets, subject, body })));
            }
            LoopStart::Plain(init) => init,
        };
        if !self.eat(Kind::Semicolon) {
            let condition = init.map(|statement| self.condition(statement)).transpose()?;
            if parenthesized {
                return Err(self.expected("`;`"));
            }
            return Ok(StmtKind::For(Box::new(For { init: None, condition, step: None, body })));
        }
        let condition = if self.is(Kind::Semicolon) { None } else { Some(self.expression()?) };
        self.expect(Kind::Semicolon, "the loop's second `;`")?;
        let has_step = if parenthesized { !self.is(Kind::CloseParen) } else { !self.at_body() };
        let step = if has_step { Some(self.spanned(Self::loop_clause)?) } else { None };
        if parenthesized {
            self.close(Kind::CloseParen, "`)`")?;
        }
        Ok(StmtKind::For(Box::new(For { init, condition, step, body })))
    }

    fn loop_clause(&mut self) -> Result<StmtKind> {
        if self.declares(self.at) {
            return Err(self.fail(self.span(), "a loop header cannot hold `var`", "write `i := 0`"));
        }
        self.simple_statement()
    }

    fn loop_start(&mut self) -> Result<LoopStart> {
        let start = self.at;
        if self.is(Kind::Semicolon) || self.at_body() {
            return Ok(LoopStart::Plain(None));
        }
        if self.in_header().is_none() || self.declares(start) || self.clause_headers.contains(&start) {
            return Ok(LoopStart::Plain(Some(self.spanned(Self::loop_clause)?)));
        }
        let reported = (self.errors.len(), self.warnings.len());
        let mut targets = Vec::new();
        if !self.is(Kind::Range) && !self.is(Kind::In) {
            targets =
                self.header(true, |parser| parser.expression().and_then(|first| parser.targets(first)))?;
            if matches!(self.kind(), Kind::Assign | Kind::Define) && self.kind_at(self.at + 1) == Kind::Range
            {
                self.bump();
            } else if !self.is(Kind::In) {
                let kind = self.after_targets(targets)?;
                return Ok(LoopStart::Plain(Some(Stmt { kind, span: self.span_from(start) })));
            }
        }
        let form = if self.is(Kind::In) { RangeForm::In } else { RangeForm::Range };
        self.bump();
        let subject = self.expression()?;
        if form == RangeForm::In && !targets.is_empty() && self.is(Kind::Semicolon) {
            // `for a in b; c; d` is the one place that is parsed twice. Remembering it keeps nested ones
            // from taking exponential time.
            self.clause_headers.insert(start);
            self.errors.truncate(reported.0);
            self.warnings.truncate(reported.1);
            self.at = start;
            return self.loop_start();
        }
        Ok(LoopStart::Range(form, targets, subject))
    }

    fn switch(&mut self) -> Result<StmtKind> {
        self.bump();
        let subject = if self.at_body() { None } else { Some(self.header(false, Self::expression)?) };
        if subject.is_some() && (self.kind().assigns() || self.is(Kind::Semicolon)) {
            let help = "move it to a statement before the `switch`";
            return Err(self.fail(self.span(), "`switch` cannot have an initializer", help));
        }
        self.open(Kind::OpenBrace, "`{`")?;
        self.skip_gap();
        let mut switch = Box::new(Switch { subject, cases: Vec::new(), default: None });
        while self.eat(Kind::Case) {
            let start = self.at - 1;
            let values = self.values()?;
            switch.cases.push(Case { values, body: self.clause_body(start)? });
        }
        if self.eat(Kind::Default) {
            switch.default = Some(self.clause_body(self.at - 1)?);
            if matches!(self.kind(), Kind::Case | Kind::Default) {
                let help = "a `switch` has at most one `default`, after every `case`";
                return Err(self.fail(self.span(), "no clause can follow `default`", help));
            }
        } else if switch.cases.is_empty() {
            return Err(self.expected("`case` or `default`"));
        }
        self.close(Kind::CloseBrace, "`}`")?;
        Ok(StmtKind::Switch(switch))
    }

    /// The colon and statements of the clause whose keyword is at `start`.
    fn clause_body(&mut self, start: usize) -> Result<Block> {
        self.expect(Kind::Colon, "`:`")?;
        let label = self.span_from(start);
        self.descend()?;
        let mut statements = Vec::new();
        self.statements(&mut statements, &[Kind::Case, Kind::Default, Kind::CloseBrace])?;
        self.ascend();
        let span = statements.last().map_or(label, |last| label.to(last.span));
        Ok(Block { statements, span })
    }

    fn try_catch(&mut self) -> Result<StmtKind> {
        let keyword = self.span();
        self.bump();
        let body = self.block()?;
        if !self.continues_with(Kind::Catch) {
            let help = "add `catch err { }` after its block";
            return Err(self.fail(keyword, "this `try` has no `catch`", help));
        }
        let name = match self.kind() {
            Kind::OpenBrace | Kind::Gap => None,
            Kind::OpenParen => {
                return Err(self.fail(self.span(), "`catch` takes no parentheses", "write `catch err { }`"));
            }
            _ => Some(self.name("a variable")?),
        };
        let handler = self.block()?;
        let finally = if self.continues_with(Kind::Finally) { Some(self.block()?) } else { None };
        Ok(StmtKind::Try(Box::new(Try { body, name, handler, finally })))
    }
}
