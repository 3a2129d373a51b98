//! Trees as S-expressions. Printing also checks that spans nest, in order, on character boundaries.

use super::super::ast::*;
use crate::ir::TypeName;
use crate::source::{Interner, Span};

pub(super) fn statements(statements: &[Stmt], text: &str, names: &Interner) -> String {
    let printer = Printer { text, names, within: Span { end: text.len() as u32, ..Span::default() } };
    printer.statements(statements)
}

#[derive(Clone, Copy)]
struct Printer<'a> {
    text: &'a str,
    names: &'a Interner,
    within: Span,
}

/// `(head parts)`, without the empty parts.
fn list(head: &str, parts: impl IntoIterator<Item = String>) -> String {
    let parts: String =
        parts.into_iter().filter(|part| !part.is_empty()).map(|part| format!(" {part}")).collect();
    format!("({head}{parts})")
}

fn quoted(prefix: &str, bytes: &[u8]) -> String {
    match str::from_utf8(bytes) {
        Ok(text) => format!("{prefix}<{text}>"),
        Err(_) => format!("{prefix}{bytes:x?}"),
    }
}

fn or_blank(part: Option<String>) -> String {
    part.unwrap_or("_".to_owned())
}

fn flag(set: bool, text: &str) -> String {
    if set { text.to_owned() } else { String::new() }
}

impl Printer<'_> {
    fn inside(self, span: Span) -> Self {
        let nested = self.within.start <= span.start && span.start < span.end && span.end <= self.within.end;
        assert!(nested && self.text.get(span.range()).is_some(), "{span:?} in {:?}", self.text);
        Printer { within: span, ..self }
    }

    fn name(self, name: &Name) -> String {
        let word = self.names.resolve(&name.symbol);
        assert_eq!(self.text[self.inside(name.span).within.range()].trim_start_matches('$'), word);
        word.to_owned()
    }

    fn statements(self, statements: &[Stmt]) -> String {
        assert!(statements.windows(2).all(|pair| pair[0].span.end <= pair[1].span.start));
        statements.iter().map(|statement| self.statement(statement)).collect::<Vec<_>>().join("; ")
    }

    fn block(self, block: &Block) -> String {
        format!("{{{}}}", self.inside(block.span).statements(&block.statements))
    }

    fn all(self, exprs: &[Expr]) -> String {
        assert!(exprs.windows(2).all(|pair| pair[0].span.end <= pair[1].span.start));
        exprs.iter().map(|expr| self.expr(expr)).collect::<Vec<_>>().join(" ")
    }

    fn optional(self, expr: Option<&Expr>) -> String {
        or_blank(expr.map(|expr| self.expr(expr)))
    }

    fn statement(self, statement: &Stmt) -> String {
        let p = self.inside(statement.span);
        let clause = |clause: Option<&Stmt>| clause.map(|clause| p.statement(clause));
        let tail = |block: &Option<Block>| block.as_ref().map(|block| p.block(block));
        match &statement.kind {
            StmtKind::Expr(expr) => p.expr(expr),
            StmtKind::Assign { targets, values, declares } => {
                format!("{} {}= {}", p.all(targets), flag(*declares, ":"), p.all(values))
            }
            StmtKind::Compound { target, op, value } => {
                format!("{} {op:?}= {}", p.expr(target), p.expr(value))
            }
            StmtKind::Step { target, op } => format!("{} {op:?} 1", p.expr(target)),
            StmtKind::Declare(names) => list("var", names.iter().map(|name| p.name(name))),
            StmtKind::Block(block) => p.block(block),
            StmtKind::If { arms, otherwise } => {
                let arms = arms.iter().flat_map(|arm| {
                    let init = clause(arm.init.as_deref()).map(|init| format!("[{init}]"));
                    [init.unwrap_or_default(), p.expr(&arm.condition), p.block(&arm.body)]
                });
                list("if", arms.chain(tail(otherwise)))
            }
            StmtKind::For(it) => {
                let (init, step) = (or_blank(clause(it.init.as_ref())), or_blank(clause(it.step.as_ref())));
                format!("(for {init}; {}; {step} {})", p.optional(it.condition.as_ref()), p.block(&it.body))
            }
            StmtKind::Range(it) => list(
                "for",
                [p.all(&it.targets), format!("{:?}", it.form), p.expr(&it.subject), p.block(&it.body)],
            ),
            StmtKind::Switch(it) => {
                let cases = it.cases.iter().flat_map(|case| [p.all(&case.values), p.block(&case.body)]);
                list(
                    "switch",
                    [p.optional(it.subject.as_ref())].into_iter().chain(cases).chain(tail(&it.default)),
                )
            }
            StmtKind::Try(it) => {
                let name = or_blank(it.name.map(|name| p.name(&name)));
                list(
                    "try",
                    [p.block(&it.body), name, p.block(&it.handler)].into_iter().chain(tail(&it.finally)),
                )
            }
            StmtKind::Break => "break".to_owned(),
            StmtKind::Continue => "continue".to_owned(),
            StmtKind::Fallthrough => "fallthrough".to_owned(),
            StmtKind::Return(values) => list("return", [p.all(values)]),
            StmtKind::Defer(expr) => list("defer", [p.expr(expr)]),
            StmtKind::Go(expr) => list("go", [p.expr(expr)]),
            StmtKind::Assert(operands) => list("assert", [p.all(operands)]),
            StmtKind::Include { path, path_span } => {
                p.inside(*path_span);
                list("include", [path.clone()])
            }
        }
    }

    fn expr(self, expr: &Expr) -> String {
        let p = self.inside(expr.span);
        let typed = |ty: &Option<Box<TypeName>>| ty.as_ref().map(|ty| format!("{ty:?}")).unwrap_or_default();
        match &expr.kind {
            ExprKind::Nil => "nil".to_owned(),
            ExprKind::Bool(value) => value.to_string(),
            ExprKind::Int(value) => value.to_string(),
            ExprKind::Float(value) => format!("{value:?}"),
            ExprKind::Char(code) => format!("#{code}"),
            ExprKind::String(bytes) => quoted("", bytes),
            ExprKind::Bytes(bytes) => quoted("b", bytes),
            ExprKind::Fuzz(bytes) => quoted("x", bytes),
            ExprKind::Template(parts) => {
                let parts = parts.iter().map(|part| match part {
                    TemplatePart::Text(bytes, span) => {
                        p.inside(*span);
                        quoted("", bytes)
                    }
                    TemplatePart::Expr(hole) => p.expr(hole),
                });
                list("template", parts)
            }
            ExprKind::Name(symbol) => p.name(&Name { symbol: *symbol, span: expr.span }),
            ExprKind::Type(ty) => format!("{ty:?}"),
            ExprKind::List { ty, items } => list("list", [typed(ty), p.all(items)]),
            ExprKind::Map { ty, pairs } => {
                let pairs = pairs.iter().map(|(key, value)| format!("{}:{}", p.expr(key), p.expr(value)));
                list("map", [typed(ty)].into_iter().chain(pairs))
            }
            ExprKind::Cast { ty, operand } => {
                list("cast", [format!("{ty:?}"), p.optional(operand.as_deref())])
            }
            ExprKind::Make { ty, sizes } => list("make", [format!("{ty:?}"), p.all(sizes)]),
            ExprKind::Function(function) => p.function(function),
            ExprKind::Panic(value) => list("panic", [p.expr(value)]),
            ExprKind::Recover => "(recover)".to_owned(),
            ExprKind::Member { object, name } => format!("{}.{}", p.expr(object), p.name(name)),
            ExprKind::DynamicMember { object, variable } => {
                format!("{}.${}", p.expr(object), p.name(variable))
            }
            ExprKind::Index { object, index } => list("index", [p.expr(object), p.expr(index)]),
            ExprKind::Slice { object, low, high, step } => {
                let bounds = [low, high, step].map(|bound| p.optional(bound.as_deref()));
                list("slice", [p.expr(object)].into_iter().chain(bounds))
            }
            ExprKind::Call { callee, arguments, spread, unwrap } => {
                list("call", [p.expr(callee), p.all(arguments), flag(*spread, "..."), flag(*unwrap, "~")])
            }
            ExprKind::Unary { op, operand } => list(&format!("{op:?}"), [p.expr(operand)]),
            ExprKind::Receive(channel) => list("Receive", [p.expr(channel)]),
            ExprKind::Binary { first, rest } => {
                let steps = rest.iter().map(|step| {
                    p.inside(step.span).inside(step.op_span);
                    let operand = p.inside(step.span).expr(&step.operand);
                    match step.op {
                        Infix::Binary(op) => format!("{op:?} {operand}"),
                        op => format!("{op:?} {operand}"),
                    }
                });
                list(&p.expr(first), steps)
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                list("?", [p.expr(condition), p.expr(then), p.expr(otherwise)])
            }
            ExprKind::Invalid(parts) => list("invalid", [p.all(parts)]),
        }
    }

    fn function(self, function: &Function) -> String {
        let parameters: Vec<_> = function.parameters.iter().map(|name| self.name(name)).collect();
        let parts = [
            function.name.map(|name| self.name(&name)).unwrap_or_default(),
            format!("[{}{}]", parameters.join(" "), flag(function.variadic, "...")),
            match &function.body {
                Body::Block(block) => self.block(block),
                Body::Expr(expr) => self.expr(expr),
            },
        ];
        list(if function.immediate { "run" } else { "func" }, parts)
    }
}
