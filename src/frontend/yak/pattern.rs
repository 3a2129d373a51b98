//! A pattern in Yak, from its syntax tree.

use std::ops::Range;

use super::syntax::ast::{Expr, ExprKind, Infix, Stmt, StmtKind, TemplatePart};
use super::syntax::parse;
use crate::frontend::Limits;
use crate::frontend::pattern::{Fault, Pattern, Reader, Shape};
use crate::ir::{Constant, UnaryOp};
use crate::source::{FileId, Interner, Span};

type Read<T = Pattern> = Result<T, Fault>;

/// One character stands before the code.
fn range(span: Span, reader: Reader<'_>) -> Range<usize> {
    let within = |offset: u32| reader.code.floor_char_boundary((offset as usize).saturating_sub(1));
    within(span.start)..within(span.end)
}

pub(in crate::frontend) fn read_pattern(code: &str, reader: Reader<'_>) -> Read {
    // A brace would start a block.
    let text = if code.trim_start().starts_with('{') { format!("({code})") } else { format!(" {code}") };
    let parsed = parse(
        FileId::default(),
        &text,
        &mut Interner::with_hasher(Default::default()),
        0,
        Limits::default().nesting,
    );
    if let Some(error) = parsed.diagnostics.first() {
        let help = "a pattern is one expression, in which `$name` is any value and `...` is any further arguments or entries";
        return Err(Fault::new(
            range(error.span, reader),
            format!("this is no Yak expression: {}", error.message),
            help,
        ));
    }
    let (at, inner) = (0..code.len(), |node| expression(node, reader));
    let (operator, target, value) = match &parsed.statements[..] {
        [Stmt { kind: StmtKind::Expr(only), .. }] => return inner(only),
        [Stmt { kind: StmtKind::Assign { targets, values, .. }, .. }]
            if let ([target], [value]) = (&targets[..], &values[..]) =>
        {
            (None, target, value)
        }
        [Stmt { kind: StmtKind::Compound { target, op, value }, .. }] => {
            (Some(op.spelling().0), &**target, &**value)
        }
        [_, second, ..] => {
            return Err(Fault::new(
                range(second.span, reader),
                "a pattern is one expression",
                "join several patterns with `,` in a rule",
            ));
        }
        _ => {
            return Err(Fault::new(
                at,
                "a pattern cannot match a statement",
                "match an expression in it, or ask `syntax`",
            ));
        }
    };
    Ok(Pattern { at, shape: Shape::Assign(operator, Box::new([inner(target)?, inner(value)?])) })
}

fn expression(node: &Expr, reader: Reader<'_>) -> Read {
    let at = range(node.span, reader);
    let reader = reader.inside(&at)?;
    let inner = |node| expression(node, reader);
    let text = |bytes: &[u8]| Shape::Constant(Constant::String(bytes.into()));
    let shape = match &node.kind {
        ExprKind::Name(_) => return Ok(reader.name(at)),
        ExprKind::Nil => Shape::Constant(Constant::Nil),
        &ExprKind::Bool(value) => Shape::Constant(Constant::Bool(value)),
        &ExprKind::Int(value) => Shape::Constant(Constant::Int(value)),
        &ExprKind::Float(value) => Shape::Constant(Constant::float(value)),
        &ExprKind::Char(code) => Shape::Constant(Constant::Char(code)),
        ExprKind::String(bytes) => text(bytes),
        ExprKind::Template(parts) => match &parts[..] {
            [] => text(b""),
            [TemplatePart::Text(only, _)] => text(only),
            parts => Shape::Template(
                parts
                    .iter()
                    .map(|part| match part {
                        TemplatePart::Text(bytes, span) => {
                            Ok(Pattern { at: range(*span, reader), shape: text(bytes) })
                        }
                        TemplatePart::Expr(hole) => inner(hole),
                    })
                    .collect::<Read<_>>()?,
            ),
        },
        ExprKind::List { ty: None, items } => Shape::List(items.iter().map(inner).collect::<Read<_>>()?),
        ExprKind::Map { ty: None, pairs } => Shape::Object(
            pairs
                .iter()
                .map(|(key, value)| Ok([map_key(inner(key)?)?, inner(value)?]))
                .collect::<Read<_>>()?,
        ),
        ExprKind::Member { object, name } => {
            Shape::Member(Box::new([inner(object)?, reader.name(range(name.span, reader))]))
        }
        ExprKind::Index { object, index } => Shape::Index(Box::new([inner(object)?, inner(index)?])),
        ExprKind::Call { spread: true, .. } => {
            return Err(Fault::new(
                at,
                "a pattern cannot match a spread",
                "put a comma before `...` for any further arguments",
            ));
        }
        ExprKind::Call { callee, arguments, unwrap, .. } => {
            let arguments = arguments.iter().map(inner).collect::<Read<_>>()?;
            Shape::Call { callee: Box::new(inner(callee)?), arguments, is_new: false, unwraps: *unwrap }
        }
        ExprKind::Unary { op, operand } => match (op, &operand.kind) {
            (UnaryOp::Negate, &ExprKind::Int(value)) => Shape::Constant(Constant::Int(value.wrapping_neg())),
            (UnaryOp::Negate, &ExprKind::Float(value)) => Shape::Constant(Constant::float(-value)),
            _ => Shape::Unary(op.spelling().0, Box::new(inner(operand)?)),
        },
        ExprKind::Binary { first, rest } => {
            let (mut left, mut deeper) = (inner(first)?, reader);
            for step in rest {
                let (at, sides) = (range(step.span, reader), Box::new([left, inner(&step.operand)?]));
                deeper = deeper.inside(&at)?;
                let shape = match step.op {
                    Infix::Binary(op) => Shape::Binary(op.spelling().0, sides),
                    Infix::NotIn => Shape::Unary(
                        "not",
                        Box::new(Pattern { at: at.clone(), shape: Shape::Binary("in", sides) }),
                    ),
                    Infix::And => Shape::Choice("&&", sides),
                    Infix::Or => Shape::Choice("||", sides),
                    Infix::Send => return Err(Fault::unsupported(at, "a send")),
                };
                left = Pattern { at, shape };
            }
            return Ok(left);
        }
        ExprKind::Conditional { condition, then, otherwise } => {
            Shape::Conditional(Box::new([inner(condition)?, inner(then)?, inner(otherwise)?]))
        }
        ExprKind::Function(_) => return Err(Fault::unsupported(at, "a function")),
        ExprKind::Cast { .. } => return Err(Fault::unsupported(at, "a conversion")),
        _ => return Err(Fault::unsupported(at, "this kind of expression")),
    };
    Ok(Pattern { at, shape })
}

fn map_key(key: Pattern) -> Read {
    match key.shape {
        Shape::Constant(constant) => Ok(Pattern { shape: Shape::Name(constant.text().into_owned()), ..key }),
        Shape::Any | Shape::Gap | Shape::Capture(_) => Ok(key),
        _ => Err(Fault::new(key.at, "a pattern cannot match a computed key", "put the key in quotes")),
    }
}
